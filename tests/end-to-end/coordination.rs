//! Random fleets under `std/coordination`, judged by the world's record of their moves and by searches of our own.

use crate::harness::{Scratch, root};
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::collections::{BTreeMap, HashSet};

const SEEDS: u64 = 120;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
struct Cell {
    x: i32,
    y: i32,
}

#[derive(Clone, Copy, Serialize)]
struct Errand {
    from: Cell,
    to: Cell,
    priority: i32,
    late: u32,
}

#[derive(Serialize)]
struct Scenario {
    concept: &'static str,
    rows: Vec<String>,
    errands: Vec<Errand>,
    methods: [Value; 1],
}

#[derive(Deserialize)]
struct Trial {
    ended: bool,
    bounces: u32,
    fates: Vec<Fate>,
    strides: Vec<Stride>,
}

#[derive(Deserialize)]
struct Fate {
    robot: usize,
    outcome: String,
    reason: String,
}

#[derive(Deserialize)]
struct Stride {
    robot: usize,
    tick: u32,
    to: Cell,
}

impl Scenario {
    /// Up to 12 robots among scattered walls. One scenario in four draws starts and goals with no care at all.
    fn random(seed: u64) -> Self {
        let random = &mut ChaCha8Rng::seed_from_u64(seed);
        let (width, height, walls) = (random.random_range(4..13), random.random_range(3..11), random.random::<f64>());
        let mut square = || if random.random_bool(0.3 * walls) { '@' } else { '.' };
        let rows = (0..height).map(|_| (0..width).map(|_| square()).collect()).collect();
        let method = json!({
            "level": ([None, Some("abstract"), Some("intermediate"), Some("detailed")].choose(random)),
            "dimension": ([None, Some("temporal"), Some("spatial")].choose(random)),
            "pace": ([5, 50, 1000].choose(random)),
        });
        let mut scenario = Self { concept: "scenario", rows, errands: Vec::new(), methods: [method] };
        let all: Vec<Cell> = (0..height).flat_map(|y| (0..width).map(move |x| Cell { x, y })).collect();
        let mut starts: Vec<Cell> = all.iter().copied().filter(|&cell| scenario.is_open(cell)).collect();
        let mut goals = starts.clone();
        starts.shuffle(random);
        goals.shuffle(random);
        let (robots, careless) = (random.random_range(2..=12).min(starts.len() / 3), random.random_bool(0.25));
        for (mut from, mut to) in starts.into_iter().zip(goals).take(robots) {
            if careless {
                (from, to) = (*all.choose(random).unwrap(), *all.choose(random).unwrap());
            }
            let late = if !careless && random.random_bool(0.05) { random.random_range(1..60) } else { 0 };
            scenario.errands.push(Errand { from, to, priority: random.random_range(0..3), late });
        }
        scenario
    }

    fn is_open(&self, Cell { x, y }: Cell) -> bool {
        self.rows.get(y as usize).and_then(|row| row.as_bytes().get(x as usize)) == Some(&b'.')
    }

    fn connects(&self, from: Cell, to: Cell) -> bool {
        let (mut seen, mut open) = (HashSet::from([from]), vec![from]);
        while let Some(Cell { x, y }) = open.pop() {
            let around = [(x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1)].map(|(x, y)| Cell { x, y });
            open.extend(around.into_iter().filter(|&next| self.is_open(next) && seen.insert(next)));
        }
        seen.contains(&to)
    }

    fn run(&self) -> Trial {
        let folder = Scratch::new("").with("facts.jsonl", serde_json::to_string(self).unwrap());
        let program = root().join("examples/doorways/fleet.dsl");
        let ran = folder.run(&format!("run '{}' --facts facts.jsonl --max-cycles 5000000", program.display()));
        assert_eq!(ran.status, 0, "{}", ran.stderr);
        let event: Value = serde_json::from_str(&ran.stdout).unwrap_or_else(|_| panic!("{}", ran.stderr));
        serde_json::from_value(event["result"].clone()).unwrap()
    }

    /// Plays the moves again, and gives every square that each robot was on. A latecomer counts from its first move.
    fn replay(&self, trial: &Trial, entered: impl Fn(usize) -> bool) -> Vec<Vec<Cell>> {
        let mut trails: Vec<Vec<Cell>> = self.errands.iter().map(|errand| vec![errand.from]).collect();
        let mut ticks: BTreeMap<u32, Vec<&Stride>> = BTreeMap::new();
        trial.strides.iter().for_each(|stride| ticks.entry(stride.tick).or_default().push(stride));
        for (tick, strides) in ticks {
            let present = |&robot: &usize| entered(robot) && (self.errands[robot].late == 0 || trails[robot].len() > 1);
            // A square must be empty before the tick, which rules out swaps too.
            let mut held: HashSet<Cell> = (0..trails.len()).filter(present).map(|robot| end(&trails[robot])).collect();
            for stride in strides {
                let from = end(&trails[stride.robot]);
                assert!(self.is_open(stride.to) && (from.x - stride.to.x).abs() + (from.y - stride.to.y).abs() == 1);
                assert!(held.insert(stride.to), "robot {} runs into another at tick {tick}", stride.robot);
                trails[stride.robot].push(stride.to);
            }
        }
        trails
    }

    /// Checks a trial, and gives the outcome of each goal.
    fn judge(&self) -> Vec<String> {
        let trial = self.run();
        assert!(trial.ended && trial.bounces == 0, "ended: {}, bounces: {}", trial.ended, trial.bounces);
        let mut reported: Vec<usize> = trial.fates.iter().map(|fate| fate.robot).collect();
        reported.sort_unstable();
        assert_eq!(reported, Vec::from_iter(0..self.errands.len()), "each goal is reported once");
        let entered = |robot| !trial.fates.iter().any(|fate| fate.robot == robot && fate.reason.contains("its start"));
        let trails = self.replay(&trial, entered);
        for &Fate { robot, ref outcome, ref reason } in &trial.fates {
            let Errand { from, to, late, .. } = self.errands[robot];
            let mut others = (0..trails.len()).filter(|&other| other != robot && entered(other));
            let has_route = self.is_open(from) && self.connects(from, to);
            let is_true = match (outcome.as_str(), reason.as_str()) {
                ("achieved", _) => end(&trails[robot]) == to,
                ("impossible", "no route leads there") => !has_route,
                ("impossible", "its start is not free") => {
                    !self.is_open(from) || others.any(|other| self.errands[other].from == from)
                }
                ("impossible", _) => others.any(|other| end(&trails[other]) == to),
                ("no-way", "its start stayed taken") => late > 0,
                ("no-way", _) => has_route && end(&trails[robot]) != to,
                _ => false,
            };
            assert!(is_true, "robot {robot} reports {outcome}: {reason}");
        }
        trial.fates.into_iter().map(|fate| fate.outcome).collect()
    }
}

fn end(trail: &[Cell]) -> Cell {
    *trail.last().unwrap()
}

#[test]
fn random_fleets_never_collide_and_report_each_goal_truly() {
    let seeds = std::env::var("FLEET_SEEDS").map_or(SEEDS, |seeds| seeds.parse().unwrap());
    let mut outcomes: BTreeMap<String, usize> = BTreeMap::new();
    for seed in 0..seeds {
        let scenario = Scenario::random(seed);
        let judged = std::panic::catch_unwind(|| scenario.judge());
        for outcome in judged.unwrap_or_else(|_| panic!("seed {seed}: {}", json!(scenario))) {
            *outcomes.entry(outcome).or_default() += 1;
        }
    }
    println!("{outcomes:?}");
    // Standing still would be safe too, so giving up has to be rare.
    assert!(outcomes["impossible"] > 0 && 20 * outcomes.get("no-way").unwrap_or(&0) < outcomes["achieved"]);
}
