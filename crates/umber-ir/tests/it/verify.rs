//! Each fault that the verifier must find.

use umber_base::Names;
use umber_types::Types;

/// The statements, between semicolons, are refused at the one that starts with `at`.
fn check(code: &str, at: &str, message: &str) {
    let text = format!("function f(%c: bool, %x: f32, %p: *f32) {{;{code};}}").replace(';', "\n");
    let mut types = Types::default();
    let module = umber_ir::text::parse(&text, &mut types, &mut Names::default()).unwrap();
    let fault = umber_ir::verify(&module, &types).unwrap_err();
    let line = module.functions[fault.function][fault.inst].span.0 as usize;
    let line = text.lines().nth(line - 1).unwrap().trim();
    assert!(line.starts_with(at), "{line}: {fault:?}");
    assert!(fault.message.contains(message), "{fault:?}");
}

#[test]
fn regions_end_with_one_terminator() {
    check("store %p, %x", "store", "without its terminator");
    check("kill; return", "return", "follows a terminator");
    check("if %c {; } else {; exit; }; return", "} else", "lacks");
    check("if %c {; exit; }; return", "}", "out of order");
    check("scope {; return; }; return", "return", "own region");
    check(
        "loop {; scope {; repeat; }; repeat; }",
        "repeat",
        "own region",
    );
}

#[test]
fn values_leave_only_through_exits() {
    let code = "scope {; %y: f32 = neg %x; exit; }; store %p, %y; return";
    check(code, "store", "not visible");
    check("scope {; exit 1; } -> %y: f32; return", "exit", "match");
    check("$a: scope {; exit; }; exit $a", "exit $a", "enclosing");
    check("loop %i: u32 = 0u {; repeat; }", "repeat", "match");
    check("scope {; exit %p; } -> %q: *f32; return", "}", "pointer");
}

#[test]
fn labels_are_distinct_and_typed() {
    check("switch 1 {; case 1u:; exit; }", "case", "wrong kind");
    check("switch 1 {; case 2, 2:; exit; }", "case", "twice");
}

#[test]
fn operands_suit_their_operation() {
    for code in [
        "%y: f32 = add %x, 1",
        "%y: f32 = and %x, %x",
        "%y: f32x2 = select %c, f32x2(), f32x2()",
        "%y: f32x3 = construct %x, %x",
        "%y: f32 = extract<2> f32x2()",
        "%y: u64 = bitcast %x",
        "%y: f32x2 = matrix_product f32x3x2(), f32x2()",
        "%y: i32 = load %p",
    ] {
        check(&format!("{code}; return"), "%y", "don't suit");
    }
    check("call<f> %c, %x; return", "call", "match");
}
