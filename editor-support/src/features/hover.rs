//! Hover: what a name is, what it inherits, and how specific a sentence is.

use super::{describe, glossary, lex, line_around};
use opportune_lang::diagnostic::counted;
use opportune_lang::ir::*;
use opportune_lang::syntax::lexer::Kind;
use opportune_lang::{Analysis, Mention, Span, Symbol};

const MOST_EXAMPLES: usize = 12;

/// Markdown, and the text that it is about.
pub fn hover(analysis: &Analysis, place: Span) -> Option<(Span, String)> {
    let (mention, sentence) = (analysis.mentions_at(place).last(), analysis.sentence_around(place));
    let name =
        mention.map(|mention| (mention.span, of_mention(analysis, mention))).or_else(|| of_own_word(analysis, place));
    let span = name.as_ref().map(|(span, _)| *span).or(sentence.map(|sentence| sentence.span))?;
    let parts = sentence.filter(|sentence| !concerns_agents(analysis.program(), sentence));
    let parts = parts.map(|sentence| specificity(analysis, sentence)).into_iter().chain(name.map(|(_, text)| text));
    Some((span, parts.collect::<Vec<_>>().join("\n\n---\n\n"))).filter(|(_, text)| !text.is_empty())
}

fn code(text: &str) -> String {
    format!("```opportune\n{text}\n```")
}

fn of_own_word(analysis: &Analysis, place: Span) -> Option<(Span, String)> {
    let text = &analysis.sources().file(place.file).text;
    let line = line_around(text, place.range().start);
    let names = lex(place.file, &text[line.clone()]).tokens.into_iter().filter(|token| token.kind == Kind::Name);
    let shift = line.start as u32;
    let span = names
        .map(|name| Span { start: name.span.start + shift, end: name.span.end + shift, ..place })
        .find(|span| span.contains(place))?;
    let term = glossary::look_up(analysis.sources().text(span))?;
    Some((span, format!("{}\n\n{}", code(term.form), term.meaning)))
}

fn of_mention(analysis: &Analysis, mention: &Mention) -> String {
    let (program, symbol) = (analysis.program(), mention.symbol);
    let heading = describe::heading(analysis, symbol);
    let shown = match symbol {
        Symbol::Variable(bound) => {
            let parameter =
                || program.actions.iter().flat_map(|action| &action.parameters).find(|own| own.span == bound);
            let ty = mention.ty.as_ref().or_else(|| parameter().map(|parameter| &parameter.ty));
            describe::typed(program, analysis.sources().text(mention.span), ty.unwrap_or(&Type::Error))
        }
        Symbol::Member(class, field) => {
            format!(
                "{heading}  # from {}",
                program[program[class].member_of(field).map_or(class, |own| own.origin)].name
            )
        }
        Symbol::Class(class) => heading + &body(analysis, class),
        Symbol::Object(_) | Symbol::Modifier(_) => {
            let declared = super::definitions(analysis, mention.span)
                .into_iter()
                .filter_map(|span| analysis.declaration_around(span));
            declared.map(|declaration| analysis.sources().quote(declaration.span)).collect::<Vec<_>>().join("\n")
        }
        Symbol::Function(_) | Symbol::Word(..) => heading,
    };
    let declared = match symbol {
        Symbol::Class(class) => program[class].span,
        Symbol::Object(object) => Some(program[object].span),
        Symbol::Function(function) => Some(program[function].span),
        _ => None,
    };
    let home =
        declared.and_then(|span| program.home(span)).map(|agent| format!("# in the agent {}\n", program[agent].name));
    let shown = home.unwrap_or_default() + &shown;
    format!("{}\n\n{}", code(&shown), describe::documentation(analysis, symbol)).trim_end().into()
}

/// The fields, properties and clauses that hold for a class, with where the inherited ones come from.
fn body(analysis: &Analysis, class: ClassId) -> String {
    let program = analysis.program();
    let action = if let ClassKind::Action(action) = program[class].kind { Some(action) } else { None };
    let members = program[class].members.iter().filter(|member| action.is_none() || member.role == Role::Property);
    let members = members.map(|member| (member.origin, describe::member(analysis, member)));
    let clauses = action.into_iter().flat_map(|action| analysis.clauses(action)).map(|(owner, clause)| {
        let text = match clause.keyword.text.as_str() {
            word @ ("effect" | "steps" | "finally") => format!("{word} {{ … }}"),
            _ => analysis.sources().quote(clause.span),
        };
        (program[owner].class, text)
    });
    let line = |(origin, text): (ClassId, String)| {
        if origin == class { format!("  {text}\n") } else { format!("  {text}  # from {}\n", program[origin].name) }
    };
    let lines: String = members.chain(clauses).map(line).collect();
    if lines.is_empty() { lines } else { format!(" {{\n{lines}}}") }
}

/// Whether what fits depends on an agent other than `main`. Such a one has a blackboard only in a run.
fn concerns_agents(program: &Program, sentence: &Sentence) -> bool {
    if program.society.is_none() {
        return false;
    }
    let is_at_home = |span| program.home(span).is_some();
    let mut found = is_at_home(sentence.span);
    for terminal in program.terminals_under(sentence.action).map(|terminal| &program[terminal]) {
        let is_taken = |object: &NamedObject| {
            let mut classes = terminal.parameters.iter().filter_map(|parameter| parameter.ty.unwrapped().class());
            classes.any(|class| program.is_a(object.class, class))
        };
        found |= is_at_home(terminal.span) || program.objects.iter().any(|own| is_at_home(own.span) && is_taken(own));
    }
    program.walk(&mut |node| {
        found |= matches!(node, Node::Step(Step { kind: StepKind::Delegate(asked), .. }) if asked.sentence.span == sentence.span)
    });
    let mut commands =
        program.tests.iter().filter(|test| test.span.contains(sentence.span)).flat_map(|test| &test.body.code);
    found || commands.any(|own| matches!(own.kind, CommandKind::Agent { .. }) && own.span < sentence.span)
}

fn specificity(analysis: &Analysis, sentence: &Sentence) -> String {
    if !analysis.is_sound {
        return "What fits this sentence is counted once the program has no errors.".into();
    }
    let (mut sentence, mut has_variables) = (sentence.clone(), false);
    // Of a variable, only the class is known before the run.
    for phrase in &mut sentence.phrases {
        if let Head::Value(Expr { kind: ExprKind::Variable(_), span }) = phrase.head
            && let [Mention { ty: Some(Type::Object(class)), .. }] = analysis.mentions_at(span)
        {
            (phrase.head, has_variables) = (Head::Class(*class), true);
        }
    }
    let found = match opportune_engine::specificity(analysis.program(), analysis.sources(), &sentence, MOST_EXAMPLES) {
        Ok(found) => found,
        Err(reason) => return format!("What fits this sentence is not counted: {reason}."),
    };
    let bound = if found.is_upper_bound || has_variables { "At most " } else { "" };
    let verb = if found.count == 1 { "fits" } else { "fit" };
    let mut text =
        format!("**{bound}{}** on declared objects {verb} this sentence", counted(found.count, "terminal action"));
    text += if found.count == 0 { "." } else { ":\n" };
    text.extend(found.examples.iter().map(|example| format!("\n- `{example}`")));
    if found.count > found.examples.len() {
        text += &format!("\n- and {} more", found.count - found.examples.len());
    }
    text
}
