//! What a shader shows to its host: resources, constant buffers, attributes and entry points.
//!
//! The checker calls the hooks here as it meets declarations. Entry points are checked last, when
//! the call graph is whole: each gets its signature as globals, and a wrapper without parameters.

mod attribute;
mod buffer;
mod entry;
mod global;
mod legacy;
mod linkage;
mod mangle;
mod modes;
mod notes;
mod parameter;
mod reach;
mod register;
mod resource;
mod semantic;
mod signature;
mod stream;
mod subobject;
mod system;
mod wrapper;

use rustc_hash::FxHashMap;
use umber_base::{Diagnostic, Name, Severity, Span};
use umber_types::{GlobalId, Hint, Layouts, Member, Op, Stage};

use crate::ast::{self, Annotation, StmtKind};
use crate::check::{Checker, FnId, RecordId, Ty, Value, Variable};
use crate::options::Target;
use attribute::{Attributes, Key, Subjects};
pub use reach::{Needs, Stages};

#[derive(Clone, Default)]
pub struct State {
    /// The `cbuffer`s being declared, the innermost last.
    buffers: Vec<buffer::Block>,
    loose_uniforms: Option<buffer::Block>,
    push_constant: Option<Span>,
    layouts: Layouts,
    /// Of the fields that have attributes, until their struct is complete.
    open_fields: FxHashMap<Span, Attributes>,
    field_attributes: FxHashMap<(RecordId, u32), Attributes>,
    /// Those of each of a function's declarations.
    function_attributes: FxHashMap<FnId, Attributes>,
    parameter_attributes: FxHashMap<(FnId, usize), Attributes>,
    uses: Vec<reach::Use>,
    writable_uniforms: legacy::WritableUniforms,
    streams: stream::Streams,
    implicit_globals: FxHashMap<(system::Implicit, Ty), GlobalId>,
}

impl Checker<'_> {
    /// Checks a field's attributes and annotations, and may set its member's offset.
    pub fn field_declared(&mut self, field: &Variable, member: &mut Member) {
        self.refuse_placement(field, "a field");
        self.payload_access(field, true);
        if field.attributes.is_empty() {
            return;
        }
        let attributes = self.attributes(field.attributes, Subjects::FIELD);
        member.offset = attributes
            .number(Key::Offset)
            .or_else(|| attributes.raw_offset());
        self.require_raw_features(&attributes);
        self.warn_of_lost_decorations(field, &attributes);
        self.stages.open_fields.insert(field.ident.span, attributes);
    }

    /// Its fields are complete.
    pub fn record_defined(&mut self, record: RecordId) {
        self.attributes(self.records[record].attributes, Subjects::STRUCT);
        if self.stages.open_fields.is_empty() {
            return;
        }
        for (index, field) in (0..).zip(&self.records[record].fields) {
            if let Some(found) = self.stages.open_fields.remove(&field.variable.ident.span) {
                self.stages.field_attributes.insert((record, index), found);
            }
        }
        self.check_field_offsets(record);
    }

    /// Called only for a local that has attributes or annotations.
    /// Gives its place, if an attribute puts it outside the function.
    pub fn local_declared(&mut self, local: &Variable) -> Option<Value> {
        let attributes = self.attributes(local.attributes, Subjects::LOCAL);
        self.require_raw_features(&attributes);
        let place = self.local_in_storage_class(local, &attributes);
        if place.is_none() {
            self.warn_of_lost_decorations(local, &attributes);
        }
        self.refuse_placement(local, "a local variable");
        self.payload_access(local, false);
        for annotation in &self.ast[local.annotations] {
            if let Annotation::Semantic(semantic) = annotation {
                self.error(semantic.span, "a local variable can't have a semantic");
            }
        }
        place
    }

    /// Called for each declaration, the definition included, in the function's scope.
    pub fn function_declared(&mut self, function: FnId) {
        let (result, params) = (
            self.functions[function].result,
            self.functions[function].params,
        );
        self.refuse_placement(&result, "a function");
        if !result.attributes.is_empty() {
            let attributes = self.attributes(result.attributes, Subjects::FUNCTION);
            self.warn_of_lost_decorations(&result, &attributes);
            let all = self.stages.function_attributes.entry(function).or_default();
            all.extend(attributes);
        }
        for index in 0..params.len() {
            let param = self.params[params][index];
            if self.options.target == Target::Dxil
                && self.object_name(param.ty).ends_with("Stream")
                && !param.modifiers.contains(ast::Modifiers::INOUT)
            {
                self.error(param.ident.span, "a stream must be `inout`");
            }
            if !param.attributes.is_empty() {
                let attributes = self.attributes(param.attributes, Subjects::PARAMETER);
                self.warn_of_lost_decorations(&param, &attributes);
                (self.stages.parameter_attributes).insert((function, index), attributes);
            }
        }
    }

    /// Called only for a statement that has attributes.
    pub fn statement_hint(&mut self, statement: &ast::Stmt) -> Hint {
        let subject = match statement.kind {
            StmtKind::If(..) => Subjects::IF,
            StmtKind::Switch(..) => Subjects::SWITCH,
            StmtKind::For { .. } | StmtKind::While(..) | StmtKind::DoWhile(..) => Subjects::LOOP,
            _ => Subjects::STATEMENT,
        };
        let attributes = self.attributes(statement.attributes, subject);
        let first_of = |keys: &[Key]| keys.iter().find_map(|&key| attributes.get(key));
        let expand = first_of(&[Key::Unroll, Key::Flatten]);
        let keep = first_of(&[Key::Loop, Key::Branch]);
        let keep = keep.or(first_of(&[Key::ForceCase, Key::Call]).filter(|_| expand.is_none()));
        match (expand, keep) {
            (Some(expand), Some(keep)) => {
                let message = format!("`{}` contradicts `{}`", keep.key, expand.key);
                self.break_rule(Diagnostic::error(keep.span, message));
                Hint::Keep
            }
            (Some(_), None) => Hint::Expand,
            (None, Some(_)) => Hint::Keep,
            (None, None) => Hint::None,
        }
    }

    /// `discard`.
    pub fn discard(&mut self, span: Span) -> Value {
        let what = self.names.intern("discard");
        self.require(Needs::stages(Stages::of(&[Stage::Pixel])), what, span);
        self.op(Op::Demote, Ty::VOID, &[], span)
    }

    /// Called last, even after errors, when each wanted body has been checked.
    pub fn finish_interface(&mut self) {
        self.finish_loose_uniforms();
        self.check_entry_points();
        self.define_stream_functions();
        if self.options.target == Target::Dxil {
            self.note_structs();
        }
    }

    /// Reports the breach of a rule of Direct3D that DXC doesn't enforce for SPIR-V.
    pub fn break_rule(&mut self, diagnostic: Diagnostic) {
        match self.options.target {
            Target::Spirv => self.bend_rule(diagnostic),
            Target::Dxil => _ = self.report(diagnostic),
        }
    }

    /// Likewise, of one that it enforces for neither target, or only on what outlasts its optimizer.
    pub fn bend_rule(&mut self, mut diagnostic: Diagnostic) {
        if self.options.lenient {
            (diagnostic.severity, diagnostic.group) = (Severity::Warning, "umber-direct3d");
        }
        self.report(diagnostic);
    }

    /// Likewise, of one that it enforces only for SPIR-V.
    fn bend_rule_for_dxil(&mut self, diagnostic: Diagnostic) {
        match self.options.target {
            Target::Spirv => _ = self.report(diagnostic),
            Target::Dxil => self.bend_rule(diagnostic),
        }
    }

    /// `register` and `packoffset` are for globals.
    fn refuse_placement(&mut self, variable: &Variable, what: &str) {
        for annotation in &self.ast[variable.annotations] {
            let (span, word) = match *annotation {
                Annotation::Register { span, .. } => (span, "register"),
                Annotation::PackOffset { span, .. } => (span, "packoffset"),
                _ => continue,
            };
            self.error(span, format!("{what} can't have a `{word}`"));
        }
    }

    /// Only globals and varyings are still there to be decorated once the code is optimized.
    fn warn_of_lost_decorations(&mut self, variable: &Variable, attributes: &Attributes) {
        if self.semantic_ident(variable).is_some() {
            return;
        }
        let is_kept = |number| number == attribute::OFFSET;
        for it in attributes
            .iter()
            .filter(|it| it.decoration().is_some_and(|mark| !is_kept(mark.number)))
        {
            let message = format!("`{}` is ignored but on a global or with a semantic", it.key);
            self.diagnostics
                .warning("umber-ignored-attributes", it.span, message);
        }
    }

    /// The name of the built-in type, or nothing for any other.
    fn object_name(&self, ty: Ty) -> &'static str {
        self.as_object(ty).map_or("", |(kind, _)| kind.name())
    }

    fn quoted(&self, name: Name) -> String {
        format!("`{}`", &self.names[name])
    }
}
