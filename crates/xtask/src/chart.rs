//! `cargo xtask chart`: draws the ratios in the first table of a page, as SVG.

use std::fmt::Write;
use std::fs;

use clap::{Arg, ArgMatches};

use crate::Result;

const LABELS: f64 = 290.0;
const LONGEST_BAR: f64 = 400.0;
const ROW: usize = 24;

pub fn command() -> clap::Command {
    clap::Command::new("chart")
        .about("Prints the chart of a page's first table")
        .arg(Arg::new("page").default_value("docs/performance.md"))
}

struct Bar<'a> {
    name: &'a str,
    target: &'a str,
    ratio: f64,
}

/// A row starts with a code base, or nothing for that of the row before, and a target. Its ratio ends it.
fn bars(page: &str) -> Result<Vec<Bar<'_>>> {
    let is_row = |line: &&str| line.starts_with('|');
    let table = page.lines().skip_while(|it| !is_row(it)).take_while(is_row);
    let mut bars = Vec::new();
    for row in table.skip(2) {
        let cells = Vec::from_iter(row.trim_matches('|').split('|').map(str::trim));
        let [name, target, .., ratio] = cells[..] else {
            return Err(format!("this row is too short: {row}").into());
        };
        bars.push(Bar {
            name: name.split_once(" (").map_or(name, |(name, _)| name),
            target,
            ratio: ratio.parse()?,
        });
    }
    Ok(bars)
}

pub fn run(matches: &ArgMatches) -> Result<()> {
    let page = fs::read_to_string(matches.get_one::<String>("page").expect("it has a default"))?;
    let bars = bars(&page)?;
    let scale = LONGEST_BAR / bars.iter().map(|bar| bar.ratio).fold(1.0, f64::max);
    let (width, height) = (LABELS + LONGEST_BAR + 60.0, ROW * (bars.len() + 2));
    let mut svg = format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" font-family="sans-serif" font-size="13">
<rect width="100%" height="100%" fill="#fff"/>
<text x="10" y="22" font-weight="bold">Times faster than DXC, or for GLSL than glslc -O</text>
"##
    );
    for (index, bar) in bars.iter().enumerate() {
        let (top, length) = (ROW * (index + 1) + 12, (bar.ratio * scale).round());
        let (line, end) = (top + 13, LABELS + length + 6.0);
        let colour = if bar.target == "DXIL" {
            "#c9a27e"
        } else {
            "#6e4424"
        };
        let Bar {
            name,
            target,
            ratio,
        } = bar;
        writeln!(
            svg,
            r#"<text x="10" y="{line}">{name}</text><text x="235" y="{line}">{target}</text><rect x="{LABELS}" y="{top}" width="{length}" height="17" fill="{colour}"/><text x="{end}" y="{line}">{ratio:.1}</text>"#
        )?;
    }
    println!("{svg}</svg>");
    Ok(())
}
