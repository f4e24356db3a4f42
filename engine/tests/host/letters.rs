//! A society in two halves, with the test as their network.

use crate::harness::{compile, run};
use opportune_engine::{Agent, Dispatch, Error, Horizon, Natives, Options, Progress, Share, Stimulus};
use serde_json::{Value as Json, json};

const TOUR: &str = include_str!("../../../tests/end-to-end/network/tour.dsl");

fn half(hosts_main: bool, life: u64) -> Agent {
    let knowledge = compile(TOUR, &Natives::default());
    let main = knowledge.program.society.as_ref().unwrap().main;
    let homes = knowledge.catalogue().homes.iter().copied().filter(|home| (*home == main) == hosts_main).collect();
    let mut agent =
        Agent::hosting(knowledge, Options { trace: true, ..Options::default() }, Share { homes, life }).unwrap();
    agent.start().unwrap();
    agent
}

fn work(agent: &mut Agent) -> Result<(Vec<String>, Progress), Error> {
    run(agent, Horizon { paced: true, ..Horizon::default() })
}

fn letters(agent: &mut Agent) -> Vec<String> {
    let json = |dispatch| if let Dispatch::Letter { json, .. } = dispatch { Some(json) } else { None };
    agent.dispatches().into_iter().filter_map(json).collect()
}

/// Runs both halves to their end. `watch` sees each letter, and its reader just before.
fn tour(mut watch: impl FnMut(&Agent, &str)) -> Vec<String> {
    let (mut halves, mut printed) = ([half(true, 0), half(false, 0)], Vec::new());
    loop {
        let (mut next, mut has_mail) = (None::<i64>, false);
        for side in [0, 1] {
            let (lines, Progress::Waiting(due)) = work(&mut halves[side]).unwrap() else {
                panic!("a half has ended alone")
            };
            printed.extend(lines);
            next = next.into_iter().chain(due).min();
            for json in letters(&mut halves[side]) {
                watch(&halves[1 - side], &json);
                halves[1 - side].receive(&Stimulus::Letter(json)).unwrap();
                has_mail = true;
            }
        }
        match next {
            _ if has_mail => {}
            Some(time) => halves.iter_mut().for_each(|half| half.receive(&Stimulus::Clock(time)).unwrap()),
            None => return printed,
        }
    }
}

/// The place of each part of it, as a JSON pointer.
fn parts(json: &Json, place: String) -> Vec<String> {
    let inner: Vec<String> = match json {
        Json::Object(fields) => fields.iter().flat_map(|(name, part)| parts(part, format!("{place}/{name}"))).collect(),
        Json::Array(items) => items.iter().zip(0..).flat_map(|(part, n)| parts(part, format!("{place}/{n}"))).collect(),
        _ => Vec::new(),
    };
    inner.into_iter().chain([place]).collect()
}

#[test]
fn two_halves_do_what_the_whole_does() {
    let whole = crate::harness::lines(&mut crate::harness::start(TOUR, Options::default()));
    assert_eq!(whole.last().unwrap(), "near is gone");
    assert_eq!(tour(|_, _| {}), whole);
}

/// Each part of each real letter is replaced by odd values, and by each part of the other letters.
#[test]
fn no_letter_can_cause_a_panic_and_a_rejected_one_changes_nothing() {
    let mut strays = vec![
        json!(null),
        json!(-1),
        json!(u64::MAX),
        json!(1e300),
        json!([]),
        json!({}),
        json!("first"),
        json!("process"),
    ];
    strays.extend(["agent", "worker", "setting", "started", "plan-failed", "decision"].map(Json::from));
    tour(|_, letter| {
        let letter: Json = serde_json::from_str(letter).unwrap();
        for part in parts(&letter, String::new()).iter().filter_map(|place| letter.pointer(place)) {
            if !strays.contains(part) {
                strays.push(part.clone());
            }
        }
    });
    let (mut rejected, mut taken) = (0, 0);
    tour(|reader, letter| {
        let (letter, mut before) = (serde_json::from_str::<Json>(letter).unwrap(), reader.clone());
        work(&mut before).unwrap();
        letters(&mut before);
        let mut reader = before.clone();
        for (place, stray) in
            parts(&letter, String::new()).iter().flat_map(|place| strays.iter().map(move |stray| (place, stray)))
        {
            let mut letter = letter.clone();
            *letter.pointer_mut(place).unwrap() = stray.clone();
            if let Err(Error::Input(_)) = reader.receive(&Stimulus::Letter(letter.to_string())) {
                assert!(!reader.has_entries() && reader.dispatches().is_empty(), "{letter}");
                rejected += 1;
            } else {
                let _ = work(&mut reader).and_then(|_| reader.finish());
                (reader, taken) = (before.clone(), taken + 1);
            }
        }
    });
    assert!(rejected > 10_000 && taken > 500, "{rejected} {taken}");
}

#[test]
fn a_replacement_does_not_take_the_answer_that_was_meant_for_its_predecessor() {
    let (mut first, mut second, mut workers) = (half(true, 0), half(true, 1), half(false, 0));
    let mut answer = |client: &mut Agent| {
        work(client).unwrap();
        letters(client).into_iter().for_each(|json| workers.receive(&Stimulus::Letter(json)).unwrap());
        work(&mut workers).unwrap();
        Stimulus::Letter(letters(&mut workers).remove(0))
    };
    for (answer, printed) in [(answer(&mut first), &[][..]), (answer(&mut second), &["began at 1"])] {
        second.receive(&answer).unwrap();
        assert_eq!(work(&mut second).unwrap().0, printed);
    }
}
