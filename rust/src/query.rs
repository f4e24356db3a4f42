//! Questions about the blackboard. Asking changes nothing.

use crate::Value;
use crate::agent::Agent;
use crate::convert::{from_value, to_value};
use crate::error::{Error, ErrorKind, Result};
use crate::program::{Program, Sort};
use foldhash::HashMap;
use opportune_engine::Reading;
use opportune_lang::ir::{ClassId, Command, Type};
use opportune_lang::{Diagnostic, Prompt};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::sync::{Arc, MutexGuard, PoisonError};

/// An expression or a condition, with values for its variables. A plain `&str` serves where there are none.
///
/// Each text is compiled once, and kept for as long as the program. So give values as variables, and do not format them
/// into the text; that also keeps a user's text from being read as code.
///
/// ```
/// # use opportune::{Program, Query};
/// # let mut agent = Program::from_text("concept sensor { key id: int }; object a: sensor(id: 7)")?.agent().start()?;
/// assert!(agent.holds(Query::new("sensor(id: @id)").with("id", &7))?);
/// # Ok::<(), opportune::Error>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct Query<'a> {
    text: &'a str,
    agent: Option<&'a str>,
    variables: Vec<(String, Result<Value>)>,
}

impl<'a> Query<'a> {
    /// A query of the main agent.
    pub fn new(text: &'a str) -> Self {
        Self { text, agent: None, variables: Vec::new() }
    }

    /// Gives `@name` a value: an integer, a float, a `bool`, a string or a `Duration`.
    pub fn with(mut self, name: &str, value: &(impl Serialize + ?Sized)) -> Self {
        self.variables.push((format!("@{}", name.trim_start_matches('@')), to_value(value)));
        self
    }

    /// Puts it to another of the [`Agent::agents`], under that one's names.
    pub fn of(self, agent: &'a str) -> Self {
        Self { agent: Some(agent), ..self }
    }
}

impl<'a, T: AsRef<str> + ?Sized> From<&'a T> for Query<'a> {
    fn from(text: &'a T) -> Self {
        Self::new(text.as_ref())
    }
}

/// A text, the class of the agent that it is put to, and its variables.
type Key = (String, Option<ClassId>, Vec<(String, Type)>);

pub(crate) struct Queries {
    prompt: Prompt,
    compiled: HashMap<Key, Arc<Reading>>,
}

impl Queries {
    pub fn new(prompt: Prompt) -> Self {
        Self { prompt, compiled: HashMap::default() }
    }

    /// What `check` finds, with the commands that must run before it and the slots that both need.
    pub fn check<T>(
        &mut self,
        agent: Option<ClassId>,
        variables: &[(String, Type)],
        check: impl FnOnce(&mut Prompt) -> Result<T, Vec<Diagnostic>>,
    ) -> Result<(T, Vec<Command>, u32)> {
        let prompt = &mut self.prompt;
        prompt.begin_afresh(agent, variables);
        let checked = check(prompt).map_err(|errors| match errors.is_empty() {
            true => Error::new(ErrorKind::Compile, "there is nothing to ask"),
            false => Error::located(ErrorKind::Compile, &errors, prompt.sources()),
        })?;
        Ok((checked, prompt.numbered_objects(), prompt.slots()))
    }
}

impl Program {
    pub(crate) fn queries(&self) -> MutexGuard<'_, Queries> {
        self.0.queries.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn reading(&self, key: Key) -> Result<Arc<Reading>> {
        let mut queries = self.queries();
        if let Some(known) = queries.compiled.get(&key) {
            return Ok(known.clone());
        }
        let (question, loads, slots) = queries.check(key.1, &key.2, |prompt| prompt.question(&key.0))?;
        let types = key.2.iter().map(|(_, ty)| ty.clone()).collect();
        let reading = Arc::new(Reading::new(&self.0.knowledge, &question, &loads, types, slots));
        Ok(queries.compiled.entry(key).or_insert(reading).clone())
    }
}

fn type_of(name: &str, value: &Value) -> Result<Type> {
    Ok(match value {
        Value::Bool(_) => Type::Bool,
        Value::Int(_) => Type::Int,
        Value::Number(_) => Type::Number,
        Value::Time(_) => Type::Time,
        Value::Text(_) => Type::Text,
        Value::Null | Value::List(_) | Value::Fields(_) => {
            return Err(Error::new(ErrorKind::Data, format!("`{name}` must be a number, a `bool`, a text or a time")));
        }
    })
}

impl Agent {
    /// The value of an expression, such as `count(alarm())` or `totals.raised`. That of a condition is whether it holds.
    ///
    /// An object gives its fields, and a declared one can also give its name.
    pub fn value<'a, T: DeserializeOwned>(&mut self, expression: impl Into<Query<'a>>) -> Result<T> {
        from_value(&match self.read(expression.into(), 1)? {
            (Value::List(matches), true) => Value::Bool(!matches.is_empty()),
            (value, _) => value,
        })
    }

    /// Whether a condition holds.
    pub fn holds<'a>(&mut self, condition: impl Into<Query<'a>>) -> Result<bool> {
        self.value(condition)
    }

    /// Each match of a condition, in order. `T` has the variables as fields, or is a tuple of them.
    pub fn matches<'a, T: DeserializeOwned>(&mut self, condition: impl Into<Query<'a>>) -> Result<Vec<T>> {
        from_value(&match self.read(condition.into(), usize::MAX)? {
            (matches, true) => matches,
            (Value::Bool(holds), _) => Value::List(holds.then(|| Value::Fields([].into())).into_iter().collect()),
            _ => return Err(Error::new(ErrorKind::Usage, "this is an expression, not a condition; ask for its value")),
        })
    }

    /// The objects of a concept and its subclasses, in order of creation.
    pub fn objects<'a, T: DeserializeOwned>(&mut self, concept: impl Into<Query<'a>>) -> Result<Vec<T>> {
        let query = concept.into();
        let _ = self.program.classes(Sort::Concept, query.text)?;
        let matches: Vec<(T,)> = self.matches(Query { text: &format!("@object: {}", query.text), ..query })?;
        Ok(matches.into_iter().map(|(object,)| object).collect())
    }

    /// The answer, and whether it is a list of at most `most` matches.
    fn read(&mut self, Query { text, agent, variables }: Query, most: usize) -> Result<(Value, bool)> {
        let (card, mut types, mut values) = (self.card(agent)?, Vec::new(), Vec::new());
        for (name, value) in variables {
            let ty = type_of(&name, values.push_mut(value?))?;
            types.push((name, ty));
        }
        let reading = self.program.reading((text.into(), card.as_ref().map(|card| card.class), types))?;
        let answer = self.run.ask(card.map(|card| card.id), |agent| agent.take_reading(&reading, &values, most));
        let answer =
            answer.expect("the agent has a card").map_err(|error| self.program.error(ErrorKind::Run, error))?;
        Ok((answer, reading.is_condition()))
    }
}
