//! DXIL for lavapipe: validated, and turned into SPIR-V by dxil-spirv. The modules get the names
//! that the same shader has as SPIR-V, so that a test binds its resources once for both.

use std::fs;

use super::reflect::Module;
use crate::dxil::{dxil_tool, try_validate_dxil};
use crate::tools::{output_of, try_validate};

/// The descriptor sets that `tools/translate-dxil` gives to some classes of resource.
const WRITABLE: u32 = 0;
const COUNTERS: u32 = 4;
const RESOURCE_HEAP: u32 = 5;
const SAMPLER_HEAP: u32 = 6;

/// A module for each entry point of a container.
pub(crate) fn translate(container: &[u8], dual_source: bool) -> Result<Vec<Module>, String> {
    try_validate_dxil(container)?;
    let input = tempfile::NamedTempFile::new().expect("a temporary file");
    fs::write(&input, container).expect("a writable temporary file");
    let folder = tempfile::tempdir().expect("a temporary folder");
    let mut command = dxil_tool("translate-dxil");
    command.args([input.path(), folder.path()]);
    output_of(command.args(dual_source.then_some("--dual-source")))?;

    let files = fs::read_dir(&folder).expect("a readable temporary folder");
    let mut paths: Vec<_> = files.map(|file| file.expect("a file").path()).collect();
    paths.sort();
    let read = |path: &std::path::PathBuf| {
        let spirv = fs::read(path).expect("the translator's output");
        try_validate(&spirv, "vulkan1.3")?;
        let mut module = Module::read(&spirv);
        module.rename_entry_point(&path.file_stem().expect("a name").to_string_lossy());
        rename_descriptors(&mut module);
        Ok(module)
    };
    paths.iter().map(read).collect()
}

fn rename_descriptors(module: &mut Module) {
    let writable = module.descriptors.iter().filter(|it| it.set == WRITABLE);
    let owners: Vec<_> = writable.map(|it| (it.binding, it.name.clone())).collect();
    for descriptor in &mut module.descriptors {
        let owner = owners.iter().find(|owner| owner.0 == descriptor.binding);
        descriptor.name = match (descriptor.set, owner) {
            (COUNTERS, Some((_, owner))) => format!("counter.var.{owner}"),
            (RESOURCE_HEAP, _) => "ResourceDescriptorHeap".into(),
            (SAMPLER_HEAP, _) => "SamplerDescriptorHeap".into(),
            _ => continue,
        };
    }
}
