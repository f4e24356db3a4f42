//! JSON Lines: one object a line, whose `concept` says what it is.

use super::reader::{NOT_UTF8, Outbox};
use super::schema::{self, Schema};
use super::{Flaw, Problem};
use compact_str::CompactString;
use opportune_engine::Datum;
use opportune_lang::ir::ClassId;
use serde::Deserialize;
use serde::de::{Deserializer, MapAccess, Visitor};
use std::borrow::Cow;
use std::cell::RefCell;
use std::io::{BufRead, ErrorKind};

pub fn read(
    mut text: impl BufRead,
    default: Option<ClassId>,
    schema: &mut Schema,
    outbox: &RefCell<Outbox>,
) -> Result<(), Problem> {
    let (mut bytes, mut last_class) = (Vec::new(), None);
    for line in 1.. {
        bytes.clear();
        match text.read_until(b'\n', &mut bytes) {
            Ok(0) => break,
            Ok(_) => {}
            Err(error) if error.kind() == ErrorKind::FileTooLarge => {
                outbox.borrow_mut().reject(line, error.to_string().into())?;
                skip_line(&mut text, outbox).map_err(|error| (line, error.to_string()))?;
                continue;
            }
            Err(error) => return Err((line, error.to_string())),
        }
        let outbox = &mut *outbox.borrow_mut();
        outbox.unfinished = 0;
        let Ok(json) = str::from_utf8(&bytes).map(str::trim_ascii) else {
            outbox.reject(line, NOT_UTF8.into())?;
            continue;
        };
        if !json.is_empty() {
            let first = outbox.batch.fields.len();
            let mut record = Line {
                schema,
                outbox,
                line,
                first,
                class: None,
                last_class: &mut last_class,
                early: Vec::new(),
                time: None,
                problem: None,
            };
            let decoded = record.decode(json, default);
            decoded.or_else(|flaw| outbox.reject(line, flaw))?;
        }
    }
    Ok(())
}

/// Passes over the rest of a line that is too long.
#[cold]
fn skip_line(text: &mut impl BufRead, outbox: &RefCell<Outbox>) -> std::io::Result<()> {
    loop {
        outbox.borrow_mut().unfinished = 0;
        match text.skip_until(b'\n') {
            Err(error) if error.kind() == ErrorKind::FileTooLarge => {}
            skipped => return skipped.map(|_| outbox.borrow_mut().unfinished = 0),
        }
    }
}

/// One record while it is decoded. Its fields go straight into the batch.
struct Line<'a> {
    schema: &'a mut Schema,
    outbox: &'a mut Outbox,
    line: u64,
    /// Where its fields start in the batch.
    first: usize,
    class: Option<ClassId>,
    /// Most records are of the class of the one before.
    last_class: &'a mut Option<ClassId>,
    /// The fields that came before `concept`.
    early: Vec<(CompactString, Datum)>,
    time: Option<Datum>,
    problem: Option<String>,
}

#[derive(Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

impl Line<'_> {
    fn decode(&mut self, json: &str, default: Option<ClassId>) -> Result<(), Flaw> {
        let mut parser = serde_json::Deserializer::from_str(json);
        parser.deserialize_map(&mut *self).and_then(|()| parser.end()).map_err(|error| explain(json, &error))?;
        if let Some(problem) = self.problem.take() {
            return Err(problem.into());
        }
        let class = self
            .class
            .or(default)
            .ok_or("this record has no \"concept\"; add one, or give it for the whole file as CONCEPT=FILE")?;
        for (name, datum) in std::mem::take(&mut self.early) {
            self.field(class, &name, datum);
        }
        match self.problem.take() {
            Some(problem) => Err(problem.into()),
            None => self.schema.close(class, self.time.as_ref(), self.line, self.outbox),
        }
    }

    fn concept(&mut self, name: &str) {
        let same = self.last_class.filter(|class| self.schema.knowledge.program[*class].name == name);
        match same.map_or_else(|| self.schema.classes.named(name), Ok) {
            Ok(_) if self.class.is_some() => self.problem = Some("\"concept\" is given twice".into()),
            Ok(class) => (self.class, *self.last_class) = (Some(class), Some(class)),
            Err(problem) => self.problem = Some(problem),
        }
    }

    #[inline]
    fn field(&mut self, class: ClassId, name: &str, datum: Datum) {
        if self.schema.is_time_field(name) {
            self.time = Some(datum.clone());
        }
        let fields = &mut self.outbox.batch.fields;
        match schema::member(&self.schema.knowledge.program[class], name) {
            Some(index) if fields[self.first..].iter().any(|(given, _)| *given == index) => {
                self.problem = Some(format!("`{name}` is given twice"))
            }
            Some(index) => fields.push((index, datum)),
            None => self.schema.warn_of_unknown(class, name, self.line, self.outbox),
        }
    }
}

impl<'de> Visitor<'de> for &mut Line<'_> {
    type Value = ();

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("a JSON object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        while let Some(Text(name)) = map.next_key()? {
            match self.class {
                _ if name == "concept" => self.concept(&map.next_value::<Text>()?.0),
                Some(class) => self.field(class, &name, map.next_value()?),
                None => self.early.push((name.into(), map.next_value()?)),
            }
        }
        Ok(())
    }
}

#[cold]
fn explain(json: &str, error: &serde_json::Error) -> String {
    let message = error.to_string();
    let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
    match json {
        _ if json.starts_with('[') => {
            "this is a JSON array; write one object a line, with no brackets around them".into()
        }
        "{" => "a record must stand on one line, as in JSON Lines".into(),
        _ if !json.starts_with('{') => "this line is not a JSON object; a table is given as CONCEPT=FILE.csv".into(),
        _ => format!("this line is not valid JSON, at column {}: {cause}", error.column()),
    }
}
