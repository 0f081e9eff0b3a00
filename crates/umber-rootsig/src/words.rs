//! The words of a root signature's text, and Direct3D's numbers for them. Letter case doesn't matter.

pub type Choices = &'static [(&'static str, u32)];

/// What may follow the `=` of an option.
#[derive(Clone, Copy)]
pub enum Values {
    /// A 32-bit number, or one of these.
    Number(Choices),
    Float,
    OneOf(Choices),
    /// `0`, or some of these with `|` between.
    Flags(Choices),
    Filter,
}

/// `name = value` between parentheses.
#[derive(Clone, Copy)]
pub struct Setting {
    pub name: &'static str,
    pub values: Values,
    /// `None` if it can't be left out.
    pub default: Option<u32>,
}

const fn setting(name: &'static str, values: Values, default: u32) -> Setting {
    Setting {
        name,
        values,
        default: Some(default),
    }
}

pub const LOCAL: u32 = 0x80;

pub const ROOT_FLAGS: Choices = &[
    ("ALLOW_INPUT_ASSEMBLER_INPUT_LAYOUT", 0x1),
    ("DENY_VERTEX_SHADER_ROOT_ACCESS", 0x2),
    ("DENY_HULL_SHADER_ROOT_ACCESS", 0x4),
    ("DENY_DOMAIN_SHADER_ROOT_ACCESS", 0x8),
    ("DENY_GEOMETRY_SHADER_ROOT_ACCESS", 0x10),
    ("DENY_PIXEL_SHADER_ROOT_ACCESS", 0x20),
    ("ALLOW_STREAM_OUTPUT", 0x40),
    ("LOCAL_ROOT_SIGNATURE", LOCAL),
    ("DENY_AMPLIFICATION_SHADER_ROOT_ACCESS", 0x100),
    ("DENY_MESH_SHADER_ROOT_ACCESS", 0x200),
    ("CBV_SRV_UAV_HEAP_DIRECTLY_INDEXED", 0x400),
    ("SAMPLER_HEAP_DIRECTLY_INDEXED", 0x800),
];

pub const DESCRIPTORS_VOLATILE: u32 = 0x1;
pub const DATA_STATIC: u32 = 0x8;
pub const DATA_FLAGS: u32 = 0xe;

/// Those of the data come first.
const RANGE_FLAG_NAMES: Choices = &[
    ("DATA_VOLATILE", 0x2),
    ("DATA_STATIC_WHILE_SET_AT_EXECUTE", 0x4),
    ("DATA_STATIC", DATA_STATIC),
    ("DESCRIPTORS_VOLATILE", DESCRIPTORS_VOLATILE),
    ("DESCRIPTORS_STATIC_KEEPING_BUFFER_BOUNDS_CHECKS", 0x1_0000),
];

/// In the order of their numbers.
pub const VISIBILITIES: Choices = &[
    ("SHADER_VISIBILITY_ALL", 0),
    ("SHADER_VISIBILITY_VERTEX", 1),
    ("SHADER_VISIBILITY_HULL", 2),
    ("SHADER_VISIBILITY_DOMAIN", 3),
    ("SHADER_VISIBILITY_GEOMETRY", 4),
    ("SHADER_VISIBILITY_PIXEL", 5),
    ("SHADER_VISIBILITY_AMPLIFICATION", 6),
    ("SHADER_VISIBILITY_MESH", 7),
];

pub const SPACE: Setting = setting("space", Values::Number(&[]), 0);
pub const VISIBILITY: Setting = setting("visibility", Values::OneOf(VISIBILITIES), 0);
pub const RANGE_FLAGS: Setting = setting("flags", Values::Flags(RANGE_FLAG_NAMES), 0);
pub const DESCRIPTOR_FLAGS: Setting =
    setting("flags", Values::Flags(RANGE_FLAG_NAMES.split_at(3).0), 0);
pub const COUNT: Setting = setting(
    "numDescriptors",
    Values::Number(&[("unbounded", crate::UNBOUNDED)]),
    1,
);
pub const OFFSET: Setting = setting(
    "offset",
    Values::Number(&[("DESCRIPTOR_RANGE_OFFSET_APPEND", crate::APPEND)]),
    crate::APPEND,
);
pub const WORDS: Setting = Setting {
    name: "num32BitConstants",
    values: Values::Number(&[]),
    default: None,
};

const ADDRESS_MODES: Values = Values::OneOf(&[
    ("TEXTURE_ADDRESS_WRAP", 1),
    ("TEXTURE_ADDRESS_MIRROR", 2),
    ("TEXTURE_ADDRESS_CLAMP", 3),
    ("TEXTURE_ADDRESS_BORDER", 4),
    ("TEXTURE_ADDRESS_MIRROR_ONCE", 5),
]);

const COMPARISONS: Values = Values::OneOf(&[
    ("COMPARISON_NONE", 0),
    ("COMPARISON_NEVER", 1),
    ("COMPARISON_LESS", 2),
    ("COMPARISON_EQUAL", 3),
    ("COMPARISON_LESS_EQUAL", 4),
    ("COMPARISON_GREATER", 5),
    ("COMPARISON_NOT_EQUAL", 6),
    ("COMPARISON_GREATER_EQUAL", 7),
    ("COMPARISON_ALWAYS", 8),
]);

const BORDERS: Values = Values::OneOf(&[
    ("STATIC_BORDER_COLOR_TRANSPARENT_BLACK", 0),
    ("STATIC_BORDER_COLOR_OPAQUE_BLACK", 1),
    ("STATIC_BORDER_COLOR_OPAQUE_WHITE", 2),
    ("STATIC_BORDER_COLOR_OPAQUE_BLACK_UINT", 3),
    ("STATIC_BORDER_COLOR_OPAQUE_WHITE_UINT", 4),
]);

/// In the order in which they are stored.
pub const SAMPLER_STATE: [Setting; 10] = [
    setting("filter", Values::Filter, ANISOTROPIC),
    setting("addressU", ADDRESS_MODES, 1),
    setting("addressV", ADDRESS_MODES, 1),
    setting("addressW", ADDRESS_MODES, 1),
    setting("mipLODBias", Values::Float, 0),
    setting("maxAnisotropy", Values::Number(&[]), 16),
    setting("comparisonFunc", COMPARISONS, 4),
    setting("borderColor", BORDERS, 2),
    setting("minLOD", Values::Float, 0),
    setting("maxLOD", Values::Float, f32::MAX.to_bits()),
];

const ANISOTROPIC: u32 = 0x55;
pub const COMPARING: u32 = 0x80;
pub const REDUCTION_BITS: u32 = 0x180;

/// A filter's name is one of these and one of [`INTERPOLATIONS`], and its number their sum.
pub const REDUCTIONS: Choices = &[
    ("FILTER_", 0),
    ("FILTER_COMPARISON_", COMPARING),
    ("FILTER_MINIMUM_", 0x100),
    ("FILTER_MAXIMUM_", 0x180),
];

pub const INTERPOLATIONS: Choices = &[
    ("MIN_MAG_MIP_POINT", 0),
    ("MIN_MAG_POINT_MIP_LINEAR", 0x1),
    ("MIN_POINT_MAG_LINEAR_MIP_POINT", 0x4),
    ("MIN_POINT_MAG_MIP_LINEAR", 0x5),
    ("MIN_LINEAR_MAG_MIP_POINT", 0x10),
    ("MIN_LINEAR_MAG_POINT_MIP_LINEAR", 0x11),
    ("MIN_MAG_LINEAR_MIP_POINT", 0x14),
    ("MIN_MAG_MIP_LINEAR", 0x15),
    ("ANISOTROPIC", ANISOTROPIC),
];

pub fn find(choices: Choices, word: &str) -> Option<u32> {
    let found = choices.iter().find(|it| it.0.eq_ignore_ascii_case(word));
    found.map(|&(_, number)| number)
}

pub fn filter(word: &str) -> Option<u32> {
    REDUCTIONS.iter().find_map(|&(prefix, reduction)| {
        let (start, rest) = word.split_at_checked(prefix.len())?;
        let interpolation = find(INTERPOLATIONS, rest)?;
        (start.eq_ignore_ascii_case(prefix)).then_some(reduction | interpolation)
    })
}
