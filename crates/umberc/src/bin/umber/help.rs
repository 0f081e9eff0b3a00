//! The examples under `--help`, and `umber completions`.

use clap::{Arg, ArgMatches, Command};
use clap_complete::aot::{Bash, Fish, Generator, PowerShell, Zsh};

use crate::{REFUSED, fail, verbs, write};

pub fn examples(verb: &str) -> &'static str {
    match verb {
        "build" => {
            "Examples:
  umber build sky.hlsl -T ps_6_0 -D QUALITY=2 -o sky.spv
  umber build sky.ps.hlsl --target dxil -o sky.dxil --depfile sky.d
  umber build sky.frag -- -fspv-target-env=vulkan1.3"
        }
        "check" => {
            "Examples:
  umber check --link sky.vert sky.frag
  umber check sky.ps.hlsl --message-format json
  umber check -- dxc -spirv -T ps_6_0 sky.hlsl -Fo sky.spv"
        }
        "reflect" => {
            "Examples:
  umber reflect sky.ps.hlsl
  umber reflect sky.frag --emit rust -o sky.rs
  umber reflect --emit c -- dxc -T ps_6_0 sky.hlsl"
        }
        "run" => "Example:\n  umber run sunset.hlsl --size 480x270 -o sunset.png",
        "test" => "Example:\n  umber test lighting.hlsl --filter falloff",
        _ => {
            "Examples:
  umber build sky.hlsl -T ps_6_0 -o sky.spv
  umber dxc -T ps_6_0 -E main sky.hlsl -Fo sky.dxil
  umber glslc -O sky.frag -o sky.spv"
        }
    }
}

pub fn completions_command() -> Command {
    let shell = Arg::new("shell").value_name("SHELL").required(true);
    Command::new("completions")
        .about("Print the script that completes umber's commands in a shell")
        .arg(shell.value_parser(["bash", "fish", "powershell", "zsh"]))
        .after_help("Example:\n  source <(umber completions bash)")
}

pub fn print_completions(matches: &ArgMatches) -> u8 {
    let shell: &dyn Generator = match matches.get_one::<String>("shell").map(String::as_str) {
        Some("fish") => &Fish,
        Some("powershell") => &PowerShell,
        Some("zsh") => &Zsh,
        _ => &Bash,
    };
    let (mut command, mut script) = (verbs::command().bin_name("umber"), Vec::new());
    command.build();
    shell.generate(&command, &mut script);
    match write::print(&script) {
        Ok(()) => 0,
        Err(error) => fail(format_args!("can't write the output: {error}"), REFUSED),
    }
}
