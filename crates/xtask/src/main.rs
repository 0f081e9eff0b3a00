//! Tools for working on umber.

mod bench;
mod measure;

use std::process::ExitCode;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() -> ExitCode {
    let command = clap::Command::new("cargo xtask").bin_name("cargo xtask");
    let matches = command
        .subcommand_required(true)
        .subcommand(bench::command())
        .get_matches();
    match matches
        .subcommand_matches("bench")
        .map_or(Ok(()), bench::run)
    {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
