//! Frees the removed objects, past events, texts and lists that nothing holds, so that a long run stays small.

use crate::agent::Agent;
use crate::blackboard::Flag;
use crate::knowledge::Knowledge;

use crate::value::{Kind, Value};

/// The least garbage that is worth a collection, in words. It keeps a small agent's arena in the cache.
const LEAST: usize = 1 << 15;
/// The same for any agent but the main one, since there may be many.
const LEAST_OF_MANY: usize = 1 << 8;

/// The agent's size after the last collection.
#[derive(Clone, Default)]
pub struct Collector {
    heap_weight: usize,
    /// What that collection had to look at.
    work: usize,
}

impl Agent {
    /// Call this only where every value in use is held by the agent.
    #[inline]
    pub(crate) fn collect_if_due(&mut self, k: &Knowledge) {
        let garbage = self.m.litter + self.m.heap.weight().saturating_sub(self.collector.heap_weight);
        if garbage > LEAST_OF_MANY
            && (garbage > LEAST || self.name.is_some())
            && garbage > self.collector.work.max(self.m.board.store.used() / 2)
        {
            self.collect(k);
        }
        if self.m.subscriptions.needs_sweep() {
            let mut subscriptions = std::mem::take(&mut self.m.subscriptions);
            subscriptions.sweep(|subscription| self.is_current(subscription));
            self.m.subscriptions = subscriptions;
        }
    }

    #[cold]
    fn collect(&mut self, k: &Knowledge) {
        self.forget_events(k);
        let mut roots: Vec<Value> = self.agenda.values().chain(self.lifetimes.values()).collect();
        self.plans.values(&mut roots);
        if let Some(chronicle) = &mut self.chronicle {
            let scheduled = self.m.timers.events().map(|event| self.m.board.store.serial(event));
            chronicle.prune(&self.m, self.agenda.stamps().chain(self.plans.stamps()).chain(scheduled));
            chronicle.values(&mut roots);
        }
        roots.extend(self.filter.iter().flat_map(|filter| filter.values()));
        roots.extend(self.inquiry.iter().flat_map(|inquiry| inquiry.values()));
        roots.extend(
            self.m.stacked_values().into_iter().chain(k.layout.objects.iter().map(|object| Value::from(*object))),
        );
        roots.extend(self.m.timers.events().chain(self.m.repertoire.as_ref().map(|_| self.m.own)).map(Value::from));
        let (root_count, mut marks) = (roots.len(), self.m.heap.marks());
        let mut object = None;
        loop {
            while let Some(value) = roots.pop() {
                match value.kind {
                    Kind::Object if !self.m.board.store.is(value.as_object(), Flag::Marked) => {
                        self.m.board.store.set_flag(value.as_object(), Flag::Marked, true);
                        roots.extend(self.m.fields_of(value.as_object()));
                    }
                    Kind::List | Kind::Record if marks.mark(value) => roots.extend(self.m.heap.list(value).iter()),
                    Kind::Text => _ = marks.mark(value),
                    _ => {}
                }
            }
            object = self.m.board.store.following(object, &k.program);
            let Some(object) = object else { break };
            roots.extend(self.m.board.is_live(object).then_some(Value::from(object)));
        }
        let (store, mut arena) = (&mut self.m.board.store, 0);
        self.m.acquaintances.retain(|_, (agent, _)| store.is(*agent, Flag::Marked));
        while let Some(next) = store.following(object, &k.program) {
            (object, arena) = (Some(next), arena + 1);
            if !store.is(next, Flag::Marked) && !store.is(next, Flag::Free) {
                store.release(next, k.program[store.class(next)].size);
            }
            store.set_flag(next, Flag::Marked, false);
        }
        self.m.heap.sweep(&marks);
        // Remembered results may be among what was freed.
        self.m.board.version += 1;
        self.m.litter = 0;
        self.collector =
            Collector { heap_weight: self.m.heap.weight(), work: root_count + arena + self.m.heap.weight() };
    }
}
