//! One record for every problem, whether the parser, the checker or a run finds it.

use crate::source::{Sources, Span};
use std::fmt;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Severity {
    Error,
    Warning,
}

/// An edit that is likely to mend a problem.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Fix {
    pub span: Span,
    pub replacement: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Diagnostic {
    pub severity: Severity,
    pub span: Span,
    pub message: String,
    /// Other places that explain the problem.
    pub notes: Vec<(Span, String)>,
    pub help: Option<String>,
    pub fix: Option<Fix>,
}

impl Diagnostic {
    pub fn error(span: Span, message: impl Into<String>) -> Self {
        Self { severity: Severity::Error, span, message: message.into(), notes: Vec::new(), help: None, fix: None }
    }

    pub fn warning(span: Span, message: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(span, message) }
    }

    pub fn help(&mut self, help: impl Into<String>) -> &mut Self {
        self.help = Some(help.into());
        self
    }

    pub fn note(&mut self, span: Span, note: impl Into<String>) -> &mut Self {
        self.notes.push((span, note.into()));
        self
    }

    pub fn fix(&mut self, span: Span, replacement: impl Into<String>) -> &mut Self {
        self.fix = Some(Fix { span, replacement: replacement.into() });
        self
    }

    /// Offers `replacement` for the text that the diagnostic points at.
    pub fn rewrite(&mut self, replacement: impl Into<String>) -> &mut Self {
        let (span, replacement) = (self.span, replacement.into());
        self.help(format!("write `{replacement}`")).fix(span, replacement)
    }

    /// Offers the candidate nearest to `written`, if one is near enough to be a slip.
    pub fn suggest<'a>(&mut self, written: &str, candidates: impl IntoIterator<Item = &'a str>) -> &mut Self {
        match nearest(written, candidates) {
            Some(name) => self.rewrite(name).help(format!("did you mean `{name}`?")),
            None => self,
        }
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    /// The diagnostic with its source, for miette to draw.
    pub fn report(&self, sources: &Sources) -> impl miette::Diagnostic + use<> {
        let (name, extent) = sources.origin(self.span);
        let within = |span: Span| span.range().start - extent.start..span.range().end - extent.start;
        let mut labels = vec![miette::LabeledSpan::new_primary_with_span(None, within(self.span))];
        let mut help = Vec::from_iter(self.help.clone());
        for (span, note) in &self.notes {
            if span.file == self.span.file && sources.origin(*span).1 == extent {
                labels.push(miette::LabeledSpan::at(within(*span), note));
            } else {
                help.push(format!("{}: {note}", sources.place(*span)));
            }
        }
        let source = miette::NamedSource::new(name, sources.file(self.span.file).text[extent].into());
        Report { severity: self.severity, message: self.message.clone(), help: help.join("\n"), labels, source }
    }
}

/// Sorts by place, and drops repeats: an inherited clause is checked once for each action that inherits it.
pub(crate) fn tidy(diagnostics: &mut Vec<Diagnostic>) {
    diagnostics.sort_by(|a, b| (a.span, a.severity, &a.message).cmp(&(b.span, b.severity, &b.message)));
    diagnostics.dedup_by(|a, b| a.span == b.span && a.message == b.message);
}

/// The candidate within about one edit per three characters of `written`, letter case aside.
pub fn nearest<'a>(written: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let folded = written.to_lowercase();
    let length = folded.trim_start_matches('@').chars().count();
    let allowed = (length / 3).max(usize::from(length > 1));
    candidates
        .into_iter()
        .filter(|candidate| *candidate != written && candidate.len().abs_diff(written.len()) <= 4 * allowed)
        .map(|candidate| (strsim::osa_distance(&folded, &candidate.to_lowercase()), candidate))
        .filter(|(distance, _)| *distance <= allowed)
        .min()
        .map(|(_, candidate)| candidate)
}

/// `a`, `b` or `c`, with each item in backquotes.
pub fn listed(items: impl IntoIterator<Item = impl fmt::Display>, conjunction: &str) -> String {
    let items: Vec<String> = items.into_iter().map(|item| format!("`{item}`")).collect();
    match items.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} {conjunction} {last}", rest.join(", ")),
        _ => items.concat(),
    }
}

/// `1 cycle`, `2 cycles`.
pub fn counted(count: impl fmt::Display, noun: &str) -> String {
    let count = count.to_string();
    format!("{count} {noun}{}", if count == "1" { "" } else { "s" })
}

#[derive(Debug)]
struct Report {
    severity: Severity,
    message: String,
    help: String,
    labels: Vec<miette::LabeledSpan>,
    source: miette::NamedSource<std::sync::Arc<str>>,
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Report {}

impl miette::Diagnostic for Report {
    fn severity(&self) -> Option<miette::Severity> {
        Some(match self.severity {
            Severity::Error => miette::Severity::Error,
            Severity::Warning => miette::Severity::Warning,
        })
    }

    fn help(&self) -> Option<Box<dyn fmt::Display + '_>> {
        (!self.help.is_empty()).then(|| Box::new(&self.help) as _)
    }

    fn source_code(&self) -> Option<&dyn miette::SourceCode> {
        Some(&self.source)
    }

    fn labels(&self) -> Option<Box<dyn Iterator<Item = miette::LabeledSpan> + '_>> {
        Some(Box::new(self.labels.iter().cloned()))
    }
}
