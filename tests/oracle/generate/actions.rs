//! Actions and plans. All are declared before any is filled in, so that they can name each other.

use super::conditions::{any, instance_of};
use super::{Generator, num};
use crate::model::*;
use crate::schema::Type;

const ITEM: Param = Param { word: "at", name: "it", class: "item" };
/// Corresponds to `ITEM` under another name, and turns away some of the values that bind it.
const GADGET: Param = Param { word: "at", name: "thing", class: "gadget" };
const ZONE: Param = Param { word: "inside", name: "z", class: "zone" };
const INT: Param = Param { word: "with", name: "n", class: "int" };

#[derive(Clone, Copy, PartialEq)]
enum Part {
    Class,
    /// A class that `do` asks for.
    Goal,
    /// A terminal under the goal of this number.
    Method(usize),
    /// A terminal with `on` or `when`.
    Reaction,
    /// A terminal that keeps things happening.
    Driver,
    /// A plan for `start`.
    Stage,
}

impl Generator {
    pub(super) fn declared(&self, name: Name) -> &Action {
        let found = self.program.actions.iter().find(|action| action.name == name);
        found.expect("only declared actions are named")
    }

    pub(super) fn actions(&mut self) {
        let (parts, goals) = self.declare_all();
        let mut scopes: Vec<(Name, Vec<(Var, Type)>)> = Vec::new();
        for (index, part) in parts.into_iter().enumerate() {
            let mut action = self.program.actions[index].clone();
            let above = scopes.iter().filter(|(class, _)| self.program.is_under(action.name, class));
            let inherited: Vec<_> = above.flat_map(|(_, scope)| scope.clone()).collect();
            self.scope.clear();
            self.decisions = false;
            // A method asks only for later goals, so that plans do not nest without end.
            self.goals = match part {
                Part::Method(goal) => goals[goal + 1..].to_vec(),
                _ => goals.clone(),
            };
            match part {
                Part::Class => scopes.push((action.name, self.class(&mut action))),
                Part::Goal => action.on.push(Trigger::Request),
                Part::Method(_) => self.method(&mut action, &inherited),
                Part::Reaction => self.reaction(&mut action, &inherited),
                Part::Driver => self.driver(&mut action),
                Part::Stage => self.stage(&mut action),
            }
            self.program.actions[index] = action;
        }
        self.program.starts = self.stages.iter().map(|stage| self.bare_sentence(stage)).collect();
    }

    fn declare_all(&mut self) -> (Vec<Part>, Vec<Name>) {
        let mut parts = vec![Part::Class; self.dice.between(1, 3)];
        let mut terminals = vec![Part::Reaction; self.dice.between(3, 7)];
        terminals.extend(vec![Part::Driver; self.dice.between(1, 2)]);
        if self.mix.plans {
            for goal in 0..self.dice.between(1, 3) {
                parts.push(Part::Goal);
                terminals.extend(vec![Part::Method(goal); self.dice.between(1, 4)]);
            }
        }
        if self.mix.plans || self.mix.focuses {
            terminals.extend(vec![Part::Stage; self.dice.between(1, 2)]);
        }
        self.dice.shuffle(&mut terminals);
        parts.extend(terminals);

        let (mut classes, mut goals) = (Vec::new(), Vec::new());
        for &part in &parts {
            let action = self.declare(part, &classes, &goals);
            match part {
                Part::Class => classes.push(action.name),
                Part::Goal => goals.push(action.name),
                Part::Stage => self.stages.push(action.name),
                _ => {}
            }
            self.program.actions.push(action);
        }
        (parts, goals)
    }

    fn declare(&mut self, part: Part, classes: &[Name], goals: &[Name]) -> Action {
        let plan = self.mix.plans && self.dice.percent(if part == Part::Reaction { 25 } else { 45 });
        let (stem, body) = match part {
            Part::Class => ("class", Body::Class),
            Part::Goal => ("goal", Body::Class),
            Part::Stage => ("stage", Body::Plan(Box::default())),
            Part::Method(_) | Part::Reaction if plan => ("plan", Body::Plan(Box::default())),
            _ => ("act", Body::Effect(Vec::new())),
        };
        let effort = self.dice.below(4) as f64;
        let mut action = Action { name: self.name(stem), effort, body, ..Action::default() };
        if matches!(part, Part::Driver | Part::Stage) {
            return action;
        }
        if part != Part::Goal {
            action.parents.extend(classes.iter().filter(|_| self.dice.percent(35)));
        }
        if let Part::Method(goal) = part {
            action.params = self.declared(goals[goal]).params.clone();
            let covered = |class| self.declared(class).params.iter().all(|it| action.params.contains(it));
            action.parents.retain(|class| covered(class));
            action.parents.push(goals[goal]);
            return action;
        }
        for (param, chance) in [(ITEM, 45), (ZONE, 10), (INT, 20)] {
            if action.parents.iter().any(|it| self.declared(it).params.contains(&param)) {
                action.params.push(param);
            } else if self.dice.percent(chance) {
                let narrow = param == ITEM && part == Part::Reaction && self.dice.percent(30);
                action.params.push(if narrow { GADGET } else { param });
            }
        }
        action
    }

    fn assume_params(&mut self, action: &Action) {
        for param in &action.params {
            let ty = if param.class == "int" { Type::Int } else { Type::Object(param.class) };
            self.scope.push((Var::Param(param.name), ty));
        }
    }

    /// Returns the variables that subclasses inherit.
    fn class(&mut self, action: &mut Action) -> Vec<(Var, Type)> {
        if self.dice.percent(15) {
            let patterns = self.dice.below(2);
            action.when = self.conjuncts(patterns, 1 - patterns);
        }
        let bound = self.scope.clone();
        self.assume_params(action);
        action.needs = self.maybe(6, |g| g.test(1));
        action.priority = self.maybe(self.mix.priorities / 2, |g| g.priority(false));
        bound
    }

    /// Methods have no `after`, `expires` or `waited`: it is open whether those count from the
    /// request, from becoming an alternative or from going on the agenda.
    fn method(&mut self, action: &mut Action, inherited: &[(Var, Type)]) {
        self.assume_params(action);
        self.scope.extend(inherited);
        if matches!(action.body, Body::Plan(_)) && self.dice.percent(15) {
            // Methods that exclude each other.
            action.when.extend(action.parents.last().map(|goal| Expr::Not(any(goal).into())));
        } else if self.dice.percent(60) {
            let patterns = self.dice.below(2);
            action.when = self.conjuncts(patterns, 1 - patterns);
        }
        action.priority = self.maybe(70, |g| g.priority(false));
        self.terminal(action);
        if let Body::Effect(body) = &mut action.body
            && self.dice.percent(20)
        {
            // Fails, and may return once a driver has flipped the flag.
            action.when.push(Expr::Named("p1").field("flag"));
            action.priority = Some(num(100));
            body.push(Stmt::Fail(action.name));
        }
    }

    fn reaction(&mut self, action: &mut Action, inherited: &[(Var, Type)]) {
        self.unbound = action.params.clone();
        if self.dice.percent(45) {
            action.on = self.triggers();
        }
        self.scope.extend(inherited);
        self.decisions = self.mix.decisions;
        let (patterns, others) = if action.on.is_empty() {
            action.once = self.dice.percent(25);
            self.dice.pick(&[(0, 1), (0, 2), (1, 0), (1, 0), (1, 1), (1, 1), (1, 2), (2, 0), (2, 1), (3, 0), (3, 1)])
        } else {
            self.dice.pick(&[(0, 0), (0, 0), (0, 1), (0, 1), (1, 0), (1, 1), (2, 0)])
        };
        action.when = self.conjuncts(patterns, others);
        while let Some(&Param { class, .. }) = self.unbound.first() {
            action.when.push(match class {
                "int" => Expr::Let(self.bind(Type::Int), self.apart(Self::live_int).into()),
                _ => instance_of(self.bind(Type::Object(class)), class),
            });
        }
        action.after = self.maybe(self.mix.timing, Self::span);
        action.expires = self.maybe(self.mix.timing, Self::span);
        action.priority = self.maybe(self.mix.priorities, |g| g.priority(true));
        self.terminal(action);
    }

    fn terminal(&mut self, action: &mut Action) {
        self.decisions = self.mix.decisions;
        action.needs = self.maybe(18, |g| g.test(1));
        action.immediate = self.dice.percent(7);
        if let Body::Plan(plan) = &mut action.body {
            **plan = self.plan(action.name);
            return;
        }
        if !action.immediate {
            // The binding may make this zero.
            let span = |g: &mut Self| if g.dice.percent(15) { g.wrapped(2) } else { g.span() };
            action.takes = self.maybe(self.mix.timing + 10, span);
        }
        action.body = Body::Effect(self.effect(action.name));
    }

    fn driver(&mut self, action: &mut Action) {
        action.on.push(Trigger::Every(self.dice.pick(&[1.0, 1.0, 1.5, 2.0])));
        action.priority = self.maybe(50, |g| g.priority(true));
        action.immediate = self.dice.percent(30);
        let mut body = vec![self.change(), self.emit()];
        body.extend(self.statements(1, 3));
        let flip = Stmt::Set(Expr::Named("p1"), "flag", Expr::Not(Expr::Named("p1").field("flag").into()));
        body.extend(self.maybe(40, |_| flip));
        self.dice.shuffle(&mut body);
        action.body = Body::Effect(body);
    }

    fn stage(&mut self, action: &mut Action) {
        self.decisions = self.mix.decisions;
        action.priority = self.maybe(30, |g| g.priority(false));
        action.body = Body::Plan(self.lasting_plan(action.name).into());
    }

    fn triggers(&mut self) -> Vec<Trigger> {
        use Occasion::*;
        // No two of these match one change: whether that would give one binding or two is open.
        let mut sources = vec![
            (Event, self.dice.pick(&["ping", "ping", "loud-ping"]), "n"),
            (Event, "poke", "n"),
            (Added, self.dice.pick(&["item", "note"]), "id"),
            (Changed, self.dice.pick(&["item", "item", "gadget"]), "a"),
            (Changed, "panel", "mode"),
            (Removed, self.dice.pick(&["item", "note"]), "id"),
        ];
        self.dice.shuffle(&mut sources);
        let on = |occasion, class, fields| Trigger::On(occasion, Pattern { subject: None, class, fields });
        match self.dice.below(20) {
            0..=3 => {
                let var = Expr::Var(self.bind(Type::Int));
                let alternatives = sources.into_iter().take(self.dice.between(2, 3));
                alternatives.map(|(occasion, class, field)| on(occasion, class, vec![(field, var.clone())])).collect()
            }
            4 | 5 => vec![Trigger::Every(self.dice.pick(&[1.0, 2.0, 2.5]))],
            6 => vec![on(Event, "started", vec![]), on(Event, "input-ended", vec![])],
            7 if self.mix.plans => {
                let fields = ["name", "reason"].map(|field| (field, Expr::Var(self.bind(Type::Text))));
                vec![on(Event, "plan-failed", fields.into())]
            }
            _ => match sources[0] {
                (Event, class, _) => vec![on(Event, class, self.pattern_fields(class, 0, 2))],
                (occasion, class, _) => vec![Trigger::On(occasion, self.pattern(class))],
            },
        }
    }

    fn priority(&mut self, waits: bool) -> Expr {
        let scale = num(self.dice.pick(&[1, 10, 25, 50]));
        match self.dice.below(10) {
            0..=2 => Expr::Num(self.dice.pick(&[-10.0, 10.0, 25.0, 50.0, 100.0])),
            3 if waits => Expr::Waited.op(Op::Mul, scale),
            4 if waits => Expr::Waited.op(Op::Sub, self.live_int()).op(Op::Mul, scale),
            5 => self.live_int().op(Op::Mul, scale).op(Op::Sub, Expr::Now),
            _ => self.number(self.mix.depth).op(Op::Mul, scale),
        }
    }
}
