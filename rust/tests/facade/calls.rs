//! External actions, native functions and listeners, also when they fail.

use crate::*;
use opportune::trace::Event;
use opportune::{Call, Compiler, ErrorKind, Status};
use serde_json::json;
use std::time::Duration;

const SQUARES: &str = r#"
    action square @n: int -> int { external }
    plan work { steps { all for @n in [1, 2, 3, 4] {
      try { do square @n -> @r within 5s; print @r } else @why { print @why } } } }
    start work"#;

#[test]
fn a_closure_that_fails_in_any_way_fails_only_its_step() {
    let square = |(n,): (i64,)| match n {
        1 => Err("down".into()),
        2 => panic!("oh {n}"),
        3 => Ok(json!("nine")),
        _ => Ok(json!(n * n)),
    };
    let (mut agent, printed) = listening(builder(SQUARES).external("square", square));
    assert_eq!((agent.run().unwrap(), agent.now()), (Status::Idle, Duration::ZERO));
    let misfit = "the result of `square` does not fit: this must be an `int`, but it is the text \"nine\"";
    assert_eq!(printed.take(), ["down", "the host panicked: oh 2", misfit, "16"]);
}

#[test]
fn a_failure_that_the_program_does_not_handle_is_listed() {
    let program = "action beep { external }\nplan p { steps { do beep } }\nstart p";
    let mut agent = builder(program).external("beep", |()| Err::<(), _>("mute".into())).start().unwrap();
    agent.run().unwrap();
    assert!(matches!(&agent.failures()[..], [only] if only.starts_with("the plan `p` failed")));
}

#[test]
fn deferred_calls_hold_the_clock_and_are_answered_failed_or_cancelled() {
    let (mut agent, printed) = listening(builder(SQUARES).deferred("square"));
    assert_eq!((agent.run_for(Duration::from_secs(9)).unwrap(), agent.now()), (Status::Waiting, Duration::ZERO));
    assert_eq!(agent.next_timer(), Some(Duration::from_secs(5)));
    assert!(agent.take_calls::<(String,)>("square").is_err());
    let calls: Vec<Call<(i64,)>> = agent.take_calls("square").unwrap();
    assert_eq!(calls.iter().map(|call| call.arguments.0).collect::<Vec<_>>(), [1, 2, 3, 4]);
    assert!(agent.answer(calls[1].id, &4).unwrap() && agent.fail(calls[2].id, "down").unwrap());
    assert!(!agent.answer(calls[1].id, &5).unwrap());
    assert_eq!(agent.advance(Duration::from_secs(6)).unwrap(), Status::Reached);
    assert_eq!(printed.take(), ["4", "down", "within", "within"]);
    assert_eq!(agent.take_cancelled("square").unwrap(), [calls[0].id, calls[3].id]);
    assert!(!agent.answer(calls[0].id, &1).unwrap());
}

#[test]
fn a_call_that_is_cancelled_before_it_is_taken_never_shows() {
    let mut agent = listening(builder(SQUARES).deferred("square")).0;
    agent.advance(Duration::from_secs(6)).unwrap();
    assert!(agent.take_calls::<(i64,)>("square").unwrap().is_empty());
    assert!(agent.take_cancelled("square").unwrap().is_empty());
}

#[test]
fn a_native_function_that_fails_anywhere_undoes_its_action_and_the_agent_goes_on() {
    let compiler = Compiler::new().native("ok", |(n,): (i64,)| match n {
        0 => Err("zero".into()),
        1 => panic!("one"),
        _ => Ok(n),
    });
    let mark = "add mark(n: @n)";
    for action in [
        format!("action a {{ on e(n: @n); effect {{ {mark}; print ok(@n) }} }}"),
        format!("action a {{ on e(n: @n); when ok(@n) > 0; effect {{ {mark} }} }}"),
        format!("action a {{ when seen(n: @n) and ok(@n) > 0; effect {{ {mark} }} }}"),
        format!("action a {{ on e(n: @n); needs ok(@n) > 0; effect {{ {mark} }} }}"),
        format!("action a {{ on e(n: @n); priority ok(@n); effect {{ {mark} }} }}"),
        format!("action a {{ on e(n: @n); after 1s * ok(@n); effect {{ {mark} }} }}"),
        format!("action a {{ on e(n: @n); expires 1s * ok(@n); effect {{ {mark} }} }}"),
        format!("action a {{ on e(n: @n); takes 1s * ok(@n); effect {{ {mark} }} }}"),
        format!("plan a {{ on e(n: @n); steps {{ wait 1s * ok(@n); {mark} }} }}"),
        format!("plan a {{ on e(n: @n); steps {{ wait until ok(@n) > 0; {mark} }} }}"),
        format!("plan a {{ on e(n: @n); fail when ok(@n) < 0; steps {{ {mark} }} }}"),
        format!("plan a {{ on e(n: @n); steps {{ }}; finally {{ {mark}; print ok(@n) }} }}"),
        format!(
            "action b @n: int {{ when ok(@n) > 0; on request; effect {{ {mark} }} }}\nplan a {{ on e(n: @n); steps {{ do b @n }} }}"
        ),
        format!(
            "action a @n: int {{ on e(n: @n); effect {{ {mark} }} }}\nmodifier good for @a: a = ok(@a.n)\nplan p {{ steps {{ focus good a }} }}\nstart p"
        ),
    ] {
        let text = format!(
            "fn ok(@n: int) -> int {{ native }}\nevent e {{ n: int }}\nconcept seen {{ n: int }}\nconcept mark {{ n: int }}\n{action}"
        );
        let mut agent = listening(compiler.text("main.dsl", &text).unwrap().agent()).0;
        for (n, reason) in [(0, Some("`ok`: zero")), (1, Some("`ok`: the host panicked: one")), (2, None)] {
            agent.emit("e", &json!({"n": n})).and_then(|()| agent.add("seen", &json!({"n": n}))).unwrap();
            let errors: Vec<_> = std::iter::from_fn(|| agent.run().err()).take(5).collect();
            assert!(
                errors.len() < 5 && errors.iter().all(|error| error.kind() == ErrorKind::Run),
                "{action}: {errors:?}"
            );
            assert!(
                reason.is_none_or(|reason| errors.iter().any(|error| error.message() == reason)),
                "{action}: {errors:?}"
            );
        }
        assert_eq!(agent.value::<Vec<i64>>("[@n for mark(n: @n)]").unwrap(), [2], "{action}");
    }
}

#[test]
fn the_trace_reaches_each_listener_though_one_panics() {
    let (sender, chosen) = channel();
    let mut agent = builder("event e\nconcept c\naction a { on e; effect { add c() } }")
        .on_trace(|entry| assert!(entry.cycle != 1, "not that one"))
        .on_trace(move |entry| {
            if let Event::Executed(choice) = &entry.event {
                sender.send((entry.cycle, choice.sentence.clone())).unwrap();
            }
        })
        .start()
        .unwrap();
    agent.emit("e", &()).and_then(|()| agent.emit("e", &())).unwrap();
    assert_eq!(agent.run().unwrap_err().message(), "in a listener, the host panicked: not that one");
    assert_eq!((agent.run().unwrap(), agent.value::<u8>("count(c())").unwrap()), (Status::Idle, 2));
    assert_eq!(chosen.try_iter().collect::<Vec<_>>(), [(1, "a".into()), (2, "a".into())]);
}
