//! Programs on disk: reading them, and the `check` command.

use crate::{Stop, console};
use opportune_engine::Knowledge;
use opportune_lang::diagnostic::counted;
use opportune_lang::{Checked, Diagnostic, File, Loader, Sources};
use same_file::Handle;
use std::collections::HashMap;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

const LARGEST_SOURCE: u64 = 64 << 20;
/// Past this many, the diagnostics of one program are only counted.
const MOST_SHOWN: usize = 200;

/// Bytes as UTF-8, with no byte-order mark.
pub fn decoded<R: Read>(bytes: R) -> impl Read {
    encoding_rs_io::DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes)
}

pub fn unreadable(name: &str, error: &std::io::Error) -> String {
    let cause = match error.kind() {
        std::io::ErrorKind::NotFound => "there is no such file".into(),
        std::io::ErrorKind::IsADirectory => "it is a folder".into(),
        _ => error.to_string(),
    };
    format!("cannot read `{name}`: {cause}")
}

pub fn source_bytes(name: &str, opened: std::io::Result<impl Read>) -> Result<Vec<u8>, String> {
    let mut bytes = Vec::new();
    let read = opened.and_then(|source| source.take(LARGEST_SOURCE + 1).read_to_end(&mut bytes));
    if read.map_err(|error| unreadable(name, &error))? as u64 > LARGEST_SOURCE {
        return Err(format!(
            "`{name}` is larger than {} MiB, the most that a source file may be",
            LARGEST_SOURCE >> 20
        ));
    }
    Ok(bytes)
}

pub fn source_text(name: &str, bytes: &[u8]) -> Result<String, String> {
    let mut text = Vec::with_capacity(bytes.len());
    decoded(bytes).read_to_end(&mut text).map_err(|error| unreadable(name, &error))?;
    String::from_utf8(text).map_err(|error| {
        let line = error.as_bytes()[..error.utf8_error().valid_up_to()].split(|byte| *byte == b'\n').count();
        format!("{name}:{line}: this line is not UTF-8; save the file in that encoding")
    })
}

pub fn read_source(path: &Path) -> Result<String, String> {
    let name = path.display().to_string();
    source_text(&name, &source_bytes(&name, std::fs::File::open(path))?)
}

/// The files read so far, by their real paths.
#[derive(Default)]
pub struct Disk(HashMap<PathBuf, File>);

impl Disk {
    /// With `file` in place of what is at `path`.
    pub fn holding(path: &Path, file: File) -> Self {
        Self(HashMap::from([(path.canonicalize().unwrap_or_else(|_| path.into()), file)]))
    }

    pub fn read(&mut self, path: &Path) -> Result<File, String> {
        let name = path.display().to_string();
        let real = path.canonicalize().unwrap_or_else(|_| path.into());
        if let Some(known) = self.0.get(&real) {
            return Ok(known.clone());
        }
        let text = read_source(path)?;
        Ok(self.0.entry(real).or_insert(File { name, text: text.into() }).clone())
    }
}

impl Loader for Disk {
    fn file(&mut self, from: &str, path: &str) -> Result<File, String> {
        self.read(&Path::new(from).with_file_name(path))
    }

    fn standard(&self) -> &[(&str, &str)] {
        opportune_stdlib::MODULES
    }
}

pub fn report(name: &str, diagnostics: &[Diagnostic], sources: &Sources) {
    for diagnostic in diagnostics.iter().take(MOST_SHOWN) {
        console::say(&console::render(diagnostic, sources));
    }
    let errors = diagnostics.iter().filter(|diagnostic| diagnostic.is_error()).count();
    if diagnostics.len() > MOST_SHOWN {
        console::note(&format!("{} more are not shown", diagnostics.len() - MOST_SHOWN));
    }
    if errors > 0 {
        console::error(&format!("`{name}` has {}", counted(errors, "error")));
    }
}

/// Checks the program, and reports what that finds.
fn check_one(path: &Path) -> Result<Checked, Stop> {
    let mut disk = Disk::default();
    let checked = opportune_lang::check(disk.read(path).map_err(Stop::Problem)?, &mut disk);
    report(&path.display().to_string(), &checked.diagnostics, &checked.sources);
    Ok(checked)
}

/// Refuses to let `option` write to a file that the command reads: a source, or one of `inputs`.
pub fn refuse_overwriting(option: &str, target: &Path, knowledge: &Knowledge, inputs: &[&Path]) -> Result<(), Stop> {
    // Only regular files are opened to be compared, since opening a named pipe waits for its other end.
    let handle = |path: &Path| path.is_file().then(|| Handle::from_path(path).ok()).flatten();
    let Some(target) = handle(target) else { return Ok(()) };
    let mut read = knowledge.files.files().map(|file| Path::new(&file.name)).chain(inputs.iter().copied());
    let opened = |path: &Path| if path == Path::new("-") { Handle::stdin().ok() } else { handle(path) };
    match read.find(|path| opened(path).is_some_and(|file| file == target)) {
        Some(path) => {
            Err(Stop::Problem(format!("{option} would overwrite `{}`, which this command reads", path.display())))
        }
        None => Ok(()),
    }
}

pub fn compile(path: &Path) -> Result<Arc<Knowledge>, Stop> {
    let Checked { program, sources, .. } = check_one(path)?;
    Ok(Knowledge::new(program.ok_or(Stop::Reported)?, sources, &opportune_stdlib::natives()))
}

pub fn check(files: &[PathBuf]) -> Result<ExitCode, Stop> {
    let (mut sound, mut warnings) = (0, 0);
    for path in files {
        match check_one(path) {
            Ok(Checked { program: Some(_), diagnostics, .. }) => {
                (sound, warnings) = (sound + 1, warnings + diagnostics.len())
            }
            Err(Stop::Problem(problem)) => console::error(&problem),
            _ => {}
        }
    }
    if sound < files.len() {
        return Err(Stop::Reported);
    }
    let remark = if warnings == 0 { String::new() } else { format!(", {}", counted(warnings, "warning")) };
    console::say(&format!("checked {}: no errors{remark}", counted(sound, "file")));
    Ok(ExitCode::SUCCESS)
}
