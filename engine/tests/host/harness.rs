use opportune_engine::trace::Event;
use opportune_engine::{Agent, Datum, Error, Horizon, Knowledge, Natives, NoInput, Options, Progress, Stimulus};
use opportune_lang::{File, Loader};

struct NoFiles;

impl Loader for NoFiles {
    fn file(&mut self, _: &str, path: &str) -> Result<File, String> {
        Err(format!("there is no {path}"))
    }

    fn standard(&self) -> &[(&str, &str)] {
        &[]
    }
}

pub fn compile(text: &str, natives: &Natives) -> std::sync::Arc<Knowledge> {
    let checked = opportune_lang::check(File { name: "main.dsl".into(), text: text.into() }, &mut NoFiles);
    let program = checked.program.unwrap_or_else(|| panic!("{:#?}", checked.diagnostics));
    Knowledge::new(program, checked.sources, natives)
}

pub fn load(text: &str, natives: &Natives, options: Options) -> Result<Agent, Error> {
    let mut agent = Agent::new(compile(text, natives), options)?;
    agent.start().map(|()| agent)
}

pub fn start(text: &str, options: Options) -> Agent {
    load(text, &Natives::default(), options).unwrap()
}

/// What it printed, called, cancelled and skipped, until it could go no further.
pub fn run(agent: &mut Agent, horizon: Horizon) -> Result<(Vec<String>, Progress), Error> {
    let mut lines = Vec::new();
    loop {
        let progress = agent.advance(&mut NoInput, horizon)?;
        lines.extend(agent.entries().filter_map(|entry| match entry.event {
            Event::Printed { text } => Some(text),
            Event::Called { call, action, arguments } => Some(format!("call {call} {action} {arguments}")),
            Event::Cancelled { call } => Some(format!("cancel {call}")),
            Event::Skipped { place, .. } => Some(format!("skipped {place}")),
            _ => None,
        }));
        if progress != Progress::Paused {
            return Ok((lines, progress));
        }
    }
}

pub fn lines(agent: &mut Agent) -> Vec<String> {
    run(agent, Horizon::default()).unwrap().0
}

/// Pushes a record whose one field is a number.
pub fn push(agent: &mut Agent, name: &str, number: i64) {
    let class = agent.knowledge().program.class_named(name).unwrap();
    agent.receive(&Stimulus::Record { class, fields: vec![(0, Datum::Int(number))].into() }).unwrap();
}
