//! From a line to a letter. Compiled code trusts the types of its values, so all is checked here.

use super::super::hosting::{BIRTHS_A_LIFE, Hosting, REQUESTS_A_LIFE};
use super::{Body, Fields, Form, Incoming, Introduction, Recipient, To, cells};
use crate::agent::Agent;
use crate::knowledge::Knowledge;
use crate::society::{AgentId, Card, Content, ID_CELL, Parcel, Society};
use crate::trace::clipped;
use crate::value::{Kind, Value};
use opportune_lang::ir::{ClassId, ObjectId, Type};
use serde_json::Value as Json;
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

type Checked<T> = Result<T, String>;

struct Reader<'a> {
    k: &'a Knowledge,
    society: &'a Society,
    hosting: &'a Hosting,
    main: &'a Agent,
    agents: HashMap<String, Arc<Card>>,
    classes: BTreeMap<AgentId, ClassId>,
}

pub fn read(k: &Knowledge, society: &mut Society, main: &Agent, form: Form) -> Checked<Incoming> {
    let hosting = society.hosting.as_ref().ok_or("all agents live in this process")?;
    let mut reader = Reader { k, society, hosting, main, agents: HashMap::new(), classes: BTreeMap::new() };
    form.agents.iter().try_for_each(|agent| reader.meet(agent).map_err(|problem| within(&agent.name, &problem)))?;
    let (from, to) = (reader.agent(&form.from)?, reader.recipient(&form.to)?);
    if let Some(home) = to.home() {
        if !hosting.share.homes.contains(&home) {
            return Err(format!("it is for {}, which is not hosted here", shown(&k.program[home].name)));
        } else if hosting.hosts(from.id) {
            return Err(format!("it is from {}, which is hosted here", shown(&from.name)));
        }
    }
    let content = reader.content(&from, &to, &form.content)?;
    let classes = reader.classes;
    society.hosting.iter_mut().for_each(|hosting| hosting.classes.extend(&classes));
    Ok(Incoming { from, to, content })
}

fn shown(name: &str) -> String {
    format!("`{}`", clipped(name, 60))
}

fn within(name: &str, problem: &str) -> String {
    clipped(&format!("in {}, {problem}", shown(name)), 400)
}

impl Reader<'_> {
    fn class(&self, name: &str, noun: &str, test: impl Fn(&opportune_lang::ir::Class) -> bool) -> Checked<ClassId> {
        let class = self.k.catalogue().classes.find(name).map(ClassId).filter(|class| test(&self.k.program[*class]));
        class.ok_or_else(|| format!("there is no {noun} {}", shown(name)))
    }

    fn shared(&self, name: &str) -> Checked<ObjectId> {
        let object =
            self.k.catalogue().objects.find(name).map(ObjectId).filter(|object| self.k.program[*object].shared);
        object.ok_or_else(|| format!("there is no agent or shared object {}", shown(name)))
    }

    fn declared(&self, name: &str) -> Checked<&Arc<Card>> {
        let card = self.shared(name).ok().and_then(|object| self.k.cards.get(&AgentId::declared(object)));
        card.ok_or_else(|| format!("there is no agent {}", shown(name)))
    }

    fn agent(&self, name: &str) -> Checked<Arc<Card>> {
        self.agents.get(name).map_or_else(|| self.declared(name), Ok).cloned()
    }

    fn meet(&mut self, agent: &Introduction) -> Checked<()> {
        let class = self.class(&agent.class, "class of agents", |class| class.is_agent)?;
        let id = self.declared(&agent.home)?.id.descendant(agent.number).ok_or("no added agent has this number")?;
        let is_own = self.hosting.hosts(id) && agent.number / BIRTHS_A_LIFE == self.hosting.share.life;
        match self.hosting.classes.get(&id).or(self.classes.get(&id)) {
            Some(known) if *known != class => {
                return Err(format!("the class must be `{}`", self.k.program[*known].name));
            }
            None if is_own => return Err("no other process was told of such an agent".into()),
            _ => self.classes.insert(id, class),
        };
        let mut cells = self.fields(class, &agent.fields)?;
        cells[ID_CELL as usize] = Parcel::Plain(Value::int(id.0 as i64));
        let name = agent.name.split(':').next().unwrap_or_default().into();
        self.agents.insert(agent.name.clone(), Arc::new(Card { id, class, name, cells: cells.into() }));
        Ok(())
    }

    fn recipient(&self, to: &To) -> Checked<Recipient> {
        Ok(match to {
            To::Agent(name) => Recipient::One(self.agent(name)?),
            To::Sender(name) => Recipient::Sender(self.agent(name)?),
            To::Every { class, home } => Recipient::Every(
                self.class(class, "class of agents", |class| class.is_agent)?,
                self.declared(home)?.id.ancestor(),
            ),
            To::Process => Recipient::Process,
        })
    }

    fn content(&self, from: &Arc<Card>, to: &Recipient, body: &Body) -> Checked<Content> {
        // A number of an earlier life comes out as one that no step waits for.
        let own = |number: &u64| number.wrapping_sub(self.hosting.share.life * REQUESTS_A_LIFE);
        Ok(match (body, to) {
            (Body::Message { event, fields }, Recipient::One(_) | Recipient::Sender(_) | Recipient::Every(..)) => {
                let class = self.class(event, "event", |class| class.is_event())?;
                Content::Message(class, self.fields(class, fields).map_err(|problem| within(event, &problem))?.into())
            }
            (Body::Request { number, site, values }, Recipient::One(server)) => {
                self.request(from, server, *number, *site, values)?
            }
            (Body::Request { number, site, values }, Recipient::Sender(client)) => {
                self.result_type(client, from, own(number))?;
                self.request(client, from, own(number), *site, values)?
            }
            (Body::Done { number, results }, Recipient::One(client)) => {
                let wanted = self.result_type(client, from, own(number))?;
                let result = wanted.map(|wanted| self.values(results, wanted)).transpose()?;
                Content::Reply { number: own(number), result: Ok(result.and_then(|mut result| result.pop())) }
            }
            (Body::Failed { number, reason }, Recipient::One(client)) => {
                self.result_type(client, from, own(number))?;
                Content::Reply { number: own(number), result: Err(reason.clone()) }
            }
            (Body::Withdrawal { number }, Recipient::One(_)) => Content::Withdrawal { number: *number },
            (Body::Removal, Recipient::One(_)) => Content::End,
            (Body::Update { object: name, fields }, Recipient::Every(..) | Recipient::Process) => {
                let object = self.shared(name)?;
                let class = self.k.program[object].class;
                if fields.is_some() && self.k.program[class].is_agent {
                    return Err("an agent's fields never change".into());
                }
                let cells = fields.as_ref().map(|fields| self.fields(class, fields)).transpose();
                let cells = cells.map_err(|problem| within(name, &problem))?.map(Arc::from);
                Content::Update(self.k.layout.objects[object.index()], cells)
            }
            _ => return Err("such a letter cannot have this address".into()),
        })
    }

    fn request(
        &self,
        client: &Arc<Card>,
        server: &Card,
        number: u64,
        site: usize,
        values: &[Json],
    ) -> Checked<Content> {
        let (program, catalogue) = (&self.k.program, self.k.catalogue());
        let contract =
            catalogue.contracts.get(&site).ok_or_else(|| format!("there is no `do ... by` number {site}"))?;
        if !program.is_a(server.class, contract.server) {
            return Err(format!("this `do ... by` cannot ask {}", shown(&server.name)));
        }
        let values =
            [Parcel::Agent(client.clone())].into_iter().chain(self.values(values, &contract.values)?).collect();
        Ok(Content::Request { number, lane: catalogue.first_lane + site as u32, values })
    }

    /// The type of the result that the client takes, if any. `None` if it has stopped waiting.
    fn result_type(&self, client: &Card, server: &Card, number: u64) -> Checked<Option<&[Type]>> {
        let seated = self.society.seats.get(&client.id).map(|seat| &self.society.members[*seat]);
        let waiting = seated.and_then(|member| member.agent.as_deref().unwrap_or(self.main).asked(self.k, number));
        let Some((asked, lane)) = waiting else { return Ok(None) };
        if asked != server.id {
            return Err(format!("{} answers what another agent was asked", shown(&server.name)));
        }
        let catalogue = self.k.catalogue();
        Ok(Some(catalogue.contracts[&((lane - catalogue.first_lane) as usize)].result.as_slice()))
    }

    fn values(&self, values: &[Json], types: &[Type]) -> Checked<Vec<Parcel>> {
        if values.len() != types.len() {
            return Err(format!("the number of values must be {}, but it is {}", types.len(), values.len()));
        }
        values.iter().zip(types).map(|(value, ty)| self.value(value, ty)).collect()
    }

    fn fields(&self, class: ClassId, fields: &Fields) -> Checked<Vec<Parcel>> {
        let (program, mut used) = (&self.k.program, 0);
        let mut parcels = vec![Parcel::Plain(Value::NONE); program[class].size as usize];
        for (offset, name, member) in cells(program, &program[class]) {
            let value = fields.get(&name).ok_or_else(|| format!("`{name}` is missing"))?;
            parcels[offset] = self.value(value, &member.ty).map_err(|problem| within(&name, &problem))?;
            used += 1;
        }
        if used < fields.len() {
            let is_unknown = |name: &&String| cells(program, &program[class]).all(|(_, own, _)| own != **name);
            return Err(format!("there is no field {}", shown(fields.keys().find(is_unknown).map_or("", |name| name))));
        }
        Ok(parcels)
    }

    fn value(&self, json: &Json, ty: &Type) -> Checked<Parcel> {
        let program = &self.k.program;
        let misfit = || format!("this must be {}, but it is {}", program.described(ty), shown(&json.to_string()));
        let too_long = |error: Box<crate::error::Interruption>| error.into_error().message;
        let plain = |value: Option<Value>| value.map(Parcel::Plain).ok_or_else(misfit);
        match (ty, json) {
            (Type::Optional(_), Json::Null) => Ok(Parcel::Plain(Value::NONE)),
            (Type::Optional(inner), _) => self.value(json, inner),
            (Type::Int, _) => plain(json.as_i64().map(Value::int)),
            (Type::Time, _) => plain(json.as_i64().map(Value::time)),
            (Type::Number, _) => plain(json.as_f64().map(Value::number)),
            (Type::Bool, _) => plain(json.as_bool().map(Value::from)),
            (Type::Text, Json::String(text)) => {
                self.main.m.require_text_length(text.len(), Default::default()).map_err(too_long)?;
                Ok(Parcel::Text(text.as_str().into()))
            }
            (Type::List(element), Json::Array(items)) => {
                self.main.m.require_length(items.len(), Default::default()).map_err(too_long)?;
                Ok(Parcel::Row(Kind::List, items.iter().map(|item| self.value(item, element)).collect::<Checked<_>>()?))
            }
            (Type::Record(class), Json::Object(fields)) => {
                let tag = Parcel::Plain(Value::int(class.0.into()));
                Ok(Parcel::Row(Kind::Record, [tag].into_iter().chain(self.fields(*class, fields)?).collect()))
            }
            (Type::Object(_) | Type::AnyObject, Json::String(name)) => {
                let (class, parcel) = match self.agents.get(name) {
                    Some(card) => (card.class, Parcel::Agent(card.clone())),
                    None => {
                        let object = self.shared(name)?;
                        (program[object].class, Parcel::Plain(self.k.layout.objects[object.index()].into()))
                    }
                };
                if program.assignable(&Type::Object(class), ty) { Ok(parcel) } else { Err(misfit()) }
            }
            _ => Err(misfit()),
        }
    }
}
