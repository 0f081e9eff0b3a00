//! Tools for working on umber.

mod bench;
mod constexpr;
mod measure;

use std::process::ExitCode;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() -> ExitCode {
    let command = clap::Command::new("cargo xtask").bin_name("cargo xtask");
    let matches = command
        .subcommand_required(true)
        .subcommand(bench::command())
        .subcommand(constexpr::command())
        .get_matches();
    let result = match matches.subcommand() {
        Some(("bench", matches)) => bench::run(matches),
        Some((_, matches)) => constexpr::run(matches),
        None => Ok(()),
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
