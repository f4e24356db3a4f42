//! Setting an agent up.

use crate::agent::{Agent, Listeners};
use crate::calls::{Binding, Calls};
use crate::convert::{from_value, to_value};
use crate::error::{Error, ErrorKind, Failure, Result, guarded};
use crate::program::{Fields, Program, Sort, require_bound};
use crate::trace::Entry;
use opportune_engine::{Limits, Options, Record, Refusal};
use opportune_lang::ir::ClassId;
use serde::Serialize;
use serde::de::DeserializeOwned;

/// The options and the callbacks of an agent. [`Program::agent`] makes one.
#[must_use]
pub struct AgentBuilder {
    program: Program,
    options: Options,
    bindings: Vec<(String, Binding)>,
    facts: Vec<Result<(ClassId, Fields)>>,
    listeners: Listeners,
}

impl AgentBuilder {
    pub(crate) fn new(program: Program) -> Self {
        // The engine undoes an action that has an error and goes on. `Agent` then reports the error.
        let options = Options { answers_calls: true, keep_going: true, ..Options::default() };
        Self { program, options, bindings: Vec::new(), facts: Vec::new(), listeners: Listeners::default() }
    }

    /// The seed of `random` and `pick`. The default is 0.
    pub fn seed(mut self, seed: u64) -> Self {
        self.options.seed = seed;
        self
    }

    /// The limits that stop a runaway program.
    pub fn limits(mut self, limits: Limits) -> Self {
        self.options.limits = limits;
        self
    }

    /// Keeps the recent past, for [`Agent::why`] and [`Agent::why_not`]. That takes time, and two copies of the agent.
    pub fn explain(mut self, explain: bool) -> Self {
        self.options.chronicle = explain;
        self
    }

    /// An object that is there before the plans start, and that all the program's agents may share.
    pub fn fact(mut self, concept: &str, fields: &(impl Serialize + ?Sized)) -> Self {
        self.facts.push(self.program.record(Sort::Concept, concept, None, to_value(fields)));
        self
    }

    /// Carries out an external action at once, in no time on the agent's clock. `A` has its parameters as fields, or is a
    /// tuple of them.
    ///
    /// An `Err`, a panic or a result of the wrong type fails the step, which the program can catch with `try`.
    ///
    /// ```
    /// # let program = opportune::Program::from_text("
    /// action double @n: int -> int { external }
    /// # concept answer { n: int }
    /// # plan work { steps { do double 21 -> @n; add answer(n: @n) } }
    /// # start work")?;
    /// # let mut agent =
    /// program.agent().external("double", |(n,): (i64,)| Ok(2 * n)).start()?;
    /// # agent.run()?;
    /// # assert!(agent.holds("answer(n: 42)")?);
    /// # Ok::<(), opportune::Error>(())
    /// ```
    pub fn external<A: DeserializeOwned, R: Serialize>(
        mut self,
        action: &str,
        mut carry_out: impl FnMut(A) -> Result<R, Failure> + Send + 'static,
    ) -> Self {
        let closure = move |arguments: &_| guarded(|| Ok(to_value(&carry_out(from_value(arguments)?)?)?));
        self.bindings.push((action.into(), Binding::Closure(Box::new(closure))));
        self
    }

    /// Leaves an external action to the host, which gets it from [`Agent::take_calls`] and answers when it is done.
    pub fn deferred(mut self, action: &str) -> Self {
        self.bindings.push((action.into(), Binding::Deferred(Default::default())));
        self
    }

    /// Takes the text of each `print`, in place of standard output.
    pub fn on_print(mut self, listener: impl FnMut(&str) + Send + 'static) -> Self {
        self.listeners.print = Some(Box::new(listener));
        self
    }

    /// Subscribes to all that the agent does: each choice with its rating, each change, and each plan.
    pub fn on_trace(mut self, listener: impl FnMut(&Entry) + Send + 'static) -> Self {
        self.options.trace = true;
        self.listeners.trace.push(Box::new(listener));
        self
    }

    fn require_externals(&self) -> Result<()> {
        let declared: Vec<_> = self.program.ir().externals().map(|own| (own.name.as_str(), own.span)).collect();
        let bound: Vec<_> = self.bindings.iter().map(|(name, _)| name.as_str()).collect();
        require_bound("external action", &declared, &bound, &self.program.0.knowledge.files)
    }

    /// Makes the declared objects and the facts, and starts the plans. No action runs yet.
    ///
    /// Each external action must have been given to [`Self::external`] or [`Self::deferred`].
    pub fn start(mut self) -> Result<Agent> {
        self.require_externals()?;
        let fatal = |error| self.program.error(ErrorKind::Fatal, error);
        let mut run = opportune_engine::Agent::new(self.program.0.knowledge.clone(), self.options).map_err(fatal)?;
        for fact in std::mem::take(&mut self.facts) {
            let (class, fields) = fact?;
            run.submit(Record { class, fields: &fields }).map_err(fatal)?;
        }
        run.start().map_err(fatal)?;
        self.build(run)
    }

    /// Goes on from an [`Agent::snapshot`], with its seed. The calls that were out are made again, under the same ids.
    ///
    /// If the program has changed since, the state moves over by name. That is refused if an object no longer fits, or
    /// if a running plan or a possible action would be lost.
    pub fn restore(self, snapshot: &[u8]) -> Result<Agent> {
        self.require_externals()?;
        if !self.facts.is_empty() {
            return Err(Error::new(ErrorKind::Usage, "a restored agent has its facts already; add others to it"));
        }
        let (compiled, refused) = (&self.program.0, |problem| Error::new(ErrorKind::Snapshot, problem));
        let mut run =
            opportune_engine::Agent::restore(snapshot, Some(&compiled.knowledge), &compiled.natives, self.options)
                .map_err(refused)?;
        if !std::sync::Arc::ptr_eq(run.knowledge(), &compiled.knowledge) {
            (run, _) = run.reloaded_whole(compiled.knowledge.clone()).map_err(|refusal| match refusal {
                Refusal::Misfit(problem) => refused(format!("the snapshot does not fit this program: {problem}")),
                Refusal::Old(error) => Error::of_engine(ErrorKind::Snapshot, error, &run.knowledge().files),
                Refusal::New(error) => self.program.error(ErrorKind::Snapshot, error),
            })?;
        }
        run.adjust(self.options.limits, true).map_err(|error| self.program.error(ErrorKind::Snapshot, error))?;
        run.repeat_calls();
        self.build(run)
    }

    fn build(self, run: opportune_engine::Agent) -> Result<Agent> {
        Agent::new(self.program, run, Calls::new(self.bindings), self.listeners, self.options.chronicle)
    }
}
