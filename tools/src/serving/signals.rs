//! The signals that a service obeys.

use std::io;

use tokio::runtime::Handle;
use tokio::signal::unix::{Signal, SignalKind, signal};

pub struct Signals([Signal; 3]);

impl Signals {
    pub fn catch(runtime: &Handle) -> io::Result<Self> {
        let _inside = runtime.enter();
        let (hangup, terminate) = (
            signal(SignalKind::hangup())?,
            signal(SignalKind::terminate())?,
        );
        Ok(Self([hangup, terminate, signal(SignalKind::interrupt())?]))
    }

    /// False when it is time to stop.
    pub async fn asks_for_reload(&mut self) -> bool {
        let [hangup, terminate, interrupt] = &mut self.0;
        tokio::select! {
            biased;
            _ = terminate.recv() => false,
            _ = interrupt.recv() => false,
            _ = hangup.recv() => true,
        }
    }
}
