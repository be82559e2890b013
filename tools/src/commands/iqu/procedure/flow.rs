//! Which lines of a procedure run: `IF` blocks, `GOTO` and `EXIT`.

use std::collections::HashMap;

use crate::text_file::{Remarks, shown};

const MAX_JUMPS: usize = 100;

/// Whether lines run, or why that cannot be known.
pub type Liveness = Result<bool, String>;

pub fn both(first: &Liveness, second: &Liveness) -> Liveness {
    match (first, second) {
        (Ok(false), _) | (_, Ok(false)) => Ok(false),
        (Err(why), _) | (_, Err(why)) => Err(why.clone()),
        _ => Ok(true),
    }
}

struct Block {
    line: usize,
    /// Of the blocks around it.
    outer: Liveness,
    condition: Liveness,
}

#[derive(Default)]
pub struct Flow {
    blocks: Vec<Block>,
    /// By the label that it waits for: a `GOTO`'s line, and whether the lines before that label run.
    jumps: HashMap<String, (usize, Liveness)>,
    /// The labels so far, each with the number of commands before it.
    labels: HashMap<String, usize>,
    after_exit: Option<Liveness>,
}

fn not(liveness: Liveness) -> Liveness {
    liveness.map(|runs| !runs)
}

impl Flow {
    fn in_blocks(&self) -> Liveness {
        let innermost = self.blocks.last();
        innermost.map_or(Ok(true), |it| both(&it.outer, &it.condition))
    }

    pub fn liveness(&self) -> Liveness {
        let after = self
            .jumps
            .values()
            .map(|(_, it)| it)
            .chain(&self.after_exit);
        after.fold(self.in_blocks(), |so_far, it| both(&so_far, it))
    }

    pub fn open_block(&mut self, line: usize, condition: Liveness) {
        let outer = self.in_blocks();
        self.blocks.push(Block {
            line,
            outer,
            condition,
        });
    }

    /// `THEN`, `ELSE` or `ENDIF`.
    pub fn continue_block(&mut self, word: &str) -> Result<(), String> {
        let block = self.blocks.last_mut().ok_or(format!("{word} has no IF"))?;
        match word {
            "ELSE" => block.condition = not(block.condition.clone()),
            "ENDIF" => drop(self.blocks.pop()),
            _ => {}
        }
        Ok(())
    }

    /// The ways that parted at a `GOTO` join here.
    pub fn label(&mut self, label: String, commands: usize) {
        self.jumps.remove(&label);
        self.labels.insert(label, commands);
    }

    pub fn go_to(
        &mut self,
        label: String,
        line: usize,
        commands: usize,
        liveness: Liveness,
    ) -> Result<(), String> {
        match self.labels.get(&label) {
            // It waits for something of VMS's.
            Some(&before) if before == commands && liveness.is_err() => Ok(()),
            Some(_) => Err("GOTO only goes forward".into()),
            None if self.jumps.len() >= MAX_JUMPS => {
                Err("too many GOTOs wait for their labels".into())
            }
            None => {
                self.jumps.insert(label, (line, not(liveness)));
                Ok(())
            }
        }
    }

    pub fn exit(&mut self, liveness: Liveness) {
        self.after_exit = Some(not(liveness));
    }

    pub fn finish(&self, remarks: &mut Remarks) {
        for (label, (line, _)) in &self.jumps {
            remarks.refuse(*line, format!("no label {} follows", shown(label)));
        }
        for block in &self.blocks {
            remarks.refuse(block.line, "this IF has no ENDIF");
        }
    }
}
