//! The crate as a host uses it.

mod calls;
mod data;
mod programs;
mod runs;

use opportune::{Agent, AgentBuilder, Program};
use std::sync::mpsc::{Receiver, channel};

fn builder(text: &str) -> AgentBuilder {
    Program::from_text(text).unwrap().agent()
}

fn start(text: &str) -> Agent {
    builder(text).start().unwrap()
}

struct Printed(Receiver<String>);

impl Printed {
    /// The lines since the last call.
    fn take(&self) -> Vec<String> {
        self.0.try_iter().collect()
    }
}

fn listen(builder: AgentBuilder) -> (AgentBuilder, Printed) {
    let (sender, receiver) = channel();
    (builder.on_print(move |line| _ = sender.send(line.to_string())), Printed(receiver))
}

fn listening(builder: AgentBuilder) -> (Agent, Printed) {
    let (builder, printed) = listen(builder);
    (builder.start().unwrap(), printed)
}
