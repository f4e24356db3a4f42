//! The declarations of a file, and the search for one by name.

use super::abbreviates;
use super::describe::{self, Kind};
use crate::workspace::{Place, Workspace};
use opportune_lang::syntax::ast::{Declaration, DeclarationKind};
use opportune_lang::{Analysis, FileId, Mention, Span, Symbol};
use std::collections::BTreeMap;

const MOST_FOUND: usize = 500;

#[derive(Debug)]
pub struct Entry {
    pub name: String,
    pub kind: Kind,
    pub detail: String,
    pub whole: Span,
    pub name_span: Span,
    pub children: Vec<Entry>,
}

impl Entry {
    pub(super) fn new(analysis: &Analysis, symbol: Symbol, name_span: Span, whole: Span) -> Self {
        let (name, kind) = (analysis.sources().text(name_span).into(), describe::kind(analysis, symbol));
        let detail = describe::heading(analysis, symbol).replace('\n', "; ");
        Self { name, kind, detail, whole, name_span, children: Vec::new() }
    }
}

pub fn outline(analysis: &Analysis, file: FileId) -> Vec<Entry> {
    let own = analysis.declarations().iter().filter(|declaration| declaration.span.file == file);
    let mut outline: Vec<Entry> = Vec::new();
    for declaration in own {
        let entries = entries(analysis, declaration);
        match outline.last_mut().filter(|agent| agent.whole.contains(declaration.span)) {
            Some(agent) => agent.children.extend(entries),
            None => outline.extend(entries),
        }
    }
    outline.iter_mut().for_each(|entry| entry.children.sort_by_key(|child| child.name_span));
    outline
}

fn entries(analysis: &Analysis, declaration: &Declaration) -> Vec<Entry> {
    let whole = declaration.span;
    if let DeclarationKind::Test { name, .. } = &declaration.kind {
        // The protocol allows no blank name.
        let name = if name.trim().is_empty() { format!("{name:?}") } else { name.clone() };
        let name_span = Span::at(whole.file, whole.range().start);
        return vec![Entry { name, kind: Kind::Test, detail: "test".into(), whole, name_span, children: Vec::new() }];
    }
    let mentions = analysis.mentions();
    let first = mentions.partition_point(|mention| (mention.span.file, mention.span.start) < (whole.file, whole.start));
    let inside = mentions[first..].iter().take_while(|mention| whole.contains(mention.span));
    let mut entries: Vec<Entry> = Vec::new();
    for &Mention { span, symbol, .. } in inside.filter(|mention| mention.declares) {
        match (symbol, entries.last_mut()) {
            (Symbol::Variable(_) | Symbol::Word(..), _) => {}
            // What an agent's body declares has entries of its own.
            (Symbol::Member(class, _), _) if declaration.is_agent() && !analysis.program()[class].is_agent => {}
            (Symbol::Member(..), Some(class)) => class.children.push(Entry::new(analysis, symbol, span, span)),
            (_, Some(_)) if declaration.is_agent() => {}
            _ => entries.push(Entry::new(analysis, symbol, span, whole)),
        }
    }
    entries
}

/// The declarations of the workspace whose names hold the letters of `query`.
pub fn search(workspace: &mut Workspace, query: &str) -> Vec<(Place, Entry)> {
    let mut found = BTreeMap::new();
    for main in workspace.all_mains() {
        let Some(analysis) = workspace.program_named(&main) else { continue };
        let all = analysis.declarations().iter().flat_map(|declaration| entries(analysis, declaration));
        for entry in all.filter(|entry| abbreviates(query, &entry.name)) {
            let place = Place::new(analysis, entry.name_span);
            found.insert((entry.name.len(), place.key()), (place, entry));
        }
    }
    found.into_values().take(MOST_FOUND).collect()
}
