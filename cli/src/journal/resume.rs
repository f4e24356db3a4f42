//! Going on from a journal: the last snapshot, the moves since, and then the program as it is now.

use super::replay::catch_up;
use super::segment::{Batch, Identity, Segment, Status};
use super::{Journal, LastSnapshot};
use crate::input::{Origin, Positions, Stream};
use crate::options::RunOptions;
use crate::output::Output;
use crate::{Stop, console, run};
use opportune_engine::{Agent, Knowledge, Options, Refusal};
use opportune_lang::diagnostic::counted;
use opportune_lang::ir::Seconds;
use std::sync::Arc;

/// The options that a journal's state depends on.
pub fn binding_options(options: &RunOptions) -> Vec<(String, String)> {
    let origins = |origins: &[Origin]| {
        origins
            .iter()
            .map(|origin| origin.path.file_name().unwrap_or_default().display().to_string())
            .collect::<Vec<_>>()
            .join(", ")
    };
    let is_given = |is_given: bool| if is_given { "given".to_string() } else { String::new() };
    let each = [
        ("--seed", options.engine.options(false).seed.to_string()),
        ("--facts", origins(&options.inputs.facts)),
        ("--input", origins(&options.inputs.input)),
        ("--time-field", options.inputs.spelling.time_field.clone().unwrap_or_default()),
        ("--output", is_given(options.output.is_some())),
        ("--realtime", is_given(options.realtime)),
        ("--buffer", options.buffer.map(|size| size.to_string()).unwrap_or_default()),
    ];
    each.map(|(option, value)| (option.to_string(), value)).into()
}

pub fn refuse_other_options(run: &Identity, now: &Identity) -> Result<(), String> {
    let Some((option, value)) = run.options.iter().find(|option| !now.options.contains(option)) else { return Ok(()) };
    let was = match value.as_str() {
        "" => format!("no {option}"),
        "given" => option.clone(),
        _ => format!("{option} {value}"),
    };
    Err(format!("is of a run with {was}; give the same options, or another folder"))
}

impl Journal {
    /// If there is a run to go on with: how long its `--output` file is known to be.
    pub fn past_output(&self) -> Option<u64> {
        self.past.as_ref().map(|past| past.header.output_length)
    }

    fn latest(&self) -> &Batch {
        self.past.as_ref().map_or(&self.written, |past| &past.log)
    }

    pub fn positions(&self) -> &Positions {
        &self.latest().input
    }

    pub fn is_closed(&self) -> bool {
        self.latest().is_closed
    }

    pub fn has_ended(&self) -> bool {
        self.latest().status == Status::Ended
    }

    /// The agent as the last process left it. The journal is not touched until that is certain to work.
    pub fn resume(
        &mut self,
        knowledge: &Arc<Knowledge>,
        options: Options,
        input: Option<&mut Stream>,
        output: &mut Output,
    ) -> Result<Option<Agent>, Stop> {
        let Some(Segment { header, log, extent: (start, length) }) = self.past.take() else { return Ok(None) };
        let restored = Agent::restore(
            &header.snapshot,
            Some(knowledge),
            &opportune_stdlib::natives(),
            Options { trace: false, ..options },
        );
        let mut agent = restored.map_err(|cause| self.writer.folder.refusal(&format!("cannot be used: {cause}")))?;
        let (old, turns) = (agent.knowledge().clone(), agent.statistics().turns);
        let is_changed = !old.is_same(knowledge) && log.status != Status::Ended;
        // A record that the old program could not take would stop every replay.
        let is_lenient = log.status == Status::Failed && (is_changed || options.keep_going);
        self.outlet.tally = header.tally;
        if log.is_closed {
            self.outlet.delivered = u64::MAX;
        }
        let Batch { moves, end, .. } = &log;
        agent.follow(moves[..].into(), *end, is_lenient).map_err(|error| run::report(&error, &old, None))?;
        catch_up(&mut agent, |entry| self.outlet.write(entry, output))?
            .map_err(|error| run::report(&error, &old, None))?;
        if is_changed {
            agent = self.reload(&agent, knowledge)?;
        }
        self.writer.reopen(length)?;
        input.into_iter().for_each(|input| input.resume(&log.input, !is_changed));
        self.written = Batch { moves: Vec::new(), ..log };
        self.snapshot = LastSnapshot { bytes: start, logged: length - start, turns, ..self.snapshot };
        if self.has_ended() {
            console::note(&format!(
                "the run in `{}` has ended already; remove that folder to run anew",
                self.writer.folder.path.display()
            ));
            return Ok(Some(agent));
        }
        self.held.extend(agent.entries());
        self.release(output)?;
        output.sync_events()?;
        if is_changed || is_lenient {
            self.take_snapshot(&agent, output, false)?;
        }
        console::note(&format!(
            "resuming after {}, at {}s",
            counted(agent.statistics().cycles, "cycle"),
            Seconds(agent.now())
        ));
        agent.set_tracing(options.trace);
        agent.record();
        agent.adjust(options.limits, options.keep_going).map_err(|error| run::report(&error, knowledge, None))?;
        agent.repeat_calls();
        Ok(Some(agent))
    }

    fn reload(&self, agent: &Agent, knowledge: &Arc<Knowledge>) -> Result<Agent, Stop> {
        let refusal = |cause: &str| {
            self.writer.folder.refusal(&format!(
                "does not fit the changed program: {cause}; finish the run with the old one, or use another folder"
            ))
        };
        let (agent, notes) = agent.reloaded_whole(knowledge.clone()).map_err(|refused| match refused {
            Refusal::Misfit(cause) => refusal(&cause),
            Refusal::Old(error) | Refusal::New(error) => refusal(&error.to_string()),
        })?;
        console::note("the program has changed, and the run goes on under the new one");
        notes.iter().for_each(|note| console::note(note));
        Ok(agent)
    }
}
