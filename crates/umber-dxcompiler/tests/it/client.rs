//! A client that calls methods by their places in the tables, as C++ does. It shares no declaration
//! with the library.

use std::ffi::{CStr, c_char, c_void};
use std::ptr::{NonNull, null, null_mut};
use std::sync::LazyLock;

use widestring::WideCString;

pub const OK: u32 = 0;
pub const FAIL: u32 = 0x8000_4005;
pub const NOT_IMPLEMENTED: u32 = 0x8000_4001;
pub const NO_INTERFACE: u32 = 0x8000_4002;
pub const INVALID_ARGUMENT: u32 = 0x8007_0057;

/// A GUID as it lies in memory.
#[derive(Clone, Copy)]
#[repr(C, align(4))]
pub struct Id([u8; 16]);

pub const fn id(digits: u128) -> Id {
    let b = digits.to_be_bytes();
    Id([
        b[3], b[2], b[1], b[0], b[5], b[4], b[7], b[6], b[8], b[9], b[10], b[11], b[12], b[13],
        b[14], b[15],
    ])
}

pub const COMPILER_CLASS: Id = id(0x73e22d93_e6ce_47f3_b5bf_f0664f39c1b0);
pub const UTILS_CLASS: Id = id(0x6245d6af_66e0_48fd_80b4_4d271796748c);
pub const UNKNOWN: Id = id(0x00000000_0000_0000_c000_000000000046);
pub const COMPILER_3: Id = id(0x228b4687_5a6a_4730_900c_9702b2203f54);
pub const UTILS: Id = id(0x4605c4cb_2019_492a_ada4_65f20bb7d67f);
pub const RESULT: Id = id(0x58346cda_dde7_4497_9461_6f87af5e0659);
pub const BLOB: Id = id(0x8ba5fb08_5195_40e2_ac58_0d989c3a0102);
pub const BLOB_UTF8: Id = id(0x3da636c9_ba71_4024_a301_30cbf125305b);
pub const SHADER_REFLECTION: Id = id(0x5a58797d_a72c_478d_8ba2_efc6b0efe88e);

/// `DXC_OUT_KIND`.
pub const OBJECT: u32 = 1;
pub const ERRORS: u32 = 2;
pub const REFLECTION: u32 = 8;

pub type Pointer = NonNull<*const usize>;

/// `call!(pointer, place(arguments) -> Result)`.
macro_rules! call {
    ($this:expr, $place:literal($($argument:expr),*) -> $result:ty) => {{
        let this: $crate::client::Pointer = $this;
        // SAFETY: each test gives the types that the interface's header has.
        #[allow(clippy::macro_metavars_in_unsafe)]
        unsafe {
            let method = this.read().add($place);
            let method = method.cast::<extern "system" fn(_ $(, call!(@any $argument))*) -> $result>();
            method.read()(this $(, $argument)*)
        }
    }};
    (@any $argument:expr) => { _ };
}
pub(crate) use call;

/// One counted reference.
#[repr(transparent)]
pub struct Object(pub Pointer);

// SAFETY: the library promises it.
unsafe impl Sync for Object {}

impl Drop for Object {
    fn drop(&mut self) {
        call!(self.0, 2() -> u32);
    }
}

/// Runs a call that gives an object.
pub fn receive(call: impl FnOnce(*mut Option<Object>) -> u32) -> Result<Object, u32> {
    let mut object = None;
    match call(&mut object) {
        OK => Ok(object.unwrap()),
        status => {
            assert!(object.is_none());
            Err(status)
        }
    }
}

pub fn create(class: Id, interface: Id) -> Result<Object, u32> {
    type Create = extern "system" fn(&Id, &Id, *mut Option<Object>) -> u32;
    // SAFETY: the library runs nothing when it is loaded.
    static LIBRARY: LazyLock<libloading::Library> =
        LazyLock::new(|| unsafe { libloading::Library::new(crate::library_path()) }.unwrap());
    // SAFETY: that is the function's type.
    let create = unsafe { LIBRARY.get::<Create>(b"DxcCreateInstance") }.unwrap();
    receive(|out| create(&class, &interface, out))
}

pub fn compiler() -> Object {
    create(COMPILER_CLASS, COMPILER_3).unwrap()
}

pub fn utils() -> Object {
    create(UTILS_CLASS, UTILS).unwrap()
}

#[repr(C)]
pub struct Buffer(*const u8, usize, u32);

pub fn buffer(bytes: &[u8], code_page: u32) -> Buffer {
    Buffer(bytes.as_ptr(), bytes.len(), code_page)
}

pub fn string(start: *const c_char) -> String {
    // SAFETY: the tests pass only strings that the library gave.
    unsafe { CStr::from_ptr(start) }.to_str().unwrap().into()
}

impl Object {
    pub fn query(&self, interface: Id) -> Result<Object, u32> {
        receive(|out| call!(self.0, 0(&interface, out) -> u32))
    }

    /// Of a blob.
    pub fn bytes(&self) -> &[u8] {
        let (start, size) = (call!(self.0, 3() -> *const u8), call!(self.0, 4() -> usize));
        // SAFETY: a blob's bytes live as long as it does.
        unsafe { std::slice::from_raw_parts(start, size) }
    }

    /// Of an `IDxcBlobUtf8`.
    pub fn text(&self) -> String {
        let text = string(call!(self.0, 6() -> *const c_char));
        assert_eq!(text.len(), call!(self.0, 7() -> usize));
        text
    }

    /// Of an `IDxcCompiler3`.
    pub fn compile_with(&self, source: &Buffer, line: &str, handler: *const c_void) -> Object {
        let words: Vec<_> = line
            .split(' ')
            .map(WideCString::from_str_truncate)
            .collect();
        let words: Vec<_> = words.iter().map(|word| word.as_ptr()).collect();
        let (start, count) = (words.as_ptr(), words.len() as u32);
        receive(|out| call!(self.0, 3(source, start, count, handler, &RESULT, out) -> u32)).unwrap()
    }

    pub fn compile(&self, source: &str, line: &str) -> Object {
        self.compile_with(&buffer(source.as_bytes(), 0), line, null())
    }

    /// Of an `IDxcResult`.
    pub fn status(&self) -> u32 {
        let mut status = 1u32;
        assert_eq!(call!(self.0, 3(&mut status) -> u32), OK);
        status
    }

    pub fn output(&self, kind: u32, interface: Id) -> Result<Object, u32> {
        receive(|out| call!(self.0, 7(kind, &interface, out, null_mut::<usize>()) -> u32))
    }

    pub fn errors(&self) -> String {
        self.output(ERRORS, BLOB_UTF8).unwrap().text()
    }

    /// An output of a compilation that must have succeeded without a word.
    pub fn made(&self, kind: u32) -> Vec<u8> {
        assert_eq!((self.status(), &*self.errors()), (OK, ""));
        self.output(kind, BLOB).unwrap().bytes().to_vec()
    }

    /// Of an `IDxcUtils`.
    pub fn reflect(&self, bytes: &[u8], interface: Id) -> Result<Object, u32> {
        receive(|out| call!(self.0, 13(&buffer(bytes, 0), &interface, out) -> u32))
    }
}
