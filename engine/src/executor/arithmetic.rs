//! The operators. The checker has ruled out every pair of kinds that is not handled here.

use super::Machine;
use crate::error::{Fallible, fault};
use crate::value::{Kind, Value};
use opportune_lang::Span;
use opportune_lang::ir::Operator;
use opportune_lang::syntax::literal::rounded;
use std::cmp::Ordering;

#[inline]
pub fn fitting(result: Option<i64>, kind: Kind, span: Span) -> Fallible<Value> {
    match result {
        Some(int) => Ok(Value { kind, bits: int as u64 }),
        None if kind == Kind::Time => fault(span, "the result is too long for a `time`"),
        None => fault(span, "the result does not fit in an `int`, which has 64 bits"),
    }
}

#[inline]
pub fn finite(number: f64, span: Span) -> Fallible<Value> {
    if number.is_finite() { Ok(Value::number(number)) } else { fault(span, "the result is not a finite number") }
}

pub fn nonzero(divisor: Value, span: Span) -> Fallible<()> {
    if divisor.bits == 0 { fault(span, "division by zero") } else { Ok(()) }
}

impl Machine {
    /// Orders two numbers, times or texts.
    #[inline]
    pub fn compare(&self, a: Value, b: Value) -> Ordering {
        match (a.kind, b.kind) {
            (Kind::Int, Kind::Int) | (Kind::Time, _) => a.as_int().cmp(&b.as_int()),
            (Kind::Text, _) => self.heap.text(a).cmp(self.heap.text(b)),
            _ => a.as_number().total_cmp(&b.as_number()),
        }
    }

    /// `+`, `-`, `*`, `/` or `%`.
    #[inline(always)]
    pub fn calculate(&mut self, operator: Operator, a: Value, b: Value, span: Span) -> Fallible<Value> {
        let integral = a.kind == b.kind && matches!(a.kind, Kind::Int | Kind::Time);
        let (x, y) = (a.as_int(), b.as_int());
        match operator {
            Operator::Add if integral => fitting(x.checked_add(y), a.kind, span),
            Operator::Subtract if integral => fitting(x.checked_sub(y), a.kind, span),
            Operator::Multiply if integral => fitting(x.checked_mul(y), a.kind, span),
            Operator::Remainder if integral => {
                nonzero(b, span)?;
                let rest = x.wrapping_rem(y);
                fitting(Some(if rest != 0 && (rest < 0) != (y < 0) { rest + y } else { rest }), a.kind, span)
            }
            _ => self.calculate_mixed(operator, a, b, span),
        }
    }

    fn calculate_mixed(&mut self, operator: Operator, a: Value, b: Value, span: Span) -> Fallible<Value> {
        match (a.kind, b.kind) {
            (Kind::Text, _) => {
                self.require_text_length(self.heap.text(a).len() + self.heap.text(b).len(), span)?;
                let joined = [&**self.heap.text(a), &**self.heap.text(b)].concat();
                return Ok(self.heap.new_text(&joined));
            }
            (Kind::List, _) => {
                self.require_length(self.heap.list(a).len() + self.heap.list(b).len(), span)?;
                let joined = [&**self.heap.list(a), &**self.heap.list(b)].concat();
                return self.new_list(&joined, span);
            }
            (Kind::Time, Kind::Int | Kind::Whole) | (Kind::Int | Kind::Whole, Kind::Time)
                if operator == Operator::Multiply =>
            {
                return fitting(a.as_int().checked_mul(b.as_int()), Kind::Time, span);
            }
            _ => {}
        }
        if matches!(operator, Operator::Divide | Operator::Remainder) {
            nonzero(b, span)?;
        }
        let (x, y) = (a.as_number(), b.as_number());
        let result = match operator {
            Operator::Add => x + y,
            Operator::Subtract => x - y,
            Operator::Multiply => x * y,
            Operator::Divide => x / y,
            _ if x % y != 0.0 && (x % y < 0.0) != (y < 0.0) => x % y + y,
            _ => x % y,
        };
        if (a.kind == Kind::Time) != (b.kind == Kind::Time) {
            fitting(rounded(result), Kind::Time, span)
        } else {
            finite(result, span)
        }
    }
}
