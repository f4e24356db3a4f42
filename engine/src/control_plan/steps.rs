//! How each kind of step starts and moves.

use super::settle::{Progress, ended};
use super::{Branches, NodeKey, Outcome, State};
use crate::agent::Agent;
use crate::dependency::{Topic, Watcher};
use crate::error::Fallible;
use crate::executor::Flow;
use crate::knowledge::{Knowledge, StepId, StepKind};
use crate::matcher::Query;
use crate::timers::{Timer, deadline};
use opportune_lang::ir::{Policy, Slot};
use std::ops::Range;

const SUCCEEDED: Progress = Progress::Ended(Outcome::Succeeded);
pub const NO_ALTERNATIVE: &str = "no alternative";

impl Agent {
    /// Moves a step whose guards let it.
    pub(super) fn advance_step(&mut self, k: &Knowledge, key: NodeKey) -> Fallible<Progress> {
        let step = self.step_of(k, key);
        self.act_in(k, key);
        if matches!(self.plans.nodes[key].state, State::Unstarted | State::Intended(_)) {
            self.plans.moved = true;
            if let Some(weight) = step.guards.as_ref().and_then(|guards| guards.weight.as_ref()) {
                self.plans.nodes[key].weight = weight.get(&mut self.m)?.as_number();
            }
            self.begin(k, key, &step.kind)?;
        }
        match &step.kind {
            StepKind::Statement { run, sets_variable } => {
                let flow = self.transact(k, run)?;
                if *sets_variable {
                    let decision = self.plans.running(self.plans.nodes[key].plan).adoption.decision;
                    self.m.subscriptions.publish(Topic::variables(decision));
                    self.wake_subscribers(k, false)?;
                }
                Ok(match flow {
                    _ if self.halted => Progress::Unwind(None),
                    Flow::Next => SUCCEEDED,
                    Flow::Return(result) => Progress::Ended(Outcome::Returned(result)),
                })
            }
            StepKind::Wait(_) => Ok(match self.plans.nodes[key].state {
                State::Wait(timer) if timer.time > self.m.now => Progress::Running,
                _ => SUCCEEDED,
            }),
            StepKind::WaitUntil(condition) => {
                let holds = self.plans.standing(&mut self.m, k, key, |m| condition.first(m))?;
                Ok(self.end_or_wait(key, holds))
            }
            StepKind::WaitFor(wait) => self.take_event(k, key, wait).map(|taken| self.end_or_wait(key, taken)),
            StepKind::Focus { .. } => Ok(match &self.plans.nodes[key].state {
                State::Focus(focusing) if focusing.remaining.is_none_or(|remaining| remaining > 0) => Progress::Running,
                _ => SUCCEEDED,
            }),
            StepKind::Enablers => Ok(Progress::Running),
            StepKind::Do { .. } => self.advance_request(k, key),
            StepKind::Call => Ok(self.awaited_outcome(key)),
            StepKind::Delegate(_) => Ok(Progress::Running),
            StepKind::If { .. } => self.visit_child(k, key),
            StepKind::Try { reason, fallback, .. } => self.advance_try(k, key, *reason, *fallback),
            StepKind::Sequence(steps) => self.repeat(k, key, |agent| Ok(agent.next_in_sequence(k, key, steps))),
            StepKind::For(condition, body) => self.repeat(k, key, |agent| Ok(agent.next_match(key, condition, *body))),
            StepKind::While(condition, body) => self.advance_while(k, key, condition, *body),
            StepKind::Parallel(policy, _) => self.advance_branches(k, key, *policy, 0..0),
            StepKind::ParallelFor { policy, slots, .. } => self.advance_branches(k, key, *policy, slots.clone()),
        }
    }

    fn begin(&mut self, k: &Knowledge, key: NodeKey, kind: &StepKind) -> Fallible<()> {
        let span = self.step_of(k, key).span;
        self.plans.nodes[key].state = match kind {
            StepKind::Focus { sentence, times, .. } => return self.begin_focus(k, key, sentence, times.as_ref()),
            StepKind::Do { site, reconsider, .. } => self.begin_request(k, key, site, reconsider.as_ref())?,
            StepKind::Enablers => {
                self.plans.enabling.insert(key);
                State::Started
            }
            StepKind::Delegate(site) => State::Awaiting(Box::new(self.begin_delegation(k, key, site)?)),
            StepKind::Call => State::Awaiting(Box::new(self.begin_call(k, key)?)),
            StepKind::Wait(duration) => {
                let duration = self.transact(k, |m| duration.get(m))?.as_int();
                State::Wait(self.m.timers.set(deadline(self.m.now, duration), Timer::Step(key)))
            }
            StepKind::Sequence(_) => State::Sequence { next: 0, horizon: self.plans.nodes[key].horizon },
            StepKind::For(condition, _) => {
                State::For { matches: Box::new(self.transact(k, |m| condition.collect(m, span))?), next: 0 }
            }
            StepKind::Try { body, .. } => {
                self.new_child(key, *body);
                State::Try { failed: false }
            }
            StepKind::If { arms, otherwise } => {
                let mut chosen = *otherwise;
                for (condition, arm) in arms {
                    if self.transact(k, |m| condition.first(m))? {
                        chosen = Some(*arm);
                        break;
                    }
                }
                chosen.into_iter().for_each(|step| self.new_child(key, step));
                State::Started
            }
            StepKind::Parallel(_, steps) => self.new_branches(key, steps.iter().copied()),
            StepKind::ParallelFor { condition, body, slots, .. } => {
                let matches = self.transact(k, |m| condition.collect(m, span))?;
                let state = self.new_branches(key, std::iter::repeat_n(*body, matches.len()));
                if let State::Parallel(branches) = &state {
                    for (index, branch) in &branches.running {
                        condition.restore(&mut self.m, &matches, *index);
                        self.plans.nodes[*branch].variables = self.m.frame(slots.end)[slots.start as usize..].into();
                    }
                }
                state
            }
            StepKind::Statement { .. } | StepKind::WaitUntil(_) | StepKind::WaitFor(_) | StepKind::While(..) => {
                State::Started
            }
        };
        Ok(())
    }

    /// Ends a step that waits, or has it woken by what its last test read.
    fn end_or_wait(&mut self, key: NodeKey, over: bool) -> Progress {
        if over {
            return SUCCEEDED;
        }
        self.plans.nodes[key].ticket = self.m.subscriptions.ticket();
        self.m.subscribe((Watcher::Step(key), self.plans.nodes[key].ticket));
        Progress::Running
    }

    fn new_child(&mut self, key: NodeKey, step: StepId) {
        self.plans.nodes[key].child = Some(self.plans.new_node(step, Some(key), self.plans.nodes[key].horizon));
    }

    fn new_branches(&mut self, key: NodeKey, steps: impl Iterator<Item = StepId>) -> State {
        let mut branches = Box::<Branches>::default();
        for (position, step) in steps.enumerate() {
            let branch = self.plans.new_node(step, Some(key), self.plans.nodes[key].horizon);
            self.plans.nodes[branch].position = position;
            branches.running.insert(position, branch);
            branches.dirty.insert(position);
        }
        State::Parallel(branches)
    }

    /// With no child, there is nothing to wait for.
    pub(super) fn visit_child(&mut self, k: &Knowledge, key: NodeKey) -> Fallible<Progress> {
        match self.plans.nodes[key].child {
            Some(child) if self.plans.nodes[child].dirty => self.visit(k, child),
            Some(_) => Ok(Progress::Running),
            None => Ok(SUCCEEDED),
        }
    }

    /// Runs the children that `next` starts, one after the other, as long as they succeed.
    fn repeat(
        &mut self,
        k: &Knowledge,
        key: NodeKey,
        mut next: impl FnMut(&mut Self) -> Fallible<bool>,
    ) -> Fallible<Progress> {
        loop {
            match ended!(self.visit_child(k, key)?) {
                Outcome::Succeeded if next(self)? => self.collect_if_due(k),
                outcome => return Ok(Progress::Ended(outcome)),
            }
        }
    }

    fn next_in_sequence(&mut self, k: &Knowledge, key: NodeKey, steps: &[StepId]) -> bool {
        let State::Sequence { next, horizon } = &mut self.plans.nodes[key].state else { return false };
        let (Some(&step), own_horizon) = (steps.get(*next), *horizon) else { return false };
        *next += 1;
        if k.steps[step.0 as usize].bounds_looking_back {
            *horizon = self.m.stamp;
        }
        self.plans.nodes[key].child = Some(self.plans.new_node(step, Some(key), own_horizon));
        true
    }

    /// Starts the body for the next match whose objects are still there.
    fn next_match(&mut self, key: NodeKey, condition: &Query, body: StepId) -> bool {
        let State::For { matches, next } = &mut self.plans.nodes[key].state else { return false };
        let found = (*next..matches.len()).find(|index| condition.restore(&mut self.m, matches, *index));
        *next = found.map_or(matches.len(), |index| index + 1);
        found.map(|_| self.new_child(key, body)).is_some()
    }

    fn advance_while(&mut self, k: &Knowledge, key: NodeKey, condition: &Query, body: StepId) -> Fallible<Progress> {
        let (mut unwind, span) = (None, self.step_of(k, key).span);
        let progress = self.repeat(k, key, |agent| {
            agent.act_in(k, key);
            // Testing the condition is a move, so the guards come first.
            unwind = agent.retest_guards(k, key)?;
            if unwind.is_some() || !agent.transact(k, |m| condition.first(m))? {
                return Ok(false);
            }
            agent.m.count_round(span)?;
            agent.new_child(key, body);
            Ok(true)
        })?;
        Ok(unwind.unwrap_or(progress))
    }

    fn advance_try(
        &mut self,
        k: &Knowledge,
        key: NodeKey,
        reason: Option<Slot>,
        fallback: StepId,
    ) -> Fallible<Progress> {
        match ended!(self.visit_child(k, key)?) {
            Outcome::Failed(text) if matches!(self.plans.nodes[key].state, State::Try { failed: false }) => {
                self.plans.nodes[key].state = State::Try { failed: true };
                if let Some(slot) = reason {
                    let text = self.m.heap.new_text(&text);
                    self.m.set_slot(slot, text);
                }
                self.new_child(key, fallback);
                self.visit_child(k, key)
            }
            outcome => Ok(Progress::Ended(outcome)),
        }
    }

    fn branches(&mut self, key: NodeKey) -> &mut Branches {
        match &mut self.plans.nodes[key].state {
            State::Parallel(branches) => branches,
            _ => unreachable!("a parallel step begins with its branches"),
        }
    }

    /// Visits each branch once. Each has its own copy of `slots`.
    fn advance_branches(
        &mut self,
        k: &Knowledge,
        key: NodeKey,
        policy: Policy,
        slots: Range<Slot>,
    ) -> Fallible<Progress> {
        let own = self.m.base + slots.start as usize..self.m.base + slots.end as usize;
        let mut next = 0;
        while let Some(&position) = self.branches(key).dirty.range(next..).next() {
            next = position + 1;
            self.branches(key).dirty.remove(&position);
            let branch = self.branches(key).running[&position];
            self.m.stack[own.clone()].copy_from_slice(&self.plans.nodes[branch].variables);
            let progress = self.visit(k, branch)?;
            if let Some(node) = self.plans.nodes.get_mut(branch) {
                node.variables.copy_from_slice(&self.m.stack[own.clone()]);
                if node.dirty {
                    self.branches(key).dirty.insert(position);
                }
            }
            match (progress, policy) {
                (Progress::Running, _) | (Progress::Ended(Outcome::Succeeded), Policy::All) => {}
                (Progress::Ended(Outcome::Failed(reason)), Policy::Any) => {
                    self.branches(key).last_failure = Some(reason)
                }
                (progress, _) => return Ok(progress),
            }
        }
        let branches = self.branches(key);
        Ok(match policy {
            _ if !branches.running.is_empty() => Progress::Running,
            Policy::All => SUCCEEDED,
            _ => {
                Progress::Ended(Outcome::Failed(branches.last_failure.take().unwrap_or_else(|| NO_ALTERNATIVE.into())))
            }
        })
    }
}
