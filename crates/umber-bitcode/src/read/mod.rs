//! Bitcode as a module. It takes what DXIL may hold, whoever wrote it, and drops the names of local
//! values.
//!
//! Any bytes give a module or an error. This is no verifier: a module may be ill-typed, but each id
//! in it is valid and nothing nests deeply, so that it can be walked, printed and written.

mod body;
mod constants;
mod metadata;
mod stream;
mod types;

use crate::codes::{self, attribute_form, block, explicit_type};
use crate::{
    Attribute, AttributesId, FunctionId, Global, GlobalId, Linkage, MdId, MdKind, Module, Slot,
    Type, TypeId, Value,
};
use rustc_hash::FxHashMap;
use std::fmt;
use stream::{Block, Entry, Stream};

/// Why some bytes are not a module that DXIL could hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ReadError(&'static str);

impl fmt::Display for ReadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "invalid bitcode: {}", self.0)
    }
}

impl std::error::Error for ReadError {}

type Result<T> = std::result::Result<T, ReadError>;

const BAD_RECORD: ReadError = ReadError("a record has the wrong operands");
/// More attributes than this on one function are taken for damage.
const MOST_ATTRIBUTES: usize = 4096;

fn ensure(condition: bool, otherwise: &'static str) -> Result<()> {
    if condition {
        Ok(())
    } else {
        Err(ReadError(otherwise))
    }
}

fn lookup<T: Copy>(table: &[T], number: u64, otherwise: &'static str) -> Result<T> {
    let entry = usize::try_from(number)
        .ok()
        .and_then(|index| table.get(index));
    entry.copied().ok_or(ReadError(otherwise))
}

fn text(characters: &[u64]) -> String {
    let bytes: Vec<u8> = characters
        .iter()
        .map(|&character| character as u8)
        .collect();
    String::from_utf8_lossy(&bytes).into_owned()
}

/// An alignment's logarithm plus one.
fn alignment(field: u64) -> Result<u8> {
    ensure(field < 32, "an alignment is too large").map(|()| field as u8)
}

/// How deeply a type or a constant nests, and how many parts its text has. Parts can be shared, so a
/// few records could otherwise describe more than any memory holds.
#[derive(Clone, Copy, Default)]
struct Extent {
    depth: u32,
    parts: u32,
}

impl Extent {
    const DEEPEST: u32 = 256;

    fn around(parts: impl Iterator<Item = Self>, most_parts: u32) -> Result<Self> {
        let whole = parts.fold(Self { depth: 1, parts: 1 }, |whole, part| Self {
            depth: whole.depth.max(part.depth + 1),
            parts: whole.parts.saturating_add(part.parts),
        });
        let fits = whole.depth <= Self::DEEPEST && whole.parts <= most_parts;
        ensure(fits, "a type or a constant is too large").map(|()| whole)
    }
}

impl Module {
    pub fn read(bitcode: &[u8]) -> Result<Self> {
        Reader::read(bitcode, true)
    }

    /// Skips the bodies, so that each function is a declaration.
    pub fn read_without_bodies(bitcode: &[u8]) -> Result<Self> {
        Reader::read(bitcode, false)
    }
}

/// The tables lead from the numbers in the file to ids in the module.
struct Reader<'b> {
    stream: Stream<'b>,
    module: Module,
    attribute_groups: FxHashMap<u64, Vec<(Slot, Attribute)>>,
    attribute_sets: Vec<AttributesId>,
    types: Vec<TypeId>,
    type_extents: FxHashMap<TypeId, Extent>,
    values: Vec<Value>,
    constant_extents: FxHashMap<Value, Extent>,
    metadata: Vec<MdId>,
    metadata_kinds: FxHashMap<u64, MdKind>,
    initializers: Vec<(GlobalId, u64)>,
    /// The functions that have bodies, in the order of those.
    definitions: std::collections::VecDeque<FunctionId>,
    is_in_body: bool,
}

impl<'b> Reader<'b> {
    fn read(bitcode: &'b [u8], with_bodies: bool) -> Result<Module> {
        let (stream, mut block) = Stream::open(bitcode)?;
        ensure(block.id == block::MODULE, "it is not from LLVM 3.7")?;
        let mut reader = Reader {
            stream,
            module: Module::new("", ""),
            attribute_groups: FxHashMap::default(),
            attribute_sets: vec![AttributesId::NONE],
            types: Vec::new(),
            type_extents: FxHashMap::default(),
            values: Vec::new(),
            constant_extents: FxHashMap::default(),
            metadata: Vec::new(),
            metadata_kinds: FxHashMap::default(),
            initializers: Vec::new(),
            definitions: Default::default(),
            is_in_body: false,
        };
        loop {
            match reader.stream.next(&mut block)? {
                Entry::End => break,
                Entry::Record(code) => reader.module_record(code)?,
                Entry::Block(inner) => match inner.id {
                    block::ATTRIBUTE_GROUPS => reader.records(inner, Self::attribute_group)?,
                    block::ATTRIBUTES => reader.records(inner, Self::attribute_set)?,
                    block::TYPES => reader.types(inner)?,
                    block::CONSTANTS => reader.constants(inner)?,
                    block::METADATA => reader.metadata(inner)?,
                    block::SYMBOLS => reader.records(inner, Self::symbol)?,
                    block::FUNCTION if with_bodies => reader.body(inner)?,
                    _ => reader.stream.skip(inner),
                },
            }
        }
        ensure(
            !with_bodies || reader.definitions.is_empty(),
            "a body is missing",
        )?;
        for &(id, number) in &reader.initializers {
            reader.module.globals[id].global.initializer = Some(reader.value(number)?);
        }
        Ok(reader.module)
    }

    /// Calls `each` with the code and the operands of each record of a block.
    fn records(
        &mut self,
        mut block: Block,
        mut each: impl FnMut(&mut Self, u32, &[u64]) -> Result<()>,
    ) -> Result<()> {
        while let Some(code) = self.stream.next_record(&mut block)? {
            let operands = std::mem::take(&mut self.stream.operands);
            each(self, code, &operands)?;
            self.stream.operands = operands;
        }
        Ok(())
    }

    fn ty(&self, number: u64) -> Result<TypeId> {
        lookup(&self.types, number, "a type is not defined")
    }

    fn value(&self, number: u64) -> Result<Value> {
        lookup(&self.values, number, "a value is not defined")
    }

    fn attributes(&self, number: u64) -> Result<AttributesId> {
        lookup(
            &self.attribute_sets,
            number,
            "a set of attributes is not defined",
        )
    }

    fn module_record(&mut self, code: u32) -> Result<()> {
        use codes::module::*;
        match (code, &self.stream.operands[..]) {
            (VERSION, version) => ensure(version == [1], "it is not from LLVM 3.7")?,
            (TRIPLE, characters) => self.module.triple = text(characters),
            (DATA_LAYOUT, characters) => self.module.data_layout = text(characters),
            (GLOBAL, &[ty, flags, initializer, linkage, aligned, ref rest @ ..]) => {
                let has_explicit_type = flags & u64::from(explicit_type::GLOBAL) != 0;
                let (ty, address_space) = match self.module.ty(self.ty(ty)?) {
                    _ if has_explicit_type => (self.ty(ty)?, (flags as u32) >> 2),
                    Type::Pointer {
                        pointee,
                        address_space,
                    } => (pointee, address_space),
                    _ => return Err(BAD_RECORD),
                };
                let global = Global {
                    address_space,
                    linkage: Linkage(linkage as u8),
                    constant: flags & 1 != 0,
                    unnamed_address: rest.get(3) == Some(&1),
                    alignment: 1 << alignment(aligned)? >> 1,
                    ..Global::external(ty)
                };
                let id = self.module.add_global("", global);
                self.values.push(id.into());
                self.initializers
                    .extend(initializer.checked_sub(1).map(|number| (id, number)));
            }
            (FUNCTION, &[ty, _, is_declaration, linkage, attributes, ..]) => {
                let (ty, attributes) = (self.ty(ty)?, self.attributes(attributes)?);
                let ty = self.module.pointee(ty).unwrap_or(ty);
                ensure(
                    matches!(self.module.ty(ty), Type::Function { .. }),
                    "a function has a bad type",
                )?;
                let id = self.module.add_function("", ty, &[]);
                let function = self.module.function_mut(id);
                (function.linkage, function.attributes) = (Linkage(linkage as u8), attributes);
                self.values.push(id.into());
                self.definitions.extend((is_declaration == 0).then_some(id));
            }
            (GLOBAL | FUNCTION, _) => return Err(BAD_RECORD),
            _ => {}
        }
        Ok(())
    }

    fn attribute_group(&mut self, _: u32, operands: &[u64]) -> Result<()> {
        let (&[id, slot], mut rest) = operands.split_first_chunk().ok_or(BAD_RECORD)?;
        let mut group = Vec::new();
        while let Some((&form, after)) = rest.split_first() {
            let attribute;
            (attribute, rest) = match (form as u32, after) {
                (attribute_form::FLAG, [kind, rest @ ..]) => (Attribute::Flag(*kind as u8), rest),
                (attribute_form::NUMBER, [kind, value, rest @ ..]) => {
                    (Attribute::Number(*kind as u8, *value), rest)
                }
                (attribute_form::KEY, _) => {
                    let (key, rest) = terminated(after)?;
                    (self.module.text_attribute(&key, ""), rest)
                }
                (attribute_form::KEY_AND_VALUE, _) => {
                    let (key, rest) = terminated(after)?;
                    let (value, rest) = terminated(rest)?;
                    (self.module.text_attribute(&key, &value), rest)
                }
                _ => return Err(BAD_RECORD),
            };
            group.push((Slot(slot as u32), attribute));
        }
        self.attribute_groups.insert(id, group);
        Ok(())
    }

    fn attribute_set(&mut self, _: u32, groups: &[u64]) -> Result<()> {
        let mut all = Vec::new();
        for id in groups {
            all.extend(self.attribute_groups.get(id).ok_or(BAD_RECORD)?);
            ensure(
                all.len() <= MOST_ATTRIBUTES,
                "there are too many attributes",
            )?;
        }
        self.attribute_sets
            .push(self.module.attribute_set(all.into_iter()));
        Ok(())
    }

    fn symbol(&mut self, code: u32, operands: &[u64]) -> Result<()> {
        let (codes::symbol::VALUE, [number, name @ ..]) = (code, operands) else {
            return Ok(());
        };
        let value = self.value(*number)?;
        let name = self.module.add_symbol(&text(name), value);
        match value {
            Value::Global(id) => self.module.globals[id].name = name,
            Value::Function(id) => self.module.functions[id].name = name,
            _ => return Err(BAD_RECORD),
        }
        Ok(())
    }
}

/// The text up to a zero, and what follows that.
fn terminated(operands: &[u64]) -> Result<(String, &[u64])> {
    let end = operands
        .iter()
        .position(|&character| character == 0)
        .ok_or(BAD_RECORD)?;
    Ok((text(&operands[..end]), &operands[end + 1..]))
}
