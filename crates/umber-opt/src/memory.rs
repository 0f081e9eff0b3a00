//! Reuses loads, and forwards stored values to them.
//!
//! Memory falls into classes that never overlap: each variable, each global that is no resource,
//! and all device memory together, since buffers may alias. A class has a version, which whatever
//! may write it advances. What is remembered of a pointer holds while the version is the same and
//! the access that showed it is visible. Versions never go back, so a write in one arm of a branch
//! also counts after the branch, and a loop advances on entry each class that it writes.
//!
//! Barriers, atomics and all else with effects advance each class but a thread's own variables, and
//! those too if they are given a pointer to one. Coherent and volatile memory is never remembered.

use rustc_hash::FxHashMap;
use umber_base::IdVec;
use umber_ir::{Function, InstId, Value, Variable};
use umber_types::{GlobalFlags, GlobalId, Interface, Op, Space, Traits, Type};

use crate::demand::{self, LaneMask};
use crate::{Context, Copier, Pass, run_pass};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Class {
    Variable(Value),
    Private(GlobalId),
    Shared(GlobalId),
    Device,
}

struct Memory {
    needed: IdVec<InstId, LaneMask>,
    clock: u32,
    /// When each class was last written, and when all that others can see was.
    written: FxHashMap<Class, u32>,
    shared_written: u32,
    /// By the new function's pointers.
    remembered: FxHashMap<Value, Remembered>,
}

struct Remembered {
    value: Value,
    access: Value,
    when: u32,
}

pub(crate) fn run(function: &mut Function, interface: &Interface, cx: &mut Context) {
    let mut pass = Memory {
        needed: demand::of_effects(function, interface, cx.types),
        clock: 0,
        written: FxHashMap::default(),
        shared_written: 0,
        remembered: FxHashMap::default(),
    };
    run_pass(function, interface, cx, &mut pass);
}

/// The class of a pointer of the source.
fn class_of(copy: &Copier, pointer: Value) -> Class {
    let source = copy.source;
    match (
        source.space_of(pointer, copy.types, copy.interface),
        source.global_of(pointer),
    ) {
        (Space::Function, _) => Class::Variable(source.root_of(pointer)),
        (Space::Private, Some(global)) if demand::is_own(copy.interface, global) => {
            Class::Private(global)
        }
        (Space::Private | Space::Workgroup | Space::Output | Space::Payload, Some(global)) => {
            Class::Shared(global)
        }
        _ => Class::Device,
    }
}

/// Whether a load through a pointer of the source is worth remembering, and may be.
fn can_remember(copy: &Copier, pointer: Value) -> bool {
    let is_steady = |global: GlobalId| {
        !copy.interface.globals[global].flags.intersects(
            GlobalFlags::COHERENT | GlobalFlags::VOLATILE | GlobalFlags::RASTERIZER_ORDERED,
        )
    };
    match copy.source.space_of(pointer, copy.types, copy.interface) {
        Space::Function => true,
        Space::Input | Space::ReadOnly | Space::Unknown => false,
        _ => copy.source.global_of(pointer).is_some_and(is_steady),
    }
}

impl Memory {
    fn note_writes(&mut self, copy: &Copier, id: InstId) {
        let (source, op) = (copy.source, copy.source[id].op);
        self.clock += 1;
        if op == Op::ImageWrite {
            self.written.insert(Class::Device, self.clock);
        } else if op != Op::Store {
            self.shared_written = self.clock;
        }
        for &operand in source.operands(id) {
            if let Type::Pointer(_) = copy.types[source.type_of(operand, copy.types)] {
                self.written.insert(class_of(copy, operand), self.clock);
            }
        }
    }

    fn recall(&self, copy: &Copier, pointer: Value, class: Class) -> Option<Value> {
        let remembered = self.remembered.get(&pointer)?;
        let mut written = self.written.get(&class).copied().unwrap_or(0);
        if matches!(class, Class::Shared(_) | Class::Device) {
            written = written.max(self.shared_written);
        }
        (remembered.when >= written && copy.is_visible(remembered.access))
            .then_some(remembered.value)
    }
}

impl Pass for Memory {
    #[inline]
    fn needed(&self, id: InstId) -> LaneMask {
        self.needed[id]
    }

    fn rewrite(&mut self, copy: &mut Copier, id: InstId) -> Option<Value> {
        let op = copy.source[id].op;
        if op.is(Traits::WRITES) {
            self.note_writes(copy, id);
        }
        if !matches!(op, Op::Load | Op::Store) || !can_remember(copy, copy.source.operands(id)[0]) {
            return None;
        }
        let pointer = copy.operand(id, 0);
        if op == Op::Load
            && let Some(value) =
                self.recall(copy, pointer, class_of(copy, copy.source.operands(id)[0]))
        {
            return Some(value);
        }
        let access = copy.copy(id);
        let value = if op == Op::Load {
            access
        } else {
            copy.operand(id, 1)
        };
        self.remembered.insert(
            pointer,
            Remembered {
                value,
                access,
                when: self.clock,
            },
        );
        Some(access)
    }

    fn before_loop(&mut self, copy: &mut Copier, opener: InstId, _: &mut Vec<Variable>) {
        let source = copy.source;
        for id in opener
            .until(source.link(opener))
            .filter(|&id| source[id].op.is(Traits::WRITES))
        {
            self.note_writes(copy, id);
        }
    }
}
