//! Statements, and the effects made of them.

use super::conditions::{any, instance_of};
use super::{Generator, num};
use crate::model::*;
use crate::schema::{self, Role, Type};

impl Generator {
    pub(super) fn effect(&mut self, name: Name) -> Vec<Stmt> {
        let mut body = vec![self.print_scope(name)];
        body.extend(self.statements(0, 3));
        if self.mix.decisions && self.dice.percent(40) {
            body.push(self.control());
        }
        if self.dice.percent(12)
            && let Some(stage) = self.dice.pick_any(&self.stages)
        {
            let idle = Expr::Not(any(stage).into());
            body.push(Stmt::If(idle, vec![Stmt::Start(self.bare_sentence(stage))], vec![]));
        }
        body.extend(self.maybe(8, Self::start_goal).flatten());
        if self.dice.percent(15) {
            body.push(Stmt::If(self.test(0), vec![Stmt::Fail(name)], vec![]));
        } else if self.dice.percent(1) {
            body.push(Stmt::If(Expr::Now.op(Op::Gt, num(8)), vec![Stmt::Halt], vec![]));
        }
        body
    }

    /// A `start` that has to rank plans.
    fn start_goal(&mut self) -> Option<Stmt> {
        let goal = self.dice.pick_any(&self.goals)?;
        // A plan that has steps already, and no `when`, is there to be found.
        let certain =
            |it: &Action| matches!(&it.body, Body::Plan(plan) if !plan.steps.is_empty()) && it.when.is_empty();
        self.program.actions.iter().find(|it| it.parents.contains(&goal) && certain(it))?;
        let room = Expr::Count(any("decision").into()).op(Op::Lt, num(7));
        Some(Stmt::If(room, vec![Stmt::Start(self.sentence(goal, true))], vec![]))
    }

    /// Prints every variable, so that the output tells which binding ran.
    pub(super) fn print_scope(&self, label: Name) -> Stmt {
        let show = |&(var, ty): &(Var, Type)| {
            let var = Expr::Var(var);
            match ty {
                Type::Object("edge") => vec![var.clone().field("src"), var.field("dst")],
                Type::Object(_) => vec![var.field("id")],
                Type::MaybeItem => vec![var.op(Op::OrElse, Expr::Named("i0")).field("id")],
                _ => vec![var],
            }
        };
        Stmt::Print(label, self.scope.iter().flat_map(show).collect())
    }

    pub(super) fn statements(&mut self, low: usize, high: usize) -> Vec<Stmt> {
        self.several(low, high, |g| g.inside(Self::statement))
    }

    pub(super) fn statement(&mut self) -> Stmt {
        match self.dice.below(20) {
            0..=7 => self.change(),
            8..=11 => self.add(),
            12 | 13 => self.remove(),
            14..=17 => self.emit(),
            18 => {
                let other = self.statements(0, 1);
                Stmt::If(self.search(0), self.statements(1, 2), other)
            }
            _ => {
                let class = self.dice.pick(&schema::TRANSIENT);
                let (_, each) = self.each(class);
                Stmt::For(each, vec![self.print_scope("each"), self.change(), self.remove()])
            }
        }
    }

    /// Sets a field, on an object that is known to be there.
    pub(super) fn change(&mut self) -> Stmt {
        if self.dice.percent(35) {
            return self.inside(|g| {
                let class = g.dice.pick(&["item", "item", "item", "gadget", "zone", "note", "edge"]);
                let (var, each) = g.each(class);
                let body = g.several(1, 2, |g| g.set(Expr::Var(var), class));
                if g.dice.percent(40) { Stmt::For(each, body) } else { Stmt::If(each, body, vec![]) }
            });
        }
        let (path, class) = self.path();
        let body = vec![self.set(path.clone(), class)];
        let present = match path {
            _ if class == "panel" => return body[0].clone(),
            Expr::Var(var) => instance_of(var, class),
            _ => self.inside(|g| {
                let var = g.bind(Type::Object(class));
                Expr::And(vec![Expr::Let(var, path.into()), instance_of(var, class)])
            }),
        };
        Stmt::If(present, body, vec![])
    }

    fn set(&mut self, object: Expr, class: Name) -> Stmt {
        let field = self.dice.pick(&schema::fields_with(class, Role::Free));
        let old = object.clone().field(field.name);
        let value = match field.ty {
            Type::Int if self.dice.percent(45) => old.op(Op::Add, num(1)).op(Op::Rem, num(4)),
            Type::Bool if self.dice.percent(60) => Expr::Not(old.into()),
            ty => self.stored(ty),
        };
        Stmt::Set(object, field.name, value)
    }

    fn instance(&mut self, class: Name, chance: usize) -> Instance {
        let (first, keys) = schema::key_range(class);
        let mut fields = Vec::new();
        for field in schema::fields(class) {
            let value = match field.role {
                Role::Key if self.dice.percent(40) => num(first + self.dice.below(keys)),
                Role::Key => self.wrapped(keys).op(Op::Add, num(first)),
                Role::Serial => Expr::Named("serials").field("next"),
                Role::Free if self.dice.percent(chance) => self.stored(field.ty),
                _ => continue,
            };
            fields.push((field.name, value));
        }
        Instance { class, fields }
    }

    fn add(&mut self) -> Stmt {
        let class = self.dice.pick(&["item", "item", "gadget", "tool", "widget", "zone", "note", "note", "edge"]);
        let add = Stmt::Add {
            instance: self.instance(class, if schema::is_a(class, "item") { 25 } else { 70 }),
            lasting: self.maybe(self.mix.timing, Self::span),
            until: self.maybe(15, |g| g.test(1)),
        };
        if class != "note" {
            return add;
        }
        let serials = Expr::Named("serials");
        let count = Stmt::Set(serials.clone(), "next", serials.field("next").op(Op::Add, num(1)));
        let room = Expr::Count(any("note").into()).op(Op::Lt, num(4));
        Stmt::If(room, vec![add, count], vec![])
    }

    fn remove(&mut self) -> Stmt {
        let (path, class) = self.path();
        if class != "panel" && self.dice.percent(40) {
            return Stmt::If(self.test(0), vec![Stmt::Remove(path)], vec![]);
        }
        self.inside(|g| {
            let class = g.dice.pick(&schema::TRANSIENT);
            let (var, each) = g.each(class);
            // Leave some, or the blackboard would soon be empty.
            let plenty = Expr::Count(any(class).into()).op(Op::Gt, num(1));
            Stmt::If(Expr::And(vec![plenty, each]), vec![Stmt::Remove(Expr::Var(var))], vec![])
        })
    }

    pub(super) fn emit(&mut self) -> Stmt {
        let class = self.dice.pick(&schema::EVENTS);
        Stmt::Emit(self.instance(class, 80), self.maybe(50, Self::span))
    }

    /// Stops a decision or sets the weight of a focus.
    fn control(&mut self) -> Stmt {
        let actions = self.program.actions.iter().filter(|it| !matches!(it.body, Body::Effect(_)));
        let names: Vec<_> = actions.map(|it| (it.name, matches!(it.body, Body::Class))).collect();
        let (name, is_class) = self.dice.pick(&names);
        self.inside(|g| {
            let var = g.bind(Type::Text);
            let fields = vec![("name", Expr::Text(name))];
            let each = Expr::Pattern(Pattern { subject: Some(var), class: "decision", fields });
            let body = if is_class && g.dice.percent(60) {
                Stmt::Set(Expr::Var(var), "weight", g.wrapped(4))
            } else {
                Stmt::Stop(Expr::Var(var))
            };
            Stmt::If(each, vec![body], vec![])
        })
    }
}
