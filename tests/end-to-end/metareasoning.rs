//! What `std/meta` shows in the REPL, and saves from one run for the next.

use crate::harness::Scratch;

const SKIM: &str = "action skim @problem is solve { takes 1s; effect { return solution(quality: 0.5) } }\n";
const STUDY: &str = "action study @problem is solve { takes 10s; effect { return solution(quality: 0.9) } }\n";

/// What `TRAINING` wrote when the format was new. It must load for as long as that is format 1.
const SAVED: &str = include_str!("experience-1.jsonl");

const FEATURES: &str = r#"[feature(name: "size", value: 3), feature(name: "age", value: 1)]"#;
const TRAINING: &str = "for @_ in range(0, 20) { do train on paper }; export-experience()";
const THINKING: &str = r#"do think about paper -> @best; print "{@best.mode} at {now}""#;

fn program(modes: [&str; 2], features: &str, steps: &str) -> Scratch {
    let paper = format!("object paper: problem(deadline: 10.5s, features: {features})");
    let text = format!("use std/meta\n{}{paper}\nplan main {{ steps {{ {steps} }} }}\nstart main\n", modes.concat());
    Scratch::new(text).with("saved.jsonl", SAVED)
}

#[test]
fn experience_is_saved_and_loaded_by_name() {
    let training = program([SKIM, STUDY], FEATURES, TRAINING);
    training.run("run main.dsl --output new.jsonl").prints("");
    assert_eq!(training.read("new.jsonl"), SAVED);

    let reordered = r#"[feature(name: "age", value: 1), feature(name: "size", value: 3)]"#;
    program([SKIM, STUDY], FEATURES, THINKING).run("run main.dsl").prints("skim at 10.5s\n");
    for (modes, features) in [([SKIM, STUDY], FEATURES), ([STUDY, SKIM], reordered)] {
        program(modes, features, THINKING).run("run main.dsl --facts saved.jsonl").prints("study at 10s\n");
    }
    program([SKIM, ""], FEATURES, THINKING).run("run main.dsl --facts saved.jsonl").prints("skim at 1s\n");
    program([SKIM, ""], FEATURES, "export-experience()").run("run main.dsl --facts saved.jsonl").prints(SAVED);
}

#[test]
fn experience_of_another_format_or_other_features_is_refused() {
    for steps in [THINKING, TRAINING] {
        let newer =
            program([SKIM, STUDY], FEATURES, steps).with("saved.jsonl", SAVED.replace("\"format\":1", "\"format\":2"));
        newer.run("run main.dsl --facts saved.jsonl").refuses("`skim` is saved in format 2");
        let changed = program([SKIM, STUDY], &FEATURES.replace("age", "colour"), steps);
        changed.run("run main.dsl --facts saved.jsonl").refuses("`skim` has learned from the features");
    }
}

/// They cite lines of the module.
fn without_causes(session: &str) -> String {
    session
        .split_inclusive('\n')
        .filter(|line| !line.starts_with("  because") && !line.starts_with("    after"))
        .collect()
}

#[test]
fn why_shows_the_profiles_and_the_value_of_each_choice() {
    let session = program([SKIM, STUDY], FEATURES, THINKING)
        .transcript("main.dsl --facts saved.jsonl", &["break study", "run", "step", "why", "run", "why"]);
    insta::assert_snapshot!(without_causes(&session));
}

#[test]
fn why_says_when_the_policy_is_approximate() {
    let steps = format!(
        "all for @n in range(1, 6) {{ do think about (add problem(deadline: 25s, bound: 1 + @n / 10, features: {FEATURES})) }}"
    );
    let session =
        program([SKIM, STUDY], FEATURES, &steps).transcript("main.dsl --facts saved.jsonl", &["step 7", "why"]);
    insta::assert_snapshot!(without_causes(session.split_once("> why\n").unwrap().1));
}

#[test]
fn an_error_in_because_stops_nothing() {
    let scratch = Scratch::new("action go { on started; because \"{[1][2]}\"; effect { print \"gone\" } }");
    scratch.run("run main.dsl --trace").prints("gone\n");
    let session = scratch.transcript("main.dsl", &["step", "why"]);
    assert!(session.contains("gone\n") && session.contains("(this has an error: there is no index 2"), "{session}");
}

#[test]
fn an_export_is_undone_with_its_effect() {
    let program = "concept c { key n: int }\naction go { on started; when @n in [1, 2]\n\
                   effect { export(add c(n: @n)); if @n == 1 { fail \"no\" } } }";
    Scratch::new(program).run("run main.dsl").prints("{\"concept\":\"c\",\"n\":2}\n");
}
