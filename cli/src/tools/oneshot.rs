//! A process for one call: the arguments on its standard input, and the result on its standard output.

use super::binding::Tool;
use super::process::{Process, Task, Watch};
use super::{LARGEST_RESULT, Mailbox, oversized};
use opportune_engine::Datum;
use opportune_engine::trace::{clipped, quoted};
use std::io::{self, Read, Write};
use std::process::Stdio;

/// Every pipe holds this much, so writing it cannot block.
const ALWAYS_FITS: usize = 512;

pub fn start(tool: &Tool, call: u64, mut arguments: String, mailbox: Mailbox) -> io::Result<Process> {
    let mut watch = Watch::start(tool, Some(call), if tool.has_result { Stdio::piped() } else { Stdio::null() })?;
    let (process, name, stdin) = (watch.process, tool.name(), watch.stdin.take());
    arguments.push('\n');
    let fits = arguments.len() <= ALWAYS_FITS;
    // A tool need not read its arguments.
    let write = move || stdin.into_iter().for_each(|mut stdin| _ = stdin.write_all(arguments.as_bytes()));
    if fits {
        write();
    } else {
        Task::start(write)?;
    }
    let read = move |stdout: std::process::ChildStdout| {
        let mut bytes = Vec::new();
        let _ = stdout.take(LARGEST_RESULT as u64 + 1).read_to_end(&mut bytes);
        if bytes.len() > LARGEST_RESULT {
            process.kill();
        }
        bytes
    };
    let output = watch.stdout.take().map(|stdout| Task::start(move || read(stdout))).transpose()?;
    Task::start(move || {
        let exit = watch.wait();
        let result = match output.map_or(Some(Vec::new()), Task::finish) {
            Some(bytes) if bytes.len() > LARGEST_RESULT => Err(oversized(&name)),
            _ if !exit.is_success() => Err(exit.reason(&name)),
            Some(bytes) => parse(&name, bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes).trim_ascii()),
            None => Err(format!("`{name}` has ended, but a process that it left behind keeps its output open")),
        };
        mailbox.answer(call, result);
    })?;
    Ok(process)
}

fn parse(name: &str, json: &[u8]) -> Result<Datum, String> {
    if json.is_empty() {
        return Ok(Datum::Null);
    }
    serde_json::from_slice(json).map_err(|error| {
        let start = quoted(&clipped(&String::from_utf8_lossy(json), 60));
        format!("the result of `{name}` is not JSON: {error} of {start}")
    })
}
