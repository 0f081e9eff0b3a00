//! Finds what a key stands for among a shader's resources.

use umber_base::{Name, Names, closest};
use umber_spirv::Descriptor;
use umber_types::{Buffer, BufferKind, GlobalId, Interface, Layouts, Type, Types};

use super::images::Declared;
use super::values::{Key, Target};

/// The elements of an array without a length that the machine can tell apart.
const MOST_ELEMENTS: u32 = 1 << 19;

/// One resource of a global, or its counter.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Slot {
    pub global: GlobalId,
    pub index: u32,
    pub is_counter: bool,
}

/// A member of a block of constants.
pub struct Member {
    pub slot: Slot,
    pub bytes: std::ops::Range<usize>,
    pub block_size: usize,
}

#[derive(Clone, Copy)]
pub struct Directory<'a> {
    pub interface: &'a Interface,
    pub types: &'a Types,
    pub names: &'a Names,
    pub descriptors: &'a [Descriptor],
}

impl Directory<'_> {
    pub fn handle(&self, global: GlobalId) -> Type {
        self.types[self.types.innermost(self.interface.globals[global].ty)]
    }

    pub fn image(&self, global: GlobalId) -> Option<Declared> {
        let format = self.interface.globals[global].role.resource()?.format;
        match self.handle(global) {
            Type::Image(image) | Type::SampledImage(image) => Some(Declared { image, format }),
            _ => None,
        }
    }

    pub fn is_writable(&self, global: GlobalId) -> bool {
        self.buffer(global).is_some_and(|it| it.writable)
            || self.image(global).is_some_and(|it| it.image.storage)
    }

    fn resources(&self) -> impl Iterator<Item = GlobalId> {
        let globals = &self.interface.globals;
        globals
            .ids()
            .filter(|&id| globals[id].role.resource().is_some())
    }

    fn buffer(&self, global: GlobalId) -> Option<Buffer> {
        match self.handle(global) {
            Type::Buffer(buffer) => Some(buffer),
            _ => None,
        }
    }

    /// Its own name, and that of its block.
    fn names_of(&self, global: GlobalId) -> [&str; 2] {
        let block = match self.buffer(global).map(|buffer| self.types[buffer.block]) {
            Some(Type::Struct(id)) => self.types[id].name,
            _ => Name::EMPTY,
        };
        [self.interface.globals[global].name, block].map(|name| &self.names[name])
    }

    /// A key that is sure to find it.
    pub fn key_of(&self, global: GlobalId) -> &str {
        match (self.buffer(global), self.names_of(global)) {
            (Some(buffer), _) if buffer.kind == BufferKind::PushConstant => "push",
            (_, ["", name] | [name, _]) => name,
        }
    }

    /// Resources that share a binding share a key. None is found if the shader doesn't declare it.
    pub fn slots(&self, key: &Key) -> Result<Vec<Slot>, String> {
        let slot = |global| Slot {
            global,
            index: 0,
            is_counter: key.is_counter,
        };
        let all = |test: &dyn Fn(GlobalId) -> bool| -> Vec<Slot> {
            self.resources().filter(|&id| test(id)).map(slot).collect()
        };
        let mut slots = match &key.target {
            Target::Push => all(&|id| {
                self.buffer(id)
                    .is_some_and(|it| it.kind == BufferKind::PushConstant)
            }),
            Target::Name(name) => match all(&|id| self.names_of(id)[0] == name) {
                none if none.is_empty() => all(&|id| self.names_of(id)[1] == name),
                found => found,
            },
            &Target::Binding { set, binding } => {
                let here = self
                    .descriptors
                    .iter()
                    .filter(|it| (it.at.set, it.at.binding) == (set, binding));
                here.map(|it| Slot {
                    global: it.global,
                    index: it.element,
                    is_counter: it.is_counter || key.is_counter,
                })
                .collect()
            }
        };
        let is_declared = !slots.is_empty();
        slots.retain_mut(|slot| {
            slot.index = slot.index.saturating_add(key.index.unwrap_or(0));
            slot.index < self.length(slot.global)
        });
        match is_declared && slots.is_empty() {
            true => Err(format!("`{key}` is past the end of its array")),
            false => Ok(slots),
        }
    }

    fn length(&self, global: GlobalId) -> u32 {
        let ty = self.interface.globals[global].ty;
        match self.types[ty] {
            Type::RuntimeArray(_) => MOST_ELEMENTS,
            _ => self.types.facts(ty).leaves.min(MOST_ELEMENTS),
        }
    }

    fn constant_blocks(&self) -> impl Iterator<Item = (GlobalId, Buffer)> {
        let buffers = self
            .resources()
            .filter_map(|id| Some((id, self.buffer(id)?)));
        buffers.filter(|(_, it)| matches!(it.kind, BufferKind::Constant | BufferKind::PushConstant))
    }

    /// What a name stands for if no resource has it.
    pub fn member(&self, key: &Key) -> Result<Option<Member>, String> {
        let (Target::Name(name), None, false) = (&key.target, key.index, key.is_counter) else {
            return Ok(None);
        };
        let mut found =
            self.constant_blocks()
                .filter_map(|(global, Buffer { block, rule, .. })| {
                    let (members, mut layouts) = (self.types.members(block), Layouts::default());
                    let position = members
                        .iter()
                        .position(|member| &self.names[member.name] == name)?;
                    let start = layouts.offsets(self.types, block, rule)[position] as usize;
                    let size = layouts
                        .of(
                            self.types,
                            members[position].ty,
                            rule,
                            members[position].matrix,
                        )
                        .size as usize;
                    Some(Member {
                        slot: Slot {
                            global,
                            index: 0,
                            is_counter: false,
                        },
                        bytes: start..start + size,
                        block_size: layouts.of(self.types, block, rule, None).size as usize,
                    })
                });
        match (found.next(), found.next()) {
            (_, Some(_)) => Err(format!(
                "several blocks have a member `{name}`: bind the whole block"
            )),
            (member, None) => Ok(member),
        }
    }

    pub fn undeclared(&self, key: &Key) -> String {
        let members = self
            .constant_blocks()
            .flat_map(|(_, it)| self.types.members(it.block));
        let known = self
            .resources()
            .map(|id| self.key_of(id))
            .chain(members.map(|it| &self.names[it.name]));
        let meant = match &key.target {
            Target::Name(name) => closest(name, known),
            _ => None,
        };
        let hint = meant.map(|meant| format!("; did you mean `{meant}`?"));
        format!("the shader declares no `{key}`{}", hint.unwrap_or_default())
    }
}
