//! Runs a checker's constant expressions: lowers them, and hands them to the VM.

use rustc_hash::FxHashMap;
use umber_base::{Diagnostic, Span};
use umber_hir::{Checked, Evaluate, ExprId, ExprKind, Module, NoValue};
use umber_ir::Function;
use umber_lower::Growing;
use umber_types::{ConstId, FunctionId, Op, Types};
use umber_vm::{Budget, Evaluator, Fault, Problem};

/// How far a `constexpr` function has come.
enum Standing {
    Declared,
    Defined,
    Lowered(Function),
    /// An error has been reported in it.
    Broken,
}

/// A function and its constant arguments.
type KnownCall = (FunctionId, Vec<ConstId>);

/// It allocates nothing until it is used.
pub(crate) struct Constexpr {
    functions: Functions,
    machine: Evaluator,
    /// Results, and the faults that cost a whole budget to find.
    calls: FxHashMap<KnownCall, Result<ConstId, Box<Fault>>>,
}

#[derive(Default)]
struct Functions {
    standings: FxHashMap<FunctionId, Standing>,
    lowering: Growing,
}

/// Why a function can't be run.
enum Missing {
    NotConstexpr,
    Undefined,
    Failed(NoValue),
}

impl Functions {
    fn lowered(
        &mut self,
        hir: &Module,
        types: &mut Types,
        id: FunctionId,
    ) -> Result<Function, Missing> {
        let standing = self.standings.get_mut(&id).ok_or(Missing::NotConstexpr)?;
        match standing {
            Standing::Declared => Err(Missing::Undefined),
            Standing::Broken => Err(Missing::Failed(None)),
            Standing::Lowered(function) => Ok(function.clone()),
            Standing::Defined => {
                let function = self.lowering.function(hir, types, id);
                let function = function.map_err(|error| Missing::Failed(Some(error)))?;
                *standing = Standing::Lowered(function.clone());
                Ok(function)
            }
        }
    }
}

impl Constexpr {
    pub fn new(budget: Budget) -> Self {
        Self {
            functions: Functions::default(),
            machine: Evaluator::new(budget),
            calls: FxHashMap::default(),
        }
    }

    fn run(&mut self, checked: &mut Checked, expr: ExprId) -> Result<ConstId, Stop> {
        let (hir, functions) = (checked.hir, &mut self.functions);
        let body = functions.lowering.expression(hir, checked.types, expr);
        let body = body.map_err(|error| Stop::Other(Some(error)))?;
        let mut missing = None;
        let mut source = |id, types: &mut Types| {
            let function = functions.lowered(hir, types, id);
            function.map_err(|why| missing = Some((id, why))).ok()
        };
        let unused = hir.functions.next_id();
        let result = self
            .machine
            .evaluate(checked.types, (unused, &body), &mut source);
        result.map_err(|fault| {
            let (id, why) = match missing {
                None => return Stop::Fault(fault),
                Some((_, Missing::Failed(error))) => return Stop::Other(error),
                Some((id, Missing::NotConstexpr)) => (id, "isn't `constexpr`"),
                Some((id, Missing::Undefined)) => (id, "isn't defined yet"),
            };
            let name = &checked.names[hir.functions[id].name];
            let message = format!("a constant expression can't call `{name}`, which {why}");
            Stop::Other(Some(Diagnostic {
                message,
                ..fault.diagnostic(&hir.interface, checked.names)
            }))
        })
    }

    fn remembered(&mut self, checked: &mut Checked, expr: ExprId) -> Result<ConstId, Stop> {
        let Some(call) = known_call(checked.hir, expr) else {
            return self.run(checked, expr);
        };
        if let Some(known) = self.calls.get(&call) {
            return known.clone().map_err(|mut fault| {
                if let Some(outermost) = fault.calls.last_mut() {
                    outermost.span = checked.hir.exprs[expr].span;
                }
                Stop::Fault(fault)
            });
        }
        let result = self.run(checked, expr);
        match &result {
            Ok(value) => _ = self.calls.insert(call, Ok(*value)),
            Err(Stop::Fault(fault)) if matches!(fault.problem, Problem::Steps(_)) => {
                self.calls.insert(call, Err(fault.clone()));
            }
            Err(_) => {}
        }
        result
    }
}

enum Stop {
    Fault(Box<Fault>),
    Other(NoValue),
}

fn known_call(hir: &Module, expr: ExprId) -> Option<KnownCall> {
    let ExprKind::Call {
        function,
        arguments,
    } = hir.exprs[expr].kind
    else {
        return None;
    };
    let known = |&argument: &ExprId| match hir.exprs[argument].kind {
        ExprKind::Const(constant) => Some(constant),
        _ => None,
    };
    let arguments: Option<_> = hir.expr_lists[arguments].iter().map(known).collect();
    Some((function, arguments?))
}

fn explain(fault: &Fault, checked: &Checked) -> Diagnostic {
    let error = fault.diagnostic(&checked.hir.interface, checked.names);
    let flag = match fault.problem {
        Problem::Steps(_) => "steps=COUNT",
        Problem::Depth(_) => "depth=COUNT",
        Problem::Memory(_) => "memory=BYTES",
        _ => return error,
    };
    error.with_help(format!("`-fconstexpr-{flag}` sets this limit"))
}

impl Evaluate for Constexpr {
    fn declare(&mut self, function: FunctionId) {
        let standings = &mut self.functions.standings;
        standings.entry(function).or_insert(Standing::Declared);
    }

    fn define(&mut self, function: FunctionId, is_sound: bool) {
        let standing = match is_sound {
            true => Standing::Defined,
            false => Standing::Broken,
        };
        self.functions.standings.insert(function, standing);
    }

    fn refusal(&mut self, checked: Checked, function: FunctionId) -> Option<Diagnostic> {
        let Checked { hir, types, names } = checked;
        let body = self.functions.lowered(hir, types, function).ok()?;
        let standings = &self.functions.standings;
        let (span, what): (Span, String) = umber_vm::unavoidable(&body, |id| {
            let inst = body[id];
            let what = match inst.op {
                Op::Call if standings.contains_key(&FunctionId(inst.immediate)) => return None,
                Op::Call => {
                    let name = &names[hir.functions[FunctionId(inst.immediate)].name];
                    format!("calls `{name}`, which isn't `constexpr`")
                }
                _ => format!("uses {}", umber_vm::obstacle(&body, id, types)?),
            };
            Some((inst.span, what))
        })?;
        self.define(function, false);
        let message = format!("`{}` can never be constant", &names[body.name]);
        Some(Diagnostic::error(body.span, message).with_note(span, format!("it {what}")))
    }

    fn value(&mut self, mut checked: Checked, expr: ExprId) -> Result<ConstId, NoValue> {
        let result = self.remembered(&mut checked, expr);
        result.map_err(|stop| match stop {
            Stop::Fault(fault) => Some(explain(&fault, &checked)),
            Stop::Other(error) => error,
        })
    }
}
