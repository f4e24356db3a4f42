//! Many agents on one clock. The main agent holds the others, so a run is still one value to step, copy and replay.
//!
//! Steps 1 and 2 of the cycle go on in all agents until no letter is on its way. Then one agent executes one action, and
//! they take turns at that. An agent with nothing to do is in no queue, and so costs nothing.

mod deadlock;
mod delivery;
mod hosting;
mod inspection;
mod letter;
mod parcel;
mod reload;
mod repertoire;
mod warmth;
mod wire;

pub use hosting::{Dispatch, Share};
pub use letter::Loss;
pub(crate) use letter::{Address, Content, Letter, Post};
pub use parcel::{AgentId, Card};
pub(crate) use parcel::{ID_CELL, Parcel};
pub(crate) use repertoire::{Repertoire, declared_cards};
pub use wire::{Catalogue, WIRE_VERSION};

use crate::agent::Agent;
use crate::cycle::Turn;
use crate::error::{Error, Fallible};
use crate::knowledge::Knowledge;
use crate::value::Object;
use foldhash::HashMap;
use opportune_lang::ir::{ClassId, Micros};
use serde::{Deserialize, Serialize};
use slotmap::SlotMap;
use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

slotmap::new_key_type! {
    struct Seat;
}

#[derive(Clone, Serialize, Deserialize)]
struct Member {
    card: Arc<Card>,
    /// `None` for the main agent, which holds the society and keeps its own timers.
    #[serde(skip)]
    agent: Option<Box<Agent>>,
    maker: AgentId,
    /// Its place in the order of making.
    number: u64,
    /// It is among the `ready`.
    is_ready: bool,
    /// When its next timer is due, and whether it has one that keeps the run alive.
    alarm: (Option<Micros>, bool),
}

/// A letter with its sender.
type Mail = (Arc<Card>, Letter);

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Society {
    members: SlotMap<Seat, Member>,
    seats: HashMap<AgentId, Seat>,
    main: Seat,
    /// Each agent under every class that it is of, in the order of making.
    by_class: BTreeMap<(ClassId, u64), Seat>,
    made: u64,
    mail: VecDeque<Mail>,
    /// By their time, and then in the order sent.
    delayed: BTreeMap<(Micros, u64), Mail>,
    delays: u64,
    /// The last change to each shared object, for the agents that are still to be made.
    updates: BTreeMap<Object, Content>,
    unsettled: VecDeque<Seat>,
    /// Those that may have something to execute, in the order of their turns.
    ready: VecDeque<Seat>,
    alarms: BTreeMap<(Micros, u64), Seat>,
    /// How many have a timer that keeps the run alive.
    timed: usize,
    /// Set if some of the agents live in other processes. Such a run is not saved, since letters would be lost or repeated.
    #[serde(skip)]
    hosting: Option<Box<hosting::Hosting>>,
    /// The agent that a session looks at and, once it has ended, its last state.
    #[serde(skip)]
    pub viewed: Option<(AgentId, Option<Box<Agent>>)>,
}

impl Society {
    pub fn new(k: &Knowledge) -> Option<Box<Self>> {
        let card = k.cards[&AgentId::declared(k.program.society.as_ref()?.main)].clone();
        let mut society = Box::new(Self {
            members: SlotMap::default(),
            seats: HashMap::default(),
            main: Seat::default(),
            by_class: BTreeMap::new(),
            made: 0,
            mail: VecDeque::new(),
            delayed: BTreeMap::new(),
            delays: 0,
            updates: BTreeMap::new(),
            unsettled: VecDeque::new(),
            ready: VecDeque::new(),
            alarms: BTreeMap::new(),
            timed: 0,
            hosting: None,
            viewed: None,
        });
        society.main = society.seat(k, card.id, card, None);
        Some(society)
    }

    fn seat(&mut self, k: &Knowledge, maker: AgentId, card: Arc<Card>, agent: Option<Box<Agent>>) -> Seat {
        let (id, class, number) = (card.id, card.class, self.made);
        let seat = self.members.insert(Member { card, agent, maker, number, is_ready: false, alarm: (None, false) });
        self.made += 1;
        self.seats.insert(id, seat);
        self.by_class.extend(k.program[class].lineage.iter().map(|class| ((*class, number), seat)));
        seat
    }

    fn unseat(&mut self, k: &Knowledge, seat: Seat) -> Option<Member> {
        self.set_alarm(seat, (None, false));
        let member = self.members.remove(seat)?;
        self.seats.remove(&member.card.id);
        k.program[member.card.class]
            .lineage
            .iter()
            .for_each(|class| _ = self.by_class.remove(&(*class, member.number)));
        Some(member)
    }

    fn of_class(&self, class: ClassId) -> Vec<Seat> {
        self.by_class.range((class, 0)..=(class, u64::MAX)).map(|(_, seat)| *seat).collect()
    }

    /// In the order of making, the main agent first.
    fn everyone(&self) -> Vec<Seat> {
        self.of_class(self.members[self.main].card.class)
    }

    /// Lets one agent move, at the present time, and collects what it sends.
    #[inline]
    fn visit<T>(
        &mut self,
        main: &mut Agent,
        k: &Knowledge,
        seat: Seat,
        run: impl FnOnce(&mut Agent) -> Fallible<T>,
    ) -> Fallible<T> {
        let member = &mut self.members[seat];
        let (result, alarm) = match &mut member.agent {
            None => (run(main), (None, false)),
            Some(agent) => {
                let now = main.m.now;
                let result = main.lending(agent, |agent| {
                    if agent.m.now < now { agent.move_clock(k, now) } else { Ok(()) }.and_then(|()| run(agent))
                });
                (
                    result.map_err(|error| error.within(&member.card.name)),
                    (agent.m.timers.next_time(), !agent.m.timers.only_ticks()),
                )
            }
        };
        for letter in main.m.post.outbox.drain(..) {
            if letter.after > 0 {
                self.delays += 1;
                self.delayed.insert((main.m.now + letter.after, self.delays), (member.card.clone(), letter));
            } else {
                self.mail.push_back((member.card.clone(), letter));
            }
        }
        self.set_alarm(seat, alarm);
        result
    }

    #[inline]
    fn set_alarm(&mut self, seat: Seat, alarm: (Option<Micros>, bool)) {
        let member = &mut self.members[seat];
        let (was, number) = (std::mem::replace(&mut member.alarm, alarm), member.number);
        if was != alarm {
            was.0.into_iter().for_each(|time| _ = self.alarms.remove(&(time, number)));
            self.alarms.extend(alarm.0.map(|time| ((time, number), seat)));
            self.timed = self.timed + usize::from(alarm.1) - usize::from(was.1);
        }
    }

    /// Lets an agent move, settles it, and gives it a turn if it then has something to execute.
    #[inline]
    fn stir(
        &mut self,
        main: &mut Agent,
        k: &Knowledge,
        seat: Seat,
        run: impl FnOnce(&mut Agent) -> Fallible<()>,
    ) -> Fallible<()> {
        let Some(is_ready) = self.members.get(seat).map(|member| member.is_ready) else { return Ok(()) };
        let may_act = self.visit(main, k, seat, |agent| {
            run(agent)?;
            agent.settle_unfed(k)?;
            Ok(!is_ready && agent.may_act(k)?)
        })?;
        if may_act {
            self.members[seat].is_ready = true;
            self.ready.push_back(seat);
        }
        Ok(())
    }

    /// Steps 1 and 2 for all. The main agent has had its own.
    pub fn settle(&mut self, main: &mut Agent, k: &Knowledge) -> Fallible<()> {
        self.stir(main, k, self.main, |_| Ok(()))?;
        let mut letters = 0;
        while !main.halted {
            if let Some(seat) = self.unsettled.pop_front() {
                self.stir(main, k, seat, |_| Ok(()))?;
            } else if let Some(mail) = self.mail.pop_front() {
                letters += 1;
                self.refuse_endless_mail(main, k, letters, &mail)?;
                self.deliver(main, k, mail, true)?;
            } else {
                break;
            }
        }
        Ok(())
    }

    /// Steps 3 and 4, in the first agent that has something to do.
    pub fn act(&mut self, main: &mut Agent, k: &Knowledge) -> Fallible<Option<Turn>> {
        while let Some(seat) = self.ready.pop_front() {
            self.warm_next_turns();
            let Some(member) = self.members.get_mut(seat) else { continue };
            member.is_ready = false;
            if let Some(turn) = self.change(main, k, seat, |agent| agent.act_alone(k))? {
                return Ok(Some(turn));
            }
            self.unsettled.pop_back();
        }
        Ok(None)
    }

    /// Lets an agent move, and leaves it to the next settling.
    #[inline]
    fn change<T>(
        &mut self,
        main: &mut Agent,
        k: &Knowledge,
        seat: Seat,
        run: impl FnOnce(&mut Agent) -> Fallible<T>,
    ) -> Fallible<T> {
        self.unsettled.push_back(seat);
        self.visit(main, k, seat, |agent| {
            agent.perception.settled = false;
            run(agent)
        })
    }

    /// The clock has moved. The letters that are due all arrive before any plan moves, so none is late for a `within`.
    pub fn wake(&mut self, main: &mut Agent, k: &Knowledge) -> Fallible<()> {
        let now = main.m.now;
        self.unsettled.extend(self.alarms.range(..=(now, u64::MAX)).map(|(_, seat)| *seat));
        while let Some(due) = self.delayed.first_entry().filter(|first| first.key().0 <= now) {
            let mail = due.remove();
            self.deliver(main, k, mail, false)?;
        }
        Ok(())
    }

    pub fn next_time(&self) -> Option<Micros> {
        self.alarms.keys().next().into_iter().chain(self.delayed.keys().next()).map(|(time, _)| *time).min()
    }

    pub fn only_ticks(&self) -> bool {
        self.timed == 0 && self.delayed.is_empty()
    }

    /// Stops all plans, and adds what they were waiting for. What their `finally` sends goes nowhere.
    pub fn finish(&mut self, main: &mut Agent, k: &Knowledge, waiting: &mut Vec<String>) -> Fallible<()> {
        main.statistics.deadlocks = self.deadlocks(main, k);
        self.everyone().into_iter().try_for_each(|seat| self.visit(main, k, seat, |agent| agent.stop_plans(k, waiting)))
    }

    /// All but the main agent, in an order that a snapshot keeps.
    pub fn others(&self) -> impl Iterator<Item = &Agent> {
        self.members.values().filter_map(|member| member.agent.as_deref())
    }

    pub fn others_mut(&mut self) -> impl Iterator<Item = (&Card, &mut Option<Box<Agent>>)> {
        let main = self.main;
        self.members
            .iter_mut()
            .filter(move |(seat, _)| *seat != main)
            .map(|(_, member)| (&*member.card, &mut member.agent))
    }

    /// Whether no agent is waiting for its turn.
    pub fn is_idle(&self) -> bool {
        self.ready.is_empty()
    }

    pub fn footprint(&self) -> usize {
        self.others().map(Agent::footprint).sum()
    }
}

impl Agent {
    /// Runs part of another agent, with what there is only one of in a run.
    #[inline]
    fn lending<T>(&mut self, other: &mut Agent, run: impl FnOnce(&mut Agent) -> T) -> T {
        let exchange = |a: &mut Agent, b: &mut Agent| {
            std::mem::swap(&mut a.statistics, &mut b.statistics);
            std::mem::swap(&mut a.entries, &mut b.entries);
            std::mem::swap(&mut a.calls, &mut b.calls);
            std::mem::swap(&mut a.recording, &mut b.recording);
            std::mem::swap(&mut a.m.post, &mut b.m.post);
            std::mem::swap(&mut a.m.budget, &mut b.m.budget);
            std::mem::swap(&mut a.m.calendar, &mut b.m.calendar);
        };
        exchange(self, other);
        (other.tracing, other.sampling) = (self.tracing, self.sampling);
        let result = run(other);
        other.report_excused();
        self.halted |= other.halted;
        exchange(self, other);
        result
    }

    /// `None` if the program has no agents.
    #[inline]
    pub(crate) fn with_society<T>(&mut self, run: impl FnOnce(&mut Society, &mut Agent) -> T) -> Option<T> {
        let mut society = self.society.take()?;
        let result = run(&mut society, self);
        self.society = Some(society);
        Some(result)
    }

    /// The agents of the run in the order of their making, the main agent first; none if the program declares none.
    pub fn agents(&self) -> Vec<Arc<Card>> {
        self.society
            .iter()
            .flat_map(|society| society.everyone().into_iter().map(|seat| society.members[seat].card.clone()))
            .collect()
    }

    /// `None` if the program declares no agent.
    pub fn id(&self) -> Option<AgentId> {
        self.m.repertoire.as_ref().map(|_| self.m.agent_id(self.m.own))
    }

    /// Puts a question to another agent, or with `None` to this one. Gives `None` if there is no such agent.
    pub fn ask<T>(&mut self, id: Option<AgentId>, question: impl FnOnce(&mut Agent) -> T) -> Option<T> {
        let Some(id) = id.filter(|id| Some(*id) != self.id()) else { return Some(question(self)) };
        self.with_society(|society, main| {
            let agent = match society.seats.get(&id) {
                Some(seat) => society.members[*seat].agent.as_mut(),
                None => society.viewed.as_mut().filter(|(viewed, _)| *viewed == id)?.1.as_mut(),
            }?;
            // Its own clock moves only when it is woken.
            let lagging = std::mem::replace(&mut agent.m.now, main.m.now);
            let answer = main.lending(agent, question);
            agent.m.now = lagging;
            Some(answer)
        })?
    }

    /// Changes another agent from outside, or with `None` this one. Gives `None` if there is no such agent.
    pub(crate) fn change<T>(
        &mut self,
        id: Option<AgentId>,
        run: impl FnOnce(&mut Agent, &Knowledge) -> Fallible<T>,
    ) -> Option<Result<T, Error>> {
        self.perception.settled = false;
        let Some(id) = id else { return Some(self.attempt(run)) };
        let seat = *self.society.as_ref()?.seats.get(&id)?;
        self.attempt(|main, k| {
            main.with_society(|society, main| society.change(main, k, seat, |agent| run(agent, k))).transpose()
        })
        .transpose()
    }
}
