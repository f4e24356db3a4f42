//! Looking at the agenda for an explanation. This may find bindings early, which changes no choice.

use super::{Agenda, RowKey, State};
use crate::error::Fallible;
use crate::executor::Machine;
use crate::knowledge::{Knowledge, Source};
use crate::scheduler::Rank;
use crate::value::Value;
use opportune_lang::ir::Micros;

/// A lane's best rows that can run, and some that cannot.
type Listing = (Vec<(Rank, RowKey)>, Vec<RowKey>);

/// A binding, with when it ran or expired and which; or with `None` if its plan runs.
type SpentRow<'a> = (&'a [Value], Option<(Micros, bool)>);

impl Agenda {
    pub fn occupied_lanes(&self) -> Vec<u32> {
        let mut lanes: Vec<u32> =
            self.occupied.iter().copied().filter(|lane| !self.lanes[*lane as usize].is_empty()).collect();
        lanes.sort_unstable();
        lanes
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn pending(&self, lane: u32) -> &[RowKey] {
        &self.lanes[lane as usize].pending
    }

    pub fn stamps(&self) -> impl Iterator<Item = u64> {
        self.rows.values().map(|row| row.stamp)
    }

    /// When its `after` is over, if that is still to come.
    pub fn ripens(&self, row: RowKey) -> Option<Micros> {
        Some(self.rows[row].timing.as_ref()?.ripening?.time)
    }

    /// What tells a row from the others of its lane, in this run and in any replay of it.
    pub fn signature(&self, m: &Machine, k: &Knowledge, key: RowKey) -> Vec<u64> {
        let row = &self.rows[key];
        [row.stamp].into_iter().chain(k.sources[row.lane as usize].recheck.order_of(&row.frame, m)).collect()
    }

    /// The rank of a pending row in a prepared lane, if it can run.
    pub fn rank_of(&self, k: &Knowledge, key: RowKey) -> Option<Rank> {
        let row = &self.rows[key];
        let profile = &self.lanes[row.lane as usize].profile;
        let rating = row.rating.filter(|_| !profile.variation.admits_nothing())?;
        Some(k.rank(&k.sources[row.lane as usize], rating.saturating_add(profile.shared), k.preferred(row.stamp)))
    }

    /// Up to `limit` of each kind. The rest of a lazy lane stays undiscovered.
    pub fn best_rows(&mut self, m: &mut Machine, k: &Knowledge, number: u32, limit: usize) -> Fallible<Listing> {
        let (mut taken, mut outcome) = (Vec::new(), Ok(None));
        while taken.len() < limit {
            outcome = self.best_of(m, k, number);
            let Ok(Some(_)) = outcome else { break };
            taken.extend(self.lanes[number as usize].heap.pop());
        }
        let lane = &mut self.lanes[number as usize];
        lane.heap.extend(taken.iter().cloned());
        outcome?;
        if lane.gate_closed {
            return Ok(Listing::default());
        }
        let waiting = self.lanes[number as usize].pending.iter().filter(|key| self.rows[**key].rating.is_none());
        let source = &k.sources[number as usize];
        let mut waiting: Vec<_> =
            waiting.map(|key| std::cmp::Reverse(self.unrated_entry(m, k, source, *key))).collect();
        if waiting.len() > limit {
            waiting.select_nth_unstable(limit);
            waiting.truncate(limit);
        }
        waiting.sort_unstable();
        let (mut ready, mut held): Listing = (Vec::new(), waiting.iter().map(|entry| entry.0.row).collect());
        for key in taken.into_iter().map(|entry| entry.row) {
            match self.rank_of(k, key) {
                Some(rank) => ready.push((rank, key)),
                None => held.push(key),
            }
        }
        Ok((ready, held))
    }

    /// Latest first.
    pub fn spent_rows(&self, lane: u32) -> Vec<SpentRow<'_>> {
        let rows = self.lanes[lane as usize].known.iter().map(|key| &self.rows[*key]);
        let mut spent: Vec<_> = rows.filter(|row| row.state != State::Pending).collect();
        spent.sort_by_cached_key(|row| {
            std::cmp::Reverse((row.since, row.stamp, row.frame.iter().map(|value| value.bits).collect::<Vec<_>>()))
        });
        spent
            .into_iter()
            .map(|row| (&row.frame[..], (row.state == State::Spent).then_some((row.since, row.expired))))
            .collect()
    }

    pub fn is_spent(&self, source: &Source, frame: &[Value]) -> bool {
        self.row_with(source, frame).is_ok_and(|key| self.rows[key].state != State::Pending)
    }
}
