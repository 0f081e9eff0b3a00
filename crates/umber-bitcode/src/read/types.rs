//! The table of types. DXIL has no pointers in memory, so no type refers to a later one.

use super::stream::Block;
use super::{Extent, ReadError, Reader, Result, text};
use crate::Type;
use crate::codes::ty::*;
use umber_base::Name;

const MOST_PARTS: u32 = 1 << 12;

impl Reader<'_> {
    pub(super) fn types(&mut self, block: Block) -> Result<()> {
        let mut name = None;
        self.records(block, |reader, code, operands| {
            match code {
                COUNT => {}
                NAME => name = Some(reader.module.names.intern(&text(operands))),
                _ => reader.type_record(code, operands, name.take())?,
            }
            Ok(())
        })
    }

    fn type_record(&mut self, code: u32, operands: &[u64], name: Option<Name>) -> Result<()> {
        let name = name.unwrap_or_else(|| match code {
            NAMED_STRUCT | OPAQUE => self
                .module
                .names
                .intern(&format!("anon.{}", self.types.len())),
            _ => Name::EMPTY,
        });
        let (ty, members): (Type, &[u64]) = match (code, operands) {
            (VOID, _) => (Type::Void, &[]),
            (LABEL, _) => (Type::Label, &[]),
            (METADATA, _) => (Type::Metadata, &[]),
            (HALF, _) => (Type::Float(16), &[]),
            (FLOAT, _) => (Type::Float(32), &[]),
            (DOUBLE, _) => (Type::Float(64), &[]),
            (INT, &[bits @ 1..=64]) => (Type::Int(bits as u32), &[]),
            (POINTER, &[pointee, ref space @ ..]) => {
                let address_space = space.first().map_or(0, |&space| space as u32);
                (
                    Type::Pointer {
                        pointee: self.ty(pointee)?,
                        address_space,
                    },
                    &[],
                )
            }
            (ARRAY, &[len, element]) => (
                Type::Array {
                    element: self.ty(element)?,
                    len,
                },
                &[],
            ),
            (VECTOR, &[len, element]) => (
                Type::Vector {
                    element: self.ty(element)?,
                    len: len as u32,
                },
                &[],
            ),
            (STRUCT | NAMED_STRUCT, [packed, fields @ ..]) => {
                let name = (code == NAMED_STRUCT).then_some(name);
                (
                    Type::Struct {
                        name,
                        packed: *packed != 0,
                    },
                    fields,
                )
            }
            (OPAQUE, _) => (Type::Opaque(name), &[]),
            (FUNCTION, [0, result, parameters @ ..]) => (
                Type::Function {
                    result: self.ty(*result)?,
                },
                parameters,
            ),
            _ => return Err(ReadError("a type is not one of DXIL's")),
        };
        let members: Vec<_> = members
            .iter()
            .map(|&number| self.ty(number))
            .collect::<Result<_>>()?;
        let parts = ty.inner().into_iter().chain(members.iter().copied());
        let parts = parts.map(|part| self.type_extents[&part]);
        let id = self.module.intern_type(ty, &members);
        let extent = if code == NAMED_STRUCT {
            self.module.named_structs.insert(name, id);
            Extent {
                parts: 1,
                ..Extent::around(parts, u32::MAX)?
            }
        } else {
            Extent::around(parts, MOST_PARTS)?
        };
        self.type_extents.insert(id, extent);
        self.types.push(id);
        Ok(())
    }
}
