//! Gives a location to each varying that is no built-in, as DXC does, whether or not code uses it.

use umber_base::{Diagnostic, Diagnostics, Names, Reported, sort_by_key};
use umber_types::{GlobalId, Interface, Rate, Role, Stage, Type, TypeId, Types, Varying};

use super::InterfaceOptions;

/// A varying, and the room that one vertex's value of it takes.
struct Slot {
    id: GlobalId,
    locations: u32,
    /// The 32-bit components that it takes of each location.
    components: u32,
    is_wide: bool,
    varying: Varying,
}

impl Slot {
    fn new(id: GlobalId, mut ty: TypeId, varying: &Varying, types: &Types) -> Self {
        if varying.rate.is_arrayed() {
            ty = types.part(ty, 0);
        }
        let (scalar, lanes) = match types[types.innermost(ty)] {
            Type::Scalar(scalar) => (Some(scalar), 1),
            Type::Vector(scalar, rows) | Type::Matrix { scalar, rows, .. } => (Some(scalar), rows),
            _ => (None, 4),
        };
        let is_wide = scalar.is_some_and(|scalar| scalar.bits() == 64);
        Self {
            id,
            locations: types.facts(ty).locations,
            components: (u32::from(lanes) << u32::from(is_wide)).min(4),
            is_wide,
            varying: varying.clone(),
        }
    }

    fn overlaps(&self, other: &Slot) -> bool {
        let meet = |(a, a_count): (u32, u32), (b, b_count): (u32, u32)| {
            a < b.saturating_add(b_count) && b < a.saturating_add(a_count)
        };
        let rows = |slot: &Slot| (slot.varying.location.unwrap_or(0), slot.locations);
        let lanes = |slot: &Slot| (slot.varying.component.unwrap_or(0), slot.components);
        meet(rows(self), rows(other))
            && meet(lanes(self), lanes(other))
            && self.varying.index.unwrap_or(0) == other.varying.index.unwrap_or(0)
    }
}

/// Fills in the locations of one entry point's inputs, or of its outputs.
pub fn assign(
    interface: &mut Interface,
    entry: usize,
    outputs: bool,
    (types, names): (&Types, &Names),
    options: &InterfaceOptions,
    diagnostics: &mut Diagnostics,
) -> Result<(), Reported> {
    let mut slots = slots(interface, entry, outputs, types);
    let is_given = |slot: &Slot| slot.varying.location.is_some();
    // A language without semantics checks its own locations, by its own rules.
    let has_semantics = slots
        .iter()
        .any(|slot| !names[slot.varying.semantic].is_empty());
    if has_semantics
        && let Some(given) = slots.iter().find(|slot| is_given(slot))
        && let Some(open) = slots.iter().find(|slot| !is_given(slot))
    {
        let side = if outputs { "output" } else { "input" };
        let message = format!("this {side} needs `[[vk::location]]`, since another has one");
        let error = Diagnostic::error(interface.globals[open.id].span, message);
        let note = "the location is given here";
        return Err(diagnostics.report(error.with_note(interface.globals[given.id].span, note)));
    }
    for slot in slots.iter_mut().filter(|slot| slot.varying.is_target) {
        (slot.varying.location).get_or_insert(slot.varying.semantic_index);
    }
    let (given, mut open): (Vec<_>, Vec<_>) = slots.into_iter().partition(is_given);
    if has_semantics {
        check_overlaps(&given, interface, diagnostics)?;
    }

    let stage = interface.entry_points[entry].stage;
    let is_side = |of: Stage, side: bool| stage == of && outputs == side;
    let packs = options.pack_locations
        && !options.alphabetical_locations
        && !is_side(Stage::Vertex, false)
        && !is_side(Stage::Pixel, true);
    if packs {
        sort_by_key(&mut open, |slot| slot.varying.rate != Rate::Patch);
    } else if options.alphabetical_locations
        // The two stages declare patch constants and control points in any order, yet must agree.
        || is_side(Stage::Hull, true)
        || is_side(Stage::Domain, false)
    {
        sort_by_key(&mut open, |slot| slot.varying.spelling(names));
    }
    place(&mut open, &given, packs);

    for slot in given.into_iter().chain(open) {
        if let Some(varying) = interface.globals[slot.id].role.varying_mut() {
            *varying = slot.varying;
        }
    }
    Ok(())
}

fn slots(interface: &Interface, entry: usize, outputs: bool, types: &Types) -> Vec<Slot> {
    let slot = |&id: &GlobalId| {
        let global = &interface.globals[id];
        let varying = global.role.varying()?;
        let is_placed_by_number = interface.raw.decorations.iter().any(|(target, mark)| {
            use spirv::Decoration::{BuiltIn, Location};
            *target == id && [BuiltIn as u32, Location as u32].contains(&mark.number)
        });
        let is_wanted = matches!(global.role, Role::Output(_)) == outputs
            && varying.builtin.is_none()
            && !is_placed_by_number;
        is_wanted.then(|| Slot::new(id, global.ty, varying, types))
    };
    let signature = interface.entry_points[entry].signature.iter();
    signature.filter_map(slot).collect()
}

fn check_overlaps(
    slots: &[Slot],
    interface: &Interface,
    diagnostics: &mut Diagnostics,
) -> Result<(), Reported> {
    for (index, slot) in slots.iter().enumerate() {
        if let Some(other) = slots[..index].iter().find(|other| other.overlaps(slot)) {
            let location = slot.varying.location.max(other.varying.location);
            let message = format!("location {} is taken twice", location.unwrap_or(0));
            let error = Diagnostic::error(interface.globals[slot.id].span, message);
            diagnostics.report(error.with_note(interface.globals[other.id].span, "first here"));
        }
    }
    diagnostics.check()
}

/// Puts each slot after the last, but around those that were given or, if it `packs`, beside an
/// earlier one.
fn place(open: &mut [Slot], given: &[Slot], packs: bool) {
    let mut next = 0_u32;
    for index in 0..open.len() {
        let (placed, [slot, ..]) = open.split_at_mut(index) else {
            return;
        };
        if packs && share(slot, placed, next) {
            continue;
        }
        slot.varying.location = Some(next);
        while let Some(other) = given.iter().find(|other| other.overlaps(slot)) {
            next = other
                .varying
                .location
                .unwrap_or(0)
                .saturating_add(other.locations);
            if slot.varying.location.replace(next) == Some(next) {
                break;
            }
        }
        next = next.saturating_add(slot.locations);
    }
}

/// Finds free components for `slot` in the locations below `end`.
fn share(slot: &mut Slot, placed: &[Slot], end: u32) -> bool {
    let starts = placed.iter().filter_map(|other| other.varying.location);
    for location in starts.filter(|start| start.saturating_add(slot.locations) <= end) {
        for component in (0..=4 - slot.components).step_by(1 + usize::from(slot.is_wide)) {
            (slot.varying.location, slot.varying.component) = (Some(location), Some(component));
            if !placed.iter().any(|other| other.overlaps(slot)) {
                return true;
            }
        }
    }
    slot.varying.component = None;
    false
}
