//! How code ends early, and the limits that keep a runaway program from running for ever.

use opportune_lang::{Diagnostic, Span};
use serde::{Deserialize, Serialize};

/// Why code did not reach its end.
#[derive(Debug, Clone)]
pub enum Interruption {
    /// A `fail` statement, with its reason.
    Failure(Span, String),
    Error(RunError),
}

pub type Fallible<T> = Result<T, Box<Interruption>>;

/// An error that stops the run.
#[derive(Debug, Clone)]
pub struct RunError {
    pub span: Span,
    pub message: String,
    /// The outermost call on the way to the error.
    pub call: Option<Span>,
    /// What the agent was doing, innermost first.
    pub context: Vec<String>,
}

#[cold]
pub fn fault<T>(span: Span, message: impl Into<String>) -> Fallible<T> {
    Err(Box::new(Interruption::Error(RunError { span, message: message.into(), call: None, context: Vec::new() })))
}

impl Interruption {
    /// Says what the agent was doing, unless something nearer to the error already has.
    #[cold]
    pub fn during(mut self: Box<Self>, context: impl FnOnce() -> Vec<String>) -> Box<Self> {
        if let Interruption::Error(error) = &mut *self
            && error.context.is_empty()
        {
            error.context = context();
        }
        self
    }

    #[cold]
    pub fn within(mut self: Box<Self>, agent: &str) -> Box<Self> {
        if let Interruption::Error(error) = &mut *self {
            error.context.push(format!("in the agent `{agent}`"));
        }
        self
    }

    pub fn into_error(self) -> RunError {
        match self {
            Interruption::Error(error) => error,
            Interruption::Failure(span, reason) => {
                RunError { span, message: format!("failed: {reason}"), call: None, context: Vec::new() }
            }
        }
    }
}

impl RunError {
    pub fn diagnostic(&self) -> Diagnostic {
        let mut diagnostic = Diagnostic::error(self.span, &self.message);
        diagnostic.help(self.context.join("\n")).notes.extend(self.call.map(|call| (call, "in this call".into())));
        diagnostic
    }
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Limits {
    /// `while` rounds, and adoptions, in one effect or one settling.
    pub rounds: u64,
    /// How deep calls nest, and plans.
    pub depth: u32,
    /// Possible actions stored on the agenda.
    pub agenda: usize,
    /// Elements of a list; a text may have ten times as many bytes.
    pub length: usize,
    /// Agents that exist at one time.
    pub agents: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { rounds: 10_000_000, depth: 1_000, agenda: 10_000_000, length: 10_000_000, agents: 200_000 }
    }
}

/// Why a run cannot go on.
#[derive(Debug, Clone)]
pub enum Error {
    Run(Box<RunError>),
    /// The record that was taken last does not fit the program. Nothing was changed.
    Input(crate::Rejection),
}

impl std::fmt::Display for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Error::Run(error) => f.write_str(&error.message),
            Error::Input(rejection) => f.write_str(&rejection.message),
        }
    }
}

impl std::error::Error for Error {}
