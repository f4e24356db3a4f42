//! The `run` command.

mod checks;

pub use checks::refuse_shared_targets;

use crate::driver::{Driver, Mode, Step};
use crate::input::{self, Arrival, Stream};
use crate::journal::{Journal, Status};
use crate::network::{Network, subject_of};
use crate::options::{InputOptions, RunOptions};
use crate::output::Output;
use crate::report::Report;
use crate::signals::{INTERRUPTED, Interrupt};
use crate::tools::Pool;
use crate::{Stop, console, project, summary};
use indicatif::ProgressBar;
use jiff::tz::TimeZone;
use opportune_engine::{Agent, Calendar, Ending, Error, Feed, Horizon, Knowledge, Options, Share, Upcoming};
use opportune_lang::ir::{Builtin, Expr, ExprKind, Node, Seconds};
use std::io::IsTerminal;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// How often a busy run flushes its output and shows its progress.
const HEARTBEAT: Duration = Duration::from_millis(100);
/// In real time, output waits no longer than this for more to join it.
const GATHERING: Duration = Duration::from_micros(200);
const QUIET_START: Duration = Duration::from_secs(1);

struct Run<'a> {
    options: &'a RunOptions,
    agent: Agent,
    driver: Driver,
    output: Output,
    journal: Option<Journal>,
    report: Option<Report>,
    interrupt: Interrupt,
    began: Instant,
    last_beat: Instant,
    last_flush: Instant,
    progress: Option<ProgressBar>,
    shows_progress: bool,
}

pub fn run(options: &RunOptions) -> Result<ExitCode, Stop> {
    let knowledge = project::compile(&options.file)?;
    checks::refuse_misfits(options, &knowledge)?;
    let mut tools = Pool::new(&options.tools, &knowledge.program).map_err(Stop::Problem)?;
    let mut journal = Journal::open(options)?;
    let past_output = journal.as_ref().and_then(Journal::past_output);
    let InputOptions { facts, input, spelling } = &options.inputs;
    let facts = if past_output.is_some() { &[] } else { &facts[..] };
    let mut facts =
        Stream::open(facts, &knowledge, &options.inputs.spelling_of_facts(), options.keep_going, None, None)?;
    let network = Network::open(options, &knowledge)?;
    let positions = journal.as_ref().map(Journal::positions);
    let open = || Stream::open(input, &knowledge, spelling, options.keep_going, network.as_deref(), positions);
    let mut input = (!input.is_empty()).then(open).transpose()?;
    let has_input = options.inputs.origins().next().is_some();
    if (!has_input || knowledge.program.society.is_some()) && network.as_deref().is_none_or(Network::hosts_main) {
        summary::warn_of_unfed(&knowledge, has_input);
    }
    // A run that is over leaves its files as they are.
    let is_open = !journal.as_ref().is_some_and(Journal::is_closed);
    let mut output = match is_open {
        true => new_output(options, network.as_deref(), past_output)?,
        false => Output::new(false, None, None, None)?,
    };
    if let Some(journal) = &journal {
        tools.name_run(&journal.began().to_string());
        input.iter_mut().for_each(|input| input.keep_positions(options.pipes));
    }
    let share = network.as_deref().and_then(Network::share);
    let mut agent = agent_for(options, &knowledge, journal.as_mut(), input.as_mut(), &mut output, share)?;
    let mode = Mode { is_realtime: options.realtime, is_filtered: options.buffer.is_some() };
    let mut run = Run {
        options,
        output,
        journal,
        report: options
            .report
            .as_ref()
            .filter(|_| is_open)
            .map(|path| Report::create(path, options.file.display().to_string(), &mut agent))
            .transpose()?,
        agent,
        interrupt: Interrupt::catch(options.realtime || !tools.is_empty())?,
        driver: Driver::new(input, tools, mode),
        began: Instant::now(),
        last_beat: Instant::now(),
        last_flush: Instant::now(),
        progress: None,
        shows_progress: !options.trace && !options.realtime && std::io::stderr().is_terminal(),
    };
    (run.driver.dated_fields, run.driver.network) = (options.dates.clone(), network);
    let started = match past_output {
        Some(_) => run.resume(),
        None => run.date().and_then(|()| run.load(&mut facts)).and_then(|()| run.start()),
    };
    let ending = started.and_then(|()| run.go());
    run.hide_progress();
    let ended = ending.and_then(|ending| Ok((ending, run.finish(ending)?)));
    if let Some(report) = run.report.take() {
        report
            .finish(&run.agent, ended.as_ref().map_or("an error stopped it", |(ending, _)| summary::cause(*ending)))?;
    }
    let (ending, waiting) = ended?;
    if let Some(network) = &mut run.driver.network {
        network.close(ending, Some(&run.interrupt))?;
    }
    let Run { agent, driver, .. } = run;
    summary::summarise(&agent, ending, &waiting, driver.late_records);
    summary::count_skipped(facts.skipped().chain(driver.input.iter().flat_map(Stream::skipped)));
    if !options.dates.is_empty() && agent.calendar().is_none() {
        console::warning("--dates did nothing, since no record of --input was timed by a date");
    }
    let status = match ending {
        None => INTERRUPTED,
        Some(_) => u8::from(agent.statistics().has_failed()),
    };
    // The process is about to end, and freeing a large blackboard piece by piece takes time.
    std::mem::forget((agent, knowledge));
    Ok(ExitCode::from(status))
}

fn new_output(options: &RunOptions, network: Option<&Network>, kept: Option<u64>) -> Result<Output, Stop> {
    let subject = network.zip(options.output.as_deref().and_then(subject_of));
    let file = options.output.as_deref().filter(|_| subject.is_none());
    let mut output = Output::new(options.trace, options.trace_json.as_deref(), file, kept)?;
    output.subject = subject.map(|(network, subject)| network.publisher(subject)).transpose()?;
    Ok(output)
}

/// The agent that the journal holds, or else a new one.
fn agent_for(
    options: &RunOptions,
    knowledge: &Arc<Knowledge>,
    mut journal: Option<&mut Journal>,
    input: Option<&mut Stream>,
    output: &mut Output,
    share: Option<Share>,
) -> Result<Agent, Stop> {
    let engine = options.engine.options(options.trace || options.trace_json.is_some() || options.report.is_some());
    let engine = Options { answers_calls: true, keep_going: options.keep_going, buffer: options.buffer, ..engine };
    let mut agent =
        match journal.as_mut().map_or(Ok(None), |journal| journal.resume(knowledge, engine, input, output))? {
            Some(resumed) => resumed,
            None => {
                let agent = match share {
                    Some(share) => Agent::hosting(knowledge.clone(), engine, share),
                    None => Agent::new(knowledge.clone(), engine),
                };
                let mut agent = agent.map_err(|error| report(&error, knowledge, None))?;
                journal.into_iter().for_each(|journal| journal.prepare(&mut agent));
                agent
            }
        };
    if let Some(budget) = options.budget {
        let began = Instant::now();
        agent.set_budget(Duration::from_micros(budget.unsigned_abs()), Arc::new(move || began.elapsed()));
    }
    Ok(agent)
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

impl Run<'_> {
    /// If anything may show a date, waits for the first timed records, since they say what 0s is.
    fn date(&mut self) -> Result<(), Stop> {
        let Some(input) = self.driver.input.as_mut().filter(|input| input.is_timed()) else { return Ok(()) };
        let RunOptions { trace, trace_json, dates, realtime, .. } = self.options;
        let mut shows_dates = *trace || trace_json.is_some() || !dates.is_empty();
        self.agent.knowledge().program.walk(&mut |node| {
            shows_dates |= matches!(node, Node::Expr(Expr { kind: ExprKind::Builtin(Builtin::Date, _), .. }))
        });
        let is_awaited = |input: &mut Stream| match realtime {
            true => input.arrival(Instant::now()) == Arrival::Unread,
            false => input.peek() == Upcoming::Pending && input.check().is_ok(),
        };
        while shows_dates && is_awaited(input) && !self.interrupt.is_raised() {
            self.interrupt.sleep(None);
        }
        let dated = input.calendar.take().map_or(Ok(()), |dates| self.driver.set_calendar(&mut self.agent, dates));
        self.deliver(dated, None)
    }

    fn load(&mut self, facts: &mut Stream) -> Result<(), Stop> {
        while !self.interrupt.is_raised() {
            match facts.peek() {
                Upcoming::End | Upcoming::Nothing => break,
                Upcoming::Pending => facts.check().and_then(|()| self.sleep(None))?,
                _ => match self.agent.submit(facts.take(self.agent.moment())) {
                    Err(Error::Input(rejection)) if facts.skip(&rejection) => {}
                    added => self.deliver(added, Some(facts))?,
                },
            }
        }
        Ok(())
    }

    fn start(&mut self) -> Result<(), Stop> {
        let now = jiff::Timestamp::now().as_microsecond();
        let zero = self.driver.network.as_mut().map_or(now, |network| network.zero(now));
        self.driver.start_clock(now.saturating_sub(zero).max(0));
        if self.options.realtime && self.agent.calendar().is_none() {
            let zone = self.options.inputs.spelling.time_zone.clone().or(Some(TimeZone::UTC));
            let today = Calendar { zero, zone, fields: Vec::new() };
            let dated = self.driver.set_calendar(&mut self.agent, today);
            self.deliver(dated, None)?;
        }
        if self.interrupt.is_raised() {
            return Ok(());
        }
        let started = self.driver.start(&mut self.agent);
        self.deliver(started, None)?;
        self.journal.as_mut().map_or(Ok(()), |journal| journal.begin(&mut self.agent, self.driver.input.as_ref()))
    }

    /// In real time, the clock has gone on while the process was down, unless the records set the pace.
    fn resume(&mut self) -> Result<(), Stop> {
        let is_wall = self.options.realtime && self.options.inputs.spelling.time_field.is_none();
        let began = self.agent.calendar().filter(|_| is_wall).map(|calendar| calendar.zero);
        self.driver.start_clock(
            began.map_or(0, |began| jiff::Timestamp::now().as_microsecond() - began).max(self.agent.now()),
        );
        self.deliver(Ok(()), None)
    }

    /// Stops the plans, and gives what they were waiting for. A journalled run that was cut short keeps them.
    fn finish(&mut self, ending: Option<Ending>) -> Result<Vec<String>, Stop> {
        if let Some(folder) = self.options.journal.as_ref().filter(|_| matches!(ending, None | Some(Ending::Cycles))) {
            self.flush(Status::Going)?;
            console::note(&format!(
                "the run is kept in `{}`, and goes on from there when it is run again",
                folder.display()
            ));
            return Ok(Vec::new());
        }
        self.flush(Status::Ended)?;
        let waiting = self.agent.finish();
        let waiting = self.deliver(waiting, None)?;
        self.flush(Status::Ended)?;
        self.journal.iter_mut().try_for_each(|journal| journal.close(&mut self.output))?;
        Ok(waiting)
    }

    fn flush(&mut self, status: Status) -> Result<(), Stop> {
        match &mut self.journal {
            Some(journal) => journal.commit(&mut self.agent, self.driver.input.as_ref(), &mut self.output, status),
            None => self.output.flush(),
        }
    }

    /// Runs to the end; gives `None` if Ctrl-C came first.
    fn go(&mut self) -> Result<Option<Ending>, Stop> {
        let horizon = Horizon { until: self.options.until, cycles: self.options.max_cycles, ..Horizon::default() };
        if self.journal.as_ref().is_some_and(Journal::has_ended) {
            return Ok(Some(Ending::Idle));
        }
        while !self.interrupt.is_raised() {
            let step = self.driver.step(&mut self.agent, horizon);
            match self.deliver(step, None)? {
                Step::Going => self.beat()?,
                Step::Idle(patience) => self.sleep(patience)?,
                Step::Ended(ending) => return Ok(Some(ending)),
                Step::Broken(stop) => return self.flush(Status::Going).and(Err(stop)),
            }
        }
        let woken = self.driver.wake(&mut self.agent);
        self.deliver(woken, None).map(|()| None)
    }

    fn sleep(&mut self, mut patience: Option<Duration>) -> Result<(), Stop> {
        match self.journal.as_ref().and_then(|journal| journal.patience(&self.agent, true)) {
            // The reader of a file is seldom behind for long, and each commit waits for the disk.
            Some(left) => patience = Some(patience.map_or(left, |patience| patience.min(left))),
            None => self.flush(Status::Going)?,
        }
        let asleep = Instant::now();
        self.interrupt.sleep(patience);
        // Whoever types the records must not see it.
        if asleep.elapsed() < HEARTBEAT / 2 {
            return self.beat();
        }
        self.hide_progress();
        Ok(())
    }

    /// Writes what the agent has recorded, and then reports the error if there is one, with its place in `facts` or
    /// else in the input.
    #[inline]
    fn deliver<T>(&mut self, result: Result<T, Error>, facts: Option<&Stream>) -> Result<T, Stop> {
        if self.agent.has_entries() {
            self.output.set_calendar(self.agent.calendar());
            if self.progress.is_some() && std::io::stdout().is_terminal() {
                self.hide_progress();
            }
            for entry in self.agent.entries() {
                self.report.iter_mut().for_each(|report| report.add(&entry));
                self.driver.note(&entry);
                match &mut self.journal {
                    Some(journal) => journal.hold(entry),
                    None => self.output.write(&entry)?,
                }
            }
            self.report.iter().for_each(|report| report.steer(&mut self.agent));
        }
        result.or_else(|error| {
            self.hide_progress();
            if matches!(error, Error::Input(_)) {
                self.driver.input.iter_mut().for_each(Stream::give_back);
            }
            self.flush(if matches!(error, Error::Run(_)) { Status::Failed } else { Status::Going })?;
            Err(report(&error, self.agent.knowledge(), facts.or(self.driver.input.as_ref())))
        })
    }

    fn beat(&mut self) -> Result<(), Stop> {
        if let Some(journal) = &mut self.journal {
            journal.is_urgent |= std::mem::take(&mut self.driver.senses.has_answered);
            if journal.patience(&self.agent, false).is_none() {
                self.flush(Status::Going)?;
            }
        }
        if self.options.realtime {
            if self.output.has_unflushed() && self.last_flush.elapsed() >= GATHERING {
                self.output.flush()?;
                self.last_flush = Instant::now();
            }
            return Ok(());
        }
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
