//! Finding the best row. Lanes are ranked by the best that they could hold, and the top one is advanced until a
//! checked row beats every other bound.

use super::{Agenda, Entry, RowKey, State};
use crate::dependency::Watcher;
use crate::error::Fallible;
use crate::executor::Machine;
use crate::knowledge::{Knowledge, Source};
use crate::prefetch::prefetch_all;
use crate::scheduler::{Profile, Rank};

impl Agenda {
    /// Notes that the lane may hold something better than it was ranked for.
    #[inline]
    pub(super) fn stir(&mut self, source: &Source) {
        let lane = &mut self.lanes[source.lane as usize];
        if !std::mem::replace(&mut lane.stirred, true) {
            self.tiers[usize::from(source.immediate)].stirred.push(source.lane);
        }
        if !std::mem::replace(&mut lane.occupied, true) {
            self.occupied.push(source.lane);
        }
    }

    /// Something that the lane's gate or shared priority read has changed.
    pub fn wake_lane(&mut self, source: &Source) {
        self.lanes[source.lane as usize].epoch = 0;
        self.stir(source);
    }

    /// All rows of the lane have one rating, and none waits for a `needs`.
    #[inline]
    pub(super) fn rates_alike(&self, source: &Source) -> bool {
        source.needs.is_empty() && self.lanes[source.lane as usize].profile.variation.is_uniform()
    }

    /// The order of the seeds is the order of choice, so only the best binding need be found. An element of an `in`
    /// can move in that order with no new seed.
    #[inline]
    fn is_lazy(&self, source: &Source) -> bool {
        !source.timed
            && !source.has_elements
            && self.rates_alike(source)
            && source.standing().is_some_and(|standing| standing.aliases.is_empty())
    }

    /// Ranks a row that has just become possible.
    #[inline]
    pub(super) fn enqueue(&mut self, m: &Machine, k: &Knowledge, source: &Source, key: RowKey) {
        if self.is_lazy(source) || (source.standing().is_none() && !source.timed && self.rates_alike(source)) {
            let entry = self.entry(m, k, source, key, 0);
            self.push(source, entry);
            self.stir(source);
        } else {
            self.requeue(source, key);
        }
    }

    /// Has the row rated anew before the next choice.
    #[inline]
    pub(super) fn requeue(&mut self, source: &Source, key: RowKey) {
        if !std::mem::replace(&mut self.rows[key].queued, true) {
            let lane = &mut self.lanes[source.lane as usize];
            if lane.unrated.len() > 64 + 2 * (lane.pending.len() + lane.known.len()) {
                lane.unrated.retain(|key| self.rows.contains_key(*key));
            }
            lane.unrated.push(key);
        }
        self.stir(source);
    }

    #[inline]
    fn entry(&mut self, m: &Machine, k: &Knowledge, source: &Source, key: RowKey, rating: i64) -> Entry {
        self.rows[key].rating = Some(rating);
        Entry { rating, ..self.unrated_entry(m, k, source, key) }
    }

    #[inline]
    pub(super) fn unrated_entry(&self, m: &Machine, k: &Knowledge, source: &Source, key: RowKey) -> Entry {
        let row = &self.rows[key];
        let mut order = source.recheck.order_of(&row.frame, m);
        order.iter_mut().for_each(|mark| *mark = k.preferred(*mark));
        Entry { rating: 0, recency: k.preferred(row.stamp), order, row: key, revision: row.revision }
    }

    #[inline]
    fn push(&mut self, source: &Source, entry: Entry) {
        let lane = &mut self.lanes[source.lane as usize];
        if lane.heap.len() > 64 + 2 * lane.pending.len() {
            lane.heap.retain(|entry| self.rows.get(entry.row).is_some_and(|row| row.revision == entry.revision));
        }
        lane.heap.push(entry);
    }

    /// Brings the lane's gate and ratings up to date, and says whether the gate is open.
    #[inline]
    fn prepare(&mut self, m: &mut Machine, k: &Knowledge, source: &Source) -> Fallible<bool> {
        let number = source.lane as usize;
        if self.lanes[number].epoch != m.focus_epoch {
            self.profile(m, k, source)?;
        }
        if self.lanes[number].gate_closed {
            return Ok(false);
        }
        if self.lanes[number].has_undiscovered() && !self.is_lazy(source) {
            self.discover_all(m, k, source)?;
        }
        if !self.lanes[number].unrated.is_empty() {
            m.grant_stride();
            self.rate_unrated(m, k, source)?;
        }
        Ok(true)
    }

    /// Under a budget, each seed's bindings are rated before the next is looked at, so that there is a best so far.
    fn discover_all(&mut self, m: &mut Machine, k: &Knowledge, source: &Source) -> Fallible<()> {
        if !m.is_budgeted() {
            return self.drain(m, k, source);
        }
        self.drain_revivals(m, k, source)?;
        m.grant_stride();
        while !self.lanes[source.lane as usize].seeds.is_empty() && !m.is_out_of_time(source) {
            self.advance_seed(m, k, source, 0, true)?;
            self.rate_unrated(m, k, source)?;
        }
        Ok(())
    }

    /// Has every lane looked at again before the next choice.
    pub fn rank_anew(&mut self) {
        self.epoch = 0;
    }

    /// Orders the stirred lanes so that the one which could hold the best is prepared first.
    fn put_promising_first(&mut self, m: &mut Machine, k: &Knowledge, tier: usize) -> Fallible<()> {
        for number in self.tiers[tier].stirred.clone() {
            if self.lanes[number as usize].epoch != m.focus_epoch {
                self.profile(m, k, &k.sources[number as usize])?;
            }
        }
        self.tiers[tier].stirred.sort_by_key(|number| {
            let lane = &self.lanes[*number as usize];
            (lane.profile.promise(lane.heap.peek().map(|entry| entry.rating)), !number)
        });
        Ok(())
    }

    fn profile(&mut self, m: &mut Machine, k: &Knowledge, source: &Source) -> Fallible<()> {
        let gate = source.standing().and_then(|standing| standing.gate.as_ref());
        let profile = m.tracked(|m| {
            let open = gate.map_or(Ok(true), |gate| m.in_frame(&[], source.slots, |m| gate.holds(m)))?;
            Ok(open.then(|| Profile::new(m, k, source)))
        });
        let context = || vec![format!("while testing the `when` of `{}`", k.program[source.action].name)];
        let profile = profile.map_err(|error: Box<crate::error::Interruption>| error.during(context))?;
        let lane = &mut self.lanes[source.lane as usize];
        (lane.epoch, lane.ticket, lane.gate_closed) = (m.focus_epoch, m.subscriptions.ticket(), profile.is_none());
        m.subscribe((Watcher::Lane(source.lane), lane.ticket));
        let Some(profile) = profile else { return Ok(()) };
        let (old, new) = (&lane.profile.variation, &profile.variation);
        if old != new && !(old.is_uniform() && new.is_uniform()) {
            lane.heap.clear();
            // In the order of their keys, rows lie one after the other in memory, and mostly their objects too.
            lane.pending.sort_unstable();
            for (position, key) in lane.pending.iter().enumerate().rev() {
                let row = &mut self.rows[*key];
                row.position = position as u32;
                if !std::mem::replace(&mut row.queued, true) {
                    lane.unrated.push(*key);
                }
            }
        }
        lane.profile = profile;
        Ok(())
    }

    fn rate_unrated(&mut self, m: &mut Machine, k: &Knowledge, source: &Source) -> Fallible<()> {
        let number = source.lane as usize;
        let must_watch = source.standing().is_some() && !self.is_lazy(source);
        // A row leaves the list only once it is rated, so that an error loses none.
        while let Some(&key) = self.lanes[number].unrated.last().filter(|_| !m.is_out_of_time(source)) {
            if let Some(row) = self.rows.get(key).filter(|row| row.state == State::Pending) {
                if must_watch && !row.watched && !self.check(m, source, key, true)? {
                    self.discard(m, source, key);
                } else {
                    match self.rate(m, k, source, key) {
                        Ok(Some(rating)) => {
                            let entry = self.entry(m, k, source, key, rating);
                            self.push(source, entry);
                        }
                        Ok(None) => {}
                        Err(error) => {
                            m.excuse(error)?;
                            self.spend(m, source, key, true);
                        }
                    }
                }
            }
            self.lanes[number].unrated.pop();
            self.rows.get_mut(key).into_iter().for_each(|row| row.queued = false);
        }
        Ok(())
    }

    /// The row's own part of its rating, or `None` if it cannot run now.
    #[inline]
    fn rate(&mut self, m: &mut Machine, k: &Knowledge, source: &Source, key: RowKey) -> Fallible<Option<i64>> {
        let (row, variation) = (&mut self.rows[key], &self.lanes[source.lane as usize].profile.variation);
        (row.revision, row.rating) = (row.revision.wrapping_add(1), None);
        if row.timing.as_ref().is_some_and(|timing| timing.ripening.is_some()) {
            return Ok(None);
        }
        m.waited = m.now - row.since;
        self.rated.iter_mut().for_each(|rated| rated.push((source.lane, key)));
        let rating = m.in_frame(&row.frame, source.slots, |m| {
            m.tracked(|m| if source.needs_are_met(m)? { variation.rate(m, k, source) } else { Ok(None) })
        });
        m.subscribe((Watcher::Row(key), row.ticket));
        rating.map_err(|error| error.during(|| vec![m.doing("rating", source, &row.frame)]))
    }

    /// A rank that no binding of the prepared lane beats.
    #[inline]
    fn bound(&self, k: &Knowledge, source: &Source) -> Option<Rank> {
        let lane = &self.lanes[source.lane as usize];
        let seed = if k.program.ties_newest { lane.seeds.back() } else { lane.seeds.front() };
        let undiscovered = if lane.rescan || !lane.revivals.is_empty() {
            Some(u64::MAX)
        } else {
            seed.map(|seed| k.preferred(seed.stamp))
        };
        let best =
            lane.heap.peek().map(|entry| (entry.rating, entry.recency)).max(undiscovered.map(|recency| (0, recency)));
        let (rating, recency) = best.filter(|_| !lane.profile.variation.admits_nothing())?;
        Some(k.rank(source, rating.saturating_add(lane.profile.shared), recency))
    }

    /// The best row of the prepared lane, checked.
    fn refine(&mut self, m: &mut Machine, k: &Knowledge, source: &Source) -> Fallible<Option<RowKey>> {
        let number = source.lane as usize;
        if self.lanes[number].rescan || !self.lanes[number].revivals.is_empty() {
            self.drain_revivals(m, k, source)?;
        }
        m.grant_stride();
        loop {
            if !self.lanes[number].unrated.is_empty() {
                self.rate_unrated(m, k, source)?;
            }
            let top = self.lanes[number].heap.peek().map(|entry| (entry.row, entry.revision));
            if top.is_some_and(|(key, revision)| {
                self.rows.get(key).is_none_or(|row| row.revision != revision || row.queued)
            }) {
                self.lanes[number].heap.pop();
            } else if let Some(seed) = self.threatening_seed(k, number).filter(|_| !m.is_out_of_time(source)) {
                self.advance_seed(m, k, source, seed, false)?;
            } else if let Some((key, _)) = top {
                if self.is_possible(m, k, key)? && !self.rows[key].queued {
                    self.prefetch_rivals(number, key);
                    return Ok(Some(key));
                }
            } else {
                return Ok(None);
            }
        }
    }

    /// In a long agenda, each row that is about to run is a chain of cache misses.
    #[inline]
    fn prefetch_rivals(&self, number: usize, best: RowKey) {
        let lane = &self.lanes[number];
        if lane.heap.len() > 4_096 {
            prefetch_all(&lane.pending[self.rows[best].position as usize]);
            for row in lane.heap.as_slice()[1..3].iter().filter_map(|entry| self.rows.get(entry.row)) {
                prefetch_all(row);
                prefetch_all(&row.frame[..]);
            }
        }
    }

    /// A seed whose next binding could beat the top row.
    #[inline]
    fn threatening_seed(&self, k: &Knowledge, number: usize) -> Option<usize> {
        let lane = &self.lanes[number];
        for step in 0..lane.seeds.len() {
            let index = if k.program.ties_newest { lane.seeds.len() - 1 - step } else { step };
            let (seed, Some(top)) = (&lane.seeds[index], lane.heap.peek()) else { return Some(index) };
            let is_behind = |cursor: &crate::matcher::Order| {
                cursor.iter().map(|mark| k.preferred(*mark)).le(top.order.iter().copied())
            };
            match k.preferred(seed.stamp).cmp(&top.recency) {
                std::cmp::Ordering::Less => return None,
                std::cmp::Ordering::Equal if seed.cursor.as_deref().is_some_and(is_behind) => {}
                _ => return Some(index),
            }
        }
        None
    }

    /// Whether the row is on the agenda. A lazy lane learns only here that one has stopped holding.
    #[inline]
    pub fn is_possible(&mut self, m: &mut Machine, k: &Knowledge, key: RowKey) -> Fallible<bool> {
        let Some(row) = self.rows.get(key).filter(|row| row.state == State::Pending) else { return Ok(false) };
        let (source, stamp) = (&k.sources[row.lane as usize], row.stamp);
        if row.watched || row.checked == m.board.version || source.standing().is_none() {
            return Ok(true);
        }
        if !self.check(m, source, key, false)? {
            // Behind a closed gate the row must stay, since opening the gate leaves no revival.
            if self.prepare(m, k, source)? && self.rows.contains_key(key) {
                self.discard(m, source, key);
            }
            return Ok(false);
        }
        if self.rows[key].stamp != stamp || source.has_elements {
            self.requeue(source, key);
        }
        Ok(true)
    }

    /// The lane's best row among those that do not wait.
    pub fn best_of(&mut self, m: &mut Machine, k: &Knowledge, lane: u32) -> Fallible<Option<RowKey>> {
        let source = &k.sources[lane as usize];
        if !self.lanes[lane as usize].is_empty() && self.prepare(m, k, source)? {
            self.refine(m, k, source)
        } else {
            Ok(None)
        }
    }

    /// Every row of the lane that may be on the agenda; [`Self::is_possible`] tells which are.
    pub fn rows_of(&mut self, m: &mut Machine, k: &Knowledge, lane: u32) -> Fallible<Vec<RowKey>> {
        let source = &k.sources[lane as usize];
        if self.lanes[lane as usize].is_empty() || !self.prepare(m, k, source)? {
            return Ok(Vec::new());
        }
        self.drain(m, k, source)?;
        Ok(self.lanes[lane as usize].pending.clone())
    }

    /// The best row of one tier, if it beats `rival`.
    #[inline]
    pub fn best(
        &mut self,
        m: &mut Machine,
        k: &Knowledge,
        immediate: bool,
        rival: Option<Rank>,
    ) -> Fallible<Option<(Rank, RowKey)>> {
        if self.epoch != m.focus_epoch {
            self.epoch = m.focus_epoch;
            for number in std::mem::take(&mut self.occupied) {
                self.lanes[number as usize].occupied = false;
                if !self.lanes[number as usize].is_empty() {
                    self.stir(&k.sources[number as usize]);
                }
            }
        }
        let tier = usize::from(immediate);
        if self.tiers[tier].stirred.is_empty() && self.tiers[tier].top.is_empty() {
            return Ok(None);
        }
        if let [number] = self.tiers[tier].stirred[..]
            && let Some(best) = self.best_of_stirred(m, k, &k.sources[number as usize], rival)?
        {
            return Ok(Some(best));
        }
        self.rank_stirred(m, k, tier)?;
        while let Some(&(bound, number, revision)) =
            self.tiers[tier].top.peek().filter(|(bound, ..)| Some(*bound) > rival)
        {
            let (source, lane) = (&k.sources[number as usize], &mut self.lanes[number as usize]);
            if lane.revision != revision || lane.is_empty() {
                self.tiers[tier].top.pop();
                continue;
            }
            // What the lane finds from here on is under its bound already.
            lane.stirred = true;
            let best = self.refine(m, k, source);
            self.lanes[number as usize].stirred = false;
            let best = best?.and_then(|row| Some((self.bound(k, source)?, row)));
            let top = &mut self.tiers[tier].top;
            match best {
                Some((rank, _)) if rank == bound => return Ok(best),
                Some((rank, _)) => {
                    top.peek_mut().into_iter().for_each(|mut entry| entry.0 = rank);
                    if top.peek() == Some(&(rank, number, revision)) && Some(rank) > rival {
                        return Ok(best);
                    }
                }
                None => _ = top.pop(),
            }
        }
        Ok(None)
    }

    /// The best row of the one lane that has changed, if it beats all else. Often one lane wins cycle after cycle,
    /// and then it need not be ranked in between.
    #[inline]
    fn best_of_stirred(
        &mut self,
        m: &mut Machine,
        k: &Knowledge,
        source: &Source,
        rival: Option<Rank>,
    ) -> Fallible<Option<(Rank, RowKey)>> {
        let top = &mut self.tiers[usize::from(source.immediate)].top;
        if top.peek().is_some_and(|(_, lane, _)| *lane == source.lane) {
            top.pop();
        }
        let rival = rival.max(top.peek().map(|(bound, ..)| *bound));
        if self.lanes[source.lane as usize].is_empty() || !self.prepare(m, k, source)? || self.bound(k, source) <= rival
        {
            return Ok(None);
        }
        let best = self.refine(m, k, source)?.and_then(|row| Some((self.bound(k, source)?, row)));
        Ok(best.filter(|(rank, _)| Some(*rank) > rival))
    }

    #[inline]
    fn rank_stirred(&mut self, m: &mut Machine, k: &Knowledge, tier: usize) -> Fallible<()> {
        if m.is_budgeted() {
            self.put_promising_first(m, k, tier)?;
        }
        while let Some(&number) = self.tiers[tier].stirred.last() {
            let source = &k.sources[number as usize];
            let open = !self.lanes[number as usize].is_empty() && self.prepare(m, k, source)?;
            let bound = if open { self.bound(k, source) } else { None };
            let (lane, tier) = (&mut self.lanes[number as usize], &mut self.tiers[tier]);
            tier.stirred.pop();
            (lane.stirred, lane.revision) = (false, lane.revision.wrapping_add(1));
            let Some(bound) = bound else { continue };
            let entry = (bound, number, lane.revision);
            if let Some(mut top) = tier.top.peek_mut().filter(|top| top.1 == number) {
                *top = entry;
                continue;
            }
            if tier.top.len() > 64 + 2 * self.occupied.len() {
                tier.top.retain(|(_, number, revision)| self.lanes[*number as usize].revision == *revision);
            }
            tier.top.push(entry);
        }
        Ok(())
    }
}
