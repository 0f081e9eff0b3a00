//! Where the scalars of a type lie in a buffer. Pointers count scalars, so code needn't know which
//! memory one is into; a buffer's descriptor turns the count into bytes.

use umber_base::define_id;
use umber_types::{LayoutRule, Layouts, Majorness, MatrixStorage, Scalar, Type, TypeId, Types};

define_id!(pub(crate) DescriptorId);

/// The most scalars in a block's fixed part, or in one element of its run-time array.
const MOST_SCALARS: usize = 1 << 22;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Field {
    pub offset: u32,
    pub scalar: Scalar,
}

#[derive(Debug, Default)]
pub(crate) struct Descriptor {
    fixed: Vec<Field>,
    /// The first element of the run-time array that ends it, if one does.
    repeated: Vec<Field>,
    start: u32,
    stride: u32,
}

struct Describer<'a> {
    types: &'a Types,
    layouts: &'a mut Layouts,
    rule: LayoutRule,
    descriptor: Descriptor,
}

impl Descriptor {
    /// `None` if the type is too large.
    pub fn of(
        types: &Types,
        layouts: &mut Layouts,
        ty: TypeId,
        rule: LayoutRule,
        matrix: Option<MatrixStorage>,
    ) -> Option<Self> {
        let mut describer = Describer {
            types,
            layouts,
            rule,
            descriptor: Self::default(),
        };
        describer.add(ty, 0, matrix)?;
        Some(describer.descriptor)
    }

    /// The byte offset and the type of a scalar.
    #[inline]
    pub fn locate(&self, index: u32) -> Option<(u64, Scalar)> {
        let (element, field) = match (index as usize).checked_sub(self.fixed.len()) {
            None => (0, self.fixed[index as usize]),
            Some(rest) if self.repeated.len() == 1 => (rest, self.repeated[0]),
            Some(rest) => (
                rest.checked_div(self.repeated.len())?,
                self.repeated[rest % self.repeated.len()],
            ),
        };
        Some((
            element as u64 * u64::from(self.stride) + u64::from(field.offset),
            field.scalar,
        ))
    }

    /// How many elements of its run-time array fit into so many bytes.
    pub fn array_length(&self, size: u64) -> u64 {
        size.saturating_sub(self.start.into())
            .checked_div(self.stride.into())
            .unwrap_or(0)
    }

    pub fn stride(&self) -> u32 {
        self.stride
    }

    pub fn smallest_scalar(&self) -> u32 {
        let sizes = self
            .fixed
            .iter()
            .chain(&self.repeated)
            .map(|field| field.scalar.stored_bytes());
        sizes.fold(4, u32::min)
    }
}

impl Describer<'_> {
    fn add(&mut self, ty: TypeId, offset: u32, matrix: Option<MatrixStorage>) -> Option<()> {
        let stride = self.layouts.of(self.types, ty, self.rule, matrix).stride;
        let at = |index: u32, stride: u32| offset.checked_add(index.checked_mul(stride)?);
        match self.types[ty] {
            Type::Scalar(scalar) => self.push(offset, scalar),
            Type::DevicePointer { .. } => self.push(offset, Scalar::U64),
            Type::Vector(scalar, lanes) => {
                (0..lanes.into()).try_for_each(|lane| self.push(at(lane, stride)?, scalar))
            }
            Type::Matrix {
                scalar,
                columns,
                rows,
            } => {
                let (along_column, along_row) = match matrix.map(|matrix| matrix.major) {
                    Some(Majorness::Row) => (stride, scalar.stored_bytes()),
                    _ => (scalar.stored_bytes(), stride),
                };
                let mut places = (0..columns.into())
                    .flat_map(|column| (0..rows.into()).map(move |row: u32| (column, row)));
                places.try_for_each(|(column, row)| {
                    self.push(
                        at(column, along_row)?.checked_add(row * along_column)?,
                        scalar,
                    )
                })
            }
            Type::Array { element, length } => {
                let length = self.types.default_bits(length)? as u32;
                (0..length).try_for_each(|index| self.add(element, at(index, stride)?, matrix))
            }
            Type::RuntimeArray(element) => {
                let fixed = self.descriptor.fixed.len();
                self.add(element, offset, matrix)?;
                self.descriptor.repeated = self.descriptor.fixed.split_off(fixed);
                (self.descriptor.start, self.descriptor.stride) = (offset, stride);
                Some(())
            }
            Type::Struct(_) => {
                let offsets = self.layouts.offsets(self.types, ty, self.rule).to_vec();
                let mut members = self.types.members(ty).iter().zip(offsets);
                members.try_for_each(|(member, within)| {
                    self.add(member.ty, offset.checked_add(within)?, member.matrix)
                })
            }
            // A handle takes a place in the count, but no bytes; it is never read from here.
            _ => self.push(0, Scalar::U32),
        }
    }

    fn push(&mut self, offset: u32, scalar: Scalar) -> Option<()> {
        self.descriptor.fixed.push(Field { offset, scalar });
        (self.descriptor.fixed.len() <= MOST_SCALARS).then_some(())
    }
}
