//! External actions in the REPL.

use crate::harness::Scratch;

const ASKER: &str = "action ask @n: int -> int { external }
event ping { n: int }
plan relay { on ping(n: @n); steps { try { do ask @n -> @r within 1min; print \"got {@r}\" } else @why { print @why } } }
plan hurried { steps { try { do ask 0 within 50ms } else @why { print @why } } }
";
/// Doubles its number and logs the call. It fails on 7, and hangs on 0.
const TOOL: &str = "read -r call; n=$(echo \"$call\" | tr -dc 0-9)
[ $n = 0 ] && exec sleep 600; echo $n >>calls; [ $n = 7 ] && exit 1; echo $((n * 2))";

fn session(commands: &[&str]) -> (Scratch, String) {
    let scratch = Scratch::new(ASKER).with("tool", TOOL);
    let transcript = scratch.transcript("main.dsl --tool ask='sh tool'", commands);
    (scratch, transcript)
}

#[test]
fn going_back_and_forth_calls_no_tool_again() {
    let (scratch, transcript) = session(&[
        "emit ping(n: 1)",
        "run",
        "emit ping(n: 2)",
        "run",
        "goto 0",
        "run",
        "why not ask",
        "goto 2",
        "goto 0",
        "step 2",
        "run for 0.000001s",
        "run",
        "goto 0",
        "step 2",
        "print \"a new course, with a call out\"",
        "run",
    ]);
    assert_eq!(scratch.read("calls"), "1\n2\n", "{transcript}");
    assert_eq!((transcript.matches("got 2").count(), transcript.matches("got 4").count()), (4, 2), "{transcript}");
}

#[test]
fn a_call_on_a_new_course_is_made() {
    let (scratch, transcript) = session(&["emit ping(n: 1)", "run", "goto 0", "print 1", "run"]);
    assert_eq!(scratch.read("calls"), "1\n1\n", "{transcript}");
}

#[test]
fn a_new_external_action_needs_a_tool() {
    let (_, transcript) = session(&["action other { external }"]);
    assert!(transcript.contains("`other` is external, with no tool") && transcript.contains("nothing was changed"));
}

#[test]
fn a_saved_test_has_stubs_in_place_of_the_tool() {
    let commands = ["emit ping(n: 1)", "run", "emit ping(n: 7)", "run", "start hurried", "run", "save test saved.dsl"];
    let (scratch, transcript) = session(&commands);
    assert!(transcript.contains("within\n") && transcript.contains("saved the test"), "{transcript}");
    let saved = scratch.read("saved.dsl");
    assert!(
        ["stub ask = 2 after", "stub ask { fail", "\"got 2\"", "\"within\""].iter().all(|part| saved.contains(part)),
        "{saved}"
    );
    assert_eq!(scratch.run("test saved.dsl").status, 0);
}

#[test]
fn a_stub_outlives_a_reload_while_it_fits() {
    let commands = [
        "stub ask = @n + 1",
        "concept one",
        "concept two",
        "emit ping(n: 1); run",
        "action ask @m: int -> int { external }",
    ];
    let transcript = Scratch::new(ASKER).transcript("main.dsl", &commands);
    assert!(transcript.contains("got 2") && transcript.contains("`stub ask = @n + 1` is dropped"), "{transcript}");
}
