//! The agenda, listed: the best possible actions with the parts of their ratings, then those that cannot run.

use super::{Diagnosis, diagnose};
use crate::agent::Agent;
use crate::error::{Error, Fallible};
use crate::knowledge::Knowledge;
use crate::scheduler::{Possible, Rank};
use crate::trace::{Rating, Term};
use opportune_lang::ir::Micros;
use serde::Serialize;

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct AgendaView {
    /// The active focuses, in the order that [`Term::focus`] counts them.
    pub focuses: Vec<String>,
    /// Those that can run, best first, and then the others.
    pub actions: Vec<Listed>,
    /// There are further possible actions.
    pub more: bool,
    #[serde(skip)]
    pub busy_until: Option<Micros>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Listed {
    pub sentence: String,
    /// The variables that the sentence does not show.
    pub variables: String,
    pub rating: Rating,
    pub terms: Vec<Term>,
    pub immediate: bool,
    pub standing: Standing,
}

/// Whether a possible action can run, once the agent is free.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub enum Standing {
    Ready,
    /// Its `after` lasts until then.
    Ripening(#[serde(serialize_with = "crate::trace::seconds")] Micros),
    Needs(Diagnosis),
    /// These are the `focus only` steps.
    ShutOut(Vec<String>),
}

type Ranked = (Possible, Rank);

impl Agent {
    /// The first `limit` possible actions that can run, and as many that cannot.
    pub fn agenda(&mut self, limit: usize) -> Result<AgendaView, Error> {
        self.attempt(|agent, k| agent.list_agenda(k, limit))
    }

    pub(crate) fn list_agenda(&mut self, k: &Knowledge, limit: usize) -> Fallible<AgendaView> {
        let (mut ready, mut held) = self.ranked(k, limit.saturating_add(1))?;
        let more = ready.len() > limit || held.len() > limit;
        ready.truncate(limit);
        held.truncate(limit);
        let mut actions = Vec::new();
        for possible in ready.iter().map(|(possible, _)| *possible).chain(held) {
            actions.push(self.list(k, possible)?);
        }
        actions[ready.len()..].sort_by_key(|listed| std::cmp::Reverse(listed.rating));
        let focuses = self.m.focuses.iter().map(|focus| focus.describe(&self.m)).collect();
        Ok(AgendaView { focuses, actions, more, busy_until: self.busy.as_ref().map(|busy| busy.timer.time) })
    }

    /// The best `limit` that can run, in the scheduler's order; and at least `limit` of those that cannot.
    pub(crate) fn ranked(&mut self, k: &Knowledge, limit: usize) -> Fallible<(Vec<Ranked>, Vec<Possible>)> {
        self.refresh_offers(k)?;
        let (mut ready, mut held) = (Vec::new(), Vec::new());
        for step in self.plans.offering() {
            match self.plans.offer_rank(step) {
                Some(rank) => ready.push((Possible::Offer(step), rank)),
                None => held.push(Possible::Offer(step)),
            }
        }
        for lane in self.agenda.occupied_lanes() {
            let (best, waiting) = self.agenda.best_rows(&mut self.m, k, lane, limit)?;
            ready.extend(best.into_iter().map(|(rank, row)| (Possible::Row(row), rank)));
            held.extend(waiting.into_iter().map(Possible::Row));
        }
        // Rows of one lane and one rank are in order already, and the sort is stable.
        ready.sort_by_key(|(possible, rank)| std::cmp::Reverse((self.binding(k, *possible).0.immediate, *rank)));
        ready.truncate(limit);
        Ok((ready, held))
    }

    pub(crate) fn list(&mut self, k: &Knowledge, possible: Possible) -> Fallible<Listed> {
        let (choice, standing) = (self.explain(k, possible)?, self.standing(k, possible)?);
        let (source, frame) = self.binding(k, possible);
        let variables = self.m.show_variables(source, frame);
        Ok(Listed {
            sentence: choice.sentence,
            variables,
            rating: choice.rating,
            terms: choice.terms,
            immediate: choice.immediate,
            standing,
        })
    }

    fn standing(&mut self, k: &Knowledge, possible: Possible) -> Fallible<Standing> {
        let ripe = match possible {
            Possible::Row(row) => self.agenda.ripens(row),
            Possible::Offer(step) => self.plans.offer_ripens(step, self.m.now),
        };
        if let Some(ripe) = ripe {
            return Ok(Standing::Ripening(ripe));
        }
        let is_offered = matches!(possible, Possible::Offer(step) if self.plans.offer_rank(step).is_some());
        self.with_binding(k, possible, |m, source| {
            let checked = &k.program[source.action].sources[source.index];
            for need in &checked.needs {
                let conjuncts: Vec<_> = need.conjuncts.iter().collect();
                if let Some(diagnosis) = diagnose(m, k, &conjuncts, &need.binds, &[], &checked.variables)? {
                    return Ok(Standing::Needs(diagnosis));
                }
            }
            let only: Vec<_> = m.focuses.iter().filter(|focus| focus.only).map(|focus| focus.goal.clone()).collect();
            let mut admitted = only.is_empty() || source.immediate || is_offered;
            for goal in &only {
                admitted |= goal.rate(m, k, source.action)?.fits;
            }
            Ok(if admitted {
                Standing::Ready
            } else {
                Standing::ShutOut(only.iter().map(|goal| goal.show(m)).collect())
            })
        })
    }
}
