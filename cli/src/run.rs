//! The `run` command.

use crate::input::{self, Stream};
use crate::options::{self, InputOptions, RunOptions};
use crate::output::Output;
use crate::report::Report;
use crate::{Stop, console, project, summary};
use indicatif::ProgressBar;
use opportune_engine::{Agent, Calendar, Ending, Error, Feed, Horizon, Knowledge, NoInput, Progress, Upcoming};
use opportune_lang::ir::{Builtin, Expr, ExprKind, Node, Seconds, Type};
use signal_hook::consts::SIGINT;
use std::io::IsTerminal;
use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

/// The status by which shells know that a command was interrupted.
const INTERRUPTED: u8 = 130;
/// How often a busy run flushes its output and shows its progress, and an idle one looks for Ctrl-C.
const HEARTBEAT: Duration = Duration::from_millis(100);
const QUIET_START: Duration = Duration::from_secs(1);

struct Run {
    agent: Agent,
    output: Output,
    report: Option<Report>,
    interrupted: Arc<AtomicBool>,
    began: Instant,
    last_beat: Instant,
    progress: Option<ProgressBar>,
    shows_progress: bool,
}

pub fn run(options: &RunOptions) -> Result<ExitCode, Stop> {
    let knowledge = project::compile(&options.file)?;

    refuse_clashes(options, &knowledge)?;
    let InputOptions { facts, input, spelling } = &options.inputs;
    let is_fed = !input.is_empty();
    let mut input = is_fed.then(|| Stream::open(input, &knowledge, spelling, options.keep_going)).transpose()?;
    let mut facts = Stream::open(facts, &knowledge, &options.inputs.spelling_of_facts(), options.keep_going)?;
    if options.inputs.origins().next().is_none() {
        summary::warn_of_unfed(&knowledge);
    }
    let engine = options.engine.options(options.trace || options.trace_json.is_some() || options.report.is_some());
    let mut run = Run {
        agent: Agent::new(knowledge.clone(), engine).map_err(|error| report(&error, &knowledge, None))?,
        output: Output::new(options.trace, options.trace_json.as_deref(), options.output.as_deref())?,
        report: options
            .report
            .as_ref()
            .map(|path| Report::create(path, options.file.display().to_string()))
            .transpose()?,
        interrupted: catch_interrupt()?,
        began: Instant::now(),
        last_beat: Instant::now(),
        progress: None,
        shows_progress: !options.trace && std::io::stderr().is_terminal(),
    };
    let ending = run.date(input.as_mut(), options).and_then(|()| run.load(&mut facts)).and_then(|()| {
        run.go(input.as_mut(), Horizon { until: options.until, cycles: options.max_cycles, ..Horizon::default() })
    });
    run.hide_progress();
    let ended = ending.and_then(|ending| {
        let waiting = run.agent.finish();
        Ok((ending, run.deliver(waiting, None)?))
    });
    if let Some(report) = run.report.take() {
        report
            .finish(&run.agent, ended.as_ref().map_or("an error stopped it", |(ending, _)| summary::cause(*ending)))?;
    }
    let (ending, waiting) = ended?;
    run.output.flush()?;
    summary::summarise(&run.agent, ending, &waiting);
    summary::count_skipped(facts.skipped().chain(input.iter().flat_map(Stream::skipped)));
    let status = match ending {
        None => INTERRUPTED,
        Some(_) => u8::from(!run.agent.statistics().failed_starts.is_empty()),
    };
    // The process is about to end, and freeing a large blackboard piece by piece takes time.
    std::mem::forget((run, knowledge));
    Ok(ExitCode::from(status))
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
        let Some(target) = target.as_ref().filter(|target| target.is_file() || !target.exists()) else { continue };
        project::refuse_overwriting(option, target, knowledge, &read)?;
        let real = target.canonicalize().or_else(|_| std::path::absolute(target)).unwrap_or_else(|_| target.clone());
        if let Some((other, _)) = written.iter().find(|(_, path)| *path == real) {
            options::refuse(&format!("{other} and {option} would both write to `{}`", target.display()));
        }
        written.push((option, real));
    }
    Ok(())
}

/// The first Ctrl-C sets the flag. A second ends the process, in case one effect never returns.
fn catch_interrupt() -> Result<Arc<AtomicBool>, Stop> {
    let flag = Arc::new(AtomicBool::new(false));
    signal_hook::flag::register_conditional_shutdown(SIGINT, INTERRUPTED.into(), flag.clone())
        .and_then(|_| signal_hook::flag::register(SIGINT, flag.clone()))
        .map_err(|error| Stop::Problem(format!("cannot catch Ctrl-C: {error}")))?;
    Ok(flag)
}

pub fn report(error: &Error, knowledge: &Knowledge, stream: Option<&Stream>) -> Stop {
    let place = stream.and_then(Stream::place);
    match error {
        Error::Input(rejection) => {
            Stop::Problem(format!("{}: {}", place.unwrap_or_default(), input::explain(rejection)))
        }
        Error::Run(error) => {
            let mut error = error.clone();
            error.context.extend(place.map(|place| format!("the last record taken is {place}")));
            console::say(&console::render(&error.diagnostic(), &knowledge.files));
            Stop::Reported
        }
    }
}

impl Run {
    /// If anything may show a date, waits for the first timed records, since they say what 0s is.
    fn date(&mut self, input: Option<&mut Stream>, options: &RunOptions) -> Result<(), Stop> {
        let program = &self.agent.knowledge().program;
        let mut shows_dates = options.trace || options.trace_json.is_some() || !options.dates.is_empty();
        let is_time = |name: &String| {
            program
                .classes
                .iter()
                .flat_map(|class| &class.members)
                .any(|member| member.name == *name && *member.ty.unwrapped() == Type::Time)
        };
        if let Some(name) = options.dates.iter().find(|name| !is_time(name)) {
            return Err(Stop::Problem(format!("--dates: the program has no field `{name}` that is a `time`")));
        }
        let mut calendar = None;
        if let Some(input) = input.filter(|input| input.is_timed()) {
            program.walk(&mut |node| {
                shows_dates |= matches!(node, Node::Expr(Expr { kind: ExprKind::Builtin(Builtin::Date, _), .. }))
            });
            while shows_dates && input.peek() == Upcoming::Pending && !self.interrupted.load(Ordering::Relaxed) {
                self.wait_for(input)?;
            }
            calendar = input.calendar.take();
        }
        match calendar {
            Some(calendar) => self.agent.set_calendar(Calendar { fields: options.dates.clone(), ..calendar }),
            None if options.dates.is_empty() => {}
            None => console::warning("--dates does nothing, since no record of --input is timed by a date"),
        }
        self.output.set_calendar(self.agent.calendar());
        Ok(())
    }

    fn load(&mut self, facts: &mut Stream) -> Result<(), Stop> {
        while !self.interrupted.load(Ordering::Relaxed) {
            match facts.peek() {
                Upcoming::End | Upcoming::Nothing => break,
                Upcoming::Pending => self.wait_for(facts)?,
                _ => match self.agent.submit(facts.take(self.agent.moment())) {
                    Err(Error::Input(rejection)) if facts.skip(&rejection) => {}
                    added => self.deliver(added, Some(facts))?,
                },
            }
        }
        let started = if self.interrupted.load(Ordering::Relaxed) { Ok(()) } else { self.agent.start() };
        self.deliver(started, None)
    }

    /// Runs to the end; gives `None` if Ctrl-C came first.
    fn go(&mut self, mut input: Option<&mut Stream>, horizon: Horizon) -> Result<Option<Ending>, Stop> {
        while !self.interrupted.load(Ordering::Relaxed) {
            let progress = match input.as_deref_mut() {
                Some(stream) => match self.agent.advance(stream, horizon) {
                    Err(Error::Input(rejection)) if stream.skip(&rejection) => Ok(Progress::Paused),
                    progress => progress,
                },
                None => self.agent.advance(&mut NoInput, horizon),
            };
            match (self.deliver(progress, input.as_deref())?, input.as_deref_mut()) {
                (Progress::Ended(ending), _) => return Ok(Some(ending)),
                (Progress::Starved, Some(stream)) => self.wait_for(stream)?,
                _ => self.beat()?,
            }
        }
        Ok(None)
    }

    fn wait_for(&mut self, stream: &mut Stream) -> Result<(), Stop> {
        self.output.flush()?;
        stream.wait(HEARTBEAT).inspect_err(|_| self.hide_progress())?;
        if stream.peek() != Upcoming::Pending {
            return self.beat();
        }
        self.hide_progress();
        Ok(())
    }

    /// Writes what the agent has recorded, and then reports the error if there is one.
    #[inline]
    fn deliver<T>(&mut self, result: Result<T, Error>, stream: Option<&Stream>) -> Result<T, Stop> {
        if self.agent.has_entries() {
            if self.progress.is_some() && std::io::stdout().is_terminal() {
                self.hide_progress();
            }
            for entry in self.agent.entries() {
                self.report.iter_mut().for_each(|report| report.add(&entry));
                self.output.write(&entry)?;
            }
            self.report.iter().for_each(|report| report.steer(&mut self.agent));
        }
        result.or_else(|error| {
            self.hide_progress();
            self.output.flush()?;
            Err(report(&error, self.agent.knowledge(), stream))
        })
    }

    fn beat(&mut self) -> Result<(), Stop> {
        if self.last_beat.elapsed() < HEARTBEAT {
            return Ok(());
        }
        self.last_beat = Instant::now();
        self.output.flush()?;
        if self.shows_progress && self.began.elapsed() > QUIET_START {
            let (cycles, now) = (indicatif::HumanCount(self.agent.statistics().cycles), Seconds(self.agent.now()));
            self.progress
                .get_or_insert_with(ProgressBar::new_spinner)
                .set_message(format!("cycle {cycles} at {now}s; Ctrl-C stops"));
        }
        Ok(())
    }

    fn hide_progress(&mut self) {
        if let Some(progress) = self.progress.take() {
            progress.finish_and_clear();
        }
    }
}
