//! The `Interlocked` functions, and the methods of byte-address buffers that have their names.

use umber_hir::{ExprId, ExprKind, Passing};
use umber_types::{Atomic, Majorness, Op, Role, Scalar, Type, TypeId};

use super::buffers::bytes_at;
use crate::builtins::BuiltinCall;
use crate::builtins::row::patterns::since;
use crate::builtins::term::{Call, Term, Terms};
use crate::check::{Checked, Checker, FnId, Value};

/// The first argument is the place or, in a method, its offset. `operands` end before `original`.
fn atomic<'e>(call: &Call<'e>, kind: Atomic, operands: &[Term<'e>]) -> Term<'e> {
    // A byte-address buffer holds words, so a float goes through its bits.
    let scalar = operands[0].scalar();
    let stored = if call.receiver.is_some() && scalar.is_float() {
        Scalar::U32
    } else {
        scalar
    };
    let ty = TypeId::of(stored, 1);
    let place = call
        .receiver
        .map_or(call[0], |_| bytes_at(call, ty, Majorness::Column));
    let mut all = Terms::from_slice(&[place.address()]);
    all.extend(operands.iter().map(|operand| operand.bitcast(stored)));
    let old = call.op(Op::Atomic, ty, kind.immediate(), &all);
    match call.get(all.len()) {
        Some(original) => original.set(old.bitcast(scalar)),
        None => old.run(),
    }
    call.void()
}

macro_rules! atomics {
    ($($name:ident $kind:ident,)*) => {$(
        pub fn $name<'e>(call: &Call<'e>) -> Term<'e> {
            atomic(call, Atomic::$kind, &[call[1]])
        }
    )*};
}

atomics! { add Add, and And, or Or, xor Xor, min Min, max Max, exchange Exchange, }

pub fn compare<'e>(call: &Call<'e>) -> Term<'e> {
    atomic(call, Atomic::CompareExchange, &[call[2], call[1]])
}

const NOT_SHARED: &str = "it is neither `groupshared` nor in a writable resource";

impl Checker<'_> {
    /// Checks that other threads can see the place.
    pub(in crate::builtins) fn atomic_target(
        &mut self,
        place: Value,
        call: BuiltinCall,
    ) -> Checked<Value> {
        self.require_writable(place, "changed atomically")?;
        if let Err(reason) = self.share(place.expr) {
            return Err(self.error(
                self.span(place),
                format!("this can't be changed atomically: {reason}"),
            ));
        }
        if place.ty.element().is_some_and(|scalar| scalar.bits() == 64) {
            self.require(since(6), call.ident.name, call.ident.span);
        }
        Ok(place)
    }

    fn share(&mut self, mut expr: ExprId) -> Result<(), &'static str> {
        loop {
            expr = match self.hir.exprs[expr].kind {
                ExprKind::Member { base, .. }
                | ExprKind::Index { base, .. }
                | ExprKind::Swizzle { base, .. }
                | ExprKind::MatrixSwizzle { base, .. } => base,
                ExprKind::Deref(_) => return Ok(()),
                ExprKind::Texel { image, .. } => {
                    let is_scalar = matches!(self.types[self.hir.exprs[image].ty], Type::Image(image) if image.lanes == 1);
                    return is_scalar
                        .then_some(())
                        .ok_or("the resource's element is a vector");
                }
                ExprKind::Global(global) => {
                    let is_private =
                        matches!(self.hir.interface.globals[global].role, Role::Private(_));
                    return if is_private { Err(NOT_SHARED) } else { Ok(()) };
                }
                ExprKind::Local(local) => return self.pass_by_place(local).ok_or(NOT_SHARED),
                _ => return Err("it is not a whole variable"),
            };
        }
    }

    /// A copy of an `inout` parameter would not be shared, so it becomes the argument's own place.
    fn pass_by_place(&mut self, local: umber_hir::LocalId) -> Option<()> {
        let function = self.functions[self.frame.function?].hir;
        let parameters = &mut self.hir.parameters[self.hir.functions[function].parameters];
        let parameter = parameters
            .iter_mut()
            .find(|parameter| parameter.local == local)?;
        (parameter.passing != Passing::In).then(|| {
            parameter.passing = Passing::Place;
            self.builtins.atomic_parameters.push(local);
        })
    }

    /// If the callee changes a parameter atomically, the caller must not copy it either.
    pub fn share_arguments(&mut self, callee: FnId, args: &[Value]) {
        if self.builtins.atomic_parameters.is_empty() {
            return;
        }
        let parameters = self.hir.functions[self.functions[callee].hir].parameters;
        for (index, arg) in args.iter().enumerate() {
            let local = self.hir.parameters[parameters][index].local;
            if self.builtins.atomic_parameters.contains(&local) {
                // The target refuses any other place, if an entry point reaches it.
                _ = self.share(arg.expr);
            }
        }
    }
}
