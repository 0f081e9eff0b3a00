//! Loads, stores and copies of buffers with a layout.

use crate::on;

/// Declares `@it`, a writable buffer of those members, and gives code that points `%it` to them.
fn buffer(rule: &str, members: &str) -> (String, String) {
    let ty = format!("buffer(Storage, {rule}, Block, writable)");
    (
        format!("struct Block {{ {members} }}\nglobal @it: {ty} = resource binding 0\n"),
        format!("%handle: {ty} = global @it\n %it: *Block = contents %handle\n"),
    )
}

fn check_buffer(rule: &str, members: &str, code: &str, expected: &[(&str, usize)]) {
    let (declarations, opening) = buffer(rule, members);
    on("vulkan1.1")
        .with(&declarations)
        .check(&(opening + code), expected);
}

/// Copies the first member to the second.
fn copying(ty: &str) -> String {
    format!(
        "%a: *{ty} = element %it, 0u\n %b: *{ty} = element %it, 1u\n %v: {ty} = load %a\n store %b, %v"
    )
}

#[test]
fn bools_are_words() {
    let expected = [("OpINotEqual", 1), ("OpSelect ", 1), ("Offset 8", 1)];
    check_buffer(
        "Std430",
        "a: boolx2, b: boolx2",
        &copying("boolx2"),
        &expected,
    );
}

#[test]
fn only_float_matrices_are_laid_out_as_matrices() {
    let members = |ty| format!("a: {ty} stored Row 2 3, b: {ty}");
    let expected = [
        ("RowMajor", 1),
        ("ColMajor", 1),
        ("MatrixStride 8", 1),
        ("OpStore", 1),
    ];
    check_buffer(
        "Std430",
        &members("f32x3x2"),
        &copying("f32x3x2"),
        &expected,
    );
    let expected = [
        ("Major", 0),
        ("ArrayStride 8", 1),
        ("ArrayStride 16", 1),
        ("OpStore", 2),
    ];
    check_buffer(
        "Std430",
        &members("i32x3x2"),
        &copying("i32x3x2"),
        &expected,
    );
}

#[test]
fn a_long_array_is_copied_by_a_loop() {
    for (ty, loops) in [("[f32; 3]", 0), ("[f32; 1000]", 2)] {
        check_buffer(
            "Std430",
            &format!("a: {ty}, b: {ty}"),
            &copying(ty),
            &[("OpLoopMerge", loops)],
        );
    }
}

#[test]
fn a_struct_may_point_to_itself() {
    let pointer = "device(Std430, Block)";
    let code = format!(
        "%first: *{pointer} = element %it, 0u\n %next: {pointer} = load %first
        %node: *Block = dereference %next\n %field: *u32 = element %node, 1u\n store %field, %n"
    );
    let expected = [("OpTypeForwardPointer", 1), ("Aligned 8", 1), ("Int64", 0)];
    check_buffer(
        "Std430",
        &format!("next: {pointer}, value: u32"),
        &code,
        &expected,
    );
}

#[test]
fn floats_that_are_compared_and_exchanged_are_kept_as_bits() {
    let code = "%a: *f32 = element %it, 0u\n %old: f32 = atomic<CompareExchange> %a, 1.0, 2.0\n store %a, %old";
    check_buffer(
        "Std430",
        "a: f32",
        code,
        &[("OpAtomicCompareExchange", 1), ("OpBitcast", 4)],
    );
}

#[test]
fn a_table_has_one_variable_and_a_chain_is_one_instruction() {
    let table = "[[u32; 2]; 2]((1u, 2u), (3u, 4u))";
    let code = format!(
        "%row: [u32; 2] = extract_dynamic {table}, %n\n %a: u32 = extract_dynamic %row, %n
        %other: [u32; 2] = extract_dynamic {table}, %a\n %b: u32 = extract<1> %other\n store %out, %b"
    );
    on("vulkan1.0").check(
        &code,
        &[("OpVariable", 2), ("OpAccessChain", 4), ("OpStore", 1)],
    );
}

#[test]
fn half_a_word_is_stored_without_touching_the_other() {
    let ty = "buffer(Bytes, D3dStructured, Words, writable)";
    let case = on("vulkan1.0").with(&format!("global @bytes: {ty} = resource binding 0"));
    let storing = |stored: &str, at: &str| {
        format!(
            "%bytes: {ty} = global @bytes\n %p: *{stored} = bytes_at %bytes, {at}\n store %p, {stored}(1.0)"
        )
    };
    case.check(&storing("f16", "%n"), &[("OpAtomic", 2), ("OpStore", 0)]);
    case.check(&storing("f16x2", "8u"), &[("OpAtomic", 0), ("OpStore", 1)]);
    case.check(&storing("f16x4", "2u"), &[("OpAtomic", 4), ("OpStore", 1)]);
}
