//! Opportune is a blackboard reasoning engine. This crate runs it inside your program.
//!
//! Compile a [`Program`] once, and start any number of [`Agent`]s from it. Data goes in and out through serde.
//!
//! ```
//! use opportune::Program;
//! use serde::{Deserialize, Serialize};
//!
//! #[derive(Serialize)]
//! struct Reading { value: f64 }
//!
//! #[derive(Deserialize)]
//! struct Page { message: String }
//!
//! let program = Program::from_text(r#"
//!     event reading { value: number }
//!     output event page { message: text }
//!     action warn {
//!       on reading(value: @value)
//!       when @value > 100
//!       effect { emit page(message: "too hot: {@value}") }
//!     }"#)?;
//!
//! let mut agent = program.agent().start()?;
//! agent.emit("reading", &Reading { value: 120.5 })?;
//! agent.run()?;
//! assert_eq!(agent.take::<Page>("page")?[0].message, "too hot: 120.5");
//! # Ok::<(), opportune::Error>(())
//! ```
//!
//! # Values
//!
//! | In the program | In Rust |
//! |---|---|
//! | `int`, `number`, `bool`, `text` | Integers, floats, `bool`, strings |
//! | `time` | A [`Duration`](std::time::Duration), or a number of seconds |
//! | `[T]`, `T?` | Sequences, `Option` |
//! | A record, an event, an object | A struct or a map; the field `low_limit` stands for `low-limit` |
//! | A field that holds an object | The object's name, as a string or a unit variant, or else its single key |
//!
//! [`Value`] holds any of them.

#![warn(missing_docs)]
#![forbid(unsafe_code)]

mod agent;
mod builder;
mod calls;
mod convert;
mod error;
#[allow(missing_docs)]
mod files;
mod outputs;
mod program;
mod query;
mod run;
mod why;
#[allow(missing_docs)]
mod wording;

pub use agent::Agent;
pub use builder::AgentBuilder;
pub use calls::{Call, CallId};
pub use error::{Error, ErrorKind, Failure, Place, Result};
pub use opportune_engine::{Datum as Value, Limits};
pub use program::{Compiler, Program};
pub use query::Query;
pub use run::{Status, Stretch};
pub use why::{Why, WhyNot};

/// What an agent reports of itself. All of it can be serialized.
pub mod trace {
    pub use opportune_engine::explain::{Cause, Diagnosis, Listed, Moment, Reason, Standing, WhyNot as Obstacle};
    pub use opportune_engine::trace::{Choice, Entry, Event, Form, Margin, Rating, Rival, State, Term};
}

/// Shared with the `opportune` command, and not part of the interface.
#[doc(hidden)]
pub mod internal {
    pub use crate::files::*;
    pub use crate::wording::*;
}

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Manual;
