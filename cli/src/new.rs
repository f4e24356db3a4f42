//! `opportune new`.

use crate::{Stop, console};
use std::fs;
use std::io::{ErrorKind, Write};
use std::path::Path;
use std::process::ExitCode;

const MAIN: &str = include_str!("new.dsl");

pub fn new(folder: &Path) -> Result<ExitCode, Stop> {
    let path = folder.join("main.dsl");
    let problem = |path: &Path, cause: String| Stop::Problem(format!("cannot make `{}`: {cause}", path.display()));
    fs::create_dir_all(folder).map_err(|error| match error.kind() {
        ErrorKind::AlreadyExists => problem(folder, "there is a file of that name".into()),
        _ => problem(folder, error.to_string()),
    })?;
    let mut file = fs::File::create_new(&path).map_err(|error| match error.kind() {
        ErrorKind::AlreadyExists => problem(&path, "it exists, and is left as it is".into()),
        _ => problem(&path, error.to_string()),
    })?;
    if let Err(error) = file.write_all(MAIN.as_bytes()) {
        // Half a file would stand in the way of a second try.
        let _ = fs::remove_file(&path);
        return Err(problem(&path, error.to_string()));
    }
    // A name that begins with `-` would be read as an option.
    let name = path.display().to_string();
    let argument = if name.starts_with('-') { format!("./{name}") } else { name.clone() };
    let argument = shlex::try_quote(&argument).unwrap_or_default();
    let next = ["run", "test", "repl"].map(|command| format!("\n  opportune {command} {argument}")).concat();
    console::say(&console::plain(&format!("made `{name}`; now try{next}")));
    Ok(ExitCode::SUCCESS)
}
