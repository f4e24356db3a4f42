//! One process's share of a society that is spread over several. Letters for the others leave as data, and theirs come
//! in as stimuli, so the engine knows no network.
//!
//! A letter goes to the *home* of its reader: the declared agent that the reader is or descends from.

use super::wire::{self, Incoming};
use super::{Address, AgentId, Card, Content, Mail, Repertoire, Seat, Society};
use crate::agenda::Agenda;
use crate::agent::{Agent, Options};
use crate::error::{Error, Fallible};
use crate::input::{NoInput, Rejection};
use crate::knowledge::Knowledge;
use crate::value::Object;
use opportune_lang::ir::{ClassId, ObjectId};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

/// Each life numbers the agents that it adds, and its requests, from a multiple of these.
pub(super) const BIRTHS_A_LIFE: u64 = 1_000_000_000;
pub(super) const REQUESTS_A_LIFE: u64 = 1_000_000_000_000_000;
const LIVES: u64 = 1_000;

/// The declared agents that one process hosts.
#[derive(Debug, Clone)]
pub struct Share {
    pub homes: BTreeSet<ObjectId>,
    /// 0, unless it replaces another process. What was meant for an earlier life is then not taken for its own.
    pub life: u64,
}

/// What the host is to pass on. Each text is one line of JSON, for a [`crate::Stimulus::Letter`].
#[derive(Debug, Clone, PartialEq)]
pub enum Dispatch {
    /// For the process that hosts this declared agent, in order.
    Letter { home: ObjectId, json: String },
    /// The state of a shared object. A process is given the last `is_first` one of each object before it starts, and if it
    /// replaces another, the last of the others too.
    Notice { object: ObjectId, is_first: bool, json: String },
    /// The facts are in, so the other processes may start.
    Begun,
}

#[derive(Clone)]
pub(super) struct Hosting {
    pub share: Share,
    /// The class of each added agent that a letter has named, so that no later letter can give it another.
    pub classes: BTreeMap<AgentId, ClassId>,
    /// The last change to each shared object that each home has heard of. Homes read their mail at their own pace.
    updates: BTreeMap<ObjectId, BTreeMap<Object, Content>>,
    has_begun: bool,
    outgoing: Vec<Dispatch>,
}

impl Hosting {
    pub fn hosts(&self, agent: AgentId) -> bool {
        self.share.homes.contains(&agent.ancestor())
    }

    fn send(&mut self, k: &Knowledge, from: &Arc<Card>, to: wire::Recipient, content: &Content) -> Fallible<()> {
        let Some(home) = to.home() else { return Ok(()) };
        let json = wire::write(k, self, from, to, content)?;
        self.outgoing.push(Dispatch::Letter { home, json });
        Ok(())
    }

    fn broadcast(&mut self, k: &Knowledge, from: &Arc<Card>, class: ClassId, content: &Content) -> Fallible<()> {
        if let Content::Update(object, _) = content
            && let Ok(index) = k.layout.objects.binary_search(object)
        {
            let json = wire::write(k, self, from, wire::Recipient::Process, content)?;
            self.outgoing.push(Dispatch::Notice { object: ObjectId(index as u32), is_first: !self.has_begun, json });
            if !self.has_begun {
                return Ok(());
            }
        }
        let catalogue = k.catalogue();
        for &home in &catalogue.homes {
            let may_read = catalogue.is_added[class.index()] || k.program.is_a(k.program[home].class, class);
            if may_read && !self.share.homes.contains(&home) {
                self.send(k, from, wire::Recipient::Every(class, home), content)?;
            }
        }
        Ok(())
    }
}

impl Society {
    /// The main agent holds the society in every process, but lives in only one.
    #[inline]
    pub(super) fn is_dormant(&self, seat: Seat) -> bool {
        self.hosting.as_ref().is_some_and(|hosting| !hosting.hosts(self.members[seat].card.id))
    }

    /// Sends on what other processes have to read of a letter, and says whether that is all of it.
    #[inline(never)]
    pub(super) fn forward(&mut self, k: &Knowledge, (from, letter): &Mail) -> Fallible<bool> {
        let Some(hosting) = &mut self.hosting else { return Ok(false) };
        match (&letter.to, &letter.content) {
            (Address::One(card), Content::Begin) => {
                if !std::mem::replace(&mut hosting.has_begun, true) {
                    hosting.outgoing.push(Dispatch::Begun);
                }
                let last = self.updates.get(&k.layout.objects[card.id.ancestor().index()]);
                Ok(!hosting.hosts(card.id) || (card.id.is_declared() && matches!(last, Some(Content::Update(_, None)))))
            }
            (Address::One(card), _) if hosting.hosts(card.id) => Ok(false),
            (Address::One(card), content) => {
                hosting.send(k, from, wire::Recipient::One(card.clone()), content).map(|()| true)
            }
            (Address::Class(class), content) => hosting.broadcast(k, from, *class, content).map(|()| false),
        }
    }

    /// Tells a sender in another process that its letter has found nobody.
    pub(super) fn send_back(
        &mut self,
        k: &Knowledge,
        from: &Arc<Card>,
        to: &Arc<Card>,
        content: &Content,
    ) -> Fallible<()> {
        match (&mut self.hosting, content) {
            (Some(hosting), Content::Message(..) | Content::Request { .. }) if !hosting.hosts(from.id) => {
                hosting.send(k, to, wire::Recipient::Sender(from.clone()), content)
            }
            _ => Ok(()),
        }
    }

    /// The changes to shared objects that have come from other processes for this agent's home.
    pub(super) fn heard_by(&self, agent: AgentId) -> Vec<Content> {
        let heard = self.hosting.as_ref().and_then(|hosting| hosting.updates.get(&agent.ancestor()));
        heard.into_iter().flat_map(BTreeMap::values).cloned().collect()
    }

    fn admit(&mut self, main: &mut Agent, k: &Knowledge, Incoming { from, to, content }: Incoming) -> Fallible<()> {
        match to {
            wire::Recipient::One(card) => {
                self.deliver(main, k, (from, super::Letter { to: Address::One(card), after: 0, content }), true)
            }
            wire::Recipient::Sender(card) => match self.seats.get(&card.id) {
                Some(&seat) => self.stir(main, k, seat, |agent| agent.take_back(k, &from, &content)),
                None => Ok(()),
            },
            wire::Recipient::Every(class, home) => {
                if let (Content::Update(object, _), Some(hosting)) = (&content, &mut self.hosting) {
                    hosting.updates.entry(home).or_default().insert(*object, content.clone());
                }
                let mut seats = match k.catalogue().is_added[class.index()] {
                    true => self.of_class(class),
                    false => self.seats.get(&AgentId::declared(home)).copied().into_iter().collect(),
                };
                seats.retain(|seat| {
                    let card = &self.members[*seat].card;
                    card.id.ancestor() == home && k.program.is_a(card.class, class)
                });
                seats
                    .into_iter()
                    .try_for_each(|seat| self.stir(main, k, seat, |agent| agent.read(k, &from, &content, true)))
            }
            wire::Recipient::Process => {
                if let Content::Update(object, _) = content {
                    self.updates.insert(object, content.clone());
                }
                if self.is_dormant(self.main) {
                    return Ok(());
                }
                self.change(main, k, self.main, |agent| agent.read(k, &from, &content, true))
            }
        }
    }
}

impl Agent {
    /// As [`Self::new`], but only these agents and those that they add live here. The host has to pass on the
    /// [dispatches](Self::dispatches), and to end the run, since a letter may always come.
    pub fn hosting(knowledge: Arc<Knowledge>, options: Options, mut share: Share) -> Result<Self, Error> {
        let mut agent = Self::blank(knowledge.clone(), options, None);
        let is_spread = knowledge.catalogue().homes.iter().any(|home| !share.homes.contains(home));
        if let Some(society) = agent.society.as_mut().filter(|_| is_spread) {
            share.life %= LIVES;
            agent.m.post.births.extend(share.homes.iter().map(|home| (*home, share.life * BIRTHS_A_LIFE)));
            let has_begun = !share.homes.contains(&society.members[society.main].card.id.ancestor());
            let (classes, updates, outgoing) = Default::default();
            society.hosting = Some(Box::new(Hosting { share, classes, updates, has_begun, outgoing }));
        }
        if agent.is_dormant() {
            agent.m.repertoire = Some(Arc::new(Repertoire::empty(&knowledge)));
            agent.agenda = Agenda::new(&agent.m);
        }
        agent.furnished()
    }

    pub(crate) fn is_dormant(&self) -> bool {
        self.society.as_ref().is_some_and(|society| society.is_dormant(society.main))
    }

    /// Whether part of its society lives in other processes.
    #[inline]
    pub fn is_spread(&self) -> bool {
        self.society.as_ref().is_some_and(|society| society.hosting.is_some())
    }

    /// Takes what has been sent to other processes since the last call.
    pub fn dispatches(&mut self) -> Vec<Dispatch> {
        let hosting = self.society.as_mut().and_then(|society| society.hosting.as_mut());
        hosting.map_or_else(Vec::new, |hosting| std::mem::take(&mut hosting.outgoing))
    }

    /// A letter that does not fit the program is rejected before any agent sees it.
    pub(crate) fn take_letter(&mut self, k: &Knowledge, json: &str) -> Result<(), Error> {
        let rejected = |message| Error::Input(Rejection { field: None, message });
        let form = wire::parse(json).map_err(rejected)?;
        // The agents may have yet to begin. A notice comes before they do.
        if !form.is_notice() && (!self.settle(k, &mut NoInput)? || self.halted) {
            return Ok(());
        }
        let read = self.with_society(|society, main| wire::read(k, society, main, form));
        let incoming = read.unwrap_or_else(|| Err("the program has no agents".into())).map_err(rejected)?;
        self.attempt(|main, k| main.with_society(|society, main| society.admit(main, k, incoming)).unwrap_or(Ok(())))
    }
}
