//! `exists` and the aggregates.

use super::arithmetic::{finite, fitting};
use super::{Machine, Operand};
use crate::error::Fallible;
use crate::knowledge::Compiler;
use crate::matcher::Query;
use crate::value::{Kind, Value};
use opportune_lang::Span;
use opportune_lang::ir::{self, Fold, Type};
use opportune_lang::syntax::literal::rounded;
use std::cmp::Ordering;

impl Compiler<'_> {
    pub fn exists(&mut self, condition: &ir::Condition) -> Operand {
        match self.query(condition).split_last_probe() {
            (rest, Some(probe)) if rest.is_empty() => Operand::code(move |m| Ok((probe.count(m)? > 0).into())),
            (rest, Some(probe)) => Operand::code(move |m| Ok(rest.search(m, &mut |m| Ok(probe.count(m)? > 0))?.into())),
            (query, None) => Operand::code(move |m| Ok(query.holds(m)?.into())),
        }
    }

    pub(super) fn aggregate(&mut self, aggregate: &ir::Aggregate, span: Span) -> Operand {
        let (query, fold) = (self.query(&aggregate.condition), aggregate.fold);
        let Some(value) = self.optional(&aggregate.value) else {
            let (rest, probe) = query.split_last_probe();
            return Operand::code(move |m| {
                let mut count = 0;
                rest.search(m, &mut |m| {
                    count += probe.as_ref().map_or(Ok(1), |probe| probe.count(m))?;
                    Ok(false)
                })?;
                Ok(Value::int(count as i64))
            });
        };
        let score = self.optional(&aggregate.score);
        let kind = match aggregate.ty {
            Type::Number => Kind::Real,
            Type::Time => Kind::Time,
            _ => Kind::Int,
        };
        match fold {
            Fold::Sum | Fold::Mean => Operand::code(move |m| total(m, &query, &value, kind, fold, span)),
            Fold::List | Fold::Count => Operand::code(move |m| {
                let mut elements = Vec::new();
                query.in_order(m, &mut |m| {
                    elements.push(value.get(m)?);
                    m.require_length(elements.len(), span).map(|()| false)
                })?;
                m.new_list(&elements, span)
            }),
            Fold::Min | Fold::Max | Fold::Best => {
                let better = if fold == Fold::Min { Ordering::Less } else { Ordering::Greater };
                Operand::code(move |m| extreme(m, &query, &value, score.as_ref(), better))
            }
        }
    }
}

/// The exact sum, or the mean from it.
fn total(m: &mut Machine, query: &Query, value: &Operand, kind: Kind, fold: Fold, span: Span) -> Fallible<Value> {
    let (mut whole, mut real, mut count) = (0i128, fsum::FSum::new(), 0u64);
    query.in_order(m, &mut |m| {
        let term = value.get(m)?;
        count += 1;
        if kind == Kind::Real {
            real += term.as_number()
        } else {
            whole += i128::from(term.as_int())
        }
        Ok(false)
    })?;
    match (fold, kind) {
        (Fold::Sum, Kind::Real) => finite(real.value(), span),
        (Fold::Sum, _) => fitting(whole.try_into().ok(), kind, span),
        _ if count == 0 => Ok(Value::NONE),
        (_, Kind::Time) => fitting(rounded(whole as f64 / count as f64), kind, span),
        (_, Kind::Int) => finite(whole as f64 / count as f64, span),
        _ => finite(real.value() / count as f64, span),
    }
}

/// The first value whose score, or else which itself, is `better` than all others.
fn extreme(
    m: &mut Machine,
    query: &Query,
    value: &Operand,
    score: Option<&Operand>,
    better: Ordering,
) -> Fallible<Value> {
    let mut best: Option<(Value, Value)> = None;
    query.in_order(m, &mut |m| {
        let own = value.get(m)?;
        let own_score = score.map_or(Ok(own), |score| score.get(m))?;
        if best.is_none_or(|(_, best)| m.compare(own_score, best) == better) {
            best = Some((own, own_score));
        }
        Ok(false)
    })?;
    Ok(best.map_or(Value::NONE, |(value, _)| value))
}
