//! Builds a module: its sections, ids, types, constants, variables and requirements.
//!
//! Everything is declared when it is first asked for, so a module holds only what its code uses,
//! in an order that depends on the code alone. Nothing here fails: a fault is reported at
//! [`Assembler::span`], and [`Assembler::finish`] then gives no module.

mod arithmetic;
mod constants;
mod debug;
mod debugger;
mod heap;
mod raw;
mod resources;
mod section;
mod stored;
mod types;
mod variables;

use bitflags::bitflags;
use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{
    AddressingModel, Capability, Decoration, ExecutionMode, ExecutionModel, GlslStd450Op,
    MemoryModel, Op, StorageClass, Word,
};
use umber_base::{Diagnostic, Diagnostics, Names, Reported, Span};
use umber_types::{Buffer, ConstId, GlobalId, LayoutRule, Layouts, RawMark, Scalar, TypeId, Types};

pub use self::arithmetic::{Operand, unsigned};
pub use self::constants::literal;
pub use self::heap::is_heap_view;
pub use self::resources::{View, texel_scalar};
pub use self::section::{Section, Words, encode};
pub use self::stored::Storage;
pub use self::variables::Variable;
use crate::features::{Extension, Features, first_version};
use crate::{Environment, Options, Version};

/// The bound on ids that each driver supports.
const UNIVERSAL_ID_BOUND: Word = 0x3f_ffff;

bitflags! {
    /// What an entry point's code does that its execution modes must allow.
    #[derive(Clone, Copy, Debug, Default)]
    pub struct Uses: u8 {
        const DERIVATIVES = 1;
        const INTERLOCK = 1 << 1;
    }
}

/// The parts of a module that follow its header and requirements, in order.
#[derive(Default)]
pub struct Sections {
    pub entry_points: Section,
    pub modes: Section,
    pub sources: Section,
    pub names: Section,
    pub decorations: Section,
    /// Types, constants and variables.
    pub declarations: Section,
    pub functions: Section,
}

pub struct Assembler<'a> {
    pub types: &'a mut Types,
    pub names: &'a Names,
    pub diagnostics: &'a mut Diagnostics,
    pub options: &'a Options,
    pub features: Features,
    /// The place in the source that is being written.
    pub span: Span,
    /// Of the entry point that is being written.
    pub uses: Uses,
    pub sections: Sections,
    /// The blocks of the function that is being written.
    pub code: Section,
    bound: Word,
    capabilities: Vec<Word>,
    extensions: Vec<&'a str>,
    imports: Vec<(&'a str, Word)>,
    /// Declarations that may not be made twice, by their opcode and operands.
    unique: FxHashMap<Words, Word>,
    /// By type, constant and global; zero or `None` until declared.
    type_ids: Vec<Word>,
    constant_ids: Vec<Word>,
    globals: Vec<Option<Variable>>,
    /// The variables that the entry point which is being written uses.
    used: Vec<Variable>,
    is_used: FxHashSet<Word>,
    /// The globals whose floats are compared and exchanged.
    pub kept_as_bits: Vec<GlobalId>,
    /// The ids of the functions that raw instructions name.
    pub callbacks: Vec<Word>,
    pub only_stored: crate::narrow::Scalars,
    /// Those of them whose exact types are declared.
    stored_scalars: Vec<Scalar>,
    member_marks: Vec<(TypeId, u32, RawMark)>,
    shared_blocks: Vec<(GlobalId, LayoutRule)>,
    heaps: heap::Heaps,
    pub used_members: crate::members::UsedMembers,
    views: FxHashMap<(GlobalId, View), Variable>,
    /// The variables of constants that are indexed.
    tables: FxHashMap<ConstId, Variable>,
    /// What the current block has computed of expressions that a driver can't specialize.
    computed: FxHashMap<ConstId, Word>,
    layouts: Layouts,
    stored_types: FxHashMap<(TypeId, Storage), stored::Stored>,
    buffer_types: FxHashMap<(Buffer, Storage), (StorageClass, Word)>,
    forward_pointers: Vec<(TypeId, Word)>,
    completed_pointers: usize,
    /// The types behind pointers that the source spelt by number.
    placed_by_source: Vec<TypeId>,
    lines: debug::Lines<'a>,
}

impl<'a> Assembler<'a> {
    pub fn new(
        types: &'a mut Types,
        names: &'a Names,
        diagnostics: &'a mut Diagnostics,
        options: &'a Options,
        features: Features,
    ) -> Self {
        Self {
            type_ids: vec![0; types.type_count()],
            constant_ids: vec![0; types.constant_count()],
            types,
            names,
            diagnostics,
            options,
            features,
            span: Span::NONE,
            uses: Uses::empty(),
            sections: Sections::default(),
            code: Section::default(),
            bound: 1,
            capabilities: vec![Capability::Shader as Word],
            extensions: Vec::new(),
            imports: Vec::new(),
            unique: FxHashMap::default(),
            globals: Vec::new(),
            used: Vec::new(),
            is_used: FxHashSet::default(),
            kept_as_bits: Vec::new(),
            callbacks: Vec::new(),
            only_stored: Default::default(),
            stored_scalars: Vec::new(),
            member_marks: Vec::new(),
            shared_blocks: Vec::new(),
            heaps: heap::Heaps::default(),
            used_members: Default::default(),
            views: FxHashMap::default(),
            tables: FxHashMap::default(),
            computed: FxHashMap::default(),
            layouts: Layouts::default(),
            stored_types: FxHashMap::default(),
            buffer_types: FxHashMap::default(),
            forward_pointers: Vec::new(),
            completed_pointers: 0,
            placed_by_source: Vec::new(),
            lines: debug::Lines::default(),
        }
    }

    #[inline]
    pub fn id(&mut self) -> Word {
        self.bound += 1;
        self.bound - 1
    }

    pub fn version(&self) -> Version {
        self.features.version
    }

    pub fn permits(&self, extension: Extension) -> bool {
        self.features.permits(extension)
    }

    /// Reports valid input that can't be written, and gives an id to go on with.
    #[cold]
    pub fn unsupported(&mut self, what: impl std::fmt::Display) -> Word {
        self.diagnostics.unsupported(self.span, what);
        self.id()
    }
}

/// Requirements.
impl<'a> Assembler<'a> {
    pub fn has(&self, capability: Capability) -> bool {
        self.capabilities.contains(&(capability as Word))
    }

    /// Declares a capability, with the extension that brings it.
    pub fn require(&mut self, capability: Capability) {
        if self.has(capability) {
            return;
        }
        self.capabilities.push(capability as Word);
        self.require_version(first_version(capability), format_args!("{capability:?}"));
        if let Some(extension) = Extension::of(capability) {
            self.require_extension(extension);
        }
    }

    pub fn require_version(&mut self, version: Version, what: impl std::fmt::Display) {
        if self.version() < version {
            let (has, needed) = (self.options.environment, Environment::first_with(version));
            let message = format!("this needs {what}, which {} lacks", has.name());
            let help = format!("compile with -fspv-target-env={} or later", needed.name());
            (self.diagnostics).report(Diagnostic::error(self.span, message).with_help(help));
        }
    }

    pub fn require_extension(&mut self, extension: Extension) {
        let name = extension.name();
        if self.features.has_in_core(extension) || self.extensions.contains(&name) {
            return;
        }
        self.extensions.push(name);
        if !self.permits(extension) {
            let message = format!("this needs {name}, which is not among the listed extensions");
            let help = format!("add -fspv-extension={name}");
            (self.diagnostics).report(Diagnostic::error(self.span, message).with_help(help));
        }
    }

    /// Declares a capability that the source asked for, and so is responsible for.
    pub fn add_capability(&mut self, capability: Word) {
        if !self.capabilities.contains(&capability) {
            self.capabilities.push(capability);
        }
    }

    /// Declares an extension, whether or not it is listed.
    pub fn add_extension(&mut self, name: &'a str) {
        if !self.extensions.contains(&name) {
            self.extensions.push(name);
        }
    }

    /// The id of an extended instruction set.
    pub fn import(&mut self, name: &'a str) -> Word {
        if let Some(&(_, id)) = self.imports.iter().find(|(known, _)| *known == name) {
            return id;
        }
        let id = self.id();
        self.imports.push((name, id));
        id
    }
}

/// Names, decorations and entry points.
impl Assembler<'_> {
    pub fn name(&mut self, id: Word, name: &str) {
        if !name.is_empty() {
            self.sections.names.push_text(Op::Name, &[id], name, &[]);
        }
    }

    pub fn member_name(&mut self, ty: Word, member: u32, name: &str) {
        if !name.is_empty() {
            (self.sections.names).push_text(Op::MemberName, &[ty, member], name, &[]);
        }
    }

    pub fn string(&mut self, text: &str) -> Word {
        let id = self.id();
        (self.sections.sources).push_text(Op::String, &[id], text, &[]);
        id
    }

    pub fn decorate(&mut self, id: Word, decoration: Decoration, operands: &[Word]) {
        let first = [id, decoration as Word];
        (self.sections.decorations).push_parts(Op::Decorate as Word, &first, operands);
    }

    /// For a decoration that an id may have already.
    pub fn decorate_once(&mut self, id: Word, decoration: Decoration, operands: &[Word]) {
        let key = Words::from_slice(&[id, decoration as Word, Op::Decorate as Word]);
        if self.unique.insert(key, id).is_none() {
            self.decorate(id, decoration, operands);
        }
    }

    pub fn decorate_id(&mut self, id: Word, decoration: Decoration, operands: &[Word]) {
        let first = [id, decoration as Word];
        (self.sections.decorations).push_parts(Op::DecorateId as Word, &first, operands);
    }

    pub fn decorate_string(&mut self, id: Word, decoration: Decoration, text: &str) {
        let first = [id, decoration as Word];
        (self.sections.decorations).push_text(Op::DecorateString, &first, text, &[]);
    }

    pub fn decorate_member(&mut self, ty: Word, member: u32, mark: Decoration, operands: &[Word]) {
        let first = [ty, member, mark as Word];
        (self.sections.decorations).push_parts(Op::MemberDecorate as Word, &first, operands);
    }

    pub fn execution_mode(&mut self, function: Word, mode: ExecutionMode, literals: &[Word]) {
        let first = [function, mode as Word];
        (self.sections.modes).push_parts(Op::ExecutionMode as Word, &first, literals);
    }

    pub fn execution_mode_id(&mut self, function: Word, mode: ExecutionMode, ids: &[Word]) {
        let first = [function, mode as Word];
        (self.sections.modes).push_parts(Op::ExecutionModeId as Word, &first, ids);
    }

    /// Ends an entry point. It lists the variables that were used since the last one.
    pub fn entry_point(&mut self, model: ExecutionModel, function: Word, name: &str) {
        let lists_all = self.version() >= Version::V1_4;
        let is_listed = |variable: &&Variable| {
            lists_all || matches!(variable.class, StorageClass::Input | StorageClass::Output)
        };
        let listed: Words = self.used.iter().filter(is_listed).map(|v| v.id).collect();
        let first = [model as Word, function];
        (self.sections.entry_points).push_text(Op::EntryPoint, &first, name, &listed);
        self.used.clear();
        self.is_used.clear();
        self.uses = Uses::empty();
    }
}

/// Instructions.
impl Assembler<'_> {
    pub fn begin_block(&mut self, label: Word) {
        self.code.push(Op::Label, &[label]);
        self.computed.clear();
        self.lines.forget();
    }

    /// Adds an instruction with a result to the current block.
    #[inline]
    pub fn emit(&mut self, op: Op, ty: Word, operands: &[Word]) -> Word {
        let id = self.id();
        self.code.push_parts(op as Word, &[ty, id], operands);
        id
    }

    /// Adds an instruction of `GLSL.std.450`.
    pub fn extended(&mut self, op: GlslStd450Op, ty: Word, operands: &[Word]) -> Word {
        let first = [ty, self.id(), self.import("GLSL.std.450"), op as Word];
        self.code.push_parts(Op::ExtInst as Word, &first, operands);
        first[1]
    }

    /// The type that an instruction declares, made once for equal operands.
    pub fn unique_type(&mut self, opcode: Word, operands: &[Word]) -> Word {
        let mut key = Words::from_slice(operands);
        key.push(opcode);
        *self.unique.entry(key).or_insert_with(|| {
            (self.sections.declarations).push_parts(opcode, &[self.bound], operands);
            self.bound += 1;
            self.bound - 1
        })
    }

    /// Declares a type of its own, which can take its own decorations.
    pub fn distinct_type(&mut self, op: Op, operands: &[Word]) -> Word {
        let id = self.id();
        (self.sections.declarations).push_parts(op as Word, &[id], operands);
        id
    }

    /// Declares a constant or a variable.
    pub fn declare(&mut self, op: Op, ty: Word, operands: &[Word]) -> Word {
        let id = self.id();
        (self.sections.declarations).push_parts(op as Word, &[ty, id], operands);
        id
    }

    pub fn finish(mut self) -> Result<Vec<Word>, Reported> {
        self.span = Span::NONE;
        let head = self.head();
        if self.options.strips_names {
            self.sections.names = Section::default();
        }
        let sections = &self.sections;
        let parts = [
            &head,
            &sections.entry_points,
            &sections.modes,
            &sections.sources,
            &sections.names,
            &sections.decorations,
            &sections.declarations,
            &sections.functions,
        ];
        if self.code.overflowed || parts.iter().any(|part| part.overflowed) {
            let message = "a table, a struct or a string is too long for a SPIR-V instruction";
            self.diagnostics.error(Span::NONE, message);
        }
        let limit = self.options.max_id.unwrap_or(UNIVERSAL_ID_BOUND);
        if self.bound > limit {
            let message = format!("the module needs {} ids, but may have {limit}", self.bound);
            let error = Diagnostic::error(Span::NONE, message);
            (self.diagnostics).report(error.with_help("-fspv-max-id raises the limit"));
        }
        self.diagnostics.check()?;
        Ok(parts.map(|part| part.words.as_slice()).concat())
    }

    fn head(&mut self) -> Section {
        let structure = Words::from_slice(&[Op::TypeAccelerationStructureKHR as Word]);
        let traces = self.has(Capability::RayTracingKHR) || self.has(Capability::RayTracingNV);
        if self.unique.contains_key(&structure) && !traces {
            self.require(Capability::RayQueryKHR);
        }
        self.permit_stored_scalars();
        let mut memory = MemoryModel::GLSL450;
        if self.options.vulkan_memory_model {
            self.add_extension_unless_core(Extension::VulkanMemoryModel);
            self.require(Capability::VulkanMemoryModel);
        }
        if self.has(Capability::VulkanMemoryModel) {
            memory = MemoryModel::Vulkan;
        }
        let addressing = match self.has(Capability::PhysicalStorageBufferAddresses) {
            true => AddressingModel::PhysicalStorageBuffer64,
            false => AddressingModel::Logical,
        };
        let version = 1 << 16 | (self.version() as Word) << 8;
        let mut head = Section::default();
        (head.words).extend([spirv::MAGIC_NUMBER, version, 0, self.bound, 0]);
        for &capability in &self.capabilities {
            head.push(Op::Capability, &[capability]);
        }
        for name in &self.extensions {
            head.push_text(Op::Extension, &[], name, &[]);
        }
        for &(name, id) in &self.imports {
            head.push_text(Op::ExtInstImport, &[id], name, &[]);
        }
        head.push(Op::MemoryModel, &[addressing as Word, memory as Word]);
        head
    }

    /// For an extension that another option implies, so that it need not be listed.
    pub fn add_extension_unless_core(&mut self, extension: Extension) {
        if !self.features.has_in_core(extension) {
            self.add_extension(extension.name());
        }
    }
}

/// The slot of a side table that grows with the table it follows.
fn slot<T: Default + Clone>(table: &mut Vec<T>, index: u32) -> &mut T {
    if index as usize >= table.len() {
        table.resize(index as usize + 1, T::default());
    }
    &mut table[index as usize]
}
