//! Runs the parser and the checker over a source, at once or in parts. Both ways give the same HIR,
//! and the same messages in the same order.

use umber_base::{Diagnostic, Diagnostics, Names, Reported};
use umber_hir::{Checked, Evaluate, ExprId, Module, NoValue};
use umber_pp::{Pragma, PragmaKind, Preprocessed};
use umber_types::{ConstId, FunctionId, RootSignature, Types};

use crate::check::Paused;
use crate::parse::{Parsed, parse};
use crate::{Options, compile_root_signature};

/// Checks one translation unit, and gives its HIR if there was no error.
pub fn check(
    source: &Preprocessed,
    names: &mut Names,
    types: &mut Types,
    diagnostics: &mut Diagnostics,
    options: &Options,
    evaluator: &mut dyn Evaluate,
) -> Result<Module, Reported> {
    FrontEnd::default().finish(source, (names, types), diagnostics, options, evaluator)
}

/// For each `#pragma pack_matrix`, the first token that it governs and whether it says `row_major`.
pub fn packings(source: &Preprocessed) -> Vec<(u32, bool)> {
    let packing = |pragma: &Pragma| match pragma.kind {
        PragmaKind::PackMatrix { row_major } => Some((pragma.token, row_major)),
        _ => None,
    };
    source.pragmas.iter().filter_map(packing).collect()
}

/// The parser and the checker after the first declarations of a source. Each part must come with
/// the same options, and with the names and types as the one before left them.
#[derive(Clone, Default)]
pub struct FrontEnd {
    parsed: Parsed,
    checker: Paused,
    parser_warnings: Vec<Diagnostic>,
    checker_warnings: Vec<Diagnostic>,
}

impl FrontEnd {
    /// Takes a part that is not the last. `None` if that has an error, as it does if it ends within
    /// a declaration; if its meaning depends on what follows; or if it has anything to evaluate,
    /// since no evaluator's state is kept.
    pub fn take(
        mut self,
        part: &Preprocessed,
        names: &mut Names,
        types: &mut Types,
        options: &Options,
    ) -> Option<Self> {
        let (mut by_parser, mut by_checker) = Default::default();
        let (tokens, version) = (&part.tokens, options.version);
        self.parsed = parse(
            self.parsed,
            tokens,
            &packings(part),
            version,
            names,
            &mut by_parser,
        );
        by_parser.check().ok()?;
        let mut evaluator = Absent { was_asked: false };
        let (ast, tables) = (&self.parsed.ast, (names, types));
        let mut checker =
            (self.checker).resume(ast, tables, &mut by_checker, options, &mut evaluator);
        checker.check_top_level();
        if checker.has_looked_ahead {
            return None;
        }
        checker.diagnostics.check().ok()?;
        umber_hir::note_quiet_functions(&mut checker.hir, checker.types, checker.names);
        self.checker = checker.pause();
        self.parser_warnings.extend(by_parser.into_vec());
        self.checker_warnings.extend(by_checker.into_vec());
        (!evaluator.was_asked).then_some(self)
    }

    /// Takes the last part, and gives the HIR of the whole if there was no error.
    pub fn finish(
        self,
        part: &Preprocessed,
        (names, types): (&mut Names, &mut Types),
        diagnostics: &mut Diagnostics,
        options: &Options,
        evaluator: &mut dyn Evaluate,
    ) -> Result<Module, Reported> {
        diagnostics.extend(self.parser_warnings);
        let (tokens, version) = (&part.tokens, options.version);
        let parsed = parse(
            self.parsed,
            tokens,
            &packings(part),
            version,
            names,
            diagnostics,
        );
        diagnostics.extend(self.checker_warnings);
        let mut checker =
            (self.checker).resume(&parsed.ast, (names, types), diagnostics, options, evaluator);
        checker.check_top_level();
        let mut module = checker.finish();
        // The macro of `-rootsig-define` takes the place of the entry point's attribute.
        if let (Some(tokens), [entry]) = (&part.last_macro, &mut module.interface.entry_points[..])
        {
            let kind = (options.root_signature_version, umber_rootsig::Scope::Global);
            let span = tokens.first().map_or(entry.span, |token| token.span);
            let bytes = compile_root_signature((tokens, span), kind, names, diagnostics)?;
            entry.modes.root_signature = Some(RootSignature { bytes, span });
        }
        diagnostics.check().map(|()| module)
    }
}

/// Stands in for an evaluator, to learn whether one is needed.
struct Absent {
    was_asked: bool,
}

impl Evaluate for Absent {
    fn declare(&mut self, _: FunctionId) {
        self.was_asked = true;
    }

    fn define(&mut self, _: FunctionId, _: bool) {
        self.was_asked = true;
    }

    fn refusal(&mut self, _: Checked, _: FunctionId) -> Option<Diagnostic> {
        self.was_asked = true;
        None
    }

    fn value(&mut self, _: Checked, _: ExprId) -> Result<ConstId, NoValue> {
        self.was_asked = true;
        Err(None)
    }
}
