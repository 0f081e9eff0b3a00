//! The scalars of resources: where each lies, and the checks of one access to it.

use umber_types::{GlobalFlags, GlobalId, Scalar, Type};

use super::World;
use crate::code::Block;
use crate::descriptor::{Descriptor, DescriptorId};
use crate::shadow::{Shadow, Stamp};
use crate::{Memory, Problem, Resource};

/// A resource's bytes. What all accesses to them share is looked up once.
#[derive(Clone, Copy)]
pub(super) struct Storage<'a> {
    memory: &'a Memory,
    global: GlobalId,
    /// Empty unless accesses are checked for races.
    shadows: &'a [Shadow],
    grain_shift: u32,
    across_groups: bool,
}

/// A buffer as pointers see it.
#[derive(Clone, Copy)]
pub(super) struct Window<'a> {
    pub storage: Storage<'a>,
    /// A counter has none.
    descriptor: Option<&'a Descriptor>,
}

/// One scalar, which is in range and aligned.
#[derive(Clone, Copy)]
pub(super) struct Place {
    offset: u64,
    scalar: Scalar,
}

impl<'a> World<'a> {
    pub(super) fn resource(&self, handle: u64) -> Result<(GlobalId, u32, &'a Resource), Problem> {
        let Block::Resource { global, index, .. } = Block::of(handle) else {
            return Err(Problem::Unwritten("a resource"));
        };
        let resource = self.bindings.get(global, index);
        Ok((
            global,
            index,
            resource.ok_or(Problem::Unbound { global, index })?,
        ))
    }

    pub(super) fn storage(
        &self,
        memory: &'a Memory,
        global: GlobalId,
        is_watched: bool,
    ) -> Storage<'a> {
        let flags = self.interface.globals[global].flags;
        Storage {
            memory,
            global,
            shadows: if is_watched {
                memory.shadows(self.grain)
            } else {
                &[]
            },
            grain_shift: self.grain.trailing_zeros(),
            across_groups: !flags.intersects(GlobalFlags::COHERENT | GlobalFlags::VOLATILE),
        }
    }

    /// `view` describes what a byte buffer is read as.
    pub(super) fn window(
        &self,
        pointer: u64,
        view: Option<DescriptorId>,
    ) -> Result<Window<'a>, Problem> {
        let (global, index, resource) = self.resource(pointer)?;
        let is_counter = pointer & Block::COUNTER != 0;
        let memory = if is_counter {
            &resource.counter
        } else {
            &resource.memory
        };
        let memory = memory.as_ref().ok_or(Problem::Unbound { global, index })?;
        let handle = self.types.innermost(self.interface.globals[global].ty);
        let is_writable = matches!(self.types[handle], Type::Buffer(buffer) if buffer.writable);
        let descriptor = || view.unwrap_or_else(|| self.program.blocks[&global]);
        Ok(Window {
            storage: self.storage(memory, global, is_writable && !is_counter),
            descriptor: (!is_counter).then(|| &self.program.descriptors[descriptor()]),
        })
    }
}

impl Window<'_> {
    /// The scalar with that number in what starts at a byte offset.
    #[inline(always)]
    pub fn place(&self, start: u64, number: u32) -> Result<Place, Problem> {
        let found = self
            .descriptor
            .map_or(Some((0, Scalar::U32)), |it| it.locate(number));
        let Some((offset, scalar)) = found else {
            return Err(Problem::Unsupported(
                "an array that specialization lengthens",
            ));
        };
        self.storage.place(start + offset, scalar)
    }
}

impl Storage<'_> {
    pub fn is_watched(&self) -> bool {
        !self.shadows.is_empty()
    }

    #[inline(always)]
    pub fn place(&self, offset: u64, scalar: Scalar) -> Result<Place, Problem> {
        let size = scalar.stored_bytes();
        if offset + u64::from(size) > self.memory.size() {
            return Err(Problem::TooShort {
                global: self.global,
                end: offset + u64::from(size),
                size: self.memory.size(),
            });
        }
        match size.min(4) {
            size if offset & u64::from(size - 1) != 0 => Err(Problem::Misaligned { offset, size }),
            _ => Ok(Place { offset, scalar }),
        }
    }

    #[inline(always)]
    fn shadow(&self, place: Place) -> Option<&Shadow> {
        self.shadows
            .get((place.offset >> self.grain_shift) as usize)
    }

    #[inline(always)]
    pub fn read(&self, place: Place, stamp: Stamp) -> Result<u64, Problem> {
        let global = self.global;
        if let Some(shadow) = self.shadow(place) {
            let read = shadow.read(stamp, self.across_groups);
            read.map_err(|other| Problem::Race { global, other })?;
        }
        let bits = self.memory.read(place.offset, place.scalar.stored_bytes());
        Ok(match place.scalar {
            Scalar::Bool => (bits != 0).into(),
            _ => bits,
        })
    }

    /// Gives the old value.
    #[inline(always)]
    pub fn update(
        &self,
        place: Place,
        stamp: Stamp,
        change: impl Fn(u64) -> u64,
    ) -> Result<u64, Problem> {
        let (global, size) = (self.global, place.scalar.stored_bytes());
        let old = self.memory.update(place.offset, size, &change);
        match self.shadow(place) {
            Some(shadow) if change(old) == old => shadow.confirm(stamp),
            Some(shadow) => {
                let written = shadow.write(stamp, self.across_groups);
                written.map_err(|other| Problem::Race { global, other })?;
            }
            None => {}
        }
        Ok(old)
    }
}
