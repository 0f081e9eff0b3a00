//! What the source describes for Direct3D's runtime: root signatures, and the parts of a
//! ray-tracing pipeline. For SPIR-V they are neither checked nor kept.

use umber_base::{Name, Span};
use umber_rootsig::Scope;
use umber_types::{EntryPoint, RootSignature, Subobject, SubobjectKind};

use super::attribute::Attribute;
use crate::ast::{ExprId, ExprKind};
use crate::check::{Checked, Checker, Ty, Variable};
use crate::compile_root_signature;

/// One field of a subobject's initializer.
#[derive(Clone, Copy)]
enum Item {
    Number(u32),
    Text(Name, Span),
}

impl Checker<'_> {
    fn root_signature(&mut self, text: Name, span: Span, scope: Scope) -> Checked<Vec<u8>> {
        // Equal texts have equal faults, so the first literal with this one serves.
        let mut literals = self.ast.strings.iter();
        let tokens = literals.find(|it| it.0 == text).map_or(&[][..], |it| &it.1);
        let kind = (self.options.root_signature_version, scope);
        compile_root_signature((tokens, span), kind, self.names, self.diagnostics)
    }

    pub(super) fn attach_root_signature(
        &mut self,
        entry: &mut EntryPoint,
        attribute: &Attribute,
    ) -> Checked<()> {
        let span = attribute.span;
        if entry.stage.traces_rays() {
            let message = "a ray-tracing shader has no `RootSignature` of its own: declare a \
                           `GlobalRootSignature` or a `LocalRootSignature`";
            return Err(self.error(span, message));
        }
        let bytes = self.root_signature(attribute.text(), span, Scope::Global)?;
        entry.modes.root_signature = Some(RootSignature { bytes, span });
        Ok(())
    }

    /// The variable's type is one of the built-in structs for subobjects.
    pub(super) fn declare_subobject(&mut self, variable: &Variable) -> Checked<()> {
        use Item::{Number, Text};
        let ident = variable.ident;
        let Some(record) = self.as_record(variable.ty) else {
            return Ok(());
        };
        let type_name = self.names[self.records[record].ident.name].to_owned();
        let fields = self.records[record].fields.clone();
        let values = match variable.init.map(|init| self.ast[init].kind) {
            Some(ExprKind::List(values)) if values.len() == fields.len() => &self.ast[values],
            _ => {
                let names = fields.iter().map(|it| &self.names[it.variable.ident.name]);
                let names = names.collect::<Vec<_>>().join(", ");
                let message = format!("a `{type_name}` needs the initializer `{{ {names} }}`");
                return Err(self.error(ident.span, message));
            }
        };
        let items = values.iter().zip(&fields);
        let items = items.map(|(&value, field)| self.subobject_item(value, field.variable.ty));
        let items = items.collect::<Checked<Vec<_>>>()?;
        let kind = match (&*type_name, &items[..]) {
            (
                "GlobalRootSignature" | "LocalRootSignature" | "SubobjectToExportsAssociation",
                &[Text(Name::EMPTY, span), ..],
            )
            | (_, &[_, _, Text(Name::EMPTY, span)]) => {
                return Err(self.error(span, "this string can't be empty"));
            }
            ("StateObjectConfig", &[Number(flags)]) => SubobjectKind::StateConfig { flags },
            (name, &[Text(text, span)]) => {
                let is_local = name == "LocalRootSignature";
                let scope = if is_local {
                    Scope::Local
                } else {
                    Scope::Global
                };
                let bytes = self.root_signature(text, span, scope)?;
                SubobjectKind::RootSignature { is_local, bytes }
            }
            ("SubobjectToExportsAssociation", &[Text(subobject, _), Text(exports, _)]) => {
                let list = self.names[exports].to_owned();
                let exports = list.split(';').filter(|name| !name.is_empty());
                let exports = exports.map(|name| self.names.intern(name)).collect();
                SubobjectKind::Association { subobject, exports }
            }
            ("RaytracingShaderConfig", &[Number(payload), Number(attributes)]) => {
                SubobjectKind::ShaderConfig {
                    payload,
                    attributes,
                }
            }
            (_, &[Number(depth), Number(flags)]) => SubobjectKind::PipelineConfig {
                depth,
                flags: Some(flags),
            },
            (_, &[Number(depth)]) => SubobjectKind::PipelineConfig { depth, flags: None },
            (_, &[Text(any_hit, _), Text(closest_hit, _), ref rest @ ..]) => {
                SubobjectKind::HitGroup {
                    any_hit,
                    closest_hit,
                    intersection: match *rest {
                        [Text(name, _)] => name,
                        _ => Name::EMPTY,
                    },
                }
            }
            _ => unreachable!("each struct of the table has an arm"),
        };
        self.hir.interface.subobjects.push(Subobject {
            name: ident.name,
            span: ident.span,
            kind,
        });
        Ok(())
    }

    fn subobject_item(&mut self, value: ExprId, ty: Ty) -> Checked<Item> {
        let (span, value) = (self.ast[value].span, self.constant_expr(value)?);
        if ty == Ty::STRING {
            let text = self.as_string(value).map(|text| Item::Text(text, span));
            return text.ok_or_else(|| self.error(span, "this must be a constant string"));
        }
        let value = self.convert(value, ty)?;
        let number = self.as_integer(value).map(|it| Item::Number(it as u32));
        number.ok_or_else(|| self.error(span, "this must be a constant integer"))
    }
}
