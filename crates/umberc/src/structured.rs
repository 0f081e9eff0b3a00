//! Diagnostics for programs to read: `--message-format json` and `sarif`. Only the `umber` binary
//! uses this: it is no part of the library's interface, and may change in any release.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;

use crate::json::{list, object};
use crate::{Diagnostic, Note, Place, Severity};

/// It rises only if a key goes or changes its meaning.
const VERSION: u32 = 1;

const NOT_IN_PATHS: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'.')
    .remove(b'-')
    .remove(b'_');

/// An error that is about no source, such as a file that can't be written.
pub fn job_error(message: String) -> Diagnostic {
    Diagnostic {
        severity: Severity::Error,
        code: umber_base::Code::Job.name().into(),
        message,
        place: None,
        notes: Vec::new(),
    }
}

fn level(diagnostic: &Diagnostic) -> &'static str {
    match diagnostic.severity {
        Severity::Warning => "warning",
        Severity::Error => "error",
    }
}

pub fn json_line(diagnostic: &Diagnostic) -> String {
    let place = |place: &Place| {
        object! {
            "path": &*place.path,
            "line": place.line,
            "column": place.column,
            "length": place.length,
        }
    };
    let note = |note: &Note| object! { "message": &*note.message, "place": note.place.as_ref().map(place) };
    let whole = object! {
        "version": VERSION,
        "severity": level(diagnostic),
        "code": &*diagnostic.code,
        "message": &*diagnostic.message,
        "place": diagnostic.place.as_ref().map(place),
        "notes": list(&diagnostic.notes, note),
    };
    format!("{whole}\n")
}

/// A relative path stays relative.
fn uri(path: &str, is_windows: bool) -> String {
    let path = match is_windows {
        true => &path.replace('\\', "/"),
        false => path,
    };
    let encode = |text| utf8_percent_encode(text, NOT_IN_PATHS);
    match path.as_bytes() {
        [b'/', b'/', ..] if is_windows => format!("file:{}", encode(path)),
        [b'/', ..] => format!("file://{}", encode(path)),
        [drive, b':', b'/', ..] if is_windows && drive.is_ascii_alphabetic() => {
            format!("file:///{}{}", &path[..2], encode(&path[2..]))
        }
        _ => encode(path).to_string(),
    }
}

/// In SARIF, braces mark arguments and brackets mark links.
fn sarif_message(text: &str) -> Value {
    let text = text.replace('{', "{{").replace('}', "}}");
    object! { "text": text.replace('[', "\\[").replace(']', "\\]") }
}

fn physical_location(place: &Place) -> Value {
    let columns = &place.utf16_columns;
    object! {
        "artifactLocation": object! { "uri": uri(&place.path, cfg!(windows)) },
        "region": object! {
            "startLine": place.line.max(1),
            "startColumn": columns.start,
            "endColumn": columns.end,
        },
    }
}

fn sarif_result(diagnostic: &Diagnostic) -> Value {
    let mut text = diagnostic.message.clone();
    let mut related = Vec::new();
    for note in &diagnostic.notes {
        match &note.place {
            Some(place) => related.push(object! {
                "id": related.len(),
                "message": sarif_message(&note.message),
                "physicalLocation": physical_location(place),
            }),
            None => text.extend(["\nhelp: ", &note.message]),
        }
    }
    let location = |place: &Place| object! { "physicalLocation": physical_location(place) };
    object! {
        "ruleId": &*diagnostic.code,
        "level": level(diagnostic),
        "message": sarif_message(&text),
        "locations": list(diagnostic.place.as_slice(), location),
        "relatedLocations": Value::Array(related),
    }
}

/// One log of SARIF 2.1.0.
pub fn sarif(diagnostics: &[Diagnostic]) -> String {
    let driver = object! { "name": "umber", "version": env!("CARGO_PKG_VERSION") };
    let run = object! {
        "tool": object! { "driver": driver },
        "columnKind": "utf16CodeUnits",
        "results": list(diagnostics, sarif_result),
    };
    let log = object! { "version": "2.1.0", "runs": Value::Array(vec![run]) };
    format!("{log:#}\n")
}

#[cfg(test)]
mod tests {
    #[test]
    fn paths_of_both_systems_become_uris() {
        for (path, is_windows, uri) in [
            ("a b/é#.hlsl", false, "a%20b/%C3%A9%23.hlsl"),
            ("/src/a\\b.h", false, "file:///src/a%5Cb.h"),
            (
                "C:\\My Game\\sky.hlsl",
                true,
                "file:///C:/My%20Game/sky.hlsl",
            ),
            ("\\\\server\\share\\a.h", true, "file://server/share/a.h"),
            ("..\\common\\a.h", true, "../common/a.h"),
        ] {
            assert_eq!(super::uri(path, is_windows), uri);
        }
    }
}
