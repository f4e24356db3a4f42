//! The steps of a plan, and their guards.

use super::Checker;
use super::condition::Conjunction;
use super::purity::Place;
use crate::ir::*;
use crate::source::Span;
use crate::syntax::GUARD_KEYWORDS;
use crate::syntax::ast::{self, GuardKind};

const ENDED_EARLY: &str =
    "if its step ends by itself, which `until` or `lasting` may prevent; for a time limit, use `try` and `within`";

impl Checker {
    pub(super) fn sequence(&mut self, block: &ast::Block) -> Step {
        let each = |checker: &mut Self| block.statements.iter().filter_map(|step| checker.step(step)).collect();
        let steps = crate::with_stack(|| self.scoped("inside its block", each));
        Step { kind: StepKind::Sequence(steps), guards: None, span: block.span }
    }

    fn loop_body(&mut self, condition: &ast::Expr, body: &ast::Block, is_while: bool) -> (Condition, Box<Step>) {
        let outer = std::mem::replace(&mut self.scope.in_while, is_while);
        let (condition, body) = self.guarded(condition, body, Self::sequence);
        self.scope.in_while = outer;
        (condition, Box::new(body))
    }

    fn step(&mut self, written: &ast::Statement) -> Option<Step> {
        use ast::StatementKind as Written;
        let span = written.span;
        if !matches!(written.kind, Written::Step(_) | Written::If { .. } | Written::For(..) | Written::While(..)) {
            return Some(Step { kind: StepKind::Statement(self.statement(written)?), guards: None, span });
        }
        let is_focus = matches!(written.kind, Written::Step(ast::Step::Focus { .. }));
        let is_do = matches!(written.kind, Written::Step(ast::Step::Do { .. }));
        let (mut guards, mut number, mut until_done) = (None, None, false);
        for ast::Guard { kind, value, span } in &written.guards {
            match kind {
                GuardKind::Until if is_focus && self.sources.text(value.span) == "done" => until_done = true,
                GuardKind::Times if !is_focus => _ = self.error(*span, "only a `focus` takes `times`"),
                GuardKind::Reconsider if !is_do => _ = self.error(*span, "only a `do` takes `reconsider`"),
                GuardKind::Times | GuardKind::Reconsider => {
                    let ty = if is_focus { Type::Int } else { Type::Number };
                    let value = self.step_number(*kind, value, &ty);
                    self.set_once(&mut number, value, *kind, *span);
                }
                _ => self.guard(guards.get_or_insert_default(), *kind, value, *span),
            }
        }
        let mut check = |checker: &mut Self| {
            Some(match &written.kind {
                Written::Step(step) => checker.step_kind(step, number.take(), until_done)?,
                Written::If { arms, otherwise } => {
                    let (arms, otherwise) = checker.branches(arms, otherwise.as_ref(), Self::sequence);
                    StepKind::If { arms, otherwise: otherwise.map(Box::new) }
                }
                Written::For(condition, body) => {
                    let (condition, body) = checker.loop_body(condition, body, false);
                    StepKind::For(condition, body)
                }
                Written::While(condition, body) => {
                    let (condition, body) = checker.loop_body(condition, body, true);
                    StepKind::While(condition, body)
                }
                _ => return None,
            })
        };
        let may_end_early = written.guards.iter().any(|g| matches!(g.kind, GuardKind::Until | GuardKind::Lasting));
        let kind = if may_end_early { self.scoped(ENDED_EARLY, check) } else { check(self) }?;
        Some(Step { kind, guards: guards.map(Box::new), span })
    }

    fn step_number(&mut self, kind: GuardKind, value: &ast::Expr, ty: &Type) -> Expr {
        let target = format!("`{}`", kind.keyword());
        let checked = self
            .within(Place::Pure("a `weight`, `times` or `reconsider`"), |checker| checker.expect(value, ty, || target));
        let is_negative = matches!(checked.kind, ExprKind::Constant(Constant::Literal(Literal::Number(n))) if n < 0.0);
        if kind == GuardKind::Reconsider && is_negative {
            self.error(value.span, "the margin of `reconsider` is at least 0");
        }
        checked
    }

    fn set_once<T>(&mut self, place: &mut Option<T>, value: T, kind: GuardKind, span: Span) {
        if place.replace(value).is_some() {
            self.error(span, format!("`{}` is given twice", kind.keyword()));
        }
    }

    pub(super) fn guard(&mut self, guards: &mut Guards, kind: GuardKind, value: &ast::Expr, span: Span) {
        match kind {
            GuardKind::Until => {
                let until = self.standing(value, "an `until`");
                self.set_once(&mut guards.until, until, kind, span);
            }
            GuardKind::FailWhen => guards.fail_when.push(self.standing(value, "a `fail when`")),
            GuardKind::Needs => guards.needs.push(self.standing(value, "a `needs`")),
            GuardKind::Lasting | GuardKind::Within => {
                let time = self.expect(value, &Type::Time, || format!("`{}`", kind.keyword()));
                let place = if kind == GuardKind::Lasting { &mut guards.lasting } else { &mut guards.within };
                self.set_once(place, time, kind, span);
            }
            GuardKind::Weight | GuardKind::Times | GuardKind::Reconsider => {
                let weight = self.step_number(kind, value, &Type::Number);
                self.set_once(&mut guards.weight, weight, kind, span);
            }
        }
    }

    /// The program's own `enablers` hides the built-in one.
    fn names_enablers(&self, sentence: &ast::Sentence) -> bool {
        let name = ast::Name { text: "enablers".into(), span: sentence.span };
        self.sources.text(sentence.span) == name.text && self.items.get(&name).is_none()
    }

    /// `number` is the step's `times` or `reconsider`.
    fn step_kind(&mut self, step: &ast::Step, number: Option<Expr>, until_done: bool) -> Option<StepKind> {
        Some(match step {
            ast::Step::Focus { only, sentence } if self.names_enablers(sentence) => {
                if *only || until_done || number.is_some() {
                    self.error(sentence.span, "`focus enablers` takes no `only`, `times` or `until done`")
                        .help("no action fits it; end it with `until` or `lasting`");
                    return None;
                }
                StepKind::Enablers
            }
            ast::Step::Focus { only, sentence } => {
                let sentence = self.sentence(sentence);
                self.offer_after_sentence(&[&GUARD_KEYWORDS, &["times"]]);
                StepKind::Focus { sentence: sentence?, only: *only, times: number, until_done }
            }
            ast::Step::Do { sentence, by, result } => {
                let (by, addressed) = by.as_ref().and_then(|by| self.agent_value(by, "`by`")).unzip();
                let sentence = self.addressing(addressed, |checker| checker.request(sentence, false));
                let may_delegate = by.is_none() && self.program.society.is_some();
                self.offer_after_sentence(&[
                    &GUARD_KEYWORDS,
                    &["reconsider"],
                    if may_delegate { &["by"] } else { &[] },
                ]);
                let result = result.as_ref().map(|name| {
                    let action = sentence.as_ref().map(|sentence| &self.program[sentence.action]);
                    let mut ty = action.map_or(Type::Error, |action| action.result.clone());
                    if let Some(action) = action.filter(|_| ty == Type::Nothing) {
                        let message = format!("`{}` has no result", action.name);
                        self.error(name.span, message).help("declare one after its template, as in `-> int`");
                        ty = Type::Error;
                    }
                    self.new_variable(name, ty).slot
                });
                match by.zip(addressed) {
                    Some(by) => self.delegation(sentence?, by, result, number),
                    None => StepKind::Do { sentence: sentence?, result, reconsider: number },
                }
            }
            ast::Step::Wait(time) => StepKind::Wait(self.expect(time, &Type::Time, || "`wait`".into())),
            ast::Step::WaitUntil(condition) => StepKind::WaitUntil(
                self.within(Place::Standing("a `wait until`"), |checker| checker.condition(condition)),
            ),
            ast::Step::WaitFor(pattern) => self.wait_for(pattern)?,
            ast::Step::Sequence(block) => self.sequence(block).kind,
            ast::Step::Parallel { policy, each: None, body } => {
                let branch = |step| self.scoped("inside its own branch", |checker| checker.step(step));
                StepKind::Parallel(*policy, crate::with_stack(|| body.statements.iter().filter_map(branch).collect()))
            }
            ast::Step::Parallel { policy, each: Some(condition), body } => {
                let first = self.scope.slots;
                let (condition, body) = self.loop_body(condition, body, false);
                StepKind::ParallelFor { policy: *policy, condition, body, slots: first..self.scope.slots }
            }
            ast::Step::Try { body, reason, fallback } => {
                let body = Box::new(self.sequence(body));
                self.scoped("inside its block", |checker| {
                    let reason = reason.as_ref().map(|name| checker.new_variable(name, Type::Text).slot);
                    StepKind::Try { body, reason, fallback: Box::new(checker.sequence(fallback)) }
                })
            }
        })
    }

    fn wait_for(&mut self, written: &ast::Pattern) -> Option<StepKind> {
        let class = self.class_named(&written.class, "event", |kind| matches!(kind, ClassKind::Event { .. }));
        let mut pattern = Conjunction::default();
        let event = self.within(Place::Pure("a pattern"), |checker| {
            checker.pattern(class, written.variable.as_ref(), &written.fields, written.span, &mut pattern)
        });
        Some(StepKind::WaitFor { class: class?, event, pattern: self.finish(pattern), in_while: self.scope.in_while })
    }
}
