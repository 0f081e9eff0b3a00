//! Lexer and preprocessor: C's, as HLSL uses it, and GLSL's dialect of that.
//!
//! A file is scanned once into a [`ScannedFile`], which knows where each directive is and which
//! one ends each branch. It is immutable, so compilations share it. A compilation jumps over false
//! branches, and makes tokens only of live text and of the macros that it uses. No token or
//! expansion allocates.
//!
//! This crate is internal to umber and has no stable interface.

mod builtin;
mod condition;
mod define;
mod directive;
mod expand;
mod glsl;
mod include;
mod lexed;
mod lexer;
mod pragma;
mod preprocessor;
mod print;
mod scan;
mod spelling;
mod stray;
mod token;

use std::sync::Arc;

use umber_base::{Diagnostics, Names, SourceFile, Sources};

pub use glsl::{Behavior, GlslOptions, KnownExtension, Profile, Version};
pub use include::{IncludeRequest, Includes, NoIncludes};
pub use lexer::token_len;
pub use pragma::{DiagnosticPragma, Pragma, PragmaKind, WarningLevel};
pub use print::print;
pub use scan::ScannedFile;
pub use spelling::Spelling;
pub use token::{Token, TokenKind};

/// The path of the made-up file that holds [`Options::defines`].
pub const COMMAND_LINE: &str = "<command line>";

#[derive(Clone, Copy, Debug, Default)]
pub struct Options<'a> {
    /// Each is `NAME`, which means `NAME=1`, `NAME=BODY` or `NAME(PARAMETERS)=BODY`.
    pub defines: &'a [String],
    /// The names for which `__has_feature` and `__has_extension` give 1.
    pub features: &'a [&'a str],
    /// Expand the operands of `##` before they are pasted, as FXC did.
    pub legacy_macro_expansion: bool,
    pub ignore_line_directives: bool,
    /// Pass on characters that start no token, where the output is text and not a parser's.
    pub keep_stray_characters: bool,
    /// A macro to expand once the text has ended, into [`Preprocessed::last_macro`].
    pub last_macro: Option<&'a str>,
    /// Chooses the GLSL dialect.
    pub glsl: Option<GlslOptions<'a>>,
}

#[derive(Clone, Debug, Default)]
pub struct Preprocessed {
    /// The last is [`TokenKind::End`].
    pub tokens: Vec<Token>,
    /// In order.
    pub pragmas: Vec<Pragma>,
    /// An error has cut the tokens short, so parsing them would only mislead.
    pub truncated: bool,
    /// What [`Options::last_macro`] gave, if it was defined.
    pub last_macro: Option<Vec<Token>>,
    /// For each of [`Options::defines`], whether its body was ever looked at.
    pub defines_read: Vec<bool>,
    /// In the GLSL dialect, the version in force.
    pub version: Option<Version>,
}

pub fn preprocess(
    main: Arc<ScannedFile>,
    options: Options,
    includes: &mut dyn Includes,
    sources: &mut Sources,
    names: &mut Names,
    diagnostics: &mut Diagnostics,
) -> Preprocessed {
    preprocessor::Preprocessor::new(options, includes, sources, names, diagnostics).run(main)
}

/// Preprocesses one text, called `test`, that includes nothing.
pub fn preprocess_text(
    text: &str,
    sources: &mut Sources,
    names: &mut Names,
    diagnostics: &mut Diagnostics,
) -> Preprocessed {
    let main = Arc::new(ScannedFile::new(SourceFile::new("test", text)));
    let options = Options::default();
    preprocess(main, options, &mut NoIncludes, sources, names, diagnostics)
}
