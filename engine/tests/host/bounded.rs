//! The perception filter and the time budget.

use crate::harness::*;
use opportune_engine::{Agent, Horizon, Options};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

const SENSES: &str = r#"event sound { n: int }; event sight { n: int }; event fire { n: int }; event turn { n: int }
    action hear { on sound(n: @n); effect { print "sound {@n}" } }
    action see { on sight(n: @n); effect { print "sight {@n}" } }
    action flee { on fire(n: @n); priority 500 + @n; effect { print "fire {@n}" } }
    plan attend { steps { focus see until done-looking(); focus hear } }
    concept done-looking
    action turn-round { on turn; priority 1000; effect { add done-looking } }
    start attend"#;

fn buffered(size: usize) -> Agent {
    let mut agent = start(SENSES, Options { buffer: size.try_into().ok(), ..Options::default() });
    lines(&mut agent);
    agent
}

#[test]
fn the_filter_sheds_the_stalest_of_the_least_important_and_least_relevant() {
    let mut agent = buffered(4);
    for (name, number) in
        [("sound", 1), ("fire", 1), ("sight", 1), ("sound", 2), ("sight", 2), ("sight", 3), ("fire", 2)]
    {
        push(&mut agent, name, number);
    }
    assert_eq!(lines(&mut agent), ["fire 2", "fire 1", "sight 2", "sight 3"]);
    assert_eq!(agent.statistics().shed.values().copied().collect::<Vec<_>>(), [2, 1]);
}

#[test]
fn the_filter_follows_a_change_of_focus() {
    let mut agent = buffered(4);
    [("sight", 1), ("sound", 1), ("turn", 0)].into_iter().for_each(|(name, number)| push(&mut agent, name, number));
    assert_eq!(lines(&mut agent), ["sound 1", "sight 1"]);
}

#[test]
fn with_no_buffer_nothing_is_shed() {
    let mut agent = buffered(0);
    (0..5_000).for_each(|number| push(&mut agent, "sound", number));
    assert_eq!(lines(&mut agent).len(), 5_000);
}

/// With a stopwatch that moves by a microsecond each time that it is read.
fn hurried(clauses: &str, microseconds: u64) -> Agent {
    let program = format!(
        r#"concept job {{ n: int }}; event fire {{ n: int }}
        action work {{ when @job: job(n: @n); priority @n; {clauses}; effect {{ print @n; remove @job }} }}
        action flee {{ on fire(n: @n); priority @n; effect {{ print "fire" }} }}"#
    );
    let (mut agent, readings) = (start(&program, Options::default()), AtomicU64::new(0));
    agent.set_budget(
        Duration::from_micros(microseconds),
        Arc::new(move || Duration::from_micros(readings.fetch_add(1, Ordering::Relaxed))),
    );
    (0..2_000).for_each(|number| push(&mut agent, "job", number));
    agent
}

#[test]
fn a_spent_budget_runs_the_best_so_far_and_loses_nothing() {
    let mut agent = hurried("", 5);
    let mut order: Vec<i64> = lines(&mut agent).iter().map(|line| line.parse().unwrap()).collect();
    assert!(0 < order[0] && order[0] < 200 && order[0] < order[1], "{:?}", &order[..2]);
    assert!(order[200..].is_sorted_by(|a, b| a > b), "once all are rated, the choice is exact");
    order.sort();
    assert_eq!(order, (0..2_000).collect::<Vec<_>>());
    assert!((1..200).contains(&agent.statistics().hurried));
}

#[test]
fn an_ample_budget_changes_nothing() {
    let mut agent = hurried("", 1_000_000);
    assert_eq!(lines(&mut agent), (0..2_000).rev().map(|n| n.to_string()).collect::<Vec<_>>());
    assert_eq!(agent.statistics().hurried, 0);
}

#[test]
fn a_long_lane_does_not_hide_an_urgent_action() {
    let mut agent = hurried("", 0);
    push(&mut agent, "fire", 9_000);
    assert_eq!(run(&mut agent, Horizon { cycles: Some(1), ..Horizon::default() }).unwrap().0, ["fire"]);
}

#[test]
fn the_search_goes_on_until_something_can_run() {
    assert_eq!(lines(&mut hurried("needs @n == 1500", 0)), ["1500"]);
}
