//! The functions in the `vk` namespace, and device pointers.

use umber_types::{Op, RawMark, RawOperands};

use super::bind::Bound;
use super::inline;
use super::objects::{Family, ObjectKind};
use super::row::Lowering::Check;
use super::row::patterns::*;
use super::row::rows;
use crate::ast::Modifiers;
use crate::check::{Access, Checked, Checker, Sequence, TemplateArg, Ty, Value};

rows! {
    ReadClock(scope: UINT) -> UINT64 = Check(read_clock);
    RawBufferLoad(address: UINT64, alignment: UINT.optional()) -> CHOSEN = Check(raw_load);
    RawBufferStore(address: UINT64, value: CHOSEN, alignment: UINT.optional()) -> VOID = Check(raw_store);
    static_pointer_cast(pointer: OWN) -> CHOSEN = Check(cast_pointer::<true>);
    reinterpret_pointer_cast(pointer: OWN) -> CHOSEN = Check(cast_pointer::<false>);
    ext_execution_mode(mode: UINT, operands: REST) -> VOID = Check(execution_mode::<false>);
    ext_execution_mode_id(mode: UINT, operands: REST) -> VOID = Check(execution_mode::<true>);
    __instruction(operands: REST) -> CHOSEN = Check(inline::instruction);
}

fn read_clock(checker: &mut Checker, bound: &Bound) -> Checked<Value> {
    let clock = match checker.as_integer(bound.args[0]) {
        Some(3) => 0,
        Some(1) => 1,
        _ => {
            let message = "a clock's scope must be `vk::SubgroupScope` or `vk::DeviceScope`";
            return Err(checker.error(checker.span(bound.args[0]), message));
        }
    };
    Ok(checker.op_with(Op::Clock, bound.result, clock, &[], bound.span()))
}

impl Checker<'_> {
    fn pointer_type(&mut self, pointee: Ty, alignment: i64, bound: &Bound) -> Checked<Ty> {
        let args = [TemplateArg::Type(pointee), TemplateArg::Int(alignment)];
        let kind = ObjectKind::of(Family::Pointer);
        Ok(self
            .instantiate_object(kind, Some(&args), Modifiers::empty(), bound.span())?
            .ty)
    }

    /// A pointer's pointee and alignment, which is 0 for the pointee's own.
    fn as_pointer(&self, ty: Ty) -> Option<(Ty, i64)> {
        match self
            .as_object(ty)
            .filter(|(kind, _)| kind.family() == Family::Pointer)?
            .1
        {
            [TemplateArg::Type(pointee)] => Some((*pointee, 0)),
            [TemplateArg::Type(pointee), TemplateArg::Int(alignment)] => {
                Some((*pointee, *alignment))
            }
            _ => None,
        }
    }

    fn raw_place(
        &mut self,
        address: Value,
        ty: Ty,
        alignment: Option<Value>,
        bound: &Bound,
    ) -> Checked<Value> {
        self.require_raw_data(ty, bound)?;
        let bytes = match alignment.map(|alignment| (alignment, self.as_integer(alignment))) {
            None => 4,
            Some((_, Some(bytes))) if (bytes as u32).is_power_of_two() => bytes as u32,
            Some((alignment, _)) => {
                return Err(self.error(
                    self.span(alignment),
                    "an alignment must be a constant power of two",
                ));
            }
        };
        let pointer = self.pointer_type(ty, 0, bound)?;
        let pointer = self.pointer_to(address, pointer);
        Ok(self.place_at(Op::Dereference, ty, bytes, pointer.expr, bound.span()))
    }
}

fn raw_load(checker: &mut Checker, bound: &Bound) -> Checked<Value> {
    // The alignment is that of the whole, so the whole is loaded.
    let place = checker.raw_place(
        bound.args[0],
        bound.result,
        bound.args.get(1).copied(),
        bound,
    )?;
    let mut sequence = Sequence::new();
    let value = checker.save(&mut sequence, place);
    Ok(checker.after(sequence, value))
}

fn raw_store(checker: &mut Checker, bound: &Bound) -> Checked<Value> {
    let (mut sequence, value) = (Sequence::new(), bound.args[1]);
    let address = checker.save(&mut sequence, bound.args[0]);
    let place = checker.raw_place(address, value.ty, bound.args.get(2).copied(), bound)?;
    let store = checker.assign(place.with_access(Access::Writable), value, bound.span())?;
    checker.perform(&mut sequence, store);
    let void = checker.void(bound.span());
    Ok(checker.after(sequence, void))
}

/// `pointer.Get()`.
pub fn pointee(checker: &mut Checker, bound: &Bound) -> Checked<Value> {
    let pointer = bound.receiver.expect("the row is a method's");
    let alignment = checker
        .as_pointer(pointer.ty)
        .map_or(0, |(_, alignment)| alignment as u32);
    checker.require_storable(bound.result, "device memory", bound.span())?;
    let place = checker.place_at(
        Op::Dereference,
        bound.result,
        alignment,
        pointer.expr,
        bound.span(),
    );
    Ok(place.with_access(Access::Writable))
}

fn cast_pointer<const TO_BASE: bool>(checker: &mut Checker, bound: &Bound) -> Checked<Value> {
    let (pointer, span) = (bound.args[0], bound.span());
    let Some((from, alignment)) = checker.as_pointer(pointer.ty) else {
        let message = format!(
            "only a `vk::BufferPointer` can be cast so, not `{}`",
            checker.show(pointer.ty)
        );
        return Err(checker.error(checker.span(pointer), message));
    };
    let (to, asked) = match bound.call.template_args {
        Some(&[TemplateArg::Type(to)]) => (to, alignment),
        Some(&[TemplateArg::Type(to), TemplateArg::Int(asked)]) => (to, asked),
        _ => {
            return Err(checker.error(
                span,
                "a pointer cast takes a type and, optionally, an alignment",
            ));
        }
    };
    if alignment != 0 && asked > alignment {
        return Err(checker.error(
            span,
            format!("a cast can't raise a pointer's alignment from {alignment} to {asked}"),
        ));
    }
    let is_base = matches!(
        checker.conversion(from, to, false),
        Some(crate::check::Conversion::Base)
    );
    if TO_BASE && from != to && !is_base {
        let message = format!(
            "`{}` is not a base of `{}`",
            checker.show(to),
            checker.show(from)
        );
        return Err(checker.error(span, message));
    }
    let ty = checker.pointer_type(to, asked, bound)?;
    let address = checker.op(Op::Bitcast, Ty::UINT64, &[pointer], span);
    Ok(checker.pointer_to(address, ty))
}

fn execution_mode<const BY_ID: bool>(checker: &mut Checker, bound: &Bound) -> Checked<Value> {
    let number = checker.literal_words(bound.args[0])?[0];
    let (mut words, mut constants) = (Vec::new(), Vec::new());
    for &arg in &bound.args[1..] {
        let arg = if arg.ty.is_literal() && checker.as_integer(arg).is_some() {
            checker.coerce(arg, Ty::UINT)
        } else {
            checker.concrete(arg)
        };
        match checker.as_constant(arg) {
            Some(constant) if BY_ID => constants.push(constant),
            _ => words.extend(checker.literal_words(arg)?),
        }
    }
    let operands = if BY_ID {
        RawOperands::Constants(constants)
    } else {
        RawOperands::Literals(words)
    };
    checker
        .builtins
        .modes
        .push((checker.frame.function, RawMark { number, operands }));
    Ok(checker.void(bound.span()))
}
