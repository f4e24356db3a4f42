//! Parsing for completion: which keywords could stand at the cursor, and a tree for text that stops there.

use super::Parser;
use crate::source::FileId;
use crate::syntax::ast::Declaration;
use crate::syntax::lexer::Kind;

/// The name that stands in for the word being typed.
pub const CURSOR: &str = "ǂcursor";

/// Parses a text that holds [`CURSOR`]. Whatever is still open where the text ends counts as closed.
pub fn parse_at_cursor(file: FileId, text: &str) -> (Vec<Declaration>, Vec<String>) {
    let mut ignored = Vec::new();
    let mut parser = Parser { offered: Some(Vec::new()), ..Parser::new(file, text, &mut ignored) };
    (parser.declarations(), parser.offered.unwrap_or_default())
}

impl Parser<'_> {
    pub(super) fn at_cursor(&self) -> bool {
        self.offered.is_some() && self.current == CURSOR
    }

    /// Notes that these keywords could stand next, if the cursor does.
    #[inline]
    pub(super) fn offer(&mut self, words: &[&str]) {
        if self.at_cursor() && !self.on_new_line() {
            self.offer_across_lines(words);
        }
    }

    #[inline]
    pub(super) fn offer_across_lines(&mut self, words: &[&str]) {
        if let Some(offered) = self.offered.as_mut().filter(|_| self.current == CURSOR) {
            offered.extend(words.iter().filter(|word| word.starts_with(char::is_alphabetic)).map(|&word| word.into()));
        }
    }

    /// Whether the rest is yet to be typed, and so is taken to be whatever the grammar needs.
    pub(super) fn is_cut(&self) -> bool {
        self.offered.is_some() && self.token().kind == Kind::End
    }
}
