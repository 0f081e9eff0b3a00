//! Functions of numbers and vectors.

use umber_types::Scalar::*;
use umber_types::{Op, Packing, TypeId};

use super::Action::{Exact, Is, Make};
use super::pattern::*;
use super::{Call, Row};
use crate::checker::{Checked, Checker};
use crate::expr::Value;
use crate::features::*;

const BITS: Gate = since(300, 330).or(BIT_ENCODING);
const FIELDS: Gate = since(310, 400).or(GPU_SHADER5);
const PACKS2: Gate = since(300, 400).or(PACKING);
const PACKS4: Gate = since(310, 400).or(PACKING);
const SIZED: Gate = with(EXPLICIT_TYPES);
const HALVES: Gate = with(FLOAT16);
const CAST: super::Action = Exact(Op::Bitcast, 0);

rows! {
    radians [SINGLE] T(T), ALWAYS => Make(scale_angle, 0);
    degrees [SINGLE] T(T), ALWAYS => Make(scale_angle, 1);
    sin [SINGLE] T(T), ALWAYS => Is(Op::Sin, 0);
    cos [SINGLE] T(T), ALWAYS => Is(Op::Cos, 0);
    tan [SINGLE] T(T), ALWAYS => Is(Op::Tan, 0);
    asin [SINGLE] T(T), ALWAYS => Is(Op::Asin, 0);
    acos [SINGLE] T(T), ALWAYS => Is(Op::Acos, 0);
    atan [SINGLE] T(T), ALWAYS => Is(Op::Atan, 0);
    atan [SINGLE] T(T, T), ALWAYS => Is(Op::Atan2, 0);
    sinh [SINGLE] T(T), ES3 => Is(Op::Sinh, 0);
    cosh [SINGLE] T(T), ES3 => Is(Op::Cosh, 0);
    tanh [SINGLE] T(T), ES3 => Is(Op::Tanh, 0);
    asinh [SINGLE] T(T), ES3 => Is(Op::Asinh, 0);
    acosh [SINGLE] T(T), ES3 => Is(Op::Acosh, 0);
    atanh [SINGLE] T(T), ES3 => Is(Op::Atanh, 0);
    pow [SINGLE] T(T, T), ALWAYS => Is(Op::Pow, 0);
    exp [SINGLE] T(T), ALWAYS => Is(Op::Exp, 0);
    log [SINGLE] T(T), ALWAYS => Is(Op::Log, 0);
    exp2 [SINGLE] T(T), ALWAYS => Is(Op::Exp2, 0);
    log2 [SINGLE] T(T), ALWAYS => Is(Op::Log2, 0);
    sqrt [FLOATS] T(T), ALWAYS => Is(Op::Sqrt, 0);
    inversesqrt [FLOATS] T(T), ALWAYS => Is(Op::InverseSqrt, 0);

    abs [FLOATS] T(T), ALWAYS => Is(Op::Abs, 0);
    abs [SIGNED] T(T), ES3 => Is(Op::Abs, 0);
    sign [FLOATS] T(T), ALWAYS => Is(Op::Sign, 0);
    sign [SIGNED] T(T), ES3 => Is(Op::Sign, 0);
    floor [FLOATS] T(T), ALWAYS => Is(Op::Floor, 0);
    ceil [FLOATS] T(T), ALWAYS => Is(Op::Ceil, 0);
    fract [FLOATS] T(T), ALWAYS => Is(Op::Fract, 0);
    trunc [FLOATS] T(T), ES3 => Is(Op::Trunc, 0);
    round [FLOATS] T(T), ES3 => Is(Op::Round, 0);
    roundEven [FLOATS] T(T), ES3 => Is(Op::Round, 0);
    mod [FLOATS] T(T, T), ALWAYS => Is(Op::Mod, 0);
    mod [FLOATS] T(T, S), ALWAYS => Is(Op::Mod, 0);
    modf [FLOATS] T(T, out(T)), ES3 => Make(modf, 0);
    min [FLOATS] T(T, T), ALWAYS => Is(Op::Min, 0);
    min [FLOATS] T(T, S), ALWAYS => Is(Op::Min, 0);
    min [INTEGERS] T(T, T), ES3 => Is(Op::Min, 0);
    min [INTEGERS] T(T, S), ES3 => Is(Op::Min, 0);
    max [FLOATS] T(T, T), ALWAYS => Is(Op::Max, 0);
    max [FLOATS] T(T, S), ALWAYS => Is(Op::Max, 0);
    max [INTEGERS] T(T, T), ES3 => Is(Op::Max, 0);
    max [INTEGERS] T(T, S), ES3 => Is(Op::Max, 0);
    min3 [NUMBERS] T(T, T, T), with(TRINARY) => Make(of_three, Op::Min as u32);
    max3 [NUMBERS] T(T, T, T), with(TRINARY) => Make(of_three, Op::Max as u32);
    mid3 [NUMBERS] T(T, T, T), with(TRINARY) => Make(median, 0);
    clamp [FLOATS] T(T, T, T), ALWAYS => Is(Op::Clamp, 0);
    clamp [FLOATS] T(T, S, S), ALWAYS => Is(Op::Clamp, 0);
    clamp [INTEGERS] T(T, T, T), ES3 => Is(Op::Clamp, 0);
    clamp [INTEGERS] T(T, S, S), ES3 => Is(Op::Clamp, 0);
    mix [FLOATS] T(T, T, T), ALWAYS => Is(Op::Mix, 0);
    mix [FLOATS] T(T, T, S), ALWAYS => Is(Op::Mix, 0);
    mix [FLOATS] T(T, T, B), ES3 => Make(pick, 0);
    mix [INTEGERS | BOOLS] T(T, T, B), since(310, 450).or(INTEGER_MIX) => Make(pick, 0);
    step [FLOATS] T(T, T), ALWAYS => Is(Op::Step, 0);
    step [FLOATS] T(S, T), ALWAYS => Is(Op::Step, 0);
    smoothstep [FLOATS] T(T, T, T), ALWAYS => Is(Op::SmoothStep, 0);
    smoothstep [FLOATS] T(S, S, T), ALWAYS => Is(Op::SmoothStep, 0);
    isnan [FLOATS] B(T), ES3 => Is(Op::IsNan, 0);
    isinf [FLOATS] B(T), ES3 => Is(Op::IsInfinite, 0);
    fma [FLOATS] T(T, T, T), HAS_GPU_SHADER5 => Is(Op::Fma, 0);
    frexp [FLOATS] T(T, out(I)), FIELDS => Make(frexp, 0);
    ldexp [FLOATS] T(T, I), FIELDS => Exact(Op::Ldexp, 0);

    length [FLOATS] S(T), ALWAYS => Is(Op::Length, 0);
    distance [FLOATS] S(T, T), ALWAYS => Is(Op::Distance, 0);
    dot [FLOATS] S(T, T), ALWAYS => Is(Op::Dot, 0);
    cross [FLOATS] T3(T3, T3), ALWAYS => Is(Op::Cross, 0);
    normalize [FLOATS] T(T), ALWAYS => Is(Op::Normalize, 0);
    faceforward [FLOATS] T(T, T, T), ALWAYS => Is(Op::FaceForward, 0);
    reflect [FLOATS] T(T, T), ALWAYS => Is(Op::Reflect, 0);
    refract [FLOATS] T(T, T, S), ALWAYS => Is(Op::Refract, 0);

    lessThan [NUMBERS] B(V, V), ALWAYS => Is(Op::Less, 0);
    lessThanEqual [NUMBERS] B(V, V), ALWAYS => Is(Op::LessEqual, 0);
    greaterThan [NUMBERS] B(V, V), ALWAYS => Is(Op::Greater, 0);
    greaterThanEqual [NUMBERS] B(V, V), ALWAYS => Is(Op::GreaterEqual, 0);
    equal [ANY] B(V, V), ALWAYS => Is(Op::Equal, 0);
    notEqual [ANY] B(V, V), ALWAYS => Is(Op::NotEqual, 0);
    any [BOOLS] BOOL(V), ALWAYS => Is(Op::Any, 0);
    all [BOOLS] BOOL(V), ALWAYS => Is(Op::All, 0);
    not [BOOLS] T(V), ALWAYS => Is(Op::Not, 0);

    uaddCarry [FIXED] U(U, U, out(U)), FIELDS => Make(carry, Op::Add as u32);
    usubBorrow [FIXED] U(U, U, out(U)), FIELDS => Make(carry, Op::Sub as u32);
    umulExtended [FIXED] VOID(U, U, out(U), out(U)), FIELDS => Make(full_product, 0);
    imulExtended [FIXED] VOID(I, I, out(I), out(I)), FIELDS => Make(full_product, 0);
    bitfieldExtract [WORDS] T(T, INT, INT), FIELDS => Make(bit_field, Op::BitExtract as u32);
    bitfieldInsert [WORDS] T(T, T, INT, INT), FIELDS => Make(bit_field, Op::BitInsert as u32);
    bitfieldReverse [WORDS] T(T), FIELDS => Exact(Op::BitReverse, 0);
    bitCount [INTEGERS] I(T), FIELDS => Exact(Op::BitCount, 0);
    findLSB [INTEGERS] I(T), FIELDS => Exact(Op::FindLsb, 0);
    findMSB [INTEGERS] I(T), FIELDS => Exact(Op::FindMsb, 0);

    packUnorm2x16 [FIXED] UINT(VEC2), PACKS2 => Exact(Op::Pack, Packing::Unorm2.immediate());
    packSnorm2x16 [FIXED] UINT(VEC2), PACKS2 => Exact(Op::Pack, Packing::Snorm2.immediate());
    packHalf2x16 [FIXED] UINT(VEC2), PACKS2 => Exact(Op::Pack, Packing::Half2.immediate());
    packUnorm4x8 [FIXED] UINT(VEC4), PACKS4 => Exact(Op::Pack, Packing::Unorm4.immediate());
    packSnorm4x8 [FIXED] UINT(VEC4), PACKS4 => Exact(Op::Pack, Packing::Snorm4.immediate());
    unpackUnorm2x16 [FIXED] VEC2(UINT), PACKS2 => Exact(Op::Unpack, Packing::Unorm2.immediate());
    unpackSnorm2x16 [FIXED] VEC2(UINT), PACKS2 => Exact(Op::Unpack, Packing::Snorm2.immediate());
    unpackHalf2x16 [FIXED] VEC2(UINT), PACKS2 => Exact(Op::Unpack, Packing::Half2.immediate());
    unpackUnorm4x8 [FIXED] VEC4(UINT), PACKS4 => Exact(Op::Unpack, Packing::Unorm4.immediate());
    unpackSnorm4x8 [FIXED] VEC4(UINT), PACKS4 => Exact(Op::Unpack, Packing::Snorm4.immediate());
    packDouble2x32 [FIXED] DOUBLE(UVEC2), HAS_DOUBLE => CAST;
    unpackDouble2x32 [FIXED] UVEC2(DOUBLE), HAS_DOUBLE => CAST;
    packInt2x32 [FIXED] LONG(IVEC2), with(INT64) => CAST;
    unpackInt2x32 [FIXED] IVEC2(LONG), with(INT64) => CAST;
    packUint2x32 [FIXED] ULONG(UVEC2), with(INT64) => CAST;
    unpackUint2x32 [FIXED] UVEC2(ULONG), with(INT64) => CAST;
    packFloat2x16 [FIXED] UINT(HALF2), HALVES => CAST;
    unpackFloat2x16 [FIXED] HALF2(UINT), HALVES => CAST;
    packInt2x16 [FIXED] INT(SHORT2), with(INT16) => CAST;
    unpackInt2x16 [FIXED] SHORT2(INT), with(INT16) => CAST;
    packUint2x16 [FIXED] UINT(USHORT2), with(INT16) => CAST;
    unpackUint2x16 [FIXED] USHORT2(UINT), with(INT16) => CAST;
    packInt4x16 [FIXED] LONG(SHORT4), with(INT16) => CAST;
    unpackInt4x16 [FIXED] SHORT4(LONG), with(INT16) => CAST;
    packUint4x16 [FIXED] ULONG(USHORT4), with(INT16) => CAST;
    unpackUint4x16 [FIXED] USHORT4(ULONG), with(INT16) => CAST;
    pack16 [INTEGERS] VOID(V), SIZED => Make(regroup, 16);
    pack32 [INTEGERS] VOID(V), SIZED => Make(regroup, 32);
    pack64 [INTEGERS] VOID(V), SIZED => Make(regroup, 64);
    unpack8 [INTEGERS] VOID(S), SIZED => Make(regroup, 8);
    unpack16 [INTEGERS] VOID(S), SIZED => Make(regroup, 16);
    unpack32 [INTEGERS] VOID(S), SIZED => Make(regroup, 32);

    floatBitsToInt [FIXED] I(F), BITS => CAST;
    floatBitsToUint [FIXED] U(F), BITS => CAST;
    intBitsToFloat [FIXED] F(I), BITS => CAST;
    uintBitsToFloat [FIXED] F(U), BITS => CAST;
    doubleBitsToInt64 [FIXED] T(like(F64)), with(INT64) => Make(reinterpret, I64 as u32);
    doubleBitsToUint64 [FIXED] T(like(F64)), with(INT64) => Make(reinterpret, U64 as u32);
    int64BitsToDouble [FIXED] T(like(I64)), with(INT64) => Make(reinterpret, F64 as u32);
    uint64BitsToDouble [FIXED] T(like(U64)), with(INT64) => Make(reinterpret, F64 as u32);
    halfBitsToInt16 [FIXED] T(like(F16)), HALVES => Make(reinterpret, I16 as u32);
    halfBitsToUint16 [FIXED] T(like(F16)), HALVES => Make(reinterpret, U16 as u32);
    float16BitsToInt16 [FIXED] T(like(F16)), HALVES => Make(reinterpret, I16 as u32);
    float16BitsToUint16 [FIXED] T(like(F16)), HALVES => Make(reinterpret, U16 as u32);
    int16BitsToHalf [FIXED] T(like(I16)), with(FLOAT16 | INT16) => Make(reinterpret, F16 as u32);
    uint16BitsToHalf [FIXED] T(like(U16)), with(FLOAT16 | INT16) => Make(reinterpret, F16 as u32);
    int16BitsToFloat16 [FIXED] T(like(I16)), with(FLOAT16 | INT16) => Make(reinterpret, F16 as u32);
    uint16BitsToFloat16 [FIXED] T(like(U16)), with(FLOAT16 | INT16) => Make(reinterpret, F16 as u32);
    bfloat16BitsToIntEXT [FIXED] T(like(BF16)), with(BFLOAT16) => Make(reinterpret, I16 as u32);
    bfloat16BitsToUintEXT [FIXED] T(like(BF16)), with(BFLOAT16) => Make(reinterpret, U16 as u32);
    intBitsToBFloat16EXT [FIXED] T(like(I16)), with(BFLOAT16) => Make(reinterpret, BF16 as u32);
    uintBitsToBFloat16EXT [FIXED] T(like(U16)), with(BFLOAT16) => Make(reinterpret, BF16 as u32);
    floate4m3BitsToIntEXT [FIXED] T(like(E4M3)), with(FLOAT_E4M3) => Make(reinterpret, I8 as u32);
    floate4m3BitsToUintEXT [FIXED] T(like(E4M3)), with(FLOAT_E4M3) => Make(reinterpret, U8 as u32);
    intBitsToFloate4m3EXT [FIXED] T(like(I8)), with(FLOAT_E4M3) => Make(reinterpret, E4M3 as u32);
    uintBitsToFloate4m3EXT [FIXED] T(like(U8)), with(FLOAT_E4M3) => Make(reinterpret, E4M3 as u32);
    floate5m2BitsToIntEXT [FIXED] T(like(E5M2)), with(FLOAT_E5M2) => Make(reinterpret, I8 as u32);
    floate5m2BitsToUintEXT [FIXED] T(like(E5M2)), with(FLOAT_E5M2) => Make(reinterpret, U8 as u32);
    intBitsToFloate5m2EXT [FIXED] T(like(I8)), with(FLOAT_E5M2) => Make(reinterpret, E5M2 as u32);
    uintBitsToFloate5m2EXT [FIXED] T(like(U8)), with(FLOAT_E5M2) => Make(reinterpret, E5M2 as u32);
    saturatedConvertEXT, with(FLOAT_E4M3 | FLOAT_E5M2) => Make(saturated_convert, 0);

    rgb_2_yuv [FIXED] VEC3(VEC3, STANDARD), with(YUV) => Make(convert_color, 0);
    yuv_2_rgb [FIXED] VEC3(VEC3, STANDARD), with(YUV) => Make(convert_color, 1);
}

const DOUBLE: Slot = of(F64, 1);
const LONG: Slot = of(I64, 1);
const ULONG: Slot = of(U64, 1);
const IVEC2: Slot = of(I32, 2);
const HALF2: Slot = of(F16, 2);
const SHORT2: Slot = of(I16, 2);
const SHORT4: Slot = of(I16, 4);
const USHORT2: Slot = of(U16, 2);
const USHORT4: Slot = of(U16, 4);

fn scale_angle(cx: &mut Checker, call: &Call) -> Checked<Value> {
    let factor = if call.variant == 0 {
        1f64.to_radians()
    } else {
        1f64.to_degrees()
    };
    let factor = cx.number(call.result, factor, call.span);
    Ok(cx.same(Op::Mul, &[call.arguments[0], factor]))
}

fn of_three(cx: &mut Checker, call: &Call) -> Checked<Value> {
    let op = Op::ALL[call.variant as usize];
    let of_two = cx.same(op, &call.arguments[..2]);
    Ok(cx.same(op, &[of_two, call.arguments[2]]))
}

fn median(cx: &mut Checker, call: &Call) -> Checked<Value> {
    let [low, high] = [Op::Min, Op::Max].map(|op| cx.same(op, &call.arguments[..2]));
    Ok(cx.same(Op::Clamp, &[call.arguments[2], low, high]))
}

fn pick(cx: &mut Checker, call: &Call) -> Checked<Value> {
    Ok(cx.select(call.arguments[2], call.arguments[1], call.arguments[0]))
}

fn modf(cx: &mut Checker, call: &Call) -> Checked<Value> {
    let value = call.arguments[0];
    let whole = cx.same(Op::Trunc, &[value]);
    cx.give(call.arguments[1], whole)?;
    Ok(cx.same(Op::Sub, &[value, whole]))
}

fn frexp(cx: &mut Checker, call: &Call) -> Checked<Value> {
    let ty = cx.types.tuple(&[call.result, call.result.with_scalar(I32)]);
    let pair = cx.op(Op::Frexp, ty, &call.arguments[..1], call.span);
    let pair = cx.save(pair).at_high_precision();
    let exponent = cx.part(pair, 1);
    cx.give(call.arguments[1], exponent)?;
    Ok(cx.part(pair, 0))
}

fn carry(cx: &mut Checker, call: &Call) -> Checked<Value> {
    let (op, [a, b]) = (
        Op::ALL[call.variant as usize],
        [0, 1].map(|index| call.arguments[index].at_high_precision()),
    );
    let result = cx.same(op, &[a, b]);
    let wraps = if op == Op::Add {
        cx.compare(Op::Less, result, a)
    } else {
        cx.compare(Op::Less, a, b)
    };
    let wraps = cx.cast(wraps, U32);
    cx.give(call.arguments[2], wraps).map(|()| result)
}

fn full_product(cx: &mut Checker, call: &Call) -> Checked<Value> {
    let factors = [0, 1].map(|index| call.arguments[index].at_high_precision());
    for (op, &place) in [Op::MulHigh, Op::Mul].into_iter().zip(&call.arguments[2..]) {
        let half = cx.same(op, &factors);
        cx.give(place, half)?;
    }
    Ok(cx.nothing(call.span))
}

fn bit_field(cx: &mut Checker, call: &Call) -> Checked<Value> {
    let mut operands = crate::expr::Values::from_slice(call.arguments);
    for bound in operands.iter_mut().rev().take(2) {
        *bound = cx.cast(*bound, U32);
    }
    operands[0] = operands[0].at_high_precision();
    Ok(cx.same(Op::ALL[call.variant as usize], &operands))
}

/// The same bits in lanes of another width, and of the same sign.
fn regroup(cx: &mut Checker, call: &Call) -> Checked<Value> {
    let value = call.arguments[0];
    let (scalar, lanes) = value.ty.shape().unwrap_or((U32, 1));
    let (bits, wanted) = (scalar.bits() * u32::from(lanes), call.variant);
    let fits = if lanes > 1 {
        bits == wanted
    } else {
        matches!(bits / wanted, 2 | 4)
    };
    match umber_types::Scalar::find(scalar.kind(), wanted).filter(|_| fits) {
        Some(to) => Ok(cx.bitcast(value, TypeId::of(to, (bits / wanted) as u8))),
        None => cx.refuse(call),
    }
}

fn reinterpret(cx: &mut Checker, call: &Call) -> Checked<Value> {
    let value = call.arguments[0];
    Ok(cx.bitcast(
        value,
        value
            .ty
            .with_scalar(umber_types::Scalar::ALL[call.variant as usize]),
    ))
}

/// Beyond the largest number of the small float, it gives that number.
fn saturated_convert(cx: &mut Checker, call: &Call) -> Checked<Value> {
    let &[place, value] = call.arguments else {
        return cx.refuse(call);
    };
    if cx.records.cooperative.contains_key(&place.ty) {
        return cx.lacks(call.span, "`saturatedConvertEXT` of a cooperative matrix");
    }
    let (Some((to @ (E4M3 | E5M2), lanes)), Some((from @ (F16 | BF16 | F32 | F64), given))) =
        (place.ty.shape(), value.ty.shape())
    else {
        return cx.refuse(call);
    };
    if lanes != given {
        return cx.refuse(call);
    }
    let value = cx.cast(value, if from == BF16 { F32 } else { from });
    let value = cx.save(value);
    let largest = if to == E4M3 { 448.0 } else { 57344.0 };
    let [low, high] = [-largest, largest].map(|bound| cx.number(value.ty, bound, call.span));
    let (is_nan, clamped) = (
        cx.op(Op::IsNan, value.ty.with_scalar(Bool), &[value], call.span),
        cx.same(Op::Clamp, &[value, low, high]),
    );
    let saturated = cx.select(is_nan, value, clamped);
    let converted = cx.cast(saturated, to);
    cx.give(place, converted).map(|()| cx.nothing(call.span))
}

/// For BT.601, BT.601 at full range and BT.709: the weights of red and of blue in luma, and whether codes are of limited range.
const STANDARDS: [(f64, f64, bool); 3] = [
    (0.299, 0.114, true),
    (0.299, 0.114, false),
    (0.2126, 0.0722, true),
];

/// The columns of the matrix between RGB and YUV, and then the YUV of black.
fn color_transform((red, blue, is_limited): (f64, f64, bool), to_rgb: bool) -> [[f64; 3]; 4] {
    let green = 1.0 - red - blue;
    let (luma, chroma, black) = if is_limited {
        (219.0 / 255.0, 224.0 / 255.0, 16.0 / 255.0)
    } else {
        (1.0, 1.0, 0.0)
    };
    let (u, v) = (chroma / (2.0 - 2.0 * blue), chroma / (2.0 - 2.0 * red));
    let black = [black, 128.0 / 255.0, 128.0 / 255.0];
    if to_rgb {
        return [
            [1.0 / luma; 3],
            [0.0, -blue / green / u, 1.0 / u],
            [1.0 / v, -red / green / v, 0.0],
            black,
        ];
    }
    [
        [red * luma, -red * u, (1.0 - red) * v],
        [green * luma, -green * u, -green * v],
        [blue * luma, (1.0 - blue) * u, -blue * v],
        black,
    ]
}

fn convert_color(cx: &mut Checker, call: &Call) -> Checked<Value> {
    let (color, to_rgb, span) = (call.arguments[0], call.variant == 1, call.span);
    let (matrix, standard) = (cx.types.matrix(F32, 3, 3), cx.part(call.arguments[1], 0));
    let mut result = color;
    for (number, &weights) in (0..).zip(&STANDARDS) {
        let columns = color_transform(weights, to_rgb).map(|column| {
            cx.assemble(color.ty, span, |cx, row| {
                cx.number(TypeId::F32, column[row as usize], span)
            })
        });
        let transform = cx.op(Op::Construct, matrix, &columns[..3], span);
        let given = if to_rgb {
            cx.same(Op::Sub, &[color, columns[3]])
        } else {
            color
        };
        let product = cx.op(Op::MatrixProduct, color.ty, &[transform, given], span);
        let converted = if to_rgb {
            product
        } else {
            cx.same(Op::Add, &[product, columns[3]])
        };
        let number = cx.unsigned(number, span);
        let is_it = cx.compare(Op::Equal, standard, number);
        result = cx.select(is_it, converted, result);
    }
    Ok(result)
}
