//! Moving a running agent over to a changed program.
//!
//! Objects keep their values and stamps. Possible and spent actions stay as they are if their `on` and `when` are
//! unchanged, and plans run on if their steps are. The agent that is moved is a copy, so a refusal loses nothing.

mod mapping;
mod objects;

pub(crate) use mapping::Mapping;
pub(crate) use objects::Mover;

use crate::agent::{Agent, Options};
use crate::error::{Error, Fallible};
use crate::explain::Actor;
use crate::knowledge::Knowledge;
use crate::timers::Timer;
use opportune_lang::diagnostic::counted;
use opportune_lang::ir::{NamedObject, StatementKind};
use std::collections::HashMap;
use std::sync::Arc;

#[derive(Debug, Clone)]
pub enum Refusal {
    /// What is stored does not fit the new program.
    Misfit(String),
    /// In a `finally` of the old program.
    Old(Error),
    New(Error),
}

impl Agent {
    /// This agent under another program, with notes on what could not stay as it was.
    pub fn reloaded(&self, knowledge: Arc<Knowledge>) -> Result<(Agent, Vec<String>), Refusal> {
        let (mut old, k) = (self.clone(), &*knowledge);
        k.require_natives().map_err(|error| Refusal::New(self.error(*error)))?;
        if self.society.is_some() || k.program.society.is_some() {
            return Err(Refusal::Misfit("a program with agents cannot be changed while it runs".into()));
        }
        let mapping = Mapping::new(self.knowledge(), k);
        old.act_as(|_| Actor::Program);
        let (mut notes, restarts) = old.attempt(|old, k| old.stop_changed_plans(k, &mapping)).map_err(Refusal::Old)?;
        let dropped = old.agenda.drop_changed(&mut old.m, self.knowledge(), &mapping);
        notes.extend(dropped.iter().map(|(action, count)| {
            format!(
                "`{action}` is gone or triggered differently now, so its {} went",
                counted(count, "possible action")
            )
        }));
        let text = |k: &Knowledge, named: &NamedObject| {
            let given = named.fields.code.iter().filter_map(|(field, value)| {
                let member = k.program[named.class].members.iter().find(|member| member.field == *field)?;
                Some((member.name.clone(), k.files.quote(value.span)))
            });
            given.collect::<Vec<_>>()
        };
        let earlier: HashMap<_, _> =
            self.knowledge().program.objects.iter().map(|named| (&named.name, named)).collect();
        for (named, before) in k.program.objects.iter().filter_map(|named| Some((named, *earlier.get(&named.name)?))) {
            let (class, written) = (&self.knowledge().program[before.class], text(self.knowledge(), before));
            for (field, value) in
                text(k, named).iter().filter(|given| class.member(&given.0).is_some() && !written.contains(given))
            {
                notes.push(format!(
                    "`{0}` keeps its values; `set {0}.{field} = {value}` gives it the new one",
                    named.name
                ));
            }
        }
        let mut new = Agent::blank(
            knowledge.clone(),
            Options { limits: old.m.limits, trace: old.tracing, ..Options::default() },
            None,
        );
        new.m.continue_from(&old.m);
        new.m.calendar = old.m.calendar.clone();
        let fresh = new.move_state(&old, k, &mapping).map_err(Refusal::Misfit)?;
        new.attempt(|new, k| {
            // Nothing is subscribed yet, so everyone must look again.
            new.aftermath.betrayed = true;
            new.load_objects(k, fresh)?;
            new.set_ticks(k)?;
            new.run_new_starts(k, self.knowledge(), &restarts)
        })
        .map_err(Refusal::New)?;
        Ok((new, notes))
    }

    /// Gives the declared objects that are new, and still have to be made.
    fn move_state(&mut self, old: &Agent, k: &Knowledge, mapping: &Mapping) -> Result<Vec<usize>, String> {
        let mut mover = Mover::new(&old.m, &mut self.m, mapping)?;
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
        *self.calls = old.calls.without_stubs();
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
        let mut known: Vec<String> = old.program.starts.iter().map(|start| old.files.quote(start.code.span)).collect();
        for (index, start) in k.program.starts.iter().enumerate() {
            let StatementKind::Start(sentence) = &start.code.kind else { continue };
            let was_there = known
                .iter()
                .position(|text| *text == k.files.quote(start.code.span))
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
