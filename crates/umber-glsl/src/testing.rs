//! `[[test]]` functions and `assert`, which need no extension.

use umber_pp::{Token, TokenKind};
use umber_types::{FunctionId, Op, TypeId};

use crate::checker::{Checked, Checker};
use crate::expr::Value;

impl Checker<'_> {
    /// Reads `[[test]]`, if that is next.
    pub fn eat_test_attribute(&mut self) -> bool {
        use TokenKind::{Identifier, LBracket, RBracket};
        let mut kinds = [LBracket, LBracket, Identifier, RBracket, RBracket]
            .into_iter()
            .enumerate();
        let is_next = kinds.all(|(index, kind)| self.ahead(index).kind == kind)
            && self.text(self.ahead(2).name) == "test";
        for _ in 0..if is_next { 5 } else { 0 } {
            self.advance();
        }
        is_next
    }

    /// The declaration after a `[[test]]` that starts at `attribute`.
    pub fn test_declaration(&mut self, attribute: Token) -> Checked {
        self.last_function = None;
        self.declaration()?;
        match self.last_function {
            Some(function) => self.mark_test(function),
            None => self.fail(attribute.span, "`[[test]]` belongs to a function"),
        }
    }

    pub fn mark_test(&mut self, id: FunctionId) -> Checked {
        let function = &self.hir.functions[id];
        let is_plain = function.result == TypeId::VOID && self.functions[id].parameters.is_empty();
        self.ensure(
            is_plain,
            function.span,
            "a test has no parameters and no result",
        )?;
        self.functions[id].is_test = true;
        Ok(())
    }

    /// Each test's entry point initializes the globals anew.
    pub fn add_test_entry_points(&mut self) -> Checked {
        let (initializers, calls) = (self.open.clone(), self.pipeline.initializer_calls.clone());
        for id in self.functions.ids() {
            if self.functions[id].is_test {
                self.open.clone_from(&initializers);
                self.pipeline.initializer_calls.clone_from(&calls);
                let entry = self.entry_point(id);
                self.check_calls(entry)?;
            }
        }
        Ok(())
    }

    /// A call of `assert` where the shader declares nothing of that name.
    pub fn assertion(&mut self, name: Token, arguments: &[Value]) -> Checked<Value> {
        let condition = match arguments {
            &[condition] if condition.ty == TypeId::BOOL => {
                self.convert(condition, TypeId::BOOL)?
            }
            _ => return self.fail(name.span, "`assert` takes one `bool`"),
        };
        Ok(self.op(Op::Assert, TypeId::VOID, &[condition], name.span))
    }
}
