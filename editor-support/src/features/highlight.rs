//! The kind of each token. It covers the whole language, so an editor needs no grammar of its own.

use super::describe::{self, Kind};
use super::{glossary, lex};
use opportune_lang::syntax::lexer::Kind as Lexed;
use opportune_lang::{Analysis, FileId, Span};

#[derive(Debug, Clone, Copy)]
pub struct Highlight {
    pub span: Span,
    pub kind: Kind,
    pub declares: bool,
}

/// In order. None crosses a line end.
pub fn highlights(analysis: &Analysis, file: FileId) -> Vec<Highlight> {
    let text = &analysis.sources().file(file).text;
    let lexed = lex(file, text);
    let mut own_words = foldhash::HashMap::default();
    let mut found: Vec<Highlight> =
        lexed.comments.iter().map(|&span| Highlight { span, kind: Kind::Comment, declares: false }).collect();
    for token in lexed.tokens {
        let is_word = matches!(token.kind, Lexed::Name | Lexed::Variable);
        let mention = if is_word { analysis.mentions_at(token.span).last() } else { None };
        let kind = match (token.kind, mention) {
            (Lexed::Variable, _) => Some(Kind::Variable),
            (_, Some(mention)) => Some(describe::kind(analysis, mention.symbol)),
            (Lexed::Name, None) => *own_words.entry(&text[token.span.range()]).or_insert_with_key(|word| {
                glossary::look_up(word)
                    .map(|term| term.kind)
                    .or(glossary::CONNECTIVES.contains(word).then_some(Kind::Keyword))
            }),
            (Lexed::Number, _) => Some(Kind::Number),
            (Lexed::TextStart | Lexed::Characters | Lexed::Escape | Lexed::TextEnd, _) => Some(Kind::Text),
            _ => None,
        };
        let declares = mention.is_some_and(|mention| mention.declares);
        found.extend(kind.map(|kind| Highlight { span: token.span, kind, declares }));
    }
    found.sort_by_key(|highlight| highlight.span);
    found
}
