//! Moving a running agent over to a changed program.
//!
//! Objects keep their values and stamps. Possible and spent actions stay as they are if their `on` and `when` are
//! unchanged, and plans run on if their steps are. The agent that is moved is a copy, so a refusal loses nothing.

mod mapping;
mod notes;
mod objects;

pub(crate) use mapping::Mapping;
pub(crate) use objects::Mover;

use crate::agent::{Agent, Options};
use crate::error::{Error, Fallible};
use crate::explain::Actor;
use crate::knowledge::Knowledge;
use crate::session::Session;
use crate::society::Content;
use crate::timers::Timer;
use crate::value::Value;
use mapping::home;
use opportune_lang::diagnostic::counted;
use opportune_lang::ir::{ClassId, Program, StatementKind};
use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

#[derive(Debug, Clone)]
pub enum Refusal {
    /// What is stored does not fit the new program.
    Misfit(String),
    /// In a `finally` of the old program.
    Old(Error),
    New(Error),
}

/// What one agent had to give up.
struct Stopped {
    name: Option<Arc<str>>,
    notes: Vec<String>,
    /// The plans among that which a `start` declaration adopted.
    restarts: Vec<String>,
}

impl Session {
    /// This session under another program, with notes on what could not stay as it was. Stubs do not go along.
    pub fn reloaded(&self, knowledge: Arc<Knowledge>) -> Result<(Session, Vec<String>), Refusal> {
        let mapping = Mapping::new(self.agent.knowledge(), &knowledge);
        let (agent, notes) = self.agent.reloaded(knowledge, &mapping, false)?;
        let mut session = self.continued_by(agent);
        session.view = self.view.map(|id| mapping.agent(id));
        session.reserve(self.slots);
        session.keep_variables(self.slots);
        Ok((session, notes))
    }
}

impl Agent {
    /// This agent under another program, unless that would stop a plan or drop a possible action.
    pub fn reloaded_whole(&self, knowledge: Arc<Knowledge>) -> Result<(Agent, Vec<String>), Refusal> {
        let mapping = Mapping::new(self.knowledge(), &knowledge);
        self.reloaded(knowledge, &mapping, true)
    }

    fn reloaded(
        &self,
        knowledge: Arc<Knowledge>,
        mapping: &Mapping,
        keeps_all: bool,
    ) -> Result<(Agent, Vec<String>), Refusal> {
        let (mut old, before, k) = (self.clone(), &**self.knowledge(), &*knowledge);
        k.require_natives().map_err(|error| Refusal::New(self.error(*error)))?;
        self.refuse_regrouping(k, mapping).map_err(Refusal::Misfit)?;
        let stopped =
            old.attempt(|old, k| old.change_all(k, |agent| agent.let_go(k, mapping))).map_err(Refusal::Old)?;
        let mut notes = notes::by_agent(stopped.iter().map(|stopped| (stopped.name.as_deref(), &stopped.notes[..])));
        if let Some(loss) = notes.first().filter(|_| keeps_all) {
            return Err(Refusal::Misfit(format!("work under way would be lost ({loss})")));
        }
        notes.extend(notes::on_kept_values(before, k, mapping));

        let mut society = old.society.take();
        let letters = old.attempt(|old, _| society.as_mut().map(|own| own.open_letters(&mut old.m)).transpose());
        let mut letters = letters.map_err(Refusal::Old)?.unwrap_or_default();
        let options = Options { limits: old.m.limits, trace: old.tracing, ..Options::default() };
        let mut new = Agent::blank(knowledge.clone(), options, None);
        let mut fresh =
            HashMap::from([(None, new.move_state(&old, k, mapping, &mut letters).map_err(Refusal::Misfit)?)]);
        if let Some(society) = society {
            let moved = society.moved(&new, mapping, &letters, |old, new| {
                new.move_state(old, k, mapping, &mut []).map(|objects| _ = fresh.insert(new.id(), objects))
            });
            new.society = Some(moved.map_err(Refusal::Misfit)?);
        }
        let mut stopped = stopped.into_iter();
        new.attempt(|new, k| {
            new.change_all(k, |agent| {
                // Nothing is subscribed yet, so everyone must look again.
                agent.aftermath.betrayed = true;
                agent.load_objects(k, fresh.remove(&agent.name.as_ref().and(agent.id())).unwrap_or_default())?;
                agent.set_ticks(k)?;
                agent.run_new_starts(k, before, &stopped.next().map(|stopped| stopped.restarts).unwrap_or_default())
            })?;
            new.greet_newcomers(k, before, mapping)
        })
        .map_err(Refusal::New)?;
        Ok((new, notes))
    }

    /// An agent's identity, and which bodies it runs, last for its life.
    fn refuse_regrouping(&self, new: &Knowledge, mapping: &Mapping) -> Result<(), String> {
        let (old, new) = (&self.knowledge().program, &new.program);
        let refuse = |problem: String| Err(format!("{problem}, so only a new run can have this program"));
        for (named, now) in old.objects.iter().zip(&mapping.objects).filter(|(named, _)| old[named.class].is_agent) {
            if now.is_none() {
                return refuse(format!("the agent `{}` is no longer declared", named.name));
            }
        }
        for (class, now) in old.classes.iter().zip(&mapping.classes) {
            if now.is_some_and(|now| new[now].is_agent != class.is_agent) {
                return refuse(format!("`{}` cannot change between a concept and an agent", class.name));
            }
        }
        let bodies = |program: &Program, class: ClassId| -> BTreeSet<String> {
            let ancestors = program[class].lineage.iter().map(|class| &program[*class]);
            ancestors.filter(|class| class.is_agent).map(|class| class.name.to_string()).collect()
        };
        for class in self.agents().iter().map(|card| card.class).collect::<BTreeSet<_>>() {
            if mapping.classes[class.index()].is_none_or(|now| bodies(old, class) != bodies(new, now)) {
                return refuse(format!(
                    "`{}` is gone or has other parents now, but has agents that run",
                    old[class].name
                ));
            }
        }
        Ok(())
    }

    /// Stops the plans and drops the possible actions that the new program does not have.
    fn let_go(&mut self, k: &Knowledge, mapping: &Mapping) -> Fallible<Stopped> {
        self.act_as(|_| Actor::Program);
        let (mut notes, restarts) = self.stop_changed_plans(k, mapping)?;
        notes.extend(self.agenda.drop_changed(&mut self.m, k, mapping).iter().map(|(action, count)| {
            format!(
                "`{action}` is gone or triggered differently now, so its {} went",
                counted(count, "possible action")
            )
        }));
        Ok(Stopped { name: self.name.clone(), notes, restarts })
    }

    /// Has the newly declared agents begin, and tells all of the objects that are newly shared.
    fn greet_newcomers(&mut self, k: &Knowledge, old: &Knowledge, mapping: &Mapping) -> Fallible<()> {
        self.hand_down_shared(k)?;
        for (&object, earlier) in k.layout.objects.iter().zip(&mapping.earlier) {
            match earlier {
                None if self.m.is_agent(object) && object != self.m.own => {
                    self.m.post_now(self.m.card(object).clone(), Content::Begin)
                }
                Some(earlier) if !old.program[*earlier].shared => self.share_change(k, object)?,
                _ => {}
            }
        }
        Ok(())
    }

    /// Gives the declared objects that are new, and still have to be made. `others` are further values to move.
    fn move_state(
        &mut self,
        old: &Agent,
        k: &Knowledge,
        mapping: &Mapping,
        others: &mut [Value],
    ) -> Result<Vec<usize>, String> {
        self.m.continue_from(&old.m);
        self.m.calendar = old.m.calendar.clone();
        let mut mover = Mover::new(&old.m, &mut self.m, mapping)?;
        others.iter_mut().for_each(|value| *value = mover.value(*value));
        let frame: Vec<_> = old.m.stack[..old.m.depth_of_stack()].iter().map(|value| mover.value(*value)).collect();
        self.agenda = old.agenda.moved(k, &mut mover);
        self.plans = old.plans.moved(k, &mut mover);
        self.lifetimes = old.lifetimes.moved(k, &mut mover)?;
        let mut timers = old.m.timers.clone();
        timers.rewrite(|timer| match timer {
            Timer::Tick { lane, period } => mapping.lane(lane).map(|lane| Timer::Tick { lane, period }),
            Timer::Event(event) => mover.required(event).map(Timer::Event),
            Timer::Removal(object) => mover.required(object).map(Timer::Removal),
            other => Some(other),
        });
        self.filter = old.filter.as_ref().map(|filter| filter.moved(&mut mover));
        let (fresh, moved) = mover.finish()?;
        self.plans.readdress(&self.m, mapping)?;
        *self.calls = old.calls.without_stubs();
        self.calls.out.values_mut().for_each(|(caller, _)| *caller = caller.map(|id| mapping.agent(id)));
        let births = old.m.post.births.iter();
        self.m.post.births = births.filter_map(|(id, count)| Some((mapping.objects[id.index()]?, *count))).collect();
        self.m.timers = timers;
        self.m.enter(&frame, 0);
        self.chronicle = old
            .chronicle
            .as_ref()
            .map(|chronicle| Box::new(chronicle.retold(&old.m, |object| moved.get(&object).copied())));
        (self.busy, self.halted, self.perception) = (old.busy.clone(), old.halted, old.perception.clone());
        self.perception.settled = false;
        let executions = std::mem::take(&mut self.statistics.executions);
        *self.statistics = crate::Statistics {
            executions,
            failures: Default::default(),
            shed: Default::default(),
            ..(*old.statistics).clone()
        };
        self.entries = old.entries.clone();
        self.publish_all_focuses(old.m.focuses.iter().map(|focus| focus.node));
        Ok(fresh)
    }

    /// Runs the top-level `start`s that are new, or that started a plan which has changed.
    fn run_new_starts(&mut self, k: &Knowledge, old: &Knowledge, restarts: &[String]) -> Fallible<()> {
        let print = |k: &Knowledge, span| format!("{} {}", home(k, span), k.files.words(span));
        let mut known: Vec<String> = old.program.starts.iter().map(|start| print(old, start.code.span)).collect();
        let class = self.m.agent_class();
        for (index, start) in
            k.program.starts.iter().enumerate().filter(|(_, own)| k.program.belongs_to(own.code.span, class))
        {
            let StatementKind::Start(sentence) = &start.code.kind else { continue };
            let was_there = known
                .iter()
                .position(|text| *text == print(k, start.code.span))
                .map(|at| known.swap_remove(at))
                .is_some();
            let restarts = k
                .program
                .terminals_under(sentence.action)
                .any(|plan| restarts.iter().any(|name| *name == k.program[plan].name));
            if !was_there || restarts {
                self.run_start(k, index)?;
            }
        }
        Ok(())
    }
}
