//! Gives each range its registers, as DXC does: hosts build root signatures on those numbers.
//!
//! Only ranges that the final code uses take part. Those with a register keep it. Each other one
//! takes, in order, the lowest gap of its space that holds it; one without an end goes after all.

use std::collections::BTreeMap;

use umber_base::{Diagnostic, Diagnostics, Names};

use super::{Binding, Class};

/// The registers that are taken: class, space and first register, to the last and the taker.
#[derive(Default)]
struct Taken(BTreeMap<(Class, u32, u32), (u32, usize)>);

impl Taken {
    /// First, last and taker, in order.
    fn in_space(
        &self,
        class: Class,
        space: u32,
        up_to: u32,
    ) -> impl DoubleEndedIterator<Item = (u32, u32, usize)> {
        let ranges = self.0.range((class, space, 0)..=(class, space, up_to));
        ranges.map(|(&(.., first), &(last, taker))| (first, last, taker))
    }

    fn overlapping(
        &self,
        class: Class,
        space: u32,
        first: u32,
        last: u32,
    ) -> Option<(u32, u32, usize)> {
        let nearest = self.in_space(class, space, last).next_back();
        nearest.filter(|&(_, end, _)| end >= first)
    }

    fn lowest_gap(&self, class: Class, space: u32, count: Option<u32>) -> Option<u32> {
        let mut free = 0;
        for (first, last, _) in self.in_space(class, space, u32::MAX) {
            if count.is_some_and(|count| first - free >= count) {
                break;
            }
            free = last.checked_add(1)?;
        }
        free.checked_add(count.map_or(0, |count| count - 1))?;
        Some(free)
    }

    /// Joins the range with those that it overlaps.
    fn reserve(&mut self, binding: &Binding) {
        let (class, space) = (binding.shape.class, binding.space());
        let (mut first, mut last) = (binding.first(), binding.last().max(binding.first()));
        while let Some((start, end, _)) = self.overlapping(class, space, first, last) {
            self.0.remove(&(class, space, start));
            (first, last) = (first.min(start), last.max(end));
        }
        self.0.insert((class, space, first), (last, 0));
    }

    fn take(&mut self, binding: &Binding, taker: usize) {
        let key = (binding.shape.class, binding.space(), binding.first());
        self.0.insert(key, (binding.last(), taker));
    }
}

/// Without a `default_space`, as in a library, ranges that have no register are left so. The
/// registers of `reserved` are given to no other.
pub(super) fn assign(
    bindings: &mut [Binding],
    reserved: &[Binding],
    default_space: Option<u32>,
    names: &Names,
    diagnostics: &mut Diagnostics,
) {
    let mut taken = Taken::default();
    for (index, it) in bindings.iter().enumerate() {
        let Some(first) = it.register else { continue };
        if first
            .checked_add(it.count.map_or(0, |count| count - 1))
            .is_none()
        {
            let message = format!("`{}` goes past the last register", &names[it.name]);
            diagnostics.error(it.span, message);
            continue;
        }
        match taken.overlapping(it.shape.class, it.space(), first, it.last()) {
            Some((.., other)) => _ = diagnostics.report(overlap(it, &bindings[other], names)),
            None => taken.take(it, index),
        }
    }
    let Some(default_space) = default_space else {
        return;
    };
    for it in reserved {
        taken.reserve(it);
    }
    for (index, it) in bindings.iter_mut().enumerate() {
        if it.register.is_some() {
            continue;
        }
        let space = *it.space.get_or_insert(default_space);
        it.register = taken.lowest_gap(it.shape.class, space, it.count);
        if it.register.is_some() {
            taken.take(it, index);
            continue;
        }
        let (letter, name) = (it.shape.class.letter(), &names[it.name]);
        let message = format!("space {space} has no `{letter}` registers left for `{name}`");
        let help = "an array without a length takes the rest of its space: give it one of its own";
        diagnostics.report(Diagnostic::error(it.span, message).with_help(help));
    }
}

fn overlap(later: &Binding, earlier: &Binding, names: &Names) -> Diagnostic {
    let (name, other) = (&names[later.name], &names[earlier.name]);
    let message = format!("`{name}` at {} overlaps `{other}`", later.place());
    Diagnostic::error(later.span, message)
        .with_note(earlier.span, format!("`{other}` is at {}", earlier.place()))
}
