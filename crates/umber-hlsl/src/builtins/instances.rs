//! Checks an object type's template arguments, and gives it its type in the HIR.

use umber_base::{Name, Reported, Span};
use umber_types::{
    self as ir, Buffer, BufferKind, Contains, Image, LayoutRule, Member, Type, TypeId,
};

use super::objects::{Family, ObjectKind};
use crate::Target;
use crate::ast::Modifiers;
use crate::check::TemplateArg::{self, Int, Type as Element};
use crate::check::{Checked, Checker, Qualified, TemplateArgs, Ty, TyKind};
use crate::scalar::{Scalar, Shape};

const FLOAT4: Ty = Ty::lanes(Scalar::Float, 4);
const MOST_CONTROL_POINTS: i64 = 32;

/// What goes between the angle brackets, for a message.
fn usage(family: Family) -> &'static str {
    match family {
        Family::Image(image) | Family::Combined(image) if image.multisampled => {
            "an element type and, optionally, a sample count"
        }
        Family::Feedback { .. } => {
            "`SAMPLER_FEEDBACK_MIN_MIP` or `SAMPLER_FEEDBACK_MIP_REGION_USED`"
        }
        Family::Query => "constant ray flags",
        Family::Patch => "an element type and a number of control points, at most 32",
        Family::Pointer => "a type and, optionally, an alignment that is a power of two",
        Family::Sampler { .. } | Family::Bytes { .. } | Family::Scene | Family::Effect => {
            "no template arguments"
        }
        _ => "one template argument, its element type",
    }
}

fn has_default_texel(image: Image) -> bool {
    image.dimension == ir::Dimension::Subpass || !(image.storage || image.multisampled)
}

/// No format has bools or doubles, so they are kept in words, a double's low word first.
pub fn stored_texel(texel: Ty) -> Ty {
    match texel.numeric() {
        Some((Scalar::Bool, _)) => texel.with_element(Scalar::UInt),
        Some((Scalar::Double, shape)) => Ty::lanes(Scalar::UInt, 2 * shape.count() as u8),
        _ => texel,
    }
}

impl Checker<'_> {
    /// `Texture2D` or `Texture2D<args>`.
    pub fn instantiate_object(
        &mut self,
        kind: ObjectKind,
        args: Option<&[TemplateArg]>,
        modifiers: Modifiers,
        span: Span,
    ) -> Checked<Qualified> {
        let family = kind.family();
        if let Family::Spirv(spirv) = family {
            return Ok(self
                .spirv_type(kind, spirv, args.unwrap_or_default(), span)?
                .into());
        }
        let mut args = TemplateArgs::from_slice(args.unwrap_or_default());
        match (family, &*args) {
            (Family::Image(image), []) if has_default_texel(image) => args.push(Element(FLOAT4)),
            (Family::Combined(_), []) => args.push(Element(FLOAT4)),
            (Family::Node, _) => {
                return Err(self.diagnostics.unsupported(span, "a work graph's record"));
            }
            (Family::Query, [_, Int(0)]) | (Family::Pointer, [_, Int(0)]) => args.truncate(1),
            (Family::Image(image) | Family::Combined(image), [_, Int(0)]) if image.multisampled => {
                args.truncate(1)
            }
            _ => {}
        }
        // For DXIL, only the options say how a buffer stores an element that is a matrix.
        let modifiers = match self.options.target {
            Target::Dxil => modifiers - Modifiers::ROW_MAJOR - Modifiers::COLUMN_MAJOR,
            _ => modifiers,
        };
        let lowered = self.lower_object(kind, &args, modifiers, span)?;
        // The HIR's types of two such buffers differ, so HLSL's must too.
        if let (Type::Buffer(_), &[Element(element)]) = (self.types[lowered], &*args)
            && self.matrix_storage(Qualified {
                ty: element,
                modifiers,
            }) != self.matrix_storage(element.into())
        {
            args.push(Int(self.is_row_major(modifiers).into()));
        }
        let ty = self.object_type(kind, &args, lowered);
        Ok(Qualified { ty, modifiers })
    }

    /// An object without template arguments.
    pub(super) fn plain_object(&mut self, family: Family) -> Ty {
        let lowered = self.lower_plain(family).unwrap_or(TypeId::U32);
        self.object_type(ObjectKind::of(family), &[], lowered)
    }

    fn lower_plain(&mut self, family: Family) -> Option<TypeId> {
        Some(match family {
            Family::Sampler { comparison } => self.types.intern(Type::Sampler { comparison }),
            Family::Scene => self.types.intern(Type::AccelerationStructure),
            Family::Effect => TypeId::VOID,
            _ => return None,
        })
    }

    fn lower_object(
        &mut self,
        kind: ObjectKind,
        args: &[TemplateArg],
        modifiers: Modifiers,
        span: Span,
    ) -> Checked<TypeId> {
        let options = self.options;
        let lowered = match (kind.family(), args) {
            (Family::Image(image), &[Element(texel)]) => {
                Type::Image(self.with_texel(image, texel, span)?)
            }
            (Family::Image(image), &[Element(texel), Int(0..)]) if image.multisampled => {
                Type::Image(self.with_texel(image, texel, span)?)
            }
            (Family::Combined(image), &[Element(texel)] | &[Element(texel), Int(0..)]) => {
                Type::SampledImage(self.with_texel(image, texel, span)?)
            }
            (family @ Family::Feedback { .. }, [Int(0 | 1)])
                if let Some(image) = family.image() =>
            {
                Type::Image(image)
            }
            (
                family @ (Family::Structured { .. } | Family::Append | Family::Consume),
                &[Element(ty)],
            ) => {
                self.require_storable(ty, "a structured buffer", span)?;
                let is_counted = !matches!(family, Family::Structured { .. });
                let buffer = if is_counted {
                    BufferKind::Counted
                } else {
                    BufferKind::Structured
                };
                self.array_buffer(
                    kind,
                    buffer,
                    options.structured_rule(),
                    Qualified { ty, modifiers },
                )
            }
            (Family::Bytes { .. }, []) => self.array_buffer(
                kind,
                BufferKind::Bytes,
                LayoutRule::D3dStructured,
                Ty::UINT.into(),
            ),
            (Family::Constants, &[Element(ty)]) => {
                self.block_buffer(BufferKind::Constant, options.constant_rule(), ty, span)?
            }
            (Family::TextureConstants, &[Element(ty)]) => {
                self.block_buffer(BufferKind::Texture, options.texture_rule(), ty, span)?
            }
            (Family::Query, [Int(_)] | [Int(_), Int(_)]) => Type::RayQuery,
            (Family::Stream, &[Element(vertex)]) => {
                self.require_storable(vertex, "a stream", span)?;
                return Ok(TypeId::U32);
            }
            (Family::Patch, &[Element(point), Int(count @ 0..=MOST_CONTROL_POINTS)]) => {
                self.require_storable(point, "a patch", span)?;
                let points = self.array_of(point, count as u32);
                return Ok(self.lower(points));
            }
            (Family::Pointer, &[Element(pointee)]) => self.device_pointer(pointee, span)?,
            (Family::Pointer, &[Element(pointee), Int(alignment @ 1..=0x8000_0000)])
                if (alignment as u64).is_power_of_two() =>
            {
                self.device_pointer(pointee, span)?
            }
            (family, _) => {
                let plain = self.lower_plain(family).filter(|_| args.is_empty());
                return plain.ok_or_else(|| {
                    self.error(span, format!("`{}` takes {}", kind.name(), usage(family)))
                });
            }
        };
        Ok(self.types.intern(lowered))
    }

    fn with_texel(&mut self, image: Image, texel: Ty, span: Span) -> Checked<Image> {
        let reason = match self.arithmetic(texel) {
            Some((_, Shape::Matrix(..))) | None => "it is neither a scalar nor a vector",
            Some((scalar, shape)) if scalar.size() * shape.count() > 16 => {
                "it has more than 16 bytes"
            }
            Some((scalar, shape)) => {
                let (scalar, shape) = stored_texel(texel).numeric().unwrap_or((scalar, shape));
                return Ok(Image {
                    scalar: scalar.lowered(),
                    lanes: shape.count() as u8,
                    ..image
                });
            }
        };
        let message = format!(
            "`{}` can't be the element of a texture or a typed buffer: {reason}",
            self.show(texel)
        );
        Err(self.error(span, message))
    }

    /// Whether it is or holds a resource or a ray query.
    pub(super) fn holds_object(&mut self, ty: Ty) -> bool {
        let lowered = self.lower(ty);
        self.types
            .contains(lowered, Contains::HANDLE | Contains::RAY_QUERY)
    }

    /// Checks that it is data of a known size. `holder` names where it would be.
    pub(super) fn require_storable(&mut self, ty: Ty, holder: &str, span: Span) -> Checked<()> {
        self.require_complete(ty, span)?;
        let is_object = self
            .family(self.innermost(ty))
            .is_some_and(|family| !matches!(family, Family::Pointer | Family::Spirv(_)));
        if is_object || self.holds_object(ty) {
            return Err(self.cannot_hold(
                holder,
                ty,
                "it is or holds a resource or another object",
                span,
            ));
        }
        match self.kind(ty) {
            TyKind::Void | TyKind::String | TyKind::Array(_, None) => {
                Err(self.cannot_hold(holder, ty, "it has no size", span))
            }
            _ => Ok(()),
        }
    }

    #[cold]
    fn cannot_hold(&mut self, holder: &str, ty: Ty, reason: &str, span: Span) -> Reported {
        self.error(
            span,
            format!("{holder} can't hold `{}`: {reason}", self.show(ty)),
        )
    }

    /// The pointee may still be undefined, as in a linked list.
    fn device_pointer(&mut self, pointee: Ty, span: Span) -> Checked<Type> {
        if self.as_record(pointee).is_none() {
            self.require_storable(pointee, "device memory", span)?;
        }
        let (pointee, rule) = (self.lower(pointee), self.options.structured_rule());
        Ok(Type::DevicePointer { pointee, rule })
    }

    fn block_buffer(
        &mut self,
        kind: BufferKind,
        rule: LayoutRule,
        ty: Ty,
        span: Span,
    ) -> Checked<Type> {
        if self.as_record(ty).is_none() {
            return Err(self.cannot_hold("a constant buffer", ty, "it must be a struct", span));
        }
        self.require_storable(ty, "a constant buffer", span)?;
        let block = self.lower(ty);
        Ok(Type::Buffer(Buffer {
            kind,
            writable: false,
            rule,
            block,
        }))
    }

    fn array_buffer(
        &mut self,
        object: ObjectKind,
        kind: BufferKind,
        rule: LayoutRule,
        element: Qualified,
    ) -> Type {
        let matrix = self.matrix_storage(element);
        let block = match self.builtins.blocks.get(&(object, element.ty, matrix)) {
            Some(&block) => block,
            None => {
                let name = match kind {
                    BufferKind::Bytes => format!("type.{}", object.name()),
                    _ => format!("type.{}.{}", object.name(), self.reflected_name(element.ty)),
                };
                let array = Type::RuntimeArray(self.lower(element.ty));
                let member = Member {
                    matrix,
                    ..Member::new(Name::EMPTY, self.types.intern(array))
                };
                self.types
                    .declare_struct(self.names.intern(&name), vec![member])
            }
        };
        self.builtins
            .blocks
            .insert((object, element.ty, matrix), block);
        let writable = object.register() == Some(b'u');
        Type::Buffer(Buffer {
            kind,
            writable,
            rule,
            block,
        })
    }

    /// How DXC spells an element in the name of a buffer's block, which hosts see.
    fn reflected_name(&self, ty: Ty) -> String {
        match self.kind(ty) {
            TyKind::Numeric(scalar, shape) => {
                let scalar = match scalar {
                    Scalar::Int16 => "short",
                    Scalar::UInt16 => "ushort",
                    Scalar::Int64 => "long",
                    Scalar::UInt64 => "ulong",
                    Scalar::Float16 => "half",
                    other => other.spelling(),
                };
                match shape {
                    Shape::Matrix(rows @ 2.., columns @ 2..) => {
                        format!("mat{rows}v{columns}{scalar}")
                    }
                    _ if shape.count() == 1 => scalar.into(),
                    _ => format!("v{}{scalar}", shape.count()),
                }
            }
            TyKind::Record(record) => self.names[self.records[record].ident.name].into(),
            _ => String::new(),
        }
    }
}
