//! The function that the pipeline calls: it runs the statics' initializers, reads the inputs, calls
//! the source's entry point and writes the outputs.

use umber_base::{Diagnostic, List, Name, Span};
use umber_hir::{self as hir, ExprKind};
use umber_types::{Builtin, EntryPoint, FunctionId, GlobalId, Op, Role, Stage, TypeId, Varying};

use super::attribute::{Argument, Attribute, Attributes, Key};
use super::semantic::Ports;
use super::signature::{Leaf, Port};
use crate::ast::{Ident, Modifiers};
use crate::check::{Access, Checked, Checker, FnId, Sequence, Ty, Value, Variable};
use crate::options::Target;
use crate::scalar::Scalar;

/// A parameter of the source's function.
pub struct Param {
    pub variable: Variable,
    pub attributes: Attributes,
    pub index: usize,
}

/// A wrapper being written.
pub struct Wrapper<'w> {
    pub entry: &'w mut EntryPoint,
    pub function: FnId,
    pub is_patch_function: bool,
    pub body: Sequence,
    /// The mesh modifiers that parameters have had.
    pub mesh_objects: Modifiers,
    pub streams: u8,
}

impl Wrapper<'_> {
    /// The ports of plain parameters and of the result.
    fn ports(&self) -> (Port, Port) {
        let (input, output) = match self.entry.stage {
            Stage::Vertex => (Ports::VERTEX_IN, Ports::VERTEX_OUT),
            Stage::Hull if self.is_patch_function => (Ports::PATCH_IN, Ports::PATCH_OUT),
            Stage::Hull => (Ports::HULL_IN, Ports::HULL_POINT_OUT),
            Stage::Domain => (Ports::DOMAIN_IN, Ports::DOMAIN_OUT),
            Stage::Geometry => (Ports::GEOMETRY_IN, Ports::NOWHERE),
            Stage::Pixel => (Ports::PIXEL_IN, Ports::PIXEL_OUT),
            Stage::Amplification => (Ports::AMPLIFICATION_IN, Ports::NOWHERE),
            Stage::Mesh => (Ports::MESH_IN, Ports::NOWHERE),
            _ => (Ports::COMPUTE_IN, Ports::NOWHERE),
        };
        let count = (self.entry.modes.output_vertices).filter(|_| output == Ports::HULL_POINT_OUT);
        let input = Port {
            is_shared: self.is_patch_function,
            ..input.into()
        };
        (
            input,
            Port {
                count,
                ..output.into()
            },
        )
    }
}

impl Checker<'_> {
    pub(super) fn wrap_entry_point(
        &mut self,
        mut entry: EntryPoint,
        function: FnId,
        patch_function: Option<FnId>,
    ) -> Checked<EntryPoint> {
        entry.function = self.wrap(&mut entry, function, false)?;
        if let Some(function) = patch_function {
            entry.patch_function = Some(self.wrap(&mut entry, function, true)?);
        }
        self.check_signature(&entry)?;
        self.check_tess_factors(&entry);
        Ok(entry)
    }

    fn wrap(
        &mut self,
        entry: &mut EntryPoint,
        function: FnId,
        is_patch: bool,
    ) -> Checked<FunctionId> {
        let (result, list) = (
            self.functions[function].result,
            self.functions[function].params,
        );
        let params = self.params[list]
            .iter()
            .enumerate()
            .map(|(index, &variable)| {
                let attributes = self.stages.parameter_attributes.get(&(function, index));
                Param {
                    variable,
                    attributes: attributes.cloned().unwrap_or_default(),
                    index,
                }
            });
        let params: Vec<_> = params.collect();
        let mut wrapper = Wrapper {
            entry,
            function,
            is_patch_function: is_patch,
            body: Sequence::from_slice(&self.initializers),
            mesh_objects: Modifiers::empty(),
            streams: 0,
        };
        if wrapper.entry.stage.traces_rays() {
            self.check_ray_parameters(&wrapper, &params)?;
        }
        let arguments: Vec<_> = params
            .iter()
            .map(|it| self.argument(&mut wrapper, it))
            .collect();
        let span = result.ident.span;
        let attributes = self.function_attributes(function);
        let (_, port) = wrapper.ports();
        let leaves = self.flatten(wrapper.entry, port, &result, &attributes);
        let arguments: Vec<_> = arguments.into_iter().collect::<Checked<_>>()?;

        let call = ExprKind::Call {
            function: self.functions[function].hir,
            arguments: self
                .hir
                .expr_lists
                .extend(arguments.iter().map(|(it, _)| it.expr)),
        };
        let (call, leaves) = (self.node(call, result.ty, span), leaves?);
        if leaves.is_empty() {
            self.perform(&mut wrapper.body, call);
        } else {
            let value = self.save(&mut wrapper.body, call);
            self.write_outputs(&mut wrapper.body, value, &leaves, span);
        }
        for (param, &(value, is_output)) in params.iter().zip(&arguments) {
            if is_output {
                let leaves =
                    self.flatten(wrapper.entry, port, &param.variable, &param.attributes)?;
                self.write_outputs(&mut wrapper.body, value, &leaves, span);
            }
        }
        if let (Stage::Vertex, Some(planes)) =
            (wrapper.entry.stage, attributes.get(Key::ClipPlanes))
        {
            self.write_clip_planes(&mut wrapper, planes)?;
        }
        Ok(self.define_function(result.ident.name, List::EMPTY, &wrapper.body, span))
    }

    /// Each plane gives a clip distance from the position that was written.
    fn write_clip_planes(&mut self, wrapper: &mut Wrapper, planes: &Attribute) -> Checked<()> {
        let (span, globals) = (planes.span, &self.hir.interface.globals);
        let find = |builtin| {
            wrapper
                .entry
                .signature
                .iter()
                .copied()
                .find(|&id| globals[id].role.builtin() == Some(builtin))
        };
        let is_float4 = |&id: &GlobalId| globals[id].ty == TypeId::F32.with_lanes(4);
        let (Some(position), None) = (
            find(Builtin::Position).filter(is_float4),
            find(Builtin::ClipDistance),
        ) else {
            return Err(self.error(
                span,
                "`clipplanes` needs a `float4` `SV_Position`, and no `SV_ClipDistance`",
            ));
        };
        let position = self.global_node(position, Ty::lanes(Scalar::Float, 4), span);
        let name = self.names.intern("SV_ClipDistance");
        for (semantic_index, argument) in (0..).zip(&planes.arguments) {
            let Argument::Value(plane) = *argument else {
                continue;
            };
            let varying = Varying {
                semantic: name,
                semantic_index,
                ..Varying::of(Builtin::ClipDistance)
            };
            let variable = Variable::new(Ident { name, span }, Ty::FLOAT);
            let (id, place) = self.global(&variable, Role::Output(varying));
            wrapper.entry.signature.push(id);
            let distance = self.op(Op::Dot, Ty::FLOAT, &[position, plane], span);
            self.copy(&mut wrapper.body, place, distance);
        }
        Ok(())
    }

    /// A function without a result that the source doesn't have.
    pub(super) fn define_function(
        &mut self,
        name: Name,
        parameters: List<hir::Parameter>,
        body: &[hir::StmtId],
        span: Span,
    ) -> FunctionId {
        self.hir.functions.push(hir::Function {
            name,
            span,
            parameters,
            result: TypeId::VOID,
            precise: false,
            body: Some(self.hir.stmt_lists.push(body)),
        })
    }

    /// What the wrapper passes for a parameter, and whether it writes outputs from it afterwards.
    fn argument(&mut self, wrapper: &mut Wrapper, param: &Param) -> Checked<(Value, bool)> {
        let Variable {
            ty,
            modifiers,
            ident,
            ..
        } = param.variable;
        let (stage, object) = (wrapper.entry.stage, self.object_name(ty));
        let whole = if stage.traces_rays() {
            self.ray_argument(wrapper, param)
        } else if object.ends_with("Patch") {
            self.patch_argument(wrapper, param)
        } else if object.ends_with("Stream") && stage == Stage::Geometry {
            self.stream_argument(wrapper, param)
        } else if modifiers.intersects(Modifiers::INPUT_PRIMITIVE) && stage == Stage::Geometry {
            self.primitive_argument(wrapper, param)
        } else if modifiers.intersects(Modifiers::MESH) && stage == Stage::Mesh {
            self.mesh_argument(wrapper, param)
        } else if modifiers.intersects(Modifiers::MESH | Modifiers::INPUT_PRIMITIVE) {
            let word = (modifiers & (Modifiers::MESH | Modifiers::INPUT_PRIMITIVE)).spelling();
            let message = format!("a {} shader has no `{word}` parameter", stage.name());
            Err(self.error(ident.span, message))
        } else {
            return self.plain_argument(wrapper, param);
        };
        Ok((whole?, false))
    }

    fn plain_argument(&mut self, wrapper: &mut Wrapper, param: &Param) -> Checked<(Value, bool)> {
        let Variable {
            ty,
            modifiers,
            ident,
            ..
        } = param.variable;
        let is_output = modifiers.contains(Modifiers::OUT);
        let leaves = match modifiers.contains(Modifiers::IN) || !is_output {
            true => {
                let (port, _) = wrapper.ports();
                self.flatten(wrapper.entry, port, &param.variable, &param.attributes)?
            }
            false => Vec::new(),
        };
        let lowered = self.lower(ty);
        let undefined = self.types.undefined(lowered);
        let start = match &leaves[..] {
            [leaf] if leaf.path.is_empty() => self.global_node(leaf.global, ty, ident.span),
            _ => self.constant(undefined, ty, ident.span),
        };
        let whole = self.temporary(&mut wrapper.body, ty, Some(start), ident.span);
        for leaf in leaves.iter().filter(|leaf| !leaf.path.is_empty()) {
            let input = self.global_node(leaf.global, leaf.ty, ident.span);
            let place = self.leaf_part(whole, leaf, ident.span);
            self.copy(&mut wrapper.body, place, input);
        }
        Ok((whole, is_output))
    }

    /// `place = value`, for equal types, even if the place is a `const` field.
    fn copy(&mut self, body: &mut Sequence, place: Value, value: Value) {
        let kind = ExprKind::Assign {
            place: place.expr,
            value: value.expr,
        };
        let assignment = self.node(kind, place.ty, self.span(place));
        self.perform(body, assignment);
    }

    /// Stores the leaves of `whole`. A hull shader stores its own control point.
    pub(super) fn write_outputs(
        &mut self,
        body: &mut Sequence,
        whole: Value,
        leaves: &[Leaf],
        span: Span,
    ) {
        for leaf in leaves {
            let ty = self.hir.interface.globals[leaf.global].ty;
            let mut place = self.hir.expr(ExprKind::Global(leaf.global), ty, span);
            let value = self.leaf_part(whole.with_access(Access::Temporary), leaf, span);
            if ty != self.lower(leaf.ty) {
                let index = self
                    .builtin_input(Builtin::InvocationId, Ty::UINT, span)
                    .expr;
                place = self
                    .node(ExprKind::Index { base: place, index }, leaf.ty, span)
                    .expr;
            }
            self.copy(
                body,
                Value {
                    expr: place,
                    ..value
                },
                value,
            );
        }
    }

    /// Checks that the entry point has what its stage can't do without.
    fn check_signature(&mut self, entry: &EntryPoint) -> Checked<()> {
        let has = |builtin| {
            let is_it =
                |&id: &GlobalId| self.hir.interface.globals[id].role.builtin() == Some(builtin);
            entry.signature.iter().any(is_it)
        };
        let is_for_spirv = self.options.target == Target::Spirv;
        let missing = match entry.stage {
            Stage::Geometry if entry.modes.output.is_none() => "a stream to write to",
            Stage::Geometry
                if entry.modes.input.is_none() && entry.modes.input_vertices.is_none() =>
            {
                "a parameter such as `triangle T v[3]`"
            }
            Stage::Mesh if entry.modes.output_vertices.is_none() => "an `out vertices` parameter",
            Stage::Mesh if !has(Builtin::PrimitiveIndices) => "an `out indices` parameter",
            Stage::Hull if is_for_spirv && !has(Builtin::InvocationId) => {
                "an `SV_OutputControlPointID` parameter for SPIR-V"
            }
            _ => return Ok(()),
        };
        let message = format!("a {} shader needs {missing}", entry.stage.name());
        let error = Diagnostic::error(entry.span, message);
        if entry.stage == Stage::Geometry && entry.modes.output.is_none() {
            return Err(self.report(error));
        }
        self.bend_rule_for_dxil(error);
        Ok(())
    }
}
