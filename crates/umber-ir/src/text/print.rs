//! Writes modules and functions. It copes with code that the verifier refuses.

use rustc_hash::FxHashMap;
use umber_base::{IdVec, Names, sort_by_key};
use umber_types::{FunctionId, Global, GlobalId, Hint, Interface, Op, Role, TypeId, Types};

use super::print_types::{Speller, UniqueWords, list};
use crate::{Function, InstId, Module, Value};

/// The whole module. Functions without code are left out.
pub fn print(module: &Module, types: &Types, names: &Names) -> String {
    print_marked(module, types, names, None)
}

/// As [`print`], with a comment on one instruction.
pub(crate) fn print_marked(
    module: &Module,
    types: &Types,
    names: &Names,
    mark: Option<(FunctionId, InstId)>,
) -> String {
    let mut printer = Printer::new(&module.interface, types, names);
    let mut taken = UniqueWords::default();
    let functions = module.functions.values();
    printer.functions = Vec::from_iter(functions.map(|it| taken.take(&names[it.name]))).into();
    printer.interface(&module.interface);
    for (id, function) in module.functions.iter() {
        if !function.insts.is_empty() {
            let (name, mark) = (printer.function_name(id), mark.filter(|it| it.0 == id));
            printer.text.push('\n');
            printer.function(function, &name, mark.map(|it| it.1));
        }
    }
    let text = printer.speller.declarations() + &printer.text;
    text.trim_start().into()
}

/// One function alone, whose callees have numbers for names.
pub fn print_function(
    function: &Function,
    interface: &Interface,
    types: &Types,
    names: &Names,
) -> String {
    let mut printer = Printer::new(interface, types, names);
    printer.function(function, &names[function.name], None);
    printer.text
}

struct Printer<'a> {
    speller: Speller<'a>,
    globals: IdVec<GlobalId, String>,
    functions: IdVec<FunctionId, String>,
    /// Results and labels are numbered in order, so that `Nop`s and markers leave no gaps.
    numbers: FxHashMap<InstId, usize>,
    labels: FxHashMap<InstId, usize>,
    text: String,
}

fn opens(op: Op) -> bool {
    matches!(op, Op::If | Op::Switch | Op::Loop | Op::Scope)
}

fn flag_words<T: bitflags::Flags>(flags: &T) -> String {
    let names = flags.iter_names();
    names.map(|(name, _)| format!(" !{name}")).collect()
}

fn attribute(name: &str, value: Option<u32>) -> String {
    value.map_or(String::new(), |value| format!(" {name} {value}"))
}

impl<'a> Printer<'a> {
    fn new(interface: &Interface, types: &'a Types, names: &'a Names) -> Self {
        let mut taken = UniqueWords::default();
        let name = |global: &Global| format!("@{}", taken.take(&names[global.name]));
        Self {
            speller: Speller::new(types, names),
            globals: Vec::from_iter(interface.globals.values().map(name)).into(),
            functions: IdVec::default(),
            numbers: FxHashMap::default(),
            labels: FxHashMap::default(),
            text: String::new(),
        }
    }

    fn global_name(&self, id: GlobalId) -> String {
        let name = self.globals.get(id).cloned();
        name.unwrap_or_else(|| format!("@{}", id.0))
    }

    fn function_name(&self, id: FunctionId) -> String {
        let name = self.functions.get(id).cloned();
        name.unwrap_or_else(|| id.0.to_string())
    }

    fn interface(&mut self, interface: &Interface) {
        for (id, global) in interface.globals.iter() {
            let (ty, role) = (self.speller.ty(global.ty), self.role(&global.role));
            let (name, flags) = (&self.globals[id], flag_words(&global.flags));
            self.text += &format!("global {name}: {ty} = {role}{flags}\n");
        }
        for entry in &interface.entry_points {
            let name = self.function_name(entry.function);
            self.text += &format!("entry {name} {:?}", entry.stage);
            if let Some(patch) = entry.patch_function {
                self.text += &format!(" patch {}", self.function_name(patch));
            }
            if let Some(threads) = entry.threads {
                let threads = list(threads.map(|count| self.speller.constant(count)));
                self.text += &format!(" threads {threads}");
            }
            if !entry.signature.is_empty() {
                let signature = list(entry.signature.iter().map(|&id| self.global_name(id)));
                self.text += &format!(" signature {signature}");
            }
            self.text.push('\n');
        }
        for &export in &interface.exports {
            self.text += &format!("export {}\n", self.function_name(export));
        }
    }

    fn role(&mut self, role: &Role) -> String {
        let direction = |output| if output { "output" } else { "input" };
        match role {
            Role::Private(None) => "private".into(),
            Role::Private(Some(value)) => format!("private {}", self.speller.constant(*value)),
            Role::Workgroup => "workgroup".into(),
            Role::Resource(resource) => {
                let set = attribute("set", resource.set);
                format!("resource{set}{}", attribute("binding", resource.binding))
            }
            Role::Input(varying) | Role::Output(varying) => {
                let builtin = varying.builtin.map(|it| format!(" builtin {it:?}"));
                let (builtin, location) = (builtin.unwrap_or_default(), varying.location);
                let direction = direction(matches!(role, Role::Output(_)));
                format!("{direction}{builtin}{}", attribute("location", location))
            }
            Role::Bundle(bundle) => {
                let leaves = list(bundle.leaves.iter().map(|&id| self.global_name(id)));
                format!("bundle {} {leaves}", direction(bundle.output))
            }
            Role::Payload(kind) => format!("payload {kind:?}"),
        }
    }

    fn number(&mut self, function: &Function) {
        let (mut open, mut named) = (Vec::new(), Vec::new());
        self.numbers.clear();
        for (id, inst) in function.insts.iter() {
            match inst.op {
                op if opens(op) => open.push(id),
                Op::End => drop(open.pop()),
                Op::Exit if open.last() != Some(&function.link(id)) => {
                    named.push(function.link(id))
                }
                Op::Nop => {}
                _ if inst.ty != TypeId::VOID => drop(self.numbers.insert(id, self.numbers.len())),
                _ => {}
            }
        }
        sort_by_key(&mut named, |&it| it);
        named.dedup();
        self.labels = named.into_iter().zip(0..).collect();
    }

    fn value(&mut self, value: Value) -> String {
        if let Some(constant) = value.as_const() {
            return self.speller.constant(constant);
        }
        match value.as_inst().and_then(|id| self.numbers.get(&id)) {
            Some(number) => format!("%{number}"),
            None => format!("{value:?}?"),
        }
    }

    fn definition(&mut self, function: &Function, id: InstId) -> String {
        let ty = self.speller.ty(function[id].ty);
        format!("{}: {ty}", self.value(id.into()))
    }

    fn parameters(&mut self, function: &Function, first: InstId) -> Vec<String> {
        let parameters = function.parameters(first);
        parameters.map(|id| self.definition(function, id)).collect()
    }

    fn function(&mut self, function: &Function, name: &str, mark: Option<InstId>) {
        self.number(function);
        let parameters = list(self.parameters(function, InstId(0)));
        self.text += &format!("function {name}({parameters})");
        if function.result != TypeId::VOID {
            self.text += &format!(" -> {}", self.speller.ty(function.result));
        }
        self.text += " {";
        let mut open = Vec::new();
        for (id, inst) in function.insts.iter() {
            if !matches!(inst.op, Op::Nop | Op::Parameter) {
                let line = self.line(function, id, open.last().copied());
                let is_marker = matches!(inst.op, Op::Case | Op::Else | Op::End);
                let indent = "  ".repeat(open.len() + usize::from(!is_marker));
                self.text += &format!("\n{indent}{}", line.trim_end());
            }
            if mark == Some(id) {
                self.text += "  // <-- HERE";
            }
            if opens(inst.op) {
                open.push(inst.op);
            } else if inst.op == Op::End {
                open.pop();
            }
        }
        self.text += "\n}\n";
    }

    fn line(&mut self, function: &Function, id: InstId, innermost: Option<Op>) -> String {
        let inst = function[id];
        let operands = function.operands(id).iter();
        let mut operands: Vec<_> = operands.map(|&value| self.value(value)).collect();
        let name = match inst.op {
            Op::Case => return format!("case {}:", list(operands)),
            Op::Else if innermost == Some(Op::Switch) => return "else:".into(),
            Op::Else => return "} else {".into(),
            Op::End => {
                let results = list(self.parameters(function, id.next()));
                let arrow = if results.is_empty() { "" } else { "->" };
                return format!("}} {arrow} {results}");
            }
            Op::Loop => {
                let parameters = self.parameters(function, id.next());
                for (initial, parameter) in operands.iter_mut().zip(parameters) {
                    *initial = format!("{parameter} = {initial}");
                }
                "loop".into()
            }
            Op::Exit => match self.labels.get(&function.link(id)) {
                Some(label) => format!("exit ${label}"),
                None => "exit".into(),
            },
            Op::If | Op::Switch | Op::Scope | Op::Repeat => inst.op.name().into(),
            Op::Global => format!("global {}", self.global_name(GlobalId(inst.immediate))),
            Op::Call => format!("call<{}>", self.function_name(FunctionId(inst.immediate))),
            op => self.speller.operation(op, inst.immediate),
        };
        let mut line = format!("{name} {}", list(operands)).trim_end().to_string();
        line += &flag_words(&inst.flags);
        if inst.hint != Hint::None {
            line += &format!(" !{:?}", inst.hint);
        }
        match self.labels.get(&id) {
            Some(label) => format!("${label}: {line} {{"),
            None if opens(inst.op) => format!("{line} {{"),
            None if inst.ty == TypeId::VOID => line,
            None => format!("{} = {line}", self.definition(function, id)),
        }
    }
}
