//! `wait for`: which past events a step may take, and when no step can want one any more.
//!
//! Events of the classes that steps wait for are listed on the blackboard, where no condition can see them.

use super::{ControlPlan, NodeKey, State};
use crate::agent::Agent;
use crate::blackboard::Flag;
use crate::error::Fallible;
use crate::knowledge::{Knowledge, Step, StepId, StepKind, WaitFor};
use crate::matcher::Walk;
use foldhash::HashMap;
use opportune_lang::ir::ClassId;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

/// What the steps of one branch have taken.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Taken {
    stamps: BTreeSet<u64>,
    bookmarks: Vec<Bookmark>,
}

/// A step needs no event up to `stamp`.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Bookmark {
    step: StepId,
    stamp: u64,
    /// It is in a `while` and has taken an event, so it looks on from here whatever its horizon.
    resumes: bool,
}

impl Taken {
    pub fn renumber(&mut self, moved: impl Fn(StepId) -> StepId) {
        self.bookmarks.iter_mut().for_each(|bookmark| bookmark.step = moved(bookmark.step));
    }

    fn absorb(&mut self, other: Taken) {
        self.stamps.extend(other.stamps);
        other.bookmarks.into_iter().for_each(|bookmark| self.bookmark(bookmark));
    }

    fn bookmark(&mut self, new: Bookmark) {
        match self.bookmarks.iter_mut().find(|old| old.step == new.step) {
            Some(old) => (old.stamp, old.resumes) = (old.stamp.max(new.stamp), old.resumes || new.resumes),
            None => self.bookmarks.push(new),
        }
    }
}

impl ControlPlan {
    /// The node and those above it in its plan.
    fn within_plan(&self, key: NodeKey) -> impl Iterator<Item = NodeKey> {
        self.upwards(key).take_while(move |above| self.nodes[*above].plan == self.nodes[key].plan)
    }

    fn taken_above(&self, key: NodeKey) -> impl Iterator<Item = &Taken> {
        self.within_plan(key).filter_map(|key| self.nodes[key].taken.as_deref())
    }

    /// The record of the branch that the node is in.
    fn own_taken(&mut self, key: NodeKey) -> &mut Taken {
        let is_branch = |key: &NodeKey| {
            self.nodes[*key].parent.is_some_and(|parent| matches!(self.nodes[parent].state, State::Parallel(_)))
        };
        let owner = self.within_plan(key).find(is_branch).unwrap_or(self.nodes[key].plan);
        self.nodes[owner].taken.get_or_insert_default()
    }

    /// What an ending branch took does not count for its siblings, so it is kept aside until they have ended.
    pub(super) fn hand_up_taken(&mut self, key: NodeKey) {
        let node = &mut self.nodes[key];
        if let (Some(taken), Some(parent)) = (node.taken.take(), node.parent)
            && let State::Parallel(branches) = &mut self.nodes[parent].state
        {
            branches.taken.absorb(*taken);
        }
    }

    /// What the branches of an ending `all`, `any` or `race` took counts for the steps after it.
    pub(super) fn join_taken(&mut self, key: NodeKey) {
        if let State::Parallel(branches) = &mut self.nodes[key].state
            && !(branches.taken.stamps.is_empty() && branches.taken.bookmarks.is_empty())
        {
            let taken = std::mem::take(&mut branches.taken);
            self.own_taken(key).absorb(taken);
        }
    }

    /// The stamp after which `step`, at or below `key` and with this horizon, looks.
    fn looks_after(&self, key: NodeKey, step: StepId, horizon: u64) -> u64 {
        let bookmarks =
            self.taken_above(key).flat_map(|taken| &taken.bookmarks).filter(|bookmark| bookmark.step == step);
        let (stamp, resumes) =
            bookmarks.fold((0, false), |(stamp, resumes), own| (own.stamp.max(stamp), own.resumes || resumes));
        if resumes { stamp } else { stamp.max(horizon) }
    }

    /// For each class that steps wait for, the stamp up to which none can take an event.
    fn unwanted(&self, k: &Knowledge) -> HashMap<ClassId, u64> {
        let mut floors: HashMap<ClassId, u64> = HashMap::default();
        let steps = |id: StepId| &k.steps[id.0 as usize];
        for (key, node) in &self.nodes {
            let step = steps(node.step);
            let (looking, horizon) = match (&node.state, &step.kind) {
                (State::Sequence { next, horizon }, StepKind::Sequence(all)) => {
                    (Step::looking_back_in(&all[*next..], &k.steps), *horizon)
                }
                (State::Try { failed: false }, StepKind::Try { fallback, .. }) => {
                    (steps(*fallback).looking_back.clone(), node.horizon)
                }
                (_, StepKind::WaitFor(wait)) if wait.steady && !node.dirty => (Vec::new(), 0),
                (State::Unstarted, _) | (_, StepKind::WaitFor(_) | StepKind::While(..) | StepKind::For(..)) => {
                    (step.looking_back.clone(), node.horizon)
                }
                _ => (Vec::new(), 0),
            };
            let joined = if let State::Parallel(branches) = &node.state { Some(&branches.taken) } else { None };
            let resuming = node
                .taken
                .as_deref()
                .into_iter()
                .chain(joined)
                .flat_map(|taken| &taken.bookmarks)
                .filter(|bookmark| bookmark.resumes);
            let floors_here = looking.into_iter().map(|id| (id, self.looks_after(key, id, horizon)));
            for (id, floor) in floors_here.chain(resuming.map(|bookmark| (bookmark.step, bookmark.stamp))) {
                if let StepKind::WaitFor(wait) = &steps(id).kind {
                    floors.entry(wait.class).and_modify(|known| *known = floor.min(*known)).or_insert(floor);
                }
            }
        }
        floors
    }
}

impl Agent {
    /// Takes the oldest event that the step may, and leaves its variables in the frame.
    pub(super) fn take_event(&mut self, k: &Knowledge, key: NodeKey, wait: &WaitFor) -> Fallible<bool> {
        let node = &self.plans.nodes[key];
        let (step, after) = (node.step, [self.plans.looks_after(key, node.step, node.horizon)]);
        let (plans, mut stamp) = (&self.plans, 0);
        let found = plans.standing(&mut self.m, k, key, |m| {
            // With its variable bound already, the pattern has nothing to walk.
            let walk = Walk { after: (!wait.pattern.single).then_some(&after[..]), ..Walk::default() };
            wait.pattern.solve(m, walk, &mut |m| {
                stamp = m.board.store.serial(m.slot(wait.event).as_object());
                Ok(stamp > after[0] && !plans.taken_above(key).any(|taken| taken.stamps.contains(&stamp)))
            })
        })?;
        if found {
            self.m.board.store.set_flag(self.m.slot(wait.event).as_object(), Flag::Unheeded, false);
        } else if let Some(sender) = &wait.sender
            && let Some(agent) = sender.get(&mut self.m)?.object().filter(|object| self.m.is_agent(*object))
        {
            self.plans.nodes[key].state = State::Expecting(self.m.agent_id(agent));
        }
        let taken = self.plans.own_taken(key);
        if found {
            taken.stamps.insert(stamp);
        }
        if wait.constant || (found && wait.in_while) {
            taken.bookmark(Bookmark {
                step,
                stamp: if found { stamp } else { self.m.stamp },
                resumes: found && wait.in_while,
            });
        }
        Ok(found)
    }

    /// Unlists the events that no step can take any more.
    pub(crate) fn forget_events(&mut self, k: &Knowledge) {
        // A step that has not been woken has refused all events so far.
        let is_constant =
            |step: StepId| matches!(&k.steps[step.0 as usize].kind, StepKind::WaitFor(wait) if wait.constant);
        let waiting: Vec<_> = self
            .plans
            .nodes
            .iter()
            .filter(|(_, node)| !node.dirty && is_constant(node.step))
            .map(|(key, node)| (key, node.step))
            .collect();
        for (key, step) in waiting {
            self.plans.own_taken(key).bookmark(Bookmark { step, stamp: self.m.stamp, resumes: false });
        }
        let floors = self.plans.unwanted(k);
        let mut oldest = self.m.stamp + 1;
        for class in k.program.class_ids().filter(|class| k.classes[class.index()].awaited) {
            let floor = k.program[class]
                .lineage
                .iter()
                .filter_map(|ancestor| floors.get(ancestor))
                .min()
                .copied()
                .unwrap_or(u64::MAX);
            let events: Vec<_> = self
                .m
                .board
                .extent(class)
                .iter()
                .filter(|event| self.m.board.store.class(event.object) == class)
                .collect();
            for event in events {
                if event.serial <= floor {
                    self.miss(event.object);
                    self.m.board.unlist(&k.program, event.object);
                } else {
                    oldest = oldest.min(event.serial);
                }
            }
        }
        for taken in self.plans.nodes.values_mut().filter_map(|node| node.taken.as_mut()) {
            taken.stamps = taken.stamps.split_off(&oldest);
        }
    }
}
