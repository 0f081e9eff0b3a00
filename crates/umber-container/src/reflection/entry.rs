//! What an entry point's record in `dx.entryPoints` says: its signatures and its stage's settings.

use super::node::Node;
use super::{Parameter, Primitives};

/// The tags of an entry point's properties.
mod tag {
    pub const FLAGS: u32 = 0;
    pub const GEOMETRY: u32 = 1;
    pub const DOMAIN: u32 = 2;
    pub const HULL: u32 = 3;
    pub const THREADS: u32 = 4;
    pub const MESH: u32 = 9;
    pub const AMPLIFICATION: u32 = 10;
}

/// DXIL's kinds of semantic, as far as they are named here.
mod semantic {
    pub const ARBITRARY: u32 = 0;
    pub const SAMPLE_INDEX: u32 = 12;
    pub const TESS_FACTOR: u32 = 25;
    pub const INSIDE_TESS_FACTOR: u32 = 26;
}

/// The `D3D_NAME` of each kind of semantic, but for tessellation factors.
const SYSTEM_VALUES: [u32; 31] = [
    0, 6, 8, 1, 4, 5, 2, 3, 0, 0, 7, 0, 10, 9, 66, 70, 64, 65, 68, 67, 69, 0, 0, 0, 0, 0, 0, 0, 23,
    24, 25,
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Signature {
    Input,
    Output,
    PatchConstant,
}

#[derive(Clone, Copy)]
pub struct Entry<'m>(pub Node<'m>);

impl<'m> Entry<'m> {
    pub fn function_name(self) -> Option<&'m str> {
        self.0.get(0).function_name()
    }

    fn property(self, tag: u32) -> Node<'m> {
        self.0.get(4).tagged(tag)
    }

    fn elements(self, signature: Signature) -> impl Iterator<Item = Node<'m>> {
        self.0.get(2).get(signature as usize).operands()
    }

    pub fn flags(self) -> u64 {
        self.property(tag::FLAGS).bits()
    }

    pub fn thread_group_size(self) -> [u32; 3] {
        let places = [
            self.property(tag::THREADS),
            self.property(tag::MESH).get(0),
            self.property(tag::AMPLIFICATION).get(0),
        ];
        let size = places.into_iter().find(|node| node.exists());
        size.map_or([0; 3], |size| [0, 1, 2].map(|axis| size.get(axis).number()))
    }

    /// For a pixel shader.
    pub fn runs_per_sample(self) -> bool {
        let is_at_sample = |element: Node| matches!(element.get(5).number(), 6 | 7);
        self.elements(Signature::Input)
            .any(|it| is_at_sample(it) || it.get(3).number() == semantic::SAMPLE_INDEX)
    }

    pub fn primitives(self) -> Primitives {
        /// The `D3D_PRIMITIVE` before that of a patch with one control point.
        const PATCHES: u32 = 7;
        let state = |tag| {
            let node = Some(self.property(tag)).filter(|node| node.exists())?;
            Some(move |index| node.get(index).number())
        };
        let none = Primitives::default();
        if let Some(field) = state(tag::GEOMETRY) {
            Primitives {
                input: field(0),
                max_output_vertices: field(1),
                output_topology: field(3),
                instances: field(4),
                ..none
            }
        } else if let Some(field) = state(tag::HULL) {
            Primitives {
                input: PATCHES.saturating_add(field(1)),
                control_points: field(2),
                domain: field(3),
                partitioning: field(4),
                tessellator_output: field(5),
                ..none
            }
        } else if let Some(field) = state(tag::DOMAIN) {
            Primitives {
                domain: field(0),
                control_points: field(1),
                ..none
            }
        } else {
            none
        }
    }

    /// One for each row of each element.
    pub fn parameters(self, signature: Signature) -> Vec<Parameter> {
        /// A signature has 32 rows, so an element with more is damaged.
        const MOST_ROWS: u32 = 32;
        let domain = self.primitives().domain;
        let is_input = signature == Signature::Input;
        let mut parameters = Vec::new();
        for element in self.elements(signature) {
            let field = |index| element.get(index).number();
            let (kind, first_row, tags) = (field(3), field(8), element.get(10));
            // An element without a place has -1 for its row and its column.
            let first_column = if first_row == u32::MAX {
                0
            } else {
                field(9) & 3
            };
            let columns = (1 << field(7).min(4)) - 1;
            let used = tags.tagged(3).number() << first_column;
            let (component_type, min_precision) = component(field(2));
            let semantic = match kind {
                semantic::ARBITRARY => element.get(1).text().to_owned(),
                _ => element.get(1).text().to_ascii_uppercase(),
            };
            for (row, index) in (0..MOST_ROWS).zip(element.get(4).operands()) {
                parameters.push(Parameter {
                    semantic: semantic.clone(),
                    semantic_index: index.number(),
                    register: first_row.saturating_add(row),
                    system_value: system_value(kind, domain),
                    component_type,
                    mask: (columns << first_column) & 0xf,
                    read_write_mask: (if is_input { used } else { !used }) as u8 & 0xf,
                    stream: tags.tagged(0).number(),
                    min_precision,
                });
            }
        }
        parameters
    }
}

/// `D3D_NAME`. The domains are isolines, triangles and quads, from 1.
fn system_value(kind: u32, domain: u32) -> u32 {
    match (kind, domain) {
        (semantic::TESS_FACTOR, 1) => 15,
        (semantic::TESS_FACTOR, 2) => 13,
        (semantic::TESS_FACTOR, 3) => 11,
        (semantic::INSIDE_TESS_FACTOR, 2) => 14,
        (semantic::INSIDE_TESS_FACTOR, 3) => 12,
        _ => SYSTEM_VALUES.get(kind as usize).copied().unwrap_or(0),
    }
}

/// The `D3D_REGISTER_COMPONENT_TYPE` and the `D3D_MIN_PRECISION` of one of DXIL's component types.
fn component(ty: u32) -> (u32, u32) {
    match ty {
        1 | 5 => (1, 0),
        3 => (1, 5),
        4 => (2, 0),
        2 => (2, 4),
        9 => (3, 0),
        8 => (3, 1),
        _ => (0, 0),
    }
}
