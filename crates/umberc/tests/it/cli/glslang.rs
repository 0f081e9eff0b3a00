//! `umber glslang`.

use super::Folder;

const VERTEX: &str = "#version 450\nout vec2 uv;\nvoid main() { uv = vec2(1); }\n";
const FRAGMENT: &str = "#version 450
#include \"my tint.h\"
layout(binding = 1, set = 1) uniform Given { float gain; } given;
layout(location = 0) out vec4 color;
void main() { color = TINT * given.gain; }
";

fn folder() -> Folder {
    let tint = "#ifndef TINT\n#define TINT vec4(1)\n#endif\n";
    Folder::with(&[
        ("a.vert", VERTEX),
        ("a.frag", FRAGMENT),
        ("my tint.h", tint),
    ])
}

#[test]
fn outputs_are_named_by_their_stages_and_only_made_on_request() {
    let folder = folder();
    assert_eq!(folder.run("glslang a.vert a.frag"), "");
    assert_eq!(folder.names(), "a.frag a.vert my tint.h");
    assert!(folder.run("glslang a.vert -o a.spv").ends_with("exit 2\n"));
    assert!(
        folder
            .run("glslang -V a.vert")
            .contains("needs `layout(location")
    );
    assert_eq!(folder.run("glslang -V --aml --quiet a.vert a.frag"), "");
    assert_eq!(folder.names(), "a.frag a.vert frag.spv my tint.h vert.spv");
    umber_testkit::validate(&folder.read("frag.spv"), "vulkan1.0");
}

#[test]
fn headers_and_rules_are_for_builds() {
    let folder = folder();
    let line = "glslang --target-env vulkan1.2 --target-env spirv1.4 a.frag -o a.h --depfile a.d";
    assert_eq!(folder.run(&format!("{line} -x")), "");
    assert!(folder.text("a.h").starts_with("\t0x07230203,0x00010400,"));
    assert_eq!(folder.text("a.d"), "a.h: a.frag \\\n my\\ tint.h\n");
    assert_eq!(folder.run(&format!("{line} --vn sky")), "");
    let header = folder.text("a.h");
    assert!(header.starts_with("#pragma once\nconst uint32_t sky[] = {\n\t0x07230203,"));
    assert!(header.ends_with("0x00010038\n};\n"));
}

#[test]
fn the_third_field_of_the_version_is_a_release() {
    let version = folder().run("glslang --version");
    assert!(version.split(':').nth(2).unwrap().starts_with("16.6.0\n"));
}

#[test]
fn the_preamble_follows_the_macros() {
    let text = folder().run("glslang -E -DA=7 -DB=8 -UB -P#define\tTINT\tA+B a.frag");
    assert!(text.contains("color = 7+B * given.gain"), "{text}");
}

#[test]
fn shifts_and_entry_points_apply_to_both_languages() {
    let folder = folder();
    folder.write("a.frag.hlsl", "float4 tint : register(c0); Texture2D sky : register(t2); float4 ps() : SV_Target { return sky[uint2(0, 0)]; }");
    let listing = folder.run("glslang -H a.frag --sub frag 10 0 20 1 --sub 5 -e go --sep main");
    assert!(
        listing.contains("%given Binding 21") && listing.contains("\"go\""),
        "{listing}"
    );
    let listing = folder.run("glslang -H a.frag.hlsl -e ps --shift-texture-binding 30 --rsb 4");
    let parts = ["%sky Binding 32", "%sky DescriptorSet 4", "\"ps\""];
    assert!(parts.iter().all(|part| listing.contains(part)), "{listing}");
}

#[test]
fn relaxed_rules_take_loose_uniforms() {
    let source = "#version 450\nuniform vec4 at[];\nvoid main() { gl_Position = at[2] * gl_VertexID * VULKAN; }";
    let folder = Folder::with(&[("a.vert", source)]);
    assert!(folder.run("glslang -V a.vert").ends_with("exit 1\n"));
    assert_eq!(folder.run("glslang -V -R -g0 a.vert"), "");
    umber_testkit::validate(&folder.read("vert.spv"), "vulkan1.0");
}
