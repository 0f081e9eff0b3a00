//! What Direct3D's hosts are told about structs beyond their members: full names, bit-fields, and
//! who reads and writes each part of a ray's payload.

use umber_base::Name;
use umber_types::{BitField, PayloadAccess, StructNote};

use crate::ast::Annotation;
use crate::check::{Checker, Progress, Qualifier, RecordId, TemplateArg, Ty, TyKind, Variable};
use crate::scalar::Shape;

/// Nested instances can double in length at each level, so names are cut about here.
const LONGEST_NAME: usize = 1024;

/// The words between the parentheses of `read` and `write`, with the flag for reading.
const PAYLOAD_USERS: [(&str, PayloadAccess); 4] = [
    ("caller", PayloadAccess::CALLER_READS),
    ("anyhit", PayloadAccess::ANY_HIT_READS),
    ("closesthit", PayloadAccess::CLOSEST_HIT_READS),
    ("miss", PayloadAccess::MISS_READS),
];

impl Checker<'_> {
    pub(super) fn note_structs(&mut self) {
        for id in self.records.ids() {
            let record = &self.records[id];
            if record.progress != Progress::Complete {
                continue;
            }
            let bit_fields = record.fields.iter().filter_map(|field| {
                Some(BitField {
                    member: field.member,
                    name: field.variable.ident.name,
                    width: field.bits.filter(|bits| bits.width > 0)?.width,
                })
            });
            let bit_fields: Vec<_> = bit_fields.collect();
            let (own_name, ty, mut text) = (record.ident.name, record.ty, String::new());
            self.write_full_name(ty, &mut text);
            let (name, payload_access) = (self.names.intern(&text), self.payload_accesses(id));
            if name != own_name || !bit_fields.is_empty() || !payload_access.is_empty() {
                let ty = self.lower(ty);
                self.hir.interface.struct_notes.push(StructNote {
                    ty,
                    name,
                    bit_fields,
                    payload_access,
                });
            }
        }
    }

    /// As C++ would spell it.
    fn write_full_name(&self, ty: Ty, text: &mut String) {
        match self.kind(ty) {
            _ if text.len() > LONGEST_NAME => {}
            TyKind::Numeric(scalar, Shape::Vector(lanes)) => {
                *text += &format!("vector<{}, {lanes}>", scalar.spelling());
            }
            TyKind::Numeric(scalar, Shape::Matrix(rows, columns)) => {
                *text += &format!("matrix<{}, {rows}, {columns}>", scalar.spelling());
            }
            TyKind::Record(id) => {
                for qualifier in self.qualifiers(self.records[id].scope).into_iter().rev() {
                    match qualifier {
                        Qualifier::Namespace(Name::EMPTY) => *text += "(anonymous namespace)",
                        Qualifier::Namespace(name) => *text += &self.names[name],
                        Qualifier::Record(record) => self.write_record_name(record, text),
                    }
                    if qualifier != Qualifier::Record(id) {
                        *text += "::";
                    }
                }
            }
            _ => *text += &self.show(ty),
        }
    }

    fn write_record_name(&self, id: RecordId, text: &mut String) {
        *text += &self.names[self.records[id].ident.name];
        let Some((_, args)) = self.records[id].instance_of else {
            return;
        };
        for (index, &arg) in self.args(args).iter().enumerate() {
            *text += if index == 0 { "<" } else { ", " };
            match arg {
                TemplateArg::Type(ty)
                | TemplateArg::ConstType(ty)
                | TemplateArg::Reference { ty, .. } => self.write_full_name(ty, text),
                TemplateArg::Int(value) => *text += &value.to_string(),
                TemplateArg::Template(_) => *text += "template",
            }
        }
        *text += if text.ends_with('>') { " >" } else { ">" };
    }

    fn is_ray_payload(&self, id: RecordId) -> bool {
        let mut attributes = self.ast[self.records[id].attributes].iter();
        attributes.any(|it| self.names[it.ident.name].eq_ignore_ascii_case("raypayload"))
    }

    /// One for each member, if the struct is a payload and the model has these promises.
    fn payload_accesses(&mut self, id: RecordId) -> Vec<PayloadAccess> {
        if !(self.options.payload_qualifiers && self.is_ray_payload(id)) {
            return Vec::new();
        }
        let mut fields = self.records[id].fields.clone();
        fields.dedup_by_key(|field| field.member);
        let access = |field: &crate::check::Field| {
            let access = self.payload_access(&field.variable, true);
            // Such a member, or a base, makes its own promises.
            let inner = self.as_record(self.innermost(field.variable.ty));
            let is_payload = inner.is_some_and(|inner| self.is_ray_payload(inner));
            let ident = field.variable.ident;
            let problem = match access {
                Some(_) if is_payload => {
                    "is itself a `[raypayload]`, so it takes no `read` or `write`"
                }
                None if !is_payload && ident.name != Name::EMPTY => {
                    "needs `read(...)` and `write(...)`, as each field of a `[raypayload]` does"
                }
                _ => return access.unwrap_or_default(),
            };
            self.error(ident.span, format!("{} {problem}", self.quoted(ident.name)));
            PayloadAccess::empty()
        };
        fields.iter().map(access).collect()
    }

    /// Checks the variable's `read(...)` and `write(...)`. `None` if it has neither.
    pub(super) fn payload_access(
        &mut self,
        variable: &Variable,
        is_field: bool,
    ) -> Option<PayloadAccess> {
        let mut all = None;
        for annotation in &self.ast[variable.annotations] {
            let Annotation::PayloadAccess {
                span,
                write,
                stages,
            } = *annotation
            else {
                continue;
            };
            let word = if write { "write" } else { "read" };
            if !is_field {
                self.error(span, format!("only a payload's field can have `{word}`"));
            }
            let all: &mut PayloadAccess = all.get_or_insert_default();
            for stage in &self.ast[stages] {
                let text = &self.names[stage.name];
                match PAYLOAD_USERS.iter().find(|(name, _)| *name == text) {
                    Some((_, reads)) => {
                        *all |= PayloadAccess::from_bits_retain(reads.bits() << u8::from(write));
                    }
                    None => {
                        let users = "`caller`, `anyhit`, `closesthit` and `miss`";
                        self.error(stage.span, format!("`{word}` takes {users}"));
                    }
                }
            }
        }
        all
    }
}
