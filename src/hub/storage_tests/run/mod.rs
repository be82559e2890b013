//! One workload on one hub, with the states that a power cut may bring back.

mod restarts;

use std::panic::{self, AssertUnwindSafe};
use std::sync::mpsc;
use std::time::Duration;

use fastrand::Rng;

use super::change::{Change, Letter};
use super::contents::Contents;
use super::judge::Judge;
use crate::hub::{Hub, HubConfig, Location};
use crate::journal::simulated_disk::{Died, Platter, SimulatedDisk};
use crate::journal::{self, Need};
use crate::{ErrorKind, Result};

pub const HUB: &str = "HUB";

/// What sets one workload's hub apart.
#[derive(Debug, Clone)]
pub struct Plan {
    pub config: HubConfig,
    pub longest_body: usize,
    /// As when memory is short: every body stays in the log alone.
    pub caches_nothing: bool,
}

impl Plan {
    pub fn of(seed: u64) -> Self {
        // The longest bodies exceed a segment. Small containers come round to cleaning soonest.
        let (container_kib, longest_body) = match seed % 16 {
            7 => (0, 80_000),
            3 | 12 => (512, 40_000),
            1 | 6 | 10 | 13 => (256, 24_000),
            _ => (128, 18_000),
        };
        let config = HubConfig {
            max_container_bytes: container_kib << 10,
            // So long that only the calls sync.
            loss_window: Duration::from_secs(if seed % 3 == 2 { 3600 } else { 0 }),
            ..HubConfig::default()
        };
        Self {
            config,
            longest_body,
            caches_nothing: seed % 5 == 4,
        }
    }
}

pub struct Run<'a> {
    pub rng: Rng,
    pub disk: SimulatedDisk,
    pub plan: Plan,
    /// Crash states for each moment that is judged.
    pub states_for_each_cut: u32,
    /// The last confirmed state, then each later one.
    possible: Vec<Contents>,
    hubs: Vec<Hub>,
    judge: &'a mut Judge,
    pub location: Location,
    _folder: tempfile::TempDir,
}

impl<'a> Run<'a> {
    pub fn start(seed: u64, plan: Plan, judge: &'a mut Judge) -> Self {
        let (folder, location) = Location::scratch();
        let disk = SimulatedDisk::new(Platter::default(), seed);
        let smallest = HubConfig {
            max_container_bytes: 1,
            ..HubConfig::default()
        };
        Hub::create(&location, HUB, &smallest).unwrap();
        journal::create(&disk, plan.config.limits().unwrap()).unwrap();
        disk.mount_at(folder.path().join(HUB));
        judge.start_workload();
        let mut run = Self {
            rng: Rng::with_seed(seed),
            disk,
            plan,
            states_for_each_cut: 1,
            possible: vec![Contents::default()],
            hubs: Vec::new(),
            judge,
            location,
            _folder: folder,
        };
        run.judge_cuts();
        run.attach();
        while run.contents().queues.len() < 2 {
            run.change();
        }
        run
    }

    pub fn contents(&self) -> &Contents {
        self.possible.last().unwrap()
    }

    pub fn hub(&mut self) -> Hub {
        self.rng.choice(&self.hubs).unwrap().clone()
    }

    fn strikes(&self) -> u64 {
        self.disk.state().strikes
    }

    fn has_loss_window(&self) -> bool {
        !self.plan.config.loss_window.is_zero()
    }

    /// Judges each moment since the last time, and the present.
    pub fn judge_cuts(&mut self) {
        let mut state = self.disk.state();
        let mut cuts = state.cuts.as_mut().map(std::mem::take).unwrap_or_default();
        cuts.push(state.platter.snapshot());
        drop(state);
        for (index, cut) in (0..).zip(&cuts) {
            // The workload must not depend on how closely it is watched.
            let mut rng = Rng::with_seed(self.rng.get_seed() ^ index);
            for _ in 0..self.states_for_each_cut {
                self.judge.judge(cut, &self.possible, &mut rng);
            }
        }
    }

    /// Confirms the state that has `later_states` after it.
    fn confirm_all_but(&mut self, later_states: usize) {
        self.possible
            .drain(..self.possible.len() - 1 - later_states);
        self.judge_cuts();
    }

    /// Makes a call and judges the moments in it. `None` if its caller died.
    fn call<T>(&mut self, call: impl FnOnce() -> Result<T>) -> Option<Result<T>> {
        let result = panic::catch_unwind(AssertUnwindSafe(call));
        self.judge_cuts();
        let result = match result {
            Ok(result) => result,
            Err(payload) if payload.is::<Died>() => return None,
            Err(payload) => panic::resume_unwind(payload),
        };
        if let Err(error) = &result {
            let evicts = self
                .disk
                .state()
                .trouble
                .is_some_and(|trouble| trouble.evicts);
            let is_explained = match error.kind() {
                ErrorKind::ContainerFull => self.plan.config.max_container_bytes != 0,
                ErrorKind::Io | ErrorKind::DiskFull | ErrorKind::OutcomeUnknown => {
                    self.strikes() != 0
                }
                ErrorKind::ContainerDamaged => self.strikes() != 0 && evicts,
                _ => false,
            };
            assert!(is_explained, "{error:?}");
        }
        Some(result)
    }

    /// Runs `work` on a disk that gives no trouble.
    pub fn undisturbed<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let trouble = self.disk.state().trouble;
        self.disk
            .state()
            .trouble
            .iter_mut()
            .for_each(|trouble| (trouble.after, trouble.lasts) = (u64::MAX, false));
        let result = work(self);
        self.disk.state().trouble = trouble;
        result
    }

    pub fn change(&mut self) {
        let change = Change::draw(
            &mut self.rng,
            self.possible.last().unwrap(),
            self.plan.longest_body,
        );
        self.make(&change);
    }

    /// Tells whether the call succeeded.
    pub fn make(&mut self, change: &Change) -> bool {
        let (hub, strikes, after) = (
            self.hub(),
            self.strikes(),
            change.applied_to(self.contents()),
        );
        let is_empty = after == *self.contents();
        self.possible.push(after);
        let result = self.call(|| change.make(&hub));
        match &result {
            Some(Ok(())) => {
                let is_hidden = change.hides_a_failed_sync()
                    && (strikes != self.strikes() || hub.core().journal.last_sync_failed());
                let waits = !self.has_loss_window() || change.ignores_the_loss_window();
                if waits && !is_hidden && !is_empty {
                    self.confirm_all_but(0);
                }
            }
            Some(Err(error)) if error.kind() == ErrorKind::OutcomeUnknown => {}
            Some(Err(_)) => self.take_back(),
            None => self.settle_death(),
        }
        matches!(result, Some(Ok(())))
    }

    fn take_back(&mut self) {
        self.possible.pop();
        self.judge_cuts();
    }

    /// The dead process made its change or did not, and the survivors go by that.
    fn settle_death(&mut self) {
        let hub = self.hub();
        let found = self
            .undisturbed(|run| run.call(|| Contents::of(&hub)))
            .unwrap()
            .unwrap();
        if found != *self.contents() {
            self.take_back();
        }
        self.look();
    }

    /// Compares the live hub with the model. What a reader sees is confirmed thereby.
    pub fn look(&mut self) -> bool {
        let hub = self.hub();
        let Some(Ok(found)) = self.call(|| hub.check().and_then(|()| Contents::of(&hub))) else {
            return false;
        };
        assert_eq!(
            found,
            *self.contents(),
            "the live hub differs from the model"
        );
        let lacking = self
            .possible
            .iter()
            .rposition(|earlier| found.shows_more_than(earlier));
        if let Some(lacking) = lacking.filter(|_| !self.has_loss_window()) {
            self.confirm_all_but(self.possible.len() - lacking - 2);
        }
        true
    }

    /// A writer that has committed and has yet to sync. Whoever syncs next does so for both.
    pub fn write_without_waiting(&mut self) {
        let (hub, letter) = (
            self.hub(),
            Letter::draw(&mut self.rng, self.possible.last().unwrap(), 2000),
        );
        self.possible
            .push(Change::Write(letter.clone()).applied_to(self.contents()));
        match self.call(|| letter.commit(&hub)) {
            Some(Ok(_)) => {}
            Some(Err(_)) => self.take_back(),
            None => self.settle_death(),
        }
    }

    /// By `sync`, or by asking for a value.
    pub fn sync(&mut self) -> bool {
        let (hub, asks) = (self.hub(), self.rng.bool());
        let result = self.call(|| {
            if asks {
                hub.get(b"key").map(drop)
            } else {
                hub.sync()
            }
        });
        let is_synced = matches!(result, Some(Ok(())));
        if is_synced {
            self.confirm_all_but(0);
        }
        is_synced
    }

    /// Another attachment commits while this one is in its sync, and then waits for the disk itself.
    pub fn write_during_a_sync(&mut self) {
        self.write_without_waiting();
        let (syncer, writer) = (self.hubs[0].clone(), self.hubs[1].clone());
        let letter = Letter::draw(&mut self.rng, self.possible.last().unwrap(), 2000);
        self.possible
            .push(Change::Write(letter.clone()).applied_to(self.contents()));
        let (sender, committed) = mpsc::channel();
        self.disk.state().during_sync = Some(Box::new(move || {
            // Cleaning would wait for the sync that this interrupts.
            let has_room = writer
                .core()
                .journal
                .lock_with_room(5000, Need::Growth { messages: 2 })
                .is_ok();
            if has_room && let Ok(logged) = letter.commit(&writer) {
                sender.send(logged).unwrap();
            }
        }));
        let synced = self.call(|| syncer.core().journal.sync());
        self.disk.state().during_sync = None;
        let Ok(logged) = committed.try_recv() else {
            return self.take_back();
        };
        if matches!(synced, Some(Ok(()))) {
            self.confirm_all_but(1);
        }
        let writer = self.hubs[1].clone();
        if matches!(self.call(|| writer.0.confirm(logged)), Some(Ok(()))) && !self.has_loss_window()
        {
            self.confirm_all_but(0);
        }
    }

    /// One call, or one event in the hub's life.
    pub fn step(&mut self) {
        match self.rng.u8(..100) {
            0 => self.configure(),
            1 => self.detach_and_attach(),
            2 => drop(self.lose_region()),
            3..5 => {
                (0..self.rng.u8(..6)).for_each(|_| self.write_without_waiting());
                self.cut_power();
            }
            5..8 => drop(self.look()),
            8..11 => drop(self.sync()),
            11..15 => self.write_during_a_sync(),
            15..22 => self.write_without_waiting(),
            _ => self.change(),
        }
    }
}
