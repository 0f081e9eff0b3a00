//! Where data lies in a buffer, under each [`LayoutRule`].
//!
//! A bool takes 32 bits. A matrix of any scalar is stored as its columns or as its rows. A handle
//! takes no room. Sizes saturate at `u32::MAX`, which callers report.

use rustc_hash::FxHashMap;
use umber_base::{List, Pool};

use crate::{Contains, LayoutRule, Majorness, MatrixStorage, Member, Scalar, Type, TypeId, Types};

/// The bytes of a constant register: four 32-bit lanes.
const ROW: u32 = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    /// Where the next member may start. A run-time array counts as empty.
    pub size: u32,
    pub alignment: u32,
    /// The distance between an array's elements, a matrix's stored vectors or a vector's lanes.
    pub stride: u32,
}

impl Layout {
    const NOTHING: Layout = Layout {
        size: 0,
        alignment: 1,
        stride: 0,
    };
}

impl LayoutRule {
    /// Whether arrays, their elements, matrices and structs start on a row.
    fn starts_rows(self) -> bool {
        matches!(self, Self::Std140 | Self::RelaxedStd140 | Self::D3dConstant)
    }

    /// Whether a vector's own alignment is that of its scalar.
    fn packs_vectors(self) -> bool {
        matches!(self, Self::Scalar | Self::D3dConstant | Self::D3dStructured)
    }

    /// Whether a member that is a vector goes wherever it fits in a row.
    fn fits_vectors_in_rows(self) -> bool {
        matches!(
            self,
            Self::RelaxedStd140 | Self::RelaxedStd430 | Self::D3dConstant
        )
    }

    fn aggregate_alignment(self, of_parts: u32) -> u32 {
        of_parts.max(if self.starts_rows() { ROW } else { 1 })
    }

    fn vector(self, scalar: Scalar, lanes: u8) -> Layout {
        let (bytes, lanes) = (scalar.stored_bytes(), u32::from(lanes));
        let aligned_lanes = if self.packs_vectors() { 1 } else { lanes };
        Layout {
            size: bytes * lanes,
            alignment: bytes * aligned_lanes.next_power_of_two(),
            stride: bytes,
        }
    }

    fn matrix(self, scalar: Scalar, matrix: MatrixStorage) -> Layout {
        let (count, lanes) = match matrix.major {
            Majorness::Column => (matrix.columns, matrix.rows),
            Majorness::Row => (matrix.rows, matrix.columns),
        };
        // Direct3D alone gives a row to each scalar of a matrix whose stored vectors have one lane.
        if count == 1 || lanes == 1 && self != Self::D3dConstant {
            return self.vector(scalar, count * lanes);
        }
        self.array(self.vector(scalar, lanes), count.into())
    }

    fn array(self, element: Layout, length: u32) -> Layout {
        let alignment = self.aggregate_alignment(element.alignment);
        let element_size = element.size.max(if self.starts_rows() { 1 } else { 0 });
        let stride = round_up(element_size, alignment);
        let size = match length.checked_sub(1) {
            Some(others) if self == Self::D3dConstant && element.size > 0 => {
                stride.saturating_mul(others).saturating_add(element.size)
            }
            _ => stride.saturating_mul(length),
        };
        Layout {
            size,
            alignment,
            stride,
        }
    }

    /// The first offset from `end` on where a member of that type and layout may start.
    fn place(self, end: u32, ty: TypeId, layout: Layout) -> u32 {
        match ty.shape() {
            Some((scalar, 2..)) if self.fits_vectors_in_rows() => {
                let offset = match scalar.stored_bytes() {
                    bytes @ ..=4 => round_up(end, bytes),
                    _ => round_up(end, layout.alignment),
                };
                let fits = offset % ROW + layout.size <= ROW;
                if fits { offset } else { round_up(offset, ROW) }
            }
            _ if self == Self::D3dConstant && layout.size == 0 => end,
            _ => round_up(end, layout.alignment),
        }
    }
}

fn round_up(bytes: u32, alignment: u32) -> u32 {
    bytes
        .checked_next_multiple_of(alignment)
        .unwrap_or(u32::MAX)
}

/// Works layouts out, each struct's once for each rule.
#[derive(Clone, Debug, Default)]
pub struct Layouts {
    structs: FxHashMap<(TypeId, LayoutRule), (Layout, List<u32>)>,
    offsets: Pool<u32>,
}

impl Layouts {
    /// `matrix` comes from the member that is or holds a `ty`. Without it, columns are stored.
    /// A length that depends on specialization counts as its default.
    pub fn of(
        &mut self,
        types: &Types,
        ty: TypeId,
        rule: LayoutRule,
        matrix: Option<MatrixStorage>,
    ) -> Layout {
        let facts = types.facts(ty);
        if facts.scalars == 0 && facts.contains.contains(Contains::HANDLE) {
            return Layout::NOTHING;
        }
        match (types[ty], matrix) {
            (Type::Scalar(scalar), _) => rule.vector(scalar, 1),
            (Type::Vector(scalar, lanes), Some(matrix))
                if matrix.columns * matrix.rows == lanes =>
            {
                rule.matrix(scalar, matrix)
            }
            (Type::Vector(scalar, lanes), _) => rule.vector(scalar, lanes),
            (
                Type::Matrix {
                    scalar,
                    columns,
                    rows,
                },
                _,
            ) => {
                let major = matrix.map_or(Majorness::Column, |matrix| matrix.major);
                let storage = MatrixStorage {
                    columns,
                    rows,
                    major,
                };
                rule.matrix(scalar, storage)
            }
            (Type::Array { element, length }, _) => {
                let length = types.default_bits(length).unwrap_or(1) as u32;
                rule.array(self.of(types, element, rule, matrix), length)
            }
            (Type::RuntimeArray(element), _) => {
                rule.array(self.of(types, element, rule, matrix), 0)
            }
            (Type::Struct(_), _) => self.of_struct(types, ty, rule).0,
            (Type::DevicePointer { .. }, _) => rule.vector(Scalar::U64, 1),
            (Type::Raw(raw), _) => Layout {
                size: types[raw].size,
                alignment: types[raw].alignment.max(1),
                ..Layout::NOTHING
            },
            _ => Layout::NOTHING,
        }
    }

    /// The offset of each member. One that asks for none follows all that are before it.
    pub fn offsets(&mut self, types: &Types, ty: TypeId, rule: LayoutRule) -> &[u32] {
        let (_, offsets) = self.of_struct(types, ty, rule);
        &self.offsets[offsets]
    }

    /// Where the rule puts `member` if the bytes before `end` are taken, whatever it asks for.
    pub fn next_offset(
        &mut self,
        types: &Types,
        end: u32,
        member: &Member,
        rule: LayoutRule,
    ) -> u32 {
        let layout = self.of(types, member.ty, rule, member.matrix);
        if matches!(types[member.ty], Type::RuntimeArray(_)) {
            return round_up(end, layout.alignment);
        }
        rule.place(end, member.ty, layout)
    }

    fn of_struct(&mut self, types: &Types, ty: TypeId, rule: LayoutRule) -> (Layout, List<u32>) {
        if let Some(&known) = self.structs.get(&(ty, rule)) {
            return known;
        }
        let (mut end, mut alignment) = (0, rule.aggregate_alignment(1));
        let mut offsets = Vec::with_capacity(types.members(ty).len());
        for member in types.members(ty) {
            let layout = self.of(types, member.ty, rule, member.matrix);
            let offset = member.offset;
            let offset = offset.unwrap_or_else(|| self.next_offset(types, end, member, rule));
            offsets.push(offset);
            end = end.max(offset.saturating_add(layout.size));
            alignment = alignment.max(layout.alignment);
        }
        let size = match rule {
            LayoutRule::D3dConstant => end,
            _ => round_up(end, alignment),
        };
        let layout = Layout {
            size,
            alignment,
            stride: 0,
        };
        let known = (layout, self.offsets.push(&offsets));
        self.structs.insert((ty, rule), known);
        known
    }
}
