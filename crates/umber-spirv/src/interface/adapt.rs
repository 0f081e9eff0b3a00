//! Chooses the variable for each of an entry point's varyings. Most are their own. Another is made
//! where Vulkan wants a different type, or one variable for several, or the value changed.

use spirv::BuiltIn;
use umber_base::{Reported, sort_by_key};
use umber_ir::Module;
use umber_opt::{Context, rewrite_function};
use umber_types::{
    Builtin, Contains, Global, GlobalId, Interface, Op, Rate, Role, Scalar, Stage, Type, TypeId,
    Types,
};

use super::remap::{self, Fit, Fix, Remap, Remaps};
use super::{InterfaceOptions, Plan, builtin, globals_of, locations, mesh};
use crate::features::Features;

struct Adapter<'a> {
    interface: &'a mut Interface,
    types: &'a mut Types,
    options: &'a InterfaceOptions,
    plan: &'a mut Plan,
    stage: Stage,
    has_older_mesh: bool,
    remaps: Remaps,
}

/// `used` lists the globals that the entry point's code names.
pub fn run(
    module: &mut Module,
    index: usize,
    used: &[GlobalId],
    plan: &mut Plan,
    cx: &mut Context,
    (options, features): (&InterfaceOptions, Features),
) -> Result<(), Reported> {
    let interface = &mut module.interface;
    let entry = &interface.entry_points[index];
    let (stage, function) = (entry.stage, entry.function);
    let mut varyings = entry.signature.clone();
    varyings.extend(used.iter().filter(|id| !entry.signature.contains(id)));
    varyings.retain(|&id| interface.globals[id].role.varying().is_some());
    for &id in &varyings {
        drop_absent_builtin(&mut interface.globals[id], stage, cx)?;
    }
    for outputs in [false, true] {
        locations::assign(
            interface,
            index,
            outputs,
            (cx.types, cx.names),
            options,
            cx.diagnostics,
        )?;
    }

    let function = &mut module.functions[function];
    let per_vertex: Vec<_> = match stage {
        Stage::Pixel => globals_of(function, Op::AttributeAtVertex).collect(),
        _ => Vec::new(),
    };
    let mut adapter = Adapter {
        interface,
        types: cx.types,
        options,
        plan,
        stage,
        has_older_mesh: mesh::is_older(features),
        remaps: Remaps::default(),
    };
    let is_plain = |&id: &GlobalId| adapter.interface.globals[id].role.builtin().is_none();
    let (plain, builtins): (Vec<_>, Vec<_>) = varyings.into_iter().partition(is_plain);
    for id in plain {
        adapter.plain(id, per_vertex.contains(&id));
    }
    adapter.builtins(builtins);

    let remaps = adapter.remaps;
    let signature = &mut interface.entry_points[index].signature;
    signature.retain(|id| remaps.get(id).is_none_or(|remap| remap.fit != Fit::Zero));
    for id in signature {
        *id = remaps.get(id).map_or(*id, |remap| remap.variable);
    }
    if used.iter().any(|id| remaps.contains_key(id)) {
        rewrite_function(function, interface, cx, |copy, id| {
            remap::rewrite(copy, id, &remaps)
        });
    }
    Ok(())
}

/// Makes a plain varying of a system value that Vulkan lacks in this stage.
fn drop_absent_builtin(
    global: &mut Global,
    stage: Stage,
    cx: &mut Context,
) -> Result<(), Reported> {
    let output = matches!(global.role, Role::Output(_));
    let Some(varying) = global.role.varying_mut() else {
        return Ok(());
    };
    if varying.builtin == Some(Builtin::PointSize) && stage == Stage::Pixel {
        return Err(cx
            .diagnostics
            .error(global.span, "Vulkan gives a pixel no point size"));
    }
    varying
        .builtin
        .take_if(|&mut it| !builtin::exists(it, stage, output));
    Ok(())
}

impl Adapter<'_> {
    /// Adds a variable of type `ty` that is otherwise like `model`.
    fn add_variable(&mut self, model: GlobalId, ty: TypeId) -> GlobalId {
        let global = Global {
            ty,
            ..self.interface.globals[model].clone()
        };
        let id = self.interface.globals.push(global);
        let raw = &mut self.interface.raw.decorations;
        let marks = raw.iter().filter(|(target, _)| *target == model);
        let marks: Vec<_> = marks.map(|(_, mark)| (id, mark.clone())).collect();
        raw.extend(marks);
        self.plan.stages.insert(id, self.stage);
        id
    }

    /// `one` with the outer dimension of an arrayed varying.
    fn like_array(&mut self, array: TypeId, one: TypeId) -> TypeId {
        match self.types[array] {
            Type::Array { length, .. } => self.types.intern(Type::Array {
                element: one,
                length,
            }),
            _ => self.types.intern(Type::RuntimeArray(one)),
        }
    }

    /// No bool passes between stages.
    fn without_bools(&mut self, ty: TypeId) -> TypeId {
        match self.types[ty] {
            _ if !self.types.contains(ty, Contains::BOOL) => ty,
            Type::Array { element, .. } => {
                let element = self.without_bools(element);
                self.like_array(ty, element)
            }
            Type::Matrix { columns, rows, .. } => self.types.matrix(Scalar::U32, columns, rows),
            Type::Scalar(_) | Type::Vector(..) => ty.with_scalar(Scalar::U32),
            _ => ty,
        }
    }

    fn plain(&mut self, id: GlobalId, is_per_vertex: bool) {
        let declared = self.interface.globals[id].ty;
        let one = self.without_bools(declared);
        let (ty, fit) = match is_per_vertex {
            true => (self.types.array(one, 3), Fit::AtVertex),
            false => (one, Fit::Alike),
        };
        if ty == declared {
            self.plan.stages.insert(id, self.stage);
            return;
        }
        let variable = self.add_variable(id, ty);
        if is_per_vertex && let Some(varying) = self.interface.globals[variable].role.varying_mut()
        {
            varying.rate = Rate::Vertices;
        }
        self.remaps.insert(
            id,
            Remap {
                variable,
                fit,
                fix: None,
            },
        );
    }

    /// Whether it is an output, and the number of its built-in.
    fn key(&self, id: GlobalId) -> (bool, u32) {
        let global = &self.interface.globals[id];
        let number = builtin::number(global, self.types).unwrap_or(u32::MAX);
        (matches!(global.role, Role::Output(_)), number)
    }

    fn base_of(&self, builtin: Option<Builtin>) -> Option<Builtin> {
        match builtin? {
            Builtin::VertexId if self.options.subtract_base_vertex => Some(Builtin::BaseVertex),
            Builtin::InstanceId if self.options.subtract_base_instance => {
                Some(Builtin::BaseInstance)
            }
            _ => None,
        }
    }

    /// An entry point has one variable for each built-in, however many globals name it.
    fn builtins(&mut self, mut ids: Vec<GlobalId>) {
        let mut bases = Vec::new();
        for &id in &ids {
            if let Some(base) = self.base_of(self.interface.globals[id].role.builtin()) {
                bases.push((id, self.interface.system_value(base, TypeId::U32)));
            }
        }
        ids.extend(bases.iter().map(|&(_, base)| base));
        let index_of = |id: GlobalId| {
            self.interface.globals[id]
                .role
                .varying()
                .map(|it| it.semantic_index)
        };
        let mut keyed: Vec<_> = ids
            .iter()
            .map(|&id| (self.key(id), index_of(id), id))
            .collect();
        sort_by_key(&mut keyed, |&it| it);
        keyed.dedup();
        for group in keyed.chunk_by(|a, b| a.0 == b.0) {
            self.builtin(&group.iter().map(|&(.., id)| id).collect::<Vec<_>>());
        }
        for (id, base) in bases {
            let base = self.remaps.get(&base).map_or(base, |remap| remap.variable);
            let alike = Remap {
                variable: id,
                fit: Fit::Alike,
                fix: None,
            };
            self.remaps.entry(id).or_insert(alike).fix = Some(Fix::Subtract(base));
        }
    }

    /// The type of one vertex's value, and whether the global has one for each.
    fn one_of(&self, id: GlobalId) -> (TypeId, bool) {
        let global = &self.interface.globals[id];
        match global.role.varying().is_some_and(|it| it.rate.is_arrayed()) {
            true => (self.types.part(global.ty, 0), true),
            false => (global.ty, false),
        }
    }

    fn builtin(&mut self, group: &[GlobalId]) {
        let (first, (output, _)) = (group[0], self.key(group[0]));
        let (whole, (declared, arrayed)) = (self.interface.globals[first].ty, self.one_of(first));
        let Some(builtin) = self.interface.globals[first].role.builtin() else {
            return;
        };
        if builtin == Builtin::PrimitiveIndices && self.has_older_mesh {
            return self.list_indices(first);
        }
        let shape = builtin::shape(builtin, declared);
        // Distances follow one another, as do tessellation factors that are declared one by one.
        let are_joined = matches!(
            shape,
            builtin::Shape::Distances | builtin::Shape::FloatArray(_)
        );
        let scalars = |this: &Self, id| this.types.facts(this.one_of(id).0).scalars;
        let one = match shape {
            builtin::Shape::Distances if group.len() > 1 => {
                let count = group
                    .iter()
                    .map(|&id| scalars(self, id))
                    .fold(0, u32::saturating_add);
                self.types.array(TypeId::F32, count)
            }
            _ => shape.ty(declared, self.types),
        };
        let ty = if arrayed {
            self.like_array(whole, one)
        } else {
            one
        };
        let is_free = !self.plan.stages.contains_key(&first);
        let variable = if ty == whole && is_free {
            first
        } else {
            self.add_variable(first, ty)
        };
        self.plan.stages.insert(variable, self.stage);

        let (fix, mut next) = (self.fix_for(builtin, output), 0);
        for &id in group {
            let own = self.one_of(id).0;
            let is_alike = own == one
                || own.shape().is_some() && one.shape().is_some() && own.lanes() == one.lanes();
            let fit = match builtin {
                Builtin::CullPrimitive if !output => Fit::Zero,
                _ if is_alike && next == 0 => Fit::Alike,
                _ => Fit::Flat {
                    first: next,
                    arrayed,
                },
            };
            if (id, fit, fix) != (variable, Fit::Alike, None) {
                self.remaps.insert(id, Remap { variable, fit, fix });
            }
            next = next.saturating_add(if are_joined { scalars(self, id) } else { 0 });
        }
    }

    fn fix_for(&self, builtin: Builtin, output: bool) -> Option<Fix> {
        match builtin {
            Builtin::Position if self.options.invert_y && output && self.stage != Stage::Hull => {
                Some(Fix::NegateY)
            }
            Builtin::PixelPosition if self.options.dx_position_w => Some(Fix::InvertW),
            _ => None,
        }
    }

    /// An older mesh shader has all its indices in one list.
    fn list_indices(&mut self, id: GlobalId) {
        let count = self.types.facts(self.interface.globals[id].ty).scalars;
        let ty = self.types.array(TypeId::U32, count);
        let variable = self.add_variable(id, ty);
        let builtin = Builtin::Raw(BuiltIn::PrimitiveIndicesNV as u32);
        self.interface.globals[variable].role = Role::Output(umber_types::Varying::of(builtin));
        let fit = Fit::Flat {
            first: 0,
            arrayed: false,
        };
        self.remaps.insert(
            id,
            Remap {
                variable,
                fit,
                fix: None,
            },
        );
    }
}
