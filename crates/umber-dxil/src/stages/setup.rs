//! What an entry point asks of its stage, in DXIL's numbers and within Direct3D's limits.

use umber_base::{Diagnostic, Reported};
use umber_opt::Context;
use umber_types::{EntryPoint, ModeFlags, Primitive, Spacing, Stage, WaveSize};

/// The number of a patch of no control points as a geometry shader's input.
const PATCH_INPUTS: u32 = 7;

/// A field is zero in a stage that it doesn't concern.
#[derive(Clone, Debug, Default)]
pub struct Setup {
    pub threads: [u32; 3],
    pub wave_size: Option<WaveSize>,
    /// The control points of the patch that is taken.
    pub input_vertices: u32,
    /// Those of the patch that is made, or the most vertices of a strip or a mesh.
    pub output_vertices: u32,
    pub output_primitives: u32,
    /// A geometry shader's primitive, or the tessellator's domain.
    pub input: u32,
    /// What a geometry or mesh shader, or the tessellator, makes.
    pub output: u32,
    pub partitioning: u32,
    pub max_factor: f32,
    pub instances: u32,
    /// A bit for each of a geometry shader's streams.
    pub streams: u32,
    pub payload_bytes: u32,
    /// The centres of pixels are to have whole coordinates.
    pub has_whole_centres: bool,
}

impl Setup {
    pub fn new(entry: &EntryPoint, cx: &mut Context) -> Result<Self, Reported> {
        let (modes, span) = (&entry.modes, entry.span);
        let count = |id| cx.types.default_bits(id).unwrap_or(1) as u32;
        let mut setup = Self {
            threads: entry.threads.map_or([0; 3], |threads| threads.map(count)),
            wave_size: modes.wave_size,
            input_vertices: modes.input_vertices.unwrap_or(0),
            output_vertices: modes.output_vertices.unwrap_or(0),
            output_primitives: modes.output_primitives.unwrap_or(0),
            has_whole_centres: modes.flags.contains(ModeFlags::PIXEL_CENTER_INTEGER),
            ..Self::default()
        };
        let domain = match modes.input {
            Some(Primitive::Isolines) => 1,
            Some(Primitive::Triangles) => 2,
            _ => 3,
        };
        match entry.stage {
            Stage::Hull if entry.patch_function.is_none() => {
                return Err(misplaced_tessellation(entry, cx));
            }
            Stage::Domain if modes.spacing.is_some() => {
                return Err(misplaced_tessellation(entry, cx));
            }
            Stage::Domain => setup.input = domain,
            Stage::Hull => {
                setup.input = domain;
                setup.input_vertices = setup.input_vertices.max(1);
                setup.max_factor = modes.max_tess_factor.unwrap_or(64.0);
                setup.partitioning = match modes.spacing {
                    Some(Spacing::PowerOfTwo) => 2,
                    Some(Spacing::FractionalOdd) => 3,
                    Some(Spacing::FractionalEven) => 4,
                    _ => 1,
                };
                setup.output = match modes.flags {
                    flags if flags.contains(ModeFlags::POINTS) => 1,
                    flags if flags.contains(ModeFlags::CLOCKWISE) => 3,
                    flags if flags.contains(ModeFlags::COUNTERCLOCKWISE) => 4,
                    _ => 2,
                };
            }
            Stage::Geometry => {
                setup.instances = modes.instances.unwrap_or(1);
                setup.input = match (modes.input_vertices, modes.input) {
                    (Some(points), _) => PATCH_INPUTS + points,
                    (_, Some(Primitive::Points)) => 1,
                    (_, Some(Primitive::Lines)) => 2,
                    (_, Some(Primitive::LinesAdjacency)) => 6,
                    (_, Some(Primitive::TrianglesAdjacency)) => 7,
                    (_, Some(_)) => 3,
                    (_, None) => 0,
                };
                setup.output = match modes.output {
                    Some(Primitive::Points) => 1,
                    Some(Primitive::Lines) => 3,
                    _ => 5,
                };
            }
            Stage::Mesh => {
                setup.output = match modes.output {
                    Some(Primitive::Lines) => 1,
                    Some(Primitive::Triangles) => 2,
                    None => 0,
                    _ => {
                        let message = "a mesh is made of lines or triangles in Direct3D";
                        return Err(cx.diagnostics.error(span, message));
                    }
                };
            }
            _ => {}
        }
        setup.check_limits(entry, cx)?;
        Ok(setup)
    }

    pub fn thread_count(&self) -> u32 {
        self.threads.into_iter().fold(1, u32::saturating_mul)
    }

    pub fn makes_points(&self) -> bool {
        self.output == 1
    }

    fn check_limits(&self, entry: &EntryPoint, cx: &mut Context) -> Result<(), Reported> {
        let limits: &[(u32, u32, &str)] = match entry.stage {
            Stage::Compute => &[
                (self.thread_count(), 1024, "threads in a group"),
                (self.threads[2], 64, "threads along z"),
            ],
            Stage::Amplification | Stage::Mesh => &[
                (self.thread_count(), 128, "threads in a group"),
                (self.output_vertices, 256, "vertices"),
                (self.output_primitives, 256, "primitives"),
            ],
            Stage::Geometry => &[
                (self.output_vertices, 1024, "vertices"),
                (self.instances, 32, "invocations"),
            ],
            _ => &[],
        };
        let stage = entry.stage.name();
        let message = match limits.iter().find(|(count, most, _)| count > most) {
            Some((count, most, what)) => {
                format!("in Direct3D, {stage} shaders have up to {most} {what}, not {count}")
            }
            None if entry.stage.has_workgroups() && self.thread_count() == 0 => {
                "a group must have a thread".into()
            }
            None => return Ok(()),
        };
        Err(cx.diagnostics.error(entry.span, message))
    }
}

/// Vulkan's two stages of tessellation don't know what Direct3D's must state.
fn misplaced_tessellation(entry: &EntryPoint, cx: &mut Context) -> Reported {
    let message = match entry.stage {
        Stage::Hull => {
            "a Direct3D hull shader states the domain, the spacing, the winding and the size of the \
             input patch, and a control shader doesn't know them"
        }
        _ => {
            "a Direct3D domain shader states the size of its patch, and an evaluation shader \
             doesn't know it"
        }
    };
    let error = Diagnostic::error(entry.span, message);
    (cx.diagnostics).report(error.with_help("write both stages of tessellation in HLSL"))
}
