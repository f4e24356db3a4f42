//! The agents of a run: listing them, and turning from one to another.

use super::{Repl, View, views};
use crate::console::{self, FAINT};
use crate::{Stop, summary};
use opportune_engine::explain::Standing;
use opportune_engine::trace::clipped;
use opportune_engine::{Agent, AgentId, Card, Error};
use opportune_lang::diagnostic::{counted, nearest};
use opportune_lang::ir::Seconds;
use std::collections::BTreeMap;
use std::sync::Arc;

pub const MAIN: &str = "main";
const MOST_LISTED: usize = 30;
const PLAN_LINES: usize = 200;
const WIDEST_CELL: usize = 60;

pub fn id(view: &View) -> Option<AgentId> {
    view.as_ref().map(|card| card.id)
}

pub fn name(view: &View) -> Option<Arc<str>> {
    view.as_ref().map(|card| card.name.clone())
}

/// What it would do next, and its root plans.
fn doings(agent: &mut Agent) -> Result<[String; 2], Error> {
    let (agenda, (plans, more)) = (agent.agenda(1)?, agent.plans(PLAN_LINES)?);
    let state = match (agenda.actions.first(), agenda.busy_until) {
        (Some(next), busy) if next.standing == Standing::Ready && (busy.is_none() || next.immediate) => {
            format!("ready to {}", next.sentence)
        }
        (_, Some(time)) => format!("busy until {}s", Seconds(time)),
        (None, _) if plans.is_empty() => "idle".into(),
        _ => "waiting".into(),
    };
    let roots = plans.iter().filter(|line| line.depth == 0).map(|line| line.text.trim_start_matches("plan "));
    Ok([state, roots.chain(more.then_some("…")).collect::<Vec<_>>().join("; ")].map(|cell| clipped(&cell, WIDEST_CELL)))
}

impl Repl<'_> {
    /// `None` if the program has no agents.
    pub(super) fn viewed_name(&self) -> Option<&str> {
        self.timeline.session.agent.id().map(|_| self.viewed.as_ref().map_or(MAIN, |card| &card.name))
    }

    /// Puts a question to the viewed agent.
    pub(super) fn inspect<T>(&mut self, question: impl FnOnce(&mut Agent) -> Result<T, Error>) -> Result<T, Stop> {
        let answer = self.timeline.session.inspect(id(&self.viewed), question);
        answer.ok_or_else(ended)?.map_err(|error| self.report(&error))
    }

    fn require_agents(&self) -> Result<(), Stop> {
        self.viewed_name().map(drop).ok_or_else(|| Stop::Problem("this program has no agents".into()))
    }

    /// `agents`, or those of one class.
    pub(super) fn list_agents(&mut self, class: &str) -> Result<(), Stop> {
        self.require_agents()?;
        let (knowledge, mut cards) = (self.knowledge().clone(), self.agent().agents());
        let program = &knowledge.program;
        if !class.is_empty() {
            let wanted = program.class_ids().find(|own| program[*own].is_agent && program[*own].name == class);
            let wanted = wanted.ok_or_else(|| Stop::Problem(format!("there is no agent class `{class}`")))?;
            cards.retain(|card| program.is_a(card.class, wanted));
        }
        let viewed = id(&self.viewed).or(self.agent().id());
        let mut rows = vec![["  agent", "class", "state", "plans"].map(String::from).to_vec()];
        for card in cards.iter().take(MOST_LISTED) {
            let doings = self.timeline.session.inspect(Some(card.id), doings).and_then(Result::ok);
            let name = format!("{} {}", if Some(card.id) == viewed { "*" } else { " " }, card.name);
            let class = program[card.class].name.to_string();
            rows.push([[name, class], doings.unwrap_or(["an error; see `agenda`".into(), String::new()])].concat());
        }
        let mut others = BTreeMap::<_, usize>::new();
        cards.iter().skip(MOST_LISTED).for_each(|card| *others.entry(card.class).or_default() += 1);
        let others: Vec<String> =
            others.iter().map(|(class, count)| format!("{count} of `{}`", program[*class].name)).collect();
        self.say(&match (views::table(rows, true), cards.len().saturating_sub(MOST_LISTED)) {
            _ if cards.is_empty() => "there are no such agents".into(),
            (table, 0) => table,
            (table, more) => {
                format!("{table}{FAINT}and {}: {}{FAINT:#}", counted(more, "more agent"), others.join(", "))
            }
        })
    }

    /// `agent` with one word after it: the name under which an agent prints, or an expression.
    pub(super) fn view_named(&mut self, word: &str) -> Result<(), Stop> {
        self.require_agents()?;
        if let Some(card) = self.agent().agent_named(word) {
            return self.view(card);
        }
        if word.starts_with('@') || word.contains(['.', '(', '[']) || word == "self" {
            return self.statements(&format!("agent {word}"));
        }
        let cards = self.agent().agents();
        let near = nearest(word, cards.iter().map(|card| &*card.name));
        let hint = near.map_or("`agents` lists them".into(), |near| format!("did you mean `{near}`?"));
        Err(Stop::Problem(format!("there is no agent `{word}` now; {hint}")))
    }

    pub(super) fn view(&mut self, card: Arc<Card>) -> Result<(), Stop> {
        self.viewed = Some(card).filter(|card| Some(card.id) != self.timeline.session.agent.id());
        self.recall_variables();
        self.say(&format!("{FAINT}now in {}{FAINT:#}", self.viewed_name().unwrap_or(MAIN)))
    }

    /// Gives the prompt the variables that exist at this point of the run, and leaves an agent that does not.
    pub(super) fn recall_variables(&mut self) {
        let agent = &self.timeline.session.agent;
        if let Some(gone) = self.viewed.take_if(|card| agent.card_of(card.id).is_none_or(|now| now.class != card.class))
        {
            console::note(&format!("`{}` does not exist at this point, so you are in `{MAIN}` now", gone.name));
        }
        self.turn_to(&self.viewed.clone());
    }

    /// Has what follows checked with this agent's names, and evaluated on its blackboard.
    pub(super) fn turn_to(&mut self, agent: &View) {
        let last = self.timeline.past().next_back().map_or(&self.first, |(.., typed)| typed);
        self.prompt.set_variables(last.variables.clone());
        if id(&last.agent) != id(agent) {
            self.prompt.leave_objects_behind();
        }
        self.prompt.view(agent.as_ref().map(|card| card.class));
        self.timeline.session.look_at(id(agent));
    }

    /// Lists the failures and the lost messages if there are new ones and, `at_rest`, the deadlocks.
    pub(super) fn report_troubles(&mut self, at_rest: bool) {
        let agent = &mut self.timeline.session.agent;
        let losses = if at_rest { agent.losses() } else { agent.statistics().losses.clone() };
        let failures: u64 = agent.statistics().failures.values().map(|(count, _)| count).sum();
        let lost: u64 = losses.values().map(|(count, _)| count).sum();
        if failures > self.reported.0 {
            summary::list_failures(agent);
        }
        if lost > self.reported.1 {
            summary::list_losses(&losses);
        }
        self.reported = (failures.max(self.reported.0), lost.max(self.reported.1));
        if at_rest {
            summary::list_deadlocks(&agent.deadlocks());
        }
    }
}

pub fn ended() -> Stop {
    Stop::Problem("that agent no longer exists".into())
}
