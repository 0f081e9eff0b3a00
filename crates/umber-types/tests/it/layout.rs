//! Offsets under each layout rule.

use umber_base::Name;
use umber_types::LayoutRule::{self, *};
use umber_types::Scalar::{Bool, F16, F32, F64, I32};
use umber_types::{Layouts, Majorness, MatrixStorage, Member, Type, TypeId, Types};

const FLOAT: TypeId = TypeId::F32;

fn member(ty: TypeId) -> Member {
    Member::new(Name::EMPTY, ty)
}

/// For each rule, the members' offsets and then the struct's size.
#[track_caller]
fn check(types: &mut Types, members: &[Member], expected: &[(LayoutRule, &[u32])]) {
    let ty = types.declare_struct(Name::EMPTY, members.to_vec());
    let mut layouts = Layouts::default();
    for &(rule, expected) in expected {
        let mut numbers = layouts.offsets(types, ty, rule).to_vec();
        numbers.push(layouts.of(types, ty, rule, None).size);
        assert_eq!(numbers, expected, "{rule:?}");
    }
}

#[test]
fn vectors() {
    let shapes = [(F32, 1), (F32, 3), (Bool, 3), (F32, 2), (F16, 3), (F64, 3)];
    check(
        &mut Types::default(),
        &shapes.map(|(scalar, lanes)| member(TypeId::of(scalar, lanes))),
        &[
            (Std430, &[0, 16, 32, 48, 56, 64, 96]),
            (RelaxedStd140, &[0, 4, 16, 32, 40, 64, 96]),
            (D3dConstant, &[0, 4, 16, 32, 40, 48, 72]),
            (Scalar, &[0, 4, 16, 28, 36, 48, 72]),
        ],
    );
}

#[test]
fn arrays_and_structs() {
    let mut types = Types::default();
    let (array, inner) = (
        types.array(FLOAT, 2),
        types.tuple(&[TypeId::of(F32, 2), FLOAT]),
    );
    check(
        &mut types,
        &[FLOAT, array, FLOAT, inner, FLOAT].map(member),
        &[
            (Std140, &[0, 16, 48, 64, 80, 96]),
            (RelaxedStd430, &[0, 4, 12, 16, 32, 40]),
            (D3dConstant, &[0, 16, 36, 48, 60, 64]),
            (D3dStructured, &[0, 4, 12, 16, 28, 32]),
        ],
    );
}

#[test]
fn matrices_go_by_their_stored_vectors() {
    let mut types = Types::default();
    let mut matrix = |scalar, columns, rows, major| Member {
        matrix: Some(MatrixStorage {
            columns,
            rows,
            major,
        }),
        ..member(types.matrix(scalar, columns, rows))
    };
    let members = [
        matrix(F32, 2, 3, Majorness::Column),
        matrix(I32, 2, 3, Majorness::Row),
        matrix(F32, 1, 2, Majorness::Column),
        matrix(F32, 1, 2, Majorness::Row),
    ];
    check(
        &mut types,
        &members,
        &[
            (RelaxedStd140, &[0, 32, 80, 88, 96]),
            (Std430, &[0, 32, 56, 64, 80]),
            (D3dConstant, &[0, 32, 72, 80, 100]),
            (Scalar, &[0, 24, 48, 56, 64]),
        ],
    );
}

#[test]
fn offsets_that_the_source_gives() {
    let at = |offset| Member {
        offset,
        ..member(FLOAT)
    };
    let members = [at(Some(32)), at(Some(4)), at(None)];
    check(
        &mut Types::default(),
        &members,
        &[(Std140, &[32, 4, 36, 48])],
    );
}

#[test]
fn handles_and_empty_structs_take_no_room() {
    let mut types = Types::default();
    let sampler = types.intern(Type::Sampler { comparison: false });
    let members = [
        FLOAT,
        types.array(sampler, 4),
        FLOAT,
        types.tuple(&[]),
        FLOAT,
    ];
    check(
        &mut types,
        &members.map(member),
        &[
            (Std140, &[0, 4, 4, 16, 16, 32]),
            (D3dConstant, &[0, 4, 4, 8, 8, 12]),
        ],
    );
}

#[test]
fn sizes_saturate_and_each_struct_is_worked_out_once() {
    let mut types = Types::default();
    let huge = (0..100).fold(FLOAT, |half, _| types.tuple(&[half, half]));
    let members = [huge, TypeId::of(F32, 3)].map(member);
    check(
        &mut types,
        &members,
        &[(RelaxedStd140, &[0, u32::MAX, u32::MAX])],
    );
}
