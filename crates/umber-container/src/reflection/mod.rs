//! What `ID3D12ShaderReflection` and `ID3D12LibraryReflection` tell, read from a compiled shader.
//!
//! It all comes from the metadata of the `STAT` program, or of the real one if that was stripped,
//! and from a library's `RDAT`.

mod data;
mod entry;
mod library;
mod node;
mod resources;
mod types;

use rustc_hash::{FxHashMap, FxHashSet};
use umber_bitcode::Module;

pub use self::data::*;
use self::entry::{Entry, Signature};
use self::node::Node;
use self::resources::{Class, Resource};
use self::types::TypeReader;
use crate::bytes::Bytes;
use crate::container::{PART_HEADER_BYTES, read_part};
use crate::features::NATIVE_16_BITS;
use crate::{Container, Malformed, Program, ShaderKind, Tag, feature_info};

/// Reads a container, a [reflection file](Container::reflection_file) or a program part alone.
pub fn reflect(bytes: &[u8]) -> Result<Reflection, Malformed> {
    let (program, runtime_data) = locate(bytes)?;
    let module = Module::read_without_bodies(program.bitcode)?;
    let entry = Entry(Node::named(&module, "dx.entryPoints"));
    if !entry.0.exists() {
        return Err(Malformed::new("the program has no `dx.entryPoints`"));
    }
    let mut types = TypeReader::new(&module, entry.flags() & NATIVE_16_BITS != 0);
    let mut resources = resources::read(&module, &mut types)?;

    // Buffers are listed in another order than bindings: constant ones, writable ones, the rest.
    let (mut buffers, mut places) = (Vec::new(), Places::default());
    for class in [
        Class::Constant,
        Class::Writable,
        Class::ReadOnly,
        Class::Sampler,
    ] {
        let all = resources.iter_mut().enumerate();
        for (index, resource) in all.filter(|(_, resource)| resource.class == class) {
            // As with DXC, a function's list of buffers lacks arrays of structured buffers.
            let is_listed = |buffer: &Buffer| buffer.name == resource.binding.name;
            let is_listed = resource.buffer.as_ref().is_some_and(is_listed);
            let buffer = is_listed.then_some(buffers.len());
            buffers.extend(resource.buffer.take());
            places.insert((class as u32, resource.binding.id), (index, buffer));
        }
    }
    let counters = Node::named(&module, "dx.counters").pairs(0);
    Ok(Reflection {
        kind: program.kind,
        model: (6, program.minor),
        creator: Node::named(&module, "llvm.ident").get(0).text().into(),
        bindings: resources
            .into_iter()
            .map(|Resource { binding, .. }| binding)
            .collect(),
        buffers,
        inputs: entry.parameters(Signature::Input),
        outputs: entry.parameters(Signature::Output),
        patch_constants: entry.parameters(Signature::PatchConstant),
        required_features: required_features(feature_info(entry.flags()), entry.flags()),
        thread_group_size: entry.thread_group_size(),
        runs_per_sample: program.kind == ShaderKind::Pixel && entry.runs_per_sample(),
        primitives: entry.primitives(),
        counters: counters
            .map(|it| (it.0.text().into(), it.1.number()))
            .collect(),
        functions: match runtime_data {
            Some(part) => functions(&module, library::read(part)?, &places)?,
            None => Vec::new(),
        },
    })
}

/// The program that tells the most, and the `RDAT` part if there is one.
fn locate(bytes: &[u8]) -> Result<(Program<'_>, Option<&[u8]>), Malformed> {
    if Container::is_one(bytes) {
        let container = Container::parse(bytes)?;
        let program = container.program(&[Tag::STAT, Tag::ILDB, Tag::DXIL])?;
        Ok((program, container.part(Tag::RDAT)))
    } else if bytes.starts_with(&Tag::STAT.0) {
        let file = Bytes::new(bytes, "the reflection file");
        let (_, program) = read_part(file)?;
        let rest = file.from(PART_HEADER_BYTES + program.len())?;
        let is_library = rest.data.starts_with(&Tag::RDAT.0);
        let runtime_data = is_library.then(|| read_part(rest)).transpose()?;
        Ok((Program::parse(program)?, runtime_data.map(|part| part.1)))
    } else {
        let neither = |_| Malformed::new("this is neither a shader container nor a part of one");
        Ok((Program::parse(bytes).map_err(neither)?, None))
    }
}

/// For the class and the id of each resource, the index of its binding and of its buffer.
type Places = FxHashMap<(u32, u32), (usize, Option<usize>)>;

/// `D3D_SHADER_REQUIRES_*` are the bits of `SFI0`, but for one that stands for early depth tests.
fn required_features(features: u64, shader_flags: u64) -> u64 {
    const EARLY_TESTS_FLAG: u64 = 1 << 3;
    const REQUIRES_EARLY_TESTS: u64 = 1 << 1;
    match shader_flags & EARLY_TESTS_FLAG {
        0 => features & !REQUIRES_EARLY_TESTS,
        _ => features | REQUIRES_EARLY_TESTS,
    }
}

fn functions(
    module: &Module,
    records: Vec<library::Record>,
    places: &Places,
) -> Result<Vec<Function>, Malformed> {
    /// A note for the linker, which is no feature.
    const TAKES_DERIVATIVES: u64 = 1 << 40;
    let entries = Node::all_named(module, "dx.entryPoints").map(Entry);
    let flags: FxHashMap<_, _> = entries.map(|it| (it.function_name(), it.flags())).collect();
    let mut functions = Vec::new();
    for record in records {
        let flags = flags.get(&Some(&*record.name)).copied().unwrap_or(0);
        let mut function = Function {
            name: record.name,
            kind: record.kind,
            required_features: required_features(record.features & !TAKES_DERIVATIVES, flags),
            bindings: Vec::new(),
            buffers: Vec::new(),
        };
        let mut seen = FxHashSet::default();
        for resource in record.resources.iter().filter(|&it| seen.insert(it)) {
            let unknown =
                || Malformed::new("the RDAT part names a resource that the program lacks");
            let &(binding, buffer) = places.get(resource).ok_or_else(unknown)?;
            function.bindings.push(binding);
            function.buffers.extend(buffer);
        }
        functions.push(function);
    }
    functions.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(functions)
}
