//! Reads from the final code which columns of each element it uses, and which inputs each output
//! depends on. With those tables the runtime finds what differs between the views of one draw.
//!
//! An instruction depends on its operands. A store, and a value that leaves a construct, also
//! depend on the conditions that lead there; a load depends on each store to its variable.

use std::ops::BitOrAssign;

use rustc_hash::FxHashMap;
use umber_ir::{Function, InstId};
use umber_types::{Op, Stage, Types};

use super::Entry;
use super::closure::Graph;
use super::element::{Element, Side};
use crate::ops::{DxOp, Native};

/// What a value depends on. A scalar of a signature has bit `4 * row + column`.
#[derive(Clone, Copy, Default)]
struct Sources {
    inputs: u128,
    patch: u128,
    view: bool,
}

impl BitOrAssign for Sources {
    fn bitor_assign(&mut self, other: Self) {
        self.inputs |= other.inputs;
        self.patch |= other.patch;
        self.view |= other.view;
    }
}

/// Which scalars of one signature depend on which of another.
#[derive(Clone, Debug)]
pub struct Table {
    pub inputs: u32,
    pub outputs: u32,
    /// A bit for each output that depends on the view, if the shader reads that.
    pub view: Option<Vec<u32>>,
    /// For each input, a bit for each output.
    pub rows: Vec<u32>,
}

impl Table {
    /// PSV0 has four inputs for each row of the signature, even where the last ends early.
    pub fn rows_in_full(&self) -> Vec<u32> {
        let mut rows = self.rows.clone();
        let words = self.inputs.next_multiple_of(4) * self.outputs.div_ceil(32);
        rows.resize(words as usize, 0);
        rows
    }

    fn new(outputs: &[Sources], inputs: u32, of: fn(&Sources) -> u128, has_view: bool) -> Self {
        let words = outputs.len().div_ceil(32);
        let (mut view, mut rows) = (vec![0; words], vec![0; words * inputs as usize]);
        for (output, sources) in outputs.iter().enumerate() {
            let (word, bit) = (output / 32, output % 32);
            view[word] |= u32::from(sources.view) << bit;
            for input in bits(of(sources)) {
                rows[input * words + word] |= 1 << bit;
            }
        }
        Self {
            inputs,
            outputs: outputs.len() as u32,
            view: has_view.then_some(view),
            rows,
        }
    }
}

fn bits(mut set: u128) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (set != 0).then(|| set.trailing_zeros() as usize);
        set &= set.wrapping_sub(1);
        lowest
    })
}

/// The signature that an operation names an element of, and whether it writes there.
fn side_of(op: DxOp) -> Option<(Side, bool)> {
    use DxOp::*;
    Some(match op {
        LoadInput | EvalCentroid | EvalSampleIndex | EvalSnapped | AttributeAtVertex => {
            (Side::Input, false)
        }
        LoadOutputControlPoint => (Side::Output, false),
        LoadPatchConstant => (Side::Patch, false),
        StoreOutput | StoreVertexOutput => (Side::Output, true),
        StorePatchConstant | StorePrimitiveOutput => (Side::Patch, true),
        _ => return None,
    })
}

/// Marks a column as used, and gives the scalars that it can be, in that row or in any.
fn touch(element: &mut Element, row: Option<u64>, column: u8) -> u128 {
    element.used |= 1 << column;
    element.indexed |= u8::from(row.is_none()) << column;
    let Some(place) = element.place else {
        return 0;
    };
    let rows = (0..element.rows()).filter(|&own| row.is_none_or(|row| row == own.into()));
    rows.fold(0, |all, row| {
        all | 1 << ((place.row + row) * 4 + place.column + column)
    })
}

/// For each stream, and last for a patch or a primitive, the sources of each scalar.
type Written = [Vec<Sources>; 5];
const PATCH: usize = 4;

impl Entry {
    /// `functions` are its own, in the order in which they run.
    pub fn survey<'a>(&mut self, functions: impl Iterator<Item = &'a Function>, types: &Types) {
        let signatures = &self.signatures;
        let (inputs, patch) = (
            signatures.extent(Side::Input, 0),
            signatures.extent(Side::Patch, 0),
        );
        let mut written: Written = std::array::from_fn(|slot| {
            let count = match slot {
                PATCH => patch,
                stream => signatures.extent(Side::Output, stream as u8),
            };
            vec![Sources::default(); count as usize]
        });
        for function in functions {
            self.survey_function(function, types, &mut written);
        }
        let from_inputs =
            |slot: usize| Table::new(&written[slot], inputs, |it| it.inputs, self.uses_view);
        self.tables = match self.stage {
            Stage::Geometry => (0..4).map(from_inputs).collect(),
            Stage::Hull | Stage::Mesh => vec![from_inputs(0), from_inputs(PATCH)],
            Stage::Domain => {
                let from_patch = Table::new(&written[0], patch, |it| it.patch, false);
                vec![from_inputs(0), from_patch]
            }
            _ => vec![from_inputs(0)],
        };
    }

    fn survey_function(&mut self, function: &Function, types: &Types, written: &mut Written) {
        let (mut seeds, mut stores) = (Vec::new(), Vec::new());
        for (id, inst) in function.insts.iter() {
            let (Some(op), mut sources) = (Native::of(inst).map(|it| it.op), Sources::default())
            else {
                continue;
            };
            if op == DxOp::ViewId {
                (self.uses_view, sources.view) = (true, true);
            } else if let Some((side, is_store)) = side_of(op) {
                let number = |at: usize| types.as_bits(function.operands(id)[at].as_const()?);
                let element = &mut self.signatures[side][number(0).unwrap_or(0) as usize];
                let scalars = touch(element, number(1), number(2).unwrap_or(0) as u8);
                match (side, is_store) {
                    (Side::Patch, true) => stores.push((id, PATCH, scalars)),
                    (_, true) => stores.push((id, element.stream.into(), scalars)),
                    (Side::Input, _) => sources.inputs = scalars,
                    (Side::Patch, _) => sources.patch = scalars,
                    (Side::Output, _) => bits(scalars).for_each(|bit| sources |= written[0][bit]),
                }
            } else {
                continue;
            }
            seeds.push((id, sources));
        }
        if stores.is_empty() {
            return;
        }
        let mut graph = connect(function);
        for (id, sources) in seeds {
            graph.seed(id.0, sources);
        }
        for (id, slot, scalars) in stores {
            let sources = graph.union_from(id.0);
            bits(scalars).for_each(|bit| written[slot][bit] |= sources);
        }
    }
}

/// An open construct.
struct Frame {
    opener: InstId,
    end: InstId,
    /// The outermost construct that an exit from within it names.
    left_to: InstId,
}

/// The graph has a node for each instruction. That of a marker stands for the conditions under
/// which the code after it runs.
fn connect(function: &Function) -> Graph<Sources> {
    let mut graph = Graph::new(function.insts.len());
    let (mut frames, mut control) = (Vec::<Frame>::new(), None::<InstId>);
    let (mut ends, mut globals) = (FxHashMap::default(), FxHashMap::default());
    for (id, inst) in function.insts.iter() {
        let mut depend = |from: InstId, to: Option<InstId>| {
            if let Some(to) = to {
                graph.connect(from.0, to.0);
            }
        };
        let operands = function.operands(id).iter().map(|it| it.as_inst());
        // Where the operands are values for the parameters after a marker.
        let marker = match inst.op {
            Op::Loop => Some(id),
            Op::Repeat => Some(function.link(id)),
            Op::Exit => Some(ends[&function.link(id)]),
            _ => None,
        };
        match marker {
            Some(marker) => {
                for (parameter, value) in function.parameters(marker.next()).zip(operands) {
                    depend(parameter, value);
                    depend(parameter, control);
                }
            }
            None => operands.for_each(|operand| depend(id, operand)),
        }
        match (inst.op, frames.last_mut()) {
            (Op::If | Op::Switch | Op::Loop | Op::Scope, _) => {
                let end = function.end_of(id);
                depend(id, control);
                depend(end, control.replace(id));
                ends.insert(id, end);
                frames.push(Frame {
                    opener: id,
                    end,
                    left_to: id,
                });
            }
            (Op::Case | Op::Else, Some(frame)) => control = Some(frame.opener),
            (Op::Repeat, Some(frame)) => depend(frame.opener, control),
            // What follows the construct runs only if no exit went past it.
            (Op::Exit, Some(frame)) if function.link(id) != frame.opener => {
                frame.left_to = frame.left_to.min(function.link(id));
                depend(frame.end, control);
            }
            (Op::End, Some(&mut Frame { left_to, .. })) => {
                frames.pop();
                if let Some(outer) = frames.last_mut().filter(|outer| left_to < outer.opener) {
                    outer.left_to = outer.left_to.min(left_to);
                    depend(outer.end, Some(id));
                }
                control = Some(id);
            }
            (Op::Global, _) => {
                let first = *globals.entry(inst.immediate).or_insert(id);
                depend(id, Some(first));
                depend(first, Some(id));
            }
            (Op::Store | Op::Atomic, _) => {
                depend(id, control);
                if let Some(root) = function.root_of(function.operands(id)[0]).as_inst() {
                    depend(root, Some(id));
                }
            }
            (Op::NativeWrite, _) => depend(id, control),
            _ => {}
        }
    }
    graph
}
