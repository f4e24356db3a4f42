//! Questions about the agents of a run as a whole.

use super::{AgentId, Card, Loss};
use crate::agent::Agent;
use crate::error::{Fallible, fault};
use crate::executor::Machine;
use crate::value::Value;
use opportune_lang::Span;
use opportune_lang::ir::ClassId;
use std::collections::BTreeMap;
use std::sync::Arc;

impl Agent {
    /// `None` if that agent has ended, or has not begun.
    pub fn card_of(&self, id: AgentId) -> Option<Arc<Card>> {
        let society = self.society.as_ref()?;
        Some(society.members[*society.seats.get(&id)?].card.clone())
    }

    /// The agent that prints so.
    pub fn agent_named(&self, name: &str) -> Option<Arc<Card>> {
        let (stem, number) = name.split_once('#').unwrap_or((name, "0"));
        let number = number.parse::<u32>().ok()?;
        let ancestor = stem.split_once('/').map_or(if number == 0 { stem } else { "main" }, |(ancestor, _)| ancestor);
        let ancestors = self.m.knowledge.objects_named(ancestor).iter().filter(|object| self.m.is_agent(**object));
        let ids = ancestors.map(|object| AgentId(self.m.agent_id(*object).0 + u64::from(number)));
        ids.filter_map(|id| self.card_of(id)).find(|card| *card.name == *name)
    }

    /// The agent whose turn it is to execute, if the program has agents and one has something to do.
    pub fn next_agent(&mut self) -> Option<Arc<Card>> {
        for index in 0.. {
            let society = self.society.as_ref()?;
            let Some(member) = society.members.get(*society.ready.get(index)?) else { continue };
            let card = member.card.clone();
            let chosen = self.ask(Some(card.id), |agent| agent.attempt(|agent, k| agent.choose(k)))?;
            if !matches!(chosen, Ok(None)) {
                return Some(card);
            }
        }
        None
    }

    /// As in the statistics, and with the messages that no step can take any more. A run counts those only now and then.
    pub fn losses(&mut self) -> BTreeMap<Loss, (u64, String)> {
        let mut losses = self.statistics.losses.clone();
        let Some(society) = self.society.take() else { return losses };
        let members = society.everyone().into_iter().map(|seat| society.members[seat].agent.as_deref().unwrap_or(self));
        for agent in members {
            let mut copy = agent.clone();
            copy.statistics.losses = losses;
            copy.forget_events(&self.m.knowledge);
            losses = copy.statistics.losses;
        }
        self.society = Some(society);
        losses
    }
}

impl Machine {
    /// The agent on this blackboard whose name ends as in `forklift#3`.
    pub(crate) fn numbered_agent(&self, class: ClassId, number: u64, span: Span) -> Fallible<Value> {
        let id = AgentId(AgentId::declared(self.agent_id(self.own).ancestor()).0.saturating_add(number));
        let known = self.acquaintances.get(&id).map(|(agent, _)| *agent);
        match known.filter(|agent| self.board.is_live(*agent) && self.is_a(*agent, class)) {
            Some(agent) => Ok(agent.into()),
            None => fault(span, "there is no such agent on this blackboard"),
        }
    }
}
