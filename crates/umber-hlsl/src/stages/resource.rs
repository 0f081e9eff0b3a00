//! Global resources. A struct that holds some is split into a global for each, and its name stands
//! for an expression that puts them together again.

use umber_base::{Diagnostic, Name, Span};
use umber_hir::{ExprId, ExprKind};
use umber_types::{
    Contains, GlobalFlags, GlobalId, Image, ImageFormat, Member, Op, Origin, Register, Resource,
    Role, Type, TypeId,
};

use super::attribute::{Attribute, Attributes, Key};
use super::buffer::bound_by;
use super::register::{Placement, class_of};
use crate::ast::Ident;
use crate::check::{Access, Checked, Checker, Ty, TyKind, Value, Variable};
use crate::options::Target;

/// The most globals that one struct is split into.
const MOST_PARTS: u32 = 1 << 16;

/// A struct on its way to being split.
struct Split<'s> {
    whole: &'s Variable,
    bound: Resource,
    /// Each moves on by the registers that a part takes.
    placements: &'s mut [Placement],
    first: GlobalId,
    /// Whether each part takes a register of its own class, or all follow the struct's first.
    by_class: bool,
}

impl Checker<'_> {
    pub(super) fn resource(&mut self, it: &Variable, attributes: &Attributes) -> Checked<Value> {
        self.packed_offset(it, false);
        let mut placements = self.placements(it.annotations);
        let mut resource = bound_by(attributes);
        resource.register = placements.first().map(|placement| placement.register);
        if self.as_record(self.innermost(it.ty)).is_some() {
            return self.split_struct(it, resource, &mut placements);
        }
        let element = self.lower(self.innermost(it.ty));
        let handle = self.types[element];
        if !placements.is_empty() {
            let what = format!("`{}`", self.object_name(self.innermost(it.ty)));
            self.check_classes(&placements, handle, &what);
            // Where another letter passes, only its number counts.
            if let Some(Register {
                slot: Some((class, _)),
                ..
            }) = &mut resource.register
                && self.options.target == Target::Dxil
            {
                *class = class_of(handle);
            }
        }
        if let (Some(format), Type::Image(image)) = (attributes.get(Key::ImageFormat), handle) {
            resource.format = Some(self.image_format(format, image, it.ty)?);
        }
        // For DXIL, DXC numbers a resource inside a `cbuffer` as it does one inside a struct.
        if self.options.target == Target::Dxil && !self.stages.buffers.is_empty() {
            let first = self.hir.interface.globals.next_id();
            resource.origin = Origin::Member { first };
        }
        Ok(self.add_resource(it, resource))
    }

    pub(super) fn add_resource(&mut self, variable: &Variable, mut resource: Resource) -> Value {
        let handle = self.innermost(variable.ty);
        resource.type_name = self.names.intern(&self.show(handle));
        resource.has_half_texels = self.has_half_texels(handle);
        (resource.texels, resource.samples) = self.texels_and_samples(handle, variable.modifiers);
        let (id, value) = self.global(variable, Role::Resource(resource));
        if self.object_name(handle).starts_with("RasterizerOrdered") {
            self.hir.interface.globals[id].flags |= GlobalFlags::RASTERIZER_ORDERED;
        }
        value
    }

    fn image_format(
        &mut self,
        attribute: &Attribute,
        image: Image,
        ty: Ty,
    ) -> Checked<ImageFormat> {
        let text = &self.names[attribute.text()];
        // OpenGL's names without their underscores, but for one.
        let is_named = |format: &ImageFormat| match format {
            ImageFormat::R11fG11fB10f => text == "r11g11b10f",
            _ => (format.name().bytes().filter(|&byte| byte != b'_')).eq(text.bytes()),
        };
        let mut formats = ImageFormat::KNOWN
            .iter()
            .copied()
            .chain([ImageFormat::Unknown]);
        let Some(format) = formats.find(is_named) else {
            return Err(self.error(
                attribute.span,
                format!("there is no image format \"{text}\""),
            ));
        };
        if let Some(scalar) = format
            .scalar()
            .filter(|&it| it != image.scalar.full_precision())
        {
            let (read, declared) = (scalar.name(), image.scalar.name());
            let message =
                format!("texels of \"{text}\" are read as {read}, but these are {declared}");
            let error = Diagnostic::error(attribute.span, message);
            // DXC checks no array.
            if !matches!(self.kind(ty), TyKind::Array(..)) {
                return Err(self.report(error));
            }
            self.break_rule(error);
        }
        Ok(format)
    }

    fn split_struct(
        &mut self,
        whole: &Variable,
        bound: Resource,
        placements: &mut [Placement],
    ) -> Checked<Value> {
        let (span, ty) = (whole.ident.span, self.lower(whole.ty));
        if self.leaf_count(whole.ty) > MOST_PARTS || self.types.contains(ty, Contains::UNSIZED) {
            let what = "a struct of resources that is this long, or of open length,";
            return Err(self.diagnostics.unsupported(span, what));
        }
        let data = self
            .data_in(ty)
            .map(|data| self.add_uniform(whole, data, None));
        let first = self.hir.interface.globals.next_id();
        // For SPIR-V, DXC's numbering holds for each struct that DXC accepts: those without buffers.
        let by_class = self.options.target != Target::Spirv
            || placements.len() > 1 && bound.binding.is_none() && self.holds_buffer(ty);
        let mut split = Split {
            whole,
            bound,
            placements,
            first,
            by_class,
        };
        let name = self.names[whole.ident.name].to_owned();
        let expr = self.split_part(&mut split, whole, (&name, None), data);
        for placement in split.placements.iter() {
            self.check_struct_class(placement, first, data.is_some(), whole.ty);
        }
        Ok(Value {
            ty: whole.ty,
            expr,
            access: Access::Temporary,
        })
    }

    fn holds_buffer(&self, ty: TypeId) -> bool {
        let ty = self.types.innermost(ty);
        let mut members = self.types.members(ty).iter();
        matches!(self.types[ty], Type::Buffer(_))
            || self.types.contains(ty, Contains::HANDLE)
                && members.any(|it| self.holds_buffer(it.ty))
    }

    fn check_struct_class(&mut self, it: &Placement, first: GlobalId, has_data: bool, ty: Ty) {
        let Some(class) = it.class() else {
            return;
        };
        let mut parts = self.hir.interface.globals.values().skip(first.0 as usize);
        let fits = parts.any(|part| class_of(self.types[self.types.innermost(part.ty)]) == class);
        if !(fits || class == b'c' && has_data) {
            let (letter, ty) = (char::from(class), self.show(ty));
            let message = format!("`{ty}` holds no resource for a `{letter}` register");
            self.bend_rule(Diagnostic::error(it.span, message));
        }
    }

    /// What is left of a type without its resources.
    fn data_in(&mut self, ty: TypeId) -> Option<TypeId> {
        if !self.types.contains(ty, Contains::HANDLE) {
            return Some(ty);
        }
        match self.types[ty] {
            Type::Array { element, length } => {
                let element = self.data_in(element)?;
                Some(self.types.intern(Type::Array { element, length }))
            }
            Type::Struct(id) if self.types.facts(ty).scalars > 0 => {
                let members = self.types[id].members.clone().into_iter();
                let keep = |member: Member| {
                    Some(Member {
                        ty: self.data_in(member.ty)?,
                        ..member
                    })
                };
                let members = members.filter_map(keep).collect();
                Some(self.types.declare_struct(self.types[id].name, members))
            }
            _ => None,
        }
    }

    /// The value of `part`, whose plain data is in the place `data`. An element is named by its
    /// array, and by one index that counts through all dimensions.
    fn split_part(
        &mut self,
        split: &mut Split,
        part: &Variable,
        (name, flat): (&str, Option<u32>),
        data: Option<ExprId>,
    ) -> ExprId {
        let (span, ty) = (split.whole.ident.span, self.lower(part.ty));
        if !self.types.contains(ty, Contains::HANDLE) {
            let nothing = ExprKind::Const(self.types.zero(ty));
            return data.unwrap_or_else(|| self.hir.expr(nothing, ty, span));
        }
        let mut parts = Vec::new();
        if self.as_record(self.innermost(part.ty)).is_none() {
            return self.split_leaf(split, part, name);
        } else if let Some((element, length)) = self.as_array(part.ty) {
            for index in 0..length {
                let data = data.map(|data| self.data_part(data, index, span));
                let element = Variable {
                    ty: element,
                    ..*part
                };
                let flat = Some(flat.unwrap_or(0) * length + index);
                parts.push(self.split_part(split, &element, (name, flat), data));
            }
        } else if let TyKind::Record(record) = self.kind(part.ty) {
            let mut fields = self.records[record].fields.clone();
            fields.dedup_by_key(|field| field.member);
            let name = match (flat, self.options.target) {
                (None, _) => name.into(),
                (Some(index), Target::Dxil) => format!("{name}.{index}"),
                (Some(index), _) => format!("{name}[{index}]"),
            };
            let mut next = 0;
            for field in fields {
                let member = self.types.part(ty, field.member);
                let has_data = !self.types.contains(member, Contains::HANDLE)
                    || self.types.facts(member).scalars > 0;
                let data = data
                    .filter(|_| has_data)
                    .map(|data| self.data_part(data, next, span));
                next += u32::from(has_data);
                let name = match field.variable.ident.name {
                    Name::EMPTY => name.clone(),
                    own => format!("{name}.{}", &self.names[own]),
                };
                parts.push(self.split_part(split, &field.variable, (&name, None), data));
            }
        }
        self.hir.op(Op::Construct, ty, 0, &parts, span)
    }

    fn data_part(&mut self, base: ExprId, index: u32, span: Span) -> ExprId {
        let whole = self.hir.exprs[base].ty;
        let kind = match self.types[whole] {
            Type::Struct(_) => ExprKind::Member { base, index },
            _ => {
                let index = self.bits(Ty::UINT, index.into(), span).expr;
                ExprKind::Index { base, index }
            }
        };
        self.hir.expr(kind, self.types.part(whole, index), span)
    }

    fn split_leaf(&mut self, split: &mut Split, part: &Variable, name: &str) -> ExprId {
        let ty = self.lower(part.ty);
        let class = class_of(self.types[self.types.innermost(ty)]);
        let mut resource = Resource {
            origin: Origin::Member { first: split.first },
            ..split.bound.clone()
        };
        if split.by_class {
            if self.options.target == Target::Spirv {
                resource.origin = Origin::Declared;
            }
            let own = split
                .placements
                .iter_mut()
                .find(|it| it.class() == Some(class));
            let space_only = resource.register.map(|it| Register { slot: None, ..it });
            resource.register = own.as_ref().map(|it| it.register).or(space_only);
            if let Some((_, number)) = own.and_then(|it| it.register.slot.as_mut()) {
                *number = number.saturating_add(self.types.facts(ty).leaves);
            }
        }
        let leaf = Variable {
            ident: Ident {
                name: self.names.intern(name),
                span: split.whole.ident.span,
            },
            modifiers: part.modifiers | split.whole.modifiers,
            ..*part
        };
        self.add_resource(&leaf, resource).expr
    }
}
