//! Steps 3 and 4 of the cycle: choosing an action and executing it.

use super::actions::Binding;
use super::rating::Thousandths;
use super::tree::NodeId;
use super::{Busy, Choice, Machine, Open, Outcome};
use crate::model::*;

/// A possible action.
pub struct Candidate {
    pub binding: Binding,
    pub origin: Origin,
    pub rating: Thousandths,
    pub waited: f64,
    pub waiting: bool,
}

#[derive(Clone, Copy)]
pub enum Origin {
    Agenda {
        place: usize,
        index: usize,
        standing: bool,
    },
    /// By a `do` step, or else by `start`.
    Request(Option<NodeId>),
}

/// Something that was executed, and may not be over yet.
#[derive(Clone, Copy, PartialEq)]
pub enum Execution {
    Cycle(usize),
    Plan(NodeId),
}

impl<'p> Machine<'p> {
    pub(super) fn possible(&self) -> Outcome<Vec<Candidate>> {
        let mut candidates = self.unrequested()?;
        candidates.extend(self.requested()?);
        if candidates.len() > 400 { Err(Open::TOO_BIG) } else { Ok(candidates) }
    }

    /// Sorts the best candidate first.
    pub(super) fn rank(&self, candidate: &Candidate) -> (Thousandths, i64, usize, i64) {
        let Binding { key, stamp, order, .. } = &candidate.binding;
        let direction = if self.program.ties_newest { -1 } else { 1 };
        (-candidate.rating, direction * *stamp as i64, key.terminal, direction * *order as i64)
    }

    pub(super) fn choose(&self) -> Outcome<Option<Candidate>> {
        let immediate = |it: &Candidate| self.terminals[it.binding.key.terminal].action.immediate;
        let mut runnable = Vec::new();
        for candidate in self.possible()? {
            if !candidate.waiting && (immediate(&candidate) || self.busy.is_none() && self.admits(&candidate)?) {
                runnable.push(candidate);
            }
        }
        runnable.sort_by_key(|it| (!immediate(it), self.rank(it)));
        if let [first, second, ..] = &runnable[..] {
            let (a, b) = (self.rank(first), self.rank(second));
            self.run.seen.note(match () {
                _ if immediate(first) != immediate(second) => "a win by `immediate`",
                _ if a.0 != b.0 => "a win by rating",
                _ if a.1 != b.1 && self.program.ties_newest => "a win by the newest stamp",
                _ if a.1 != b.1 => "a win by the oldest stamp",
                _ if a.2 != b.2 => "a win by declaration",
                _ => "a win by the order of matches",
            });
        }
        Ok(runnable.into_iter().next())
    }

    pub(super) fn carry_out(&mut self, candidate: Candidate) -> Outcome {
        let Candidate { binding, origin, rating, .. } = &candidate;
        let action = self.terminals[binding.key.terminal].action;
        self.run.choices.push(Choice { time: self.now, action: action.name.into(), rating: *rating });
        self.run.seen.note_clauses(action);
        let counting = self.focuses_fitted(binding)?;
        let mut step = None;
        match *origin {
            Origin::Agenda { place, index, .. } => self.mark_spent(place, index),
            Origin::Request(by) => step = by,
        }
        let execution = match &action.body {
            Body::Class => return Err(Open::INVALID),
            Body::Plan(_) => {
                let id = self.adopt(&candidate)?;
                self.commit()?;
                Execution::Plan(id)
            }
            Body::Effect(body) => {
                let cycle = self.run.choices.len();
                let until = self.deadline(action.takes.as_ref(), &binding.env)?.filter(|until| *until > self.now);
                let failure = self.perform(body, &binding.env)?;
                if let (Some(until), None) = (until, failure) {
                    self.busy = Some(Busy { until, cycle });
                }
                match (step, failure) {
                    (Some(step), Some(reason)) => self.rule_out(step, &binding.key, reason)?,
                    (Some(step), None) => self.request_mut(step)?.acting = Some(cycle),
                    (None, _) => {}
                }
                Execution::Cycle(cycle)
            }
        };
        self.count_execution(&counting, execution);
        Ok(())
    }

    pub(super) fn is_over(&self, execution: Execution) -> bool {
        match execution {
            Execution::Cycle(cycle) => self.busy.is_none_or(|busy| busy.cycle != cycle),
            Execution::Plan(id) => self.nodes[id].ended,
        }
    }
}
