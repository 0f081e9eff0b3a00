//! The options that several tasks have.

use std::path::PathBuf;
use std::process::Command;

use clap::{Arg, ArgMatches, value_parser};

use crate::Result;

pub fn umber() -> Arg {
    Arg::new("umber")
        .long("umber")
        .value_name("BINARY")
        .value_parser(value_parser!(PathBuf))
        .help("Use this binary [default: a fresh release build]")
}

pub fn umber_in(matches: &ArgMatches) -> Result<PathBuf> {
    let named = matches.get_one::<PathBuf>("umber").cloned();
    Ok(std::path::absolute(named.map_or_else(build_umber, Ok)?)?)
}

pub fn runs() -> Arg {
    Arg::new("runs")
        .long("runs")
        .value_name("N")
        .default_value("3")
        .value_parser(value_parser!(u32).range(1..))
        .help("Count the best of so many runs")
}

pub fn runs_in(matches: &ArgMatches) -> u32 {
    matches.get_one("runs").copied().unwrap_or(1)
}

fn build_umber() -> Result<PathBuf> {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "--release", "--package", "umberc"]);
    if !cargo
        .current_dir(env!("CARGO_MANIFEST_DIR"))
        .status()?
        .success()
    {
        return Err("umber did not build".into());
    }
    // This program is in the same target folder, under its own profile.
    let umber = format!("../release/umber{}", std::env::consts::EXE_SUFFIX);
    Ok(std::env::current_exe()?.with_file_name(umber))
}
