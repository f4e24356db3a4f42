//! The agenda's part in a reload, and in restoring a snapshot.

use super::{Agenda, State};
use crate::executor::Machine;
use crate::knowledge::Knowledge;
use crate::reload::{Mapping, Mover};
use std::collections::BTreeMap;

impl Agenda {
    /// Drops the rows of the lanes that have changed, and counts by action the triggered ones that are lost so.
    pub fn drop_changed(&mut self, m: &mut Machine, k: &Knowledge, mapping: &Mapping) -> BTreeMap<String, usize> {
        let mut lost = BTreeMap::new();
        let changed: Vec<_> = self
            .rows
            .iter()
            .filter(|(_, row)| mapping.lane(row.lane).is_none())
            .map(|(key, row)| (key, row.lane))
            .collect();
        for (key, lane) in changed {
            let source = &k.sources[lane as usize];
            if source.standing().is_none() {
                *lost.entry(k.program[source.action].name.to_string()).or_default() += 1;
            }
            self.discard(m, source, key);
        }
        lost
    }

    /// Makes a running row possible again once its plan has ended, if it still holds.
    pub fn renew(&mut self, row: super::RowKey) {
        self.rows[row].state = State::Running { renewed: true };
    }

    /// Fills lanes that know nothing of the rows, which are then checked and rated anew.
    pub fn relist(&mut self, k: &Knowledge) {
        for key in self.rows.keys().collect::<Vec<_>>() {
            let row = &mut self.rows[key];
            let (source, lane) = (&k.sources[row.lane as usize], &mut self.lanes[row.lane as usize]);
            let (hash, is_pending) = (super::hash(&self.hasher, source, &row.frame), row.state == State::Pending);
            (row.watched, row.checked, row.queued, row.hash, row.position) =
                (false, 0, false, hash, lane.pending.len() as u32);
            if source.standing().is_some() {
                lane.known.insert_unique(hash, key, |key| self.rows[*key].hash);
            }
            if is_pending {
                lane.pending.push(key);
                self.requeue(source, key);
            }
        }
        for source in &k.sources {
            if self.lanes[source.lane as usize].has_undiscovered() {
                self.stir(source);
            }
        }
    }

    /// The same rows under the same keys, for the new program. All else is found anew.
    pub fn moved(&self, k: &Knowledge, mover: &mut Mover) -> Agenda {
        let mut agenda = Agenda { rows: self.rows.clone(), ..Agenda::new(mover.new) };
        for row in agenda.rows.values_mut() {
            row.lane = mover.mapping.lane(row.lane).expect("the rows of changed lanes are dropped");
            row.frame = mover.values(&row.frame);
        }
        agenda.relist(k);
        k.sources
            .iter()
            .filter(|source| mover.new.has_lane(source.lane) && source.standing().is_some())
            .for_each(|source| agenda.rescan(source));
        agenda
    }
}
