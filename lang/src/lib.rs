//! The Opportune language: text in, a checked [`ir::Program`] or [`Diagnostic`]s out.
//!
//! This crate runs nothing and opens no file. Used files arrive through a [`Loader`].

mod check;
pub mod diagnostic;
mod format;
pub mod ir;
mod load;
pub mod source;
pub mod syntax;

pub use check::{Analysis, Mention, Offer, Offers, Prompt, Question, Symbol, Variables};
pub use diagnostic::{Diagnostic, Severity};
pub use format::format;
pub use load::{AGENTS, Archive, Loader};
pub use source::{File, FileId, Sources, Span};

/// What checking a program found.
pub struct Checked {
    pub sources: Sources,
    /// In the order of their places.
    pub diagnostics: Vec<Diagnostic>,
    /// Present if no diagnostic is an error.
    pub program: Option<ir::Program>,
}

/// Parses and checks `main` with the files that it uses.
pub fn check(main: File, loader: &mut dyn Loader) -> Checked {
    check_as(main, loader, false).0
}

/// As [`check`], with a prompt for a program that has no errors.
pub fn check_for_prompt(main: File, loader: &mut dyn Loader) -> (Checked, Option<Prompt>) {
    check_as(main, loader, true)
}

/// As [`check`], for an editor: errors or not, it keeps what each name stands for.
pub fn analyse(main: File, loader: &mut dyn Loader) -> Analysis {
    let (sources, declarations, diagnostics) = load::load(main, loader);
    Analysis::new(sources, declarations, diagnostics)
}

fn check_as(main: File, loader: &mut dyn Loader, interactive: bool) -> (Checked, Option<Prompt>) {
    let (sources, declarations, diagnostics) = load::load(main, loader);
    let (program, mut diagnostics, prompt) = check::program(&sources, &declarations, diagnostics, interactive);
    diagnostic::tidy(&mut diagnostics);
    let program = (!diagnostics.iter().any(Diagnostic::is_error)).then_some(program);
    let prompt = prompt.filter(|_| program.is_some());
    (Checked { sources, diagnostics, program }, prompt)
}

/// Runs one level of a recursion, on a new stack if this one could not hold the deepest expression.
#[inline]
pub fn with_stack<T>(level: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(512 << 10, 8 << 20, level)
}
