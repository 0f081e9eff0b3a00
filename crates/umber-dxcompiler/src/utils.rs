//! `IDxcUtils`, and `IDxcLibrary`, which has most of its methods in another order.

use std::ffi::c_void;

use crate::arguments::{ArgumentList, Request, method_with_request};
use crate::blob::{AnyBlob, Blob};
use crate::com::{
    Allocator, Array, Class, Guid, Interface, Out, Owned, Reply, This, Unknown, answer, answer_as,
    guard, methods,
};
use crate::container::find_part;
use crate::includes::{self, DiskHandler};
use crate::reflection;
use crate::status::Status;
use crate::text::{Buffer, CodePage, Wide};

pub struct Utils;

impl Class for Utils {
    const INTERFACES: &[Interface] = &[
        Interface {
            ids: &[Guid::new(0x4605c4cb_2019_492a_ada4_65f20bb7d67f)],
            methods: methods![Self =>
                blob_from_blob,
                blob_from_pinned,
                move_to_blob,
                blob_from_copy,
                load_file,
                stream_from_blob,
                default_include_handler,
                blob_as_string::<false>,
                blob_as_string::<true>,
                container_part,
                create_reflection,
                build_arguments,
                pdb_contents,
            ],
        },
        Interface {
            ids: &[Guid::new(0xe5204dc7_d18c_4c3c_bdfb_851673980fe7)],
            methods: methods![Self =>
                set_allocator,
                blob_from_blob,
                load_file,
                blob_from_pinned,
                blob_from_copy,
                move_to_blob,
                default_include_handler,
                stream_from_blob,
                blob_as_string::<false>,
                blob_as_string::<true>,
            ],
        },
    ];
}

extern "system" fn set_allocator(_: This<'_, Utils>, _: Option<Unknown<'_>>) -> Status {
    Status::NOT_IMPLEMENTED
}

/// With neither an offset nor a length, it is the whole blob.
extern "system" fn blob_from_blob(
    _: This<'_, Utils>,
    blob: Option<AnyBlob<'_>>,
    offset: u32,
    length: u32,
    out: Reply<'_>,
) -> Status {
    answer(out, || {
        let blob = blob.ok_or(Status::POINTER)?;
        Ok(Owned::from(match (offset as usize, length as usize) {
            (0, 0) => blob.share(),
            (start, length) => Blob::slice(blob, start..start.saturating_add(length))?,
        }))
    })
}

extern "system" fn blob_from_pinned(
    _: This<'_, Utils>,
    data: Array<'_, u8>,
    size: u32,
    code_page: CodePage,
    out: Reply<'_>,
) -> Status {
    // SAFETY: the size came with the data, which the client keeps for as long as the blob.
    answer(out, || unsafe {
        Ok(Blob::view(data.with_length(size as usize)?, code_page, None).into())
    })
}

extern "system" fn move_to_blob(
    _: This<'_, Utils>,
    data: Array<'_, u8>,
    allocator: Option<Allocator<'_>>,
    size: u32,
    code_page: CodePage,
    out: Reply<'_>,
) -> Status {
    answer(out, || {
        let allocator = allocator.ok_or(Status::INVALID_ARGUMENT)?;
        // SAFETY: the size came with the data, which the client hands over with its allocator.
        unsafe {
            let bytes = data.with_length(size as usize)?;
            let owner = allocator.adopt(data.address().cast());
            Ok(Blob::view(bytes, code_page, Some(owner)).into())
        }
    })
}

extern "system" fn blob_from_copy(
    _: This<'_, Utils>,
    data: Array<'_, u8>,
    size: u32,
    code_page: CodePage,
    out: Reply<'_>,
) -> Status {
    answer(out, || {
        // SAFETY: the size came with the data.
        let bytes = unsafe { data.with_length(size as usize) }?;
        Ok(Blob::copy(bytes, Some(code_page)).into())
    })
}

extern "system" fn load_file(
    _: This<'_, Utils>,
    name: Option<Wide<'_>>,
    code_page: Option<&CodePage>,
    out: Reply<'_>,
) -> Status {
    answer(out, || {
        Ok(includes::load_file(name, code_page.copied())?.into())
    })
}

extern "system" fn stream_from_blob(
    _: This<'_, Utils>,
    _: Option<AnyBlob<'_>>,
    out: Reply<'_>,
) -> Status {
    answer(out, || Err(Status::NOT_IMPLEMENTED))
}

extern "system" fn default_include_handler(_: This<'_, Utils>, out: Reply<'_>) -> Status {
    answer(out, || Ok(Owned::new(DiskHandler)))
}

extern "system" fn blob_as_string<const IS_WIDE: bool>(
    _: This<'_, Utils>,
    blob: Option<AnyBlob<'_>>,
    out: Reply<'_>,
) -> Status {
    let make = if IS_WIDE { Blob::wide } else { Blob::utf8 };
    answer(out, || {
        Ok(make(&blob.ok_or(Status::POINTER)?.text()?).into())
    })
}

extern "system" fn container_part(
    _: This<'_, Utils>,
    container: Option<&Buffer<'_>>,
    tag: u32,
    start: Out<'_, *const c_void>,
    size: Out<'_, u32>,
) -> Status {
    guard(|| {
        start.give(std::ptr::null())?;
        size.give(0)?;
        let bytes = container.ok_or(Status::INVALID_ARGUMENT)?.bytes()?;
        let data = find_part(bytes, tag.to_le_bytes())?;
        start.give(data.as_ptr().cast())?;
        size.give(data.len() as u32)
    })
}

extern "system" fn create_reflection(
    _: This<'_, Utils>,
    data: Option<&Buffer<'_>>,
    interface: Option<&Guid>,
    out: Reply<'_>,
) -> Status {
    answer_as(interface, out, || {
        let bytes = data.ok_or(Status::INVALID_ARGUMENT)?.bytes()?;
        let in_pdb = umber::container::from_pdb(bytes);
        reflection::create(in_pdb.as_deref().unwrap_or(bytes))
    })
}

method_with_request! {
    fn build_arguments([_: This<'_, Utils>] request [out: Reply<'_>]) {
        answer(out, || {
            let list = ArgumentList::default();
            list.add(request?.command_line());
            Ok(Owned::new(list))
        })
    }
}

extern "system" fn pdb_contents(
    _: This<'_, Utils>,
    pdb: Option<AnyBlob<'_>>,
    hash: Reply<'_>,
    container: Reply<'_>,
) -> Status {
    hash.set(None);
    answer(container, || {
        let bytes = umber::container::from_pdb(pdb.ok_or(Status::POINTER)?.bytes());
        let bytes = bytes.or(Err(Status::FAIL))?;
        // The digest follows a word of flags.
        let digest = find_part(&bytes, *b"HASH")?.get(4..);
        hash.set(digest.map(|digest| Blob::copy(digest, None).into()));
        Ok(Blob::copy(&bytes, None).into())
    })
}
