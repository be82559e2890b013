//! A B+ tree in shared memory, from 128-bit keys to entries.
//!
//! It only speeds up searches, so it needs no care about deaths: a repair throws it away.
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
        count: Word,
        /// Zero for a leaf. Higher up, values are nodes, and the first key counts as the lowest possible.
        level: Word,
        items: [[Word; 3]; ORDER],
    }
}

impl Node {
    fn len(&self) -> usize {
        (self.count.get() as usize).min(ORDER)
    }

    fn item(&self, index: usize) -> (u128, u64) {
        let item = &self.items[index];
        (key_of(item), item[2].get())
    }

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
        (index..len)
            .rev()
            .for_each(|at| self.set(at + 1, self.item(at)));
        self.set(index.min(len), item);
        self.count.set(len as u64 + 1);
    }

    fn remove(&self, index: usize) {
        (index + 1..self.len()).for_each(|at| self.set(at - 1, self.item(at)));
        self.count.subtract(1);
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
    /// Levels fall on the way down, so a damaged tree cannot lead in circles.
    fn node(&self, offset: u64, above: u64) -> Result<&'a Node> {
        let node = self.region.get::<Node>(offset)?;
        if node.level.get() < above {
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
        self.state.free_nodes.set(0);
        self.state.node_count.set(0);
        self.region.free_blocks(&self.state.nodes)
    }

    fn split(&self, parent: &Node, index: usize, full: &Node) -> Result<()> {
        let (offset, right) = self.new_node(full.level.get())?;
        (ORDER / 2..ORDER).for_each(|at| right.set(at - ORDER / 2, full.item(at)));
        right.count.set(ORDER as u64 / 2);
        full.count.set(ORDER as u64 / 2);
        parent.insert(index + 1, (right.item(0).0, offset));
        Ok(())
    }

    pub fn insert(&self, key: u128, value: u64) -> Result<()> {
        if self.state.root.get() == 0 {
            self.state.root.set(self.new_node(0)?.0);
        }
        let mut node = self.node(self.state.root.get(), MAX_HEIGHT)?;
        if node.len() == ORDER {
            let (offset, root) = self.new_node(node.level.get() + 1)?;
            root.insert(0, (0, self.state.root.get()));
            self.state.root.set(offset);
            node = root;
        }
        while node.level.get() != 0 {
            let child = |index| self.node(node.item(index).1, node.level.get());
            let index = node.child_for(key);
            if child(index)?.len() == ORDER {
                self.split(node, index, child(index)?)?;
            }
            node = child(node.child_for(key))?;
        }
        node.insert(node.first_not_below(key), (key, value));
        Ok(())
    }

    pub fn remove(&self, key: u128) -> Result<()> {
        let offset = self.state.root.get();
        let root = self.node(offset, MAX_HEIGHT)?;
        self.remove_under(root, key)?;
        if root.len() == 1 && root.level.get() != 0 {
            self.state.root.set(root.item(0).1);
            self.recycle(offset, root);
        } else if root.len() == 0 {
            root.level.set(0);
            if self.state.node_count.get() > KEPT_NODES {
                self.clear()?;
            }
        }
        Ok(())
    }

    fn remove_under(&self, node: &Node, key: u128) -> Result<()> {
        if node.level.get() == 0 {
            let index = node.first_not_below(key);
            if index == node.len() || node.item(index).0 != key {
                return Err(damaged("a queue's index lacks a message"));
            }
            node.remove(index);
            return Ok(());
        }
        let index = node.child_for(key);
        let offset = node.item(index).1;
        let child = self.node(offset, node.level.get())?;
        self.remove_under(child, key)?;
        if child.len() == 0 {
            node.remove(index);
            self.recycle(offset, child);
        }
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
