//! Which warnings are shown, and which count as errors.
//!
//! The `-W` options apply in order, and then the `dxc diagnostic` pragmas that come before the
//! warning's place.

use rustc_hash::FxHashSet;
use umber_base::{Diagnostic, Severity, Sources};
use umber_pp::{DiagnosticPragma, Pragma, PragmaKind, WarningLevel};

/// The family of warnings that DXC lacks.
pub(crate) const OWN_WARNINGS: &str = "umber";

#[derive(Clone, Debug, Default)]
pub(crate) struct WarningOptions {
    /// What follows each `-W`.
    pub switches: Vec<String>,
    pub hide_all: bool,
}

/// Whether `selector` is the group or its family: `unused` for `unused-value`, `conversion` for
/// `literal-conversion`.
fn selects(selector: &str, group: &str) -> bool {
    let starts = group
        .strip_prefix(selector)
        .is_some_and(|rest| rest.starts_with('-'));
    let ends = group
        .strip_suffix(selector)
        .is_some_and(|rest| rest.ends_with('-'));
    selector == group || starts || ends && !is_own(group)
}

fn is_own(group: &str) -> bool {
    group.split('-').next() == Some(OWN_WARNINGS)
}

impl WarningOptions {
    /// Drops the warnings that are off and all repeats, and turns some warnings into errors.
    pub fn apply(&self, diagnostics: &mut Vec<Diagnostic>, pragmas: &[Pragma], sources: &Sources) {
        let mut seen = FxHashSet::default();
        diagnostics.retain_mut(|diagnostic| {
            if diagnostic.severity == Severity::Warning {
                match self.level(diagnostic, pragmas, sources) {
                    WarningLevel::Ignored => return false,
                    WarningLevel::Warning => {}
                    WarningLevel::Error => diagnostic.severity = Severity::Error,
                }
            }
            seen.insert((diagnostic.span, diagnostic.message.clone()))
        });
    }

    fn level(&self, warning: &Diagnostic, pragmas: &[Pragma], sources: &Sources) -> WarningLevel {
        let group = warning.group;
        let mut is_on = !is_own(group);
        let (mut all_are_errors, mut is_error) = (false, None);
        for switch in &self.switches {
            let negated = switch.strip_prefix("no-");
            let (selector, on) = (negated.unwrap_or(switch), negated.is_none());
            match selector.strip_prefix("error=") {
                Some(selector) if selects(selector, group) => {
                    (is_on, is_error) = (is_on | on, Some(on))
                }
                _ if selector == "error" => all_are_errors = on,
                _ if selector == "everything" && !on || selects(selector, group) => is_on = on,
                _ => {}
            }
        }
        if let Some(level) = pragma_level(warning, pragmas, sources) {
            is_on = level != WarningLevel::Ignored;
            is_error = (level == WarningLevel::Error).then_some(true);
        }
        match is_error {
            Some(true) if is_on => WarningLevel::Error,
            _ if !is_on || self.hide_all => WarningLevel::Ignored,
            None if all_are_errors => WarningLevel::Error,
            _ => WarningLevel::Warning,
        }
    }
}

fn pragma_level(
    warning: &Diagnostic,
    pragmas: &[Pragma],
    sources: &Sources,
) -> Option<WarningLevel> {
    let place = sources.reading_order(warning.span);
    let (mut current, mut pushed) = (None, Vec::new());
    for pragma in pragmas {
        let PragmaKind::Diagnostic(action) = &pragma.kind else {
            continue;
        };
        match action {
            _ if sources.reading_order(pragma.span) > place => break,
            DiagnosticPragma::Push => pushed.push(current),
            DiagnosticPragma::Pop => current = pushed.pop().unwrap_or(current),
            DiagnosticPragma::Set { group, level } => {
                let hides_all = group == "everything" && *level == WarningLevel::Ignored;
                if hides_all || selects(group, warning.group) {
                    current = Some(*level);
                }
            }
        }
    }
    current
}
