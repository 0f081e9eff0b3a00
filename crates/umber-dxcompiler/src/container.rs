//! `IDxcContainerReflection`: the parts of a container.

use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::blob::{AnyBlob, Blob, SharedBlob};
use crate::com::{Class, Guid, Interface, Out, Reply, This, answer, answer_as, guard, methods};
use crate::reflection;
use crate::status::{Outcome, Status};

pub fn find_part(container: &[u8], tag: [u8; 4]) -> Outcome<&[u8]> {
    let parts = umber::container::parts(container).or(Err(Status::BAD_CONTAINER))?;
    let part = parts.into_iter().find(|part| part.0 == tag);
    Ok(part.ok_or(Status::MISSING_PART)?.1)
}

#[derive(Default)]
pub struct ContainerReflection(Mutex<Option<Arc<Loaded>>>);

struct Loaded {
    blob: SharedBlob,
    parts: Vec<Part>,
}

struct Part {
    tag: [u8; 4],
    bytes: Range<usize>,
}

impl ContainerReflection {
    fn slot(&self) -> MutexGuard<'_, Option<Arc<Loaded>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn loaded(&self) -> Outcome<Arc<Loaded>> {
        self.slot().clone().ok_or(Status::NOT_VALID_STATE)
    }
}

impl Loaded {
    fn new(blob: AnyBlob<'_>) -> Outcome<Self> {
        let blob = match umber::container::from_pdb(blob.bytes()) {
            Ok(container) => Blob::copy(&container, None),
            Err(_) => blob.share(),
        };
        let bytes = blob.get().bytes();
        let locate = |(tag, data): ([u8; 4], &[u8])| {
            let start = data.as_ptr().addr() - bytes.as_ptr().addr();
            let bytes = start..start + data.len();
            Part { tag, bytes }
        };
        let parts = umber::container::parts(bytes).or(Err(Status::INVALID_ARGUMENT))?;
        let parts = parts.into_iter().map(locate).collect();
        Ok(Self { blob, parts })
    }

    fn part(&self, index: u32) -> Outcome<&Part> {
        self.parts.get(index as usize).ok_or(Status::OUT_OF_BOUNDS)
    }
}

impl Class for ContainerReflection {
    const INTERFACES: &[Interface] = &[Interface {
        ids: &[Guid::new(0xd2c21b26_8350_4bdc_976a_331ce6f4c54c)],
        methods: methods![Self =>
            load,
            part_count,
            part_kind,
            part_content,
            find_first_part,
            part_reflection,
        ],
    }];
}

/// Takes a container or a PDB file. Null unloads.
extern "system" fn load(this: This<'_, ContainerReflection>, blob: Option<AnyBlob<'_>>) -> Status {
    guard(|| {
        *this.slot() = blob.map(Loaded::new).transpose()?.map(Arc::new);
        Ok(())
    })
}

extern "system" fn part_count(this: This<'_, ContainerReflection>, out: Out<'_, u32>) -> Status {
    guard(|| out.give(this.loaded()?.parts.len() as u32))
}

extern "system" fn part_kind(
    this: This<'_, ContainerReflection>,
    index: u32,
    out: Out<'_, u32>,
) -> Status {
    guard(|| out.give(u32::from_le_bytes(this.loaded()?.part(index)?.tag)))
}

extern "system" fn part_content(
    this: This<'_, ContainerReflection>,
    index: u32,
    out: Reply<'_>,
) -> Status {
    answer(out, || {
        let loaded = this.loaded()?;
        Ok(Blob::slice(loaded.blob.get(), loaded.part(index)?.bytes.clone())?.into())
    })
}

extern "system" fn find_first_part(
    this: This<'_, ContainerReflection>,
    tag: u32,
    out: Out<'_, u32>,
) -> Status {
    guard(|| {
        out.give(0)?;
        let loaded = this.loaded()?;
        let index = (loaded.parts.iter()).position(|part| part.tag == tag.to_le_bytes());
        out.give(index.ok_or(Status::NOT_FOUND)? as u32)
    })
}

/// Whichever program is named, the one with the most to tell is read.
extern "system" fn part_reflection(
    this: This<'_, ContainerReflection>,
    index: u32,
    interface: Option<&Guid>,
    out: Reply<'_>,
) -> Status {
    answer_as(interface, out, || {
        let loaded = this.loaded()?;
        match &loaded.part(index)?.tag {
            b"DXIL" | b"ILDB" | b"STAT" => reflection::create(loaded.blob.get().bytes()),
            _ => Err(Status::NOT_IMPLEMENTED),
        }
    })
}
