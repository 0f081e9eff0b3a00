//! A module in LLVM 3.7's text form. It shows what [`Module::write`] writes.

mod attributes;
mod body;
mod metadata;

use crate::codes::sign_extend;
use crate::numbering::Numbering;
use crate::{Constant, FunctionId, GlobalId, Linkage, MdId, Module, Slot, Type, TypeId, Value};
use attributes::Group;
use rustc_hash::FxHashMap;
use std::fmt::{self, Display, Formatter, Result, from_fn};

/// Gives the comment for a call, if any, from the function and the arguments.
pub type CallComment<'c> = &'c dyn Fn(FunctionId, &[Value]) -> Option<String>;

impl Display for Module {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        self.with_comments(&|_, _| None).fmt(f)
    }
}

impl Module {
    /// The text, with a comment after some calls.
    pub fn with_comments<'m>(&'m self, comment: CallComment<'m>) -> impl Display + 'm {
        from_fn(move |f| Printer::new(self, &Numbering::of(self), comment).module(f))
    }
}

struct Printer<'m> {
    module: &'m Module,
    numbering: &'m Numbering<'m>,
    comment: CallComment<'m>,
    /// The numbers that stand for arguments, results and blocks, and for globals without names.
    slots: FxHashMap<Value, usize>,
    nodes: Vec<MdId>,
    node_slots: FxHashMap<MdId, usize>,
    /// The nodes that stand for the places of instructions, after the other nodes.
    locations: Vec<crate::Location>,
    location_slots: FxHashMap<crate::Location, usize>,
    groups: Vec<Group<'m>>,
}

/// The items, with commas between them.
fn list<T: Display>(items: impl Iterator<Item = T> + Clone) -> impl Display {
    from_fn(move |f| {
        for (index, item) in items.clone().enumerate() {
            write!(f, "{}{item}", if index == 0 { "" } else { ", " })?;
        }
        Ok(())
    })
}

fn when(condition: bool, text: &str) -> &str {
    if condition { text } else { "" }
}

fn quoted(text: &str) -> impl Display {
    from_fn(move |f| {
        f.write_str("\"")?;
        for byte in text.bytes() {
            match byte {
                b' '..=b'~' if !matches!(byte, b'"' | b'\\') => {
                    fmt::Write::write_char(f, byte.into())?
                }
                _ => write!(f, "\\{byte:02X}")?,
            }
        }
        f.write_str("\"")
    })
}

/// A name, in quotes if it needs them.
fn identifier(name: &str) -> impl Display {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-._".contains(c);
    let is_bare = name.chars().all(is_plain) && name.starts_with(|c: char| !c.is_ascii_digit());
    from_fn(move |f| {
        if is_bare {
            f.write_str(name)
        } else {
            quoted(name).fmt(f)
        }
    })
}

/// From an alignment's logarithm plus one.
fn aligned(alignment: u8) -> impl Display {
    from_fn(move |f| match alignment {
        0 => Ok(()),
        _ => write!(f, ", align {}", 1u64 << (alignment - 1)),
    })
}

fn linkage(linkage: Linkage) -> &'static str {
    match linkage.0 {
        2 => "appending ",
        3 => "internal ",
        7 => "extern_weak ",
        8 => "common ",
        9 => "private ",
        12 => "available_externally ",
        16 => "weak ",
        17 => "weak_odr ",
        18 => "linkonce ",
        19 => "linkonce_odr ",
        _ => "",
    }
}

/// In seven decimal digits if those are exact, else as the bits of a double.
fn float(f: &mut Formatter<'_>, bits: u64, width: u32) -> Result {
    let single = f32::from_bits(bits as u32);
    let value = match width {
        16 => return write!(f, "0xH{bits:04X}"),
        // Converting would make a signalling NaN quiet.
        32 if single.is_nan() => {
            f64::from_bits(bits >> 31 << 63 | 0x7ff << 52 | (bits & 0x7f_ffff) << 29)
        }
        32 => single.into(),
        _ => f64::from_bits(bits),
    };
    let decimal = format!("{value:.6e}");
    match decimal.split_once('e') {
        Some((digits, exponent)) if decimal.parse() == Ok(value) => {
            write!(
                f,
                "{digits}e{:+03}",
                exponent.parse::<i32>().map_err(|_| fmt::Error)?
            )
        }
        _ => write!(f, "0x{:X}", value.to_bits()),
    }
}

impl<'m> Printer<'m> {
    fn new(module: &'m Module, numbering: &'m Numbering<'m>, comment: CallComment<'m>) -> Self {
        let globals = numbering
            .globals
            .iter()
            .map(|&id| (id.into(), module.global_name(id)));
        let functions = numbering
            .functions
            .iter()
            .map(|&id| (id.into(), module.function_name(id)));
        let unnamed = globals
            .chain(functions)
            .filter(|symbol| symbol.1.is_empty());
        let mut printer = Self {
            module,
            numbering,
            comment,
            slots: unnamed.map(|symbol| symbol.0).zip(0..).collect(),
            nodes: Vec::new(),
            node_slots: FxHashMap::default(),
            locations: Vec::new(),
            location_slots: FxHashMap::default(),
            groups: attributes::groups(module, &numbering.attributes),
        };
        for body in printer.bodies() {
            printer.number_locals(body);
        }
        printer.number_nodes();
        printer
    }

    fn bodies(&self) -> impl Iterator<Item = &'m crate::Body> + use<'m> {
        self.module
            .functions
            .values()
            .filter_map(|function| function.body.as_ref())
    }

    fn module(&self, f: &mut Formatter<'_>) -> Result {
        let (module, numbering) = (self.module, self.numbering);
        writeln!(f, "target datalayout = {}", quoted(&module.data_layout))?;
        writeln!(f, "target triple = {}", quoted(&module.triple))?;
        let named = numbering
            .types
            .iter()
            .filter(|&&id| module.struct_name(id).is_some());
        for (index, &id) in named.enumerate() {
            writeln!(
                f,
                "{}{} = type {}",
                when(index == 0, "\n"),
                self.ty(id),
                self.struct_body(id)
            )?;
        }
        for (index, &id) in numbering.globals.iter().enumerate() {
            f.write_str(when(index == 0, "\n"))?;
            self.global(f, id)?;
        }
        let is_declaration = |&&id: &&FunctionId| module.function(id).body.is_none();
        let (declarations, definitions): (Vec<_>, Vec<_>) =
            numbering.functions.iter().partition(is_declaration);
        for id in definitions.into_iter().chain(declarations) {
            self.function(f, id)?;
        }
        for (index, group) in self.groups.iter().enumerate() {
            writeln!(
                f,
                "{}attributes #{index} = {{{} }}",
                when(index == 0, "\n"),
                self.attribute_list(group)
            )?;
        }
        self.all_metadata(f)
    }

    fn global(&self, f: &mut Formatter<'_>, id: GlobalId) -> Result {
        let global = self.module.global(id);
        let is_external = global.initializer.is_none() && global.linkage == Linkage::EXTERNAL;
        write!(
            f,
            "{} = {}",
            self.value(id.into()),
            when(is_external, "external ")
        )?;
        write!(
            f,
            "{}{}",
            linkage(global.linkage),
            when(global.unnamed_address, "unnamed_addr ")
        )?;
        if global.address_space != 0 {
            write!(f, "addrspace({}) ", global.address_space)?;
        }
        write!(
            f,
            "{} {}",
            if global.constant {
                "constant"
            } else {
                "global"
            },
            self.ty(global.ty)
        )?;
        if let Some(initializer) = global.initializer {
            write!(f, " {}", self.value(initializer))?;
        }
        writeln!(f, "{}", aligned(crate::encode_alignment(global.alignment)))
    }

    fn function(&self, f: &mut Formatter<'_>, id: FunctionId) -> Result {
        let function = self.module.function(id);
        let attributes = function.attributes;
        let keyword = if function.body.is_some() {
            "define"
        } else {
            "declare"
        };
        let result = self.module.ty(function.ty).inner().unwrap_or(TypeId::VOID);
        let parameters = self
            .module
            .members(function.ty)
            .iter()
            .zip(0..)
            .map(|(&ty, index)| {
                from_fn(move |f| {
                    write!(
                        f,
                        "{}{}",
                        self.ty(ty),
                        self.attributes_of(attributes, Slot::parameter(index))
                    )
                })
            });
        write!(
            f,
            "\n{keyword}{} ",
            from_fn(|f| match linkage(function.linkage) {
                "" => self.attributes_of(attributes, Slot::RESULT).fmt(f),
                linkage => write!(
                    f,
                    " {}{}",
                    linkage.trim_end(),
                    self.attributes_of(attributes, Slot::RESULT)
                ),
            })
        )?;
        write!(
            f,
            "{} {}({})",
            self.ty(result),
            self.value(id.into()),
            list(parameters)
        )?;
        self.group_reference(f, attributes)?;
        match &function.body {
            Some(body) => self.body(f, body),
            None => writeln!(f),
        }
    }

    fn struct_body(&self, id: TypeId) -> impl Display {
        from_fn(move |f| {
            let Type::Struct { packed, .. } = self.module.ty(id) else {
                return f.write_str("opaque");
            };
            let fields = self.module.members(id);
            let space = when(!fields.is_empty(), " ");
            let fields = list(fields.iter().map(|&field| self.ty(field)));
            write!(
                f,
                "{}{{{space}{fields}{space}}}{}",
                when(packed, "<"),
                when(packed, ">")
            )
        })
    }

    fn ty(&self, id: TypeId) -> impl Display {
        from_fn(move |f| self.write_type(f, id))
    }

    fn write_type(&self, f: &mut Formatter<'_>, id: TypeId) -> Result {
        match self.module.ty(id) {
            Type::Void => f.write_str("void"),
            Type::Label => f.write_str("label"),
            Type::Metadata => f.write_str("metadata"),
            Type::Int(bits) => write!(f, "i{bits}"),
            Type::Float(16) => f.write_str("half"),
            Type::Float(32) => f.write_str("float"),
            Type::Float(_) => f.write_str("double"),
            Type::Pointer {
                pointee,
                address_space: 0,
            } => write!(f, "{}*", self.ty(pointee)),
            Type::Pointer {
                pointee,
                address_space,
            } => write!(f, "{} addrspace({address_space})*", self.ty(pointee)),
            Type::Array { element, len } => write!(f, "[{len} x {}]", self.ty(element)),
            Type::Vector { element, len } => write!(f, "<{len} x {}>", self.ty(element)),
            Type::Struct {
                name: Some(name), ..
            }
            | Type::Opaque(name) => {
                write!(f, "%{}", identifier(self.module.text(name)))
            }
            Type::Struct { name: None, .. } => self.struct_body(id).fmt(f),
            Type::Function { result } => {
                let parameters = self
                    .module
                    .members(id)
                    .iter()
                    .map(|&parameter| self.ty(parameter));
                write!(f, "{} ({})", self.ty(result), list(parameters))
            }
        }
    }

    fn pointee_of(&self, pointer: Value) -> impl Display {
        self.ty(self
            .module
            .pointee(self.module.type_of(pointer))
            .unwrap_or(TypeId::VOID))
    }

    /// A value with its type in front.
    fn typed(&self, value: Value) -> impl Display {
        from_fn(move |f| {
            write!(
                f,
                "{} {}",
                self.ty(self.module.type_of(value)),
                self.value(value)
            )
        })
    }

    fn all_typed(&self, values: &[Value]) -> impl Display {
        list(values.iter().map(|&value| self.typed(value)))
    }

    fn value(&self, value: Value) -> impl Display {
        from_fn(move |f| self.write_value(f, value))
    }

    fn slot(&self, value: Value) -> usize {
        self.slots.get(&value).copied().unwrap_or_default()
    }

    fn write_value(&self, f: &mut Formatter<'_>, value: Value) -> Result {
        let name = match value {
            Value::Constant(id) => {
                return self.constant(f, value, self.module.constants.head(id.0));
            }
            Value::Local(_) | Value::Block(_) => return write!(f, "%{}", self.slot(value)),
            Value::Metadata(id) => return self.write_md(f, id),
            Value::Global(id) => self.module.global_name(id),
            Value::Function(id) => self.module.function_name(id),
        };
        match name {
            "" => write!(f, "@{}", self.slot(value)),
            _ => write!(f, "@{}", identifier(name)),
        }
    }

    fn constant(
        &self,
        f: &mut Formatter<'_>,
        value: Value,
        (ty, constant): (TypeId, Constant),
    ) -> Result {
        let operands = self.module.constant_operands(value);
        let parts = self.all_typed(operands);
        match (constant, self.module.ty(ty)) {
            (Constant::Undef, _) => f.write_str("undef"),
            (Constant::Null, Type::Pointer { .. }) => f.write_str("null"),
            (Constant::Null, _) => f.write_str("zeroinitializer"),
            (Constant::Scalar(bits), Type::Float(width)) => float(f, bits, width),
            (Constant::Scalar(bits), Type::Int(width @ 2..)) => sign_extend(bits, width).fmt(f),
            (Constant::Scalar(bits), _) => (bits != 0).fmt(f),
            (Constant::Aggregate, Type::Array { .. }) => write!(f, "[{parts}]"),
            (Constant::Aggregate, Type::Vector { .. }) => write!(f, "<{parts}>"),
            (Constant::Aggregate, Type::Struct { packed: true, .. }) => {
                write!(f, "<{{ {parts} }}>")
            }
            (Constant::Aggregate, _) => write!(f, "{{ {parts} }}"),
            (Constant::Cast(op), _) => write!(f, "{} ({parts} to {})", op.name(), self.ty(ty)),
            (Constant::ElementPointer { in_bounds }, _) => {
                write!(
                    f,
                    "getelementptr {}({}, {parts})",
                    when(in_bounds, "inbounds "),
                    self.pointee_of(operands[0])
                )
            }
        }
    }
}
