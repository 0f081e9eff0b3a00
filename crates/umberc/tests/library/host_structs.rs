//! The structs that reflection writes for hosts, through the compilers of Rust, C and C++.

use umber::reflect::{Format, Reflection};

use crate::reflection::{GLSL, HLSL, for_dxil, reflect};
use crate::{Folder, job};

/// Names that hosts reserve, and members that Direct3D packs into the padding of others.
const AWKWARD: &str = "
struct Empty {};
struct u32 { double self; float _padding8; float INT8_MAX, _Bool; };
struct Tail { float a[2]; };
namespace n { template <typename T> struct Box { T Box_; }; }
cbuffer Padded {
    float a[2]; float a_last; u32 crate; float mod; Tail tail; float beside; Empty none;
    n::Box<half2> one; n::Box<int64_t> two; float1x3 row; float3x1 column; row_major float2x1 tall;
};
cbuffer Late { float second : packoffset(c2.y); float first : packoffset(c0); };
float4 main() : SV_Target { return a_last + first; }";

/// The checks in the text hold each host's compiler to the offsets.
fn compile(shader: &Reflection) {
    let folder = Folder::with(&[
        ("a.rs", &shader.to_text(Format::Rust)),
        ("a.h", &shader.to_text(Format::C)),
        ("a.c", "#include \"a.h\"\nint main(void) { return 0; }\n"),
    ]);
    folder.run(
        "rustc",
        "--edition=2024 --crate-type=lib --emit=metadata -Dwarnings a.rs",
    );
    folder.run(
        "cc",
        "-std=c11 -Wall -Wpedantic -Wpadded -Werror -fsyntax-only a.c",
    );
    folder.run(
        "c++",
        "-xc++ -std=c++11 -Wall -Wpedantic -Werror -fsyntax-only a.c",
    );
    for record in shader.structs.iter().filter(|it| it.size.is_some()) {
        for member in record.members.iter().filter(|it| it.size > 0) {
            let is_check = |line: &str| {
                line.contains(&format!(", {}", member.name))
                    && line.ends_with(&format!("== {});", member.offset))
            };
            assert!(
                shader.to_text(Format::Rust).lines().any(is_check),
                "{member:?}"
            );
        }
    }
}

#[test]
fn each_layout_compiles_with_its_checks() {
    compile(&reflect(job("a.comp", ""), GLSL));
    compile(&reflect(job("a.ps.hlsl", ""), HLSL));
    compile(&reflect(for_dxil("a.ps.hlsl"), HLSL));
    for options in [
        "-fvk-use-dx-layout",
        "-fvk-use-scalar-layout -enable-16bit-types",
    ] {
        compile(&reflect(job("a.ps.hlsl", options), AWKWARD));
    }
}

#[test]
fn a_member_in_an_arrays_padding_splits_off_the_last_element() {
    let source = "cbuffer C { float a[3]; float2 b; }; float4 main() : SV_Target { return b.x; }";
    let text = reflect(job("a.ps.hlsl", "-fvk-use-dx-layout"), source).to_text(Format::Rust);
    let fields = "    pub a: [Padded<f32, 12>; 2],\n    pub a_last: f32,\n    pub b: [f32; 2],\n}";
    assert!(text.contains(fields), "{text}");
}
