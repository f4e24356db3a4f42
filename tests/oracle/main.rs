//! Compares the engine with a brute-force reading of the language, on random programs.
//!
//! Every choice, every printed line and the exit status must agree. `ORACLE_SEEDS=5000` runs more
//! seeds than the default, and `ORACLE_SEEDS=70..71` a range of them. With `--nocapture` the test
//! also says what the programs exercised.

mod coverage;
mod engine;
mod generate;
mod interpret;
mod journal;
mod model;
mod print;
mod repl;
mod schema;
mod shrink;

use std::fmt::Debug;
use std::ops::Range;
use std::time::Instant;

use coverage::Coverage;
use interpret::{Open, Run};
use model::Program;

const DEFAULT_SEEDS: u64 = 400;

#[test]
fn the_engine_chooses_what_the_language_says() {
    let seeds = seeds(DEFAULT_SEEDS);
    let count = seeds.end - seeds.start;
    let (seen, cuts) = (Coverage::default(), Coverage::default());
    let mut cycles = 0;
    for seed in seeds {
        let mut program = generate::program(seed);
        let Some(expected) = predict(&mut program, &cuts) else { continue };
        if let Some(mismatch) = compare(&program, &expected) {
            panic!("seed {seed}: {}", report(program, mismatch));
        }
        cycles += expected.choices.len() as u64;
        seen.absorb(expected.seen);
    }
    println!("{cycles} cycles of {count} programs agree\nExercised:\n{seen}Cut short because:\n{cuts}");
    if count >= DEFAULT_SEEDS {
        assert!(cycles >= 40 * count, "{count} programs ran for only {cycles} cycles");
        assert_eq!(seen.rarer_than(10), [""; 0], "the programs hardly exercise these");
    }
}

fn seeds(usual: u64) -> Range<u64> {
    let Ok(text) = std::env::var("ORACLE_SEEDS") else { return 0..usual };
    let (first, end) = text.split_once("..").unwrap_or(("0", &text));
    let number = |text: &str| text.parse().expect("ORACLE_SEEDS should be a count or a range, as in 70..71");
    number(first)..number(end)
}

/// Runs the oracle. If it comes to something open, the program is cut to the cycles before that.
fn predict(program: &mut Program, cuts: &Coverage) -> Option<Run> {
    loop {
        let (cycles, open) = match interpret::run(program) {
            Ok(run) => return Some(run),
            Err(stop) => stop,
        };
        assert_ne!(open, Open::INVALID, "the generator wrote:\n{}", print::source(program));
        cuts.note(open.0);
        program.max_cycles = cycles.checked_sub(1).filter(|cycles| *cycles > 0)?;
    }
}

struct Mismatch {
    difference: String,
    stderr: String,
    traced: bool,
    /// Whether the engine failed before its first cycle, as it does for an ill-formed program.
    refused: bool,
}

/// Runs the engine with a trace, to see its choices, and without, where it may be lazier.
fn compare(program: &Program, expected: &Run) -> Option<Mismatch> {
    [true, false].into_iter().find_map(|traced| {
        let (found, stderr) = engine::run(program, traced).expect("the binary should run");
        let difference = first_difference("choice", &expected.choices, &found.choices)
            .filter(|_| traced)
            .or_else(|| first_difference("line", &expected.printed, &found.printed))
            .or_else(|| first_difference("exit status", &[expected.status], &[found.status]))?;
        let refused = found.status == 1 && found.choices.is_empty() && found.printed.is_empty();
        Some(Mismatch { difference, stderr, traced, refused })
    })
}

fn first_difference<T: Debug + PartialEq>(what: &str, expected: &[T], found: &[T]) -> Option<String> {
    let index = (0..expected.len().max(found.len())).find(|index| expected.get(*index) != found.get(*index))?;
    let show = |all: &[T]| all.get(index).map_or("nothing".into(), |it| format!("{it:?}"));
    Some(format!("{what} {} differs\n  expected {}\n  found    {}", index + 1, show(expected), show(found)))
}

fn report(mut program: Program, mut mismatch: Mismatch) -> String {
    let original = mismatch.difference.clone();
    if !mismatch.refused {
        let retry = |program: &Program| compare(program, &interpret::run(program).ok()?).filter(|it| !it.refused);
        // A cut may well make the engine hang, and each such run is slow to give up on.
        let began = Instant::now();
        program = shrink::shrink(program, |smaller| began.elapsed().as_secs() < 40 && retry(smaller).is_some());
        mismatch = retry(&program).unwrap_or(mismatch);
    }
    let files: String = engine::files(&program).iter().map(|(name, text)| format!("--- {name}\n{text}")).collect();
    let Mismatch { difference, stderr, traced, .. } = mismatch;
    let arguments = engine::arguments(&program, traced);
    format!("{original}\n\nShrunk, {difference}\n--- opportune {arguments}\n{files}--- standard error\n{stderr}")
}
