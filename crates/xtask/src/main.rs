//! Tools for working on umber.

mod bench;
mod chart;
mod constexpr;
mod generated;
mod growth;
mod measure;
mod options;
mod run;

use std::process::ExitCode;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() -> ExitCode {
    let command = clap::Command::new("cargo xtask").bin_name("cargo xtask");
    let matches = command
        .subcommand_required(true)
        .subcommand(bench::command())
        .subcommand(chart::command())
        .subcommand(constexpr::command())
        .subcommand(generated::command())
        .subcommand(growth::command())
        .subcommand(run::command())
        .get_matches();
    let result = match matches.subcommand() {
        Some(("bench", matches)) => bench::run(matches),
        Some(("chart", matches)) => chart::run(matches),
        Some(("constexpr", matches)) => constexpr::run(matches),
        Some(("generated", matches)) => generated::run(matches),
        Some(("growth", matches)) => growth::run(matches),
        Some(("run", matches)) => run::run(matches),
        _ => Ok(()),
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
