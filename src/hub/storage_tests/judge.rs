//! Recovers crash states, with the code that builds every region.

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use fastrand::Rng;

use super::contents::Contents;
use crate::hub::attachment::Attachment;
use crate::hub::install::fill_region;
use crate::hub::{Hub, Location};
use crate::journal::Journal;
use crate::journal::manifest::Manifest;
use crate::journal::simulated_disk::{Platter, SimulatedDisk};
use crate::queue::Core;
use crate::region::{Arena, Region};

/// One recovery in this many has its own power cut at each operation.
const RECOVERIES_FOR_EACH_CUT_ONE: u32 = 40;

pub struct Judge {
    /// Wiped for each state, since mapping a new one would cost more than the recovery.
    region: Arc<Region>,
    verdicts: HashMap<u64, Rc<Contents>>,
    pub states: u64,
    /// Those that differed from every earlier one of their workload, and so were recovered.
    pub distinct: u64,
    pub distinct_in_recovery: u64,
    _folder: tempfile::TempDir,
}

impl Judge {
    pub fn new() -> Self {
        let (folder, location) = Location::scratch();
        Self {
            region: location.new_hub("JUDGE").core().region.clone(),
            verdicts: HashMap::new(),
            states: 0,
            distinct: 0,
            distinct_in_recovery: 0,
            _folder: folder,
        }
    }

    pub fn start_workload(&mut self) {
        self.verdicts.clear();
    }

    fn rebuild(&self, disk: &SimulatedDisk) -> crate::Result<Hub> {
        static ZEROS: [u8; 1 << 16] = [0; 1 << 16];
        let slot = &self.region.header().slots[self.region.owner()?.slot()];
        let generation = slot.generation.get();
        let used = self.region.header().pool.backed_bytes(Arena::Memory);
        (0..used)
            .step_by(ZEROS.len())
            .try_for_each(|offset| self.region.write(offset, &ZEROS))?;
        slot.generation.set(generation);
        let manifest = Manifest::load(disk)?;
        let journal = Journal::new(self.region.clone(), Arc::new(disk.clone()), manifest.limits);
        let core = Core::new(self.region.clone(), journal);
        fill_region(&core, 1, &manifest, &|| {})?;
        Ok(Hub(Arc::new(Attachment::new(core, "JUDGE", None))))
    }

    /// Cuts the power on `platter` in one of the possible ways.
    pub fn judge(&mut self, platter: &Platter, allowed: &[Contents], rng: &mut Rng) {
        let cuts_recovery = rng.u32(..RECOVERIES_FOR_EACH_CUT_ONE) == 0;
        self.judge_state(platter, allowed, &mut rng.fork(), cuts_recovery);
    }

    fn judge_state(
        &mut self,
        platter: &Platter,
        allowed: &[Contents],
        rng: &mut Rng,
        cuts_recovery: bool,
    ) {
        let state = platter.after_power_cut(rng);
        let fingerprint = state.fingerprint();
        self.states += 1;
        let found = match self.verdicts.get(&fingerprint) {
            Some(found) => found.clone(),
            None => {
                let disk = SimulatedDisk::new(state, 0);
                disk.state().cuts = cuts_recovery.then(Vec::new);
                let hub = self.rebuild(&disk).expect("a crash state was refused");
                let (cuts, recovered) = {
                    let mut state = disk.state();
                    (state.cuts.take(), state.platter.snapshot())
                };
                let found = Rc::new(Contents::of(&hub).expect("a crash state cannot be read"));
                if cuts.is_some() {
                    hub.check().unwrap();
                }
                drop(hub);
                self.distinct += 1;
                self.verdicts.insert(fingerprint, found.clone());
                if let Some(cuts) = cuts {
                    let before = self.distinct;
                    for cut in cuts.iter().chain(&cuts) {
                        self.judge_state(cut, allowed, rng, false);
                    }
                    // Programs can see it from here on.
                    self.judge_state(&recovered, std::slice::from_ref(&found), rng, false);
                    self.distinct_in_recovery += self.distinct - before;
                }
                found
            }
        };
        assert!(
            allowed.contains(&found),
            "a power cut left\n{found:?}\nbut the last confirmed state, of {} possible, is\n{:?}",
            allowed.len(),
            allowed[0]
        );
    }
}
