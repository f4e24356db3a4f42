//! The time budget of the satisficing agenda manager. When it is spent, the best action found so far runs, and the
//! rest of the agenda is found and rated in later cycles.

use crate::agent::Agent;
use crate::error::Fallible;
use crate::executor::Machine;
use crate::knowledge::{Knowledge, Source};
use crate::scheduler::{Possible, Rank};
use std::sync::Arc;
use std::time::Duration;

/// The real time since some fixed moment.
pub type Stopwatch = Arc<dyn Fn() -> Duration + Send + Sync>;

/// How many seeds and rows are looked at between two readings of the stopwatch. Each lane gets so many even when time
/// is up, so that a long one cannot hide the others.
const STRIDE: u32 = 16;

#[derive(Clone)]
pub struct Budget {
    allowance: Duration,
    stopwatch: Stopwatch,
    deadline: Duration,
    /// The scheduler is choosing. Guards, tests and explanations are never cut short.
    applies: bool,
    stride_left: u32,
    /// Some work was left undone.
    is_cut: bool,
}

type Chosen = Option<(Possible, Rank)>;

impl Machine {
    #[inline]
    pub fn is_budgeted(&self) -> bool {
        self.budget.as_ref().is_some_and(|budget| budget.applies)
    }

    #[inline]
    pub fn grant_stride(&mut self) {
        self.budget.iter_mut().for_each(|budget| budget.stride_left = STRIDE);
    }

    /// Whether to stop before the next seed or row of this source.
    #[inline]
    pub fn is_out_of_time(&mut self, source: &Source) -> bool {
        let Some(budget) = self.budget.as_mut().filter(|budget| budget.applies && !source.immediate) else {
            return false;
        };
        if budget.stride_left == 0 {
            budget.is_cut = budget.is_cut || (budget.stopwatch)() >= budget.deadline;
            if budget.is_cut {
                return true;
            }
            budget.stride_left = STRIDE;
        }
        budget.stride_left -= 1;
        false
    }
}

impl Agent {
    /// From now on, each choice takes about `allowance` at most.
    pub fn set_budget(&mut self, allowance: Duration, stopwatch: Stopwatch) {
        self.m.budget = Some(Box::new(Budget {
            allowance,
            stopwatch,
            deadline: Duration::ZERO,
            applies: false,
            stride_left: 0,
            is_cut: false,
        }));
    }

    /// The choice, and whether the budget cut it short.
    #[inline]
    pub(crate) fn choose_in_time(&mut self, k: &Knowledge) -> Fallible<(Chosen, bool)> {
        let Some(budget) = &mut self.m.budget else { return Ok((self.choose(k)?, false)) };
        (budget.deadline, budget.is_cut) = ((budget.stopwatch)().saturating_add(budget.allowance), false);
        loop {
            let chosen = self.choose_in_time_left(k)?;
            let is_cut = self.m.budget.as_ref().is_some_and(|budget| budget.is_cut);
            if chosen.is_some() || !is_cut {
                return Ok((chosen, is_cut));
            }
            // With nothing found yet, the search goes on by strides.
            self.m.budget.iter_mut().for_each(|budget| budget.is_cut = false);
        }
    }

    #[inline(never)]
    pub(crate) fn choose_in_time_left(&mut self, k: &Knowledge) -> Fallible<Chosen> {
        self.m.budget.iter_mut().for_each(|budget| budget.applies = true);
        let chosen = self.choose(k);
        if let Some(budget) = &mut self.m.budget {
            budget.applies = false;
            if budget.is_cut {
                self.agenda.rank_anew();
            }
        }
        chosen
    }
}
