//! Shortens a program by leaving out statements.

/// How many lines the statement or definition has that starts with the first.
fn extent(lines: &[&str]) -> usize {
    let indent = |line: &str| line.len() - line.trim_start().len();
    if !lines[0].ends_with('{') {
        return 1;
    }
    let inner = lines[1..].iter();
    2 + inner
        .take_while(|line| indent(line) > indent(lines[0]))
        .count()
}

/// Leaves out each statement that `is_wanted` can do without. It goes from the last to the first,
/// so that a declaration is tried after its uses.
pub(crate) fn reduce(text: &str, mut is_wanted: impl FnMut(&str) -> bool) -> String {
    let joined = |lines: &[&str]| lines.join("\n") + "\n";
    let mut lines: Vec<_> = text.lines().collect();
    for start in (0..lines.len()).rev() {
        if lines[start].trim_start().starts_with('}') {
            continue;
        }
        let rest = [&lines[..start], &lines[start + extent(&lines[start..])..]].concat();
        if is_wanted(&joined(&rest)) {
            lines = rest;
        }
    }
    joined(&lines)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_go_whole_or_keep_what_is_wanted() {
        let text = "a;\nif (b) {\n  c;\n  do {\n    d;\n  } while (e);\n  f;\n}\ng;\n";
        let short = reduce(text, |text| text.contains("f;"));
        assert_eq!(short, "if (b) {\n  f;\n}\n");
    }
}
