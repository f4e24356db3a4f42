//! What has arguments: calls, built-in functions, aggregates, records and `add`.

use super::Checker;
use super::names::Item;
use super::purity::{Impurity, Place};
use super::sentence::Request;
use crate::diagnostic::{counted, listed};
use crate::ir::*;
use crate::source::Span;
use crate::syntax::ast::{self, Argument, Name};

type Checked = Option<(ExprKind, Type)>;

const BUILTINS: [(&str, Builtin, usize); 16] = [
    ("abs", Builtin::Abs, 1),
    ("min", Builtin::Min, 2),
    ("max", Builtin::Max, 2),
    ("sqrt", Builtin::Sqrt, 1),
    ("log", Builtin::Log, 1),
    ("exp", Builtin::Exp, 1),
    ("div", Builtin::Div, 2),
    ("len", Builtin::Len, 1),
    ("floor", Builtin::Floor, 1),
    ("ceil", Builtin::Ceil, 1),
    ("round", Builtin::Round, 1),
    ("range", Builtin::Range, 2),
    ("random", Builtin::Random, 0),
    ("pick", Builtin::Pick, 1),
    ("date", Builtin::Date, 1),
    ("export", Builtin::Export, 1),
];

const FOLDS: [(&str, Fold); 5] =
    [("sum", Fold::Sum), ("min", Fold::Min), ("max", Fold::Max), ("mean", Fold::Mean), ("best", Fold::Best)];

pub fn builtin_names<'a>() -> impl Iterator<Item = &'a str> {
    BUILTINS.iter().map(|(name, ..)| *name).chain(["count", "exists", "sum", "mean", "best", "alternatives"])
}

impl Checker {
    pub(super) fn call(&mut self, name: &Name, arguments: &[Argument], span: Span) -> Checked {
        let text = name.text.as_str();
        // A program's names do not hide the built-in functions from a standard module.
        let built_in = self.sources.file(name.span.file).is_standard() && builtin_names().any(|known| known == text);
        match if built_in { None } else { self.mentioned_item(name) } {
            // With no brackets, it is the start of a statement.
            None if self.is_cursor(name) && span == name.span => self.offer_functions(name),
            None if self.is_cursor(name) => self.offer_values(name),
            Some(Item::Function(id)) => {
                self.note_call(id, span);
                let parameters = self.program[id].parameters.clone();
                let arguments = self.arguments(name, &parameters, arguments);
                return Some((ExprKind::Call(id, arguments), self.program[id].result.clone()));
            }
            Some(Item::Class(class)) => {
                let fields = self.field_values(Some(class), name, arguments, false);
                return Some((ExprKind::Record(class, fields), Type::Record(class)));
            }
            Some(Item::Object(_)) => _ = self.error(name.span, format!("`{text}` is an object, not a function")),
            Some(Item::Unreadable) => {}
            None if matches!(text, "count" | "exists") && self.has_count(name, arguments, 1) => {
                let reason = if text == "count" { "inside `count`" } else { "inside `exists`" };
                let condition = self.scoped(reason, |checker| checker.condition(&arguments[0].value));
                if text == "exists" {
                    return Some((ExprKind::Exists(Box::new(condition)), Type::Bool));
                }
                let count = Aggregate { fold: Fold::Count, condition, value: None, score: None, ty: Type::Int };
                return Some((ExprKind::Aggregate(Box::new(count)), Type::Int));
            }
            None if text == "alternatives" => return self.alternatives(name, arguments, span),
            None => match BUILTINS.iter().find(|(known, ..)| *known == text) {
                Some(&(_, builtin, count)) => {
                    let takes_more = matches!(builtin, Builtin::Min | Builtin::Max) && arguments.len() > count;
                    if self.has_count(name, arguments, if takes_more { arguments.len() } else { count }) {
                        return Some(self.builtin(builtin, text, arguments, span));
                    }
                }
                None => self.unknown_function(name, arguments, span),
            },
        }
        self.salvage(arguments);
        None
    }

    /// `alternatives(ACTION, VALUE, ...)`, with a value for each of the action's parameters.
    fn alternatives(&mut self, name: &Name, arguments: &[Argument], span: Span) -> Checked {
        self.impure(Impurity::Effect, "looks for alternatives", span);
        let Some((ast::ExprKind::Name(written), values)) =
            arguments.split_first().map(|(a, rest)| (&a.value.kind, rest))
        else {
            self.error(
                name.span,
                "`alternatives` takes the name of an action, then a value for each of its parameters",
            );
            self.salvage(arguments);
            return None;
        };
        let class = self.class_named(written, "action", |kind| matches!(kind, ClassKind::Action(_)));
        let Some(ClassKind::Action(action)) = class.map(|class| self.program[class].kind) else {
            self.salvage(values);
            return None;
        };
        let parameters = self.program[action].parameters.iter();
        let parameters: Vec<_> =
            parameters.map(|own| Parameter { name: own.name.clone(), ty: own.ty.clone() }).collect();
        let phrase = |(parameter, value)| Phrase { parameter, modifiers: Vec::new(), head: Head::Value(value) };
        let phrases: Vec<_> =
            self.arguments(written, &parameters, values).into_iter().enumerate().map(phrase).collect();
        let is_whole = phrases.len() == parameters.len();
        let sentence = Sentence { action, modifiers: Vec::new(), phrases, span };
        self.requests.extend(is_whole.then(|| Request { sentence: sentence.clone(), plans_only: false }));
        Some((ExprKind::Alternatives(Box::new(sentence)), Type::list(Type::Text)))
    }

    fn unknown_function(&mut self, name: &Name, arguments: &[Argument], span: Span) {
        match name.text.as_str() {
            "count" | "exists" => {}
            "now" => _ = self.error(span, "`now` takes no brackets").rewrite("now"),
            text @ ("sum" | "mean" | "best") => {
                self.error(span, format!("`{text}` takes a value and a condition")).help(aggregate_example(text));
            }
            _ => {
                let labelled = arguments.iter().any(|argument| argument.label.is_some());
                let noun = if labelled { "concept or record" } else { "function or concept" };
                let builtins: Vec<&str> = BUILTINS.iter().map(|(name, ..)| *name).chain(["count", "exists"]).collect();
                self.unknown(name, noun, |item| !matches!(item, Item::Object(_)), &builtins);
            }
        }
    }

    /// Reads the arguments of something unknown, so that their variables cause no further errors.
    pub(super) fn salvage(&mut self, arguments: &[Argument]) {
        let known = self.diagnostics.len();
        for argument in arguments {
            self.expression(&argument.value);
        }
        self.diagnostics.truncate(known);
    }

    fn has_count(&mut self, name: &Name, arguments: &[Argument], count: usize) -> bool {
        if let Some(label) = arguments.iter().find_map(|argument| argument.label.as_ref()) {
            self.error(label.span, format!("the arguments of `{}` have no names", name.text));
        }
        if arguments.len() != count {
            let message = format!("`{}` takes {}, but has {}", name.text, counted(count, "argument"), arguments.len());
            let help = matches!(name.text.as_str(), "min" | "max").then(|| aggregate_example(&name.text));
            self.error(name.span, message).help = help;
        }
        arguments.len() == count
    }

    pub(super) fn arguments(&mut self, name: &Name, parameters: &[Parameter], arguments: &[Argument]) -> Vec<Expr> {
        if !self.has_count(name, arguments, parameters.len()) {
            self.salvage(arguments);
            return Vec::new();
        }
        let each = |(argument, parameter): (&Argument, &Parameter)| {
            self.expect(&argument.value, &parameter.ty, || format!("`{}` of `{}`", parameter.name, name.text))
        };
        arguments.iter().zip(parameters).map(each).collect()
    }

    fn builtin(&mut self, builtin: Builtin, name: &str, arguments: &[Argument], span: Span) -> (ExprKind, Type) {
        let target = format!("an argument of `{name}`");
        let all = |checker: &mut Self, ty: Type| -> Vec<Expr> {
            arguments.iter().map(|argument| checker.expect(&argument.value, &ty, || target.clone())).collect()
        };
        if matches!(builtin, Builtin::Random | Builtin::Pick) {
            self.impure(Impurity::Effect, "draws a random number", span);
        }
        let (arguments, ty) = match builtin {
            Builtin::Sqrt | Builtin::Log | Builtin::Exp | Builtin::Random => (all(self, Type::Number), Type::Number),
            Builtin::Date => (all(self, Type::Time), Type::Text),
            Builtin::Range => (all(self, Type::Int), Type::list(Type::Int)),
            Builtin::Floor | Builtin::Ceil | Builtin::Round => {
                let value = self.value(&arguments[0].value);
                let wanted = if value.1 == Type::Int { Type::Int } else { Type::Number };
                (vec![self.coerce(value, &wanted, || target.clone())], Type::Int)
            }
            Builtin::Export => {
                self.impure(Impurity::Effect, "writes an object out", span);
                let (object, ty) = self.definite(&arguments[0].value);
                if ty != Type::Error && ty.class().is_none_or(|class| self.program[class].kind != ClassKind::Concept) {
                    let found = self.program.described(&ty);
                    self.error(object.span, format!("`export` takes an object of a concept, but this is {found}"));
                }
                (vec![object], Type::Nothing)
            }
            Builtin::Pick => {
                let (list, element) = self.list(&arguments[0].value, "`pick` takes a list");
                (vec![list], element)
            }
            Builtin::Len => {
                let (value, ty) = self.definite(&arguments[0].value);
                if !matches!(ty, Type::List(_) | Type::Text | Type::Error) {
                    let found = self.program.described(&ty);
                    self.error(value.span, format!("`len` takes a list or a text, but this is {found}"));
                }
                (vec![value], Type::Int)
            }
            _ => {
                let values = arguments.iter().map(|argument| match builtin {
                    Builtin::Min | Builtin::Max => self.ordered(&argument.value, name),
                    _ => self.quantity(&argument.value, &format!("`{name}`")),
                });
                let values = values.collect();
                let (values, ty) = self.unify(values, &target);
                (values, if builtin == Builtin::Div { Type::Int } else { ty })
            }
        };
        (ExprKind::Builtin(builtin, arguments), ty)
    }

    /// A value that `<` can compare.
    fn ordered(&mut self, expr: &ast::Expr, user: &str) -> super::Typed {
        let (checked, ty) = self.definite(expr);
        if !matches!(ty, Type::Int | Type::Number | Type::Time | Type::Text | Type::Error | Type::Never) {
            let found = self.program.described(&ty);
            self.error(expr.span, format!("`{user}` compares numbers, times or texts, but this is {found}"));
            return (checked, Type::Error);
        }
        (checked, ty)
    }

    pub(super) fn aggregate(&mut self, written: &ast::Aggregate) -> Checked {
        let name = written.name.as_ref().map_or("", |name| name.text.as_str());
        let fold = FOLDS.iter().find(|(known, _)| *known == name).map_or(Fold::List, |(_, fold)| *fold);
        let (condition, (value, ty), score) = self.scoped("inside its aggregate", |checker| {
            let condition = checker.condition(&written.condition);
            let value = match fold {
                Fold::Sum | Fold::Mean => checker.quantity(&written.value, &format!("`{name}`")),
                Fold::Min | Fold::Max => checker.ordered(&written.value, name),
                _ => checker.value(&written.value),
            };
            (condition, value, written.score.as_ref().map(|score| checker.ordered(score, "by").0))
        });
        match (&written.name, &score) {
            (Some(written), _) if fold == Fold::List => {
                self.error(written.span, format!("`{name}` takes no `for`"))
                    .help("the aggregates are `sum`, `min`, `max`, `mean` and `best`; `count` takes just a condition")
                    .suggest(name, FOLDS.map(|(name, _)| name));
                return None;
            }
            (Some(written), None) if fold == Fold::Best => {
                self.error(written.span, "`best` needs `by` and a score").help(aggregate_example(name));
            }
            (_, Some(score)) if fold != Fold::Best => _ = self.error(score.span, "only `best` takes `by`"),
            _ => {}
        }
        let result = match fold {
            Fold::List => Type::list(ty.clone()),
            Fold::Sum => ty.clone(),
            Fold::Mean if ty == Type::Int => Type::Number.optional(),
            _ => ty.clone().optional(),
        };
        Some((ExprKind::Aggregate(Box::new(Aggregate { fold, condition, value: Some(value), score, ty })), result))
    }

    pub(super) fn add(&mut self, add: &ast::Add, span: Span) -> Checked {
        self.impure(Impurity::Effect, "adds an object", span);
        let class = if self.items.get(&add.concept) == Some(Item::Class(ClassId::DECISION)) {
            self.error(add.concept.span, "a decision is not added").help("adopt a plan with `start`");
            None
        } else {
            self.class_named(&add.concept, "concept", |kind| kind == ClassKind::Concept)
        };
        let fields = self.field_values(class, &add.concept, &add.fields, true);
        let lasting = add.lasting.as_ref().map(|time| self.expect(time, &Type::Time, || "`lasting`".into()));
        let until = add.until.as_ref().map(|until| self.standing(until, "an `until`"));
        Some((ExprKind::Add(Box::new(Add { class: class?, fields, lasting, until })), Type::Object(class?)))
    }

    /// A condition that the engine follows, and whose variables stay inside.
    pub(super) fn standing(&mut self, condition: &ast::Expr, what: &'static str) -> Condition {
        self.within(Place::Standing(what), |checker| checker.scoped("inside its guard", |c| c.condition(condition)))
    }

    /// The field that an argument names.
    pub(super) fn labelled_member(&mut self, class: ClassId, argument: &Argument) -> Option<Member> {
        let Some(label) = &argument.label else {
            let (own, written) = (&self.program[class], self.quote(argument.value.span));
            let likely = own.member(written.trim_start_matches('@')).or(own.members.first()).map(|m| m.name.clone());
            let error = self.error(argument.value.span, "each value needs the name of its field");
            if let Some(field) = likely {
                error.rewrite(format!("{field}: {written}"));
            }
            return None;
        };
        self.member_named(class, label)
    }

    /// The fields given to a new object, event or record. With `may_exist`, a key may name an existing object.
    pub(super) fn field_values(
        &mut self,
        class: Option<ClassId>,
        name: &Name,
        arguments: &[Argument],
        may_exist: bool,
    ) -> Vec<(FieldId, Expr)> {
        self.offer_labels(class, arguments);
        let mut values: Vec<(FieldId, Expr)> = Vec::new();
        for argument in arguments {
            let Some(member) = class.and_then(|class| self.labelled_member(class, argument)) else {
                self.salvage(std::slice::from_ref(argument));
                continue;
            };
            if let Some(label) = argument.label.as_ref().filter(|_| values.iter().any(|(f, _)| *f == member.field)) {
                self.error(label.span, format!("`{}` is given twice", label.text));
            }
            values.push((member.field, self.expect(&argument.value, &member.ty, || format!("`{}`", member.name))));
        }
        let Some(class) = class.filter(|_| values.len() == arguments.len()) else { return values };
        let own = &self.program[class];
        let missing = own.members.iter().filter(|m| m.is_required() && values.iter().all(|(f, _)| *f != m.field));
        let missing: Vec<&Member> = missing.collect();
        if !missing.is_empty() {
            let names = listed(missing.iter().map(|member| &member.name), "and");
            if may_exist && own.key_owner.is_some() && missing.iter().all(|member| member.role != Role::Key) {
                self.warn(
                    name.span,
                    format!("with no {names}, this `add` can only change a `{}` that exists", name.text),
                );
            } else {
                self.error(name.span, format!("`{}` needs a value for {names}", name.text))
                    .help("give one here, or a default where the field is declared");
            }
        }
        values
    }
}

fn aggregate_example(name: &str) -> String {
    match name {
        "best" => "write it like `best(@s for @s: store by @s.price)`".into(),
        _ => format!("over the matches of a condition, write it like `{name}(@s.price for @s: store)`"),
    }
}
