//! The perception filter: a bounded buffer from which events are admitted by importance and relevance.
//!
//! An event is worth the rating of the best action that it would trigger. So `priority` states its importance, and the
//! active focuses its relevance. It happens only when it is admitted.

use crate::agent::Agent;
use crate::error::Fallible;
use crate::executor::Machine;
use crate::explain::Actor;
use crate::knowledge::{Channel, Knowledge, Part, Reaction, Source, Trigger};
use crate::reload::Mover;
use crate::scheduler::{Possible, Rank, appraise, thousandths};
use crate::value::{Object, Value};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::num::NonZeroUsize;

/// Whether an action is `immediate`, and its rating. `None` is for what could not run.
type Worth = Option<(bool, i64)>;

#[derive(Clone, Serialize, Deserialize)]
pub struct Filter {
    capacity: usize,
    /// By worth, and then by the number of their record. The last is the next to be admitted.
    events: BTreeMap<(Worth, Reverse<u64>), Object>,
    /// The focus epoch that they were valued for.
    #[serde(skip)]
    epoch: u64,
}

impl Filter {
    pub fn new(capacity: NonZeroUsize) -> Box<Self> {
        Box::new(Self { capacity: capacity.get(), events: BTreeMap::new(), epoch: 0 })
    }

    pub fn values(&self) -> impl Iterator<Item = Value> {
        self.events.values().map(|event| Value::from(*event))
    }

    pub fn moved(&self, mover: &mut Mover) -> Box<Self> {
        let events = self.events.iter().filter_map(|(key, event)| Some((*key, mover.required(*event)?))).collect();
        Box::new(Self { capacity: self.capacity, events, epoch: 0 })
    }

    fn follow_focuses(&mut self, m: &mut Machine, k: &Knowledge) {
        if std::mem::replace(&mut self.epoch, m.focus_epoch) != m.focus_epoch {
            self.events =
                self.events.iter().map(|((_, number), event)| ((worth(m, k, *event), *number), *event)).collect();
        }
    }

    /// Takes out the stalest of the events that are worth least.
    fn shed(&mut self) -> Option<Object> {
        let ((least, _), _) = self.events.first_key_value()?;
        let key = *self.events.range(..=(*least, Reverse(0))).next_back()?.0;
        self.events.remove(&key)
    }
}

fn worth(m: &mut Machine, k: &Knowledge, event: Object) -> Worth {
    let (class, mut lanes) = (m.board.store.class(event), SmallVec::<[u32; 8]>::new());
    let read = |part| if let Part::Field(offset) = part { m.board.store.get(event, offset) } else { event.into() };
    k.listeners.each(&k.program[class].lineage, Channel::Arrival, read, |listener| {
        lanes.extend((listener.reaction == Reaction::Trigger).then_some(listener.lane))
    });
    // What a `wait for` names is as relevant as what a step asks for.
    let mut best = k.classes[class.index()].awaited.then(|| (false, thousandths(100.0)));
    // An error met here is met again, and reported, if the event is admitted.
    let excused = m.excused.len();
    lanes.retain(|lane| m.has_lane(*lane));
    for source in lanes.into_iter().map(|lane| &k.sources[lane as usize]) {
        best = best.max(m.in_frame(&[], source.slots, |m| best_triggered(m, k, source, event)).unwrap_or_default());
    }
    m.excused.truncate(excused);
    best
}

fn best_triggered(m: &mut Machine, k: &Knowledge, source: &Source, event: Object) -> Fallible<Worth> {
    let Trigger::Pattern { subject, pattern, .. } = &source.trigger else { return Ok(None) };
    let (is_free, mut best) = (source.immediate || m.focuses.iter().all(|focus| !focus.only), None);
    m.set_slot(*subject, event.into());
    if pattern.holds(m)? {
        source.find.search(m, &mut |m| {
            let appraisal = appraise(m, k, source, 0, None)?;
            best = best.max((is_free || appraisal.favoured).then_some((source.immediate, appraisal.rating)));
            Ok(false)
        })?;
    }
    Ok(best)
}

impl Agent {
    /// Puts the event of the latest record in the buffer.
    pub(crate) fn hold_back(&mut self, k: &Knowledge, event: Object) {
        let Some(filter) = &mut self.filter else { return };
        self.m.litter(event);
        filter.follow_focuses(&mut self.m, k);
        filter.events.insert((worth(&mut self.m, k, event), Reverse(self.statistics.records)), event);
        if filter.events.len() > filter.capacity
            && let Some(shed) = filter.shed()
        {
            *self.statistics.shed.entry(self.m.board.store.class(shed)).or_default() += 1;
        }
    }

    /// Lets the best event happen if what it triggers would run before `chosen`, and says whether it did.
    pub(crate) fn admit_event(&mut self, k: &Knowledge, chosen: Option<(Possible, Rank)>) -> Fallible<bool> {
        let rival = chosen.map(|(possible, rank)| (self.binding(k, possible).0.immediate, rank.rating));
        let Some(filter) = &mut self.filter else { return Ok(false) };
        filter.follow_focuses(&mut self.m, k);
        let can_run = |worth: Worth| self.busy.is_none() || worth.is_some_and(|(immediate, _)| immediate);
        let Some(best) = filter
            .events
            .last_entry()
            .filter(|best| can_run(best.key().0) && (rival.is_none() || best.key().0 > rival))
        else {
            return Ok(false);
        };
        let ((_, Reverse(number)), event) = best.remove_entry();
        self.act_as(|_| Actor::Record(number));
        self.m.send(event, None);
        self.commit(k).map(|()| true)
    }
}
