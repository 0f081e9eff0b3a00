//! Several lanes in one scalar: bitcasts between lane counts, packed floats, and bytes.

use smallvec::SmallVec;
use umber_ir::{Builder, InstId, Value};
use umber_opt::Copier;
use umber_types::{Op, Packing, Scalar, TypeId};

use super::{Parts, Raise, assemble, lanes_of, scalar_in, unsigned, with_bits, with_number};
use crate::ops::{DxOp, call};

const F64: TypeId = TypeId::of(Scalar::F64, 1);

impl Raise<'_> {
    pub(super) fn packing(&mut self, copy: &mut Copier, id: InstId) -> Option<Value> {
        let (inst, model) = (copy.source[id], self.options.model);
        if !matches!(
            inst.op,
            Op::Bitcast
                | Op::Pack
                | Op::Unpack
                | Op::PackBytes
                | Op::UnpackBytes
                | Op::DotBytes
                | Op::DotHalves
        ) {
            return None;
        }
        let operands = copy.operands(id);
        let (ty, first) = (inst.ty.with_lanes(1), lanes_of(copy, operands[0]));
        Some(match inst.op {
            Op::Bitcast => {
                let lanes = regroup(copy, &first, scalar_in(ty));
                assemble(copy, inst.ty, |_, lane| lanes[lane as usize])
            }
            Op::Pack => pack(copy, Packing::from_immediate(inst.immediate), &first),
            Op::Unpack => assemble(copy, inst.ty, |copy, lane| {
                let number = unpack(
                    copy,
                    Packing::from_immediate(inst.immediate),
                    first[0],
                    lane,
                );
                copy.convert(ty, number)
            }),
            Op::PackBytes => {
                let (mode, overload) = (copy.u32(inst.immediate), copy.type_of(first[0]));
                call(copy, DxOp::Pack4x8, overload, &[&[mode], &*first].concat())
            }
            Op::UnpackBytes => {
                let is_signed = copy.u32(scalar_in(ty).is_signed().into());
                let bytes = call(copy, DxOp::Unpack4x8, ty, &[is_signed, first[0]]);
                assemble(copy, inst.ty, |copy, lane| copy.extract(bytes, lane))
            }
            Op::DotBytes if model < DxOp::Dot4AddI8Packed.row().model => {
                let mut sum = copy.filled(ty, 0);
                for lane in 0..4 {
                    let [a, b] =
                        [0, 1].map(|position| field(copy, ty, operands[position], 8, lane));
                    let product = copy.binary(Op::Mul, a, b);
                    sum = copy.binary(Op::Add, sum, product);
                }
                sum
            }
            Op::DotBytes => {
                let op = if ty == TypeId::I32 {
                    DxOp::Dot4AddI8Packed
                } else {
                    DxOp::Dot4AddU8Packed
                };
                let zero = copy.filled(ty, 0);
                call(copy, op, ty, &[zero, operands[0], operands[1]])
            }
            _ => {
                let second = lanes_of(copy, operands[1]);
                call(
                    copy,
                    DxOp::Dot2AddHalf,
                    ty,
                    &[&[operands[2]], &*first, &*second].concat(),
                )
            }
        })
    }
}

/// A bitcast of a scalar. One of minimum precision has no bits of its own, but those of 32.
pub(super) fn bitcast(b: &mut Builder, ty: TypeId, value: Value) -> Value {
    let (from, to) = (scalar_in(b.type_of(value)), scalar_in(ty));
    let full = b.convert(TypeId::of(from.full_precision(), 1), value);
    let cast = b.bitcast(TypeId::of(to.full_precision(), 1), full);
    b.convert(ty, cast)
}

/// The same bits as scalars of another width, the low ones first.
pub(super) fn regroup(b: &mut Builder, lanes: &[Value], to: Scalar) -> SmallVec<[Value; 8]> {
    let (from, ty) = (scalar_in(b.type_of(lanes[0])), TypeId::of(to, 1));
    let mut result = SmallVec::new();
    if from.bits() < to.bits() {
        for pieces in lanes.chunks((to.bits() / from.bits()) as usize) {
            let pieces: Parts = pieces
                .iter()
                .map(|&it| bitcast(b, unsigned(from), it))
                .collect();
            result.push(match (to, from.bits()) {
                (Scalar::F64, 32) => call(b, DxOp::MakeDouble, F64, &pieces),
                _ => {
                    let bits = join(b, unsigned(to), &pieces, from.bits());
                    bitcast(b, ty, bits)
                }
            });
        }
        return result;
    }
    for &whole in lanes {
        for index in 0..from.bits() / to.bits() {
            let piece = if from == Scalar::F64 && to.bits() == 32 && whole.as_const().is_none() {
                let halves = call(b, DxOp::SplitDouble, F64, &[whole]);
                b.extract(halves, index)
            } else {
                let bits = bitcast(b, unsigned(from), whole);
                let shifted = with_bits(b, Op::Shr, bits, (index * to.bits()).into());
                b.convert(unsigned(to), shifted)
            };
            result.push(bitcast(b, ty, piece));
        }
    }
    result
}

/// Unsigned pieces, none with more than `bits`, side by side.
fn join(b: &mut Builder, ty: TypeId, pieces: &[Value], bits: u32) -> Value {
    let zero = b.filled(ty, 0);
    (0..).zip(pieces).fold(zero, |earlier, (index, &piece)| {
        let wide = b.convert(ty, piece);
        let placed = with_bits(b, Op::Shl, wide, u64::from(index * bits));
        b.binary(Op::Or, earlier, placed)
    })
}

/// One of the equal fields of a word, extended by the sign of `ty`.
fn field(b: &mut Builder, ty: TypeId, word: Value, bits: u32, index: u32) -> Value {
    let word = b.bitcast(ty, word);
    if ty == TypeId::I32 {
        let at_top = with_bits(b, Op::Shl, word, (32 - bits * (index + 1)).into());
        return with_bits(b, Op::Shr, at_top, (32 - bits).into());
    }
    let at_bottom = with_bits(b, Op::Shr, word, (bits * index).into());
    with_bits(b, Op::And, at_bottom, (1 << bits) - 1)
}

/// The bits of a normalized field, its integer type, and the number that stands for one.
fn normalized(packing: Packing) -> Option<(u32, TypeId, f64)> {
    match packing {
        Packing::Half2 => None,
        Packing::Unorm2 => Some((16, TypeId::U32, 65535.0)),
        Packing::Snorm2 => Some((16, TypeId::I32, 32767.0)),
        Packing::Unorm4 => Some((8, TypeId::U32, 255.0)),
        Packing::Snorm4 => Some((8, TypeId::I32, 127.0)),
    }
}

fn pack(b: &mut Builder, packing: Packing, lanes: &[Value]) -> Value {
    let encode = |&lane: &Value| {
        let x = b.convert(TypeId::F32, lane);
        let Some((bits, ty, one)) = normalized(packing) else {
            return half_bits(b, x);
        };
        let lowest = if ty == TypeId::I32 { -1.0 } else { 0.0 };
        let [low, high] = [lowest, 1.0].map(|number| b.number_of(TypeId::F32, number));
        let clamped = b.op(Op::Clamp, TypeId::F32, 0, &[x, low, high]);
        let scaled = with_number(b, Op::Mul, clamped, one);
        let rounded = b.unary(Op::Round, scaled);
        let number = b.convert(ty, rounded);
        field(b, TypeId::U32, number, bits, 0)
    };
    let fields: Parts = lanes.iter().map(encode).collect();
    join(b, TypeId::U32, &fields, 32 / lanes.len() as u32)
}

fn half_bits(b: &mut Builder, x: Value) -> Value {
    match b.as_bits(x) {
        Some(bits) => b.u32(Scalar::F16.encode(Scalar::F32.to_f64(bits)) as u32),
        None => call(b, DxOp::LegacyF32ToF16, TypeId::VOID, &[x]),
    }
}

fn unpack(b: &mut Builder, packing: Packing, word: Value, lane: u32) -> Value {
    let Some((bits, ty, one)) = normalized(packing) else {
        let half = with_bits(b, Op::Shr, word, (16 * lane).into());
        return call(b, DxOp::LegacyF16ToF32, TypeId::VOID, &[half]);
    };
    let number = field(b, ty, word, bits, lane);
    let number = b.convert(TypeId::F32, number);
    let x = with_number(b, Op::Div, number, one);
    if ty == TypeId::I32 {
        with_number(b, Op::Max, x, -1.0)
    } else {
        x
    }
}
