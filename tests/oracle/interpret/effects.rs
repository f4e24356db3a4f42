//! Section 6: statements, and what committing or undoing them does.

use super::board::{Env, Fields, Object, ObjectId, Value};
use super::timers::Alarm;
use super::tree::{Code, Node};
use super::{Machine, Open, Outcome};
use crate::model::*;
use crate::schema::{self, Role};

/// One entry in the log of an effect that has not been committed.
pub enum Touch {
    /// With what the object was before, unless it is new.
    Object(ObjectId, Option<Object>),
    Event(Object),
}

/// The text of a `fail`, if there was one.
pub type Failure = Option<Name>;

impl<'p> Machine<'p> {
    /// Runs statements as one effect.
    pub(super) fn perform(&mut self, body: &'p [Stmt], env: &Env) -> Outcome<Failure> {
        let saved = (self.timers.clone(), self.leases.clone(), self.roots.clone(), self.halted);
        let (objects, nodes, lines) = (self.board.len(), self.nodes.len(), self.run.printed.len());
        let failure = self.execute_all(body, env)?;
        if failure.is_some() {
            for touch in std::mem::take(&mut self.log) {
                if let Touch::Object(id, Some(before)) = touch {
                    self.board[id] = before;
                    self.run.seen.note("a change undone");
                }
            }
            self.board.truncate(objects);
            self.nodes.truncate(nodes);
            self.run.printed.truncate(lines);
            (self.timers, self.leases, self.roots, self.halted) = saved;
        }
        self.commit()?;
        Ok(failure)
    }

    fn execute_all(&mut self, body: &'p [Stmt], env: &Env) -> Outcome<Failure> {
        for statement in body {
            if let Some(reason) = self.execute(statement, env)? {
                return Ok(Some(reason));
            }
        }
        Ok(None)
    }

    fn execute(&mut self, statement: &'p Stmt, env: &Env) -> Outcome<Failure> {
        match statement {
            Stmt::Print(label, values) => {
                let mut line = label.to_string();
                for value in values {
                    line = format!("{line} {}", self.eval(value, env)?.printed()?);
                }
                self.run.printed.push(line);
            }
            Stmt::Add { instance, lasting, until } => {
                let deadline = self.deadline(lasting.as_ref(), env)?;
                let id = self.add(instance, env)?;
                if lasting.is_some() || until.is_some() {
                    self.lease(id, deadline, until.as_ref(), env);
                }
            }
            Stmt::Set(object, field, value) => {
                self.set(self.eval(object, env)?.object()?, field, self.eval(value, env)?)?;
            }
            Stmt::Remove(object) | Stmt::Stop(object) => self.remove(self.eval(object, env)?.object()?),
            Stmt::Emit(instance, after) => {
                let event = self.build(instance, env)?;
                match self.deadline(after.as_ref(), env)? {
                    Some(time) => self.timers.push((time, Alarm::Emit(event))),
                    None => self.log.push(Touch::Event(event)),
                }
            }
            Stmt::If(test, then, other) => {
                return match self.matches([test], env)?.first() {
                    Some(found) => self.execute_all(then, &found.env),
                    None => self.execute_all(other, env),
                };
            }
            Stmt::For(each, body) => {
                for found in self.matches([each], env)? {
                    if found.objects.iter().all(|(id, _)| !self.board[*id].removed)
                        && let Some(reason) = self.execute_all(body, &found.env)?
                    {
                        return Ok(Some(reason));
                    }
                }
            }
            Stmt::Start(sentence) => self.start(sentence, env)?,
            Stmt::Fail(reason) => return Ok(Some(reason)),
            Stmt::Halt => self.halted = true,
        }
        Ok(None)
    }

    pub(super) fn build(&self, instance: &'p Instance, env: &Env) -> Outcome<Object> {
        let mut fields = Fields::default();
        for field in schema::fields(instance.class) {
            let given = instance.fields.iter().find(|(name, _)| *name == field.name).map(|(_, value)| value);
            fields.set(field.name, self.eval(given.or(field.default.as_ref()).ok_or(Open::INVALID)?, env)?);
        }
        Ok(Object { classes: schema::lineage(instance.class), fields, ..Object::default() })
    }

    pub(super) fn add(&mut self, instance: &'p Instance, env: &Env) -> Outcome<ObjectId> {
        let new = self.build(instance, env)?;
        let keys = schema::fields_with(instance.class, Role::Key);
        let same_key = |old: &Object| {
            !old.removed
                && old.classes.last() == new.classes.last()
                && keys.iter().all(|key| old.fields.get(key.name) == new.fields.get(key.name))
        };
        let Some(id) = self.board.iter().position(same_key).filter(|_| !keys.is_empty()) else {
            return Ok(self.create(new));
        };
        if self.board[id].classes != new.classes {
            return Err(Open::INVALID);
        }
        self.run.seen.note("an upsert");
        for (name, value) in new.fields.0 {
            if instance.fields.iter().any(|(given, _)| *given == name) {
                self.set(id, name, value)?;
            }
        }
        Ok(id)
    }

    pub(super) fn create(&mut self, object: Object) -> ObjectId {
        self.board.push(object);
        let id = self.board.len() - 1;
        self.log.push(Touch::Object(id, None));
        id
    }

    fn set(&mut self, id: ObjectId, field: Name, value: Value) -> Outcome {
        if self.board[id].removed {
            return Err(Open("a removed object is set, which is a run-time error"));
        }
        if self.board[id].fields.get(field) != Some(&value) {
            self.touch(id).fields.set(field, value);
        }
        Ok(())
    }

    pub(super) fn remove(&mut self, id: ObjectId) {
        if !self.board[id].removed {
            self.touch(id).removed = true;
            self.end_lease(id);
        }
    }

    fn touch(&mut self, id: ObjectId) -> &mut Object {
        if !self.log.iter().any(|touch| matches!(touch, Touch::Object(known, _) if *known == id)) {
            self.log.push(Touch::Object(id, Some(self.board[id].clone())));
        }
        &mut self.board[id]
    }

    pub(super) fn announce(&mut self, class: Name, fields: Fields) -> Outcome {
        self.log.push(Touch::Event(Object { classes: vec![class], fields, ..Object::default() }));
        self.commit()
    }

    /// Stamps the net result of the log, triggers what it triggers and rescans everything.
    pub(super) fn commit(&mut self) -> Outcome {
        self.moved = true;
        let since = self.stamp;
        for touch in std::mem::take(&mut self.log) {
            self.stamp += 1;
            match touch {
                Touch::Event(mut event) => {
                    event.stamp = self.stamp;
                    self.trigger(Occasion::Event, &event, None)?;
                    self.events.push(event);
                }
                Touch::Object(id, before) => {
                    if let Some(occasion) = net_change(&mut self.board[id], before, self.stamp) {
                        self.trigger(occasion, &self.board[id].clone(), Some(id))?;
                    }
                }
            }
        }
        self.rescan(since)?;
        let is_new = |node: &Node| node.decision.is_some_and(|id| self.board[id].stamp > since);
        self.forgive(self.nodes.iter().rposition(|node| matches!(node.code, Code::Plan(_)) && is_new(node)))
    }
}

/// Stamps what is different about an object, and says what kind of change that is.
fn net_change(object: &mut Object, before: Option<Object>, stamp: u64) -> Option<Occasion> {
    let Some(before) = before else {
        object.stamp = stamp;
        return (!object.removed).then_some(Occasion::Added);
    };
    for (name, value) in &object.fields.0 {
        if before.fields.get(name) != Some(value) {
            object.changes.set(name, stamp);
        }
    }
    match object.removed {
        true => Some(Occasion::Removed),
        false => (object.fields != before.fields).then_some(Occasion::Changed),
    }
}
