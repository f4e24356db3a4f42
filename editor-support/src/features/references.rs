//! Where a name is declared, and where it is used.

use crate::workspace::{Place, Workspace, is_standard};
use foldhash::{HashMap, HashSet};
use opportune_lang::ir::{ClassId, Member};
use opportune_lang::{Analysis, Mention, Span, Symbol};
use std::collections::{BTreeMap, BTreeSet};

/// A parameter `@store` is also the field `store` of its running plan.
pub(super) fn bare_name(analysis: &Analysis, span: Span) -> &str {
    analysis.sources().text(span).trim_start_matches('@')
}

/// The mentions that must keep the same name as the one at `place`, one for each place.
///
/// Two are tied if they stand for one thing, or are one word: that ties an ancestor's clause to each heir's
/// variables, and a parameter to those that inherit it.
pub fn occurrences(analysis: &Analysis, place: Span) -> Vec<Mention> {
    let Some(first) = analysis.mentions_at(place).first() else { return Vec::new() };
    let identity = |mention: &Mention| match mention.symbol {
        Symbol::Member(_, field) => Symbol::Member(ClassId::DECISION, field),
        other => other,
    };
    let name = bare_name(analysis, first.span);
    let mut namesakes: HashMap<Symbol, Vec<Span>> = HashMap::default();
    for mention in analysis.mentions().iter().filter(|mention| bare_name(analysis, mention.span) == name) {
        namesakes.entry(identity(mention)).or_default().push(mention.span);
    }
    let (mut found, mut seen, mut open) = (Vec::new(), HashSet::default(), vec![first.span]);
    while let Some(span) = open.pop() {
        if seen.insert(span) {
            let here = analysis.mentions_at(span);
            found.extend(here.iter().max_by_key(|mention| mention.declares).cloned());
            open.extend(here.iter().filter_map(|mention| namesakes.remove(&identity(mention))).flatten());
        }
    }
    found.sort_by_key(|mention| mention.span);
    found
}

pub fn definitions(analysis: &Analysis, place: Span) -> Vec<Span> {
    let here = analysis.mentions_at(place);
    let mut spans = Vec::new();
    for mention in here {
        match mention.symbol {
            Symbol::Variable(bound) => spans.push(bound),
            Symbol::Member(class, field) => {
                let name = bare_name(analysis, mention.span);
                let members = analysis.program()[class].members.iter();
                // An implicit `sender` comes with the declaration of its event.
                let place =
                    |own: &Member| if own.is_implicit() { analysis.program()[own.origin].span } else { own.span };
                spans.extend(members.filter(|own| own.field == field && own.name == name).filter_map(place));
            }
            symbol => spans.extend(
                analysis.mentions().iter().filter(|own| own.declares && own.symbol == symbol).map(|own| own.span),
            ),
        }
    }
    // In an ancestor's clause, a parameter is the ancestor's own, though each heir reads it as its own too.
    if let Some(Mention { span, symbol: Symbol::Variable(_), .. }) = here.last().filter(|_| spans.len() > 1)
        && let Some(around) = analysis.declaration_around(*span)
        && spans.iter().any(|&own| around.span.contains(own))
    {
        spans.retain(|&own| around.span.contains(own));
    }
    spans.sort();
    spans.dedup();
    spans
}

/// The occurrences in every program that shares a declaration of the name, by main file.
pub(super) fn by_program(workspace: &mut Workspace, name: &str, offset: usize) -> BTreeMap<String, Vec<(Place, bool)>> {
    let mut found: BTreeMap<String, Vec<(Place, bool)>> = BTreeMap::new();
    let (mut seen, mut open) = (BTreeSet::new(), vec![(name.to_string(), offset)]);
    while let Some((name, offset)) = open.pop() {
        let mains = if is_standard(&name) { Vec::from_iter(workspace.all_mains()) } else { workspace.mains_of(&name) };
        for main in mains {
            if found.contains_key(&main) {
                continue;
            }
            let Some(analysis) = workspace.program_named(&main) else { continue };
            let Some(file) = analysis.file_named(&name) else { continue };
            let own = occurrences(analysis, Span::at(file, offset));
            let own: Vec<_> =
                own.iter().map(|mention| (Place::new(analysis, mention.span), mention.declares)).collect();
            // Any file with an occurrence may be part of further programs.
            open.extend(
                own.iter().filter(|(place, _)| seen.insert(place.file.name.clone())).map(|(place, _)| place.key()),
            );
            if !own.is_empty() {
                found.insert(main, own);
            }
        }
    }
    found
}

/// Across the workspace.
pub fn references(workspace: &mut Workspace, name: &str, offset: usize, with_declarations: bool) -> Vec<Place> {
    let all = by_program(workspace, name, offset).into_values().flatten();
    distinct(all.filter(|(_, declares)| with_declarations || !declares).map(|(place, _)| place))
}

pub(super) fn distinct(places: impl Iterator<Item = Place>) -> Vec<Place> {
    places.map(|place| (place.key(), place)).collect::<BTreeMap<_, _>>().into_values().collect()
}
