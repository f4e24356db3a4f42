//! Stimuli as moves of a timeline.

use crate::harness::start;
use opportune_engine::trace::Event;
use opportune_engine::{Datum, NoInput, Onward, Options, Session, Stimulus, Tape, Timeline, Turn};

fn printed_to_the_end(timeline: &mut Timeline<()>) -> Vec<String> {
    while !matches!(timeline.onward(None).unwrap(), Onward::Turned(Turn::Ended(_))) {}
    let entries = timeline.session.entries.drain(..);
    entries.filter_map(|entry| if let Event::Printed { text } = entry.event { Some(text) } else { None }).collect()
}

#[test]
fn pushed_records_and_the_clock_are_repeated_after_going_back() {
    let agent =
        start("event e { n: int }\naction a { on e(n: @n); effect { print \"{now} {@n}\" } }", Options::default());
    let class = agent.knowledge().program.class_named("e").unwrap();
    let mut timeline = Timeline::new(Session::new(agent, u64::MAX), Tape::new(Box::new(NoInput), 0)).unwrap();
    for n in 1..=3 {
        let record = Stimulus::Record { class, fields: vec![(0, Datum::Int(n))].into() };
        timeline.receive([Stimulus::Clock(n * 1_000_000), record]).unwrap();
        assert_eq!(printed_to_the_end(&mut timeline), [format!("{n}s {n}")]);
    }
    timeline.go_to(1);
    assert!(timeline.has_future());
    assert_eq!(printed_to_the_end(&mut timeline), ["2s 2", "3s 3"]);
    assert_eq!((timeline.stimuli().count(), timeline.tape.taken().count()), (6, 0));
}
