//! The commands that only look.

use super::commands::number;
use super::{Repl, program, views};
use crate::Stop;
use crate::console::{FAINT, STRONG};
use opportune_lang::Question;
use opportune_lang::diagnostic::nearest;
use opportune_lang::ir::{ClassId, ClassKind};

const ACTIONS: u64 = 20;
const MATCHES: usize = 50;
const OBJECTS_OF_EACH: usize = 10;
const PLAN_LINES: usize = 200;

impl Repl<'_> {
    pub(super) fn ask(&mut self, text: &str) -> Result<(), Stop> {
        let question = self.check(|prompt| prompt.question(text))?;
        let probe = self.agent().probe(&question);
        let answer = self.agent().answer(&probe, MATCHES).map_err(|error| self.report(&error))?;
        self.say(&views::answer(&answer))
    }

    pub(super) fn agenda(&mut self, limit: &str) -> Result<(), Stop> {
        let limit = if limit == "all" { u64::MAX } else { number("agenda", limit, Some(ACTIONS))? };
        let agenda = self.agent().agenda(limit as usize).map_err(|error| self.report(&error))?;
        self.say(&views::agenda(&agenda))
    }

    pub(super) fn plans(&mut self) -> Result<(), Stop> {
        let (lines, more) = self.agent().plans(PLAN_LINES).map_err(|error| self.report(&error))?;
        self.say(&views::plans(&lines, more))
    }

    pub(super) fn board(&mut self, concept: &str) -> Result<(), Stop> {
        let (knowledge, agent) = (self.knowledge().clone(), &self.timeline.session.agent);
        let program = &knowledge.program;
        let is_stored = |class: &ClassId| !matches!(program[*class].kind, ClassKind::Event { .. } | ClassKind::Record);
        let (classes, limit): (Vec<ClassId>, _) = match program.class_named(concept).filter(is_stored) {
            Some(class) => (program[class].descendants.clone(), MATCHES),
            None if concept.is_empty() => (
                program.class_ids().filter(|class| program[*class].kind == ClassKind::Concept).collect(),
                OBJECTS_OF_EACH,
            ),
            None => {
                let names = program
                    .class_ids()
                    .filter(|class| program[*class].kind == ClassKind::Concept)
                    .map(|class| program[class].name.as_str());
                let hint = nearest(concept, names).map(|near| format!("; did you mean `{near}`?")).unwrap_or_default();
                return Err(Stop::Problem(format!("there is no concept `{concept}`{hint}")));
            }
        };
        let tables = classes.into_iter().map(|class| agent.objects(class, limit)).filter(|(_, total)| *total > 0);
        let tables: Vec<String> = tables.map(|(objects, total)| views::objects(&objects, total)).collect();
        self.say(&if tables.is_empty() { "there are no such objects".into() } else { tables.join("\n") })
    }

    pub(super) fn show(&mut self, name: &str) -> Result<(), Stop> {
        if name.is_empty() {
            return Err(Stop::Problem("`show` takes the name of an object or a declaration".into()));
        }
        let declarations = program::declarations_of(&self.knowledge().files, name);
        if !declarations.is_empty() && !matches!(self.prompt.question(name), Ok(Question::Value(..))) {
            let each = declarations
                .iter()
                .map(|(place, text)| format!("{FAINT}{place}{FAINT:#}\n{}", super::editor::highlighted(text)));
            return self.say(&each.collect::<Vec<_>>().join("\n"));
        }
        let Question::Value(value, _) = self.check(|prompt| prompt.question(name))? else { return self.ask(name) };
        match self.agent().object(&value).map_err(|error| self.report(&error))? {
            Some(object) => self.say(&views::object(&object)),
            None => self.ask(name),
        }
    }

    pub(super) fn why(&mut self) -> Result<(), Stop> {
        let entries = self.timeline.last_cycle();
        if entries.is_empty() {
            let since = if self.timeline.cycles().0 == 0 { "yet" } else { "since the reload" };
            return self.say(&format!("nothing has been chosen {since}; `agenda` shows what could be"));
        }
        self.say(&views::choice(&entries))
    }

    pub(super) fn why_value(&mut self, text: &str) -> Result<(), Stop> {
        if self.prompt.question(text).is_err() && self.prompt.sentence(text).is_ok() {
            return Err(Stop::Problem(format!(
                "`why` explains the last choice, or a field; for an action, ask `why not {text}`"
            )));
        }
        let question = self.check(|prompt| prompt.question(text))?;
        let Question::Value(value, _) = &question else {
            return Err(Stop::Problem("`why` takes an object, or a field of one".into()));
        };
        let (probe, causes) = (self.agent().probe(&question), self.agent().provenance(value));
        let answer = self.agent().answer(&probe, 0).and_then(|answer| Ok((answer, causes?)));
        let (answer, causes) = answer.map_err(|error| self.report(&error))?;
        let is_removed = self.agent().object(value).ok().flatten().is_some_and(|object| object.removed);
        let value = match views::brief(&answer) {
            value if value == text => if is_removed { "removed; it came to be" } else { "there" }.into(),
            value => value,
        };
        self.say(&format!("{STRONG}{text}{STRONG:#} is {value}\n{}", views::causes(&causes)))
    }

    pub(super) fn why_not(&mut self, text: &str) -> Result<(), Stop> {
        if text.is_empty() {
            return Err(Stop::Problem("`why not` takes a sentence, such as the name of an action".into()));
        }
        let sentence = self.check(|prompt| prompt.sentence(text))?;
        let answers = self.timeline.why_not(&sentence).map_err(|error| self.report(&error))?;
        let now = self.agent().moment();
        self.say(&views::why_not(&answers, now))
    }
}
