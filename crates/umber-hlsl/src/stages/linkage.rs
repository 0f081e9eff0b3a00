//! What a library offers and under which names, and what a DXIL library leaves to a linker.

use umber_base::{Diagnostic, List, Name, Span};
use umber_hir::{ExprKind, Passing, StmtKind};
use umber_types::{
    ConstId, Contains, FunctionId, Global, GlobalFlags, Hint, Op, Prototype, Role, Stage, TypeId,
};

use super::attribute::Key;
use super::reach::CallGraph;
use crate::ast::Modifiers;
use crate::check::{Checked, Checker, FnId, Qualifier, Sequence};
use crate::options::{Linkage, Target};

/// A mangled name with another in the place of the function's own.
fn renamed(mangled: &str, name: &str) -> String {
    let rest = mangled.find('@').map_or("", |end| &mangled[end..]);
    format!("\x01?{name}{rest}")
}

impl Checker<'_> {
    pub(super) fn check_library(&mut self, graph: &CallGraph) {
        if self.options.target == Target::Dxil {
            self.initialize_once();
        }
        let mut is_found = vec![false; self.options.exports.len()];
        for function in self.functions.ids() {
            if !self.has_definition(function) {
                continue;
            }
            let attributes = self.function_attributes(function);
            let shader = attributes.get(Key::Shader);
            let names = self.offered_names(function, shader.is_some(), &mut is_found);
            if let Some(shader) = shader {
                let stage = self.named_stage(shader);
                for name in names {
                    _ = stage.and_then(|stage| self.entry_point(graph, function, stage, name));
                }
            } else if !names.is_empty() {
                self.check_reach(graph, &[function], None);
                for name in names {
                    _ = self.export(function, name);
                }
            } else if let Some(lone) = attributes.iter().find(|it| it.stages().is_some()) {
                let message = format!("`{}` is ignored, since there is no `[shader]`", lone.key);
                self.diagnostics
                    .warning("misplaced-attributes", lone.span, message);
            }
        }
        for (export, _) in (self.options.exports.iter().zip(is_found)).filter(|it| !it.1) {
            let name = export.function.trim_start_matches('\x01');
            let message = format!("`-exports` names `{name}`, but no such function is defined");
            self.error(Span::NONE, message);
        }
    }

    /// `is_found` notes which of `-exports` have met their function.
    fn offered_names(&mut self, id: FnId, is_shader: bool, is_found: &mut [bool]) -> Vec<Name> {
        let (options, function) = (self.options, &self.functions[id]);
        let (own, modifiers) = (function.result.ident.name, function.result.modifiers);
        let is_copy = function.resized_from.is_some();
        if is_copy || options.export_shaders_only && !is_shader {
            return Vec::new();
        }
        if options.exports.is_empty() {
            // C++ compiles these only where they are called.
            let is_inline = |qualifier: &Qualifier| {
                matches!(
                    qualifier,
                    Qualifier::Record(_) | Qualifier::Namespace(Name::EMPTY)
                )
            };
            let is_external = options.linkage != Linkage::Internal
                && !modifiers
                    .intersects(Modifiers::STATIC | Modifiers::INLINE | Modifiers::CONSTEXPR)
                && function.instance_of.is_none()
                && !self.qualifiers(function.scope).iter().any(is_inline)
                && !self.is_patch_function_of_any(id);
            let is_offered = is_shader || is_external || modifiers.contains(Modifiers::EXPORT);
            return Vec::from_iter(is_offered.then_some(own));
        }
        let mut names = Vec::new();
        for (export, is_found) in options.exports.iter().zip(is_found) {
            let is_it = match export.function.starts_with('\x01') {
                true => export.function == self.mangled_name(id),
                false => export.function == self.names[own],
            };
            if is_it && self.hir.functions[self.functions[id].hir].body.is_some() {
                *is_found = true;
                let name = export.name.as_ref().map_or(own, |it| self.names.intern(it));
                if !names.contains(&name) {
                    names.push(name);
                }
            }
        }
        names
    }

    fn is_patch_function_of_any(&self, id: FnId) -> bool {
        let name = self.functions[id].result.ident.name;
        let mut attributes = self.stages.function_attributes.values();
        attributes.any(|all| {
            all.get(Key::PatchConstantFunc)
                .is_some_and(|it| it.text() == name)
        })
    }

    /// What a linker calls the function, if it is offered as `name`.
    pub(super) fn link_name(&mut self, function: FnId, name: Name) -> Name {
        let mut mangled = self.mangled_name(function);
        if name != self.functions[function].result.ident.name {
            mangled = renamed(&mangled, &self.names[name]);
        }
        self.names.intern(&mangled)
    }

    /// Only the shaders of ray tracing keep their parameters, and so a mangled name.
    pub(super) fn entry_link_name(&mut self, function: FnId, stage: Stage, name: Name) -> Name {
        match self.options.target == Target::Dxil && stage.traces_rays() {
            true => self.link_name(function, name),
            false => name,
        }
    }

    fn export(&mut self, function: FnId, name: Name) -> Checked<()> {
        if self.options.target == Target::Dxil {
            let prototype = self.prototype(function, name)?;
            let mut others = self.hir.interface.prototypes.iter();
            if let Some(other) = others.find(|other| other.link_name == prototype.link_name) {
                let message = format!("a second such function is offered as {}", self.quoted(name));
                let error = Diagnostic::error(prototype.span, message);
                return Err(self.report(error.with_note(other.span, "the first is here")));
            }
            self.hir.interface.prototypes.push(prototype);
        }
        let mut offered = self.functions[function].hir;
        if self.options.target == Target::Dxil && !self.initializers.is_empty() {
            offered = self.after_initializers(offered);
        }
        self.hir.interface.exports.push(offered);
        Ok(())
    }

    /// Any export may be the first of the library that a thread calls, so each starts with the
    /// initializers of the statics, which must then run only once. No memory holds a resource, so
    /// each function has its own statics of those, and sets them anew.
    fn initialize_once(&mut self) {
        let (hir, span, ty) = (&mut self.hir, Span::NONE, TypeId::BOOL);
        let holds_resource = |ty| self.types.contains(ty, Contains::HANDLE);
        for global in hir.interface.globals.values_mut() {
            if matches!(global.role, Role::Private(_)) && holds_resource(global.ty) {
                global.flags |= GlobalFlags::RESTRICT;
            }
        }
        if self.initializers.is_empty() {
            return;
        }
        let role = Role::Private(Some(ConstId::TRUE));
        let pending = Global::new(self.names.intern("initializes"), span, ty, role);
        let pending = ExprKind::Global(hir.interface.globals.push(pending));
        for statement in &mut self.initializers {
            if !matches!(hir.stmts[*statement].kind, StmtKind::Expr(it) if holds_resource(hir.exprs[it].ty))
            {
                let once = StmtKind::If {
                    condition: hir.expr(pending, ty, span),
                    then: hir.stmt_lists.push(&[*statement]),
                    otherwise: List::EMPTY,
                    hint: Hint::None,
                };
                *statement = hir.stmt(once, span);
            }
        }
        let [place, value] =
            [pending, ExprKind::Const(ConstId::FALSE)].map(|it| hir.expr(it, ty, span));
        let clear = hir.expr(ExprKind::Assign { place, value }, ty, span);
        self.initializers
            .push(hir.stmt(StmtKind::Expr(clear), span));
    }

    /// A function that runs the initializers, and then calls `inner`.
    fn after_initializers(&mut self, inner: FunctionId) -> FunctionId {
        let (hir, mut body) = (&mut self.hir, self.initializers.clone());
        let function = hir.functions[inner];
        let (mut parameters, span) = (hir.parameters[function.parameters].to_vec(), function.span);
        let mut arguments = Vec::new();
        for parameter in &mut parameters {
            let local = hir.locals[parameter.local];
            parameter.local = hir.locals.push(local);
            arguments.push(hir.expr(ExprKind::Local(parameter.local), local.ty, span));
        }
        let call = ExprKind::Call {
            function: inner,
            arguments: hir.expr_lists.push(&arguments),
        };
        let last = match hir.expr(call, function.result, span) {
            call if function.result == TypeId::VOID => StmtKind::Expr(call),
            call => StmtKind::Return(Some(call)),
        };
        body.push(hir.stmt(last, span));
        hir.functions.push(umber_hir::Function {
            parameters: hir.parameters.push(&parameters),
            body: Some(hir.stmt_lists.push(&body)),
            ..function
        })
    }

    fn prototype(&mut self, id: FnId, name: Name) -> Checked<Prototype> {
        let function = self.hir.functions[self.functions[id].hir];
        let parameters = self.hir.parameters[function.parameters].iter();
        let parameters: Vec<_> = parameters
            .map(|it| (self.hir.locals[it.local].ty, it.passing))
            .collect();
        let mut types = parameters.iter().map(|it| it.0).chain([function.result]);
        let is_opaque = |ty| (self.types).contains(ty, Contains::HANDLE | Contains::RAY_QUERY);
        if types.any(is_opaque) {
            let (span, name) = (function.span, self.quoted(name));
            return Err(match self.options.linkage {
                Linkage::Offline => (self.diagnostics).unsupported(
                    span,
                    format!("linking {name}, which takes or gives a resource,"),
                ),
                _ => self.error(
                    span,
                    format!("{name} is linked, so it can't take or give a resource"),
                ),
            });
        }
        Ok(Prototype {
            name,
            link_name: self.link_name(id, name),
            span: function.span,
            parameters,
            result: function.result,
        })
    }

    /// Gives a function that was only declared a body, which calls what a linker will find.
    pub(super) fn import(&mut self, id: FnId) -> Checked<()> {
        let (own, name) = (self.functions[id].hir, self.functions[id].result.ident.name);
        let function = self.hir.functions[own];
        if function.body.is_some() {
            return Ok(());
        }
        let (prototype, span) = (self.prototype(id, name)?, function.span);
        let index = self.hir.interface.imports.len() as u32;
        self.hir.interface.imports.push(prototype);

        let (mut arguments, mut outputs) = (Vec::new(), Vec::new());
        let parameters = self.hir.parameters[function.parameters].to_vec();
        for parameter in parameters {
            let ty = self.hir.locals[parameter.local].ty;
            let place = self.hir.expr(ExprKind::Local(parameter.local), ty, span);
            arguments.push(match parameter.passing {
                Passing::In | Passing::InOut => place,
                Passing::Out => {
                    (self.hir).expr(ExprKind::Const(self.types.undefined(ty)), ty, span)
                }
                Passing::Place => {
                    (self.hir).expr(ExprKind::AddressOf(place), self.types.pointer(ty), span)
                }
            });
            if matches!(parameter.passing, Passing::Out | Passing::InOut) {
                outputs.push(place);
            }
        }
        let result = Some(function.result).filter(|&ty| ty != TypeId::VOID);
        let of_outputs = outputs.iter().map(|&place| self.hir.exprs[place].ty);
        let parts: Vec<_> = result.into_iter().chain(of_outputs).collect();
        let ty = match parts[..] {
            [] => TypeId::VOID,
            [only] => only,
            _ => self.types.tuple(&parts),
        };
        let call = self.hir.op(Op::CallLinked, ty, index, &arguments, span);
        let mut body = Sequence::new();
        let local = self.hir.locals.push(umber_hir::Local {
            name: Name::EMPTY,
            span,
            ty,
            precise: false,
        });
        let first = match ty {
            TypeId::VOID => StmtKind::Expr(call),
            _ => StmtKind::Declare {
                local,
                value: Some(call),
            },
        };
        body.push(self.hir.stmt(first, span));
        let base = self.hir.expr(ExprKind::Local(local), ty, span);
        let part = |hir: &mut umber_hir::Module, index: usize| match parts.len() {
            1 => base,
            _ => {
                let (ty, index) = (parts[index], index as u32);
                hir.expr(ExprKind::Member { base, index }, ty, span)
            }
        };
        for (index, place) in (usize::from(result.is_some())..).zip(outputs) {
            let value = part(&mut self.hir, index);
            let store = (self.hir).expr(ExprKind::Assign { place, value }, parts[index], span);
            body.push(self.hir.stmt(StmtKind::Expr(store), span));
        }
        let value = result.map(|_| part(&mut self.hir, 0));
        body.push(self.hir.stmt(StmtKind::Return(value), span));
        self.hir.functions[own].body = Some(self.hir.stmt_lists.push(&body));
        Ok(())
    }
}
