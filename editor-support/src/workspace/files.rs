//! Texts by name: an open buffer, else a standard module, else the disk.

use opportune_lang::{AGENTS, Analysis, File, Loader};
use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

/// Reads a source file. The command passes its own, so that both accept the same files.
pub type Read = fn(&Path) -> Result<String, String>;

/// An editor may be opened on a whole home folder.
const MOST_ENTRIES: usize = 50_000;

#[derive(Clone)]
pub struct Files {
    pub buffers: BTreeMap<String, Arc<str>>,
    read: Read,
}

impl Files {
    pub fn new(read: Read) -> Self {
        Self { buffers: BTreeMap::new(), read }
    }

    pub fn get(&self, name: &str) -> Result<File, String> {
        let text = match (self.buffers.get(name), standard_text(name)) {
            (Some(text), _) => text.clone(),
            (None, Some(text)) => text.into(),
            (None, None) => (self.read)(Path::new(name))?.into(),
        };
        Ok(File { name: name.into(), text })
    }

    pub fn analyse(&mut self, main: &str) -> Option<Analysis> {
        Some(opportune_lang::analyse(self.get(main).ok()?, self))
    }
}

impl Loader for Files {
    fn file(&mut self, from: &str, path: &str) -> Result<File, String> {
        self.get(&used_name(from, path))
    }

    fn standard(&self) -> &[(&str, &str)] {
        opportune_stdlib::MODULES
    }
}

pub fn is_standard(name: &str) -> bool {
    name.starts_with("std/")
}

/// The text of a module that is built in.
pub fn standard_text(name: &str) -> Option<&'static str> {
    let module = opportune_stdlib::MODULES.iter().find(|(module, _)| name.strip_prefix("std/") == Some(module));
    module.or(Some(&AGENTS).filter(|(own, _)| *own == name)).map(|(_, text)| *text)
}

pub fn used_name(from: &str, path: &str) -> String {
    file_name(&Path::new(from).with_file_name(path))
}

/// The one name of a file, whatever the path to it, and whether or not it has been saved yet.
pub fn file_name(path: &Path) -> String {
    let mut real = PathBuf::new();
    for component in path.components() {
        match component {
            Component::ParentDir => _ = real.pop(),
            other => real.push(other),
        }
        if real.is_absolute() {
            real = real.canonicalize().unwrap_or(real);
        }
    }
    real.display().to_string()
}

/// The `.dsl` files in a folder, but for those in hidden and build folders.
pub fn under(folder: &Path, depth: usize) -> impl Iterator<Item = String> {
    let is_skipped = |name: &str| name.starts_with('.') || matches!(name, "target" | "node_modules");
    walkdir::WalkDir::new(folder)
        .max_depth(depth)
        .into_iter()
        .filter_entry(move |entry| entry.depth() == 0 || !is_skipped(&entry.file_name().to_string_lossy()))
        .take(MOST_ENTRIES)
        .flatten()
        .filter(|entry| entry.path().extension().is_some_and(|extension| extension == "dsl") && entry.path().is_file())
        .map(|entry| file_name(entry.path()))
}
