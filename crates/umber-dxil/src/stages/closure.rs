//! Gives each node of a graph the union of the sets of all nodes that it reaches, in linear time.

use std::ops::BitOrAssign;

const NONE: u32 = u32::MAX;

pub struct Graph<Set> {
    nodes: Vec<Node<Set>>,
    /// Each has its target, and the next edge from the same node.
    edges: Vec<(u32, u32)>,
    /// The nodes that were met, and whose cycles are not complete yet.
    open: Vec<u32>,
    /// The way from where the search began, with each node's height in `open`.
    path: Vec<(u32, u32)>,
}

#[derive(Clone, Copy)]
struct Node<Set> {
    set: Set,
    /// The first edge that is still to be followed.
    edge: u32,
    /// The least height in `open` that it reaches: 0 before it is met, and `NONE` once it is done.
    low: u32,
}

impl<Set: Copy + Default + BitOrAssign> Graph<Set> {
    pub fn new(nodes: usize) -> Self {
        let node = Node {
            set: Set::default(),
            edge: NONE,
            low: 0,
        };
        Self {
            nodes: vec![node; nodes],
            edges: Vec::with_capacity(nodes * 2),
            open: Vec::new(),
            path: Vec::new(),
        }
    }

    pub fn seed(&mut self, node: u32, set: Set) {
        self.nodes[node as usize].set |= set;
    }

    pub fn connect(&mut self, from: u32, to: u32) {
        let first = &mut self.nodes[from as usize].edge;
        let next = std::mem::replace(first, self.edges.len() as u32);
        self.edges.push((to, next));
    }

    /// No edge or seed may be added afterwards. This is Tarjan's search for cycles, without
    /// recursion: all nodes of a cycle get the set of the one that was met first.
    pub fn union_from(&mut self, start: u32) -> Set {
        self.meet(start);
        while let Some(&(node, height)) = self.path.last() {
            let Node { set, edge, low } = self.nodes[node as usize];
            if edge == NONE {
                self.path.pop();
                if low == height {
                    for member in self.open.drain(height as usize - 1..) {
                        let member = &mut self.nodes[member as usize];
                        (member.set, member.low) = (set, NONE);
                    }
                }
                continue;
            }
            let (target, next) = self.edges[edge as usize];
            if !self.meet(target) {
                let target = self.nodes[target as usize];
                let node = &mut self.nodes[node as usize];
                node.set |= target.set;
                (node.edge, node.low) = (next, low.min(target.low));
            }
        }
        self.nodes[start as usize].set
    }

    /// Goes to the node if it is new, and says whether it was.
    fn meet(&mut self, node: u32) -> bool {
        let low = &mut self.nodes[node as usize].low;
        let is_new = *low == 0;
        if is_new {
            self.open.push(node);
            *low = self.open.len() as u32;
            self.path.push((node, *low));
        }
        is_new
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_node_of_a_cycle_gets_all_that_the_cycle_reaches() {
        let mut graph = Graph::<u8>::new(6);
        for (from, to) in [(0, 1), (1, 4), (1, 2), (2, 3), (3, 1), (5, 3)] {
            graph.connect(from, to);
        }
        (0..6).for_each(|node| graph.seed(node, 1 << node));
        let sets = [0, 1, 2, 3, 4, 5].map(|node| graph.union_from(node));
        assert_eq!(sets, [0x1f, 0x1e, 0x1e, 0x1e, 0x10, 0x3e]);
    }
}
