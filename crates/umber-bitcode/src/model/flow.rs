//! Removes the blocks that a structured program leaves behind and that do nothing. What LLVM's
//! optimizer writes has none, so some consumers fail to find the structure of code that has them.

use super::{BlockId, Body, FunctionId, InstructionId, Module, Op, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::ops::Range;

struct Block {
    id: BlockId,
    /// Positions in the body, from the label to the terminator.
    range: Range<usize>,
    /// The index of a block for each edge that leads here.
    predecessors: SmallVec<[usize; 2]>,
    is_skipped: bool,
}

impl Module {
    /// Lets branches go straight past the blocks that only branch forward. Edges back to a loop's
    /// header stay as they are, since lanes rejoin where those start.
    pub fn skip_empty_blocks(&mut self, function: FunctionId) {
        let Some(mut body) = self.functions[function].body.take() else {
            return;
        };
        let (mut blocks, indices) = self.blocks_of(&body);
        for index in (1..blocks.len()).rev() {
            let &[_, branch] = &body.instructions[blocks[index].range.clone()] else {
                continue;
            };
            if let &[Value::Block(target)] = self.operands(self.instruction(branch))
                && indices[&target] > index
                && body.attachments_of(branch).is_empty()
            {
                self.skip_block(&body, &mut blocks, index, indices[&target]);
            }
        }
        let kept = blocks.iter().filter(|block| !block.is_skipped);
        let kept = kept.flat_map(|block| &body.instructions[block.range.clone()]);
        body.instructions = kept.copied().collect();
        self.functions[function].body = Some(body);
    }

    /// The blocks in order, and the index of each.
    fn blocks_of(&self, body: &Body) -> (Vec<Block>, FxHashMap<BlockId, usize>) {
        let mut blocks = Vec::<Block>::new();
        for (position, &id) in body.instructions.iter().enumerate() {
            match (self.instruction(id).op, blocks.last_mut()) {
                (Op::Label(id), _) => blocks.push(Block {
                    id,
                    range: position..position + 1,
                    predecessors: SmallVec::new(),
                    is_skipped: false,
                }),
                (_, last) => last.expect("a label comes first").range.end += 1,
            }
        }
        let indices: FxHashMap<_, _> = blocks.iter().map(|block| block.id).zip(0..).collect();
        for index in 0..blocks.len() {
            let terminator = self.instruction(body.instructions[blocks[index].range.end - 1]);
            for operand in self.operands(terminator) {
                if let Value::Block(target) = operand {
                    blocks[indices[target]].predecessors.push(index);
                }
            }
        }
        (blocks, indices)
    }

    fn replace_operand(&mut self, instruction: InstructionId, old: Value, new: Value) {
        let operands = &mut self.operands[self.instructions[instruction].operands];
        operands
            .iter_mut()
            .filter(|operand| **operand == old)
            .for_each(|operand| *operand = new);
    }

    fn skip_block(&mut self, body: &Body, blocks: &mut [Block], empty: usize, target: usize) {
        let is_phi = |&&id: &&InstructionId| self.instruction(id).op == Op::Phi;
        let after_label = &body.instructions[blocks[target].range.start + 1..];
        let phis = &after_label[..after_label.iter().take_while(is_phi).count()];
        let sources = blocks[empty].predecessors.clone();
        let terminator = |source: usize| body.instructions[blocks[source].range.end - 1];
        let is_known = |source: &usize| blocks[target].predecessors.contains(source);
        let is_branch = |&source: &usize| self.instruction(terminator(source)).op == Op::Branch;
        // A phi has one value for each block, and the two ways of a branch must stay apart.
        if sources
            .iter()
            .any(|source| is_known(source) && (!phis.is_empty() || is_branch(source)))
        {
            return;
        }

        let (old, new) = (
            Value::Block(blocks[empty].id),
            Value::Block(blocks[target].id),
        );
        for &source in &sources {
            self.replace_operand(terminator(source), old, new);
        }
        for &phi in phis {
            if let [only] = sources[..] {
                self.replace_operand(phi, old, Value::Block(blocks[only].id));
                continue;
            }
            let mut edges = SmallVec::<[Value; 16]>::new();
            for edge in self.operands(self.instruction(phi)).chunks_exact(2) {
                match edge[1] == old {
                    true => edges.extend(
                        sources
                            .iter()
                            .flat_map(|&source| [edge[0], Value::Block(blocks[source].id)]),
                    ),
                    false => edges.extend_from_slice(edge),
                }
            }
            self.instructions[phi].operands = self.operands.push(&edges);
        }
        blocks[target]
            .predecessors
            .retain(|source| *source != empty);
        blocks[target].predecessors.extend(sources);
        blocks[empty].is_skipped = true;
    }
}
