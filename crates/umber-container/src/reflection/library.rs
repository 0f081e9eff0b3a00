//! A library's functions, from the tables of its `RDAT` part.

use crate::ShaderKind;
use crate::bytes::{Bytes, Malformed};

/// A function's record, with each resource as the number of its class and its id.
pub struct Record {
    pub name: String,
    pub kind: ShaderKind,
    pub features: u64,
    pub resources: Vec<(u32, u32)>,
}

/// The kinds of the sections that are read.
const STRINGS: u32 = 1;
const INDICES: u32 = 2;
const RESOURCES: u32 = 3;
const FUNCTIONS: u32 = 4;

pub fn read(part: &[u8]) -> Result<Vec<Record>, Malformed> {
    let part = Bytes::new(part, "the RDAT part");
    let functions = section(part, FUNCTIONS)?;
    if functions.data.is_empty() {
        return Ok(Vec::new());
    }
    let (strings, indices) = (section(part, STRINGS)?, section(part, INDICES)?);
    let resources = section(part, RESOURCES)?;
    let resource_list = |start: u32| -> Result<Vec<_>, Malformed> {
        if start == u32::MAX {
            return Ok(Vec::new());
        }
        let list = indices.from((start as usize).saturating_mul(4))?;
        let resource = |index: usize| {
            let record = record(resources, list.size(4 + 4 * index)?)?;
            Ok((record.u32(0)?, record.u32(8)?))
        };
        (0..list.size(0)?).map(resource).collect()
    };
    let function = |index| {
        let record = record(functions, index)?;
        let name = strings.from(record.size(0)?)?.data;
        let name = name.split(|&byte| byte == 0).next().unwrap_or_default();
        Ok(Record {
            name: String::from_utf8_lossy(name).into_owned(),
            kind: ShaderKind::from_number(record.u32(16)?).unwrap_or(ShaderKind::Library),
            features: u64::from_le_bytes(record.array(28)?),
            resources: resource_list(record.u32(8)?)?,
        })
    };
    (0..functions.size(0)?).map(function).collect()
}

/// The contents of the section of that kind, or nothing.
fn section(part: Bytes<'_>, kind: u32) -> Result<Bytes<'_>, Malformed> {
    for index in 0..part.size(4)? {
        let section = part.from(part.size(8 + 4 * index)?)?;
        if section.u32(0)? == kind {
            return section.slice(8, section.size(4)?);
        }
    }
    part.slice(0, 0)
}

/// A table starts with the count and the size of its records.
fn record(table: Bytes<'_>, index: usize) -> Result<Bytes<'_>, Malformed> {
    let size = table.size(4)?;
    table.from(8)?.slice(index.saturating_mul(size), size)
}
