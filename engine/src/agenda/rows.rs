//! The life of a row: possible, then run, expired or withdrawn; and with `when` alone, spent until renewed.

use super::{Agenda, Row, RowKey, State, Timing};
use crate::dependency::Watcher;
use crate::error::{Fallible, fault};
use crate::executor::{Machine, Operand};
use crate::knowledge::{Body, Knowledge, Source, Trigger};
use crate::timers::{Timer, deadline};

/// Whether it matters at which commit a possible action stops holding.
fn is_followed(source: &Source) -> bool {
    match source.trigger {
        Trigger::State(_) => source.timed,
        Trigger::Pattern { withdraws: true, .. } => true,
        _ => !source.recheck.is_empty(),
    }
}

impl Agenda {
    /// Puts the binding in the current frame on the agenda.
    #[inline]
    pub(super) fn admit(
        &mut self,
        m: &mut Machine,
        k: &Knowledge,
        source: &Source,
        stamp: u64,
        hash: u64,
    ) -> Fallible<RowKey> {
        if self.rows.len() >= m.limits.agenda {
            let action = &k.program[source.action];
            return fault(
                action.span,
                format!("with `{}`, more than {} actions are waiting (`--max-agenda`)", action.name, m.limits.agenda),
            );
        }
        let mut frame = std::mem::take(&mut self.spare_frame);
        frame.clear();
        frame.reserve_exact(source.binding_slots as usize);
        frame.extend_from_slice(m.frame(source.binding_slots));
        let key = self.rows.insert(Row {
            lane: source.lane,
            frame,
            hash,
            stamp,
            state: State::Spent,
            since: 0,
            expired: false,
            rating: None,
            timing: None,
            watched: false,
            ticket: m.subscriptions.ticket(),
            checked: m.board.version,
            revision: 0,
            queued: false,
            position: 0,
        });
        (self.latest, self.latest_place) = (source.lane, std::ptr::from_ref(&self.rows[key]).addr());
        if source.standing().is_some() {
            self.lanes[source.lane as usize].known.insert_unique(hash, key, |key| self.rows[*key].hash);
        }
        self.make_possible(m, k, source, key).map(|()| key)
    }

    #[inline]
    fn make_possible(&mut self, m: &mut Machine, k: &Knowledge, source: &Source, key: RowKey) -> Fallible<()> {
        let (row, lane) = (&mut self.rows[key], &mut self.lanes[source.lane as usize]);
        (row.state, row.since, row.position) = (State::Pending, m.now, lane.pending.len() as u32);
        lane.pending.push(key);
        if is_followed(source) {
            self.watch_later(key);
        }
        if source.after.is_some() || source.expires.is_some() {
            self.set_timers(m, source, key)?;
        }
        self.enqueue(m, k, source, key);
        Ok(())
    }

    #[inline]
    fn watch_later(&mut self, key: RowKey) {
        // Rows that come and go with no change in between would otherwise pile up here.
        if self.unwatched.len() > 64 + 2 * self.rows.len() {
            self.unwatched.retain(|key| self.rows.contains_key(*key));
        }
        self.unwatched.push(key);
    }

    fn set_timers(&mut self, m: &mut Machine, source: &Source, key: RowKey) -> Fallible<()> {
        let row = &mut self.rows[key];
        let mut due = |duration: &Option<Operand>| -> Fallible<_> {
            let duration =
                m.in_frame(&row.frame, source.slots, |m| duration.as_ref().map(|duration| duration.get(m)).transpose());
            let duration = duration.map_err(|error| error.during(|| vec![m.doing("timing", source, &row.frame)]))?;
            Ok(duration.map(|duration| deadline(m.now, duration.as_int())))
        };
        let (ripe, expired) = match due(&source.after).and_then(|ripe| Ok((ripe, due(&source.expires)?))) {
            Ok(times) => times,
            Err(error) => m.excuse(error).map(|_| (None, Some(m.now)))?,
        };
        let ripening = ripe.filter(|&ripe| ripe > m.now).map(|ripe| m.timers.set(ripe, Timer::Ripening(key)));
        let expiry = expired.map(|expired| m.timers.set(expired, Timer::Expiry(key)));
        row.timing = Some(Box::new(Timing { ripening, expiry }));
        Ok(())
    }

    /// Takes a pending row off the agenda, and leaves it spent.
    #[inline]
    fn withdraw(&mut self, m: &mut Machine, source: &Source, key: RowKey) {
        let row = &mut self.rows[key];
        if row.state != State::Pending {
            return;
        }
        row.state = State::Spent;
        row.revision = row.revision.wrapping_add(1);
        let heap = &mut self.lanes[source.lane as usize].heap;
        if heap.peek().is_some_and(|top| top.row == key) {
            heap.pop();
        }
        if let Some(timing) = row.timing.take() {
            m.timers.cancel(timing.ripening);
            m.timers.cancel(timing.expiry);
        }
        let (position, pending) = (row.position, &mut self.lanes[source.lane as usize].pending);
        pending.swap_remove(position as usize);
        if let Some(moved) = pending.get(position as usize) {
            self.rows[*moved].position = position;
        }
    }

    #[inline]
    pub(super) fn discard(&mut self, m: &mut Machine, source: &Source, key: RowKey) {
        self.withdraw(m, source, key);
        let Some(row) = self.rows.remove(key) else { return };
        if source.standing().is_some()
            && let Ok(entry) = self.lanes[source.lane as usize].known.find_entry(row.hash, |known| *known == key)
        {
            entry.remove();
        }
        self.spare_frame = row.frame;
    }

    /// Takes a row off the agenda because it runs or expires, and says whether it is remembered.
    #[inline]
    pub fn spend(&mut self, m: &mut Machine, source: &Source, key: RowKey, expired: bool) -> bool {
        if source.standing().is_none() {
            self.discard(m, source, key);
            return false;
        }
        self.withdraw(m, source, key);
        let row = &mut self.rows[key];
        (row.since, row.expired) = (m.now, expired);
        if !expired && matches!(source.body, Body::Plan { .. }) {
            row.state = State::Running { renewed: false };
        }
        if !row.watched {
            self.watch_later(key);
        }
        true
    }

    /// The plan of a running row has ended.
    pub fn release(&mut self, m: &mut Machine, k: &Knowledge, key: RowKey) -> Fallible<()> {
        let source = &k.sources[self.rows[key].lane as usize];
        let renewed = std::mem::replace(&mut self.rows[key].state, State::Spent) == State::Running { renewed: true };
        if !renewed {
            Ok(())
        } else if self.check(m, source, key, false)? {
            self.make_possible(m, k, source, key)
        } else {
            self.forget(m, k, source, key)
        }
    }

    /// Forgets that a binding is spent. Whatever makes it hold again leaves a seed or a revival, but for a gate.
    #[inline]
    fn forget(&mut self, m: &mut Machine, k: &Knowledge, source: &Source, key: RowKey) -> Fallible<()> {
        if source.standing().is_none_or(|standing| standing.gate.is_none()) {
            self.discard(m, source, key);
            return Ok(());
        }
        let row = &mut self.rows[key];
        (row.watched, row.checked) = (false, 0);
        self.make_possible(m, k, source, key)
    }

    pub fn ripen(&mut self, k: &Knowledge, key: RowKey) {
        let row = &mut self.rows[key];
        row.timing.iter_mut().for_each(|timing| timing.ripening = None);
        let source = &k.sources[row.lane as usize];
        self.requeue(source, key);
    }

    /// Whether the row holds. If so its variables and stamp are brought up to date, and with `watch` it is watched.
    #[inline]
    pub(super) fn check(&mut self, m: &mut Machine, source: &Source, key: RowKey, watch: bool) -> Fallible<bool> {
        let row = &mut self.rows[key];
        let outer = m.enter(&row.frame, source.slots);
        let test = |m: &mut Machine| source.stamp_if_holds(m, row.stamp);
        let stamp = if watch { m.tracked(test) } else { test(m) };
        if let Ok(Some(stamp)) = stamp {
            row.frame.copy_from_slice(m.frame(source.binding_slots));
            (row.stamp, row.checked) = (stamp, m.board.version);
            if watch {
                (row.watched, row.ticket) = (true, m.subscriptions.ticket());
                m.subscribe((Watcher::Row(key), row.ticket));
            }
        }
        m.leave(outer);
        stamp
            .map(|stamp| stamp.is_some())
            .map_err(|error| error.during(|| vec![m.doing("testing the `when` of", source, &row.frame)]))
    }

    /// Checks the rows that were not watched during a commit that changed the blackboard.
    #[inline]
    pub fn check_unwatched(&mut self, m: &mut Machine, k: &Knowledge) -> Fallible<()> {
        while let Some(key) = self.unwatched.pop() {
            if self.rows.get(key).is_some_and(|row| !row.watched) {
                self.wake(m, k, key)?;
            }
        }
        Ok(())
    }

    /// Something that the row read has changed.
    pub fn wake(&mut self, m: &mut Machine, k: &Knowledge, key: RowKey) -> Fallible<()> {
        let row = &mut self.rows[key];
        let (source, state, stamp) = (&k.sources[row.lane as usize], row.state, row.stamp);
        (row.watched, row.ticket) = (false, m.subscriptions.ticket());
        match state {
            State::Running { renewed: true } => {}
            State::Pending if !is_followed(source) => self.requeue(source, key),
            State::Pending if !self.check(m, source, key, true)? => self.discard(m, source, key),
            State::Pending if source.standing().is_some() || source.has_elements || !self.rates_alike(source) => {
                self.requeue(source, key)
            }
            State::Pending => {}
            State::Spent if self.lanes[source.lane as usize].lapses && source.has_lapsed(m, &self.rows[key].frame) => {
                self.discard(m, source, key)
            }
            _ => {
                let holds = self.check(m, source, key, true)?;
                self.lanes[source.lane as usize].lapses = !holds;
                let is_renewed = !holds || (!source.once && self.rows[key].stamp > stamp);
                if is_renewed && state == State::Spent {
                    self.forget(m, k, source, key)?
                } else if is_renewed {
                    let row = &mut self.rows[key];
                    (row.state, row.watched) = (State::Running { renewed: true }, false);
                }
            }
        }
        Ok(())
    }
}
