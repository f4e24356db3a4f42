//! `opportune.Agent`.

use crate::callbacks::{self, Callable, hold, is_escaping, or_escaping};
use crate::convert::{Outcome, Raise, each_typed, glue, to_duration, to_fields, to_python, to_value, typed};
use crate::program::{Program, entries};
use opportune::{CallId, Limits, Query, Status, Stretch, Value};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyMapping, PyString};
use pyo3::{PyTraverseError, PyVisit, intern};
use std::sync::{Mutex, OnceLock, TryLockError};
use std::time::{Duration, Instant};

/// A run that ends within so many strides keeps the GIL, since getting it back can take longer than the run.
const BRIEF: u32 = 16;
/// How long a longer one goes between two looks for Ctrl-C.
const SLICE: Duration = Duration::from_millis(20);

type Any<'py> = Bound<'py, PyAny>;

/// One run of a program. It does nothing until you run it.
#[pyclass(frozen, weakref, module = "opportune")]
pub struct Agent {
    agent: Mutex<opportune::Agent>,
    program: Py<Program>,
    callables: Vec<Callable>,
    /// It often calls Python, and would wait for the GIL each time.
    calls_back: bool,
    /// The `async` external actions, and what carries them out.
    awaited: Py<PyDict>,
    runner: OnceLock<Py<PyAny>>,
}

fn limits(given: Option<&Bound<PyMapping>>) -> Outcome<Limits> {
    let mut limits = Limits::default();
    for (name, limit) in entries(given)? {
        match name.as_str() {
            "rounds" => limits.rounds = limit.extract()?,
            "depth" => limits.depth = limit.extract()?,
            "agenda" => limits.agenda = limit.extract()?,
            "length" => limits.length = limit.extract()?,
            "agents" => limits.agents = limit.extract()?,
            _ => {
                return Err(Raise::usage(format!(
                    "`{name}` is no limit; there are rounds, depth, agenda, length and agents"
                )));
            }
        }
    }
    Ok(limits)
}

fn query<'a>(text: &'a str, variables: Option<&Bound<PyMapping>>, agent: &'a str) -> Outcome<Query<'a>> {
    let mut query = Query::new(text).of(agent);
    for (name, value) in entries(variables)? {
        let is_time = value.is_instance_of::<pyo3::types::PyDelta>();
        query = if is_time { query.with(&name, &to_duration(&value)?) } else { query.with(&name, &to_value(&value)?) };
    }
    Ok(query)
}

impl Agent {
    fn with<T, E>(&self, work: impl FnOnce(&mut opportune::Agent) -> Result<T, E>) -> Outcome<T>
    where
        Raise: From<E>,
    {
        let mut agent = self.agent.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => {
                Raise::usage("the agent is running; its callbacks and other threads cannot use it now")
            }
            TryLockError::Poisoned(_) => Raise::usage("the engine has panicked, so this agent cannot be used"),
        })?;
        or_escaping(work(&mut agent).map_err(Raise::from))
    }

    fn read<T>(&self, read: impl FnOnce(&opportune::Agent) -> T) -> Outcome<T> {
        self.with(|agent| Outcome::Ok(read(agent)))
    }

    fn drive<'py>(&self, py: Python<'py>, stretch: Stretch, timeout: Option<&Any>) -> Outcome<Bound<'py, PyString>> {
        let deadline = timeout.map(to_duration).transpose()?.and_then(|timeout| Instant::now().checked_add(timeout));
        let may_go_on = || !is_escaping() && deadline.is_none_or(|deadline| Instant::now() < deadline);
        let status = self.with(|agent| {
            let mut strides = 0..BRIEF;
            let mut status = agent.run_while(stretch, || strides.next().is_some() && may_go_on())?;
            while status == Status::Interrupted && may_go_on() {
                py.check_signals()?;
                let began = Instant::now();
                let mut slice = || agent.run_while(Stretch::Rest, || began.elapsed() < SLICE && may_go_on());
                status = if self.calls_back { slice().inspect(|_| py.detach(|| ())) } else { py.detach(slice) }?;
            }
            Outcome::Ok(status)
        })?;
        Ok(match status {
            Status::Idle => intern!(py, "idle"),
            Status::Reached => intern!(py, "reached"),
            Status::Waiting => intern!(py, "waiting"),
            Status::Halted => intern!(py, "halted"),
            Status::Interrupted => intern!(py, "interrupted"),
        }
        .clone())
    }
}

#[pymethods]
impl Agent {
    #[new]
    #[pyo3(signature = (
        program, *, seed = 0, facts = None, externals = None, deferred = None, explain = false, on_print = None,
        on_trace = None, limits = None, snapshot = None
    ))]
    #[expect(clippy::too_many_arguments, reason = "they are keywords")]
    fn new(
        program: Bound<Program>,
        seed: u64,
        facts: Option<&Bound<PyMapping>>,
        externals: Option<&Bound<PyMapping>>,
        deferred: Option<Vec<String>>,
        explain: bool,
        on_print: Option<Any>,
        on_trace: Option<Any>,
        limits: Option<&Bound<PyMapping>>,
        snapshot: Option<&[u8]>,
    ) -> Outcome<Self> {
        let (py, mut callables) = (program.py(), Vec::new());
        let mut builder = program.get().program.agent().seed(seed).explain(explain).limits(self::limits(limits)?);
        for (concept, objects) in entries(facts)? {
            for object in objects.try_iter()? {
                builder = builder.fact(&concept, &to_value(&object?)?);
            }
        }
        let awaited = PyDict::new(py);
        for (action, function) in entries(externals)? {
            builder = if glue(intern!(py, "is_async"), (&function,))?.is_truthy()? {
                awaited.set_item(&action, function).map(|()| builder.deferred(&action))?
            } else {
                builder.external(&action, callbacks::external(action.clone(), hold(function, &action, &mut callables)?))
            };
        }
        builder = deferred.iter().flatten().fold(builder, |builder, action| builder.deferred(action));
        if let Some(listener) = on_trace {
            builder = builder.on_trace(callbacks::listener(hold(listener, "on_trace", &mut callables)?));
        }
        let calls_back = !(callables.is_empty() && program.get().natives.is_empty());
        let on_print = on_print.map_or_else(|| py.import("builtins")?.getattr("print"), Ok)?;
        builder = builder.on_print(callbacks::listener(hold(on_print, "on_print", &mut callables)?));
        let agent = match snapshot {
            Some(snapshot) => py.detach(|| builder.restore(snapshot)),
            None => builder.start(),
        };
        let agent = Mutex::new(or_escaping(agent.map_err(Raise::from))?);
        Ok(Self {
            agent,
            program: program.unbind(),
            callables,
            calls_back,
            awaited: awaited.unbind(),
            runner: OnceLock::new(),
        })
    }

    /// Adds an object, or updates the one that has its key.
    #[pyo3(signature = (concept, fields = None, /, **named))]
    fn add(&self, concept: &str, fields: Option<&Any>, named: Option<&Bound<PyDict>>) -> Outcome<()> {
        to_fields(fields, named).and_then(|fields| self.with(|agent| agent.add(concept, &fields)))
    }

    /// Emits an event. The actions that it triggers wait until you run the agent.
    #[pyo3(signature = (event, fields = None, /, **named))]
    fn emit(&self, event: &str, fields: Option<&Any>, named: Option<&Bound<PyDict>>) -> Outcome<()> {
        to_fields(fields, named).and_then(|fields| self.with(|agent| agent.emit(event, &fields)))
    }

    /// Sends an event from `main` to another of the `agents`.
    #[pyo3(signature = (agent, event, fields = None, /, **named))]
    fn send(&self, agent: &str, event: &str, fields: Option<&Any>, named: Option<&Bound<PyDict>>) -> Outcome<()> {
        to_fields(fields, named).and_then(|fields| self.with(|main| main.send(agent, event, &fields)))
    }

    /// Runs one action.
    #[pyo3(signature = (*, timeout = None))]
    fn step<'py>(&self, py: Python<'py>, timeout: Option<&Any>) -> Outcome<Bound<'py, PyString>> {
        self.drive(py, Stretch::Step, timeout)
    }

    /// Runs until nothing is left to do, or for `timeout` seconds of real time.
    #[pyo3(signature = (*, timeout = None))]
    fn run<'py>(&self, py: Python<'py>, timeout: Option<&Any>) -> Outcome<Bound<'py, PyString>> {
        self.drive(py, Stretch::All, timeout)
    }

    /// Runs for this long on the agent's clock, unless a call that is out holds the clock.
    #[pyo3(signature = (time, *, timeout = None))]
    fn run_for<'py>(&self, time: &Any<'py>, timeout: Option<&Any>) -> Outcome<Bound<'py, PyString>> {
        self.drive(time.py(), Stretch::For(to_duration(time)?), timeout)
    }

    /// Runs one frame: this much time passes, also for the calls that are out.
    #[pyo3(signature = (time, *, timeout = None))]
    fn advance<'py>(&self, time: &Any<'py>, timeout: Option<&Any>) -> Outcome<Bound<'py, PyString>> {
        self.drive(time.py(), Stretch::Frame(to_duration(time)?), timeout)
    }

    /// Runs until nothing is left to do, with each call of an `async` external action as a task.
    fn run_async<'py>(this: &Bound<'py, Self>) -> PyResult<Any<'py>> {
        let (py, Self { awaited, runner, .. }) = (this.py(), this.get());
        let fresh = py.import("opportune._runner")?.call_method1("Runner", (awaited,))?;
        runner.get_or_init(|| fresh.unbind()).bind(py).call_method1("run", (this,))
    }

    /// Ends the run: stops the plans, and says what each was waiting for.
    fn finish(&self) -> Outcome<Vec<String>> {
        self.with(opportune::Agent::finish)
    }

    /// Takes the `output` events of one class, or all, oldest first.
    #[pyo3(signature = (event = None, *, into = None))]
    fn take<'py>(&self, py: Python<'py>, event: Option<&str>, into: Option<&Any<'py>>) -> Outcome<Vec<Any<'py>>> {
        self.with(|agent| agent.take_with(event, |events: Vec<Value>| each_typed(py, &events, into)))
    }

    /// Takes the new calls of a deferred action, each as its id and its arguments.
    fn take_calls<'py>(&self, py: Python<'py>, action: &str) -> Outcome<Vec<(u64, Any<'py>)>> {
        let calls = self.with(|agent| agent.take_calls::<Value>(action))?;
        calls.iter().map(|call| Ok((call.id.0, to_python(py, &call.arguments)?))).collect()
    }

    /// Takes the ids of the calls of a deferred action whose steps have timed out or stopped.
    fn take_cancelled(&self, action: &str) -> Outcome<Vec<u64>> {
        Ok(self.with(|agent| agent.take_cancelled(action))?.into_iter().map(|call| call.0).collect())
    }

    /// Ends a deferred call with its result, and says whether it was still out.
    #[pyo3(signature = (call, result = None))]
    fn answer(&self, call: u64, result: Option<&Any>) -> Outcome<bool> {
        to_fields(result, None).and_then(|result| self.with(|agent| agent.answer(CallId(call), &result)))
    }

    /// Fails a deferred call, and says whether it was still out.
    fn fail(&self, call: u64, reason: &str) -> Outcome<bool> {
        self.with(|agent| agent.fail(CallId(call), reason))
    }

    /// The value of an expression.
    #[pyo3(signature = (expression, variables = None, *, agent = "main", into = None))]
    fn value<'py>(
        &self,
        py: Python<'py>,
        expression: &str,
        variables: Option<&Bound<PyMapping>>,
        agent: &str,
        into: Option<&Any<'py>>,
    ) -> Outcome<Any<'py>> {
        let query = query(expression, variables, agent)?;
        typed(py, &self.with(|agent| agent.value(query))?, into)
    }

    /// Whether a condition holds.
    #[pyo3(signature = (condition, variables = None, *, agent = "main"))]
    fn holds(&self, condition: &str, variables: Option<&Bound<PyMapping>>, agent: &str) -> Outcome<bool> {
        query(condition, variables, agent).and_then(|query| self.with(|agent| agent.holds(query)))
    }

    /// Each match of a condition, with the variables that it binds.
    #[pyo3(signature = (condition, variables = None, *, agent = "main", into = None))]
    fn matches<'py>(
        &self,
        py: Python<'py>,
        condition: &str,
        variables: Option<&Bound<PyMapping>>,
        agent: &str,
        into: Option<&Any<'py>>,
    ) -> Outcome<Vec<Any<'py>>> {
        let query = query(condition, variables, agent)?;
        each_typed(py, &self.with(|agent| agent.matches(query))?, into)
    }

    /// The objects of a concept, in order of creation.
    #[pyo3(signature = (concept, *, agent = "main", into = None))]
    fn objects<'py>(
        &self,
        py: Python<'py>,
        concept: &str,
        agent: &str,
        into: Option<&Any<'py>>,
    ) -> Outcome<Vec<Any<'py>>> {
        each_typed(py, &self.with(|main| main.objects(Query::new(concept).of(agent)))?, into)
    }

    /// The last choice, as data with a `text`. It needs `explain=True`.
    #[pyo3(signature = (*, agent = "main"))]
    fn why<'py>(&self, py: Python<'py>, agent: &str) -> Outcome<Any<'py>> {
        Ok(to_python(py, &self.with(|main| main.why_in(agent))?)?)
    }

    /// Why nothing that fits the sentence runs, as data with a `text`. It needs `explain=True`.
    #[pyo3(signature = (sentence, *, agent = "main"))]
    fn why_not<'py>(&self, py: Python<'py>, sentence: &str, agent: &str) -> Outcome<Any<'py>> {
        Ok(to_python(py, &self.with(|main| main.why_not_in(agent, sentence))?)?)
    }

    /// The whole run, for `Agent(program, snapshot=...)`. Output events are no part of it, so take those first.
    fn snapshot<'py>(&self, py: Python<'py>) -> Outcome<Bound<'py, PyBytes>> {
        Ok(PyBytes::new(py, &self.with(|agent| py.detach(move || opportune::Agent::snapshot(agent)))?))
    }

    /// The agent's clock, in seconds.
    #[getter]
    fn now(&self) -> Outcome<f64> {
        self.read(|agent| agent.now().as_secs_f64())
    }

    /// What the clock will read when the next timer is due.
    #[getter]
    fn next_timer(&self) -> Outcome<Option<f64>> {
        self.read(|agent| agent.next_timer().map(|time| time.as_secs_f64()))
    }

    /// How many actions have run.
    #[getter]
    fn cycles(&self) -> Outcome<u64> {
        self.read(opportune::Agent::cycles)
    }

    /// The names of the agents of this run, with `main` first.
    #[getter]
    fn agents(&self) -> Outcome<Vec<String>> {
        self.read(opportune::Agent::agents)
    }

    /// The failures that the program did not handle.
    #[getter]
    fn failures(&self) -> Outcome<Vec<String>> {
        self.read(opportune::Agent::failures)
    }

    fn __repr__(&self) -> String {
        self.read(|agent| format!("<opportune.{agent:?}>")).unwrap_or_else(|_| "<opportune.Agent, running>".into())
    }

    fn __traverse__(&self, visit: PyVisit) -> Result<(), PyTraverseError> {
        visit.call(&self.program)?;
        visit.call(&self.awaited)?;
        visit.call(self.runner.get())?;
        self.callables.iter().try_for_each(|callable| visit.call(&**callable))
    }
}
