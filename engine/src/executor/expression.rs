//! Expressions to closures.

use super::{Formula, Machine, Operand};
use crate::blackboard::Place;
use crate::dependency::Topic;
use crate::error::{Fallible, fault};
use crate::knowledge::Compiler;
use crate::value::{Kind, Value};
use opportune_lang::Span;
use opportune_lang::diagnostic::counted;
use opportune_lang::ir::{self, ClassId, ExprKind, FieldId, Framed, Operator};

/// An expression that is printed, without making a text of it first.
pub struct Printed(Vec<Operand>, Span);

impl Printed {
    pub fn get(&self, m: &mut Machine) -> Fallible<String> {
        let mut text = String::new();
        for part in &self.0 {
            let value = part.get(m)?;
            m.write(value, &mut text);
            m.require_text_length(text.len(), self.1)?;
        }
        Ok(text)
    }
}

impl Compiler<'_> {
    pub fn formula(&mut self, framed: &Framed<ir::Expr>) -> Formula {
        Formula { value: self.expression(&framed.code), slots: framed.slots }
    }

    pub fn expressions(&mut self, exprs: &[ir::Expr]) -> Vec<Operand> {
        exprs.iter().map(|expr| self.expression(expr)).collect()
    }

    pub fn optional(&mut self, expr: &Option<ir::Expr>) -> Option<Operand> {
        expr.as_ref().map(|expr| self.expression(expr))
    }

    pub fn duration(&mut self, expr: Option<&ir::Expr>) -> Option<Operand> {
        expr.map(|expr| self.definite_duration(expr))
    }

    /// A time that is to be added to the clock.
    pub fn definite_duration(&mut self, expr: &ir::Expr) -> Operand {
        let (duration, span) = (self.expression(expr), expr.span);
        Operand::code(move |m| match duration.get(m)? {
            duration if m.now.checked_add(duration.as_int()).is_some() => Ok(duration),
            _ => fault(span, "this ends after the latest time that the clock can show"),
        })
    }

    pub fn fields(&mut self, fields: &[(FieldId, ir::Expr)]) -> (Vec<u32>, Vec<Operand>) {
        fields.iter().map(|(field, value)| (self.program[*field].offset, self.expression(value))).unzip()
    }

    pub(super) fn printed(&mut self, expr: &ir::Expr) -> Printed {
        let parts = if let ExprKind::Text(parts) = &expr.kind { parts } else { std::slice::from_ref(expr) };
        Printed(self.expressions(parts), expr.span)
    }

    pub fn expression(&mut self, expr: &ir::Expr) -> Operand {
        match &expr.kind {
            ExprKind::Constant(constant) => self.constant(constant),
            ExprKind::Variable(slot) => Operand::Slot(*slot),
            _ => {
                let operand = opportune_lang::with_stack(|| self.compound(expr));
                if let Operand::Code(code) = &operand {
                    self.footprint.add(&**code);
                }
                operand
            }
        }
    }

    fn compound(&mut self, expr: &ir::Expr) -> Operand {
        let span = expr.span;
        match &expr.kind {
            ExprKind::Constant(_) | ExprKind::Variable(_) => self.expression(expr),
            ExprKind::Now => clock(|m| m.now),
            ExprKind::Waited => clock(|m| m.waited),
            ExprKind::Text(_) => {
                let text = self.printed(expr);
                Operand::code(move |m| text.get(m).map(|text| m.heap.new_text(&text)))
            }
            ExprKind::List(elements) => {
                let elements = self.expressions(elements);
                Operand::code(move |m| m.evaluate_all(&elements).and_then(|elements| m.new_list(&elements, span)))
            }
            ExprKind::Record(class, fields) => {
                let (class, (offsets, values)) = (*class, self.fields(fields));
                Operand::code(move |m| {
                    m.evaluate_all(&values).and_then(|values| m.new_record(class, &offsets, &values))
                })
            }
            ExprKind::Field(object, field) => {
                let place = Place::of(self.program, *field);
                match self.expression(object) {
                    Operand::Slot(slot) => Operand::Field(slot, place),
                    object => {
                        Operand::code(move |m| object.get(m).and_then(|object| m.field(object.as_object(), place)))
                    }
                }
            }
            ExprKind::RecordField(record, field) => {
                let (record, position) = (self.expression(record), 1 + self.program[*field].offset as usize);
                Operand::code(move |m| record.get(m).map(|record| m.heap.list(record)[position]))
            }
            ExprKind::Index(list, index) => {
                let (list, index) = (self.expression(list), self.expression(index));
                Operand::code(move |m| {
                    let (list, index) = (list.get(m)?, index.get(m)?.as_int());
                    let elements = m.heap.list(list);
                    let outside = || {
                        fault(
                            span,
                            format!("there is no index {index} in a list of {}", counted(elements.len(), "element")),
                        )
                    };
                    usize::try_from(index).ok().and_then(|index| elements.get(index)).copied().map_or_else(outside, Ok)
                })
            }
            ExprKind::Not(operand) => {
                let operand = self.expression(operand);
                Operand::code(move |m| Ok((!operand.get(m)?.is_true()).into()))
            }
            ExprKind::Or(operands) => {
                let operands = self.expressions(operands);
                Operand::code(move |m| {
                    for operand in &operands {
                        if operand.get(m)?.is_true() {
                            return Ok(true.into());
                        }
                    }
                    Ok(false.into())
                })
            }
            ExprKind::Is(value, class) => {
                let (value, class) = (self.expression(value), *class);
                Operand::code(move |m| value.get(m).map(|value| m.is_instance(value, class).into()))
            }
            ExprKind::Narrowed(value, class) => {
                let (value, class) = (self.expression(value), *class);
                Operand::code(move |m| match value.get(m)? {
                    value if m.is_instance(value, class) => Ok(value),
                    value => fault(span, format!("since its `is`, this variable was set to `{}`", m.show(value))),
                })
            }
            ExprKind::If(condition, then, otherwise) => {
                let (condition, then, otherwise) =
                    (self.query(condition), self.expression(then), self.expression(otherwise));
                Operand::code(move |m| if condition.first(m)? { then.get(m) } else { otherwise.get(m) })
            }
            ExprKind::Exists(condition) => self.exists(condition),
            ExprKind::Aggregate(aggregate) => self.aggregate(aggregate, span),
            ExprKind::Binary(operator, left, right) => {
                binary(*operator, self.expression(left), self.expression(right), span)
            }
            ExprKind::Call(function, arguments) => self.call(*function, arguments, span),
            ExprKind::Builtin(ir::Builtin::Widen, value) => {
                let value = self.expression(&value[0]);
                Operand::code(move |m| value.get(m).map(Value::widened))
            }
            ExprKind::Builtin(builtin, arguments) => {
                let (builtin, arguments) = (*builtin, self.expressions(arguments));
                Operand::code(move |m| m.evaluate_all(&arguments).and_then(|values| m.builtin(builtin, &values, span)))
            }
            ExprKind::Add(add) => self.add(add, span),
            ExprKind::Alternatives(sentence) => {
                let site = self.request_site(sentence, false);
                Operand::code(move |m| m.alternatives(&site))
            }
        }
    }
}

fn clock(read: fn(&Machine) -> ir::Micros) -> Operand {
    Operand::code(move |m| {
        m.note(Topic::CLOCK);
        Ok(Value::time(read(m)))
    })
}

/// One closure for each operator, so that the choice between them is made once.
fn binary(operator: Operator, left: Operand, right: Operand, span: Span) -> Operand {
    macro_rules! on_both {
        (|$m:ident, $a:ident, $b:ident| $result:expr) => {
            Operand::code(move |$m| {
                let ($a, $b) = (left.get($m)?, right.get($m)?);
                $result
            })
        };
    }
    match operator {
        Operator::OrElse => {
            Operand::code(move |m| left.get(m).and_then(|a| if a.is_none() { right.get(m) } else { Ok(a) }))
        }
        Operator::Equal => on_both!(|m, a, b| Ok((a == b).into())),
        Operator::NotEqual => on_both!(|m, a, b| Ok((a != b).into())),
        Operator::Less => on_both!(|m, a, b| Ok(m.compare(a, b).is_lt().into())),
        Operator::LessOrEqual => on_both!(|m, a, b| Ok(m.compare(a, b).is_le().into())),
        Operator::Greater => on_both!(|m, a, b| Ok(m.compare(a, b).is_gt().into())),
        Operator::GreaterOrEqual => on_both!(|m, a, b| Ok(m.compare(a, b).is_ge().into())),
        Operator::In => on_both!(|m, a, b| Ok(m.heap.list(b).contains(&a).into())),
        Operator::Add => on_both!(|m, a, b| m.calculate(Operator::Add, a, b, span)),
        Operator::Subtract => on_both!(|m, a, b| m.calculate(Operator::Subtract, a, b, span)),
        Operator::Multiply => on_both!(|m, a, b| m.calculate(Operator::Multiply, a, b, span)),
        Operator::Divide | Operator::Remainder => on_both!(|m, a, b| m.calculate(operator, a, b, span)),
    }
}

impl Machine {
    /// A record of the given fields, with defaults for the others.
    pub fn new_record(&mut self, class: ClassId, offsets: &[u32], values: &[Value]) -> Fallible<Value> {
        let mut cells =
            smallvec::SmallVec::<[Value; 8]>::from_elem(Value::UNSET, 1 + self.knowledge.program[class].size as usize);
        cells[0] = Value::int(class.0.into());
        offsets.iter().zip(values).for_each(|(offset, value)| cells[1 + *offset as usize] = *value);
        for (offset, cell) in (0..).zip(&mut cells[1..]) {
            if cell.kind == Kind::Unset {
                *cell = self.default(class, offset)?;
            }
        }
        Ok(self.heap.new_list(Kind::Record, &cells))
    }
}
