//! The table of DXIL's operations, and how the IR holds a call of one.
//!
//! A call is one of the `Op::Native*` instructions, whose immediate is a [`Native`]. Its operands are
//! the arguments after the opcode. Only their widths matter, not their signs.

use smallvec::SmallVec;
use umber_ir::{Builder, Inst, Value};
use umber_types::{Op, Scalar, TypeId};

/// What LLVM is told about the function of a class.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Attribute {
    Plain,
    ReadNone,
    ReadOnly,
    NoDuplicate,
    NoReturn,
}

pub(crate) struct Row {
    /// The function is `dx.op.CLASS.OVERLOAD`.
    pub class: &'static str,
    /// A letter for the result, a colon, and a letter for each parameter:
    ///
    /// - `v` void, `t` i1, `b` i8, `i` i32, `h` half, `f` float, `H` a handle, `o` the overload;
    /// - `B` a binding and `A` a handle's properties, which are constant structs;
    /// - `R` four of the overload and a status, `C` a constant buffer's row, `Q` four of the overload;
    /// - `D` dimensions, `4` four i32, `2` two i32, `S` a double's halves, `P` a sample's position.
    pub signature: &'static str,
    pub attribute: Attribute,
    /// What the optimizer may do with a call.
    carrier: Op,
    /// It needs shader model 6 with this minor number.
    pub model: u8,
}

macro_rules! dx_ops {
    (@Pure) => { Op::Native };
    (@Guarded) => { Op::NativeGuarded };
    (@Derivative) => { Op::NativeDerivative };
    (@Wave) => { Op::NativeWave };
    (@Read) => { Op::NativeRead };
    (@Write) => { Op::NativeWrite };
    (@Sync) => { Op::NativeSync };
    ($(
        $(#[$doc:meta])*
        $name:ident = $opcode:literal $class:literal $signature:literal $attribute:ident $carrier:ident $model:literal;
    )*) => {
        /// The numbers are the opcodes.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[repr(u16)]
        pub(crate) enum DxOp {
            $($(#[$doc])* $name = $opcode,)*
        }

        impl DxOp {
            pub fn from_opcode(opcode: u16) -> Option<Self> {
                match opcode {
                    $($opcode => Some(Self::$name),)*
                    _ => None,
                }
            }

            pub fn row(self) -> &'static Row {
                match self {
                    $(Self::$name => &Row {
                        class: $class,
                        signature: $signature,
                        attribute: Attribute::$attribute,
                        carrier: dx_ops!(@$carrier),
                        model: $model,
                    },)*
                }
            }
        }
    };
}

/// What a listing calls the operation with that opcode.
pub fn operation_name(opcode: u64) -> Option<String> {
    DxOp::from_opcode(opcode.try_into().ok()?).map(|op| format!("{op:?}"))
}

/// An operation and its overload.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Native {
    pub op: DxOp,
    /// A scalar; void if the operation has no overloads, or if its overload is a struct.
    pub overload: TypeId,
}

impl Native {
    pub fn immediate(self) -> u32 {
        self.op as u32 | self.overload.0 << 16
    }

    /// What an instruction calls, if it is such a call.
    #[inline]
    pub fn of(inst: &Inst) -> Option<Self> {
        if !(Op::Native..=Op::NativeSync).contains(&inst.op) {
            return None;
        }
        Some(Self {
            op: DxOp::from_opcode(inst.immediate as u16)?,
            overload: TypeId(inst.immediate >> 16),
        })
    }
}

impl Row {
    pub fn result(&self) -> u8 {
        self.signature.as_bytes()[0]
    }

    pub fn parameters(&self) -> &'static [u8] {
        &self.signature.as_bytes()[2..]
    }
}

/// The bits that a scalar has in DXIL.
pub(crate) fn width(scalar: Scalar) -> u32 {
    match scalar.is_minimum_precision() {
        true => 16,
        false => scalar.bits(),
    }
}

/// Stands for an argument that the operation must be given undefined.
pub(crate) const UNUSED: Value = Value::VOID;

/// Calls `op`. `overload` is a scalar, or void. A constant integer may be given at any width. A result
/// with several parts is a tuple, for `extract`; an `i32` comes as `u32`.
pub(crate) fn call(
    builder: &mut Builder,
    op: DxOp,
    overload: TypeId,
    arguments: &[Value],
) -> Value {
    call_as(builder, op.row().carrier, op, overload, arguments)
}

/// As [`call`], with other traits: those of a load that nothing can change, for instance.
pub(crate) fn call_as(
    builder: &mut Builder,
    carrier: Op,
    op: DxOp,
    overload: TypeId,
    arguments: &[Value],
) -> Value {
    const U32: TypeId = TypeId::U32;
    let mut tuple = |part, count, last: Option<TypeId>| {
        let parts: SmallVec<[TypeId; 8]> = std::iter::repeat_n(part, count).chain(last).collect();
        builder.types.tuple(&parts)
    };
    let result = match op.row().result() {
        b'v' => TypeId::VOID,
        b't' => TypeId::BOOL,
        b'i' => U32,
        b'f' => TypeId::F32,
        b'R' => tuple(overload, 4, Some(U32)),
        b'C' => tuple(overload, lanes_in_row(overload), None),
        b'Q' => tuple(overload, 4, None),
        b'D' | b'4' => tuple(U32, 4, None),
        b'2' | b'S' => tuple(U32, 2, None),
        b'P' => tuple(TypeId::F32, 2, None),
        _ => overload,
    };
    typed(builder, carrier, Native { op, overload }, result, arguments)
}

/// Calls an operation that gives a handle or a pointer, as a value of type `result`.
pub(crate) fn call_for(
    builder: &mut Builder,
    op: DxOp,
    result: TypeId,
    arguments: &[Value],
) -> Value {
    let overload = TypeId::VOID;
    typed(
        builder,
        op.row().carrier,
        Native { op, overload },
        result,
        arguments,
    )
}

fn typed(
    builder: &mut Builder,
    carrier: Op,
    native: Native,
    result: TypeId,
    arguments: &[Value],
) -> Value {
    let Native { op, .. } = native;
    debug_assert!(
        op.row().class.is_empty() || arguments.len() == op.row().parameters().len(),
        "{op:?} is given {} arguments",
        arguments.len()
    );
    builder.op(carrier, result, native.immediate(), arguments)
}

/// How many such scalars a constant buffer's row holds. Minimum precision takes 32 bits there.
pub(crate) fn lanes_in_row(ty: TypeId) -> usize {
    ty.scalar()
        .map_or(4, |scalar| 16 / scalar.stored_bytes() as usize)
}

dx_ops! {
    LoadInput = 4 "loadInput" "o:iibi" ReadNone Guarded 0;
    StoreOutput = 5 "storeOutput" "v:iibo" Plain Write 0;
    FAbs = 6 "unary" "o:o" ReadNone Pure 0;
    Saturate = 7 "unary" "o:o" ReadNone Pure 0;
    IsNan = 8 "isSpecialFloat" "t:o" ReadNone Pure 0;
    IsInf = 9 "isSpecialFloat" "t:o" ReadNone Pure 0;
    Cos = 12 "unary" "o:o" ReadNone Pure 0;
    Sin = 13 "unary" "o:o" ReadNone Pure 0;
    Tan = 14 "unary" "o:o" ReadNone Pure 0;
    Acos = 15 "unary" "o:o" ReadNone Pure 0;
    Asin = 16 "unary" "o:o" ReadNone Pure 0;
    Atan = 17 "unary" "o:o" ReadNone Pure 0;
    Hcos = 18 "unary" "o:o" ReadNone Pure 0;
    Hsin = 19 "unary" "o:o" ReadNone Pure 0;
    Htan = 20 "unary" "o:o" ReadNone Pure 0;
    Exp = 21 "unary" "o:o" ReadNone Pure 0;
    Frc = 22 "unary" "o:o" ReadNone Pure 0;
    Log = 23 "unary" "o:o" ReadNone Pure 0;
    Sqrt = 24 "unary" "o:o" ReadNone Pure 0;
    Rsqrt = 25 "unary" "o:o" ReadNone Pure 0;
    RoundEven = 26 "unary" "o:o" ReadNone Pure 0;
    RoundDown = 27 "unary" "o:o" ReadNone Pure 0;
    RoundUp = 28 "unary" "o:o" ReadNone Pure 0;
    RoundToZero = 29 "unary" "o:o" ReadNone Pure 0;
    Bfrev = 30 "unary" "o:o" ReadNone Pure 0;
    Countbits = 31 "unaryBits" "i:o" ReadNone Pure 0;
    FirstbitLo = 32 "unaryBits" "i:o" ReadNone Pure 0;
    FirstbitHi = 33 "unaryBits" "i:o" ReadNone Pure 0;
    FirstbitSHi = 34 "unaryBits" "i:o" ReadNone Pure 0;
    FMax = 35 "binary" "o:oo" ReadNone Pure 0;
    FMin = 36 "binary" "o:oo" ReadNone Pure 0;
    IMax = 37 "binary" "o:oo" ReadNone Pure 0;
    IMin = 38 "binary" "o:oo" ReadNone Pure 0;
    UMax = 39 "binary" "o:oo" ReadNone Pure 0;
    UMin = 40 "binary" "o:oo" ReadNone Pure 0;
    IMul = 41 "binaryWithTwoOuts" "2:oo" ReadNone Pure 0;
    UMul = 42 "binaryWithTwoOuts" "2:oo" ReadNone Pure 0;
    FMad = 46 "tertiary" "o:ooo" ReadNone Pure 0;
    Fma = 47 "tertiary" "o:ooo" ReadNone Pure 0;
    IMad = 48 "tertiary" "o:ooo" ReadNone Pure 0;
    UMad = 49 "tertiary" "o:ooo" ReadNone Pure 0;
    Msad = 50 "tertiary" "o:ooo" ReadNone Pure 0;
    Ibfe = 51 "tertiary" "o:ooo" ReadNone Pure 0;
    Ubfe = 52 "tertiary" "o:ooo" ReadNone Pure 0;
    Bfi = 53 "quaternary" "o:oooo" ReadNone Pure 0;
    Dot2 = 54 "dot2" "o:oooo" ReadNone Pure 0;
    Dot3 = 55 "dot3" "o:oooooo" ReadNone Pure 0;
    Dot4 = 56 "dot4" "o:oooooooo" ReadNone Pure 0;
    CreateHandle = 57 "createHandle" "H:biit" ReadOnly Pure 0;
    CBufferLoadLegacy = 59 "cbufferLoadLegacy" "C:Hi" ReadOnly Guarded 0;
    Sample = 60 "sample" "R:HHffffiiif" ReadOnly Derivative 0;
    SampleBias = 61 "sampleBias" "R:HHffffiiiff" ReadOnly Derivative 0;
    SampleLevel = 62 "sampleLevel" "R:HHffffiiif" ReadOnly Guarded 0;
    SampleGrad = 63 "sampleGrad" "R:HHffffiiifffffff" ReadOnly Guarded 0;
    SampleCmp = 64 "sampleCmp" "R:HHffffiiiff" ReadOnly Derivative 0;
    SampleCmpLevelZero = 65 "sampleCmpLevelZero" "R:HHffffiiif" ReadOnly Guarded 0;
    TextureLoad = 66 "textureLoad" "R:Hiiiiiii" ReadOnly Read 0;
    TextureStore = 67 "textureStore" "v:Hiiioooob" Plain Write 0;
    BufferLoad = 68 "bufferLoad" "R:Hii" ReadOnly Read 0;
    BufferStore = 69 "bufferStore" "v:Hiioooob" Plain Write 0;
    BufferUpdateCounter = 70 "bufferUpdateCounter" "i:Hb" Plain Write 0;
    CheckAccessFullyMapped = 71 "checkAccessFullyMapped" "t:o" ReadOnly Pure 0;
    GetDimensions = 72 "getDimensions" "D:Hi" ReadOnly Guarded 0;
    TextureGather = 73 "textureGather" "R:HHffffiii" ReadOnly Guarded 0;
    TextureGatherCmp = 74 "textureGatherCmp" "R:HHffffiiif" ReadOnly Guarded 0;
    Texture2dMsGetSamplePosition = 75 "texture2DMSGetSamplePosition" "P:Hi" ReadOnly Guarded 0;
    RenderTargetGetSamplePosition = 76 "renderTargetGetSamplePosition" "P:i" ReadOnly Guarded 0;
    RenderTargetGetSampleCount = 77 "renderTargetGetSampleCount" "i:" ReadOnly Pure 0;
    AtomicBinOp = 78 "atomicBinOp" "o:Hiiiio" Plain Write 0;
    AtomicCompareExchange = 79 "atomicCompareExchange" "o:Hiiioo" Plain Write 0;
    Barrier = 80 "barrier" "v:i" NoDuplicate Sync 0;
    CalculateLod = 81 "calculateLOD" "f:HHooot" ReadOnly Derivative 0;
    Discard = 82 "discard" "v:t" Plain Write 0;
    DerivCoarseX = 83 "unary" "o:o" ReadNone Derivative 0;
    DerivCoarseY = 84 "unary" "o:o" ReadNone Derivative 0;
    DerivFineX = 85 "unary" "o:o" ReadNone Derivative 0;
    DerivFineY = 86 "unary" "o:o" ReadNone Derivative 0;
    EvalSnapped = 87 "evalSnapped" "o:iibii" ReadNone Derivative 0;
    EvalSampleIndex = 88 "evalSampleIndex" "o:iibi" ReadNone Derivative 0;
    EvalCentroid = 89 "evalCentroid" "o:iib" ReadNone Derivative 0;
    SampleIndex = 90 "sampleIndex" "o:" ReadNone Pure 0;
    Coverage = 91 "coverage" "o:" ReadNone Pure 0;
    InnerCoverage = 92 "innerCoverage" "o:" ReadNone Pure 0;
    ThreadId = 93 "threadId" "o:i" ReadNone Pure 0;
    GroupId = 94 "groupId" "o:i" ReadNone Pure 0;
    ThreadIdInGroup = 95 "threadIdInGroup" "o:i" ReadNone Pure 0;
    FlattenedThreadIdInGroup = 96 "flattenedThreadIdInGroup" "o:" ReadNone Pure 0;
    EmitStream = 97 "emitStream" "v:b" Plain Write 0;
    CutStream = 98 "cutStream" "v:b" Plain Write 0;
    EmitThenCutStream = 99 "emitThenCutStream" "v:b" Plain Write 0;
    GsInstanceId = 100 "gsInstanceID" "o:" ReadNone Pure 0;
    MakeDouble = 101 "makeDouble" "o:ii" ReadNone Pure 0;
    SplitDouble = 102 "splitDouble" "S:o" ReadNone Pure 0;
    LoadOutputControlPoint = 103 "loadOutputControlPoint" "o:iibi" ReadNone Read 0;
    LoadPatchConstant = 104 "loadPatchConstant" "o:iib" ReadNone Read 0;
    DomainLocation = 105 "domainLocation" "o:b" ReadNone Pure 0;
    StorePatchConstant = 106 "storePatchConstant" "v:iibo" Plain Write 0;
    OutputControlPointId = 107 "outputControlPointID" "o:" ReadNone Pure 0;
    PrimitiveId = 108 "primitiveID" "o:" ReadNone Pure 0;
    WaveIsFirstLane = 110 "waveIsFirstLane" "t:" Plain Wave 0;
    WaveGetLaneIndex = 111 "waveGetLaneIndex" "i:" ReadOnly Pure 0;
    WaveGetLaneCount = 112 "waveGetLaneCount" "i:" ReadNone Pure 0;
    WaveAnyTrue = 113 "waveAnyTrue" "t:t" Plain Wave 0;
    WaveAllTrue = 114 "waveAllTrue" "t:t" Plain Wave 0;
    WaveActiveAllEqual = 115 "waveActiveAllEqual" "t:o" Plain Wave 0;
    WaveActiveBallot = 116 "waveActiveBallot" "4:t" Plain Wave 0;
    WaveReadLaneAt = 117 "waveReadLaneAt" "o:oi" Plain Wave 0;
    WaveReadLaneFirst = 118 "waveReadLaneFirst" "o:o" Plain Wave 0;
    WaveActiveOp = 119 "waveActiveOp" "o:obb" Plain Wave 0;
    WaveActiveBit = 120 "waveActiveBit" "o:ob" Plain Wave 0;
    WavePrefixOp = 121 "wavePrefixOp" "o:obb" Plain Wave 0;
    QuadReadLaneAt = 122 "quadReadLaneAt" "o:oi" Plain Wave 0;
    QuadOp = 123 "quadOp" "o:ob" Plain Wave 0;
    LegacyF32ToF16 = 130 "legacyF32ToF16" "i:f" ReadNone Pure 0;
    LegacyF16ToF32 = 131 "legacyF16ToF32" "f:i" ReadNone Pure 0;
    WaveAllBitCount = 135 "waveAllOp" "i:t" Plain Wave 0;
    WavePrefixBitCount = 136 "wavePrefixOp" "i:t" Plain Wave 0;
    AttributeAtVertex = 137 "attributeAtVertex" "o:iibb" ReadNone Guarded 1;
    ViewId = 138 "viewID" "o:" ReadNone Pure 1;
    RawBufferLoad = 139 "rawBufferLoad" "R:Hiibi" ReadOnly Read 2;
    RawBufferStore = 140 "rawBufferStore" "v:Hiioooobi" Plain Write 2;
    InstanceId = 141 "instanceID" "o:" ReadNone Pure 3;
    InstanceIndex = 142 "instanceIndex" "o:" ReadNone Pure 3;
    HitKind = 143 "hitKind" "o:" ReadNone Pure 3;
    RayFlags = 144 "rayFlags" "o:" ReadNone Pure 3;
    DispatchRaysIndex = 145 "dispatchRaysIndex" "o:b" ReadNone Pure 3;
    DispatchRaysDimensions = 146 "dispatchRaysDimensions" "o:b" ReadNone Pure 3;
    WorldRayOrigin = 147 "worldRayOrigin" "o:b" ReadNone Pure 3;
    WorldRayDirection = 148 "worldRayDirection" "o:b" ReadNone Pure 3;
    ObjectRayOrigin = 149 "objectRayOrigin" "o:b" ReadNone Pure 3;
    ObjectRayDirection = 150 "objectRayDirection" "o:b" ReadNone Pure 3;
    ObjectToWorld = 151 "objectToWorld" "o:ib" ReadNone Pure 3;
    WorldToObject = 152 "worldToObject" "o:ib" ReadNone Pure 3;
    RayTMin = 153 "rayTMin" "o:" ReadNone Pure 3;
    RayTCurrent = 154 "rayTCurrent" "o:" ReadOnly Read 3;
    IgnoreHit = 155 "ignoreHit" "v:" NoReturn Write 3;
    AcceptHitAndEndSearch = 156 "acceptHitAndEndSearch" "v:" NoReturn Write 3;
    TraceRay = 157 "traceRay" "v:Hiiiiiffffffffo" Plain Write 3;
    ReportHit = 158 "reportHit" "t:fio" Plain Write 3;
    CallShader = 159 "callShader" "v:io" Plain Write 3;
    CreateHandleForLib = 160 "createHandleForLib" "H:o" ReadOnly Guarded 3;
    PrimitiveIndex = 161 "primitiveIndex" "o:" ReadNone Pure 3;
    Dot2AddHalf = 162 "dot2AddHalf" "o:ohhhh" ReadNone Pure 4;
    Dot4AddI8Packed = 163 "dot4AddPacked" "o:oii" ReadNone Pure 4;
    Dot4AddU8Packed = 164 "dot4AddPacked" "o:oii" ReadNone Pure 4;
    WaveMatch = 165 "waveMatch" "4:o" Plain Wave 5;
    WaveMultiPrefixOp = 166 "waveMultiPrefixOp" "o:oiiiibb" Plain Wave 5;
    WaveMultiPrefixBitCount = 167 "waveMultiPrefixBitCount" "i:tiiii" Plain Wave 5;
    SetMeshOutputCounts = 168 "setMeshOutputCounts" "v:ii" Plain Sync 5;
    EmitIndices = 169 "emitIndices" "v:iiii" Plain Write 5;
    GetMeshPayload = 170 "getMeshPayload" "o:" ReadOnly Pure 5;
    StoreVertexOutput = 171 "storeVertexOutput" "v:iiboi" Plain Write 5;
    StorePrimitiveOutput = 172 "storePrimitiveOutput" "v:iiboi" Plain Write 5;
    DispatchMesh = 173 "dispatchMesh" "v:iiio" Plain Sync 5;
    WriteSamplerFeedback = 174 "writeSamplerFeedback" "v:HHHfffff" Plain Write 5;
    WriteSamplerFeedbackBias = 175 "writeSamplerFeedbackBias" "v:HHHffffff" Plain Write 5;
    WriteSamplerFeedbackLevel = 176 "writeSamplerFeedbackLevel" "v:HHHfffff" Plain Write 5;
    WriteSamplerFeedbackGrad = 177 "writeSamplerFeedbackGrad" "v:HHHfffffffffff" Plain Write 5;
    AllocateRayQuery = 178 "allocateRayQuery" "i:i" Plain Write 5;
    QueryTraceRayInline = 179 "rayQuery_TraceRayInline" "v:iHiiffffffff" Plain Write 5;
    QueryProceed = 180 "rayQuery_Proceed" "o:i" Plain Write 5;
    QueryAbort = 181 "rayQuery_Abort" "v:i" Plain Write 5;
    QueryCommitNonOpaqueTriangleHit = 182 "rayQuery_CommitNonOpaqueTriangleHit" "v:i" Plain Write 5;
    QueryCommitProceduralPrimitiveHit = 183 "rayQuery_CommitProceduralPrimitiveHit" "v:if" Plain Write 5;
    QueryCommittedStatus = 184 "rayQuery_StateScalar" "o:i" ReadOnly Read 5;
    QueryCandidateType = 185 "rayQuery_StateScalar" "o:i" ReadOnly Read 5;
    QueryCandidateObjectToWorld3x4 = 186 "rayQuery_StateMatrix" "o:iib" ReadOnly Read 5;
    QueryCandidateWorldToObject3x4 = 187 "rayQuery_StateMatrix" "o:iib" ReadOnly Read 5;
    QueryCommittedObjectToWorld3x4 = 188 "rayQuery_StateMatrix" "o:iib" ReadOnly Read 5;
    QueryCommittedWorldToObject3x4 = 189 "rayQuery_StateMatrix" "o:iib" ReadOnly Read 5;
    QueryCandidateProceduralPrimitiveNonOpaque = 190 "rayQuery_StateScalar" "o:i" ReadOnly Read 5;
    QueryCandidateTriangleFrontFace = 191 "rayQuery_StateScalar" "o:i" ReadOnly Read 5;
    QueryCommittedTriangleFrontFace = 192 "rayQuery_StateScalar" "o:i" ReadOnly Read 5;
    QueryCandidateTriangleBarycentrics = 193 "rayQuery_StateVector" "o:ib" ReadOnly Read 5;
    QueryCommittedTriangleBarycentrics = 194 "rayQuery_StateVector" "o:ib" ReadOnly Read 5;
    QueryRayFlags = 195 "rayQuery_StateScalar" "o:i" ReadOnly Read 5;
    QueryWorldRayOrigin = 196 "rayQuery_StateVector" "o:ib" ReadOnly Read 5;
    QueryWorldRayDirection = 197 "rayQuery_StateVector" "o:ib" ReadOnly Read 5;
    QueryRayTMin = 198 "rayQuery_StateScalar" "o:i" ReadOnly Read 5;
    QueryCandidateTriangleRayT = 199 "rayQuery_StateScalar" "o:i" ReadOnly Read 5;
    QueryCommittedRayT = 200 "rayQuery_StateScalar" "o:i" ReadOnly Read 5;
    QueryCandidateInstanceIndex = 201 "rayQuery_StateScalar" "o:i" ReadOnly Read 5;
    QueryCandidateInstanceId = 202 "rayQuery_StateScalar" "o:i" ReadOnly Read 5;
    QueryCandidateGeometryIndex = 203 "rayQuery_StateScalar" "o:i" ReadOnly Read 5;
    QueryCandidatePrimitiveIndex = 204 "rayQuery_StateScalar" "o:i" ReadOnly Read 5;
    QueryCandidateObjectRayOrigin = 205 "rayQuery_StateVector" "o:ib" ReadOnly Read 5;
    QueryCandidateObjectRayDirection = 206 "rayQuery_StateVector" "o:ib" ReadOnly Read 5;
    QueryCommittedInstanceIndex = 207 "rayQuery_StateScalar" "o:i" ReadOnly Read 5;
    QueryCommittedInstanceId = 208 "rayQuery_StateScalar" "o:i" ReadOnly Read 5;
    QueryCommittedGeometryIndex = 209 "rayQuery_StateScalar" "o:i" ReadOnly Read 5;
    QueryCommittedPrimitiveIndex = 210 "rayQuery_StateScalar" "o:i" ReadOnly Read 5;
    QueryCommittedObjectRayOrigin = 211 "rayQuery_StateVector" "o:ib" ReadOnly Read 5;
    QueryCommittedObjectRayDirection = 212 "rayQuery_StateVector" "o:ib" ReadOnly Read 5;
    GeometryIndex = 213 "geometryIndex" "o:" ReadNone Pure 5;
    QueryCandidateInstanceContributionToHitGroupIndex = 214 "rayQuery_StateScalar" "o:i" ReadOnly Read 5;
    QueryCommittedInstanceContributionToHitGroupIndex = 215 "rayQuery_StateScalar" "o:i" ReadOnly Read 5;
    AnnotateHandle = 216 "annotateHandle" "H:HA" ReadNone Pure 6;
    CreateHandleFromBinding = 217 "createHandleFromBinding" "H:Bit" ReadNone Pure 6;
    CreateHandleFromHeap = 218 "createHandleFromHeap" "H:itt" ReadNone Pure 6;
    Unpack4x8 = 219 "unpack4x8" "Q:bi" ReadNone Pure 6;
    Pack4x8 = 220 "pack4x8" "i:boooo" ReadNone Pure 6;
    IsHelperLane = 221 "isHelperLane" "o:" ReadOnly Read 6;
    QuadVote = 222 "quadVote" "t:tb" Plain Wave 7;
    TextureGatherRaw = 223 "textureGatherRaw" "R:HHffffii" ReadOnly Guarded 7;
    SampleCmpLevel = 224 "sampleCmpLevel" "R:HHffffiiiff" ReadOnly Guarded 7;
    TextureStoreSample = 225 "textureStoreSample" "v:Hiiioooobi" Plain Write 7;
    BarrierByMemoryType = 244 "barrierByMemoryType" "v:ii" NoDuplicate Sync 8;
    SampleCmpGrad = 254 "sampleCmpGrad" "R:HHffffiiiffffffff" ReadOnly Guarded 8;
    SampleCmpBias = 255 "sampleCmpBias" "R:HHffffiiifff" ReadOnly Derivative 8;
    StartVertexLocation = 256 "startVertexLocation" "o:" ReadNone Pure 8;
    StartInstanceLocation = 257 "startInstanceLocation" "o:" ReadNone Pure 8;

    // This one has no class: the calls that it stands for depend on the model and on the registers.
    /// [global: u32, index in its range: u32, non-uniform: bool]: a resource's handle.
    Handle = 1000 "" "H:iit" ReadNone Pure 0;
}
