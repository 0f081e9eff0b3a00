//! Removes the loads and stores of ray queries, which no target has. A copy of a query is the same
//! query, so a variable that is given one comes to stand for the variable that it was taken from.
//!
//! A driver must see which query each operation works on. So a variable can be a copy only of one
//! other, and from its first use on.

use rustc_hash::FxHashMap;
use umber_base::Name;
use umber_ir::{Function, InstId, Value};
use umber_types::{Contains, GlobalId, Interface, Op, Type, TypeId, Types};

use crate::{Context, Copier, Pass, run_pass};

/// A variable by its instruction, or a global by the first that names it.
type Owner = InstId;

#[derive(Default)]
struct Join {
    globals: FxHashMap<u32, Owner>,
    /// For each copy, what it stands for.
    originals: FxHashMap<Owner, Owner>,
    /// The new variables. They come first, since a copy can outlast its original's region.
    variables: FxHashMap<Owner, Value>,
}

#[inline]
pub(crate) fn run(function: &mut Function, interface: &Interface, cx: &mut Context) {
    let is_home = |id| is_home(function, id, cx.types);
    if function.insts.ids().any(is_home) {
        join(function, interface, cx);
    }
}

#[cold]
fn join(function: &mut Function, interface: &Interface, cx: &mut Context) {
    let moves = |id| moved_by(function, id, cx.types).is_some();
    if function.insts.ids().any(moves) {
        let mut pass = Join::default();
        pass.follow_copies(function, cx);
        run_pass(function, interface, cx, &mut pass);
    }
}

/// Whether it is a variable or a global that holds queries.
fn is_home(function: &Function, id: InstId, types: &Types) -> bool {
    matches!(function[id].op, Op::Variable | Op::Global)
        && matches!(types[function[id].ty], Type::Pointer(it) if types.contains(it, Contains::RAY_QUERY))
}

/// The type that a load or a store moves, if that holds queries.
fn moved_by(function: &Function, id: InstId, types: &Types) -> Option<TypeId> {
    let ty = match function[id].op {
        Op::Load => function[id].ty,
        Op::Store => function.type_of(function.operands(id)[1], types),
        _ => return None,
    };
    types.contains(ty, Contains::RAY_QUERY).then_some(ty)
}

fn moves_only_queries(function: &Function, id: InstId, types: &Types) -> bool {
    moved_by(function, id, types).is_some_and(|ty| types[types.innermost(ty)] == Type::RayQuery)
}

fn end_of_region(function: &Function, mut id: InstId) -> InstId {
    loop {
        id = match function.insts.get(id).map(|inst| inst.op) {
            None | Some(Op::Case | Op::Else | Op::End) => return id,
            Some(Op::If | Op::Switch | Op::Loop | Op::Scope) => function.end_of(id).next(),
            _ => id.next(),
        };
    }
}

impl Join {
    fn owner(&mut self, function: &Function, pointer: Value) -> Owner {
        let root = function.root_of(pointer).as_inst();
        let root = root.expect("a pointer is no constant");
        match function[root].op {
            Op::Global => *self.globals.entry(function[root].immediate).or_insert(root),
            _ => root,
        }
    }

    fn original(&self, owner: Owner) -> Owner {
        self.originals.get(&owner).copied().unwrap_or(owner)
    }

    fn follow_copies(&mut self, function: &Function, cx: &mut Context) {
        let (mut first_and_last, mut stores) = (FxHashMap::default(), Vec::new());
        for (id, inst) in function.insts.iter() {
            if moved_by(function, id, cx.types).is_none() && !inst.op.works_on_query() {
                continue;
            }
            match (inst.op, function.operands(id)) {
                (Op::Store, [_, value]) if value.as_const().is_some() => continue,
                (Op::Store, &[to, value]) => stores.push((id, to, value)),
                _ => {}
            }
            let owner = self.owner(function, function.operands(id)[0]);
            first_and_last.entry(owner).or_insert((id, id)).1 = id;
        }
        for (id, to, value) in stores {
            if let Some((_, &[from])) = function.matches(value, Op::Load)
                && moves_only_queries(function, id, cx.types)
            {
                let is_whole = |it: Value| {
                    it.as_inst()
                        .is_some_and(|it| is_home(function, it, cx.types))
                };
                let are_whole = is_whole(to) && is_whole(from);
                let (to, from) = (self.owner(function, to), self.owner(function, from));
                let ((first, last), (first_read, last_read)) =
                    (first_and_last[&to], first_and_last[&from]);
                // Assigning a new query changes nothing, unless another variable shares the old one.
                let is_shared = self.originals.iter().any(|(&a, &b)| a == to || b == to);
                if first_read == last_read && !is_shared {
                    continue;
                }
                if are_whole && first == id && last < end_of_region(function, id) {
                    self.originals.insert(to, self.original(from));
                    continue;
                }
            }
            let what = "a copy of a ray query that is not the only value of a variable";
            cx.diagnostics.unsupported(function[id].span, what);
        }
    }
}

impl Pass for Join {
    fn begin(&mut self, copy: &mut Copier) {
        let source = copy.source;
        for (id, inst) in source.insts.iter() {
            if inst.op == Op::Variable && is_home(source, id, copy.types) && self.original(id) == id
            {
                copy.span = inst.span;
                let ty = copy.types.pointee(inst.ty);
                self.variables
                    .insert(id, copy.variable(ty, Name(inst.immediate)));
            }
        }
    }

    fn rewrite(&mut self, copy: &mut Copier, id: InstId) -> Option<Value> {
        let source = copy.source;
        if is_home(source, id, copy.types) {
            let owner = self.owner(source, id.into());
            let original = self.original(owner);
            let variable = self.variables.get(&original).copied();
            return Some(
                variable.unwrap_or_else(|| copy.global(GlobalId(source[original].immediate))),
            );
        }
        moves_only_queries(source, id, copy.types).then(|| match source[id].op {
            Op::Load => copy.undefined(source[id].ty),
            _ => Value::VOID,
        })
    }
}
