//! What a host binds: bytes, images and samplers. Workers on several threads may share them.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use umber_types::{GlobalId, Op};

use crate::shadow::Shadow;

/// Bytes that shaders read and write.
#[derive(Debug)]
pub struct Memory {
    words: Vec<AtomicU64>,
    size: u64,
    /// Made when a shader first uses it as writable.
    shadows: OnceLock<Vec<Shadow>>,
}

impl Memory {
    pub fn new(bytes: &[u8]) -> Self {
        let word = |bytes: &[u8]| {
            bytes
                .iter()
                .rev()
                .fold(0, |word, &byte| word << 8 | u64::from(byte))
        };
        Self {
            words: bytes.chunks(8).map(word).map(AtomicU64::new).collect(),
            size: bytes.len() as u64,
            shadows: OnceLock::new(),
        }
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        self.words
            .iter()
            .flat_map(|word| word.load(Relaxed).to_le_bytes())
            .take(self.size as usize)
            .collect()
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    /// The scalar of `size` bytes at an offset that is in range, and aligned to that or to four.
    #[inline]
    pub(crate) fn read(&self, offset: u64, size: u32) -> u64 {
        if offset % 8 + u64::from(size) > 8 {
            return self.read_in_word(offset, 4) | self.read_in_word(offset + 4, 4) << 32;
        }
        self.read_in_word(offset, size)
    }

    #[inline]
    fn read_in_word(&self, offset: u64, size: u32) -> u64 {
        self.words[offset as usize / 8].load(Relaxed) >> (offset % 8 * 8)
            & u64::MAX >> (64 - 8 * size)
    }

    /// Replaces such a scalar, at once if it is aligned to its size, and gives the old one.
    #[inline]
    pub(crate) fn update(&self, offset: u64, size: u32, change: &impl Fn(u64) -> u64) -> u64 {
        if offset % 8 + u64::from(size) <= 8 {
            return self.update_in_word(offset, size, change);
        }
        let old = self.read(offset, size);
        self.update_in_word(offset, 4, &|_| change(old));
        self.update_in_word(offset + 4, 4, &|_| change(old) >> 32);
        old
    }

    #[inline]
    fn update_in_word(&self, offset: u64, size: u32, change: &impl Fn(u64) -> u64) -> u64 {
        let (shift, mask) = (offset % 8 * 8, u64::MAX >> (64 - 8 * size));
        let replace = |word: u64| {
            Some(word & !(mask << shift) | (change(word >> shift & mask) & mask) << shift)
        };
        let (Ok(word) | Err(word)) =
            self.words[offset as usize / 8].fetch_update(Relaxed, Relaxed, replace);
        word >> shift & mask
    }

    /// One for each piece. A piece has `grain` bytes, for the whole run.
    #[inline]
    pub(crate) fn shadows(&self, grain: u32) -> &[Shadow] {
        let make = || {
            (0..self.size.div_ceil(grain.into()))
                .map(|_| Shadow::default())
                .collect()
        };
        self.shadows.get_or_init(make)
    }
}

/// The shape of an image. Its memory holds each level in turn, from the largest, and in a level each
/// layer in turn; a cube's faces are six layers. A channel is stored as the shader's scalar.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Extent {
    pub size: [u32; 3],
    pub layers: u32,
    pub levels: u32,
    pub channels: u32,
}

impl Extent {
    pub fn size_at(&self, level: u32) -> [u32; 3] {
        self.size
            .map(|size| size.checked_shr(level).unwrap_or(0).max(1))
    }

    /// How many texels come before one.
    pub fn position(&self, level: u32, layer: u32, [x, y, z]: [u32; 3]) -> u64 {
        let size = |level| self.size_at(level).map(u64::from);
        let before: u64 = (0..level)
            .map(|level| size(level).iter().product::<u64>())
            .sum();
        let [width, height, depth] = size(level);
        before * u64::from(self.layers)
            + ((u64::from(layer) * depth + u64::from(z)) * height + u64::from(y)) * width
            + u64::from(x)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Filter {
    Nearest,
    #[default]
    Linear,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Address {
    #[default]
    Repeat,
    Mirror,
    Clamp,
    /// Zero outside the image.
    Border,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sampler {
    pub filter: Filter,
    pub mip_filter: Filter,
    pub address: Address,
    /// The comparison of the reference with a texel.
    pub compare: Op,
}

impl Default for Sampler {
    fn default() -> Self {
        Self {
            filter: Filter::Linear,
            mip_filter: Filter::Linear,
            address: Address::Repeat,
            compare: Op::LessEqual,
        }
    }
}

/// A buffer has `memory` and perhaps a `counter`; a typed buffer only `memory`; an image `memory`
/// and an `extent`; a sampler, or an image that comes with one, a `sampler`.
#[derive(Debug, Default)]
pub struct Resource {
    pub memory: Option<Memory>,
    pub counter: Option<Memory>,
    pub extent: Option<Extent>,
    pub sampler: Option<Sampler>,
}

#[derive(Debug, Default)]
pub struct Bindings {
    resources: Vec<Resource>,
    /// For each global and each of its elements, a place in `resources`.
    bound: Vec<Vec<Option<usize>>>,
}

impl Bindings {
    /// Gives the number by which the resource is bound, to one global or several, and read back.
    pub fn add(&mut self, resource: Resource) -> usize {
        self.resources.push(resource);
        self.resources.len() - 1
    }

    pub fn resource(&self, number: usize) -> &Resource {
        &self.resources[number]
    }

    pub fn bind(&mut self, global: GlobalId, index: u32, number: usize) {
        let (global, index) = (global.0 as usize, index as usize);
        self.bound
            .resize(self.bound.len().max(global + 1), Vec::new());
        let elements = &mut self.bound[global];
        elements.resize(elements.len().max(index + 1), None);
        elements[index] = Some(number);
    }

    #[inline]
    pub fn get(&self, global: GlobalId, index: u32) -> Option<&Resource> {
        Some(&self.resources[(*self.bound.get(global.0 as usize)?.get(index as usize)?)?])
    }
}
