//! A symbol's name, kind, heading and documentation.

use super::line_around;
use opportune_lang::ir::*;
use opportune_lang::{Analysis, Span, Symbol};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Concept,
    Event,
    Record,
    Action,
    Object,
    Function,
    Modifier,
    Field,
    Variable,
    TemplateWord,
    Test,
    Type,
    Keyword,
    Text,
    Number,
    Comment,
}

pub fn name(analysis: &Analysis, symbol: Symbol) -> &str {
    let program = analysis.program();
    match symbol {
        Symbol::Member(class, field) => program[class].member_of(field).map_or("", |member| &member.name),
        Symbol::Class(class) => &program[class].name,
        Symbol::Object(object) => &program[object].name,
        Symbol::Function(function) => &program[function].name,
        Symbol::Modifier(modifier) => &program[modifier].name,
        Symbol::Variable(span) => analysis.sources().text(span),
        Symbol::Word(action, part) => match &program[action].template[part] {
            TemplatePart::Word(word) => word,
            TemplatePart::Parameter(index) => &program[action].parameters[*index].name,
        },
    }
}

pub fn kind(analysis: &Analysis, symbol: Symbol) -> Kind {
    match symbol {
        Symbol::Member(..) => Kind::Field,
        Symbol::Class(class) => match analysis.program()[class].kind {
            ClassKind::Concept | ClassKind::Decision => Kind::Concept,
            ClassKind::Event { .. } => Kind::Event,
            ClassKind::Record => Kind::Record,
            ClassKind::Action(_) => Kind::Action,
        },
        Symbol::Object(_) => Kind::Object,
        Symbol::Function(_) => Kind::Function,
        Symbol::Modifier(_) => Kind::Modifier,
        Symbol::Variable(_) => Kind::Variable,
        Symbol::Word(..) => Kind::TemplateWord,
    }
}

/// The declaration without its body. A modifier has a line for each definition.
pub fn heading(analysis: &Analysis, symbol: Symbol) -> String {
    let (program, name) = (analysis.program(), name(analysis, symbol));
    match symbol {
        Symbol::Member(class, field) => {
            program[class].member_of(field).map(|own| member(analysis, own)).unwrap_or_default()
        }
        Symbol::Class(class) => class_heading(program, &program[class]),
        Symbol::Object(object) => format!("object {name}: {}", program[program[object].class].name),
        Symbol::Function(id) => {
            format!(
                "fn {name}({}){}",
                parameters(program, &program[id].parameters).join(", "),
                result(program, &program[id].result)
            )
        }
        Symbol::Modifier(id) => {
            let parameters = parameters(program, &program[id].parameters).join(", ");
            let parameters = if parameters.is_empty() { parameters } else { format!("({parameters})") };
            let each =
                |own: &Definition| format!("modifier {name}{parameters} for {}", program.type_name(&own.subject));
            program[id].definitions.iter().map(each).collect::<Vec<_>>().join("\n")
        }
        Symbol::Variable(_) => name.into(),
        Symbol::Word(action, _) => class_heading(program, &program[program[action].class]),
    }
}

fn class_heading(program: &Program, class: &Class) -> String {
    let own = match class.kind {
        ClassKind::Concept if class.is_agent => format!("agent {}", class.name),
        ClassKind::Concept | ClassKind::Decision => format!("concept {}", class.name),
        ClassKind::Event { output } => format!("{}event {}", if output { "output " } else { "" }, class.name),
        ClassKind::Record => format!("record {}", class.name),
        ClassKind::Action(id) => {
            let action = &program[id];
            let template =
                action.sentence(|index| typed(program, &action.parameters[index].name, &action.parameters[index].ty));
            let keyword = if action.kind == ActionKind::Plan { "plan" } else { "action" };
            format!("{keyword} {template}{}", result(program, &action.result))
        }
    };
    let is_implied = |parent: ClassId| program.society.as_ref().is_some_and(|society| society.agent == parent);
    let parents: Vec<&str> = class
        .parents
        .iter()
        .filter(|&&parent| !is_implied(parent))
        .map(|&parent| program[parent].name.as_str())
        .collect();
    if parents.is_empty() { own } else { format!("{own} is {}", parents.join(", ")) }
}

/// `name: type`, or the name alone where an error has left the type unknown.
pub fn typed(program: &Program, name: &str, ty: &Type) -> String {
    if *ty == Type::Error { name.into() } else { format!("{name}: {}", program.type_name(ty)) }
}

pub fn parameters(program: &Program, parameters: &[Parameter]) -> Vec<String> {
    parameters.iter().map(|parameter| typed(program, &parameter.name, &parameter.ty)).collect()
}

pub fn result(program: &Program, ty: &Type) -> String {
    if matches!(ty, Type::Nothing | Type::Error) { String::new() } else { format!(" -> {}", program.type_name(ty)) }
}

pub fn member(analysis: &Analysis, member: &Member) -> String {
    let key = if member.role == Role::Key { "key " } else { "" };
    let default = member
        .default
        .as_ref()
        .filter(|_| !member.is_implicit())
        .map(|default| format!(" = {}", analysis.sources().quote(default.code.span)));
    let own = if member.role == Role::Property {
        member.name.to_string()
    } else {
        typed(analysis.program(), &member.name, &member.ty)
    };
    format!("{key}{own}{}", default.unwrap_or_default())
}

/// The `##` lines above the declaration.
pub fn documentation(analysis: &Analysis, symbol: Symbol) -> String {
    let program = analysis.program();
    let spans = match symbol {
        Symbol::Member(class, field) if program[class].member_of(field).is_some_and(Member::is_implicit) => {
            return "The agent that emitted the event.".into();
        }
        Symbol::Member(class, field) => {
            let span = program[class].member_of(field).and_then(|member| member.span);
            // What stands above `concept store { price: int }` is about the store.
            Vec::from_iter(span.filter(|&span| matches!(line_before(analysis, span).1.trim(), "" | "key")))
        }
        Symbol::Class(class) => Vec::from_iter(program[class].span),
        Symbol::Object(object) => vec![program[object].span],
        Symbol::Function(function) => vec![program[function].span],
        Symbol::Modifier(modifier) => program[modifier].definitions.iter().map(|definition| definition.span).collect(),
        Symbol::Word(action, _) => vec![program[action].span],
        Symbol::Variable(_) => Vec::new(),
    };
    let each = |span| {
        let lines = line_before(analysis, span).0.lines().rev().map_while(|line| line.trim_start().strip_prefix("##"));
        let mut lines: Vec<&str> = lines.map(|line| line.strip_prefix(' ').unwrap_or(line)).collect();
        lines.reverse();
        (!lines.is_empty()).then(|| lines.join("\n"))
    };
    spans.into_iter().filter_map(each).collect::<Vec<_>>().join("\n\n")
}

/// The lines above a span, and what precedes it on its own.
fn line_before(analysis: &Analysis, span: Span) -> (&str, &str) {
    let before = &analysis.sources().file(span.file).text[..span.range().start];
    before.split_at(line_around(before, before.len()).start)
}
