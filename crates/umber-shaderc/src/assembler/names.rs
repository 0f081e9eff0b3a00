//! The operands that are spelt by name.

use rspirv::dr::Operand;
use rspirv::grammar::{LogicalOperand, OperandKind};
use rspirv::spirv;

/// From names such as `Bias|ConstOffset`.
fn mask<T: bitflags::Flags<Bits = u32>>(text: &str) -> Option<T> {
    let bit = |name: &str| {
        let is_it =
            |flag: &&bitflags::Flag<T>| flag.name().replace('_', "").eq_ignore_ascii_case(name);
        let found = T::FLAGS.iter().find(is_it).map(|flag| flag.value().bits());
        found.or((name == "None").then_some(0))
    };
    let bits = text
        .split('|')
        .try_fold(0, |bits, name| Some(bits | bit(name)?));
    bits.map(T::from_bits_retain)
}

macro_rules! kinds {
    (values: $($value:ident)*; masks: $($mask:ident)*) => {
        /// Its word, and the operands that must follow it.
        pub fn value_of(kind: OperandKind, text: &str) -> Option<(u32, Vec<LogicalOperand>)> {
            let (word, operand) = match kind {
                // Its names would otherwise start with digits.
                OperandKind::Dim => {
                    let value: spirv::Dim = format!("Dim{text}").parse().ok()?;
                    (value as u32, Operand::Dim(value))
                }
                $(OperandKind::$value => {
                    let value: spirv::$value = text.parse().ok()?;
                    (value as u32, Operand::$value(value))
                })*
                $(OperandKind::$mask => {
                    let value: spirv::$mask = mask(text)?;
                    (value.bits(), Operand::$mask(value))
                })*
                _ => return None,
            };
            Some((word, operand.additional_operands()))
        }
    };
}

kinds! {
    values: SourceLanguage ExecutionModel AddressingModel MemoryModel ExecutionMode StorageClass
        ImageFormat FPRoundingMode FPEncoding LinkageType AccessQualifier FunctionParameterAttribute
        Decoration BuiltIn GroupOperation Capability PackedVectorFormat;
    masks: ImageOperands FPFastMathMode SelectionControl LoopControl FunctionControl MemoryAccess
        RawAccessChainOperands CooperativeMatrixOperands CooperativeMatrixReduce TensorAddressingOperands
}
