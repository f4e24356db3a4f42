//! Section 8: how each kind of step starts and moves.

use super::board::{Env, Fields, Value};
use super::focus::Focus;
use super::tree::{Branch, Branches, Code, End, NodeId, Work};
use super::{Machine, Open, Outcome};
use crate::model::*;

type Progress = Outcome<Option<End>>;

impl<'p> Machine<'p> {
    pub(super) fn advance(&mut self, id: NodeId) -> Progress {
        if matches!(self.nodes[id].work, Work::Unstarted) {
            self.begin(id)?;
        }
        match self.nodes[id].code {
            Code::Step(step) => self.advance_step(id, &step.kind),
            Code::Block(steps) => self.advance_sequence(id, steps),
            Code::Plan(plan) => {
                let end = self.enter(id, &plan.steps, None)?;
                Ok(end.map(|end| if end == End::Returned { End::Succeeded } else { end }))
            }
        }
    }

    fn begin(&mut self, id: NodeId) -> Outcome {
        self.weigh(id)?;
        let env = &self.nodes[id].env.clone();
        let Code::Step(step) = self.nodes[id].code else {
            self.nodes[id].work = Work::Sequence(0);
            return Ok(());
        };
        let parallel = |all| Work::Parallel(Branches { all, ..Branches::default() });
        self.nodes[id].work = match &step.kind {
            StepKind::Focus { sentence, only, .. } => {
                let aim = self.aim(sentence, env)?;
                self.decide(id, aim.action, Vec::new(), Fields::default());
                self.commit()?;
                Work::Focus(Focus { aim, only: *only, executions: Vec::new() })
            }
            StepKind::Do(sentence, _) => Work::Request(self.new_request(sentence, env)?),
            StepKind::Wait(span) => Work::Wait(self.now + self.number(span, env)?),
            StepKind::Block(_) => Work::Sequence(0),
            StepKind::Parallel(_, steps) => {
                parallel(steps.iter().map(|step| Branch::Unstarted(Code::Step(step), env.clone())).collect())
            }
            StepKind::ParallelFor(_, each, body) => {
                let matches = self.matches([each], env)?.into_iter();
                parallel(matches.map(|found| Branch::Unstarted(Code::Block(body), found.env)).collect())
            }
            StepKind::For(each, _) => Work::Walk(self.matches([each], env)?),
            StepKind::Try(..) => Work::Recovering(false),
            _ => Work::Started,
        };
        Ok(())
    }

    fn advance_step(&mut self, id: NodeId, kind: &'p StepKind) -> Progress {
        let env = &self.nodes[id].env.clone();
        let succeeds = |over: bool| Ok(over.then_some(End::Succeeded));
        match (kind, &self.nodes[id].work) {
            (StepKind::Statement(statement), _) => {
                let failure = self.perform(std::slice::from_ref(statement), env)?;
                self.unwinding = true;
                Ok(Some(failure.map_or(End::Succeeded, End::Failed)))
            }
            (StepKind::Return, _) => Ok(Some(End::Returned)),
            (StepKind::Focus { times, .. }, Work::Focus(focus)) => {
                let over = times.is_some_and(|times| self.times_over(focus) >= times);
                if over {
                    self.run.seen.note("`times`");
                }
                succeeds(over)
            }
            (StepKind::Do(_, margin), _) => self.advance_request(id, *margin),
            (StepKind::Wait(_), Work::Wait(time)) => succeeds(*time <= self.now),
            (StepKind::WaitUntil(condition), _) => succeeds(self.holds(condition, env)?),
            (StepKind::WaitFor(pattern), _) => succeeds(self.take_event(id, pattern)?),
            (StepKind::Block(steps), _) => self.advance_sequence(id, steps),
            (StepKind::Parallel(join, _) | StepKind::ParallelFor(join, ..), _) => self.advance_parallel(id, *join),
            (StepKind::Try(_, _, other), Work::Recovering(true)) => self.enter(id, other, None),
            (StepKind::Try(body, why, other), _) => match self.enter(id, body, None)? {
                Some(End::Failed(reason)) => {
                    self.nodes[id].work = Work::Recovering(true);
                    self.nodes[id].env.set(*why, Value::Text(reason));
                    if self.unwinding && !other.is_empty() { Ok(None) } else { self.enter(id, other, None) }
                }
                end => Ok(end),
            },
            (StepKind::If(..), _) if !self.nodes[id].children.is_empty() => self.enter(id, &[], None),
            (StepKind::If(test, then, other), _) => match self.matches([test], env)?.into_iter().next() {
                Some(found) => self.enter(id, then, Some(found.env)),
                None => self.enter(id, other, None),
            },
            (StepKind::While(test, body), _) => self.advance_while(id, test, body),
            (StepKind::For(_, body), _) => self.advance_for(id, body),
            _ => Err(Open::INVALID),
        }
    }

    /// Visits the block that is running under a node, or else begins this one.
    fn enter(&mut self, id: NodeId, steps: &'p [Step], env: Option<Env>) -> Progress {
        let child = match self.nodes[id].children.first() {
            Some(child) => *child,
            None => self.spawn(Code::Block(steps), env.unwrap_or_else(|| self.nodes[id].env.clone()), Some(id))?,
        };
        self.visit(child)
    }

    fn advance_sequence(&mut self, id: NodeId, steps: &'p [Step]) -> Progress {
        loop {
            if let Some(&child) = self.nodes[id].children.first() {
                match self.visit(child)? {
                    // Only what a `wait for` bound is new here.
                    Some(End::Succeeded) => self.nodes[id].env = self.nodes[child].env.clone(),
                    end => return Ok(end),
                }
            }
            let Work::Sequence(next) = self.nodes[id].work else { return Err(Open::INVALID) };
            let Some(step) = steps.get(next) else { return Ok(Some(End::Succeeded)) };
            if self.unwinding {
                return Ok(None);
            }
            self.nodes[id].work = Work::Sequence(next + 1);
            self.spawn(Code::Step(step), self.nodes[id].env.clone(), Some(id))?;
            self.nodes[id].horizon.pass(step, self.stamp);
        }
    }

    fn advance_while(&mut self, id: NodeId, test: &'p Expr, body: &'p [Step]) -> Progress {
        loop {
            if self.nodes[id].children.is_empty() {
                if self.unwinding {
                    return Ok(None);
                }
                if !self.holds(test, &self.nodes[id].env)? {
                    return Ok(Some(End::Succeeded));
                }
            }
            match self.enter(id, body, None)? {
                Some(End::Succeeded) => {}
                end => return Ok(end),
            }
        }
    }

    fn advance_for(&mut self, id: NodeId, body: &'p [Step]) -> Progress {
        loop {
            let mut env = None;
            if self.nodes[id].children.is_empty() {
                let Work::Walk(rest) = &mut self.nodes[id].work else { return Err(Open::INVALID) };
                rest.retain(|found| found.objects.iter().all(|(object, _)| !self.board[*object].removed));
                if rest.is_empty() {
                    return Ok(Some(End::Succeeded));
                }
                if self.unwinding {
                    return Ok(None);
                }
                env = Some(rest.remove(0).env);
            }
            match self.enter(id, body, env)? {
                Some(End::Succeeded) => {}
                end => return Ok(end),
            }
        }
    }

    fn branches(&mut self, id: NodeId) -> Outcome<&mut Branches<'p>> {
        match &mut self.nodes[id].work {
            Work::Parallel(branches) => Ok(branches),
            _ => Err(Open::INVALID),
        }
    }

    fn advance_parallel(&mut self, id: NodeId, join: Join) -> Progress {
        let round = self.round;
        let Branches { all, cursor, .. } = self.branches(id)?;
        // After an unwinding, the round goes on at the branch where it was.
        for index in if cursor.0 == round { cursor.1 } else { 0 }..all.len() {
            self.branches(id)?.cursor = (round, index);
            if self.unwinding {
                break;
            }
            match (self.advance_branch(id, index)?, join) {
                (None, _) if self.unwinding => break,
                (None, _) | (Some(End::Succeeded), Join::All) => self.branches(id)?.cursor.1 += 1,
                (Some(End::Failed(reason)), Join::Any) => self.branches(id)?.last_failure = Some(reason),
                (end, _) => {
                    self.run.seen.note("a branch that decides");
                    return Ok(end);
                }
            }
        }
        let Branches { all, last_failure, .. } = self.branches(id)?;
        let end =
            if join == Join::All { End::Succeeded } else { End::Failed(last_failure.unwrap_or("no alternative")) };
        Ok(all.iter().all(|branch| matches!(branch, Branch::Ended)).then_some(end))
    }

    fn advance_branch(&mut self, id: NodeId, index: usize) -> Progress {
        let child = match std::mem::replace(&mut self.branches(id)?.all[index], Branch::Ended) {
            Branch::Ended => return Ok(None),
            Branch::Running(child) => child,
            Branch::Unstarted(code, env) => self.spawn(code, env, Some(id))?,
        };
        let end = self.visit(child)?;
        if end.is_none() {
            self.branches(id)?.all[index] = Branch::Running(child);
        }
        Ok(end)
    }
}
