//! The states of chosen objects as JSON, for a host that draws them.

use crate::agent::Agent;
use crate::trace::{Event, State};
use crate::value::Object;
use opportune_lang::ir::ClassId;

impl Agent {
    /// From now on, each traced commit that adds, changes or removes an object of these classes, in any agent, also
    /// records its state. An agent's own object is recorded by that agent alone, when it begins.
    pub fn observe(&mut self, classes: &[ClassId]) {
        self.m.post.observed = classes.to_vec();
    }

    /// The present states that [`Self::observe`] would have told of in this agent, in order of creation.
    pub fn states(&self, class: ClassId) -> impl Iterator<Item = State> {
        self.m.board.extent(class).iter().filter_map(|member| self.state_of(member.object))
    }

    fn state_of(&self, object: Object) -> Option<State> {
        (!self.m.is_agent(object) || object == self.m.own).then(|| State {
            class: self.m.board.store.class(object),
            serial: self.m.board.store.serial(object),
            json: self.m.board.is_live(object).then(|| self.m.record_json(object)),
        })
    }

    #[cold]
    pub(crate) fn trace_state(&mut self, object: Object) {
        let lineage = &self.m.knowledge.program[self.m.board.store.class(object)].lineage;
        if self.m.post.observed.iter().any(|class| lineage.contains(class))
            && let Some(state) = self.state_of(object)
        {
            self.output(Event::Observed(state));
        }
    }
}
