//! Image operations and their operands.

use crate::{Case, on};

/// With `@it`, a global of that type, as `%it`, and `%at`, a coordinate that varies.
#[track_caller]
fn check(case: Case, global: (&str, &str), code: &str, expected: &[(&str, usize)]) {
    let (ty, flags) = global;
    let case = case.with(&format!("global @it: {ty} = resource binding 0 {flags}"));
    let opening =
        format!("%it: {ty} = global @it\n %i: i32 = convert %n\n %at: i32x2 = construct %i, %i");
    case.check(&format!("{opening}\n{code}"), expected);
}

/// Keeps `%texel`.
const KEEP: &str = "\n %r: u32 = dot %texel, %texel\n store %out, %r";

#[test]
fn a_fetch_adds_an_offset_that_varies() {
    for (offset, operands) in [("%at", 0), ("i32x2(1)", 1)] {
        let code = format!("%texel: u32x4 = fetch<LOD, OFFSET> %it, %at, 0, {offset}{KEEP}");
        let expected = [("ConstOffset", operands), ("ImageGatherExtended", 0)];
        check(on("vulkan1.0"), ("image(D2, u32x4)", ""), &code, &expected);
    }
}

#[test]
fn four_offsets_that_vary_are_four_gathers() {
    for (last, gathers) in [("%at", 4), ("i32x2(4)", 1)] {
        let offsets = format!("i32x2(1), i32x2(2), i32x2(3), {last}");
        let code = format!(
            "%texel: u32x4 = gather<COMPONENT, OFFSETS> %it, f32x2(0.5), 0, {offsets}{KEEP}"
        );
        check(
            on("vulkan1.0"),
            ("sampled(D2, u32x4)", ""),
            &code,
            &[("OpImageGather", gathers)],
        );
    }
}

#[test]
fn a_sample_takes_no_offset_that_varies() {
    let code =
        format!("%texel: u32x4 = sample_explicit<LOD, OFFSET> %it, f32x2(0.5), 0.0, %at{KEEP}");
    let expected = [("error: ", 1), ("must be a constant", 1)];
    check(
        on("vulkan1.0"),
        ("sampled(D2, u32x4)", ""),
        &code,
        &expected,
    );
}

#[test]
fn narrow_texels_are_written_at_32_bits() {
    let expected = [("OpFConvert", 1), ("StorageImageWriteWithoutFormat", 1)];
    let code = "image_write %it, %at, f16x2(1.0)";
    check(
        on("vulkan1.0"),
        ("image(D2, f16x2, storage)", ""),
        code,
        &expected,
    );
}

#[test]
fn in_the_vulkan_memory_model_each_access_says_that_it_is_coherent() {
    for is_modelled in [false, true] {
        let mut case = on("vulkan1.2");
        case.options.vulkan_memory_model = is_modelled;
        let expected = [
            ("Coherent", usize::from(!is_modelled)),
            ("MakeTexelAvailable", usize::from(is_modelled)),
        ];
        check(
            case,
            ("image(D2, u32, storage)", "!COHERENT"),
            "image_write %it, %at, 1u",
            &expected,
        );
    }
}

#[test]
fn one_interlock_is_around_all_ordered_accesses() {
    let write = "image_write %it, %at, 1u";
    let code = format!(
        "%low: bool = lt %n, 9u\n if %low {{\n {write}\n exit\n }} else {{\n exit\n }}\n {write}"
    );
    let expected = [
        ("OpBeginInvocationInterlockEXT\nOpSelectionMerge", 1),
        ("OpEndInvocationInterlockEXT\nOpReturn", 1),
    ];
    check(
        on("vulkan1.0").pixel(),
        ("image(D2, u32, storage)", "!RASTERIZER_ORDERED"),
        &code,
        &expected,
    );
}
