//! Unary, binary and conditional operators, and assignments.

use umber_base::Span;
use umber_hir::ExprKind;
use umber_pp::{Token, TokenKind};
use umber_types::{ConstId, Contains, Op, Scalar, ScalarKinds, Stage, TypeId};

use super::{Access, Value};
use crate::checker::{Checked, Checker};
use crate::features::*;
use crate::parse::{Marks, Storage};
use crate::scope::Home;
use crate::ty::is_arithmetic;

/// The precedence of a binary operator and its operation. Higher binds tighter.
#[inline]
pub fn binary_operator(kind: TokenKind) -> Option<(u8, Op)> {
    use TokenKind::*;
    Some(match kind {
        PipePipe => (1, Op::Or),
        CaretCaret => (2, Op::Xor),
        AmpAmp => (3, Op::And),
        Pipe => (4, Op::Or),
        Caret => (5, Op::Xor),
        Amp => (6, Op::And),
        EqEq => (7, Op::Equal),
        BangEq => (7, Op::NotEqual),
        Less => (8, Op::Less),
        Greater => (8, Op::Greater),
        LessEq => (8, Op::LessEqual),
        GreaterEq => (8, Op::GreaterEqual),
        Shl => (9, Op::Shl),
        Shr => (9, Op::Shr),
        Plus => (10, Op::Add),
        Minus => (10, Op::Sub),
        Star => (11, Op::Mul),
        Slash => (11, Op::Div),
        Percent => (11, Op::Mod),
        _ => return None,
    })
}

/// The most scalars in a value that `==` takes apart.
const MOST_COMPARED: u32 = 1 << 16;

impl Checker<'_> {
    pub fn unary(&mut self, operator: Token, value: Value) -> Checked<Value> {
        self.check_readable(value)?;
        let cooperative = self.records.cooperative.get(&value.ty).copied();
        let scalar = self
            .numeric(value.ty)
            .map(|it| it.0)
            .or(cooperative.map(|it| it.scalar));
        let op = match (operator.kind, scalar) {
            (TokenKind::Bang, _) if value.ty == TypeId::BOOL => Op::Not,
            (TokenKind::Tilde, Some(scalar)) if scalar.is_integer() && cooperative.is_none() => {
                self.require(ES3, "`~`", operator.span)?;
                Op::Not
            }
            (TokenKind::Minus, Some(scalar)) if is_arithmetic(scalar) => Op::Neg,
            (TokenKind::Plus, Some(scalar)) if is_arithmetic(scalar) => {
                return Ok(unassignable(value));
            }
            _ => return self.refuse_operand(operator, value),
        };
        Ok(match cooperative {
            Some(matrix) => self.negate_cooperative(matrix, value),
            None => self.op(op, value.ty, &[value], operator.span),
        })
    }

    fn refuse_operand<T>(&mut self, operator: Token, value: Value) -> Checked<T> {
        let (text, ty) = (operator.text(self.names), self.show(value.ty));
        self.fail(operator.span, format!("`{text}` doesn't take `{ty}`"))
    }

    /// `++` and `--`.
    pub fn step(&mut self, operator: Token, place: Value, gives_old: bool) -> Checked<Value> {
        let Some((scalar, ..)) = self.numeric(place.ty).filter(|it| is_arithmetic(it.0)) else {
            return self.refuse_operand(operator, place);
        };
        let op = if operator.kind == TokenKind::PlusPlus {
            Op::Add
        } else {
            Op::Sub
        };
        let one = self.number(TypeId::of(scalar, 1), 1.0, operator.span);
        self.update(operator, op, place, one, gives_old)
    }

    /// A compound assignment.
    pub fn update(
        &mut self,
        operator: Token,
        op: Op,
        place: Value,
        operand: Value,
        gives_old: bool,
    ) -> Checked<Value> {
        self.check_assignable(place)?;
        let place = self.made_readable(place);
        let old = Value {
            id: self.hir.expr(ExprKind::Old, place.ty, place.span),
            ..place
        };
        let right = match self.as_constant(operand) {
            Some(_) => operand,
            None => Value {
                id: self.hir.expr(ExprKind::Operand, operand.ty, operand.span),
                ..operand
            },
        };
        let value = self.binary(operator, op, old, right)?;
        if value.ty != place.ty {
            return self.refuse_operands(operator, place, operand);
        }
        let kind = ExprKind::Update {
            place: place.id,
            operand: operand.id,
            value: value.id,
            gives_old,
        };
        Ok(Value {
            precision: place.precision,
            ..self.node(kind, place.ty, operator.span)
        })
    }

    /// Desktop shaders have long updated `writeonly` buffers in place, so such a buffer loses its promise.
    fn made_readable(&mut self, place: Value) -> Value {
        let global = place.root.and_then(|root| self.variables[root].global());
        let Some(global) = global.filter(|_| !self.version.is_es()) else {
            return place;
        };
        self.hir.interface.globals[global].flags -= umber_types::GlobalFlags::WRITE_ONLY;
        Value {
            access: place.access - Access::WRITE_ONLY,
            ..place
        }
    }

    pub fn assign(&mut self, place: Value, value: Value, span: Span) -> Checked<Value> {
        self.check_assignable(place)?;
        self.check_whole(place, "assigned")?;
        let value = self.convert(value, place.ty)?;
        let kind = ExprKind::Assign {
            place: place.id,
            value: value.id,
        };
        Ok(Value {
            precision: place.precision,
            ..self.node(kind, place.ty, span)
        })
    }

    /// Refuses what can't be assigned, compared or chosen as a whole.
    pub fn check_whole(&mut self, value: Value, verb: &str) -> Checked {
        if self.is_opaque(value.ty) || self.is_unsized(value.ty) {
            return self.fail(
                value.span,
                format!("`{}` can't be {verb}", self.show(value.ty)),
            );
        }
        if self.types.contains(value.ty, Contains::ARRAY) {
            self.require(
                since(300, 120),
                format_args!("an array that is {verb}"),
                value.span,
            )?;
        }
        Ok(())
    }

    /// Also records the write.
    pub fn check_assignable(&mut self, place: Value) -> Checked {
        let variable = place.root.map(|root| self.variables[root]);
        let is_index = variable.is_some_and(|it| it.is_loop_index);
        if place.access.contains(Access::ASSIGNABLE)
            && !place.access.contains(Access::READ_ONLY)
            && !is_index
        {
            if let Some(root) = place.root {
                self.variables[root].is_written = true;
            }
            return self.check_own_vertex(place);
        }
        let reason = match variable {
            _ if is_index => "WebGL 1 lets only its loop change a loop's index",
            _ if place.access.contains(Access::READ_ONLY) => "it is `readonly`",
            Some(it) if it.marks.contains(Marks::CONST) => "it is `const`",
            Some(it) if it.storage == Storage::Uniform => "it is a uniform",
            Some(it) if it.storage == Storage::In => "it is an input of the shader",
            _ if matches!(self.hir.exprs[place.id].kind, ExprKind::Swizzle { .. })
                && variable.is_some() =>
            {
                "it names a component twice"
            }
            Some(_) => "this stage can only read it",
            None => "it is no variable",
        };
        self.fail(place.span, format!("this can't be assigned to: {reason}"))
    }

    /// A tessellation control shader writes only the vertex that it runs for.
    fn check_own_vertex(&mut self, place: Value) -> Checked {
        let Some(variable) = place
            .root
            .filter(|_| self.options.stage == Stage::Hull)
            .map(|it| self.variables[it])
        else {
            return Ok(());
        };
        if variable.storage != Storage::Out
            || variable.marks.contains(Marks::PATCH)
            || !matches!(variable.home, Home::Global(_))
        {
            return Ok(());
        }
        let (mut id, mut vertex) = (place.id, None);
        loop {
            (id, vertex) = match self.hir.exprs[id].kind {
                ExprKind::Index { base, index } => (base, Some(index)),
                ExprKind::Member { base, .. } | ExprKind::Swizzle { base, .. } => (base, None),
                _ => break,
            };
        }
        let is_own = vertex.is_some_and(|index| self.is_invocation_id(index));
        self.ensure(
            is_own,
            place.span,
            "an output that is no `patch` can be written only at `[gl_InvocationID]`",
        )
    }

    pub fn is_invocation_id(&self, id: umber_hir::ExprId) -> bool {
        matches!(self.hir.exprs[id].kind, ExprKind::Global(global)
            if self.hir.interface.globals[global].role.builtin() == Some(umber_types::Builtin::InvocationId))
    }

    pub fn binary(&mut self, operator: Token, op: Op, a: Value, b: Value) -> Checked<Value> {
        self.check_readable(a)?;
        self.check_readable(b)?;
        let span = operator.span;
        let result = match op {
            _ if matches!(
                operator.kind,
                TokenKind::AmpAmp | TokenKind::PipePipe | TokenKind::CaretCaret
            ) =>
            {
                self.logical(op, a, b, span)
            }
            Op::Equal | Op::NotEqual => self.equality(op, a, b)?,
            Op::Less | Op::Greater | Op::LessEqual | Op::GreaterEqual => {
                let are_numbers = |(a, b): &(Value, Value)| {
                    a.ty == b.ty && matches!(a.ty.shape(), Some((it, 1)) if is_arithmetic(it))
                };
                self.unify(a, b)
                    .filter(are_numbers)
                    .map(|(a, b)| self.op(op, TypeId::BOOL, &[a, b], span))
            }
            Op::Add | Op::Sub | Op::Mul | Op::Div => {
                match self.arithmetic(op, ScalarKinds::NUMBER, a, b, span) {
                    None if self.is_reference(a.ty) || self.is_reference(b.ty) => {
                        self.reference_arithmetic(op, a, b, span)?
                    }
                    None => self.cooperative_arithmetic(op, a, b, span),
                    result => result,
                }
            }
            _ => {
                let spelling = operator.kind.spelling().unwrap_or_default();
                self.require(ES3, format_args!("`{spelling}`"), span)?;
                match op {
                    Op::Shl | Op::Shr => self.shift(op, a, b, span),
                    _ => self.arithmetic(op, ScalarKinds::INTEGER, a, b, span),
                }
            }
        };
        match result {
            Some(result) => Ok(Value {
                span: a.span,
                ..result
            }),
            None => self.refuse_operands(operator, a, b),
        }
    }

    fn refuse_operands<T>(&mut self, operator: Token, a: Value, b: Value) -> Checked<T> {
        let (text, a, b) = (operator.text(self.names), self.show(a.ty), self.show(b.ty));
        self.fail(
            operator.span,
            format!("`{text}` doesn't take `{a}` and `{b}`"),
        )
    }

    /// Both in their common scalar, if they are numbers.
    #[inline]
    fn unify(&mut self, a: Value, b: Value) -> Option<(Value, Value)> {
        if a.ty == b.ty {
            return Some((a, b));
        }
        let scalar = self.common_scalar(self.numeric(a.ty)?.0, self.numeric(b.ty)?.0)?;
        Some((self.cast(a, scalar), self.cast(b, scalar)))
    }

    fn arithmetic(
        &mut self,
        op: Op,
        kinds: ScalarKinds,
        a: Value,
        b: Value,
        span: Span,
    ) -> Option<Value> {
        let (a, b) = self.unify(a, b)?;
        let ((scalar, a_columns, a_rows), (_, b_columns, b_rows)) =
            (self.numeric(a.ty)?, self.numeric(b.ty)?);
        if !scalar.is(kinds) || !is_arithmetic(scalar) {
            return None;
        }
        if op == Op::Mul && a_columns.max(b_columns) > 1 && a_rows.min(b_rows) > 1 {
            let (inner, rows) = if a_columns == 1 {
                (a_rows, 1)
            } else {
                (a_columns, a_rows)
            };
            let ty = self.types.matrix(scalar, b_columns, rows);
            return (inner == b_rows).then(|| self.op(Op::MatrixProduct, ty, &[a, b], span));
        }
        if matches!(op, Op::Div | Op::Mod)
            && scalar.is_integer()
            && self.as_constant(b).is_some_and(|it| self.types.is_zero(it))
            && self.as_constant(a).is_some()
        {
            self.diagnostics.warning(
                "umber-division-by-zero",
                span,
                "this divides an integer by zero",
            );
        }
        if a.ty == b.ty {
            return Some(self.op(op, a.ty, &[a, b], span));
        }
        let (a, b) = (self.splat(a, b.ty), self.splat(b, a.ty));
        (a.ty == b.ty).then(|| self.op(op, a.ty, &[a, b], span))
    }

    fn shift(&mut self, op: Op, value: Value, count: Value, span: Span) -> Option<Value> {
        let (scalar, lanes) = value.ty.shape().filter(|it| it.0.is_integer())?;
        count
            .ty
            .shape()
            .filter(|it| it.0.is_integer() && (it.1 == 1 || it.1 == lanes))?;
        let count = self.cast(count, scalar);
        let count = Value {
            precision: value.precision,
            ..self.splat(count, value.ty)
        };
        Some(self.op(op, value.ty, &[value, count], span))
    }

    fn logical(&mut self, op: Op, a: Value, b: Value, span: Span) -> Option<Value> {
        if a.ty != TypeId::BOOL || b.ty != TypeId::BOOL {
            return None;
        }
        if op == Op::Xor || self.as_constant(b).is_some() {
            return Some(self.op(op, TypeId::BOOL, &[a, b], span));
        }
        let decided = self.constant(ConstId::of_bool(op == Op::Or), span);
        let (then, otherwise) = if op == Op::Or {
            (decided, b)
        } else {
            (b, decided)
        };
        Some(self.choose(a, then, otherwise, span))
    }

    /// Evaluates one arm.
    pub fn choose(&mut self, condition: Value, then: Value, otherwise: Value, span: Span) -> Value {
        let kind = ExprKind::Conditional {
            condition: condition.id,
            then: then.id,
            otherwise: otherwise.id,
        };
        let access = (condition.access | then.access | otherwise.access)
            & (Access::NON_UNIFORM | Access::DYNAMIC);
        Value {
            precision: then.precision.max(otherwise.precision),
            access,
            ..self.node(kind, then.ty, span)
        }
    }

    pub fn conditional(
        &mut self,
        condition: Value,
        then: Value,
        otherwise: Value,
        span: Span,
    ) -> Checked<Value> {
        let condition = self.convert(condition, TypeId::BOOL)?;
        let Some((then, otherwise)) = self.unify(then, otherwise).filter(|(a, b)| a.ty == b.ty)
        else {
            let (a, b) = (self.show(then.ty), self.show(otherwise.ty));
            return self.fail(
                span,
                format!("the arms of `?:` have different types, `{a}` and `{b}`"),
            );
        };
        self.check_whole(then, "chosen")?;
        self.check_webgl_choice(then, "`?:`")?;
        let are_constant = [condition, then, otherwise]
            .iter()
            .all(|&it| self.as_constant(it).is_some());
        if !are_constant || then.ty == TypeId::VOID {
            return Ok(self.choose(condition, then, otherwise, span));
        }
        let is_symbolic = self
            .as_constant(condition)
            .is_some_and(|it| self.types.is_symbolic(it));
        let condition = if is_symbolic && then.ty.is_vector() {
            self.splat(condition, then.ty)
        } else {
            condition
        };
        Ok(self.select(condition, then, otherwise))
    }

    pub fn sequence(&mut self, first: Value, second: Value) -> Checked<Value> {
        self.check_webgl_choice(first, "`,`")?;
        self.check_webgl_choice(second, "`,`")?;
        let are_constant = self
            .as_constant(first)
            .and(self.as_constant(second))
            .is_some();
        if are_constant && !self.version.reaches(300, 430) {
            return Ok(unassignable(second));
        }
        Ok(self.with_temporaries(|this| {
            this.perform(first);
            second
        }))
    }

    fn equality(&mut self, op: Op, a: Value, b: Value) -> Checked<Option<Value>> {
        let Some((a, b)) = self
            .unify(a, b)
            .filter(|(a, b)| a.ty == b.ty && a.ty != TypeId::VOID)
        else {
            return Ok(None);
        };
        self.check_whole(a, "compared")?;
        let has_no_equality = |scalar| scalar != Scalar::Bool && !is_arithmetic(scalar);
        if self.types.contains(a.ty, Contains::RAW | Contains::UNSIZED)
            || self.holds_scalar(a.ty, has_no_equality)
        {
            return Ok(None);
        }
        if self.types.facts(a.ty).scalars > MOST_COMPARED {
            return self.fail(
                a.span,
                format!("`==` takes values of {MOST_COMPARED} scalars at most"),
            );
        }
        Ok(Some(self.compare_whole(op, a, b)))
    }

    fn compare_whole(&mut self, op: Op, a: Value, b: Value) -> Value {
        let (reduce, join) = if op == Op::Equal {
            (Op::All, Op::And)
        } else {
            (Op::Any, Op::Or)
        };
        if self.is_reference(a.ty) {
            let (a, b) = (self.bitcast(a, TypeId::U64), self.bitcast(b, TypeId::U64));
            return self.compare(op, a, b);
        }
        let Some(count) = self.types.part_count(a.ty) else {
            return self.compare(op, a, b);
        };
        if a.ty.is_vector() {
            let lanes = self.compare(op, a, b);
            return self.op(reduce, TypeId::BOOL, &[lanes], a.span);
        }
        self.with_temporaries(|this| {
            let (a, b) = (this.save(a), this.save(b));
            let mut results: Vec<_> = (0..count)
                .map(|index| {
                    let (a, b) = (this.part(a, index), this.part(b, index));
                    this.compare_whole(op, a, b)
                })
                .collect();
            // A tree, so that a long array nests no deeper than its logarithm.
            while results.len() > 1 {
                results = results
                    .chunks(2)
                    .map(|pair| {
                        if pair.len() == 2 {
                            this.same(join, pair)
                        } else {
                            pair[0]
                        }
                    })
                    .collect();
            }
            results[0]
        })
    }

    fn reference_arithmetic(
        &mut self,
        op: Op,
        a: Value,
        b: Value,
        span: Span,
    ) -> Checked<Option<Value>> {
        self.require(
            with(REFERENCE_MATH),
            "arithmetic on a buffer reference",
            span,
        )?;
        let is_count =
            |value: Value| matches!(value.ty.shape(), Some((scalar, 1)) if scalar.is_integer());
        let is_distance = op == Op::Sub && a.ty == b.ty;
        let is_step =
            matches!(op, Op::Add | Op::Sub) && is_count(b) || op == Op::Add && is_count(a);
        if !is_distance && !is_step {
            return Ok(None);
        }
        let ty = if is_count(a) { b.ty } else { a.ty };
        let stride = self.reference_stride(ty, span)?;
        let stride = self.number(TypeId::of(Scalar::I64, 1), stride.into(), span);
        let bytes = [a, b].map(|value| {
            if is_count(value) {
                let count = self.cast(value, Scalar::I64);
                return self.same(Op::Mul, &[count, stride]);
            }
            let address = self.bitcast(value, TypeId::U64);
            self.cast(address, Scalar::I64)
        });
        let result = self.same(op, &bytes);
        if is_distance {
            return Ok(Some(self.same(Op::Div, &[result, stride])));
        }
        let address = self.cast(result, Scalar::U64);
        Ok(Some(self.bitcast(address, ty)))
    }

    pub fn reference_at(&mut self, reference: Value, index: Value) -> Checked<Option<Value>> {
        self.reference_arithmetic(Op::Add, reference, index, index.span)
    }
}

fn unassignable(value: Value) -> Value {
    Value {
        access: value.access - Access::ASSIGNABLE,
        root: None,
        ..value
    }
}
