//! Subjects as input and output.

use super::{Client, JETSTREAM, Process, Server};
use crate::harness::Scratch;

const DOUBLER: &str = r#"
    event reading { n: int }
    output event doubled { n: int }
    action greet { on started; effect { print "up" } }
    action double { on reading(n: @n); effect { emit doubled(n: 2 * @n); print "did {@n}"; if @n == 0 { halt } } }
"#;

#[test]
#[ignore = "needs nats-server"]
fn subjects_feed_the_input_and_take_the_output() {
    let (scratch, server) = (Scratch::new(DOUBLER), Server::new(""));
    let mut client = Client::new(&server);
    client.subscribe("out");
    let run = Process::start(&scratch, &server, "--input reading=nats:in.* --output nats:out");
    run.reaches("up");
    for message in [&b"\xff\xfe"[..], b"{\n  \"n\": 1\n}", b"{\"n\": \"two\"}", b"{\"n\":", b"{\"n\": 0}"] {
        client.publish("in.json", message);
    }
    assert_eq!([client.next(), client.next()], [r#"{"concept":"doubled","n":2}"#, r#"{"concept":"doubled","n":0}"#]);
    run.end().prints("up\ndid 1\ndid 0\n").says("nats:in.*:3: `n`").says("skipped 3 bad records of nats:in.*");
}

#[test]
#[ignore = "needs nats-server"]
fn subjects_that_a_stream_keeps_lose_nothing_in_a_restart() {
    let (scratch, mut server) = (Scratch::new(DOUBLER), Server::new(JETSTREAM));
    let mut client = Client::new(&server);
    for name in ["in", "out"] {
        client
            .ask(&format!("$JS.API.STREAM.CREATE.{name}"), &format!(r#"{{"name": "{name}", "subjects": ["{name}"]}}"#));
    }
    client.ask("in", r#"{"n": 9}"#);
    let run = Process::start(&scratch, &server, "--input reading=nats:in --output nats:out");
    run.reaches("up");
    client.ask("in", r#"{"n": 1}"#);
    run.reaches("did 1");
    run.signal(rustix::process::Signal::STOP);
    server.kill();
    server.start();
    let mut client = Client::new(&server);
    [2, 0].iter().for_each(|n| _ = client.ask("in", &format!(r#"{{"n": {n}}}"#)));
    run.signal(rustix::process::Signal::CONT);
    run.end().prints("up\ndid 1\ndid 2\ndid 0\n");
    assert_eq!(client.ask("$JS.API.STREAM.INFO.out", "")["state"]["messages"], 3);
}

#[test]
#[ignore = "needs nats-server"]
fn a_journalled_run_reads_a_stream_on_from_where_it_crashed() {
    let (scratch, server) = (Scratch::new(DOUBLER), Server::new(JETSTREAM));
    let mut client = Client::new(&server);
    client.ask("$JS.API.STREAM.CREATE.in", r#"{"name": "in", "subjects": ["in", "other"]}"#);
    client.ask("$JS.API.STREAM.CREATE.jobs", r#"{"name": "jobs", "subjects": ["jobs"], "retention": "workqueue"}"#);
    let mut send = |subject: &str, n: &str| _ = client.ask(subject, &format!(r#"{{"n": {n}}}"#));
    let start = || Process::start(&scratch, &server, "--input reading=nats:in --journal kept --output out.jsonl");
    send("in", "9");
    for (seen, missed) in [("up", ["1", "bad", "2"]), ("did 2", ["3", "4", "0"])] {
        let run = start();
        run.reaches(seen);
        run.signal(rustix::process::Signal::KILL);
        drop(run);
        for n in missed {
            send("other", "9");
            send("in", n);
        }
    }
    assert_eq!(start().end().status, 0);
    let doubled = [2, 4, 6, 8, 0].map(|n| format!("{{\"concept\":\"doubled\",\"n\":{n}}}\n")).concat();
    assert_eq!(scratch.read("out.jsonl"), doubled);
    Process::start(&scratch, &server, "--input reading=nats:jobs --journal other")
        .end()
        .refuses("deletes what is read");
}
