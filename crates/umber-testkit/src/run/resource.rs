//! What a test binds. A description holds only contents: which kind of descriptor it becomes, and
//! at which binding, is read from the module.

use ash::vk::{CompareOp, Format};

use super::value::{IntoValues, Value};

#[derive(Clone)]
pub enum Resource {
    /// A constant, structured or raw buffer, or a counter.
    Buffer(Vec<Value>),
    /// A `Buffer<T>` or `RWBuffer<T>`.
    Texels(Format, Vec<Value>),
    Texture(Texture),
    Sampler(Sampler),
    /// An acceleration structure.
    Scene(Vec<Instance>),
}

impl<T: IntoValues> From<T> for Resource {
    fn from(values: T) -> Self {
        Self::Buffer(values.into_values())
    }
}

impl From<Texture> for Resource {
    fn from(texture: Texture) -> Self {
        Self::Texture(texture)
    }
}

impl From<Sampler> for Resource {
    fn from(sampler: Sampler) -> Self {
        Self::Sampler(sampler)
    }
}

/// A texel's place. `z` is the depth, or the layer; a cube is six layers.
#[derive(Clone, Copy)]
pub struct Texel {
    pub x: u32,
    pub y: u32,
    pub z: u32,
    pub mip: u32,
}

/// A texture, storage image or attachment. It holds zeros until it is filled.
#[derive(Clone)]
pub struct Texture {
    pub(crate) format: Format,
    /// One to three lengths, for as many dimensions.
    pub(crate) size: Vec<u32>,
    pub(crate) layers: u32,
    pub(crate) mips: u32,
    pub(crate) samples: u32,
    pub(crate) sparse: bool,
    pub(crate) texels: Vec<Value>,
    pub(crate) sampler: Sampler,
}

impl Texture {
    pub fn new(format: Format, size: &[u32]) -> Self {
        Self {
            format,
            size: size.to_vec(),
            layers: 1,
            mips: 1,
            samples: 1,
            sparse: false,
            texels: Vec::new(),
            sampler: Sampler::NEAREST,
        }
    }

    pub fn layers(self, layers: u32) -> Self {
        Self { layers, ..self }
    }

    pub fn mips(self, mips: u32) -> Self {
        Self { mips, ..self }
    }

    /// Only a shader can fill such a texture, and it is read back as the mean of its samples.
    pub fn samples(self, samples: u32) -> Self {
        Self { samples, ..self }
    }

    /// Makes the texture sparse, with all of it mapped. Lavapipe has a status for such textures only.
    pub fn sparse(self) -> Self {
        Self {
            sparse: true,
            ..self
        }
    }

    /// The sampler to use where the module has a combined image sampler.
    pub fn sampled_by(self, sampler: Sampler) -> Self {
        Self { sampler, ..self }
    }

    /// Sets each texel. Call this after `layers` and `mips`.
    pub fn fill<V: IntoValues>(self, texel: impl Fn(Texel) -> V) -> Self {
        let texels = self.map(texel);
        Self { texels, ..self }
    }

    /// A value for each texel, in the order in which a texture is read back.
    pub fn map<V: IntoValues>(&self, texel: impl Fn(Texel) -> V) -> Vec<Value> {
        let mut values = Vec::new();
        for mip in 0..self.mips {
            let [width, height, depth] = self.extent(mip);
            for index in 0..width * height * depth * self.layers {
                let (x, y, z) = (
                    index % width,
                    index / width % height,
                    index / width / height,
                );
                values.extend(texel(Texel { x, y, z, mip }).into_values());
            }
        }
        values
    }

    pub(crate) fn extent(&self, mip: u32) -> [u32; 3] {
        [0, 1, 2].map(|axis| {
            self.size
                .get(axis)
                .map_or(1, |length| (length >> mip).max(1))
        })
    }

    pub(crate) fn bytes_in_mip(&self, mip: u32) -> usize {
        let texel = match self.format {
            Format::S8_UINT => 1,
            Format::R32_SFLOAT | Format::R32_UINT | Format::R32_SINT | Format::D32_SFLOAT => 4,
            Format::R8G8B8A8_UNORM | Format::R8G8B8A8_SNORM => 4,
            Format::R32G32_SFLOAT | Format::R16G16B16A16_SFLOAT | Format::R64_UINT => 8,
            Format::R32G32B32A32_SFLOAT | Format::R32G32B32A32_UINT => 16,
            Format::R32G32B32A32_SINT => 16,
            other => panic!("add the size of format {} here", other.as_raw()),
        };
        (texel * self.layers * self.extent(mip).iter().product::<u32>()) as usize
    }
}

/// A sampler that clamps to the edge.
#[derive(Clone, Copy)]
pub struct Sampler {
    pub(crate) linear: bool,
    pub(crate) compare: Option<CompareOp>,
}

impl Sampler {
    pub const NEAREST: Self = Self {
        linear: false,
        compare: None,
    };
    pub const LINEAR: Self = Self {
        linear: true,
        compare: None,
    };

    pub fn comparing(self, compare: CompareOp) -> Self {
        Self {
            compare: Some(compare),
            ..self
        }
    }
}

/// One instance in an acceleration structure.
#[derive(Clone)]
pub struct Instance {
    /// All triangles, or all boxes.
    pub geometries: Vec<Geometry>,
    /// From object to world, by rows.
    pub transform: [[f32; 4]; 3],
    pub id: u32,
    pub mask: u8,
    pub first_hit_group: u32,
    pub opaque: bool,
}

impl Instance {
    pub fn new(geometries: Vec<Geometry>) -> Self {
        Self {
            geometries,
            transform: [
                [1.0, 0.0, 0.0, 0.0],
                [0.0, 1.0, 0.0, 0.0],
                [0.0, 0.0, 1.0, 0.0],
            ],
            id: 0,
            mask: 0xff,
            first_hit_group: 0,
            opaque: true,
        }
    }
}

#[derive(Clone)]
pub enum Geometry {
    Triangles(Vec<[[f32; 3]; 3]>),
    /// The least and the greatest corner of each box.
    Boxes(Vec<[[f32; 3]; 2]>),
}
