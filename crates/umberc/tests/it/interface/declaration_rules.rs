//! The rules about registers, offsets and the attributes of declarations.

use super::check_messages;

/// Checks declarations that come before an empty pixel shader.
#[track_caller]
fn check(declarations: &str, expected: &[&str]) {
    check_messages(
        "-T ps_6_0",
        &format!("{declarations}\nvoid main() {{}}"),
        expected,
    );
}

#[test]
fn a_register_must_fit_the_class() {
    check(
        "RWBuffer<float> a : ‸register(t0);",
        &["error: `RWBuffer` needs a `u` register"],
    );
    check(
        "SamplerState a[2] : ‸register(t0);",
        &["error: `SamplerState` needs a `s` register"],
    );
    check(
        "cbuffer A : ‸register(u0) { float a; }",
        &["error: a `cbuffer` needs a `b`"],
    );
    check(
        "tbuffer A : ‸register(b0) { float a; }",
        &["error: a `tbuffer` needs a `t`"],
    );
    check(
        "float a : ‸register(t0);",
        &["error: `float` holds no resource"],
    );
    check(
        "struct S { Texture2D t; SamplerState s; }; S a : register(s0) : ‸register(u1);",
        &["error: `S` holds no resource for a `u` register"],
    );
}

#[test]
fn a_register_is_well_formed_and_alone() {
    check(
        "Texture2D a : register(‸x0);",
        &["error: `x0` is no register"],
    );
    check(
        "Texture2D a : register(‸t1x);",
        &["error: `t1x` is no register"],
    );
    check("Texture2D a : register(‸t4294967296);", &["32-bit number"]);
    check(
        "Texture2D a : register(t0, ‸spaceX);",
        &["error: `spaceX` is no space"],
    );
    check(
        "Texture2D a : register(t0) : ‸register(t1);",
        &["error: a second register"],
    );
    check("Texture2D a : register(ps, T0) : register(vs, t1);", &[]);
    check(
        "struct S { Texture2D a : ‸register(t0); };",
        &["error: a field can't have"],
    );
}

#[test]
fn a_constant_takes_only_a_c_register() {
    check(
        "float a : ‸register(c0, space1);",
        &["error: a constant has no space"],
    );
    check(
        "bool a : ‸register(b0);",
        &["warning: on a constant, a `b` register is obsolete"],
    );
    check(
        "int a : ‸register(i0);",
        &["warning: an `i` register is obsolete"],
    );
    check(
        "cbuffer A { float a : ‸register(c1); }",
        &["warning: in a `cbuffer`"],
    );
    check(
        "float4 a[2] : register(c0), ‸b : register(c1);",
        &["error: `b` overlaps `a`"],
    );
}

#[test]
fn used_registers_must_not_overlap() {
    let source = "
        Buffer<float> a[3] : register(t0), ‸b : register(t2), unused : register(t1);
        Buffer<float> apart : register(t0, space1);
        RWBuffer<float> other : register(u0);
        float main() : SV_Target { return a[0][0] + b[0] + apart[0] + other[0]; }";
    check_messages(
        "-T ps_6_0",
        source,
        &["warning: `b` and `a` both have register `t2`"],
    );
}

#[test]
fn what_dxc_lets_pass_is_silent_under_its_name() {
    let source = "
        Buffer<float> a : register(t0), b : register(t0);
        SamplerState s : register(t1);
        bool old : register(b0);
        [numthreads(1, 1, 1)] float main(float x : A, float y : A0) : SV_Target { return a[0] + b[0]; }";
    check_messages("dxc -T ps_6_0", source, &[]);
}

#[test]
fn packed_offsets_fit_their_rows() {
    let buffer = |members: &str, expected| check(&format!("cbuffer A {{ {members} }}"), expected);
    buffer(
        "float2 a : packoffset(c0); float ‸b : packoffset(c0.y);",
        &["error: `b` overlaps `a`"],
    );
    buffer(
        "float3 a : ‸packoffset(c0.z);",
        &["error: here, `float3` would cross"],
    );
    buffer(
        "double a : ‸packoffset(c0.y);",
        &["error: `double` must be aligned"],
    );
    buffer(
        "float a[1] : ‸packoffset(c0.y);",
        &["error: `float[1]` must start a register"],
    );
    buffer(
        "float a : packoffset(c1); float ‸b;",
        &["warning: some members"],
    );
    buffer(
        "float a : packoffset(‸t0), b : packoffset(c0.‸q);",
        &["start with `c`", "expected `x`"],
    );
    check(
        "float a : ‸packoffset(c0);",
        &["error: `packoffset` is only for"],
    );
    check(
        "struct S { float2 a; [[vk::offset(4)]] float ‸b; };",
        &["error: `b` overlaps `a`"],
    );
}

#[test]
fn attributes_are_known_and_in_their_place() {
    check(
        "[[‸vk::bindings(0)]] Texture2D a;",
        &["warning: there is no attribute `vk::bindings`"],
    );
    check(
        "[[‸vk::location(0)]] Texture2D a;",
        &["error: `vk::location` is for a function or"],
    );
    check(
        "[[‸vk::binding]] Texture2D a;",
        &["error: `vk::binding` takes 1 to 2 arguments"],
    );
    check(
        "[[vk::binding(‸-1)]] Texture2D a;",
        &["needs a constant integer from 0"],
    );
    check("[[‸vk::binding(0)]] float a;", &["can't have a binding"]);
    check(
        "[[‸vk::counter_binding(0)]] StructuredBuffer<int> a;",
        &["that can have a counter"],
    );
    check(
        "[[‸vk::image_format(\"r32ui\")]] RWBuffer<float> a;",
        &["are read as u32"],
    );
    check(
        "struct [raypayload] P { int n : read(caller, ‸pixel) : write(miss); };",
        &["`caller`"],
    );
    check(
        "void f() { [[‸vk::ext_decorate(0)]] int n; }",
        &["warning: `vk::ext_decorate` is ignored"],
    );
    check(
        "void f() { [‸unroll] if (true) {} }",
        &["warning: `unroll` is for a loop"],
    );
    check(
        "void f() { [unroll] [‸loop] for (;;) {} }",
        &["error: `loop` contradicts `unroll`"],
    );
}

#[test]
fn the_host_gives_uniforms_and_constants_their_values() {
    check(
        "const float a = ‸1;",
        &["warning: the host gives `a` its value"],
    );
    check(
        "[[vk::constant_id(0)]] const int ‸a;",
        &["needs a default value"],
    );
    check(
        "[[vk::constant_id(0)]] static const int ‸a = 1;",
        &["can't be `static`"],
    );
    check(
        "[[vk::constant_id(0)]] const int2 ‸a = 1;",
        &["must be a scalar"],
    );
    check("[[‸vk::push_constant]] float a;", &["is for a struct"]);
    check(
        "struct S { int n; }; [[vk::push_constant]] S a; [[‸vk::push_constant]] S b;",
        &["error: a shader has one block of push constants"],
    );
}
