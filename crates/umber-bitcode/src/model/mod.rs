//! A module in memory: its tables, its global variables and its functions.

mod attributes;
mod body;
mod constants;
mod flow;
mod instruction;
mod interner;
mod metadata;
mod types;

pub use attributes::{Attribute, AttributesId, Slot};
pub use constants::{Constant, ConstantId};
pub use instruction::{
    AtomicOp, BinaryOp, BlockId, Body, CastOp, FastMath, Instruction, InstructionId, Location, Op,
    Predicate,
};
pub use metadata::{MdId, MdKind, Metadata, ToMetadata};
pub use types::{Type, TypeId};

pub(crate) use body::encode_alignment;

use interner::Interner;
use rustc_hash::FxHashMap;
use umber_base::{IdVec, Name, NameMap, Names, Pool, define_id};

define_id!(pub GlobalId);
define_id!(pub FunctionId);

/// Anything that can be an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Value {
    Constant(ConstantId),
    /// The address of a global variable.
    Global(GlobalId),
    Function(FunctionId),
    /// The result of an instruction, or an argument.
    Local(InstructionId),
    Block(BlockId),
    /// An argument of a debug intrinsic.
    Metadata(MdId),
}

impl From<GlobalId> for Value {
    fn from(global: GlobalId) -> Self {
        Self::Global(global)
    }
}

impl From<FunctionId> for Value {
    fn from(function: FunctionId) -> Self {
        Self::Function(function)
    }
}

/// Who can see a global variable or a function, by its number in bitcode.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Linkage(pub(crate) u8);

impl Linkage {
    pub const EXTERNAL: Self = Self(0);
    pub const APPENDING: Self = Self(2);
    pub const INTERNAL: Self = Self(3);
    pub const PRIVATE: Self = Self(9);
}

#[derive(Clone, Copy, Debug)]
pub struct Global {
    /// The type of the contents.
    pub ty: TypeId,
    pub address_space: u32,
    pub linkage: Linkage,
    pub constant: bool,
    pub unnamed_address: bool,
    /// Only an external variable may lack one.
    pub initializer: Option<Value>,
    /// In bytes, or 0 for none.
    pub alignment: u32,
}

impl Global {
    /// A writable variable in address space 0 that is defined elsewhere.
    pub fn external(ty: TypeId) -> Self {
        Self {
            ty,
            address_space: 0,
            linkage: Linkage::EXTERNAL,
            constant: false,
            unnamed_address: false,
            initializer: None,
            alignment: 0,
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct GlobalEntry {
    pub name: Name,
    pub pointer: TypeId,
    pub global: Global,
}

#[derive(Clone, Debug)]
pub struct Function {
    pub(crate) name: Name,
    pub(crate) pointer: TypeId,
    /// A [`Type::Function`].
    pub ty: TypeId,
    pub linkage: Linkage,
    pub attributes: AttributesId,
    /// A function without one is a declaration.
    pub body: Option<Body>,
}

#[derive(Clone)]
pub struct Module {
    pub triple: String,
    pub data_layout: String,
    pub(crate) names: Names,
    pub(crate) types: Interner<Type, TypeId>,
    pub(crate) named_structs: FxHashMap<Name, TypeId>,
    pub(crate) constants: Interner<(TypeId, Constant), Value>,
    pub(crate) attributes: Interner<(), (Slot, Attribute)>,
    pub(crate) metadata: Interner<Metadata, MdId>,
    /// Most operands and most metadata are small numbers and strings, which these find without hashing.
    small_words: Vec<Option<ConstantId>>,
    constant_metadata: Vec<Option<MdId>>,
    string_metadata: NameMap<Option<MdId>>,
    pub(crate) metadata_kinds: Vec<Name>,
    pub(crate) named_metadata: Vec<(Name, Vec<MdId>)>,
    pub(crate) globals: IdVec<GlobalId, GlobalEntry>,
    pub(crate) functions: IdVec<FunctionId, Function>,
    pub(crate) symbols: FxHashMap<Name, Value>,
    pub(crate) instructions: IdVec<InstructionId, Instruction>,
    pub(crate) operands: Pool<Value>,
    pub(crate) block_count: u32,
    pub(crate) open: body::OpenBody,
}

impl Module {
    pub fn new(triple: &str, data_layout: &str) -> Self {
        let mut module = Self {
            triple: triple.to_owned(),
            data_layout: data_layout.to_owned(),
            names: Names::default(),
            types: Interner::with_capacity(64),
            named_structs: FxHashMap::default(),
            constants: Interner::with_capacity(128),
            attributes: Interner::with_capacity(8),
            metadata: Interner::with_capacity(96),
            small_words: vec![None; 256],
            constant_metadata: Vec::with_capacity(128),
            string_metadata: NameMap::default(),
            metadata_kinds: Vec::new(),
            named_metadata: Vec::new(),
            globals: IdVec::default(),
            functions: IdVec::default(),
            symbols: FxHashMap::default(),
            instructions: IdVec::default(),
            operands: Pool::with_capacity(256),
            block_count: 0,
            open: body::OpenBody::default(),
        };
        module.add_basic_types();
        module.attributes.intern((), &[]);
        module.metadata.intern(Metadata::Null, &[]);
        module
    }

    /// The text of a struct's name, a metadata string or an attribute.
    pub fn text(&self, name: Name) -> &str {
        &self.names[name]
    }

    pub fn type_of(&self, value: Value) -> TypeId {
        match value {
            Value::Constant(id) => self.constants.head(id.0).0,
            Value::Global(id) => self.globals[id].pointer,
            Value::Function(id) => self.functions[id].pointer,
            Value::Local(id) => self.instructions[id].ty,
            Value::Block(_) => TypeId::LABEL,
            Value::Metadata(_) => TypeId::METADATA,
        }
    }

    /// The global variable or function of this name.
    pub fn symbol(&self, name: &str) -> Option<Value> {
        self.symbols.get(&self.names.find(name)?).copied()
    }

    /// Gives `value` the name, or the name and a number if it is taken. An empty name is none.
    pub(crate) fn add_symbol(&mut self, name: &str, value: Value) -> Name {
        let mut unique = self.names.intern(name);
        let mut suffix = self.symbols.len();
        while self.symbols.contains_key(&unique) {
            unique = self.names.intern(&format!("{name}.{suffix}"));
            suffix += 1;
        }
        if !name.is_empty() {
            self.symbols.insert(unique, value);
        }
        unique
    }

    /// Adds a variable, which is written only if something that is written refers to it. A name
    /// that is taken gets a number.
    pub fn add_global(&mut self, name: &str, global: Global) -> GlobalId {
        let pointer = self.pointer_type(global.ty, global.address_space);
        let name = self.add_symbol(name, self.globals.next_id().into());
        self.globals.push(GlobalEntry {
            name,
            pointer,
            global,
        })
    }

    pub fn global(&self, id: GlobalId) -> &Global {
        &self.globals[id].global
    }

    pub fn global_name(&self, id: GlobalId) -> &str {
        self.text(self.globals[id].name)
    }

    pub fn globals(&self) -> impl Iterator<Item = GlobalId> + use<> {
        self.globals.ids()
    }

    /// The function of this name, which is added as an external declaration if there is none. A
    /// declaration is written only if something that is written refers to it.
    pub fn declare_function(
        &mut self,
        name: &str,
        ty: TypeId,
        attributes: &[Attribute],
    ) -> FunctionId {
        match self.symbol(name) {
            Some(Value::Function(id)) if self.functions[id].ty == ty => id,
            _ => self.add_function(name, ty, attributes),
        }
    }

    /// Adds an external function. A name that is taken gets a number.
    pub fn add_function(&mut self, name: &str, ty: TypeId, attributes: &[Attribute]) -> FunctionId {
        let function = Function {
            name: self.add_symbol(name, self.functions.next_id().into()),
            pointer: self.pointer_type(ty, 0),
            ty,
            linkage: Linkage::EXTERNAL,
            attributes: self.attribute_set(attributes.iter().map(|&a| (Slot::FUNCTION, a))),
            body: None,
        };
        self.functions.push(function)
    }

    pub fn function(&self, id: FunctionId) -> &Function {
        &self.functions[id]
    }

    pub fn function_mut(&mut self, id: FunctionId) -> &mut Function {
        &mut self.functions[id]
    }

    pub fn function_name(&self, id: FunctionId) -> &str {
        self.text(self.functions[id].name)
    }

    pub fn functions(&self) -> impl Iterator<Item = FunctionId> + use<> {
        self.functions.ids()
    }

    /// Turns each function into an external declaration.
    pub fn drop_bodies(&mut self) {
        for function in self.functions.values_mut() {
            function.body = None;
            function.linkage = Linkage::EXTERNAL;
        }
    }
}
