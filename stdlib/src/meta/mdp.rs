//! The MetaAlternatives task structure, and its Markov decision process.
//!
//! A state is the tick, the methods tried, and the best quality so far of each problem. The reward is the sum of those
//! qualities at the end, less the costs. A method that is still running at its problem's deadline is cut off there.

/// The root task, which sums its problems.
#[derive(Debug, Clone, PartialEq)]
pub struct MetaAlternatives {
    pub problems: Vec<Problem>,
}

/// A task that keeps the best quality among its methods.
#[derive(Debug, Clone, PartialEq)]
pub struct Problem {
    /// What it has already.
    pub quality: f64,
    /// In ticks from now.
    pub deadline: usize,
    pub methods: Vec<Method>,
}

/// One solver mode, applied to one problem.
#[derive(Debug, Clone, PartialEq)]
pub struct Method {
    pub cost: f64,
    pub prospects: Vec<Prospect>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Prospect {
    pub probability: f64,
    pub quality: f64,
    pub ticks: usize,
}

/// A problem, with its qualities as *levels*: level 0 is what it has, and the others are what it could rise to.
pub(super) struct Levelled {
    pub levels: Vec<f64>,
    pub deadline: usize,
    /// Each method's cost, and its branches from the quickest.
    pub methods: Vec<(f64, Vec<Branch>)>,
}

/// A method's prospects of one duration.
pub(super) struct Branch {
    pub ticks: usize,
    pub probability: f64,
    /// The part of that which falls on each level.
    pub by_level: Vec<f64>,
}

impl Levelled {
    pub fn new(problem: &Problem) -> Self {
        let qualities = problem.methods.iter().flat_map(|method| &method.prospects).map(|prospect| prospect.quality);
        let mut levels: Vec<f64> = qualities.filter(|&quality| quality > problem.quality).collect();
        levels.push(problem.quality);
        levels.sort_by(f64::total_cmp);
        levels.dedup();
        let branches = |method: &Method| {
            let mut branches: Vec<Branch> = Vec::new();
            for &Prospect { probability, quality, ticks } in &method.prospects {
                let at = branches.binary_search_by_key(&ticks, |branch| branch.ticks).unwrap_or_else(|at| {
                    branches.insert(at, Branch { ticks, probability: 0.0, by_level: vec![0.0; levels.len()] });
                    at
                });
                branches[at].probability += probability;
                branches[at].by_level[levels.partition_point(|&level| level < quality)] += probability;
            }
            (method.cost, branches)
        };
        Self { methods: problem.methods.iter().map(branches).collect(), deadline: problem.deadline, levels }
    }

    /// At each tick.
    pub fn states(&self) -> f64 {
        self.methods.iter().fold(self.levels.len() as f64, |states, _| 2.0 * states)
    }
}

/// The optimal values of some problems, with nothing tried yet.
pub(super) struct Values {
    /// By the tick at which work on them begins.
    pub by_start: Vec<f64>,
    /// At tick 0, by the problem and the method that go first.
    pub by_first: Vec<Vec<f64>>,
}

/// Solves the Bellman equations backwards over the sets of tried methods, for all ticks at once. `afterwards` is the
/// value of the time that is left on stopping at each tick, and reaches to the last deadline.
pub(super) fn solve(problems: &[&Levelled], afterwards: &[f64]) -> Values {
    let ticks = afterwards.len();
    let mut sums = vec![0.0];
    for problem in problems {
        sums = problem.levels.iter().flat_map(|level| sums.iter().map(move |sum| sum + level)).collect();
    }
    let stopping: Vec<f64> = sums.iter().flat_map(|sum| afterwards.iter().map(move |later| sum + later)).collect();
    let sets = 1_usize << problems.iter().map(|problem| problem.methods.len()).sum::<usize>();
    // By the set of tried methods, then the combination of levels, then the tick.
    let mut values = stopping.repeat(sets);
    let mut by_first = vec![Vec::new(); problems.len()];
    let mut expected = vec![0.0; stopping.len()];
    for tried in (0..sets).rev() {
        let (earlier, later) = values.split_at_mut((tried + 1) * stopping.len());
        let own = &mut earlier[tried * stopping.len()..];
        let (mut bit, mut stride) = (1, ticks);
        for (problem, firsts) in problems.iter().zip(&mut by_first) {
            for method in &problem.methods {
                if tried & bit == 0 {
                    let after = &later[(bit - 1) * stopping.len()..][..stopping.len()];
                    back_up(problem, method, after, (stride, ticks), &mut expected);
                    for (own, expected) in own.chunks_mut(ticks).zip(expected.chunks(ticks)) {
                        let starts = own.iter_mut().zip(&expected[..=problem.deadline]);
                        starts.for_each(|(own, &expected)| *own = if expected > *own { expected } else { *own });
                    }
                    firsts.extend((tried == 0).then_some(expected[0]));
                }
                bit <<= 1;
            }
            stride *= problem.levels.len();
        }
    }
    values.truncate(ticks);
    Values { by_start: values, by_first }
}

/// The expected value of running a method from each state, given the values `after` it. The problem's levels lie
/// `stride` apart. Going down the levels with a running sum of those above makes this linear in their number.
fn back_up(
    problem: &Levelled,
    (cost, branches): &(f64, Vec<Branch>),
    after: &[f64],
    (stride, ticks): (usize, usize),
    expected: &mut [f64],
) {
    expected.fill(-cost);
    let (span, deadline) = (stride * problem.levels.len(), problem.deadline);
    let mut above = vec![0.0; ticks];
    for lowest in (0..after.len()).step_by(span).flat_map(|block| (block..block + stride).step_by(ticks)) {
        for branch in branches {
            let in_time = (deadline + 1).saturating_sub(branch.ticks);
            let mut no_better = branch.probability;
            above.fill(0.0);
            for (level, &probability) in branch.by_level.iter().enumerate().rev() {
                let row = lowest + level * stride..=lowest + level * stride + deadline;
                let (after, (finishing, cut_off)) = (&after[row.clone()], expected[row].split_at_mut(in_time));
                for ((expected, above), after) in
                    finishing.iter_mut().zip(&mut above).zip(&after[deadline + 1 - in_time..])
                {
                    *expected += no_better * after + *above;
                    *above += probability * after;
                }
                cut_off.iter_mut().for_each(|expected| *expected += branch.probability * after[deadline]);
                no_better -= probability;
            }
        }
    }
}
