//! Section 6: when a binding is possible, and when it is spent.

use super::actions::Binding;
use super::board::{Env, Object, ObjectId, Stamp};
use super::choice::{Candidate, Origin};
use super::{Machine, Open, Outcome};
use crate::model::*;
use crate::schema::{self, Role};

/// The bindings of one action for one trigger, or of one action with `when` alone.
pub struct Source {
    terminal: usize,
    cause: Option<Cause>,
    /// `None` until the first scan, the only one that gives a trigger new bindings.
    entries: Option<Vec<Entry>>,
}

struct Cause {
    stamp: Stamp,
    env: Env,
    /// The object of `on added` or `on changed`.
    subject: Option<ObjectId>,
}

struct Entry {
    binding: Binding,
    state: State,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    /// Possible as soon as the plan that it adopted last time has ended.
    Due,
    Possible {
        since: f64,
        ready: Option<f64>,
        expires: Option<f64>,
    },
    Spent,
}

impl Source {
    fn entries(&self) -> &[Entry] {
        self.entries.as_deref().unwrap_or_default()
    }
}

impl<'p> Machine<'p> {
    pub(super) fn open_agenda(&mut self) {
        for (terminal, it) in self.terminals.iter().enumerate() {
            if it.action.on.is_empty() && !it.on_request {
                self.agenda.push(Source { terminal, cause: None, entries: None });
            }
        }
    }

    /// Offers the newest event or change to every `on` clause.
    pub(super) fn trigger(&mut self, occasion: Occasion, object: &Object, id: Option<ObjectId>) -> Outcome {
        for (terminal, it) in self.terminals.iter().enumerate() {
            for clause in &it.action.on {
                if let Trigger::On(wanted, pattern) = clause
                    && *wanted == occasion
                    && (occasion != Occasion::Changed || watches(pattern, object, self.stamp))
                    && let Some(env) = self.unify(pattern, object, id, &Env::default())?
                {
                    let subject = id.filter(|_| occasion != Occasion::Removed);
                    let cause = Some(Cause { stamp: self.stamp, env, subject });
                    self.agenda.push(Source { terminal, cause, entries: None });
                }
            }
        }
        Ok(())
    }

    pub(super) fn tick(&mut self, action: &Action) {
        let Some(terminal) = self.terminals.iter().position(|it| it.action.name == action.name) else { return };
        let pending = |source: &Source| source.entries().iter().any(|entry| entry.state != State::Spent);
        if self.agenda.iter().any(|source| source.terminal == terminal && pending(source)) {
            return self.run.seen.note("a skipped tick");
        }
        self.stamp += 1;
        let cause = Some(Cause { stamp: self.stamp, env: Env::default(), subject: None });
        self.agenda.push(Source { terminal, cause, entries: None });
    }

    /// Finds every binding afresh. The commit just made stamped its changes later than `since`.
    pub(super) fn rescan(&mut self, since: Stamp) -> Outcome {
        for mut source in std::mem::take(&mut self.agenda) {
            let mut entries = match &source.cause {
                Some(cause) => self.rescan_triggered(&source, cause)?,
                None => self.rescan_standing(&source, since)?,
            };
            for Entry { binding, state } in &mut entries {
                if *state == State::Due && (source.cause.is_some() || !self.is_running(&binding.key)) {
                    let action = self.terminals[source.terminal].action;
                    *state = State::Possible {
                        since: self.now,
                        ready: self.deadline(action.after.as_ref(), &binding.env)?,
                        expires: self.deadline(action.expires.as_ref(), &binding.env)?,
                    };
                }
            }
            if source.cause.is_none() || !entries.is_empty() {
                source.entries = Some(entries);
                self.agenda.push(source);
            }
        }
        Ok(())
    }

    fn rescan_triggered(&self, source: &Source, cause: &Cause) -> Outcome<Vec<Entry>> {
        let mut found = self.bindings(source.terminal, std::slice::from_ref(&cause.env), Some(cause.stamp))?;
        if cause.subject.is_some_and(|id| self.board[id].removed) {
            found.clear();
        }
        let Some(known) = &source.entries else {
            return Ok(found.into_iter().map(|binding| Entry { binding, state: State::Due }).collect());
        };
        let mut entries = Vec::new();
        for old in known.iter().filter(|old| old.state != State::Spent) {
            match found.iter().find(|new| new.key == old.binding.key) {
                Some(new) => entries.push(Entry { binding: new.clone(), state: old.state }),
                None => self.run.seen.note("a withdrawal"),
            }
        }
        Ok(entries)
    }

    fn rescan_standing(&self, source: &Source, since: Stamp) -> Outcome<Vec<Entry>> {
        let once = self.terminals[source.terminal].action.once;
        let mut entries = Vec::new();
        for binding in self.bindings(source.terminal, &[Env::default()], None)? {
            let Some(old) = source.entries().iter().find(|old| old.binding.key == binding.key) else {
                entries.push(Entry { binding, state: State::Due });
                continue;
            };
            let changed = |named: &(ObjectId, Name)| {
                self.board[named.0].changed_at(named.1) > since && old.binding.named.contains(named)
            };
            let touched = binding.named.iter().any(changed);
            if !touched && binding.stamp != old.binding.stamp {
                return Err(Open("a variable comes to denote a matched object, or ceases to"));
            }
            let mut state = old.state;
            match (touched, state, once) {
                (false, ..) => {}
                (_, State::Spent, true) => self.run.seen.note("`once` holding back a renewal"),
                (_, State::Spent, false) => {
                    self.run.seen.note("a renewal");
                    state = State::Due;
                }
                _ => self.run.seen.note("a new stamp"),
            }
            entries.push(Entry { binding, state });
        }
        Ok(entries)
    }

    pub(super) fn expire(&mut self) {
        for entry in self.agenda.iter_mut().flat_map(|source| source.entries.iter_mut().flatten()) {
            if matches!(entry.state, State::Possible { expires: Some(time), .. } if time <= self.now) {
                self.run.seen.note("an expiry");
                entry.state = State::Spent;
            }
        }
    }

    pub(super) fn agenda_deadlines(&self) -> impl Iterator<Item = f64> {
        let deadlines = |entry: &Entry| match entry.state {
            State::Possible { ready, expires, .. } => [ready, expires],
            _ => [None, None],
        };
        self.agenda.iter().flat_map(Source::entries).flat_map(deadlines).flatten()
    }

    /// The possible actions that no step asked for.
    pub(super) fn unrequested(&self) -> Outcome<Vec<Candidate>> {
        let mut candidates = Vec::new();
        for (place, source) in self.agenda.iter().enumerate() {
            for (index, Entry { binding, state }) in source.entries().iter().enumerate() {
                if let State::Possible { since, ready, .. } = *state {
                    let early = ready.is_some_and(|time| time > self.now);
                    candidates.push(Candidate {
                        binding: binding.clone(),
                        origin: Origin::Agenda { place, index, standing: source.cause.is_none() },
                        rating: self.rating(binding, self.now - since)?,
                        waited: self.now - since,
                        waiting: early || !self.needs_hold(source.terminal, &binding.env)?,
                    });
                }
            }
        }
        Ok(candidates)
    }

    pub(super) fn mark_spent(&mut self, place: usize, index: usize) {
        if let Some(entries) = &mut self.agenda[place].entries {
            entries[index].state = State::Spent;
        }
    }
}

/// Whether the change with this stamp is to a field that `on changed` watches.
fn watches(pattern: &Pattern, object: &Object, stamp: Stamp) -> bool {
    let keys = schema::fields_with(pattern.class, Role::Key);
    let mut named: Vec<Name> = pattern.fields.iter().map(|(name, _)| *name).collect();
    named.retain(|name| keys.iter().all(|key| key.name != *name));
    named.is_empty() || named.iter().any(|name| object.changed_at(name) == stamp)
}
