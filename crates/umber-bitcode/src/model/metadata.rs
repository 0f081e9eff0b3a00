//! Metadata: strings, values and nodes, and the named lists that are its roots.

use super::{FunctionId, GlobalId, Module, Value};
use smallvec::SmallVec;
use umber_base::{Name, define_id};

define_id!(pub MdId);

impl MdId {
    /// An operand that is absent.
    pub const NULL: Self = Self(0);
}

define_id!(
    /// The name under which a node is attached to an instruction.
    pub MdKind
);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Metadata {
    Null,
    String(Name),
    Value(Value),
    /// [`Module::md_operands`] gives its operands.
    Node {
        distinct: bool,
    },
    /// A node of debug information, by the code of its record. Its operands are that record's
    /// fields.
    Debug {
        code: u8,
        distinct: bool,
    },
    /// A field of a `Debug` node that is a plain number.
    Number(u64),
}

/// What [`Module::md_tuple`] takes. A number becomes a constant of its width, and `None` is null.
pub trait ToMetadata {
    fn to_metadata(&self, module: &mut Module) -> MdId;
}

macro_rules! to_metadata {
    ($($ty:ty => |$it:ident, $module:ident| $body:expr;)*) => {$(
        impl ToMetadata for $ty {
            fn to_metadata(&self, $module: &mut Module) -> MdId {
                let $it = *self;
                $body
            }
        }
    )*};
}

to_metadata! {
    MdId => |id, _module| id;
    &str => |text, module| module.md_str(text);
    Value => |value, module| module.md_value(value);
    GlobalId => |global, module| module.md_value(global.into());
    FunctionId => |function, module| module.md_value(function.into());
    bool => |value, module| module.const_bool(value).to_metadata(module);
    u8 => |value, module| module.const_u8(value).to_metadata(module);
    i8 => |value, module| (value as u8).to_metadata(module);
    u32 => |value, module| module.const_u32(value).to_metadata(module);
    i32 => |value, module| (value as u32).to_metadata(module);
    u64 => |value, module| module.const_u64(value).to_metadata(module);
    f32 => |value, module| module.const_f32(value).to_metadata(module);
}

impl<T: ToMetadata> ToMetadata for Option<T> {
    fn to_metadata(&self, module: &mut Module) -> MdId {
        self.as_ref()
            .map_or(MdId::NULL, |it| it.to_metadata(module))
    }
}

impl Module {
    pub fn md(&mut self, item: impl ToMetadata) -> MdId {
        item.to_metadata(self)
    }

    pub fn md_u32(&mut self, value: u32) -> MdId {
        self.md(value)
    }

    #[inline(never)]
    pub fn md_str(&mut self, text: &str) -> MdId {
        let name = self.names.intern(text);
        self.string_metadata.get(name).unwrap_or_else(|| {
            let id = MdId(self.metadata.push(Metadata::String(name), &[]));
            self.string_metadata.set(name, Some(id));
            id
        })
    }

    #[inline(never)]
    pub fn md_value(&mut self, value: Value) -> MdId {
        let head = Metadata::Value(value);
        let Value::Constant(constant) = value else {
            return MdId(self.metadata.intern(head, &[]));
        };
        if constant.0 as usize >= self.constant_metadata.len() {
            self.constant_metadata.resize(self.constants.len(), None);
        }
        *self.constant_metadata[constant.0 as usize]
            .get_or_insert_with(|| MdId(self.metadata.push(head, &[])))
    }

    pub fn md_node(&mut self, operands: &[MdId]) -> MdId {
        MdId(
            self.metadata
                .intern(Metadata::Node { distinct: false }, operands),
        )
    }

    /// A node of mixed operands: `md_tuple(&[&0u32, &"name", &node, &MdId::NULL, &true])`.
    pub fn md_tuple(&mut self, items: &[&dyn ToMetadata]) -> MdId {
        let operands: SmallVec<[_; 16]> = items.iter().map(|item| item.to_metadata(self)).collect();
        self.md_node(&operands)
    }

    /// A node of 32-bit integers.
    #[inline(never)]
    pub fn md_u32s(&mut self, values: &[u32]) -> MdId {
        let operands: SmallVec<[_; 16]> = values.iter().map(|&value| self.md(value)).collect();
        self.md_node(&operands)
    }

    /// A node that is equal to no other.
    pub fn md_distinct(&mut self, operands: &[MdId]) -> MdId {
        MdId(
            self.metadata
                .push(Metadata::Node { distinct: true }, operands),
        )
    }

    /// A distinct node whose operands are itself and then `rest`, as `llvm.loop` and
    /// `dx.controlflow.hints` want.
    pub fn md_self_referencing(&mut self, rest: &[MdId]) -> MdId {
        let id = MdId(self.metadata.len() as u32);
        let operands: SmallVec<[_; 8]> = [id].iter().chain(rest).copied().collect();
        self.md_distinct(&operands)
    }

    /// Changes a node in place, for all that refer to it.
    pub fn set_md_operands(&mut self, node: MdId, operands: &[MdId]) {
        self.metadata.replace(node.0, self.metadata(node), operands);
    }

    #[inline]
    pub fn metadata(&self, id: MdId) -> Metadata {
        self.metadata.head(id.0)
    }

    /// The operands of a node. Anything else has none.
    #[inline]
    pub fn md_operands(&self, id: MdId) -> &[MdId] {
        self.metadata.list(id.0)
    }

    pub fn md_as_str(&self, id: MdId) -> Option<&str> {
        match self.metadata(id) {
            Metadata::String(name) => Some(self.text(name)),
            _ => None,
        }
    }

    pub fn md_as_value(&self, id: MdId) -> Option<Value> {
        match self.metadata(id) {
            Metadata::Value(value) => Some(value),
            _ => None,
        }
    }

    /// The bits of a constant integer or float, extended with zeros.
    pub fn md_as_bits(&self, id: MdId) -> Option<u64> {
        self.scalar_bits(self.md_as_value(id)?)
    }

    /// Sets the nodes of `!name`, in place of those that it had.
    pub fn set_named_metadata(&mut self, name: &str, nodes: &[MdId]) {
        let name = self.names.intern(name);
        match self.named_metadata.iter_mut().find(|entry| entry.0 == name) {
            Some(entry) => entry.1 = nodes.to_vec(),
            None => self.named_metadata.push((name, nodes.to_vec())),
        }
    }

    pub fn remove_named_metadata(&mut self, name: &str) {
        let name = self.names.find(name);
        self.named_metadata.retain(|entry| Some(entry.0) != name);
    }

    /// The nodes of `!name`, or none.
    pub fn named_metadata(&self, name: &str) -> &[MdId] {
        let name = self.names.find(name);
        let entry = self
            .named_metadata
            .iter()
            .find(|entry| Some(entry.0) == name);
        entry.map_or(&[], |entry| &entry.1)
    }

    pub fn md_kind(&mut self, name: &str) -> MdKind {
        let name = self.names.intern(name);
        let known = self.metadata_kinds.iter().position(|&kind| kind == name);
        MdKind(known.unwrap_or_else(|| {
            self.metadata_kinds.push(name);
            self.metadata_kinds.len() - 1
        }) as u32)
    }
}
