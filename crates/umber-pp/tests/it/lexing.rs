//! How text is cut into tokens.

use crate::check;

#[test]
fn the_longest_punctuator_wins() {
    check(
        "a+++b<<=c>>=d->e::f...g..h",
        "a ++ + b <<= c >>= d -> e :: f ... g . . h",
    );
}

#[test]
fn numbers_end_before_a_swizzle() {
    check(
        "1.5e-3f .5 1. 0x1Fu 0xE+1 1.#INF",
        "1.5e-3f .5 1. 0x1Fu 0xE + 1 1.#INF",
    );
    check("1.xxx 1.0.rr 2.f.x 1..x", "1 . xxx 1.0 . rr 2.f . x 1. . x");
}

#[test]
fn comments_are_space() {
    check("a/**/b/***/c/* / * **/d // e\nf /*/ g */", "a b c d f");
    check("// a \\\n b\nc", "c");
    check("// \u{FFFD}\\\n#define A b\nA", "b");
    check(
        "\"/* a\" b \"*/\" '\"' \"\\\"//\" c",
        "\"/* a\" b \"*/\" '\"' \"\\\"//\" c",
    );
    check("a /* b", "a:1:3: this comment has no closing `*/`");
}

#[test]
fn a_splice_may_stand_anywhere() {
    let source =
        "#define F(x) x+=1.5e+3... \"s\\\"\" /* c */ // d\n#if 1\nlong_name F(é) >>= b\n#endif\n";
    let expected = "long_name é += 1.5e+3 ... \"s\\\"\" >>= b";
    check(source, expected);
    for (at, _) in source.char_indices() {
        for splice in ["\\\n", "\\ \r\n\\\n"] {
            check(&[&source[..at], splice, &source[at..]].concat(), expected);
        }
    }
}

#[test]
fn each_kind_of_line_end_counts_once() {
    for end in ["\n", "\r\n", "\r"] {
        let source = "#define A \\\n 1\nA // c\n__LINE__".replace('\n', end);
        check(&source, "1 4");
    }
}

#[test]
fn a_directive_starts_its_line() {
    check("/* a\n */ # /* b\n */ define A 1\nA", "1");
    check("x /* \n */ #define A 1\nA", "x # define A 1 A");
    check("x \\\n#define A 1\nA", "x # define A 1 A");
    check("/*\n#error\n*/ \"#\" #", "\"#\" #");
}

#[test]
fn stray_characters_are_named() {
    check(
        "a\u{A0}b",
        "a b\na:1:2: a no-break space (U+00A0) is read as a plain space",
    );
    check(
        "\u{201C}",
        "a:1:1: a curly quote (U+201C) can't stand in code",
    );
    check("a @", "a\na:1:3: `@` can't stand in code");
    check("\"a\nb", "b\na:1:1: this quote is not closed on its line");
    check("#if 0\ndon't @ /*\n#endif\n#define UNUSED @\na", "a");
}

#[test]
fn a_word_ends_at_the_first_byte_that_is_no_part_of_one() {
    for byte in (b'!'..=b'~').filter(|byte| !b"\"'@`\\".contains(byte)) {
        let is_part = byte.is_ascii_alphanumeric() || b"_$".contains(&byte);
        let (gap, byte) = (if is_part { "" } else { " " }, byte as char);
        for len in 1..18 {
            let word = "w".repeat(len);
            check(
                &format!("{word}{byte}z        "),
                &format!("{word}{gap}{byte}{gap}z"),
            );
        }
    }
    check("naïve_größe+x        ", "naïve_größe + x");
}
