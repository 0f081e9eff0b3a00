//! Sorts the variables that are declared outside functions into what they are to the host.

use umber_base::{Diagnostic, Span};
use umber_hir::ExprKind;
use umber_types::{
    Buffer, BufferKind, Builtin, Contains, Dimension, Global, GlobalFlags, GlobalId, PayloadKind,
    Resource, Role, Type, TypeId, Varying,
};

use super::attribute::{Attribute, Attributes, Key, Subjects};
use crate::ast::Modifiers;
use crate::check::{Access, Checked, Checker, TemplateArg, Ty, TyKind, Value, Variable};
use crate::options::Target;
use crate::scalar::Shape;

impl Checker<'_> {
    /// Each variable at namespace scope or in a `cbuffer`, but for strings. Its type is complete.
    /// The checker then binds the name, and each use copies the value's top node.
    pub fn declare_global(&mut self, variable: Variable) -> Checked<Value> {
        let attributes = self.attributes(variable.attributes, Subjects::GLOBAL);
        self.require_raw_features(&attributes);
        self.check_subjects(&variable, &attributes)?;
        let first_new = self.hir.interface.globals.next_id();
        let value = self.global_value(variable, &attributes)?;
        if let ExprKind::Global(id) = self.hir.exprs[value.expr].kind
            && id.0 >= first_new.0
        {
            self.decorate_global(id, &attributes);
        }
        Ok(value)
    }

    fn global_value(&mut self, variable: Variable, attributes: &Attributes) -> Checked<Value> {
        let own = Modifiers::STATIC | Modifiers::GROUPSHARED | Modifiers::CONSTEXPR;
        let is_own = variable.modifiers.intersects(own);
        if let Some(id) = attributes.number(Key::ConstantId) {
            return self.specialization_constant(variable, id, is_own);
        }
        if let Some(builtin) = attributes
            .get(Key::RawInput)
            .or(attributes.get(Key::RawOutput))
        {
            return self.raw_builtin(&variable, builtin, attributes);
        }
        if let Some(class) = attributes.number(Key::StorageClass) {
            let role = Role::Payload(PayloadKind::Raw(class));
            return Ok(self.global(&variable, role).1);
        }
        if is_own {
            self.packed_offset(&variable, false);
            return self.private_global(variable);
        }
        let ty = self.lower(variable.ty);
        // A state object's description is for Direct3D's runtime, and no code can name it.
        if ty == TypeId::VOID || self.is_subobject(variable.ty) {
            if self.options.target == Target::Dxil && self.options.profile.stage.is_none() {
                self.declare_subobject(&variable)?;
            }
            return Ok(self.void(variable.ident.span).with_type(variable.ty));
        }
        if let Some(init) = variable.init {
            let name = self.quoted(variable.ident.name);
            let message = format!("the host gives {name} its value, so this one is ignored");
            let warning = Diagnostic::warning("ignored-initializer", self.ast[init].span, message);
            self.report(warning.with_help("a constant of the shader's own is `static const`"));
        }
        if let Some(mark) = attributes
            .get(Key::PushConstant)
            .or(attributes.shader_record())
        {
            return self.unbound_block(&variable, mark, attributes);
        }
        self.check_host_type(&variable, ty)?;
        let is_opaque = matches!(self.types[self.types.innermost(ty)],
            Type::Raw(raw) if self.types[raw].size == 0);
        match is_opaque || self.types.contains(ty, Contains::HANDLE) {
            true => self.resource(&variable, attributes),
            false => Ok(self.uniform(&variable, attributes)),
        }
    }

    /// The global that stands for a local with `vk::ext_storage_class`, such as a ray's payload.
    pub(super) fn local_in_storage_class(
        &mut self,
        local: &Variable,
        attributes: &Attributes,
    ) -> Option<Value> {
        const FUNCTION: u32 = 7;
        let class = attributes
            .number(Key::StorageClass)
            .filter(|&class| class != FUNCTION)?;
        let (id, place) = self.global(local, Role::Payload(PayloadKind::Raw(class)));
        self.decorate_global(id, attributes);
        Some(place)
    }

    /// Refuses an attribute that is for a global of another type.
    fn check_subjects(&mut self, variable: &Variable, attributes: &Attributes) -> Checked<()> {
        let element = self.lower(self.innermost(variable.ty));
        let handle = self.types[element];
        let is_subpass = matches!(handle, Type::Image(it) if it.dimension == Dimension::Subpass);
        let is_static = variable.modifiers.contains(Modifiers::STATIC);
        let mut verdict = Ok(());
        for attribute in attributes.iter() {
            let subject = match (attribute.key, handle) {
                (Key::CounterBinding, Type::Buffer(buffer)) if has_counter(buffer) => continue,
                (Key::CounterBinding, _) => "a structured buffer that can have a counter",
                (Key::InputAttachment, _) if is_subpass && !is_static => continue,
                (Key::InputAttachment, _) => "a `SubpassInput` that isn't `static`",
                (Key::ImageFormat, Type::Image(image)) if has_format(image) => continue,
                (Key::ImageFormat, _) => "a writable texture or a typed buffer",
                (Key::Combined, Type::Image(_) | Type::Sampler { .. }) => continue,
                (Key::Combined, _) => "a texture or a sampler",
                _ => continue,
            };
            let message = format!("`{}` is for {subject}", attribute.key);
            verdict = Err(self.error(attribute.span, message));
        }
        if is_subpass && self.options.target == Target::Dxil {
            let message = "only Vulkan has subpasses: for Direct3D, read a `Texture2D`";
            return Err(self.error(variable.ident.span, message));
        }
        if is_subpass && !is_static && !attributes.has(Key::InputAttachment) {
            let message = "a `SubpassInput` needs `[[vk::input_attachment_index]]`";
            self.break_rule(Diagnostic::error(variable.ident.span, message));
        }
        verdict
    }

    fn check_host_type(&mut self, variable: &Variable, ty: TypeId) -> Checked<()> {
        let name = self.object_name(self.innermost(variable.ty));
        let message = if self.types.contains(ty, Contains::RAY_QUERY)
            || name.ends_with("Stream")
            || name.ends_with("Patch")
        {
            format!("the host can't give a `{}`", self.show(variable.ty))
        } else if self.types.contains(ty, Contains::HANDLE) {
            return Ok(());
        } else if matches!(self.kind(variable.ty), TyKind::Array(_, None)) {
            "an array in a constant buffer needs a length".into()
        } else {
            return Ok(());
        };
        Err(self.error(variable.ident.span, message))
    }

    /// Adds the variable to the interface, and gives the expression that names it.
    pub(super) fn global(&mut self, variable: &Variable, role: Role) -> (GlobalId, Value) {
        let (ident, ty) = (variable.ident, self.lower(variable.ty));
        let mut global = Global::new(ident.name, ident.span, ty, role);
        let has = |modifiers| variable.modifiers.intersects(modifiers);
        global
            .flags
            .set(GlobalFlags::COHERENT, has(Modifiers::COHERENCE));
        global
            .flags
            .set(GlobalFlags::PRECISE, has(Modifiers::PRECISE));
        let id = self.hir.interface.globals.push(global);
        (id, self.global_node(id, variable.ty, ident.span))
    }

    pub(super) fn global_node(&mut self, id: GlobalId, ty: Ty, span: Span) -> Value {
        let space = self.hir.interface.globals[id].role.space();
        let access = match space.is_none_or(|space| space.is_immutable()) {
            true => Access::ReadOnly,
            false => Access::Writable,
        };
        self.node(ExprKind::Global(id), ty, span)
            .with_access(access)
    }

    pub(super) fn decorate_global(&mut self, id: GlobalId, attributes: &Attributes) {
        let marks = attributes.iter().filter_map(Attribute::decoration);
        (self.hir.interface.raw.decorations).extend(marks.map(|mark| (id, mark)));
    }

    fn specialization_constant(
        &mut self,
        mut variable: Variable,
        id: u32,
        is_own: bool,
    ) -> Checked<Value> {
        let span = variable.ident.span;
        if is_own {
            let message =
                "the host sets a specialization constant, so it can't be `static` or `constexpr`";
            return Err(self.error(span, message));
        }
        if !matches!(self.arithmetic(variable.ty), Some((_, Shape::Scalar))) {
            return Err(self.error(span, "a specialization constant must be a scalar"));
        }
        let Some(value) = self.initial_value(&mut variable)? else {
            return Err(self.error(span, "a specialization constant needs a default value"));
        };
        let default = self
            .as_constant(value)
            .and_then(|it| self.types.default_bits(it));
        let Some(default) = default else {
            let message = "the default of a specialization constant must be a constant";
            return Err(self.error(self.span(value), message));
        };
        let ty = self.lower(variable.ty);
        let default = self.types.filled(ty, default);
        let constant = self.types.specialization(id, variable.ident.name, default);
        self.hir.interface.specializations.push(constant);
        Ok(self
            .constant(constant, variable.ty, span)
            .with_access(Access::Const))
    }

    /// `vk::ext_builtin_input` or `vk::ext_builtin_output`.
    fn raw_builtin(
        &mut self,
        variable: &Variable,
        mark: &Attribute,
        attributes: &Attributes,
    ) -> Checked<Value> {
        let is_input = mark.key == Key::RawInput;
        let (needed, words) = match is_input {
            true => (Modifiers::STATIC | Modifiers::CONST, "`static const`"),
            false => (Modifiers::STATIC, "`static`"),
        };
        if !variable.modifiers.contains(needed) {
            let message = format!("a variable with `{}` must be {words}", mark.key);
            return Err(self.error(variable.ident.span, message));
        }
        let builtin = Builtin::Raw(mark.number(0).unwrap_or(0));
        let faces_away = |global: &Global| {
            global.role.builtin() == Some(builtin)
                && matches!(global.role, Role::Input(_)) != is_input
        };
        if is_input && attributes.has(Key::RawOutput)
            || self.hir.interface.globals.values().any(faces_away)
        {
            return Err(self.error(mark.span, "a built-in can't be both an input and an output"));
        }
        let role = if is_input { Role::Input } else { Role::Output };
        Ok(self.global(variable, role(Varying::of(builtin))).1)
    }

    /// A push constant or a shader record. Its name stands for its contents.
    fn unbound_block(
        &mut self,
        variable: &Variable,
        mark: &Attribute,
        attributes: &Attributes,
    ) -> Checked<Value> {
        let is_push = mark.key == Key::PushConstant;
        let contents = match (self.object_name(variable.ty), self.as_object(variable.ty)) {
            ("ConstantBuffer", Some((_, &[TemplateArg::Type(contents)]))) => contents,
            _ if is_push && self.as_record(variable.ty).is_some() => variable.ty,
            _ => {
                let other = if is_push { "a struct" } else { "a `cbuffer`" };
                let message = format!("`{}` is for {other} or a `ConstantBuffer`", mark.key);
                return Err(self.error(mark.span, message));
            }
        };
        let (span, block) = (variable.ident.span, self.lower(contents));
        if self
            .types
            .contains(block, Contains::HANDLE | Contains::RAY_QUERY)
        {
            return Err(self.error(span, "a block of constants can't hold a resource"));
        }
        let (kind, what) = match is_push {
            true => (BufferKind::PushConstant, "a push constant"),
            false => (BufferKind::ShaderRecord, "a shader record"),
        };
        self.refuse_binding(attributes, what);
        if is_push && let Some(first) = self.stages.push_constant.replace(mark.span) {
            let error = Diagnostic::error(mark.span, "a shader has one block of push constants");
            self.report(error.with_note(first, "the first is here"));
        }
        let ty = self.types.intern(Type::Buffer(Buffer {
            kind,
            writable: false,
            rule: self.options.structured_rule(),
            block,
        }));
        let role = Role::Resource(Resource::default());
        let id =
            (self.hir.interface.globals).push(Global::new(variable.ident.name, span, ty, role));
        let handle = self.hir.expr(ExprKind::Global(id), ty, span);
        Ok(Value {
            ty: contents,
            expr: self.block_contents(handle, block, span),
            access: Access::Uniform,
        })
    }
}

fn has_counter(buffer: Buffer) -> bool {
    buffer.writable && matches!(buffer.kind, BufferKind::Structured | BufferKind::Counted)
}

fn has_format(image: umber_types::Image) -> bool {
    image.storage || image.dimension == Dimension::Buffer
}
