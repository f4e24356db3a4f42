//! Follows `use` from the main file, and lays all declarations in one row, those of an agent behind it.

use crate::diagnostic::Diagnostic;
use crate::source::{File, FileId, Sources, Span};
use crate::syntax::ast::{Declaration, DeclarationKind, Module};
use crate::syntax::parse;

/// The name and the text of the file that a program with agents loads last.
pub const AGENTS: (&str, &str) = ("std/agents", include_str!("agents.dsl"));

/// Finds the files that a program uses.
pub trait Loader {
    /// The file at `path`, relative to the file named `from`. One file has one name, whatever the path to it.
    fn file(&mut self, from: &str, path: &str) -> Result<File, String>;

    /// The names and texts of the modules under `std/`.
    fn standard(&self) -> &[(&str, &str)];

    fn module(&mut self, name: &str) -> Option<File> {
        let (_, text) = self.standard().iter().find(|(known, _)| *known == name)?;
        Some(File { name: format!("std/{name}"), text: (*text).into() })
    }
}

/// All the text of a sound program, standard modules included, from which it can be checked again anywhere.
#[derive(Debug, Clone, serde::Serialize, serde::Deserialize)]
pub struct Archive {
    /// The main file, and then what each `use` gave. A file that came before has no text.
    files: std::collections::VecDeque<File>,
}

impl Archive {
    pub fn new(sources: &Sources) -> Self {
        let mut seen = foldhash::HashSet::default();
        let files = [sources.file(Sources::MAIN)].into_iter().chain(&*sources.used);
        Self {
            files: files
                .map(
                    |file| {
                        if seen.insert(&file.name) { file.clone() } else { File { text: "".into(), ..file.clone() } }
                    },
                )
                .collect(),
        }
    }

    /// Whether the two are the same program, wherever their files were.
    pub fn is_same(&self, other: &Self) -> bool {
        self.files.iter().map(|file| &file.text).eq(other.files.iter().map(|file| &file.text))
    }

    pub fn check_for_prompt(mut self) -> Option<(crate::Checked, crate::Prompt)> {
        let (checked, prompt) = crate::check_for_prompt(self.files.pop_front()?, &mut self);
        Some((checked, prompt?))
    }

    pub fn check(mut self) -> Option<crate::Checked> {
        Some(crate::check(self.files.pop_front()?, &mut self))
    }
}

impl Loader for Archive {
    fn file(&mut self, _: &str, path: &str) -> Result<File, String> {
        self.files.pop_front().ok_or_else(|| format!("`{path}` was not stored"))
    }

    fn standard(&self) -> &[(&str, &str)] {
        &[]
    }

    fn module(&mut self, _: &str) -> Option<File> {
        self.files.pop_front()
    }
}

pub fn load(main: File, loader: &mut dyn Loader) -> (Sources, Vec<Declaration>, Vec<Diagnostic>) {
    let (mut sources, mut row, mut diagnostics) = (Sources::default(), Vec::new(), Vec::new());
    let (mut names, mut used) = (foldhash::HashSet::default(), Vec::new());
    let (mut next, mut open) = (Some(main), Vec::new());
    loop {
        if let Some(file) = next.take().filter(|file| names.insert(file.name.clone())) {
            let id: FileId = sources.add(file);
            open.push(parse(id, &sources.file(id).text, &mut diagnostics).into_iter());
        }
        let Some(declarations) = open.last_mut() else {
            if row.iter().any(Declaration::is_agent) && !names.contains(AGENTS.0) {
                next = Some(File { name: AGENTS.0.into(), text: AGENTS.1.into() });
                continue;
            }
            sources.used = used.into();
            return (sources, row, diagnostics);
        };
        match declarations.next() {
            Some(Declaration { kind: DeclarationKind::Use(module), span, .. }) => {
                next = find(&module, span, &sources, loader).map_err(|problem| diagnostics.push(*problem)).ok();
                used.extend(next.clone());
            }
            Some(mut declaration) => {
                let body = if let DeclarationKind::Concept(concept) = &mut declaration.kind {
                    std::mem::take(&mut concept.body)
                } else {
                    Vec::new()
                };
                row.push(declaration);
                row.extend(body);
            }
            None => _ = open.pop(),
        }
    }
}

fn find(module: &Module, span: Span, sources: &Sources, loader: &mut dyn Loader) -> Result<File, Box<Diagnostic>> {
    let problem = |message| Box::new(Diagnostic::error(span, message));
    match module {
        Module::File(path) if !path.to_lowercase().ends_with(".dsl") => {
            Err(problem(format!("`use` loads only `.dsl` files, and `{path}` is not one")))
        }
        Module::File(path) => loader.file(&sources.file(span.file).name, path).map_err(problem),
        Module::Standard(name) => match loader.module(name) {
            Some(file) => Ok(file),
            None => {
                let known = loader.standard().iter().map(|(known, _)| format!("std/{known}"));
                let mut error = problem(format!("there is no module `std/{name}`"));
                error.help(format!("the standard library has {}", crate::diagnostic::listed(known, "and")));
                Err(error)
            }
        },
    }
}
