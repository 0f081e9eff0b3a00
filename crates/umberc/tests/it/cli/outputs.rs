//! The files that a run writes, and those that it must leave alone.

use expect_test::expect;

use super::{Folder, PIXEL};

#[test]
fn one_run_writes_module_header_and_disassembly() {
    let folder = Folder::with(&[("a.hlsl", PIXEL)]);
    let module = folder.module("-T ps_6_0 a.hlsl -Fh a.h -Vn sky -Fc a.txt");
    assert_eq!(folder.names(), "a.h a.hlsl a.txt module.spv");
    let header = folder.text("a.h");
    let bytes = header
        .strip_prefix("const unsigned char sky[] = {")
        .unwrap()
        .split(',');
    let bytes =
        bytes.filter_map(|byte| u8::from_str_radix(byte.trim().strip_prefix("0x")?, 16).ok());
    assert_eq!(bytes.collect::<Vec<_>>(), module);
    assert!(folder.text("a.txt").contains("OpEntryPoint Fragment"));
    assert_eq!(
        folder.run("dxc -spirv -T ps_6_0 a.hlsl"),
        folder.text("a.txt")
    );
    assert!(
        folder
            .run("dxc -spirv -T ps_6_0 a.hlsl -Fh -")
            .contains(" g_main[] ")
    );
}

#[test]
fn preprocessed_text_has_three_ways_to_its_name() {
    let folder = Folder::with(&[("a.hlsl", "#define A 1\nA")]);
    for arguments in ["-P a.hlsl", "-P -Fi b.i a.hlsl", "-P c.i a.hlsl"] {
        assert_eq!(folder.run(&format!("dxc {arguments}")), "");
    }
    assert_eq!(
        ["a.i", "b.i", "c.i"].map(|name| folder.text(name)),
        ["#line 2 \"a.hlsl\"\n1\n"; 3]
    );
}

#[test]
fn dependencies() {
    let main = format!(
        "#include \"my #1$.h\"\n#include \"my #1$.h\"\n#if 0\n#include \"no.h\"\n#endif\n{PIXEL}"
    );
    let folder = Folder::with(&[("a.hlsl", &main), ("my #1$.h", "")]);
    folder.check(
        "dxc -T ps_6_0 -M a.hlsl -Fo a.spv",
        expect![[r#"
        a.spv: a.hlsl \
         my\ \#1$$.h
    "#]],
    );
    assert_eq!(folder.run("dxc -T ps_6_0 -MD a.hlsl"), "");
    assert_eq!(folder.names(), "a.d a.hlsl my #1$.h");
    folder.module("-T ps_6_0 -MD -MF deps a.hlsl");
    assert_eq!(
        folder.text("deps"),
        folder.text("a.d").replacen("a.hlsl", "module.spv", 1)
    );
}

#[test]
fn a_failed_run_leaves_old_outputs_as_they_were() {
    let folder = Folder::with(&[
        ("a.hlsl", PIXEL),
        ("bad.hlsl", "#error no"),
        ("a.spv", "old"),
        ("a.h", "old"),
    ]);
    for arguments in [
        "bad.hlsl -Fo a.spv -Fh a.h",
        "a.hlsl -Fo missing/a.spv -Fh a.h",
        "a.hlsl -Fo a.hlsl -Fh a.h",
        "a.hlsl -Fo a.spv -Fe ./a.hlsl",
    ] {
        assert!(
            folder
                .run(&format!("dxc -spirv -T ps_6_0 {arguments}"))
                .ends_with("exit 1\n")
        );
        assert_eq!(folder.names(), "a.h a.hlsl a.spv bad.hlsl");
        assert_eq!(
            ["a.spv", "a.h", "a.hlsl"].map(|name| folder.text(name)),
            ["old", "old", PIXEL]
        );
    }
}

#[test]
fn messages_can_go_to_a_file() {
    let folder = Folder::with(&[("a.hlsl", &format!("#warning w\n{PIXEL}"))]);
    folder.module("-T ps_6_0 a.hlsl -Fe log");
    assert!(folder.text("log").starts_with("a.hlsl:1:1: warning: w"));
    let text = folder.run("dxc -spirv -T ps_6_0 a.hlsl -Fe log -WX");
    assert_eq!(text, folder.text("log") + "exit 1\n");
}

#[test]
#[cfg(unix)]
fn devices_and_links_are_written_through() {
    let folder = Folder::with(&[("a.hlsl", PIXEL), ("real.spv", "old")]);
    assert_eq!(folder.run("dxc -spirv -T ps_6_0 a.hlsl -Fo /dev/null"), "");
    assert!(
        folder
            .run("dxc -spirv -T ps_6_0 a.hlsl -Fc /dev/stdout")
            .starts_with("; SPIR-V")
    );
    std::os::unix::fs::symlink("real.spv", folder.path("module.spv")).unwrap();
    assert_eq!(folder.module("-T ps_6_0 a.hlsl"), folder.read("real.spv"));
    assert!(folder.path("module.spv").is_symlink());
}

#[test]
fn times_and_the_ir_can_be_printed() {
    let folder = Folder::with(&[("a.hlsl", PIXEL)]);
    let run = |option| folder.run(&format!("dxc -spirv -T ps_6_0 a.hlsl -Fo a.spv {option}"));
    assert!(run("-ftime-report").contains(" ms  preprocess\n"));
    assert!(run("-print-after-all").contains("after lower"));
}

#[test]
fn a_listing_spells_floats_and_strings_for_the_assembler() {
    let source = r#"[[vk::constant_id(0)]] const float scale = 1.5;
        RWStructuredBuffer<half> halves; RWStructuredBuffer<float3> floats;
        [numthreads(1, 1, 1)] void main() {
            halves[0] = 0.1h;
            floats[0] = float3(-1.#INF, asfloat(0x7fc00001), scale);
            printf("a \"line\"\n");
        }"#;
    let folder = Folder::with(&[("a.hlsl", source)]);
    let listing = folder.run("dxc -spirv -T cs_6_2 -enable-16bit-types a.hlsl");
    for end in [
        " 0.0999755859375\n",
        " 1.5\n",
        " -0x1.0000000000000000p+128\n",
        " 0x1.8000020000000000p+128\n",
        " \"a \\\"line\\\"\n\"\n",
    ] {
        assert!(listing.contains(end), "no {end:?} in {listing}");
    }
}

#[test]
fn a_method_computes_exactly_for_a_precise_object() {
    let source = "struct Sum { float value; void add(float a, float b) { value += a * b; } };
        float main(float3 p : P) : SV_Target { KIND Sum s = { p.x }; s.add(p.y, p.z); return s.value; }";
    let folder = Folder::with(&[("a.hlsl", source)]);
    let exact = |kind| {
        let listing = folder.run(&format!("dxc -spirv -T ps_6_0 a.hlsl -DKIND={kind}"));
        listing.matches("NoContraction").count()
    };
    assert_eq!((exact(""), exact("precise")), (0, 2));
}

#[test]
fn a_local_can_have_a_storage_class() {
    let source = r#"[[vk::ext_instruction(4446)]] void run(uint index, [[vk::ext_reference]] float4 data);
        RWStructuredBuffer<float4> Out;
        [shader("raygeneration")] void main() {
            [[vk::ext_storage_class(5328)]] float4 data = 2;
            run(0, data);
            Out[0] = data;
        }"#;
    let folder = Folder::with(&[("a.hlsl", source)]);
    let module = folder.module("-T lib_6_3 -fspv-target-env=vulkan1.2 a.hlsl");
    umber_testkit::validate(&module, "vulkan1.2");
}
