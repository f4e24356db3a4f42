//! The `lasting` and `until` of objects.

use crate::agent::Agent;
use crate::dependency::{Subscription, Ticket, Watcher};
use crate::error::Fallible;
use crate::executor::{Lifetime, Machine, Until};
use crate::explain::Actor;
use crate::knowledge::Knowledge;
use crate::reload::Mover;
use crate::timers::{Timer, TimerKey, deadline};
use crate::value::{Object, Value};
use foldhash::HashMap;
use opportune_lang::Span;
use opportune_lang::ir::{Expr, ExprKind, Node};
use std::collections::BTreeSet;
use std::sync::Arc;

#[derive(Clone, Default)]
pub struct Lifetimes {
    limited: HashMap<Object, (Lifetime, Option<TimerKey>, Ticket)>,
    /// The objects whose `until` must be tested, by serial.
    untested: BTreeSet<(u64, Object)>,
}

/// In a snapshot: an object, its timer, and its `until` by place and by words, with the variables.
pub type SavedLifetime = (Object, Option<TimerKey>, Option<((Option<Span>, String), Box<[Value]>)>);

fn untils_of(k: &Knowledge) -> Vec<Arc<Until>> {
    let mut untils = Vec::new();
    k.program.walk(&mut |node| {
        if let Node::Expr(Expr { kind: ExprKind::Add(add), .. }) = node {
            untils.extend(add.until.as_ref().map(|until| Arc::new(k.compiler().until(until))));
        }
    });
    untils
}

impl Lifetimes {
    pub fn saved(&self) -> Vec<SavedLifetime> {
        let each = self.limited.iter().map(|(object, (lifetime, timer, _))| {
            (
                *object,
                *timer,
                lifetime.until.as_ref().map(|(until, frame)| ((until.span, until.print.clone()), frame.clone())),
            )
        });
        each.collect()
    }

    /// `None` if the program lacks one of the conditions.
    pub fn restored(k: &Knowledge, saved: Vec<SavedLifetime>) -> Option<Self> {
        let untils = if saved.iter().any(|(.., until)| until.is_some()) { untils_of(k) } else { Vec::new() };
        let untils: HashMap<_, _> =
            untils.into_iter().map(|until| ((until.span, until.print.clone()), until)).collect();
        let each = saved.into_iter().map(|(object, timer, until)| {
            let until = match until {
                Some((name, frame)) => Some((untils.get(&name)?.clone(), frame)),
                None => None,
            };
            Some((object, (Lifetime { object, lasting: None, until }, timer, Ticket::default())))
        });
        Some(Self { limited: each.collect::<Option<_>>()?, untested: BTreeSet::new() })
    }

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
        let untils: HashMap<_, _> = untils_of(k).into_iter().map(|until| (until.print.clone(), until)).collect();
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
