//! Where sources come from, what a compiler remembers of them, and what a report tells of them.

use std::borrow::Cow;
use std::io;
use std::path::{Path, PathBuf};

use umber::{Compiler, Files, Include, Job, MemoryFiles, OutputKind, Report, Resolved, Resolver};

use crate::{Folder, PIXEL, job, succeeded};

fn preprocessing(input: impl AsRef<Path>) -> Job {
    let job = Job::builder(input).include_folder("lib").finish().unwrap();
    job.with_output(OutputKind::Preprocessed)
}

/// The words after preprocessing, or the first error.
fn words(report: &Report) -> String {
    let Some(output) = report.output(OutputKind::Preprocessed) else {
        return report.diagnostics()[0].message.clone();
    };
    let lines = str::from_utf8(output.bytes()).unwrap().lines();
    let words = lines.filter(|line| !line.starts_with("#line"));
    Vec::from_iter(words.flat_map(str::split_whitespace)).join(" ")
}

#[test]
fn all_that_threads_share_is_send_and_sync() {
    fn check<T: Send + Sync + std::panic::UnwindSafe>() {}
    check::<(Compiler, Job, Report, MemoryFiles, umber::UsageError)>();
}

#[test]
fn files_in_memory_are_searched_like_the_disk() {
    let files = MemoryFiles::from_iter([
        (
            "src/a.hlsl",
            "#include \"b.h\"\n#include \"..\\lib/./b.h\"\n#include <vk/spirv.h>",
        ),
        ("lib/b.h", "#pragma once\nonce\n#define _HLSL_VK_SPIRV_H_"),
    ]);
    let report = Compiler::new().run_with_files(&preprocessing("src/a.hlsl"), &files);
    assert_eq!(words(&report).matches("once").count(), 1);
    assert_eq!(
        report.files_read(),
        ["src/a.hlsl", "lib/b.h"].map(Path::new)
    );
    assert_eq!(
        report.files_absent(),
        ["lib/vk/spirv.h", "src/b.h"].map(Path::new)
    );
}

#[test]
fn a_store_may_borrow_and_is_asked_for_each_path_once() {
    struct Store<'a>(&'a mut Vec<PathBuf>);
    impl Files for Store<'_> {
        fn read(&mut self, path: &Path) -> io::Result<Cow<'_, [u8]>> {
            self.0.push(path.into());
            match path.to_str().unwrap() {
                "lib/b.h" => Ok(b"\xFF\xFEb\0".into()),
                "locked.h" => Err(io::Error::other("the archive is locked")),
                _ => Err(io::ErrorKind::NotFound.into()),
            }
        }
    }
    let mut asked = Vec::new();
    let mut run = |source| {
        let job = preprocessing("a.hlsl").with_source(source);
        words(&Compiler::new().run_with_files(&job, Store(&mut asked)))
    };
    assert_eq!(run("#include \"b.h\"\n#include \"b.h\""), "b b");
    assert_eq!(
        run("#include \"locked.h\""),
        "can't read `locked.h`: the archive is locked"
    );
    assert_eq!(asked, ["b.h", "lib/b.h", "locked.h"].map(Path::new));
}

#[test]
fn a_resolver_learns_who_asks_and_may_reuse_a_name() {
    struct Numbering(Vec<String>);
    impl Resolver for Numbering {
        fn resolve(&mut self, it: &Include) -> Result<Option<Resolved<'_>>, String> {
            self.0.push(format!(
                "{} {} {} {}",
                it.includer, it.name, it.is_angled, it.depth
            ));
            Ok(Some(match it.name {
                "outer" => Resolved::new("found/outer", b"#pragma once\n#include <next>"),
                "next" => Resolved::new("same", self.0.len().to_string().into_bytes()),
                _ => return Err("no such module".into()),
            }))
        }
    }
    let (compiler, mut resolver) = (Compiler::new(), Numbering(Vec::new()));
    let mut run = |source| {
        words(
            &compiler
                .run_with_resolver(&preprocessing("a.hlsl").with_source(source), &mut resolver),
        )
    };
    assert_eq!(
        run("#include \"outer\"\n#include \"outer\"\n#include <next>"),
        "2 4"
    );
    assert_eq!(run("#include <other>"), "no such module");
    assert_eq!(
        resolver.0[..2],
        ["a.hlsl outer false 1", "found/outer next true 2"]
    );
}

#[test]
fn a_compiler_sees_each_edit_unless_files_are_promised_not_to_change() {
    let source = "#include \"b.h\"\n#if __has_include(\"c.h\")\nc\n#endif";
    let folder = Folder::with(&[("a.hlsl", source), ("b.h", "old")]);
    let job = preprocessing(folder.path("a.hlsl"));
    let compilers = [Compiler::new(), Compiler::new().with_unchanging_files()];
    let run = || {
        compilers
            .each_ref()
            .map(|compiler| words(&compiler.run(&job)))
    };
    assert_eq!(run(), ["old", "old"]);
    folder.write("b.h", "new");
    folder.write("c.h", "");
    assert_eq!(run(), ["new c", "old"]);
    assert!(
        compilers[1]
            .run(&job)
            .files_absent()
            .contains(&folder.path("c.h"))
    );
}

#[test]
fn a_file_is_spelled_as_its_own_job_first_reached_it() {
    let folder = Folder::with(&[("sub/b.h", "#pragma once\n__FILE__")]);
    for compiler in [Compiler::new(), Compiler::new().with_unchanging_files()] {
        for [first, second] in [["sub/b.h", "sub/../sub/b.h"], ["sub/../sub/b.h", "sub/b.h"]] {
            let source = format!("#include \"{first}\"\n#include \"{second}\"");
            let report = compiler.run(&preprocessing(folder.path("a.hlsl")).with_source(source));
            assert_eq!(
                words(&report),
                format!("\"{}\"", folder.path(first).display())
            );
            assert_eq!(report.files_read(), [folder.path(first)]);
        }
    }
}

#[test]
#[cfg(unix)]
fn confined_includes_neither_leave_their_folder_nor_learn_of_others() {
    let folder = Folder::with(&[("in/b.h", "inside"), ("inner/secret.h", "secret")]);
    std::os::unix::fs::symlink(folder.path("inner"), folder.path("in/link")).unwrap();
    let run = |name: &str| {
        let job = preprocessing(folder.path("in/a.hlsl")).confine_includes([folder.path("in")]);
        words(&job.with_source(format!("#include \"{name}\"")).run(false)).replace(name, "NAME")
    };
    assert_eq!([run("B.H"), run("../in/b.h")], ["inside", "inside"]);
    let absolute = folder.path("inner/secret.h");
    for name in [
        "../inner/secret.h",
        "../inner/absent.h",
        absolute.to_str().unwrap(),
    ] {
        assert_eq!(
            run(name),
            "`NAME` is outside the folders that includes are confined to"
        );
    }
    for name in ["link/secret.h", "LINK/Secret.h", "link/absent.h"] {
        assert_eq!(run(name), "can't find the file `NAME`");
    }
    // A way out and back in would tell whether the folder on it exists.
    assert_eq!(run("../inner/../in/b.h"), run("../absent/../in/b.h"));
}

#[test]
fn files_in_memory_can_be_confined_too() {
    let files = MemoryFiles::from_iter([("lib/b.h", "inside"), ("secret.h", "secret")]);
    let run = |source| {
        let job = preprocessing("a.hlsl")
            .confine_includes(["lib"])
            .with_source(source);
        words(&Compiler::new().run_with_files(&job, &files))
    };
    assert_eq!(run("#include \"b.h\""), "inside");
    assert_eq!(
        run("#include \"secret.h\""),
        "can't find the file `secret.h`"
    );
}

#[test]
fn outputs_are_asked_for_and_found_by_kind() {
    let job =
        Job::from_dxc_args_and_source(["-spirv", "-T", "ps_6_0", "-Fh", "a.h"], PIXEL).unwrap();
    assert_eq!(job.input(), "hlsl.hlsl");
    let asked = [
        OutputKind::Module,
        OutputKind::Header,
        OutputKind::RootSignature,
    ];
    let report = succeeded(asked.into_iter().fold(job, Job::with_output).run(false));
    let made: Vec<_> = report
        .outputs()
        .iter()
        .map(|it| (it.kind(), it.path()))
        .collect();
    assert_eq!(
        made,
        [
            (OutputKind::Header, Some(Path::new("a.h"))),
            (OutputKind::Module, None)
        ]
    );
    umber_testkit::validate(report.module().unwrap(), "vulkan1.0");
}

#[test]
fn a_builder_takes_no_value_for_an_option_and_refuses_wrong_ones() {
    let builder = Job::builder("a.hlsl").entry_point("").profile("ps_6_0");
    let source = format!("#if !defined(A)\n#error\n#endif\n{PIXEL}");
    succeeded(
        builder
            .define("A", "@x")
            .finish()
            .unwrap()
            .with_source(source)
            .run(false),
    );
    assert!(Job::builder("a.hlsl").profile("ps").finish().is_err());
    assert!(Job::builder("a.txt").glsl_stage("pixel").finish().is_err());
}

#[test]
fn cargo_learns_of_each_file_and_of_errors() {
    let files = MemoryFiles::from_iter([("a.ps.hlsl", "#include \"b.h\""), ("b.h", "#error no")]);
    let text = Compiler::new()
        .run_with_files(&job("a.ps.hlsl", ""), &files)
        .cargo_directives();
    let start =
        "cargo::rerun-if-changed=a.ps.hlsl\ncargo::rerun-if-changed=b.h\ncargo::error=b.h:1:";
    assert!(text.starts_with(start), "{text}");
    assert!(text.lines().all(|line| line.starts_with("cargo::")));
}

#[test]
fn options_take_windows_spellings() {
    let arguments = [
        "/spirv",
        "/Tps_6_0",
        "/I",
        "C:\\sdk\\inc",
        "/Fo",
        "D:\\out\\a.spv",
        "a.hlsl",
    ];
    let files = MemoryFiles::from_iter([
        ("a.hlsl", "#include <sub\\b.h>"),
        ("C:/sdk/inc/sub/b.h", PIXEL),
    ]);
    let report = Compiler::new().run_with_files(&Job::from_dxc_args(arguments).unwrap(), &files);
    assert_eq!(
        succeeded(report).outputs()[0].path().unwrap(),
        "D:\\out\\a.spv"
    );
}
