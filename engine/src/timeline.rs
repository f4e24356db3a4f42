//! Time travel. A run is deterministic, so a log of what the user did, with a few snapshots, gives back any moment.

use crate::cycle::{Ending, Turn};
use crate::error::Error;
use crate::explain::{Inquiry, Moment, Reason, WhyNot};
use crate::scheduler::Goal;

use crate::session::{Mismatch, Session};
use crate::tape::Tape;
use crate::trace::{Entry, Event};
use opportune_lang::ir::{self, Command, Micros};
use std::sync::Arc;

/// About how much memory the snapshots may take, and how many are kept whatever their size.
const BUDGET: usize = 256 << 20;
const FEWEST: usize = 5;
const MOST: usize = 48;
/// How many turns `why not` looks back over.
const WINDOW: u64 = 2_000;

#[derive(Clone)]
enum Move<T> {
    /// With `ticks`, these turns were part of a `run for`, which ticks alone keep going.
    Turns { count: u64, ticks: bool },
    /// The end of a `run for`, with nothing due then.
    Clock(Micros),
    /// A statement or a `choose`, with the slots that it needs and whatever the caller keeps with it.
    Command(Arc<Command>, u32, T),
}

/// How many moves are complete, and how many turns of the next.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position(usize, u64);

/// A session with its past and, after going back, its future. `T` is what the caller keeps with each command.
pub struct Timeline<T> {
    pub session: Session,
    pub tape: Tape,
    /// Each with the moment at its end.
    log: Vec<(Move<T>, Moment)>,
    position: Position,
    /// In order. The first is of the start.
    snapshots: Vec<(Position, Session)>,
    /// The start, before the plans moved.
    unsettled: Session,
}

/// What going on by one turn did.
pub enum Onward<T> {
    Turned(Turn),
    /// A command from before going back was due, and was repeated.
    Repeated(T),
}

impl<T: Clone> Timeline<T> {
    /// The session's agent must keep a chronicle for `why` to name causes.
    pub fn new(mut session: Session, mut tape: Tape) -> Result<Self, Error> {
        let unsettled = session.snapshot();
        session.settle(&mut tape)?;
        let mut timeline =
            Self { session, tape, log: Vec::new(), position: Position::default(), snapshots: Vec::new(), unsettled };
        timeline.checkpoint();
        Ok(timeline)
    }

    pub fn position(&self) -> Position {
        self.position
    }

    pub fn start(&self) -> Moment {
        self.snapshots[0].1.agent.moment()
    }

    /// The first cycle that can be gone back to, and the last that has been reached.
    pub fn cycles(&self) -> (u64, u64) {
        let first = self.snapshots[0].1.agent.statistics.cycles;
        (first, self.log.last().map_or(first, |(_, end)| end.cycle))
    }

    /// What the caller keeps with the commands up to now, each with its position and the moment before it.
    pub fn past(&self) -> impl DoubleEndedIterator<Item = (Position, Moment, &T)> {
        self.log[..self.position.0].iter().enumerate().filter_map(|(index, (step, _))| {
            let before = index.checked_sub(1).map_or(self.start(), |previous| self.log[previous].1);
            if let Move::Command(_, _, kept) = step { Some((Position(index, 0), before, kept)) } else { None }
        })
    }

    /// How many commands lie ahead, to be repeated on the way.
    pub fn commands_ahead(&self) -> usize {
        self.log[self.position.0..].iter().filter(|(step, _)| matches!(step, Move::Command(..))).count()
    }

    /// About how many bytes the snapshots take.
    pub fn footprint(&self) -> usize {
        self.snapshots.iter().map(|(_, session)| session.agent.footprint()).sum()
    }

    /// How far a cycle is from the last snapshot before it.
    pub fn cycles_to_replay(&self, cycle: u64) -> u64 {
        let each = self.snapshots.iter().filter_map(|(_, session)| cycle.checked_sub(session.agent.statistics.cycles));
        each.filter(|distance| *distance > 0).min().unwrap_or(0)
    }

    /// Keeps a snapshot of now. The far past keeps fewer than the near.
    pub fn checkpoint(&mut self) {
        let Err(index) = self.snapshots.binary_search_by_key(&self.position, |(position, _)| *position) else { return };
        self.snapshots.insert(index, (self.position, self.session.snapshot()));
        let now = self.session.agent.statistics.turns;
        while self.snapshots.len() > MOST || (self.snapshots.len() > FEWEST && self.footprint() > BUDGET) {
            let turns =
                |index: usize| self.snapshots.get(index).map_or(now, |(_, session)| session.agent.statistics.turns);
            let loss = |index: &usize| {
                turns(index + 1).abs_diff(turns(index - 1)) as f64 / (1 + turns(*index).abs_diff(now)) as f64
            };
            // The one before now stays too, or a short step back would take a long replay.
            let newest = self.snapshots.partition_point(|(position, _)| *position < self.position);
            let others = (1..self.snapshots.len()).filter(|index| *index != newest && index + 1 != newest);
            let Some(least_missed) = others.min_by(|a, b| loss(a).total_cmp(&loss(b))) else { break };
            self.snapshots.remove(least_missed);
        }
    }

    /// Forgets the future, because the user does something new.
    fn branch(&mut self) {
        let Position(index, done) = self.position;
        self.log.truncate(index + usize::from(done > 0));
        if let Some((Move::Turns { count, .. }, end)) = self.log.get_mut(index) {
            (*count, *end) = (done, self.session.agent.moment());
        }
        self.snapshots.retain(|(position, _)| *position <= self.position);
        self.tape.forget_takings_after(self.session.agent.statistics.records);
    }

    /// Makes a new move. If that fails, all is as before it.
    fn make(&mut self, step: Move<T>) -> Result<Option<Mismatch>, Error> {
        let outcome = apply(&mut self.session, &mut self.tape, &step);
        if !matches!(outcome, Ok(None)) {
            self.restore(self.position);
            return outcome;
        }
        let before = std::mem::replace(&mut self.position.1, 0);
        self.log.truncate(self.position.0 + usize::from(before > 0));
        self.log.push((step, self.session.agent.moment()));
        self.position = Position(self.log.len(), 0);
        Ok(None)
    }

    /// Runs a statement, a `choose` or an `expect printed`, and drops the future.
    pub fn command(&mut self, command: Command, slots: u32, kept: T) -> Result<Option<Mismatch>, Error> {
        let (log, snapshots) = (
            self.log[self.position.0..].to_vec(),
            self.snapshots.split_off(self.snapshots.partition_point(|(at, _)| *at <= self.position)),
        );
        self.branch();
        let outcome = self.make(Move::Command(Arc::new(command), slots, kept));
        if !matches!(outcome, Ok(None)) {
            self.log.truncate(self.position.0);
            self.log.extend(log);
            self.snapshots.extend(snapshots);
        }
        outcome
    }

    /// Ends a `run for`: moves the clock to a time before which nothing is due.
    pub fn stop_clock(&mut self, time: Micros) -> Result<(), Error> {
        if time > self.session.agent.now() {
            self.branch();
            self.make(Move::Clock(time))?;
        }
        Ok(())
    }

    /// One turn, along the future if there is one. The clock does not pass `until`.
    pub fn onward(&mut self, until: Option<Micros>) -> Result<Onward<T>, Error> {
        if let Some((Move::Turns { count, .. }, _)) = self.log.get(self.position.0)
            && *count == self.position.1
            && self.position.0 + 1 < self.log.len()
        {
            self.position = Position(self.position.0 + 1, 0);
        }
        let (index, done) = (self.position.0, self.position.1);
        let (ticks, is_known) = match self.log.get(index).map(|(step, _)| step.clone()) {
            Some(Move::Turns { count, ticks }) if done < count => (ticks, true),
            Some(Move::Clock(time)) if until.is_some_and(|until| until < time) => {
                return Ok(Onward::Turned(Turn::Ended(Ending::Until)));
            }
            Some(step @ (Move::Clock(_) | Move::Command(..))) => {
                apply(&mut self.session, &mut self.tape, &step)?;
                self.position = Position(index + 1, 0);
                return Ok(if let Move::Command(_, _, kept) = step {
                    Onward::Repeated(kept)
                } else {
                    Onward::Turned(Turn::Perceived)
                });
            }
            _ => (until.is_some(), false),
        };
        let turn = self
            .session
            .turn(&mut self.tape, until.or(ticks.then_some(Micros::MAX)))
            .inspect_err(|_| self.restore(self.position))?;
        if matches!(turn, Turn::Executed | Turn::Perceived) {
            self.position.1 += 1;
            match self.log.get_mut(index) {
                _ if is_known => {}
                Some((Move::Turns { count, ticks: known }, end)) if *known == ticks => {
                    (*count, *end) = (*count + 1, self.session.agent.moment())
                }
                _ => {
                    self.log.push((Move::Turns { count: 1, ticks }, self.session.agent.moment()));
                    self.position = Position(self.log.len() - 1, 1);
                }
            }
        }
        Ok(Onward::Turned(turn))
    }

    /// Replays silently from the last snapshot that `is_early` accepts, until `arrived` says so or `end` is reached.
    fn replay(
        &mut self,
        is_early: impl Fn(Position, &Session) -> bool,
        end: Position,
        mut arrived: impl FnMut(Position, &mut Session) -> bool,
    ) -> (Position, Session) {
        let start = self.snapshots.iter().rposition(|(at, session)| *at <= end && is_early(*at, session)).unwrap_or(0);
        let (mut at, mut session) = self.snapshots[start].clone();
        self.tape.seek(session.agent.statistics.records);
        while at < end && !arrived(at, &mut session) {
            // Each of these went well once, and goes the same way now.
            at = match &self.log[at.0].0 {
                Move::Turns { count, .. } if at.1 == *count => Position(at.0 + 1, 0),
                Move::Turns { ticks, .. } => {
                    session.turn(&mut self.tape, ticks.then_some(Micros::MAX)).ok();
                    Position(at.0, at.1 + 1)
                }
                step => {
                    apply(&mut session, &mut self.tape, step).ok();
                    Position(at.0 + 1, 0)
                }
            };
            if !session.agent.tracing {
                session.entries.clear();
            }
        }
        self.tape.seek(self.session.agent.statistics.records);
        (at, session)
    }

    fn arrive(&mut self, (position, session): (Position, Session)) {
        let tracing = self.session.agent.tracing;
        (self.position, self.session) = (position, session);
        self.session.agent.tracing = tracing;
        self.tape.seek(self.session.agent.statistics.records);
    }

    fn restore(&mut self, position: Position) {
        let entries = std::mem::take(&mut self.session.entries);
        let replayed = self.replay(|_, _| true, position, |_, _| false);
        self.arrive(replayed);
        self.session.entries = entries;
    }

    /// Goes to just after a cycle that has been reached, and after what the user did before the next.
    pub fn go_to(&mut self, cycle: u64) {
        let is_by_user = |(step, end): &(Move<T>, Moment)| !matches!(step, Move::Turns { .. }) && end.cycle <= cycle;
        let last = Position(self.log.iter().rposition(is_by_user).map_or(0, |index| index + 1), 0);
        let is_early = |at, session: &Session| at <= last || session.agent.statistics.cycles < cycle;
        let replayed = self.replay(is_early, Position(self.log.len(), 0), |at, session| {
            at >= last && session.agent.statistics.cycles >= cycle
        });
        self.arrive(replayed);
    }

    /// The last choice with its causes, and what its effect did.
    pub fn last_cycle(&mut self) -> Vec<Entry> {
        let cycle = self.session.agent.statistics.cycles;
        let (_, session) = self.replay(
            |_, session| session.agent.statistics.cycles < cycle,
            self.position,
            |_, session| {
                session.agent.tracing = session.agent.statistics.cycles + 1 >= cycle;
                session.agent.statistics.cycles >= cycle
            },
        );
        session.entries.into_iter().skip_while(|entry| !matches!(entry.event, Event::Executed(_))).collect()
    }

    /// Why nothing that fits the sentence runs: one answer, or one for each action that never got that far.
    pub fn why_not(&mut self, sentence: &ir::Sentence) -> Result<Vec<WhyNot>, Error> {
        let agent = &mut self.session.agent;
        let (goal, answer) = agent.attempt(|agent, k| {
            let goal = k.compiler().sentence(sentence).goal(&mut agent.m)?;
            agent.why_not_now(k, &goal).map(|answer| (goal, answer))
        })?;
        let fate = match answer {
            Some(WhyNot { action, reason: Reason::Spent { time, expired, once, .. } }) => {
                let failure = match self.fate(&goal).0.filter(|fate| fate.action == action).map(|fate| fate.reason) {
                    Some(Reason::Ran { failure, .. } | Reason::Ended { failure, .. }) => failure,
                    _ => None,
                };
                WhyNot { action, reason: Reason::Spent { time, expired, once, failure } }
            }
            Some(answer) => answer,
            None => match self.fate(&goal) {
                (Some(fate), _) => fate,
                (None, since) => return self.session.agent.attempt(|agent, k| agent.why_not_possible(k, &goal, since)),
            },
        };
        Ok(vec![fate])
    }

    /// What last became of an action that fits, and the cycle since which that was looked for.
    fn fate(&mut self, goal: &Goal) -> (Option<WhyNot>, u64) {
        let agent = &self.session.agent;
        // For triggered actions the past is searched up to their last trigger, and for others up to now.
        let (k, now) = (agent.knowledge().clone(), agent.statistics.turns);
        let is_triggered = |lane: u32| {
            matches!(
                k.sources[lane as usize].trigger,
                crate::knowledge::Trigger::Pattern { .. } | crate::knowledge::Trigger::Every(..)
            )
        };
        let heard =
            |lane| if is_triggered(lane) { agent.chronicle.as_ref()?.heard.get(&lane).copied() } else { Some(now) };
        let (mut inquiry, mut since) =
            (Some(Inquiry::new(&agent.m, goal)), self.snapshots[0].1.agent.statistics.cycles);
        if let Some(last) = k.lanes_under(goal.action).filter_map(heard).max() {
            let first = last.saturating_sub(WINDOW);
            let (_, mut past) = self.replay(
                |_, session| session.agent.statistics.turns < first,
                self.position,
                |_, Session { agent, .. }| {
                    if agent.statistics.turns >= first && inquiry.is_some() {
                        (agent.inquiry, since) = (inquiry.take(), agent.statistics.cycles);
                        agent.inquire_after_commit(&k);
                    }
                    agent.inquiry.as_ref().is_some_and(|inquiry| {
                        !inquiry.is_thorough() || (agent.statistics.turns > last && !inquiry.has_witness())
                    })
                },
            );
            match past.agent.inquiry.take() {
                Some(inquiry) if !inquiry.is_thorough() => since = self.session.agent.statistics.cycles,
                Some(inquiry) if inquiry.fate.is_some() => return (inquiry.fate, since),
                _ => {}
            }
        }
        if since > self.start().cycle {
            return (None, since);
        }
        // A plan can begin and end before the first turn.
        let mut start = self.unsettled.clone();
        start.agent.inquiry = Some(Inquiry::new(&self.session.agent.m, goal));
        self.tape.seek(start.agent.statistics.records);
        start.settle(&mut self.tape).ok();
        self.tape.seek(self.session.agent.statistics.records);
        (start.agent.inquiry.and_then(|inquiry| inquiry.fate), since)
    }
}

fn apply<T>(session: &mut Session, tape: &mut Tape, step: &Move<T>) -> Result<Option<Mismatch>, Error> {
    let mismatch = match step {
        Move::Command(command, slots, _) => {
            session.reserve(*slots);
            session.run(command, tape)?
        }
        Move::Clock(time) => session.agent.attempt(|agent, k| agent.move_clock(k, *time)).map(|()| None)?,
        Move::Turns { .. } => None,
    };
    session.settle(tape).map(|()| mismatch)
}
