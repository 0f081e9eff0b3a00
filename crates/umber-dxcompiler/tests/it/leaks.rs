//! Many compilations on shared objects, and the same under valgrind.

use crate::client::*;

/// A leak shows with one compilation of each kind. `UMBER_COMPILATIONS` asks for more.
fn compilations() -> usize {
    std::env::var("UMBER_COMPILATIONS").map_or(12, |count| count.parse().unwrap())
}

#[test]
fn threads_share_a_compiler() {
    const THREADS: usize = 4;
    const SMALL_STACK: usize = 256 << 10;
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("c.h"), "cbuffer C { float4 tint; };").unwrap();
    let source = b"#include \"c.h\"\nfloat4 main() : SV_Target { return VALUE; }";
    let (compiler, utils) = (compiler(), utils());
    let handler = receive(|out| call!(utils.0, 9(out) -> u32)).unwrap();
    let (compiler, utils, handler) = (&compiler, &utils, &handler);
    let compile = |options: &str| {
        let line = format!("-T ps_6_0 -I {} {options}", folder.path().display());
        compiler.compile_with(&buffer(source, 0), &line, handler.0.as_ptr().cast())
    };
    let one = |number: usize| match number % 3 {
        0 => assert_eq!(
            compile("-D VALUE=tint -spirv").made(OBJECT)[..4],
            [3, 2, 0x23, 7]
        ),
        1 => assert!(compile("-D VALUE=absent").errors().contains("absent")),
        _ => {
            let container = compile(&format!("-D VALUE=tint*{number}")).made(OBJECT);
            utils.reflect(&container, SHADER_REFLECTION).unwrap();
        }
    };
    std::thread::scope(|threads| {
        for first in 0..THREADS {
            let work = move || (first..compilations()).step_by(THREADS).for_each(one);
            let thread = std::thread::Builder::new().stack_size(SMALL_STACK);
            thread.spawn_scoped(threads, work).unwrap();
        }
    });
}

#[test]
#[cfg(target_os = "linux")]
fn nothing_leaks() {
    let mut valgrind = umber_testkit::tool("valgrind");
    valgrind.args(["--quiet", "--error-exitcode=1", "--leak-check=full"]);
    valgrind.args([
        "--show-leak-kinds=definite,indirect",
        "--errors-for-leak-kinds=definite,indirect",
    ]);
    valgrind.env("UMBER_LIBRARIES", &*umber_testkit::LIBRARIES);
    valgrind.arg(std::env::current_exe().unwrap());
    valgrind.args([
        "threads_share",
        "blobs_",
        "builds_",
        "a_handler_",
        "describes_",
    ]);
    let output = umber_testkit::output_of(&mut valgrind).unwrap_or_else(|text| panic!("{text}"));
    assert!(output.contains("6 passed"), "{output}");
}
