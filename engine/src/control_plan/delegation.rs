//! `do ... by`. The other agent adopts a root plan whose one step is that `do`, and replies when it ends.

use super::call::{Awaiting, Party};
use super::{ControlPlan, NodeKey, Origin, Outcome, State};
use crate::agent::Agent;
use crate::error::Fallible;
use crate::knowledge::{Delegation, Knowledge};
use crate::society::{AgentId, Card, Content, Loss, Parcel};
use crate::trace::{Event, Form};
use crate::value::Value;
use std::sync::Arc;

impl ControlPlan {
    /// The steps that wait for a reply or a message from a known agent.
    pub fn awaited_agents(&self) -> impl Iterator<Item = (NodeKey, AgentId)> {
        self.nodes.iter().filter_map(|(key, node)| match &node.state {
            State::Awaiting(awaiting) if let Party::Agent(card, _) = &awaiting.party => Some((key, card.id)),
            State::Expecting(sender) => Some((key, *sender)),
            _ => None,
        })
    }
}

impl Agent {
    pub(super) fn begin_delegation(&mut self, k: &Knowledge, key: NodeKey, site: &Delegation) -> Fallible<Awaiting> {
        let (goal, by, margin) = self.transact(k, |m| {
            Ok((
                site.sentence.goal(m)?,
                site.by.get(m)?,
                site.reconsider.as_ref().map(|margin| margin.get(m)).transpose()?,
            ))
        })?;
        let values = self.m.pack_all([self.m.own.into()].into_iter().chain(goal.values()).chain(margin), goal.span)?;
        let (card, number) = (self.m.card(by.as_object()).clone(), self.m.next_stamp());
        self.m.post_now(card.clone(), Content::Request { number, lane: site.lane, values });
        self.plans.delegated.insert(number, key);
        Ok(Awaiting { party: Party::Agent(card, number), outcome: None })
    }

    pub(crate) fn serve(
        &mut self,
        k: &Knowledge,
        client: &Card,
        number: u64,
        lane: u32,
        values: &[Parcel],
    ) -> Fallible<()> {
        let (source, frame) = (&k.sources[lane as usize], self.m.unpack_all(values)?);
        self.trace(|agent| Event::Received {
            from: client.name.to_string(),
            message: agent.show_request(k, lane, &frame),
            form: Form::Request,
        });
        let adoption = self.m.in_frame(&frame, source.slots, |m| {
            m.adopt(k, source, Value::NONE, 0, Origin::Client(client.id, number))
        })?;
        let key = self.install(k, adoption);
        self.plans.served.insert((client.id, number), key);
        self.commit_as(k, true)
    }

    fn show_request(&self, k: &Knowledge, lane: u32, frame: &[Value]) -> String {
        let mut sites = k.steps.iter().filter_map(|step| {
            if let crate::knowledge::StepKind::Delegate(site) = &step.kind { Some(site) } else { None }
        });
        let goal = sites.find(|site| site.lane == lane).map(|site| site.sentence.with_values(frame[1..].to_vec()));
        format!("do {}", goal.map(|goal| goal.show(&self.m)).unwrap_or_default())
    }

    pub(crate) fn stop_serving(&mut self, client: &Card, number: u64) {
        if let Some(key) = self.plans.served.remove(&(client.id, number)) {
            self.trace(|_| Event::Received {
                from: client.name.to_string(),
                message: "stop".into(),
                form: Form::Withdrawal,
            });
            self.m.remove(self.plans.running(key).adoption.decision);
        }
    }

    /// The plan that served a client has ended. A client that has withdrawn gets no reply.
    pub(super) fn reply(
        &mut self,
        k: &Knowledge,
        key: NodeKey,
        asked: (AgentId, u64),
        outcome: &Outcome,
    ) -> Fallible<()> {
        if self.plans.served.remove(&asked).is_none() {
            return Ok(());
        }
        let result = match outcome {
            Outcome::Returned(result) => {
                Ok(self.m.pack_all::<Vec<_>>(result.iter().copied(), self.step_of(k, key).span)?.pop())
            }
            Outcome::Succeeded => Ok(None),
            Outcome::Failed(reason) => Err(reason.clone()),
            Outcome::Stopped => Err("stopped".into()),
        };
        let client = self.m.card(self.plans.running(key).adoption.frame[0].as_object()).clone();
        self.m.post_now(client, Content::Reply { number: asked.1, result });
        Ok(())
    }

    /// If the `do ... by` of this number still waits: the agent that it asked, and the lane that serves it.
    pub(crate) fn asked(&self, k: &Knowledge, number: u64) -> Option<(AgentId, u32)> {
        let key = *self.plans.delegated.get(&number)?;
        let State::Awaiting(awaiting) = &self.plans.nodes[key].state else { return None };
        match (&awaiting.party, &self.step_of(k, key).kind) {
            (Party::Agent(card, _), crate::knowledge::StepKind::Delegate(site)) => Some((card.id, site.lane)),
            _ => None,
        }
    }

    pub(crate) fn take_reply(
        &mut self,
        from: &Arc<Card>,
        number: u64,
        result: &Result<Option<Parcel>, String>,
    ) -> Fallible<()> {
        let Some(key) = self.plans.delegated.remove(&number) else {
            self.lose(Loss::Late, &from.name, |m| {
                format!("`{}` replied when `{}` had stopped waiting", from.name, m.show(m.own.into()))
            });
            return Ok(());
        };
        let outcome = match result {
            Ok(result) => Outcome::Returned(result.as_ref().map(|parcel| self.m.unpack(parcel)).transpose()?),
            Err(reason) => Outcome::Failed(reason.clone()),
        };
        self.trace(|agent| Event::Received {
            from: from.name.to_string(),
            message: match &outcome {
                Outcome::Returned(Some(value)) => format!("done: {}", agent.m.show(*value)),
                Outcome::Failed(reason) => format!("failed: {reason}"),
                _ => "done".into(),
            },
            form: Form::Reply,
        });
        self.conclude(key, outcome);
        Ok(())
    }

    /// If the node is a `do ... by` that has its reply: its outcome, with the result bound.
    pub(super) fn delegation_outcome(&mut self, key: NodeKey, site: &Delegation) -> Option<Outcome> {
        let State::Awaiting(awaiting) = &self.plans.nodes[key].state else { return None };
        let Outcome::Returned(result) = awaiting.outcome.as_ref()? else { return awaiting.outcome.clone() };
        site.result.zip(*result).into_iter().for_each(|(slot, value)| self.m.set_slot(slot, value));
        Some(Outcome::Succeeded)
    }
}
