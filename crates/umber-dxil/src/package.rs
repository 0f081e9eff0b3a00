//! From the final IR to the container: the module's functions and metadata, and the parts around it.

use umber_base::{Names, Reported, Sources, Span, sort_by_key};
use umber_bitcode::{self as llvm, MdId, Value};
use umber_container::{Program, ShaderHash, ShaderKind, Tag, feature_info};
use umber_ir::Module;
use umber_opt::Context;
use umber_types::{EntryPoint, GlobalId, Interface, Stage};

use crate::emit::{Extras, Writer};
use crate::flags::{self, Flags, Needs};
use crate::library::{self, Export, Symbol, Symbols};
use crate::resources::{self, HandleWriter};
use crate::stages::{self, Semantic, shader_kind};
use crate::{Compiled, Options, debug, reflection};

/// The validator whose rules and layouts are followed is 1 with this minor number.
const VALIDATOR: u32 = 8;

/// The tags of an entry point's properties that belong to no one stage.
const FLAGS: u32 = 0;
const AUTO_BINDING_SPACE: u32 = 5;
const PAYLOAD_BYTES: u32 = 6;
const ATTRIBUTE_BYTES: u32 = 7;
const SHADER_KIND: u32 = 8;
const ROOT_SIGNATURE: u32 = 12;

type Parts = Vec<(Tag, Vec<u8>)>;

/// What a function's body refers to outside itself.
struct References<'a> {
    handles: HandleWriter<'a>,
    imports: &'a [llvm::FunctionId],
    /// Those of the function that is being written.
    used_globals: Vec<GlobalId>,
    used_imports: Vec<usize>,
}

impl Extras for References<'_> {
    fn handle(&mut self, w: &mut Writer, global: GlobalId, index: Value, varies: bool) -> Value {
        self.used_globals.push(global);
        self.handles.write(w, global, index, varies)
    }

    fn import(&mut self, _: &mut Writer, index: u32) -> llvm::FunctionId {
        self.used_imports.push(index as usize);
        self.imports[index as usize]
    }
}

/// A function whose body is in the module.
struct Written<'a> {
    symbol: &'a Symbol,
    needs: Needs,
    globals: Vec<GlobalId>,
    imports: Vec<usize>,
}

struct Package<'a> {
    interface: &'a Interface,
    stages: &'a stages::Plan,
    bindings: &'a resources::Bindings,
    symbols: &'a Symbols,
    functions: Vec<Written<'a>>,
    names: &'a Names,
    options: &'a Options,
    /// The entry point of a module that is no library.
    shader: Option<&'a EntryPoint>,
}

pub(crate) fn write(
    module: &Module,
    resources: &resources::Plan,
    stages: &stages::Plan,
    usage: Option<&reflection::Usage>,
    cx: &mut Context,
    sources: &Sources,
    options: &Options,
) -> Result<Compiled, Reported> {
    let interface = &module.interface;
    let shader = match &interface.entry_points[..] {
        _ if options.is_library => None,
        [only] => Some(only),
        _ => {
            let message = "DXIL holds one entry point, unless the profile is a library's";
            return Err(cx.diagnostics.error(Span::NONE, message));
        }
    };
    let bindings = resources::bind(module, resources, cx, options)?;
    let mut w = Writer::new(cx.types, cx.names, interface, options);
    w.strict_floats = cx.options.strict_floats;
    let symbols = Symbols::declare(&mut w, module, cx, options);
    let mut package = Package {
        interface,
        stages,
        bindings: &bindings,
        symbols: &symbols,
        functions: Vec::new(),
        names: cx.names,
        options,
        shader,
    };
    let handles = package.write_bodies(&mut w, module);
    let all = package.functions.iter().map(|it| it.needs.flags).collect();
    let flags = flags::of_module(all, shader, &bindings, cx.options.optimize, options);
    package.write_versions(&mut w.module);
    let resources = handles.metadata(&mut w.module);
    if options.is_library {
        symbols.annotate(&mut w, module, options);
    }
    package.write_entry_points(&mut w.module, resources, flags);

    let mut parts = vec![(Tag::SFI0, feature_info(flags.bits()).to_le_bytes().into())];
    parts.extend(package.interface_parts(&w.module));
    let bitcode = w.module.write();
    let mut hash = ShaderHash::of(&bitcode);
    if let (Some(wanted), Some(marks)) = (&options.debug, &w.marks) {
        let definition = |it: &Symbol| (it.target, module.functions[it.source].span);
        let definitions = Vec::from_iter(symbols.defined.iter().map(definition));
        let debug = debug::write(
            w.module.clone(),
            (&definitions, marks),
            sources,
            wanted,
            hash,
        );
        parts.extend([
            (Tag::ILDB, package.program(&debug.bitcode)),
            (Tag::ILDN, debug.name),
        ]);
        hash = debug.hash;
    }
    if let Some(usage) = usage {
        let source = reflection::Source {
            interface,
            types: cx.types,
            names: cx.names,
            usage,
        };
        let reflected = reflection::bitcode(w.module, &bindings, source);
        parts.push((Tag::STAT, package.program(&reflected)));
    }
    parts.push((Tag::HASH, hash.to_part().into()));
    parts.push((Tag::DXIL, package.program(&bitcode)));
    let parts: Vec<_> = parts.iter().map(|(tag, data)| (*tag, &data[..])).collect();
    Ok(Compiled {
        container: umber_container::build(&parts),
        bindings: bindings.list,
    })
}

/// Flags that follow from an entry point's signatures.
fn signature_flags(entry: &stages::Entry, stage: Stage) -> Flags {
    use Stage::*;
    let has = |semantic| entry.has_input(semantic) || entry.has_output(semantic);
    let passes = |semantic| {
        entry.has_input(semantic) && matches!(stage, Hull | Domain | Geometry)
            || entry.has_output(semantic) && matches!(stage, Vertex | Hull | Domain)
    };
    let mut flags = Flags::empty();
    flags.set(
        Flags::VIEWPORT_AND_LAYER,
        passes(Semantic::Layer) || passes(Semantic::Viewport),
    );
    flags.set(Flags::STENCIL_REFERENCE, has(Semantic::StencilReference));
    flags.set(Flags::SHADING_RATE, has(Semantic::ShadingRate));
    flags.set(Flags::BARYCENTRICS, has(Semantic::Barycentrics));
    flags
}

impl<'a> Package<'a> {
    fn kind(&self) -> ShaderKind {
        (self.shader).map_or(ShaderKind::Library, |entry| shader_kind(entry.stage))
    }

    fn program(&self, bitcode: &[u8]) -> Vec<u8> {
        let (kind, minor) = (self.kind(), self.options.model);
        Program {
            kind,
            minor,
            bitcode,
        }
        .to_part()
    }

    fn write_bodies(&mut self, w: &mut Writer, module: &Module) -> HandleWriter<'a> {
        let mut references = References {
            handles: HandleWriter::new(self.bindings, self.interface, self.names, self.options),
            imports: &self.symbols.imports,
            used_globals: Vec::new(),
            used_imports: Vec::new(),
        };
        for symbol in &self.symbols.defined {
            let (source, target) = (&module.functions[symbol.source], symbol.target);
            w.function(source, target, &symbol.roots, &mut references);
            let entry = symbol.entry.map(|index| {
                let entry = &self.interface.entry_points[index];
                let flags = (self.stages.entry(index)).map(|it| signature_flags(it, entry.stage));
                (entry, flags.unwrap_or_default())
            });
            let handles = &references.handles;
            self.functions.push(Written {
                symbol,
                needs: flags::of_function(&w.module, target, entry, handles, self.options),
                globals: std::mem::take(&mut references.used_globals),
                imports: std::mem::take(&mut references.used_imports),
            });
        }
        references.handles
    }

    fn write_versions(&self, m: &mut llvm::Module) {
        let profile = Stage::profile_prefix(self.shader.map(|entry| entry.stage));
        let model = u32::from(self.options.model);
        let nodes = [
            ("llvm.ident", m.md_tuple(&[&"umber"])),
            ("dx.version", m.md_u32s(&[1, model])),
            ("dx.valver", m.md_u32s(&[1, VALIDATOR])),
            ("dx.shaderModel", m.md_tuple(&[&profile, &6u32, &model])),
        ];
        for (name, node) in nodes {
            m.set_named_metadata(name, &[node]);
        }
    }

    /// A library's first record has no function, and holds what its entry points share.
    fn write_entry_points(&self, m: &mut llvm::Module, resources: MdId, flags: Flags) {
        let mut entries =
            Vec::from_iter(self.symbols.defined.iter().filter(|it| it.entry.is_some()));
        let mut records = Vec::new();
        if let Some(entry) = self.stages.entry(0).filter(|_| self.shader.is_some()) {
            entry.add_dependencies(m);
            records.extend(
                entries
                    .iter()
                    .map(|it| self.record(m, Some(it), resources, flags)),
            );
        } else {
            records.push(self.record(m, None, resources, flags));
            sort_by_key(&mut entries, |it| m.function_name(it.target));
            for symbol in entries {
                let entry = symbol
                    .entry
                    .map(|index| &self.interface.entry_points[index]);
                let flags = entry.map(flags::of_modes).unwrap_or_default();
                records.push(self.record(m, Some(symbol), MdId::NULL, flags));
            }
        }
        m.set_named_metadata("dx.entryPoints", &records);
    }

    fn record(
        &self,
        m: &mut llvm::Module,
        symbol: Option<&Symbol>,
        resources: MdId,
        flags: Flags,
    ) -> MdId {
        let (mut properties, mut signatures) = (Vec::new(), MdId::NULL);
        if !flags.is_empty() {
            properties.extend([m.md(FLAGS), m.md(flags.bits())]);
        }
        if let Some((symbol, index)) = symbol.and_then(|it| Some((it, it.entry?))) {
            let entry = &self.interface.entry_points[index];
            if self.options.is_library {
                properties.extend(linked_properties(m, entry, symbol));
            }
            if let Some(stage) = self.stages.entry(index) {
                let patch = entry
                    .patch_function
                    .and_then(|it| self.symbols.target_of(it));
                signatures = stage.signatures_node(m);
                properties.extend(stage.properties(m, patch));
            }
        } else if let Some(space) = self.options.auto_binding_space {
            properties.extend([m.md(AUTO_BINDING_SPACE), m.md_u32s(&[space])]);
        }
        let function = symbol.map(|it| it.target);
        let name = function.map_or("", |it| m.function_name(it)).to_owned();
        let properties = (!properties.is_empty()).then(|| m.md_node(&properties));
        m.md_tuple(&[&function, &&*name, &signatures, &resources, &properties])
    }

    /// The parts that tell the runtime what the module takes and gives.
    fn interface_parts(&self, m: &llvm::Module) -> Parts {
        let Some((entry, stage)) = self.shader.zip(self.stages.entry(0)) else {
            return vec![(Tag::RDAT, self.runtime_data(m))];
        };
        let (name, bindings) = (&self.names[entry.name], self.bindings.psv_records());
        let mut parts = stage.parts(name, &bindings, m, self.options);
        let signature = entry.modes.root_signature.as_ref();
        parts.extend(signature.map(|it| (Tag::RTS0, it.bytes.clone())));
        parts
    }

    fn runtime_data(&self, m: &llvm::Module) -> Vec<u8> {
        let places = self.bindings.pipeline_places();
        let export = |it: &Written| {
            let entry = it
                .symbol
                .entry
                .map(|index| &self.interface.entry_points[index]);
            let imports = it.imports.iter().map(|&index| self.symbols.imports[index]);
            Export {
                function: it.symbol.target,
                kind: entry.map_or(ShaderKind::Library, |entry| shader_kind(entry.stage)),
                resources: it
                    .globals
                    .iter()
                    .filter_map(|id| places.get(id).copied())
                    .collect(),
                imports: imports.collect(),
                payload_bytes: it.symbol.payload_bytes,
                needs: it.needs,
                wave_size: entry.and_then(|entry| entry.modes.wave_size),
            }
        };
        let exports: Vec<_> = self.functions.iter().map(export).collect();
        library::runtime_data(
            m,
            self.bindings,
            &exports,
            &self.interface.subobjects,
            self.names,
        )
    }
}

/// What an entry point of a library says, since the module can't say it for all.
fn linked_properties(m: &mut llvm::Module, entry: &EntryPoint, symbol: &Symbol) -> Vec<MdId> {
    let tags = [PAYLOAD_BYTES, ATTRIBUTE_BYTES].into_iter();
    let sizes = tags.zip(symbol.payload_bytes).take(symbol.roots.len());
    let numbers = [(SHADER_KIND, shader_kind(entry.stage) as u32)]
        .into_iter()
        .chain(sizes);
    let mut properties: Vec<_> = numbers
        .flat_map(<[u32; 2]>::from)
        .map(|it| m.md(it))
        .collect();
    if let Some(signature) = &entry.modes.root_signature {
        let bytes = m.const_array(
            llvm::TypeId::I8,
            signature.bytes.iter().map(|&it| it.into()),
        );
        properties.extend([m.md(ROOT_SIGNATURE), m.md_tuple(&[&bytes])]);
    }
    properties
}
