//! Executing a schedule, with the methods' qualities and durations drawn at random.

use super::network::{Kind, Network};
use super::{Accumulation, Odds, Structure};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};

const MOST_EXECUTIONS: i64 = 100_000;

/// Each agent executes its own steps of a schedule in order, as early as their windows allow.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Step {
    pub method: String,
    /// It also waits for the earlier steps that affect it, to which their agents are committed.
    pub waits: bool,
}

/// The quality and duration that each activity will have, if it is executed.
pub(super) type Draw = Vec<(f64, f64)>;

pub(super) fn draws<'a>(network: &'a Network, seed: i64, stream: u64) -> impl Iterator<Item = Draw> + 'a {
    let mut random = ChaCha8Rng::seed_from_u64(seed as u64);
    random.set_stream(stream);
    let mut draw = move |distribution: &[Odds]| {
        let mut left: f64 = random.random();
        let drawn = distribution.iter().find(|odds| {
            left -= odds.probability;
            left < 0.0
        });
        drawn.or(distribution.last()).map_or(0.0, |odds| odds.value)
    };
    let methods = || network.activities.iter().map(|activity| activity.method);
    std::iter::repeat_with(move || methods().map(|method| (draw(&method.quality), draw(&method.duration))).collect())
}

pub(super) struct Simulator<'a> {
    pub network: &'a Network<'a>,
    /// How many steps it has executed.
    pub effort: u64,
    /// The quality of each activity, and when it ended.
    results: Vec<(f64, f64)>,
    free: Vec<f64>,
}

impl<'a> Simulator<'a> {
    pub fn new(network: &'a Network) -> Self {
        Self {
            network,
            effort: 0,
            results: vec![(0.0, 0.0); network.activities.len()],
            free: vec![0.0; network.owners],
        }
    }

    /// Executes the steps, each an activity and whether it waits. An agent that plans `alone` takes it for granted
    /// that the others' methods have all been done in time.
    pub fn run(&mut self, steps: &[(usize, bool)], draw: &Draw, alone: Option<usize>) {
        let network = self.network;
        for ((result, activity), (quality, _)) in self.results.iter_mut().zip(&network.activities).zip(draw) {
            *result = (if alone.is_some_and(|owner| owner != activity.owner) { *quality } else { 0.0 }, 0.0);
        }
        self.free.fill(0.0);
        self.effort += steps.len() as u64;
        for &(index, waits) in steps {
            let (activity, (mut quality, mut duration)) = (&network.activities[index], draw[index]);
            let mut start = self.free[activity.owner].max(activity.window.release);
            for effect in activity.effects.iter().filter(|_| waits) {
                let sources = &self.results[network.nodes[effect.source].activities.clone()];
                start = sources.iter().map(|(_, end)| *end).fold(start, f64::max);
            }
            for effect in &activity.effects {
                match (self.quality(effect.source, start, 0.0) > 0.0, effect.factors) {
                    (false, None) => quality = 0.0,
                    (true, Some(factors)) => (quality, duration) = (quality * factors.0, duration * factors.1),
                    _ => {}
                }
            }
            if start < activity.window.deadline {
                let end = activity.window.deadline.min(start + duration);
                self.results[index] = (if end < start + duration { 0.0 } else { quality }, end);
                self.free[activity.owner] = end;
            }
        }
    }

    /// Of the whole structure. With `lenience`, a `min` also counts that share of its children's sum, which shows a
    /// search the way while the minimum itself is stuck.
    pub fn outcome(&self, lenience: f64) -> f64 {
        self.quality(self.network.nodes.len() - 1, f64::INFINITY, lenience)
    }

    fn quality(&self, node: usize, time: f64, lenience: f64) -> f64 {
        let node = &self.network.nodes[node];
        let by_then = |&(quality, end): &(f64, f64)| if end <= time { quality } else { 0.0 };
        match &node.kind {
            Kind::Method => by_then(&self.results[node.activities.start]),
            Kind::Task(accumulation, children) => {
                let mut sum = 0.0;
                let qualities = children.iter().map(|&child| self.quality(child, time, lenience));
                let own = accumulation.of(qualities.inspect(|quality| sum += quality));
                if *accumulation == Accumulation::Min { own + lenience * sum } else { own }
            }
        }
    }

    pub fn mean(&mut self, steps: &[(usize, bool)], draws: impl Iterator<Item = Draw>) -> f64 {
        let outcomes = draws.map(|draw| {
            self.run(steps, &draw, None);
            self.outcome(0.0)
        });
        crate::meta::mean(outcomes).unwrap_or(0.0)
    }
}

/// The mean quality of the problem at `index` over so many executions of a schedule. The scheduler never sees these draws.
pub fn execute(scenario: &[Structure], index: i64, steps: &[Step], times: i64, seed: i64) -> Result<f64, String> {
    if !(1..=MOST_EXECUTIONS).contains(&times) {
        return Err(format!("a schedule is executed 1 to {MOST_EXECUTIONS} times, not {times}"));
    }
    let network = Network::in_scenario(scenario, index)?;
    let mut found: Vec<(usize, bool)> = Vec::new();
    for Step { method, waits } in steps {
        let activity = network.activities.iter().position(|activity| activity.method.name == *method);
        let activity =
            activity.ok_or_else(|| format!("the schedule names {method:?}, which is no method of the problem"))?;
        if found.iter().any(|&(earlier, _)| earlier == activity) {
            return Err(format!("the schedule has {method:?} twice"));
        }
        found.push((activity, *waits));
    }
    Ok(Simulator::new(&network).mean(&found, draws(&network, seed, 1).take(times as usize)))
}
