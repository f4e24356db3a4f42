//! `save test`: the session as a `test` block. It is run while it is written, so it is saved only if it passes.

use super::calls::Call;
use super::draft::Draft;
use super::{Repl, Typed, agents, program};
use crate::output::unwritable;
use crate::{Stop, run};
use opportune_engine::explain::Moment;
use opportune_engine::trace::quoted;
use opportune_engine::{Agent, Datum, NoInput, Options, Record, Session, Stimulus};
use opportune_lang::diagnostic::counted;
use opportune_lang::ir::{ClassKind, Micros, Program, SECOND, Seconds, Type};
use std::io::Write;
use std::path::Path;
use std::sync::Arc;

/// More records than this make no readable test.
const MOST_RECORDS: usize = 1_000;

/// A line of the test, and the moment at which it belongs.
#[derive(Clone)]
pub struct Mark {
    moment: Moment,
    text: String,
    /// In which it runs, unless the main one.
    agent: Option<Arc<str>>,
}

/// Keeps a record as a statement, up to one more than a test can take.
pub fn remember(marks: &mut Vec<Mark>, program: &Program, moment: Moment, record: Record) {
    if marks.len() <= MOST_RECORDS {
        let (class, mut searches) = (&program[record.class], Vec::new());
        let each = record.fields.iter().map(|(index, datum)| {
            let member = &class.members[*index as usize];
            format!("{}: {}", member.name, literal(program, datum, &member.ty, &mut searches))
        });
        let statement = format!(
            "{} {}({})",
            if class.is_event() { "emit" } else { "add" },
            class.name,
            each.collect::<Vec<_>>().join(", ")
        );
        let text =
            if searches.is_empty() { statement } else { format!("if {} {{ {statement} }}", searches.join(" and ")) };
        marks.push(Mark { moment, text, agent: None });
    }
}

/// A record's value as a program writes it. An object that is given by its key adds a pattern to `searches`.
fn literal(program: &Program, datum: &Datum, ty: &Type, searches: &mut Vec<String>) -> String {
    match (ty.unwrapped(), datum) {
        (_, Datum::Null) => "none".into(),
        (Type::Object(_), Datum::Text(name)) if program.objects.iter().any(|object| object.name == name) => {
            name.to_string()
        }
        (Type::Object(class), _) => {
            let keyed = program[*class]
                .descendants
                .iter()
                .find_map(|class| Some((&program[*class].name, program[*class].keys().next()?)));
            let pattern = keyed
                .map(|(class, key)| format!("{class}({}: {})", key.name, literal(program, datum, &key.ty, searches)));
            searches.push(format!("@object-{}: {}", searches.len() + 1, pattern.unwrap_or_default()));
            format!("@object-{}", searches.len())
        }
        (Type::Time, _) | (_, Datum::Time(_)) => format!("{}s", Seconds(datum.seconds().unwrap_or_default())),
        (Type::List(element), Datum::List(items)) => format!(
            "[{}]",
            items.iter().map(|item| literal(program, item, element, searches)).collect::<Vec<_>>().join(", ")
        ),
        (Type::Record(class), Datum::Fields(fields)) => {
            let each = fields.iter().filter_map(|(name, datum)| {
                Some(format!("{name}: {}", literal(program, datum, &program[*class].member(name)?.ty, searches)))
            });
            format!("{}({})", program[*class].name, each.collect::<Vec<_>>().join(", "))
        }
        (_, Datum::Bool(truth)) => truth.to_string(),
        (_, Datum::Int(int)) => int.to_string(),
        (Type::Int, Datum::Number(number)) => number.to_string(),
        (_, Datum::Number(number)) => format!("{number:?}"),
        (_, Datum::Text(text)) => quoted(text),
        (_, Datum::List(_) | Datum::Fields(_)) => "none".into(),
    }
}

/// The `stub` that answers as a tool did. One that never did answers too late.
fn stub(program: &Program, call: &Call, now: Micros) -> String {
    let result = program.externals().find(|action| action.name == call.action).map(|action| &action.result);
    let (took, answer) = call.end.clone().unwrap_or((now - call.time, None));
    let body = match (&answer, result) {
        (Some(Ok(_)), None | Some(Type::Nothing)) => "{ }".into(),
        (Some(Ok(datum)), Some(ty)) => format!("= {}", literal(program, datum, ty, &mut Vec::new())),
        (Some(Err(reason)), _) => format!("{{ fail {} }}", quoted(reason)),
        (None, _) => "{ fail \"no answer\" }".into(),
    };
    format!("stub {} {body} after {}s", call.action, Seconds(took + if answer.is_some() { 0 } else { SECOND }))
}

/// The objects and their values, with no numbers, which differ if records came in another order.
fn state(main: &mut Agent) -> Vec<Vec<String>> {
    let others: Vec<_> = main.agents().iter().skip(1).map(|card| Some(card.id)).collect();
    let mut boards: Vec<_> =
        [None].into_iter().chain(others).filter_map(|id| main.ask(id, |agent| board(agent))).collect();
    boards.sort();
    boards
}

fn board(agent: &Agent) -> Vec<String> {
    let knowledge = agent.knowledge();
    let concepts = knowledge.program.class_ids().filter(|class| knowledge.program[*class].kind == ClassKind::Concept);
    let unnumbered =
        |text: String| text.split('#').map(|part| part.trim_start_matches(|c: char| c.is_ascii_digit())).collect();
    let mut objects: Vec<String> = concepts
        .flat_map(|class| agent.objects(class, usize::MAX).0)
        .map(|object| unnumbered(format!("{object:?}")))
        .collect();
    objects.sort();
    objects
}

impl Repl<'_> {
    /// All that was typed or taken in up to now, in order.
    pub(super) fn marks(&self) -> Vec<Mark> {
        let (program, (here, now)) = (&self.knowledge().program, self.here());
        let mark = |moment, typed: &Typed| Mark { moment, text: typed.text.clone(), agent: agents::name(&typed.agent) };
        let typed = self.timeline.past().map(|(position, moment, typed)| (position, 1, mark(moment, typed)));
        // Each call has a stub of its own, just before the move that makes it.
        let stubs = self.calls.up_to(here).filter_map(|call| {
            let (position, moment) = call.before?;
            Some((position, 0, Mark { moment, text: stub(program, call, now.time), agent: call.agent.clone() }))
        });
        let checks = self
            .expectations
            .iter()
            .filter(|(at, ..)| *at <= self.timeline.position())
            .map(|(at, moment, typed)| (*at, 0, mark(*moment, typed)));
        let mut typed: Vec<_> = typed.chain(checks).chain(stubs).filter(|(.., mark)| !mark.text.is_empty()).collect();
        typed.sort_by_key(|(position, order, ..)| (*position, *order));
        let mut marks = Vec::new();
        self.timeline
            .tape
            .taken()
            .for_each(|(moment, record)| remember(&mut marks, &self.knowledge().program, moment, record));
        for (moment, stimulus) in self.timeline.stimuli() {
            if let Stimulus::Record { class, fields } = stimulus {
                remember(&mut marks, program, moment, Record { class: *class, fields });
            }
        }
        marks.extend(
            self.timeline
                .session
                .agent
                .input_ended()
                .filter(|ended| *ended >= self.timeline.start())
                .map(|moment| Mark { moment, text: "emit input-ended".into(), agent: None }),
        );
        marks.extend(typed.into_iter().map(|(.., mark)| mark));
        marks.sort_by_key(|mark| mark.moment);
        [self.earlier.clone(), marks].concat()
    }

    pub(super) fn save_test(&mut self, file: &str) -> Result<(), Stop> {
        let (path, marks) = (Path::new(file.trim_matches('"')), self.marks());
        if path.extension().is_none_or(|extension| extension != "dsl") {
            return Err(Stop::Problem(format!(
                "a test is saved in a `.dsl` file, and `{}` is not one",
                path.display()
            )));
        }
        if marks.len() > MOST_RECORDS {
            return Err(Stop::Problem(format!(
                "a saved test holds at most {MOST_RECORDS} records and statements, and this session has had more"
            )));
        }
        let existing = if path.exists() { program::read(path)? } else { String::new() };
        let mut added = if existing.trim().is_empty() {
            self.heading(path)?
        } else {
            "\n".repeat(1 + usize::from(!existing.ends_with('\n')))
        };
        added.extend(
            self.declarations
                .iter()
                .filter(|typed| !existing.contains(typed.trim()))
                .map(|typed| format!("{}\n\n", typed.trim())),
        );
        let refused = |problem: String| Stop::Problem(format!("the test was not saved, because {problem}"));
        let (knowledge, prompt) = program::compile_text(path, format!("{existing}{added}"), true)
            .map_err(|_| refused("the file would have those errors".into()))?;
        let mut agent = Agent::new(knowledge.clone(), Options { seed: 0, ..self.options.engine.options(false) })
            .map_err(|error| run::report(&error, &knowledge, None))?;
        agent.start().map_err(|error| run::report(&error, &knowledge, None))?;
        let has_own_checks = marks.iter().any(|mark| mark.text.starts_with("expect printed"));
        let mut draft = Draft::new(Session::new(agent, u64::MAX), prompt, has_own_checks);
        if marks.first().is_none_or(|first| !first.text.starts_with("stub ")) {
            draft.session.settle(&mut NoInput).map_err(|error| run::report(&error, &knowledge, None))?;
        }
        let mut calls = std::collections::BTreeSet::new();
        if let Some(call) = self
            .calls
            .up_to(self.timeline.position())
            .find(|call| call.before.is_some() && !calls.insert((call.before, &call.action)))
        {
            return Err(refused(format!(
                "`{}` was called twice at once, and one stub cannot give both answers",
                call.action
            )));
        }
        let causes = [
            (
                self.has_reloaded,
                "; a test runs the program as it is now from the start, and this session changed it on the way",
            ),
            (self.options.engine.options(false).seed != 0, "; a test has the seed 0, and this session has another"),
            (!self.options.inputs.facts.is_empty(), "; a test can add the records of `--facts` only after `started`"),
        ];
        let causes: String = causes.into_iter().filter_map(|(applies, cause)| applies.then_some(cause)).collect();
        let refused = |problem: String| refused(problem + &causes);
        for Mark { moment, text, agent } in marks {
            draft
                .reach(moment)
                .and_then(|()| draft.turn_to(agent.as_deref()))
                .and_then(|()| draft.write(text))
                .map_err(refused)?;
        }
        draft.reach(self.agent().moment()).map_err(refused)?;
        if state(&mut draft.session.agent) != state(self.agent()) {
            return Err(refused("it would end with another blackboard than this session".into()));
        }
        let name = (1..)
            .map(|number| format!("session {number}"))
            .find(|name| knowledge.program.tests.iter().all(|test| test.name != *name))
            .unwrap_or_default();
        added += &format!(
            "test \"{name}\" {{\n{}}}\n",
            draft.lines.iter().map(|line| format!("  {line}\n")).collect::<String>()
        );
        let appended = std::fs::File::options()
            .create(true)
            .append(true)
            .open(path)
            .and_then(|mut file| file.write_all(added.as_bytes()));
        appended.map_err(|error| unwritable(&format!("`{}`", path.display()), &error))?;
        self.say(&format!(
            "saved the test \"{name}\", of {}, in {}",
            counted(draft.lines.len(), "command"),
            path.display()
        ))
    }

    /// The start of a new file for tests of the program.
    fn heading(&self, path: &Path) -> Result<String, Stop> {
        let real =
            |path: &Path| path.canonicalize().map_err(|error| unwritable(&format!("`{}`", path.display()), &error));
        let folder = real(path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new(".")))?;
        let main = real(&self.options.file)?;
        let relative = pathdiff::diff_paths(&main, folder).unwrap_or(main);
        let program = &self.knowledge().program;
        // These count only in the main file.
        let settings = [(program.ties_newest, "ties newest\n"), (program.integrate_max, "integrate max\n")];
        let settings: String = settings.into_iter().filter_map(|(is_on, setting)| is_on.then_some(setting)).collect();
        Ok(format!("use {}\n{settings}\n", quoted(&relative.display().to_string())))
    }
}
