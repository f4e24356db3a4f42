//! Sentences in an editor: the part that each word plays, and what may come next in an unfinished one.

use super::{Cut, Piece, Search};
use crate::check::Checker;
use crate::check::index::Symbol;
use crate::check::names::Item;
use crate::check::offer::{Cursor, Offer, Offers, words};
use crate::ir::*;
use crate::source::FileId;
use crate::syntax::ast;

impl Checker {
    pub(super) fn mention_sentence(&mut self, row: &[Piece], cut: &Cut, sentence: &Sentence) {
        let Some(index) = &mut self.index else { return };
        index.sentences.push(sentence.clone());
        self.mention_phrase(&row[..=cut.position]);
        let (mut at, mut phrases) = (cut.position + 1, cut.phrases.iter());
        for part in 0..self.program[cut.action].template.len() {
            let Some(piece) = row.get(at) else { break };
            if let TemplatePart::Word(_) = self.program[cut.action].template[part] {
                self.mention(piece.written.span, Symbol::Word(cut.action, part));
                at += 1;
            } else if let Some(&(first, head)) = phrases.next() {
                self.mention_phrase(&row[first..=head]);
                at = head + 1;
            }
        }
    }

    fn mention_phrase(&mut self, phrase: &[Piece]) {
        for (position, piece) in phrase.iter().enumerate() {
            self.mention_piece(piece, position + 1 < phrase.len());
        }
    }

    pub(super) fn mention_piece(&mut self, piece: &Piece, as_modifier: bool) {
        match (piece.name, piece.modifier) {
            (Some(name), Some(modifier)) if as_modifier => self.mention(name.span, Symbol::Modifier(modifier)),
            (Some(name), _) => _ = self.mentioned_item(name),
            (None, _) => {}
        }
    }

    /// Offers what may follow `written`, the part of a sentence before the cursor.
    pub(super) fn offer_next_words(&mut self, written: &[ast::Expr], file: FileId) {
        let row: Vec<Piece> = written.iter().map(|written| self.piece(written)).collect();
        let mut search = Search { open_ends: Some(Vec::new()), ..Search::default() };
        self.cut_action(&row, &mut search);
        let mut met = Offers { may_end: !search.cuts.is_empty(), ..Offers::default() };
        if row.iter().all(|piece| piece.modifier.is_some()) {
            met.offers = self.actions_after(&row, file);
        }
        for (action, part, first) in search.open_ends.unwrap_or_default() {
            met.template = Some((action, part));
            match self.program[action].template.get(part) {
                Some(TemplatePart::Word(_)) => met.offers.push(Offer::Symbol(Symbol::Word(action, part))),
                Some(TemplatePart::Parameter(index)) => {
                    met.offers.extend(self.phrase_after(
                        &row[first..],
                        &self.program[action].parameters[*index].ty,
                        file,
                    ));
                }
                None => {}
            }
        }
        self.cursor = Cursor::Met(met);
    }

    fn all_modify(&self, modifiers: &[Piece], ty: &Type) -> bool {
        modifiers.iter().filter_map(|piece| piece.modifier).all(|modifier| self.modifies(modifier, ty))
    }

    /// The modifiers with a definition for a subject that `fits`, but for those that are `written` already.
    fn modifiers_after(&self, written: &[Piece], file: FileId, fits: impl Fn(&Type) -> bool) -> Vec<Offer> {
        let fits = |subject: &Type| fits(subject) && self.all_modify(written, subject);
        let modifiers = self.modifiers.visible(file).map(|(_, id)| id);
        modifiers
            .filter(|&id| written.iter().all(|piece| piece.modifier != Some(id)))
            .filter(|&id| self.program[id].definitions.iter().any(|definition| fits(&definition.subject)))
            .map(|id| Offer::Symbol(Symbol::Modifier(id)))
            .collect()
    }

    fn actions_after(&self, modifiers: &[Piece], file: FileId) -> Vec<Offer> {
        let fits = |item| {
            matches!(item, Item::Class(class) if matches!(self.program[class].kind, ClassKind::Action(_))
                && self.all_modify(modifiers, &Type::Object(class)))
        };
        let is_action = |subject: &Type| self.program.assignable(subject, &Type::Object(ClassId::DECISION));
        self.items_that(file, fits).chain(self.modifiers_after(modifiers, file, is_action)).collect()
    }

    fn phrase_after(&self, modifiers: &[Piece], parameter: &Type, file: FileId) -> Vec<Offer> {
        let heads = |ty: &Type| self.may_head(ty, parameter) && self.all_modify(modifiers, ty);
        let fits = |item| match item {
            Item::Class(class) => self.program[class].kind != ClassKind::Record && heads(&Type::Object(class)),
            Item::Object(object) => heads(&Type::Object(self.program[object].class)),
            _ => false,
        };
        let mut offers = self.variables_that(heads);
        offers.extend(self.items_that(file, fits));
        offers.extend(self.modifiers_after(modifiers, file, |subject| self.program.types_overlap(subject, parameter)));
        offers.extend(words(["true", "false"].into_iter().filter(|_| heads(&Type::Bool)).chain(["anything"])));
        offers
    }

    /// After `do` or `start`, takes back the actions that nothing would answer.
    pub(super) fn offer_only_requestable(&mut self, plans_only: bool) {
        let (program, Cursor::Met(met)) = (&self.program, &mut self.cursor) else { return };
        let answers = |id: ActionId| {
            program[id].request_source().is_some() && (!plans_only || program[id].kind == ActionKind::Plan)
        };
        met.offers.retain(|offer| match offer {
            Offer::Symbol(Symbol::Class(class))
                if let (ClassKind::Action(id), None) = (program[*class].kind, met.template) =>
            {
                program.terminals_under(id).any(answers)
            }
            _ => true,
        });
    }
}
