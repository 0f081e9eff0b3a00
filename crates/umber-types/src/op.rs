//! The table of operations, which the HIR, the IR, the folder and the targets share.
//!
//! A row gives the name in the text form, the operand types, the traits and, for an associative
//! operation, its identity and absorbing elements. A comment in brackets lists the operands of a
//! `Special` one. What each computes is in `eval`; what an immediate holds is in `immediate`.
//!
//! Signedness is in the types, so there is one `Div`, one `Shr` and one `Less`. Integers wrap.

use bitflags::bitflags;

use crate::{Scalar, ScalarKinds};

bitflags! {
    /// What may be done with an operation. One without traits is a pure function of its operands.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Traits: u16 {
        /// Each lane of the result depends on that lane of each operand alone.
        const LANEWISE = 1;
        /// Its first two operands may swap.
        const COMMUTES = 1 << 1;
        /// It is slow or can fault, so it runs only where the source runs it.
        const GUARDED = 1 << 2;
        /// Its result depends on state that can change.
        const READS = 1 << 3;
        /// It has an effect besides its result.
        const WRITES = 1 << 4;
        /// Its result depends on which lanes of the wave run it, so it never moves or merges.
        const CONVERGENT = 1 << 5;
        /// It reads its neighbours in the quad, so it never sinks into a branch.
        const DERIVATIVE = 1 << 6;
        /// It ends its region.
        const TERMINATOR = 1 << 7;
        /// It is part of a function's shape, and only the builder makes it.
        const STRUCTURE = 1 << 8;
        /// It only moves data or names a place, and costs a driver nothing.
        const FREE = 1 << 9;
    }
}

bitflags! {
    /// What one use of an operation asks for.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct OpFlags: u8 {
        /// No rewrite may change its result.
        const PRECISE = 1;
        /// It may be computed at 16 bits.
        const RELAXED = 1 << 1;
        /// A handle that can differ between the lanes of a wave.
        const NON_UNIFORM = 1 << 2;
    }
}

/// The types of an operation's operands and result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signature {
    /// So many operands of the result's type, a scalar or a vector.
    Same(u8, ScalarKinds),
    /// So many operands of one type, and a bool for each lane.
    Test(u8, ScalarKinds),
    /// So many operands of one type, and a scalar of it.
    Reduce(u8, ScalarKinds),
    /// One integer operand, and a 32-bit integer for each lane.
    Count,
    /// As the operation's comment says.
    Special,
}

/// A value that is special to an operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Element {
    Zero,
    /// Adding it changes no float, not even a negative zero.
    NegativeZero,
    One,
    AllBits,
    Lowest,
    Highest,
}

impl Element {
    pub fn bits(self, scalar: Scalar) -> u64 {
        match self {
            Self::Zero => 0,
            Self::NegativeZero => scalar.encode(-0.0),
            Self::One => scalar.encode(1.0),
            Self::AllBits => scalar.mask(),
            Self::Lowest if scalar.is_float() => scalar.encode(f64::NEG_INFINITY),
            Self::Highest if scalar.is_float() => scalar.encode(f64::INFINITY),
            Self::Lowest => scalar.mask() - Self::Highest.bits(scalar),
            Self::Highest => scalar.mask() >> u32::from(scalar.is_signed()),
        }
    }
}

struct Row {
    name: &'static str,
    signature: Signature,
    traits: Traits,
    identity: Option<Element>,
    absorbing: Option<Element>,
}

macro_rules! operations {
    (@element) => { None };
    (@element $element:ident) => { Some(Element::$element) };
    ($(
        $(#[$doc:meta])*
        $op:ident $name:literal $signature:ident $(($arity:literal, $kinds:ident))? [$($trait:ident)*]
        $(identity=$identity:ident)? $(absorbing=$absorbing:ident)?;
    )*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Op {
            $($(#[$doc])* $op,)*
        }

        impl Op {
            pub const ALL: &[Op] = &[$(Self::$op,)*];
        }

        static ROWS: [Row; Op::ALL.len()] = [$(Row {
            name: $name,
            signature: Signature::$signature $(($arity, ScalarKinds::$kinds))?,
            traits: Traits::empty()$(.union(Traits::$trait))*,
            identity: operations!(@element $($identity)?),
            absorbing: operations!(@element $($absorbing)?),
        },)*];
    };
}

impl Op {
    pub fn name(self) -> &'static str {
        ROWS[self as usize].name
    }

    pub fn signature(self) -> Signature {
        ROWS[self as usize].signature
    }

    /// Whether its first operand points to a ray query.
    pub fn works_on_query(self) -> bool {
        (Self::QueryBegin..=Self::QueryRead).contains(&self)
    }

    /// Whether it has any of these traits.
    #[inline]
    pub fn is(self, any: Traits) -> bool {
        ROWS[self as usize].traits.intersects(any)
    }

    /// As the second operand, it gives the first. For floats that can lose a NaN.
    pub fn identity(self) -> Option<Element> {
        ROWS[self as usize].identity
    }

    /// As the second operand, it is the result. For floats that can lose a NaN or a sign.
    pub fn absorbing(self) -> Option<Element> {
        ROWS[self as usize].absorbing
    }
}

operations! {
    // Arithmetic.
    Add "add" Same(2, NUMBER) [LANEWISE COMMUTES] identity=NegativeZero;
    Sub "sub" Same(2, NUMBER) [LANEWISE] identity=Zero;
    Mul "mul" Same(2, NUMBER) [LANEWISE COMMUTES] identity=One absorbing=Zero;
    /// Integers round toward zero; by zero, the result is undefined.
    Div "div" Same(2, NUMBER) [LANEWISE GUARDED] identity=One;
    /// The remainder with the dividend's sign.
    Rem "rem" Same(2, NUMBER) [LANEWISE GUARDED];
    /// The remainder with the divisor's sign.
    Mod "mod" Same(2, NUMBER) [LANEWISE GUARDED];
    Neg "neg" Same(1, NUMBER) [LANEWISE];
    Abs "abs" Same(1, NUMBER) [LANEWISE];
    Sign "sign" Same(1, NUMBER) [LANEWISE];
    /// If one operand is a NaN, the result is the other.
    Min "min" Same(2, NUMBER) [LANEWISE COMMUTES] identity=Highest absorbing=Lowest;
    Max "max" Same(2, NUMBER) [LANEWISE COMMUTES] identity=Lowest absorbing=Highest;
    /// `Min(Max(x, low), high)`.
    Clamp "clamp" Same(3, NUMBER) [LANEWISE];
    Saturate "saturate" Same(1, FLOAT) [LANEWISE];
    /// `a * b + c`, rounded once.
    Fma "fma" Same(3, FLOAT) [LANEWISE COMMUTES];
    /// `a * b + c`, rounded once or twice.
    Mad "mad" Same(3, FLOAT) [LANEWISE COMMUTES];
    /// The upper half of the full product.
    MulHigh "mul_high" Same(2, INTEGER) [LANEWISE COMMUTES];

    // Bits and bools.
    And "and" Same(2, BITS) [LANEWISE COMMUTES] identity=AllBits absorbing=Zero;
    Or "or" Same(2, BITS) [LANEWISE COMMUTES] identity=Zero absorbing=AllBits;
    Xor "xor" Same(2, BITS) [LANEWISE COMMUTES] identity=Zero;
    Not "not" Same(1, BITS) [LANEWISE];
    /// Undefined unless the count is below the width: a language that masks it says so with `And`.
    Shl "shl" Same(2, INTEGER) [LANEWISE] identity=Zero;
    Shr "shr" Same(2, INTEGER) [LANEWISE] identity=Zero;
    BitReverse "bit_reverse" Same(1, INTEGER) [LANEWISE];
    BitCount "bit_count" Count [LANEWISE];
    /// The place of the lowest set bit, or all bits if there is none.
    FindLsb "find_lsb" Count [LANEWISE];
    /// The place of the highest bit that differs from the sign, or all bits if there is none.
    FindMsb "find_msb" Count [LANEWISE];
    /// [value, offset: u32, count: u32], extended by the value's sign.
    BitExtract "bit_extract" Special [];
    /// [value, field, offset: u32, count: u32]
    BitInsert "bit_insert" Special [];

    // Comparisons. With a NaN only `NotEqual` holds.
    Equal "eq" Test(2, ANY) [LANEWISE COMMUTES];
    NotEqual "ne" Test(2, ANY) [LANEWISE COMMUTES];
    Less "lt" Test(2, NUMBER) [LANEWISE];
    LessEqual "le" Test(2, NUMBER) [LANEWISE];
    Greater "gt" Test(2, NUMBER) [LANEWISE];
    GreaterEqual "ge" Test(2, NUMBER) [LANEWISE];
    IsNan "is_nan" Test(1, FLOAT) [LANEWISE];
    IsInfinite "is_infinite" Test(1, FLOAT) [LANEWISE];
    /// [condition, if true, if false]: a bool for each lane of a vector, one bool for any other type.
    Select "select" Special [LANEWISE];
    Any "any" Reduce(1, BOOL) [];
    All "all" Reduce(1, BOOL) [];

    // Conversions.
    /// [value] to the same number in another scalar type. Floats go toward zero to become integers;
    /// a bool is 0 or 1, and is true for all but zero.
    Convert "convert" Special [LANEWISE];
    /// [value] to a type with as many bits in all, low lanes first; or between `u64` and device pointers.
    Bitcast "bitcast" Special [FREE];
    /// [float vector] to `u32`, as the immediate's `Packing` says.
    Pack "pack" Special [];
    /// [u32] to a float vector, likewise.
    Unpack "unpack" Special [];
    /// [four integers of 16 or 32 bits] to the bytes of a `u32`, as the immediate's `Narrowing` says.
    PackBytes "pack_bytes" Special [];
    /// [u32] to four integers of 16 or 32 bits, its bytes, extended by the result's sign.
    UnpackBytes "unpack_bytes" Special [];
    /// Its operand. What that is computed from is `PRECISE`.
    Precise "precise" Special [FREE];
    /// Its operand. A handle that is chosen by it is `NON_UNIFORM`.
    NonUniform "non_uniform" Special [FREE];

    // Float functions.
    Floor "floor" Same(1, FLOAT) [LANEWISE];
    Ceil "ceil" Same(1, FLOAT) [LANEWISE];
    Trunc "trunc" Same(1, FLOAT) [LANEWISE];
    /// Ties go to even.
    Round "round" Same(1, FLOAT) [LANEWISE];
    /// `x - Floor(x)`.
    Fract "fract" Same(1, FLOAT) [LANEWISE];
    Sqrt "sqrt" Same(1, FLOAT) [LANEWISE GUARDED];
    InverseSqrt "inverse_sqrt" Same(1, FLOAT) [LANEWISE GUARDED];
    Exp "exp" Same(1, FLOAT) [LANEWISE GUARDED];
    Exp2 "exp2" Same(1, FLOAT) [LANEWISE GUARDED];
    Log "log" Same(1, FLOAT) [LANEWISE GUARDED];
    Log2 "log2" Same(1, FLOAT) [LANEWISE GUARDED];
    /// Undefined for a negative base.
    Pow "pow" Same(2, FLOAT) [LANEWISE GUARDED];
    Sin "sin" Same(1, FLOAT) [LANEWISE GUARDED];
    Cos "cos" Same(1, FLOAT) [LANEWISE GUARDED];
    Tan "tan" Same(1, FLOAT) [LANEWISE GUARDED];
    Asin "asin" Same(1, FLOAT) [LANEWISE GUARDED];
    Acos "acos" Same(1, FLOAT) [LANEWISE GUARDED];
    Atan "atan" Same(1, FLOAT) [LANEWISE GUARDED];
    /// [y, x]
    Atan2 "atan2" Same(2, FLOAT) [LANEWISE GUARDED];
    Sinh "sinh" Same(1, FLOAT) [LANEWISE GUARDED];
    Cosh "cosh" Same(1, FLOAT) [LANEWISE GUARDED];
    Tanh "tanh" Same(1, FLOAT) [LANEWISE GUARDED];
    Asinh "asinh" Same(1, FLOAT) [LANEWISE GUARDED];
    Acosh "acosh" Same(1, FLOAT) [LANEWISE GUARDED];
    Atanh "atanh" Same(1, FLOAT) [LANEWISE GUARDED];
    /// [value, an `i32` exponent for each lane]
    Ldexp "ldexp" Special [LANEWISE GUARDED];
    /// [a, b, t]: `a` at 0, `b` at 1.
    Mix "mix" Same(3, FLOAT) [LANEWISE];
    /// [edge, x]: 0 if `x < edge`, else 1.
    Step "step" Same(2, FLOAT) [LANEWISE];
    /// [low, high, x]
    SmoothStep "smooth_step" Same(3, FLOAT) [LANEWISE GUARDED];
    /// [value] to a tuple of a signed significand in `0.5..1` and an `i32` exponent for each lane.
    Frexp "frexp" Special [GUARDED];

    // Geometry. Scalars count as vectors of one lane.
    Dot "dot" Reduce(2, NUMBER) [COMMUTES];
    /// [u32, u32]: the dot product of their bytes, which are signed if the result is `i32`.
    DotBytes "dot_bytes" Special [COMMUTES];
    /// [two `f16`, two `f16`, f32]: the dot product plus the last, as `f32`.
    DotHalves "dot_halves" Special [COMMUTES];
    /// [reference, source, sum]: adds how far each byte of the source is from that of the reference,
    /// unless that is zero.
    ByteDistance "byte_distance" Same(3, UNSIGNED) [LANEWISE];
    Length "length" Reduce(1, FLOAT) [GUARDED];
    Distance "distance" Reduce(2, FLOAT) [COMMUTES GUARDED];
    Normalize "normalize" Same(1, FLOAT) [GUARDED];
    Cross "cross" Same(2, FLOAT) [];
    /// [incident, normal]
    Reflect "reflect" Same(2, FLOAT) [GUARDED];
    /// [incident, normal, scalar ratio]
    Refract "refract" Special [GUARDED];
    /// [normal, incident, reference]
    FaceForward "face_forward" Same(3, FLOAT) [GUARDED];
    /// [a, b]: matrix by matrix, matrix by vector or vector by matrix. In the IR, of floats.
    MatrixProduct "matrix_product" Special [GUARDED];
    /// [matrix]. In the IR, of floats.
    Transpose "transpose" Special [];
    /// [square float matrix]
    Determinant "determinant" Special [GUARDED];
    /// [square float matrix]
    Inverse "inverse" Special [GUARDED];

    // Composites.
    /// [part...], one for each. The HIR and the builder also take vectors as pieces of a vector.
    Construct "construct" Special [FREE];
    /// [composite]: the part that the immediate names.
    Extract "extract" Special [FREE];
    /// [composite, part], likewise.
    Insert "insert" Special [FREE];
    /// [a, b]: the lanes of two vectors that the immediate's `LaneList` names, counting `a`'s first.
    Shuffle "shuffle" Special [FREE];
    /// [vector, matrix or array, integer index]
    ExtractDynamic "extract_dynamic" Special [GUARDED];
    /// [vector, matrix or array, part, integer index]
    InsertDynamic "insert_dynamic" Special [GUARDED];

    // Memory.
    /// A pointer to a new, unwritten variable. The immediate is its name.
    Variable "variable" Special [FREE READS];
    /// The global that the immediate names: a resource's handle or array of handles, or a pointer to any other.
    Global "global" Special [FREE];
    /// [pointer to a composite, integer index]: a pointer to the part. A struct's index is constant.
    Element "element" Special [FREE];
    /// [buffer]: a pointer to its block.
    Contents "contents" Special [FREE];
    /// [byte buffer, offset: u32]: a pointer to any plain type there, laid out by the buffer's rule.
    /// The immediate is 1 if the type is a matrix, or an array of them, stored as `Majorness::Row`.
    BytesAt "bytes_at" Special [FREE];
    /// [structured buffer]: a pointer to its `u32` counter.
    Counter "counter" Special [FREE];
    /// [storage image, coordinate, sample?]: a pointer to a texel of one lane, for atomics.
    TexelAt "texel_at" Special [FREE];
    /// [device pointer]: a pointer to its pointee. The immediate is the alignment, or 0 for the type's own.
    Dereference "dereference" Special [FREE];
    /// [pointer]
    Load "load" Special [READS];
    /// [pointer into a structured or byte buffer]: a tuple of a `u32` status and the value.
    LoadWithStatus "load_with_status" Special [READS];
    /// [pointer, value]
    Store "store" Special [WRITES];
    /// [buffer]: the `u32` length of the run-time array that ends its block.
    ArrayLength "array_length" Special [GUARDED];
    /// [structured buffer]: the `u32` distance in bytes between its elements.
    ArrayStride "array_stride" Special [FREE];
    /// [pointer, value, comparand?]: the value before the immediate's `Atomic`.
    Atomic "atomic" Special [READS WRITES];
    /// What the immediate's `Barrier` says.
    Barrier "barrier" Special [READS WRITES CONVERGENT];

    // Images. A coordinate ends with the layer. The immediate is an `ImageOperands`, and says which
    // operands follow. A texel that is read has four lanes of the image's scalar.
    /// [image, sampler]: a sampled image.
    Combine "combine" Special [FREE];
    /// [sampled image]: its image.
    ImageOf "image_of" Special [FREE];
    /// [sampled image, coordinate, ...] at a level that derivatives choose. A comparison gives a scalar.
    Sample "sample" Special [GUARDED DERIVATIVE];
    /// As `Sample`, with `LOD` or `GRADIENTS`.
    SampleExplicit "sample_explicit" Special [GUARDED];
    /// [sampled image, coordinate, ...], with `COMPONENT` or `COMPARE`; for DXIL, also with both.
    Gather "gather" Special [GUARDED];
    /// [sampled image of unsigned integers, coordinate, ...]: the bits of four whole texels.
    GatherRaw "gather_raw" Special [GUARDED];
    /// [feedback image, sampled image, coordinate, ...]: records what such a `Sample` would read.
    WriteFeedback "write_feedback" Special [WRITES];
    /// [image that is not storage, integer coordinate, ...]. A subpass input's coordinate is zero.
    Fetch "fetch" Special [GUARDED];
    /// [storage image, integer coordinate, ...]
    ImageRead "image_read" Special [READS];
    /// [storage image, integer coordinate, texel of the image's lanes, ...]
    ImageWrite "image_write" Special [WRITES];
    /// [image, level?]: its extent and layers, as `u32`. The level is there if the image can have several.
    ImageSize "image_size" Special [GUARDED];
    /// [image]: a `u32`.
    ImageLevels "image_levels" Special [GUARDED];
    ImageSamples "image_samples" Special [GUARDED];
    /// How many samples a pixel of the render target has, as `u32`.
    TargetSamples "target_samples" Special [GUARDED];
    /// [image?, sample: i32]: two `f32`, its place from the pixel's centre. Without an image, in the render target.
    SamplePosition "sample_position" Special [GUARDED];
    /// [sampled image, coordinate without a layer]: two `f32`, the level clamped and unclamped.
    ImageLod "image_lod" Special [GUARDED DERIVATIVE];
    /// [status: u32]: whether each texel of a `STATUS` access was mapped.
    IsResident "is_resident" Special [];

    // Pixels. A derivative's immediate is a `Granularity`.
    DerivativeX "derivative_x" Same(1, FLOAT) [LANEWISE GUARDED DERIVATIVE];
    DerivativeY "derivative_y" Same(1, FLOAT) [LANEWISE GUARDED DERIVATIVE];
    DerivativeWidth "derivative_width" Same(1, FLOAT) [LANEWISE GUARDED DERIVATIVE];
    /// [pointer to an input]
    InterpolateAtCentroid "interpolate_at_centroid" Special [GUARDED DERIVATIVE];
    /// [pointer to an input, sample: u32]
    InterpolateAtSample "interpolate_at_sample" Special [GUARDED DERIVATIVE];
    /// [pointer to an input, two `f32` in pixels]
    InterpolateAtOffset "interpolate_at_offset" Special [GUARDED DERIVATIVE];
    /// [pointer to an input, vertex: u32]: its value at that vertex of the primitive.
    AttributeAtVertex "attribute_at_vertex" Special [GUARDED];
    /// Ends the invocation.
    Kill "kill" Special [WRITES TERMINATOR];
    /// Drops the pixel, but goes on as a helper. A target that lacks this kills.
    Demote "demote" Special [WRITES];
    IsHelper "is_helper" Special [READS];

    // Waves. Values are scalars or vectors, and a ballot is four `u32`.
    WaveIsFirst "wave_is_first" Special [CONVERGENT];
    WaveAny "wave_any" Same(1, BOOL) [CONVERGENT];
    WaveAll "wave_all" Same(1, BOOL) [CONVERGENT];
    /// A bool for each lane of the operand.
    WaveAllEqual "wave_all_equal" Test(1, ANY) [LANEWISE CONVERGENT];
    /// [bool]
    WaveBallot "wave_ballot" Special [CONVERGENT];
    /// [ballot]: how many of its lanes the immediate's `Scan` covers, as `u32`.
    WaveCount "wave_count" Special [CONVERGENT];
    WaveReadFirst "wave_read_first" Same(1, ANY) [LANEWISE CONVERGENT];
    /// [value, lane: u32]
    WaveRead "wave_read" Special [CONVERGENT];
    /// [value, ballot of the partition?], combined as the immediate's `WaveFold` says.
    WaveFold "wave_fold" Special [CONVERGENT];
    /// [value]: the ballot of the lanes that hold the same.
    WaveMatch "wave_match" Special [CONVERGENT];
    /// The immediate is 0 across x, 1 across y, 2 across the diagonal.
    QuadSwap "quad_swap" Same(1, ANY) [LANEWISE CONVERGENT];
    /// [value, lane of the quad: u32]
    QuadRead "quad_read" Special [CONVERGENT];
    QuadAny "quad_any" Same(1, BOOL) [CONVERGENT];
    QuadAll "quad_all" Same(1, BOOL) [CONVERGENT];

    // Geometry and meshes.
    /// The immediate is the stream. Outputs are undefined afterwards.
    EmitVertex "emit_vertex" Special [READS WRITES];
    EndPrimitive "end_primitive" Special [WRITES];
    /// [vertices: u32, primitives: u32]
    SetMeshCounts "set_mesh_counts" Special [WRITES CONVERGENT];
    /// [x, y, z: u32, pointer to a task payload global?]
    DispatchMesh "dispatch_mesh" Special [READS WRITES CONVERGENT TERMINATOR];

    // Rays. A ray is [origin, near, direction, far].
    /// [structure, flags, mask, hit offset, hit stride, miss index: u32, ray, pointer to a payload global]
    TraceRay "trace_ray" Special [READS WRITES];
    /// [index: u32, pointer to a callable data global]
    CallShader "call_shader" Special [READS WRITES];
    /// [distance, kind: u32]: whether the hit was accepted.
    ReportHit "report_hit" Special [READS WRITES];
    IgnoreHit "ignore_hit" Special [READS WRITES TERMINATOR];
    AcceptHitAndEnd "accept_hit_and_end" Special [READS WRITES TERMINATOR];
    /// [pointer to a query, structure, flags, mask: u32, ray]
    QueryBegin "query_begin" Special [WRITES];
    /// [pointer to a query]: whether there is another candidate.
    QueryProceed "query_proceed" Special [READS WRITES];
    /// [pointer to a query]
    QueryAbort "query_abort" Special [WRITES];
    /// [pointer to a query, distance?]: commits a triangle or, with a distance, a procedural hit.
    QueryCommit "query_commit" Special [WRITES];
    /// [pointer to a query]: what the immediate's `QueryRead` names.
    QueryRead "query_read" Special [READS];

    // The rest.
    /// [value...]. The immediate is the `Name` of the format, with its escapes resolved.
    Print "print" Special [WRITES];
    /// [condition]. Only the virtual machine checks it, so it is left out unless folding is off.
    Assert "assert" Special [WRITES];
    /// [argument...]: as `Call`, of the interface's import that the immediate names.
    CallLinked "call_linked" Special [READS WRITES CONVERGENT];
    /// A `u64`. The immediate is 0 for the wave's clock and 1 for the device's.
    Clock "clock" Special [READS WRITES];
    /// [operand...]: the SPIR-V instruction that the immediate's `RawId` names. It may read and
    /// write through the pointers that it is given, and any memory that other threads see.
    Raw "raw" Special [READS WRITES CONVERGENT];
    /// As `Raw`, for an instruction whose result depends on its operands alone.
    RawPure "raw_pure" Special [GUARDED];
    /// As `RawPure`, for one that the lanes of a wave run together.
    RawWave "raw_wave" Special [CONVERGENT];

    // What only a target's own rewrites make. The immediate and the operands mean what that target
    // says, and the optimizer goes by the traits alone.
    Native "native" Special [];
    NativeGuarded "native_guarded" Special [GUARDED];
    NativeDerivative "native_derivative" Special [GUARDED DERIVATIVE];
    NativeWave "native_wave" Special [CONVERGENT];
    NativeRead "native_read" Special [READS];
    NativeWrite "native_write" Special [READS WRITES];
    NativeSync "native_sync" Special [READS WRITES CONVERGENT];

    // The shape of a function, which `umber-ir` describes. The HIR has none of these.
    Nop "nop" Special [STRUCTURE FREE];
    Parameter "parameter" Special [STRUCTURE FREE];
    If "if" Special [STRUCTURE];
    Switch "switch" Special [STRUCTURE];
    Case "case" Special [STRUCTURE];
    Else "else" Special [STRUCTURE];
    Loop "loop" Special [STRUCTURE];
    Scope "scope" Special [STRUCTURE];
    End "end" Special [STRUCTURE];
    Exit "exit" Special [STRUCTURE TERMINATOR];
    Repeat "repeat" Special [STRUCTURE TERMINATOR];
    Return "return" Special [STRUCTURE TERMINATOR];
    Unreachable "unreachable" Special [TERMINATOR];
    /// [argument...]. The immediate is the function.
    Call "call" Special [READS WRITES CONVERGENT];
}
