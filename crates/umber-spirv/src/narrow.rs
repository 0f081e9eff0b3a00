//! Finds the 8- and 16-bit scalars that a module only loads, converts, moves and stores.
//!
//! Many devices can keep such numbers in buffers, and have no arithmetic on them. Without that
//! capability SPIR-V lets them be nothing but loaded, stored and converted to another width, so
//! everywhere else they are held in 32 bits.

use umber_ir::{Function, InstId, Module};
use umber_types::{Contains, Op, Role, Scalar, Type, TypeId, Types};

/// A set, with a bit for each.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Scalars(u32);

impl Scalars {
    const fn of(scalar: Scalar) -> u32 {
        1 << scalar as u32
    }

    #[inline]
    pub fn has(self, scalar: Scalar) -> bool {
        self.0 & Self::of(scalar) != 0
    }
}

const HALVES: u32 = Scalars::of(Scalar::F16);
/// One capability brings each group.
const GROUPS: [u32; 3] = [
    Scalars::of(Scalar::I8) | Scalars::of(Scalar::U8),
    Scalars::of(Scalar::I16) | Scalars::of(Scalar::U16),
    HALVES,
];

/// The scalar or vector of 32 bits that holds `ty`.
pub fn wide(ty: TypeId) -> TypeId {
    let find = |scalar: Scalar| Scalar::find(scalar.kind(), 32);
    ty.with_scalar(ty.scalar().and_then(find).unwrap_or(Scalar::U32))
}

/// Widening a half may flush a subnormal, so one that is moved is widened only if `moves_halves`.
pub fn only_stored(module: &Module, types: &Types, moves_halves: bool) -> Scalars {
    let mut computed = 0;
    for global in module.interface.globals.values() {
        if !matches!(global.role, Role::Resource(_) | Role::Private(_)) {
            computed |= scalars_in(global.ty, types);
        }
    }
    for &constant in &module.interface.specializations {
        computed |= scalars_in(types.type_of(constant), types);
    }
    for function in module.functions.values() {
        for id in function.insts.ids() {
            computed |= computed_by(function, id, types, if moves_halves { 0 } else { HALVES });
        }
    }
    let groups = GROUPS.into_iter().filter(|group| group & computed == 0);
    Scalars(groups.sum())
}

fn computed_by(function: &Function, id: InstId, types: &Types, unmoved: u32) -> u32 {
    use Op::*;
    let inst = &function[id];
    let counted = match inst.op {
        // A raw type names others, and a raw instruction reads what it likes through a pointer.
        _ if types.contains(inst.ty, Contains::RAW) => return !0,
        Load | Store | Convert => 0,
        Construct | Extract | Insert | Shuffle | Select | Parameter | Exit | Loop | Repeat => {
            unmoved
        }
        _ => !0,
    };
    let values = function.operands(id).iter().copied().chain([id.into()]);
    values.fold(0, |all, value| {
        let ty = function.type_of(value, types);
        let is_special = value.as_const().is_some_and(|it| types.is_symbolic(it));
        all | match types[ty] {
            Type::Scalar(scalar) | Type::Vector(scalar, _) if !is_special => {
                Scalars::of(scalar) & counted
            }
            Type::Pointer(pointee) if inst.op == Raw => scalars_in(pointee, types),
            Type::Pointer(_) => 0,
            _ => scalars_in(ty, types),
        }
    })
}

fn scalars_in(ty: TypeId, types: &Types) -> u32 {
    let members = types.members(types.innermost(ty)).iter();
    let own = types.scalar_of(ty).map_or(0, Scalars::of);
    members.fold(own, |all, member| all | scalars_in(member.ty, types))
}
