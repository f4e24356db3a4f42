//! Runs the statements and commands of a test, or of a prompt, against an agent.

use crate::agent::Agent;
use crate::cycle::{Ending, Horizon, Progress, Turn};
use crate::error::{Error, Fallible, fault};
use crate::explain::{Actor, diagnose};
use crate::input::Feed;
use crate::knowledge::Knowledge;
use crate::scheduler::{Possible, thousandths};
use crate::society::{AgentId, Parcel};
use crate::timers::deadline;
use crate::trace::{Choice, Entry, Event, Rating, quoted};
use crate::value::Value;
use opportune_lang::diagnostic::counted;
use opportune_lang::ir::{self, Command, CommandKind, Expectation, Micros, Seconds};
use opportune_lang::{Diagnostic, Span};
use std::collections::VecDeque;
use std::sync::Arc;

/// An `expect` that did not hold.
#[derive(Debug, Clone, PartialEq)]
pub struct Mismatch {
    pub span: Span,
    pub expected: String,
    pub found: String,
}

impl Mismatch {
    pub fn diagnostic(&self) -> Diagnostic {
        Diagnostic::error(self.span, format!("expected: {}\nfound:    {}", self.expected, self.found))
    }
}

/// An agent, with the variables of the commands.
#[derive(Clone)]
pub struct Session {
    pub agent: Agent,
    /// What the agent has recorded and the caller has not taken.
    pub entries: Vec<Entry>,
    /// The last lines since `expect printed`, and how many came before those.
    printed: (VecDeque<Arc<str>>, usize),
    /// A `run` that takes more cycles is taken to be endless.
    pub most_cycles: u64,
    /// The agent that statements and expectations concern, unless it is the main one.
    pub view: Option<AgentId>,
    pub(crate) slots: u32,
    /// By slot: the variables that any agent can hold, as the last command of a timeline left them.
    pub(crate) portable: Arc<[Option<Parcel>]>,
    /// The records that came as stimuli, not from the feed.
    pub(crate) pushed: u64,
}

/// No `expect printed` lists more lines.
const MOST_LINES: usize = 20_000;

/// What was expected, and what was found.
type Difference = Option<(String, String)>;

impl Session {
    pub fn new(agent: Agent, most_cycles: u64) -> Self {
        let (entries, printed, portable) = Default::default();
        Self { agent, entries, printed, most_cycles, view: None, slots: 0, portable, pushed: 0 }
    }

    /// The session with another agent, which continues this one.
    pub(crate) fn continued_by(&self, agent: Agent) -> Self {
        Self { agent, entries: Vec::new(), printed: self.printed.clone(), portable: self.portable.clone(), ..*self }
    }

    pub(crate) fn snapshot(&self) -> Self {
        let mut agent = self.agent.clone();
        agent.tracing = false;
        self.continued_by(agent)
    }

    /// Makes room for so many variables.
    pub fn reserve(&mut self, slots: u32) {
        self.slots = self.slots.max(slots);
        self.agent.ask(self.view, |agent| agent.m.reserve(self.slots));
    }

    /// Looks at the viewed agent.
    fn ask<T>(&mut self, span: Span, question: impl FnOnce(&mut Agent, &Knowledge) -> Fallible<T>) -> Result<T, Error> {
        self.agent.ask(self.view, |agent| agent.attempt(question)).unwrap_or_else(|| self.gone(span))
    }

    /// A run that is changed leaves the course that was recorded.
    fn change(&mut self, span: Span, run: impl FnOnce(&mut Agent, &Knowledge) -> Fallible<()>) -> Result<(), Error> {
        self.agent.recording = None;
        self.agent.change(self.view, run).unwrap_or_else(|| self.gone(span))
    }

    fn gone<T>(&mut self, span: Span) -> Result<T, Error> {
        self.agent.attempt(|_, _| fault(span, "that agent no longer exists"))
    }

    /// The command `agent`.
    fn switch_view(&mut self, agent: &ir::Expr, carried: &[ir::Slot]) -> Result<(), Error> {
        let (id, values) = self.ask(agent.span, |Agent { m, .. }, k| {
            let object = k.compiler().expression(agent).get(m)?.as_object();
            Ok((m.agent_id(object), m.pack_all::<Vec<_>>(carried.iter().map(|slot| m.slot(*slot)), agent.span)?))
        })?;
        if self.agent.agents().iter().all(|card| card.id != id) {
            return self.gone(agent.span);
        }
        self.view = Some(id);
        self.agent.with_society(|society, _| society.viewed = Some((id, None)));
        self.reserve(self.slots);
        self.ask(agent.span, |Agent { m, .. }, _| {
            carried.iter().zip(m.unpack_all(&values)?).for_each(|(slot, value)| m.set_slot(*slot, value));
            Ok(())
        })
    }

    /// The lines printed since the last `expect printed`, unless there are too many to keep.
    pub fn printed(&self) -> Option<Vec<&str>> {
        (self.printed.1 == 0).then(|| self.printed.0.iter().map(|line| &**line).collect())
    }

    pub fn last_printed(&self) -> Option<&str> {
        self.printed.0.back().map(|line| &**line)
    }

    /// Takes the agent's entries, whatever the result.
    #[inline]
    fn gather<T>(&mut self, result: T) -> T {
        for entry in self.agent.entries() {
            if let Event::Printed { text } = &entry.event {
                let (lines, dropped) = &mut self.printed;
                lines.extend(text.split('\n').map(Arc::from));
                *dropped += lines.drain(..lines.len().saturating_sub(MOST_LINES)).count();
            }
            self.entries.push(entry);
        }
        result
    }

    /// Steps 1 and 2 of the cycle.
    pub fn settle(&mut self, feed: &mut dyn Feed) -> Result<(), Error> {
        let k = self.agent.knowledge().clone();
        let settled = self.agent.settle(&k, feed);
        self.gather(settled).map(|_| ())
    }

    /// How many records the feed has given.
    pub fn taken(&self) -> u64 {
        self.agent.statistics.records - self.pushed
    }

    pub(crate) fn receive(&mut self, stimulus: &crate::Stimulus) -> Result<(), Error> {
        let before = self.agent.statistics.records;
        let received = self.agent.receive(stimulus);
        self.pushed += self.agent.statistics.records - before;
        self.gather(received)
    }

    /// One turn, and the settling after it.
    pub(crate) fn turn(&mut self, feed: &mut dyn Feed, until: Option<Micros>) -> Result<Turn, Error> {
        let k = self.agent.knowledge().clone();
        let turn = self
            .agent
            .turn(&k, feed, Horizon { until, ..Horizon::default() })
            .and_then(|turn| self.agent.settle(&k, feed).map(|_| turn));
        self.gather(turn)
    }

    pub fn run(&mut self, command: &Command, feed: &mut dyn Feed) -> Result<Option<Mismatch>, Error> {
        // A stub must be in place before the plans make their first calls.
        if !matches!(command.kind, CommandKind::Stub(_)) {
            self.settle(feed)?;
        }
        let difference = self.command(command, feed);
        Ok(self.gather(difference)?.map(|(expected, found)| Mismatch { span: command.span, expected, found }))
    }

    /// Runs a `let` that only loads a variable, as no part of the run.
    pub fn load(&mut self, command: &Command) -> Result<(), Error> {
        let CommandKind::Statement(statement) = &command.kind else { return Ok(()) };
        self.ask(command.span, |agent, k| k.compiler().statement(statement)(&mut agent.m).map(|_| ()))
    }

    /// How far a `step` or a `run` goes from now.
    pub fn horizon(&mut self, command: &Command) -> Result<Option<Horizon>, Error> {
        let (cycles, now) = (self.agent.statistics.cycles, self.agent.now());
        let mut amount = |expr: &Option<ir::Expr>| {
            let Some(expr) = expr else { return Ok(None) };
            match self.evaluate(expr)?.as_int() {
                ..0 => self.agent.attempt(|_, _| fault(expr.span, "this is negative, and a run goes only forwards")),
                amount => Ok(Some(amount)),
            }
        };
        Ok(match &command.kind {
            CommandKind::Step(count) => Some(Horizon {
                cycles: Some(cycles.saturating_add(amount(count)?.unwrap_or(1) as u64)),
                ..Horizon::default()
            }),
            CommandKind::Run(duration) => {
                Some(Horizon { until: amount(duration)?.map(|duration| deadline(now, duration)), ..Horizon::default() })
            }
            CommandKind::RunTo(time) => {
                Some(Horizon { until: Some(self.evaluate(time)?.as_int()), pauses: true, ..Horizon::default() })
            }
            _ => None,
        })
    }

    fn command(&mut self, command: &Command, feed: &mut dyn Feed) -> Result<Difference, Error> {
        match &command.kind {
            CommandKind::Agent { agent, carried } => self.switch_view(agent, carried)?,
            CommandKind::Statement(statement) => self.change(command.span, |agent, k| {
                (agent.m.rounds, agent.m.adoptions) = (0, 0);
                agent.act_as(|_| Actor::Prompt);
                k.compiler().statement(statement)(&mut agent.m).inspect_err(|_| agent.m.undo())?;
                agent.commit(k)
            })?,
            CommandKind::Step(_) | CommandKind::Run(_) | CommandKind::RunTo(_) => self.advance(command, feed)?,
            CommandKind::Choose(rank) => {
                let number = self.evaluate(rank)?.as_int();
                if self.agent.halted {
                    return self.agent.attempt(|_, _| fault(rank.span, "the run has halted"));
                }
                self.change(command.span, |agent, k| choose(agent, k, number, rank.span))?;
            }
            CommandKind::Expect(condition) => return self.ask(command.span, |agent, k| expect(agent, k, condition)),
            CommandKind::ExpectAction { expectation, sentence, rated } => {
                let rated = rated
                    .as_ref()
                    .map(|rated| self.evaluate(rated))
                    .transpose()?
                    .map(|rated| Rating(thousandths(rated.as_number())));
                return self.ask(command.span, |agent, k| expect_action(agent, k, *expectation, sentence, rated));
            }
            CommandKind::Stub(stub) => self.agent.calls.stub(&self.agent.m.knowledge, stub),
            CommandKind::ExpectPrinted(lines) => return self.expect_printed(lines),
        }
        Ok(None)
    }

    pub(crate) fn evaluate(&mut self, expr: &ir::Expr) -> Result<Value, Error> {
        self.ask(expr.span, |agent, k| k.compiler().expression(expr).get(&mut agent.m))
    }

    fn advance(&mut self, command: &Command, feed: &mut dyn Feed) -> Result<(), Error> {
        let (asked, most) = (self.horizon(command)?.unwrap_or_default(), self.most_cycles);
        let horizon =
            Horizon { cycles: asked.cycles.or(Some(self.agent.statistics.cycles.saturating_add(most))), ..asked };
        let ending = loop {
            let progress = self.agent.advance(feed, horizon);
            if let Progress::Ended(ending) = self.gather(progress)? {
                break ending;
            }
        };
        self.agent.attempt(|agent, k| match (ending, asked.until) {
            (Ending::Cycles, _) if asked.cycles.is_none() => {
                fault(command.span, format!("this `run` has not ended after {most} cycles (`--max-cycles`)"))
            }
            (Ending::Idle, Some(until)) => agent.move_clock(k, until),
            _ => Ok(()),
        })
    }

    fn expect_printed(&mut self, lines: &[ir::Expr]) -> Result<Difference, Error> {
        let mut expected = Vec::new();
        for line in lines {
            let text = self.ask(line.span, |Agent { m, .. }, k| {
                k.compiler().expression(line).get(m).map(|text| m.heap.text(text).clone())
            })?;
            expected.extend(text.split('\n').map(quoted));
        }
        let (found, dropped) = std::mem::take(&mut self.printed);
        let found: Vec<String> = found.iter().map(|line| quoted(line)).collect();
        // A long list is shown from just before where the two part.
        let same = expected.iter().zip(&found).take_while(|(a, b)| a == b).count();
        let skipped = if expected.len().max(found.len()) > 12 { same.saturating_sub(2) } else { 0 };
        let show = |lines: &[String]| {
            let shown = lines.iter().skip(skipped).take(12).cloned();
            let before = (skipped > 0).then(|| format!("({skipped} lines alike)"));
            let after = (lines.len() > skipped + 12).then(|| format!("({} more)", lines.len() - skipped - 12));
            if lines.is_empty() {
                "nothing".into()
            } else {
                before.into_iter().chain(shown).chain(after).collect::<Vec<_>>().join(", ")
            }
        };
        let shown = if dropped > 0 { format!("{} lines", dropped + found.len()) } else { show(&found) };
        Ok((expected != found || dropped > 0).then(|| (show(&expected), shown)))
    }
}

/// Overrides the scheduler: runs the action of this rank among those that can run.
fn choose(agent: &mut Agent, k: &Knowledge, number: i64, span: Span) -> Fallible<()> {
    let number = usize::try_from(number).unwrap_or(0);
    let (ready, _) = agent.ranked(k, number.max(1))?;
    let Some(&(chosen, rank)) = number.checked_sub(1).and_then(|index| ready.get(index)) else {
        return fault(
            span,
            if number == 0 {
                "ranks start at 1".into()
            } else {
                format!("only {} can run", counted(ready.len(), "action"))
            },
        );
    };
    match &agent.busy {
        Some(busy) if !agent.binding(k, chosen).0.immediate => {
            fault(span, format!("the agent is busy until {0}s; `run to {0}s` first", Seconds(busy.timer.time)))
        }
        _ => {
            (agent.perception.settled, agent.statistics.turns) = (false, agent.statistics.turns + 1);
            agent.execute(k, chosen, rank)
        }
    }
}

fn expect(agent: &mut Agent, k: &Knowledge, condition: &ir::Condition) -> Fallible<Difference> {
    if k.compiler().query(condition).holds(&mut agent.m)? {
        return Ok(None);
    }
    let diagnosis =
        diagnose(&mut agent.m, k, &condition.conjuncts.iter().collect::<Vec<_>>(), &condition.binds, &[], &[])?;
    Ok(diagnosis.map(|failed| {
        (
            failed.condition,
            if failed.found.is_empty() { "it does not hold".into() } else { failed.found.join(", and ") },
        )
    }))
}

fn expect_action(
    agent: &mut Agent,
    k: &Knowledge,
    expectation: Expectation,
    sentence: &ir::Sentence,
    rated: Option<Rating>,
) -> Fallible<Difference> {
    let goal = k.compiler().sentence(sentence).goal(&mut agent.m)?;
    let show = |choice: Choice| format!("{}, rated {}", choice.sentence, choice.rating);
    let has_rating = |agent: &mut Agent, possible: Possible| {
        rated.map_or(Ok(true), |rated| agent.explain(k, possible).map(|own| own.rating == rated))
    };
    let next = if agent.halted { None } else { agent.choose(k)?.map(|(next, _)| next) };
    let (holds, found) = match expectation {
        Expectation::Next => match next {
            Some(next) => (agent.fits(k, next, &goal)? && has_rating(agent, next)?, show(agent.explain(k, next)?)),
            None if agent.busy.is_some() => (false, "nothing can run now: the agent is busy".into()),
            None => (false, "nothing can run now".into()),
        },
        _ => {
            let exact = agent.find_possible(k, &goal, has_rating)?;
            let nearest = agent.find_possible(k, &goal, |_, _| Ok(true))?;
            let found = nearest.map(|possible| agent.explain(k, possible)).transpose()?;
            (
                exact.is_some() == (expectation == Expectation::Possible),
                found.map_or("nothing on the agenda fits".into(), show),
            )
        }
    };
    let expected = match (expectation, rated) {
        (Expectation::Impossible, _) => format!("nothing that fits {}", goal.show(&agent.m)),
        (_, Some(rated)) => format!("{}, rated {rated}", goal.show(&agent.m)),
        (_, None) => goal.show(&agent.m),
    };
    Ok((!holds).then_some((expected, found)))
}
