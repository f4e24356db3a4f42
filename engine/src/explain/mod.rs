//! Explanations, as data. Asking changes nothing that the run depends on.

mod chronicle;
mod diagnosis;
mod inquiry;
mod listing;
mod question;
mod why_not;

pub(crate) use chronicle::{Actor, Chronicle, Deed};
pub use diagnosis::Diagnosis;
pub(crate) use diagnosis::diagnose;
pub(crate) use inquiry::{Inquiry, Untried};
pub use listing::{AgendaView, Listed, Standing};
pub use question::{Answer, ObjectView, Probe};
pub use why_not::{Reason, WhyNot};

use opportune_lang::ir::Micros;
use serde::Serialize;

/// When something happened.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Moment {
    pub cycle: u64,
    #[serde(serialize_with = "crate::trace::seconds")]
    pub time: Micros,
}

/// One link in a chain of causes.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Cause {
    pub moment: Moment,
    /// Who did it: an action, a plan, a record, a timer.
    pub actor: String,
    pub deed: String,
}

/// A plan, a step or an alternative, in the tree of the control plan.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct PlanLine {
    pub depth: usize,
    pub text: String,
    pub stage: Stage,
    /// Its weight, its guards, and how far it has got.
    pub details: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub enum Stage {
    Done,
    Active,
    Suspended,
    ToCome,
    /// The first alternative of a `do`.
    Offered,
    Reserve,
    Failed,
}

impl crate::Agent {
    /// When `input-ended` came, if it has.
    pub fn input_ended(&self) -> Option<Moment> {
        self.perception.ended
    }

    /// The numbers of the calls that the host has still to answer.
    pub fn calls_out(&self) -> impl Iterator<Item = u64> {
        self.calls.out.keys().copied()
    }

    pub fn moment(&self) -> Moment {
        Moment { cycle: self.statistics.cycles, time: self.m.now }
    }
}
