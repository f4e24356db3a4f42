//! Section 8: the `focus` step.

use super::actions::Binding;
use super::choice::{Candidate, Execution, Origin};
use super::rating::Aim;
use super::tree::{NodeId, Work};
use super::{Machine, Outcome};

pub struct Focus {
    pub aim: Aim,
    pub only: bool,
    /// What fitted when it was chosen.
    pub executions: Vec<Execution>,
}

impl Machine<'_> {
    pub(super) fn active_focuses(&self) -> Vec<(NodeId, &Focus)> {
        let focus = |id: NodeId| match &self.nodes[id].work {
            Work::Focus(focus) if !self.is_stopped(id) => Some((id, focus)),
            _ => None,
        };
        self.active_nodes().into_iter().filter_map(focus).collect()
    }

    /// Whether every `focus only` together lets an action run.
    pub(super) fn admits(&self, candidate: &Candidate) -> Outcome<bool> {
        let mut exclusive = self.active_focuses();
        exclusive.retain(|(_, focus)| focus.only);
        for (id, focus) in &exclusive {
            let root = |id| self.chain(id).last();
            let own = matches!(candidate.origin, Origin::Request(Some(step)) if root(step) == root(*id));
            if own || self.score(&focus.aim, &candidate.binding)?.fits {
                return Ok(true);
            }
        }
        if !exclusive.is_empty() {
            self.run.seen.note("`focus only` holding an action back");
        }
        Ok(exclusive.is_empty())
    }

    pub(super) fn focuses_fitted(&self, binding: &Binding) -> Outcome<Vec<NodeId>> {
        let mut fitted = Vec::new();
        for (id, focus) in self.active_focuses() {
            if self.score(&focus.aim, binding)?.fits {
                self.run.seen.note("a choice that fits a focus");
                fitted.push(id);
            }
        }
        Ok(fitted)
    }

    pub(super) fn count_execution(&mut self, focuses: &[NodeId], execution: Execution) {
        for id in focuses {
            if let Work::Focus(focus) = &mut self.nodes[*id].work {
                focus.executions.push(execution);
            }
        }
    }

    pub(super) fn times_over(&self, focus: &Focus) -> usize {
        focus.executions.iter().filter(|execution| self.is_over(**execution)).count()
    }

    pub(super) fn anything_fits(&self, aim: &Aim) -> Outcome<bool> {
        for candidate in self.possible()? {
            if self.score(aim, &candidate.binding)?.fits {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
