//! umber's own verbs. Their options are other spellings of DXC's, which may follow `--`.

use std::ffi::OsString;

use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};
use umber::{Job, UsageError};

/// The long name, the short one, the value, DXC's spelling, and the help.
type Shared = (&'static str, char, &'static str, &'static str, &'static str);

const SHARED: [Shared; 5] = [
    (
        "profile",
        'T',
        "PROFILE",
        "-T",
        "Stage and shader model, such as ps_6_0 [default: from the file's name or its [shader] attributes]",
    ),
    (
        "entry",
        'E',
        "NAME",
        "-E",
        "The entry point [default: main]",
    ),
    ("define", 'D', "NAME[=VALUE]", "-D", "Define a macro"),
    (
        "include",
        'I',
        "FOLDER",
        "-I",
        "Look for includes in a folder",
    ),
    (
        "warn",
        'W',
        "[no-]GROUP",
        "-W",
        "Turn a group of warnings on or off; -Werror makes them errors",
    ),
];

/// The limits of constant expressions: the long name, the value, DXC's spelling, and the help.
#[rustfmt::skip]
const BUDGET: [[&str; 4]; 3] = [
    ["max-steps", "COUNT", "-fconstexpr-steps=", "The steps that a constant expression may take [default: 100000000]"],
    ["max-depth", "COUNT", "-fconstexpr-depth=", "How deep its calls may nest [default: 512]"],
    ["max-memory", "BYTES", "-fconstexpr-memory=", "The memory that constant expressions may use [default: 256 MiB]"],
];

fn command() -> Command {
    let text = |name| Arg::new(name).value_parser(value_parser!(OsString));
    let file = text("file")
        .value_name("FILE")
        .required(true)
        .help("The source");
    let limit = |[long, value, _, help]: [&'static str; 4]| {
        text(long).long(long).value_name(value).help(help)
    };
    let verb = |name, about, file: Arg| {
        let shared = SHARED.map(|(long, short, value, _, help)| {
            let option = text(long).long(long).short(short).value_name(value);
            option.help(help).action(ArgAction::Append)
        });
        let rest = text("dxc")
            .value_name("DXC-OPTION")
            .last(true)
            .num_args(0..);
        Command::new(name)
            .about(about)
            .arg(file)
            .args(shared)
            .args(BUDGET.map(limit))
            .args(glsl_options())
            .arg(rest.help("Further options, as `umber dxc --help` lists them"))
    };
    let output = text("output").long("output").short('o').value_name("OUT");
    let target = Arg::new("target").long("target").value_name("TARGET");
    let build = verb("build", "Compile a shader", file.clone())
        .arg(output.help("Where to write it [default: FILE with the extension .spv]"))
        .arg(
            target
                .value_parser(["spirv", "dxil"])
                .default_value("spirv")
                .help("What to compile to"),
        );
    let check = verb(
        "check",
        "Report what is wrong with shaders, and write nothing",
        file.num_args(1..),
    );
    let check = check.arg(
        link()
            .action(ArgAction::SetTrue)
            .help("Also check the files against each other, as the GLSL stages of one program"),
    );
    let other = link()
        .value_name("FILE")
        .value_parser(value_parser!(OsString))
        .action(ArgAction::Append);
    let build =
        build
            .arg(other.help(
                "Another GLSL stage of the program, whose locations and bindings must agree",
            ));
    Command::new("umber")
        .version(env!("CARGO_PKG_VERSION"))
        .about("A shader compiler: HLSL and GLSL to optimized SPIR-V")
        .subcommand_required(true)
        .arg_required_else_help(true)
        .subcommand(build)
        .subcommand(check)
        .subcommand(Command::new("dxc").about("Compile with DXC's options, defaults and files"))
        .subcommand(Command::new("glslc").about("Compile with glslc's options, defaults and files"))
}

fn link() -> Arg {
    Arg::new("link").long("link")
}

fn glsl_options() -> [Arg; 3] {
    let text = |name, value| {
        Arg::new(name)
            .long(name)
            .value_name(value)
            .value_parser(value_parser!(OsString))
    };
    [
        text("stage", "STAGE")
            .help("Read FILE as GLSL of a stage, such as frag [default: from the file's name]"),
        text("webgl", "1|2").help("Hold GLSL to WebGL's limits, and make it robust"),
        Arg::new("robust")
            .long("robust")
            .action(ArgAction::SetTrue)
            .help("Clamp GLSL's indices, and start its variables at zero"),
    ]
}

fn joined(name: &str, value: &OsString) -> OsString {
    [format!("--{name}=").as_ref(), &**value]
        .into_iter()
        .collect()
}

/// Exits after `--help`, `--version` or wrong usage.
pub fn jobs(arguments: Vec<OsString>) -> Result<Vec<Job>, UsageError> {
    let matches = command().get_matches_from(arguments);
    let Some((verb, matches)) = matches.subcommand() else {
        return Ok(Vec::new());
    };
    let mut files: Vec<_> = values(matches, "file").collect();
    let linked = match verb {
        "check" if matches.get_flag("link") => files.split_off(1),
        "check" => Vec::new(),
        _ => values(matches, "link").collect(),
    };
    let job = |file: &OsString| {
        let mut arguments = dxc_arguments(matches);
        arguments.extend(linked.iter().map(|file| joined("link", file)));
        if verb == "check" {
            return Job::check(file, arguments);
        }
        let target = matches.get_one::<String>("target");
        if target.is_some_and(|target| target == "spirv") {
            arguments.push("-spirv".into());
        }
        for output in values(matches, "output") {
            arguments.extend(["-Fo".into(), output.clone()]);
        }
        Job::build(file, arguments)
    };
    files.into_iter().map(job).collect()
}

fn values<'a>(matches: &'a ArgMatches, name: &str) -> impl Iterator<Item = &'a OsString> {
    matches.get_many(name).into_iter().flatten()
}

fn dxc_arguments(matches: &ArgMatches) -> Vec<OsString> {
    let mut arguments = Vec::new();
    for (long, _, _, spelling, _) in SHARED {
        for value in values(matches, long) {
            match spelling {
                "-W" => arguments.push([spelling.as_ref(), &**value].into_iter().collect()),
                _ => arguments.extend([spelling.into(), value.clone()]),
            }
        }
    }
    for name in ["stage", "webgl"] {
        arguments.extend(values(matches, name).map(|value| joined(name, value)));
    }
    arguments.extend(matches.get_flag("robust").then(|| "--robust".into()));
    for [long, _, spelling, _] in BUDGET {
        let spelt = |value: &OsString| [spelling.as_ref(), &**value].into_iter().collect();
        arguments.extend(values(matches, long).map(spelt));
    }
    arguments.extend(values(matches, "dxc").cloned());
    arguments
}
