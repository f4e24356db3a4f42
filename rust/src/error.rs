//! The one error type, and the source excerpt that it shows.

use crate::wording::plain;
use opportune_lang::diagnostic::nearest;
use opportune_lang::{Diagnostic, Sources, Span};
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use unicode_width::UnicodeWidthStr;

/// How many characters of a long line are shown on each side of the place.
const SURROUNDINGS: usize = 100;
const MOST_SHOWN: usize = 20;

/// The result of anything in this crate that can go wrong.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a host's callback failed: `Err("no route".into())`, or any error through `?`.
pub type Failure = Box<dyn std::error::Error + Send + Sync>;

/// What went wrong. It displays with the source line, if there is one.
#[derive(Clone)]
pub struct Error(Box<Details>);

#[derive(Clone)]
struct Details {
    kind: ErrorKind,
    message: String,
    place: Option<Place>,
    text: String,
}

/// The kinds of [`Error`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A program or a query cannot be read, or has mistakes.
    Compile,
    /// A value does not fit the program, or the type that was asked for. Nothing has changed.
    Data,
    /// A run-time error, or a failed native function. The action is undone, its step has failed, and the agent can go on.
    Run,
    /// A run-time error that could not be undone. The agent can be queried, but runs no more.
    Fatal,
    /// A snapshot is damaged, or does not fit the program.
    Snapshot,
    /// The host left something unbound, or asked for something that is not there.
    Usage,
}

/// A place in a source file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Place {
    /// The file's name; `prompt` for a query.
    pub file: String,
    /// Counted from 1.
    pub line: usize,
    /// In characters, counted from 1.
    pub column: usize,
}

impl Error {
    /// What kind of error it is.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The first problem, without its excerpt.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// Where the first problem is.
    pub fn place(&self) -> Option<&Place> {
        self.0.place.as_ref()
    }

    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        let message = message.into();
        Self(Box::new(Details { kind, text: plain(&message), message, place: None }))
    }

    /// There must be at least one diagnostic.
    pub(crate) fn located(kind: ErrorKind, diagnostics: &[Diagnostic], sources: &Sources) -> Self {
        let mut texts: Vec<_> = diagnostics.iter().take(MOST_SHOWN).map(|each| render(each, sources)).collect();
        texts.extend((diagnostics.len() > MOST_SHOWN).then(|| format!("and {} more", diagnostics.len() - MOST_SHOWN)));
        let (message, place) = (diagnostics[0].message.clone(), Some(place(diagnostics[0].span, sources)));
        Self(Box::new(Details { kind, message, place, text: texts.join("\n\n") }))
    }

    /// `kind` is that of a run-time error.
    pub(crate) fn of_engine(kind: ErrorKind, error: opportune_engine::Error, sources: &Sources) -> Self {
        match error {
            opportune_engine::Error::Run(error) => Self::located(kind, &[error.diagnostic()], sources),
            opportune_engine::Error::Input(rejection) => {
                let field = rejection.field.map(|field| format!("the field `{field}`: ")).unwrap_or_default();
                Self::new(ErrorKind::Data, field + &rejection.message)
            }
        }
    }

    /// `owner` has no `what` of this name.
    pub(crate) fn unknown<'a>(
        kind: ErrorKind,
        (owner, what): (&str, &str),
        name: &str,
        known: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        let hint = nearest(name, known).map(|near| format!("; did you mean `{near}`?")).unwrap_or_default();
        Self::new(kind, format!("{owner} has no {what} `{name}`{hint}"))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.text)
    }
}

/// As `Display`, since this is what `unwrap` and a failing `main` show.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} error: {self}", self.0.kind)
    }
}

impl std::error::Error for Error {}

fn line_before(span: Span, sources: &Sources) -> &str {
    sources.file(span.file).text[..span.start as usize].rsplit('\n').next().unwrap_or_default()
}

fn place(span: Span, sources: &Sources) -> Place {
    let column = line_before(span, sources).chars().count() + 1;
    Place { file: sources.file(span.file).name.clone(), line: sources.line(span), column }
}

/// The place, and its first line with the span underlined.
fn excerpt(span: Span, sources: &Sources) -> String {
    let (Place { file, line, column }, before) = (place(span, sources), line_before(span, sources));
    let rest = sources.file(span.file).text[span.start as usize..].lines().next().unwrap_or_default();
    let (marked, after) = rest.split_at(rest.len().min(span.range().len()));
    let shown = |text: &str, skipped: usize| {
        plain(&text.chars().skip(skipped).take(SURROUNDINGS).collect::<String>()).replace('\t', "    ")
    };
    let after = if marked.chars().count() > SURROUNDINGS { "" } else { after };
    let (before, marked) = (shown(before, (column - 1).saturating_sub(SURROUNDINGS)), shown(marked, 0));
    let (margin, indent) = (" ".repeat(line.to_string().len()), " ".repeat(before.width()));
    let (file, after, carets) = (plain(&file), shown(after, 0), "^".repeat(marked.width().max(1)));
    format!("\n{margin}--> {file}:{line}:{column}\n{line} | {before}{marked}{after}\n{margin} | {indent}{carets}")
}

pub(crate) fn render(diagnostic: &Diagnostic, sources: &Sources) -> String {
    let mut text = plain(&diagnostic.message) + &excerpt(diagnostic.span, sources);
    for (span, note) in &diagnostic.notes {
        text += &format!("{} {}", excerpt(*span, sources), plain(note));
    }
    diagnostic.help.iter().flat_map(|help| help.lines()).for_each(|line| text += &format!("\n  = {}", plain(line)));
    text
}

/// Runs a host's callback. A panic is one more way for it to fail.
pub(crate) fn guarded<T>(callback: impl FnOnce() -> Result<T, Failure>) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(|| callback().map_err(|failure| failure.to_string()))).unwrap_or_else(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(format!("the host panicked: {}", message.unwrap_or("no message")))
    })
}
