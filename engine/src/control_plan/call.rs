//! External actions. Each runs as a plan whose one step waits for the host, or in a test for a stub.

use super::settle::Progress;
use super::{NodeKey, Outcome, State};
use crate::agent::Agent;
use crate::datum::Datum;
use crate::error::{Fallible, Interruption, fault};
use crate::executor::{Flow, Operand, Statement};
use crate::knowledge::Knowledge;
use crate::society::{AgentId, Card, Content};
use crate::timers::{Timer, TimerKey, deadline};
use crate::trace::Event;
use opportune_lang::ir::{self, ActionId, Type};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::sync::Arc;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Calls {
    /// The host answers them.
    #[serde(skip)]
    pub hosted: bool,
    /// By number: the calls that the host has still to answer, each with its agent.
    pub out: BTreeMap<u64, (Option<AgentId>, NodeKey)>,
    made: u64,
    #[serde(skip)]
    stubs: BTreeMap<ActionId, Arc<Stub>>,
}

struct Stub {
    body: Statement,
    after: Option<Operand>,
    slots: u32,
}

/// A step that another is to carry out.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Awaiting {
    pub party: Party,
    pub outcome: Option<Outcome>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) enum Party {
    /// With the request's number.
    Agent(Arc<Card>, u64),
    /// With the call's number.
    Host(u64),
    /// The outcome counts from this time on.
    Stub(TimerKey),
}

impl Calls {
    pub fn new(hosted: bool) -> Self {
        Self { hosted, ..Self::default() }
    }

    pub fn stub(&mut self, k: &Knowledge, stub: &ir::Stub) {
        let mut compiler = k.compiler();
        let (body, after) = (compiler.block(&stub.body), compiler.duration(stub.after.as_ref()));
        self.stubs.insert(stub.action, Arc::new(Stub { body, after, slots: stub.slots }));
    }

    /// The same calls for another program, which the stubs were not compiled for.
    pub fn without_stubs(&self) -> Self {
        Self { stubs: BTreeMap::new(), ..self.clone() }
    }
}

impl Agent {
    fn action_of(&self, k: &Knowledge, key: NodeKey) -> ActionId {
        k.sources[self.plans.running(self.plans.nodes[key].plan).adoption.lane as usize].action
    }

    pub(super) fn begin_call(&mut self, k: &Knowledge, key: NodeKey) -> Fallible<Awaiting> {
        let id = self.action_of(k, key);
        let action = &k.program[id];
        if let Some(stub) = self.calls.stubs.get(&id).cloned() {
            let parameters = self.m.frame(action.parameters.len() as u32).to_vec();
            let after = self.transact(k, |m| {
                m.in_frame(&parameters, stub.slots, |m| stub.after.as_ref().map(|after| after.get(m)).transpose())
            })?;
            let outcome =
                match self.transact(k, |m| m.in_frame(&parameters, stub.slots, &stub.body)).map_err(|error| *error) {
                    Ok(Flow::Return(result)) => Outcome::Returned(result),
                    Ok(Flow::Next) => Outcome::Succeeded,
                    Err(Interruption::Failure(_, reason)) => Outcome::Failed(reason),
                    Err(error) => return Err(Box::new(error)),
                };
            let due = deadline(self.m.now, after.map_or(0, |after| after.as_int()));
            return Ok(Awaiting {
                party: Party::Stub(self.m.timers.set(due, Timer::Step(key))),
                outcome: Some(outcome),
            });
        }
        if !self.calls.hosted {
            return fault(
                action.span,
                format!("`{0}` is external, and nothing stands in for it; write `stub {0} = ...` first", action.name),
            );
        }
        self.calls.made += 1;
        let call = self.calls.made;
        let caller = self.id();
        self.calls.out.insert(call, (caller, key));
        self.output(self.called(k, call, key));
        Ok(Awaiting { party: Party::Host(call), outcome: None })
    }

    fn called(&self, k: &Knowledge, call: u64, key: NodeKey) -> Event {
        let (action, frame) = (self.action_of(k, key), &self.plans.running(self.plans.nodes[key].plan).adoption.frame);
        Event::Called {
            call,
            action: k.program[action].name.to_string(),
            arguments: self.m.parameters_json(action, frame),
        }
    }

    /// Records again the calls that are out, for a host that has not seen them made.
    pub fn repeat_calls(&mut self) {
        let k = self.m.knowledge.clone();
        for (call, (caller, key)) in self.calls.out.clone() {
            self.ask(caller, |agent| agent.output(agent.called(&k, call, key)));
        }
    }

    pub(super) fn awaited_outcome(&self, key: NodeKey) -> Progress {
        match &self.plans.nodes[key].state {
            State::Awaiting(awaiting) if !matches!(awaiting.party, Party::Stub(timer) if timer.time > self.m.now) => {
                awaiting.outcome.clone().map_or(Progress::Running, Progress::Ended)
            }
            _ => Progress::Running,
        }
    }

    pub(super) fn stop_awaiting(&mut self, party: Party) {
        match party {
            Party::Stub(timer) => self.m.timers.cancel(Some(timer)),
            Party::Agent(card, number) => {
                if self.plans.delegated.remove(&number).is_some() {
                    self.m.post_now(card, Content::Withdrawal { number });
                }
            }
            Party::Host(call) => {
                if self.calls.out.remove(&call).is_some() {
                    self.output(Event::Cancelled { call });
                }
            }
        }
    }

    /// An answer to a call that was cancelled is dropped.
    pub(crate) fn end_call(&mut self, k: &Knowledge, call: u64, result: &Result<Datum, String>) {
        let Some((_, key)) = self.calls.out.remove(&call) else { return };
        let action = &k.program[self.action_of(k, key)];
        let outcome = match result {
            Err(reason) => Outcome::Failed(reason.clone()),
            Ok(_) if action.result == Type::Nothing => Outcome::Succeeded,
            Ok(datum) => match self.m.decode(k, datum, &action.result) {
                Ok(value) => Outcome::Returned(Some(value)),
                Err(problem) => Outcome::Failed(format!("the result of `{}` does not fit: {problem}", action.name)),
            },
        };
        self.conclude(key, outcome);
    }

    pub(super) fn conclude(&mut self, key: NodeKey, outcome: Outcome) {
        if let State::Awaiting(awaiting) = &mut self.plans.nodes[key].state {
            awaiting.outcome = Some(outcome);
        }
        self.plans.mark(key);
    }
}
