//! Messages on standard error. A failure to write one is ignored, since there is nowhere left to report it.

use anstyle::{AnsiColor, Style};
use miette::{GraphicalReportHandler, GraphicalTheme};
use opportune::internal::Wording;
pub use opportune::internal::plain;
use opportune_lang::{Diagnostic, Sources};
use std::io::Write;

pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const NOTABLE: Style = AnsiColor::Yellow.on_default().bold();
pub const STRONG: Style = Style::new().bold();
pub const FAINT: Style = Style::new().dimmed();
pub const WORDING: Wording<Style> = Wording { strong: STRONG, faint: FAINT, bad: BAD };

/// A longer line is no use to a reader, so only its place is given.
const LONGEST_SHOWN: usize = 2_000;

pub fn say(text: &str) {
    let _ = writeln!(anstream::stderr(), "{text}");
}

pub fn error(message: &str) {
    say(&format!("{BAD}error{BAD:#}: {}", plain(message)));
}

pub fn warning(message: &str) {
    say(&format!("{NOTABLE}warning{NOTABLE:#}: {}", plain(message)));
}

pub fn note(message: &str) {
    say(&format!("{STRONG}note{STRONG:#}: {}", plain(message)));
}

/// The diagnostic with its source lines, in colour; the stream that it goes to strips that if it must.
pub fn render(diagnostic: &Diagnostic, sources: &Sources) -> String {
    let mut diagnostic = diagnostic.clone();
    diagnostic.message = plain(&diagnostic.message);
    diagnostic.help = diagnostic.help.as_deref().map(plain);
    let is_readable = |span: opportune_lang::Span| {
        let text = &sources.file(span.file).text;
        let (before, after) = text.split_at(span.start as usize);
        let lines = before.rsplit('\n').take(2).chain(after.split('\n').take(2 + sources.text(span).lines().count()));
        lines.into_iter().all(|line| line.len() <= LONGEST_SHOWN)
    };
    let mut text = String::new();
    if is_readable(diagnostic.span) && diagnostic.notes.iter().all(|(span, _)| is_readable(*span)) {
        let handler = GraphicalReportHandler::new_themed(GraphicalTheme::unicode()).with_wrap_lines(false);
        if handler.render_report(&mut text, &diagnostic.report(sources)).is_ok() {
            return text;
        }
    }
    let help = diagnostic.help.iter().map(|help| format!("  help: {help}\n")).collect::<String>();
    format!("{}: {}\n{help}", sources.place(diagnostic.span), diagnostic.message)
}
