//! Expressions and conditions, by precedence climbing.

use super::{Parsed, Parser, Reported};
use crate::source::Span;
use crate::syntax::ast::*;
use crate::syntax::lexer::Kind;
use crate::syntax::literal::{self, Literal};

/// How tightly an operator binds, loosest first.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Level {
    Comparison,
    OrElse,
    Sum,
    Product,
    Unary,
}

/// An operator's level, and the level of its right operand.
fn infix(word: &str) -> Option<(Operator, Level, Level)> {
    let comparison = |operator| (operator, Level::Comparison, Level::OrElse);
    Some(match word {
        "==" => comparison(Operator::Equal),
        "!=" => comparison(Operator::NotEqual),
        "<" => comparison(Operator::Less),
        "<=" => comparison(Operator::LessOrEqual),
        ">" => comparison(Operator::Greater),
        ">=" => comparison(Operator::GreaterOrEqual),
        "in" => comparison(Operator::In),
        "??" => (Operator::OrElse, Level::OrElse, Level::OrElse),
        "+" => (Operator::Add, Level::Sum, Level::Product),
        "-" => (Operator::Subtract, Level::Sum, Level::Product),
        "*" => (Operator::Multiply, Level::Product, Level::Unary),
        "/" => (Operator::Divide, Level::Product, Level::Unary),
        "%" => (Operator::Remainder, Level::Product, Level::Unary),
        _ => return None,
    })
}

impl Parser<'_> {
    fn node(&self, start: Span, kind: ExprKind) -> Expr {
        Expr { kind, span: start.to(self.previous()) }
    }

    pub(super) fn expression(&mut self) -> Parsed<Expr> {
        self.nested(|parser| {
            parser.chain("or", ExprKind::Or, |parser| parser.chain("and", ExprKind::And, Self::negation))
        })
    }

    /// An expression that may start on the next line.
    pub(super) fn continued_expression(&mut self) -> Parsed<Expr> {
        self.continue_line();
        self.expression()
    }

    fn chain(
        &mut self,
        word: &str,
        join: fn(Vec<Expr>) -> ExprKind,
        operand: impl Fn(&mut Self) -> Parsed<Expr>,
    ) -> Parsed<Expr> {
        let first = operand(self)?;
        if self.word() != word {
            return Ok(first);
        }
        let start = first.span;
        let mut operands = vec![first];
        while self.eat(word) {
            self.continue_line();
            operands.push(operand(self)?);
        }
        Ok(self.node(start, join(operands)))
    }

    fn negation(&mut self) -> Parsed<Expr> {
        let start = self.token().span;
        if self.eat("not") {
            let operand = self.nested(Self::negation)?;
            return Ok(self.node(start, ExprKind::Not(Box::new(operand))));
        }
        if self.ahead(1).kind == Kind::Variable && self.eat("let") {
            let name = self.take_name();
            self.expect("=", "and the variable's value")?;
            self.continue_line();
            let value = self.nested(Self::negation)?;
            return Ok(self.node(start, ExprKind::Let(name, Box::new(value))));
        }
        self.binary(Level::Comparison)
    }

    fn binary(&mut self, loosest: Level) -> Parsed<Expr> {
        let outer = std::mem::replace(&mut self.lowest, self.depth);
        let mut left = self.unary()?;
        let start = left.span;
        loop {
            let (kind, level) = match infix(self.word()) {
                Some((Operator::Divide, ..)) if self.word_ahead(1) == "/" => break,
                Some((operator, level, right)) if level >= loosest => {
                    self.advance();
                    self.continue_line();
                    let right = self.nested(|parser| parser.binary(right))?;
                    (ExprKind::Binary(operator, Box::new(left), Box::new(right)), level)
                }
                None if loosest == Level::Comparison && self.eat("is") => {
                    self.continue_line();
                    if self.word() == "not" {
                        return Err(self.fail(self.token().span, "there is no `is not`", "write `not @x is store`"));
                    }
                    (ExprKind::Is(Box::new(left), self.name("a concept's name")?), Level::Comparison)
                }
                _ => break,
            };
            left = self.node(start, kind);
            self.sink()?;
            if level == Level::Comparison {
                self.refuse_chain(&left)?;
                break;
            }
        }
        self.lowest = self.lowest.max(outer);
        Ok(left)
    }

    fn refuse_chain(&mut self, comparison: &Expr) -> Parsed<()> {
        if self.word() != "is" && !matches!(infix(self.word()), Some((_, Level::Comparison, _))) {
            return Ok(());
        }
        let operator = self.advance();
        self.binary(Level::OrElse)?;
        let (first, rest) = (self.written(comparison.span), self.written(operator.to(self.previous())));
        let middle = match &comparison.kind {
            ExprKind::Binary(operator, _, right) if *operator != Operator::In => Some(right.span),
            _ => None,
        };
        let rewritten = middle.map(|middle| format!("{first} and {} {rest}", self.written(middle)));
        let error = self.error(comparison.span.to(self.previous()), "comparisons do not chain");
        if let Some(rewritten) = rewritten {
            error.rewrite(rewritten);
        } else {
            error.help("put the first one in `( )`");
        }
        Ok(())
    }

    fn unary(&mut self) -> Parsed<Expr> {
        let start = self.token().span;
        if self.word() == "-" && self.ahead(1).kind != Kind::Number {
            self.advance();
            let operand = self.nested(Self::unary)?;
            return Ok(self.node(start, ExprKind::Negate(Box::new(operand))));
        }
        let mut value = self.primary()?;
        loop {
            let kind = if self.eat(".") {
                ExprKind::Field(Box::new(value), self.name("a field's name")?)
            } else if self.word() == "[" {
                ExprKind::Index(Box::new(value), Box::new(self.bracketed("]", Self::expression)?))
            } else {
                return Ok(value);
            };
            value = self.node(start, kind);
            self.sink()?;
        }
    }

    fn primary(&mut self) -> Parsed<Expr> {
        let (start, next) = (self.token().span, self.ahead(1));
        let names_concept = next.kind == Kind::Name && !matches!(self.word_ahead(1), "and" | "or" | "in" | "is");
        let kind = match self.word() {
            "if" => self.conditional()?,
            "add" if names_concept && (!next.starts_line || self.brackets > 0) => return self.add(),
            "not" => return Err(self.fail(start, "`not` binds too loosely to stand here", "put it in `( )`")),
            "and" | "or" => return Err(self.expected("a value")),
            _ if self.at_kind(Kind::Variable) && self.word_ahead(1) == ":" => {
                ExprKind::Pattern(Box::new(self.pattern()?))
            }
            _ => return self.atom(false),
        };
        Ok(self.node(start, kind))
    }

    /// A value with no operator outside brackets. In a sentence, only a `(` that touches a name is its own.
    pub(super) fn atom(&mut self, in_sentence: bool) -> Parsed<Expr> {
        let start = self.token().span;
        let kind = match self.word() {
            word @ ("true" | "false" | "none") => {
                self.advance();
                ExprKind::Literal(word.parse().map_or(Literal::None, Literal::Bool))
            }
            "(" => ExprKind::Parenthesised(Box::new(self.bracketed(")", Self::expression)?)),
            "[" => self.bracketed("]", Self::list)?,
            "-" if self.ahead(1).kind == Kind::Number => {
                self.advance();
                self.number("-")
            }
            _ if self.at_kind(Kind::Number) => self.number(""),
            _ if self.at_kind(Kind::TextStart) => ExprKind::Text(self.text_parts()?),
            _ if self.at_kind(Kind::Variable) => ExprKind::Variable(self.take_name()),
            _ if self.at_kind(Kind::Name) => {
                let name = self.take_name();
                if self.word() == "(" && (!in_sentence || self.touches_previous()) {
                    self.bracketed(")", |parser| parser.call(name))?
                } else {
                    ExprKind::Name(name)
                }
            }
            _ if self.is_cut() => ExprKind::Literal(Literal::None),
            _ => return Err(self.expected("a value")),
        };
        Ok(self.node(start, kind))
    }

    fn number(&mut self, sign: &str) -> ExprKind {
        let span = self.advance();
        let written = self.written(span);
        let value = if sign.is_empty() { literal::number(written) } else { literal::number(&[sign, written].concat()) };
        ExprKind::Literal(value.unwrap_or_else(|problem| {
            self.error(span, problem);
            if written.ends_with(char::is_alphabetic) { Literal::Time(1) } else { Literal::Int(1) }
        }))
    }

    fn conditional(&mut self) -> Parsed<ExprKind> {
        self.advance();
        let condition = self.expression()?;
        if !self.eat_across_lines("then") && !self.is_cut() {
            return Err(self.expected("`then` and a value"));
        }
        let then = self.continued_expression()?;
        if !self.eat_across_lines("else") && !self.is_cut() {
            return Err(self.expected("`else` and a value"));
        }
        Ok(ExprKind::If(Box::new(condition), Box::new(then), Box::new(self.continued_expression()?)))
    }

    fn list(&mut self) -> Parsed<ExprKind> {
        let mut elements = self.separated("]", Self::expression)?;
        if elements.len() == 1 && self.word() == "for" {
            return self.aggregate(None, elements.remove(0));
        }
        Ok(ExprKind::List(elements))
    }

    fn call(&mut self, name: Name) -> Parsed<ExprKind> {
        let mut arguments = self.separated(")", Self::argument)?;
        if matches!(arguments[..], [Argument { label: None, .. }]) && self.word() == "for" {
            return self.aggregate(Some(name), arguments.remove(0).value);
        }
        Ok(ExprKind::Call(name, arguments))
    }

    fn aggregate(&mut self, name: Option<Name>, value: Expr) -> Parsed<ExprKind> {
        self.advance();
        let condition = self.expression()?;
        let score = self.eat("by").then(|| self.expression()).transpose()?;
        Ok(ExprKind::Aggregate(Box::new(Aggregate { name, value, condition, score })))
    }

    fn argument(&mut self) -> Parsed<Argument> {
        let mut label = None;
        if self.at_kind(Kind::Name) && matches!(self.word_ahead(1), ":" | "=") {
            label = Some(self.take_name());
            let separator = self.advance();
            if self.written(separator) == "=" {
                self.error(separator, "a field and its value are parted by `:`").rewrite(":");
            }
        }
        Ok(Argument { label, value: self.expression()? })
    }

    pub(super) fn optional_arguments(&mut self) -> Parsed<Vec<Argument>> {
        if self.word() != "(" {
            return Ok(Vec::new());
        }
        self.bracketed(")", |parser| parser.separated(")", Self::argument))
    }

    pub(super) fn pattern(&mut self) -> Parsed<Pattern> {
        let start = self.token().span;
        let variable = self.at_kind(Kind::Variable).then(|| self.take_name());
        if variable.is_some() {
            self.expect(":", "and a concept or an event")?;
        }
        let class = self.name("the name of a concept or an event")?;
        let fields = self.optional_arguments()?;
        Ok(Pattern { variable, class, fields, span: start.to(self.previous()) })
    }

    pub(super) fn add(&mut self) -> Parsed<Expr> {
        let start = self.advance();
        let concept = self.name("the concept of the new object")?;
        let mut add = Add { concept, fields: self.optional_arguments()?, lasting: None, until: None };
        loop {
            if add.lasting.is_none() && self.eat("lasting") {
                add.lasting = Some(self.expression()?);
            } else if add.until.is_none() && self.eat("until") {
                add.until = Some(self.expression()?);
            } else {
                return Ok(self.node(start, ExprKind::Add(Box::new(add))));
            }
        }
    }

    pub(super) fn text_parts(&mut self) -> Parsed<Vec<TextPart>> {
        let opener = self.advance();
        let mut parts = Vec::new();
        loop {
            let token = self.token();
            let characters = match (token.kind, self.written(token.span)) {
                _ if self.is_cut() => return Ok(parts),
                _ if token.starts_line => {
                    self.open_text = Some(opener);
                    let help = "end it with `\"` on the same line; `\\n` is a line break";
                    return Err(self.fail(opener, "this text is never closed", help));
                }
                (Kind::HoleStart, _) => {
                    parts.push(TextPart::Hole(self.hole()?));
                    continue;
                }
                (Kind::TextEnd, _) => {
                    self.advance();
                    return Ok(parts);
                }
                (Kind::Escape, "\\n") => "\n",
                (Kind::Escape, "\\t") => "\t",
                (Kind::Escape, escape @ ("\\\"" | "\\\\" | "\\{" | "\\}")) => &escape[1..],
                (Kind::Escape, escape) => {
                    self.error(token.span, format!("`{escape}` is not an escape"))
                        .help("the escapes are `\\n \\t \\\" \\\\ \\{ \\}`")
                        .fix(token.span, format!("\\{escape}"));
                    escape
                }
                (_, characters) => characters,
            };
            self.advance();
            match parts.last_mut() {
                Some(TextPart::Characters(text)) => text.push_str(characters),
                _ => parts.push(TextPart::Characters(characters.into())),
            }
        }
    }

    fn hole(&mut self) -> Parsed<Expr> {
        let opener = self.advance();
        let rest_of_line = self.tokens[self.at..].iter().take_while(|token| !token.starts_line);
        let closes = rest_of_line.take(10_000).any(|token| token.kind == Kind::HoleEnd);
        if (!closes && self.offered.is_none()) || matches!(self.token().kind, Kind::HoleEnd | Kind::Stray) {
            self.open_text = Some(opener);
            self.error(opener, "in a text, `{` starts a value that `}` ends")
                .help("for a plain brace, write `\\{`")
                .fix(opener, "\\{");
            return Err(Reported);
        }
        let value = self.expression()?;
        if !self.at_kind(Kind::HoleEnd) && !self.is_cut() {
            return Err(self.expected("`}` to end the value in this text"));
        }
        self.advance();
        Ok(value)
    }
}
