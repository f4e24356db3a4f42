//! The types of expressions and operators.

use super::index::Symbol;
use super::names::Item;
use super::purity::Impurity;
use super::scope::{hint_subtraction, subtraction};
use super::{Checker, Typed, invalid, literal};
use crate::diagnostic::{Diagnostic, listed};
use crate::ir::*;
use crate::source::Span;
use crate::syntax::ast::{self, Name};

pub const UNWRAP: &str = "unwrap it with `??`, or with `let` in a condition";

impl Checker {
    /// Checks an expression that must give a value.
    pub(super) fn value(&mut self, expr: &ast::Expr) -> Typed {
        let (checked, ty) = self.expression(expr);
        if ty == Type::Nothing {
            self.error(expr.span, format!("`{}` gives no value", self.quote(expr.span)));
            return (checked, Type::Error);
        }
        (checked, ty)
    }

    /// Checks an expression against the type of `target`.
    pub(super) fn expect(&mut self, expr: &ast::Expr, wanted: &Type, target: impl FnOnce() -> String) -> Expr {
        let typed = self.value(expr);
        self.coerce(typed, wanted, target)
    }

    pub(super) fn coerce(&mut self, (expr, ty): Typed, wanted: &Type, target: impl FnOnce() -> String) -> Expr {
        if !self.program.assignable(&ty, wanted) {
            self.mismatch(expr.span, &ty, wanted, &target());
        }
        if (ty.unwrapped(), wanted.unwrapped()) == (&Type::Int, &Type::Number) { widened(expr) } else { expr }
    }

    pub(super) fn mismatch(&mut self, span: Span, found: &Type, wanted: &Type, target: &str) {
        let written = self.quote(span);
        if !found.is_open() && found != found.unwrapped() && self.program.assignable(found.unwrapped(), wanted) {
            self.error(span, format!("`{written}` may be `none`")).help(UNWRAP);
            return;
        }
        let (is, should) = (self.program.described(found), self.program.described(wanted));
        let narrows = matches!((found, wanted), (Type::Object(a), Type::Object(b)) if self.program.overlap(*a, *b));
        let name = self.program.type_name(wanted);
        let error = self.error(span, format!("{target} must be {should}, but this is {is}"));
        match (found, wanted.unwrapped()) {
            (Type::Number, Type::Int) if written.contains('/') => {
                error.help("`/` gives a `number`; use `div` or `round`")
            }
            (Type::Number, Type::Int) => error.help("use `round`, `floor` or `ceil`"),
            (Type::Int | Type::Number, Type::Time) if written.parse::<f64>().is_ok() => error.rewrite(written + "s"),
            (Type::Int | Type::Number, Type::Time) => error.help("multiply it by a time, such as `1s`"),
            (Type::Time, Type::Int | Type::Number) => error.help("divide it by a time, such as `1s`"),
            (Type::Optional(_), _) if found.is_open() => error.help(format!("only `{name}?` can hold `none`")),
            (Type::Optional(_), Type::Bool) => error.help("compare it with `none`, or bind it with `let`"),
            (_, Type::Text) if !written.contains('"') => error.rewrite(format!("\"{{{written}}}\"")),
            _ if narrows => error.help(format!("test it first, with `is {name}`")),
            _ => error,
        };
    }

    /// Checks an expression whose value may not be `none`.
    pub(super) fn definite(&mut self, expr: &ast::Expr) -> Typed {
        let (checked, ty) = self.value(expr);
        self.require_definite(expr.span, &ty);
        (checked, if *ty.unwrapped() == Type::Never { Type::Error } else { ty.unwrapped().clone() })
    }

    fn require_definite(&mut self, span: Span, ty: &Type) {
        if let Type::Optional(_) = ty {
            self.error(span, format!("`{}` may be `none`", self.quote(span))).help(UNWRAP);
        }
    }

    pub(super) fn expression(&mut self, expr: &ast::Expr) -> Typed {
        let span = expr.span;
        let checked = crate::with_stack(|| self.expression_kind(expr));
        checked.map_or_else(|| invalid(span), |(kind, ty)| (Expr { kind, span }, ty))
    }

    fn expression_kind(&mut self, expr: &ast::Expr) -> Option<(ExprKind, Type)> {
        use ast::ExprKind as Written;
        let parts = |(expr, ty): Typed| Some((expr.kind, ty));
        match &expr.kind {
            _ if self.is_binding(expr) => {
                let condition = self.scoped("inside its condition", |checker| checker.condition(expr));
                Some((ExprKind::Exists(Box::new(condition)), Type::Bool))
            }
            Written::Literal(value) => Some((ExprKind::Constant(Constant::Literal(*value)), literal_type(*value))),
            Written::Text(text) => Some((self.text(text, expr.span), Type::Text)),
            Written::Variable(name) => parts(self.read_variable(name)),
            Written::Name(name) => self.name(name),
            Written::Parenthesised(inner) => parts(self.expression(inner)),
            Written::List(elements) => {
                let elements = elements.iter().map(|element| self.value(element)).collect();
                let (elements, ty) = self.unify(elements, "each element of this list");
                Some((ExprKind::List(elements), Type::list(ty)))
            }
            Written::Call(name, arguments) => self.call(name, arguments, expr.span),
            Written::Aggregate(aggregate) => self.aggregate(aggregate),
            Written::Add(add) => self.add(add, expr.span),
            Written::Field(object, name) => self.field(object, name),
            Written::Index(list, index) => {
                let (list, element) = self.list(list, "only a list can be indexed");
                let index = self.expect(index, &Type::Int, || "an index".into());
                Some((ExprKind::Index(Box::new(list), Box::new(index)), element))
            }
            Written::Negate(operand) => {
                let (operand, ty) = self.quantity(operand, "`-`");
                Some((ExprKind::Builtin(Builtin::Negate, vec![operand]), ty))
            }
            Written::Not(operand) => Some((ExprKind::Not(Box::new(self.truth(operand, "inside `not`"))), Type::Bool)),
            Written::Or(operands) => self.scoped("inside `or`", |checker| {
                let each = |operand| {
                    let truth = checker.truth(operand, "inside `or`");
                    checker.narrow_if_false(operand);
                    truth
                };
                Some((ExprKind::Or(operands.iter().map(each).collect()), Type::Bool))
            }),
            Written::Is(object, class) => {
                let (object, ty) = self.value(object);
                Some((ExprKind::Is(Box::new(object), self.tested_class(&ty, class)?), Type::Bool))
            }
            Written::If(condition, then, otherwise) => self.conditional(condition, then, otherwise),
            Written::Binary(operator, left, right) => {
                let (left, right) = (self.value(left), self.value(right));
                let ty = self.operation(*operator, &left, &right, expr.span);
                let binary = ExprKind::Binary(*operator, Box::new(left.0), Box::new(operand(*operator, right.0, &ty)));
                Some((binary, ty))
            }
            Written::And(_) | Written::Pattern(_) | Written::Let(..) => None,
        }
    }

    /// A condition used as a value, whose variables stay inside.
    pub(super) fn truth(&mut self, expr: &ast::Expr, reason: &'static str) -> Expr {
        let mut condition = self.scoped(reason, |checker| checker.condition(expr));
        match (condition.conjuncts.pop(), condition.conjuncts.is_empty()) {
            (Some(Conjunct { kind: ConjunctKind::Test(test), .. }), true) => test,
            (last, _) => {
                condition.conjuncts.extend(last);
                Expr { kind: ExprKind::Exists(Box::new(condition)), span: expr.span }
            }
        }
    }

    fn conditional(&mut self, test: &ast::Expr, then: &ast::Expr, otherwise: &ast::Expr) -> Option<(ExprKind, Type)> {
        let (condition, then) =
            self.scoped("where its condition holds", |checker| (checker.condition(test), checker.value(then)));
        let otherwise = self.scoped("inside `else`", |checker| {
            checker.narrow_if_false(test);
            checker.value(otherwise)
        });
        let (mut values, ty) = self.unify(vec![then, otherwise], "the value after `else`");
        let (otherwise, then) = (values.pop()?, values.pop()?);
        Some((ExprKind::If(Box::new(condition), Box::new(then), Box::new(otherwise)), ty))
    }

    /// Brings values to the narrowest type that holds them all.
    pub(super) fn unify(&mut self, values: Vec<Typed>, target: &str) -> (Vec<Expr>, Type) {
        let common =
            values.iter().fold(Type::Never, |common, (_, ty)| self.program.join(&common, ty).unwrap_or(common));
        (values.into_iter().map(|value| self.coerce(value, &common, || target.into())).collect(), common)
    }

    fn text(&mut self, parts: &[ast::TextPart], span: Span) -> ExprKind {
        let constant = |text: &str| ExprKind::Constant(Constant::Text(text.into()));
        let each = |part: &ast::TextPart| match part {
            ast::TextPart::Characters(text) => Expr { kind: constant(text), span },
            ast::TextPart::Hole(value) => self.value(value).0,
        };
        match parts {
            [] => constant(""),
            [ast::TextPart::Characters(text)] => constant(text),
            _ => ExprKind::Text(parts.iter().map(each).collect()),
        }
    }

    fn name(&mut self, name: &Name) -> Option<(ExprKind, Type)> {
        let (text, span) = (name.text.as_str(), name.span);
        let as_variable = Name { text: format!("@{text}").into(), span };
        match self.mentioned_item(name) {
            None if self.is_cursor(name) => self.offer_values(name),
            Some(Item::Object(id)) => {
                let class = Some(self.program[id].class).filter(|&class| class != ClassId::DECISION);
                return Some((ExprKind::Constant(Constant::Object(id)), class.map_or(Type::Error, Type::Object)));
            }
            Some(Item::Unreadable) => {}
            None if text == "now" => {
                self.impure(Impurity::Clock, "uses `now`", span);
                return Some((ExprKind::Now, Type::Time));
            }
            None if text == "self" && self.program.society.is_some() => {
                return Some((ExprKind::Builtin(Builtin::Own, Vec::new()), self.own_type(span)));
            }
            None if text == "waited" && self.scope.in_priority => return Some((ExprKind::Waited, Type::Time)),
            None if text == "rationale" => {
                self.impure(Impurity::Effect, "reads `rationale`", span);
                return Some((ExprKind::Builtin(Builtin::Rationale, Vec::new()), Type::Text));
            }
            _ if self.variable(&as_variable).is_some() => {
                self.error(span, "a variable starts with `@`").rewrite(as_variable.text);
            }
            None if text == "waited" => _ = self.error(span, "`waited` is known only in a `priority`"),
            None if text == "done" => _ = self.error(span, "`until done` stands alone, and only after a `focus`"),
            None if matches!(text, "null" | "nil") => _ = self.error(span, "a missing value is `none`").rewrite("none"),
            None => {
                self.unknown(name, "object", |item| matches!(item, Item::Object(_)), &["now", "true", "false", "none"]);
                let declared =
                    |first: &str| first == "now" || self.items.get(&Name { text: first.into(), span }).is_some();
                if let Some((spaced, error)) = subtraction(text, declared).zip(self.diagnostics.last_mut())
                    && error.fix.is_none()
                {
                    hint_subtraction(error, text, spaced);
                }
            }
            Some(item) => {
                self.error(span, format!("`{text}` is {}, not a value", self.noun(item))).rewrite(format!("{text}()"));
            }
        }
        None
    }

    fn field(&mut self, object: &ast::Expr, name: &Name) -> Option<(ExprKind, Type)> {
        let (checked, ty, member) = self.member_of(object, name)?;
        let read = if matches!(ty, Type::Record(_)) { ExprKind::RecordField } else { ExprKind::Field };
        Some((read(Box::new(checked), member.field), member.ty))
    }

    /// `object.name`: the object with its type, and the member.
    pub(super) fn member_of(&mut self, object: &ast::Expr, name: &Name) -> Option<(Expr, Type, Member)> {
        let (checked, ty) = self.definite(object);
        let (Type::Object(mut class) | Type::Record(mut class)) = ty else {
            if !matches!(ty, Type::Error) {
                let message =
                    format!("`{}` is {}, which has no fields", self.quote(object.span), self.program.described(&ty));
                let help = matches!(ty, Type::List(_) | Type::Text).then(|| "its length is `len(...)`".into());
                self.error(name.span, message).help = help;
            }
            return None;
        };
        // Narrowing to a class beside the declared one keeps the fields of both.
        if let ExprKind::Variable(slot) = checked.kind {
            let classes = self.scope.variables.iter().rev().filter(|v| v.slot == slot).filter_map(|v| v.ty.class());
            class =
                classes.into_iter().find(|&class| self.program[class].member(&name.text).is_some()).unwrap_or(class);
        }
        Some((checked, ty, self.member_named(class, name)?))
    }

    pub(super) fn member_named(&mut self, class: ClassId, name: &Name) -> Option<Member> {
        let member = self.program[class].member(&name.text).cloned();
        match &member {
            Some(member) => self.mention(name.span, Symbol::Member(class, member.field)),
            None if self.is_cursor(name) => self.offer_members(class),
            None => {}
        }
        let own = &self.program[class];
        if member.is_none() && !self.incomplete.contains(&class) {
            let mut error = Diagnostic::error(name.span, format!("`{}` has no field `{}`", own.name, name.text));
            let names = || own.members.iter().map(|member| member.name.as_str());
            if let Some(&below) = own.descendants.iter().find(|&&c| self.program[c].member(&name.text).is_some()) {
                error.help(format!("`{0}` has; test for that with `is {0}`", self.program[below].name));
            } else if let Some(spaced) = subtraction(&name.text, |first| own.member(first).is_some()) {
                hint_subtraction(&mut error, &name.text, spaced);
            } else if !own.members.is_empty() {
                error.help(format!("it has {}", listed(names().take(20), "and"))).suggest(&name.text, names());
            }
            self.diagnostics.push(error);
        }
        member
    }

    /// The class after `is`, for a value of type `ty`.
    pub(super) fn tested_class(&mut self, ty: &Type, name: &Name) -> Option<ClassId> {
        if name.text == "none" {
            self.error(name.span, "`is` tests a class").help("write `== none`");
            return None;
        }
        if !matches!(ty.unwrapped(), Type::Object(_) | Type::AnyObject | Type::Error | Type::Never) {
            self.error(name.span, format!("`is` tests the class of an object, not of {}", self.program.described(ty)));
        }
        self.class_named(name, "concept", |kind| kind != ClassKind::Record)
    }

    /// A list, with the type of its elements.
    pub(super) fn list(&mut self, expr: &ast::Expr, rule: &str) -> Typed {
        match self.definite(expr) {
            (list, Type::List(element)) => (list, (*element).clone()),
            (other, ty) => {
                if ty != Type::Error {
                    self.error(expr.span, format!("{rule}, but this is {}", self.program.described(&ty)));
                }
                (other, Type::Error)
            }
        }
    }

    /// An `int`, a `number` or a `time`, for `user`.
    pub(super) fn quantity(&mut self, expr: &ast::Expr, user: &str) -> Typed {
        let (checked, ty) = self.definite(expr);
        if matches!(ty, Type::Int | Type::Number | Type::Time | Type::Error | Type::Never) {
            return (checked, ty);
        }
        self.error(expr.span, format!("{user} takes a number or a time, but this is {}", self.program.described(&ty)));
        (checked, Type::Error)
    }

    /// The type of a test for equality.
    pub(super) fn comparison(&mut self, a: &Type, b: &Type, span: Span) -> Type {
        if self.program.join(a, b).is_none() {
            let (a, b) = (self.program.described(a), self.program.described(b));
            self.error(span, format!("this compares {a} with {b}, which are never equal"));
        }
        Type::Bool
    }

    /// The type of `left operator right`.
    pub(super) fn operation(&mut self, operator: Operator, left: &Typed, right: &Typed, span: Span) -> Type {
        use Operator::*;
        use Type::{Bool, Error, Int, List, Never, Number, Text, Time};
        let (a, b) = (left.1.unwrapped(), right.1.unwrapped());
        let orders = matches!(operator, Less | LessOrEqual | Greater | GreaterOrEqual);
        if !matches!(operator, Equal | NotEqual | OrElse) {
            self.require_definite(right.0.span, &right.1);
            if operator != In {
                self.require_definite(left.0.span, &left.1);
            }
        }
        let numeric = a.is_numeric() && b.is_numeric();
        let result = match (operator, a, b) {
            (Equal | NotEqual, ..) => Some(self.comparison(a, b, span)),
            (In, _, List(element)) => Some(self.comparison(a, element, span)),
            (OrElse, ..) => self.program.join(a, &right.1),
            (_, Error | Never, _) | (_, _, Error | Never) => Some(if orders || operator == In { Bool } else { Error }),
            (In, ..) => None,
            _ if orders => (numeric || (a == b && matches!(a, Time | Text))).then_some(Bool),
            (Divide, Time, Time) => Some(Number),
            _ if numeric => Some(if operator != Divide && (a, b) == (&Int, &Int) { Int } else { Number }),
            (Add | Subtract | Remainder, Time, Time) => Some(Time),
            (Multiply | Divide, Time, Int | Number) | (Multiply, Int | Number, Time) => Some(Time),
            (Add, Text, Text) => Some(Text),
            (Add, List(_), List(_)) => self.program.join(a, b),
            _ => None,
        };
        result.unwrap_or_else(|| {
            let help = match (operator, a, b) {
                (In, ..) => Some("`in` takes a list on its right"),
                (Add, List(_), _) => Some("to add one element, write `+ [element]`"),
                (Add, Text, _) | (Add, _, Text) => {
                    Some("to join a text and another value, write the value inside the text, in `{ }`")
                }
                (_, Time, Int | Number) | (_, Int | Number, Time) => Some("a time needs a unit, as in `5s`"),
                _ => None,
            };
            let (a, b) = (self.program.described(a), self.program.described(b));
            self.error(span, format!("`{}` does not work on {a} and {b}", operator.symbol())).help =
                help.map(Into::into);
            Error
        })
    }
}

fn widened(expr: Expr) -> Expr {
    match expr.kind {
        ExprKind::Constant(Constant::Literal(Literal::Int(int))) => literal(Literal::Number(int as f64), expr.span),
        ExprKind::Constant(_) => expr,
        _ => Expr { span: expr.span, kind: ExprKind::Builtin(Builtin::Widen, vec![expr]) },
    }
}

/// The right operand of an operation that gives `result`. A `number` may still be held as the `int` that it came
/// from, by way of a list or a pattern, and two of those must not overflow as ints.
pub fn operand(operator: Operator, right: Expr, result: &Type) -> Expr {
    let is_inexact =
        matches!(operator, Operator::Add | Operator::Subtract | Operator::Multiply) && *result == Type::Number;
    if is_inexact { widened(right) } else { right }
}

fn literal_type(value: Literal) -> Type {
    match value {
        Literal::None => Type::Never.optional(),
        Literal::Bool(_) => Type::Bool,
        Literal::Int(_) => Type::Int,
        Literal::Number(_) => Type::Number,
        Literal::Time(_) => Type::Time,
    }
}
