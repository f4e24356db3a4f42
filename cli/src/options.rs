//! The command line.

use crate::input::{Origin, Pipes, Spelling};
use crate::network::NetworkOptions;
use crate::tools::ToolOptions;
use clap::{Args, Parser, ValueEnum};
use opportune_engine::Limits;
use opportune_lang::ir::{Literal, Micros};
use opportune_lang::syntax::literal;
use std::num::NonZeroUsize;
use std::path::PathBuf;

/// A blackboard reasoning engine: of all I could do now, what should I do?
#[derive(Parser)]
#[command(name = "opportune", version)]
pub enum Command {
    /// Run a program
    Run(Box<RunOptions>),
    /// Run a journal again, with no input and no tool
    Replay(ReplayOptions),
    /// Report the errors and warnings of programs, without running them
    Check {
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,
    },
    /// Step through a run, ask why, and go back
    Repl(ReplOptions),
    /// Draw a program's hierarchies, and what triggers and causes what
    Graph(GraphOptions),
    /// Run the `test` blocks of programs
    Test(TestOptions),
    /// Rewrite programs in the one style
    Fmt(FormatOptions),
    /// Serve an editor, by the Language Server Protocol on standard input and output
    Lsp,
    /// Start a project: a new folder with a main.dsl that runs and has a test
    New {
        /// The folder to make
        name: PathBuf,
    },
    /// Print a script that completes this command in a shell
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
pub struct RunOptions {
    /// The program's main `.dsl` file
    pub file: PathBuf,
    #[command(flatten)]
    pub inputs: InputOptions,
    /// Write the `output` events to a file or nats:SUBJECT, and leave standard output to `print`
    #[arg(long, short, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// In a dated run, write the `time` fields of these names in `output` events as dates
    #[arg(long, value_name = "FIELD,...", value_delimiter = ',')]
    pub dates: Vec<String>,
    /// Skip and count bad records and actions' run-time errors, where the first would stop the run
    #[arg(long)]
    pub keep_going: bool,
    /// Follow the wall clock, and take records as they arrive
    #[arg(long, default_value_if("nats", clap::builder::ArgPredicate::IsPresent, "true"))]
    pub realtime: bool,
    /// Let at most this many events wait, and shed the least important and least relevant
    #[arg(long, value_name = "N")]
    pub buffer: Option<NonZeroUsize>,
    /// Choose each action within this much real time, such as 1ms, from those found so far
    #[arg(long, value_name = "T", value_parser = duration)]
    pub budget: Option<Micros>,
    /// Keep the run in this folder, so that the same command goes on with it after a crash
    #[arg(long, value_name = "DIR", help_heading = "Journal")]
    pub journal: Option<PathBuf>,
    /// Drop the oldest part of the journal past this many MiB
    #[arg(long, value_name = "MIB", default_value = "256", value_parser = mebibytes, requires = "journal", help_heading = "Journal")]
    pub journal_size: u64,
    /// What a pipe brings in a resumed run, where its first record does not show that
    #[arg(long, requires = "journal", help_heading = "Journal")]
    pub pipes: Option<Pipes>,
    /// End after what is due at this time, such as 30s or 2h
    #[arg(long, value_name = "T", value_parser = duration)]
    pub until: Option<Micros>,
    /// End after this many cycles
    #[arg(long, value_name = "N")]
    pub max_cycles: Option<u64>,
    /// Show each cycle on standard error: the action, its rating and what it changed
    #[arg(long)]
    pub trace: bool,
    /// Write the trace to a file, as JSON Lines
    #[arg(long, value_name = "FILE")]
    pub trace_json: Option<PathBuf>,
    /// Write a web page that shows the decisions, the actions and the agenda over the run
    #[arg(long, value_name = "FILE")]
    pub report: Option<PathBuf>,
    #[command(flatten)]
    pub tools: ToolOptions,
    #[command(flatten)]
    pub engine: EngineOptions,
    #[command(flatten)]
    pub network: NetworkOptions,
}

#[derive(Args)]
pub struct ReplayOptions {
    /// The folder that `run --journal` kept
    #[arg(value_name = "DIR")]
    pub folder: PathBuf,
    /// Write the `output` events to a file, and leave standard output to `print`
    #[arg(long, short, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// Show each cycle on standard error
    #[arg(long)]
    pub trace: bool,
    /// Write the trace to a file, as JSON Lines
    #[arg(long, value_name = "FILE")]
    pub trace_json: Option<PathBuf>,
}

#[derive(Args)]
pub struct ReplOptions {
    /// The program's main `.dsl` file, or the folder of a journal
    pub file: PathBuf,
    #[command(flatten)]
    pub inputs: InputOptions,
    #[command(flatten)]
    pub tools: ToolOptions,
    #[command(flatten)]
    pub engine: EngineOptions,
}

#[derive(Args)]
pub struct GraphOptions {
    /// The program's main `.dsl` file
    pub file: PathBuf,
    /// Write to this file, not to standard output
    #[arg(long, short, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// The default is svg, or dot for an output file that ends so
    #[arg(long)]
    pub format: Option<GraphFormat>,
    /// Draw just one part
    #[arg(long)]
    pub only: Option<GraphPart>,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum GraphFormat {
    Svg,
    Dot,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum GraphPart {
    Hierarchies,
    Links,
}

#[derive(Args)]
pub struct InputOptions {
    /// Records to add before the first cycle: a JSON Lines file, CONCEPT=FILE.csv or CONCEPT=FILE.map; may be repeated
    #[arg(long, value_name = "FILE", value_parser = Origin::parse)]
    pub facts: Vec<Origin>,
    /// A stream of records: a file as for --facts, - for standard input, or nats:SUBJECT; several are merged by their times
    #[arg(long, value_name = "FILE", value_parser = Origin::parse)]
    pub input: Vec<Origin>,
    #[command(flatten)]
    pub spelling: Spelling,
}

impl InputOptions {
    pub fn origins(&self) -> impl Iterator<Item = &Origin> {
        self.facts.iter().chain(&self.input)
    }

    /// Facts have no times.
    pub fn spelling_of_facts(&self) -> Spelling {
        Spelling { time_field: None, ..self.spelling.clone() }
    }
}

/// Ends the process as for any other wrong command line.
pub fn refuse(problem: &str) -> ! {
    crate::console::error(problem);
    std::process::exit(2)
}

#[derive(Args)]
pub struct TestOptions {
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// Run only the tests whose names contain this text
    #[arg(long, value_name = "TEXT")]
    pub filter: Option<String>,
    /// Take the text of --filter as a whole name
    #[arg(long, requires = "filter")]
    pub exact: bool,
    /// Fail a `run` command that takes more cycles than this
    #[arg(long, value_name = "N", default_value_t = 10_000_000)]
    pub max_cycles: u64,
    /// Show each cycle of the tests that fail
    #[arg(long)]
    pub trace: bool,
    #[command(flatten)]
    pub engine: EngineOptions,
}

#[derive(Args)]
pub struct FormatOptions {
    /// The files to rewrite; - formats standard input to standard output
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// Write nothing, and fail if a file is not formatted
    #[arg(long)]
    pub check: bool,
}

#[derive(Args)]
pub struct EngineOptions {
    /// The seed of `random` and `pick`
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// `while` rounds, and plans started, in one effect or one settling
    #[arg(long, value_name = "N", help_heading = "Limits", default_value_t = Limits::default().rounds)]
    max_rounds: u64,
    /// How deep calls nest, and plans
    #[arg(long, value_name = "N", help_heading = "Limits", default_value_t = Limits::default().depth)]
    max_depth: u32,
    /// Actions waiting on the agenda
    #[arg(long, value_name = "N", help_heading = "Limits", default_value_t = Limits::default().agenda)]
    max_agenda: usize,
    /// Elements of a list; a text may have ten times as many bytes
    #[arg(long, value_name = "N", help_heading = "Limits", default_value_t = Limits::default().length)]
    max_length: usize,
    /// Agents that exist at one time
    #[arg(long, value_name = "N", help_heading = "Limits", default_value_t = Limits::default().agents)]
    max_agents: usize,
}

impl EngineOptions {
    pub fn options(&self, trace: bool) -> opportune_engine::Options {
        let limits = Limits {
            rounds: self.max_rounds,
            depth: self.max_depth,
            agenda: self.max_agenda,
            length: self.max_length,
            agents: self.max_agents,
        };
        opportune_engine::Options { seed: self.seed, limits, trace, ..Default::default() }
    }
}

fn mebibytes(written: &str) -> Result<u64, String> {
    written
        .parse::<f64>()
        .ok()
        .filter(|size| *size > 0.0)
        .map(|size| (size * f64::from(1 << 20)) as u64)
        .ok_or("write a number of MiB above 0".into())
}

/// A time as the language writes it; a bare number is seconds.
fn duration(written: &str) -> Result<Micros, String> {
    let unit = if written.parse::<f64>().is_ok() { "s" } else { "" };
    match literal::number(&format!("{written}{unit}"))? {
        Literal::Time(time) if time >= 0 => Ok(time),
        _ => Err("write a time from 0s on, such as 30s or 2h".into()),
    }
}
