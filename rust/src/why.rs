//! Why an action ran, and why another did not. Both replay a copy of the recent past.

use crate::agent::Agent;
use crate::error::{Error, ErrorKind, Result};
use crate::trace::{Cause, Choice, Entry, Event, Moment, Obstacle};
use crate::wording::PLAIN;
use opportune_engine::{AgentId, NoInput, Onward, Session, Tape, Timeline, Turn};
use serde::Serialize;
use std::fmt;

/// The least that is remembered, in turns and records.
const WINDOW: usize = 10_000;
/// About how many bytes a recorded record takes, and how many can be copied in the time of a turn.
const RECORD_BYTES: usize = 32;
const COPIED_BYTES: usize = 1_000;

/// The last choice. It displays as the REPL's `why` does.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Why {
    /// When it was made.
    pub moment: Moment,
    /// The action, the parts of its rating, and the runner-up.
    pub choice: Choice,
    /// What made it possible, and what led to that; latest first.
    pub causes: Vec<Cause>,
    /// What the action's own `because` says.
    pub because: Option<String>,
    /// What followed in its cycle.
    pub effects: Vec<Entry>,
    text: String,
}

/// Why nothing that fits a sentence runs. It displays as the REPL's `why not` does.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct WhyNot {
    /// One for the action that came nearest to running, or else one for each action that never became possible.
    pub obstacles: Vec<Obstacle>,
    text: String,
}

impl fmt::Display for Why {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl fmt::Display for WhyNot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// Two copies of the run, a window apart. The run itself records what has come in since the later one.
pub(crate) struct History {
    earlier: opportune_engine::Agent,
    later: opportune_engine::Agent,
    /// From the earlier copy on, as far as they have been taken from the run.
    moves: Vec<u8>,
    /// How many bytes of them come before the later copy.
    between: usize,
    window: usize,
}

impl History {
    pub fn new(run: &mut opportune_engine::Agent) -> Box<Self> {
        run.record();
        Box::new(Self { earlier: run.clone(), later: run.clone(), moves: Vec::new(), between: 0, window: WINDOW })
    }

    pub fn keep_up(&mut self, run: &mut opportune_engine::Agent) {
        let turns = (run.statistics().turns - self.later.statistics().turns) as usize;
        if turns + (self.moves.len() - self.between + run.recorded()) / RECORD_BYTES >= self.window {
            self.moves.drain(..self.between);
            self.moves.extend(run.take_moves());
            (self.between, self.window) = (self.moves.len(), WINDOW.max(run.footprint() / COPIED_BYTES));
            self.earlier = std::mem::replace(&mut self.later, run.clone());
        }
    }

    fn replay(&mut self, run: &mut opportune_engine::Agent) -> Result<Timeline<()>, opportune_engine::Error> {
        self.moves.extend(run.take_moves());
        let mut past = self.earlier.clone();
        past.set_tracing(false);
        past.follow(self.moves.as_slice().into(), run.mark(), false)?;
        let tape = Tape::new(Box::new(NoInput), 0);
        let mut timeline = Timeline::new(Session::new(past, u64::MAX), tape)?;
        while let Onward::Turned(Turn::Executed | Turn::Perceived) = timeline.onward(None)? {
            timeline.session.entries.clear();
        }
        Ok(timeline)
    }
}

impl Agent {
    /// Explains the last choice, if one was made within the last 10,000 cycles and inputs.
    /// The agent must have been set up to [`explain`](crate::AgentBuilder::explain).
    pub fn why(&mut self) -> Result<Option<Why>> {
        self.why_in("main")
    }

    /// As [`Self::why`], in one of the [`Self::agents`].
    pub fn why_in(&mut self, agent: &str) -> Result<Option<Why>> {
        let entries = self.timeline(self.card(Some(agent))?.map(|card| card.id))?.last_cycle();
        let text = PLAIN.choice(&entries).trim_end().into();
        let mut entries = entries.into_iter();
        let Some(Entry { cycle, time, event: Event::Executed(choice), .. }) = entries.next() else { return Ok(None) };
        let (moment, causes, because) = (Moment { cycle, time }, choice.causes.clone(), choice.because.clone());
        Ok(Some(Why { moment, choice: *choice, causes, because, effects: entries.collect(), text }))
    }

    /// Explains why nothing that fits a sentence, such as `look at manny's`, runs.
    /// The agent must have been set up to [`explain`](crate::AgentBuilder::explain).
    pub fn why_not(&mut self, sentence: &str) -> Result<WhyNot> {
        self.why_not_in("main", sentence)
    }

    /// As [`Self::why_not`], in one of the [`Self::agents`].
    pub fn why_not_in(&mut self, agent: &str, sentence: &str) -> Result<WhyNot> {
        let card = self.card(Some(agent))?;
        let (id, class) = card.map(|card| (card.id, card.class)).unzip();
        let (sentence, loads, slots) = self.program.queries().check(class, &[], |prompt| prompt.sentence(sentence))?;
        let mut timeline = self.timeline(id)?;
        timeline.session.reserve(slots);
        let obstacles = loads
            .iter()
            .try_for_each(|load| timeline.session.load(load))
            .and_then(|()| timeline.why_not(&sentence))
            .map_err(|error| self.program.error(ErrorKind::Run, error))?;
        Ok(WhyNot { text: PLAIN.why_not(&obstacles, self.run.moment()).trim_end().into(), obstacles })
    }

    fn timeline(&mut self, view: Option<AgentId>) -> Result<Timeline<()>> {
        self.require_going()?;
        let Some(history) = &mut self.history else {
            return Err(Error::new(
                ErrorKind::Usage,
                "this agent keeps no history; set it up with `explain` turned on",
            ));
        };
        let mut timeline = history.replay(&mut self.run).map_err(|error| self.program.error(ErrorKind::Run, error))?;
        timeline.session.look_at(view);
        Ok(timeline)
    }
}
