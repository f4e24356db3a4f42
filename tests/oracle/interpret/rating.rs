//! Section 7: the match of a possible action against a sentence, and its rating.

use super::actions::Binding;
use super::board::{Env, Fields, Value};
use super::conditions::WAITED;
use super::{Machine, Open, Outcome};
use crate::model::*;
use crate::schema;

pub type Thousandths = i64;

/// A sentence with its expressions evaluated.
#[derive(Clone)]
pub struct Aim {
    pub action: Name,
    phrases: Vec<Wish>,
}

#[derive(Clone)]
struct Wish {
    /// The word before the parameter, or `None` for the action's own phrase.
    word: Option<Name>,
    modifiers: Vec<(Name, Option<Value>)>,
    head: Target,
}

#[derive(Clone)]
enum Target {
    Class(Name),
    Value(Value),
}

impl Aim {
    /// The value that the sentence gives a parameter.
    pub fn value_for(&self, param: &Param) -> Option<&Value> {
        match &self.phrases.iter().find(|wish| wish.word == Some(param.word))?.head {
            Target::Value(value) => Some(value),
            Target::Class(_) => None,
        }
    }
}

pub struct Score {
    pub value: f64,
    pub fits: bool,
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

pub fn thousandths(value: f64) -> Outcome<Thousandths> {
    let scaled = value * 1000.0;
    if (scaled.abs().fract() - 0.5).abs() < 1e-6 {
        return Err(Open("a rating lies halfway between two thousandths"));
    }
    Ok(scaled.round() as Thousandths)
}

impl<'p> Machine<'p> {
    pub(super) fn aim(&self, sentence: &'p Sentence, env: &Env) -> Outcome<Aim> {
        let Head::Class(action) = sentence.action.head else { return Err(Open::INVALID) };
        let mut phrases = vec![self.wish(None, &sentence.action, env)?];
        for (param, phrase) in &sentence.params {
            if let Some(phrase) = phrase {
                phrases.push(self.wish(Some(param.word), phrase, env)?);
            }
        }
        Ok(Aim { action, phrases })
    }

    fn wish(&self, word: Option<Name>, phrase: &'p Phrase, env: &Env) -> Outcome<Wish> {
        let mut modifiers = Vec::new();
        for (name, argument) in &phrase.modifiers {
            modifiers.push((*name, argument.as_ref().map(|it| self.eval(it, env)).transpose()?));
        }
        let head = match &phrase.head {
            Head::Class(class) => Target::Class(class),
            Head::Value(value) => Target::Value(self.eval(value, env)?),
        };
        Ok(Wish { word, modifiers, head })
    }

    pub(super) fn score(&self, aim: &Aim, binding: &Binding) -> Outcome<Score> {
        let mut phrases = Vec::new();
        let mut fits = true;
        for wish in &aim.phrases {
            let terms = match self.subject(wish, binding) {
                Some((value, classes)) => self.terms(wish, &value, classes)?,
                None => vec![0.0],
            };
            fits &= terms.iter().all(|term| *term > 0.0);
            phrases.push(mean(&terms));
        }
        Ok(Score { value: mean(&phrases), fits })
    }

    /// What a phrase is about, and its classes.
    fn subject(&self, wish: &Wish, binding: &Binding) -> Option<(Value, &[Name])> {
        let terminal = &self.terminals[binding.key.terminal];
        let Some(word) = wish.word else {
            let mut fields = self.params_as_fields(binding);
            fields.set("effort", Value::Num(terminal.action.effort));
            return Some((Value::Action(fields), &terminal.classes));
        };
        let param = terminal.action.params.iter().find(|param| param.word == word)?;
        let value = binding.env.get(Var::Param(param.name))?;
        let classes = value.object().map_or(&[][..], |id| &self.board[id].classes);
        Some((value.clone(), classes))
    }

    pub(super) fn params_as_fields(&self, binding: &Binding) -> Fields {
        let mut fields = Fields::default();
        for (var, value) in &binding.env.0 {
            if let Var::Param(name) = var {
                fields.set(name, value.clone());
            }
        }
        fields
    }

    fn terms(&self, wish: &Wish, value: &Value, classes: &[Name]) -> Outcome<Vec<f64>> {
        let head = match &wish.head {
            Target::Class(class) => classes.contains(class),
            Target::Value(wanted) => wanted == value,
        };
        let mut terms = vec![if head { 100.0 } else { 0.0 }];
        for (name, argument) in &wish.modifiers {
            let Some(modifier) = self.definition(name, classes) else {
                terms.push(0.0);
                continue;
            };
            let mut env = Env::default();
            env.0.extend(modifier.argument.zip(argument.clone()));
            env.set(modifier.subject, value.clone());
            terms.push(match self.eval(&modifier.body, &env)? {
                Value::Bool(holds) => 100.0 * f64::from(holds),
                value => value.number()?.clamp(0.0, 100.0),
            });
        }
        Ok(terms)
    }

    /// The first definition of a modifier than which none is more specific.
    fn definition(&self, name: Name, classes: &[Name]) -> Option<&'p Modifier> {
        let all = self.program.modifiers.iter().filter(|it| it.name == name && classes.contains(&it.class));
        let below = |a: Name, b: Name| a != b && (schema::is_a(a, b) || self.program.is_under(a, b));
        all.clone().find(|it| !all.clone().any(|other| below(other.class, it.class)))
    }

    pub(super) fn rating(&self, binding: &Binding, waited: f64) -> Outcome<Thousandths> {
        let mut env = binding.env.clone();
        env.set(WAITED, Value::Num(waited));
        let mut priority = 0.0;
        for part in &self.terminals[binding.key.terminal].priorities {
            priority += self.number(part, &env)?;
        }
        let mut matches = Vec::new();
        for (id, focus) in self.active_focuses() {
            matches.push(thousandths(self.weight(id)? * self.score(&focus.aim, binding)?.value)?);
        }
        let focused = match self.program.integrate_max {
            true => matches.into_iter().max().unwrap_or(0),
            false => matches.into_iter().sum(),
        };
        Ok(thousandths(priority)? + focused)
    }
}
