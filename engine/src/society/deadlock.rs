//! Finding the agents that wait for each other.

use super::{AgentId, Society};
use crate::agent::Agent;
use crate::knowledge::Knowledge;
use petgraph::algo::kosaraju_scc;
use petgraph::graphmap::DiGraphMap;

impl Society {
    /// Each circle of agents, as what they wait for. One that has anything under way could still break it.
    pub(super) fn deadlocks(&self, main: &Agent, k: &Knowledge) -> Vec<Vec<String>> {
        let agent = |id: AgentId| self.seats.get(&id).map(|seat| self.members[*seat].agent.as_deref().unwrap_or(main));
        let (mut waits, sending) =
            (DiGraphMap::<_, _, foldhash::fast::RandomState>::default(), self.delayed.values().chain(&self.mail));
        let active: foldhash::HashSet<AgentId> =
            sending.map(|(from, _)| from.id).chain(main.calls.out.values().filter_map(|(id, _)| *id)).collect();
        for member in self.everyone().into_iter().map(|seat| &self.members[seat]).filter(|_| !main.halted) {
            let (id, own) = (member.card.id, member.agent.as_deref().unwrap_or(main));
            if !member.is_ready && own.m.timers.only_ticks() && !active.contains(&id) {
                own.plans
                    .awaited_agents()
                    .filter(|(_, other)| *other != id)
                    .for_each(|(step, other)| _ = waits.add_edge(id, other, step));
            }
        }
        let describe = |mut circle: Vec<AgentId>| {
            circle.sort();
            let inside = circle
                .iter()
                .flat_map(|id| waits.edges(*id))
                .filter(|(_, other, _)| circle.binary_search(other).is_ok());
            let lines = inside.take(100).filter_map(|(id, other, step)| {
                let name = |id| &self.members[self.seats[&id]].card.name;
                Some(format!(
                    "`{}` waits for `{}`: {}",
                    name(id),
                    name(other),
                    agent(id)?.describe_wait(k, *step, true)
                ))
            });
            lines.collect()
        };
        kosaraju_scc(&waits).into_iter().filter(|circle| circle.len() > 1).map(describe).collect()
    }
}

impl Agent {
    /// The circles of agents that wait for each other now, each as a list of the waits.
    pub fn deadlocks(&self) -> Vec<Vec<String>> {
        self.society.as_ref().map_or(Vec::new(), |society| society.deadlocks(self, &self.m.knowledge))
    }
}
