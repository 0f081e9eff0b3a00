//! The methods of textures and typed buffers.

use smallvec::{SmallVec, smallvec};
use umber_types::{Dimension, Image, ImageOperands, Op, Scalar, Type, TypeId};

use crate::builtins::row::Slot;
use crate::builtins::term::{Call, Term};

/// The operands of an image operation. Optional ones must be added in the order of their flags.
struct Access<'e> {
    operands: SmallVec<[Term<'e>; 8]>,
    flags: ImageOperands,
}

impl<'e> Access<'e> {
    fn new(image: Term<'e>, coordinate: Term<'e>) -> Self {
        Self {
            operands: smallvec![image, coordinate],
            flags: ImageOperands::empty(),
        }
    }

    fn with(mut self, flag: ImageOperands, operands: impl IntoIterator<Item = Term<'e>>) -> Self {
        for operand in operands {
            self.flags |= flag;
            self.operands.push(operand);
        }
        self
    }

    /// An offset of zero is often there only to reach a later argument.
    fn with_offset(self, call: &Call<'e>) -> Self {
        let offset = call.slots(Slot::Offset).filter(|offset| !offset.is_zero());
        self.with(ImageOperands::OFFSET, offset)
    }

    /// With all that chooses the levels and the texels of a sample.
    fn with_footprint(self, call: &Call<'e>, level: Option<Term<'e>>) -> Self {
        self.with(ImageOperands::BIAS, call.slots(Slot::Bias))
            .with(ImageOperands::LOD, level)
            .with(ImageOperands::GRADIENTS, call.slots(Slot::Gradient))
            .with_offset(call)
            .with(ImageOperands::MIN_LOD, call.slots(Slot::Clamp))
    }

    /// Gives a value of type `texel`, and writes the status if the call asks for it.
    fn read(&self, call: &Call<'e>, op: Op, texel: TypeId) -> Term<'e> {
        let Some(status) = call.slot(Slot::Status) else {
            return call.op(op, texel, self.flags.bits(), &self.operands);
        };
        let flags = self.flags | ImageOperands::STATUS;
        let pair = call.tuple(&[TypeId::U32, texel]);
        let both = call.op(op, pair, flags.bits(), &self.operands).keep();
        status.set(both.part(0));
        both.part(1)
    }

    /// The lanes of the texel that the call's result has.
    fn read_texel(&self, call: &Call<'e>, op: Op) -> Term<'e> {
        let scalar = shape_of(call.receiver()).scalar;
        let texel = self.read(call, op, TypeId::of(scalar, 4));
        if call.result_scalar() == Scalar::F64 {
            let words = texel.swizzle(0..2 * call.result.lanes());
            return call.op(Op::Bitcast, call.result, 0, &[words]);
        }
        texel
            .swizzle(0..call.result.lanes())
            .convert(call.result_scalar())
    }
}

fn shape_of(texture: Term<'_>) -> Image {
    match texture.kind() {
        Type::Image(image) | Type::SampledImage(image) => image,
        other => unreachable!("only textures have these methods, not {other:?}"),
    }
}

/// A texture without its sampler, if it has one.
fn image_of(texture: Term<'_>) -> Term<'_> {
    let Type::SampledImage(image) = texture.kind() else {
        return texture;
    };
    let image = texture.emitter().intern(Type::Image(image));
    texture.emitter().op(Op::ImageOf, image, 0, &[texture])
}

fn sampled<'e>(call: &Call<'e>) -> Access<'e> {
    let mut texture = call.receiver();
    let coordinate = match call.slot(Slot::Sampler) {
        Some(sampler) => {
            let combined = call.intern(Type::SampledImage(shape_of(texture)));
            texture = call.op(Op::Combine, combined, 0, &[texture, sampler]);
            call[1]
        }
        None => call[0],
    };
    Access::new(texture, coordinate).with(ImageOperands::COMPARE, call.slots(Slot::Reference))
}

fn sample_at<'e>(call: &Call<'e>, level: Option<Term<'e>>) -> Term<'e> {
    let access = sampled(call).with_footprint(call, level);
    let is_explicit = access
        .flags
        .intersects(ImageOperands::LOD | ImageOperands::GRADIENTS);
    let op = if is_explicit {
        Op::SampleExplicit
    } else {
        Op::Sample
    };
    if !access.flags.contains(ImageOperands::COMPARE) {
        return access.read_texel(call, op);
    }
    let scalar = shape_of(call.receiver()).scalar;
    access
        .read(call, op, TypeId::of(scalar, 1))
        .convert(call.result_scalar())
}

pub fn sample<'e>(call: &Call<'e>) -> Term<'e> {
    sample_at(call, call.slot(Slot::Level))
}

pub fn sample_level_zero<'e>(call: &Call<'e>) -> Term<'e> {
    sample_at(call, Some(call.number(TypeId::F32, 0.0)))
}

pub fn gather<'e, const CHANNEL: u8>(call: &Call<'e>) -> Term<'e> {
    let compares = call.slot(Slot::Reference).is_some();
    let channel = (!compares || CHANNEL != 0).then(|| call.number(TypeId::I32, CHANNEL.into()));
    let access = sampled(call).with(ImageOperands::COMPONENT, channel);
    let access = access.with_offset(call);
    let access = access.with(ImageOperands::OFFSETS, call.slots(Slot::Corner));
    access.read_texel(call, Op::Gather)
}

pub fn gather_raw<'e>(call: &Call<'e>) -> Term<'e> {
    let access = sampled(call).with_offset(call);
    access.read_texel(call, Op::GatherRaw)
}

/// The arguments start with the texture, the sampler and the coordinate.
pub fn write_feedback<'e>(call: &Call<'e>) -> Term<'e> {
    let combined = call.intern(Type::SampledImage(shape_of(call[0])));
    let texture = call.op(Op::Combine, combined, 0, &call.args[..2]);
    let mut access = Access::new(texture, call[2]).with_footprint(call, call.slot(Slot::Level));
    access.operands.insert(0, call.receiver());
    call.op(
        Op::WriteFeedback,
        TypeId::VOID,
        access.flags.bits(),
        &access.operands,
    )
}

/// The level of detail, clamped in lane 0 and unclamped in lane 1.
pub fn level_of_detail<'e, const LANE: u32>(call: &Call<'e>) -> Term<'e> {
    let levels = TypeId::of(Scalar::F32, 2);
    call.op(Op::ImageLod, levels, 0, &sampled(call).operands)
        .part(LANE)
}

/// Reads the receiver at `coordinate`. `layer` is the level or the sample, if it has those.
fn fetch<'e>(call: &Call<'e>, coordinate: Term<'e>, layer: Option<Term<'e>>) -> Term<'e> {
    let (image, shape) = (image_of(call.receiver()), shape_of(call.receiver()));
    let (level, sample) = if shape.multisampled {
        (None, layer)
    } else {
        (layer, None)
    };
    let access = Access::new(image, coordinate)
        .with(ImageOperands::LOD, level)
        .with_offset(call)
        .with(ImageOperands::SAMPLE, sample);
    access.read_texel(
        call,
        if shape.storage {
            Op::ImageRead
        } else {
            Op::Fetch
        },
    )
}

pub fn has_levels(image: Image) -> bool {
    let is_plain = matches!(image.dimension, Dimension::Buffer | Dimension::Subpass);
    !(is_plain || image.storage || image.multisampled)
}

/// Where the texture has levels, the location's last lane names one.
pub fn load<'e>(call: &Call<'e>) -> Term<'e> {
    if !has_levels(shape_of(call.receiver())) {
        return fetch(call, call[0], call.slot(Slot::Sample));
    }
    let last = call[0].ty().lanes() - 1;
    fetch(
        call,
        call[0].swizzle(0..last),
        Some(call[0].part(last.into())),
    )
}

/// `texture[coordinate]`, with the level or the sample as a second argument if one was named.
pub fn subscript<'e>(call: &Call<'e>) -> Term<'e> {
    let shape = shape_of(call.receiver());
    let first = (has_levels(shape) || shape.multisampled).then(|| call.number(TypeId::U32, 0.0));
    fetch(call, call[0], call.get(1).or(first))
}

pub fn subpass_load<'e>(call: &Call<'e>) -> Term<'e> {
    let here = call.number(TypeId::of(Scalar::I32, 2), 0.0);
    fetch(call, here, call.slot(Slot::Sample))
}

/// The lanes of a texture's size: its axes, with two for a cube's face, and its layers.
pub fn extent_lanes(image: Image) -> u8 {
    image.axes() - u8::from(image.dimension == Dimension::Cube) + u8::from(image.arrayed)
}

pub fn dimensions<'e>(call: &Call<'e>) -> Term<'e> {
    let (image, shape) = (image_of(call.receiver()), shape_of(call.receiver()));
    let asked_level = call.slot(Slot::Mip);
    let level = asked_level.or(has_levels(shape).then(|| call.number(TypeId::U32, 0.0)));
    let operands: SmallVec<[Term; 2]> = std::iter::once(image).chain(level).collect();
    let lanes = extent_lanes(shape);
    let size = call
        .op(Op::ImageSize, TypeId::of(Scalar::U32, lanes), 0, &operands)
        .keep();
    let outputs = &call.args[usize::from(asked_level.is_some())..];
    for (lane, output) in (0..).zip(outputs) {
        output.set(match lane < u32::from(lanes) {
            true => size.part(lane),
            false if shape.multisampled => call.op(Op::ImageSamples, TypeId::U32, 0, &[image]),
            false => call.op(Op::ImageLevels, TypeId::U32, 0, &[image]),
        });
    }
    call.void()
}

/// The standard sample patterns in sixteenths of a pixel. That of `n` samples starts at `n`.
#[rustfmt::skip]
const SAMPLE_POSITIONS: [[i8; 2]; 32] = [
    [0, 0],
    [0, 0],
    [4, 4], [-4, -4],
    [-2, -6], [6, -2], [-6, 2], [2, 6],
    [1, -3], [-1, 3], [5, 1], [-3, -5], [-5, 5], [-7, -1], [3, 7], [7, -7],
    [1, 1], [-1, -3], [-3, 2], [4, -1], [-5, -2], [2, 5], [5, 3], [3, -5],
    [-2, 6], [0, -7], [-4, -6], [-6, 4], [-8, 0], [7, -4], [6, 7], [-7, -8],
];

/// Gives zero for a sample that the texture lacks.
pub fn sample_position<'e>(call: &Call<'e>) -> Term<'e> {
    let image = image_of(call.receiver());
    if call.is_for_dxil {
        return call.op(Op::SamplePosition, call.result, 0, &[image, call[0]]);
    }
    let count = call.op(Op::ImageSamples, TypeId::U32, 0, &[image]).keep();
    let index = call[0].bitcast(Scalar::U32);
    let exists = index.test(Op::Less, count) & count.test(Op::LessEqual, 16_u32);
    let position = |position: &[i8; 2]| {
        call.vector(&position.map(|axis| call.number(TypeId::F32, f64::from(axis) / 16.0)))
    };
    let table = call.array(call.result, SAMPLE_POSITIONS.len() as u32);
    let table = call.construct(table, SAMPLE_POSITIONS.iter().map(position));
    table.at(exists.select(count + index, count.like(0.0)))
}
