//! `opportune completions`.

use crate::Stop;
use crate::options::Command;
use crate::output::unwritable;
use clap::CommandFactory;
use std::io::Write;
use std::process::ExitCode;

pub fn completions(shell: clap_complete::Shell) -> Result<ExitCode, Stop> {
    // The generator panics if it cannot write.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Command::command(), "opportune", &mut script);
    std::io::stdout().write_all(&script).map_err(|error| unwritable("standard output", &error))?;
    Ok(ExitCode::SUCCESS)
}
