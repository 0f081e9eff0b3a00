//! Gives sources and merges the types of their encodings. The function is invalid until it is rebuilt.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use umber_ir::Function;
use umber_types::{ConstId, Op, Type, TypeId, Types};

use super::holds_handle;
use super::survey::{Kind, Survey};

/// The type that stands for any handle: a tuple of the global's number and its indices.
pub(super) fn run(function: &mut Function, survey: &Survey, types: &mut Types) -> TypeId {
    let resources = function.insts.iter().filter(|(id, inst)| {
        inst.op == Op::Global && matches!(survey.kinds[*id], Kind::Direct | Kind::Source)
    });
    let dimensions = resources.map(|(_, inst)| types.facts(inst.ty).depth).max();
    let code = types.tuple(&vec![TypeId::U32; 1 + dimensions.unwrap_or(0) as usize]);
    let mut encoder = Encoder {
        types,
        code,
        encoded: FxHashMap::default(),
    };
    for id in function.insts.ids() {
        if matches!(survey.kinds[id], Kind::Source | Kind::Merged) {
            function.insts[id].ty = encoder.ty(function[id].ty);
        }
        if survey.takes_encodings(function, id) {
            let operands = function[id].operands;
            for operand in &mut function.operands[operands] {
                if let Some(constant) = operand.as_const() {
                    *operand = encoder.constant(constant).into();
                }
            }
        }
    }
    code
}

struct Encoder<'a> {
    types: &'a mut Types,
    code: TypeId,
    encoded: FxHashMap<TypeId, TypeId>,
}

impl Encoder<'_> {
    fn ty(&mut self, ty: TypeId) -> TypeId {
        if !holds_handle(self.types, ty) {
            return ty;
        } else if let Some(&known) = self.encoded.get(&ty) {
            return known;
        }
        let encoded = match self.types[ty] {
            Type::Pointer(pointee) => {
                let pointee = self.ty(pointee);
                self.types.pointer(pointee)
            }
            Type::Array { element, length } => {
                let element = self.ty(element);
                self.types.intern(Type::Array { element, length })
            }
            Type::Struct(_) => {
                let indices = 0..self.types.members(ty).len() as u32;
                let members = indices.map(|index| self.ty(self.types.part(ty, index)));
                let members: SmallVec<[TypeId; 8]> = members.collect();
                self.types.tuple(&members)
            }
            _ => self.code,
        };
        self.encoded.insert(ty, encoded);
        encoded
    }

    /// A handle in a constant is one that was never assigned.
    fn constant(&mut self, id: ConstId) -> ConstId {
        let old = self.types.type_of(id);
        let ty = self.ty(old);
        match self.types.part_count(old) {
            _ if ty == old => id,
            Some(count) if !self.types.is_undefined(id) => {
                let part = |index| {
                    let part = self.types.part_of(id, index);
                    self.constant(part)
                };
                let parts: SmallVec<[ConstId; 8]> = (0..count).map(part).collect();
                self.types.composite(ty, &parts)
            }
            _ => self.types.undefined(ty),
        }
    }
}
