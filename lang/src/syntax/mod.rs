//! Text to a syntax tree. Broken text still gives a tree, with diagnostics beside it.

pub mod ast;
pub mod lexer;
pub mod literal;
mod parser;

pub use parser::{
    CLAUSE_KEYWORDS, COMMAND_KEYWORDS, DECLARATION_KEYWORDS, SENTENCE_ENDS, STATEMENT_KEYWORDS, STEP_KEYWORDS, parse,
    parse_commands, parse_expression, parse_sentence,
};
