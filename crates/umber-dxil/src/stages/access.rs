//! Turns an access to a part of a varying into one operation for each of its scalars.
//!
//! An operation's row may vary, but not its element or its column. So an index that runs down the
//! rows of one element becomes the row, and any other chooses among the parts.

use umber_ir::{Value, Values};
use umber_opt::Copier;
use umber_types::{Hint, Op, Type, TypeId, Types};

use super::declare::Cell;
use super::element::Element;
use crate::ops::{DxOp, call};
use crate::parts::{Scalars, equals};

/// A part of a varying.
#[derive(Clone, Copy)]
pub struct Part<'a> {
    ty: TypeId,
    /// From its first scalar on.
    cells: &'a [Cell],
    /// What is added to each cell's row.
    rows_down: Option<Value>,
}

impl<'a> Part<'a> {
    pub fn whole(ty: TypeId, cells: &'a [Cell]) -> Self {
        Self {
            ty,
            cells,
            rows_down: None,
        }
    }

    fn at(self, types: &Types, index: u32) -> Self {
        let (ty, scalars) = (types.part(self.ty, index), |ty| types.facts(ty).scalars);
        let first = match types[self.ty] {
            Type::Struct(_) => {
                let earlier = &types.members(self.ty)[..index as usize];
                earlier.iter().map(|member| scalars(member.ty)).sum()
            }
            _ => index * scalars(ty),
        };
        let cells = &self.cells[first as usize..];
        Self { ty, cells, ..self }
    }

    /// How many rows each of its parts is below the one before, if that is all that they differ in.
    fn row_step(self, types: &Types) -> Option<u32> {
        let cells = &self.cells[..types.facts(self.ty).scalars as usize];
        let later = &cells[types.facts(types.part(self.ty, 0)).scalars as usize..];
        let step = later.first()?.row.checked_sub(cells[0].row)?;
        let is_below = |(above, cell): (&Cell, &Cell)| {
            let row = above.row + step;
            *cell == Cell { row, ..*above }
        };
        cells.iter().zip(later).all(is_below).then_some(step.into())
    }

    /// The part at that index if no choice is needed. An index that is known to be outside of the
    /// array has no part to choose.
    fn step(self, copy: &mut Copier, index: Value) -> Result<Self, u32> {
        let count = copy.types.part_count(self.ty).unwrap_or(0);
        match copy.as_bits(index) {
            Some(index) if index < count.into() => return Ok(self.at(copy.types, index as u32)),
            Some(_) => return Err(0),
            None if count == 1 => return Ok(self.at(copy.types, 0)),
            None => {}
        }
        let step = self.row_step(copy.types).ok_or(count)?;
        let (index, step) = (copy.convert(TypeId::U32, index), copy.u32(step));
        let mut rows = copy.binary(Op::Mul, index, step);
        if let Some(earlier) = self.rows_down {
            rows = copy.binary(Op::Add, earlier, rows);
        }
        Ok(Self {
            rows_down: Some(rows),
            ..self.at(copy.types, 0)
        })
    }
}

/// One operation on the elements of one signature.
pub struct Access<'a> {
    pub op: DxOp,
    pub elements: &'a [Element],
    /// The operands that follow the cell and the value: a vertex, a sample or an offset.
    pub last: Values,
}

impl Access<'_> {
    /// The scalars at the end of `path`, as their elements have them. None if it leads outside.
    pub fn read(&self, copy: &mut Copier, part: Part, path: &[Value]) -> Scalars {
        let [index, rest @ ..] = path else {
            let cells = &part.cells[..copy.types.facts(part.ty).scalars as usize];
            let read = |&cell| self.emit(copy, cell, part.rows_down, None);
            return cells.iter().map(read).collect();
        };
        let count = match part.step(copy, *index) {
            Ok(part) => return self.read(copy, part, rest),
            Err(count) => count,
        };
        let mut chosen = Scalars::new();
        for choice in 0..count {
            let mut own = self.read(copy, part.at(copy.types, choice), rest);
            for (own, other) in own.iter_mut().zip(chosen) {
                let (is_it, ty) = (equals(copy, *index, choice), copy.type_of(*own));
                let other = copy.convert(ty, other);
                *own = copy.select(is_it, *own, other);
            }
            chosen = own;
        }
        chosen
    }

    /// What is undefined is not written, so that the signature says which columns never are.
    pub fn write(&self, copy: &mut Copier, part: Part, path: &[Value], scalars: &[Value]) {
        let [index, rest @ ..] = path else {
            for (&cell, &scalar) in part.cells.iter().zip(scalars) {
                if !copy.is_undefined(scalar) {
                    self.emit(copy, cell, part.rows_down, Some(scalar));
                }
            }
            return;
        };
        let count = match part.step(copy, *index) {
            Ok(part) => return self.write(copy, part, rest, scalars),
            Err(count) => count,
        };
        for choice in 0..count {
            let is_it = equals(copy, *index, choice);
            copy.begin_if(is_it, Hint::None);
            self.write(copy, part.at(copy.types, choice), rest, scalars);
            copy.end();
        }
    }

    fn emit(
        &self,
        copy: &mut Copier,
        cell: Cell,
        rows_down: Option<Value>,
        value: Option<Value>,
    ) -> Value {
        let ty = TypeId::of(self.elements[cell.element as usize].passed_as(), 1);
        let row = copy.u32(cell.row.into());
        let row = rows_down.map_or(row, |rows| copy.binary(Op::Add, rows, row));
        let place = [copy.u32(cell.element), row, copy.u32(cell.column.into())];
        let value = value.map(|value| copy.convert(ty, value));
        let operands = place
            .into_iter()
            .chain(value)
            .chain(self.last.iter().copied());
        call(copy, self.op, ty, &operands.collect::<Scalars>())
    }
}
