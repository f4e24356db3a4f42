//! The part of a program that one kind of agent runs, and how such an agent begins.

use super::letter::Content;
use super::parcel::{AgentId, Card};
use crate::agent::{Agent, Options};
use crate::error::Fallible;
use crate::executor::Machine;
use crate::knowledge::Knowledge;
use foldhash::HashMap;
use opportune_lang::ir::{ClassId, Happening, ObjectId, Program, Trigger};
use std::sync::Arc;

pub struct Repertoire {
    /// `None` for the main agent.
    pub class: Option<ClassId>,
    /// By lane: whether the agent has that knowledge source.
    lanes: Box<[bool]>,
    /// By class: whether such an event can trigger one of them.
    triggers: Box<[bool]>,
}

impl Repertoire {
    /// For the main agent and each agent class. A program with no agents needs none.
    pub fn all(program: &Program) -> HashMap<Option<ClassId>, Arc<Self>> {
        let Some(society) = &program.society else { return HashMap::default() };
        let classes = society.bodies.iter().map(|(_, class)| Some(*class)).chain([None]);
        classes.map(|class| (class, Arc::new(Self::new(program, class)))).collect()
    }

    /// For the main agent of a process that does not host it.
    pub fn empty(k: &Knowledge) -> Self {
        Self { class: None, lanes: vec![false; k.sources.len()].into(), triggers: vec![false; k.classes.len()].into() }
    }

    fn new(program: &Program, class: Option<ClassId>) -> Self {
        let (mut lanes, mut triggers) = (Vec::new(), vec![false; program.classes.len()]);
        for (action, source) in
            program.action_ids().flat_map(|id| program[id].sources.iter().map(move |source| (id, source)))
        {
            if *lanes.push_mut(program.runs_in(action, source, class))
                && let Trigger::Pattern { happening: Happening::Event, class, .. } = source.trigger
            {
                program[class].descendants.iter().for_each(|class| triggers[class.index()] = true);
            }
        }
        Self { class, lanes: lanes.into(), triggers: triggers.into() }
    }
}

pub fn declared_cards(program: &Program) -> HashMap<AgentId, Arc<Card>> {
    let agents = (0..).zip(&program.objects).filter(|(_, named)| program[named.class].is_agent);
    let cards = agents.map(|(index, named)| Card {
        id: AgentId::declared(ObjectId(index)),
        class: named.class,
        name: named.name.as_str().into(),
        cells: Box::default(),
    });
    cards.map(|card| (card.id, Arc::new(card))).collect()
}

impl Machine {
    /// The agent's class, or `None` if it is the main agent.
    #[inline]
    pub fn agent_class(&self) -> Option<ClassId> {
        self.repertoire.as_ref()?.class
    }

    #[inline]
    pub fn has_lane(&self, lane: u32) -> bool {
        self.repertoire.as_ref().is_none_or(|repertoire| repertoire.lanes[lane as usize])
    }

    /// The lanes of an action's class that this agent has.
    pub fn own_lanes(&self, action: opportune_lang::ir::ActionId) -> Vec<u32> {
        self.knowledge.lanes_under(action).filter(|lane| self.has_lane(*lane)).collect()
    }

    pub(super) fn reacts_to(&self, event: ClassId) -> bool {
        self.repertoire.as_ref().is_some_and(|repertoire| repertoire.triggers[event.index()])
    }
}

impl Agent {
    /// An agent of the main agent's society, with nothing on its blackboard yet.
    pub(crate) fn member(&self, card: &Card) -> Box<Self> {
        let options = Options {
            limits: self.m.limits,
            keep_going: self.m.keep_going,
            chronicle: self.chronicle.is_some(),
            ..Options::default()
        };
        let mut agent = Box::new(Self::blank(self.m.knowledge.clone(), options, Some(card.class)));
        (agent.name, agent.statistics.executions) = (Some(card.name.clone()), Vec::new());
        agent.m.branch_from(&self.m, card.id.0);
        agent
    }

    /// `updates` bring the shared objects up to date before the agent's own are worked out from them.
    pub(super) fn begin_as<'a>(
        &mut self,
        k: &Knowledge,
        card: &Arc<Card>,
        updates: impl Iterator<Item = &'a Content>,
        inquiry: Option<Box<crate::explain::Inquiry>>,
    ) -> Fallible<()> {
        let objects = |test: &dyn Fn(opportune_lang::Span) -> bool| {
            (0..k.program.objects.len()).filter(|index| test(k.program.objects[*index].span)).collect()
        };
        self.place_objects(k)?;
        self.m.own = self.m.meet(card)?;
        self.load_objects(k, objects(&|span| k.program.home(span).is_none()))?;
        updates.into_iter().try_for_each(|update| self.read(k, card, update, true))?;
        if !card.id.is_declared() {
            self.m.insert(self.m.own);
        }
        self.load_objects(k, objects(&|span| k.program.belongs_to(span, Some(card.class))))?;
        self.inquiry = inquiry;
        self.begin_plans(k)
    }
}
