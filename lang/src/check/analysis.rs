//! A program as an editor needs it: checked as far as can be, with the meaning of each name.

use super::Checker;
use super::index::{Index, Mention, Symbol};
use super::names::Item;

use crate::diagnostic::Diagnostic;
use crate::ir::*;
use crate::source::{FileId, Sources, Span};
use crate::syntax::ast::{self, Declaration, DeclarationKind, Name};

pub struct Analysis {
    /// In the order of their places.
    pub diagnostics: Vec<Diagnostic>,
    /// The program has no error, and so may be given to the engine.
    pub is_sound: bool,
    pub(super) checker: Checker,
    pub(super) declarations: Vec<Declaration>,
    /// How many of the sources are the program's. Completion adds more.
    files: u32,
    index: Index,
}

impl Analysis {
    pub(crate) fn new(sources: Sources, declarations: Vec<Declaration>, diagnostics: Vec<Diagnostic>) -> Self {
        let files = sources.files().count() as u32;
        let mut checker = Checker { sources, diagnostics, index: Some(Index::default()), ..Checker::default() };
        let declared = checker.check_program(&declarations);
        let is_sound = !checker.diagnostics.iter().any(Diagnostic::is_error);
        checker.check_tests_of_used_files(&declarations);
        let mut diagnostics = std::mem::take(&mut checker.diagnostics);
        crate::diagnostic::tidy(&mut diagnostics);
        // A clause that every heir replaces has not been read yet.
        for id in checker.program.action_ids() {
            if checker.program[id].kind == ActionKind::Class {
                checker.rehearse_action(id, &declared);
            }
        }
        checker.mention_declarations(&declared, &declarations);
        let mut index = checker.index.take().unwrap_or_default();
        index.mentions.sort_by_key(|mention| (mention.span, mention.symbol));
        index.mentions.dedup_by_key(|mention| (mention.span, mention.symbol));
        let first_typed = Some(FileId(files));
        (checker.items.first_typed, checker.modifiers.first_typed) = (first_typed, first_typed);
        Self { diagnostics, is_sound, checker, declarations, files, index }
    }

    /// Where there are errors, parts are missing or have [`Type::Error`].
    pub fn program(&self) -> &Program {
        &self.checker.program
    }

    pub fn sources(&self) -> &Sources {
        &self.checker.sources
    }

    pub fn files(&self) -> impl Iterator<Item = FileId> + use<> {
        (0..self.files).map(FileId)
    }

    pub fn file_named(&self, name: &str) -> Option<FileId> {
        self.files().find(|&file| self.sources().file(file).name == name)
    }

    /// All but the `use`s.
    pub fn declarations(&self) -> &[Declaration] {
        &self.declarations
    }

    pub fn declaration_around(&self, span: Span) -> Option<&Declaration> {
        self.declarations.iter().rfind(|declaration| declaration.span.contains(span))
    }

    /// In the order of their places.
    pub fn mentions(&self) -> &[Mention] {
        &self.index.mentions
    }

    /// The mentions of the name that `place` is in or at the end of.
    pub fn mentions_at(&self, place: Span) -> &[Mention] {
        let mentions = self.mentions();
        let before =
            &mentions[..mentions.partition_point(|m| (m.span.file, m.span.start) <= (place.file, place.start))];
        match before.last().filter(|last| last.span.contains(place)) {
            Some(last) => &before[before.partition_point(|mention| mention.span < last.span)..],
            None => &[],
        }
    }

    pub fn sentence_around(&self, place: Span) -> Option<&Sentence> {
        self.index.sentences.iter().find(|sentence| sentence.span.contains(place))
    }

    /// What `name` could stand for at `place`, in each of the two namespaces.
    pub fn symbols_named(&self, name: &str, place: Span) -> impl Iterator<Item = Symbol> + use<> {
        let name = Name { text: name.into(), span: place };
        let item = self.checker.items.get(&name).and_then(Item::symbol);
        item.into_iter().chain(self.checker.modifiers.get(&name).map(Symbol::Modifier))
    }

    /// The clauses that hold for an action, ancestors' first, each with the action that states it.
    pub fn clauses(&self, action: ActionId) -> Vec<(ActionId, &ast::Clause)> {
        self.checker.inherited_clauses(action, &actions_of(&self.declarations)).0
    }
}

/// By [`ActionId`].
pub(super) fn actions_of(row: &[Declaration]) -> Vec<&ast::Action> {
    row.iter()
        .filter_map(|own| if let DeclarationKind::Action(action) = &own.kind { Some(action) } else { None })
        .collect()
}

impl Checker {
    /// They are no part of this program, but are edited with it.
    fn check_tests_of_used_files(&mut self, row: &[Declaration]) {
        self.requests.clear();
        for declaration in row.iter().filter(|declaration| declaration.span.file != Sources::MAIN) {
            if let DeclarationKind::Test { body, .. } = &declaration.kind {
                self.test_body(body, declaration.broken);
            }
        }
        self.check_across_bodies();
    }
}
