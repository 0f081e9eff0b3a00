//! `cargo xtask generated`: compares generated programs on all cores, and keeps each that differs.

use std::io::{Write, stdout};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Instant;

use clap::builder::PossibleValuesParser;
use clap::{Arg, ArgMatches, value_parser};
use umber_generate::{Comparison, Difference};
use umber_testkit::Route;

use crate::{Result, options};

const ROUTES: [(&str, Route); 5] = [
    ("optimized-vm", Route::OptimizedVm),
    ("spirv", Route::Spirv),
    ("unoptimized-spirv", Route::UnoptimizedSpirv),
    ("dxil", Route::Dxil),
    ("unoptimized-dxil", Route::UnoptimizedDxil),
];

/// Progress is told after so many programs.
const MILESTONE: u64 = 5000;

pub fn command() -> clap::Command {
    let option = |name, value, default, help| {
        let option = Arg::new(name).long(name).value_name(value);
        option.default_value(default).help(help)
    };
    let number =
        |name, default, help| option(name, "N", default, help).value_parser(value_parser!(u64));
    let routes = option(
        "routes",
        "ROUTE,...",
        "optimized-vm,spirv",
        "What to compare with the unoptimized VM",
    );
    let names = PossibleValuesParser::new(ROUTES.map(|(name, _)| name));
    let folder = option(
        "keep",
        "FOLDER",
        "target/generated",
        "Where to put each shader that differs",
    );
    clap::Command::new("generated")
        .about("Compare the VM, the optimizer and a driver on generated programs")
        .args([
            number("seed", "0", "The seed of the first program"),
            number("count", "1000", "How many programs"),
            number("size", "4", "About so many statements in each"),
            routes.value_delimiter(',').value_parser(names),
            folder.value_parser(value_parser!(PathBuf)),
            options::umber(),
        ])
}

pub fn run(matches: &ArgMatches) -> Result<()> {
    let number = |name| matches.get_one::<u64>(name).copied().unwrap_or(0);
    let named: Vec<&String> = matches.get_many("routes").into_iter().flatten().collect();
    let routes = ROUTES
        .iter()
        .filter(|(name, _)| named.iter().any(|it| it == name));
    let comparison = Comparison {
        umber: options::umber_in(matches)?,
        routes: routes.map(|&(_, route)| route).collect(),
        size: number("size").try_into()?,
    };
    let folder = matches
        .get_one::<PathBuf>("keep")
        .cloned()
        .unwrap_or_default();
    let (first, count, start) = (number("seed"), number("count"), Instant::now());
    let packs = Mutex::new(Comparison::packs(first..first.saturating_add(count)));
    let next = || packs.lock().ok()?.next();
    let work = || -> std::io::Result<usize> {
        let mut found = 0;
        while let Some(seeds) = next() {
            for difference in comparison.run(seeds.clone()) {
                keep(&difference, &folder)?;
                found += 1;
            }
            if seeds.end % MILESTONE == 0 {
                eprintln!("at seed {} after {:.0?}", seeds.end, start.elapsed());
            }
        }
        Ok(found)
    };
    let cores = std::thread::available_parallelism()?.get();
    let found = std::thread::scope(|threads| -> Result<usize> {
        let workers: Vec<_> = (0..cores).map(|_| threads.spawn(work)).collect();
        let results = workers.into_iter().map(|worker| worker.join());
        results
            .map(|it| Ok(it.map_err(|_| "a worker panicked")??))
            .sum()
    })?;
    let time = start.elapsed();
    writeln!(
        stdout(),
        "{count} programs in {time:.0?}: {found} differences"
    )?;
    match found {
        0 => Ok(()),
        _ => Err(format!("the shaders that differ are in {}", folder.display()).into()),
    }
}

fn keep(difference: &Difference, folder: &Path) -> std::io::Result<()> {
    let (seed, route) = (difference.seeds.start, difference.route);
    let file = folder.join(format!(
        "{seed}-{route:?}.{}",
        difference.language.extension()
    ));
    std::fs::create_dir_all(folder)?;
    std::fs::write(&file, &difference.source)?;
    writeln!(stdout(), "{}: {}", file.display(), difference.complaint)
}
