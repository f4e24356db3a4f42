//! Section 8: `do`, `start` and their alternatives.

use super::actions::{Binding, Key};
use super::board::{Env, Stamp, Value};
use super::choice::{Candidate, Execution, Origin};
use super::rating::{Aim, Thousandths, thousandths};
use super::tree::{End, NodeId, Work};
use super::{Machine, Open, Outcome};
use crate::model::*;

pub struct Request {
    aim: Aim,
    stamp: Stamp,
    /// The alternatives that failed, and whether each held when last looked at.
    failed: Vec<(Key, bool)>,
    last_failure: Name,
    /// The cycle in which its action was executed.
    pub acting: Option<usize>,
}

impl<'p> Machine<'p> {
    pub(super) fn new_request(&mut self, sentence: &'p Sentence, env: &Env) -> Outcome<Request> {
        self.stamp += 1;
        let aim = self.aim(sentence, env)?;
        Ok(Request { aim, stamp: self.stamp, failed: Vec::new(), last_failure: "no alternative", acting: None })
    }

    fn request(&self, step: NodeId) -> Outcome<&Request> {
        match &self.nodes[step].work {
            Work::Request(request) => Ok(request),
            _ => Err(Open::INVALID),
        }
    }

    pub(super) fn request_mut(&mut self, step: NodeId) -> Outcome<&mut Request> {
        match &mut self.nodes[step].work {
            Work::Request(request) => Ok(request),
            _ => Err(Open::INVALID),
        }
    }

    pub(super) fn start(&mut self, sentence: &'p Sentence, env: &Env) -> Outcome {
        let request = self.new_request(sentence, env)?;
        let is_plan = |it: &Candidate| matches!(self.terminals[it.binding.key.terminal].action.body, Body::Plan(_));
        let first = self.alternatives(&request, None)?.into_iter().find(is_plan);
        let first = first.ok_or(Open("`start` finds no plan, which is a run-time error"))?;
        self.adopt(&first).map(drop)
    }

    /// The bindings that hold, whether or not they fit.
    fn holding(&self, request: &Request) -> Outcome<Vec<Binding>> {
        let mut bindings = Vec::new();
        for (index, terminal) in self.terminals.iter().enumerate() {
            if terminal.on_request && terminal.classes.contains(&request.aim.action) {
                let mut envs = vec![Env::default()];
                for param in &terminal.action.params {
                    envs = self.each_value(&envs, param, &request.aim);
                }
                bindings.extend(self.bindings(index, &envs, Some(request.stamp))?);
            }
        }
        Ok(bindings)
    }

    fn each_value(&self, envs: &[Env], param: &Param, aim: &Aim) -> Vec<Env> {
        let objects = (0..self.board.len()).filter(|id| !self.board[*id].removed && self.board[*id].is(param.class));
        let values = aim.value_for(param).map_or_else(|| objects.map(Value::Object).collect(), |it| vec![it.clone()]);
        let mut extended = Vec::new();
        for env in envs {
            for value in &values {
                let mut env = env.clone();
                env.set(Var::Param(param.name), value.clone());
                extended.push(env);
            }
        }
        extended
    }

    fn weighted_match(&self, aim: &Aim, step: Option<NodeId>, binding: &Binding) -> Outcome<Thousandths> {
        let weight = step.map_or(Ok(1.0), |step| self.weight(step))?;
        thousandths(weight * self.score(aim, binding)?.value)
    }

    /// In order of rank, each with the value that it is ranked by for a rating.
    fn alternatives(&self, request: &Request, step: Option<NodeId>) -> Outcome<Vec<Candidate>> {
        let mut alternatives = Vec::new();
        for binding in self.holding(request)? {
            if request.failed.iter().all(|(key, _)| *key != binding.key) && self.score(&request.aim, &binding)?.fits {
                alternatives.push(Candidate {
                    origin: Origin::Request(step),
                    rating: self.rating(&binding, 0.0)? + self.weighted_match(&request.aim, step, &binding)?,
                    waited: 0.0,
                    waiting: !self.needs_hold(binding.key.terminal, &binding.env)?,
                    binding,
                });
            }
        }
        alternatives.sort_by_key(|it| (it.waiting, self.rank(it)));
        Ok(alternatives)
    }

    /// The possible actions that steps ask for.
    pub(super) fn requested(&self) -> Outcome<Vec<Candidate>> {
        let mut candidates = Vec::new();
        for step in self.active_nodes() {
            if let Work::Request(request @ Request { acting: None, .. }) = &self.nodes[step].work
                && self.nodes[step].children.is_empty()
                && let Some(mut first) = self.alternatives(request, Some(step))?.into_iter().next()
            {
                let mut urgency = self.rating(&first.binding, 0.0)?;
                for above in self.chain(step) {
                    if let Work::Plan(plan) = &self.nodes[above].work {
                        urgency = urgency.max(self.rating(&plan.binding, plan.waited)?);
                    }
                }
                first.rating = self.weighted_match(&request.aim, Some(step), &first.binding)? + urgency;
                candidates.push(first);
            }
        }
        Ok(candidates)
    }

    pub(super) fn action_is_over(&self, step: NodeId) -> bool {
        let acting = self.request(step).ok().and_then(|request| request.acting);
        acting.is_some_and(|cycle| self.is_over(Execution::Cycle(cycle)))
    }

    pub(super) fn advance_request(&mut self, step: NodeId, margin: Option<f64>) -> Outcome<Option<End>> {
        if let Some(&child) = self.nodes[step].children.first() {
            let Work::Plan(plan) = &self.nodes[child].work else { return Err(Open::INVALID) };
            let binding = plan.binding.clone();
            if self.is_outranked(step, &binding, margin)? {
                if self.is_stopped(child) {
                    return Err(Open("a plan is both stopped and reconsidered"));
                }
                if self.retesting {
                    return Err(Open("`reconsider` would act between two statement steps"));
                }
                self.run.seen.note("a plan reconsidered");
                self.end(child)?;
            } else {
                match self.visit(child)? {
                    Some(End::Failed(reason)) => self.rule_out(step, &binding.key, reason)?,
                    Some(End::Stopped) => return Ok(Some(End::Failed("stopped"))),
                    other => return Ok(other),
                }
            }
        }
        let request = self.request(step)?;
        let exhausted = request.acting.is_none() && self.alternatives(request, Some(step))?.is_empty();
        Ok(exhausted.then_some(End::Failed(request.last_failure)))
    }

    fn is_outranked(&self, step: NodeId, running: &Binding, margin: Option<f64>) -> Outcome<bool> {
        let Some(margin) = margin else { return Ok(false) };
        let request = self.request(step)?;
        let rank = self.rating(running, 0.0)? + self.weighted_match(&request.aim, Some(step), running)?;
        let bar = rank + thousandths(margin)?;
        let alternatives = self.alternatives(request, Some(step))?;
        Ok(alternatives.iter().any(|it| !it.waiting && it.binding.key != running.key && it.rating > bar))
    }

    pub(super) fn rule_out(&mut self, step: NodeId, key: &Key, reason: Name) -> Outcome {
        self.run.seen.note("a failed alternative");
        let request = self.request_mut(step)?;
        request.failed.push((key.clone(), true));
        request.last_failure = reason;
        self.forgive(None)
    }

    /// Lets failed alternatives that have stopped holding return, unless the adoption of another did that.
    pub(super) fn forgive(&mut self, adopted: Option<NodeId>) -> Outcome {
        for step in self.live_nodes() {
            let Some(request) = self.request(step).ok().filter(|it| !it.failed.is_empty()) else { continue };
            let holding = self.holding(request)?;
            let mut failed = Vec::new();
            for (key, held) in &request.failed {
                let holds = holding.iter().any(|it| it.key == *key);
                match adopted.map(|plan| self.nodes[plan].parent == Some(step)) {
                    _ if holds || !held => failed.push((key.clone(), holds)),
                    Some(true) => failed.push((key.clone(), false)),
                    Some(false) => return Err(Open("an unrelated adoption ends a failed alternative")),
                    None => self.run.seen.note("a failed alternative that may return"),
                }
            }
            self.request_mut(step)?.failed = failed;
        }
        Ok(())
    }
}
