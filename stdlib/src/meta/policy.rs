//! The policy for a MetaAlternatives structure: optimal if it has few enough states, and else a bounded approximation.

use super::mdp::{Levelled, MetaAlternatives, Values, solve};

/// Past this many states, several problems are no longer solved as one process.
pub const MOST_STATES: usize = 200_000;

/// In the approximation, this many of the most urgent problems may go first without giving up those before them.
pub const MOST_LEADERS: usize = 10;

#[derive(Debug, Clone, PartialEq)]
pub struct Policy {
    /// The expected quality at the end, less costs.
    pub value: f64,
    /// The same if this problem and this method go first.
    pub choices: Vec<Vec<f64>>,
    pub exact: bool,
}

impl MetaAlternatives {
    fn horizon(&self) -> usize {
        self.problems.iter().map(|problem| problem.deadline).max().unwrap_or(0)
    }

    fn levelled(&self) -> Vec<Levelled> {
        self.problems.iter().map(Levelled::new).collect()
    }

    /// The value of stopping now.
    pub fn quality(&self) -> f64 {
        self.problems.iter().fold(0.0, |sum, problem| sum + problem.quality)
    }

    pub fn policy(&self, most_states: usize) -> Policy {
        let (problems, nothing) = (self.levelled(), vec![0.0; self.horizon() + 1]);
        let states = problems.iter().map(Levelled::states).product::<f64>() * nothing.len() as f64;
        let exact = problems.len() < 2 || states <= most_states as f64;
        let choices = if exact {
            solve(&problems.iter().collect::<Vec<_>>(), &nothing).by_first
        } else {
            one_at_a_time(&problems, nothing)
        };
        Policy { value: choices.iter().flatten().copied().fold(self.quality(), f64::max), choices, exact }
    }

    /// A value that no policy can exceed. If time could be bought and sold at a price, the problems would be independent,
    /// and no worse off. Each price thus gives a ceiling, and they form a convex curve whose lowest point is sought.
    pub fn ceiling(&self) -> f64 {
        let (problems, horizon) = (self.levelled(), self.horizon() as f64);
        let at = |price: f64| price * horizon + problems.iter().map(|problem| alone(problem, price)).sum::<f64>();
        let mut ceiling = at(0.0);
        let (mut low, mut high) = (0.0, (ceiling - self.quality()) / horizon.max(1.0));
        for _ in 0..16 {
            let (left, right) = (low + 0.4 * (high - low), low + 0.6 * (high - low));
            let (at_left, at_right) = (at(left), at(right));
            (low, high) = if at_left < at_right { (low, right) } else { (left, high) };
            ceiling = ceiling.min(at_left).min(at_right);
        }
        ceiling
    }
}

/// The best policy that takes one problem first, the others by deadline, and never returns to one that it has left.
/// Its states add up over the problems, where those of the optimal policy multiply.
fn one_at_a_time(problems: &[Levelled], nothing: Vec<f64>) -> Vec<Vec<f64>> {
    let mut order: Vec<usize> = (0..problems.len()).collect();
    order.sort_by_key(|&index| problems[index].deadline);
    let stage = |index: usize, afterwards: &[f64]| solve(&[&problems[index]], afterwards);
    let (mut choices, mut afterwards) = (vec![Vec::new(); problems.len()], nothing);
    for (place, &index) in order.iter().enumerate().rev() {
        let Values { by_start, mut by_first } = stage(index, &afterwards);
        if (1..MOST_LEADERS).contains(&place) {
            let others = order[..place].iter().rfold(afterwards, |later, &other| stage(other, &later).by_start);
            by_first = stage(index, &others).by_first;
        } else {
            let kept: f64 = order[..place].iter().map(|&other| problems[other].levels[0]).sum();
            by_first[0].iter_mut().for_each(|value| *value += kept);
        }
        (choices[index], afterwards) = (by_first.remove(0), by_start);
    }
    choices
}

/// The best value of a problem that pays `price` for each tick, and may cut a method off after any of its durations.
fn alone(problem: &Levelled, price: f64) -> f64 {
    let levels = problem.levels.len();
    let mut values = problem.levels.repeat(1 << problem.methods.len());
    for tried in (0..1_usize << problem.methods.len()).rev() {
        for (index, (cost, branches)) in problem.methods.iter().enumerate().filter(|(index, _)| tried >> index & 1 == 0)
        {
            let after = (tried | 1 << index) * levels;
            for level in 0..levels {
                let (mut finished, mut unfinished) = (-cost, 1.0);
                for branch in branches.iter().take_while(|branch| branch.ticks <= problem.deadline) {
                    let paid = price * branch.ticks as f64;
                    let reached =
                        |(to, probability): (usize, &f64)| probability * (values[after + to.max(level)] - paid);
                    finished += branch.by_level.iter().enumerate().map(reached).sum::<f64>();
                    unfinished -= branch.probability;
                    let value = finished + unfinished * (values[after + level] - paid);
                    values[tried * levels + level] = value.max(values[tried * levels + level]);
                }
            }
        }
    }
    values[0]
}
