//! Moving through the run: forwards with breakpoints and watches, and back.

use super::commands::{number, split};
use super::{Repl, views};
use crate::Stop;
use crate::console::{self, FAINT, NOTABLE, plain};
use opportune_engine::explain::{Moment, Probe};
use opportune_engine::{Ending, Horizon, Onward, Turn};
use opportune_lang::Question;
use opportune_lang::diagnostic::counted;
use opportune_lang::ir::{ClassId, Seconds, Type};
use std::collections::BTreeMap;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

/// A `step` of more cycles than this shows only the output, as `run` does.
const MOST_TRACED: u64 = 100;
/// The least work between two snapshots, which is the most that going back a little must replay.
const SNAPSHOT_EVERY: Duration = Duration::from_millis(20);

/// In cycles.
const ELBOW_ROOM: u64 = 5_000;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Sentence,
    Condition,
    End,
    Watch,
}

/// Breakpoints and watches. They are kept as text, so that they outlive a reload.
#[derive(Default)]
pub struct Stops {
    all: BTreeMap<u64, (Kind, String)>,
    made: u64,
    /// The last value of each watch.
    seen: BTreeMap<u64, String>,
    /// Where the run last stopped before an action, which the next command then runs.
    stopped_at: Option<Moment>,
    /// Work since the last snapshot, and what that one cost.
    pace: (Duration, Duration),
}

enum Armed {
    Sentence(Probe),
    /// With whether it held at the last look.
    Condition(Probe, bool),
    End(ClassId),
    Watch(Probe),
}

impl Repl<'_> {
    fn arm(&mut self, kind: Kind, text: &str) -> Result<Armed, Stop> {
        if matches!(kind, Kind::Sentence | Kind::End) {
            let sentence = self.check(|prompt| prompt.sentence(text))?;
            let class = self.knowledge().program[sentence.action].class;
            return match kind {
                Kind::End if sentence.phrases.is_empty() && sentence.modifiers.is_empty() => Ok(Armed::End(class)),
                Kind::End => {
                    Err(Stop::Problem("`break end` takes just the name of a plan, or of a focus's action".into()))
                }
                _ => Ok(Armed::Sentence(self.agent().probe_next(&sentence))),
            };
        }
        let question = self.check(|prompt| prompt.question(text))?;
        let probe = self.agent().probe(&question);
        match question {
            _ if kind == Kind::Watch => Ok(Armed::Watch(probe)),
            Question::Value(_, ty) if ty != Type::Bool => {
                Err(Stop::Problem(format!("`{text}` is no condition; to follow a value, use `watch`")))
            }
            _ => {
                let holds = self.agent().holds(&probe).unwrap_or(false);
                Ok(Armed::Condition(probe, holds))
            }
        }
    }

    /// Those that cannot be checked here, such as one on a variable that is not made yet, are left out.
    fn arm_all(&mut self) -> Vec<(u64, Armed)> {
        let all = self.stops.all.clone();
        let is_sound = |repl: &mut Self, kind, text: &str| match kind {
            Kind::Sentence | Kind::End => repl.prompt.sentence(text).is_ok(),
            _ => repl.prompt.question(text).is_ok(),
        };
        all.into_iter()
            .filter_map(|(number, (kind, text))| {
                Some((number, is_sound(self, kind, &text).then(|| self.arm(kind, &text).ok())??))
            })
            .collect()
    }

    fn add_stop(&mut self, kind: Kind, text: &str) -> Result<(), Stop> {
        self.arm(kind, text)?;
        self.stops.made += 1;
        self.stops.all.insert(self.stops.made, (kind, text.into()));
        if kind == Kind::Watch { self.show_watches() } else { self.say(&self.describe_stop(self.stops.made)) }
    }

    fn describe_stop(&self, number: u64) -> String {
        let (kind, text) = &self.stops.all[&number];
        match kind {
            Kind::Sentence => format!("breakpoint {number}: before `{text}` runs"),
            Kind::Condition => format!("breakpoint {number}: when `{text}` comes to hold"),
            Kind::End => format!("breakpoint {number}: when a decision `{text}` ends"),
            Kind::Watch => format!("watch {number}: {text}"),
        }
    }

    pub(super) fn set_break(&mut self, text: &str) -> Result<(), Stop> {
        match split(text) {
            ("when", condition) if !condition.is_empty() => self.add_stop(Kind::Condition, condition),
            ("end", decision) if !decision.is_empty() => self.add_stop(Kind::End, decision),
            _ if self.prompt.sentence(text).is_err() && self.prompt.question(text).is_ok() => {
                self.add_stop(Kind::Condition, text)
            }
            _ => self.add_stop(Kind::Sentence, text),
        }
    }

    pub(super) fn set_watch(&mut self, text: &str) -> Result<(), Stop> {
        self.add_stop(Kind::Watch, text)
    }

    /// Names those that the program no longer has the names for.
    pub(super) fn warn_of_dead_stops(&mut self) {
        let armed = self.arm_all();
        for number in self.stops.all.keys().filter(|number| armed.iter().all(|(own, _)| own != *number)) {
            console::warning(&format!(
                "{} does not fit the program now, and has no effect",
                self.describe_stop(*number)
            ));
        }
    }

    pub(super) fn list_stops(&mut self) -> Result<(), Stop> {
        let lines: Vec<String> = self.stops.all.keys().map(|number| self.describe_stop(*number)).collect();
        self.say(&if lines.is_empty() { "there is no breakpoint or watch".into() } else { lines.join("\n") })
    }

    pub(super) fn delete_stop(&mut self, which: &str) -> Result<(), Stop> {
        if which == "all" {
            self.stops.all.clear();
            return Ok(());
        }
        let number = number("delete", which, None)?;
        self.stops
            .all
            .remove(&number)
            .map(|_| ())
            .ok_or_else(|| Stop::Problem(format!("there is no breakpoint or watch {number}")))
    }

    pub(super) fn show_watches(&mut self) -> Result<(), Stop> {
        self.arm_all().iter().try_for_each(|(number, armed)| {
            if let Armed::Watch(probe) = armed { self.look(*number, probe) } else { Ok(()) }
        })
    }

    /// Shows a watch if its value has changed.
    fn look(&mut self, number: u64, probe: &Probe) -> Result<(), Stop> {
        let value = self.agent().answer(probe, 5).map_or("an error".into(), |answer| views::brief(&answer));
        if self.stops.seen.get(&number) == Some(&value) {
            return Ok(());
        }
        let earlier = self.stops.seen.insert(number, value.clone()).map(|old| format!("{old} → ")).unwrap_or_default();
        let (moment, watch) = (views::moment(self.agent().moment()), self.describe_stop(number));
        self.say(&format!("{NOTABLE}{watch}{NOTABLE:#} = {earlier}{value}  {FAINT}{moment}{FAINT:#}"))
    }

    /// `step` and `run`.
    pub(super) fn run(&mut self, horizon: Horizon) -> Result<(), Stop> {
        let (start, mut armed) = (self.agent().moment(), self.arm_all());
        let is_traced = horizon.cycles.is_some_and(|last| last - start.cycle <= MOST_TRACED);
        self.agent().set_tracing(is_traced);
        let remark = self.go(horizon, &mut armed);
        self.agent().set_tracing(false);
        self.recall_variables();
        self.show_entries()?;
        let (remark, end) = (remark?, self.agent().moment());
        let summary = (!is_traced)
            .then(|| format!("ran {}, to {}s", counted(end.cycle - start.cycle, "cycle"), Seconds(end.time)));
        let parts: Vec<String> = summary.into_iter().chain(remark).collect();
        if parts.is_empty() { Ok(()) } else { self.say(&format!("{FAINT}{}{FAINT:#}", plain(&parts.join("; ")))) }
    }

    /// Gives the reason for stopping, unless that is having arrived.
    fn go(&mut self, horizon: Horizon, armed: &mut [(u64, Armed)]) -> Result<Option<String>, Stop> {
        let mut since = Instant::now();
        let mut turns = 0u64;
        let remark = loop {
            if horizon.ending(self.agent().moment()).is_some() {
                break None;
            }
            if self.interrupted.load(Ordering::Relaxed) {
                break Some("interrupted".into());
            }
            if let Some(number) = self.break_before(armed) {
                break Some(format!("stopped at {}", self.describe_stop(number)));
            }
            let (stamp, onward) = (self.agent().stamp(), self.timeline.onward(horizon.until));
            if let Ok(Onward::Repeated(typed)) = &onward
                && !typed.text.is_empty()
            {
                self.say(&format!("{FAINT}as before: {}{FAINT:#}", plain(&typed.text)))?
            }
            self.show_entries()?;
            match onward.map_err(|error| self.report_undone(&error))? {
                Onward::Turned(Turn::Starved | Turn::Waiting(_)) => {
                    return self
                        .input
                        .iter()
                        .try_for_each(|stream| stream.borrow_mut().wait(Duration::ZERO))
                        .map(|()| None);
                }
                Onward::Turned(Turn::Ended(ending)) => break self.end(ending, horizon)?,
                _ => {}
            }
            if let Some(remark) = self.break_after(armed, stamp)? {
                break Some(remark);
            }
            turns += 1;
            if turns < 64 || turns.is_multiple_of(16) {
                self.keep_pace(&mut since);
            }
        };
        self.keep_pace(&mut since);
        Ok(remark)
    }

    /// Takes a snapshot when enough work has been done since the last, but spends no more than a third of the time so.
    fn keep_pace(&mut self, since: &mut Instant) {
        let now = Instant::now();
        let (work, cost) = &mut self.stops.pace;
        *work += now - std::mem::replace(since, now);
        if *work > SNAPSHOT_EVERY.max(*cost * 2) {
            self.timeline.checkpoint();
            *since = Instant::now();
            // One slow snapshot, such as on fresh memory, must not make the next gap long.
            (*work, *cost) = (Duration::ZERO, (*since - now).min(*cost + Duration::from_millis(1)));
        }
    }

    fn report_undone(&self, error: &opportune_engine::Error) -> Stop {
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
                let (position, ahead) = (self.timeline.position(), self.timeline.commands_ahead());
                self.timeline.stop_clock(until).map_err(|error| self.report_undone(&error))?;
                if self.timeline.position() != position {
                    self.branched(position, ahead);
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

    fn break_before(&mut self, armed: &[(u64, Armed)]) -> Option<u64> {
        for (number, armed) in armed {
            if let Armed::Sentence(probe) = armed
                && self.stops.stopped_at != Some(self.timeline.session.agent.moment())
                && self.agent().holds(probe).unwrap_or(false)
            {
                self.stops.stopped_at = Some(self.agent().moment());
                return Some(*number);
            }
        }
        None
    }

    fn break_after(&mut self, armed: &mut [(u64, Armed)], stamp: u64) -> Result<Option<String>, Stop> {
        let mut hit = None;
        for (number, armed) in armed {
            let is_hit = match armed {
                Armed::Watch(probe) => self.look(*number, probe).map(|()| false)?,
                Armed::Condition(probe, held) => {
                    let holds = self.agent().holds(probe).map_err(|error| self.report(&error))?;
                    !std::mem::replace(held, holds) && holds
                }
                Armed::End(class) => self.agent().decision_ended(*class, stamp).is_some(),
                Armed::Sentence(_) => false,
            };
            hit = hit.or(is_hit.then_some(*number));
        }
        Ok(hit.map(|number| format!("stopped at {}", self.describe_stop(number))))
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
        let (first, last) = self.timeline.cycles();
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
            return self.run(Horizon { cycles: Some(cycle), ..Horizon::default() });
        }
        let moment = views::moment(self.agent().moment());
        self.say(&format!("{FAINT}now after {moment}{FAINT:#}"))?;
        self.show_watches()
    }
}
