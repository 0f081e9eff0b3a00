//! Both sides of a call.
//!
//! A function gives its result, then its `out` and `inout` parameters: a tuple if there are several.
//!
//! An `out` parameter also takes a value: that of its argument, if it is a local, or else an
//! undefined one. The languages leave open what an unwritten parameter copies out, but other
//! compilers pass a local by reference, and shaders have come to count on its keeping its value.

use smallvec::SmallVec;
use umber_base::{Diagnostic, Span};
use umber_hir::{ExprId, Parameter, Passing};
use umber_ir::{Function, Value, Values};
use umber_types::{Contains, FunctionId, Op, Space, TypeId};

use crate::Lowerer;
use crate::place::{Place, Root};
use crate::survey::{Flow, Uses};

fn goes_out(parameter: &&Parameter) -> bool {
    matches!(parameter.passing, Passing::Out | Passing::InOut)
}

impl Lowerer<'_> {
    /// The type of what the function gives, and whether that is a tuple.
    fn results_of(&mut self, id: FunctionId) -> (TypeId, bool) {
        let function = &self.hir.functions[id];
        let outs = self.hir.parameters[function.parameters]
            .iter()
            .filter(goes_out);
        let outs = outs.map(|parameter| self.hir.locals[parameter.local].ty);
        let result = Some(function.result).filter(|&ty| ty != TypeId::VOID);
        let parts: SmallVec<[TypeId; 4]> = result.into_iter().chain(outs).collect();
        match *parts {
            [] => (TypeId::VOID, false),
            [only] => (only, false),
            _ => (self.builder.types.tuple(&parts), true),
        }
    }

    pub(crate) fn function(mut self, id: FunctionId) -> Result<Function, Diagnostic> {
        let (hir, function) = (self.hir, self.hir.functions[id]);
        let Some(body) = function.body else {
            let message = "this function is called, but has no body";
            return Err(Diagnostic::error(function.span, message));
        };
        self.shared.survey.function(hir, id);
        self.builder.span = function.span;
        let parameters = &hir.parameters[function.parameters];
        if self.shared.noted != crate::Noted::Nothing {
            self.builder.note(umber_ir::Fact::Within(None));
        }
        self.receive(parameters);
        if function.result != TypeId::VOID {
            let root = Root::Variable(self.builder.declare(function.result));
            self.result = Some(Place::new(root, function.precise));
        }
        self.statements(body, Flow::RETURN);

        let mut results = Values::from_iter(self.result.take().map(|result| self.read(&result)));
        for parameter in parameters.iter().filter(goes_out) {
            let place = self.local(parameter.local);
            results.push(self.read(&place));
        }
        let result = match self.results_of(id) {
            (ty, true) => self.builder.construct(ty, &results),
            _ => results.pop().unwrap_or(Value::VOID),
        };
        self.finish(function.name, function.span, result)
    }

    fn receive(&mut self, parameters: &[Parameter]) {
        let mut values = Values::new();
        for parameter in parameters {
            let mut ty = self.hir.locals[parameter.local].ty;
            if parameter.passing == Passing::Place {
                ty = self.builder.types.pointer(ty);
            }
            values.push(self.builder.parameter(ty));
        }
        for (parameter, value) in parameters.iter().zip(values) {
            match parameter.passing {
                Passing::Place => self.shared.locals[parameter.local] = Some(Root::Pointer(value)),
                Passing::Out if self.holds_array(parameter) => self.bind(parameter.local, None),
                _ => self.bind(parameter.local, Some(value)),
            }
        }
    }

    /// Such a value would be copied into an `out` parameter even where nothing reads it.
    fn holds_array(&self, parameter: &Parameter) -> bool {
        let ty = self.hir.locals[parameter.local].ty;
        self.builder.types.contains(ty, Contains::ARRAY)
    }

    pub(crate) fn call(&mut self, callee: FunctionId, arguments: &[ExprId], span: Span) -> Value {
        let function = &self.hir.functions[callee];
        let parameters = &self.hir.parameters[function.parameters];
        let mut values = Values::new();
        // The places to write afterwards: from the next result, or from a temporary.
        let mut copies = SmallVec::<[(Place, Option<Value>); 2]>::new();
        for (&argument, parameter) in arguments.iter().zip(parameters) {
            if parameter.passing == Passing::In {
                values.push(self.value(argument));
                continue;
            }
            let place = self.place(argument);
            let value = self.pass(&place, parameter);
            if goes_out(&parameter) {
                copies.push((place, None));
            } else if self.needs_writing_back(&place) {
                self.shared.survey.function(self.hir, callee);
                let uses = self.shared.survey.uses[parameter.local];
                if uses.contains(Uses::WRITTEN) || function.body.is_none() {
                    copies.push((place, Some(value)));
                }
            }
            values.push(value);
        }

        self.builder.span = span;
        let (ty, is_tuple) = self.results_of(callee);
        let results = self.builder.op(Op::Call, ty, callee.0, &values);
        let mut taken = 0;
        let mut next_result = |this: &mut Self| {
            taken += 1;
            if is_tuple {
                this.builder.extract(results, taken - 1)
            } else {
                results
            }
        };
        let result = match function.result {
            TypeId::VOID => Value::VOID,
            _ => next_result(self),
        };
        for (place, temporary) in copies {
            let value = match temporary {
                Some(pointer) => self.builder.load(pointer),
                None => next_result(self),
            };
            self.write(&place, value);
        }
        result
    }

    /// Whether the callee has a copy of the place, or doesn't know that it is `precise`.
    fn needs_writing_back(&self, place: &Place) -> bool {
        match place.pointer() {
            Some(pointer) => {
                let space = self.builder.space_of(pointer);
                place.is_precise && matches!(space, Space::Function | Space::Private)
            }
            None => !matches!(place.root, Root::Value(_)),
        }
    }

    /// What a parameter that isn't `In` receives.
    fn pass(&mut self, place: &Place, parameter: &Parameter) -> Value {
        let is_local = match place.root {
            Root::Pointer(pointer) => self.builder.space_of(pointer) == Space::Function,
            root => matches!(root, Root::Variable(_)),
        };
        match parameter.passing {
            Passing::Place => place
                .pointer()
                .unwrap_or_else(|| self.copy_to_memory(place)),
            Passing::Out if !is_local || self.holds_array(parameter) => {
                self.builder.undefined(self.hir.locals[parameter.local].ty)
            }
            _ => self.read(place),
        }
    }
}
