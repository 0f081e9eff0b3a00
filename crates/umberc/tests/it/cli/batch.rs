//! `umber batch`: lists, permutations, what is shared between them, and messages.

use expect_test::expect;

use super::Folder;

/// `LEVEL` is read, `MODE` only decides whether it is above 1, and nothing looks at `SPARE`.
pub const SKY: &str = "#include \"common.h\"
float4 main() : SV_Target {
#if MODE > 1
    return tint() * LEVEL;
#else
    return tint() + LEVEL;
#endif
}
";
pub const COMMON: &str = "float4 tint() { return 0.5; }\n";
pub const PS: &str = "dxc -spirv -T ps_6_0";

impl Folder {
    /// What a batch of the list `jobs` says, without its times.
    pub fn batch(&self, options: &str) -> String {
        without_times(&self.run(format!("batch jobs {options}").trim_end()))
    }
}

pub fn without_times(text: &str) -> String {
    let lines = text.lines().filter(|line| !line.contains(" ms  "));
    let cut = |line: &str| match line.split_once(" failed; ") {
        Some((counts, _)) => format!("{counts} failed\n"),
        None => format!("{line}\n"),
    };
    lines.map(cut).collect()
}

pub fn sky(jobs: &str) -> Folder {
    Folder::with(&[("sky.hlsl", SKY), ("common.h", COMMON), ("jobs", jobs)])
}

#[test]
fn each_distinct_shader_is_compiled_once_and_each_output_is_a_single_runs() {
    let line = "sky.hlsl -D LEVEL={2,3} -DMODE={0,1,2} -D SPARE={a,b}";
    let name = "out/{LEVEL}/{MODE}{SPARE}";
    for threads in [1, 4] {
        let folder = sky(&format!(
            "{PS} {line} -Fo {name}.spv -Fh {name}.h -MF {name}.d"
        ));
        assert_eq!(
            folder.batch(&format!("-j {threads}")),
            "12 jobs: 4 compiled, 8 alike, 0 cached, 0 failed\n"
        );
        for (level, mode, spare) in (0..12).map(|n| (2 + n / 6, n / 2 % 3, ["a", "b"][n % 2])) {
            let name = format!("out/{level}/{mode}{spare}");
            let files = || ["spv", "h", "d"].map(|it| folder.read(&format!("{name}.{it}")));
            let (batched, defines) = (
                files(),
                format!("-DLEVEL={level} -DMODE={mode} -DSPARE={spare}"),
            );
            let outputs = format!("-Fo {name}.spv -Fh {name}.h -MF {name}.d");
            assert_eq!(
                folder.run(&format!("{PS} sky.hlsl {defines} {outputs}")),
                ""
            );
            assert_eq!(batched, files(), "{name}");
        }
    }
}

#[test]
fn what_only_looks_alike_is_not_shared() {
    let source = "#ifdef ROWS\n#pragma pack_matrix(row_major)\n#endif
        float4x4 m;
        float4 main() : SV_Target {\n#if USES\n return m[0] * X;\n#else\n return m[1];\n#endif\n}";
    let variants = [
        "-spirv -DUSES=0 -DX=2",
        "-spirv -DUSES=1 -DX",
        "-spirv -DUSES=1 -DX=2",
        "-spirv -DUSES=1 -DX=2 -DROWS",
        "-spirv -DUSES=1 -DX=2 -Od",
        "-spirv -DUSES=0 -DX=2 -Zi",
        "-spirv -DUSES=0 -DX=3 -Zi",
        "-DUSES=0 -DX=2",
        "-DUSES=0 -DX=3",
        "-DUSES=0 -DX=3 -P -Fi OUT",
    ];
    let command = |(index, options): (usize, &&str)| {
        let options = options.replace("OUT", &index.to_string());
        let output = if options.contains("-P") {
            String::new()
        } else {
            format!(" -Fo {index}")
        };
        format!("dxc -T ps_6_0 a.hlsl {options}{output}")
    };
    let commands: Vec<_> = variants.iter().enumerate().map(command).collect();
    let folder = Folder::with(&[("a.hlsl", source), ("jobs", &commands.join("\n"))]);
    assert_eq!(
        folder.batch("-j 1"),
        "10 jobs: 9 compiled, 1 alike, 0 cached, 0 failed\n"
    );
    for (index, command) in commands.iter().enumerate() {
        let batched = folder.read(&index.to_string());
        assert_eq!(folder.run(command), "");
        assert_eq!(batched, folder.read(&index.to_string()), "{command}");
    }
}

#[test]
fn glslc_lines_are_jobs_too() {
    let source = "#version 450\nlayout(location = 0) out vec4 c;\nvoid main() { c = vec4(N); }";
    let jobs = "glslc -O 'a b.frag' -DN={1,2} -DSPARE={0,1} -MD -o {N}{SPARE}.spv\nglslc -c -DN=1 c.frag d.frag";
    let files = [
        ("a b.frag", source),
        ("c.frag", source),
        ("d.frag", source),
        ("jobs", jobs),
    ];
    let folder = Folder::with(&files);
    assert_eq!(
        folder.batch(""),
        "5 jobs: 3 compiled, 2 alike, 0 cached, 0 failed\n"
    );
    assert_eq!(folder.text("21.spv.d"), "21.spv: a b.frag\n");
    assert_eq!(folder.run("glslc -O c.frag -DN=2 -o single.spv"), "");
    assert_eq!(folder.read("21.spv"), folder.read("single.spv"));
    assert_eq!(folder.read("c.frag.spv"), folder.read("d.frag.spv"));
}

#[test]
fn a_message_comes_once_with_its_permutations_and_stops_nothing() {
    let source = "float4 main() : SV_Target {
#if A > 0 && B == 1
  return missing;
#elif A + B == 0
  return 1 +;
#endif
  return float4(0, 0, 0, 0).xyzw;
}
#if A != B
#warning they differ
#endif
";
    let jobs = format!(
        "# two lines\n\n{PS} a.hlsl -DA={{0,1,2}} -DB={{0,1}} -Fo {{A}}{{B}}\n{PS} a.hlsl -DA=3 -DB=1 -Fo last"
    );
    let folder = Folder::with(&[("a.hlsl", source), ("jobs", &jobs), ("11", "old")]);
    expect![[r#"
        a.hlsl:5:13: error: expected an expression, found `;`
          |
        5 |   return 1 +;
          |             ^
        jobs:3: note: in 1 of 6 permutations, with A=0 B=0
        a.hlsl:10:1: warning: they differ [-W#warnings]
           |
        10 | #warning they differ
           | ^
        jobs:3: note: in 4 of 6 permutations: A=0 B=1; A=1 B=0; A=2 B=0; A=2 B=1
        jobs:4: note: in this job
        a.hlsl:3:10: error: `missing` is not declared
          |
        3 |   return missing;
          |          ^^^^^^^
        jobs:3: note: in 2 of 6 permutations, with A={1,2} B=1
        jobs:4: note: in this job
        7 jobs: 3 compiled, 0 alike, 0 cached, 4 failed
        exit 1
    "#]]
    .assert_eq(&folder.batch(""));
    assert_eq!(folder.names(), "01 10 11 20 a.hlsl jobs");
    assert_eq!(folder.text("11"), "old");
}

#[test]
fn equal_tokens_keep_their_own_places_in_messages() {
    let source = "#if A\nfloat4 main() : SV_Target { return x; }\n#else\nfloat4 main() : SV_Target { return x; }\n#endif";
    let jobs = format!("{PS} a.hlsl -DA={{0,1}} -Fo {{A}}");
    let text = Folder::with(&[("a.hlsl", source), ("jobs", &jobs)]).batch("");
    assert!(
        text.starts_with("a.hlsl:4:") && text.contains("\na.hlsl:2:"),
        "{text}"
    );
}

#[test]
fn a_wrong_line_is_named_and_the_others_run() {
    let good = format!("{PS} sky.hlsl -DLEVEL=1");
    let jobs = [
        format!("{good} -Fo good"),
        "fxc sky.hlsl".into(),
        format!("{good} -Fo 'open"),
        format!("{good} -DMODE={{0,1}} -Fo same"),
        format!("{good} -DMODE={{0, 1}} -Fo {{MODE}}"),
        format!("{good} --nonsense -Fo x"),
        good.clone(),
        format!("{good} -Od -Fo ./good"),
        format!("{good} -Fo good"),
        format!("{good} -Fo common.h"),
        format!("{good} -Fo jobs"),
        format!("{PS} absent.hlsl -Fo y"),
    ];
    let folder = sky(&jobs.join("\n"));
    expect![[r#"
        jobs:2: error: a line starts with `dxc`, `glslc` or `glslang`, not with `fxc`
        jobs:3: error: a quote is not closed, or a backslash ends the line
        jobs:4: error: each value of `MODE` needs an output of its own: put `{MODE}` into the output's path
        jobs:5: error: no `}` ends the values of `MODE`; quote them if they hold spaces
        jobs:6: error: there is no option `--nonsense`; `umber dxc --help` lists them
        jobs:7: error: in a batch each output needs a file, as with `-Fo` or `-o`
        jobs:8: error: `./good` is an output of line 1 already
        jobs:10: error: the output `common.h` would replace a source file
        jobs:11: error: the output `jobs` would replace a source file
        jobs:12: error: can't read `absent.hlsl`: No such file or directory (os error 2)
        12 jobs: 1 compiled, 1 alike, 0 cached, 10 failed
        exit 1
    "#]].assert_eq(&folder.batch(""));
    assert_eq!(folder.names(), "common.h good jobs sky.hlsl");
    assert_eq!(
        (folder.text("common.h"), folder.text("jobs")),
        (COMMON.into(), jobs.join("\n"))
    );
    assert!(folder.batch("--shard 0/2").ends_with("exit 2\n"));
    assert!(folder.batch("--target dxil").ends_with("exit 2\n"));
    assert!(
        folder
            .run("batch absent")
            .starts_with("error: can't read `absent`")
    );
}

#[test]
fn a_list_may_be_saved_as_editors_do() {
    let text = format!("\u{feff}{PS} sky.hlsl -Fo a\r\n\r\n{PS} sky.hlsl -Fo b\r\n");
    let wide: Vec<_> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let returns = text.replace('\n', "");
    for bytes in [text.as_bytes(), &wide, returns.as_bytes()] {
        let folder = sky("");
        folder.write("jobs", bytes);
        assert_eq!(folder.batch("-q -D LEVEL=4 -- -Od"), "");
        assert_eq!(
            folder.read("b"),
            folder.module("-T ps_6_0 sky.hlsl -DLEVEL=4 -Od")
        );
    }
}

#[test]
fn what_would_go_into_a_word_unseen_is_named() {
    let ends: [&[u8]; 10] = [
        "-Fo\u{a0}a".as_bytes(),
        "-Fo“a”".as_bytes(),
        "–Fo a".as_bytes(),
        "-Fo a\u{200b}b".as_bytes(),
        b"-Fo caf\xe9",
        br"-Fo out\a",
        b"-Fo {LEVL}",
        "-Fo 'it’s\u{a0}so'".as_bytes(),
        br#"-Fo "a\"b"\ c"#,
        b"-Fo plain # it's caf\xe9, in c:\\dir",
    ];
    let start = format!("{PS} sky.hlsl -DLEVEL=1 ");
    let folder = sky("");
    folder.write(
        "jobs",
        ends.map(|end| [start.as_bytes(), end, b"\r"].concat())
            .concat(),
    );
    expect![[r#"
        jobs:1: error: this line has a no-break space (U+00A0); write a plain space, or put it in quotes if it is meant
        jobs:2: error: this line has a curly quote (U+201C); write `"`, or put it in quotes if it is meant
        jobs:3: error: this line has a typographic dash (U+2013); write `-`, or put it in quotes if it is meant
        jobs:4: error: this line has an invisible character (U+200B); remove it, or put it in quotes if it is meant
        jobs:5: error: this line has a byte that is not UTF-8
        jobs:6: error: this line has a backslash that a shell would drop (U+005C); write `/`, or put it in quotes if it is meant
        jobs:7: error: no `-D LEVL=` on this line gives `{LEVL}` a value
        exit 1
    "#]]
    .assert_eq(&folder.batch("-q"));
    assert_eq!(
        folder.names(),
        "a\"b c common.h it’s\u{a0}so jobs plain sky.hlsl"
    );
    folder.write("a.cfg", "sky.hlsl -T ps -D LEVEL=1 -o “a”");
    assert!(
        folder
            .run("batch a.cfg")
            .starts_with("a.cfg:1: error: this line has a curly quote")
    );
}

#[test]
fn a_value_reaches_other_macros() {
    let folder = sky(&format!(
        "{PS} sky.hlsl -DMODE={{N}} -DLEVEL={{N}}.5 -DN={{1,2}} -DONE=1 '-DCODE= {{ONE}}' -Fo {{N}}{{ONE}}"
    ));
    assert_eq!(folder.batch("-q"), "");
    for n in [1, 2] {
        let single = folder.module(&format!("-T ps_6_0 sky.hlsl -DMODE={n} -DLEVEL={n}.5"));
        assert_eq!(folder.read(&format!("{n}1")), single);
    }
}

#[test]
fn shards_split_the_jobs_between_them() {
    let jobs =
        format!("{PS} sky.hlsl -DLEVEL={{1,2,3,4}} -Fo {{LEVEL}}\n{PS} sky.hlsl -DLEVEL=5 -Fo 5");
    for (shard, outputs) in [("1/3", "1 4"), ("2/3", "2 5"), ("3/3", "3")] {
        let folder = sky(&jobs);
        assert_eq!(folder.batch(&format!("-q --shard {shard}")), "");
        assert_eq!(folder.names(), format!("{outputs} common.h jobs sky.hlsl"));
    }
}

#[test]
fn a_line_may_have_more_permutations_than_are_in_memory_at_once() {
    let values = Vec::from_iter((0..50).map(|n| n.to_string())).join(",");
    let folder = sky(&format!(
        "{PS} sky.hlsl -DLEVEL=1 -DA={{{values}}} -DB={{{values}}} -Fo {{A}}/{{B}}"
    ));
    assert_eq!(
        folder.batch(""),
        "2500 jobs: 1 compiled, 2499 alike, 0 cached, 0 failed\n"
    );
    assert_eq!(folder.read("49/49"), folder.read("0/0"));
}

#[test]
fn shadermake_files_give_its_outputs() {
    let config = "// The sky.
lit\\sky.hlsl  -T ps -D LEVEL=2 -D MODE={0,2}
#ifdef EXTRA
#if 0
absent.hlsl -T ps
#else
../tool.hlsl -T cs -E {fill,clear} -O0 -o \"small tools\" -s _x -m 6_0
#endif
#endif
";
    let tool = "RWBuffer<uint> B : register(u1);
        [numthreads(1, 1, 1)] void fill() { B[0] = 1; } [numthreads(1, 1, 1)] void clear() { B[0] = 0; }";
    let folder = Folder::with(&[
        ("src/Shaders.cfg", config),
        ("src/lit/sky.hlsl", SKY),
        ("src/lit/common.h", COMMON),
        ("tool.hlsl", tool),
    ]);
    assert_eq!(
        folder.run("batch src/Shaders.cfg -q -o bin --target dxil"),
        ""
    );
    assert!(!folder.path("bin/small tools").exists());
    let single = "dxc -T ps_6_5 -enable-16bit-types src/lit/sky.hlsl -DLEVEL=2 -DMODE=2 -Fo single";
    assert_eq!(folder.run(single), "");
    // The hash is that of `LEVEL=2 MODE=2`.
    assert_eq!(
        folder.read("bin/lit/sky_7D4B5369.dxil"),
        folder.read("single")
    );

    assert_eq!(folder.run("batch src/Shaders.cfg -q -o bin -D EXTRA"), "");
    let options = "-T cs_6_0 -E clear -Od -fspv-target-env=vulkan1.3 -fvk-u-shift 400 0 tool.hlsl";
    assert_eq!(
        folder.read("bin/small tools/tool_clear_x.spirv"),
        folder.module(options)
    );

    folder.write(
        "bad.cfg",
        "tool.hlsl\n#endif\ntool.hlsl -T cs -Q\ntool.hlsl -D A={0\n#if A\n#if 1\n",
    );
    expect![[r#"
        bad.cfg:1: error: name a profile, such as `-T ps`
        bad.cfg:2: error: no `#if` comes before this `#endif`
        bad.cfg:3: error: a .cfg file has no option `-Q`
        bad.cfg:4: error: no `}` ends a list of values
        bad.cfg:5: error: expected `#ifdef NAME`, `#if 0`, `#if 1`, `#else` or `#endif`
        bad.cfg:6: error: no `#endif` ends this `#if`
        exit 1
    "#]]
    .assert_eq(&folder.run("batch bad.cfg -q"));
}
