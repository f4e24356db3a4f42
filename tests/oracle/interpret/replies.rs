//! Section 8: which event a `wait for` takes.

use super::board::Stamp;
use super::tree::{Code, NodeId, Work};
use super::{Machine, Open, Outcome};
use crate::model::*;

/// An event that a step took.
pub struct Taken<'p> {
    event: Stamp,
    by: NodeId,
    pattern: &'p Pattern,
}

/// How far back a `wait for` sees: the events stamped later than this.
#[derive(Clone, Copy)]
pub struct Horizon {
    pub sure: Stamp,
    /// Further back if an `if` or `for` of statements is a plain statement, or if a plan sees what
    /// the effect that started it had emitted before. Both are open.
    pub perhaps: Stamp,
}

impl Horizon {
    pub fn at(stamp: Stamp) -> Self {
        Horizon { sure: stamp, perhaps: stamp }
    }

    /// Moves on for the steps after one that starts now.
    pub fn pass(&mut self, step: &Step, now: Stamp) {
        match step.kind {
            StepKind::Statement(_) | StepKind::WaitFor(_) => {}
            _ if reads_as_statement(step) => self.sure = now,
            _ => *self = Horizon::at(now),
        }
    }
}

fn reads_as_statement(step: &Step) -> bool {
    match &step.kind {
        StepKind::Statement(_) | StepKind::Return => true,
        StepKind::If(_, then, other) => then.iter().chain(other).all(reads_as_statement),
        StepKind::For(_, body) | StepKind::While(_, body) => body.iter().all(reads_as_statement),
        _ => false,
    }
}

impl<'p> Machine<'p> {
    pub(super) fn take_event(&mut self, id: NodeId, pattern: &'p Pattern) -> Outcome<bool> {
        let horizon = self.taken_last_round(id, pattern).map_or(self.nodes[id].horizon, Horizon::at);
        for event in self.events.iter().filter(|event| event.stamp > horizon.perhaps) {
            if let Some(env) = self.unify(pattern, event, None, &self.nodes[id].env)?
                && !self.was_taken(id, event.stamp)?
            {
                if event.stamp <= horizon.sure {
                    return Err(Open("an event is at the edge of what `wait for` looks back to"));
                }
                self.run.seen.note("an event taken by `wait for`");
                self.taken.push(Taken { event: event.stamp, by: id, pattern });
                self.nodes[id].env = env;
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The nodes above a step within its own plan, innermost first.
    fn enclosing(&self, id: NodeId) -> Vec<NodeId> {
        self.chain(id).take_while(|id| !matches!(self.nodes[*id].code, Code::Plan(_))).collect()
    }

    /// What this step took on an earlier round of the `while` around it.
    fn taken_last_round(&self, id: NodeId, pattern: &Pattern) -> Option<Stamp> {
        let is_while = |id: &NodeId| matches!(self.nodes[*id].code, Code::Step(Step { kind: StepKind::While(..), .. }));
        let around = self.enclosing(id).into_iter().find(is_while)?;
        let earlier = |it: &&Taken| std::ptr::eq(it.pattern, pattern) && self.enclosing(it.by).contains(&around);
        self.taken.iter().rfind(earlier).map(|it| it.event)
    }

    /// Whether an earlier step of the same branch took an event.
    fn was_taken(&self, id: NodeId, event: Stamp) -> Outcome<bool> {
        let mine = self.enclosing(id);
        let forks = |id: &NodeId| matches!(self.nodes[*id].work, Work::Parallel(_));
        for taken in self.taken.iter().filter(|taken| taken.event == event) {
            let theirs = self.enclosing(taken.by);
            match theirs.iter().position(|id| mine.contains(id)) {
                None => {}
                Some(shared) if forks(&theirs[shared]) => {}
                Some(shared) if theirs[..shared].iter().any(forks) => {
                    return Err(Open("an event was taken in a branch that has ended"));
                }
                Some(_) => return Ok(true),
            }
        }
        Ok(false)
    }
}
