//! What a target has decided about the interface, in one form for both.

use rustc_hash::FxHashMap;
use umber_base::sort_by_key;
use umber_types::{GlobalId, ImageFormat, Interface, Role};

use super::{Binding, Register};
use crate::Target;

pub(crate) struct Placed {
    pub target: Target,
    /// With the locations that the target assigned, and each signature as the source declared it.
    pub interface: Interface,
    pub slots: FxHashMap<GlobalId, Slots>,
}

/// Of one global.
#[derive(Clone, Copy, Default)]
pub(crate) struct Slots {
    pub is_used: bool,
    pub binding: Option<Binding>,
    pub counter_binding: Option<Binding>,
    pub register: Option<Register>,
    pub sampler_register: Option<Register>,
    pub has_counter: bool,
    pub format: Option<ImageFormat>,
}

impl Placed {
    /// `interface` is as it was declared.
    pub fn of_dxil(interface: Interface, bindings: &[umber_dxil::Binding]) -> Self {
        // A signature keeps each element.
        let varyings = interface
            .globals
            .iter()
            .filter(|it| it.1.role.varying().is_some());
        let used = Slots {
            is_used: true,
            ..Slots::default()
        };
        let mut slots: FxHashMap<_, _> = varyings.map(|(id, _)| (id, used)).collect();
        let mut bindings: Vec<_> = bindings.iter().collect();
        sort_by_key(&mut bindings, |it| it.shape.class);
        for binding in bindings {
            let own = slots.entry(binding.global).or_insert(used);
            let register = binding.register.map(|number| Register {
                class: binding.shape.class.letter(),
                number,
                space: binding.space.unwrap_or(0),
            });
            // Samplers are the last class.
            match own.register {
                Some(_) => own.sampler_register = register,
                None => own.register = register,
            }
            own.has_counter |= binding.shape.traits.contains(umber_dxil::Traits::COUNTER);
        }
        Self {
            target: Target::Dxil,
            interface,
            slots,
        }
    }

    pub fn of_spirv(placed: umber_spirv::Placed) -> Self {
        let mut slots = FxHashMap::<GlobalId, Slots>::default();
        for (id, global) in placed.interface.globals.iter() {
            let is_output = matches!(global.role, Role::Output(_));
            let own = slots.entry(id).or_default();
            own.is_used = is_output || placed.used.contains(&id);
            own.format = placed.formats.get(&id).copied();
            let at = |is_counter| {
                let &umber_spirv::Binding { set, binding } =
                    placed.bindings.get(&(id, is_counter))?;
                Some(Binding { set, binding })
            };
            (own.binding, own.counter_binding) = (at(false), at(true));
            own.has_counter = own.counter_binding.is_some();
        }
        Self {
            target: Target::Spirv,
            interface: placed.interface,
            slots,
        }
    }
}
