//! Tells an agent that works through a burst from one that may never be idle again.

use std::time::{Duration, Instant};

/// One step counts for no more, since a full pipe or a stopped process can hold it up for any time.
const LONGEST_STEP: Duration = Duration::from_millis(50);
/// A saturated agent hears of the world after this many steps, or after this long.
const GAP: (u64, Duration) = (32, Duration::from_millis(2));

pub struct Load {
    /// After working for this long, the agent is saturated.
    patience: Duration,
    /// When the last step began, unless the agent has been idle since.
    last: Option<Instant>,
    worked: Duration,
    /// The steps and the time since it was idle or interrupted.
    gap: (u64, Duration),
    /// The steps that the last burst took. Interrupting more often would keep it saturated for good.
    usual: u64,
}

impl Load {
    pub fn new(patience: Duration) -> Self {
        Self { patience, last: None, worked: Duration::ZERO, gap: Default::default(), usual: 0 }
    }

    pub fn rest(&mut self) {
        if self.worked < self.patience && self.gap.0 > 0 {
            self.usual = self.gap.0;
        }
        (self.last, self.worked, self.gap) = (None, Duration::ZERO, Default::default());
    }

    pub fn is_saturated(&self) -> bool {
        self.worked >= self.patience
    }

    /// Counts a step, and says whether to interrupt the agent before it.
    pub fn step(&mut self) -> bool {
        let now = Instant::now();
        let Some(last) = self.last.replace(now) else { return false };
        let took = (now - last).min(LONGEST_STEP);
        self.worked += took;
        self.gap = (self.gap.0 + 1, self.gap.1 + took);
        let (steps, time) = self.gap;
        let has_had_its_turn = (steps >= GAP.0 || time >= GAP.1) && (steps >= 2 * self.usual || time >= self.patience);
        let interrupts = self.is_saturated() && has_had_its_turn;
        if interrupts {
            self.gap = Default::default();
        }
        interrupts
    }
}
