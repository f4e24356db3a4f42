//! Section 9: perceiving, and what moves the clock.

use super::board::{Env, Object, ObjectId};
use super::effects::Touch;
use super::{Machine, Outcome};
use crate::model::*;
use crate::schema;

/// A timer that does something. Those that only end a wait are deadlines kept by their owners.
#[derive(Clone)]
pub enum Alarm<'p> {
    Emit(Object),
    Remove(ObjectId),
    Tick(&'p Action, f64),
}

/// The `until` of an object.
#[derive(Clone)]
pub struct Lease<'p> {
    object: ObjectId,
    until: &'p Expr,
    env: Env,
}

impl<'p> Machine<'p> {
    pub(super) fn lease(&mut self, object: ObjectId, deadline: Option<f64>, until: Option<&'p Expr>, env: &Env) {
        self.end_lease(object);
        self.timers.extend(deadline.map(|time| (time, Alarm::Remove(object))));
        self.leases.extend(until.map(|until| Lease { object, until, env: env.clone() }));
        self.leases.sort_by_key(|lease| lease.object);
    }

    pub(super) fn end_lease(&mut self, object: ObjectId) {
        self.timers.retain(|(_, alarm)| !matches!(alarm, Alarm::Remove(id) if *id == object));
        self.leases.retain(|lease| lease.object != object);
    }

    pub(super) fn perceive(&mut self) -> Outcome {
        while let Some(object) = self.oldest_lapsed()? {
            self.run.seen.note("an object's `until`");
            self.remove(object);
            self.commit()?;
        }
        self.expire();
        self.busy.take_if(|busy| busy.until <= self.now);
        // The clock stops at every timer, so those that are due are all of one time.
        while let Some(index) = self.timers.iter().position(|(time, _)| *time <= self.now) {
            match self.timers.remove(index).1 {
                Alarm::Emit(event) => self.log.push(Touch::Event(event)),
                Alarm::Remove(object) => {
                    self.run.seen.note("an object's `lasting`");
                    self.remove(object);
                }
                Alarm::Tick(action, period) => {
                    self.timers.push((self.now + period, Alarm::Tick(action, period)));
                    self.tick(action);
                }
            }
            self.commit()?;
        }
        while self.next_record_time().is_some_and(|time| 0.0 < time && time <= self.now) {
            self.take_record()?;
        }
        Ok(())
    }

    fn oldest_lapsed(&self) -> Outcome<Option<ObjectId>> {
        for lease in &self.leases {
            if self.holds(lease.until, &lease.env)? {
                return Ok(Some(lease.object));
            }
        }
        Ok(None)
    }

    pub(super) fn next_record_time(&self) -> Option<f64> {
        self.input.first()?.at
    }

    pub(super) fn take_record(&mut self) -> Outcome {
        let Some(record) = self.input.split_off_first() else { return Ok(()) };
        self.run.seen.note(if record.at.is_some() { "a timed record" } else { "an untimed record" });
        self.load_record(record)
    }

    pub(super) fn load_record(&mut self, Record { instance, .. }: &'p Record) -> Outcome {
        if schema::EVENTS.contains(&instance.class) {
            self.log.push(Touch::Event(self.build(instance, &Env::default())?));
        } else {
            self.add(instance, &Env::default())?;
        }
        self.commit()
    }

    /// Where the clock jumps, unless the run is over.
    pub(super) fn next_time(&self) -> Option<f64> {
        let (ticks, alarms): (Vec<_>, Vec<_>) = self.timers.iter().partition(|(_, it)| matches!(it, Alarm::Tick(..)));
        let mut times: Vec<f64> = alarms.iter().map(|(time, _)| *time).collect();
        times.extend(self.agenda_deadlines());
        times.extend(self.step_deadlines());
        times.extend(self.busy.map(|busy| busy.until));
        times.extend(self.next_record_time());
        times.retain(|time| *time > self.now);
        if !times.is_empty() || self.program.until.is_some() {
            times.extend(ticks.iter().map(|(time, _)| time));
        }
        times.into_iter().reduce(f64::min).filter(|time| self.program.until.is_none_or(|until| *time <= until))
    }
}
