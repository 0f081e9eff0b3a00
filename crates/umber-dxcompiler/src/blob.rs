//! Blobs: this library's own, and reading anyone's.

use std::borrow::Cow;
use std::ffi::c_void;
use std::ops::Range;

use widestring::WideCString;

use crate::com::{Allocation, Class, Guid, Interface, Out, Owned, This, Unknown, guard, methods};
use crate::platform::Bool;
use crate::status::{Outcome, Status};
use crate::text::CodePage;

const BLOB: Guid = Guid::new(0x8ba5fb08_5195_40e2_ac58_0d989c3a0102);
const BLOB_ENCODING: Guid = Guid::new(0x7241d424_2646_4191_97c0_98e96e42fc68);
const BLOB_UTF8: Guid = Guid::new(0x3da636c9_ba71_4024_a301_30cbf125305b);
const BLOB_WIDE: Guid = Guid::new(0xa3f84eab_0faa_497e_a39c_ee6ed60b2d84);

/// Bytes that the client may read and write. The pointer is never null, even if there are none.
pub struct Blob {
    start: *const u8,
    /// It counts a string's null, unless the string is empty.
    size: usize,
    code_page: Option<CodePage>,
    /// Whether it also is an `IDxcBlobUtf8` or an `IDxcBlobWide`, as its code page says.
    is_string: bool,
    _keeper: Keeper,
}

/// What keeps a blob's bytes alive.
#[expect(dead_code, reason = "the fields are there to be dropped")]
enum Keeper {
    Client,
    /// Words, since clients read SPIR-V and containers in place.
    Words(Vec<u32>),
    Blob(Owned),
    Allocation(Allocation),
}

// SAFETY: no method changes a blob, and its keeper may be dropped on any thread.
unsafe impl Send for Blob {}
// SAFETY: as above.
unsafe impl Sync for Blob {}

impl Blob {
    /// A copy of the bytes. In a code page of strings, it gets a null if it has none.
    pub fn copy(bytes: &[u8], code_page: Option<CodePage>) -> SharedBlob {
        let bytes = without_mark(bytes, code_page);
        let mut words = vec![0; bytes.len().div_ceil(4) + 1];
        let start = words.as_mut_ptr().cast::<u8>();
        // SAFETY: the words are fresh, and have room for the bytes and a null of any width.
        unsafe { start.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
        let unit = code_page.and_then(CodePage::string_unit);
        let null = unit.filter(|&unit| !bytes.is_empty() && !ends_with_null(bytes, unit));
        SharedBlob(Owned::new(Self {
            start,
            size: bytes.len() + null.unwrap_or(0),
            code_page,
            is_string: unit.is_some(),
            _keeper: Keeper::Words(words),
        }))
    }

    pub fn utf8(text: &str) -> SharedBlob {
        Self::copy(text.as_bytes(), Some(CodePage::UTF8))
    }

    pub fn wide(text: &str) -> SharedBlob {
        let units = WideCString::from_str_truncate(text).into_vec().into_iter();
        let bytes: Vec<u8> = units.flat_map(|unit| unit.to_ne_bytes()).collect();
        Self::copy(&bytes, Some(CodePage::WIDE))
    }

    /// A view of the client's bytes, which go back to their allocator with it if there is one.
    ///
    /// # Safety
    /// The bytes outlive the blob.
    pub unsafe fn view(bytes: &[u8], code_page: CodePage, owner: Option<Allocation>) -> SharedBlob {
        let keeper = owner.map_or(Keeper::Client, Keeper::Allocation);
        Self::kept(bytes, Some(code_page), keeper)
    }

    /// Some of another blob's bytes, which it keeps alive.
    pub fn slice(whole: AnyBlob<'_>, range: Range<usize>) -> Outcome<SharedBlob> {
        let bytes = whole.bytes().get(range).ok_or(Status::INVALID_ARGUMENT)?;
        Ok(Self::kept(bytes, None, Keeper::Blob(whole.0.to_owned())))
    }

    fn kept(bytes: &[u8], code_page: Option<CodePage>, keeper: Keeper) -> SharedBlob {
        let bytes = without_mark(bytes, code_page);
        if bytes.is_empty() {
            return Self::copy(&[], code_page);
        }
        let unit = code_page.and_then(CodePage::string_unit);
        SharedBlob(Owned::new(Self {
            start: bytes.as_ptr(),
            size: bytes.len(),
            code_page,
            is_string: unit.is_some_and(|unit| ends_with_null(bytes, unit)),
            _keeper: keeper,
        }))
    }
}

fn ends_with_null(bytes: &[u8], unit: usize) -> bool {
    bytes.len().is_multiple_of(unit) && bytes.ends_with(&[0; 4][..unit])
}

/// A string that says its code page needs no byte order mark.
fn without_mark(bytes: &[u8], code_page: Option<CodePage>) -> &[u8] {
    let mark: &[u8] = match code_page.and_then(CodePage::string_unit) {
        Some(1) => b"\xef\xbb\xbf",
        Some(unit) => &b"\xff\xfe\0\0"[..unit],
        None => &[],
    };
    bytes.strip_prefix(mark).unwrap_or(bytes)
}

impl Class for Blob {
    // The two interfaces of strings differ only in the type of their pointer.
    const INTERFACES: &[Interface] = &[Interface {
        ids: &[BLOB, BLOB_ENCODING, BLOB_UTF8, BLOB_WIDE],
        methods: methods![Self => pointer, size, encoding, pointer, string_length],
    }];

    fn offers(&self, id: &Guid) -> bool {
        match *id {
            BLOB_UTF8 => self.is_string && self.code_page == Some(CodePage::UTF8),
            BLOB_WIDE => self.is_string && self.code_page == Some(CodePage::WIDE),
            _ => true,
        }
    }
}

extern "system" fn pointer(this: This<'_, Blob>) -> *const c_void {
    this.start.cast()
}

extern "system" fn size(this: This<'_, Blob>) -> usize {
    this.size
}

extern "system" fn encoding(
    this: This<'_, Blob>,
    is_known: Out<'_, Bool>,
    code_page: Out<'_, CodePage>,
) -> Status {
    guard(|| {
        is_known.give(this.code_page.is_some().into())?;
        code_page.give(this.code_page.unwrap_or(CodePage::UNSAID))
    })
}

extern "system" fn string_length(this: This<'_, Blob>) -> usize {
    let unit = this.code_page.and_then(CodePage::string_unit);
    (this.size / unit.unwrap_or(1)).saturating_sub(1)
}

/// An `IDxcBlob`, this library's or the client's.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct AnyBlob<'a>(Unknown<'a>);

impl<'a> AnyBlob<'a> {
    pub fn bytes(self) -> &'a [u8] {
        let this = self.0;
        // SAFETY: these are `GetBufferPointer` and `GetBufferSize`, and the bytes live as the blob does.
        unsafe {
            let start = this.method::<extern "system" fn(Unknown<'_>) -> *const u8>(3)(this);
            let size = this.method::<extern "system" fn(Unknown<'_>) -> usize>(4)(this);
            if start.is_null() {
                return &[];
            }
            std::slice::from_raw_parts(start, size)
        }
    }

    pub fn text(self) -> Outcome<Cow<'a, str>> {
        type GetEncoding = extern "system" fn(Unknown<'_>, &mut u32, &mut CodePage) -> Status;
        // A whole word, so that a `BOOL` of either width fits.
        let (mut is_known, mut code_page) = (0, CodePage::UNSAID);
        if let Ok(encoded) = self.0.query(Some(&BLOB_ENCODING)) {
            // SAFETY: this is the method that `IDxcBlobEncoding` adds.
            let get = unsafe { encoded.get().method::<GetEncoding>(5) };
            get(encoded.get(), &mut is_known, &mut code_page).outcome()?;
        }
        if is_known == 0 {
            code_page = CodePage::UNSAID;
        }
        code_page.decode(self.bytes())
    }

    pub fn share(self) -> SharedBlob {
        SharedBlob(self.0.to_owned())
    }
}

/// A counted reference to an `IDxcBlob`.
#[derive(Clone)]
#[repr(transparent)]
pub struct SharedBlob(Owned);

impl SharedBlob {
    pub fn get(&self) -> AnyBlob<'_> {
        AnyBlob(self.0.get())
    }

    pub fn query(&self, id: Option<&Guid>) -> Outcome<Owned> {
        self.0.get().query(id)
    }
}

/// One of this library's blobs is also each kind of blob that it offers to be.
impl From<SharedBlob> for Owned {
    fn from(blob: SharedBlob) -> Self {
        blob.0
    }
}
