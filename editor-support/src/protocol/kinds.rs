//! Our kinds of name, as the nearest that the protocol has.

use crate::features::Kind;
use lsp_types::{CompletionItemKind, SymbolKind};

pub const TOKEN_TYPES: [&str; 15] = [
    "class",
    "event",
    "struct",
    "method",
    "enumMember",
    "function",
    "decorator",
    "property",
    "variable",
    "macro",
    "type",
    "keyword",
    "string",
    "number",
    "comment",
];

pub fn token_type(kind: Kind) -> usize {
    let name = match kind {
        Kind::Concept => "class",
        Kind::Event => "event",
        Kind::Record => "struct",
        Kind::Action => "method",
        Kind::Object => "enumMember",
        Kind::Function => "function",
        Kind::Modifier => "decorator",
        Kind::Field => "property",
        Kind::Variable => "variable",
        Kind::TemplateWord => "macro",
        Kind::Type => "type",
        Kind::Keyword => "keyword",
        Kind::Text | Kind::Test => "string",
        Kind::Number => "number",
        Kind::Comment => "comment",
    };
    TOKEN_TYPES.iter().position(|&own| own == name).unwrap_or_default()
}

pub fn symbol(kind: Kind) -> SymbolKind {
    match kind {
        Kind::Concept => SymbolKind::Class,
        Kind::Event => SymbolKind::Event,
        Kind::Record => SymbolKind::Struct,
        Kind::Action => SymbolKind::Method,
        Kind::Object => SymbolKind::Constant,
        Kind::Modifier => SymbolKind::Operator,
        Kind::Field => SymbolKind::Field,
        _ => SymbolKind::Function,
    }
}

pub fn completion(kind: Kind) -> CompletionItemKind {
    match kind {
        Kind::Concept | Kind::Type => CompletionItemKind::Class,
        Kind::Event => CompletionItemKind::Event,
        Kind::Record => CompletionItemKind::Struct,
        Kind::Action => CompletionItemKind::Method,
        Kind::Object => CompletionItemKind::Constant,
        Kind::Function => CompletionItemKind::Function,
        Kind::Modifier => CompletionItemKind::Operator,
        Kind::Field => CompletionItemKind::Field,
        Kind::Variable => CompletionItemKind::Variable,
        _ => CompletionItemKind::Keyword,
    }
}
