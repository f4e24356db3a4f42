//! What metareasoning costs, and what it saves: `cargo bench --bench metareasoning`.

use opportune_stdlib::meta::decision::{Case, Situation};
use opportune_stdlib::meta::performance::{Classifier, Outcome};
use opportune_stdlib::meta::taems::{Mode, Structure, features, generate, schedule};
use serde_json::{Value, json};
use std::hint::black_box;
use std::io::Write;
use std::process::{Command, Stdio};
use std::time::Instant;

const EXAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/metareasoning/main.dsl");

/// As in the example.
const EFFORT_OF_A_TICK: f64 = 5_000.0;
const TESTS: usize = 25;

const SEEDS: usize = 20;

/// The first few seeds are run again, with their tests repeated.
const REPEATED_SEEDS: usize = 3;
const REPEATS: usize = 60;

/// Its result, and the seconds that it took.
fn timed<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let began = Instant::now();
    (black_box(work()), began.elapsed().as_secs_f64())
}

/// The median seconds of one call, over 21 batches.
fn median<T>(batch: u32, work: impl Fn() -> T) -> f64 {
    let mut times = [(); 21].map(|()| timed(|| (0..batch).for_each(|_| drop(black_box(work())))).1 / f64::from(batch));
    times.sort_by(f64::total_cmp);
    times[10]
}

fn case(scenario: &[Structure], index: usize) -> Case {
    Case {
        name: String::new(),
        features: features(scenario, Some(index as i64)).unwrap(),
        bound: scenario[index].upper_bound().unwrap(),
        cost: 0.0,
        seconds_left: 100.0,
        quality: 0.0,
        modes: (0..4).map(|mode| mode.to_string()).collect(),
    }
}

/// Ten new problems, with four classifiers trained on 75 scenarios; and the seconds of search in one tick.
fn trained() -> (Situation, f64) {
    let (mut outcomes, mut ticks, mut seconds) = (vec![Vec::new(); 4], 0.0, 0.0);
    for scenario in (0..75).map(generate) {
        for (index, mode) in (0..scenario.len()).flat_map(|index| (0..4).map(move |mode| (index, mode))) {
            let (Case { features, bound, .. }, how) =
                (case(&scenario, index), Mode { thorough: mode > 1, negotiate: mode % 2 == 1 });
            let (found, took) = timed(|| schedule(&scenario, index as i64, how).unwrap());
            let (values, charged) =
                (features.iter().map(|own| own.value).collect(), found.effort as f64 / EFFORT_OF_A_TICK);
            outcomes[mode].push(Outcome { values, quality: Some((found.quality / bound).min(1.0)), seconds: charged });
            (ticks, seconds) = (ticks + charged, seconds + took);
        }
    }
    let cases: Vec<Case> = (75..85).map(|seed| case(&generate(seed), 0)).collect();
    let names: Vec<String> = cases[0].features.iter().map(|feature| feature.name.clone()).collect();
    let classifiers =
        (0..4).map(|mode| Classifier::fit(mode.to_string(), names.clone(), &outcomes[mode]).unwrap()).collect();
    (Situation { cases, classifiers, running: None }, seconds / ticks)
}

/// The example's scores, with the agent tested again on each budget.
fn example(seed: usize, budgets: &[usize]) -> Vec<Value> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_opportune"));
    command
        .args(["run", EXAMPLE, "--facts", "-", "--seed", &seed.to_string()])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped());
    let mut child = command.spawn().unwrap();
    let rival_budgets: Vec<usize> = (102..=200).step_by(2).collect();
    let trial = json!({"concept": "trial", "budgets": budgets, "rival-budgets": rival_budgets});
    writeln!(child.stdin.take().unwrap(), "{trial}").unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success());
    serde_json::Deserializer::from_slice(&output.stdout).into_iter().map(Result::unwrap).collect()
}

/// The fewest ticks with which a rival that learns nothing achieves what the agent does with 100.
fn ticks_to_match(scores: &[Value]) -> Option<u64> {
    let total = |strategy: &Value, ticks: &Value| -> f64 {
        let own = scores.iter().filter(|score| score["strategy"] == *strategy && score["ticks"] == *ticks);
        own.filter_map(|score| score["quality"].as_f64()).sum()
    };
    let agent = total(&json!("agent"), &json!(100));
    let rivals = scores[..scores.len() / SEEDS]
        .iter()
        .filter(|score| score["strategy"] != "agent" && score["strategy"] != "hindsight");
    rivals
        .filter(|rival| total(&rival["strategy"], &rival["ticks"]) >= agent)
        .filter_map(|rival| rival["ticks"].as_u64())
        .min()
}

fn main() {
    let (situation, tick) = trained();
    let classify =
        || situation.classifiers.iter().map(|own| own.classify(&situation.cases[0].features)).collect::<Vec<_>>();
    println!("classifying a problem for all 4 modes: {:.2} µs", 1e6 * median(1000, classify));
    println!(
        "a policy for 10 problems, 4 modes and 100 ticks: {:.2} ms",
        1e3 * median(10, || situation.decide().unwrap())
    );
    println!("one tick of search: {:.0} µs", 1e6 * tick);

    // The example keeps the solvers' results, so all that a repeated test adds is the agent's own deliberation.
    let (scores, once): (Vec<_>, Vec<_>) = (0..SEEDS).map(|seed| timed(|| example(seed, &[]))).unzip();
    let added = |seed: usize| timed(|| example(seed, &[100; REPEATS])).1 - once[seed];
    let cost = (0..REPEATED_SEEDS).map(added).sum::<f64>() / (REPEATED_SEEDS * REPEATS * TESTS) as f64;
    println!("cost of the agent's deliberation on a scenario: {:.2} ms, or {:.1} ticks", 1e3 * cost, cost / tick);
    match ticks_to_match(&scores.concat()) {
        Some(ticks) => println!("saved against the best rival, for the same quality: {} ticks", ticks - 100),
        None => println!("saved against the best rival, for the same quality: over 100 ticks"),
    }
}
