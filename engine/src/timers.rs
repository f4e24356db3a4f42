//! Timers, by time and then in the order they were set. Each is cancelled by its owner.

use crate::agenda::RowKey;
use crate::control_plan::NodeKey;
use crate::value::Object;
use opportune_lang::ir::Micros;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub enum Timer {
    /// A possible action's `expires`.
    Expiry(RowKey),
    /// A possible action's `after`.
    Ripening(RowKey),
    Tick {
        lane: u32,
        period: Micros,
    },
    Event(Object),
    /// An object's `lasting`.
    Removal(Object),
    /// A `wait`, a `lasting` or a `within`.
    Step(NodeKey),
    /// The `after` or `expires` of an alternative.
    Request(NodeKey),
    /// The end of a `takes`.
    Free,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct TimerKey {
    pub time: Micros,
    order: u64,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Timers {
    pending: BTreeMap<TimerKey, Timer>,
    set: u64,
    ticks: usize,
}

/// When a duration that starts at `now` is over. A negative one counts as none.
pub fn deadline(now: Micros, duration: Micros) -> Micros {
    now.saturating_add(duration.max(0))
}

impl Timers {
    pub fn set(&mut self, time: Micros, timer: Timer) -> TimerKey {
        self.set += 1;
        self.ticks += usize::from(matches!(timer, Timer::Tick { .. }));
        // Expiries come first among the timers of their time.
        let order = self.set | u64::from(!matches!(timer, Timer::Expiry(_))) << 63;
        self.pending.insert(TimerKey { time, order }, timer);
        TimerKey { time, order }
    }

    #[inline]
    pub fn cancel(&mut self, key: Option<TimerKey>) {
        if let Some(key) = key {
            self.pending.remove(&key);
        }
    }

    #[inline]
    pub fn next_time(&self) -> Option<Micros> {
        self.pending.first_key_value().map(|(key, _)| key.time)
    }

    /// Ticks alone do not keep a run alive.
    pub fn only_ticks(&self) -> bool {
        self.pending.len() == self.ticks
    }

    #[inline]
    pub fn take_due(&mut self, now: Micros) -> Option<Timer> {
        self.next_time().filter(|&time| time <= now)?;
        let (_, timer) = self.pending.pop_first()?;
        self.ticks -= usize::from(matches!(timer, Timer::Tick { .. }));
        Some(timer)
    }

    /// Replaces or drops each timer, in its place.
    pub fn rewrite(&mut self, mut rewrite: impl FnMut(Timer) -> Option<Timer>) {
        self.pending = self.pending.iter().filter_map(|(key, timer)| Some((*key, rewrite(*timer)?))).collect();
        self.ticks = self.pending.values().filter(|timer| matches!(timer, Timer::Tick { .. })).count();
    }

    /// The events that are still to happen.
    pub fn events(&self) -> impl Iterator<Item = Object> {
        self.pending.values().filter_map(|timer| if let Timer::Event(event) = timer { Some(*event) } else { None })
    }
}
