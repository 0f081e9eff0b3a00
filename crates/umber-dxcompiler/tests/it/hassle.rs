//! The `hassle-rs` crate, which uses the interfaces before `IDxcCompiler3`.

use hassle_rs::{Dxc, DxcBlob, DxcIncludeHandler, DxcOperationResult};

const SOURCE: &str = r#"
#include "shared/size.hlsli"
RWStructuredBuffer<float> results;
[numthreads(WIDTH, HEIGHT, 1)]
void fill(uint3 id : SV_DispatchThreadID) { results[id.x] = scale(id.y); }
"#;

#[derive(Default)]
struct Headers {
    asked_for: Vec<String>,
}

impl DxcIncludeHandler for Headers {
    fn load_source(&mut self, name: String) -> Option<String> {
        let name = name.replace('\\', "/");
        let text = match &*name {
            "./shared/size.hlsli" => Some("#define WIDTH 16\n#include \"scale.hlsli\"\n"),
            "./shared/scale.hlsli" => Some("float scale(uint n) { return n * 0.5; }"),
            _ => None,
        };
        self.asked_for.push(name);
        text.map(Into::into)
    }
}

fn open() -> Dxc {
    Dxc::new(Some(crate::library_path())).unwrap()
}

fn compile(
    dxc: &Dxc,
    source: &str,
    arguments: &[&str],
    headers: Option<&mut dyn DxcIncludeHandler>,
) -> Result<DxcOperationResult, DxcOperationResult> {
    let library = dxc.create_library().unwrap();
    let blob = library.create_blob_with_encoding_from_str(source).unwrap();
    let (compiler, defines) = (dxc.create_compiler().unwrap(), [("HEIGHT", Some("4"))]);
    let result = compiler.compile(
        &blob,
        "fill.hlsl",
        "fill",
        "cs_6_0",
        arguments,
        headers,
        &defines,
    );
    result.map_err(|(result, _)| result)
}

fn text(dxc: &Dxc, blob: DxcBlob) -> String {
    let library = dxc.create_library().unwrap();
    library.get_blob_as_string(&blob).unwrap()
}

fn errors(dxc: &Dxc, result: &DxcOperationResult) -> String {
    text(dxc, result.get_error_buffer().unwrap().into())
}

fn success(dxc: &Dxc, arguments: &[&str], headers: &mut Headers) -> DxcBlob {
    let result = compile(dxc, SOURCE, arguments, Some(headers));
    let result = result.unwrap_or_else(|result| panic!("{}", errors(dxc, &result)));
    assert_eq!(errors(dxc, &result), "");
    result.get_result().unwrap()
}

#[test]
fn compiles_to_spirv_with_includes() {
    let (dxc, mut headers) = (open(), Headers::default());
    let module = success(&dxc, &["-spirv"], &mut headers);
    assert_eq!(module.as_slice::<u32>()[0], 0x0723_0203);
    umber_testkit::validate(module.as_slice(), "vulkan1.0");
    assert_eq!(
        headers.asked_for,
        ["./shared/size.hlsli", "./shared/scale.hlsli"]
    );
}

#[test]
fn compiles_to_dxil_and_reflects_and_disassembles_it() {
    let dxc = open();
    let container = success(&dxc, &[], &mut Headers::default());
    let listing = dxc.create_compiler().unwrap().disassemble(&container);
    let listing = text(&dxc, listing.unwrap().into());
    assert!(listing.contains("define void @fill()"), "{listing}");
    let reflection = dxc.create_reflector().unwrap().reflect(container).unwrap();
    assert_eq!(reflection.thread_group_size(), [16, 4, 1]);
}

#[test]
fn a_failure_gives_its_messages_and_an_empty_object() {
    let dxc = open();
    let wrong = "[numthreads(1, 1, 1)]\nvoid fill() { absent = 1; }";
    for (source, arguments, expected) in [
        (wrong, &[][..], "fill.hlsl:2:15"),
        (wrong, &["-spirv"], "fill.hlsl:2:15"),
        // There is no handler.
        (SOURCE, &[], "shared/size.hlsli"),
        (SOURCE, &["-no-such-option"], "-no-such-option"),
    ] {
        let result = compile(&dxc, source, arguments, None).err().unwrap();
        let errors = errors(&dxc, &result);
        assert!(errors.contains(expected), "{errors}");
        assert!(result.get_result().unwrap().as_slice::<u32>().is_empty());
    }
}

#[test]
fn parameters_replace_an_entry_point_and_a_profile_among_the_arguments() {
    let arguments = ["-E", "other", "-Tps_6_0", "-spirv"];
    let module = success(&open(), &arguments, &mut Headers::default()).to_vec::<u8>();
    let plain = success(&open(), &["-spirv"], &mut Headers::default()).to_vec::<u8>();
    assert_eq!(module, plain);
}

#[test]
fn preprocesses() {
    let (dxc, mut headers) = (open(), Headers::default());
    let library = dxc.create_library().unwrap();
    let blob = library.create_blob_with_encoding_from_str(SOURCE).unwrap();
    let (compiler, defines) = (dxc.create_compiler().unwrap(), [("HEIGHT", None)]);
    let result = compiler.preprocess(&blob, "fill.hlsl", &[], Some(&mut headers), &defines);
    let text = text(&dxc, result.ok().unwrap().get_result().unwrap());
    assert!(text.contains("numthreads(16, 1, 1)"), "{text}");
}

#[test]
fn debug_information_goes_to_the_pdb_or_else_into_the_container() {
    let has_debug_part = |container: &[u8]| {
        let parts = umber::container::parts(container).unwrap();
        parts.iter().any(|part| part.0 == *b"ILDB")
    };
    let dxc = open();
    assert!(has_debug_part(
        success(&dxc, &["-Zi"], &mut Headers::default()).as_slice()
    ));

    let source = "[numthreads(2, 1, 1)] void main() {}";
    let library = dxc.create_library().unwrap();
    let blob = library.create_blob_with_encoding_from_str(source).unwrap();
    let compiler = dxc.create_compiler().unwrap();
    let result =
        compiler.compile_with_debug(&blob, "a.hlsl", "main", "cs_6_0", &["-Zi"], None, &[]);
    let (result, name, pdb) = result.ok().unwrap();
    assert!(!has_debug_part(result.get_result().unwrap().as_slice()));
    assert_eq!((name.len(), &name[32..]), (36, ".pdb"));
    assert!(has_debug_part(
        &umber::container::from_pdb(pdb.as_slice()).unwrap()
    ));
}
