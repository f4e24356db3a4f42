//! The compiled steps of plans.

use super::{Body, Compiler};
use crate::control_plan::RequestSite;
use crate::executor::{Operand, Statement};
use crate::matcher::Query;
use crate::scheduler::Sentence;
use opportune_lang::Span;
use opportune_lang::ir::{self, ClassId, ConjunctKind, Node, Policy, Slot, StatementKind};
use serde::{Deserialize, Serialize};
use std::ops::Range;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct StepId(pub u32);

pub struct Step {
    pub kind: StepKind,
    pub guards: Option<Box<Guards>>,
    pub span: Span,
    /// Its words up to its block or its guards.
    pub heading: Span,
    /// Its plan has a `set @x`, which its standing conditions must follow.
    pub follows_variables: bool,
    /// The `wait for` steps in it that look back to before its start.
    pub looking_back: Vec<StepId>,
    /// A later `wait for` looks back only as far as its start.
    pub bounds_looking_back: bool,
}

pub struct Guards {
    pub until: Option<Operand>,
    pub lasting: Option<Operand>,
    pub fail_when: Vec<Operand>,
    pub needs: Vec<Operand>,
    pub within: Option<Operand>,
    pub weight: Option<Operand>,
    /// Each guard's keyword, and what follows it.
    pub written: Vec<(&'static str, Span)>,
}

pub enum StepKind {
    Statement { run: Statement, sets_variable: bool },
    Focus { sentence: Sentence, only: bool, times: Option<Operand>, until_done: bool },
    Enablers,
    Do { site: RequestSite, result: Option<Slot>, reconsider: Option<Operand> },
    Delegate(Box<Delegation>),
    Call,
    Wait(Operand),
    WaitUntil(Query),
    WaitFor(WaitFor),
    Sequence(Vec<StepId>),
    Parallel(Policy, Vec<StepId>),
    ParallelFor { policy: Policy, condition: Query, body: StepId, slots: Range<Slot> },
    Try { body: StepId, reason: Option<Slot>, fallback: StepId },
    If { arms: Vec<(Query, StepId)>, otherwise: Option<StepId> },
    For(Query, StepId),
    While(Query, StepId),
}

pub struct Delegation {
    pub sentence: Sentence,
    pub by: Operand,
    pub result: Option<Slot>,
    pub reconsider: Option<Operand>,
    /// Of the plan that serves it in the other agent.
    pub lane: u32,
}

pub struct WaitFor {
    pub class: ClassId,
    pub event: Slot,
    pub pattern: Query,
    pub in_while: bool,
    /// The pattern asks for the same all through the plan, so an event that it refused once is never wanted.
    pub constant: bool,
    /// It asks for the same as long as one step waits.
    pub steady: bool,
    /// The `sender` that the pattern asks for.
    pub sender: Option<Operand>,
}

impl Step {
    /// The `wait for` steps of a sequence that look back to before its first step.
    pub fn looking_back_in(sequence: &[StepId], steps: &[Step]) -> Vec<StepId> {
        let sequence = sequence.iter().map(|id| &steps[id.0 as usize]);
        let count = sequence.clone().position(|step| step.bounds_looking_back).map_or(usize::MAX, |bound| bound + 1);
        sequence.take(count).flat_map(|step| step.looking_back.iter().copied()).collect()
    }
}

struct PlanCompiler<'c, 'a> {
    compiler: &'c mut Compiler<'a>,
    steps: &'c mut Vec<Step>,
    sets_variables: bool,
    /// The slots below this are fixed at adoption.
    fixed_slots: u32,
}

/// Whether the step is a statement of an effect: an `if`, `for` or `while` is one if all in it are.
fn is_plain(step: &ir::Step) -> bool {
    let all_plain =
        |block: &ir::Step| matches!(&block.kind, ir::StepKind::Sequence(steps) if steps.iter().all(is_plain));
    step.guards.is_none()
        && match &step.kind {
            ir::StepKind::Statement(_) => true,
            ir::StepKind::If { arms, otherwise } => {
                arms.iter().map(|(_, arm)| arm).chain(otherwise.as_deref()).all(all_plain)
            }
            ir::StepKind::For(_, body) | ir::StepKind::While(_, body) => all_plain(body),
            _ => false,
        }
}

fn written(guards: &ir::Guards) -> Vec<(&'static str, Span)> {
    let conditions = |keyword, conditions: &[ir::Condition]| {
        conditions.iter().filter_map(|condition| Some((keyword, condition.span()?))).collect::<Vec<_>>()
    };
    let time = |keyword, time: &Option<ir::Expr>| Vec::from_iter(time.as_ref().map(|time| (keyword, time.span)));
    let (until, lasting) = (conditions("until", guards.until.as_slice()), time("lasting", &guards.lasting));
    [
        until,
        lasting,
        conditions("fail when", &guards.fail_when),
        conditions("needs", &guards.needs),
        time("within", &guards.within),
    ]
    .concat()
}

fn sets_variable(node: Node) -> bool {
    matches!(node, Node::Statement(ir::Statement { kind: StatementKind::SetVariable(..), .. }))
}

impl Compiler<'_> {
    /// What the pattern compares the field `sender` with, if that is known before the event is.
    fn wanted_sender(&mut self, class: ClassId, pattern: &ir::Condition) -> Option<Operand> {
        let sender = self.program.society.as_ref().and(self.program[class].member(ir::SENDER))?.field;
        let at = pattern.conjuncts.iter().position(|conjunct| matches!(conjunct.kind, ConjunctKind::Match { .. }))?;
        let ConjunctKind::Match { fields, .. } = &pattern.conjuncts[at].kind else { return None };
        match &fields.iter().find(|(field, _)| *field == sender)?.1 {
            ir::Term::Constant(constant) => Some(self.constant(constant)),
            ir::Term::Slot(slot) if !pattern.binds.contains(slot) => Some(Operand::Slot(*slot)),
            ir::Term::Slot(wanted) => pattern.conjuncts[..at].iter().find_map(|conjunct| match &conjunct.kind {
                ConjunctKind::Let { slot, value, .. } if slot == wanted => Some(self.expression(value)),
                _ => None,
            }),
        }
    }

    pub(super) fn plan_body(&mut self, plan: &ir::Plan, fixed_slots: u32, steps: &mut Vec<Step>) -> Body {
        let sets_variables = Node::Step(&plan.root).any(sets_variable);
        let root = PlanCompiler { compiler: self, steps, sets_variables, fixed_slots }.step(&plan.root);
        // A plan's weight is its decision's, which exists from adoption on.
        let weight = steps[root.0 as usize].guards.as_mut().and_then(|guards| guards.weight.take());
        Body::Plan { root, weight, finally: (!plan.finally.is_empty()).then(|| self.block(&plan.finally)) }
    }
}

impl PlanCompiler<'_, '_> {
    fn step(&mut self, step: &ir::Step) -> StepId {
        let kind = opportune_lang::with_stack(|| self.kind(&step.kind));
        let id = StepId(self.steps.len() as u32);
        let of_all =
            |ids: &[StepId]| ids.iter().flat_map(|id| self.steps[id.0 as usize].looking_back.clone()).collect();
        let looking_back = match &kind {
            StepKind::WaitFor(_) => vec![id],
            StepKind::Sequence(sequence) => Step::looking_back_in(sequence, self.steps),
            StepKind::Parallel(_, branches) => of_all(branches),
            StepKind::Try { body, fallback, .. } => of_all(&[*body, *fallback]),
            StepKind::If { arms, otherwise } => {
                of_all(&arms.iter().map(|(_, arm)| *arm).chain(*otherwise).collect::<Vec<_>>())
            }
            StepKind::ParallelFor { body, .. } | StepKind::For(_, body) | StepKind::While(_, body) => of_all(&[*body]),
            _ => Vec::new(),
        };
        let c = &mut *self.compiler;
        let guards = step.guards.as_ref().map(|guards| {
            Box::new(Guards {
                until: guards.until.as_ref().map(|until| c.exists(until)),
                lasting: c.duration(guards.lasting.as_ref()),
                fail_when: guards.fail_when.iter().map(|condition| c.exists(condition)).collect(),
                needs: guards.needs.iter().map(|condition| c.exists(condition)).collect(),
                within: c.duration(guards.within.as_ref()),
                weight: c.optional(&guards.weight),
                written: written(guards),
            })
        });
        let bounds_looking_back = !matches!(kind, StepKind::WaitFor(_)) && !is_plain(step);
        self.steps.push(Step {
            kind,
            guards,
            bounds_looking_back,
            span: step.span,
            heading: self.heading(step),
            follows_variables: self.sets_variables,
            looking_back,
        });
        id
    }

    fn heading(&self, step: &ir::Step) -> Span {
        use ir::StepKind as Checked;
        let through = |last: Option<Span>| step.span.to(last.unwrap_or(step.span));
        match &step.kind {
            Checked::Statement(_) | Checked::Enablers | Checked::Call => step.span,
            Checked::Focus { sentence, .. } | Checked::Do { sentence, .. } => through(Some(sentence.span)),
            Checked::Delegate(delegation) => through(Some(delegation.by.span)),
            Checked::Wait(duration) => through(Some(duration.span)),
            Checked::WaitUntil(condition)
            | Checked::WaitFor { pattern: condition, .. }
            | Checked::ParallelFor { condition, .. }
            | Checked::For(condition, _)
            | Checked::While(condition, _) => through(condition.span()),
            Checked::If { arms, .. } => through(arms.first().and_then(|(condition, _)| condition.span())),
            _ => Span {
                end: step.span.start + self.compiler.files.text(step.span).find('{').unwrap_or(0) as u32,
                ..step.span
            },
        }
    }

    fn kind(&mut self, kind: &ir::StepKind) -> StepKind {
        use ir::StepKind as Checked;
        let c = &mut *self.compiler;
        match kind {
            Checked::Statement(statement) => StepKind::Statement {
                run: c.statement(statement),
                sets_variable: sets_variable(Node::Statement(statement)),
            },
            Checked::Focus { sentence, only, times, until_done } => StepKind::Focus {
                sentence: c.sentence(sentence),
                only: *only,
                times: c.optional(times),
                until_done: *until_done,
            },
            Checked::Do { sentence, result, reconsider } => StepKind::Do {
                site: c.request_site(sentence, false),
                result: *result,
                reconsider: c.optional(reconsider),
            },
            Checked::Enablers => StepKind::Enablers,
            Checked::Delegate(delegation) => StepKind::Delegate(Box::new(Delegation {
                sentence: c.sentence(&delegation.sentence),
                by: c.expression(&delegation.by),
                result: delegation.result,
                reconsider: c.optional(&delegation.reconsider),
                lane: c.program.society.as_ref().map_or(0, |society| c.layout.first_source[society.delegated.index()])
                    + delegation.service as u32,
            })),
            Checked::Call => StepKind::Call,
            Checked::Wait(duration) => StepKind::Wait(c.definite_duration(duration)),
            Checked::WaitUntil(condition) => StepKind::WaitUntil(c.query(condition)),
            Checked::WaitFor { class, event, pattern, in_while } => {
                let is_fixed = |slot| slot < self.fixed_slots || pattern.binds.contains(&slot);
                let constant = matches!(&pattern.conjuncts[..],
                    [only] if matches!(only.kind, ConjunctKind::Match { .. }) && only.own_slots().all(is_fixed));
                StepKind::WaitFor(WaitFor {
                    class: *class,
                    event: *event,
                    pattern: c.query(pattern),
                    in_while: *in_while,
                    sender: c.wanted_sender(*class, pattern),
                    constant,
                    steady: constant || (pattern.conjuncts.len() == 1 && !self.sets_variables),
                })
            }
            Checked::Sequence(steps) => StepKind::Sequence(steps.iter().map(|step| self.step(step)).collect()),
            Checked::Parallel(policy, steps) => {
                StepKind::Parallel(*policy, steps.iter().map(|step| self.step(step)).collect())
            }
            Checked::ParallelFor { policy, condition, body, slots } => StepKind::ParallelFor {
                policy: *policy,
                condition: c.query(condition),
                body: self.step(body),
                slots: slots.clone(),
            },
            Checked::Try { body, reason, fallback } => {
                StepKind::Try { body: self.step(body), reason: *reason, fallback: self.step(fallback) }
            }
            Checked::If { arms, otherwise } => StepKind::If {
                arms: arms.iter().map(|(condition, arm)| (self.compiler.query(condition), self.step(arm))).collect(),
                otherwise: otherwise.as_ref().map(|step| self.step(step)),
            },
            Checked::For(condition, body) => StepKind::For(c.query(condition), self.step(body)),
            Checked::While(condition, body) => StepKind::While(c.query(condition), self.step(body)),
        }
    }
}
