//! Text to a syntax tree. Broken text still gives a tree, with diagnostics beside it.

pub mod ast;
pub mod lexer;
pub mod literal;
mod parser;

pub use parser::{
    CLAUSE_KEYWORDS, COMMAND_KEYWORDS, CURSOR, DECLARATION_KEYWORDS, GUARD_KEYWORDS, SENTENCE_ENDS, STATEMENT_KEYWORDS,
    STEP_KEYWORDS, parse, parse_at_cursor, parse_commands, parse_expression, parse_sentence,
};
