//! Programs that carry out external actions. The thread that makes a call is unparked when its answer is there.

mod binding;
mod oneshot;
mod process;
mod server;

pub use binding::ToolOptions;
pub use process::kill_all;

use binding::Tool;
use opportune_engine::Datum;
use opportune_lang::ir::Program;
use process::Process;
use server::Server;
use std::collections::{BTreeMap, HashMap};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::Thread;
use std::time::{Duration, Instant};

const LARGEST_RESULT: usize = 16 << 20;
/// How long a long-lived tool has, once its standard input is closed.
const GRACE: Duration = Duration::from_secs(1);

pub struct Answer {
    pub call: u64,
    pub result: Result<Datum, String>,
    pub arrival: Instant,
}

/// Where the threads that watch tools leave answers.
#[derive(Clone)]
struct Mailbox(Sender<Answer>, Thread);

impl Mailbox {
    fn answer(&self, call: u64, result: Result<Datum, String>) {
        // The run may be over, with nobody left to tell.
        let _ = self.0.send(Answer { call, result, arrival: Instant::now() });
        self.1.unpark();
    }
}

enum Worker {
    Own(Process),
    /// The tool's place in the pool.
    Shared(usize),
    /// It could not be started, as its answer says.
    None,
}

/// Dropping it ends every process that it started.
pub struct Pool {
    /// Each with its process, if it is long-lived and has had a call.
    tools: Vec<(Tool, Option<Server>)>,
    running: HashMap<u64, Worker>,
    /// By call: the action and the arguments of those that wait for their turn.
    queued: BTreeMap<u64, (String, String)>,
    most_running: usize,
    mailbox: Mailbox,
    answers: Receiver<Answer>,
    next: Option<Answer>,
}

impl Pool {
    /// Refuses unless each external action has one tool, whose program exists.
    pub fn new(options: &ToolOptions, program: &Program) -> Result<Self, String> {
        let (sender, answers) = channel();
        Ok(Self {
            tools: options.bind(program)?.into_iter().map(|tool| (tool, None)).collect(),
            running: HashMap::new(),
            queued: BTreeMap::new(),
            most_running: options.max_calls.get(),
            mailbox: Mailbox(sender, std::thread::current()),
            answers,
            next: None,
        })
    }

    pub fn name_run(&mut self, name: &str) {
        self.tools.iter_mut().for_each(|(tool, _)| tool.run = Some(name.into()));
    }

    pub fn is_empty(&self) -> bool {
        self.tools.is_empty()
    }

    /// Whether a call waits for its turn.
    #[inline]
    pub fn is_congested(&self) -> bool {
        !self.queued.is_empty()
    }

    /// `arguments` is one line of JSON. The call begins with the next [`Self::launch`] that has room for it.
    pub fn call(&mut self, call: u64, action: &str, arguments: &str) {
        self.queued.insert(call, (action.into(), arguments.into()));
    }

    pub fn cancel(&mut self, call: u64) {
        self.queued.remove(&call);
        match self.running.remove(&call) {
            Some(Worker::Own(process)) => process.kill(),
            Some(Worker::Shared(tool)) => self.tools[tool].1.iter().for_each(|server| server.cancel(call)),
            Some(Worker::None) | None => {}
        }
    }

    /// Begins the oldest calls that there is room for.
    #[inline]
    pub fn launch(&mut self) {
        while self.running.len() < self.most_running
            && let Some((call, (action, arguments))) = self.queued.pop_first()
        {
            let worker = self.begin(call, &action, arguments).unwrap_or_else(|error| {
                self.mailbox.answer(call, Err(format!("the tool of `{action}` could not be started: {error}")));
                Worker::None
            });
            self.running.insert(call, worker);
        }
    }

    fn begin(&mut self, call: u64, action: &str, arguments: String) -> std::io::Result<Worker> {
        let index = self.tools.iter().position(|(tool, _)| tool.actions.iter().any(|own| own == action));
        let index = index.ok_or(std::io::ErrorKind::NotFound)?;
        let (tool, server) = &mut self.tools[index];
        if !tool.is_server {
            return oneshot::start(tool, call, arguments, self.mailbox.clone()).map(Worker::Own);
        }
        if !server.as_ref().is_some_and(|server| server.call(call, action, &arguments)) {
            *server = Some(Server::start(tool, self.mailbox.clone(), call, action, &arguments)?);
        }
        Ok(Worker::Shared(index))
    }

    /// The oldest answer that is still wanted.
    pub fn peek(&mut self) -> Option<&Answer> {
        while self.next.as_ref().is_none_or(|answer| !self.running.contains_key(&answer.call)) {
            self.next = Some(self.answers.try_recv().ok()?);
        }
        self.next.as_ref()
    }

    /// The answer that [`Self::peek`] has shown.
    pub fn take(&mut self) -> Option<Answer> {
        self.next.take().inspect(|answer| _ = self.running.remove(&answer.call))
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        self.running.keys().copied().collect::<Vec<_>>().into_iter().for_each(|call| self.cancel(call));
        let servers: Vec<Process> = self.tools.drain(..).filter_map(|(_, server)| Some(server?.close())).collect();
        process::await_all(if servers.is_empty() { Duration::ZERO } else { GRACE });
        servers.iter().for_each(Process::kill);
        process::await_all(process::DYING);
    }
}

/// Why a result is refused for its size.
fn oversized(name: &str) -> String {
    format!("the result of `{name}` is larger than {} MiB, the most that one may be", LARGEST_RESULT >> 20)
}
