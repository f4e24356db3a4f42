//! Times `--realtime` from an input line to its output line, through pipes.
//!
//! The load is open-loop: an event's time counts from when it was due to be sent, so queueing counts, and so does the
//! sender's own lateness.
//!
//! Usage: cargo bench --bench latency [-- SECONDS [BINARY]]

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

const PROGRAM: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../benches/programs/latency.dsl");
const STEADY_RATE: f64 = 50_000.0;
/// Rounds of work for a routine event. In overload it must be the work, and not the reading, that limits the agent.
const LIGHT: u32 = 10;
const HEAVY: u32 = 2_000;
const OVERLOAD: f64 = 10.0;
/// One event in so many is critical.
const CRITICAL: usize = 100;
const BUFFER: &str = "1000";

struct Load {
    events: usize,
    /// Events a second. With none, all are due at once.
    rate: Option<f64>,
    rounds: u32,
    is_filtered: bool,
}

impl Load {
    fn due(&self, id: usize) -> Duration {
        self.rate.map_or(Duration::ZERO, |rate| Duration::from_secs_f64(id as f64 / rate))
    }

    fn line(&self, id: usize) -> String {
        match id % CRITICAL {
            0 => format!("{{\"concept\":\"emergency\",\"id\":{id}}}\n"),
            _ => format!("{{\"concept\":\"reading\",\"id\":{id},\"rounds\":{}}}\n", self.rounds),
        }
    }

    /// For each event, how long its answer took, if it got one.
    fn apply(&self, binary: &str) -> Vec<Option<Duration>> {
        let (mut text, mut starts) = (String::new(), vec![0]);
        for id in 0..self.events {
            text += &self.line(id);
            starts.push(text.len());
        }
        let mut command = Command::new(binary);
        command.args(["run", PROGRAM, "--realtime", "--input", "-"]);
        command.args(if self.is_filtered { &["--buffer", BUFFER][..] } else { &[] });
        let mut agent = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().expect("the binary starts");
        let (mut stdin, mut stdout) = (agent.stdin.take().unwrap(), BufReader::new(agent.stdout.take().unwrap()));
        let (mut line, mut latencies) = (String::new(), vec![None; self.events]);
        // One exchange first, so that start-up is not counted.
        stdin.write_all(self.line(0).as_bytes()).unwrap();
        stdout.read_line(&mut line).unwrap();
        let start = Instant::now();
        std::thread::scope(|scope| {
            // It sleeps between writes and sends all that is due in one, so it leaves the cores to the agent.
            scope.spawn(move || {
                let mut sent = 0;
                while sent < self.events {
                    std::thread::sleep(self.due(sent).saturating_sub(start.elapsed()));
                    let due = self.rate.map_or(self.events, |rate| (start.elapsed().as_secs_f64() * rate) as usize + 1);
                    let due = due.clamp(sent, self.events);
                    stdin.write_all(&text.as_bytes()[starts[sent]..starts[due]]).unwrap();
                    sent = due;
                }
            });
            while {
                line.clear();
                stdout.read_line(&mut line).unwrap() > 0
            } {
                let id: usize =
                    line.split([':', ',']).nth(3).and_then(|id| id.parse().ok()).expect("an answer has an id");
                let earlier = latencies[id].replace(start.elapsed().saturating_sub(self.due(id)));
                assert!(earlier.is_none(), "event {id} was answered twice");
            }
        });
        assert!(agent.wait().unwrap().success());
        latencies
    }
}

fn row(name: &str, load: &Load, latencies: impl Iterator<Item = Option<Duration>>) {
    let latencies: Vec<_> = latencies.collect();
    let mut answered: Vec<Duration> = latencies.iter().flatten().copied().collect();
    answered.sort();
    let [median, p99, slowest] =
        [50, 99, 100].map(|percent| answered[(answered.len() * percent).div_ceil(100) - 1].as_secs_f64() * 1e3);
    let (rate, count, total) = (load.rate.unwrap_or_default(), answered.len(), latencies.len());
    println!("| {name} | {rate:.0} | {count} of {total} | {median:.3} | {p99:.3} | {slowest:.3} |");
}

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    let seconds: f64 = arguments.first().map_or(10.0, |seconds| seconds.parse().expect("a number of seconds"));
    let binary = arguments.get(1).map_or(env!("CARGO_BIN_EXE_opportune"), String::as_str);

    // The best of three, since an underestimate would make the overload lighter.
    let flood = Load { events: 20_000, rate: None, rounds: HEAVY, is_filtered: false };
    let time = (0..3).filter_map(|_| flood.apply(binary).into_iter().flatten().max()).min().unwrap();
    let capacity = flood.events as f64 / time.as_secs_f64();
    println!("With {HEAVY} rounds of work an event, the agent can handle {capacity:.0} events a second.\n");

    println!("| Load | Events a second | Answered | Median, ms | p99, ms | Slowest, ms |\n|---|---|---|---|---|---|");
    let paced = |rate: f64, seconds: f64, rounds, is_filtered| Load {
        events: (rate * seconds) as usize,
        rate: Some(rate),
        rounds,
        is_filtered,
    };
    let steady = paced(STEADY_RATE, seconds, LIGHT, false);
    row("Steady, all events", &steady, steady.apply(binary).into_iter());
    // With no filter the backlog takes ten times as long to work off as to send.
    for (name, seconds, is_filtered) in [("with", seconds, true), ("without", seconds / OVERLOAD, false)] {
        let load = paced(OVERLOAD * capacity, seconds, HEAVY, is_filtered);
        let latencies = load.apply(binary);
        let kind = |critical| latencies.iter().enumerate().filter(move |(id, _)| (id % CRITICAL == 0) == critical);
        row(&format!("Overload {name} the filter, critical"), &load, kind(true).map(|(_, latency)| *latency));
        row(&format!("Overload {name} the filter, routine"), &load, kind(false).map(|(_, latency)| *latency));
    }
}
