//! Values and matches as data, for a host.

use crate::agent::Agent;
use crate::datum::Datum;
use crate::error::{Error, fault};
use crate::executor::{Machine, Operand, Statement};
use crate::knowledge::Knowledge;
use crate::matcher::Query;
use crate::value::{Kind, Value};
use compact_str::CompactString;
use opportune_lang::ir::{Command, CommandKind, Member, Slot, Type};
use opportune_lang::{Question, Span};

/// The entry that gives the name of a declared object or an agent. No field can be called so.
pub const NAME: &str = "@name";
const DEEPEST: u32 = 100;

/// A question, compiled to be read again and again. Its parameters are its first slots.
pub struct Reading {
    loads: Vec<Statement>,
    subject: Subject,
    parameters: Vec<Type>,
    slots: u32,
    span: Span,
}

enum Subject {
    Value(Operand),
    Matches(Query, Vec<(CompactString, Slot)>),
}

impl Reading {
    /// `loads` are the prompt's numbered objects.
    pub fn new(k: &Knowledge, question: &Question, loads: &[Command], parameters: Vec<Type>, slots: u32) -> Self {
        let mut compiler = k.compiler();
        let (subject, span) = match question {
            Question::Value(value, _) => (Subject::Value(compiler.expression(value)), value.span),
            Question::Matches(condition, columns) => {
                let columns = columns.iter().filter_map(|(name, slot)| Some((name.strip_prefix('@')?.into(), *slot)));
                let span = condition.conjuncts.first().map(|first| first.span).unwrap_or_default();
                (Subject::Matches(compiler.query(condition), columns.collect()), span)
            }
        };
        let loads = loads.iter().filter_map(|load| match &load.kind {
            CommandKind::Statement(statement) => Some(compiler.statement(statement)),
            _ => None,
        });
        Self { loads: loads.collect(), subject, parameters, slots, span }
    }

    pub fn is_condition(&self) -> bool {
        matches!(self.subject, Subject::Matches(..))
    }
}

impl Agent {
    /// The value, or a list of at most `most` matches. Objects are given with their fields, and those that the fields hold
    /// by name or key.
    pub fn take_reading(&mut self, reading: &Reading, arguments: &[Datum], most: usize) -> Result<Datum, Error> {
        let described = |m: &Machine, value| m.datum(value, true).or_else(|problem| fault(reading.span, problem));
        self.attempt(|Agent { m, .. }, k| {
            let decoded = arguments.iter().zip(&reading.parameters).map(|(datum, ty)| m.decode(k, datum, ty));
            let frame = decoded.collect::<Result<Vec<_>, _>>().or_else(|problem| fault(reading.span, problem))?;
            m.rounds = 0;
            m.in_frame(&frame, reading.slots, |m| {
                reading.loads.iter().try_for_each(|load| load(m).map(drop))?;
                match &reading.subject {
                    Subject::Value(value) => value.get(m).and_then(|value| described(m, value)),
                    Subject::Matches(query, columns) => {
                        let mut rows = Vec::new();
                        query.in_order(m, &mut |m| {
                            m.require_length(rows.len() + 1, reading.span)?;
                            let row =
                                columns.iter().map(|(name, slot)| Ok((name.clone(), described(m, m.slot(*slot))?)));
                            rows.push(Datum::Fields(row.collect::<crate::error::Fallible<_>>()?));
                            Ok(rows.len() >= most)
                        })?;
                        Ok(Datum::List(rows.into()))
                    }
                }
            })
        })
    }
}

impl Machine {
    /// If it `opens` objects, they are given with their fields.
    pub(crate) fn datum(&self, value: Value, opens: bool) -> Result<Datum, String> {
        Copier { m: self, left: self.limits.length.saturating_mul(10) }.copy(value, opens, 0)
    }
}

/// Shared parts can make a small value endless, so it counts what it copies.
struct Copier<'a> {
    m: &'a Machine,
    left: usize,
}

impl<'a> Copier<'a> {
    fn copy(&mut self, value: Value, opens: bool, depth: u32) -> Result<Datum, String> {
        let m = self.m;
        let size = 10 + if value.kind == Kind::Text { m.heap.text(value).len() } else { 0 };
        self.left = self.left.checked_sub(size).ok_or("this value is too large to hand to the host")?;
        if depth > DEEPEST {
            return Err(format!("this value nests more than {DEEPEST} deep, too deep to hand to the host"));
        }
        Ok(match value.kind {
            Kind::None | Kind::Unset => Datum::Null,
            Kind::Bool => Datum::Bool(value.is_true()),
            Kind::Int => Datum::Int(value.as_int()),
            Kind::Whole | Kind::Real => Datum::Number(value.as_number()),
            Kind::Time => Datum::Time(value.as_int()),
            Kind::Text => Datum::Text((**m.heap.text(value)).into()),
            Kind::List => Datum::List(
                m.heap.list(value).iter().map(|item| self.copy(*item, opens, depth + 1)).collect::<Result<_, _>>()?,
            ),
            Kind::Record => self.fields(Vec::new(), m.record(value).1, depth)?,
            Kind::Object if opens => {
                let (object, text) = (value.as_object(), |text: &str| Datum::Text(text.into()));
                let mut labels = vec![("concept".into(), text(&m.knowledge.program[m.board.store.class(object)].name))];
                if m.knowledge.named(object).is_some() || m.is_agent(object) {
                    labels.push((NAME.into(), text(&m.show(value))));
                }
                self.fields(labels, m.members(object), depth)?
            }
            Kind::Object => match m.identifying_key(value.as_object()) {
                Some(key) => self.copy(key, false, depth + 1)?,
                None => Datum::Text(m.show(value).into()),
            },
        })
    }

    fn fields(
        &mut self,
        mut fields: Vec<(CompactString, Datum)>,
        members: impl Iterator<Item = (&'a Member, Value)>,
        depth: u32,
    ) -> Result<Datum, String> {
        for (member, value) in members {
            fields.push((member.name.clone(), self.copy(value, false, depth + 1)?));
        }
        Ok(Datum::Fields(fields.into()))
    }
}
