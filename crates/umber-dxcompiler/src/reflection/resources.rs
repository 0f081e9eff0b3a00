//! The bindings and buffers of a program, which shaders and library functions look up alike.

use std::ffi::CString;
use std::sync::Arc;

use umber::container::{Binding, Reflection};

use super::buffer::{Buffer, NO_BUFFER, NO_VARIABLE, Node, Variable};
use super::c_string;
use super::descriptions::{self, Name};
use crate::com::Out;
use crate::status::{Outcome, Status};
use crate::text::Narrow;

pub struct Resources {
    bindings: Vec<(CString, Binding)>,
    buffers: Vec<Arc<Node<Buffer>>>,
}

impl Resources {
    pub fn new(reflection: &Reflection) -> Self {
        let binding = |binding: &Binding| (c_string(&binding.name), binding.clone());
        Self {
            bindings: reflection.bindings.iter().map(binding).collect(),
            buffers: reflection.buffers.iter().map(Buffer::node).collect(),
        }
    }

    pub fn buffer(&self, index: usize) -> &Node<Buffer> {
        self.buffers.get(index).map_or(&NO_BUFFER, |buffer| buffer)
    }

    pub fn buffer_named(&self, name: Option<Narrow<'_>>) -> &Node<Buffer> {
        let name = name.map(Narrow::get);
        let mut buffers = self.buffers.iter();
        let found = buffers.find(|it| it.get().is_ok_and(|it| Some(&*it.name) == name));
        found.map_or(&NO_BUFFER, |buffer| buffer)
    }

    pub fn variable_named(&self, name: Option<Narrow<'_>>) -> &Node<Variable> {
        let mut buffers = self.buffers.iter();
        let found = buffers.find_map(|buffer| buffer.state.as_ref()?.variable(name?.get()));
        found.unwrap_or(&NO_VARIABLE)
    }

    pub fn describe(&self, index: usize, out: Out<'_, descriptions::Binding>) -> Outcome {
        let (name, binding) = self.bindings.get(index).ok_or(Status::INVALID_ARGUMENT)?;
        let is_constant_buffer = binding.kind == 0;
        let unbounded = if is_constant_buffer { u32::MAX } else { 0 };
        out.give(descriptions::Binding {
            name: Name::from(&**name),
            kind: binding.kind,
            register: binding.register,
            count: binding.count.unwrap_or(unbounded),
            flags: binding.flags,
            return_type: binding.return_type,
            dimension: binding.dimension,
            samples: binding.samples,
            space: binding.space,
            id: binding.id,
        })
    }

    pub fn describe_named(
        &self,
        name: Option<Narrow<'_>>,
        out: Out<'_, descriptions::Binding>,
    ) -> Outcome {
        let name = name.ok_or(Status::INVALID_ARGUMENT)?.get();
        let index = self.bindings.iter().position(|it| *it.0 == *name);
        self.describe(index.ok_or(Status::NOT_FOUND)?, out)
    }
}
