//! What the runtime asks of a root signature beyond its form.
//!
//! Each range of a table, each other parameter and each static sampler is a *claim* on some
//! registers. The places of this module's errors count claims, in the order of [`claims`].

use std::collections::BTreeMap;

use crate::words::{self, DATA_FLAGS, DATA_STATIC, DESCRIPTORS_VOLATILE};
use crate::{
    ALL_STAGES, APPEND, Error, ParameterKind, Range, Register, RootSignature, StaticSampler,
    UNBOUNDED,
};

const FIRST_RESERVED_SPACE: u32 = 0xffff_fff0;

#[derive(Clone, Copy)]
pub struct Claim {
    pub first: Register,
    pub last: u32,
    pub visibility: u32,
    /// It is a buffer's bare address.
    pub is_root_descriptor: bool,
}

pub fn claims(signature: &RootSignature) -> Vec<Claim> {
    let mut all = Vec::new();
    let mut claim = |first: Register, count: u32, visibility, is_root_descriptor| {
        let last = match count {
            UNBOUNDED => u32::MAX,
            _ => first.number.saturating_add(count.saturating_sub(1)),
        };
        all.push(Claim {
            first,
            last,
            visibility,
            is_root_descriptor,
        });
    };
    for parameter in &signature.parameters {
        let visibility = parameter.visibility;
        match parameter.kind {
            ParameterKind::Table(ref ranges) => {
                for range in ranges {
                    claim(range.first, range.count, visibility, false);
                }
            }
            ParameterKind::Constants(register, _) => claim(register, 1, visibility, false),
            ParameterKind::Descriptor(register, _) => claim(register, 1, visibility, true),
        }
    }
    for sampler in &signature.samplers {
        claim(sampler.register, 1, sampler.visibility, false);
    }
    all
}

pub fn check(signature: &RootSignature) -> Result<(), Error> {
    let mut faults = Vec::new();
    for parameter in &signature.parameters {
        match parameter.kind {
            ParameterKind::Table(ref ranges) => {
                let mut end = 0;
                faults.extend(
                    ranges
                        .iter()
                        .map(|it| range_fault(it, &ranges[0], &mut end)),
                );
            }
            ParameterKind::Constants(..) => faults.push(None),
            ParameterKind::Descriptor(_, flags) => faults.push(data_fault(flags)),
        }
    }
    faults.extend(signature.samplers.iter().map(sampler_fault));
    match (0..).zip(faults).find_map(|(at, fault)| Some((at, fault?))) {
        Some((at, fault)) => Err(Error::new(at, fault)),
        None => check_claims(&claims(signature)),
    }
}

fn data_fault(flags: u32) -> Option<&'static str> {
    ((flags & DATA_FLAGS).count_ones() > 1).then_some("only one `DATA_` flag can hold")
}

/// `end` is where the range before it ends in the table, and becomes its own end.
fn range_fault(range: &Range, first: &Range, end: &mut u64) -> Option<&'static str> {
    const LIMIT: u64 = 1 << 32;
    let is_sampler = |range: &Range| range.first.class == crate::Class::Sampler;
    let start = match range.offset {
        APPEND => *end,
        offset => offset.into(),
    };
    let (is_bounded, count) = (range.count != UNBOUNDED, u64::from(range.count));
    *end = if is_bounded { start + count } else { LIMIT };
    let has = |flag| range.flags & flag != 0;
    Some(if is_sampler(range) != is_sampler(first) {
        "a table holds either samplers or other descriptors"
    } else if count == 0 {
        "a range needs at least one descriptor"
    } else if start >= LIMIT {
        "a range after an unbounded one needs an `offset`"
    } else if is_bounded && u64::from(range.first.number) + count > LIMIT {
        "this range goes past the last register"
    } else if *end > LIMIT {
        "this range goes past the end of any table"
    } else if is_sampler(range) && has(DATA_FLAGS) {
        "a sampler has no data, so it takes no `DATA_` flag"
    } else if has(DATA_STATIC) && has(DESCRIPTORS_VOLATILE) {
        "volatile descriptors can't promise `DATA_STATIC`"
    } else {
        return data_fault(range.flags);
    })
}

fn sampler_fault(sampler: &StaticSampler) -> Option<&'static str> {
    let [filter, _, _, _, bias, anisotropy, comparison, ..] = sampler.state;
    if !(-16.0..=15.99).contains(&f32::from_bits(bias)) {
        Some("`mipLODBias` must be from -16 to 15.99")
    } else if anisotropy > 16 {
        Some("`maxAnisotropy` must be at most 16")
    } else if filter & words::REDUCTION_BITS == words::COMPARING && comparison == 0 {
        Some("a comparing filter needs a `comparisonFunc` other than `COMPARISON_NONE`")
    } else {
        None
    }
}

/// No stage may see a register twice.
fn check_claims(claims: &[Claim]) -> Result<(), Error> {
    // The claims so far, by where they start. Those of one visibility don't overlap.
    let mut taken = BTreeMap::<_, usize>::new();
    // A bit for each visibility that they have.
    let mut visibilities = 0u32;
    for (at, claim) in claims.iter().enumerate() {
        let Register {
            class,
            number,
            space,
        } = claim.first;
        if space >= FIRST_RESERVED_SPACE {
            let message = format!("the spaces from {FIRST_RESERVED_SPACE} on are the system's");
            return Err(Error::new(at, message));
        }
        let key = |visibility, number| (class, space, visibility, number);
        let overlap = |&(_, visibility): &(&str, u32)| {
            let is_seen = visibility == claim.visibility
                || [visibility, claim.visibility].contains(&ALL_STAGES);
            if !is_seen || visibilities >> visibility & 1 == 0 {
                return None;
            }
            let mut before = taken.range(key(visibility, 0)..=key(visibility, claim.last));
            let (_, &other) = before.next_back()?;
            (claims[other].last >= number).then_some(other)
        };
        if let Some(other) = words::VISIBILITIES.iter().find_map(overlap) {
            let (letter, shared) = (class.letter(), number.max(claims[other].first.number));
            let message = format!("`{letter}{shared}` of space {space} is bound twice");
            return Err(Error {
                other: Some(other),
                ..Error::new(at, message)
            });
        }
        taken.insert(key(claim.visibility, number), at);
        visibilities |= 1 << claim.visibility;
    }
    Ok(())
}
