//! Why a condition has no match: the first part that fails, with the values there.

use crate::error::Fallible;
use crate::executor::Machine;
use crate::knowledge::Knowledge;
use crate::matcher::Assumptions;
use compact_str::CompactString;
use opportune_lang::Span;
use opportune_lang::ir::{Conjunct, ConjunctKind, Expr, ExprKind, Node, Slot, Term};
use serde::Serialize;

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Diagnosis {
    #[serde(skip)]
    pub span: Span,
    /// The part that fails, as it is written.
    pub condition: String,
    /// What is so instead, for the first match of the parts before it.
    pub found: Vec<String>,
}

/// Solves ever longer beginnings of the condition in the current frame. `None` means that it holds.
pub fn diagnose(
    m: &mut Machine,
    k: &Knowledge,
    conjuncts: &[&Conjunct],
    binds: &[Slot],
    given: &[Slot],
    names: &[(CompactString, Slot)],
) -> Fallible<Option<Diagnosis>> {
    let assumptions = Assumptions { given, ..Assumptions::default() };
    let holds = |m: &mut Machine, count: usize| {
        k.compiler().plan(conjuncts[..count].iter().copied(), binds, &assumptions).first(m)
    };
    let mut held = 0;
    while held < conjuncts.len() && holds(m, held + 1)? {
        held += 1;
    }
    let Some(failed) = conjuncts.get(held) else { return Ok(None) };
    holds(m, held)?;
    let is_known = |slot: Slot| {
        !binds.contains(&slot)
            || given.contains(&slot)
            || conjuncts[..held].iter().any(|c| c.own_slots().any(|own| own == slot))
    };
    let mut witness = Witness { m, k, found: Vec::new() };
    let named = names.iter().filter(|(_, slot)| is_known(*slot) && failed.own_slots().any(|own| own == *slot));
    let variables: Vec<String> =
        named.map(|(name, slot)| format!("`{name}` is {}", witness.m.show_briefly(witness.m.slot(*slot)))).collect();
    match &failed.kind {
        ConjunctKind::Test(value) | ConjunctKind::Each { list: value, .. } => witness.values_in(value),
        ConjunctKind::Let { slot, value, .. } => {
            witness.field_in(*slot, &conjuncts[..held]);
            witness.values_in(value);
        }
        ConjunctKind::Match { object, .. } if is_known(*object) => witness.object_in(*object),
        ConjunctKind::Match { class, .. } => {
            let (extent, name) = (witness.m.board.extent(*class), &k.program[*class].name);
            let some = extent
                .iter()
                .take(3)
                .map(|member| witness.m.show_with_fields(member.object))
                .collect::<Vec<_>>()
                .join(", ");
            witness.found.push(match extent.len() {
                0 => format!("there is no `{name}`"),
                1..=3 => format!("there is only {some}"),
                count => format!("none of {count} matches, such as {some}"),
            });
        }
        ConjunctKind::Narrow { slot, .. } => witness.object_in(*slot),
    }
    let mut found = variables;
    for value in witness.found {
        found.extend((!found.contains(&value)).then_some(value));
    }
    Ok(Some(Diagnosis { span: failed.span, condition: k.files.quote(failed.span), found }))
}

struct Witness<'a> {
    m: &'a mut Machine,
    k: &'a Knowledge,
    found: Vec<String>,
}

impl Witness<'_> {
    fn object_in(&mut self, slot: Slot) {
        if let Some(object) = self.m.slot(slot).object() {
            let state = if self.m.board.is_live(object) { self.m.show_with_fields(object) } else { "removed".into() };
            self.found.push(format!("{} is {state}", self.m.show(object.into())));
        }
    }

    /// The checker moves a field that `==` tests into its object's pattern.
    fn field_in(&mut self, slot: Slot, earlier: &[&Conjunct]) {
        for conjunct in earlier {
            if let ConjunctKind::Match { class, object, fields } = &conjunct.kind
                && let Some((field, _)) = fields.iter().find(|(_, term)| *term == Term::Slot(slot))
                && let Some(member) = self.k.program[*class].member_of(*field)
            {
                let (object, value) = (self.m.show(self.m.slot(*object)), self.m.show_briefly(self.m.slot(slot)));
                self.found.push(format!("`{object}.{}` is {value}", member.name));
            }
        }
    }

    /// Notes the values that decide an expression.
    fn values_in(&mut self, expr: &Expr) {
        let is_test = |expr: &Expr| matches!(expr.kind, ExprKind::Not(_) | ExprKind::Or(_) | ExprKind::Exists(_));
        match &expr.kind {
            ExprKind::Not(inner) if is_test(inner) => self.values_in(inner),
            // A later operand may rely on an `is` in an earlier one.
            ExprKind::Or(operands) if !Node::Expr(expr).any(|node| matches!(node, Node::Conjunct(_))) => {
                operands.iter().for_each(|operand| self.values_in(operand))
            }
            ExprKind::Exists(condition) => {
                let objects = condition.conjuncts.iter().filter_map(|conjunct| match conjunct.kind {
                    ConjunctKind::Match { object, .. } => Some(object),
                    _ => None,
                });
                if self.k.compiler().query(condition).first(self.m).unwrap_or(false) {
                    objects.for_each(|slot| self.object_in(slot));
                }
            }
            ExprKind::Binary(operator, left, right) if operator.compares() => {
                [left, right].into_iter().for_each(|side| self.value_of(side))
            }
            ExprKind::Not(inner) => self.values_in(inner),
            _ => self.value_of(expr),
        }
    }

    fn value_of(&mut self, expr: &Expr) {
        if let Ok(value) = self.k.compiler().expression(expr).get(self.m) {
            let (written, shown) = (self.k.files.quote(expr.span), self.m.show_briefly(value));
            self.found.extend(
                (written != shown && !matches!(expr.kind, ExprKind::Constant(_)))
                    .then(|| format!("`{written}` is {shown}")),
            );
        }
    }
}
