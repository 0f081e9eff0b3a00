//! Loads each fixed place of a constant buffer or an input once, in the innermost region around all
//! its uses. Such a load is pure, so it may move out of a branch as well as into one.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use umber_base::IdVec;
use umber_ir::{Function, InstId, Value};
use umber_types::{Interface, Op, Traits, Types};

use crate::demand::{self, LaneMask};
use crate::{Context, Copier, Pass, run_pass, sweep};

/// The loads of one place, and the first and last instruction that uses any.
struct Group {
    loads: SmallVec<[InstId; 1]>,
    uses: Option<(InstId, InstId)>,
}

struct Place {
    needed: IdVec<InstId, LaneMask>,
    /// Each group's loads, with the instruction that they go before. Sorted by that.
    schedule: Vec<(InstId, SmallVec<[InstId; 1]>)>,
}

/// Tells apart the places that can be loaded.
pub type PlaceKey = (u32, SmallVec<[Value; 4]>);

/// The place that an instruction loads, if it is a fixed one and the load is pure.
pub type FixedPlace = fn(&Function, &Interface, &Types, InstId) -> Option<PlaceKey>;

pub(crate) fn place_of_load(
    function: &Function,
    interface: &Interface,
    types: &Types,
    id: InstId,
) -> Option<PlaceKey> {
    let (_, &[pointer]) = function.matches(id.into(), Op::Load)? else {
        return None;
    };
    if !function.is_fixed_constant(pointer, types, interface) {
        return None;
    }
    let first = function.matches(pointer, Op::Element);
    let elements = std::iter::successors(first, |(_, operands)| {
        function.matches(operands[0], Op::Element)
    });
    let path = elements.map(|(_, operands)| operands[1]).collect();
    Some((function.global_of(pointer)?.0, path))
}

pub(crate) fn run(
    function: &mut Function,
    interface: &Interface,
    cx: &mut Context,
    place: FixedPlace,
) {
    let mut needed = demand::of_effects(function, interface, cx.types);
    let regions = regions(function);
    let mut schedule = Vec::new();
    for group in groups(function, interface, cx.types, &needed, place) {
        if let Some((first, last)) = group.uses {
            schedule.push((
                outermost_before(function, &regions, first, last),
                group.loads,
            ));
        }
    }
    for &load in schedule.iter().flat_map(|(_, loads)| loads) {
        needed[load] = LaneMask::NONE;
    }
    schedule.sort_by_key(|&(before, _)| before);
    run_pass(function, interface, cx, &mut Place { needed, schedule });
}

fn groups(
    function: &Function,
    interface: &Interface,
    types: &Types,
    needed: &IdVec<InstId, LaneMask>,
    place: FixedPlace,
) -> Vec<Group> {
    let mut groups: Vec<Group> = Vec::new();
    let mut by_path = FxHashMap::default();
    let mut group_of = IdVec::from(vec![None::<u32>; function.insts.len()]);
    for (id, inst) in function.insts.iter() {
        if needed[id].is_empty() && !inst.op.is(Traits::TERMINATOR) {
            continue;
        }
        for operand in function
            .operands(id)
            .iter()
            .filter_map(|operand| operand.as_inst())
        {
            if let Some(group) = group_of[operand] {
                groups[group as usize].uses.get_or_insert((id, id)).1 = id;
            }
        }
        if let Some(key) = place(function, interface, types, id) {
            let group = *by_path.entry(key).or_insert_with(|| {
                groups.push(Group {
                    loads: SmallVec::new(),
                    uses: None,
                });
                groups.len() - 1
            });
            groups[group].loads.push(id);
            group_of[id] = Some(group as u32);
        }
    }
    groups
}

/// For each instruction, its region's marker and its construct's opener.
fn regions(function: &Function) -> IdVec<InstId, Option<(InstId, InstId)>> {
    let mut regions = IdVec::<InstId, Option<(InstId, InstId)>>::default();
    let mut current = None;
    for (id, inst) in function.insts.iter() {
        regions.push(current);
        current = match (inst.op, current) {
            (Op::If | Op::Switch | Op::Loop | Op::Scope, _) => Some((id, id)),
            (Op::Case | Op::Else, Some((_, opener))) => Some((id, opener)),
            (Op::End, Some((_, opener))) => regions[opener],
            _ => current,
        };
    }
    regions
}

/// `first`, or the construct around it, in the innermost region that also holds `last`.
fn outermost_before(
    function: &Function,
    regions: &IdVec<InstId, Option<(InstId, InstId)>>,
    mut first: InstId,
    last: InstId,
) -> InstId {
    while let Some((marker, opener)) = regions[first]
        && function.link(marker) < last
    {
        first = opener;
    }
    first
}

/// Emits a pointer afresh, since the source may have made it in another region.
fn rebuild(copy: &mut Copier, old: Value) -> Value {
    let Some(id) = old.as_inst() else {
        return old;
    };
    let source = copy.source;
    let operands: SmallVec<[Value; 2]> = source
        .operands(id)
        .iter()
        .map(|&operand| rebuild(copy, operand))
        .collect();
    (copy.span, copy.flags) = (source[id].span, source[id].flags);
    copy.op(
        source[id].op,
        source[id].ty,
        source[id].immediate,
        &operands,
    )
}

impl Pass for Place {
    #[inline]
    fn needed(&self, id: InstId) -> LaneMask {
        self.needed[id]
    }

    #[inline]
    fn before(&mut self, copy: &mut Copier, id: InstId) {
        let position = self.schedule.partition_point(|&(before, _)| before < id);
        for (_, loads) in self.schedule[position..]
            .iter()
            .take_while(|&&(before, _)| before == id)
        {
            let value = rebuild(copy, loads[0].into());
            loads.iter().for_each(|&load| copy.define(load, value));
        }
    }

    fn rewrite(&mut self, copy: &mut Copier, id: InstId) -> Option<Value> {
        sweep::narrow(copy, id, self.needed[id])
    }
}
