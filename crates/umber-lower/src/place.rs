//! Locals and places: where a value lives, and how a part of it is read and written.

use smallvec::SmallVec;
use umber_base::Name;
use umber_hir::{ExprId, ExprKind, Local, LocalId};
use umber_ir::{Fact, Value, Values, Variable, Watched};
use umber_types::{
    Contains, GlobalFlags, GlobalId, ImageOperands, LaneList, Op, Scalar, Type, TypeId,
};

use crate::survey::Uses;
use crate::{Lowerer, Noted};

#[derive(Clone, Copy)]
pub(crate) enum Root {
    /// It is never written.
    Value(Value),
    Variable(Variable),
    Pointer(Value),
    Texel(Texel),
}

#[derive(Clone, Copy)]
pub(crate) struct Texel {
    ty: TypeId,
    image: Value,
    coordinate: Value,
    sample: Option<Value>,
}

#[derive(Clone, Copy)]
enum Step {
    Part(Value),
    /// Two or more lanes of a vector or a scalar.
    Lanes(LaneList),
    /// Two or more scalars of a matrix.
    Scalars(LaneList),
    View {
        read: ExprId,
        write: ExprId,
    },
}

/// An evaluated place. A part of what a pointer points to is a pointer itself, and takes no step.
#[derive(Clone)]
pub(crate) struct Place {
    pub root: Root,
    steps: SmallVec<[Step; 2]>,
    pub is_precise: bool,
}

impl Place {
    pub fn new(root: Root, is_precise: bool) -> Self {
        Self {
            root,
            steps: SmallVec::new(),
            is_precise,
        }
    }

    pub fn pointer(&self) -> Option<Value> {
        match self.root {
            Root::Pointer(pointer) if self.steps.is_empty() => Some(pointer),
            _ => None,
        }
    }
}

/// Locals.
impl Lowerer<'_> {
    fn is_plain(&self, local: LocalId) -> bool {
        let ty = self.hir.locals[local].ty;
        !self.shared.survey.uses[local].contains(Uses::WRITTEN)
            && !self.builder.types.contains(ty, Contains::RAY_QUERY)
    }

    pub(crate) fn declare(&mut self, local: LocalId, value: Option<ExprId>) {
        if self.is_plain(local) {
            let value = value.map(|value| self.value(value));
            return self.bind(local, value);
        }
        // It exists before its value, which may pass it as an `out` argument.
        if !self.shared.survey.uses[local].contains(Uses::IN_LATER_CASE) {
            self.bind(local, None);
        }
        if let Some(value) = value {
            let (value, place) = (self.value(value), self.local(local));
            self.write(&place, value);
        }
    }

    /// Makes a home for a local, which starts as `value` or unwritten.
    pub(crate) fn bind(&mut self, id: LocalId, value: Option<Value>) {
        let local = self.hir.locals[id];
        let value = value.map(|value| self.mark_precise(value, local.precise));
        let holds_query = self.builder.types.contains(local.ty, Contains::RAY_QUERY);
        let is_addressed = self.shared.survey.uses[id].contains(Uses::ADDRESSED);
        let initial = value.unwrap_or_else(|| self.builder.undefined(local.ty));
        let root = if self.is_plain(id) {
            Root::Value(initial)
        } else if is_addressed || holds_query || self.builder.types.is_aggregate(local.ty) {
            self.builder.span = local.span;
            Root::Pointer(self.builder.variable(local.ty, local.name))
        } else {
            Root::Variable(self.builder.declare_with(initial))
        };
        if self.shared.noted == Noted::CallsAndVariables {
            self.watch(local, root);
        }
        if let Root::Pointer(pointer) = root
            && !self.builder.is_undefined(initial)
        {
            self.builder.store(pointer, initial);
        }
        self.shared.locals[id] = Some(root);
    }

    fn watch(&mut self, local: Local, root: Root) {
        let opaque = Contains::HANDLE | Contains::RAY_QUERY | Contains::RAW;
        if local.name == Name::EMPTY || self.builder.types.contains(local.ty, opaque) {
            return;
        }
        let watched = Watched {
            name: local.name,
            span: local.span,
            ty: local.ty,
            path: LaneList::new([]),
        };
        match root {
            Root::Variable(variable) => self.builder.watch(variable, watched),
            Root::Value(value) | Root::Pointer(value) => {
                self.builder.note(Fact::Holds(watched, value))
            }
            Root::Texel(_) => {}
        }
    }

    /// A local has no home yet in its own initializer, nor where control never came by its declaration.
    pub(crate) fn local(&mut self, id: LocalId) -> Place {
        let local = &self.hir.locals[id];
        let root = self.shared.locals[id];
        if root.is_none() && self.stands_alone {
            let message = "a constant expression can't use a variable that isn't a constant";
            self.fail(message, TypeId::VOID);
        }
        let root = root.unwrap_or_else(|| Root::Variable(self.builder.declare(local.ty)));
        Place::new(root, local.precise)
    }

    fn global(&mut self, id: GlobalId) -> Place {
        let (global, value) = (&self.hir.interface.globals[id], self.builder.global(id));
        let root = match global.role.space() {
            Some(_) => Root::Pointer(value),
            None => Root::Value(value),
        };
        let exact = GlobalFlags::PRECISE | GlobalFlags::INVARIANT;
        Place::new(root, global.flags.intersects(exact))
    }

    /// What is stored for `value`: all of it goes through `Precise`, or its members that ask to.
    fn mark_precise(&mut self, value: Value, is_precise: bool) -> Value {
        let ty = self.builder.type_of(value);
        if !is_precise && !self.builder.types.contains(ty, Contains::PRECISE) {
            value
        } else if is_precise || !matches!(self.builder.types[ty], Type::Struct(_)) {
            self.builder.unary(Op::Precise, value)
        } else {
            self.build(ty, |this, index| {
                let is_precise = this.builder.types.members(ty)[index as usize].precise;
                let member = this.builder.extract(value, index);
                this.mark_precise(member, is_precise)
            })
        }
    }
}

/// Finding places.
impl Lowerer<'_> {
    /// Any expression: one that is no place gives one that can only be read.
    pub(crate) fn place(&mut self, id: ExprId) -> Place {
        let place = self.nested(|this| this.find_place(id));
        self.builder.span = self.hir.exprs[id].span;
        let ty = self.hir.exprs[id].ty;
        place.unwrap_or_else(|| Place::new(Root::Value(self.builder.undefined(ty)), false))
    }

    fn find_place(&mut self, id: ExprId) -> Place {
        let expr = &self.hir.exprs[id];
        self.builder.span = expr.span;
        match expr.kind {
            ExprKind::Local(local) => self.local(local),
            ExprKind::Global(global) => self.global(global),
            ExprKind::Deref(pointer) => Place::new(Root::Pointer(self.value(pointer)), false),
            ExprKind::Member { base, index } => {
                let mut place = self.place(base);
                let members = self.builder.types.members(self.hir.exprs[base].ty);
                let Some(member) = members.get(index as usize) else {
                    // A constant buffer that is still being declared has no members yet. Only the VM
                    // gets this, and it stops at the buffer.
                    return Place::new(Root::Value(self.builder.undefined(expr.ty)), false);
                };
                place.is_precise |= member.precise;
                self.member(place, index)
            }
            ExprKind::Index { base, index } => {
                let (place, index) = (self.place(base), self.value(index));
                self.builder.span = expr.span;
                self.part(place, index)
            }
            ExprKind::Swizzle { base, lanes } => {
                let place = self.place(base);
                self.lanes(place, self.hir.exprs[base].ty, lanes)
            }
            ExprKind::MatrixSwizzle { base, lanes } => {
                let place = self.place(base);
                self.scalars(place, lanes)
            }
            ExprKind::View { base, read, write } => {
                let mut place = self.place(base);
                place.steps.push(Step::View { read, write });
                place
            }
            ExprKind::Texel {
                image,
                coordinate,
                sample,
            } => {
                let texel = Texel {
                    ty: expr.ty,
                    image: self.value(image),
                    coordinate: self.value(coordinate),
                    sample: sample.map(|sample| self.value(sample)),
                };
                Place::new(Root::Texel(texel), false)
            }
            ExprKind::Block { statements, value } => {
                self.statements(statements, crate::survey::Flow::empty());
                self.place(value)
            }
            _ => Place::new(Root::Value(self.value(id)), false),
        }
    }

    fn member(&mut self, place: Place, index: u32) -> Place {
        let index = self.builder.u32(index);
        self.part(place, index)
    }

    fn part(&mut self, mut place: Place, mut index: Value) -> Place {
        if let Some(&Step::Lanes(lanes)) = place.steps.last()
            && lanes.iter().any(|&lane| lane != 0)
        {
            let lanes: SmallVec<[u64; 4]> = lanes.iter().map(|&lane| lane.into()).collect();
            let lanes = self.builder.types.from_lanes(Scalar::U32, &lanes);
            index = self.builder.extract_at(lanes.into(), index);
            place.steps.pop();
        }
        match place.pointer() {
            Some(pointer) => place.root = Root::Pointer(self.builder.element(pointer, index)),
            None => place.steps.push(Step::Part(index)),
        }
        place
    }

    fn lanes(&mut self, mut place: Place, of: TypeId, lanes: LaneList) -> Place {
        let through =
            |inner: LaneList| LaneList::new(lanes.iter().map(|&it| inner[usize::from(it)]));
        match (place.steps.last_mut(), &*lanes) {
            (Some(&mut Step::Scalars(inner)), _) => {
                place.steps.pop();
                return self.scalars(place, through(inner));
            }
            (_, [_]) if !of.is_vector() => {}
            (_, &[lane]) => return self.member(place, lane.into()),
            (Some(Step::Lanes(inner)), _) => *inner = through(*inner),
            _ => place.steps.push(Step::Lanes(lanes)),
        }
        place
    }

    fn scalars(&mut self, mut place: Place, scalars: LaneList) -> Place {
        if let [only] = *scalars {
            let column = self.member(place, (only / 4).into());
            return self.member(column, (only % 4).into());
        }
        place.steps.push(Step::Scalars(scalars));
        place
    }
}

/// Using places.
impl Lowerer<'_> {
    /// A pointer of type `ty`.
    pub(crate) fn address(&mut self, place: &Place, ty: TypeId) -> Value {
        match (place.root, &place.steps[..]) {
            (Root::Pointer(pointer), []) => pointer,
            (Root::Texel(texel), []) => self.builder.op(Op::TexelAt, ty, 0, &texel.operands(None)),
            (Root::Value(_), _) => self.copy_to_memory(place),
            _ => self.fail(
                "this is not one whole variable or element, so it has no address",
                ty,
            ),
        }
    }

    pub(crate) fn copy_to_memory(&mut self, place: &Place) -> Value {
        let value = self.read(place);
        let pointer = self
            .builder
            .variable(self.builder.type_of(value), Default::default());
        self.builder.store(pointer, value);
        pointer
    }

    pub(crate) fn read(&mut self, place: &Place) -> Value {
        self.read_path(place.root, &place.steps)
    }

    fn read_path(&mut self, root: Root, steps: &[Step]) -> Value {
        let whole = match root {
            Root::Value(value) => value,
            Root::Variable(variable) => self.builder.get(variable),
            Root::Pointer(pointer) => self.builder.load(pointer),
            Root::Texel(texel) => {
                let (ty, operands) = (texel.ty.with_lanes(4), texel.operands(None));
                let all = self
                    .builder
                    .op(Op::ImageRead, ty, texel.immediate(), &operands);
                self.builder
                    .swizzle(all, &[0, 1, 2, 3][..texel.ty.lanes().into()])
            }
        };
        steps.iter().fold(whole, |whole, &step| match step {
            Step::Part(index) => self.builder.extract_at(whole, index),
            Step::Lanes(lanes) => self.builder.swizzle(whole, &lanes),
            Step::Scalars(scalars) => {
                let column = self.builder.types.part(self.builder.type_of(whole), 0);
                self.build(column.with_lanes(scalars.len() as u8), |this, index| {
                    let at = u32::from(scalars[index as usize]);
                    this.scalar_at(whole, at / 4, at % 4)
                })
            }
            Step::View { read, .. } => self.value_from(read, whole, Value::VOID),
        })
    }

    pub(crate) fn write(&mut self, place: &Place, value: Value) {
        let mut value = self.mark_precise(value, place.is_precise);
        let mut steps = &place.steps[..];
        while let Some((&last, outer)) = steps.split_last() {
            if let (Root::Pointer(pointer), []) = (place.root, outer)
                && self.store_lanes(pointer, last, value)
            {
                return;
            }
            let old = self.read_path(place.root, outer);
            (value, steps) = (self.replace(old, last, value), outer);
        }
        match place.root {
            Root::Value(_) => drop(self.fail("this can't be assigned to", TypeId::VOID)),
            Root::Variable(variable) => self.builder.set(variable, value),
            Root::Pointer(pointer) => self.builder.store(pointer, value),
            Root::Texel(texel) => {
                let operands = texel.operands(Some(value));
                self.builder
                    .op(Op::ImageWrite, TypeId::VOID, texel.immediate(), &operands);
            }
        }
    }

    /// Writes, and gives the value of the assignment: what the place holds, since a bit-field keeps
    /// only a part of what it is given.
    pub(crate) fn assign(&mut self, place: &Place, value: Value) -> Value {
        self.write(place, value);
        match place.steps.last() {
            Some(Step::View { .. }) => self.read(place),
            _ => value,
        }
    }

    /// Stores lane by lane if `step` leaves some out, since other threads may be writing those.
    fn store_lanes(&mut self, pointer: Value, step: Step, value: Value) -> bool {
        let whole = self.builder.types.pointee(self.builder.type_of(pointer));
        let lanes = match step {
            Step::Lanes(lanes) if lanes.len() < whole.lanes().into() => lanes,
            Step::Scalars(scalars) => scalars,
            _ => return false,
        };
        for (index, &at) in (0..).zip(lanes.iter()) {
            let vector = match step {
                Step::Scalars(_) => self.builder.member(pointer, (at / 4).into()),
                _ => pointer,
            };
            let target = self.builder.member(vector, (at % 4).into());
            let lane = self.builder.extract(value, index);
            self.builder.store(target, lane);
        }
        true
    }

    /// `old`, with `value` for what `step` names.
    fn replace(&mut self, old: Value, step: Step, value: Value) -> Value {
        match step {
            Step::Part(index) => self.builder.insert_at(old, index, value),
            Step::Lanes(lanes) => {
                let count = self.builder.type_of(old).lanes();
                let source = |lane| match lanes.iter().position(|&named| named == lane) {
                    Some(index) => count + index as u8,
                    None => lane,
                };
                self.builder
                    .shuffle(old, value, &LaneList::new((0..count).map(source)))
            }
            Step::Scalars(scalars) => {
                (0..).zip(scalars.iter()).fold(old, |matrix, (index, &at)| {
                    let scalar = self.builder.extract(value, index);
                    let column = self.builder.extract(matrix, (at / 4).into());
                    let column = self.builder.insert(column, (at % 4).into(), scalar);
                    self.builder.insert(matrix, (at / 4).into(), column)
                })
            }
            Step::View { write, .. } => self.value_from(write, old, value),
        }
    }
}

impl Texel {
    fn operands(self, written: Option<Value>) -> Values {
        let fixed = [self.image, self.coordinate].into_iter();
        fixed.chain(written).chain(self.sample).collect()
    }

    fn immediate(self) -> u32 {
        self.sample.map_or(0, |_| ImageOperands::SAMPLE.bits())
    }
}
