//! umber's own verbs. Their options are other spellings of DXC's, which may follow `--`.
//! Those that compile nothing also take a whole `dxc` or `glslc` command line there.

use std::ffi::OsString;
use std::path::Path;

use clap::parser::ValueSource;
use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};
use umber::reflect::Format;
use umber::{Job, UsageError};

use crate::messages::{self, Messages};
use crate::run::options;
use crate::{WRONG_USAGE, batch, help, run, test, tool_jobs};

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

/// The limits of the virtual machine: the long name, the value, DXC's spelling, and the help.
#[rustfmt::skip]
const BUDGET: [[&str; 4]; 3] = [
    ["max-steps", "COUNT", "-fconstexpr-steps=", "The steps that a constant expression, or a wave that is run, may take [default: 100000000]"],
    ["max-depth", "COUNT", "-fconstexpr-depth=", "How deep its calls may nest [default: 512]"],
    ["max-memory", "BYTES", "-fconstexpr-memory=", "The memory that it may use [default: 256 MiB]"],
];

const FURTHER: &str = "Further options, as `umber dxc --help` lists them";
const WHOLE: &str =
    "Further options of `umber dxc`, or in place of FILE a whole `dxc` or `glslc` command line";

pub fn command() -> Command {
    let text = |name| Arg::new(name).value_parser(value_parser!(OsString));
    let file = text("file")
        .value_name("FILE")
        .required(true)
        .help("The source");
    let limit = |[long, value, _, help]: [&'static str; 4]| {
        let option = Arg::new(long).long(long).value_name(value);
        option.value_parser(value_parser!(u64)).help(help)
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
            .after_help(help::examples(name))
            .arg(file)
            .args(shared)
            .args(BUDGET.map(limit))
            .args(glsl_options())
            .arg(rest.help(if name == "build" { FURTHER } else { WHOLE }))
    };
    let output = text("output").long("output").short('o').value_name("OUT");
    let target = Arg::new("target").long("target").value_name("TARGET");
    let target = target
        .value_parser(["spirv", "dxil"])
        .default_value("spirv")
        .help("What to compile to");
    let format = Arg::new("message-format")
        .long("message-format")
        .value_name("FORMAT")
        .value_parser(messages::FORMATS)
        .help("How errors and warnings are written to standard error [default: text]");
    let also = |name, help| text(name).long(name).value_name("FILE").help(help);
    let build = verb("build", "Compile a shader", file.clone())
        .arg(
            output
                .clone()
                .help("Where to write it [default: FILE with the extension .spv]"),
        )
        .args([target.clone(), format.clone()])
        .arg(also(
            "depfile",
            "Also write the files that were read, as a rule for Make and Ninja",
        ))
        .arg(also("reflect", "Also write the JSON of `umber reflect`"));
    let file = file.required(false).required_unless_present("dxc");
    let emit = Arg::new("emit")
        .long("emit")
        .value_name("FORMAT")
        .value_parser(["json", "rust", "c"])
        .default_value("json");
    let reflect = verb(
        "reflect",
        "Describe a shader's bindings and layouts, or write its structs for the host",
        file.clone(),
    )
    .arg(emit.help("All of it as JSON, or the structs of its buffers in Rust or C"))
    .arg(output.help("Where to write it [default: standard output]"))
    .args([target, format.clone()]);
    let run = verb(
        "run",
        "Run a compute or pixel shader on the CPU, and find what a GPU hides",
        file.clone(),
    );
    let test = verb(
        "test",
        "Run the functions that are marked [test]",
        file.clone().num_args(1..),
    );
    let filter = Arg::new("filter")
        .long("filter")
        .value_name("TEXT")
        .help("Run only the tests whose names hold this");
    let check = verb(
        "check",
        "Report what is wrong with shaders, and write nothing",
        file.num_args(1..),
    );
    let check = check.arg(format).arg(
        link()
            .action(ArgAction::SetTrue)
            .help("Also check the files against each other, as the GLSL stages of one program"),
    );
    let other = link()
        .value_name("FILE")
        .value_parser(value_parser!(OsString))
        .action(ArgAction::Append);
    let other =
        other.help("Another GLSL stage of the program, whose locations and bindings must agree");
    Command::new("umber")
        .version(env!("CARGO_PKG_VERSION"))
        .about("A shader compiler: HLSL and GLSL to optimized SPIR-V and signed DXIL")
        .subcommand_required(true)
        .arg_required_else_help(true)
        .after_help(help::examples("umber"))
        .subcommand(build.arg(other.clone()))
        .subcommand(check)
        .subcommand(reflect.arg(other))
        .subcommand(run.args(options::of_run()).args(options::of_machine()))
        .subcommand(test.arg(filter).args(options::of_machine()))
        .subcommand(batch::command())
        .subcommand(Command::new("dxc").about("Compile with DXC's options, defaults and files"))
        .subcommand(Command::new("glslc").about("Compile with glslc's options, defaults and files"))
        .subcommand(
            Command::new("glslang").about("Compile with glslang's options, defaults and files"),
        )
        .subcommand(crate::install::command())
        .subcommand(help::completions_command())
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
            .help("Clamp indices, and start variables at zero"),
    ]
}

fn joined(name: &str, value: &OsString) -> OsString {
    [format!("--{name}=").as_ref(), &**value]
        .into_iter()
        .collect()
}

/// Gives the exit status, but exits itself after `--help`, `--version` or an unknown option.
pub fn perform(arguments: Vec<OsString>) -> u8 {
    let matches = command().get_matches_from(arguments);
    let Some((verb, matches)) = matches.subcommand() else {
        return WRONG_USAGE;
    };
    match verb {
        "batch" => return batch::run(matches),
        "completions" => return help::print_completions(matches),
        "install" => return crate::install::run(matches),
        _ => {}
    }
    let format = matches
        .try_get_one::<String>("message-format")
        .ok()
        .flatten();
    let mut messages = Messages::named(format.map_or("text", String::as_str));
    let jobs = match values(matches, "file").next() {
        Some(_) => jobs(verb, matches).map_err(|error| error.to_string()),
        None => jobs_of_command_line(verb, matches),
    };
    let perform = |job: Job| match verb {
        "run" => run::run(&job, matches),
        "test" => test::run(&job, matches),
        _ => messages.finish(&with_reflection(job, verb, matches)),
    };
    let status = match jobs {
        Ok(jobs) if matches!(verb, "run" | "reflect") && jobs.len() > 1 => {
            messages.fail(format!("`umber {verb}` takes one source file"), WRONG_USAGE)
        }
        Ok(jobs) => jobs.into_iter().map(perform).max().unwrap_or(0),
        Err(message) => messages.fail(message, WRONG_USAGE),
    };
    messages.close();
    status
}

fn with_reflection(job: Job, verb: &str, matches: &ArgMatches) -> Job {
    let path = |name| values(matches, name).next().map(Path::new);
    match verb {
        "reflect" => {
            let format = match matches.get_one::<String>("emit").map(String::as_str) {
                Some("rust") => Format::Rust,
                Some("c") => Format::C,
                _ => Format::Json,
            };
            job.reflecting(format, path("output").unwrap_or("-".as_ref()), true)
        }
        "build" if let Some(path) = path("reflect") => job.reflecting(Format::Json, path, false),
        _ => job,
    }
}

fn jobs_of_command_line(verb: &str, matches: &ArgMatches) -> Result<Vec<Job>, String> {
    let command: Vec<_> = values(matches, "dxc").cloned().collect();
    let jobs = tool_jobs(&command)
        .ok_or("name a source file, or begin what follows `--` with `dxc` or `glslc`")?;
    let is_given = |name| matches.value_source(name) == Some(ValueSource::CommandLine);
    if dxc_arguments(matches).len() > command.len()
        || verb == "reflect" && (is_given("target") || is_given("link"))
        || matches!(matches.try_get_one("link"), Ok(Some(true)))
    {
        return Err(
            "with a whole command line after `--`, the compiler's options belong in it".into(),
        );
    }
    let jobs = jobs.map_err(|error| error.to_string())?;
    Ok(jobs.into_iter().map(Job::into_check).collect())
}

fn jobs(verb: &str, matches: &ArgMatches) -> Result<Vec<Job>, UsageError> {
    let mut files: Vec<_> = values(matches, "file").collect();
    let linked = match verb {
        "check" if matches.get_flag("link") => files.split_off(1),
        "build" | "reflect" => values(matches, "link").collect(),
        _ => Vec::new(),
    };
    let job = |file: &OsString| {
        let limits = BUDGET.iter().filter_map(|[long, _, spelling, _]| {
            Some(format!("{spelling}{}", matches.get_one::<u64>(long)?).into())
        });
        let mut arguments: Vec<OsString> = limits.chain(dxc_arguments(matches)).collect();
        arguments.extend(linked.iter().map(|file| joined("link", file)));
        if !matches!(verb, "build" | "reflect") {
            return Job::check(file, arguments);
        }
        let target = matches.get_one::<String>("target");
        if target.is_some_and(|target| target == "spirv") {
            arguments.push("-spirv".into());
        }
        for (name, spelling) in [("output", "-Fo"), ("depfile", "-MF")] {
            if verb == "build"
                && let Some(path) = values(matches, name).next()
            {
                arguments.extend([spelling.into(), path.clone()]);
            }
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
    arguments.extend(values(matches, "dxc").cloned());
    arguments
}
