//! The function that the pipeline calls: it runs the statics' initializers, reads the inputs, calls
//! the source's entry point and writes the outputs.

use umber_base::{Diagnostic, List, Name, Span};
use umber_hir::{self as hir, ExprKind, Passing};
use umber_types::{
    Builtin, Bundle, Contains, EntryPoint, FunctionId, GlobalId, PayloadKind, Primitive, Rate,
    Role, Stage, TypeId, Varying,
};

use super::attribute::Attributes;
use super::semantic::Ports;
use super::signature::{Leaf, Port, Step};
use crate::ast::Modifiers;
use crate::check::{Access, Checked, Checker, FnId, Sequence, TemplateArg, Ty, Value, Variable};
use crate::options::Target;
use crate::scalar::Scalar;

const INPUT_PRIMITIVES: [(Modifiers, Primitive); 5] = [
    (Modifiers::POINT, Primitive::Points),
    (Modifiers::LINE, Primitive::Lines),
    (Modifiers::TRIANGLE, Primitive::Triangles),
    (Modifiers::LINEADJ, Primitive::LinesAdjacency),
    (Modifiers::TRIANGLEADJ, Primitive::TrianglesAdjacency),
];

/// A parameter of the source's function.
struct Param {
    variable: Variable,
    attributes: Attributes,
    index: usize,
}

/// A wrapper being written.
struct Wrapper<'w> {
    entry: &'w mut EntryPoint,
    function: FnId,
    is_patch_function: bool,
    body: Sequence,
    /// The mesh modifiers that parameters have had.
    mesh_objects: Modifiers,
    streams: u8,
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
        Ok(self.define_function(result.ident.name, List::EMPTY, &wrapper.body, span))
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

    /// The global that stands for `param`, an array of `count` values of `element`.
    fn arrayed(
        &mut self,
        wrapper: &mut Wrapper,
        param: &Param,
        port: Port,
        (element, count): (Ty, u32),
    ) -> Checked<Value> {
        let (whole, count) = (param.variable, Some(count));
        let (one, port) = (
            Variable {
                ty: element,
                ..whole
            },
            Port { count, ..port },
        );
        let leaves = self.flatten(wrapper.entry, port, &one, &param.attributes)?;
        let is_member = |step: &Step| match *step {
            Step::Field(record, index) => {
                self.records[record].fields[index as usize].bits.is_none()
            }
            Step::Element(_) => false,
        };
        if !leaves.iter().flat_map(|leaf| &leaf.path).all(is_member) {
            let what = "a bit-field or an array of structs in an array of vertices";
            return Err(self.diagnostics.unsupported(whole.ident.span, what));
        }
        Ok(match &leaves[..] {
            [leaf] if leaf.path.is_empty() => {
                self.global_node(leaf.global, whole.ty, whole.ident.span)
            }
            _ => {
                let bundle = Bundle {
                    output: port.is_output(),
                    leaves: leaves.iter().map(|leaf| leaf.global).collect(),
                };
                self.global(&whole, Role::Bundle(bundle)).1
            }
        })
    }

    fn patch_argument(&mut self, wrapper: &mut Wrapper, param: &Param) -> Checked<Value> {
        let (ty, span) = (param.variable.ty, param.variable.ident.span);
        let (name, stage) = (self.object_name(ty), wrapper.entry.stage);
        let Some((_, &[TemplateArg::Type(element), TemplateArg::Int(count)])) = self.as_object(ty)
        else {
            return Err(self.error(span, "a patch needs a type and a length"));
        };
        self.check_range(count, 1..=32, "the length of a patch", span)?;
        let (count, modes) = (count as u32, &mut wrapper.entry.modes);
        let (at, known) = match (name == "InputPatch", stage) {
            (true, Stage::Hull) => (Ports::HULL_POINT_IN, &mut modes.input_vertices),
            (false, Stage::Domain) => (Ports::DOMAIN_POINT_IN, &mut modes.input_vertices),
            (false, Stage::Hull) if wrapper.is_patch_function => {
                (Ports::HULL_POINT_OUT, &mut modes.output_vertices)
            }
            _ => {
                let message = format!("a {} shader can't take an `{name}`", stage.name());
                return Err(self.error(span, message));
            }
        };
        let expected = *known.get_or_insert(count);
        if expected != count {
            let message = format!("the patch has {expected} control points, not {count}");
            return Err(self.error(span, message));
        }
        let port = Port {
            is_shared: wrapper.is_patch_function,
            ..at.into()
        };
        self.arrayed(wrapper, param, port, (element, count))
    }

    fn primitive_argument(&mut self, wrapper: &mut Wrapper, param: &Param) -> Checked<Value> {
        let Variable {
            ty,
            modifiers,
            ident,
            ..
        } = param.variable;
        let found = INPUT_PRIMITIVES
            .iter()
            .find(|(word, _)| modifiers.contains(*word));
        let (word, primitive) = *found.unwrap_or(&INPUT_PRIMITIVES[0]);
        if *wrapper.entry.modes.input.get_or_insert(primitive) != primitive {
            return Err(self.error(ident.span, "a geometry shader takes one kind of primitive"));
        }
        let count = primitive.vertices();
        let message = format!(
            "a `{}` parameter must be an array of {count}",
            word.spelling()
        );
        let error = Diagnostic::error(ident.span, message);
        let Some(array) = self.as_array(ty) else {
            return Err(self.report(error));
        };
        if array.1 != count {
            self.break_rule(error);
        }
        let vertices = self.arrayed(wrapper, param, Ports::GEOMETRY_VERTEX_IN.into(), array)?;
        Ok(self.temporary(&mut wrapper.body, ty, Some(vertices), ident.span))
    }

    fn stream_argument(&mut self, wrapper: &mut Wrapper, param: &Param) -> Checked<Value> {
        let Variable {
            ty,
            modifiers,
            ident,
            ..
        } = param.variable;
        let primitive = match self.object_name(ty) {
            "PointStream" => Primitive::Points,
            "LineStream" => Primitive::Lines,
            _ => Primitive::Triangles,
        };
        let stream = wrapper.streams;
        wrapper.streams = stream.saturating_add(1);
        let first = *wrapper.entry.modes.output.get_or_insert(primitive);
        let problem = match self.as_object(ty) {
            _ if !modifiers.contains(Modifiers::INOUT) => "a stream must be `inout`",
            _ if first != primitive => "a geometry shader makes one kind of primitive",
            _ if stream >= 4 => "a geometry shader has at most four streams",
            Some((_, &[TemplateArg::Type(vertex)])) => {
                if stream == 1 && primitive != Primitive::Points {
                    let message = "if there are several streams, each must be a `PointStream`";
                    self.break_rule(Diagnostic::error(ident.span, message));
                }
                let port = Port {
                    stream,
                    ..Ports::GEOMETRY_OUT.into()
                };
                let one = Variable {
                    ty: vertex,
                    ..param.variable
                };
                let leaves = self.flatten(wrapper.entry, port, &one, &param.attributes)?;
                return Ok(self
                    .open_stream(vertex, stream, leaves, ident.span)
                    .with_type(ty));
            }
            _ => "a stream needs a type of vertex",
        };
        Err(self.error(ident.span, problem))
    }

    fn mesh_argument(&mut self, wrapper: &mut Wrapper, param: &Param) -> Checked<Value> {
        let Variable {
            ty,
            modifiers,
            ident,
            ..
        } = param.variable;
        let (kind, span) = (modifiers & Modifiers::MESH, ident.span);
        let word = kind.spelling();
        if wrapper.mesh_objects.intersects(kind) {
            return Err(self.error(span, format!("a second `{word}` parameter")));
        }
        wrapper.mesh_objects |= kind;
        if kind == Modifiers::PAYLOAD {
            if modifiers.contains(Modifiers::OUT) {
                return Err(self.error(span, "a mesh shader only reads its `payload`"));
            }
            return self.payload_argument(wrapper, param, PayloadKind::Task);
        }
        let array = self
            .as_array(ty)
            .filter(|_| modifiers & Modifiers::INOUT == Modifiers::OUT);
        let Some((element, count)) = array else {
            return Err(self.error(span, format!("`{word}` must be an `out` array")));
        };
        self.check_range(
            count.into(),
            1..=256,
            &format!("the number of `{word}`"),
            span,
        )?;
        let modes = &mut wrapper.entry.modes;
        let (known, port) = match kind {
            Modifiers::VERTICES => (&mut modes.output_vertices, Ports::MESH_VERTEX_OUT),
            _ => (&mut modes.output_primitives, Ports::MESH_PRIMITIVE_OUT),
        };
        if *known.get_or_insert(count) != count {
            return Err(self.error(span, "`indices` and `primitives` must have the same length"));
        }
        if kind == Modifiers::INDICES {
            return self.indices_argument(wrapper, param, element);
        }
        if self.as_record(element).is_none() {
            return Err(self.error(span, format!("`{word}` must be an array of structs")));
        }
        self.arrayed(wrapper, param, port.into(), (element, count))
    }

    fn indices_argument(
        &mut self,
        wrapper: &mut Wrapper,
        it: &Param,
        element: Ty,
    ) -> Checked<Value> {
        let lanes = wrapper.entry.modes.output.map_or(3, Primitive::vertices);
        let wanted = Ty::lanes(Scalar::UInt, lanes as u8);
        if self.lower(element) != self.lower(wanted) {
            let message = format!("with this topology, `indices` are `{}`", self.show(wanted));
            return Err(self.error(it.variable.ident.span, message));
        }
        let varying = Varying {
            rate: Rate::Primitives,
            ..Varying::of(Builtin::PrimitiveIndices)
        };
        let (id, value) = self.global(&it.variable, Role::Output(varying));
        wrapper.entry.signature.push(id);
        Ok(value)
    }

    fn payload_argument(
        &mut self,
        wrapper: &mut Wrapper,
        it: &Param,
        kind: PayloadKind,
    ) -> Checked<Value> {
        let ty = self.lower(it.variable.ty);
        let is_opaque = self
            .types
            .contains(ty, Contains::HANDLE | Contains::RAY_QUERY);
        if is_opaque || self.as_record(it.variable.ty).is_none() {
            let own = self.show(it.variable.ty);
            let message = format!("this must be a struct of plain data, but is `{own}`");
            return Err(self.error(it.variable.ident.span, message));
        }
        let (id, value) = self.global(&it.variable, Role::Payload(kind));
        wrapper.entry.signature.push(id);
        Ok(value)
    }

    fn check_ray_parameters(&mut self, wrapper: &Wrapper, params: &[Param]) -> Checked<()> {
        let (stage, span) = (wrapper.entry.stage, wrapper.entry.span);
        let (count, wanted) = match stage {
            Stage::AnyHit | Stage::ClosestHit => (2, "an `inout` payload and the hit's attributes"),
            Stage::Miss => (1, "just an `inout` payload"),
            Stage::Callable => (1, "just one `inout` struct"),
            _ => (0, "no parameters"),
        };
        let is_wrong = |param: &&Param| match (param.index, param.variable.modifiers) {
            (index, _) if index >= count => true,
            (0, modifiers) => !modifiers.contains(Modifiers::INOUT),
            (_, modifiers) => modifiers.contains(Modifiers::OUT),
        };
        let wrong = params
            .iter()
            .find(is_wrong)
            .map(|param| param.variable.ident.span);
        if let Some(span) = wrong.or((params.len() < count).then_some(span)) {
            return Err(self.error(span, format!("a {} shader takes {wanted}", stage.name())));
        }
        if self.functions[wrapper.function].result.ty != Ty::VOID {
            return Err(self.error(span, format!("a {} shader returns `void`", stage.name())));
        }
        Ok(())
    }

    fn ray_argument(&mut self, wrapper: &mut Wrapper, param: &Param) -> Checked<Value> {
        let kind = match (param.index, wrapper.entry.stage) {
            (0, Stage::Callable) => PayloadKind::IncomingCallable,
            (0, _) => PayloadKind::IncomingRay,
            _ => return self.payload_argument(wrapper, param, PayloadKind::HitAttributes),
        };
        self.pass_in_place(wrapper.function, param.variable.ty);
        if wrapper.entry.stage == Stage::AnyHit {
            for function in self.functions.ids() {
                self.pass_in_place(function, param.variable.ty);
            }
        }
        self.payload_argument(wrapper, param, kind)
    }

    /// Has a function work on its caller's payload. `IgnoreHit` and `AcceptHitAndEndSearch` end the
    /// shader from any depth, so there may be no return to copy it back at.
    fn pass_in_place(&mut self, function: FnId, payload: Ty) {
        let (payload, function) = (self.lower(payload), self.functions[function].hir);
        for parameter in &mut self.hir.parameters[self.hir.functions[function].parameters] {
            if parameter.passing == Passing::InOut && self.hir.locals[parameter.local].ty == payload
            {
                parameter.passing = Passing::Place;
            }
        }
    }

    /// Checks that the entry point has what its stage can't do without.
    fn check_signature(&mut self, entry: &EntryPoint) -> Checked<()> {
        let has = |builtin| {
            let is_it =
                |&id: &GlobalId| self.hir.interface.globals[id].role.builtin() == Some(builtin);
            entry.signature.iter().any(is_it)
        };
        let missing = match entry.stage {
            Stage::Geometry if entry.modes.input.is_none() => {
                "a parameter such as `triangle T v[3]`"
            }
            Stage::Geometry if entry.modes.output.is_none() => "a stream to write to",
            Stage::Mesh if entry.modes.output_vertices.is_none() => "an `out vertices` parameter",
            Stage::Mesh if !has(Builtin::PrimitiveIndices) => "an `out indices` parameter",
            Stage::Hull if self.options.target == Target::Spirv && !has(Builtin::InvocationId) => {
                "an `SV_OutputControlPointID` parameter for SPIR-V"
            }
            _ => return Ok(()),
        };
        Err(self.error(
            entry.span,
            format!("a {} shader needs {missing}", entry.stage.name()),
        ))
    }
}
