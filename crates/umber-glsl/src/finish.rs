//! What can be done only once all is read: implicit sizes, the call graph, and the entry point.

use rustc_hash::FxHashMap;
use umber_base::{Id, Span, sort_by_key};
use umber_hir::{ExprId, ExprKind, LocalId};
use umber_types::{Contains, EntryPoint, FunctionId, GlobalFlags, GlobalId, Type, TypeId};

use crate::Shader;
use crate::checker::{Checked, Checker};
use crate::declare::Function;
use crate::features::*;
use crate::parse::Storage;
use crate::scope::Symbol;

/// An array whose length the source left open.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Open {
    Global(GlobalId),
    /// Each element of an arrayed varying.
    Elements(GlobalId),
    Local(LocalId),
    Member(TypeId, u32),
}

#[derive(Clone, Copy, Default)]
struct Reach {
    /// One more than the largest constant index.
    length: u32,
    /// Where an index is not constant.
    dynamic: Option<Span>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Visit {
    New,
    Open,
    /// With the depth of the calls below it.
    Done(u32),
}

impl Checker<'_> {
    pub fn finish(mut self) -> Checked<Shader> {
        self.diagnostics.check()?;
        if self.options.tests {
            self.complete_default_block();
            self.size_open_arrays()?;
            self.add_test_entry_points()?;
        } else {
            self.complete_main()?;
        }
        self.complete_feedback()?;
        let is_modelled = self.pipeline.vulkan_memory_model && !self.options.portable;
        if is_modelled && self.pipeline.names_device_scope {
            self.add_capability(spirv::Capability::VulkanMemoryModelDeviceScope);
        }
        let shader = Shader {
            computes_halves: self.has(with(FLOAT16)),
            zeroed: self.pipeline.zeroed,
            module: self.hir,
            version: self.version,
            vulkan_memory_model: self.pipeline.vulkan_memory_model,
            options: self.options,
            is_all_invariant: self.pipeline.is_all_invariant,
            variables: self.variables,
            records: self.records,
        };
        shader.check_locations(self.types, self.names, self.diagnostics);
        self.diagnostics.check().map(|()| shader)
    }

    fn complete_main(&mut self) -> Checked {
        let end = self.peek().span;
        let main = self
            .names
            .find("main")
            .and_then(|name| self.scopes.find(name));
        let main = match main {
            Some(Symbol::Function(main)) if self.hir.functions[main].body.is_some() => main,
            _ => return self.fail(end, "the shader has no `void main() {...}`"),
        };
        self.complete_modes(self.hir.functions[main].span)?;
        self.complete_default_block();
        self.size_open_arrays()?;
        self.check_outputs()?;
        self.check_webgl_total()?;
        let entry = self.entry_point(main);
        self.check_calls(entry)
    }

    /// A function that initializes the globals and calls `main`.
    pub fn entry_point(&mut self, main: FunctionId) -> FunctionId {
        let umber_hir::Function { name, span, .. } = self.hir.functions[main];
        let call = self.node(
            ExprKind::Call {
                function: main,
                arguments: Default::default(),
            },
            TypeId::VOID,
            span,
        );
        self.perform(call);
        let mut function = Function::default();
        function.calls = std::mem::take(&mut self.pipeline.initializer_calls);
        function.calls.push((main, span));
        let id = self.add_function(name, span, TypeId::VOID, function);
        self.hir.functions[id].body = Some(self.close(0));
        let mut entry = EntryPoint::new(name, span, self.options.stage, id);
        entry.threads = self.options.stage.has_workgroups().then(|| self.threads());
        entry.modes = std::mem::take(&mut self.pipeline.modes);
        for variable in self.variables.values() {
            let Some(id) = variable.global() else {
                continue;
            };
            let global = &mut self.hir.interface.globals[id];
            // A built-in that is only declared would still ask for its capability.
            if global
                .role
                .varying()
                .is_some_and(|it| it.builtin.is_none() || variable.is_used)
            {
                entry.signature.push(id);
            }
            if self.pipeline.is_all_invariant && variable.storage == Storage::Out {
                global.flags |= GlobalFlags::INVARIANT;
            }
        }
        self.hir.interface.entry_points.push(entry);
        id
    }

    fn check_outputs(&mut self) -> Checked {
        if !self.is_in(FRAGMENT) {
            return Ok(());
        }
        let globals = &self.hir.interface.globals;
        let is_color = |it: &&crate::scope::Variable| {
            it.storage == Storage::Out
                && it
                    .global()
                    .is_some_and(|id| globals[id].role.builtin().is_none())
        };
        let colors: Vec<_> = self.variables.values().filter(is_color).copied().collect();
        let unplaced = colors.iter().find(|it| {
            it.global()
                .and_then(|id| globals[id].role.varying()?.location)
                .is_none()
        });
        if let (Some(old), [_, _, ..]) = (
            colors
                .iter()
                .rfind(|it| self.text(it.name).starts_with("gl_")),
            &colors[..],
        ) {
            return self.fail(
                old.span,
                format!(
                    "a shader that uses `{}` can have no other color output",
                    self.text(old.name)
                ),
            );
        }
        match unplaced {
            Some(output) if colors.len() > 1 && self.version.is_es() && !self.options.vulkan => {
                self.fail(
                    output.span,
                    "with several outputs, each needs `layout(location = ...)`",
                )
            }
            _ => Ok(()),
        }
    }

    /// Refuses recursion anywhere, and a call that the entry point reaches of a function without a body.
    pub fn check_calls(&mut self, entry: FunctionId) -> Checked {
        let mut visits = vec![Visit::New; self.functions.len()];
        for root in [entry].into_iter().chain(self.functions.ids()) {
            let mut path = vec![(root, 0)];
            while let Some(&mut (caller, ref mut next)) = path.last_mut() {
                visits[caller.index()] = Visit::Open;
                let calls = &self.functions[caller].calls;
                let Some(&(callee, span)) = calls.get(*next) else {
                    let depth = |&(callee, _): &(FunctionId, Span)| {
                        if let Visit::Done(depth) = visits[callee.index()] {
                            depth + 1
                        } else {
                            0
                        }
                    };
                    visits[caller.index()] =
                        Visit::Done(calls.iter().map(depth).max().unwrap_or(0));
                    path.pop();
                    continue;
                };
                *next += 1;
                let name = self.text(self.hir.functions[callee].name);
                match visits[callee.index()] {
                    // It may have been run while compiling, but it is not in the output.
                    Visit::Open if root != entry && self.functions[callee].is_constexpr => {}
                    Visit::Open => {
                        return self.fail(
                            span,
                            format!("`{name}` calls itself from here, and GLSL has no recursion"),
                        );
                    }
                    _ if root == entry && self.hir.functions[callee].body.is_none() => {
                        return self.fail(span, format!("`{name}` is declared, but never defined"));
                    }
                    Visit::New => path.push((callee, 0)),
                    Visit::Done(_) => {}
                }
            }
        }
        let Visit::Done(depth) = visits[entry.index()] else {
            return Ok(());
        };
        self.check_webgl_calls(depth, self.hir.functions[entry].span)
    }

    fn open_array(&self, id: ExprId) -> Option<Open> {
        Some(match self.hir.exprs[id].kind {
            ExprKind::Global(global) => Open::Global(global),
            ExprKind::Local(local) => Open::Local(local),
            ExprKind::Member { base, index } => Open::Member(self.hir.exprs[base].ty, index),
            ExprKind::Index { base, .. } => match self.hir.exprs[base].kind {
                ExprKind::Global(global) => Open::Elements(global),
                _ => return None,
            },
            _ => return None,
        })
    }

    /// How far each open array is indexed.
    fn reaches(&self) -> FxHashMap<Open, Reach> {
        let mut reaches = FxHashMap::<Open, Reach>::default();
        for expr in self.hir.exprs.values() {
            if let ExprKind::Index { base, index } = expr.kind
                && self.is_unsized(self.hir.exprs[base].ty)
                && let Some(open) = self.open_array(base)
            {
                let reach = reaches.entry(open).or_default();
                match self.hir.exprs[index].kind {
                    ExprKind::Const(index) if !self.types.is_symbolic(index) => {
                        reach.length = reach
                            .length
                            .max(self.types.as_bits(index).unwrap_or(0) as u32 + 1)
                    }
                    _ => reach.dynamic = reach.dynamic.or(Some(expr.span)),
                }
            }
        }
        reaches
    }

    /// The type that an open array gets from its indices. A later declaration may have given it a length.
    fn closed(&mut self, ty: TypeId, reach: Option<&Reach>, span: Span) -> Checked<TypeId> {
        let Reach { length, dynamic } = reach.copied().unwrap_or_default();
        match (self.types[ty], dynamic) {
            (Type::RuntimeArray(element), Some(span)) if self.is_opaque(element) => self
                .require(
                    with(NON_UNIFORM),
                    "an index that is not constant, into resources without a size,",
                    span,
                )
                .map(|()| ty),
            (Type::RuntimeArray(_), Some(span)) => self.fail(
                span,
                "this array needs a declared size, since this index is not constant",
            ),
            (Type::RuntimeArray(element), None) => {
                let ty = self.types.array(element, length.max(1));
                self.check_size(ty, span).map(|()| ty)
            }
            _ => {
                let is_inside = self
                    .types
                    .part_count(ty)
                    .is_none_or(|count| length <= count);
                self.ensure(
                    is_inside,
                    span,
                    "an earlier index lies beyond this array's size",
                )
                .map(|()| ty)
            }
        }
    }

    fn size_open_arrays(&mut self) -> Checked {
        let is_implicit = |fields: &Vec<crate::ty::Field>| fields.iter().any(|it| it.is_implicit);
        let mut blocks: Vec<_> = self
            .records
            .fields
            .iter()
            .filter(|it| is_implicit(it.1))
            .map(|it| *it.0)
            .collect();
        let is_open = |it: &crate::scope::Variable| self.types.contains(it.ty, Contains::UNSIZED);
        if blocks.is_empty() && !self.pipeline.has_resized && !self.variables.values().any(is_open)
        {
            return Ok(());
        }
        sort_by_key(&mut blocks, |&it| it);
        let reaches = self.reaches();
        for block in blocks {
            let mut members = self.types.members(block).to_vec();
            for (index, member) in (0..).zip(&mut members) {
                if self.records.field(block, index as usize).is_implicit {
                    member.ty = self.closed(
                        member.ty,
                        reaches.get(&Open::Member(block, index)),
                        member.span,
                    )?;
                }
            }
            self.types.define_struct(block, members);
        }
        for id in self.hir.interface.globals.ids() {
            let global = &self.hir.interface.globals[id];
            let (mut ty, span) = (global.ty, global.span);
            if !self.is_array(ty)
                || global
                    .role
                    .resource()
                    .is_some_and(|it| it.origin == umber_types::Origin::DeviceHeap)
            {
                continue;
            }
            ty = self.closed(ty, reaches.get(&Open::Global(id)), span)?;
            if let Type::Array { element, length } = self.types[ty] {
                let element = self.closed(element, reaches.get(&Open::Elements(id)), span)?;
                ty = self.types.intern(Type::Array { element, length });
            }
            self.hir.interface.globals[id].ty = ty;
        }
        for id in self.hir.locals.ids() {
            let local = self.hir.locals[id];
            self.hir.locals[id].ty =
                self.closed(local.ty, reaches.get(&Open::Local(id)), local.span)?;
        }
        self.retype();
        Ok(())
    }

    /// Gives variables, and the expressions that name them, the types that their homes now have.
    fn retype(&mut self) {
        for variable in self.variables.values_mut() {
            variable.ty = variable
                .global()
                .map_or(variable.ty, |id| self.hir.interface.globals[id].ty);
        }
        for id in self.hir.exprs.ids() {
            let expr = self.hir.exprs[id];
            self.hir.exprs[id].ty = match expr.kind {
                _ if !self.types.contains(expr.ty, Contains::UNSIZED) => continue,
                ExprKind::Global(global) => self.hir.interface.globals[global].ty,
                ExprKind::Local(local) => self.hir.locals[local].ty,
                ExprKind::Member { base, index } => self.types.part(self.hir.exprs[base].ty, index),
                ExprKind::Index { base, .. } => self.types.part(self.hir.exprs[base].ty, 0),
                _ => continue,
            };
        }
    }
}
