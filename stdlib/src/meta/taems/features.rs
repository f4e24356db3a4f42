//! The seven features by which the paper classifies problems.

use super::network::Network;
use super::{Accumulation, Structure, Task, Window, mean, problem};
use crate::meta::performance::Feature;

fn average(values: impl Iterator<Item = f64>) -> f64 {
    crate::meta::mean(values).unwrap_or(0.0)
}

/// As a share of the wider one.
fn overlap(a: Window, b: Window) -> f64 {
    let shared = a.within(b).width();
    if shared > 0.0 { shared / a.width().max(b.width()) } else { 0.0 }
}

/// The expected duration of the method of the highest quality, summed over the task and those below it.
fn expected_duration(task: &Task) -> f64 {
    let best = |task: &&Task| {
        let method = task.methods.iter().max_by(|a, b| mean(&a.quality).total_cmp(&mean(&b.quality)));
        method.map(|method| mean(&method.duration))
    };
    task.tasks().iter().filter_map(best).sum()
}

/// Each window's overlap with the next to open.
fn window_overlaps(structure: &Structure) -> Vec<f64> {
    let below_root = structure.root.tasks().into_iter().skip(1);
    let mut windows: Vec<Window> = below_root.filter_map(|task| task.window).collect();
    windows.sort_by(|a, b| a.release.total_cmp(&b.release));
    windows.windows(2).map(|pair| overlap(pair[0], pair[1])).collect()
}

/// Averages over the scenario, or over just the problem at `index`, whose overlap is still that with the others.
pub fn features(scenario: &[Structure], index: Option<i64>) -> Result<Vec<Feature>, String> {
    let problems = index.map(|index| problem(scenario, index)).transpose()?.map_or(scenario, std::slice::from_ref);
    problems.iter().try_for_each(|problem| Network::new(problem, Window::ALWAYS).map(drop))?;
    let tasks: Vec<&Task> = problems.iter().flat_map(|problem| problem.root.tasks()).collect();
    let fallbacks = tasks.iter().map(|task| task.methods.len() as f64).filter(|&methods| methods > 0.0);
    let tightness = tasks.iter().filter_map(|task| Some(task.window?.width() / expected_duration(task)));
    let spans: Vec<_> = scenario.iter().map(|other| (other, other.span())).collect();
    let problem_overlaps = problems.iter().flat_map(|problem| {
        let (span, others) = (problem.span(), spans.iter().filter(move |(other, _)| !std::ptr::eq(*other, problem)));
        others.filter_map(move |(_, other)| Some(overlap(span?, (*other)?)))
    });
    let percent =
        |holds: &dyn Fn(&Structure) -> bool| average(problems.iter().map(|own| 100.0 * f64::from(holds(own))));
    let features = [
        ("fallbacks", average(fallbacks)),
        ("window-tightness", average(tightness.filter(|ratio| ratio.is_finite()))),
        ("window-overlap", average(problems.iter().flat_map(window_overlaps))),
        ("problem-overlap", average(problem_overlaps)),
        ("percent-with-effects", percent(&|problem| problem.enables.len() + problem.facilitates.len() > 0)),
        ("percent-min", percent(&|problem| problem.root.accumulation == Accumulation::Min)),
        ("percent-sum", percent(&|problem| problem.root.accumulation == Accumulation::Sum)),
    ];
    Ok(features.map(|(name, value)| Feature { name: name.into(), value }).into())
}
