//! The bodies of plans.

use super::{Generator, num};
use crate::model::*;
use crate::schema::{self, Type};

/// The innermost loop around a step. Loops do not nest, and `wait for` stays out of `for`, because
/// how far it then looks back is open.
#[derive(Clone, Copy, PartialEq)]
enum Around {
    Nothing,
    While,
    For,
}

fn plain(kind: StepKind) -> Step {
    Step { kind, guards: Guards::default() }
}

/// In a plan, `if` and `for` are steps, and each statement inside commits by itself.
fn lift(statement: Stmt) -> Step {
    let all = |body: Vec<Stmt>| body.into_iter().map(lift).collect();
    plain(match statement {
        Stmt::If(test, then, other) => StepKind::If(test, all(then), all(other)),
        Stmt::For(each, body) => StepKind::For(each, all(body)),
        other => StepKind::Statement(other),
    })
}

impl Generator {
    pub(super) fn plan(&mut self, name: Name) -> Plan {
        let mut steps = vec![lift(self.print_scope(name))];
        steps.extend(self.block(2, Around::Nothing));
        let mut guards = self.guards(10);
        guards.needs = None;
        Plan { steps, guards, finally: self.finally(name) }
    }

    /// A plan that goes round and round, so that focuses and requests come and go all run long.
    pub(super) fn lasting_plan(&mut self, name: Name) -> Plan {
        let branch = |g: &mut Self| {
            if g.mix.focuses && g.dice.percent(25) {
                let mut guards = Guards { weight: g.maybe(50, Self::weight), ..Guards::default() };
                guards.needs = g.maybe(30, |g| g.test(1));
                let sentence = g.focus_sentence();
                let kind = StepKind::Focus { sentence, only: false, times: None, until_done: false };
                return Step { kind, guards };
            }
            let depth = usize::from(g.mix.plans) + g.dice.below(2);
            let mut round = g.block(depth, Around::While);
            if g.dice.percent(85) {
                round = vec![g.attempt(round)];
            }
            round.push(plain(StepKind::Wait(g.span())));
            plain(StepKind::While(Expr::Bool(true), round))
        };
        let steps = vec![plain(StepKind::Parallel(Join::All, self.several(1, 2, branch)))];
        let guards = Guards { weight: self.maybe(25, Self::weight), ..Guards::default() };
        Plan { steps, guards, finally: self.finally(name) }
    }

    fn finally(&mut self, name: Name) -> Vec<Stmt> {
        if self.dice.percent(30) {
            return Vec::new();
        }
        // Whether a plan is still a decision during its `finally` is open.
        self.decisions = false;
        let mut body = vec![Stmt::Print(format!("{name} over").leak(), Vec::new())];
        body.extend(self.statements(0, 1));
        body.extend(self.maybe(8, |g| Stmt::If(g.test(0), vec![Stmt::Fail(name)], vec![])));
        body
    }

    fn block(&mut self, depth: usize, around: Around) -> Vec<Step> {
        self.inside(|g| {
            let mut steps = Vec::new();
            for _ in 0..g.dice.between(1, 3) {
                steps.push(g.step(depth, around));
                steps.extend(g.maybe(35, Self::landmark));
            }
            steps
        })
    }

    /// Shows in the output that a plan got here, and when.
    fn landmark(&mut self) -> Step {
        let mut values = vec![Expr::Now];
        values.extend(self.variable(|ty| ty == Type::Int).map(|(var, _)| Expr::Var(var)));
        lift(Stmt::Print(self.name("mark"), values))
    }

    fn step(&mut self, depth: usize, around: Around) -> Step {
        if depth > 0 && self.dice.percent(45) {
            return self.inside(|g| g.compound(depth - 1, around));
        }
        let kind = match self.dice.below(20) {
            0..=5 if !self.goals.is_empty() => self.request(),
            0..=9 if self.mix.focuses => return self.focus(),
            10 | 11 => StepKind::Wait(self.span()),
            12 => StepKind::WaitUntil(self.test(1)),
            13 | 14 if around != Around::For => return self.wait_for(),
            15 | 16 if self.mix.plans => {
                let end = if around == Around::Nothing && self.dice.percent(25) {
                    plain(StepKind::Return)
                } else {
                    lift(Stmt::Fail(self.name("why")))
                };
                return plain(StepKind::If(self.test(0), vec![end], vec![]));
            }
            _ => return lift(self.inside(Self::statement)),
        };
        let mut guards = self.guards(10);
        if matches!(kind, StepKind::WaitUntil(_)) {
            guards.until = None;
            guards.within = self.maybe(60, Self::span);
        }
        Step { kind, guards }
    }

    fn compound(&mut self, depth: usize, around: Around) -> Step {
        let join = self.dice.pick(&[Join::All, Join::All, Join::Any, Join::Race]);
        let kind = match self.dice.below(12) {
            0..=3 => {
                let branch = |g: &mut Self| match g.dice.percent(50) {
                    true => g.inside(|g| g.step(depth, around)),
                    false => plain(StepKind::Block(g.block(depth, around))),
                };
                StepKind::Parallel(join, self.several(2, 3, branch))
            }
            4 | 5 => {
                let body = self.block(depth, around);
                return self.attempt(body);
            }
            6 => {
                let other = self.block(depth, around);
                return plain(StepKind::If(self.search(0), self.block(depth, around), other));
            }
            7 | 8 if around != Around::For => {
                let guards = self.guards(12);
                let class = self.dice.pick(&["gadget", "zone", "note", "edge"]);
                let each = if self.dice.percent(25) { self.chooser() } else { self.each(class).1 };
                let body = self.block(depth, Around::For);
                let kind = match self.dice.percent(60) {
                    true => StepKind::ParallelFor(join, each, body),
                    false => StepKind::For(each, body),
                };
                return Step { kind, guards };
            }
            9 if around == Around::Nothing => {
                let mut body = self.block(depth, Around::While);
                body.push(plain(StepKind::Wait(self.span())));
                StepKind::While(self.test(0), body)
            }
            _ => StepKind::Block(self.block(depth, around)),
        };
        Step { kind, guards: self.guards(18) }
    }

    fn attempt(&mut self, body: Vec<Step>) -> Step {
        self.inside(|g| {
            let why = g.bind(Type::Text);
            let report = Stmt::Print(g.name("caught"), vec![Expr::Now, Expr::Var(why)]);
            plain(StepKind::Try(body, why, vec![lift(report)]))
        })
    }

    fn request(&mut self) -> StepKind {
        let goal = self.dice.pick(&self.goals);
        let margin = self.maybe(50, |g| g.dice.pick(&[0.0, 0.0, 10.0]));
        StepKind::Do(self.sentence(goal, true), margin)
    }

    fn focus_sentence(&mut self) -> Sentence {
        let classes = self.dice.percent(60);
        let fitting = self
            .program
            .actions
            .iter()
            .filter(|it| !self.stages.contains(&it.name) && matches!(it.body, Body::Class) == classes);
        let names: Vec<Name> = fitting.map(|it| it.name).collect();
        let action = self.dice.pick(&names);
        self.sentence(action, false)
    }

    fn focus(&mut self) -> Step {
        let mut guards = self.guards(10);
        guards.weight = self.maybe(50, Self::weight);
        let only = self.dice.percent(20);
        let times = self.maybe(30, |g| g.dice.between(1, 2));
        let until_done = self.dice.percent(25);
        guards.until = self.maybe(if until_done { 0 } else { 30 }, |g| g.test(1));
        // Otherwise one focus, above all with `only`, would hold up the rest of the run.
        if only || !until_done && self.dice.percent(80) {
            guards.lasting = Some(self.span());
        }
        Step { kind: StepKind::Focus { sentence: self.focus_sentence(), only, times, until_done }, guards }
    }

    fn wait_for(&mut self) -> Step {
        let guards = Guards { within: self.maybe(50, Self::span), ..Guards::default() };
        let class = self.dice.pick(&schema::EVENTS);
        let n = if self.dice.percent(25) { self.small() } else { Expr::Var(self.bind(Type::Int)) };
        let pattern = Pattern { subject: None, class, fields: vec![("n", n)] };
        Step { kind: StepKind::WaitFor(pattern), guards }
    }

    fn weight(&mut self) -> Expr {
        if self.dice.percent(15) {
            self.wrapped(3).op(Op::Add, num(1))
        } else {
            Expr::Num(self.dice.pick(&[-1.0, 0.0, 0.5, 0.5, 1.5, 2.0, 2.0, 3.0]))
        }
    }

    fn guards(&mut self, chance: usize) -> Guards {
        Guards {
            weight: self.maybe(chance, Self::weight),
            until: self.maybe(chance, |g| g.test(1)),
            lasting: self.maybe(chance, Self::span),
            fail_when: self.maybe(chance, |g| g.test(1)),
            needs: self.maybe(chance, |g| g.test(1)),
            within: self.maybe(chance, Self::span),
        }
    }
}
