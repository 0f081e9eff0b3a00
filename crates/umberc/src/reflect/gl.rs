//! The names by which OpenGL's API knows the variables of a block.
//!
//! Structs and arrays are spelt out down to a basic type, or an array of one, which has a single
//! entry for its first element. So has an array that is itself a member of a storage block.

use std::fmt::Write;

use super::{GlVariable, Struct, Type};

/// In all blocks together. The structs that are passed on the way count too.
pub(super) const MOST_VARIABLES: usize = 100_000;

struct Walk<'a> {
    structs: &'a [Struct],
    budget: &'a mut usize,
    path: String,
    found: Vec<GlVariable>,
}

/// `None` once the budget is spent. A block whose instance `is_named` lends its own name to each.
pub(super) fn variables(
    structs: &[Struct],
    block: usize,
    is_named: bool,
    is_storage: bool,
    budget: &mut usize,
) -> Option<Vec<GlVariable>> {
    let block = &structs[block];
    let mut walk = Walk {
        structs,
        budget,
        path: String::new(),
        found: Vec::new(),
    };
    for member in &block.members {
        walk.path = match is_named {
            true => format!("{}.{}", block.name, member.name),
            false => member.name.clone(),
        };
        walk.visit(&member.ty, member.offset, is_storage)?;
    }
    Some(walk.found)
}

impl Walk<'_> {
    fn visit(&mut self, ty: &Type, offset: u32, only_first: bool) -> Option<()> {
        *self.budget = self.budget.checked_sub(1)?;
        let start = self.path.len();
        match ty {
            &Type::Struct(index) => {
                for member in &self.structs[index].members {
                    self.path.truncate(start);
                    _ = write!(self.path, ".{}", member.name);
                    self.visit(&member.ty, offset.saturating_add(member.offset), false)?;
                }
            }
            Type::Array {
                element,
                length,
                stride,
            } if matches!(**element, Type::Struct(_) | Type::Array { .. }) => {
                for index in 0..length.filter(|_| !only_first).unwrap_or(1) {
                    self.path.truncate(start);
                    _ = write!(self.path, "[{index}]");
                    let offset = offset.saturating_add(stride.saturating_mul(index));
                    self.visit(element, offset, false)?;
                }
            }
            Type::Array { length, .. } => self.found.push(GlVariable {
                name: format!("{}[0]", self.path),
                offset,
                count: *length,
            }),
            _ => self.found.push(GlVariable {
                name: self.path.clone(),
                offset,
                count: Some(1),
            }),
        }
        Some(())
    }
}
