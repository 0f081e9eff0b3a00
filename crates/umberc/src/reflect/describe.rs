//! From the compiler's own interface and types to the public description.

use rustc_hash::{FxHashMap, FxHashSet};
use umber_base::{Code, Diagnostics, Names, Reported, sort_by_key};
use umber_types::{
    self as inner, BufferKind, Const, ConstId, Contains, Global, GlobalFlags, GlobalId,
    ImageFormat, LayoutRule, Layouts, Majorness, MatrixStorage, Origin, Role, TypeId, Types,
};

use super::placed::Slots;
use super::*;
use crate::job::Settings;

struct Describer<'a> {
    placed: &'a Placed,
    types: &'a Types,
    names: &'a Names,
    is_hlsl: bool,
    layouts: Layouts,
    /// Each struct that has been given an index. Its members are described later, since pointers
    /// can chain structs without end.
    numbered: Vec<(TypeId, Option<LayoutRule>)>,
    numbers: FxHashMap<(TypeId, Option<LayoutRule>), usize>,
}

pub(crate) fn describe(
    placed: &Placed,
    settings: &Settings,
    (types, names): (&Types, &Names),
    diagnostics: &mut Diagnostics,
) -> Result<Reflection, Reported> {
    let mut describer = Describer {
        placed,
        types,
        names,
        is_hlsl: settings.glsl.is_none(),
        layouts: Layouts::default(),
        numbered: Vec::new(),
        numbers: FxHashMap::default(),
    };
    let is_spirv = placed.target == Target::Spirv;
    let globals = resource_globals(placed, types);
    let resource = |&id: &GlobalId| describer.resource(id);
    let mut resources: Vec<_> = globals.iter().map(resource).collect();
    let entries = placed.interface.entry_points.iter();
    let mut entry_points: Vec<_> = entries.map(|it| describer.entry_point(it)).collect();
    let new_name = &settings.spirv.interface.entry_name;
    if let ([only], Some(name), true) = (&mut entry_points[..], new_name, is_spirv) {
        only.name.clone_from(name);
    }
    let mut structs = Vec::new();
    while let Some(&(ty, rule)) = describer.numbered.get(structs.len()) {
        structs.push(describer.record(ty, rule));
    }
    for resource in &resources {
        if let Some(Type::Struct(block)) = resource.contents
            && structs[block].name.is_empty()
        {
            structs[block].name.clone_from(&resource.name);
        }
    }
    let mut budget = gl::MOST_VARIABLES;
    for (resource, &id) in resources.iter_mut().zip(&globals) {
        let global = &placed.interface.globals[id];
        let (Some(Type::Struct(block)), false) = (&resource.contents, describer.is_hlsl) else {
            continue;
        };
        let is_loose = origin(global) == Some(Origin::LooseUniforms);
        let is_named = !is_loose && !names[global.name].is_empty();
        let is_storage = resource.kind == ResourceKind::StorageBuffer;
        let variables = gl::variables(&structs, *block, is_named, is_storage, &mut budget);
        resource.gl_variables = variables.ok_or_else(|| {
            let limit = gl::MOST_VARIABLES;
            let message = format!("reflection can name {limit} variables of blocks at most");
            diagnostics.coded(Code::Limit, global.span, message)
        })?;
    }
    Ok(Reflection {
        target: placed.target,
        entry_points,
        resources,
        specialization_constants: match is_spirv {
            true => specialization_constants(types, names),
            false => Vec::new(),
        },
        structs,
    })
}

fn origin(global: &Global) -> Option<Origin> {
    Some(global.role.resource()?.origin)
}

/// Each resource but an array that was split into elements, and a sampler that joined its texture.
fn resource_globals(placed: &Placed, types: &Types) -> Vec<GlobalId> {
    let (interface, target) = (&placed.interface, placed.target);
    let array_of = |global| match origin(global) {
        Some(Origin::Element { array, .. }) => Some(array),
        _ => None,
    };
    let split: FxHashSet<_> = interface.globals.values().filter_map(array_of).collect();
    let is_listed = |(id, global): &(GlobalId, &Global)| {
        let is_sampler = matches!(
            types[types.innermost(global.ty)],
            inner::Type::Sampler { .. }
        );
        let resource = global.role.resource();
        // Direct3D binds a heap as a whole, and to no register.
        let is_direct = target == Target::Dxil && matches!(origin(global), Some(Origin::Heap(_)));
        resource.is_some_and(|it| !(it.combined && is_sampler)) && !is_direct && !split.contains(id)
    };
    let mut listed: Vec<_> = interface.globals.iter().filter(is_listed).collect();
    sort_by_key(&mut listed, |&(id, global)| array_of(global).unwrap_or(id));
    listed.into_iter().map(|(id, _)| id).collect()
}

fn specialization_constants(types: &Types, names: &Names) -> Vec<SpecializationConstant> {
    let describe = |constant: ConstId| match types.constant(constant) {
        Const::Specialization { id, name, default } => Some(SpecializationConstant {
            id,
            name: names[name].into(),
            scalar: scalar(types.type_of(constant).scalar()?),
            default_bits: types.default_bits(default).unwrap_or(0),
        }),
        _ => None,
    };
    let constants = (0..types.constant_count() as u32).map(ConstId);
    let mut all: Vec<_> = constants.filter_map(describe).collect();
    // A workgroup's size may share its id with a constant that has a name.
    sort_by_key(&mut all, |it| (it.id, it.name.is_empty()));
    all.dedup_by_key(|it| it.id);
    all
}

fn scalar(scalar: inner::Scalar) -> Scalar {
    use inner::Scalar::*;
    match scalar {
        Bool => Scalar::Bool,
        I8 => Scalar::I8,
        U8 => Scalar::U8,
        I16 => Scalar::I16,
        U16 => Scalar::U16,
        I32 | MinI16 => Scalar::I32,
        U32 | MinU16 => Scalar::U32,
        I64 => Scalar::I64,
        U64 => Scalar::U64,
        F16 => Scalar::F16,
        F32 | MinF16 => Scalar::F32,
        F64 => Scalar::F64,
        BF16 => Scalar::BF16,
        E4M3 => Scalar::E4M3,
        E5M2 => Scalar::E5M2,
    }
}

fn stage(stage: inner::Stage) -> Stage {
    use inner::Stage::*;
    match stage {
        Vertex => Stage::Vertex,
        Hull => Stage::Hull,
        Domain => Stage::Domain,
        Geometry => Stage::Geometry,
        Pixel => Stage::Pixel,
        Compute => Stage::Compute,
        Amplification => Stage::Amplification,
        Mesh => Stage::Mesh,
        RayGeneration => Stage::RayGeneration,
        Intersection => Stage::Intersection,
        AnyHit => Stage::AnyHit,
        ClosestHit => Stage::ClosestHit,
        Miss => Stage::Miss,
        Callable => Stage::Callable,
    }
}

fn kind(handle: inner::Type) -> ResourceKind {
    use inner::Dimension::{Buffer, Subpass};
    use inner::Type as T;
    match handle {
        T::Buffer(buffer) => match buffer.kind {
            BufferKind::Constant => ResourceKind::ConstantBuffer,
            BufferKind::PushConstant => ResourceKind::PushConstants,
            BufferKind::ShaderRecord => ResourceKind::ShaderRecord,
            BufferKind::Texture => ResourceKind::TextureBuffer,
            BufferKind::Structured | BufferKind::Counted => ResourceKind::StructuredBuffer,
            BufferKind::Bytes => ResourceKind::ByteAddressBuffer,
            BufferKind::Storage => ResourceKind::StorageBuffer,
        },
        T::Image(image) | T::SampledImage(image) => match (image.dimension, image.storage) {
            (Buffer, false) => ResourceKind::TexelBuffer,
            (Buffer, true) => ResourceKind::StorageTexelBuffer,
            (Subpass, _) => ResourceKind::InputAttachment,
            (_, true) => ResourceKind::StorageImage,
            _ if matches!(handle, T::SampledImage(_)) => ResourceKind::CombinedImageSampler,
            _ => ResourceKind::Texture,
        },
        T::Sampler { comparison: false } => ResourceKind::Sampler,
        T::Sampler { comparison: true } => ResourceKind::ComparisonSampler,
        T::AccelerationStructure => ResourceKind::AccelerationStructure,
        _ => ResourceKind::Other,
    }
}

fn image(image: inner::Image, global: &Global, slots: Slots) -> Image {
    let format = slots.format.filter(|&it| it != ImageFormat::Unknown);
    Image {
        dimension: match image.dimension {
            inner::Dimension::D1 => Dimension::D1,
            inner::Dimension::D2 | inner::Dimension::Subpass => Dimension::D2,
            inner::Dimension::D3 => Dimension::D3,
            inner::Dimension::Cube => Dimension::Cube,
            inner::Dimension::Buffer => Dimension::Buffer,
        },
        is_arrayed: image.arrayed,
        is_multisampled: image.multisampled,
        scalar: scalar(image.scalar),
        lanes: image.lanes.into(),
        format: format.map(ImageFormat::name),
        attachment: global.role.resource().and_then(|it| it.input_attachment),
    }
}

impl Describer<'_> {
    fn slots(&self, id: GlobalId) -> Slots {
        self.placed.slots.get(&id).copied().unwrap_or_default()
    }

    fn number(&self, constant: ConstId) -> u32 {
        self.types.default_bits(constant).unwrap_or(1) as u32
    }

    /// Without what the front end puts before the name of a block, to match DXC's modules.
    fn struct_name(&self, ty: TypeId) -> String {
        let inner::Type::Struct(id) = self.types[ty] else {
            return String::new();
        };
        let name = &self.names[self.types[id].name];
        let prefixes = ["type.ConstantBuffer.", "type.TextureBuffer.", "type."];
        let bare = prefixes.into_iter().find_map(|it| name.strip_prefix(it));
        bare.unwrap_or(name).into()
    }

    /// A global's name, or that of its block.
    fn name(&self, global: &Global) -> String {
        let one = self.types.innermost(global.ty);
        match (&self.names[global.name], self.types[one]) {
            ("", inner::Type::Buffer(buffer)) => self.struct_name(buffer.block),
            ("", _) => self.struct_name(one),
            (name, _) => name.into(),
        }
    }

    fn entry_point(&mut self, entry: &inner::EntryPoint) -> EntryPoint {
        let constant = |axis: usize| match self.types.constant(entry.threads?[axis]) {
            Const::Specialization { id, .. } if self.placed.target == Target::Spirv => Some(id),
            _ => None,
        };
        let mut described = EntryPoint {
            name: self.names[entry.name].into(),
            stage: stage(entry.stage),
            threads: entry.threads.map(|all| all.map(|it| self.number(it))),
            thread_constants: std::array::from_fn(constant),
            inputs: Vec::new(),
            outputs: Vec::new(),
        };
        for &id in &entry.signature {
            match &self.placed.interface.globals[id].role {
                Role::Input(varying) => described.inputs.push(self.varying(id, varying)),
                Role::Output(varying) => described.outputs.push(self.varying(id, varying)),
                _ => {}
            }
        }
        described
    }

    fn varying(&mut self, id: GlobalId, varying: &inner::Varying) -> Varying {
        let global = &self.placed.interface.globals[id];
        let semantic = Some(&self.names[varying.semantic]).filter(|it| !it.is_empty());
        let has_location = self.placed.target == Target::Spirv && varying.builtin.is_none();
        let of_members = varying.members.iter().filter_map(|it| it.location).min();
        Varying {
            name: match semantic {
                Some(_) => varying.spelling(self.names),
                None => self.name(global),
            },
            semantic: semantic.map(|name| (name.into(), varying.semantic_index)),
            ty: self.ty(global.ty, None, None),
            is_builtin: varying.builtin.is_some(),
            location: of_members.or(varying.location).filter(|_| has_location),
            component: varying.component.filter(|_| has_location).unwrap_or(0),
            is_used: self.slots(id).is_used,
        }
    }

    fn resource(&mut self, id: GlobalId) -> Resource {
        let (global, slots) = (&self.placed.interface.globals[id], self.slots(id));
        let (mut ty, mut count) = (global.ty, Some(1_u32));
        loop {
            (ty, count) = match self.types[ty] {
                inner::Type::Array { element, length } => (
                    element,
                    count.map(|count| count.saturating_mul(self.number(length))),
                ),
                inner::Type::RuntimeArray(element) => (element, None),
                _ => break,
            };
        }
        let (is_writable, texels, contents) = match self.types[ty] {
            inner::Type::Buffer(buffer) => (buffer.writable, None, Some(self.contents(buffer))),
            inner::Type::Image(it) | inner::Type::SampledImage(it) => {
                (it.storage, Some(image(it, global, slots)), None)
            }
            _ => (false, None, None),
        };
        Resource {
            name: self.name(global),
            kind: kind(self.types[ty]),
            count,
            is_used: slots.is_used,
            is_writable: is_writable && !global.flags.contains(GlobalFlags::READ_ONLY),
            binding: slots.binding,
            counter_binding: slots.counter_binding,
            register: slots.register,
            sampler_register: slots.sampler_register,
            has_counter: slots.has_counter,
            image: texels,
            contents,
            gl_variables: Vec::new(),
        }
    }

    fn contents(&mut self, buffer: inner::Buffer) -> Type {
        let rule = Some(buffer.rule);
        match (buffer.kind, self.types.members(buffer.block)) {
            (BufferKind::Structured | BufferKind::Counted | BufferKind::Bytes, [all]) => {
                self.ty(all.ty, rule, all.matrix)
            }
            _ => self.ty(buffer.block, rule, None),
        }
    }

    /// `matrix` comes from the member that is or holds the type.
    fn ty(&mut self, ty: TypeId, rule: Option<LayoutRule>, matrix: Option<MatrixStorage>) -> Type {
        let layout = rule.map(|rule| self.layouts.of(self.types, ty, rule, matrix));
        // Even elements that hold nothing are apart.
        let array_stride = layout.map_or(0, |it| it.stride.max(it.alignment));
        let types = self.types;
        let mut array = |element, length| Type::Array {
            element: Box::new(self.ty(element, rule, matrix)),
            length,
            stride: array_stride,
        };
        match (types[ty], matrix) {
            (inner::Type::Array { element, length }, _) => array(
                element,
                Some(types.default_bits(length).unwrap_or(1) as u32),
            ),
            (inner::Type::RuntimeArray(element), _) => array(element, None),
            (inner::Type::Scalar(it), None) => Type::Scalar(scalar(it)),
            (inner::Type::Vector(it, lanes), None) => Type::Vector(scalar(it), lanes.into()),
            (inner::Type::Scalar(it) | inner::Type::Vector(it, _), Some(storage)) => {
                self.matrix(it, storage, layout.map_or(0, |it| it.stride))
            }
            (
                inner::Type::Matrix {
                    scalar,
                    columns,
                    rows,
                },
                _,
            ) => {
                let major = matrix.map_or(Majorness::Column, |it| it.major);
                let storage = MatrixStorage {
                    columns,
                    rows,
                    major,
                };
                self.matrix(scalar, storage, layout.map_or(0, |it| it.stride))
            }
            (inner::Type::Struct(_), _) => {
                Type::Struct(*self.numbers.entry((ty, rule)).or_insert_with(|| {
                    self.numbered.push((ty, rule));
                    self.numbered.len() - 1
                }))
            }
            (inner::Type::DevicePointer { pointee, rule }, _) => {
                Type::Pointer(Box::new(self.ty(pointee, Some(rule), None)))
            }
            _ => Type::Other,
        }
    }

    /// An HLSL row is a column of the compiler's.
    fn matrix(&self, of: inner::Scalar, storage: MatrixStorage, stride: u32) -> Type {
        let (mut rows, mut columns) = (u32::from(storage.rows), u32::from(storage.columns));
        let is_row_major = (storage.major == Majorness::Row) != self.is_hlsl;
        if self.is_hlsl {
            (rows, columns) = (columns, rows);
        }
        // One stored vector is laid out as a plain vector, whose stride is that of its lanes.
        let (vectors, lanes) = if is_row_major {
            (rows, columns)
        } else {
            (columns, rows)
        };
        Type::Matrix {
            scalar: scalar(of),
            rows,
            columns,
            is_row_major,
            stride: if vectors == 1 { stride * lanes } else { stride },
        }
    }

    fn record(&mut self, ty: TypeId, rule: Option<LayoutRule>) -> Struct {
        let types = self.types;
        let mut members = Vec::new();
        for (index, member) in types.members(ty).iter().enumerate() {
            let facts = types.facts(member.ty);
            if facts.scalars == 0 && facts.contains.contains(Contains::HANDLE) {
                continue;
            }
            let (offset, size) = rule.map_or((0, 0), |rule| {
                let size = self.layouts.of(types, member.ty, rule, member.matrix).size;
                (self.layouts.offsets(types, ty, rule)[index], size)
            });
            members.push(Member {
                name: self.names[member.name].into(),
                ty: self.ty(member.ty, rule, member.matrix),
                offset,
                size,
            });
        }
        Struct {
            name: self.struct_name(ty),
            size: rule.map(|rule| self.layouts.of(types, ty, rule, None).size),
            members,
        }
    }
}
