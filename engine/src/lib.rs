//! The Opportune engine: Hayes-Roth's opportunistic control, on a lazy, indexed matcher.
//!
//! [`Knowledge`] is a compiled program, and an [`Agent`] is one run of it. In each cycle the agenda manager
//! (`agenda`) keeps the possible actions, the `control_plan` says which kinds are wanted, the `scheduler` picks
//! the best match, and the `executor` runs it on the `blackboard`.
//!
//! This crate knows nothing of syntax, files, terminals or the wall clock.

mod agenda;
mod agent;
mod blackboard;
mod budget;
mod calendar;
mod collector;
mod commit;
mod control_plan;
mod cycle;
mod datum;
mod dependency;
mod error;
mod executor;
pub mod explain;
mod filter;
mod heap;
mod input;
mod knowledge;
mod lifetimes;
mod matcher;
mod native;
mod observation;
mod prefetch;
mod reading;
mod recording;
mod reload;
mod scheduler;
mod session;
mod snapshot;
mod society;
mod specificity;
mod stimulus;
mod tape;
mod timeline;
mod timers;
pub mod trace;
mod value;
mod view;

pub use agent::{Agent, Options, Statistics};
pub use budget::Stopwatch;
pub use calendar::Calendar;
pub use cycle::{Ending, Horizon, Progress, Turn};
pub use datum::Datum;
pub use error::{Error, Limits, RunError};
pub use input::{Feed, NoInput, Record, Rejection, Upcoming};
pub use knowledge::Knowledge;
pub use native::{Arguments, Natives};
pub use reading::{NAME, Reading};
pub use recording::Mark;
pub use reload::Refusal;
pub use session::{Mismatch, Session};
pub use society::{AgentId, Card, Catalogue, Dispatch, Loss, Share, WIRE_VERSION};
pub use specificity::{Specificity, specificity};
pub use stimulus::Stimulus;
pub use tape::Tape;
pub use timeline::{Onward, Position, Timeline};
