//! Statements, and the commands of a test.

use super::Checker;
use super::expression::operand;
use super::purity::{Impurity, Place};
use super::scope::Variable;
use crate::ir::*;
use crate::source::Span;
use crate::syntax::ast::{self, Name};

impl Checker {
    pub(super) fn block(&mut self, block: &ast::Block) -> Vec<Statement> {
        let each = |checker: &mut Self| {
            let mut checked = Vec::with_capacity(block.statements.len());
            checked.extend(block.statements.iter().filter_map(|s| checker.statement(s)));
            checked
        };
        crate::with_stack(|| self.scoped("inside its block", each))
    }

    pub(super) fn statement(&mut self, statement: &ast::Statement) -> Option<Statement> {
        let span = statement.span;
        if let Some(guard) = statement.guards.first().filter(|_| !matches!(statement.kind, ast::StatementKind::Step(_)))
        {
            self.error(guard.span, format!("a plain statement takes no `{}`", guard.kind.keyword()))
                .help("in a plan, put the statement in `{ }` and the guard after that");
        }
        Some(Statement { kind: self.statement_kind(&statement.kind, span)?, span })
    }

    fn statement_kind(&mut self, kind: &ast::StatementKind, span: Span) -> Option<StatementKind> {
        use ast::StatementKind as Written;
        let deed = match kind {
            Written::Set { target: ast::Expr { kind: ast::ExprKind::Field(..), .. }, .. } => Some("sets a field"),
            Written::Remove(_) => Some("removes an object"),
            Written::Emit { .. } => Some("emits an event"),
            Written::Start(_) => Some("starts a plan"),
            Written::Stop(_) => Some("stops a decision"),
            Written::Print(_) => Some("prints"),
            Written::Fail(_) => Some("can fail"),
            Written::Halt => Some("halts"),
            _ => None,
        };
        if let Some(deed) = deed {
            self.impure(Impurity::Effect, deed, span);
        }
        Some(match kind {
            Written::Expr(expr) => StatementKind::Evaluate(self.evaluated(expr)),
            Written::Let(name, value) => self.let_statement(name, value),
            Written::Set { target, operator, value } => match &target.kind {
                ast::ExprKind::Variable(name) => self.set_variable(name, *operator, value, span)?,
                ast::ExprKind::Field(object, name) => self.set_field(object, name, *operator, value, span)?,
                _ => {
                    self.error(target.span, "`set` changes a variable or an object's field")
                        .help("a list never changes: make a new one, and set the variable or field to that");
                    self.value(value);
                    return None;
                }
            },
            Written::Remove(object) => {
                let (object, class) = self.removable(object)?;
                StatementKind::Remove(object, class)
            }
            Written::Emit { event, fields, to, after } => {
                let (to, addressed) = to.as_ref().and_then(|to| self.recipients(to)).unzip();
                let class = self.addressing(addressed, |checker| {
                    checker.class_named(event, "event", |kind| matches!(kind, ClassKind::Event { .. }))
                });
                let fields = self.field_values(class, event, &self.signed(class, event, fields), false);
                let after = after.as_ref().map(|time| self.expect(time, &Type::Time, || "`after`".into()));
                StatementKind::Emit { class: class?, fields, to: to.map(Box::new), after }
            }
            Written::If { arms, otherwise } => {
                let (arms, otherwise) = self.branches(arms, otherwise.as_ref(), Self::block);
                StatementKind::If { arms, otherwise: otherwise.unwrap_or_default() }
            }
            Written::For(condition, body) => {
                let (condition, body) = self.guarded(condition, body, Self::block);
                StatementKind::For(condition, body)
            }
            Written::While(condition, body) => {
                let (condition, body) = self.guarded(condition, body, Self::block);
                StatementKind::While(condition, body)
            }
            Written::Start(sentence) => self.start(sentence)?,
            Written::Stop(decision) => {
                StatementKind::Stop(
                    self.expect(decision, &Type::Object(ClassId::DECISION), || "what is stopped".into()),
                )
            }
            Written::Print(value) => StatementKind::Print(self.value(value).0),
            Written::Fail(reason) => StatementKind::Fail(self.expect(reason, &Type::Text, || "the reason".into())),
            Written::Halt => StatementKind::Halt,
            Written::Return(value) => self.return_statement(value.as_ref(), span),
            Written::Step(_) | Written::Command(_) => {
                let first = Span { end: span.start + self.first_word(span).len() as u32, ..span };
                let (what, place) = match kind {
                    Written::Step(_) => ("a step", "in the `steps` of a plan"),
                    _ => ("a command", "at the top level of a test"),
                };
                self.error(first, format!("`{}` starts {what}, which can stand only {place}", self.first_word(span)));
                self.scope.broken = true;
                return None;
            }
        })
    }

    fn first_word(&self, span: Span) -> &str {
        self.sources.text(span).split_whitespace().next().unwrap_or_default()
    }

    fn evaluated(&mut self, expr: &ast::Expr) -> Expr {
        let (checked, ty) = self.expression(expr);
        if !matches!(checked.kind, ExprKind::Call(..) | ExprKind::Builtin(..) | ExprKind::Add(_)) && ty != Type::Error {
            self.error(expr.span, "this does nothing by itself")
                .help("`add` makes an object, `emit` an event, and `do` or `start` asks for an action");
        }
        checked
    }

    /// A condition, and the block that sees its variables.
    pub(super) fn guarded<T>(
        &mut self,
        condition: &ast::Expr,
        body: &ast::Block,
        check: impl FnOnce(&mut Self, &ast::Block) -> T,
    ) -> (Condition, T) {
        self.scoped("in the block where its condition holds", |checker| {
            (checker.condition(condition), check(checker, body))
        })
    }

    pub(super) fn branches<T>(
        &mut self,
        arms: &[(ast::Expr, ast::Block)],
        otherwise: Option<&ast::Block>,
        check: fn(&mut Self, &ast::Block) -> T,
    ) -> (Vec<(Condition, T)>, Option<T>) {
        self.scoped("inside its block", |checker| {
            let each = |(condition, body): &(ast::Expr, ast::Block)| {
                let arm = checker.guarded(condition, body, check);
                checker.narrow_if_false(condition);
                arm
            };
            (arms.iter().map(each).collect(), otherwise.map(|block| check(checker, block)))
        })
    }

    fn let_statement(&mut self, name: &Name, value: &ast::Expr) -> StatementKind {
        let (value, ty) = self.value(value);
        let ty = self.refined.get(&name.span).filter(|_| ty.is_open()).cloned().unwrap_or(ty);
        let variable = self.new_variable(name, ty);
        variable.settable = true;
        StatementKind::Let(variable.slot, value)
    }

    fn set_variable(
        &mut self,
        name: &Name,
        operator: Option<Operator>,
        value: &ast::Expr,
        span: Span,
    ) -> Option<StatementKind> {
        let mut typed = self.value(value);
        let Some(variable) = self.variable(name) else {
            self.unknown_variable(name);
            return None;
        };
        if !variable.settable {
            self.error(name.span, format!("`{}` cannot be set, because no `let` statement made it", name.text))
                .note(variable.span, "bound here")
                .help(format!(
                    "`let {0} = {0}` makes a copy that can be set; what it came from stays as it is",
                    name.text
                ));
        }
        if let Some(operator) = operator {
            let current = self.read_variable(name);
            let (ty, span) = (self.operation(operator, &current, &typed, span), typed.0.span);
            typed = (
                Expr {
                    kind: ExprKind::Binary(operator, Box::new(current.0), Box::new(operand(operator, typed.0, &ty))),
                    span,
                },
                ty,
            );
        }
        let mut wanted = variable.declared.clone();
        if let Some(joined) = self.program.join(&wanted, &typed.1).filter(|ty| wanted.is_open() && !ty.is_open()) {
            wanted = self.refined.entry(variable.span).or_insert(joined).clone();
        }
        let widens = (&typed.1, &wanted) == (&Type::Number, &Type::Int);
        let value = self.coerce(typed, &wanted, || format!("`{}`", name.text));
        if let Some(error) = self.diagnostics.last_mut().filter(|_| widens) {
            error.note(variable.span, "to make it a `number`, start it like `0.0`");
        }
        if variable.ty != variable.declared {
            self.scope.variables.push(Variable { ty: wanted, ..variable.clone() });
        }
        Some(StatementKind::SetVariable(variable.slot, value))
    }

    fn set_field(
        &mut self,
        object: &ast::Expr,
        name: &Name,
        operator: Option<Operator>,
        value: &ast::Expr,
        span: Span,
    ) -> Option<StatementKind> {
        let (target, typed) = (self.member_of(object, name), self.value(value));
        let (object, ty, member) = target?;
        let (Type::Object(class) | Type::Record(class)) = ty else { return None };
        let own = &self.program[class];
        let refusal = match own.kind {
            ClassKind::Concept
                if self.program[member.field].classes.iter().any(|class| self.program[*class].is_agent) =>
            {
                Some(format!(
                    "`{}` is a field of an agent, and so never changes; keep what changes in an object",
                    name.text
                ))
            }
            ClassKind::Concept if member.role != Role::Key => None,
            ClassKind::Concept => Some(format!("`{}` is a key of `{}` and never changes", name.text, own.name)),
            ClassKind::Record => Some(format!("`{}` is a record, which never changes; make a new one", own.name)),
            ClassKind::Event { .. } => Some(format!("`{}` is an event, which never changes", own.name)),
            _ if member.name == "weight" && member.role == Role::Plain => None,
            _ => Some("of a decision, only the `weight` can be set".into()),
        };
        if let Some(message) = refusal {
            self.error(name.span, message);
        }
        let target = || format!("`{}`", name.text);
        let value = match operator {
            None => self.coerce(typed, &member.ty, target),
            Some(operator) => {
                let current = (super::literal(Literal::None, object.span.to(name.span)), member.ty.clone());
                let result = self.operation(operator, &current, &typed, span);
                self.coerce((operand(operator, typed.0, &result), result), &member.ty, target)
            }
        };
        Some(StatementKind::SetField { object, field: member.field, operator, value })
    }

    fn removable(&mut self, object: &ast::Expr) -> Option<(Expr, ClassId)> {
        let (checked, ty) = self.definite(object);
        let help = match ty.class().map(|class| (class, self.program[class].kind)) {
            Some((class, ClassKind::Concept)) => return Some((checked, class)),
            Some((_, ClassKind::Decision | ClassKind::Action(_))) => Some("end a decision with `stop`".into()),
            _ if ty == Type::Error => return None,
            _ => None,
        };
        let message = format!("`remove` takes an object of a concept, but this is {}", self.program.described(&ty));
        self.error(object.span, message).help = help;
        None
    }

    pub(super) fn return_statement(&mut self, value: Option<&ast::Expr>, span: Span) -> StatementKind {
        let result = self.scope.result.clone();
        match (&result, value) {
            (None, _) => _ = self.error(span, "`return` can stand only in a function, an effect or a plan"),
            (Some((name, Type::Nothing)), Some(value)) => {
                self.error(value.span, format!("`{name}` has no result")).help("declare one, as in `-> int`");
            }
            (Some((name, ty)), Some(value)) => {
                return StatementKind::Return(Some(self.expect(value, ty, || format!("the result of `{name}`"))));
            }
            (Some((_, Type::Nothing | Type::Optional(_) | Type::Error)), None) => {}
            (Some((name, ty)), None) if matches!(self.scope.place, Place::Function(_)) => {
                self.error(span, format!("`{name}` must return {}", self.program.described(ty)));
            }
            (Some(_), None) => {}
        }
        StatementKind::Return(value.map(|value| self.value(value).0))
    }

    /// A test begins in the main agent.
    pub(super) fn test_body(&mut self, body: &ast::Block, broken: bool) -> Framed<Vec<Command>> {
        self.framed(Place::Statement, broken, |checker| {
            let commands = checker.commands(body);
            checker.view(None);
            commands
        })
    }

    pub(super) fn commands(&mut self, body: &ast::Block) -> Vec<Command> {
        let each = |statement: &ast::Statement| {
            let kind = match &statement.kind {
                ast::StatementKind::Command(command) if statement.guards.is_empty() => self.command(command)?,
                ast::StatementKind::Command(_) => {
                    let guard = &statement.guards[0];
                    self.error(guard.span, format!("a command takes no `{}`", guard.kind.keyword()));
                    return None;
                }
                _ => CommandKind::Statement(self.statement(statement)?),
            };
            Some(Command { kind, span: statement.span })
        };
        body.statements.iter().filter_map(each).collect()
    }

    fn command(&mut self, command: &ast::Command) -> Option<CommandKind> {
        self.within(Place::Pure("a test's command"), |checker| {
            let mut optional = |value: &Option<ast::Expr>, ty: Type, target: &str| {
                value.as_ref().map(|value| checker.expect(value, &ty, || target.into()))
            };
            Some(match command {
                ast::Command::Step(count) => CommandKind::Step(optional(count, Type::Int, "the number of cycles")),
                ast::Command::Run(time) => CommandKind::Run(optional(time, Type::Time, "`run for`")),
                ast::Command::ExpectAction { expectation, sentence, rated } => {
                    let rated = optional(rated, Type::Number, "a rating");
                    let sentence = checker.sentence(sentence);
                    checker.offer_after_sentence(if *expectation == Expectation::Impossible {
                        &[]
                    } else {
                        &[&["rated"]]
                    });
                    CommandKind::ExpectAction { expectation: *expectation, sentence: sentence?, rated }
                }
                ast::Command::RunTo(time) => {
                    CommandKind::RunTo(checker.expect(time, &Type::Time, || "`run to`".into()))
                }
                ast::Command::Stub { action, body, after } => {
                    CommandKind::Stub(checker.stub(action, body, after.as_ref())?)
                }
                ast::Command::Agent(agent) => checker.switch_view(agent)?,
                ast::Command::Choose(rank) => CommandKind::Choose(checker.expect(rank, &Type::Int, || "a rank".into())),
                ast::Command::Expect(condition) => {
                    CommandKind::Expect(checker.scoped("inside its `expect`", |checker| checker.condition(condition)))
                }
                ast::Command::ExpectPrinted(lines) => CommandKind::ExpectPrinted(
                    lines.iter().map(|line| checker.expect(line, &Type::Text, || "a printed line".into())).collect(),
                ),
            })
        })
    }
}
