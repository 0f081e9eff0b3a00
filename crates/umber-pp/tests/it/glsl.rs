//! The preprocessor's GLSL dialect.

use umber_pp::{GlslOptions, KnownExtension, Options};

#[track_caller]
fn check(input: &str, expected: &str) {
    let (name, es, desktop) = ("GL_EXT_known", 310, 450);
    let glsl = GlslOptions {
        extensions: &[KnownExtension { name, es, desktop }],
        ..GlslOptions::default()
    };
    let options = Options {
        glsl: Some(glsl),
        ..Options::default()
    };
    crate::check_with(&[("a", input)], options, expected);
}

#[test]
fn the_version_decides_the_macros() {
    let macros = "__VERSION__ GL_ES GL_core_profile GL_EXT_known __FILE__ __COUNTER__";
    check(macros, "100 1 GL_core_profile GL_EXT_known 0 __COUNTER__");
    check(
        &format!("// a\n#version 310 es\n{macros}"),
        "310 1 GL_core_profile 1 0 __COUNTER__",
    );
    check(
        &format!("#version 450\n{macros}"),
        "450 GL_ES 1 1 0 __COUNTER__",
    );
}

#[test]
fn a_wrong_version_is_refused() {
    check("#version 300", "a:1:10: version 300 needs the word `es`");
    check("#version 451", "a:1:10: `451` is no version of GLSL");
    check(
        "#version 450 es",
        "a:1:10: version 450 is `core` or `compatibility`",
    );
    check(
        "x\n#version 450",
        "x\na:2:2: `#version` must come first in the shader",
    );
}

#[test]
fn extensions_are_known_by_version() {
    check("#version 450\n#extension GL_EXT_known : require", "");
    check(
        "#extension GL_EXT_known : require",
        "a:1:12: extension not supported: GL_EXT_known",
    );
    check(
        "#extension all : enable",
        "a:1:12: `all` takes `warn` or `disable`",
    );
    check(
        "#extension",
        "a:1:11: expected `#extension NAME : BEHAVIOR`",
    );
    check(
        "x\n#extension all : warn",
        "x\na:2:12: in GLSL ES, `#extension` must come before all code",
    );
}

#[test]
fn line_takes_expressions_and_a_source_number() {
    check("#define A 4\n#line A+1 (2*A)\n__LINE__ __FILE__", "5 8");
    check("#define F(a) __LINE__ a\nF(__LINE__\n)", "3 2");
    check("#version 150\n#line 5\n__LINE__", "6");
}

#[test]
fn what_c_lets_pass_is_refused() {
    check("#if 1 || A\nx\n#endif", "x");
    check("#version 450\n#if A || true\nx\n#endif", "");
    check(
        "#if A\n#endif",
        "a:1:5: `A` is no macro, and GLSL ES doesn't read it as 0",
    );
    check(
        "#if 0\n#endif x",
        "a:2:8: expected the end of this directive",
    );
    check("#define GL_X", "a:1:9: GLSL reserves the macro name `GL_X`");
    check(
        "#undef __LINE__",
        "a:1:8: GLSL reserves the macro name `__LINE__`",
    );
    check(
        "a\\\nb",
        "ab\na:1:2: joining lines with `\\` needs `#version 300 es` or later",
    );
}
