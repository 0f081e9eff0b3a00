//! The `RDAT` part: what the runtime knows of a library without reading its bitcode.
//!
//! The validator builds the part again and compares bytes. So equal strings, arrays and blobs are
//! stored once, in the order in which resources, functions and then subobjects first name them.

use rustc_hash::FxHashMap;
use umber_base::{Names, sort_by_key};
use umber_bitcode::{FunctionId, Module};
use umber_container::{ShaderKind, feature_info};
use umber_types::{Subobject, SubobjectKind, WaveSize};

use crate::flags::Needs;
use crate::resources::Bindings;

const VERSION: u32 = 0x10;
const NOTHING: u32 = u32::MAX;

/// A function that the library defines.
pub(crate) struct Export {
    pub function: FunctionId,
    pub kind: ShaderKind,
    /// Places in [`Bindings::in_pipeline_order`]. These and the imports may repeat, in any order.
    pub resources: Vec<u32>,
    pub imports: Vec<FunctionId>,
    /// Of its payload and of its attributes.
    pub payload_bytes: [u32; 2],
    pub needs: Needs,
    pub wave_size: Option<WaveSize>,
}

/// Runs of bytes, each stored once.
#[derive(Default)]
struct Pool {
    bytes: Vec<u8>,
    offsets: FxHashMap<Vec<u8>, u32>,
}

impl Pool {
    fn add(&mut self, run: Vec<u8>) -> u32 {
        *self.offsets.entry(run).or_insert_with_key(|run| {
            self.bytes.extend_from_slice(run);
            (self.bytes.len() - run.len()) as u32
        })
    }
}

#[derive(Default)]
struct Pools {
    strings: Pool,
    arrays: Pool,
    blobs: Pool,
}

impl Pools {
    fn string(&mut self, text: &str) -> u32 {
        self.strings.add([text.as_bytes(), &[0]].concat())
    }

    /// Arrays start with their length, and their offsets count words.
    fn array(&mut self, items: &[u32]) -> u32 {
        let words = [&[items.len() as u32], items].concat();
        self.arrays.add(bytes_of(&words)) / 4
    }

    fn array_if_any(&mut self, items: &[u32]) -> u32 {
        match items {
            [] => NOTHING,
            _ => self.array(items),
        }
    }
}

fn as_set<T: Copy + Ord>(items: &[T]) -> Vec<T> {
    let mut set = items.to_vec();
    sort_by_key(&mut set, |&it| it);
    set.dedup();
    set
}

fn bytes_of(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

fn table<const WORDS: usize>(rows: impl Iterator<Item = [u32; WORDS]>) -> Vec<u8> {
    let words: Vec<u32> = rows.flatten().collect();
    if words.is_empty() {
        return Vec::new();
    }
    let header = [words.len() / WORDS, 4 * WORDS].map(|it| it as u32);
    bytes_of(&[&header, &words[..]].concat())
}

/// `exports` are in the order of the module's functions.
pub(crate) fn write(
    module: &Module,
    bindings: &Bindings,
    exports: &[Export],
    subobjects: &[Subobject],
    names: &Names,
) -> Vec<u8> {
    let mut pools = Pools::default();
    pools.string("");
    let resources = table(bindings.in_pipeline_order().map(|it| {
        let (class, kind) = (it.shape.class as u32, it.shape.kind as u32);
        let (name, traits) = (pools.string(&names[it.name]), it.shape.traits.bits() & 0xff);
        [
            class,
            kind,
            it.id,
            it.space(),
            it.first(),
            it.last(),
            name,
            traits,
        ]
    }));
    let imports = Vec::from_iter(exports.iter().flat_map(|it| &it.imports).copied());
    for import in as_set(&imports) {
        pools.string(module.function_name(import));
    }
    let functions = table(exports.iter().map(|it| function(it, module, &mut pools)));
    let subobjects = table(subobjects.iter().map(|it| subobject(it, names, &mut pools)));

    let mut parts = vec![
        (1, pools.strings.bytes),
        (3, resources),
        (4, functions),
        (2, pools.arrays.bytes),
        (5, pools.blobs.bytes),
        (6, subobjects),
    ];
    parts.retain(|(_, data)| !data.is_empty());
    let (mut header, mut body) = (vec![VERSION, parts.len() as u32], Vec::new());
    let start = 4 * (header.len() + parts.len());
    for (kind, mut data) in parts {
        data.resize(data.len().next_multiple_of(4), 0);
        header.push((start + body.len()) as u32);
        body.extend(bytes_of(&[kind, data.len() as u32]));
        body.extend(data);
    }
    [bytes_of(&header), body].concat()
}

fn function(it: &Export, module: &Module, pools: &mut Pools) -> [u32; 13] {
    let name_of = |&import| pools.string(module.function_name(import));
    let imports: Vec<u32> = as_set(&it.imports).iter().map(name_of).collect();
    let link_name = module.function_name(it.function);
    let features = feature_info(it.needs.flags.bits());
    [
        pools.string(link_name),
        pools.string(unmangled(link_name)),
        pools.array_if_any(&as_set(&it.resources)),
        pools.array_if_any(&imports),
        it.kind as u32,
        it.payload_bytes[0],
        it.payload_bytes[1],
        features as u32,
        (features >> 32) as u32,
        it.needs.stages,
        (it.kind as u32) << 16 | 6 << 4 | u32::from(it.needs.model),
        it.wave_size.map_or(0, |size| size.min | size.max << 8),
        NOTHING,
    ]
}

/// A mangled name starts with `\x01?`, and with the function's own name up to an `@`.
fn unmangled(link_name: &str) -> &str {
    let mangled = link_name.strip_prefix("\x01?");
    mangled.map_or(link_name, |it| it.split('@').next().unwrap_or(it))
}

fn subobject(it: &Subobject, names: &Names, pools: &mut Pools) -> [u32; 6] {
    let name = pools.string(&names[it.name]);
    match it.kind {
        SubobjectKind::StateConfig { flags } => [0, name, flags, 0, 0, 0],
        SubobjectKind::RootSignature {
            is_local,
            ref bytes,
        } => {
            let offset = pools.blobs.add(bytes.clone());
            [
                1 + u32::from(is_local),
                name,
                offset,
                bytes.len() as u32,
                0,
                0,
            ]
        }
        SubobjectKind::Association {
            subobject,
            ref exports,
        } => {
            let subobject = pools.string(&names[subobject]);
            let exports: Vec<u32> = exports.iter().map(|&it| pools.string(&names[it])).collect();
            [8, name, subobject, pools.array(&exports), 0, 0]
        }
        SubobjectKind::ShaderConfig {
            payload,
            attributes,
        } => [9, name, payload, attributes, 0, 0],
        SubobjectKind::PipelineConfig { depth, flags } => match flags {
            None => [10, name, depth, 0, 0, 0],
            Some(flags) => [12, name, depth, flags, 0, 0],
        },
        SubobjectKind::HitGroup {
            any_hit,
            closest_hit,
            intersection,
        } => {
            let [any_hit, closest_hit, intersection] =
                [any_hit, closest_hit, intersection].map(|it| pools.string(&names[it]));
            let is_procedural = u32::from(intersection != 0);
            [11, name, is_procedural, any_hit, closest_hit, intersection]
        }
    }
}
