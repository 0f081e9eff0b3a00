//! Variables, globals and constant tables, and the accesses to them.

use smallvec::SmallVec;
use umber_bitcode::{self as llvm, AtomicOp, CastOp, FastMath, Global, Linkage, Predicate, Value};
use umber_ir::InstId;
use umber_types::{
    Atomic, ConstId, GlobalFlags, GlobalId, Op, PayloadKind, Role, Scalar, Type, TypeId,
};

use super::types::{default_storage, is_row_major};
use super::{Body, Writer};

const GROUP_SHARED: u32 = 3;

impl Writer<'_> {
    fn internal(
        &mut self,
        name: &str,
        ty: TypeId,
        constant: bool,
        initial: Option<ConstId>,
    ) -> Value {
        let (contents, alignment) = (self.memory_type(ty), self.alignment(ty));
        let initializer = match initial {
            Some(initial) => self.array_constant(initial),
            None => self.module.undef(contents),
        };
        let global = Global {
            linkage: Linkage::INTERNAL,
            constant,
            unnamed_address: true,
            initializer: Some(initializer),
            alignment,
            ..Global::external(contents)
        };
        self.module.add_global(name, global).into()
    }

    fn table(&mut self, constant: ConstId) -> Value {
        self.tables.get(&constant).copied().unwrap_or_else(|| {
            let table = self.internal("table", self.types.type_of(constant), true, Some(constant));
            self.tables.insert(constant, table);
            table
        })
    }

    fn global(&mut self, id: GlobalId) -> Value {
        if let Some(&known) = self.globals.get(&id) {
            return known;
        }
        let global = &self.interface.globals[id];
        // The number keeps it apart from the functions, whose names must be exact.
        let name = format!("{}.{}", &self.names[global.name], id.0);
        let value = if let Role::Private(initial) = global.role {
            self.internal(
                &name,
                global.ty,
                global.flags.contains(GlobalFlags::READ_ONLY),
                initial,
            )
        } else {
            let contents = self.memory_type(global.ty);
            let shared = Global {
                address_space: GROUP_SHARED,
                alignment: self.alignment(global.ty),
                initializer: Some(self.module.undef(contents)),
                ..Global::external(contents)
            };
            self.module.add_global(&name, shared).into()
        };
        self.globals.insert(id, value);
        value
    }

    fn variable(&mut self, ty: TypeId) -> Value {
        let (contents, alignment) = (self.memory_type(ty), self.alignment(ty));
        self.module.alloca(contents, alignment)
    }

    /// A matrix that a linked function takes or gives. Only memory leads to and from its columns.
    pub(super) fn matrix_of(&mut self, ty: TypeId, columns: &[Value]) -> Value {
        let (class, alignment) = (self.value_type(ty), self.alignment(ty));
        let place = self.module.alloca(class, alignment);
        for (index, &column) in (0..).zip(columns) {
            let pointer = self.column_pointer(place, index);
            self.module.store(pointer, column, alignment);
        }
        self.module.load(place, alignment)
    }

    pub(super) fn column_of(&mut self, ty: TypeId, matrix: Value, index: u32) -> Value {
        let (class, alignment) = (self.value_type(ty), self.alignment(ty));
        let place = self.module.alloca(class, alignment);
        self.module.store(place, matrix, alignment);
        let pointer = self.column_pointer(place, index);
        self.module.load(pointer, alignment)
    }

    fn column_pointer(&mut self, matrix: Value, index: u32) -> Value {
        let indices = [0, 0, index].map(|it| self.module.const_u32(it));
        self.module.element_pointer(matrix, &indices)
    }

    /// A pointer to a part. The validator refuses a constant index past the end, so that gives none.
    fn part_pointer(&mut self, root: Value, path: &[Value]) -> Option<Value> {
        let m = &mut self.module;
        let mut indices = SmallVec::<[Value; 4]>::from_elem(m.const_u32(0), 1);
        let mut ty = m.pointee(m.type_of(root))?;
        for &index in path {
            let known = m.scalar_bits(index);
            if let llvm::Type::Array { len, .. } = m.ty(ty)
                && known.is_some_and(|index| index >= len)
            {
                return None;
            }
            ty = m.part_type(ty, known.unwrap_or(0))?;
            indices.push(index);
        }
        let is_fixed =
            matches!(root, Value::Global(_)) && path.iter().all(|&it| m.constant(it).is_some());
        Some(match path {
            [] => root,
            _ if is_fixed => m.const_element_pointer(root, &indices),
            _ => m.element_pointer(root, &indices),
        })
    }
}

impl Body<'_, '_> {
    /// For a pointer that is passed on, and so can't be left out.
    pub(super) fn pointer(&mut self, pointer: umber_ir::Value) -> Value {
        self.pointer_in_range(pointer).unwrap_or_else(|| {
            let pointee = self.w.types.pointee(self.type_of(pointer));
            self.w.variable(pointee)
        })
    }

    fn pointer_in_range(&mut self, mut pointer: umber_ir::Value) -> Option<Value> {
        let (function, types) = (self.function, self.w.types);
        let mut steps = SmallVec::<[_; 4]>::new();
        while let Some((_, &[base, index])) = function.matches(pointer, Op::Element) {
            steps.push((types.pointee(self.type_of(base)), index));
            pointer = base;
        }
        let mut path = super::Operands::new();
        let mut matrix = default_storage(types, types.pointee(self.type_of(pointer)));
        for &(whole, index) in steps.iter().rev() {
            if types.is_matrix(whole) && self.w.is_library {
                path.push(self.w.module.const_u32(0));
            }
            let index = self.value(index);
            path.push(index);
            match types[whole] {
                Type::Struct(id) => {
                    matrix = types[id].members[self.w.module.scalar_bits(index)? as usize].matrix
                }
                Type::Vector(..)
                    if is_row_major(matrix)
                        && matrix.is_some_and(|it| it.columns.min(it.rows) > 1) =>
                {
                    let last = path.len() - 1;
                    path.swap(last - 1, last);
                }
                _ => {}
            }
        }
        let root = pointer.as_inst()?;
        let root =
            self.values[root].unwrap_or_else(|| self.global(GlobalId(function[root].immediate)));
        self.w.part_pointer(root, &path)
    }

    fn global(&mut self, id: GlobalId) -> Value {
        let global = &self.w.interface.globals[id];
        match global.role {
            Role::Payload(kind) if kind != PayloadKind::Task => *self
                .payloads
                .entry(id)
                .or_insert_with(|| self.w.variable(global.ty)),
            _ => self.w.global(id),
        }
    }

    pub(super) fn access(&mut self, id: InstId) -> Option<Value> {
        let (inst, operands) = (self.function[id], self.function.operands(id));
        let pointer = match (inst.op, operands) {
            (Op::Variable, _) => return Some(self.w.variable(self.w.types.pointee(inst.ty))),
            (Op::ExtractDynamic, &[table, index]) => {
                let (table, index) = (self.w.table(table.as_const()?), self.value(index));
                self.w.part_pointer(table, &[index])
            }
            _ => self.pointer_in_range(operands[0]),
        };
        let Some(pointer) = pointer else {
            let ty = (inst.op != Op::Store).then(|| self.w.value_type(inst.ty))?;
            return Some(self.w.module.null(ty));
        };
        Some(match inst.op {
            Op::Store => {
                let (ty, mut value) = (self.type_of(operands[1]), self.value(operands[1]));
                let (stored, alignment) = (self.w.memory_type(ty), self.w.alignment(ty));
                if ty.scalar() == Some(Scalar::Bool) {
                    value = self.w.module.cast(CastOp::ZExt, value, stored);
                }
                self.w.module.store(pointer, value, alignment)
            }
            Op::Atomic => self.atomic(id, pointer),
            _ => {
                let (alignment, m) = (self.w.alignment(inst.ty), &mut self.w.module);
                let value = m.load(pointer, alignment);
                if inst.ty.scalar() != Some(Scalar::Bool) {
                    return Some(value);
                }
                let zero = m.null(m.type_of(value));
                m.compare(Predicate::Ne, value, zero, FastMath::Off)
            }
        })
    }

    /// A float is exchanged by its bits.
    fn atomic(&mut self, id: InstId, mut pointer: Value) -> Value {
        let (inst, operands) = (self.function[id], &self.function.operands(id)[1..]);
        let mut values: super::Operands = operands.iter().map(|&it| self.value(it)).collect();
        let (scalar, result) = (
            inst.ty.scalar().unwrap_or(Scalar::U32),
            self.w.value_type(inst.ty),
        );
        let m = &mut self.w.module;
        if scalar.is_float() {
            let bits = m.int_type(scalar.bits());
            let to_bits = m.pointer_type(bits, GROUP_SHARED);
            pointer = m.cast(CastOp::Bitcast, pointer, to_bits);
            values
                .iter_mut()
                .for_each(|it| *it = m.cast(CastOp::Bitcast, *it, bits));
        }
        let op = match (Atomic::from_immediate(inst.immediate), scalar.is_signed()) {
            (Atomic::Add, _) => Some(AtomicOp::Add),
            (Atomic::And, _) => Some(AtomicOp::And),
            (Atomic::Or, _) => Some(AtomicOp::Or),
            (Atomic::Xor, _) => Some(AtomicOp::Xor),
            (Atomic::Min, true) => Some(AtomicOp::Min),
            (Atomic::Min, false) => Some(AtomicOp::UMin),
            (Atomic::Max, true) => Some(AtomicOp::Max),
            (Atomic::Max, false) => Some(AtomicOp::UMax),
            (Atomic::Exchange, _) => Some(AtomicOp::Exchange),
            (Atomic::CompareExchange, _) => None,
        };
        let old = match op {
            Some(op) => m.atomic(op, pointer, values[0]),
            None => {
                let outcome = m.compare_exchange(pointer, values[1], values[0]);
                m.extract_value(outcome, 0)
            }
        };
        if scalar.is_float() {
            m.cast(CastOp::Bitcast, old, result)
        } else {
            old
        }
    }
}
