//! What an editor can ask. Places are byte offsets, and nothing here knows the protocol.

mod completion;
mod describe;
mod folding;
mod glossary;
mod hierarchy;
mod highlight;
mod hover;
mod outline;
mod references;
mod rename;
mod signature;
mod site;

pub use completion::{Completion, Completions, complete};
pub use describe::Kind;
pub use folding::{Fold, folds};
pub use hierarchy::{callees, callers, class_at, class_entry};
pub use highlight::{Highlight, highlights};
pub use hover::hover;
pub use outline::{Entry, outline, search};
pub use references::{definitions, occurrences, references};
pub use rename::{rename, renamed_span};
pub use signature::{Signature, signature};

use opportune_lang::FileId;
use opportune_lang::syntax::lexer::{self, Tokens};
use std::ops::Range;

/// Without its line end.
pub fn line_around(text: &str, offset: usize) -> Range<usize> {
    let start = text[..offset].rfind(['\n', '\r']).map_or(0, |end| end + 1);
    start..text[offset..].find(['\n', '\r']).map_or(text.len(), |end| offset + end)
}

/// With no closing token.
fn lex(file: FileId, text: &str) -> Tokens {
    let mut lexed = lexer::lex(file, text, &mut Vec::new());
    lexed.tokens.pop();
    lexed
}

/// Whether the letters of `typed` come in `name`, in order.
fn abbreviates(typed: &str, name: &str) -> bool {
    let mut letters = name.chars().flat_map(char::to_lowercase);
    typed.chars().flat_map(char::to_lowercase).all(|wanted| letters.any(|letter| letter == wanted))
}
