//! What the outside world does to a running agent. Given the same stimuli between the same turns, a run repeats.

use crate::agent::Agent;
use crate::datum::Datum;
use crate::error::Error;
use crate::input::{NoInput, Record};
use crate::knowledge::Knowledge;
use crate::recording::Move;
use opportune_lang::ir::{ClassId, Micros};
use serde::{Deserialize, Serialize};
use std::borrow::Cow;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Stimulus<'a> {
    /// The clock moves on to this time, and the timers on the way fire at their own times. It never moves back.
    Clock(Micros),
    /// A record of the input arrives, whether or not the agent is busy.
    Record { class: ClassId, fields: Cow<'a, [(u32, Datum)]> },
    /// An event for another agent than the main one.
    Message { to: crate::AgentId, class: ClassId, fields: Cow<'a, [(u32, Datum)]> },
    /// A call has a result, or has failed for this reason.
    Answer { call: u64, result: Result<Datum, String> },
    /// The run is dated from now on.
    Calendar(crate::Calendar),
    /// The JSON of a [`crate::Dispatch`] from another process.
    Letter(String),
}

impl<'a> From<Record<'a>> for Stimulus<'a> {
    fn from(Record { class, fields }: Record<'a>) -> Self {
        Self::Record { class, fields: fields.into() }
    }
}

impl Agent {
    pub fn receive(&mut self, stimulus: &Stimulus) -> Result<(), Error> {
        self.make(&self.m.knowledge.clone(), &Move::Sense(Cow::Borrowed(stimulus)))
    }

    pub(crate) fn sense(&mut self, k: &Knowledge, stimulus: &Stimulus) -> Result<(), Error> {
        match stimulus {
            Stimulus::Clock(time) => return self.pass_time(k, *time),
            Stimulus::Record { class, fields } => {
                self.take_input(k, Record { class: *class, fields }, self.filter.is_some())?
            }
            Stimulus::Message { to, class, fields } => {
                let record = Record { class: *class, fields };
                self.change(Some(*to), |agent, k| Ok(agent.take_input(k, record, false))).unwrap_or(Ok(Ok(())))??
            }
            Stimulus::Calendar(calendar) => self.set_calendar(calendar.clone()),
            Stimulus::Letter(json) => self.take_letter(k, json)?,
            Stimulus::Answer { call, result } => {
                let Some(&(caller, _)) = self.calls.out.get(call) else { return Ok(()) };
                self.change(caller, |agent, k| {
                    agent.end_call(k, *call, result);
                    Ok(())
                })
                .transpose()?;
            }
        }
        self.perception.settled = false;
        self.collect_if_due(k);
        Ok(())
    }

    fn pass_time(&mut self, k: &Knowledge, time: Micros) -> Result<(), Error> {
        while self.m.now < time && self.settle_live(k, &mut NoInput)? && !self.halted {
            let stop = self.next_timer().map_or(time, |next| next.min(time));
            self.move_clock(k, stop).map_err(|error| self.error(*error))?;
        }
        Ok(())
    }

    /// Whether the host has calls to answer.
    pub fn has_calls_out(&self) -> bool {
        !self.calls.out.is_empty()
    }
}
