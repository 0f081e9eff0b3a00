//! Reflection as JSON. `docs/reflection.schema.json` is its contract.

use serde_json::Value;

use super::*;
use crate::json::{list, object};

/// It rises only if a key goes or changes its meaning.
const VERSION: u32 = 1;

pub(super) fn text(shader: &Reflection) -> String {
    let target = match shader.target {
        Target::Spirv => "spirv",
        Target::Dxil => "dxil",
    };
    let constants = &shader.specialization_constants;
    let whole = object! {
        "version": VERSION,
        "target": target,
        "entry_points": list(&shader.entry_points, entry_point),
        "resources": list(&shader.resources, resource),
        "specialization_constants": list(constants, specialization_constant),
        "structs": list(&shader.structs, record),
    };
    format!("{whole:#}\n")
}

fn entry_point(entry: &EntryPoint) -> Value {
    let constants = Some(entry.thread_constants).filter(|all| all.iter().any(Option::is_some));
    object! {
        "name": &*entry.name,
        "stage": entry.stage.name(),
        "threads": entry.threads,
        "thread_constants": constants,
        "inputs": list(&entry.inputs, varying),
        "outputs": list(&entry.outputs, varying),
    }
}

fn varying(varying: &Varying) -> Value {
    let semantic = varying.semantic.as_ref();
    object! {
        "name": &*varying.name,
        "semantic": semantic.map(|it| &*it.0),
        "semantic_index": semantic.map(|it| it.1),
        "type": ty(&varying.ty),
        "builtin": varying.is_builtin,
        "location": varying.location,
        "component": varying.location.map(|_| varying.component),
        "used": varying.is_used,
    }
}

fn resource(resource: &Resource) -> Value {
    let binding = |at: Binding| object! { "set": at.set, "binding": at.binding };
    let register = |at: Register| {
        object! { "class": at.class.to_string(), "number": at.number, "space": at.space }
    };
    let variable =
        |it: &GlVariable| object! { "name": &*it.name, "offset": it.offset, "count": it.count };
    let variables = Some(&resource.gl_variables).filter(|all| !all.is_empty());
    object! {
        "name": &*resource.name,
        "kind": resource.kind.name(),
        "count": resource.count,
        "used": resource.is_used,
        "writable": resource.is_writable,
        "binding": resource.binding.map(binding),
        "counter_binding": resource.counter_binding.map(binding),
        "register": resource.register.map(register),
        "sampler_register": resource.sampler_register.map(register),
        "has_counter": resource.has_counter.then_some(true),
        "image": resource.image.as_ref().map(image),
        "contents": resource.contents.as_ref().map(ty),
        "gl_variables": variables.map(|all| list(all, variable)),
    }
}

fn image(image: &Image) -> Value {
    object! {
        "dimension": image.dimension.name(),
        "arrayed": image.is_arrayed,
        "multisampled": image.is_multisampled,
        "scalar": image.scalar.name(),
        "lanes": image.lanes,
        "format": image.format,
        "attachment": image.attachment,
    }
}

fn specialization_constant(constant: &SpecializationConstant) -> Value {
    let bits = constant.default_bits;
    let is_it = |it: &&umber_types::Scalar| it.name() == constant.scalar.name();
    let default = umber_types::Scalar::ALL
        .iter()
        .find(is_it)
        .map(|&scalar| match scalar {
            umber_types::Scalar::Bool => Value::from(bits != 0),
            _ if scalar.is_float() => scalar.to_f64(bits).into(),
            _ if scalar.is_signed() => (scalar.to_i128(bits) as i64).into(),
            _ => bits.into(),
        });
    object! {
        "id": constant.id,
        "name": &*constant.name,
        "scalar": constant.scalar.name(),
        "default": default,
    }
}

fn ty(described: &Type) -> Value {
    let in_buffer = |&stride: &u32| (stride != 0).then_some(stride);
    match described {
        Type::Scalar(scalar) => object! { "kind": "scalar", "scalar": scalar.name() },
        Type::Vector(scalar, lanes) => {
            object! { "kind": "vector", "scalar": scalar.name(), "lanes": *lanes }
        }
        Type::Matrix {
            scalar,
            rows,
            columns,
            is_row_major,
            stride,
        } => object! {
            "kind": "matrix",
            "scalar": scalar.name(),
            "rows": *rows,
            "columns": *columns,
            "row_major": in_buffer(stride).map(|_| *is_row_major),
            "stride": in_buffer(stride),
        },
        Type::Array {
            element,
            length,
            stride,
        } => object! {
            "kind": "array",
            "element": ty(element),
            "length": *length,
            "stride": in_buffer(stride),
        },
        Type::Struct(index) => object! { "kind": "struct", "index": *index },
        Type::Pointer(target) => object! { "kind": "pointer", "target": ty(target) },
        Type::Other => object! { "kind": "other" },
    }
}

fn record(record: &Struct) -> Value {
    let member = |member: &Member| {
        object! {
            "name": &*member.name,
            "type": ty(&member.ty),
            "offset": record.size.map(|_| member.offset),
            "size": record.size.map(|_| member.size),
        }
    };
    object! {
        "name": &*record.name,
        "size": record.size,
        "members": list(&record.members, member),
    }
}
