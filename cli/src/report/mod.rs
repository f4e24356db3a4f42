//! `run --report`: one self-contained page about a run. Its size is bounded, whatever the run's.

use crate::Stop;
use crate::output::{change, unwritable};
use opportune_engine::Agent;
use opportune_engine::explain::AgendaView;
use opportune_engine::trace::{self, Entry, Event, Rating};
use opportune_lang::ir::{Micros, SECOND};
use serde::Serialize;
use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;

/// The first so many cycles are all shown in detail, and between one and two times as many of the rest.
const DETAILED: usize = 500;
const ACTIONS_LISTED: usize = 10;
const CHANGES_LISTED: usize = 12;
const LONGEST_TEXT: usize = 300;
const MOST_STRETCHES: usize = 1_000;
const MOST_DECISIONS: usize = 2_000;
const MOST_ACTIONS: usize = 60;

#[derive(Serialize, Clone, Copy, Default)]
struct Point {
    cycle: u64,
    time: f64,
}

#[derive(Serialize)]
struct Decision {
    label: String,
    kind: &'static str,
    /// The names of the plans above it, and then its own.
    path: Vec<String>,
    from: Point,
    to: Option<Point>,
    outcome: String,
}

/// Some cycles in a row, and how often each action ran in them.
#[derive(Serialize)]
struct Stretch {
    from: Point,
    to: Point,
    counts: BTreeMap<usize, u64>,
}

#[derive(Serialize)]
struct Detail {
    at: Point,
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
    decisions: BTreeMap<u64, Decision>,
    decisions_left_out: u64,
}

pub struct Report {
    name: String,
    file: std::fs::File,
    page: Page,
}

fn point(cycle: u64, time: Micros) -> Point {
    Point { cycle, time: time as f64 / SECOND as f64 }
}

fn clipped(text: &str) -> String {
    trace::clipped(text, LONGEST_TEXT)
}

impl Report {
    pub fn create(path: &Path, title: String) -> Result<Self, Stop> {
        let name = format!("`{}`", path.display());
        let file = std::fs::File::create(path).map_err(|error| unwritable(&name, &error))?;
        Ok(Self { name, file, page: Page { title, stretch_length: 1, stride: 1, ..Page::default() } })
    }

    /// Tells the agent for which cycles the agenda is wanted from now on.
    pub fn steer(&self, agent: &mut Agent) {
        agent.sample_agenda(self.page.stride, ACTIONS_LISTED);
    }

    pub fn add(&mut self, Entry { cycle, time, event, .. }: &Entry) {
        let (page, at) = (&mut self.page, point(*cycle, *time));
        match event {
            Event::Executed(choice) => {
                page.count(&choice.action, at);
                if let Some(agenda) = &choice.agenda {
                    page.detail(at, &choice.sentence, choice.rationale(), agenda);
                }
                return;
            }
            Event::Adopted { decision, parent, plan } => page.begin(*decision, *parent, "plan", plan, at),
            Event::Focused { decision, parent, focus, .. } => page.begin(*decision, *parent, "focus", focus, at),
            Event::Ended { decision, outcome, .. } => page.close(*decision, outcome, at),
            Event::Unfocused { decision, .. } => page.close(*decision, "ended", at),
            _ => {}
        }
        match page.details.last_mut().filter(|detail| detail.at.cycle == at.cycle && detail.at.time == at.time) {
            Some(detail) if detail.changes.len() < CHANGES_LISTED => {
                detail.changes.push(clipped(&anstream::adapter::strip_str(&change(event)).to_string()));
            }
            Some(detail) => detail.unlisted += 1,
            None => {}
        }
    }

    pub fn finish(mut self, agent: &Agent, ending: &str) -> Result<(), Stop> {
        (self.page.end, self.page.ending) = (point(agent.statistics().cycles, agent.now()), ending.into());
        // With no `<` in it, no text of the user's can end the script element.
        let data = serde_json::to_string(&self.page).unwrap_or_default().replace('<', "\\u003c");
        let page = include_str!("page.html")
            .replace("/*STYLE*/", include_str!("page.css"))
            .replace("/*SCRIPT*/", include_str!("page.js"))
            .replace("/*DATA*/", &data);
        self.file.write_all(page.as_bytes()).map_err(|error| unwritable(&self.name, &error))
    }
}

impl Page {
    fn count(&mut self, action: &str, at: Point) {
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
                self.stretches.push(first);
            }
            self.stretch_length *= 2;
        }
        if (at.cycle - 1).is_multiple_of(self.stretch_length) {
            self.stretches.push(Stretch { from: at, to: at, counts: BTreeMap::new() });
        }
        if let Some(stretch) = self.stretches.last_mut() {
            stretch.to = at;
            *stretch.counts.entry(row).or_default() += 1;
        }
    }

    fn detail(&mut self, at: Point, sentence: &str, rationale: String, agenda: &AgendaView) {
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
        let (sentence, rationale) = (clipped(sentence), clipped(&rationale));
        self.details.push(Detail {
            at,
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

    fn begin(&mut self, number: u64, parent: Option<u64>, kind: &'static str, label: &str, from: Point) {
        if self.decisions.len() >= 2 * MOST_DECISIONS {
            // The longest tell most about a long run.
            let length = |decision: &Decision| decision.to.unwrap_or(from).cycle - decision.from.cycle;
            let mut by_length: Vec<_> = self
                .decisions
                .iter()
                .map(|(number, decision)| (std::cmp::Reverse(length(decision)), *number))
                .collect();
            by_length.sort_unstable();
            for (_, number) in &by_length[MOST_DECISIONS..] {
                self.decisions.remove(number);
                self.decisions_left_out += 1;
            }
        }
        let above = parent.and_then(|parent| self.decisions.get(&parent)).map_or(&[][..], |parent| &parent.path);
        let own = if kind == "plan" {
            label.split(' ').next().unwrap_or_default().into()
        } else {
            format!("focus {}", clipped(label))
        };
        let path = above.iter().take(ACTIONS_LISTED).cloned().chain([own]).collect();
        self.decisions
            .insert(number, Decision { label: clipped(label), kind, path, from, to: None, outcome: "running".into() });
    }

    fn close(&mut self, number: u64, outcome: &str, at: Point) {
        if let Some(decision) = self.decisions.get_mut(&number) {
            (decision.to, decision.outcome) = (Some(at), clipped(outcome));
        }
    }
}
