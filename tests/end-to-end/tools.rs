//! External actions, carried out by programs.

use crate::harness::{BINARY, Ran, Scratch, finish, root};
use crate::live::{Live, eventually, record};
use rustix::process::Signal;

/// Each `ping` makes a call, which a `drop` stops.
const ASKER: &str = "action ask @n: int -> int { external }
event ping { n: int }; event drop { n: int }; event quit { n: int }; event hang { n: int }
plan relay { on ping(n: @n); steps { try { do ask @n -> @r; print @r } else @why { print \"{@n}: {@why}\" } } }
action cancel { on drop(n: @n); effect { for @call: ask(n: @n) { stop @call } } }
action leave { on quit(n: @n); effect { print 1 / @n; halt } }
action loop { on hang; effect { for @a in range(0, 1000000) { for @b in range(0, 1000000) { } } } }
";
/// Starts a child, and another in a process group of its own, then lists all three and hangs.
const FAMILY: &str = "sleep 600 & echo $! $$ >ids; timeout 600 sleep 600 & echo $! >>ids; mv ids family; wait";
const NUMBER: &str = "read -r call; n=$(echo \"$call\" | tr -dc 0-9)";

fn with_tool(script: &str) -> Scratch {
    Scratch::new(ASKER).with("tool", script)
}

fn pings(scratch: Scratch, count: usize, options: &str) -> Ran {
    let input: String = (1..=count).map(|n| record("ping", n)).collect();
    scratch.with("in.jsonl", input).run(&format!("run main.dsl --input in.jsonl {options}"))
}

fn await_family(scratch: &Scratch) {
    eventually("the tool's start", || scratch.path().join("family").exists());
}

/// An orphan that was killed may stay listed, as a zombie, until `init` gets to it.
fn await_no_family(scratch: &Scratch) {
    let ids = scratch.read("family").split_whitespace().collect::<Vec<_>>().join(",");
    eventually("the end of all its processes", || {
        scratch.shell(&format!("ps -o stat= -p {ids},$$")).stdout.lines().filter(|state| !state.contains('Z')).count()
            == 1
    });
}

#[test]
fn parameters_go_out_as_one_line_and_the_result_comes_back_typed_with_no_shell() {
    let program = r#"record query { q: text, tags: [text], patience: time }
action echo @q: text with @tags: [text] for @patience: time -> query { external }
action note @q: text { external }
plan p { steps { do echo "$(touch x)\n\"é" with (["a"]) for 2s -> @r; print @r.q; do note "a" } }
start p"#;
    let scratch = Scratch::new(program);
    scratch.run(r#"run main.dsl --tool 'echo=tee "a $b;>c"' --tool note='echo not json'"#).prints("$(touch x)\n\"é\n");
    assert_eq!(scratch.read("a $b;>c"), "{\"q\":\"$(touch x)\\n\\\"é\",\"tags\":[\"a\"],\"patience\":2}\n");
}

#[test]
fn calls_run_side_by_side_while_reasoning_goes_on() {
    // No call can end before all three have begun, and the test has seen the agent work meanwhile.
    let script = format!("{NUMBER}; touch $n; until [ -e 1 -a -e 2 -a -e 3 -a -e go$n ]; do sleep 0.01; done; echo $n");
    for time in ["", "--realtime"] {
        let scratch = with_tool(&script);
        let mut run = Live::start(&scratch, &format!("--input - --tool ask='sh tool' {time}"));
        run.send(&[1, 2, 3, 4].map(|n| record("ping", n)).concat()).send(&record("drop", 4)).expect("4: stopped");
        for n in [3, 1, 2] {
            scratch.shell(&format!("touch go{n}"));
            run.expect(&n.to_string());
        }
        run.close().prints("");
    }
}

#[test]
fn the_clock_follows_real_time_only_while_a_call_is_out_even_if_the_agenda_is_busy() {
    let program = "action nap { external }\nevent spin\nconcept napping
action churn { on spin; when napping(); priority -1; effect { emit spin } }
plan p { steps { wait 1d; let @n = add napping(); emit spin; do nap; remove @n; print now >= 1d + 100ms and now < 1d + 1h; wait 1d } }
start p";
    Scratch::new(program).run("run main.dsl --tool nap='sleep 0.1'").prints("true\n");
}

#[test]
fn a_failure_or_a_bad_result_fails_the_step_with_the_reason() {
    for (script, reason) in [
        ("echo 7; echo no route >&2; exit 3", "`ask` exited with status 3: no route\n"),
        ("seq 1000000 >&2; exit 1", "999999\n1000000\n"),
        ("kill -SEGV $$", "`ask` was ended by signal 11\n"),
        ("echo '\"7\"'", "the result of `ask` does not fit: this must be an `int`, but it is the text \"7\"\n"),
        ("true", "but it is empty\n"),
        ("echo 7 8", "the result of `ask` is not JSON: trailing characters at line 1 column 3 of \"7 8\"\n"),
        ("printf '\\377'", "of \"\u{fffd}\"\n"),
        ("yes", "the result of `ask` is larger than 16 MiB, the most that one may be\n"),
    ] {
        let ran = pings(with_tool(script), 1, "--tool ask='sh tool'");
        assert!(ran.status == 0 && ran.stdout.ends_with(reason) && ran.stdout.len() < 600, "{script}: {ran:?}");
    }
}

#[test]
fn a_tool_need_not_read_its_arguments() {
    let program = "action send @list: [int] -> int { external }
plan p { steps { do send (range(0, 100000)) -> @r; print @r; try { do wait-on (range(0, 100000)) within 50ms } else @why { print @why } } }
action wait-on @list: [int] { external }\nstart p";
    for kind in ["--tool", "--tool-server"] {
        Scratch::new(program)
            .run(&format!("run main.dsl --tool send='echo 7' {kind} wait-on='sleep 600'"))
            .prints("7\nwithin\n");
    }
}

#[test]
fn a_wrong_binding_is_refused_before_the_first_cycle() {
    let scratch = Scratch::new(format!("{ASKER}action hello {{ on started; effect {{ print 1 }} }}")).with("plain", "");
    for (options, status, message) in [
        ("", 1, "`ask` is external, with no tool; bind it as in --tool ask="),
        ("--tool aks=cat", 1, "the program has no such external action; did you mean `ask`?"),
        ("--tool ask=cat --tool-server ask=cat", 1, "`ask` is given two tools"),
        ("--tool ask=no-such-program", 1, "cannot run `no-such-program`, the tool of `ask`: there is no such program"),
        ("--tool ask=./plain", 1, "the file is not executable"),
        ("--tool ask", 2, "write it as in"),
        ("--tool ask=", 2, "the command is empty"),
        ("--tool \"ask=sh 'x\"", 2, "never closed"),
    ] {
        let ran = scratch.run(&format!("run main.dsl {options}"));
        assert_eq!((ran.says(message).status, ran.stdout.as_str()), (status, ""));
    }
}

#[test]
fn a_stopped_timed_out_or_finished_call_leaves_no_process() {
    let scratch = with_tool(FAMILY);
    let mut run = Live::start(&scratch, "--input - --tool ask='sh tool'");
    run.send(&record("ping", 1));
    await_family(&scratch);
    run.send(&record("drop", 1)).expect("1: stopped");
    await_no_family(&scratch);

    let scratch = with_tool(FAMILY).with("main.dsl", ASKER.replace("{ external }", "{ external; within 1s }"));
    let mut run = Live::start(&scratch, "--input - --tool ask='sh tool'");
    run.send(&record("ping", 1)).expect("1: within");
    await_no_family(&scratch);

    let scratch = with_tool("sleep 600 & echo $! >family; echo 7");
    let mut run = Live::start(&scratch, "--input - --tool ask='sh tool'");
    run.send(&record("ping", 1)).expect("7");
    await_no_family(&scratch);
}

#[test]
fn no_end_of_a_run_leaves_a_process() {
    type End = fn(&mut Live);
    let endings: [(i32, End); 6] = [
        (0, |run| _ = run.send(&record("quit", 1))),
        (1, |run| _ = run.send(&record("quit", 0))),
        (130, |run| run.signal(Signal::INT)),
        (-1, |run| run.signal(Signal::TERM)),
        (-1, |run| run.signal(Signal::HUP)),
        (130, |run| {
            run.send(&record("hang", 0));
            for _ in 0..2 {
                std::thread::sleep(std::time::Duration::from_millis(200));
                run.signal(Signal::INT);
            }
        }),
    ];
    std::thread::scope(|scope| {
        for kind in ["--tool", "--tool-server"] {
            for (status, end) in endings {
                scope.spawn(move || {
                    let scratch = with_tool(FAMILY);
                    let mut run = Live::start(&scratch, &format!("--input - {kind} ask='sh tool'"));
                    run.send(&record("ping", 1));
                    await_family(&scratch);
                    end(&mut run);
                    assert_eq!(run.wait().status, status);
                    await_no_family(&scratch);
                });
            }
        }
    });
    let chatty = format!("{ASKER}action talk {{ on every 5ms; effect {{ print 1 }} }}");
    let scratch = with_tool(FAMILY).with("main.dsl", chatty).with("in.jsonl", record("ping", 1));
    let line =
        "opportune run main.dsl --input in.jsonl --tool ask='sh tool' | until [ -e family ]; do sleep 0.01; done";
    scratch.shell(&format!("set -o pipefail; {line}")).prints("");
    await_no_family(&scratch);
}

#[test]
fn the_calls_before_a_bad_record_are_seen_through() {
    let scratch = with_tool("sleep 0.1; echo 7").with("in.jsonl", record("ping", 1) + "{\n");
    for time in ["", "--realtime"] {
        let ran = scratch.run(&format!("run main.dsl --input in.jsonl --tool ask='sh tool' {time}"));
        assert_eq!(ran.refuses("in.jsonl:2:").stdout, "7\n");
    }
}

#[test]
fn calls_past_the_cap_wait_and_hold_up_the_input() {
    let script = format!("{NUMBER}; mkdir lock || exit; sleep 0.01; rmdir lock; echo $n");
    let program = ASKER.replace("print @r }", "print \"{@r} {count(ask()) <= 2}\" }");
    for time in ["", "--realtime"] {
        pings(with_tool(&script).with("main.dsl", &program), 10, &format!("--tool ask='sh tool' --max-calls 1 {time}"))
            .prints(&(1..=10).map(|n| format!("{n} true\n")).collect::<String>());
    }
}

#[test]
fn a_long_lived_tool_answers_in_any_order_hears_cancellations_and_is_restarted() {
    let scratch = with_tool(
        r#"echo start >>log
while read -r line; do
  echo "$line" >>log
  case $line in
    *'"n":2}'*) printf '{"id": 2, "result": 20}\n\n{"id": 99, "result": 0}\n{"id": 1, "error": "no"}\n' ;;
    *cancel*) echo '{"id": 3, "result": 30}' ;;
    *'"n":4}'*) echo boom >&2; exit 9 ;;
    *'"n":5}'*) echo hello ;;
    *'"n":6}'*) echo '{"id": 6, "result": 60}' ;;
  esac
done
echo end >>log"#,
    );
    let mut run = Live::start(&scratch, "--input - --tool-server ask='sh tool'");
    run.send(&record("ping", 1)).send(&record("ping", 2));
    let mut both = [run.line(), run.line()];
    both.sort();
    assert_eq!(both, ["1: no", "20"]);
    run.send(&record("ping", 3)).send(&record("drop", 3)).expect("3: stopped");
    run.send(&record("ping", 4)).expect("4: `ask` exited with status 9: boom");
    assert!(run.send(&record("ping", 5)).line().starts_with("5: `ask` wrote \"hello\", which is no JSON object"));
    run.send(&record("ping", 6)).expect("60");
    run.close().prints("");
    let call = |n| format!("{{\"id\":{n},\"action\":\"ask\",\"arguments\":{{\"n\":{n}}}}}\n");
    let first = [1, 2, 3].map(call).concat() + "{\"id\":3,\"cancel\":true}\n" + &call(4);
    assert_eq!(scratch.read("log"), format!("start\n{first}start\n{}start\n{}end\n", call(5), call(6)));
}

#[test]
fn the_tool_agent_prices_its_parts_with_the_real_scripts() {
    let ran = finish(std::process::Command::new(root().join("examples/tool-agent/run")).env("OPPORTUNE", BINARY));
    let summary = "bolt costs 0.5\nnut costs 0.25\ngear costs 12\nbelt costs 7.5\ntotal 20.25, with 0 credits left\n";
    assert!(ran.status == 0 && ran.stderr.is_empty() && ran.stdout.ends_with(summary), "{ran:#?}");
    for line in ["gear: attempt 1 failed: `quote` exited with status 1: 503", "belt: attempt 2 failed: timed out"] {
        assert!(ran.stdout.contains(line), "{}", ran.stdout);
    }
}

#[test]
fn catching_up_with_a_backlog_times_no_call_out() {
    // The process is stopped for longer than the call may take, so the call is made by a clock that is far behind.
    let program = "action nap { external }
plan p { steps { print \"ready\"; wait 200ms; try { do nap within 1500ms; print \"done\" } else @why { print @why } } }\nstart p";
    let scratch = Scratch::new(program);
    let mut run = Live::start(&scratch, "--realtime --tool nap='sleep 0.05'");
    run.expect("ready").signal(Signal::STOP);
    std::thread::sleep(std::time::Duration::from_secs(2));
    run.signal(Signal::CONT);
    run.wait().prints("done\n");
}
