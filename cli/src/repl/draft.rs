//! The test that `save test` writes, line by line.

use super::{agents, views};
use opportune_engine::explain::Moment;
use opportune_engine::trace::quoted;
use opportune_engine::{NoInput, Session};
use opportune_lang::Prompt;
use opportune_lang::ir::{CommandKind, Seconds};
use std::sync::Arc;

/// More printed lines than this in one go are not listed in an `expect printed`.
const MOST_LINES: usize = 40;

/// A test that is being written, and has run so far.
pub struct Draft {
    pub session: Session,
    prompt: Prompt,
    pub lines: Vec<String>,
    /// The user checks the output, so no such check is added.
    has_own_checks: bool,
    agent: Option<Arc<str>>,
}

impl Draft {
    pub fn new(session: Session, prompt: Prompt, has_own_checks: bool) -> Self {
        Self { session, prompt, lines: Vec::new(), has_own_checks, agent: None }
    }

    fn attempt(&mut self, session: &mut Session, text: &str) -> Result<(), String> {
        let commands = self
            .prompt
            .commands(text)
            .map_err(|errors| errors.into_iter().map(|error| error.message).collect::<Vec<_>>().join("; "))?;
        session.reserve(self.prompt.slots());
        for command in self.prompt.numbered_objects().iter().chain(&commands) {
            let is_stub = matches!(command.kind, CommandKind::Stub(_));
            let ran = session.run(command, &mut NoInput);
            match ran
                .and_then(|mismatch| if is_stub { Ok(None) } else { session.settle(&mut NoInput).map(|()| mismatch) })
            {
                Ok(None) => session.entries.clear(),
                Ok(Some(mismatch)) => return Err(mismatch.diagnostic().message),
                Err(error) => return Err(error.to_string()),
            }
        }
        Ok(())
    }

    /// Gives each `job#7` a variable, since in a file that would start a comment.
    fn name_numbered(&mut self, mut text: String) -> Result<String, String> {
        let variables = self.prompt.variables();
        let numbered = self.prompt.commands(&text).map(|_| self.prompt.numbered_objects()).unwrap_or_default();
        self.prompt.set_variables(variables);
        for span in numbered.iter().rev().map(|load| load.span) {
            let object = text[span.range()].to_string();
            let owner = self.agent.as_ref().map(|agent| format!("{agent}/")).unwrap_or_default();
            let variable = format!("@{owner}{object}").replace(['#', '/'], "-");
            let concept = object.split('#').next().unwrap_or_default();
            if self.prompt.variables().names().all(|name| name != variable) {
                let all = format!("[@each-one for @each-one: {concept}]");
                let search = format!(
                    "print min(@at-index for let @all-of = {all} and @at-index in range(0, len(@all-of)) and @all-of[@at-index] == {object}) ?? 0"
                );
                let mut trial = self.session.clone();
                self.attempt(&mut trial, &search)
                    .map_err(|problem| format!("`{object}` could not be found in it: {problem}"))?;
                let index = trial.last_printed().unwrap_or_default().to_string();
                self.write(format!("let {variable} = {all}[{index}]"))?;
            }
            text.replace_range(span.range(), &variable);
        }
        Ok(text)
    }

    pub fn write(&mut self, text: String) -> Result<(), String> {
        let text = self.name_numbered(text)?;
        let mut session = self.session.clone();
        self.attempt(&mut session, &text).map_err(|problem| format!("`{text}` would not work in it: {problem}"))?;
        self.session = session;
        self.lines.push(text);
        Ok(())
    }

    /// An agent that is not declared is found on its maker's blackboard.
    pub fn turn_to(&mut self, agent: Option<&str>) -> Result<(), String> {
        if self.agent.as_deref() == agent {
            return Ok(());
        }
        let mut name = agent.unwrap_or(agents::MAIN);
        if name.contains('#') {
            let (maker, own) = name.split_once('/').unzip();
            self.turn_to(maker)?;
            name = own.unwrap_or(name);
        }
        self.write(format!("agent {name}")).map(|()| self.agent = agent.map(Arc::from))
    }

    /// Adds whichever commands lead to the moment, and a check of what they print.
    pub fn reach(&mut self, goal: Moment) -> Result<(), String> {
        let now = self.session.agent.moment();
        if now != goal {
            let step = |from: Moment| match goal.cycle.saturating_sub(from.cycle) {
                1 => "step".into(),
                cycles => format!("step {cycles}"),
            };
            let mut lands = |text: &str| {
                let mut trial = self.session.clone();
                trial.most_cycles = goal.cycle.saturating_sub(now.cycle) + 1;
                self.attempt(&mut trial, text).ok().map(|()| trial.agent.moment())
            };

            let (run_for, run_to) =
                (format!("run for {}s", Seconds(goal.time - now.time)), format!("run to {}s", Seconds(goal.time)));
            let last_steps = format!("{run_to}; {}", step(lands(&run_to).unwrap_or(now)));
            let ways = ["run".into(), step(now), run_for, run_to, last_steps];
            let way = ways
                .into_iter()
                .find(|way| lands(way) == Some(goal))
                .ok_or_else(|| format!("it does not get to {} as this session did", views::moment(goal)))?;
            self.write(way)?;
        }
        match self.session.printed().filter(|lines| (1..=MOST_LINES).contains(&lines.len()) && !self.has_own_checks) {
            Some(lines) => {
                let lines: Vec<String> = lines.into_iter().map(quoted).collect();
                let separator =
                    if lines.iter().map(|line| line.len() + 2).sum::<usize>() > 100 { ",\n    " } else { ", " };
                self.write(format!("expect printed {}", lines.join(separator)))
            }
            None => Ok(()),
        }
    }
}
