//! A run that a test talks to while it lasts.

use crate::harness::{Ran, Scratch, command};
use rustix::process::{Pid, Signal, kill_process};
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

/// Only a run that hangs takes this long.
const HUNG: Duration = Duration::from_secs(60);

pub struct Live {
    child: Child,
    lines: Receiver<String>,
}

/// Waits until it holds.
#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < HUNG, "never came about: {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}

impl Live {
    pub fn start(scratch: &Scratch, arguments: &str) -> Self {
        let mut run = command(scratch.path(), &format!("run main.dsl {arguments}"));
        let mut child = run.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let ((sender, lines), stdout) = (channel(), BufReader::new(child.stdout.take().unwrap()));
        std::thread::spawn(move || stdout.lines().try_for_each(|line| sender.send(line.unwrap())));
        Self { child, lines }
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// Writes the lines in one go.
    pub fn send(&mut self, lines: &str) -> &mut Self {
        self.child.stdin.as_mut().unwrap().write_all(format!("{}\n", lines.trim_end()).as_bytes()).unwrap();
        self
    }

    #[track_caller]
    pub fn line(&mut self) -> String {
        self.lines.recv_timeout(HUNG).expect("another line")
    }

    #[track_caller]
    pub fn expect(&mut self, line: &str) -> &mut Self {
        assert_eq!(self.line(), line);
        self
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    /// Ends the input, and then the same.
    pub fn close(mut self) -> Ran {
        self.child.stdin.take();
        self.wait()
    }

    /// Gives what was not read yet. The status is -1 if a signal ended the run.
    pub fn wait(mut self) -> Ran {
        eventually("the end of the run", || self.child.try_wait().unwrap().is_some());
        let mut stderr = String::new();
        self.child.stderr.take().unwrap().read_to_string(&mut stderr).unwrap();
        let stdout = self.lines.iter().map(|line| line + "\n").collect();
        Ran { status: self.child.wait().unwrap().code().unwrap_or(-1), stdout, stderr }
    }
}

impl Drop for Live {
    /// After a failed assertion. Its tools go with it.
    fn drop(&mut self) {
        if self.child.try_wait().unwrap().is_none() {
            self.signal(Signal::TERM);
            self.child.wait().unwrap();
        }
    }
}

/// A record whose one field is `n`.
pub fn record(concept: &str, n: impl std::fmt::Display) -> String {
    format!("{{\"concept\": \"{concept}\", \"n\": {n}}}\n")
}
