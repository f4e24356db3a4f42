//! The commit: tells the rest of the agent the net result of an effect.

use crate::agent::Agent;
use crate::blackboard::Flag;
use crate::dependency::{Subscription, Topic, Volatility, Watcher};
use crate::error::Fallible;
use crate::executor::{Deed, Machine, Transaction};
use crate::explain::Deed as Noted;
use crate::knowledge::{Channel, Knowledge, Listener, Part, Reaction};
use crate::timers::{Timer, deadline};
use crate::trace::Event;
use crate::value::{Object, Value};
use foldhash::HashSet;
use opportune_lang::ir::{ClassId, ClassKind};

/// What a commit must still do once it has looked at every deed.
#[derive(Clone, Default)]
pub struct Aftermath {
    /// Each with its stamp, its lane and its event or object.
    triggers: Vec<(u64, u32, Object)>,
    changed: bool,
    /// Something changed that readers had trusted not to.
    pub betrayed: bool,
}

impl Aftermath {
    pub fn prefetch(&self) {
        crate::prefetch::prefetch_start(&self.triggers);
    }
}

/// An object or event that arrived, changed or went.
#[derive(Clone, Copy)]
struct News<'a> {
    object: Object,
    stamp: u64,
    /// Its values before the commit; none if it is new.
    before: &'a [Value],
}

impl Agent {
    #[inline]
    pub(crate) fn commit(&mut self, k: &Knowledge) -> Fallible<()> {
        if self.m.transaction.deeds.is_empty() { Ok(()) } else { self.commit_as(k, false) }
    }

    /// `adoption` says that the commit only adopts a plan.
    pub(crate) fn commit_as(&mut self, k: &Knowledge, mut adoption: bool) -> Fallible<()> {
        let Transaction { mut deeds, mut saved } = std::mem::take(&mut self.m.transaction);
        adoption |= matches!(deeds[..], [Deed::Add(_), Deed::Start(_)]);
        for deed in deeds.drain(..) {
            match deed {
                Deed::Add(object) => self.commit_addition(k, object),
                Deed::Touch { object, stamp, before } => {
                    let size = k.program[self.m.board.store.class(object)].size as usize;
                    self.commit_change(k, News { object, stamp, before: &saved[before..][..size] });
                    if self.m.repertoire.is_some() && self.name.is_none() {
                        self.share_change(k, object)?;
                    }
                }
                Deed::Emit { event, after: None } => {
                    self.trace(|agent| Event::Emitted { event: agent.m.show_with_fields(event) });
                    self.commit_event(k, event)
                }
                Deed::Deliver(event) => self.commit_event(k, event),
                Deed::Post(letter) => self.m.post.outbox.push(*letter),
                Deed::Emit { event, after: Some(after) } => {
                    self.note(self.m.board.store.serial(event), |_| Noted::Scheduled(event));
                    self.m.timers.set(deadline(self.m.now, after), Timer::Event(event));
                }
                Deed::Export(json) => self.output(Event::Output { json }),
                Deed::Print(text) => self.output(Event::Printed { text }),
                Deed::Lifetime(lifetime) => self.lifetimes.begin(&mut self.m, *lifetime),
                Deed::Start(adoption) => _ = self.install(k, *adoption),
                Deed::Halt => self.halted = true,
            }
        }
        saved.clear();
        self.m.transaction = Transaction { deeds, saved };
        self.m.heap.age();
        if std::mem::take(&mut self.aftermath.betrayed) {
            let everyone =
                self.agenda.subscribers().chain(self.plans.subscribers()).chain(self.lifetimes.subscribers());
            self.m.subscriptions.woken.extend(everyone);
        }
        self.wake_subscribers(k, adoption)?;
        if std::mem::take(&mut self.aftermath.changed) {
            self.agenda.check_unwatched(&mut self.m, k)?;
        }
        if !self.aftermath.triggers.is_empty() {
            self.fire_triggers(k)?;
        }
        self.agenda.drain_timed(&mut self.m, k)?;
        self.inquire_after_commit(k);
        Ok(())
    }

    fn commit_addition(&mut self, k: &Knowledge, object: Object) {
        self.m.board.store.set_flag(object, Flag::Touched, false);
        if self.m.board.is_live(object) {
            let news = News { object, stamp: self.m.board.store.serial(object), before: &[] };
            self.note(news.stamp, |_| Noted::Added(object));
            self.note_membership(k, news);
            self.announce(k, Channel::Arrival, news);
            if self.tracing {
                self.trace_state(object);
            }
            if self.traces(k, object) {
                self.trace(|agent| Event::Added {
                    object: agent.m.show(object.into()),
                    fields: agent.m.show_with_fields(object),
                });
            }
        }
    }

    #[inline]
    fn commit_event(&mut self, k: &Knowledge, event: Object) {
        let class = self.m.board.store.class(event);
        let news = News { object: event, stamp: self.m.board.store.serial(event), before: &[] };
        self.note(news.stamp, |_| Noted::Emitted(event));
        if k.program[class].kind == (ClassKind::Event { output: true }) {
            self.output(Event::Output { json: self.m.record_json(event) });
        }
        if k.classes[class.index()].awaited {
            self.m.board.list(&k.program, event);
            self.publish_buckets(k, news, true);
        }
        self.announce(k, Channel::Arrival, news);
    }

    fn commit_change(&mut self, k: &Knowledge, news: News) {
        let (object, class) = (news.object, self.m.board.store.class(news.object));
        self.m.board.store.set_flag(object, Flag::Touched, false);
        let mut changed = false;
        for member in &k.program[class].members {
            let offset = k.program[member.field].offset;
            let (old, new) = (news.before[offset as usize], self.m.board.store.get(object, offset));
            if old != new {
                changed = true;
                self.m.board.store.stamp_change(object, news.before.len() as u32, offset, news.stamp);
                let volatility = &mut self.m.reads.fields[member.field.index()];
                self.aftermath.betrayed |= volatility.change();
                if *volatility == Volatility::Volatile && !self.m.subscriptions.is_empty() {
                    self.m.subscriptions.publish(Topic::field(object, member.field));
                }
                self.trace(|Agent { m, .. }| Event::Changed {
                    object: m.show(object.into()),
                    field: member.name.to_string(),
                    from: m.show(old),
                    to: m.show(new),
                });
            }
        }
        if changed || !self.m.board.is_live(object) {
            if self.tracing {
                self.trace_state(object);
            }
            self.note(news.stamp, |m| {
                let values = (0..).zip(&k.program[class].members).map(|(index, member)| {
                    let offset = k.program[member.field].offset;
                    (index, news.before[offset as usize], m.board.store.get(object, offset))
                });
                if m.board.is_live(object) {
                    Noted::Changed(object, values.filter(|(_, old, new)| old != new).collect())
                } else {
                    Noted::Removed(object)
                }
            });
        }
        if !self.m.board.is_live(object) {
            self.note_membership(k, news);
            self.lifetimes.end(&mut self.m, object);
            self.announce(k, Channel::Removal, news);
            self.announce(k, Channel::BeforeRemoval, news);
            if self.traces(k, object) {
                self.trace(|agent| Event::Removed { object: agent.m.show(object.into()) });
            }
        }
        // Whoever still holds a removed object reads its last values, so its changes are news too.
        if changed {
            self.aftermath.changed = true;
            self.publish_buckets(k, news, false);
            self.announce(k, Channel::Change, news);
            self.announce(k, Channel::BeforeChange, news);
        }
        if k.program[class].lineage[0] == ClassId::DECISION {
            self.decision_changed(object);
        }
    }

    /// Decisions are traced as plans and focuses, and what all agents have only in the main one.
    #[inline]
    fn traces(&self, k: &Knowledge, object: Object) -> bool {
        let is_copy =
            || self.name.is_some() && (object == self.m.own || k.named(object).is_some_and(|named| named.shared));
        self.tracing && k.program[self.m.board.store.class(object)].kind == ClassKind::Concept && !is_copy()
    }

    /// An object has come or gone.
    #[inline]
    fn note_membership(&mut self, k: &Knowledge, news: News) {
        self.aftermath.changed = true;
        for class in &k.program[self.m.board.store.class(news.object)].lineage {
            self.aftermath.betrayed |= self.m.reads.classes[class.index()].change();
        }
        if !self.m.subscriptions.is_empty() && !self.m.board.is_live(news.object) {
            self.m.subscriptions.publish(Topic::presence(news.object));
        }
        self.publish_buckets(k, news, true);
    }

    /// Wakes whoever probed for the object's old or new values; with `membership`, whoever walked its class too.
    #[inline]
    fn publish_buckets(&mut self, k: &Knowledge, News { object, before, .. }: News, membership: bool) {
        let Machine { subscriptions, board, heap, .. } = &mut self.m;
        if subscriptions.is_empty() {
            return;
        }
        for &class in &k.program[board.store.class(object)].lineage {
            if membership {
                subscriptions.publish(Topic::extent(class));
            }
            for index in board.indexes_on(class).filter(|index| index.watched) {
                let new = index.key_of(|offset| board.store.get(object, offset));
                let old = (!before.is_empty())
                    .then(|| index.key_of(|offset| before[offset as usize]))
                    .filter(|old| *old != new);
                if membership || old.is_some() {
                    [Some(new), old]
                        .iter()
                        .flatten()
                        .for_each(|key| subscriptions.publish(Topic::bucket(index.shape.id, heap.fingerprint(key))));
                }
            }
        }
    }

    #[inline(always)]
    fn announce(&mut self, k: &Knowledge, channel: Channel, news: News) {
        if k.listeners.is_heard(self.m.board.store.class(news.object), channel) {
            self.tell_listeners(k, channel, news);
        }
    }

    fn tell_listeners(&mut self, k: &Knowledge, channel: Channel, News { object, stamp, before }: News) {
        let Self { m, agenda, aftermath, .. } = self;
        let is_change = matches!(channel, Channel::Change | Channel::BeforeChange);
        let read = |part| match part {
            Part::Itself => object.into(),
            Part::Field(offset) if matches!(channel, Channel::BeforeChange | Channel::BeforeRemoval) => {
                before[offset as usize]
            }
            Part::Field(offset) => m.board.store.get(object, offset),
        };
        let differs = |offset: &u32| before[*offset as usize] != m.board.store.get(object, *offset);
        k.listeners.each(
            &k.program[m.board.store.class(object)].lineage,
            channel,
            read,
            |Listener { lane, reaction, watched }| {
                let source = &k.sources[*lane as usize];
                match *reaction {
                    _ if !m.has_lane(*lane) => {}
                    _ if is_change && !watched.is_empty() && !watched.iter().any(differs) => {}
                    Reaction::Revive(route) => agenda.revive(m, source, route, read),
                    _ if is_change && !m.board.is_live(object) => {}
                    Reaction::Seed(position) => agenda.seed(m, source, position, object, stamp),
                    Reaction::Trigger => {
                        agenda.prefetch(k, *lane);
                        aftermath.triggers.push((stamp, *lane, object))
                    }
                }
            },
        );
    }

    fn fire_triggers(&mut self, k: &Knowledge) -> Fallible<()> {
        let mut triggers = std::mem::take(&mut self.aftermath.triggers);
        triggers.sort_unstable();
        let same_action = |a: &(u64, u32, Object), b: &(u64, u32, Object)| {
            a.0 == b.0 && k.sources[a.1 as usize].action == k.sources[b.1 as usize].action
        };
        for clauses in triggers.chunk_by(same_action) {
            let mut seen = (clauses.len() > 1).then(HashSet::default);
            for &(stamp, lane, cause) in clauses {
                self.inquire_before_trigger(k, &k.sources[lane as usize], Some(cause));
                self.agenda.trigger(&mut self.m, k, &k.sources[lane as usize], Some(cause), stamp, seen.as_mut())?;
            }
        }
        triggers.clear();
        self.aftermath.triggers = triggers;
        Ok(())
    }

    pub(crate) fn is_current(&self, (watcher, ticket): Subscription) -> bool {
        Some(ticket)
            == match watcher {
                Watcher::Row(row) => self.agenda.row_ticket(row),
                Watcher::Lane(lane) => Some(self.agenda.lane_ticket(lane)),
                Watcher::Lifetime(object) => self.lifetimes.ticket(object),
                _ => self.plans.ticket(watcher),
            }
    }

    #[inline]
    pub(crate) fn wake_subscribers(&mut self, k: &Knowledge, adoption: bool) -> Fallible<()> {
        while let Some(subscription) = self.m.subscriptions.woken.pop() {
            match subscription.0 {
                _ if !self.is_current(subscription) => {}
                Watcher::Row(row) => self.agenda.wake(&mut self.m, k, row)?,
                Watcher::Lane(lane) => self.agenda.wake_lane(&k.sources[lane as usize]),
                Watcher::Guards(node) => self.wake_guards(node),
                Watcher::Step(node) => self.wake_step(node),
                Watcher::Failures(node) => self.follow_failures(k, node, adoption)?,
                Watcher::Lifetime(object) => self.lifetimes.wake(&self.m, object),
            }
        }
        Ok(())
    }
}
