//! Promotion of variables, and reuse and placement of loads.

use expect_test::expect;

use crate::check;

#[test]
fn only_the_part_with_a_changing_index_stays_in_memory() {
    check(
        "
        struct Mixed { count: u32, list: [f32; 4] }
        function main(%0: u32, %1: u32) -> f32 {
          %2: *Mixed = variable<mixed>
          %3: *u32 = element %2, 0u
          store %3, %1
          %4: *[f32; 4] = element %2, 1u
          %5: *f32 = element %4, %0
          store %5, 1.0
          %6: u32 = load %3
          %7: *f32 = element %4, %6
          %8: f32 = load %7
          return %8
        }",
        expect![[r#"
            function main(%0: u32, %1: u32) -> f32 {
              %2: *[f32; 4] = variable<mixed>
              %3: *f32 = element %2, %0
              store %3, 1.0
              %4: *f32 = element %2, %1
              %5: f32 = load %4
              return %5
            }
        "#]],
    );
}

#[test]
fn a_copy_of_a_constant_buffer_loads_what_is_read_once_around_its_uses() {
    check(
        "
        struct Frame { lights: [f32x4; 256], time: f32 }
        global @frame: buffer(Constant, Std140, Frame) = resource
        function main(%0: u32, %1: bool) -> f32 {
          %2: buffer(Constant, Std140, Frame) = global @frame
          %3: *Frame = contents %2
          %4: Frame = load %3
          %5: *Frame = variable<copy>
          store %5, %4
          %6: *f32 = element %5, 1u
          if %1 {
            %7: *[f32x4; 256] = element %5, 0u
            %8: *f32x4 = element %7, %0
            %9: f32x4 = load %8
            %10: f32 = extract<2> %9
            %11: f32 = load %6
            %12: f32 = mul %10, %11
            exit %12
          } else {
            exit 0.0
          } -> %13: f32
          return %13
        }",
        expect![[r#"
            function main(%0: u32, %1: bool) -> f32 {
              %2: buffer(Constant, Std140, Frame) = global @frame
              %3: *Frame = contents %2
              %4: *[f32x4; 256] = element %3, 0u
              %5: *f32 = element %3, 1u
              if %1 {
                %6: *f32x4 = element %4, %0
                %7: *f32 = element %6, 2u
                %8: f32 = load %7
                %9: f32 = load %5
                %10: f32 = mul %8, %9
                exit %10
              } else {
                exit 0.0
              } -> %11: f32
              return %11
            }
        "#]],
    );
}

#[test]
fn a_store_is_forwarded_until_a_barrier() {
    check(
        "
        global @shared: u32 = workgroup
        function main(%0: u32) -> u32 {
          %1: *u32 = global @shared
          store %1, %0
          %2: u32 = load %1
          barrier<WORKGROUP_MEMORY, SYNC>
          %3: u32 = load %1
          %4: u32 = load %1
          %5: u32 = add %2, %3
          %6: u32 = mul %5, %4
          return %6
        }",
        expect![[r#"
            function main(%0: u32) -> u32 {
              %1: *u32 = global @shared
              store %1, %0
              barrier<WORKGROUP_MEMORY, SYNC>
              %2: u32 = load %1
              %3: u32 = add %0, %2
              %4: u32 = mul %2, %3
              return %4
            }
        "#]],
    );
}

#[test]
fn a_store_in_a_branch_or_later_in_a_loop_ends_reuse() {
    check(
        "
        global @shared: u32 = workgroup
        function main(%0: bool) -> u32 {
          %1: *u32 = global @shared
          store %1, 1u
          if %0 {
            store %1, 2u
            exit
          } else {
            exit
          }
          %2: u32 = load %1
          $0: loop {
            %3: u32 = load %1
            %4: bool = gt %3, 9u
            if %4 {
              exit $0
            } else {
              exit
            }
            %5: u32 = add %3, %2
            store %1, %5
            repeat
          }
          return %2
        }",
        expect![[r#"
            function main(%0: bool) -> u32 {
              %1: *u32 = global @shared
              store %1, 1u
              if %0 {
                store %1, 2u
                exit
              } else {
                exit
              }
              %2: u32 = load %1
              $0: loop {
                %3: u32 = load %1
                %4: bool = gt %3, 9u
                if %4 {
                  exit $0
                } else {
                  exit
                }
                %5: u32 = add %2, %3
                store %1, %5
                repeat
              }
              return %2
            }
        "#]],
    );
}

#[test]
fn buffers_may_alias_and_coherent_loads_are_repeated() {
    check(
        "
        struct Word { value: u32 }
        global @a: buffer(Storage, Std430, Word, writable) = resource
        global @b: buffer(Storage, Std430, Word, writable) = resource !COHERENT
        function main() -> u32 {
          %0: buffer(Storage, Std430, Word, writable) = global @a
          %1: *Word = contents %0
          %2: *u32 = element %1, 0u
          %3: buffer(Storage, Std430, Word, writable) = global @b
          %4: *Word = contents %3
          %5: *u32 = element %4, 0u
          store %2, 1u
          store %5, 2u
          %6: u32 = load %2
          %7: u32 = load %5
          %8: u32 = add %6, %7
          return %8
        }",
        expect![[r#"
            function main() -> u32 {
              %0: buffer(Storage, Std430, Word, writable) = global @a
              %1: *Word = contents %0
              %2: *u32 = element %1, 0u
              %3: buffer(Storage, Std430, Word, writable) = global @b
              %4: *Word = contents %3
              %5: *u32 = element %4, 0u
              store %2, 1u
              store %5, 2u
              %6: u32 = load %2
              %7: u32 = load %5
              %8: u32 = add %6, %7
              return %8
            }
        "#]],
    );
}

#[test]
fn a_loop_that_waits_on_coherent_memory_stays() {
    check(
        "
        global @flag: u32 = workgroup !COHERENT
        function main() {
          $0: loop {
            %0: *u32 = global @flag
            %1: u32 = load %0
            %2: bool = ne %1, 0u
            if %2 {
              exit $0
            } else {
              exit
            }
            repeat
          }
          return
        }",
        expect![[r#"
            function main() {
              $0: loop {
                %0: *u32 = global @flag
                %1: u32 = load %0
                %2: bool = ne %1, 0u
                if %2 {
                  exit $0
                } else {
                  exit
                }
                repeat
              }
              return
            }
        "#]],
    );
}
