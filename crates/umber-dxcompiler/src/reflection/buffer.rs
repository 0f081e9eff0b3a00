//! `ID3D12ShaderReflectionConstantBuffer`, `…Variable` and `…Type`.

use std::ffi::{CStr, CString};
use std::sync::{Arc, Weak};

use umber::container as data;

use super::c_string;
use super::descriptions::{self, Name};
use crate::com::{Method, Out, methods};
use crate::status::{Outcome, Status};
use crate::text::Narrow;

/// An object without a count of references. One that holds nothing stands for "no such thing".
#[repr(C)]
pub struct Node<T> {
    methods: &'static Method,
    pub state: Option<T>,
}

impl<T> Node<T> {
    pub const fn new(methods: &'static [Method], state: Option<T>) -> Self {
        let methods = &methods[0];
        Self { methods, state }
    }

    pub fn get(&self) -> Outcome<&T> {
        self.state.as_ref().ok_or(Status::FAIL)
    }
}

pub struct Buffer {
    pub name: CString,
    kind: u32,
    size: u32,
    variables: Vec<Node<Variable>>,
}

pub struct Variable {
    name: CString,
    offset: u32,
    size: u32,
    is_used: bool,
    is_in_constant_buffer: bool,
    ty: Node<Type>,
    buffer: Weak<Node<Buffer>>,
}

pub struct Type {
    name: CString,
    class: u32,
    scalar: u32,
    rows: u32,
    columns: u32,
    elements: u32,
    offset: u32,
    members: Vec<(CString, Node<Type>)>,
}

pub static NO_BUFFER: Node<Buffer> = Node::new(Buffer::METHODS, None);
pub static NO_VARIABLE: Node<Variable> = Node::new(Variable::METHODS, None);
static NO_TYPE: Node<Type> = Node::new(Type::METHODS, None);

impl Buffer {
    const METHODS: &[Method] = methods![Self::describe, Self::by_index, Self::by_name];

    pub fn node(buffer: &data::Buffer) -> Arc<Node<Self>> {
        Arc::new_cyclic(|node| {
            let variable = |variable: &data::Variable| {
                let state = Variable {
                    name: c_string(&variable.name),
                    offset: variable.offset,
                    size: variable.size,
                    is_used: variable.is_used,
                    is_in_constant_buffer: buffer.kind == 0,
                    ty: Type::node(&variable.ty),
                    buffer: node.clone(),
                };
                Node::new(Variable::METHODS, Some(state))
            };
            let state = Self {
                name: c_string(&buffer.name),
                kind: buffer.kind,
                size: buffer.size,
                variables: buffer.variables.iter().map(variable).collect(),
            };
            Node::new(Self::METHODS, Some(state))
        })
    }

    pub fn variable(&self, name: &CStr) -> Option<&Node<Variable>> {
        let is_named = |it: &&Node<Variable>| it.get().is_ok_and(|it| *it.name == *name);
        self.variables.iter().find(is_named)
    }

    extern "system" fn describe(this: &Node<Self>, out: Out<'_, descriptions::Buffer>) -> Status {
        let describe = |buffer: &Self| {
            out.give(descriptions::Buffer {
                name: Name::from(&*buffer.name),
                kind: buffer.kind,
                variables: buffer.variables.len() as u32,
                size: buffer.size,
                flags: 0,
            })
        };
        this.get().and_then(describe).into()
    }

    extern "system" fn by_index(this: &Node<Self>, index: u32) -> &Node<Variable> {
        let find = || this.state.as_ref()?.variables.get(index as usize);
        find().unwrap_or(&NO_VARIABLE)
    }

    extern "system" fn by_name<'a>(
        this: &'a Node<Self>,
        name: Option<Narrow<'_>>,
    ) -> &'a Node<Variable> {
        let find = || this.state.as_ref()?.variable(name?.get());
        find().unwrap_or(&NO_VARIABLE)
    }
}

impl Variable {
    const METHODS: &[Method] =
        methods![Self::describe, Self::ty, Self::buffer, Self::interface_slot];

    extern "system" fn describe(this: &Node<Self>, out: Out<'_, descriptions::Variable>) -> Status {
        const USED: u32 = 2;
        let describe = |variable: &Self| {
            let no_slots = match variable.is_in_constant_buffer {
                true => [0, 0],
                false => [u32::MAX, 0],
            };
            out.give(descriptions::Variable {
                name: Name::from(&*variable.name),
                offset: variable.offset,
                size: variable.size,
                flags: if variable.is_used { USED } else { 0 },
                default_value: std::ptr::null(),
                textures: no_slots,
                samplers: no_slots,
            })
        };
        this.get().and_then(describe).into()
    }

    extern "system" fn ty(this: &Node<Self>) -> &Node<Type> {
        this.get().map_or(&NO_TYPE, |variable| &variable.ty)
    }

    extern "system" fn buffer(this: &Node<Self>) -> *const Node<Buffer> {
        this.get().map_or(&NO_BUFFER, |it| it.buffer.as_ptr())
    }

    extern "system" fn interface_slot(_: &Node<Self>, _element: u32) -> u32 {
        u32::MAX
    }
}

/// DXIL has no interfaces, and a base is the first member, so no type is related to another.
impl Type {
    const METHODS: &[Method] = methods![
        Self::describe,
        Self::member_by_index,
        Self::member_by_name,
        Self::member_name,
        Self::is_equal,
        Self::relative,
        Self::relative,
        Self::interface_count,
        Self::interface,
        Self::is_equal,
        Self::implements,
    ];

    fn node(ty: &data::Type) -> Node<Self> {
        let member = |(name, ty): &(String, data::Type)| (c_string(name), Self::node(ty));
        let state = Self {
            name: c_string(&ty.name),
            class: ty.class,
            scalar: ty.scalar,
            rows: ty.rows,
            columns: ty.columns,
            elements: ty.elements,
            offset: ty.offset,
            members: ty.members.iter().map(member).collect(),
        };
        Node::new(Self::METHODS, Some(state))
    }

    fn members(this: &Node<Self>) -> &[(CString, Node<Self>)] {
        this.get().map_or(&[], |ty| &ty.members)
    }

    extern "system" fn describe(this: &Node<Self>, out: Out<'_, descriptions::Type>) -> Status {
        let describe = |ty: &Self| {
            out.give(descriptions::Type {
                class: ty.class,
                scalar: ty.scalar,
                rows: ty.rows,
                columns: ty.columns,
                elements: ty.elements,
                members: ty.members.len() as u32,
                offset: ty.offset,
                name: Name::from(&*ty.name),
            })
        };
        this.get().and_then(describe).into()
    }

    extern "system" fn member_by_index(this: &Node<Self>, index: u32) -> &Node<Self> {
        let member = Self::members(this).get(index as usize);
        member.map_or(&NO_TYPE, |member| &member.1)
    }

    /// Here DXC gives null for a name that a real type lacks, and clients test for that.
    extern "system" fn member_by_name<'a>(
        this: &'a Node<Self>,
        name: Option<Narrow<'_>>,
    ) -> Option<&'a Node<Self>> {
        let Some(ty) = &this.state else {
            return Some(&NO_TYPE);
        };
        let name = name?.get();
        Some(&ty.members.iter().find(|member| *member.0 == *name)?.1)
    }

    extern "system" fn member_name(this: &Node<Self>, index: u32) -> Name {
        let member = Self::members(this).get(index as usize);
        member.map_or(Name::default(), |member| Name::from(&*member.0))
    }

    /// Whether two types are the same, wherever they lie.
    extern "system" fn is_equal(this: &Node<Self>, other: Option<&Node<Self>>) -> Status {
        match (&this.state, other.and_then(|other| other.state.as_ref())) {
            (None, _) => Status::FAIL,
            (Some(ty), Some(other)) if ty.is_like(other) => Status::OK,
            _ => Status::FALSE,
        }
    }

    fn is_like(&self, other: &Self) -> bool {
        let shape = |ty: &Self| [ty.class, ty.scalar, ty.rows, ty.columns, ty.elements];
        let mut pairs = self.members.iter().zip(&other.members);
        self.name == other.name
            && shape(self) == shape(other)
            && self.members.len() == other.members.len()
            && pairs.all(|(a, b)| a.0 == b.0 && Self::is_equal(&a.1, Some(&b.1)) == Status::OK)
    }

    extern "system" fn relative(this: &Node<Self>) -> Option<&Node<Self>> {
        this.state.is_none().then_some(&NO_TYPE)
    }

    extern "system" fn interface_count(_: &Node<Self>) -> u32 {
        0
    }

    extern "system" fn interface(this: &Node<Self>, _index: u32) -> Option<&Node<Self>> {
        Self::relative(this)
    }

    extern "system" fn implements(this: &Node<Self>, _: Option<&Node<Self>>) -> Status {
        this.get().map_or(Status::FAIL, |_| Status::FALSE)
    }
}
