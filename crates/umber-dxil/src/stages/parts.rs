//! The parts of the container that the runtime links stages by, and checks a pipeline with: the
//! signatures, and PSV0. The validator makes them again from the metadata, and compares.

use umber_base::sort_by_key;
use umber_bitcode::{Module, Type, TypeId};
use umber_container::Tag;
use umber_types::{Scalar, Stage};

use super::element::{Element, Semantic, Side};
use super::{Entry, shader_kind};
use crate::Options;

const SIGNATURE_HEADER: u32 = 8;
const SIGNATURE_RECORD: u32 = 32;

/// The sizes of PSV0's records, which are also their versions.
const STATE_RECORD: u32 = 52;
const BINDING_RECORD: u32 = 24;
const ELEMENT_RECORD: u32 = 16;

fn put(bytes: &mut Vec<u8>, words: &[u32]) {
    bytes.extend(words.iter().flat_map(|word| word.to_le_bytes()));
}

/// Adds a string that ends with a zero, and gives its offset.
fn put_string(strings: &mut Vec<u8>, text: &str) -> u32 {
    let offset = strings.len() as u32;
    strings.extend(text.bytes().chain([0]));
    offset
}

fn pad(bytes: &mut Vec<u8>) {
    bytes.resize(bytes.len().next_multiple_of(4), 0);
}

/// The size of all group-shared variables, which in a mesh shader are scalars and arrays of them.
fn shared_bytes(module: &Module, options: &Options) -> u32 {
    const GROUP_SHARED: u32 = 3;
    let least = if options.native_16_bit { 2 } else { 4 };
    let bytes = |mut ty: TypeId| {
        let mut count = 1;
        loop {
            match module.ty(ty) {
                Type::Array { element, len } => (ty, count) = (element, count * len as u32),
                Type::Int(bits) | Type::Float(bits) if bits > 1 => {
                    break count * least.max(bits / 8);
                }
                _ => break count * 4,
            }
        }
    };
    let globals = module.globals().map(|id| module.global(id));
    let shared = globals.filter(|global| global.address_space == GROUP_SHARED);
    shared.map(|global| bytes(global.ty)).sum()
}

impl Entry {
    /// `bindings` are PSV0's records of the resources, and `module` is complete.
    pub fn parts(
        &self,
        name: &str,
        bindings: &[[u32; 6]],
        module: &Module,
        options: &Options,
    ) -> Vec<(Tag, Vec<u8>)> {
        let signatures = [Tag::ISG1, Tag::OSG1, Tag::PSG1].into_iter().zip(Side::ALL);
        let state = self.state_part(name, bindings, shared_bytes(module, options));
        signatures
            .filter(|&(_, side)| side != Side::Patch || !self.signatures[side].is_empty())
            .map(|(tag, side)| (tag, self.signature_part(side)))
            .chain([(Tag::PSV0, state)])
            .collect()
    }

    /// A record for each row of each element, and then their names.
    fn signature_part(&self, side: Side) -> Vec<u8> {
        let elements = &self.signatures[side];
        let is_input = side == Side::Input || (side, self.stage) == (Side::Patch, Stage::Domain);
        let count: u32 = elements.iter().map(|it| u32::from(it.rows())).sum();
        let (mut strings, mut offsets) = (Vec::new(), Vec::with_capacity(elements.len()));
        let mut records = Vec::with_capacity(count as usize);
        for (id, element) in elements.iter().enumerate() {
            let name = match elements[..id].iter().position(|it| it.name == element.name) {
                Some(namesake) => offsets[namesake],
                None => {
                    put_string(&mut strings, &element.name)
                        + (SIGNATURE_HEADER + count * SIGNATURE_RECORD)
                }
            };
            offsets.push(name);
            let column = element.place.map_or(0, |place| place.column);
            let used = element.used << column;
            let marked = if is_input { used } else { used ^ 0xf };
            let precision = match element.scalar {
                Scalar::MinF16 => 1,
                Scalar::MinI16 => 4,
                Scalar::MinU16 => 5,
                _ => 0,
            };
            records.extend((0..).zip(&element.indices).map(|(row, &index)| {
                [
                    element.stream.into(),
                    name,
                    index,
                    self.system_value(element.semantic, row),
                    element.type_numbers().1.into(),
                    (element.place).map_or(u32::MAX, |place| u32::from(place.row) + row),
                    u32::from_le_bytes([element.mask() << column, marked, 0, 0]),
                    precision,
                ]
            }));
        }
        sort_by_key(&mut records, |&[stream, name, _, _, _, row, ..]| {
            (stream, row, name)
        });
        let mut part = Vec::new();
        put(&mut part, &[count, SIGNATURE_HEADER]);
        put(&mut part, records.as_flattened());
        part.append(&mut strings);
        pad(&mut part);
        part
    }

    /// The container tells tessellation factors apart by their domain.
    fn system_value(&self, semantic: Semantic, row: u32) -> u32 {
        let is_factor = matches!(semantic, Semantic::OuterFactor | Semantic::InnerFactor);
        match self.setup.input {
            1 if is_factor => 16 - row,
            2 if is_factor => semantic.in_container() + 2,
            _ => semantic.in_container(),
        }
    }

    fn state_part(&self, name: &str, bindings: &[[u32; 6]], shared_bytes: u32) -> Vec<u8> {
        let (mut strings, mut indices, mut elements) = (vec![0], Vec::new(), Vec::new());
        for element in self.signatures.all() {
            put_element(element, &mut elements, &mut strings, &mut indices);
        }
        let name = put_string(&mut strings, name);
        pad(&mut strings);

        let mut part = Vec::with_capacity(256);
        put(&mut part, &[STATE_RECORD]);
        self.put_state(&mut part, shared_bytes);
        put(&mut part, &[name, bindings.len() as u32]);
        if !bindings.is_empty() {
            put(&mut part, &[BINDING_RECORD]);
            put(&mut part, bindings.as_flattened());
        }
        put(&mut part, &[strings.len() as u32]);
        part.append(&mut strings);
        put(&mut part, &[indices.len() as u32]);
        put(&mut part, &indices);
        if !elements.is_empty() {
            put(&mut part, &[ELEMENT_RECORD]);
            part.append(&mut elements);
        }
        for table in &self.tables {
            put(&mut part, table.view.as_deref().unwrap_or_default());
        }
        for table in &self.tables {
            put(&mut part, &table.rows_in_full());
        }
        part
    }

    /// All of the first record but its last word, which is the entry point's name.
    fn put_state(&self, part: &mut Vec<u8>, shared_bytes: u32) {
        let (setup, signatures) = (&self.setup, &self.signatures);
        let has_position = signatures.find(Side::Output, Semantic::Position).is_some();
        let has_depth = (signatures[Side::Output].iter()).any(|it| it.semantic.is_depth());
        let own = match self.stage {
            Stage::Vertex => [has_position.into(), 0, 0, 0],
            Stage::Hull => [
                setup.input_vertices,
                setup.output_vertices,
                setup.input,
                setup.output,
            ],
            Stage::Domain => [setup.input_vertices, has_position.into(), setup.input, 0],
            Stage::Geometry => [
                setup.input,
                setup.output,
                setup.streams,
                has_position.into(),
            ],
            Stage::Pixel => {
                let flags = u32::from(has_depth) | u32::from(signatures.is_per_sample()) << 8;
                [flags, 0, 0, 0]
            }
            Stage::Mesh => {
                let counts = setup.output_vertices | setup.output_primitives << 16;
                [shared_bytes, 0, setup.payload_bytes, counts]
            }
            _ => [setup.payload_bytes, 0, 0, 0],
        };
        put(part, &own);
        let waves = setup.wave_size.map(|size| [size.min, size.max]);
        put(part, &waves.unwrap_or([0, u32::MAX]));
        part.extend([shader_kind(self.stage) as u8, self.uses_view.into()]);
        part.extend(match self.stage {
            Stage::Geometry => (setup.output_vertices as u16).to_le_bytes(),
            Stage::Mesh => [signatures.rows(Side::Patch, 0), setup.output as u8],
            _ => [signatures.rows(Side::Patch, 0), 0],
        });
        part.extend(Side::ALL.map(|side| signatures[side].len() as u8));
        part.push(signatures.rows(Side::Input, 0));
        part.extend((0..4).map(|stream| signatures.rows(Side::Output, stream)));
        put(part, &setup.threads);
    }
}

/// Names are not shared in PSV0, but runs of indices are.
fn put_element(it: &Element, records: &mut Vec<u8>, strings: &mut Vec<u8>, indices: &mut Vec<u32>) {
    const HAS_PLACE: u8 = 1 << 6;
    let name = match it.semantic {
        Semantic::User => put_string(strings, &it.name),
        _ => 0,
    };
    let known = (indices.windows(it.indices.len())).position(|run| run == &it.indices[..]);
    put(records, &[name, known.unwrap_or(indices.len()) as u32]);
    if known.is_none() {
        indices.extend(&it.indices);
    }
    records.extend([
        it.rows(),
        it.place.map_or(0, |place| place.row),
        it.columns | it.place.map_or(0, |place| place.column << 4 | HAS_PLACE),
        it.semantic as u8,
        it.type_numbers().1,
        it.mode as u8,
        it.indexed | it.stream << 4,
        0,
    ]);
}
