//! The functions of a module as a driver or a linker finds them: their names, their types, and the
//! metadata that says what each is.

use umber_bitcode::{self as llvm, Attribute, MdId, Slot as Position};
use umber_ir::Module;
use umber_opt::Context;
use umber_types::{
    EntryPoint, FunctionId, GlobalId, LayoutRule, Layouts, ModeFlags, Passing, Prototype, TypeId,
    Types,
};

use super::convention::{self, Slot};
use super::payloads;
use crate::Options;
use crate::emit::Writer;

/// The first tags of the nodes in `dx.typeAnnotations` and `dx.dxrPayloadAnnotations`.
const FUNCTIONS: u32 = 1;
const PAYLOADS: u32 = 0;
const PAYLOAD_ACCESS: u32 = 0;

/// A function that the module defines.
pub(crate) struct Symbol {
    pub source: FunctionId,
    pub target: llvm::FunctionId,
    /// Its place in the interface, if it is an entry point's own function.
    pub entry: Option<usize>,
    /// The payloads that it has as arguments, each with its position.
    pub roots: Vec<(GlobalId, usize)>,
    /// Of its payload and of its attributes.
    pub payload_bytes: [u32; 2],
    passings: Vec<Passing>,
}

pub(crate) struct Symbols {
    /// In the order of the module.
    pub defined: Vec<Symbol>,
    /// One for each of the interface's.
    pub imports: Vec<llvm::FunctionId>,
}

impl Symbols {
    pub fn declare(w: &mut Writer, module: &Module, cx: &Context, options: &Options) -> Self {
        let (interface, mut defined) = (&module.interface, Vec::new());
        for (index, entry) in interface.entry_points.iter().enumerate() {
            if let Some(source) = entry.patch_function {
                let name = &cx.names[module.functions[source].name];
                defined.push(Symbol::new(
                    source,
                    declare(w, name, &[], TypeId::VOID),
                    &[],
                ));
            }
            defined.push(Symbol {
                entry: Some(index),
                ..entry_symbol(w, entry, module, cx, options)
            });
        }
        let mut linked = |it: &Prototype| {
            let in_memory = convention::returns_in_memory(it, cx.types);
            let result = if in_memory { TypeId::VOID } else { it.result };
            let slots = convention::slots(it, cx.types);
            let function = declare(w, &cx.names[it.link_name], &slots, result);
            if in_memory {
                (w.module).add_attribute(
                    function,
                    Position::parameter(0),
                    Attribute::STRUCT_RETURN,
                );
            }
            (function, slots)
        };
        for (&source, prototype) in interface.exports.iter().zip(&interface.prototypes) {
            let (target, slots) = linked(prototype);
            defined.push(Symbol::new(source, target, &slots));
        }
        let imports = interface.imports.iter().map(|it| linked(it).0).collect();
        for symbol in &defined {
            let entry = symbol.entry.map(|index| &interface.entry_points[index]);
            add_attributes(&mut w.module, symbol.target, entry, options);
        }
        Self { defined, imports }
    }

    pub fn target_of(&self, source: FunctionId) -> Option<llvm::FunctionId> {
        let symbol = self.defined.iter().find(|it| it.source == source);
        symbol.map(|it| it.target)
    }

    /// Says which way each parameter of a library's functions goes, and who reads and writes the
    /// members of its payloads.
    pub fn annotate(&self, w: &mut Writer, module: &Module, options: &Options) {
        let m = &mut w.module;
        let (mut functions, nothing) = (vec![m.md(FUNCTIONS)], m.md_node(&[]));
        for symbol in &self.defined {
            // The result comes first.
            let passings = [Passing::Out].iter().chain(&symbol.passings);
            let note = |&passing: &Passing| {
                let direction = (passing as u32).min(Passing::InOut as u32);
                m.md_tuple(&[&direction, &nothing, &nothing])
            };
            let notes: Vec<MdId> = passings.map(note).collect();
            functions.extend([m.md(symbol.target), m.md_node(&notes)]);
        }
        set_if_any(m, "dx.typeAnnotations", &functions);

        let mut payloads = vec![m.md(PAYLOADS)];
        for note in &module.interface.struct_notes {
            if note.payload_access.is_empty() || options.model < 6 {
                continue;
            }
            let ty = w.memory_type(note.ty);
            let m = &mut w.module;
            let members = note.payload_access.iter();
            let members = members.map(|it| m.md_u32s(&[PAYLOAD_ACCESS, it.bits().into()]));
            let (members, value) = (Vec::from_iter(members), m.undef(ty));
            payloads.extend([m.md_value(value), m.md_node(&members)]);
        }
        set_if_any(&mut w.module, "dx.dxrPayloadAnnotations", &payloads);
    }
}

/// `operands` starts with a tag.
fn set_if_any(module: &mut llvm::Module, name: &str, operands: &[MdId]) {
    if operands.len() > 1 {
        let node = module.md_node(operands);
        module.set_named_metadata(name, &[node]);
    }
}

impl Symbol {
    fn new(source: FunctionId, target: llvm::FunctionId, slots: &[Slot]) -> Self {
        Self {
            source,
            target,
            entry: None,
            roots: Vec::new(),
            payload_bytes: [0; 2],
            passings: slots.iter().map(|slot| slot.passing).collect(),
        }
    }
}

fn entry_symbol(
    w: &mut Writer,
    entry: &EntryPoint,
    module: &Module,
    cx: &Context,
    options: &Options,
) -> Symbol {
    let payloads = payloads::parameters(entry, &module.interface);
    let slot = |(&id, passing): (&GlobalId, Passing)| Slot {
        ty: module.interface.globals[id].ty,
        passing,
        is_pointer: true,
    };
    let slots = payloads.iter().zip([Passing::InOut, Passing::In]);
    let slots: Vec<Slot> = slots.map(slot).collect();
    let name = if options.is_library {
        entry.link_name
    } else {
        entry.name
    };
    let target = declare(w, &cx.names[name], &slots, TypeId::VOID);
    Symbol {
        roots: payloads.into_iter().zip(0..).collect(),
        payload_bytes: [0, 1].map(|at| slots.get(at).map_or(0, |it| bytes(it.ty, cx.types))),
        ..Symbol::new(entry.function, target, &slots)
    }
}

fn bytes(ty: TypeId, types: &Types) -> u32 {
    let rule = LayoutRule::D3dStructured;
    Layouts::default().of(types, ty, rule, None).size
}

fn declare(w: &mut Writer, name: &str, slots: &[Slot], result: TypeId) -> llvm::FunctionId {
    let parameter = |slot: &Slot| match slot.is_pointer {
        true => {
            let pointee = w.memory_type(slot.ty);
            w.module.pointer_type(pointee, 0)
        }
        false => w.value_type(slot.ty),
    };
    let parameters: Vec<_> = slots.iter().map(parameter).collect();
    let result = w.value_type(result);
    let ty = w.module.function_type(result, &parameters);
    let function = w.module.add_function(name, ty, &[]);
    for (position, slot) in (0..).zip(slots) {
        if matches!(slot.passing, Passing::Out | Passing::InOut) {
            (w.module).add_attribute(function, Position::parameter(position), Attribute::NO_ALIAS);
        }
    }
    function
}

fn add_attributes(
    module: &mut llvm::Module,
    function: llvm::FunctionId,
    entry: Option<&EntryPoint>,
    options: &Options,
) {
    let denormals = (options.preserves_denormals).map(|preserves| {
        (
            "fp32-denorm-mode",
            if preserves { "preserve" } else { "ftz" },
        )
    });
    let helpers = entry.filter(|it| it.modes.flags.contains(ModeFlags::WAVES_INCLUDE_HELPERS));
    let helpers = helpers
        .filter(|_| options.model >= 7)
        .map(|_| ("waveops-include-helper-lanes", ""));
    if options.is_library {
        module.add_attribute(function, Position::FUNCTION, Attribute::NO_UNWIND);
    }
    for (key, value) in denormals.into_iter().chain(helpers) {
        let attribute = module.text_attribute(key, value);
        module.add_attribute(function, Position::FUNCTION, attribute);
    }
}
