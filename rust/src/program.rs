//! Compiling a program.

use crate::Value;
use crate::builder::AgentBuilder;
use crate::convert::{from_value, is_spelled, to_value};
use crate::error::{Error, ErrorKind, Failure, Result, guarded, render};
use crate::files::Disk;
use crate::query::Queries;
use foldhash::HashMap;
use opportune_engine::{Knowledge, Natives};
use opportune_lang::ir::{self, ClassId, ClassKind};
use opportune_lang::{Checked, Diagnostic, File};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::path::Path;
use std::sync::{Arc, Mutex};

/// A compiled program. It never changes; clones are cheap, and threads can share it.
#[derive(Clone)]
pub struct Program(pub(crate) Arc<Compiled>);

pub(crate) struct Compiled {
    pub knowledge: Arc<Knowledge>,
    pub natives: Natives,
    pub queries: Mutex<Queries>,
    /// Concepts and events. Several agents may each declare one of a name.
    classes: HashMap<String, Vec<ClassId>>,
    warnings: Vec<String>,
}

/// Compiles a program that has native functions.
///
/// ```
/// let program = opportune::Compiler::new()
///     .native("hypot", |(x, y): (f64, f64)| Ok(x.hypot(y)))
///     .text("main.dsl", "fn hypot(@x: number, @y: number) -> number { native }")?;
/// assert_eq!(program.agent().start()?.value::<f64>("hypot(3, 4)")?, 5.0);
/// # Ok::<(), opportune::Error>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Compiler {
    natives: Natives,
    names: Vec<String>,
}

/// A record as the engine takes it.
pub(crate) type Fields = Vec<(u32, Value)>;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Sort {
    Concept,
    Event,
}

impl Default for Compiler {
    fn default() -> Self {
        Self { natives: opportune_stdlib::natives(), names: Vec::new() }
    }
}

impl Compiler {
    /// One with the standard library.
    pub fn new() -> Self {
        Self::default()
    }

    /// Supplies a function that the program declares as `{ native }`. It gets its arguments as a tuple.
    ///
    /// It must give the same result for the same arguments, since the engine calls it as seldom or as often as it needs.
    /// An `Err` or a panic is an error of the kind [`ErrorKind::Run`].
    pub fn native<A: DeserializeOwned, R: Serialize>(
        mut self,
        name: &str,
        function: impl Fn(A) -> Result<R, Failure> + Send + Sync + 'static,
    ) -> Self {
        self.natives.bind(name, move |arguments| {
            let arguments = arguments.data()?;
            guarded(|| Ok(to_value(&function(from_value(&arguments)?)?)?))
        });
        self.names.push(name.into());
        self
    }

    /// Compiles the file at `path`, with the files that it uses.
    pub fn path(&self, path: impl AsRef<Path>) -> Result<Program> {
        let mut disk = Disk::default();
        let main = disk.read(path.as_ref()).map_err(|problem| Error::new(ErrorKind::Compile, problem))?;
        self.compile(main, disk)
    }

    /// Compiles `text` as if it were the file at the path `name`, which messages show and `use` starts from.
    pub fn text(&self, name: &str, text: &str) -> Result<Program> {
        let text = crate::files::source_bytes(name, Ok(text.as_bytes()))
            .and_then(|bytes| crate::files::source_text(name, &bytes))
            .map_err(|problem| Error::new(ErrorKind::Compile, problem))?;
        let main = File { name: name.into(), text: text.into() };
        self.compile(main.clone(), Disk::holding(Path::new(name), main))
    }

    fn compile(&self, main: File, mut disk: Disk) -> Result<Program> {
        let (Checked { sources, diagnostics, program }, prompt) = opportune_lang::check_for_prompt(main, &mut disk);
        let (errors, warnings): (Vec<_>, Vec<_>) = diagnostics.into_iter().partition(Diagnostic::is_error);
        let Some((program, prompt)) = program.zip(prompt) else {
            return Err(Error::located(ErrorKind::Compile, &errors, &sources));
        };
        let declared = program.functions.iter().filter(|function| function.native);
        let own = declared.filter(|function| !sources.file(function.span.file).is_standard());
        let own: Vec<_> = own.map(|function| (function.name.as_str(), function.span)).collect();
        let names: Vec<_> = self.names.iter().map(String::as_str).collect();
        require_bound("native function", &own, &names, &sources)?;

        let mut classes: HashMap<String, Vec<ClassId>> = HashMap::default();
        for id in program.class_ids() {
            if matches!(program[id].kind, ClassKind::Concept | ClassKind::Event { .. }) {
                classes.entry(program[id].name.to_string()).or_default().push(id);
            }
        }
        Ok(Program(Arc::new(Compiled {
            warnings: warnings.iter().map(|warning| render(warning, &sources)).collect(),
            knowledge: Knowledge::new(program, sources, &self.natives),
            natives: self.natives.clone(),
            queries: Mutex::new(Queries::new(prompt)),
            classes,
        })))
    }
}

/// Refuses a name that is bound twice or not declared, and a declaration that is not bound.
pub(crate) fn require_bound(
    what: &str,
    declared: &[(&str, opportune_lang::Span)],
    bound: &[&str],
    sources: &opportune_lang::Sources,
) -> Result<()> {
    let mut unused: foldhash::HashSet<&str> = declared.iter().map(|(name, _)| *name).collect();
    if let Some(name) = bound.iter().find(|name| !unused.remove(**name)) {
        let names = declared.iter().map(|(name, _)| *name);
        return Err(match names.clone().any(|own| own == *name) {
            true => Error::new(ErrorKind::Usage, format!("the {what} `{name}` is bound twice")),
            false => Error::unknown(ErrorKind::Usage, ("the program", what), name, names),
        });
    }
    let unbound: Vec<_> = declared
        .iter()
        .filter(|(name, _)| unused.contains(name))
        .map(|(name, span)| Diagnostic::error(*span, format!("the host has bound nothing to the {what} `{name}`")))
        .collect();
    if unbound.is_empty() { Ok(()) } else { Err(Error::located(ErrorKind::Usage, &unbound, sources)) }
}

impl Program {
    /// Compiles `text`. A `use` of a file starts from the current folder.
    pub fn from_text(text: &str) -> Result<Self> {
        Compiler::new().text("<program>", text)
    }

    /// Compiles the file at `path`, with the files that it uses.
    pub fn from_path(path: impl AsRef<Path>) -> Result<Self> {
        Compiler::new().path(path)
    }

    /// Sets up a new agent.
    pub fn agent(&self) -> AgentBuilder {
        AgentBuilder::new(self.clone())
    }

    /// What the checker warns of, each with its excerpt.
    pub fn warnings(&self) -> &[String] {
        &self.0.warnings
    }

    pub(crate) fn ir(&self) -> &ir::Program {
        &self.0.knowledge.program
    }

    pub(crate) fn error(&self, kind: ErrorKind, error: opportune_engine::Error) -> Error {
        Error::of_engine(kind, error, &self.0.knowledge.files)
    }

    /// All the classes of this name.
    pub(crate) fn classes(&self, sort: Sort, name: &str) -> Result<impl Iterator<Item = ClassId>> {
        let fits = move |id: &ClassId| self.ir()[*id].is_event() == (sort == Sort::Event);
        let all = self.0.classes.get(name).map_or(&[][..], Vec::as_slice);
        if all.iter().any(fits) {
            return Ok(all.iter().copied().filter(fits));
        }
        let (what, other) = if sort == Sort::Event { ("event", "a concept") } else { ("concept", "an event") };
        if !all.is_empty() {
            return Err(Error::new(
                ErrorKind::Data,
                format!("`{name}` is {other}; events are emitted, and objects added"),
            ));
        }
        let known = self.0.classes.iter().filter(|(_, ids)| ids.iter().any(fits)).map(|(name, _)| name.as_str());
        Err(Error::unknown(ErrorKind::Data, ("the program", what), name, known))
    }

    /// An object or an event for an agent of this class, or with `None` for the main one.
    pub(crate) fn record(
        &self,
        sort: Sort,
        name: &str,
        agent: Option<ClassId>,
        value: Result<Value>,
    ) -> Result<(ClassId, Fields)> {
        let program = self.ir();
        let distance = |id: &ClassId| match program[*id].span {
            Some(span) if program.belongs_to(span, agent) => 0,
            span => 1 + u8::from(span.is_some_and(|span| program.home(span).is_some())),
        };
        let id = self.classes(sort, name)?.min_by_key(distance).expect("a name has a class");
        let (members, bad) = (&program[id].members, |problem| Err(Error::new(ErrorKind::Data, problem)));
        let given = match value? {
            Value::Fields(fields) => fields.into_vec(),
            Value::Null => Vec::new(),
            other => return bad(format!("`{name}` takes a struct or a map of fields, not {}", other.describe())),
        };
        let mut fields = Fields::with_capacity(given.len());
        for (field, value) in given {
            let exact = members.iter().rposition(|member| member.name == field);
            match exact.or_else(|| members.iter().rposition(|member| is_spelled(&member.name, &field))) {
                Some(index) if fields.iter().any(|(known, _)| *known == index as u32) => {
                    return bad(format!("the field `{field}` of `{name}` is given twice"));
                }
                Some(index) => fields.push((index as u32, value)),
                // What came out of an agent can go in again.
                None if field == opportune_engine::NAME => {}
                None if field == "concept" && matches!(&value, Value::Text(own) if own == name) => {}
                None => {
                    let known = members.iter().map(|member| member.name.as_str());
                    return Err(Error::unknown(ErrorKind::Data, (&format!("`{name}`"), "field"), &field, known));
                }
            }
        }
        Ok((id, fields))
    }
}

impl std::fmt::Debug for Program {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Program").field(&self.0.knowledge.files.file(opportune_lang::Sources::MAIN).name).finish()
    }
}
