//! Operations on scalars and vectors give valid SPIR-V.

use umber_types::{Op, Scalar, Signature, Traits};

use crate::on;

/// All but the small floats, which come last. They have no arithmetic, and older validators lack them.
fn scalars() -> &'static [Scalar] {
    &Scalar::ALL[..Scalar::BF16 as usize]
}

fn type_name(scalar: Scalar, lanes: u8) -> String {
    match lanes {
        1 => scalar.name().into(),
        _ => format!("{}x{lanes}", scalar.name()),
    }
}

/// Code that applies `op` to unknown operands, if it takes those, and keeps the result.
fn applying(op: Op, scalar: Scalar, lanes: u8) -> Option<String> {
    let (count, result) = match op.signature() {
        _ if op == Op::Cross && lanes != 3 => return None,
        Signature::Same(count, kinds) if scalar.is(kinds) => (count, (scalar, lanes)),
        Signature::Test(count, kinds) if scalar.is(kinds) => (count, (Scalar::Bool, lanes)),
        Signature::Reduce(count, kinds) if scalar.is(kinds) => (count, (scalar, 1)),
        Signature::Count if scalar.is_integer() => (1, (Scalar::U32, lanes)),
        _ => return None,
    };
    let (name, ty) = (op.name(), type_name(result.0, result.1));
    let operands: Vec<String> = (0..count).map(|n| format!("%in{lanes}_{n}")).collect();
    let applied = format!("%{name}{lanes}: {ty} = {name} {}\n", operands.join(", "));
    Some(applied + &keeping(&format!("{name}{lanes}"), result.1))
}

/// Code that stores each lane of a value.
fn keeping(name: &str, lanes: u8) -> String {
    let words = type_name(Scalar::U32, lanes);
    let mut code = format!("%{name}_words: {words} = convert %{name}\n");
    if lanes > 1 {
        code += &format!("%{name}_sum: u32 = dot %{name}_words, %{name}_words\n");
    }
    code + &format!(
        "store %out, %{name}_{}\n",
        if lanes > 1 { "sum" } else { "words" }
    )
}

/// Code that makes three unknown values, `%in{lanes}_0` and on.
fn inputs(scalar: Scalar, lanes: u8) -> String {
    let input = |n: u8| {
        let (name, ty) = (format!("in{lanes}_{n}"), type_name(scalar, lanes));
        let load = |lane| format!("%{name}_{lane}: u32 = atomic<Add> %out, 1u\n");
        let parts: Vec<String> = (0..lanes).map(|lane| format!("%{name}_{lane}")).collect();
        let words = format!(
            "%{name}_all: {} = construct {}\n",
            type_name(Scalar::U32, lanes),
            parts.join(", ")
        );
        (0..lanes).map(load).collect::<String>()
            + &words
            + &format!("%{name}: {ty} = convert %{name}_all\n")
    };
    (0..3).map(input).collect()
}

#[test]
fn each_regular_operation_is_valid_for_each_scalar() {
    for &scalar in scalars() {
        let mut code = String::new();
        for lanes in [1, 3] {
            code += &inputs(scalar, lanes);
            // `ByteDistance` is made only for DXIL.
            let is_regular = |op: &&Op| !op.is(Traits::STRUCTURE) && **op != Op::ByteDistance;
            let ops = Op::ALL.iter().filter(is_regular);
            code.extend(ops.filter_map(|&op| applying(op, scalar, lanes)));
        }
        let stores = code.matches("store").count();
        on("vulkan1.1").pixel().check(&code, &[("OpStore", stores)]);
    }
}

#[test]
fn each_conversion_is_valid() {
    for &from in scalars() {
        let convert = |&to: &Scalar| {
            let name = format!("as_{}", to.name());
            format!("%{name}: {} = convert %in3_0\n", type_name(to, 3)) + &keeping(&name, 3)
        };
        let code = inputs(from, 3) + &scalars().iter().map(convert).collect::<String>();
        on("vulkan1.0").check(&code, &[("OpStore", scalars().len())]);
    }
}

#[test]
fn precision_is_decorated() {
    let code = inputs(Scalar::F32, 1)
        + "%exact: f32 = mul %in1_0, %in1_1 !PRECISE\n %low: minf16 = convert %exact\n %r: minf16 = sqrt %low\n"
        + &keeping("r", 1);
    on("vulkan1.0").check(&code, &[("NoContraction", 1), ("RelaxedPrecision", 1)]);
}

#[test]
fn a_product_with_a_splat_takes_its_scalar() {
    let code = inputs(Scalar::F32, 1)
        + &inputs(Scalar::F32, 3)
        + "%all: f32x3 = construct %in1_0, %in1_0, %in1_0\n %r: f32x3 = mul %all, %in3_0\n"
        + &keeping("r", 3);
    on("vulkan1.0").check(
        &code,
        &[("OpVectorTimesScalar", 1), ("OpCompositeConstruct", 1)],
    );
}

#[test]
fn a_driver_specializes_integers_and_code_computes_floats() {
    let size = "u32(specialization 3 size 8)";
    let code = format!("store %out, u32(add {size}, 1u)");
    on("vulkan1.0").check(
        &code,
        &[("OpSpecConstantOp", 1), ("SpecId 3", 1), ("OpIAdd", 0)],
    );
    let code = format!("store %out, u32(convert f32(sqrt f32(convert {size})))");
    on("vulkan1.0").check(&code, &[("OpSpecConstantOp", 0), ("Sqrt", 1)]);
}
