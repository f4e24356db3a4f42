//! A tool's process, with all that it starts. It leads a process group of its own, so that none outlives it.

use super::binding::Tool;
use rustix::io::Errno;
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process, kill_process_group, waitid};
use std::collections::BTreeMap;
use std::io::{self, Read};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, ChildStdin, ChildStdout, Command, ExitStatus, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

/// How long killed processes get to be gone.
pub const DYING: Duration = Duration::from_secs(5);
/// How long the pipes of an ended tool may stay open, which they do only if a daemon has kept them.
const DRAINING: Duration = Duration::from_secs(2);
/// How many bytes of standard error a failure quotes.
const TAIL: usize = 500;

/// The processes that have not been reaped. The system reuses no id of theirs, so only they are safe to signal.
struct Living {
    by_serial: BTreeMap<u64, Pid>,
    started: u64,
    /// The run is ending, and nothing more may start.
    is_closed: bool,
}

static LIVING: Mutex<Living> = Mutex::new(Living { by_serial: BTreeMap::new(), started: 0, is_closed: false });
static REAPED: Condvar = Condvar::new();

fn living() -> MutexGuard<'static, Living> {
    LIVING.lock().unwrap_or_else(PoisonError::into_inner)
}

#[derive(Clone, Copy)]
pub struct Process(u64);

/// Waits for a process. Dropping it kills and reaps the process.
pub struct Watch {
    pub process: Process,
    pub stdin: Option<ChildStdin>,
    pub stdout: Option<ChildStdout>,
    child: Child,
    tail: Option<Task<String>>,
}

pub struct Exit {
    status: Option<ExitStatus>,
    tail: String,
}

/// Work on a thread of its own, which ends when a pipe of the tool closes.
pub struct Task<T>(Receiver<T>);

impl<T: Send + 'static> Task<T> {
    pub fn start(work: impl FnOnce() -> T + Send + 'static) -> io::Result<Self> {
        let (sender, receiver) = channel();
        std::thread::Builder::new().spawn(move || _ = sender.send(work())).map(|_| Self(receiver))
    }

    /// For when the tool has ended.
    pub fn finish(self) -> Option<T> {
        self.0.recv_timeout(DRAINING).ok()
    }
}

impl Process {
    pub fn kill(&self) {
        // The lock keeps it from being reaped meanwhile.
        let living = living();
        living.by_serial.get(&self.0).copied().into_iter().for_each(kill_tree);
    }
}

impl Watch {
    /// `call` is the one call that it is for, if it is not long-lived.
    pub fn start(Tool { words, run, .. }: &Tool, call: Option<u64>, stdout: Stdio) -> io::Result<Self> {
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]).stdin(Stdio::piped()).stdout(stdout).stderr(Stdio::piped()).process_group(0);
        command
            .envs(run.iter().map(|run| ("OPPORTUNE_RUN", run)))
            .envs(call.map(|call| ("OPPORTUNE_CALL", call.to_string())));
        let mut living = living();
        if living.is_closed {
            return Err(io::ErrorKind::Interrupted.into());
        }
        let mut child = command.spawn()?;
        living.started += 1;
        let process = Process(living.started);
        living.by_serial.insert(process.0, Pid::from_child(&child));
        drop(living);
        let (stdin, stdout, stderr) = (child.stdin.take(), child.stdout.take(), child.stderr.take());
        let mut watch = Self { process, stdin, stdout, child, tail: None };
        watch.tail = stderr.map(|stderr| Task::start(move || tail(stderr))).transpose()?;
        Ok(watch)
    }

    pub fn wait(mut self) -> Exit {
        let status = self.reap();
        Exit { status, tail: self.tail.take().and_then(Task::finish).unwrap_or_default() }
    }

    fn reap(&mut self) -> Option<ExitStatus> {
        let pid = *living().by_serial.get(&self.process.0)?;
        // Until it is reaped it holds its group's id, by which those that it left behind are killed.
        while matches!(waitid(WaitId::Pid(pid), WaitIdOptions::EXITED | WaitIdOptions::NOWAIT), Err(Errno::INTR)) {}
        let mut living = living();
        let _ = kill_process_group(pid, Signal::KILL);
        let status = self.child.wait().ok();
        living.by_serial.remove(&self.process.0);
        REAPED.notify_all();
        status
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        self.process.kill();
        self.reap();
    }
}

impl Exit {
    pub fn is_success(&self) -> bool {
        self.status.is_some_and(|status| status.success())
    }

    /// How it ended, with its last words.
    pub fn reason(&self, name: &str) -> String {
        let how = match self.status.map(|status| (status.code(), status.signal())) {
            Some((Some(code), _)) => format!("exited with status {code}"),
            Some((_, Some(signal))) => format!("was ended by signal {signal}"),
            _ => "ended".into(),
        };
        format!("`{name}` {how}{}{}", if self.tail.is_empty() { "" } else { ": " }, self.tail)
    }
}

fn tail(mut stderr: impl Read) -> String {
    let (mut kept, mut chunk, mut is_cut) = (Vec::new(), [0; 8_192], false);
    loop {
        match stderr.read(&mut chunk) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
            Ok(0) | Err(_) => break,
            Ok(count) => kept.extend(&chunk[..count]),
        }
        is_cut |= kept.drain(..kept.len().saturating_sub(TAIL)).len() > 0;
    }
    let text = String::from_utf8_lossy(&kept);
    format!("{}{}", if is_cut { "…" } else { "" }, text.trim_start_matches('\u{fffd}').trim())
}

/// Kills the group, and on Linux also the descendants that have left it, as those of `timeout` do.
fn kill_tree(leader: Pid) {
    let (mut family, mut visited) = (vec![leader], 0);
    while let Some(&parent) = family.get(visited) {
        // Once stopped, it starts no further child and reaps none, so the ids that it lists stay theirs.
        let _ = kill_process(parent, Signal::STOP);
        for thread in std::fs::read_dir(format!("/proc/{}/task", parent.as_raw_pid())).into_iter().flatten().flatten() {
            let children = std::fs::read_to_string(thread.path().join("children")).unwrap_or_default();
            family.extend(children.split_whitespace().filter_map(|id| Pid::from_raw(id.parse().ok()?)));
        }
        visited += 1;
    }
    for member in family.into_iter().rev() {
        let _ = (kill_process_group(member, Signal::KILL), kill_process(member, Signal::KILL));
    }
}

/// Waits until every tool is reaped, or for this long.
pub fn await_all(patience: Duration) {
    drop(REAPED.wait_timeout_while(living(), patience, |living| !living.by_serial.is_empty()));
}

/// For when this process is about to end with no return from `main`.
pub fn kill_all() {
    let mut living = living();
    living.is_closed = true;
    living.by_serial.values().copied().for_each(kill_tree);
    drop(living);
    await_all(DYING);
}
