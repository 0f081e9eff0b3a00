//! `IDxcCompiler3`, the two interfaces before it, and the version.

use std::ffi::c_char;
use std::sync::LazyLock;

use umber::{Job, OutputKind, Report};
use widestring::{WideCString, WideChar};

use crate::arguments::{Define, Request, Words, method_with_request, read_words};
use crate::blob::{AnyBlob, Blob};
use crate::com::{
    Array, Class, Guid, Interface, Out, Owned, Reply, This, answer, answer_as, guard, methods,
};
use crate::container::find_part;
use crate::includes::{HandledFiles, Handler};
use crate::outputs::{Kind, Outputs};
use crate::platform;
use crate::status::{Outcome, Status};
use crate::text::{Buffer, Wide};

/// The release of DXC whose shader models umber has. Clients ask for models by it.
const VERSION: (u32, u32) = (1, 8);

/// One for the process, since many clients make a compiler object for each shader.
static SHARED: LazyLock<umber::Compiler> = LazyLock::new(|| {
    umber_guest::stay_loaded();
    umber::Compiler::new()
});

pub struct Compiler;

impl Class for Compiler {
    const INTERFACES: &[Interface] = &[
        Interface {
            ids: &[Guid::new(0x228b4687_5a6a_4730_900c_9702b2203f54)],
            methods: methods![Self => compile, disassemble],
        },
        Interface {
            ids: &[
                Guid::new(0x8c210bf3_011f_4422_8d70_6f9acb8db617),
                Guid::new(0xa005a9d9_b8bb_4594_b5c9_0e633bec4d37),
            ],
            methods: methods![Self => compile_blob, preprocess, disassemble_blob, compile_with_debug],
        },
        Interface {
            ids: &[Guid::new(0xb04f5b50_2059_4f12_a8ff_a1e0cde1cc7e)],
            methods: methods![Self => version, version_flags],
        },
        Interface {
            ids: &[Guid::new(0x5e13e843_9d25_473c_9ad2_03b2d0b44b1e)],
            methods: methods![Self => custom_version],
        },
    ];
}

/// What each compilation is asked for. A kind that doesn't apply to it gives nothing.
const ASKED_FOR: [(OutputKind, Kind); 5] = [
    (OutputKind::Module, Kind::OBJECT),
    (OutputKind::DebugInfo, Kind::PDB),
    (OutputKind::Hash, Kind::SHADER_HASH),
    (OutputKind::ContainerReflection, Kind::REFLECTION),
    (OutputKind::RootSignature, Kind::ROOT_SIGNATURE),
];

/// What a command line can ask for in place of a module.
const IN_PLACE_OF_MODULE: [(OutputKind, Kind); 3] = [
    (OutputKind::Preprocessed, Kind::HLSL),
    (OutputKind::Depfile, Kind::TEXT),
    (OutputKind::Text, Kind::TEXT),
];

/// Even a wrong command line or a fault of umber's gives a result, which is where clients look.
fn run(source: &str, words: &[String], handler: Option<Handler<'_>>) -> Outputs {
    let attempt = || match Job::from_dxc_args_and_source(words, source) {
        Ok(job) => {
            let job = (ASKED_FOR.iter()).fold(job, |job, &(kind, _)| job.with_output(kind));
            outputs_of(&match handler.is_some_and(Handler::is_default) {
                true => SHARED.run(&job),
                false => SHARED.run_with_files(&job, HandledFiles::new(handler)),
            })
        }
        Err(error) => failure(Status::INVALID_ARGUMENT, Kind::OBJECT, error),
    };
    let fault = || failure(Status::INTERNAL_ERROR, Kind::OBJECT, umber_guest::FAULT);
    umber_guest::enter(attempt).unwrap_or_else(fault)
}

fn failure(status: Status, primary: Kind, error: impl std::fmt::Display) -> Outputs {
    Outputs::new(status, primary, &format!("error: {error}\n"))
}

fn outputs_of(report: &Report) -> Outputs {
    let made = |&(kind, number): &(OutputKind, Kind)| Some((number, report.output(kind)?));
    let mut list: Vec<_> = ASKED_FOR.iter().filter_map(made).collect();
    if list.is_empty() {
        list.extend(IN_PLACE_OF_MODULE.iter().find_map(made));
    }
    let primary = list.first().map_or(Kind::OBJECT, |first| first.0);
    // With `-Fe`, the messages are an output that has a name.
    list.extend(made(&(OutputKind::Messages, Kind::ERRORS)));
    let status = match report.succeeded() {
        true => Status::OK,
        false => Status::FAIL,
    };
    let mut outputs = Outputs::new(status, primary, report.messages());
    for (kind, output) in list {
        let path = output
            .path()
            .map(|path| path.to_string_lossy().into_owned());
        let name = match kind {
            Kind::PDB => report.module().and_then(debug_name).or(path),
            _ => path,
        };
        outputs.set(kind, output.bytes(), name);
    }
    outputs
}

/// The name under which a container expects its PDB. Flags and a length come before it.
fn debug_name(container: &[u8]) -> Option<String> {
    let part = find_part(container, *b"ILDN").ok()?;
    let name = std::ffi::CStr::from_bytes_until_nul(part.get(4..)?).ok()?;
    Some(name.to_string_lossy().into_owned())
}

extern "system" fn compile(
    _: This<'_, Compiler>,
    source: Option<&Buffer<'_>>,
    words: Words<'_>,
    word_count: u32,
    handler: Option<Handler<'_>>,
    interface: Option<&Guid>,
    out: Reply<'_>,
) -> Status {
    answer_as(interface, out, || {
        let source = source.ok_or(Status::INVALID_ARGUMENT)?;
        let source = source.code_page.decode(source.bytes()?)?;
        // SAFETY: the count came with the array.
        let words = unsafe { read_words(words, word_count) }?;
        Ok(Owned::new(run(&source, &words, handler)))
    })
}

extern "system" fn disassemble(
    _: This<'_, Compiler>,
    object: Option<&Buffer<'_>>,
    interface: Option<&Guid>,
    out: Reply<'_>,
) -> Status {
    answer_as(interface, out, || {
        let bytes = object.ok_or(Status::INVALID_ARGUMENT)?.bytes()?;
        let outputs = match umber::container::disassemble(bytes) {
            Ok(text) => {
                let mut outputs = Outputs::new(Status::OK, Kind::DISASSEMBLY, "");
                outputs.set(Kind::DISASSEMBLY, text.as_bytes(), None);
                outputs
            }
            Err(error) => failure(Status::BAD_CONTAINER, Kind::DISASSEMBLY, error),
        };
        Ok(Owned::new(outputs))
    })
}

extern "system" fn disassemble_blob(
    _: This<'_, Compiler>,
    object: Option<AnyBlob<'_>>,
    out: Reply<'_>,
) -> Status {
    answer(out, || {
        let text = umber::container::disassemble(object.ok_or(Status::INVALID_ARGUMENT)?.bytes());
        Ok(Blob::utf8(&text.or(Err(Status::BAD_CONTAINER))?).into())
    })
}

fn run_request(
    source: Option<AnyBlob<'_>>,
    request: Request<'_>,
    handler: Option<Handler<'_>>,
) -> Outcome<Outputs> {
    let source = source.ok_or(Status::INVALID_ARGUMENT)?.text()?;
    Ok(run(&source, &request.command_line(), handler))
}

extern "system" fn preprocess(
    _: This<'_, Compiler>,
    source: Option<AnyBlob<'_>>,
    source_name: Option<Wide<'_>>,
    words: Words<'_>,
    word_count: u32,
    defines: Array<'_, Define<'_>>,
    define_count: u32,
    handler: Option<Handler<'_>>,
    out: Reply<'_>,
) -> Status {
    answer(out, || {
        let names = [source_name, None, None];
        // SAFETY: each count came with its array.
        let mut request =
            unsafe { Request::read(names, (words, word_count), (defines, define_count)) }?;
        (request.words).extend(["-P", "-Fi", "preprocessed.hlsl"].map(String::from));
        Ok(Owned::new(run_request(source, request, handler)?))
    })
}

method_with_request! {
    fn compile_blob(
        [_: This<'_, Compiler>, source: Option<AnyBlob<'_>>]
        request
        [handler: Option<Handler<'_>>, out: Reply<'_>]
    ) {
        answer(out, || compile_request(source, request?, handler, Out::NULL, Out::NULL))
    }
}

method_with_request! {
    fn compile_with_debug(
        [_: This<'_, Compiler>, source: Option<AnyBlob<'_>>]
        request
        [handler: Option<Handler<'_>>, out: Reply<'_>, name: DebugName<'_>, blob: Reply<'_>]
    ) {
        name.set(std::ptr::null_mut());
        blob.set(None);
        answer(out, || compile_request(source, request?, handler, name, blob))
    }
}

type DebugName<'a> = Out<'a, *mut WideChar>;

fn compile_request(
    source: Option<AnyBlob<'_>>,
    mut request: Request<'_>,
    handler: Option<Handler<'_>>,
    debug_name: DebugName<'_>,
    debug_blob: Reply<'_>,
) -> Outcome<Owned> {
    request.profile.ok_or(Status::INVALID_ARGUMENT)?;
    // With nowhere else to go, debug information goes into the container.
    if debug_blob.is_null() && request.has_flag("Zi") && !request.has_flag("Qstrip_debug") {
        request.words.push("-Qembed_debug".into());
    }
    let outputs = run_request(source, request, handler)?;
    if let Some(pdb) = outputs.get(Kind::PDB) {
        if let Some(name) = pdb.name.as_ref().filter(|_| !debug_name.is_null()) {
            let name = WideCString::from_str_truncate(name);
            debug_name.set(platform::copy_for_client(name.as_slice_with_nul())?);
        }
        debug_blob.set(Some(pdb.blob.clone().into()));
    }
    Ok(Owned::new(outputs))
}

extern "system" fn version(
    _: This<'_, Compiler>,
    major: Out<'_, u32>,
    minor: Out<'_, u32>,
) -> Status {
    major.give(VERSION.0).and(minor.give(VERSION.1)).into()
}

extern "system" fn version_flags(_: This<'_, Compiler>, out: Out<'_, u32>) -> Status {
    out.give(0).into()
}

/// It tells umber from DXC, and one release from another, for clients that cache shaders.
extern "system" fn custom_version(_: This<'_, Compiler>, out: Out<'_, *mut c_char>) -> Status {
    const TEXT: &str = concat!("umber ", env!("CARGO_PKG_VERSION"), "\0");
    guard(|| {
        out.give(std::ptr::null_mut())?;
        out.give(platform::copy_for_client(TEXT.as_bytes())?.cast())
    })
}
