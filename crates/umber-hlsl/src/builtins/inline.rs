//! Inline SPIR-V: types and instructions that the source spells by number.

use smallvec::SmallVec;
use umber_base::{List, Span};
use umber_hir::ExprKind;
use umber_types::{ConstId, Op, RawCode, RawId, RawOperand, Type, TypeId};

use super::bind::Bound;
use super::objects::{Family, ObjectKind, SpirvFamily};
use crate::ast::Attribute;
use crate::check::TemplateArg::{self, Int};
use crate::check::{Access, Checked, Checker, FnId, Ty, Value, Values};

const TYPE_RAY_QUERY: u32 = 4472;
const TYPE_ACCELERATION_STRUCTURE: u32 = 5341;

/// Constants, and the conversions, arithmetic, comparisons and composites of the core.
fn is_pure(code: &RawCode) -> bool {
    code.set == Default::default()
        && matches!(code.opcode, 41..=52 | 77..=82 | 84 | 109..=120 | 124..=205)
}

impl Checker<'_> {
    pub(super) fn spirv_type(
        &mut self,
        kind: ObjectKind,
        family: SpirvFamily,
        args: &[TemplateArg],
        span: Span,
    ) -> Checked<Ty> {
        let is_constant = |ty| self.family(ty) == Some(Family::Spirv(SpirvFamily::Constant));
        let lowered = match (family, args) {
            (SpirvFamily::ResultId, &[TemplateArg::Type(ty)]) => return Ok(ty),
            (SpirvFamily::Constant, &[TemplateArg::Type(ty), Int(_)])
                if self
                    .arithmetic(ty)
                    .is_some_and(|(scalar, shape)| !scalar.is_float() && shape.count() == 1) =>
            {
                TypeId::VOID
            }
            (SpirvFamily::Literal, &[TemplateArg::Type(ty)]) if is_constant(ty) => TypeId::VOID,
            (SpirvFamily::Numbered, &[Int(number)]) => self.numbered_type(number, span)?,
            (SpirvFamily::Opaque, &[Int(opcode), ref operands @ ..]) => {
                self.raw_type([opcode, 0, 0], operands, span)?
            }
            (SpirvFamily::Sized, &[Int(opcode), Int(size), Int(alignment), ref operands @ ..]) => {
                self.raw_type([opcode, size, alignment], operands, span)?
            }
            _ => {
                let usage = match family {
                    SpirvFamily::Sized => "an opcode, a size, an alignment and then types",
                    SpirvFamily::Opaque => "an opcode and then types",
                    SpirvFamily::Constant => "an integer type and a value",
                    SpirvFamily::Literal => "a `vk::integral_constant`",
                    SpirvFamily::Numbered => "the number that a `vk::ext_type_def` gave",
                    SpirvFamily::ResultId => "a type",
                };
                return Err(self.error(span, format!("`{}` takes {usage}", kind.name())));
            }
        };
        Ok(self.object_type(kind, args, lowered))
    }

    fn raw_type(
        &mut self,
        numbers: [i64; 3],
        operands: &[TemplateArg],
        span: Span,
    ) -> Checked<TypeId> {
        let [opcode, size, alignment] = numbers.map(|number| number as u32);
        let mut code = RawCode {
            opcode: self.opcode(opcode.into(), span)?,
            size,
            alignment,
            ..RawCode::default()
        };
        for &operand in operands {
            self.push_type_operand(&mut code, operand, span)?;
        }
        Ok(self.intern_raw_type(code))
    }

    /// Handles and queries have rules of their own, so they become the types that have those.
    fn intern_raw_type(&mut self, code: RawCode) -> TypeId {
        let ty = match code.opcode {
            TYPE_RAY_QUERY => Type::RayQuery,
            TYPE_ACCELERATION_STRUCTURE => Type::AccelerationStructure,
            _ => Type::Raw(self.types.raw(code)),
        };
        self.types.intern(ty)
    }

    fn opcode(&mut self, number: i128, span: Span) -> Checked<u32> {
        let opcode = u16::try_from(number).map(u32::from);
        opcode.map_err(|_| self.error(span, format!("{number} is not an opcode")))
    }

    fn push_type_operand(
        &mut self,
        code: &mut RawCode,
        operand: TemplateArg,
        span: Span,
    ) -> Checked<()> {
        let TemplateArg::Type(ty) = operand else {
            return Err(self.error(span, "each operand of a SPIR-V type must be a type: wrap a number in `vk::integral_constant`"));
        };
        match (self.family(ty), self.as_object(ty).map(|(_, args)| args)) {
            (Some(Family::Spirv(SpirvFamily::Literal)), Some(&[TemplateArg::Type(constant)])) => {
                let constant = self.integral_constant(constant, span);
                code.operands.extend(
                    self.literal_words(constant)?
                        .into_iter()
                        .map(RawOperand::Literal),
                );
            }
            (Some(Family::Spirv(SpirvFamily::Constant)), _) => {
                let constant = self.integral_constant(ty, span);
                code.operands.push(RawOperand::Constant(
                    self.as_constant(constant).unwrap_or(ConstId::VOID),
                ));
            }
            _ => {
                self.require_complete(ty, span)?;
                code.operands.push(RawOperand::Type(self.lower(ty)));
            }
        }
        Ok(())
    }

    fn integral_constant(&mut self, ty: Ty, span: Span) -> Value {
        match self.as_object(ty) {
            Some((_, &[TemplateArg::Type(ty), Int(value)])) => self.bits(ty, value as u64, span),
            _ => unreachable!("its arguments were checked"),
        }
    }

    /// The words of a constant scalar, the lowest first.
    pub(super) fn literal_words(&mut self, value: Value) -> Checked<SmallVec<[u32; 2]>> {
        let value = self.concrete(value);
        let bits = self
            .as_constant(value)
            .and_then(|constant| self.types.as_bits(constant));
        let (Some(bits), Some((scalar, _))) = (bits, self.arithmetic(value.ty)) else {
            return Err(self.error(
                self.span(value),
                "a literal operand must be a constant scalar",
            ));
        };
        Ok([bits as u32, (bits >> 32) as u32][..1 + usize::from(scalar.bits() == 64)].into())
    }

    /// The `[[vk::name]]` attributes in a list.
    fn vk_attributes(&self, list: List<Attribute>, name: &str) -> SmallVec<[Attribute; 2]> {
        let is_it = |attribute: &&Attribute| {
            &self.names[attribute.namespace] == "vk" && &self.names[attribute.ident.name] == name
        };
        self.ast[list].iter().filter(is_it).copied().collect()
    }

    /// The values of an attribute's arguments, which are in the function's scope.
    fn attribute_values(&mut self, function: FnId, attribute: Attribute) -> Checked<Values> {
        let (ast, scope) = (self.ast, self.functions[function].scope);
        self.in_scope(scope, |this| {
            ast[attribute.args]
                .iter()
                .map(|&arg| this.expr(arg))
                .collect()
        })
    }

    fn first_attribute(&mut self, function: FnId, name: &str) -> Option<Checked<Values>> {
        let attribute = *self
            .vk_attributes(self.functions[function].result.attributes, name)
            .first()?;
        Some(self.attribute_values(function, attribute))
    }

    /// An instruction without operands, with the function's capabilities and extensions.
    fn declared_code(
        &mut self,
        function: FnId,
        opcode: Option<&Value>,
        span: Span,
    ) -> Checked<RawCode> {
        let number = opcode.and_then(|&opcode| self.as_integer(opcode));
        let mut code = RawCode {
            opcode: self.opcode(number.unwrap_or(-1), span)?,
            ..RawCode::default()
        };
        let (scope, result) = (
            self.functions[function].scope,
            self.functions[function].result,
        );
        self.in_scope(scope, |this| {
            this.add_features(&mut code, result.attributes)
        })?;
        Ok(code)
    }

    fn add_features(&mut self, code: &mut RawCode, attributes: List<Attribute>) -> Checked<()> {
        let ast = self.ast;
        for attribute in self.vk_attributes(attributes, "ext_capability") {
            for &arg in &ast[attribute.args] {
                code.capabilities
                    .push(self.integer_constant(arg, "a capability")? as u32);
            }
        }
        for attribute in self.vk_attributes(attributes, "ext_extension") {
            for &arg in &ast[attribute.args] {
                let name = self.expr(arg).map(|name| self.as_string(name))?;
                code.extensions.push(name.ok_or_else(|| {
                    self.error(ast[arg].span, "an extension is named by a string")
                })?);
            }
        }
        Ok(())
    }

    /// An alias's capabilities and extensions are declared only by a module that holds the type.
    pub fn alias_declared(&mut self, ty: Ty, attributes: List<Attribute>) -> Checked<()> {
        if attributes.is_empty() {
            return Ok(());
        }
        let lowered = self.lower(ty);
        let Type::Raw(raw) = self.types[lowered] else {
            let mut code = RawCode::default();
            self.add_features(&mut code, attributes)?;
            self.hir
                .interface
                .raw
                .capabilities
                .extend(code.capabilities);
            self.hir.interface.raw.extensions.extend(code.extensions);
            return Ok(());
        };
        let mut code = self.types[raw].clone();
        self.add_features(&mut code, attributes)?;
        self.types.redefine_raw(raw, code);
        Ok(())
    }

    /// `vk::ext_type<number>`. Its operands come later, from the call of the function that defines it.
    fn numbered_type(&mut self, number: i64, span: Span) -> Checked<TypeId> {
        if let Some(&(_, ty)) = self
            .builtins
            .numbered_types
            .iter()
            .find(|(known, _)| *known == number)
        {
            return Ok(ty);
        }
        for function in self.functions.ids() {
            let Some(args) = self.first_attribute(function, "ext_type_def").transpose()? else {
                continue;
            };
            if args.first().and_then(|&id| self.as_integer(id)) == Some(number.into()) {
                let mut code = self.declared_code(function, args.get(1), span)?;
                // Until it is defined, this keeps it apart from other types with its opcode.
                code.operands.push(RawOperand::Next);
                code.operands.push(RawOperand::Literal(number as u32));
                let ty = self.intern_raw_type(code.clone());
                code.operands.clear();
                if let Type::Raw(raw) = self.types[ty] {
                    self.types.redefine_raw(raw, code);
                }
                self.builtins.numbered_types.push((number, ty));
                return Ok(ty);
            }
        }
        Err(self.error(
            span,
            format!("no function before this has `[[vk::ext_type_def({number}, ...)]]`"),
        ))
    }

    fn define_numbered_type(
        &mut self,
        function: FnId,
        number: i64,
        args: &[Value],
        span: Span,
    ) -> Checked<Value> {
        let ty = self.numbered_type(number, span)?;
        if let Type::Raw(raw) = self.types[ty] {
            let mut code = RawCode {
                operands: Vec::new(),
                ..self.types[raw].clone()
            };
            for (index, &arg) in args.iter().enumerate() {
                match self.as_constant(arg) {
                    _ if self.param_has(function, index, "ext_literal") => {
                        code.operands.extend(
                            self.literal_words(arg)?
                                .into_iter()
                                .map(RawOperand::Literal),
                        );
                    }
                    Some(constant) => code.operands.push(RawOperand::Constant(constant)),
                    None => code.operands.push(RawOperand::Type(self.lower(arg.ty))),
                }
            }
            self.types.redefine_raw(raw, code);
        }
        Ok(self.void(span))
    }

    fn param_has(&self, function: FnId, index: usize, attribute: &str) -> bool {
        let params = &self.params[self.functions[function].params];
        params
            .get(index)
            .is_some_and(|param| !self.vk_attributes(param.attributes, attribute).is_empty())
    }

    /// `Some` if attributes make a declared function an instruction. The arguments are converted.
    pub fn call_instruction(
        &mut self,
        function: FnId,
        args: &[Value],
        span: Span,
    ) -> Option<Checked<Value>> {
        if self.functions[function].result.attributes.is_empty() {
            return None;
        }
        if let Some(definition) = self.first_attribute(function, "ext_type_def") {
            let number = |values: Values| {
                values
                    .first()
                    .and_then(|&id| self.as_integer(id))
                    .unwrap_or(0)
            };
            return Some(definition.map(number).and_then(|number| {
                self.define_numbered_type(function, number as i64, args, span)
            }));
        }
        let attribute = self.first_attribute(function, "ext_instruction")?;
        Some(
            attribute
                .and_then(|attribute| self.declared_instruction(function, &attribute, args, span)),
        )
    }

    fn declared_instruction(
        &mut self,
        function: FnId,
        attribute: &[Value],
        args: &[Value],
        span: Span,
    ) -> Checked<Value> {
        let mut code = self.declared_code(function, attribute.first(), span)?;
        code.set = attribute
            .get(1)
            .and_then(|&set| self.as_string(set))
            .unwrap_or_default();
        let mut operands = Values::new();
        for (index, &arg) in args.iter().enumerate() {
            if self.param_has(function, index, "ext_literal") {
                code.operands.extend(
                    self.literal_words(arg)?
                        .into_iter()
                        .map(RawOperand::Literal),
                );
                continue;
            }
            code.operands.push(RawOperand::Next);
            operands.push(match self.param_has(function, index, "ext_reference") {
                true => self.reference(arg)?,
                false => arg,
            });
        }
        let result = self.functions[function].result.ty;
        Ok(self.raw_instruction(code, result, &operands, span))
    }

    fn reference(&mut self, arg: Value) -> Checked<Value> {
        let is_constant = matches!(self.hir.exprs[arg.expr].kind, ExprKind::Const(_));
        if is_constant || matches!(arg.access, Access::Temporary | Access::RepeatedLanes) {
            return Err(self.error(
                self.span(arg),
                "a `vk::ext_reference` parameter needs a variable",
            ));
        }
        Ok(self.address_of(arg))
    }

    fn raw_instruction(
        &mut self,
        code: RawCode,
        result: Ty,
        operands: &[Value],
        span: Span,
    ) -> Value {
        let op = if is_pure(&code) { Op::RawPure } else { Op::Raw };
        let raw: RawId = self.types.raw(code);
        self.op_with(op, result, raw.immediate(), operands, span)
    }
}

/// `vk::__instruction<Result, opcode, types...>(values...)`, which the bundled headers use.
pub fn instruction(checker: &mut Checker, bound: &Bound) -> Checked<Value> {
    let span = bound.span();
    let Some(&[TemplateArg::Type(_), Int(opcode), ref types @ ..]) = bound.call.template_args
    else {
        return Err(checker.error(span, "an instruction needs a result type and an opcode"));
    };
    let mut code = RawCode {
        opcode: checker.opcode(opcode.into(), span)?,
        ..RawCode::default()
    };
    for &ty in types {
        checker.push_type_operand(&mut code, ty, span)?;
    }
    code.operands
        .extend(bound.args.iter().map(|_| RawOperand::Next));
    let operands: Values = bound
        .args
        .iter()
        .map(|&arg| checker.concrete(arg))
        .collect();
    Ok(checker.raw_instruction(code, bound.result, &operands, span))
}
