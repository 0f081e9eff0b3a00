//! The machine, on IR in its text form.

use umber_base::Names;
use umber_ir::text::parse;
use umber_types::{FunctionId, GlobalId, Op, Scalar, TypeId, Types};
use umber_vm::{Bindings, Budget, Evaluator, Memory, Resource, Settings, Shader};

/// The first function's result for one argument, or the message and its notes.
fn check_call(text: &str, argument: i32, expected: Result<i128, &str>) {
    let (mut types, mut names) = (Types::default(), Names::default());
    let module = parse(text, &mut types, &mut names).unwrap();
    let (first, arguments) = (FunctionId(0), [types.i32(argument)]);
    let mut evaluator = Evaluator::new(Budget {
        steps: 100_000,
        ..Budget::default()
    });
    let mut source = |id, _: &mut Types| Some(module.functions[id].clone());
    let result = evaluator.call(
        &mut types,
        (first, &arguments),
        module.functions[first].result,
        &mut source,
    );
    let result = result
        .map(|constant| types.as_integer(constant).unwrap())
        .map_err(|fault| {
            let diagnostic = fault.diagnostic(&module.interface, &names);
            diagnostic
                .notes
                .iter()
                .fold(diagnostic.message.clone(), |text, note| {
                    format!("{text}; {}", note.message)
                })
        });
    assert_eq!(result, expected.map_err(str::to_owned));
}

const FIBONACCI: &str = "
function fibonacci(%0: i32) -> i32 {
  %1: bool = lt %0, 2
  if %1 {
    exit %0
  } else {
    %2: i32 = sub %0, 1
    %3: i32 = call<fibonacci> %2
    %4: i32 = sub %0, 2
    %5: i32 = call<fibonacci> %4
    %6: i32 = add %3, %5
    exit %6
  } -> %7: i32
  return %7
}";

#[test]
fn a_function_may_call_itself() {
    check_call(FIBONACCI, 15, Ok(610));
}

#[test]
fn a_constant_expression_fails_at_each_undefined_step() {
    let text = "
function pick(%0: i32) -> i32 {
  %1: *[i32; 4] = variable<list>
  %2: *i32 = element %1, 1u
  store %2, 2147483646
  %3: *i32 = element %1, 2u
  store %3, 2147483646
  %4: *i32 = element %1, %0
  %5: i32 = load %4
  %6: i32 = add %5, %0
  return %6
}";
    check_call(text, 1, Ok(2147483647));
    check_call(
        text,
        2,
        Err("signed integer overflow; in the call `pick(2)`"),
    );
    check_call(
        text,
        3,
        Err("a value that was never written is used as an operand; in the call `pick(3)`"),
    );
    check_call(
        text,
        -1,
        Err("index -1 is out of range: the length is 4; in the call `pick(-1)`"),
    );
}

#[test]
fn loop_parameters_swap_at_once_and_a_loop_has_a_budget() {
    let text = "
function swap(%0: i32) -> i32 {
  $0: loop %1: i32 = 0, %2: i32 = 10, %3: i32 = 20 {
    %4: bool = eq %1, %0
    if %4 {
      exit $0 %2
    } else {
      exit
    }
    %5: i32 = add %1, 1
    repeat %5, %3, %2
  } -> %6: i32
  return %6
}";
    check_call(text, 3, Ok(20));
    check_call(text, 4, Ok(10));
    check_call(
        text,
        -1,
        Err("this is still running after 100000 steps; in the call `swap(-1)`"),
    );
}

/// Runs eight threads in waves of four. `%id` is the thread's index, and `%out` points to its word.
fn check_group(body: &str, expected: Result<[u32; 8], &str>) {
    let text = format!(
        "
struct Block {{ data: [u32] }}
global @out: buffer(Structured, Std430, Block, writable) = resource
global @id: u32 = input builtin GroupIndex
global @shared: [u32; 8] = workgroup
entry main Compute threads 8u, 1u, 1u
function main() {{
  %90: *u32 = global @id
  %91: u32 = load %90
  %92: buffer(Structured, Std430, Block, writable) = global @out
  %93: *Block = contents %92
  %94: *[u32] = element %93, 0u
  %95: *u32 = element %94, %91
  %96: *[u32; 8] = global @shared
  {}
  return
}}",
        body.replace("%id", "%91")
            .replace("%out", "%95")
            .replace("%shared", "%96")
    );
    let (mut types, mut names) = (Types::default(), Names::default());
    let module = parse(&text, &mut types, &mut names).unwrap();
    let mut bindings = Bindings::default();
    let out = bindings.add(Resource {
        memory: Some(Memory::new(&[0; 32])),
        ..Resource::default()
    });
    bindings.bind(GlobalId(0), 0, out);
    let settings = Settings {
        wave_size: 4,
        ..Settings::default()
    };
    let shader = Shader::new(
        &module,
        &module.interface.entry_points[0],
        &mut types,
        &[],
        settings,
    )
    .unwrap();
    let result = shader.worker(&bindings).run_group(0, [1; 3]);
    let bytes = bindings.resource(out).memory.as_ref().unwrap().to_bytes();
    let words = std::array::from_fn(|index| {
        u32::from_le_bytes(bytes[4 * index..][..4].try_into().unwrap())
    });
    let result = result
        .map(|()| words)
        .map_err(|fault| fault.diagnostic(&module.interface, &names).message);
    assert_eq!(result, expected.map_err(str::to_owned));
}

#[test]
fn threads_need_a_barrier_between_writing_and_reading_shared_memory() {
    let reverse = |barrier| {
        format!(
            "%0: *u32 = element %shared, %id
             store %0, %id
             {barrier}
             %1: u32 = sub 7u, %id
             %2: *u32 = element %shared, %1
             %3: u32 = load %2
             %4: u32 = and %3, 0u
             %5: u32 = add %1, %4
             store %out, %5"
        )
    };
    check_group(
        &reverse("barrier<WORKGROUP_MEMORY, SYNC>"),
        Ok([7, 6, 5, 4, 3, 2, 1, 0]),
    );
    check_group(
        &reverse(""),
        Err("data race on `shared`: no barrier comes between two accesses"),
    );
}

#[test]
fn a_wave_operation_sees_the_lanes_of_its_branch() {
    let body = "%0: bool = ne %id, 1u
         if %0 {
           %1: u32 = wave_fold<All, add> %id
           exit %1
         } else {
           exit 99u
         } -> %2: u32
         store %out, %2";
    check_group(body, Ok([5, 99, 5, 5, 22, 22, 22, 22]));
}

#[test]
fn what_a_gpu_hides_is_a_fault() {
    check_group(
        "%0: bool = lt %id, 4u
         if %0 {
           barrier<WORKGROUP_MEMORY, SYNC>
           exit
         } else {
           exit
         }",
        Err("not all threads of the group reach this barrier"),
    );
    check_group("%0: u32 = div 1u, %id", Err("integer division by zero"));
    check_group(
        "%0: *u32 = element %shared, %id
         %1: u32 = load %0
         store %out, %1",
        Err("a value that was never written is used as an output"),
    );
    check_group(
        "%0: *u32 = element %94, 8u
         store %0, 1u",
        Err("this reaches byte 36 of `out`, which is bound to 32 bytes"),
    );
}

#[test]
fn the_loops_for_geometry_give_what_the_table_does() {
    let numbers = [
        0.0,
        -0.0,
        0.1,
        -3.7,
        1e-40,
        3e38,
        f32::INFINITY,
        f32::NAN,
        16777215.0,
    ];
    let mut types = Types::default();
    for (op, lanes, seed) in [Op::Dot, Op::Length, Op::Distance, Op::Normalize]
        .into_iter()
        .flat_map(|op| (0..600).map(move |seed| (op, 2 + seed as u8 % 3, seed / 3)))
    {
        let ty = TypeId::of(Scalar::F32, lanes);
        let mut vector = |start: usize, step: usize| {
            let number = |lane: u8| numbers[(start + step * usize::from(lane)) % numbers.len()];
            let part = |lane| types.scalar(Scalar::F32, number(lane).to_bits().into());
            let parts: Vec<_> = (0..lanes).map(part).collect();
            types.composite(ty, &parts)
        };
        let both = [vector(seed, seed / 81), vector(seed / 9, seed / 81)];
        let (result, shown) = match op {
            Op::Normalize => (ty, format!("f32x{lanes}")),
            _ => (ty.with_lanes(1), "f32".into()),
        };
        let count = if matches!(op, Op::Dot | Op::Distance) {
            2
        } else {
            1
        };
        let text = format!(
            "function f(%0: f32x{lanes}, %1: f32x{lanes}) -> {shown} {{\n%2: {shown} = {} {}\nreturn %2\n}}",
            op.name(),
            ["%0", "%1"][..count].join(", ")
        );
        let module = parse(&text, &mut types, &mut Names::default()).unwrap();
        let mut source = |id, _: &mut Types| Some(module.functions[id].clone());
        let mut evaluator = Evaluator::new(Budget::default());
        let found = evaluator.call(&mut types, (FunctionId(0), &both), result, &mut source);
        assert_eq!(
            found.ok(),
            types.evaluate(op, result, 0, &both[..count]),
            "{text} {seed}"
        );
    }
}
