//! Finds the concepts and fields that records name.

use super::Outbox;
use super::clock::Clock;
use opportune_engine::{Datum, Knowledge};
use opportune_lang::diagnostic::nearest;
use opportune_lang::ir::{Class, ClassId, ClassKind, Micros, Type};
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

/// So that a stream with ever new field names cannot fill the terminal or the memory.
const MOST_WARNINGS: usize = 100;

pub struct Schema {
    pub knowledge: Arc<Knowledge>,
    pub time_field: Option<String>,
    classes: HashMap<String, ClassId>,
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

impl Schema {
    pub fn new(knowledge: Arc<Knowledge>, time_field: Option<String>) -> Self {
        let program = &knowledge.program;
        let ids =
            program.class_ids().filter(|id| matches!(program[*id].kind, ClassKind::Concept | ClassKind::Event { .. }));
        let mut classes = HashMap::new();
        for id in ids {
            classes.entry(program[id].name.to_string()).or_insert(id);
        }
        Self { knowledge, time_field, classes, warned: HashSet::new(), clock: Clock::default() }
    }

    pub fn class(&self, name: &str) -> Result<ClassId, String> {
        self.classes.get(name).copied().ok_or_else(|| {
            let hint =
                nearest(name, self.classes.keys().map(String::as_str)).map(|near| format!("; did you mean `{near}`?"));
            format!("the program has no concept or event `{name}`{}", hint.unwrap_or_default())
        })
    }

    #[inline]
    pub fn is_time_field(&self, name: &str) -> bool {
        self.time_field.as_ref().is_some_and(|field| field == name || alike(field, name))
    }

    pub fn warn_of_unknown(&mut self, id: ClassId, name: &str, line: u64, outbox: &mut Outbox) {
        if self.warned.len() < MOST_WARNINGS && !self.is_time_field(name) && self.warned.insert((id, name.into())) {
            let class = &self.knowledge.program[id];
            let hint = nearest(name, class.members.iter().map(|member| member.name.as_str()))
                .map(|near| format!("; did you mean `{near}`?"));
            outbox.batch.warnings.push((
                line,
                format!("`{}` has no field `{name}`, so it is ignored{}", class.name, hint.unwrap_or_default()),
            ));
        }
    }

    /// When a record arrives, given the value of its time field. If that is a date and a `time` among `fields`, it becomes one.
    pub fn time(
        &mut self,
        class: ClassId,
        datum: Option<&Datum>,
        fields: &mut [(u32, Datum)],
    ) -> Result<Option<Micros>, String> {
        let Some(name) = &self.time_field else { return Ok(None) };
        let datum = datum
            .filter(|datum| **datum != Datum::Null)
            .ok_or_else(|| format!("this record has no `{name}`, which --time-field asks for"))?;
        let time = self.clock.read(datum).map_err(|problem| format!("`{name}`: {problem}"))?;
        let class = &self.knowledge.program[class];
        let index = member(class, name).filter(|index| *class.members[*index as usize].ty.unwrapped() == Type::Time);
        if let Some((_, field)) = fields.iter_mut().find(|(own, _)| Some(*own) == index) {
            *field = Datum::Time(time);
        }
        Ok(Some(time))
    }
}
