//! The text form prints what it parses.

use umber_base::Names;
use umber_ir::text::{parse, print};
use umber_types::Types;

/// The text is valid, and prints as it was written.
fn check(text: &str) {
    let (mut types, mut names) = (Types::default(), Names::default());
    let module = parse(text, &mut types, &mut names).unwrap();
    umber_ir::assert_valid(&module, &types, &names, "parsing");
    assert_eq!(print(&module, &types, &names), text.trim_start());
}

#[test]
fn constructs() {
    check(
        "
function main(%0: u32) -> f32x2 {
  $0: loop %1: u32 = 0u !Expand {
    %2: bool = lt %1, %0
    if %2 !Keep {
      exit
    } else {
      exit $0 f32x2(1.0, -2e-9)
    }
    switch %1 {
    case 1u, 2u:
      exit 5u
    case 3u:
      unreachable
    else:
      scope {
        exit
      }
      exit 1u
    } -> %3: u32
    %4: u32 = call<next> %3
    repeat %4
  } -> %5: f32x2
  %6: f32x3 = shuffle<1, _, 2> %5, %5
  %7: f32x2 = mul %5, f32x2(2.0) !PRECISE
  return %7
}

function next(%0: u32) -> u32 {
  return %0
}
",
    );
}

#[test]
fn types_globals_and_immediates() {
    check(
        r#"
struct Node { next: device(Std430, Node), weight: f32x3x2 at 16 stored Row 3 2 precise }
struct Block { data: [Node] }
global @nodes: buffer(Structured, Scalar, Block, writable) = resource set 1 binding 2 !COHERENT
global @maps: [image(D2, f32x4, arrayed, color); 4] = resource
global @both: sampled(Cube, f32, depth) = resource
global @id: u32x3 = input builtin DispatchThreadId
global @color: f32x4 = output location 0
global @count: u32 = workgroup
entry main Compute threads 8u, 1u, 1u signature @id, @color

function main() {
  %0: *[f32; 2] = variable<pair>
  %1: *u32 = global @count
  %2: u32 = atomic<CompareExchange> %1, 1u, 0u
  %3: u32 = wave_fold<BelowSelf, max> %2
  %4: sampled(Cube, f32, depth) = global @both
  %5: f32 = sample<COMPARE, BIAS> %4, f32x3(1.0), 0.5, 1.0
  %6: (f32, i32) = frexp %5
  barrier<WORKGROUP_MEMORY, SYNC>
  print<"\34;%d\34; // é\10;"> %3
  return
}
"#,
    );
}

#[test]
fn constants() {
    check(
        "
struct Pair { a: i16, b: boolx2 }
global @a: [f32x2; 3] = private [f32x2; 3]((1.0, 2.0), (0.0, 0.0), (0x7f800000, -0.0))
global @b: Pair = private Pair(-3, (true, false))
global @c: f32x2x2 = private f32x2x2()
global @d: f64x2 = private f64x2(0.1, (undefined))
global @e: [i32; (add u32(specialization 3 size 8), 1u)] = private
global @f: f16 = private f16(0.5)
global @g: i32 = private -1
",
    );
}

#[test]
fn a_mistake_names_its_line() {
    let text = "function f() {\n  return %9\n}";
    let parsed = parse(text, &mut Types::default(), &mut Names::default());
    assert_eq!(parsed.unwrap_err(), "line 2: `%9` is not defined");
}
