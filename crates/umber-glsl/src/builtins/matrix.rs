//! Functions of matrices.

use umber_types::{Op, Scalar, TypeId};

use super::Action::Make;
use super::{Call, Row};
use crate::checker::{Checked, Checker};
use crate::expr::Value;
use crate::features::*;
use crate::ty::is_arithmetic;

rows! {
    matrixCompMult, ALWAYS => Make(component_product, 0);
    outerProduct, since(300, 120) => Make(outer_product, 0);
    transpose, since(300, 120) => Make(transpose, 0);
    determinant, since(300, 150) => Make(of_square, Op::Determinant as u32);
    inverse, since(300, 140) => Make(of_square, Op::Inverse as u32);
}

/// Two arguments, in the float that both convert to.
fn float_pair(cx: &mut Checker, call: &Call) -> Option<(Value, Value)> {
    let &[a, b] = call.arguments else { return None };
    let common = cx.common_scalar(cx.numeric(a.ty)?.0, cx.numeric(b.ty)?.0)?;
    let scalar = if common.is_float() && is_arithmetic(common) {
        common
    } else {
        Scalar::F32
    };
    cx.conversion_rank(common, scalar)?;
    Some((cx.cast(a, scalar), cx.cast(b, scalar)))
}

fn component_product(cx: &mut Checker, call: &Call) -> Checked<Value> {
    match float_pair(cx, call) {
        Some((a, b)) if a.ty == b.ty && cx.types.is_matrix(a.ty) => Ok(cx.same(Op::Mul, &[a, b])),
        _ => cx.refuse(call),
    }
}

fn outer_product(cx: &mut Checker, call: &Call) -> Checked<Value> {
    let Some((column, row)) =
        float_pair(cx, call).filter(|(a, b)| a.ty.is_vector() && b.ty.is_vector())
    else {
        return cx.refuse(call);
    };
    let (column, row) = (cx.save(column), cx.save(row));
    let ty = cx.types.matrix(
        column.ty.scalar().unwrap_or(Scalar::F32),
        row.ty.lanes(),
        column.ty.lanes(),
    );
    Ok(cx.assemble(ty, call.span, |cx, index| {
        let factor = cx.part(row, index);
        let factor = cx.splat(factor, column.ty);
        cx.same(Op::Mul, &[column, factor])
    }))
}

fn only_matrix(cx: &mut Checker, call: &Call) -> Checked<(Scalar, u8, u8)> {
    match call.arguments {
        [matrix] if cx.types.is_matrix(matrix.ty) => {
            cx.numeric(matrix.ty).ok_or(umber_base::Reported)
        }
        _ => cx.refuse(call),
    }
}

fn transpose(cx: &mut Checker, call: &Call) -> Checked<Value> {
    let (scalar, columns, rows) = only_matrix(cx, call)?;
    let ty = cx.types.matrix(scalar, rows, columns);
    Ok(cx.op(Op::Transpose, ty, call.arguments, call.span))
}

fn of_square(cx: &mut Checker, call: &Call) -> Checked<Value> {
    let ((scalar, columns, rows), op) = (only_matrix(cx, call)?, Op::ALL[call.variant as usize]);
    if columns != rows {
        return cx.refuse(call);
    }
    let ty = if op == Op::Inverse {
        call.arguments[0].ty
    } else {
        TypeId::of(scalar, 1)
    };
    Ok(cx.op(op, ty, call.arguments, call.span))
}
