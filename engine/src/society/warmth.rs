//! Among thousands of agents, the one that moves next is seldom in the cache. Its memory is asked for a level of pointers
//! at a time, so that the misses of each level overlap. This changes no result.

use super::{Seat, Society};
use crate::agent::Agent;
use crate::prefetch::{prefetch_all, prefetch_start};

/// So many small agents stay in the cache anyway.
const CACHED_AGENTS: usize = 128;
const LEVELS: usize = 3;

impl Agent {
    #[inline]
    fn prefetch(&self, level: usize) {
        match level {
            0 => prefetch_all(self),
            1 => {
                let m = &self.m;
                m.board.prefetch();
                self.agenda.prefetch_common();
                self.aftermath.prefetch();
                prefetch_start(&m.stack);
                prefetch_start(&m.transaction.deeds);
                prefetch_start(&m.transaction.saved);
                prefetch_start(&m.reads.fields);
            }
            _ => {
                self.m.board.prefetch_further();
                self.agenda.prefetch_further();
                self.m.acquaintances.values().take(3).for_each(|(_, card)| prefetch_all(&**card));
            }
        }
    }
}

impl Society {
    fn cold_agent(&self, seat: Seat) -> Option<&Agent> {
        self.members.get(seat).filter(|_| self.members.len() > CACHED_AGENTS)?.agent.as_deref()
    }

    /// The agent is about to move.
    #[inline]
    pub(super) fn warm(&self, seat: Seat) {
        self.cold_agent(seat).into_iter().for_each(|agent| (0..LEVELS).for_each(|level| agent.prefetch(level)));
    }

    /// Each agent that nears its turn gets one level more, while others work.
    #[inline]
    pub(super) fn warm_next_turns(&self) {
        for (seat, level) in self.ready.iter().zip((0..LEVELS).rev()) {
            self.cold_agent(*seat).into_iter().for_each(|agent| agent.prefetch(level));
        }
    }
}
