//! Structured control flow as SPIR-V's blocks.

use crate::on;

/// A loop over `%i` around `body`, which may leave `$loop`.
fn counting(body: &str) -> String {
    format!(
        "$loop: loop %i: u32 = 0u !Keep {{
          %done: bool = ge %i, %n
          if %done {{
            exit $loop
          }} else {{
            exit
          }}
          %odd: bool = eq %i, 3u
          {body}
          %next: u32 = add %i, 1u
          repeat %next
        }}
        store %out, 9u"
    )
}

/// Leaves a construct if `%odd` holds, and otherwise does something.
fn leaving(exit: &str) -> String {
    format!("if %odd {{\n store %out, 1u\n exit {exit}\n }} else {{\n exit\n }}\n store %out, %i")
}

#[test]
fn a_loop_tests_in_its_header() {
    let expected = [
        ("OpLabel", 5),
        ("OpSelectionMerge", 0),
        ("OpPhi", 1),
        ("DontUnroll", 1),
    ];
    on("vulkan1.0").check(&counting("store %out, %i"), &expected);
}

#[test]
fn a_continue_goes_to_the_continue_target() {
    let body = format!("$round: scope {{\n {}\n exit\n }}", leaving("$round"));
    on("vulkan1.0").check(&counting(&body), &[("OpSwitch", 0), ("OpPhi", 1)]);
}

#[test]
fn an_exit_across_a_loop_passes_a_flag_and_its_value() {
    let inner = counting(&leaving("$outer %i"));
    let code = format!("$outer: scope {{\n {inner}\n exit 7u\n }} -> %r: u32\n store %out, %r");
    on("vulkan1.0").check(
        &code,
        &[("OpSwitch", 1), ("OpConstantTrue", 1), ("OpPhi", 4)],
    );
}

#[test]
fn an_exit_to_the_end_of_the_function_returns() {
    let code = format!(
        "$outer: scope {{\n {}\n exit\n }}",
        counting(&leaving("$outer"))
    );
    on("vulkan1.0").check(&code, &[("OpSwitch", 0), ("OpReturn", 2), ("OpPhi", 1)]);
}

#[test]
fn an_if_that_is_left_from_afar_is_inside_a_switch() {
    let code = format!(
        "%i: u32 = add %n, 1u\n %odd: bool = eq %n, 3u\n %low: bool = lt %n, 9u
        $far: if %low {{\n {}\n exit\n }} else {{\n store %out, 4u\n exit\n }}\n store %out, 5u",
        leaving("$far")
    );
    on("vulkan1.0").check(&code, &[("OpSwitch", 1), ("OpPhi", 0)]);
}

#[test]
fn an_empty_arm_has_no_block() {
    let code = "%low: bool = lt %n, 9u
        if %low !Keep {\n store %out, 1u\n exit 2u\n } else {\n exit 3u\n } -> %r: u32\n store %out, %r";
    on("vulkan1.0").check(code, &[("OpLabel", 3), ("OpPhi", 1), ("DontFlatten", 1)]);
}

#[test]
fn composites_are_selected_by_a_branch_before_1_4() {
    let code = "%low: bool = lt %n, 9u
        %table: [u32; 2] = select %low, [u32; 2](1u, 2u), [u32; 2](3u, 4u)
        %r: u32 = extract_dynamic %table, %n\n store %out, %r";
    on("vulkan1.1").check(code, &[("OpSelect ", 0), ("OpPhi", 1)]);
    on("vulkan1.2").check(code, &[("OpSelect ", 1), ("OpPhi", 0)]);
}
