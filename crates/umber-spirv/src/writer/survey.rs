//! What the writer must know of an instruction before it gets to its uses.

use bitflags::bitflags;
use umber_base::IdVec;
use umber_ir::{Function, InstId, Value};
use umber_types::{Contains, Global, GlobalFlags, Interface, Op, Traits, Type, Types};

bitflags! {
    #[derive(Clone, Copy, Debug, Default)]
    pub struct Marks: u8 {
        /// It is written where it is used.
        const DEFERRED = 1;
        /// Its result is indexed, which SPIR-V can do only in memory.
        const NEEDS_HOME = 1 << 1;
        /// It is a part of a value that has a home, so it is loaded from there.
        const INDEXED = 1 << 2;
        /// An `If` that is left from inside another construct.
        const LEFT_FROM_AFAR = 1 << 3;
    }
}

pub struct Survey {
    pub marks: IdVec<InstId, Marks>,
    /// The first and the last instruction, outside all constructs, that rasterizer-ordered accesses
    /// are in or between. Each pixel must pass both ends of an interlock exactly once.
    pub interlock: Option<(InstId, InstId)>,
}

impl Survey {
    pub fn of(function: &Function, types: &Types, interface: &Interface) -> Self {
        let mut this = Self {
            marks: vec![Marks::empty(); function.insts.len()].into(),
            interlock: None,
        };
        let is_ordered = |global: &Global| global.flags.contains(GlobalFlags::RASTERIZER_ORDERED);
        let has_ordered = interface.globals.values().any(is_ordered);
        let mut open = Vec::new();
        for (id, inst) in function.insts.iter() {
            match inst.op {
                Op::If | Op::Switch | Op::Loop | Op::Scope => open.push(id),
                Op::End => drop(open.pop()),
                Op::Exit if open.last() != Some(&function.link(id)) => {
                    this.marks[function.link(id)] |= Marks::LEFT_FROM_AFAR;
                }
                op if op.is(Traits::STRUCTURE) => {}
                _ => this.mark(function, types, id),
            }
            if has_ordered
                && inst.op.is(Traits::READS | Traits::WRITES)
                && let Some(global) = function
                    .operands(id)
                    .first()
                    .and_then(|&v| function.global_of(v))
                && is_ordered(&interface.globals[global])
            {
                let (first, last) = open
                    .first()
                    .map_or((id, id), |&outer| (outer, function.end_of(outer)));
                this.interlock = Some((this.interlock.map_or(first, |known| known.0), last));
            }
        }
        this
    }

    fn mark(&mut self, function: &Function, types: &Types, id: InstId) {
        let inst = &function[id];
        let is_deferred = match (inst.op, types[inst.ty]) {
            (Op::Variable | Op::Raw | Op::RawPure | Op::RawWave, _) => false,
            (_, Type::Pointer(_)) | (Op::Bitcast, Type::DevicePointer { .. }) => true,
            _ if types.contains(inst.ty, Contains::HANDLE) => true,
            (Op::Construct, _) => splat_of(function, id).is_some(),
            (Op::Extract | Op::ExtractDynamic, _) => self.mark_part(function, types, id),
            _ => false,
        };
        self.marks[id].set(Marks::DEFERRED, is_deferred);
    }

    /// Gives whether it is deferred.
    fn mark_part(&mut self, function: &Function, types: &Types, id: InstId) -> bool {
        let (inst, whole) = (&function[id], function.operands(id)[0]);
        let is_static = inst.op == Op::Extract;
        if function.type_of(whole, types).is_vector() {
            return is_static;
        }
        match whole.as_inst() {
            Some(whole) if self.marks[whole].contains(Marks::INDEXED) => {}
            _ if is_static => return true,
            Some(whole) => self.marks[whole] |= Marks::NEEDS_HOME,
            None => {}
        }
        self.marks[id] |= Marks::INDEXED;
        inst.ty.shape().is_none()
    }
}

/// The scalar that an instruction puts into each lane of a vector.
pub fn splat_of(function: &Function, id: InstId) -> Option<Value> {
    let (inst, parts) = function.matches(id.into(), Op::Construct)?;
    let is_splat = inst.ty.is_vector()
        && parts.len() == inst.ty.lanes().into()
        && parts.iter().all(|&part| part == parts[0]);
    is_splat.then(|| parts[0])
}
