//! Values, matches and objects, on request.

use super::Cause;
use crate::agent::Agent;
use crate::blackboard::Place;
use crate::error::{Error, fault};
use crate::executor::Operand;
use crate::matcher::Query;
use crate::scheduler::Sentence;
use crate::value::Object;
use opportune_lang::Question;
use opportune_lang::ir::{self, ClassId, ExprKind, Slot};
use serde::Serialize;

/// A question or a sentence, compiled to be asked again and again.
pub struct Probe(Kind);

enum Kind {
    Value(Operand),
    Matches(Query, Vec<(String, Slot)>),
    Sentence(Sentence),
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub enum Answer {
    Value(String),
    /// The first matches, and how many there are.
    Matches {
        columns: Vec<String>,
        rows: Vec<Vec<String>>,
        total: usize,
    },
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct ObjectView {
    pub name: String,
    pub concept: String,
    pub removed: bool,
    pub fields: Vec<(String, String)>,
}

impl Agent {
    pub fn probe(&self, question: &Question) -> Probe {
        let mut compiler = self.knowledge().compiler();
        Probe(match question {
            Question::Value(value, _) => Kind::Value(compiler.expression(value)),
            Question::Matches(condition, columns) => Kind::Matches(
                compiler.query(condition),
                columns.iter().map(|(name, slot)| (name.to_string(), *slot)).collect(),
            ),
        })
    }

    /// A probe that holds when the action that would run next fits the sentence.
    pub fn probe_next(&self, sentence: &ir::Sentence) -> Probe {
        Probe(Kind::Sentence(self.knowledge().compiler().sentence(sentence)))
    }

    pub fn holds(&mut self, probe: &Probe) -> Result<bool, Error> {
        self.attempt(|agent, k| match &probe.0 {
            Kind::Value(value) => Ok(value.get(&mut agent.m)?.is_true()),
            Kind::Matches(query, _) => query.holds(&mut agent.m),
            Kind::Sentence(sentence) => {
                let Some((next, _)) = agent.choose(k)?.filter(|_| !agent.halted) else { return Ok(false) };
                let goal = sentence.goal(&mut agent.m)?;
                agent.fits(k, next, &goal)
            }
        })
    }

    /// Of the matches, at most `limit` are shown.
    pub fn answer(&mut self, probe: &Probe, limit: usize) -> Result<Answer, Error> {
        match &probe.0 {
            Kind::Value(value) => {
                self.attempt(|agent, _| value.get(&mut agent.m).map(|value| Answer::Value(agent.m.show(value))))
            }
            Kind::Matches(query, columns) if !columns.is_empty() => self.attempt(|agent, _| {
                let (mut rows, mut total) = (Vec::new(), 0);
                query.in_order(&mut agent.m, &mut |m| {
                    total += 1;
                    rows.extend(
                        (total <= limit)
                            .then(|| columns.iter().map(|(_, slot)| m.show_briefly(m.slot(*slot))).collect()),
                    );
                    Ok(false)
                })?;
                Ok(Answer::Matches { columns: columns.iter().map(|(name, _)| name.clone()).collect(), rows, total })
            }),
            _ => self.holds(probe).map(|holds| Answer::Value(holds.to_string())),
        }
    }

    fn view(&self, object: Object) -> ObjectView {
        let class = &self.knowledge().program[self.m.board.store.class(object)];
        let fields =
            self.m.members(object).map(|(member, value)| (member.name.to_string(), self.m.show(value))).collect();
        let removed = !self.m.board.is_live(object) && !class.is_event();
        ObjectView { name: self.m.show(object.into()), concept: class.name.to_string(), removed, fields }
    }

    /// The first `limit` objects of exactly this class, in order of creation, and how many it has.
    pub fn objects(&self, class: ClassId, limit: usize) -> (Vec<ObjectView>, usize) {
        let extent = self.m.board.extent(class).iter().map(|member| member.object);
        let mut wanted = extent.filter(|object| self.m.board.store.class(*object) == class);
        let shown: Vec<ObjectView> = wanted.by_ref().take(limit).map(|object| self.view(object)).collect();
        let total = shown.len() + wanted.count();
        (shown, total)
    }

    /// The object that an expression gives, if it gives one.
    pub fn object(&mut self, value: &ir::Expr) -> Result<Option<ObjectView>, Error> {
        let value = self.attempt(|agent, k| k.compiler().expression(value).get(&mut agent.m))?;
        Ok(value.object().map(|object| self.view(object)))
    }

    /// Who gave a field its value, or added an object, and what led to that; latest first.
    pub fn provenance(&mut self, value: &ir::Expr) -> Result<Vec<Cause>, Error> {
        self.attempt(|agent, k| {
            let (subject, places) = match &value.kind {
                ExprKind::Field(object, field) => (&**object, vec![Place::of(&k.program, *field)]),
                _ => (value, Vec::new()),
            };
            let Some(object) = k.compiler().expression(subject).get(&mut agent.m)?.object() else {
                return fault(value.span, "only an object, or a field of one, has a history");
            };
            let stamp = agent.m.board.store.stamp(object, &places);
            Ok(agent.chronicle.as_ref().map_or(Vec::new(), |chronicle| chronicle.causes(&agent.m, stamp)))
        })
    }
}
