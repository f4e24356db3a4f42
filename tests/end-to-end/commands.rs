//! The commands: traces, signals, pipes and source files.

use crate::harness::{Scratch, command};
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Command, Stdio};

const KITCHEN: &str = "concept kettle { heat: int = 20 }
object pot: kettle
event boiled
action heat { when pot.heat < 100; priority 5; takes 2s; effect { set pot.heat += 40; add kettle(heat: 1) lasting 1s } }
action pour { on changed kettle(heat: 100); effect { print \"tea\"; emit boiled } }
plan tea { steps { focus heat weight 2 until pot.heat >= 100 } }
start tea
";

const ENDLESS: &str = "concept counter { n: int = 0 }
object clicks: counter
action click { when clicks.n >= 0; effect { set clicks.n += 1; if clicks.n % 1000 == 1 { print \"tick\" } } }
plan watch { steps { wait until false }; finally { print \"cleaned up\" } }
start watch
";

#[test]
fn the_trace_shows_each_cycle() {
    let ran = Scratch::new(KITCHEN).run("run main.dsl --trace");
    ran.prints("tea\n");
    insta::assert_snapshot!(ran.stderr);
}

#[test]
fn the_json_trace_has_the_same_entries() {
    let scratch = Scratch::new(KITCHEN);
    let shown = scratch.run("run main.dsl --trace --trace-json trace.jsonl").stderr.lines().count();
    let json = scratch.read("trace.jsonl");
    let entries: Vec<serde_json::Value> = json.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(entries.iter().filter(|entry| entry["kind"] != "printed").count(), shown);
    insta::assert_snapshot!(json);
}

#[test]
fn the_trace_never_overwrites_what_the_run_reads() {
    let scratch = Scratch::new(KITCHEN).with("in.jsonl", "\n");
    scratch.run("run main.dsl --trace-json ./main.dsl").refuses("would overwrite");
    scratch.run("run main.dsl --input in.jsonl --trace-json in.jsonl").refuses("would overwrite");
    assert_eq!((scratch.read("main.dsl").as_str(), scratch.read("in.jsonl").as_str()), (KITCHEN, "\n"));
}

#[test]
fn ctrl_c_stops_the_plans_and_names_the_busiest_actions() {
    let scratch = Scratch::new(ENDLESS);
    let mut child =
        command(scratch.path(), "run main.dsl").stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let (mut stdout, mut text) = (BufReader::new(child.stdout.take().unwrap()), String::new());
    stdout.read_line(&mut text).unwrap();
    Command::new("bash").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap();
    stdout.read_to_string(&mut text).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(text.ends_with("tick\ncleaned up\n"));
    assert_eq!(output.status.code(), Some(130));
    assert!(String::from_utf8(output.stderr).unwrap().contains("these ran most:\n  `click` ran "));
}

#[test]
fn a_long_run_on_a_terminal_shows_progress() {
    let scratch = Scratch::new(ENDLESS.replace("print \"tick\"", ""));
    let mut run = command(scratch.path(), "run main.dsl");
    run.env("TERM", "xterm");
    let mut terminal = rexpect::session::spawn_command(run, Some(30_000)).unwrap();
    terminal.exp_string("Ctrl-C stops").unwrap();
    terminal.send_control('c').unwrap();
    terminal.exp_string("cleaned up").unwrap();
}

#[test]
fn a_closed_pipe_ends_the_run_quietly() {
    let ran = Scratch::new(ENDLESS).shell("set -o pipefail; opportune run main.dsl | head -1");
    assert_eq!(ran.prints("tick\n").stderr, "");
}

#[test]
fn a_full_disk_is_an_error() {
    let scratch = Scratch::new(KITCHEN);
    scratch.shell("opportune run main.dsl > /dev/full").refuses("cannot write to standard output");
    scratch.run("run main.dsl --trace-json /dev/full").refuses("cannot write to `/dev/full`");
}

#[test]
fn a_piped_record_is_answered_before_the_next_comes() {
    let scratch = Scratch::new("event ping { n: int }\naction pong { on ping(n: @n); effect { print @n } }");
    let mut child =
        command(scratch.path(), "run main.dsl --input -").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut stdin, mut lines) = (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()).lines());
    for n in 0..3 {
        writeln!(stdin, r#"{{"concept": "ping", "n": {n}}}"#).unwrap();
        assert_eq!(lines.next().unwrap().unwrap(), n.to_string());
    }
    std::mem::drop(stdin);
    assert!(child.wait().unwrap().success());
}

#[test]
fn a_source_file_is_the_same_however_it_was_saved() {
    let utf16: Vec<u8> = format!("\u{feff}{KITCHEN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let clean = Scratch::new(KITCHEN).run("run main.dsl --trace");
    for saved in [
        format!("\u{feff}{KITCHEN}").into(),
        KITCHEN.replace('\n', "\r\n").into(),
        KITCHEN.replace(' ', "\t").into(),
        utf16,
    ] {
        assert_eq!(Scratch::new(saved).run("run main.dsl --trace"), clean);
    }
    Scratch::new(b"\n# caf\xe9\n").run("check main.dsl").refuses("main.dsl:2: this line is not UTF-8");
}

#[test]
fn a_seed_repeats_its_run() {
    let scratch = Scratch::new("action roll { on started; effect { print \"{random()} {pick(range(0, 1000))}\" } }");
    let roll = |seed| scratch.run(&format!("run main.dsl --seed {seed}")).stdout;
    assert_ne!(roll(1), roll(2));
    insta::assert_snapshot!(roll(1));
}

#[test]
fn the_end_of_a_run_is_summed_up() {
    let program = "event go\naction jam { on go; effect { fail \"stuck\" } }
plan wait-long { steps { emit go; emit go; wait for go; wait until false } }\nstart wait-long";
    Scratch::new(program)
        .run("run main.dsl")
        .prints("")
        .says("`jam` failed 2 times, last with: stuck")
        .says("`wait-long` was at `wait until false` (main.dsl:3)");
}

#[test]
fn a_program_that_does_not_load_fails_the_test_command() {
    let ran =
        Scratch::new("test \"a\" { expect true }").with("bad.dsl", "concept").run("test main.dsl bad.dsl missing.dsl");
    assert!(ran.refuses("cannot read `missing.dsl`").stdout.ends_with("1 passed, 2 failed\n"));
}
