//! Ctrl-C, and the signals that end a run while it has tools.

use crate::{Stop, tools};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

/// The status by which shells know that a command was interrupted.
pub const INTERRUPTED: u8 = 130;
/// How often a thread that no signal wakes looks for Ctrl-C.
const POLL: Duration = Duration::from_millis(100);

/// The first Ctrl-C raises it. A second ends the process, in case one effect never returns.
pub struct Interrupt {
    flag: Arc<AtomicBool>,
    is_watched: bool,
}

impl Interrupt {
    /// If it `is_watched`, a thread wakes this one at Ctrl-C, and ends all tools before the process.
    pub fn catch(is_watched: bool) -> Result<Self, Stop> {
        let flag = Arc::new(AtomicBool::new(false));
        let caught = if is_watched {
            watch(flag.clone())
        } else {
            signal_hook::flag::register_conditional_shutdown(SIGINT, INTERRUPTED.into(), flag.clone())
                .and_then(|_| signal_hook::flag::register(SIGINT, flag.clone()).map(drop))
        };
        Self::caught(caught, Self { flag, is_watched })
    }

    /// For a process with no tools, which no Ctrl-C is to end.
    pub fn catch_all() -> Result<Self, Stop> {
        let flag = Arc::new(AtomicBool::new(false));
        Self::caught(signal_hook::flag::register(SIGINT, flag.clone()).map(drop), Self { flag, is_watched: false })
    }

    fn caught(caught: std::io::Result<()>, interrupt: Self) -> Result<Self, Stop> {
        caught.map(|()| interrupt).map_err(|error| Stop::Problem(format!("cannot catch Ctrl-C: {error}")))
    }

    #[inline]
    pub fn is_raised(&self) -> bool {
        self.flag.load(Ordering::Relaxed)
    }

    /// Lets the next Ctrl-C count as the first.
    pub fn lower(&self) {
        self.flag.store(false, Ordering::Relaxed);
    }

    /// Parks this thread for so long at most.
    pub fn sleep(&self, patience: Option<Duration>) {
        match (patience, self.is_watched) {
            (None, true) => std::thread::park(),
            (Some(patience), true) => std::thread::park_timeout(patience),
            (patience, false) => std::thread::park_timeout(patience.map_or(POLL, |patience| patience.min(POLL))),
        }
    }
}

fn watch(flag: Arc<AtomicBool>) -> std::io::Result<()> {
    let ignored = ignored_signals();
    let fatal = [SIGTERM, SIGHUP, SIGQUIT].into_iter().filter(|signal| ignored >> (signal - 1) & 1 == 0);
    let (mut signals, sleeper) = (signal_hook::iterator::Signals::new(fatal.chain([SIGINT]))?, std::thread::current());
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        report(panic);
        tools::kill_all();
    }));
    let watch = move || {
        for signal in signals.forever() {
            if signal == SIGINT && !flag.swap(true, Ordering::Relaxed) {
                sleeper.unpark();
                continue;
            }
            tools::kill_all();
            if signal != SIGINT {
                let _ = signal_hook::low_level::emulate_default_handler(signal);
            }
            signal_hook::low_level::exit(128 + signal);
        }
    };
    std::thread::Builder::new().spawn(watch).map(drop)
}

/// A bit for each signal that must stay ignored, as under `nohup`. Only Linux tells.
fn ignored_signals() -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    mask.and_then(|mask| u64::from_str_radix(mask.trim(), 16).ok()).unwrap_or(0)
}
