//! Filtering, as Vulkan describes it, at full precision. A cube's faces are clamped at their edges.

use std::array;

use umber_types::eval::lane;
use umber_types::{Dimension, Image, Scalar};

use crate::{Address, Extent, Filter, Problem, Sampler};

type Color = [f64; 4];

pub(crate) struct Texture<'a> {
    pub image: Image,
    pub extent: Extent,
    pub sampler: Sampler,
    /// Gives the texel of a level and a layer.
    pub read: &'a dyn Fn(u32, u32, [u32; 3]) -> Result<Color, Problem>,
}

pub(crate) struct Lookup {
    pub coordinate: [f64; 4],
    pub offset: [i128; 4],
    pub reference: Option<f64>,
}

/// For each face of a cube, the axis and the sign that give u, and those that give v.
const FACES: [[(usize, f64); 2]; 6] = [
    [(2, -1.0), (1, -1.0)],
    [(2, 1.0), (1, -1.0)],
    [(0, 1.0), (2, 1.0)],
    [(0, 1.0), (2, -1.0)],
    [(0, 1.0), (1, -1.0)],
    [(0, -1.0), (1, -1.0)],
];

fn face_of(direction: [f64; 4]) -> usize {
    let axis = (0..3)
        .max_by(|&a, &b| direction[a].abs().total_cmp(&direction[b].abs()))
        .unwrap_or(2);
    2 * axis + usize::from(direction[axis] < 0.0)
}

impl Texture<'_> {
    fn is_cube(&self) -> bool {
        self.image.dimension == Dimension::Cube
    }

    fn axes(&self) -> usize {
        if self.is_cube() {
            2
        } else {
            self.image.axes().into()
        }
    }

    /// A coordinate from 0 to 1 for each axis; in a cube, on the face that `toward` points at.
    fn project(&self, coordinate: [f64; 4], toward: [f64; 4]) -> [f64; 3] {
        if !self.is_cube() {
            return array::from_fn(|axis| {
                if axis < self.axes() {
                    coordinate[axis]
                } else {
                    0.0
                }
            });
        }
        let face = face_of(toward);
        let [u, v] = FACES[face]
            .map(|(axis, sign)| 0.5 * sign * coordinate[axis] / coordinate[face / 2].abs() + 0.5);
        [u, v, 0.0]
    }

    fn layer(&self, coordinate: [f64; 4]) -> u32 {
        let (faces, face) = if self.is_cube() {
            (6, face_of(coordinate) as u32)
        } else {
            (1, 0)
        };
        let chosen = if self.image.arrayed {
            libm::rint(coordinate[usize::from(self.image.axes())]) as u32
        } else {
            0
        };
        chosen.min((self.extent.layers / faces).saturating_sub(1)) * faces + face
    }

    pub fn level_for(&self, lookup: &Lookup, gradients: [[f64; 4]; 2]) -> f64 {
        let from = self.project(lookup.coordinate, lookup.coordinate);
        let squares = gradients.map(|gradient| {
            let to = self.project(
                array::from_fn(|axis| lookup.coordinate[axis] + gradient[axis]),
                lookup.coordinate,
            );
            let texels =
                (0..3).map(|axis| (to[axis] - from[axis]) * f64::from(self.extent.size[axis]));
            texels.map(|distance| distance * distance).sum::<f64>()
        });
        0.5 * libm::log2(squares[0].max(squares[1]))
    }

    /// `level` is within the image's.
    pub fn sample(&self, lookup: &Lookup, level: f64) -> Result<Color, Problem> {
        let level = if self.sampler.mip_filter == Filter::Nearest {
            libm::ceil(level - 0.5)
        } else {
            level
        };
        let (near, share) = (
            self.sample_level(lookup, level as u32)?,
            level - libm::floor(level),
        );
        if share > 0.0 {
            let far = self.sample_level(lookup, level as u32 + 1)?;
            return Ok(array::from_fn(|channel| {
                near[channel] + (far[channel] - near[channel]) * share
            }));
        }
        Ok(near)
    }

    /// The texel before the place along each axis, and how far the place is toward the next.
    fn footprint(&self, lookup: &Lookup, level: u32, filter: Filter) -> [(i64, f64); 3] {
        let (at, size) = (
            self.project(lookup.coordinate, lookup.coordinate),
            self.extent.size_at(level),
        );
        array::from_fn(|axis| {
            let blends = filter == Filter::Linear && axis < self.axes();
            let place = at[axis] * f64::from(size[axis]) - if blends { 0.5 } else { 0.0 };
            let first = libm::floor(place) as i32;
            (
                i64::from(first) + lookup.offset[axis] as i64,
                if blends {
                    place - libm::floor(place)
                } else {
                    0.0
                },
            )
        })
    }

    fn sample_level(&self, lookup: &Lookup, level: u32) -> Result<Color, Problem> {
        let (footprint, mut sum) = (self.footprint(lookup, level, self.sampler.filter), [0.0; 4]);
        for corner in 0..1 << self.axes() {
            let steps: [i64; 3] = array::from_fn(|axis| corner >> axis & 1);
            let weight: f64 = footprint
                .iter()
                .zip(steps)
                .map(|(&(_, share), step)| if step == 1 { share } else { 1.0 - share })
                .product();
            if weight != 0.0 {
                let texel = self.texel(
                    lookup,
                    level,
                    array::from_fn(|axis| footprint[axis].0 + steps[axis]),
                )?;
                sum = array::from_fn(|channel| sum[channel] + weight * texel[channel]);
            }
        }
        Ok(sum)
    }

    pub fn gather(&self, lookup: &Lookup, channel: usize) -> Result<Color, Problem> {
        let ([(x, _), (y, _), _], mut texels) =
            (self.footprint(lookup, 0, Filter::Linear), [0.0; 4]);
        for (texel, (right, down)) in texels.iter_mut().zip([(0, 1), (1, 1), (1, 0), (0, 0)]) {
            *texel = self.texel(lookup, 0, [x + right, y + down, 0])?[channel];
        }
        Ok(texels)
    }

    /// One texel, wrapped into the image, and compared if there is a reference.
    fn texel(&self, lookup: &Lookup, level: u32, at: [i64; 3]) -> Result<Color, Problem> {
        let address = if self.is_cube() {
            Address::Clamp
        } else {
            self.sampler.address
        };
        let wrap = |axis: usize| {
            let (index, size) = (at[axis], i64::from(self.extent.size_at(level)[axis]));
            let index = match address {
                Address::Repeat => index.rem_euclid(size),
                Address::Mirror => index
                    .rem_euclid(2 * size)
                    .min((-1 - index).rem_euclid(2 * size)),
                Address::Clamp => index.clamp(0, size - 1),
                Address::Border => index,
            };
            (0..size).contains(&index).then_some(index as u32)
        };
        let color = match [0, 1, 2].map(wrap) {
            [Some(x), Some(y), Some(z)] => {
                (self.read)(level, self.layer(lookup.coordinate), [x, y, z])?
            }
            _ => [0.0; 4],
        };
        Ok(lookup.reference.map_or(color, |reference| {
            let holds = lane(
                self.sampler.compare,
                Scalar::F64,
                Scalar::Bool,
                [reference.to_bits(), color[0].to_bits(), 0],
            );
            [holds.unwrap_or(0) as f64; 4]
        }))
    }
}
