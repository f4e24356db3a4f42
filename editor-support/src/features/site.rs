//! The word being typed, and the declaration around it.

use super::{lex, line_around};
use opportune_lang::FileId;
use opportune_lang::syntax::DECLARATION_KEYWORDS;
use opportune_lang::syntax::lexer::Kind;

pub struct Site<'a> {
    /// The word as far as the cursor.
    pub typed: &'a str,
    /// From the start of the declaration to the word, and from the word to the next declaration.
    pub before: &'a str,
    pub after: &'a str,
    /// The cursor is where a name could be: not in a number, a text or a comment.
    pub takes_name: bool,
}

impl<'a> Site<'a> {
    pub fn new(text: &'a str, offset: usize) -> Self {
        let line = line_around(text, offset);
        // One more letter shows the lexer's view of an empty or unfinished word, such as `@` or `look-`.
        let head = format!("{}x", &text[line.start..offset]);
        let last = lex(FileId::default(), &head).tokens.pop();
        let word =
            last.filter(|last| matches!(last.kind, Kind::Name | Kind::Variable) && last.span.range().end == head.len());
        let start = word.map_or(offset, |word| line.start + word.span.range().start);
        let tail = lex(FileId::default(), &format!("x{}", &text[offset..line.end]));
        let end = tail.tokens.first().map_or(offset, |rest| offset + rest.span.range().end - 1);

        let mut above = text[..start].rmatch_indices(['\n', '\r']).map(|(at, _)| at + 1);
        let first = above.find(|&at| starts_declaration(&text[at..start])).unwrap_or(0);
        let mut below = text[end..].match_indices(['\n', '\r']).map(|(at, _)| end + at + 1);
        let last = below.find(|&at| starts_declaration(&text[at..])).unwrap_or(text.len());
        Self {
            typed: &text[start..offset],
            before: &text[first..start],
            after: &text[end..last],
            takes_name: word.is_some(),
        }
    }
}

/// `start` is a statement too.
fn starts_declaration(text: &str) -> bool {
    let starts_with = |keyword: &&str| text.strip_prefix(keyword).is_some_and(|rest| rest.starts_with(' '));
    DECLARATION_KEYWORDS.iter().filter(|&&keyword| keyword != "start").any(starts_with)
}
