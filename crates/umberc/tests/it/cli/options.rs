//! DXC's options: their spellings, and that each of the table does what the table says.

use expect_test::{expect, expect_file};

use super::{Folder, PIXEL};

#[test]
fn the_manual_lists_the_table() {
    let help = Folder::with(&[]).run("dxc --help");
    let page =
        format!("# DXC's options\n\nThis is what `umber dxc --help` prints.\n\n```\n{help}```\n");
    expect_file!["../../../../../docs/dxc-options.md"].assert_eq(&page);
}

/// Each option under a heading of the help, with a 1 for each of its values.
fn listed(heading: &str) -> Vec<String> {
    let help = Folder::with(&[]).run("dxc --help").replace(",\n ", ",");
    let section = help.split("\n\n").find(|s| s.starts_with(heading)).unwrap();
    let mut options = Vec::new();
    for row in section.lines().filter(|line| line.starts_with("  -")) {
        let (names, values): (Vec<_>, Vec<_>) = row
            .split_whitespace()
            .partition(|word| word.starts_with('-'));
        let name = |name: &str| {
            name.trim_end_matches(',')
                .split('[')
                .next()
                .unwrap()
                .to_owned()
        };
        options.extend(
            names
                .into_iter()
                .map(|n| name(n) + &" 1".repeat(values.len())),
        );
    }
    options
}

#[test]
fn ignored_options_change_nothing() {
    let folder = Folder::with(&[("a.hlsl", PIXEL)]);
    let all = listed("Accepted").join(" ");
    assert!(all.contains("-nologo") && all.contains("-Gfa"));
    assert_eq!(
        folder.module(&format!("-T ps_6_0 a.hlsl {all}")),
        folder.module("-T ps_6_0 a.hlsl")
    );
}

#[test]
fn refused_options_are_named() {
    let folder = Folder::with(&[("a.hlsl", PIXEL)]);
    for (heading, words) in [
        ("Refused,", "is not supported yet"),
        ("Refused:", "is refused"),
    ] {
        for option in listed(heading) {
            let name = option.split([' ', '=']).next().unwrap();
            let text = folder.run(&format!("dxc -spirv -T ps_6_0 a.hlsl {option}"));
            assert!(
                text.starts_with(&format!("error: `{name}` {words}")) && text.ends_with("exit 2\n"),
                "{text}"
            );
        }
    }
}

#[test]
fn spellings_are_interchangeable() {
    let source = PIXEL.replace("main", "shade").replace('2', "SCALE");
    let folder = Folder::with(&[("a.hlsl", &source), ("my shader.hlsl", &source)]);
    folder.write("inner", "\u{FEFF}# the profile\r\n-T ps_6_0\r\n\r\n");
    folder.write(
        "outer",
        "@inner -I \"\" -E shade \"-DSCALE=1 + 1 * 0\"\n\"my shader.hlsl\"",
    );
    let plain = folder.module("-T ps_6_0 -E shade -D SCALE=1 a.hlsl");
    let absolute = folder.path("a.hlsl").display().to_string();
    for arguments in [
        "/T ps_6_0 /E shade /D SCALE a.hlsl",
        "a.hlsl -Tps_6_0 -Eshade -DSCALE=1",
        " /Tps_6_0  /Eshade /DSCALE -fspv-extension=KHR a.hlsl ",
        "-T vs_6_0 -T ps_6_0 -Od -O3 -E shade -D SCALE a.hlsl -Qunused-arguments -unheard-of",
        &format!("-T ps_6_0 -E shade -D SCALE {absolute}"),
        "-I  -T ps_6_0 -E shade -D  -D SCALE a.hlsl",
        "@outer",
    ] {
        assert_eq!(folder.module(arguments), plain, "{arguments}");
    }
}

#[test]
fn wrong_usage_is_explained() {
    let folder = Folder::with(&[("a.hlsl", PIXEL), ("again", "@again"), ("open", "\n-D \"A")]);
    let lines = [
        "a.hlsl",
        "-T ps_6_0",
        "a.hlsl -T",
        "a.hlsl -T ps_7_0",
        "a.hlsl -T ms_6_0",
        "a.hlsl -T ps_6_0 b.hlsl",
        "a.hlsl -T ps_6_0 -Zq",
        "a.hlsl -T ps_6_0 -HV 2020",
        "a.hlsl -T ps_6_0 -enable-16bit-types",
        "a.hlsl -T ps_6_0 -Zpr -Zpc",
        "a.hlsl -T ps_6_0 -Vn name",
        "a.hlsl -T ps_6_0 -fvk-use-dx-layout -fvk-use-gl-layout",
        "a.hlsl -T ps_6_0 -fvk-t-shift 1",
        "a.hlsl -T ps_6_0 -fvk-t-shift 1 some",
        "a.hlsl -T ps_6_0 -fvk-bind-register x0 0 0 0",
        "a.hlsl -T ps_6_0 -fspv-target-env=vulkan2",
        "@again",
        "@open",
    ];
    let message = |line| {
        let text = folder.run(&format!("dxc -spirv {line}"));
        text.strip_suffix("exit 2\n").expect(line).to_owned()
    };
    expect![[r#"
        error: name a profile, such as `-T ps_6_0`
        error: name a source file; `umber dxc --help` lists the options
        error: `-T` must be followed by PROFILE
        error: `-T`: expected a profile such as ps_6_0 or lib_6_3, not `ps_7_0`
        error: `-T`: there is no `ms_6_0`: the first such profile is ms_6_5
        error: both `a.hlsl` and `b.hlsl` are taken as the source file
        error: there is no option `-Zq`; `umber dxc --help` lists them
        error: `-HV`: expected one of 2016, 2017, 2018, 2021, 202x, not `2020`
        error: `-enable-16bit-types` needs shader model 6.2 and HLSL 2018, or later ones
        error: `-Zpr` and `-Zpc` exclude each other
        error: `-Vn` needs `-Fh`
        error: only one `-fvk-use-...-layout` can apply
        error: `-fvk-t-shift` must be followed by N SPACE
        error: `-fvk-t-shift`: expected a number, not `some`
        error: `-fvk-bind-register`: expected a register such as t0, not `x0`
        error: `-fspv-target-env`: expected one of vulkan1.0, vulkan1.1, vulkan1.1spirv1.4, vulkan1.2, vulkan1.3, vulkan1.4, universal1.5, not `vulkan2`
        error: `@again`: argument files nest past the limit of 16
        error: open:2: a quote is not closed on its line
    "#]].assert_eq(&lines.map(message).concat());
}

#[test]
fn predefined_macros_follow_the_options() {
    let source = "__hlsl_dx_compiler __HLSL_VERSION __SHADER_TARGET_STAGE __SHADER_TARGET_MINOR \
                  __HLSL_ENABLE_16_BIT __spirv__ __SPIRV_MINOR_VERSION__";
    let folder = Folder::with(&[("a.hlsl", source)]);
    let plain = "1 2021 1 0 __HLSL_ENABLE_16_BIT __spirv__ __SPIRV_MINOR_VERSION__";
    assert_eq!(folder.preprocessed("a.hlsl -T vs_6_0"), plain);
    let options = "a.hlsl -T ms_6_6 -HV 202x -enable-16bit-types -spirv -fspv-target-env=vulkan1.2";
    assert_eq!(folder.preprocessed(options), "1 2029 13 6 1 1 5");
}

#[test]
fn honoured_options_reach_the_module() {
    let source = "
        Texture2D t : register(t1); SamplerState s : register(s2); RWTexture2D<float> u : register(u3);
        Buffer<float> unused; float3x2 m; float a[2]; float3 v; float w;
        float4 main(float2 b : B, float c : A, float idle : C, float4 p : SV_Position) : SV_Target {
            u[p.xy] = min(c, 1) / 3;
            return t.Sample(s, b) * m[2][1] * a[1] * v.x * w * p.w;
        }";
    let folder = Folder::with(&[("a.hlsl", source)]);
    for (options, sign) in [
        ("-fvk-t-shift 40 0", "Binding 41"),
        ("-fvk-s-shift 40 all", "Binding 42"),
        ("-fvk-u-shift 40 0", "Binding 43"),
        ("-fvk-b-shift 40 0 -fvk-auto-shift-bindings", "Binding 40"),
        ("-fvk-bind-globals 9 8", "DescriptorSet 8"),
        ("-auto-binding-space 7", "DescriptorSet 7"),
        ("-fspv-target-env=vulkan1.3", "Version: 1.6"),
        ("-fspv-entrypoint-name=other", "\"other\""),
        ("-fspv-preserve-bindings", "\"unused\""),
        ("-fspv-preserve-interface", "in.var.C"),
        ("-fspv-reflect", "UserSemantic"),
        (
            "-fspv-enable-maximal-reconvergence",
            "MaximallyReconvergesKHR",
        ),
        (
            "-fspv-use-vulkan-memory-model -fspv-target-env=vulkan1.2",
            "Logical Vulkan",
        ),
        (
            "-fspv-use-unknown-image-format",
            "StorageImageWriteWithoutFormat",
        ),
        ("-fvk-use-scalar-layout", "ArrayStride 4"),
        ("-ffinite-math-only", "FMin"),
        ("-denorm ftz", "DenormFlushToZero"),
        ("-Zpr", "ColMajor"),
        ("-Gis", "NoContraction"),
        ("-Zi", "OpLine"),
        ("-fspv-debug=source", "SamplerState s"),
    ] {
        let listing = |options| folder.run(&format!("dxc -spirv -T ps_6_2 a.hlsl {options}"));
        assert!(
            listing(options).contains(sign),
            "{options}\n{}",
            listing(options)
        );
        assert!(!listing("").contains(sign), "{options}");
    }
}

#[test]
fn debug_information_is_valid_and_names_the_real_lines() {
    let header = format!(
        "float twice(float x) {{\n#line 900\nreturn x * 2; }} // {}",
        "é".repeat(200_000)
    );
    let main = "#include \"b.h\"\nfloat main(float c : C) : SV_Target {\n\
                while (c < 9) { if (c > 3) c = twice(c); else c += sin(c); }\nreturn c; }";
    let folder = Folder::with(&[("a.hlsl", main), ("b.h", &header)]);
    for kind in ["line", "vulkan", "vulkan-with-source"] {
        let module = folder.module(&format!("-T ps_6_0 a.hlsl -fspv-debug={kind} -Fc a.txt"));
        umber_testkit::validate(&module, "vulkan1.0");
        let listing = folder.text("a.txt");
        assert_eq!(listing.contains("return x * 2;"), kind != "vulkan");
        assert_eq!(
            listing.contains("NonSemantic.Shader.DebugInfo.100"),
            kind != "line"
        );
        assert_eq!(listing.contains(" 900 10\n"), kind == "line");
    }
}
