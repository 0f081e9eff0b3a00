//! Built-in variables. Each is declared when it is first named.
//!
//! A member of `gl_in` or its kin is an array of its own: `gl_in[i].gl_Position` is read as one
//! piece, and indexes the variable `gl_in.gl_Position`.

use spirv::BuiltIn as Spirv;
use umber_base::{Name, Span};
use umber_pp::{Token, TokenKind};
use umber_types::{
    Builtin, GlobalFlags, Interpolation, Member, Op, Role, Scalar, Stage, Type, TypeId, Varying,
};

use crate::checker::{Checked, Checker};
use crate::declare::{Block, FEEDBACK_KEYS, raw_mark};
use crate::expr::Value;
use crate::features::*;
use crate::parse::{Declarator, Key, Marks, Qualifiers, Setting, Storage};
use crate::scope::{Home, Symbol, Variable, VariableId};
use crate::ty::{Field, Precision};

#[derive(Clone, Copy)]
enum Shape {
    Of(TypeId),
    Array(TypeId, u32),
    /// An array whose length follows from its use.
    Open(TypeId),
    Transform,
}

struct Row {
    name: &'static str,
    /// Without one, it is the fragment's color.
    builtin: Option<Builtin>,
    shape: Shape,
    inputs: Stages,
    outputs: Stages,
    gate: Gate,
}

macro_rules! variables {
    ($($name:ident $builtin:expr, $shape:expr, $inputs:expr, $outputs:expr, $gate:expr;)*) => {
        static ROWS: &[Row] = {
            use Builtin::*;
            use Shape::*;
            &[$(Row { name: stringify!($name), builtin: $builtin, shape: $shape, inputs: $inputs, outputs: $outputs, gate: $gate },)*]
        };
    };
}

const fn floats(lanes: u8) -> TypeId {
    TypeId::of(Scalar::F32, lanes)
}

const BOOL: Shape = Shape::Of(TypeId::BOOL);
const INT: Shape = Shape::Of(TypeId::I32);
const UINT: Shape = Shape::Of(TypeId::U32);
const FLOAT: Shape = Shape::Of(TypeId::F32);
const VEC2: Shape = Shape::Of(floats(2));
const VEC3: Shape = Shape::Of(floats(3));
const VEC4: Shape = Shape::Of(floats(4));
const UVEC3: Shape = Shape::Of(TypeId::of(Scalar::U32, 3));
const UVEC4: Shape = Shape::Of(TypeId::of(Scalar::U32, 4));
const EMITTERS: Stages = VERTEX | EVALUATION | PRIMITIVE;
const SAMPLING: Gate = since(320, 400).or(SAMPLE_VARIABLES);
const TRACING: Gate = with(RAY_TRACING);
const GROUPS: Gate = HAS_COMPUTE.or(MESH);
const TRIANGLE_POSITIONS: Builtin = Builtin::Raw(Spirv::HitTriangleVertexPositionsKHR as u32);

variables! {
    gl_Position Some(Position), VEC4, 0, EMITTERS, ALWAYS;
    gl_PointSize Some(PointSize), FLOAT, 0, EMITTERS, ALWAYS;
    gl_ClipDistance Some(ClipDistance), Open(TypeId::F32), FRAGMENT, EMITTERS, since(NO, 130).or(CLIP_CULL);
    gl_CullDistance Some(CullDistance), Open(TypeId::F32), FRAGMENT, EMITTERS, since(NO, 450).or(CLIP_CULL);
    gl_VertexIndex Some(VertexIndex), INT, VERTEX, 0, VULKAN;
    gl_InstanceIndex Some(InstanceIndex), INT, VERTEX, 0, VULKAN;
    gl_VertexID Some(VertexIndex), INT, VERTEX, 0, ES3;
    gl_InstanceID Some(InstanceIndex), INT, VERTEX, 0, since(300, 140);
    gl_BaseVertex Some(BaseVertex), INT, VERTEX, 0, since(NO, 460);
    gl_BaseInstance Some(BaseInstance), INT, VERTEX, 0, since(NO, 460);
    gl_DrawID Some(DrawIndex), INT, VERTEX | TASK | MESHING, 0, since(NO, 460).or(MESH);
    gl_BaseVertexARB Some(BaseVertex), INT, VERTEX, 0, with(DRAW_PARAMETERS);
    gl_BaseInstanceARB Some(BaseInstance), INT, VERTEX, 0, with(DRAW_PARAMETERS);
    gl_DrawIDARB Some(DrawIndex), INT, VERTEX | TASK | MESHING, 0, with(DRAW_PARAMETERS);
    gl_ViewIndex Some(ViewId), INT, GRAPHICS | TASK | MESHING, 0, with(MULTIVIEW);
    gl_ViewID_OVR Some(ViewId), UINT, GRAPHICS, 0, with(VIEWS);
    gl_DeviceIndex Some(DeviceIndex), INT, EVERYWHERE, 0, with(DEVICE_GROUP);

    gl_PrimitiveID Some(PrimitiveId), INT, CONTROL | EVALUATION | FRAGMENT | CANDIDATES, PRIMITIVE, HAS_GEOMETRY.or(TESSELLATION);
    gl_PrimitiveIDIn Some(PrimitiveId), INT, PRIMITIVE, 0, ALWAYS;
    gl_InvocationID Some(InvocationId), INT, CONTROL | PRIMITIVE, 0, ALWAYS;
    gl_PatchVerticesIn Some(PatchVertices), INT, CONTROL | EVALUATION, 0, ALWAYS;
    gl_TessCoord Some(DomainLocation), VEC3, EVALUATION, 0, ALWAYS;
    gl_TessLevelOuter Some(OuterTessFactors), Array(TypeId::F32, 4), EVALUATION, CONTROL, ALWAYS;
    gl_TessLevelInner Some(InnerTessFactors), Array(TypeId::F32, 2), EVALUATION, CONTROL, ALWAYS;
    gl_Layer Some(Layer), INT, FRAGMENT, PRIMITIVE, HAS_GEOMETRY;
    gl_Layer Some(Layer), INT, 0, VERTEX | EVALUATION, with(LAYER_OUTPUT);
    gl_ViewportIndex Some(Viewport), INT, FRAGMENT, PRIMITIVE, since(NO, 410).or(VIEWPORT_ARRAY | MESH);
    gl_ViewportIndex Some(Viewport), INT, 0, VERTEX | EVALUATION, with(LAYER_OUTPUT);
    gl_PrimitiveShadingRateEXT Some(ShadingRate), INT, 0, VERTEX | PRIMITIVE, with(SHADING_RATE);

    gl_FragCoord Some(PixelPosition), VEC4, FRAGMENT, 0, ALWAYS;
    gl_FrontFacing Some(IsFrontFace), BOOL, FRAGMENT, 0, ALWAYS;
    gl_PointCoord Some(PointCoordinate), VEC2, FRAGMENT, 0, ALWAYS;
    gl_HelperInvocation Some(IsHelper), BOOL, FRAGMENT, 0, since(310, 450);
    gl_SampleID Some(SampleIndex), INT, FRAGMENT, 0, SAMPLING;
    gl_SamplePosition Some(SamplePosition), VEC2, FRAGMENT, 0, SAMPLING;
    gl_SampleMaskIn Some(Coverage), Array(TypeId::I32, 1), FRAGMENT, 0, SAMPLING;
    gl_SampleMask Some(Coverage), Array(TypeId::I32, 1), 0, FRAGMENT, SAMPLING;
    gl_FragDepth Some(Depth), FLOAT, 0, FRAGMENT, since(300, 110);
    gl_FragDepthEXT Some(Depth), FLOAT, 0, FRAGMENT, with(FRAG_DEPTH);
    gl_FragStencilRefARB Some(StencilReference), INT, 0, FRAGMENT, with(STENCIL_EXPORT);
    gl_FragColor None, VEC4, 0, FRAGMENT, ALWAYS;
    gl_FragData None, Open(floats(4)), 0, FRAGMENT, ALWAYS;
    gl_BaryCoordEXT Some(Barycentrics), VEC3, FRAGMENT, 0, with(BARYCENTRICS);
    gl_BaryCoordNoPerspEXT Some(Barycentrics), VEC3, FRAGMENT, 0, with(BARYCENTRICS);
    gl_ShadingRateEXT Some(ShadingRate), INT, FRAGMENT, 0, with(SHADING_RATE);
    gl_FragSizeEXT Some(Raw(Spirv::FragSizeEXT as u32)), Of(TypeId::of(Scalar::I32, 2)), FRAGMENT, 0, with(DENSITY);
    gl_FragInvocationCountEXT Some(Raw(Spirv::FragInvocationCountEXT as u32)), INT, FRAGMENT, 0, with(DENSITY);

    gl_GlobalInvocationID Some(DispatchThreadId), UVEC3, WORKGROUPS, 0, GROUPS;
    gl_LocalInvocationID Some(GroupThreadId), UVEC3, WORKGROUPS, 0, GROUPS;
    gl_LocalInvocationIndex Some(GroupIndex), UINT, WORKGROUPS, 0, GROUPS;
    gl_WorkGroupID Some(GroupId), UVEC3, WORKGROUPS, 0, GROUPS;
    gl_NumWorkGroups Some(GroupCount), UVEC3, WORKGROUPS, 0, GROUPS;
    gl_NumSubgroups Some(WaveCount), UINT, WORKGROUPS, 0, with(SUBGROUP);
    gl_SubgroupID Some(WaveIndex), UINT, WORKGROUPS, 0, with(SUBGROUP);
    gl_SubgroupSize Some(WaveLaneCount), UINT, EVERYWHERE, 0, with(SUBGROUP);
    gl_SubgroupInvocationID Some(WaveLaneIndex), UINT, EVERYWHERE, 0, with(SUBGROUP);
    gl_SubgroupEqMask Some(WaveEqualMask), UVEC4, EVERYWHERE, 0, with(SUBGROUP_BALLOT);
    gl_SubgroupGeMask Some(WaveGreaterEqualMask), UVEC4, EVERYWHERE, 0, with(SUBGROUP_BALLOT);
    gl_SubgroupGtMask Some(WaveGreaterMask), UVEC4, EVERYWHERE, 0, with(SUBGROUP_BALLOT);
    gl_SubgroupLeMask Some(WaveLessEqualMask), UVEC4, EVERYWHERE, 0, with(SUBGROUP_BALLOT);
    gl_SubgroupLtMask Some(WaveLessMask), UVEC4, EVERYWHERE, 0, with(SUBGROUP_BALLOT);
    gl_PrimitivePointIndicesEXT Some(PrimitiveIndices), UINT, 0, MESHING, with(MESH);
    gl_PrimitiveLineIndicesEXT Some(PrimitiveIndices), Of(TypeId::of(Scalar::U32, 2)), 0, MESHING, with(MESH);
    gl_PrimitiveTriangleIndicesEXT Some(PrimitiveIndices), UVEC3, 0, MESHING, with(MESH);
    gl_CullPrimitiveEXT Some(CullPrimitive), BOOL, 0, 0, with(MESH);

    gl_LaunchIDEXT Some(LaunchId), UVEC3, RAYS, 0, TRACING;
    gl_LaunchSizeEXT Some(LaunchSize), UVEC3, RAYS, 0, TRACING;
    gl_InstanceID Some(HitInstanceIndex), INT, CANDIDATES, 0, TRACING;
    gl_InstanceCustomIndexEXT Some(HitInstanceId), INT, CANDIDATES, 0, TRACING;
    gl_GeometryIndexEXT Some(HitGeometryIndex), INT, CANDIDATES, 0, TRACING;
    gl_WorldRayOriginEXT Some(WorldRayOrigin), VEC3, ALONG_RAY, 0, TRACING;
    gl_WorldRayDirectionEXT Some(WorldRayDirection), VEC3, ALONG_RAY, 0, TRACING;
    gl_ObjectRayOriginEXT Some(ObjectRayOrigin), VEC3, CANDIDATES, 0, TRACING;
    gl_ObjectRayDirectionEXT Some(ObjectRayDirection), VEC3, CANDIDATES, 0, TRACING;
    gl_RayTminEXT Some(RayNear), FLOAT, ALONG_RAY, 0, TRACING;
    gl_RayTmaxEXT Some(RayFar), FLOAT, ALONG_RAY, 0, TRACING;
    gl_HitTEXT Some(RayFar), FLOAT, HITS, 0, TRACING;
    gl_IncomingRayFlagsEXT Some(RayFlags), UINT, ALONG_RAY, 0, TRACING;
    gl_CullMaskEXT Some(RayCullMask), UINT, ALONG_RAY, 0, with(CULL_MASK);
    gl_HitKindEXT Some(HitKind), UINT, HITS, 0, TRACING;
    gl_ObjectToWorldEXT Some(ObjectToWorld), Transform, CANDIDATES, 0, TRACING;
    gl_WorldToObjectEXT Some(WorldToObject), Transform, CANDIDATES, 0, TRACING;
    gl_HitTriangleVertexPositionsEXT Some(TRIANGLE_POSITIONS), Array(floats(3), 3), HITS, 0, with(POSITION_FETCH);
}

const OF_VERTICES: &[&str] = &[
    "gl_Position",
    "gl_PointSize",
    "gl_ClipDistance",
    "gl_CullDistance",
];
const OF_PRIMITIVES: &[&str] = &[
    "gl_PrimitiveID",
    "gl_Layer",
    "gl_ViewportIndex",
    "gl_CullPrimitiveEXT",
    "gl_PrimitiveShadingRateEXT",
];

/// An array of built-in blocks.
struct Group {
    name: &'static str,
    block: &'static str,
    storage: Storage,
    marks: Marks,
    stages: Stages,
    members: &'static [&'static str],
}

const fn group(name: &'static str, block: &'static str, storage: Storage, stages: Stages) -> Group {
    Group {
        name,
        block,
        storage,
        marks: Marks::empty(),
        stages,
        members: OF_VERTICES,
    }
}

static GROUPED: [Group; 4] = [
    group(
        "gl_in",
        "gl_PerVertex",
        Storage::In,
        CONTROL | EVALUATION | PRIMITIVE,
    ),
    group("gl_out", "gl_PerVertex", Storage::Out, CONTROL),
    group(
        "gl_MeshVerticesEXT",
        "gl_MeshPerVertexEXT",
        Storage::Out,
        MESHING,
    ),
    Group {
        marks: Marks::PER_PRIMITIVE,
        members: OF_PRIMITIVES,
        ..group(
            "gl_MeshPrimitivesEXT",
            "gl_MeshPerPrimitiveEXT",
            Storage::Out,
            MESHING,
        )
    },
];

impl Checker<'_> {
    /// The built-in variable of that name, if this stage has one.
    pub fn builtin_variable(&mut self, name: Token) -> Checked<Option<VariableId>> {
        let text = self.text(name.name);
        if !text.starts_with("gl_") {
            return Ok(None);
        }
        let Some(row) = ROWS
            .iter()
            .find(|row| row.name == text && self.is_in(row.inputs | row.outputs))
        else {
            return Ok(None);
        };
        if let Some(Symbol::Variable(id)) = self.scopes.find(name.name) {
            return Ok(Some(id));
        }
        if !self.has(row.gate) && self.has(with(INTRINSICS)) && self.flow.function.is_none() {
            return Ok(None);
        }
        self.require(row.gate, format_args!("`{}`", row.name), name.span)?;
        self.check_old_variable(row, name.span)?;
        let storage = if self.is_in(row.inputs) {
            Storage::In
        } else {
            Storage::Out
        };
        let marks = match row.builtin {
            Some(Builtin::OuterTessFactors | Builtin::InnerTessFactors) => Marks::PATCH,
            Some(Builtin::PrimitiveIndices) => Marks::PER_PRIMITIVE,
            _ => Marks::empty(),
        };
        Ok(Some(self.add_builtin(
            row,
            name,
            storage,
            marks,
            row.builtin == Some(Builtin::PrimitiveIndices),
        )))
    }

    fn check_old_variable(&mut self, row: &Row, span: Span) -> Checked {
        let what = format_args!("`{}`", row.name);
        match (row.name, row.builtin) {
            ("gl_VertexIndex" | "gl_InstanceIndex", _) => self.require_vulkan(what, span),
            ("gl_VertexID" | "gl_InstanceID", _) if self.options.opengl => Ok(()),
            ("gl_VertexID", _) => self.require_gl(what, "use `gl_VertexIndex`", span),
            ("gl_InstanceID", Some(Builtin::InstanceIndex)) => {
                self.require_gl(what, "use `gl_InstanceIndex`", span)
            }
            (_, None) => {
                let is_dropped = self.options.vulkan
                    || self.version.reaches(300, 420)
                        && self.version.profile != umber_pp::Profile::Compatibility;
                self.ensure(
                    !is_dropped,
                    span,
                    format_args!("{what} is gone from this GLSL: declare an `out` variable"),
                )
            }
            _ => Ok(()),
        }
    }

    fn add_builtin(
        &mut self,
        row: &Row,
        name: Token,
        storage: Storage,
        marks: Marks,
        is_arrayed: bool,
    ) -> VariableId {
        let mut ty = match row.shape {
            Shape::Of(ty) => ty,
            Shape::Array(element, length) => self.types.array(element, length),
            Shape::Open(element)
                if row.builtin.is_none() && self.is_es1() && !self.has(with(DRAW_BUFFERS)) =>
            {
                self.types.array(element, 1)
            }
            Shape::Open(element) => self.types.intern(Type::RuntimeArray(element)),
            Shape::Transform => self.types.matrix(Scalar::F32, 4, 3),
        };
        let mut varying = Varying {
            builtin: match row.builtin {
                Some(Builtin::VertexIndex) if self.options.opengl => {
                    Some(Builtin::Raw(Spirv::VertexId as u32))
                }
                Some(Builtin::InstanceIndex) if self.options.opengl => {
                    Some(Builtin::Raw(Spirv::InstanceId as u32))
                }
                builtin => builtin,
            },
            location: row.builtin.is_none().then_some(0),
            ..Varying::default()
        };
        if is_arrayed || marks.contains(Marks::PATCH) {
            varying.rate = self.rate(storage, marks);
        }
        if is_arrayed {
            ty = self.types.intern(Type::RuntimeArray(ty));
            self.pipeline.arrayed.push(self.variables.next_id());
        }
        varying.interpolation.set(
            Interpolation::NO_PERSPECTIVE,
            row.name == "gl_BaryCoordNoPerspEXT",
        );
        let mut variable = Variable::new(
            name.name,
            name.span,
            ty,
            Home::Constant(umber_types::ConstId::VOID),
            storage,
        );
        let is_medium = self.version.is_es()
            && matches!(row.name, "gl_FragColor" | "gl_FragData" | "gl_PointCoord");
        (variable.marks, variable.precision) = (
            marks,
            if is_medium {
                Precision::Medium
            } else {
                Precision::High
            },
        );
        let global = self.add_global(
            &variable,
            if storage == Storage::In {
                Role::Input(varying)
            } else {
                Role::Output(varying)
            },
        );
        if row.builtin == Some(Builtin::RayFar) && self.options.stage == Stage::Intersection {
            self.hir.interface.globals[global].flags |= GlobalFlags::VOLATILE;
        }
        if row.builtin == Some(TRIANGLE_POSITIONS) {
            self.add_capability(spirv::Capability::RayTracingPositionFetchKHR);
            self.hir
                .interface
                .raw
                .extensions
                .push(self.names.intern("SPV_KHR_ray_tracing_position_fetch"));
        }
        let id = self.variables.push(Variable {
            home: Home::Global(global),
            ..variable
        });
        if is_arrayed {
            _ = self.size_arrayed(id);
        }
        self.scopes.bind_builtin(name.name, Symbol::Variable(id));
        id
    }

    /// A name that starts with `gl_` and is not bound yet.
    pub fn builtin_name(&mut self, name: Token) -> Checked<Value> {
        let (text, span) = (self.text(name.name).to_owned(), name.span);
        let what = format_args!("`{text}`");
        if let Some(constant) = super::constants::find(&text) {
            self.require(constant.gate, what, span)?;
            let ty = TypeId::of(constant.scalar, 1);
            return Ok(self.number(ty, constant.value.into(), span));
        }
        if let Some(limit) = self.limit_constant(&text["gl_".len()..], span)? {
            return Ok(limit);
        }
        if let Some(group) = GROUPED.iter().find(|it| it.name == text) {
            self.require_stage(group.stages, what, span)?;
            return self.grouped(group, span);
        }
        if let Some(value) = self.derived_variable(&text, name)? {
            return Ok(value);
        }
        match self.builtin_variable(name)? {
            Some(id) => self.variable(id, span),
            None if ROWS.iter().any(|row| row.name == text) => self
                .require_stage(0, what, span)
                .and(Err(umber_base::Reported)),
            None if self.version.profile == umber_pp::Profile::Compatibility
                && !self.options.vulkan
                && is_fixed_function(&text) =>
            {
                self.lacks(
                    span,
                    format_args!("{what}, of the fixed-function pipeline,"),
                )
            }
            None => self.undeclared(name),
        }
    }

    /// One that is computed from others.
    fn derived_variable(&mut self, text: &str, name: Token) -> Checked<Option<Value>> {
        let span = name.span;
        Ok(Some(match text {
            "gl_WorkGroupSize" => {
                self.require_stage(WORKGROUPS, "`gl_WorkGroupSize`", span)?;
                let threads = self.threads();
                let constant = self.types.composite(TypeId::of(Scalar::U32, 3), &threads);
                self.constant(constant, span).at_high_precision()
            }
            "gl_ObjectToWorld3x4EXT" | "gl_WorldToObject3x4EXT" => {
                let name = Token {
                    name: self.names.intern(&text.replace("3x4", "")),
                    ..name
                };
                let (matrix, ty) = (
                    self.builtin_name(name)?,
                    self.types.matrix(Scalar::F32, 3, 4),
                );
                self.op(Op::Transpose, ty, &[matrix], span)
            }
            // OpenGL leaves out the draw's first instance, which only the desktop can set.
            "gl_InstanceID"
                if self.is_in(VERTEX) && !self.version.is_es() && !self.options.vulkan =>
            {
                let values = [Builtin::InstanceIndex, Builtin::BaseInstance].map(|builtin| {
                    let global = self.hir.interface.system_value(builtin, TypeId::I32);
                    self.node(umber_hir::ExprKind::Global(global), TypeId::I32, span)
                        .at_high_precision()
                });
                self.same(Op::Sub, &values)
            }
            "gl_DepthRange" => {
                let members = ["near", "far", "diff"]
                    .map(|it| Member::new(self.names.intern(it), TypeId::F32));
                let ty = self
                    .types
                    .declare_struct(self.names.intern("gl_DepthRangeParameters"), members.into());
                self.records.fields.insert(
                    ty,
                    vec![
                        Field {
                            precision: Precision::High,
                            ..Field::default()
                        };
                        3
                    ],
                );
                self.builtin_uniform(name, ty)?
            }
            "gl_NumSamples" => {
                self.require(SAMPLING, "`gl_NumSamples`", span)?;
                self.builtin_uniform(name, TypeId::I32)?
            }
            // It is only a hint, for which Vulkan has no place.
            "gl_BoundingBox" => {
                self.require(since(320, NO), "`gl_BoundingBox`", span)?;
                self.require_stage(CONTROL, "`gl_BoundingBox`", span)?;
                let ty = self.types.array(floats(4), 2);
                let mut variable = unplaced(name, ty, Storage::Plain);
                variable.home = Home::Global(self.add_global(&variable, Role::Private(None)));
                self.bind_and_use(variable)?
            }
            _ => return Ok(None),
        }))
    }

    /// State of OpenGL's that the host passes in the default block.
    fn builtin_uniform(&mut self, name: Token, ty: TypeId) -> Checked<Value> {
        let mut variable = unplaced(name, ty, Storage::Uniform);
        variable.home = self.loose_uniform(&Qualifiers::default(), &variable)?;
        self.bind_and_use(variable)
    }

    fn bind_and_use(&mut self, variable: Variable) -> Checked<Value> {
        let id = self.variables.push(variable);
        self.scopes
            .bind_builtin(variable.name, Symbol::Variable(id));
        self.variable(id, variable.span)
    }

    fn grouped_member(&mut self, group: &Group, member: Token) -> Checked<VariableId> {
        let text = self.text(member.name);
        let Some(row) = ROWS
            .iter()
            .find(|row| row.name == text && group.members.contains(&text))
        else {
            return self.fail(
                member.span,
                format!("`{}` has no member `{text}`", group.block),
            );
        };
        self.require(row.gate, format_args!("`{}`", row.name), member.span)?;
        let name = Token {
            name: self.names.intern(&format!("{}.{}", group.name, row.name)),
            ..member
        };
        match self.scopes.find(name.name) {
            Some(Symbol::Variable(id)) => Ok(id),
            _ => Ok(self.add_builtin(row, name, group.storage, group.marks, true)),
        }
    }

    /// From after the name: `[index].member`, or `.length()`.
    fn grouped(&mut self, group: &Group, span: Span) -> Checked<Value> {
        let index = if self.sees(TokenKind::LBracket) {
            Some(self.subscript()?)
        } else {
            None
        };
        if !self.sees(TokenKind::Dot) {
            return self.fail(span, "a block is no value: name one of its members");
        }
        match (
            index,
            self.selector()?,
            self.arrayed_length(group.storage, group.marks),
        ) {
            (Some(index), (member, false), _) => {
                let id = self.grouped_member(group, member)?;
                let array = self.variable(id, span)?;
                self.index(array, index)
            }
            (None, (_, true), Some(length)) => Ok(self.number(TypeId::I32, length.into(), span)),
            (None, (_, true), None) => self.fail(
                span,
                "the layout qualifier that gives this array's length must come first",
            ),
            _ => self.fail(span, format!("expected `{}[index].member`", group.name)),
        }
    }

    /// `ty` is without the dimension of a block's array.
    pub fn redeclare_builtin(
        &mut self,
        id: VariableId,
        qualifiers: &Qualifiers,
        ty: TypeId,
        span: Span,
    ) -> Checked {
        let variable = self.variables[id];
        let Some(global) = variable.global() else {
            return Ok(());
        };
        self.require(
            since(NO, 110).or(CLIP_CULL | CONSERVATIVE_DEPTH | IO_BLOCKS | MESH),
            "declaring a built-in variable again",
            span,
        )?;
        let builtin = self.hir.interface.globals[global].role.builtin();
        let keys: &[Key] = match builtin {
            Some(Builtin::Depth) => &[Key::Depth],
            Some(Builtin::PixelPosition) => &[Key::Origin, Key::IntegerCenter],
            _ if variable.storage == Storage::Out => &FEEDBACK_KEYS,
            _ => &[],
        };
        self.allow_only(
            qualifiers,
            Marks::INVARIANT | Marks::PRECISE | Marks::FLAT | Marks::PER_PRIMITIVE,
            keys,
            "this built-in variable",
        )?;
        let is_member = self.text(variable.name).contains('.');
        let old = if is_member {
            self.types.part(variable.ty, 0)
        } else {
            variable.ty
        };
        let is_alike = self.with_lengths_of(old, ty) == ty || self.with_lengths_of(ty, old) == old;
        let has_storage =
            qualifiers.storage == variable.storage || qualifiers.storage == Storage::Plain;
        self.ensure(
            is_alike && has_storage,
            span,
            "a built-in variable must keep its type and its storage",
        )?;
        if self.is_unsized(old) {
            let whole = match self.types[variable.ty] {
                Type::Array { length, .. } if is_member => Type::Array {
                    element: ty,
                    length,
                },
                _ if is_member => Type::RuntimeArray(ty),
                _ => self.types[ty],
            };
            let whole = self.types.intern(whole);
            self.resize(id, whole);
        }
        for entry in &qualifiers.layout {
            match (entry.key, entry.setting, self.options.opengl) {
                (_, Setting::Depth(promise), _) => self.pipeline.modes.depth = promise,
                (Key::IntegerCenter, _, false) => self.pipeline.integer_position = Some(id),
                (Key::IntegerCenter, _, true) => {
                    self.pipeline.modes.flags |= umber_types::ModeFlags::PIXEL_CENTER_INTEGER
                }
                (Key::Origin, _, true) => {
                    let mode = raw_mark(spirv::ExecutionMode::OriginUpperLeft as u32, &[]);
                    self.hir.interface.raw.modes.push((0, mode));
                }
                _ => {}
            }
        }
        self.variables[id].marks |= qualifiers.marks & (Marks::INVARIANT | Marks::PRECISE);
        self.hir.interface.globals[global].flags |=
            crate::declare::global_flags(qualifiers.marks, Precision::None);
        Ok(())
    }

    pub fn redeclare_builtin_block(&mut self, block: &Block) -> Checked {
        let (storage, span) = (block.qualifiers.storage, block.name.span);
        self.require(
            since(320, 150).or(IO_BLOCKS),
            "an `in` or `out` block",
            span,
        )?;
        let instance = block.instance.map_or(Name::EMPTY, |it| it.name.name);
        let is_it = |it: &&Group| {
            (it.block, it.name, it.storage)
                == (self.text(block.name.name), self.text(instance), storage)
                && self.is_in(it.stages)
        };
        let group = GROUPED.iter().find(is_it);
        let is_plain = self.text(block.name.name) == "gl_PerVertex"
            && instance == Name::EMPTY
            && storage == Storage::Out
            && self.is_in(EMITTERS);
        self.ensure(
            group.is_some() || is_plain,
            span,
            "this stage has no such built-in block",
        )?;
        let mut next = block.qualifiers.number(Key::XfbOffset);
        for &(ref qualifiers, Declarator { name, ty }) in block.members {
            let id = match group {
                Some(group) => Some(self.grouped_member(group, name)?),
                None if OF_VERTICES.contains(&self.text(name.name)) => {
                    self.builtin_variable(name)?
                }
                None => None,
            };
            let Some(id) = id else {
                return self.fail(
                    name.span,
                    format!("`gl_PerVertex` has no member `{}`", self.text(name.name)),
                );
            };
            self.redeclare_builtin(id, qualifiers, ty, name.span)?;
            if let Some(global) = self.variables[id].global() {
                let member = (qualifiers, name.span);
                self.capture_builtin_member(block.qualifiers, member, global, &mut next)?;
            }
        }
        Ok(())
    }
}

/// A built-in variable of high precision that has no home yet.
fn unplaced(name: Token, ty: TypeId, storage: Storage) -> Variable {
    let home = Home::Constant(umber_types::ConstId::VOID);
    Variable {
        precision: Precision::High,
        ..Variable::new(name.name, name.span, ty, home, storage)
    }
}

fn is_fixed_function(name: &str) -> bool {
    const STEMS: [&str; 13] = [
        "Vertex",
        "Normal",
        "Color",
        "SecondaryColor",
        "MultiTexCoord",
        "TexCoord",
        "Fog",
        "ModelView",
        "Projection",
        "TextureMatrix",
        "Front",
        "Back",
        "Light",
    ];
    STEMS
        .iter()
        .any(|stem| name["gl_".len()..].starts_with(stem))
        || name.starts_with("gl_Clip")
}
