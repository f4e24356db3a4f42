//! What the agent's thread and the network's tasks tell each other.

use opportune_engine::Ending;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::Thread;

/// With more bytes than this unsent, the agents wait.
const MOST_UNSENT: usize = 16 << 20;

#[derive(Default)]
pub struct State {
    /// The agents sleep, and nothing of their own but a tick will wake them.
    pub is_resting: bool,
    /// Grows with each letter in or out, and each wait for something else than a letter.
    pub activity: u64,
    /// The bytes that the server has not confirmed.
    pub unsent: usize,
    /// The end of the run is waiting for those.
    pub is_flushing: bool,
    /// The whole society has nothing left to do.
    pub verdict: Option<Ending>,
    pub failure: Option<String>,
}

impl State {
    pub fn is_congested(&self) -> bool {
        self.unsent > MOST_UNSENT
    }
}

#[derive(Clone)]
pub struct Shared {
    state: Arc<Mutex<State>>,
    pub agent: Thread,
}

impl Shared {
    pub fn new() -> Self {
        Self { state: Arc::default(), agent: std::thread::current() }
    }

    pub fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn fail(&self, problem: String) {
        self.lock().failure.get_or_insert(problem);
        self.agent.unpark();
    }

    /// Runs a task whose failure ends the run.
    pub fn spawn(
        &self,
        runtime: &tokio::runtime::Handle,
        task: impl Future<Output = Result<(), String>> + Send + 'static,
    ) {
        let shared = self.clone();
        runtime.spawn(async move { task.await.unwrap_or_else(|problem| shared.fail(problem)) });
    }

    pub fn confirm(&self, bytes: usize) {
        let mut state = self.lock();
        if state.is_congested() || state.is_flushing {
            self.agent.unpark();
        }
        state.unsent -= bytes;
    }
}
