//! Subscripts, members and conversions of objects.

use smallvec::smallvec;
use umber_base::Span;
use umber_hir::{ExprId, ExprKind};
use umber_types::{GlobalFlags, Op, Origin, Role, TypeId};

use super::BuiltinCall;
use super::bind::Bound;
use super::instances::stored_texel;
use super::lower::{buffers, images};
use super::objects::{Family, Forms, ObjectKind, Receiver};
use super::row::patterns::since;
use crate::ast::{Ident, Modifiers};
use crate::check::{
    Access, Checked, Checker, Qualified, Sequence, TemplateArg, Ty, Value, Values, Variable,
};
use crate::options::Target;
use crate::scalar::{Scalar, Shape};

impl Checker<'_> {
    /// `object.name`, as in `texture.mips`.
    pub fn object_member(&mut self, object: Value, ident: Ident) -> Checked<Value> {
        if let (Some(Family::Patch), "Length") = (self.family(object.ty), &self.names[ident.name]) {
            let lowered = self.lower(object.ty);
            let length = self.types.part_count(lowered).unwrap_or(0);
            return Ok(self.bits(Ty::UINT, length.into(), ident.span));
        }
        let forms = self.family(object.ty).map_or(Forms::empty(), Family::forms);
        let has_it = match &self.names[ident.name] {
            "mips" => forms.intersects(Forms::LINE | Forms::PLANE | Forms::VOLUME),
            "sample" => forms == Forms::MULTISAMPLED,
            _ => false,
        };
        if !has_it {
            let message = format!(
                "`{}` has no member `{}`",
                self.show(object.ty),
                &self.names[ident.name]
            );
            return Err(self.error(ident.span, message));
        }
        let handle = self.lower(object.ty);
        let layers = self.object_type(
            ObjectKind::of(Family::Layers),
            &[TemplateArg::Type(object.ty)],
            handle,
        );
        Ok(object.with_type(layers).with_access(Access::Temporary))
    }

    pub fn index_object(&mut self, object: Value, index: Value, span: Span) -> Checked<Value> {
        let receiver = self.receiver(object).expect("the checker saw an object");
        let element = receiver.element;
        match receiver.family {
            Family::Structured { writable } => {
                let index = self.convert(index, Ty::UINT)?;
                let place = self.read_with(receiver, smallvec![index], span, buffers::load);
                Ok(place.with_access(if writable {
                    Access::Writable
                } else {
                    Access::ReadOnly
                }))
            }
            Family::Patch => {
                let index = self.index_value(index)?;
                let (base, index) = (object.expr, index.expr);
                Ok(self
                    .node(ExprKind::Index { base, index }, element, span)
                    .with_access(Access::ReadOnly))
            }
            Family::Heap { samplers } => {
                let name = self.names.intern(if samplers {
                    "SamplerDescriptorHeap"
                } else {
                    "ResourceDescriptorHeap"
                });
                self.require(since(6), name, span);
                let descriptor = self.plain_object(Family::Descriptor { samplers });
                Ok(self
                    .convert(index, Ty::UINT)?
                    .with_type(descriptor)
                    .with_access(Access::Temporary))
            }
            Family::Layers => {
                let (layer, handle) = (self.convert(index, Ty::UINT)?, self.lower(element));
                let pair = self.types.tuple(&[handle, TypeId::U32]);
                let ty = self.object_type(
                    ObjectKind::of(Family::Layer),
                    &[TemplateArg::Type(element)],
                    pair,
                );
                Ok(self.op(Op::Construct, ty, &[object, layer], span))
            }
            Family::Layer => {
                let (texture, layer) = self.split_layer(object, element)?;
                let texture = self.receiver(texture).expect("a layer is a texture's");
                self.texel(texture, index, Some(layer), span)
            }
            family if family.forms().intersects(Forms::FETCHED) => {
                self.texel(receiver, index, None, span)
            }
            _ => Err(self.error(span, format!("`{}` can't be indexed", self.show(object.ty)))),
        }
    }

    fn split_layer(&mut self, layer: Value, texture: Ty) -> Checked<(Value, Value)> {
        let ExprKind::Op {
            op: Op::Construct,
            operands,
            ..
        } = self.hir.exprs[layer.expr].kind
        else {
            return Err(self.error(
                self.span(layer),
                "a level or a sample of a texture must be indexed where it is named",
            ));
        };
        let value = |ty, index: usize| Value {
            ty,
            expr: self.hir.expr_lists[operands][index],
            access: Access::Temporary,
        };
        Ok((value(texture, 0), value(Ty::UINT, 1)))
    }

    fn read_with(
        &mut self,
        receiver: Receiver,
        args: Values,
        span: Span,
        expansion: super::row::Expansion,
    ) -> Value {
        let ident = Ident {
            span,
            ..Ident::default()
        };
        let bound = Bound {
            call: BuiltinCall {
                ident,
                template_args: None,
                args: &[],
            },
            receiver: Some(receiver.value),
            args,
            slots: Default::default(),
            result: receiver.element,
        };
        self.expand(&bound, &mut Sequence::new(), expansion)
    }

    fn texel(
        &mut self,
        texture: Receiver,
        index: Value,
        layer: Option<Value>,
        span: Span,
    ) -> Checked<Value> {
        let image = texture.family.image().expect("only images have texels");
        let coordinate = self.convert(
            index,
            Ty::lanes(Scalar::UInt, image.axes() + u8::from(image.arrayed)),
        )?;
        if !image.storage {
            let args = std::iter::once(coordinate).chain(layer).collect();
            return Ok(self
                .read_with(texture, args, span, images::subscript)
                .with_access(Access::ReadOnly));
        }
        let sample = layer.or_else(|| image.multisampled.then(|| self.bits(Ty::UINT, 0, span)));
        let kind = ExprKind::Texel {
            image: texture.value.expr,
            coordinate: coordinate.expr,
            sample: sample.map(|sample| sample.expr),
        };
        let (element, stored) = (texture.element, stored_texel(texture.element));
        let mut place = self.node(kind, stored, span);
        if stored != element {
            let op = if element.element() == Some(Scalar::Bool) {
                Op::Convert
            } else {
                Op::Bitcast
            };
            let (old, new) = (
                self.node(ExprKind::Old, stored, span),
                self.node(ExprKind::Operand, element, span),
            );
            let view = ExprKind::View {
                base: place.expr,
                read: self.op(op, element, &[old], span).expr,
                write: self.op(op, stored, &[new], span).expr,
            };
            place = self.node(view, element, span);
        }
        Ok(place.with_access(Access::Writable))
    }

    /// The `T` of a `ConstantBuffer<T>` or a `TextureBuffer<T>`, whose members it lends to the object.
    pub fn object_contents(&mut self, object: Value, span: Span) -> Option<Value> {
        let block = self.block_of(object.ty)?;
        Some(
            self.place_at(Op::Contents, block, 0, object.expr, span)
                .with_access(Access::ReadOnly),
        )
    }

    fn block_of(&self, ty: Ty) -> Option<Ty> {
        match self.as_object(ty)? {
            (kind, &[TemplateArg::Type(block)])
                if matches!(kind.family(), Family::Constants | Family::TextureConstants) =>
            {
                Some(block)
            }
            _ => None,
        }
    }

    /// Asked of two different types, at least one of them an object.
    pub fn object_converts(&self, from: Ty, to: Ty, explicit: bool) -> bool {
        let is_address =
            |ty: Ty| matches!(ty.numeric(), Some((scalar, Shape::Scalar)) if scalar.is_integer());
        match (self.family(from), self.family(to)) {
            (Some(Family::Descriptor { .. }), Some(_)) => self
                .as_object(to)
                .is_some_and(|(kind, _)| kind.register().is_some()),
            (Some(Family::Pointer), None) => explicit && (is_address(to) || to == Ty::BOOL),
            (None, Some(Family::Pointer)) => explicit && is_address(from),
            (Some(_), None) => self
                .block_of(from)
                .is_some_and(|block| self.conversion(block, to, explicit).is_some()),
            _ => false,
        }
    }

    /// Does what [`Self::object_converts`] allowed.
    pub fn convert_object(&mut self, value: Value, to: Ty) -> Checked<Value> {
        let span = self.span(value);
        if let Some(contents) = self.object_contents(value, span) {
            return self.cast(contents, to);
        }
        Ok(match self.family(value.ty) {
            Some(Family::Descriptor { samplers }) => {
                self.descriptor(value.expr, to.into(), samplers, span)
            }
            Some(_) => {
                let address = self.op(Op::Bitcast, Ty::UINT64, &[value], span);
                self.coerce(address, to)
            }
            None => self.pointer_to(value, to),
        })
    }

    /// The device pointer of type `ty` that an integer is the address of.
    pub(super) fn pointer_to(&mut self, address: Value, ty: Ty) -> Value {
        let (address, pointer) = (self.coerce(address, Ty::UINT64), self.lower(ty));
        let expr = self
            .hir
            .op(Op::Bitcast, pointer, 0, &[address.expr], self.span(address));
        Value {
            ty,
            expr,
            access: Access::Temporary,
        }
    }

    /// DXIL tells a driver of `unorm` and `snorm`, which are no part of a type. So a descriptor that
    /// initializes a variable with either is taken from a view of its own.
    pub fn describe_heap_texels(&mut self, value: Value, converted: Value, variable: &Variable) {
        if variable.modifiers.intersects(Modifiers::NORM)
            && self.options.target == Target::Dxil
            && self.family(value.ty) == Some(Family::Descriptor { samplers: false })
        {
            let span = self.span(converted);
            let exact = self.descriptor(value.expr, variable.qualified(), false, span);
            self.hir.exprs[converted.expr] = self.hir.exprs[exact.expr];
        }
    }

    fn descriptor(
        &mut self,
        index: ExprId,
        wanted: Qualified,
        samplers: bool,
        span: Span,
    ) -> Value {
        let (ty, base) = (wanted.ty, self.heap_view(wanted, samplers, span).expr);
        let handle = self.lower(ty);
        if self.builtins.coherent.contains(&handle) {
            self.make_views_coherent(handle);
        }
        self.node(ExprKind::Index { base, index }, ty, span)
    }

    /// Notes that a type was written with `globallycoherent`. A heap has one view for each type,
    /// so that view must be coherent for all who use it.
    pub fn note_coherent(&mut self, ty: Ty) {
        let handle = self.lower(self.innermost(ty));
        if !self.builtins.coherent.contains(&handle) {
            self.builtins.coherent.push(handle);
            self.make_views_coherent(handle);
        }
    }

    fn make_views_coherent(&mut self, handle: TypeId) {
        for global in self.hir.interface.globals.values_mut() {
            let is_view = matches!(&global.role, Role::Resource(resource) if matches!(resource.origin, Origin::Heap(_)));
            if is_view && self.types.innermost(global.ty) == handle {
                global.flags |= GlobalFlags::COHERENT;
            }
        }
    }
}
