//! The program behind the prompt: its files with the declarations that were typed, and `reload`.

use super::{Repl, Typed, open_input};
use crate::project::{self, Disk};
use crate::{Stop, console, run};
use opportune_engine::{Knowledge, NoInput, Refusal, Session, Timeline};
use opportune_lang::ir::ClassId;
use opportune_lang::syntax::ast::{Declaration, DeclarationKind};
use opportune_lang::{File, FileId, Prompt, Sources, Span, syntax};
use std::path::Path;
use std::sync::Arc;

fn parse(text: &str) -> Vec<Declaration> {
    syntax::parse(FileId::default(), text, &mut Vec::new())
}

fn names(declaration: &Declaration) -> Vec<&str> {
    match &declaration.kind {
        DeclarationKind::Concept(concept) => vec![&concept.name.text],
        DeclarationKind::Objects { names, .. } => names.iter().map(|name| name.text.as_str()).collect(),
        DeclarationKind::Action(action) => vec![&action.name.text],
        DeclarationKind::Function(function) => vec![&function.name.text],
        DeclarationKind::Modifier(modifier) => vec![&modifier.name.text],
        DeclarationKind::Setting { name, .. } => vec![&name.text],
        _ => Vec::new(),
    }
}

/// What each declaration of the text declares, with its place. A modifier is declared for each class on its own.
fn declared(text: &str) -> Vec<(String, Span)> {
    let each = |declaration: &Declaration| {
        let subject = if let DeclarationKind::Modifier(modifier) = &declaration.kind {
            &text[modifier.subject.ty.span.range()]
        } else {
            ""
        };
        (format!("{} {subject}", names(declaration).join(",")), declaration.span)
    };
    parse(text).iter().filter(|declaration| !names(declaration).is_empty()).map(each).collect()
}

/// The text with those of its declarations blanked out that `newer` replaces. The lines keep their numbers.
fn without(text: &str, newer: &str) -> String {
    let (newer, mut text) = (declared(newer), text.to_string());
    for (_, span) in declared(&text).into_iter().rev().filter(|(own, _)| newer.iter().any(|(name, _)| name == own)) {
        let lines = "\n".repeat(text[span.range()].matches('\n').count());
        text.replace_range(span.range(), &lines);
    }
    text
}

/// The place and the text of each declaration of this name, with its documentation. Those of `agent` hide the others.
pub fn declarations_of(knowledge: &Knowledge, name: &str, agent: Option<ClassId>) -> Vec<(String, String)> {
    let (sources, mut found) = (&knowledge.files, Vec::new());
    for (file, id) in sources.files().zip(0..).filter(|(file, _)| file.name != "prompt" && file.text.contains(name)) {
        let outer = parse(&file.text);
        let inner = outer
            .iter()
            .flat_map(|own| if let DeclarationKind::Concept(agent) = &own.kind { &agent.body[..] } else { &[] });
        for declaration in outer.iter().chain(inner).filter(|declaration| names(declaration).contains(&name)) {
            let span = Span { file: FileId(id), ..declaration.span };
            let above = file.text[..span.start as usize].trim_end_matches([' ', '\t']).lines().rev();
            let mut lines: Vec<&str> = above.take_while(|line| line.trim_start().starts_with("##")).collect();
            lines.reverse();
            found.push((
                knowledge.program.belongs_to(span, agent),
                sources.place(span),
                console::plain(&[lines, vec![sources.text(span)]].concat().join("\n").replace('\r', "")),
            ));
        }
    }
    let has_own = found.iter().any(|(is_own, ..)| *is_own);
    found.into_iter().filter(|(is_own, ..)| *is_own == has_own).map(|(_, place, text)| (place, text)).collect()
}

/// `text` stands in for the file at `path`.
pub fn compile_text(path: &Path, text: String, quiet: bool) -> Result<(Arc<Knowledge>, Prompt), Stop> {
    let main = File { name: path.display().to_string(), text: text.into() };
    let mut disk = Disk::holding(path, main.clone());
    let (mut checked, prompt) = opportune_lang::check_for_prompt(main, &mut disk);
    checked.diagnostics.retain(|diagnostic| !quiet || diagnostic.is_error());
    let name = path.display().to_string();
    let first = checked.diagnostics.iter().find(|diagnostic| diagnostic.is_error());
    let is_typed = first.is_some_and(|error| checked.sources.origin(error.span).1.start > 0);
    project::report(if is_typed { "prompt" } else { &name }, &checked.diagnostics, &checked.sources);
    let (program, prompt) = checked.program.zip(prompt).ok_or(Stop::Reported)?;
    Ok((Knowledge::new(program, checked.sources, &opportune_stdlib::natives()), prompt))
}

pub fn read(path: &Path) -> Result<String, Stop> {
    Ok(Disk::default().read(path).map_err(Stop::Problem)?.text.to_string())
}

/// The text with the typed declarations after it, each in place of any earlier one of its name.
pub fn joined(text: String, typed: &[String]) -> String {
    typed.iter().fold(text, |text, declaration| [&without(&text, declaration), Sources::TYPED, declaration].concat())
}

impl Repl<'_> {
    /// Reads the files again, or with `typed` adds those declarations.
    pub(super) fn reload(&mut self, typed: Option<&str>) -> Result<(), Stop> {
        let (path, mut declarations) = (&self.options.file, self.declarations.clone());
        let text = match typed {
            Some(typed) => {
                declarations =
                    declarations.iter().map(|earlier| without(earlier, typed)).chain([typed.into()]).collect();
                joined(self.knowledge().files.file(Sources::MAIN).text.to_string(), &[typed.into()])
            }
            None => {
                // What the file says now counts, not what was typed in its place.
                let text = read(path)?;
                declarations = declarations.iter().map(|typed| without(typed, &text)).collect();
                joined(text, &declarations)
            }
        };
        declarations.retain(|declaration| !super::editor::is_blank(declaration));
        let outcome = self.take_in(text, typed.is_some());
        if outcome.is_err() {
            if let Err(Stop::Problem(problem)) = outcome {
                console::error(&problem);
            }
            console::note("nothing was changed");
            return Err(Stop::Reported);
        }
        let names =
            |all: &[String]| all.iter().flat_map(|text| declared(text)).map(|(name, _)| name).collect::<Vec<_>>();
        let kept = names(&declarations);
        for name in names(&self.declarations).iter().filter(|name| !kept.contains(name)) {
            console::note(&format!("`{}` is now the file's, not the one that you typed", name.trim()));
        }
        self.declarations = declarations;
        self.warn_of_dead_stops();
        self.show_entries()?;
        self.say(if typed.is_some() { "declared" } else { "reloaded" })?;
        self.show_watches()
    }

    fn take_in(&mut self, text: String, quiet: bool) -> Result<(), Stop> {
        let (knowledge, mut prompt) = compile_text(&self.options.file, text, quiet)?;
        if !self.options.tools.is_empty() {
            self.options.tools.bind(&knowledge.program).map_err(Stop::Problem)?;
        }
        let (mut session, mut notes) =
            self.timeline.session.reloaded(knowledge.clone()).map_err(|refusal| match refusal {
                Refusal::Misfit(problem) => Stop::Problem(problem),
                Refusal::Old(error) => self.report(&error),
                Refusal::New(error) => run::report(&error, &knowledge, None),
            })?;
        let (tape, input) = open_input(self.options, &knowledge, session.taken())?;
        let stubs = self.carry_stubs(&mut session, &mut prompt, &mut notes);
        let viewed = session.view.and_then(|id| session.agent.card_of(id));
        let timeline = Timeline::new(session, tape).map_err(|error| run::report(&error, &knowledge, None))?;
        prompt.inherit(&self.prompt);
        self.earlier = self.marks();
        self.calls.rebase(self.timeline.position());
        self.expectations.clear();
        self.has_reloaded = true;
        self.first = Typed { text: String::new(), variables: prompt.variables(), agent: viewed.clone() };
        (self.prompt, self.timeline, self.input, self.viewed, self.stubs) = (prompt, timeline, input, viewed, stubs);
        self.reported.0 = 0;
        self.note_calls((Default::default(), self.timeline.start()));
        notes.iter().for_each(|note| console::note(note));
        self.recall_variables();
        Ok(())
    }

    /// Checks the `stub`s typed so far against the new program, and puts in place those that fit. Gives these.
    fn carry_stubs(
        &self,
        session: &mut Session,
        prompt: &mut Prompt,
        notes: &mut Vec<String>,
    ) -> Vec<(Option<String>, String)> {
        let class_of =
            |typed: &Typed| typed.agent.as_ref().map(|card| self.knowledge().program[card.class].name.to_string());
        let typed = self
            .timeline
            .past()
            .map(|(.., typed)| typed)
            .filter(|typed| super::commands::split(&typed.text).0 == "stub");
        let mut stubs: Vec<_> =
            self.stubs.iter().cloned().chain(typed.map(|typed| (class_of(typed), typed.text.clone()))).collect();
        stubs.retain(|(class, text)| {
            let program = &session.agent.knowledge().program;
            prompt.view(
                program
                    .class_ids()
                    .find(|own| program[*own].is_agent && Some(program[*own].name.as_str()) == class.as_deref()),
            );
            match prompt.commands(text) {
                Ok(commands) => commands.iter().all(|stub| session.run(stub, &mut NoInput).is_ok()),
                Err(errors) => {
                    notes.extend(errors.first().map(|error| format!("`{text}` is dropped: {}", error.message)));
                    false
                }
            }
        });
        stubs
    }
}
