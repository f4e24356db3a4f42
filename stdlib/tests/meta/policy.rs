use crate::assert_near;
use opportune_stdlib::meta::mdp::{MetaAlternatives, Method, Problem, Prospect};
use opportune_stdlib::meta::policy::MOST_STATES;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// The value of running one method at `tick`, by trying every sequence of methods after it.
fn brute_force_after(problems: &[Problem], tick: usize, problem: usize, method: usize) -> f64 {
    let mut rest = problems.to_vec();
    let Method { cost, prospects } = rest[problem].methods.remove(method);
    let Problem { quality: before, deadline, .. } = problems[problem];
    let each = prospects.iter().map(|&Prospect { probability, quality, ticks }| {
        rest[problem].quality = if tick + ticks <= deadline { before.max(quality) } else { before };
        probability * brute_force(&rest, deadline.min(tick + ticks))
    });
    each.sum::<f64>() - cost
}

fn brute_force(problems: &[Problem], tick: usize) -> f64 {
    let mut best = problems.iter().map(|problem| problem.quality).sum::<f64>();
    for (index, problem) in problems.iter().enumerate().filter(|(_, problem)| tick <= problem.deadline) {
        (0..problem.methods.len()).for_each(|method| best = best.max(brute_force_after(problems, tick, index, method)));
    }
    best
}

/// Up to three problems, with up to five methods among them.
fn small_case(seed: u64) -> MetaAlternatives {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let mut problems = Vec::new();
    for _ in 0..random.random_range(1..=3) {
        let quality = f64::from(random.random_range(0..2) * random.random_range(0..6));
        problems.push(Problem { quality, deadline: random.random_range(0..16), methods: Vec::new() });
    }
    for _ in 0..random.random_range(1..=5) {
        let weights: Vec<f64> = (0..random.random_range(1..=3)).map(|_| random.random_range(0.1..1.0)).collect();
        let prospect = |weight: &f64| Prospect {
            probability: weight / weights.iter().sum::<f64>(),
            quality: f64::from(random.random_range(0..=10)),
            ticks: random.random_range(0..8),
        };
        let method = Method {
            prospects: weights.iter().map(prospect).collect(),
            cost: random.random_range(-2.0..2.0_f64).max(0.0),
        };
        let owner = random.random_range(0..problems.len());
        problems[owner].methods.push(method);
    }
    MetaAlternatives { problems }
}

#[test]
fn the_value_of_the_policy_and_of_each_choice_equals_brute_force() {
    for case in (0..300).map(small_case) {
        let policy = case.policy(usize::MAX);
        assert!(policy.exact);
        assert_near(policy.value, brute_force(&case.problems, 0));
        for (problem, values) in policy.choices.iter().enumerate() {
            assert_eq!(values.len(), case.problems[problem].methods.len());
            for (method, value) in values.iter().enumerate() {
                assert_near(*value, brute_force_after(&case.problems, 0, problem, method));
            }
        }
    }
}

#[test]
fn the_optimum_lies_between_the_approximation_and_its_ceiling() {
    let (mut approximate, mut optimal, mut ceilings) = (0.0, 0.0, 0.0);
    for case in (0..2000).map(small_case).filter(|case| case.problems.len() > 1) {
        let (rough, exact, ceiling) = (case.policy(0), case.policy(usize::MAX), case.ceiling());
        assert!(!rough.exact && exact.value <= ceiling + 1e-9, "{case:?}");
        let mut pairs = rough.choices.iter().flatten().zip(exact.choices.iter().flatten());
        assert!(pairs.all(|(rough, exact)| *rough <= exact + 1e-9), "{case:?}");
        (approximate, optimal, ceilings) = (approximate + rough.value, optimal + exact.value, ceilings + ceiling);
    }
    assert!(
        0.99 * optimal < approximate && approximate < optimal && ceilings < 1.1 * optimal,
        "{approximate} {optimal} {ceilings}"
    );
}

#[test]
fn a_hundred_problems_are_approximated_within_a_ceiling() {
    let sure = |quality, ticks| Method { cost: 0.0, prospects: vec![Prospect { probability: 1.0, quality, ticks }] };
    let problem = |worth: i32| Problem {
        quality: 0.0,
        deadline: 100,
        methods: vec![sure(f64::from(worth), 10), sure(1.5 * f64::from(worth), 30)],
    };
    let case = MetaAlternatives { problems: (1..=100).map(problem).collect() };
    let policy = case.policy(MOST_STATES);
    assert!(!policy.exact);
    assert_near(policy.value, f64::from((91..=100).sum::<i32>()));
    assert!(case.ceiling() < 1.05 * policy.value, "{}", case.ceiling());
}
