//! Step 2 of the cycle: visiting plans from the root down, guards first.

use super::board::{Fields, Value};
use super::tree::{Code, End, NodeId, Work};
use super::{Machine, Open, Outcome};
use crate::model::*;

impl<'p> Machine<'p> {
    /// One round. Roots adopted during it wait for the next.
    pub(super) fn settle_plans(&mut self) -> Outcome {
        self.round += 1;
        for root in self.roots.clone() {
            self.unwinding = false;
            // A statement step unwinds the visit, so that the guards above it are tested again.
            let end = loop {
                self.retesting = std::mem::take(&mut self.unwinding);
                let end = self.visit(root)?;
                if end.is_some() || !self.unwinding {
                    break end;
                }
            };
            if let Some(End::Failed(reason)) = end {
                self.report_failure(root, reason)?;
            }
        }
        Ok(())
    }

    fn report_failure(&mut self, root: NodeId, reason: Name) -> Outcome {
        let Work::Plan(plan) = &self.nodes[root].work else { return Err(Open::INVALID) };
        let mut fields = Fields::default();
        fields.set("name", Value::Text(self.terminals[plan.binding.key.terminal].action.name));
        fields.set("reason", Value::Text(reason));
        // The roots that the top level started are the first nodes of all.
        self.run.status |= i32::from(root < self.program.starts.len());
        self.run.seen.note("a failed root plan");
        self.announce("plan-failed", fields)
    }

    /// Takes a node as far as it goes, and says how it ended if it did.
    pub(super) fn visit(&mut self, id: NodeId) -> Outcome<Option<End>> {
        self.spend()?;
        let stamp = self.stamp;
        let end = self.guarded(id)?;
        if end.is_some() {
            self.end(id)?;
        }
        if self.stamp != stamp && !self.unwinding {
            self.expect_quiet_guards(id)?;
        }
        Ok(end)
    }

    /// Guards are tested again after a statement step. Whether they are after other commits is open.
    fn expect_quiet_guards(&self, id: NodeId) -> Outcome {
        for step in self.chain(id).filter(|id| !self.nodes[*id].ended && !self.nodes[*id].suspended) {
            if self.verdict(step)?.is_some() || self.is_in_need(step)? {
                return Err(Open("a `finally` or a decision trips a guard in the middle of a visit"));
            }
        }
        Ok(())
    }

    fn guarded(&mut self, id: NodeId) -> Outcome<Option<End>> {
        if self.action_is_over(id) {
            self.run.seen.note("a `do` that succeeds");
            return Ok(Some(End::Succeeded));
        }
        let verdict = self.verdict(id)?;
        if self.is_stopped(id) {
            self.run.seen.note("a stopped decision");
            return match self.nodes[id].code {
                _ if verdict.is_some() => Err(Open("a decision is stopped just as its guard ends it")),
                Code::Plan(_) => Ok(Some(End::Stopped)),
                _ => Ok(Some(End::Failed("stopped"))),
            };
        }
        if verdict.is_some() {
            return Ok(verdict);
        }
        let suspended = self.is_in_need(id)?;
        if suspended != self.nodes[id].suspended {
            self.run.seen.note("a step suspended or resumed");
            self.nodes[id].suspended = suspended;
            self.moved = true;
        }
        let end = if suspended { None } else { self.advance(id)? };
        if end.is_none() && !self.unwinding && self.is_past(self.nodes[id].within) {
            if !suspended && self.moves_again(id)? {
                return Err(Open("a step would go further before `within` if its branches were visited twice"));
            }
            self.run.seen.note("`within`");
            return Ok(Some(End::Failed("within")));
        }
        Ok(end)
    }

    /// Tries a step once more, as another round would.
    fn moves_again(&mut self, id: NodeId) -> Outcome<bool> {
        let moved = std::mem::take(&mut self.moved);
        self.round += 1;
        let end = self.advance(id)?;
        self.round -= 1;
        Ok(std::mem::replace(&mut self.moved, moved) || end.is_some())
    }

    fn is_past(&self, deadline: Option<f64>) -> bool {
        deadline.is_some_and(|time| time <= self.now)
    }

    /// What `until`, `lasting` and `fail when` say.
    fn verdict(&self, id: NodeId) -> Outcome<Option<End>> {
        let node = &self.nodes[id];
        let Some(guards) = node.code.guards() else { return Ok(None) };
        let holds = |guard: &'p Option<Expr>| guard.as_ref().map_or(Ok(false), |it| self.holds(it, &node.env));
        let (guard, end) = match () {
            _ if holds(&guards.until)? => ("a step's `until`", End::Succeeded),
            _ if self.is_past(node.lasting) => ("a step's `lasting`", End::Succeeded),
            _ if self.is_done(id)? => ("`until done`", End::Succeeded),
            _ if holds(&guards.fail_when)? => ("`fail when`", End::Failed("fail when")),
            _ => return Ok(None),
        };
        self.run.seen.note(guard);
        Ok(Some(end))
    }

    fn is_done(&self, id: NodeId) -> Outcome<bool> {
        let node = &self.nodes[id];
        let Code::Step(Step { kind: StepKind::Focus { sentence, until_done: true, .. }, .. }) = node.code else {
            return Ok(false);
        };
        match &node.work {
            Work::Focus(focus) => Ok(!self.anything_fits(&focus.aim)?),
            _ => Ok(!self.anything_fits(&self.aim(sentence, &node.env)?)?),
        }
    }

    fn is_in_need(&self, id: NodeId) -> Outcome<bool> {
        let node = &self.nodes[id];
        match (&node.work, node.code.guards().and_then(|guards| guards.needs.as_ref())) {
            (Work::Plan(plan), _) => Ok(!self.needs_hold(plan.binding.key.terminal, &node.env)?),
            (_, Some(needs)) => Ok(!self.holds(needs, &node.env)?),
            _ => Ok(false),
        }
    }
}
