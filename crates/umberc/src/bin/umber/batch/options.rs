//! The options of `umber batch`.

use std::num::NonZero;
use std::path::PathBuf;

use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};

const EXAMPLES: &str = "Examples:
  umber batch shaders.txt --cache .umber-cache
  umber batch shaders.txt --emit-ninja build.ninja
  umber batch Shaders.cfg --target dxil -o bin -D CONSOLE

A line of JOBS:
  dxc -T ps_6_0 sky.hlsl -D QUALITY={0,1,2} -Fo out/sky_{QUALITY}.dxil";

pub fn command() -> Command {
    let option = |name, value, help| Arg::new(name).long(name).value_name(value).help(help);
    let path = |name, value, help| option(name, value, help).value_parser(value_parser!(PathBuf));
    let switch = |name, help| {
        Arg::new(name)
            .long(name)
            .action(ArgAction::SetTrue)
            .help(help)
    };
    let list = Arg::new("list")
        .value_name("JOBS")
        .required(true)
        .value_parser(value_parser!(PathBuf));
    let rest = Arg::new("rest")
        .value_name("OPTION")
        .last(true)
        .num_args(0..);
    let threads = option(
        "threads",
        "N",
        "Run so many jobs at once [default: one for each core]",
    );
    let ninja = path(
        "emit-ninja",
        "FILE",
        "Compile nothing, and write the jobs for Ninja [default: build.ninja]",
    );
    let ninja = ninja.num_args(0..=1).default_missing_value("build.ninja");
    let target = option("target", "TARGET", "What to compile to [default: spirv]");
    Command::new("batch")
        .about("Compile many shaders and their permutations, on all cores")
        .after_help(EXAMPLES)
        .args([
            list.help(
                "A file with a `dxc` or `glslc` command line on each line, or ShaderMake's .cfg",
            ),
            threads
                .short('j')
                .value_parser(value_parser!(NonZero<usize>)),
            path(
                "cache",
                "DIR",
                "Keep results in a folder, and compile only what has changed",
            ),
            switch("watch", "Stay, and rebuild when a file changes"),
            option("shard", "I/N", "Do only the Ith of N equal shares, from 1").value_parser(shard),
            ninja.conflicts_with_all(["cache", "watch"]),
            option("define", "NAME[=VALUE]", "Define a macro in each job")
                .short('D')
                .action(ArgAction::Append),
            option("include", "FOLDER", "Look for includes in a folder too")
                .short('I')
                .action(ArgAction::Append),
            switch("quiet", "Show no progress and no summary").short('q'),
            rest.help("Further options for each job"),
        ])
        .next_help_heading("For a .cfg file")
        .args([
            target.value_parser(["spirv", "dxil"]),
            path(
                "output",
                "DIR",
                "The folder of the outputs [default: the current one]",
            )
            .short('o'),
            option(
                "shader-model",
                "6_X",
                "For the lines that name none [default: 6_5]",
            )
            .short('m'),
        ])
}

/// One of several equal shares of the jobs.
#[derive(Clone, Copy)]
pub struct Shard {
    /// From 0.
    pub index: u64,
    pub count: u64,
}

fn shard(text: &str) -> Result<Shard, &'static str> {
    let numbers = text.split_once('/').map(|(a, b)| (a.parse(), b.parse()));
    match numbers {
        Some((Ok(number), Ok(count))) if (1..=count).contains(&number) => Ok(Shard {
            index: number - 1,
            count,
        }),
        _ => Err("write it as `2/4`, with a first number from 1 to the second"),
    }
}

/// What ShaderMake takes on its own command line.
pub struct ConfigOptions {
    pub is_for_dxil: bool,
    pub folder: PathBuf,
    pub model: String,
}

pub struct Options {
    pub list: PathBuf,
    /// Zero leaves it to the machine.
    pub threads: usize,
    pub cache: Option<PathBuf>,
    pub watches: bool,
    pub shard: Shard,
    pub ninja: Option<PathBuf>,
    pub is_quiet: bool,
    pub defines: Vec<String>,
    /// What each job's command line ends with, those macros included.
    pub common: Vec<String>,
    /// Set if the list is a `.cfg` file.
    pub config: Option<ConfigOptions>,
}

impl Options {
    pub fn new(matches: &ArgMatches) -> Result<Self, String> {
        let path = |name| matches.get_one::<PathBuf>(name).cloned();
        let texts = |name| matches.get_many::<String>(name).into_iter().flatten();
        let list = path("list").unwrap_or_default();
        let is_config = list
            .extension()
            .is_some_and(|it| it.eq_ignore_ascii_case("cfg"));
        let mut only_for_config = ["target", "output", "shader-model"].into_iter();
        if let Some(name) = only_for_config.find(|name| !is_config && matches.contains_id(name)) {
            return Err(format!(
                "`--{name}` is for a .cfg file; a command line says that itself"
            ));
        }
        let spelled = |name, flag| texts(name).map(move |value| format!("{flag}{value}"));
        let common = spelled("define", "-D").chain(spelled("include", "-I"));
        Ok(Self {
            list,
            threads: matches
                .get_one("threads")
                .copied()
                .map_or(0, NonZero::<usize>::get),
            cache: path("cache"),
            watches: matches.get_flag("watch"),
            shard: matches
                .get_one("shard")
                .copied()
                .unwrap_or(Shard { index: 0, count: 1 }),
            ninja: path("emit-ninja"),
            is_quiet: matches.get_flag("quiet"),
            defines: texts("define").cloned().collect(),
            common: common.chain(texts("rest").cloned()).collect(),
            config: is_config.then(|| ConfigOptions {
                is_for_dxil: texts("target").any(|target| target == "dxil"),
                folder: path("output").unwrap_or_default(),
                model: texts("shader-model").next().map_or("6_5", |it| it).into(),
            }),
        })
    }
}
