//! Programs on disk: compiling them, and the `check` command.

use crate::{Stop, console};
pub use opportune::internal::{Disk, decoded, read_source, source_bytes, source_text, unreadable};
use opportune_engine::Knowledge;
use opportune_lang::diagnostic::counted;
use opportune_lang::{Checked, Diagnostic, Sources};
use same_file::Handle;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

/// Past this many, the diagnostics of one program are only counted.
const MOST_SHOWN: usize = 200;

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
