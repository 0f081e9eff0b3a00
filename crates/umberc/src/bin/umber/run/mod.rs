//! `umber run`: binds what the options describe, runs the entry point on the virtual machine, and
//! prints and writes what is asked for. After a fault it writes nothing.

mod dispatch;
mod images;
mod keys;
pub mod options;
pub mod printf;
mod resources;
mod values;

use clap::ArgMatches;
use umber::lowered::{Lowered, Purpose, Reporter};
use umber::{Job, Output};
use umber_base::{Diagnostic, Span};
use umber_types::{Const, EntryPoint, Interface, Scalar, Stage, Types};
use umber_vm::{Fault, Problem, Shader, Thread, WIDEST_WAVE, unflatten};

use crate::{REFUSED, WRONG_USAGE, fail, say, wants_colour, write};
use dispatch::Dispatch;
use keys::Directory;
use options::Options;
use resources::View;
use values::Target;

const DEFAULT_SIZE: [u32; 2] = [640, 360];

enum Stop {
    Usage(String),
    Refused(Diagnostic),
}

impl From<String> for Stop {
    fn from(message: String) -> Self {
        Self::Refused(Diagnostic::error(Span::NONE, message))
    }
}

/// What is run.
#[derive(Clone, Copy)]
enum Grid {
    Groups([u32; 3]),
    Pixels([u32; 2]),
}

pub fn run(job: &Job, matches: &ArgMatches) -> u8 {
    let options = Options::new(matches);
    let needs_descriptors = options
        .keys()
        .any(|key| matches!(key.target, Target::Binding { .. }));
    let purpose = Purpose::Run {
        needs_descriptors,
        optimizes: matches.get_flag("optimized"),
    };
    let (messages, lowered) = job.lower(purpose, wants_colour());
    say(&messages);
    let Some(mut lowered) = lowered else {
        return REFUSED;
    };
    match outputs(&mut lowered, &options, matches) {
        Ok(outputs) => {
            write::write_all(&outputs).map_or_else(|message| fail(message, REFUSED), |()| 0)
        }
        Err(Stop::Usage(message)) => fail(message, WRONG_USAGE),
        Err(Stop::Refused(diagnostic)) => {
            say(&lowered.reporter.render(diagnostic));
            REFUSED
        }
    }
}

fn outputs(
    lowered: &mut Lowered,
    options: &Options,
    matches: &ArgMatches,
) -> Result<Vec<Output>, Stop> {
    let Lowered {
        module,
        types,
        descriptors,
        flushes_denormals,
        reporter,
    } = lowered;
    let (interface, names) = (&module.interface, &reporter.names);
    let entry = entry_point(interface, reporter)?;
    let grid = grid(entry, options)?;
    for path in options.saves.iter().map(|it| &it.1).chain(&options.picture) {
        reporter.check_output(path)?;
    }
    let wave_size = entry
        .modes
        .wave_size
        .map(|size| size.preferred.unwrap_or(size.min.max(size.max.min(32))));
    let settings = options::machine(matches, wave_size, *flushes_denormals);
    if settings.wave_size > WIDEST_WAVE {
        return Err(Stop::Refused(Diagnostic::unsupported(
            entry.span,
            "running a wave of 128 lanes",
        )));
    }
    let constants = specializations(interface, types, options)?;
    let shader = Shader::new(module, entry, types, &constants, settings)
        .map_err(|fault| Stop::Refused(explain(&fault, interface, reporter)))?;

    let directory = Directory {
        interface,
        types: shader.types(),
        names,
        descriptors,
    };
    let (bindings, undeclared) = resources::bind(directory, &options.binds)?;
    for key in &undeclared {
        warn(&directory.undeclared(key));
    }
    let (mut prints, mut saves) = (Vec::new(), Vec::new());
    for (key, scalar) in &options.prints {
        prints.push((View::find(directory, &bindings, key)?, *scalar));
    }
    for (key, path) in options
        .saves
        .iter()
        .filter(|it| !undeclared.contains(&&it.0))
    {
        let view = View::find(directory, &bindings, key)?;
        if images::is_png(path) && !view.is_image() {
            return Err(format!("`{key}` is no image, so it can't be saved as a PNG").into());
        }
        saves.push((view, path));
    }

    let dispatch = Dispatch {
        shader: &shader,
        bindings: &bindings,
        names,
    };
    let pixels = grid.run(&dispatch).map_err(|fault| {
        let mut diagnostic =
            grid.name_threads(explain(&fault, interface, reporter), &fault, &shader);
        if let Problem::Unbound { global, .. } = fault.problem {
            diagnostic =
                diagnostic.with_help(format!("add `--bind {}=...`", directory.key_of(global)));
        }
        Stop::Refused(diagnostic)
    })?;

    let lines = prints
        .iter()
        .map(|(view, scalar)| Output::new(None, values::line(&view.bytes(), *scalar)));
    let mut outputs: Vec<_> = lines.collect();
    for (view, path) in saves {
        outputs.push(Output::new(Some(path), view.file(path)?));
    }
    if let (Grid::Pixels(size), Some(path)) = (grid, &options.picture) {
        outputs.push(Output::new(Some(path), images::png_of(size, &pixels)?));
    }
    Ok(outputs)
}

fn warn(message: &str) {
    say(&format!("warning: {message}\n"));
}

/// A fault's message, with the option that lifts the limit which it ran into.
pub fn explain(fault: &Fault, interface: &Interface, reporter: &Reporter) -> Diagnostic {
    let mut fault = fault.clone();
    // The source has no call of an entry point.
    fault.calls.retain(|call| {
        interface
            .entry_points
            .iter()
            .all(|entry| entry.span != call.span)
    });
    let diagnostic = fault.diagnostic(interface, &reporter.names);
    let option = match fault.problem {
        Problem::Steps(_) => "--max-steps",
        Problem::Depth(_) => "--max-depth",
        Problem::Memory(_) => "--max-memory",
        _ => return diagnostic,
    };
    diagnostic.with_help(format!("`{option}` raises the limit"))
}

fn entry_point<'a>(interface: &'a Interface, reporter: &Reporter) -> Result<&'a EntryPoint, Stop> {
    match &interface.entry_points[..] {
        [entry] => Ok(entry),
        [] => Err("there is no entry point to run".to_owned().into()),
        several => {
            let names: Vec<_> = several
                .iter()
                .map(|entry| &reporter.names[entry.name])
                .collect();
            Err(Stop::Usage(format!(
                "choose an entry point with `-E`: {}",
                names.join(", ")
            )))
        }
    }
}

fn grid(entry: &EntryPoint, options: &Options) -> Result<Grid, Stop> {
    let misplaced = |what| {
        Err(Stop::Usage(format!(
            "{what}, and this is a {} shader",
            entry.stage.name()
        )))
    };
    match entry.stage {
        Stage::Compute if options.size.is_some() || options.picture.is_some() => {
            misplaced("`--size` and `-o` are for pixel shaders")
        }
        Stage::Compute => Ok(Grid::Groups(options.groups.unwrap_or([1; 3]))),
        Stage::Pixel if options.groups.is_some() => misplaced("`--groups` is for compute shaders"),
        Stage::Pixel => Ok(Grid::Pixels(options.size.unwrap_or(DEFAULT_SIZE))),
        other => Err(Stop::Refused(Diagnostic::unsupported(
            entry.span,
            format_args!("running a {} shader", other.name()),
        ))),
    }
}

fn specializations(
    interface: &Interface,
    types: &Types,
    options: &Options,
) -> Result<Vec<(u32, u64)>, Stop> {
    let mut given = Vec::new();
    for (wanted, text) in &options.specializations {
        let has_id = |&&constant: &&_| matches!(types.constant(constant), Const::Specialization { id, .. } if id == *wanted);
        let Some(&constant) = interface.specializations.iter().find(has_id) else {
            warn(&format!(
                "the shader declares no specialization constant {wanted}"
            ));
            continue;
        };
        let scalar = types.type_of(constant).scalar().unwrap_or(Scalar::U32);
        let bits = values::bits(scalar, text)
            .map_err(|message| Stop::Usage(format!("`--spec {wanted}`: {message}")))?;
        given.push((*wanted, bits));
    }
    Ok(given)
}

impl Grid {
    /// The picture's RGBA bytes, if there is one. A discarded pixel is clear.
    fn run(self, dispatch: &Dispatch) -> Result<Vec<u8>, Box<Fault>> {
        match self {
            Self::Groups(groups) => {
                dispatch.run(groups.iter().product(), |worker, index| {
                    worker.run_group(index, groups)
                })?;
                Ok(Vec::new())
            }
            Self::Pixels(size @ [width, height]) => {
                let pairs = dispatch.run(height.div_ceil(2), |worker, pair| {
                    let mut pixels = vec![None; (width * (height - 2 * pair).min(2)) as usize];
                    worker.run_rows(2 * pair, size, &mut pixels)?;
                    let channels = pixels.into_iter().flat_map(Option::unwrap_or_default);
                    Ok(channels.map(images::byte_of).collect::<Vec<_>>())
                })?;
                Ok(pairs.concat())
            }
        }
    }

    fn name_threads(self, diagnostic: Diagnostic, fault: &Fault, shader: &Shader) -> Diagnostic {
        let name = |thread: Thread| match self {
            Self::Groups(groups) => {
                let ([x, y, z], [i, j, k]) = (
                    unflatten(thread.index, shader.threads()),
                    unflatten(thread.group, groups),
                );
                format!("thread ({x}, {y}, {z}) of group ({i}, {j}, {k})")
            }
            Self::Pixels([width, _]) => {
                let [x, y] = shader.pixel_of(thread, width);
                format!("pixel ({x}, {y})")
            }
        };
        let mut message = format!("{}, in {}", diagnostic.message, name(fault.thread));
        if let Problem::Race {
            other: Some(other), ..
        } = fault.problem
        {
            message += &format!(" and {}", name(other));
        }
        Diagnostic {
            message,
            ..diagnostic
        }
    }
}
