//! What SPIR-V tells a graphics debugger.

use std::collections::HashMap;

use umber_testkit::{output_of, tool};

use super::Folder;

const SOURCE: &str = "RWStructuredBuffer<float4> Data;
struct Light { float3 colour; float power; };
float falloff(float distance) {
    float squared = distance * distance;
    if (squared > 9) return 0;
    return 1 / squared;
}
[numthreads(1, 1, 1)] void main(uint id : SV_DispatchThreadID) {
    Light light = { Data[0].xyz, 2 };
    float table[4] = { 1, 2, 3, 4 }, sum = 0;
    double idle = 1;
    for (uint turn = 0; turn < id; turn++) {
        table[turn % 4] += falloff(Data[turn].w);
        if (sum > 5) light.power = sum;
        sum += table[id % 4];
    }
    Data[id] = float4(light.colour * light.power, falloff(sum));
}";

/// The words of each instruction of a valid module.
fn listing(flags: &str) -> Vec<Vec<String>> {
    let folder = Folder::with(&[("a.hlsl", SOURCE)]);
    let module = folder.module(&format!("-T cs_6_0 a.hlsl {flags}"));
    umber_testkit::validate(&module, "vulkan1.0");
    let text = output_of(
        tool("spirv-dis")
            .arg("--no-header")
            .arg(folder.path("module.spv")),
    );
    let words = |line: &str| line.split_whitespace().map(Into::into).collect();
    text.unwrap().lines().map(words).collect()
}

/// The functions and the capabilities, with the ids of results numbered in order.
fn code(listing: &[Vec<String>]) -> Vec<String> {
    let has = |line: &[String], start| line.iter().any(|word| word.starts_with(start));
    let start = listing
        .iter()
        .position(|line| has(line, "OpFunction"))
        .unwrap();
    let lines = listing.iter().filter(|line| has(line, "OpCapability"));
    let lines = lines
        .chain(&listing[start..])
        .filter(|line| !has(line, "Debug"));
    let mut ids = HashMap::new();
    let mut renumbered = |word: &String| match word.trim_start_matches('%').parse::<u32>() {
        Ok(id) if word.starts_with('%') => {
            let next = ids.len();
            format!("%{}", ids.entry(id).or_insert(next))
        }
        // A type is named after the ids of its parts.
        _ => word.replace(char::is_numeric, ""),
    };
    lines.flatten().map(&mut renumbered).collect()
}

/// The names that the records of a kind have.
fn names(listing: &[Vec<String>], kind: &str) -> Vec<String> {
    let text =
        |id: &String| listing.iter().find(|line| line[0] == *id).unwrap()[3].replace('"', "");
    let records = listing
        .iter()
        .filter(|line| line.get(5).is_some_and(|it| it == kind));
    records.map(|line| text(&line[6])).collect()
}

fn count(listing: &[Vec<String>], word: &str) -> usize {
    listing.iter().flatten().filter(|it| *it == word).count()
}

#[test]
fn describing_a_shader_never_changes_its_code() {
    for level in ["-O3", "-Od"] {
        let described = listing(&format!("{level} -fspv-debug=vulkan"));
        assert_eq!(code(&described), code(&listing(level)));
    }
}

#[test]
fn inlined_calls_keep_their_functions() {
    let listing = listing("-O3 -fspv-debug=vulkan");
    assert_eq!(names(&listing, "DebugFunction"), ["main", "falloff"]);
    assert_eq!(count(&listing, "DebugInlinedAt"), 2);
    assert_eq!(count(&listing, "DebugLocalVariable"), 0);
}

#[test]
fn unoptimized_code_has_its_variables() {
    let listing = listing("-Od -fspv-debug=vulkan");
    let variables = names(&listing, "DebugLocalVariable").join(" ");
    assert_eq!(variables, "id light table sum idle turn distance squared");
    assert_eq!(names(&listing, "DebugTypeMember"), ["colour", "power"]);
    // The table is indexed, so it alone is in memory.
    assert_eq!(count(&listing, "DebugDeclare"), 1);
    let variable = |at| {
        let mut records = listing
            .iter()
            .filter(|line| line.get(5).is_some_and(|it| it == "DebugLocalVariable"));
        &records.nth(at).unwrap()[0]
    };
    let makers_of = |at| -> Vec<&str> {
        let values = listing
            .iter()
            .filter(|line| line.len() > 7 && line[5] == "DebugValue" && line[6] == *variable(at));
        values
            .map(|value| &*listing.iter().find(|line| line[0] == value[7]).unwrap()[2])
            .collect()
    };
    assert_eq!(makers_of(3)[..3], ["OpConstant", "OpPhi", "OpFAdd"]);
    assert_eq!(makers_of(7), ["OpFMul", "OpFMul"]);
}
