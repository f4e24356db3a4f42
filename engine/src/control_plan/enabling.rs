//! The `focus enablers` step, and what the scheduler asks of the control plan for it.

use super::request::Phase;
use super::{ControlPlan, NodeKey};
use crate::scheduler::Goal;

impl crate::Agent {
    /// Finds the unserved focuses of a restored agent, before any step reconsiders by ratings that lack them.
    pub(crate) fn resume_pursuit(&mut self, k: &crate::Knowledge) -> crate::error::Fallible<()> {
        if self.plans.enabling.is_empty() { Ok(()) } else { self.pursue_focuses(k).map(drop) }
    }
}

impl ControlPlan {
    /// The greatest weight above 0 among the active `focus enablers` steps. Forgets those that have ended.
    pub fn enabling_weight(&mut self) -> Option<f64> {
        self.enabling.retain(|key| self.nodes.contains_key(*key));
        let weights = self.enabling.iter().filter_map(|key| self.active_weight(*key));
        weights.filter(|weight| *weight > 0.0).max_by(f64::total_cmp)
    }

    /// The `do` steps that have not chosen yet, and whose sentence is `wanted`.
    pub fn requests_for(&self, wanted: impl Fn(&Goal) -> bool) -> Vec<NodeKey> {
        let is_open = |key: &NodeKey| {
            self.request(*key).is_some_and(|request| matches!(request.phase, Phase::Offering) && wanted(&request.goal))
        };
        self.requests.iter().copied().filter(is_open).collect()
    }

    /// Whether the `do` step's first alternative could be chosen.
    pub fn can_run(&self, step: NodeKey) -> bool {
        self.request(step).is_some_and(|request| request.offer.is_some())
    }

    /// Ratings have changed, which can make a step with `reconsider` move.
    pub fn reconsider_all(&mut self) {
        self.reconsidering.clone().into_iter().for_each(|key| self.mark(key));
    }
}
