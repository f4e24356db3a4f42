//! Text to tokens, by the grammar in `tokens.pest`.

use crate::diagnostic::Diagnostic;
use crate::source::{FileId, Span};
use pest::Parser;
use pest::error::InputLocation;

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
}

pub fn lex(file: FileId, text: &str, diagnostics: &mut Vec<Diagnostic>) -> Tokens {
    let mut lexed = Tokens::default();
    let span = |start: usize, end: usize| Span { file, start: start as u32, end: end as u32 };
    // No token crosses a line end, and a line at a time keeps pest's queue in the cache.
    let mut offset = 0;
    for line in text.split_inclusive(['\n', '\r']) {
        match Grammar::parse(Rule::tokens, line) {
            Ok(pairs) => {
                let mut starts_line = true;
                for pair in pairs.flatten() {
                    let (start, end) = (offset + pair.as_span().start(), offset + pair.as_span().end());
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
                        Rule::comment => {
                            lexed.comments.push(span(start, end));
                            continue;
                        }
                        _ => (Kind::Stray, end),
                    };
                    lexed.tokens.push(Token { kind, span: span(start, end), starts_line });
                    starts_line = false;
                }
            }
            // Only pest's guard against running out of stack can refuse a line.
            Err(error) => {
                let (InputLocation::Pos(at) | InputLocation::Span((at, _))) = error.location;
                diagnostics.push(Diagnostic::error(span(offset + at, offset + at), "these texts nest too deeply"));
            }
        }
        offset += line.len();
    }
    let end = text.trim_end().len();
    lexed.tokens.push(Token { kind: Kind::End, span: span(end, end), starts_line: true });
    lexed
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
        ('@', _) => return Diagnostic::error(span, "`@` starts a variable, and needs a name right after it"),
        _ => return Diagnostic::error(span, format!("the character `{}` means nothing here", first.escape_debug())),
    };
    let mut diagnostic = Diagnostic::error(span, message);
    diagnostic.help(format!("write `{}`", replacement.trim_end())).fix(span, replacement);
    diagnostic
}
