//! Image operations: their operands, their bounds, and the way from a texel to memory.

use std::array;

use umber_types::{Atomic, Dimension, Image, ImageOperands, Lanes, Op, Scalar, Type};

use super::memory::combine;
use super::place::{Place, Storage};
use super::{Group, Step, Wave, World, fail};
use crate::code::{Operand, Operation, lanes_of};
use crate::sampling::{Lookup, Texture};
use crate::shadow::Stamp;
use crate::{Extent, Problem};

/// An image as one lane finds it bound.
struct Bound<'a> {
    image: Image,
    storage: Storage<'a>,
    extent: Extent,
    stamp: Stamp,
}

/// A texel's level, layer and coordinates.
type Texel = (u32, u32, [u32; 3]);

impl Bound<'_> {
    fn channel(&self, (level, layer, at): Texel, channel: u32) -> Result<Place, Problem> {
        let (scalar, scalars) = (
            self.image.scalar,
            self.extent.position(level, layer, at) * u64::from(self.extent.channels),
        );
        let offset = (scalars + u64::from(channel)) * u64::from(scalar.stored_bytes());
        self.storage.place(offset, scalar)
    }

    /// Channels that it lacks are zero, but for an alpha of one.
    fn read(&self, texel: Texel) -> Result<Lanes, Problem> {
        let mut lanes = [0, 0, 0, self.image.scalar.encode(1.0)];
        for (channel, bits) in (0..self.extent.channels).zip(&mut lanes) {
            *bits = self
                .storage
                .read(self.channel(texel, channel)?, self.stamp)?;
        }
        Ok(lanes)
    }

    fn axes(&self) -> usize {
        if self.image.dimension == Dimension::Cube {
            2
        } else {
            self.image.axes().into()
        }
    }

    fn texel(
        &self,
        coordinate: [i128; 4],
        offset: [i128; 4],
        level: i128,
    ) -> Result<Texel, Problem> {
        let within = |index: i128, count: u32| {
            u32::try_from(index)
                .ok()
                .filter(|&index| index < count)
                .ok_or(Problem::OutOfRange {
                    index,
                    count: count.into(),
                })
        };
        let level = within(level, self.extent.levels)?;
        let (size, mut at) = (self.extent.size_at(level), [0; 3]);
        for axis in 0..self.axes() {
            at[axis] = within(coordinate[axis] + offset[axis], size[axis])?;
        }
        let has_layers = self.image.arrayed || self.image.dimension == Dimension::Cube;
        Ok((
            level,
            within(
                if has_layers {
                    coordinate[self.axes()]
                } else {
                    0
                },
                self.extent.layers,
            )?,
            at,
        ))
    }
}

/// One lane's operands.
struct Given<'a> {
    wave: &'a Wave,
    world: &'a World<'a>,
    operands: &'a [Operand],
    present: ImageOperands,
    /// How many operands come before the optional ones.
    fixed: usize,
    lane: usize,
}

impl Given<'_> {
    fn position(&self, wanted: ImageOperands) -> Option<usize> {
        let count = |one| match one {
            ImageOperands::GRADIENTS => 2,
            ImageOperands::OFFSETS => 4,
            _ => 1,
        };
        let earlier: usize = self
            .present
            .iter()
            .take_while(|&one| one != wanted)
            .map(count)
            .sum();
        self.present
            .contains(wanted)
            .then_some(self.fixed + earlier)
    }

    fn bits(&self, position: usize) -> Lanes {
        self.wave
            .gather(self.world, &self.operands[position], self.lane)
            .lanes
    }

    fn numbers(&self, position: usize) -> [f64; 4] {
        let given = self
            .wave
            .gather(self.world, &self.operands[position], self.lane);
        given.lanes.map(|bits| given.scalar.to_f64(bits))
    }

    fn integers(&self, position: Option<usize>) -> [i128; 4] {
        position.map_or([0; 4], |position| {
            self.numbers(position).map(|number| number as i128)
        })
    }

    fn number(&self, wanted: ImageOperands) -> Option<f64> {
        Some(self.numbers(self.position(wanted)?)[0])
    }

    /// How the coordinate changes along x and y. Without whole quads, it doesn't.
    fn gradients(&self) -> [[f64; 4]; 2] {
        let scalar = self.operands[1].ty.scalar().unwrap_or(Scalar::F32);
        array::from_fn(|axis| match self.position(ImageOperands::GRADIENTS) {
            Some(position) => self.numbers(position + axis),
            None => {
                let lanes =
                    self.wave
                        .derivative(self.world, &self.operands[1], self.lane, axis, true);
                lanes.unwrap_or_default().map(|bits| scalar.to_f64(bits))
            }
        })
    }
}

impl Wave {
    pub(super) fn image_op(&mut self, world: &World, group: &Group, operation: &Operation) -> Step {
        let operands = &world.program.operands[operation.operands];
        operands.iter().try_for_each(|operand| {
            self.require(
                self.all_written(world, operand),
                "an operand of an image access",
            )
        })?;
        let present = ImageOperands::from_bits_retain(if operation.op == Op::Atomic {
            0
        } else {
            operation.immediate
        });
        let (mut result, mut ty) = (operation.result, operation.ty);
        if present.contains(ImageOperands::STATUS) {
            self.registers.fill(result, Some(0));
            (result, ty) = (result + 1, world.types.part(ty, 1));
        }
        for lane in lanes_of(self.active) {
            let fixed = if operation.op == Op::ImageWrite { 3 } else { 2 };
            let given = Given {
                wave: self,
                world,
                operands,
                present,
                fixed,
                lane,
            };
            let is_helper = self.helpers >> lane & 1 != 0;
            let lanes = match operation.op {
                Op::ImageWrite | Op::Atomic if is_helper => Ok([0; 4]),
                op => perform(
                    operation,
                    &given,
                    self.stamp(group).of_lane(lane, op == Op::Atomic),
                    ty.scalar(),
                ),
            };
            let lanes = lanes.or_else(|problem| {
                if is_helper {
                    Ok([0; 4])
                } else {
                    fail(problem, lane)
                }
            })?;
            self.scatter(
                result,
                ty.shape().map_or(0, |(_, count)| count),
                lane,
                Some(lanes),
            );
        }
        Ok(())
    }
}

fn perform(
    operation: &Operation,
    given: &Given,
    stamp: Stamp,
    result: Option<Scalar>,
) -> Result<Lanes, Problem> {
    let (world, handle) = (given.world, given.bits(0)[0]);
    let (Type::Image(image) | Type::SampledImage(image)) = world.types[given.operands[0].ty] else {
        return Err(Problem::Unsupported(operation.op.name()));
    };
    let (global, index, resource) = world.resource(handle)?;
    let memory = resource
        .memory
        .as_ref()
        .ok_or(Problem::Unbound { global, index })?;
    let texels =
        (memory.size() / u64::from(image.scalar.stored_bytes() * u32::from(image.lanes))) as u32;
    let row = Extent {
        size: [texels, 1, 1],
        layers: 1,
        levels: 1,
        channels: image.lanes.into(),
    };
    let extent = resource
        .extent
        .or((image.dimension == Dimension::Buffer).then_some(row));
    let bound = Bound {
        image,
        storage: world.storage(memory, global, image.storage),
        extent: extent.ok_or(Problem::Unbound { global, index })?,
        stamp,
    };
    let texel = || {
        let [offset, level] = [ImageOperands::OFFSET, ImageOperands::LOD]
            .map(|it| given.integers(given.position(it)));
        bound.texel(given.integers(Some(1)), offset, level[0])
    };
    match operation.op {
        Op::Fetch | Op::ImageRead => bound.read(texel()?),
        Op::ImageWrite => {
            for (channel, bits) in
                (0..bound.extent.channels.min(image.lanes.into())).zip(given.bits(2))
            {
                let place = bound.channel(texel()?, channel)?;
                bound.storage.update(place, stamp, |_| bits)?;
            }
            Ok([0; 4])
        }
        Op::Atomic => {
            let operands = [given.bits(2)[0], given.bits(given.operands.len() - 1)[0]];
            let change = |old| {
                combine(
                    Atomic::from_immediate(operation.immediate),
                    image.scalar,
                    old,
                    operands,
                )
            };
            let place = bound.channel(texel()?, 0)?;
            Ok([bound.storage.update(place, stamp, change)?; 4])
        }
        Op::ImageSize => {
            let level = given.operands.get(1).map_or(0, |_| given.bits(1)[0] as u32);
            let (size, faces) = (
                bound.extent.size_at(level),
                if image.dimension == Dimension::Cube {
                    6
                } else {
                    1
                },
            );
            Ok(array::from_fn(|axis| {
                if axis < bound.axes() {
                    size[axis]
                } else {
                    bound.extent.layers / faces
                }
                .into()
            }))
        }
        Op::ImageLevels => Ok([bound.extent.levels.into(); 4]),
        Op::ImageSamples => Ok([1; 4]),
        op => {
            let sampler = match handle << 32 {
                0 => resource.sampler,
                separate => world.resource(separate).ok().and_then(|it| it.2.sampler),
            };
            let read = |level, layer, at| {
                Ok(bound
                    .read((level, layer, at))?
                    .map(|bits| image.scalar.to_f64(bits)))
            };
            let texture = Texture {
                image,
                extent: bound.extent,
                sampler: sampler.unwrap_or_default(),
                read: &read,
            };
            Ok(filter(op, given, &texture)?
                .map(|number| result.unwrap_or(image.scalar).encode(number)))
        }
    }
}

fn filter(op: Op, given: &Given, texture: &Texture) -> Result<[f64; 4], Problem> {
    let mut lookup = Lookup {
        coordinate: given.numbers(1),
        offset: given.integers(given.position(ImageOperands::OFFSET)),
        reference: given.number(ImageOperands::COMPARE),
    };
    if op == Op::Gather {
        let channel = given.integers(given.position(ImageOperands::COMPONENT))[0] as usize % 4;
        let mut texels = texture.gather(&lookup, channel)?;
        for (texel, position) in texels.iter_mut().zip(
            given
                .position(ImageOperands::OFFSETS)
                .into_iter()
                .flat_map(|first| first..),
        ) {
            lookup.offset = given.integers(Some(position));
            *texel = texture.gather(&lookup, channel)?[3];
        }
        return Ok(texels);
    }
    let level = given
        .number(ImageOperands::LOD)
        .unwrap_or_else(|| texture.level_for(&lookup, given.gradients()));
    let level = level + given.number(ImageOperands::BIAS).unwrap_or(0.0);
    let clamped = level
        .max(given.number(ImageOperands::MIN_LOD).unwrap_or(0.0))
        .clamp(0.0, (texture.extent.levels - 1).into());
    if op == Op::ImageLod {
        Ok([clamped, level, 0.0, 0.0])
    } else {
        texture.sample(&lookup, clamped)
    }
}
