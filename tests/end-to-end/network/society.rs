//! A society does over the network what it does in one process.

use super::{Client, JETSTREAM, Process, Server};
use crate::harness::Scratch;

const TOUR: &str = include_str!("tour.dsl");

#[test]
#[ignore = "needs nats-server"]
fn every_kind_of_letter_has_the_effect_that_it_has_in_one_process() {
    let facts = r#"{"concept": "setting", "name": "volume", "level": 7}"#;
    let (scratch, server) = (Scratch::new(TOUR).with("facts.jsonl", facts), Server::new(JETSTREAM));
    let alone = scratch.run("run main.dsl --facts facts.jsonl");
    assert!(alone.stdout.contains("began at 7") && alone.stdout.ends_with("near is gone\n"), "{alone:#?}");
    // Each run after the first also shows that it gets nothing of the last.
    for (main, others) in
        [("main", &["near", "far"][..]), ("main", &["worker"]), ("main,far", &["near"]), ("agent", &[])]
    {
        let others: Vec<_> =
            others.iter().map(|agents| Process::start(&scratch, &server, &format!("--host {agents}"))).collect();
        let ran = Process::start(&scratch, &server, &format!("--host {main} --facts facts.jsonl")).end();
        ran.prints(&alone.stdout).says("2 messages could not be delivered");
        others.into_iter().for_each(|other| _ = other.end().prints(""));
        assert_eq!(Client::new(&server).streams(), ["opportune_default"]);
    }
}

#[test]
#[ignore = "needs nats-server"]
fn a_change_from_the_input_reaches_all_in_order_with_the_messages() {
    let program = r#"
        concept setting { key name: text, level: int }
        object volume: setting(name: "volume", level: 0)
        event look
        agent meter { action show { on look; effect { print volume.level } } }
        object m: meter
        action tell { on changed setting; effect { emit look to m } }
    "#;
    let input: String =
        (1..=3).map(|n| format!("{{\"concept\": \"setting\", \"name\": \"volume\", \"level\": {n}}}\n")).collect();
    let (scratch, server) = (Scratch::new(program).with("input.jsonl", input), Server::new(JETSTREAM));
    let main = Process::start(&scratch, &server, "--host main --input input.jsonl");
    main.reaches("waiting for a process to host `m`");
    Process::start(&scratch, &server, "--host m").end().prints("1\n2\n3\n");
    main.end().prints("");
}

#[test]
#[ignore = "needs nats-server"]
fn halt_ends_every_process_after_what_was_sent_before() {
    let program = r#"
        event word { n: int }
        agent speaker {
          plan speak { steps { wait for word; emit word(n: 1) to listener; emit word(n: 2) to listener; wait 1ms; halt } }
          start speak
        }
        agent listener {
          action hear { on word(n: @n); effect { print @n } }
          plan idle { steps { emit word(n: 0) to speaker; wait 1h } }
          start idle
        }
        object s: speaker
        object l: listener
        object absent: agent
    "#;
    let (scratch, server) = (Scratch::new(program), Server::new(JETSTREAM));
    let [main, speaker, listener] =
        ["main", "s", "l"].map(|agent| Process::start(&scratch, &server, &format!("--host {agent}")));
    listener.end().prints("1\n2\n");
    speaker.end().prints("").says("the run ended before any process hosted `absent`");
    main.end().prints("");
}

#[test]
#[ignore = "needs nats-server"]
fn a_timer_anywhere_keeps_all_alive_but_a_tick_does_not() {
    let program = r#"
        event beat
        event late
        agent sleeper {
          plan nap { steps { wait 1s; emit late to main } }
          start nap
          action pulse { on every 50ms; effect { emit beat to main } }
        }
        object s: sleeper
        action ignore { on beat; effect { } }
        action hear { on late; effect { print now >= 1s } }
    "#;
    let (scratch, server) = (Scratch::new(program), Server::new(JETSTREAM));
    let [main, sleeper] = ["main", "s"].map(|agent| Process::start(&scratch, &server, &format!("--host {agent}")));
    main.end().prints("true\n");
    sleeper.end().prints("");
}

#[test]
#[ignore = "needs nats-server"]
fn another_program_and_a_second_host_are_refused() {
    let program = "agent worker\nobject w: worker\nplan hello { steps { print \"up\" } }\nstart hello\n";
    let (scratch, server) = (Scratch::new(program), Server::new(JETSTREAM));
    let main = Process::start(&scratch, &server, "--host main");
    main.reaches("up");
    let other = Scratch::new(program.replace("up", "down"));
    Process::start(&other, &server, "--host w")
        .end()
        .refuses("hosts `main` in the society `default` runs a different program");
    Process::start(&scratch, &server, "").end().refuses("already hosts `main`");
    Process::start(&other, &server, "--society other").end().prints("down\n");
    let elsewhere = Scratch::new(program.replace('\n', "\r\n"));
    Process::start(&elsewhere, &server, "--host w").end().prints("");
    main.end().prints("up\n");
    Process::start(&scratch, &Server::new(""), "").end().refuses("has no JetStream");
}

#[test]
#[ignore = "needs nats-server"]
fn the_example_in_the_docs_runs() {
    let page = |name: &str| std::fs::read_to_string(crate::harness::root().join("docs").join(name)).unwrap();
    let (agents, network, server) = (page("agents.md"), page("network.md"), Server::new(JETSTREAM));
    let shop = agents.split_once("```dsl shop.dsl").unwrap().1.split_once("```").unwrap().0;
    let scratch = Scratch::new("").with("shop.dsl", shop.replace("speed: 20s", "speed: 20ms"));
    let lines = network.lines().filter_map(|line| line.strip_prefix("opportune ")).map(|line| {
        let line = line.trim_end_matches('&').replace("nats://127.0.0.1:4222", &server.url());
        Process::of(&mut crate::harness::command(scratch.path(), &line))
    });
    let [cook, main] = lines.collect::<Vec<_>>().try_into().ok().unwrap();
    cook.end().prints("");
    assert!(main.end().stdout.ends_with("s: soup by remy\n"));
}
