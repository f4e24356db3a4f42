//! The scheduler: picks the possible action that best matches the control plan.

mod enablers;
mod matching;
mod rating;

pub use enablers::Pursuit;
pub use matching::{Goal, Sentence};
pub use rating::{Focus, Profile, appraise, thousandths, weighted};

use crate::agenda::RowKey;
use crate::agent::Agent;
use crate::control_plan::NodeKey;
use crate::error::Fallible;
use crate::knowledge::{Knowledge, Source};
use crate::trace::{Choice, Margin, Rating, Rival};
use crate::value::Value;

/// What decides between possible actions of different lanes. The greater wins.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank {
    pub rating: i64,
    /// The stamp, as [`Knowledge::preferred`] turns it.
    pub recency: u64,
    pub precedence: u64,
}

impl Knowledge {
    /// Turns a stamp or a match's order so that the one which wins a tie is the greater.
    #[inline]
    pub(crate) fn preferred(&self, number: u64) -> u64 {
        if self.program.ties_newest { number } else { !number }
    }

    #[inline]
    pub(crate) fn rank(&self, source: &Source, rating: i64, recency: u64) -> Rank {
        Rank {
            rating,
            recency,
            precedence: u64::from(!source.action.0) << 32 | u64::from(self.preferred(source.index as u64) as u32),
        }
    }
}

/// A possible action.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Possible {
    Row(RowKey),
    /// The first alternative of this `do` step.
    Offer(NodeKey),
}

impl Agent {
    /// The best-rated possible action that can run now.
    #[inline]
    pub(crate) fn choose(&mut self, k: &Knowledge) -> Fallible<Option<(Possible, Rank)>> {
        self.refresh_offers(k)?;
        for immediate in [true, false] {
            let offer = self.plans.best_offer(immediate);
            let row = self.agenda.best(&mut self.m, k, immediate, offer.map(|(rank, _)| rank))?;
            let best = row
                .map(|(rank, row)| (Possible::Row(row), rank))
                .or(offer.map(|(rank, step)| (Possible::Offer(step), rank)));
            if best.is_some() || self.busy.is_some() {
                return Ok(best);
            }
        }
        Ok(None)
    }

    /// The possible action's knowledge source and variables.
    pub(crate) fn binding<'a>(&'a self, k: &'a Knowledge, possible: Possible) -> (&'a Source, &'a [Value]) {
        let (lane, frame) = match possible {
            Possible::Row(row) => self.agenda.binding(row),
            Possible::Offer(step) => self.plans.offered(step),
        };
        (&k.sources[lane as usize], frame)
    }

    /// Runs `evaluate` in the possible action's frame.
    pub(crate) fn with_binding<T>(
        &mut self,
        k: &Knowledge,
        possible: Possible,
        evaluate: impl FnOnce(&mut crate::executor::Machine, &Source) -> Fallible<T>,
    ) -> Fallible<T> {
        let (source, frame) = self.binding(k, possible);
        let (source, frame) = (&k.sources[source.lane as usize], frame.to_vec());
        let result = self.m.in_frame(&frame, source.slots, |m| evaluate(m, source));
        result.map_err(|error| error.during(|| vec![self.m.doing("rating", source, &frame)]))
    }

    pub(crate) fn fits(&mut self, k: &Knowledge, possible: Possible, goal: &Goal) -> Fallible<bool> {
        self.with_binding(k, possible, |m, source| Ok(goal.rate(m, k, source.action)?.fits))
    }

    /// The first on the agenda, waiting or not, that fits the goal and that `wanted` accepts.
    pub(crate) fn find_possible(
        &mut self,
        k: &Knowledge,
        goal: &Goal,
        mut wanted: impl FnMut(&mut Self, Possible) -> Fallible<bool>,
    ) -> Fallible<Option<Possible>> {
        for lane in k.lanes_under(goal.action) {
            // The best row is the likeliest to fit, and finding it leaves the rest of the lane lazy.
            if let Some(row) = self.agenda.best_of(&mut self.m, k, lane)?
                && self.fits(k, Possible::Row(row), goal)?
                && wanted(self, Possible::Row(row))?
            {
                return Ok(Some(Possible::Row(row)));
            }
            let source = &k.sources[lane as usize];
            let comparison = goal.compare(&k.program, source.action);
            for row in self.agenda.rows_of(&mut self.m, k, lane)? {
                if self.agenda.is_possible(&mut self.m, k, row)?
                    && self.m.in_frame(self.agenda.binding(row).1, source.slots, |m| comparison.rate(m, k))?.fits
                    && wanted(self, Possible::Row(row))?
                {
                    return Ok(Some(Possible::Row(row)));
                }
            }
        }
        self.refresh_offers(k)?;
        for step in self.plans.offering() {
            if self.fits(k, Possible::Offer(step), goal)? && wanted(self, Possible::Offer(step))? {
                return Ok(Some(Possible::Offer(step)));
            }
        }
        Ok(None)
    }

    /// The possible action's rating, with its parts.
    pub(crate) fn explain(&mut self, k: &Knowledge, possible: Possible) -> Fallible<Choice> {
        let mut terms = Vec::new();
        let rating = match possible {
            Possible::Row(row) => {
                let waited = self.m.now - self.agenda.since(row);
                self.with_binding(k, possible, |m, source| appraise(m, k, source, waited, Some(&mut terms)))?.rating
            }
            Possible::Offer(step) => self.explain_offer(k, step, &mut terms)?,
        };
        terms.retain(|term| term.worth.0 != 0);
        let (source, frame) = self.binding(k, possible);
        let (action, sentence) = (k.program[source.action].name.to_string(), self.m.show_action(source.action, frame));
        Ok(Choice {
            action,
            sentence,
            rating: Rating(rating),
            immediate: source.immediate,
            terms,
            runner_up: None,
            causes: Vec::new(),
            because: None,
            agenda: None,
        })
    }

    /// The text of the possible action's `because`. The run itself never evaluates it, so an error must not stop it.
    pub(crate) fn because(&mut self, k: &Knowledge, possible: Possible) -> Option<String> {
        let because = k.sources[self.binding(k, possible).0.lane as usize].because.as_ref()?;
        Some(match self.with_binding(k, possible, |m, _| because.get(m)) {
            Ok(text) => self.m.heap.text(text).to_string(),
            Err(error) => format!("(this has an error: {})", error.into_error().message),
        })
    }

    /// What would run if the action that was just taken off the agenda had not been there.
    pub(crate) fn runner_up(&mut self, k: &Knowledge, chosen: (bool, Rank)) -> Option<Rival> {
        // The run itself may never come upon an error in a rival, so looking must not stop it.
        let (possible, rank) = self.choose_in_time_left(k).ok()??;
        let (source, frame) = self.binding(k, possible);
        Some(Rival {
            sentence: self.m.show_action(source.action, frame),
            rating: Rating(rank.rating),
            margin: Margin::between(chosen, (source.immediate, rank)),
        })
    }
}
