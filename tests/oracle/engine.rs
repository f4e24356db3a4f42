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
    let mut line = format!("run main.dsl --max-cycles {}{}", program.max_cycles, input_options(program));
    if let Some(until) = program.until {
        line += &format!(" --until {until}s");
    }
    if traced { line + " --trace-json trace.jsonl" } else { line }
}

pub fn input_options(program: &Program) -> String {
    let options = [
        (!program.facts.is_empty(), " --facts facts.jsonl"),
        (!program.input.is_empty(), " --input input.jsonl"),
        (program.input.first().is_some_and(|first| first.at.is_some()), " --time-field at"),
    ];
    options.into_iter().filter_map(|(applies, option)| applies.then_some(option)).collect()
}

/// A folder with the program's files.
pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new(program: &Program) -> std::io::Result<Self> {
        let folder = tempfile::tempdir()?;
        files(program).into_iter().try_for_each(|(name, text)| fs::write(folder.path().join(name), text))?;
        Ok(Self(folder))
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap_or_default()
    }

    /// Runs the binary, which writes the files `stdout` and `stderr`. One that crashed or hung has status -1.
    pub fn launch(&self, arguments: &str, stdin: &str) -> std::io::Result<i32> {
        let path = |name| self.0.path().join(name);
        fs::write(path("stdin"), stdin)?;
        let mut child = Command::new(env!("CARGO_BIN_EXE_opportune"))
            .args(arguments.split(' '))
            .current_dir(&self.0)
            .stdin(File::open(path("stdin"))?)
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
        Ok(child.wait()?.code().unwrap_or(-1))
    }
}

/// The run and its standard error.
pub fn run(program: &Program, traced: bool) -> std::io::Result<(Run, String)> {
    let folder = Folder::new(program)?;
    let status = folder.launch(&arguments(program, traced), "")?;
    let run = Run {
        choices: folder.read("trace.jsonl").lines().filter_map(choice).collect(),
        printed: folder.read("stdout").lines().map(String::from).collect(),
        status,
        ..Run::default()
    };
    Ok((run, folder.read("stderr")))
}

fn choice(line: &str) -> Option<Choice> {
    let entry = serde_json::from_str::<serde_json::Value>(line).ok().filter(|entry| entry["kind"] == "executed")?;
    Some(Choice {
        time: entry["time"].as_f64()?,
        action: entry["action"].as_str()?.into(),
        rating: (entry["rating"].as_f64()? * 1000.0).round() as i64,
    })
}
