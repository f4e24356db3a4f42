//! Four scheduling modes: a light or a thorough local search, with or without negotiation.
//!
//! Each agent first schedules its own methods, and assumes the best of the others. In negotiation the agents then take
//! turns to propose changes, which are judged by the joint schedule, and commit to what the others wait for.

use super::execution::{Draw, Simulator, Step, draws};
use super::network::Network;
use super::{Structure, mean};
use serde::{Deserialize, Serialize};

/// How many draws a schedule is judged on in a light search, in a thorough one, and at the end.
const LIGHT_DRAWS: usize = 4;
const THOROUGH_DRAWS: usize = 16;
const RATING_DRAWS: usize = 100;

const MOST_PASSES: usize = 8;
const LENIENCE: f64 = 0.05;

#[derive(Debug, Clone, Copy, Deserialize)]
pub struct Mode {
    pub thorough: bool,
    pub negotiate: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Schedule {
    pub steps: Vec<Step>,
    /// Its mean over draws that the search did not use.
    pub quality: f64,
    /// How many steps were simulated to find and to rate it.
    pub effort: u64,
}

/// All activities in an order, some of them chosen.
#[derive(Clone)]
struct Draft {
    order: Vec<usize>,
    chosen: Vec<bool>,
    waits: Vec<bool>,
}

#[derive(Clone, Copy)]
enum Change {
    /// Takes it in place of its rivals.
    Prefer,
    /// Adds it beside them, or drops it.
    Toggle,
    /// Moves it ahead of its agent's step before.
    Advance,
    /// Makes or breaks its commitments.
    Commit,
}

impl Draft {
    /// The quickest of each set of rivals.
    fn new(network: &Network) -> Result<Self, String> {
        let duration = |index: &usize| mean(&network.activities[*index].method.duration);
        let quickest =
            |index: usize| network.activities[index].rivals.clone().min_by(|a, b| duration(a).total_cmp(&duration(b)));
        let chosen: Vec<bool> = (0..network.activities.len()).map(|index| quickest(index) == Some(index)).collect();
        Ok(Self { order: network.order()?, waits: vec![false; chosen.len()], chosen })
    }

    fn steps(&self, network: &Network, alone: Option<usize>) -> Vec<(usize, bool)> {
        let counts =
            |index: &&usize| self.chosen[**index] && alone.is_none_or(|own| own == network.activities[**index].owner);
        self.order.iter().filter(counts).map(|&index| (index, self.waits[index])).collect()
    }

    /// `None` if the change does not apply to this activity.
    fn changed(&self, network: &Network, change: Change, index: usize) -> Option<Self> {
        let (activity, mut draft) = (&network.activities[index], self.clone());
        match (change, self.chosen[index]) {
            (Change::Prefer, false) => activity.rivals.clone().for_each(|rival| draft.chosen[rival] = rival == index),
            (Change::Toggle, chosen) => draft.chosen[index] = !chosen,
            (Change::Commit, true) if !activity.effects.is_empty() => draft.waits[index] ^= true,
            (Change::Advance, true) => {
                let from = self.order.iter().position(|&own| own == index)?;
                let is_own_step =
                    |other: &usize| self.chosen[*other] && network.activities[*other].owner == activity.owner;
                let to = self.order[..from].iter().rposition(is_own_step)?;
                if self.order[to..from].iter().any(|&passed| network.affects(passed, index)) {
                    return None;
                }
                draft.order[to..=from].rotate_right(1);
            }
            _ => return None,
        }
        Some(draft)
    }
}

struct Search<'a> {
    simulator: Simulator<'a>,
    draws: Vec<Draw>,
    thorough: bool,
}

impl Search<'_> {
    fn rate(&mut self, draft: &Draft, alone: Option<usize>) -> f64 {
        let steps = draft.steps(self.simulator.network, alone);
        let each = self.draws.iter().map(|draw| {
            self.simulator.run(&steps, draw, alone);
            self.simulator.outcome(LENIENCE)
        });
        each.sum()
    }

    /// Keeps each change that helps: one agent's `alone`, or else everyone's. A thorough search goes on until none does.
    fn climb(&mut self, draft: &mut Draft, alone: Option<usize>) {
        let (network, mut best) = (self.simulator.network, self.rate(draft, alone));
        let mut changes = vec![Change::Prefer];
        changes.extend(alone.is_none().then_some(Change::Commit));
        changes.extend([Change::Advance, Change::Toggle].into_iter().filter(|_| self.thorough));
        let own = |index: &usize| alone.is_none_or(|owner| owner == network.activities[*index].owner);
        for _ in 0..if self.thorough { MOST_PASSES } else { 1 } {
            let before = best;
            for &change in &changes {
                for index in (0..network.activities.len()).filter(own) {
                    let Some(proposal) = draft.changed(network, change, index) else { continue };
                    let rating = self.rate(&proposal, alone);
                    if rating > best {
                        (*draft, best) = (proposal, rating);
                    }
                }
            }
            if best == before {
                break;
            }
        }
    }
}

/// A schedule for the problem at `index`.
pub fn schedule(scenario: &[Structure], index: i64, mode: Mode) -> Result<Schedule, String> {
    let network = Network::in_scenario(scenario, index)?;
    let (mut draft, mut draws) = (Draft::new(&network)?, draws(&network, 0, 0));
    let rating_draws: Vec<Draw> = draws.by_ref().take(RATING_DRAWS).collect();
    let draws = draws.take(if mode.thorough { THOROUGH_DRAWS } else { LIGHT_DRAWS }).collect();
    let mut search = Search { simulator: Simulator::new(&network), draws, thorough: mode.thorough };
    (0..network.owners).for_each(|owner| search.climb(&mut draft, Some(owner)));
    if mode.negotiate {
        draft.waits = network.activities.iter().map(|activity| !activity.effects.is_empty()).collect();
        search.climb(&mut draft, None);
    }
    let steps = draft.steps(&network, None);
    let quality = search.simulator.mean(&steps, rating_draws.into_iter());
    let named = |(index, waits): (usize, bool)| Step { method: network.activities[index].method.name.clone(), waits };
    Ok(Schedule { steps: steps.into_iter().map(named).collect(), quality, effort: search.simulator.effort })
}
