//! A run over NATS. Its tasks share one thread, which starts only with `--nats`, and unpark the agent's.

mod inbox;
mod link;
mod member;
mod options;
mod outbox;
mod roster;
mod state;
mod subjects;
mod tail;
mod watch;

pub use options::{NetworkOptions, refuse_misfits, subject_of, without_stray_credentials};
pub use outbox::Queue;
pub use subjects::Places;

use crate::options::RunOptions;
use crate::output::MOST_SKIPS_SHOWN;
use crate::signals::Interrupt;
use crate::{Stop, console};
use link::{Link, PAUSE, TIMEOUT};
use member::Member;
use opportune_engine::{Agent, Ending, Error, Knowledge, Share, Stimulus};
use opportune_lang::diagnostic::counted;
use opportune_lang::ir::Micros;
use state::Shared;
use std::time::{Duration, Instant};

/// What a task needs to reach the server and the agent.
struct Outside {
    link: Link,
    shared: Shared,
    runtime: tokio::runtime::Handle,
}

pub struct Network {
    outside: Outside,
    /// `None` if the program has no agents, and uses only subjects.
    member: Option<Member>,
    malformed: u64,
}

impl Network {
    /// Connects and joins the society, if the run is over NATS.
    pub fn open(options: &RunOptions, knowledge: &Knowledge) -> Result<Option<Box<Self>>, Stop> {
        let Some(url) = &options.network.nats else { return Ok(None) };
        let homes = options::homes(options, knowledge).map_err(Stop::Problem)?;
        let unstarted = |error| Stop::Problem(format!("cannot start the network's thread: {error}"));
        let tasks = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(unstarted)?;
        let runtime = tasks.handle().clone();
        std::thread::Builder::new().spawn(move || tasks.block_on(std::future::pending::<()>())).map_err(unstarted)?;
        let link = runtime.block_on(Link::open(url, &options.network)).map_err(Stop::Problem)?;
        let outside = Outside { link, shared: Shared::new(), runtime };
        let society = options.network.society.as_deref().unwrap_or("default");
        let member = (!homes.is_empty()).then(|| outside.runtime.block_on(outside.join(society, knowledge, homes)));
        let member = member.transpose().map_err(Stop::Problem)?;
        Ok(Some(Box::new(Self { outside, member, malformed: 0 })))
    }

    pub fn share(&self) -> Option<Share> {
        self.member.as_ref().map(|member| member.share.clone())
    }

    pub fn hosts_main(&self) -> bool {
        self.member.as_ref().is_none_or(|member| member.hosts_main)
    }

    /// Whether the society began before this process.
    pub fn is_late(&self) -> bool {
        self.member.as_ref().is_some_and(|member| !member.hosts_main || member.share.life > 0)
    }

    /// The messages on a subject, as JSON Lines. A journal says which place of its stream it has `reached`.
    pub fn subscribe(&self, subject: &str, reached: Option<u64>) -> Result<subjects::Lines, Stop> {
        let Outside { link, shared, runtime } = &self.outside;
        let (lines, task) = runtime.block_on(subjects::subscribe(link, subject, reached)).map_err(Stop::Problem)?;
        shared.spawn(runtime, task);
        Ok(lines)
    }

    pub fn publisher(&self, subject: &str) -> Result<Queue, Stop> {
        let Outside { link, shared, runtime } = &self.outside;
        let is_kept = runtime.block_on(subjects::keeper(link, subject)).map_err(Stop::Problem)?.is_some();
        let (queue, batches) = outbox::queue(link, shared);
        shared.spawn(runtime, subjects::publish(link.clone(), batches, subject.into(), is_kept));
        Ok(queue)
    }

    /// The moment that is 0s in all processes: when `main` first began, which may be `now`.
    pub fn zero(&mut self, now: Micros) -> Micros {
        self.member.as_mut().map_or(now, |member| *member.zero.get_or_insert(now))
    }

    /// Gives the agent the state of the shared objects, before it starts.
    pub fn brief(&mut self, mut give: impl FnMut(&Stimulus) -> Result<(), Error>) -> Result<(), Error> {
        let briefing = self.member.as_mut().map(|member| std::mem::take(&mut member.briefing));
        briefing.into_iter().flatten().try_for_each(|json| self.excuse("this process", give(&Stimulus::Letter(json))))
    }

    /// Queues what the agents have sent.
    pub fn send(&mut self, agent: &mut Agent) {
        if let Some(member) = &mut self.member {
            agent.dispatches().into_iter().for_each(|dispatch| member.send(dispatch, &self.outside));
        }
    }

    /// Before each step. Says whether the agents may go on, which they may not while too much is unsent.
    pub fn wake(&mut self) -> Result<bool, Stop> {
        let mut state = self.outside.shared.lock();
        state.is_resting = false;
        state.failure.clone().map_or(Ok(!state.is_congested()), |problem| Err(Stop::Problem(problem)))
    }

    /// Before the agents sleep. With `is_done`, nothing but a letter keeps their run alive.
    pub fn rest(&mut self, is_done: bool) {
        let mut state = self.outside.shared.lock();
        state.is_resting = is_done;
        state.activity += u64::from(!is_done);
    }

    /// When the next letter came.
    pub fn peek(&mut self) -> Option<Instant> {
        self.member.as_mut()?.inbox.as_mut()?.peek()
    }

    /// Gives the agent the letter that [`Self::peek`] has announced.
    pub fn hand_over(&mut self, give: impl FnOnce(&Stimulus) -> Result<(), Error>) -> Result<(), Error> {
        let Some((mailbox, line)) = self.member.as_mut().and_then(|member| member.inbox.as_mut()?.take()) else {
            return Ok(());
        };
        self.outside.shared.lock().activity += 1;
        let not_text = || Error::Input(opportune_engine::Rejection { field: None, message: "it is not UTF-8".into() });
        match line.map_err(|_| not_text()).and_then(|json| give(&Stimulus::Letter(json))) {
            Ok(()) => Ok(()),
            failed => self.excuse(&format!("`{mailbox}`"), failed),
        }
    }

    fn excuse(&mut self, reader: &str, given: Result<(), Error>) -> Result<(), Error> {
        let Err(Error::Input(rejection)) = given else { return given };
        self.malformed += 1;
        if self.malformed <= MOST_SKIPS_SHOWN {
            console::warning(&format!("a malformed message for {reader}: {}; it is skipped", rejection.message));
        }
        Ok(())
    }

    /// How the society has ended, if it has.
    pub fn ending(&self) -> Option<Ending> {
        self.member.as_ref()?.inbox.as_ref()?.ending.or_else(|| self.outside.shared.lock().verdict)
    }

    /// Sends all that is left, and leaves the society. With an `ending`, the others end too, and it waits for the server
    /// until Ctrl-C. With none, they go on.
    pub fn close(&mut self, ending: Option<Ending>, interrupt: Option<&Interrupt>) -> Result<(), Stop> {
        if self.malformed > 0 {
            console::warning(&format!("skipped {}", counted(std::mem::take(&mut self.malformed), "malformed message")));
        }
        self.peek();
        let (ended_here, shared, mut last) = (self.spread(ending), self.outside.shared.clone(), (Instant::now(), 0));
        shared.lock().is_flushing = true;
        loop {
            let (unsent, has_failed) = (shared.lock().unsent, || shared.lock().failure.is_some());
            last = if unsent == last.1 { last } else { (Instant::now(), unsent) };
            let is_patient =
                ending.is_some() && !has_failed() && interrupt.is_some_and(|interrupt| !interrupt.is_raised());
            if unsent == 0 || (!is_patient && last.0.elapsed() > TIMEOUT) {
                break;
            }
            std::thread::park_timeout(PAUSE);
        }
        let failure = shared.lock().failure.take();
        // If this fails, the next process finds out for itself that this one has gone.
        let leaving = self.leave(ending.is_some() && failure.is_none(), ended_here);
        let patience = if self.outside.link.changes.borrow().is_multiple_of(2) { TIMEOUT } else { Duration::ZERO };
        leaving
            .into_iter()
            .for_each(|left| _ = self.outside.runtime.block_on(async { tokio::time::timeout(patience, left).await }));
        let unsent = shared.lock().unsent;
        let lost =
            (unsent > 0).then(|| format!("some messages have not reached {}, and are lost", self.outside.link.server));
        failure.or(lost).map_or(Ok(()), |problem| Err(Stop::Problem(problem)))
    }
}

/// A run that stops with an error still sends what it has queued, and frees its place.
impl Drop for Network {
    fn drop(&mut self) {
        let (is_closed, had_failed) = {
            let state = self.outside.shared.lock();
            (state.is_flushing, state.failure.is_some())
        };
        if !is_closed
            && let Err(Stop::Problem(problem)) = self.close(None, None)
            && !had_failed
        {
            console::warning(&problem);
        }
    }
}
