//! What a row of the tables of functions and methods holds.
//!
//! A signature has at most one generic type, `T`. Its scalar is the common one of the arguments
//! that share it, and its shape the smallest of theirs, to which a scalar is copied.

use umber_types::{Builtin, Op};

use super::bind::Bound;
use super::objects::Forms;
use super::term::{Call, Term};
use crate::check::{Checked, Checker, Ty, Value};
use crate::scalar::Scalar;
use crate::stages::Needs;

pub struct Row {
    pub generic: Generic,
    pub params: &'static [(&'static str, Pattern)],
    pub result: Pattern,
    /// The objects that have it, if it is a method.
    pub on: Forms,
    pub needs: Needs,
    pub lowering: Lowering,
}

pub type Expansion = for<'e> fn(&Call<'e>) -> Term<'e>;

#[derive(Clone, Copy)]
pub enum Lowering {
    /// One operation, with its immediate, on the receiver and the arguments.
    Operation(Op, u32),
    /// A formula that uses each argument once and in order.
    Direct(Expansion),
    /// A formula that may use its arguments in any way.
    Expand(Expansion),
    Input(Builtin),
    /// It has rules of its own.
    Check(fn(&mut Checker, &Bound) -> Checked<Value>),
}

/// The types that `T` can be.
#[derive(Clone, Copy)]
pub struct Generic {
    /// Any other scalar is converted to the first.
    pub scalars: &'static [Scalar],
    /// If there is one, other scalars are refused instead, and this says what is needed.
    pub only: Option<&'static str>,
    pub shapes: Shapes,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shapes {
    Any,
    Scalars,
    Vectors,
    Lanes(u8),
    /// Two or four lanes.
    Pairs,
    Matrices,
    Squares,
}

macro_rules! shapes {
    ($($method:ident $shapes:ident,)*) => {$(
        pub const fn $method(self) -> Self {
            Self { shapes: Shapes::$shapes, ..self }
        }
    )*};
}

impl Generic {
    const fn of(scalars: &'static [Scalar]) -> Self {
        Self {
            scalars,
            only: None,
            shapes: Shapes::Any,
        }
    }

    const fn only(scalars: &'static [Scalar], what: &'static str) -> Self {
        Self {
            only: Some(what),
            ..Self::of(scalars)
        }
    }

    pub const fn lanes(self, lanes: u8) -> Self {
        Self {
            shapes: Shapes::Lanes(lanes),
            ..self
        }
    }

    shapes! { scalars Scalars, vectors Vectors, pairs Pairs, matrices Matrices, squares Squares, }
}

/// The type of a parameter or a result.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Fixed(Ty),
    Generic,
    /// The shape of `T`, with another scalar.
    Shaped(Scalar),
    /// The scalar of `T`.
    Element,
    Transposed,
    /// The argument's own type, which the lowering checks. As a result, the lowering's to say.
    Own,
    /// Any number of further arguments, as they are.
    Rest,
    /// A struct of plain data.
    Record,
    Ray,
    Scene,
    /// A sampler, which compares or doesn't if that matters.
    Sampler(Option<bool>),
    /// What an atomic operation changes. `T` is its type, which must be one of these.
    Target,
    /// The template argument; without one, the argument's type or `uint`.
    Chosen,
    /// The receiver's element.
    Contained,
    /// Four of the scalar of the receiver's element.
    Gathered,
    /// It follows from the receiver's dimensions and the slot, and some receivers lack it.
    Spatial,
}

/// The part that an argument plays in an access to a resource.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Slot {
    None,
    Sampler,
    Coordinate,
    /// A coordinate without the layer.
    Direction,
    /// A texel's integer coordinate, then its level if there are levels.
    Location,
    Reference,
    Bias,
    Level,
    Gradient,
    Offset,
    /// The offset of one of four gathered texels.
    Corner,
    Clamp,
    Sample,
    Status,
    Mip,
    /// One lane of a texture's size.
    Extent(u8),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    In,
    Out,
    InOut,
}

#[derive(Clone, Copy)]
pub struct Pattern {
    pub kind: Kind,
    pub slot: Slot,
    pub mode: Mode,
    pub is_optional: bool,
}

impl Pattern {
    pub const fn of(kind: Kind) -> Self {
        Self {
            kind,
            slot: Slot::None,
            mode: Mode::In,
            is_optional: false,
        }
    }

    pub const fn out(self) -> Self {
        Self {
            mode: Mode::Out,
            ..self
        }
    }

    pub const fn inout(self) -> Self {
        Self {
            mode: Mode::InOut,
            ..self
        }
    }

    pub const fn optional(self) -> Self {
        Self {
            is_optional: true,
            ..self
        }
    }

    pub const fn slot(self, slot: Slot) -> Self {
        Self { slot, ..self }
    }
}

/// Defines `NAMES` and `find`, which gives the overloads of a name. A row reads
/// `name<generic>(parameter: pattern) -> result for objects [needs] = lowering`.
macro_rules! rows {
    (@or $default:expr) => { $default };
    (@or $default:expr, $value:expr) => { $value };
    ($($name:ident $(
        $(<$class:ident $(.$shape:ident($($lanes:literal)?))?>)?
        ($($param:ident: $pattern:expr),*) -> $result:ident $(for $on:ident)? $([$needs:expr])? = $lowering:expr
    ),+;)*) => {
        pub const NAMES: &[&str] = &[$(stringify!($name),)*];

        pub fn find(name: &str) -> &'static [$crate::builtins::row::Row] {
            use $crate::builtins::{objects::Forms, row::Row};
            match name {
                $(stringify!($name) => const { &[$(Row {
                    generic: rows!(@or ANYTHING $(, $class $(.$shape($($lanes)?))?)?),
                    params: &[$((stringify!($param), $pattern),)*],
                    result: $result,
                    on: rows!(@or Forms::empty() $(, Forms::$on)?),
                    needs: rows!(@or since(0) $(, $needs)?),
                    lowering: $lowering,
                },)+] },)*
                _ => &[],
            }
        }
    };
}
pub(super) use rows;

/// The words that rows are written in.
pub mod patterns {
    use umber_types::Stage;

    use super::{Generic, Kind, Pattern};
    use crate::check::Ty;
    use crate::options::Target;
    use crate::scalar::Scalar::*;
    use crate::scalar::Shape;
    use crate::stages::{Needs, Stages};

    pub const FLOATS: Generic = Generic::of(&[Float, Half, Float16, Min16Float]);
    pub const ALL_FLOATS: Generic = Generic::of(&[Float, Half, Float16, Min16Float, Double]);
    pub const SINGLES: Generic = Generic::of(&[Float, Half]);
    pub const DOUBLES: Generic = Generic::of(&[Double]);
    pub const INTEGERS: Generic = Generic::of(&[Int, UInt, Int16, UInt16, Int64, UInt64]);
    pub const SHORT_INTEGERS: Generic = Generic::of(&[Int, UInt, Int16, UInt16]);
    pub const WORDS: Generic = Generic::of(&[UInt, Int]);
    pub const LONGS: Generic = Generic::of(&[UInt64, Int64]);
    pub const UINTS: Generic = Generic::of(&[UInt]);
    pub const BOOLS: Generic = Generic::of(&[Bool]);
    #[rustfmt::skip]
    pub const ANYTHING: Generic = Generic::of(&[
        Float, Int, UInt, Half, Float16, Min16Float, Double,
        Int16, UInt16, Min16Int, Min16UInt, Int64, UInt64, Bool,
    ]);
    pub const NUMBERS: Generic = Generic::of(ANYTHING.scalars.split_last().unwrap().1);
    pub const ONLY_DOUBLES: Generic = Generic::only(&[Double], "`double`");
    pub const ONLY_UNSIGNED: Generic = Generic::only(&[UInt, UInt64], "`uint` or `uint64_t`");
    pub const ONLY_32_BITS: Generic =
        Generic::only(&[Float, Half, Int, UInt], "`float`, `int` or `uint`");
    pub const ONLY_16_BITS: Generic = Generic::only(
        &[Float16, Int16, UInt16],
        "`float16_t`, `int16_t` or `uint16_t`",
    );
    pub const ONLY_SHORT_SIGNED: Generic = Generic::only(&[Int, Int16], "`int` or `int16_t`");
    pub const ATOMIC_INTEGERS: Generic =
        Generic::only(&[Int, UInt, Int64, UInt64], "an integer of 32 or 64 bits");
    pub const ATOMIC_FLOATS: Generic = Generic::only(&[Float, Half], "`float`");
    pub const ATOMIC_NUMBERS: Generic = Generic::only(
        &[Int, UInt, Int64, UInt64, Float, Half],
        "`float` or an integer of 32 or 64 bits",
    );

    macro_rules! patterns {
        ($($name:ident = $kind:expr;)*) => {$(pub const $name: Pattern = Pattern::of($kind);)*};
    }

    const fn lanes(scalar: crate::scalar::Scalar, lanes: u8) -> Kind {
        Kind::Fixed(Ty::lanes(scalar, lanes))
    }

    patterns! {
        T = Kind::Generic;
        ELEMENT = Kind::Element;
        TRANSPOSED = Kind::Transposed;
        BOOL_N = Kind::Shaped(Bool);
        INT_N = Kind::Shaped(Int);
        UINT_N = Kind::Shaped(UInt);
        FLOAT_N = Kind::Shaped(Float);
        DOUBLE_N = Kind::Shaped(Double);
        INT16_N = Kind::Shaped(Int16);
        UINT16_N = Kind::Shaped(UInt16);
        FLOAT16_N = Kind::Shaped(Float16);
        VOID = Kind::Fixed(Ty::VOID);
        STRING = Kind::Fixed(Ty::STRING);
        BOOL = lanes(Bool, 1);
        INT = lanes(Int, 1);
        INT2 = lanes(Int, 2);
        INT4 = lanes(Int, 4);
        UINT = lanes(UInt, 1);
        UINT2 = lanes(UInt, 2);
        UINT3 = lanes(UInt, 3);
        UINT4 = lanes(UInt, 4);
        UINT64 = lanes(UInt64, 1);
        INT16_4 = lanes(Int16, 4);
        UINT16_4 = lanes(UInt16, 4);
        HALF2 = lanes(Float16, 2);
        FLOAT = lanes(Float, 1);
        FLOAT1 = Kind::Fixed(Ty::new(Float, Shape::Vector(1)));
        FLOAT2 = lanes(Float, 2);
        FLOAT3 = lanes(Float, 3);
        FLOAT4 = lanes(Float, 4);
        FLOAT3X4 = Kind::Fixed(Ty::new(Float, Shape::Matrix(3, 4)));
        FLOAT4X3 = Kind::Fixed(Ty::new(Float, Shape::Matrix(4, 3)));
        SIGNED_BYTES = lanes(PackedInt8, 1);
        UNSIGNED_BYTES = lanes(PackedUInt8, 1);
        OWN = Kind::Own;
        REST = Kind::Rest;
        RECORD = Kind::Record;
        RAY = Kind::Ray;
        SCENE = Kind::Scene;
        TARGET = Kind::Target;
        CHOSEN = Kind::Chosen;
        CONTAINED = Kind::Contained;
        GATHERED = Kind::Gathered;
    }

    /// Any stage of that minor version of shader model 6, or a later one.
    pub const fn since(model: u8) -> Needs {
        later(Needs::NOTHING, model)
    }

    /// SPIR-V has no counterpart.
    pub const fn direct3d(needs: Needs) -> Needs {
        Needs {
            target: Some(Target::Dxil),
            ..needs
        }
    }

    pub const VULKAN: Needs = Needs {
        target: Some(Target::Spirv),
        ..Needs::NOTHING
    };

    pub const fn later(needs: Needs, model: u8) -> Needs {
        Needs { model, ..needs }
    }

    macro_rules! stages {
        ($($name:ident = $($stage:ident)*;)*) => {$(
            pub const $name: Needs = Needs { stages: Stages::of(&[$(Stage::$stage),*]), ..since(0) };
        )*};
    }

    stages! {
        NOWHERE = ;
        PIXEL = Pixel;
        HULL = Hull;
        MESH = Mesh;
        AMPLIFICATION = Amplification;
        GROUPS = Compute Amplification Mesh;
        QUADS = Pixel Compute Amplification Mesh;
        RAY_STAGES = RayGeneration Intersection AnyHit ClosestHit Miss Callable;
        TRACERS = RayGeneration ClosestHit Miss;
        CALLERS = RayGeneration ClosestHit Miss Callable;
        ON_RAY = Intersection AnyHit ClosestHit Miss;
        ON_OBJECT = Intersection AnyHit ClosestHit;
        ON_HIT = AnyHit ClosestHit;
        INTERSECTION = Intersection;
        ANY_HIT = AnyHit;
    }

    pub const DERIVATIVES: Needs = Needs {
        derivatives: true,
        ..QUADS
    };
}
