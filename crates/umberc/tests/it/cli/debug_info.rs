//! DXIL's debug information: what it holds, where it goes, and that the code stays the same.

use expect_test::expect;
use umber_container::{Container, ShaderHash, Tag, from_pdb};
use umber_testkit::validate_dxil;

use super::Folder;

const MAIN: &str = "#include \"shade.h\"
float4 main(float4 c : COLOR) : SV_Target {
    return shade(c.x) * GAIN;
}
";
const SHADE: &str = "// Darkens.\n\n\n\nfloat shade(float x) { return sqrt(x); }\n";

fn folder() -> Folder {
    Folder::with(&[("a.hlsl", MAIN), ("shade.h", SHADE), ("pdbs/.keep", "")])
}

#[track_caller]
fn compile(folder: &Folder, flags: &str) -> Vec<u8> {
    assert_eq!(
        folder.run(&format!("dxc -T ps_6_0 -DGAIN=3 a.hlsl -Fo a.dxil {flags}")),
        ""
    );
    let container = folder.read("a.dxil");
    validate_dxil(&container);
    container
}

fn part(container: &[u8], tag: Tag) -> Option<&[u8]> {
    Container::parse(container).unwrap().part(tag)
}

fn hash(container: &[u8]) -> ShaderHash {
    ShaderHash::parse(part(container, Tag::HASH).unwrap()).unwrap()
}

fn pdb_name(container: &[u8]) -> &str {
    let name = str::from_utf8(&part(container, Tag::ILDN).unwrap()[4..]).unwrap();
    name.trim_end_matches('\0')
}

#[test]
fn the_flags_decide_where_it_goes_and_never_change_the_code() {
    let folder = folder();
    let plain = compile(&folder, "-O3");
    assert!(part(&plain, Tag::ILDN).is_none());
    for (flags, is_embedded) in [
        ("-Zi", true),
        ("-Zi -Fd a.pdb", false),
        ("-Zi -Fd a.pdb -Qembed_debug", true),
        ("-Zi -Qembed_debug -Qstrip_debug", false),
        ("-Zs", false),
    ] {
        let container = compile(&folder, flags);
        assert_eq!(
            part(&container, Tag::ILDB).is_some(),
            is_embedded,
            "{flags}"
        );
        assert_eq!(
            part(&container, Tag::DXIL),
            part(&plain, Tag::DXIL),
            "{flags}"
        );
        assert_eq!(hash(&container), hash(&plain), "{flags}");
    }
}

#[test]
fn each_instruction_has_its_line_in_an_embedded_file() {
    let folder = folder();
    compile(&folder, "-Zi -Fc a.txt");
    let text = folder.text("a.txt");
    let line_with = |words: &str| text.lines().find(|line| line.contains(words)).expect(words);
    // The node that `line` names after `field`.
    let node = |line: &str, field: &str| {
        let number = line
            .split_once(field)
            .expect(field)
            .1
            .split([' ', ',', ')', '}'])
            .next()
            .unwrap();
        let start = format!("{number} = ");
        text.lines().find(|line| line.starts_with(&start)).unwrap()
    };
    for (instruction, line, file) in [
        ("= fmul", "line: 3,", "a.hlsl"),
        ("call float @dx.op.unary", "line: 5,", "shade.h"),
    ] {
        let location = node(line_with(instruction), "!dbg ");
        assert!(location.contains(line), "{location}");
        assert!(
            node(node(location, "scope: "), "file: ").contains(file),
            "{text}"
        );
    }
    assert!(!text.contains("<command line>"));
    assert!(line_with("// Darkens.").contains("shade.h"));
    assert!(node(line_with("!dx.source.defines"), "!{").ends_with(r#"!{!"GAIN=3"}"#));
    let arguments = node(line_with("!dx.source.args"), "!{");
    assert!(
        arguments.contains(r#"!"-T", !"ps_6_0", !"-DGAIN=3", !"-Fo""#),
        "{arguments}"
    );
}

#[test]
fn the_pdb_is_found_by_the_name_and_the_hash_in_the_shader() {
    let folder = folder();
    assert_eq!(
        pdb_name(&compile(&folder, "-Zi -Fd pdbs/a.pdb")),
        "pdbs/a.pdb"
    );
    let container = compile(&folder, "-Zi -Qembed_debug -Qpdb_in_private -Fd pdbs/");
    assert_eq!(pdb_name(&container), format!("{}.pdb", hash(&container)));
    let pdb = folder.read(&format!("pdbs/{}", pdb_name(&container)));
    assert_eq!(part(&container, Tag::PRIV), Some(&pdb[..]));
    let inner = from_pdb(&pdb).unwrap();
    for tag in [Tag::ILDB, Tag::ILDN, Tag::HASH, Tag::STAT] {
        assert_eq!(part(&inner, tag).unwrap(), part(&container, tag).unwrap());
    }
}

#[test]
fn a_comment_changes_only_the_hash_that_covers_the_source() {
    let folder = folder();
    let hashes = || ["-Zi -Zsb", "-Zi -Zss"].map(|flags| hash(&compile(&folder, flags)));
    let before = hashes();
    folder.write("shade.h", SHADE.replace("Darkens", "Lightens"));
    let after = hashes();
    assert_eq!(before[0], after[0]);
    assert_ne!(before[1], after[1]);
    assert_eq!(after.map(|hash| hash.includes_source), [false, true]);
}

#[test]
fn flags_that_make_no_sense_together_are_refused() {
    let folder = folder();
    let run = |flags| folder.run(&format!("dxc -T ps_6_0 a.hlsl {flags}"));
    let flags = [
        "-Fd a.pdb",
        "-Qembed_debug",
        "-Zi -Zss -Zsb",
        "-Zi -Fd a.pdb -spirv",
    ];
    expect![[r#"
        error: `-Fd` needs `-Zi` or `-Zs`
        exit 2
        error: `-Qembed_debug` needs `-Zi`
        exit 2
        error: `-Zss` and `-Zsb` exclude each other
        exit 2
        error: `-Fd` is for DXIL; SPIR-V holds its debug information itself
        exit 2
    "#]]
    .assert_eq(&flags.map(run).concat());
}
