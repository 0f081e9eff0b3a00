//! `libdxcompiler.so` and `dxcompiler.dll`: umber behind the COM interfaces of DXC's library.
//!
//! It only translates, between those interfaces and the public `umber` library. A method is an
//! `extern "system"` function whose parameter types say what the interface demands of the caller,
//! so that most are safe code. One that does more than look a value up runs under [`com::guard`],
//! which stops panics. Its Rust items are not offered.

#![allow(unsafe_code)]

mod arguments;
mod blob;
mod com;
mod compiler;
mod container;
mod includes;
mod outputs;
mod platform;
mod reflection;
mod status;
mod text;
mod utils;

use self::com::{Guid, Owned, Reply, Unknown, answer, answer_as};
use self::status::Status;

const COMPILER: Guid = Guid::new(0x73e22d93_e6ce_47f3_b5bf_f0664f39c1b0);
const COMPILER_ARGS: Guid = Guid::new(0x3e56ae82_224d_470f_a1a1_fe3016ee9f9d);
const CONTAINER_REFLECTION: Guid = Guid::new(0xb9f54489_55b8_400c_ba3a_1675e4728b91);
/// Also that of `IDxcLibrary`.
const UTILS: Guid = Guid::new(0x6245d6af_66e0_48fd_80b4_4d271796748c);

// SAFETY: the symbol is the one that this library exists to define.
#[unsafe(export_name = "DxcCreateInstance")]
extern "system" fn create_instance(
    class: Option<&Guid>,
    interface: Option<&Guid>,
    out: Reply<'_>,
) -> Status {
    if out.is_null() {
        return Status::POINTER;
    }
    answer_as(interface, out, || {
        match *class.ok_or(Status::INVALID_ARGUMENT)? {
            COMPILER => Ok(Owned::new(compiler::Compiler)),
            COMPILER_ARGS => Ok(Owned::new(arguments::ArgumentList::default())),
            CONTAINER_REFLECTION => Ok(Owned::new(container::ContainerReflection::default())),
            UTILS => Ok(Owned::new(utils::Utils)),
            _ => Err(Status::NO_SUCH_CLASS),
        }
    })
}

/// Each object frees what it allocates, so a client loses nothing by its allocator going unused.
// SAFETY: as above.
#[unsafe(export_name = "DxcCreateInstance2")]
extern "system" fn create_instance_with_allocator(
    allocator: Option<Unknown<'_>>,
    class: Option<&Guid>,
    interface: Option<&Guid>,
    out: Reply<'_>,
) -> Status {
    match allocator {
        Some(_) => create_instance(class, interface, out),
        None => answer(out, || Err(Status::INVALID_ARGUMENT)),
    }
}
