//! What each directive does.
//!
//! Conditionals need no stack. A false branch is one jump, so the only way to walk into an `#elif`
//! or `#else` is from the end of the branch that was taken.

use std::ops::Range;

use umber_base::{Code, Span};

use crate::expand::unquote;
use crate::lexer::unspliced;
use crate::preprocessor::Preprocessor;
use crate::scan::{Directive, DirectiveKind};
use crate::{Token, TokenKind};

impl Preprocessor<'_> {
    pub(crate) fn obey(&mut self, index: usize) {
        use DirectiveKind::*;
        let directive = self.go_past(index);
        let span = self.cursor.span(directive.hash as usize);
        let operands = directive.operands();
        match directive.kind {
            If | Ifdef | Ifndef => self.choose_branch(directive),
            Elif | Else => self.go_past_endif(directive),
            Endif => {}
            Define => self.define(operands),
            Undef => {
                if let Some(name) = self.macro_operand(operands)
                    && self.may_change_macro(name)
                {
                    self.macros.undefine(name.name);
                }
            }
            Include => self.include(operands, span),
            Line if self.options.glsl.is_some() => self.glsl_line(operands),
            Line => self.line(operands),
            Error => self.error_as(Code::ErrorDirective, span, self.message("#error", operands)),
            Warning => {
                let message = self.message("#warning", operands);
                self.diagnostics.warning("#warnings", span, message);
            }
            Pragma => {
                self.push_line(operands);
                self.pragma(span);
            }
            Other => self.other(operands),
        }
    }

    /// Moves the cursor to the text after a directive.
    fn go_past(&mut self, index: usize) -> Directive {
        let directive = self.file().directives[index];
        self.seek(directive.end as usize, index + 1);
        self.cursor.blank_to = directive.blank_to as usize;
        if self.options.glsl.is_some()
            && matches!(directive.kind, DirectiveKind::Else | DirectiveKind::Endif)
        {
            self.push_line(directive.operands());
            self.finish_line();
        }
        directive
    }

    pub(crate) fn seek(&mut self, offset: usize, next_directive: usize) {
        let file = self.file();
        let next = file.directives.get(next_directive);
        let end = next.map_or(file.source.text().len(), |next| next.hash as usize);
        self.cursor.text = if self.output.truncated { end } else { offset }..end;
        (self.cursor.blank_to, self.cursor.next_directive) = (0, next_directive);
    }

    fn choose_branch(&mut self, mut directive: Directive) {
        loop {
            let operands = directive.operands();
            let is_taken = match directive.kind {
                DirectiveKind::If | DirectiveKind::Elif => self.condition(operands),
                DirectiveKind::Ifdef => self.is_defined(operands) == Some(true),
                DirectiveKind::Ifndef => self.is_defined(operands) == Some(false),
                _ => true,
            };
            if is_taken {
                return;
            }
            directive = self.go_past(directive.branch_end as usize);
        }
    }

    fn go_past_endif(&mut self, mut directive: Directive) {
        while directive.kind != DirectiveKind::Endif {
            directive = self.go_past(directive.branch_end as usize);
        }
    }

    fn is_defined(&mut self, operands: Range<usize>) -> Option<bool> {
        let name = self.macro_operand(operands)?;
        Some(self.macros.find(name.name).is_some())
    }

    /// The operand of a directive that takes one macro's name.
    fn macro_operand(&mut self, operands: Range<usize>) -> Option<Token> {
        self.push_line(operands);
        let name = self.next_raw();
        if name.kind != TokenKind::Identifier {
            self.error(name.span, "expected the name of a macro");
            self.skip_line(name);
            return None;
        }
        self.finish_line();
        Some(name)
    }

    /// Reads the end of a pushed line, which should be next.
    pub(crate) fn finish_line(&mut self) {
        let token = self.next_raw();
        if token.kind != TokenKind::End {
            self.extra_tokens(token.span);
        }
        self.skip_line(token);
    }

    pub(crate) fn extra_tokens(&mut self, span: Span) {
        if self.options.glsl.is_some() {
            return self.error(span, "expected the end of this directive");
        }
        let message = "the rest of this directive is ignored";
        self.diagnostics.warning("extra-tokens", span, message);
    }

    /// What is left of a pushed line, with macros expanded, and the span of its end.
    pub(crate) fn expanded_line(&mut self) -> (Vec<Token>, Span) {
        let mut tokens = Vec::new();
        loop {
            match self.next_expanded() {
                end if end.kind == TokenKind::End => return (tokens, end.span),
                token => tokens.push(token),
            }
        }
    }

    /// The operands as they are written, without splices.
    pub(crate) fn operand_text(&self, operands: Range<usize>) -> String {
        let text = &self.file().source.text()[operands];
        unspliced(text, 0).map(|(character, _)| character).collect()
    }

    fn message(&self, directive: &str, operands: Range<usize>) -> String {
        match self.operand_text(operands).trim() {
            "" => directive.into(),
            text => text.into(),
        }
    }

    fn line(&mut self, operands: Range<usize>) {
        if self.options.ignore_line_directives {
            return;
        }
        self.push_line(operands);
        let (tokens, end) = self.expanded_line();
        let number = tokens.first().copied().unwrap_or(Token::end(end));
        let Ok(line @ ..=0x7FFF_FFFF) = self.text(number.name).parse::<u32>() else {
            return self.error(number.span, "expected a line number from 0 to 2147483647");
        };
        let path = match tokens.get(1) {
            Some(path) if path.kind == TokenKind::String => Some(unquote(self.text(path.name))),
            Some(other) => return self.error(other.span, "expected a file name in quotes"),
            None => None,
        };
        self.sources.set_line(end, line, path.as_deref());
    }

    fn other(&mut self, operands: Range<usize>) {
        self.push_line(operands.clone());
        let first = self.next_raw();
        self.skip_line(first);
        match first.kind {
            TokenKind::End => {}
            // `# 12 "file"` is how other preprocessors write `#line`.
            TokenKind::Number if self.options.glsl.is_none() => self.line(operands),
            _ if self.options.glsl.is_some() && self.glsl_directive(operands, first) => {}
            _ => {
                let message = format!("there is no directive `#{}`", first.text(self.names));
                self.error(first.span, message);
            }
        }
    }
}
