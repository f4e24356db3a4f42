//! Values on their way from one agent to another, and the references by which agents know each other.

use crate::error::{Fallible, fault};
use crate::executor::{Deed, Machine};
use crate::value::{Kind, Object, Value};
use opportune_lang::Span;
use opportune_lang::ir::{ClassId, ObjectId};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

use super::letter::{Address, Content, Letter};

/// The cell of an agent's object that holds its [`AgentId`].
pub const ID_CELL: u32 = 0;

/// The declared agent that it is or descends from, and its number among that one's descendants. So agents that run
/// apart can make others without agreeing on numbers.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct AgentId(pub(crate) u64);

const NUMBER_BITS: u32 = 40;

impl AgentId {
    pub(crate) fn declared(object: ObjectId) -> Self {
        Self(u64::from(object.0) << NUMBER_BITS)
    }

    pub(crate) fn ancestor(self) -> ObjectId {
        ObjectId((self.0 >> NUMBER_BITS) as u32)
    }

    /// Its number among its ancestor's descendants.
    pub(crate) fn number(self) -> u64 {
        self.0 & ((1 << NUMBER_BITS) - 1)
    }

    /// Of a declared agent.
    pub(crate) fn descendant(self, number: u64) -> Option<Self> {
        (1..1 << NUMBER_BITS).contains(&number).then(|| Self(self.0 + number))
    }

    pub(crate) fn is_declared(self) -> bool {
        self == Self::declared(self.ancestor())
    }
}

/// All that is public of an agent. It never changes.
#[derive(Debug, Serialize, Deserialize)]
pub struct Card {
    pub id: AgentId,
    pub class: ClassId,
    pub name: Arc<str>,
    /// By offset. A declared agent has none here, since it is on every blackboard.
    pub(crate) cells: Box<[Parcel]>,
}

/// A value that belongs to no agent's heap.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Parcel {
    /// It means the same in every agent, as a number or a shared object does.
    Plain(Value),
    Text(Arc<str>),
    /// A list or a record.
    Row(Kind, Box<[Parcel]>),
    Agent(Arc<Card>),
}

impl Machine {
    pub fn agent_id(&self, agent: Object) -> AgentId {
        AgentId(self.board.store.get(agent, ID_CELL).bits)
    }

    #[inline]
    pub fn is_agent(&self, object: Object) -> bool {
        self.knowledge.program[self.board.store.class(object)].is_agent
    }

    pub fn card(&self, agent: Object) -> &Arc<Card> {
        let id = self.agent_id(agent);
        if id.is_declared() { &self.knowledge.cards[&id] } else { &self.acquaintances[&id].1 }
    }

    /// This agent's object for another, if it has one.
    pub fn acquaintance(&self, id: AgentId) -> Option<Object> {
        if id.is_declared() {
            return Some(self.knowledge.layout.objects[id.ancestor().index()]);
        }
        self.acquaintances.get(&id).map(|(object, _)| *object)
    }

    /// Gives a new object of an agent class its identity, and has the agent begin when the effect commits.
    #[cold]
    pub fn enrol(&mut self, object: Object, span: Span) -> Fallible<()> {
        let (ancestor, class) = (self.agent_id(self.own).ancestor(), self.board.store.class(object));
        let births = self.post.births.entry(ancestor).or_default();
        *births += 1;
        let (id, program) = (AgentId(AgentId::declared(ancestor).0 + *births), &self.knowledge.program);
        let name = match &program.society {
            Some(society) if society.main != ancestor => {
                format!("{}/{}#{births}", program[ancestor].name, program[class].name)
            }
            _ => format!("{}#{births}", program[class].name),
        };
        self.board.store.put(object, ID_CELL, Value::int(id.0 as i64));
        let card = Arc::new(Card { id, class, name: name.into(), cells: self.pack_all(self.fields_of(object), span)? });
        self.acquaintances.insert(id, (object, card.clone()));
        self.post_on_commit(Address::One(card), 0, Content::Begin);
        Ok(())
    }

    pub fn post_on_commit(&mut self, to: Address, after: opportune_lang::ir::Micros, content: Content) {
        self.transaction.deeds.push(Deed::Post(Box::new(Letter { to, after, content })));
    }

    pub fn pack_all<T: FromIterator<Parcel>>(&self, values: impl Iterator<Item = Value>, span: Span) -> Fallible<T> {
        let mut room = self.limits.length;
        values.map(|value| self.pack(value, 0, &mut room, span)).collect()
    }

    /// `room` is how many more values it may hold. Parts that a value shares are copied, which could take for ever.
    #[inline]
    fn pack(&self, value: Value, depth: u32, room: &mut usize, span: Span) -> Fallible<Parcel> {
        match value.kind {
            Kind::Text => Ok(Parcel::Text(self.heap.text(value).clone())),
            Kind::Object if self.knowledge.named(value.as_object()).is_some_and(|named| named.shared) => {
                Ok(Parcel::Plain(value))
            }
            Kind::Object if self.is_agent(value.as_object()) => Ok(Parcel::Agent(self.card(value.as_object()).clone())),
            Kind::Object => fault(
                span,
                format!("`{}` is on this agent's blackboard alone, so it cannot pass to another", self.show(value)),
            ),
            Kind::List | Kind::Record => {
                let elements = self.heap.list(value);
                let Some(left) = room.checked_sub(elements.len()).filter(|_| depth < self.limits.depth) else {
                    return fault(
                        span,
                        "this is too large or too deep to pass to another agent (`--max-length`, `--max-depth`)",
                    );
                };
                *room = left;
                let parcels = opportune_lang::with_stack(|| {
                    elements.iter().map(|element| self.pack(*element, depth + 1, room, span)).collect::<Fallible<_>>()
                });
                Ok(Parcel::Row(value.kind, parcels?))
            }
            _ => Ok(Parcel::Plain(value)),
        }
    }

    #[inline]
    pub fn unpack(&mut self, parcel: &Parcel) -> Fallible<Value> {
        Ok(match parcel {
            Parcel::Plain(value) => *value,
            Parcel::Text(text) => self.heap.new_text(text),
            Parcel::Row(kind, parcels) => {
                let values = opportune_lang::with_stack(|| self.unpack_all(parcels))?;
                self.heap.new_list(*kind, &values)
            }
            Parcel::Agent(card) => self.meet(card)?.into(),
        })
    }

    pub fn unpack_all(&mut self, parcels: &[Parcel]) -> Fallible<smallvec::SmallVec<[Value; 4]>> {
        parcels.iter().map(|parcel| self.unpack(parcel)).collect()
    }

    /// An object with these cells. It is not on the blackboard, and has no serial yet.
    pub fn unpack_object(&mut self, class: ClassId, cells: &[Parcel]) -> Fallible<Object> {
        let values = self.unpack_all(cells)?;
        let Some(object) = self.board.store.allocate(class, cells.len() as u32, 0) else {
            return fault(self.knowledge.program[class].span.unwrap_or_default(), "the blackboard is full");
        };
        (0..).zip(values).for_each(|(offset, value)| self.board.store.put(object, offset, value));
        self.litter(object);
        Ok(object)
    }

    /// The object for another agent. It is not on the blackboard, so it goes when nothing holds it.
    pub fn meet(&mut self, card: &Arc<Card>) -> Fallible<Object> {
        if let Some(known) = self.acquaintance(card.id) {
            return Ok(known);
        }
        let object = opportune_lang::with_stack(|| self.unpack_object(card.class, &card.cells))?;
        self.acquaintances.insert(card.id, (object, card.clone()));
        Ok(object)
    }
}
