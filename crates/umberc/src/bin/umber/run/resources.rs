//! Makes the resources that `--bind` describes, and reads them back.

use std::path::Path;

use rustc_hash::FxHashMap;
use umber_base::sort_by_key;
use umber_types::{Dimension, GlobalId, Type};
use umber_vm::{Bindings, Extent, Memory, Resource, Sampler};

use super::images::{self, Declared};
use super::keys::{Directory, Member, Slot};
use super::values::{Contents, Key, MOST_BYTES, Source};

/// A resource while options still add to it.
#[derive(Default)]
struct Draft {
    bytes: Option<Vec<u8>>,
    counter: Option<Vec<u8>>,
    extent: Option<Extent>,
    sampler: Option<Sampler>,
}

struct Binder<'a> {
    directory: Directory<'a>,
    drafts: Vec<Draft>,
    numbers: FxHashMap<(GlobalId, u32), usize>,
}

/// The bindings, and the keys among them that the shader doesn't declare.
pub fn bind<'k>(
    directory: Directory,
    given: &'k [(Key, Contents)],
) -> Result<(Bindings, Vec<&'k Key>), String> {
    let mut binder = Binder {
        directory,
        drafts: Vec::new(),
        numbers: FxHashMap::default(),
    };
    let (mut members, mut undeclared) = (Vec::new(), Vec::new());
    let failed = |key: &Key, message| format!("can't bind `{key}`: {message}");
    for (key, contents) in given {
        let slots = directory.slots(key)?;
        if !slots.is_empty() {
            binder
                .fill(slots, contents)
                .map_err(|message| failed(key, message))?;
        } else if let Some(member) = directory.member(key)? {
            members.push((key, member, contents));
        } else {
            undeclared.push(key);
        }
    }
    for (key, member, contents) in members {
        binder
            .set_member(member, contents)
            .map_err(|message| failed(key, message))?;
    }
    Ok((binder.finish(), undeclared))
}

impl Binder<'_> {
    /// The one resource that all the slots share.
    fn draft(&mut self, slots: &[Slot]) -> &mut Draft {
        let known = slots
            .iter()
            .find_map(|slot| self.numbers.get(&(slot.global, slot.index)));
        let number = known.copied().unwrap_or_else(|| {
            self.drafts.push(Draft::default());
            self.drafts.len() - 1
        });
        self.numbers
            .extend(slots.iter().map(|slot| ((slot.global, slot.index), number)));
        &mut self.drafts[number]
    }

    fn fill(&mut self, mut slots: Vec<Slot>, contents: &Contents) -> Result<(), String> {
        let directory = self.directory;
        let (size, source) = match contents {
            Contents::Data(size, source) => (size, source),
            Contents::Sampler(sampler) => {
                slots.retain(|slot| {
                    matches!(
                        directory.handle(slot.global),
                        Type::Sampler { .. } | Type::SampledImage(_)
                    )
                });
                slots.first().ok_or("it is no sampler")?;
                return set_once(&mut self.draft(&slots).sampler, *sampler);
            }
        };
        slots.retain(|slot| !matches!(directory.handle(slot.global), Type::Sampler { .. }));
        slots
            .first()
            .ok_or("it is a sampler, which takes `sampler:WORD,...`")?;
        let (counters, slots): (Vec<_>, Vec<_>) =
            slots.into_iter().partition(|slot| slot.is_counter);
        for counter in counters {
            let bytes = plain_bytes(size, source)?;
            set_once(&mut self.draft(&[counter]).counter, bytes)?;
        }
        // A heap is seen as each type that the shader takes from it. Those that fit get the contents.
        let shape = |slot: &Slot| directory.image(slot.global).map(Declared::shape);
        let (mut slots, mut refusal, mut is_bound) = (slots, None, false);
        sort_by_key(&mut slots, |slot| {
            directory
                .image(slot.global)
                .map_or(2, |it| u8::from(it.image.storage))
        });
        while let Some(&first) = slots.first() {
            let alike: Vec<_> = slots
                .extract_if(.., |slot| shape(slot) == shape(&first))
                .collect();
            let made = match directory.image(first.global) {
                Some(image) => {
                    texels(image, size, source).map(|(extent, bytes)| (Some(extent), bytes))
                }
                None => plain_bytes(size, source).map(|bytes| (None, bytes)),
            };
            match made {
                Ok((extent, bytes)) => {
                    let draft = self.draft(&alike);
                    (draft.extent, is_bound) = (extent, true);
                    set_once(&mut draft.bytes, bytes)?;
                }
                Err(message) => _ = refusal.get_or_insert(message),
            }
        }
        refusal.filter(|_| !is_bound).map_or(Ok(()), Err)
    }

    fn set_member(&mut self, member: Member, contents: &Contents) -> Result<(), String> {
        let Contents::Data(size, source) = contents else {
            return Err("it is no sampler".into());
        };
        let given = plain_bytes(size, source)?;
        if given.len() != member.bytes.len() {
            return Err(format!(
                "it takes {} bytes, not {}",
                member.bytes.len(),
                given.len()
            ));
        }
        let block = self
            .draft(&[member.slot])
            .bytes
            .get_or_insert_with(|| vec![0; member.block_size]);
        block.resize(block.len().max(member.bytes.end), 0);
        block[member.bytes].copy_from_slice(&given);
        Ok(())
    }

    fn finish(self) -> Bindings {
        let mut bindings = Bindings::default();
        for draft in self.drafts {
            bindings.add(Resource {
                memory: draft.bytes.as_deref().map(Memory::new),
                counter: Some(Memory::new(draft.counter.as_deref().unwrap_or(&[0; 4]))),
                extent: draft.extent,
                sampler: draft.sampler,
            });
        }
        for ((global, index), number) in self.numbers {
            bindings.bind(global, index, number);
        }
        bindings
    }
}

fn set_once<T>(place: &mut Option<T>, value: T) -> Result<(), String> {
    place
        .replace(value)
        .map_or(Ok(()), |_| Err("it is bound twice".into()))
}

fn read(path: &Path) -> Result<Vec<u8>, String> {
    std::fs::read(path).map_err(|error| format!("can't read `{}`: {error}", path.display()))
}

fn plain_bytes(size: &[u32], source: &Source) -> Result<Vec<u8>, String> {
    match (size, source) {
        (&[count], Source::Zeros) if u64::from(count) <= MOST_BYTES => Ok(vec![0; count as usize]),
        ([_], Source::Zeros) => Err(format!("that is more than {MOST_BYTES} bytes")),
        ([], Source::Bytes(bytes)) => Ok(bytes.clone()),
        ([], Source::File(path)) => read(path),
        _ => Err("it is a buffer, and only an image has such a size".into()),
    }
}

fn texels(declared: Declared, size: &[u32], source: &Source) -> Result<(Extent, Vec<u8>), String> {
    let (mut extent, mut bytes) = match source {
        _ if declared.image.dimension == Dimension::Buffer => {
            let bytes = plain_bytes(size, source)?;
            (
                declared.extent(&[(bytes.len() as u64 / declared.texel_bytes()) as u32])?,
                bytes,
            )
        }
        Source::File(path) if images::is_png(path) => declared.decode(&read(path)?, size)?,
        _ if size.is_empty() => {
            return Err("an image needs a PNG, or a size as in `2x1:f32:0,1`".into());
        }
        _ => {
            let extent = declared.extent(size)?;
            let needed = declared.level_bytes(extent) as usize;
            let bytes = match source {
                Source::Zeros => vec![0; needed],
                _ => plain_bytes(&[], source)?,
            };
            if bytes.len() != needed {
                return Err(format!(
                    "that size takes {needed} bytes, not {}",
                    bytes.len()
                ));
            }
            (extent, bytes)
        }
    };
    declared.add_levels(&mut extent, &mut bytes);
    Ok((extent, bytes))
}

/// What `--print` or `--save` looks at.
pub struct View<'a> {
    memory: &'a Memory,
    image: Option<(Declared, Extent)>,
}

impl<'a> View<'a> {
    pub fn find(directory: Directory, bindings: &'a Bindings, key: &Key) -> Result<Self, String> {
        let view = |slot: &Slot| {
            let resource = bindings.get(slot.global, slot.index)?;
            let (memory, image) = match slot.is_counter {
                true => (resource.counter.as_ref()?, None),
                false => (
                    resource.memory.as_ref()?,
                    directory.image(slot.global).zip(resource.extent),
                ),
            };
            Some(Self {
                memory,
                image: image.filter(|it| it.0.image.dimension != Dimension::Buffer),
            })
        };
        let mut slots = directory.slots(key)?;
        slots.first().ok_or_else(|| directory.undeclared(key))?;
        slots.retain(|slot| view(slot).is_some());
        if slots.iter().any(|slot| directory.is_writable(slot.global)) {
            slots.retain(|slot| directory.is_writable(slot.global));
        }
        let mut views = slots.iter().filter_map(view);
        let first = views
            .next()
            .ok_or_else(|| format!("nothing is bound to `{key}`: add `--bind {key}=zeros:SIZE`"))?;
        match views.all(|other| std::ptr::eq(other.memory, first.memory)) {
            true => Ok(first),
            false => Err(format!(
                "`{key}` stands for resources of several types, so it can't be read back"
            )),
        }
    }

    pub fn is_image(&self) -> bool {
        self.image.is_some()
    }

    /// Of an image, the largest level.
    pub fn bytes(&self) -> Vec<u8> {
        let mut bytes = self.memory.to_bytes();
        bytes.truncate(self.image.map_or(usize::MAX, |(declared, extent)| {
            declared.level_bytes(extent) as usize
        }));
        bytes
    }

    pub fn file(&self, path: &Path) -> Result<Vec<u8>, String> {
        match self.image.filter(|_| images::is_png(path)) {
            Some((declared, extent)) => declared.encode(extent, &self.bytes()),
            None => Ok(self.bytes()),
        }
    }
}
