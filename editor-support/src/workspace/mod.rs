//! The open buffers, and the programs that they are part of.

mod files;
mod uses;

pub use files::{Read, file_name, is_standard, standard_text};

use files::Files;
use opportune_lang::{Analysis, File, FileId, Span};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;
use uses::Uses;

/// A range of a file, which unlike a [`Span`] means the same in every program.
#[derive(Debug, Clone)]
pub struct Place {
    pub file: File,
    pub range: Range<usize>,
}

impl Place {
    pub fn new(analysis: &Analysis, span: Span) -> Self {
        Self { file: analysis.sources().file(span.file).clone(), range: span.range() }
    }

    pub fn key(&self) -> (String, usize) {
        (self.file.name.clone(), self.range.start)
    }
}

/// Programs to analyse, with the buffers as they were when it was made. It can run on any thread.
pub struct Job {
    files: Files,
    mains: Vec<String>,
}

/// By the names of their main files.
pub type Programs = BTreeMap<String, Analysis>;

impl Job {
    pub fn run(mut self) -> Programs {
        self.mains.into_iter().filter_map(|main| self.files.analyse(&main).map(|analysis| (main, analysis))).collect()
    }
}

pub struct Workspace {
    files: Files,
    uses: Uses,
    programs: Programs,
    /// The files that have changed since the last job was made.
    changed: BTreeSet<String>,
}

impl Workspace {
    pub fn new(read: Read) -> Self {
        Self { files: Files::new(read), uses: Uses::default(), programs: Programs::new(), changed: BTreeSet::new() }
    }

    /// Learns which files use which, down to `depth` folders.
    pub fn scan(&mut self, folder: &Path, depth: usize) {
        for name in files::under(folder, depth) {
            self.uses.learn(&name, &self.files);
        }
    }

    pub fn buffer(&self, name: &str) -> Option<&Arc<str>> {
        self.files.buffers.get(name)
    }

    pub fn edit(&mut self, name: &str, text: Arc<str>) {
        self.files.buffers.insert(name.into(), text);
        self.refresh(name);
    }

    pub fn close(&mut self, name: &str) {
        self.files.buffers.remove(name);
        self.refresh(name);
    }

    /// Notes that the file may have changed.
    pub fn refresh(&mut self, name: &str) {
        self.uses.update(name, &self.files);
        self.changed.insert(name.into());
    }

    pub fn is_changed(&self) -> bool {
        !self.changed.is_empty()
    }

    /// A used file may rely on names that its user declares, so it is checked as part of a program that uses it.
    fn main_of(&self, name: &str) -> String {
        let mains = self.uses.mains_of(name);
        mains.iter().find(|main| self.buffer(main).is_some()).unwrap_or(&mains[0]).clone()
    }

    fn open_mains(&self) -> BTreeSet<String> {
        self.files.buffers.keys().map(|name| self.main_of(name)).collect()
    }

    /// What must be analysed to catch up with the changes. Until that is installed, the old programs stay.
    pub fn job(&mut self) -> Job {
        let (wanted, changed) = (self.open_mains(), std::mem::take(&mut self.changed));
        self.programs.retain(|main, _| wanted.contains(main));
        let affected = self.uses.users_of(changed.iter().map(String::as_str));
        let mains =
            wanted.into_iter().filter(|main| affected.contains(main.as_str()) || !self.programs.contains_key(main));
        Job { files: self.files.clone(), mains: mains.collect() }
    }

    /// Gives back the programs that are replaced, since freeing them takes time.
    pub fn install(&mut self, programs: Programs) -> Vec<Analysis> {
        programs.into_iter().filter_map(|(main, analysis)| self.programs.insert(main, analysis)).collect()
    }

    /// Catches up with the changes, on this thread.
    pub fn settle(&mut self) {
        let programs = self.job().run();
        self.install(programs);
    }

    pub fn open_programs(&self) -> impl Iterator<Item = &Analysis> {
        self.open_mains().into_iter().filter_map(|main| self.programs.get(&main))
    }

    fn program(&mut self, main: &str) -> Option<&mut Analysis> {
        if !self.programs.contains_key(main) {
            self.programs.insert(main.into(), self.files.analyse(main)?);
        }
        self.programs.get_mut(main)
    }

    /// The program that the file is edited in, with the file's number there.
    pub fn program_of(&mut self, name: &str) -> Option<(&mut Analysis, FileId)> {
        let main = self.main_of(name);
        // A `use` in the middle of a broken declaration loads nothing.
        let is_loaded = self.program(&main).is_some_and(|analysis| analysis.file_named(name).is_some());
        let analysis = self.program(if is_loaded { &main } else { name })?;
        let file = analysis.file_named(name)?;
        Some((analysis, file))
    }

    /// Whether the last analysis lacks at most what was typed on the line of `offset`. Completion reads that line
    /// afresh, so it need not wait for the next.
    pub fn is_known_but_for_line(&self, name: &str, offset: usize) -> bool {
        let (Some(analysis), Some(text)) = (self.programs.get(&self.main_of(name)), self.buffer(name)) else {
            return false;
        };
        let line = crate::features::line_around(text, offset);
        let (above, below) = (text[..line.start].trim_end(), text[line.end..].trim_start());
        analysis.files().map(|file| analysis.sources().file(file)).all(|old| {
            if old.name != name {
                return self.buffer(&old.name).is_none_or(|buffer| Arc::ptr_eq(buffer, &old.text));
            }
            let between = old.text.strip_prefix(above).and_then(|rest| rest.strip_suffix(below));
            between.is_some_and(|between| !between.trim().contains('\n'))
        })
    }

    /// The main files of all programs that hold the file, open or not.
    pub fn mains_of(&self, name: &str) -> Vec<String> {
        self.uses.mains_of(name)
    }

    pub fn all_mains(&self) -> BTreeSet<String> {
        self.uses.files().flat_map(|name| self.uses.mains_of(name)).collect()
    }

    pub fn program_named(&mut self, main: &str) -> Option<&Analysis> {
        self.program(main).map(|analysis| &*analysis)
    }

    /// The program as it would be if these files had these texts.
    pub fn suppose(&self, main: &str, texts: &BTreeMap<String, Arc<str>>) -> Option<Analysis> {
        let mut files = self.files.clone();
        files.buffers.extend(texts.clone());
        files.analyse(main)
    }
}
