//! The ways in which a workload's programs end and start again.

use std::time::Duration;

use super::{Contents, HUB, Run};
use crate::hub::container::Container;
use crate::hub::{Hub, HubConfig};
use crate::{ErrorKind, Result};

const ATTACHMENTS: usize = 2;

impl Run<'_> {
    /// Tells whether the first attempt succeeded.
    pub(super) fn attach(&mut self) -> bool {
        let location = self.location.clone();
        let attach = || {
            (0..ATTACHMENTS)
                .map(|_| Hub::attach(&location, HUB))
                .collect::<Result<Vec<_>>>()
        };
        let first = self.call(attach).and_then(Result::ok);
        let at_once = first.is_some();
        self.hubs =
            first.unwrap_or_else(|| self.undisturbed(|run| run.call(attach)).unwrap().unwrap());
        if self.plan.caches_nothing {
            self.hubs[0].core().region.header().cache_limit.set(0);
        }
        at_once
    }

    /// Everyone leaves in good order, and comes back to the same region.
    pub fn detach_and_attach(&mut self) {
        let hubs = std::mem::take(&mut self.hubs);
        self.call(|| {
            drop(hubs);
            Ok(())
        });
        let location = self.location.clone();
        let refusal = self
            .undisturbed(|run| run.call(|| Hub::attach(&location, HUB).map(drop)))
            .unwrap();
        match refusal {
            Ok(()) => drop(self.attach()),
            Err(error) => {
                assert_eq!(error.kind(), ErrorKind::ContainerDamaged);
                self.lose_region();
            }
        }
    }

    fn kill_everyone(&mut self) {
        self.disk.state().is_unplugged = true;
        self.hubs.clear();
        self.disk.state().is_unplugged = false;
        Container::open(&self.location, HUB)
            .unwrap()
            .discard_region()
            .unwrap();
    }

    /// Builds a region, and goes on from whatever that holds. Tells whether it took one attempt.
    fn recover(&mut self, may_lose: bool) -> bool {
        let (at_once, hub) = (self.attach(), self.hub());
        let found = self
            .undisturbed(|run| run.call(|| Contents::of(&hub)))
            .unwrap()
            .unwrap();
        let allowed = &self.possible[if may_lose { 0 } else { self.possible.len() - 1 }..];
        assert!(
            allowed.contains(&found),
            "recovery gave\n{found:?}\nand not\n{:?}",
            allowed[0]
        );
        self.possible = vec![found];
        self.judge_cuts();
        at_once
    }

    /// The programs are killed and the region goes, but the machine stays up.
    pub fn lose_region(&mut self) -> bool {
        self.kill_everyone();
        self.recover(self.strikes() != 0)
    }

    pub fn cut_power(&mut self) -> bool {
        self.kill_everyone();
        let mut state = self.disk.state();
        let left = state.platter.after_power_cut(&mut self.rng.fork());
        state.restart_from(left);
        drop(state);
        self.recover(true)
    }

    /// Removes the region and changes the settings, as an operator would.
    pub fn configure(&mut self) {
        let (location, before) = (self.location.clone(), self.plan.config.clone());
        let loss_window = Duration::from_secs(if self.has_loss_window() { 0 } else { 3600 });
        let wanted = HubConfig {
            loss_window,
            ..before.clone()
        };
        self.undisturbed(|run| run.hubs.clear());
        if !matches!(
            self.call(|| Hub::remove_region(&location, HUB)),
            Some(Ok(_))
        ) {
            self.kill_everyone();
        }
        let result = self.call(|| Hub::configure(&location, HUB, &wanted));
        let stored = |run: &mut Self| run.undisturbed(|_| Hub::config(&location, HUB)).unwrap();
        match result {
            Some(Ok(())) => {}
            Some(Err(error)) if error.kind() != ErrorKind::OutcomeUnknown => {
                assert_eq!(stored(self), before)
            }
            _ => drop(self.undisturbed(|_| Hub::configure(&location, HUB, &wanted))),
        }
        self.plan.config = stored(self);
        if self.rng.bool() {
            self.cut_power()
        } else {
            self.lose_region()
        };
        assert_eq!(
            stored(self),
            self.plan.config,
            "confirmed settings were lost"
        );
    }
}
