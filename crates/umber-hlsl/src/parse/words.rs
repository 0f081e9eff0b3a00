//! What the parser knows about each name: whether it is a keyword, and what it was declared as.
//!
//! HLSL has no pointers, so two names in a row always start a declaration. Knowledge of names is
//! needed only for `(a) - b` and for `a < b`, and a rough model of scopes is enough for those:
//! namespaces never close, and a member is known by its name alone.

use umber_base::{Name, NameMap, Names};
use umber_pp::{Token, TokenKind};

use crate::ast::Modifiers;
use crate::scalar::numeric_name;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Word {
    #[default]
    Unclassified,
    /// The token is not an identifier.
    None,
    Plain,
    /// A type's name that can't be declared again.
    Primitive,
    /// The number of its bit in [`Modifiers`].
    Modifier(u8),
    /// A modifier that is also an ordinary name.
    SoftModifier(u8),
    InOut,
    /// A C++ keyword that HLSL has no use for.
    Reserved,
    Auto,
    Break,
    Case,
    CBuffer,
    Continue,
    Decltype,
    Default,
    Discard,
    Do,
    Else,
    Enum,
    False,
    For,
    If,
    Interface,
    Namespace,
    Operator,
    PackOffset,
    Register,
    Return,
    SamplerState,
    SizeOf,
    Struct,
    Switch,
    TBuffer,
    Technique,
    Template,
    This,
    True,
    Typename,
    Using,
    While,
}

impl Word {
    /// Whether a declaration may introduce it.
    pub fn is_name(self) -> bool {
        matches!(self, Word::Plain | Word::SoftModifier(_))
    }

    fn of(text: &str) -> Word {
        let bit = |modifier: Modifiers| modifier.bits().trailing_zeros() as u8;
        let hard = |modifier| Word::Modifier(bit(modifier));
        let soft = |modifier| Word::SoftModifier(bit(modifier));
        match text {
            "void" | "bool" | "int" | "float" | "double" => Word::Primitive,
            "const" => hard(Modifiers::CONST),
            "static" => hard(Modifiers::STATIC),
            "extern" => hard(Modifiers::EXTERN),
            "uniform" => hard(Modifiers::UNIFORM),
            "volatile" => hard(Modifiers::VOLATILE),
            "shared" => hard(Modifiers::SHARED),
            "groupshared" => hard(Modifiers::GROUPSHARED),
            "inline" | "__inline" => hard(Modifiers::INLINE),
            "export" => hard(Modifiers::EXPORT),
            "typedef" => hard(Modifiers::TYPEDEF),
            "in" => hard(Modifiers::IN),
            "out" => hard(Modifiers::OUT),
            "inout" => Word::InOut,
            "row_major" => hard(Modifiers::ROW_MAJOR),
            "column_major" => hard(Modifiers::COLUMN_MAJOR),
            "unorm" => hard(Modifiers::UNORM),
            "snorm" => hard(Modifiers::SNORM),
            "unsigned" => hard(Modifiers::UNSIGNED),
            "centroid" => hard(Modifiers::CENTROID),
            "nointerpolation" => hard(Modifiers::NOINTERPOLATION),
            "noperspective" => hard(Modifiers::NOPERSPECTIVE),
            "precise" => soft(Modifiers::PRECISE),
            "globallycoherent" => soft(Modifiers::GLOBALLYCOHERENT),
            "reordercoherent" => soft(Modifiers::REORDERCOHERENT),
            "linear" => soft(Modifiers::LINEAR),
            "sample" => soft(Modifiers::SAMPLE),
            "center" => soft(Modifiers::CENTER),
            "point" => soft(Modifiers::POINT),
            "line" => soft(Modifiers::LINE),
            "triangle" => soft(Modifiers::TRIANGLE),
            "lineadj" => soft(Modifiers::LINEADJ),
            "triangleadj" => soft(Modifiers::TRIANGLEADJ),
            "indices" => soft(Modifiers::INDICES),
            "vertices" => soft(Modifiers::VERTICES),
            "primitives" => soft(Modifiers::PRIMITIVES),
            "payload" => soft(Modifiers::PAYLOAD),
            "constexpr" => soft(Modifiers::CONSTEXPR),
            "auto" => Word::Auto,
            "break" => Word::Break,
            "case" => Word::Case,
            "cbuffer" => Word::CBuffer,
            "continue" => Word::Continue,
            "__decltype" => Word::Decltype,
            "default" => Word::Default,
            "discard" => Word::Discard,
            "do" => Word::Do,
            "else" => Word::Else,
            "enum" => Word::Enum,
            "false" => Word::False,
            "for" => Word::For,
            "if" => Word::If,
            "interface" => Word::Interface,
            "namespace" => Word::Namespace,
            "operator" => Word::Operator,
            "packoffset" => Word::PackOffset,
            "register" => Word::Register,
            "return" => Word::Return,
            "sampler_state" => Word::SamplerState,
            "sizeof" => Word::SizeOf,
            "struct" | "class" => Word::Struct,
            "switch" => Word::Switch,
            "tbuffer" => Word::TBuffer,
            "technique" | "Technique" | "technique10" | "technique11" => Word::Technique,
            "template" => Word::Template,
            "this" => Word::This,
            "true" => Word::True,
            "typename" => Word::Typename,
            "using" => Word::Using,
            "while" => Word::While,
            "asm" | "catch" | "char" | "const_cast" | "delete" | "dynamic_cast" | "explicit"
            | "friend" | "goto" | "long" | "mutable" | "new" | "private" | "protected"
            | "public" | "reinterpret_cast" | "short" | "signed" | "static_cast" | "throw"
            | "try" | "typeid" | "union" | "virtual" => Word::Reserved,
            _ => Word::Plain,
        }
    }
}

bitflags::bitflags! {
    /// What a name was declared as. Empty for an unknown name, which may be a built-in.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Meaning: u8 {
        const VALUE = 1;
        const TYPE = 2;
        const TEMPLATE = 4;
        const FUNCTION = 8;
    }
}

#[derive(Clone, Copy, Default)]
struct Entry {
    word: Word,
    in_scope: Meaning,
    /// Each meaning that it has had as a member of a namespace, struct or enum.
    as_member: Meaning,
}

#[derive(Clone, Default)]
pub struct Words {
    entries: NameMap<Entry>,
    /// What the declarations in open scopes have hidden.
    hidden: Vec<(Name, Meaning)>,
}

impl Words {
    #[inline(always)]
    pub fn classify(&mut self, token: Token, names: &Names) -> Word {
        // A choice of values, not of branches: nothing predicts the kind of the next token.
        let is_identifier = token.kind == TokenKind::Identifier;
        let known = self.entries.get(token.name).word;
        match std::hint::select_unpredictable(is_identifier, known, Word::None) {
            Word::Unclassified => self.classify_text(token.name, names),
            word => word,
        }
    }

    #[inline(never)]
    fn classify_text(&mut self, name: Name, names: &Names) -> Word {
        let (mut entry, text) = (self.entries.get(name), &names[name]);
        entry.word = Word::of(text);
        if entry.word == Word::Primitive || numeric_name(text).is_some() {
            entry.in_scope = Meaning::TYPE;
        } else if matches!(text, "vector" | "matrix") {
            entry.in_scope = Meaning::TYPE | Meaning::TEMPLATE;
        }
        self.entries.set(name, entry);
        entry.word
    }

    pub fn meaning(&self, name: Name, qualified: bool) -> Meaning {
        let entry = self.entries.get(name);
        let (first, second) = match qualified {
            true => (entry.as_member, entry.in_scope),
            false => (entry.in_scope, entry.as_member),
        };
        if first.is_empty() { second } else { first }
    }

    pub fn declare(&mut self, name: Name, meaning: Meaning, is_member: bool) {
        let mut entry = self.entries.get(name);
        self.hidden.push((name, entry.in_scope));
        let overloads = meaning
            .intersection(entry.in_scope)
            .contains(Meaning::FUNCTION);
        entry.in_scope = if overloads {
            entry.in_scope | meaning
        } else {
            meaning
        };
        if is_member {
            entry.as_member |= meaning;
        }
        self.entries.set(name, entry);
    }

    pub fn open_scope(&self) -> usize {
        self.hidden.len()
    }

    pub fn close_scope(&mut self, scope: usize) {
        for (name, in_scope) in self.hidden.drain(scope..).rev() {
            let entry = self.entries.get(name);
            self.entries.set(name, Entry { in_scope, ..entry });
        }
    }
}
