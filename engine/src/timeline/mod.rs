//! Time travel. A run is deterministic, so a log of what the user did, with a few snapshots, gives back any moment.

mod hindsight;

use crate::cycle::{Ending, Turn};
use crate::error::Error;
use crate::explain::Moment;
use crate::session::{Mismatch, Session};
use crate::society::AgentId;
use crate::stimulus::Stimulus;
use crate::tape::Tape;
use opportune_lang::ir::{Command, Micros};
use std::sync::Arc;

/// About how much memory the snapshots may take, and how many are kept whatever their size.
const BUDGET: usize = 256 << 20;
const FEWEST: usize = 5;
const MOST: usize = 48;

#[derive(Clone)]
enum Move<T> {
    /// With `ticks`, these turns were part of a `run for`, which ticks alone keep going.
    Turns { count: u64, ticks: bool },
    /// The end of a `run for`, with nothing due then.
    Clock(Micros),
    /// A statement or a `choose`, with its agent, the slots that it needs and whatever the caller keeps with it.
    Command(Arc<Command>, Option<AgentId>, u32, T),
    /// They come in order, and the plans move after the last.
    Stimuli(Arc<[Stimulus<'static>]>),
}

impl<T> Move<T> {
    /// Whether it takes the clock past this time.
    fn passes(&self, limit: Micros) -> bool {
        match self {
            Move::Clock(time) => *time > limit,
            Move::Stimuli(stimuli) => stimuli.iter().any(|own| matches!(own, Stimulus::Clock(time) if *time > limit)),
            Move::Turns { .. } | Move::Command(..) => false,
        }
    }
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
            if let Move::Command(.., kept) = step { Some((Position(index, 0), before, kept)) } else { None }
        })
    }

    /// The stimuli up to now, each with the moment after it.
    pub fn stimuli(&self) -> impl Iterator<Item = (Moment, &Stimulus<'static>)> {
        self.log[..self.position.0].iter().flat_map(|(step, end)| {
            let stimuli = if let Move::Stimuli(stimuli) = step { &stimuli[..] } else { &[] };
            stimuli.iter().map(|stimulus| (*end, stimulus))
        })
    }

    /// Whether going on would repeat what happened before going back.
    pub fn has_future(&self) -> bool {
        match &self.log[self.position.0..] {
            [] => false,
            [(Move::Turns { count, .. }, _)] => self.position.1 < *count,
            _ => true,
        }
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
        self.tape.forget_takings_after(self.session.taken());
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

    /// Runs a statement, a `choose` or an `expect printed` in the viewed agent, and drops the future.
    pub fn command(&mut self, command: Command, slots: u32, kept: T) -> Result<Option<Mismatch>, Error> {
        self.diverge(Move::Command(Arc::new(command), self.session.view, slots, kept))
    }

    /// Gives the agent these stimuli and then lets its plans move, as one move that drops the future.
    pub fn receive(&mut self, stimuli: impl IntoIterator<Item = Stimulus<'static>>) -> Result<(), Error> {
        self.diverge(Move::Stimuli(stimuli.into_iter().collect())).map(|_| ())
    }

    /// Makes a new move in place of the future. If that fails, the future stays.
    fn diverge(&mut self, step: Move<T>) -> Result<Option<Mismatch>, Error> {
        let (log, snapshots) = (
            self.log[self.position.0..].to_vec(),
            self.snapshots.split_off(self.snapshots.partition_point(|(at, _)| *at <= self.position)),
        );
        self.branch();
        let outcome = self.make(step);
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
            Some(step) if until.is_some_and(|until| step.passes(until)) => {
                return Ok(Onward::Turned(Turn::Ended(Ending::Until)));
            }
            Some(step @ (Move::Clock(_) | Move::Command(..) | Move::Stimuli(_))) => {
                apply(&mut self.session, &mut self.tape, &step)?;
                self.position = Position(index + 1, 0);
                return Ok(if let Move::Command(.., kept) = step {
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
        self.tape.seek(session.taken());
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
        self.tape.seek(self.session.taken());
        (at, session)
    }

    fn arrive(&mut self, (position, session): (Position, Session)) {
        let (tracing, view) = (self.session.agent.tracing, self.session.view);
        (self.position, self.session) = (position, session);
        self.session.agent.tracing = tracing;
        self.session.look_at(view);
        self.tape.seek(self.session.taken());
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
}

fn apply<T>(session: &mut Session, tape: &mut Tape, step: &Move<T>) -> Result<Option<Mismatch>, Error> {
    let mismatch = match step {
        Move::Command(command, view, slots, _) => {
            let seen = session.view;
            session.reserve(*slots);
            session.look_at(*view);
            let outcome = session.run(command, tape);
            session.keep_variables(*slots);
            session.look_at(seen);
            outcome?
        }
        Move::Stimuli(stimuli) => stimuli.iter().try_for_each(|stimulus| session.receive(stimulus)).map(|()| None)?,
        Move::Clock(time) => session.agent.attempt(|agent, k| agent.move_clock(k, *time)).map(|()| None)?,
        Move::Turns { .. } => None,
    };
    session.settle(tape).map(|()| mismatch)
}
