//! The kinds of node in debug information, and the fields of their records.

use crate::{MdId, Metadata, Module};
use smallvec::SmallVec;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum FieldKind {
    /// Metadata or null.
    Reference,
    /// Metadata that can't be null, and so has no offset in its number.
    Required,
    Number,
    /// A number with its sign in the lowest bit.
    Signed,
    Bool,
    /// A `DW_TAG`.
    Tag,
}

/// A kind of node, with the fields that follow the record's "distinct".
pub struct DebugNode {
    pub(crate) code: u8,
    pub(crate) name: &'static str,
    /// Each field's name, with a mark in front unless it is a plain number.
    fields: &'static str,
}

const fn node(code: u8, name: &'static str, fields: &'static str) -> DebugNode {
    DebugNode { code, name, fields }
}

impl DebugNode {
    pub const LOCATION: Self = node(7, "DILocation", "line column !scope &inlinedAt");
    pub const FILE: Self = node(16, "DIFile", "&filename &directory");
    pub const SUBROUTINE_TYPE: Self = node(19, "DISubroutineType", "flags &types");
    pub const COMPILE_UNIT: Self = node(
        20,
        "DICompileUnit",
        "language &file &producer ?isOptimized &flags runtimeVersion &splitDebugFilename \
         emissionKind &enums &retainedTypes &subprograms &globals &imports dwoId",
    );
    pub const SUBPROGRAM: Self = node(
        21,
        "DISubprogram",
        "&scope &name &linkageName &file line &type ?isLocal ?isDefinition scopeLine \
         &containingType virtuality virtualIndex flags ?isOptimized &function &templateParams \
         &declaration &variables",
    );
    pub const LEXICAL_BLOCK_FILE: Self =
        node(23, "DILexicalBlockFile", "&scope &file discriminator");
    /// Any count of numbers.
    pub(crate) const EXPRESSION: Self = node(29, "DIExpression", "");

    const ALL: &[Self] = &[
        Self::LOCATION,
        node(13, "DISubrange", "count -lowerBound"),
        node(14, "DIEnumerator", "-value &name"),
        node(15, "DIBasicType", "#tag &name size align encoding"),
        Self::FILE,
        node(
            17,
            "DIDerivedType",
            "#tag &name &file line &scope &baseType size align offset flags &extraData",
        ),
        node(
            18,
            "DICompositeType",
            "#tag &name &file line &scope &baseType size align offset flags &elements runtimeLang \
             &vtableHolder &templateParams &identifier",
        ),
        Self::SUBROUTINE_TYPE,
        Self::COMPILE_UNIT,
        Self::SUBPROGRAM,
        node(22, "DILexicalBlock", "&scope &file line column"),
        Self::LEXICAL_BLOCK_FILE,
        node(24, "DINamespace", "&scope &file &name line"),
        node(25, "DITemplateTypeParameter", "&name &type"),
        node(26, "DITemplateValueParameter", "#tag &name &type &value"),
        node(
            27,
            "DIGlobalVariable",
            "&scope &name &linkageName &file line &type ?isLocal ?isDefinition &variable &declaration",
        ),
        node(
            28,
            "DILocalVariable",
            "#tag &scope &name &file line &type arg flags",
        ),
        Self::EXPRESSION,
        node(31, "DIImportedEntity", "#tag &scope &entity line &name"),
    ];

    pub(crate) fn from_code(code: u32) -> Option<&'static Self> {
        Self::ALL.iter().find(|node| u32::from(node.code) == code)
    }

    pub(crate) fn fields(&self) -> impl Iterator<Item = (&'static str, FieldKind)> + use<> {
        self.fields
            .split_ascii_whitespace()
            .map(|field| match field.split_at(1) {
                ("&", name) => (name, FieldKind::Reference),
                ("!", name) => (name, FieldKind::Required),
                ("-", name) => (name, FieldKind::Signed),
                ("?", name) => (name, FieldKind::Bool),
                ("#", name) => (name, FieldKind::Tag),
                _ => (field, FieldKind::Number),
            })
    }
}

impl Module {
    /// A field of a node of debug information that is a number or a truth value.
    pub fn md_number(&mut self, number: u64) -> MdId {
        MdId(self.metadata.intern(Metadata::Number(number), &[]))
    }

    /// A node of debug information, from fields by their names in LLVM's text. The others are null
    /// or 0.
    pub fn md_debug(&mut self, node: &DebugNode, given: &[(&str, MdId)]) -> MdId {
        debug_assert!(
            given
                .iter()
                .all(|field| node.fields().any(|known| known.0 == field.0))
        );
        let zero = self.md_number(0);
        let value_of = |(name, kind)| match given.iter().find(|field| field.0 == name) {
            Some(field) => field.1,
            None if kind == FieldKind::Reference => MdId::NULL,
            None => zero,
        };
        let operands: SmallVec<[MdId; 20]> = node.fields().map(value_of).collect();
        let (code, distinct) = (node.code, node.code == DebugNode::COMPILE_UNIT.code);
        MdId(
            self.metadata
                .intern(Metadata::Debug { code, distinct }, &operands),
        )
    }
}
