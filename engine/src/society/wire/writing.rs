//! From a letter to its line.

use super::super::hosting::{Hosting, REQUESTS_A_LIFE};
use super::{Body, Fields, Form, Introduction, Recipient, To, WIRE_VERSION, cells};
use crate::error::{Fallible, fault};
use crate::knowledge::Knowledge;
use crate::society::{AgentId, Card, Content, Parcel};
use crate::value::{Kind, Object, Value};
use foldhash::HashSet;
use opportune_lang::Span;
use opportune_lang::ir::ClassId;
use serde_json::Value as Json;
use std::sync::Arc;

/// How deep lists and records may nest. The reader of JSON stops at 128 levels, the letter's own included.
const DEEPEST: u32 = 100;

struct Writer<'a> {
    k: &'a Knowledge,
    hosting: &'a mut Hosting,
    agents: Vec<Introduction>,
    introduced: HashSet<AgentId>,
    /// Where an error is shown.
    span: Span,
}

pub fn write(
    k: &Knowledge,
    hosting: &mut Hosting,
    from: &Arc<Card>,
    to: Recipient,
    content: &Content,
) -> Fallible<String> {
    let class = if let Content::Message(class, _) = content { *class } else { from.class };
    let (catalogue, span) = (k.catalogue(), k.program[class].span.unwrap_or_default());
    // A request that goes back has its client's number already.
    let first = if let Recipient::Sender(_) = to { 0 } else { hosting.share.life * REQUESTS_A_LIFE };
    let mut writer = Writer { k, hosting, agents: Vec::new(), introduced: HashSet::default(), span };
    let to = match to {
        Recipient::One(card) => To::Agent(writer.agent(&card)?),
        Recipient::Sender(card) => To::Sender(writer.agent(&card)?),
        Recipient::Every(class, home) => {
            To::Every { class: catalogue.classes.of(class.index()), home: catalogue.name(home) }
        }
        Recipient::Process => To::Process,
    };
    let content = match content {
        Content::Message(class, cells) => {
            Body::Message { event: catalogue.classes.of(class.index()), fields: writer.fields(*class, cells, 0)? }
        }
        // The first value is the client.
        Content::Request { number, lane, values } => Body::Request {
            number: first + number,
            site: (lane - catalogue.first_lane) as usize,
            values: writer.values(&values[1..], 0)?,
        },
        Content::Reply { number, result: Ok(result) } => {
            Body::Done { number: *number, results: writer.values(result.as_slice(), 0)? }
        }
        Content::Reply { number, result: Err(reason) } => Body::Failed { number: *number, reason: reason.clone() },
        Content::Withdrawal { number } => Body::Withdrawal { number: first + number },
        Content::End => Body::Removal,
        Content::Update(object, cells) => {
            let fields =
                k.named(*object).zip(cells.as_ref()).map(|(named, cells)| writer.fields(named.class, cells, 0));
            Body::Update { object: writer.object(*object), fields: fields.transpose()? }
        }
        Content::Begin | Content::Ended(_) => unreachable!("an agent lives where its maker does"),
    };
    let form = Form { version: WIRE_VERSION, from: writer.agent(from)?, to, content, agents: writer.agents };
    serde_json::to_string(&form).or_else(|error| fault(span, error.to_string()))
}

impl Writer<'_> {
    fn agent(&mut self, card: &Card) -> Fallible<String> {
        let (catalogue, home) = (self.k.catalogue(), card.id.ancestor());
        if card.id.is_declared() {
            return Ok(catalogue.name(home));
        }
        // Two homes may share a name, and then so do the agents that they add.
        let name = match catalogue.name(home).split_once(':') {
            Some((_, index)) => format!("{}:{index}", card.name),
            None => card.name.to_string(),
        };
        if self.introduced.insert(card.id) {
            self.hosting.classes.insert(card.id, card.class);
            let fields = opportune_lang::with_stack(|| self.fields(card.class, &card.cells, 0))?;
            let (class, number) = (catalogue.classes.of(card.class.index()), card.id.number());
            self.agents.push(Introduction { name: name.clone(), class, home: catalogue.name(home), number, fields });
        }
        Ok(name)
    }

    /// Only shared objects are ever packed.
    fn object(&self, object: Object) -> String {
        self.k.layout.objects.binary_search(&object).map_or(String::new(), |index| self.k.catalogue().objects.of(index))
    }

    fn fields(&mut self, class: ClassId, parcels: &[Parcel], depth: u32) -> Fallible<Fields> {
        let program = &self.k.program;
        cells(program, &program[class])
            .map(|(offset, name, _)| Ok((name, self.value(&parcels[offset], depth)?)))
            .collect()
    }

    fn values(&mut self, parcels: &[Parcel], depth: u32) -> Fallible<Vec<Json>> {
        parcels.iter().map(|parcel| self.value(parcel, depth)).collect()
    }

    fn value(&mut self, parcel: &Parcel, depth: u32) -> Fallible<Json> {
        Ok(match parcel {
            Parcel::Plain(value) => self.plain(*value),
            Parcel::Text(text) => (**text).into(),
            Parcel::Agent(card) => self.agent(card)?.into(),
            Parcel::Row(..) if depth >= DEEPEST => {
                return fault(
                    self.span,
                    format!("a value that nests more than {DEEPEST} deep cannot pass to another process"),
                );
            }
            Parcel::Row(Kind::Record, parcels) if let [Parcel::Plain(class), cells @ ..] = &parcels[..] => {
                self.fields(ClassId(class.bits as u32), cells, depth + 1)?.into()
            }
            Parcel::Row(_, parcels) => self.values(parcels, depth + 1)?.into(),
        })
    }

    fn plain(&self, value: Value) -> Json {
        match value.kind {
            Kind::Int | Kind::Time => value.as_int().into(),
            Kind::Whole | Kind::Real => value.as_number().into(),
            Kind::Bool => value.is_true().into(),
            Kind::Object => self.object(value.as_object()).into(),
            _ => Json::Null,
        }
    }
}
