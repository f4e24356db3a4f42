//! What a standing evaluation read, and whom to wake when that changes.
//!
//! Reads are noted while the evaluation runs, so they follow references and functions exactly.

use crate::agenda::RowKey;
use crate::control_plan::NodeKey;
use crate::value::Object;
use foldhash::HashMap;
use opportune_lang::ir::{ClassId, FieldId};
use smallvec::SmallVec;

/// One thing that can be read. Two may collide, which only wakes someone for nothing.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Topic(u64);

impl Topic {
    pub const CLOCK: Self = Self(u64::MAX);

    fn new(sort: u64, number: u64, detail: u64) -> Self {
        Self((number << 3 | sort).wrapping_mul(0x9E37_79B9_7F4A_7C15) ^ detail)
    }

    pub fn field(object: Object, field: FieldId) -> Self {
        Self::new(0, field.0.into(), object.0.into())
    }

    pub fn presence(object: Object) -> Self {
        Self::new(1, 0, object.0.into())
    }

    pub fn extent(class: ClassId) -> Self {
        Self::new(2, class.0.into(), 0)
    }

    pub fn bucket(index: usize, fingerprint: u64) -> Self {
        Self::new(3, index as u64, fingerprint)
    }

    /// The variables of the running plan that has this decision.
    pub fn variables(decision: Object) -> Self {
        Self::new(4, 0, decision.0.into())
    }
}

/// Whether a field, or the membership of a class, is known to change. Reads of what is not are free: if
/// it changes after all, everyone is woken, once.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Volatility {
    Unread,
    Trusted,
    Volatile,
}

impl Volatility {
    /// Notes a read, and says whether it must be watched.
    #[inline]
    pub fn read(&mut self) -> bool {
        if *self == Self::Unread {
            *self = Self::Trusted;
        }
        *self == Self::Volatile
    }

    /// Notes a change, and says whether it broke a trust.
    #[inline]
    pub fn change(&mut self) -> bool {
        let trusted = *self == Self::Trusted;
        if trusted {
            *self = Self::Volatile;
        }
        trusted
    }
}

#[derive(Debug, Clone)]
pub struct Reads {
    pub tracking: bool,
    pub topics: Vec<Topic>,
    pub fields: Vec<Volatility>,
    pub classes: Vec<Volatility>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Watcher {
    /// A possible or spent action: its `when`, `needs` and rating.
    Row(RowKey),
    /// What all the rows of a lane share: the gate and the priority.
    Lane(u32),
    Guards(NodeKey),
    /// A `wait until`, a `wait for`, or the alternatives of a `do`.
    Step(NodeKey),
    /// The failed alternatives of a `do`.
    Failures(NodeKey),
    /// The `until` of an object.
    Lifetime(Object),
}

/// A watcher keeps its current ticket; subscriptions with another are void.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Ticket(u32);

pub type Subscription = (Watcher, Ticket);

#[derive(Debug, Clone, Default)]
pub struct Subscriptions {
    by_topic: HashMap<Topic, SmallVec<[Subscription; 1]>>,
    pub woken: Vec<Subscription>,
    tickets: u32,
    count: usize,
    count_after_sweep: usize,
}

impl Subscriptions {
    #[inline]
    pub fn ticket(&mut self) -> Ticket {
        self.tickets = self.tickets.wrapping_add(1);
        Ticket(self.tickets)
    }

    /// Makes sure that no ticket of the other is given out again.
    pub fn skip_tickets_of(&mut self, other: &Self) {
        self.tickets = other.tickets;
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    #[inline]
    pub fn subscribe(&mut self, topics: &mut Vec<Topic>, subscription: Subscription) {
        for topic in topics.drain(..) {
            let subscribers = self.by_topic.entry(topic).or_default();
            if subscribers.last() != Some(&subscription) {
                subscribers.push(subscription);
                self.count += 1;
            }
        }
    }

    /// Moves the topic's subscribers to `woken`.
    #[inline]
    pub fn publish(&mut self, topic: Topic) {
        if let Some(subscribers) = self.by_topic.remove(&topic) {
            self.count -= subscribers.len();
            self.woken.extend(subscribers);
        }
    }

    pub fn needs_sweep(&self) -> bool {
        self.count > 2 * self.count_after_sweep + 256
    }

    pub fn sweep(&mut self, is_valid: impl Fn(Subscription) -> bool) {
        self.by_topic.retain(|_, subscribers| {
            subscribers.retain(|subscription| is_valid(*subscription));
            subscribers.sort_unstable();
            subscribers.dedup();
            !subscribers.is_empty()
        });
        self.count = self.by_topic.values().map(SmallVec::len).sum();
        self.count_after_sweep = self.count;
    }
}
