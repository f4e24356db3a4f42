//! What only the tree can tell about a token, such as whether `in` is an operator or a word of a sentence.

use crate::source::Span;
use crate::syntax::ast::*;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Plain,
    /// Starts a declaration, a clause or a statement.
    Item,
    /// Starts a field of a concept.
    Field,
    /// Follows the `key` that starts a field, for which the tree has no place.
    AfterKey,
    /// A line may go on after it.
    Infix(Level),
    /// The `for` or `by` of an aggregate, before which a line may break.
    Qualifier,
    /// A `(` that belongs to no name.
    Grouping,
    /// A `[` that belongs to the value before it.
    Index,
}

/// How tightly the two sides of a gap hold together, loosest first. A long line breaks at its loosest gaps.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Assignment,
    Comma,
    Qualifier,
    Else,
    Then,
    Or,
    And,
    Comparison,
    OrElse,
    Sum,
    Product,
}

/// Tells `mark` each role, with an offset. The role is that of the first token from there on.
pub fn find(declarations: &[Declaration], mark: impl FnMut(u32, Role)) {
    let mut walk = Walk(mark);
    declarations.iter().for_each(|declaration| walk.declaration(declaration));
}

struct Walk<F>(F);

impl<F: FnMut(u32, Role)> Walk<F> {
    fn first(&mut self, span: Span, role: Role) {
        self.0(span.start, role);
    }

    /// Walks an operand, and marks the token after it.
    fn before(&mut self, operand: &Expr, role: Role) {
        self.expression(operand);
        self.0(operand.span.end, role);
    }

    fn declaration(&mut self, declaration: &Declaration) {
        self.first(declaration.span, Role::Item);
        match &declaration.kind {
            DeclarationKind::Concept(concept) => {
                for field in &concept.fields {
                    self.first(field.name.span, if field.key { Role::AfterKey } else { Role::Field });
                    self.expressions(&field.default);
                }
                concept.body.iter().for_each(|declaration| self.declaration(declaration));
            }
            DeclarationKind::Objects { fields, .. } => self.arguments(fields),
            DeclarationKind::Action(action) => action.clauses.iter().for_each(|clause| self.clause(clause)),
            DeclarationKind::Function(function) => self.body(&function.body),
            DeclarationKind::Modifier(modifier) => self.expression(&modifier.value),
            DeclarationKind::Start(sentence) => self.expressions(&sentence.row),
            DeclarationKind::Test { body, .. } => self.block(body),
            DeclarationKind::Use(_)
            | DeclarationKind::Correspond(_)
            | DeclarationKind::Setting { .. }
            | DeclarationKind::Unreadable(_) => {}
        }
    }

    fn body(&mut self, body: &FunctionBody) {
        match body {
            FunctionBody::Expr(value) => self.expression(value),
            FunctionBody::Block(body) => self.block(body),
            FunctionBody::Native(word) => self.first(*word, Role::Item),
        }
    }

    fn clause(&mut self, clause: &Clause) {
        self.first(clause.span, Role::Item);
        match &clause.kind {
            ClauseKind::Property(value)
            | ClauseKind::On(Trigger::Every(value))
            | ClauseKind::When(value)
            | ClauseKind::After(value)
            | ClauseKind::Expires(value)
            | ClauseKind::Priority(value)
            | ClauseKind::Takes(value)
            | ClauseKind::Because(value)
            | ClauseKind::Guard(_, value) => self.expression(value),
            ClauseKind::On(Trigger::Pattern(_, pattern)) => self.arguments(&pattern.fields),
            ClauseKind::Effect(body) | ClauseKind::Steps(body) | ClauseKind::Finally(body) => self.block(body),
            ClauseKind::On(Trigger::Request) | ClauseKind::Once | ClauseKind::Immediate | ClauseKind::External => {}
        }
    }

    fn block(&mut self, block: &Block) {
        for statement in &block.statements {
            self.statement(&statement.kind);
            self.expressions(statement.guards.iter().map(|guard| &guard.value));
            self.first(statement.span, Role::Item);
        }
    }

    fn statement(&mut self, statement: &StatementKind) {
        match statement {
            StatementKind::Expr(value)
            | StatementKind::Let(_, value)
            | StatementKind::Remove(value)
            | StatementKind::Stop(value)
            | StatementKind::Print(value)
            | StatementKind::Fail(value) => self.expression(value),
            StatementKind::Set { target, value, .. } => self.expressions([target, value]),
            StatementKind::Emit { fields, to, after, .. } => {
                self.arguments(fields);
                self.expressions(to.iter().chain(after));
            }
            StatementKind::If { arms, otherwise } => {
                self.expressions(arms.iter().map(|(condition, _)| condition));
                arms.iter().map(|(_, body)| body).chain(otherwise).for_each(|body| self.block(body));
            }
            StatementKind::For(condition, body) | StatementKind::While(condition, body) => {
                self.expression(condition);
                self.block(body);
            }
            StatementKind::Start(sentence) => self.expressions(&sentence.row),
            StatementKind::Return(value) => self.expressions(value),
            StatementKind::Step(step) => self.step(step),
            StatementKind::Command(command) => self.command(command),
            StatementKind::Halt => {}
        }
    }

    fn step(&mut self, step: &Step) {
        match step {
            Step::Focus { sentence, .. } => self.expressions(&sentence.row),
            Step::Do { sentence, by, .. } => self.expressions(sentence.row.iter().chain(by)),
            Step::Wait(value) | Step::WaitUntil(value) => self.expression(value),
            Step::WaitFor(pattern) => self.arguments(&pattern.fields),
            Step::Sequence(body) => self.block(body),
            Step::Parallel { each, body, .. } => {
                self.expressions(each);
                self.block(body);
            }
            Step::Try { body, fallback, .. } => {
                self.block(body);
                self.block(fallback);
            }
        }
    }

    fn command(&mut self, command: &Command) {
        match command {
            Command::Step(value) | Command::Run(value) => self.expressions(value),
            Command::RunTo(value) | Command::Choose(value) | Command::Expect(value) | Command::Agent(value) => {
                self.expression(value)
            }
            Command::ExpectAction { sentence, rated, .. } => self.expressions(sentence.row.iter().chain(rated)),
            Command::ExpectPrinted(lines) => self.expressions(lines),
            Command::Stub { body, after, .. } => {
                self.body(body);
                self.expressions(after);
            }
        }
    }

    fn arguments(&mut self, arguments: &[Argument]) {
        self.expressions(arguments.iter().map(|argument| &argument.value));
    }

    fn expressions<'a>(&mut self, values: impl IntoIterator<Item = &'a Expr>) {
        values.into_iter().for_each(|value| self.expression(value));
    }

    fn chain(&mut self, operands: &[Expr], level: Level) {
        if let Some((last, others)) = operands.split_last() {
            others.iter().for_each(|operand| self.before(operand, Role::Infix(level)));
            self.expression(last);
        }
    }

    fn expression(&mut self, expression: &Expr) {
        match &expression.kind {
            // A text stays as it is written, with its holes.
            ExprKind::Literal(_) | ExprKind::Text(_) | ExprKind::Variable(_) | ExprKind::Name(_) => {}
            ExprKind::List(elements) => self.expressions(elements),
            ExprKind::Call(_, arguments) => self.arguments(arguments),
            ExprKind::Pattern(pattern) => self.arguments(&pattern.fields),
            ExprKind::Aggregate(aggregate) => {
                self.before(&aggregate.value, Role::Qualifier);
                self.before(&aggregate.condition, aggregate.score.as_ref().map_or(Role::Plain, |_| Role::Qualifier));
                self.expressions(&aggregate.score);
            }
            ExprKind::Let(name, value) => {
                self.0(name.span.end, Role::Infix(Level::Comparison));
                self.expression(value);
            }
            ExprKind::Add(add) => {
                self.arguments(&add.fields);
                self.expressions(add.lasting.iter().chain(&add.until));
            }
            ExprKind::Field(value, _) | ExprKind::Negate(value) | ExprKind::Not(value) => self.expression(value),
            ExprKind::Index(list, index) => {
                self.before(list, Role::Index);
                self.expression(index);
            }
            ExprKind::Binary(operator, left, right) => {
                self.before(left, Role::Infix(level(*operator)));
                self.expression(right);
            }
            ExprKind::Is(value, _) => self.before(value, Role::Infix(Level::Comparison)),
            ExprKind::And(operands) => self.chain(operands, Level::And),
            ExprKind::Or(operands) => self.chain(operands, Level::Or),
            ExprKind::If(condition, then, otherwise) => {
                self.before(condition, Role::Infix(Level::Then));
                self.before(then, Role::Infix(Level::Else));
                self.expression(otherwise);
            }
            ExprKind::Parenthesised(value) => {
                self.first(expression.span, Role::Grouping);
                self.expression(value);
            }
        }
    }
}

fn level(operator: Operator) -> Level {
    match operator {
        Operator::OrElse => Level::OrElse,
        Operator::Add | Operator::Subtract => Level::Sum,
        Operator::Multiply | Operator::Divide | Operator::Remainder => Level::Product,
        _ => Level::Comparison,
    }
}
