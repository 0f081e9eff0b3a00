//! As much of COM as DXC uses: tables of methods, counted references and `QueryInterface`.
//!
//! The parameter types here have the representation of a C pointer. Only a client makes their
//! values, by calling a method, and so vouches for what each type's comment says.

use std::cell::Cell;
use std::ffi::{c_ulong, c_void};
use std::marker::PhantomData;
use std::mem::{ManuallyDrop, MaybeUninit};
use std::ops::Deref;
use std::ptr::NonNull;
use std::sync::Arc;

use crate::status::{Outcome, Status};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Guid(u32, u16, u16, [u8; 8]);

impl Guid {
    const UNKNOWN: Self = Self::new(0x00000000_0000_0000_c000_000000000046);

    /// The digits are in the order of the usual spelling.
    pub const fn new(digits: u128) -> Self {
        let last = (digits as u64).to_be_bytes();
        let (first, second, third) = (digits >> 96, digits >> 80, digits >> 64);
        Self(first as u32, second as u16, third as u16, last)
    }
}

/// The address of one method.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Method(pub *const ());

// SAFETY: it points to code, which never changes.
unsafe impl Sync for Method {}

/// A table of methods in the interface's order. With a class first, `IUnknown`'s come before them.
macro_rules! methods {
    ($class:ty => $($method:expr),* $(,)?) => {
        $crate::com::methods![
            $crate::com::query_interface::<$class>,
            $crate::com::add_reference::<$class>,
            $crate::com::release::<$class>,
            $($method),*
        ]
    };
    ($($method:expr),* $(,)?) => {
        &[$($crate::com::Method($method as *const ())),*]
    };
}
pub(crate) use methods;

/// An interface, with those that it extends.
pub struct Interface {
    pub ids: &'static [Guid],
    pub methods: &'static [Method],
}

/// The state of an object whose references are counted. Any thread may use it.
pub trait Class: Send + Sync + Sized + 'static {
    /// The first one also serves as `IUnknown`. Each table is from `methods![Self => …]`.
    const INTERFACES: &'static [Interface];

    /// Whether this very object has an interface of its class.
    fn offers(&self, _id: &Guid) -> bool {
        true
    }
}

const MOST_INTERFACES: usize = 4;

struct Object<T> {
    faces: [Face<T>; MOST_INTERFACES],
    state: T,
}

/// What an interface pointer points to.
#[repr(C)]
pub struct Face<T> {
    methods: *const Method,
    /// It is in an `Arc`, whose count is the object's.
    object: *const Object<T>,
}

// SAFETY: both pointers are only read, and lead to what is `Sync`.
unsafe impl<T: Sync> Send for Face<T> {}
// SAFETY: as above.
unsafe impl<T: Sync> Sync for Face<T> {}

/// The object that a method is called on.
#[repr(transparent)]
pub struct This<'a, T>(&'a Face<T>);

impl<T> This<'_, T> {
    fn object(&self) -> &Object<T> {
        // SAFETY: the caller of a method holds a reference to the object.
        unsafe { &*self.0.object }
    }
}

impl<T> Deref for This<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.object().state
    }
}

pub extern "system" fn query_interface<T: Class>(
    this: This<'_, T>,
    id: Option<&Guid>,
    out: Reply<'_>,
) -> Status {
    if out.is_null() {
        return Status::POINTER;
    }
    answer(out, || {
        let id = id.ok_or(Status::INVALID_ARGUMENT)?;
        let has_id = |it: &Interface| *id == Guid::UNKNOWN || it.ids.contains(id);
        let index = T::INTERFACES.iter().position(has_id);
        let index = index.filter(|_| this.offers(id));
        let face = &this.object().faces[index.ok_or(Status::NO_INTERFACE)?];
        Ok(Unknown(NonNull::from(face).cast(), PhantomData).to_owned())
    })
}

pub extern "system" fn add_reference<T: Class>(this: This<'_, T>) -> c_ulong {
    // SAFETY: the pointer is from `Arc::into_raw`, and the caller's reference keeps it alive. The
    // count that `from_raw` takes over is given back by `into_raw`.
    let object = unsafe {
        Arc::increment_strong_count(this.0.object);
        Arc::from_raw(this.0.object)
    };
    let count = Arc::strong_count(&object);
    let _ = Arc::into_raw(object);
    count as c_ulong
}

/// # Safety
/// The caller gives up one reference. It comes as a raw pointer, since the face may be freed here.
pub unsafe extern "system" fn release<T: Class>(face: *const Face<T>) -> c_ulong {
    // SAFETY: the pointer is from `Arc::into_raw`, and this takes over the caller's count.
    let object = unsafe { Arc::from_raw((*face).object) };
    Arc::strong_count(&object) as c_ulong - 1
}

/// Any object, this library's or the client's, that stays alive for `'a`.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Unknown<'a>(NonNull<*const Method>, PhantomData<&'a ()>);

impl Unknown<'_> {
    /// # Safety
    /// The object's interface has a method of type `F` at `index`.
    pub unsafe fn method<F: Copy>(self, index: usize) -> F {
        // SAFETY: an object starts with the address of its table, and the caller vouches for the rest.
        unsafe { *self.0.read().add(index).cast::<F>() }
    }

    pub fn query(self, id: Option<&Guid>) -> Outcome<Owned> {
        type Query = extern "system" fn(Unknown<'_>, &Guid, &mut Option<Owned>) -> Status;
        let id = id.ok_or(Status::INVALID_ARGUMENT)?;
        // SAFETY: `QueryInterface` is the first method of each interface.
        let query = unsafe { self.method::<Query>(0) };
        receive(|found| query(self, id, found))
    }

    pub fn to_owned(self) -> Owned {
        // SAFETY: `AddRef` is the second. What it returns is not needed, whatever its width.
        unsafe { self.method::<extern "system" fn(Unknown<'_>) -> u32>(1)(self) };
        Owned(self.0)
    }
}

/// One counted reference to an object.
#[repr(transparent)]
pub struct Owned(NonNull<*const Method>);

// SAFETY: DXC's objects may be used from any thread, and a client's must allow the same.
unsafe impl Send for Owned {}
// SAFETY: as above.
unsafe impl Sync for Owned {}

impl Owned {
    /// A new object, as its first interface.
    pub fn new<T: Class>(state: T) -> Self {
        const { assert!(!T::INTERFACES.is_empty() && T::INTERFACES.len() <= MOST_INTERFACES) };
        let object = Arc::new_cyclic(|object| Object {
            faces: std::array::from_fn(|index| Face {
                methods: T::INTERFACES[index % T::INTERFACES.len()].methods.as_ptr(),
                object: object.as_ptr(),
            }),
            state,
        });
        let first = Self(NonNull::from(&object.faces[0]).cast());
        let _ = Arc::into_raw(object);
        first
    }

    pub fn get(&self) -> Unknown<'_> {
        Unknown(self.0, PhantomData)
    }
}

impl Clone for Owned {
    fn clone(&self) -> Self {
        self.get().to_owned()
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        let this = self.get();
        // SAFETY: `Release` is the third method, and this reference is not used again.
        unsafe { this.method::<unsafe extern "system" fn(Unknown<'_>) -> u32>(2)(this) };
    }
}

/// Where a method puts a result: null, or room for a `T`.
#[repr(transparent)]
pub struct Out<'a, T>(Option<&'a Cell<MaybeUninit<T>>>);

/// Where a method puts an object.
pub type Reply<'a> = Out<'a, Option<Owned>>;

impl<T> Out<'_, T> {
    pub const NULL: Self = Self(None);

    pub fn is_null(&self) -> bool {
        self.0.is_none()
    }

    /// Drops the value if the caller doesn't want it. What was there before is not dropped.
    pub fn set(&self, value: T) {
        if let Some(place) = self.0 {
            place.set(MaybeUninit::new(value));
        }
    }

    /// For a result that the caller must take.
    pub fn give(&self, value: T) -> Outcome {
        self.0.ok_or(Status::INVALID_ARGUMENT)?;
        self.set(value);
        Ok(())
    }
}

/// Runs a method's body, and keeps a panic from reaching the client.
pub fn guard(body: impl FnOnce() -> Outcome) -> Status {
    umber_guest::enter(body).map_or(Status::INTERNAL_ERROR, Status::from)
}

/// The body of a method that gives an object, or null when it fails.
pub fn answer(out: Reply<'_>, make: impl FnOnce() -> Outcome<Owned>) -> Status {
    guard(|| {
        out.give(None)?;
        out.give(Some(make()?))
    })
}

/// Likewise, where the caller names the interface that it wants of the object.
pub fn answer_as(
    id: Option<&Guid>,
    out: Reply<'_>,
    make: impl FnOnce() -> Outcome<Owned>,
) -> Status {
    answer(out, || make()?.get().query(id))
}

/// Calls a method that gives an object. After a failure, what it left is no reference of ours.
pub fn receive<T>(call: impl FnOnce(&mut Option<T>) -> Status) -> Outcome<T> {
    let mut place = ManuallyDrop::new(None);
    call(&mut place).outcome()?;
    place.take().ok_or(Status::NO_INTERFACE)
}

/// The start of an array whose length is another parameter.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Array<'a, T>(*const T, PhantomData<&'a [T]>);

impl<'a, T> Array<'a, T> {
    pub fn address(self) -> *const T {
        self.0
    }

    /// # Safety
    /// `count` is the length that the caller gave with it.
    pub unsafe fn with_length(self, count: usize) -> Outcome<&'a [T]> {
        match count {
            0 => Ok(&[]),
            _ if self.0.is_null() => Err(Status::INVALID_ARGUMENT),
            // SAFETY: the client vouches for that many.
            _ => Ok(unsafe { std::slice::from_raw_parts(self.0, count) }),
        }
    }
}

/// The client's `IMalloc`.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Allocator<'a>(Unknown<'a>);

/// Memory from a client's allocator, which goes back to it.
pub struct Allocation {
    allocator: Owned,
    memory: *const c_void,
}

impl Allocator<'_> {
    /// # Safety
    /// `memory` is from this allocator, and nothing else frees it.
    pub unsafe fn adopt(self, memory: *const c_void) -> Allocation {
        let allocator = self.0.to_owned();
        Allocation { allocator, memory }
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        type Free = unsafe extern "system" fn(Unknown<'_>, *const c_void);
        let allocator = self.allocator.get();
        // SAFETY: `Free` is the sixth method of `IMalloc`, and `adopt` was promised the rest.
        unsafe { allocator.method::<Free>(5)(allocator, self.memory) }
    }
}
