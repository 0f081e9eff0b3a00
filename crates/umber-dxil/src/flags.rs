//! What a function needs of the hardware and of the stage that runs it.
//!
//! The validator works the same out from the bitcode and wants equality, so this reads the bitcode
//! too, and has the validator's few oddities. Those of version 1.8 are meant.

use bitflags::bitflags;
use umber_bitcode::{self as llvm, BinaryOp, CastOp, Constant, Module, Type, TypeId, Value};
use umber_container::ShaderKind;
use umber_types::{EntryPoint, ModeFlags, Stage};

use crate::Options;
use crate::ops::DxOp;
use crate::resources::{Bindings, Class, HandleWriter, Traits};
use crate::stages::shader_kind;

bitflags! {
    /// The bits are DXIL's.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct Flags: u64 {
        const UNOPTIMIZED = 1;
        const DOUBLES = 1 << 2;
        const EARLY_TESTS = 1 << 3;
        const RAW_BUFFERS = 1 << 4;
        const USES_16_BITS = 1 << 5;
        /// Doubles are divided, fused, or converted to or from integers.
        const DOUBLE_EXTENSIONS = 1 << 6;
        const MSAD = 1 << 7;
        const ALL_RESOURCES_BOUND = 1 << 8;
        const VIEWPORT_AND_LAYER = 1 << 9;
        const INNER_COVERAGE = 1 << 10;
        const STENCIL_REFERENCE = 1 << 11;
        const TILED_RESOURCES = 1 << 12;
        const TYPED_UAV_LOADS = 1 << 13;
        const MANY_UAVS = 1 << 15;
        const UAVS_AT_EVERY_STAGE = 1 << 16;
        const RASTERIZER_ORDERED = 1 << 18;
        const WAVES = 1 << 19;
        const INT64 = 1 << 20;
        const VIEW_ID = 1 << 21;
        const BARYCENTRICS = 1 << 22;
        const NATIVE_16_BITS = 1 << 23;
        const SHADING_RATE = 1 << 24;
        const RAY_TRACING_1_1 = 1 << 25;
        const TYPED_ATOMICS_64 = 1 << 27;
        const SHARED_ATOMICS_64 = 1 << 28;
        const MESH_DERIVATIVES = 1 << 29;
        const RESOURCE_HEAP = 1 << 30;
        const SAMPLER_HEAP = 1 << 31;
        const HEAP_ATOMICS_64 = 1 << 32;
        const UAVS_NEVER_ALIAS = 1 << 33;
        const ADVANCED_TEXTURES = 1 << 34;
        const WRITABLE_MULTISAMPLED = 1 << 35;
        const COMPARISON_GRADIENT_OR_BIAS = 1 << 37;
        const START_LOCATIONS = 1 << 38;
        /// These two are a function's own, and never a module's.
        const DERIVATIVES = 1 << 39;
        const NEEDS_WORKGROUP = 1 << 40;
    }
}

impl Flags {
    /// The minor number of the first shader model that has them all.
    fn first_model(self) -> u8 {
        let atomics = Self::TYPED_ATOMICS_64 | Self::SHARED_ATOMICS_64 | Self::HEAP_ATOMICS_64;
        let is_native = self.contains(Self::NATIVE_16_BITS);
        let models = [
            (8, Self::COMPARISON_GRADIENT_OR_BIAS | Self::START_LOCATIONS),
            (7, Self::ADVANCED_TEXTURES | Self::WRITABLE_MULTISAMPLED),
            (6, atomics | Self::RESOURCE_HEAP | Self::SAMPLER_HEAP),
            (5, Self::RAY_TRACING_1_1),
            (4, Self::SHADING_RATE),
            (if is_native { 2 } else { 0 }, Self::USES_16_BITS),
            (1, Self::VIEW_ID | Self::BARYCENTRICS),
        ];
        let needed = models.into_iter().filter(|&(_, any)| self.intersects(any));
        needed.map(|(model, _)| model).max().unwrap_or(0)
    }
}

const ALL_KINDS: u32 = 0xffff;
const WORKGROUP_MEMORY: u32 = 3;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Needs {
    pub flags: Flags,
    /// A bit for each [`ShaderKind`] that may run it.
    pub stages: u32,
    /// The minor number of the first shader model that a linker could bring it to.
    pub model: u8,
}

/// The needs of a function that has been written. If it is an entry point's, `entry` has that and
/// the flags of its signatures.
pub(crate) fn of_function(
    module: &Module,
    function: llvm::FunctionId,
    entry: Option<(&EntryPoint, Flags)>,
    handles: &HandleWriter,
    options: &Options,
) -> Needs {
    let mut scan = Scan {
        module,
        handles,
        options,
        needs: Needs {
            flags: entry.map_or(Flags::empty(), |(_, flags)| flags),
            stages: ALL_KINDS,
            model: 0,
        },
    };
    let body = module.function(function).body.iter();
    for &id in body.flat_map(|body| &body.instructions) {
        scan.instruction(id);
    }
    let mut needs = scan.needs;
    needs
        .flags
        .set(Flags::NATIVE_16_BITS, options.native_16_bit);
    if let Some((entry, _)) = entry {
        needs.enter(entry);
    }
    needs.model = needs.model.max(needs.flags.first_model());
    needs
}

/// The flags of a module whose functions have these. `entry` is its only one, unless it is a library.
pub(crate) fn of_module(
    functions: Flags,
    entry: Option<&EntryPoint>,
    bindings: &Bindings,
    is_optimized: bool,
    options: &Options,
) -> Flags {
    let mut flags = functions - Flags::DERIVATIVES - Flags::NEEDS_WORKGROUP;
    flags.set(Flags::UNOPTIMIZED, !is_optimized);
    flags.set(Flags::ALL_RESOURCES_BOUND, options.all_resources_bound);
    flags.set(Flags::NATIVE_16_BITS, options.native_16_bit);
    let mut uavs: u32 = 0;
    for it in &bindings.list {
        if it.shape.kind.is_raw_or_structured() {
            flags |= Flags::RAW_BUFFERS;
        }
        if it.shape.traits.contains(Traits::RASTERIZER_ORDERED) {
            flags |= Flags::RASTERIZER_ORDERED;
        }
        if it.shape.class == Class::Uav {
            uavs = uavs.saturating_add(it.count.unwrap_or(u32::MAX));
        }
    }
    flags.set(Flags::MANY_UAVS, uavs > 8);
    if let Some(entry) = entry {
        use Stage::*;
        let is_before_pixels = matches!(entry.stage, Vertex | Hull | Domain | Geometry);
        flags.set(Flags::UAVS_AT_EVERY_STAGE, uavs > 0 && is_before_pixels);
        flags |= of_modes(entry);
    }
    flags
}

/// What an entry point of a library has in its own record.
pub(crate) fn of_modes(entry: &EntryPoint) -> Flags {
    match entry.modes.flags.contains(ModeFlags::EARLY_TESTS) {
        true => Flags::EARLY_TESTS,
        false => Flags::empty(),
    }
}

impl Needs {
    fn enter(&mut self, entry: &EntryPoint) {
        let is_meshing = matches!(entry.stage, Stage::Mesh | Stage::Amplification);
        let derives = entry.stage.has_workgroups() && self.flags.contains(Flags::DERIVATIVES);
        (self.flags).set(Flags::MESH_DERIVATIVES, derives && is_meshing);
        self.stages &= 1 << shader_kind(entry.stage) as u32;
        self.model = self.model.max(match entry.modes.wave_size {
            Some(size) if size.min != size.max => 8,
            Some(_) => 6,
            None if derives => 6,
            None if is_meshing => 5,
            None if entry.stage.traces_rays() => 3,
            None => 0,
        });
    }
}

struct Scan<'a> {
    module: &'a Module,
    handles: &'a HandleWriter<'a>,
    options: &'a Options,
    needs: Needs,
}

impl Scan<'_> {
    fn of_type(&self, ty: TypeId) -> Flags {
        match ty {
            TypeId::F64 => Flags::DOUBLES,
            TypeId::I64 => Flags::INT64,
            TypeId::F16 | TypeId::I16 => Flags::USES_16_BITS,
            TypeId::F32 | TypeId::I32 => Flags::empty(),
            _ => match self.module.ty(ty) {
                Type::Pointer { address_space, .. } if address_space == WORKGROUP_MEMORY => {
                    Flags::NEEDS_WORKGROUP
                }
                _ => Flags::empty(),
            },
        }
    }

    fn instruction(&mut self, id: llvm::InstructionId) {
        use llvm::Op::*;
        let module = self.module;
        let instruction = module.instruction(id);
        let operands = module.operands(instruction);
        let called = match (instruction.op, operands) {
            (Call { .. }, _) => match called_op(module, operands) {
                Some(op) => Some(op),
                None => return,
            },
            (ExtractElement | InsertElement, _) => return,
            _ => None,
        };
        let types = operands.iter().map(|&operand| module.type_of(operand));
        let of_types = |flags, ty| flags | self.of_type(ty);
        let mut flags = types.fold(self.of_type(instruction.ty), of_types);
        let extends = matches!(
            instruction.op,
            Binary {
                op: BinaryOp::SDiv,
                ..
            } | Cast(CastOp::FpToSi | CastOp::FpToUi | CastOp::SiToFp | CastOp::UiToFp)
        );
        if flags.contains(Flags::DOUBLES) && (extends || called == Some(DxOp::Fma)) {
            flags |= Flags::DOUBLE_EXTENSIONS;
        }
        if flags.contains(Flags::INT64) && matches!(instruction.op, Atomic(_) | CompareExchange) {
            flags |= Flags::SHARED_ATOMICS_64;
        }
        self.needs.flags |= flags;
        if let Some(op) = called {
            self.call(op, Value::Local(id), &operands[2..]);
        }
    }

    fn call(&mut self, op: DxOp, result: Value, arguments: &[Value]) {
        use DxOp::*;
        let module = self.module;
        let mut flags = flags_of(op) | self.of_resource(op, result, arguments);
        let (mut stages, mut model) = (stages_of(op), op.row().model);
        let any_varies =
            |offsets: &[Value]| offsets.iter().any(|&it| module.constant(it).is_none());
        match op {
            // A linker translates these to what older models have.
            RawBufferLoad
            | RawBufferStore
            | CreateHandleForLib
            | AnnotateHandle
            | CreateHandleFromBinding
            | QuadVote
            | BarrierByMemoryType => model = 0,
            AtomicBinOp | AtomicCompareExchange if module.type_of(result) == TypeId::I64 => {
                model = 6;
            }
            CreateHandleFromHeap => match module.scalar_bits(arguments[1]) {
                Some(0) => flags |= Flags::RESOURCE_HEAP,
                _ => flags |= Flags::SAMPLER_HEAP,
            },
            // All but a fence for the whole device.
            Barrier if module.scalar_bits(arguments[0]) != Some(2) => {
                flags |= Flags::NEEDS_WORKGROUP;
                stages = stages_of(ThreadId) | 1 << ShaderKind::Library as u32;
            }
            TextureLoad => flags.set(Flags::ADVANCED_TEXTURES, any_varies(&arguments[5..8])),
            SampleLevel | SampleCmpLevelZero => {
                flags.set(Flags::ADVANCED_TEXTURES, any_varies(&arguments[6..9]));
            }
            Sample | SampleBias | SampleGrad | SampleCmp | SampleCmpBias | SampleCmpGrad => {
                flags.set(Flags::ADVANCED_TEXTURES, any_varies(&arguments[6..9]));
                let is_unclamped = match module.constant(arguments[arguments.len() - 1]) {
                    Some(Constant::Scalar(bits)) => f32::from_bits(bits as u32) == 0.0,
                    other => other.is_some(),
                };
                flags.set(Flags::TILED_RESOURCES, !is_unclamped);
                // The validator lets the last of these in a function decide.
                let is_new = matches!(op, SampleCmpBias | SampleCmpGrad);
                (self.needs.flags).set(Flags::COMPARISON_GRADIENT_OR_BIAS, is_new);
            }
            _ => {}
        }
        self.needs.flags |= flags;
        self.needs.stages &= stages;
        self.needs.model = self.needs.model.max(model);
    }

    /// What follows from the handle that a call makes or is given.
    fn of_resource(&self, op: DxOp, result: Value, arguments: &[Value]) -> Flags {
        use DxOp::*;
        let is_made = matches!(op, CreateHandle | CreateHandleForLib | AnnotateHandle);
        let handle = match op {
            _ if is_made => result,
            TextureLoad | BufferLoad => arguments[0],
            AtomicBinOp | AtomicCompareExchange if self.module.type_of(result) == TypeId::I64 => {
                arguments[0]
            }
            _ => return Flags::empty(),
        };
        let mut flags = Flags::empty();
        let Some(handle) = (self.handles.find(handle)).filter(|it| it.shape.class == Class::Uav)
        else {
            return flags;
        };
        let (options, kind) = (self.options, handle.shape.kind);
        // In a library, the validator doesn't trace a handle back into an array.
        let is_traced = (handle.binding).is_some_and(|it| !(options.is_library && it.is_array));
        if is_made {
            let never_alias = options.model >= 7 && !options.resources_may_alias;
            flags.set(Flags::UAVS_NEVER_ALIAS, never_alias);
            flags.set(Flags::WRITABLE_MULTISAMPLED, kind.is_multisampled());
        } else if matches!(op, TextureLoad | BufferLoad) {
            let is_known = is_traced || options.model >= 6;
            let is_wide = kind.is_typed() && handle.shape.lanes > 1;
            flags.set(Flags::TYPED_UAV_LOADS, is_known && is_wide);
        } else {
            flags.set(Flags::TYPED_ATOMICS_64, kind.is_typed());
            flags.set(Flags::HEAP_ATOMICS_64, !is_traced);
        }
        flags
    }
}

/// The operation of a call, unless it calls some other function.
fn called_op(module: &Module, operands: &[Value]) -> Option<DxOp> {
    let &[Value::Function(callee), opcode, ..] = operands else {
        return None;
    };
    module.function_name(callee).strip_prefix("dx.op.")?;
    DxOp::from_opcode(module.scalar_bits(opcode)? as u16)
}

fn is_wave(op: DxOp) -> bool {
    matches!(op.row().class.get(..4), Some("wave")) || is_quad(op)
}

fn is_quad(op: DxOp) -> bool {
    matches!(op, DxOp::QuadReadLaneAt | DxOp::QuadOp | DxOp::QuadVote)
}

/// What any call of an operation needs.
fn flags_of(op: DxOp) -> Flags {
    use DxOp::*;
    match op {
        Sample | SampleBias | SampleCmp | SampleCmpBias | CalculateLod | DerivCoarseX
        | DerivCoarseY | DerivFineX | DerivFineY => Flags::DERIVATIVES,
        CheckAccessFullyMapped => Flags::TILED_RESOURCES,
        Msad => Flags::MSAD,
        InnerCoverage => Flags::INNER_COVERAGE,
        ViewId => Flags::VIEW_ID,
        AllocateRayQuery | GeometryIndex => Flags::RAY_TRACING_1_1,
        AttributeAtVertex => Flags::BARYCENTRICS,
        TextureStoreSample => Flags::WRITABLE_MULTISAMPLED | Flags::ADVANCED_TEXTURES,
        SampleCmpLevel | TextureGatherRaw => Flags::ADVANCED_TEXTURES,
        StartVertexLocation | StartInstanceLocation => Flags::START_LOCATIONS,
        _ if is_wave(op) => Flags::WAVES,
        _ => Flags::empty(),
    }
}

/// A bit for each [`ShaderKind`] that has an operation.
pub(crate) fn stages_of(op: DxOp) -> u32 {
    use DxOp::*;
    use ShaderKind::*;
    let kinds: &[ShaderKind] = match op {
        ThreadId | GroupId | ThreadIdInGroup | FlattenedThreadIdInGroup => {
            &[Compute, Mesh, Amplification, Node]
        }
        StartVertexLocation | StartInstanceLocation => &[Vertex],
        StorePatchConstant | OutputControlPointId => &[Hull],
        DomainLocation => &[Domain],
        LoadOutputControlPoint | LoadPatchConstant => &[Hull, Domain],
        EmitStream | CutStream | EmitThenCutStream | GsInstanceId => &[Geometry],
        PrimitiveId => &[Hull, Domain, Geometry],
        ViewId => &[Vertex, Hull, Domain, Geometry, Pixel, Mesh],
        RenderTargetGetSamplePosition
        | RenderTargetGetSampleCount
        | Discard
        | EvalSnapped
        | EvalSampleIndex
        | EvalCentroid
        | SampleIndex
        | Coverage
        | InnerCoverage
        | AttributeAtVertex => &[Pixel],
        WriteSamplerFeedback | WriteSamplerFeedbackBias => &[Library, Pixel],
        DispatchMesh => &[Amplification],
        SetMeshOutputCounts | EmitIndices | GetMeshPayload | StoreVertexOutput
        | StorePrimitiveOutput => &[Mesh],
        IgnoreHit | AcceptHitAndEndSearch => &[AnyHit],
        ReportHit => &[Library, Intersection],
        TraceRay => &[Library, RayGeneration, ClosestHit, Miss],
        CallShader => &[Library, RayGeneration, ClosestHit, Miss, Callable],
        InstanceId | InstanceIndex | HitKind | ObjectRayOrigin | ObjectRayDirection
        | ObjectToWorld | WorldToObject | PrimitiveIndex | GeometryIndex => {
            &[Library, Intersection, AnyHit, ClosestHit]
        }
        RayFlags | WorldRayOrigin | WorldRayDirection | RayTMin | RayTCurrent => {
            &[Library, Intersection, AnyHit, ClosestHit, Miss]
        }
        DispatchRaysIndex | DispatchRaysDimensions => &[
            Library,
            RayGeneration,
            Intersection,
            AnyHit,
            ClosestHit,
            Miss,
            Callable,
        ],
        _ if is_quad(op) || flags_of(op) == Flags::DERIVATIVES => {
            &[Library, Pixel, Compute, Amplification, Mesh, Node]
        }
        _ => return ALL_KINDS,
    };
    kinds.iter().fold(0, |all, &kind| all | 1 << kind as u32)
}
