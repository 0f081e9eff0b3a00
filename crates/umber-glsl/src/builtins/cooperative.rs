//! Cooperative matrices, which a subgroup or a workgroup holds together. Only SPIR-V has them.

use spirv::{Capability, MemoryAccess, Op as Code, Scope};
use umber_base::Span;
use umber_hir::ExprKind;
use umber_types::{ConstId, Op, RawOperand, Scalar, TypeId};

use super::Action::Make;
use super::raw::Raw;
use super::texture::Reader;
use super::{Call, Row};
use crate::checker::{Checked, Checker};
use crate::expr::{Access, Value};
use crate::features::*;
use crate::parse::{Marks, Storage};
use crate::ty::{Cooperative, is_arithmetic};

rows! {
    coopMatLoad, with(COOPERATIVE) => Make(transfer, 0);
    coopMatStore, with(COOPERATIVE) => Make(transfer, 1);
    coopMatMulAdd, with(COOPERATIVE) => Make(multiply_add, 0);
}

pub const SECOND_EXTENSION: &str = "SPV_NV_cooperative_matrix2";
const ACCUMULATOR: u64 = 2;

impl Checker<'_> {
    /// An argument of a type, as a `uint`.
    pub(super) fn type_argument(&mut self, value: Value) -> Checked<ConstId> {
        let is_integer = matches!(value.ty.shape(), Some((scalar, 1)) if scalar.is_integer());
        let word = if is_integer {
            self.cast(value, Scalar::U32)
        } else {
            value
        };
        self.as_constant(word).filter(|_| is_integer).map_or_else(
            || self.fail(value.span, "this must be a constant integer"),
            Ok,
        )
    }

    pub fn cooperative_type_of(
        &mut self,
        scalar: Scalar,
        arguments: &[Value],
        span: Span,
    ) -> Checked<TypeId> {
        let arguments = arguments
            .iter()
            .map(|&it| self.type_argument(it))
            .collect::<Checked<Vec<_>>>()?;
        let [scope, rows, columns, usage] = arguments[..] else {
            return self.fail(
                span,
                "`coopmat` takes a type, a scope, rows, columns and a use",
            );
        };
        self.ensure(
            self.types
                .as_bits(usage)
                .is_some_and(|it| it <= ACCUMULATOR),
            span,
            "expected a use, such as `gl_MatrixUseA`",
        )?;
        self.ensure(
            self.types
                .as_bits(scope)
                .is_none_or(|it| it == 2 || it == 3),
            span,
            "the scope must be a subgroup or a workgroup",
        )?;
        let operands = [RawOperand::Type(TypeId::of(scalar, 1))]
            .into_iter()
            .chain(arguments.iter().map(|&it| RawOperand::Constant(it)));
        let raw = Raw::pure(Code::TypeCooperativeMatrixKHR)
            .needs(Capability::CooperativeMatrixKHR)
            .from("SPV_KHR_cooperative_matrix");
        let ty = self.raw_type(
            match scalar {
                Scalar::BF16 => raw.needs(Capability::BFloat16CooperativeMatrixKHR),
                Scalar::E4M3 | Scalar::E5M2 => raw.needs(Capability::Float8CooperativeMatrixEXT),
                _ => raw,
            }
            .with(operands),
        );
        self.records.cooperative.insert(
            ty,
            Cooperative {
                scalar,
                scope,
                rows,
                columns,
                usage,
            },
        );
        self.pipeline.vulkan_memory_model = true;
        Ok(ty)
    }

    /// From a scalar, or from a matrix of the same size.
    pub fn cooperative_from(&mut self, ty: TypeId, from: Value) -> Checked<Value> {
        let to = self.records.cooperative[&ty];
        if matches!(from.ty.shape(), Some((_, 1))) {
            let component = self.cast(from, to.scalar);
            return Ok(self.raw_pure(Code::CompositeConstruct, ty, &[component], from.span));
        }
        let given = self.records.cooperative.get(&from.ty).copied();
        let Some(given) = given.filter(|it| {
            self.may_be_equal(&[
                (it.scope, to.scope),
                (it.rows, to.rows),
                (it.columns, to.columns),
            ])
        }) else {
            return self.fail(
                from.span,
                format!(
                    "`{}` can't be constructed from `{}`",
                    self.show(ty),
                    self.show(from.ty)
                ),
            );
        };
        let (a, b) = (given.scalar, to.scalar);
        let code = match (a.is_float(), b.is_float()) {
            _ if from.ty == ty => return Ok(from),
            _ if a == b => Code::CooperativeMatrixConvertNV,
            (true, true) => Code::FConvert,
            (true, false) => {
                if b.is_signed() {
                    Code::ConvertFToS
                } else {
                    Code::ConvertFToU
                }
            }
            (false, true) => {
                if a.is_signed() {
                    Code::ConvertSToF
                } else {
                    Code::ConvertUToF
                }
            }
            _ if a.bits() == b.bits() => Code::Bitcast,
            _ if a.is_signed() || b.is_signed() && b.bits() < a.bits() => Code::SConvert,
            _ if b.is_signed() => {
                return self.lacks(
                    from.span,
                    "a conversion that widens an unsigned cooperative matrix to a signed one",
                );
            }
            _ => Code::UConvert,
        };
        let mut raw = Raw::convergent(code);
        if given.usage != to.usage || a == b {
            self.require(
                with(COOPERATIVE2),
                "a conversion to another use or size",
                from.span,
            )?;
            self.ensure(
                self.types.as_bits(given.usage) == Some(ACCUMULATOR),
                from.span,
                "only an accumulator can change its use",
            )?;
            raw = raw
                .needs(Capability::CooperativeMatrixConversionsNV)
                .from(SECOND_EXTENSION);
        }
        Ok(self.raw(raw, ty, &[from], from.span))
    }

    /// False if two of a pair are known to differ.
    fn may_be_equal(&self, pairs: &[(ConstId, ConstId)]) -> bool {
        pairs
            .iter()
            .all(|&(a, b)| a == b || self.types.is_symbolic(a) || self.types.is_symbolic(b))
    }

    pub fn negate_cooperative(&mut self, matrix: Cooperative, value: Value) -> Value {
        let code = if matrix.scalar.is_float() {
            Code::FNegate
        } else {
            Code::SNegate
        };
        self.raw(Raw::convergent(code), value.ty, &[value], value.span)
    }

    /// Component by component, or a product with a scalar.
    pub fn cooperative_arithmetic(
        &mut self,
        op: Op,
        a: Value,
        b: Value,
        span: Span,
    ) -> Option<Value> {
        let (matrix, other) = if self.records.cooperative.contains_key(&a.ty) {
            (a, b)
        } else {
            (b, a)
        };
        let scalar = Some(self.records.cooperative.get(&matrix.ty)?.scalar)
            .filter(|&it| is_arithmetic(it))?;
        if op == Op::Mul && self.match_rank(other.ty, TypeId::of(scalar, 1)).is_some() {
            let factor = self.cast(other, scalar);
            return Some(self.raw(
                Raw::convergent(Code::MatrixTimesScalar),
                matrix.ty,
                &[matrix, factor],
                span,
            ));
        }
        let code = match (op, scalar.is_float()) {
            (Op::Add, true) => Code::FAdd,
            (Op::Sub, true) => Code::FSub,
            (Op::Mul, true) => Code::FMul,
            (_, true) => Code::FDiv,
            (Op::Add, _) => Code::IAdd,
            (Op::Sub, _) => Code::ISub,
            (Op::Mul, _) => Code::IMul,
            _ if scalar.is_signed() => Code::SDiv,
            _ => Code::UDiv,
        };
        (a.ty == b.ty).then(|| self.raw(Raw::convergent(code), a.ty, &[a, b], span))
    }

    /// How many components this invocation holds.
    pub fn cooperative_length(&mut self, matrix: Value) -> Value {
        let raw = Raw::pure(Code::CooperativeMatrixLengthKHR).with([RawOperand::Type(matrix.ty)]);
        self.raw(raw, TypeId::U32, &[], matrix.span)
    }

    /// One of this invocation's components, as a place.
    pub fn cooperative_element(
        &mut self,
        matrix: Cooperative,
        base: Value,
        index: Value,
    ) -> Checked<Value> {
        if self.has_effects(index.id) {
            return self.lacks(
                index.span,
                "an index with side effects into a cooperative matrix",
            );
        }
        let (ty, span) = (TypeId::of(matrix.scalar, 1), index.span);
        let (old, new) = (
            self.node(ExprKind::Old, base.ty, span),
            self.node(ExprKind::Operand, ty, span),
        );
        // Only a pointer takes an index that is not constant.
        let class = RawOperand::Literal(spirv::StorageClass::Function as u32);
        let pointer =
            self.raw_type(Raw::pure(Code::TypePointer).with([class, RawOperand::Type(ty)]));
        let [read, write] = [false, true].map(|writes| {
            let access = |this: &mut Self| {
                let copy = this.temporary(base.ty, Some(old), span);
                let address = this.address_of(copy);
                let element = this.raw(
                    Raw::new(Code::AccessChain),
                    pointer,
                    &[address, index],
                    span,
                );
                if !writes {
                    return this.raw(Raw::new(Code::Load), ty, &[element], span);
                }
                let store = this.raw(Raw::new(Code::Store), TypeId::VOID, &[element, new], span);
                this.perform(store);
                copy
            };
            self.with_temporaries(access).id
        });
        Ok(Value {
            id: self.hir.expr(
                ExprKind::View {
                    base: base.id,
                    read,
                    write,
                },
                ty,
                span,
            ),
            ty,
            ..base
        })
    }

    /// Reads an array and an index into it. Gives the element's address, and the operands that say how it is accessed.
    pub(super) fn matrix_memory(
        &mut self,
        reader: &mut Reader,
        writes: bool,
    ) -> Checked<(Value, Vec<RawOperand>)> {
        let (array, index) = (reader.any(self)?, reader.take(self, TypeId::U32)?);
        reader.demand(self, self.is_array(array.ty))?;
        self.ensure(
            array.access.contains(Access::SHARED),
            array.span,
            "this must be an array in a buffer or in shared memory",
        )?;
        if writes {
            self.check_assignable(array)?
        } else {
            self.check_readable(array)?
        }
        let element = self.node(
            ExprKind::Index {
                base: array.id,
                index: index.id,
            },
            self.types.part(array.ty, 0),
            array.span,
        );
        let (mut mask, mut operands) = (MemoryAccess::NONE, Vec::new());
        let variable = array.root.map(|root| self.variables[root]);
        let scope = match variable {
            Some(it) if it.storage == Storage::Shared => Some(Scope::Workgroup),
            Some(it) => it
                .marks
                .intersects(Marks::COHERENT | Marks::VOLATILE)
                .then_some(Scope::QueueFamily),
            None => {
                mask |= MemoryAccess::ALIGNED;
                operands.push(RawOperand::Literal(
                    self.types
                        .scalar_of(element.ty)
                        .map_or(1, Scalar::stored_bytes),
                ));
                None
            }
        };
        if let Some(scope) = scope {
            mask |= MemoryAccess::NON_PRIVATE_POINTER
                | if writes {
                    MemoryAccess::MAKE_POINTER_AVAILABLE
                } else {
                    MemoryAccess::MAKE_POINTER_VISIBLE
                };
            operands.push(self.word_operand(scope as u32));
        }
        operands.insert(0, RawOperand::Literal(mask.bits()));
        Ok((self.address_of(element), operands))
    }

    pub(super) fn matrix_argument(&mut self, reader: &mut Reader) -> Checked<(Value, Cooperative)> {
        let value = reader.any(self)?;
        self.records
            .cooperative
            .get(&value.ty)
            .copied()
            .map_or_else(|| self.refuse(reader.call), |it| Ok((value, it)))
    }
}

fn transfer(cx: &mut Checker, call: &Call) -> Checked<Value> {
    let (writes, mut reader) = (call.variant == 1, Reader { call, next: 0 });
    let (matrix, _) = cx.matrix_argument(&mut reader)?;
    let (pointer, access) = cx.matrix_memory(&mut reader, writes)?;
    let (stride, layout) = (
        reader.take(cx, TypeId::U32)?,
        reader.constant(cx, TypeId::I32)?,
    );
    reader.end(cx)?;
    if writes {
        let raw = Raw::new(Code::CooperativeMatrixStoreKHR)
            .with([RawOperand::Next; 4])
            .with(access);
        return Ok(cx.raw(
            raw,
            TypeId::VOID,
            &[pointer, matrix, layout, stride],
            call.span,
        ));
    }
    let raw = Raw::new(Code::CooperativeMatrixLoadKHR)
        .with([RawOperand::Next; 3])
        .with(access);
    let loaded = cx.raw(raw, matrix.ty, &[pointer, layout, stride], call.span);
    cx.give(matrix, loaded).map(|()| cx.nothing(call.span))
}

fn multiply_add(cx: &mut Checker, call: &Call) -> Checked<Value> {
    let mut reader = Reader { call, next: 0 };
    let ((_, a), (_, b), (sum, c)) = (
        cx.matrix_argument(&mut reader)?,
        cx.matrix_argument(&mut reader)?,
        cx.matrix_argument(&mut reader)?,
    );
    let fits = cx.may_be_equal(&[
        (a.rows, c.rows),
        (a.columns, b.rows),
        (b.columns, c.columns),
        (a.scope, c.scope),
        (b.scope, c.scope),
    ]);
    reader.demand(
        cx,
        fits && [a, b, c].map(|it| cx.types.as_bits(it.usage)) == [0, 1, ACCUMULATOR].map(Some),
    )?;
    let mut mask = (0..)
        .zip([a, b, c, c])
        .map(|(bit, it)| u32::from(it.scalar.is_signed()) << bit)
        .sum::<u32>();
    if reader.peek().is_some() {
        let asked = reader.constant(cx, TypeId::I32)?;
        mask |= cx.literal_word(asked)?;
    }
    reader.end(cx)?;
    let raw = Raw::convergent(Code::CooperativeMatrixMulAddKHR)
        .with([RawOperand::Next; 3])
        .with((mask != 0).then_some(RawOperand::Literal(mask)));
    Ok(cx.raw(raw, sum.ty, &call.arguments[..3], call.span))
}
