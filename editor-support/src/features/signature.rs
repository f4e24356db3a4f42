//! Signature help, for calls, patterns and sentences.

use super::site::Site;
use super::{describe, glossary, lex};
use opportune_lang::ir::*;
use opportune_lang::syntax::lexer::Kind;
use opportune_lang::{Analysis, FileId, Span, Symbol};
use std::ops::Range;

#[derive(Debug, Default)]
pub struct Signature {
    pub label: String,
    /// In the label.
    pub parameters: Vec<Range<usize>>,
    pub active: Option<usize>,
    pub documentation: String,
}

impl Signature {
    fn push_parameter(&mut self, parameter: &str) {
        self.parameters.push(self.label.len()..self.label.len() + parameter.len());
        self.label += parameter;
    }
}

/// A bracket that is open at the cursor.
#[derive(Default)]
struct Bracket<'a> {
    callee: &'a str,
    argument: usize,
    label: &'a str,
}

/// `text` is the file as it is now.
pub fn signature(analysis: &mut Analysis, file: FileId, text: &str, offset: usize) -> Option<Signature> {
    let site = Site::new(text, offset);
    let call =
        open_brackets(site.before).iter().rev().find_map(|bracket| of_call(analysis, Span::at(file, offset), bracket));
    call.or_else(|| {
        let (action, part) = analysis.offers(file, site.before, site.after)?.template?;
        Some(of_template(analysis, action, part))
    })
}

fn open_brackets(text: &str) -> Vec<Bracket<'_>> {
    let (mut open, mut name) = (Vec::<Bracket>::new(), "");
    for token in lex(FileId::default(), text).tokens {
        let written = &text[token.span.range()];
        match (if token.kind == Kind::Symbol { written } else { "" }, open.last_mut()) {
            ("(", _) => open.push(Bracket { callee: name, ..Bracket::default() }),
            ("[", _) => open.push(Bracket::default()),
            (")" | "]", _) => _ = open.pop(),
            // No bracket holds a block, so those that are open here were left so by mistake.
            ("{" | "}", _) => open.clear(),
            (",", Some(bracket)) => (bracket.argument, bracket.label) = (bracket.argument + 1, ""),
            (":", Some(bracket)) if bracket.label.is_empty() => bracket.label = name,
            _ => {}
        }
        name = if token.kind == Kind::Name { written } else { "" };
    }
    open
}

fn of_call(analysis: &Analysis, place: Span, bracket: &Bracket) -> Option<Signature> {
    let program = analysis.program();
    let mut signature =
        Signature { label: format!("{}(", bracket.callee), active: Some(bracket.argument), ..Signature::default() };
    let symbol = analysis.symbols_named(bracket.callee, place).find(|symbol| !matches!(symbol, Symbol::Object(_)));
    signature.documentation = symbol.map(|symbol| describe::documentation(analysis, symbol)).unwrap_or_default();
    let (parameters, result) = match symbol {
        Some(Symbol::Function(id)) => {
            (describe::parameters(program, &program[id].parameters), describe::result(program, &program[id].result))
        }
        Some(Symbol::Modifier(id)) => (describe::parameters(program, &program[id].parameters), String::new()),
        Some(Symbol::Class(class)) => {
            let members = &program[class].members;
            signature.active = members.iter().rposition(|member| member.name == bracket.label);
            (members.iter().map(|member| describe::member(analysis, member)).collect(), String::new())
        }
        _ => {
            let term = glossary::look_up(bracket.callee).filter(|term| term.kind == describe::Kind::Function)?;
            let (parameters, result) = term.form.split_once('(')?.1.split_once(')')?;
            signature.documentation = term.meaning.into();
            (parameters.split_terminator(", ").map(Into::into).collect(), result.into())
        }
    };
    for (index, parameter) in parameters.iter().enumerate() {
        signature.label += if index == 0 { "" } else { ", " };
        signature.push_parameter(parameter);
    }
    signature.label += &format!("){result}");
    Some(signature)
}

fn of_template(analysis: &Analysis, id: ActionId, reached: usize) -> Signature {
    let (program, action) = (analysis.program(), &analysis.program()[id]);
    let documentation = describe::documentation(analysis, Symbol::Class(action.class));
    let mut signature = Signature { label: action.name.to_string(), documentation, ..Signature::default() };
    for (position, part) in action.template.iter().enumerate() {
        signature.label.push(' ');
        match part {
            TemplatePart::Word(word) => signature.label += word,
            TemplatePart::Parameter(index) => {
                let parameter = &action.parameters[*index];
                signature.push_parameter(&describe::typed(program, &parameter.name, &parameter.ty));
                signature.active = signature.active.or((position >= reached).then_some(*index));
            }
        }
    }
    signature
}
