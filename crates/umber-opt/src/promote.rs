//! Splits variables and private globals into their parts, and turns those into SSA values.
//!
//! Each part is judged by itself, so a struct with one array that is written at a changing index
//! keeps just that array in memory. An array that is only ever written whole stays one value, which
//! is how a copy of a constant table or of a constant buffer comes to cost nothing.
//!
//! It runs on whole functions, where no other code can reach a private global.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use umber_base::{IdVec, Name, define_id, sort_by_key};
use umber_ir::{Fact, Function, InstId, Value, Variable, Watched};
use umber_types::{Contains, GlobalId, Interface, LaneList, Op, Role, Type, TypeId, Types};

use crate::carry::{MOST_LEAVES, is_vast, parts_to_split};
use crate::demand::is_own;
use crate::{Context, Copier, Pass, run_pass};

define_id!(UsageId);
define_id!(HomeId);

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Root {
    Variable(InstId),
    Global(GlobalId),
}

/// The indices that lead from a root to a place, as values of the source.
type Path = SmallVec<[Value; 4]>;

/// How a variable, or a part of it, is used. The elements of an array share one.
#[derive(Clone, Copy, Default)]
struct Usage {
    first_part: Option<UsageId>,
    has_changing_index: bool,
    has_part_written: bool,
    /// Something besides a load or a store takes its address, or that of a part.
    escapes: bool,
    has_escaping_part: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    Memory,
    Value,
    Parts(u32),
}

/// Where a variable, or a part of it, lives in the new function.
#[derive(Clone, Copy)]
enum Home {
    Memory(Value),
    Value(Variable),
    Parts {
        ty: TypeId,
        first: HomeId,
        count: u32,
    },
}

#[derive(Default)]
struct Promote {
    usages: IdVec<UsageId, Usage>,
    /// The roots that don't stay in memory whole.
    roots: FxHashMap<Root, (UsageId, Option<HomeId>)>,
    homes: IdVec<HomeId, Home>,
}

/// Whether there was anything to promote.
pub(crate) fn run(function: &mut Function, interface: &Interface, cx: &mut Context) -> bool {
    let mut pass = Promote::default();
    pass.survey(function, interface, cx.types);
    if pass.roots.is_empty() {
        return false;
    }
    run_pass(function, interface, cx, &mut pass);
    true
}

fn trace(function: &Function, interface: &Interface, mut pointer: Value) -> Option<(Root, Path)> {
    let mut path = Path::new();
    while let Some((_, &[base, index])) = function.matches(pointer, Op::Element) {
        path.push(index);
        pointer = base;
    }
    path.reverse();
    let id = pointer.as_inst()?;
    let global = GlobalId(function[id].immediate);
    match function[id].op {
        Op::Variable => Some((Root::Variable(id), path)),
        Op::Global if is_own(interface, global) => Some((Root::Global(global), path)),
        _ => None,
    }
}

fn type_of_root(root: Root, function: &Function, interface: &Interface, types: &Types) -> TypeId {
    match root {
        Root::Variable(id) => types.pointee(function[id].ty),
        Root::Global(id) => interface.globals[id].ty,
    }
}

fn known_index(types: &Types, index: Value) -> Option<u32> {
    Some(types.as_bits(index.as_const()?)? as u32)
}

/// Deciding.
impl Promote {
    fn survey(&mut self, function: &Function, interface: &Interface, types: &Types) {
        for (id, inst) in function.insts.iter() {
            let pointers = match inst.op {
                Op::Element => &[],
                Op::Load | Op::Store => &function.operands(id)[..1],
                _ => function.operands(id),
            };
            for (root, path) in pointers
                .iter()
                .filter_map(|&pointer| trace(function, interface, pointer))
            {
                let usages = &mut self.usages;
                let (usage, _) = *self
                    .roots
                    .entry(root)
                    .or_insert_with(|| (usages.push(Usage::default()), None));
                self.note_use(
                    types,
                    usage,
                    type_of_root(root, function, interface, types),
                    &path,
                    inst.op,
                );
            }
        }
        let usages = &self.usages;
        self.roots.retain(|&root, &mut (usage, _)| {
            usages[usage].form(types, type_of_root(root, function, interface, types))
                != Form::Memory
        });
    }

    fn note_use(
        &mut self,
        types: &Types,
        mut id: UsageId,
        mut ty: TypeId,
        path: &[Value],
        user: Op,
    ) {
        let escapes = !matches!(user, Op::Load | Op::Store);
        for &index in path {
            if !types.is_aggregate(ty) {
                break;
            }
            let index =
                known_index(types, index).filter(|&index| Some(index) < types.part_count(ty));
            let usage = &mut self.usages[id];
            usage.has_changing_index |= index.is_none();
            usage.has_part_written |= user == Op::Store;
            usage.has_escaping_part |= escapes;
            if usage.first_part.is_none() {
                self.usages[id].first_part = Some(self.usages.next_id());
                for _ in 0..types.members(ty).len().max(1) {
                    self.usages.push(Usage::default());
                }
            }
            let index = index.unwrap_or(0);
            id = self.usages[id]
                .part(types, ty, index)
                .expect("its parts were just made");
            ty = types.part(ty, index);
        }
        self.usages[id].escapes |= escapes;
    }
}

impl Usage {
    fn part(self, types: &Types, ty: TypeId, index: u32) -> Option<UsageId> {
        let is_struct = matches!(types[ty], Type::Struct(_));
        Some(UsageId(
            self.first_part?.0 + if is_struct { index } else { 0 },
        ))
    }

    fn form(self, types: &Types, ty: TypeId) -> Form {
        if self.escapes || types[ty] == Type::RayQuery {
            return Form::Memory;
        }
        let facts = types.facts(ty);
        let count = types.part_count(ty);
        if !matches!(types[ty], Type::Array { .. }) {
            return count
                .filter(|_| types.is_aggregate(ty))
                .filter(|_| self.first_part.is_some() || !is_vast(types, ty))
                .map_or(Form::Value, Form::Parts);
        }
        let needs_places = self.has_part_written || self.has_escaping_part;
        let can_split = !self.has_changing_index && facts.leaves <= MOST_LEAVES;
        match count.filter(|&count| can_split && count <= MOST_LEAVES) {
            Some(count) if needs_places || parts_to_split(types, ty).is_some() => {
                Form::Parts(count)
            }
            // No memory holds handles, so a store at a changing index becomes selects.
            _ if facts.contains.intersects(Contains::HANDLE) && !self.has_escaping_part => {
                Form::Value
            }
            _ if needs_places => Form::Memory,
            _ => Form::Value,
        }
    }
}

/// Rewriting.
impl Promote {
    fn make_home(
        &mut self,
        copy: &mut Copier,
        usage: Option<UsageId>,
        ty: TypeId,
        name: Name,
    ) -> Home {
        let usage = usage.map_or(Usage::default(), |usage| self.usages[usage]);
        match usage.form(copy.types, ty) {
            Form::Memory => Home::Memory(copy.variable(ty, name)),
            Form::Value => Home::Value(copy.declare(ty)),
            Form::Parts(count) => {
                let part = |index| {
                    let (usage, part) = (
                        usage.part(copy.types, ty, index),
                        copy.types.part(ty, index),
                    );
                    self.make_home(copy, usage, part, name)
                };
                let parts: SmallVec<[Home; 8]> = (0..count).map(part).collect();
                let first = self.homes.next_id();
                for part in parts {
                    self.homes.push(part);
                }
                Home::Parts { ty, first, count }
            }
        }
    }

    fn settle(&mut self, copy: &mut Copier, root: Root, name: Name) -> Option<Home> {
        let (usage, _) = *self.roots.get(&root)?;
        let ty = type_of_root(root, copy.source, copy.interface, copy.types);
        let home = self.make_home(copy, Some(usage), ty, name);
        self.roots
            .insert(root, (usage, Some(self.homes.push(home))));
        Some(home)
    }

    /// The innermost home that a pointer is into, and the rest of the way.
    fn locate(&self, copy: &Copier, pointer: Value) -> Option<(Home, Path)> {
        let (root, mut path) = trace(copy.source, copy.interface, pointer)?;
        let mut home = self.homes[self.roots.get(&root)?.1?];
        while let (Home::Parts { first, .. }, Some(&index)) = (home, path.first()) {
            // A pointer that nothing uses wasn't surveyed, and may have any index.
            let index = known_index(copy.types, index)
                .filter(|&index| (index as usize) < self.parts(home).len())?;
            home = self.homes[HomeId(first.0 + index)];
            path.remove(0);
        }
        Some((home, path))
    }

    fn parts(&self, home: Home) -> &[Home] {
        match home {
            Home::Parts { first, count, .. } => {
                &self.homes.values().as_slice()[first.0 as usize..][..count as usize]
            }
            _ => &[],
        }
    }

    fn read(&self, copy: &mut Copier, home: Home) -> Value {
        match home {
            Home::Memory(pointer) => copy.load(pointer),
            Home::Value(variable) => copy.get(variable),
            Home::Parts { ty, .. } => {
                let parts: SmallVec<[Value; 8]> = self
                    .parts(home)
                    .iter()
                    .map(|&part| self.read(copy, part))
                    .collect();
                copy.construct(ty, &parts)
            }
        }
    }

    fn write(&self, copy: &mut Copier, home: Home, value: Value) {
        match home {
            Home::Memory(_) if copy.is_undefined(value) => {}
            Home::Memory(pointer) => copy.store(pointer, value),
            Home::Value(variable) => copy.set(variable, value),
            Home::Parts { .. } => {
                for (index, &home) in self.parts(home).iter().enumerate() {
                    let part = copy.extract(value, index as u32);
                    self.write(copy, home, part);
                }
            }
        }
    }

    /// Tells a debugger of the values that stand for a variable in memory.
    fn watch(&self, copy: &mut Copier, home: Home, watched: Watched) {
        if let Home::Value(variable) = home {
            copy.watch(variable, watched);
        }
        let indices = (0..LaneList::UNDEFINED).filter(|_| watched.path.len() < 4);
        for (index, &part) in indices.zip(self.parts(home)) {
            let path = LaneList::new(watched.path.iter().copied().chain([index]));
            self.watch(copy, part, Watched { path, ..watched });
        }
    }

    fn collect_variables(&self, home: Home, variables: &mut Vec<Variable>) {
        if let Home::Value(variable) = home {
            variables.push(variable);
        }
        self.parts(home)
            .iter()
            .for_each(|&part| self.collect_variables(part, variables));
    }
}

/// `whole` with the part at the end of `path` replaced.
fn replace_part(copy: &mut Copier, whole: Value, path: &[Value], part: Value) -> Value {
    let Some((&index, rest)) = path.split_first() else {
        return part;
    };
    let index = copy.value(index);
    let inner = if rest.is_empty() {
        whole
    } else {
        copy.extract_at(whole, index)
    };
    let inner = replace_part(copy, inner, rest, part);
    copy.insert_at(whole, index, inner)
}

impl Pass for Promote {
    fn begin(&mut self, copy: &mut Copier) {
        for (id, global) in copy.interface.globals.iter() {
            if let Role::Private(initial) = global.role
                && let Some(home) = self.settle(copy, Root::Global(id), global.name)
                && let Some(initial) = initial
            {
                self.write(copy, home, initial.into());
            }
        }
    }

    fn rewrite(&mut self, copy: &mut Copier, id: InstId) -> Option<Value> {
        let inst = copy.source[id];
        let pointer = match inst.op {
            Op::Load | Op::Store => copy.source.operands(id)[0],
            Op::Variable | Op::Global | Op::Element => id.into(),
            _ => return None,
        };
        if inst.op == Op::Variable {
            let home = self.settle(copy, Root::Variable(id), Name(inst.immediate))?;
            for note in copy.source.notes.between(id.next(), id.next().next()) {
                if let Fact::Holds(watched, place) = note.fact
                    && place == pointer
                {
                    self.watch(copy, home, watched);
                }
            }
        }
        let (home, path) = self.locate(copy, pointer)?;
        match (inst.op, home) {
            (Op::Load | Op::Store, Home::Memory(_)) => None,
            (_, Home::Memory(pointer)) => path.is_empty().then_some(pointer),
            (Op::Load, _) => {
                let whole = self.read(copy, home);
                Some(path.iter().fold(whole, |whole, &index| {
                    let index = copy.value(index);
                    copy.extract_at(whole, index)
                }))
            }
            (Op::Store, _) => {
                let mut value = copy.operand(id, 1);
                if !path.is_empty() {
                    let whole = self.read(copy, home);
                    value = replace_part(copy, whole, &path, value);
                }
                self.write(copy, home, value);
                Some(Value::VOID)
            }
            _ => Some(Value::VOID),
        }
    }

    fn before_loop(&mut self, copy: &mut Copier, opener: InstId, carried: &mut Vec<Variable>) {
        let source = copy.source;
        for id in opener
            .until(source.link(opener))
            .filter(|&id| source[id].op == Op::Store)
        {
            let pointer = source.operands(id)[0];
            let root = source.root_of(pointer);
            let is_inner = root > opener.into() && source.matches(root, Op::Variable).is_some();
            if let Some((home, _)) = self.locate(copy, pointer).filter(|_| !is_inner) {
                self.collect_variables(home, carried);
            }
        }
        sort_by_key(carried, |&it| it);
        carried.dedup();
    }
}
