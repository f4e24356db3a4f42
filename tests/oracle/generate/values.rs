//! Expressions of each type. None of them can raise a run-time error.

use super::{Generator, num};
use crate::model::*;
use crate::schema::{self, Type};

impl Generator {
    pub(super) fn small(&mut self) -> Expr {
        num(self.dice.below(4))
    }

    pub(super) fn constant(&mut self, ty: Type) -> Option<Expr> {
        match ty {
            Type::Int | Type::MaybeInt => Some(self.small()),
            Type::Number => Some(Expr::Num(self.dice.below(6) as f64 / 2.0)),
            Type::Bool => Some(Expr::Bool(self.dice.percent(70))),
            Type::Text => None,
            Type::MaybeItem => self.named("item"),
            Type::Object(class) => self.named(class),
        }
    }

    fn named(&mut self, class: Name) -> Option<Expr> {
        let objects = self.program.objects.iter();
        let fitting = objects.filter(|(_, it)| schema::is_a(it.class, class));
        let names: Vec<Name> = fitting.map(|(name, _)| *name).collect();
        self.dice.pick_any(&names).map(Expr::Named)
    }

    /// A variable in scope. Recent ones are likelier, which ties a condition's parts together.
    pub(super) fn variable(&mut self, accept: impl Fn(Type) -> bool) -> Option<(Var, Type)> {
        let fitting: Vec<_> = self.scope.iter().copied().filter(|(_, ty)| accept(*ty)).collect();
        let recent = if self.dice.percent(50) { fitting.len().saturating_sub(2) } else { 0 };
        self.dice.pick_any(&fitting[recent..])
    }

    fn variable_of(&mut self, ty: Type) -> Option<Expr> {
        self.variable(|it| it == ty).map(|(var, _)| Expr::Var(var))
    }

    /// A variable or a name, and perhaps references from there.
    pub(super) fn path(&mut self) -> (Expr, Name) {
        let (mut path, mut class) = match self.variable(|ty| matches!(ty, Type::Object(_))) {
            Some((var, Type::Object(class))) if self.dice.percent(80) => (Expr::Var(var), class),
            _ => {
                let (name, class) = self.dice.pick(&[
                    ("p0", "panel"),
                    ("p0", "panel"),
                    ("p1", "panel"),
                    ("i0", "item"),
                    ("g3", "gadget"),
                    ("z1", "zone"),
                ]);
                (Expr::Named(name), class)
            }
        };
        for chance in [25, 40] {
            let reference = schema::fields(class).into_iter().find_map(|field| match field.ty {
                Type::Object(target) => Some((field.name, target)),
                _ => None,
            });
            match reference {
                Some((name, target)) if self.dice.percent(chance) => {
                    (path, class) = (path.field(name), target);
                }
                _ => break,
            }
        }
        (path, class)
    }

    /// A field of the given type on some object.
    pub(super) fn read(&mut self, ty: Type) -> Expr {
        loop {
            let (path, class) = self.path();
            let mut fields = schema::fields(class);
            fields.retain(|field| field.ty == ty);
            // An id never changes, so reading it says little.
            if self.dice.percent(70) {
                fields.retain(|field| field.name != "id");
            }
            if let Some(field) = self.dice.pick_any(&fields) {
                return path.field(field.name);
            }
        }
    }

    /// An item or a zone.
    pub(super) fn object(&mut self, class: Name) -> Expr {
        if class == "item" && self.dice.percent(8) {
            return match self.call("item") {
                Some(call) if self.dice.percent(50) => call,
                _ => self.maybe_item(0).op(Op::OrElse, Expr::Named("i0")),
            };
        }
        loop {
            let (path, found) = self.path();
            if schema::is_a(found, class) {
                return path;
            }
        }
    }

    pub(super) fn call(&mut self, result: Name) -> Option<Expr> {
        let fitting = self.program.functions.iter().filter(|it| it.result == result);
        let functions: Vec<_> = fitting.map(|it| (it.name, it.param.1)).collect();
        let (name, param) = self.dice.pick_any(&functions)?;
        let argument = if param == "int" { self.int(0) } else { self.object(param) };
        Some(Expr::Call(name, argument.into()))
    }

    /// An `int` that depends on the binding or the blackboard.
    pub(super) fn live_int(&mut self) -> Expr {
        match self.variable_of(Type::Int) {
            Some(var) if self.dice.percent(50) => var,
            _ => self.read(Type::Int),
        }
    }

    pub(super) fn int(&mut self, depth: usize) -> Expr {
        if depth == 0 {
            return if self.dice.percent(25) { self.small() } else { self.live_int() };
        }
        let below = depth - 1;
        match self.dice.below(14) {
            0..=3 => self.live_int(),
            4..=6 => {
                let op = self.dice.pick(&[Op::Add, Op::Add, Op::Sub, Op::Mul]);
                self.live_int().op(op, self.int(below))
            }
            7 | 8 => self.maybe_int(depth).op(Op::OrElse, self.small()),
            9 | 10 => self.inside(|g| Expr::Count(g.search(below).into())),
            11 => self.aggregate(Fold::Sum, below),
            12 => self.call("int").unwrap_or_else(|| self.live_int()),
            _ => Expr::If(self.test(below).into(), self.int(below).into(), self.int(0).into()),
        }
    }

    fn aggregate(&mut self, fold: Fold, depth: usize) -> Expr {
        self.inside(|g| {
            let each = g.search(depth);
            Expr::Aggregate(fold, g.live_int().into(), each.into())
        })
    }

    pub(super) fn number(&mut self, depth: usize) -> Expr {
        match self.dice.below(8) {
            0 => self.variable_of(Type::Number).unwrap_or_else(|| self.read(Type::Number)),
            1 => self.live_int().op(Op::Div, num(self.dice.between(2, 3))),
            2 if depth > 0 => self.aggregate(Fold::Mean, depth - 1).op(Op::OrElse, Expr::Num(0.5)),
            _ => self.int(depth),
        }
    }

    pub(super) fn maybe_int(&mut self, depth: usize) -> Expr {
        match self.dice.below(4) {
            0 if depth > 0 => self.aggregate(Fold::Min, depth - 1),
            1 if depth > 0 => self.aggregate(Fold::Max, depth - 1),
            _ => self.variable_of(Type::MaybeInt).unwrap_or_else(|| self.read(Type::MaybeInt)),
        }
    }

    pub(super) fn maybe_item(&mut self, depth: usize) -> Expr {
        if depth == 0 || self.dice.percent(60) {
            return self.variable_of(Type::MaybeItem).unwrap_or_else(|| self.read(Type::MaybeItem));
        }
        self.inside(|g| {
            let (var, each) = g.each("item");
            Expr::Best(Expr::Var(var).into(), each.into(), g.live_int().into())
        })
    }

    /// A value to store. It wraps around, so that the blackboard keeps revisiting its states.
    pub(super) fn stored(&mut self, ty: Type) -> Expr {
        match ty {
            Type::MaybeInt | Type::MaybeItem if self.dice.percent(30) => Expr::None,
            Type::Int | Type::MaybeInt if self.dice.percent(20) => self.small(),
            Type::Int | Type::MaybeInt => self.wrapped(4),
            Type::Number => self.wrapped(6).op(Op::Div, num(2)),
            Type::Bool => self.test(0),
            Type::Text => Expr::Text(""),
            Type::MaybeItem => self.object("item"),
            Type::Object(class) => self.object(class),
        }
    }

    pub(super) fn wrapped(&mut self, limit: usize) -> Expr {
        let depth = usize::from(self.dice.percent(25));
        let value = if self.dice.percent(50) { self.live_int().op(Op::Add, num(1)) } else { self.int(depth) };
        value.op(Op::Rem, num(limit))
    }

    /// A duration above zero. The coarse grid makes timers coincide.
    pub(super) fn span(&mut self) -> Expr {
        if self.dice.percent(20) {
            self.live_int().op(Op::Rem, num(3)).op(Op::Add, num(1))
        } else {
            Expr::Num(self.dice.pick(&[0.5, 1.0, 1.0, 1.5, 2.0, 3.0]))
        }
    }
}
