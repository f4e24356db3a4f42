//! Tokens to a syntax tree, by recursive descent. This file holds the cursor and the recovery from errors.
//!
//! No word is a keyword everywhere, and every mistake gets its own message and a place to go on from,
//! which is why this layer is not part of the pest grammar.

mod agent;
mod cursor;
mod declaration;
mod expression;
mod statement;

use super::ast::{Block, Declaration, Expr, Name, Sentence};
use super::lexer::{self, Kind, Token};
use crate::diagnostic::Diagnostic;
use crate::source::{FileId, Span};

pub use cursor::{CURSOR, parse_at_cursor};
pub use declaration::{CLAUSE_KEYWORDS, DECLARATION_KEYWORDS};
pub use statement::{COMMAND_KEYWORDS, GUARD_KEYWORDS, SENTENCE_ENDS, STATEMENT_KEYWORDS, STEP_KEYWORDS};

/// Deeper trees are refused, so that nothing that walks one can run out of stack.
const DEEPEST: u32 = 1_000;

pub fn parse(file: FileId, text: &str, diagnostics: &mut Vec<Diagnostic>) -> Vec<Declaration> {
    Parser::new(file, text, diagnostics).declarations()
}

/// What a test holds, with no braces around it.
pub fn parse_commands(file: FileId, text: &str, diagnostics: &mut Vec<Diagnostic>) -> Option<Block> {
    let mut parser = Parser { keywords: &COMMAND_KEYWORDS, ..Parser::new(file, text, diagnostics) };
    let mut statements = Vec::new();
    while parser.token().kind != Kind::End {
        statements.push(parser.recovering(Parser::statement)?);
        parser.end_of_item();
        while parser.eat_across_lines(";") {}
    }
    Some(Block { statements, span: Span { file, start: 0, end: text.len() as u32 } })
}

pub fn parse_expression(file: FileId, text: &str, diagnostics: &mut Vec<Diagnostic>) -> Option<Expr> {
    Parser::new(file, text, diagnostics).alone(Parser::expression)
}

pub fn parse_sentence(file: FileId, text: &str, diagnostics: &mut Vec<Diagnostic>) -> Option<Sentence> {
    Parser::new(file, text, diagnostics).alone(Parser::sentence)
}

/// An error that is already among the diagnostics.
struct Reported;

type Parsed<T> = Result<T, Reported>;

struct Parser<'a> {
    text: &'a str,
    tokens: Vec<Token>,
    at: usize,
    /// The word or symbol at the cursor.
    current: &'a str,
    /// How many `(` and `[` are open; inside them a line end means nothing.
    brackets: u32,
    depth: u32,
    /// The deepest level in the operand that is being parsed, which sinks as operators pile up on it.
    lowest: u32,
    failures: u32,
    /// The last text that was not closed, and so may have swallowed a `}`.
    open_text: Option<Span>,
    /// The steps or commands that may stand in the current block.
    keywords: &'static [&'static str],
    /// For completion: the keywords that could stand at the cursor.
    offered: Option<Vec<String>>,
    diagnostics: &'a mut Vec<Diagnostic>,
}

impl<'a> Parser<'a> {
    fn new(file: FileId, text: &'a str, diagnostics: &'a mut Vec<Diagnostic>) -> Self {
        let tokens = lexer::lex(file, text, diagnostics).tokens;
        let mut parser = Parser {
            text,
            tokens,
            at: 0,
            current: "",
            brackets: 0,
            depth: 0,
            lowest: 0,
            failures: 0,
            open_text: None,
            keywords: &[],
            offered: None,
            diagnostics,
        };
        parser.current = parser.word_of(parser.token());
        parser
    }

    /// Parses an item that must be the whole text.
    fn alone<T>(mut self, item: impl FnOnce(&mut Self) -> Parsed<T>) -> Option<T> {
        let parsed = self.recovering(item)?;
        if self.token().kind != Kind::End {
            self.continue_line();
            self.expected("nothing more");
        }
        Some(parsed)
    }

    fn ahead(&self, distance: usize) -> Token {
        self.tokens[(self.at + distance).min(self.tokens.len() - 1)]
    }

    fn token(&self) -> Token {
        self.tokens[self.at]
    }

    fn previous(&self) -> Span {
        self.tokens[self.at.saturating_sub(1)].span
    }

    fn written(&self, span: Span) -> &'a str {
        &self.text[span.range()]
    }

    /// The word or symbol `distance` tokens ahead; empty for any other token.
    fn word_ahead(&self, distance: usize) -> &'a str {
        if distance == 0 { self.current } else { self.word_of(self.ahead(distance)) }
    }

    fn word_of(&self, token: Token) -> &'a str {
        if matches!(token.kind, Kind::Name | Kind::Symbol) { self.written(token.span) } else { "" }
    }

    /// A bracket that was left open does not swallow the next declaration.
    fn on_new_line(&self) -> bool {
        self.token().starts_line && (self.brackets == 0 || self.at_declaration())
    }

    /// The next word or symbol, if it goes on with the current line.
    fn word(&self) -> &'a str {
        if self.on_new_line() { "" } else { self.word_ahead(0) }
    }

    fn at_kind(&self, kind: Kind) -> bool {
        !self.on_new_line() && self.token().kind == kind
    }

    fn at_end_of_item(&self) -> bool {
        self.token().starts_line || self.token().kind == Kind::End || matches!(self.word(), ";" | "}")
    }

    fn touches_previous(&self) -> bool {
        self.previous().end == self.token().span.start
    }

    fn advance(&mut self) -> Span {
        let span = self.token().span;
        self.at = (self.at + 1).min(self.tokens.len() - 1);
        self.current = self.word_of(self.token());
        span
    }

    fn eat(&mut self, word: &str) -> bool {
        self.offer(&[word]);
        let found = self.word() == word;
        if found {
            self.advance();
        }
        found
    }

    /// Takes `word` even from the start of the next line.
    fn eat_across_lines(&mut self, word: &str) -> bool {
        self.offer_across_lines(&[word]);
        let found = self.word_ahead(0) == word;
        if found {
            self.advance();
        }
        found
    }

    /// Lets the line go on, as it does after a comma or an operator.
    fn continue_line(&mut self) {
        if !self.at_declaration() && self.word_ahead(0) != "}" {
            self.tokens[self.at].starts_line = false;
        }
    }

    fn expect(&mut self, word: &str, purpose: &str) -> Parsed<()> {
        if self.eat(word) || self.is_cut() { Ok(()) } else { Err(self.expected(&format!("`{word}` {purpose}"))) }
    }

    fn take_name(&mut self) -> Name {
        let span = self.advance();
        Name { text: self.written(span).into(), span }
    }

    fn name(&mut self, what: &str) -> Parsed<Name> {
        if self.at_kind(Kind::Name) || self.is_cut() { Ok(self.take_name()) } else { Err(self.expected(what)) }
    }

    fn variable(&mut self) -> Parsed<Name> {
        if self.at_kind(Kind::Name) {
            let name = self.take_name();
            let text = format!("@{}", name.text);
            self.error(name.span, "a variable starts with `@`").rewrite(&text);
            return Ok(Name { text: text.into(), ..name });
        }
        if self.at_kind(Kind::Variable) || self.is_cut() {
            Ok(self.take_name())
        } else {
            Err(self.expected("a variable, such as `@x`"))
        }
    }

    fn error(&mut self, span: Span, message: impl Into<String>) -> &mut Diagnostic {
        self.diagnostics.push_mut(Diagnostic::error(span, message))
    }

    fn fail(&mut self, span: Span, message: impl Into<String>, help: &str) -> Reported {
        self.error(span, message).help(help);
        Reported
    }

    /// Reports that the next token is not `what`.
    fn expected(&mut self, what: &str) -> Reported {
        let token = self.token();
        let written = self.written(token.span);
        if token.kind == Kind::End || self.on_new_line() {
            let ended = if token.kind == Kind::End { "file" } else { "line" };
            self.error(self.previous(), format!("expected {what} after this, but the {ended} ends"));
        } else if token.kind == Kind::Stray {
            self.diagnostics.push(lexer::stray(token.span, written));
        } else if written == "/" && self.word_ahead(1) == "/" {
            self.error(token.span.to(self.ahead(1).span), "a comment starts with `#`").rewrite("#");
        } else {
            let found = if token.kind == Kind::TextStart { "a text".into() } else { format!("`{written}`") };
            let error = self.error(token.span, format!("expected {what}, but found {found}"));
            if written == "=" {
                error.help("to compare two values, write `==`").fix(token.span, "==");
            }
        }
        Reported
    }

    fn refuse_leading_operator(&mut self) -> Parsed<()> {
        let word = self.word();
        if !matches!(word, "and" | "or" | "+" | "-" | "*" | "??" | "==" | "!=" | "<" | "<=" | ">" | ">=") {
            return Ok(());
        }
        let help = "a line goes on only after an operator: move it to the end of the line above";
        Err(self.fail(self.token().span, format!("a line cannot start with `{word}`"), help))
    }

    /// Counts one more level of the tree. The level is given back by [`Self::nested`] or on recovery.
    fn deepen(&mut self) -> Parsed<()> {
        self.depth += 1;
        self.reach(self.depth)
    }

    /// Counts one more level above all of the operand so far.
    fn sink(&mut self) -> Parsed<()> {
        self.reach(self.lowest + 1)
    }

    fn reach(&mut self, level: u32) -> Parsed<()> {
        self.lowest = self.lowest.max(level);
        if level > DEEPEST {
            let message = format!("this nests more than {DEEPEST} levels deep");
            return Err(self.fail(self.token().span, message, "give some parts a name, with `let` or `fn`"));
        }
        Ok(())
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let depth = self.depth;
        self.deepen()?;
        let parsed = crate::with_stack(|| parse(self));
        self.depth = depth;
        parsed
    }

    /// Parses what stands between the opening bracket at the cursor and `closer`.
    fn bracketed<T>(&mut self, closer: &str, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let opener = self.advance();
        self.brackets += 1;
        let parsed = parse(self)?;
        if !self.eat(closer) && !self.is_cut() {
            if self.token().starts_line || matches!(self.word(), "}" | "{" | ";") {
                let message = format!("this `{}` is never closed", self.written(opener));
                let end = Span { start: self.previous().end, ..self.previous() };
                self.error(opener, message).help(format!("add `{closer}`")).fix(end, closer);
                return Err(Reported);
            }
            return Err(self.expected(&format!("`,` or `{closer}`")));
        }
        self.brackets -= 1;
        Ok(parsed)
    }

    /// Items parted by commas, up to `closer`.
    fn separated<T>(&mut self, closer: &str, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        while self.word() != closer {
            items.push(item(self)?);
            if !self.eat(",") {
                break;
            }
        }
        Ok(items)
    }

    /// One or more items parted by commas, after which a line goes on.
    fn series<T>(&mut self, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(",") {
            self.continue_line();
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// The items between braces. One that is broken is reported and left out.
    fn braced<T>(&mut self, commas: bool, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<(Vec<T>, Span)> {
        let opener = self.token().span;
        if !self.eat_across_lines("{") && !self.is_cut() {
            return Err(self.expected("`{`"));
        }
        let mut items = Vec::new();
        loop {
            while self.eat_across_lines(";") || (commas && self.eat(",")) {}
            if self.eat_across_lines("}") {
                break;
            }
            if self.token().kind == Kind::End || self.at_declaration() {
                if self.open_text.is_none_or(|text| text < opener) {
                    self.error(opener, "this `{` is never closed").help("add `}` where the block ends");
                }
                self.failures += 1;
                break;
            }
            items.extend(self.recovering(|parser| {
                let parsed = item(parser)?;
                if !(commas && parser.word() == ",") {
                    parser.end_of_item();
                }
                Ok(parsed)
            }));
        }
        items.shrink_to_fit();
        Ok((items, opener.to(self.previous())))
    }

    /// Reports and skips whatever follows a complete item on its line.
    fn end_of_item(&mut self) {
        if !self.at_end_of_item() {
            self.expected("the end of the line");
            self.skip_item(self.at);
        }
    }

    /// Parses the item at the cursor, or skips it.
    fn recovering<T>(&mut self, item: impl FnOnce(&mut Self) -> Parsed<T>) -> Option<T> {
        let (start, depth) = (self.at, self.depth);
        let starts_line = std::mem::replace(&mut self.tokens[start].starts_line, false);
        let parsed = item(self).ok();
        self.tokens[start].starts_line = starts_line;
        if parsed.is_none() {
            self.depth = depth;
            self.skip_item(start);
        }
        parsed
    }

    /// Moves past the item that began at `start`, with any blocks that it opens.
    fn skip_item(&mut self, start: usize) {
        self.failures += 1;
        self.brackets = 0;
        let mut braces = 0;
        while self.token().kind != Kind::End {
            if self.at > start {
                let before = self.written(self.previous());
                let goes_on = matches!(before, "," | "(" | "[" | "and" | "or" | "=" | "then" | "else")
                    || matches!(self.word_ahead(0), ")" | "]" | "else");
                let ends = matches!(self.word_ahead(0), ";" | "}") || (self.token().starts_line && !goes_on);
                if (braces == 0 && ends) || self.at_declaration() {
                    return;
                }
            }
            match self.word_ahead(0) {
                "{" => braces += 1,
                "}" if braces > 0 => braces -= 1,
                _ => {}
            }
            self.advance();
        }
    }
}
