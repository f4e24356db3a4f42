//! A step's guards: `until`, `lasting`, `fail when`, `needs` and `within`.

use super::settle::Progress;
use super::{NodeKey, Outcome, State};
use crate::agent::Agent;
use crate::dependency::{Ticket, Topic, Watcher};
use crate::error::Fallible;
use crate::executor::{Machine, Operand};
use crate::knowledge::{Guards, Knowledge, StepKind};
use crate::timers::{Timer, TimerKey, deadline};
use serde::{Deserialize, Serialize};

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Guarding {
    lasting: Option<TimerKey>,
    within: Option<TimerKey>,
    /// What the conditions say, until something that they read changes.
    #[serde(skip)]
    verdict: Option<Verdict>,
    #[serde(skip)]
    pub ticket: Ticket,
    pub suspended: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Verdict {
    Go,
    Suspend,
    End(Outcome),
}

impl Guarding {
    /// When the guard with this keyword runs out.
    pub fn deadline(&self, keyword: &str) -> Option<opportune_lang::ir::Micros> {
        match keyword {
            "lasting" => self.lasting,
            "within" => self.within,
            _ => None,
        }
        .map(|timer| timer.time)
    }

    pub fn cancel(&self, m: &mut Machine) {
        m.timers.cancel(self.lasting);
        m.timers.cancel(self.within);
    }
}

fn judge(guards: &Guards, m: &mut Machine) -> Fallible<Verdict> {
    let mut any_is = |conditions: &[Operand], truth: bool| -> Fallible<bool> {
        for condition in conditions {
            if condition.get(m)?.is_true() == truth {
                return Ok(true);
            }
        }
        Ok(false)
    };
    Ok(if any_is(guards.until.as_slice(), true)? {
        Verdict::End(Outcome::Succeeded)
    } else if any_is(&guards.fail_when, true)? {
        Verdict::End(Outcome::Failed("fail when".into()))
    } else if any_is(&guards.needs, false)? {
        Verdict::Suspend
    } else {
        Verdict::Go
    })
}

impl Agent {
    /// Tests all but `within`.
    pub(super) fn test_guards(&mut self, k: &Knowledge, key: NodeKey) -> Fallible<Verdict> {
        if self.plans.is_stopped(key) {
            return Ok(Verdict::End(Outcome::Stopped));
        }
        let step = self.step_of(k, key);
        if let StepKind::Focus { sentence, until_done: true, .. } = &step.kind
            && self.focus_is_done(k, key, sentence)?
        {
            return Ok(Verdict::End(Outcome::Succeeded));
        }
        let Some(guards) = &step.guards else { return Ok(Verdict::Go) };
        if self.plans.nodes[key].guarding.is_none() {
            self.plans.nodes[key].guarding = Some(Box::default());
            let lasting = self.set_deadline(k, key, &guards.lasting)?;
            self.guarding(key).lasting = lasting;
            let within = self.set_deadline(k, key, &guards.within)?;
            self.guarding(key).within = within;
        }
        let now = self.m.now;
        if self.guarding(key).lasting.is_some_and(|timer| timer.time <= now) {
            return Ok(Verdict::End(Outcome::Succeeded));
        }
        if let Some(verdict) = &self.guarding(key).verdict {
            return Ok(verdict.clone());
        }
        let base = self.plans.running(self.plans.nodes[key].plan).base;
        let inner = std::mem::replace(&mut self.m.base, base);
        let verdict = self.plans.standing(&mut self.m, k, key, |m| judge(guards, m));
        self.m.base = inner;
        let (verdict, ticket) = (verdict?, self.m.subscriptions.ticket());
        self.m.subscribe((Watcher::Guards(key), ticket));
        let guarding = self.guarding(key);
        (guarding.verdict, guarding.ticket) = (Some(verdict.clone()), ticket);
        Ok(verdict)
    }

    fn guarding(&mut self, key: NodeKey) -> &mut Guarding {
        self.plans.nodes[key].guarding.get_or_insert_default()
    }

    fn set_deadline(&mut self, k: &Knowledge, key: NodeKey, duration: &Option<Operand>) -> Fallible<Option<TimerKey>> {
        let Some(duration) = duration else { return Ok(None) };
        let duration = self.transact(k, |m| duration.get(m))?;
        Ok(Some(self.m.timers.set(deadline(self.m.now, duration.as_int()), Timer::Step(key))))
    }

    pub(super) fn is_overdue(&self, key: NodeKey) -> bool {
        self.plans.nodes[key]
            .guarding
            .as_ref()
            .and_then(|guarding| guarding.within)
            .is_some_and(|timer| timer.time <= self.m.now)
    }

    /// If a guard may have changed, tests those from the root down to `lowest`, and names the first that must act.
    #[inline]
    pub(super) fn retest_guards(&mut self, k: &Knowledge, lowest: NodeKey) -> Fallible<Option<Progress>> {
        if self.halted {
            return Ok(Some(Progress::Unwind(None)));
        }
        if !std::mem::take(&mut self.plans.guards_woken) {
            return Ok(None);
        }
        for key in self.plans.upwards(lowest).collect::<Vec<_>>().into_iter().rev() {
            if self.test_guards(k, key)? != if self.plans.is_suspended(key) { Verdict::Suspend } else { Verdict::Go } {
                return Ok(Some(Progress::Unwind(Some(key))));
            }
        }
        Ok(None)
    }

    pub(super) fn set_suspended(&mut self, key: NodeKey, suspended: bool) {
        if let Some(guarding) = &mut self.plans.nodes[key].guarding
            && std::mem::replace(&mut guarding.suspended, suspended) != suspended
        {
            self.plans.moved = true;
            let before = self.tracing.then(|| self.m.focuses.clone());
            self.reweigh(key);
            if let Some(before) = before {
                self.trace_suspensions(&before);
            }
        }
    }

    pub(crate) fn wake_guards(&mut self, key: NodeKey) {
        self.guarding(key).verdict = None;
        self.plans.guards_woken = true;
        self.plans.mark(key);
    }
}

impl super::ControlPlan {
    /// Evaluates a standing condition of the step, tracking the plan's variables too.
    pub(super) fn standing<T>(
        &self,
        m: &mut Machine,
        k: &Knowledge,
        key: NodeKey,
        evaluate: impl FnOnce(&mut Machine) -> T,
    ) -> T {
        let node = &self.nodes[key];
        let follows = k.steps[node.step.0 as usize].follows_variables;
        m.tracked(|m| {
            m.reads.topics.extend(follows.then(|| Topic::variables(self.running(node.plan).adoption.decision)));
            evaluate(m)
        })
    }

    pub(super) fn is_suspended(&self, key: NodeKey) -> bool {
        self.nodes[key].guarding.as_ref().is_some_and(|guarding| guarding.suspended)
    }

    /// Whether the node is a decision that a `stop` has removed.
    pub(super) fn is_stopped(&self, key: NodeKey) -> bool {
        let node = &self.nodes[key];
        node.running.as_ref().is_some_and(|running| running.stopped)
            || matches!(&node.state, State::Focus(focusing) if focusing.stopped)
    }

    /// The product of the weights down to the node, or `None` if it is suspended or stopped, or anything above it is.
    pub(super) fn active_weight(&self, key: NodeKey) -> Option<f64> {
        self.upwards(key).try_fold(1.0, |weight, key| {
            (!self.is_stopped(key) && !self.is_suspended(key)).then_some(weight * self.nodes[key].weight)
        })
    }
}
