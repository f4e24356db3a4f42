//! The built-in functions.

use super::arithmetic::{finite, fitting, nonzero};
use super::{Deed, Machine};
use crate::error::{Fallible, fault};
use crate::value::{Kind, Value};
use opportune_lang::Span;
use opportune_lang::ir::Builtin;
use opportune_lang::syntax::literal::rounded;
use rand_chacha::rand_core::Rng;

impl Machine {
    pub(super) fn builtin(&mut self, builtin: Builtin, arguments: &[Value], span: Span) -> Fallible<Value> {
        let a = arguments.first().copied().unwrap_or(Value::NONE);
        let integral = matches!(a.kind, Kind::Int | Kind::Time);
        let whole = |number: f64| fitting(rounded(number), Kind::Int, span);
        match builtin {
            Builtin::Floor | Builtin::Ceil | Builtin::Round if integral => Ok(a),
            Builtin::Widen => Ok(a.widened()),
            Builtin::Negate if integral => fitting(a.as_int().checked_neg(), a.kind, span),
            Builtin::Negate => Ok(Value::number(-a.as_number())),
            Builtin::Abs if integral => fitting(a.as_int().checked_abs(), a.kind, span),
            Builtin::Abs => Ok(Value::number(a.as_number().abs())),
            Builtin::Min => Ok(arguments.iter().copied().min_by(|a, b| self.compare(*a, *b)).unwrap_or(a)),
            Builtin::Max => Ok(arguments.iter().copied().max_by(|a, b| self.compare(*a, *b)).unwrap_or(a)),
            Builtin::Sqrt => finite(a.as_number().sqrt(), span),
            // The platform's own `log` and `exp` differ in their last digit from one system to the next.
            Builtin::Log => finite(libm::log(a.as_number()), span),
            Builtin::Exp => finite(libm::exp(a.as_number()), span),
            Builtin::Floor => whole(a.as_number().floor()),
            Builtin::Ceil => whole(a.as_number().ceil()),
            Builtin::Round => whole(a.as_number()),
            Builtin::Div => {
                let b = arguments[1];
                nonzero(b, span)?;
                if !integral || a.kind != b.kind {
                    return whole((a.as_number() / b.as_number()).floor());
                }
                let (x, y) = (a.as_int(), b.as_int());
                let rounds_up = x.wrapping_rem(y) != 0 && (x < 0) != (y < 0);
                fitting(x.checked_div(y).map(|quotient| quotient - i64::from(rounds_up)), Kind::Int, span)
            }
            Builtin::Len if a.kind == Kind::Text => Ok(Value::int(self.heap.text(a).chars().count() as i64)),
            Builtin::Len => Ok(Value::int(self.heap.list(a).len() as i64)),
            Builtin::Range => {
                self.range_length(a, arguments[1], span)?;
                self.new_list(&(a.as_int()..arguments[1].as_int()).map(Value::int).collect::<Vec<_>>(), span)
            }
            Builtin::Random => Ok(Value::number((self.random.next_u64() >> 11) as f64 / (1u64 << 53) as f64)),
            Builtin::Pick => {
                let index = (u128::from(self.random.next_u64()) * self.heap.list(a).len() as u128) >> 64;
                let picked = self.heap.list(a).get(index as usize).copied();
                picked.map_or_else(|| fault(span, "there is nothing to pick from an empty list"), Ok)
            }
            Builtin::Numbered(class) if self.knowledge.program[class].is_agent => {
                self.numbered_agent(class, a.bits, span)
            }
            Builtin::Numbered(class) => match self.board.extent(class).with_serial(a.bits) {
                Some(object) => Ok(object.into()),
                None => fault(span, "there is no such object on the blackboard"),
            },
            Builtin::Date => Ok(self.heap.new_text(&self.date(a.as_int()))),
            Builtin::Own => Ok(self.own.into()),
            Builtin::Export => {
                self.transaction.deeds.push(Deed::Export(self.record_json(a.as_object())));
                Ok(Value::NONE)
            }
            Builtin::Rationale => Ok(self.heap.new_text(&self.rationale)),
        }
    }

    pub fn range_length(&self, from: Value, to: Value, span: Span) -> Fallible<usize> {
        let length = usize::try_from(to.as_int().saturating_sub(from.as_int())).unwrap_or(0);
        self.require_length(length, span).map(|()| length)
    }
}
