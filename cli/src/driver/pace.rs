//! How far real time lets the agent's clock go.

use opportune_lang::ir::Micros;
use std::collections::{BTreeSet, HashMap};
use std::time::Instant;

/// A call may lose this much of its time. With none, each call would pass its lag on to the next, and add to it.
const SLACK: Micros = 10_000;

/// The agent's clock lags behind the wall's under a backlog, and is far ahead on a virtual run. A call keeps the lag
/// at which it was made, and the clock runs no faster while it is out. So catching up times no call out.
pub struct Pace {
    pub epoch: Instant,
    is_realtime: bool,
    /// The least lag: none in real time, and else that of the call that took the clock from its virtual course.
    base: Micros,
    by_call: HashMap<u64, Micros>,
    lags: BTreeSet<(Micros, u64)>,
}

impl Pace {
    pub fn new(is_realtime: bool) -> Self {
        Self { epoch: Instant::now(), is_realtime, base: 0, by_call: HashMap::new(), lags: BTreeSet::new() }
    }

    pub fn wall(&self, instant: Instant) -> Micros {
        instant.saturating_duration_since(self.epoch).as_micros() as Micros
    }

    /// The latest time that the agent's clock may read.
    pub fn now(&self) -> Micros {
        self.wall(Instant::now()).saturating_sub(self.lags.last().map_or(self.base, |(lag, _)| *lag))
    }

    /// When, on the agent's clock, the answer to a call came.
    pub fn time_of(&self, call: u64, arrival: Instant) -> Micros {
        self.wall(arrival).saturating_sub(self.by_call.get(&call).copied().unwrap_or(self.base))
    }

    pub fn begin_call(&mut self, call: u64, time: Micros) {
        let lag = self.wall(Instant::now()) - time;
        if !self.is_realtime && self.lags.is_empty() {
            self.base = lag;
        }
        let lag = self.base.max(lag.saturating_sub(SLACK));
        self.by_call.insert(call, lag);
        self.lags.insert((lag, call));
    }

    pub fn end_call(&mut self, call: u64) {
        self.by_call.remove(&call).into_iter().for_each(|lag| _ = self.lags.remove(&(lag, call)));
    }
}
