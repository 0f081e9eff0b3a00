//! `ID3D12LibraryReflection` and `ID3D12FunctionReflection`.

use std::ffi::{CString, c_void};
use std::sync::Arc;

use umber::container::{self as data, Reflection};

use super::buffer::{Buffer, NO_BUFFER, NO_VARIABLE, Node, Variable};
use super::descriptions::{self, Name};
use super::resources::Resources;
use super::{c_string, version};
use crate::com::{Class, Guid, Interface, Method, Out, This, methods};
use crate::status::Status;
use crate::text::Narrow;

pub struct Library {
    functions: Vec<Node<Function>>,
}

struct Function {
    name: CString,
    version: u32,
    data: data::Function,
    /// The whole library's, in which names are looked up.
    resources: Arc<Resources>,
}

static NO_FUNCTION: Node<Function> = Node::new(Function::METHODS, None);
/// A library doesn't describe its functions' parameters.
static NO_PARAMETER: Node<()> = Node::new(methods![describe_parameter], None);

impl Library {
    pub fn new(reflection: &Reflection) -> Self {
        let resources = Arc::new(Resources::new(reflection));
        let function = |function: &data::Function| {
            let state = Function {
                name: c_string(&function.name),
                version: version(function.kind, reflection),
                data: function.clone(),
                resources: resources.clone(),
            };
            Node::new(Function::METHODS, Some(state))
        };
        let functions = reflection.functions.iter().map(function).collect();
        Self { functions }
    }
}

impl Class for Library {
    const INTERFACES: &[Interface] = &[Interface {
        ids: &[Guid::new(0x8e349d19_54db_4a56_9dc9_119d87bdb804)],
        methods: methods![Self => describe, function],
    }];
}

extern "system" fn describe(
    this: This<'_, Library>,
    out: Out<'_, descriptions::Library>,
) -> Status {
    let description = descriptions::Library {
        functions: this.functions.len() as u32,
        ..Default::default()
    };
    out.give(description).into()
}

extern "system" fn function(this: This<'_, Library>, index: u32) -> *const Node<Function> {
    this.functions.get(index as usize).unwrap_or(&NO_FUNCTION)
}

extern "system" fn describe_parameter(_: &Node<()>, _: *mut c_void) -> Status {
    Status::FAIL
}

impl Function {
    const METHODS: &[Method] = methods![
        Self::describe,
        Self::buffer_by_index,
        Self::buffer_by_name,
        Self::binding_by_index,
        Self::variable_by_name,
        Self::binding_by_name,
        Self::parameter,
    ];

    extern "system" fn describe(this: &Node<Self>, out: Out<'_, descriptions::Function>) -> Status {
        let describe = |function: &Self| {
            out.give(descriptions::Function {
                version: function.version,
                buffers: function.data.buffers.len() as u32,
                bindings: function.data.bindings.len() as u32,
                required_features: function.data.required_features,
                name: Name::from(&*function.name),
                ..Default::default()
            })
        };
        this.get().and_then(describe).into()
    }

    extern "system" fn buffer_by_index(this: &Node<Self>, index: u32) -> &Node<Buffer> {
        let find = || {
            let function = this.state.as_ref()?;
            let index = function.data.buffers.get(index as usize)?;
            Some(function.resources.buffer(*index))
        };
        find().unwrap_or(&NO_BUFFER)
    }

    extern "system" fn buffer_by_name<'a>(
        this: &'a Node<Self>,
        name: Option<Narrow<'_>>,
    ) -> &'a Node<Buffer> {
        (this.get()).map_or(&NO_BUFFER, |it| it.resources.buffer_named(name))
    }

    extern "system" fn variable_by_name<'a>(
        this: &'a Node<Self>,
        name: Option<Narrow<'_>>,
    ) -> &'a Node<Variable> {
        (this.get()).map_or(&NO_VARIABLE, |it| it.resources.variable_named(name))
    }

    extern "system" fn binding_by_index(
        this: &Node<Self>,
        index: u32,
        out: Out<'_, descriptions::Binding>,
    ) -> Status {
        let describe = |function: &Self| {
            let index = function.data.bindings.get(index as usize);
            (function.resources).describe(*index.ok_or(Status::INVALID_ARGUMENT)?, out)
        };
        this.get().and_then(describe).into()
    }

    extern "system" fn binding_by_name(
        this: &Node<Self>,
        name: Option<Narrow<'_>>,
        out: Out<'_, descriptions::Binding>,
    ) -> Status {
        let describe = |function: &Self| function.resources.describe_named(name, out);
        this.get().and_then(describe).into()
    }

    extern "system" fn parameter(_: &Node<Self>, _index: i32) -> &Node<()> {
        &NO_PARAMETER
    }
}
