//! `--realtime`, and bounded reasoning. No test here needs the machine to be quick.

use crate::harness::Scratch;
use crate::live::{Live, eventually, record};
use rustix::process::Signal;
use std::time::{Duration, Instant};

const PONG: &str = "event ping { n: int }\naction pong { on ping(n: @n); effect { print @n } }\n";
const SPIN: &str = "event spin\naction churn { on started; on spin; priority -1; effect { emit spin } }\n";
const LIVE: &str = "--realtime --input -";

fn records(concept: &str, count: usize) -> String {
    (0..count).map(|n| record(concept, n)).collect()
}

fn counting(count: usize) -> String {
    (0..count).map(|n| format!("{n}\n")).collect()
}

#[test]
fn the_clock_is_the_walls_and_timers_fire_on_a_silent_feed() {
    let program = "event ping { n: int }
action beat { on started; after 200ms; effect { print now } }
action pong { on ping; effect { print now > 300ms } }
action bye { on input-ended; effect { print \"bye\" } }";
    let (scratch, start) = (Scratch::new(program), Instant::now());
    let mut run = Live::start(&scratch, LIVE);
    run.expect("0.2s");
    assert!(start.elapsed() >= Duration::from_millis(200));
    std::thread::sleep(Duration::from_millis(110));
    run.send(&record("ping", 0)).expect("true");
    run.close().prints("bye\n");
}

#[test]
fn until_ends_a_run_on_a_silent_feed_and_dates_are_todays() {
    let scratch = Scratch::new("action tick { on every 50ms; effect { print now } }");
    Live::start(&scratch, &format!("{LIVE} --until 150ms")).wait().prints("0.05s\n0.1s\n0.15s\n");
    let before = jiff::Timestamp::now();
    let ran = Scratch::new("action a { on started; effect { print date(1h) } }").run("run main.dsl --realtime");
    let zero = ran.stdout.trim().parse::<jiff::Timestamp>().unwrap().as_second() - 3_600;
    assert!((before.as_second()..=jiff::Timestamp::now().as_second()).contains(&zero));
}

#[test]
fn output_files_are_flushed_as_it_happens_also_by_a_busy_agent() {
    let scratch = Scratch::new(format!("{SPIN}output event hello\naction a {{ on started; effect {{ emit hello }} }}"))
        .with("out", "");
    let _run = Live::start(&scratch, "--realtime --output out");
    eventually("the event in the file", || scratch.read("out") == "{\"concept\":\"hello\"}\n");
}

#[cfg(target_os = "linux")]
#[test]
fn an_idle_agent_never_wakes_but_hears_ctrl_c() {
    let scratch =
        Scratch::new(format!("{PONG}plan p {{ steps {{ wait 1h }}; finally {{ print now > 300ms }} }}\nstart p"));
    let mut run = Live::start(&scratch, LIVE);
    run.send(&record("ping", 1)).expect("1");
    // Both the times that its threads were switched out and the time that they ran.
    let look = format!("cd /proc/{}/task && grep ctxt */status && cut -d' ' -f14,15 */stat", run.id());
    let activity = || Some(scratch.shell(&look)).filter(|ran| ran.status == 0).unwrap();
    eventually("a spell with no activity", || {
        let before = activity();
        std::thread::sleep(Duration::from_millis(350));
        before == activity()
    });
    run.signal(Signal::INT);
    let ran = run.wait();
    assert_eq!((ran.status, ran.stdout.as_str()), (130, "true\n"));
}

#[test]
fn a_backlog_gives_the_result_of_a_slow_feed() {
    // Were two records on the blackboard at once, the later would overwrite the earlier, or run first.
    let program = "concept box { n: int = -1 }\nobject last: box\nevent ping { n: int }
action store { on ping(n: @n); priority @n; effect { set last.n = @n } }
action show { when last.n >= 0; priority -1; effect { print last.n } }";
    let scratch = Scratch::new(program);
    let mut run = Live::start(&scratch, LIVE);
    run.send(&records("ping", 30_000));
    assert_eq!(run.close().prints(&counting(30_000)).stderr, "");
}

#[test]
fn under_a_backlog_timers_keep_their_place_among_the_records() {
    let program = "event ping { n: int }
action pong { on ping(n: @n); effect { print @n; let @work = sum(sqrt(@i) for @i in range(0, 20000)) } }
action early { on ping(n: 0); after 1ms; effect { print \"timer\" } }";
    let scratch = Scratch::new(program);
    let mut run = Live::start(&scratch, LIVE);
    // One write is one arrival, though working it off takes longer than the timer.
    run.send(&records("ping", 100));
    (0..100).for_each(|n| _ = run.expect(&n.to_string()));
    run.expect("timer");
}

#[test]
fn a_busy_agenda_starves_neither_input_nor_timers() {
    let scratch =
        Scratch::new(format!("{PONG}{SPIN}action late {{ on started; after 10ms; effect {{ print \"timer\" }} }}"));
    let mut run = Live::start(&scratch, LIVE);
    run.expect("timer").send(&records("ping", 500));
    (0..500).for_each(|n| _ = run.expect(&n.to_string()));
    run.send("{");
    run.wait().refuses("standard input:501:");
}

#[test]
fn records_arrive_while_an_action_takes_its_time() {
    let program = "event ping { n: int }\naction nap { on started; takes 1h; effect { } }
action stop { on ping; immediate; effect { print \"heard\"; halt } }";
    let scratch = Scratch::new(program);
    let mut run = Live::start(&scratch, LIVE);
    run.send(&record("ping", 0));
    run.wait().prints("heard\n");
}

#[test]
fn timed_records_are_paced_by_their_times_and_no_pipe_waits_for_another() {
    let scratch =
        Scratch::new("event ping { n: int }\naction pong { on ping(n: @n); effect { print \"{@n} {date(now)}\" } }")
            .with("in.csv", "n,at\n1,2024-01-31 09:00:00\n2,2024-01-31 09:00:00.3\n");
    let start = Instant::now();
    let mut run = Live::start(&scratch, &format!("{LIVE} --input ping=in.csv --time-field at"));
    run.expect("1 2024-01-31 09:00:00").expect("2 2024-01-31 09:00:00.3");
    assert!(start.elapsed() >= Duration::from_millis(300));
    run.send(&record("ping", "3, \"at\": \"2024-01-31 09:00:00.1\"")).expect("3 2024-01-31 09:00:00.3");
    run.close().prints("").says("1 record came timed before the clock");

    let mut run = Live::start(&scratch, &format!("{LIVE} --time-field at"));
    std::thread::sleep(Duration::from_millis(100));
    run.send(&record("ping", "1, \"at\": 1706691600")).send(&record("ping", "2, \"at\": 1706691600.05"));
    assert_eq!(run.close().prints("1 2024-01-31 09:00:00Z\n2 2024-01-31 09:00:00.05Z\n").stderr, "");
}

#[test]
fn keep_going_skips_bad_records_and_run_time_errors_in_either_kind_of_time() {
    let scratch = Scratch::new("event ping { n: int }\naction pong { on ping(n: @n); effect { print 6 / @n } }").with(
        "in.jsonl",
        [record("ping", 2), record("ping", 0).repeat(7), record("ping", "true"), record("ping", 3)].concat(),
    );
    for time in ["", "--realtime"] {
        assert_eq!(scratch.run(&format!("run main.dsl --input in.jsonl {time}")).refuses("in.jsonl:2").stdout, "3\n");
        let ran = scratch.run(&format!("run main.dsl --input in.jsonl --keep-going {time}"));
        ran.prints("3\n2\n")
            .says("main.dsl:2")
            .says("skipped 7 run-time errors")
            .says("skipped 1 bad record of in.jsonl");
        assert_eq!(ran.stderr.matches("it is skipped").count(), 5 + 1);
    }
}

#[test]
fn only_a_buffer_sheds_and_it_keeps_what_matters() {
    let program =
        format!("{PONG}event fire {{ n: int }}\naction flee {{ on fire; priority 9; effect {{ print \"fire\" }} }}");
    let flood = records("ping", 50) + &record("fire", 0);
    let scratch =
        Scratch::new(program).with("in.jsonl", &flood).with("timed.jsonl", flood.replace('}', ", \"at\": 1}"));
    assert_eq!(scratch.run("run main.dsl --realtime --input in.jsonl").prints(&(counting(50) + "fire\n")).stderr, "");
    for options in ["--realtime --input in.jsonl", "--input timed.jsonl --time-field at"] {
        let ran = scratch.run(&format!("run main.dsl {options} --buffer 3"));
        ran.prints("fire\n48\n49\n").says("the perception filter shed 48 events:\n  48 of `ping`");
    }
    assert_eq!(scratch.run("run main.dsl --input in.jsonl --buffer 3").says("--buffer needs").status, 2);
}

#[test]
fn a_budget_runs_the_best_so_far_and_loses_nothing() {
    let scratch =
        Scratch::new("concept job { n: int }\naction work { when job(n: @n); priority -@n; effect { print @n } }")
            .with("jobs.jsonl", (0..2_000).rev().map(|n| record("job", n)).collect::<String>());
    assert_eq!(scratch.run("run main.dsl --facts jobs.jsonl --budget 1h").prints(&counting(2_000)).stderr, "");
    let ran = scratch.run("run main.dsl --facts jobs.jsonl --budget 0s");
    let mut order: Vec<usize> = ran.says("of 2000 choices short").stdout.lines().map(|n| n.parse().unwrap()).collect();
    assert_ne!(order[0], 0);
    order.sort();
    assert_eq!(order, (0..2_000).collect::<Vec<_>>());
}

#[test]
fn an_endless_flood_does_not_starve_the_agenda() {
    let scratch = Scratch::new("event ping { n: int }\naction count { on ping; effect { } }");
    let flood = format!("yes '{}' | opportune run main.dsl {LIVE} --max-cycles 5000", record("ping", 1).trim());
    assert!(!scratch.shell(&flood).prints("").says("`count` ran 5000 times").stderr.contains("shed"));
    scratch.shell(&format!("{flood} --buffer 10")).prints("").says("`count` ran 5000 times").says("shed");
}
