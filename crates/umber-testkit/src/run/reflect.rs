//! Reads from a valid SPIR-V module what a host needs: entry points, and each descriptor's name,
//! place and kind. It shares no code with the compiler, so that the two cannot share a mistake.

use std::collections::HashMap;
use std::ffi::{CStr, CString};

use ash::vk::{DescriptorType, ImageViewType, ShaderStageFlags};

const OP_NAME: u32 = 5;
const OP_ENTRY_POINT: u32 = 15;
const OP_TYPE_IMAGE: u32 = 25;
const OP_TYPE_SAMPLER: u32 = 26;
const OP_TYPE_SAMPLED_IMAGE: u32 = 27;
const OP_TYPE_ARRAY: u32 = 28;
const OP_TYPE_RUNTIME_ARRAY: u32 = 29;
const OP_TYPE_STRUCT: u32 = 30;
const OP_TYPE_POINTER: u32 = 32;
const OP_VARIABLE: u32 = 59;
const OP_DECORATE: u32 = 71;
const OP_TYPE_ACCELERATION_STRUCTURE: u32 = 5341;

const BUFFER_BLOCK: u32 = 3;
const BINDING: u32 = 33;
const DESCRIPTOR_SET: u32 = 34;
const INPUT_ATTACHMENT_INDEX: u32 = 43;
const STORAGE_BUFFER_CLASS: u32 = 12;

pub(crate) struct Module {
    pub words: Vec<u32>,
    pub entries: Vec<(CString, ShaderStageFlags)>,
    pub descriptors: Vec<Descriptor>,
}

pub(crate) struct Descriptor {
    pub name: String,
    pub set: u32,
    pub binding: u32,
    pub kind: DescriptorType,
    /// Meaningful for images only.
    pub view: ImageViewType,
    pub input_attachment: Option<u32>,
}

#[derive(Default)]
struct Declarations<'a> {
    names: HashMap<u32, CString>,
    /// By target and decoration: the first operand, or zero.
    decorations: HashMap<(u32, u32), u32>,
    /// By id: the opcode and the other operands.
    types: HashMap<u32, (u32, &'a [u32])>,
}

impl Module {
    pub fn read(bytes: &[u8]) -> Self {
        let words = ash::util::read_spv(&mut std::io::Cursor::new(bytes)).expect("SPIR-V");
        let (mut entries, mut descriptors) = (Vec::new(), Vec::new());
        let mut seen = Declarations::default();
        let mut rest = &words[5..];
        while let Some(head) = rest.first() {
            let (instruction, after) = rest.split_at((head >> 16) as usize);
            rest = after;
            match (head & 0xffff, &instruction[1..]) {
                (OP_ENTRY_POINT, [model, _, name @ ..]) => {
                    entries.push((text(name), stage(*model)))
                }
                (OP_NAME, [id, name @ ..]) => _ = seen.names.insert(*id, text(name)),
                (OP_DECORATE, [id, decoration, operands @ ..]) => {
                    let operand = operands.first().copied().unwrap_or(0);
                    seen.decorations.insert((*id, *decoration), operand);
                }
                (
                    opcode @ (OP_TYPE_IMAGE..=OP_TYPE_POINTER | OP_TYPE_ACCELERATION_STRUCTURE),
                    [id, operands @ ..],
                ) => _ = seen.types.insert(*id, (opcode, operands)),
                (OP_VARIABLE, [ty, id, class, ..]) => {
                    descriptors.extend(seen.descriptor(*id, *ty, *class))
                }
                _ => {}
            }
        }
        Self {
            words,
            entries,
            descriptors,
        }
    }
}

impl Module {
    /// Gives the only entry point another name.
    pub fn rename_entry_point(&mut self, name: &str) {
        let length = |word: u32| (word >> 16) as usize;
        let mut start = 5;
        while self.words[start] & 0xffff != OP_ENTRY_POINT {
            start += length(self.words[start]);
        }
        let name = CString::new(name).expect("a name without a zero");
        let word = |bytes: &[u8]| {
            bytes
                .iter()
                .rfold(0, |word, &byte| word << 8 | u32::from(byte))
        };
        let words = |name: &CStr| Vec::from_iter(name.to_bytes_with_nul().chunks(4).map(word));
        let (old, new) = (words(&self.entries[0].0).len(), words(&name));
        self.words[start] =
            ((length(self.words[start]) - old + new.len()) as u32) << 16 | OP_ENTRY_POINT;
        self.words.splice(start + 3..start + 3 + old, new);
        self.entries[0].0 = name;
    }
}

impl Declarations<'_> {
    fn descriptor(&self, variable: u32, ty: u32, class: u32) -> Option<Descriptor> {
        let decoration = |which| self.decorations.get(&(variable, which)).copied();
        let binding = decoration(BINDING)?;
        let (kind, view) = self.kind(ty, class);
        Some(Descriptor {
            name: (self.names.get(&variable))
                .map_or(String::new(), |it| it.to_string_lossy().into()),
            set: decoration(DESCRIPTOR_SET)?,
            binding,
            kind,
            view,
            input_attachment: decoration(INPUT_ATTACHMENT_INDEX),
        })
    }

    fn kind(&self, ty: u32, class: u32) -> (DescriptorType, ImageViewType) {
        let is_storage =
            class == STORAGE_BUFFER_CLASS || self.decorations.contains_key(&(ty, BUFFER_BLOCK));
        let kind = match self.types[&ty] {
            (OP_TYPE_POINTER, [_, inner])
            | (OP_TYPE_ARRAY | OP_TYPE_RUNTIME_ARRAY, [inner, ..]) => {
                return self.kind(*inner, class);
            }
            (OP_TYPE_IMAGE, &[_, dimension, _, arrayed, _, sampled, ..]) => {
                return image_kind(dimension, arrayed == 1, sampled == 1);
            }
            (OP_TYPE_SAMPLED_IMAGE, [image]) => {
                return (
                    DescriptorType::COMBINED_IMAGE_SAMPLER,
                    self.kind(*image, class).1,
                );
            }
            (OP_TYPE_SAMPLER, _) => DescriptorType::SAMPLER,
            (OP_TYPE_ACCELERATION_STRUCTURE, _) => DescriptorType::ACCELERATION_STRUCTURE_KHR,
            (OP_TYPE_STRUCT, _) if is_storage => DescriptorType::STORAGE_BUFFER,
            (OP_TYPE_STRUCT, _) => DescriptorType::UNIFORM_BUFFER,
            (opcode, _) => panic!("no descriptor has a type with opcode {opcode}"),
        };
        (kind, ImageViewType::TYPE_2D)
    }
}

fn image_kind(dimension: u32, arrayed: bool, sampled: bool) -> (DescriptorType, ImageViewType) {
    let kind = match (dimension, sampled) {
        (5, true) => DescriptorType::UNIFORM_TEXEL_BUFFER,
        (5, false) => DescriptorType::STORAGE_TEXEL_BUFFER,
        (6, _) => DescriptorType::INPUT_ATTACHMENT,
        (_, true) => DescriptorType::SAMPLED_IMAGE,
        (_, false) => DescriptorType::STORAGE_IMAGE,
    };
    let view = match (dimension, arrayed) {
        (0, false) => ImageViewType::TYPE_1D,
        (0, true) => ImageViewType::TYPE_1D_ARRAY,
        (2, _) => ImageViewType::TYPE_3D,
        (3, false) => ImageViewType::CUBE,
        (3, true) => ImageViewType::CUBE_ARRAY,
        (_, false) => ImageViewType::TYPE_2D,
        (_, true) => ImageViewType::TYPE_2D_ARRAY,
    };
    (kind, view)
}

fn stage(execution_model: u32) -> ShaderStageFlags {
    match execution_model {
        // From vertex to compute, Vulkan's bits are in the order of SPIR-V's models.
        0..=5 => ShaderStageFlags::from_raw(1 << execution_model),
        5313 => ShaderStageFlags::RAYGEN_KHR,
        5314 => ShaderStageFlags::INTERSECTION_KHR,
        5315 => ShaderStageFlags::ANY_HIT_KHR,
        5316 => ShaderStageFlags::CLOSEST_HIT_KHR,
        5317 => ShaderStageFlags::MISS_KHR,
        5318 => ShaderStageFlags::CALLABLE_KHR,
        5364 => ShaderStageFlags::TASK_EXT,
        5365 => ShaderStageFlags::MESH_EXT,
        other => panic!("lavapipe cannot run execution model {other}"),
    }
}

fn text(words: &[u32]) -> CString {
    let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
    CStr::from_bytes_until_nul(&bytes)
        .expect("a terminated string")
        .into()
}
