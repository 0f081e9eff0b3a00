//! `IDxcCompiler3`, `IDxcUtils` and what they give.

use std::cell::RefCell;
use std::ptr::{null, null_mut};

use widestring::{WideCStr, WideCString, WideChar};

use crate::client::*;

const UTF8: u32 = 65001;
const PIXEL: &str = "float4 main() : SV_Target { return 0.25; }";

fn kinds(result: &Object) -> Vec<u32> {
    let count = call!(result.0, 8() -> u32);
    let kinds = (0..count).map(|index| call!(result.0, 9(index) -> u32));
    kinds.collect()
}

#[test]
fn an_object_has_one_identity_and_only_its_own_interfaces() {
    const VERSION_INFO: Id = id(0xb04f5b50_2059_4f12_a8ff_a1e0cde1cc7e);
    const LINKER_CLASS: Id = id(0xef6a8087_b0ea_4d56_9e45_d07e1a8b7806);
    let compiler = compiler();
    let version = compiler.query(VERSION_INFO).unwrap();
    let identities = [&compiler, &version].map(|it| it.query(UNKNOWN).unwrap().0);
    assert_eq!(identities[0], identities[1]);
    assert_eq!(compiler.query(UTILS).err(), Some(NO_INTERFACE));
    assert_eq!(create(LINKER_CLASS, UNKNOWN).err(), Some(0x8004_0154));

    drop(compiler);
    let (mut major, mut minor) = (0u32, 0u32);
    assert_eq!(call!(version.0, 3(&mut major, &mut minor) -> u32), OK);
    assert_eq!((major, minor), (1, 8));
}

#[test]
fn a_result_has_each_output_that_applies() {
    let compiler = compiler();
    assert_eq!(kinds(&compiler.compile(PIXEL, "-T ps_6_0 -spirv")), [1, 2]);
    assert_eq!(kinds(&compiler.compile(PIXEL, "-T ps_6_0")), [1, 2, 4, 8]);
    assert_eq!(kinds(&compiler.compile("wrong", "-T ps_6_0")), [1, 2]);
    let preprocessed = compiler.compile(PIXEL, "-P -Fi out.hlsl");
    assert_eq!(kinds(&preprocessed), [2, 6]);
    assert_eq!(call!(preprocessed.0, 10() -> u32), 6);

    let signed = format!("[RootSignature(\"CBV(b0)\")] {PIXEL}");
    let result = compiler.compile(&signed, "-T ps_6_0 -Qstrip_reflect -Qstrip_rootsignature");
    assert_eq!(kinds(&result), [1, 2, 4, 8, 9]);
    let tags = |bytes: &[u8]| -> Vec<_> {
        let parts = umber::container::parts(bytes).unwrap();
        parts.into_iter().map(|part| part.0).collect()
    };
    let kept = tags(&result.made(OBJECT));
    assert!(!kept.contains(b"STAT") && !kept.contains(b"RTS0"));
    assert_eq!(tags(&result.made(9)), [*b"RTS0"]);
    assert_eq!(result.made(4).len(), 20);
}

#[test]
fn messages_stay_in_the_result_when_a_file_is_named_for_them() {
    let truncating = "float2 main(float4 a : A) : SV_Target { return a; }";
    for (source, status, word) in [(truncating, OK, "warning"), ("wrong", FAIL, "error")] {
        let result = compiler().compile(source, "-T ps_6_0 -Fe log.txt");
        assert_eq!(
            (result.status(), call!(result.0, 10() -> u32)),
            (status, OBJECT)
        );
        assert!(result.errors().contains(word), "{}", result.errors());
    }
}

#[test]
fn a_source_means_the_same_in_each_code_page() {
    let compiler = compiler();
    let text = format!("// é\r\n{PIXEL}");
    let compile = |bytes: &[u8], code_page| {
        let result = compiler.compile_with(&buffer(bytes, code_page), "-T ps_6_0 -spirv", null());
        result.made(OBJECT)
    };
    let utf16 =
        |text: &str| -> Vec<u8> { text.encode_utf16().flat_map(u16::to_le_bytes).collect() };
    let utf32: Vec<u8> = text
        .chars()
        .flat_map(|it| u32::from(it).to_le_bytes())
        .collect();
    let expected = compile(text.as_bytes(), UTF8);
    assert_eq!(compile(format!("\u{feff}{text}\0").as_bytes(), 0), expected);
    assert_eq!(compile(&utf16(&format!("\u{feff}{text}")), 0), expected);
    assert_eq!(compile(&utf16(&format!("{text}\0")), 1200), expected);
    assert_eq!(compile(&utf32, 12000), expected);
    assert_eq!(compile(&[b"\xff\xfe\0\0", &*utf32].concat(), 0), expected);
}

#[test]
fn nulls_and_what_umber_lacks_get_error_codes() {
    let (compiler, utils) = (compiler(), utils());
    let (source, none) = (buffer(PIXEL.as_bytes(), 0), null::<usize>());
    for status in [
        receive(|out| call!(compiler.0, 3(none, none, 0u32, none, &RESULT, out) -> u32)).err(),
        receive(|out| call!(compiler.0, 3(&source, none, 2u32, none, &RESULT, out) -> u32)).err(),
        receive(|out| call!(compiler.0, 3(&source, &none, 1u32, none, &RESULT, out) -> u32)).err(),
        Some(call!(compiler.0, 3(&source, none, 0u32, none, &RESULT, none) -> u32)),
        utils.reflect(b"no container", SHADER_REFLECTION).err(),
        compiler.compile(PIXEL, "-T ps_6_0").output(99, BLOB).err(),
        Some(compiler.compile(PIXEL, "-T no_such_profile").status()),
    ] {
        assert_eq!(status, Some(INVALID_ARGUMENT));
    }
    assert_eq!(compiler.compile("wrong", "-T ps_6_0").status(), FAIL);
    let stream = receive(|out| call!(utils.0, 8(none, out) -> u32));
    assert_eq!(stream.err(), Some(NOT_IMPLEMENTED));
}

#[test]
fn blobs_copy_borrow_slice_and_convert() {
    let (utils, text) = (utils(), "\u{feff}größer");
    let (start, size) = (text.as_ptr(), text.len() as u32);
    let pinned = receive(|out| call!(utils.0, 4(start, size, UTF8, out) -> u32)).unwrap();
    assert_eq!(pinned.bytes().as_ptr(), text[3..].as_ptr());
    assert_eq!(pinned.query(BLOB_UTF8).err(), Some(NO_INTERFACE));

    let copy = receive(|out| call!(utils.0, 6(start, size, UTF8, out) -> u32)).unwrap();
    assert_eq!(copy.query(BLOB_UTF8).unwrap().text(), "größer");
    let slice = |length: u32| receive(|out| call!(utils.0, 3(copy.0, 1u32, length, out) -> u32));
    assert_eq!(slice(99).err(), Some(INVALID_ARGUMENT));
    let slice = slice(3).unwrap();
    drop(copy);
    assert_eq!(slice.bytes(), "rö".as_bytes());

    let wide = receive(|out| call!(utils.0, 11(pinned.0, out) -> u32)).unwrap();
    assert_eq!(call!(wide.0, 7() -> usize), 6);
    let back = receive(|out| call!(utils.0, 10(wide.0, out) -> u32)).unwrap();
    assert_eq!(back.text(), "größer");
}

#[test]
fn builds_arguments() {
    let [name, entry, profile, flag, macro_name, value] =
        ["a.hlsl", "shade", "ps_6_0", "-O3", "N", "2"].map(WideCString::from_str_truncate);
    let defines = [macro_name.as_ptr(), value.as_ptr(), entry.as_ptr(), null()];
    let (name, entry, profile, flag) = (
        name.as_ptr(),
        entry.as_ptr(),
        profile.as_ptr(),
        flag.as_ptr(),
    );
    let utils = utils();
    let list = receive(
        |out| call!(utils.0, 14(name, entry, profile, &flag, 1u32, &defines, 2u32, out) -> u32),
    );
    let list = list.unwrap();
    assert_eq!(call!(list.0, 6(&[c"-Zpr".as_ptr()], 1u32) -> u32), OK);
    let start = call!(list.0, 3() -> *const *const WideChar);
    // SAFETY: the list has that many strings.
    let word = |index| unsafe { WideCStr::from_ptr_str(*start.add(index)) }.to_string_lossy();
    let words: Vec<_> = (0..call!(list.0, 4() -> u32) as usize).map(word).collect();
    assert_eq!(
        words.join(" "),
        "a.hlsl -E shade -T ps_6_0 -O3 -D N=2 -D shade -Zpr"
    );
}

/// It passes each request on to the default handler, and has no `IUnknown` at all.
#[repr(C)]
struct Recorder {
    methods: &'static [Option<LoadSource>; 4],
    default: Object,
    found: RefCell<Vec<String>>,
}

type LoadSource = extern "system" fn(&Recorder, *const WideChar, *mut Option<Object>) -> u32;

extern "system" fn record(this: &Recorder, name: *const WideChar, out: *mut Option<Object>) -> u32 {
    let status = call!(this.default.0, 3(name, out) -> u32);
    // SAFETY: the library gives a terminated name.
    let name = unsafe { WideCStr::from_ptr_str(name) }.to_string_lossy();
    this.found
        .borrow_mut()
        .extend((status == OK).then_some(name));
    status
}

#[test]
fn a_handler_needs_only_load_source_and_each_edit_is_seen() {
    let folder = tempfile::tempdir().unwrap();
    let header = folder.path().join("level.h");
    let utils = utils();
    let recorder = Recorder {
        methods: &[None, None, None, Some(record)],
        default: receive(|out| call!(utils.0, 9(out) -> u32)).unwrap(),
        found: RefCell::default(),
    };
    let source = b"#include <level.h>\nfloat4 main() : SV_Target { return LEVEL; }";
    let line = format!("-T ps_6_0 -spirv -I absent -I {}", folder.path().display());
    for level in ["0.25", "0.75"] {
        std::fs::write(&header, format!("#define LEVEL {level}")).unwrap();
        let handler = (&raw const recorder).cast();
        let result = compiler().compile_with(&buffer(source, 0), &line, handler);
        let direct = compiler().compile(&PIXEL.replace("0.25", level), "-T ps_6_0 -spirv");
        assert_eq!(result.made(OBJECT), direct.made(OBJECT));
        assert_eq!(recorder.found.take(), [header.to_str().unwrap()]);
    }
}

/// It fails, but leaves a reference that it has not counted.
extern "system" fn fail_untidily(
    this: &Recorder,
    _: *const WideChar,
    out: *mut Option<Object>,
) -> u32 {
    // SAFETY: the library gives room for a pointer.
    unsafe { out.write(Some(Object(this.default.0))) };
    FAIL
}

#[test]
fn what_a_failing_handler_leaves_behind_is_not_released() {
    let recorder = Recorder {
        methods: &[None, None, None, Some(fail_untidily)],
        default: utils(),
        found: RefCell::default(),
    };
    let second = recorder.default.query(UNKNOWN).unwrap();
    let (source, handler) = (buffer(b"#include \"a.h\"", 0), (&raw const recorder).cast());
    assert_eq!(
        compiler()
            .compile_with(&source, "-T ps_6_0", handler)
            .status(),
        FAIL
    );
    assert_eq!(call!(second.0, 1() -> u32), 3);
    call!(second.0, 2() -> u32);
}

#[test]
fn the_default_handler_finds_a_name_in_another_letter_case() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("Pixel.h"), PIXEL).unwrap();
    let utils = utils();
    let handler = receive(|out| call!(utils.0, 9(out) -> u32)).unwrap();
    let source = buffer(b"#include \"pixel.H\"", 0);
    let line = format!("-T ps_6_0 -I {}", folder.path().display());
    let result = compiler().compile_with(&source, &line, handler.0.as_ptr().cast());
    assert_eq!(result.status(), OK, "{}", result.errors());
}

#[test]
fn finds_a_part_of_a_container() {
    let container = compiler().compile(PIXEL, "-T ps_6_0").made(OBJECT);
    let utils = utils();
    let find = |tag: &[u8; 4]| {
        let (mut start, mut size, tag) = (null_mut::<u8>(), 0u32, u32::from_le_bytes(*tag));
        let status = call!(utils.0, 12(&buffer(&container, 0), tag, &mut start, &mut size) -> u32);
        (status, size)
    };
    assert_eq!(find(b"HASH"), (OK, 20));
    assert_eq!(find(b"RTS0"), (0x80aa_0012, 0));
}

#[test]
#[cfg(target_arch = "x86_64")]
fn a_thread_that_flushes_subnormals_gets_the_same_code() {
    let source = "RWBuffer<float> b; [numthreads(1, 1, 1)] void main() { b[0] = 1e-30f * 1e-10f; }";
    let compiler = compiler();
    let compile = || compiler.compile(source, "-T cs_6_0 -spirv").made(OBJECT);
    let (expected, mut after) = (compile(), 0u32);
    let (flushing, usual) = (0x9fc0u32, 0x1f80u32);
    // SAFETY: this test computes with no floats while the mode is changed.
    let flushed = unsafe {
        std::arch::asm!("ldmxcsr [{}]", in(reg) &flushing);
        let flushed = compile();
        std::arch::asm!("stmxcsr [{}]", "ldmxcsr [{}]", in(reg) &raw mut after, in(reg) &usual);
        flushed
    };
    let subnormal = (1e-30f32 * 1e-10).to_le_bytes();
    assert!(expected.as_chunks().0.contains(&subnormal));
    assert_eq!((flushed, after), (expected, flushing));
}

#[test]
fn a_pdb_gives_its_hash_and_its_container_and_reflects() {
    let result = compiler().compile(PIXEL, "-T ps_6_0 -Zi -Qstrip_reflect");
    let (utils, pdb) = (utils(), result.output(3, BLOB).unwrap());
    let mut hash = None::<Object>;
    let container = receive(|out| call!(utils.0, 15(pdb.0, &mut hash, out) -> u32)).unwrap();
    assert_eq!(hash.unwrap().bytes(), &result.made(4)[4..]);
    assert!(container.bytes().starts_with(b"DXBC"));
    utils.reflect(pdb.bytes(), SHADER_REFLECTION).unwrap();

    let cut_short = &pdb.bytes()[..600];
    let error = umber::container::from_pdb(cut_short).unwrap_err();
    assert_eq!(error.to_string(), "the PDB file is cut short");
}
