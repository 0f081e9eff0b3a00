//! What the module says about an entry point's stage.

use umber_bitcode::{FunctionId, MdId, Module, TypeId};
use umber_types::Stage;

use super::Entry;
use super::element::{Element, Side};

/// The tags of an entry point's properties.
const GEOMETRY: u32 = 1;
const DOMAIN: u32 = 2;
const HULL: u32 = 3;
const THREADS: u32 = 4;
const MESH: u32 = 9;
const AMPLIFICATION: u32 = 10;
const WAVE_SIZE: u32 = 11;
const WAVE_SIZES: u32 = 23;

/// The tags of an element's.
const STREAM: u32 = 0;
const INDEXED_COLUMNS: u32 = 2;
const USED_COLUMNS: u32 = 3;

/// Null for an empty list.
fn list(module: &mut Module, items: &[MdId]) -> MdId {
    match items.iter().all(|&item| item == MdId::NULL) {
        true => MdId::NULL,
        false => module.md_node(items),
    }
}

fn element_node(module: &mut Module, id: u32, element: &Element) -> MdId {
    let tagged = [
        (STREAM, element.stream),
        (INDEXED_COLUMNS, element.indexed),
        (USED_COLUMNS, element.used),
    ];
    let tags: Vec<_> = (tagged.into_iter().filter(|&(_, value)| value != 0))
        .flat_map(|(tag, value)| [tag, value.into()])
        .map(|number| module.md_u32(number))
        .collect();
    let (tags, indices) = (list(module, &tags), module.md_u32s(&element.indices));
    module.md_tuple(&[
        &id,
        &&*element.name,
        &element.type_numbers().0,
        &(element.semantic as u8),
        &indices,
        &(element.mode as u8),
        &u32::from(element.rows()),
        &element.columns,
        &element.place.map_or(-1, |place| i32::from(place.row)),
        &element.place.map_or(-1, |place| place.column as i8),
        &tags,
    ])
}

impl Entry {
    /// The third field of its record in `dx.entryPoints`.
    pub fn signatures_node(&self, module: &mut Module) -> MdId {
        let sides = Side::ALL.map(|side| {
            let nodes: Vec<_> = ((0..).zip(&self.signatures[side]))
                .map(|(id, element)| element_node(module, id, element))
                .collect();
            list(module, &nodes)
        });
        list(module, &sides)
    }

    /// The tags and values of the record's last field that belong to the stage.
    pub fn properties(&self, module: &mut Module, patch_function: Option<FunctionId>) -> Vec<MdId> {
        let it = &self.setup;
        let threads = module.md_u32s(&it.threads);
        let (tag, node) = match self.stage {
            Stage::Compute => (THREADS, threads),
            Stage::Geometry => {
                let state = [
                    it.input,
                    it.output_vertices,
                    it.streams,
                    it.output,
                    it.instances,
                ];
                (GEOMETRY, module.md_u32s(&state))
            }
            Stage::Domain => (DOMAIN, module.md_u32s(&[it.input, it.input_vertices])),
            Stage::Hull => {
                let state = module.md_tuple(&[
                    &patch_function,
                    &it.input_vertices,
                    &it.output_vertices,
                    &it.input,
                    &it.partitioning,
                    &it.output,
                    &it.max_factor,
                ]);
                (HULL, state)
            }
            Stage::Mesh => {
                let state = module.md_tuple(&[
                    &threads,
                    &it.output_vertices,
                    &it.output_primitives,
                    &it.output,
                    &it.payload_bytes,
                ]);
                (MESH, state)
            }
            Stage::Amplification => {
                let state = module.md_tuple(&[&threads, &it.payload_bytes]);
                (AMPLIFICATION, state)
            }
            _ => return Vec::new(),
        };
        let mut properties = vec![module.md_u32(tag), node];
        if let Some(size) = it.wave_size {
            // A single size has zeros for the rest.
            let (tag, sizes): (_, &[u32]) = match self.model {
                ..8 => (WAVE_SIZE, &[size.min]),
                _ if size.min == size.max => (WAVE_SIZES, &[size.min, 0, 0]),
                _ => (
                    WAVE_SIZES,
                    &[size.min, size.max, size.preferred.unwrap_or(0)],
                ),
            };
            properties.extend([module.md_u32(tag), module.md_u32s(sizes)]);
        }
        properties
    }

    /// Adds `dx.viewIdState`, which a library doesn't have.
    pub fn add_dependencies(&self, module: &mut Module) {
        let mut words = vec![self.tables[0].inputs];
        for (index, table) in self.tables.iter().enumerate() {
            // A domain shader's second table has other inputs, where others have other outputs.
            words.push(match (self.stage, index) {
                (Stage::Domain, 1) => table.inputs,
                _ => table.outputs,
            });
            words.extend(table.view.iter().flatten().chain(&table.rows));
        }
        if words.iter().any(|&word| word != 0) {
            let array = module.const_array(TypeId::I32, words.into_iter().map(u64::from));
            let node = module.md_tuple(&[&array]);
            module.set_named_metadata("dx.viewIdState", &[node]);
        }
    }
}
