//! Suggestions for misspelt names.

/// The first of the candidates that `text` is most likely a misspelling of, if any is near.
/// Letter case costs less than any other difference.
pub fn closest<'t>(text: &str, candidates: impl Iterator<Item = &'t str>) -> Option<&'t str> {
    let (lower, most_edits) = (text.to_lowercase(), (text.len() / 3).min(4));
    let near = |name: &&str| *name != text && name.len().abs_diff(text.len()) <= most_edits;
    let edits = |name: &'t str| (strsim::osa_distance(&lower, &name.to_lowercase()), name);
    let (edits, name) = candidates
        .filter(near)
        .map(edits)
        .min_by_key(|&(edits, _)| edits)?;
    (edits <= most_edits).then_some(name)
}
