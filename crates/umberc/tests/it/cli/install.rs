//! `umber install`.

#![cfg(target_os = "linux")]

use super::{Folder, PIXEL};

/// A copy of umber, beside files that pass for its libraries.
fn built() -> Folder {
    let library = "a stand-in that holds GL_UMBER_constexpr, as the compiler does";
    let libraries = ["built/libshaderc_shared.so", "built/libdxcompiler.so"];
    let folder = Folder::with(&libraries.map(|name| (name, library)));
    // A file that this process has open for writing can't be run by another thread's child.
    let copied = folder.run_as("cp", &format!("{} built", env!("CARGO_BIN_EXE_umber")));
    assert_eq!(copied, "");
    folder
}

#[test]
fn a_prefix_has_each_name_and_can_be_installed_again() {
    let folder = built();
    for program in ["built/umber", "prefix/bin/umber"] {
        assert_eq!(folder.run_as(folder.path(program), "install prefix"), "");
    }
    let names = "dxc glslang glslangValidator glslc umber libdxcompiler.so libshaderc.so libshaderc.so.1 \
        libshaderc_shared.so libshaderc_shared.so.1 pkgconfig";
    let listed = folder.run_as("env", "LC_ALL=C ls -A prefix/bin prefix/lib");
    let listed: Vec<_> = listed
        .split_whitespace()
        .filter(|it| !it.ends_with(':'))
        .collect();
    assert_eq!(listed.join(" "), names);
    assert_eq!(
        folder.read("prefix/lib/libshaderc.so.1"),
        folder.read("built/libshaderc_shared.so")
    );
    assert!(
        folder
            .text("prefix/lib/pkgconfig/shaderc.pc")
            .contains("-lshaderc_shared")
    );
    folder.write("a.hlsl", PIXEL);
    let compiled = folder.run_as(
        folder.path("prefix/bin/glslangValidator"),
        "-V -S frag a.hlsl",
    );
    assert_eq!(compiled, "");
    umber_testkit::validate(&folder.read("frag.spv"), "vulkan1.0");
}

#[test]
fn the_file_of_another_tool_stays_unless_forced() {
    let (folder, other) = (built(), "prefix/lib/libshaderc.so.1");
    folder.write(other, "shaderc itself");
    let refusal = folder.run_as(folder.path("built/umber"), "install prefix");
    assert!(
        refusal.ends_with("is not umber's; `--force` replaces it\nexit 1\n"),
        "{refusal}"
    );
    assert!(folder.text(other) == "shaderc itself" && !folder.path("prefix/bin").exists());
    assert_eq!(
        folder.run_as(folder.path("built/umber"), "install prefix --force"),
        ""
    );
    assert!(folder.text(other).starts_with("a stand-in"));
}
