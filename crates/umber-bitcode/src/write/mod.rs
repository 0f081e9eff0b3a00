//! A module as bitcode. Drivers bring their own readers, so the blocks come in the order, and the
//! records in the forms, that those have met in DXC's output.

mod bits;
mod blocks;
mod body;
mod stream;

use crate::codes::{self, attribute_form, explicit_type, fold_sign, sign_extend};
use crate::numbering::{Numbering, is_plain_data};
use crate::{
    Attribute, Constant, MdId, Metadata, Module, Slot, Type, TypeId, Value, encode_alignment,
};
use stream::Stream;

/// LLVM keeps the lower numbers for its own kinds of attachment.
const FIRST_METADATA_KIND: u64 = 14;

impl Module {
    /// The bitcode of the definitions, the named metadata, and all that they refer to. Its size is a
    /// multiple of 4.
    pub fn write(&self) -> Vec<u8> {
        let numbering = Numbering::of(self);
        let capacity = 512 + 2 * (self.instructions.len() + self.metadata.len());
        let mut writer = Writer {
            module: self,
            numbering: &numbering,
            stream: Stream::new(numbering.types.len(), capacity),
        };
        writer.module();
        writer.stream.finish()
    }
}

struct Writer<'m> {
    module: &'m Module,
    numbering: &'m Numbering<'m>,
    stream: Stream,
}

impl Writer<'_> {
    fn module(&mut self) {
        self.stream.begin_block(&blocks::MODULE);
        self.stream.record(codes::module::VERSION, &[1]);
        self.stream
            .share_abbreviations(&[&blocks::SYMBOLS, &blocks::CONSTANTS, &blocks::FUNCTION]);
        self.attributes();
        self.types();
        self.stream
            .text_record(codes::module::TRIPLE, &self.module.triple);
        self.stream
            .text_record(codes::module::DATA_LAYOUT, &self.module.data_layout);
        self.globals();
        self.functions();
        self.constants();
        self.metadata();
        self.metadata_kinds();
        self.symbols();
        self.bodies();
        self.stream.end_block();
    }

    /// A set lists groups, each of which has the attributes of one slot.
    fn attributes(&mut self) {
        let (module, sets) = (self.module, &self.numbering.attributes);
        if sets.is_empty() {
            return;
        }
        let groups_of = |&set| module.attributes(set).chunk_by(|a, b| a.0 == b.0);
        self.stream.begin_block(&blocks::ATTRIBUTE_GROUPS);
        for (group, id) in sets.iter().flat_map(groups_of).zip(1..) {
            self.attribute_group(id, group);
        }
        self.stream.end_block();

        self.stream.begin_block(&blocks::ATTRIBUTES);
        let mut ids = 1u64..;
        for set in sets {
            for (_, id) in groups_of(set).zip(&mut ids) {
                self.stream.push(id);
            }
            self.stream.record(codes::attribute::SET, &[]);
        }
        self.stream.end_block();
    }

    fn attribute_group(&mut self, id: u32, group: &[(Slot, Attribute)]) {
        let stream = &mut self.stream;
        stream.push(id);
        stream.push(group[0].0.0);
        for &(_, attribute) in group {
            match attribute {
                Attribute::Flag(kind) => {
                    stream.push(attribute_form::FLAG);
                    stream.push(kind);
                }
                Attribute::Number(kind, value) => {
                    stream.push(attribute_form::NUMBER);
                    stream.push(kind);
                    stream.push(value);
                }
                Attribute::Text(key, value) => {
                    let texts = [self.module.text(key), self.module.text(value)];
                    let (form, count) = match texts[1] {
                        "" => (attribute_form::KEY, 1),
                        _ => (attribute_form::KEY_AND_VALUE, 2),
                    };
                    stream.push(form);
                    for text in &texts[..count] {
                        stream.push_text(text);
                        stream.push(0u8);
                    }
                }
            }
        }
        stream.record(codes::attribute::GROUP, &[]);
    }

    fn types(&mut self) {
        self.stream.begin_block(&blocks::TYPES);
        self.stream
            .record(codes::ty::COUNT, &[self.numbering.types.len() as u64]);
        for &id in &self.numbering.types {
            self.ty(id);
        }
        self.stream.end_block();
    }

    fn ty(&mut self, id: TypeId) {
        use codes::ty::*;
        let number = |id| self.numbering.ty(id);
        if let Some(name) = self.module.struct_name(id) {
            self.stream.text_record(NAME, name);
        }
        let (code, first): (u32, &[u64]) = match self.module.ty(id) {
            Type::Void => (VOID, &[]),
            Type::Label => (LABEL, &[]),
            Type::Metadata => (METADATA, &[]),
            Type::Int(bits) => (INT, &[bits.into()]),
            Type::Float(16) => (HALF, &[]),
            Type::Float(32) => (FLOAT, &[]),
            Type::Float(_) => (DOUBLE, &[]),
            Type::Pointer {
                pointee,
                address_space,
            } => (POINTER, &[number(pointee), address_space.into()]),
            Type::Array { element, len } => (ARRAY, &[len, number(element)]),
            Type::Vector { element, len } => (VECTOR, &[len.into(), number(element)]),
            Type::Struct { name: None, packed } => (STRUCT, &[packed.into()]),
            Type::Struct { packed, .. } => (NAMED_STRUCT, &[packed.into()]),
            Type::Opaque(_) => (OPAQUE, &[0]),
            Type::Function { result } => (FUNCTION, &[0, number(result)]),
        };
        let members = self.module.members(id).iter().map(|&member| number(member));
        for operand in first.iter().copied().chain(members) {
            self.stream.push(operand);
        }
        self.stream.record(code, &[]);
    }

    fn globals(&mut self) {
        for &id in &self.numbering.globals {
            let global = self.module.global(id);
            let stream = &mut self.stream;
            stream.push(self.numbering.ty(global.ty));
            stream.push(
                global.address_space << 2 | explicit_type::GLOBAL | u32::from(global.constant),
            );
            stream.push(
                global
                    .initializer
                    .map_or(0, |value| self.numbering.value(value) + 1),
            );
            stream.push(global.linkage.0);
            stream.push(encode_alignment(global.alignment));
            // The section. In the long form: visibility, thread-locality, `unnamed_addr`, external
            // initialization, DLL storage and comdat.
            let rest: &[u64] = if global.unnamed_address {
                &[0, 0, 0, 1, 0, 0, 0]
            } else {
                &[0]
            };
            stream.record(codes::module::GLOBAL, rest);
        }
    }

    fn functions(&mut self) {
        for &id in &self.numbering.functions {
            let function = self.module.function(id);
            let stream = &mut self.stream;
            stream.push(self.numbering.ty(function.ty));
            // The calling convention.
            stream.push(0u8);
            stream.push(function.body.is_none());
            stream.push(function.linkage.0);
            stream.push(self.numbering.attributes_or_none(function.attributes));
            // From the alignment to the personality, nothing that DXIL uses.
            stream.record(codes::module::FUNCTION, &[0; 10]);
        }
    }

    /// All are at the level of the module, so that one that several bodies use is written once.
    fn constants(&mut self) {
        if self.numbering.constants.is_empty() {
            return;
        }
        self.stream.begin_block(&blocks::CONSTANTS);
        let mut current = None;
        for &value in &self.numbering.constants {
            let ty = self.module.type_of(value);
            if current.replace(ty) != Some(ty) {
                self.stream
                    .record(codes::constant::TYPE, &[self.numbering.ty(ty)]);
            }
            self.constant(ty, value);
        }
        self.stream.end_block();
    }

    fn constant(&mut self, ty: TypeId, value: Value) {
        use codes::constant::*;
        let (module, numbering, stream) = (self.module, self.numbering, &mut self.stream);
        let parts = module.constant_operands(value);
        match module.constant(value).expect("only constants are listed") {
            Constant::Undef => stream.record(UNDEF, &[]),
            Constant::Null | Constant::Scalar(0) => stream.record(NULL, &[]),
            Constant::Scalar(bits) => match module.ty(ty) {
                Type::Int(width) => stream.record(INT, &[fold_sign(sign_extend(bits, width))]),
                _ => stream.record(FLOAT, &[bits]),
            },
            Constant::Aggregate if is_plain_data(module, value) => {
                for bits in parts.iter().filter_map(|&part| module.scalar_bits(part)) {
                    stream.push(bits);
                }
                stream.record(DATA, &[]);
            }
            Constant::Aggregate => {
                for &part in parts {
                    stream.push(numbering.value(part));
                }
                stream.record(AGGREGATE, &[]);
            }
            Constant::Cast(op) => {
                stream.push(op as u8);
                self.typed_values(CAST, parts);
            }
            Constant::ElementPointer { in_bounds } => {
                let pointee = module.pointee(module.type_of(parts[0]));
                stream.push(numbering.ty(pointee.expect("a pointer")));
                let code = if in_bounds {
                    ELEMENT_POINTER_IN_BOUNDS
                } else {
                    ELEMENT_POINTER
                };
                self.typed_values(code, parts);
            }
        }
    }

    /// Ends a record with the type and the number of each value.
    fn typed_values(&mut self, code: u32, values: &[Value]) {
        for &value in values {
            self.stream
                .push(self.numbering.ty(self.module.type_of(value)));
            self.stream.push(self.numbering.value(value));
        }
        self.stream.record(code, &[]);
    }

    fn metadata(&mut self) {
        self.stream.begin_block(&blocks::METADATA);
        for &id in &self.numbering.metadata {
            self.metadata_record(id);
        }
        for (name, nodes) in &self.module.named_metadata {
            self.stream
                .text_record(codes::metadata::NAME, self.module.text(*name));
            for &node in nodes {
                self.stream.push(self.numbering.md(node));
            }
            self.stream.record(codes::metadata::NAMED_NODE, &[]);
        }
        self.stream.end_block();
    }

    fn metadata_record(&mut self, id: MdId) {
        use codes::metadata::*;
        let code = match self.module.metadata(id) {
            Metadata::String(text) => {
                return self.stream.text_record(STRING, self.module.text(text));
            }
            Metadata::Value(value) => return self.typed_values(VALUE, &[value]),
            Metadata::Node { distinct: false } => NODE,
            Metadata::Node { distinct: true } => DISTINCT_NODE,
            Metadata::Debug { code, distinct } => {
                self.stream.push(distinct);
                code.into()
            }
            Metadata::Null | Metadata::Number(_) => unreachable!("these have no record"),
        };
        for (index, &operand) in self.module.md_operands(id).iter().enumerate() {
            self.stream.push(match self.module.metadata(operand) {
                Metadata::Number(number) => number,
                // A location's scope can't be null.
                _ if (code, index) == (LOCATION, 2) => self.numbering.md(operand),
                _ => self.numbering.md_or_null(operand),
            });
        }
        self.stream.record(code, &[]);
    }

    fn metadata_kinds(&mut self) {
        if self.module.metadata_kinds.is_empty() {
            return;
        }
        self.stream.begin_block(&blocks::PLAIN_METADATA);
        for (&name, kind) in self.module.metadata_kinds.iter().zip(FIRST_METADATA_KIND..) {
            self.stream.push(kind);
            self.stream
                .text_record(codes::metadata::KIND, self.module.text(name));
        }
        self.stream.end_block();
    }

    fn symbols(&mut self) {
        let (module, numbering) = (self.module, self.numbering);
        let globals = numbering.globals.iter().map(|&id| module.global_name(id));
        let functions = numbering
            .functions
            .iter()
            .map(|&id| module.function_name(id));
        self.stream.begin_block(&blocks::SYMBOLS);
        for (name, number) in globals.chain(functions).zip(0u32..) {
            if !name.is_empty() {
                self.stream.push(number);
                self.stream.text_record(codes::symbol::VALUE, name);
            }
        }
        self.stream.end_block();
    }
}
