//! Loads and stores of buffers: constant ones by rows of 16 bytes, the others by runs of scalars.

use smallvec::SmallVec;
use umber_base::sort_by_key;
use umber_ir::{InstId, Value};
use umber_opt::Copier;
use umber_types::{
    Buffer, BufferKind, Layouts, Majorness, MatrixStorage, Op, Scalar, Type, TypeId,
};

use super::images::mapped;
use super::{Raise, packing, scalar_in, test, with_bits};
use crate::ops::{self, DxOp, UNUSED, call, call_as};
use crate::parts::{Scalars, put_together, take_apart};

const ROW: u32 = 16;
/// The first models with `rawBufferLoad`, and with its 64-bit overloads.
const RAW_MODEL: u8 = 2;
const WIDE_RAW_MODEL: u8 = 3;

/// A part of a buffer.
#[derive(Clone, Copy)]
struct Place {
    ty: TypeId,
    matrix: Option<MatrixStorage>,
    /// Between the lanes of a matrix's column, if they aren't neighbours.
    lane_stride: Option<u32>,
    /// The sum of these is its offset. Only a buffer that is read by rows counts any.
    known_bytes: u32,
    bytes: Value,
    rows: Value,
}

struct Access {
    buffer: Buffer,
    handle: Value,
    /// Of a structured buffer. Offsets count from its start.
    element: Option<Value>,
    model: u8,
}

/// Scalars, each with its offset from a place's varying part.
type Offsets = SmallVec<[(u32, Scalar); 4]>;

fn buffer_of(copy: &Copier, source: Value) -> Buffer {
    match copy.types[copy.source.type_of(source, copy.types)] {
        Type::Buffer(buffer) => buffer,
        _ => unreachable!("only a buffer has contents"),
    }
}

fn is_structured(buffer: Buffer) -> bool {
    matches!(buffer.kind, BufferKind::Structured | BufferKind::Counted)
}

fn has_rows(buffer: Buffer) -> bool {
    !is_structured(buffer) && !matches!(buffer.kind, BufferKind::Bytes | BufferKind::Storage)
}

/// What a buffer holds for a scalar.
fn stored(scalar: Scalar) -> Scalar {
    if scalar == Scalar::Bool {
        Scalar::U32
    } else {
        scalar.full_precision()
    }
}

/// Loads that differ only in sign are the same.
fn overload(scalar: Scalar) -> TypeId {
    match stored(scalar) {
        float if float.is_float() => TypeId::of(float, 1),
        integer => super::unsigned(integer),
    }
}

fn from_stored(copy: &mut Copier, scalar: Scalar, value: Value) -> Value {
    let value = copy.bitcast(TypeId::of(stored(scalar), 1), value);
    copy.convert(TypeId::of(scalar, 1), value)
}

impl Raise<'_> {
    pub(super) fn measure_buffer(&mut self, copy: &mut Copier, id: InstId) -> Value {
        let source = copy.source.operands(id)[0];
        let buffer = buffer_of(copy, source);
        let offsets = self.layouts.offsets(copy.types, buffer.block, buffer.rule);
        let (last, start) = (offsets.len() - 1, offsets[offsets.len() - 1]);
        let array = copy.types.members(buffer.block)[last];
        let stride = self
            .layouts
            .of(copy.types, array.ty, buffer.rule, array.matrix)
            .stride;
        if copy.source[id].op == Op::ArrayStride {
            return copy.u32(stride);
        }
        let handle = self.handles.handle(copy, source);
        let dimensions = call(copy, DxOp::GetDimensions, TypeId::VOID, &[handle, UNUSED]);
        let size = copy.extract(dimensions, 0);
        if is_structured(buffer) {
            return size;
        }
        let bytes = with_bits(copy, Op::Sub, size, start.into());
        with_bits(copy, Op::Div, bytes, stride.max(1).into())
    }

    /// A load, a store or an atomic. `root` is the source's `Contents` or `BytesAt`.
    pub(super) fn access_buffer(
        &mut self,
        copy: &mut Copier,
        id: InstId,
        root: InstId,
        mut path: &[Value],
    ) -> Value {
        let (source, zero) = (copy.source, copy.u32(0));
        let mut access = Access {
            buffer: buffer_of(copy, source.operands(root)[0]),
            handle: self.handles.handle(copy, source.operands(root)[0]),
            element: None,
            model: self.options.model,
        };
        let mut place = Place {
            ty: copy.types.pointee(source[root].ty),
            matrix: None,
            lane_stride: None,
            known_bytes: 0,
            bytes: zero,
            rows: zero,
        };
        if source[root].op == Op::BytesAt {
            place.bytes = copy.operand(root, 1);
            if let Type::Matrix { columns, rows, .. } = copy.types[copy.types.innermost(place.ty)]
                && source[root].immediate == 1
            {
                let major = Majorness::Row;
                place.matrix = Some(MatrixStorage {
                    columns,
                    rows,
                    major,
                });
            }
        } else if let [_, element, rest @ ..] = path
            && is_structured(access.buffer)
        {
            let array = copy.types.members(place.ty)[0];
            (place.ty, place.matrix) = (copy.types.part(array.ty, 0), array.matrix);
            (access.element, path) = (Some(copy.convert(TypeId::U32, *element)), rest);
        }
        for &index in path {
            place = access.part(copy, &mut self.layouts, place, index);
        }
        if source[id].op == Op::Atomic {
            let [first, second] = access.address(copy, place, place.known_bytes);
            return super::atomics::in_resource(copy, id, access.handle, [first, second, UNUSED]);
        }
        let mut scalars = Offsets::new();
        access.list_scalars(copy, &mut self.layouts, place, &mut scalars);
        if source[id].op == Op::Store {
            let (value, mut values) = (copy.operand(id, 1), SmallVec::new());
            take_apart(copy, value, &mut values);
            access.store(copy, place, &scalars, &values);
            return Value::VOID;
        }
        let mut status = (source[id].op == Op::LoadWithStatus).then_some(Value::TRUE);
        let values: Scalars = match has_rows(access.buffer) {
            true => scalars
                .iter()
                .map(|&it| access.load_from_row(copy, place, it))
                .collect(),
            false => access.load(copy, place, &scalars, &mut status),
        };
        let value = put_together(copy, place.ty, &mut &values[..]);
        status.map_or(value, |is_mapped| {
            let status = copy.convert(TypeId::U32, is_mapped);
            copy.construct(source[id].ty, &[status, value])
        })
    }
}

impl Access {
    fn part(&self, copy: &mut Copier, layouts: &mut Layouts, whole: Place, index: Value) -> Place {
        let (rule, known) = (self.buffer.rule, copy.as_bits(index).map(|it| it as u32));
        let mut part = Place {
            ty: copy.types.part(whole.ty, known.unwrap_or(0)),
            ..whole
        };
        let mut stride = layouts.of(copy.types, whole.ty, rule, whole.matrix).stride;
        match copy.types[whole.ty] {
            Type::Struct(_) => {
                let member = known.unwrap_or(0) as usize;
                let offset = layouts.offsets(copy.types, whole.ty, rule)[member];
                part.matrix = copy.types.members(whole.ty)[member].matrix;
                part.known_bytes = part.known_bytes.wrapping_add(offset);
                return part;
            }
            Type::Matrix { scalar, .. } => {
                let storage = part.matrix.take();
                if storage.is_some_and(|it| it.major == Majorness::Row) {
                    part.lane_stride = Some(std::mem::replace(&mut stride, scalar.stored_bytes()));
                }
            }
            Type::Vector(..) => stride = whole.lane_stride.unwrap_or(stride),
            _ => {}
        }
        if let Some(index) = known {
            part.known_bytes = part.known_bytes.wrapping_add(index.wrapping_mul(stride));
            return part;
        }
        let (sum, step) = match has_rows(self.buffer) && stride.is_multiple_of(ROW) {
            true => (&mut part.rows, stride / ROW),
            false => (&mut part.bytes, stride),
        };
        let index = copy.convert(TypeId::U32, index);
        let distance = with_bits(copy, Op::Mul, index, step.into());
        *sum = copy.binary(Op::Add, *sum, distance);
        part
    }

    fn list_scalars(
        &self,
        copy: &mut Copier,
        layouts: &mut Layouts,
        place: Place,
        found: &mut Offsets,
    ) {
        let Some(count) = copy.types.part_count(place.ty) else {
            return found.extend(place.ty.scalar().map(|scalar| (place.known_bytes, scalar)));
        };
        for index in 0..count {
            let index = copy.u32(index);
            let part = self.part(copy, layouts, place, index);
            self.list_scalars(copy, layouts, part, found);
        }
    }

    /// The two coordinates that the operations take.
    fn address(&self, copy: &mut Copier, place: Place, offset: u32) -> [Value; 2] {
        let bytes = with_bits(copy, Op::Add, place.bytes, offset.into());
        self.element
            .map_or([bytes, UNUSED], |element| [element, bytes])
    }

    fn load_from_row(
        &self,
        copy: &mut Copier,
        place: Place,
        (offset, scalar): (u32, Scalar),
    ) -> Value {
        let mut ty = overload(scalar);
        let is_texture = self.buffer.kind == BufferKind::Texture;
        if !is_texture && [place.bytes, place.rows].map(|it| copy.as_bits(it)) == [Some(0); 2] {
            let row = copy.u32(offset / ROW);
            let lanes = call(copy, DxOp::CBufferLoadLegacy, ty, &[self.handle, row]);
            let value = copy.extract(lanes, offset % ROW / scalar.stored_bytes());
            return from_stored(copy, scalar, value);
        }
        let bytes = with_bits(copy, Op::Add, place.bytes, offset.into());
        if is_texture && scalar.stored_bytes() != 4 {
            let mut word_at = |offset| self.load_from_row(copy, place, (offset, Scalar::U32));
            let first = word_at(offset);
            if scalar.stored_bytes() == 8 {
                let words = [first, word_at(offset.wrapping_add(4))];
                return packing::regroup(copy, &words, scalar)[0];
            }
            let in_word = with_bits(copy, Op::And, bytes, 3);
            let below = with_bits(copy, Op::Mul, in_word, 8);
            let lowered = copy.binary(Op::Shr, first, below);
            return packing::regroup(copy, &[lowered], scalar)[0];
        }
        let more_rows = with_bits(copy, Op::Div, bytes, ROW.into());
        let row = copy.binary(Op::Add, place.rows, more_rows);
        let lanes = if is_texture {
            ty = TypeId::U32;
            call_as(
                copy,
                Op::NativeGuarded,
                DxOp::BufferLoad,
                ty,
                &[self.handle, row, UNUSED],
            )
        } else {
            call(copy, DxOp::CBufferLoadLegacy, ty, &[self.handle, row])
        };
        let in_row = with_bits(copy, Op::And, bytes, (ROW - 1).into());
        let lane = with_bits(copy, Op::Div, in_row, scalar.stored_bytes().into());
        let known = copy.as_bits(lane);
        let mut value = copy.extract(lanes, known.unwrap_or(0) as u32);
        for index in (1..ops::lanes_in_row(ty) as u32).filter(|_| known.is_none()) {
            let (is_it, candidate) = (
                test(copy, Op::Equal, lane, index.into()),
                copy.extract(lanes, index),
            );
            value = copy.select(is_it, candidate, value);
        }
        from_stored(copy, scalar, value)
    }

    /// What a driver may assume of the address of such a scalar. Only a stride promises over 4 bytes.
    fn alignment(&self, ty: TypeId) -> u32 {
        let own = scalar_in(ty).stored_bytes();
        self.element.map_or(own.min(4), |_| own)
    }

    /// Whether such scalars have to go as pairs of words.
    fn splits(&self, scalar: Scalar) -> bool {
        scalar.bits() == 64 && self.model < WIDE_RAW_MODEL
    }

    /// Calls `visit` with the positions of each run of neighbours that one access can take.
    fn for_each_run(&self, scalars: &[(u32, Scalar)], mut visit: impl FnMut(&[usize])) {
        let mut order: SmallVec<[usize; 16]> = (0..scalars.len()).collect();
        sort_by_key(&mut order, |&position| scalars[position].0);
        let adjoins = |&a: &usize, &b: &usize| {
            let ((at, first), (next, second)) = (scalars[a], scalars[b]);
            overload(first) == overload(second) && at.wrapping_add(first.stored_bytes()) == next
        };
        for run in order.chunk_by(adjoins) {
            let most = if self.splits(scalars[run[0]].1) { 2 } else { 4 };
            run.chunks(most).for_each(&mut visit);
        }
    }

    /// `status`, if there is one, is left with whether all was mapped.
    fn load(
        &self,
        copy: &mut Copier,
        place: Place,
        scalars: &[(u32, Scalar)],
        status: &mut Option<Value>,
    ) -> Scalars {
        let mut values = Scalars::from_elem(Value::VOID, scalars.len());
        let carrier = if self.buffer.writable {
            Op::NativeRead
        } else {
            Op::NativeGuarded
        };
        self.for_each_run(scalars, |run| {
            let (offset, first) = scalars[run[0]];
            let (ty, count) = match self.splits(first) {
                true => (TypeId::U32, run.len() as u32 * 2),
                false => (overload(first), run.len() as u32),
            };
            let [at, within] = self.address(copy, place, offset);
            let [mask, alignment] = [(1 << count) - 1, self.alignment(ty)].map(|it| copy.u32(it));
            let arguments = [self.handle, at, within, mask, alignment];
            let loaded = match self.model < RAW_MODEL {
                true => call_as(copy, carrier, DxOp::BufferLoad, ty, &arguments[..3]),
                false => call_as(copy, carrier, DxOp::RawBufferLoad, ty, &arguments),
            };
            if let Some(all) = status {
                let own = mapped(copy, loaded);
                *all = copy.binary(Op::And, *all, own);
            }
            let mut lanes: SmallVec<[Value; 8]> =
                (0..count).map(|it| copy.extract(loaded, it)).collect();
            if self.splits(first) {
                lanes = packing::regroup(copy, &lanes, first);
            }
            for (&position, lane) in run.iter().zip(lanes) {
                values[position] = from_stored(copy, scalars[position].1, lane);
            }
        });
        values
    }

    fn store(&self, copy: &mut Copier, place: Place, scalars: &[(u32, Scalar)], values: &[Value]) {
        self.for_each_run(scalars, |run| {
            let (offset, first) = scalars[run[0]];
            let to_stored = |&position: &usize| {
                let value =
                    copy.convert(TypeId::of(stored(scalars[position].1), 1), values[position]);
                copy.bitcast(overload(first), value)
            };
            let mut lanes: SmallVec<[Value; 8]> = run.iter().map(to_stored).collect();
            if self.splits(first) {
                lanes = packing::regroup(copy, &lanes, Scalar::U32);
            }
            let (ty, [at, within]) = (copy.type_of(lanes[0]), self.address(copy, place, offset));
            let [mask, alignment] =
                [(1 << lanes.len()) - 1, self.alignment(ty)].map(|it| copy.u32(it));
            let [x, y, z, w] =
                std::array::from_fn(|lane| lanes.get(lane).copied().unwrap_or(UNUSED));
            let arguments = [self.handle, at, within, x, y, z, w, mask, alignment];
            match self.model < RAW_MODEL {
                true => call(copy, DxOp::BufferStore, ty, &arguments[..8]),
                false => call(copy, DxOp::RawBufferStore, ty, &arguments),
            };
        });
    }
}
