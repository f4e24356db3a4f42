//! The formatter: one style, no options.
//!
//! It prints the tokens, not the tree, so it can lose nothing: the tree only says what part a token plays.

mod layout;
mod meaning;
mod roles;
mod words;

use crate::diagnostic::Diagnostic;
use crate::source::Sources;
use crate::syntax::{self, ast::Declaration, lexer};

const BYTE_ORDER_MARK: &str = "\u{FEFF}";
/// Enough to describe and to drop the deepest tree that the parser accepts.
const STACK: usize = 32 << 20;

/// The text in the one style, with its byte-order mark, if any, and the line end of its first line.
///
/// A text with syntax errors gives those instead. Their spans are in [`Sources::MAIN`].
pub fn format(text: &str) -> Result<String, Vec<Diagnostic>> {
    stacker::maybe_grow(STACK, STACK, || {
        let source = Source::read(text)?;
        let mut formatted = layout::lay_out(words::words(&source));
        if text.split_once('\n').is_some_and(|(first, _)| first.ends_with('\r')) {
            formatted = formatted.replace('\n', "\r\n");
        }
        if text.starts_with(BYTE_ORDER_MARK) {
            formatted.insert_str(0, BYTE_ORDER_MARK);
        }
        if formatted != text {
            meaning::is_kept(&source, &formatted)?;
        }
        Ok(formatted)
    })
}

/// A text with no syntax errors.
struct Source<'a> {
    text: &'a str,
    lexed: lexer::Tokens,
    declarations: Vec<Declaration>,
}

impl<'a> Source<'a> {
    fn read(text: &'a str) -> Result<Self, Vec<Diagnostic>> {
        let mut diagnostics = Vec::new();
        let declarations = syntax::parse(Sources::MAIN, text, &mut diagnostics);
        if diagnostics.iter().any(Diagnostic::is_error) {
            return Err(diagnostics);
        }
        Ok(Self { text, lexed: lexer::lex(Sources::MAIN, text, &mut diagnostics), declarations })
    }
}
