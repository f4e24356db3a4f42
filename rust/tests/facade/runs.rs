//! The clock, explanations, snapshots and other agents.

use crate::*;
use opportune::trace::Reason;
use opportune::{ErrorKind, Limits, Query, Status, Stretch};
use serde_json::json;
use std::time::Duration;

const SECOND: Duration = Duration::from_secs(1);

#[test]
fn steps_and_times() {
    let (mut agent, printed) = listening(builder(
        "event stop-now\naction tick { on every 2s; effect { print now } }\naction end { on stop-now; effect { halt } }",
    ));
    assert_eq!((agent.run().unwrap(), agent.cycles()), (Status::Idle, 0));
    assert_eq!((agent.run_for(5 * SECOND).unwrap(), agent.now()), (Status::Reached, 5 * SECOND));
    (0..180).for_each(|_| _ = agent.advance(SECOND / 60).unwrap());
    assert_eq!((agent.now(), printed.take()), (8 * SECOND, ["2s", "4s", "6s", "8s"].map(String::from).to_vec()));
    assert_eq!(agent.run_for(Duration::MAX).unwrap_err().kind(), ErrorKind::Usage);
    agent.emit("stop-now", &()).unwrap();
    assert_eq!((agent.step().unwrap(), agent.cycles()), (Status::Halted, 5));
}

#[test]
fn an_interrupted_run_goes_on_to_where_it_was_headed() {
    let mut agent = start("action tick { on every 1s; effect { } }");
    assert_eq!(agent.run_while(Stretch::For(100 * SECOND), || false).unwrap(), Status::Interrupted);
    assert_eq!((agent.run_while(Stretch::Rest, || true).unwrap(), agent.cycles()), (Status::Reached, 100));
}

#[test]
fn the_frame_after_an_error_catches_up() {
    let mut agent = start("plan p { steps { wait 1s; print 1 / (now / 1s - 1) } }\nstart p");
    assert!(agent.advance(3 * SECOND).unwrap_err().to_string().contains("print 1 / (now"));
    agent.advance(SECOND).unwrap();
    assert_eq!(agent.now(), 4 * SECOND);
}

#[test]
fn after_a_fatal_error_an_agent_can_only_be_queried() {
    let mut agent = builder("event e\naction a { on e; effect { } }")
        .limits(Limits { agenda: 3, ..Limits::default() })
        .start()
        .unwrap();
    let error = (0..9).find_map(|_| agent.emit("e", &()).err()).unwrap();
    assert_eq!(
        [error.kind(), agent.run().unwrap_err().kind(), agent.snapshot().unwrap_err().kind()],
        [ErrorKind::Fatal; 3]
    );
    assert!(agent.holds("1 < 2").unwrap());
}

#[test]
fn finishing_runs_finally() {
    let (mut agent, printed) =
        listening(builder("event e\nplan p { steps { wait for e }; finally { print \"bye\" } }\nstart p"));
    assert_eq!((agent.finish().unwrap().len(), printed.take()), (1, vec!["bye".into()]));
    assert_eq!(agent.run().unwrap_err().kind(), ErrorKind::Usage);
}

const DOOR: &str = "event knock { loudness: int }
    action answer { on knock(loudness: @l); when @l > 2; priority @l; effect { } }
    action sigh { on knock; effect { } }";

#[test]
fn why_and_why_not_give_data_and_text() {
    assert_eq!(start(DOOR).why().unwrap_err().kind(), ErrorKind::Usage);
    let mut agent = builder(DOOR).explain(true).start().unwrap();
    assert!(agent.why().unwrap().is_none());
    // Enough rounds to go past what is remembered, and to ask on each side of that.
    for round in 0..4_000 {
        let asks = round % 997 == 0;
        agent.emit("knock", &json!({"loudness": 5})).unwrap();
        assert!(!asks || matches!(agent.why_not("sigh").unwrap().obstacles[0].reason, Reason::Outrated { .. }));
        agent.step().unwrap();
        if let Some(why) = asks.then(|| agent.why().unwrap().unwrap()) {
            assert_eq!((why.choice.action.as_str(), why.moment.cycle, why.causes.len()), ("answer", agent.cycles(), 1));
            assert!(why.to_string().contains("The runner-up was sigh, rated 0; the winner is rated 5 higher"), "{why}");
        }
        agent.emit("knock", &json!({"loudness": 1})).and_then(|()| agent.run()).unwrap();
        if let Some(text) = asks.then(|| agent.why_not("answer").unwrap().to_string()) {
            assert!(text.contains("was not triggered by knock(loudness: 1)"), "{text}");
        }
    }
    assert_eq!(agent.why_not("anser").unwrap_err().kind(), ErrorKind::Compile);
}

const ERRAND: &str = r#"
    concept stock { n: int }
    action fetch @n: int -> int { external }
    plan work { steps { wait 1s; print random(); do fetch 3 -> @r; wait 1s; print "{now} {@r} {random()}" } }
    start work"#;

#[test]
fn a_restored_agent_goes_on_as_the_original_does() {
    let (mut original, printed) = listening(builder(ERRAND).seed(4).fact("stock", &json!({"n": 1})).deferred("fetch"));
    original.run().unwrap();
    let (calls, snapshot) = (original.take_calls::<(i64,)>("fetch").unwrap(), original.snapshot().unwrap());
    original.answer(calls[0].id, &9).and_then(|_| original.run()).unwrap();
    let expected = printed.take().split_off(1);

    for text in [ERRAND.to_string(), format!("{ERRAND}\nconcept extra")] {
        let (builder, printed) = listen(builder(&text).deferred("fetch").explain(true));
        let mut agent = builder.restore(&snapshot).unwrap();
        assert_eq!(agent.take_calls::<(i64,)>("fetch").unwrap(), calls);
        agent.answer(calls[0].id, &9).and_then(|_| agent.run()).unwrap();
        assert_eq!(printed.take(), expected);
        assert!(agent.why_not("work").unwrap().to_string().contains("succeeded"));
    }
    for (text, bytes) in
        [(ERRAND, &snapshot[..40]), (ERRAND, b""), (&ERRAND.replace("stock { n: int", "stock { n: text"), &snapshot)]
    {
        assert_eq!(builder(text).deferred("fetch").restore(bytes).unwrap_err().kind(), ErrorKind::Snapshot);
    }
}

#[test]
fn other_agents_can_be_sent_to_and_asked() {
    let program = r#"
        event thanks
        agent cook {
          event order { item: text }
          concept dish { item: text }
          action make { on order(item: @item, sender: @guest); when @item != "eel"; effect { add dish(item: @item); emit thanks to @guest } }
        }
        object remy: cook
        action hire { on thanks; effect { add cook() } }"#;
    let mut agent = builder(program).explain(true).start().unwrap();
    agent.send("remy", "order", &json!({"item": "soup"})).and_then(|()| agent.run()).unwrap();
    assert_eq!(agent.agents(), ["main", "remy", "cook#1"]);
    agent.send("cook#1", "order", &json!({"item": "eel"})).and_then(|()| agent.run()).unwrap();
    assert_eq!(agent.objects::<(String,)>(Query::new("dish").of("remy")).unwrap(), [("soup".into(),)]);
    assert!(!agent.holds(Query::new("dish()").of("cook#1")).unwrap());
    assert!(agent.send("rémy", "order", &()).unwrap_err().message().contains("did you mean `remy`?"));
    assert_eq!(agent.why_in("remy").unwrap().unwrap().choice.action, "make");
    assert!(agent.why_not_in("cook#1", "make").unwrap().to_string().contains("its `when` failed"));
}
