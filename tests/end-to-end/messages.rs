//! Errors and warnings, as a user sees them.

use crate::harness::{Scratch, entries, name, opportune};

fn rendered(folder: &str) -> String {
    let check = |file: &std::path::PathBuf| opportune(file.parent().unwrap(), &format!("check {}", name(file))).stderr;
    entries(folder, ".dsl").iter().map(check).collect::<Vec<_>>().join("\n")
}

#[test]
fn rejected_programs() {
    insta::assert_snapshot!(rendered("tests/cases/rejected"));
}

#[test]
fn programs_with_many_problems() {
    insta::assert_snapshot!(rendered("tests/messages"));
}

#[test]
fn a_run_time_error_shows_the_line_the_binding_the_cycle_and_the_plans() {
    let ran = Scratch::new(
        "concept pot { servings: int }
object stew: pot(servings: 0)
fn share(@servings: int) -> number = 1 / @servings
action serve @p: pot { on request; when @p: pot(servings: @n); effect { print share(@n) } }
plan dine at @hour: int { steps { wait 2s; do serve stew } }
plan evening { steps { do dine at 7 } }
start evening
",
    )
    .run("run main.dsl");
    assert_eq!(ran.status, 1);
    insta::assert_snapshot!(ran.stderr);
}

#[test]
fn failed_tests_show_expected_against_found() {
    let ran = Scratch::new(
        r#"concept tank { level: int = 3 }
object main: tank
event leak
action mop { on leak; priority 5; effect { print "mop" } }
test "passes" { expect main.level == 3 }
test "comparison" { expect tank() and main.level + 1 == 5 }
test "pattern" { expect tank(level: 9) }
test "lines" { emit leak; run; expect printed "mop", "dry" }
test "rating" { emit leak; expect next mop rated 6 }
test "possible" { expect possible mop }
test "impossible" { emit leak; expect impossible mop }
test "error" { print [1][1] }
"#,
    )
    .run("test main.dsl");
    assert_eq!(ran.status, 1);
    insta::assert_snapshot!(ran.stdout);
}

#[test]
fn a_run_with_no_input_warns_of_events_that_never_come() {
    let scratch = Scratch::new("event ping\naction pong { on ping; effect { } }").with("none.jsonl", "");
    scratch.run("run main.dsl").says("nothing triggers `pong`: the program never emits `ping`");
    assert_eq!(scratch.run("run main.dsl --input none.jsonl").stderr, "");
}

#[test]
fn no_prefix_or_scrambling_of_a_program_makes_the_checker_panic() {
    use rand::{RngExt, SeedableRng};
    struct NoFiles;
    impl opportune_lang::Loader for NoFiles {
        fn file(&mut self, _: &str, _: &str) -> Result<opportune_lang::File, String> {
            Err("no files".into())
        }
        fn standard(&self) -> &[(&str, &str)] {
            opportune_stdlib::MODULES
        }
    }
    let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(1);
    let rounds = std::env::var("SCRAMBLE_ROUNDS").map_or(60, |rounds| rounds.parse().unwrap());
    let mut accepted = 0;
    for file in entries("tests/cases", ".dsl") {
        let text = std::fs::read_to_string(&file).unwrap();
        let words: Vec<&str> = text.split_inclusive([' ', '(', ')', '\n', '.', '"']).collect();
        for round in 0..rounds {
            let mut words = words.clone();
            let (at, other) = (random.random_range(0..words.len()), random.random_range(0..words.len()));
            match round % 4 {
                0 => words.truncate(at),
                1 => _ = words.remove(at),
                2 => words[at] = words[other],
                _ => words.swap(at, other),
            }
            let main = opportune_lang::File { name: "main.dsl".into(), text: words.concat().into() };
            let checked = opportune_lang::check(main, &mut NoFiles);
            for diagnostic in &checked.diagnostics {
                assert!(checked.sources.file(diagnostic.span.file).text.get(diagnostic.span.range()).is_some());
            }
            accepted += checked
                .program
                .map(|program| opportune_engine::Knowledge::new(program, checked.sources, &opportune_stdlib::natives()))
                .iter()
                .count();
        }
    }
    assert!(accepted > 50, "too few programs reached the compiler");
}
