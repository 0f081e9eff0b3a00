//! What each built-in is in Vulkan: its number, its type and the capability that it needs.

use spirv::{BuiltIn as B, Capability as C};
use umber_types::{Builtin, Global, Interpolation, Role, Scalar, Stage, Type, TypeId, Types};

/// The type that Vulkan gives a built-in, for one vertex or primitive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Bool,
    Floats(u8),
    /// Of 32 bits, with or without a sign.
    Integers(u8),
    FloatArray(u32),
    IntegerArray(u32),
    /// An array of as many floats as the signature has.
    Distances,
    AsDeclared,
}

impl Shape {
    /// The type of this shape that is nearest to `declared`.
    pub fn ty(self, declared: TypeId, types: &mut Types) -> TypeId {
        let is_signed = types.scalar_of(declared).is_some_and(Scalar::is_signed);
        let integer = if is_signed { Scalar::I32 } else { Scalar::U32 };
        match self {
            Self::Bool => TypeId::BOOL,
            Self::Floats(lanes) => TypeId::of(Scalar::F32, lanes),
            Self::Integers(lanes) => TypeId::of(integer, lanes),
            Self::FloatArray(length) => types.array(TypeId::F32, length),
            Self::IntegerArray(length) => types.array(TypeId::of(integer, 1), length),
            Self::Distances => match types[declared] {
                Type::Array { element, .. } if element == TypeId::F32 => declared,
                _ => types.array(TypeId::F32, types.facts(declared).scalars),
            },
            Self::AsDeclared => declared,
        }
    }
}

/// Whether Vulkan has the built-in on that side of that stage. If not, it is a plain varying.
pub fn exists(builtin: Builtin, stage: Stage, output: bool) -> bool {
    match builtin {
        Builtin::Layer | Builtin::Viewport if output => stage != Stage::Hull,
        Builtin::ShadingRate if output => !matches!(stage, Stage::Hull | Stage::Domain),
        Builtin::Layer | Builtin::Viewport | Builtin::ShadingRate => stage == Stage::Pixel,
        Builtin::IsFrontFace => !output,
        _ => true,
    }
}

pub fn shape(builtin: Builtin, declared: TypeId) -> Shape {
    use Builtin::*;
    match builtin {
        IsFrontFace | IsHelper | InnerCoverage | CullPrimitive => Shape::Bool,
        PointSize | Depth | RayNear | RayFar => Shape::Floats(1),
        PointCoordinate | SamplePosition => Shape::Floats(2),
        DomainLocation | Barycentrics => Shape::Floats(3),
        WorldRayOrigin | WorldRayDirection | ObjectRayOrigin | ObjectRayDirection => {
            Shape::Floats(3)
        }
        Position | PixelPosition => Shape::Floats(4),
        DispatchThreadId | GroupId | GroupThreadId | GroupCount | LaunchId | LaunchSize => {
            Shape::Integers(3)
        }
        WaveEqualMask | WaveGreaterEqualMask | WaveGreaterMask | WaveLessEqualMask
        | WaveLessMask => Shape::Integers(4),
        PrimitiveIndices => Shape::Integers(declared.lanes()),
        OuterTessFactors => Shape::FloatArray(4),
        InnerTessFactors => Shape::FloatArray(2),
        Coverage if declared.scalar().is_some() => Shape::IntegerArray(1),
        ClipDistance | CullDistance => Shape::Distances,
        Coverage | ViewportMask | ObjectToWorld | WorldToObject | Raw(_) => Shape::AsDeclared,
        _ => Shape::Integers(1),
    }
}

/// The number of the built-in that a global is.
pub fn number(global: &Global, types: &Types) -> Option<u32> {
    let (varying, output) = (
        global.role.varying()?,
        matches!(global.role, Role::Output(_)),
    );
    let lanes = types.innermost(global.ty).lanes();
    let is_linear = (varying.interpolation).contains(Interpolation::NO_PERSPECTIVE);
    let known = match varying.builtin? {
        Builtin::Raw(number) => return Some(number),
        Builtin::Position => B::Position,
        Builtin::PointSize => B::PointSize,
        Builtin::ClipDistance => B::ClipDistance,
        Builtin::CullDistance => B::CullDistance,
        Builtin::Layer => B::Layer,
        Builtin::Viewport => B::ViewportIndex,
        Builtin::ViewportMask => B::ViewportMaskNV,
        Builtin::PrimitiveId => B::PrimitiveId,
        Builtin::ViewId => B::ViewIndex,
        Builtin::DeviceIndex => B::DeviceIndex,
        Builtin::VertexId | Builtin::VertexIndex => B::VertexIndex,
        Builtin::InstanceId | Builtin::InstanceIndex => B::InstanceIndex,
        Builtin::BaseVertex => B::BaseVertex,
        Builtin::BaseInstance => B::BaseInstance,
        Builtin::DrawIndex => B::DrawIndex,
        Builtin::InvocationId => B::InvocationId,
        Builtin::PatchVertices => B::PatchVertices,
        Builtin::OuterTessFactors => B::TessLevelOuter,
        Builtin::InnerTessFactors => B::TessLevelInner,
        Builtin::DomainLocation => B::TessCoord,
        Builtin::PixelPosition => B::FragCoord,
        Builtin::PointCoordinate => B::PointCoord,
        Builtin::IsFrontFace => B::FrontFacing,
        Builtin::IsHelper => B::HelperInvocation,
        Builtin::SampleIndex => B::SampleId,
        Builtin::SamplePosition => B::SamplePosition,
        Builtin::Coverage => B::SampleMask,
        Builtin::InnerCoverage => B::FullyCoveredEXT,
        Builtin::Depth => B::FragDepth,
        Builtin::StencilReference => B::FragStencilRefEXT,
        Builtin::Barycentrics if is_linear => B::BaryCoordNoPerspKHR,
        Builtin::Barycentrics => B::BaryCoordKHR,
        Builtin::ShadingRate if output => B::PrimitiveShadingRateKHR,
        Builtin::ShadingRate => B::ShadingRateKHR,
        Builtin::DispatchThreadId => B::GlobalInvocationId,
        Builtin::GroupId => B::WorkgroupId,
        Builtin::GroupThreadId => B::LocalInvocationId,
        Builtin::GroupIndex => B::LocalInvocationIndex,
        Builtin::GroupCount => B::NumWorkgroups,
        Builtin::WaveLaneIndex => B::SubgroupLocalInvocationId,
        Builtin::WaveLaneCount => B::SubgroupSize,
        Builtin::WaveIndex => B::SubgroupId,
        Builtin::WaveCount => B::NumSubgroups,
        Builtin::WaveEqualMask => B::SubgroupEqMask,
        Builtin::WaveGreaterEqualMask => B::SubgroupGeMask,
        Builtin::WaveGreaterMask => B::SubgroupGtMask,
        Builtin::WaveLessEqualMask => B::SubgroupLeMask,
        Builtin::WaveLessMask => B::SubgroupLtMask,
        Builtin::PrimitiveIndices if lanes == 1 => B::PrimitivePointIndicesEXT,
        Builtin::PrimitiveIndices if lanes == 2 => B::PrimitiveLineIndicesEXT,
        Builtin::PrimitiveIndices => B::PrimitiveTriangleIndicesEXT,
        Builtin::CullPrimitive => B::CullPrimitiveEXT,
        Builtin::LaunchId => B::LaunchIdKHR,
        Builtin::LaunchSize => B::LaunchSizeKHR,
        Builtin::WorldRayOrigin => B::WorldRayOriginKHR,
        Builtin::WorldRayDirection => B::WorldRayDirectionKHR,
        Builtin::ObjectRayOrigin => B::ObjectRayOriginKHR,
        Builtin::ObjectRayDirection => B::ObjectRayDirectionKHR,
        Builtin::RayNear => B::RayTminKHR,
        Builtin::RayFar => B::RayTmaxKHR,
        Builtin::RayFlags => B::IncomingRayFlagsKHR,
        Builtin::RayCullMask => B::CullMaskKHR,
        Builtin::HitKind => B::HitKindKHR,
        Builtin::HitInstanceIndex => B::InstanceId,
        Builtin::HitInstanceId => B::InstanceCustomIndexKHR,
        Builtin::HitGeometryIndex => B::RayGeometryIndexKHR,
        Builtin::ObjectToWorld => B::ObjectToWorldKHR,
        Builtin::WorldToObject => B::WorldToObjectKHR,
    };
    Some(known as u32)
}

/// What it needs beyond the stage's own capability. `has_layers` says that the version of SPIR-V
/// lets early stages choose a layer without an extension.
pub fn capability(builtin: B, stage: Stage, has_layers: bool) -> Option<C> {
    let is_early = matches!(stage, Stage::Vertex | Stage::Domain);
    Some(match builtin {
        B::ClipDistance => C::ClipDistance,
        B::CullDistance => C::CullDistance,
        B::PointSize if stage == Stage::Geometry => C::GeometryPointSize,
        B::PointSize if matches!(stage, Stage::Hull | Stage::Domain) => C::TessellationPointSize,
        B::Layer if is_early && has_layers => C::ShaderLayer,
        B::ViewportIndex if is_early && has_layers => C::ShaderViewportIndex,
        B::Layer | B::ViewportIndex if is_early => C::ShaderViewportIndexLayerEXT,
        B::Layer | B::PrimitiveId if stage == Stage::Pixel => C::Geometry,
        B::ViewportIndex if stage != Stage::Mesh => C::MultiViewport,
        B::ViewportMaskNV if stage != Stage::Mesh => C::ShaderViewportMaskNV,
        B::ViewIndex => C::MultiView,
        B::DeviceIndex => C::DeviceGroup,
        B::BaseVertex | B::BaseInstance => C::DrawParameters,
        B::DrawIndex if stage == Stage::Vertex => C::DrawParameters,
        B::SampleId | B::SamplePosition => C::SampleRateShading,
        B::FullyCoveredEXT => C::FragmentFullyCoveredEXT,
        B::FragStencilRefEXT => C::StencilExportEXT,
        B::FragSizeEXT | B::FragInvocationCountEXT => C::FragmentDensityEXT,
        B::BaryCoordKHR | B::BaryCoordNoPerspKHR => C::FragmentBarycentricKHR,
        B::ShadingRateKHR | B::PrimitiveShadingRateKHR => C::FragmentShadingRateKHR,
        B::SubgroupLocalInvocationId | B::SubgroupSize | B::SubgroupId | B::NumSubgroups => {
            C::GroupNonUniform
        }
        B::SubgroupEqMask | B::SubgroupGeMask | B::SubgroupGtMask => C::GroupNonUniformBallot,
        B::SubgroupLeMask | B::SubgroupLtMask => C::GroupNonUniformBallot,
        B::CullMaskKHR => C::RayCullMaskKHR,
        _ => return None,
    })
}

/// Whether a ray-tracing shader can find it changed after a call, having moved to another wave.
pub fn follows_the_wave(builtin: B) -> bool {
    matches!(
        builtin,
        B::SubgroupSize
            | B::SubgroupLocalInvocationId
            | B::SubgroupEqMask
            | B::SubgroupGeMask
            | B::SubgroupGtMask
            | B::SubgroupLeMask
            | B::SubgroupLtMask
    )
}
