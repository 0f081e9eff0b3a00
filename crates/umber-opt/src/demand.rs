//! Marks what some root instructions depend on, down to the lane.
//!
//! An instruction that is needed needs its operands and the construct around it. A construct needs
//! its condition and each exit to it, since those decide where control goes on; a parameter needs
//! what the exits bring it. A use of a thread's own memory needs each store to that variable.

use umber_base::{Id, IdVec};
use umber_ir::{Builder, Function, InstId, Value};
use umber_types::{
    GlobalFlags, GlobalId, Interface, LaneList, Op, Role, Traits, Type, TypeId, Types,
};

/// A bit for each lane of a vector or column of a matrix. Any other value is needed whole or not at all.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LaneMask(u8);

impl LaneMask {
    pub const NONE: LaneMask = LaneMask(0);
    pub const ALL: LaneMask = LaneMask(0b1111);

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    fn only(lane: u8) -> Self {
        Self(1 << lane)
    }

    pub(crate) fn has(self, lane: u8) -> bool {
        self.0 >> lane & 1 != 0
    }

    /// Those of the first `count` lanes that it has.
    pub(crate) fn lanes(self, count: u8) -> LaneList {
        LaneList::new((0..count).filter(|&lane| self.has(lane)))
    }

    /// The type of just these lanes.
    pub(crate) fn narrow_type(self, ty: TypeId) -> TypeId {
        match ty.lanes() {
            1 => ty,
            count => ty.with_lanes((self.0 & ((1 << count) - 1)).count_ones() as u8),
        }
    }

    pub(crate) fn narrow(self, builder: &mut Builder, value: Value) -> Value {
        let ty = builder.type_of(value);
        if self.narrow_type(ty) == ty {
            value
        } else {
            builder.swizzle(value, &self.lanes(ty.lanes()))
        }
    }

    /// Puts the lanes of a narrowed value back in their places, and leaves the others undefined.
    pub(crate) fn widen(self, builder: &mut Builder, value: Value, ty: TypeId) -> Value {
        if self.narrow_type(ty) == ty {
            return value;
        }
        let place = |lane| {
            if self.has(lane) {
                self.lanes(lane).len() as u8
            } else {
                LaneList::UNDEFINED
            }
        };
        builder.swizzle(value, &LaneList::new((0..ty.lanes()).map(place)))
    }
}

const NO_INST: InstId = InstId(u32::MAX);

#[derive(Clone, Copy)]
struct Links {
    /// The opener of the construct around it.
    parent: InstId,
    /// For a construct its first exit, for a variable its first store.
    first: InstId,
    /// The next exit to the same construct, or store to the same variable.
    next: InstId,
}

struct Marker<'a> {
    function: &'a Function,
    interface: &'a Interface,
    types: &'a Types,
    masks: IdVec<InstId, LaneMask>,
    /// Each `Links`, and after those one for each global.
    links: IdVec<InstId, Links>,
    pending: Vec<InstId>,
}

/// What the function's effects need.
pub(crate) fn of_effects(
    function: &Function,
    interface: &Interface,
    types: &Types,
) -> IdVec<InstId, LaneMask> {
    of_roots(function, interface, types, |id| match function[id].op {
        Op::Store => own_variable(function, interface, function.operands(id)[0]).is_none(),
        Op::Return => true,
        Op::Loop => never_ends(function, id) || waits_for_others(function, interface, id),
        op => op.is(Traits::WRITES),
    })
}

/// Such a loop stays, since what follows it is `Unreachable`.
fn never_ends(function: &Function, opener: InstId) -> bool {
    let after = function.insts.get(function.link(opener).next());
    after.is_some_and(|inst| inst.op == Op::Unreachable)
}

/// A loop that reads what other threads change may do nothing but wait, and that is an effect.
fn waits_for_others(function: &Function, interface: &Interface, opener: InstId) -> bool {
    let changes = |global: GlobalId| {
        interface.globals[global]
            .flags
            .intersects(GlobalFlags::COHERENT | GlobalFlags::VOLATILE)
    };
    // Memory behind a device pointer says so with its members' decorations.
    let may_change = |place: Value| match function.matches(function.root_of(place), Op::Dereference)
    {
        Some(_) => !interface.raw.member_decorations.is_empty(),
        None => function.global_of(place).is_some_and(changes),
    };
    opener.until(function.link(opener)).any(|id| {
        matches!(function[id].op, Op::Load | Op::ImageRead) && may_change(function.operands(id)[0])
    })
}

pub(crate) fn of_roots(
    function: &Function,
    interface: &Interface,
    types: &Types,
    is_root: impl Fn(InstId) -> bool,
) -> IdVec<InstId, LaneMask> {
    let (masks, links) = (
        vec![LaneMask::NONE; function.insts.len()].into(),
        link(function, interface),
    );
    let mut marker = Marker {
        function,
        interface,
        types,
        masks,
        links,
        pending: Vec::new(),
    };
    for id in function.insts.ids().filter(|&id| is_root(id)) {
        marker.need(id.into(), LaneMask::ALL);
    }
    while let Some(id) = marker.pending.pop() {
        marker.visit(id);
    }
    marker.masks
}

/// Whether no other function can see a global. Exported functions call one another after linking,
/// and share all but the `RESTRICT` ones.
pub(crate) fn is_own(interface: &Interface, global: GlobalId) -> bool {
    let global = &interface.globals[global];
    let is_alone = interface.exports.is_empty() && interface.raw.callbacks.is_empty();
    matches!(global.role, Role::Private(_))
        && (is_alone || global.flags.contains(GlobalFlags::RESTRICT))
}

/// The place in `links` of the variable or private global that a pointer is into.
fn own_variable(function: &Function, interface: &Interface, pointer: Value) -> Option<InstId> {
    let root = function.root_of(pointer).as_inst()?;
    let global = GlobalId(function[root].immediate);
    match function[root].op {
        Op::Variable => Some(root),
        Op::Global if is_own(interface, global) => {
            Some(InstId::new(function.insts.len() + global.index()))
        }
        _ => None,
    }
}

fn link(function: &Function, interface: &Interface) -> IdVec<InstId, Links> {
    let unlinked = Links {
        parent: NO_INST,
        first: NO_INST,
        next: NO_INST,
    };
    let mut links = IdVec::from(vec![
        unlinked;
        function.insts.len() + interface.globals.len()
    ]);
    let mut parent = NO_INST;
    for (id, inst) in function.insts.iter() {
        links[id].parent = parent;
        let mut list = None;
        match inst.op {
            Op::If | Op::Switch | Op::Loop | Op::Scope => parent = id,
            Op::End => parent = links[parent].parent,
            Op::Exit => list = Some(function.link(id)),
            Op::Store => list = own_variable(function, interface, function.operands(id)[0]),
            _ => {}
        }
        if let Some(list) = list {
            links[id].next = std::mem::replace(&mut links[list].first, id);
        }
    }
    links
}

impl Marker<'_> {
    #[inline]
    fn need(&mut self, value: Value, lanes: LaneMask) {
        if let Some(id) = value.as_inst()
            && lanes.0 & !self.masks[id].0 != 0
        {
            self.masks[id].0 |= lanes.0;
            self.pending.push(id);
        }
    }

    /// Needs what `of` gives for each instruction of a list.
    fn need_each(&mut self, mut id: InstId, lanes: LaneMask, of: impl Fn(InstId) -> Value) {
        while id != NO_INST {
            self.need(of(id), lanes);
            id = self.links[id].next;
        }
    }

    fn visit(&mut self, id: InstId) {
        let function = self.function;
        let (inst, operands, lanes) = (&function[id], function.operands(id), self.masks[id]);
        if let parent = self.links[id].parent
            && parent != NO_INST
        {
            self.need(parent.into(), LaneMask::ALL);
        }
        let is_aggregate = |ty| self.types.is_aggregate(ty);
        match (inst.op, operands) {
            (Op::Exit, _) => {}
            (Op::Parameter, _) => self.visit_parameter(id, lanes),
            (Op::If | Op::Switch | Op::Loop | Op::Scope, _) => {
                self.need_each(self.links[id].first, LaneMask::ALL, Value::from);
                if matches!(inst.op, Op::If | Op::Switch) {
                    self.need(operands[0], LaneMask::ALL);
                }
            }
            (Op::Extract, &[whole]) if !is_aggregate(function.type_of(whole, self.types)) => {
                self.need(whole, LaneMask::only(inst.immediate as u8));
            }
            (Op::Insert, &[whole, part]) if inst.ty.is_vector() => {
                let lane = inst.immediate as u8;
                self.need(
                    whole,
                    LaneMask(lanes.0 & !LaneMask::only(lane).0 & ((1 << inst.ty.lanes()) - 1)),
                );
                self.need(
                    part,
                    if lanes.has(lane) {
                        LaneMask::ALL
                    } else {
                        LaneMask::NONE
                    },
                );
            }
            (Op::Construct, parts) if !is_aggregate(inst.ty) => {
                for &lane in lanes.lanes(parts.len() as u8).iter() {
                    self.need(parts[usize::from(lane)], LaneMask::ALL);
                }
            }
            (Op::Shuffle, &[a, b]) => {
                let (picks, count) = (
                    LaneList::from_immediate(inst.immediate),
                    function.type_of(a, self.types).lanes(),
                );
                for &lane in lanes.lanes(picks.len() as u8).iter() {
                    match picks[usize::from(lane)] {
                        LaneList::UNDEFINED => {}
                        pick if pick < count => self.need(a, LaneMask::only(pick)),
                        pick => self.need(b, LaneMask::only(pick - count)),
                    }
                }
            }
            _ if inst.ty.is_vector() && function.is_lanewise(id, self.types) => {
                operands
                    .iter()
                    .for_each(|&operand| self.need(operand, lanes));
            }
            _ => {
                for &operand in operands {
                    self.need(operand, LaneMask::ALL);
                    if !matches!(inst.op, Op::Store | Op::Element) {
                        self.need_stores_to(operand);
                    }
                }
            }
        }
    }

    fn need_stores_to(&mut self, operand: Value) {
        if let Type::Pointer(_) = self.types[self.function.type_of(operand, self.types)]
            && let Some(variable) = own_variable(self.function, self.interface, operand)
        {
            let stores = std::mem::replace(&mut self.links[variable].first, NO_INST);
            self.need_each(stores, LaneMask::ALL, Value::from);
        }
    }

    fn visit_parameter(&mut self, id: InstId, lanes: LaneMask) {
        let function = self.function;
        let Some(owner) = function.owner_of(id) else {
            return;
        };
        let brought_by = |way: InstId| function.operands(way)[function[id].immediate as usize];
        if function[owner].op == Op::End {
            let opener = function.link(owner);
            self.need(opener.into(), LaneMask::ALL);
            return self.need_each(self.links[opener].first, lanes, brought_by);
        }
        self.need(brought_by(owner), lanes);
        let last = function.link(owner).previous();
        if function[last].op == Op::Repeat {
            self.need(brought_by(last), lanes);
        }
    }
}
