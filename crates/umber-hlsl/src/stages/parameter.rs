//! The parameters that only some stages have: patches, primitives, streams, a mesh's outputs and
//! payloads. Each is checked, and gives the argument that the wrapper passes for it.

use umber_base::Diagnostic;
use umber_hir::Passing;
use umber_types::{Builtin, Bundle, Contains, PayloadKind, Primitive, Rate, Role, Stage, Varying};

use super::semantic::Ports;
use super::signature::{Port, Step};
use super::wrapper::{Param, Wrapper};
use crate::ast::Modifiers;
use crate::check::{Checked, Checker, FnId, TemplateArg, Ty, Value, Variable};
use crate::options::Target;
use crate::scalar::Scalar;

const INPUT_PRIMITIVES: [(Modifiers, Primitive); 5] = [
    (Modifiers::POINT, Primitive::Points),
    (Modifiers::LINE, Primitive::Lines),
    (Modifiers::TRIANGLE, Primitive::Triangles),
    (Modifiers::LINEADJ, Primitive::LinesAdjacency),
    (Modifiers::TRIANGLEADJ, Primitive::TrianglesAdjacency),
];

impl Checker<'_> {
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
            Step::Word(..) => true,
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

    pub(super) fn patch_argument(
        &mut self,
        wrapper: &mut Wrapper,
        param: &Param,
    ) -> Checked<Value> {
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
            (true, Stage::Geometry) => {
                let mut primitives = INPUT_PRIMITIVES.iter().map(|&(_, primitive)| primitive);
                modes.input = primitives.find(|primitive| primitive.vertices() == count);
                if modes.input.is_none() && self.options.target == Target::Spirv {
                    return Err(self.diagnostics.unsupported(
                        span,
                        "a geometry shader's patch that is as long as no primitive",
                    ));
                }
                (Ports::GEOMETRY_VERTEX_IN, &mut modes.input_vertices)
            }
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

    pub(super) fn primitive_argument(
        &mut self,
        wrapper: &mut Wrapper,
        param: &Param,
    ) -> Checked<Value> {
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

    pub(super) fn stream_argument(
        &mut self,
        wrapper: &mut Wrapper,
        param: &Param,
    ) -> Checked<Value> {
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

    pub(super) fn mesh_argument(&mut self, wrapper: &mut Wrapper, param: &Param) -> Checked<Value> {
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

    pub(super) fn check_ray_parameters(
        &mut self,
        wrapper: &Wrapper,
        params: &[Param],
    ) -> Checked<()> {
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

    pub(super) fn ray_argument(&mut self, wrapper: &mut Wrapper, param: &Param) -> Checked<Value> {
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
}
