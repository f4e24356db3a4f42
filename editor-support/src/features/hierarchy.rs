//! What triggers what. An action leads to what it emits, changes, requests or favours, and an event or a concept to
//! the actions that it triggers or whose conditions read it.

use super::outline::Entry;
use opportune_lang::ir::*;
use opportune_lang::{Analysis, Span, Symbol};
use std::collections::BTreeMap;

pub fn class_at(analysis: &Analysis, place: Span) -> Option<ClassId> {
    match analysis.mentions_at(place).first()?.symbol {
        Symbol::Class(class) => Some(class),
        Symbol::Object(object) => Some(analysis.program()[object].class),
        _ => None,
    }
}

/// `None` for a built-in class, which has no place.
pub fn class_entry(analysis: &Analysis, class: ClassId) -> Option<Entry> {
    let span = analysis.program()[class].span?;
    Some(Entry::new(analysis, Symbol::Class(class), span, analysis.declaration_around(span)?.span))
}

/// Each with the places in its own file that make the link.
pub fn callers(analysis: &Analysis, class: ClassId) -> Vec<(Entry, Vec<Span>)> {
    linked(analysis, |from, to| (to == class).then_some(from))
}

/// Each with the places in the file of `class` that make the link.
pub fn callees(analysis: &Analysis, class: ClassId) -> Vec<(Entry, Vec<Span>)> {
    linked(analysis, |from, to| (from == class).then_some(to))
}

fn linked(analysis: &Analysis, other_end: impl Fn(ClassId, ClassId) -> Option<ClassId>) -> Vec<(Entry, Vec<Span>)> {
    let program = analysis.program();
    let mut found: BTreeMap<ClassId, Vec<Span>> = BTreeMap::new();
    let mut edge = |from: ClassId, to: ClassId, span: Option<Span>| {
        if let Some((other, own)) = other_end(from, to).zip(program[from].span) {
            found.entry(other).or_default().push(span.filter(|span| span.file == own.file).unwrap_or(own));
        }
    };
    // A `do ... by` links its own plan to what it asks for.
    for id in program.action_ids().filter(|id| program.society.as_ref().is_none_or(|society| society.delegated != *id))
    {
        let action = program[id].class;
        for (link, span) in program.links(id) {
            match link {
                Link::TriggeredBy(class) | Link::Reads(class) => {
                    program[class].descendants.iter().for_each(|&cause| edge(cause, action, None));
                }
                Link::Causes(class) => edge(action, class, Some(span)),
                Link::Requests(asked) | Link::Favours(asked) => {
                    program
                        .terminals_under(asked)
                        .for_each(|terminal| edge(action, program[terminal].class, Some(span)));
                }
            }
        }
    }
    let entry = |(class, mut spans): (ClassId, Vec<Span>)| {
        spans.dedup();
        Some((class_entry(analysis, class)?, spans))
    };
    found.into_iter().filter_map(entry).collect()
}
