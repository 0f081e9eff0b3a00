//! The GLSL dialect: `#version`, `#extension`, its own `#line` and macros, and its stricter rules.

use std::fmt;
use std::ops::Range;

use umber_base::{Diagnostic, SourceFile, Span};

use crate::builtin::Builtin;
use crate::expand::unquote;
use crate::lexer::{Lexer, skip_space};
use crate::preprocessor::Preprocessor;
use crate::{Pragma, PragmaKind, ScannedFile, Token, TokenKind};

/// What `#version` says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Version {
    pub number: u16,
    pub profile: Profile,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Profile {
    Es,
    Core,
    Compatibility,
}

impl Default for Version {
    /// That of a source without `#version`.
    fn default() -> Self {
        let (number, profile) = (100, Profile::Es);
        Self { number, profile }
    }
}

impl Version {
    /// From the two words after `#version`, of which the second may be empty.
    pub fn parse(number: &str, profile: &str) -> Result<Self, String> {
        let number = match number.parse() {
            Ok(parsed) if number.len() == 3 => parsed,
            _ => return Err(format!("`{number}` is no version of GLSL")),
        };
        let profile = match (number, profile) {
            (100, "") | (300 | 310 | 320, "es") => Profile::Es,
            (300 | 310 | 320, _) => return Err(format!("version {number} needs the word `es`")),
            (110 | 120 | 130, "") => Profile::Compatibility,
            (140, "") => Profile::Core,
            (100 | 110 | 120 | 130 | 140, _) => {
                return Err(format!("version {number} takes no profile"));
            }
            (150 | 330 | 400 | 410 | 420 | 430 | 440 | 450 | 460, _) => match profile {
                "" | "core" => Profile::Core,
                "compatibility" => Profile::Compatibility,
                _ => return Err(format!("version {number} is `core` or `compatibility`")),
            },
            _ => return Err(format!("`{number}` is no version of GLSL")),
        };
        Ok(Self { number, profile })
    }

    pub fn is_es(self) -> bool {
        self.profile == Profile::Es
    }

    /// Whether it is at least that version of its own family.
    #[inline]
    pub fn reaches(self, es: u16, desktop: u16) -> bool {
        self.number >= if self.is_es() { es } else { desktop }
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let profile = match self.profile {
            Profile::Es if self.number > 100 => " es",
            Profile::Compatibility if self.number > 140 => " compatibility",
            _ => "",
        };
        write!(f, "{}{profile}", self.number)
    }
}

/// An extension that the front end has, from these versions on.
#[derive(Clone, Copy, Debug)]
pub struct KnownExtension {
    pub name: &'static str,
    pub es: u16,
    pub desktop: u16,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Behavior {
    Enable,
    Warn,
    Disable,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct GlslOptions<'a> {
    /// Takes the place of `#version`.
    pub version: Option<Version>,
    pub extensions: &'a [KnownExtension],
    /// The rules of `GL_KHR_vulkan_glsl` as glslc has them: `VULKAN` is defined, and on the desktop
    /// `__FILE__` is a string.
    pub vulkan: bool,
    /// With `vulkan`, those of `GL_ARB_gl_spirv`: `GL_SPIRV` is defined in place of `VULKAN`.
    pub opengl: bool,
    /// Lines that are read as if they followed `#version`.
    pub preamble: &'a str,
}

impl Preprocessor<'_> {
    /// Reads ahead to `#version`, on which all else depends. The main file is open.
    pub(crate) fn begin_glsl(&mut self, options: GlslOptions) {
        let declared = self.declared_version();
        let version = options.version.or(declared).unwrap_or_default();
        self.output.version = Some(version);
        let mut define = |name, builtin| self.macros.define_builtin(self.names, name, builtin);
        define("__LINE__", Builtin::Line);
        define("__VERSION__", Builtin::Number(version.number));
        match options.vulkan && !version.is_es() {
            true => define("__FILE__", Builtin::File),
            false => define("__FILE__", Builtin::SourceNumber),
        }
        if options.vulkan {
            let client = if options.opengl { "GL_SPIRV" } else { "VULKAN" };
            define(client, Builtin::Number(100));
        }
        let flags = [
            ("GL_ES", version.is_es()),
            ("GL_FRAGMENT_PRECISION_HIGH", version.reaches(100, 130)),
            ("GL_core_profile", version.reaches(u16::MAX, 150)),
            (
                "GL_compatibility_profile",
                version.profile == Profile::Compatibility && version.number >= 150,
            ),
        ];
        let extensions = options.extensions.iter();
        let extensions = extensions.map(|it| (it.name, version.reaches(it.es, it.desktop)));
        for (name, _) in extensions.chain(flags).filter(|&(_, is_set)| is_set) {
            define(name, Builtin::Number(1));
        }
        if version == Version::default() {
            self.refuse_continued_lines();
        }
        if !options.preamble.is_empty() {
            let file = ScannedFile::new(SourceFile::new("<preamble>", options.preamble));
            self.enter(file.into(), Span::NONE);
        }
    }

    fn declared_version(&mut self) -> Option<Version> {
        let first = *self.file().directives.first()?;
        let text = self.sources.file(self.cursor.file).text();
        let mut lexer = Lexer::new(text, first.operands(), self.cursor.base);
        let words: [Token; 4] = std::array::from_fn(|_| lexer.next_token(self.names));
        let is_first = skip_space(text.as_bytes(), 0).0 == first.hash as usize;
        if !is_first || first.kind != crate::scan::DirectiveKind::Other {
            return None;
        }
        let [word, number, profile, rest] = words.map(|token| match token.kind {
            TokenKind::End => "",
            _ => token.text(self.names),
        });
        if word != "version" {
            return None;
        }
        let parsed = match (number, rest) {
            ("", _) => Err("`#version` needs a number, such as 450".into()),
            (_, "") => Version::parse(number, profile),
            _ => Err("`#version` takes a number and a profile, and no more".into()),
        };
        self.seek(first.end as usize, 1);
        let refuse = |message| self.fatal(words[1].span, message);
        parsed.map_err(refuse).ok()
    }

    /// The scanner joins lines in each dialect, but ES 1.00 has no such rule.
    fn refuse_continued_lines(&mut self) {
        let text = self.sources.file(self.cursor.file).text();
        for (at, _) in text.match_indices("\\\n") {
            let span = self.cursor.span(at);
            let line = text[..at].rsplit('\n').next().unwrap_or_default();
            let next = text[at + 2..].lines().next().unwrap_or_default().trim();
            let in_block_comment = text[..at].rfind("/*") > text[..at].rfind("*/");
            if !line.contains("//") && !in_block_comment {
                let message = "joining lines with `\\` needs `#version 300 es` or later";
                self.diagnostics.error(span, message);
            } else if !(in_block_comment || next.is_empty() || next.starts_with("//")) {
                let what = "in ES 1.00, a `\\` that ends a comment above code";
                self.diagnostics.unsupported(span, what);
            } else {
                continue;
            }
            return;
        }
    }

    pub(crate) fn is_es(&self) -> bool {
        self.output.version.is_some_and(Version::is_es)
    }

    /// A directive that C lacks. False if GLSL lacks it too.
    pub(crate) fn glsl_directive(&mut self, operands: Range<usize>, word: Token) -> bool {
        match self.text(word.name) {
            "version" => self.fatal(word.span, "`#version` must come first in the shader"),
            "extension" => self.extension(operands),
            _ => return false,
        }
        true
    }

    fn extension(&mut self, operands: Range<usize>) {
        let start = self.scratch.len();
        self.lex_to_scratch(operands);
        let tokens = self.scratch.split_off(start);
        let span = tokens[1].span;
        let words: Vec<_> = tokens.iter().map(|token| token.text(self.names)).collect();
        let (&[_, name, ":", word, _], TokenKind::Identifier) = (&words[..], tokens[1].kind) else {
            return self.error(span, "expected `#extension NAME : BEHAVIOR`");
        };
        let behavior = match word {
            "require" | "enable" if name == "all" => {
                return self.error(span, "`all` takes `warn` or `disable`");
            }
            "require" | "enable" => Behavior::Enable,
            "warn" => Behavior::Warn,
            "disable" => Behavior::Disable,
            _ => {
                let message = "expected `require`, `enable`, `warn` or `disable`";
                return self.error(tokens[3].span, message);
            }
        };
        let options = self.options.glsl.unwrap_or_default();
        if self.is_es() && !options.vulkan && !self.output.tokens.is_empty() {
            return self.error(span, "in GLSL ES, `#extension` must come before all code");
        }
        let version = self.output.version.unwrap_or_default();
        let index = options.extensions.iter().position(|it| it.name == name);
        let known = index.map(|index| options.extensions[index]);
        if name == "all" || known.is_some_and(|it| version.reaches(it.es, it.desktop)) {
            return self.output.pragmas.push(Pragma {
                token: self.output.tokens.len() as u32,
                span,
                kind: PragmaKind::Extension { index, behavior },
                text: format!("{name} : {word}"),
            });
        }
        // Build scripts look for these very words.
        let message = format!("extension not supported: {name}");
        let mut diagnostic = match word {
            "require" => Diagnostic::error(span, message),
            _ => Diagnostic::warning("unknown-extension", span, message),
        };
        if known.is_some() {
            diagnostic = diagnostic.with_help(format!("it is not for `#version {version}`"));
        }
        self.diagnostics.report(diagnostic);
    }

    /// `#line LINE`, then a source's number or a file's name. Numbers may be expressions.
    pub(crate) fn glsl_line(&mut self, operands: Range<usize>) {
        self.push_line(operands);
        let (mut tokens, end) = self.expanded_line();
        let path = tokens.pop_if(|last| last.kind == TokenKind::String);
        let path = path.map(|path| unquote(self.text(path.name)));
        tokens.push(Token::end(end));
        let numbers = match self.evaluate_each(&tokens) {
            Ok(numbers) => numbers,
            Err((span, message)) => return self.error(span, message),
        };
        let line = match numbers[..] {
            [line @ ..=0x7FFF_FFFF] => line as u32,
            [line @ ..=0x7FFF_FFFF, source @ ..=0x7FFF_FFFF] if path.is_none() => {
                self.source_number = source as u32;
                line as u32
            }
            _ => {
                let message = "`#line` takes a line number, and may add a source's number or name";
                return self.error(tokens[0].span, message);
            }
        };
        let names_own_line = !self.output.version.unwrap_or_default().reaches(100, 330);
        let line = line + u32::from(names_own_line);
        self.sources.set_line(end, line, path.as_deref());
    }

    /// Whether `#define` and `#undef` may take this name. Says why not.
    pub(crate) fn may_change_macro(&mut self, name: Token) -> bool {
        let text = self.text(name.name);
        let is_reserved = self.options.glsl.is_some()
            && (text.starts_with("GL_") || matches!(text, "__LINE__" | "__FILE__" | "__VERSION__"));
        if is_reserved {
            self.error(name.span, format!("GLSL reserves the macro name `{text}`"));
        }
        !is_reserved
    }

    /// What C lets pass with a warning, and GLSL refuses.
    pub(crate) fn dubious(&self, group: &'static str, span: Span, message: String) -> Diagnostic {
        match self.options.glsl {
            Some(_) => Diagnostic::error(span, message),
            None => Diagnostic::warning(group, span, message),
        }
    }
}
