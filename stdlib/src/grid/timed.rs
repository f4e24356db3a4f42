//! The earliest way among others that move: safe interval path planning (Phillips and Likhachev, 2011).
//! A state is a square and a stretch of time in which it is free, so waiting adds no states and every search ends.

use super::terrain::{Cell, Terrain};
use foldhash::{HashMap, HashSet};
use pathfinding::prelude::astar;
use serde::Deserialize;

const FOR_EVER: i64 = i64::MAX / 2;
const LATEST_TICK: i64 = 1 << 53;
const MOST_TICKS: i64 = 1_000_000;

#[derive(Deserialize, Default)]
pub struct Traffic {
    reservations: Vec<Reservation>,
    closures: Vec<Closure>,
    blocked: Vec<Cell>,
}

#[derive(Deserialize)]
struct Reservation {
    start: i64,
    path: Vec<Cell>,
    waits: bool,
    parks: bool,
}

#[derive(Deserialize)]
struct Closure {
    low: Cell,
    high: Cell,
    first: i64,
    last: i64,
}

/// Its first and its last tick.
type Interval = (i64, i64);

struct Timetable<'a> {
    start: i64,
    taken: HashMap<Cell, Vec<Interval>>,
    /// From, to, and the tick of arrival.
    moves: HashSet<(Cell, Cell, i64)>,
    closures: &'a [Closure],
    /// Of the squares that the search has come to.
    safe: HashMap<Cell, Vec<Interval>>,
}

fn require_tick(tick: i64) -> Result<(), String> {
    let fits = (-LATEST_TICK..=LATEST_TICK).contains(&tick);
    fits.then_some(()).ok_or_else(|| format!("the tick {tick} is further from 0 than {LATEST_TICK}"))
}

impl<'a> Timetable<'a> {
    fn new(terrain: &Terrain, start: i64, traffic: &'a Traffic) -> Result<Self, String> {
        require_tick(start)?;
        let (mut taken, mut moves) = (HashMap::<Cell, Vec<Interval>>::default(), HashSet::default());
        for Reservation { start, path, waits, parks } in &traffic.reservations {
            require_tick(*start)?;
            for (index, (tick, cell)) in (*start..).zip(path).enumerate() {
                terrain.require(*cell)?;
                let first = if *waits && index == 0 { -FOR_EVER } else { tick };
                let last = if *parks && index + 1 == path.len() { FOR_EVER } else { tick };
                taken.entry(*cell).or_default().push((first, last));
            }
            moves.extend((start + 1..).zip(path.windows(2)).map(|(tick, pair)| (pair[0], pair[1], tick)));
        }
        // A blocked square can be left, as in the other searches.
        traffic.blocked.iter().for_each(|cell| taken.entry(*cell).or_default().push((start + 1, FOR_EVER)));
        Ok(Self { start, taken, moves, closures: &traffic.closures, safe: HashMap::default() })
    }

    fn safe_intervals(&mut self, cell: Cell) -> &[Interval] {
        self.safe.entry(cell).or_insert_with(|| {
            let mut taken = self.taken.remove(&cell).unwrap_or_default();
            let covers = |Closure { low, high, first, last }: &&Closure| {
                first <= last && (low.x..=high.x).contains(&cell.x) && (low.y..=high.y).contains(&cell.y)
            };
            let closed = self.closures.iter().filter(covers);
            taken.extend(closed.map(|closure| (closure.first.min(FOR_EVER), closure.last.min(FOR_EVER))));
            taken.sort_unstable();
            let (mut safe, mut free) = (Vec::new(), self.start);
            for (first, last) in taken {
                if first > free {
                    safe.push((free, first - 1));
                }
                free = free.max(last + 1);
            }
            safe.extend((free <= FOR_EVER).then_some((free, FOR_EVER)));
            safe
        })
    }
}

/// Where the walker is at each tick from `start`, until it can stay at `to` for good.
pub fn path(
    terrain: &Terrain,
    from: Cell,
    to: Cell,
    start: i64,
    traffic: &Traffic,
) -> Result<Option<Vec<Cell>>, String> {
    terrain.require(from)?;
    terrain.require(to)?;
    let mut table = Timetable::new(terrain, start, traffic)?;
    let origin = table.safe_intervals(from).first().copied().filter(|first| first.0 == start);
    let goal = table.safe_intervals(to).last().copied().filter(|last| last.1 == FOR_EVER);
    let Some((origin, goal)) = origin.zip(goal).filter(|_| from == to || terrain.is_open(to)) else { return Ok(None) };
    // The search keeps these too, as its costs, but does not show them.
    let mut arrivals = HashMap::from_iter([((from, origin), start)]);
    let steps = |&(cell, interval): &(Cell, Interval)| {
        let (now, mut steps) = (arrivals[&(cell, interval)], Vec::new());
        for next in terrain.neighbours(cell) {
            table.safe_intervals(next);
            for &(first, last) in &table.safe[&next] {
                let arrival = first.max(now + 1);
                // One who swaps takes this square at that tick, so leaving later is no way out.
                if arrival <= last.min(interval.1 + 1) && !table.moves.contains(&(next, cell, arrival)) {
                    let state = (next, (first, last));
                    arrivals.entry(state).and_modify(|known| *known = arrival.min(*known)).or_insert(arrival);
                    steps.push((state, arrival - now));
                }
            }
        }
        steps
    };
    let found = astar(&(from, origin), steps, |(cell, _)| cell.distance(to), |state| *state == (to, goal));
    let Some((states, ticks)) = found else { return Ok(None) };
    if ticks > MOST_TICKS {
        return Err(format!("the earliest path takes {ticks} ticks, and the limit is {MOST_TICKS}"));
    }
    let mut path = Vec::new();
    for pair in states.windows(2) {
        path.resize((arrivals[&pair[1]] - start) as usize, pair[0].0);
    }
    path.push(to);
    Ok(Some(path))
}
