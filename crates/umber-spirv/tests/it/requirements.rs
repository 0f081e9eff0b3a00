//! The capabilities and extensions that a module declares.

use crate::on;

const DISCARD: &str = "%low: bool = lt %n, 9u\n if %low {\n demote\n exit\n } else {\n exit\n }";
const MATCH: &str = "%m: u32x4 = wave_match %n\n %r: u32 = extract<0> %m\n store %out, %r";

#[test]
fn a_plain_shader_needs_nothing() {
    let expected = [
        ("OpCapability", 1),
        ("OpExtension", 0),
        ("OpExtInstImport", 0),
    ];
    on("vulkan1.0").check("store %out, 1u", &expected);
}

#[test]
fn storage_buffers_get_their_own_class_in_1_4() {
    on("vulkan1.1").check(
        "store %out, 1u",
        &[("BufferBlock", 1), ("StorageBuffer", 0)],
    );
    on("vulkan1.1spirv1.4").check("store %out, 1u", &[("BufferBlock", 0), (" Block", 1)]);
}

#[test]
fn a_discard_demotes_only_where_that_is_known_to_work() {
    let demotes = |extensions| [("OpDemote", 1), ("OpExtension", extensions)];
    on("vulkan1.2")
        .pixel()
        .check(DISCARD, &[("OpKill", 1), ("Demote", 0)]);
    on("vulkan1.3").pixel().check(DISCARD, &demotes(0));
    let listed = on("vulkan1.0").listing("SPV_EXT_demote_to_helper_invocation");
    listed.pixel().check(DISCARD, &demotes(1));
}

#[test]
fn an_extension_must_be_among_those_listed() {
    let code = "%time: u64 = clock\n %r: u32 = convert %time\n store %out, %r";
    on("vulkan1.0").check(code, &[("SPV_KHR_shader_clock", 1)]);
    on("vulkan1.0")
        .listing("KHR")
        .check(code, &[("SPV_KHR_shader_clock", 1)]);
    let refused = [("error: ", 1), ("-fspv-extension=SPV_KHR_shader_clock", 1)];
    on("vulkan1.0")
        .listing("SPV_KHR_multiview")
        .check(code, &refused);
    on("vulkan1.0")
        .listing("SPV_none")
        .check(code, &[("error: ", 1), ("`SPV_none`", 1)]);
}

#[test]
fn waves_need_vulkan_1_1() {
    on("vulkan1.0").check(MATCH, &[("error: ", 1), ("-fspv-target-env=vulkan1.1", 1)]);
}

#[test]
fn partitions_are_a_loop_unless_their_extension_is_listed() {
    on("vulkan1.1").check(MATCH, &[("OpLoopMerge", 1), ("OpExtension", 0)]);
    on("vulkan1.1")
        .pixel()
        .check(MATCH, &[("OpLoopMerge", 1), (" 128\n", 1)]);
    let listed = on("vulkan1.1").listing("SPV_NV_shader_subgroup_partitioned");
    listed.check(MATCH, &[("OpLoopMerge", 0), ("OpExtension", 1)]);
}

#[test]
fn descriptor_indexing_is_in_the_core_of_1_2() {
    let image = "image(D2, u32, storage)";
    let code = format!(
        "%all: [{image}] = global @images\n %one: {image} = extract_dynamic %all, %n !NON_UNIFORM
        image_write %one, u32x2(0u), 1u"
    );
    for (environment, extensions) in [("vulkan1.1", 1), ("vulkan1.2", 0)] {
        let case = on(environment).with(&format!("global @images: [{image}] = resource binding 0"));
        let expected = [
            ("SPV_EXT_descriptor_indexing", extensions),
            ("StorageImageArrayNonUniformIndexing", 1),
            ("RuntimeDescriptorArray", 1),
            (" NonUniform", 3),
            ("R32ui", 1),
        ];
        case.check(&code, &expected);
    }
}
