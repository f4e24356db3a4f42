//! An agent, and what goes into it.

use crate::Value;
use crate::calls::Calls;
use crate::convert::to_value;
use crate::error::{Error, ErrorKind, Result, guarded};
use crate::outputs::Outputs;
use crate::program::{Program, Sort};
use crate::run::Aim;
use crate::trace::{Entry, Event};
use crate::why::History;
use opportune_engine::{Card, Horizon, NoInput, Stimulus};
use opportune_lang::diagnostic::counted;
use serde::Serialize;
use std::io::Write;
use std::sync::Arc;

/// One run of a [`Program`], with the agents that the program declares. It is `Send`, and does nothing until you run it.
///
/// The same seed and the same calls give the same run.
pub struct Agent {
    pub(crate) program: Program,
    pub(crate) run: opportune_engine::Agent,
    pub(crate) calls: Calls,
    pub(crate) outputs: Outputs,
    pub(crate) history: Option<Box<History>>,
    pub(crate) aim: Aim,
    /// The first run-time error that the host has not been told of.
    pub(crate) unreported: Option<Error>,
    /// Why it cannot go on.
    ended: Option<Error>,
    listeners: Listeners,
}

type Listener<T> = Box<dyn FnMut(&T) + Send>;

#[derive(Default)]
pub(crate) struct Listeners {
    pub print: Option<Listener<str>>,
    pub trace: Vec<Listener<Entry>>,
}

impl Listeners {
    fn hear(&mut self, entry: &Entry) -> Option<Error> {
        let mut failure = None;
        let mut tell = |listener: &mut dyn FnMut()| {
            let heard = guarded(|| {
                listener();
                Ok(())
            });
            failure = failure.take().or(heard.err());
        };
        self.trace.iter_mut().for_each(|listener| tell(&mut || listener(entry)));
        match (&entry.event, &mut self.print) {
            (Event::Printed { text }, Some(listener)) => tell(&mut || listener(text)),
            // A closed standard output is no reason to stop the host.
            (Event::Printed { text }, None) => _ = writeln!(std::io::stdout(), "{text}"),
            _ => {}
        }
        failure.map(|failure| Error::new(ErrorKind::Run, format!("in a listener, {failure}")))
    }
}

impl Agent {
    pub(crate) fn new(
        program: Program,
        mut run: opportune_engine::Agent,
        calls: Calls,
        listeners: Listeners,
        explains: bool,
    ) -> Result<Self> {
        let (history, (outputs, aim, unreported, ended)) =
            (explains.then(|| History::new(&mut run)), Default::default());
        let mut agent = Self { program, run, calls, outputs, history, aim, unreported, ended, listeners };
        let settling = Horizon { cycles: Some(agent.cycles()), ..Horizon::default() };
        agent.change(|run| run.advance(&mut NoInput, settling))?;
        Ok(agent)
    }

    /// Adds an object of this concept, or updates the one that has its key. A field that is left out gets its default.
    pub fn add(&mut self, concept: &str, fields: &(impl Serialize + ?Sized)) -> Result<()> {
        self.submit(Sort::Concept, concept, to_value(fields))
    }

    /// Emits an event; `&()` gives no fields. The actions that it triggers wait on the agenda until you run the agent.
    pub fn emit(&mut self, event: &str, fields: &(impl Serialize + ?Sized)) -> Result<()> {
        self.submit(Sort::Event, event, to_value(fields))
    }

    fn submit(&mut self, sort: Sort, name: &str, fields: Result<Value>) -> Result<()> {
        let (class, fields) = self.program.record(sort, name, None, fields)?;
        self.receive(&Stimulus::Record { class, fields: fields.into() })
    }

    /// Sends an event to one of the [`Self::agents`]. Its `sender` is `main`, unless the fields say otherwise.
    pub fn send(&mut self, agent: &str, event: &str, fields: &(impl Serialize + ?Sized)) -> Result<()> {
        let Some(card) = self.card(Some(agent))? else { return self.emit(event, fields) };
        let (class, mut fields) = self.program.record(Sort::Event, event, Some(card.class), to_value(fields))?;
        let members = &self.program.ir()[class].members;
        let sender = members.iter().rposition(|member| member.name == opportune_lang::ir::SENDER).map(|at| at as u32);
        if let Some(sender) = sender.filter(|sender| fields.iter().all(|(index, _)| index != sender)) {
            fields.push((sender, Value::Text("main".into())));
        }
        self.receive(&Stimulus::Message { to: card.id, class, fields: fields.into() })
    }

    /// The names of the agents of this run in the order of their making, with `main` first.
    pub fn agents(&self) -> Vec<String> {
        let others = self.run.agents().into_iter().skip(1).map(|card| card.name.to_string());
        ["main".into()].into_iter().chain(others).collect()
    }

    /// `None` for the main agent.
    pub(crate) fn card(&self, name: Option<&str>) -> Result<Option<Arc<Card>>> {
        let Some(name) = name.filter(|name| *name != "main") else { return Ok(None) };
        self.run.agent_named(name).map(Some).ok_or_else(|| {
            Error::unknown(ErrorKind::Usage, ("the run", "agent"), name, self.agents().iter().map(String::as_str))
        })
    }

    /// The whole run as bytes, for [`AgentBuilder::restore`](crate::AgentBuilder::restore). They hold the program's text
    /// too. Output events are no part of it, so take those first.
    pub fn snapshot(&self) -> Result<Vec<u8>> {
        self.require_going().map(|()| self.run.snapshot())
    }

    /// The failures that the program did not handle: failed top-level plans, failed actions that no step asked for, lost
    /// messages and, after [`Self::finish`], deadlocks.
    pub fn failures(&self) -> Vec<String> {
        let (statistics, program) = (self.run.statistics(), self.program.ir());
        let plans = statistics.failed_starts.iter().map(|(plan, reason)| format!("the plan `{plan}` failed: {reason}"));
        let actions = statistics.failures.iter().map(|(action, (count, reason))| {
            format!("`{}` failed {}, last with: {reason}", program[*action].name, counted(count, "time"))
        });
        let losses = statistics.losses.values();
        let losses =
            losses.map(|(count, first)| format!("{} had no effect, first: {first}", counted(count, "message")));
        let deadlocks = statistics.deadlocks.iter().map(|circle| format!("a deadlock: {}", circle.join("; ")));
        plans.chain(actions).chain(losses).chain(deadlocks).collect()
    }

    /// Ends the run: stops the plans, which runs their `finally` and cancels their calls. Says what each was waiting for.
    /// After that you can still query the agent, and take its output.
    pub fn finish(&mut self) -> Result<Vec<String>> {
        let waiting = self.change(opportune_engine::Agent::finish)?;
        self.ended = Some(Error::new(ErrorKind::Usage, "the agent has finished"));
        self.unreported.take().map_or(Ok(waiting), Err)
    }

    pub(crate) fn require_going(&self) -> Result<()> {
        self.ended.clone().map_or(Ok(()), Err)
    }

    pub(crate) fn receive(&mut self, stimulus: &Stimulus) -> Result<()> {
        self.change(|run| run.receive(stimulus))
    }

    /// The one way to change the run. It sorts what the run reports.
    pub(crate) fn change<T>(
        &mut self,
        change: impl FnOnce(&mut opportune_engine::Agent) -> Result<T, opportune_engine::Error>,
    ) -> Result<T> {
        self.require_going()?;
        let result = change(&mut self.run).map_err(|error| self.program.error(ErrorKind::Fatal, error));
        self.ended = result.as_ref().err().filter(|error| error.kind() == ErrorKind::Fatal).cloned();
        if self.run.has_entries() {
            self.sort_entries();
        }
        self.history.iter_mut().for_each(|history| history.keep_up(&mut self.run));
        result
    }

    fn sort_entries(&mut self) {
        for entry in self.run.entries() {
            self.unreported = self.unreported.take().or(self.listeners.hear(&entry));
            match entry.event {
                Event::Output { json } => self.outputs.keep(json),
                Event::Called { call, action, arguments } => self.calls.begin(call, &action, arguments),
                Event::Cancelled { call } => self.calls.cancel(call),
                Event::Skipped { diagnostic, .. } if self.unreported.is_none() => {
                    self.unreported =
                        Some(Error::located(ErrorKind::Run, &[*diagnostic], &self.program.0.knowledge.files));
                }
                _ => {}
            }
        }
    }
}

impl std::fmt::Debug for Agent {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut agent = f.debug_struct("Agent");
        agent.field("program", &self.program).field("cycles", &self.cycles()).field("now", &self.now()).finish()
    }
}
