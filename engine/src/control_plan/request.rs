//! The `do` step: offering its first alternative, and trying the next when that fails.

use super::alternatives::{Alternative, Identity, Ranking, Timing, identity};
use super::settle::Progress;
use super::steps::NO_ALTERNATIVE;
use super::{ControlPlan, NodeKey, Outcome, RequestSite, State};
use crate::agent::Agent;
use crate::dependency::{Ticket, Watcher};
use crate::error::{Fallible, fault};
use crate::executor::{Machine, Operand};
use crate::explain::Deed;
use crate::knowledge::{Knowledge, Source, StepKind};
use crate::scheduler::{Goal, Rank, appraise, thousandths, weighted};
use crate::timers::{Timer, TimerKey};
use crate::trace::{Rating, Term};
use crate::value::Value;
use foldhash::HashMap;
use opportune_lang::ir::Micros;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Request {
    pub goal: Arc<Goal>,
    pub stamp: u64,
    /// Of `reconsider`, in thousandths.
    pub margin: Option<i64>,
    pub phase: Phase,
    /// The alternatives must be ranked anew.
    #[serde(skip)]
    pub stale: bool,
    /// The first alternative; or while one runs under `reconsider`, a rival that beats it.
    #[serde(skip)]
    pub first: Option<Alternative>,
    /// Its place among the offers, and whether it is `immediate`.
    #[serde(skip)]
    pub offer: Option<(Rank, bool)>,
    pub timings: HashMap<Identity, Timing>,
    timer: Option<TimerKey>,
    /// The failed alternatives, each with its variables and whether it held at the last commit.
    pub failed: HashMap<Identity, (Box<[Value]>, bool)>,
    #[serde(skip)]
    pub failure_ticket: Ticket,
    last_failure: Option<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) enum Phase {
    Offering,
    /// An alternative was chosen, and its plan or its `takes` is not over.
    Running(Box<Alternative>, Option<Value>),
    Over(Option<Value>),
}

impl Request {
    pub fn values(&self, out: &mut Vec<Value>) {
        out.extend(self.goal.values());
        out.extend(self.first.iter().flat_map(|first| &first.frame));
        out.extend(
            self.timings.keys().flat_map(|(_, values)| values).chain(self.failed.values().flat_map(|(frame, _)| frame)),
        );
        out.extend(self.failed.keys().flat_map(|(_, values)| values));
        match &self.phase {
            Phase::Running(chosen, result) => out.extend(chosen.frame.iter().chain(result)),
            Phase::Over(result) => out.extend(result),
            Phase::Offering => {}
        }
    }
}

impl ControlPlan {
    pub(super) fn request(&self, key: NodeKey) -> Option<&Request> {
        if let State::Do(request) = &self.nodes.get(key)?.state { Some(request) } else { None }
    }

    pub(super) fn request_mut(&mut self, key: NodeKey) -> &mut Request {
        match &mut self.nodes[key].state {
            State::Do(request) => request,
            _ => unreachable!("only a `do` step makes a request"),
        }
    }

    #[inline]
    pub fn best_offer(&self, immediate: bool) -> Option<(Rank, NodeKey)> {
        self.offers[usize::from(immediate)].last().copied()
    }

    fn first(&self, key: NodeKey) -> Option<&Alternative> {
        self.request(key).filter(|request| matches!(request.phase, Phase::Offering))?.first.as_ref()
    }

    pub fn offered(&self, key: NodeKey) -> (u32, &[Value]) {
        self.first(key).map(|first| (first.lane, &*first.frame)).expect("an offer is of a first alternative")
    }

    /// The steps that have an alternative on the agenda, waiting or not.
    pub fn offering(&self) -> Vec<NodeKey> {
        self.requests.iter().copied().filter(|key| self.first(*key).is_some()).collect()
    }

    fn withdraw_offer(&mut self, m: &mut Machine, key: NodeKey) {
        let request = self.request_mut(key);
        m.timers.cancel(request.timer.take());
        if let Some((rank, immediate)) = request.offer.take() {
            self.offers[usize::from(immediate)].remove(&(rank, key));
        }
    }

    fn make_stale(&mut self, key: NodeKey) {
        if !std::mem::replace(&mut self.request_mut(key).stale, true) {
            self.stale_requests.push(key);
        }
    }

    /// Takes the first alternative off the agenda to run it, and says how long it has waited.
    pub fn accept_offer(&mut self, m: &mut Machine, key: NodeKey) -> Micros {
        self.withdraw_offer(m, key);
        self.nodes[key].ticket = m.subscriptions.ticket();
        let request = self.request_mut(key);
        let Some(first) = request.first.take() else { return 0 };
        let waited = m.now - first.since;
        request.phase = Phase::Running(Box::new(first), None);
        waited
    }

    /// Keeps the result of the effect that the step asked for, until its `takes` is over.
    pub fn keep_result(&mut self, key: NodeKey, result: Option<Value>) {
        if let Phase::Running(_, kept) = &mut self.request_mut(key).phase {
            *kept = result;
        }
    }

    /// The action that the step asked for is over.
    pub fn complete(&mut self, key: NodeKey) {
        let request = self.request_mut(key);
        if let Phase::Running(_, result) = request.phase {
            request.phase = Phase::Over(result);
        }
        self.mark(key);
    }

    /// The highest rating among the running plans that the node is in, and the plan that has it.
    fn urgency(&self, m: &mut Machine, k: &Knowledge, key: NodeKey) -> Fallible<(i64, NodeKey)> {
        let mut highest = (i64::MIN, key);
        for plan in self.plans_above(key) {
            let adoption = &self.running(plan).adoption;
            let source = &k.sources[adoption.lane as usize];
            let is_plain = source.priority.is_empty() && m.focuses.is_empty();
            let rating = if is_plain {
                0
            } else {
                m.in_frame(&adoption.frame, 0, |m| appraise(m, k, source, adoption.waited, None))?.rating
            };
            if rating > highest.0 {
                highest = (rating, plan);
            }
        }
        Ok(highest)
    }
}

impl Agent {
    pub(super) fn begin_request(
        &mut self,
        k: &Knowledge,
        key: NodeKey,
        site: &RequestSite,
        reconsider: Option<&Operand>,
    ) -> Fallible<State> {
        let goal = Arc::new(self.transact(k, |m| site.sentence.goal(m))?);
        let margin =
            reconsider.map(|margin| margin.get(&mut self.m)).transpose()?.map(|margin| thousandths(margin.as_number()));
        if margin.is_some_and(|margin| margin < 0) {
            return fault(self.step_of(k, key).span, "the margin of `reconsider` is at least 0");
        }
        let (stamp, heading) = (self.m.next_stamp(), self.step_of(k, key).heading);
        self.note(stamp, |_| Deed::Requested(heading));
        self.plans.requests.insert(key);
        self.plans.reconsidering.extend(margin.map(|_| key));
        Ok(State::Do(Box::new(Request {
            goal,
            stamp,
            margin,
            phase: Phase::Offering,
            stale: true,
            first: None,
            offer: None,
            timings: HashMap::default(),
            timer: None,
            failed: HashMap::default(),
            failure_ticket: Ticket::default(),
            last_failure: None,
        })))
    }

    pub(super) fn end_request(&mut self, key: NodeKey) {
        self.plans.withdraw_offer(&mut self.m, key);
        self.plans.requests.remove(&key);
        self.plans.reconsidering.remove(&key);
        if let Some(busy) = self.busy.take_if(|busy| busy.request == Some(key)) {
            self.m.timers.cancel(Some(busy.timer));
            self.count_over(&busy.counted);
        }
    }

    /// Something that a `wait` or a `do` read has changed.
    pub(crate) fn wake_step(&mut self, key: NodeKey) {
        if self.plans.request(key).is_some() {
            self.plans.make_stale(key);
        }
        self.plans.mark(key);
    }

    /// Focuses rate alternatives too.
    #[inline]
    fn note_focus_changes(&mut self) {
        if std::mem::replace(&mut self.plans.epoch, self.m.focus_epoch) != self.m.focus_epoch {
            for key in self.plans.requests.iter().copied().collect::<Vec<_>>() {
                self.plans.make_stale(key);
            }
        }
    }

    #[inline]
    pub(crate) fn refresh_offers(&mut self, k: &Knowledge) -> Fallible<()> {
        self.note_focus_changes();
        while let Some(&key) = self.plans.stale_requests.last() {
            if self.plans.request(key).is_some() {
                self.refresh_request(k, key).map_err(|error| error.during(|| self.plan_context(k, Some(key))))?;
            }
            self.plans.stale_requests.pop();
        }
        Ok(())
    }

    /// Ranks the step's alternatives, unless nothing has changed, and offers the first.
    fn refresh_request(&mut self, k: &Knowledge, key: NodeKey) -> Fallible<()> {
        let (StepKind::Do { site, .. }, Some(request)) = (&self.step_of(k, key).kind, self.plans.request(key)) else {
            return Ok(());
        };
        if !request.stale {
            return Ok(());
        }
        let (plans, child) = (&self.plans, self.plans.nodes[key].child);
        let running = match &request.phase {
            Phase::Running(chosen, _) if child.is_some() && request.margin.is_some() => Some(chosen),
            _ => None,
        };
        let weight = plans.active_weight(key).filter(|_| running.is_some() || matches!(request.phase, Phase::Offering));
        let ranked = self.m.tracked(|m| {
            let Some(weight) = weight else { return Ok(None) };
            let own = running.map(|chosen| identity(&k.sources[chosen.lane as usize], &chosen.frame));
            let excluded = |source: &Source, frame: &[Value]| {
                (own.is_some() || !request.failed.is_empty()) && {
                    let identity = identity(source, frame);
                    request.failed.contains_key(&identity) || own.as_ref() == Some(&identity)
                }
            };
            let mut ranking = site.rank(m, k, &request.goal, weight, &request.timings, Ranking::default(), excluded)?;
            let mut above = 0;
            if let Some(adoption) = child.map(|child| &plans.running(child).adoption) {
                let source = &k.sources[adoption.lane as usize];
                let rank = m.in_frame(&adoption.frame, 0, |m| {
                    let matched = thousandths(weight * request.goal.rate(m, k, source.action)?.degree);
                    appraise(m, k, source, adoption.waited, None).map(|own| own.rating.saturating_add(matched))
                })?;
                ranking
                    .best
                    .take_if(|rival| rival.waits || rival.rank() <= rank.saturating_add(request.margin.unwrap_or(0)));
            } else if ranking.best.is_some() {
                above = plans.urgency(m, k, key)?.0;
            }
            Ok::<_, Box<crate::error::Interruption>>(Some((ranking, above)))
        })?;
        let root = plans.running(plans.nodes[key].plan).root;
        self.plans.withdraw_offer(&mut self.m, key);
        self.plans.nodes[key].ticket = self.m.subscriptions.ticket();
        self.m.subscribe((Watcher::Step(key), self.plans.nodes[key].ticket));
        let request = self.plans.request_mut(key);
        (request.stale, request.first) = (false, None);
        let Some((ranking, above)) = ranked else { return Ok(()) };
        (request.first, request.timings) = (ranking.best, ranking.timings);
        request.timer = ranking.next_change.map(|time| self.m.timers.set(time, Timer::Request(key)));
        let Some(first) = request.first.as_ref().filter(|first| child.is_none() && !first.waits) else { return Ok(()) };
        let source = &k.sources[first.lane as usize];
        let mut only = self.m.focuses.iter().filter(|focus| focus.only).peekable();
        if source.immediate || first.favoured || only.peek().is_none() || only.any(|focus| focus.root == root) {
            let rank =
                k.rank(source, first.matched.saturating_add(first.rating.max(above)), k.preferred(request.stamp));
            request.offer = Some((rank, source.immediate));
            self.plans.offers[usize::from(source.immediate)].insert((rank, key));
        }
        Ok(())
    }

    /// The rating of the step's first alternative, with its parts.
    pub(crate) fn explain_offer(&mut self, k: &Knowledge, key: NodeKey, terms: &mut Vec<Term>) -> Fallible<i64> {
        let (Some(first), Some(request)) = (self.plans.first(key), self.plans.request(key)) else { return Ok(0) };
        let (source, waited) = (&k.sources[first.lane as usize], self.m.now - first.since);
        let (above, plan) = self.plans.urgency(&mut self.m, k, key)?;
        if above > first.rating {
            terms.push(Term {
                focus: None,
                source: format!("the plan `{}` above it", self.show_plan(k, plan)),
                worth: Rating(above),
            });
        } else {
            self.m.in_frame(&first.frame, source.slots, |m| appraise(m, k, source, waited, Some(terms)))?;
        }
        let step = weighted(
            "the step",
            &format!("do {}", request.goal.show(&self.m)),
            self.plans.active_weight(key).unwrap_or(1.0),
        );
        terms.insert(0, Term { focus: None, source: step, worth: Rating(first.matched) });
        Ok(first.matched.saturating_add(first.rating.max(above)))
    }

    /// If the node is a `do` whose action is over: its outcome, with the result bound.
    pub(super) fn request_outcome(&mut self, k: &Knowledge, key: NodeKey) -> Fallible<Option<Outcome>> {
        let step = self.step_of(k, key);
        if let StepKind::Delegate(site) = &step.kind {
            return Ok(self.delegation_outcome(key, site));
        }
        let Some(Request { phase: Phase::Over(result), goal, .. }) = self.plans.request(key) else { return Ok(None) };
        match (&step.kind, result) {
            (StepKind::Do { result: Some(slot), .. }, Some(result)) => self.m.set_slot(*slot, *result),
            (StepKind::Do { result: Some(_), .. }, None) => {
                return fault(step.span, format!("`{}` ended without returning a result", goal.show(&self.m)));
            }
            _ => {}
        }
        Ok(Some(Outcome::Succeeded))
    }

    pub(super) fn advance_request(&mut self, k: &Knowledge, key: NodeKey) -> Fallible<Progress> {
        self.note_focus_changes();
        if let Some(child) = self.plans.nodes[key].child {
            self.refresh_request(k, key)?;
            if self.plans.request_mut(key).first.is_some() && !self.plans.is_stopped(child) {
                self.dismantle(k, child, Outcome::Stopped)?;
                self.plans.request_mut(key).phase = Phase::Offering;
                self.plans.make_stale(key);
            } else {
                match super::settle::ended!(self.visit_child(k, key)?) {
                    Outcome::Failed(reason) => self.fail_alternative(k, key, reason)?,
                    Outcome::Stopped => return Ok(Progress::Ended(Outcome::Stopped)),
                    outcome => {
                        self.plans.request_mut(key).phase =
                            Phase::Over(if let Outcome::Returned(result) = outcome { result } else { None });
                        return Ok(self.request_outcome(k, key)?.map_or(Progress::Running, Progress::Ended));
                    }
                }
            }
            // The plan's `finally` may have tripped a guard above, or stopped what this step is in.
            if let Some(unwind) = self.retest_guards(k, key)? {
                return Ok(unwind);
            }
        }
        self.refresh_request(k, key)?;
        let request = self.plans.request_mut(key);
        if matches!(request.phase, Phase::Offering) && request.first.is_none() {
            return Ok(Progress::Ended(Outcome::Failed(
                request.last_failure.take().unwrap_or_else(|| NO_ALTERNATIVE.into()),
            )));
        }
        Ok(Progress::Running)
    }

    /// The chosen alternative has failed. It returns only after it has stopped holding.
    pub(crate) fn fail_alternative(&mut self, k: &Knowledge, key: NodeKey, reason: String) -> Fallible<()> {
        let request = self.plans.request_mut(key);
        request.last_failure = Some(reason);
        if let Phase::Running(chosen, _) = std::mem::replace(&mut request.phase, Phase::Offering) {
            request.failed.insert(identity(&k.sources[chosen.lane as usize], &chosen.frame), (chosen.frame, true));
        }
        self.wake_step(key);
        self.follow_failures(k, key, false)
    }

    /// Forgives the failed alternatives that have stopped holding, unless an `adoption` made them.
    pub(crate) fn follow_failures(&mut self, k: &Knowledge, key: NodeKey, adoption: bool) -> Fallible<()> {
        let request = self.plans.request_mut(key);
        let mut forgiven = Vec::new();
        self.m.tracked(|m| {
            for (identity, (frame, held)) in &mut request.failed {
                let source = &k.sources[identity.0 as usize];
                let holds = m.in_frame(frame, source.slots, |m| source.holds(m))?;
                if std::mem::replace(held, holds) && !holds && !adoption {
                    forgiven.push(identity.clone());
                }
            }
            Ok::<_, Box<crate::error::Interruption>>(())
        })?;
        forgiven.iter().for_each(|identity| _ = request.failed.remove(identity));
        request.failure_ticket = self.m.subscriptions.ticket();
        self.m.subscribe((Watcher::Failures(key), request.failure_ticket));
        Ok(())
    }
}
