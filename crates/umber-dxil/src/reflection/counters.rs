//! `dx.counters`: the numbers of instructions and of bytes that a shader's description gives.

use umber_bitcode::{BinaryOp, CastOp, Instruction, Linkage, Module, Op, Type, TypeId, Value};

macro_rules! counters {
    ($($counter:ident $name:literal,)*) => {
        #[derive(Clone, Copy)]
        enum Counter {
            $($counter,)*
        }

        const NAMES: &[&str] = &[$($name,)*];
    };
}

counters! {
    LocalBytes "array_local_bytes",
    LocalAccesses "array_local_ldst",
    StaticBytes "array_static_bytes",
    StaticAccesses "array_static_ldst",
    SharedBytes "array_tgsm_bytes",
    SharedAccesses "array_tgsm_ldst",
    Atomics "atomic",
    Barriers "barrier",
    Branches "branches",
    Floats "floats",
    Cuts "gs_cut",
    Emits "gs_emit",
    Instructions "insts",
    Signed "ints",
    InputLoads "sig_ld",
    OutputStores "sig_st",
    BiasedSamples "tex_bias",
    Comparisons "tex_cmp",
    GradientSamples "tex_grad",
    ResourceLoads "tex_load",
    Samples "tex_norm",
    ResourceStores "tex_store",
    Unsigned "uints",
}

use Counter::*;

pub(super) fn add(module: &mut Module) {
    let mut counts = [0u32; NAMES.len()];
    let mut count = |counter: Counter, amount: u32| {
        counts[counter as usize] = counts[counter as usize].saturating_add(amount);
    };
    for global in module.globals() {
        if let Some((bytes, _)) = array_counters(module, global.into()) {
            count(bytes, bytes_of(module, module.global(global).ty));
        }
    }
    let bodies = module.functions().map(|it| &module.function(it).body);
    for &id in bodies.flatten().flat_map(|body| &body.instructions) {
        let instruction = module.instruction(id);
        if matches!(instruction.op, Op::Label(_)) {
            continue;
        }
        count(Instructions, 1);
        if let Op::Alloca { .. } = instruction.op
            && let Some((bytes, _)) = array_counters(module, Value::Local(id))
        {
            count(bytes, bytes_of(module, instruction.ty));
        }
        for &counter in counters_of(module, instruction) {
            count(counter, 1);
        }
    }
    let mut pairs = Vec::new();
    for (name, count) in NAMES.iter().zip(counts).filter(|pair| pair.1 != 0) {
        pairs.extend([module.md_str(name), module.md_u32(count)]);
    }
    let node = module.md_node(&pairs);
    module.set_named_metadata("dx.counters", &[node]);
}

fn counters_of(module: &Module, instruction: &Instruction) -> &'static [Counter] {
    let operands = module.operands(instruction);
    match instruction.op {
        Op::Binary { .. } if matches!(module.ty(instruction.ty), Type::Float(_)) => &[Floats],
        Op::Binary { op, .. } => match op {
            BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul => &[Signed],
            BinaryOp::SDiv | BinaryOp::SRem | BinaryOp::AShr => &[Signed],
            _ => &[Unsigned],
        },
        Op::Compare { predicate, .. } if predicate.is_float() => &[Floats],
        Op::Compare { .. } | Op::Cast(CastOp::Trunc | CastOp::SExt) => &[Signed],
        Op::Cast(CastOp::ZExt) => &[Unsigned],
        Op::Cast(CastOp::Bitcast | CastOp::AddressSpace) => &[],
        Op::Cast(_) => &[Floats],
        Op::Atomic(_) | Op::CompareExchange => &[Atomics],
        Op::Branch if operands.len() > 1 => &[Branches],
        Op::Load { .. } | Op::Store { .. } => match array_counters(module, operands[0]) {
            Some((_, accesses)) => accesses,
            None => &[],
        },
        Op::Call { .. } => match *operands {
            [Value::Function(callee), opcode, ..]
                if module.function_name(callee).starts_with("dx.op.") =>
            {
                counters_of_operation(module.scalar_bits(opcode).unwrap_or(0))
            }
            _ => &[],
        },
        _ => &[],
    }
}

fn counters_of_operation(opcode: u64) -> &'static [Counter] {
    match opcode {
        4 | 103 | 104 => &[InputLoads],
        5 | 106 | 171 | 172 => &[OutputStores],
        6..=29 | 35 | 36 | 47 | 54..=56 | 162 => &[Floats],
        37 | 38 | 41 | 48 | 51 | 163 => &[Signed],
        30..=34 | 39 | 40 | 42..=45 | 49 | 50 | 52 | 53 | 164 => &[Unsigned],
        60 | 62 | 73 | 223 => &[Samples],
        61 => &[BiasedSamples],
        63 => &[GradientSamples],
        64 | 65 | 74 | 224 | 254 | 255 => &[Comparisons],
        66 | 68 | 139 => &[ResourceLoads],
        67 | 69 | 140 | 174..=177 | 225 => &[ResourceStores],
        70 | 78 | 79 => &[Atomics],
        80 | 244..=246 => &[Barriers],
        97 => &[Emits],
        98 => &[Cuts],
        99 => &[Emits, Cuts],
        _ => &[],
    }
}

/// If the pointer is into a writable array, the counters of its bytes and of its accesses.
fn array_counters(module: &Module, mut pointer: Value) -> Option<(Counter, &'static [Counter])> {
    const SHARED: u32 = 3;
    let counters: (_, &[_]) = loop {
        pointer = match pointer {
            Value::Global(id) => match module.global(id) {
                it if it.address_space == SHARED => break (SharedBytes, &[SharedAccesses]),
                it if it.constant || it.linkage != Linkage::INTERNAL => return None,
                _ => break (StaticBytes, &[StaticAccesses]),
            },
            Value::Local(id) => match module.instruction(id).op {
                Op::Alloca { .. } => break (LocalBytes, &[LocalAccesses]),
                Op::ElementPointer { .. } | Op::Cast(_) => {
                    module.operands(module.instruction(id))[0]
                }
                _ => return None,
            },
            _ => *module.constant_operands(pointer).first()?,
        };
    };
    let held = module.pointee(module.type_of(pointer))?;
    matches!(module.ty(held), Type::Array { .. }).then_some(counters)
}

/// Without padding. For a pointer, that of its pointee.
fn bytes_of(module: &Module, ty: TypeId) -> u32 {
    match module.ty(ty) {
        Type::Pointer { pointee, .. } => bytes_of(module, pointee),
        Type::Array { element, len } => bytes_of(module, element).saturating_mul(len as u32),
        Type::Vector { element, len } => bytes_of(module, element) * len,
        Type::Int(bits @ 16..) | Type::Float(bits) => bits / 8,
        Type::Int(_) => 4,
        _ => {
            let sizes = module.members(ty).iter().map(|&it| bytes_of(module, it));
            sizes.fold(0, u32::saturating_add)
        }
    }
}
