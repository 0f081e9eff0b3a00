//! Variables, and their members, elements, swizzles and lengths.

use umber_base::Span;
use umber_hir::{ExprId, ExprKind};
use umber_pp::Token;
use umber_types::{Contains, LaneList, Op, Scalar, Stage, Type, TypeId};

use super::{Access, Value};
use crate::checker::{Checked, Checker};
use crate::features::*;
use crate::parse::{Marks, Storage};
use crate::scope::{Home, VariableId};

fn access_of(marks: Marks) -> Access {
    let mut access = Access::empty();
    access.set(Access::READ_ONLY, marks.contains(Marks::READ_ONLY));
    access.set(Access::WRITE_ONLY, marks.contains(Marks::WRITE_ONLY));
    access.set(Access::NON_UNIFORM, marks.contains(Marks::NON_UNIFORM));
    access
}

impl Checker<'_> {
    /// A uniform that is kept in pieces also reads the members and indices that follow it.
    pub fn variable(&mut self, id: VariableId, span: Span) -> Checked<Value> {
        self.variables[id].is_used = true;
        let variable = self.variables[id];
        let mut access = access_of(variable.marks);
        let kind = match variable.home {
            Home::Constant(constant) => ExprKind::Const(constant),
            Home::Local(local) => ExprKind::Local(local),
            Home::Global(global) => ExprKind::Global(global),
            Home::Loose { .. } | Home::Counter { .. } => return self.scattered_uniform(id, span),
        };
        let is_writable = match variable.storage {
            Storage::In | Storage::Uniform => false,
            Storage::HitAttribute => self.options.stage == Stage::Intersection,
            Storage::TaskPayload => self.options.stage == Stage::Amplification,
            _ => !variable.marks.contains(Marks::CONST),
        };
        access.set(Access::ASSIGNABLE, is_writable);
        access.set(
            Access::SHARED,
            matches!(
                variable.storage,
                Storage::Buffer | Storage::Shared | Storage::TaskPayload
            ),
        );
        access.set(Access::IMPLICIT, self.is_unsized(variable.ty));
        access.set(
            Access::DYNAMIC,
            !matches!(kind, ExprKind::Const(_)) && !variable.is_loop_index,
        );
        let (ty, precision) = (variable.ty, variable.precision);
        let value = Value {
            id: self.hir.expr(kind, ty, span),
            ty,
            span,
            precision,
            access,
            root: Some(id),
        };
        if self.pipeline.integer_position != Some(id) {
            return Ok(value);
        }
        let half = Scalar::F32.encode(0.5);
        let to_corner = self.types.from_lanes(Scalar::F32, &[half, half, 0, 0]);
        let to_corner = self.constant(to_corner, span);
        Ok(self.same(Op::Sub, &[value, to_corner]))
    }

    /// What a block's handle or a buffer reference leads to. Any other value is itself.
    fn contents(&mut self, value: Value) -> Value {
        match self.types[value.ty] {
            Type::Buffer(buffer) => {
                let place = self.dereference(Op::Contents, 0, value, buffer.block);
                Value {
                    access: value.access,
                    root: value.root,
                    ..place
                }
            }
            Type::DevicePointer { pointee, .. } => {
                let alignment = self.records.references[&value.ty].alignment;
                let place = self.dereference(Op::Dereference, alignment, value, pointee);
                Value {
                    access: Access::ASSIGNABLE | Access::SHARED | Access::DYNAMIC,
                    ..place
                }
            }
            _ => value,
        }
    }

    pub fn member_at(&mut self, base: Value, index: u32) -> Value {
        let base = self.contents(base);
        let field = self.records.field(base.ty, index as usize);
        let mut member = self.part(base, index);
        member.access |= access_of(field.marks);
        member.access.set(Access::IMPLICIT, field.is_implicit);
        Value {
            precision: field.precision,
            ..member
        }
    }

    /// `.name`: a member or a swizzle.
    pub fn dot(&mut self, base: Value, name: Token) -> Checked<Value> {
        if base.ty.scalar().is_some() {
            return self.swizzle(base, name);
        }
        let record = match self.types[base.ty] {
            Type::Buffer(buffer) => buffer.block,
            Type::DevicePointer { pointee, .. } => pointee,
            _ => base.ty,
        };
        let index = self.member_index(record, name)?;
        Ok(self.member_at(base, index))
    }

    pub fn member_index(&mut self, record: TypeId, name: Token) -> Checked<u32> {
        match self
            .types
            .members(record)
            .iter()
            .position(|it| it.name == name.name)
        {
            Some(index) => Ok(index as u32),
            None => self.fail(
                name.span,
                format!(
                    "`{}` has no member `{}`",
                    self.show(record),
                    self.text(name.name)
                ),
            ),
        }
    }

    fn swizzle(&mut self, base: Value, name: Token) -> Checked<Value> {
        if !base.ty.is_vector() {
            self.require(HAS_420PACK, "a swizzle of a scalar", name.span)?;
        }
        let text = self.text(name.name).as_bytes();
        let letters = [b"xyzw", b"rgba", b"stpq"]
            .into_iter()
            .find(|it| it.contains(&text[0]))
            .unwrap_or(b"xyzw");
        let lane = |letter: &u8| {
            letters[..base.ty.lanes().into()]
                .iter()
                .position(|it| it == letter)
        };
        let lanes = LaneList::new(text.iter().map_while(lane).map(|lane| lane as u8));
        if lanes.len() != text.len() {
            let message = format!(
                "`{}` has no components `{}`",
                self.show(base.ty),
                self.text(name.name)
            );
            return self.fail(name.span, message);
        }
        let mut value = self.lanes(base, lanes);
        if lanes
            .iter()
            .fold(0u8, |seen, lane| seen | 1 << lane)
            .count_ones()
            < lanes.len() as u32
        {
            value.access -= Access::ASSIGNABLE;
        }
        Ok(value)
    }

    /// Checks an index into something of `count` parts.
    pub fn checked_index(&mut self, index: Value, count: Option<u32>) -> Checked<Value> {
        self.check_readable(index)?;
        if !matches!(index.ty.shape(), Some((scalar, 1)) if scalar.is_integer()) {
            return self.fail(
                index.span,
                format!("an index must be an integer, not `{}`", self.show(index.ty)),
            );
        }
        match (self.as_integer(index), count) {
            (Some(known), Some(count)) if known < 0 || known >= count.into() => self.fail(
                index.span,
                format!("the index {known} is not between 0 and {}", count - 1),
            ),
            (Some(known), None) if !(0..0x7FFF_FFFF).contains(&known) => {
                self.fail(index.span, format!("an index can't be {known}"))
            }
            // A driver reads each index as signed.
            _ if matches!(index.ty.scalar(), Some(Scalar::U8 | Scalar::U16)) => {
                Ok(self.cast(index, Scalar::U32))
            }
            _ => Ok(index),
        }
    }

    pub fn index(&mut self, base: Value, index: Value) -> Checked<Value> {
        let count = self.types.part_count(base.ty);
        if self.is_reference(base.ty)
            && let Some(reference) = self.reference_at(base, index)?
        {
            return Ok(reference);
        }
        if let Some(&matrix) = self.records.cooperative.get(&base.ty) {
            let index = self.checked_index(index, None)?;
            return self.cooperative_element(matrix, base, index);
        }
        if !self.is_array(base.ty)
            && (count.is_none() || matches!(self.types[base.ty], Type::Struct(_)))
        {
            return self.fail(
                index.span,
                format!("`{}` can't be indexed", self.show(base.ty)),
            );
        }
        let mut index = self.checked_index(index, count)?;
        if let (Some(known), Some(_)) = (self.as_integer(index), self.as_constant(base)) {
            return Ok(self.part(base, known as u32));
        }
        if self.as_constant(index).is_none() {
            self.check_dynamic_index(base, index)?;
        }
        let ty = self.types.part(base.ty, 0);
        if index.access.contains(Access::NON_UNIFORM) && self.is_opaque(ty) {
            index = self.same(Op::NonUniform, &[index]);
        }
        let id = self.hir.expr(
            ExprKind::Index {
                base: base.id,
                index: index.id,
            },
            ty,
            index.span,
        );
        let mut access = base.access | (index.access & Access::DYNAMIC);
        access.set(Access::IMPLICIT, self.is_unsized(ty));
        Ok(Value {
            id,
            ty,
            access,
            ..base
        })
    }

    pub fn check_dynamic_index(&mut self, base: Value, index: Value) -> Checked {
        let variable = base.root.map(|root| self.variables[root]);
        self.check_webgl_index(base, index)?;
        if self.is_opaque(base.ty) && !self.is_es1() {
            let gate = since(320, 400).or(GPU_SHADER5 | NON_UNIFORM);
            self.require(
                gate,
                "an index that is not constant, into samplers, images or blocks,",
                index.span,
            )?;
        }
        let is_color = self.is_in(FRAGMENT)
            && self.is_array(base.ty)
            && variable.is_some_and(|it| it.storage == Storage::Out);
        let is_refused = is_color
            && self.version.reaches(300, NO)
            && !self
                .text(variable.map_or(Default::default(), |it| it.name))
                .starts_with("gl_");
        self.ensure(
            !is_refused,
            index.span,
            "in GLSL ES, the index of a fragment's output must be constant",
        )
    }

    /// `.length()`.
    pub fn length(&mut self, base: Value, span: Span) -> Checked<Value> {
        self.require(since(300, 120), "`length()`", span)?;
        let length = match self.types[base.ty] {
            Type::Array { length, .. } => self.constant(length, span),
            Type::RuntimeArray(_) => {
                return self
                    .open_length(base, span)
                    .map(|it| self.cast(it, Scalar::I32));
            }
            Type::Vector(_, count) | Type::Matrix { columns: count, .. } => {
                self.require(
                    since(310, 420).or(PACK420),
                    "`length()` of a vector or a matrix",
                    span,
                )?;
                self.unsigned(count.into(), span)
            }
            _ if self.records.cooperative.contains_key(&base.ty) => self.cooperative_length(base),
            _ => return self.fail(span, format!("`{}` has no `length()`", self.show(base.ty))),
        };
        let length = self.cast(length, Scalar::I32);
        if !self.has_effects(base.id) {
            return Ok(length);
        }
        Ok(self.with_temporaries(|this| {
            this.perform(base);
            length
        }))
    }

    /// The `uint` length of the array that ends a buffer.
    fn open_length(&mut self, array: Value, span: Span) -> Checked<Value> {
        if let ExprKind::Member { base, .. } = self.hir.exprs[array.id].kind
            && let ExprKind::Deref(pointer) = self.hir.exprs[base].kind
            && let ExprKind::Op {
                op: Op::Contents,
                operands,
                ..
            } = self.hir.exprs[pointer].kind
            && !array.access.contains(Access::IMPLICIT)
        {
            let buffer = self.hir.expr_lists[operands][0];
            let id = self
                .hir
                .op(Op::ArrayLength, TypeId::U32, 0, &[buffer], span);
            return Ok(Value {
                id,
                ty: TypeId::U32,
                span,
                access: Access::DYNAMIC,
                root: None,
                ..array
            }
            .at_high_precision());
        }
        self.fail(
            span,
            "this array has no declared size and doesn't end a buffer block, so it has no length",
        )
    }

    /// Whether evaluating it may call or assign.
    pub fn has_effects(&self, id: ExprId) -> bool {
        let mut pending: smallvec::SmallVec<[_; 8]> = smallvec::smallvec![id];
        while let Some(id) = pending.pop() {
            match self.hir.exprs[id].kind {
                ExprKind::Const(_) | ExprKind::Local(_) | ExprKind::Global(_) => {}
                ExprKind::Member { base, .. }
                | ExprKind::Swizzle { base, .. }
                | ExprKind::View { base, .. }
                | ExprKind::Deref(base) => pending.push(base),
                ExprKind::Index { base, index } => pending.extend([base, index]),
                ExprKind::Conditional {
                    condition,
                    then,
                    otherwise,
                } => pending.extend([condition, then, otherwise]),
                ExprKind::Op { op, operands, .. } if !op.is(umber_types::Traits::WRITES) => {
                    pending.extend_from_slice(&self.hir.expr_lists[operands])
                }
                _ => return true,
            }
        }
        false
    }

    /// Evaluates now the indices and the address that choose a place, so that nothing which is
    /// evaluated later can change which place it is.
    pub fn pin(&mut self, place: Value) {
        for (user, id) in self.choices_of(place.id).into_iter().rev() {
            let umber_hir::Expr { ty, span, .. } = self.hir.exprs[id];
            let saved = self.temporary(ty, Some(Value { id, ty, ..place }), span).id;
            match &mut self.hir.exprs[user].kind {
                ExprKind::Index { index, .. } => *index = saved,
                ExprKind::Op { operands, .. } => self.hir.expr_lists[*operands][0] = saved,
                _ => {}
            }
        }
    }

    /// The indices and the address of a place that can change, the last first, each after its user.
    fn choices_of(&self, mut id: ExprId) -> smallvec::SmallVec<[(ExprId, ExprId); 4]> {
        let mut choices = smallvec::SmallVec::new();
        loop {
            id = match self.hir.exprs[id].kind {
                ExprKind::Member { base, .. }
                | ExprKind::Swizzle { base, .. }
                | ExprKind::View { base, .. }
                | ExprKind::Deref(base) => base,
                ExprKind::Index { base, index } => {
                    let is_fixed = matches!(self.hir.exprs[index].kind, ExprKind::Const(_))
                        || self.is_invocation_id(index);
                    choices.extend((!is_fixed).then_some((id, index)));
                    base
                }
                ExprKind::Op {
                    op: Op::Contents,
                    operands,
                    ..
                } => self.hir.expr_lists[operands][0],
                ExprKind::Op {
                    op: Op::Dereference,
                    operands,
                    ..
                } => {
                    choices.push((id, self.hir.expr_lists[operands][0]));
                    return choices;
                }
                _ => return choices,
            }
        }
    }

    /// GLSL evaluates the left of an assignment first, and the HIR the right. Where that can make a
    /// difference, this pins the left.
    pub fn pin_before(&mut self, place: Value, value: Value) {
        if !self.choices_of(place.id).is_empty()
            && self.as_constant(value).is_none()
            && (self.has_effects(place.id) || self.has_effects(value.id))
        {
            self.pin(place);
        }
    }

    /// A value after its last member or index, with the type that the source gave it.
    #[inline]
    pub fn settle(&mut self, value: Value) -> Checked<Value> {
        if value.ty.scalar().is_some() {
            return Ok(value);
        }
        let innermost = self.types.innermost(value.ty);
        if let Type::Buffer(_) = self.types[innermost] {
            return self.fail(value.span, "a block is no value: name one of its members");
        }
        let Some(&original) = self
            .records
            .originals
            .get(&innermost)
            .filter(|_| !self.is_unsized(value.ty))
        else {
            return Ok(value);
        };
        if self.types.contains(value.ty, Contains::UNSIZED)
            || self.types.facts(value.ty).leaves > 1 << 16
        {
            return self.lacks(
                value.span,
                "a copy of so large or open an array of `row_major` structs",
            );
        }
        let ty = self.with_innermost(value.ty, original);
        let (old, new) = (
            self.node(ExprKind::Old, value.ty, value.span),
            self.node(ExprKind::Operand, ty, value.span),
        );
        let (read, write) = (self.copy_as(old, ty).id, self.copy_as(new, value.ty).id);
        let id = self.hir.expr(
            ExprKind::View {
                base: value.id,
                read,
                write,
            },
            ty,
            value.span,
        );
        Ok(Value { id, ty, ..value })
    }

    /// The same parts in a type that differs only in how its matrices are stored.
    fn copy_as(&mut self, value: Value, ty: TypeId) -> Value {
        if value.ty == ty {
            return value;
        }
        self.assemble(ty, value.span, |this, index| {
            let part = this.part(value, index);
            this.copy_as(part, this.types.part(ty, index))
        })
    }

    /// `nonuniformEXT(value)`. For a handle, the mark goes to the index that chose it.
    pub fn non_uniform(&mut self, value: Value) -> Value {
        if self.is_opaque(value.ty) {
            self.mark_indices(value.id);
            return value;
        }
        let marked = if value.ty.scalar().is_some() {
            self.same(Op::NonUniform, &[value])
        } else {
            value
        };
        Value {
            access: marked.access - Access::ASSIGNABLE,
            ..marked
        }
    }

    fn mark_indices(&mut self, id: ExprId) {
        let expr = self.hir.exprs[id];
        match expr.kind {
            ExprKind::Index { base, index } => {
                let index = self.hir.op(
                    Op::NonUniform,
                    self.hir.exprs[index].ty,
                    0,
                    &[index],
                    expr.span,
                );
                self.hir.exprs[id].kind = ExprKind::Index { base, index };
                self.mark_indices(base);
            }
            ExprKind::Op {
                op: Op::Combine,
                operands,
                ..
            } => {
                for position in 0..operands.len() {
                    self.mark_indices(self.hir.expr_lists[operands][position]);
                }
            }
            _ => {}
        }
    }
}
