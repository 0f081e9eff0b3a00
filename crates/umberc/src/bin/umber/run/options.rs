//! The options of `umber run`, and those that it shares with `umber test`.

use std::path::PathBuf;

use clap::{Arg, ArgAction, ArgMatches, value_parser};
use umber_types::Scalar;
use umber_vm::{Budget, Settings};

use super::values::{self, Contents, Key};

fn option(name: &'static str, value: &'static str, help: &'static str) -> Arg {
    Arg::new(name).long(name).value_name(value).help(help)
}

pub fn of_machine() -> [Arg; 2] {
    let lanes = option(
        "wave-size",
        "LANES",
        "The lanes of a wave [default: the shader's, or 32]",
    );
    let nan = Arg::new("stop-at-nan")
        .long("stop-at-nan")
        .action(ArgAction::SetTrue);
    [
        lanes.value_parser(values::wave_size),
        nan.help("Fail at the first operation that makes a NaN"),
    ]
}

/// `preferred` is the wave size where no option gives one.
pub fn machine(matches: &ArgMatches, preferred: Option<u32>, flushes_denormals: bool) -> Settings {
    let default = Settings::default();
    let size = |name| one::<u64>(matches, name).map(|size| size.try_into().unwrap_or(usize::MAX));
    Settings {
        budget: Budget {
            steps: one(matches, "max-steps").unwrap_or(default.budget.steps),
            depth: size("max-depth").unwrap_or(default.budget.depth),
            memory: size("max-memory").unwrap_or(default.budget.memory),
        },
        wave_size: one(matches, "wave-size")
            .or(preferred)
            .unwrap_or(default.wave_size),
        flushes_denormals,
        stops_at_nan: matches.get_flag("stop-at-nan"),
    }
}

pub fn of_run() -> [Arg; 8] {
    let many = |name, value, help| option(name, value, help).action(ArgAction::Append);
    [
        many("bind", "KEY=CONTENTS", "Give a resource (NAME, SET.BINDING or push; then [INDEX] or .counter) its contents: f32:1,2,3, zeros:BYTES, zeros:WxH, @FILE or sampler:nearest,clamp").value_parser(values::bind),
        many("print", "KEY:TYPE", "Print a resource afterwards, as a line of values such as f32").value_parser(values::print),
        many("save", "KEY=FILE", "Write a resource afterwards, as its bytes or as a PNG").value_parser(values::save),
        many("spec", "ID=VALUE", "Set a specialization constant; 0x... gives its bits").value_parser(values::specialization),
        option("groups", "X,Y,Z", "The workgroups of a compute shader [default: 1,1,1]").value_parser(values::groups),
        option("size", "WxH", "The pixels of a pixel shader [default: 640x360]").value_parser(values::picture_size),
        option("output", "PNG", "Where to write a pixel shader's picture").short('o').value_parser(value_parser!(PathBuf)),
        Arg::new("optimized").long("optimized").action(ArgAction::SetTrue).help("Run what the optimizer makes of the shader, in which some faults no longer show"),
    ]
}

pub struct Options {
    pub binds: Vec<(Key, Contents)>,
    pub prints: Vec<(Key, Scalar)>,
    pub saves: Vec<(Key, PathBuf)>,
    pub specializations: Vec<(u32, String)>,
    pub groups: Option<[u32; 3]>,
    pub size: Option<[u32; 2]>,
    pub picture: Option<PathBuf>,
}

impl Options {
    pub fn new(matches: &ArgMatches) -> Self {
        Self {
            binds: all(matches, "bind"),
            prints: all(matches, "print"),
            saves: all(matches, "save"),
            specializations: all(matches, "spec"),
            groups: one(matches, "groups"),
            size: one(matches, "size"),
            picture: one(matches, "output"),
        }
    }

    pub fn keys(&self) -> impl Iterator<Item = &Key> {
        let read = self
            .prints
            .iter()
            .map(|it| &it.0)
            .chain(self.saves.iter().map(|it| &it.0));
        self.binds.iter().map(|it| &it.0).chain(read)
    }
}

fn one<T: Clone + Send + Sync + 'static>(matches: &ArgMatches, name: &str) -> Option<T> {
    matches.get_one(name).cloned()
}

fn all<T: Clone + Send + Sync + 'static>(matches: &ArgMatches, name: &str) -> Vec<T> {
    matches
        .get_many(name)
        .into_iter()
        .flatten()
        .cloned()
        .collect()
}
