//! The grammar. Each rule hands what it has read to `declare` or `expr` at once.

mod declaration;
mod expression;
mod intrinsics;
mod layout;
mod literal;
mod qualifier;
mod specifier;
mod statement;

use umber_base::Span;
use umber_pp::{Pragma, PragmaKind, Preprocessed, TokenKind};
use umber_types::Stage;

pub use declaration::Declarator;
pub use layout::{Entry, Key, Packing, Setting};
pub use qualifier::{Marks, Qualifiers, Storage};
pub use statement::Flow;

use crate::checker::Checker;

/// The words of a pragma, without its parentheses.
fn words(pragma: &Pragma) -> Vec<&str> {
    let words = pragma.text.split([' ', '(', ')']);
    words.filter(|word| !word.is_empty()).collect()
}

/// The stage that `#pragma shader_stage` names, or what is wrong with that pragma.
pub fn declared_stage(source: &Preprocessed) -> Result<Option<Stage>, (Span, String)> {
    const NAMES: [&str; 14] = [
        "vertex",
        "tesscontrol",
        "tesseval",
        "geometry",
        "fragment",
        "compute",
        "task",
        "mesh",
        "raygen",
        "intersect",
        "anyhit",
        "closest",
        "miss",
        "callable",
    ];
    let mut found = None;
    for pragma in source
        .pragmas
        .iter()
        .filter(|it| it.text.starts_with("shader_stage"))
    {
        let position = match words(pragma)[..] {
            ["shader_stage", name] => NAMES.iter().position(|&it| it == name),
            _ => None,
        };
        let Some(stage) = position.map(|position| Stage::ALL[position]) else {
            return Err((
                pragma.span,
                format!("`shader_stage` takes one of {}", NAMES.join(", ")),
            ));
        };
        if found.replace(stage).is_some_and(|earlier| earlier != stage) {
            return Err((pragma.span, "an earlier pragma names another stage".into()));
        }
    }
    Ok(found)
}

impl Checker<'_> {
    pub fn translation_unit(&mut self) {
        _ = self.check_webgl_tokens();
        self.obey_pragmas();
        _ = self.check_stage_exists();
        while !self.sees(TokenKind::End) {
            let start = self.at;
            if self.external_declaration().is_err() {
                self.recover(start);
            }
            self.obey_pragmas();
        }
    }

    /// Obeys those that stand before the next token.
    #[inline]
    fn obey_pragmas(&mut self) {
        while let [pragma, rest @ ..] = self.pragmas
            && pragma.token as usize <= self.at
        {
            self.pragmas = rest;
            if let PragmaKind::Extension { index, behavior } = pragma.kind {
                self.enabled.set(index, behavior);
                self.words = Default::default();
                continue;
            }
            match words(pragma)[..] {
                ["use_vulkan_memory_model"] => self.pipeline.vulkan_memory_model = true,
                ["STDGL", "invariant", "all"] => _ = self.make_all_invariant(pragma.span),
                _ => {}
            }
        }
    }
}
