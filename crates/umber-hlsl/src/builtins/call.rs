//! Turns a matched call into HIR: converts the arguments, runs the row's lowering, and copies out.

use smallvec::SmallVec;
use umber_base::Span;
use umber_hir::ExprKind;
use umber_types::{Op, Type};

use super::BuiltinCall;
use super::bind::{Bound, Match};
use super::lower::special::whole_power;
use super::objects::{Family, Receiver};
use super::row::{Kind, Lowering, Mode, Row};
use super::term::{Call, Emitter, Term};
use crate::check::{Access, Checked, Checker, Sequence, Ty, Value, Values};
use crate::options::Target;
use crate::scalar::Scalar;

impl Checker<'_> {
    pub(super) fn call_rows(
        &mut self,
        rows: &'static [Row],
        receiver: Option<Receiver>,
        call: BuiltinCall,
    ) -> Checked<Value> {
        let found = self.find_match(rows, receiver, call);
        let found =
            found.map_err(|mismatch| self.report_mismatch(mismatch, rows, receiver, call))?;
        self.check_template_args(&found, call)?;
        self.check_width(&found, call)?;
        self.require(found.row.needs, call.ident.name, call.ident.span);

        let (mut sequence, mut outputs) = (Sequence::new(), SmallVec::<[(Value, Value); 4]>::new());
        let mut args = Values::new();
        for ((param, &ty), &arg) in found.params.iter().zip(&found.types).zip(call.args) {
            args.push(match param.1.mode {
                Mode::In if param.1.kind == Kind::Target => self.atomic_target(arg, call)?,
                Mode::In => self.convert(arg, ty)?,
                Mode::InOut => self.out_argument(arg, ty, true)?,
                Mode::Out => {
                    self.require_writable(arg, "an `out` argument")?;
                    let temporary = self.temporary(&mut sequence, ty, None, call.ident.span);
                    outputs.push((arg, temporary));
                    temporary
                }
            });
        }
        let bound = Bound {
            call,
            receiver: receiver.map(|receiver| receiver.value),
            args,
            slots: found.params.iter().map(|param| param.1.slot).collect(),
            result: found.result,
        };
        let mut value = self.lower_call(&found, bound, &mut sequence)?;
        if !outputs.is_empty() {
            value = self.copy_out(value, &outputs, &mut sequence)?;
        }
        Ok(self.after(sequence, value).with_access(value.access))
    }

    fn check_template_args(&mut self, found: &Match, call: BuiltinCall) -> Checked<()> {
        let row = found.row;
        let mut kinds = row
            .params
            .iter()
            .map(|param| param.1.kind)
            .chain([row.result.kind]);
        if call.template_args.is_none() || kinds.any(|kind| kind == Kind::Chosen) {
            return Ok(());
        }
        let message = format!(
            "`{}` takes no template arguments",
            &self.names[call.ident.name]
        );
        Err(self.error(call.ident.span, message))
    }

    fn check_width(&mut self, found: &Match, call: BuiltinCall) -> Checked<()> {
        let is_short = |ty: &Ty| {
            matches!(
                ty.element(),
                Some(Scalar::Int16 | Scalar::UInt16 | Scalar::Float16)
            )
        };
        if self.options.native_16bit || !found.types.iter().chain([&found.result]).any(is_short) {
            return Ok(());
        }
        let message = format!(
            "`{}` needs `-enable-16bit-types`",
            &self.names[call.ident.name]
        );
        Err(self.error(call.ident.span, message))
    }

    fn lower_call(
        &mut self,
        found: &Match,
        mut bound: Bound,
        sequence: &mut Sequence,
    ) -> Checked<Value> {
        let span = bound.span();
        Ok(match found.row.lowering {
            Lowering::Operation(Op::Pow, _) if let Some(product) = whole_power(self, &bound) => {
                product
            }
            Lowering::Operation(op, immediate) => {
                let receiver = bound.receiver.map(|query| self.address_of(query));
                let operands: Values = receiver.into_iter().chain(bound.args).collect();
                self.op_with(op, bound.result, immediate, &operands, span)
            }
            Lowering::Direct(expansion) => self.expand(&bound, sequence, expansion),
            Lowering::Expand(expansion) => {
                let is_value = |index: usize| {
                    let pattern = found.params[index].1;
                    pattern.mode == Mode::In && pattern.kind != Kind::Target
                };
                self.save_operands(&mut bound, sequence, is_value);
                self.expand(&bound, sequence, expansion)
            }
            Lowering::Input(builtin) => self.system_input(builtin, bound.result, span),
            Lowering::Check(check) => check(self, &bound)?,
        })
    }

    /// Makes the receiver, and each argument that is passed by value, safe to use in any order.
    pub(super) fn save_operands(
        &mut self,
        bound: &mut Bound,
        sequence: &mut Sequence,
        is_value: impl Fn(usize) -> bool,
    ) {
        if let Some(receiver) = &mut bound.receiver
            && !self.is_repeatable(receiver.expr)
            && self.family(receiver.ty) != Some(Family::Query)
        {
            *receiver = self.save(sequence, *receiver);
        }
        // An argument with effects may change the variables before it.
        let last = bound
            .args
            .iter()
            .rposition(|arg| !self.is_repeatable(arg.expr));
        for index in (0..last.map_or(0, |last| last + 1)).filter(|&index| is_value(index)) {
            bound.args[index] = self.save(sequence, bound.args[index]);
        }
    }

    pub(super) fn expand(
        &mut self,
        bound: &Bound,
        sequence: &mut Sequence,
        expansion: impl for<'e> FnOnce(&Call<'e>) -> Term<'e>,
    ) -> Value {
        let result = self.lower(bound.result);
        let emitter = Emitter::new(&mut self.hir, self.types, sequence, bound.span());
        let call = Call {
            emitter: &emitter,
            receiver: bound.receiver.map(|receiver| emitter.term(receiver.expr)),
            args: bound
                .args
                .iter()
                .map(|arg| emitter.term(arg.expr))
                .collect(),
            slots: bound.slots.clone(),
            result,
            is_for_dxil: self.options.target == Target::Dxil,
        };
        let expr = expansion(&call).id;
        Value {
            ty: bound.result,
            expr,
            access: Access::Temporary,
        }
    }

    /// Saves the arguments and expands, for a lowering that has changed what it was given.
    pub(super) fn expand_saved(
        &mut self,
        mut bound: Bound,
        expansion: impl for<'e> FnOnce(&Call<'e>) -> Term<'e>,
    ) -> Value {
        let mut sequence = Sequence::new();
        self.save_operands(&mut bound, &mut sequence, |_| true);
        let value = self.expand(&bound, &mut sequence, expansion);
        self.after(sequence, value)
    }

    fn copy_out(
        &mut self,
        mut value: Value,
        outputs: &[(Value, Value)],
        sequence: &mut Sequence,
    ) -> Checked<Value> {
        let span = self.span(value);
        if value.ty == Ty::VOID {
            self.perform(sequence, value);
            value = self.void(span);
        } else {
            value = self.save(sequence, value);
        }
        for &(place, temporary) in outputs {
            let converted = self.coerce(temporary, place.ty);
            let assignment = self.assign(place, converted, span)?;
            self.perform(sequence, assignment);
        }
        Ok(value)
    }

    /// A pointer, which has no type in HLSL and so keeps the place's.
    pub(super) fn address_of(&mut self, place: Value) -> Value {
        let (span, pointee) = (self.span(place), self.lower(place.ty));
        let pointer = self.types.pointer(pointee);
        let expr = self
            .hir
            .expr(ExprKind::AddressOf(place.expr), pointer, span);
        Value { expr, ..place }
    }

    /// The place of type `ty` that an operation gives a pointer to.
    pub(super) fn place_at(
        &mut self,
        op: Op,
        ty: Ty,
        immediate: u32,
        operand: umber_hir::ExprId,
        span: Span,
    ) -> Value {
        let pointee = self.lower(ty);
        let pointer = self.types.intern(Type::Pointer(pointee));
        let pointer = self.hir.op(op, pointer, immediate, &[operand], span);
        self.node(ExprKind::Deref(pointer), ty, span)
    }
}
