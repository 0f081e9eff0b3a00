//! The typed tree that front ends produce. It doesn't say which language it came from.
//!
//! It is monomorphic and explicit: each conversion is a node, each call is resolved, and nothing is
//! broadcast. Operands are evaluated from left to right. An expression that two nodes refer to is
//! evaluated by each. No function calls itself, directly or not, if an entry point reaches it.
//!
//! Some expressions are *places*: `Local`, `Global` (but for resources), `Deref`, `Texel`, `View`,
//! and a `Member`, `Index`, swizzle or `Block` of a place. Where a value is needed, a place is read.
//!
//! This crate is internal to umber and has no stable interface.

mod constexpr;
mod flow;

pub use constexpr::{Checked, Comparison, Evaluate, FoldedOnly, NoValue, failed_assertion};
pub use flow::{note_quiet_functions, warn_of_unwritten};
use umber_base::{IdVec, List, Name, Pool, Span, define_id};
pub use umber_types::Passing;
use umber_types::{ConstId, FunctionId, GlobalId, Hint, Interface, LaneList, Op, OpFlags, TypeId};

define_id!(pub ExprId);
define_id!(pub StmtId);
define_id!(pub LocalId);

/// All functions share these tables, so that checking one can pause to check another.
#[derive(Clone, Debug, Default)]
pub struct Module {
    pub interface: Interface,
    pub functions: IdVec<FunctionId, Function>,
    /// The functions that were made from templates, in order.
    pub instances: Vec<FunctionId>,
    /// By function, as far as [`note_quiet_functions`] has looked.
    pub is_quiet: Vec<bool>,
    pub locals: IdVec<LocalId, Local>,
    pub exprs: IdVec<ExprId, Expr>,
    pub stmts: IdVec<StmtId, Stmt>,
    pub expr_lists: Pool<ExprId>,
    pub stmt_lists: Pool<StmtId>,
    pub parameters: Pool<Parameter>,
    pub cases: Pool<Case>,
    pub labels: Pool<ConstId>,
}

#[derive(Clone, Copy, Debug)]
pub struct Function {
    pub name: Name,
    pub span: Span,
    pub parameters: List<Parameter>,
    pub result: TypeId,
    /// Its result is computed exactly as written.
    pub precise: bool,
    /// `None` if it was only declared, and then no entry point may reach it.
    pub body: Option<List<StmtId>>,
}

#[derive(Clone, Copy, Debug)]
pub struct Parameter {
    pub local: LocalId,
    pub passing: Passing,
}

#[derive(Clone, Copy, Debug)]
pub struct Local {
    /// Empty for a temporary.
    pub name: Name,
    pub span: Span,
    pub ty: TypeId,
    /// What is stored to it is computed exactly as written.
    pub precise: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub ty: TypeId,
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub enum ExprKind {
    Const(ConstId),
    Local(LocalId),
    Global(GlobalId),
    Member {
        base: ExprId,
        index: u32,
    },
    /// A vector's lane, a matrix's column or an array's element.
    Index {
        base: ExprId,
        index: ExprId,
    },
    /// Lanes of a vector, or of a scalar, which has just lane 0. One lane gives a scalar.
    Swizzle {
        base: ExprId,
        lanes: LaneList,
    },
    /// Scalars of a matrix, each named as `4 * column + row`.
    MatrixSwizzle {
        base: ExprId,
        lanes: LaneList,
    },
    /// The place behind a value of type `Pointer`, such as `Op::Contents` gives.
    Deref(ExprId),
    /// A `Pointer` to a place: a variable or `Deref`, or members, indices and single lanes of one; or a `Texel`.
    AddressOf(ExprId),
    /// A texel of a storage image, with the image's own lanes. Writing a part of it reads it first.
    Texel {
        image: ExprId,
        coordinate: ExprId,
        sample: Option<ExprId>,
    },
    /// The place `base` seen as another type: a bit-field, or an `out` argument that is converted.
    /// `read` gives its value from `Old`, the base's. `write` gives the base's new value from
    /// `Operand`, the value written, and from `Old` if it needs to.
    View {
        base: ExprId,
        read: ExprId,
        write: ExprId,
    },
    /// An operation from the table. Those that work lane by lane, `Bitcast` between scalars of one
    /// width, `Any`, `All` and the wave operations also take matrices, as do `MatrixProduct` and
    /// `Transpose` of any scalar. `Select` may have one bool for its condition, whatever its type.
    Op {
        op: Op,
        flags: OpFlags,
        immediate: u32,
        operands: List<ExprId>,
    },
    /// An argument has its parameter's type, and is a place if that is `Out` or `InOut`.
    Call {
        function: FunctionId,
        arguments: List<ExprId>,
    },
    /// Evaluates only the arm that one bool chooses. Lazy `&&` and `||` are this too.
    Conditional {
        condition: ExprId,
        then: ExprId,
        otherwise: ExprId,
    },
    /// Evaluates `value` and then `place`, and gives the value.
    Assign {
        place: ExprId,
        value: ExprId,
    },
    /// Evaluates `operand`, evaluates `place` once, and stores `value` there, which is computed
    /// from `Old` and `Operand`. Gives the new value, or the old.
    Update {
        place: ExprId,
        operand: ExprId,
        value: ExprId,
        gives_old: bool,
    },
    /// See the innermost `Update` or `View`.
    Old,
    Operand,
    /// Runs statements, none of which jumps out, then gives `value`. It holds temporaries and commas.
    Block {
        statements: List<StmtId>,
        value: ExprId,
    },
}

#[derive(Clone, Copy, Debug)]
pub struct Stmt {
    pub kind: StmtKind,
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub enum StmtKind {
    Expr(ExprId),
    /// Comes before each use of the local. Without a value, the local is unwritten.
    Declare {
        local: LocalId,
        value: Option<ExprId>,
    },
    Block(List<StmtId>),
    If {
        condition: ExprId,
        then: List<StmtId>,
        otherwise: List<StmtId>,
        hint: Hint,
    },
    /// `condition` is tested before the body, or with `tests_last` after it. `Continue` goes to `step`.
    Loop {
        condition: Option<ExprId>,
        tests_last: bool,
        body: List<StmtId>,
        step: Option<ExprId>,
        hint: Hint,
    },
    Switch {
        selector: ExprId,
        cases: List<Case>,
        hint: Hint,
    },
    /// Leaves the innermost loop or switch.
    Break,
    Continue,
    Return(Option<ExprId>),
}

/// A case that reaches its end falls into the next. Locals that it declares are in scope there.
#[derive(Clone, Copy, Debug)]
pub struct Case {
    /// Known integers of the selector's type, each once in a switch.
    pub labels: List<ConstId>,
    pub is_default: bool,
    pub body: List<StmtId>,
}

impl Module {
    #[inline]
    pub fn expr(&mut self, kind: ExprKind, ty: TypeId, span: Span) -> ExprId {
        self.exprs.push(Expr { kind, ty, span })
    }

    #[inline]
    pub fn stmt(&mut self, kind: StmtKind, span: Span) -> StmtId {
        self.stmts.push(Stmt { kind, span })
    }

    pub fn op(
        &mut self,
        op: Op,
        ty: TypeId,
        immediate: u32,
        operands: &[ExprId],
        span: Span,
    ) -> ExprId {
        let (flags, operands) = (OpFlags::empty(), self.expr_lists.push(operands));
        self.expr(
            ExprKind::Op {
                op,
                flags,
                immediate,
                operands,
            },
            ty,
            span,
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nodes_stay_small() {
        assert!(size_of::<Expr>() <= 28, "{}", size_of::<Expr>());
        assert!(size_of::<Stmt>() <= 36, "{}", size_of::<Stmt>());
    }
}
