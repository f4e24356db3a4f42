//! Writes the model as `.dsl` text and JSON records.

use std::collections::HashMap;
use std::fmt::{self, Display, Formatter};

use crate::model::*;
use crate::schema::{CLASSES, Class, Field, Role, Type};

pub fn source(program: &Program) -> String {
    let mut lines: Vec<String> = CLASSES.iter().map(class).collect();
    lines.push("correspond @it, @thing".into());
    lines.extend(program.ties_newest.then(|| "ties newest".into()));
    lines.extend(program.integrate_max.then(|| "integrate max".into()));
    lines.extend(program.objects.iter().map(|(name, it)| format!("object {name}: {it}")));
    lines.extend(program.functions.iter().map(function));
    lines.extend(program.modifiers.iter().map(modifier));
    lines.extend(program.actions.iter().map(action));
    lines.extend(program.starts.iter().map(|it| format!("start {it}")));
    mark_unused(&(lines.join("\n") + "\n"))
}

pub fn records(records: &[Record]) -> String {
    let line = |record: &Record| {
        let mut parts = vec![format!("\"concept\": \"{}\"", record.instance.class)];
        parts.extend(record.at.map(|at| format!("\"at\": {at}")));
        let fields = record.instance.fields.iter();
        parts.extend(fields.map(|(name, value)| format!("\"{name}\": {value}")));
        format!("{{{}}}\n", parts.join(", "))
    };
    records.iter().map(line).collect()
}

/// Renames `@v1` to `@_v1` if it occurs once, as the checker demands.
fn mark_unused(text: &str) -> String {
    fn number(rest: &str) -> &str {
        &rest[..rest.find(|c: char| !c.is_ascii_digit()).unwrap_or(rest.len())]
    }
    let mut uses = HashMap::new();
    for rest in text.split("@v").skip(1) {
        *uses.entry(number(rest)).or_insert(0) += 1;
    }
    let mut pieces = text.split("@v");
    let mut marked = pieces.next().unwrap_or_default().to_owned();
    for rest in pieces {
        marked += if uses[number(rest)] == 1 { "@_v" } else { "@v" };
        marked += rest;
    }
    marked
}

fn join<T: ToString>(items: impl IntoIterator<Item = T>, separator: &str) -> String {
    let items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    items.join(separator)
}

/// The value after its prefix, or nothing.
fn optional(prefix: &str, value: Option<impl Display>) -> String {
    value.map(|value| format!("{prefix}{value}")).unwrap_or_default()
}

fn braces(lines: impl IntoIterator<Item = String>) -> String {
    let text = join(lines, "\n");
    match text.lines().count() {
        0 => "{ }".into(),
        1 => format!("{{ {text} }}"),
        _ => format!("{{\n  {}\n}}", text.replace('\n', "\n  ")),
    }
}

fn parents(names: &[Name]) -> String {
    optional(" is ", (!names.is_empty()).then(|| join(names, ", ")))
}

fn class(class: &Class) -> String {
    let fields = join(class.fields.iter().map(field), ", ");
    format!("{} {}{} {{ {fields} }}", class.keyword, class.name, parents(class.parents))
}

fn field(field: &Field) -> String {
    let key = if field.role == Role::Key { "key " } else { "" };
    let ty = match field.ty {
        Type::Int => "int",
        Type::Number => "number",
        Type::Bool => "bool",
        Type::Text => "text",
        Type::MaybeInt => "int?",
        Type::MaybeItem => "item?",
        Type::Object(class) => class,
    };
    let default = field.default.as_ref().filter(|it| !matches!(it, Expr::None));
    format!("{key}{}: {ty}{}", field.name, optional(" = ", default))
}

fn function(Function { name, param: (var, ty), result, body }: &Function) -> String {
    format!("fn {name}({var}: {ty}) -> {result} = {body}")
}

fn modifier(Modifier { name, argument, subject, class, body }: &Modifier) -> String {
    let argument = optional("", argument.map(|var| format!("({var}: int)")));
    format!("modifier {name}{argument} for {subject}: {class} = {body}")
}

fn action(action: &Action) -> String {
    let mut clauses = vec![format!("effort = {}", action.effort)];
    clauses.extend(action.on.iter().map(trigger));
    if !action.when.is_empty() {
        clauses.push(format!("when {}", Expr::And(action.when.clone())));
    }
    clauses.extend(action.needs.iter().map(|it| format!("needs {it}")));
    clauses.extend(action.after.iter().map(|it| format!("after {}", span(it))));
    clauses.extend(action.expires.iter().map(|it| format!("expires {}", span(it))));
    clauses.extend(action.takes.iter().map(|it| format!("takes {}", span(it))));
    clauses.extend(action.priority.iter().map(|it| format!("priority {it}")));
    clauses.extend(action.once.then(|| "once".into()));
    clauses.extend(action.immediate.then(|| "immediate".into()));
    let mut keyword = "action";
    match &action.body {
        Body::Class => {}
        Body::Effect(body) => clauses.push(format!("effect {}", statements(body))),
        Body::Plan(plan) => {
            keyword = "plan";
            clauses.extend(guards(&plan.guards));
            clauses.push(format!("steps {}", steps(&plan.steps)));
            if !plan.finally.is_empty() {
                clauses.push(format!("finally {}", statements(&plan.finally)));
            }
        }
    }
    let param = |it: &Param| format!(" {} @{}: {}", it.word, it.name, it.class);
    let template = join(action.params.iter().map(param), "");
    let parents = parents(&action.parents);
    format!("{keyword} {}{template}{parents} {}", action.name, braces(clauses))
}

fn trigger(trigger: &Trigger) -> String {
    match trigger {
        Trigger::On(Occasion::Event, it) if it.fields.is_empty() => format!("on {}", it.class),
        Trigger::On(Occasion::Event, it) => format!("on {it}"),
        Trigger::On(Occasion::Added, it) => format!("on added {it}"),
        Trigger::On(Occasion::Changed, it) => format!("on changed {it}"),
        Trigger::On(Occasion::Removed, it) => format!("on removed {it}"),
        Trigger::Every(period) => format!("on every {period}s"),
        Trigger::Request => "on request".into(),
    }
}

fn span(seconds: &Expr) -> String {
    match seconds {
        Expr::Num(seconds) => format!("{seconds}s"),
        _ => format!("1s * {}", operand(seconds)),
    }
}

fn statements(body: &[Stmt]) -> String {
    braces(body.iter().map(statement))
}

fn statement(statement: &Stmt) -> String {
    match statement {
        Stmt::Print(label, values) => {
            let values = join(values.iter().map(|it| format!(" {{{it}}}")), "");
            format!("print \"{label}{values}\"")
        }
        Stmt::Add { instance, lasting, until } => {
            let lasting = optional(" lasting ", lasting.as_ref().map(span));
            format!("add {instance}{lasting}{}", optional(" until ", until.as_ref()))
        }
        Stmt::Set(object, field, value) => format!("set {}.{field} = {value}", operand(object)),
        Stmt::Remove(object) => format!("remove {object}"),
        Stmt::Emit(event, after) => {
            format!("emit {event}{}", optional(" after ", after.as_ref().map(span)))
        }
        Stmt::If(test, then, other) => {
            let other = optional(" else ", (!other.is_empty()).then(|| statements(other)));
            format!("if {test} {}{other}", statements(then))
        }
        Stmt::For(condition, body) => format!("for {condition} {}", statements(body)),
        Stmt::Start(sentence) => format!("start {sentence}"),
        Stmt::Stop(decision) => format!("stop {decision}"),
        Stmt::Fail(reason) => format!("fail \"{reason}\""),
        Stmt::Halt => "halt".into(),
    }
}

fn steps(body: &[Step]) -> String {
    braces(body.iter().map(step))
}

fn step(step: &Step) -> String {
    let text = match &step.kind {
        StepKind::Statement(it) => statement(it),
        StepKind::Return => "return".into(),
        StepKind::Focus { sentence, only, times, until_done } => {
            let only = if *only { "only " } else { "" };
            let done = if *until_done { " until done" } else { "" };
            format!("focus {only}{sentence}{}{done}", optional(" times ", *times))
        }
        StepKind::Do(sentence, margin) => {
            format!("do {sentence}{}", optional(" reconsider ", *margin))
        }
        StepKind::Wait(seconds) => format!("wait {}", span(seconds)),
        StepKind::WaitUntil(condition) => format!("wait until {condition}"),
        StepKind::WaitFor(it) if it.fields.is_empty() => format!("wait for {}", it.class),
        StepKind::WaitFor(pattern) => format!("wait for {pattern}"),
        StepKind::Block(body) => steps(body),
        StepKind::Parallel(join, body) => format!("{join} {}", steps(body)),
        StepKind::ParallelFor(join, each, body) => format!("{join} for {each} {}", steps(body)),
        StepKind::Try(body, why, other) => {
            format!("try {} else {why} {}", steps(body), steps(other))
        }
        StepKind::If(test, then, other) => {
            format!("if {test} {} else {}", steps(then), steps(other))
        }
        StepKind::While(test, body) => format!("while {test} {}", steps(body)),
        StepKind::For(each, body) => format!("for {each} {}", steps(body)),
    };
    join([text].into_iter().chain(guards(&step.guards)), " ")
}

fn guards(guards: &Guards) -> Vec<String> {
    let clauses = [
        guards.weight.as_ref().map(|it| format!("weight {it}")),
        guards.until.as_ref().map(|it| format!("until {it}")),
        guards.lasting.as_ref().map(|it| format!("lasting {}", span(it))),
        guards.fail_when.as_ref().map(|it| format!("fail when {it}")),
        guards.needs.as_ref().map(|it| format!("needs {it}")),
        guards.within.as_ref().map(|it| format!("within {}", span(it))),
    ];
    clauses.into_iter().flatten().collect()
}

/// Brackets whatever has an operator, so that precedence is never in question.
fn operand(expr: &Expr) -> String {
    use Expr::*;
    match expr {
        Num(n) if *n < 0.0 => format!("({expr})"),
        Now | Waited | Binary(..) | If(..) | Is(..) | Pattern(_) | Let(..) | In(..) | And(_) | Or(..) | Not(_) => {
            format!("({expr})")
        }
        _ => expr.to_string(),
    }
}

fn conjunct(expr: &Expr) -> String {
    match expr {
        Expr::Or(..) | Expr::If(..) => operand(expr),
        _ => expr.to_string(),
    }
}

fn arguments(fields: &[(Name, Expr)]) -> String {
    join(fields.iter().map(|(name, value)| format!("{name}: {value}")), ", ")
}

impl Display for Expr {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Expr::None => write!(f, "none"),
            Expr::Bool(value) => write!(f, "{value}"),
            Expr::Num(value) => write!(f, "{value}"),
            Expr::Text(text) => write!(f, "\"{text}\""),
            Expr::Var(var) => write!(f, "{var}"),
            Expr::Named(name) => write!(f, "{name}"),
            Expr::Now => write!(f, "now / 1s"),
            Expr::Waited => write!(f, "waited / 1s"),
            Expr::Field(object, name) => write!(f, "{}.{name}", operand(object)),
            Expr::Binary(a, op, b) => write!(f, "{} {op} {}", operand(a), operand(b)),
            Expr::If(test, a, b) => write!(f, "if {test} then {} else {}", operand(a), operand(b)),
            Expr::Call(name, argument) => write!(f, "{name}({argument})"),
            Expr::List(items) => write!(f, "[{}]", join(items, ", ")),
            Expr::Range(end) => write!(f, "range(0, {end})"),
            Expr::Is(object, class) => write!(f, "{} is {class}", operand(object)),
            Expr::Pattern(pattern) => write!(f, "{pattern}"),
            Expr::Let(var, value) => write!(f, "let {var} = {}", conjunct(value)),
            Expr::In(item, list) => write!(f, "{} in {}", operand(item), operand(list)),
            Expr::And(all) if all.is_empty() => write!(f, "true"),
            Expr::And(all) => write!(f, "{}", join(all.iter().map(conjunct), " and ")),
            Expr::Or(a, b) => write!(f, "{} or {}", operand(a), operand(b)),
            Expr::Not(inner) => write!(f, "not {}", operand(inner)),
            Expr::Exists(inner) => write!(f, "exists({inner})"),
            Expr::Count(inner) => write!(f, "count({inner})"),
            Expr::Aggregate(fold, value, each) => {
                let (open, close) = match fold {
                    Fold::Sum => ("sum(", ")"),
                    Fold::Min => ("min(", ")"),
                    Fold::Max => ("max(", ")"),
                    Fold::Mean => ("mean(", ")"),
                    Fold::List => ("[", "]"),
                };
                write!(f, "{open}{} for {each}{close}", operand(value))
            }
            Expr::Best(value, each, score) => write!(f, "best({value} for {each} by {score})"),
        }
    }
}

impl Display for Var {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Var::Param(name) => write!(f, "@{name}"),
            Var::Local(number) => write!(f, "@v{number}"),
        }
    }
}

impl Display for Op {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(match self {
            Op::Add => "+",
            Op::Sub => "-",
            Op::Mul => "*",
            Op::Div => "/",
            Op::Rem => "%",
            Op::Eq => "==",
            Op::Ne => "!=",
            Op::Lt => "<",
            Op::Le => "<=",
            Op::Gt => ">",
            Op::Ge => ">=",
            Op::OrElse => "??",
        })
    }
}

impl Display for Join {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(match self {
            Join::All => "all",
            Join::Any => "any",
            Join::Race => "race",
        })
    }
}

impl Display for Instance {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "{}({})", self.class, arguments(&self.fields))
    }
}

impl Display for Pattern {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let (class, fields) = (self.class, arguments(&self.fields));
        match self.subject {
            Some(subject) if fields.is_empty() => write!(f, "{subject}: {class}"),
            Some(subject) => write!(f, "{subject}: {class}({fields})"),
            None => write!(f, "{class}({fields})"),
        }
    }
}

impl Display for Sentence {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "{}", self.action)?;
        let last = self.params.iter().rposition(|(_, phrase)| phrase.is_some());
        for (param, phrase) in &self.params[..last.map_or(0, |last| last + 1)] {
            match phrase {
                Some(phrase) => write!(f, " {} {phrase}", param.word)?,
                None => write!(f, " {} anything", param.word)?,
            }
        }
        Ok(())
    }
}

impl Display for Phrase {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        for (name, argument) in &self.modifiers {
            match argument {
                Some(argument) => write!(f, "{name}({argument}) ")?,
                None => write!(f, "{name} ")?,
            }
        }
        match &self.head {
            Head::Class(name) => write!(f, "{name}"),
            Head::Value(it @ (Expr::Var(_) | Expr::Named(_) | Expr::Num(_))) => write!(f, "{it}"),
            Head::Value(value) => write!(f, "({value})"),
        }
    }
}
