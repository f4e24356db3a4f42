//! Tells a typed line's kind: a command of the REPL, a declaration, statements, or a question.

use super::{Repl, Typed, agents, editor, help};
use crate::Stop;
use crate::console::{self, GOOD};
use opportune_engine::NoInput;
use opportune_lang::diagnostic::{counted, nearest};
use opportune_lang::ir::{Command, CommandKind};
use opportune_lang::syntax::{COMMAND_KEYWORDS, DECLARATION_KEYWORDS, STATEMENT_KEYWORDS, STEP_KEYWORDS};

pub enum Next {
    GoOn,
    Quit,
}

/// The first word, and the rest.
pub fn split(text: &str) -> (&str, &str) {
    text.split_once(char::is_whitespace).map_or((text, ""), |(word, rest)| (word, rest.trim_start()))
}

/// A count, which `usual` stands in for if there is none.
pub fn number(command: &str, text: &str, usual: Option<u64>) -> Result<u64, Stop> {
    let number = if text.is_empty() { usual } else { text.trim_start_matches('#').replace('_', "").parse().ok() };
    number.ok_or_else(|| Stop::Problem(format!("`{command}` takes a whole number, as in `{command} 3`")))
}

impl Repl<'_> {
    pub(super) fn obey(&mut self, text: &str) -> Result<Next, Stop> {
        self.interrupt.lower();
        let (word, rest) = split(text);
        // `board == 1` or `plans + 1` is about an object of that name.
        let is_operand = rest.starts_with(['=', '!', '<', '>', '+', '*', '/', '%', '?']);
        match (if is_operand { "" } else { word }, split(rest)) {
            _ if editor::is_blank(text) => {}
            ("quit" | "exit", ("", _)) => return Ok(Next::Quit),
            ("help" | "?", _) => self.say(&help::help(rest)?)?,
            ("agenda", _) => self.agenda(rest)?,
            ("agents", (class, "")) => self.list_agents(class)?,
            ("agent", ("", _)) => return Err(Stop::Problem("write `agent NAME`; `agents` lists them".into())),
            ("agent", (name, "")) if !name.contains(['{', ';']) => self.view_named(name)?,
            ("agent", (name, more)) if !name.contains('{') && !more.starts_with('{') && split(more).0 != "is" => {
                self.statements(text)?
            }
            ("plans", ("", _)) => self.plans()?,
            ("draw", _) => self.draw(rest)?,
            ("board", _) => self.board(rest)?,
            ("show", _) => self.show(rest)?,
            ("why", ("", _)) => self.why()?,
            ("why", ("not", sentence)) => self.why_not(sentence)?,
            ("why", _) => self.why_value(rest)?,
            ("back", _) => self.back(number(word, rest, Some(1))?)?,
            ("goto", _) => self.go_to(number(word, rest, None)?)?,
            ("break" | "watch", ("", _)) => self.list_stops()?,
            ("break", _) => self.set_break(rest)?,
            ("watch", _) => self.set_watch(rest)?,
            ("delete", _) => self.delete_stop(rest)?,
            ("choose", _) => self.statements(&format!("choose {}", number(word, rest, None)?))?,
            ("reload", ("", _)) => self.reload(None)?,
            ("save", ("test", file)) if !file.is_empty() => self.save_test(file)?,
            ("run", (amount, _)) if amount == "until" || amount.starts_with(|c: char| c.is_ascii_digit()) => {
                return Err(Stop::Problem("write `run for 10s`, `run to 10s`, or `step 10` for cycles".into()));
            }
            ("save", _) => return Err(Stop::Problem("write `save test FILE`".into())),
            _ if text.starts_with("##")
                || (word != "start" && DECLARATION_KEYWORDS.contains(&word) && !rest.is_empty()) =>
            {
                self.reload(Some(text))?
            }
            _ => self.statements_or_question(text)?,
        }
        Ok(Next::GoOn)
    }

    fn statements_or_question(&mut self, text: &str) -> Result<(), Stop> {
        let word =
            text.split(|c: char| !(c.is_alphanumeric() || matches!(c, '-' | '_' | '\''))).next().unwrap_or_default();
        let is_keyword =
            STATEMENT_KEYWORDS.contains(&word) || COMMAND_KEYWORDS.contains(&word) || STEP_KEYWORDS.contains(&word);
        let variables = self.prompt.variables();
        // `if` and `let` start conditions too, and a function may have the name of a step.
        let is_statement = |repl: &mut Self, text: &str| {
            let is_sound = repl.prompt.commands(text).is_ok();
            repl.prompt.set_variables(variables.clone());
            is_sound
        };
        let is_condition =
            word == "let" && text.contains(" and ") && self.prompt.question(text).is_ok() && !is_statement(self, text);
        if is_keyword && !is_condition && (is_statement(self, text) || self.prompt.question(text).is_err()) {
            return self.statements(text);
        }
        match self.prompt.question(text) {
            Ok(_) => self.ask(text),
            // What has an effect, or draws a random number, is part of the run.
            Err(_) if is_statement(self, &format!("print {text}")) => self.statements(&format!("print {text}")),
            Err(_) if is_statement(self, text) => self.statements(text),
            Err(errors) => match nearest(word, help::commands().chain(COMMAND_KEYWORDS))
                .filter(|_| errors.iter().all(|error| error.fix.is_none() && error.notes.is_empty()))
            {
                Some(command) => {
                    Err(Stop::Problem(format!("there is no command or object `{word}`; did you mean `{command}`?")))
                }
                None if text == word
                    && errors.iter().all(|error| {
                        error.fix.is_none() && error.notes.is_empty() && error.message.contains("no object")
                    }) =>
                {
                    Err(Stop::Problem(format!("there is no command or object `{word}`; `help` lists the commands")))
                }
                None if is_statement(self, &format!("set {text}")) => {
                    Err(Stop::Problem(format!("to change it, write `set {text}`")))
                }
                None => Err(self.complain(&errors)),
            },
        }
    }

    pub(super) fn statements(&mut self, text: &str) -> Result<(), Stop> {
        let commands = self.prompt.commands(text).map_err(|errors| self.complain(&errors))?;
        let (numbered, variables) = (self.prompt.numbered_objects(), self.prompt.variables());
        self.timeline.session.reserve(self.prompt.slots());
        let mut agent = self.viewed.clone();
        let done = numbered
            .into_iter()
            .map(|command| (command, false))
            .chain(commands.into_iter().map(|command| (command, true)))
            .try_for_each(|(command, is_typed)| {
                let text = if is_typed { self.prompt.sources().text(command.span).to_string() } else { String::new() };
                // A variable is known only once the command that makes it has run.
                let variables = variables.through(command.span);
                // The rest of the line was checked for an agent that has ended on the way.
                if agents::id(&agent) != agents::id(&self.viewed) {
                    return Err(agents::ended());
                }
                let CommandKind::Agent { agent: named, .. } = &command.kind else {
                    return self.command(command, Typed { text, variables, agent: agent.clone() });
                };
                let card = self.timeline.session.agent_of(named).map_err(|error| self.report(&error))?;
                self.view(card.ok_or_else(agents::ended)?).map(|()| agent = self.viewed.clone())
            });
        self.recall_variables();
        done
    }

    fn command(&mut self, command: Command, typed: Typed) -> Result<(), Stop> {
        if let Some(horizon) = self.timeline.session.horizon(&command).map_err(|error| self.report(&error))? {
            let now = self.agent().moment();
            return self.run(horizon, now);
        }
        let is_check = matches!(command.kind, CommandKind::Expect(_) | CommandKind::ExpectAction { .. });
        let is_expectation = is_check || matches!(command.kind, CommandKind::ExpectPrinted(_));
        let (ahead, check) = (self.timeline.commands_ahead(), is_check.then(|| typed.clone()));
        let outcome = if is_check {
            self.timeline.session.run(&command, &mut NoInput)
        } else {
            let shows_trace = matches!(command.kind, CommandKind::Choose(_));
            self.agent().set_tracing(shows_trace);
            let before = self.here();
            let outcome = self.timeline.command(command, self.prompt.slots(), typed);
            self.agent().set_tracing(false);
            if matches!(outcome, Ok(None)) {
                self.branched(before.0, ahead);
                self.calls.forget_after(before.0);
                self.note_calls(before);
            }
            outcome
        };
        self.show_entries()?;
        match outcome.map_err(|error| self.report(&error))? {
            Some(mismatch) => Err(self.complain(&[mismatch.diagnostic()])),
            None if is_expectation => {
                let (position, moment) = self.here();
                self.expectations.extend(check.map(|check| (position, moment, check)));
                self.say(&format!("{GOOD}ok{GOOD:#}"))
            }
            None => {
                self.recall_variables();
                self.show_watches()
            }
        }
    }

    /// The user has done something new at `position`, so what was typed after it before going back is gone.
    pub(super) fn branched(&mut self, position: opportune_engine::Position, ahead: usize) {
        self.expectations.retain(|(at, ..)| *at <= position);
        self.calls.detach_after(position);
        if ahead > 0 {
            console::note(&format!(
                "the run takes a new course here, without the {} typed later",
                counted(ahead, "command")
            ));
        }
    }
}
