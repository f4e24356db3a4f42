//! Names with what they stand for, and from where each can be seen.

use crate::diagnostic::Diagnostic;
use crate::source::{FileId, Sources, Span};
use crate::syntax::ast::Name;
use compact_str::CompactString;
use indexmap::IndexMap;
use std::sync::Arc;

/// A private name hides a public one in its file, and an agent's name one of the top level.
pub struct Namespace<T> {
    names: IndexMap<CompactString, Vec<Entry<T>>, foldhash::fast::RandomState>,
    /// The files from this one on were typed at a prompt or a cursor, and see what `typed_in` sees.
    pub first_typed: Option<FileId>,
    pub typed_in: FileId,
    pub homes: Homes,
    /// The files of the standard library. They do not see the program's names, which could hide what they rely on.
    pub standard: Vec<FileId>,
}

/// The agents' bodies. Each is known by its place in `bodies`.
#[derive(Clone, Default)]
pub struct Homes {
    /// In the order of their places, each with those that it inherits and itself.
    pub bodies: Arc<[(Span, Vec<usize>)]>,
    /// The file of the names that come with agents.
    pub built_in: Option<FileId>,
    /// What a test or a prompt is looking at.
    pub viewed: Option<usize>,
    /// To whom the message or the request that is being read goes.
    pub addressed: Option<usize>,
}

/// Where a name that an agent declares can be seen, besides in that agent and its heirs.
#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    Home,
    /// In a `do ... by` such an agent.
    Requests,
    /// Wherever nothing else has that name.
    Anywhere,
}

#[derive(Clone, Copy)]
pub struct Entry<T> {
    pub item: T,
    pub span: Option<Span>,
    private_to: Option<FileId>,
    home: Option<usize>,
    reach: Reach,
}

impl Homes {
    /// The body that holds this place, other than as its own name.
    pub fn around(&self, span: Span) -> Option<usize> {
        let index = self.bodies.partition_point(|(body, _)| *body <= span).checked_sub(1)?;
        self.bodies[index].0.contains(span).then_some(index)
    }

    pub fn of_code(&self, span: Span) -> Option<usize> {
        self.around(span).or(self.viewed)
    }

    fn inherits(&self, heir: Option<usize>, home: usize) -> bool {
        heir.is_some_and(|heir| self.bodies[heir].1.contains(&home))
    }
}

impl<T> Default for Namespace<T> {
    fn default() -> Self {
        Self {
            names: IndexMap::default(),
            first_typed: None,
            typed_in: Sources::MAIN,
            homes: Homes::default(),
            standard: Vec::new(),
        }
    }
}

impl<T: Copy> Namespace<T> {
    fn file(&self, file: FileId) -> FileId {
        if self.first_typed.is_some_and(|first| file >= first) { self.typed_in } else { file }
    }

    /// `None` if the entry cannot be seen from there. The nearest hides the others.
    fn nearness(&self, entry: &Entry<T>, from: Span) -> Option<(u8, bool)> {
        let homes = &self.homes;
        let nearness = match entry.home {
            _ if entry.private_to.is_some_and(|own| own != self.file(from.file)) => return None,
            _ if self.standard.contains(&from.file)
                && entry.span.is_some_and(|span| !self.standard.contains(&span.file)) =>
            {
                return None;
            }
            None if homes.built_in.is_none() || entry.span.map(|span| span.file) != homes.built_in => 2,

            None => 1,
            Some(home) if entry.reach != Reach::Home && homes.inherits(homes.addressed, home) => 4,
            Some(home) if homes.inherits(homes.of_code(from), home) => 3,
            Some(_) if entry.reach == Reach::Anywhere => 0,
            Some(_) => return None,
        };
        Some((nearness, entry.private_to.is_some()))
    }

    /// The one that is nearer than all others.
    fn nearest<'a>(&self, entries: &'a [Entry<T>], from: Span) -> Option<&'a Entry<T>> {
        if let [only] = entries {
            return self.nearness(only, from).map(|_| only);
        }
        let best = entries.iter().filter_map(|entry| self.nearness(entry, from)).max()?;
        let mut nearest = entries.iter().filter(|entry| self.nearness(entry, from) == Some(best));
        nearest.next().filter(|_| nearest.next().is_none())
    }

    pub fn get(&self, name: &Name) -> Option<T> {
        self.nearest(self.names.get(&name.text)?, name.span).map(|entry| entry.item)
    }

    /// Adds the name, unless an earlier entry clashes with it.
    pub fn insert(
        &mut self,
        name: &str,
        span: Option<Span>,
        private: bool,
        reach: Reach,
        item: T,
    ) -> Result<(), Entry<T>> {
        let (file, homes) = (span.map(|span| span.file), &self.homes);
        let (private_to, home) = (file.filter(|_| private), span.and_then(|span| homes.around(span)));
        let entries = self.names.entry(name.into()).or_default();
        let clashes = |entry: &&Entry<T>| {
            let is_kin = match (entry.home, home) {
                (Some(a), Some(b)) => homes.inherits(Some(a), b) || homes.inherits(Some(b), a),
                (a, b) => a == b && (file.is_none() || file != homes.built_in),
            };
            is_kin && (entry.private_to == private_to || entry.span.map(|span| span.file) == file)
        };
        if let Some(earlier) = entries.iter().find(clashes) {
            return Err(*earlier);
        }
        entries.push(Entry { item, span, private_to, home, reach });
        Ok(())
    }

    /// What can be seen from the top level of the file, or in the viewed agent.
    pub fn visible(&self, file: FileId) -> impl Iterator<Item = (&str, T)> {
        self.visible_from(Span::at(file, 0))
    }

    pub fn visible_from(&self, place: Span) -> impl Iterator<Item = (&str, T)> {
        self.names.iter().filter_map(move |(name, entries)| Some((name.as_str(), self.nearest(entries, place)?.item)))
    }

    /// Notes where a name that cannot be seen is declared, and says whether it is at all.
    pub fn explain_hidden(&self, name: &Name, error: &mut Diagnostic) -> bool {
        let Some(entries) = self.names.get(&name.text) else { return false };
        for (entry, span) in entries.iter().filter_map(|entry| Some((entry, entry.span?))).take(3) {
            error.note(
                span,
                match entry.private_to {
                    _ if self.nearness(entry, name.span).is_some() => "more than one agent declares this name",
                    Some(own) if own != self.file(name.span.file) => "this one is private to its file",
                    _ => "this one belongs to another agent",
                },
            );
        }
        true
    }
}
