//! Which file uses which.

use super::files::{Files, used_name};
use crate::features::line_around;
use opportune_lang::FileId;
use opportune_lang::syntax::ast::{DeclarationKind, Module};
use opportune_lang::syntax::parse;
use std::collections::{BTreeMap, BTreeSet};

#[derive(Default)]
pub struct Uses {
    used: BTreeMap<String, Vec<String>>,
    users: BTreeMap<String, BTreeSet<String>>,
}

impl Uses {
    pub fn files(&self) -> impl Iterator<Item = &String> {
        self.used.keys()
    }

    /// Reads the file and those that it uses, unless they are known.
    pub fn learn(&mut self, name: &str, files: &Files) {
        let mut open = vec![name.to_string()];
        while let Some(name) = open.pop() {
            if !self.used.contains_key(&name) {
                let used = files.get(&name).map(|file| used_by(&name, &file.text)).unwrap_or_default();
                for used in &used {
                    self.users.entry(used.clone()).or_default().insert(name.clone());
                }
                open.extend(used.iter().cloned());
                self.used.insert(name, used);
            }
        }
    }

    pub fn update(&mut self, name: &str, files: &Files) {
        for used in self.used.remove(name).unwrap_or_default() {
            self.users.entry(used).or_default().remove(name);
        }
        self.learn(name, files);
    }

    /// These files, and all that use them, directly or not.
    pub fn users_of<'a>(&'a self, names: impl IntoIterator<Item = &'a str>) -> BTreeSet<&'a str> {
        let (mut found, mut open) = (BTreeSet::new(), Vec::from_iter(names));
        while let Some(name) = open.pop() {
            if found.insert(name) {
                open.extend(self.users.get(name).into_iter().flatten().map(String::as_str));
            }
        }
        found
    }

    /// The users that nothing uses. There is always one: in a circle of uses, the file itself.
    pub fn mains_of(&self, name: &str) -> Vec<String> {
        let is_main = |name: &&str| self.users.get(*name).is_none_or(BTreeSet::is_empty);
        let mains: Vec<String> = self.users_of([name]).into_iter().filter(is_main).map(Into::into).collect();
        if mains.is_empty() { vec![name.into()] } else { mains }
    }
}

/// This runs at each keystroke, so it parses only the lines that could hold a `use`.
fn used_by(name: &str, text: &str) -> Vec<String> {
    let starts = text.match_indices("use").map(|(at, _)| at);
    let lines =
        starts.filter(|at| text[at + "use".len()..].trim_start().starts_with('"')).map(|at| line_around(text, at));
    lines
        .flat_map(|line| parse(FileId::default(), &text[line], &mut Vec::new()))
        .filter_map(|declaration| match declaration.kind {
            DeclarationKind::Use(Module::File(path)) if path.to_lowercase().ends_with(".dsl") => {
                Some(used_name(name, &path))
            }
            _ => None,
        })
        .collect()
}
