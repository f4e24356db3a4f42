//! Running an agent, and its clock.

use crate::agent::Agent;
use crate::error::{Error, ErrorKind, Result};
use opportune_engine::{Ending, Horizon, NoInput, Progress, Stimulus};
use opportune_lang::ir::Micros;
use std::time::Duration;

/// The most cycles between two chances for the host to interrupt.
const STRIDE: u64 = 16;

/// Why an agent has stopped running.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Status {
    /// There is nothing left to do, until something comes in.
    Idle,
    /// It has made its step, or the clock has reached the time.
    Reached,
    /// Deferred calls are out, and the clock stands until you answer them or [`Agent::advance`] it.
    Waiting,
    /// The program has run `halt`.
    Halted,
    /// The test given to [`Agent::run_while`] said to stop.
    Interrupted,
}

/// How far [`Agent::run_while`] goes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stretch {
    /// As [`Agent::step`].
    Step,
    /// As [`Agent::run`].
    All,
    /// As [`Agent::run_for`].
    For(Duration),
    /// As [`Agent::advance`].
    Frame(Duration),
    /// The rest of the last stretch, after an interruption, an error or a wait.
    Rest,
}

/// Where the last stretch ends.
#[derive(Default)]
pub(crate) struct Aim {
    horizon: Horizon,
    /// For a frame: its end to the nanosecond, so that rounding does not add up.
    frame: Option<Duration>,
}

fn duration(time: Micros) -> Duration {
    Duration::from_micros(time.unsigned_abs())
}

impl Agent {
    /// Runs one action, and moves the clock if it must wait for one.
    pub fn step(&mut self) -> Result<Status> {
        self.run_while(Stretch::Step, || true)
    }

    /// Runs until nothing is left to do. The clock jumps from timer to timer, but ticks alone do not keep it going.
    ///
    /// It stops at a run-time error. After one of the kind [`ErrorKind::Run`], the next call goes on.
    pub fn run(&mut self) -> Result<Status> {
        self.run_while(Stretch::All, || true)
    }

    /// Runs for this long on the agent's clock, unless a deferred call holds the clock.
    pub fn run_for(&mut self, time: Duration) -> Result<Status> {
        self.run_while(Stretch::For(time), || true)
    }

    /// Runs one frame of a game or a control loop: this much time passes, also for the calls that are out.
    ///
    /// All that is due within the frame happens at its own time. If an error cuts a frame short, the next one catches up.
    pub fn advance(&mut self, frame: Duration) -> Result<Status> {
        self.run_while(Stretch::Frame(frame), || true)
    }

    /// Runs for as long as `go_on` says so, which is asked every few cycles. Use it on a program that may never end.
    ///
    /// ```
    /// use opportune::{Program, Status, Stretch};
    /// use std::time::{Duration, Instant};
    ///
    /// let program = Program::from_text("plan p { steps { while true { wait 1s } } }; start p")?;
    /// let began = Instant::now();
    /// let status = program.agent().start()?.run_while(Stretch::All, || began.elapsed() < Duration::from_millis(2))?;
    /// assert_eq!(status, Status::Interrupted);
    /// # Ok::<(), opportune::Error>(())
    /// ```
    pub fn run_while(&mut self, stretch: Stretch, mut go_on: impl FnMut() -> bool) -> Result<Status> {
        self.take_aim(stretch)?;
        loop {
            if let Some(status) = self.stride()? {
                return Ok(status);
            }
            if !go_on() {
                return Ok(Status::Interrupted);
            }
        }
    }

    /// The agent's clock. It starts at 0, and has nothing to do with the wall clock.
    pub fn now(&self) -> Duration {
        duration(self.run.now())
    }

    /// What the clock will read when the next timer is due. A host that follows real time can sleep until then.
    pub fn next_timer(&self) -> Option<Duration> {
        self.run.next_timer().map(duration)
    }

    /// How many actions have run.
    pub fn cycles(&self) -> u64 {
        self.run.statistics().cycles
    }

    fn take_aim(&mut self, stretch: Stretch) -> Result<()> {
        let (cycles, end, is_frame) = match stretch {
            Stretch::Rest => return Ok(()),
            Stretch::Step => (Some(self.cycles() + 1), None, false),
            Stretch::All => (None, None, false),
            Stretch::For(time) => (None, Some(self.now().saturating_add(time)), false),
            Stretch::Frame(time) => (None, Some(self.aim.frame.unwrap_or(self.now()).saturating_add(time)), true),
        };
        let until =
            end.map(|end| Micros::try_from(end.saturating_add(Duration::from_nanos(500)).as_micros())).transpose();
        let until = until.map_err(|_| Error::new(ErrorKind::Usage, "the clock cannot go past 292,000 years"))?;
        self.aim = Aim { horizon: Horizon { until, cycles, ..Horizon::default() }, frame: end.filter(|_| is_frame) };
        Ok(())
    }

    /// A few cycles, or one call. `None` if there is more to do.
    fn stride(&mut self) -> Result<Option<Status>> {
        self.unreported.take().map_or(Ok(()), Err)?;
        let Horizon { until, cycles: last, .. } = self.aim.horizon;
        // Between two closures the plans only settle, which may cancel the second.
        let near = self.cycles() + if self.calls.has_due() { 0 } else { STRIDE };
        let horizon = Horizon { cycles: Some(last.map_or(near, |last| last.min(near))), ..self.aim.horizon };
        let progress = self.change(|run| run.advance(&mut NoInput, horizon))?;
        self.unreported.take().map_or(Ok(()), Err)?;
        if progress == Progress::Ended(Ending::Halted) {
            return Ok(Some(Status::Halted));
        }
        if let Some(answer) = self.calls.carry_out_next() {
            return self.receive(&answer).map(|()| None);
        }
        let time = match (progress, until) {
            (Progress::Paused, _) => return Ok(None),
            (Progress::Ended(Ending::Cycles), _) if last.is_none_or(|last| self.cycles() < last) => return Ok(None),
            (Progress::Ended(Ending::Idle), None) => return Ok(Some(Status::Idle)),
            (Progress::Ended(Ending::Idle), Some(until)) if self.run.now() < until => until,
            (Progress::Ended(_), _) => return Ok(Some(Status::Reached)),
            (Progress::Waiting(Some(next)), _) if self.aim.frame.is_some() => next,
            (Progress::Waiting(_) | Progress::Starved, _) => return Ok(Some(Status::Waiting)),
        };
        self.receive(&Stimulus::Clock(time)).map(|()| None)
    }
}
