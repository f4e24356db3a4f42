//! Renaming, which is refused unless every name still means what it did.

use super::lex;
use super::references::{bare_name, by_program, distinct, occurrences};
use crate::workspace::{Place, Workspace, is_standard};
use opportune_lang::ir::SENDER;
use opportune_lang::syntax::lexer::Kind;
use opportune_lang::{Analysis, FileId, Mention, Span, Symbol};
use std::collections::BTreeMap;
use std::sync::Arc;

/// The name at `place`, without its `@`, if it can be renamed.
pub fn renamed_span(analysis: &Analysis, place: Span) -> Result<Span, String> {
    let span = analysis.mentions_at(place).first().ok_or("there is no declared name here")?.span;
    let (name, all) = (bare_name(analysis, span), occurrences(analysis, place));
    if !all.iter().any(|mention| mention.declares) {
        return Err(format!("`{name}` is built in"));
    }
    if all.iter().any(|mention| is_standard(&analysis.sources().file(mention.span.file).name)) {
        return Err(format!("`{name}` belongs to the standard library"));
    }
    let program = analysis.program();
    let is_of_event =
        |mention: &Mention| matches!(mention.symbol, Symbol::Member(class, _) if program[class].is_event());
    if name == SENDER && program.society.is_some() && all.iter().any(is_of_event) {
        return Err(format!("`{SENDER}` is built in: the field of this name is filled in with the agent that emits"));
    }
    Ok(Span { start: span.end - name.len() as u32, ..span })
}

/// The new name, and the places that get it.
pub fn rename<'a>(
    workspace: &mut Workspace,
    name: &str,
    offset: usize,
    new: &'a str,
) -> Result<(&'a str, Vec<Place>), String> {
    let (analysis, file) = workspace.program_of(name).ok_or("this file cannot be read")?;
    let old = analysis.sources().text(renamed_span(analysis, Span::at(file, offset))?).to_string();
    let new = new.strip_prefix('@').unwrap_or(new);
    let variable = format!("@{new}");
    if !matches!(lex(FileId::default(), &variable).tokens[..], [only] if only.kind == Kind::Variable && only.span.range() == (0..variable.len()))
    {
        return Err(format!("`{new}` is not a name"));
    }
    let programs = by_program(workspace, name, offset);
    let bare =
        |(place, _): &(Place, bool)| Place { range: place.range.end - old.len()..place.range.end, ..place.clone() };
    let places = distinct(programs.values().flatten().map(bare));
    let texts = edited(&places, new);
    for (main, own) in &programs {
        let after = workspace.suppose(main, &texts);
        let Some((before, after)) = workspace.program_named(main).zip(after) else { continue };
        if let Some(span) = unread_namesake(before, &old) {
            return Err(format!(
                "mend the error near {} first: it may hide a use of `{old}`",
                before.sources().place(span)
            ));
        }
        let errors = |analysis: &Analysis| -> Vec<String> {
            analysis.diagnostics.iter().filter(|own| own.is_error()).map(|own| own.message.clone()).collect()
        };
        let (known, errors) = (errors(before), errors(&after));
        if let Some(error) = errors.iter().find(|error| !known.contains(error)).filter(|_| errors.len() > known.len()) {
            return Err(format!("that would cause an error: {error}"));
        }
        let first = bare(&own[0]);
        let earlier =
            places.iter().filter(|own| own.file.name == first.file.name && own.range.start < first.range.start).count();
        let moved = after
            .file_named(&first.file.name)
            .map(|file| Span::at(file, first.range.start + earlier * new.len() - earlier * old.len()));
        if moved.is_none_or(|moved| occurrences(&after, moved).len() != own.len()) {
            return Err(format!("`{new}` already means something else there"));
        }
    }
    Ok((new, places))
}

/// `places` are in order.
fn edited(places: &[Place], new: &str) -> BTreeMap<String, Arc<str>> {
    let each = |places: &[Place]| {
        let (file, mut text, mut done) = (&places[0].file, String::new(), 0);
        for place in places {
            text.extend([&file.text[done..place.range.start], new]);
            done = place.range.end;
        }
        (file.name.clone(), (text + &file.text[done..]).into())
    };
    places.chunk_by(|a, b| a.file.name == b.file.name).map(each).collect()
}

/// A word like `name` that a syntax error kept from the checker.
fn unread_namesake(analysis: &Analysis, name: &str) -> Option<Span> {
    analysis.declarations().iter().filter(|declaration| declaration.broken).find_map(|declaration| {
        let Span { file, start, .. } = declaration.span;
        let tokens = lex(file, analysis.sources().text(declaration.span)).tokens.into_iter();
        let words = tokens.filter(|token| matches!(token.kind, Kind::Name | Kind::Variable));
        let mut spans = words.map(|word| Span { file, start: start + word.span.start, end: start + word.span.end });
        spans.find(|&span| bare_name(analysis, span) == name && analysis.mentions_at(span).is_empty())
    })
}
