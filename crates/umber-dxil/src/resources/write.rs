//! Writes handles, in the form that the shader model has for a shader, a library or a heap.

use rustc_hash::FxHashMap;
use umber_base::Names;
use umber_bitcode::{BinaryOp, CastOp, FastMath, Global, MdId, Module, TypeId, Value};
use umber_types::{GlobalId, Interface};

use super::metadata::{element_type, range_type};
use super::{Binding, Bindings, Class, Home, Shape};
use crate::Options;
use crate::emit::Writer;
use crate::ops::DxOp;

/// The first shader model whose handles say what they are.
const ANNOTATED: u8 = 6;

pub(crate) struct HandleWriter<'a> {
    pub bindings: &'a Bindings,
    interface: &'a Interface,
    names: &'a Names,
    options: &'a Options,
    /// In a library, the variable of each binding that has been used.
    variables: Vec<Option<Value>>,
    written: FxHashMap<Value, Home>,
}

/// A handle that was written.
#[derive(Clone, Copy)]
pub(crate) struct Handle<'a> {
    pub shape: Shape,
    /// None if it is from a heap.
    pub binding: Option<&'a Binding>,
}

impl<'a> HandleWriter<'a> {
    pub fn new(
        bindings: &'a Bindings,
        interface: &'a Interface,
        names: &'a Names,
        options: &'a Options,
    ) -> Self {
        Self {
            bindings,
            interface,
            names,
            options,
            variables: vec![None; bindings.list.len()],
            written: FxHashMap::default(),
        }
    }

    /// `index` counts from the start of the global's range.
    pub fn write(&mut self, w: &mut Writer, global: GlobalId, index: Value, varies: bool) -> Value {
        let home = self.bindings.homes[&global];
        let shape = self.describe(home).shape;
        let mut handle = match home {
            Home::Heap(_) => {
                let [is_sampler, varies] =
                    [shape.class == Class::Sampler, varies].map(|it| w.module.const_bool(it));
                w.call(
                    DxOp::CreateHandleFromHeap,
                    TypeId::VOID,
                    &[index, is_sampler, varies],
                )
            }
            Home::Registers(place) if self.options.is_library => self.load(w, place, index, varies),
            Home::Registers(place) => self.create(w, &self.bindings.list[place], index, varies),
        };
        if self.options.model >= ANNOTATED {
            let m = &mut w.module;
            let ty = m.named_struct("dx.types.ResourceProperties", &[TypeId::I32; 2]);
            let words = shape.properties().map(|word| m.const_u32(word));
            let properties = m.const_aggregate(ty, &words);
            handle = w.call(DxOp::AnnotateHandle, TypeId::VOID, &[handle, properties]);
        }
        self.written.insert(handle, home);
        handle
    }

    /// What a value is, if [`Self::write`] gave it.
    pub fn find(&self, value: Value) -> Option<Handle<'a>> {
        Some(self.describe(*self.written.get(&value)?))
    }

    fn describe(&self, home: Home) -> Handle<'a> {
        let (shape, binding) = match home {
            Home::Heap(shape) => (shape, None),
            Home::Registers(place) => {
                let binding = &self.bindings.list[place];
                (binding.shape, Some(binding))
            }
        };
        Handle { shape, binding }
    }

    fn create(&self, w: &mut Writer, it: &Binding, index: Value, varies: bool) -> Value {
        let m = &mut w.module;
        let first = m.const_u32(it.first());
        let register = match m.scalar_bits(index) {
            Some(index) => m.const_u32(it.first().wrapping_add(index as u32)),
            None if it.first() == 0 => index,
            None => m.binary(BinaryOp::Add, index, first, FastMath::Off),
        };
        let (class, varies) = (m.const_u8(it.shape.class as u8), m.const_bool(varies));
        if self.options.model < ANNOTATED {
            let id = m.const_u32(it.id);
            return w.call(
                DxOp::CreateHandle,
                TypeId::VOID,
                &[class, id, register, varies],
            );
        }
        let fields = [TypeId::I32, TypeId::I32, TypeId::I32, TypeId::I8];
        let ty = m.named_struct("dx.types.ResBind", &fields);
        let parts = [
            first,
            m.const_u32(it.last()),
            m.const_u32(it.space()),
            class,
        ];
        let range = m.const_aggregate(ty, &parts);
        w.call(
            DxOp::CreateHandleFromBinding,
            TypeId::VOID,
            &[range, register, varies],
        )
    }

    /// A library names a resource by its variable, since a linker may still give it a register.
    fn load(&mut self, w: &mut Writer, place: usize, index: Value, varies: bool) -> Value {
        let it = &self.bindings.list[place];
        let element = match self.options.model >= ANNOTATED {
            true => w.handle_type(),
            false => element_type(&mut w.module, it, self.interface, self.names),
        };
        let m = &mut w.module;
        let mut pointer = *self.variables[place].get_or_insert_with(|| {
            let variable = Global {
                constant: true,
                alignment: 4,
                ..Global::external(range_type(m, it, element))
            };
            m.add_global(&self.names[it.name], variable).into()
        });
        if it.is_array {
            let indices = [m.const_u32(0), index];
            pointer = match m.constant(index) {
                Some(_) => m.const_element_pointer(pointer, &indices),
                None => m.element_pointer(pointer, &indices),
            };
            if varies && m.constant(index).is_none() {
                let node = m.md_u32s(&[1]);
                m.attach(pointer, "dx.nonuniform", node);
            }
        }
        let resource = m.load(pointer, 4);
        w.call(DxOp::CreateHandleForLib, element, &[resource])
    }

    /// Sets `dx.resources` once all bodies are written, and gives its node, or null.
    pub fn metadata(&self, module: &mut Module) -> MdId {
        let mut symbol = |m: &mut Module, place: usize| {
            let it = &self.bindings.list[place];
            let element = element_type(m, it, self.interface, self.names);
            let range = range_type(m, it, element);
            let pointer = m.pointer_type(range, 0);
            match self.variables[place] {
                None => m.undef(pointer),
                Some(variable) if m.type_of(variable) == pointer => variable,
                Some(variable) => m.const_cast(CastOp::Bitcast, variable, pointer),
            }
        };
        // A linker goes by names. A shader has them only in its reflection.
        let names = self.options.is_library.then_some(self.names);
        (self.bindings).write_metadata(module, names, &mut symbol)
    }
}
