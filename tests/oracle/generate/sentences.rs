//! Sentences, and the modifiers that they use.

use super::{Generator, num};
use crate::model::*;
use crate::schema::{self, Type};

impl Generator {
    pub(super) fn bare_sentence(&self, action: Name) -> Sentence {
        let action = Phrase { modifiers: Vec::new(), head: Head::Class(action) };
        Sentence { action, params: Vec::new() }
    }

    /// A `request` gives every `int` a value, because those have no objects to range over.
    pub(super) fn sentence(&mut self, action: Name, request: bool) -> Sentence {
        let mut sentence = self.bare_sentence(action);
        sentence.action.modifiers.extend(self.maybe(25, |g| g.action_modifier(action)));
        for param in self.declared(action).params.clone() {
            let chance = if request && param.class == "int" { 100 } else { 75 };
            sentence.params.push((param, self.maybe(chance, |g| g.phrase(param.class))));
        }
        sentence
    }

    fn phrase(&mut self, class: Name) -> Phrase {
        if class == "int" {
            return Phrase { modifiers: Vec::new(), head: Head::Value(self.int(0)) };
        }
        let root = if class == "zone" { "zone" } else { "item" };
        let head = match self.dice.below(4) {
            0 if class == root => Head::Value(self.object(class)),
            1 if class == "item" => Head::Class(self.dice.pick(&schema::ITEMS)),
            _ => Head::Class(class),
        };
        Phrase { modifiers: self.several(0, 2, |g| g.object_modifier(root)), head }
    }

    fn object_modifier(&mut self, root: Name) -> (Name, Option<Expr>) {
        let mut classes = vec![root];
        if root == "item" {
            classes.extend(schema::ITEMS[1..].iter().filter(|_| self.dice.percent(25)));
        }
        self.dice.shuffle(&mut classes);
        self.modifier(&classes, |g, class| {
            let subject = g.bind(Type::Object(class));
            (subject, g.live_int())
        })
    }

    fn action_modifier(&mut self, action: Name) -> (Name, Option<Expr>) {
        let names = self.program.actions.iter().map(|it| it.name);
        let below: Vec<Name> = names.filter(|it| *it != action && self.program.is_under(it, action)).collect();
        let mut classes = vec![action];
        classes.extend(self.dice.pick_any(&below).filter(|_| self.dice.percent(40)));
        self.modifier(&classes, |g, class| {
            let subject = g.bind(Type::Text);
            let params = g.declared(class).params.clone();
            let field = |name| Expr::Var(subject).field(name);
            let read = match g.dice.pick_any(&params).filter(|_| g.dice.percent(60)) {
                Some(Param { name, class: "int", .. }) => field(name),
                Some(Param { name, class: "zone", .. }) => field(name).field("level"),
                Some(Param { name, .. }) => field(name).field("a"),
                None => field("effort"),
            };
            (subject, read)
        })
    }

    /// Declares a modifier for each class. `subject` binds its variable and reads an `int` off it.
    fn modifier(&mut self, classes: &[Name], subject: impl Fn(&mut Self, Name) -> (Var, Expr)) -> (Name, Option<Expr>) {
        let name = self.name("mod");
        let given = self.maybe(30, |g| g.int(0));
        for &class in classes {
            let modifier = self.apart(|g| {
                let argument = given.is_some().then(|| g.bind(Type::Int));
                let (subject, read) = subject(g, class);
                let body = match g.dice.below(6) {
                    0 => read.op(Op::Ne, g.int(0)),
                    1 => read.op(Op::Mul, num(20)).op(Op::Add, Expr::Now.op(Op::Mul, num(4))),
                    2 => num(110).op(Op::Sub, read.op(Op::Add, g.int(1)).op(Op::Mul, num(20))),
                    3 => read.op(Op::Add, g.number(1)).op(Op::Mul, num(15)),
                    _ => read.op(Op::Mul, num(30)).op(Op::Add, num(10)),
                };
                Modifier { name, argument, subject, class, body }
            });
            self.program.modifiers.push(modifier);
        }
        (name, given)
    }
}
