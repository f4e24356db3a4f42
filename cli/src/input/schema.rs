//! Finds the concepts and fields that records name.

use super::Flaw;
use super::clock::Clock;
use super::conventions::Conventions;
use super::reader::{Heading, Outbox};
use opportune_engine::{Datum, Knowledge};
use opportune_lang::diagnostic::nearest;
use opportune_lang::ir::{Class, ClassId, ClassKind, Program, Type};
use std::collections::{HashMap, HashSet};
use std::rc::Rc;
use std::sync::Arc;

/// So that a stream with ever new field names cannot fill the terminal or the memory.
const MOST_WARNINGS: usize = 100;

pub struct Schema {
    pub knowledge: Arc<Knowledge>,
    pub conventions: Rc<Conventions>,
    pub classes: Classes,
    time_field: Option<String>,
    warned: HashSet<(ClassId, String)>,
    clock: Clock,
}

/// Whether two names are the same but for letter case, spaces, `_` and `-`.
pub fn alike(a: &str, b: &str) -> bool {
    let letters =
        |name| str::chars(name).filter(|c| !c.is_whitespace() && !matches!(c, '_' | '-')).flat_map(char::to_lowercase);
    letters(a).eq(letters(b))
}

/// The member of exactly this name, or else the only one whose name is alike.
#[inline]
pub fn member(class: &Class, name: &str) -> Option<u32> {
    let position = class.members.iter().position(|member| member.name == name).or_else(|| {
        let mut alike = class.members.iter().enumerate().filter(|(_, member)| alike(&member.name, name));
        alike.next().filter(|_| alike.next().is_none()).map(|(position, _)| position)
    });
    position.map(|position| position as u32)
}

/// The concepts and events, by name.
pub struct Classes(HashMap<String, ClassId>);

impl Classes {
    pub fn new(program: &Program) -> Self {
        let ids =
            program.class_ids().filter(|id| matches!(program[*id].kind, ClassKind::Concept | ClassKind::Event { .. }));
        let mut classes = HashMap::new();
        for id in ids {
            classes.entry(program[id].name.to_string()).or_insert(id);
        }
        Self(classes)
    }

    pub fn named(&self, name: &str) -> Result<ClassId, String> {
        self.0.get(name).copied().ok_or_else(|| {
            let hint = nearest(name, self.0.keys().map(String::as_str)).map(|near| format!("; did you mean `{near}`?"));
            format!("the program has no concept or event `{name}`{}", hint.unwrap_or_default())
        })
    }
}

impl Schema {
    pub fn new(knowledge: Arc<Knowledge>, conventions: Conventions) -> Self {
        Self {
            classes: Classes::new(&knowledge.program),
            knowledge,
            time_field: conventions.given.time_field.clone(),
            conventions: Rc::new(conventions),
            warned: HashSet::new(),
            clock: Clock::default(),
        }
    }

    #[inline]
    pub fn is_time_field(&self, name: &str) -> bool {
        self.time_field.as_ref().is_some_and(|field| field == name || alike(field, name))
    }

    pub fn warn_of_unknown(&mut self, id: ClassId, name: &str, line: u64, outbox: &mut Outbox) {
        // A journalled run numbers the events that it pipes.
        let is_expected = name == "@id" || self.is_time_field(name);
        if self.warned.len() < MOST_WARNINGS && !is_expected && self.warned.insert((id, name.into())) {
            let class = &self.knowledge.program[id];
            let hint = nearest(name, class.members.iter().map(|member| member.name.as_str()))
                .map(|near| format!("; did you mean `{near}`?"));
            outbox.batch.warnings.push((
                line,
                format!("`{}` has no field `{name}`, so it is ignored{}", class.name, hint.unwrap_or_default()),
            ));
        }
    }

    /// Ends the record whose fields were pushed last. `time` is the value of its time field.
    #[inline]
    pub fn close(&mut self, class: ClassId, time: Option<&Datum>, line: u64, outbox: &mut Outbox) -> Result<(), Flaw> {
        let mut heading = Heading { class, time_member: u32::MAX, time: None, line, end: outbox.batch.fields.len() };
        if let Some(name) = &self.time_field {
            let datum = time
                .filter(|datum| !matches!(datum, Datum::Null))
                .ok_or_else(|| format!("this record has no `{name}`, which --time-field asks for"))?;
            let time = self.clock.read(datum, &self.conventions).map_err(|flaw| flaw.in_field(name))?;
            if let Some(warning) = self.clock.warning.take() {
                outbox.batch.warnings.push((line, format!("`{name}`: {warning}")));
            }
            (heading.time, outbox.batch.scale) = (Some(time), self.clock.scale);
            let (class, first) = (&self.knowledge.program[class], outbox.first());
            let index =
                member(class, name).filter(|index| *class.members[*index as usize].ty.unwrapped() == Type::Time);
            if let Some((index, field)) = outbox.batch.fields[first..].iter_mut().find(|(own, _)| Some(*own) == index) {
                (heading.time_member, *field) = (*index, Datum::Time(time));
            }
        }
        outbox.batch.records.push(heading);
        Ok(())
    }
}
