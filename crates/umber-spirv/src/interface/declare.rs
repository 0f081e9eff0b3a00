//! Declares varyings and payloads, and decorates resources with their bindings.

use spirv::{BuiltIn, Capability, Decoration, StorageClass, Word};
use umber_types::{
    Builtin, Contains, Global, GlobalFlags, GlobalId, Interface, Interpolation, PayloadKind, Rate,
    Role, Stage, Varying,
};

use super::{Plan, builtin, mesh};
use crate::Version;
use crate::assembler::{Assembler, Variable};
use crate::features::Extension;

const INTERPOLATIONS: [(Interpolation, Decoration); 4] = [
    (Interpolation::FLAT, Decoration::Flat),
    (Interpolation::NO_PERSPECTIVE, Decoration::NoPerspective),
    (Interpolation::CENTROID, Decoration::Centroid),
    (Interpolation::SAMPLE, Decoration::Sample),
];

impl Plan {
    /// Declares an input, an output or a payload.
    pub fn declare(&self, asm: &mut Assembler, interface: &Interface, id: GlobalId) -> Variable {
        let (global, names) = (&interface.globals[id], asm.names);
        let span = std::mem::replace(&mut asm.span, global.span);
        let class = match global.role {
            Role::Input(_) => StorageClass::Input,
            Role::Output(_) => StorageClass::Output,
            Role::Payload(kind) => payload_class(asm, interface, id, kind),
            _ => {
                asm.unsupported("a pointer to a whole vertex of a mesh or a patch");
                StorageClass::Private
            }
        };
        let is_named = global
            .role
            .varying()
            .is_none_or(|it| it.builtin.is_none() || names[it.semantic].is_empty());
        let variable = asm.variable(
            class,
            global.ty,
            if is_named { &names[global.name] } else { "" },
        );
        if let Some(varying) = global.role.varying() {
            let stage = self.stages.get(&id).copied().unwrap_or(Stage::Compute);
            decorate_varying(asm, variable.id, global, varying, stage);
            decorate_block(asm, global, varying);
        } else if matches!(global.role, Role::Payload(PayloadKind::Task))
            && mesh::is_older(asm.features)
        {
            asm.decorate(variable.id, Decoration::PerTaskNV, &[]);
            asm.decorate(variable.id, Decoration::Offset, &[0]);
        }
        asm.decorate_raw(interface, id, variable.id);
        asm.span = span;
        variable
    }

    pub fn decorate_resource(
        &self,
        asm: &mut Assembler,
        interface: &Interface,
        id: GlobalId,
        variable: Word,
        counter: bool,
    ) {
        let Some(resource) = interface.globals[id].role.resource() else {
            return;
        };
        if let Some(at) = self.bindings.get(&(id, counter)) {
            asm.decorate(variable, Decoration::DescriptorSet, &[at.set]);
            asm.decorate(variable, Decoration::Binding, &[at.binding]);
        }
        if let Some(index) = resource.input_attachment {
            asm.decorate(variable, Decoration::InputAttachmentIndex, &[index]);
        }
        if !asm.options.interface.reflect {
            return;
        }
        let type_name = &asm.names[resource.type_name];
        if counter {
            asm.add_extension(Extension::HlslFunctionality.name());
            let buffer = asm.global(interface, self, id);
            asm.decorate_id(buffer.id, Decoration::CounterBuffer, &[variable]);
        } else if !type_name.is_empty() && !type_name.starts_with("Sampler") {
            let text = match type_name.split_once('<') {
                Some((name, arguments)) => {
                    format!("{}:<{}", name.to_lowercase(), arguments.replace(", ", ","))
                }
                None => type_name.to_lowercase(),
            };
            asm.add_extension(Extension::HlslFunctionality.name());
            asm.add_extension(Extension::UserType.name());
            asm.decorate_string(variable, Decoration::UserTypeGOOGLE, &text);
        }
    }
}

fn payload_class(
    asm: &mut Assembler,
    interface: &Interface,
    id: GlobalId,
    kind: PayloadKind,
) -> StorageClass {
    match kind {
        PayloadKind::Ray => StorageClass::RayPayloadKHR,
        PayloadKind::IncomingRay => StorageClass::IncomingRayPayloadKHR,
        PayloadKind::HitAttributes => StorageClass::HitAttributeKHR,
        PayloadKind::Callable => StorageClass::CallableDataKHR,
        PayloadKind::IncomingCallable => StorageClass::IncomingCallableDataKHR,
        PayloadKind::Task if !mesh::is_older(asm.features) => StorageClass::TaskPayloadWorkgroupEXT,
        PayloadKind::Task => {
            let mut meshes = interface
                .entry_points
                .iter()
                .filter(|entry| entry.stage == Stage::Mesh);
            match meshes.any(|entry| entry.signature.contains(&id)) {
                true => StorageClass::Input,
                false => StorageClass::Output,
            }
        }
        PayloadKind::Raw(number) => StorageClass::from_u32(number).unwrap_or_else(|| {
            asm.unsupported(format_args!("storage class {number}"));
            StorageClass::Private
        }),
    }
}

fn decorate_varying(
    asm: &mut Assembler,
    id: Word,
    global: &Global,
    varying: &Varying,
    stage: Stage,
) {
    if let Some(number) = builtin::number(global, asm.types) {
        decorate_builtin(asm, id, number, stage);
    }
    let stream = Some(varying.stream.into()).filter(|&stream| stream != 0);
    let numbers = [
        (
            varying.location.filter(|_| {
                varying.builtin.is_none() && varying.members.iter().all(|it| it.location.is_none())
            }),
            Decoration::Location,
        ),
        (varying.component, Decoration::Component),
        (varying.index, Decoration::Index),
        (stream, Decoration::Stream),
    ];
    for (number, decoration) in numbers {
        if let Some(number) = number {
            asm.decorate(id, decoration, &[number]);
        }
    }
    if stream.is_some() {
        asm.require(Capability::GeometryStreams);
    }
    decorate_rate(asm, id, varying, stage);
    let interpolation = interpolation(asm, global, varying, stage);
    for (_, decoration) in INTERPOLATIONS
        .iter()
        .filter(|(it, _)| interpolation.contains(*it))
    {
        asm.decorate(id, *decoration, &[]);
    }
    if interpolation.contains(Interpolation::SAMPLE) {
        asm.require(Capability::SampleRateShading);
    }
    if global.flags.contains(GlobalFlags::INVARIANT) {
        asm.decorate(id, Decoration::Invariant, &[]);
    }
    if global.flags.contains(GlobalFlags::RELAXED) {
        asm.decorate_once(id, Decoration::RelaxedPrecision, &[]);
    }
    if asm.options.interface.reflect && !asm.names[varying.semantic].is_empty() {
        asm.add_extension(Extension::HlslFunctionality.name());
        asm.decorate_string(id, Decoration::UserSemantic, &varying.spelling(asm.names));
    }
}

/// A block's struct is its own, so its members can carry decorations.
fn decorate_block(asm: &mut Assembler, global: &Global, varying: &Varying) {
    if varying.members.is_empty() {
        return;
    }
    let block = asm.ty(asm.types.innermost(global.ty));
    asm.decorate(block, Decoration::Block, &[]);
    for (index, member) in (0..).zip(&varying.members) {
        for (number, decoration) in [
            (member.location, Decoration::Location),
            (member.component, Decoration::Component),
        ] {
            if let Some(number) = number {
                asm.decorate_member(block, index, decoration, &[number]);
            }
        }
        let marks = INTERPOLATIONS
            .iter()
            .filter(|it| member.interpolation.contains(it.0))
            .map(|it| it.1);
        for decoration in marks.chain(member.is_invariant.then_some(Decoration::Invariant)) {
            asm.decorate_member(block, index, decoration, &[]);
        }
        if member.interpolation.contains(Interpolation::SAMPLE) {
            asm.require(Capability::SampleRateShading);
        }
    }
}

fn decorate_builtin(asm: &mut Assembler, id: Word, number: Word, stage: Stage) {
    asm.decorate(id, Decoration::BuiltIn, &[number]);
    let Some(builtin) = BuiltIn::from_u32(number) else {
        return;
    };
    if let Some(capability) = builtin::capability(builtin, stage, asm.version() >= Version::V1_5) {
        asm.require(capability);
    }
    let can_change = match builtin {
        BuiltIn::HelperInvocation => asm.version() >= Version::V1_6,
        BuiltIn::RayTmaxKHR => stage == Stage::Intersection,
        _ => stage.traces_rays() && builtin::follows_the_wave(builtin),
    };
    if can_change && !asm.has_vulkan_memory_model() {
        asm.decorate(id, Decoration::Volatile, &[]);
    }
}

fn decorate_rate(asm: &mut Assembler, id: Word, varying: &Varying, stage: Stage) {
    let decoration = match varying.rate {
        Rate::Patch => Decoration::Patch,
        Rate::Primitives if varying.builtin == Some(Builtin::PrimitiveIndices) => return,
        Rate::Primitives | Rate::Primitive => {
            asm.require(mesh::capability(asm.features));
            Decoration::PerPrimitiveEXT
        }
        Rate::Vertices if stage == Stage::Pixel => {
            asm.require(Capability::FragmentBarycentricKHR);
            Decoration::PerVertexKHR
        }
        Rate::Vertices | Rate::Invocation => return,
    };
    asm.decorate(id, decoration, &[]);
}

/// Only what the rasterizer reads or gives is interpolated.
fn interpolation(
    asm: &Assembler,
    global: &Global,
    varying: &Varying,
    stage: Stage,
) -> Interpolation {
    let is_input = matches!(global.role, Role::Input(_));
    if is_input != (stage == Stage::Pixel) || stage == Stage::Hull || !varying.members.is_empty() {
        return Interpolation::empty();
    }
    let scalar = asm.types.scalar_of(global.ty);
    let is_exact = scalar.is_some_and(|scalar| !scalar.is_float() || scalar.bits() == 64)
        && !asm.types.contains(global.ty, Contains::BOOL);
    match varying.builtin {
        Some(Builtin::Barycentrics) => varying.interpolation - Interpolation::NO_PERSPECTIVE,
        _ if is_input && varying.rate == Rate::Vertices => {
            varying.interpolation & Interpolation::FLAT
        }
        _ if is_input && is_exact => Interpolation::FLAT,
        // Vulkan doesn't need it here, but DXC says it, and so naga asks for it.
        None if is_exact && stage == Stage::Vertex && !asm.names[varying.semantic].is_empty() => {
            Interpolation::FLAT
        }
        _ => varying.interpolation,
    }
}
