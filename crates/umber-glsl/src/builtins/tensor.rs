//! `GL_NV_cooperative_matrix2`: tensor layouts and views, and operations that call back into the shader.

use spirv::{Capability, Op as Code};
use umber_base::Span;
use umber_hir::Passing;
use umber_pp::{Token, TokenKind};
use umber_types::{ConstId, FunctionId, RawOperand, Type, TypeId};

use super::Action::{self, Make, Syntax};
use super::cooperative::SECOND_EXTENSION;
use super::raw::Raw;
use super::texture::Reader;
use super::{Call, Row};
use crate::checker::{Checked, Checker};
use crate::expr::{Value, Values};
use crate::features::*;
use crate::scope::Symbol;

const SECOND: Gate = with(COOPERATIVE2);

const fn sets(code: Code) -> Action {
    Make(set, code as u32)
}

rows! {
    createTensorLayoutNV, SECOND => Make(create, 0);
    createTensorViewNV, SECOND => Make(create, 1);
    setTensorLayoutBlockSizeNV, SECOND => sets(Code::TensorLayoutSetBlockSizeNV);
    setTensorLayoutDimensionNV, SECOND => sets(Code::TensorLayoutSetDimensionNV);
    setTensorLayoutStrideNV, SECOND => sets(Code::TensorLayoutSetStrideNV);
    setTensorLayoutClampValueNV, SECOND => sets(Code::TensorLayoutSetClampValueNV);
    sliceTensorLayoutNV, SECOND => sets(Code::TensorLayoutSliceNV);
    setTensorViewDimensionsNV, SECOND => sets(Code::TensorViewSetDimensionNV);
    setTensorViewStrideNV, SECOND => sets(Code::TensorViewSetStrideNV);
    setTensorViewClipNV, SECOND => sets(Code::TensorViewSetClipNV);
    coopMatTransposeNV, SECOND => Make(transpose, 0);
    coopMatStoreTensorNV, SECOND => Syntax(transfer);
    coopMatLoadTensorNV, SECOND => Syntax(transfer);
    coopMatReduceNV, SECOND => Syntax(reduce);
    coopMatPerElementNV, SECOND => Syntax(per_element);
}

impl Checker<'_> {
    pub fn tensor_type(
        &mut self,
        is_view: bool,
        arguments: &[Value],
        span: Span,
    ) -> Checked<TypeId> {
        let Some(rank @ 1..=5) = arguments.first().and_then(|&it| self.as_integer(it)) else {
            return self.fail(
                span,
                "a tensor's first argument is its number of dimensions, from 1 to 5",
            );
        };
        let mut operands = vec![
            self.types.u32(rank as u32),
            if is_view {
                ConstId::FALSE
            } else {
                self.types.u32(0)
            },
        ];
        operands.extend(
            (0..rank as u32)
                .filter(|_| is_view)
                .map(|axis| self.types.u32(axis)),
        );
        self.ensure(
            arguments.len() <= operands.len(),
            span,
            "this tensor has too many arguments",
        )?;
        for (index, &argument) in arguments.iter().enumerate().skip(1) {
            operands[index] = match self.as_constant(argument) {
                Some(flag) if is_view && index == 1 && argument.ty == TypeId::BOOL => flag,
                _ if is_view && index == 1 => {
                    return self.fail(argument.span, "this must be a constant `bool`");
                }
                _ => self.type_argument(argument)?,
            };
        }
        let raw = Raw::pure(if is_view {
            Code::TypeTensorViewNV
        } else {
            Code::TypeTensorLayoutNV
        });
        let raw = raw
            .needs(Capability::TensorAddressingNV)
            .from("SPV_NV_tensor_addressing");
        Ok(self.raw_type(raw.with(operands.into_iter().map(RawOperand::Constant))))
    }

    /// The number of dimensions, if the type has that opcode.
    fn tensor_rank(&self, ty: TypeId, code: Code) -> Option<u64> {
        let Type::Raw(id) = self.types[ty] else {
            return None;
        };
        match self.types[id].operands.first() {
            Some(&RawOperand::Constant(rank)) if self.types[id].opcode == code as u32 => {
                self.types.as_bits(rank)
            }
            _ => None,
        }
    }

    /// From after the `(`: the arguments, and the one function among them with its position.
    fn arguments_with_callback(&mut self) -> Checked<(Values, Option<(usize, FunctionId)>)> {
        let (mut values, mut callback) = (Values::new(), None);
        while values.is_empty() || self.eat(TokenKind::Comma) {
            let name = self.peek();
            match self.scopes.find(name.name) {
                Some(Symbol::Function(id))
                    if self.ahead(1).kind != TokenKind::LParen && callback.is_none() =>
                {
                    self.ensure(
                        self.functions[id].previous.is_none(),
                        name.span,
                        "a function that is passed on can't be overloaded",
                    )?;
                    self.calls_here().push((id, name.span));
                    self.advance();
                    callback = Some((values.len(), id));
                }
                _ => values.push(self.assignment()?),
            }
        }
        self.expect(TokenKind::RParen).map(|()| (values, callback))
    }

    /// The function as an operand, if it has that result and its parameters start with those.
    fn callback_operand(
        &mut self,
        id: FunctionId,
        result: TypeId,
        leading: &[TypeId],
        span: Span,
    ) -> Checked<RawOperand> {
        let parameters = &self.functions[id].parameters;
        let fits = parameters
            .iter()
            .map(|it| it.ty)
            .take(leading.len())
            .eq(leading.iter().copied());
        if !fits
            || self.hir.functions[id].result != result
            || parameters.iter().any(|it| it.passing != Passing::In)
        {
            let list: Vec<_> = leading.iter().map(|&it| self.show(it)).collect();
            return self.fail(
                span,
                format!(
                    "the function must return `{}`, and take `const in` ({})",
                    self.show(result),
                    list.join(", ")
                ),
            );
        }
        let callbacks = &mut self.hir.interface.raw.callbacks;
        if !callbacks.contains(&id) {
            callbacks.push(id);
        }
        Ok(RawOperand::Callback(
            callbacks.iter().position(|&it| it == id).unwrap_or(0) as u32,
        ))
    }
}

fn create(cx: &mut Checker, call: &Call) -> Checked<Value> {
    let ty = cx.tensor_type(call.variant == 1, call.arguments, call.span)?;
    let code = if call.variant == 1 {
        Code::CreateTensorViewNV
    } else {
        Code::CreateTensorLayoutNV
    };
    Ok(cx.raw_pure(code, ty, &[], call.span))
}

fn set(cx: &mut Checker, call: &Call) -> Checked<Value> {
    let (code, mut reader) = (
        Code::from_u32(call.variant).unwrap_or(Code::Nop),
        Reader { call, next: 0 },
    );
    let mut operands = Values::from_slice(&[reader.any(cx)?]);
    let kind = if call.name.contains("View") {
        Code::TypeTensorViewNV
    } else {
        Code::TypeTensorLayoutNV
    };
    let count = match (code, cx.tensor_rank(operands[0].ty, kind)) {
        (_, None) => return cx.refuse(call),
        (Code::TensorLayoutSetClampValueNV, _) => 1,
        (Code::TensorViewSetClipNV, _) => 4,
        (Code::TensorLayoutSliceNV, Some(rank)) => 2 * rank,
        (_, Some(rank)) => rank,
    };
    for _ in 0..count {
        operands.push(reader.take(cx, TypeId::U32)?);
    }
    reader.end(cx)?;
    Ok(cx.raw_pure(code, operands[0].ty, &operands, call.span))
}

fn transpose(cx: &mut Checker, call: &Call) -> Checked<Value> {
    let mut reader = Reader { call, next: 0 };
    let ((place, to), (matrix, from)) = (
        cx.matrix_argument(&mut reader)?,
        cx.matrix_argument(&mut reader)?,
    );
    reader.demand(
        cx,
        reader.peek().is_none()
            && (to.scalar, to.rows, to.columns) == (from.scalar, from.columns, from.rows),
    )?;
    let raw = Raw::convergent(Code::CooperativeMatrixTransposeNV)
        .needs(Capability::CooperativeMatrixConversionsNV);
    let result = cx.raw(raw.from(SECOND_EXTENSION), place.ty, &[matrix], call.span);
    cx.give(place, result).map(|()| cx.nothing(call.span))
}

fn call_of<'a>(name: &'static str, arguments: &'a [Value], span: Span) -> Call<'a> {
    Call {
        name,
        arguments,
        result: TypeId::VOID,
        variant: 0,
        span,
    }
}

fn transfer(cx: &mut Checker, name: Token) -> Checked<Value> {
    let (writes, span) = (cx.text(name.name) == "coopMatStoreTensorNV", name.span);
    let (arguments, callback) = cx.arguments_with_callback()?;
    let call = call_of(
        if writes {
            "coopMatStoreTensorNV"
        } else {
            "coopMatLoadTensorNV"
        },
        &arguments,
        span,
    );
    let mut reader = Reader {
        call: &call,
        next: 0,
    };
    let (matrix, shape) = cx.matrix_argument(&mut reader)?;
    let (pointer, access) = cx.matrix_memory(&mut reader, writes)?;
    let mut values = Values::from_slice(&[pointer, matrix, reader.any(cx)?]);
    let Some(rank) = cx.tensor_rank(values[2].ty, Code::TypeTensorLayoutNV) else {
        return cx.refuse(&call);
    };
    if reader
        .peek()
        .is_some_and(|it| cx.tensor_rank(it.ty, Code::TypeTensorViewNV).is_some())
    {
        values.push(reader.any(cx)?);
    }
    reader.demand(
        cx,
        reader.peek().is_none() && callback.is_none_or(|it| !writes && it.0 == arguments.len()),
    )?;
    let mask = u32::from(values.len() == 4) | u32::from(callback.is_some()) << 1;
    let raw = Raw::new(if writes {
        Code::CooperativeMatrixStoreTensorNV
    } else {
        Code::CooperativeMatrixLoadTensorNV
    });
    let raw = raw
        .needs(Capability::CooperativeMatrixTensorAddressingNV)
        .from(SECOND_EXTENSION)
        .with([RawOperand::Next; 3])
        .with(access);
    let mut raw = raw
        .with([RawOperand::Literal(mask)])
        .with(values[3..].iter().map(|_| RawOperand::Next));
    if let Some((_, id)) = callback {
        let block = cx.functions[id]
            .parameters
            .first()
            .map(|it| it.ty)
            .filter(|&it| cx.is_reference(it));
        let (Some(block), coordinates) = (block, cx.types.array(TypeId::U32, rank as u32)) else {
            return cx.fail(
                span,
                "the first parameter of a decoding function must be a buffer reference",
            );
        };
        let decode = cx.callback_operand(
            id,
            TypeId::of(shape.scalar, 1),
            &[block, coordinates, coordinates],
            span,
        )?;
        raw = raw
            .needs(Capability::CooperativeMatrixBlockLoadsNV)
            .with([decode]);
    }
    if writes {
        return Ok(cx.raw(raw, TypeId::VOID, &values, span));
    }
    let loaded = cx.raw(raw, matrix.ty, &values, span);
    cx.give(matrix, loaded).map(|()| cx.nothing(span))
}

fn reduce(cx: &mut Checker, name: Token) -> Checked<Value> {
    let (arguments, callback) = cx.arguments_with_callback()?;
    let call = call_of("coopMatReduceNV", &arguments, name.span);
    let mut reader = Reader {
        call: &call,
        next: 0,
    };
    let ((place, to), (matrix, from)) = (
        cx.matrix_argument(&mut reader)?,
        cx.matrix_argument(&mut reader)?,
    );
    let mask = reader.constant(cx, TypeId::I32)?;
    let (Some((3, id)), true) = (
        callback,
        to.scalar == from.scalar && reader.peek().is_none(),
    ) else {
        return cx.refuse(&call);
    };
    let component = TypeId::of(to.scalar, 1);
    let operands = [
        RawOperand::Next,
        RawOperand::Literal(cx.literal_word(mask)?),
        cx.callback_operand(id, component, &[component; 2], name.span)?,
    ];
    let raw = Raw::new(Code::CooperativeMatrixReduceNV)
        .needs(Capability::CooperativeMatrixReductionsNV)
        .from(SECOND_EXTENSION);
    let result = cx.raw(raw.with(operands), place.ty, &[matrix], name.span);
    cx.give(place, result).map(|()| cx.nothing(name.span))
}

fn per_element(cx: &mut Checker, name: Token) -> Checked<Value> {
    let (arguments, callback) = cx.arguments_with_callback()?;
    let call = call_of("coopMatPerElementNV", &arguments, name.span);
    let mut reader = Reader {
        call: &call,
        next: 0,
    };
    let ((place, _), (matrix, shape)) = (
        cx.matrix_argument(&mut reader)?,
        cx.matrix_argument(&mut reader)?,
    );
    let Some((2, id)) = callback else {
        return cx.refuse(&call);
    };
    let component = TypeId::of(shape.scalar, 1);
    let function = cx.callback_operand(
        id,
        component,
        &[TypeId::U32, TypeId::U32, component],
        name.span,
    )?;
    let mut values = Values::from_slice(&[matrix]);
    for index in 3..cx.functions[id].parameters.len() {
        // The function gets a further matrix one component at a time.
        let is_matrix = reader
            .peek()
            .is_some_and(|it| cx.records.cooperative.contains_key(&it.ty));
        values.push(if is_matrix {
            reader.any(cx)?
        } else {
            reader.take(cx, cx.functions[id].parameters[index].ty)?
        });
    }
    reader.end(cx)?;
    let raw = Raw::new(Code::CooperativeMatrixPerElementOpNV)
        .needs(Capability::CooperativeMatrixPerElementOperationsNV);
    let result = cx.raw(
        raw.from(SECOND_EXTENSION)
            .with([RawOperand::Next, function]),
        matrix.ty,
        &values,
        name.span,
    );
    cx.give(place, result).map(|()| cx.nothing(name.span))
}
