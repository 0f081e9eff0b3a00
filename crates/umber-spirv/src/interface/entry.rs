//! `OpEntryPoint` and the execution modes.

use rspirv::dr::Operand;
use spirv::{BuiltIn, Capability, Decoration, ExecutionMode as Mode, ExecutionModel, Word};
use umber_types::{
    Builtin, ConstId, EntryPoint, Interface, ModeFlags, Primitive, Promise, RawOperands, Role,
    Scalar, Spacing, Stage, TypeId,
};

use super::{Denormals, Plan, mesh};
use crate::Version;
use crate::assembler::{Assembler, Uses};
use crate::features::Extension;

const FLAGS: [(ModeFlags, Mode); 7] = [
    (ModeFlags::EARLY_TESTS, Mode::EarlyFragmentTests),
    (
        ModeFlags::EARLY_AND_LATE_TESTS,
        Mode::EarlyAndLateFragmentTestsAMD,
    ),
    (ModeFlags::POST_DEPTH_COVERAGE, Mode::PostDepthCoverage),
    (ModeFlags::PIXEL_CENTER_INTEGER, Mode::PixelCenterInteger),
    (ModeFlags::POINTS, Mode::PointMode),
    (ModeFlags::CLOCKWISE, Mode::VertexOrderCw),
    (ModeFlags::COUNTERCLOCKWISE, Mode::VertexOrderCcw),
];

/// For the depth and the stencil of front and back faces, in the order of [`Promise`].
const PROMISES: [[Mode; 3]; 3] = [
    [Mode::DepthUnchanged, Mode::DepthGreater, Mode::DepthLess],
    [
        Mode::StencilRefUnchangedFrontAMD,
        Mode::StencilRefGreaterFrontAMD,
        Mode::StencilRefLessFrontAMD,
    ],
    [
        Mode::StencilRefUnchangedBackAMD,
        Mode::StencilRefGreaterBackAMD,
        Mode::StencilRefLessBackAMD,
    ],
];

/// The modes of one entry point, each written once.
struct Modes<'m, 'a> {
    asm: &'m mut Assembler<'a>,
    interface: &'m Interface,
    entry: &'m EntryPoint,
    function: Word,
    written: Vec<Mode>,
}

impl Plan {
    /// Ends an entry point whose code has just been written.
    pub fn entry_point(
        &self,
        asm: &mut Assembler,
        interface: &Interface,
        index: usize,
        function: Word,
    ) {
        let (entry, options, names) = (
            &interface.entry_points[index],
            &asm.options.interface,
            asm.names,
        );
        asm.span = entry.span;
        if asm.uses.contains(Uses::INTERLOCK) && entry.stage != Stage::Pixel {
            let message = "only a pixel shader can use a rasterizer-ordered view";
            asm.diagnostics.error(entry.span, message);
        }
        // The next stage may read an output that this one never writes.
        for &id in &entry.signature {
            if options.preserve_interface || !matches!(interface.globals[id].role, Role::Input(_)) {
                asm.global(interface, self, id);
            }
        }
        let model = model(asm, entry.stage);
        let mut modes = Modes {
            asm,
            interface,
            entry,
            function,
            written: Vec::new(),
        };
        modes.of_stage();
        modes.of_options();
        for (_, mark) in interface
            .raw
            .modes
            .iter()
            .filter(|(entry, _)| *entry == index)
        {
            modes.raw(mark.number, &mark.operands);
        }
        let name = options
            .entry_name
            .as_deref()
            .filter(|_| interface.entry_points.len() == 1);
        asm.entry_point(model, function, name.unwrap_or(&names[entry.name]));
    }
}

fn model(asm: &mut Assembler, stage: Stage) -> ExecutionModel {
    match stage {
        Stage::Hull | Stage::Domain => asm.require(Capability::Tessellation),
        Stage::Geometry => asm.require(Capability::Geometry),
        Stage::Amplification | Stage::Mesh => asm.require(mesh::capability(asm.features)),
        _ if stage.traces_rays() => {
            asm.require(match asm.features.lists(Extension::RayTracingNv) {
                true => Capability::RayTracingNV,
                false => Capability::RayTracingKHR,
            })
        }
        _ => {}
    }
    match stage {
        Stage::Vertex => ExecutionModel::Vertex,
        Stage::Hull => ExecutionModel::TessellationControl,
        Stage::Domain => ExecutionModel::TessellationEvaluation,
        Stage::Geometry => ExecutionModel::Geometry,
        Stage::Pixel => ExecutionModel::Fragment,
        Stage::Compute => ExecutionModel::GLCompute,
        Stage::Amplification if mesh::is_older(asm.features) => ExecutionModel::TaskNV,
        Stage::Mesh if mesh::is_older(asm.features) => ExecutionModel::MeshNV,
        Stage::Amplification => ExecutionModel::TaskEXT,
        Stage::Mesh => ExecutionModel::MeshEXT,
        Stage::RayGeneration => ExecutionModel::RayGenerationKHR,
        Stage::Intersection => ExecutionModel::IntersectionKHR,
        Stage::AnyHit => ExecutionModel::AnyHitKHR,
        Stage::ClosestHit => ExecutionModel::ClosestHitKHR,
        Stage::Miss => ExecutionModel::MissKHR,
        Stage::Callable => ExecutionModel::CallableKHR,
    }
}

impl Modes<'_, '_> {
    fn add(&mut self, mode: Mode, literals: &[Word]) {
        if !self.written.contains(&mode) {
            self.written.push(mode);
            self.asm.execution_mode(self.function, mode, literals);
        }
    }

    fn has(&self, builtin: Builtin) -> bool {
        let mut signature = self.entry.signature.iter();
        signature.any(|&id| self.interface.globals[id].role.builtin() == Some(builtin))
    }

    fn of_stage(&mut self) {
        let (stage, modes) = (self.entry.stage, &self.entry.modes);
        if stage == Stage::Pixel {
            self.of_pixels();
        }
        if let Some(threads) = self.entry.threads {
            self.of_threads(threads);
        }
        for (_, mode) in FLAGS.iter().filter(|(flag, _)| modes.flags.contains(*flag)) {
            self.add(*mode, &[]);
        }
        self.of_primitives();
        let counts = [
            (modes.output_vertices, Mode::OutputVertices),
            (modes.output_primitives, Mode::OutputPrimitivesEXT),
            (
                modes.instances.or((stage == Stage::Geometry).then_some(1)),
                Mode::Invocations,
            ),
        ];
        for (count, mode) in counts {
            if let Some(count) = count {
                self.add(mode, &[count]);
            }
        }
    }

    fn of_primitives(&mut self) {
        let (is_mesh, modes) = (self.entry.stage == Stage::Mesh, &self.entry.modes);
        let input = modes.input.map(|primitive| match primitive {
            Primitive::Points => Mode::InputPoints,
            Primitive::Lines => Mode::InputLines,
            Primitive::LinesAdjacency => Mode::InputLinesAdjacency,
            Primitive::Triangles => Mode::Triangles,
            Primitive::TrianglesAdjacency => Mode::InputTrianglesAdjacency,
            Primitive::Quads => Mode::Quads,
            Primitive::Isolines => Mode::Isolines,
        });
        let output = modes.output.map(|primitive| match primitive {
            Primitive::Points => Mode::OutputPoints,
            Primitive::Lines if is_mesh => Mode::OutputLinesEXT,
            Primitive::Lines => Mode::OutputLineStrip,
            _ if is_mesh => Mode::OutputTrianglesEXT,
            _ => Mode::OutputTriangleStrip,
        });
        let spacing = modes.spacing.map(|spacing| match spacing {
            Spacing::FractionalEven => Mode::SpacingFractionalEven,
            Spacing::FractionalOdd => Mode::SpacingFractionalOdd,
            Spacing::Integer | Spacing::PowerOfTwo => Mode::SpacingEqual,
        });
        if modes.spacing == Some(Spacing::PowerOfTwo) {
            let message = "Vulkan has no `pow2` partitioning: use `integer`, and round the factors";
            self.asm.diagnostics.error(self.entry.span, message);
        }
        for mode in [input, output, spacing].into_iter().flatten() {
            self.add(mode, &[]);
        }
    }

    fn of_pixels(&mut self) {
        let modes = &self.entry.modes;
        let mut asked = self.interface.raw.modes.iter();
        let is_upright = asked.any(|it| it.1.number == Mode::OriginUpperLeft as Word);
        match self.asm.options.opengl && !is_upright {
            true => self.add(Mode::OriginLowerLeft, &[]),
            false => self.add(Mode::OriginUpperLeft, &[]),
        }
        if self.has(Builtin::Depth) {
            self.add(Mode::DepthReplacing, &[]);
        }
        if self.has(Builtin::StencilReference) {
            self.add(Mode::StencilRefReplacingEXT, &[]);
        }
        let promises: [Option<Promise>; 3] = [modes.depth, modes.stencil[0], modes.stencil[1]];
        for (promise, choices) in promises.into_iter().zip(PROMISES) {
            if let Some(promise) = promise {
                self.add(choices[promise as usize], &[]);
            }
        }
        if modes.stencil != [None; 2] {
            self.asm.require(Capability::StencilExportEXT);
        }
        if modes.stencil != [None; 2] || modes.flags.contains(ModeFlags::EARLY_AND_LATE_TESTS) {
            self.asm.require_extension(Extension::EarlyAndLateTests);
        }
        if modes.flags.contains(ModeFlags::POST_DEPTH_COVERAGE) {
            self.asm.require(Capability::SampleMaskPostDepthCoverage);
        }
        if modes.flags.contains(ModeFlags::WAVES_INCLUDE_HELPERS) {
            // Unlike its instructions, this mode is in each version.
            self.asm.add_capability(Capability::QuadControlKHR as Word);
            self.asm.require_extension(Extension::QuadControl);
            self.add(Mode::RequireFullQuadsKHR, &[]);
            self.reconverge();
        }
        if self.asm.uses.contains(Uses::INTERLOCK) {
            let (capability, mode) = if self.has(Builtin::SampleIndex) {
                (
                    Capability::FragmentShaderSampleInterlockEXT,
                    Mode::SampleInterlockOrderedEXT,
                )
            } else if self.has(Builtin::ShadingRate) {
                (
                    Capability::FragmentShaderShadingRateInterlockEXT,
                    Mode::ShadingRateInterlockOrderedEXT,
                )
            } else {
                (
                    Capability::FragmentShaderPixelInterlockEXT,
                    Mode::PixelInterlockOrderedEXT,
                )
            };
            self.asm.require(capability);
            self.add(mode, &[]);
        }
    }

    fn of_threads(&mut self, threads: [ConstId; 3]) {
        let types = &mut *self.asm.types;
        let counts = threads.map(|count| types.default_bits(count).unwrap_or(1) as u32);
        if !threads.iter().any(|&count| types.is_symbolic(count)) {
            self.add(Mode::LocalSize, &counts);
        } else if self.asm.version() >= Version::V1_6 {
            let ids = threads.map(|count| self.asm.constant(count));
            self.asm
                .execution_mode_id(self.function, Mode::LocalSizeId, &ids);
        } else {
            self.add(Mode::LocalSize, &counts);
            let size = self
                .asm
                .types
                .composite(TypeId::of(Scalar::U32, 3), &threads);
            let size = self.asm.constant(size);
            self.asm
                .decorate(size, Decoration::BuiltIn, &[BuiltIn::WorkgroupSize as Word]);
        }
        let asked = ModeFlags::DERIVATIVE_QUADS | ModeFlags::DERIVATIVE_LINEAR;
        if self.asm.uses.contains(Uses::DERIVATIVES) || self.entry.modes.flags.intersects(asked) {
            self.of_derivatives(counts);
        }
    }

    fn of_derivatives(&mut self, [x, y, z]: [u32; 3]) {
        let flags = self.entry.modes.flags;
        let is_linear = flags.contains(ModeFlags::DERIVATIVE_LINEAR)
            || !flags.contains(ModeFlags::DERIVATIVE_QUADS) && (x % 4, y, z) == (0, 1, 1);
        let (capability, mode) = match is_linear {
            true => (
                Capability::ComputeDerivativeGroupLinearKHR,
                Mode::DerivativeGroupLinearKHR,
            ),
            false => (
                Capability::ComputeDerivativeGroupQuadsKHR,
                Mode::DerivativeGroupQuadsKHR,
            ),
        };
        if !is_linear && (x % 2, y % 2) != (0, 0) {
            let message =
                "for derivatives, a group must be a row of 4n threads, or have even sides";
            self.asm.diagnostics.error(self.entry.span, message);
        }
        let features = self.asm.features;
        if features.lists(Extension::ComputeDerivativesNv)
            && !features.lists(Extension::ComputeDerivatives)
        {
            self.asm.add_capability(capability as Word);
            self.asm.require_extension(Extension::ComputeDerivativesNv);
        } else {
            self.asm.require(capability);
        }
        self.add(mode, &[]);
    }

    fn reconverge(&mut self) {
        self.asm
            .add_extension(Extension::MaximalReconvergence.name());
        self.add(Mode::MaximallyReconvergesKHR, &[]);
    }

    fn of_options(&mut self) {
        let options = &self.asm.options.interface;
        if options.maximal_reconvergence {
            self.reconverge();
        }
        let special = (
            Capability::SignedZeroInfNanPreserve,
            Mode::SignedZeroInfNanPreserve,
        );
        let denormals = options.denormals.map(|denormals| match denormals {
            Denormals::Preserve => (Capability::DenormPreserve, Mode::DenormPreserve),
            Denormals::Flush => (Capability::DenormFlushToZero, Mode::DenormFlushToZero),
        });
        let special = options.preserve_special_floats.then_some(special);
        for (capability, mode) in special.into_iter().chain(denormals) {
            self.asm.require(capability);
            self.add(mode, &[32]);
        }
    }

    fn raw(&mut self, number: Word, operands: &RawOperands) {
        let (op, operands) = match operands {
            RawOperands::Constants(constants) => {
                let ids = constants
                    .iter()
                    .map(|&constant| self.asm.constant(constant));
                (spirv::Op::ExecutionModeId, ids.collect())
            }
            RawOperands::Literals(words) => (spirv::Op::ExecutionMode, words.clone()),
            RawOperands::Strings(_) => (spirv::Op::ExecutionMode, Vec::new()),
        };
        if let Some(mode) = Mode::from_u32(number) {
            self.asm
                .infer_capability(&Operand::ExecutionMode(mode).required_capabilities());
        }
        match Mode::from_u32(number) {
            Some(mode) if op == spirv::Op::ExecutionMode => self.add(mode, &operands),
            _ => (self.asm.sections.modes).push_parts(
                op as Word,
                &[self.function, number],
                &operands,
            ),
        }
    }
}
