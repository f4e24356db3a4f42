//! Tells a typed line's kind: a command of the REPL, a declaration, statements, or a question.

use super::{Repl, Typed, editor, help};
use crate::Stop;
use crate::console::{self, GOOD};
use opportune_engine::NoInput;
use opportune_lang::diagnostic::{counted, nearest};
use opportune_lang::ir::{Command, CommandKind};
use opportune_lang::syntax::{COMMAND_KEYWORDS, DECLARATION_KEYWORDS, STATEMENT_KEYWORDS, STEP_KEYWORDS};
use std::sync::atomic::Ordering;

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
        self.interrupted.store(false, Ordering::Relaxed);
        let (word, rest) = split(text);
        // `board == 1` or `plans + 1` is about an object of that name.
        let is_operand = rest.starts_with(['=', '!', '<', '>', '+', '*', '/', '%', '?']);
        match (if is_operand { "" } else { word }, split(rest)) {
            _ if editor::is_blank(text) => {}
            ("quit" | "exit", ("", _)) => return Ok(Next::Quit),
            ("help" | "?", _) => self.say(&help::help(rest)?)?,
            ("agenda", _) => self.agenda(rest)?,
            ("plans", ("", _)) => self.plans()?,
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
                .filter(|_| errors.iter().all(|error| error.fix.is_none()))
            {
                Some(command) => {
                    Err(Stop::Problem(format!("there is no command or object `{word}`; did you mean `{command}`?")))
                }
                None if text == word
                    && errors.iter().all(|error| error.fix.is_none() && error.message.contains("no object")) =>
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

    fn statements(&mut self, text: &str) -> Result<(), Stop> {
        let commands = self.prompt.commands(text).map_err(|errors| self.complain(&errors))?;
        let (numbered, variables) = (self.prompt.numbered_objects(), self.prompt.variables());
        self.timeline.session.reserve(self.prompt.slots());
        let done = numbered
            .into_iter()
            .map(|command| (command, false))
            .chain(commands.into_iter().map(|command| (command, true)))
            .try_for_each(|(command, is_typed)| {
                let text = if is_typed { self.prompt.sources().text(command.span).to_string() } else { String::new() };
                // A variable is known only once the command that makes it has run.
                let variables = variables.through(command.span);
                self.command(command, Typed { text, variables })
            });
        self.recall_variables();
        done
    }

    /// Gives the prompt the variables that exist at this point of the run.
    pub(super) fn recall_variables(&mut self) {
        let last = self.timeline.past().next_back().map(|(.., typed)| &typed.variables);
        self.prompt.set_variables(last.unwrap_or(&self.first_variables).clone());
    }

    fn command(&mut self, command: Command, typed: Typed) -> Result<(), Stop> {
        if let Some(horizon) = self.timeline.session.horizon(&command).map_err(|error| self.report(&error))? {
            return self.run(horizon);
        }
        let is_check = matches!(command.kind, CommandKind::Expect(_) | CommandKind::ExpectAction { .. });
        let is_expectation = is_check || matches!(command.kind, CommandKind::ExpectPrinted(_));
        let (ahead, text) = (self.timeline.commands_ahead(), typed.text.clone());
        let outcome = if is_check {
            self.timeline.session.run(&command, &mut NoInput)
        } else {
            let shows_trace = matches!(command.kind, CommandKind::Choose(_));
            self.agent().set_tracing(shows_trace);
            let position = self.timeline.position();
            let outcome = self.timeline.command(command, self.prompt.slots(), typed);
            self.agent().set_tracing(false);
            if matches!(outcome, Ok(None)) {
                self.branched(position, ahead);
            }
            outcome
        };
        self.show_entries()?;
        match outcome.map_err(|error| self.report(&error))? {
            Some(mismatch) => Err(self.complain(&[mismatch.diagnostic()])),
            None if is_expectation => {
                let mark = (self.timeline.position(), self.agent().moment(), text);
                self.expectations.extend(is_check.then_some(mark));
                self.say(&format!("{GOOD}ok{GOOD:#}"))
            }
            None => self.show_watches(),
        }
    }

    /// The user has done something new at `position`, so what was typed after it before going back is gone.
    pub(super) fn branched(&mut self, position: opportune_engine::Position, ahead: usize) {
        self.expectations.retain(|(at, ..)| *at <= position);
        if ahead > 0 {
            console::note(&format!(
                "the run takes a new course here, without the {} typed later",
                counted(ahead, "command")
            ));
        }
    }
}
