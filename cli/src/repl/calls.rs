//! The calls of external actions. Each is made once: its answer is a move of the timeline, and is kept here too, for a
//! run that takes a new course while the call is out.
//!
//! An answer is due as long after its call as the tool took, however long the user looks around meanwhile.

use super::Repl;
use crate::Stop;
use crate::tools::{Pool, ToolOptions};
use opportune_engine::explain::Moment;
use opportune_engine::trace::{Entry, Event};
use opportune_engine::{Datum, Position, Stimulus};
use opportune_lang::ir::{Micros, Program};
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::{Duration, Instant};

pub struct Call {
    pub action: String,
    arguments: String,
    pub agent: Option<Arc<str>>,
    pub time: Micros,
    /// Just before the move that made it, unless that was before a reload.
    pub before: Option<(Position, Moment)>,
    /// Just after that move, unless it has been dropped.
    after: Option<Position>,
    /// The pool's number for it. The engine's numbers come again on another course.
    ticket: u64,
    began: Instant,
    /// How long it took, with its answer or with `None` until it was cancelled.
    pub end: Option<(Micros, Option<Result<Datum, String>>)>,
}

#[derive(Default)]
pub struct Calls {
    pool: Option<Pool>,
    /// By the engine's number.
    made: BTreeMap<u64, Call>,
    /// By ticket: the numbers of those that the pool works on.
    running: HashMap<u64, u64>,
    tickets: u64,
}

impl Calls {
    /// With no tools at all, stubs stand in for them.
    pub fn new(options: &ToolOptions, program: &Program) -> Result<Self, Stop> {
        let pool = (!options.is_empty()).then(|| Pool::new(options, program)).transpose().map_err(Stop::Problem)?;
        Ok(Self { pool, ..Self::default() })
    }

    pub fn end_tools(&mut self) {
        self.pool = None;
    }

    /// Those that were made up to this position.
    pub fn up_to(&self, position: Position) -> impl Iterator<Item = &Call> {
        self.made.values().filter(move |call| call.after.is_some_and(|after| after <= position))
    }

    /// The moves after this position are dropped. Their calls are kept, in case the run makes the same ones again.
    pub fn detach_after(&mut self, position: Position) {
        self.made.values_mut().for_each(|call| call.after = call.after.filter(|after| *after <= position));
    }

    /// The user has changed the run at this position, so the calls after it will be new ones.
    pub fn forget_after(&mut self, position: Position) {
        self.detach_after(position);
        let dropped: Vec<_> = self.made.extract_if(.., |_, call| call.after.is_none()).collect();
        dropped.iter().for_each(|(_, call)| self.stop(call.ticket));
    }

    /// A new timeline begins at this position.
    pub fn rebase(&mut self, position: Position) {
        self.forget_after(position);
        self.made.values_mut().for_each(|call| (call.before, call.after) = (None, Some(Position::default())));
    }

    fn stop(&mut self, ticket: u64) {
        self.running.remove(&ticket);
        self.pool.iter_mut().for_each(|pool| pool.cancel(ticket));
    }

    fn note(&mut self, Entry { time, agent, event, .. }: &Entry, before: (Position, Moment), after: Position) {
        match event {
            Event::Called { call: number, action, arguments } => match self.made.get_mut(number) {
                Some(known) if (&known.action, &known.arguments) == (action, arguments) => {
                    (known.time, known.before, known.after) = (*time, Some(before), Some(after))
                }
                _ => {
                    self.tickets += 1;
                    self.running.insert(self.tickets, *number);
                    self.pool.iter_mut().for_each(|pool| pool.call(self.tickets, action, arguments));
                    let call = Call {
                        action: action.clone(),
                        arguments: arguments.clone(),
                        agent: agent.clone(),
                        time: *time,
                        before: Some(before),
                        after: Some(after),
                        ticket: self.tickets,
                        began: Instant::now(),
                        end: None,
                    };
                    self.made.insert(*number, call).into_iter().for_each(|other| self.stop(other.ticket));
                }
            },
            Event::Cancelled { call } => {
                if let Some(call) = self.made.get_mut(call).filter(|call| call.end.is_none()) {
                    call.end = Some((time - call.time, None));
                    let ticket = call.ticket;
                    self.stop(ticket);
                }
            }
            _ => {}
        }
    }

    /// Takes in the answers that have come, and begins the calls that there is room for.
    fn collect(&mut self) {
        let Some(pool) = &mut self.pool else { return };
        while pool.peek().is_some()
            && let Some(answer) = pool.take()
        {
            if let Some(call) = self.running.remove(&answer.call).and_then(|number| self.made.get_mut(&number)) {
                call.end = Some(((answer.arrival - call.began).as_micros() as Micros, Some(answer.result)));
            }
        }
        pool.launch();
    }

    /// The first answer to the calls that are `out`, with its time; and how far those with none yet let the clock go.
    fn outlook(&mut self, out: impl Iterator<Item = u64>) -> (Option<(Micros, Stimulus<'static>)>, Micros) {
        let (now, mut first, mut limit) = (Instant::now(), None::<(Micros, _, _)>, Micros::MAX);
        self.collect();
        for (number, call) in out.filter_map(|number| Some((number, self.made.get(&number)?))) {
            match &call.end {
                None => limit = limit.min(call.time + (now - call.began).as_micros() as Micros),
                Some((took, result)) => {
                    // Whatever cancelled it comes first, if it comes again.
                    let time = call.time + took + Micros::from(result.is_none());
                    first = first.filter(|(earlier, ..)| *earlier <= time).or(Some((time, number, result)));
                }
            }
        }
        let cancelled = || Err("the call was cancelled before you went back, and is not made again".into());
        (
            first.map(|(time, call, result)| {
                (time, Stimulus::Answer { call, result: result.clone().unwrap_or_else(cancelled) })
            }),
            limit,
        )
    }
}

impl Repl<'_> {
    /// Must follow each move that succeeds, while its entries are still there.
    pub(super) fn note_calls(&mut self, before: (Position, Moment)) {
        let after = self.timeline.position();
        self.timeline.session.entries.iter().for_each(|entry| self.calls.note(entry, before, after));
        self.calls.pool.iter_mut().for_each(Pool::launch);
    }

    pub(super) fn here(&self) -> (Position, Moment) {
        (self.timeline.position(), self.timeline.session.agent.moment())
    }

    /// With nothing to execute: gives the next answer or moves the clock to `next`, or else sleeps for a while.
    pub(super) fn await_calls(&mut self, next: Option<Micros>) -> Result<(), Stop> {
        let (answer, limit) = self.calls.outlook(self.timeline.session.agent.calls_out());
        let answer = answer.filter(|(time, _)| next.is_none_or(|next| *time <= next));
        match answer.as_ref().map(|(time, _)| *time).or(next) {
            Some(due) if due <= limit => {
                self.give([Stimulus::Clock(due)].into_iter().chain(answer.map(|(_, answer)| answer)))
            }
            due => {
                self.interrupt.sleep(due.map(|due| Duration::from_micros(due.abs_diff(limit))));
                Ok(())
            }
        }
    }

    /// Lets an answer in, for a run that may never be idle.
    pub(super) fn attend_calls(&mut self) -> Result<(), Stop> {
        if self.timeline.has_future() {
            return Ok(());
        }
        let (answer, _) = self.calls.outlook(self.timeline.session.agent.calls_out());
        answer.map_or(Ok(()), |(_, answer)| self.give([answer]))
    }

    fn give(&mut self, stimuli: impl IntoIterator<Item = Stimulus<'static>>) -> Result<(), Stop> {
        let before = self.here();
        self.timeline.receive(stimuli).map_err(|error| self.report_undone(&error))?;
        self.note_calls(before);
        Ok(())
    }
}
