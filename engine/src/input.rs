//! Records from outside: checked against the program's types, then added or emitted.

use crate::agent::Agent;
use crate::datum::Datum;
use crate::error::{Error, Interruption};
use crate::executor::Machine;
use crate::explain::{Actor, Moment};
use crate::knowledge::Knowledge;
use crate::recording::Move;
use crate::value::Value;
use compact_str::CompactString;
use opportune_lang::diagnostic::nearest;
use opportune_lang::ir::{Class, ClassId, ClassKind, Micros, Type};

/// An object to add, or an event to emit.
#[derive(Debug, Clone, Copy)]
pub struct Record<'a> {
    pub class: ClassId,
    /// Each with its place among the class's members, and none twice.
    pub fields: &'a [(u32, Datum)],
}

/// Why a record does not fit the program.
#[derive(Debug, Clone, PartialEq)]
pub struct Rejection {
    pub field: Option<String>,
    pub message: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Upcoming {
    Untimed,
    At(Micros),
    /// The next record has not arrived yet.
    Pending,
    /// The last record has been taken.
    End,
    /// There never was a stream.
    Nothing,
}

/// A stream of records. The engine never waits for one; it reports that it is starved.
pub trait Feed {
    fn is_timed(&self) -> bool;

    fn peek(&mut self) -> Upcoming;

    /// The record that [`Self::peek`] has announced.
    fn take(&mut self, moment: Moment) -> Record<'_>;
}

pub struct NoInput;

impl Feed for NoInput {
    fn is_timed(&self) -> bool {
        false
    }

    fn peek(&mut self) -> Upcoming {
        Upcoming::Nothing
    }

    fn take(&mut self, _: Moment) -> Record<'_> {
        unreachable!("no record is ever announced")
    }
}

impl Agent {
    /// Adds an object or emits an event, in a commit of its own.
    pub fn submit(&mut self, record: Record) -> Result<(), Error> {
        self.make(&self.m.knowledge.clone(), &Move::Fact(record.class, record.fields.into()))
    }

    pub(crate) fn take_fact(&mut self, k: &Knowledge, record: Record) -> Result<(), Error> {
        self.perception.settled = false;
        self.act_as(|_| Actor::Fact);
        self.take(k, record, false)?;
        self.collect_if_due(k);
        Ok(())
    }

    #[inline]
    pub(crate) fn take_input(&mut self, k: &Knowledge, record: Record, is_filtered: bool) -> Result<(), Error> {
        self.statistics.records += 1;
        self.act_as(|agent| Actor::Record(agent.statistics.records));
        self.take(k, record, is_filtered)
    }

    #[inline]
    fn take(&mut self, k: &Knowledge, Record { class: id, fields }: Record, is_filtered: bool) -> Result<(), Error> {
        let class = &k.program[id];
        let (mut offsets, mut values) = std::mem::take(&mut self.perception.fields);
        offsets.clear();
        values.clear();
        for (index, datum) in fields {
            let member = &class.members[*index as usize];
            let rejected = |message| Error::Input(Rejection { field: Some(member.name.to_string()), message });
            values.push(self.m.decode(k, datum, &member.ty).map_err(rejected)?);
            offsets.push(k.program[member.field].offset);
        }
        let span = class.span.unwrap_or_default();
        let done = match class.kind {
            ClassKind::Concept => self.m.add(id, &offsets, &values, span).map(drop),
            _ if is_filtered => self.m.create(id, &offsets, &values, span).map(|event| self.hold_back(k, event)),
            _ => self.m.emit(id, &offsets, &values, None, span),
        };
        self.perception.fields = (offsets, values);
        if let Err(interruption) = done {
            self.m.undo();
            return Err(Error::Input(Rejection {
                field: None,
                message: Interruption::into_error(*interruption).message,
            }));
        }
        self.commit(k).map_err(|error| self.error(*error))
    }
}

impl Machine {
    #[inline(always)]
    pub fn decode(&mut self, k: &Knowledge, datum: &Datum, ty: &Type) -> Result<Value, String> {
        match (ty, datum) {
            (Type::Int, Datum::Int(int)) => Ok(Value::int(*int)),
            (Type::Number, Datum::Number(number)) if number.is_finite() => Ok(Value::number(*number)),
            (Type::Text, Datum::Text(text)) => Ok(self.heap.new_text(text)),
            _ => self.decode_other(k, datum, ty),
        }
    }

    #[inline(never)]
    fn decode_other(&mut self, k: &Knowledge, datum: &Datum, ty: &Type) -> Result<Value, String> {
        let mismatch = || format!("this must be {}, but it is {}", k.program.described(ty), datum.describe());
        match (ty, datum) {
            (Type::Optional(_), Datum::Null) => Ok(Value::NONE),
            (Type::Optional(inner), _) => self.decode(k, datum, inner),
            (Type::Bool, Datum::Bool(truth)) => Ok((*truth).into()),
            (Type::Number, Datum::Int(int)) => Ok(Value::number(*int as f64)),
            // Past 2^53 a number with a point or an exponent may already have lost digits.
            (Type::Int, Datum::Number(number)) if number.fract() == 0.0 && number.abs() < 9e15 => {
                Ok(Value::int(*number as i64))
            }
            (Type::Time, _) => datum
                .seconds()
                .map(Value::time)
                .ok_or_else(|| format!("{}; write it as a number of seconds", mismatch())),
            (Type::List(element), Datum::List(items)) => {
                let values: Vec<Value> =
                    items.iter().map(|item| self.decode(k, item, element)).collect::<Result<_, _>>()?;
                self.new_list(&values, Default::default()).map_err(|error| error.into_error().message)
            }
            (Type::Record(class), Datum::Fields(fields)) => self.decode_record(k, *class, fields),
            (
                Type::Object(class),
                Datum::Bool(_) | Datum::Int(_) | Datum::Number(_) | Datum::Text(_) | Datum::Fields(_),
            ) => self.decode_reference(k, *class, datum),
            _ => Err(mismatch()),
        }
    }

    fn decode_record(
        &mut self,
        k: &Knowledge,
        class: ClassId,
        fields: &[(CompactString, Datum)],
    ) -> Result<Value, String> {
        let (mut offsets, mut values) = (Vec::new(), Vec::new());
        for member in &k.program[class].members {
            // A host's own names cannot have a `-`.
            let exact = fields.iter().find(|(name, _)| *name == member.name);
            match exact.or_else(|| fields.iter().find(|(name, _)| name.replace('_', "-") == member.name)) {
                Some((name, datum)) => {
                    values.push(
                        self.decode(k, datum, &member.ty).map_err(|problem| format!("in its `{name}`, {problem}"))?,
                    );
                    offsets.push(k.program[member.field].offset);
                }
                None if member.is_required() => {
                    return Err(format!("a `{}` needs a value for `{}`", k.program[class].name, member.name));
                }
                None => {}
            }
        }
        self.new_record(class, &offsets, &values).map_err(|error| error.into_error().message)
    }

    /// A reference is written as the object's name, or else as its single key.
    fn decode_reference(&mut self, k: &Knowledge, id: ClassId, datum: &Datum) -> Result<Value, String> {
        let name = if let Datum::Text(name) = datum { name.as_str() } else { "" };
        let named = k.objects_named(name).iter().copied().find(|object| self.is_a(*object, id));
        if let Some(object) = named {
            return Ok(object.into());
        }
        // If the class has no key, each of its subclasses may have one of its own.
        let owns_key = |class: &ClassId| {
            k.program[*class]
                .key_owner
                .is_some_and(|owner| *class == id || (owner == *class && k.program[id].key_owner.is_none()))
        };
        let mut found = None;
        for class in k.program[id].descendants.iter().copied().filter(owns_key) {
            let Some(key) = single_key(&k.program[class]) else { continue };
            if key.ty.class().is_some_and(|target| k.program.overlap(target, class)) {
                continue;
            }
            let Ok(value) = self.decode(k, datum, &key.ty) else { continue };
            let object = self
                .find_by_key(class, &[k.program[key.field].offset], &[value])
                .ok()
                .flatten()
                .filter(|object| self.is_a(*object, id));
            if object.is_some() && std::mem::replace(&mut found, object).is_some() {
                return Err(format!("more than one `{}` has {} as its key", k.program[id].name, datum.describe()));
            }
        }
        found.map(Value::from).ok_or_else(|| {
            let names = k
                .program
                .objects
                .iter()
                .filter(|named| k.program.is_a(named.class, id))
                .map(|named| named.name.as_str());
            let hint = nearest(name, names).map(|near| format!("; did you mean `{near}`?")).unwrap_or_default();
            format!("no `{}` has {} as its name or key{hint}", k.program[id].name, datum.describe())
        })
    }
}

fn single_key(class: &Class) -> Option<&opportune_lang::ir::Member> {
    let mut keys = class.keys();
    keys.next().filter(|_| keys.next().is_none())
}
