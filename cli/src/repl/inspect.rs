//! The commands that only look.

use super::commands::number;
use super::{Repl, program, views};
use crate::Stop;
use crate::console::{FAINT, STRONG, WORDING};
use opportune_lang::diagnostic::{counted, nearest};
use opportune_lang::ir::{Class, ClassId, ClassKind};
use opportune_lang::{Question, Symbol};

const ACTIONS: u64 = 20;
const MATCHES: usize = 50;
const OBJECTS_OF_EACH: usize = 10;
const PLAN_LINES: usize = 200;

impl Repl<'_> {
    pub(super) fn ask(&mut self, text: &str) -> Result<(), Stop> {
        let question = self.check(|prompt| prompt.question(text))?;
        let answer = self.inspect(|agent| agent.answer(&agent.probe(&question), MATCHES))?;
        self.say(&views::answer(&answer))
    }

    pub(super) fn agenda(&mut self, limit: &str) -> Result<(), Stop> {
        let limit = if limit == "all" { u64::MAX } else { number("agenda", limit, Some(ACTIONS))? };
        let agenda = self.inspect(|agent| agent.agenda(limit as usize))?;
        self.say(&views::agenda(&agenda))
    }

    pub(super) fn plans(&mut self) -> Result<(), Stop> {
        let (lines, more) = self.inspect(|agent| agent.plans(PLAN_LINES))?;
        self.say(&views::plans(&lines, more))
    }

    pub(super) fn board(&mut self, concept: &str) -> Result<(), Stop> {
        let knowledge = self.knowledge().clone();
        let program = &knowledge.program;
        let is_stored = |class: &ClassId| !matches!(program[*class].kind, ClassKind::Event { .. } | ClassKind::Record);
        let visible = self.prompt.names().find_map(|(name, symbol)| match symbol {
            Symbol::Class(class) if name == concept => Some(class),
            _ => None,
        });
        let (classes, limit): (Vec<ClassId>, _) = match visible.or(program.class_named(concept)).filter(is_stored) {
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
        let tables: Vec<_> =
            self.inspect(|agent| Ok(classes.into_iter().map(|class| agent.objects(class, limit)).collect()))?;
        let tables = tables.into_iter().filter(|(_, total)| *total > 0);
        let tables: Vec<String> = tables.map(|(objects, total)| views::objects(&objects, total)).collect();
        self.say(&if tables.is_empty() { "there are no such objects".into() } else { tables.join("\n") })
    }

    pub(super) fn show(&mut self, name: &str) -> Result<(), Stop> {
        if name.is_empty() {
            return Err(Stop::Problem("`show` takes the name of an object or a declaration".into()));
        }
        let declarations =
            program::declarations_of(self.knowledge(), name, self.viewed.as_ref().map(|card| card.class));
        if !declarations.is_empty() && !matches!(self.prompt.question(name), Ok(Question::Value(..))) {
            let each = declarations
                .iter()
                .map(|(place, text)| format!("{FAINT}{place}{FAINT:#}\n{}", super::editor::highlighted(text)));
            return self.say(&each.collect::<Vec<_>>().join("\n"));
        }
        let Question::Value(value, _) = self.check(|prompt| prompt.question(name))? else { return self.ask(name) };
        match self.inspect(|agent| agent.object(&value))? {
            Some(object) => self.say(&views::object(&object)),
            None => self.ask(name),
        }
    }

    pub(super) fn why(&mut self) -> Result<(), Stop> {
        let entries = self.timeline.last_cycle();
        if entries.is_empty() {
            let since = if self.timeline.cycles().0 == 0 { "yet" } else { "since the reload" };
            let place = self.viewed_name().map(|name| format!(" in `{name}`")).unwrap_or_default();
            return self.say(&format!("nothing has been chosen{place} {since}; `agenda` shows what could be"));
        }
        self.say(&WORDING.choice(&entries))?;
        match self.agent().moment().cycle - entries[0].cycle {
            0 => Ok(()),
            later => self.say(&format!("{FAINT}other agents have run {} since{FAINT:#}", counted(later, "cycle"))),
        }
    }

    pub(super) fn why_value(&mut self, text: &str) -> Result<(), Stop> {
        if self.prompt.question(text).is_err() && self.prompt.sentence(text).is_ok() {
            return Err(Stop::Problem(format!(
                "`why` explains the last choice, or a field; for an action, ask `why not {text}`"
            )));
        }
        let is_event = |class: &Class| class.name == text && matches!(class.kind, ClassKind::Event { .. });
        if self.agent().knowledge().program.classes.iter().any(is_event) {
            return Err(Stop::Problem(format!(
                "`{text}` is an event, and is gone; go `back` to the cycle that emitted it, and ask `why` there"
            )));
        }
        let question = self.check(|prompt| prompt.question(text))?;
        let Question::Value(value, _) = &question else {
            return Err(Stop::Problem("`why` takes an object, or a field of one".into()));
        };
        let (answer, causes, object) = self.inspect(|agent| {
            Ok((agent.answer(&agent.probe(&question), 0)?, agent.provenance(value)?, agent.object(value)?))
        })?;
        let is_removed = object.is_some_and(|object| object.removed);
        let value = match views::brief(&answer) {
            value if value == text => if is_removed { "removed; it came to be" } else { "there" }.into(),
            value => value,
        };
        self.say(&format!("{STRONG}{text}{STRONG:#} is {value}\n{}", WORDING.causes(&causes)))
    }

    pub(super) fn why_not(&mut self, text: &str) -> Result<(), Stop> {
        if text.is_empty() {
            return Err(Stop::Problem("`why not` takes a sentence, such as the name of an action".into()));
        }
        let sentence = self.check(|prompt| prompt.sentence(text))?;
        let answers = self.timeline.why_not(&sentence).map_err(|error| self.report(&error))?;
        let now = self.agent().moment();
        self.say(&WORDING.why_not(&answers, now))
    }
}
