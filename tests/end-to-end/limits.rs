//! Past a limit comes a clear refusal. Below it, memory does not grow with the length of a run.

use crate::harness::{Ran, Scratch};

fn effect(statements: &str, options: &str) -> Ran {
    let program = format!(
        "fn deep(@n: int) -> int = if @n == 0 then 0 else 1 + deep(@n - 1)\naction go {{ on started; effect {{ {statements} }} }}"
    );
    Scratch::new(program).run(&format!("run main.dsl {options}"))
}

#[test]
fn runaway_code_is_refused_and_options_raise_the_limits() {
    effect("while true { }", "").refuses("more than 10000000 times");
    effect("print deep(5000)", "").refuses("calls nest more than 1000 deep");
    effect("print deep(50000)", "--max-depth 100000").prints("50000\n");
    effect("print len(range(0, 10_000_000_000))", "").refuses("more than 10000000 elements");
    effect("let @t = \"ab\"; while true { set @t += @t }", "--max-length 1000").refuses("more than 10000 bytes");
    Scratch::new("plan down { steps { do down } }\nstart down")
        .run("run main.dsl")
        .refuses("plans nest more than 1000 deep");
    Scratch::new("plan again { steps { start again } }\nstart again")
        .run("run main.dsl --max-rounds 500")
        .refuses("more than 500 plans were started");
    Scratch::new("action each { on started; when @n in range(0, 200); effect { print @n } }")
        .run("run main.dsl --max-agenda 100")
        .refuses("more than 100 actions are waiting");
}

#[test]
fn deep_nesting_is_refused_and_never_overflows_the_stack() {
    let nested =
        |open: &str, close: &str, depth: usize| format!("print {}1{}", open.repeat(depth), close.repeat(depth));
    effect(&nested("(", ")", 900), "").prints("1\n");
    effect(&nested("1 + ", "", 900), "").prints("901\n");
    for (open, close) in
        [("(", ")"), ("[", "]"), ("1 + ", ""), ("- ", ""), ("not ", ""), ("\"{", "}\""), ("if true then 1 else ", "")]
    {
        effect(&nested(open, close, 100_000), "").refuses("deep");
    }
    for tail in [" + 1", "[0]"] {
        effect(&nested("(", &format!("{})", tail.repeat(500)), 400), "").refuses("levels deep");
    }
    effect(&format!("{}{}", "if true { ".repeat(100_000), "}".repeat(100_000)), "").refuses("levels deep");
}

#[test]
fn a_line_that_never_ends_is_refused() {
    let scratch = Scratch::new("event ping { n: int }");
    scratch.shell("yes | tr -d '\\n' | opportune run main.dsl --input -").refuses("longer than 16 MiB");
    scratch.shell("(echo n; yes | tr -d '\\n') | opportune run main.dsl --input ping=-").refuses("longer than 16 MiB");
    scratch.run("check /dev/zero").refuses("larger than 64 MiB");
}

/// The run's peak memory in MiB, read while it waits for the end of its input.
#[cfg(target_os = "linux")]
fn peak_memory(program: &str, records: usize) -> usize {
    use std::io::{BufRead, BufReader, BufWriter, Write};
    use std::process::Stdio;
    let scratch =
        Scratch::new(format!("event last\naction close {{ on last; effect {{ print \"done\" }} }}\n{program}"));
    let mut run = crate::harness::command(scratch.path(), "run main.dsl --input -");
    let mut child = run.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let mut stdin = BufWriter::new(child.stdin.take().unwrap());
    (0..records).for_each(|n| writeln!(stdin, r#"{{"concept": "ping", "n": {n}, "text": "text {n}"}}"#).unwrap());
    writeln!(stdin, r#"{{"concept": "last"}}"#).and_then(|()| stdin.flush()).unwrap();
    assert_eq!(BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap(), "done");
    let status = std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
    std::mem::drop(stdin);
    assert!(child.wait().unwrap().success());
    let kib = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap().trim_end_matches("kB").trim();
    kib.parse::<usize>().unwrap() / 1024
}

#[test]
#[cfg(target_os = "linux")]
fn a_long_stream_runs_in_flat_memory() {
    let program = "event ping { n: int, text: text }
concept note { key n: int, words: [text], seen: bool = false }
concept switch { on: bool = false }
object gate: switch
action file { on ping(n: @n, text: @t); effect { add note(n: @n, words: [@t, \"{@n}\"]) until note(n: @n + 5) } }
action see { when @note: note(seen: false) and not note(n: -1); expires 1h; effect { set @note.seen = true } }
action starved { when gate.on and note(); effect { } }
action tick @n: int { effect { } }
plan brief { on ping(n: @n); steps { race { wait 1h; do tick @n; focus see } } }
plan listen { steps { while true { wait for ping(text: @_text) } } }
plan deaf { steps { wait for ping(n: -1) } }
start listen
start deaf";
    let (short, long) = (peak_memory(program, 30_000), peak_memory(program, 300_000));
    assert!(long < short + 12, "{short} MiB grew to {long} MiB");
}

#[test]
#[cfg(target_os = "linux")]
fn a_list_built_in_a_loop_keeps_only_its_last_form() {
    let program = "event ping { n: int, text: text }
action build { on ping; effect { let @l = []; while len(@l) < 8000 { set @l += [len(@l)] } } }";
    assert!(peak_memory(program, 1) < 100);
}
