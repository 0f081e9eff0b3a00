//! Keywords and the names of types. A name is classified from its text when it is first met.

use umber_base::Name;
use umber_types::{Dimension, Image, Scalar, Type, TypeId};

use crate::checker::Checker;
use crate::features::*;
use crate::parse::{Marks, Storage};
use crate::ty::{Flavor, Precision, Special};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Word {
    Identifier,
    Reserved,
    Type(TypeId),
    /// A type of Vulkan's GLSL, whose name a shader for OpenGL may declare.
    VulkanType(TypeId),
    Storage(Storage),
    Mark(Marks),
    Precision(Precision),
    Keyword(Keyword),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Keyword {
    Break,
    Continue,
    Do,
    For,
    While,
    If,
    Else,
    Switch,
    Case,
    Default,
    Return,
    Discard,
    Demote,
    TerminateInvocation,
    IgnoreIntersection,
    TerminateRay,
    StaticAssert,
    Struct,
    Precision,
    Layout,
    Subroutine,
    True,
    False,
    /// A value of `yuvCscStandardEXT`.
    Standard(u8),
    CooperativeMatrix,
    TensorLayout,
    TensorView,
    SpirvInstruction,
    SpirvExecutionMode,
    SpirvExecutionModeId,
    SpirvDecorate,
    SpirvDecorateId,
    SpirvDecorateString,
    SpirvStorageClass,
    SpirvType,
}

/// A word before its type is interned.
#[derive(Clone, Copy)]
enum Meaning {
    Word(Word),
    Type(Type),
    VulkanType(Type),
    Flavored(Image, Flavor),
    Special(Special),
}

/// Where `gate` is shut, it is an identifier, unless `reserved` is open.
#[derive(Clone, Copy)]
struct Entry {
    meaning: Meaning,
    gate: Gate,
    reserved: Gate,
}

const NEVER: Gate = since(NO, NO);

fn keyword(text: &str) -> Option<Entry> {
    use Keyword as K;
    let (key, storage, mark) = (Word::Keyword, Word::Storage, Word::Mark);
    let precisions = since(100, 130);
    let memory = since(310, 420).or(IMAGES | STORAGE_BUFFER);
    let (word, gate, reserved) = match text {
        "break" => (key(K::Break), ALWAYS, NEVER),
        "continue" => (key(K::Continue), ALWAYS, NEVER),
        "do" => (key(K::Do), ALWAYS, NEVER),
        "for" => (key(K::For), ALWAYS, NEVER),
        "while" => (key(K::While), ALWAYS, NEVER),
        "if" => (key(K::If), ALWAYS, NEVER),
        "else" => (key(K::Else), ALWAYS, NEVER),
        "return" => (key(K::Return), ALWAYS, NEVER),
        "discard" => (key(K::Discard), ALWAYS, NEVER),
        "struct" => (key(K::Struct), ALWAYS, NEVER),
        "true" => (key(K::True), ALWAYS, NEVER),
        "false" => (key(K::False), ALWAYS, NEVER),
        "void" => (Word::Type(TypeId::VOID), ALWAYS, NEVER),
        "switch" => (key(K::Switch), ES3, ALWAYS),
        "default" => (key(K::Default), ES3, ALWAYS),
        "case" => (key(K::Case), ES3, NEVER),
        "layout" => (
            key(K::Layout),
            since(300, 140).or(ATTRIBUTE_LOCATION | PACK420),
            NEVER,
        ),
        "subroutine" => (key(K::Subroutine), since(NO, 400), since(300, NO)),
        "precision" => (key(K::Precision), precisions, NEVER),
        "lowp" => (Word::Precision(Precision::Low), precisions, NEVER),
        "mediump" => (Word::Precision(Precision::Medium), precisions, NEVER),
        "highp" => (Word::Precision(Precision::High), precisions, NEVER),

        "in" => (storage(Storage::In), ALWAYS, NEVER),
        "out" => (storage(Storage::Out), ALWAYS, NEVER),
        "inout" => (storage(Storage::InOut), ALWAYS, NEVER),
        "uniform" => (storage(Storage::Uniform), ALWAYS, NEVER),
        "attribute" => (storage(Storage::Attribute), ALWAYS, NEVER),
        "varying" => (storage(Storage::Varying), ALWAYS, NEVER),
        "buffer" => (
            storage(Storage::Buffer),
            since(310, 430).or(STORAGE_BUFFER),
            NEVER,
        ),
        "shared" => (storage(Storage::Shared), HAS_COMPUTE, NEVER),
        "const" => (mark(Marks::CONST), ALWAYS, NEVER),
        "invariant" => (mark(Marks::INVARIANT), since(100, 120), NEVER),
        "precise" => (
            mark(Marks::PRECISE),
            HAS_GPU_SHADER5.or(TESSELLATION),
            NEVER,
        ),
        "centroid" => (mark(Marks::CENTROID), since(300, 120), NEVER),
        "flat" => (mark(Marks::FLAT), ES3, since(100, NO)),
        "smooth" => (mark(Marks::SMOOTH), ES3, NEVER),
        "noperspective" => (
            mark(Marks::NO_PERSPECTIVE),
            since(NO, 130).or(NO_PERSPECTIVE),
            ES3,
        ),
        "sample" => (
            mark(Marks::SAMPLE),
            since(320, 400).or(SAMPLE_INTERPOLATION),
            since(300, NO),
        ),
        "patch" => (mark(Marks::PATCH), HAS_TESSELLATION, since(300, NO)),
        "coherent" => (mark(Marks::COHERENT), memory, since(300, NO)),
        "volatile" => (mark(Marks::VOLATILE), memory, ALWAYS),
        "restrict" => (mark(Marks::RESTRICT), memory, since(300, NO)),
        "readonly" => (mark(Marks::READ_ONLY), memory, since(300, NO)),
        "writeonly" => (mark(Marks::WRITE_ONLY), memory, since(300, NO)),

        "asm" | "class" | "union" | "enum" | "typedef" | "template" | "this" | "goto"
        | "inline" | "noinline" | "public" | "static" | "extern" | "external" | "interface"
        | "long" | "short" | "half" | "fixed" | "unsigned" | "input" | "output" | "hvec2"
        | "hvec3" | "hvec4" | "fvec2" | "fvec3" | "fvec4" | "sampler3DRect" | "sizeof" | "cast"
        | "namespace" | "using" => (Word::Reserved, ALWAYS, NEVER),
        "superp" => (Word::Reserved, precisions, NEVER),
        "common" | "partition" | "active" | "filter" => (Word::Reserved, ES3, NEVER),
        "resource" => (Word::Reserved, since(300, 420), NEVER),
        _ => return extension_keyword(text),
    };
    let meaning = Meaning::Word(word);
    Some(Entry {
        meaning,
        gate,
        reserved,
    })
}

fn extension_keyword(text: &str) -> Option<Entry> {
    use Keyword as K;
    let key = |keyword| Meaning::Word(Word::Keyword(keyword));
    let storage = |storage| Meaning::Word(Word::Storage(storage));
    let mark = |marks| Meaning::Word(Word::Mark(marks));
    let (meaning, features) = match text {
        "devicecoherent"
        | "queuefamilycoherent"
        | "workgroupcoherent"
        | "subgroupcoherent"
        | "shadercallcoherent"
        | "nonprivate" => (mark(Marks::COHERENT), MEMORY_SCOPES),
        "nonuniformEXT" => (mark(Marks::NON_UNIFORM), NON_UNIFORM),
        "perprimitiveEXT" => (mark(Marks::PER_PRIMITIVE), MESH),
        "pervertexEXT" => (mark(Marks::PER_VERTEX), BARYCENTRICS),
        "taskPayloadSharedEXT" => (storage(Storage::TaskPayload), MESH),
        "rayPayloadEXT" => (storage(Storage::RayPayload), RAY_TRACING),
        "rayPayloadInEXT" => (storage(Storage::IncomingRayPayload), RAY_TRACING),
        "hitAttributeEXT" => (storage(Storage::HitAttribute), RAY_TRACING),
        "callableDataEXT" => (storage(Storage::CallableData), RAY_TRACING),
        "callableDataInEXT" => (storage(Storage::IncomingCallableData), RAY_TRACING),
        "ignoreIntersectionEXT" => (key(K::IgnoreIntersection), RAY_TRACING),
        "terminateRayEXT" => (key(K::TerminateRay), RAY_TRACING),
        "accelerationStructureEXT" => (
            Meaning::Type(Type::AccelerationStructure),
            RAY_TRACING | RAY_QUERY,
        ),
        "rayQueryEXT" => (Meaning::Type(Type::RayQuery), RAY_QUERY),
        "constexpr" => (mark(Marks::CONSTEXPR), CONSTEXPR),
        "static_assert" => (key(K::StaticAssert), CONSTEXPR),
        "demote" => (key(K::Demote), DEMOTE),
        "terminateInvocation" => (key(K::TerminateInvocation), TERMINATE),
        "yuvCscStandardEXT" => (Meaning::Special(Special::ColorStandard), YUV),
        "itu_601" => (key(K::Standard(0)), YUV),
        "itu_601_full_range" => (key(K::Standard(1)), YUV),
        "itu_709" => (key(K::Standard(2)), YUV),
        "coopmat" => (key(K::CooperativeMatrix), COOPERATIVE),
        "tensorLayoutNV" => (key(K::TensorLayout), COOPERATIVE2),
        "tensorViewNV" => (key(K::TensorView), COOPERATIVE2),
        "spirv_instruction" => (key(K::SpirvInstruction), INTRINSICS),
        "spirv_execution_mode" => (key(K::SpirvExecutionMode), INTRINSICS),
        "spirv_execution_mode_id" => (key(K::SpirvExecutionModeId), INTRINSICS),
        "spirv_decorate" => (key(K::SpirvDecorate), INTRINSICS),
        "spirv_decorate_id" => (key(K::SpirvDecorateId), INTRINSICS),
        "spirv_decorate_string" => (key(K::SpirvDecorateString), INTRINSICS),
        "spirv_storage_class" => (key(K::SpirvStorageClass), INTRINSICS),
        "spirv_type" => (key(K::SpirvType), INTRINSICS),
        "spirv_by_reference" => (mark(Marks::BY_REFERENCE), INTRINSICS),
        "spirv_literal" => (mark(Marks::LITERAL), INTRINSICS),
        _ => return None,
    };
    Some(Entry {
        meaning,
        gate: with(features),
        reserved: NEVER,
    })
}

/// The name of each scalar, and the prefix of its vectors and matrices. A scalar's first row is how messages spell it.
pub const NUMBERS: &[(&str, &str, Scalar, Gate)] = &[
    ("float", "", Scalar::F32, ALWAYS),
    ("int", "i", Scalar::I32, ALWAYS),
    ("uint", "u", Scalar::U32, ES3),
    ("bool", "b", Scalar::Bool, ALWAYS),
    ("double", "d", Scalar::F64, HAS_DOUBLE),
    ("int8_t", "i8", Scalar::I8, with(INT8 | STORAGE8)),
    ("uint8_t", "u8", Scalar::U8, with(INT8 | STORAGE8)),
    ("int16_t", "i16", Scalar::I16, with(INT16 | STORAGE16)),
    ("uint16_t", "u16", Scalar::U16, with(INT16 | STORAGE16)),
    ("int32_t", "i32", Scalar::I32, with(INT32)),
    ("uint32_t", "u32", Scalar::U32, with(INT32)),
    ("int64_t", "i64", Scalar::I64, with(INT64)),
    ("uint64_t", "u64", Scalar::U64, with(INT64)),
    ("float16_t", "f16", Scalar::F16, with(FLOAT16 | STORAGE16)),
    ("float32_t", "f32", Scalar::F32, with(FLOAT32)),
    ("float64_t", "f64", Scalar::F64, with(FLOAT64)),
    ("bfloat16_t", "bf16", Scalar::BF16, with(BFLOAT16)),
    ("floate4m3_t", "fe4m3", Scalar::E4M3, with(FLOAT_E4M3)),
    ("floate5m2_t", "fe5m2", Scalar::E5M2, with(FLOAT_E5M2)),
];

fn number(text: &str) -> Option<Entry> {
    let (&(_, _, scalar, gate), rest) = match text.as_bytes() {
        [.., b'2'..=b'4'] => {
            let at = text.find("vec").or_else(|| text.find("mat"))?;
            (
                NUMBERS.iter().find(|row| row.1 == &text[..at])?,
                &text.as_bytes()[at..],
            )
        }
        _ => (NUMBERS.iter().find(|row| row.0 == text)?, &[][..]),
    };
    let matrix = |columns: u8, rows: u8| Type::Matrix {
        scalar,
        columns: columns - b'0',
        rows: rows - b'0',
    };
    let has_matrices = matches!(scalar, Scalar::F16 | Scalar::F32 | Scalar::F64);
    let (ty, gate) = match *rest {
        [] => (Type::Scalar(scalar), gate),
        [b'v', _, _, lanes] => (Type::Vector(scalar, lanes - b'0'), gate),
        [b'm', _, _, size] if has_matrices => (matrix(size, size), gate),
        [b'm', _, _, columns @ b'2'..=b'4', b'x', rows] if has_matrices => (
            matrix(columns, rows),
            if rest.len() == text.len() {
                since(300, 120)
            } else {
                gate
            },
        ),
        _ => return None,
    };
    let is_reserved = text == "double" || text.starts_with("dvec");
    let reserved = if is_reserved { ALWAYS } else { NEVER };
    Some(Entry {
        meaning: Meaning::Type(ty),
        gate,
        reserved,
    })
}

pub const TEXEL_PREFIXES: [(&str, Scalar); 5] = [
    ("", Scalar::F32),
    ("i", Scalar::I32),
    ("u", Scalar::U32),
    ("i64", Scalar::I64),
    ("u64", Scalar::U64),
];

/// The suffix of each shape of image; its dimension; whether it is arrayed and multisampled; who has its samplers.
pub const SHAPES: &[(&str, Dimension, bool, bool, Gate)] = &[
    ("1D", Dimension::D1, false, false, since(NO, 110)),
    ("2D", Dimension::D2, false, false, ALWAYS),
    (
        "3D",
        Dimension::D3,
        false,
        false,
        since(300, 110).or(TEXTURE_3D),
    ),
    ("Cube", Dimension::Cube, false, false, ALWAYS),
    ("1DArray", Dimension::D1, true, false, since(NO, 130)),
    ("2DArray", Dimension::D2, true, false, ES3),
    (
        "CubeArray",
        Dimension::Cube,
        true,
        false,
        since(320, 400).or(CUBE_ARRAY),
    ),
    (
        "Buffer",
        Dimension::Buffer,
        false,
        false,
        since(320, 140).or(TEXTURE_BUFFER),
    ),
    (
        "2DMS",
        Dimension::D2,
        false,
        true,
        since(310, 150).or(MULTISAMPLE),
    ),
    (
        "2DMSArray",
        Dimension::D2,
        true,
        true,
        since(320, 150).or(MULTISAMPLE_ARRAY),
    ),
    (
        "2DRect",
        Dimension::D2,
        false,
        false,
        since(NO, 140).or(RECTANGLE),
    ),
];

pub const IMAGE_2D: Image = Image {
    dimension: Dimension::D2,
    arrayed: false,
    multisampled: false,
    storage: false,
    depth: Some(false),
    scalar: Scalar::F32,
    lanes: 4,
};

fn opaque(text: &str) -> Option<Entry> {
    let (meaning, gate, reserved) = match text {
        "atomic_uint" => (
            Meaning::Special(Special::Counter),
            HAS_COUNTERS,
            since(300, NO),
        ),
        "sampler" | "samplerShadow" => (
            Meaning::VulkanType(Type::Sampler {
                comparison: text != "sampler",
            }),
            VULKAN,
            NEVER,
        ),
        "samplerExternalOES" => (
            Meaning::Flavored(IMAGE_2D, Flavor::External),
            with(EXTERNAL | EXTERNAL_ES3),
            NEVER,
        ),
        "__samplerExternal2DY2YEXT" => (Meaning::Flavored(IMAGE_2D, Flavor::Yuv), with(YUV), NEVER),
        _ => {
            return TEXEL_PREFIXES
                .iter()
                .find_map(|&(prefix, scalar)| image(text.strip_prefix(prefix)?, scalar));
        }
    };
    Some(Entry {
        meaning,
        gate,
        reserved,
    })
}

fn image(text: &str, scalar: Scalar) -> Option<Entry> {
    let kinds = ["sampler", "texture", "image", "subpassInput"];
    let (kind, rest) = kinds
        .iter()
        .find_map(|&kind| Some((kind, text.strip_prefix(kind)?)))?;
    let mut image = Image {
        scalar,
        storage: kind == "image",
        ..IMAGE_2D
    };
    if scalar.bits() == 64 && !image.storage {
        return None;
    }
    if kind == "subpassInput" {
        (image.dimension, image.multisampled) = (Dimension::Subpass, rest == "MS");
        let meaning = Meaning::VulkanType(Type::Image(image));
        return matches!(rest, "" | "MS").then_some(Entry {
            meaning,
            gate: VULKAN,
            reserved: NEVER,
        });
    }
    let shape = rest.strip_suffix("Shadow").unwrap_or(rest);
    let &(_, dimension, arrayed, multisampled, shape_gate) =
        SHAPES.iter().find(|row| row.0 == shape)?;
    let is_shadow = shape != rest;
    let can_compare = kind == "sampler"
        && scalar == Scalar::F32
        && !multisampled
        && !matches!(shape, "3D" | "Buffer");
    if is_shadow && !can_compare {
        return None;
    }
    image = Image {
        dimension,
        arrayed,
        multisampled,
        depth: Some(is_shadow),
        ..image
    };
    let is_basic = matches!(shape, "2D" | "3D" | "Cube" | "2DArray");
    let gate = match kind {
        "image" if scalar.bits() == 64 => with(IMAGE64),
        "image" if is_basic => HAS_IMAGES,
        "image" if shape == "Buffer" => since(320, 420).or(TEXTURE_BUFFER),
        "image" if shape == "CubeArray" => since(320, 420).or(CUBE_ARRAY),
        "image" => since(NO, 420).or(IMAGES),
        "texture" if is_basic => VULKAN,
        _ if rest == "2DShadow" => since(300, 110).or(SHADOW_SAMPLERS),
        _ if is_basic && (is_shadow || scalar != Scalar::F32) => ES3,
        _ => shape_gate,
    };
    let is_old = kind == "sampler"
        && scalar == Scalar::F32
        && matches!(shape, "1D" | "2D" | "3D" | "2DRect");
    let reserved = match kind {
        _ if is_old => ALWAYS,
        _ if kind == "texture" || shape == "CubeArray" || scalar.bits() == 64 => NEVER,
        _ => since(300, NO),
    };
    let meaning = match kind {
        "sampler" if shape == "2DRect" => Meaning::Flavored(image, Flavor::Rectangle),
        "sampler" if shape == "Buffer" => Meaning::Flavored(image, Flavor::Texels),
        "sampler" => Meaning::Type(Type::SampledImage(image)),
        "texture" if shape == "2DRect" => return None,
        "texture" => Meaning::VulkanType(Type::Image(image)),
        _ => Meaning::Type(Type::Image(image)),
    };
    Some(Entry {
        meaning,
        gate,
        reserved,
    })
}

fn entry(text: &str) -> Option<Entry> {
    keyword(text)
        .or_else(|| number(text))
        .or_else(|| opaque(text))
}

impl Checker<'_> {
    #[inline]
    pub fn word(&mut self, name: Name) -> Word {
        self.words.get(name).unwrap_or_else(|| self.meet(name))
    }

    #[inline(never)]
    fn meet(&mut self, name: Name) -> Word {
        let word = self.classify(name);
        self.words.set(name, Some(word));
        word
    }

    fn classify(&mut self, name: Name) -> Word {
        let text = &self.names[name];
        let is_dropped = matches!(text, "attribute" | "varying") && self.version.reaches(300, NO);
        if is_dropped || text == "packed" && !self.version.reaches(300, 140) {
            return Word::Reserved;
        }
        match entry(text) {
            Some(entry) if self.has(entry.gate) => match entry.meaning {
                Meaning::Word(word) => word,
                Meaning::VulkanType(ty) if !self.options.vulkan => {
                    Word::VulkanType(self.types.intern(ty))
                }
                Meaning::Type(ty) | Meaning::VulkanType(ty) => Word::Type(self.types.intern(ty)),
                Meaning::Flavored(image, flavor) => Word::Type(self.flavored(image, flavor)),
                Meaning::Special(special) => Word::Type(self.special(special)),
            },
            Some(entry) if self.has(entry.reserved) => Word::Reserved,
            _ => Word::Identifier,
        }
    }

    /// What would make a keyword of it, as the end of a sentence.
    pub fn keyword_hint(&self, name: Name) -> Option<String> {
        let entry = entry(&self.names[name])?;
        let is_shut =
            !self.has(entry.gate) && !matches!(entry.meaning, Meaning::Word(Word::Reserved));
        is_shut.then(|| self.what_opens(entry.gate))
    }
}
