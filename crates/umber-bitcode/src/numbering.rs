//! What a module's definitions and named metadata refer to, directly or not, and the number that
//! each such thing has in the file. Parts come before their wholes, except in cycles of metadata.

use crate::{
    AttributesId, Body, Constant, ConstantId, FunctionId, GlobalId, MdId, Metadata, Module, Op,
    Type, TypeId, Value,
};

/// In a table of numbers: nothing refers to this.
const UNUSED: u32 = u32::MAX;
/// In a table of numbers: this will get one.
const USED: u32 = u32::MAX - 1;

pub(crate) struct Numbering<'m> {
    module: &'m Module,
    pub types: Vec<TypeId>,
    pub globals: Vec<GlobalId>,
    pub functions: Vec<FunctionId>,
    pub constants: Vec<Value>,
    pub metadata: Vec<MdId>,
    pub attributes: Vec<AttributesId>,
    type_numbers: Vec<u32>,
    global_numbers: Vec<u32>,
    function_numbers: Vec<u32>,
    constant_numbers: Vec<u32>,
    metadata_numbers: Vec<u32>,
    /// Values that are used, and whose own references have yet to be followed.
    pending: Vec<Value>,
    /// The nodes on the way to the one that is being numbered, each with the operands that it has left.
    path: Vec<(MdId, std::slice::Iter<'m, MdId>)>,
}

/// Numbers the used entries from `first` on, and returns their indices.
#[inline(never)]
fn number_used(numbers: &mut [u32], first: usize) -> std::vec::IntoIter<u32> {
    let mut used = Vec::with_capacity(numbers.len());
    for (number, index) in numbers.iter_mut().zip(0..) {
        if *number == USED {
            *number = (first + used.len()) as u32;
            used.push(index);
        }
    }
    used.into_iter()
}

/// Whether an aggregate is written as the bits of its elements, which then need no numbers.
pub(crate) fn is_plain_data(module: &Module, value: Value) -> bool {
    let (Type::Array { element, .. } | Type::Vector { element, .. }) =
        module.ty(module.type_of(value))
    else {
        return false;
    };
    let is_scalar = |&part| module.scalar_bits(part).is_some();
    matches!(
        module.ty(element),
        Type::Int(16 | 32 | 64) | Type::Float(32 | 64)
    ) && module.constant(value) == Some(Constant::Aggregate)
        && module.constant_operands(value).iter().all(is_scalar)
}

impl<'m> Numbering<'m> {
    pub fn of(module: &'m Module) -> Self {
        let mut numbering = Self {
            module,
            types: Vec::new(),
            globals: Vec::new(),
            functions: Vec::new(),
            constants: Vec::new(),
            metadata: Vec::with_capacity(module.metadata.len()),
            attributes: Vec::new(),
            type_numbers: vec![UNUSED; module.types.len()],
            global_numbers: vec![UNUSED; module.globals.len()],
            function_numbers: vec![UNUSED; module.functions.len()],
            constant_numbers: vec![UNUSED; module.constants.len()],
            metadata_numbers: vec![UNUSED; module.metadata.len()],
            pending: Vec::with_capacity(module.constants.len()),
            path: Vec::with_capacity(8),
        };
        for &node in module.named_metadata.iter().flat_map(|named| &named.1) {
            numbering.use_metadata(node);
        }
        for (id, function) in module.functions.iter() {
            if let Some(body) = &function.body {
                numbering.use_value(id.into());
                numbering.use_body(body);
            }
        }
        numbering.follow_values();
        numbering.number_types();
        numbering.number_values();
        numbering
    }

    #[inline]
    pub fn ty(&self, id: TypeId) -> u64 {
        self.type_numbers[id.0 as usize].into()
    }

    /// The number of a global variable, a function or a constant.
    #[inline]
    pub fn value(&self, value: Value) -> u32 {
        match value {
            Value::Constant(id) => self.constant_numbers[id.0 as usize],
            Value::Global(id) => self.global_numbers[id.0 as usize],
            Value::Function(id) => self.function_numbers[id.0 as usize],
            Value::Metadata(id) => self.metadata_numbers[id.0 as usize],
            Value::Local(_) | Value::Block(_) => UNUSED,
        }
    }

    /// How many values there are outside of bodies.
    pub fn value_count(&self) -> u32 {
        (self.globals.len() + self.functions.len() + self.constants.len()) as u32
    }

    pub fn md(&self, id: MdId) -> u64 {
        self.metadata_numbers[id.0 as usize].into()
    }

    /// The number plus one, or 0 for null.
    pub fn md_or_null(&self, id: MdId) -> u64 {
        if id == MdId::NULL { 0 } else { self.md(id) + 1 }
    }

    /// The number plus one, or 0 for none.
    pub fn attributes_or_none(&self, id: AttributesId) -> u64 {
        let position = self.attributes.iter().position(|&known| known == id);
        position.map_or(0, |position| position as u64 + 1)
    }

    fn use_type(&mut self, id: TypeId) {
        self.type_numbers[id.0 as usize] = USED;
    }

    fn use_attributes(&mut self, id: AttributesId) {
        if id != AttributesId::NONE && !self.attributes.contains(&id) {
            self.attributes.push(id);
        }
    }

    #[inline]
    fn use_value(&mut self, value: Value) {
        let number = match value {
            Value::Constant(id) => &mut self.constant_numbers[id.0 as usize],
            Value::Global(id) => &mut self.global_numbers[id.0 as usize],
            Value::Function(id) => &mut self.function_numbers[id.0 as usize],
            Value::Metadata(id) => return self.use_metadata(id),
            Value::Local(_) | Value::Block(_) => return,
        };
        if std::mem::replace(number, USED) == UNUSED {
            self.pending.push(value);
        }
    }

    fn use_body(&mut self, body: &Body) {
        for &id in &body.instructions {
            let instruction = self.module.instruction(id);
            self.use_type(instruction.ty);
            if let Op::Call { attributes, .. } = instruction.op {
                self.use_attributes(attributes);
            }
            for &operand in self.module.operands(instruction) {
                self.use_value(operand);
            }
        }
        for &(_, _, node) in &body.attachments {
            self.use_metadata(node);
        }
        for (_, location) in &body.locations {
            self.use_metadata(location.scope);
            self.use_metadata(location.inlined_at);
        }
    }

    /// Whether `id` needs a number and was not met before.
    fn meet_metadata(&mut self, id: MdId) -> bool {
        let number = &mut self.metadata_numbers[id.0 as usize];
        let is_new = *number == UNUSED
            && !matches!(
                self.module.metadata(id),
                Metadata::Null | Metadata::Number(_) | Metadata::Value(Value::Local(_))
            );
        if is_new {
            *number = USED;
        }
        is_new
    }

    fn use_metadata(&mut self, root: MdId) {
        if !self.meet_metadata(root) {
            return;
        }
        let module = self.module;
        let mut path = std::mem::take(&mut self.path);
        path.push((root, module.md_operands(root).iter()));
        while let Some((id, operands)) = path.last_mut() {
            let id = *id;
            if let Some(&operand) = operands.find(|&&operand| self.meet_metadata(operand)) {
                path.push((operand, module.md_operands(operand).iter()));
                continue;
            }
            path.pop();
            self.metadata_numbers[id.0 as usize] = self.metadata.len() as u32;
            self.metadata.push(id);
            if let Some(value) = module.md_as_value(id) {
                self.use_value(value);
            }
        }
        self.path = path;
    }

    fn follow_values(&mut self) {
        let module = self.module;
        while let Some(value) = self.pending.pop() {
            self.use_type(module.type_of(value));
            let parts = match value {
                Value::Global(id) => module.global(id).initializer.as_slice(),
                _ => match module.constant_operands(value) {
                    [_, ..] if is_plain_data(module, value) => &[],
                    parts => parts,
                },
            };
            for &part in parts {
                self.use_value(part);
            }
        }
    }

    fn number_types(&mut self) {
        let module = self.module;
        self.use_type(TypeId::METADATA);
        for id in (0..module.types.len() as u32).rev().map(TypeId) {
            if self.type_numbers[id.0 as usize] == UNUSED {
                continue;
            }
            for &part in module.ty(id).inner().iter().chain(module.members(id)) {
                self.use_type(part);
            }
        }
        self.types = number_used(&mut self.type_numbers, 0).map(TypeId).collect();
    }

    fn number_values(&mut self) {
        let module = self.module;
        self.globals = number_used(&mut self.global_numbers, 0)
            .map(GlobalId)
            .collect();
        let functions = number_used(&mut self.function_numbers, self.globals.len());
        self.functions = functions.map(FunctionId).collect();
        for index in 0..self.functions.len() {
            self.use_attributes(module.function(self.functions[index]).attributes);
        }

        // Constants without parts come first, grouped by type, since each change of type is a record.
        let group = |id: u32| match module.constants.list(id) {
            [] => module.constants.head(id).0.0 as usize,
            _ => module.types.len(),
        };
        let used = number_used(&mut self.constant_numbers, 0);
        let mut next_places = vec![0; module.types.len() + 1];
        for &id in used.as_slice() {
            next_places[group(id)] += 1;
        }
        let mut count = 0;
        for place in &mut next_places {
            (*place, count) = (count, count + *place);
        }
        let first = self.value_count();
        self.constants = vec![Value::Constant(ConstantId(0)); used.len()];
        for id in used {
            let place = &mut next_places[group(id)];
            self.constant_numbers[id as usize] = first + *place;
            self.constants[*place as usize] = Value::Constant(ConstantId(id));
            *place += 1;
        }
    }
}
