//! Variables, statics and group-shared memory, and the way from an access to whatever it reaches.
//!
//! DXIL wants one-dimensional arrays of scalars. So each way through the members of structs ends in a
//! *leaf*, which is an array of its own. All the array, matrix and vector indices on that way make one
//! index into it. What another shader or function sees keeps its shape, and is accessed by scalars.

use rustc_hash::FxHashMap;
use umber_base::Name;
use umber_ir::{Function, InstId, Module, Value};
use umber_opt::Copier;
use umber_types::{
    ConstId, Contains, Global, GlobalFlags, GlobalId, Interface, Op, Role, Type, TypeId, Types,
};

use super::{Raise, assemble, with_bits};

/// The first leaf of each static and group-shared global that is used. The others follow it.
#[derive(Default)]
pub(super) struct FlatGlobals(FxHashMap<GlobalId, GlobalId>);

impl FlatGlobals {
    /// Adds the leaves to the interface.
    pub fn new(module: &mut Module, types: &mut Types) -> Self {
        let (mut flat, globals) = (Self::default(), &mut module.interface.globals);
        let mut is_written = vec![false; globals.len()];
        let mut is_used = is_written.clone();
        for function in module.functions.values() {
            for (id, inst) in function.insts.iter() {
                match inst.op {
                    Op::Global => is_used[inst.immediate as usize] = true,
                    Op::Store | Op::Atomic | Op::CallLinked => {
                        let pointers = function.operands(id).iter();
                        for global in pointers.filter_map(|&it| function.global_of(it)) {
                            is_written[global.0 as usize] = true;
                        }
                    }
                    _ => {}
                }
            }
        }
        for id in globals.ids().filter(|id| is_used[id.0 as usize]) {
            let whole = &globals[id];
            let initial = match whole.role {
                _ if types.contains(whole.ty, Contains::RAY_QUERY) => continue,
                Role::Private(initial) => initial,
                Role::Workgroup => None,
                _ => continue,
            };
            let mut whole = whole.clone();
            whole
                .flags
                .set(GlobalFlags::READ_ONLY, !is_written[id.0 as usize]);
            flat.0.insert(id, globals.next_id());
            let values = initial.map(|constant| flatten(types, constant));
            for (leaf, ty) in leaves(types, whole.ty).into_iter().enumerate() {
                let role = match &values {
                    Some(values) => Role::Private(Some(values[leaf])),
                    None => whole.role.clone(),
                };
                globals.push(Global { ty, role, ..whole });
            }
        }
        flat
    }
}

/// The type of each leaf.
fn leaves(types: &mut Types, ty: TypeId) -> Vec<TypeId> {
    fn visit(types: &mut Types, ty: TypeId, length: u32, found: &mut Vec<TypeId>) {
        match (types[ty], types.part_count(ty)) {
            (Type::Struct(_), Some(count)) => {
                (0..count).for_each(|index| visit(types, types.part(ty, index), length, found));
            }
            (_, Some(count)) => visit(
                types,
                types.part(ty, 0),
                length.saturating_mul(count),
                found,
            ),
            _ => found.push(types.array(ty, length)),
        }
    }
    let mut found = Vec::new();
    visit(types, ty, 1, &mut found);
    found
}

/// The value of each leaf.
fn flatten(types: &mut Types, constant: ConstId) -> Vec<ConstId> {
    /// Gives the leaf that follows those of `constant`.
    fn visit(
        types: &mut Types,
        constant: ConstId,
        first: usize,
        found: &mut [Vec<ConstId>],
    ) -> usize {
        let ty = types.type_of(constant);
        let Some(count) = types.part_count(ty) else {
            found[first].push(constant);
            return first + 1;
        };
        let is_struct = matches!(types[ty], Type::Struct(_));
        (0..count).fold(first, |next, index| {
            let part = types.part_of(constant, index);
            visit(types, part, if is_struct { next } else { first }, found)
        })
    }
    let leaves = leaves(types, types.type_of(constant));
    if leaves == [types.type_of(constant)] {
        return vec![constant];
    }
    if types.is_zero(constant) || types.is_undefined(constant) {
        return leaves.into_iter().map(|ty| types.zero(ty)).collect();
    }
    let mut scalars = vec![Vec::new(); leaves.len()];
    visit(types, constant, 0, &mut scalars);
    let pairs = leaves.into_iter().zip(scalars);
    pairs
        .map(|(ty, scalars)| types.composite(ty, &scalars))
        .collect()
}

/// Where the leaves of something are.
#[derive(Clone, Copy)]
enum Home {
    /// In the variables from this instruction on.
    Variables(InstId),
    Globals(GlobalId),
    /// In `Memory::tables`, from this position on.
    Tables(u32),
}

/// A part of something flat.
#[derive(Clone, Copy)]
struct Place {
    home: Home,
    leaf: u32,
    index: Value,
    ty: TypeId,
}

#[derive(Default)]
pub(super) struct Memory {
    /// The variables of the source that another function is given.
    lent: Vec<Value>,
    /// For each struct, the leaves before each member, and then all its leaves.
    member_leaves: FxHashMap<TypeId, Vec<u32>>,
    /// Where a value has been put so that it can be indexed.
    spilled: FxHashMap<Value, Home>,
    tables: Vec<ConstId>,
    /// The first leaf of each variable of the source, as it was last copied.
    variables: FxHashMap<InstId, InstId>,
}

impl Memory {
    pub fn new(function: &Function, interface: &Interface) -> Self {
        let mut memory = Self::default();
        if !interface.imports.is_empty() {
            let calls = function
                .insts
                .ids()
                .filter(|&id| function[id].op == Op::CallLinked);
            let arguments = calls.flat_map(|id| function.operands(id));
            memory.lent = arguments.map(|&it| function.root_of(it)).collect();
        }
        memory
    }

    fn leaves_before(&mut self, types: &Types, ty: TypeId, member: usize) -> u32 {
        if let Some(known) = self.member_leaves.get(&ty) {
            return known[member];
        }
        let mut sums = vec![0];
        for (position, member) in types.members(ty).iter().enumerate() {
            let inner = types.innermost(member.ty);
            let count = match types[inner] {
                Type::Struct(_) => self.leaves_before(types, inner, types.members(inner).len()),
                _ => 1,
            };
            sums.push(sums[position] + count);
        }
        self.member_leaves.entry(ty).or_insert(sums)[member]
    }

    fn declare(copy: &mut Copier, ty: TypeId, name: Name) -> InstId {
        let first = copy.function().insts.next_id();
        for leaf in leaves(copy.types, ty) {
            copy.variable(leaf, name);
        }
        first
    }

    fn part(&mut self, copy: &mut Copier, whole: Place, index: Value) -> Place {
        if let Type::Struct(_) = copy.types[whole.ty] {
            let member = copy.as_bits(index).unwrap_or(0) as u32;
            return Place {
                leaf: whole.leaf + self.leaves_before(copy.types, whole.ty, member as usize),
                ty: copy.types.part(whole.ty, member),
                ..whole
            };
        }
        let count = copy.types.part_count(whole.ty).unwrap_or(1);
        let start = (copy.as_bits(whole.index) != Some(0))
            .then(|| with_bits(copy, Op::Mul, whole.index, count.into()));
        let index = copy.convert(TypeId::U32, index);
        Place {
            index: start.map_or(index, |start| copy.binary(Op::Add, start, index)),
            ty: copy.types.part(whole.ty, 0),
            ..whole
        }
    }

    fn descend(&mut self, copy: &mut Copier, home: Home, ty: TypeId, path: &[Value]) -> Place {
        let index = copy.u32(0);
        let whole = Place {
            home,
            leaf: 0,
            index,
            ty,
        };
        path.iter()
            .fold(whole, |place, &index| self.part(copy, place, index))
    }

    /// A pointer to a scalar, or the scalar itself if it is in a table.
    fn reach(&self, copy: &mut Copier, place: Place) -> Value {
        let array = match place.home {
            Home::Variables(first) => InstId(first.0 + place.leaf).into(),
            Home::Globals(first) => copy.global(GlobalId(first.0 + place.leaf)),
            Home::Tables(first) => {
                return copy.extract_at(
                    self.tables[(first + place.leaf) as usize].into(),
                    place.index,
                );
            }
        };
        copy.element(array, place.index)
    }

    fn read(&mut self, copy: &mut Copier, place: Place) -> Value {
        if copy.types.part_count(place.ty).is_none() {
            let reached = self.reach(copy, place);
            return if let Home::Tables(_) = place.home {
                reached
            } else {
                copy.load(reached)
            };
        }
        assemble(copy, place.ty, |copy, index| {
            let index = copy.u32(index);
            let part = self.part(copy, place, index);
            self.read(copy, part)
        })
    }

    fn write(&mut self, copy: &mut Copier, place: Place, value: Value) {
        if copy.is_undefined(value) {
            return;
        }
        let Some(count) = copy.types.part_count(place.ty) else {
            let pointer = self.reach(copy, place);
            return copy.store(pointer, value);
        };
        for position in 0..count {
            let (index, part) = (copy.u32(position), copy.extract(value, position));
            let inner = self.part(copy, place, index);
            self.write(copy, inner, part);
        }
    }

    /// The part of a value that indices choose.
    pub fn read_part(&mut self, copy: &mut Copier, whole: Value, path: &[Value]) -> Value {
        let ty = copy.type_of(whole);
        let is_there = |home: &Home| match *home {
            Home::Variables(first) => copy.is_visible(first.into()),
            _ => true,
        };
        let known = self.spilled.get(&whole).copied().filter(is_there);
        let home = known.unwrap_or_else(|| {
            let home = self.spill(copy, whole);
            self.spilled.insert(whole, home);
            home
        });
        let place = self.descend(copy, home, ty, path);
        self.read(copy, place)
    }

    fn spill(&mut self, copy: &mut Copier, whole: Value) -> Home {
        if let Some(constant) = whole.as_const() {
            let first = self.tables.len() as u32;
            self.tables.extend(flatten(copy.types, constant));
            return Home::Tables(first);
        }
        let ty = copy.type_of(whole);
        let home = Home::Variables(Self::declare(copy, ty, Name::EMPTY));
        let place = self.descend(copy, home, ty, &[]);
        self.write(copy, place, whole);
        home
    }
}

/// Loads through a pointer of the new function, scalar by scalar.
fn load(copy: &mut Copier, pointer: Value) -> Value {
    let ty = copy.types.pointee(copy.type_of(pointer));
    if copy.types.part_count(ty).is_none() {
        return copy.load(pointer);
    }
    assemble(copy, ty, |copy, index| {
        let part = copy.member(pointer, index);
        load(copy, part)
    })
}

/// Stores through a pointer of the new function, scalar by scalar.
fn store(copy: &mut Copier, pointer: Value, value: Value) {
    match copy.types.part_count(copy.type_of(value)) {
        _ if copy.is_undefined(value) => {}
        None => copy.store(pointer, value),
        Some(count) => (0..count).for_each(|index| {
            let (place, part) = (copy.member(pointer, index), copy.extract(value, index));
            store(copy, place, part);
        }),
    }
}

impl Raise<'_> {
    pub(super) fn access(&mut self, copy: &mut Copier, id: InstId) -> Option<Value> {
        let (source, inst) = (copy.source, copy.source[id]);
        match inst.op {
            Op::Variable => {
                let ty = copy.types.pointee(inst.ty);
                if !copy.types.contains(ty, Contains::RAY_QUERY)
                    && !self.memory.lent.contains(&id.into())
                {
                    let first = Memory::declare(copy, ty, Name(inst.immediate));
                    self.memory.variables.insert(id, first);
                }
                return None;
            }
            Op::ArrayLength | Op::ArrayStride => return Some(self.measure_buffer(copy, id)),
            Op::Load | Op::LoadWithStatus | Op::Store | Op::Atomic => {}
            _ => return None,
        }
        let (root, path) = copy.root_and_path(source.operands(id)[0]);
        let home = match source[root].op {
            Op::Contents | Op::BytesAt => return Some(self.access_buffer(copy, id, root, &path)),
            Op::Counter | Op::TexelAt => return Some(self.update_resource(copy, id, root)),
            Op::Variable => self
                .memory
                .variables
                .get(&root)
                .copied()
                .map(Home::Variables),
            Op::Global => {
                let first = self.globals.0.get(&GlobalId(source[root].immediate));
                first.copied().map(Home::Globals)
            }
            _ => None,
        };
        let ty = copy.types.pointee(source[root].ty);
        let place = home.map(|home| self.memory.descend(copy, home, ty, &path));
        let operands = copy.operands(id);
        match (inst.op, place) {
            (Op::Store, Some(place)) => self.memory.write(copy, place, operands[1]),
            (Op::Store, None) => store(copy, operands[0], operands[1]),
            (Op::Atomic, _) => {
                let pointer = place.map_or(operands[0], |place| self.memory.reach(copy, place));
                return Some(super::atomics::in_memory(copy, id, pointer));
            }
            (_, Some(place)) => return Some(self.memory.read(copy, place)),
            (_, None) => return Some(load(copy, operands[0])),
        }
        Some(Value::VOID)
    }
}
