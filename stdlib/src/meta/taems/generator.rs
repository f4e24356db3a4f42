//! Random scenarios, over the paper's ranges: 1 to 3 problems, 0 to 5 fallbacks, small to medium overlap, sum or min.

use super::{Accumulation, Enables, Facilitates, Method, Odds, Structure, Task, Window};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

const AGENTS: usize = 3;
const WINDOWS: usize = 4;
const TASKS_IN_WINDOW: usize = 6;
const MEAN_DURATION: f64 = 10.0;

fn odds<const N: usize>(points: [(f64, f64); N]) -> Vec<Odds> {
    points.map(|(probability, value)| Odds { probability, value }).into()
}

fn task(name: String, accumulation: Accumulation, subtasks: Vec<Task>) -> Task {
    Task { name, accumulation, window: None, subtasks, methods: Vec::new() }
}

/// A task of one agent. Each fallback is quicker and poorer than the method before it; only the first can fail.
fn leaf(random: &mut ChaCha8Rng, name: String, owner: usize, fallbacks: usize) -> Task {
    let (mut quality, mut duration) = (random.random_range(5.0..15.0), MEAN_DURATION * random.random_range(0.6..1.4));
    let method = |number| {
        let failure = if number == 0 { random.random_range(0.0..0.1) } else { 0.0 };
        let method = Method {
            name: format!("{name}-method-{number}"),
            owner: format!("agent-{owner}"),
            quality: odds([(failure, 0.0), (0.4, 0.8 * quality), (0.6 - failure, quality)]),
            duration: odds([(0.25, 0.75 * duration), (0.5, duration), (0.25, 1.25 * duration)]),
        };
        quality *= random.random_range(0.7..0.95);
        duration *= random.random_range(0.65..0.85);
        method
    };
    let methods = (0..=fallbacks).map(method).collect();
    Task { methods, ..task(name, Accumulation::Max, Vec::new()) }
}

fn structure(random: &mut ChaCha8Rng, number: usize, start: f64) -> Structure {
    let (fallbacks, overlap) = (random.random_range(0..=5), random.random_range(0.0..0.4));
    let width = MEAN_DURATION * (TASKS_IN_WINDOW / AGENTS) as f64 * random.random_range(0.9..2.0);
    let window = |index: usize| {
        let name = format!("window-{index}");
        let leaves =
            (0..TASKS_IN_WINDOW).map(|own| leaf(random, format!("{name}-task-{own}"), own % AGENTS, fallbacks));
        let (leaves, release) = (leaves.collect(), start + index as f64 * width * (1.0 - overlap));
        Task { window: Some(Window { release, deadline: release + width }), ..task(name, Accumulation::Sum, leaves) }
    };
    let windows: Vec<Task> = (0..WINDOWS).map(window).collect();
    let (mut enables, mut facilitates) = (Vec::new(), Vec::new());
    // Half of the problems have effects, from one agent's task to another's in the same window.
    let density = if random.random_bool(0.5) { 0.5 } else { 0.0 };
    for pair in windows.iter().flat_map(|window| window.subtasks.windows(2)) {
        let (source, target) = (pair[0].name.clone(), pair[1].name.clone());
        match (random.random_bool(density), random.random_bool(0.7)) {
            (true, true) => enables.push(Enables { source, target }),
            (true, false) => facilitates.push(Facilitates { source, target, quality: 0.0, duration: 0.5 }),
            _ => {}
        }
    }
    let accumulation = if random.random_bool(0.5) { Accumulation::Sum } else { Accumulation::Min };
    Structure { root: task(format!("problem-{number}"), accumulation, windows), enables, facilitates }
}

pub fn generate(seed: i64) -> Vec<Structure> {
    let (mut random, mut start) = (ChaCha8Rng::seed_from_u64(seed as u64), 0.0);
    let each = (0..random.random_range(1..=3)).map(|number| {
        let problem = structure(&mut random, number, start);
        start += problem.span().map_or(0.0, Window::width) * random.random_range(0.8..1.0);
        problem
    });
    each.collect()
}
