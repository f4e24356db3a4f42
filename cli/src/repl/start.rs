//! What a session begins with: a program with its facts and input, or a journal.

use super::{SharedStream, program, save};
use crate::input::{Origin, Spelling, Stream};
use crate::options::ReplOptions;
use crate::{Stop, journal, run};
use opportune_engine::explain::Moment;
use opportune_engine::{Agent, Error, Feed, Knowledge, NoInput, Options, Record, Tape, Upcoming};
use opportune_lang::Prompt;
use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

pub struct Start {
    pub agent: Agent,
    pub prompt: Prompt,
    pub tape: Tape,
    pub input: Option<SharedStream>,
    pub earlier: Vec<save::Mark>,
}

impl Start {
    pub fn of_program(options: &ReplOptions) -> Result<Self, Stop> {
        let (knowledge, prompt) = program::compile_text(&options.file, program::read(&options.file)?, false)?;
        let report = |error: Error, stream: Option<&Stream>| run::report(&error, &knowledge, stream);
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
        Ok(Self { agent, prompt, tape, input, earlier })
    }

    pub fn of_journal(options: &ReplOptions) -> Result<Self, Stop> {
        if options.inputs.origins().next().is_some() || !options.tools.is_empty() {
            crate::options::refuse(
                "a journal holds its own records and answers, so it takes no --facts, --input or --tool",
            );
        }
        let (agent, prompt) = journal::open_for_prompt(&options.file)?;
        Ok(Self { agent, prompt, tape: Tape::new(Box::new(NoInput), 0), input: None, earlier: Vec::new() })
    }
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
        Ok(Self(Rc::new(RefCell::new(Stream::open(origins, knowledge, spelling, false, None, None)?)), Vec::new()))
    }
}

/// The input as a tape, after the `taken` records that an earlier version of the program had.
pub fn open_input(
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
