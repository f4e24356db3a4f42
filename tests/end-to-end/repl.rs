//! Sessions through a pipe. The transcripts are snapshots, which were read line by line.

use crate::harness::Scratch;

pub const PLANT: &str = r#"
concept tank { key id: int, level: int = 0, open: bool = false }
concept crew { free: bool = true }
object north: tank(id: 1, level: 80)
object south: tank(id: 2, level: 20)
object shift: crew
event reading { tank: tank, level: int }
event leak { tank: tank }

action record { on reading(tank: @t, level: @l); effect { set @t.level = @l } }
action upkeep at @t: tank { }
action drain at @t is upkeep {
  when @t: tank(open: false, level: @l) and @l > 50
  priority @l
  effect { set @t.open = true; print "draining {@t}" }
}
action mend at @t is upkeep {
  on leak(tank: @t)
  when @t.level > 10
  needs shift.free
  takes 5s
  effect { print "mending {@t}" }
}
action inspect at @t is upkeep { on leak(tank: @t); after 3s; expires 10s; effect { print "inspecting {@t}" } }
action paint { on request; effect { print "painting" } }
plan emergency { on request; on never; steps { focus only mend lasting 20s; do paint } }
event never
"#;

fn session(program: &str, commands: &[&str]) -> String {
    Scratch::new(program).transcript("main.dsl", commands)
}

#[test]
fn why_not_gives_each_kind_of_answer() {
    insta::assert_snapshot!(session(
        PLANT,
        &[
            "why not mend",
            "why not paint",
            "why not drain at south",
            "why not drain at north",
            "set south.level = 60",
            "why not drain at south",
            "set south.level = 5",
            "why not drain at south",
            "emit leak(tank: south)",
            "why not mend at south",
            "why not inspect",
            "step",
            "why not drain at north",
            "set shift.free = false; emit leak(tank: north)",
            "why not mend at north",
            "set shift.free = true; set south.level = 70; start emergency",
            "why not drain at south",
            "agenda",
            "step",
            "run for 15s",
            "why not inspect at north",
            "why not mend at north",
        ]
    ));
}

#[test]
fn why_follows_causes_back_to_their_start() {
    let scratch = Scratch::new(PLANT).with("readings.csv", "at,tank,level\n2,2,30\n4,2,90\n");
    insta::assert_snapshot!(scratch.transcript(
        "main.dsl --input reading=readings.csv --time-field at",
        &["why", "why south.level", "run", "why", "why south.open", "back 2", "why south.level", "step", "why south"]
    ));
}

#[test]
fn questions_show_values_and_matches() {
    insta::assert_snapshot!(session(
        PLANT,
        &[
            "north.level * 2",
            "@t: tank(level: @l) and @l > 10",
            "tank(level: 999)",
            "let @mine = add tank(id: 3, level: 7)",
            "@mine",
            "show @mine",
            "board tank",
            "board",
            "show mend",
            "for @t: tank {\n  print @t.id\n}",
            "expect printed \"1\", \"2\", \"3\"",
            "expect next drain at north rated 80",
            "expect north.level < 10",
        ]
    ));
}

#[test]
fn plans_show_guards_and_alternatives() {
    let program = r#"
concept road { open: bool = true }
object bridge: road
action travel { on request }
plan by-bridge is travel { priority 10; steps { wait 5s needs bridge.open; fail "flooded" } }
plan by-ferry is travel { priority 5; steps { wait 9s } }
plan by-foot is travel { steps { wait 60s } }
plan trip { weight 2; steps { print "off"; all { do travel within 2min; focus by-ferry weight 0.01 lasting 1s }; print "there" } }
start trip
"#;
    insta::assert_snapshot!(session(
        program,
        &[
            "plans",
            "why not by-foot",
            "step",
            "set bridge.open = false",
            "plans",
            "set bridge.open = true",
            "break end by-bridge",
            "run",
            "plans",
            "why not by-bridge",
            "run",
            "plans",
        ]
    ));
}

const COUNTER: &str = "
concept counter { n: int = 0 }
object c: counter
action count { when c.n < 1000 and @c: counter(n: @_n); takes 1s; effect { set c.n += 1 } }
action cheer { when c.n == 7; priority 1; effect { print \"seven, {pick(range(0, 1000))}\" } }
";

#[test]
fn breakpoints_watches_and_choices() {
    insta::assert_snapshot!(session(
        COUNTER,
        &[
            "break cheer",
            "break when c.n >= 10",
            "watch c.n / 4 > 1",
            "break",
            "run",
            "agenda",
            "choose 2",
            "why",
            "run",
            "delete 2",
            "delete all",
            "goto 7",
            "step",
            "goto 7",
            "set c.n = 998",
            "run",
        ]
    ));
}

#[test]
fn no_error_ends_the_session_or_changes_the_run() {
    let program = format!(
        "{COUNTER}action crash {{ when c.n == 3; priority 5; effect {{ set c.n = 50; print 1 / (c.n - 50) }} }}"
    );
    insta::assert_snapshot!(session(
        &program,
        &[
            "stpe",
            "back",
            "goto soon",
            "board countr",
            "why not chear",
            "c.m",
            "choose 9",
            "break 1 + 1",
            "delete 4",
            "save test notes.txt",
            "if true { set c.n = 5; print [1][4] }",
            "c.n",
            "run",
            "c.n",
            "set c.n = 999",
            "run",
        ]
    ));
}

/// Types `before`, replaces the program, and gives what `reload` and the commands after it say.
fn reloaded(program: &str, before: &str, edited: &str, after: &str) -> String {
    let scratch = Scratch::new(program).with("edited.dsl", edited).with("before", before).with("after", after);
    let script = r#"
        coproc opportune repl main.dsl 2>&1
        exec 3<&"${COPROC[0]}" 4>&"${COPROC[1]}"
        { cat before; printf '\n"~~~"\n'; } >&4
        while read -r line <&3 && [ "$line" != '"~~~"' ]; do :; done
        cp edited.dsl main.dsl
        { echo reload; cat after; printf '\nquit\n'; } >&4
        cat <&3"#;
    scratch.shell(script).stdout
}

#[test]
fn reload_keeps_the_blackboard_and_the_agenda() {
    let edited = PLANT
        .replace("open: bool = false", "open: bool = false, colour: text = \"grey\"")
        .replace("mending {@t}", "patching {@t}")
        + "object east: tank(id: 4, level: 99)";
    let before = "step\nlet @t = add tank(id: 3, level: 33)\nemit leak(tank: @t)";
    insta::assert_snapshot!(reloaded(PLANT, before, &edited, "board tank\n@t.level\nrun\nback 9\nback"));
}

#[test]
fn a_reload_that_cannot_be_taken_loses_nothing() {
    let changes = [
        (
            PLANT
                .replace("free: bool = true", "free: bool = true, size: int")
                .replace("shift: crew", "shift: crew(size: 1)"),
            None,
        ),
        (PLANT.replace("event leak {", "event leak {{"), Some("never closed")),
        (format!("{PLANT}concept note {{ body: int }}"), Some("`body`")),
        (format!("{PLANT}concept note {{ body: text, author: text }}"), Some("`author`")),
        (format!("{PLANT}concept note {{ key body: text }}"), Some("key")),
        (PLANT.into(), Some("`note`")),
    ];
    let program = format!("{PLANT}concept note {{ body: text }}");
    for (edited, problem) in changes {
        let before = if problem.is_some() { "add note(body: \"a\"); add note(body: \"a\")" } else { "" };
        let said = reloaded(&program, before, &edited, "count(note())\nshift.size\nstep");
        match problem {
            Some(problem) => assert!(said.contains(problem) && said.contains("nothing was changed\n2\n"), "{said}"),
            None => assert!(said.contains("reloaded\n") && said.contains("\n1\n"), "{said}"),
        }
        assert!(said.contains("draining north"), "{said}");
    }
}

#[test]
fn declarations_can_be_typed() {
    insta::assert_snapshot!(session(
        PLANT,
        &[
            "fn total() -> int = sum(@t.level for @t: tank)",
            "total()",
            "action report {\n  when total() > 50\n  priority 500\n  effect { print total() }\n}",
            "action report { when total() > 50; priority 500; effect { print \"all: {total()}\" } }",
            "action broken { effect { print nothing } }",
            "step",
            "reload",
            "show report",
        ]
    ));
}

#[test]
fn a_session_is_saved_as_a_test_that_passes() {
    let scratch = Scratch::new(PLANT).with("readings.csv", "at,tank,level\n2,2,30\n9,2,90\n");
    let commands = [
        "step",
        "expect north.open",
        "emit leak(tank: north)",
        "break inspect",
        "run",
        "set north.level = 0",
        "run",
        "save test saved.dsl",
        "save test saved.dsl",
    ];
    scratch.transcript("main.dsl --input reading=readings.csv --time-field at", &commands);
    insta::assert_snapshot!(scratch.read("saved.dsl"));
    assert!(scratch.run("test saved.dsl").stdout.contains("2 passed"));
}

#[test]
fn a_pipe_gets_no_prompt_and_no_colour() {
    let scratch = Scratch::new(PLANT);
    scratch
        .shell("printf 'north.level\\r\\n\\r\\n# a note\\r\\nsouth.level' | opportune repl main.dsl")
        .prints("80\n20\n");
    assert!(!scratch.transcript("main.dsl", &["agenda", "step", "why", "nonsense +"]).contains('\x1b'));
    scratch.run("repl main.dsl --input -").refuses("records must come from a file");
}

const JOBS: &str = r#"
concept job { done: bool = false, size: int = 1 }
object j: job(size: 2)
action work @j: job { takes 10s; effect { print "work" } }
plan go @j: job { when @j: job(done: false); steps { do work @j within 1min; set @j.done = true } }
"#;

#[test]
fn why_not_tells_how_plans_ended() {
    let program = format!(
        r#"{}
        plan early {{ steps {{ fail "at once" }} }}
        plan late {{ steps {{ wait 1s; fail "bad" }} }}
        action fetch {{ on request }}
        action walk is fetch {{ priority 1; effect {{ }} }}
        action ride is fetch {{ effect {{ }} }}
        plan errand {{ steps {{ do fetch }} }}
        action jam {{ when j.size > 0; once; effect {{ fail "stuck" }} }}
        start early; start late; start errand"#,
        JOBS.replace("1min", "5s")
    );
    let questions = ["early", "late", "go", "ride", "walk", "jam"].map(|action| format!("why not {action}"));
    let commands: Vec<&str> =
        ["step 3", "why not work", "run"].into_iter().chain(questions.iter().map(String::as_str)).collect();
    insta::assert_snapshot!(session(&program, &commands));
}

#[test]
fn an_edited_plan_takes_up_its_work_again() {
    let edited = JOBS.replace("1min", "2min").replace("size: 2", "size: 3").replace("work", "toil");
    insta::assert_snapshot!(reloaded(JOBS, "step 2\nbreak work", &edited, "run\nj.done"));
}

#[test]
fn objects_can_be_named_by_number_in_brackets_and_in_a_saved_test() {
    let scratch = Scratch::new("concept job { done: bool = false }");
    let commands = [
        "add job(); add job()",
        "if true { set job#3.done = true }",
        "expect job#3.done and not job#2.done",
        "save test main.dsl",
    ];
    assert!(scratch.transcript("main.dsl", &commands).contains("saved the test"));
    assert!(scratch.read("main.dsl").contains("@job-3 = [@each-one for @each-one: job][1]"));
    assert!(scratch.run("test main.dsl").stdout.contains("1 passed, 0 failed"));
}

#[test]
fn counts_and_places_are_true() {
    let program = "concept c { n: int = 0 }\nobject x: c
        action count { when c(n: @n) and @n < 300; effect { set x.n += 1 } }
        action slip { when x.n == 300; effect { fail \"slipped\" } }";
    insta::assert_snapshot!(session(
        program,
        &[
            "step 150",
            "goto 10",
            "goto 200",
            "step -1",
            "run for -1s",
            "run",
            "fn f() -> int = nonsense",
            "fn g(@n: int) -> int = [1][@n]",
            "g(3)",
        ]
    ));
}
