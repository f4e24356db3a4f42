//! Getting each letter to its agents, and making and ending agents.

use super::{Address, Card, Content, Letter, Mail, Seat, Society};
use crate::agent::Agent;
use crate::error::{Fallible, fault};
use crate::knowledge::Knowledge;
use std::sync::Arc;

impl Society {
    /// With `settles`, each reader is settled right after the letter.
    #[inline]
    pub(super) fn deliver(&mut self, main: &mut Agent, k: &Knowledge, mail: Mail, settles: bool) -> Fallible<()> {
        if self.hosting.is_some() && self.forward(k, &mail)? {
            return Ok(());
        }
        let (from, Letter { to, content, .. }) = mail;
        match (&to, &content) {
            (Address::One(card), Content::Begin) => self.begin(main, k, &from, card),
            (Address::One(card), Content::End) => self.end(main, k, card),
            (Address::One(card), _) => match (self.seats.get(&card.id), self.seats.get(&from.id)) {
                (Some(&seat), _) => {
                    self.warm(seat);
                    self.hand_over(main, k, seat, settles, |agent| agent.read(k, &from, &content, false))
                }
                (None, Some(&sender)) if !self.is_dormant(sender) => {
                    self.hand_over(main, k, sender, settles, |agent| agent.take_back(k, card, &content))
                }
                (None, _) => self.send_back(k, &from, card, &content),
            },
            (Address::Class(class), _) => {
                if let Content::Update(object, _) = content {
                    self.updates.insert(object, content.clone());
                }
                for seat in self.of_class(*class) {
                    if self.members[seat].card.id != from.id && !self.is_dormant(seat) {
                        self.hand_over(main, k, seat, settles, |agent| agent.read(k, &from, &content, true))?;
                    }
                }
                Ok(())
            }
        }
    }

    #[inline]
    fn hand_over(
        &mut self,
        main: &mut Agent,
        k: &Knowledge,
        seat: Seat,
        settles: bool,
        read: impl FnOnce(&mut Agent) -> Fallible<()>,
    ) -> Fallible<()> {
        if settles { self.stir(main, k, seat, read) } else { self.change(main, k, seat, read) }
    }

    fn begin(&mut self, main: &mut Agent, k: &Knowledge, maker: &Card, card: &Arc<Card>) -> Fallible<()> {
        if self.members.len() > main.m.limits.agents {
            let message = format!(
                "with `{}`, there would be more than {} agents (`--max-agents`)",
                card.name, main.m.limits.agents
            );
            return fault(k.program[card.class].span.unwrap_or_default(), message);
        }
        let (seat, updates) =
            (self.seat(k, maker.id, card.clone(), Some(main.member(card))), std::mem::take(&mut self.updates));
        let heard = self.heard_by(card.id);
        let inquiry = main.inquiry.take_if(|inquiry| inquiry.agent == Some(card.id));
        let begun = self.stir(main, k, seat, |agent| agent.begin_as(k, card, updates.values().chain(&heard), inquiry));
        self.updates = updates;
        begun
    }

    /// The main agent lasts as long as the run.
    fn end(&mut self, main: &mut Agent, k: &Knowledge, card: &Arc<Card>) -> Fallible<()> {
        let Some(&seat) = self.seats.get(&card.id).filter(|seat| **seat != self.main) else { return Ok(()) };
        self.visit(main, k, seat, |agent| agent.stop_plans(k, &mut Vec::new()))?;
        let Some(ended) = self.unseat(k, seat) else { return Ok(()) };
        if let Some((_, remains)) = self.viewed.as_mut().filter(|(viewed, _)| *viewed == card.id) {
            *remains = ended.agent;
        }
        let maker = self.seats.get(&ended.maker);
        let (to, content) = match (main.m.acquaintance(card.id).filter(|_| card.id.is_declared()), maker) {
            (Some(object), _) => (Address::Class(self.members[self.main].card.class), Content::Update(object, None)),
            (None, Some(maker)) => (Address::One(self.members[*maker].card.clone()), Content::Ended(card.id)),
            (None, None) => return Ok(()),
        };
        self.mail.push_back((card.clone(), Letter { to, after: 0, content }));
        Ok(())
    }

    /// Plans can answer each other for ever with no action in between, and then nothing else would stop them.
    #[inline]
    pub(super) fn refuse_endless_mail(
        &self,
        main: &Agent,
        k: &Knowledge,
        letters: u64,
        (from, letter): &Mail,
    ) -> Fallible<()> {
        if letters <= main.m.limits.rounds {
            return Ok(());
        }
        let class = if let Content::Message(class, _) = letter.content { class } else { from.class };
        let message = format!(
            "more than {} messages were sent without a pause, the last by `{}` (`--max-rounds`)",
            main.m.limits.rounds, from.name
        );
        fault(k.program[class].span.unwrap_or_default(), message)
    }
}
