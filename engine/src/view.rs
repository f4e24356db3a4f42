//! Looking into the agents of a session. Unlike a test's `agent` command, that is no part of the run.

use crate::agent::Agent;
use crate::error::Error;
use crate::session::Session;
use crate::society::{AgentId, Card};
use opportune_lang::ir;
use std::sync::Arc;

impl Session {
    /// Makes commands and questions concern this agent, or with `None` the main one.
    pub fn look_at(&mut self, view: Option<AgentId>) {
        self.view = view;
        self.lend_variables(view);
    }

    fn lend_variables(&mut self, view: Option<AgentId>) {
        self.agent.ask(view, |Agent { m, .. }| {
            m.reserve(self.slots);
            for (parcel, slot) in self.portable.iter().zip(0..) {
                if let Some(Ok(value)) = parcel.as_ref().map(|parcel| m.unpack(parcel)) {
                    m.set_slot(slot, value);
                }
            }
        });
    }

    /// Notes those of the first `slots` variables that can go along to another agent.
    pub(crate) fn keep_variables(&mut self, slots: u32) {
        let packed = self.agent.id().and_then(|_| {
            self.agent.ask(self.view, |Agent { m, .. }| {
                let pack = |value| m.pack_all::<Vec<_>>(std::iter::once(value), Default::default()).ok()?.pop();
                m.frame(slots).iter().copied().map(pack).collect()
            })
        });
        self.portable = packed.unwrap_or_default();
    }

    /// Puts a quick question to an agent. `None` if there is no such agent now.
    pub fn glance<T>(&mut self, view: Option<AgentId>, question: impl FnOnce(&mut Agent) -> T) -> Option<T> {
        if self.agent.ask(view, |agent| agent.m.depth_of_stack())? < self.slots as usize {
            self.lend_variables(view);
        }
        self.agent.ask(view, |agent| {
            // What it remembers may be of the time when it last moved.
            agent.m.board.version += u64::from(agent.name.is_some());
            question(agent)
        })
    }

    /// As [`Self::glance`], with ratings as of now. An agent's clock stands still while it is idle or busy, so a copy is asked.
    pub fn inspect<T>(&mut self, view: Option<AgentId>, question: impl FnOnce(&mut Agent) -> T) -> Option<T> {
        let halted = self.agent.halted;
        self.glance(view, |agent| {
            if agent.name.is_none() {
                return question(agent);
            }
            let mut copy = Agent { halted, ..agent.clone() };
            // The run comes upon such an error by itself, if ever.
            copy.attempt(|copy, k| copy.move_clock(k, copy.m.now)).ok();
            question(&mut copy)
        })
    }

    /// The agent that an expression gives, unless that has ended.
    pub fn agent_of(&mut self, agent: &ir::Expr) -> Result<Option<Arc<Card>>, Error> {
        let object = self.evaluate(agent)?.as_object();
        let id = self.agent.ask(self.view, |agent| agent.m.agent_id(object));
        Ok(id.and_then(|id| self.agent.card_of(id)))
    }
}
