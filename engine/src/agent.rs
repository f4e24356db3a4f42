//! An agent: one run of a program, from loading to the end.

use crate::agenda::Agenda;
use crate::collector::Collector;
use crate::commit::Aftermath;
use crate::control_plan::{Calls, ControlPlan, NodeKey, Origin};
use crate::cycle::Perception;
use crate::error::{Error, Fallible, Interruption, Limits, fault};
use crate::executor::{Deed, Machine};
use crate::explain::{Actor, Chronicle, Inquiry};
use crate::filter::Filter;
use crate::knowledge::{Knowledge, Trigger};
use crate::lifetimes::Lifetimes;
use crate::recording::{Move, Recording};
use crate::society::{AgentId, Content, ID_CELL, Loss, Society};
use crate::timers::{Timer, TimerKey};
use crate::trace::{Entry, Event};
use crate::value::{Kind, Object};
use opportune_lang::ir::{ActionId, ClassId, Micros, ObjectId, Seconds};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::sync::Arc;

#[derive(Debug, Clone, Copy, Default)]
pub struct Options {
    pub seed: u64,
    pub limits: Limits,
    /// Record all that the agent does, not only its output.
    pub trace: bool,
    /// Keep a chronicle of who did what, to answer `why`.
    pub chronicle: bool,
    /// The host answers the calls of external actions. If not, a call with no stub is an error.
    pub answers_calls: bool,
    /// An action's run-time error skips that action, and does not stop the run.
    pub keep_going: bool,
    /// Timed and pushed events wait in a buffer of this size, from which the perception filter admits or sheds them.
    pub buffer: Option<std::num::NonZeroUsize>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Statistics {
    pub cycles: u64,
    /// Cycles, records taken while idle, and jumps of the clock.
    pub turns: u64,
    /// Taken from the input.
    pub records: u64,
    /// By action.
    pub executions: Vec<u64>,
    /// The failures that no step asked for: how many for each action, and the last reason.
    pub failures: BTreeMap<ActionId, (u64, String)>,
    /// The plans that a top-level `start` adopted and that failed, each with the reason.
    pub failed_starts: Vec<(String, String)>,
    /// Timed records that arrived after their time.
    pub late_records: u64,
    /// The run-time errors that the run went on after.
    pub errors: u64,
    /// The events that the perception filter dropped.
    pub shed: BTreeMap<ClassId, u64>,
    /// The choices that the time budget cut short.
    pub hurried: u64,
    /// What agents sent to no effect: how often, and the first case.
    pub losses: BTreeMap<Loss, (u64, String)>,
    /// The circles of agents that were waiting for each other at the end.
    pub deadlocks: Vec<Vec<String>>,
}

impl Statistics {
    /// Whether the run did not do what the program set out to.
    pub fn has_failed(&self) -> bool {
        !self.failed_starts.is_empty() || !self.deadlocks.is_empty()
    }
}

/// The `takes` of the last action.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Busy {
    pub timer: TimerKey,
    pub request: Option<NodeKey>,
    /// The focuses whose `times` the action counts for.
    pub counted: Vec<NodeKey>,
}

/// A clone is a snapshot: it goes on exactly as the original would.
#[derive(Clone)]
pub struct Agent {
    pub(crate) m: Machine,
    pub(crate) agenda: Agenda,
    pub(crate) plans: ControlPlan,
    pub(crate) lifetimes: Lifetimes,
    pub(crate) busy: Option<Busy>,
    pub(crate) halted: bool,
    pub(crate) perception: Perception,
    pub(crate) filter: Option<Box<Filter>>,
    pub(crate) calls: Box<Calls>,
    pub(crate) recording: Option<Box<Recording>>,
    /// The main agent holds the others, and has no name.
    pub(crate) society: Option<Box<Society>>,
    pub(crate) name: Option<Arc<str>>,
    pub(crate) aftermath: Aftermath,
    pub(crate) collector: Collector,
    pub(crate) statistics: Box<Statistics>,
    pub(crate) tracing: bool,
    /// Every so many cycles, a traced choice comes with so many possible actions.
    pub(crate) sampling: Option<(u64, usize)>,
    pub(crate) chronicle: Option<Box<Chronicle>>,
    pub(crate) inquiry: Option<Box<Inquiry>>,
    pub(crate) entries: Vec<Entry>,
}

impl Agent {
    /// An agent with the declared objects on its blackboard. Facts may follow, and then [`Self::start`].
    pub fn new(knowledge: Arc<Knowledge>, options: Options) -> Result<Self, Error> {
        Self::blank(knowledge, options, None).furnished()
    }

    pub(crate) fn furnished(mut self) -> Result<Self, Error> {
        let program = &self.m.knowledge.program;
        let declared =
            (0..program.objects.len()).filter(|index| program.belongs_to(program.objects[*index].span, None)).collect();
        self.attempt(|agent, k| {
            k.require_natives()?;
            agent.place_objects(k)?;
            agent.load_objects(k, declared)
        })?;
        Ok(self)
    }

    pub(crate) fn blank(knowledge: Arc<Knowledge>, options: Options, class: Option<ClassId>) -> Self {
        let m = Machine::new(knowledge, options, class);
        let knowledge = &m.knowledge;
        Self {
            sampling: None,
            chronicle: options.chronicle.then(Box::default),
            inquiry: None,
            agenda: Agenda::new(&m),
            plans: ControlPlan::default(),
            lifetimes: Lifetimes::default(),
            busy: None,
            halted: false,
            perception: Perception::default(),
            filter: options.buffer.map(Filter::new),
            calls: Box::new(Calls::new(options.answers_calls)),
            society: if class.is_none() { Society::new(knowledge) } else { None },
            name: None,
            recording: None,
            aftermath: Aftermath::default(),
            collector: Collector::default(),
            statistics: Box::new(Statistics {
                executions: vec![0; knowledge.program.actions.len()],
                ..Statistics::default()
            }),
            tracing: options.trace,
            entries: Vec::new(),
            m,
        }
    }

    /// Gives every declared object its place, also those of other agents, so that compiled code can hold them all.
    pub(crate) fn place_objects(&mut self, k: &Knowledge) -> Fallible<()> {
        for (named, id) in k.program.objects.iter().zip(0..) {
            let (serial, class) = (self.m.next_stamp(), &k.program[named.class]);
            let Some(object) = self.m.board.store.allocate(named.class, class.size, serial) else {
                return fault(named.span, "the blackboard is full");
            };
            if class.is_agent {
                self.m.board.store.put(
                    object,
                    ID_CELL,
                    crate::value::Value::int(AgentId::declared(ObjectId(id)).0 as i64),
                );
            }
        }
        Ok(())
    }

    /// Runs the top-level `start`s, and emits `started`. Then the declared agents do likewise.
    pub fn start(&mut self) -> Result<(), Error> {
        self.make(&self.m.knowledge.clone(), &Move::Start)
    }

    pub(crate) fn begin_run(&mut self, k: &Knowledge) -> Fallible<()> {
        for &object in k.layout.objects.iter().filter(|_| !k.cards.is_empty()) {
            if self.m.is_agent(object) && object != self.m.own {
                self.m.post_now(self.m.card(object).clone(), Content::Begin);
            }
        }
        if self.is_dormant() { Ok(()) } else { self.begin_plans(k) }
    }

    pub(crate) fn begin_plans(&mut self, k: &Knowledge) -> Fallible<()> {
        self.act_as(|_| Actor::Program);
        self.set_ticks(k)?;
        for (index, start) in k.program.starts.iter().enumerate() {
            if k.program.belongs_to(start.code.span, self.m.agent_class()) {
                self.run_start(k, index)?;
            }
        }
        self.signal(k, ClassId::STARTED)
    }

    /// Sets each `on every` to its next multiple, unless it is set with that period already.
    pub(crate) fn set_ticks(&mut self, k: &Knowledge) -> Fallible<()> {
        let mut unset = std::collections::BTreeSet::new();
        for source in &k.sources {
            if let Trigger::Every(period, span) = &source.trigger
                && self.m.has_lane(source.lane)
            {
                let period = self.m.in_frame(&[], source.slots, |m| period.get(m))?.as_int();
                if period <= 0 {
                    return fault(*span, "the period of `on every` must be longer than 0s");
                }
                unset.insert((source.lane, period));
            }
        }
        self.m.timers.rewrite(|timer| match timer {
            Timer::Tick { lane, period } => unset.remove(&(lane, period)).then_some(timer),
            _ => Some(timer),
        });
        for (lane, period) in unset {
            self.m.timers.set((self.m.now / period + 1).saturating_mul(period), Timer::Tick { lane, period });
        }
        Ok(())
    }

    pub(crate) fn run_start(&mut self, k: &Knowledge, index: usize) -> Fallible<()> {
        let (start, slots) = &k.starts[index];
        self.m.in_frame(&[], *slots, start).inspect_err(|_| self.m.undo())?;
        if let Some(Deed::Start(adoption)) = self.m.transaction.deeds.last_mut() {
            adoption.origin = Origin::Program;
        }
        self.commit(k)
    }

    pub fn set_tracing(&mut self, tracing: bool) {
        self.tracing = tracing;
    }

    /// From now on, each traced choice whose cycle is a multiple of `every` lists up to `limit` possible actions.
    pub fn sample_agenda(&mut self, every: u64, limit: usize) {
        self.sampling = Some((every.max(1), limit));
    }

    /// About how many bytes a snapshot of it takes.
    pub fn footprint(&self) -> usize {
        let notes = self.chronicle.as_ref().map_or(0, |chronicle| chronicle.len());
        400 * self.m.knowledge.sources.len()
            + 30 * self.m.board.store.used()
            + 300 * self.agenda.len()
            + 40 * notes
            + 2 * self.m.heap.weight()
            + self.society.as_ref().map_or(0, |society| society.footprint())
    }

    /// Stops the plans that are still running, and says what they were waiting for.
    pub fn finish(&mut self) -> Result<Vec<String>, Error> {
        self.attempt(|agent, k| {
            let mut waiting = Vec::new();
            let stopped = agent.with_society(|society, main| society.finish(main, k, &mut waiting));
            stopped.unwrap_or_else(|| agent.stop_plans(k, &mut waiting)).map(|()| waiting)
        })
    }

    /// Takes the entries that have been recorded since the last call.
    #[inline]
    pub fn entries(&mut self) -> std::vec::Drain<'_, Entry> {
        self.entries.drain(..)
    }

    #[inline]
    pub fn has_entries(&self) -> bool {
        !self.entries.is_empty()
    }

    pub fn statistics(&self) -> &Statistics {
        &self.statistics
    }

    pub fn now(&self) -> Micros {
        self.m.now
    }

    pub fn knowledge(&self) -> &Arc<Knowledge> {
        &self.m.knowledge
    }

    /// Runs part of the agent for a caller outside the engine.
    #[inline]
    pub(crate) fn attempt<T>(&mut self, run: impl FnOnce(&mut Self, &Knowledge) -> Fallible<T>) -> Result<T, Error> {
        let knowledge = self.m.knowledge.clone();
        let result = run(self, &knowledge).map_err(|interruption| self.error(*interruption));
        self.report_excused();
        result
    }

    /// Goes on after a run-time error if the run is to, and gives its message.
    #[cold]
    pub(crate) fn excuse(&mut self, error: Box<Interruption>) -> Fallible<String> {
        // A full agenda interrupts a commit, which cannot be undone.
        if self.agenda.len() >= self.m.limits.agenda { Err(error) } else { self.m.excuse(error) }
    }

    #[inline]
    pub(crate) fn report_excused(&mut self) {
        if !self.m.excused.is_empty() {
            for error in std::mem::take(&mut self.m.excused) {
                self.statistics.errors += 1;
                let diagnostic = Box::new(error.diagnostic());
                let message = [&[error.message][..], &error.context].concat().join(", ");
                self.output(Event::Skipped {
                    place: self.m.knowledge.files.place(error.span),
                    error: message,
                    diagnostic,
                });
            }
        }
    }

    #[cold]
    pub(crate) fn error(&self, interruption: Interruption) -> Error {
        let mut error = interruption.into_error();
        error.context.push(match self.statistics.cycles {
            0 => format!("at {}s, before any action has run", Seconds(self.m.now)),
            cycle => format!("in cycle {cycle}, at {}s", Seconds(self.m.now)),
        });
        Error::Run(Box::new(error))
    }

    /// Emits a built-in event that has no fields.
    pub(crate) fn signal(&mut self, k: &Knowledge, class: ClassId) -> Fallible<()> {
        self.m.emit(class, &[], &[], None, Default::default())?;
        self.commit(k)
    }

    #[inline]
    pub(crate) fn output(&mut self, event: Event) {
        self.entries.push(Entry { cycle: self.statistics.cycles, time: self.m.now, agent: self.name.clone(), event });
    }

    #[inline]
    pub(crate) fn trace(&mut self, event: impl FnOnce(&Self) -> Event) {
        if self.tracing {
            self.output(event(self));
        }
    }

    pub(crate) fn count_failure(&mut self, action: ActionId, reason: String) {
        let failures = self.statistics.failures.entry(action).or_default();
        *failures = (failures.0 + 1, reason);
    }

    /// Adds the declared objects in one commit. One that reads a later one is tried again after that.
    pub(crate) fn load_objects(&mut self, k: &Knowledge, which: Vec<usize>) -> Fallible<()> {
        // Loading reads with tracking on, which must not count as anyone's trust.
        let reads = self.m.reads.clone();
        let mut unfinished: Vec<_> =
            which.into_iter().map(|index| (k.layout.objects[index], &k.program.objects[index])).collect();
        let listed = unfinished
            .iter()
            .filter(|(_, named)| self.m.lists(named))
            .map(|(object, _)| Deed::Add(*object))
            .collect::<Vec<_>>();
        self.m.transaction.deeds.extend(listed);
        while !unfinished.is_empty() {
            let (mut progress, mut problem) = (false, None);
            for (object, named) in std::mem::take(&mut unfinished) {
                if let Err(error) = self.load_object(k, object, named, &mut progress) {
                    problem.get_or_insert(error.during(|| vec![format!("while making the object `{}`", named.name)]));
                    unfinished.push((object, named));
                }
            }
            if let Some(problem) = problem.filter(|_| !progress) {
                return Err(problem);
            }
            unfinished.reverse();
        }
        self.m.reads = reads;
        self.commit_as(k, false)
    }

    /// Works out as many of the object's fields as can be, and lists it once all are.
    fn load_object(
        &mut self,
        k: &Knowledge,
        object: Object,
        named: &opportune_lang::ir::NamedObject,
        progress: &mut bool,
    ) -> Fallible<()> {
        let (size, mut problem) = (k.program[named.class].size, Ok(()));
        for offset in 0..size {
            if self.m.board.store.get(object, offset).kind == Kind::Unset {
                let value = self.m.declared_value(k, named, offset);
                *progress |= value.is_ok();
                problem = problem.and(value.map(|value| self.m.board.store.put(object, offset, value)));
            }
        }
        problem?;
        *progress = true;
        if !self.m.lists(named) {
            return Ok(());
        }
        if let Some(other) = self.m.holder_of_key(object)? {
            return fault(named.span, format!("`{}` has the same key as `{}`", named.name, self.m.show(other.into())));
        }
        self.m.board.list(&k.program, object);
        Ok(())
    }
}

impl Machine {
    /// The main agent's own objects have their first values in the others too, but are not on their blackboards.
    pub(crate) fn lists(&self, named: &opportune_lang::ir::NamedObject) -> bool {
        named.shared || self.knowledge.program.belongs_to(named.span, self.agent_class())
    }

    /// What a declared object's field starts as.
    pub(crate) fn declared_value(
        &mut self,
        k: &Knowledge,
        named: &opportune_lang::ir::NamedObject,
        offset: u32,
    ) -> Fallible<crate::value::Value> {
        self.tracked(|m| match named.fields.code.iter().find(|(field, _)| k.program[*field].offset == offset) {
            Some((_, given)) => m.in_frame(&[], named.fields.slots, |m| k.compiler().expression(given).get(m)),
            None => m.default(named.class, offset),
        })
    }
}
