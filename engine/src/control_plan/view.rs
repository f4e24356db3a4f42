//! The control plan as a tree to read, and what its `do` steps hold in reserve.

use super::alternatives::{Alternative, Ranking};
use super::request::Phase;
use super::{ControlPlan, NodeKey, State};
use crate::agent::Agent;
use crate::error::{Error, Fallible};
use crate::explain::{PlanLine, Reason, Stage, WhyNot};
use crate::knowledge::{Knowledge, Step, StepId, StepKind};
use crate::scheduler::{Goal, Rank};
use crate::trace::Rating;
use opportune_lang::ir::{ActionId, Micros, Seconds};

/// Of an alternative's kind, or of a sequence's steps before and after the active one, at most so many are shown.
const SHOWN: usize = 5;

/// A step's first line, up to its block.
fn heading(k: &Knowledge, step: &Step) -> String {
    let text = k.files.quote(step.heading);
    if text.is_empty() { "{ … }".into() } else { text }
}

impl ControlPlan {
    pub fn offer_rank(&self, key: NodeKey) -> Option<Rank> {
        self.request(key)?.offer.map(|(rank, _)| rank)
    }

    pub fn offer_ripens(&self, key: NodeKey, now: Micros) -> Option<Micros> {
        Some(self.request(key)?.first.as_ref()?.ripe).filter(|&ripe| ripe > now)
    }

    pub fn request_stamp(&self, key: NodeKey) -> u64 {
        self.request(key).map_or(0, |request| request.stamp)
    }

    pub fn stamps(&self) -> impl Iterator<Item = u64> {
        self.requests.iter().map(|key| self.request_stamp(*key))
    }

    /// Whether some `do` asks for a class of this action.
    pub fn is_requested(&self, k: &Knowledge, action: ActionId) -> bool {
        let mut goals = self.requests.iter().filter_map(|key| self.request(*key)).map(|request| request.goal.action);
        goals.any(|asked| k.program.is_a(k.program[action].class, k.program[asked].class))
    }
}

impl Agent {
    /// At most `limit` lines, and whether there are more.
    pub fn plans(&mut self, limit: usize) -> Result<(Vec<PlanLine>, bool), Error> {
        self.attempt(|agent, k| {
            agent.refresh_offers(k)?;
            let mut lines = Vec::new();
            for root in agent.plans.roots.values().copied().take(limit + 1).collect::<Vec<_>>() {
                agent.draw(k, root, 0, limit, &mut lines)?;
            }
            let more = lines.len() > limit;
            lines.truncate(limit);
            Ok((lines, more))
        })
    }

    fn draw(
        &mut self,
        k: &Knowledge,
        key: NodeKey,
        depth: usize,
        limit: usize,
        lines: &mut Vec<PlanLine>,
    ) -> Fallible<()> {
        let (node, step) = (&self.plans.nodes[key], self.step_of(k, key));
        let is_branch = node.parent.is_some_and(|parent| matches!(self.plans.nodes[parent].state, State::Parallel(_)));
        // The block of an `if` or a loop needs no line of its own.
        let is_body =
            matches!(step.kind, StepKind::Sequence(_)) && node.running.is_none() && !is_branch && step.guards.is_none();
        if lines.len() > limit {
            return Ok(());
        } else if !is_body {
            lines.push(self.line(k, key, depth));
        }
        let depth = depth + usize::from(!is_body);
        let inactive = |ids: &[StepId], stage| -> Vec<PlanLine> {
            ids.iter()
                .map(|id| PlanLine { depth, text: heading(k, &k.steps[id.0 as usize]), stage, details: Vec::new() })
                .collect()
        };
        let (mut before, mut after) = (Vec::new(), Vec::new());
        if let (State::Sequence { next, .. }, StepKind::Sequence(steps)) = (&node.state, &step.kind) {
            // The plan that serves a `do ... by` ends with a `return` that nobody wrote.
            let is_service =
                node.running.as_ref().is_some_and(|own| matches!(own.adoption.origin, super::Origin::Client(..)));
            let (done, to_come) = (&steps[..next.saturating_sub(1)], if is_service { &[] } else { &steps[*next..] });
            (before, after) =
                (inactive(&done[done.len().saturating_sub(1)..], Stage::Done), inactive(to_come, Stage::ToCome));
        }
        lines.extend(before);
        for child in self.plans.children(key) {
            opportune_lang::with_stack(|| self.draw(k, child, depth, limit, lines))?;
        }
        push_some(lines, after);
        let alternatives = self.alternatives(k, key)?.into_iter().map(|(alternative, stage)| {
            let text = self.m.show_action(k.sources[alternative.lane as usize].action, &alternative.frame);
            let details = [
                (stage != Stage::Failed).then(|| format!("ranked {}", Rating(alternative.rank()))),
                alternative.waits.then(|| "waits".into()),
            ];
            PlanLine { depth, text, stage, details: details.into_iter().flatten().collect() }
        });
        push_some(lines, alternatives.collect());
        Ok(())
    }

    fn line(&self, k: &Knowledge, key: NodeKey, depth: usize) -> PlanLine {
        let (node, step) = (&self.plans.nodes[key], self.step_of(k, key));
        let mut details = Vec::from_iter((node.weight != 1.0).then(|| format!("weight {}", node.weight)));
        let text = match (&node.state, &step.kind) {
            _ if node.running.is_some() => format!("plan {}", self.show_plan(k, key)),
            (State::Focus(focusing), StepKind::Focus { only, until_done, .. }) => {
                details.extend(
                    self.plans
                        .active_weight(key)
                        .filter(|weight| *weight != node.weight)
                        .map(|weight| format!("weight {weight} in all")),
                );
                details.extend(
                    focusing
                        .remaining
                        .map(|remaining| format!("{remaining} more times"))
                        .into_iter()
                        .chain(until_done.then(|| "until done".into())),
                );
                format!("focus {}{}", if *only { "only " } else { "" }, focusing.goal.show(&self.m))
            }
            (State::Do(request), _) => {
                details.extend(request.margin.map(|margin| format!("reconsider {}", Rating(margin))));
                details.extend(
                    self.busy
                        .as_ref()
                        .filter(|busy| busy.request == Some(key))
                        .map(|busy| format!("busy until {}s", Seconds(busy.timer.time))),
                );
                format!("do {}", request.goal.show(&self.m))
            }
            (state, _) => {
                details.extend(if let State::Wait(timer) = state {
                    Some(format!("until {}s", Seconds(timer.time)))
                } else {
                    None
                });
                heading(k, step)
            }
        };
        for (keyword, span) in step.guards.iter().flat_map(|guards| &guards.written) {
            let deadline = node
                .guarding
                .as_ref()
                .and_then(|guarding| guarding.deadline(keyword))
                .map(|time| format!(" (at {}s)", Seconds(time)));
            details.push(format!("{keyword} {}{}", k.files.quote(*span), deadline.unwrap_or_default()));
        }
        PlanLine {
            depth,
            text,
            stage: if self.plans.active_weight(key).is_some() { Stage::Active } else { Stage::Suspended },
            details,
        }
    }

    /// If the node is a `do`: its alternatives but for the one that runs, best first, and then the failed ones.
    fn alternatives(&mut self, k: &Knowledge, key: NodeKey) -> Fallible<Vec<(Alternative, Stage)>> {
        let (StepKind::Do { site, .. }, Some(request)) = (&self.step_of(k, key).kind, self.plans.request(key)) else {
            return Ok(Vec::new());
        };
        let (weight, all) = (self.plans.active_weight(key), Ranking { all: Some(Vec::new()), ..Ranking::default() });
        let mut all = site
            .rank(&mut self.m, k, &request.goal, weight.unwrap_or(1.0), &request.timings, all, |_, _| false)?
            .all
            .unwrap_or_default();
        all.sort_by(|a, b| b.beats(a).cmp(&a.beats(b)));
        let identity = |alternative: &Alternative| {
            super::alternatives::identity(&k.sources[alternative.lane as usize], &alternative.frame)
        };
        let running = if let Phase::Running(chosen, _) = &request.phase { Some(identity(chosen)) } else { None };
        let offered = request.first.as_ref().filter(|_| running.is_none()).map(identity);
        let stage = |alternative: Alternative| match Some(identity(&alternative)) {
            own if own == running => None,
            own if own == offered => Some((alternative, Stage::Offered)),
            Some(own) if request.failed.contains_key(&own) => Some((alternative, Stage::Failed)),
            _ => Some((alternative, Stage::Reserve)),
        };
        let mut staged: Vec<_> = all.into_iter().filter_map(stage).collect();
        staged.sort_by_key(|(_, stage)| *stage == Stage::Failed);
        Ok(staged)
    }

    /// The answer if something that fits the goal is a running plan, or an alternative that is not on the agenda.
    pub(crate) fn why_not_requested(&mut self, k: &Knowledge, goal: &Goal) -> Fallible<Option<WhyNot>> {
        let fitting =
            |m: &mut crate::executor::Machine, lane: u32, frame: &[crate::value::Value]| -> Fallible<Option<String>> {
                let source = &k.sources[lane as usize];
                let fits = m.in_frame(frame, source.slots, |m| goal.rate(m, k, source.action))?.fits;
                Ok(fits.then(|| m.show_action(source.action, frame)))
            };
        for running in self.plans.nodes.values().filter_map(|node| node.running.as_ref()) {
            if let Some(action) = fitting(&mut self.m, running.adoption.lane, &running.adoption.frame)? {
                return Ok(Some(WhyNot { action, reason: Reason::Running }));
            }
        }
        for key in self.plans.requests.clone() {
            if let Some(Phase::Running(chosen, _)) = self.plans.request(key).map(|request| &request.phase)
                && let Some(action) = fitting(&mut self.m, chosen.lane, &chosen.frame)?
            {
                return Ok(Some(WhyNot { action, reason: Reason::Running }));
            }
            for (alternative, stage) in self.alternatives(k, key)? {
                let (Some(action), Some(request)) =
                    (fitting(&mut self.m, alternative.lane, &alternative.frame)?, self.plans.request(key))
                else {
                    continue;
                };
                let step = format!("do {}", request.goal.show(&self.m));
                let ahead = if let Phase::Running(chosen, _) = &request.phase {
                    Some(&**chosen)
                } else {
                    request.first.as_ref()
                };
                let reason = match ahead {
                    _ if stage == Stage::Failed => Reason::FailedAlternative { step },
                    Some(first) => Reason::InReserve {
                        step,
                        first: self.m.show_action(k.sources[first.lane as usize].action, &first.frame),
                    },
                    None => Reason::Suspended { step },
                };
                return Ok(Some(WhyNot { action, reason }));
            }
        }
        Ok(None)
    }

    pub(super) fn untried(&mut self, k: &Knowledge, key: NodeKey) -> Fallible<crate::explain::Untried> {
        let step =
            self.plans.request(key).map(|request| format!("do {}", request.goal.show(&self.m))).unwrap_or_default();
        let left = self.alternatives(k, key)?.into_iter().filter(|(_, stage)| *stage != Stage::Failed);
        Ok((step, left.map(|(alternative, _)| (alternative.lane, alternative.frame.to_vec())).collect()))
    }
}

fn push_some(lines: &mut Vec<PlanLine>, mut some: Vec<PlanLine>) {
    if some.len() > SHOWN + 1 {
        let rest = some.split_off(SHOWN);
        some.push(PlanLine { text: format!("… and {} more", rest.len()), details: Vec::new(), ..rest[0].clone() });
    }
    lines.extend(some);
}
