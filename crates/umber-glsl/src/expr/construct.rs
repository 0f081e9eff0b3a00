//! Constructors.

use umber_base::Span;
use umber_types::{Contains, Image, Op, Scalar, Type, TypeId};

use super::{Access, Value, Values};
use crate::checker::{Checked, Checker};
use crate::features::*;
use crate::ty::Precision;

impl Checker<'_> {
    pub fn construct(&mut self, ty: TypeId, arguments: &mut [Value], span: Span) -> Checked<Value> {
        self.ensure(!arguments.is_empty(), span, "a constructor needs arguments")?;
        arguments
            .iter()
            .try_for_each(|&it| self.check_readable(it))?;
        let value = match (self.types[ty], &*arguments) {
            (Type::Array { .. } | Type::RuntimeArray(_), _) => {
                self.require(since(300, 120), "a constructor of an array", span)?;
                self.aggregate(ty, arguments, span)?
            }
            _ if self.is_struct(ty) => self.aggregate(ty, arguments, span)?,
            (Type::SampledImage(image), &[texture, sampler]) if self.has(VULKAN) => {
                self.combine(ty, image, texture, sampler)?
            }
            (Type::DevicePointer { .. }, &[from]) => self.reference_from(ty, from)?,
            (Type::AccelerationStructure, &[from])
                if from.ty == TypeId::U64 || from.ty == TypeId::of(Scalar::U32, 2) =>
            {
                self.raw_pure(
                    spirv::Op::ConvertUToAccelerationStructureKHR,
                    ty,
                    &[from],
                    span,
                )
            }
            (Type::Raw(_), &[from]) if self.records.cooperative.contains_key(&ty) => {
                self.cooperative_from(ty, from)?
            }
            (_, &[from]) if self.is_reference(from.ty) => self.address_from(ty, from)?,
            _ if self.numeric(ty).is_some() => self.numbers(ty, arguments, span)?,
            _ => return self.fail(span, format!("`{}` has no such constructor", self.show(ty))),
        };
        Ok(Value {
            span,
            access: value.access - Access::ASSIGNABLE - Access::SHARED,
            root: None,
            ..value
        })
    }

    /// `declared`, with the lengths that it leaves open taken from `given`.
    pub fn with_lengths_of(&mut self, declared: TypeId, given: TypeId) -> TypeId {
        let (element, length, other) = match (self.types[declared], self.types[given]) {
            (
                Type::RuntimeArray(element),
                Type::Array {
                    element: other,
                    length,
                },
            )
            | (Type::Array { element, length }, Type::Array { element: other, .. }) => {
                (element, length, other)
            }
            _ => return declared,
        };
        let element = self.with_lengths_of(element, other);
        self.types.intern(Type::Array { element, length })
    }

    /// A composite from one value for each part.
    pub fn aggregate(&mut self, mut ty: TypeId, parts: &mut [Value], span: Span) -> Checked<Value> {
        if self.is_array(ty) {
            let given = self.types.array(parts[0].ty, parts.len() as u32);
            ty = self.with_lengths_of(ty, given);
        }
        if self.is_opaque(ty) || self.types.contains(ty, Contains::UNSIZED) {
            return self.fail(span, format!("`{}` can't be constructed", self.show(ty)));
        }
        let count = self.types.part_count(ty).unwrap_or(1) as usize;
        if count != parts.len() {
            return self.fail(
                span,
                format!(
                    "`{}` has {count} parts, but {} are given",
                    self.show(ty),
                    parts.len()
                ),
            );
        }
        for (index, part) in (0..).zip(parts.iter_mut()) {
            *part = self.convert(*part, self.types.part(ty, index))?;
        }
        Ok(self.op(Op::Construct, ty, parts, span))
    }

    fn combine(
        &mut self,
        ty: TypeId,
        image: Image,
        texture: Value,
        sampler: Value,
    ) -> Checked<Value> {
        let wanted = self.types.intern(Type::Image(Image {
            depth: Some(false),
            ..image
        }));
        let texture = self.convert(texture, wanted)?;
        let is_sampler = matches!(self.types[sampler.ty], Type::Sampler { .. });
        self.ensure(
            is_sampler,
            sampler.span,
            "expected `sampler` or `samplerShadow`",
        )?;
        let combined = self.op(Op::Combine, ty, &[texture, sampler], texture.span);
        Ok(Value {
            precision: texture.precision,
            ..combined
        })
    }

    fn reference_from(&mut self, ty: TypeId, from: Value) -> Checked<Value> {
        if from.ty == TypeId::of(Scalar::U32, 2) {
            self.require(
                with(REFERENCE_PAIRS),
                "a buffer reference from `uvec2`",
                from.span,
            )?;
        } else if !self.is_reference(from.ty) {
            let address = self.convert(from, TypeId::U64)?;
            return Ok(self.bitcast(address, ty));
        }
        Ok(if from.ty == ty {
            from
        } else {
            self.bitcast(from, ty)
        })
    }

    fn address_from(&mut self, ty: TypeId, reference: Value) -> Checked<Value> {
        if ty == TypeId::of(Scalar::U32, 2) {
            self.require(
                with(REFERENCE_PAIRS),
                "`uvec2` from a buffer reference",
                reference.span,
            )?;
        } else {
            self.ensure(
                ty == TypeId::U64,
                reference.span,
                "a buffer reference converts to `uint64_t` or `uvec2`",
            )?;
        }
        Ok(self.bitcast(reference, ty))
    }

    /// A scalar, a vector or a matrix.
    fn numbers(&mut self, ty: TypeId, arguments: &mut [Value], span: Span) -> Checked<Value> {
        let (scalar, columns, rows) = self.numeric(ty).unwrap_or((Scalar::F32, 1, 1));
        let (wanted, mut given) = (columns * rows, 0);
        for argument in &*arguments {
            let Some((_, its_columns, its_rows)) = self.numeric(argument.ty) else {
                let (from, to) = (self.show(argument.ty), self.show(ty));
                return self.fail(
                    argument.span,
                    format!("`{to}` can't be constructed from `{from}`"),
                );
            };
            if given >= wanted {
                return self.fail(
                    argument.span,
                    format!("`{}` is full before this argument", self.show(ty)),
                );
            }
            if columns > 1 && its_columns > 1 {
                self.ensure(
                    arguments.len() == 1,
                    argument.span,
                    "a matrix that makes a matrix must be the only argument",
                )?;
                return Ok(self.with_temporaries(|this| this.resized(ty, arguments[0])));
            }
            given += its_columns * its_rows;
        }
        if given == 1 {
            let value = self.cast(arguments[0], scalar);
            return Ok(if columns == 1 {
                self.splat(value, ty)
            } else {
                self.with_temporaries(|this| this.diagonal(ty, value))
            });
        }
        if given < wanted {
            return self.fail(
                span,
                format!(
                    "`{}` has {wanted} components, but {given} are given",
                    self.show(ty)
                ),
            );
        }
        if columns == 1 && arguments.iter().all(|it| it.ty.scalar().is_some()) {
            return Ok(self.vector(ty, arguments, given - wanted, span));
        }
        Ok(self.with_temporaries(|this| this.regrouped(ty, arguments, span)))
    }

    /// From scalars and vectors, of which the last has `spare` lanes too many.
    fn vector(&mut self, ty: TypeId, pieces: &mut [Value], spare: u8, span: Span) -> Value {
        let last = pieces.len() - 1;
        pieces[last] = self.lane_range(pieces[last], 0..pieces[last].ty.lanes() - spare);
        for piece in pieces.iter_mut() {
            *piece = self.cast(*piece, ty.scalar().unwrap_or(Scalar::F32));
        }
        if last == 0 {
            pieces[0]
        } else {
            self.op(Op::Construct, ty, pieces, span)
        }
    }

    fn diagonal(&mut self, ty: TypeId, value: Value) -> Value {
        let (value, column) = (self.save(value), self.types.part(ty, 0));
        let zero = self.zero(value.ty, value.span);
        self.assemble(ty, value.span, |this, x| {
            this.assemble(column, value.span, |_, y| if x == y { value } else { zero })
        })
    }

    /// The corner of a matrix that fits, and the identity elsewhere.
    fn resized(&mut self, ty: TypeId, matrix: Value) -> Value {
        let (column, span) = (self.types.part(ty, 0), matrix.span);
        let matrix = self.cast(matrix, column.scalar().unwrap_or(Scalar::F32));
        let Some((_, columns, rows)) = self.numeric(matrix.ty).filter(|_| matrix.ty != ty) else {
            return matrix;
        };
        let matrix = self.save(matrix);
        self.assemble(ty, span, |this, x| {
            let old = (x < columns.into()).then(|| this.part(matrix, x));
            this.assemble(column, span, |this, y| match old {
                Some(old) if y < rows.into() => this.part(old, y),
                _ => this.number(column.with_lanes(1), f64::from(x == y), span),
            })
        })
    }

    /// The scalars of the arguments in order, in columns of the type's own height.
    fn regrouped(&mut self, ty: TypeId, arguments: &[Value], span: Span) -> Value {
        let (scalar, columns, rows) = self.numeric(ty).unwrap_or((Scalar::F32, 1, 1));
        let column = TypeId::of(scalar, rows);
        let mut pieces: Values = arguments.iter().map(|&it| self.cast(it, scalar)).collect();
        if pieces.iter().all(|it| it.ty == column) {
            return self.op(Op::Construct, ty, &pieces, span);
        }
        let mut scalars = Values::new();
        for piece in &mut pieces {
            *piece = self.save(*piece);
            let (_, its_columns, its_rows) = self.numeric(piece.ty).unwrap_or((scalar, 1, 1));
            for x in 0..its_columns {
                let column = if its_columns > 1 {
                    self.part(*piece, x.into())
                } else {
                    *piece
                };
                scalars.extend((0..its_rows).map(|y| self.part(column, y.into())));
            }
        }
        let precision = pieces
            .iter()
            .map(|it| it.precision)
            .max()
            .unwrap_or(Precision::None);
        let make_column = |this: &mut Self, x: u32| {
            this.assemble(column, span, |_, y| {
                scalars[(x * u32::from(rows) + y) as usize]
            })
        };
        Value {
            precision,
            ..if columns == 1 {
                make_column(self, 0)
            } else {
                self.assemble(ty, span, make_column)
            }
        }
    }
}
