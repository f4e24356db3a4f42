//! Tokens to words: what the layout prints, each with the space, line break and comments that go before it.

use super::Source;
use super::roles::{self, Level, Role};
use crate::source::Span;
use crate::syntax::lexer::Kind;
use unicode_width::UnicodeWidthStr;

/// A token, or a whole text. The last word is empty, and holds the comments at the end of the file.
pub struct Word<'a> {
    pub text: &'a str,
    pub width: usize,
    pub role: Role,
    /// For an opening bracket or brace, the position of the word that closes it.
    pub closer: Option<usize>,
    /// What parts it from the word before, when they share a line.
    pub joint: &'static str,
    pub starts_line: bool,
    pub after_blank_line: bool,
    pub comments: Vec<Comment<'a>>,
    span: Span,
}

pub struct Comment<'a> {
    pub text: &'a str,
    pub starts_line: bool,
    pub after_blank_line: bool,
}

impl Word<'_> {
    pub fn starts_item(&self) -> bool {
        matches!(self.role, Role::Item | Role::Field)
    }

    pub fn opens(&self) -> bool {
        matches!(self.text, "(" | "[" | "{")
    }

    pub fn closes(&self) -> bool {
        matches!(self.text, ")" | "]" | "}")
    }
}

/// The level of the gap between two words, if the style lets a line go on there.
pub fn gap(before: &Word, word: &Word) -> Option<Level> {
    match (before.role, word.role) {
        _ if word.closes() => None,
        (Role::Infix(level), _) => Some(level),
        (_, Role::Qualifier) => Some(Level::Qualifier),
        _ => None,
    }
}

pub fn words<'a>(source: &Source<'a>) -> Vec<Word<'a>> {
    let mut words = from_tokens(source);
    roles::find(&source.declarations, |offset, role| {
        let at = words.partition_point(|word| word.span.start < offset) - usize::from(role == Role::AfterKey);
        words[at].role = if role == Role::AfterKey { Role::Field } else { role };
    });
    let mut words = without_separators(words);
    attach_comments(source, &mut words);
    let mut open = Vec::new();
    for at in 1..words.len() {
        words[at].joint = joint(&words[at - 1], &words[at]);
        settle_break(&mut words, at);
        if words[at].opens() {
            open.push(at);
        } else if words[at].closes()
            && let Some(opener) = open.pop()
        {
            words[opener].closer = Some(at);
        }
    }
    words
}

fn from_tokens<'a>(source: &Source<'a>) -> Vec<Word<'a>> {
    let mut words = Vec::new();
    let mut open_texts = Vec::new();
    for token in &source.lexed.tokens {
        let span = match token.kind {
            Kind::TextStart => {
                open_texts.push(token.span);
                continue;
            }
            Kind::TextEnd => open_texts.pop().unwrap_or(token.span).to(token.span),
            Kind::End => Span { start: u32::MAX, end: u32::MAX, ..token.span },
            _ => token.span,
        };
        if open_texts.is_empty() {
            let text = source.text.get(span.range()).unwrap_or_default();
            let role = match text {
                "" => Role::Item,
                "," => Role::Infix(Level::Comma),
                "=" | "+=" | "-=" => Role::Infix(Level::Assignment),
                _ => Role::Plain,
            };
            words.push(Word {
                text,
                width: text.width(),
                role,
                closer: None,
                joint: "",
                starts_line: false,
                after_blank_line: false,
                comments: Vec::new(),
                span,
            });
        }
    }
    words
}

/// Drops each `;` and `,` between items. The layout puts one back where two items share a line.
fn without_separators(words: Vec<Word>) -> Vec<Word> {
    let mut kept: Vec<Word> = Vec::with_capacity(words.len());
    for word in words {
        if word.starts_item() || word.text == "}" {
            while kept.pop_if(|last| matches!(last.text, ";" | ",")).is_some() {}
        }
        kept.push(word);
    }
    kept
}

fn attach_comments<'a>(source: &Source<'a>, words: &mut [Word<'a>]) {
    let mut comments = source.lexed.comments.iter().peekable();
    let mut end = 0;
    let mut line_ends_before = |span: Span| {
        let between = source.text.get(end..span.start as usize).unwrap_or_default();
        end = span.end as usize;
        between.matches(['\n', '\r']).count() - between.matches("\r\n").count()
    };
    for word in words {
        while let Some(span) = comments.next_if(|comment| comment.start < word.span.start) {
            let (text, line_ends) = (source.text[span.range()].trim_end(), line_ends_before(*span));
            word.comments.push(Comment { text, starts_line: line_ends > 0, after_blank_line: line_ends > 1 });
        }
        let line_ends = line_ends_before(word.span);
        (word.starts_line, word.after_blank_line) = (line_ends > 0, line_ends > 1);
    }
}

fn joint(before: &Word, word: &Word) -> &'static str {
    let is_infix = |word: &Word| matches!(word.role, Role::Infix(_));
    match (before.text, word.text) {
        ("{", _) => " ",
        _ if word.role == Role::Item => "; ",
        _ if word.role == Role::Field => ", ",
        ("(" | "[" | ".", _) | (_, ")" | "]" | "." | "," | ":" | "?") => "",
        // A sign, and the slash of `std/NAME`.
        ("-" | "/", _) if !is_infix(before) => "",
        (_, "/") if !is_infix(word) => "",
        (_, "(") if word.role != Role::Grouping => "",
        _ if word.role == Role::Index => "",
        _ => " ",
    }
}

/// Keeps the author's line break before the word at `at` if the style has one there, or a comment needs it.
fn settle_break(words: &mut [Word], at: usize) {
    let [before, word, rest @ ..] = &mut words[at - 1..] else { return };
    word.after_blank_line &= word.starts_item() || before.text == "," || !word.comments.is_empty();
    if !word.comments.is_empty() {
        word.starts_line = true;
        return;
    }
    let is_kept = match word.role {
        Role::Item | Role::Field | Role::Infix(Level::Then | Level::Else) => true,
        Role::Infix(_) => {
            // Inside brackets an operator may start a line. It moves to the end of the line above, as elsewhere.
            if let [next, ..] = rest {
                next.starts_line |= word.starts_line;
            }
            false
        }
        _ if word.closes() => word.text == "}" && before.text != "{",
        _ => before.opens() || gap(before, word).is_some(),
    };
    word.starts_line &= is_kept;
}
