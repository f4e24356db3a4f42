//! Finding bindings: at once for a trigger, and lazily from seeds and revivals for `when` alone.

use super::{Agenda, Revival, RowKey, Seed, State};
use crate::error::Fallible;
use crate::executor::Machine;
use crate::knowledge::{Knowledge, Part, Source, Trigger};
use crate::matcher::{Query, Walk};
use crate::value::{Object, Value};
use foldhash::HashSet;
use std::cell::Cell;

/// How many more candidates a seed tries once it has a binding. Most seeds are finished by then, which is cheaper
/// than resuming them.
const LOOK_AHEAD: u32 = 3;

impl Agenda {
    /// Admits the bindings of a trigger. `seen` keeps those of the action's other `on` clauses from coming twice.
    #[inline]
    pub fn trigger(
        &mut self,
        m: &mut Machine,
        k: &Knowledge,
        source: &Source,
        cause: Option<Object>,
        stamp: u64,
        mut seen: Option<&mut HashSet<Vec<Value>>>,
    ) -> Fallible<()> {
        let found = m.in_frame(&[], source.slots, |m| {
            if let (Trigger::Pattern { subject, pattern, .. }, Some(cause)) = (&source.trigger, cause) {
                m.set_slot(*subject, cause.into());
                if !pattern.holds(m)? {
                    return Ok(false);
                }
            }
            let mut admit = |m: &mut Machine| {
                if seen.as_mut().is_none_or(|seen| seen.insert(source.identity_of(m.frame(source.slots)).collect())) {
                    let key = self.admit(m, k, source, stamp, 0)?;
                    // If nothing that it has read can change, there is nothing to watch.
                    self.rows[key].watched = m.reads.tracking && m.reads.topics.is_empty();
                }
                Ok(false)
            };
            if source.reads_constants {
                m.tracked(|m| source.find.search(m, &mut admit))
            } else {
                source.find.search(m, &mut admit)
            }
        });
        let context = |m: &Machine| {
            let cause = cause.map(|cause| format!(", triggered by `{}`", m.show_with_fields(cause)));
            vec![format!(
                "while testing the conditions of `{}`{}",
                k.program[source.action].name,
                cause.unwrap_or_default()
            )]
        };
        found.map(drop).map_err(|error| error.during(|| context(m)))
    }

    #[inline]
    pub fn seed(&mut self, m: &Machine, source: &Source, position: u32, object: Object, stamp: u64) {
        let Some(standing) = source.standing() else { return };
        // Its partners are no newer than it is, so they are on the blackboard now or never.
        if standing.matched_classes.iter().all(|class| m.board.extent(*class).len() > 0) {
            self.lanes[source.lane as usize].seeds.push_back(Seed { stamp, object, position, cursor: None });
            self.queued(m, source);
        }
    }

    #[inline]
    pub fn revive(&mut self, m: &Machine, source: &Source, number: u32, read: impl Fn(Part) -> Value) {
        let Some(route) = source.standing().map(|standing| &standing.routes[number as usize]) else { return };
        let lane = &mut self.lanes[source.lane as usize];
        if lane.rescan || route.constants.iter().any(|(part, value)| read(*part) != *value) {
            return;
        }
        if route.query.is_none() {
            return self.rescan(source);
        }
        lane.revivals
            .push(Revival { route: number, values: route.links.iter().map(|(part, _)| read(*part)).collect() });
        self.queued(m, source);
    }

    pub(super) fn rescan(&mut self, source: &Source) {
        self.lanes[source.lane as usize].rescan = true;
        self.stir(source);
        self.undrained.extend(source.timed.then_some(source.lane));
    }

    #[inline]
    fn queued(&mut self, m: &Machine, source: &Source) {
        self.stir(source);
        self.undrained.extend(source.timed.then_some(source.lane));
        let lane = &mut self.lanes[source.lane as usize];
        if lane.seeds.len() + lane.revivals.len() > lane.backlog_limit {
            self.trim_backlog(m, source);
        }
    }

    /// Keeps a lane that is never looked at from growing with the run.
    #[cold]
    fn trim_backlog(&mut self, m: &Machine, source: &Source) {
        let lane = &mut self.lanes[source.lane as usize];
        let classes = source.standing().into_iter().flat_map(|standing| &standing.matched_classes);
        let objects: usize = classes.map(|class| m.board.extent(*class).len()).sum();
        // An object has one current seed for each pattern, so only past that are there many to drop.
        if lane.seeds.len() > objects {
            lane.seeds.retain(|seed| is_current(seed, m, source));
        }
        let mut distinct = HashSet::default();
        lane.revivals.retain(|revival| distinct.insert(revival.clone()));
        if lane.revivals.len() > 1_024 + 2 * objects {
            lane.revivals.clear();
            lane.rescan = true;
        }
        lane.backlog_limit = 1_024 + 3 * (lane.seeds.len() + lane.revivals.len());
    }

    /// Finds the new bindings of the lanes that must know when each became possible.
    #[inline]
    pub fn drain_timed(&mut self, m: &mut Machine, k: &Knowledge) -> Fallible<()> {
        while let Some(lane) = self.undrained.pop() {
            self.drain(m, k, &k.sources[lane as usize])?;
        }
        Ok(())
    }

    /// Turns all that the lane only covers into rows.
    pub(super) fn drain(&mut self, m: &mut Machine, k: &Knowledge, source: &Source) -> Fallible<()> {
        self.drain_revivals(m, k, source)?;
        while !self.lanes[source.lane as usize].seeds.is_empty() {
            self.advance_seed(m, k, source, 0, true)?;
        }
        Ok(())
    }

    #[inline]
    pub(super) fn drain_revivals(&mut self, m: &mut Machine, k: &Knowledge, source: &Source) -> Fallible<()> {
        let (number, Some(standing)) = (source.lane as usize, source.standing()) else { return Ok(()) };
        if self.lanes[number].rescan {
            self.discover(m, k, source, &source.find, |_| {})?;
            let lane = &mut self.lanes[number];
            lane.rescan = false;
            lane.revivals.clear();
            lane.seeds.clear();
        }
        while let Some(Revival { route, values }) = self.lanes[number].revivals.last().cloned() {
            let route = &standing.routes[route as usize];
            if let Some(query) = &route.query {
                self.discover(m, k, source, query, |m| {
                    route.links.iter().zip(values).for_each(|((_, slot), value)| m.set_slot(*slot, value))
                })?;
            }
            self.lanes[number].revivals.pop();
        }
        Ok(())
    }

    fn discover(
        &mut self,
        m: &mut Machine,
        k: &Knowledge,
        source: &Source,
        query: &Query,
        prepare: impl FnOnce(&mut Machine),
    ) -> Fallible<()> {
        let found = m.in_frame(&[], source.slots, |m| {
            prepare(m);
            query.search(m, &mut |m| self.found(m, k, source, None).map(|_| false))
        });
        found.map(drop).map_err(|error| error.during(|| testing(k, source)))
    }

    /// Takes the seed's next bindings, or with `whole` all of them, and drops the seed once it has no more.
    pub(super) fn advance_seed(
        &mut self,
        m: &mut Machine,
        k: &Knowledge,
        source: &Source,
        index: usize,
        whole: bool,
    ) -> Fallible<()> {
        let (number, Some(standing)) = (source.lane as usize, source.standing()) else { return Ok(()) };
        let seed = &mut self.lanes[number].seeds[index];
        let (query, (slot, _)) = (&standing.seeds[seed.position as usize], &standing.matched[seed.position as usize]);
        if is_current(seed, m, source) {
            let (object, stamp, cursor) = (seed.object, seed.stamp, seed.cursor.take());
            let (patience, mut last) = (Cell::new(u32::MAX), None);
            let pauses = !whole && query.ordered && !query.single;
            let after = cursor.as_deref().map(|order| &order[..]);
            let walk = Walk {
                backwards: k.program.ties_newest,
                after,
                stamp,
                patience: pauses.then_some(&patience),
                ..Walk::default()
            };
            let paused = m.in_frame(&[], source.slots, |m| {
                m.set_slot(*slot, object.into());
                query.solve(m, walk, &mut |m| {
                    if self.found(m, k, source, standing.aliases.is_empty().then_some(stamp))? && pauses {
                        patience.set(patience.get().min(LOOK_AHEAD));
                        last = Some(query.order(m));
                    }
                    Ok(false)
                })
            });
            if paused.map_err(|error| error.during(|| testing(k, source)))? {
                self.lanes[number].seeds[index].cursor = last.map(Box::new).or(cursor);
                return Ok(());
            }
        }
        let seeds = &mut self.lanes[number].seeds;
        if index == 0 {
            seeds.pop_front()
        } else if index + 1 == seeds.len() {
            seeds.pop_back()
        } else {
            seeds.remove(index)
        };
        Ok(())
    }

    /// The row of a binding, or else the hash under which to keep one.
    #[inline]
    pub(super) fn row_with(&self, source: &Source, frame: &[Value]) -> Result<RowKey, u64> {
        let hash = super::hash(&self.hasher, source, frame);
        let is_same = |key: &RowKey| source.identity_of(&self.rows[*key].frame).eq(source.identity_of(frame));
        self.lanes[source.lane as usize].known.find(hash, is_same).copied().ok_or(hash)
    }

    /// Makes a row of the binding in the current frame unless it has one, and says whether it is on the agenda.
    fn found(&mut self, m: &mut Machine, k: &Knowledge, source: &Source, stamp: Option<u64>) -> Fallible<bool> {
        let stamp = stamp.map_or_else(|| source.standing().map_or(Ok(0), |standing| standing.stamp(m)), Ok)?;
        let frame = m.frame(source.binding_slots);
        let key = match self.row_with(source, frame) {
            Ok(key) => key,
            Err(hash) => return self.admit(m, k, source, stamp, hash).map(|_| true),
        };
        let row = &mut self.rows[key];
        // An element of an `in` can move to another place in the order with no new stamp.
        if row.state == State::Pending && (row.stamp != stamp || source.has_elements) {
            row.stamp = stamp;
            row.frame.copy_from_slice(frame);
            self.requeue(source, key);
        }
        Ok(self.rows[key].state == State::Pending)
    }
}

/// Whether the seed's object is still there, and has no newer seed.
#[inline]
fn is_current(seed: &Seed, m: &Machine, source: &Source) -> bool {
    let named = source.standing().map_or(&[][..], |standing| &standing.matched[seed.position as usize].1);
    m.board.is_live(seed.object) && m.board.store.stamp(seed.object, named) == seed.stamp
}

fn testing(k: &Knowledge, source: &Source) -> Vec<String> {
    vec![format!("while testing the `when` of `{}`", k.program[source.action].name)]
}
