//! What a test asks of the driver, as plain data.

use std::collections::BTreeMap;

use ash::vk::{Format, PrimitiveTopology};

use super::resource::{Resource, Texture};
use super::value::{IntoValues, Value};

/// A stage of a draw. Its entry point has the name that starts its profile: `vs`, `ps` and so on,
/// but `amplify` for `as`.
#[derive(Clone, Copy, PartialEq)]
pub enum Stage {
    Vertex,
    Hull,
    Domain,
    Geometry,
    Pixel,
    Amplification,
    Mesh,
}

impl Stage {
    pub(crate) fn profile_and_entry(self) -> (&'static str, &'static str) {
        match self {
            Self::Vertex => ("vs", "vs"),
            Self::Hull => ("hs", "hs"),
            Self::Domain => ("ds", "ds"),
            Self::Geometry => ("gs", "gs"),
            Self::Pixel => ("ps", "ps"),
            Self::Amplification => ("as", "amplify"),
            Self::Mesh => ("ms", "ms"),
        }
    }
}

/// The state of a draw. Nothing is culled, counter-clockwise is the front, and depth and stencil are
/// always written. Viewport 0 is the whole target, and viewport 1 its right half.
#[derive(Clone)]
pub struct Draw {
    pub stages: Vec<Stage>,
    /// Bound as `target0`, `target1` and so on. With layers, they are rendered as arrays.
    pub targets: Vec<Texture>,
    /// Bound as `depth`; a depth or a stencil format.
    pub depth: Option<Texture>,
    pub topology: PrimitiveTopology,
    pub patch_size: u32,
    /// For a mesh or amplification shader, the end is the number of groups.
    pub vertices: std::ops::Range<u32>,
    pub instances: std::ops::Range<u32>,
    /// The format, size in bytes and values of the vertex input at each location.
    pub attributes: Vec<(Format, u32, Vec<Value>)>,
    /// Multiplies the first colour by the second, through dual-source blending.
    pub dual_source: bool,
    pub view_mask: u32,
}

impl Draw {
    /// One triangle into a `float4` target of 4 by 4 pixels.
    pub fn new(stages: &[Stage]) -> Self {
        Self {
            stages: stages.to_vec(),
            targets: vec![Texture::new(Format::R32G32B32A32_SFLOAT, &[4, 4])],
            depth: None,
            topology: PrimitiveTopology::TRIANGLE_LIST,
            patch_size: 3,
            vertices: 0..3,
            instances: 0..1,
            attributes: Vec::new(),
            dual_source: false,
            view_mask: 0,
        }
    }

    /// Adds the vertex input at the next location, from one element for each vertex.
    pub fn attribute<V: IntoValues, const N: usize>(mut self, format: Format, all: [V; N]) -> Self {
        let values = all.into_values();
        let stride = super::value::size_of_all(&values) / N;
        self.attributes.push((format, stride as u32, values));
        self
    }
}

/// One command, with the pipeline that it needs.
#[derive(Clone)]
pub(crate) enum Pass {
    Dispatch {
        entry: String,
        groups: [u32; 3],
    },
    Draw(Draw),
    /// Miss and callable shaders are numbered in the order of their names.
    Rays {
        size: [u32; 3],
        hit_groups: Vec<Vec<String>>,
    },
}

/// All that is needed to run a test but its modules. The passes run in order, on the same resources.
#[derive(Clone, Default)]
pub(crate) struct Work {
    pub passes: Vec<Pass>,
    /// An element of a descriptor array is named `NAME[INDEX]`.
    pub resources: BTreeMap<String, Resource>,
    /// From a variable's name to the resource that it shares with another variable.
    pub aliases: BTreeMap<String, String>,
    pub push_constants: Vec<Value>,
    pub specialization: Vec<(u32, Value)>,
}
