//! The GLSL front end: ES 1.00 to 3.20, and desktop and Vulkan GLSL.
//!
//! GLSL declares each name before its use, so one pass parses, checks and emits the HIR, with no
//! tree between. `parse` reads tokens; `declare` and `expr` hold the rules of declarations and of
//! expressions; `builtins` holds static tables that are searched when a name is first met. An
//! error abandons its statement or declaration, and the pass goes on with the next.
//!
//! This crate is internal to umber and has no stable interface.

mod builtins;
mod checker;
mod constexpr;
mod declare;
mod expr;
mod features;
mod finish;
mod link;
mod parse;
mod scope;
mod testing;
mod ty;
mod webgl;
mod words;

use umber_base::{Diagnostics, IdVec, Names, Reported};
use umber_pp::{Preprocessed, Version};
use umber_types::{GlobalId, Stage, Types};

pub use builtins::{Limit, default_limits};
pub use features::EXTENSIONS;
pub use link::{BindingKind, BindingShift, assign, link};
pub use parse::declared_stage;

#[derive(Clone, Copy, Debug)]
pub struct Options {
    pub stage: Stage,
    /// Only what `GL_KHR_vulkan_glsl` allows, as in glslc. Otherwise what is for OpenGL alone is
    /// mapped to Vulkan, and ES keeps all of its own rules.
    pub vulkan: bool,
    /// With `vulkan`, the rules are instead those of `GL_ARB_gl_spirv`, for OpenGL's SPIR-V.
    pub opengl: bool,
    /// Even under `vulkan`, loose uniforms, counters and `gl_VertexID` are mapped.
    pub relaxed: bool,
    /// The target is not SPIR-V, so the built-ins that only SPIR-V has are made of common operations.
    pub portable: bool,
    /// Even so `subgroupBarrier` stays SPIR-V's, since the VM must tell it from a fence to find races.
    pub keeps_wave_barriers: bool,
    /// The target has no specialization, so such constants are their defaults.
    pub fixes_constants: bool,
    /// Even under `vulkan`, a resource may lack a binding.
    pub assigns_bindings: bool,
    /// Even under `vulkan`, a varying may lack a location.
    pub assigns_locations: bool,
    /// Vectors in blocks are aligned as their scalars, unless they would then cross 16 bytes.
    pub relaxed_offsets: bool,
    /// `discard` leaves a helper behind, as it does from SPIR-V 1.6 on.
    pub discard_demotes: bool,
    pub webgl: Option<WebGl>,
    /// The entry points are the functions with `[[test]]`, and `main` may be missing.
    pub tests: bool,
}

impl Options {
    pub fn new(stage: Stage) -> Self {
        Self {
            stage,
            vulkan: false,
            opengl: false,
            relaxed: false,
            portable: false,
            keeps_wave_barriers: false,
            fixes_constants: false,
            assigns_bindings: false,
            assigns_locations: false,
            relaxed_offsets: false,
            discard_demotes: false,
            webgl: None,
            tests: false,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WebGl {
    One,
    Two,
}

/// One checked stage. [`assign`] gives it the bindings and locations that it lacks.
pub struct Shader {
    pub module: umber_hir::Module,
    pub version: Version,
    /// It asks for Vulkan's memory model, or uses something that needs it.
    pub vulkan_memory_model: bool,
    /// It has enabled arithmetic on halves, and not only their storage.
    pub computes_halves: bool,
    /// The shared variables that are to start at zero, which its code does not see to.
    pub zeroed: Vec<GlobalId>,
    options: Options,
    /// A pragma has made each output invariant, whatever its declaration says.
    is_all_invariant: bool,
    variables: IdVec<scope::VariableId, scope::Variable>,
    records: ty::Records,
}

/// The tokens must come from the GLSL dialect, with [`EXTENSIONS`]. `limits` replace the defaults.
pub fn check(
    source: &Preprocessed,
    names: &mut Names,
    types: &mut Types,
    diagnostics: &mut Diagnostics,
    options: Options,
    limits: &[Limit],
    evaluator: &mut dyn umber_hir::Evaluate,
) -> Result<Shader, Reported> {
    let mut checker = checker::Checker::new(source, names, types, diagnostics, options, evaluator);
    checker.limits = limits;
    checker.translation_unit();
    checker.finish()
}
