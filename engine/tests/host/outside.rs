//! Calls, native functions, the host's clock, and going on after errors.

use crate::harness::*;
use opportune_engine::{Datum, Ending, Horizon, Natives, Options, Progress, Stimulus};

const SECOND: i64 = 1_000_000;

#[test]
fn calls_go_out_side_by_side_and_hold_the_clock() {
    let program = r#"action square @n: int -> int { external }
        plan work { steps { all for @n in [1, 2, 3, 4] {
          try { do square @n -> @r within 5s; print @r } else @why { print @why } } } }
        start work"#;
    let mut agent = start(program, Options { answers_calls: true, ..Options::default() });
    let (calls, progress) = run(&mut agent, Horizon::default()).unwrap();
    assert_eq!(
        (calls.len(), calls[1].as_str(), progress),
        (4, r#"call 2 square {"n":2}"#, Progress::Waiting(Some(5 * SECOND)))
    );
    for (call, result) in [(2, Ok(Datum::Int(4))), (1, Err("down".into())), (3, Ok(Datum::Bool(true)))] {
        agent.receive(&Stimulus::Answer { call, result }).unwrap();
    }
    assert_eq!(
        lines(&mut agent),
        ["down", "4", "the result of `square` does not fit: this must be an `int`, but it is `true`"]
    );
    agent.receive(&Stimulus::Clock(5 * SECOND)).unwrap();
    assert_eq!(lines(&mut agent), ["cancel 4", "within"]);
    agent.receive(&Stimulus::Answer { call: 4, result: Ok(Datum::Int(16)) }).unwrap();
    assert_eq!(run(&mut agent, Horizon::default()).unwrap(), (vec![], Progress::Ended(Ending::Idle)));
}

#[test]
fn a_call_that_nothing_answers_is_an_error() {
    let mut agent = start("action beep { on started; external }", Options::default());
    assert!(run(&mut agent, Horizon::default()).unwrap_err().to_string().contains("stub beep"));
}

#[test]
fn timers_fire_at_their_own_times_when_the_host_moves_the_clock_past_them() {
    let mut agent = start("plan p { steps { while true { wait 2s; print now } } }\nstart p", Options::default());
    agent.receive(&Stimulus::Clock(5 * SECOND)).unwrap();
    let paced = Horizon { paced: true, ..Horizon::default() };
    assert_eq!(run(&mut agent, paced).unwrap(), (vec!["2s".into(), "4s".into()], Progress::Waiting(Some(6 * SECOND))));
}

#[test]
fn a_native_function_reads_its_arguments_and_has_its_result_checked() {
    #[derive(serde::Deserialize, serde::Serialize)]
    struct Cell {
        x: i64,
        note: Option<String>,
    }
    let program = |result: &str| {
        format!(
            r#"record cell {{ x: int, note: text? }}
            fn label(@cells: [cell], @word: text) -> {result} {{ native }}
            action go {{ on started; effect {{ print label([cell(x: 1), cell(x: 2, note: "b")], "a") }} }}"#
        )
    };
    let mut natives = Natives::default();
    natives.bind("label", |arguments| {
        let (cells, word): (Vec<Cell>, &str) = arguments.read()?;
        Ok(cells.into_iter().map(|cell| Cell { x: -cell.x, note: cell.note.or(Some(word.into())) }).collect::<Vec<_>>())
    });
    let outcome =
        |result, natives: &Natives| run(&mut load(&program(result), natives, Options::default())?, Horizon::default());
    assert_eq!(outcome("[cell]", &natives).unwrap().0, [r#"[cell(x: -1, note: "a"), cell(x: -2, note: "b")]"#]);
    assert!(outcome("int", &natives).unwrap_err().to_string().contains("must be an `int`"));
    assert!(outcome("[cell]", &Natives::default()).unwrap_err().to_string().contains("supplies no function"));
}

#[test]
fn keep_going_skips_an_error_in_any_part_of_an_action() {
    for (clauses, print) in [
        ("action a { on e(n: @n); effect { print @n; print 1 / @n }", "2 0.5"),
        ("action a { on e(n: @n); when not 1 / @n > 1; effect { print @n }", "2"),
        ("action a { on e(n: @n); needs 1 / @n > 0; effect { print @n }", "2"),
        ("action a { on e(n: @n); priority 1 / @n; effect { print @n }", "2"),
        ("action a { on e(n: @n); after 1s / @n; effect { print @n }", "2"),
        ("action a { on e(n: @n); takes 1s / @n; effect { print @n }", "2"),
        ("plan a { on e(n: @n); steps { wait 1s / @n; print @n }", "2"),
        ("plan a { on e(n: @n); weight 1 / @n; steps { print @n }", "2"),
        ("plan a { on e(n: @n); fail when 1 / @n > 1; steps { print @n }", "2"),
        ("plan a { on e(n: @n); steps { }; finally { print 1 / @n }", "0.5"),
    ] {
        let mut agent =
            start(&format!("event e {{ n: int }}\n{clauses} }}"), Options { keep_going: true, ..Options::default() });
        push(&mut agent, "e", 0);
        let first = lines(&mut agent);
        push(&mut agent, "e", 2);
        assert_eq!(
            (first.join(" "), lines(&mut agent).join(" ")),
            ("skipped main.dsl:2".into(), print.into()),
            "{clauses}"
        );
        assert_eq!(agent.statistics().errors, 1);
    }
}
