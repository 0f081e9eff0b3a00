//! The syntax tree: flat tables of `Copy` nodes that refer to each other by id.
//!
//! The tree is immutable once parsed. A template is checked by walking the same nodes again, so
//! nothing here depends on types. A name that may be either a type or a value stays a [`Path`],
//! and the checker decides.

use std::ops::Index;

use bitflags::bitflags;
use rustc_hash::FxHashSet;
use umber_base::{IdVec, List, Name, Pool, Span, define_id};

define_id!(pub ExprId);
define_id!(pub StmtId);
define_id!(pub DeclId);
define_id!(pub TypeId);
define_id!(pub PathId);
define_id!(pub FunctionId);
define_id!(pub RecordId);
define_id!(pub EnumId);

#[derive(Clone, Copy, Debug, Default)]
pub struct Ident {
    pub name: Name,
    pub span: Span,
}

/// `name` or `name<arguments>`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Segment {
    pub ident: Ident,
    pub args: Option<List<TypeOrExpr>>,
}

/// `::a::b<T>::last`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Path {
    pub from_root: bool,
    pub qualifier: List<Segment>,
    pub last: Segment,
}

impl From<Ident> for Path {
    #[inline]
    fn from(ident: Ident) -> Self {
        Self {
            last: Segment { ident, args: None },
            ..Self::default()
        }
    }
}

impl Path {
    pub fn is_qualified(&self) -> bool {
        self.from_root || !self.qualifier.is_empty()
    }
}

/// A template argument or the operand of `sizeof`. A lone path is parsed as a type.
#[derive(Clone, Copy, Debug)]
pub enum TypeOrExpr {
    Type(TypeId),
    Expr(ExprId),
}

bitflags! {
    /// The words that may surround a type in a declaration.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Modifiers: u64 {
        const CONST = 1 << 0;
        const STATIC = 1 << 1;
        const EXTERN = 1 << 2;
        const UNIFORM = 1 << 3;
        const VOLATILE = 1 << 4;
        const SHARED = 1 << 5;
        const GROUPSHARED = 1 << 6;
        const INLINE = 1 << 7;
        const EXPORT = 1 << 8;
        const TYPEDEF = 1 << 9;
        const PRECISE = 1 << 10;
        const IN = 1 << 11;
        const OUT = 1 << 12;
        const ROW_MAJOR = 1 << 13;
        const COLUMN_MAJOR = 1 << 14;
        const UNORM = 1 << 15;
        const SNORM = 1 << 16;
        const UNSIGNED = 1 << 17;
        const GLOBALLYCOHERENT = 1 << 18;
        const REORDERCOHERENT = 1 << 19;
        const LINEAR = 1 << 20;
        const CENTROID = 1 << 21;
        const NOINTERPOLATION = 1 << 22;
        const NOPERSPECTIVE = 1 << 23;
        const SAMPLE = 1 << 24;
        const CENTER = 1 << 25;
        const POINT = 1 << 26;
        const LINE = 1 << 27;
        const TRIANGLE = 1 << 28;
        const LINEADJ = 1 << 29;
        const TRIANGLEADJ = 1 << 30;
        const INDICES = 1 << 31;
        const VERTICES = 1 << 32;
        const PRIMITIVES = 1 << 33;
        const PAYLOAD = 1 << 34;
        const CONSTEXPR = 1 << 35;
        /// No keyword gives it, only `decltype`.
        const REFERENCE = 1 << 36;
    }
}

impl Modifiers {
    pub const INOUT: Self = Self::IN.union(Self::OUT);
    pub const MAJORNESS: Self = Self::ROW_MAJOR.union(Self::COLUMN_MAJOR);
    pub const NORM: Self = Self::UNORM.union(Self::SNORM);
    pub const COHERENCE: Self = Self::GLOBALLYCOHERENT.union(Self::REORDERCOHERENT);
    /// `linear` to `center`.
    pub const INTERPOLATION: Self = Self::from_bits_retain(0x3f << 20);
    /// `point` to `triangleadj`.
    pub const INPUT_PRIMITIVE: Self = Self::from_bits_retain(0x1f << 26);
    /// `indices` to `payload`.
    pub const MESH: Self = Self::from_bits_retain(0xf << 31);

    /// The keyword of the first modifier in the set.
    pub fn spelling(self) -> String {
        let first = self.iter_names().next();
        first.map_or_else(String::new, |(name, _)| name.to_lowercase())
    }
}

/// A type with all the modifiers written around it.
#[derive(Clone, Copy, Debug)]
pub struct Type {
    pub kind: TypeKind,
    pub modifiers: Modifiers,
    /// What `#pragma pack_matrix` said at this place: true for `row_major`.
    pub pragma_row_major: Option<bool>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub enum TypeKind {
    /// Built-in types too, since most of their names can be hidden.
    Named(PathId),
    /// `struct S`, which declares `S` if it is unknown.
    Elaborated(PathId),
    /// The definition or forward declaration of a struct.
    Record(RecordId),
    Enum(EnumId),
    /// Only in casts, aliases and template arguments. A declarator holds its own dimensions.
    Array(TypeId, List<Dimension>),
    Decltype {
        operand: ExprId,
        /// It has parentheses of its own, if it is a name or a member.
        is_enclosed: bool,
    },
    Auto,
}

/// `[length]` or `[]`.
#[derive(Clone, Copy, Debug)]
pub struct Dimension {
    pub length: Option<ExprId>,
    pub span: Span,
}

/// `[name(args)]` or `[[namespace::name(args)]]`.
#[derive(Clone, Copy, Debug)]
pub struct Attribute {
    /// [`Name::EMPTY`] if there is none.
    pub namespace: Name,
    pub ident: Ident,
    pub args: List<ExprId>,
}

/// What follows a colon after a declarator. Spellings are not checked.
#[derive(Clone, Copy, Debug)]
pub enum Annotation {
    Semantic(Ident),
    /// `register(ps_5_0, t3[offset], space1)`, each part optional.
    Register {
        span: Span,
        profile: Option<Ident>,
        slot: Option<Ident>,
        offset: Option<ExprId>,
        space: Option<Ident>,
    },
    /// `packoffset(c3.y)`.
    PackOffset {
        span: Span,
        register: Ident,
        component: Option<Ident>,
    },
    /// `read(caller, miss)` or `write(...)` on a payload's field.
    PayloadAccess {
        span: Span,
        write: bool,
        stages: List<Ident>,
    },
}

#[derive(Clone, Copy, Debug)]
pub struct Expr {
    pub kind: ExprKind,
    /// The operator, for an operation; the member's name, for a member; otherwise the start.
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub enum ExprKind {
    Int(u64, IntForm),
    Float(f64, FloatSuffix),
    Bool(bool),
    /// The text with escapes resolved and adjacent literals joined.
    String(Name),
    /// A path of one plain name.
    Name(Name),
    Path(PathId),
    This,
    Unary(UnaryOp, ExprId),
    Binary(BinaryOp, ExprId, ExprId),
    /// `=`, or with an operator a compound assignment.
    Assign(Option<BinaryOp>, ExprId, ExprId),
    Comma(ExprId, ExprId),
    Conditional(ExprId, ExprId, ExprId),
    Cast(TypeId, ExprId),
    /// A call, or a constructor if the callee names a type.
    Call(ExprId, List<ExprId>),
    /// A constructor whose type starts with a keyword: `unsigned int(x)`.
    Construct(TypeId, List<ExprId>),
    Index(ExprId, ExprId),
    Member(ExprId, Name),
    /// `x.Base::member` or `x.member<T>`.
    MemberPath(ExprId, PathId),
    SizeOf(TypeOrExpr),
    /// `{a, b}`.
    List(List<ExprId>),
    /// The condition of `if (int x = f())`.
    Declare(DeclId),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct IntForm {
    pub decimal: bool,
    pub unsigned: bool,
    /// How many `l`s the suffix has.
    pub longs: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FloatSuffix {
    None,
    Half,
    /// `f16`, which unlike `h` needs native 16-bit types.
    Float16,
    Float,
    Double,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOp {
    Plus,
    Negate,
    Not,
    Complement,
    PreIncrement,
    PreDecrement,
    PostIncrement,
    PostDecrement,
}

impl UnaryOp {
    pub fn spelling(self) -> &'static str {
        match self {
            Self::Plus => "+",
            Self::Negate => "-",
            Self::Not => "!",
            Self::Complement => "~",
            Self::PreIncrement | Self::PostIncrement => "++",
            Self::PreDecrement | Self::PostDecrement => "--",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Shl,
    Shr,
    BitAnd,
    BitOr,
    BitXor,
    Less,
    Greater,
    LessEq,
    GreaterEq,
    Eq,
    NotEq,
    And,
    Or,
}

impl BinaryOp {
    pub fn spelling(self) -> &'static str {
        [
            "+", "-", "*", "/", "%", "<<", ">>", "&", "|", "^", "<", ">", "<=", ">=", "==", "!=",
            "&&", "||",
        ][self as usize]
    }

    pub fn is_shift(self) -> bool {
        matches!(self, Self::Shl | Self::Shr)
    }

    pub fn is_bitwise(self) -> bool {
        matches!(self, Self::BitAnd | Self::BitOr | Self::BitXor)
    }

    pub fn is_comparison(self) -> bool {
        (Self::Less as u8..=Self::NotEq as u8).contains(&(self as u8))
    }

    pub fn is_logical(self) -> bool {
        matches!(self, Self::And | Self::Or)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Stmt {
    pub kind: StmtKind,
    pub attributes: List<Attribute>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub enum StmtKind {
    Empty,
    /// Stands for text that didn't parse.
    Error,
    Expr(ExprId),
    Decl(DeclId),
    Block(List<StmtId>),
    If(ExprId, StmtId, Option<StmtId>),
    While(ExprId, StmtId),
    DoWhile(StmtId, ExprId),
    For {
        init: StmtId,
        condition: Option<ExprId>,
        step: Option<ExprId>,
        body: StmtId,
    },
    /// Labels are statements of their own in the list.
    Switch(ExprId, List<StmtId>),
    Case(ExprId),
    Default,
    Break,
    Continue,
    Discard,
    Return(Option<ExprId>),
}

#[derive(Clone, Copy, Debug)]
pub struct Decl {
    pub kind: DeclKind,
    pub attributes: List<Attribute>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub enum DeclKind {
    /// Variables, fields or typedefs; with no declarator, only the type.
    Variables(TypeId, List<Declarator>),
    Function(FunctionId),
    /// `template<params> declaration`. An explicit specialization has no parameters.
    Template(List<TemplateParam>, DeclId),
    /// `template declaration`.
    Instantiation(DeclId),
    /// An anonymous namespace has an empty name.
    Namespace(Ident, List<DeclId>),
    NamespaceAlias(Ident, PathId),
    /// `cbuffer` or `tbuffer`.
    Buffer {
        is_tbuffer: bool,
        ident: Ident,
        annotations: List<Annotation>,
        members: List<DeclId>,
    },
    UsingNamespace(PathId),
    Using(PathId),
    /// `using name = type`.
    Alias(Ident, TypeId),
    StaticAssert(ExprId, Option<Name>),
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Declarator {
    /// Empty for an unnamed parameter or bit-field.
    pub ident: Ident,
    /// The whole name, if it is qualified or has template arguments.
    pub path: Option<PathId>,
    pub dimensions: List<Dimension>,
    pub annotations: List<Annotation>,
    pub bit_width: Option<ExprId>,
    /// For a parameter, its default argument.
    pub init: Option<ExprId>,
}

#[derive(Clone, Copy, Debug)]
pub struct Param {
    pub attributes: List<Attribute>,
    pub ty: TypeId,
    pub declarator: Declarator,
}

#[derive(Clone, Copy, Debug)]
pub struct Function {
    /// Holds the function's modifiers too.
    pub result: TypeId,
    /// The name, such as `f` or `operator+`, the result's dimensions and its semantic.
    pub declarator: Declarator,
    pub params: List<Param>,
    pub is_const: bool,
    pub body: Option<StmtId>,
    /// The closing brace of the body.
    pub end: Span,
}

#[derive(Clone, Copy, Debug)]
pub struct Record {
    pub attributes: List<Attribute>,
    pub is_interface: bool,
    /// It was declared with `class`, which only its mangled name shows.
    pub is_class: bool,
    /// Its last name is empty for an anonymous struct, and has arguments in a specialization.
    pub path: Path,
    pub bases: List<TypeId>,
    /// `None` in a forward declaration.
    pub members: Option<List<DeclId>>,
}

#[derive(Clone, Copy, Debug)]
pub struct Enum {
    pub ident: Ident,
    pub is_scoped: bool,
    pub underlying: Option<TypeId>,
    pub enumerators: Option<List<Enumerator>>,
}

#[derive(Clone, Copy, Debug)]
pub struct Enumerator {
    pub ident: Ident,
    pub value: Option<ExprId>,
}

#[derive(Clone, Copy, Debug)]
pub struct TemplateParam {
    pub ident: Ident,
    pub kind: TemplateParamKind,
    pub default: Option<TypeOrExpr>,
}

#[derive(Clone, Copy, Debug)]
pub enum TemplateParamKind {
    Type,
    Value(TypeId),
    Template,
}

/// A node that lists are made of.
pub trait Pooled: Copy {
    fn pool(ast: &Ast) -> &Pool<Self>;
    fn pool_mut(ast: &mut Ast) -> &mut Pool<Self>;
}

macro_rules! tables {
    (nodes { $($table:ident: $id:ty => $node:ty,)* } lists { $($pool:ident: $item:ty,)* }) => {
        /// Index it with any id or list of this module.
        #[derive(Clone, Debug, Default)]
        pub struct Ast {
            /// Of the latest part that was parsed.
            pub top_level: Vec<DeclId>,
            /// Names in text that didn't parse. They may have been declared there.
            pub skipped_names: FxHashSet<Name>,
            /// The text of each string, with the literals that spell it.
            pub strings: Vec<(Name, Vec<umber_pp::Token>)>,
            $(pub $table: IdVec<$id, $node>,)*
            $($pool: Pool<$item>,)*
        }

        $(impl Index<$id> for Ast {
            type Output = $node;

            #[inline]
            fn index(&self, id: $id) -> &$node {
                &self.$table[id]
            }
        })*

        $(impl Pooled for $item {
            fn pool(ast: &Ast) -> &Pool<Self> {
                &ast.$pool
            }

            fn pool_mut(ast: &mut Ast) -> &mut Pool<Self> {
                &mut ast.$pool
            }
        })*
    };
}

tables! {
    nodes {
        exprs: ExprId => Expr,
        stmts: StmtId => Stmt,
        decls: DeclId => Decl,
        types: TypeId => Type,
        paths: PathId => Path,
        functions: FunctionId => Function,
        records: RecordId => Record,
        enums: EnumId => Enum,
    }
    lists {
        expr_lists: ExprId,
        stmt_lists: StmtId,
        decl_lists: DeclId,
        type_lists: TypeId,
        idents: Ident,
        segments: Segment,
        template_args: TypeOrExpr,
        template_params: TemplateParam,
        dimensions: Dimension,
        attributes: Attribute,
        annotations: Annotation,
        declarators: Declarator,
        params: Param,
        enumerators: Enumerator,
    }
}

impl<T: Pooled> Index<List<T>> for Ast {
    type Output = [T];

    #[inline]
    fn index(&self, list: List<T>) -> &[T] {
        &T::pool(self)[list]
    }
}

impl Ast {
    #[inline]
    pub fn list<T: Pooled>(&mut self, items: &[T]) -> List<T> {
        T::pool_mut(self).push(items)
    }
}

const _: () = assert!(size_of::<Expr>() <= 24);
