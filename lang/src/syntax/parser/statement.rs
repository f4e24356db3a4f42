//! Statements, steps, the commands of a test, and sentences.

use super::{Parsed, Parser, Reported};
use crate::syntax::ast::*;
use crate::syntax::lexer::Kind;

pub const SENTENCE_ENDS: [&str; 10] =
    ["weight", "until", "lasting", "within", "fail", "needs", "times", "reconsider", "rated", "by"];

/// What may follow any step.
pub const GUARD_KEYWORDS: [&str; 6] = ["until", "lasting", "fail when", "needs", "within", "weight"];

pub const STATEMENT_KEYWORDS: [&str; 14] =
    ["add", "set", "let", "remove", "emit", "if", "for", "while", "start", "stop", "print", "fail", "halt", "return"];
pub const STEP_KEYWORDS: [&str; 7] = ["focus", "do", "wait", "all", "any", "race", "try"];
pub const COMMAND_KEYWORDS: [&str; 5] = ["step", "run", "expect", "stub", "agent"];

impl Parser<'_> {
    pub(super) fn block(&mut self) -> Parsed<Block> {
        let (statements, span) = self.nested(|parser| parser.braced(false, Self::statement))?;
        Ok(Block { statements, span })
    }

    /// A block that takes the steps or commands in `keywords` too.
    pub(super) fn block_of(&mut self, keywords: &'static [&'static str]) -> Parsed<Block> {
        self.keywords = keywords;
        let block = self.block();
        self.keywords = &[];
        block
    }

    pub(super) fn statement(&mut self) -> Parsed<Statement> {
        let start = self.token().span;
        let mut kind = self.statement_kind()?;
        let mut guards = Vec::new();
        loop {
            if let StatementKind::Step(_) = kind {
                self.offer(&GUARD_KEYWORDS);
            }
            if let StatementKind::Step(Step::Do { result: result @ None, .. }) = &mut kind
                && self.eat("->")
            {
                *result = Some(self.variable()?);
            } else if let Some(guard) = self.guard()? {
                guards.push(guard);
            } else {
                return Ok(Statement { kind, guards, span: start.to(self.previous()) });
            }
        }
    }

    pub(super) fn guard(&mut self) -> Parsed<Option<Guard>> {
        let kind = match self.word() {
            "until" => GuardKind::Until,
            "lasting" => GuardKind::Lasting,
            "fail" if self.word_ahead(1) == "when" => GuardKind::FailWhen,
            "needs" => GuardKind::Needs,
            "within" => GuardKind::Within,
            "weight" => GuardKind::Weight,
            "times" => GuardKind::Times,
            "reconsider" => GuardKind::Reconsider,
            _ => return Ok(None),
        };
        let start = self.advance();
        if kind == GuardKind::FailWhen {
            self.advance();
        }
        let value = self.expression()?;
        Ok(Some(Guard { kind, span: start.to(value.span), value }))
    }

    fn statement_kind(&mut self) -> Parsed<StatementKind> {
        let word = self.word();
        // A function may have the name of a step or a command, for use where those cannot stand.
        let misplaced =
            || (STEP_KEYWORDS.contains(&word) || COMMAND_KEYWORDS.contains(&word)) && self.word_ahead(1) != "(";
        match word {
            _ if self.at_cursor() => {
                self.offer(&[&STATEMENT_KEYWORDS, self.keywords].concat());
                let name = self.take_name();
                return Ok(StatementKind::Expr(Expr { span: name.span, kind: ExprKind::Call(name, Vec::new()) }));
            }
            "{" => return Ok(StatementKind::Step(Step::Sequence(self.block()?))),
            "add" => return Ok(StatementKind::Expr(self.add()?)),
            "choose" if self.ahead(1).kind == Kind::Number => {
                self.advance();
                return Ok(StatementKind::Command(Command::Choose(self.expression()?)));
            }
            "stub" | "agent" if self.word_ahead(1) == "(" => return self.call_statement(),
            _ if STATEMENT_KEYWORDS.contains(&word) || self.keywords.contains(&word) || misplaced() => {}
            _ => return self.call_statement(),
        }
        let keyword = self.advance();
        Ok(match word {
            "let" => {
                let name = self.variable()?;
                self.expect("=", "and the variable's value")?;
                StatementKind::Let(name, self.continued_expression()?)
            }
            "set" => self.assignment()?,
            "remove" => StatementKind::Remove(self.expression()?),
            "emit" => StatementKind::Emit {
                event: self.name("an event's name")?,
                fields: self.optional_arguments()?,
                to: self.eat("to").then(|| self.expression()).transpose()?,
                after: self.eat("after").then(|| self.expression()).transpose()?,
            },
            "if" => self.branches()?,
            "for" => StatementKind::For(self.expression()?, self.block()?),
            "while" => StatementKind::While(self.expression()?, self.block()?),
            "start" => StatementKind::Start(self.sentence()?),
            "stop" => StatementKind::Stop(self.expression()?),
            "print" => StatementKind::Print(self.expression()?),
            "fail" if self.word() == "when" => {
                let help = "put it at the end of a step's line, or among the plan's clauses";
                return Err(self.fail(keyword.to(self.token().span), "`fail when` is a guard, not a step", help));
            }
            "fail" => StatementKind::Fail(self.expression()?),
            "halt" => StatementKind::Halt,
            "return" => StatementKind::Return(self.optional_expression()?),
            "step" => StatementKind::Command(Command::Step(self.optional_expression()?)),
            "run" if self.eat("to") => StatementKind::Command(Command::RunTo(self.expression()?)),
            "run" => StatementKind::Command(Command::Run(self.eat("for").then(|| self.expression()).transpose()?)),
            "expect" => StatementKind::Command(self.expectation()?),
            "agent" => StatementKind::Command(Command::Agent(self.expression()?)),
            "stub" => StatementKind::Command(Command::Stub {
                action: self.name("an external action's name")?,
                body: self.function_body()?,
                after: self.eat("after").then(|| self.expression()).transpose()?,
            }),
            _ => StatementKind::Step(self.step(word)?),
        })
    }

    fn optional_expression(&mut self) -> Parsed<Option<Expr>> {
        (!self.at_end_of_item()).then(|| self.expression()).transpose()
    }

    fn call_statement(&mut self) -> Parsed<StatementKind> {
        self.refuse_leading_operator()?;
        let (token, word) = (self.token(), self.word());
        if token.kind == Kind::Name && self.word_ahead(1) == "(" {
            return Ok(StatementKind::Expr(self.expression()?));
        }
        let mut rest_of_line = self.tokens[self.at + 1..].iter().take(50).take_while(|token| !token.starts_line);
        let assigns = rest_of_line.any(|token| matches!(self.written(token.span), "=" | "+=" | "-="));
        let is_target = token.kind == Kind::Variable || self.word_ahead(1) == ".";
        if assigns && is_target {
            let with_set = format!("set {}", self.written(token.span));
            self.error(token.span, "an assignment starts with `set`, and a new variable with `let`")
                .fix(token.span, with_set);
        } else if SENTENCE_ENDS.contains(&word) {
            self.fail(token.span, format!("a line cannot start with `{word}`"), "move it to the end of the line above");
        } else if token.kind == Kind::Name {
            let keywords = STATEMENT_KEYWORDS.iter().chain(self.keywords).copied();
            self.error(token.span, format!("`{word}` does not start a statement"))
                .help(format!("call a function as `{word}(...)`; in a plan, ask for an action with `do {word}`"))
                .suggest(word, keywords);
        } else {
            self.expected("a statement");
        }
        Err(Reported)
    }

    fn assignment(&mut self) -> Parsed<StatementKind> {
        let target = self.expression()?;
        let operator = match self.word() {
            "=" => None,
            _ if self.is_cut() => None,
            "+=" => Some(Operator::Add),
            "-=" => Some(Operator::Subtract),
            _ => return Err(self.expected("`=`, `+=` or `-=`")),
        };
        self.advance();
        Ok(StatementKind::Set { target, operator, value: self.continued_expression()? })
    }

    fn branches(&mut self) -> Parsed<StatementKind> {
        let mut arms = Vec::new();
        loop {
            arms.push((self.expression()?, self.block()?));
            if !self.eat_across_lines("else") {
                return Ok(StatementKind::If { arms, otherwise: None });
            }
            if !self.eat_across_lines("if") {
                return Ok(StatementKind::If { arms, otherwise: Some(self.block()?) });
            }
        }
    }

    fn step(&mut self, keyword: &str) -> Parsed<Step> {
        Ok(match keyword {
            "focus" => Step::Focus { only: self.eat("only"), sentence: self.sentence()? },
            "do" => Step::Do {
                sentence: self.sentence()?,
                by: self.eat("by").then(|| self.expression()).transpose()?,
                result: None,
            },
            "wait" if self.eat("until") => Step::WaitUntil(self.expression()?),
            "wait" if self.eat("for") => {
                if matches!(self.word(), "added" | "changed" | "removed")
                    && self.ahead(1).kind == Kind::Name
                    && !self.ahead(1).starts_line
                    && !SENTENCE_ENDS.contains(&self.word_ahead(1))
                {
                    return Err(self.fail(
                        self.token().span,
                        "`wait for` takes only events",
                        "wait for an object with `wait until`",
                    ));
                }
                Step::WaitFor(self.pattern()?)
            }
            "wait" => Step::Wait(self.expression()?),
            "try" => {
                let body = self.block()?;
                if !self.eat_across_lines("else") && !self.is_cut() {
                    return Err(self.expected("`else` and what to do on failure"));
                }
                let reason = self.at_kind(Kind::Variable).then(|| self.take_name());
                Step::Try { body, reason, fallback: self.block()? }
            }
            _ => Step::Parallel {
                policy: match keyword {
                    "all" => Policy::All,
                    "any" => Policy::Any,
                    _ => Policy::Race,
                },
                each: self.eat("for").then(|| self.expression()).transpose()?,
                body: self.block()?,
            },
        })
    }

    fn expectation(&mut self) -> Parsed<Command> {
        self.offer(&["possible", "impossible", "next", "printed"]);
        let next = self.ahead(1);
        let continues_condition = matches!(self.word_ahead(1), "and" | "or" | "in" | "is") || next.kind == Kind::Symbol;
        let expectation = match self.word() {
            "printed" if !continues_condition || self.word_ahead(1) == "(" => {
                self.advance();
                let lines = if self.eat("nothing") { Vec::new() } else { self.series(Self::expression)? };
                return Ok(Command::ExpectPrinted(lines));
            }
            "possible" if !continues_condition => Expectation::Possible,
            "impossible" if !continues_condition => Expectation::Impossible,
            "next" if !continues_condition => Expectation::Next,
            _ => return Ok(Command::Expect(self.expression()?)),
        };
        self.advance();
        let sentence = self.sentence()?;
        let rated = expectation != Expectation::Impossible && self.eat("rated");
        Ok(Command::ExpectAction { expectation, sentence, rated: rated.then(|| self.expression()).transpose()? })
    }

    pub(super) fn sentence(&mut self) -> Parsed<Sentence> {
        let start = self.token().span;
        let mut row: Vec<Expr> = Vec::new();
        while !self.at_end_of_item() && self.word() != "->" && !SENTENCE_ENDS.contains(&self.word()) {
            if let (Some(last), ".") = (row.last(), self.word()) {
                let start = last.span;
                while self.eat(".") {
                    self.name("a field's name")?;
                }
                let span = start.to(self.previous());
                let bracketed = format!("({})", self.written(span));
                self.error(span, "in a sentence, an expression stands in `( )`").rewrite(bracketed);
                return Err(Reported);
            }
            row.push(self.atom(true)?);
        }
        if row.is_empty() {
            return Err(self.expected("an action's name"));
        }
        Ok(Sentence { row, span: start.to(self.previous()) })
    }
}
