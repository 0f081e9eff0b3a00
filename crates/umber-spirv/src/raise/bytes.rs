//! A byte buffer is an array of words, so each scalar in one is a word, two, or a part of one.
//!
//! Another thread may write the rest of a word at the same time. So a store to a part of one is two
//! atomic operations, unless the same store is known to fill the word.

use umber_ir::{InstId, Value, Values};
use umber_opt::Copier;
use umber_types::{
    Atomic, LayoutRule, Layouts, Majorness, MatrixStorage, Op, Scalar, ScalarKinds, Type, TypeId,
};

use super::with_bits;

/// The byte at `base + offset` in a buffer.
#[derive(Clone, Copy, PartialEq)]
struct Address {
    buffer: Value,
    base: Value,
    offset: u32,
    /// Whether `base` is a multiple of four.
    is_aligned: bool,
}

impl Address {
    fn plus(self, bytes: u32) -> Self {
        let offset = self.offset.wrapping_add(bytes);
        Self { offset, ..self }
    }

    fn indexed(self, copy: &mut Copier, index: Value, stride: u32) -> Self {
        if let Some(index) = copy.as_bits(index) {
            return self.plus((index as u32).wrapping_mul(stride));
        }
        let index = copy.convert(TypeId::U32, index);
        let bytes = with_bits(copy, Op::Mul, index, stride.into());
        Self {
            base: copy.binary(Op::Add, self.base, bytes),
            is_aligned: self.is_aligned && stride.is_multiple_of(4),
            ..self
        }
    }

    /// A pointer to its word, and how many bits of that are below it.
    fn word(self, copy: &mut Copier) -> (Value, Value) {
        let (index, bits) = if self.is_aligned {
            let first = with_bits(copy, Op::Shr, self.base, 2);
            (
                with_bits(copy, Op::Add, first, (self.offset / 4).into()),
                copy.u32(self.offset % 4 * 8),
            )
        } else {
            let byte = with_bits(copy, Op::Add, self.base, self.offset.into());
            let in_word = with_bits(copy, Op::And, byte, 3);
            (
                with_bits(copy, Op::Shr, byte, 2),
                with_bits(copy, Op::Shl, in_word, 3),
            )
        };
        let Type::Buffer(buffer) = copy.types[copy.type_of(self.buffer)] else {
            unreachable!("bytes are in a buffer");
        };
        let block = copy.types.pointer(buffer.block);
        let block = copy.op(Op::Contents, block, 0, &[self.buffer]);
        let words = copy.member(block, 0);
        (copy.element(words, index), bits)
    }
}

/// Data of some type at an address.
#[derive(Clone, Copy)]
struct Data {
    address: Address,
    ty: TypeId,
    rule: LayoutRule,
    matrix: Option<MatrixStorage>,
    /// The distance between the lanes of a column, if rows are what is stored.
    lane_stride: Option<u32>,
}

pub struct Bytes<'a> {
    layouts: &'a mut Layouts,
    /// The low half of a word, which waits for the high half.
    waiting: Option<(Address, Value)>,
}

impl<'a> Bytes<'a> {
    pub fn new(layouts: &'a mut Layouts) -> Self {
        Self {
            layouts,
            waiting: None,
        }
    }

    /// `None` unless the pointer is into a byte buffer.
    fn locate(&mut self, copy: &mut Copier, pointer: Value) -> Option<Data> {
        if let Some((_, &[whole, index])) = copy.function().matches(pointer, Op::Element) {
            let whole = self.locate(copy, whole)?;
            return Some(self.part(copy, whole, index));
        }
        let (&inst, &[buffer, base]) = copy.function().matches(pointer, Op::BytesAt)? else {
            return None;
        };
        let (ty, Type::Buffer(kind)) = (
            copy.types.pointee(inst.ty),
            copy.types[copy.type_of(buffer)],
        ) else {
            return None;
        };
        let matrix = match copy.types[copy.types.innermost(ty)] {
            Type::Matrix { columns, rows, .. } if inst.immediate == 1 => Some(MatrixStorage {
                columns,
                rows,
                major: Majorness::Row,
            }),
            _ => None,
        };
        let alignment = self
            .layouts
            .of(copy.types, ty, LayoutRule::Scalar, matrix)
            .alignment;
        let address = match copy.as_bits(base) {
            Some(offset) => Address {
                buffer,
                base: copy.u32(0),
                offset: offset as u32,
                is_aligned: true,
            },
            None => Address {
                buffer,
                base,
                offset: 0,
                is_aligned: alignment >= 4 || copy.possible_bits(base) & 3 == 0,
            },
        };
        Some(Data {
            address,
            ty,
            rule: kind.rule,
            matrix,
            lane_stride: None,
        })
    }

    fn part(&mut self, copy: &mut Copier, whole: Data, index: Value) -> Data {
        let position = copy.as_bits(index).unwrap_or(0) as usize;
        let mut part = Data {
            ty: copy.types.part(whole.ty, position as u32),
            lane_stride: None,
            ..whole
        };
        if let Some(member) = copy.types.members(whole.ty).get(position) {
            let offset = self.layouts.offsets(copy.types, whole.ty, whole.rule)[position];
            (part.address, part.matrix) = (whole.address.plus(offset), member.matrix);
            return part;
        }
        let mut stride = self
            .layouts
            .of(copy.types, whole.ty, whole.rule, whole.matrix)
            .stride;
        if let (Type::Matrix { scalar, .. }, Some(Majorness::Row)) =
            (copy.types[whole.ty], whole.matrix.map(|m| m.major))
        {
            part.lane_stride = Some(std::mem::replace(&mut stride, scalar.stored_bytes()));
        }
        part.address = whole
            .address
            .indexed(copy, index, whole.lane_stride.unwrap_or(stride));
        part
    }

    /// Loads a scalar, a vector, a matrix or a device pointer, if it is in a byte buffer.
    pub fn load(&mut self, copy: &mut Copier, pointer: Value) -> Option<Value> {
        let data = self.locate(copy, pointer)?;
        Some(self.load_data(copy, data))
    }

    fn load_data(&mut self, copy: &mut Copier, data: Data) -> Value {
        if let Some(count) = copy.types.part_count(data.ty) {
            let load_part = |index| {
                let index = copy.u32(index);
                let part = self.part(copy, data, index);
                self.load_data(copy, part)
            };
            let parts: Values = (0..count).map(load_part).collect();
            return copy.construct(data.ty, &parts);
        }
        let Some(scalar) = scalar_of(copy, data.ty) else {
            return copy.undefined(data.ty);
        };
        let (pointer, shift) = data.address.word(copy);
        let word = copy.load(pointer);
        let bits = match scalar.stored_bytes() {
            8 => {
                let (pointer, _) = data.address.plus(4).word(copy);
                let halves = [word, copy.load(pointer)];
                let halves = copy.construct(TypeId::U32.with_lanes(2), &halves);
                copy.bitcast(TypeId::U64, halves)
            }
            4 if scalar == Scalar::Bool => return copy.convert(data.ty, word),
            4 => word,
            _ => {
                let lowest = copy.binary(Op::Shr, word, shift);
                copy.convert(bits_type(scalar), lowest)
            }
        };
        copy.bitcast(data.ty, bits)
    }

    /// As [`Self::load`]. [`Self::flush`] must follow before the region ends.
    pub fn store(&mut self, copy: &mut Copier, pointer: Value, value: Value) -> Option<()> {
        let data = self.locate(copy, pointer)?;
        self.store_data(copy, data, value);
        Some(())
    }

    fn store_data(&mut self, copy: &mut Copier, data: Data, value: Value) {
        if let Some(count) = copy.types.part_count(data.ty) {
            for position in 0..count {
                let (index, value) = (copy.u32(position), copy.extract(value, position));
                let part = self.part(copy, data, index);
                self.store_data(copy, part, value);
            }
            return;
        }
        let (address, Some(scalar)) = (data.address, scalar_of(copy, data.ty)) else {
            return;
        };
        let bits = match scalar {
            Scalar::Bool => copy.convert(TypeId::U32, value),
            _ => copy.bitcast(bits_type(scalar), value),
        };
        match scalar.stored_bytes() {
            8 => {
                let halves = copy.bitcast(TypeId::U32.with_lanes(2), bits);
                for half in 0..2 {
                    let word = copy.extract(halves, half);
                    store_word(copy, address.plus(4 * half), word);
                }
            }
            4 => store_word(copy, address, bits),
            2 if address.is_aligned => self.store_half(copy, address, bits),
            _ => store_in_word(copy, address, bits),
        }
    }

    fn store_half(&mut self, copy: &mut Copier, address: Address, half: Value) {
        if let Some((start, low)) = self.waiting.take_if(|(start, _)| start.plus(2) == address) {
            let halves = copy.construct(TypeId::of(Scalar::U16, 2), &[low, half]);
            let word = copy.bitcast(TypeId::U32, halves);
            return store_word(copy, start, word);
        }
        self.flush(copy);
        match address.offset % 4 {
            0 => self.waiting = Some((address, half)),
            _ => store_in_word(copy, address, half),
        }
    }

    pub fn flush(&mut self, copy: &mut Copier) {
        if let Some((address, half)) = self.waiting.take() {
            store_in_word(copy, address, half);
        }
    }
}

/// What a leaf without parts is stored as.
fn scalar_of(copy: &mut Copier, ty: TypeId) -> Option<Scalar> {
    match copy.types[ty] {
        Type::Scalar(scalar) => return Some(scalar),
        Type::DevicePointer { .. } => return Some(Scalar::U64),
        _ => {}
    }
    let span = copy.span;
    copy.diagnostics
        .unsupported(span, "a value of this type in a byte buffer");
    None
}

fn bits_type(scalar: Scalar) -> TypeId {
    TypeId::of(
        Scalar::find(ScalarKinds::UNSIGNED, scalar.bits()).unwrap_or(Scalar::U32),
        1,
    )
}

fn store_word(copy: &mut Copier, address: Address, word: Value) {
    let (pointer, _) = address.word(copy);
    copy.store(pointer, word);
}

fn store_in_word(copy: &mut Copier, address: Address, bits: Value) {
    let (pointer, shift) = address.word(copy);
    let mask = copy.type_of(bits).scalar().map_or(0, Scalar::mask);
    let (mask, bits) = (copy.u32(mask as u32), copy.convert(TypeId::U32, bits));
    let [mask, bits] = [mask, bits].map(|lowest| copy.binary(Op::Shl, lowest, shift));
    let others = copy.unary(Op::Not, mask);
    for (atomic, operand) in [(Atomic::And, others), (Atomic::Or, bits)] {
        copy.op(
            Op::Atomic,
            TypeId::U32,
            atomic.immediate(),
            &[pointer, operand],
        );
    }
}

/// Whether it does the same to a `u32` with the same bits. The writer sees to any other.
pub fn is_word_atomic(atomic: Atomic, ty: TypeId) -> bool {
    match atomic {
        _ if ty.scalar().is_none_or(|scalar| scalar.bits() != 32) => false,
        Atomic::Exchange | Atomic::CompareExchange => true,
        Atomic::Min | Atomic::Max => ty == TypeId::U32,
        _ => ty.scalar().is_some_and(Scalar::is_integer),
    }
}

pub fn atomic(copy: &mut Copier, layouts: &mut Layouts, id: InstId) -> Value {
    let (inst, mut operands) = (copy.source[id], copy.operands(id));
    let Some(data) = Bytes::new(layouts).locate(copy, operands[0]) else {
        return copy.copy(id);
    };
    (operands[0], _) = data.address.word(copy);
    for operand in &mut operands[1..] {
        *operand = copy.bitcast(TypeId::U32, *operand);
    }
    let old = copy.op(Op::Atomic, TypeId::U32, inst.immediate, &operands);
    copy.bitcast(inst.ty, old)
}
