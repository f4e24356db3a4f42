//! Values as they print, and as JSON.

use super::Machine;
use crate::knowledge::Source;
use crate::value::{Kind, Object, Value};
use opportune_lang::ir::{ActionId, Class, ClassId, ClassKind, Member, Role, Seconds};
use std::fmt::Write;

impl Machine {
    /// The value as it is written in a program.
    pub fn show(&self, value: Value) -> String {
        let mut text = String::new();
        self.write_value(value, true, &mut text);
        text
    }

    /// Appends the value as `print` shows it.
    pub fn write(&self, value: Value, out: &mut String) {
        self.write_value(value, false, out);
    }

    fn write_value(&self, value: Value, quoted: bool, out: &mut String) {
        // Whoever asked refuses a text this long, and shared parts can make the rest endless.
        if out.len() > self.longest_text() {
            return;
        }
        let _ = match value.kind {
            Kind::Int => write!(out, "{}", value.as_int()),
            Kind::Whole | Kind::Real => write!(out, "{}", value.as_number()),
            Kind::None | Kind::Unset => out.write_str("none"),
            Kind::Bool => write!(out, "{}", value.is_true()),
            Kind::Time => write!(out, "{}s", Seconds(value.as_int())),
            Kind::Text if quoted => out.write_str(&crate::trace::quoted(self.heap.text(value))),
            Kind::Text => out.write_str(self.heap.text(value)),
            Kind::List => {
                return joined(out, ["[", ", ", "]"], self.heap.list(value).iter(), |element, out| {
                    self.write_value(*element, quoted, out)
                });
            }
            Kind::Record => {
                let (class, fields) = self.record(value);
                out.push_str(&class.name);
                return self.write_fields(fields, out);
            }
            Kind::Object => self.write_object(value.as_object(), out),
        };
    }

    fn write_object(&self, object: Object, out: &mut String) -> std::fmt::Result {
        let class = &self.knowledge.program[self.board.store.class(object)];
        match self.knowledge.named(object) {
            Some(named) => out.write_str(&named.name),
            None if class.is_agent => out.write_str(&self.card(object).name),
            None => write!(out, "{}#{}", class.name, self.board.store.serial(object)),
        }
    }

    fn write_fields<'a>(&self, fields: impl Iterator<Item = (&'a Member, Value)>, out: &mut String) {
        joined(out, ["(", ", ", ")"], fields, |(member, value), out| {
            out.extend([&member.name, ": "]);
            self.write_value(value, true, out);
        });
    }

    pub fn record(&self, record: Value) -> (&Class, impl Iterator<Item = (&Member, Value)>) {
        let (program, cells) = (&self.knowledge.program, self.heap.list(record));
        let class = &program[ClassId(cells[0].bits as u32)];
        (class, class.members.iter().map(|member| (member, cells[1 + program[member.field].offset as usize])))
    }

    /// The object's fields, inherited ones first.
    pub fn members(&self, object: Object) -> impl Iterator<Item = (&Member, Value)> {
        let program = &self.knowledge.program;
        let class = &program[self.board.store.class(object)];
        let members = class
            .members
            .iter()
            .map(move |member| (member, self.board.store.get(object, program[member.field].offset)));
        // A `sender` that the event does not declare is left out where it tells nothing.
        let is_idle = move |member: &Member, value| {
            member.is_implicit() && (value == self.own.into() || class.kind == ClassKind::Event { output: true })
        };
        members.filter(move |(member, value)| member.role != Role::Property && !is_idle(member, *value))
    }

    /// `sensor(id: 1, high: 100)`.
    pub fn show_with_fields(&self, object: Object) -> String {
        let mut text = self.knowledge.program[self.board.store.class(object)].name.to_string();
        if self.members(object).next().is_some() {
            self.write_fields(self.members(object), &mut text);
        }
        text
    }

    /// The action's template, filled with the parameters at the start of `frame`.
    pub fn show_action(&self, action: ActionId, frame: &[Value]) -> String {
        self.knowledge.program[action].sentence(|parameter| self.show(frame[parameter]))
    }

    /// An event or an object as a line of JSON.
    pub fn record_json(&self, event: Object) -> String {
        let mut json = String::from("{\"concept\":");
        write_json_text(&self.knowledge.program[self.board.store.class(event)].name, &mut json);
        for (member, value) in self.members(event) {
            json.push(',');
            self.write_json_field(&member.name, value, &mut json);
        }
        json + "}"
    }

    /// The parameters at the start of `frame`, as a JSON object.
    pub fn parameters_json(&self, action: ActionId, frame: &[Value]) -> String {
        let (mut json, parameters) = (String::new(), &self.knowledge.program[action].parameters);
        joined(&mut json, ["{", ",", "}"], parameters.iter().zip(frame), |(parameter, value), out| {
            self.write_json_field(&parameter.name[1..], *value, out)
        });
        json
    }

    /// The single key of an object that has no name, by which the outside knows it.
    pub fn identifying_key(&self, object: Object) -> Option<Value> {
        let mut keys = self.members(object).filter(|(member, _)| member.role == Role::Key);
        keys.next().filter(|_| keys.next().is_none() && self.knowledge.named(object).is_none()).map(|(_, key)| key)
    }

    fn write_json_field(&self, name: &str, value: Value, out: &mut String) {
        write_json_text(name, out);
        out.push(':');
        match &self.calendar {
            Some(calendar) if value.kind == Kind::Time && calendar.fields.iter().any(|dated| dated == name) => {
                write_json_text(&calendar.date(value.as_int()), out)
            }
            _ => self.write_json(value, out),
        }
    }

    fn write_json(&self, value: Value, out: &mut String) {
        match value.kind {
            Kind::None | Kind::Unset => out.push_str("null"),
            Kind::Time => out.push_str(&Seconds(value.as_int()).to_string()),
            Kind::Text => write_json_text(self.heap.text(value), out),
            Kind::List => joined(out, ["[", ",", "]"], self.heap.list(value).iter(), |element, out| {
                self.write_json(*element, out)
            }),
            Kind::Record => joined(out, ["{", ",", "}"], self.record(value).1, |(member, value), out| {
                self.write_json_field(&member.name, value, out)
            }),
            Kind::Object => match self.identifying_key(value.as_object()) {
                Some(key) => opportune_lang::with_stack(|| self.write_json(key, out)),
                None => write_json_text(&self.show(value), out),
            },
            Kind::Int | Kind::Whole | Kind::Real | Kind::Bool => self.write(value, out),
        }
    }
}

fn write_json_text(text: &str, out: &mut String) {
    out.push_str(&serde_json::to_string(text).unwrap_or_default());
}

fn joined<T>(
    out: &mut String,
    [open, separator, close]: [&str; 3],
    items: impl Iterator<Item = T>,
    write: impl Fn(T, &mut String),
) {
    out.push_str(open);
    opportune_lang::with_stack(|| {
        for (index, item) in items.enumerate() {
            if index > 0 {
                out.push_str(separator);
            }
            write(item, out);
        }
    });
    out.push_str(close);
}

impl Machine {
    /// An action as a sentence, with the variables that the sentence does not show.
    pub fn show_binding(&self, source: &Source, frame: &[Value]) -> String {
        let sentence = self.knowledge.program[source.action].sentence(|parameter| self.show_briefly(frame[parameter]));
        let variables = self.show_variables(source, frame);
        if variables.is_empty() { format!("`{sentence}`") } else { format!("`{sentence}`, with {variables}") }
    }

    pub fn show_variables(&self, source: &Source, frame: &[Value]) -> String {
        let action = &self.knowledge.program[source.action];
        let variables =
            action.sources[source.index].variables.iter().filter(|(_, slot)| *slot as usize >= action.parameters.len());
        variables
            .map(|(name, slot)| format!("{name} = {}", self.show_briefly(frame[*slot as usize])))
            .collect::<Vec<_>>()
            .join(", ")
    }

    pub fn show_briefly(&self, value: Value) -> String {
        crate::trace::clipped(&self.show(value), 80)
    }

    /// For an error: what was being done with a binding.
    pub fn doing(&self, verb: &str, source: &Source, frame: &[Value]) -> String {
        format!("while {verb} {}", self.show_binding(source, frame))
    }
}
