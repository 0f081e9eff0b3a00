//! Writes the functions of the final IR into an LLVM module, in one walk each. All that needed
//! deciding was decided by `raise`.

mod arithmetic;
mod calls;
mod flow;
mod memory;
mod types;

use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;
use umber_base::{IdVec, Names};
use umber_bitcode::{self as llvm, FastMath};
use umber_ir::{Function, InstId, Value};
use umber_types::{ConstId, GlobalId, Interface, LaneList, Op, OpFlags, TypeId, Types};

use crate::Options;
use crate::ops::{DxOp, Native};

/// The data layouts with minimum precision, and with true 16-bit types.
const LAYOUTS: [&str; 2] = [
    "e-m:e-p:32:32-i1:32-i8:32-i16:32-i32:32-i64:64-f16:32-f32:32-f64:64-n8:16:32:64",
    "e-m:e-p:32:32-i1:32-i8:8-i16:16-i32:32-i64:64-f16:16-f32:32-f64:64-n8:16:32:64",
];

/// Writes what a body refers to outside itself.
pub(crate) trait Extras {
    /// `index` counts from the start of the global's range.
    fn handle(
        &mut self,
        w: &mut Writer,
        global: GlobalId,
        index: llvm::Value,
        non_uniform: bool,
    ) -> llvm::Value;

    fn import(&mut self, w: &mut Writer, index: u32) -> llvm::FunctionId;
}

pub(crate) struct Writer<'a> {
    pub module: llvm::Module,
    types: &'a Types,
    names: &'a Names,
    interface: &'a Interface,
    is_library: bool,
    /// No float is marked as one that a driver may compute otherwise.
    pub strict_floats: bool,
    /// Where the instructions come from, if debug information is wanted.
    pub marks: Option<Vec<crate::debug::Mark>>,
    /// Outside a library not even a struct may hold a vector, and an array lies the same.
    has_vectors: bool,
    operations: FxHashMap<(DxOp, llvm::TypeId), llvm::FunctionId>,
    handle: Option<llvm::TypeId>,
    structs: FxHashMap<TypeId, llvm::TypeId>,
    constants: IdVec<ConstId, Option<llvm::Value>>,
    tables: FxHashMap<ConstId, llvm::Value>,
    globals: FxHashMap<GlobalId, llvm::Value>,
}

impl<'a> Writer<'a> {
    pub fn new(
        types: &'a Types,
        names: &'a Names,
        interface: &'a Interface,
        options: &Options,
    ) -> Self {
        Self {
            module: llvm::Module::new("dxil-ms-dx", LAYOUTS[usize::from(options.native_16_bit)]),
            types,
            names,
            interface,
            is_library: options.is_library,
            strict_floats: false,
            marks: options.debug.as_ref().map(|_| Vec::new()),
            has_vectors: options.is_library,
            operations: FxHashMap::with_capacity_and_hasher(28, FxBuildHasher),
            handle: None,
            structs: FxHashMap::default(),
            constants: vec![None; types.constant_count()].into(),
            tables: FxHashMap::default(),
            globals: FxHashMap::default(),
        }
    }

    /// Writes the body of `target`. The function's parameters are its first arguments, and
    /// `payloads` gives the positions of those that stand for globals.
    pub fn function(
        &mut self,
        function: &Function,
        target: llvm::FunctionId,
        payloads: &[(GlobalId, usize)],
        extras: &mut dyn Extras,
    ) {
        self.module.begin_body(target);
        let argument = |&(global, position)| (global, self.module.argument(position));
        let mut body = Body {
            payloads: payloads.iter().map(argument).collect(),
            values: vec![None; function.insts.len()].into(),
            parts_used: parts_used(function),
            flow: flow::Flow::default(),
            function,
            extras,
            w: self,
        };
        for (position, id) in function.parameters(InstId(0)).enumerate() {
            body.values[id] = Some(body.w.module.argument(position));
        }
        body.write();
        self.module.end_body();
        self.module.skip_empty_blocks(target);
    }
}

/// For each result with several parts, a bit for each that is taken.
fn parts_used(function: &Function) -> IdVec<InstId, u8> {
    let mut used = IdVec::from(vec![0; function.insts.len()]);
    for (id, inst) in function.insts.iter() {
        if inst.op == Op::Extract
            && let Some(whole) = function.operands(id)[0].as_inst()
        {
            used[whole] |= 1 << inst.immediate;
        }
    }
    used
}

type Operands = SmallVec<[llvm::Value; 4]>;

/// A function that is being written.
struct Body<'b, 'a> {
    w: &'b mut Writer<'a>,
    function: &'b Function,
    extras: &'b mut dyn Extras,
    values: IdVec<InstId, Option<llvm::Value>>,
    parts_used: IdVec<InstId, u8>,
    /// Those that are this function's own: arguments, and variables that it lends to other shaders.
    payloads: FxHashMap<GlobalId, llvm::Value>,
    flow: flow::Flow,
}

impl Body<'_, '_> {
    fn type_of(&self, value: Value) -> TypeId {
        self.function.type_of(value, self.w.types)
    }

    fn value(&mut self, value: Value) -> llvm::Value {
        match (value.as_inst(), value.as_const()) {
            (Some(id), _) => self.values[id].unwrap_or_else(|| self.pointer(value)),
            (_, constant) => self
                .w
                .constant(constant.expect("a value is one or the other")),
        }
    }

    fn operands(&mut self, id: InstId) -> Operands {
        let operands = self.function.operands(id).iter();
        operands.map(|&operand| self.value(operand)).collect()
    }

    fn math(&self, id: InstId) -> FastMath {
        match self.w.strict_floats || self.function[id].flags.contains(OpFlags::PRECISE) {
            true => FastMath::Off,
            false => FastMath::On,
        }
    }

    /// Any instruction but those of control flow. A pointer to a part is written where it is used.
    fn instruction(&mut self, id: InstId) -> Option<llvm::Value> {
        let inst = self.function[id];
        if let Some(native) = Native::of(&inst) {
            return Some(self.native(id, native));
        }
        Some(match inst.op {
            Op::Global | Op::Element => return None,
            Op::Variable | Op::Load | Op::Store | Op::Atomic | Op::ExtractDynamic => {
                return self.access(id);
            }
            Op::Extract | Op::Construct | Op::Insert | Op::Shuffle => self.composite(id),
            Op::CallLinked => {
                let (callee, arguments) = (
                    self.extras.import(self.w, inst.immediate),
                    self.operands(id),
                );
                self.w.module.call(callee, &arguments)
            }
            _ => self.arithmetic(id),
        })
    }

    /// Takes a part of a call's result, or moves the lanes of the vectors that pass between functions.
    fn composite(&mut self, id: InstId) -> llvm::Value {
        let (inst, operands) = (self.function[id], self.operands(id));
        let whole = self.type_of(self.function.operands(id)[0]);
        if self.w.types.is_matrix(inst.ty) {
            return self.w.matrix_of(inst.ty, &operands);
        }
        if self.w.types.is_matrix(whole) {
            return self.w.column_of(whole, operands[0], inst.immediate);
        }
        if inst.op == Op::Extract && !whole.is_vector() {
            return self.w.module.extract_value(operands[0], inst.immediate);
        }
        let (ty, m) = (self.w.value_type(inst.ty), &mut self.w.module);
        let mut take = |vector: llvm::Value, lane: u32| {
            let lane = m.const_u32(lane);
            m.extract_element(vector, lane)
        };
        let lanes: Operands = match inst.op {
            Op::Extract => return take(operands[0], inst.immediate),
            Op::Insert => {
                let lane = m.const_u32(inst.immediate);
                return m.insert_element(operands[0], operands[1], lane);
            }
            Op::Shuffle => {
                let (picks, count) = (LaneList::from_immediate(inst.immediate), whole.lanes());
                let pick =
                    |&pick: &u8| take(operands[usize::from(pick >= count)], (pick % count).into());
                picks.iter().map(pick).collect()
            }
            _ => operands,
        };
        let empty = m.undef(ty);
        (0..).zip(lanes).fold(empty, |vector, (lane, scalar)| {
            let lane = m.const_u32(lane);
            m.insert_element(vector, scalar, lane)
        })
    }
}
