//! What differs between Windows and the systems where DXC's headers imitate it.

use std::ffi::c_void;

use crate::status::{Outcome, Status};

/// `BOOL`, which outside Windows is C++'s `bool`.
#[cfg(windows)]
pub type Bool = i32;
#[cfg(not(windows))]
pub type Bool = u8;

#[cfg(windows)]
#[link(name = "ole32")]
unsafe extern "system" {
    #[link_name = "CoTaskMemAlloc"]
    safe fn allocate(size: usize) -> *mut c_void;
}

#[cfg(not(windows))]
unsafe extern "C" {
    #[link_name = "malloc"]
    safe fn allocate(size: usize) -> *mut c_void;
}

/// A copy that the client frees with `CoTaskMemFree`.
pub fn copy_for_client<T: Copy>(items: &[T]) -> Outcome<*mut T> {
    let copy = allocate(size_of_val(items)).cast::<T>();
    if copy.is_null() {
        return Err(Status::OUT_OF_MEMORY);
    }
    // SAFETY: the memory is fresh, large enough, and aligned for any character.
    unsafe { copy.copy_from_nonoverlapping(items.as_ptr(), items.len()) };
    Ok(copy)
}
