//! Section 6: inherited clauses, and the bindings of an action.

use super::board::{Env, ObjectId, Stamp, Value};
use super::conditions::Match;
use super::{Machine, Open, Outcome};
use crate::model::*;

/// A terminal action with the clauses that it inherits.
pub struct Terminal<'p> {
    pub action: &'p Action,
    pub classes: Vec<Name>,
    pub when: Vec<&'p Expr>,
    pub needs: Vec<&'p Expr>,
    pub priorities: Vec<&'p Expr>,
    pub on_request: bool,
}

impl<'p> Terminal<'p> {
    pub fn all(program: &'p Program) -> Vec<Self> {
        let terminals = program.actions.iter().filter(|action| !matches!(action.body, Body::Class));
        terminals.map(|action| Self::new(action, &program.lineage(action.name))).collect()
    }

    fn new(action: &'p Action, lineage: &[&'p Action]) -> Self {
        let when: Vec<&Expr> = lineage.iter().flat_map(|it| &it.when).collect();
        let on = lineage.iter().flat_map(|it| &it.on).next_back();
        Terminal {
            action,
            classes: lineage.iter().map(|it| it.name).collect(),
            needs: lineage.iter().flat_map(|it| &it.needs).collect(),
            priorities: lineage.iter().flat_map(|it| &it.priority).collect(),
            on_request: on.map_or(when.is_empty(), |on| matches!(on, Trigger::Request)),
            when,
        }
    }
}

/// What tells one binding from another of the same trigger.
#[derive(Clone, PartialEq)]
pub struct Key {
    /// The terminal's place in the order of declaration.
    pub terminal: usize,
    objects: Vec<ObjectId>,
    elements: Vec<Value>,
    params: Vec<Value>,
}

#[derive(Clone)]
pub struct Binding {
    pub key: Key,
    pub env: Env,
    /// Its place among the matches of its `when`.
    pub order: usize,
    pub stamp: Stamp,
    /// The fields that its `when` names on its matched objects.
    pub named: Vec<(ObjectId, Name)>,
}

impl<'p> Machine<'p> {
    /// The bindings that extend any of `envs`. Without a trigger's stamp, they work out their own.
    pub(super) fn bindings(&self, terminal: usize, envs: &[Env], trigger: Option<Stamp>) -> Outcome<Vec<Binding>> {
        let Terminal { action, when, .. } = &self.terminals[terminal];
        let mut bindings: Vec<Binding> = Vec::new();
        for env in envs {
            for found in self.matches(when.iter().copied(), env)? {
                let Some(params) = self.arguments(action, &found.env)? else { continue };
                let objects = found.objects.iter().map(|(id, _)| *id).collect();
                let key = Key { terminal, objects, elements: found.elements.clone(), params };
                if bindings.iter().any(|known| known.key == key) {
                    continue;
                }
                let (stamp, named) = match trigger {
                    Some(stamp) => (stamp, Vec::new()),
                    None => self.naming(when, &found)?,
                };
                bindings.push(Binding { key, env: found.env, order: bindings.len(), stamp, named });
                if bindings.len() > 300 {
                    return Err(Open::TOO_BIG);
                }
            }
        }
        Ok(bindings)
    }

    /// The values of the parameters, unless one is outside its class.
    fn arguments(&self, action: &Action, env: &Env) -> Outcome<Option<Vec<Value>>> {
        let mut values = Vec::new();
        for param in &action.params {
            match env.get(Var::Param(param.name)).ok_or(Open::INVALID)? {
                Value::Object(id) if !self.board[*id].is(param.class) => return Ok(None),
                value => values.push(value.clone()),
            }
        }
        Ok(Some(values))
    }

    /// The stamp of a match of a `when` alone, and the fields that it names.
    fn naming(&self, when: &[&'p Expr], found: &Match<'p>) -> Outcome<(Stamp, Vec<(ObjectId, Name)>)> {
        let mut reads = Vec::new();
        for part in when {
            part.walk(&mut |expr| {
                if let Expr::Field(owner, field) = expr {
                    reads.push((&**owner, *field));
                }
            });
        }
        let mut matched: Vec<ObjectId> = found.objects.iter().map(|(id, _)| *id).collect();
        let mut named = Vec::new();
        for (id, pattern) in &found.objects {
            named.extend(pattern.fields.iter().map(|(field, _)| (*id, *field)));
        }
        for (owner, field) in reads {
            match owner {
                Expr::Named(name) => {
                    let id = self.named(name)?;
                    matched.extend(found.objects.is_empty().then_some(id));
                    named.push((id, field));
                }
                // A variable bound under `not` or in an aggregate is gone by now, and denotes nothing.
                Expr::Var(var) if let Some(Value::Object(id)) = found.env.get(*var) => named.push((*id, field)),
                _ => {}
            }
        }
        named.retain(|(id, _)| matched.contains(id));
        let created = matched.iter().map(|id| self.board[*id].stamp);
        let changed = named.iter().map(|(id, field)| self.board[*id].changed_at(field));
        Ok((created.chain(changed).max().unwrap_or(0), named))
    }

    pub(super) fn needs_hold(&self, terminal: usize, env: &Env) -> Outcome<bool> {
        Ok(!self.matches(self.terminals[terminal].needs.iter().copied(), env)?.is_empty())
    }
}
