//! Runs the statements and commands of a test against an agent.

use crate::agent::Agent;
use crate::cycle::{Ending, Horizon, Progress};
use crate::error::{Error, Fallible, fault};
use crate::input::NoInput;
use crate::knowledge::Knowledge;
use crate::scheduler::{Possible, thousandths};
use crate::timers::deadline;
use crate::trace::{Choice, Entry, Event, Rating, quoted};
use crate::value::Value;
use opportune_lang::Span;
use opportune_lang::ir::{self, Command, CommandKind, ConjunctKind, Expectation, ExprKind, Operator};

/// An `expect` that did not hold.
#[derive(Debug, Clone, PartialEq)]
pub struct Mismatch {
    pub span: Span,
    pub expected: String,
    pub found: String,
}

/// An agent under test, with the test's variables.
#[derive(Clone)]
pub struct Session {
    pub agent: Agent,
    /// All that the agent has recorded.
    pub entries: Vec<Entry>,
    /// How many of the entries an `expect printed` has accounted for.
    checked: usize,
    /// A `run` that takes more cycles is taken to be endless.
    most_cycles: u64,
}

/// What was expected, and what was found.
type Difference = Option<(String, String)>;

impl Session {
    /// `slots` is how many variables the commands have.
    pub fn new(mut agent: Agent, slots: u32, most_cycles: u64) -> Self {
        agent.m.enter(&[], slots);
        Self { agent, entries: Vec::new(), checked: 0, most_cycles }
    }

    pub fn run(&mut self, command: &Command) -> Result<Option<Mismatch>, Error> {
        let k = self.agent.knowledge().clone();
        let difference = self.agent.settle(&k, &mut NoInput).and_then(|_| self.command(command));
        self.entries.extend(self.agent.entries());
        Ok(difference?.map(|(expected, found)| Mismatch { span: command.span, expected, found }))
    }

    fn command(&mut self, command: &Command) -> Result<Difference, Error> {
        match &command.kind {
            CommandKind::Statement(statement) => self.agent.attempt(|agent, k| {
                agent.perception.settled = false;
                k.compiler().statement(statement)(&mut agent.m).inspect_err(|_| agent.m.undo())?;
                agent.commit(k)
            })?,
            CommandKind::Step(count) => {
                let count =
                    count.as_ref().map_or(Ok(1), |count| self.evaluate(count).map(|count| count.as_int().max(0)))?;
                self.advance(Horizon {
                    until: None,
                    cycles: Some(self.agent.statistics.cycles.saturating_add(count as u64)),
                })?;
            }
            CommandKind::Run(duration) => {
                let duration = duration.as_ref().map(|duration| self.evaluate(duration)).transpose()?;
                let (until, most) =
                    (duration.map(|duration| deadline(self.agent.now(), duration.as_int())), self.most_cycles);
                let ending =
                    self.advance(Horizon { until, cycles: Some(self.agent.statistics.cycles.saturating_add(most)) })?;
                self.agent.attempt(|agent, k| match (ending, until) {
                    (Ending::Cycles, _) => {
                        fault(command.span, format!("this `run` has not ended after {most} cycles (`--max-cycles`)"))
                    }
                    (Ending::Idle, Some(until)) => agent.move_clock(k, until),
                    _ => Ok(()),
                })?;
            }
            CommandKind::Choose(rank) => self.agent.attempt(|_, _| fault(rank.span, "`choose` is for the REPL"))?,
            CommandKind::Expect(condition) => return self.agent.attempt(|agent, k| expect(agent, k, condition)),
            CommandKind::ExpectAction { expectation, sentence, rated } => {
                let rated = rated
                    .as_ref()
                    .map(|rated| self.evaluate(rated))
                    .transpose()?
                    .map(|rated| Rating(thousandths(rated.as_number())));
                return self.agent.attempt(|agent, k| expect_action(agent, k, *expectation, sentence, rated));
            }
            CommandKind::ExpectPrinted(lines) => return self.expect_printed(lines),
        }
        Ok(None)
    }

    fn evaluate(&mut self, expr: &ir::Expr) -> Result<Value, Error> {
        self.agent.attempt(|agent, k| k.compiler().expression(expr).get(&mut agent.m))
    }

    fn advance(&mut self, horizon: Horizon) -> Result<Ending, Error> {
        loop {
            let progress = self.agent.advance(&mut NoInput, horizon)?;
            self.entries.extend(self.agent.entries());
            if let Progress::Ended(ending) = progress {
                return Ok(ending);
            }
        }
    }

    fn expect_printed(&mut self, lines: &[ir::Expr]) -> Result<Difference, Error> {
        let mut expected = Vec::new();
        for line in lines {
            let text = self.evaluate(line)?;
            expected.extend(self.agent.m.heap.text(text).split('\n').map(quoted));
        }
        self.entries.extend(self.agent.entries());
        let since = &self.entries[std::mem::replace(&mut self.checked, self.entries.len())..];
        let texts =
            since.iter().filter_map(|entry| if let Event::Printed { text } = &entry.event { Some(text) } else { None });
        let found: Vec<String> = texts.flat_map(|text| text.split('\n')).map(quoted).collect();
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
        Ok((expected != found).then(|| (show(&expected), show(&found))))
    }
}

/// Finds the first part of the condition that fails, and for a comparison the values on its sides.
fn expect(agent: &mut Agent, k: &Knowledge, condition: &ir::Condition) -> Fallible<Difference> {
    let mut holds = |count: usize| {
        let prefix = ir::Condition { conjuncts: condition.conjuncts[..count].to_vec(), binds: condition.binds.clone() };
        k.compiler().query(&prefix).first(&mut agent.m)
    };
    if holds(condition.conjuncts.len())? {
        return Ok(None);
    }
    let mut held = 0;
    while holds(held + 1)? {
        held += 1;
    }
    holds(held)?;
    let failed = &condition.conjuncts[held];
    let mut value_of = |side: &ir::Expr| -> Fallible<Option<String>> {
        let value = k.compiler().expression(side).get(&mut agent.m)?;
        let (written, shown) = (k.files.quote(side.span), agent.m.show(value));
        Ok((written != shown).then(|| format!("`{written}` is {shown}")))
    };
    let found = match &failed.kind {
        ConjunctKind::Test(ir::Expr { kind: ExprKind::Binary(operator, left, right), .. })
            if *operator != Operator::OrElse =>
        {
            [value_of(left)?, value_of(right)?].into_iter().flatten().collect::<Vec<_>>().join(", and ")
        }
        ConjunctKind::Test(ir::Expr { kind: ExprKind::Not(inner), .. }) => {
            format!("`{}` holds", k.files.quote(inner.span))
        }
        ConjunctKind::Match { class, .. } => {
            let extent = agent.m.board.extent(*class);
            let some: Vec<String> =
                extent.iter().take(3).map(|member| agent.m.show_with_fields(member.object)).collect();
            match extent.len() {
                0 => format!("there is no `{}`", k.program[*class].name),
                1..=3 => format!("only {}", some.join(", ")),
                count => format!("no match among {count}, such as {}", some.join(", ")),
            }
        }
        _ => String::new(),
    };
    let found = if found.is_empty() { "it does not hold".into() } else { found };
    Ok(Some((k.files.quote(failed.span), found)))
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
