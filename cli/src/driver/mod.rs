//! Runs an agent between its input, its tools and the wall clock. It never blocks: it says when to sleep, and the
//! threads that read and watch unpark the sleeper.
//!
//! All that depends on real time reaches the agent through [`Senses::give`], in the order of its times. On a virtual
//! run the agent takes its own records from the input.

mod letters;
mod load;
mod pace;

use crate::Stop;
use crate::input::{Arrival, Stream};
use crate::network::Network;
use crate::tools::Pool;
use load::Load;
use opportune_engine::explain::Moment;
use opportune_engine::trace::{Entry, Event};
use opportune_engine::{Agent, Calendar, Ending, Error, Feed, Horizon, NoInput, Progress, Record, Stimulus, Upcoming};
use opportune_lang::ir::Micros;
use pace::Pace;
use std::time::{Duration, Instant};

/// How long input and timers wait for a busy agent in real time, and how long answers do on a virtual run.
const PATIENCE: Duration = Duration::from_millis(250);
const VIRTUAL_PATIENCE: Duration = Duration::from_millis(5);
/// The most records between two cycles. More than that are a flood.
const MOST_PUSHED: usize = 1_024;
/// How long a bad record waits for the calls that were made before it.
const WINDING_UP: Duration = Duration::from_secs(5);

pub enum Step {
    /// There may be more to do.
    Going,
    /// Nothing happens until this thread is unparked, or for this long.
    Idle(Option<Duration>),
    Ended(Ending),
    /// The input cannot go on.
    Broken(Stop),
}

/// The one way in for stimuli.
#[derive(Default)]
pub struct Senses {
    /// Set by each answer to a call.
    pub has_answered: bool,
}

impl Senses {
    #[inline]
    pub fn give(&mut self, agent: &mut Agent, stimulus: &Stimulus) -> Result<(), Error> {
        self.has_answered |= matches!(stimulus, Stimulus::Answer { .. });
        agent.receive(stimulus)
    }
}

#[derive(Clone, Copy)]
pub struct Mode {
    pub is_realtime: bool,
    /// The agent has a perception filter, which is given all records as they come.
    pub is_filtered: bool,
}

pub struct Driver {
    pub input: Option<Stream>,
    pub network: Option<Box<Network>>,
    pub senses: Senses,
    /// The fields that output events give as dates.
    pub dated_fields: Vec<String>,
    /// Timed records that were pushed after their time.
    pub late_records: u64,
    tools: Pool,
    mode: Mode,
    pace: Pace,
    load: Load,
    /// Set while the agent sleeps: when the next thing is due.
    asleep: Option<Option<Micros>>,
    /// The agent's clock has reached the end of the input.
    has_ended: bool,
    broken_since: Option<Instant>,
    /// In a flood, no record is pushed until then, so that reasoning keeps a third of the time.
    respite: Option<Instant>,
}

/// A feed whose records are pushed or held back. It only says whether more may come.
struct Told(Upcoming);

impl Feed for Told {
    fn is_timed(&self) -> bool {
        false
    }

    fn peek(&mut self) -> Upcoming {
        self.0
    }

    fn take(&mut self, _: Moment) -> Record<'_> {
        unreachable!("no record is ever announced")
    }
}

impl Driver {
    pub fn new(input: Option<Stream>, tools: Pool, mode: Mode) -> Self {
        input.iter().filter(|_| mode.is_realtime).for_each(Stream::allow_backlog);
        Self {
            input,
            network: None,
            senses: Senses::default(),
            dated_fields: Vec::new(),
            late_records: 0,
            tools,
            mode,
            pace: Pace::new(mode.is_realtime),
            load: Load::new(if mode.is_realtime { PATIENCE } else { VIRTUAL_PATIENCE }),
            asleep: None,
            has_ended: false,
            broken_since: None,
            respite: None,
        }
    }

    /// Makes this moment read `time`.
    pub fn start_clock(&mut self, time: Micros) {
        self.pace = Pace::new(self.mode.is_realtime);
        self.pace.epoch =
            self.pace.epoch.checked_sub(Duration::from_micros(time.unsigned_abs())).unwrap_or(self.pace.epoch);
    }

    pub fn set_calendar(&mut self, agent: &mut Agent, calendar: Calendar) -> Result<(), Error> {
        self.senses.give(agent, &Stimulus::Calendar(Calendar { fields: self.dated_fields.clone(), ..calendar }))
    }

    /// Each entry of the agent must come here before the next step.
    #[inline]
    pub fn note(&mut self, entry: &Entry) {
        match &entry.event {
            Event::Called { call, action, arguments } => {
                self.pace.begin_call(*call, entry.time);
                self.tools.call(*call, action, arguments);
            }
            Event::Cancelled { call } => {
                self.pace.end_call(*call);
                self.tools.cancel(*call);
            }
            _ => {}
        }
    }

    /// Runs the agent for a short while.
    #[inline]
    pub fn step(&mut self, agent: &mut Agent, horizon: Horizon) -> Result<Step, Error> {
        if self.network.is_some() { self.step_linked(agent, horizon) } else { self.step_alone(agent, horizon) }
    }

    #[inline]
    fn step_alone(&mut self, agent: &mut Agent, horizon: Horizon) -> Result<Step, Error> {
        let mut stretch = Horizon { paced: self.mode.is_realtime, ..horizon };
        if self.mode.is_realtime || agent.has_calls_out() {
            self.tools.launch();
            if self.attend(agent, horizon.until)?
                && let Err(stop) = self.check_input(agent)
            {
                return Ok(Step::Broken(stop));
            }
            stretch.cycles = Some(horizon.cycles.unwrap_or(u64::MAX).min(agent.statistics().cycles + 1));
        }
        let is_told = self.mode.is_realtime || self.broken_since.is_some();
        let progress = match &mut self.input {
            None => agent.advance(&mut NoInput, stretch),
            Some(_) if self.has_ended => agent.advance(&mut Told(Upcoming::End), stretch),
            Some(input) if is_told || (self.tools.is_congested() && !input.is_timed()) => {
                agent.advance(&mut Told(Upcoming::Pending), stretch)
            }
            Some(input) => match agent.advance(input, stretch) {
                Err(Error::Input(rejection)) if input.skip(&rejection) => Ok(Progress::Paused),
                progress => progress,
            },
        };
        match progress? {
            Progress::Paused => Ok(Step::Going),
            Progress::Ended(Ending::Cycles) if horizon.ending(agent.moment()).is_none() => Ok(Step::Going),
            Progress::Ended(ending) => Ok(Step::Ended(ending)),
            // A call among them changes what there is to wait for.
            _ if agent.has_entries() => Ok(Step::Going),
            Progress::Waiting(next) => self.perceive(agent, next),
            Progress::Starved => self.starve(agent, horizon.until),
        }
    }

    /// Brings the clock of a sleeping agent up to date, short of what is due.
    pub fn wake(&mut self, agent: &mut Agent) -> Result<(), Error> {
        let Some(due) = self.asleep.take() else { return Ok(()) };
        let time = [due, self.next_answer()].into_iter().flatten().fold(self.pace.now(), Micros::min);
        self.senses.give(agent, &Stimulus::Clock(time))
    }

    /// Lets the world in between two cycles, where it cannot wait for the agent to be idle. Says whether the
    /// agent is saturated.
    fn attend(&mut self, agent: &mut Agent, until: Option<Micros>) -> Result<bool, Error> {
        let is_saturated = self.load.step();
        if !self.mode.is_realtime {
            self.wake(agent)?;
        }
        if self.asleep.take().is_some() || !(is_saturated || self.mode.is_filtered) {
            return Ok(false);
        }
        let now = self.pace.now().min(until.unwrap_or(Micros::MAX));
        if self.mode.is_realtime && self.respite.is_none_or(|end| Instant::now() >= end) {
            let takes_all = self.mode.is_filtered || self.input.as_ref().is_some_and(Stream::is_timed);
            let (began, before) = (Instant::now(), agent.statistics().records);
            self.push(agent, now, if takes_all { MOST_PUSHED } else { 1 })?;
            let is_flood = agent.statistics().records - before == MOST_PUSHED as u64;
            self.respite = is_flood.then(|| Instant::now() + began.elapsed() / 2);
        }
        if is_saturated && self.next_letter().is_some_and(|time| time <= now) {
            self.take_letter(agent)?;
        }
        if is_saturated { self.catch_up(agent, now).map(|()| true) } else { Ok(false) }
    }

    /// Moves the clock to `now`, but not past a timed record.
    fn catch_up(&mut self, agent: &mut Agent, now: Micros) -> Result<(), Error> {
        let record = self.input.as_mut().filter(|input| input.is_timed()).map(|input| match self.mode.is_realtime {
            true => input.arrival(self.pace.epoch),
            false => input.timetable(),
        });
        match record {
            Some(Arrival::Unread) => Ok(()),
            Some(Arrival::Record(time)) if !self.mode.is_realtime => self.pass_to(agent, now.min(time)),
            _ => self.pass_to(agent, now),
        }
    }

    /// With nothing to execute: the earliest of an answer, a record and `next`, or else how long to sleep.
    fn perceive(&mut self, agent: &mut Agent, next: Option<Micros>) -> Result<Step, Error> {
        self.load.rest();
        let (arrival, grace) = match (self.next_record(), self.check_input(agent)) {
            (_, Err(stop)) => return Ok(Step::Broken(stop)),
            (arrival, Ok(grace)) => (arrival, grace),
        };
        let record = match arrival {
            Arrival::Record(time) | Arrival::End(time) => Some(time),
            Arrival::Unread => return Ok(Step::Idle(grace)),
            Arrival::Silence => None,
        };
        let letter = self.next_letter();
        if let Some(ending) = self.network.as_ref().and_then(|network| network.ending()) {
            return Ok(Step::Ended(ending));
        }
        let (due, now) = ([self.next_answer(), record, letter, next].into_iter().flatten().min(), self.pace.now());
        match due {
            Some(due) if due <= now && record == Some(due) => {
                let is_timed = self.input.as_ref().is_some_and(Stream::is_timed);
                self.push(agent, due, if is_timed { usize::MAX } else { 1 })?
            }
            Some(due) if due <= now && letter == Some(due) => {
                self.pass_to(agent, due).and_then(|()| self.take_letter(agent))?
            }
            Some(due) if due <= now => self.pass_to(agent, due)?,
            _ => {
                self.asleep = Some(due);
                let sleep = due.map(|due| Duration::from_micros(due.abs_diff(now)));
                return Ok(Step::Idle(sleep.into_iter().chain(grace).min()));
            }
        }
        Ok(Step::Going)
    }

    /// On a virtual run, the next record is not there yet. Calls must still time out.
    fn starve(&mut self, agent: &mut Agent, until: Option<Micros>) -> Result<Step, Error> {
        self.load.rest();
        let was_broken = self.broken_since.is_some();
        match self.check_input(agent) {
            Err(stop) if was_broken => return Ok(Step::Broken(stop)),
            // No longer waiting for more of their time, the agent acts on the records before the bad one.
            _ if self.broken_since.is_some() => return Ok(Step::Going),
            _ => {}
        }
        if !agent.has_calls_out() {
            return Ok(Step::Idle(None));
        }
        self.catch_up(agent, self.pace.now().min(until.unwrap_or(Micros::MAX)))?;
        Ok(Step::Idle(Some(PATIENCE / 10)))
    }

    /// Gives the problem that has stopped the input, or how long that may still wait for calls.
    fn check_input(&mut self, agent: &Agent) -> Result<Option<Duration>, Stop> {
        let Some(Err(stop)) = self.input.as_ref().map(Stream::check) else { return Ok(None) };
        let left = WINDING_UP.checked_sub(self.broken_since.get_or_insert_with(Instant::now).elapsed());
        left.filter(|_| agent.has_calls_out()).map(Some).ok_or(stop)
    }

    /// What there is to push.
    fn next_record(&mut self) -> Arrival {
        match &mut self.input {
            Some(input) if self.mode.is_realtime && !self.has_ended && !self.tools.is_congested() => {
                input.arrival(self.pace.epoch)
            }
            _ => Arrival::Silence,
        }
    }

    fn next_answer(&mut self) -> Option<Micros> {
        self.tools.peek().map(|answer| self.pace.time_of(answer.call, answer.arrival))
    }

    /// Pushes up to so many of the records that have come by `now`, each at its time.
    fn push(&mut self, agent: &mut Agent, now: Micros, most: usize) -> Result<(), Error> {
        for _ in 0..most {
            let arrival = self.next_record();
            let (Arrival::Record(time) | Arrival::End(time)) = arrival else { break };
            if time > now {
                break;
            }
            if let Some(calendar) = self.input.as_mut().and_then(|input| input.calendar.take()) {
                self.set_calendar(agent, calendar)?;
            }
            self.pass_to(agent, time)?;
            self.has_ended = arrival == Arrival::End(time);
            let Some(input) = self.input.as_mut().filter(|_| !self.has_ended) else { break };
            self.late_records += u64::from(input.is_timed() && time < agent.now());
            match self.senses.give(agent, &input.take(agent.moment()).into()) {
                Err(Error::Input(rejection)) if input.skip(&rejection) => {}
                given => given?,
            }
        }
        Ok(())
    }

    /// Moves the clock on to `time`, with the answers on the way.
    fn pass_to(&mut self, agent: &mut Agent, time: Micros) -> Result<(), Error> {
        loop {
            let answered = self.next_answer().filter(|answered| *answered <= time);
            let stop = answered.unwrap_or(time);
            if stop > agent.now() {
                self.senses.give(agent, &Stimulus::Clock(stop))?;
            }
            let Some(answer) = answered.and_then(|_| self.tools.take()) else { return Ok(()) };
            self.pace.end_call(answer.call);
            self.senses.give(agent, &Stimulus::Answer { call: answer.call, result: answer.result })?;
        }
    }
}
