//! Includes: asking the client's handler for them, and the handler that reads the disk.

use std::borrow::Cow;
use std::io;
use std::path::{Component, Path, PathBuf};

use widestring::{WideCString, WideChar};

use crate::blob::{Blob, SharedBlob};
use crate::com::{Class, Guid, Interface, Reply, This, Unknown, answer, methods, receive};
use crate::status::{Outcome, Status};
use crate::text::{CodePage, Wide};

/// An `IDxcIncludeHandler`. Many live on the client's stack with no working `IUnknown`, so only
/// `LoadSource` is ever called.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Handler<'a>(Unknown<'a>);

impl Handler<'_> {
    /// Whether it is the default handler, so that umber may as well read the disk itself.
    pub fn is_default(self) -> bool {
        // SAFETY: `LoadSource` is there, and is only compared.
        let load = unsafe { self.0.method::<*const ()>(3) };
        load == DiskHandler::INTERFACES[0].methods[3].0
    }

    fn load(self, path: &Path) -> Option<SharedBlob> {
        // A handler that throws is then no undefined behaviour.
        type Load = extern "system-unwind" fn(
            Unknown<'_>,
            *const WideChar,
            &mut Option<SharedBlob>,
        ) -> Status;
        let name = WideCString::from_str_truncate(spelling(path));
        // SAFETY: this is `LoadSource`.
        let load = unsafe { self.0.method::<Load>(3) };
        receive(|blob| load(self.0, name.as_ptr(), blob)).ok()
    }
}

/// Handlers compare names, so this is DXC's: native separators, and `./` before a relative path.
fn spelling(path: &Path) -> String {
    let path = PathBuf::from(path.to_string_lossy().replace('\\', "/"));
    let is_bare = matches!(
        path.components().next(),
        Some(Component::Normal(_) | Component::ParentDir)
    );
    let start = is_bare.then_some(Component::CurDir);
    let path: PathBuf = start.into_iter().chain(path.components()).collect();
    path.to_string_lossy().into_owned()
}

/// The files of one compilation. Without a handler there are none.
pub struct HandledFiles<'a> {
    handler: Option<Handler<'a>>,
    latest: Option<SharedBlob>,
}

impl<'a> HandledFiles<'a> {
    pub fn new(handler: Option<Handler<'a>>) -> Self {
        let latest = None;
        Self { handler, latest }
    }
}

impl umber::Files for HandledFiles<'_> {
    fn read(&mut self, path: &Path) -> io::Result<Cow<'_, [u8]>> {
        let blob = self.handler.and_then(|handler| handler.load(path));
        let blob = self.latest.insert(blob.ok_or(io::ErrorKind::NotFound)?);
        match blob.get().text() {
            Ok(Cow::Borrowed(text)) => Ok(text.as_bytes().into()),
            Ok(Cow::Owned(text)) => Ok(text.into_bytes().into()),
            Err(_) => Err(io::Error::other(
                "its code page is not one that umber reads",
            )),
        }
    }
}

pub fn load_file(name: Option<Wide<'_>>, code_page: Option<CodePage>) -> Outcome<SharedBlob> {
    let bytes = std::fs::read(name.ok_or(Status::POINTER)?.read())?;
    Ok(Blob::copy(&bytes, code_page))
}

/// The default include handler.
pub struct DiskHandler;

impl Class for DiskHandler {
    const INTERFACES: &[Interface] = &[Interface {
        ids: &[Guid::new(0x7f61fc7d_950d_467f_b3e3_3c02fb49187c)],
        methods: methods![Self => load_source],
    }];
}

extern "system" fn load_source(
    _: This<'_, DiskHandler>,
    name: Option<Wide<'_>>,
    out: Reply<'_>,
) -> Status {
    answer(out, || Ok(load_file(name, None)?.into()))
}
