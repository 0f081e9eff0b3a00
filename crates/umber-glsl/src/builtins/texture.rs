//! Functions that read textures, and that ask about textures and images.
//!
//! A function's name spells the optional operands that it takes, so one routine reads them all.

use umber_base::sort_by_key;
use umber_types::{Dimension, Image, ImageOperands, ModeFlags, Op, Scalar, Type, TypeId};

use super::Action::{self, Is, Make};
use super::pattern::*;
use super::{Call, Row};
use crate::checker::{Checked, Checker};
use crate::expr::{Access, Value, Values};
use crate::features::*;
use crate::ty::{Flavor, Precision};

const PROJ: u32 = 1;
const LOD: u32 = 1 << 1;
const GRAD: u32 = 1 << 2;
const OFFSET: u32 = 1 << 3;
const OFFSETS: u32 = 1 << 4;
const FETCH: u32 = 1 << 5;
const GATHERS: u32 = 1 << 6;
const CLAMP: u32 = 1 << 7;
const STATUS: u32 = 1 << 8;
/// A function of the old kind, whose name starts with that of its one sampler.
const LEGACY: u32 = 1 << 9;

const fn reads(parts: u32) -> Action {
    Make(read, parts)
}

const GATHERING: Gate = since(310, 400).or(GATHER);
const OLD_DESKTOP: Gate = since(NO, 110);
const VOLUMES: Gate = OLD_DESKTOP.or(TEXTURE_3D);
const SPARSELY: Gate = with(SPARSE);
const CLAMPED: Gate = with(LOD_CLAMP);

rows! {
    texture, ES3 => reads(0);
    textureProj, ES3 => reads(PROJ);
    textureLod, ES3 => reads(LOD);
    textureOffset, ES3 => reads(OFFSET);
    textureProjOffset, ES3 => reads(PROJ | OFFSET);
    textureLodOffset, ES3 => reads(LOD | OFFSET);
    textureProjLod, ES3 => reads(PROJ | LOD);
    textureProjLodOffset, ES3 => reads(PROJ | LOD | OFFSET);
    textureGrad, ES3 => reads(GRAD);
    textureGradOffset, ES3 => reads(GRAD | OFFSET);
    textureProjGrad, ES3 => reads(PROJ | GRAD);
    textureProjGradOffset, ES3 => reads(PROJ | GRAD | OFFSET);
    texelFetch, ES3 => reads(FETCH);
    texelFetchOffset, ES3 => reads(FETCH | OFFSET);
    textureGather, GATHERING => reads(GATHERS);
    textureGatherOffset, GATHERING => reads(GATHERS | OFFSET);
    textureGatherOffsets, HAS_GPU_SHADER5 => reads(GATHERS | OFFSETS);

    sparseTextureARB, SPARSELY => reads(STATUS);
    sparseTextureLodARB, SPARSELY => reads(STATUS | LOD);
    sparseTextureOffsetARB, SPARSELY => reads(STATUS | OFFSET);
    sparseTextureLodOffsetARB, SPARSELY => reads(STATUS | LOD | OFFSET);
    sparseTextureGradARB, SPARSELY => reads(STATUS | GRAD);
    sparseTextureGradOffsetARB, SPARSELY => reads(STATUS | GRAD | OFFSET);
    sparseTexelFetchARB, SPARSELY => reads(STATUS | FETCH);
    sparseTexelFetchOffsetARB, SPARSELY => reads(STATUS | FETCH | OFFSET);
    sparseTextureGatherARB, SPARSELY => reads(STATUS | GATHERS);
    sparseTextureGatherOffsetARB, SPARSELY => reads(STATUS | GATHERS | OFFSET);
    sparseTextureGatherOffsetsARB, SPARSELY => reads(STATUS | GATHERS | OFFSETS);
    sparseTexelsResidentARB [FIXED] BOOL(INT), SPARSELY => Make(is_resident, 0);
    textureClampARB, CLAMPED, FRAGMENT => reads(CLAMP);
    textureOffsetClampARB, CLAMPED, FRAGMENT => reads(OFFSET | CLAMP);
    textureGradClampARB, CLAMPED => reads(GRAD | CLAMP);
    textureGradOffsetClampARB, CLAMPED => reads(GRAD | OFFSET | CLAMP);
    sparseTextureClampARB, CLAMPED, FRAGMENT => reads(STATUS | CLAMP);
    sparseTextureOffsetClampARB, CLAMPED, FRAGMENT => reads(STATUS | OFFSET | CLAMP);
    sparseTextureGradClampARB, CLAMPED => reads(STATUS | GRAD | CLAMP);
    sparseTextureGradOffsetClampARB, CLAMPED => reads(STATUS | GRAD | OFFSET | CLAMP);

    texture2D, ALWAYS => reads(LEGACY);
    texture2DProj, ALWAYS => reads(LEGACY | PROJ);
    texture2DLod, ALWAYS => reads(LEGACY | LOD);
    texture2DProjLod, ALWAYS => reads(LEGACY | PROJ | LOD);
    textureCube, ALWAYS => reads(LEGACY);
    textureCubeLod, ALWAYS => reads(LEGACY | LOD);
    texture2DLodEXT, with(TEXTURE_LOD), FRAGMENT => reads(LEGACY | LOD);
    texture2DProjLodEXT, with(TEXTURE_LOD), FRAGMENT => reads(LEGACY | PROJ | LOD);
    textureCubeLodEXT, with(TEXTURE_LOD), FRAGMENT => reads(LEGACY | LOD);
    texture2DGradEXT, with(TEXTURE_LOD) => reads(LEGACY | GRAD);
    texture2DProjGradEXT, with(TEXTURE_LOD) => reads(LEGACY | PROJ | GRAD);
    textureCubeGradEXT, with(TEXTURE_LOD) => reads(LEGACY | GRAD);
    texture2DGradARB, with(TEXTURE_LOD) => reads(LEGACY | GRAD);
    texture2DProjGradARB, with(TEXTURE_LOD) => reads(LEGACY | PROJ | GRAD);
    textureCubeGradARB, with(TEXTURE_LOD) => reads(LEGACY | GRAD);
    texture3D, VOLUMES => reads(LEGACY);
    texture3DProj, VOLUMES => reads(LEGACY | PROJ);
    texture3DLod, VOLUMES => reads(LEGACY | LOD);
    texture3DProjLod, VOLUMES => reads(LEGACY | PROJ | LOD);
    texture1D, OLD_DESKTOP => reads(LEGACY);
    texture1DProj, OLD_DESKTOP => reads(LEGACY | PROJ);
    texture1DLod, OLD_DESKTOP => reads(LEGACY | LOD);
    texture2DRect, OLD_DESKTOP => reads(LEGACY);
    texture2DRectProj, OLD_DESKTOP => reads(LEGACY | PROJ);
    shadow2D, OLD_DESKTOP => reads(LEGACY);
    shadow2DProj, OLD_DESKTOP => reads(LEGACY | PROJ);
    shadow2DLod, OLD_DESKTOP => reads(LEGACY | LOD);
    shadow2DEXT, with(SHADOW_SAMPLERS) => reads(LEGACY);
    shadow2DProjEXT, with(SHADOW_SAMPLERS) => reads(LEGACY | PROJ);

    textureSize, ES3 => Make(size, 0);
    imageSize, since(310, 430).or(IMAGE_SIZE) => Make(size, 1);
    textureQueryLod, since(NO, 400).or(QUERY_LOD), FRAGMENT | WORKGROUPS => Make(level, 0);
    textureQueryLOD, with(QUERY_LOD), FRAGMENT => Make(level, 0);
    textureQueryLevels, since(NO, 430).or(QUERY_LEVELS) => Make(count, 0);
    textureSamples, since(NO, 450).or(QUERY_SAMPLES) => Make(count, 1);
    imageSamples, since(NO, 450).or(QUERY_SAMPLES) => Make(count, 2);
    subpassLoad, VULKAN, FRAGMENT => Make(subpass, 0);
}

pub fn is_legacy(row: &Row) -> bool {
    matches!(row.action, Make(_, variant) | Is(_, variant) if variant & LEGACY != 0 && row.pattern.is_none())
}

/// The arguments of a call, which are taken one by one.
pub struct Reader<'a, 'b> {
    pub call: &'a Call<'b>,
    pub next: usize,
}

impl Reader<'_, '_> {
    pub fn peek(&self) -> Option<Value> {
        self.call.arguments.get(self.next).copied()
    }

    /// The next as it is.
    pub fn any(&mut self, cx: &mut Checker) -> Checked<Value> {
        self.next += 1;
        self.call
            .arguments
            .get(self.next - 1)
            .map_or_else(|| cx.refuse(self.call), |&it| Ok(it))
    }

    /// The next, converted and evaluated.
    pub fn take(&mut self, cx: &mut Checker, ty: TypeId) -> Checked<Value> {
        let value = self.any(cx)?;
        self.demand(cx, cx.match_rank(value.ty, ty).is_some())?;
        let value = cx.convert(value, ty)?;
        Ok(cx.save(value))
    }

    pub fn constant(&mut self, cx: &mut Checker, ty: TypeId) -> Checked<Value> {
        let value = self.take(cx, ty)?;
        cx.ensure(
            cx.as_constant(value).is_some(),
            value.span,
            "this argument must be constant",
        )
        .map(|()| value)
    }

    pub fn demand(&self, cx: &mut Checker, rule: bool) -> Checked {
        if rule { Ok(()) } else { cx.refuse(self.call) }
    }

    pub fn end(&self, cx: &mut Checker) -> Checked {
        self.demand(cx, self.peek().is_none())
    }
}

/// A call's first argument.
#[derive(Clone, Copy)]
pub struct Subject {
    pub handle: Value,
    pub image: Image,
    is_sampled: bool,
    flavor: Option<Flavor>,
}

impl Subject {
    fn has_levels(self) -> bool {
        let is_flat = self.image.multisampled
            || self.image.storage
            || self.image.dimension == Dimension::Buffer;
        !is_flat && self.flavor != Some(Flavor::Rectangle)
    }

    fn is_shadow(self) -> bool {
        self.image.depth == Some(true)
    }

    /// Without its sampler.
    fn texture(self, cx: &mut Checker) -> Value {
        if !self.is_sampled {
            return self.handle;
        }
        let ty = cx.types.intern(Type::Image(self.image));
        cx.op(Op::ImageOf, ty, &[self.handle], self.handle.span)
    }

    /// As `int`s.
    fn extent(self, cx: &mut Checker, level: Value) -> Value {
        let axes = if self.image.dimension == Dimension::Cube {
            2
        } else {
            self.image.axes()
        };
        let operands = [self.texture(cx), level.at_high_precision()];
        let takes_level = self.has_levels() || self.flavor == Some(Flavor::Rectangle);
        let ty = TypeId::of(Scalar::U32, axes + u8::from(self.image.arrayed));
        let extent = cx.op(
            Op::ImageSize,
            ty,
            &operands[..1 + usize::from(takes_level)],
            level.span,
        );
        cx.cast(extent.at_high_precision(), Scalar::I32)
    }
}

/// Reads the first argument, which is a storage image or is not.
pub fn subject<'a, 'b>(
    cx: &mut Checker,
    call: &'a Call<'b>,
    is_storage: bool,
) -> Checked<(Subject, Reader<'a, 'b>)> {
    let mut reader = Reader { call, next: 0 };
    let handle = reader.any(cx)?;
    let (Type::Image(image) | Type::SampledImage(image)) = cx.types[handle.ty] else {
        return cx.refuse(call);
    };
    reader.demand(
        cx,
        image.storage == is_storage
            && (image.dimension == Dimension::Subpass) == (call.name == "subpassLoad"),
    )?;
    let (is_sampled, flavor) = (
        matches!(cx.types[handle.ty], Type::SampledImage(_)),
        cx.records.flavor(handle.ty),
    );
    if !is_sampled
        && !is_storage
        && !matches!(image.dimension, Dimension::Buffer | Dimension::Subpass)
    {
        cx.require(
            with(SAMPLERLESS),
            "a texture without a sampler",
            handle.span,
        )?;
    }
    Ok((
        Subject {
            handle,
            image,
            is_sampled,
            flavor,
        },
        reader,
    ))
}

fn floats(lanes: u8) -> TypeId {
    TypeId::of(Scalar::F32, lanes)
}

/// Whether a function with these parts has an overload for the sampler.
fn takes(cx: &Checker, name: &str, subject: Subject, parts: u32) -> bool {
    let (image, has) = (subject.image, |any: u32| parts & any != 0);
    let (is_cube, is_flat) = (
        image.dimension == Dimension::Cube,
        image.dimension == Dimension::D2,
    );
    let is_external = matches!(subject.flavor, Some(Flavor::External | Flavor::Yuv));
    let is_wide_shadow = subject.is_shadow() && (is_cube || is_flat && image.arrayed);
    let refusals = [
        has(LEGACY)
            && !(is_external && name.starts_with("texture2D") || names_sampler(cx, name, subject)),
        is_external
            && (has(!(PROJ | FETCH | LEGACY)) || !has(LEGACY) && !cx.has(with(EXTERNAL_ES3 | YUV))),
        has(FETCH) && (is_cube || subject.is_shadow()),
        !has(FETCH) && (image.multisampled || !subject.is_sampled),
        has(PROJ) && (is_cube || image.arrayed),
        has(OFFSET | OFFSETS)
            && (is_cube || image.multisampled || image.dimension == Dimension::Buffer),
        has(GATHERS) && !(is_cube || is_flat),
        has(LOD | CLAMP) && !subject.has_levels(),
        has(LOD) && is_wide_shadow && !cx.has(with(SHADOW_LOD)),
        has(GRAD) && subject.is_shadow() && is_cube && image.arrayed,
        parts == OFFSET && is_wide_shadow && !cx.has(since(NO, 130).or(SHADOW_LOD)),
        has(STATUS) && matches!(image.dimension, Dimension::D1 | Dimension::Buffer),
    ];
    !refusals.contains(&true)
}

/// `texture2DLod` is for `sampler2D` alone, and `shadow2D` for `sampler2DShadow`.
fn names_sampler(cx: &Checker, name: &str, subject: Subject) -> bool {
    let shape = ["Proj", "Lod", "Grad", "EXT"]
        .iter()
        .fold(name, |name, part| name.split(part).next().unwrap_or(name));
    let sampler = match shape.strip_prefix("shadow") {
        Some(shape) => format!("sampler{shape}Shadow"),
        None => shape.replace("texture", "sampler"),
    };
    cx.show(subject.handle.ty) == sampler
}

/// The coordinate, and the depth to compare with.
fn coordinate(
    cx: &mut Checker,
    reader: &mut Reader,
    subject: Subject,
    parts: u32,
) -> Checked<(Value, Option<Value>)> {
    let lanes = subject.image.axes() + u8::from(subject.image.arrayed);
    if parts & FETCH != 0 {
        return Ok((reader.take(cx, TypeId::of(Scalar::I32, lanes))?, None));
    }
    let is_packed = subject.is_shadow() && parts & GATHERS == 0 && lanes < 4;
    let mut given = if is_packed { lanes.max(2) + 1 } else { lanes };
    let depth_lane = given - 1;
    if parts & PROJ != 0 {
        given = if reader.peek().is_some_and(|it| it.ty.lanes() == 4) {
            4
        } else {
            given + 1
        };
    }
    let whole = reader.take(cx, floats(given))?;
    let projected = |cx: &mut Checker, range| {
        let value = cx.lane_range(whole, range);
        if parts & PROJ == 0 {
            return value;
        }
        let divisor = cx.part(whole, u32::from(given - 1));
        let divisor = cx.splat(divisor, value.ty);
        cx.same(Op::Div, &[value, divisor])
    };
    let coordinate = projected(cx, 0..lanes);
    let depth = match subject.is_shadow() {
        true if is_packed => Some(projected(cx, depth_lane..depth_lane + 1)),
        true => Some(reader.take(cx, TypeId::F32)?),
        false => None,
    };
    Ok((coordinate, depth))
}

/// The optional operands, each with its kind.
type Operands = smallvec::SmallVec<[(ImageOperands, Value); 4]>;

/// Those that the function's name spells.
fn named_operands(
    cx: &mut Checker,
    reader: &mut Reader,
    subject: Subject,
    parts: u32,
    all: &mut Operands,
) -> Checked {
    let (axes, has) = (subject.image.axes(), |part: u32| parts & part != 0);
    if has(FETCH) && subject.image.multisampled {
        all.push((ImageOperands::SAMPLE, reader.take(cx, TypeId::I32)?));
    } else if has(FETCH) && subject.has_levels() || has(LOD) {
        all.push((
            ImageOperands::LOD,
            reader.take(cx, if has(LOD) { TypeId::F32 } else { TypeId::I32 })?,
        ));
    }
    for _ in 0..2 * usize::from(has(GRAD)) {
        all.push((ImageOperands::GRADIENTS, reader.take(cx, floats(axes))?));
    }
    let offset = TypeId::of(Scalar::I32, axes);
    if has(OFFSET) {
        let may_vary = has(GATHERS) && cx.has(HAS_GPU_SHADER5);
        let offset = match may_vary {
            true => reader.take(cx, offset)?,
            false => reader.constant(cx, offset)?,
        };
        for axis in (0..axes).filter(|_| !has(GATHERS)) {
            let lane = cx.part(offset, axis.into());
            let texels = cx.as_integer(lane).unwrap_or(0) as i64;
            cx.check_limit("MinProgramTexelOffset", texels, offset.span)?;
            cx.check_limit("MaxProgramTexelOffset", texels, offset.span)?;
        }
        all.push((ImageOperands::OFFSET, offset));
    }
    if has(OFFSETS) {
        let ty = cx.types.array(offset, 4);
        let offsets = reader.constant(cx, ty)?;
        all.extend((0..4).map(|index| (ImageOperands::OFFSETS, cx.part(offsets, index))));
    }
    if has(CLAMP) {
        all.push((ImageOperands::MIN_LOD, reader.take(cx, TypeId::F32)?));
    }
    Ok(())
}

/// A last argument that may be left out: the component to gather, or a bias.
fn last_operand(
    cx: &mut Checker,
    reader: &mut Reader,
    subject: Subject,
    parts: u32,
    all: &mut Operands,
) -> Checked {
    let span = reader.call.span;
    if parts & GATHERS != 0 && !subject.is_shadow() {
        let component = if reader.peek().is_some() {
            reader.constant(cx, TypeId::I32)?
        } else {
            cx.zero(TypeId::I32, span)
        };
        cx.ensure(
            cx.as_integer(component)
                .is_none_or(|it| (0..4).contains(&it)),
            component.span,
            "a component is from 0 to 3",
        )?;
        all.push((ImageOperands::COMPONENT, component));
    } else if reader.peek().is_some()
        && parts & (LOD | GRAD | FETCH | GATHERS) == 0
        && subject.has_levels()
    {
        let is_full = subject.is_shadow() && subject.image.arrayed && subject.image.axes() > 1;
        reader.demand(cx, !is_full || cx.has(with(SHADOW_LOD)))?;
        let bias = reader.take(cx, TypeId::F32)?;
        cx.ensure(
            cx.has_derivatives(),
            bias.span,
            "a bias needs derivatives, which this stage lacks",
        )?;
        all.push((ImageOperands::BIAS, bias));
    }
    reader.end(cx)
}

impl Checker<'_> {
    pub(super) fn has_derivatives(&self) -> bool {
        self.is_in(FRAGMENT)
            || self
                .pipeline
                .modes
                .flags
                .intersects(ModeFlags::DERIVATIVE_QUADS | ModeFlags::DERIVATIVE_LINEAR)
    }

    fn check_legacy(&mut self, call: &Call) -> Checked {
        let name = call.name;
        let is_dropped = self.options.vulkan
            || self.version.reaches(300, 420)
                && self.version.profile != umber_pp::Profile::Compatibility;
        self.ensure(
            !is_dropped,
            call.span,
            format_args!("`{name}` is gone from this GLSL: use `texture` and its kin"),
        )?;
        if call.variant & LOD != 0 && self.is_es1() && !name.ends_with("EXT") {
            self.require_stage(VERTEX, format_args!("`{name}`"), call.span)?;
        }
        Ok(())
    }

    /// Makes an access whose result is a status and a texel give the status, and store the texel.
    pub(super) fn split_status(&mut self, pair: Value, place: Value) -> Checked<Value> {
        let pair = self.save(pair);
        let (status, texel) = (self.part(pair, 0), self.part(pair, 1));
        self.give(place, texel)?;
        Ok(self.cast(status.at_high_precision(), Scalar::I32))
    }
}

fn read(cx: &mut Checker, call: &Call) -> Checked<Value> {
    let (parts, span) = (call.variant, call.span);
    if parts & LEGACY != 0 {
        cx.check_legacy(call)?;
    }
    let (subject, mut reader) = subject(cx, call, false)?;
    reader.demand(cx, takes(cx, call.name, subject, parts))?;
    let (mut coordinate, depth) = coordinate(cx, &mut reader, subject, parts)?;
    let mut optional: Operands = depth
        .map(|depth| (ImageOperands::COMPARE, depth))
        .into_iter()
        .collect();
    named_operands(cx, &mut reader, subject, parts, &mut optional)?;
    let texel_place = if parts & STATUS != 0 {
        Some(reader.any(cx)?)
    } else {
        None
    };
    last_operand(cx, &mut reader, subject, parts, &mut optional)?;
    let is_rectangle = subject.flavor == Some(Flavor::Rectangle);
    let op = match parts {
        _ if parts & FETCH != 0 => Op::Fetch,
        _ if parts & GATHERS != 0 => Op::Gather,
        _ if parts & (LOD | GRAD) != 0 || !cx.has_derivatives() => Op::SampleExplicit,
        _ => Op::Sample,
    };
    if op == Op::SampleExplicit && parts & (LOD | GRAD) == 0 || op == Op::Fetch && is_rectangle {
        optional.push((
            ImageOperands::LOD,
            cx.zero(coordinate.ty.with_lanes(1), span),
        ));
    }
    if is_rectangle && op != Op::Fetch {
        let level = cx.zero(TypeId::I32, span);
        let extent = subject.extent(cx, level);
        let extent = cx.cast(extent, Scalar::F32);
        let gradients = optional
            .iter_mut()
            .filter(|it| it.0 == ImageOperands::GRADIENTS)
            .map(|it| &mut it.1);
        gradients
            .chain([&mut coordinate])
            .for_each(|texels| *texels = cx.same(Op::Div, &[*texels, extent]));
    }
    sort_by_key(&mut optional, |it| it.0.bits());
    let mut announced: ImageOperands = optional.iter().map(|it| it.0).collect();
    announced.set(ImageOperands::STATUS, texel_place.is_some());
    let handle = if op == Op::Fetch {
        Value {
            precision: subject.handle.precision,
            ..subject.texture(cx)
        }
    } else {
        subject.handle
    };
    // The result has the sampler's precision alone.
    let others = [coordinate]
        .into_iter()
        .chain(optional.iter().map(|it| it.1))
        .map(|it| Value {
            precision: Precision::None,
            ..it
        });
    let operands: Values = [handle].into_iter().chain(others).collect();
    let texel = if subject.is_shadow() && op != Op::Gather {
        TypeId::F32
    } else {
        TypeId::of(subject.image.scalar, 4)
    };
    let ty = if texel_place.is_some() {
        cx.types.tuple(&[TypeId::U32, texel])
    } else {
        texel
    };
    let mut value = match announced.contains(ImageOperands::OFFSETS) && cx.options.portable {
        true if texel_place.is_some() => {
            return cx.lacks(span, format_args!("outside SPIR-V, `{}`", call.name));
        }
        true => cx.expand_gather(ty, announced, &operands, span),
        false => cx.op_with(op, ty, announced.bits(), &operands, span),
    };
    value.access = Access::DYNAMIC;
    match texel_place {
        Some(place) => cx.split_status(value, place),
        None if call.name.starts_with("shadow") && !cx.version.is_es() => {
            Ok(cx.splat(value, floats(4)))
        }
        None => Ok(value),
    }
}

fn is_resident(cx: &mut Checker, call: &Call) -> Checked<Value> {
    let status = cx.cast(call.arguments[0], Scalar::U32);
    Ok(cx.op(Op::IsResident, TypeId::BOOL, &[status], call.span))
}

fn size(cx: &mut Checker, call: &Call) -> Checked<Value> {
    let (subject, mut reader) = subject(cx, call, call.variant == 1)?;
    let level = if subject.has_levels() {
        reader.take(cx, TypeId::I32)?
    } else {
        cx.zero(TypeId::I32, call.span)
    };
    reader.end(cx)?;
    Ok(Subject {
        handle: subject.handle.at_high_precision(),
        ..subject
    }
    .extent(cx, level))
}

fn level(cx: &mut Checker, call: &Call) -> Checked<Value> {
    let (subject, mut reader) = subject(cx, call, false)?;
    let coordinate = reader.take(cx, floats(subject.image.axes()))?;
    reader.demand(
        cx,
        subject.is_sampled && subject.has_levels() && reader.peek().is_none(),
    )?;
    cx.ensure(
        cx.has_derivatives(),
        call.span,
        "this needs derivatives, which this stage lacks",
    )?;
    Ok(cx.op(
        Op::ImageLod,
        floats(2),
        &[subject.handle, coordinate],
        call.span,
    ))
}

/// Of levels, of a texture's samples, or of an image's.
fn count(cx: &mut Checker, call: &Call) -> Checked<Value> {
    let (subject, reader) = subject(cx, call, call.variant == 2)?;
    let (op, has_them) = if call.variant == 0 {
        (Op::ImageLevels, subject.has_levels())
    } else {
        (Op::ImageSamples, subject.image.multisampled)
    };
    reader.demand(cx, has_them && reader.peek().is_none())?;
    let texture = subject.texture(cx);
    let count = cx.op(op, TypeId::U32, &[texture], call.span);
    Ok(cx.cast(count, Scalar::I32))
}

fn subpass(cx: &mut Checker, call: &Call) -> Checked<Value> {
    let (subject, mut reader) = subject(cx, call, false)?;
    let mut operands = Values::from_slice(&[
        subject.handle,
        cx.zero(TypeId::of(Scalar::I32, 2), call.span),
    ]);
    let mut announced = ImageOperands::empty();
    if subject.image.multisampled {
        announced = ImageOperands::SAMPLE;
        operands.push(reader.take(cx, TypeId::I32)?);
    }
    reader.end(cx)?;
    Ok(cx.op_with(
        Op::Fetch,
        TypeId::of(subject.image.scalar, 4),
        announced.bits(),
        &operands,
        call.span,
    ))
}
