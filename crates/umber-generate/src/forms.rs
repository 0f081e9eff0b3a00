//! The operations of generated programs, as templates for each language.
//!
//! | In a template | Stands for |
//! |---|---|
//! | `$a`, `$b`, `$c` | operands of the result's type; a letter that repeats is the same operand |
//! | `$k`, `$l` | constants of that type |
//! | `$p`, `$q` | a bool for each lane, and a single bool |
//! | `$n`, `$m` | a count of bits below half the width, and the highest shift count |
//! | `$T`, `$S`, `$U` | a cast to the result's type, and to the signed and unsigned one of its width |
//! | `$I`, `$W` | a cast to 32-bit signed and unsigned integers |
//!
//! Many rows repeat an operand or hold a constant, since those are the shapes that get rewritten.

use crate::bound::Growth::{self, *};
use crate::ty::{Kind, Language, Scalar};

pub(crate) struct Form {
    applies: fn(Scalar) -> bool,
    pub growth: Growth,
    pub hlsl: &'static str,
    glsl: &'static str,
}

impl Form {
    /// `None` if the language has no such operation on that type.
    pub fn template(&self, scalar: Scalar, language: Language) -> Option<&'static str> {
        Some(language.choose(self.hlsl, self.glsl))
            .filter(|text| !text.is_empty() && (self.applies)(scalar))
    }
}

fn any(_: Scalar) -> bool {
    true
}

fn truth(scalar: Scalar) -> bool {
    scalar.kind == Kind::Bool
}

fn number(scalar: Scalar) -> bool {
    !truth(scalar)
}

fn integer(scalar: Scalar) -> bool {
    scalar.is_integer()
}

fn word(scalar: Scalar) -> bool {
    integer(scalar) && scalar.bits == 32
}

fn signed(scalar: Scalar) -> bool {
    scalar.kind == Kind::Signed
}

fn float(scalar: Scalar) -> bool {
    scalar.kind == Kind::Float
}

fn has_sign(scalar: Scalar) -> bool {
    signed(scalar) || float(scalar)
}

/// A row has one template for both languages, or one for each; an empty one is lacking.
macro_rules! forms {
    ($($applies:ident $growth:expr, $hlsl:literal $($glsl:literal)?;)*) => {
        &[$(Form {
            applies: $applies,
            growth: $growth,
            hlsl: $hlsl,
            glsl: ($($glsl,)? $hlsl,).0,
        },)*]
    };
}

pub(crate) const FORMS: &[Form] = forms! {
    any Same, "$q ? $a : $b";
    any Same, "$q ? $k : $l";
    any Same, "select($p, $a, $b)" "mix($b, $a, $p)";
    any Same, "select($p, select($p, $a, $b), $c)" "mix($c, mix($b, $a, $p), $p)";

    truth Same, "and($a, $b)" "mix($T(false), $a, $b)";
    truth Same, "or($a, $b)" "mix($a, $T(true), $b)";
    truth Same, "$T($q && !$a.x)";
    truth Same, "!$a" "mix($T(true), $T(false), $a)";

    number Sum(2), "$a + $b";
    number Sum(2), "$a - $b";
    number Sum(2), "$k - $a";
    number Sum(3), "$a + $k + $l";
    number Sum(3), "$k - $a + $l";
    number Sum(3), "$a + $b - $b";
    number Sum(3), "$b + ($a - $b)";
    number Sum(2), "-($a - $b)";
    number Sum(2), "$a + -$b";
    number Products(1), "$a * $b";
    number Products(1), "-($a * $k)";
    number Products(1), "-$a * -$b";
    number Products(2), "$a * $b + $c";
    number Products(2), "mad($a, $b, $c)" "";
    number Products(2), "mad($a, $k, $l)" "";
    number Same, "min($a, $b)";
    number Same, "max($a, $b)";
    number Same, "min(max($a, $k), $l)";
    number Same, "max(min($a, $k), $l)";
    number Same, "clamp($a, min($b, $c), max($b, $c))";
    has_sign Same, "abs($a)";
    has_sign Same, "abs(-$a)";
    has_sign Same, "$T(sign($a))";

    integer Same, "$a & $b";
    integer Same, "$a | $b";
    integer Same, "$a ^ $b";
    integer Same, "~$a";
    integer Same, "$a & $k";
    integer Same, "($a & $k) + ($b & $l)";
    integer Same, "($a | $k) & $l";
    integer Same, "$a ^ $k ^ $l";
    integer Same, "$a * $k * $l";
    integer Same, "$a << $b" "$a << ($b & $T($m))";
    integer Same, "$a >> $b" "$a >> ($b & $T($m))";
    integer Same, "$a << $T($n) >> $T($n)";
    integer Same, "$a >> $T($n) >> $T($m - $n)";
    integer Same, "($a & $k) >> $T($n)";
    integer Same, "$T($U($a) >> $U($n))";
    integer Same, "$T($S($a) >> $S($m))";
    integer Same, "$a / (($b & $T(15)) + $T(1))";
    integer Same, "$a % (($b & $T(15)) + $T(1))" "($a & $T(127)) % (($b & $T(15)) + $T(1))";
    integer Same, "$a / ($T(1) << $T($n))";
    integer Same, "($a & $k) % ($T(1) << $T($n))" "$T($U($a & $k) % ($U(1) << $U($n)))";
    integer Same, "$T($U($a) / ($U($b) | $U(1)))";
    integer Same, "$T($U($a) % ($U($b) | $U(2)))";
    signed Same, "$a / ($T(-2) - ($b & $T(7)))";
    word Same, "$T(countbits($W($a)))" "$T(bitCount($a))";
    word Same, "$T(reversebits($W($a)))" "bitfieldReverse($a)";
    word Same, "$T(firstbithigh($a))" "$T(findMSB($a))";
    word Same, "$T(firstbitlow($a))" "$T(findLSB($a))";
    word Same, "" "bitfieldExtract($a, $n, 7)";
    word Same, "" "bitfieldInsert($a, $b, 5, $n)";
    word Same, "$T(asint(asfloat($a & $T(0x3f7fffff) | $T(0x800000))))"
        "$T(floatBitsToInt(intBitsToFloat($I($a) & 0x3f7fffff | 0x800000)))";

    float Finer, "$a * $T(0.5)";
    float Finer, "$a / $T(-4)";
    float Whole, "floor($a)";
    float Whole, "ceil($a)";
    float Whole, "trunc($a)";
    float Whole, "round($a)" "roundEven($a)";
    float Same, "frac($a)" "fract($a)";
    float Same, "saturate($a)" "clamp($a, $T(0), $T(1))";
    float Same, "step($a, $b)";
    float Sum(4), "fmod($a, $T(2))" "mod($a, $T(2))";
    float Products(4), "lerp($a, $b, $c)" "mix($a, $b, $c)";
    float Products(4), "lerp($k, $a, $l)" "mix($k, $a, $l)";
    float Products(2), "" "fma($a, $b, $c)";
};

/// A group has four threads, which are one wave and one quad.
pub(crate) const WAVES: &[Form] = forms! {
    number Sum(4), "WaveActiveSum($a)" "subgroupAdd($a)";
    number Sum(4), "WavePrefixSum($a)" "subgroupExclusiveAdd($a)";
    number Sum(4), "" "subgroupInclusiveAdd($a)";
    number Same, "WaveActiveMin($a)" "subgroupMin($a)";
    number Same, "WaveActiveMax($a)" "subgroupMax($a)";
    integer Same, "WaveActiveProduct($a)" "subgroupMul($a)";
    integer Same, "WavePrefixProduct($a)" "subgroupExclusiveMul($a)";
    word Same, "$T(WaveActiveBitAnd($U($a)))" "subgroupAnd($a)";
    word Same, "$T(WaveActiveBitOr($U($a)))" "subgroupOr($a)";
    word Same, "$T(WaveActiveBitXor($U($a)))" "subgroupXor($a)";
    any Same, "WaveReadLaneFirst($a)" "subgroupBroadcastFirst($a)";
    any Same, "WaveReadLaneAt($a, WaveActiveMax(lane))" "subgroupShuffle($a, subgroupMax(lane))";
    any Same, "WaveIsFirstLane() ? $a : $b" "subgroupElect() ? $a : $b";
    any Same, "WaveActiveAnyTrue($q) ? $a : $b" "subgroupAny($q) ? $a : $b";
    any Same, "WaveActiveAllTrue($q) ? $a : $b" "subgroupAll($q) ? $a : $b";
    integer Same, "$T(WaveActiveAllEqual($a))" "$T(subgroupAllEqual($a))";
    integer Same, "$T(WaveActiveBallot($q).x)" "$T(subgroupBallot($q).x)";
    integer Same, "$T(WaveActiveCountBits($q))" "$T(subgroupBallotBitCount(subgroupBallot($q)))";
    integer Same, "$T(WavePrefixCountBits($q))"
        "$T(subgroupBallotExclusiveBitCount(subgroupBallot($q)))";
};

/// The operator, and GLSL's function for vectors. Bools have only the first two.
pub(crate) const COMPARISONS: [(&str, &str); 6] = [
    ("==", "equal"),
    ("!=", "notEqual"),
    ("<", "lessThan"),
    ("<=", "lessThanEqual"),
    (">", "greaterThan"),
    (">=", "greaterThanEqual"),
];
