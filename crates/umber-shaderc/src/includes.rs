//! The client's callbacks for `#include`.

use std::ffi::{CString, c_char, c_int, c_void};

use umber::{Include, Resolved, Resolver};

use crate::text::Text;

/// `shaderc_include_result`. Without a name, the content says what went wrong.
#[repr(C)]
pub struct Answer {
    name: Text,
    name_length: usize,
    content: Text,
    content_length: usize,
    user_data: *mut c_void,
}

/// It takes the client's data, the name, 1 for angle brackets, the includer's name and the depth.
/// A callback that throws is no undefined behaviour with this ABI.
pub type Resolve = unsafe extern "C-unwind" fn(
    *mut c_void,
    *const c_char,
    c_int,
    *const c_char,
    usize,
) -> *mut Answer;
pub type Release = unsafe extern "C-unwind" fn(*mut c_void, *mut Answer);

#[derive(Clone, Copy)]
pub struct Callbacks {
    pub resolve: Resolve,
    pub release: Release,
    pub data: *mut c_void,
}

/// Without callbacks nothing can be included, since shaderc never reads a file itself.
pub struct Client(pub Option<Callbacks>);

impl Resolver for Client {
    fn resolve(&mut self, include: &Include) -> Result<Option<Resolved<'_>>, String> {
        let Callbacks {
            resolve,
            release,
            data,
        } = self
            .0
            .ok_or("`#include` needs the options to have include callbacks")?;
        let text =
            |text: &str| CString::new(text).map_err(|_| "the name of a file can't hold a zero");
        let (name, includer) = (text(include.name)?, text(include.includer)?);
        let kind = include.is_angled.into();
        // SAFETY: the client gave this function for such calls, and both strings outlive it.
        let pointer =
            unsafe { resolve(data, name.as_ptr(), kind, includer.as_ptr(), include.depth) };
        // SAFETY: by the interface an answer is valid until it is released.
        let Some(answer) = (unsafe { pointer.as_ref() }) else {
            return Ok(None);
        };
        // SAFETY: each length is the one that came with its text.
        let (name, content) = unsafe {
            let content = answer.content.bytes(answer.content_length);
            (
                answer.name.string(answer.name_length),
                content.unwrap_or_default().to_vec(),
            )
        };
        // SAFETY: it is released once, and all of it has been copied.
        unsafe { release(data, pointer) };
        if name.is_empty() {
            let reason = String::from_utf8_lossy(&content);
            return Err(format!(
                "can't include `{}`: {}",
                include.name,
                reason.trim_end()
            ));
        }
        Ok(Some(Resolved::new(name, content)))
    }
}
