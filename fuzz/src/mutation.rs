//! The fuzz targets on mutations of their seeds, the same ones in each run.
//!
//! Most mutations swap a word for one of its class, so that many mutants get past the parser, and
//! what still compiles must be valid. `MUTANTS=N` makes N of each seed, and `SEEDS=FOLDER` takes
//! other seeds, from a folder for each target.

use std::path::{Path, PathBuf};
use std::{env, fs, panic};

use fastrand::Rng;

use crate::Modules;

const NUMBERS: [&str; 12] = [
    "0",
    "1",
    "3",
    "5",
    "33",
    "257",
    "65536",
    "2147483647",
    "4294967295",
    "-1",
    "1e39",
    "0.5",
];

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Name,
    Number,
    Space,
    Sign,
}

fn class(byte: u8) -> Class {
    match byte {
        b'0'..=b'9' => Class::Number,
        _ if byte.is_ascii_alphabetic() || byte == b'_' => Class::Name,
        _ if byte.is_ascii_whitespace() => Class::Space,
        _ => Class::Sign,
    }
}

fn words(text: &[u8]) -> Vec<&[u8]> {
    let is_in_word = |byte| matches!(class(byte), Class::Name | Class::Number);
    let joins = |&a: &u8, &b: &u8| is_in_word(a) && is_in_word(b) || (a, b) == (b' ', b' ');
    text.chunk_by(joins).collect()
}

/// The position of a word of one of these classes, if one is soon found.
fn find(words: &[&[u8]], classes: &[Class], rng: &mut Rng) -> Option<usize> {
    let mut tries = (0..100).map(|_| rng.usize(..words.len()));
    tries.find(|&at| {
        words[at]
            .first()
            .is_some_and(|&it| classes.contains(&class(it)))
    })
}

fn mutate<'a>(own: &mut Vec<&'a [u8]>, other: &[&'a [u8]], rng: &mut Rng) -> Option<()> {
    use Class::*;
    let line = |words: &[&[u8]], rng: &mut Rng| {
        let at = rng.usize(..words.len());
        let start = words[..at].iter().rposition(|&it| it == b"\n").unwrap_or(0);
        start
            ..words[at..]
                .iter()
                .position(|&it| it == b"\n")
                .map_or(at, |end| at + end)
    };
    let at = find(own, &[Name, Number, Sign], rng)?;
    match rng.u8(..12) {
        0..4 => {
            let (to, from) = (find(own, &[Name], rng)?, find(own, &[Name], rng)?);
            own[to] = own[from];
        }
        4 => own[at] = other[find(other, &[class(own[at][0])], rng)?],
        5 | 6 => {
            let to = find(own, &[Number], rng)?;
            own[to] = rng.choice(NUMBERS)?.as_bytes();
        }
        7 => own[at] = b"",
        8 => own.insert(at, other[rng.usize(..other.len())]),
        9 => {
            let range = line(own, rng);
            own[range].fill(b"");
        }
        kind => {
            let from = if kind == 10 { &own[..] } else { other };
            let (copy, to) = (from[line(from, rng)].to_vec(), line(own, rng).start);
            own.splice(to..to, copy);
        }
    }
    Some(())
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap().map(|it| it.unwrap().path());
    let mut files: Vec<_> = entries.filter(|path| path.is_file()).collect();
    files.sort();
    files
}

fn check(name: &str, target: fn(&[u8]) -> Modules, mutants: u64) {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let seeds = env::var_os("SEEDS").map_or(root.join("seeds"), PathBuf::from);
    let mut files = files_in(&seeds.join(name));
    if name == "hlsl" {
        files.extend(files_in(&root.join("../examples")));
    }
    let texts: Vec<_> = files.iter().map(|file| fs::read(file).unwrap()).collect();
    let seeds: Vec<_> = texts.iter().map(|text| words(text)).collect();
    let mutants = env::var("MUTANTS").map_or(mutants, |count| count.parse().unwrap());
    let (mut failed, mut compiled) = (Vec::new(), 0);
    for (index, seed) in seeds.iter().enumerate() {
        for number in 0..mutants {
            let (mut mutant, mut rng) = (seed.clone(), Rng::with_seed(number));
            for _ in 0..number.min(rng.u64(1..=2)) {
                mutate(&mut mutant, &seeds[rng.usize(..seeds.len())], &mut rng);
            }
            let input = mutant.concat();
            let validate = |module: &Vec<u8>| match module.starts_with(b"DXBC") {
                true => umber_testkit::validate_dxil(module),
                false => umber_testkit::validate(module, "vulkan1.3"),
            };
            match panic::catch_unwind(|| target(&input).iter().map(validate).count()) {
                Ok(modules) => compiled += modules,
                Err(_) => {
                    let folder = root.join("artifacts").join(name);
                    fs::create_dir_all(&folder).unwrap();
                    let path = folder.join(format!("mutant-{index}-{number}"));
                    fs::write(&path, input).unwrap();
                    eprintln!("that was {}", path.display());
                    failed.push(path);
                }
            }
        }
    }
    assert!(failed.is_empty(), "these inputs fail: {failed:#?}");
    let reaches_writer = compiled > 2 * seeds.len() || !name.ends_with("lsl");
    assert!(reaches_writer, "only {compiled} mutants compile");
}

#[test]
fn hlsl() {
    check("hlsl", crate::hlsl, 100);
}

#[test]
fn glsl() {
    check("glsl", crate::glsl, 150);
}

#[test]
fn preprocessor() {
    check("preprocessor", crate::preprocessor, 500);
}

#[test]
fn root_signature() {
    check("root_signature", crate::root_signature, 300);
}

#[test]
fn arguments() {
    check("arguments", crate::arguments, 100);
}

#[test]
fn job_file() {
    check("job_file", crate::job_file, 1000);
}
