//! The rules of declarations, and what each adds to the module and its interface.

mod block;
mod feedback;
mod function;
mod pipeline;
mod resource;
mod uniform;
mod varying;

use umber_hir::{Local, StmtKind};
use umber_pp::Token;
use umber_types::{
    Global, GlobalFlags, GlobalId, PayloadKind, RawMark, RawOperands, Role, Stage, TypeId,
};

pub use block::Block;
pub use feedback::{FEEDBACK_KEYS, Feedback};
pub use function::{Function, Parameter, Signature};
pub use pipeline::{MOST_PATCH_VERTICES, Pipeline};
pub use uniform::Uniforms;

use crate::checker::{Checked, Checker};
use crate::expr::Value;
use crate::features::*;
use crate::parse::{Declarator, Key, Marks, Qualifiers, Storage};
use crate::scope::{Home, Symbol, Variable};
use crate::ty::Precision;

pub fn global_flags(marks: Marks, precision: Precision) -> GlobalFlags {
    const PAIRS: [(Marks, GlobalFlags); 7] = [
        (Marks::COHERENT, GlobalFlags::COHERENT),
        (
            Marks::VOLATILE,
            GlobalFlags::VOLATILE.union(GlobalFlags::COHERENT),
        ),
        (Marks::RESTRICT, GlobalFlags::RESTRICT),
        (Marks::READ_ONLY, GlobalFlags::READ_ONLY),
        (Marks::WRITE_ONLY, GlobalFlags::WRITE_ONLY),
        (Marks::PRECISE, GlobalFlags::PRECISE),
        (Marks::INVARIANT, GlobalFlags::INVARIANT),
    ];
    let mut flags: GlobalFlags = PAIRS
        .iter()
        .filter(|it| marks.contains(it.0))
        .map(|it| it.1)
        .collect();
    flags.set(GlobalFlags::RELAXED, precision.is_relaxed());
    flags
}

/// A decoration or an execution mode, by its number.
pub fn raw_mark(number: u32, literals: &[u32]) -> RawMark {
    let operands = RawOperands::Literals(literals.into());
    RawMark { number, operands }
}

impl Checker<'_> {
    /// `value` has the declarator's type.
    pub fn define_variable(
        &mut self,
        qualifiers: &Qualifiers,
        declarator: Declarator,
        value: Option<Value>,
    ) -> Checked {
        let Declarator { name, ty } = declarator;
        if self.scopes.is_global() && self.redeclare(qualifiers, declarator)? {
            return Ok(());
        }
        let mut variable = Variable::new(
            name.name,
            name.span,
            ty,
            Home::Constant(umber_types::ConstId::VOID),
            qualifiers.storage,
        );
        variable.marks = qualifiers.marks;
        variable.precision = self.precision_of(ty, qualifiers.precision, name.span)?;
        self.check_variable(qualifiers, &variable, value)?;
        variable.home = match qualifiers.storage {
            Storage::Plain => self.plain_variable(qualifiers, &variable, value)?,
            Storage::Uniform => self.uniform(qualifiers, &mut variable)?,
            Storage::In | Storage::Out => self.varying(qualifiers, &mut variable, Vec::new())?,
            Storage::Shared => self.shared_variable(qualifiers, &variable, value)?,
            Storage::Buffer => {
                return self.fail(name.span, "a `buffer` variable must be a member of a block");
            }
            Storage::InOut => return self.fail(qualifiers.span, "only a parameter can be `inout`"),
            _ => self.payload(qualifiers, &variable)?,
        };
        self.decorate(qualifiers, &variable)?;
        if let (Storage::Out, Some(global)) = (variable.storage, variable.global()) {
            self.capture(qualifiers, global, name.span)?;
        }
        self.declare_variable(name, variable).map(drop)
    }

    fn check_variable(
        &mut self,
        qualifiers: &Qualifiers,
        variable: &Variable,
        value: Option<Value>,
    ) -> Checked {
        let (ty, span, storage) = (variable.ty, variable.span, variable.storage);
        self.ensure(
            qualifiers.instruction.is_none(),
            span,
            "`spirv_instruction` is for functions",
        )?;
        self.ensure(
            storage == Storage::Plain || self.scopes.is_global(),
            qualifiers.span,
            "a variable in a function can't have a storage qualifier",
        )?;
        if self.types.contains(ty, umber_types::Contains::HANDLE) && storage != Storage::Uniform {
            return self.fail(
                span,
                format!("a `{}` must be a uniform or a parameter", self.show(ty)),
            );
        }
        let element = if self.is_unsized(ty) {
            self.types.part(ty, 0)
        } else {
            ty
        };
        let is_arrayed = self.is_arrayed(storage, variable.marks);
        let may_be_open = !self.version.is_es()
            || is_arrayed
            || self.is_opaque(ty) && self.has(with(NON_UNIFORM | DESCRIPTOR_HEAP));
        self.check_sized(if may_be_open { element } else { ty }, span)?;
        match (storage, value) {
            (Storage::Plain | Storage::Shared, _) | (_, None) => {}
            (Storage::Uniform, Some(value))
                if !self.version.is_es() && (!self.options.vulkan || self.options.relaxed) =>
            {
                let message = "a buffer has no initial value, so the host must write this one";
                (self.diagnostics).warning("uniform-initializer", value.span, message);
            }
            (Storage::Uniform, Some(value)) if self.options.opengl => {
                return self.lacks(value.span, "a uniform's initializer in OpenGL's SPIR-V");
            }
            (_, Some(value)) => {
                return self.fail(
                    value.span,
                    "a variable with this storage can't have an initializer",
                );
            }
        }
        self.check_webgl_size(variable)
    }

    pub fn add_global(&mut self, variable: &Variable, role: Role) -> GlobalId {
        let flags = global_flags(variable.marks, variable.precision);
        let global = Global {
            flags,
            ..Global::new(variable.name, variable.span, variable.ty, role)
        };
        self.hir.interface.globals.push(global)
    }

    fn decorate(&mut self, qualifiers: &Qualifiers, variable: &Variable) -> Checked {
        for mark in &qualifiers.decorations {
            let Some(global) = variable.global() else {
                return self.lacks(
                    qualifiers.span,
                    "`spirv_decorate` on anything but a global variable",
                );
            };
            if varying::raw_builtin(mark).is_none()
                || !matches!(variable.storage, Storage::In | Storage::Out)
            {
                self.hir
                    .interface
                    .raw
                    .decorations
                    .push((global, mark.clone()));
            }
        }
        Ok(())
    }

    fn plain_variable(
        &mut self,
        qualifiers: &Qualifiers,
        variable: &Variable,
        value: Option<Value>,
    ) -> Checked<Home> {
        let Variable {
            name,
            span,
            ty,
            marks,
            ..
        } = *variable;
        let is_global = self.scopes.is_global();
        let keys: &[Key] = if is_global && marks.contains(Marks::CONST) {
            &[Key::ConstantId]
        } else {
            &[]
        };
        self.allow_only(
            qualifiers,
            Marks::CONST | Marks::PRECISE | Marks::NON_UNIFORM,
            keys,
            "this variable",
        )?;
        let constant = value.and_then(|it| self.as_constant(it));
        match (value, constant) {
            (None, _) => self.ensure(
                !marks.contains(Marks::CONST),
                span,
                "a `const` variable needs an initializer",
            )?,
            (_, Some(constant)) if marks.contains(Marks::CONST) => {
                return self.named_constant(qualifiers, variable, constant);
            }
            (Some(value), None) if marks.contains(Marks::CONST) => {
                self.ensure(
                    !is_global,
                    value.span,
                    "the initializer of a global `const` must be constant",
                )?;
                self.require(
                    HAS_420PACK,
                    "a `const` whose initializer is not constant",
                    value.span,
                )?;
            }
            // The specification wants a constant, but browsers and drivers have always taken more.
            (Some(value), None)
                if is_global && self.is_es1() && !self.has(with(GLOBAL_INITIALIZERS)) =>
            {
                let message = "GLSL ES wants a constant to initialize a global";
                self.diagnostics
                    .warning("global-initializer", value.span, message);
            }
            (Some(value), None) if is_global => {
                self.require(
                    since(NO, 110).or(GLOBAL_INITIALIZERS),
                    "a global whose initializer is not constant",
                    value.span,
                )?;
            }
            _ => {}
        }
        if is_global {
            let constant = value.and_then(|it| self.as_constant(it));
            let global = self.add_global(variable, Role::Private(constant));
            if let (Some(value), None) = (value, constant) {
                let place = self.node(umber_hir::ExprKind::Global(global), ty, span);
                self.store(place, value);
            }
            return Ok(Home::Global(global));
        }
        let local = self.hir.locals.push(Local {
            name,
            span,
            ty,
            precise: marks.contains(Marks::PRECISE),
        });
        self.emit(
            StmtKind::Declare {
                local,
                value: value.map(|it| it.id),
            },
            span,
        );
        Ok(Home::Local(local))
    }

    fn named_constant(
        &mut self,
        qualifiers: &Qualifiers,
        variable: &Variable,
        default: umber_types::ConstId,
    ) -> Checked<Home> {
        let Some(id) = qualifiers.number(Key::ConstantId) else {
            return Ok(Home::Constant(default));
        };
        let is_plain_scalar = self.types.as_bits(default).is_some();
        self.ensure(
            is_plain_scalar,
            variable.span,
            "a specialization constant must be a scalar, with a known default",
        )?;
        let is_new = self.pipeline.constant_ids.insert(id);
        self.ensure(
            is_new,
            variable.span,
            format_args!("another constant has the id {id}"),
        )?;
        if self.options.fixes_constants {
            return Ok(Home::Constant(default));
        }
        let constant = self.types.specialization(id, variable.name, default);
        self.hir.interface.specializations.push(constant);
        Ok(Home::Constant(constant))
    }

    fn shared_variable(
        &mut self,
        qualifiers: &Qualifiers,
        variable: &Variable,
        value: Option<Value>,
    ) -> Checked<Home> {
        self.require_stage(WORKGROUPS, "`shared`", qualifiers.span)?;
        self.allow_only(
            qualifiers,
            Marks::PRECISE | Marks::COHERENT | Marks::VOLATILE,
            &[],
            "a `shared` variable",
        )?;
        self.ensure(
            !self
                .types
                .contains(variable.ty, umber_types::Contains::RAY_QUERY),
            variable.span,
            "a ray query can't be `shared`",
        )?;
        if let Some(value) = value {
            let is_null = self.tokens[self.at - 2].kind == umber_pp::TokenKind::LBrace;
            self.ensure(
                is_null,
                value.span,
                "the only initializer of a `shared` variable is `{}`",
            )?;
        }
        self.check_shared_form(false, variable.span)?;
        let global = self.add_global(variable, Role::Workgroup);
        if value.is_some() {
            self.pipeline.zeroed.push(global);
        }
        Ok(Home::Global(global))
    }

    fn payload(&mut self, qualifiers: &Qualifiers, variable: &Variable) -> Checked<Home> {
        let (kind, stages) = match variable.storage {
            Storage::RayPayload => (PayloadKind::Ray, TRACERS),
            Storage::IncomingRayPayload => (PayloadKind::IncomingRay, HITS | only(Stage::Miss)),
            Storage::HitAttribute => (PayloadKind::HitAttributes, CANDIDATES),
            Storage::CallableData => (PayloadKind::Callable, CALLERS),
            Storage::IncomingCallableData => (PayloadKind::IncomingCallable, only(Stage::Callable)),
            Storage::Raw(class) => (PayloadKind::Raw(class), EVERYWHERE),
            _ => (PayloadKind::Task, TASK | MESHING),
        };
        self.require_stage(stages, "this storage qualifier", qualifiers.span)?;
        self.allow_only(
            qualifiers,
            Marks::PRECISE,
            &[Key::Location, Key::Packing],
            "a payload",
        )?;
        let location = qualifiers.number(Key::Location);
        let is_outgoing = matches!(
            kind,
            PayloadKind::Ray | PayloadKind::Callable | PayloadKind::Raw(_)
        );
        let clashes = |it: &(PayloadKind, Option<u32>, GlobalId)| {
            it.0 == kind && (!is_outgoing || location.is_some() && it.1 == location)
        };
        let message = if is_outgoing {
            "another payload has this location"
        } else {
            "a shader can have only one variable with this storage"
        };
        self.ensure(
            !self.pipeline.payloads.iter().any(clashes),
            variable.span,
            message,
        )?;
        let global = self.add_global(variable, Role::Payload(kind));
        self.pipeline.payloads.push((kind, location, global));
        Ok(Home::Global(global))
    }

    /// A second declaration of a built-in variable, or of an array that had no size. False if it is neither.
    fn redeclare(&mut self, qualifiers: &Qualifiers, declarator: Declarator) -> Checked<bool> {
        let Declarator { name, ty } = declarator;
        if let Some(id) = self.builtin_variable(name)? {
            self.redeclare_builtin(id, qualifiers, ty, name.span)?;
            if let Some(global) = self.variables[id].global() {
                self.capture(qualifiers, global, name.span)?;
            }
            return Ok(true);
        }
        match self.scopes.find(name.name) {
            Some(Symbol::Variable(id))
                if self.is_unsized(self.variables[id].ty)
                    && self.variables[id].storage == qualifiers.storage =>
            {
                let is_completed =
                    self.with_lengths_of(self.variables[id].ty, ty) == ty && !self.is_unsized(ty);
                if is_completed {
                    self.resize(id, ty);
                }
                Ok(is_completed)
            }
            _ => Ok(false),
        }
    }

    /// Gives a global array its size. Expressions that were made earlier get it at the end.
    pub fn resize(&mut self, id: crate::scope::VariableId, ty: TypeId) {
        self.pipeline.has_resized |= self.variables[id].is_used;
        self.variables[id].ty = ty;
        if let Some(global) = self.variables[id].global() {
            self.hir.interface.globals[global].ty = ty;
        }
    }

    /// `invariant name;` and `precise name;`.
    pub fn requalify(&mut self, qualifiers: &Qualifiers, name: Token) -> Checked {
        self.allow_plain(
            qualifiers,
            Marks::INVARIANT | Marks::PRECISE,
            "a variable that is already declared",
        )?;
        let id = match (self.builtin_variable(name)?, self.scopes.find(name.name)) {
            (Some(id), _) | (_, Some(Symbol::Variable(id) | Symbol::Member(id, _))) => id,
            (_, Some(Symbol::Broken)) => return Err(umber_base::Reported),
            _ => return self.undeclared(name),
        };
        let variable = self.variables[id];
        self.ensure(
            !variable.is_used,
            name.span,
            "this must come before the variable's first use",
        )?;
        if qualifiers.marks.contains(Marks::INVARIANT) {
            self.check_invariant(variable.storage, name.span)?;
        }
        self.variables[id].marks |= qualifiers.marks;
        match variable.home {
            Home::Global(global) => {
                self.hir.interface.globals[global].flags |=
                    global_flags(qualifiers.marks, Precision::None)
            }
            Home::Local(local) => self.hir.locals[local].precise = true,
            _ => {}
        }
        Ok(())
    }
}
