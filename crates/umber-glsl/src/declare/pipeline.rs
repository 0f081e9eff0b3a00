//! What a shader says about its whole stage: `layout(...) in;` and its kin.

use rustc_hash::FxHashSet;
use umber_base::{Name, Span};
use umber_types::{ConstId, FunctionId, GlobalId, Majorness, ModeFlags, Modes, PayloadKind, Stage};

use crate::checker::{Checked, Checker};
use crate::features::*;
use crate::parse::{Entry, Key, Marks, Packing, Qualifiers, Setting, Storage};
use crate::scope::VariableId;

/// The vertices in a patch, as the inputs of both tessellation stages count them.
pub const MOST_PATCH_VERTICES: u32 = 32;

#[derive(Default)]
pub struct Pipeline {
    pub modes: Modes,
    sizes: [Option<u32>; 3],
    size_ids: [Option<u32>; 3],
    /// Set once `gl_WorkGroupSize` is used.
    threads: Option<[ConstId; 3]>,
    pub constant_ids: FxHashSet<u32>,
    /// With the location of each.
    pub payloads: Vec<(PayloadKind, Option<u32>, GlobalId)>,
    /// The shared variables that start at zero.
    pub zeroed: Vec<GlobalId>,
    /// The varyings that have an element for each vertex or primitive.
    pub arrayed: Vec<VariableId>,
    pub block_names: Vec<(Name, Storage, Span)>,
    /// For `uniform` blocks and for `buffer` blocks.
    pub block_defaults: [(Option<Packing>, Majorness); 2],
    pub stream: u32,
    pub feedback: super::Feedback,
    /// `gl_FragCoord`, if the source wants it at the corners of pixels.
    pub integer_position: Option<VariableId>,
    /// Whether the shared memory is in blocks, once there is some.
    pub shares_blocks: Option<bool>,
    pub has_push_constants: bool,
    pub is_all_invariant: bool,
    pub vulkan_memory_model: bool,
    pub names_device_scope: bool,
    /// An array got its size after its declaration.
    pub has_resized: bool,
    pub initializer_calls: Vec<(FunctionId, Span)>,
}

impl Checker<'_> {
    pub fn check_stage_exists(&mut self) -> Checked {
        let gate = match self.options.stage {
            Stage::Vertex | Stage::Pixel => ALWAYS,
            Stage::Hull | Stage::Domain => HAS_TESSELLATION,
            Stage::Geometry => HAS_GEOMETRY,
            Stage::Compute => HAS_COMPUTE,
            Stage::Amplification | Stage::Mesh => since(320, 450),
            _ => since(NO, 460),
        };
        let span = self.peek().span;
        self.check_webgl_version(span)?;
        if self.options.opengl {
            self.require(since(310, 330), "OpenGL's SPIR-V", span)?;
        } else if self.options.vulkan {
            self.require(VULKAN, "a shader for Vulkan", span)?;
        }
        self.require(
            gate,
            format_args!("a {} shader", stage_name(self.options.stage)),
            span,
        )
    }

    pub fn make_all_invariant(&mut self, span: Span) -> Checked {
        self.pipeline.is_all_invariant = true;
        let is_refused = self.is_in(FRAGMENT) && self.version.reaches(300, NO);
        self.ensure(
            !is_refused,
            span,
            "`invariant(all)` is not for fragment shaders",
        )
    }

    /// A declaration that has qualifiers and nothing else.
    pub fn set_defaults(&mut self, qualifiers: &Qualifiers) -> Checked {
        let keys: &[Key] = match qualifiers.storage {
            Storage::Uniform | Storage::Buffer => &[Key::Packing, Key::Major],
            Storage::Out if self.is_in(PRIMITIVE) => {
                &[Key::Stage, Key::Stream, Key::XfbBuffer, Key::XfbStride]
            }
            Storage::Out => &[Key::Stage, Key::OfPipeline, Key::XfbBuffer, Key::XfbStride],
            _ => &[Key::Stage, Key::OfPipeline],
        };
        self.allow_only(
            qualifiers,
            Marks::empty(),
            keys,
            "a declaration without a variable",
        )?;
        if matches!(qualifiers.storage, Storage::Uniform | Storage::Buffer) {
            self.check_packing(qualifiers)?;
            let defaults = &mut self.pipeline.block_defaults
                [usize::from(qualifiers.storage == Storage::Buffer)];
            *defaults = (
                qualifiers.packing().or(defaults.0),
                qualifiers.major().unwrap_or(defaults.1),
            );
            return Ok(());
        }
        self.set_feedback_defaults(qualifiers)?;
        self.pipeline.stream = qualifiers
            .number(Key::Stream)
            .unwrap_or(self.pipeline.stream);
        for entry in qualifiers.layout.iter().filter(|it| it.key == Key::Stage) {
            self.set_mode(entry, qualifiers.storage)?;
        }
        (0..self.pipeline.arrayed.len())
            .try_for_each(|index| self.size_arrayed(self.pipeline.arrayed[index]))
    }

    fn set_mode(&mut self, entry: &Entry, storage: Storage) -> Checked {
        use umber_types::Primitive::Points;
        let (span, number) = (entry.token.span, entry.number);
        let wanted = match entry.setting {
            Setting::Present => Storage::Plain,
            Setting::Primitive(Points) if storage == Storage::Out => Storage::Out,
            Setting::Primitive(_) if self.is_in(MESHING) => Storage::Out,
            Setting::Strip(_)
            | Setting::Vertices
            | Setting::MaxVertices
            | Setting::MaxPrimitives => Storage::Out,
            _ => Storage::In,
        };
        let word = if wanted == Storage::Out {
            "`out`"
        } else if wanted == Storage::In {
            "`in`"
        } else {
            "no storage qualifier"
        };
        self.ensure(
            storage == wanted,
            span,
            format_args!("this layout qualifier goes with {word}"),
        )?;
        let may_be_zero = matches!(
            entry.setting,
            Setting::Size(_, true) | Setting::MaxVertices | Setting::MaxPrimitives
        );
        let is_count = matches!(
            entry.setting,
            Setting::Size(..) | Setting::Vertices | Setting::Invocations
        );
        self.ensure(
            !is_count || may_be_zero || number > 0,
            span,
            "this must be at least 1",
        )?;
        if let (Setting::Size(axis, false), Stage::Compute) = (entry.setting, self.options.stage) {
            let limit = format!("MaxComputeWorkGroupSize{}", char::from(b'X' + axis));
            self.check_limit(&limit, number.into(), span)?;
        }
        fn agree<T: PartialEq + Copy>(slot: &mut Option<T>, value: T) -> bool {
            slot.replace(value).is_none_or(|old| old == value)
        }
        let (pipeline, windings) = (
            &mut self.pipeline,
            ModeFlags::CLOCKWISE | ModeFlags::COUNTERCLOCKWISE,
        );
        let agrees = match entry.setting {
            Setting::Size(..) if pipeline.threads.is_some() => {
                return self.fail(
                    span,
                    "the size must come before each use of `gl_WorkGroupSize`",
                );
            }
            Setting::Size(axis, false) => agree(&mut pipeline.sizes[usize::from(axis)], number),
            Setting::Size(axis, true) => agree(&mut pipeline.size_ids[usize::from(axis)], number),
            Setting::Primitive(primitive) if storage == Storage::In => {
                agree(&mut pipeline.modes.input, primitive)
            }
            Setting::Primitive(primitive) | Setting::Strip(primitive) => {
                agree(&mut pipeline.modes.output, primitive)
            }
            Setting::Spacing(spacing) => agree(&mut pipeline.modes.spacing, spacing),
            Setting::Vertices | Setting::MaxVertices => {
                agree(&mut pipeline.modes.output_vertices, number)
            }
            Setting::MaxPrimitives => agree(&mut pipeline.modes.output_primitives, number),
            Setting::Invocations => agree(&mut pipeline.modes.instances, number),
            Setting::Flags(flags) => {
                pipeline.modes.flags |= flags;
                !pipeline.modes.flags.contains(windings)
            }
            Setting::Mode(mode, capability, extension) => {
                self.add_mode(mode, capability, extension);
                true
            }
            _ => {
                self.add_capability(spirv::Capability::RayTraversalPrimitiveCullingKHR);
                true
            }
        };
        self.ensure(agrees, span, "this contradicts an earlier layout qualifier")
    }

    pub fn add_capability(&mut self, capability: spirv::Capability) {
        self.hir.interface.raw.capabilities.push(capability as u32);
    }

    pub fn add_mode(
        &mut self,
        mode: spirv::ExecutionMode,
        capability: spirv::Capability,
        extension: &str,
    ) {
        self.add_capability(capability);
        let (raw, mode) = (
            &mut self.hir.interface.raw,
            (0, super::raw_mark(mode as u32, &[])),
        );
        raw.extensions.push(self.names.intern(extension));
        if !raw.modes.contains(&mode) {
            raw.modes.push(mode);
        }
    }

    /// The size of a workgroup, which can't change afterwards.
    pub fn threads(&mut self) -> [ConstId; 3] {
        let threads = self.pipeline.threads.unwrap_or_else(|| {
            [0, 1, 2].map(|axis| {
                let size = self.types.u32(self.pipeline.sizes[axis].unwrap_or(1));
                let special = self.pipeline.size_ids[axis]
                    .filter(|_| !self.options.fixes_constants)
                    .map(|id| self.types.specialization(id, Name::EMPTY, size));
                self.hir.interface.specializations.extend(special);
                special.unwrap_or(size)
            })
        });
        *self.pipeline.threads.insert(threads)
    }

    /// Refuses a stage that lacks a layout qualifier that it needs, and fills in the defaults.
    pub fn complete_modes(&mut self, span: Span) -> Checked {
        let (modes, stage) = (&mut self.pipeline.modes, self.options.stage);
        let missing = match stage {
            Stage::Hull if modes.output_vertices.is_none() => "layout(vertices = 3) out;",
            Stage::Domain | Stage::Geometry if modes.input.is_none() => "layout(triangles) in;",
            Stage::Geometry if modes.output.is_none() || modes.output_vertices.is_none() => {
                "layout(triangle_strip, max_vertices = 3) out;"
            }
            Stage::Mesh
                if modes.output.is_none()
                    || modes.output_vertices.and(modes.output_primitives).is_none() =>
            {
                "layout(triangles, max_vertices = 3, max_primitives = 1) out;"
            }
            Stage::Compute
                if self.version.is_es()
                    && !self.options.vulkan
                    && self.pipeline.sizes == [None; 3]
                    && self.pipeline.size_ids == [None; 3] =>
            {
                "layout(local_size_x = 64) in;"
            }
            Stage::Geometry => {
                modes.instances.get_or_insert(1);
                return Ok(());
            }
            Stage::Domain => {
                modes.spacing.get_or_insert(umber_types::Spacing::Integer);
                modes.flags.set(
                    ModeFlags::COUNTERCLOCKWISE,
                    !modes.flags.contains(ModeFlags::CLOCKWISE),
                );
                return Ok(());
            }
            _ => return Ok(()),
        };
        self.fail(
            span,
            format!(
                "a {} shader needs a declaration such as `{missing}`",
                stage_name(stage)
            ),
        )
    }
}
