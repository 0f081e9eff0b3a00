//! What stops a run, as data and as a diagnostic.

use umber_base::{Diagnostic, Name, Names, Span};
use umber_types::{GlobalId, Interface, Op, Scalar};

#[derive(Clone, Debug, PartialEq)]
pub enum Problem {
    OutOfRange {
        index: i128,
        count: u64,
    },
    /// The bytes up to `end` of a resource are needed, and it has `size`.
    TooShort {
        global: GlobalId,
        end: u64,
        size: u64,
    },
    Misaligned {
        offset: u64,
        size: u32,
    },
    Unbound {
        global: GlobalId,
        index: u32,
    },
    /// What the value was used as.
    Unwritten(&'static str),
    Race {
        global: GlobalId,
        other: Option<Thread>,
    },
    /// With both sides, if the condition compares two scalars.
    Assertion(Option<(Scalar, [u64; 2])>),
    DivergentBarrier,
    DivisionByZero,
    Overflow,
    Undefined(Op),
    Nan(Op),
    Unreachable,
    Steps(u64),
    Depth(usize),
    Memory(usize),
    /// What a constant expression tried to use.
    NotConstant(&'static str),
    Unsupported(&'static str),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Thread {
    /// The place of its workgroup in the dispatch, x fastest.
    pub group: u32,
    /// Its place in the workgroup, likewise.
    pub index: u32,
}

/// A call that had not returned.
#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    pub function: Name,
    pub span: Span,
    /// Each argument's scalars, where it is a scalar or a vector that was written.
    pub arguments: Vec<Option<(Scalar, Vec<u64>)>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Fault {
    pub problem: Problem,
    pub span: Span,
    pub thread: Thread,
    /// The innermost first.
    pub calls: Vec<Call>,
}

/// Of a long chain of calls, this many are shown from each end.
const CALLS_SHOWN: usize = 5;

impl Fault {
    pub(crate) fn at(span: Span, problem: Problem) -> Box<Self> {
        Box::new(Self {
            problem,
            span,
            thread: Thread::default(),
            calls: Vec::new(),
        })
    }

    /// The message, with a note for each call. It doesn't name the thread.
    pub fn diagnostic(&self, interface: &Interface, names: &Names) -> Diagnostic {
        let mut diagnostic = self
            .problem
            .diagnostic(self.span, |global| &names[interface.globals[global].name]);
        let skipped = CALLS_SHOWN..self.calls.len().saturating_sub(CALLS_SHOWN);
        for (depth, call) in self.calls.iter().enumerate() {
            if !skipped.contains(&depth) {
                diagnostic =
                    diagnostic.with_note(call.span, format!("in the call `{}`", call.text(names)));
            } else if depth == skipped.start {
                diagnostic =
                    diagnostic.with_note(call.span, format!("and {} more calls", skipped.len()));
            }
        }
        diagnostic
    }
}

impl Problem {
    fn diagnostic<'a>(&self, span: Span, name: impl Fn(GlobalId) -> &'a str) -> Diagnostic {
        let message = match *self {
            Self::Unsupported(what) => {
                return Diagnostic::unsupported(span, format_args!("running `{what}` on the CPU"));
            }
            Self::OutOfRange { index, count } => {
                format!("index {index} is out of range: the length is {count}")
            }
            Self::TooShort { global, end, size } => {
                format!(
                    "this reaches byte {end} of `{}`, which is bound to {size} bytes",
                    name(global)
                )
            }
            Self::Misaligned { offset, size } => {
                format!("byte offset {offset} is not a multiple of {size}")
            }
            Self::Unbound { global, index: 0 } => {
                format!("nothing is bound to `{}`", name(global))
            }
            Self::Unbound { global, index } => {
                format!("nothing is bound to `{}[{index}]`", name(global))
            }
            Self::Unwritten(role) => format!("a value that was never written is used as {role}"),
            Self::Race { global, .. } => {
                format!(
                    "data race on `{}`: no barrier comes between two accesses",
                    name(global)
                )
            }
            Self::Assertion(None) => "assertion failed".into(),
            Self::Assertion(Some((scalar, sides))) => {
                let [left, right] = sides.map(|bits| scalar.show(bits));
                format!("assertion failed: the left side is {left}, and the right {right}")
            }
            Self::DivergentBarrier => "not all threads of the group reach this barrier".into(),
            Self::DivisionByZero => "integer division by zero".into(),
            Self::Overflow => "signed integer overflow".into(),
            Self::Undefined(op) => {
                format!("`{}` has no defined result for these operands", op.name())
            }
            Self::Nan(op) => format!("`{}` gives a NaN", op.name()),
            Self::Unreachable => "control reaches a place that it never should".into(),
            Self::Steps(most) => format!("this is still running after {most} steps"),
            Self::Depth(most) => format!("calls nest more than {most} deep"),
            Self::Memory(most) => format!("this needs more than {most} bytes"),
            Self::NotConstant(what) => format!("a constant expression can't use {what}"),
        };
        Diagnostic::error(span, message).with_code(umber_base::Code::Evaluation)
    }
}

impl Call {
    fn text(&self, names: &Names) -> String {
        let argument = |argument: &Option<(Scalar, Vec<u64>)>| {
            let Some((scalar, lanes)) = argument else {
                return "_".to_owned();
            };
            let lanes: Vec<String> = lanes.iter().map(|&bits| scalar.show(bits)).collect();
            match &lanes[..] {
                [only] => only.clone(),
                _ => format!("({})", lanes.join(", ")),
            }
        };
        let arguments: Vec<String> = self.arguments.iter().map(argument).collect();
        format!("{}({})", &names[self.function], arguments.join(", "))
    }
}
