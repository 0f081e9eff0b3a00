//! The edges of [the numbers that are only stored](crate::narrow): a load or a conversion gives the
//! exact type, a store takes it, and any other use widens it first.

use spirv::{Op as Spv, Word};
use umber_ir::Value;
use umber_types::TypeId;

use super::Writer;
use crate::assembler::Operand;
use crate::narrow::wide;

/// The instruction that changes the width of such numbers.
fn resize(ty: TypeId) -> Spv {
    match ty.scalar() {
        Some(scalar) if scalar.is_float() => Spv::FConvert,
        Some(scalar) if scalar.is_signed() => Spv::SConvert,
        _ => Spv::UConvert,
    }
}

impl Writer<'_, '_> {
    #[inline]
    pub(super) fn widened(&mut self, id: Word) -> Word {
        if self.narrow.is_empty() {
            return id;
        }
        (self.narrow.get(&id).copied()).map_or(id, |ty| self.emit(resize(ty), ty, &[id]))
    }

    /// `id` as exactly `ty`, whether it is widened or not.
    pub(super) fn narrowed(&mut self, id: Word, ty: TypeId) -> Word {
        if self.narrow.contains_key(&id) {
            return id;
        }
        let exact = self.asm.exact_type(ty);
        let id = self.asm.emit(resize(ty), exact, &[id]);
        self.narrow.insert(id, ty);
        id
    }

    pub(super) fn convert_stored(&mut self, value: Value, to: TypeId) -> Word {
        let held = |ty| {
            if self.asm.is_only_stored(ty) {
                wide(ty)
            } else {
                ty
            }
        };
        let (ty, held_to) = (held(self.type_of(value)), held(to));
        let id = self.value(value);
        let id = self.asm.convert(Operand { id, ty }, held_to);
        if held_to == to {
            id
        } else {
            self.narrowed(id, to)
        }
    }
}
