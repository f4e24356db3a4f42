//! What `run` refuses before it touches any file or starts any tool.

use crate::network::subject_of;
use crate::options::{self, RunOptions};
use crate::{Stop, project};
use opportune_engine::Knowledge;
use opportune_lang::ir::{Member, Type};
use std::path::Path;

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
    let mut written = Vec::new();
    for (option, target) in
        [("--output", &options.output), ("--trace-json", &options.trace_json), ("--report", &options.report)]
    {
        let target = target.as_ref().filter(|target| option != "--output" || subject_of(target).is_none());
        let Some(target) = target.filter(|target| target.is_file() || !target.exists()) else { continue };
        project::refuse_overwriting(option, target, knowledge, &read)?;
        let real = target.canonicalize().or_else(|_| std::path::absolute(target)).unwrap_or_else(|_| target.clone());
        if let Some((other, _)) = written.iter().find(|(_, path)| *path == real) {
            options::refuse(&format!("{other} and {option} would both write to `{}`", target.display()));
        }
        written.push((option, real));
    }
    Ok(())
}
