//! The records of variables and of their types.

use spirv::Word;
use umber_base::Span;
use umber_ir::Watched;
use umber_types::{ConstId, LayoutRule, Scalar, Type, TypeId};

use super::{Debugger, IS_PUBLIC, Record};
use crate::assembler::{Assembler, Words};

const IS_LOCAL: u32 = 4;
const STRUCTURE: u32 = 1;

/// The name of a scalar, and the number of its encoding.
fn basic(scalar: Scalar) -> (String, u32) {
    let (stem, encoding) = match scalar {
        Scalar::Bool => return ("bool".into(), 2),
        Scalar::F64 => return ("double".into(), 3),
        _ if scalar.is_float() => ("float", 3),
        _ if scalar.is_signed() => ("int", 4),
        _ => ("uint", 6),
    };
    match scalar.bits() {
        32 => (stem.into(), encoding),
        bits => (format!("{stem}{bits}_t"), encoding),
    }
}

fn size_in_bits(asm: &mut Assembler, ty: TypeId) -> Word {
    let layout = asm.layouts.of(asm.types, ty, LayoutRule::Scalar, None);
    asm.u32(layout.size.saturating_mul(8))
}

impl Debugger<'_> {
    fn ty(&mut self, asm: &mut Assembler, ty: TypeId) -> Word {
        if let Some(&known) = self.types.get(&ty) {
            return known;
        }
        let record = match asm.types[ty] {
            Type::Scalar(scalar) => {
                let (name, encoding) = basic(scalar.full_precision());
                let (name, size) = (asm.string(&name), size_in_bits(asm, ty));
                let operands = [name, size, asm.u32(encoding), asm.u32(0)];
                asm.declare_record(Record::TypeBasic, &operands)
            }
            Type::Vector(_, lanes) => {
                let operands = self.row_of(asm, ty, lanes.into());
                asm.declare_record(Record::TypeVector, &operands)
            }
            Type::Matrix { columns, .. } => {
                let [column, count] = self.row_of(asm, ty, columns.into());
                let by_columns = asm.constant(ConstId::TRUE);
                asm.declare_record(Record::TypeMatrix, &[column, count, by_columns])
            }
            Type::Array { length, .. } => {
                let length = asm.types.default_bits(length).unwrap_or(1);
                let operands = self.row_of(asm, ty, length as u32);
                asm.declare_record(Record::TypeArray, &operands)
            }
            Type::Struct(id) => {
                let name = asm.string(&asm.names[asm.types[id].name]);
                self.structure(asm, ty, name)
            }
            // A device pointer is held as two words.
            _ => self.ty(asm, TypeId::of(Scalar::U32, 2)),
        };
        self.types.insert(ty, record);
        record
    }

    fn row_of(&mut self, asm: &mut Assembler, ty: TypeId, count: u32) -> [Word; 2] {
        let part = asm.types.part(ty, 0);
        [self.ty(asm, part), asm.u32(count)]
    }

    fn structure(&mut self, asm: &mut Assembler, ty: TypeId, name: Word) -> Word {
        let (members, flags) = (asm.types.members(ty).to_vec(), asm.u32(IS_PUBLIC));
        let span = members.first().map_or(Span::NONE, |first| first.span);
        let [file, line, column] = self.place(asm, span);
        let (tag, size) = (asm.u32(STRUCTURE), size_in_bits(asm, ty));
        let mut operands = vec![name, tag, file, line, column, self.unit, name, size, flags];
        for (index, member) in members.iter().enumerate() {
            let (name, own) = (asm.string(&asm.names[member.name]), self.ty(asm, member.ty));
            let [file, line, column] = self.place(asm, member.span);
            let offset = asm.layouts.offsets(asm.types, ty, LayoutRule::Scalar)[index];
            let (offset, size) = (
                asm.u32(offset.saturating_mul(8)),
                size_in_bits(asm, member.ty),
            );
            let member = [name, own, file, line, column, offset, size, flags];
            operands.push(asm.declare_record(Record::TypeMember, &member));
        }
        asm.declare_record(Record::TypeComposite, &operands)
    }

    /// It belongs to the function in which it is first heard of.
    fn variable(&mut self, asm: &mut Assembler, watched: Watched) -> Word {
        let key = (watched.name, watched.span, watched.ty);
        if let Some(&known) = self.variables.get(&key) {
            return known;
        }
        let (name, ty) = (
            asm.string(&asm.names[watched.name]),
            self.ty(asm, watched.ty),
        );
        let ([file, line, column], flags) = (self.place(asm, watched.span), asm.u32(IS_LOCAL));
        let operands = [name, ty, file, line, column, self.scope(self.call).0, flags];
        let record = asm.declare_record(Record::LocalVariable, &operands);
        self.variables.insert(key, record);
        record
    }
}

impl Assembler<'_> {
    /// Declares a variable to the debugger, and says what it holds or, with `is_pointer`, where it lives.
    pub fn describe_variable(&mut self, watched: Watched, value: Option<Word>, is_pointer: bool) {
        self.with_debugger(|debugger, asm| {
            let variable = debugger.variable(asm, watched);
            let Some(value) = value else { return };
            let empty = &mut debugger.empty_expression;
            let empty = *empty.get_or_insert_with(|| asm.declare_record(Record::Expression, &[]));
            let mut operands = Words::from_slice(&[variable, value, empty]);
            operands.extend(watched.path.iter().map(|&index| asm.u32(index.into())));
            debugger.mark_scope(asm);
            let record = if is_pointer {
                Record::Declare
            } else {
                Record::Value
            };
            asm.emit_record(record, &operands);
        });
    }
}
