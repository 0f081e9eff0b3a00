//! The operations from scalars and vectors to a scalar or a vector.

use std::array;

use super::lane::{clamp, lane, round};
use crate::{Lanes, Narrowing, Op, Packing, Scalar, Traits, TypeId};

/// A scalar or a vector. The lanes that it lacks are zero.
#[derive(Clone, Copy, Debug)]
pub struct Operand {
    pub scalar: Scalar,
    pub count: u8,
    pub lanes: Lanes,
}

impl Operand {
    fn used(&self) -> &[u64] {
        &self.lanes[..self.count.into()]
    }

    /// A scalar stands for each lane.
    fn lane(&self, index: usize) -> u64 {
        self.lanes[if self.count == 1 { 0 } else { index }]
    }

    pub(super) fn numbers(&self) -> Numbers {
        self.lanes.map(|bits| self.scalar.to_f64(bits))
    }
}

type Numbers = [f64; 4];

/// The lanes of a result of type `ty`.
pub fn vector(op: Op, ty: TypeId, immediate: u32, operands: &[Operand]) -> Option<Lanes> {
    let ((to, count), first) = (ty.shape()?, operands.first()?);
    let one = |bits: u64| [bits, 0, 0, 0];
    let mut lanes = match (op, operands) {
        _ if op.is(Traits::LANEWISE) => {
            let mut lanes = [0; 4];
            for (index, result) in lanes.iter_mut().enumerate().take(count.into()) {
                let bits = array::from_fn(|n| operands.get(n).map_or(0, |it| it.lane(index)));
                *result = lane(op, first.scalar, to, bits)?;
            }
            lanes
        }
        (Op::Any, _) => one(first.used().contains(&1).into()),
        (Op::All, _) => one((!first.used().contains(&0)).into()),
        (Op::Bitcast, _) => bitcast(first, to, count)?,
        (Op::Pack, _) => one(pack(Packing::from_immediate(immediate), first.numbers())),
        (Op::Unpack, _) => {
            unpack(Packing::from_immediate(immediate), first.lanes[0]).map(|it| round(to, it))
        }
        (Op::BitExtract, [value, offset, width]) => {
            let (offset, width) = bit_range(to, offset, width)?;
            let extract = |bits: u64| {
                let field = i128::from(bits >> offset) & ((1 << width) - 1);
                let is_negative = to.is_signed() && width > 0 && field >> (width - 1) != 0;
                (field - (i128::from(is_negative) << width)) as u64
            };
            value.lanes.map(extract)
        }
        (Op::BitInsert, [value, field, offset, width]) => {
            let (offset, width) = bit_range(to, offset, width)?;
            let mask = (((1u128 << width) - 1) << offset) as u64;
            array::from_fn(|n| value.lanes[n] & !mask | field.lanes[n] << offset & mask)
        }
        (Op::PackBytes, _) => one(pack_bytes(Narrowing::from_immediate(immediate), first)),
        (Op::UnpackBytes, _) => array::from_fn(|n| byte(first, n, to) as u64),
        (Op::DotBytes, [a, b]) => {
            let products = (0..4).map(|n| byte(a, n, to) * byte(b, n, to));
            one(products.sum::<i128>() as u64)
        }
        (Op::Dot, [a, b]) if !to.is_float() => {
            let products = a.lanes.iter().zip(b.lanes).map(|(a, b)| a.wrapping_mul(b));
            one(products.fold(0, u64::wrapping_add))
        }
        _ if to.is_float() => {
            let numbers = array::from_fn(|n| operands.get(n).map_or([0.0; 4], Operand::numbers));
            geometry(op, numbers)?.map(|number| round(to, number))
        }
        _ => return None,
    };
    lanes[count.into()..].fill(0);
    Some(lanes.map(|bits| bits & to.mask()))
}

/// A byte of a word, which is signed if `to` is.
fn byte(word: &Operand, index: usize, to: Scalar) -> i128 {
    let byte = word.lanes[0].to_le_bytes()[index];
    match to.is_signed() {
        true => (byte as i8).into(),
        false => byte.into(),
    }
}

fn pack_bytes(narrowing: Narrowing, values: &Operand) -> u64 {
    let narrow = |bits| match (narrowing, values.scalar.to_i128(bits)) {
        (Narrowing::Wrap, number) => number as u8,
        (Narrowing::ClampUnsigned, number) => number.clamp(0, 255) as u8,
        (Narrowing::ClampSigned, number) => number.clamp(-128, 127) as u8,
    };
    u32::from_le_bytes(values.lanes.map(narrow)).into()
}

/// The offset and the width of a field that lies in the scalar. An empty one is at zero.
fn bit_range(scalar: Scalar, offset: &Operand, width: &Operand) -> Option<(u64, u64)> {
    let (offset, width) = (offset.lanes[0], width.lanes[0]);
    let fits = offset.checked_add(width)? <= scalar.bits().into();
    fits.then_some((if width == 0 { 0 } else { offset }, width))
}

fn bitcast(from: &Operand, to: Scalar, count: u8) -> Option<Lanes> {
    let (from_bytes, to_bytes) = (from.scalar.bits() as usize / 8, to.bits() as usize / 8);
    if from_bytes == 0 || from_bytes * usize::from(from.count) != to_bytes * usize::from(count) {
        return None;
    }
    let mut lanes = [0; 4];
    for at in 0..to_bytes * usize::from(count) {
        let byte = from.lanes[at / from_bytes] >> (at % from_bytes * 8) & 0xff;
        lanes[at / to_bytes] |= byte << (at % to_bytes * 8);
    }
    Some(lanes)
}

/// What each lane is stored as, and for an integer the number that stands for one.
fn field_of(packing: Packing) -> (Scalar, f64) {
    match packing {
        Packing::Half2 => (Scalar::F16, 1.0),
        Packing::Unorm2 => (Scalar::U16, 65535.0),
        Packing::Snorm2 => (Scalar::I16, 32767.0),
        Packing::Unorm4 => (Scalar::U8, 255.0),
        Packing::Snorm4 => (Scalar::I8, 127.0),
    }
}

fn pack(packing: Packing, numbers: Numbers) -> u64 {
    let (field, one) = field_of(packing);
    let lowest = if field.is_signed() { -1.0 } else { 0.0 };
    let encode = |number: f64| match field {
        Scalar::F16 => field.encode(number),
        _ => field.encode(libm::rint(clamp(number, lowest, 1.0) * one)),
    };
    let places = (0..32).step_by(field.bits() as usize);
    let fields = places.zip(numbers).map(|(at, number)| encode(number) << at);
    fields.sum()
}

fn unpack(packing: Packing, word: u64) -> Numbers {
    let (field, one) = field_of(packing);
    array::from_fn(|n| {
        let number = field.to_f64(word >> (n as u32 * field.bits()) & field.mask()) / one;
        if field.is_signed() {
            number.max(-1.0)
        } else {
            number
        }
    })
}

fn dot(a: Numbers, b: Numbers) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3]
}

fn length(a: Numbers) -> f64 {
    libm::sqrt(dot(a, a))
}

fn geometry(op: Op, [a, b, c]: [Numbers; 3]) -> Option<Numbers> {
    Some(match op {
        Op::Dot => [dot(a, b); 4],
        Op::DotHalves => [dot(a, b) + c[0]; 4],
        Op::Length => [length(a); 4],
        Op::Distance => [length(array::from_fn(|n| a[n] - b[n])); 4],
        Op::Normalize => a.map(|number| number / length(a)),
        Op::Cross => array::from_fn(|n| {
            let (next, last) = ((n + 1) % 3, (n + 2) % 3);
            a[next] * b[last] - a[last] * b[next]
        }),
        Op::Reflect => array::from_fn(|n| a[n] - 2.0 * dot(a, b) * b[n]),
        Op::Refract => {
            let (ratio, cosine) = (c[0], dot(a, b));
            match 1.0 - ratio * ratio * (1.0 - cosine * cosine) {
                ..0.0 => [0.0; 4],
                square => {
                    array::from_fn(|n| ratio * a[n] - (ratio * cosine + libm::sqrt(square)) * b[n])
                }
            }
        }
        Op::FaceForward if dot(b, c) < 0.0 => a,
        Op::FaceForward => a.map(|number| -number),
        _ => return None,
    })
}

/// By expansion along the first of `columns`, over the rows whose bits are set in `rows`.
pub(super) fn determinant(columns: &[Numbers], rows: u8) -> f64 {
    let Some((first, others)) = columns.split_first() else {
        return 1.0;
    };
    let rows_left = (0..4).filter(|row| rows >> row & 1 != 0);
    let terms = rows_left.map(|row| first[row] * determinant(others, rows ^ 1 << row));
    let signs = [1.0, -1.0, 1.0, -1.0];
    terms.zip(signs).map(|(term, sign)| term * sign).sum()
}
