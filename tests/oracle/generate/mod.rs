//! Makes a well-typed random program from a seed.
//!
//! Values stay within 0 to 3 and there are about a dozen objects, so that joins succeed, ratings
//! tie and conditions come and go.

mod actions;
mod conditions;
mod dice;
mod sentences;
mod statements;
mod steps;
mod values;

use crate::model::*;
use crate::schema::{self, Role, Type};
use dice::Dice;

pub fn program(seed: u64) -> Program {
    let mut dice = Dice(seed);
    let mix = Mix {
        depth: dice.between(1, 2),
        timing: dice.pick(&[0, 15, 30]),
        priorities: dice.pick(&[10, 50, 85]),
        focuses: dice.percent(65),
        plans: dice.percent(50),
        decisions: dice.percent(40),
    };
    let mut generator = Generator {
        dice,
        mix,
        program: Program::default(),
        scope: Vec::new(),
        unbound: Vec::new(),
        nested: false,
        decisions: false,
        goals: Vec::new(),
        stages: Vec::new(),
        serial: 0,
    };
    generator.objects();
    generator.functions();
    generator.actions();
    generator.command_line();
    generator.program
}

/// What one program is made of. Leaving features out of some programs lets the others go deeper.
struct Mix {
    /// How far expressions nest.
    depth: usize,
    /// The chance in percent of each clause about time.
    timing: usize,
    /// The chance in percent of a `priority`.
    priorities: usize,
    focuses: bool,
    plans: bool,
    decisions: bool,
}

struct Generator {
    dice: Dice,
    mix: Mix,
    program: Program,
    scope: Vec<(Var, Type)>,
    /// The parameters that `on` and `when` have yet to bind.
    unbound: Vec<Param>,
    /// Whether variables bound here stay inside something.
    nested: bool,
    /// Whether conditions here may look at decisions.
    decisions: bool,
    /// The classes that a `do` here may ask for.
    goals: Vec<Name>,
    /// The plans that `start` can always adopt.
    stages: Vec<Name>,
    serial: u32,
}

fn num(value: usize) -> Expr {
    Expr::Num(value as f64)
}

impl Generator {
    fn name(&mut self, stem: &str) -> Name {
        self.serial += 1;
        format!("{stem}{}", self.serial).leak()
    }

    /// A new variable, which is an unbound parameter if one suits.
    fn bind(&mut self, ty: Type) -> Var {
        let suits = |param: &Param| match ty {
            Type::Int => param.class == "int",
            Type::Object(class) => schema::is_a(param.class, class),
            _ => false,
        };
        let var = match self.unbound.iter().position(suits) {
            Some(index) if !self.nested => Var::Param(self.unbound.remove(index).name),
            _ => {
                self.serial += 1;
                Var::Local(self.serial)
            }
        };
        self.scope.push((var, ty));
        var
    }

    /// Builds something whose variables stay inside it.
    fn inside<T>(&mut self, build: impl FnOnce(&mut Self) -> T) -> T {
        let (known, nested) = (self.scope.len(), self.nested);
        self.nested = true;
        let built = build(self);
        self.scope.truncate(known);
        self.nested = nested;
        built
    }

    /// Builds a declaration in the middle of another.
    fn apart<T>(&mut self, build: impl FnOnce(&mut Self) -> T) -> T {
        let scope = std::mem::take(&mut self.scope);
        let decisions = std::mem::take(&mut self.decisions);
        let built = self.inside(build);
        (self.scope, self.decisions) = (scope, decisions);
        built
    }

    fn maybe<T>(&mut self, chance: usize, build: impl FnOnce(&mut Self) -> T) -> Option<T> {
        self.dice.percent(chance).then(|| build(self))
    }

    fn several<T>(&mut self, low: usize, high: usize, mut build: impl FnMut(&mut Self) -> T) -> Vec<T> {
        (0..self.dice.between(low, high)).map(|_| build(self)).collect()
    }

    fn objects(&mut self) {
        let always = [
            ("z0", "zone", 0),
            ("i0", "item", 0),
            ("z1", "zone", 1),
            ("g3", "gadget", 3),
            ("p0", "panel", 0),
            ("p1", "panel", 1),
        ];
        let mut sometimes = vec![
            ("i1", "item", 1),
            ("i2", "item", 2),
            ("g4", "gadget", 4),
            ("t5", "tool", 5),
            ("w7", "widget", 7),
            ("n1", "note", 1),
            ("n2", "note", 2),
            ("e0", "edge", 0),
            ("e1", "edge", 1),
            ("e2", "edge", 2),
        ];
        sometimes.retain(|_| self.dice.percent(70));
        self.dice.shuffle(&mut sometimes);
        for (name, class, id) in always.into_iter().chain(sometimes) {
            let mut fields = match class {
                "edge" => vec![("src", num(id)), ("dst", num(self.dice.below(3)))],
                _ => vec![("id", num(id))],
            };
            for field in schema::fields_with(class, Role::Free) {
                if self.dice.percent(60) {
                    fields.extend(self.constant(field.ty).map(|value| (field.name, value)));
                }
            }
            self.program.objects.push((name, Instance { class, fields }));
        }
        let counter = Instance { class: "counter", fields: vec![("next", num(10))] };
        self.program.objects.push(("serials", counter));
    }

    fn functions(&mut self) {
        for (param, result) in [("item", "int"), ("int", "int"), ("item", "bool"), ("item", "item")] {
            let function = self.apart(|g| {
                let var = g.bind(if param == "int" { Type::Int } else { Type::Object(param) });
                let body = match result {
                    "int" => g.int(1),
                    "bool" => g.test(1),
                    _ => g.maybe_item(1).op(Op::OrElse, Expr::Var(var)),
                };
                Function { name: g.name("fn"), param: (var, param), result, body }
            });
            self.program.functions.push(function);
        }
    }

    fn command_line(&mut self) {
        self.program.ties_newest = self.dice.percent(35);
        self.program.integrate_max = self.dice.percent(25);
        self.program.max_cycles = self.dice.between(50, 130);
        self.program.until = self.maybe(80, |g| g.dice.between(20, 60) as f64 / 2.0);
        if self.dice.percent(30) {
            self.program.facts = self.several(1, 4, |g| g.record(&schema::ITEMS));
        }
        if self.dice.percent(10) {
            // A crowd, in case the engine treats small tables differently.
            for id in 100..self.dice.between(115, 140) {
                let fields = vec![("id", num(id)), ("n", num(self.dice.below(8)))];
                self.program.facts.push(Record { at: None, instance: Instance { class: "note", fields } });
            }
        }
        if self.dice.percent(55) {
            let classes = ["item", "item", "gadget", "panel", "panel", "edge", "zone", "ping"];
            self.program.input = self.several(4, 16, |g| g.record(&classes));
            if self.dice.percent(60) {
                let mut clock = 0.0;
                for record in &mut self.program.input {
                    clock += self.dice.pick(&[0.0, 0.5, 1.0, 1.0, 2.0]);
                    record.at = Some(clock);
                }
            }
        }
    }

    fn record(&mut self, classes: &[Name]) -> Record {
        let class = self.dice.pick(classes);
        let (first, keys) = schema::key_range(class);
        let mut fields = Vec::new();
        for field in schema::fields(class) {
            match field.role {
                Role::Key => fields.push((field.name, num(first + self.dice.below(keys)))),
                Role::Input => fields.push((field.name, self.small())),
                _ if field.ty == Type::Int && self.dice.percent(40) => {
                    fields.push((field.name, self.small()));
                }
                _ => {}
            }
        }
        Record { at: None, instance: Instance { class, fields } }
    }
}
