//! The ways in which `umber batch` rebuilds only what has changed: its cache, `--watch` and Ninja.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use super::batch::{COMMON, PS, SKY, sky, without_times};
use super::{Folder, PIXEL};

const OTHER_TINT: &str = "float4 tint() { return 0.75; }\n";

/// Two permutations that include `lib/common.h`, and a shader that includes nothing.
fn project() -> Folder {
    let jobs = format!(
        "{PS} sky.hlsl -I lib -DLEVEL={{2,3}} -Fo out/{{LEVEL}}\n{PS} plain.hlsl -Fo out/plain\n"
    );
    Folder::with(&[
        ("sky.hlsl", SKY),
        ("lib/common.h", COMMON),
        ("plain.hlsl", PIXEL),
        ("jobs", &jobs),
    ])
}

fn counts(compiled: usize) -> String {
    format!(
        "3 jobs: {compiled} compiled, 0 alike, {} cached, 0 failed\n",
        3 - compiled
    )
}

impl Folder {
    #[track_caller]
    fn check_sky(&self) {
        assert_eq!(
            self.read("out/3"),
            self.module("-T ps_6_0 sky.hlsl -I lib -DLEVEL=3")
        );
    }

    #[track_caller]
    fn compiles(&self, count: usize) {
        assert_eq!(self.batch("--cache cache"), counts(count));
        self.check_sky();
    }

    fn cache_entries(&self) -> Vec<PathBuf> {
        let inside = |folder| {
            fs::read_dir(folder)
                .unwrap()
                .map(|entry| entry.unwrap().path())
        };
        inside(self.path("cache/v1")).flat_map(inside).collect()
    }

    fn start(&self, options: &str) -> Running {
        let mut command = Command::new(env!("CARGO_BIN_EXE_umber"));
        command.args(["batch", "jobs"]).args(options.split(' '));
        Running(
            command
                .current_dir(self.path(""))
                .stderr(Stdio::piped())
                .spawn()
                .unwrap(),
        )
    }
}

/// It ends with the test, even one that fails.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

#[test]
fn the_cache_compiles_only_what_an_edit_touches() {
    let folder = project();
    folder.compiles(3);
    let written = || {
        fs::metadata(folder.path("out/plain"))
            .unwrap()
            .modified()
            .unwrap()
    };
    let first = written();
    folder.compiles(0);
    assert_eq!(written(), first);

    fs::remove_dir_all(folder.path("out")).unwrap();
    folder.compiles(0);
    folder.write(
        "lib/common.h",
        format!("// Only a comment is new.\n{COMMON}"),
    );
    folder.compiles(0);
    folder.write("lib/common.h", OTHER_TINT);
    folder.compiles(2);
    folder.write("lib/common.h", COMMON);
    folder.compiles(0);
    assert_eq!(folder.batch("--cache cache -- -Od"), counts(3));
}

#[test]
fn the_cache_sees_a_file_where_there_was_none() {
    let folder = project();
    folder.compiles(3);
    folder.write("common.h", OTHER_TINT);
    folder.compiles(2);
    fs::remove_file(folder.path("common.h")).unwrap();
    folder.compiles(0);
}

#[test]
#[cfg(target_os = "linux")]
fn the_cache_follows_letter_case_and_links() {
    let folder = project();
    fs::rename(folder.path("lib/common.h"), folder.path("lib/Common.h")).unwrap();
    folder.compiles(3);
    folder.write("COMMON.h", OTHER_TINT);
    folder.compiles(2);

    let once = "#pragma once\n+ 1";
    folder.write("lib/a.h", once);
    folder.write("lib/b.h", once);
    folder.write(
        "common.h",
        "float4 tint() { return 0\n#include <a.h>\n#include <b.h>\n; }",
    );
    folder.compiles(2);
    fs::remove_file(folder.path("lib/b.h")).unwrap();
    std::os::unix::fs::symlink("a.h", folder.path("lib/b.h")).unwrap();
    folder.compiles(2);
}

#[test]
fn the_cache_follows_containers_and_their_parts() {
    let lines = [
        "dxc -T ps_6_0 plain.hlsl -setrootsignature root -setprivate data -Fo whole -MF rule",
        "dxc -dumpbin old -getprivate part",
    ];
    let folder = Folder::with(&[("plain.hlsl", PIXEL), ("jobs", &lines.join("\n"))]);
    // As text, the last two would be the same.
    for (root, data, compiled) in [
        ("CBV(b0)", 0xfe, 2),
        ("CBV(b0)", 0xfe, 0),
        ("CBV(b1)", 0xfe, 1),
        ("CBV(b1)", 0xff, 2),
    ] {
        folder.write("root.hlsl", format!("#define R \"{root}\""));
        folder.write("data", [data]);
        assert_eq!(folder.run("dxc -T rootsig_1_1 -E R root.hlsl -Fo root"), "");
        assert_eq!(
            folder.run("dxc -T ps_6_0 plain.hlsl -setprivate data -Fo old"),
            ""
        );
        let said = folder.batch("--cache cache");
        assert!(
            said.starts_with(&format!("2 jobs: {compiled} compiled")),
            "{said}"
        );
        let files = || ["whole", "rule", "part"].map(|name| folder.read(name));
        let batched = files();
        lines
            .iter()
            .for_each(|line| assert_eq!(folder.run(line), ""));
        assert_eq!(batched, files());
    }
}

#[test]
fn a_cached_warning_is_shown_again_at_its_present_line() {
    let folder = project();
    let truncates = "float4 tint() { float2 x = float4(1, 2, 3, 4); return x.x; }";
    for (text, line, compiled) in [
        (truncates, 1, 3),
        (truncates, 1, 0),
        (&format!("\n{truncates}"), 2, 2),
    ] {
        folder.write("lib/common.h", text);
        let said = folder.batch("--cache cache");
        assert!(said.starts_with(&format!("lib/common.h:{line}:")), "{said}");
        assert!(said.ends_with(&counts(compiled)), "{said}");
    }
}

#[test]
fn a_damaged_entry_counts_as_absent() {
    let folder = project();
    folder.compiles(3);
    let damages: [fn(&mut Vec<u8>); 3] = [
        |bytes| bytes.clear(),
        |bytes| bytes.truncate(bytes.len() - 1),
        |bytes| *bytes.last_mut().unwrap() ^= 1,
    ];
    for damage in damages {
        for entry in folder.cache_entries() {
            let mut bytes = fs::read(&entry).unwrap();
            damage(&mut bytes);
            fs::write(entry, bytes).unwrap();
        }
        folder.compiles(3);
    }
    // A whole entry under another's name.
    let entries = folder.cache_entries();
    for other in &entries[1..] {
        fs::copy(&entries[0], other).unwrap();
    }
    folder.batch("--cache cache");
    folder.compiles(0);
}

#[test]
fn a_cache_that_cant_be_written_costs_only_a_warning() {
    let folder = project();
    folder.write("cache", "a file");
    let said = folder.batch("--cache cache");
    assert!(
        said.starts_with("warning: the cache is not complete: ") && said.ends_with(&counts(3)),
        "{said}"
    );
    folder.check_sky();
}

#[test]
fn runs_share_a_cache_and_may_be_killed() {
    let levels = Vec::from_iter((2..60).map(|n| n.to_string())).join(",");
    let folder = sky(&format!(
        "{PS} sky.hlsl -DLEVEL={{{levels}}} -Fo out/{{LEVEL}}"
    ));
    let [killed, mut first, mut second] = [(); 3].map(|()| folder.start("--cache cache -q"));
    while !folder.path("out").exists() && first.0.try_wait().unwrap().is_none() {
        std::thread::sleep(Duration::from_millis(1));
    }
    drop(killed);
    assert!(first.0.wait().unwrap().success() && second.0.wait().unwrap().success());
    let outputs = || Vec::from_iter((2..60).map(|level| folder.read(&format!("out/{level}"))));
    let together = outputs();
    assert_eq!(
        folder.batch("--cache cache"),
        "58 jobs: 0 compiled, 0 alike, 58 cached, 0 failed\n"
    );
    assert!(outputs() == together);
    assert_eq!(folder.batch("-q"), "");
    assert!(outputs() == together);
}

#[test]
fn watching_rebuilds_what_a_change_touches() {
    let folder = project();
    let mut running = folder.start("--watch");
    let (sender, receiver) = mpsc::channel();
    let lines = BufReader::new(running.0.stderr.take().unwrap()).lines();
    std::thread::spawn(move || {
        lines
            .map_while(Result::ok)
            .try_for_each(|line| sender.send(line))
    });
    let next_build = || {
        let lines =
            std::iter::repeat_with(|| receiver.recv_timeout(Duration::from_secs(120)).unwrap());
        let lines = lines.take_while(|line| line != "watching for changes");
        without_times(&lines.collect::<Vec<_>>().join("\n"))
    };
    // No poll sees the file half written.
    let save = |name, text: &str| {
        folder.write("new", text);
        fs::rename(folder.path("new"), folder.path(name)).unwrap();
    };
    assert_eq!(next_build(), counts(3));
    save("lib/common.h", "oops");
    assert!(next_build().ends_with("1 cached, 2 failed\n"));
    save("common.h", OTHER_TINT);
    assert_eq!(next_build(), counts(2));
    folder.check_sky();
    save("jobs", &folder.text("jobs").replace("{2,3}", "{3,4}"));
    assert_eq!(next_build(), counts(1));
    assert!(folder.path("out/4").exists());
}

#[test]
fn ninja_builds_the_same_and_follows_includes() {
    let folder = project();
    let fragment = "#version 450\n#extension GL_GOOGLE_include_directive : require\n#include \"empty.h\"\nvoid main() {}";
    folder.write("a.frag", fragment);
    folder.write("empty.h", "");
    let more = format!(
        "glslc a.frag -o out/a\n{PS} plain.hlsl '-DX=$a b' -Fo 'o t/$: x' -Fh out/h -MF own.d"
    );
    folder.write("jobs", folder.text("jobs") + &more);
    assert_eq!(folder.batch("--emit-ninja"), "");
    assert!(!folder.path("out").exists());
    let ninja = || {
        let said =
            umber_testkit::output_of(umber_testkit::tool("ninja").current_dir(folder.path("")));
        said.unwrap().matches("] umber ").count()
    };
    assert_eq!(ninja(), 5);
    folder.check_sky();
    assert_eq!(folder.read("o t/$: x"), folder.read("out/plain"));
    assert!(folder.path("own.d").exists());
    assert_eq!(ninja(), 0);

    // Ninja goes by times, which must differ even where they are coarse.
    let edit = |name, text| {
        std::thread::sleep(Duration::from_millis(50));
        folder.write(name, text);
    };
    edit("lib/common.h", OTHER_TINT);
    assert_eq!(ninja(), 2);
    folder.check_sky();
    edit("empty.h", "\n");
    assert_eq!(ninja(), 1);

    folder.write("jobs", "dxc");
    let old = folder.read("build.ninja");
    assert!(
        folder
            .batch("--emit-ninja build.ninja")
            .ends_with("exit 1\n")
    );
    assert_eq!(folder.read("build.ninja"), old);
}
