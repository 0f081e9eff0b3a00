//! Root signatures from text to bytes and back, and what is said about wrong ones.

use umber_rootsig::{Binding, Class, RootSignature, Scope, Version};
use umber_types::Stage;

const EVERYTHING: &str = "RootFlags(ALLOW_INPUT_ASSEMBLER_INPUT_LAYOUT | deny_hull_shader_root_access), \
    CBV(b0, space = 1, flags = DATA_STATIC), \
    DescriptorTable(SRV(t1, numDescriptors = 8, flags = DESCRIPTORS_VOLATILE | DATA_VOLATILE), \
        visibility = SHADER_VISIBILITY_PIXEL, UAV(offset = 20, u1, numDescriptors = unbounded)), \
    StaticSampler(s2, filter = FILTER_COMPARISON_MIN_MAG_LINEAR_MIP_POINT, mipLODBias = -1.5f, \
        addressV = TEXTURE_ADDRESS_CLAMP, maxLOD = 4, space = 7), \
    RootConstants(num32BitConstants = 3, b10), UAV(u0),";

fn parse(text: &str) -> RootSignature {
    RootSignature::parse(text, Version::V1_1, Scope::Global).unwrap()
}

fn words(signature: &RootSignature) -> Vec<u32> {
    let bytes = signature.to_bytes();
    assert_eq!(RootSignature::read(&bytes).as_ref(), Ok(signature));
    let words = bytes.as_chunks().0.iter();
    words.copied().map(u32::from_le_bytes).collect()
}

#[test]
fn each_clause_has_its_record() {
    let (none, bias, top) = (u32::MAX, (-1.5_f32).to_bits(), 4_f32.to_bits());
    let expected: [&[u32]; 9] = [
        &[2, 4, 24, 1, 164, 0x5],
        &[2, 0, 72, 0, 5, 84, 1, 0, 140, 4, 0, 152],
        &[0, 1, 8],
        &[2, 92],
        &[0, 8, 1, 0, 3, none],
        &[1, none, 1, 0, 0, 20],
        &[10, 0, 3],
        &[0, 0, 0],
        &[0x94, 1, 3, 1, bias, 16, 4, 2, 0, top, 2, 7, 0],
    ];
    assert_eq!(words(&parse(EVERYTHING)), expected.concat());
    assert_eq!(words(&parse(" ")), [2, 0, 24, 0, 24, 0]);
}

#[test]
fn the_first_version_has_no_flags() {
    let old = |text| RootSignature::parse(text, Version::V1_0, Scope::Local);
    let expected: [&[u32]; 5] = [
        &[1, 2, 24, 0, 84, 0x80],
        &[3, 0, 48, 0, 0, 56],
        &[5, 0],
        &[1, 64],
        &[3, 1, 6, 0, u32::MAX],
    ];
    let signature = old("SRV(t5), DescriptorTable(Sampler(s6))").unwrap();
    assert_eq!(words(&signature), expected.concat());
    assert_eq!(old("SRV(t5, flags = 0)").unwrap_err().at, 8);
}

/// `^` stands before the fault, and `~` before what it conflicts with.
#[test]
fn a_message_points_at_its_fault() {
    #[rustfmt::skip]
    let cases = [
        ("CBV(b0) ^SRV(t0)", "expected `,`, not `SRV`"),
        ("CBV(b0^", "expected `,` or `)`, not the end"),
        ("^DescriptorTabel(SRV(t0))", "did you mean `DescriptorTable`?"),
        ("CBV(^t0)", "needs a `b` register"),
        ("CBV(^b4294967296)", "32 bits"),
        ("^CBV(space = 1)", "needs a register"),
        ("^RootConstants(b0)", "needs `num32BitConstants`"),
        ("CBV(b0, ~space = 1, ^space = 1)", "`space` is given twice"),
        ("CBV(b0, space = ^-1)", "a decimal number"),
        ("~RootFlags(0), ^RootFlags(0)", "given twice"),
        ("RootFlags(^1)", "a root signature's flag"),
        ("RootFlags(^LOCAL_ROOT_SIGNATURE)", "is global"),
        ("SRV(t0, flags = ^DESCRIPTORS_VOLATILE)", "a value for `flags`"),
        ("^SRV(t0, flags = DATA_STATIC | DATA_VOLATILE)", "only one `DATA_` flag"),
        ("^SRV(t0, space = 4294967280)", "the system's"),
        ("DescriptorTable(SRV(t0), ^Sampler(s0))", "either samplers or"),
        ("DescriptorTable(^SRV(t0, numDescriptors = 0))", "at least one"),
        ("DescriptorTable(SRV(t0, numDescriptors = unbounded), ^UAV(u0))", "needs an `offset`"),
        ("DescriptorTable(^SRV(t4294967295, numDescriptors = 2))", "past the last register"),
        ("DescriptorTable(^SRV(t0, numDescriptors = 3, offset = 4294967294))", "past the end"),
        ("DescriptorTable(^Sampler(s0, flags = DATA_STATIC))", "has no data"),
        ("DescriptorTable(^UAV(u0, flags = DATA_STATIC | DESCRIPTORS_VOLATILE))", "can't promise"),
        ("~SRV(t3, visibility = SHADER_VISIBILITY_MESH), DescriptorTable(^SRV(t1, numDescriptors = 4))", "`t3` of space 0 is bound twice"),
        ("^StaticSampler(s0), DescriptorTable(~Sampler(s0))", "bound twice"),
        ("StaticSampler(s0, filter = ^FILTER_MIN_MAG_MIP_LINAER)", "`FILTER_MIN_MAG_MIP_LINEAR`?"),
        ("StaticSampler(s0, minLOD = ^nan)", "a finite number"),
        ("StaticSampler(s0, maxLOD = ^1e39)", "a finite number"),
        ("^StaticSampler(s0, mipLODBias = 16)", "from -16 to 15.99"),
        ("^StaticSampler(s0, maxAnisotropy = 17)", "at most 16"),
        ("^StaticSampler(s0, filter = FILTER_COMPARISON_ANISOTROPIC, comparisonFunc = COMPARISON_NONE)", "a comparing filter"),
    ];
    for (marked, expected) in cases {
        let text = marked.replace(['^', '~'], "");
        let error = RootSignature::parse(&text, Version::V1_1, Scope::Global).unwrap_err();
        let at = marked.replace('~', "").find('^');
        let other = marked.replace('^', "").find('~');
        assert_eq!((Some(error.at), error.other), (at, other), "{marked}");
        assert!(error.message.contains(expected), "{}", error.message);
    }
}

#[test]
fn stages_that_are_apart_may_share_a_register() {
    let signature = parse(
        "CBV(b0, visibility = SHADER_VISIBILITY_VERTEX), CBV(b0, visibility = SHADER_VISIBILITY_PIXEL)",
    );
    assert_eq!(words(&signature)[1], 2);
}

#[test]
fn a_binding_needs_one_visible_range() {
    use {Class::*, Stage::*};
    let signature = parse(EVERYTHING);
    #[rustfmt::skip]
    let cases = [
        (Pixel, Srv, 0, 1, 8, true, ""),
        (Pixel, Srv, 0, 8, u32::MAX, true, ""),
        (Pixel, Uav, 0, 900, 1000, true, ""),
        (Compute, Cbv, 1, 0, 0, false, ""),
        (Mesh, Sampler, 7, 2, 2, false, ""),
        (Vertex, Uav, 0, 0, 0, false, ""),
        (Vertex, Uav, 0, 0, 0, true, "needs a `DescriptorTable`"),
        (Pixel, Uav, 0, 0, 1, false, "no range of the root signature holds all of `u0` to `u1`"),
        (Pixel, Cbv, 0, 0, 0, false, "lacks `b0` of space 0"),
        (Compute, Srv, 0, 1, 1, true, "`SHADER_VISIBILITY_PIXEL`, which compute shaders don't see"),
        (Hull, Cbv, 0, 10, 10, false, "denies hull shaders"),
    ];
    for (stage, class, space, lower, upper, needs_table, expected) in cases {
        let binding = Binding {
            class,
            space,
            lower,
            upper,
            needs_table,
        };
        let said = signature.covers(stage, &binding).err().unwrap_or_default();
        assert!(said.contains(expected), "{binding:?}: {said}");
        assert_eq!(said.is_empty(), expected.is_empty(), "{binding:?}: {said}");
    }
}

#[test]
fn damaged_text_is_placed_inside_it() {
    for at in 0..EVERYTHING.len() {
        for damage in ["", "é", "\0", "(", ",", "99999999999", "\u{a0}|"] {
            let (before, after) = (&EVERYTHING[..at], &EVERYTHING[at + 1..]);
            for text in [[before, damage].concat(), [before, damage, after].concat()] {
                match RootSignature::parse(&text, Version::V1_1, Scope::Either) {
                    Ok(signature) => _ = words(&signature),
                    Err(error) => assert!(text.is_char_boundary(error.at), "{text}"),
                }
            }
        }
    }
}

#[test]
fn damaged_bytes_are_refused_or_read_as_another_signature() {
    let bytes = parse(EVERYTHING).to_bytes();
    for at in 0..bytes.len() {
        assert!(RootSignature::read(&bytes[..at]).is_err());
        for byte in [0, 1, 3, 24, 0x7f, 0xff] {
            let mut damaged = bytes.clone();
            damaged[at] = byte;
            if let Ok(signature) = RootSignature::read(&damaged) {
                words(&signature);
            }
        }
    }
}
