//! A brute-force reading of the language: no indexes, no laziness, and every binding found afresh
//! after every commit. This file is the cycle of section 9.

mod actions;
mod agenda;
mod board;
mod choice;
mod conditions;
mod effects;
mod focus;
mod guards;
mod rating;
mod replies;
mod requests;
mod steps;
mod timers;
mod tree;

use std::cell::Cell;

use crate::coverage::Coverage;
use crate::model::*;
use board::{Env, Fields, Object, Stamp};

#[derive(Debug, PartialEq)]
pub struct Choice {
    pub time: f64,
    pub action: String,
    /// In thousandths.
    pub rating: i64,
}

/// What can be observed of a run.
#[derive(Default)]
pub struct Run {
    pub choices: Vec<Choice>,
    pub printed: Vec<String>,
    pub status: i32,
    pub seen: Coverage,
}

/// Why the oracle cannot say how a run goes on, mostly because the language leaves it open.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Open(pub &'static str);

impl Open {
    /// Only shrinking makes such programs.
    pub const INVALID: Open = Open("the program is ill-formed");
    const TOO_BIG: Open = Open("the run is too much work");
}

type Outcome<T = ()> = Result<T, Open>;

/// The whole run, or else the number of cycles after which it became open.
pub fn run(program: &Program) -> Result<Run, (usize, Open)> {
    let mut machine = Machine::new(program);
    match machine.load().and_then(|()| machine.cycle()) {
        Ok(()) => Ok(machine.run),
        Err(open) => Err((machine.run.choices.len(), open)),
    }
}

#[derive(Clone, Copy)]
struct Busy {
    until: f64,
    cycle: usize,
}

struct Machine<'p> {
    program: &'p Program,
    terminals: Vec<actions::Terminal<'p>>,
    run: Run,
    /// What remains of the work that one run may take.
    budget: Cell<usize>,

    now: f64,
    stamp: Stamp,
    board: Vec<Object>,
    log: Vec<effects::Touch>,
    agenda: Vec<agenda::Source>,
    /// In the order in which they were set.
    timers: Vec<(f64, timers::Alarm<'p>)>,
    leases: Vec<timers::Lease<'p>>,
    input: &'p [Record],
    input_ended: bool,
    busy: Option<Busy>,
    halted: bool,

    nodes: Vec<tree::Node<'p>>,
    roots: Vec<tree::NodeId>,
    events: Vec<Object>,
    taken: Vec<replies::Taken<'p>>,
    round: usize,
    /// Whether anything happened in this round.
    moved: bool,
    /// Whether a statement step has run since the guards were last tested.
    unwinding: bool,
    /// Whether this visit goes on after such a step.
    retesting: bool,
}

impl<'p> Machine<'p> {
    fn new(program: &'p Program) -> Self {
        Machine {
            program,
            terminals: actions::Terminal::all(program),
            run: Run::default(),
            budget: Cell::new(400_000),
            now: 0.0,
            stamp: 0,
            board: Vec::new(),
            log: Vec::new(),
            agenda: Vec::new(),
            timers: Vec::new(),
            leases: Vec::new(),
            input: &program.input,
            input_ended: program.input.is_empty(),
            busy: None,
            halted: false,
            nodes: Vec::new(),
            roots: Vec::new(),
            events: Vec::new(),
            taken: Vec::new(),
            round: 0,
            moved: false,
            unwinding: false,
            retesting: false,
        }
    }

    fn spend(&self) -> Outcome {
        self.budget.set(self.budget.get().checked_sub(1).ok_or(Open::TOO_BIG)?);
        Ok(())
    }

    fn load(&mut self) -> Outcome {
        let program = self.program;
        for action in &program.actions {
            if let [Trigger::Every(period)] = action.on[..] {
                self.timers.push((period, timers::Alarm::Tick(action, period)));
            }
        }
        self.open_agenda();
        for (_, instance) in &program.objects {
            self.create(self.build(instance, &Env::default())?);
        }
        self.commit()?;
        for fact in &program.facts {
            self.load_record(fact)?;
        }
        for sentence in &program.starts {
            self.start(sentence, &Env::default())?;
            self.commit()?;
        }
        self.announce("started", Fields::default())
    }

    fn cycle(&mut self) -> Outcome {
        while !self.halted {
            self.settle()?;
            if self.run.choices.len() == self.program.max_cycles {
                break;
            }
            match self.choose()? {
                Some(candidate) => self.carry_out(candidate)?,
                None if self.idle()? => {}
                None => break,
            }
        }
        self.roots.clone().into_iter().try_for_each(|root| self.end(root))
    }

    fn settle(&mut self) -> Outcome {
        self.moved = true;
        while std::mem::take(&mut self.moved) {
            // Time can go on for ever without a cycle, and the engine would not stop either.
            if self.round > 3000 {
                return Err(Open::TOO_BIG);
            }
            self.perceive()?;
            self.settle_plans()?;
        }
        Ok(())
    }

    /// Does the next thing when there is nothing to execute, and says whether there was one.
    fn idle(&mut self) -> Outcome<bool> {
        match self.input.first() {
            Some(Record { at: Some(0.0), .. }) => {
                while self.next_record_time() == Some(0.0) {
                    self.take_record()?;
                }
            }
            Some(Record { at: None, .. }) if self.busy.is_none() => self.take_record()?,
            None if self.busy.is_none() && !self.input_ended => {
                self.input_ended = true;
                self.announce("input-ended", Fields::default())?;
            }
            _ => match self.next_time() {
                Some(time) => self.now = time,
                None => return Ok(false),
            },
        }
        Ok(true)
    }
}
