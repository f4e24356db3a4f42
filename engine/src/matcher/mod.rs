//! The matcher: one resumable nested-loop join over indexes serves every condition. It stores no partial match.

mod planner;
mod probe;
mod solve;

pub use planner::{Assumptions, can_fail};
pub use probe::Probe;

use crate::blackboard::Place;
use crate::error::Fallible;
use crate::executor::{Machine, Operand};
use crate::prefetch::Footprint;
use crate::value::Value;
use opportune_lang::Span;
use opportune_lang::ir::{ClassId, Slot};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use std::cell::Cell;

/// A match's place among all matches: for each pattern its object's serial, and for each `in` its index.
pub type Order = SmallVec<[u64; 2]>;

/// Takes a match, whose variables are in the frame, and says whether to stop.
pub type Sink<'a> = dyn FnMut(&mut Machine) -> Fallible<bool> + 'a;

/// A condition, planned for the variables that are known when it is asked.
pub struct Query {
    operations: Vec<Operation>,
    marks: Vec<Mark>,
    /// The slots that a match fills.
    binds: Vec<Slot>,
    /// The operations find the matches in written order.
    pub ordered: bool,
    /// It has at most one match.
    pub single: bool,
    /// It finds an action's bindings, so an error in it concerns just one of them.
    excusable: bool,
}

#[derive(Debug, Clone, Copy)]
enum Mark {
    Object(Slot),
    Position(Slot),
}

enum Operation {
    /// Tries each object that the probe finds.
    Scan {
        probe: Probe,
        pattern: Pattern,
        level: Option<Level>,
    },
    /// Tests the object that is already in the pattern's slot.
    Given(Pattern),
    Let {
        slot: Slot,
        value: Operand,
        known: bool,
        keeps_none: bool,
    },
    Each(Box<Each>),
    Narrow {
        slot: Slot,
        class: Option<ClassId>,
    },
    Test(Operand),
    /// A `not` or an `exists` that is only a look-up.
    LookUp {
        probe: Probe,
        wanted: bool,
    },
}

/// An operation that can find several things.
#[derive(Debug, Clone, Copy)]
struct Level {
    /// Its place in an [`Order`].
    mark: u32,
    /// No later one can, so a search that resumes has nothing more to find under the same object.
    is_last: bool,
}

struct Pattern {
    object: Slot,
    /// Absent if the way that the object was found settles its class.
    class: Option<ClassId>,
    /// False for a trigger, whose event or removed object is not on the blackboard.
    must_be_live: bool,
    /// Fields that give a slot its value, and then those that must equal something.
    binds: Box<[(Place, Slot)]>,
    tests: Box<[(Place, Operand)]>,
    age: Option<Box<Age>>,
}

/// In a seed's query, an object may not be newer than the seed in its named fields.
struct Age {
    named: Vec<Place>,
    /// Nor as new.
    strictly: bool,
}

struct Each {
    slot: Slot,
    position: Slot,
    elements: Elements,
    known: bool,
    /// An element that comes again is no further match.
    distinct: bool,
    level: Option<Level>,
}

enum Elements {
    List(Operand),
    Range(Operand, Operand, Span),
}

/// Where and how a search runs.
#[derive(Debug, Clone, Copy, Default)]
pub struct Walk<'a> {
    pub backwards: bool,
    /// Go on behind this match.
    pub after: Option<&'a [u64]>,
    /// The stamp of the seed.
    pub stamp: u64,
    /// How many more candidates to try before stopping as if the sink had.
    pub patience: Option<&'a Cell<u32>>,
    /// As the query is.
    pub excusable: bool,
}

/// The matches of a condition as they were at one moment.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Matches {
    pub values: Vec<Value>,
    count: usize,
}

impl Matches {
    pub fn len(&self) -> usize {
        self.count
    }
}

impl Query {
    pub fn is_empty(&self) -> bool {
        self.operations.is_empty()
    }

    pub fn is_one_list(&self) -> bool {
        matches!(self.operations[..], [Operation::Each(_)])
    }

    /// Takes off a last pattern that is only an index probe, so that its matches can be counted unseen.
    pub fn split_last_probe(mut self) -> (Self, Option<Probe>) {
        let is_plain = |pattern: &Pattern| pattern.class.is_none() && pattern.tests.is_empty();
        match self.operations.pop_if(|last| matches!(last, Operation::Scan { pattern, .. } if is_plain(pattern))) {
            Some(Operation::Scan { probe, .. }) => (self, Some(probe)),
            _ => (self, None),
        }
    }

    /// Gives the sink the matches in any order, and says whether it stopped.
    #[inline]
    pub fn search(&self, m: &mut Machine, sink: &mut Sink) -> Fallible<bool> {
        self.solve(m, Walk::default(), sink)
    }

    /// Whether there is a match; if so, some match is left in the frame.
    #[inline]
    pub fn holds(&self, m: &mut Machine) -> Fallible<bool> {
        self.search(m, &mut |_| Ok(true))
    }

    /// Whether there is a match; if so, the first is left in the frame.
    #[inline]
    pub fn first(&self, m: &mut Machine) -> Fallible<bool> {
        self.in_order(m, &mut |_| Ok(true))
    }

    /// Gives the sink the matches in written order, and says whether it stopped.
    #[inline]
    pub fn in_order(&self, m: &mut Machine, sink: &mut Sink) -> Fallible<bool> {
        if self.ordered { self.search(m, sink) } else { self.sorted(m, sink) }
    }

    fn sorted(&self, m: &mut Machine, sink: &mut Sink) -> Fallible<bool> {
        let (mut matches, mut orders) = (Matches::default(), Vec::new());
        self.search(m, &mut |m| {
            orders.push((self.order(m), matches.count));
            self.save(m, &mut matches);
            Ok(false)
        })?;
        orders.sort_unstable();
        for (_, index) in orders {
            self.restore(m, &matches, index);
            if sink(m)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub fn collect(&self, m: &mut Machine, span: Span) -> Fallible<Matches> {
        let mut matches = Matches::default();
        self.in_order(m, &mut |m| {
            self.save(m, &mut matches);
            m.require_length(matches.count, span).map(|()| false)
        })?;
        Ok(matches)
    }

    fn save(&self, m: &Machine, matches: &mut Matches) {
        matches.values.extend(self.binds.iter().map(|slot| m.slot(*slot)));
        matches.count += 1;
    }

    /// Puts a match back in the frame, and says whether its matched objects are all still there.
    pub fn restore(&self, m: &mut Machine, matches: &Matches, index: usize) -> bool {
        let values = &matches.values[index * self.binds.len()..];
        self.binds.iter().zip(values).for_each(|(slot, value)| m.set_slot(*slot, *value));
        self.marks.iter().all(|mark| match mark {
            Mark::Object(slot) => m.board.is_live(m.slot(*slot).as_object()),
            Mark::Position(_) => true,
        })
    }

    /// The order of the match in the current frame.
    #[inline]
    pub fn order(&self, m: &Machine) -> Order {
        self.order_of(&m.stack[m.base..], m)
    }

    #[inline(always)]
    pub fn order_of(&self, frame: &[Value], m: &Machine) -> Order {
        let number = |mark: &Mark| match mark {
            Mark::Object(slot) => m.board.store.serial(frame[*slot as usize].as_object()),
            Mark::Position(slot) => frame[*slot as usize].bits,
        };
        match &self.marks[..] {
            [] => Order::new(),
            [only] => Order::from_buf_and_len([number(only), 0], 1),
            [first, second] => Order::from_buf([number(first), number(second)]),
            marks => marks.iter().map(number).collect(),
        }
    }
}

impl Query {
    /// Adds what a search reads.
    pub fn add_to(&self, footprint: &mut Footprint) {
        footprint.add(&self.operations[..]);
        for operation in &self.operations {
            if let Operation::Scan { pattern, .. } | Operation::Given(pattern) = operation {
                footprint.add(&*pattern.binds);
                footprint.add(&*pattern.tests);
            }
            if let Operation::Scan { probe: Probe::Index(_, key), .. }
            | Operation::LookUp { probe: Probe::Index(_, key), .. } = operation
            {
                footprint.add(&**key);
            }
        }
    }

    /// Adds what [`Self::order_of`] reads.
    pub fn add_order_to(&self, footprint: &mut Footprint) {
        footprint.add(&self.marks[..]);
    }
}
