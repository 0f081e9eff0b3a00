//! `@FILE`, which stands for the arguments in a file.
//!
//! White space separates them and double quotes group them. A backslash is itself except before a
//! quote, so Windows paths need no escapes.

use std::fs::File;
use std::path::Path;

use crate::files::{read_text, unreadable};

const DEPTH: u32 = 16;

/// Appends `argument`, or what it stands for.
pub(crate) fn expand(
    argument: String,
    depth: u32,
    arguments: &mut Vec<String>,
) -> Result<(), String> {
    let Some(path) = argument.strip_prefix('@').map(Path::new) else {
        arguments.push(argument);
        return Ok(());
    };
    if depth == DEPTH {
        return Err(format!(
            "`{argument}`: argument files nest past the limit of {DEPTH}"
        ));
    }
    let mut buffer = Vec::new();
    let text = File::open(path).and_then(|file| read_text(file, 0, &mut buffer));
    let text = text.map_err(|error| unreadable(path, &error))?;
    for (number, line) in (1..).zip(text.lines().flat_map(|line| line.split('\r'))) {
        let words = split(line).map_err(|fault| format!("{}:{number}: {fault}", path.display()))?;
        for word in words {
            expand(word, depth + 1, arguments)?;
        }
    }
    Ok(())
}

fn split(line: &str) -> Result<Vec<String>, &'static str> {
    let mut words = Vec::new();
    let mut word: Option<String> = None;
    let mut is_quoted = false;
    let mut characters = line.chars().peekable();
    while let Some(character) = characters.next() {
        match character {
            '\0' => return Err("a null character: is this UTF-16 without a byte order mark?"),
            '#' if words.is_empty() && word.is_none() => break,
            '"' => {
                is_quoted = !is_quoted;
                word.get_or_insert_default();
            }
            _ if character.is_whitespace() && !is_quoted => words.extend(word.take()),
            _ => {
                let escaped = characters.next_if(|&next| (character, next) == ('\\', '"'));
                word.get_or_insert_default()
                    .push(escaped.unwrap_or(character));
            }
        }
    }
    if is_quoted {
        return Err("a quote is not closed on its line");
    }
    words.extend(word);
    Ok(words)
}
