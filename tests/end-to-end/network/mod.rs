//! Runs over NATS. Those that need `nats-server` are ignored by a plain `cargo test`, and run by `.ci/run`.

mod credentials;
mod dock;
mod failures;
mod server;
mod society;
mod subjects;

use crate::harness::{Ran, Scratch, command};
use rustix::process::{Pid, Signal, kill_process};
use server::{Server, eventually};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command};

const JETSTREAM: &str = "jetstream: enabled\n";

/// A run in the background.
struct Process {
    child: Child,
    streams: Scratch,
}

impl Process {
    fn of(command: &mut Command) -> Self {
        let streams = Scratch::new("");
        let file = |name| std::fs::File::create(streams.path().join(name)).unwrap();
        Self { child: command.stdout(file("out")).stderr(file("err")).spawn().unwrap(), streams }
    }

    fn start(scratch: &Scratch, server: &Server, options: &str) -> Self {
        Self::of(&mut command(scratch.path(), &format!("run main.dsl --nats {} {options}", server.url())))
    }

    fn said(&self) -> String {
        self.streams.read("out") + &self.streams.read("err")
    }

    /// Waits until it has written this on either stream.
    #[track_caller]
    fn reaches(&self, text: &str) {
        let tail = || format!("{text:?} in:\n{:?}", self.said().lines().rev().take(20).collect::<Vec<_>>());
        eventually(tail, || self.said().contains(text).then_some(()));
    }

    fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    #[track_caller]
    fn end(mut self) -> Ran {
        let status =
            eventually(|| format!("the end of:\n{}", self.streams.read("err")), || self.child.try_wait().unwrap());
        Ran { status: status.code().unwrap_or(-1), stdout: self.streams.read("out"), stderr: self.streams.read("err") }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// Some other client of the server.
struct Client(BufReader<TcpStream>);

impl Client {
    fn new(server: &Server) -> Self {
        let stream = TcpStream::connect(("127.0.0.1", server.port)).unwrap();
        stream.set_read_timeout(Some(std::time::Duration::from_secs(120))).unwrap();
        let mut client = Self(BufReader::new(stream));
        client.write(b"CONNECT {\"verbose\": false}\r\nSUB answer 0\r\n");
        client
    }

    fn write(&mut self, bytes: &[u8]) {
        self.0.get_mut().write_all(bytes).unwrap();
    }

    /// `subject` may have a subject for the answer behind it.
    fn publish(&mut self, subject: &str, payload: impl AsRef<[u8]>) {
        let payload = payload.as_ref();
        self.write(&[format!("PUB {subject} {}\r\n", payload.len()).as_bytes(), payload, b"\r\n"].concat());
    }

    fn subscribe(&mut self, subject: &str) {
        self.write(format!("SUB {subject} 1\r\n").as_bytes());
        self.ask("answer", "");
    }

    fn next(&mut self) -> String {
        loop {
            let mut line = String::new();
            assert!(self.0.read_line(&mut line).unwrap() > 0, "the server has gone");
            if line.starts_with("PING") {
                self.write(b"PONG\r\n");
            } else if line.starts_with("MSG") {
                let mut payload = vec![0; line.split_whitespace().last().unwrap().parse().unwrap()];
                self.0.read_exact(&mut payload).unwrap();
                return String::from_utf8(payload).unwrap();
            }
        }
    }

    fn ask(&mut self, subject: &str, payload: &str) -> serde_json::Value {
        self.publish(&format!("{subject} answer"), payload);
        serde_json::from_str(&self.next()).unwrap_or_default()
    }

    fn streams(&mut self) -> Vec<String> {
        serde_json::from_value(self.ask("$JS.API.STREAM.NAMES", "")["streams"].take()).unwrap_or_default()
    }

    /// The subject on which an agent of the present run gets its letters.
    fn mailbox(&mut self, agent: &str) -> String {
        let stream = self.streams().into_iter().find(|stream| stream.ends_with("_mail")).unwrap();
        format!("{}.{agent}", stream.replace('_', "."))
    }
}

#[test]
fn options_that_cannot_work_are_refused_before_any_connection() {
    let scratch = Scratch::new("agent worker\nobject w: worker\n").with("facts.jsonl", "");
    for (options, status, problem) in [
        ("--host w", 2, "--nats"),
        ("--input nats:readings", 2, "a subject needs --nats"),
        ("--nats x --output nats:a.*", 2, "only --input takes `*`"),
        ("--nats x --facts nats:a", 2, "use --input"),
        ("--nats x --society a.b", 2, "letters, digits and dashes"),
        ("--nats x --host w --facts facts.jsonl", 2, "only `main` takes --facts and --input"),
        ("--nats x --host w --journal kept", 2, "does not go with --host"),
        ("--nats x --host wroker", 1, "did you mean `worker`?"),
        ("--nats nats://ann:hunter2", 1, "--nats takes one URL"),
        ("--nats http://ann:hunter2@127.0.0.1", 1, "--nats takes one URL"),
        ("--nats x --input nats://ann:hunter2@127.0.0.1/a", 2, "write a subject as in"),
        ("--nats x --output nats://ann:hunter2@127.0.0.1/a", 2, "write a subject as in"),
        ("--nats --host w nats://ann:hunter2@127.0.0.1:0", 2, "nats://***@127.0.0.1:0"),
        ("--nats x --nats-creds hunter2", 1, "--nats-creds"),
    ] {
        // Should a check be missing, there is nothing at this port.
        let ran = scratch.run(&format!("run main.dsl {}", options.replace(" x ", " 127.0.0.1:0 ")));
        assert_eq!(ran.says(problem).status, status, "{options}");
        assert!(!ran.stderr.contains("hunter2"), "{}", ran.stderr);
    }
}
