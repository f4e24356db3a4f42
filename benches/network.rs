//! Times messages between two processes, through a `nats-server` of its own on the loopback interface.
//!
//! The program reads its own clock, which moves to each letter's arrival. So the time from one arrival to the next is
//! a whole round trip, with the work of both processes.
//!
//! Usage: cargo bench --bench network [-- MESSAGES [BINARY]]

#[path = "../tests/end-to-end/network/server.rs"]
mod server;

use std::io::Write;
use std::process::{Command, Stdio};

const PROGRAM: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../benches/programs/network.dsl");
/// They include the wait for the other process to start, and are not counted.
const WARM_UP: usize = 100;

fn main() {
    let mut arguments = std::env::args().skip(1).filter(|argument| argument != "--bench");
    let messages: usize = arguments.next().map_or(200_000, |messages| messages.parse().expect("a number of messages"));
    let binary = arguments.next().unwrap_or(env!("CARGO_BIN_EXE_opportune").into());
    let (server, exchanges) = (server::Server::new("jetstream: enabled"), (messages / 20).max(1));
    let start = |options: &[&str]| {
        let mut command = Command::new(&binary);
        command.args(["run", PROGRAM, "--nats", &server.url()]).args(options);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().expect("the binary starts")
    };
    let (mut other, mut main) = (start(&["--host", "other"]), start(&["--host", "main", "--input", "-"]));
    let trial = format!(r#"{{"concept": "trial", "exchanges": {}, "messages": {messages}}}"#, WARM_UP + exchanges);
    writeln!(main.stdin.take().unwrap(), "{trial}").unwrap();
    let output = main.wait_with_output().unwrap();
    if !output.status.success() {
        other.kill().unwrap();
    }
    assert!(other.wait().unwrap().success() && output.status.success());

    let printed = String::from_utf8(output.stdout).unwrap();
    let times = |kind: &str| -> Vec<f64> {
        printed.lines().filter_map(|line| line.strip_prefix(kind)).map(|time| time.parse().unwrap()).collect()
    };
    let mut trips = times("exchange ").split_off(WARM_UP);
    trips.sort_by(f64::total_cmp);
    let [median, p99] = [0.5, 0.99].map(|share| trips[(share * trips.len() as f64) as usize]);
    println!("round trip, {exchanges} one after the other: median {median:.3} ms, 99th percentile {p99:.3} ms");
    println!("{messages} messages one way: {:.0} a second", messages as f64 / times("flood ")[0] * 1e3);
}
