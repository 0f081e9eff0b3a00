//! Each use of a resource handle is resolved to a declared range.

use expect_test::{Expect, expect};
use umber_opt::Options;

const GLOBALS: &str = "
struct Block { data: [u32] }
global @a: BUFFER = resource
global @b: BUFFER = resource
global @list: [BUFFER; 4] = resource
global @grid: [[BUFFER; 2]; 4] = resource
global @t: IMAGE = resource
global @maps: [IMAGE] = resource
global @s: sampler = resource
";

const ABBREVIATIONS: [(&str, &str); 3] = [
    ("BUFFER", "buffer(Structured, Std430, Block, writable)"),
    ("IMAGE", "image(D2, f32x4)"),
    ("SAMPLED", "sampled(D2, f32x4)"),
];

/// `body` has a bool `%c` and a number `%i`, and gives a `u32`.
fn check(body: &str, expected: Expect) {
    let mut text = format!("{GLOBALS}function main(%c: bool, %i: u32) -> u32 {{{body}\n}}");
    for (short, long) in ABBREVIATIONS {
        text = text.replace(short, long);
    }
    let mut output = crate::optimize(&text, Options::default());
    for (short, long) in ABBREVIATIONS {
        output = output.replace(long, short);
    }
    expected.assert_eq(&output);
}

#[test]
fn two_ranges_branch_around_the_access() {
    check(
        "
        %a: BUFFER = global @a
        %b: BUFFER = global @b
        %h: BUFFER = select %c, %a, %b
        %block: *Block = contents %h
        %data: *[u32] = element %block, 0u
        %p: *u32 = element %data, %i
        %old: u32 = atomic<Add> %p, 1u
        return %old",
        expect![[r#"
            function main(%0: bool, %1: u32) -> u32 {
              if %0 {
                %2: BUFFER = global @a
                %3: *Block = contents %2
                %4: *[u32] = element %3, 0u
                %5: *u32 = element %4, %1
                %6: u32 = atomic<Add> %5, 1u
                exit %6
              } else {
                %7: BUFFER = global @b
                %8: *Block = contents %7
                %9: *[u32] = element %8, 0u
                %10: *u32 = element %9, %1
                %11: u32 = atomic<Add> %10, 1u
                exit %11
              } -> %12: u32
              return %12
            }
        "#]],
    );
}

#[test]
fn one_range_carries_its_index_round_a_loop() {
    check(
        "
        %list: [BUFFER; 4] = global @list
        %first: BUFFER = extract<0> %list
        $loop: loop %h: BUFFER = %first {
          %n: u32 = array_length %h
          %done: bool = gt %n, 3u
          if %done {
            exit $loop %n
          } else {
            exit
          }
          %next: BUFFER = extract_dynamic %list, %n
          repeat %next
        } -> %length: u32
        return %length",
        expect![[r#"
            function main(%0: bool, %1: u32) -> u32 {
              %2: [BUFFER; 4] = global @list
              $0: loop %3: u32 = 0u {
                %4: BUFFER = extract_dynamic %2, %3 !NON_UNIFORM
                %5: u32 = array_length %4
                %6: bool = gt %5, 3u
                if %6 {
                  exit $0 %5
                } else {
                  exit
                }
                repeat %5
              } -> %7: u32
              return %7
            }
        "#]],
    );
}

#[test]
fn a_local_array_becomes_a_table() {
    check(
        "
        %a: BUFFER = global @a
        %b: BUFFER = global @b
        %list: [BUFFER; 4] = global @list
        %last: BUFFER = extract<3> %list
        %all: [BUFFER; 3] = construct %a, %last, %b
        %h: BUFFER = extract_dynamic %all, %i
        %n: u32 = array_length %h
        return %n",
        expect![[r#"
            function main(%0: bool, %1: u32) -> u32 {
              %2: [BUFFER; 4] = global @list
              %3: (u32, u32) = extract_dynamic [(u32, u32); 3]((), (2, 3), (1, 0)), %1
              %4: u32 = extract<0> %3
              switch %4 {
              case 0u:
                %5: BUFFER = global @a
                %6: u32 = array_length %5
                exit %6
              case 1u:
                %7: BUFFER = global @b
                %8: u32 = array_length %7
                exit %8
              else:
                %9: u32 = extract<1> %3
                %10: BUFFER = extract_dynamic %2, %9
                %11: u32 = array_length %10
                exit %11
              } -> %12: u32
              return %12
            }
        "#]],
    );
}

#[test]
fn sub_arrays_merge() {
    check(
        "
        %grid: [[BUFFER; 2]; 4] = global @grid
        if %c !Keep {
          %x: [BUFFER; 2] = extract_dynamic %grid, %i
          exit %x
        } else {
          %y: [BUFFER; 2] = extract<3> %grid
          exit %y
        } -> %row: [BUFFER; 2]
        %h: BUFFER = extract<1> %row
        %n: u32 = array_length %h
        return %n",
        expect![[r#"
            function main(%0: bool, %1: u32) -> u32 {
              %2: [[BUFFER; 2]; 4] = global @grid
              if %0 !Keep {
                exit %1
              } else {
                exit 3u
              } -> %3: u32
              %4: [BUFFER; 2] = extract_dynamic %2, %3 !NON_UNIFORM
              %5: BUFFER = extract<1> %4 !NON_UNIFORM
              %6: u32 = array_length %5
              return %6
            }
        "#]],
    );
}

#[test]
fn a_sample_with_derivatives_is_taken_from_each_range() {
    check(
        "
        %t: IMAGE = global @t
        %maps: [IMAGE] = global @maps
        %map: IMAGE = extract_dynamic %maps, %i
        %s: sampler = global @s
        %h: IMAGE = select %c, %t, %map
        %both: SAMPLED = combine %h, %s
        %texel: f32x4 = sample %both, f32x2(0.5)
        %red: f32 = extract<0> %texel
        %bits: u32 = bitcast %red
        return %bits",
        expect![[r#"
            function main(%0: bool, %1: u32) -> u32 {
              %2: [IMAGE] = global @maps
              %3: sampler = global @s
              %4: u32 = select %0, 0u, %1
              %5: IMAGE = global @t
              %6: SAMPLED = combine %5, %3
              %7: f32x4 = sample %6, f32x2(0.5)
              %8: IMAGE = extract_dynamic %2, %4 !NON_UNIFORM
              %9: SAMPLED = combine %8, %3
              %10: f32x4 = sample %9, f32x2(0.5)
              %11: f32 = extract<0> %7
              %12: f32 = extract<0> %10
              %13: f32 = select %0, %11, %12
              %14: u32 = bitcast %13
              return %14
            }
        "#]],
    );
}

#[test]
fn non_uniform_reaches_through_arithmetic_but_not_through_an_access() {
    check(
        "
        %grid: [[BUFFER; 2]; 4] = global @grid
        %marked: u32 = non_uniform %i
        %index: u32 = add %marked, 1u
        %row: [BUFFER; 2] = extract_dynamic %grid, %index
        %h: BUFFER = extract<1> %row
        %n: u32 = array_length %h
        %list: [BUFFER; 4] = global @list
        %plain: BUFFER = extract_dynamic %list, %n
        %m: u32 = array_length %plain
        %inner: BUFFER = extract_dynamic %list, %m
        %wrapped: BUFFER = non_uniform %inner
        %k: u32 = array_length %wrapped
        return %k",
        expect![[r#"
            function main(%0: bool, %1: u32) -> u32 {
              %2: [[BUFFER; 2]; 4] = global @grid
              %3: u32 = add %1, 1u
              %4: [BUFFER; 2] = extract_dynamic %2, %3 !NON_UNIFORM
              %5: BUFFER = extract<1> %4 !NON_UNIFORM
              %6: u32 = array_length %5
              %7: [BUFFER; 4] = global @list
              %8: BUFFER = extract_dynamic %7, %6
              %9: u32 = array_length %8
              %10: BUFFER = extract_dynamic %7, %9 !NON_UNIFORM
              %11: u32 = array_length %10
              return %11
            }
        "#]],
    );
}

#[test]
fn an_unassigned_handle_is_an_error() {
    check(
        "
        %local: *BUFFER = variable
        %h: BUFFER = load %local
        %n: u32 = array_length %h
        return %n",
        expect!["the resource that is used here was never assigned"],
    );
}
