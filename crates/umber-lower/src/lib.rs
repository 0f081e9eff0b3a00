//! Lowers the HIR to the IR. It knows no target.
//!
//! Only what the roots reach is lowered, and a constant condition reaches one arm. [`survey`] first
//! finds how each local is used and where each statement can jump. Then:
//!
//! - A local that is never written again is a plain value. Any other is a variable of the builder,
//!   or is in memory if it is an aggregate or has its address taken ([`place`]).
//! - A `Place` parameter is a pointer. What goes out through other parameters follows the result in
//!   a tuple ([`call`]).
//! - A jump needs no exit where nothing follows it, and statements move so that this is usual ([`statement`]).
//!
//! This crate is internal to umber and has no stable interface.

mod call;
mod expression;
mod growing;
mod matrix;
mod place;
mod robust;
mod statement;
mod survey;
mod switch;

use umber_base::{Diagnostic, Diagnostics, IdVec, Name, Reported, Span, limits};
use umber_hir::{self as hir, ExprId, LocalId, StmtId};
use umber_ir::{self as ir, Builder, Folding, Value};
use umber_types::{FunctionId, Op, TypeId, Types};

pub use crate::growing::Growing;
use crate::place::Root;
pub use crate::robust::{make_robust, zero_shared_memory};
use crate::statement::Targets;
use crate::survey::Survey;

/// One level of the source's nesting can be several of the HIR's.
const DEEPEST: u32 = 4 * limits::NESTING_DEPTH;
const TOO_DEEP: &str = "this is nested too deeply";

/// What a debugger is to be told of, in the functions' [`ir::Notes`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Noted {
    #[default]
    Nothing,
    Calls,
    CallsAndVariables,
}

/// The functions that the roots reach, each after those that it calls.
pub fn lower(
    hir: &hir::Module,
    types: &mut Types,
    folding: Folding,
    diagnostics: &mut Diagnostics,
) -> Result<ir::Module, Reported> {
    lower_with_notes(hir, types, folding, Noted::Nothing, diagnostics)
}

pub fn lower_with_notes(
    hir: &hir::Module,
    types: &mut Types,
    folding: Folding,
    noted: Noted,
    diagnostics: &mut Diagnostics,
) -> Result<ir::Module, Reported> {
    let mut interface = hir.interface.clone();
    let mut shared = Shared {
        noted,
        ..Shared::default()
    };
    shared.grow(hir);
    let mut lowered: IdVec<FunctionId, Progress> =
        vec![Progress::Unseen; hir.functions.len()].into();
    let mut functions = IdVec::default();
    let mut stack: Vec<FunctionId> = interface.roots().map(|root| *root).collect();
    stack.reverse();
    while let Some(id) = stack.pop() {
        lowered[id] = match std::mem::replace(&mut lowered[id], Progress::Unseen) {
            Progress::Unseen => {
                let builder = Builder::new(types, &hir.interface, folding);
                let function = Lowerer::new(hir, builder, &mut shared).function(id);
                let function = function.map_err(|error| diagnostics.report(error))?;
                let calls = function.insts.values().filter(|inst| inst.op == Op::Call);
                stack.push(id);
                stack.extend(calls.rev().map(|call| FunctionId(call.immediate)));
                Progress::Waiting(function)
            }
            Progress::Waiting(mut function) => {
                for call in function.insts.values_mut().filter(|it| it.op == Op::Call) {
                    let Progress::Placed(callee) = lowered[FunctionId(call.immediate)] else {
                        return Err(diagnostics.error(call.span, "this call is recursive"));
                    };
                    call.immediate = callee.0;
                }
                Progress::Placed(functions.push(function))
            }
            placed => placed,
        };
    }
    for root in interface.roots() {
        if let Progress::Placed(id) = lowered[*root] {
            *root = id;
        }
    }
    Ok(ir::Module {
        interface,
        functions,
    })
}

#[derive(Clone)]
enum Progress {
    Unseen,
    /// Its calls still name functions of the HIR.
    Waiting(ir::Function),
    Placed(FunctionId),
}

/// What outlives one function: tables as large as the module's, and buffers.
#[derive(Default)]
struct Shared {
    noted: Noted,
    survey: Survey,
    locals: IdVec<LocalId, Option<Root>>,
    /// The statements that the open regions have yet to lower, the next one last.
    pending: Vec<StmtId>,
    /// The expressions that wait for their first operand.
    spine: Vec<ExprId>,
}

impl Shared {
    fn grow(&mut self, hir: &hir::Module) {
        self.survey.grow(hir);
        self.locals.resize(hir.locals.len(), None);
    }
}

/// Lowers one function.
struct Lowerer<'a> {
    hir: &'a hir::Module,
    builder: Builder<'a>,
    shared: &'a mut Shared,
    result: Option<place::Place>,
    targets: Targets,
    /// How many of the open branches hold statements that followed them in the source.
    added_nesting: u32,
    /// What `Old` and `Operand` stand for.
    update: (Value, Value),
    depth: u32,
    /// It is one expression, without the function around it.
    stands_alone: bool,
    error: Option<(Span, &'static str)>,
}

impl<'a> Lowerer<'a> {
    fn new(hir: &'a hir::Module, builder: Builder<'a>, shared: &'a mut Shared) -> Self {
        Self {
            hir,
            builder,
            shared,
            result: None,
            targets: Targets::default(),
            added_nesting: 0,
            update: (Value::VOID, Value::VOID),
            depth: 0,
            stands_alone: false,
            error: None,
        }
    }

    fn finish(self, name: Name, span: Span, result: Value) -> Result<ir::Function, Diagnostic> {
        match self.error {
            Some((span, TOO_DEEP)) => {
                Err(Diagnostic::error(span, TOO_DEEP).with_code(umber_base::Code::Limit))
            }
            Some((span, message)) => Err(Diagnostic::error(span, message)),
            None => Ok(self.builder.finish(name, span, result)),
        }
    }

    /// Keeps the first error, and gives something to go on with.
    fn fail(&mut self, message: &'static str, ty: TypeId) -> Value {
        self.error.get_or_insert((self.builder.span, message));
        self.builder.undefined(ty)
    }

    /// Each recursion goes through here, so that the stack's depth has a bound.
    fn nested<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> Option<T> {
        if self.depth == DEEPEST {
            self.fail(TOO_DEEP, TypeId::VOID);
            return None;
        }
        self.depth += 1;
        let lowered = lower(self);
        self.depth -= 1;
        Some(lowered)
    }
}
