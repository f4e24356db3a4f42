//! `--journal` and `replay`: crashes, damage, changed programs, pipes and tools.

use crate::harness::{Scratch, command, root};
use crate::live::{Live, eventually, record};
use rand::{RngExt, SeedableRng};
use rustix::process::Signal;
use std::fs;
use std::process::Stdio;
use std::time::Duration;

const DEPOT: &str = "run main.dsl --input order=orders.csv --time-field at --output out.jsonl";
const SEGMENT: &str = "j/00000001.segment";
const COUNTER: &str = "event add-up { n: int }; output event total { n: int }
concept sum { n: int = 0 }; object all: sum
action count { on add-up(n: @n); effect { set all.n += @n; emit total(n: all.n) } }
";

fn depot(orders: u64) -> Scratch {
    let rows: String = (1..=orders).map(|n| format!("{n},{}\n", n / 2)).collect();
    Scratch::new(fs::read(root().join("tests/journal/depot.dsl")).unwrap()).with("orders.csv", format!("n,at\n{rows}"))
}

fn unbroken(scratch: &Scratch) -> String {
    scratch.run(DEPOT).prints("");
    let output = scratch.read("out.jsonl");
    fs::remove_file(scratch.path().join("out.jsonl")).unwrap();
    output
}

fn counter(numbers: impl IntoIterator<Item = u32>) -> Scratch {
    Scratch::new(COUNTER).with("in.jsonl", numbers.into_iter().map(|n| record("add-up", n)).collect::<String>())
}

fn total(id: u32, n: u32) -> String {
    format!("{{\"concept\":\"total\",\"n\":{n},\"@id\":{id}}}")
}

fn segments(scratch: &Scratch) -> Vec<Vec<u8>> {
    let mut paths: Vec<_> =
        fs::read_dir(scratch.path().join("j")).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some());
    paths.sort();
    paths.iter().map(|path| fs::read(path).unwrap()).collect()
}

#[test]
fn a_run_that_is_killed_at_200_random_moments_gives_the_unbroken_output() {
    let (scratch, mut random) = (depot(20_000), rand_chacha::ChaCha8Rng::seed_from_u64(1));
    let (expected, line) = (unbroken(&scratch), format!("{DEPOT} --journal j --journal-size 0.05"));
    let progress = || fs::read(scratch.path().join("j/progress")).unwrap_or_default();
    let (mut kills, mut places) = (0, std::collections::BTreeSet::new());
    while kills < 200 {
        let before = progress();
        let mut child = command(scratch.path(), &line).stderr(Stdio::null()).spawn().unwrap();
        // Half of them get past their recovery, however slow the machine is.
        if random.random() {
            eventually("a commit", || progress() != before || child.try_wait().unwrap().is_some());
        }
        std::thread::sleep(Duration::from_micros(random.random_range(0..30_000)));
        child.kill().unwrap();
        if let Some(status) = child.wait().unwrap().code() {
            assert_eq!(status, 0, "{}", scratch.run(&line).stderr);
            assert!(scratch.read("out.jsonl") == expected);
            scratch.shell("rm -r j out.jsonl").prints("");
            continue;
        }
        let so_far = fs::read(scratch.path().join("out.jsonl")).unwrap_or_default();
        assert!(expected.as_bytes().starts_with(&so_far));
        kills += 1;
        places.insert(so_far.len());
    }
    scratch.run(&line).prints("");
    assert!(scratch.read("out.jsonl") == expected && places.len() > 20, "{} places", places.len());
    assert!(segments(&scratch).len() <= 2 && !scratch.path().join(SEGMENT).exists(), "snapshots bound it");
}

#[test]
fn a_replay_is_the_same_run_and_an_ended_run_is_not_run_again() {
    let scratch = depot(300);
    let (expected, line) = (unbroken(&scratch), format!("{DEPOT} --journal j"));
    scratch.run(&format!("{line} --max-cycles 400")).prints("").says("goes on from there");
    scratch.run(&line).prints("").says("resuming after 400 cycles");
    scratch.run(&line).prints("").says("has ended already");
    scratch.shell("rm orders.csv main.dsl; opportune replay j --output again.jsonl").prints("");
    assert_eq!((scratch.read("out.jsonl"), scratch.read("again.jsonl")), (expected.clone(), expected));
}

/// The stored journal was made by `DEPOT --journal j --journal-size 0.004 --max-cycles N` on 300 orders, for N of 400
/// and then 410. It must open in every later release.
#[test]
fn no_option_overwrites_the_journal_or_what_an_ended_run_wrote() {
    let (scratch, line) = (counter(1..4), "run main.dsl --input in.jsonl --journal j");
    scratch.run(&format!("{line} --output j/progress")).says("into the journal's folder");
    let run = || _ = scratch.run(&format!("{line} --trace-json trace --report page.html --output out")).prints("");
    let written = || (scratch.read("trace"), scratch.read("page.html"), scratch.read("out"), segments(&scratch));
    run();
    fs::write(scratch.path().join("out"), "mine").unwrap();
    let first = written();
    assert!(first.0.contains("executed"));
    run();
    scratch.run(&format!("replay j --output ./j/../{SEGMENT}")).says("into the journal's folder");
    scratch.run("replay j --output trace --trace-json trace").says("would both write");
    assert!(written() == first);
}

#[test]
fn a_journal_of_format_1_opens() {
    let scratch = depot(300);
    let expected = unbroken(&scratch);
    scratch.shell(&format!("cp -r '{}'/* .", root().join("tests/journal/format-1").display())).prints("");
    scratch.run(&format!("{DEPOT} --journal j")).prints("").says("resuming after 410 cycles");
    assert_eq!(scratch.read("out.jsonl"), expected);
}

#[test]
fn a_torn_tail_is_dropped_and_other_damage_is_refused() {
    let scratch = depot(300);
    let (expected, line) = (unbroken(&scratch), format!("{DEPOT} --journal j"));
    (1..=3).for_each(|piece| _ = scratch.run(&format!("{line} --max-cycles {piece}00")).prints(""));
    scratch.shell("mkdir kept; cp -r j out.jsonl kept").prints("");
    let whole = segments(&scratch).remove(0);
    let attempt = |bytes: &[u8]| {
        scratch.shell("rm -r j; cp -r kept/* .").prints("");
        fs::write(scratch.path().join(SEGMENT), bytes).unwrap();
        scratch.run(&line)
    };
    for torn in [
        whole[..whole.len() - 1].to_vec(),
        whole[..whole.len() - 900].to_vec(),
        [&whole[..], &[0; 512]].concat(),
        [&whole[..], b"junk that is longer than a lead"].concat(),
    ] {
        attempt(&torn).prints("");
        assert_eq!(scratch.read("out.jsonl"), expected);
    }
    for (at, cause) in [
        (2, "damaged at its start"),
        (18, "is in format 3"),
        (200, "damaged in its snapshot"),
        (whole.len() - 2_000, "damaged after byte"),
        (whole.len() - 1, "damaged after byte"),
    ] {
        let mut damaged = whole.clone();
        damaged[at] ^= 2;
        attempt(&damaged).refuses(cause).says("left as it is");
        assert_eq!(segments(&scratch), [damaged]);
    }
}

#[test]
fn a_full_disk_stops_the_run_and_leaves_the_journal_whole() {
    let scratch = counter(1..=30_000);
    let line = "opportune run main.dsl --input in.jsonl --journal j";
    let cramped = scratch.shell(&format!("trap '' XFSZ; ulimit -f 200; {line}"));
    cramped.refuses("cannot write to the journal");
    let rest = scratch.shell(line);
    assert_eq!(
        cramped.stdout + &rest.stdout,
        (1..=30_000).map(|n| total(n, n * (n + 1) / 2) + "\n").collect::<String>()
    );
}

#[test]
fn a_second_process_other_options_and_a_strange_folder_are_refused() {
    let scratch = counter([1]);
    let mut first = Live::start(&scratch, "--input - --journal j");
    first.send(&record("add-up", 1)).expect(&total(1, 1));
    scratch.run("run main.dsl --input - --journal j").refuses("in use by another process");
    first.signal(Signal::INT);
    assert_eq!(first.wait().status, 130);
    scratch.run("run main.dsl --input - --journal j --seed 2").refuses("a run with --seed 0");
    scratch.run("run main.dsl --input in.jsonl --journal j").refuses("a run with --input -");
    scratch.run("run main.dsl --journal .").refuses("holds other files");
}

#[test]
fn a_changed_program_goes_on_if_the_state_fits() {
    let (scratch, line) = (counter([1, 2, 3]), "run main.dsl --input in.jsonl --journal j");
    scratch.run(&format!("{line} --max-cycles 2"));
    let before = segments(&scratch);
    let scratch =
        scratch.with("main.dsl", COUNTER.replace("sum { n: int = 0 }", "sum { m: int = 0 }").replace("all.n", "all.m"));
    scratch.run(line).refuses("does not fit the changed program").says("which would be lost");
    assert_eq!(segments(&scratch), before);
    let scratch = scratch.with("main.dsl", COUNTER.replace("+= @n", "+= 100 * @n"));
    scratch.run(line).prints(&(total(3, 303) + "\n")).says("the program has changed");
    scratch.run("replay j").prints(&[total(1, 1), total(2, 3), total(3, 303), String::new()].join("\n"));

    let plan = "action a { effect { print 1 } }; plan p { steps { do a; do a; do a } }; start p";
    let scratch = Scratch::new(plan);
    scratch.run("run main.dsl --journal j --max-cycles 1").prints("1\n");
    scratch
        .with("main.dsl", plan.replacen("do a;", "", 1))
        .run("run main.dsl --journal j")
        .refuses("work under way would be lost");
}

#[test]
fn an_error_is_replayed_and_can_be_mended() {
    let line = "run main.dsl --input in.jsonl --journal j";
    for faulty in ["effect { print div(6, @n) }", "when div(6, @n) > 0; effect { print div(6, @n) }"] {
        let program = format!("event add-up {{ n: int }}; action a {{ on add-up(n: @n); {faulty} }}");
        let scratch = counter([1, 0, 2]).with("main.dsl", &program);
        assert_eq!(scratch.run(line).refuses("division by zero").stdout, "6\n");
        assert_eq!(scratch.run(line).refuses("division by zero").stdout, "");
        assert_eq!(scratch.run("replay j").refuses("division by zero").stdout, "6\n");
        scratch.shell("cp -r j again").prints("");
        scratch.run(&format!("{line} --keep-going")).prints("3\n");
        let mended =
            scratch.with("main.dsl", program.replace("6, @n", "6, max(@n, 1)")).run(&line.replace(" j", " again"));
        mended.prints(if faulty.starts_with("when") { "3\n" } else { "6\n3\n" });
    }
}

#[test]
fn a_file_may_grow_or_be_mended_but_not_replaced() {
    let line = "run main.dsl --input in.jsonl --journal j";
    let input = |numbers: &[&str]| numbers.iter().map(|n| record("add-up", n)).collect::<String>();
    let scratch = counter([]).with("in.jsonl", input(&["1", "2", "true"]));
    scratch.run(line).refuses("in.jsonl:3");
    let scratch = scratch.with("in.jsonl", input(&["1"]));
    scratch.run(line).refuses("now there are fewer");
    let scratch = scratch.with("in.jsonl", input(&["1", "5", "3"]));
    scratch.run(line).refuses("not the input that the journal has taken");
    scratch.with("in.jsonl", input(&["1", "2", "3", "4"])).run(line).prints(&format!(
        "{}\n{}\n",
        total(3, 6),
        total(4, 10)
    ));
}

#[test]
fn a_pipe_may_start_over_or_go_on() {
    let resumed = |before: &[u32], after: &[u32], options: &str| {
        let line = "cat in.jsonl | opportune run main.dsl --input - --journal j";
        let scratch = counter(before.iter().copied());
        scratch.shell(&format!("{line} --max-cycles {}", before.len()));
        scratch
            .with("in.jsonl", after.iter().map(|n| record("add-up", n)).collect::<String>())
            .shell(&format!("{line} {options}"))
    };
    resumed(&[1, 2], &[1, 2, 3], "").prints(&(total(3, 6) + "\n"));
    resumed(&[1, 2], &[3], "").prints(&(total(3, 6) + "\n"));
    resumed(&[1, 1], &[1, 1, 1], "").refuses("--pipes restart");
    resumed(&[1, 1], &[1, 1, 1], "--pipes restart").prints(&(total(3, 3) + "\n"));
    resumed(&[1, 1], &[1], "--pipes continue").prints(&(total(3, 3) + "\n"));
}

#[test]
fn only_a_call_that_was_out_is_made_again_and_a_replay_makes_none() {
    let program = "action ask @n: int -> int { external }; event ping { n: int }
        plan relay { on ping(n: @n); steps { do ask @n -> @a; print \"{@a} at {now}\"; do ask 0 -> @b; print @a + @b } }";
    let tool = "echo $OPPORTUNE_RUN $OPPORTUNE_CALL >>calls; [ $OPPORTUNE_CALL = 1 ] || until [ -e go ] || [ ! -e tool ]; do sleep 0.01; done; echo $$";
    let (scratch, options) =
        (Scratch::new(program).with("tool", tool), "--realtime --input - --journal j --tool 'ask=sh tool'");
    let mut run = Live::start(&scratch, options);
    let first = run.send(&record("ping", 1)).line();
    eventually("the second call", || scratch.read("calls").lines().count() == 2);
    run.signal(Signal::KILL);
    run.wait();
    let scratch = scratch.with("go", "");
    let second = Live::start(&scratch, options).close().stdout;
    scratch.run("replay j").prints(&format!("{first}\n{second}"));
    let calls = scratch.read("calls");
    let run = calls.split(' ').next().unwrap();
    assert_eq!((second.lines().count(), calls.clone()), (1, format!("{run} 1\n{run} 2\n{run} 2\n")));
}

#[test]
fn the_repl_opens_a_journal_and_says_why() {
    let scratch = counter([4, 5, 6]);
    scratch.shell("opportune run main.dsl --input in.jsonl --journal j; rm main.dsl in.jsonl");
    let session = scratch.transcript(
        "j",
        &["run", "all.n", "back 1", "why", "all.n", "emit add-up(n: 100)", "run", "all.n", "save test \"t\"", "reload"],
    );
    insta::assert_snapshot!(session);
}

#[test]
fn a_replay_makes_the_choices_that_the_budget_cut_short() {
    let program = "concept job { n: int }
        action fill { on started; effect { for @n in range(0, 3000) { add job(n: @n) } } }
        action work { when @job: job(n: @n); priority @n; effect { print @n; remove @job } }";
    let scratch = Scratch::new(program);
    let hurried = scratch.run("run main.dsl --journal j --budget 0.001ms").stdout;
    assert!(hurried.lines().count() == 3_000 && !hurried.starts_with("2999"));
    scratch.run("replay j").prints(&hurried);
}
