//! Calls of external actions.

use crate::Value;
use crate::agent::Agent;
use crate::convert::{from_value, parse, to_value};
use crate::error::{Error, ErrorKind, Result};
use opportune_engine::Stimulus;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// Tells the calls of one agent apart. It stays the same through a snapshot.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct CallId(pub u64);

/// A deferred action for the host to carry out. End it with [`Agent::answer`] or [`Agent::fail`].
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Call<A> {
    /// What to answer it under.
    pub id: CallId,
    /// The action's parameters.
    pub arguments: A,
}

type Closure = Box<dyn FnMut(&Value) -> Result<Value, String> + Send>;

pub(crate) enum Binding {
    Closure(Closure),
    Deferred(Tray),
}

/// What the host has still to take. Arguments are JSON, as the engine gives them.
#[derive(Default)]
pub(crate) struct Tray {
    calls: BTreeMap<u64, String>,
    cancelled: Vec<CallId>,
}

pub(crate) struct Calls {
    /// In the order of their names.
    bindings: Vec<(String, Binding)>,
    /// The calls whose closures have not run, each with its binding and its arguments.
    due: BTreeMap<u64, (usize, String)>,
    /// The deferred calls that are out, each with its binding.
    out: BTreeMap<u64, usize>,
}

impl Calls {
    pub fn new(mut bindings: Vec<(String, Binding)>) -> Self {
        bindings.sort_by(|a, b| a.0.cmp(&b.0));
        Self { bindings, due: BTreeMap::new(), out: BTreeMap::new() }
    }

    fn position(&self, action: &str) -> Option<usize> {
        self.bindings.binary_search_by(|(name, _)| name.as_str().cmp(action)).ok()
    }

    pub fn begin(&mut self, call: u64, action: &str, arguments: String) {
        let index = self.position(action).expect("each external action is bound");
        match &mut self.bindings[index].1 {
            Binding::Closure(_) => _ = self.due.insert(call, (index, arguments)),
            Binding::Deferred(tray) => {
                tray.calls.insert(call, arguments);
                self.out.insert(call, index);
            }
        }
    }

    /// Forgets a deferred call that is out, and gives its tray.
    fn end(&mut self, call: u64) -> Option<&mut Tray> {
        if let Binding::Deferred(tray) = &mut self.bindings[self.out.remove(&call)?].1 { Some(tray) } else { None }
    }

    /// The host hears nothing of a call that is cancelled before it was taken.
    pub fn cancel(&mut self, call: u64) {
        self.due.remove(&call);
        if let Some(tray) = self.end(call)
            && tray.calls.remove(&call).is_none()
        {
            tray.cancelled.push(CallId(call));
        }
    }

    pub fn has_due(&self) -> bool {
        !self.due.is_empty()
    }

    pub fn carry_out_next(&mut self) -> Option<Stimulus<'static>> {
        let (call, (index, arguments)) = self.due.pop_first()?;
        let Binding::Closure(closure) = &mut self.bindings[index].1 else { return None };
        let result = parse(&arguments).map_err(|error| error.to_string()).and_then(|arguments| closure(&arguments));
        Some(Stimulus::Answer { call, result })
    }

    fn tray(&mut self, action: &str) -> Result<&mut Tray> {
        let is_deferred = |binding: &Binding| matches!(binding, Binding::Deferred(_));
        let Some(index) = self.position(action).filter(|index| is_deferred(&self.bindings[*index].1)) else {
            let known = self.bindings.iter().filter(|(_, own)| is_deferred(own)).map(|(name, _)| name.as_str());
            return Err(Error::unknown(ErrorKind::Usage, ("the agent", "deferred action"), action, known));
        };
        let Binding::Deferred(tray) = &mut self.bindings[index].1 else { unreachable!("it was found as deferred") };
        Ok(tray)
    }
}

impl Agent {
    /// Takes the new calls of a [deferred](crate::AgentBuilder::deferred) action, oldest first. `A` has its parameters as
    /// fields, or is a tuple of them. If they do not fit, the calls stay.
    pub fn take_calls<A: DeserializeOwned>(&mut self, action: &str) -> Result<Vec<Call<A>>> {
        let tray = self.calls.tray(action)?;
        let calls =
            tray.calls.iter().map(|(id, json)| Ok(Call { id: CallId(*id), arguments: from_value(&parse(json)?)? }));
        calls.collect::<Result<_>>().inspect(|_| tray.calls.clear())
    }

    /// Takes the ids of the calls of this action that you have taken, and whose steps have since timed out or stopped.
    pub fn take_cancelled(&mut self, action: &str) -> Result<Vec<CallId>> {
        Ok(std::mem::take(&mut self.calls.tray(action)?.cancelled))
    }

    /// Ends a deferred call with its result, or `&()`. A result of the wrong type fails the step.
    ///
    /// Says whether the call was still out; a late answer is dropped. The plan goes on when you next run the agent.
    pub fn answer(&mut self, call: CallId, result: &(impl Serialize + ?Sized)) -> Result<bool> {
        self.end_call(call, Ok(to_value(result)?))
    }

    /// Fails a deferred call, and with it the step. Says whether the call was still out.
    pub fn fail(&mut self, call: CallId, reason: &str) -> Result<bool> {
        self.end_call(call, Err(reason.into()))
    }

    fn end_call(&mut self, CallId(call): CallId, result: Result<Value, String>) -> Result<bool> {
        let Some(tray) = self.calls.end(call) else { return Ok(false) };
        tray.calls.remove(&call);
        self.receive(&Stimulus::Answer { call, result }).map(|()| true)
    }
}
