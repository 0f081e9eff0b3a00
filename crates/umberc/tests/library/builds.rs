//! umber inside Make, Ninja, CMake and a shell.

use std::fs::{self, File};
use std::time::{Duration, SystemTime};

use crate::{Folder, PIXEL, UMBER, repository};

/// Makes a file newer than any that was built, without waiting for the clock.
fn touch(folder: &Folder, name: &str) {
    let file = File::options().write(true).open(folder.path(name)).unwrap();
    file.set_modified(SystemTime::now() + Duration::from_secs(10))
        .unwrap();
}

#[test]
fn make_and_ninja_rebuild_only_after_an_include_changes() {
    let header = "my lib/#1 $é:.h";
    let command =
        format!("'{UMBER}' build a.ps.hlsl -o 'out put.spv' --depfile a.d && echo compiled");
    let make = format!("out\\ put.spv: a.ps.hlsl\n\t@{command}\n-include a.d\n");
    let ninja = format!(
        "rule umber\n  command = {command}\n  depfile = a.d\n  deps = gcc\nbuild out$ put.spv: umber a.ps.hlsl\n"
    );
    for (tool, file, text) in [("make", "Makefile", make), ("ninja", "build.ninja", ninja)] {
        let source = format!("#include \"{header}\"");
        let folder = Folder::with(&[("a.ps.hlsl", &source), (header, PIXEL), (file, &text)]);
        let compiles = || folder.run(tool, "-j1").contains("compiled");
        assert_eq!([compiles(), compiles()], [true, false], "{tool}");
        touch(&folder, header);
        assert!(compiles(), "{tool}");
    }
}

#[test]
fn the_cmake_example_builds_runs_and_follows_its_include() {
    let (folder, constants) = (Folder::with(&[]), "shaders/sky constants.hlsli");
    for name in ["CMakeLists.txt", "main.c", "shaders/sky.hlsl", constants] {
        folder.write(
            name,
            fs::read(repository().join("examples/cmake").join(name)).unwrap(),
        );
    }
    let mut configure = folder.command("cmake");
    configure.args([
        "-GNinja",
        "-Bbuild",
        "-DCMAKE_C_FLAGS=-Wall -Wextra -Wpedantic -Werror",
    ]);
    umber_testkit::output_of(configure.arg(format!("-DUMBER={UMBER}"))).unwrap();
    let run = || {
        folder.run("cmake", "--build build");
        folder.run(folder.path("build/sky").to_str().unwrap(), "")
    };
    assert!(run().ends_with("\n16 bytes of constants\n"));
    assert!(
        folder
            .run("cmake", "--build build")
            .contains("no work to do")
    );
    folder.write(
        constants,
        "cbuffer Sky { float haze; float4 more; float3 zenith; };",
    );
    touch(&folder, constants);
    assert!(run().ends_with("\n48 bytes of constants\n"));
}

#[test]
fn a_header_takes_no_text_but_a_name() {
    let folder = Folder::with(&[("a.hlsl", PIXEL)]);
    let header = folder.run(UMBER, "dxc -spirv -T ps_6_0 a.hlsl -Fh - -Vn ns::a;*/\"b");
    assert!(
        header.starts_with("const unsigned char ns::a____b[] = {\n"),
        "{header}"
    );
}

#[test]
fn bash_completes_commands_and_their_options() {
    let folder = Folder::with(&[]);
    let complete = |words: &str| {
        let script = folder.run(UMBER, "completions bash");
        let call = "COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
            _umber umber \"${COMP_WORDS[-1]}\" \"${COMP_WORDS[-2]}\"; echo \"${COMPREPLY[@]}\"";
        folder.write(
            "complete",
            format!("{script}\nCOMP_WORDS=({words})\n{call}"),
        );
        folder.run("bash", "complete")
    };
    assert_eq!(complete("umber ref"), "reflect\n");
    assert_eq!(complete("umber build --dep"), "--depfile\n");
    for shell in ["fish", "powershell", "zsh"] {
        assert!(
            folder
                .run(UMBER, &format!("completions {shell}"))
                .contains("message-format")
        );
    }
}

#[test]
fn each_example_under_help_is_good_usage() {
    let folder = Folder::with(&[]);
    for verb in ["", "build ", "check ", "reflect ", "run ", "test "] {
        let help = folder.run(UMBER, &format!("{verb}--help"));
        let examples: Vec<_> = help
            .lines()
            .filter_map(|it| it.strip_prefix("  umber "))
            .collect();
        assert!(!examples.is_empty(), "{verb}");
        for example in examples {
            let done = folder
                .command(UMBER)
                .args(example.split(' '))
                .output()
                .unwrap();
            let messages = String::from_utf8_lossy(&done.stderr);
            assert!(messages.contains("can't read"), "{example}: {messages}");
        }
    }
}
