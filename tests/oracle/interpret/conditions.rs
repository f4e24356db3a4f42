//! Sections 3 and 5: expressions, and conditions as nested loops over the whole board.

use super::board::{Env, Object, ObjectId, Value};
use super::{Machine, Open, Outcome};
use crate::model::*;

/// One way of satisfying a condition.
#[derive(Clone, Default)]
pub struct Match<'p> {
    pub env: Env,
    pub objects: Vec<(ObjectId, &'p Pattern)>,
    /// What `in` chose.
    pub elements: Vec<Value>,
}

/// `waited` is kept among the variables, under a name that no program can write.
pub const WAITED: Var = Var::Param("");

impl<'p> Machine<'p> {
    pub(super) fn matches(&self, parts: impl IntoIterator<Item = &'p Expr>, env: &Env) -> Outcome<Vec<Match<'p>>> {
        self.extend_all(parts, Match { env: env.clone(), ..Match::default() })
    }

    pub(super) fn holds(&self, condition: &'p Expr, env: &Env) -> Outcome<bool> {
        Ok(!self.matches([condition], env)?.is_empty())
    }

    fn extend_all(&self, parts: impl IntoIterator<Item = &'p Expr>, start: Match<'p>) -> Outcome<Vec<Match<'p>>> {
        let mut matches = vec![start];
        for part in parts {
            for partial in std::mem::take(&mut matches) {
                matches.extend(self.extend(part, partial)?);
            }
        }
        Ok(matches)
    }

    fn extend(&self, part: &'p Expr, mut partial: Match<'p>) -> Outcome<Vec<Match<'p>>> {
        self.spend()?;
        let mut found = Vec::new();
        match part {
            Expr::And(parts) => return self.extend_all(parts, partial),
            Expr::Pattern(pattern) => {
                for (id, object) in self.board.iter().enumerate().filter(|(_, object)| !object.removed) {
                    if let Some(env) = self.unify(pattern, object, Some(id), &partial.env)? {
                        let objects = [&partial.objects[..], &[(id, pattern)]].concat();
                        found.push(Match { env, objects, elements: partial.elements.clone() });
                    }
                }
            }
            Expr::Let(var, value) => {
                let value = self.eval(value, &partial.env)?;
                if value != Value::None {
                    partial.env.set(*var, value);
                    found.push(partial);
                }
            }
            Expr::In(item, list) => {
                let Value::List(elements) = self.eval(list, &partial.env)? else { return Err(Open::INVALID) };
                if let Some(var) = new_variable(item, &partial.env) {
                    for element in elements {
                        let mut next = partial.clone();
                        next.env.set(var, element.clone());
                        next.elements.push(element);
                        found.push(next);
                    }
                } else if elements.contains(&self.eval(item, &partial.env)?) {
                    found.push(partial);
                }
            }
            test => match self.eval(test, &partial.env)? {
                Value::Bool(true) => found.push(partial),
                Value::Bool(false) => {}
                _ => return Err(Open::INVALID),
            },
        }
        Ok(found)
    }

    /// The variables after matching one object or event, if it matches.
    pub(super) fn unify(
        &self,
        pattern: &'p Pattern,
        object: &Object,
        id: Option<ObjectId>,
        env: &Env,
    ) -> Outcome<Option<Env>> {
        if !object.is(pattern.class) {
            return Ok(None);
        }
        let mut env = env.clone();
        if let Some((subject, id)) = pattern.subject.zip(id) {
            if env.get(subject).is_some_and(|bound| *bound != Value::Object(id)) {
                return Ok(None);
            }
            env.set(subject, Value::Object(id));
        }
        for (name, wanted) in &pattern.fields {
            let value = object.fields.get(name).ok_or(Open::INVALID)?;
            match new_variable(wanted, &env) {
                Some(var) => env.set(var, value.clone()),
                None if self.eval(wanted, &env)? == *value => {}
                None => return Ok(None),
            }
        }
        Ok(Some(env))
    }

    pub(super) fn number(&self, expr: &'p Expr, env: &Env) -> Outcome<f64> {
        self.eval(expr, env)?.number()
    }

    /// The time at which a duration that starts now is over.
    pub(super) fn deadline(&self, span: Option<&'p Expr>, env: &Env) -> Outcome<Option<f64>> {
        span.map(|span| Ok(self.now + self.number(span, env)?.max(0.0))).transpose()
    }

    pub(super) fn named(&self, name: Name) -> Outcome<ObjectId> {
        self.program.objects.iter().position(|(known, _)| *known == name).ok_or(Open::INVALID)
    }

    pub(super) fn eval(&self, expr: &'p Expr, env: &Env) -> Outcome<Value> {
        Ok(match expr {
            Expr::None => Value::None,
            Expr::Bool(value) => Value::Bool(*value),
            Expr::Num(value) => Value::Num(*value),
            Expr::Text(text) => Value::Text(text),
            Expr::Var(var) => env.get(*var).ok_or(Open::INVALID)?.clone(),
            Expr::Named(name) => Value::Object(self.named(name)?),
            Expr::Now => Value::Num(self.now),
            Expr::Waited => env.get(WAITED).ok_or(Open::INVALID)?.clone(),
            Expr::Field(owner, name) => match self.eval(owner, env)? {
                Value::Action(fields) => fields.get(name).cloned(),
                owner => self.board[owner.object()?].fields.get(name).cloned(),
            }
            .ok_or(Open::INVALID)?,
            Expr::Binary(a, op, b) => binary(self.eval(a, env)?, *op, self.eval(b, env)?)?,
            Expr::If(test, a, b) => self.eval(if self.holds(test, env)? { a } else { b }, env)?,
            Expr::Call(name, argument) => {
                let function = self.program.functions.iter().find(|it| it.name == *name).ok_or(Open::INVALID)?;
                let mut inner = Env::default();
                inner.set(function.param.0, self.eval(argument, env)?);
                self.eval(&function.body, &inner)?
            }
            Expr::List(items) => Value::List(items.iter().map(|it| self.eval(it, env)).collect::<Outcome<_>>()?),
            Expr::Range(end) => Value::List((0..self.number(end, env)? as i32).map(|n| Value::Num(n.into())).collect()),
            Expr::Is(object, class) => Value::Bool(self.board[self.eval(object, env)?.object()?].is(class)),
            Expr::Pattern(_) | Expr::Let(..) | Expr::In(..) | Expr::And(_) => Value::Bool(self.holds(expr, env)?),
            Expr::Or(a, b) => Value::Bool(self.holds(a, env)? || self.holds(b, env)?),
            Expr::Not(inner) => Value::Bool(!self.holds(inner, env)?),
            Expr::Exists(inner) => Value::Bool(self.holds(inner, env)?),
            Expr::Count(each) => Value::Num(self.matches([&**each], env)?.len() as f64),
            Expr::Aggregate(fold, value, each) => {
                let matches = self.matches([&**each], env)?;
                aggregate(*fold, matches.iter().map(|it| self.eval(value, &it.env)).collect::<Outcome<_>>()?)?
            }
            Expr::Best(value, each, score) => {
                let mut best = (f64::NEG_INFINITY, Value::None);
                for found in self.matches([&**each], env)? {
                    let score = self.number(score, &found.env)?;
                    if score > best.0 {
                        best = (score, self.eval(value, &found.env)?);
                    }
                }
                best.1
            }
        })
    }
}

fn new_variable(expr: &Expr, env: &Env) -> Option<Var> {
    match expr {
        Expr::Var(var) if env.get(*var).is_none() => Some(*var),
        _ => None,
    }
}

fn binary(left: Value, op: Op, right: Value) -> Outcome<Value> {
    Ok(match (op, &left, &right) {
        (Op::Eq, ..) => Value::Bool(left == right),
        (Op::Ne, ..) => Value::Bool(left != right),
        (Op::OrElse, Value::None, _) => right,
        (Op::OrElse, ..) => left,
        (Op::Add, Value::Num(a), Value::Num(b)) => Value::Num(a + b),
        (Op::Sub, Value::Num(a), Value::Num(b)) => Value::Num(a - b),
        (Op::Mul, Value::Num(a), Value::Num(b)) => Value::Num(a * b),
        (Op::Div, Value::Num(a), Value::Num(b)) => Value::Num(a / b),
        (Op::Rem, Value::Num(a), Value::Num(b)) => Value::Num(a - b * (a / b).floor()),
        (Op::Lt, Value::Num(a), Value::Num(b)) => Value::Bool(a < b),
        (Op::Le, Value::Num(a), Value::Num(b)) => Value::Bool(a <= b),
        (Op::Gt, Value::Num(a), Value::Num(b)) => Value::Bool(a > b),
        (Op::Ge, Value::Num(a), Value::Num(b)) => Value::Bool(a >= b),
        _ => return Err(Open::INVALID),
    })
}

fn aggregate(fold: Fold, values: Vec<Value>) -> Outcome<Value> {
    let numbers = || values.iter().map(Value::number).collect::<Outcome<Vec<f64>>>().map(Vec::into_iter);
    let result = match fold {
        Fold::List => return Ok(Value::List(values)),
        Fold::Sum => Some(numbers()?.sum()),
        Fold::Min => numbers()?.reduce(f64::min),
        Fold::Max => numbers()?.reduce(f64::max),
        Fold::Mean => numbers()?.reduce(|a, b| a + b).map(|sum| sum / values.len() as f64),
    };
    Ok(result.map_or(Value::None, Value::Num))
}
