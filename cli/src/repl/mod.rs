//! The `repl` command. The engine answers every question with data; this only reads commands and formats answers.

mod agents;
mod calls;
mod commands;
mod completion;
mod draft;
mod draw;
mod editor;
mod help;
mod inspect;
mod program;
mod running;
mod save;
mod start;
mod stops;
mod views;

pub use views::remark;

use crate::input::Stream;
use crate::options::ReplOptions;
use crate::output::{TraceView, unwritable};
use crate::signals::Interrupt;
use crate::{Stop, console, run};
use opportune_engine::explain::Moment;
use opportune_engine::{Agent, Card, Error, Knowledge, Position, Session, Timeline};
use opportune_lang::{Diagnostic, Prompt, Variables};
use start::{Start, open_input};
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
        let Start { agent, prompt, tape, input, earlier } =
            if options.file.is_dir() { Start::of_journal(options) } else { Start::of_program(options) }?;
        let knowledge = agent.knowledge().clone();
        let calls = calls::Calls::new(&options.tools, &knowledge.program)?;
        let interrupt = if options.tools.is_empty() { Interrupt::catch_all() } else { Interrupt::catch(true) }?;
        Ok(Self {
            options,
            timeline: Timeline::new(Session::new(agent, u64::MAX), tape)
                .map_err(|error| run::report(&error, &knowledge, None))?,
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
