//! One process for many calls, with a line of JSON for each call, answer and cancellation.

use super::binding::Tool;
use super::process::{Process, Task, Watch};
use super::{LARGEST_RESULT, Mailbox, oversized};
use opportune_engine::Datum;
use opportune_engine::trace::{clipped, quoted};
use serde::Deserialize;
use std::collections::BTreeSet;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::Stdio;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{Sender, channel};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

/// With this many cancellations unread, a tool counts as hung. Calls are bounded by `--max-calls`.
const MOST_UNREAD: usize = 1_000;

pub struct Server {
    process: Process,
    /// Each line with whether it is a cancellation.
    lines: Sender<(String, bool)>,
    state: Arc<State>,
}

struct State {
    name: String,
    /// The calls that it has still to answer; `None` once it has ended.
    open: Mutex<Option<BTreeSet<u64>>>,
    unread: AtomicUsize,
    /// Why it was killed.
    offence: OnceLock<String>,
}

impl State {
    fn open(&self) -> MutexGuard<'_, Option<BTreeSet<u64>>> {
        self.open.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn close_call(&self, call: u64) -> bool {
        self.open().as_mut().is_some_and(|open| open.remove(&call))
    }
}

#[derive(Deserialize)]
struct Reply {
    id: u64,
    result: Option<Datum>,
    error: Option<String>,
}

impl Server {
    /// Starts it for its first call.
    pub fn start(tool: &Tool, mailbox: Mailbox, call: u64, action: &str, arguments: &str) -> io::Result<Self> {
        let mut watch = Watch::start(tool, None, Stdio::piped())?;
        let (mut stdin, stdout) = watch.stdin.take().zip(watch.stdout.take()).ok_or(io::ErrorKind::BrokenPipe)?;
        let open = Mutex::new(Some(BTreeSet::new()));
        let state = Arc::new(State { name: tool.name(), open, unread: 0.into(), offence: OnceLock::new() });
        let (process, (lines, unwritten)) = (watch.process, channel::<(String, bool)>());
        let server = Self { process, lines, state: state.clone() };
        server.call(call, action, arguments);

        let own = state.clone();
        Task::start(move || {
            unwritten.into_iter().try_for_each(|(line, cancels)| {
                stdin.write_all(line.as_bytes()).map(|()| _ = own.unread.fetch_sub(cancels.into(), Ordering::Relaxed))
            })
        })?;
        let (own, replies) = (state.clone(), mailbox.clone());
        let reading = Task::start(move || {
            if let Err(offence) = read_replies(stdout, &own, &replies) {
                let _ = own.offence.set(offence);
                process.kill();
            }
        })?;
        Task::start(move || {
            let exit = watch.wait();
            reading.finish();
            let reason = state.offence.get().cloned().unwrap_or_else(|| exit.reason(&state.name));
            let open = state.open().take();
            open.into_iter().flatten().for_each(|call| mailbox.answer(call, Err(reason.clone())));
        })?;
        Ok(server)
    }

    /// Says whether it took the call, as it does unless it has ended.
    pub fn call(&self, call: u64, action: &str, arguments: &str) -> bool {
        let is_taken =
            self.state.offence.get().is_none() && self.state.open().as_mut().is_some_and(|open| open.insert(call));
        if is_taken {
            let action = serde_json::Value::from(action);
            let _ =
                self.lines.send((format!("{{\"id\":{call},\"action\":{action},\"arguments\":{arguments}}}\n"), false));
        }
        is_taken
    }

    pub fn cancel(&self, call: u64) {
        if !self.state.close_call(call) {
            return;
        }
        if self.state.unread.fetch_add(1, Ordering::Relaxed) >= MOST_UNREAD {
            let _ = self.state.offence.set(format!("`{}` has stopped reading its calls", self.state.name));
            self.process.kill();
        }
        let _ = self.lines.send((format!("{{\"id\":{call},\"cancel\":true}}\n"), true));
    }

    /// Closes its standard input.
    pub fn close(self) -> Process {
        self.process
    }
}

/// Hands on answers until the tool closes its output, or breaks the protocol.
fn read_replies(stdout: impl Read, state: &State, mailbox: &Mailbox) -> Result<(), String> {
    let (mut stdout, mut line) = (BufReader::new(stdout), Vec::new());
    loop {
        line.clear();
        match stdout.by_ref().take(LARGEST_RESULT as u64 + 1).read_until(b'\n', &mut line) {
            Ok(0) | Err(_) => return Ok(()),
            Ok(length) if length > LARGEST_RESULT => return Err(oversized(&state.name)),
            Ok(_) if line.trim_ascii().is_empty() => continue,
            Ok(_) => {}
        }
        let Reply { id, result, error } = serde_json::from_slice(&line).map_err(|_| {
            let start = quoted(&clipped(String::from_utf8_lossy(&line).trim(), 60));
            format!(
                "`{}` wrote {start}, which is no JSON object with an `id` and a `result` or a text as `error`",
                state.name
            )
        })?;
        if state.close_call(id) {
            mailbox.answer(id, error.map_or(Ok(result.unwrap_or(Datum::Null)), |error| Err(clipped(&error, 10_000))));
        }
    }
}
