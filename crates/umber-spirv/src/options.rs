//! What the caller chooses.

use crate::InterfaceOptions;

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub environment: Environment,
    /// The extensions that may be used, where `KHR` stands for all of Khronos's. If there are none,
    /// any may be that doesn't change what a shader does.
    pub extensions: Vec<String>,
    pub debug: DebugInfo,
    /// Whether the module goes without names.
    pub strips_names: bool,
    pub language: Language,
    /// The module is for OpenGL's `ARB_gl_spirv`, and `environment` gives only its version.
    pub opengl: bool,
    pub vulkan_memory_model: bool,
    pub narrow_storage: NarrowStorage,
    /// Whether a storage image that names no format has none, rather than that of its texel's type.
    pub unknown_image_format: bool,
    /// Whether resources that no code uses are declared too.
    pub preserve_bindings: bool,
    /// Whether constant buffers lose the members that no code reads. Each must have a struct of its own.
    pub drops_unused_members: bool,
    /// Whether `min`, `max` and `clamp` may assume that they get no NaN.
    pub finite_math: bool,
    /// The highest bound on ids, if not the one that each driver supports.
    pub max_id: Option<u32>,
    pub interface: InterfaceOptions,
}

/// When 8- and 16-bit numbers that are only stored go without the capability for arithmetic on them.
#[derive(Clone, Copy, Debug, Default)]
pub enum NarrowStorage {
    #[default]
    Never,
    /// But not halves that are also shuffled or chosen.
    WhereExact,
    Always,
}

impl NarrowStorage {
    pub(crate) fn moves_halves(self) -> Option<bool> {
        match self {
            Self::Never => None,
            Self::WhereExact => Some(false),
            Self::Always => Some(true),
        }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct DebugInfo {
    /// The names of the source files.
    pub file: bool,
    /// Their text.
    pub source: bool,
    /// The line of each instruction.
    pub lines: bool,
    /// Files, lines, calls, variables and the text if it is asked for, in the form that graphics debuggers read.
    pub for_debugger: bool,
}

/// What the module says it was compiled from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    /// Model 6.6 is 660.
    Hlsl {
        shader_model: u32,
    },
    Glsl {
        version: u32,
        es: bool,
    },
}

impl Default for Language {
    fn default() -> Self {
        Self::Hlsl { shader_model: 600 }
    }
}

/// A version of SPIR-V.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Version {
    V1_0,
    V1_1,
    V1_2,
    V1_3,
    V1_4,
    V1_5,
    V1_6,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Environment {
    #[default]
    Vulkan1_0,
    Vulkan1_1,
    Vulkan1_1Spirv1_4,
    Vulkan1_2,
    Vulkan1_3,
    Vulkan1_4,
    Universal1_5,
    /// Vulkan 1.1 with an older SPIR-V than it could have. No option of DXC's names these.
    Spirv1_1,
    Spirv1_2,
}

impl Environment {
    const ALL: [(Environment, Version); 9] = [
        (Self::Vulkan1_0, Version::V1_0),
        (Self::Vulkan1_1, Version::V1_3),
        (Self::Vulkan1_1Spirv1_4, Version::V1_4),
        (Self::Vulkan1_2, Version::V1_5),
        (Self::Vulkan1_3, Version::V1_6),
        (Self::Vulkan1_4, Version::V1_6),
        (Self::Universal1_5, Version::V1_5),
        (Self::Spirv1_1, Version::V1_1),
        (Self::Spirv1_2, Version::V1_2),
    ];

    pub const NAMES: [&str; 7] = [
        "vulkan1.0",
        "vulkan1.1",
        "vulkan1.1spirv1.4",
        "vulkan1.2",
        "vulkan1.3",
        "vulkan1.4",
        "universal1.5",
    ];

    pub fn from_name(name: &str) -> Option<Self> {
        let index = Self::NAMES.iter().position(|&known| known == name)?;
        Some(Self::ALL[index].0)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Spirv1_1 => "SPIR-V 1.1",
            Self::Spirv1_2 => "SPIR-V 1.2",
            _ => Self::NAMES[self as usize],
        }
    }

    pub fn version(self) -> Version {
        Self::ALL[self as usize].1
    }

    /// The first whose version is exactly 1.`minor`.
    pub fn with_minor_version(minor: u8) -> Option<Self> {
        let found = Self::ALL.iter().find(|(_, has)| *has as u8 == minor);
        found.map(|&(environment, _)| environment)
    }

    /// The first that has that version.
    pub(crate) fn first_with(version: Version) -> Self {
        let found = Self::ALL.iter().find(|(_, has)| *has >= version);
        found.map_or(Self::Vulkan1_4, |&(environment, _)| environment)
    }
}
