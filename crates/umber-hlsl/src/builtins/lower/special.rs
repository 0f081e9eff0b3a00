//! Functions and methods with rules that a row can't state.

use umber_types::{Barrier, Majorness, Op, TypeId};

use super::{buffers, images, maths};
use crate::builtins::bind::Bound;
use crate::builtins::objects::Family;
use crate::builtins::row::Slot;
use crate::builtins::row::patterns::{GROUPS, NUMBERS, since};
use crate::builtins::term::{Call, Term};
use crate::check::{Checked, Checker, Sequence, Ty, Value, Values};
use crate::options::{Target, Version};
use crate::scalar::{Scalar, Shape};

pub fn nothing<'e>(call: &Call<'e>) -> Term<'e> {
    call.void()
}

/// A vector on the left is a row, and one on the right a column. The longer side is cut.
pub fn mul(checker: &mut Checker, bound: &Bound) -> Checked<Value> {
    let mut factor = |arg: Value| {
        checker.arithmetic(arg.ty).ok_or_else(|| {
            let message = format!(
                "`mul` needs scalars, vectors or matrices, not `{}`",
                checker.show(arg.ty)
            );
            checker.error(checker.span(arg), message)
        })
    };
    let ((left_scalar, left), (right_scalar, right)) =
        (factor(bound.args[0])?, factor(bound.args[1])?);
    let (shapes, result, sizes) = match (left, right) {
        (Shape::Scalar, other) => ([left, right], other, [1, 1, other.count() as u8]),
        (other, Shape::Scalar) => ([left, right], other, [other.count() as u8, 1, 1]),
        (Shape::Vector(a), Shape::Vector(b)) => (
            [Shape::Vector(a.min(b)); 2],
            Shape::Scalar,
            [1, a.min(b), 1],
        ),
        (Shape::Vector(a), Shape::Matrix(b, columns)) => {
            let inner = a.min(b);
            (
                [Shape::Vector(inner), Shape::Matrix(inner, columns)],
                Shape::Vector(columns),
                [1, inner, columns],
            )
        }
        (Shape::Matrix(rows, a), Shape::Vector(b)) => {
            let inner = a.min(b);
            (
                [Shape::Matrix(rows, inner), Shape::Vector(inner)],
                Shape::Vector(rows),
                [rows, inner, 1],
            )
        }
        (Shape::Matrix(rows, a), Shape::Matrix(b, columns)) => {
            let inner = a.min(b);
            let shapes = [Shape::Matrix(rows, inner), Shape::Matrix(inner, columns)];
            (shapes, Shape::Matrix(rows, columns), [rows, inner, columns])
        }
    };
    let scalar = NUMBERS.admit(left_scalar.common(right_scalar).concrete());
    let mut bound = Bound {
        result: Ty::new(scalar, result),
        ..bound.clone()
    };
    for (arg, shape) in bound.args.iter_mut().zip(shapes) {
        *arg = checker.convert(*arg, Ty::new(scalar, shape))?;
    }
    Ok(checker.expand_saved(bound, |call| maths::product(call, sizes)))
}

/// `select` between two structs, arrays or objects.
pub fn select_whole(checker: &mut Checker, bound: &Bound) -> Checked<Value> {
    let (then, otherwise) = (bound.args[1], bound.args[2]);
    if then.ty != otherwise.ty || then.ty == Ty::VOID || then.ty == Ty::STRING {
        let (first, second) = (checker.show(then.ty), checker.show(otherwise.ty));
        return Err(checker.error(
            bound.span(),
            format!("`select` can't choose between `{first}` and `{second}`"),
        ));
    }
    Ok(checker.op(Op::Select, then.ty, &bound.args, bound.span()))
}

pub fn assert<'e>(call: &Call<'e>) -> Term<'e> {
    call.op(Op::Assert, TypeId::VOID, 0, &[maths::all(call)])
}

pub fn printf(checker: &mut Checker, bound: &Bound) -> Checked<Value> {
    let Some(format) = checker.as_string(bound.args[0]) else {
        return Err(checker.error(
            checker.span(bound.args[0]),
            "the format must be a constant string",
        ));
    };
    let mut values = Values::new();
    for &arg in &bound.args[1..] {
        if checker
            .arithmetic(arg.ty)
            .is_none_or(|(_, shape)| shape.is_matrix())
        {
            let message = format!(
                "`printf` prints scalars and vectors, not `{}`",
                checker.show(arg.ty)
            );
            return Err(checker.error(checker.span(arg), message));
        }
        values.push(checker.concrete(arg));
    }
    Ok(checker.op_with(Op::Print, Ty::VOID, format.0, &values, bound.span()))
}

/// The bits of `MEMORY_TYPE_FLAG` and of `BARRIER_SEMANTIC_FLAG`, with what each asks for.
const MEMORY_TYPES: [Barrier; 4] = [
    Barrier::BUFFERS.union(Barrier::IMAGES),
    Barrier::WORKGROUP_MEMORY,
    Barrier::empty(),
    Barrier::empty(),
];
const SEMANTICS: [Barrier; 3] = [Barrier::SYNC, Barrier::empty(), Barrier::DEVICE_SCOPE];

fn barrier_flags(
    checker: &mut Checker,
    arg: Value,
    bits: &[Barrier],
    what: &str,
) -> Checked<Barrier> {
    match checker.as_integer(arg) {
        Some(mask) if mask >> bits.len() == 0 => {
            let set = bits
                .iter()
                .enumerate()
                .filter(|(bit, _)| mask >> bit & 1 != 0);
            Ok(set.map(|(_, &flags)| flags).collect())
        }
        _ => Err(checker.error(
            checker.span(arg),
            format!("this must be a constant made of `{what}` values"),
        )),
    }
}

pub fn barrier(checker: &mut Checker, bound: &Bound) -> Checked<Value> {
    let (memory, ident) = (bound.args[0], bound.call.ident);
    let mut flags = barrier_flags(checker, bound.args[1], &SEMANTICS, "BARRIER_SEMANTIC_FLAG")?;
    let mut sequence = Sequence::new();
    match checker.as_object(memory.ty) {
        Some((kind, _)) if kind.register() == Some(b'u') => {
            checker.perform(&mut sequence, memory);
            flags |= MEMORY_TYPES[0];
        }
        _ => flags |= barrier_flags(checker, memory, &MEMORY_TYPES, "MEMORY_TYPE_FLAG")?,
    }
    // `ALL_MEMORY` means all that the stage has.
    let is_all = checker.as_integer(memory) == Some(15);
    if !is_all && checker.as_integer(memory).is_some_and(|mask| mask > 3) {
        return Err(checker.error(
            checker.span(memory),
            "only the nodes of a work graph have node memory",
        ));
    }
    let is_of_group = checker
        .as_integer(bound.args[1])
        .is_some_and(|mask| mask & 3 != 0);
    if is_of_group || flags.contains(Barrier::WORKGROUP_MEMORY) && !is_all {
        checker.require(GROUPS, ident.name, ident.span);
    }
    let barrier = checker.op_with(Op::Barrier, Ty::VOID, flags.bits(), &[], ident.span);
    Ok(checker.after(sequence, barrier))
}

/// Checks that the texture's element can be filtered, then samples at `expansion`'s level.
fn checked_sample(
    checker: &mut Checker,
    bound: &Bound,
    expansion: impl for<'e> FnOnce(&Call<'e>) -> Term<'e>,
) -> Checked<Value> {
    let (ident, element) = (bound.call.ident, checker.contained(bound));
    let scalar = element.element().unwrap_or(Scalar::Float);
    let compares = bound.slots.contains(&Slot::Reference);
    if scalar.bits() == 64
        || scalar == Scalar::Bool
        || !scalar.is_float() && (compares || checker.options.profile.model < 7)
    {
        let hint = if scalar.is_integer() && scalar.bits() < 64 && !compares {
            " before shader model 6.7"
        } else {
            ""
        };
        let message = format!(
            "`{}` can't sample a texture of `{}`{hint}",
            &checker.names[ident.name],
            checker.show(element)
        );
        return Err(checker.error(ident.span, message));
    }
    Ok(checker.expand_in_order(bound, expansion))
}

pub fn level_of_detail<const LANE: u32>(checker: &mut Checker, bound: &Bound) -> Checked<Value> {
    let compares = checker.family(bound.args[0].ty) == Some(Family::Sampler { comparison: true });
    if compares && checker.options.target == Target::Dxil {
        checker.require(since(8), bound.call.ident.name, bound.span());
    }
    Ok(checker.expand_in_order(bound, images::level_of_detail::<LANE>))
}

/// For DXIL, DXC multiplies where it can, and shaders count on that for negative bases: for the
/// square, and in HLSL 2016 for each whole exponent that takes few products, as FXC did.
pub fn whole_power(checker: &mut Checker, bound: &Bound) -> Option<Value> {
    let (options, exponent) = (checker.options, checker.as_constant(bound.args[1])?);
    let (scalar, shape) = bound
        .result
        .numeric()
        .filter(|_| options.target == Target::Dxil)?;
    let (ty, lanes) = (
        checker.types.type_of(exponent),
        checker.types.as_lanes(exponent)?,
    );
    let number = ty.scalar()?.to_f64(lanes[0]);
    let power = number as i32;
    let is_whole = f64::from(power) == number && checker.types.number(ty, number) == exponent;
    let size = power.unsigned_abs();
    let products = (size.max(1).ilog2() + size.count_ones()).saturating_sub(1);
    let most = 1 + shape.count() * if power < 0 { 1 } else { 2 };
    let is_cheap = power == 2 || options.version == Version::V2016 && products <= most;
    (is_whole && is_cheap && !scalar.is_literal())
        .then(|| checker.expand_saved(bound.clone(), |call| maths::whole_power(call[0], power)))
}

pub fn gather_raw(checker: &mut Checker, bound: &Bound) -> Checked<Value> {
    let element = checker.contained(bound);
    let is_raw = |(scalar, shape): (Scalar, Shape)| {
        matches!(scalar, Scalar::UInt16 | Scalar::UInt | Scalar::UInt64) && shape.count() == 1
    };
    if !element.numeric().is_some_and(is_raw) {
        let message = format!(
            "`GatherRaw` needs a texture of `uint16_t`, `uint` or `uint64_t`, not of `{}`",
            checker.show(element)
        );
        return Err(checker.error(bound.span(), message));
    }
    Ok(checker.expand_in_order(bound, images::gather_raw))
}

pub fn write_feedback(checker: &mut Checker, bound: &Bound) -> Checked<Value> {
    let arrayed = bound.receiver.and_then(|it| checker.family(it.ty))
        == Some(Family::Feedback { arrayed: true });
    let (texture, wanted) = (
        bound.args[0],
        if arrayed {
            "Texture2DArray"
        } else {
            "Texture2D"
        },
    );
    if checker
        .as_object(texture.ty)
        .is_none_or(|(kind, _)| kind.name() != wanted)
    {
        let message = format!(
            "this feedback is of a `{wanted}`, not of a `{}`",
            checker.show(texture.ty)
        );
        return Err(checker.error(checker.span(texture), message));
    }
    Ok(checker.expand_in_order(bound, images::write_feedback))
}

pub fn sample(checker: &mut Checker, bound: &Bound) -> Checked<Value> {
    checked_sample(checker, bound, images::sample)
}

pub fn sample_level_zero(checker: &mut Checker, bound: &Bound) -> Checked<Value> {
    checked_sample(checker, bound, images::sample_level_zero)
}

impl Checker<'_> {
    /// For a formula that uses each argument once and in order.
    fn expand_in_order(
        &mut self,
        bound: &Bound,
        expansion: impl for<'e> FnOnce(&Call<'e>) -> Term<'e>,
    ) -> Value {
        let mut sequence = Sequence::new();
        let value = self.expand(bound, &mut sequence, expansion);
        self.after(sequence, value)
    }

    fn contained(&self, bound: &Bound) -> Ty {
        let receiver = bound.receiver.and_then(|value| self.receiver(value));
        receiver.map_or(Ty::VOID, |receiver| receiver.element)
    }

    /// Checks the type that is read from or written to raw memory.
    pub(in crate::builtins) fn require_raw_data(&mut self, ty: Ty, bound: &Bound) -> Checked<()> {
        let name = bound.call.ident.name;
        if !matches!(
            bound.call.template_args,
            None | Some([] | [crate::check::TemplateArg::Type(_)])
        ) {
            return Err(self.error(
                bound.span(),
                format!(
                    "`{}` takes one template argument, a type",
                    &self.names[name]
                ),
            ));
        }
        self.require_storable(ty, "raw memory", bound.span())
    }

    /// Direct3D keeps a matrix in a byte-address buffer column by column, whatever its modifiers.
    fn byte_order(&self, ty: Ty) -> Majorness {
        let is_matrix = matches!(self.innermost(ty).shape(), Some(Shape::Matrix(2.., 2..)));
        match is_matrix && !self.options.legacy_byte_matrices {
            true => Majorness::Row,
            false => Majorness::Column,
        }
    }
}

pub fn load_bytes(checker: &mut Checker, bound: &Bound) -> Checked<Value> {
    checker.require_raw_data(bound.result, bound)?;
    let major = checker.byte_order(bound.result);
    Ok(checker.expand_in_order(bound, |call| {
        buffers::read(call, buffers::bytes_at(call, call.result, major))
    }))
}

pub fn store_bytes(checker: &mut Checker, bound: &Bound) -> Checked<Value> {
    checker.require_raw_data(bound.args[1].ty, bound)?;
    let major = checker.byte_order(bound.args[1].ty);
    Ok(checker.expand_saved(bound.clone(), |call| {
        buffers::bytes_at(call, call[1].ty(), major).set(call[1]);
        call.void()
    }))
}

pub fn append(checker: &mut Checker, bound: &Bound) -> Checked<Value> {
    match bound.receiver {
        Some(stream) if checker.family(stream.ty) == Some(Family::Stream) => {
            Ok(checker.append_vertex(stream, bound.args[0], bound.span()))
        }
        _ => Ok(checker.expand_saved(bound.clone(), buffers::append)),
    }
}

pub fn restart_strip(checker: &mut Checker, bound: &Bound) -> Checked<Value> {
    let stream = bound.receiver.expect("the row is a method's");
    Ok(checker.restart_strip(stream, bound.span()))
}
