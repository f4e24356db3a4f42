//! Servers and processes that are killed, and messages that make no sense.

use super::{Client, JETSTREAM, Process, Server};
use crate::harness::Scratch;
use rustix::process::Signal;

#[test]
#[ignore = "needs nats-server"]
fn messages_arrive_once_and_in_order_across_restarts_of_the_server() {
    let program = r#"
        event number { n: int }
        agent echo { action return-it { on number(n: @n); effect { print @n; emit number(n: @n) to main } } }
        object e: echo
        action hear { on number(n: @n); effect { print @n } }
        plan count {
          steps {
            let @n = 0
            while @n < 6000 { set @n += 1; emit number(n: @n) to e; if @n % 10 == 0 { wait 5ms } }
          }
        }
        start count
    "#;
    let (scratch, mut server) = (Scratch::new(program), Server::new(JETSTREAM));
    let [main, echo] = ["main", "e"].map(|agent| Process::start(&scratch, &server, &format!("--host {agent}")));
    for mark in ["\n100\n", "\n1000\n", "\n2000\n"] {
        main.reaches(mark);
        server.kill();
        server.start();
    }
    let all: String = (1..=6_000).map(|n| format!("{n}\n")).collect();
    main.end().prints(&all).says("lost the server");
    echo.end().prints(&all).says("is back");
}

const COUNTER: &str = r#"
    concept setting { key name: text, level: int }
    object volume: setting(name: "volume", level: 0)
    event number { n: int }
    agent counter {
      action greet { on started; effect { print "at {volume.level}" } }
      action show { on number(n: @n); effect { print "got {@n}" } }
    }
    object c: counter
    action pass { on number(n: @n); effect { emit number(n: @n) to c; print "sent {@n}" } }
"#;

/// `main` takes its input from a subject.
fn counting(scratch: &Scratch, server: &Server) -> (Process, Process, Client) {
    let (main, counter) =
        (Process::start(scratch, server, "--host main --input nats:in"), Process::start(scratch, server, "--host c"));
    counter.reaches("at 0");
    (main, counter, Client::new(server))
}

fn number(n: u32) -> String {
    format!(r#"{{"concept": "number", "n": {n}}}"#)
}

#[test]
#[ignore = "needs nats-server"]
fn a_replacement_gets_what_came_while_its_agent_was_down() {
    let (scratch, server) = (Scratch::new(COUNTER), Server::new(JETSTREAM));
    let (main, counter, mut client) = counting(&scratch, &server);
    client.publish("in", r#"{"concept": "setting", "name": "volume", "level": 3}"#);
    client.publish("in", number(1));
    counter.reaches("got 1");
    counter.signal(Signal::KILL);
    counter.end();
    (2..=4).for_each(|n| client.publish("in", number(n)));
    main.reaches("waiting for a process to host `c`");
    let second = Process::start(&scratch, &server, "--host c");
    second.reaches("got 4");
    // The first number may have been read but not yet acknowledged.
    assert_eq!(second.streams.read("out").replace("got 1\n", ""), "at 3\ngot 2\ngot 3\ngot 4\n");

    // One that hangs is replaced too, and gives up when it comes back.
    second.signal(Signal::STOP);
    let third = Process::start(&scratch, &server, "--host c");
    third.reaches("at 3");
    second.signal(Signal::CONT);
    second.end().refuses("has lost its place");
    client.publish("in", number(5));
    third.reaches("got 5");

    main.signal(Signal::INT);
    assert_eq!(main.end().status, 130);
    let main = Process::start(&scratch, &server, "--host main --input nats:in --until 1s");
    main.end().prints("");
    assert_eq!(third.end().status, 0);
}

#[test]
#[ignore = "needs nats-server"]
fn a_new_run_gets_nothing_of_one_whose_processes_all_crashed() {
    let (scratch, server) = (Scratch::new(COUNTER), Server::new(JETSTREAM));
    let (main, counter, mut client) = counting(&scratch, &server);
    drop(counter);
    client.publish("in", number(1));
    main.reaches("waiting for a process to host `c`");
    drop(main);
    let (_main, counter, mut client) = counting(&scratch, &server);
    client.publish("in", number(2));
    counter.reaches("got 2");
    assert_eq!(counter.streams.read("out"), "at 0\ngot 2\n");
    assert_eq!(client.streams().len(), 3);
}

#[test]
#[ignore = "needs nats-server"]
fn a_malformed_message_is_reported_and_skipped() {
    let (scratch, server) = (Scratch::new(COUNTER), Server::new(JETSTREAM));
    let (_main, counter, mut client) = counting(&scratch, &server);
    let letter = |n: &str| {
        format!(
            r#"{{"version":1,"from":"main","to":{{"agent":"c"}},"content":{{"message":{{"event":"number","fields":{{"n":{n},"sender":"main"}}}}}}}}"#
        )
    };
    let mailbox = client.mailbox("c");
    client.publish(&mailbox, b"\xff\xfe");
    client.publish(&mailbox, "hello");
    client.publish(&mailbox, r#"{"version": 2}"#);
    client.publish(&mailbox, [letter("\"one\""), letter("7")].join("\n"));
    counter.reaches("got 7");
    counter.signal(Signal::INT);
    let ran = counter.end();
    ran.says("a malformed message for `c`: it is not UTF-8; it is skipped")
        .says("it is not a letter")
        .says("not of version 1");
    ran.says("in `number`, in `n`, this must be an `int`").says("skipped 4 malformed messages");
}

#[test]
#[ignore = "needs nats-server"]
fn senders_wait_while_the_server_is_away_and_flush_before_they_end() {
    let program = r#"
        event go
        event block { n: int, filler: text }
        agent sink { action take { on block(n: @n); effect { if @n % 100 == 0 { print @n } } } }
        object s: sink
        plan flood {
          steps {
            let @filler = "x"
            let @n = 0
            while @n < 16 { set @filler = "{@filler}{@filler}"; set @n += 1 }
            print "ready"
            wait for go
            set @n = 0
            while @n < 400 { set @n += 1; emit block(n: @n, filler: @filler) to s; print "sent {@n}"; wait 1ms }
            halt
          }
        }
        start flood
    "#;
    let (scratch, mut server) = (Scratch::new(program), Server::new(JETSTREAM));
    let mut command =
        crate::harness::command(scratch.path(), &format!("run main.dsl --nats {} --host main --input -", server.url()));
    let mut main = Process::of(command.stdin(std::process::Stdio::piped()));
    let sink = Process::start(&scratch, &server, "--host s --trace-json trace");
    main.reaches("ready");
    super::eventually(|| sink.said(), || scratch.path().join("trace").exists().then_some(()));
    server.kill();
    std::io::Write::write_all(main.child.stdin.as_mut().unwrap(), b"{\"concept\": \"go\"}\n").unwrap();
    // 16 MiB hold 255 blocks of 64 KiB.
    main.reaches("sent 255\n");
    std::thread::sleep(std::time::Duration::from_millis(500));
    assert!(!main.said().contains("sent 260\n"));
    server.start();
    assert_eq!(main.end().status, 0);
    sink.end().prints("100\n200\n300\n400\n");
}

#[test]
#[ignore = "needs nats-server"]
fn a_message_that_the_server_would_refuse_stops_its_sender() {
    let long = "x".repeat(3_000);
    let program = format!(
        "event say {{ it: text }}\nagent ear\nobject e: ear\naction go {{ on started; effect {{ emit say(it: \"{long}\") to e }} }}\n"
    );
    let server = Server::new(&format!("{JETSTREAM}max_payload: 2048\n"));
    Process::start(&Scratch::new(program), &server, "--host main").end().refuses("`max_payload` allows 1792 bytes");
}
