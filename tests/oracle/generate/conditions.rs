//! Conditions: patterns, joins and tests.

use super::{Generator, num};
use crate::model::*;
use crate::schema::{self, Field, Type};

const MATCHED: [Name; 12] =
    ["item", "item", "item", "item", "gadget", "tool", "zone", "note", "note", "edge", "edge", "panel"];

impl Generator {
    /// The parts of a `when`. Their variables stay in scope.
    pub(super) fn conjuncts(&mut self, patterns: usize, others: usize) -> Vec<Expr> {
        let mut is_pattern = [vec![true; patterns], vec![false; others]].concat();
        if let [_, rest @ ..] = &mut is_pattern[..] {
            self.dice.shuffle(rest);
        }
        let depth = self.mix.depth;
        let part = |is_pattern| match (is_pattern, self.dice.below(10)) {
            (true, _) => self.any_pattern(),
            (false, 0 | 1) => self.binder(depth),
            (false, 2) => self.chooser(),
            (false, _) => self.test(depth),
        };
        is_pattern.into_iter().map(part).collect()
    }

    /// A short condition that begins with a pattern. Its variables stay in scope.
    pub(super) fn search(&mut self, depth: usize) -> Expr {
        let mut parts = vec![self.any_pattern()];
        parts.extend(self.maybe(15, Self::any_pattern));
        parts.extend(self.maybe(8, |g| g.binder(0)));
        parts.extend(self.maybe(40, |g| g.test(depth)));
        if parts.len() == 1 { parts.remove(0) } else { Expr::And(parts) }
    }

    /// A pattern that binds its object.
    pub(super) fn each(&mut self, class: Name) -> (Var, Expr) {
        let var = self.bind(Type::Object(class));
        let fields = self.pattern_fields(class, 0, 1);
        (var, Expr::Pattern(Pattern { subject: Some(var), class, fields }))
    }

    fn any_pattern(&mut self) -> Expr {
        if self.dice.percent(12)
            && let Some((var, Type::Object(mut class))) = self.variable(|ty| matches!(ty, Type::Object(_)))
        {
            if class == "item" {
                class = self.dice.pick(&["item", "item", "gadget", "tool"]);
            }
            // Whether `not @x: item(a: 1)` names `a` on a matched `@x` is left open.
            let fields = self.pattern_fields(class, 0, usize::from(!self.nested));
            return Expr::Pattern(Pattern { subject: Some(var), class, fields });
        }
        if self.decisions && self.dice.percent(8) {
            let name = Expr::Var(self.bind(Type::Text));
            return Expr::Pattern(Pattern { subject: None, class: "decision", fields: vec![("name", name)] });
        }
        let class = self.dice.pick(&MATCHED);
        Expr::Pattern(self.pattern(class))
    }

    pub(super) fn pattern(&mut self, class: Name) -> Pattern {
        let joins = !self.scope.is_empty();
        // Usually the subject is bound last, so that the fields join it to other objects.
        let early = self.maybe(10, |g| g.bind(Type::Object(class)));
        let fields = self.pattern_fields(class, usize::from(joins), 2);
        let subject = early.or_else(|| self.maybe(70, |g| g.bind(Type::Object(class))));
        Pattern { subject, class, fields }
    }

    pub(super) fn pattern_fields(&mut self, class: Name, low: usize, high: usize) -> Vec<(Name, Expr)> {
        let mut fields = schema::fields(class);
        self.dice.shuffle(&mut fields);
        fields.truncate(self.dice.between(low, high));
        let mut compared = false;
        let mut constraint = |field: &Field| {
            // Two comparisons seldom hold together, and a join without one floods the agenda.
            let compare = self.dice.percent(if compared {
                15
            } else if low > 0 {
                80
            } else {
                45
            });
            compared |= compare;
            let mut value = if compare { self.comparand(field.ty) } else { None };
            // A `when` may have to bind a requested parameter, so the checker wants the types to agree.
            let wider = matches!(field.ty, Type::Number | Type::MaybeInt | Type::MaybeItem);
            value.take_if(|value| wider && matches!(value, Expr::Var(Var::Param(_))));
            (field.name, value.unwrap_or_else(|| Expr::Var(self.bind(field.ty))))
        };
        fields.into_iter().map(&mut constraint).collect()
    }

    fn comparand(&mut self, ty: Type) -> Option<Expr> {
        let numeric = |ty| matches!(ty, Type::Int | Type::Number | Type::MaybeInt);
        let joinable = |other| match (ty, other) {
            (Type::Object(class), Type::Object(other)) => schema::is_a(other, class),
            (Type::MaybeItem, Type::Object(other)) => schema::is_a(other, "item"),
            (Type::Number, Type::MaybeInt) | (Type::MaybeInt, Type::Number) => false,
            _ => ty == other || numeric(ty) && numeric(other),
        };
        if let Some((var, _)) = self.variable(joinable)
            && self.dice.percent(65)
        {
            return Some(Expr::Var(var));
        }
        match (ty, self.dice.below(4)) {
            (Type::MaybeInt | Type::MaybeItem, 0) => Some(Expr::None),
            (Type::Int | Type::Number | Type::MaybeInt, 1) => Some(self.live_int()),
            (Type::Int, 2) => {
                let op = self.dice.pick(&[Op::Add, Op::Sub]);
                Some(self.live_int().op(op, num(1)))
            }
            (Type::Object(class), 1..) => Some(self.object(class)),
            _ if self.scope.is_empty() && self.dice.percent(50) => None,
            _ => self.constant(ty),
        }
    }

    fn binder(&mut self, depth: usize) -> Expr {
        let (value, ty) = match self.dice.below(4) {
            0 => (self.maybe_int(depth), Type::Int),
            1 => (self.int(depth), Type::Int),
            2 => (self.maybe_item(depth), Type::Object("item")),
            _ => {
                let (path, class) = self.path();
                (path, Type::Object(class))
            }
        };
        Expr::Let(self.bind(ty), value.into())
    }

    pub(super) fn chooser(&mut self) -> Expr {
        let (list, ty) = if self.dice.percent(25) {
            let list = self.inside(|g| {
                let (var, each) = g.each("item");
                Expr::Aggregate(Fold::List, Expr::Var(var).into(), each.into())
            });
            (list, Type::Object("item"))
        } else {
            (self.ints(), Type::Int)
        };
        Expr::In(Expr::Var(self.bind(ty)).into(), list.into())
    }

    /// Equal elements are neighbours: under `ties newest`, the place of 1 in `[1, 2, 1]` is open.
    fn ints(&mut self) -> Expr {
        match self.dice.below(3) {
            0 => Expr::List(vec![self.int(0), self.int(0)]),
            1 => Expr::Range(self.live_int().op(Op::Rem, num(4)).into()),
            _ => {
                let mut all: Vec<Expr> = (0..4).map(num).collect();
                self.dice.shuffle(&mut all);
                all.truncate(self.dice.between(2, 3));
                Expr::List(all)
            }
        }
    }

    /// A condition that binds nothing outside itself.
    pub(super) fn test(&mut self, depth: usize) -> Expr {
        if self.decisions && self.dice.percent(12) {
            return self.decision_test();
        }
        if depth == 0 || self.dice.percent(40) {
            return self.plain_test();
        }
        let below = depth - 1;
        match self.dice.below(10) {
            0..=3 => self.inside(|g| Expr::Not(g.search(below).into())),
            4 => self.inside(|g| Expr::Exists(g.search(below).into())),
            5 | 6 => {
                let mut side = || self.inside(|g| if g.dice.percent(40) { g.search(below) } else { g.test(below) });
                Expr::Or(side().into(), side().into())
            }
            7 => self.call("bool").unwrap_or_else(|| self.plain_test()),
            _ => self.number(depth).op(self.comparison(), self.int(0)),
        }
    }

    fn comparison(&mut self) -> Op {
        self.dice.pick(&[Op::Eq, Op::Eq, Op::Ne, Op::Ne, Op::Lt, Op::Le, Op::Gt, Op::Ge])
    }

    fn plain_test(&mut self) -> Expr {
        let equality = self.dice.pick(&[Op::Eq, Op::Ne]);
        match self.dice.below(16) {
            0 | 1 => self.read(Type::Bool),
            2 => Expr::Not(self.read(Type::Bool).into()),
            3 | 4 => {
                let class = self.dice.pick(&["item", "zone"]);
                self.object(class).op(equality, self.object(class))
            }
            5 => {
                let other = if self.dice.percent(50) { Expr::None } else { self.int(0) };
                self.maybe_int(0).op(equality, other)
            }
            6 => self.maybe_item(0).op(equality, self.object("item")),
            7 => Expr::In(self.live_int().into(), self.ints().into()),
            8 => self.narrowing(),
            9..=11 => self.live_int().op(self.comparison(), num(self.dice.between(1, 2))),
            _ => self.live_int().op(self.comparison(), self.number(0)),
        }
    }

    fn narrowing(&mut self) -> Expr {
        let Some((var, _)) = self.variable(|ty| ty == Type::Object("item")) else {
            return Expr::Is(Expr::Named("p0").field("item").into(), "gadget");
        };
        let own = Expr::Var(var).field("c").op(self.comparison(), self.int(0));
        Expr::And(vec![Expr::Is(Expr::Var(var).into(), "gadget"), own])
    }

    fn decision_test(&mut self) -> Expr {
        let plans = self.program.actions.iter().filter(|it| matches!(it.body, Body::Plan(_)));
        let plans: Vec<Name> = plans.map(|it| it.name).collect();
        match (self.dice.pick_any(&plans), self.dice.below(3)) {
            (Some(plan), 0) => Expr::Not(any(plan).into()),
            (Some(plan), 1) => Expr::Exists(any(plan).into()),
            _ => {
                let limit = num(self.dice.between(2, 4));
                Expr::Count(any("decision").into()).op(self.comparison(), limit)
            }
        }
    }
}

/// The pattern `class()`.
pub(super) fn any(class: Name) -> Expr {
    Expr::Pattern(Pattern { subject: None, class, fields: Vec::new() })
}

/// The pattern `@var: class`.
pub(super) fn instance_of(var: Var, class: Name) -> Expr {
    Expr::Pattern(Pattern { subject: Some(var), class, fields: Vec::new() })
}
