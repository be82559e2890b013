//! A B+ tree in shared memory, from 128-bit keys to entries.
//!
//! Building it takes as long as the queue is deep, so it has to outlast a death: one node changes
//! at a time, and its count tells which item is a gap. A death can leave a node outside both the
//! tree and the free list, until the tree is next empty.
//! Nodes are freed when empty and never merged, which suits keys that come and go in order.

use super::layout::IndexState;
use crate::Result;
use crate::region::{Block, Region, Word, damaged, shared};

const ORDER: usize = 40;
const MAX_HEIGHT: u64 = 12;
/// An empty tree keeps this many nodes for its next keys.
const KEPT_NODES: u64 = 4;

const _: () = assert!(size_of::<Node>() <= 1024);

shared! {
    pub struct Node {
        block: Block,
        next_free: Word,
        /// While items move, the index of the gap between them, plus one, is above the count.
        count: Word,
        /// Zero for a leaf. Higher up, values are nodes, and the first key counts as the lowest possible.
        level: Word,
        items: [[Word; 3]; ORDER],
    }
}

impl Node {
    fn len(&self) -> usize {
        (self.count.get() as u32 as usize).min(ORDER)
    }

    fn mark_gap(&self, len: usize, gap: usize) {
        self.count.set((gap as u64 + 1) << 32 | len as u64);
    }

    fn item(&self, index: usize) -> (u128, u64) {
        let item = &self.items[index];
        (key_of(item), item[2].get())
    }

    #[cfg_attr(test, track_caller)]
    fn set(&self, index: usize, (key, value): (u128, u64)) {
        let item = &self.items[index];
        item[0].set((key >> 64) as u64);
        item[1].set(key as u64);
        item[2].set(value);
    }

    fn first_not_below(&self, key: u128) -> usize {
        self.items[..self.len()].partition_point(|item| key_of(item) < key)
    }

    fn child_for(&self, key: u128) -> usize {
        self.items[1..self.len().max(1)].partition_point(|item| key_of(item) <= key)
    }

    fn insert(&self, index: usize, item: (u128, u64)) {
        let len = self.len().min(ORDER - 1);
        for at in (index..len).rev() {
            self.set(at + 1, self.item(at));
            self.mark_gap(len + 1, at);
        }
        self.set(index.min(len), item);
        self.count.set(len as u64 + 1);
    }

    fn remove(&self, index: usize) {
        let len = self.len();
        for at in index + 1..len {
            self.mark_gap(len, at - 1);
            self.set(at - 1, self.item(at));
        }
        self.count.set(len.saturating_sub(1) as u64);
    }
}

fn key_of(item: &[Word; 3]) -> u128 {
    u128::from(item[0].get()) << 64 | u128::from(item[1].get())
}

pub struct Tree<'a> {
    pub region: &'a Region,
    pub state: &'a IndexState,
}

impl<'a> Tree<'a> {
    /// Levels fall on the way down, so a damaged tree cannot lead in circles. No node is empty.
    fn node(&self, offset: u64, above: u64) -> Result<&'a Node> {
        let node = self.region.get::<Node>(offset)?;
        if node.level.get() < above && node.len() != 0 {
            Ok(node)
        } else {
            Err(damaged("a queue's index"))
        }
    }

    fn new_node(&self, level: u64) -> Result<(u64, &'a Node)> {
        let mut offset = self.state.free_nodes.get();
        if offset == 0 {
            offset = self
                .region
                .push_block_anywhere(&self.state.nodes, |node: &Node| node.next_free.set(0))?;
            self.state.node_count.add(1);
        }
        let node = self.region.get::<Node>(offset)?;
        self.state.free_nodes.set(node.next_free.get());
        node.count.set(0);
        node.level.set(level);
        Ok((offset, node))
    }

    fn recycle(&self, offset: u64, node: &Node) {
        node.next_free.set(self.state.free_nodes.get());
        self.state.free_nodes.set(offset);
    }

    pub fn clear(&self) -> Result<()> {
        self.state.root.set(0);
        self.state.changing.set(0);
        self.state.free_nodes.set(0);
        self.state.node_count.set(0);
        self.region.free_blocks(&self.state.nodes)
    }

    fn change(&self, node: &Node, change: impl FnOnce()) {
        self.state.changing.set(self.region.offset_of(node));
        change();
        self.state.changing.set(0);
    }

    fn new_root(&self, level: u64, item: (u128, u64)) -> Result<&'a Node> {
        let (offset, root) = self.new_node(level)?;
        root.insert(0, item);
        self.state.root.set(offset);
        Ok(root)
    }

    fn split(&self, parent: &Node, index: usize, full: &Node) -> Result<()> {
        let (offset, right) = self.new_node(full.level.get())?;
        (ORDER / 2..ORDER).for_each(|at| right.set(at - ORDER / 2, full.item(at)));
        right.count.set(ORDER as u64 / 2);
        self.change(parent, || {
            parent.insert(index + 1, (right.item(0).0, offset));
            full.count.set(ORDER as u64 / 2);
        });
        Ok(())
    }

    pub fn insert(&self, key: u128, value: u64) -> Result<()> {
        if self.state.root.get() == 0 {
            return self.new_root(0, (key, value)).map(drop);
        }
        let mut node = self.node(self.state.root.get(), MAX_HEIGHT)?;
        if node.len() == ORDER {
            node = self.new_root(node.level.get() + 1, (0, self.state.root.get()))?;
        }
        while node.level.get() != 0 {
            let child = |index| self.node(node.item(index).1, node.level.get());
            let index = node.child_for(key);
            if child(index)?.len() == ORDER {
                self.split(node, index, child(index)?)?;
            }
            node = child(node.child_for(key))?;
        }
        self.change(node, || {
            node.insert(node.first_not_below(key), (key, value))
        });
        Ok(())
    }

    /// Tells whether the key was there.
    pub fn remove(&self, key: u128) -> Result<bool> {
        let root = self.state.root.get();
        if root == 0 {
            return Ok(false);
        }
        // The lowest node that has another item, and the branch that hangs from it by a thread.
        let (mut kept, mut branch) = (None, root);
        let mut node = self.node(root, MAX_HEIGHT)?;
        while node.level.get() != 0 {
            let index = node.child_for(key);
            if node.len() > 1 {
                (kept, branch) = (Some((node, index)), node.item(index).1);
            }
            node = self.node(node.item(index).1, node.level.get())?;
        }
        let index = node.first_not_below(key);
        if index == node.len() || node.item(index).0 != key {
            return Ok(false);
        }
        if node.len() > 1 {
            self.change(node, || node.remove(index));
            return Ok(true);
        }
        match kept {
            Some((node, index)) => self.change(node, || node.remove(index)),
            None => self.state.root.set(0),
        }
        self.recycle_branch(branch)?;
        self.shrink().map(|()| true)
    }

    fn recycle_branch(&self, mut offset: u64) -> Result<()> {
        let mut above = MAX_HEIGHT;
        while above != 0 {
            let node = self.node(offset, above)?;
            self.recycle(offset, node);
            (offset, above) = (node.item(0).1, node.level.get());
        }
        Ok(())
    }

    fn shrink(&self) -> Result<()> {
        let offset = self.state.root.get();
        if offset == 0 {
            let large = self.state.node_count.get() > KEPT_NODES;
            return if large { self.clear() } else { Ok(()) };
        }
        let root = self.node(offset, MAX_HEIGHT)?;
        if root.len() == 1 && root.level.get() != 0 {
            self.state.root.set(root.item(0).1);
            self.recycle(offset, root);
        }
        Ok(())
    }

    /// Closes the gap in the node that was changing, and finishes the split of its child.
    pub fn repair(&self) -> Result<()> {
        if self.state.root.get() == 0 {
            return self.clear();
        }
        if self.state.changing.get() == 0 {
            return Ok(());
        }
        let node = self.node(self.state.changing.get(), MAX_HEIGHT)?;
        if let Some(gap) = (node.count.get() >> 32).checked_sub(1) {
            node.remove(gap as usize);
        }
        for index in (1..node.len()).filter(|_| node.level.get() != 0) {
            let child = self.node(node.item(index - 1).1, node.level.get())?;
            let limit = node.item(index).0;
            let below = match child.level.get() {
                0 => child.first_not_below(limit),
                _ => child.child_for(limit.saturating_sub(1)) + 1,
            };
            child.count.set(below as u64);
        }
        self.state.changing.set(0);
        Ok(())
    }

    /// The lowest key that is not below `key`, with its value.
    pub fn seek(&self, key: u128) -> Result<Option<(u128, u64)>> {
        match self.state.root.get() {
            0 => Ok(None),
            root => self.seek_under(self.node(root, MAX_HEIGHT)?, key),
        }
    }

    fn seek_under(&self, node: &Node, key: u128) -> Result<Option<(u128, u64)>> {
        if node.level.get() == 0 {
            let index = node.first_not_below(key);
            return Ok((index < node.len())
                .then(|| node.item(index))
                .filter(|item| item.0 >= key));
        }
        // No node is empty, so if this child has no such key the next one starts with it.
        for index in (node.child_for(key)..node.len()).take(2) {
            if let Some(item) =
                self.seek_under(self.node(node.item(index).1, node.level.get())?, key)?
            {
                return Ok(Some(item));
            }
        }
        Ok(None)
    }
}
