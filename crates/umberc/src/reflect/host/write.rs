//! A plan of structs as Rust and as C. Each size and offset is checked when the host is compiled.

use std::fmt::Write;

use super::{Plan, Record, Shape};
use crate::reflect::{Scalar, Struct};

const HEADING: &str = "// Written by `umber reflect`. An edit will be lost.\n";

const RUST_ATTRIBUTES: &str = "#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(dead_code, missing_docs, non_camel_case_types, non_snake_case)]";

/// In Rust and in C. A float that they lack is its bits.
fn scalar_names(scalar: Scalar) -> (&'static str, &'static str) {
    use Scalar::*;
    match scalar {
        I8 => ("i8", "int8_t"),
        U8 | E4M3 | E5M2 => ("u8", "uint8_t"),
        I16 => ("i16", "int16_t"),
        U16 | F16 | BF16 => ("u16", "uint16_t"),
        I32 => ("i32", "int32_t"),
        U32 | Bool => ("u32", "uint32_t"),
        I64 => ("i64", "int64_t"),
        U64 => ("u64", "uint64_t"),
        F32 => ("f32", "float"),
        F64 => ("f64", "double"),
    }
}

fn rust_type(plan: &Plan, shape: &Shape) -> String {
    match shape {
        &Shape::Scalar(scalar) => scalar_names(scalar).0.into(),
        Shape::Array(element, length) => format!("[{}; {length}]", rust_type(plan, element)),
        Shape::Padded(value, padding) => format!("Padded<{}, {padding}>", rust_type(plan, value)),
        &Shape::Record(index) => plan.records[index].name.clone(),
    }
}

fn rust_record(text: &mut String, plan: &Plan, record: &Record) -> std::fmt::Result {
    let Record { name, size, .. } = record;
    writeln!(text, "\n{RUST_ATTRIBUTES}\npub struct {name} {{")?;
    for field in &record.fields {
        writeln!(
            text,
            "    pub {}: {},",
            field.name,
            rust_type(plan, &field.shape)
        )?;
    }
    writeln!(text, "}}\nconst _: () = {{")?;
    writeln!(
        text,
        "    assert!(core::mem::size_of::<{name}>() == {size});"
    )?;
    for field in record.fields.iter().filter(|it| !it.is_padding) {
        let (field, offset) = (&field.name, field.offset);
        writeln!(
            text,
            "    assert!(core::mem::offset_of!({name}, {field}) == {offset});"
        )?;
    }
    writeln!(text, "}};")?;
    if let Some(tail) = &record.tail {
        let (upper, element) = (tail.name.to_uppercase(), rust_type(plan, &tail.shape));
        writeln!(text, "#[allow(dead_code, missing_docs)]\nimpl {name} {{")?;
        writeln!(
            text,
            "    /// Where `{}` starts: any number of `{element}`.",
            tail.name
        )?;
        writeln!(
            text,
            "    pub const {upper}_OFFSET: usize = {};",
            tail.offset
        )?;
        writeln!(
            text,
            "    pub const {upper}_STRIDE: usize = {};\n}}",
            plan.size(&tail.shape)
        )?;
    }
    Ok(())
}

pub(in crate::reflect) fn rust(structs: &[Struct]) -> String {
    let (plan, mut records) = (Plan::of(structs), String::new());
    for record in &plan.records {
        _ = rust_record(&mut records, &plan, record);
    }
    let mut text = String::from(HEADING);
    if records.contains("Padded<") {
        _ = writeln!(
            text,
            "\n{RUST_ATTRIBUTES}\npub struct Padded<T, const BYTES: usize> {{
    pub value: T,
    pub padding: [u8; BYTES],\n}}"
        );
    }
    text + &records
}

fn c_declaration(plan: &Plan, shape: &Shape, declarator: &str) -> String {
    match shape {
        &Shape::Scalar(scalar) => format!("{} {declarator}", scalar_names(scalar).1),
        Shape::Array(element, length) => {
            c_declaration(plan, element, &format!("{declarator}[{length}]"))
        }
        Shape::Padded(value, padding) => {
            let value = c_declaration(plan, value, "value");
            format!("struct {{ {value}; uint8_t padding[{padding}]; }} {declarator}")
        }
        &Shape::Record(index) => format!("struct {} {declarator}", plan.records[index].name),
    }
}

fn c_record(text: &mut String, plan: &Plan, record: &Record) -> std::fmt::Result {
    let Record { name, size, .. } = record;
    // C has no empty struct.
    if !record.fields.is_empty() {
        writeln!(text, "\ntypedef struct {name} {{")?;
        for field in &record.fields {
            writeln!(
                text,
                "    {};",
                c_declaration(plan, &field.shape, &field.name)
            )?;
        }
        writeln!(
            text,
            "}} {name};\nstatic_assert(sizeof({name}) == {size}, \"{name}\");"
        )?;
    }
    for field in record.fields.iter().filter(|it| !it.is_padding) {
        let (field, offset) = (&field.name, field.offset);
        writeln!(
            text,
            "static_assert(offsetof({name}, {field}) == {offset}, \"{field}\");"
        )?;
    }
    if let Some(tail) = &record.tail {
        let (array, stride) = (
            c_declaration(plan, &tail.shape, &format!("{}[]", tail.name)),
            plan.size(&tail.shape),
        );
        writeln!(text, "\n// `{name}` ends in `{array}`.")?;
        writeln!(text, "#define {name}_{}_OFFSET {}", tail.name, tail.offset)?;
        writeln!(text, "#define {name}_{}_STRIDE {stride}", tail.name)?;
    }
    Ok(())
}

pub(in crate::reflect) fn c(structs: &[Struct]) -> String {
    let plan = Plan::of(structs);
    let mut text = format!(
        "{HEADING}#pragma once\n\n#include <assert.h>\n#include <stddef.h>\n#include <stdint.h>\n"
    );
    for record in &plan.records {
        _ = c_record(&mut text, &plan, record);
    }
    text
}
