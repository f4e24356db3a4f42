//! Text to tokens, by the grammar in `tokens.pest`.

use crate::diagnostic::Diagnostic;
use crate::source::{FileId, Span};
use pest::Parser;

#[derive(pest_derive::Parser)]
#[grammar = "syntax/tokens.pest"]
struct Grammar;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Name,
    Variable,
    Number,
    Symbol,
    TextStart,
    Characters,
    Escape,
    HoleStart,
    HoleEnd,
    TextEnd,
    Stray,
    End,
}

#[derive(Debug, Clone, Copy)]
pub struct Token {
    pub kind: Kind,
    pub span: Span,
    /// Nothing but white space stands before it on its line.
    pub starts_line: bool,
}

#[derive(Debug, Default)]
pub struct Tokens {
    /// Always closed by a token of [`Kind::End`].
    pub tokens: Vec<Token>,
    pub comments: Vec<Span>,
    too_deep: Vec<Span>,
}

/// A text longer than this is lexed in parts, side by side.
const PART: usize = 64 << 10;

pub fn lex(file: FileId, text: &str, diagnostics: &mut Vec<Diagnostic>) -> Tokens {
    let mut lexed = lex_lines(file, text, 0, 2, text.len());
    diagnostics.extend(lexed.too_deep.drain(..).map(|span| Diagnostic::error(span, "these texts nest too deeply")));
    let end = text.trim_end().len() as u32;
    lexed.tokens.push(Token { kind: Kind::End, span: Span { file, start: end, end }, starts_line: true });
    lexed
}

/// No token crosses a line end, so a long text is halved at one, up to `halvings` times. The result has room for the
/// tokens of about `room` bytes, so that it seldom has to move.
fn lex_lines(file: FileId, text: &str, mut offset: usize, halvings: u32, room: usize) -> Tokens {
    let middle = text.ceil_char_boundary(text.len() / 2);
    if let Some(cut) = text[middle..].find('\n').map(|end| middle + end).filter(|_| halvings > 0 && text.len() > PART) {
        let half = |text, offset, room| move || lex_lines(file, text, offset, halvings - 1, room);
        let (first, second) = (half(&text[..cut], offset, room), half(&text[cut..], offset + cut, text.len() - cut));
        return std::thread::scope(|scope| {
            let thread = std::thread::Builder::new().spawn_scoped(scope, second);
            let (mut lexed, rest) = (first(), thread.ok().and_then(|thread| thread.join().ok()).unwrap_or_else(second));
            lexed.tokens.extend(rest.tokens);
            lexed.comments.extend(rest.comments);
            lexed.too_deep.extend(rest.too_deep);
            lexed
        });
    }
    let mut lexed = Tokens { tokens: Vec::with_capacity(room / 3), ..Tokens::default() };
    // A line at a time keeps pest's queue in the cache.
    for line in text.split_inclusive(['\n', '\r']) {
        lex_line(file, line.trim_ascii(), offset + line.len() - line.trim_ascii_start().len(), &mut lexed);
        offset += line.len();
    }
    lexed
}

fn lex_line(file: FileId, line: &str, offset: usize, lexed: &mut Tokens) {
    let span = |start: usize, end: usize| Span { file, start: (offset + start) as u32, end: (offset + end) as u32 };
    if line.is_empty() {
        return;
    }
    // Only pest's guard against running out of stack can refuse a line.
    let Ok(pairs) = Grammar::parse(Rule::tokens, line) else { return lexed.too_deep.push(span(0, 0)) };
    let mut starts_line = true;
    for pair in pairs.flatten() {
        let (start, end) = (pair.as_span().start(), pair.as_span().end());
        let (kind, end) = match pair.as_rule() {
            Rule::name => (Kind::Name, end),
            Rule::variable => (Kind::Variable, end),
            Rule::number => (Kind::Number, end),
            Rule::symbol => (Kind::Symbol, end),
            Rule::text => (Kind::TextStart, start + 1),
            Rule::characters => (Kind::Characters, end),
            Rule::escape => (Kind::Escape, end),
            Rule::hole => (Kind::HoleStart, start + 1),
            Rule::hole_end => (Kind::HoleEnd, end),
            Rule::text_end => (Kind::TextEnd, end),
            Rule::comment => return lexed.comments.push(span(start, end)),
            _ => (Kind::Stray, end),
        };
        lexed.tokens.push(Token { kind, span: span(start, end), starts_line });
        starts_line = false;
    }
}

/// What is wrong with a token of [`Kind::Stray`].
pub fn stray(span: Span, written: &str) -> Diagnostic {
    let mut characters = written.chars();
    let (first, last) = (characters.next().unwrap_or(' '), characters.next_back());
    let (message, replacement) = match (first, last) {
        ('“' | '”' | '„' | '‘', Some(_)) => {
            ("these are typographic quotes; a text needs plain ones", format!("\"{}\"", characters.as_str()))
        }
        ('\'', Some(_)) => ("a text needs double quotes", format!("\"{}\"", characters.as_str())),
        ('“' | '”' | '„', None) => ("this is a typographic quote; a text needs a plain one", "\"".into()),
        ('’' | '‘', None) => ("this is a typographic apostrophe; a name needs a plain one", "'".into()),
        ('–' | '—' | '−' | '‑', _) => ("this is a typographic dash, not a minus or a hyphen", "-".into()),
        ('&', _) => ("conditions are joined with a word", "and".into()),
        ('|', _) => ("conditions are joined with a word", "or".into()),
        ('!', _) => ("a condition is negated with a word", "not ".into()),
        ('≤', _) => ("this sign is spelled with two characters", "<=".into()),
        ('≥', _) => ("this sign is spelled with two characters", ">=".into()),
        ('≠', _) => ("this sign is spelled with two characters", "!=".into()),
        ('\'' | '_', None) => {
            return Diagnostic::error(span, format!("a name starts with a letter, and has `{first}` only inside it"));
        }
        ('@', _) => return Diagnostic::error(span, "`@` starts a variable, and needs a name right after it"),
        _ => return Diagnostic::error(span, format!("the character `{}` means nothing here", first.escape_debug())),
    };
    let mut diagnostic = Diagnostic::error(span, message);
    diagnostic.help(format!("write `{}`", replacement.trim_end())).fix(span, replacement);
    diagnostic
}
