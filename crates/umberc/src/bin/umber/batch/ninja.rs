//! `--emit-ninja`: the jobs as a Ninja file, in which each is a plain run of umber with a depfile.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use umber::{Output, bulk};

use super::list::{List, argument_files};
use super::tally::{Tally, Verdict};
use super::task::{Claims, Task};
use crate::{REFUSED, say, write};

/// The first version in which a rule with several outputs may have `deps`.
const HEADER: &str =
    "# `umber batch --emit-ninja` wrote this file.\nninja_required_version = 1.10\n";

const RULE: &str = "
rule shader
  command = $umber $arguments
  description = umber $out
  depfile = $rule
  deps = gcc
";

/// Writes nothing if a line is wrong. Gives the exit status.
pub fn emit(list: &List, file: &Path) -> Result<u8, String> {
    let options = list.options;
    let program =
        std::env::current_exe().map_err(|error| format!("can't find umber itself: {error}"))?;
    let mut text = format!(
        "{HEADER}umber = {}\n{RULE}",
        quoted(&program.to_string_lossy())?
    );
    let (mut tally, mut claims) = (Tally::new(&options.list), Claims::in_current_folder());
    for entry in list.entries() {
        let task = Task::new(&entry, options).and_then(|task| claims.admit(&entry, task));
        match task.and_then(|task| task.map(|task| edge(&task, file)).transpose()) {
            Ok(edge) => text.extend(edge),
            Err(message) => tally.add(entry, Verdict::failure(&message, REFUSED)),
        }
    }
    say(&tally.take_messages());
    if tally.status == 0 {
        bulk::check_output(file, std::slice::from_ref(&options.list))?;
        write::write_with_folders(&[Output::new(Some(file), text)])?;
    }
    Ok(tally.status)
}

fn edge(task: &Task, ninja_file: &Path) -> Result<String, String> {
    let [plan] = &task.plans[..] else {
        return Err("for Ninja, each source needs a line of its own".into());
    };
    bulk::check_output(ninja_file, &[plan.input().into()])?;
    let (outputs, mut command) = (plan.destinations(), task.command.clone());
    let first = outputs
        .first()
        .ok_or("for Ninja, a job needs an output besides its depfile")?;
    let tool = Path::new(&command[0]).file_stem().unwrap_or_default();
    command[0] = tool.to_string_lossy().to_lowercase();
    let rule = plan.depfile().map(PathBuf::from).unwrap_or_else(|| {
        let rule = first.with_added_extension("d");
        let flags: &[&str] = match &*command[0] {
            "dxc" | "glslc" => &["-MD", "-MF"],
            _ => &["--depfile"],
        };
        command.extend(flags.iter().map(|&flag| flag.into()));
        command.push(rule.display().to_string());
        rule
    });
    let mut text = String::from("\nbuild");
    for output in &outputs {
        _ = write!(text, " {}", path_word(output)?);
    }
    _ = write!(text, ": shader {}", path_word(plan.input())?);
    for file in argument_files(&task.command) {
        _ = write!(text, " {}", path_word(file.as_ref())?);
    }
    let words: Result<Vec<_>, _> = command.iter().map(|word| quoted(word)).collect();
    _ = writeln!(
        text,
        "\n  arguments = {}\n  rule = {}",
        words?.join(" "),
        path_word(&rule)?
    );
    // With `deps`, Ninja would delete the depfile that the job asks for.
    Ok(text + plan.depfile().map_or("", |_| "  deps =\n"))
}

fn path_word(path: &Path) -> Result<String, String> {
    match path.to_string_lossy() {
        text if text.contains(['\n', '\r', '|']) => {
            Err(format!("Ninja can't name the file {text:?}"))
        }
        text => Ok(text
            .replace('$', "$$")
            .replace(' ', "$ ")
            .replace(':', "$:")),
    }
}

/// One word of a command, which Ninja hands to `sh`, or on Windows to no shell at all.
fn quoted(word: &str) -> Result<String, String> {
    let text = match cfg!(windows) {
        true => Some(format!("\"{}\"", word.replace('"', "\\\""))),
        false => shlex::try_quote(word).ok().map(String::from),
    };
    let text = text.filter(|text| !text.contains(['\n', '\r']));
    Ok(text
        .ok_or(format!("Ninja can't pass the argument {word:?}"))?
        .replace('$', "$$"))
}
