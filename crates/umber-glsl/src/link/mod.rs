//! The stages of one program, checked against each other. They share their names and types.

mod assign;

use rustc_hash::FxHashMap;
use umber_base::{Diagnostic, Diagnostics, Name, Names, Span, sort_by_key};
use umber_types::{Stage, Type, TypeId, Types, Varying};

pub use assign::{BindingKind, BindingShift, assign};

use crate::Shader;
use crate::features::stage_name;
use crate::parse::{Marks, Packing, Storage};
use crate::scope::{Home, Variable};

/// The name by which other stages know it.
fn link_name(variable: &Variable) -> Name {
    variable.block.map_or(variable.name, |block| block.0)
}

/// Where a stage comes in a pipeline, if it hands varyings on.
fn order(stage: Stage) -> Option<usize> {
    use Stage::*;
    [Vertex, Hull, Domain, Geometry, Mesh, Pixel]
        .iter()
        .position(|&it| it == stage)
}

/// Each stage and the one that follows it, as positions in `shaders`.
fn neighbours(shaders: &[Shader]) -> Vec<(usize, usize)> {
    let mut chain: Vec<_> = (0..shaders.len())
        .filter(|&at| order(shaders[at].options.stage).is_some())
        .collect();
    sort_by_key(&mut chain, |&at| order(shaders[at].options.stage));
    chain.windows(2).map(|pair| (pair[0], pair[1])).collect()
}

/// A user's input or output.
#[derive(Clone, Copy)]
struct Port<'a> {
    variable: &'a Variable,
    varying: &'a Varying,
    /// Without the dimension of an arrayed one.
    ty: TypeId,
}

impl Port<'_> {
    fn first_location(&self) -> Option<u32> {
        self.varying
            .location
            .or_else(|| self.varying.members.first()?.location)
    }

    /// Each location that it takes, with a bit for each component there.
    fn slots(&self, types: &Types) -> Vec<(u32, u8)> {
        let run = |location: Option<u32>, component: Option<u32>, ty| {
            let words = types.innermost(ty).shape().map_or(4, |(scalar, lanes)| {
                u32::from(lanes) * scalar.bits().div_ceil(32)
            });
            let mask = (((1u32 << words.min(4)) - 1) << component.unwrap_or(0)) as u8;
            location.into_iter().flat_map(move |first| {
                (first..first.saturating_add(types.facts(ty).locations.min(4096)))
                    .map(move |it| (it, mask))
            })
        };
        let members = self
            .varying
            .members
            .iter()
            .zip(types.members(types.innermost(self.ty)));
        let placed: Vec<_> = members
            .flat_map(|(it, member)| run(it.location, it.component, member.ty))
            .collect();
        if placed.is_empty() {
            run(self.varying.location, self.varying.component, self.ty).collect()
        } else {
            placed
        }
    }

    /// By location if both have one, or else by name.
    fn feeds(&self, input: &Port) -> bool {
        match (self.first_location(), input.first_location()) {
            (Some(a), Some(b)) => {
                a == b
                    && self.varying.component.unwrap_or(0) == input.varying.component.unwrap_or(0)
            }
            _ => link_name(self.variable) == link_name(input.variable),
        }
    }
}

impl Shader {
    fn ports<'a>(&'a self, storage: Storage, types: &Types) -> Vec<Port<'a>> {
        let port = |variable: &'a Variable| {
            let varying = self.module.interface.globals[variable.global()?]
                .role
                .varying()
                .filter(|it| it.builtin.is_none())?;
            let ty = if varying.rate.is_arrayed() {
                types.part(variable.ty, 0)
            } else {
                variable.ty
            };
            Some(Port {
                variable,
                varying,
                ty,
            })
        };
        self.variables
            .values()
            .filter(|it| it.storage == storage)
            .filter_map(port)
            .collect()
    }

    fn uniforms(&self) -> impl Iterator<Item = &Variable> {
        self.variables
            .values()
            .filter(|it| matches!(it.storage, Storage::Uniform | Storage::Buffer))
    }

    fn binding(&self, variable: &Variable) -> Option<(u32, u32)> {
        let (Home::Global(global) | Home::Counter { buffer: global, .. }) = variable.home else {
            return None;
        };
        let resource = self.module.interface.globals[global].role.resource()?;
        Some((resource.set.unwrap_or(0), resource.binding?))
    }

    /// Refuses two inputs, two outputs or two uniforms in one location.
    pub(crate) fn check_locations(
        &self,
        types: &Types,
        names: &Names,
        diagnostics: &mut Diagnostics,
    ) {
        for storage in [Storage::In, Storage::Out] {
            let mut taken = FxHashMap::<(u32, u32), (u8, Span)>::default();
            for port in self.ports(storage, types) {
                let clash = port.slots(types).into_iter().find_map(|(location, mask)| {
                    let (components, first) = taken
                        .entry((location, port.varying.index.unwrap_or(0)))
                        .or_insert((0, port.variable.span));
                    (std::mem::replace(components, *components | mask) & mask != 0)
                        .then_some((location, *first))
                });
                if let Some((location, first)) = clash {
                    diagnostics.report(
                        Diagnostic::error(
                            port.variable.span,
                            format!("location {location} is taken"),
                        )
                        .with_note(first, "by this"),
                    );
                }
            }
        }
        check_uniform_locations(self.uniforms().collect(), types, names, diagnostics);
    }
}

fn check_uniform_locations(
    mut uniforms: Vec<&Variable>,
    types: &Types,
    names: &Names,
    diagnostics: &mut Diagnostics,
) {
    uniforms.retain(|it| it.location.is_some());
    sort_by_key(&mut uniforms, |it| it.location);
    for pair in uniforms.windows(2) {
        let end = pair[0]
            .location
            .map(|it| it.saturating_add(types.facts(pair[0].ty).leaves));
        if pair[0].name != pair[1].name && end > pair[1].location {
            let message = format!(
                "the locations of `{}` and `{}` overlap",
                &names[pair[1].name], &names[pair[0].name]
            );
            diagnostics.report(
                Diagnostic::error(pair[1].span, message)
                    .with_note(pair[0].span, "the other is declared here"),
            );
        }
    }
}

struct Pair<'a> {
    shaders: [&'a Shader; 2],
    types: &'a Types,
    names: &'a Names,
}

impl Pair<'_> {
    /// Structs are alike if their names and members are. With `strict`, so are their precisions.
    fn are_alike(&self, a: TypeId, b: TypeId, strict: bool) -> bool {
        let (types, [first, second]) = (self.types, self.shaders);
        match (types[a], types[b]) {
            (
                Type::Array { element: x, .. } | Type::RuntimeArray(x),
                Type::Array { element: y, .. } | Type::RuntimeArray(y),
            ) => types.part_count(a) == types.part_count(b) && self.are_alike(x, y, strict),
            (Type::Buffer(x), Type::Buffer(y)) => self.are_alike(x.block, y.block, strict),
            (Type::DevicePointer { pointee: x, .. }, Type::DevicePointer { pointee: y, .. }) => {
                first.records.show(x, types, self.names)
                    == second.records.show(y, types, self.names)
            }
            (Type::Struct(x), Type::Struct(y)) => {
                let (x, y) = (&types[x], &types[y]);
                let is_alike = |index: usize| {
                    let (p, q) = (x.members[index], y.members[index]);
                    let (f, g) = (
                        first.records.field(a, index),
                        second.records.field(b, index),
                    );
                    let is_laid_alike = (p.offset, f.major) == (q.offset, g.major);
                    p.name == q.name
                        && is_laid_alike
                        && (!strict || f.precision == g.precision)
                        && self.are_alike(p.ty, q.ty, strict)
                };
                x.name == y.name
                    && x.members.len() == y.members.len()
                    && (0..x.members.len()).all(is_alike)
            }
            (x, y) => x == y && first.records.flavor(a) == second.records.flavor(b),
        }
    }

    fn mismatch(&self, variables: [&Variable; 2], what: &str) -> Diagnostic {
        let (name, stage) = (
            &self.names[link_name(variables[1])],
            stage_name(self.shaders[0].options.stage),
        );
        let error = Diagnostic::error(
            variables[1].span,
            format!("`{name}` has another {what} in the {stage} shader"),
        );
        error.with_note(variables[0].span, "it is declared here")
    }

    fn uniform_fault(&self, a: &Variable, b: &Variable) -> Option<&'static str> {
        let [first, second] = self.shaders;
        let packing = |it: &Variable| it.block.map(|block| block.1.unwrap_or(Packing::Shared));
        let differ = |x: Option<(u32, u32)>, y| x.zip(y).is_some_and(|(x, y)| x != y);
        // Only what both stages use must agree in ES 1.00, and blocks are laid out alike at any precision.
        let strict = first.version.is_es()
            && a.block.is_none()
            && (a.is_used && b.is_used || first.version.number > 100);
        let faults = [
            ("type", !self.are_alike(a.ty, b.ty, false)),
            (
                "precision",
                strict && (a.precision != b.precision || !self.are_alike(a.ty, b.ty, true)),
            ),
            ("layout", packing(a) != packing(b) && !first.options.vulkan),
            ("binding", differ(first.binding(a), second.binding(b))),
            (
                "location",
                a.location.zip(b.location).is_some_and(|(x, y)| x != y),
            ),
        ];
        faults.into_iter().find(|it| it.1).map(|it| it.0)
    }

    fn check_uniforms(&self, diagnostics: &mut Diagnostics) {
        let key = |it: &Variable| {
            (
                link_name(it),
                it.storage == Storage::Buffer,
                it.block.is_some(),
            )
        };
        let earlier: FxHashMap<_, _> = self.shaders[0].uniforms().map(|it| (key(it), it)).collect();
        for b in self.shaders[1].uniforms() {
            if let Some(&a) = earlier.get(&key(b))
                && let Some(what) = self.uniform_fault(a, b)
            {
                diagnostics.report(self.mismatch([a, b], what));
            }
        }
    }

    fn varying_fault(&self, output: &Port, input: &Port) -> Option<&'static str> {
        let (version, different) = (
            self.shaders[0].version,
            output.variable.marks ^ input.variable.marks,
        );
        let faults = [
            ("type", !self.are_alike(output.ty, input.ty, false)),
            (
                "rate",
                different.intersects(Marks::PATCH | Marks::PER_PRIMITIVE),
            ),
            (
                "interpolation",
                different.intersects(Marks::FLAT | Marks::NO_PERSPECTIVE)
                    && !version.reaches(320, 430),
            ),
            (
                "invariance",
                different.contains(Marks::INVARIANT)
                    && !self.shaders[0].is_all_invariant
                    && !version.reaches(300, 420),
            ),
        ];
        faults.into_iter().find(|it| it.1).map(|it| it.0)
    }

    fn check_varyings(&self, diagnostics: &mut Diagnostics) {
        let outputs = self.shaders[0].ports(Storage::Out, self.types);
        for input in self.shaders[1].ports(Storage::In, self.types) {
            match outputs.iter().find(|it| it.feeds(&input)) {
                Some(output) => {
                    _ = self.varying_fault(output, &input).map(|what| {
                        diagnostics.report(self.mismatch([output.variable, input.variable], what))
                    })
                }
                None if input.variable.is_used => {
                    let (name, stage) = (
                        &self.names[link_name(input.variable)],
                        stage_name(self.shaders[0].options.stage),
                    );
                    diagnostics.error(
                        input.variable.span,
                        format!("the {stage} shader has no output for `{name}`"),
                    );
                }
                None => {}
            }
        }
    }
}

/// Reports each way in which the shaders don't make one program.
pub fn link(shaders: &[Shader], types: &Types, names: &Names, diagnostics: &mut Diagnostics) {
    for (at, second) in shaders.iter().enumerate() {
        let span = second.module.interface.entry_points[0].span;
        for first in &shaders[..at] {
            let (a, b) = (first.options.stage, second.options.stage);
            if a == b && !a.traces_rays() {
                diagnostics.unsupported(
                    span,
                    format_args!("linking two {} shaders into one", stage_name(a)),
                );
            } else if (a == Stage::Compute) != (b == Stage::Compute) {
                diagnostics.error(span, "a compute shader can't be linked with another stage");
            } else if (first.version.is_es() || second.version.is_es())
                && first.version != second.version
                && first.version.number.min(second.version.number) < 310
            {
                diagnostics.error(
                    span,
                    format!(
                        "`#version {}` can't be linked with `#version {}`",
                        second.version, first.version
                    ),
                );
            } else {
                Pair {
                    shaders: [first, second],
                    types,
                    names,
                }
                .check_uniforms(diagnostics);
            }
        }
    }
    if diagnostics.error_count() > 0 {
        return;
    }
    for (from, to) in neighbours(shaders) {
        Pair {
            shaders: [&shaders[from], &shaders[to]],
            types,
            names,
        }
        .check_varyings(diagnostics);
    }
    check_uniform_locations(
        shaders.iter().flat_map(Shader::uniforms).collect(),
        types,
        names,
        diagnostics,
    );
}
