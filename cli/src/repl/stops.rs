//! Breakpoints and watches. Each concerns the agent in which it was set.

use super::commands::{number, split};
use super::{Repl, agents, views};
use crate::Stop;
use crate::console::{self, FAINT, NOTABLE};
use opportune_engine::AgentId;
use opportune_engine::explain::{Moment, Probe};
use opportune_lang::Question;
use opportune_lang::ir::{ClassId, Type};
use std::collections::BTreeMap;
use std::sync::Arc;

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
    /// Each with the name of its agent, unless that is the main one.
    all: BTreeMap<u64, (Kind, String, Option<Arc<str>>)>,
    /// Those of these agents that did not exist when the stops were last armed.
    absent: Vec<Arc<str>>,
    made: u64,
    /// The last value of each watch.
    seen: BTreeMap<u64, String>,
    /// Where the run last stopped before an action, which the next command then runs.
    pub stopped_at: Option<Moment>,
}

/// A stop that is ready to be tested, with its number and its agent.
pub type Set = (u64, Option<AgentId>, Armed);

pub enum Armed {
    Sentence(Probe),
    /// With whether it held at the last look.
    Condition(Probe, bool),
    /// With its agent's stamp at the last look.
    End(ClassId, u64),
    Watch(Probe),
}

impl Repl<'_> {
    fn arm(&mut self, kind: Kind, text: &str) -> Result<Armed, Stop> {
        let view = self.timeline.session.view;
        if matches!(kind, Kind::Sentence | Kind::End) {
            let sentence = self.check(|prompt| prompt.sentence(text))?;
            let class = self.knowledge().program[sentence.action].class;
            return match kind {
                Kind::End if sentence.phrases.is_empty() && sentence.modifiers.is_empty() => {
                    Ok(Armed::End(class, self.timeline.session.glance(view, |agent| agent.stamp()).unwrap_or(0)))
                }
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
                let holds = self.timeline.session.glance(view, |agent| agent.holds(&probe).unwrap_or(false));
                Ok(Armed::Condition(probe, holds == Some(true)))
            }
        }
    }

    /// Those that cannot be checked here, such as one on a variable that is not made yet, are left out.
    pub(super) fn arm_all(&mut self) -> Vec<Set> {
        let is_sound = |repl: &mut Self, kind, text: &str| match kind {
            Kind::Sentence | Kind::End => repl.prompt.sentence(text).is_ok(),
            _ => repl.prompt.question(text).is_ok(),
        };
        let mut armed = Vec::new();
        self.stops.absent.clear();
        for (number, (kind, text, name)) in self.stops.all.clone() {
            let view = name.as_ref().and_then(|name| self.agent().agent_named(name));
            if let Some(name) = name.filter(|_| view.is_none()) {
                self.stops.absent.push(name);
                continue;
            }
            self.turn_to(&view);
            if is_sound(self, kind, &text) {
                armed.extend(self.arm(kind, &text).ok().map(|stop| (number, agents::id(&view), stop)));
            }
            self.turn_to(&self.viewed.clone());
        }
        armed
    }

    fn add_stop(&mut self, kind: Kind, text: &str) -> Result<(), Stop> {
        self.arm(kind, text)?;
        self.stops.made += 1;
        self.stops.all.insert(self.stops.made, (kind, text.into(), agents::name(&self.viewed)));
        if kind == Kind::Watch { self.show_watches() } else { self.say(&self.describe_stop(self.stops.made)) }
    }

    pub(super) fn describe_stop(&self, number: u64) -> String {
        let (kind, text, agent) = &self.stops.all[&number];
        let place = self.viewed_name().map(|_| format!(" in {}", agent.as_deref().unwrap_or(agents::MAIN)));
        let number = format!("{number}{}", place.unwrap_or_default());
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
        let present =
            self.stops.all.iter().filter(|(_, (.., agent))| agent.iter().all(|name| !self.stops.absent.contains(name)));
        for (number, _) in present.filter(|(number, _)| armed.iter().all(|(own, ..)| own != *number)) {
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
        self.arm_all().iter().try_for_each(|(number, view, armed)| {
            if let Armed::Watch(probe) = armed { self.look(*number, *view, probe) } else { Ok(()) }
        })
    }

    /// Shows a watch if its value has changed.
    fn look(&mut self, number: u64, view: Option<AgentId>, probe: &Probe) -> Result<(), Stop> {
        let Some(answer) = self.timeline.session.glance(view, |agent| agent.answer(probe, 5)) else { return Ok(()) };
        let value = answer.map_or("an error".into(), |answer| views::brief(&answer));
        if self.stops.seen.get(&number) == Some(&value) {
            return Ok(());
        }
        let earlier = self.stops.seen.insert(number, value.clone()).map(|old| format!("{old} → ")).unwrap_or_default();
        let (moment, watch) = (views::moment(self.agent().moment()), self.describe_stop(number));
        self.say(&format!("{NOTABLE}{watch}{NOTABLE:#} = {earlier}{value}  {FAINT}{moment}{FAINT:#}"))
    }

    /// Whether the agent of a stop has begun since they were armed.
    pub(super) fn has_stops_to_arm(&self) -> bool {
        self.stops.absent.iter().any(|name| self.timeline.session.agent.agent_named(name).is_some())
    }

    pub(super) fn break_before(&mut self, armed: &[Set]) -> Option<u64> {
        let session = &mut self.timeline.session;
        for (number, view, armed) in armed {
            if let Armed::Sentence(probe) = armed
                && self.stops.stopped_at != Some(session.agent.moment())
                && session.agent.next_agent().map(|card| card.id) == view.or(session.agent.id())
                && session.glance(*view, |agent| agent.holds(probe).unwrap_or(false)) == Some(true)
            {
                self.stops.stopped_at = Some(session.agent.moment());
                return Some(*number);
            }
        }
        None
    }

    pub(super) fn break_after(&mut self, armed: &mut [Set]) -> Result<Option<String>, Stop> {
        let mut hit = None;
        for (number, view, armed) in armed {
            let session = &mut self.timeline.session;
            let is_hit = match armed {
                Armed::Watch(probe) => self.look(*number, *view, probe).map(|()| false)?,
                Armed::Condition(probe, held) => {
                    let holds = session.glance(*view, |agent| agent.holds(probe)).unwrap_or(Ok(false));
                    let holds = holds.map_err(|error| self.report(&error))?;
                    !std::mem::replace(held, holds) && holds
                }
                Armed::End(class, seen) => {
                    let ended = session
                        .glance(*view, |agent| agent.decision_ended(*class, std::mem::replace(seen, agent.stamp())));
                    ended.flatten().is_some()
                }
                Armed::Sentence(_) => false,
            };
            hit = hit.or(is_hit.then_some(*number));
        }
        Ok(hit.map(|number| format!("stopped at {}", self.describe_stop(number))))
    }
}
