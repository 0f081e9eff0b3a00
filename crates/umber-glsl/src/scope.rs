//! Names in scope, and the variables that they stand for.

use umber_base::{Name, NameMap, Span, define_id};
use umber_hir::LocalId;
use umber_pp::Token;
use umber_types::{ConstId, FunctionId, GlobalId, TypeId};

use crate::checker::{Checked, Checker};
use crate::parse::{Marks, Packing, Storage};
use crate::ty::Precision;

define_id!(pub VariableId);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Symbol {
    Variable(VariableId),
    /// A member of a block that has no instance name.
    Member(VariableId, u32),
    Type(TypeId),
    /// The latest of its overloads.
    Function(FunctionId),
    /// A block's name, which nothing else may take.
    Block,
    /// Its declaration has an error, so its uses report none.
    Broken,
}

/// Where a variable's value is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Home {
    Constant(ConstId),
    Local(LocalId),
    Global(GlobalId),
    /// A uniform outside any block: its plain data is a member of the default block, and its
    /// samplers are the globals from `handles` on.
    Loose {
        member: Option<u32>,
        handles: GlobalId,
    },
    /// An atomic counter, or the first of an array: the word at `index` of a buffer.
    Counter {
        buffer: GlobalId,
        index: u32,
    },
}

#[derive(Clone, Copy)]
pub struct Variable {
    /// Empty for a block without an instance name.
    pub name: Name,
    pub span: Span,
    pub ty: TypeId,
    pub home: Home,
    pub storage: Storage,
    pub marks: Marks,
    pub precision: Precision,
    /// If it is a block or an array of them, the block's name and how it is laid out.
    pub block: Option<(Name, Option<Packing>)>,
    /// A uniform's, which only OpenGL has.
    pub location: Option<u32>,
    pub is_used: bool,
    pub is_written: bool,
    /// It counts the turns of an open loop, as WebGL 1 has them.
    pub is_loop_index: bool,
}

impl Variable {
    pub fn new(name: Name, span: Span, ty: TypeId, home: Home, storage: Storage) -> Self {
        Self {
            name,
            span,
            ty,
            home,
            storage,
            marks: Marks::empty(),
            precision: Precision::None,
            block: None,
            location: None,
            is_used: false,
            is_written: false,
            is_loop_index: false,
        }
    }

    pub fn global(&self) -> Option<GlobalId> {
        match self.home {
            Home::Global(global) => Some(global),
            _ => None,
        }
    }
}

#[derive(Clone, Copy)]
struct Binding {
    symbol: Symbol,
    depth: u32,
    span: Span,
}

#[derive(Default)]
pub struct Scopes {
    bindings: NameMap<Option<Binding>>,
    /// What each declaration in an open scope has hidden.
    hidden: Vec<(Name, Option<Binding>)>,
    /// The `precision` statements in force, latest last.
    pub precisions: Vec<(TypeId, Precision)>,
    depth: u32,
}

impl Scopes {
    #[inline]
    pub fn find(&self, name: Name) -> Option<Symbol> {
        Some(self.bindings.get(name)?.symbol)
    }

    /// As `find`, in the innermost scope alone.
    pub fn find_here(&self, name: Name) -> Option<Symbol> {
        Some(
            self.bindings
                .get(name)
                .filter(|it| it.depth == self.depth)?
                .symbol,
        )
    }

    pub fn is_global(&self) -> bool {
        self.depth == 0
    }

    /// Declares without any check.
    pub fn bind(&mut self, name: Name, span: Span, symbol: Symbol) {
        if self.depth > 0 {
            self.hidden.push((name, self.bindings.get(name)));
        }
        let depth = self.depth;
        self.bindings.set(
            name,
            Some(Binding {
                symbol,
                depth,
                span,
            }),
        );
    }

    /// Declares a built-in name for good. No declaration can have hidden it.
    pub fn bind_builtin(&mut self, name: Name, symbol: Symbol) {
        let (depth, span) = (0, Span::NONE);
        self.bindings.set(
            name,
            Some(Binding {
                symbol,
                depth,
                span,
            }),
        );
    }
}

impl Checker<'_> {
    pub fn in_scope<T>(&mut self, parse: impl FnOnce(&mut Self) -> T) -> T {
        let (hidden, precisions) = (self.scopes.hidden.len(), self.scopes.precisions.len());
        self.scopes.depth += 1;
        let result = parse(self);
        let scopes = &mut self.scopes;
        scopes.depth -= 1;
        scopes.precisions.truncate(precisions);
        for (name, binding) in scopes.hidden.drain(hidden..).rev() {
            scopes.bindings.set(name, binding);
        }
        result
    }

    pub fn declare(&mut self, name: Token, symbol: Symbol) -> Checked {
        self.check_new_name(name)?;
        if let Some(old) = self.scopes.bindings.get(name.name)
            && old.depth == self.scopes.depth
            && old.symbol != Symbol::Broken
        {
            let message = format!(
                "`{}` is already declared in this scope",
                self.text(name.name)
            );
            return self.fail_with_note(name.span, message, old.span, "it is declared here");
        }
        self.scopes.bind(name.name, name.span, symbol);
        Ok(())
    }

    pub fn declare_variable(&mut self, name: Token, variable: Variable) -> Checked<VariableId> {
        let id = self.variables.push(variable);
        self.declare(name, Symbol::Variable(id))?;
        Ok(id)
    }

    /// Keeps the uses of a name whose declaration has failed from reporting more.
    pub fn declare_broken(&mut self, name: Token) {
        if self.scopes.find_here(name.name).is_none() {
            self.scopes.bind(name.name, name.span, Symbol::Broken);
        }
    }

    pub fn check_new_name(&mut self, name: Token) -> Checked {
        let text = self.text(name.name);
        if text.starts_with("gl_") && !self.has(crate::features::with(crate::features::INTRINSICS))
        {
            return self.fail(name.span, "names that start with `gl_` are reserved");
        }
        self.check_spelling(name)
    }

    pub fn check_spelling(&mut self, name: Token) -> Checked {
        let text = self.text(name.name);
        if !text
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
        {
            return self.fail(
                name.span,
                "a name can hold only ASCII letters, digits and `_`",
            );
        }
        if text.len() > 1024 {
            return self.fail(name.span, "a name can have 1024 characters at most");
        }
        self.check_webgl_name(name)
    }
}
