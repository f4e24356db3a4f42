//! The `lasting` and `until` of objects.

use crate::agent::Agent;
use crate::dependency::{Subscription, Ticket, Watcher};
use crate::error::Fallible;
use crate::executor::{Lifetime, Machine};
use crate::explain::Actor;
use crate::knowledge::Knowledge;
use crate::reload::Mover;
use crate::timers::{Timer, TimerKey, deadline};
use crate::value::{Object, Value};
use foldhash::HashMap;
use opportune_lang::ir::{Expr, ExprKind, Node};
use std::collections::BTreeSet;
use std::sync::Arc;

#[derive(Clone, Default)]
pub struct Lifetimes {
    limited: HashMap<Object, (Lifetime, Option<TimerKey>, Ticket)>,
    /// The objects whose `until` must be tested, by serial.
    untested: BTreeSet<(u64, Object)>,
}

impl Lifetimes {
    pub fn begin(&mut self, m: &mut Machine, lifetime: Lifetime) {
        let object = lifetime.object;
        self.end(m, object);
        if m.board.is_live(object) {
            let timer = lifetime.lasting.map(|lasting| m.timers.set(deadline(m.now, lasting), Timer::Removal(object)));
            if lifetime.until.is_some() {
                self.wake(m, object);
            }
            self.limited.insert(object, (lifetime, timer, m.subscriptions.ticket()));
        }
    }

    #[inline]
    pub fn end(&mut self, m: &mut Machine, object: Object) {
        if !self.limited.is_empty()
            && let Some((_, timer, _)) = self.limited.remove(&object)
        {
            m.timers.cancel(timer);
            self.untested.remove(&(m.board.store.serial(object), object));
        }
    }

    pub fn wake(&mut self, m: &Machine, object: Object) {
        self.untested.insert((m.board.store.serial(object), object));
    }

    #[inline]
    pub fn has_untested(&self) -> bool {
        !self.untested.is_empty()
    }

    pub fn ticket(&self, object: Object) -> Option<Ticket> {
        self.limited.get(&object).map(|(.., ticket)| *ticket)
    }

    pub fn subscribers(&self) -> impl Iterator<Item = Subscription> {
        self.limited.iter().map(|(object, (.., ticket))| (Watcher::Lifetime(*object), *ticket))
    }

    /// The same lifetimes, for a new program that has the same `until` conditions.
    pub fn moved(&self, k: &Knowledge, mover: &mut Mover) -> Result<Self, String> {
        let mut untils = HashMap::default();
        k.program.walk(&mut |node| {
            if let Node::Expr(Expr { kind: ExprKind::Add(add), .. }) = node {
                untils.extend(
                    add.until
                        .as_ref()
                        .map(|until| k.compiler().until(until))
                        .map(|until| (until.print.clone(), Arc::new(until))),
                );
            }
        });
        let mut moved = Self::default();
        for (old, (lifetime, timer, ticket)) in &self.limited {
            let Some(object) = mover.required(*old) else { continue };
            let until = lifetime.until.as_ref().map(|(until, frame)| match untils.get(&until.print).filter(|_| !mover.mapping.retyped) {
                Some(until) => Ok((until.clone(), mover.values(frame).into())),
                None => Err(format!("`{}` waits for an `until` that the new program does not have; remove it, or add it again with `lasting`", mover.old.show((*old).into()))),
            });
            moved.limited.insert(
                object,
                (Lifetime { object, lasting: lifetime.lasting, until: until.transpose()? }, *timer, *ticket),
            );
        }
        Ok(moved)
    }

    pub fn values(&self) -> impl Iterator<Item = Value> {
        self.limited.values().flat_map(|(lifetime, ..)| &lifetime.until).flat_map(|(_, frame)| frame.iter().copied())
    }
}

impl Agent {
    /// Removes the objects whose `until` holds, oldest first, each in a commit of its own.
    pub(crate) fn remove_outlived(&mut self, k: &Knowledge) -> Fallible<()> {
        while let Some((_, object)) = self.lifetimes.untested.pop_first() {
            let Some((Lifetime { until: Some((until, frame)), .. }, _, ticket)) =
                self.lifetimes.limited.get_mut(&object)
            else {
                continue;
            };
            let holds = self.m.in_frame(frame, 0, |m| {
                m.tracked(|m| until.query.holds(m).or_else(|error| m.excuse(error).map(|_| false)))
            });
            if holds.map_err(|error| {
                error.during(|| vec![format!("while testing the `until` of `{}`", self.m.show_with_fields(object))])
            })? {
                self.act_as(|agent| Actor::Timer("until", agent.m.board.store.serial(object)));
                self.m.remove(object);
                self.commit(k)?;
            } else {
                *ticket = self.m.subscriptions.ticket();
                self.m.subscribe((Watcher::Lifetime(object), *ticket));
            }
        }
        Ok(())
    }
}
