//! `ID3D12ShaderReflection`.

use std::ffi::CString;

use umber::container::{Parameter, Reflection, ShaderKind};

use super::buffer::{Buffer, Node, Variable};
use super::descriptions::{self, Counts, Name};
use super::resources::Resources;
use super::{c_string, version};
use crate::com::{Class, Guid, Interface, Out, This, methods};
use crate::status::Status;
use crate::text::Narrow;

pub struct Shader {
    reflection: Reflection,
    creator: CString,
    resources: Resources,
    /// The inputs, the outputs and the patch constants, each with its semantic.
    signatures: [Vec<(CString, Parameter)>; 3],
}

impl Shader {
    pub fn new(reflection: Reflection) -> Self {
        let signatures = [
            &reflection.inputs,
            &reflection.outputs,
            &reflection.patch_constants,
        ];
        let parameter = |it: &Parameter| (c_string(&it.semantic), it.clone());
        Self {
            creator: c_string(&reflection.creator),
            resources: Resources::new(&reflection),
            signatures: signatures.map(|it| it.iter().map(parameter).collect()),
            reflection,
        }
    }

    /// The sum of the counters whose names `is_counted` accepts.
    fn sum(&self, is_counted: impl Fn(&str) -> bool) -> u32 {
        let counters = self.reflection.counters.iter();
        let counted = counters.filter(|counter| is_counted(&counter.0));
        counted.fold(0, |sum, counter| sum.saturating_add(counter.1))
    }
}

impl Class for Shader {
    const INTERFACES: &[Interface] = &[Interface {
        ids: &[Guid::new(0x5a58797d_a72c_478d_8ba2_efc6b0efe88e)],
        methods: methods![Self =>
            describe,
            buffer_by_index,
            buffer_by_name,
            binding_by_index,
            parameter::<0>,
            parameter::<1>,
            parameter::<2>,
            variable_by_name,
            binding_by_name,
            // Moves, conditional moves, conversions and bitwise operations.
            not_counted,
            not_counted,
            not_counted,
            not_counted,
            geometry_input,
            is_sample_frequency,
            // Interface slots.
            not_counted,
            min_feature_level,
            thread_group_size,
            required_features,
        ],
    }];
}

extern "system" fn describe(this: This<'_, Shader>, out: Out<'_, descriptions::Shader>) -> Status {
    let (reflection, primitives) = (&this.reflection, &this.reflection.primitives);
    let count = |name: &str| this.sum(|it| it == name);
    let description = descriptions::Shader {
        version: version(reflection.kind, reflection),
        creator: Name::from(&*this.creator),
        flags: 0,
        buffers: reflection.buffers.len() as u32,
        bindings: reflection.bindings.len() as u32,
        inputs: reflection.inputs.len() as u32,
        outputs: reflection.outputs.len() as u32,
        counts: Counts {
            instructions: count("insts"),
            array_bytes: this.sum(|it| it.starts_with("array_") && it.ends_with("_bytes")),
            texture_reads: ["tex_norm", "tex_load", "tex_cmp", "tex_bias", "tex_grad"].map(count),
            arithmetic: ["floats", "ints", "uints"].map(count),
            dynamic_branches: count("branches"),
            array_accesses: this.sum(|it| it.starts_with("array_") && it.ends_with("_ldst")),
            ..Counts::default()
        },
        cuts: count("gs_cut"),
        emits: count("gs_emit"),
        output_topology: primitives.output_topology,
        max_output_vertices: primitives.max_output_vertices,
        input_primitive: primitives.input,
        patch_constants: reflection.patch_constants.len() as u32,
        instances: primitives.instances,
        control_points: primitives.control_points,
        tessellator_output: primitives.tessellator_output,
        partitioning: primitives.partitioning,
        domain: primitives.domain,
        barriers: count("barrier"),
        atomics: count("atomic"),
        texture_stores: count("tex_store"),
    };
    out.give(description).into()
}

extern "system" fn buffer_by_index(this: This<'_, Shader>, index: u32) -> *const Node<Buffer> {
    this.resources.buffer(index as usize)
}

extern "system" fn buffer_by_name(
    this: This<'_, Shader>,
    name: Option<Narrow<'_>>,
) -> *const Node<Buffer> {
    this.resources.buffer_named(name)
}

extern "system" fn variable_by_name(
    this: This<'_, Shader>,
    name: Option<Narrow<'_>>,
) -> *const Node<Variable> {
    this.resources.variable_named(name)
}

extern "system" fn binding_by_index(
    this: This<'_, Shader>,
    index: u32,
    out: Out<'_, descriptions::Binding>,
) -> Status {
    this.resources.describe(index as usize, out).into()
}

extern "system" fn binding_by_name(
    this: This<'_, Shader>,
    name: Option<Narrow<'_>>,
    out: Out<'_, descriptions::Binding>,
) -> Status {
    this.resources.describe_named(name, out).into()
}

extern "system" fn parameter<const SIGNATURE: usize>(
    this: This<'_, Shader>,
    index: u32,
    out: Out<'_, descriptions::Parameter>,
) -> Status {
    let Some((semantic, parameter)) = this.signatures[SIGNATURE].get(index as usize) else {
        return Status::INVALID_ARGUMENT;
    };
    let description = descriptions::Parameter {
        semantic: Name::from(&**semantic),
        semantic_index: parameter.semantic_index,
        register: parameter.register,
        system_value: parameter.system_value,
        component_type: parameter.component_type,
        mask: parameter.mask,
        read_write_mask: parameter.read_write_mask,
        stream: parameter.stream,
        min_precision: parameter.min_precision,
    };
    out.give(description).into()
}

/// What only the bytecode of shader model 5 has.
extern "system" fn not_counted(_: This<'_, Shader>) -> u32 {
    0
}

extern "system" fn geometry_input(this: This<'_, Shader>) -> u32 {
    match this.reflection.kind {
        ShaderKind::Geometry => this.reflection.primitives.input,
        _ => 0,
    }
}

/// A whole word, which reads right as a `BOOL` of either width.
extern "system" fn is_sample_frequency(this: This<'_, Shader>) -> u32 {
    this.reflection.runs_per_sample.into()
}

extern "system" fn min_feature_level(_: This<'_, Shader>, out: Out<'_, u32>) -> Status {
    const LEVEL_12_0: u32 = 0xc000;
    out.give(LEVEL_12_0).into()
}

extern "system" fn thread_group_size<'a>(
    this: This<'_, Shader>,
    x: Out<'a, u32>,
    y: Out<'a, u32>,
    z: Out<'a, u32>,
) -> u32 {
    let size = this.reflection.thread_group_size;
    for (out, threads) in [x, y, z].into_iter().zip(size) {
        out.set(threads);
    }
    size.into_iter().fold(1, u32::saturating_mul)
}

extern "system" fn required_features(this: This<'_, Shader>) -> u64 {
    this.reflection.required_features
}
