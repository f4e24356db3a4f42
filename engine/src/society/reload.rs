//! The society's part in a reload: its members, their cards, and the letters that are on their way.

use super::{Address, Card, Content, Letter, Mail, Society};
use crate::agent::Agent;
use crate::error::Fallible;
use crate::executor::Machine;
use crate::knowledge::Knowledge;
use crate::reload::Mapping;
use crate::value::{Kind, Object, Value};
use opportune_lang::Span;
use std::sync::Arc;

impl Agent {
    /// Lets each agent move, in the order of making, and leaves them all to the next settling.
    pub(crate) fn change_all<T>(
        &mut self,
        k: &Knowledge,
        mut run: impl FnMut(&mut Agent) -> Fallible<T>,
    ) -> Fallible<Vec<T>> {
        let each = self.with_society(|society, main| {
            society.unsettled.clear();
            society.everyone().into_iter().map(|seat| society.change(main, k, seat, &mut run)).collect()
        });
        each.unwrap_or_else(|| run(self).map(|done| vec![done]))
    }

    /// Agents that begin from now on take the shared objects as they are here, where that is not as they are declared.
    pub(crate) fn hand_down_shared(&mut self, k: &Knowledge) -> Fallible<()> {
        let Some(society) = &mut self.society else { return Ok(()) };
        let declared =
            Agent::new(self.m.knowledge.clone(), crate::Options { limits: self.m.limits, ..Default::default() });
        for (named, &object) in k.program.objects.iter().zip(&k.layout.objects).filter(|(named, _)| named.shared) {
            let is_same = |other: &Agent| other.m.show_with_fields(object) == self.m.show_with_fields(object);
            if !self.m.board.is_live(object) || !declared.as_ref().is_ok_and(is_same) {
                society.updates.insert(object, self.m.update_of(object, named.span)?);
            }
        }
        Ok(())
    }
}

impl Society {
    fn letters(&mut self) -> impl Iterator<Item = &mut Mail> {
        self.mail.iter_mut().chain(self.delayed.values_mut())
    }

    /// For each letter: its sender, its addressee and its content, as values of `m` that can be moved like any other.
    pub fn open_letters(&mut self, m: &mut Machine) -> Fallible<Vec<Value>> {
        let mut values = Vec::new();
        for (from, Letter { to, content, .. }) in self.letters() {
            let to = if let Address::One(card) = to { m.meet(card)?.into() } else { Value::NONE };
            let content = match content {
                Content::Message(class, cells) => m.unpack_object(*class, cells)?.into(),
                Content::Request { values, .. } => {
                    m.unpack_all(values).map(|values| m.heap.new_list(Kind::List, &values))?
                }
                Content::Reply { result: Ok(Some(result)), .. } => m.unpack(result)?,
                Content::Update(object, _) => (*object).into(),
                _ => Value::NONE,
            };
            values.extend([m.meet(from)?.into(), to, content]);
        }
        Ok(values)
    }

    /// The same society under the program of `main`. `opened` is what [`Self::open_letters`] gave, as moved to `main`.
    pub fn moved(
        mut self: Box<Self>,
        main: &Agent,
        mapping: &Mapping,
        opened: &[Value],
        mut move_member: impl FnMut(&Agent, &mut Agent) -> Result<(), String>,
    ) -> Result<Box<Self>, String> {
        let k = main.knowledge();
        for (mail, values) in self.letters().zip(opened.chunks(3)) {
            let lost =
                || format!("what `{}` has sent is still on its way, and does not fit the new program", mail.0.name);
            *mail = main.m.resealed(&mail.1, values, mapping).ok_or_else(lost)?;
        }
        (self.seats, self.by_class, self.updates, self.viewed) = Default::default();
        for (seat, member) in &mut self.members {
            let (id, name) = (mapping.agent(member.card.id), member.card.name.clone());
            let class =
                mapping.classes[member.card.class.index()].ok_or_else(|| format!("the class of `{name}` is gone"))?;
            if let Some(old) = &mut member.agent {
                let mut new = main.member(&Card { id, class, name: name.clone(), cells: Box::default() });
                move_member(old, &mut new).map_err(|problem| format!("in `{name}`, {problem}"))?;
                *old = new;
            }
            let m = &member.agent.as_deref().unwrap_or(main).m;
            (member.card, member.maker) = (m.card(m.own).clone(), mapping.agent(member.maker));
            self.seats.insert(id, seat);
            self.by_class.extend(k.program[class].lineage.iter().map(|class| ((*class, member.number), seat)));
        }
        Ok(self)
    }
}

impl Machine {
    /// A shared object as it is now.
    pub(super) fn update_of(&self, object: Object, span: Span) -> Fallible<Content> {
        let cells = self.board.is_live(object).then(|| self.pack_all(self.fields_of(object), span));
        Ok(Content::Update(object, cells.transpose()?))
    }

    /// The letter with these values for its sender, its addressee and its content; `None` if a part is lost.
    fn resealed(&self, letter: &Letter, values: &[Value], mapping: &Mapping) -> Option<Mail> {
        let (card, held, span) = (|agent: Value| Some(self.card(agent.object()?).clone()), values[2], Span::default());
        let to = match letter.to {
            Address::One(_) => Address::One(card(values[1])?),
            Address::Class(class) => Address::Class(mapping.classes[class.index()]?),
        };
        let content = match &letter.content {
            Content::Message(..) => {
                let event = held.object()?;
                Content::Message(self.board.store.class(event), self.pack_all(self.fields_of(event), span).ok()?)
            }
            &Content::Request { number, lane, .. } => {
                let values = self.pack_all(self.heap.list(held).iter().copied(), span).ok()?;
                Content::Request { number, lane: mapping.lane(lane)?, values }
            }
            &Content::Reply { number, result: Ok(Some(_)) } => {
                Content::Reply { number, result: Ok(self.pack_all::<Vec<_>>([held].into_iter(), span).ok()?.pop()) }
            }
            Content::Update(..) => self.update_of(held.object()?, span).ok()?,
            Content::Ended(id) => Content::Ended(mapping.agent(*id)),
            other => other.clone(),
        };
        Some((card(values[0])?, Letter { to, after: letter.after, content }))
    }

    /// Writes the fields of the agents that this one knows on their cards, which have none yet.
    pub(crate) fn reissue_cards(&mut self) -> Fallible<()> {
        let known: Vec<Object> = self.acquaintances.values().map(|(agent, _)| *agent).collect();
        known.into_iter().try_for_each(|agent| self.reissue_within(agent.into()))
    }

    /// A card holds those of the agents in its fields, so these come first.
    fn reissue_within(&mut self, value: Value) -> Fallible<()> {
        let blank = value.object().filter(|&object| {
            self.knowledge.named(object).is_none() && self.is_agent(object) && self.card(object).cells.is_empty()
        });
        let parts: Vec<Value> = match (blank, value.kind) {
            (Some(agent), _) => self.fields_of(agent).collect(),
            (None, Kind::List | Kind::Record) => self.heap.list(value).to_vec(),
            _ => return Ok(()),
        };
        opportune_lang::with_stack(|| parts.iter().try_for_each(|part| self.reissue_within(*part)))?;
        if let Some(agent) = blank {
            let (card, cells) = (self.card(agent), self.pack_all(parts.into_iter(), Span::default())?);
            let card = Card { name: card.name.clone(), cells, ..**card };
            self.acquaintances.insert(card.id, (agent, Arc::new(card)));
        }
        Ok(())
    }
}
