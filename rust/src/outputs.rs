//! Output events, kept until the host takes them.

use crate::agent::Agent;
use crate::convert::{from_value, parse};
use crate::error::{Error, ErrorKind, Result};
use crate::program::Sort;
use foldhash::HashMap;
use opportune_lang::ir::ClassKind;
use serde::de::DeserializeOwned;

#[derive(Default)]
pub(crate) struct Outputs {
    /// By the name of their class, so that those that are never taken do not slow the others. Each has its number.
    queues: HashMap<String, Vec<(u64, String)>>,
    count: u64,
}

impl Outputs {
    pub fn keep(&mut self, json: String) {
        // The line begins `{"concept":"NAME"`.
        let name = json.split('"').nth(3).unwrap_or_default();
        self.count += 1;
        match self.queues.get_mut(name) {
            Some(queue) => queue.push((self.count, json)),
            None => _ = self.queues.insert(name.into(), vec![(self.count, json)]),
        }
    }
}

impl Agent {
    /// Takes the `output` events of this class and its subclasses, oldest first. If they do not fit `T`, they stay.
    pub fn take<T: DeserializeOwned>(&mut self, event: &str) -> Result<Vec<T>> {
        self.take_with(Some(event), Ok)
    }

    /// Takes all `output` events, oldest first. `T` can be an enum with `#[serde(tag = "concept")]`.
    pub fn take_all<T: DeserializeOwned>(&mut self) -> Result<Vec<T>> {
        self.take_with(None, Ok)
    }

    /// Hands the events of one class, or with `None` all, to `consume`. If that fails, they stay.
    pub fn take_with<T: DeserializeOwned, R, E: From<Error>>(
        &mut self,
        event: Option<&str>,
        consume: impl FnOnce(Vec<T>) -> Result<R, E>,
    ) -> Result<R, E> {
        let (program, mut names) = (self.program.ir(), Vec::new());
        if let Some(event) = event {
            let classes = self.program.classes(Sort::Event, event)?.flat_map(|id| &program[id].descendants);
            let outputs = classes.map(|id| &program[*id]).filter(|own| own.kind == ClassKind::Event { output: true });
            names.extend(outputs.map(|class| class.name.as_str()));
            if names.is_empty() {
                return Err(Error::new(ErrorKind::Usage, format!("`{event}` is not an `output` event")).into());
            }
        }
        let queues = self.outputs.queues.iter_mut();
        let wanted: Vec<_> = queues
            .filter(|(name, queue)| !queue.is_empty() && (event.is_none() || names.contains(&name.as_str())))
            .map(|(_, queue)| queue)
            .collect();
        let mut lines: Vec<_> = wanted.iter().flat_map(|queue| queue.iter()).collect();
        lines.sort_by_key(|(number, _)| *number);
        let events = lines.into_iter().map(|(_, json)| from_value(&parse(json)?)).collect::<Result<_>>()?;
        consume(events).inspect(|_| wanted.into_iter().for_each(Vec::clear))
    }
}
