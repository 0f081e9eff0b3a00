//! The names by which DXIL libraries link: Microsoft's C++ decoration, over HLSL's types.
//!
//! A name is written from the inside out, and each part ends in `@`. The first ten different parts
//! of names, and the first ten different types of parameters, are later written as a digit.

use umber_base::Name;
use umber_hir::Passing;

use crate::ast::Modifiers;
use crate::check::{Checker, FnId, Qualifier, ScopeId, TemplateArg, Ty, TyKind, Variable};
use crate::scalar::{Scalar, Shape};

/// Nested instances can double in size at each level. Types past this many are left out.
const MOST_TYPES: u32 = 1 << 12;

struct Mangler<'m, 'c> {
    checker: &'m Checker<'c>,
    text: String,
    known_names: Vec<String>,
    types_left: u32,
}

fn scalar_code(scalar: Scalar) -> &'static str {
    match scalar {
        Scalar::Bool => "_N",
        Scalar::Int16 => "F",
        Scalar::UInt16 => "G",
        Scalar::Int => "H",
        Scalar::UInt => "I",
        Scalar::Int64 | Scalar::LitInt => "_J",
        Scalar::UInt64 => "_K",
        Scalar::Float => "M",
        Scalar::Double | Scalar::LitFloat => "N",
        Scalar::Half => "$halff@",
        Scalar::Float16 => "$f16@",
        Scalar::Min10Float => "$min10f@",
        Scalar::Min16Float => "$min16f@",
        Scalar::Min12Int => "$min12i@",
        Scalar::Min16Int => "$min16i@",
        Scalar::Min16UInt => "$min16ui@",
        Scalar::PackedInt8 => "$i8_4pk@",
        Scalar::PackedUInt8 => "$ui8_4pk@",
    }
}

/// The digit that stands for `key`. If there is none, it may get the next.
fn recall<T: PartialEq>(known: &mut Vec<T>, key: T) -> Option<char> {
    let position = known.iter().position(|other| *other == key);
    if position.is_none() && known.len() < 10 {
        known.push(key);
    }
    position.map(|digit| char::from(b'0' + digit as u8))
}

impl Checker<'_> {
    /// The function's name for a linker. The first byte tells LLVM to add nothing to it.
    pub(super) fn mangled_name(&self, id: FnId) -> String {
        let function = &self.functions[id];
        let mut mangler = Mangler {
            checker: self,
            text: "\x01?".into(),
            known_names: Vec::new(),
            types_left: MOST_TYPES,
        };
        let name = &self.names[function.result.ident.name];
        match function.instance_of {
            Some((_, args)) => {
                let instance = mangler.instance(name, self.args(args));
                mangler.text += &(instance + "@");
            }
            None => mangler.name(name.into()),
        }
        mangler.qualifiers(function.scope);
        let is_member = matches!(
            self.qualifiers(function.scope)[..],
            [Qualifier::Record(_), ..]
        );
        mangler.text += match function.this {
            Some(_) if self.ast[function.syntax].is_const => "QBA",
            Some(_) => "QAA",
            None if is_member => "SA",
            None => "YA",
        };
        mangler.result(&function.result);
        mangler.parameters(&self.params[function.params]);
        mangler.text + "Z"
    }
}

impl Mangler<'_, '_> {
    fn name(&mut self, name: String) {
        match recall(&mut self.known_names, name.clone()) {
            Some(digit) => self.text.push(digit),
            None => self.text += &(name + "@"),
        }
    }

    /// The name of a template with its arguments, which recall only each other.
    fn instance(&mut self, name: &str, args: &[TemplateArg]) -> String {
        let mut inner = Mangler {
            text: "?$".into(),
            known_names: Vec::new(),
            ..*self
        };
        inner.name(name.into());
        for &arg in args {
            match arg {
                TemplateArg::Type(ty) => inner.argument(ty, ""),
                TemplateArg::ConstType(ty) | TemplateArg::Reference { ty, .. } => {
                    inner.argument(ty, "$$CB");
                }
                TemplateArg::Int(value) => {
                    inner.text += "$0";
                    inner.number(value);
                }
                TemplateArg::Template(_) => inner.text.push('X'),
            }
        }
        self.types_left = inner.types_left;
        inner.text
    }

    fn argument(&mut self, ty: Ty, qualification: &str) {
        let is_array = matches!(self.checker.kind(ty), TyKind::Array(..));
        self.text += if is_array { "$$B" } else { qualification };
        self.ty(ty, qualification);
    }

    fn number(&mut self, number: i64) {
        if number < 0 {
            self.text.push('?');
        }
        match number.unsigned_abs() {
            small @ 1..=10 => self.text += &(small - 1).to_string(),
            other => {
                let digits = format!("{other:x}");
                let digits = digits.chars().filter_map(|digit| digit.to_digit(16));
                (self.text).extend(digits.map(|digit| char::from(b'A' + digit as u8)));
                self.text.push('@');
            }
        }
    }

    /// The structs and namespaces around `scope`, and the `@` that ends a name.
    fn qualifiers(&mut self, scope: ScopeId) {
        let checker = self.checker;
        for qualifier in checker.qualifiers(scope) {
            match qualifier {
                Qualifier::Namespace(Name::EMPTY) => self.text += "?A@",
                Qualifier::Namespace(name) => self.name(checker.names[name].into()),
                Qualifier::Record(id) => {
                    let record = &checker.records[id];
                    let name = match (record.ident.name, record.instance_of) {
                        (Name::EMPTY, _) => "<unnamed-tag>".into(),
                        (name, None) => checker.names[name].into(),
                        (name, Some((_, args))) => {
                            self.instance(&checker.names[name], checker.args(args))
                        }
                    };
                    self.name(name);
                }
            }
        }
        self.text.push('@');
    }

    /// A built-in template is a class, and any other built-in type a struct.
    fn built_in(&mut self, name: &str, args: &[TemplateArg]) {
        let (tag, name) = match args {
            [] => ('U', name.into()),
            _ => ('V', self.instance(name, args)),
        };
        self.text.push(tag);
        self.name(name);
        self.text.push('@');
    }

    /// `of_elements` qualifies the elements, if it is an array.
    fn ty(&mut self, ty: Ty, of_elements: &str) {
        let Some(left) = self.types_left.checked_sub(1) else {
            return;
        };
        self.types_left = left;
        let checker = self.checker;
        let (element, count) = (
            |scalar| TemplateArg::Type(Ty::scalar(scalar)),
            |count: u8| TemplateArg::Int(count.into()),
        );
        match checker.kind(ty) {
            TyKind::Numeric(scalar, Shape::Scalar) => self.text += scalar_code(scalar),
            TyKind::Numeric(scalar, Shape::Vector(lanes)) => {
                self.built_in("vector", &[element(scalar), count(lanes)]);
            }
            TyKind::Numeric(scalar, Shape::Matrix(rows, columns)) => {
                self.built_in("matrix", &[element(scalar), count(rows), count(columns)]);
            }
            TyKind::Array(..) => {
                let (mut lengths, mut inner) = (Vec::new(), ty);
                while let TyKind::Array(element, _) = checker.kind(inner) {
                    lengths.push(checker.as_array(inner).map_or(0, |(_, length)| length));
                    inner = element;
                }
                self.text.push('Y');
                self.number(lengths.len() as i64);
                for length in lengths {
                    self.number(length.into());
                }
                self.text += of_elements;
                self.ty(inner, "");
            }
            TyKind::Record(id) => {
                let record = &checker.records[id];
                self.text.push(if record.is_class { 'V' } else { 'U' });
                self.qualifiers(record.scope);
            }
            TyKind::Enum(id) => {
                self.text += "W4";
                self.name(checker.names[checker.enums[id].ident.name].into());
                self.qualifiers(checker.enums[id].scope);
            }
            TyKind::Object(kind, args) => self.built_in(kind.name(), checker.args(args)),
            _ => self.text.push('X'),
        }
    }

    fn result(&mut self, result: &Variable) {
        let is_const = result.modifiers.contains(Modifiers::CONST);
        self.text += match self.checker.kind(result.ty) {
            TyKind::Void => "",
            TyKind::Array(..) => "$$B",
            _ if is_const => "?B",
            TyKind::Numeric(_, Shape::Scalar) => "",
            _ => "?A",
        };
        self.ty(result.ty, if is_const { "$$CB" } else { "" });
    }

    fn parameters(&mut self, params: &[Variable]) {
        let mut known = Vec::new();
        for param in params {
            let has = |modifiers| param.modifiers.intersects(modifiers);
            let goes_out = has(Modifiers::OUT) || self.checker.passing(param) == Passing::InOut;
            let kind = self.checker.kind(param.ty);
            let is_number = matches!(kind, TyKind::Numeric(..) | TyKind::Enum(_));
            // A struct or an array that goes out is `restrict`, which shows only on elements.
            let (reference, of_elements) = match kind {
                _ if has(Modifiers::GROUPSHARED) => ("AGA", "$$CA"),
                _ if goes_out && is_number => ("AIA", ""),
                _ if goes_out => ("", "$$CA"),
                TyKind::Array(..) if has(Modifiers::CONST) => ("", "$$CB"),
                _ => ("", ""),
            };
            let is_one_letter = reference.is_empty()
                && matches!(kind, TyKind::Numeric(it, Shape::Scalar) if scalar_code(it).len() == 1);
            let key = (!is_one_letter).then_some((param.ty, reference, of_elements));
            match key.and_then(|key| recall(&mut known, key)) {
                Some(digit) => self.text.push(digit),
                None => {
                    self.text += reference;
                    self.ty(param.ty, of_elements);
                }
            }
        }
        self.text.push(if params.is_empty() { 'X' } else { '@' });
    }
}
