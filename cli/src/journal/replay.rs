//! The `replay` command: a journalled run again, with no input, tool or waiting.

use super::folder::Folder;
use super::segment::{Batch, Segment, Tally};
use super::{Outlet, Status};
use crate::options::ReplayOptions;
use crate::output::Output;
use crate::{Stop, console, run, summary};
use opportune_engine::trace::Entry;
use opportune_engine::{Agent, Ending, Error, Horizon, Knowledge, NoInput, Options, Progress};
use opportune_lang::diagnostic::counted;
use opportune_lang::ir::Seconds;
use opportune_lang::{Archive, Prompt};
use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;

/// A stretch of a run under one program.
struct Past {
    snapshot: Vec<u8>,
    tally: Tally,
    log: Batch,
    /// It does not follow from what came before, as under a changed program.
    is_amended: bool,
}

impl Past {
    /// All that the folder still holds, oldest first.
    fn read(path: &Path) -> Result<Vec<Self>, Stop> {
        let (folder, mut stretches) = (Folder::read(path)?, Vec::<Self>::new());
        if folder.numbers.is_empty() {
            return Err(Stop::Problem(format!("`{}` holds no journal", path.display())));
        }
        for (index, number) in folder.numbers.iter().enumerate() {
            let Segment { header, log, .. } = folder.segment(*number)?;
            match stretches.last_mut() {
                Some(_) if folder.numbers[index - 1] + 1 != *number => {
                    return Err(folder.refusal(&format!("lacks segment {}", number - 1)));
                }
                Some(last) if header.continues && last.log.end != header.state.end => {
                    return Err(folder.refusal(&format!("lacks the end of segment {}", number - 1)));
                }
                Some(last) if header.continues => {
                    last.log.moves.extend(&log.moves);
                    last.log = Batch { moves: std::mem::take(&mut last.log.moves), ..log };
                }
                _ => stretches.push(Self {
                    snapshot: header.snapshot,
                    tally: header.tally,
                    log,
                    is_amended: !header.continues,
                }),
            }
        }
        Ok(stretches)
    }

    fn restore(&self, knowledge: Option<&Arc<Knowledge>>, options: Options) -> Result<Agent, Stop> {
        Agent::restore(
            &self.snapshot,
            knowledge,
            &opportune_stdlib::natives(),
            Options { answers_calls: true, ..options },
        )
        .map_err(Stop::Problem)
    }

    /// The agent at the start of the stretch, which it follows to its end.
    fn agent(&self, knowledge: Option<&Arc<Knowledge>>, options: Options) -> Result<Agent, Stop> {
        let mut agent = self.restore(knowledge, options)?;
        agent
            .follow(self.log.moves[..].into(), self.log.end, false)
            .map_err(|error| run::report(&error, agent.knowledge(), None))?;
        if agent.statistics().turns > 0 {
            let (cycles, now) = (counted(agent.statistics().cycles, "cycle"), Seconds(agent.now()));
            let what = if self.is_amended { "the run was resumed with changes" } else { "this begins at the snapshot" };
            console::note(&format!("{what} after {cycles}, at {now}s"));
        }
        Ok(agent)
    }
}

/// For the REPL: the run since its program last changed, and a prompt that knows that program.
pub fn open_for_prompt(path: &Path) -> Result<(Agent, Prompt), Stop> {
    let past = Past::read(path)?.pop().ok_or(Stop::Reported)?;
    let archive = Archive::new(&past.restore(None, Options::default())?.knowledge().files);
    let (checked, prompt) = archive.check_for_prompt().ok_or(Stop::Reported)?;
    let knowledge =
        Knowledge::new(checked.program.ok_or(Stop::Reported)?, checked.sources, &opportune_stdlib::natives());
    Ok((past.agent(Some(&knowledge), Options { chronicle: true, ..Options::default() })?, prompt))
}

/// Runs an agent to the end of what it follows.
pub fn catch_up(
    agent: &mut Agent,
    mut write: impl FnMut(Entry) -> Result<(), Stop>,
) -> Result<Result<(), Error>, Stop> {
    loop {
        let progress = agent.advance(&mut NoInput, Horizon::default());
        agent.entries().try_for_each(&mut write)?;
        if !matches!(progress, Ok(Progress::Paused)) {
            agent.stop_following();
            return Ok(progress.map(drop));
        }
    }
}

pub fn replay(options: &ReplayOptions) -> Result<ExitCode, Stop> {
    let targets = [("--output", options.output.as_deref()), ("--trace-json", options.trace_json.as_deref())];
    run::refuse_shared_targets(&targets, Some(&options.folder));
    let stretches = Past::read(&options.folder)?;
    let mut output = Output::new(options.trace, options.trace_json.as_deref(), options.output.as_deref(), None)?;
    let mut has_failed = false;
    for (index, past) in stretches.iter().enumerate() {
        let mut agent =
            past.agent(None, Options { trace: options.trace || options.trace_json.is_some(), ..Options::default() })?;
        let mut outlet = Outlet { tally: past.tally, delivered: 0 };
        let is_last = index + 1 == stretches.len();
        let ended =
            catch_up(&mut agent, |entry| outlet.write(entry, &mut output))?.and_then(|()| match past.log.status {
                Status::Ended => agent.finish(),
                Status::Failed if is_last => {
                    let one_more =
                        Horizon { cycles: Some(agent.statistics().cycles + 1), paced: true, ..Horizon::default() };
                    agent.advance(&mut NoInput, one_more).map(|_| Vec::new())
                }
                _ => Ok(Vec::new()),
            });
        agent.entries().try_for_each(|entry| outlet.write(entry, &mut output))?;
        output.flush()?;
        has_failed = past.log.status == Status::Failed || agent.statistics().has_failed();
        match ended {
            Ok(waiting) if is_last => summary::summarise(&agent, Some(Ending::Idle), &waiting, 0),
            Ok(_) => {}
            Err(error) => {
                run::report(&error, agent.knowledge(), None);
                has_failed = true;
            }
        }
    }
    Ok(ExitCode::from(u8::from(has_failed)))
}
