//! A geometry shader's streams. A stream's value is a number that is unique in the module. `Append`
//! and `RestartStrip` are checked before any entry point's outputs are known, so each calls a
//! function that is defined last, and that chooses among the streams by that number.

use umber_base::{List, Name, Span};
use umber_hir::{self as hir, ExprKind, LocalId, Passing, StmtKind};
use umber_types::{FunctionId, Hint, Op};

use super::signature::Leaf;
use crate::check::{Checker, Sequence, Ty, Value};

#[derive(Clone, Default)]
pub struct Streams {
    open: Vec<Stream>,
    /// The function that appends each type of vertex. That for `void` restarts a strip.
    functions: Vec<(Ty, FunctionId)>,
}

#[derive(Clone)]
struct Stream {
    vertex: Ty,
    /// Its place among those of its entry point.
    index: u8,
    leaves: Vec<Leaf>,
}

impl Checker<'_> {
    /// `stream.Append(vertex)`, where the vertex has the stream's type.
    pub fn append_vertex(&mut self, stream: Value, vertex: Value, span: Span) -> Value {
        self.call_stream_function(vertex.ty, &[stream, vertex], span)
    }

    pub fn restart_strip(&mut self, stream: Value, span: Span) -> Value {
        self.call_stream_function(Ty::VOID, &[stream], span)
    }

    pub(super) fn open_stream(
        &mut self,
        vertex: Ty,
        index: u8,
        leaves: Vec<Leaf>,
        span: Span,
    ) -> Value {
        let number = self.stages.streams.open.len() as u64;
        self.stages.streams.open.push(Stream {
            vertex,
            index,
            leaves,
        });
        self.bits(Ty::UINT, number, span)
    }

    fn call_stream_function(&mut self, vertex: Ty, arguments: &[Value], span: Span) -> Value {
        let known = self
            .stages
            .streams
            .functions
            .iter()
            .find(|(ty, _)| *ty == vertex);
        let function = known.map(|&(_, function)| function).unwrap_or_else(|| {
            let parameters: Vec<_> = arguments
                .iter()
                .map(|it| self.parameter(it.ty, span))
                .collect();
            let parameters = self.hir.parameters.push(&parameters);
            let function = self.define_function(Name::EMPTY, parameters, &[], span);
            self.stages.streams.functions.push((vertex, function));
            function
        });
        let arguments = self
            .hir
            .expr_lists
            .extend(arguments.iter().map(|it| it.expr));
        self.node(
            ExprKind::Call {
                function,
                arguments,
            },
            Ty::VOID,
            span,
        )
    }

    fn parameter(&mut self, ty: Ty, span: Span) -> hir::Parameter {
        let local = hir::Local {
            name: Name::EMPTY,
            span,
            ty: self.lower(ty),
            precise: false,
        };
        hir::Parameter {
            local: self.hir.locals.push(local),
            passing: Passing::In,
        }
    }

    pub(super) fn define_stream_functions(&mut self) {
        let Streams { open, functions } = std::mem::take(&mut self.stages.streams);
        for (vertex, id) in functions {
            let hir::Function {
                parameters, span, ..
            } = self.hir.functions[id];
            let locals: Vec<LocalId> = self.hir.parameters[parameters]
                .iter()
                .map(|it| it.local)
                .collect();
            let mut body = Sequence::new();
            for (number, stream) in (0..).zip(&open) {
                let mut then = Sequence::new();
                let op = match locals[..] {
                    [_, local] if stream.vertex == vertex => {
                        let value = self.node(ExprKind::Local(local), vertex, span);
                        self.write_outputs(&mut then, value, &stream.leaves, span);
                        Op::EmitVertex
                    }
                    [_] => Op::EndPrimitive,
                    _ => continue,
                };
                let effect = self.op_with(op, Ty::VOID, stream.index.into(), &[], span);
                self.perform(&mut then, effect);
                let given = self.node(ExprKind::Local(locals[0]), Ty::UINT, span);
                let number = self.bits(Ty::UINT, number, span);
                let choice = StmtKind::If {
                    condition: self.op(Op::Equal, Ty::BOOL, &[given, number], span).expr,
                    then: self.hir.stmt_lists.push(&then),
                    otherwise: List::EMPTY,
                    hint: Hint::None,
                };
                body.push(self.hir.stmt(choice, span));
            }
            self.hir.functions[id].body = Some(self.hir.stmt_lists.push(&body));
        }
    }
}
