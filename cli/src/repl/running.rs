//! Moving through the run: forwards with breakpoints and watches, and back.

use super::stops::Set;
use super::{Repl, views};
use crate::Stop;
use crate::console::{self, FAINT, plain};
use opportune_engine::explain::Moment;
use opportune_engine::trace::Event;
use opportune_engine::{Ending, Horizon, Onward, Turn};
use opportune_lang::diagnostic::counted;
use opportune_lang::ir::Seconds;
use std::time::{Duration, Instant};

/// A `step` of more cycles than this shows only the output, as `run` does.
const MOST_TRACED: u64 = 100;
/// The least work between two snapshots, which is the most that going back a little must replay.
const SNAPSHOT_EVERY: Duration = Duration::from_millis(20);

/// In cycles.
const ELBOW_ROOM: u64 = 5_000;
/// How many turns an answer waits for the run to be idle.
const PATIENCE: u64 = 1_024;

impl Repl<'_> {
    /// `step` and `run`. `start` is where the command found the run.
    pub(super) fn run(&mut self, horizon: Horizon, start: Moment) -> Result<(), Stop> {
        let is_traced = horizon.cycles.is_some_and(|last| last - start.cycle <= MOST_TRACED);
        self.agent().set_tracing(is_traced);
        let remark = self.go(horizon, is_traced);
        self.agent().set_tracing(false);
        self.recall_variables();
        self.show_entries()?;
        let ((remark, at_rest), end) = (remark?, self.agent().moment());
        let summary = (!is_traced)
            .then(|| format!("ran {}, to {}s", counted(end.cycle - start.cycle, "cycle"), Seconds(end.time)));
        let parts: Vec<String> = summary.into_iter().chain(remark).collect();
        if !parts.is_empty() {
            self.say(&format!("{FAINT}{}{FAINT:#}", plain(&parts.join("; "))))?;
        }
        // A trace has shown each failure and loss as it happened.
        if at_rest || !is_traced {
            self.report_troubles(at_rest);
        }
        Ok(())
    }

    /// Gives the reason for stopping, unless that is having arrived; and whether the run has come to rest.
    fn go(&mut self, horizon: Horizon, is_traced: bool) -> Result<(Option<String>, bool), Stop> {
        let (mut since, mut turns, mut at_rest) = (Instant::now(), 0u64, false);
        let mut armed: Vec<Set> = self.arm_all();
        let remark = loop {
            if horizon.ending(self.agent().moment()).is_some() {
                break None;
            }
            if self.interrupt.is_raised() {
                break Some("interrupted".into());
            }
            if self.has_stops_to_arm() {
                armed = self.arm_all();
            }
            if let Some(number) = self.break_before(&armed) {
                break Some(format!("stopped at {}", self.describe_stop(number)));
            }
            let (before, onward) = (self.here(), self.timeline.onward(horizon.until));
            if onward.is_ok() {
                self.note_calls(before);
            }
            if let Ok(Onward::Repeated(typed)) = &onward
                && !typed.text.is_empty()
            {
                self.say(&format!("{FAINT}as before: {}{FAINT:#}", plain(&typed.text)))?
            }
            self.show_turn(is_traced)?;
            match onward.map_err(|error| self.report_undone(&error))? {
                Onward::Turned(Turn::Waiting(next)) if self.agent().has_calls_out() => {
                    self.await_calls(next)?;
                    since = Instant::now();
                }
                Onward::Turned(Turn::Starved) if self.agent().is_following() => {
                    break Some("the journal ends here".into());
                }
                Onward::Turned(Turn::Starved | Turn::Waiting(_)) => {
                    return self
                        .input
                        .iter()
                        .try_for_each(|stream| stream.borrow_mut().wait(Duration::ZERO))
                        .map(|()| (None, false));
                }
                Onward::Turned(Turn::Ended(ending)) => {
                    at_rest = ending == Ending::Idle || self.agent().is_ticking();
                    break self.end(ending, horizon)?;
                }
                _ if turns % PATIENCE == PATIENCE - 1 => self.attend_calls()?,
                _ => {}
            }
            self.show_turn(is_traced)?;
            if let Some(remark) = self.break_after(&mut armed)? {
                break Some(remark);
            }
            turns += 1;
            if turns < 64 || turns.is_multiple_of(16) {
                self.keep_pace(&mut since);
            }
        };
        self.keep_pace(&mut since);
        Ok((remark, at_rest))
    }

    /// The engine records calls whether or not it traces.
    fn show_turn(&mut self, is_traced: bool) -> Result<(), Stop> {
        let entries = &mut self.timeline.session.entries;
        entries.retain(|entry| is_traced || !matches!(entry.event, Event::Called { .. } | Event::Cancelled { .. }));
        if entries.is_empty() { Ok(()) } else { self.show_entries() }
    }

    /// Takes a snapshot when enough work has been done since the last, but spends no more than a third of the time so.
    fn keep_pace(&mut self, since: &mut Instant) {
        let now = Instant::now();
        let (work, cost) = &mut self.pace;
        *work += now - std::mem::replace(since, now);
        if *work > SNAPSHOT_EVERY.max(*cost * 2) {
            self.timeline.checkpoint();
            *since = Instant::now();
            // One slow snapshot, such as on fresh memory, must not make the next gap long.
            (*work, *cost) = (Duration::ZERO, (*since - now).min(*cost + Duration::from_millis(1)));
        }
    }

    pub(super) fn report_undone(&self, error: &opportune_engine::Error) -> Stop {
        if let Stop::Problem(problem) = self.report(error) {
            console::error(&problem);
        }
        console::note("the run stands just before that, so you can look around and change things");
        Stop::Reported
    }

    fn end(&mut self, ending: Ending, horizon: Horizon) -> Result<Option<String>, Stop> {
        match (ending, horizon.until) {
            (Ending::Halted, _) => Ok(Some("the program has halted".into())),
            (_, Some(until)) => {
                let (before, ahead) = (self.here(), self.timeline.commands_ahead());
                self.timeline.stop_clock(until).map_err(|error| self.report_undone(&error))?;
                if self.timeline.position() != before.0 {
                    self.branched(before.0, ahead);
                    self.note_calls(before);
                }
                self.show_entries()?;
                self.show_watches().map(|()| None)
            }
            _ if self.agent().is_ticking() => {
                Ok(Some("only `on every` is left, which `run for TIME` keeps going".into()))
            }
            _ => Ok(Some("nothing is left to do".into())),
        }
    }

    pub(super) fn back(&mut self, cycles: u64) -> Result<(), Stop> {
        let (now, first) = (self.agent().moment().cycle, self.timeline.cycles().0);
        if now == first {
            return Err(Stop::Problem(if first == 0 {
                "no cycle has run yet".into()
            } else {
                format!("the program was changed in cycle {first}, and the past before that is gone")
            }));
        }
        self.go_to(now.saturating_sub(cycles).max(first))
    }

    pub(super) fn go_to(&mut self, cycle: u64) -> Result<(), Stop> {
        let ((first, last), start) = (self.timeline.cycles(), self.agent().moment());
        if cycle < first {
            return Err(Stop::Problem(format!(
                "the program was changed in cycle {first}, and the past before that is gone"
            )));
        }
        // After a long replay the user will look around, so a snapshot is left a little before.
        if self.timeline.cycles_to_replay(cycle.min(last)) > 10 * ELBOW_ROOM {
            self.timeline.go_to(cycle.min(last) - ELBOW_ROOM);
            self.timeline.checkpoint();
        }
        self.timeline.go_to(cycle.min(last));
        self.recall_variables();
        // The action that is next here was asked for, so no breakpoint holds it back.
        self.stops.stopped_at = Some(self.agent().moment());
        if cycle > last {
            return self.run(Horizon { cycles: Some(cycle), ..Horizon::default() }, start);
        }
        self.reported = (0, 0);
        let moment = views::moment(self.agent().moment());
        self.say(&format!("{FAINT}now after {moment}{FAINT:#}"))?;
        self.show_watches()
    }
}
