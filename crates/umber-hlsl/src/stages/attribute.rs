//! The table of attributes. A list of them is checked and its arguments evaluated once, where it is
//! declared; one that is wrong is reported and left out.

use std::fmt;

use bitflags::bitflags;
use smallvec::SmallVec;
use umber_base::{Diagnostic, List, Name, Span};
use umber_types::{ConstId, RawMark, RawOperands};

use crate::ast;
use crate::check::{Checked, Checker, Ty, Value, closest};
use crate::options::Target;
use crate::scalar::Scalar;

bitflags! {
    /// What an attribute can stand before.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Subjects: u16 {
        const FUNCTION = 1;
        const PARAMETER = 1 << 1;
        const FIELD = 1 << 2;
        const GLOBAL = 1 << 3;
        const LOCAL = 1 << 4;
        const BUFFER = 1 << 5;
        const STRUCT = 1 << 6;
        const LOOP = 1 << 7;
        const IF = 1 << 8;
        const SWITCH = 1 << 9;
        /// Any other statement.
        const STATEMENT = 1 << 10;
    }
}

impl Subjects {
    const VARYING: Self = Self::FUNCTION.union(Self::PARAMETER).union(Self::FIELD);
    const VARIABLE: Self = Self::PARAMETER.union(Self::GLOBAL).union(Self::LOCAL);
    const DECLARATION: Self = Self::VARYING.union(Self::VARIABLE);

    fn describe(self) -> String {
        const NOUNS: [&str; 10] = [
            "a function",
            "a parameter",
            "a field",
            "a global variable",
            "a local variable",
            "a `cbuffer`",
            "a struct",
            "a loop",
            "an `if`",
            "a `switch`",
        ];
        let nouns = (0..)
            .zip(NOUNS)
            .filter(|(bit, _)| self.bits() >> bit & 1 != 0);
        nouns.map(|(_, noun)| noun).collect::<Vec<_>>().join(" or ")
    }
}

/// SPIR-V's decoration of that name.
pub const OFFSET: u32 = 35;

struct Row {
    key: Key,
    name: &'static str,
    subjects: Subjects,
    /// A letter for each: `n` a number from 0, `f` a float, `c` any constant, `s` a string, `v`
    /// any `float4`. Those after `?` may be left out, and `*` repeats the last.
    arguments: &'static str,
}

macro_rules! attributes {
    ($($key:ident $name:literal [$($subject:ident)*] $arguments:literal;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Key {
            $($key,)*
        }

        static ROWS: &[Row] = &[$(Row {
            key: Key::$key,
            name: $name,
            subjects: Subjects::empty()$(.union(Subjects::$subject))*,
            arguments: $arguments,
        },)*];
    };
}

attributes! {
    Unroll "unroll" [LOOP] "?n";
    Loop "loop" [LOOP] "";
    Branch "branch" [IF SWITCH] "";
    Flatten "flatten" [IF SWITCH] "";
    FastOpt "fastopt" [LOOP] "";
    AllowUavCondition "allow_uav_condition" [LOOP] "";
    ForceCase "forcecase" [SWITCH] "";
    Call "call" [SWITCH] "";

    NumThreads "numthreads" [FUNCTION] "ccc";
    Shader "shader" [FUNCTION] "s";
    RootSignature "RootSignature" [FUNCTION] "s";
    WaveSize "WaveSize" [FUNCTION] "n?nn";
    GroupSharedLimit "GroupSharedLimit" [FUNCTION] "n";
    EarlyDepthStencil "earlydepthstencil" [FUNCTION] "";
    WavesIncludeHelpers "WaveOpsIncludeHelperLanes" [FUNCTION] "";
    Domain "domain" [FUNCTION] "s";
    Partitioning "partitioning" [FUNCTION] "s";
    OutputTopology "outputtopology" [FUNCTION] "s";
    OutputControlPoints "outputcontrolpoints" [FUNCTION] "n";
    PatchConstantFunc "patchconstantfunc" [FUNCTION] "s";
    MaxTessFactor "maxtessfactor" [FUNCTION] "f";
    MaxVertexCount "maxvertexcount" [FUNCTION] "n";
    Instance "instance" [FUNCTION] "n";
    ClipPlanes "clipplanes" [FUNCTION] "v?vvvvv";
    Test "test" [FUNCTION] "";
    NoInline "noinline" [FUNCTION] "";
    Experimental "experimental" [FUNCTION] "ss";
    RayPayload "raypayload" [STRUCT] "";
    WaveSensitive "wavesensitive" [PARAMETER] "";
    MaybeUnused "maybe_unused" [DECLARATION] "";
    NoDiscard "nodiscard" [DECLARATION STRUCT] "?s";
    Deprecated "deprecated" [DECLARATION STRUCT] "?s";

    Binding "vk::binding" [GLOBAL BUFFER] "n?n";
    CounterBinding "vk::counter_binding" [GLOBAL] "n";
    Location "vk::location" [VARYING] "n";
    Index "vk::index" [VARYING] "n";
    Builtin "vk::builtin" [VARYING] "s";
    Offset "vk::offset" [FIELD GLOBAL] "n";
    PushConstant "vk::push_constant" [GLOBAL] "";
    ConstantId "vk::constant_id" [GLOBAL] "n";
    InputAttachment "vk::input_attachment_index" [GLOBAL] "n";
    ImageFormat "vk::image_format" [GLOBAL] "s";
    Combined "vk::combinedImageSampler" [GLOBAL] "";
    ShaderRecord "vk::shader_record_ext" [GLOBAL BUFFER] "";
    ShaderRecordNv "vk::shader_record_nv" [GLOBAL BUFFER] "";
    AliasedPointer "vk::aliased_pointer" [VARIABLE] "";
    PostDepthCoverage "vk::post_depth_coverage" [FUNCTION] "";
    EarlyAndLateTests "vk::early_and_late_tests" [FUNCTION] "";
    DepthUnchanged "vk::depth_unchanged" [FUNCTION] "";
    FrontUnchanged "vk::stencil_ref_unchanged_front" [FUNCTION] "";
    FrontGreater "vk::stencil_ref_greater_equal_front" [FUNCTION] "";
    FrontLess "vk::stencil_ref_less_equal_front" [FUNCTION] "";
    BackUnchanged "vk::stencil_ref_unchanged_back" [FUNCTION] "";
    BackGreater "vk::stencil_ref_greater_equal_back" [FUNCTION] "";
    BackLess "vk::stencil_ref_less_equal_back" [FUNCTION] "";

    RawInput "vk::ext_builtin_input" [GLOBAL] "n";
    RawOutput "vk::ext_builtin_output" [GLOBAL] "n";
    Capability "vk::ext_capability" [DECLARATION] "n";
    Extension "vk::ext_extension" [DECLARATION] "s";
    Decorate "vk::ext_decorate" [DECLARATION] "n?n*";
    DecorateId "vk::ext_decorate_id" [DECLARATION] "n?c*";
    DecorateString "vk::ext_decorate_string" [DECLARATION] "n?s*";
    StorageClass "vk::ext_storage_class" [VARIABLE] "n";
    ExecutionMode "vk::spvexecutionmode" [FUNCTION] "n";
    Instruction "vk::ext_instruction" [FUNCTION] "n?s";
    TypeDefinition "vk::ext_type_def" [FUNCTION] "nn";
    Literal "vk::ext_literal" [PARAMETER] "";
    Reference "vk::ext_reference" [PARAMETER] "";
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(ROWS[*self as usize].name)
    }
}

impl Row {
    fn is_named(&self, namespace: &str, name: &str) -> bool {
        let own_name = match namespace {
            "" => Some(self.name),
            _ => (self.name.strip_prefix(namespace)).and_then(|rest| rest.strip_prefix("::")),
        };
        own_name.is_some_and(|own_name| own_name.eq_ignore_ascii_case(name))
    }

    /// The fewest arguments that it takes, and the most.
    fn arity(&self) -> (usize, usize) {
        let (needed, optional) = self
            .arguments
            .split_once('?')
            .unwrap_or((self.arguments, ""));
        match optional.ends_with('*') {
            true => (needed.len(), usize::MAX),
            false => (needed.len(), needed.len() + optional.len()),
        }
    }

    fn argument(&self, index: usize) -> u8 {
        let letters = self.arguments.bytes().filter(u8::is_ascii_alphabetic);
        letters.take(index + 1).last().unwrap_or(b'c')
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Argument {
    Number(u32),
    Float(f32),
    Constant(ConstId),
    Text(Name),
    Value(Value),
}

#[derive(Clone, Debug)]
pub struct Attribute {
    pub key: Key,
    pub span: Span,
    pub arguments: SmallVec<[Argument; 3]>,
}

impl Attribute {
    pub fn number(&self, index: usize) -> Option<u32> {
        match self.arguments.get(index)? {
            Argument::Number(number) => Some(*number),
            _ => None,
        }
    }

    pub fn constants(&self) -> impl Iterator<Item = ConstId> {
        self.arguments.iter().filter_map(|argument| match argument {
            Argument::Constant(constant) => Some(*constant),
            _ => None,
        })
    }

    pub fn texts(&self) -> impl Iterator<Item = Name> {
        self.arguments.iter().filter_map(|argument| match argument {
            Argument::Text(text) => Some(*text),
            _ => None,
        })
    }

    pub fn text(&self) -> Name {
        self.texts().next().unwrap_or_default()
    }

    /// The SPIR-V decoration that it spells.
    pub fn decoration(&self) -> Option<RawMark> {
        let operands = match self.key {
            Key::Decorate => RawOperands::Literals((1..).map_while(|at| self.number(at)).collect()),
            Key::DecorateId => RawOperands::Constants(self.constants().collect()),
            Key::DecorateString => RawOperands::Strings(self.texts().collect()),
            _ => return None,
        };
        let number = self.number(0)?;
        Some(RawMark { number, operands })
    }
}

#[derive(Clone, Debug, Default)]
pub struct Attributes(Vec<Attribute>);

impl Attributes {
    /// What a `vk::ext_decorate` of SPIR-V's `Offset` says.
    pub fn raw_offset(&self) -> Option<u32> {
        let is_offset = |it: &&Attribute| it.key == Key::Decorate && it.number(0) == Some(OFFSET);
        self.iter().find(is_offset)?.number(1)
    }

    pub fn iter(&self) -> std::slice::Iter<'_, Attribute> {
        self.0.iter()
    }

    pub fn extend(&mut self, others: Attributes) {
        self.0.extend(others.0);
    }

    pub fn get(&self, key: Key) -> Option<&Attribute> {
        self.iter().find(|attribute| attribute.key == key)
    }

    pub fn has(&self, key: Key) -> bool {
        self.get(key).is_some()
    }

    /// Its first argument.
    pub fn number(&self, key: Key) -> Option<u32> {
        self.get(key)?.number(0)
    }

    pub fn shader_record(&self) -> Option<&Attribute> {
        self.get(Key::ShaderRecord)
            .or(self.get(Key::ShaderRecordNv))
    }
}

impl Checker<'_> {
    pub(super) fn attributes(
        &mut self,
        list: List<ast::Attribute>,
        subject: Subjects,
    ) -> Attributes {
        let mut checked = Attributes::default();
        for attribute in &self.ast[list] {
            if let Some(row) = self.attribute_row(attribute, subject) {
                checked.0.extend(self.attribute(attribute, row).ok());
            }
        }
        checked
    }

    /// `None` for one that has no effect here.
    fn attribute_row(&mut self, it: &ast::Attribute, subject: Subjects) -> Option<&'static Row> {
        let (namespace, name) = (&self.names[it.namespace], &self.names[it.ident.name]);
        let (span, is_vulkan) = (it.ident.span, namespace == "vk");
        let Some(row) = ROWS.iter().find(|row| row.is_named(namespace, name)) else {
            let name = match namespace {
                "" => name.to_owned(),
                _ => format!("{namespace}::{name}"),
            };
            let message = format!("there is no attribute `{name}`, so it is ignored");
            let mut warning = Diagnostic::warning("unknown-attributes", span, message);
            if let Some(meant) = closest(&name, ROWS.iter().map(|row| row.name)) {
                warning = warning.with_help(format!("did you mean `{meant}`?"));
            }
            self.report(warning);
            return None;
        };
        let message = if is_vulkan && self.options.target != Target::Spirv {
            format!("`{}` is ignored, since the target is not SPIR-V", row.name)
        } else if row.subjects.intersects(subject) {
            return Some(row);
        } else if is_vulkan {
            self.error(
                span,
                format!("`{}` is for {}", row.name, row.subjects.describe()),
            );
            return None;
        } else {
            format!(
                "`{}` is for {}, so it is ignored",
                row.name,
                row.subjects.describe()
            )
        };
        self.diagnostics
            .warning("ignored-attributes", span, message);
        None
    }

    fn attribute(&mut self, attribute: &ast::Attribute, row: &Row) -> Checked<Attribute> {
        let (span, (fewest, most)) = (attribute.ident.span, row.arity());
        if !(fewest..=most).contains(&attribute.args.len()) {
            let count = match (fewest, most) {
                (_, 0) => "no arguments".into(),
                (1, 1) => "one argument".into(),
                (_, usize::MAX) => format!("{fewest} or more arguments"),
                _ if fewest == most => format!("{most} arguments"),
                _ => format!("{fewest} to {most} arguments"),
            };
            return Err(self.error(span, format!("`{}` takes {count}", row.name)));
        }
        let arguments = self.ast[attribute.args].iter().enumerate();
        let arguments = arguments.map(|(index, &id)| self.attribute_argument(id, row, index));
        Ok(Attribute {
            key: row.key,
            span,
            arguments: arguments.collect::<Checked<_>>()?,
        })
    }

    fn attribute_argument(&mut self, id: ast::ExprId, row: &Row, at: usize) -> Checked<Argument> {
        let letter = row.argument(at);

        if letter == b'v' {
            let value = self.expr(id)?;
            return self
                .convert(value, Ty::lanes(Scalar::Float, 4))
                .map(Argument::Value);
        }
        let value = self.constant_expr(id)?;
        let is_number = self
            .arithmetic(value.ty)
            .is_some_and(|(_, shape)| shape.count() == 1);
        let mut as_constant = |ty: Option<Ty>| {
            let value = match ty {
                Some(ty) if is_number => self.coerce(value, ty),
                None if is_number => self.concrete(value),
                _ => return None,
            };
            self.as_constant(value)
        };
        let (argument, kind) = match letter {
            b's' => (self.as_string(value).map(Argument::Text), "a string"),
            b'c' => {
                let ty = (row.key == Key::NumThreads).then_some(Ty::UINT);
                (as_constant(ty).map(Argument::Constant), "a constant number")
            }
            b'f' => {
                let bits = as_constant(Some(Ty::FLOAT)).and_then(|it| self.types.as_bits(it));
                let float = bits.map(|bits| f32::from_bits(bits as u32));
                (float.map(Argument::Float), "a constant number")
            }
            _ => {
                let wide = as_constant(Some(Ty::UINT64)).and_then(|it| self.types.as_bits(it));
                let number = wide.and_then(|number| u32::try_from(number).ok());
                (number.map(Argument::Number), "a constant integer from 0")
            }
        };
        let span = self.ast[id].span;
        argument.ok_or_else(|| self.error(span, format!("`{}` needs {kind} here", row.name)))
    }

    /// Adds the capabilities and extensions that the attributes spell to the module.
    pub(super) fn require_raw_features(&mut self, attributes: &Attributes) {
        let raw = &mut self.hir.interface.raw;
        for attribute in attributes.iter() {
            match attribute.key {
                Key::Capability => raw.capabilities.extend(attribute.number(0)),
                Key::Extension => raw.extensions.push(attribute.text()),
                _ => {}
            }
        }
    }

    /// The choice that the attribute's string names, in any letter case.
    pub(super) fn choice<T: Copy>(&mut self, it: &Attribute, choices: &[(&str, T)]) -> Checked<T> {
        let text = &self.names[it.text()];
        let found = choices
            .iter()
            .find(|(name, _)| name.eq_ignore_ascii_case(text));
        if let Some(&(_, choice)) = found {
            return Ok(choice);
        }
        let names: Vec<_> = choices
            .iter()
            .map(|(name, _)| format!("\"{name}\""))
            .collect();
        let error = Diagnostic::error(it.span, format!("`{}` can't be \"{text}\" here", it.key));
        Err(self.report(error.with_help(format!("it is one of {}", names.join(", ")))))
    }
}
