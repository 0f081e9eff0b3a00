//! Each option that DXC has, and what umber makes of it. `umber dxc --help` prints this table.

use umber_container::Tag;
use umber_hlsl::{Linkage, Packing, Target};
use umber_spirv::{Denormals, Environment};

use super::finish::Draft;
use super::values::{
    binding, bound_register, choice, debug_info, exports, hexadecimal, model, none_of, number,
    root_signature_version, shift, version,
};
use crate::dxil::Input;
use crate::job::Goal;
use crate::render::PlaceFormat;

pub(super) struct Row {
    /// Without the leading `-` or `/`.
    pub names: &'static [&'static str],
    /// A word for each value.
    pub values: &'static str,
    pub effect: Effect,
    pub help: &'static str,
}

impl Row {
    pub fn value_count(&self) -> usize {
        self.values.split_ascii_whitespace().count()
    }

    /// Whether its value can't be the next argument.
    pub fn is_joined_only(&self) -> bool {
        matches!(self.names[0], "W" | "verify") || self.names[0].ends_with('=')
    }
}

#[derive(Clone, Copy)]
pub(super) enum Effect {
    Flag(fn(&mut Draft)),
    Text(fn(&mut Draft, &str)),
    Parsed(fn(&mut Draft, &[&str]) -> Result<(), String>),
    /// No host could tell the difference.
    Ignored,
    /// It would change the output, and umber can't do that yet.
    Lacking,
    /// It is about DXC's own machinery, or a tool other than a compiler.
    Refused,
}

impl Effect {
    pub fn heading(self) -> &'static str {
        match self {
            Flag(_) | Text(_) | Parsed(_) => "Honoured",
            Ignored => "Accepted, and harmless to ignore",
            Lacking => "Refused, since umber lacks them so far",
            Refused => "Refused",
        }
    }
}

use Effect::*;

macro_rules! rows {
    ($($($name:literal)|+ $([$values:literal])? => $effect:expr, $help:literal;)*) => {
        &[$(Row { names: &[$($name),+], values: concat!($($values)?), effect: $effect, help: $help }),*]
    };
}

#[rustfmt::skip]
pub(super) const OPTIONS: &[Row] = rows! {
    // What to compile.
    "spirv" => Flag(|d| d.job.hlsl.target = Target::Spirv),
        "Compile to SPIR-V, and not to DXIL";
    "T" ["PROFILE"] => Parsed(|d, v| d.set_profile(v[0])),
        "Stage and shader model: vs, hs, ds, gs, ps, cs, as, ms or lib, then _6_0 and up; or rootsig_1_0 or rootsig_1_1";
    "E" ["NAME"] => Text(|d, v| d.entry = Some(v.into())),
        "The entry point, or the macro of a rootsig profile; by default main";
    "fconstexpr-steps=" ["COUNT"] => Parsed(|d, v| number(v[0]).map(|n| d.job.constexpr.steps = n)),
        "The steps that a constant expression may take; by default 100000000";
    "fconstexpr-depth=" ["COUNT"] => Parsed(|d, v| number(v[0]).map(|n| d.job.constexpr.depth = n)),
        "How deep its calls may nest; by default 512";
    "fconstexpr-memory=" ["BYTES"] => Parsed(|d, v| number(v[0]).map(|n| d.job.constexpr.memory = n)),
        "The memory that constant expressions may use; by default 256 MiB";
    "HV" ["YEAR"] => Parsed(|d, v| version(v[0]).map(|v| d.version = Some(v))),
        "Language version: 2016, 2017, 2018, 2021 (the default) or 202x";
    "Gec" => Flag(|d| d.job.hlsl.direct3d9 = true),
        "HLSL 2016, with Direct3D 9's semantics and with uniforms that code can write";
    "enable-16bit-types" => Flag(|d| d.job.hlsl.native_16bit = true),
        "Make half and the minimum precision types 16 bits wide";
    "Zpr" => Flag(|d| d.row_major = true),
        "Store matrices by rows";
    "Zpc" => Flag(|d| d.column_major = true),
        "Store matrices by columns, which is the default";

    // The preprocessor.
    "D" ["NAME[=BODY]"] => Text(|d, v| d.job.defines.push(v.into())),
        "Define a macro; the default body is 1";
    "I" ["FOLDER"] => Text(|d, v| d.job.include_folders.push(v.replace('\\', "/").into())),
        "Look for includes in a folder";
    "flegacy-macro-expansion" => Flag(|d| d.job.legacy_macro_expansion = true),
        "Expand the operands of ## before pasting them, as FXC did";
    "ignore-line-directives" => Flag(|d| d.job.ignore_line_directives = true),
        "Give real places in spite of #line";
    "H" | "Vi" => Flag(|d| d.job.lists_includes = true),
        "List the included files on standard error";
    "encoding" ["utf8"] => Parsed(|_, v| choice(v[0], &[("utf8", ())])),
        "Text is UTF-8; a source with a byte order mark may also be UTF-16";

    // Outputs.
    "Fo" ["FILE"] => Text(|d, v| d.job.paths.module = Some(v.into())),
        "Write the module";
    "Fc" ["FILE"] => Text(|d, v| d.job.paths.disassembly = Some(v.into())),
        "Write its disassembly, which without -Fo, -Fc and -Fh goes to standard output";
    "Fh" ["FILE"] => Text(|d, v| d.job.paths.header = Some(v.into())),
        "Write the module as a C array";
    "Vn" ["NAME"] => Text(|d, v| d.job.header_variable = Some(v.into())),
        "The name of that array; by default g_ and the entry point";
    "Fe" ["FILE"] => Text(|d, v| d.job.paths.messages = Some(v.into())),
        "Write errors and warnings to a file";
    "P" | "Po" => Flag(Draft::preprocess),
        "Only preprocess, to the source's name with the extension .i";
    "Fi" ["FILE"] => Text(|d, v| d.job.paths.preprocessed = Some(v.into())),
        "Where -P writes";
    "M" => Flag(|d| d.aim_for(Goal::Dependencies)),
        "Only print a Make rule that lists the files read";
    "MD" => Flag(|d| d.wants_depfile = true),
        "Write that rule to the source's name with the extension .d";
    "MF" ["FILE"] => Text(|d, v| d.job.paths.depfile = Some(v.into())),
        "Write that rule to a file";

    // Optimization and arithmetic.
    "Od" | "O0" | "fcgl" => Flag(|d| d.job.optimizer.optimize = false),
        "Do only what a valid module needs";
    "O1" | "O2" | "O3" => Flag(|d| d.job.optimizer.optimize = true),
        "Optimize, which is the default; the three are the same";
    "Gis" => Flag(Draft::strict_floats),
        "Compute floats exactly as written";
    "ffinite-math-only" => Flag(|d| d.job.spirv.finite_math = true),
        "Let min and max assume that there is no NaN";
    "fno-finite-math-only" => Flag(|d| d.job.spirv.finite_math = false),
        "Undo -ffinite-math-only";
    "denorm" ["MODE"] => Parsed(|d, v| choice(v[0], DENORMALS).map(|mode| d.job.spirv.interface.denormals = mode)),
        "32-bit denormals: any, preserve or ftz";

    // Messages.
    "W" ["[no-]GROUP"] => Text(|d, v| d.job.warnings.switches.push(v.into())),
        "Turn warnings on or off; also -Werror, -Werror=GROUP and -Wno-error=GROUP";
    "WX" => Flag(|d| d.job.warnings.switches.push("error".into())),
        "Make warnings errors";
    "no-warnings" => Flag(|d| d.job.warnings.hide_all = true),
        "Show no warnings";
    "ferror-limit=" ["N"] => Parsed(|d, v| number(v[0]).map(|n| d.job.messages.error_limit = std::num::NonZero::new(n))),
        "Show at most N errors";
    "fdiagnostics-format=" ["STYLE"] => Parsed(|d, v| choice(v[0], PLACE_FORMATS).map(|f| d.job.messages.place_format = f)),
        "How a place is written: clang, msvc or vi";
    "fdiagnostics-color" => Flag(|d| d.job.messages.colour = Some(true)),
        "Colour messages even without a terminal";
    "fdiagnostics-color=" ["WHEN"] => Parsed(|d, v| choice(v[0], COLOURS).map(|c| d.job.messages.colour = c)),
        "Colour messages: always, never or auto";
    "fdiagnostics-show-option" => Flag(|d| d.job.messages.hide_groups = false),
        "Name each warning's group, which is the default";
    "fno-diagnostics-show-option" => Flag(|d| d.job.messages.hide_groups = true),
        "Don't name it";
    "Qunused-arguments" => Flag(|d| d.allows_unknown = true),
        "Skip unknown options";

    // The DXIL container. For SPIR-V these do nothing.
    "Fre" ["FILE"] => Text(|d, v| d.job.paths.container_reflection = Some(v.into())),
        "Write what Direct3D's reflection reads, even if the module goes without";
    "Frs" ["FILE"] => Text(|d, v| d.job.paths.root_signature = Some(v.into())),
        "Likewise the root signature, if there is one";
    "Fsh" ["FILE"] => Text(|d, v| d.job.paths.hash = Some(v.into())),
        "Write the shader's hash";
    "Fd" ["FILE"] => Text(|d, v| d.job.paths.debug_info = Some(v.into())),
        "Write debug information as a PDB file; after a folder and a slash, the hash is its name";
    "Zs" => Flag(|d| d.debug_flags.only_for_file = true),
        "As -Zi, but only for the PDB file";
    "Qembed_debug" => Flag(|d| d.debug_flags.embeds = true),
        "Keep debug information in the module, even with -Fd";
    "Qpdb_in_private" => Flag(|d| d.debug_flags.in_private_part = true),
        "Keep the PDB file in the module's private data";
    "Zss" => Flag(|d| d.debug_flags.hashes_source = true),
        "Let the shader's hash cover the source";
    "Zsb" => Flag(|d| d.debug_flags.hashes_binary = true),
        "Let it cover only the code, as by default";
    "Qstrip_reflect" => Flag(|d| d.job.dxil.stripped.push(Tag::STAT)),
        "Leave reflection out of the module";
    "Qstrip_rootsignature" => Flag(|d| d.job.dxil.stripped.push(Tag::RTS0)),
        "Leave the root signature out";
    "Qstrip_debug" => Flag(|d| d.job.dxil.stripped.push(Tag::ILDB)),
        "Leave debug information out";
    "Qstrip_priv" => Flag(|d| d.job.dxil.stripped.push(Tag::PRIV)),
        "Leave private data out";
    "extractrootsignature" => Flag(|d| d.job.dxil.extracts_root_signature = true),
        "Write the root signature in the module's place";
    "dumpbin" => Flag(|d| d.job.dxil.input = Input::Container),
        "The file is a container, to be disassembled, stripped or given other parts";
    "setrootsignature" ["FILE"] => Text(|d, v| d.job.dxil.root_signature = Some(v.into())),
        "Give the module the root signature of a container, which must cover its registers";
    "verifyrootsignature" ["FILE"] => Text(|d, v| d.job.dxil.verified_root_signature = Some(v.into())),
        "Only check that it does";
    "setprivate" ["FILE"] => Text(|d, v| d.job.dxil.private_data = Some(v.into())),
        "Store a file's bytes in the module";
    "getprivate" ["FILE"] => Text(|d, v| d.job.paths.private_data = Some(v.into())),
        "Write those to a file";
    "precise-output" ["SEMANTIC"] => Text(|d, v| d.job.dxil.precise_outputs.push(v.into())),
        "Compute that output exactly as written";
    "rootsig-define" ["MACRO"] => Text(|d, v| d.job.dxil.root_signature_macro = Some(v.into())),
        "Take the root signature from a macro, if that is defined";
    "force-rootsig-ver" | "force_rootsig_ver" ["PROFILE"] => Parsed(|d, v| root_signature_version(v[0]).map(|v| d.job.hlsl.root_signature_version = v)),
        "The version of root signatures: rootsig_1_0, or by default rootsig_1_1";
    "exports" ["[NAME,NAME=]FUNCTION;..."] => Parsed(|d, v| exports(v[0]).map(|e| d.job.hlsl.exports.extend(e))),
        "The only functions that a library offers, and under which names";
    "export-shaders-only" => Flag(|d| d.job.hlsl.export_shaders_only = true),
        "Offer no functions but shaders";
    "default-linkage" ["LINKAGE"] => Parsed(|d, v| choice(v[0], LINKAGES).map(|l| d.linkage = Some(l))),
        "Whether a library offers functions without `export`: external, or by default internal";
    "enable-payload-qualifiers" => Flag(|d| d.enables_payload_qualifiers = true),
        "Tell the driver who reads and writes a payload's fields, as from model 6.7 by default";
    "disable-payload-qualifiers" => Flag(|d| d.disables_payload_qualifiers = true),
        "Don't tell it";
    "res-may-alias" | "res_may_alias" => Flag(|d| d.job.dxil.options.resources_may_alias = true),
        "Two UAVs may be views of the same memory";
    "all-resources-bound" | "all_resources_bound" => Flag(|d| d.job.dxil.options.all_resources_bound = true),
        "Promise the driver that each resource is bound";
    "flegacy-resource-reservation" => Flag(|d| d.job.dxil.options.reserves_unused_registers = true),
        "Keep the registers of unused resources taken, as FXC did";
    "fdxil-model=" ["MODEL"] => Parsed(|d, v| model(v[0]).map(|m| d.job.dxil.model = Some(m))),
        "The shader model for GLSL, such as 6.6; by default the first that can hold the shader";

    // The SPIR-V module.
    "fspv-target-env=" ["ENVIRONMENT"] => Parsed(|d, v| environment(v[0]).map(|e| d.job.spirv.environment = e)),
        "vulkan1.0 (the default) to vulkan1.4, vulkan1.1spirv1.4 or universal1.5";
    "fspv-extension=" ["NAME"] => Text(|d, v| d.job.spirv.extensions.push(v.into())),
        "Permit only the extensions so named; KHR names all of Khronos's";
    "fspv-entrypoint-name=" ["NAME"] => Text(|d, v| d.job.spirv.interface.entry_name = Some(v.into())),
        "The entry point's name in the module";
    "Zi" => Flag(|d| d.wants_debug_info = true),
        "Embed the source and its lines";
    "fspv-debug=" ["WHAT"] => Parsed(|d, v| debug_info(v[0], d.debug_info.get_or_insert_default())),
        "Embed some of that: file, source, line or tool; or vulkan[-with-source], for graphics debuggers";
    "fspv-reflect" => Flag(|d| d.job.spirv.interface.reflect = true),
        "Add semantics, counters and HLSL type names as decorations";
    "fspv-preserve-bindings" => Flag(|d| d.job.spirv.preserve_bindings = true),
        "Keep unused resources";
    "fspv-preserve-interface" => Flag(|d| d.job.spirv.interface.preserve_interface = true),
        "Keep unused inputs and outputs";
    "fspv-enable-maximal-reconvergence" => Flag(|d| d.job.spirv.interface.maximal_reconvergence = true),
        "Ask for the MaximallyReconvergesKHR execution mode";
    "fspv-use-vulkan-memory-model" => Flag(|d| d.job.spirv.vulkan_memory_model = true),
        "Use the Vulkan memory model";
    "fspv-use-unknown-image-format" => Flag(|d| d.job.spirv.unknown_image_format = true),
        "Don't infer the formats of storage images";
    "fspv-max-id" ["HEX"] => Parsed(|d, v| hexadecimal(v[0]).map(|id| d.job.spirv.max_id = Some(id))),
        "The highest id that the module may use";

    // Buffer layouts.
    "fvk-use-dx-layout" => Flag(|d| d.packings.push(Packing::Direct3d)),
        "Lay out buffers as Direct3D does";
    "fvk-use-gl-layout" => Flag(|d| d.packings.push(Packing::OpenGl)),
        "Lay out buffers by std140 and std430";
    "fvk-use-scalar-layout" => Flag(|d| d.packings.push(Packing::Scalar)),
        "Align everything in buffers as its scalars";
    "fspv-use-legacy-buffer-matrix-order" => Flag(|d| d.job.hlsl.legacy_byte_matrices = true),
        "Read and write the matrices of byte address buffers by rows";

    // Bindings.
    "fvk-b-shift" ["N SPACE"] => Parsed(|d, v| shift(b'b', v).map(|s| d.job.spirv.interface.shifts.push(s))),
        "Add N to the bindings of b registers in a space, or in `all`";
    "fvk-t-shift" ["N SPACE"] => Parsed(|d, v| shift(b't', v).map(|s| d.job.spirv.interface.shifts.push(s))),
        "The same for t registers";
    "fvk-s-shift" ["N SPACE"] => Parsed(|d, v| shift(b's', v).map(|s| d.job.spirv.interface.shifts.push(s))),
        "The same for s registers";
    "fvk-u-shift" ["N SPACE"] => Parsed(|d, v| shift(b'u', v).map(|s| d.job.spirv.interface.shifts.push(s))),
        "The same for u registers";
    "fvk-auto-shift-bindings" => Flag(|d| d.job.spirv.interface.shift_unregistered = true),
        "Shift resources without a register too";
    "fvk-bind-register" | "vkbr" ["REGISTER SPACE BINDING SET"] => Parsed(|d, v| bound_register(v).map(|r| d.job.spirv.interface.registers.push(r))),
        "Bind one register; each resource then needs such an option";
    "fvk-bind-globals" ["BINDING SET"] => Parsed(|d, v| binding(v).map(|b| d.job.spirv.interface.loose_uniforms = Some(b))),
        "Bind $Globals";
    "fvk-bind-resource-heap" ["BINDING SET"] => Parsed(|d, v| binding(v).map(|b| d.job.spirv.interface.resource_heap = Some(b))),
        "Bind ResourceDescriptorHeap";
    "fvk-bind-sampler-heap" ["BINDING SET"] => Parsed(|d, v| binding(v).map(|b| d.job.spirv.interface.sampler_heap = Some(b))),
        "Bind SamplerDescriptorHeap";
    "fvk-bind-counter-heap" ["BINDING SET"] => Parsed(|d, v| binding(v).map(|b| d.job.spirv.interface.counter_heap = Some(b))),
        "Bind the counters of the heap's buffers";
    "auto-binding-space" ["SPACE"] => Parsed(|d, v| number(v[0]).map(|n| d.set_binding_space(n))),
        "The space or the set of resources that name none";
    "fspv-flatten-resource-arrays" => Flag(|d| d.job.spirv.interface.flatten_arrays = true),
        "Give each element of an array of resources a binding of its own";

    // Inputs and outputs.
    "fvk-stage-io-order=" ["ORDER"] => Parsed(|d, v| choice(v[0], &[("decl", false), ("alpha", true)]).map(|a| d.job.spirv.interface.alphabetical_locations = a)),
        "Number locations as declared (decl) or by semantic (alpha)";
    "pack-optimized" | "pack_optimized" => Flag(Draft::pack_tightly),
        "Let small inputs and outputs share a location";
    "fvk-invert-y" => Flag(|d| d.job.spirv.interface.invert_y = true),
        "Negate the y of the position that is written";
    "fvk-use-dx-position-w" => Flag(|d| d.job.spirv.interface.dx_position_w = true),
        "Give a pixel shader the position's w, not its reciprocal";
    "fvk-support-nonzero-base-vertex" => Flag(|d| d.job.spirv.interface.subtract_base_vertex = true),
        "Count SV_VertexID from the draw's first vertex";
    "fvk-support-nonzero-base-instance" => Flag(|d| d.job.spirv.interface.subtract_base_instance = true),
        "Count SV_InstanceID from the draw's first instance";

    // About umber itself.
    "ftime-report" => Flag(|d| d.job.reports_times = true),
        "Print the time of each phase on standard error";
    "print-after-all" | "print-before-all" | "fspv-print-all" => Flag(|d| d.job.prints_ir = true),
        "Print umber's IR after each step; its form may change at any time";
    "help" | "-help" | "-help-hidden" | "?" => Flag(|d| d.aim_for(Goal::Help)),
        "Print this list";
    "-version" => Flag(|d| d.aim_for(Goal::Version)),
        "Print umber's version";

    "Ges" | "pack-prefix-stable" | "pack_prefix_stable" | "fspv-use-emulated-heap"
    | "nologo" | "-all-warnings" => Ignored,
        "umber always works this way";
    "Vd" | "disable-exception-handling" | "fdisable-loc-tracking" | "verbose" | "v" => Ignored,
        "umber has no such step to turn on or off";
    "Gfa" | "Gfp" | "fspv-reduce-load-size" | "fspv-fix-func-call-arguments"
    | "fnew-inlining-behavior" | "preserve-intermediate-values" | "enable-lifetime-markers" | "disable-lifetime-markers"
    | "force-zero-store-lifetimes" | "ignore-opt-semdefs" => Ignored,
        "Hints to DXC's optimizer";
    "opt-enable" | "opt-disable" | "memdep-block-scan-limit" | "ignore-semdef" | "override-semdef" ["VALUE"] => Ignored,
        "More such hints";
    "opt-select" ["PASS VARIANT"] => Ignored,
        "Another such hint";
    "Oconfig=" ["PASSES"] => Ignored,
        "umber runs its own passes";
    "Qsource_in_debug_module" => Ignored,
        "The sources are always there";
    "Qstrip_reflect_from_dxil" | "Qkeep_reflect_in_dxil" => Ignored,
        "Reflection is always in a part of its own";
    "no-legacy-cbuf-layout" | "not_use_legacy_cbuf_load" => Ignored,
        "DXC ignores them too";
    "validator-version" ["VERSION"] => Ignored,
        "A container is always for validator 1.8";
    "Cc" | "Ni" | "No" | "Lx" => Ignored,
        "They only decorate a disassembly";
    "ftime-trace-granularity=" ["N"] => Ignored,
        "It matters only to -ftime-trace";

    "fspv-use-descriptor-heap" => Lacking,
        "Heaps through SPV_EXT_descriptor_heap";
    "link" | "recompile" => Lacking,
        "Work on DXIL containers";
    "import-binding-table" | "binding-table-define" ["VALUE"] => Lacking,
        "Parts of DXIL containers";

    "metal" => Refused,
        "umber has no Metal target";
    "ast-dump" | "ast-dump-implicit" | "Odump" | "skip-serialization" | "ftime-trace" => Refused,
        "it shows the insides of Clang and LLVM";
    "print-before" | "print-after" ["PASS"] => Refused,
        "it names a pass of LLVM";
    "ftime-trace=" ["FILE"] => Refused,
        "-ftime-report gives umber's times";
    "verify" ["[=PREFIX]"] => Refused,
        "it expects DXC's own messages";
    "external" | "external-fn" ["NAME"] => Refused,
        "umber loads no other compiler";
    "unchanged" | "skip-fn-body" | "skip-static" | "global-extern-by-default" | "keep-user-macro" | "extract-entry-uniforms"
    | "remove-unused-globals" | "remove-unused-functions" | "line-directive" | "decl-global-cb" => Refused,
        "it belongs to the source rewriter dxr";
    "d" | "funsafe-math-optimizations" | "fno-unsafe-math-optimizations" | "fassociative-math" | "fno-associative-math"
    | "fno-reciprocal-math" | "fsigned-zeros" | "fhonor-nans" | "fno-honor-nans" | "fhonor-infinities"
    | "fno-honor-infinities" => Refused,
        "DXC declares it, but doesn't take it either";
    "fconstexpr-backtrace-limit=" | "fdiagnostics-show-category="
    | "flimited-precision=" ["VALUE"] => Refused,
        "DXC declares it, but doesn't take it either";
};

const DENORMALS: &[(&str, Option<Denormals>)] = &[
    ("any", None),
    ("preserve", Some(Denormals::Preserve)),
    ("ftz", Some(Denormals::Flush)),
];

const LINKAGES: &[(&str, Linkage)] = &[
    ("internal", Linkage::Internal),
    ("external", Linkage::External),
];

const PLACE_FORMATS: &[(&str, PlaceFormat)] = &[
    ("clang", PlaceFormat::Clang),
    ("msvc", PlaceFormat::Msvc),
    ("msvc-fallback", PlaceFormat::Msvc),
    ("vi", PlaceFormat::Vi),
];

const COLOURS: &[(&str, Option<bool>)] = &[
    ("always", Some(true)),
    ("never", Some(false)),
    ("auto", None),
];

fn environment(name: &str) -> Result<Environment, String> {
    Environment::from_name(name).ok_or_else(|| none_of(name, &Environment::NAMES))
}
