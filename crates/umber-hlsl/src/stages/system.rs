//! The globals that intrinsics need and the source never declares.

use umber_base::{Name, Span};
use umber_types::{
    Builtin, GlobalFlags, GlobalId, Heap, Origin, PayloadKind, Resource, Role, Varying,
};

use crate::ast::{Ident, Modifiers};
use crate::check::{Checker, Qualified, Ty, Value, Variable};

/// There is one of each for each type.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Implicit {
    Input(Builtin),
    Payload(PayloadKind),
    /// With `unorm` or `snorm`, or neither.
    Heap(Heap, Modifiers),
}

impl Checker<'_> {
    /// A system value that is in no signature.
    pub fn builtin_input(&mut self, builtin: Builtin, ty: Ty, span: Span) -> Value {
        self.implicit_global(Implicit::Input(builtin), ty, span)
    }

    /// Where a payload or hit attributes of that type are during a call.
    pub fn payload_global(&mut self, kind: PayloadKind, ty: Ty, span: Span) -> Value {
        self.implicit_global(Implicit::Payload(kind), ty, span)
    }

    /// A descriptor heap as a run-time array of `handle`.
    pub fn heap_view(&mut self, handle: Qualified, is_sampler: bool, span: Span) -> Value {
        let heap = if is_sampler {
            Heap::Samplers
        } else {
            Heap::Resources
        };
        let ty = self.array_type(handle.ty, None);
        self.implicit_global(
            Implicit::Heap(heap, handle.modifiers & Modifiers::NORM),
            ty,
            span,
        )
    }

    fn implicit_global(&mut self, what: Implicit, ty: Ty, span: Span) -> Value {
        let known = self.stages.implicit_globals.get(&(what, ty)).copied();
        let id = known.unwrap_or_else(|| self.add_implicit_global(what, ty, span));
        self.stages.implicit_globals.insert((what, ty), id);
        self.global_node(id, ty, span)
    }

    fn add_implicit_global(&mut self, what: Implicit, ty: Ty, span: Span) -> GlobalId {
        let name = match what {
            Implicit::Input(_) => Name::EMPTY,
            Implicit::Payload(PayloadKind::HitAttributes) => self.names.intern("attributes"),
            Implicit::Payload(_) => self.names.intern("payload"),
            Implicit::Heap(Heap::Resources, _) => self.names.intern("ResourceDescriptorHeap"),
            Implicit::Heap(Heap::Samplers, _) => self.names.intern("SamplerDescriptorHeap"),
        };
        let (id, variable) = (self.hir.interface.globals.next_id(), Ident { name, span });
        let variable = Variable::new(variable, ty);
        match what {
            Implicit::Input(builtin) => {
                _ = self.global(&variable, Role::Input(Varying::of(builtin)))
            }
            Implicit::Payload(kind) => _ = self.global(&variable, Role::Payload(kind)),
            Implicit::Heap(heap, modifiers) => {
                let variable = Variable {
                    modifiers,
                    ..variable
                };
                let origin = Origin::Heap(heap);
                self.add_resource(
                    &variable,
                    Resource {
                        origin,
                        ..Resource::default()
                    },
                );
            }
        }
        if what == Implicit::Input(Builtin::RayFar) {
            self.hir.interface.globals[id].flags |= GlobalFlags::VOLATILE;
        }
        id
    }
}
