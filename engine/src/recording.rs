//! Recording a run, and repeating it. Only what the engine cannot work out is kept: each *move* that came from outside
//! or depended on it, with the point in the cycle at which it was made.

use crate::agent::Agent;
use crate::cycle::{Ending, Turn};
use crate::datum::Datum;
use crate::error::{Error, Fallible, Limits, fault};
use crate::explain::Actor;
use crate::input::{NoInput, Record};
use crate::knowledge::Knowledge;
use crate::scheduler::{Possible, Rank};
use crate::stimulus::Stimulus;
use opportune_lang::ir::{ClassId, Micros};
use serde::{Deserialize, Serialize};
use serde_repr::{Deserialize_repr, Serialize_repr};
use std::borrow::Cow;
use std::sync::Arc;

/// A point in a run: after so many turns, and so far into the next.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Mark(u64, Phase);

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize_repr, Deserialize_repr)]
#[repr(u8)]
enum Phase {
    #[default]
    Fresh,
    /// The timers have fired, and the plans have not moved.
    Perceived,
    Settled,
    /// No agent is left waiting for its turn.
    Idle,
}

type Fields<'a> = Cow<'a, [(u32, Datum)]>;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) enum Move<'a> {
    Fact(ClassId, Fields<'a>),
    Start,
    Adjust(Limits, bool),
    Sense(Cow<'a, Stimulus<'a>>),
    /// A timed record, with its time.
    Due(ClassId, Fields<'a>, Micros),
    // Each of the rest makes a turn.
    Take(ClassId, Fields<'a>),
    /// The records timed at 0s may come.
    Open,
    EndInput,
    Jump(Micros),
    /// A choice that the time budget cut short: the lane, and the signature of the row or the stamp of the request.
    Choose(u32, Vec<u64>),
}

#[derive(Clone)]
pub(crate) enum Recording {
    Writing(Vec<u8>),
    Reading { moves: Arc<[u8]>, offset: usize, next: Option<(Mark, Move<'static>)>, end: Mark, is_lenient: bool },
}

impl Move<'_> {
    fn is_turn(&self) -> bool {
        matches!(self, Move::Take(..) | Move::Open | Move::EndInput | Move::Jump(_) | Move::Choose(..))
    }
}

fn astray<T>() -> Fallible<T> {
    fault(Default::default(), "the run does not go as it was recorded")
}

impl Agent {
    /// From now on, keeps the moves for [`Self::take_moves`].
    pub fn record(&mut self) {
        self.recording = Some(Box::new(Recording::Writing(Vec::new())));
    }

    /// How many bytes [`Self::take_moves`] would give.
    pub fn recorded(&self) -> usize {
        if let Some(Recording::Writing(moves)) = self.recording.as_deref() { moves.len() } else { 0 }
    }

    /// Those since the last call. Joined in order, they are what [`Self::follow`] reads.
    pub fn take_moves(&mut self) -> Vec<u8> {
        if let Some(Recording::Writing(moves)) = self.recording.as_deref_mut() {
            std::mem::take(moves)
        } else {
            Vec::new()
        }
    }

    /// Takes its input, its time and its answers from the moves, up to `end`. There it is starved.
    /// If it `is_lenient`, it keeps going after errors that stopped the recorded run.
    pub fn follow(&mut self, moves: Arc<[u8]>, end: Mark, is_lenient: bool) -> Result<(), Error> {
        self.recording = Some(Box::new(Recording::Reading { moves, offset: 0, next: None, end, is_lenient }));
        self.adjust(self.m.limits, self.m.keep_going)?;
        self.attempt(|agent, _| agent.next_move().map(drop))
    }

    pub fn stop_following(&mut self) {
        self.recording = None;
    }

    #[inline]
    pub fn is_following(&self) -> bool {
        matches!(self.recording.as_deref(), Some(Recording::Reading { .. }))
    }

    pub fn mark(&self) -> Mark {
        let phase = match (self.perception.settled || self.halted, self.perception.perceived) {
            (true, _) if self.society.as_ref().is_some_and(|society| society.is_idle()) => Phase::Idle,
            (true, _) => Phase::Settled,
            (false, true) => Phase::Perceived,
            (false, false) => Phase::Fresh,
        };
        Mark(self.statistics.turns, phase)
    }

    /// Changes these options for all agents.
    pub fn adjust(&mut self, limits: Limits, keep_going: bool) -> Result<(), Error> {
        self.make(&self.m.knowledge.clone(), &Move::Adjust(limits, keep_going))
    }

    #[inline]
    fn write_down(&mut self, made: &Move) {
        if self.recording.is_some() {
            let mark = if made.is_turn() { Mark(self.statistics.turns, Phase::Settled) } else { self.mark() };
            if let Some(Recording::Writing(moves)) = self.recording.as_deref_mut() {
                rmp_serde::encode::write(moves, &(mark, made)).expect("a move can be written to memory");
            }
        }
    }

    /// The one way in for all that comes from outside.
    #[inline(always)]
    pub(crate) fn make(&mut self, k: &Knowledge, made: &Move) -> Result<(), Error> {
        self.write_down(made);
        match made {
            Move::Fact(class, fields) => self.take_fact(k, Record { class: *class, fields }),
            Move::Start => self.attempt(Self::begin_run),
            Move::Adjust(limits, keep_going) => {
                let keep_going = *keep_going
                    || matches!(self.recording.as_deref(), Some(Recording::Reading { is_lenient: true, .. }));
                let others = self
                    .society
                    .iter_mut()
                    .flat_map(|society| society.others_mut())
                    .filter_map(|(_, agent)| agent.as_mut());
                others
                    .map(|agent| &mut agent.m)
                    .chain([&mut self.m])
                    .for_each(|m| (m.limits, m.keep_going) = (*limits, keep_going));
                Ok(())
            }
            Move::Sense(stimulus) => self.sense(k, stimulus),
            Move::Due(class, fields, time) => {
                self.statistics.late_records += u64::from(*time < self.m.now);
                self.take_input(k, Record { class: *class, fields }, self.filter.is_some())
                    .map(|()| self.collect_if_due(k))
            }
            Move::Take(class, fields) => self.take_input(k, Record { class: *class, fields }, false),
            Move::Open => {
                self.perception.opened = true;
                Ok(())
            }
            Move::EndInput => {
                self.perception.ended = Some(self.moment());
                self.act_as(|_| Actor::Program);
                self.attempt(|agent, k| agent.signal(k, ClassId::INPUT_ENDED))
            }
            Move::Jump(time) => self.move_clock(k, *time).map_err(|error| self.error(*error)),
            Move::Choose(..) => self.attempt(|_, _| astray()),
        }
    }

    fn upcoming_move(&self) -> Option<(Mark, Option<&Move<'static>>)> {
        let Recording::Reading { next, end, .. } = self.recording.as_deref()? else { return None };
        Some(next.as_ref().map_or((*end, None), |(mark, next)| (*mark, Some(next))))
    }

    fn next_move(&mut self) -> Fallible<Option<Move<'static>>> {
        let Some(Recording::Reading { moves, offset, next, .. }) = self.recording.as_deref_mut() else {
            return Ok(None);
        };
        let mut rest = &moves[*offset..];
        let Ok(following) = (!rest.is_empty()).then(|| rmp_serde::from_read(&mut rest)).transpose() else {
            return astray();
        };
        *offset = moves.len() - rest.len();
        Ok(std::mem::replace(next, following).map(|(_, made)| made))
    }

    /// Makes the next move. A record that was rejected then is rejected now, and the run went on.
    fn repeat_move(&mut self, k: &Knowledge) -> Result<bool, Error> {
        let made =
            self.next_move().and_then(|made| made.map_or_else(astray, Ok)).map_err(|error| self.error(*error))?;
        match self.make(k, &made) {
            Err(Error::Input(_)) => Ok(false),
            made => made.map(|()| true),
        }
    }

    /// Steps 1 and 2 of a run that follows its recording, with the moves between them. Says whether there is more.
    #[cold]
    pub(crate) fn settle_as_recorded(&mut self, k: &Knowledge) -> Result<bool, Error> {
        while let Some((Mark(turn, phase), next)) =
            self.upcoming_move().filter(|(Mark(turn, _), _)| *turn <= self.statistics.turns)
        {
            let is_turn = next.map(Move::is_turn);
            // A move that failed made no turn, but makes one if it is excused now.
            if is_turn.is_none() && turn < self.statistics.turns {
                return Ok(false);
            }
            if phase >= Phase::Settled {
                self.settle_live(k, &mut NoInput)?;
            }
            self.attempt(|agent, k| match phase {
                _ if turn < agent.statistics.turns => astray(),
                Phase::Perceived => agent.perceive_once(k),
                Phase::Idle if !agent.halted => {
                    let acted = agent.with_society(|society, main| society.act(main, k)).transpose()?.flatten();
                    agent.perception.settled = true;
                    acted.map_or(Ok(()), |_| astray())
                }
                _ => Ok(()),
            })?;
            match is_turn {
                Some(false) => self.repeat_move(k)?,
                Some(true) => return Ok(true),
                None => return Ok(false),
            };
        }
        self.settle_live(k, &mut NoInput)
    }

    /// With nothing to execute, in a run that follows its recording. `None` if the turn must begin again.
    pub(crate) fn wait_as_recorded(&mut self, k: &Knowledge, until: Option<Micros>) -> Result<Option<Turn>, Error> {
        if self.upcoming_move().is_none_or(|(Mark(turn, _), _)| turn != self.statistics.turns) {
            return self.attempt(|_, _| astray());
        }
        if matches!((self.upcoming_move(), until), (Some((_, Some(Move::Jump(time)))), Some(until)) if *time > until) {
            return Ok(Some(Turn::Ended(Ending::Until)));
        }
        if self.repeat_move(k)? {
            return Ok(Some(Turn::Perceived));
        }
        // A rejected record made no turn.
        self.perception.settled = false;
        Ok(None)
    }

    fn signature(&self, k: &Knowledge, possible: Possible) -> Vec<u64> {
        match possible {
            Possible::Row(row) => self.agenda.signature(&self.m, k, row),
            Possible::Offer(step) => vec![self.plans.request_stamp(step)],
        }
    }

    /// Keeps a choice that depended on real time, or puts the one that was kept in the place of this.
    #[inline(never)]
    pub(crate) fn choice_as_recorded(
        &mut self,
        k: &Knowledge,
        chosen: (Possible, Rank),
        is_cut: bool,
    ) -> Fallible<(Possible, Rank)> {
        if is_cut {
            self.write_down(&Move::Choose(self.binding(k, chosen.0).0.lane, self.signature(k, chosen.0)));
        }
        let is_due = matches!(self.upcoming_move(), Some((Mark(turn, _), Some(Move::Choose(..)))) if turn == self.statistics.turns);
        let Some(Move::Choose(lane, signature)) = is_due.then(|| self.next_move()).transpose()?.flatten() else {
            return Ok(chosen);
        };
        let offers =
            self.plans.offering().into_iter().filter(|step| self.plans.offered(*step).0 == lane).map(Possible::Offer);
        let all: Vec<_> =
            offers.chain(self.agenda.rows_of(&mut self.m, k, lane)?.into_iter().map(Possible::Row)).collect();
        for possible in all {
            let rank = match possible {
                Possible::Offer(step) => self.plans.offer_rank(step),
                Possible::Row(row) if self.agenda.is_possible(&mut self.m, k, row)? => self.agenda.rank_of(k, row),
                Possible::Row(_) => None,
            };
            if let Some(rank) = rank.filter(|_| self.signature(k, possible) == signature) {
                return Ok((possible, rank));
            }
        }
        astray()
    }
}
