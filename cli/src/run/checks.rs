//! What `run` refuses before it touches any file or starts any tool.

use crate::network::subject_of;
use crate::options::{self, RunOptions};
use crate::{Stop, project};
use opportune_engine::Knowledge;
use opportune_lang::ir::{Member, Type};
use std::path::{Path, PathBuf};

pub fn refuse_misfits(options: &RunOptions, knowledge: &Knowledge) -> Result<(), Stop> {
    crate::network::refuse_misfits(options);
    if options.buffer.is_some() && !options.realtime && options.inputs.spelling.time_field.is_none() {
        options::refuse("--buffer needs --realtime or --time-field; other records wait in their file for their turn");
    }
    for name in &options.dates {
        let is_it = |member: &Member| member.name == *name && *member.ty.unwrapped() == Type::Time;
        if !knowledge.program.classes.iter().flat_map(|class| &class.members).any(is_it) {
            return Err(Stop::Problem(format!("--dates: the program has no field `{name}` that is a `time`")));
        }
    }
    refuse_clashes(options, knowledge)
}

/// Two readers of standard input would split it, and a file that is written must be nobody else's.
fn refuse_clashes(options: &RunOptions, knowledge: &Knowledge) -> Result<(), Stop> {
    if options.inputs.origins().filter(|origin| origin.is_stdin()).count() > 1 {
        options::refuse("standard input can be read only once; give the other streams as files or named pipes");
    }
    let read: Vec<&Path> = options.inputs.origins().map(|origin| origin.path.as_path()).collect();
    let output = options.output.as_deref().filter(|target| subject_of(target).is_none());
    let targets = [
        ("--output", output),
        ("--trace-json", options.trace_json.as_deref()),
        ("--report", options.report.as_deref()),
    ];
    files_among(&targets)
        .try_for_each(|(option, target)| project::refuse_overwriting(option, target, knowledge, &read))?;
    refuse_shared_targets(&targets, options.journal.as_deref());
    Ok(())
}

/// An option, and where it writes if it is given.
type Target<'a> = (&'a str, Option<&'a Path>);

/// Devices and pipes can be shared.
fn files_among<'a>(targets: &[Target<'a>]) -> impl Iterator<Item = (&'a str, &'a Path)> {
    targets
        .iter()
        .filter_map(|(option, target)| Some((*option, target.filter(|path| path.is_file() || !path.exists())?)))
}

/// No two options write to one file, and none into the journal's folder.
pub fn refuse_shared_targets(targets: &[Target], journal: Option<&Path>) {
    let mut written = Vec::new();
    for (option, target) in files_among(targets) {
        let path = real(target);
        if let Some(folder) = journal.filter(|folder| path.parent() == Some(&real(folder))) {
            options::refuse(&format!("{option} would write into the journal's folder `{}`", folder.display()));
        }
        if let Some((other, _)) = written.iter().find(|(_, other)| *other == path) {
            options::refuse(&format!("{other} and {option} would both write to `{}`", target.display()));
        }
        written.push((option, path));
    }
}

/// With links resolved as far as the path exists.
fn real(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.into());
    let resolved = |existing: &Path| Some(existing.canonicalize().ok()?.join(path.strip_prefix(existing).ok()?));
    path.ancestors().find_map(resolved).unwrap_or(path.clone())
}
