//! From a finished ledger: which queues exist, and what each finding has cost them.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;

use super::ledger::{Account, Ledger};
use super::report::{Effect, Fate, Finding, Severity, Subject};
use crate::queue::definition::Definition;
use crate::queue::records::{QUEUE_ID, Space};
use crate::runs::Runs;

/// A queue that is to be kept.
pub struct Survivor {
    pub name: String,
    /// `None` if it is lost.
    pub definition: Option<Definition>,
}

pub struct Verdict {
    /// By id.
    pub queues: BTreeMap<u64, Survivor>,
    /// The sequence numbers of the values that count, definitions aside.
    pub values: HashSet<u64>,
}

pub fn effect(subject: Subject, fate: Fate, sequences: &Runs) -> Effect {
    let inclusive = |run: Range<u64>| {
        run.start..=if run.end == u64::MAX {
            run.end
        } else {
            run.end - 1
        }
    };
    Effect {
        subject,
        fate,
        sequences: sequences.iter().map(inclusive).collect(),
    }
}

fn without(runs: &Runs, unwanted: &Runs) -> Runs {
    let mut rest = Runs::default();
    runs.iter()
        .flat_map(|run| unwanted.outside(run))
        .for_each(|run| rest.insert(run));
    rest
}

/// Fit for every API: 13 capitals and digits.
fn made_up_name(id: u64, taken: &mut HashSet<String>) -> String {
    let mut names =
        (0..=u32::MAX).map(|step| format!("LOST_{:08X}", (id as u32).wrapping_add(step)));
    names
        .find(|name| taken.insert(name.clone()))
        .unwrap_or_default()
}

impl Account {
    /// Adds what the holes may hide, and takes out what is accounted for after all.
    fn close(&mut self, moves_in: Option<usize>) {
        if let Some((finding, first)) = self.open_hole {
            self.note(finding, Fate::PerhapsGone, first..u64::MAX);
        }
        if let (Some((finding, last)), Some(oldest)) = (self.last_hole, self.oldest) {
            self.note(finding, Fate::MayRepeat, oldest..last + 1);
        }
        if let Some(finding) = moves_in {
            let end = self.first_written.unwrap_or(self.last_sequence + 1);
            self.note(finding, Fate::GoneIfUnread, 1..end);
        }
        let mut fates: Vec<_> = std::mem::take(&mut self.fates).into_iter().collect();
        fates.sort_by_key(|((finding, fate), _)| (*fate, *finding));
        // Each number is listed as missing once, under the most certain of its fates.
        let mut missing = Runs::default();
        for ((finding, fate), mut runs) in fates {
            if fate != Fate::AcknowledgedAlongside {
                runs = without(&without(&runs, &self.removed), &missing);
            }
            if fate < Fate::MayRepeat {
                runs = without(&runs, &self.moved);
                runs.iter().for_each(|run| missing.insert(run));
            }
            if runs.iter().next().is_some() {
                self.fates.insert((finding, fate), runs);
            }
        }
    }

    fn first_loss(&self) -> Option<usize> {
        let losses = self
            .fates
            .keys()
            .filter(|(_, fate)| *fate < Fate::MayRepeat);
        losses
            .min_by_key(|(_, fate)| *fate)
            .map(|(finding, _)| *finding)
    }
}

impl Ledger {
    /// Gives each finding its effects. Call it once.
    pub fn judge(&mut self) -> Verdict {
        // The cleaner frees nothing until its copies are synced, so a torn tail costs no move.
        let is_damage = |finding: usize| self.findings[finding].severity == Severity::Damage;
        let moves_in = self
            .holes
            .iter()
            .find(|hole| self.was_cleaned && hole.fits_message && is_damage(hole.finding));
        let moves_in = moves_in.map(|hole| hole.finding);
        // Nothing follows a torn tail, so it cannot lie between two definitions.
        let may_hide_deletion = self.holes.iter().any(|hole| is_damage(hole.finding));
        for id in self.values.defined.keys().chain([&QUEUE_ID]) {
            self.accounts.entry(*id).or_default();
        }
        for account in self.accounts.values_mut() {
            account.pass_holes(&self.holes);
            account.close(moves_in);
        }
        let own = &self.accounts[&QUEUE_ID];
        let lost_value = own.first_loss();
        let (defined, clashed) = self.values.queues(lost_value.is_some());
        let mut effects = Vec::new();
        let mut tell = |finding, subject, fate, runs: &Runs| {
            effects.push((finding, effect(subject, fate, runs)))
        };
        let (mut queues, none) = (BTreeMap::new(), Runs::default());
        let mut names: HashSet<_> = defined
            .values()
            .map(|defined| defined.name.clone())
            .collect();
        let accounts: BTreeMap<_, _> = self
            .accounts
            .iter()
            .filter(|(id, _)| **id > QUEUE_ID)
            .collect();
        for (&id, account) in accounts {
            let survivor = match (defined.get(&id), lost_value) {
                (Some(defined), _) => {
                    if let Some(finding) = defined.outdated {
                        tell(
                            finding,
                            Subject::Definition(defined.name.clone()),
                            Fate::MayRepeat,
                            &none,
                        );
                    }
                    Survivor {
                        name: defined.name.clone(),
                        definition: Some(defined.definition.clone()),
                    }
                }
                (None, Some(finding))
                    if !self.values.defined.contains_key(&id) && is_damage(finding) =>
                {
                    let name = made_up_name(id, &mut names);
                    tell(
                        finding,
                        Subject::Definition(name.clone()),
                        Fate::Gone,
                        &none,
                    );
                    Survivor {
                        name,
                        definition: None,
                    }
                }
                (None, _) => continue,
            };
            let holds_messages = survivor
                .definition
                .as_ref()
                .is_none_or(|definition| !definition.config.replicating);
            for (&(finding, fate), runs) in account.fates.iter().filter(|_| holds_messages) {
                tell(
                    finding,
                    Subject::Messages(survivor.name.clone()),
                    fate,
                    runs,
                );
            }
            queues.insert(id, survivor);
        }
        for &(finding, fate) in own.fates.keys() {
            tell(
                finding,
                Subject::Unnamed,
                if fate == Fate::GoneIfUnread {
                    Fate::PerhapsGone
                } else {
                    fate
                },
                &none,
            );
        }
        let plain: HashMap<_, _> = self.values.plain();
        for (key, finding) in self
            .values
            .replaced
            .iter()
            .filter(|(key, _)| key.0 == Space::User as u16)
        {
            if lost_value.is_some() && !plain.contains_key(key) {
                tell(
                    *finding,
                    Subject::Value(key.1.clone()),
                    Fate::PerhapsGone,
                    &none,
                );
            }
        }
        let values = plain.into_values().collect();
        effects.sort_by(|(_, one), (_, other)| {
            (one.fate, &one.subject).cmp(&(other.fate, &other.subject))
        });
        for (finding, effect) in effects {
            if self.findings[finding].effects.last() != Some(&effect) {
                self.findings[finding].effects.push(effect);
            }
        }
        if clashed && !may_hide_deletion {
            let cause = "two definitions have one name, number or id; the later one counts";
            self.findings
                .push(Finding::new(Severity::Damage, self.folder.clone(), cause));
        }
        Verdict { queues, values }
    }
}
