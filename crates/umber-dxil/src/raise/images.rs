//! Sampling, reading, writing and measuring textures and typed buffers.
//!
//! The operations have a slot for each coordinate and offset that any texture could need. Those that
//! this one lacks must be undefined.

use smallvec::SmallVec;
use umber_ir::{Builder, Function, InstId, Value};
use umber_opt::Copier;
use umber_types::{Dimension, Hint, Image, ImageOperands as Given, Op, Scalar, Type, TypeId};

use super::{Parts, Raise, assemble, lanes_of, packing, scalar_in, test, with_bits};
use crate::ops::{DxOp, UNUSED, call, call_as};

type Arguments = SmallVec<[Value; 20]>;

/// Asks for the loops around each sample with a varying offset to be unrolled, since that may make
/// the offset the constant that older models need.
pub(crate) fn unroll_for_offsets(function: &mut Function) {
    let mut loops = Vec::new();
    for id in function.insts.ids() {
        let inst = function[id];
        match inst.op {
            Op::Loop => loops.push(id),
            Op::End => drop(loops.pop_if(|opener| *opener == function.link(id))),
            Op::Sample | Op::SampleExplicit => {
                let optional = Optional {
                    given: Given::from_bits_retain(inst.immediate),
                    values: function.operands(id)[2..].into(),
                };
                if optional
                    .get(Given::OFFSET)
                    .is_some_and(|it| it.as_inst().is_some())
                {
                    loops
                        .drain(..)
                        .for_each(|opener| function.insts[opener].hint = Hint::Expand);
                }
            }
            _ => {}
        }
    }
}

/// Hardware clamps a bias, and the validator refuses a constant one that it would have to.
fn within_bias_range(b: &mut Builder, bias: Value) -> Value {
    if bias.as_const().is_none() {
        return bias;
    }
    let ty = b.type_of(bias);
    let [low, high] = [-16.0, 15.99].map(|limit| b.number_of(ty, limit));
    let raised = b.binary(Op::Max, bias, low);
    b.binary(Op::Min, raised, high)
}

/// The optional operands of an instruction.
struct Optional {
    given: Given,
    values: umber_ir::Values,
}

impl Optional {
    fn count(kind: Given) -> usize {
        match kind {
            Given::GRADIENTS => 2,
            Given::OFFSETS => 4,
            _ => 1,
        }
    }

    fn all(&self, kind: Given) -> Option<&[Value]> {
        let earlier = self.given.iter().take_while(|&other| other != kind);
        let start = earlier.map(Self::count).sum();
        (self.given.contains(kind)).then(|| &self.values[start..][..Self::count(kind)])
    }

    fn get(&self, kind: Given) -> Option<Value> {
        Some(self.all(kind)?[0])
    }

    /// Fills one slot.
    fn push(&self, b: &mut Builder, arguments: &mut Arguments, kind: Given, ty: TypeId) {
        spread(b, arguments, self.get(kind), ty, 1);
    }
}

/// Fills so many slots with the lanes of a value, as scalars of type `ty`.
fn spread(
    b: &mut Builder,
    arguments: &mut Arguments,
    value: Option<Value>,
    ty: TypeId,
    slots: usize,
) {
    let end = arguments.len() + slots;
    for lane in value.map_or(Parts::new(), |value| lanes_of(b, value)) {
        arguments.push(b.convert(ty, lane));
    }
    arguments.resize(end, UNUSED);
}

/// Whether all that a load read was mapped. Its status may be used for nothing else.
pub(super) fn mapped(b: &mut Builder, loaded: Value) -> Value {
    let status = b.extract(loaded, 4);
    call(b, DxOp::CheckAccessFullyMapped, TypeId::U32, &[status])
}

/// A texel's 64-bit lanes go as pairs of words.
fn overload(scalar: Scalar) -> TypeId {
    TypeId::of(
        if scalar.bits() == 64 {
            Scalar::U32
        } else {
            scalar
        },
        1,
    )
}

/// An instruction on an image.
struct Access {
    id: InstId,
    image: Image,
    handle: Value,
    /// Of the texel or the comparison, without a status.
    result: TypeId,
    optional: Optional,
}

impl Raise<'_> {
    pub(super) fn image(&mut self, copy: &mut Copier, id: InstId) -> Option<Value> {
        let (inst, source) = (copy.source[id], copy.source.operands(id));
        let fixed = match inst.op {
            Op::IsResident => {
                let status = copy.operand(id, 0);
                return Some(test(copy, Op::NotEqual, status, 0.0));
            }
            Op::TargetSamples => {
                return Some(call(
                    copy,
                    DxOp::RenderTargetGetSampleCount,
                    TypeId::VOID,
                    &[],
                ));
            }
            Op::SamplePosition => return Some(self.sample_position(copy, id)),
            Op::ImageSize | Op::ImageLevels | Op::ImageSamples | Op::ImageLod => source.len(),
            Op::Sample
            | Op::SampleExplicit
            | Op::Gather
            | Op::GatherRaw
            | Op::Fetch
            | Op::ImageRead => 2,
            Op::ImageWrite | Op::WriteFeedback => 3,
            _ => return None,
        };
        let sampled = source[usize::from(inst.op == Op::WriteFeedback)];
        let (Type::Image(image) | Type::SampledImage(image)) =
            copy.types[copy.source.type_of(sampled, copy.types)]
        else {
            unreachable!("{:?} takes an image", inst.op);
        };
        let given = Given::from_bits_retain(inst.immediate);
        let has_status = given.contains(Given::STATUS);
        let access = Access {
            id,
            image,
            handle: self.handles.handle(copy, sampled),
            result: if has_status {
                copy.types.part(inst.ty, 1)
            } else {
                inst.ty
            },
            optional: Optional {
                given,
                values: source[fixed..].iter().map(|&it| copy.value(it)).collect(),
            },
        };
        let loads = match inst.op {
            Op::ImageSize | Op::ImageLevels | Op::ImageSamples => {
                return Some(access.measure(copy));
            }
            Op::ImageWrite => return Some(access.write(copy)),
            Op::Fetch | Op::ImageRead => [access.read(copy, self.options.model); 4],
            _ => {
                let mut arguments = Arguments::new();
                if inst.op == Op::WriteFeedback {
                    arguments.push(self.handles.handle(copy, source[0]));
                }
                arguments.extend([access.handle, self.handles.sampler(copy, sampled)]);
                let coordinate = copy.operand(id, fixed - 1);
                let slots = if inst.op == Op::ImageLod { 3 } else { 4 };
                spread(copy, &mut arguments, Some(coordinate), TypeId::F32, slots);
                match inst.op {
                    Op::ImageLod => return Some(level_of_detail(copy, inst.ty, arguments)),
                    Op::WriteFeedback => return Some(access.write_feedback(copy, arguments)),
                    Op::Gather | Op::GatherRaw => access.gather(copy, arguments),
                    _ => [access.sample(copy, arguments); 4],
                }
            }
        };
        let texel = access.texel(copy, loads);
        if !has_status {
            return Some(texel);
        }
        let all = loads.into_iter().fold(Value::TRUE, |earlier, loaded| {
            let own = mapped(copy, loaded);
            copy.binary(Op::And, earlier, own)
        });
        let status = copy.convert(TypeId::U32, all);
        Some(copy.construct(inst.ty, &[status, texel]))
    }

    fn sample_position(&mut self, copy: &mut Copier, id: InstId) -> Value {
        let source = copy.source;
        let sample = copy.operand(id, source.operands(id).len() - 1);
        let position = match *source.operands(id) {
            [image, _] => {
                let handle = self.handles.handle(copy, image);
                call(
                    copy,
                    DxOp::Texture2dMsGetSamplePosition,
                    TypeId::VOID,
                    &[handle, sample],
                )
            }
            _ => call(
                copy,
                DxOp::RenderTargetGetSamplePosition,
                TypeId::VOID,
                &[sample],
            ),
        };
        assemble(copy, source[id].ty, |copy, lane| {
            copy.extract(position, lane)
        })
    }
}

fn level_of_detail(copy: &mut Copier, ty: TypeId, arguments: Arguments) -> Value {
    assemble(copy, ty, |copy, lane| {
        let is_clamped = if lane == 0 { Value::TRUE } else { Value::FALSE };
        call(
            copy,
            DxOp::CalculateLod,
            TypeId::F32,
            &[&*arguments, &[is_clamped]].concat(),
        )
    })
}

impl Access {
    /// Takes each lane from the load at its position.
    fn texel(&self, copy: &mut Copier, loads: [Value; 4]) -> Value {
        let (ty, scalar) = (self.result.with_lanes(1), scalar_in(self.result));
        let mut lanes: SmallVec<[Value; 8]> = (0..)
            .zip(loads)
            .map(|(lane, it)| copy.extract(it, lane))
            .collect();
        if copy.type_of(lanes[0]) != ty {
            lanes = packing::regroup(copy, &lanes, scalar);
            lanes.resize(4, copy.filled(ty, 0));
        }
        assemble(copy, self.result, |_, lane| lanes[lane as usize])
    }

    /// Sampling takes zeros for the offsets that the texture could have.
    fn push_offset(
        &self,
        b: &mut Builder,
        arguments: &mut Arguments,
        offset: Option<Value>,
        slots: usize,
    ) {
        let axes = (self.image.dimension != Dimension::Cube).then(|| self.image.axes());
        let offset = offset.or_else(|| Some(b.filled(TypeId::I32.with_lanes(axes?), 0)));
        spread(b, arguments, offset, TypeId::I32, slots);
    }

    /// Appends the bias, level or gradients, and then the clamp if the operation has one. Gives the
    /// position of the way that chooses the level, in the order: plain, bias, level, gradients.
    fn push_level(&self, b: &mut Builder, arguments: &mut Arguments) -> usize {
        let optional = &self.optional;
        let ways = [Given::BIAS, Given::LOD, Given::GRADIENTS];
        let way = ways.iter().position(|&way| optional.given.contains(way));
        if let Some(way) = way.map(|way| ways[way]) {
            let slots = if way == Given::GRADIENTS { 3 } else { 1 };
            for &value in optional.all(way).unwrap_or_default() {
                let value = match way {
                    Given::BIAS => within_bias_range(b, value),
                    _ => value,
                };
                spread(b, arguments, Some(value), TypeId::F32, slots);
            }
        }
        if !optional.given.contains(Given::LOD) {
            optional.push(b, arguments, Given::MIN_LOD, TypeId::F32);
        }
        way.map_or(0, |way| way + 1)
    }

    fn sample(&self, b: &mut Builder, mut arguments: Arguments) -> Value {
        use DxOp::*;
        let optional = &self.optional;
        self.push_offset(b, &mut arguments, optional.get(Given::OFFSET), 3);
        let mut ops = [Sample, SampleBias, SampleLevel, SampleGrad];
        if optional.given.contains(Given::COMPARE) {
            optional.push(b, &mut arguments, Given::COMPARE, TypeId::F32);
            ops = [SampleCmp, SampleCmpBias, SampleCmpLevel, SampleCmpGrad];
        }
        let mut op = ops[self.push_level(b, &mut arguments)];
        if op == SampleCmpLevel && b.as_bits(arguments[arguments.len() - 1]) == Some(0) {
            arguments.pop();
            op = SampleCmpLevelZero;
        }
        call(b, op, overload(scalar_in(self.result)), &arguments)
    }

    fn write_feedback(&self, b: &mut Builder, mut arguments: Arguments) -> Value {
        use DxOp::*;
        let ops = [
            WriteSamplerFeedback,
            WriteSamplerFeedbackBias,
            WriteSamplerFeedbackLevel,
            WriteSamplerFeedbackGrad,
        ];
        let op = ops[self.push_level(b, &mut arguments)];
        call(b, op, TypeId::VOID, &arguments)
    }

    /// With four offsets, each texel comes from a gather of its own.
    fn gather(&self, copy: &mut Copier, start: Arguments) -> [Value; 4] {
        let (optional, ty) = (&self.optional, self.result.with_lanes(1));
        std::array::from_fn(|lane| {
            let own = optional.all(Given::OFFSETS).map(|offsets| offsets[lane]);
            let mut arguments = start.clone();
            self.push_offset(copy, &mut arguments, own.or(optional.get(Given::OFFSET)), 2);
            if copy.source[self.id].op == Op::GatherRaw {
                return call(copy, DxOp::TextureGatherRaw, ty, &arguments);
            }
            arguments.push(
                optional
                    .get(Given::COMPONENT)
                    .unwrap_or_else(|| copy.u32(0)),
            );
            let mut op = DxOp::TextureGather;
            if optional.given.contains(Given::COMPARE) {
                optional.push(copy, &mut arguments, Given::COMPARE, TypeId::F32);
                op = DxOp::TextureGatherCmp;
            }
            call(copy, op, overload(scalar_in(ty)), &arguments)
        })
    }

    fn has_levels(&self) -> bool {
        !self.image.storage && !self.image.multisampled && self.image.dimension != Dimension::Buffer
    }

    fn read(&self, copy: &mut Copier, model: u8) -> Value {
        let (optional, ty) = (&self.optional, overload(scalar_in(self.result)));
        let carrier = if self.image.storage {
            Op::NativeRead
        } else {
            Op::NativeGuarded
        };
        let (mut arguments, coordinate) = (
            Arguments::from_elem(self.handle, 1),
            copy.operand(self.id, 1),
        );
        if self.image.dimension == Dimension::Buffer {
            spread(copy, &mut arguments, Some(coordinate), TypeId::I32, 2);
            return call_as(copy, carrier, DxOp::BufferLoad, ty, &arguments);
        }
        let level = optional.get(Given::SAMPLE).or(optional.get(Given::LOD));
        let takes_level = self.has_levels() || self.image.multisampled;
        let level = takes_level.then(|| level.unwrap_or_else(|| copy.u32(0)));
        spread(copy, &mut arguments, level, TypeId::I32, 1);
        spread(copy, &mut arguments, Some(coordinate), TypeId::I32, 3);
        spread(
            copy,
            &mut arguments,
            optional.get(Given::OFFSET),
            TypeId::I32,
            3,
        );
        // An offset that the operation can't take moves the coordinate instead.
        let fits = |&offset: &Value| {
            offset == UNUSED || crate::legal::is_texel_offset(copy.types, offset, model)
        };
        if self.image.storage || !arguments[5..].iter().all(fits) {
            for axis in 2..5 {
                let offset = std::mem::replace(&mut arguments[axis + 3], UNUSED);
                if offset != UNUSED {
                    arguments[axis] = copy.binary(Op::Add, arguments[axis], offset);
                }
            }
        }
        call_as(copy, carrier, DxOp::TextureLoad, ty, &arguments)
    }

    /// A store writes all four lanes, whatever the texel has.
    fn write(&self, copy: &mut Copier) -> Value {
        let (coordinate, texel) = (copy.operand(self.id, 1), copy.operand(self.id, 2));
        let is_buffer = self.image.dimension == Dimension::Buffer;
        let mut arguments = Arguments::from_elem(self.handle, 1);
        spread(
            copy,
            &mut arguments,
            Some(coordinate),
            TypeId::I32,
            if is_buffer { 2 } else { 3 },
        );
        let mut lanes: SmallVec<[Value; 8]> = lanes_of(copy, texel).into_iter().collect();
        if scalar_in(copy.type_of(texel)).bits() == 64 {
            lanes = packing::regroup(copy, &lanes, Scalar::U32);
        }
        lanes.resize(4, lanes[0]);
        let ty = copy.type_of(lanes[0]);
        arguments.extend(lanes);
        arguments.push(copy.u32(0b1111));
        let op = match self.optional.get(Given::SAMPLE) {
            Some(sample) => {
                arguments.push(sample);
                DxOp::TextureStoreSample
            }
            None if is_buffer => DxOp::BufferStore,
            None => DxOp::TextureStore,
        };
        call(copy, op, ty, &arguments)
    }

    fn measure(&self, copy: &mut Copier) -> Value {
        let (inst, operands) = (copy.source[self.id], copy.operands(self.id));
        let level = self
            .has_levels()
            .then(|| operands.get(1).copied().unwrap_or_else(|| copy.u32(0)));
        let mut arguments = Arguments::from_elem(self.handle, 1);
        spread(copy, &mut arguments, level, TypeId::U32, 1);
        let dimensions = call(copy, DxOp::GetDimensions, TypeId::VOID, &arguments);
        if inst.op != Op::ImageSize {
            return copy.extract(dimensions, 3);
        }
        // A cube that is written is an array of its faces.
        let counts_faces = self.image.storage && self.image.dimension == Dimension::Cube;
        assemble(copy, inst.ty, |copy, lane| {
            let size = copy.extract(dimensions, lane);
            if counts_faces && lane == 2 {
                with_bits(copy, Op::Div, size, 6)
            } else {
                size
            }
        })
    }
}
