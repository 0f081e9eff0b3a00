//! `umber test`: runs each test function on the virtual machine, and reports as `cargo test` does.

use std::fmt::Write;
use std::time::Instant;

use clap::ArgMatches;
use rayon::prelude::*;
use umber::Job;
use umber::lowered::{Lowered, Purpose};
use umber_types::EntryPoint;
use umber_vm::{Bindings, Shader};

use crate::run::{explain, options, printf};
use crate::{REFUSED, say, wants_colour, write};

/// What a test printed, and the message of its fault if it failed.
struct Outcome<'a> {
    name: &'a str,
    printed: String,
    fault: Option<String>,
}

pub fn run(job: &Job, matches: &ArgMatches) -> u8 {
    let colour = wants_colour() && std::io::IsTerminal::is_terminal(&std::io::stdout());
    let (messages, lowered) = job.lower(Purpose::Test, colour);
    say(&messages);
    let Some(Lowered {
        module,
        mut types,
        flushes_denormals,
        reporter,
        ..
    }) = lowered
    else {
        return REFUSED;
    };
    let (start, interface, names) = (Instant::now(), &module.interface, &reporter.names);
    let filter = matches
        .get_one::<String>("filter")
        .map_or("", String::as_str);
    let tests: Vec<_> = interface
        .entry_points
        .iter()
        .filter(|test| names[test.name].contains(filter))
        .collect();
    let plural = if tests.len() == 1 { "" } else { "s" };
    print(&format!(
        "\nrunning {} test{plural} in {}\n",
        tests.len(),
        reporter.input.display()
    ));

    let render = |fault: &_| reporter.render(explain(fault, interface, &reporter));
    let shader = tests.first().map(|first| {
        Shader::new(
            &module,
            first,
            &mut types,
            &[],
            options::machine(matches, None, flushes_denormals),
        )
    });
    let outcomes: Vec<_> = match shader {
        None => Vec::new(),
        Some(Err(fault)) => {
            say(&render(&fault));
            return REFUSED;
        }
        Some(Ok(shader)) => {
            let bindings = Bindings::default();
            let run = |test: &&EntryPoint| {
                let mut worker = shader.worker(&bindings);
                let fault = worker
                    .run_alone(test.function)
                    .err()
                    .map(|fault| render(&fault));
                Outcome {
                    name: &names[test.name],
                    printed: printf::lines(&worker.take_printed(), names),
                    fault,
                }
            };
            tests.par_iter().map(run).collect()
        }
    };
    let skipped = interface.entry_points.len() - tests.len();
    print(&format!(
        "{}; {skipped} filtered out; finished in {:.2}s\n\n",
        report(&outcomes),
        start.elapsed().as_secs_f64()
    ));
    if outcomes.iter().any(|outcome| outcome.fault.is_some()) {
        REFUSED
    } else {
        0
    }
}

fn print(text: &str) {
    _ = write::print(text.as_bytes());
}

fn report(outcomes: &[Outcome]) -> String {
    let verdict = |has_failed| if has_failed { "FAILED" } else { "ok" };
    let (mut text, mut details, mut list) = (String::new(), String::new(), String::new());
    for Outcome {
        name,
        printed,
        fault,
    } in outcomes
    {
        _ = writeln!(text, "test {name} ... {}", verdict(fault.is_some()));
        if let Some(fault) = fault {
            _ = writeln!(details, "---- {name} ----\n{printed}{fault}");
            _ = writeln!(list, "    {name}");
        }
    }
    let failed = outcomes
        .iter()
        .filter(|outcome| outcome.fault.is_some())
        .count();
    if failed > 0 {
        _ = write!(text, "\nfailures:\n\n{details}failures:\n{list}");
    }
    let passed = outcomes.len() - failed;
    text + &format!(
        "\ntest result: {}. {passed} passed; {failed} failed",
        verdict(failed > 0)
    )
}
