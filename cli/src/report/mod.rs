//! `run --report`: one self-contained page about a run. Its size is bounded, whatever the run's.

mod decisions;
mod film;
mod lanes;

use crate::Stop;
use crate::output::unwritable;
use crate::scene::{GridClasses, Terrain};
use decisions::Decisions;
use film::Film;
use lanes::{Lane, Lanes};
use opportune_engine::explain::AgendaView;
use opportune_engine::trace::{self, Choice, Entry, Event, Form, Rating, State};
use opportune_engine::{Agent, Knowledge};
use opportune_lang::ir::{Micros, SECOND};
use serde::Serialize;
use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;
use std::sync::Arc;

/// The first so many cycles are all shown in detail, and between one and two times as many of the rest.
const DETAILED: usize = 500;
const ACTIONS_LISTED: usize = 10;
const CHANGES_LISTED: usize = 12;
const LONGEST_TEXT: usize = 300;
const MOST_STRETCHES: usize = 1_000;
const MOST_ACTIONS: usize = 60;
/// About so many bytes of texts are kept of what one cycle did.
const CHANGES_SIZE: usize = 800;
const MOST_WORLDS: usize = 3;
/// In the maps of all the worlds that are drawn.
const MOST_SQUARES: usize = 1 << 20;
/// In the order in which they need each other.
const SCRIPTS: [&str; 5] = [
    include_str!("common.js"),
    include_str!("lanes.js"),
    include_str!("timeline.js"),
    include_str!("film.js"),
    include_str!("page.js"),
];

#[derive(Serialize, Clone, Copy, Default)]
struct Point {
    cycle: u64,
    time: f64,
}

/// Some cycles in a row, and how often each action ran and each agent acted in them.
#[derive(Serialize)]
struct Stretch {
    from: Point,
    to: Point,
    counts: BTreeMap<usize, u64>,
    /// The lane that agents share is -1.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    lanes: BTreeMap<i64, u64>,
}

#[derive(Serialize)]
struct Detail {
    at: Point,
    lane: Lane,
    #[serde(skip_serializing_if = "Option::is_none")]
    agent: Option<String>,
    sentence: String,
    rationale: String,
    focuses: Vec<String>,
    agenda: Vec<Row>,
    more: bool,
    changes: Vec<String>,
    /// Changes that are not listed.
    unlisted: u64,
}

#[derive(Serialize)]
struct Row {
    sentence: String,
    rating: Rating,
    /// Each with the focus that it is the match with, if it is one.
    terms: Vec<(Option<usize>, String, Rating)>,
    remark: String,
}

#[derive(Serialize, Default)]
#[serde(rename_all = "camelCase")]
struct Page {
    title: String,
    ending: String,
    end: Point,
    /// The first to run each have a row; the last row takes all further ones.
    actions: Vec<String>,
    stretches: Vec<Stretch>,
    /// Cycles in a stretch, and between two details after the first ones.
    stretch_length: u64,
    stride: u64,
    details: Vec<Detail>,
    decisions: Decisions,
    lanes: Lanes,
    films: Vec<Film>,
    worlds_left_out: u64,
}

pub struct Report {
    name: String,
    file: std::fs::File,
    page: Page,
    knowledge: Arc<Knowledge>,
    grid: Option<GridClasses>,
    squares: usize,
}

fn point(cycle: u64, time: Micros) -> Point {
    Point { cycle, time: time as f64 / SECOND as f64 }
}

fn clipped(text: &str) -> String {
    trace::clipped(text, LONGEST_TEXT)
}

impl Report {
    pub fn create(path: &Path, title: String, agent: &mut Agent) -> Result<Self, Stop> {
        let name = format!("`{}`", path.display());
        let file = std::fs::File::create(path).map_err(|error| unwritable(&name, &error))?;
        let knowledge = agent.knowledge().clone();
        let grid = GridClasses::of(&knowledge);
        let agents = knowledge.program.society.iter().map(|society| society.agent);
        let observed: Vec<_> = agents.chain(grid.map(|grid| grid.thing)).collect();
        agent.observe(&observed);
        let page = Page { title, stretch_length: 1, stride: 1, ..Page::default() };
        let mut report = Self { name, file, page, knowledge, grid, squares: 0 };
        // A run that goes on from a journal has its agents and things already.
        let at = point(agent.statistics().cycles, agent.now());
        for card in agent.agents().iter().skip(1) {
            let states = |own: &mut Agent| observed.iter().flat_map(|class| own.states(*class)).collect::<Vec<_>>();
            for state in agent.ask(Some(card.id), states).unwrap_or_default() {
                report.observe(at, Some(&card.name), &state);
            }
        }
        Ok(report)
    }

    /// Tells the agent for which cycles the agenda is wanted from now on.
    pub fn steer(&self, agent: &mut Agent) {
        agent.sample_agenda(self.page.stride, ACTIONS_LISTED);
    }

    pub fn add(&mut self, Entry { cycle, time, agent, event }: &Entry) {
        let (page, at, name) = (&mut self.page, point(*cycle, *time), agent.as_deref().unwrap_or("main"));
        let Page { decisions, lanes, .. } = page;
        match event {
            Event::Executed(choice) => {
                let (lane, has_agents) = (lanes.lane(name), self.knowledge.program.society.is_some());
                page.count(&choice.action, has_agents.then_some(lane), at);
                if let Some(agenda) = &choice.agenda {
                    page.detail(at, lane, has_agents.then_some(name), choice, agenda);
                }
                return;
            }
            Event::Observed(state) => return self.observe(at, agent.as_deref(), state),
            Event::Adopted { decision, parent, plan } => {
                decisions.begin((lanes.lane(name), *decision), *parent, "plan", plan, at)
            }
            Event::Focused { decision, parent, focus, .. } => {
                decisions.begin((lanes.lane(name), *decision), *parent, "focus", focus, at)
            }
            Event::Ended { decision, outcome, .. } => decisions.close((lanes.lane(name), *decision), outcome, at),
            Event::Unfocused { decision, .. } => decisions.close((lanes.lane(name), *decision), "ended", at),
            Event::Suspended { decision, .. } => decisions.suspend((lanes.lane(name), *decision), at),
            Event::Resumed { decision, .. } => decisions.resume((lanes.lane(name), *decision), at),
            Event::Received { from, message, form } => {
                let (sort, topic) = match form {
                    Form::Message => ("message", message.split('(').next()),
                    Form::Request => ("request", None),
                    Form::Reply => ("reply", None),
                    Form::Withdrawal => ("withdrawal", None),
                };
                lanes.arrow(at, sort, topic.unwrap_or_default(), [from, name], message);
            }
            Event::Lost { from, to, reason } => lanes.arrow(at, "loss", "", [from, to], reason),
            _ => {}
        }
        let is_now = |detail: &&mut Detail| detail.at.cycle == at.cycle && detail.at.time == at.time;
        let Some(detail) = page.details.last_mut().filter(is_now) else { return };
        if detail.changes.len() < CHANGES_LISTED && detail.changes.iter().map(String::len).sum::<usize>() < CHANGES_SIZE
        {
            let other = detail.agent.as_ref().filter(|own| *own != name).map(|_| format!("{name}: "));
            let change = opportune::internal::PLAIN.change(event);
            detail.changes.push(clipped(&(other.unwrap_or_default() + &change)));
        } else {
            detail.unlisted += 1;
        }
    }

    /// An agent has begun, or a thing of a grid world has changed.
    fn observe(&mut self, at: Point, agent: Option<&str>, state: &State) {
        let (Some(name), page, class) = (agent, &mut self.page, &self.knowledge.program[state.class]) else { return };
        page.lanes.agents += u64::from(class.is_agent && state.json.is_some());
        let Some(grid) = self.grid else { return };
        if !class.is_agent {
            let film = page.films.iter_mut().find(|film| film.is_of(name));
            film.into_iter().for_each(|film| film.note(at, state.serial, grid.thing(&self.knowledge, state)));
        } else if class.lineage.contains(&grid.world)
            && let Some(map) = Terrain::of(state)
        {
            let squares = self.squares + map.rows.iter().map(|row| row.chars().count().max(1)).sum::<usize>();
            if page.films.len() < MOST_WORLDS && squares <= MOST_SQUARES {
                self.squares = squares;
                page.lanes.own_lane(name);
                page.films.push(Film::new(name, map, at));
            } else {
                page.worlds_left_out += 1;
            }
        }
    }

    pub fn finish(mut self, agent: &Agent, ending: &str) -> Result<(), Stop> {
        (self.page.end, self.page.ending) = (point(agent.statistics().cycles, agent.now()), ending.into());
        // With no `<` in it, no text of the user's can end the script element.
        let data = serde_json::to_string(&self.page).unwrap_or_default().replace('<', "\\u003c");
        // The modules become one, so that the page needs no other file.
        let lines = SCRIPTS.iter().flat_map(|script| script.split_inclusive('\n'));
        let script: String = lines.filter(|line| !line.starts_with("import ")).collect();
        let page = include_str!("page.html")
            .replace("/*STYLE*/", include_str!("page.css"))
            .replace("/*SCRIPT*/", &script)
            .replace("/*DATA*/", &data);
        self.file.write_all(page.as_bytes()).map_err(|error| unwritable(&self.name, &error))
    }
}

impl Page {
    fn count(&mut self, action: &str, lane: Option<Lane>, at: Point) {
        let row = self.actions.iter().position(|known| known == action).unwrap_or_else(|| {
            self.actions.extend(
                (self.actions.len() <= MOST_ACTIONS)
                    .then(|| if self.actions.len() < MOST_ACTIONS { action.into() } else { "(all others)".into() }),
            );
            self.actions.len() - 1
        });
        if self.stretches.len() == MOST_STRETCHES && (at.cycle - 1).is_multiple_of(self.stretch_length) {
            let mut singles = std::mem::take(&mut self.stretches).into_iter();
            while let Some((mut first, second)) = singles.next().zip(singles.next()) {
                first.to = second.to;
                second.counts.into_iter().for_each(|(row, count)| *first.counts.entry(row).or_default() += count);
                second.lanes.into_iter().for_each(|(lane, count)| *first.lanes.entry(lane).or_default() += count);
                self.stretches.push(first);
            }
            self.stretch_length *= 2;
        }
        if (at.cycle - 1).is_multiple_of(self.stretch_length) {
            self.stretches.push(Stretch { from: at, to: at, counts: BTreeMap::new(), lanes: BTreeMap::new() });
        }
        if let Some(stretch) = self.stretches.last_mut() {
            stretch.to = at;
            *stretch.counts.entry(row).or_default() += 1;
            if let Some(lane) = lane {
                *stretch.lanes.entry(lane.map_or(-1, |lane| lane as i64)).or_default() += 1;
            }
        }
    }

    fn detail(&mut self, at: Point, lane: Lane, agent: Option<&str>, choice: &Choice, agenda: &AgendaView) {
        let rows = agenda.actions.iter().map(|action| Row {
            sentence: clipped(&if action.variables.is_empty() {
                action.sentence.clone()
            } else {
                format!("{} ({})", action.sentence, action.variables)
            }),
            rating: action.rating,
            terms: action
                .terms
                .iter()
                .take(ACTIONS_LISTED)
                .map(|term| (term.focus, clipped(&term.source), term.worth))
                .collect(),
            remark: clipped(&crate::repl::remark(action)),
        });
        let focuses = agenda.focuses.iter().take(ACTIONS_LISTED).map(|focus| clipped(focus)).collect();
        let (sentence, rationale) = (clipped(&choice.sentence), clipped(&choice.rationale()));
        self.details.push(Detail {
            at,
            lane,
            agent: agent.map(clipped),
            sentence,
            rationale,
            focuses,
            agenda: rows.collect(),
            more: agenda.more,
            changes: Vec::new(),
            unlisted: 0,
        });
        if self.details.len() > 3 * DETAILED {
            self.stride *= 2;
            self.details
                .retain(|detail| detail.at.cycle <= DETAILED as u64 || detail.at.cycle.is_multiple_of(self.stride));
        }
    }
}
