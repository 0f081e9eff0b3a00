//! Ray tracing and ray queries, and the payloads that one shader hands to another.

use umber_base::Span;
use umber_types::{Barrier, Builtin, Op, PayloadKind, QueryField, QueryRead, Scalar, TypeId};

use crate::builtins::bind::Bound;
use crate::builtins::term::{Call, Term, Terms};
use crate::check::{Checked, Checker, Sequence, TemplateArg, Ty, Value};
use crate::scalar::Shape;

/// How the pipeline holds a transform: as HLSL's `float4x3`.
const TRANSFORM: Ty = Ty::new(crate::scalar::Scalar::Float, Shape::Matrix(4, 3));

impl Checker<'_> {
    pub(in crate::builtins) fn system_input(
        &mut self,
        builtin: Builtin,
        ty: Ty,
        span: Span,
    ) -> Value {
        let is_transposed = ty.shape() == Some(Shape::Matrix(3, 4));
        let input = self.builtin_input(builtin, if is_transposed { TRANSFORM } else { ty }, span);
        match is_transposed {
            true => self.op(Op::Transpose, ty, &[input], span),
            false => input.with_access(crate::check::Access::Temporary),
        }
    }

    /// Expands with the last argument copied to a payload global, which takes its place. If the
    /// other shader `writes` it, it is copied back.
    fn with_payload(
        &mut self,
        bound: &Bound,
        kind: PayloadKind,
        writes: bool,
        expansion: impl for<'e> FnOnce(&Call<'e>) -> Term<'e>,
    ) -> Checked<Value> {
        let (mut bound, mut sequence) = (bound.clone(), Sequence::new());
        let (span, last) = (bound.span(), bound.args.len() - 1);
        let data = bound.args[last];
        if self.holds_object(data.ty) {
            let message = format!(
                "`{}` holds a resource, so it can't go to another shader",
                self.show(data.ty)
            );
            return Err(self.error(self.span(data), message));
        }
        self.save_operands(&mut bound, &mut sequence, |index| index < last);
        let payload = self.payload_global(kind, data.ty, span);
        bound.args[last] = payload;
        let place = self.pin(data, &mut sequence);
        let copy_in = self.assign(payload, place, span)?;
        self.perform(&mut sequence, copy_in);
        let mut value = self.expand(&bound, &mut sequence, expansion);
        if writes {
            self.perform(&mut sequence, value);
            let copy_out = self.assign(place, payload, span)?;
            self.perform(&mut sequence, copy_out);
            value = self.void(span);
        }
        Ok(self.after(sequence, value))
    }

    /// The same place, with its indices evaluated now.
    fn pin(&mut self, place: Value, sequence: &mut Sequence) -> Value {
        use umber_hir::{ExprKind, Local, StmtKind};
        let mut node = self.hir.exprs[place.expr];
        match &mut node.kind {
            ExprKind::Member { base, .. } => {
                *base = self
                    .pin(
                        Value {
                            expr: *base,
                            ..place
                        },
                        sequence,
                    )
                    .expr
            }
            ExprKind::Index { base, index } => {
                *base = self
                    .pin(
                        Value {
                            expr: *base,
                            ..place
                        },
                        sequence,
                    )
                    .expr;
                let (ty, span) = (self.hir.exprs[*index].ty, node.span);
                let local = self.hir.locals.push(Local {
                    name: Default::default(),
                    span,
                    ty,
                    precise: false,
                });
                sequence.push(self.hir.stmt(
                    StmtKind::Declare {
                        local,
                        value: Some(*index),
                    },
                    span,
                ));
                *index = self.hir.expr(ExprKind::Local(local), ty, span);
            }
            _ => return place,
        }
        Value {
            expr: self.hir.exprs.push(node),
            ..place
        }
    }
}

/// The operands, then the four parts of the ray.
fn with_ray<'e>(operands: &[Term<'e>], ray: Term<'e>) -> Terms<'e> {
    operands
        .iter()
        .copied()
        .chain((0..4).map(|field| ray.part(field)))
        .collect()
}

pub fn trace(checker: &mut Checker, bound: &Bound) -> Checked<Value> {
    checker.with_payload(bound, PayloadKind::Ray, true, |call| {
        let mut operands = with_ray(&call.args[..6], call[6]);
        operands.push(call[7].address());
        call.op(Op::TraceRay, TypeId::VOID, 0, &operands)
    })
}

pub fn call_shader(checker: &mut Checker, bound: &Bound) -> Checked<Value> {
    checker.with_payload(bound, PayloadKind::Callable, true, |call| {
        call.op(
            Op::CallShader,
            TypeId::VOID,
            0,
            &[call[0], call[1].address()],
        )
    })
}

pub fn report_hit(checker: &mut Checker, bound: &Bound) -> Checked<Value> {
    let count = 2 + usize::from(checker.options.target == crate::options::Target::Dxil);
    checker.with_payload(bound, PayloadKind::HitAttributes, false, |call| {
        let operands = [call[0], call[1], call[2].address()];
        call.op(Op::ReportHit, TypeId::BOOL, 0, &operands[..count])
    })
}

pub fn dispatch_mesh(checker: &mut Checker, bound: &Bound) -> Checked<Value> {
    fn dispatch<'e>(call: &Call<'e>) -> Term<'e> {
        call.op(
            Op::DispatchMesh,
            TypeId::VOID,
            0,
            &[call[0], call[1], call[2], call[3].address()],
        )
    }
    // All threads of the group write one payload, so a `groupshared` variable must be that itself.
    if let umber_hir::ExprKind::Global(global) = checker.hir.exprs[bound.args[3].expr].kind {
        let role = &mut checker.hir.interface.globals[global].role;
        if matches!(
            role,
            umber_types::Role::Workgroup | umber_types::Role::Payload(PayloadKind::Task)
        ) {
            *role = umber_types::Role::Payload(PayloadKind::Task);
            return Ok(checker.expand(bound, &mut Sequence::new(), dispatch));
        }
    }
    // Other threads may have written what is copied, and the call is the shader's only barrier.
    let (mut sequence, flags) = (Sequence::new(), Barrier::WORKGROUP_MEMORY | Barrier::SYNC);
    let barrier = checker.op_with(Op::Barrier, Ty::VOID, flags.bits(), &[], bound.span());
    checker.perform(&mut sequence, barrier);
    let call = checker.with_payload(bound, PayloadKind::Task, false, dispatch)?;
    Ok(checker.after(sequence, call))
}

/// The flags in the query's type add to those of the call.
pub fn begin_query(checker: &mut Checker, bound: &Bound) -> Checked<Value> {
    let object = bound.receiver.and_then(|query| checker.as_object(query.ty));
    let flags = match object {
        Some((_, &[TemplateArg::Int(flags), ..])) => flags as u32,
        _ => 0,
    };
    Ok(checker.expand_saved(bound.clone(), |call| {
        let operands = [call.receiver().address(), call[0], call[1] | flags, call[2]];
        call.op(
            Op::QueryBegin,
            TypeId::VOID,
            0,
            &with_ray(&operands, call[3]),
        )
    }))
}

pub const fn query_read(field: QueryField, committed: bool) -> u32 {
    QueryRead { field, committed }.immediate()
}

/// A transform as a `float3x4`. `READ` is the immediate.
pub fn query_transposed<'e, const READ: u32>(call: &Call<'e>) -> Term<'e> {
    let ty = call.matrix(Scalar::F32, 4, 3);
    let transform = call.op(Op::QueryRead, ty, READ, &[call.receiver().address()]);
    call.op(Op::Transpose, call.result, 0, &[transform])
}

pub fn query_is_not_opaque<'e>(call: &Call<'e>) -> Term<'e> {
    let read = query_read(QueryField::IsOpaqueBox, false);
    !call.op(
        Op::QueryRead,
        TypeId::BOOL,
        read,
        &[call.receiver().address()],
    )
}
