//! The `opportune` command.

mod completions;
mod console;
mod driver;
mod format;
mod graph;
mod input;
mod journal;
mod network;
mod new;
mod options;
mod output;
mod project;
mod repl;
mod report;
mod run;
mod scene;
mod signals;
mod summary;
mod test;
mod tools;

use clap::Parser;
use options::Command;
use std::process::ExitCode;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Why a command stops early.
#[derive(Debug)]
pub enum Stop {
    /// The cause is on standard error already.
    Reported,
    Problem(String),
    /// Whoever read the output has gone, which is no error.
    ClosedPipe,
}

fn main() -> ExitCode {
    let outcome = match Command::parse_from(network::without_stray_credentials(std::env::args_os())) {
        Command::Run(options) => run::run(&options),
        Command::Replay(options) => journal::replay(&options),
        Command::Check { files } => project::check(&files),
        Command::Repl(options) => repl::repl(&options),
        Command::Graph(options) => graph::graph(&options),
        Command::Test(options) => test::test(&options),
        Command::Fmt(options) => format::format(&options),
        Command::New { name } => new::new(&name),
        Command::Completions { shell } => completions::completions(shell),
        Command::Lsp => opportune_editor_support::serve(project::read_source)
            .map(|was_shut_down| ExitCode::from(u8::from(!was_shut_down)))
            .map_err(|error| Stop::Problem(format!("the language server stopped: {error}"))),
    };
    match outcome {
        Ok(status) => status,
        Err(Stop::ClosedPipe) => ExitCode::SUCCESS,
        Err(Stop::Reported) => ExitCode::FAILURE,
        Err(Stop::Problem(problem)) => {
            console::error(&problem);
            ExitCode::FAILURE
        }
    }
}
