//! The one stream of records that a run leaves: its output and, on request, all that it did.

use crate::explain::{AgendaView, Cause};
use crate::scheduler::Rank;
use opportune_lang::ir::{ClassId, Micros, SECOND};
use serde::{Serialize, Serializer};
use std::fmt;

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Entry {
    /// How many actions have been chosen so far.
    pub cycle: u64,
    #[serde(serialize_with = "seconds")]
    pub time: Micros,
    /// In which agent, unless it is the main one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent: Option<std::sync::Arc<str>>,
    #[serde(flatten)]
    pub event: Event,
}

/// Values are given as they are written in a program.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Event {
    Printed {
        text: String,
    },
    /// An `output` event, as a line of JSON.
    Output {
        json: String,
    },
    /// The host is to carry out an external action, and answer under this number. `arguments` is a JSON object.
    Called {
        call: u64,
        action: String,
        arguments: String,
    },
    /// The answer is no longer wanted.
    Cancelled {
        call: u64,
    },
    /// A run-time error that the run went on after.
    Skipped {
        place: String,
        error: String,
        #[serde(skip)]
        diagnostic: Box<opportune_lang::Diagnostic>,
    },
    /// A message, a request or a reply has come from another agent.
    Received {
        from: String,
        message: String,
        form: Form,
    },
    /// One of those had no effect.
    Lost {
        from: String,
        to: String,
        reason: String,
    },
    Executed(Box<Choice>),
    /// The effect that was running is undone.
    Failed {
        reason: String,
    },
    Added {
        object: String,
        fields: String,
    },
    Changed {
        object: String,
        field: String,
        from: String,
        to: String,
    },
    Removed {
        object: String,
    },
    Emitted {
        event: String,
    },
    /// `decision` and `parent` are numbers that tell decisions apart.
    Adopted {
        decision: u64,
        parent: Option<u64>,
        plan: String,
    },
    Ended {
        decision: u64,
        plan: String,
        outcome: String,
    },
    Focused {
        decision: u64,
        parent: Option<u64>,
        focus: String,
        weight: f64,
    },
    Unfocused {
        decision: u64,
        focus: String,
    },
    /// A `needs` above the focus has stopped holding, or holds again.
    Suspended {
        decision: u64,
        focus: String,
    },
    Resumed {
        decision: u64,
        focus: String,
    },
    /// Only for a host that has asked with [`Agent::observe`](crate::Agent::observe).
    #[serde(skip)]
    Observed(State),
}

/// What an agent has received: an event, a `do ... by`, the answer to one, or the news that one is no longer wanted.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Form {
    Message,
    Request,
    Reply,
    Withdrawal,
}

/// An object as it is after a commit.
#[derive(Debug, Clone, PartialEq)]
pub struct State {
    pub class: ClassId,
    /// Tells it from the other objects of its agent.
    pub serial: u64,
    /// Its fields, as an `output` event has them; `None` if it has been removed.
    pub json: Option<String>,
}

/// Why the scheduler chose an action.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Choice {
    pub action: String,
    pub sentence: String,
    pub rating: Rating,
    pub immediate: bool,
    /// What the rating is made of; parts worth nothing are left out.
    pub terms: Vec<Term>,
    pub runner_up: Option<Rival>,
    /// What made it possible, and what led to that, if the agent keeps a chronicle.
    #[serde(skip)]
    pub causes: Vec<Cause>,
    /// What its `because` says, if the agent keeps a chronicle.
    #[serde(skip)]
    pub because: Option<String>,
    /// The agenda that it was chosen from, if that was asked for.
    #[serde(skip)]
    pub agenda: Option<AgendaView>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Term {
    pub source: String,
    pub worth: Rating,
    /// If it is a match with a focus: that one's place among the active ones.
    #[serde(skip)]
    pub focus: Option<usize>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Rival {
    pub sentence: String,
    pub rating: Rating,
    #[serde(skip)]
    pub margin: Margin,
}

/// What put one possible action before another.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub enum Margin {
    Immediate,
    Rating(Rating),
    Stamp,
    Declaration,
    MatchOrder,
    /// The other was better, and the user chose.
    Choice,
}

impl Margin {
    /// Each is given with whether it is `immediate`.
    pub(crate) fn between(first: (bool, Rank), second: (bool, Rank)) -> Self {
        let (a, b) = (first.1, second.1);
        match () {
            () if first < second => Margin::Choice,
            () if first.0 != second.0 => Margin::Immediate,
            () if a.rating != b.rating => Margin::Rating(Rating(a.rating.saturating_sub(b.rating))),
            () if a.recency != b.recency => Margin::Stamp,
            () if a.precedence >> 32 != b.precedence >> 32 => Margin::Declaration,
            () => Margin::MatchOrder,
        }
    }
}

/// In thousandths.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rating(pub i64);

impl fmt::Display for Rating {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (self.0 as f64 / 1e3).fmt(f)
    }
}

impl Serialize for Rating {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_f64(self.0 as f64 / 1e3)
    }
}

impl Choice {
    /// The rating with its parts, and what it beat.
    pub fn rationale(&self) -> String {
        let mut text = format!("rated {}", self.rating);
        for (index, Term { source, worth, .. }) in self.terms.iter().enumerate() {
            text += &match (self.terms.len(), index) {
                (1, _) => format!(" for {source}"),
                (_, 0) => format!(": {worth} for {source}"),
                _ => format!(", {worth} for {source}"),
            };
        }
        if self.immediate {
            text += "; immediate";
        }
        match &self.runner_up {
            Some(Rival { sentence, rating, margin: Margin::Choice }) => {
                format!("{text}; chosen by hand over {sentence}, rated {rating}")
            }
            Some(Rival { sentence, rating, .. }) => format!("{text}; next best is {sentence}, rated {rating}"),
            None => text + "; nothing else could run",
        }
    }
}

pub(crate) fn seconds<S: Serializer>(time: &Micros, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_f64(*time as f64 / SECOND as f64)
}

/// A text as it is written in a program, with control characters made visible.
pub fn quoted(text: &str) -> String {
    let mut quoted = String::from('"');
    for character in text.chars() {
        match character {
            '"' | '\\' | '{' | '}' => quoted.extend(['\\', character]),
            _ if character.is_control() => quoted.extend(character.escape_default()),
            _ => quoted.push(character),
        }
    }
    quoted + "\""
}

/// The text, cut after so many characters.
pub fn clipped(text: &str, most: usize) -> String {
    text.char_indices().nth(most).map_or_else(|| text.into(), |(cut, _)| format!("{}…", &text[..cut]))
}
