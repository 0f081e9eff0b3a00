//! Uses the library as a program does that depends on the `shaderc` crate. Its first argument names
//! what to try, and it panics if that goes wrong.

use std::ffi::{c_char, c_int, c_void};

use shaderc::{
    CompileOptions, Compiler, EnvVersion, Error, IncludeType, Limit, OptimizationLevel,
    ResolvedInclude, ResourceKind, ShaderKind, SourceLanguage, SpirvVersion, TargetEnv,
};

const SKY: &str = "#version 450
#include \"tint.glsl\"
layout(binding = 1) uniform sampler2D clouds;
uniform Weather { float haze; };
layout(location = 0) out vec4 color;
void main() { color = textureOffset(clouds, vec2(haze), ivec2(SHIFT)) * tint(); }
";

fn options() -> CompileOptions<'static> {
    let mut options = CompileOptions::new().unwrap();
    options.add_macro_definition("SHIFT", Some("replaced"));
    options.add_macro_definition("SHIFT", Some("2"));
    options.set_auto_bind_uniforms(true);
    options.set_include_callback(|name, kind, includer, depth| {
        let content = match (name, kind, includer, depth) {
            ("tint.glsl", IncludeType::Relative, "sky", 1) => {
                "#include <blue>\nvec4 tint() { return BLUE; }"
            }
            ("blue", IncludeType::Standard, "lib/tint.glsl", 2) => {
                "#define BLUE vec4(0, 0, 1.5, 1)"
            }
            _ => return Err("the library lacks it".into()),
        };
        let (resolved_name, content) = (format!("lib/{name}"), content.into());
        Ok(ResolvedInclude {
            resolved_name,
            content,
        })
    });
    options
}

fn listing(
    source: &str,
    kind: ShaderKind,
    entry: &str,
    options: &CompileOptions,
) -> Result<String, Error> {
    let compiled =
        Compiler::new()?.compile_into_spirv_assembly(source, kind, "sky", entry, Some(options))?;
    Ok(compiled.as_text())
}

fn module(options: &CompileOptions) -> Vec<u32> {
    let compiler = Compiler::new().unwrap();
    let compiled =
        compiler.compile_into_spirv(SKY, ShaderKind::Fragment, "sky", "main", Some(options));
    compiled.unwrap().as_binary().into()
}

#[track_caller]
fn expect_parts(text: &str, parts: &[&str]) {
    assert!(parts.iter().all(|part| text.contains(part)), "{text}");
}

fn compile(output: &str) {
    let mut options = options();
    options.set_target_env(TargetEnv::Vulkan, EnvVersion::Vulkan1_2 as u32);
    options.set_optimization_level(OptimizationLevel::Performance);
    options.set_binding_base_for_stage(ShaderKind::Fragment, ResourceKind::Buffer, 7);
    options.set_binding_base_for_stage(ShaderKind::Vertex, ResourceKind::Buffer, 9);
    let text = listing(SKY, ShaderKind::DefaultFragment, "main", &options).unwrap();
    expect_parts(
        &text,
        &["Version: 1.5", "%clouds Binding 1", "Binding 7", " 1.5\n"],
    );
    let bytes: Vec<u8> = module(&options)
        .into_iter()
        .flat_map(u32::to_le_bytes)
        .collect();
    std::fs::write(output, bytes).unwrap();
    options.set_target_spirv(SpirvVersion::V1_2);
    assert_eq!(module(&options)[1], 0x0001_0200);

    let text = Compiler::new()
        .unwrap()
        .preprocess(SKY, "sky", "main", Some(&options));
    expect_parts(
        &text.unwrap().as_text(),
        &["#version 450\n", "vec4(0, 0, 1.5, 1)", "ivec2(2)"],
    );

    let source =
        "Texture2D sun : register(t3); float4 shine() : SV_Target { return sun[uint2(0, 0)]; }";
    options.set_source_language(SourceLanguage::HLSL);
    options.set_hlsl_register_set_and_binding("t3", "2", "5");
    let text = listing(source, ShaderKind::Fragment, "shine", &options).unwrap();
    expect_parts(
        &text,
        &["\"shine\"", "%sun DescriptorSet 2", "%sun Binding 5"],
    );
}

fn errors() {
    let mut options = options();
    let messages = |source: &str, options: &CompileOptions| match listing(
        source,
        ShaderKind::Fragment,
        "main",
        options,
    ) {
        Err(Error::CompilationError(count, text)) => format!("{count} {text}"),
        other => panic!("{other:?}"),
    };
    let text = messages("#version 450\nint a = b;\nint c = d;", &options);
    expect_parts(
        &text,
        &["2 sky:2: error: `b` is not declared\n", "sky:3: error: "],
    );
    let text = messages("#version 450\n#include \"moon\"", &options);
    assert_eq!(
        text,
        "1 sky:2: error: can't include `moon`: the library lacks it\n"
    );
    expect_parts(
        &messages(SKY, &CompileOptions::new().unwrap()),
        &["needs the options to have include callbacks"],
    );

    let dubious = "#version 450\n#extension GL_NO_such : enable\nvoid main() {}";
    let compiled =
        Compiler::new()
            .unwrap()
            .compile_into_spirv(dubious, ShaderKind::Vertex, "-", "main", None);
    assert_eq!(compiled.unwrap().get_num_warnings(), 1);
    assert_eq!(
        listing(dubious, ShaderKind::InferFromSource, "main", &options),
        Err(Error::InvalidStage("".into()))
    );
    options.set_warnings_as_errors();
    expect_parts(
        &messages(dubious, &options),
        &["1 sky:2: error: extension not supported"],
    );

    options.set_limit(Limit::MaxProgramTexelOffset, 1);
    expect_parts(&messages(SKY, &options), &["`MaxProgramTexelOffset` of 1"]);
    options.set_target_env(TargetEnv::Vulkan, 5);
    expect_parts(&messages(SKY, &options), &["unknown target environment"]);
}

fn assemble() {
    let (compiler, mut options) = (Compiler::new().unwrap(), options());
    options.set_generate_debug_info();
    let text = listing(SKY, ShaderKind::Fragment, "main", &options).unwrap();
    let (assembled, compiled) = (compiler.assemble(&text, None).unwrap(), module(&options));
    // Only the numbers of the ids may differ.
    let opcodes = |words: &[u32]| {
        let next =
            |&at: &usize| Some(at + (words[at] >> 16) as usize).filter(|&it| it < words.len());
        std::iter::successors(Some(5), next)
            .map(|at| words[at])
            .collect::<Vec<_>>()
    };
    assert_eq!(opcodes(assembled.as_binary()), opcodes(&compiled));

    let constant = |ty: &str, value: &str| {
        let words = compiler.assemble(
            &format!("%t = {ty} ; a type\n%c = OpConstant %t {value}"),
            None,
        )?;
        let first = 5 + (words.as_binary()[5] >> 16) as usize + 3;
        Ok(words.as_binary()[first..].to_vec())
    };
    for (ty, value, words) in [
        ("OpTypeFloat 32", "-0.1", &[(-0.1f32).to_bits()][..]),
        ("OpTypeFloat 32", "0x1.8p+128", &[0x7fc0_0000]),
        ("OpTypeFloat 32", "0x1p-149", &[1]),
        ("OpTypeFloat 16", "0.333333", &[0x3555]),
        ("OpTypeFloat 64", "1.5", &[0, 0x3ff8_0000]),
        ("OpTypeInt 64 1", "-2", &[!1, !0]),
        ("OpTypeInt 16 0", "0xffff", &[0xffff]),
    ] {
        assert_eq!(constant(ty, value).unwrap(), words, "{value}");
    }
    let message = "error: line 2: `65536` is no such number of 16 bits\n";
    assert_eq!(
        constant("OpTypeInt 16 0", "65536"),
        Err(Error::InvalidAssembly(message.into()))
    );
    let endless = format!(
        "%c = OpSpecConstantOp %t{}",
        " SpecConstantOp".repeat(100_000)
    );
    let message = "error: line 1: `SpecConstantOp` can't be specialized\n";
    assert_eq!(
        compiler.assemble(&endless, None).err(),
        Some(Error::InvalidAssembly(message.into()))
    );
}

/// Compiles as an engine does that flushes subnormal floats and rounds towards zero.
#[cfg(target_arch = "x86_64")]
fn flush() {
    let source = "#version 450\nlayout(location = 0) out vec2 v;
                  void main() { v = vec2(1e-30 * 1e-10, 1.0 / 3.0); }";
    let compiler = Compiler::new().unwrap();
    let (flushing, usual, mut after) = (0xffc0u32, 0x1f80u32, 0u32);
    // SAFETY: this program computes with no floats while the mode is changed.
    let compiled = unsafe {
        std::arch::asm!("ldmxcsr [{}]", in(reg) &flushing);
        let compiled = compiler.compile_into_spirv(source, ShaderKind::Vertex, "a", "main", None);
        std::arch::asm!("stmxcsr [{}]", "ldmxcsr [{}]", in(reg) &raw mut after, in(reg) &usual);
        compiled.unwrap()
    };
    for value in [1e-30f32 * 1e-10, 1.0 / 3.0] {
        assert!(compiled.as_binary().contains(&value.to_bits()), "{value:e}");
    }
    assert_eq!(after, flushing);
}

/// The `shaderc` crate never releases the result of a failure, so this calls the library itself.
fn fail_and_release() {
    type Handle = *mut c_void;
    type Text = *const c_char;
    unsafe extern "C" {
        fn shaderc_compiler_initialize() -> Handle;
        fn shaderc_compiler_release(compiler: Handle);
        fn shaderc_compile_into_spv(
            compiler: Handle,
            source: Text,
            length: usize,
            kind: c_int,
            name: Text,
            entry: Text,
            options: Handle,
        ) -> Handle;
        fn shaderc_result_get_num_errors(result: Handle) -> usize;
        fn shaderc_result_release(result: Handle);
    }
    let (source, name, entry) = (c"#version 450\nvoid main() { moon; }", c"a.vert", c"main");
    // SAFETY: each text outlives the call, and each handle is released once, after its last use.
    unsafe {
        let compiler = shaderc_compiler_initialize();
        let result = shaderc_compile_into_spv(
            compiler,
            source.as_ptr(),
            source.count_bytes(),
            0,
            name.as_ptr(),
            entry.as_ptr(),
            std::ptr::null_mut(),
        );
        assert_eq!(shaderc_result_get_num_errors(result), 1);
        shaderc_result_release(result);
        shaderc_compiler_release(compiler);
    }
}

/// Compiles on four threads, and has every fourth compilation fail.
fn repeat(count: usize) {
    let expected = module(&options());
    std::thread::scope(|threads| {
        for _ in 0..4 {
            threads.spawn(|| {
                for turn in 0..count / 4 {
                    match turn % 4 {
                        3 => fail_and_release(),
                        _ => assert_eq!(module(&options()), expected),
                    }
                }
            });
        }
    });
}

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match &*arguments[0] {
        "compile" => compile(&arguments[1]),
        "errors" => errors(),
        "assemble" => assemble(),
        #[cfg(target_arch = "x86_64")]
        "flush" => flush(),
        "repeat" => repeat(arguments[1].parse().unwrap()),
        other => panic!("there is nothing called {other}"),
    }
}
