//! The `repl` command. The engine answers every question with data; this only reads commands and formats answers.

mod agents;
mod calls;
mod commands;
mod completion;
mod draft;
mod editor;
mod help;
mod inspect;
mod program;
mod running;
mod save;
mod stops;
mod views;

pub use views::remark;

use crate::input::{Origin, Spelling, Stream};
use crate::options::ReplOptions;
use crate::output::{TraceView, unwritable};
use crate::signals::Interrupt;
use crate::{Stop, console, run};
use opportune_engine::explain::Moment;
use opportune_engine::{
    Agent, Card, Error, Feed, Knowledge, NoInput, Options, Position, Record, Session, Tape, Timeline, Upcoming,
};
use opportune_lang::{Diagnostic, Prompt, Variables};
use std::cell::RefCell;
use std::io::Write;
use std::process::ExitCode;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

/// What is kept with each command that changes the run.
#[derive(Clone)]
struct Typed {
    text: String,
    /// The prompt's variables after it.
    variables: Variables,
    agent: View,
}

/// An agent, or with `None` the main one.
type View = Option<Arc<Card>>;

/// The tape reads it, and errors ask it for their line.
type SharedStream = Rc<RefCell<Stream>>;

struct Repl<'a> {
    options: &'a ReplOptions,
    prompt: Prompt,
    timeline: Timeline<Typed>,
    /// Stands for all that was typed before the timeline starts.
    first: Typed,
    /// The agent that commands and questions concern.
    viewed: View,
    calls: calls::Calls,
    /// The `stub`s from before the timeline starts, each with the class of the agent in which it was typed.
    stubs: Vec<(Option<String>, String)>,
    /// How many failures and lost messages have been listed.
    reported: (u64, u64),
    input: Option<SharedStream>,
    /// The declarations that were typed.
    declarations: Vec<String>,
    /// The `expect`s that held, for `save test`.
    expectations: Vec<(Position, Moment, Typed)>,
    /// What `save test` needs from before the timeline starts.
    earlier: Vec<save::Mark>,
    has_reloaded: bool,
    stops: stops::Stops,
    /// Work since the last snapshot, and what that one cost.
    pace: (Duration, Duration),
    view: TraceView,
    interrupt: Interrupt,
    stdout: anstream::Stdout,
}

/// A feed that waits for its records.
struct Patient(SharedStream, Vec<(u32, opportune_engine::Datum)>);

impl Feed for Patient {
    fn is_timed(&self) -> bool {
        self.0.borrow().is_timed()
    }

    fn peek(&mut self) -> Upcoming {
        let mut stream = self.0.borrow_mut();
        while stream.peek() == Upcoming::Pending && stream.wait(Duration::MAX).is_ok() {}
        stream.peek()
    }

    fn take(&mut self, moment: Moment) -> Record<'_> {
        let mut stream = self.0.borrow_mut();
        let Record { class, fields } = stream.take(moment);
        self.1 = fields.to_vec();
        Record { class, fields: &self.1 }
    }
}

impl Patient {
    fn open(origins: &[Origin], knowledge: &Arc<Knowledge>, spelling: &Spelling) -> Result<Self, Stop> {
        if origins.iter().any(Origin::is_stdin) {
            return Err(Stop::Problem(
                "the REPL reads its commands from standard input, so records must come from a file".into(),
            ));
        }
        Ok(Self(Rc::new(RefCell::new(Stream::open(origins, knowledge, spelling, false)?)), Vec::new()))
    }
}

/// The input as a tape, after the `taken` records that an earlier version of the program had.
fn open_input(
    options: &ReplOptions,
    knowledge: &Arc<Knowledge>,
    taken: u64,
) -> Result<(Tape, Option<SharedStream>), Stop> {
    if options.inputs.input.is_empty() {
        return Ok((Tape::new(Box::new(NoInput), 0), None));
    }
    let mut feed = Patient::open(&options.inputs.input, knowledge, &options.inputs.spelling)?;
    for _ in 0..taken {
        match feed.peek() {
            Upcoming::Pending => feed.0.borrow_mut().wait(Duration::ZERO)?,
            Upcoming::End => break,
            _ => _ = feed.take(Moment::default()),
        }
    }
    let stream = feed.0.clone();
    Ok((Tape::new(Box::new(feed), taken), Some(stream)))
}

pub fn repl(options: &ReplOptions) -> Result<ExitCode, Stop> {
    let mut repl = Repl::start(options)?;
    let mut editor = editor::Editor::new()?;
    if editor.is_interactive() {
        repl.say(&format!(
            "{}: `step` runs a cycle, `why` explains it, and `help` lists the rest",
            options.file.display()
        ))?;
    }
    repl.note_calls(Default::default());
    repl.show_entries()?;
    while let Some(text) =
        editor.read(&repl.label(), || completion::Words::new(&repl.timeline.session.agent, &repl.prompt))?
    {
        match repl.obey(text.trim()) {
            Ok(commands::Next::Quit) => break,
            Err(Stop::ClosedPipe) => return Err(Stop::ClosedPipe),
            Err(Stop::Problem(problem)) => console::error(&problem),
            Ok(commands::Next::GoOn) | Err(Stop::Reported) => {}
        }
    }
    repl.calls.end_tools();
    // The process is about to end, and freeing the snapshots piece by piece takes time.
    std::mem::forget(repl);
    Ok(ExitCode::SUCCESS)
}

impl<'a> Repl<'a> {
    fn start(options: &'a ReplOptions) -> Result<Self, Stop> {
        let (knowledge, prompt) = program::compile_text(&options.file, program::read(&options.file)?, false)?;
        let report = |error: Error, stream: Option<&Stream>| run::report(&error, &knowledge, stream);
        let calls = calls::Calls::new(&options.tools, &knowledge.program)?;
        let engine =
            Options { chronicle: true, answers_calls: !options.tools.is_empty(), ..options.engine.options(false) };
        let (mut agent, mut earlier) =
            (Agent::new(knowledge.clone(), engine).map_err(|error| report(error, None))?, Vec::new());
        for origin in options.inputs.facts.chunks(1) {
            let mut facts = Patient::open(origin, &knowledge, &options.inputs.spelling_of_facts())?;
            while facts.peek() == Upcoming::Untimed {
                let stream = facts.0.clone();
                let record = facts.take(Moment::default());
                save::remember(&mut earlier, &knowledge.program, Moment::default(), record);
                agent.submit(record).map_err(|error| report(error, Some(&stream.borrow())))?;
            }
            if facts.peek() == Upcoming::Pending {
                facts.0.borrow_mut().wait(Duration::ZERO)?;
            }
        }
        let (mut tape, input) = open_input(options, &knowledge, 0)?;
        if tape.is_timed() {
            tape.peek();
            input
                .iter()
                .flat_map(|stream| stream.borrow_mut().calendar.take())
                .for_each(|dates| agent.set_calendar(dates));
        }
        agent.start().map_err(|error| report(error, None))?;
        let interrupt = if options.tools.is_empty() { Interrupt::catch_all() } else { Interrupt::catch(true) }?;
        Ok(Self {
            options,
            timeline: Timeline::new(Session::new(agent, u64::MAX), tape).map_err(|error| report(error, None))?,
            first: Typed { text: String::new(), variables: prompt.variables(), agent: None },
            viewed: None,
            calls,
            stubs: Vec::new(),
            reported: (0, 0),
            prompt,
            input,
            declarations: Vec::new(),
            expectations: Vec::new(),
            earlier,
            has_reloaded: false,
            stops: stops::Stops::default(),
            pace: Default::default(),
            view: TraceView::default(),
            interrupt,
            stdout: anstream::stdout(),
        })
    }

    fn knowledge(&self) -> &Arc<Knowledge> {
        self.timeline.session.agent.knowledge()
    }

    /// The main agent, which holds the whole run.
    fn agent(&mut self) -> &mut Agent {
        &mut self.timeline.session.agent
    }

    fn label(&self) -> String {
        let Moment { cycle, time } = self.timeline.session.agent.moment();
        let agent = self.viewed_name().map(|name| format!(" {name}")).unwrap_or_default();
        format!("#{cycle} {}s{agent}> ", opportune_lang::ir::Seconds(time))
    }

    fn say(&mut self, text: &str) -> Result<(), Stop> {
        writeln!(self.stdout, "{}", text.trim_end_matches('\n')).map_err(|error| unwritable("standard output", &error))
    }

    /// Shows what the agent has recorded: its output alone, or the whole trace if that is on.
    fn show_entries(&mut self) -> Result<(), Stop> {
        let main = self.timeline.session.agent.id().map(|_| Arc::from(agents::MAIN));
        for mut entry in std::mem::take(&mut self.timeline.session.entries) {
            entry.agent = entry.agent.or(main.clone());
            let text = match &entry.event {
                opportune_engine::trace::Event::Printed { text }
                | opportune_engine::trace::Event::Output { json: text } => format!("{text}\n"),
                _ => self.view.lines(&entry),
            };
            self.stdout.write_all(text.as_bytes()).map_err(|error| unwritable("standard output", &error))?;
        }
        Ok(())
    }

    fn report(&self, error: &Error) -> Stop {
        run::report(error, self.knowledge(), self.input.as_ref().map(|stream| stream.borrow()).as_deref())
    }

    /// Checks what was typed, and loads the objects that it names by number.
    fn check<T>(&mut self, check: impl FnOnce(&mut Prompt) -> Result<T, Vec<Diagnostic>>) -> Result<T, Stop> {
        let checked = check(&mut self.prompt).map_err(|errors| self.complain(&errors))?;
        self.timeline.session.reserve(self.prompt.slots());
        for command in self.prompt.numbered_objects() {
            self.timeline.session.load(&command).map_err(|error| self.report(&error))?;
        }
        Ok(checked)
    }

    fn complain(&self, errors: &[Diagnostic]) -> Stop {
        errors.iter().for_each(|error| console::say(console::render(error, self.prompt.sources()).trim_end()));
        Stop::Reported
    }
}
