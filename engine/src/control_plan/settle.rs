//! Settling: visiting the plans from their roots down, and ending steps.

use super::guards::Verdict;
use super::{NodeKey, Outcome, State};
use crate::agent::Agent;
use crate::error::{Fallible, Interruption};
use crate::executor::Machine;
use crate::explain::Actor;
use crate::knowledge::{Knowledge, Step, StepKind};
use opportune_lang::ir::Seconds;

/// Where a visit left a step.
#[derive(Debug, Clone, PartialEq)]
pub(super) enum Progress {
    Running,
    Ended(Outcome),
    /// A guard of this step above must act before anything else moves; with `None`, the run has halted.
    Unwind(Option<NodeKey>),
}

/// Hands on any progress but the end of a step, whose outcome it gives.
macro_rules! ended {
    ($progress:expr) => {
        match $progress {
            Progress::Ended(outcome) => outcome,
            other => return Ok(other),
        }
    };
}
pub(super) use ended;

impl Agent {
    /// One round of step 2 of the cycle. Says whether anything moved or is still to be visited.
    #[inline]
    pub(crate) fn settle_round(&mut self, k: &Knowledge) -> Fallible<bool> {
        if self.plans.is_empty() {
            return Ok(false);
        }
        self.plans.moved = false;

        for key in self.plans.until_done.iter().copied().collect::<Vec<_>>() {
            self.plans.mark(key);
        }
        // A root that is adopted during this round begins in the next.
        let (mut next, last) = (0, self.plans.adopted);
        while let Some(&number) =
            self.plans.dirty_roots.range(next..).next().filter(|&&number| number <= last && !self.halted)
        {
            self.plans.dirty_roots.remove(&number);
            self.plans.guards_woken = false;
            self.visit(k, self.plans.roots[&number])?;
            next = number + 1;
        }

        let moved = self.plans.moved || !self.plans.dirty_roots.is_empty();
        if !self.plans.enabling.is_empty() && !self.halted && (!moved || self.plans.is_empty()) {
            return Ok(self.pursue_focuses(k)? || moved);
        }
        Ok(moved)
    }

    pub(super) fn step_of<'k>(&self, k: &'k Knowledge, key: NodeKey) -> &'k Step {
        &k.steps[self.plans.nodes[key].step.0 as usize]
    }

    /// Takes a step as far as it goes, and dismantles it if it ends.
    pub(super) fn visit(&mut self, k: &Knowledge, key: NodeKey) -> Fallible<Progress> {
        if let Some(parent) = self.plans.nodes[key].parent
            && let Some(unwind) = self.retest_guards(k, parent)?
        {
            return Ok(unwind);
        }
        let is_plan = self.plans.nodes[key].running.is_some();
        let outer = is_plan.then(|| {
            let running = self.plans.running_mut(key);
            let outer = self.m.enter(&running.adoption.frame, 0);
            running.base = self.m.base;
            outer
        });
        let progress = opportune_lang::with_stack(|| self.guarded_advance(k, key));
        if let Some(outer) = outer {
            let frame = &mut self.plans.running_mut(key).adoption.frame;
            frame.copy_from_slice(self.m.frame(frame.len() as u32));
            self.m.leave(outer);
        }
        let progress = match progress.map_err(|error| *error) {
            Ok(progress) => progress,
            Err(Interruption::Failure(_, reason)) => Progress::Ended(Outcome::Failed(reason)),
            Err(error) => {
                let error = Box::new(error).during(|| self.plan_context(k, Some(key)));
                Progress::Ended(Outcome::Failed(self.excuse(error)?))
            }
        };
        match progress {
            // The step of a stopped focus fails; what becomes of a stopped plan is up to what is above it.
            Progress::Ended(Outcome::Stopped) if !is_plan => {
                self.dismantle(k, key, Outcome::Failed("stopped".into())).map(Progress::Ended)
            }
            Progress::Ended(outcome) => self.dismantle(k, key, outcome).map(Progress::Ended),
            Progress::Unwind(_) => {
                self.plans.mark(key);
                Ok(progress)
            }
            Progress::Running => Ok(progress),
        }
    }

    fn guarded_advance(&mut self, k: &Knowledge, key: NodeKey) -> Fallible<Progress> {
        loop {
            self.plans.nodes[key].dirty = false;
            if let Some(outcome) = self.request_outcome(k, key)? {
                return Ok(Progress::Ended(outcome));
            }
            let suspended = match self.test_guards(k, key)? {
                Verdict::End(outcome) => return Ok(Progress::Ended(outcome)),
                verdict => verdict == Verdict::Suspend,
            };
            self.set_suspended(key, suspended);
            let mut progress = if suspended { Progress::Running } else { self.advance_step(k, key)? };
            if progress == Progress::Running {
                progress = self.retest_guards(k, key)?.unwrap_or(progress);
            }
            match progress {
                Progress::Unwind(Some(target)) if target == key => {}
                Progress::Running if self.is_overdue(key) && (suspended || !self.plans.nodes[key].dirty) => {
                    return Ok(Progress::Ended(Outcome::Failed("within".into())));
                }
                // Its time is up, but it can still move by itself.
                Progress::Running if self.is_overdue(key) => {}
                _ => return Ok(progress),
            }
        }
    }

    /// Puts the commits from now on down to this step of its plan.
    pub(super) fn act_in(&mut self, k: &Knowledge, key: NodeKey) {
        self.act_as(|agent| {
            let adoption = &agent.plans.running(agent.plans.nodes[key].plan).adoption;
            let (cause, step) = (agent.m.board.store.serial(adoption.decision), agent.step_of(k, key).span);
            Actor::action(k, &k.sources[adoption.lane as usize], &adoption.frame, cause, Some(step))
        });
    }

    /// Evaluates something for a step as an effect of its own, and commits it.
    pub(super) fn transact<T>(
        &mut self,
        k: &Knowledge,
        effect: impl FnOnce(&mut Machine) -> Fallible<T>,
    ) -> Fallible<T> {
        let value = effect(&mut self.m).inspect_err(|_| self.m.undo())?;
        self.commit(k)?;
        Ok(value)
    }

    /// Ends a step: first all that runs below it, innermost first. Gives the outcome that it ends with.
    pub(super) fn dismantle(&mut self, k: &Knowledge, key: NodeKey, mut outcome: Outcome) -> Fallible<Outcome> {
        self.plans.moved = true;
        for child in self.plans.children(key) {
            opportune_lang::with_stack(|| self.dismantle(k, child, Outcome::Stopped))?;
        }
        self.act_in(k, key);
        let node = &self.plans.nodes[key];
        node.guarding.iter().for_each(|guarding| guarding.cancel(&mut self.m));
        match &node.state {
            State::Wait(timer) => self.m.timers.cancel(Some(*timer)),
            State::Focus(_) | State::Intended(_) => self.end_focus(k, key)?,
            State::Do(_) => {
                self.inquire_before_request_ends(k, |agent| agent.untried(k, key));
                self.end_request(key)
            }
            State::Parallel(_) => self.plans.join_taken(key),
            State::Awaiting(awaiting) => self.stop_awaiting(awaiting.party.clone()),
            _ => {}
        }
        if self.plans.nodes[key].running.is_some() {
            outcome = self.end_plan(k, key, outcome)?;
        } else {
            self.plans.hand_up_taken(key);
        }
        let Some(node) = self.plans.nodes.remove(key) else { return Ok(outcome) };
        if let Some(parent) = node.parent.map(|parent| &mut self.plans.nodes[parent]) {
            parent.child = None;
            if let State::Parallel(branches) = &mut parent.state {
                branches.running.remove(&node.position);
                branches.dirty.remove(&node.position);
            }
        }
        Ok(outcome)
    }

    /// Stops the running plans in order of adoption, and adds what each was waiting for.
    pub(crate) fn stop_plans(&mut self, k: &Knowledge, waiting: &mut Vec<String>) -> Fallible<()> {
        self.plans.roots.values().for_each(|root| self.list_waiting(k, *root, waiting));
        let last = self.plans.adopted;
        while let Some((_, &root)) = self.plans.roots.range(..=last).next() {
            self.dismantle(k, root, Outcome::Stopped)?;
        }
        if self.m.repertoire.is_some() {
            self.forget_events(k);
        }
        Ok(())
    }

    fn list_waiting(&self, k: &Knowledge, root: NodeKey, out: &mut Vec<String>) {
        let (mut open, whose) = (vec![root], self.name.as_ref().map(|name| format!("{name}: ")).unwrap_or_default());
        while let Some(key) = open.pop() {
            let children = self.plans.children(key);
            if self.plans.is_stopped(key) {
                continue;
            }
            if self.plans.is_suspended(key) || children.is_empty() {
                // Finding a line reads its file, which a flood of plans must not do over and over.
                out.push(format!("{whose}{}", self.describe_wait(k, key, out.len() < 100)));
            } else {
                open.extend(children.into_iter().rev());
            }
        }
    }

    pub(crate) fn describe_wait(&self, k: &Knowledge, key: NodeKey, with_place: bool) -> String {
        let (node, step) = (&self.plans.nodes[key], self.step_of(k, key));
        let what = match &node.state {
            _ if self.plans.is_suspended(key) => "was suspended by its `needs`".into(),
            State::Unstarted => "had not begun".into(),
            State::Wait(timer) => format!("was waiting until {}s", Seconds(timer.time)),
            _ if matches!(step.kind, StepKind::Call) => "was waiting for its result".into(),
            _ => format!("was at `{}`", k.files.quote(step.span)),
        };
        let place = if with_place { format!(" ({})", k.files.place(step.span)) } else { String::new() };
        format!("`{}` {what}{place}", self.show_plan(k, node.plan))
    }

    pub(super) fn show_plan(&self, k: &Knowledge, plan: NodeKey) -> String {
        let adoption = &self.plans.running(plan).adoption;
        self.m.show_action(k.sources[adoption.lane as usize].action, &adoption.frame)
    }

    /// For an error: the plans above a step, innermost first.
    pub(crate) fn plan_context(&self, k: &Knowledge, step: Option<NodeKey>) -> Vec<String> {
        const SHOWN: usize = 8;
        let plans: Vec<NodeKey> = step.into_iter().flat_map(|step| self.plans.plans_above(step)).collect();
        let mut context = Vec::from_iter(plans.iter().take(SHOWN).map(|plan| {
            let adoption = &self.plans.running(*plan).adoption;
            format!("in the plan {}", self.m.show_binding(&k.sources[adoption.lane as usize], &adoption.frame))
        }));
        context.extend((plans.len() > SHOWN).then(|| format!("and in {} more plans", plans.len() - SHOWN)));
        context
    }
}
