//! The REPL on programs with agents. The transcripts are snapshots, which were read line by line.

use crate::harness::Scratch;

pub const DEPOT: &str = r#"
concept rule { most: int }
object limit: rule(most: 5)
event job { size: int }
event done { size: int }
event hire
agent worker {
  rank: int = 1
  concept tally { n: int = 0 }
  object seen: tally(n: self.rank * 10)
  action work {
    on job(size: @size, sender: @boss)
    when @size <= limit.most
    takes 1s
    effect { set seen.n += @size; emit done(size: @size) to @boss after 2s }
  }
  plan weigh @size: int -> int { steps { wait 3s; return @size * self.rank } }
  action recruit { on hire; effect { emit job(size: 9) to (add worker(rank: self.rank + 5)) } }
}
agent clerk {
  concept tally { papers: int = 0 }
  object seen: tally
  action work { on job; effect { set seen.papers += 1 } }
}
object ann: worker
object bob: worker(rank: 2)
object cy: clerk
action note { on done(size: @size, sender: @who); effect { print "{now} {@who} did {@size}" } }
plan audit @who: worker { steps { do weigh 4 by @who -> @weight; print "{now} {@weight}" } }
"#;

fn session(commands: &[&str]) -> String {
    Scratch::new(DEPOT).transcript("main.dsl", commands)
}

#[test]
fn questions_concern_the_viewed_agent() {
    insta::assert_snapshot!(session(&[
        "emit job(size: 2) to [ann, bob]; start audit bob",
        "agents",
        "why not work",
        "agent bob",
        "why not work",
        "why not note",
        "why",
        "agenda",
        "step 3",
        "why",
        "plans",
        "seen.n",
        "why seen.n",
        "board tally",
        "agents worker",
        "agent cy",
        "show work",
        "show seen",
        "why not work",
        "agent anne",
        "agent main",
        "seen",
        "run",
        "why",
    ]));
}

#[test]
fn views_follow_agents_that_come_and_go() {
    insta::assert_snapshot!(session(&[
        "let @new = add worker(rank: 3); let @size = 4",
        "worker#1.rank",
        "emit hire to bob",
        "step",
        "agent bob/worker#1",
        "why not work",
        "watch seen.n",
        "emit job(size: @size)",
        "break work",
        "back",
        "run",
        "agent @new",
        "self.rank + @size",
        "emit job(size: 1); emit hire",
        "choose 2",
        "remove self; print seen.n",
        "agent @new",
        "emit job(size: 1) to @new",
        "run",
    ]));
}

#[test]
fn a_saved_test_turns_to_the_same_agents() {
    let scratch = Scratch::new(DEPOT);
    let commands = [
        "add worker(rank: 3); emit hire to bob",
        "run",
        "agent ann",
        "agent bob/worker#1",
        "set seen.n = 1",
        "agent worker#1",
        "emit job(size: 2) to cy",
        "run",
        "agent cy",
        "expect seen.papers == 1",
        "save test saved.dsl",
    ];
    let transcript = scratch.transcript("main.dsl", &commands);
    assert!(transcript.contains("saved the test"), "{transcript}");
    insta::assert_snapshot!(scratch.read("saved.dsl"));
    assert_eq!(scratch.run("test saved.dsl").status, 0);
}

#[test]
fn a_run_at_rest_reports_deadlocks_and_lost_messages() {
    let program = "event go { other: agent }\nevent word
        agent shy { plan listen { on go(other: @other); steps { wait for word(sender: @other) } } }
        object a, b, c: shy";
    let commands = ["emit go(other: b) to a; emit go(other: a) to b; emit word to c", "run", "agents"];
    insta::assert_snapshot!(Scratch::new(program).transcript("main.dsl", &commands));
}

#[test]
fn many_agents_are_listed_in_brief() {
    let transcript = session(&["for @i in range(0, 10000) { add clerk }", "agents", "agent clerk#10000", "self"]);
    assert!(transcript.lines().count() < 40 && transcript.ends_with("> self\nclerk#10000\n"), "{transcript}");
    assert!(transcript.contains("and 9974 more agents: 9974 of `clerk`"), "{transcript}");
}

/// The declarations shift every number by which agents, classes, objects and lanes are known.
#[test]
fn looking_going_back_and_reloading_change_no_run() {
    let start =
        "set limit.most = 9; let @new = add worker(rank: 3); emit job(size: 2) to worker; emit hire to [bob, @new]
        start audit @new; start audit ann; emit job(size: 1) to @new after 4s";
    let start = start.replace('\n', ";");
    let printed = |program: &str, commands: &[&str]| {
        let scratch = Scratch::new(DEPOT).with("next.dsl", program);
        let typed =
            |commands: &[&str]| commands.iter().map(|command| format!("echo '{command}'; ")).collect::<String>();
        // The file is replaced once the REPL has read it, which the saved test shows.
        let ran = scratch.shell(&format!(
            "({} for i in $(seq 2000); do [ -f s.dsl ] || sleep 0.02; done; cp next.dsl main.dsl; {}) | opportune repl main.dsl",
            typed(&["save test s.dsl"]),
            typed(&[&[&start[..]], commands, &["run", "agent main", "board worker"]].concat())
        ));
        assert!(!ran.stderr.contains("error") && !ran.stderr.contains("has changed"), "{}", ran.stderr);
        let is_printed = |line: &&str| {
            line.starts_with(|c: char| c.is_ascii_digit()) && line.split(' ').next().unwrap().ends_with('s')
        };
        ran.stdout.lines().filter(is_printed).map(String::from).collect::<Vec<_>>()
    };
    let plain = printed(DEPOT, &[]);
    assert_eq!(plain.len(), 6, "{plain:?}");
    let shifted = format!(
        "record r {{ x: int }}\nagent idler {{ plan p {{ steps {{ do weigh 1 by ann }} }} }}\nobject zed: idler\n{}",
        DEPOT
            .replace("rank: int = 1", "nick: text = \"\"\n  rank: int = 1")
            .replace("event done { ", "event done { late: bool = false, ")
    );
    for steps in ["step 0", "step 2", "step 5", "step 9"] {
        let looking = [steps, "agents", "agent worker#1", "agenda", "why not work", "why", "agent bob"];
        assert_eq!(printed(DEPOT, &looking), plain, "{steps}");
        assert_eq!(printed(&shifted, &[steps, "agent bob", "reload", "reload"]), plain, "{steps}");
    }
    assert_eq!(printed(DEPOT, &["step 4", "agent bob", "back 3", "agent ann"]), plain);
}

#[test]
fn a_reload_reaches_every_agent() {
    insta::assert_snapshot!(session(&[
        "start audit bob; emit job(size: 1) to cy",
        "step 2",
        "agent cy",
        "agent clerk { concept tally { papers: int = 0, clips: int = 7 }; object seen: tally }",
        "show seen",
        "agent clerk { concept tally { clips: int = 7 }; object seen: tally }",
        "agent clerk is worker { }",
        "agent main",
        "plan audit @who: worker { steps { print \"other\" } }",
        "agents",
        "object limit: rule(most: 50)",
        "object dee: worker(rank: 4)",
        "agent dee",
        "seen.n + limit.most",
    ]));
}

#[test]
fn a_program_gains_its_first_agent() {
    let commands = [
        "set c.n = 3; emit e after 1s",
        "agents",
        "agent a { action hear { on e(sender: @s); effect { print \"{@s} {c.n}\" } } }",
        "object x: a",
        "action relay { on e; effect { emit e to x } }",
        "run",
    ];
    let transcript = Scratch::new("concept k { n: int = 0 }\nobject c: k\nevent e").transcript("main.dsl", &commands);
    assert!(transcript.contains("no agents") && transcript.contains("> run\nmain 3\n"), "{transcript}");
}
