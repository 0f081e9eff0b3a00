//! One compute shader that runs many programs in turn, and the resources that it needs.
//!
//! A program sees the same inputs wherever it stands, and all add to one hash, since a store costs
//! lavapipe more to compile than a small program does.

use std::fmt::Write;
use std::path::Path;
use std::rc::Rc;

use umber_testkit::Test;

use crate::program::Program;
use crate::ty::{Kind, Language, Record, Scalar, Type};

/// No wave is narrower, so a group is one wave on each driver.
pub(crate) const GROUP_SIZE: usize = 4;
const GROUPS: usize = 3;
const THREADS: usize = GROUP_SIZE * GROUPS;

/// No layout gives a [`slot`] more.
const SLOT_WORDS: usize = 32;

const HLSL: &str = "\
StructuredBuffer<uint4> In;
RWStructuredBuffer<uint> Out;
RWStructuredBuffer<Slot> Stored;
cbuffer Settings { uint4 settings[2]; };
static uint4 given;
static uint lane, slot, trace;
";

const GLSL_EXTENSIONS: &str = "\
#extension GL_EXT_control_flow_attributes : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_shader_subgroup_extended_types_int8 : require
#extension GL_EXT_shader_subgroup_extended_types_int16 : require
#extension GL_EXT_shader_subgroup_extended_types_int64 : require
#extension GL_EXT_shader_subgroup_extended_types_float16 : require
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_KHR_shader_subgroup_vote : require
";

const GLSL: &str = "\
layout(binding = 0, std430) readonly buffer InBlock { uvec4 at[]; } In;
layout(binding = 1, std430) buffer OutBlock { uint at[]; } Out;
layout(binding = 2, std430) buffer StoredBlock { Slot at[]; } Stored;
layout(binding = 3, std140) uniform SettingsBlock { uvec4 settings[2]; } Settings;
uvec4 given;
uint lane, slot, trace;
";

/// What the writable buffer holds for each thread of each program. Atomics use its first member.
pub(crate) fn slot() -> Record {
    let long = Type::Vector(Scalar::new(Kind::Signed, 64), 1);
    Record {
        name: "Slot".into(),
        members: vec![
            Type::Vector(Scalar::UINT, 1),
            Type::Vector(Scalar::INT, 3),
            Type::Vector(Scalar::new(Kind::Unsigned, 16), 2),
            Type::Vector(Scalar::new(Kind::Float, 16), 1),
            Type::Matrix(Scalar::FLOAT, 2, 2),
            Type::Array(Rc::new(long), 2),
        ],
    }
}

pub(crate) fn element(buffer: &str, index: &str, language: Language) -> String {
    format!("{buffer}{}[{index}]", language.choose("", ".at"))
}

pub(crate) fn source(programs: &[Program], language: Language) -> String {
    let slot = slot().definition(language);
    let mut text = match language {
        Language::Hlsl => format!("{slot}\n{HLSL}"),
        Language::Glsl => format!("#version 460\n{GLSL_EXTENSIONS}{slot}\n{GLSL}"),
    };
    text += "void observe(uint x) { trace = trace * 1000003u + x; }\n";
    for (lanes, rest) in [(2, "y"), (3, "yz"), (4, "yzw")] {
        let ty = Scalar::UINT.name(lanes, language);
        _ = writeln!(
            text,
            "void observe({ty} v) {{ observe(v.x); observe(v.{rest}); }}"
        );
    }
    text.extend(programs.iter().map(|program| program.text.as_str()));
    text += &match language {
        Language::Hlsl => {
            format!(
                "[numthreads({GROUP_SIZE}, 1, 1)]\nvoid main(uint id : SV_DispatchThreadID) {{\n"
            )
        }
        Language::Glsl => format!(
            "layout(local_size_x = {GROUP_SIZE}) in;\nvoid main() {{\n  uint id = gl_GlobalInvocationID.x;\n"
        ),
    };
    let [input, output] = ["In", "Out"].map(|buffer| element(buffer, "id", language));
    _ = writeln!(
        text,
        "  lane = id % {GROUP_SIZE}u; given = {input}; trace = 0u;"
    );
    for (index, Program { seed, .. }) in programs.iter().enumerate() {
        _ = writeln!(text, "  slot = {}u + id; run{seed}();", index * THREADS);
    }
    text + &format!("  {output} = trace;\n}}\n")
}

/// Small numbers, so that comparisons go both ways, among large ones and the ends of each range.
fn inputs(count: usize) -> Vec<u32> {
    let mut random = fastrand::Rng::with_seed(count as u64);
    let ends = [u32::MAX, 1 << 31, u32::MAX >> 1, 0x8000, 0x80];
    let input = |_| match random.u32(..8) {
        0..4 => random.u32(..4),
        4 => ends[random.u32(..5) as usize],
        _ => random.u32(..),
    };
    (0..count).map(input).collect()
}

/// The dispatch of a [`source`] with so many programs. It leaves each thread's hash in `Out`.
pub(crate) fn dispatch(umber: &Path, source: &str, programs: usize, language: Language) -> Test {
    let test = match language {
        Language::Hlsl => Test::new(umber, source).flags("-enable-16bit-types -no-warnings"),
        Language::Glsl => Test::glsl(umber, &[(language.extension(), source)]),
    };
    test.dispatch("main", [GROUPS as u32, 1, 1])
        .vulkan("vulkan1.2")
        .bind("In", inputs(4 * THREADS))
        .bind("Settings", inputs(8))
        .bind("Stored", vec![0u64; programs * THREADS * SLOT_WORDS / 2])
        .bind("Out", [0u32; THREADS])
}
