//! All that passes between agents, and what an agent does with it.

use super::parcel::{AgentId, Card, Parcel};
use crate::agent::Agent;
use crate::blackboard::Flag;
use crate::error::Fallible;
use crate::executor::Machine;
use crate::explain::Actor;
use crate::knowledge::Knowledge;
use crate::trace::{Event, Form};
use crate::value::{Kind, Object, Value};
use opportune_lang::Span;
use opportune_lang::ir::{ClassId, Micros, ObjectId};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::sync::Arc;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Letter {
    pub to: Address,
    pub after: Micros,
    pub content: Content,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Address {
    One(Arc<Card>),
    /// Each agent of the class but the sender.
    Class(ClassId),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Content {
    /// An event, with its cells.
    Message(ClassId, Arc<[Parcel]>),
    /// A `do ... by`: the client's number for it, the lane that serves it, and that plan's variables.
    Request {
        number: u64,
        lane: u32,
        values: Arc<[Parcel]>,
    },
    Reply {
        number: u64,
        result: Result<Option<Parcel>, String>,
    },
    Withdrawal {
        number: u64,
    },
    /// The addressee is made, or removed.
    Begin,
    End,
    /// An agent that the addressee made has been removed.
    Ended(AgentId),
    /// A shared object was changed from outside the program, or with `None` removed.
    Update(Object, Option<Arc<[Parcel]>>),
}

/// What the society lends to the agent whose turn it is.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Post {
    pub outbox: Vec<Letter>,
    /// By declared agent: how many agents descend from it.
    pub births: BTreeMap<ObjectId, u64>,
    /// The classes whose objects' states the host wants.
    #[serde(skip)]
    pub observed: Vec<ClassId>,
}

/// Why something that was sent had no effect.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Loss {
    /// Its agent no longer exists.
    Undelivered,
    /// Its agent has no action for it, and no step was waiting for it.
    Unheeded,
    /// It answers a `do ... by` that had ended.
    Late,
}

impl Machine {
    /// The `emit` statement, with `to`.
    pub fn send_message(
        &mut self,
        event: Object,
        to: Result<Value, ClassId>,
        after: Micros,
        span: Span,
    ) -> Fallible<()> {
        self.litter(event);
        let message = Content::Message(self.board.store.class(event), self.pack_all(self.fields_of(event), span)?);
        let address = |m: &Self, agent: Value| Address::One(m.card(agent.as_object()).clone());
        match to {
            Err(class) => self.post_on_commit(Address::Class(class), after, message),
            Ok(list) if list.kind == Kind::List => {
                for agent in self.heap.list(list).clone().iter() {
                    self.post_on_commit(address(self, *agent), after, message.clone());
                }
            }
            Ok(agent) => self.post_on_commit(address(self, agent), after, message),
        }
        Ok(())
    }

    pub fn post_now(&mut self, to: Arc<Card>, content: Content) {
        self.post.outbox.push(Letter { to: Address::One(to), after: 0, content });
    }
}

impl Agent {
    /// `is_broadcast` says that the sender did not single this agent out.
    pub(super) fn read(
        &mut self,
        k: &Knowledge,
        from: &Arc<Card>,
        content: &Content,
        is_broadcast: bool,
    ) -> Fallible<()> {
        self.perception.settled = false;
        self.act_as(|_| Actor::Agent(from.name.clone()));
        match content {
            Content::Message(class, cells) => {
                let event = self.m.unpack_object(*class, cells)?;
                self.trace(|agent| Event::Received {
                    from: from.name.to_string(),
                    message: agent.m.show_with_fields(event),
                    form: Form::Message,
                });
                if !is_broadcast && !self.m.reacts_to(*class) {
                    self.m.board.store.set_flag(event, Flag::Unheeded, true);
                    if !k.classes[class.index()].awaited {
                        self.miss(event);
                    }
                }
                self.m.deliver(event);
            }
            Content::Request { number, lane, values } => return self.serve(k, from, *number, *lane, values),
            Content::Reply { number, result } => return self.take_reply(from, *number, result),
            Content::Withdrawal { number } => self.stop_serving(from, *number),
            Content::Ended(id) => self.m.acquaintance(*id).into_iter().for_each(|agent| self.m.remove(agent)),
            Content::Update(object, None) => self.m.remove(*object),
            Content::Update(object, Some(cells)) if self.m.board.is_live(*object) => {
                (0..).zip(self.m.unpack_all(cells)?).for_each(|(offset, value)| self.m.set(*object, offset, value));
            }
            Content::Update(..) | Content::Begin | Content::End => {}
        }
        self.commit(k)
    }

    /// Tells the other agents that input or a prompt has changed a shared object.
    #[cold]
    pub(crate) fn share_change(&mut self, k: &Knowledge, object: Object) -> Fallible<()> {
        if let Some((named, society)) = k.named(object).filter(|named| named.shared).zip(k.program.society.as_ref()) {
            let content = self.m.update_of(object, named.span)?;
            self.m.post.outbox.push(Letter { to: Address::Class(society.agent), after: 0, content });
        }
        Ok(())
    }

    /// No step can take this event any more. If it is a message that nothing has heeded, that is reported.
    pub(crate) fn miss(&mut self, event: Object) {
        if self.m.board.store.is(event, Flag::Unheeded) {
            self.m.board.store.set_flag(event, Flag::Unheeded, false);
            let members = self.m.knowledge.program[self.m.board.store.class(event)].members.iter();
            let sender = members
                .filter(|member| member.name == "sender")
                .map(|member| self.m.knowledge.program[member.field].offset);
            let sender = sender.map(|offset| self.m.show(self.m.board.store.get(event, offset))).next_back();
            self.lose(Loss::Unheeded, &sender.unwrap_or_default(), |m| {
                format!(
                    "`{}` was not waiting for `{}`",
                    m.show(m.own.into()),
                    crate::trace::clipped(&m.show_with_fields(event), 200)
                )
            });
        }
    }

    /// `other` is the agent at the other end.
    pub(crate) fn lose(&mut self, loss: Loss, other: &str, describe: impl Fn(&Machine) -> String) {
        self.statistics.losses.entry(loss).or_insert_with(|| (0, describe(&self.m))).0 += 1;
        self.trace(|Agent { m, .. }| {
            let (own, other) = (m.show(m.own.into()), other.to_string());
            let (from, to) = if loss == Loss::Undelivered { (own, other) } else { (other, own) };
            Event::Lost { from, to, reason: describe(m) }
        });
    }

    /// Tells this agent that what it sent has found nobody.
    pub(super) fn take_back(&mut self, k: &Knowledge, to: &Arc<Card>, content: &Content) -> Fallible<()> {
        self.perception.settled = false;
        self.act_as(|_| Actor::Program);
        let gone = format!("`{}` no longer exists", to.name);
        match (content, &k.program.society) {
            (Content::Message(class, _), Some(society)) => {
                let (name, returned) = (&k.program[*class].name, &k.program[society.undelivered]);
                self.lose(Loss::Undelivered, &to.name, |m| {
                    format!("`{}` sent `{name}`, but {gone}", m.show(m.own.into()))
                });
                let offsets: Vec<u32> = returned.members.iter().map(|member| k.program[member.field].offset).collect();
                let values = [self.m.meet(to)?.into(), self.m.heap.new_text(name)];
                self.m.emit(society.undelivered, &offsets[..values.len()], &values, None, Span::default())?;
                self.commit(k)
            }
            (Content::Request { number, .. }, _) => {
                self.lose(Loss::Undelivered, &to.name, |m| {
                    format!("`{}` asked with `do ... by`, but {gone}", m.show(m.own.into()))
                });
                self.take_reply(to, *number, &Err(gone))
            }
            _ => Ok(()),
        }
    }
}
