//! Runs a program with the real binary.

use std::fs::{self, File};
use std::process::Command;
use std::time::{Duration, Instant};

use crate::interpret::{Choice, Run};
use crate::model::Program;
use crate::print;

const PATIENCE: Duration = Duration::from_secs(10);

/// The files that a run needs, by name.
pub fn files(program: &Program) -> Vec<(&'static str, String)> {
    let mut files = vec![
        ("main.dsl", print::source(program)),
        ("facts.jsonl", print::records(&program.facts)),
        ("input.jsonl", print::records(&program.input)),
    ];
    files.retain(|(_, text)| !text.is_empty());
    files
}

pub fn arguments(program: &Program, traced: bool) -> String {
    let mut line = format!("run main.dsl --max-cycles {}", program.max_cycles);
    if let Some(until) = program.until {
        line += &format!(" --until {until}s");
    }
    if !program.facts.is_empty() {
        line += " --facts facts.jsonl";
    }
    if let Some(first) = program.input.first() {
        line += " --input input.jsonl";
        if first.at.is_some() {
            line += " --time-field at";
        }
    }
    if traced { line + " --trace-json trace.jsonl" } else { line }
}

/// The run and its standard error. A run that crashed or hung has status -1.
pub fn run(program: &Program, traced: bool) -> std::io::Result<(Run, String)> {
    let folder = tempfile::tempdir()?;
    let path = |name| folder.path().join(name);
    for (name, text) in files(program) {
        fs::write(path(name), text)?;
    }
    let mut child = Command::new(env!("CARGO_BIN_EXE_opportune"))
        .args(arguments(program, traced).split(' '))
        .current_dir(&folder)
        .stdout(File::create(path("stdout"))?)
        .stderr(File::create(path("stderr"))?)
        .spawn()?;
    let began = Instant::now();
    while child.try_wait()?.is_none() {
        if began.elapsed() > PATIENCE {
            child.kill()?;
        }
        std::thread::sleep(Duration::from_millis(1));
    }
    let run = Run {
        choices: fs::read_to_string(path("trace.jsonl")).unwrap_or_default().lines().filter_map(choice).collect(),
        printed: fs::read_to_string(path("stdout"))?.lines().map(String::from).collect(),
        status: child.wait()?.code().unwrap_or(-1),
        ..Run::default()
    };
    Ok((run, fs::read_to_string(path("stderr"))?))
}

fn choice(line: &str) -> Option<Choice> {
    let entry = serde_json::from_str::<serde_json::Value>(line).ok().filter(|entry| entry["kind"] == "executed")?;
    Some(Choice {
        time: entry["time"].as_f64()?,
        action: entry["action"].as_str()?.into(),
        rating: (entry["rating"].as_f64()? * 1000.0).round() as i64,
    })
}
