//! Bindings and buffers, from the records of `dx.resources`.

use umber_bitcode::{self as llvm, Module, TypeId};

use super::node::Node;
use super::types::{TypeReader, whole_rows};
use super::{Binding, Buffer, Variable};
use crate::Malformed;

/// In the order of the lists in `dx.resources`. The numbers are also those of `RDAT`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Class {
    ReadOnly,
    Writable,
    Constant,
    Sampler,
}

/// DXIL's kinds of resource, as far as they are no plain textures.
mod shape {
    pub const MULTISAMPLED: u32 = 3;
    pub const MULTISAMPLED_ARRAY: u32 = 8;
    pub const TYPED_BUFFER: u32 = 10;
    pub const RAW_BUFFER: u32 = 11;
    pub const STRUCTURED_BUFFER: u32 = 12;
    pub const TEXTURE_BUFFER: u32 = 15;
    pub const ACCELERATION_STRUCTURE: u32 = 16;
    pub const FEEDBACK: u32 = 17;
    pub const FEEDBACK_ARRAY: u32 = 18;
}

/// The `D3D_SRV_DIMENSION` of each kind.
const DIMENSIONS: [u32; 19] = [0, 2, 4, 6, 8, 9, 3, 5, 7, 10, 1, 1, 1, 0, 0, 0, 0, 4, 5];

/// `D3D_SHADER_INPUT_FLAGS`. The two bits above these hold a texel's lanes less one.
const USER_PACKED: u32 = 1;
const COMPARISON_SAMPLER: u32 = 2;

/// A resource as reflection shows it.
pub struct Resource {
    pub class: Class,
    pub binding: Binding,
    pub buffer: Option<Buffer>,
}

/// In the order of bindings.
pub fn read(module: &Module, types: &mut TypeReader) -> Result<Vec<Resource>, Malformed> {
    let lists = Node::named(module, "dx.resources");
    let mut resources = Vec::new();
    for class in [
        Class::Constant,
        Class::Sampler,
        Class::ReadOnly,
        Class::Writable,
    ] {
        for record in lists.get(class as usize).operands() {
            let symbol = module.pointee(record.get(1).ty()).unwrap_or(TypeId::VOID);
            let (lengths, ty) = types.dimensions(symbol);
            let record = Record {
                class,
                node: record,
                ty,
                rank: lengths.len(),
            };
            let buffer = record.buffer(types)?;
            let binding = record.binding(module, buffer.as_ref());
            resources.push(Resource {
                class,
                binding,
                buffer,
            });
        }
    }
    Ok(resources)
}

struct Record<'m> {
    class: Class,
    node: Node<'m>,
    /// The struct of one resource, and the dimensions of the array that it is in.
    ty: TypeId,
    rank: usize,
}

impl Record<'_> {
    fn number(&self, index: usize) -> u32 {
        self.node.get(index).number()
    }

    fn buffer(&self, types: &mut TypeReader) -> Result<Option<Buffer>, Malformed> {
        let mut name = self.node.get(2).text().to_owned();
        let (kind, size, variables) = match (self.class, self.number(6)) {
            (Class::Sampler, _) => return Ok(None),
            (Class::Constant, size) => {
                let mut variables = types.variables(self.ty)?;
                // An array of buffers shows as one buffer that holds an array of one.
                for variable in variables.iter_mut().filter(|_| self.rank > 0) {
                    variable.ty.elements = variable.ty.elements.max(1);
                }
                (0, whole_rows(size), variables)
            }
            (_, shape::TEXTURE_BUFFER) => {
                let variables = types.variables(self.ty)?;
                let end = |it: &Variable| it.offset.saturating_add(it.size);
                let size = variables.iter().map(end).max().unwrap_or(0);
                (1, whole_rows(size), variables)
            }
            (_, shape::STRUCTURED_BUFFER) => {
                name += &"[0]".repeat(self.rank);
                let element = types.element(self.ty)?;
                (3, element.size, vec![element])
            }
            _ => return Ok(None),
        };
        Ok(Some(Buffer {
            name,
            kind,
            size,
            variables,
        }))
    }

    fn binding(&self, module: &Module, buffer: Option<&Buffer>) -> Binding {
        let mut binding = Binding {
            name: self.node.get(2).text().into(),
            kind: self.input_type(),
            space: self.number(3),
            register: self.number(4),
            count: Some(self.number(5)).filter(|&count| count != u32::MAX),
            id: self.number(0),
            flags: 0,
            return_type: 0,
            dimension: 0,
            samples: 0,
        };
        let shape = self.number(6);
        let (declared_samples, tags) = match self.class {
            Class::Constant => {
                binding.flags = USER_PACKED;
                return binding;
            }
            Class::Sampler => {
                binding.flags = if shape == 1 { COMPARISON_SAMPLER } else { 0 };
                return binding;
            }
            Class::ReadOnly if shape == shape::TEXTURE_BUFFER => {
                binding.flags = USER_PACKED;
                return binding;
            }
            Class::ReadOnly => (self.number(7), self.node.get(8)),
            Class::Writable => (0, self.node.get(10)),
        };
        binding.return_type = return_type(tags.tagged(0).number());
        binding.dimension = DIMENSIONS.get(shape as usize).copied().unwrap_or(0);
        binding.samples = match shape {
            shape::MULTISAMPLED | shape::MULTISAMPLED_ARRAY => declared_samples,
            shape::RAW_BUFFER => 0,
            _ => buffer.map_or(u32::MAX, |buffer| buffer.size),
        };
        let texel = module.members(self.ty).first().map(|&ty| module.ty(ty));
        if let Some(llvm::Type::Vector {
            len: lanes @ 2..=4, ..
        }) = texel
            && shape <= shape::TYPED_BUFFER
        {
            binding.flags = (lanes - 1) << 2;
        }
        binding
    }

    /// `D3D_SHADER_INPUT_TYPE`.
    fn input_type(&self) -> u32 {
        let has_counter = self.number(8) != 0;
        match (self.class, self.number(6)) {
            (Class::Constant, _) => 0,
            (Class::Sampler, _) => 3,
            (_, shape::TEXTURE_BUFFER) => 1,
            (_, shape::ACCELERATION_STRUCTURE) => 12,
            (_, shape::FEEDBACK | shape::FEEDBACK_ARRAY) => 13,
            (Class::ReadOnly, shape::STRUCTURED_BUFFER) => 5,
            (Class::ReadOnly, shape::RAW_BUFFER) => 7,
            (Class::ReadOnly, _) => 2,
            (Class::Writable, shape::STRUCTURED_BUFFER) if has_counter => 11,
            (Class::Writable, shape::STRUCTURED_BUFFER) => 6,
            (Class::Writable, shape::RAW_BUFFER) => 8,
            (Class::Writable, _) => 4,
        }
    }
}

/// The `D3D_RESOURCE_RETURN_TYPE` of one of DXIL's component types.
fn return_type(component: u32) -> u32 {
    match component {
        12 | 14 | 16 => 1,
        11 | 13 | 15 => 2,
        2 | 4 | 6 => 3,
        3 | 5 | 7 => 4,
        8 | 9 => 5,
        10 => 7,
        _ => 6,
    }
}
