//! Each test gives the stages of a program, and expects the first message or none.

use std::sync::Arc;

use umber_base::{Diagnostics, Names, SourceFile, Sources};
use umber_glsl::{Options, WebGl};
use umber_pp::{GlslOptions, NoIncludes, ScannedFile};
use umber_types::{Stage, Types};

#[track_caller]
fn check(stages: &[(Options, &str)], expected: &str) {
    let (mut sources, mut names) = (Sources::default(), Names::default());
    let (mut types, mut diagnostics, mut shaders) =
        (Types::default(), Diagnostics::default(), Vec::new());
    for &(options, text) in stages {
        let glsl = GlslOptions {
            extensions: umber_glsl::EXTENSIONS,
            vulkan: options.vulkan,
            ..GlslOptions::default()
        };
        let dialect = umber_pp::Options {
            glsl: Some(glsl),
            ..Default::default()
        };
        let file = Arc::new(ScannedFile::new(SourceFile::new("test", text)));
        let tokens = umber_pp::preprocess(
            file,
            dialect,
            &mut NoIncludes,
            &mut sources,
            &mut names,
            &mut diagnostics,
        );
        shaders.extend(umber_glsl::check(
            &tokens,
            &mut names,
            &mut types,
            &mut diagnostics,
            options,
            &[],
            &mut umber_hir::FoldedOnly,
        ));
    }
    umber_glsl::link(&shaders, &types, &names, &mut diagnostics);
    let first = diagnostics.as_slice().first().map_or("", |it| &it.message);
    assert!(
        first.contains(expected) && first.is_empty() == expected.is_empty(),
        "{stages:?}\n{first}"
    );
}

/// Each case is the declarations of a vertex shader, the body of its `main`, and a part of the message.
#[track_caller]
fn check_each(options: Options, version: &str, cases: &[(&str, &str, &str)]) {
    for (declarations, body, expected) in cases {
        check(
            &[(
                options,
                &format!("#version {version}\n{declarations}\nvoid main() {{ {body} }}"),
            )],
            expected,
        );
    }
}

fn vertex() -> Options {
    Options::new(Stage::Vertex)
}

#[test]
fn a_missing_feature_names_what_it_needs() {
    check_each(
        vertex(),
        "100",
        &[
            ("", "int a = 1 % 2;", "`%` needs `#version 300 es`"),
            ("uint a;", "", "`uint` needs `#version 300 es`"),
            ("", "abs(1);", "`abs(int)` needs `#version 300 es`"),
            (
                "uniform samplerExternalOES s;",
                "",
                "`#extension GL_OES_EGL_image_external : enable`",
            ),
            (
                "uniform sampler2D sampler;",
                "texture2D(sampler, vec2(0));",
                "",
            ),
        ],
    );
    check_each(
        vertex(),
        "450",
        &[
            (
                "",
                "subgroupAdd(1);",
                "`#extension GL_KHR_shader_subgroup_arithmetic : enable`",
            ),
            ("", "discard;", "not for vertex shaders"),
            (
                "uniform sampler2D sampler;",
                "texture(sampler, vec2(0));",
                "",
            ),
        ],
    );
}

#[test]
fn wrong_code_is_refused() {
    check_each(
        vertex(),
        "310 es",
        &[
            ("", "float a = 1;", "expected `float`, found `int`"),
            ("", "vec2 a; a.xx = a;", "names a component twice"),
            ("", "int a[2]; a[2];", "not between 0 and 1"),
            ("const int n = (1, 2);", "", "must be constant"),
            (
                "void f(); void g() { f(); } void f() { g(); }",
                "",
                "no recursion",
            ),
            ("void f();", "f();", "never defined"),
            (
                "struct S { sampler2D s; }; uniform S a, b;",
                "a == b;",
                "can't be compared",
            ),
            ("float a[65536][65536];", "", "too large"),
            (
                "layout(location = 0) in mat2 a; layout(location = 1) in vec2 b;",
                "",
                "location 1 is taken",
            ),
            ("", "int colour; color = 1;", "`color` is not declared"),
        ],
    );
}

#[test]
fn vulkan_refuses_what_only_opengl_has() {
    let cases = [
        ("uniform float a;", "", "no uniforms outside blocks"),
        ("uniform sampler2D s;", "", "needs `layout(binding = ...)`"),
        ("in vec4 a;", "", "needs `layout(location = ...)`"),
        ("", "gl_VertexID;", "use `gl_VertexIndex`"),
    ];
    check_each(
        Options {
            vulkan: true,
            ..vertex()
        },
        "450",
        &cases,
    );
    check_each(
        vertex(),
        "450",
        &cases.map(|(declarations, body, _)| (declarations, body, "")),
    );
}

#[test]
fn webgl_has_limits() {
    let nest = "struct A { int a; }; struct B { A a; }; struct C { B a; }; struct D { C a; };";
    check_each(
        Options {
            webgl: Some(WebGl::One),
            ..vertex()
        },
        "100",
        &[
            (
                "",
                "float a[4]; for (int i = 0; i < 3; i++) a[i + 1] = 0.0;",
                "",
            ),
            (
                "",
                "float a[4]; int i = 0; a[i] = 0.0;",
                "only of constants and the indices of loops",
            ),
            (
                "uniform int n;",
                "for (int i = 0; i < n; i++) {}",
                "compares it with a constant",
            ),
            ("", "for (int i = 0; i < 3; i++) i = 1;", "a loop's index"),
            ("", "while (true) {}", "only `for` loops"),
            ("float webgl_a;", "", "WebGL reserves"),
            ("vec4 a[4097];", "", "65536 bytes"),
            (nest, "", ""),
            (nest, "struct E { D a; };", "nest 4 deep"),
        ],
    );
}

#[test]
fn stages_must_agree() {
    for (first, second, expected) in [
        ("out vec2 a;", "in vec2 a;", ""),
        ("out vec2 a;", "in vec3 a;", "another type"),
        ("flat out vec2 a;", "in vec2 a;", "another interpolation"),
        ("", "in vec2 a; vec2 f() { return a; }", "no output for `a`"),
        (
            "struct S { float x; }; uniform S u;",
            "struct S { float x; }; uniform S u;",
            "another precision",
        ),
        (
            "uniform B { mat2 m; };",
            "layout(std140) uniform B { mat2 m; };",
            "another layout",
        ),
    ] {
        let first = format!("#version 300 es\n{first} void main() {{}}");
        let second = format!("#version 300 es\nprecision mediump float; {second} void main() {{}}");
        check(
            &[(vertex(), &first), (Options::new(Stage::Pixel), &second)],
            expected,
        );
    }
}
