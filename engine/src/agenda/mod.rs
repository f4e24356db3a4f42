//! The agenda manager: keeps the possible actions, one lane for each knowledge source.
//!
//! For an action with `when` alone, the agenda is the bindings that hold, less the spent ones. A lane's seeds,
//! revivals and rows only cover that set; a binding is found, and checked, when it could be the best.

mod discovery;
mod listing;
mod ranking;
mod reload;
mod rows;

use crate::dependency::Ticket;
use crate::knowledge::{Knowledge, Source};
use crate::matcher::Order;
use crate::prefetch::{prefetch, prefetch_all, prefetch_place, prefetch_start};
use crate::scheduler::{Profile, Rank};
use crate::timers::TimerKey;
use crate::value::{Object, Value};
use foldhash::fast::RandomState;
use hashbrown::HashTable;
use opportune_lang::ir::Micros;
use serde::{Deserialize, Serialize};
use slotmap::SlotMap;
use smallvec::SmallVec;
use std::collections::{BinaryHeap, VecDeque};
use std::hash::{BuildHasher, Hash, Hasher};

slotmap::new_key_type! {
    pub struct RowKey;
}

/// A binding that has been found: BB1's knowledge source activation record.
#[derive(Clone, Serialize, Deserialize)]
struct Row {
    lane: u32,
    frame: Vec<Value>,
    /// With `when` alone: of its identity.
    #[serde(skip)]
    hash: u64,
    stamp: u64,
    state: State,
    /// When it became possible, or else when it was spent and whether by expiring.
    since: Micros,
    expired: bool,
    /// Its own part of its rating, if it was last found able to run.
    #[serde(skip)]
    rating: Option<i64>,
    timing: Option<Box<Timing>>,
    /// Whatever could make it stop holding will wake it, under `ticket`.
    #[serde(skip)]
    watched: bool,
    #[serde(skip)]
    ticket: Ticket,
    /// The blackboard's version when it was last seen to hold.
    #[serde(skip)]
    checked: u64,
    /// Heap entries with another revision are void.
    #[serde(skip)]
    revision: u32,
    /// It is among its lane's `unrated`.
    #[serde(skip)]
    queued: bool,
    /// While it is pending, its place among its lane's `pending`.
    #[serde(skip)]
    position: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
enum State {
    Pending,
    Spent,
    /// Its plan is running. `renewed` if it will be possible again afterwards.
    Running {
        renewed: bool,
    },
}

/// The timers of `after` and `expires`.
#[derive(Clone, Serialize, Deserialize)]
struct Timing {
    ripening: Option<TimerKey>,
    expiry: Option<TimerKey>,
}

/// An object that is new, or changed in a named field. It stands for the bindings in which it is the newest.
#[derive(Clone, Serialize, Deserialize)]
struct Seed {
    stamp: u64,
    object: Object,
    /// Which of the matched objects it is.
    position: u32,
    /// The last binding that it gave.
    cursor: Option<Box<Order>>,
}

/// A change that may have made older bindings hold: a route, and the values of its links.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
struct Revival {
    route: u32,
    values: SmallVec<[Value; 2]>,
}

/// A row that can run, in its lane's heap. The greatest is the best.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Entry {
    rating: i64,
    recency: u64,
    order: Order,
    row: RowKey,
    revision: u32,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Lane {
    /// In order of stamp.
    seeds: VecDeque<Seed>,
    revivals: Vec<Revival>,
    /// Any binding may have come to hold.
    rescan: bool,
    /// Past this many seeds and revivals, the stale ones are dropped.
    #[serde(skip)]
    backlog_limit: usize,
    /// With `when` alone: all rows, by identity.
    #[serde(skip)]
    known: HashTable<RowKey>,
    #[serde(skip)]
    pending: Vec<RowKey>,
    #[serde(skip)]
    unrated: Vec<RowKey>,
    #[serde(skip)]
    heap: BinaryHeap<Entry>,
    #[serde(skip)]
    profile: Profile,
    #[serde(skip)]
    gate_closed: bool,
    /// The last spent row that was checked had stopped holding, as the next probably has.
    #[serde(skip)]
    lapses: bool,
    /// The focus epoch for which the gate and the profile were worked out; 0 once what they read has changed.
    #[serde(skip)]
    epoch: u64,
    #[serde(skip)]
    ticket: Ticket,
    /// Entries of the top heap with another revision are void.
    #[serde(skip)]
    revision: u32,
    #[serde(skip)]
    stirred: bool,
    #[serde(skip)]
    occupied: bool,
}

/// The lanes of the `immediate` actions, or of all others.
#[derive(Clone, Default)]
struct Tier {
    /// For each lane, a rank that none of its bindings beats; then the lane and its revision.
    top: BinaryHeap<(Rank, u32, u32)>,
    /// The lanes that have changed since they were ranked.
    stirred: Vec<u32>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Agenda {
    rows: SlotMap<RowKey, Row>,
    lanes: Vec<Lane>,
    #[serde(skip)]
    tiers: [Tier; 2],
    /// The lanes that may hold something, and the focus epoch that they were ranked for.
    #[serde(skip)]
    occupied: Vec<u32>,
    #[serde(skip)]
    epoch: u64,
    /// Rows that must be checked at the next change, and from then on be watched. Most are gone by then.
    #[serde(skip)]
    unwatched: Vec<RowKey>,
    /// Timed lanes with bindings still to find in this commit.
    #[serde(skip)]
    undrained: Vec<u32>,
    #[serde(skip)]
    hasher: RandomState,
    /// Most rows go before the next comes, so one frame serves them all.
    #[serde(skip)]
    spare_frame: Vec<Value>,
    /// The lane of the last row to be admitted.
    #[serde(skip)]
    latest: u32,
    /// That row's address, as a hint: the next row usually takes its place.
    #[serde(skip)]
    latest_place: usize,
    /// Under `focus enablers`: the rows that have been rated since the plans last settled, each with its lane.
    #[serde(skip)]
    pub rated: Option<Vec<(u32, RowKey)>>,
}

#[inline]
fn hash(hasher: &RandomState, source: &Source, frame: &[Value]) -> u64 {
    let mut hasher = hasher.build_hasher();
    source.identity_of(frame).for_each(|value| value.hash(&mut hasher));
    hasher.finish()
}

impl Lane {
    fn has_undiscovered(&self) -> bool {
        self.rescan || !self.seeds.is_empty() || !self.revivals.is_empty()
    }

    fn is_empty(&self) -> bool {
        self.pending.is_empty() && !self.has_undiscovered()
    }
}

impl Agenda {
    pub fn new(m: &crate::executor::Machine) -> Self {
        let k = &m.knowledge;
        let mut agenda = Self { lanes: vec![Lane::default(); k.sources.len()], ..Self::default() };
        for source in k.sources.iter().filter(|source| {
            m.has_lane(source.lane) && source.standing().is_some_and(|standing| standing.matched.is_empty())
        }) {
            agenda.rescan(source);
        }
        agenda
    }

    /// The lane is about to be triggered.
    #[inline]
    pub fn prefetch(&self, k: &Knowledge, lane: u32) {
        if let Some(footprint) = k.footprints.get(lane as usize) {
            prefetch_all(&k.sources[lane as usize]);
            let lane = &self.lanes[lane as usize];
            prefetch_all(lane);
            footprint.prefetch();
            prefetch(lane.pending.as_ptr().addr());
            prefetch(lane.heap.as_slice().as_ptr().addr());
        }
    }

    /// What any cycle reads.
    pub fn prefetch_common(&self) {
        prefetch_place::<Row>(self.latest_place);
        prefetch_start(&self.spare_frame);
        prefetch_start(&self.occupied);
        prefetch_start(&self.tiers[0].stirred);
        prefetch_start(self.tiers[0].top.as_slice());
        self.latest_lane().for_each(prefetch_all);
    }

    pub fn prefetch_further(&self) {
        for lane in self.latest_lane() {
            prefetch_start(&lane.pending);
            prefetch_start(&lane.unrated);
            prefetch_start(lane.heap.as_slice());
        }
        self.rows.values().take(1).for_each(|row| prefetch_start(&row.frame));
    }

    /// It is the likeliest to get the next row too.
    fn latest_lane(&self) -> impl Iterator<Item = &Lane> {
        self.lanes.get(self.latest as usize).into_iter()
    }

    pub fn binding(&self, row: RowKey) -> (u32, &[Value]) {
        (self.rows[row].lane, &self.rows[row].frame)
    }

    pub fn since(&self, row: RowKey) -> Micros {
        self.rows[row].since
    }

    /// Whether the lane has a row on the agenda.
    pub fn has_pending(&self, lane: u32) -> bool {
        !self.lanes[lane as usize].pending.is_empty()
    }

    pub fn row_ticket(&self, row: RowKey) -> Option<Ticket> {
        self.rows.get(row).map(|row| row.ticket)
    }

    pub fn lane_ticket(&self, lane: u32) -> Ticket {
        self.lanes[lane as usize].ticket
    }

    /// Every row and lane, as a subscriber.
    pub fn subscribers(&self) -> impl Iterator<Item = crate::dependency::Subscription> {
        use crate::dependency::Watcher;
        let rows = self.rows.iter().map(|(key, row)| (Watcher::Row(key), row.ticket));
        rows.chain((0..).zip(&self.lanes).map(|(number, lane)| (Watcher::Lane(number), lane.ticket)))
    }

    /// Every value that the agenda holds.
    pub fn values(&self) -> impl Iterator<Item = Value> {
        let lanes = self.occupied.iter().map(|lane| &self.lanes[*lane as usize]);
        let queued = lanes.flat_map(|lane| {
            let seeds = lane.seeds.iter().map(|seed| Value::from(seed.object));
            seeds.chain(lane.revivals.iter().flat_map(|revival| revival.values.iter().copied()))
        });
        self.rows.values().flat_map(|row| row.frame.iter().copied()).chain(queued)
    }
}
