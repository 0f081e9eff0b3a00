//! The program of the `STAT` part, from which `ID3D12ShaderReflection` reads.
//!
//! It is the real program without its code. In exchange its resources have their names, its buffers
//! have the structs that the source declared, and it says how many instructions there were.

mod counters;
mod structs;
mod usage;

use umber_base::Names;
use umber_bitcode::{self as llvm, MdId};
use umber_container::annotation;
use umber_types::{Interface, Types};

use self::structs::Structs;
pub(crate) use self::usage::Usage;
use crate::resources::{Bindings, Class};

/// What the source said, as far as reflection tells it.
#[derive(Clone, Copy)]
pub(crate) struct Source<'a> {
    pub interface: &'a Interface,
    pub types: &'a Types,
    pub names: &'a Names,
    pub usage: &'a Usage,
}

/// The fields of a resource's record that are replaced.
const SYMBOL: usize = 1;
const NAME: usize = 2;

/// Takes the finished module, once it has been written for the other parts.
pub(crate) fn bitcode(mut module: llvm::Module, bindings: &Bindings, source: Source) -> Vec<u8> {
    counters::add(&mut module);
    module.drop_bodies();
    let lists = module.named_metadata("dx.resources").first();
    let lists = lists.map_or(Vec::new(), |&node| module.md_operands(node).to_vec());
    let mut structs = Structs::new(&mut module, source);
    for (list, class) in
        (lists.into_iter()).zip([Class::Srv, Class::Uav, Class::Cbv, Class::Sampler])
    {
        for (index, binding) in bindings.of_class(class).enumerate() {
            let symbol = structs.symbol(binding);
            let module = &mut *structs.module;
            let record = module.md_operands(list)[index];
            let mut fields = module.md_operands(record).to_vec();
            fields[NAME] = module.md_str(&source.names[binding.name]);
            fields[SYMBOL] = symbol.unwrap_or(fields[SYMBOL]);
            module.set_md_operands(record, &fields);
        }
    }
    let annotations = structs.into_annotations();
    add_annotations(&mut module, annotations);
    module.write()
}

/// A library has annotations already, and all of those about structs must be in one node.
fn add_annotations(module: &mut llvm::Module, mut pairs: Vec<MdId>) {
    if pairs.is_empty() {
        return;
    }
    let tag = module.md_u32(annotation::STRUCTS);
    let mut nodes = module.named_metadata(annotation::NAME).to_vec();
    if let Some(index) = (nodes.iter()).position(|&node| module.md_operands(node)[0] == tag) {
        pairs.extend(&module.md_operands(nodes.remove(index))[1..]);
    }
    pairs.insert(0, tag);
    nodes.insert(0, module.md_node(&pairs));
    module.set_named_metadata(annotation::NAME, &nodes);
}
