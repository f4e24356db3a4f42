//! Orders a condition's conjuncts: tests as early as is safe, and patterns as written unless that forces a scan.

use super::{Age, Each, Elements, Level, Mark, Operation, Pattern, Probe, Query};
use crate::blackboard::Place;
use crate::executor::Operand;
use crate::knowledge::{Compiler, Matched};
use opportune_lang::ir::{
    self, Builtin, ClassId, Conjunct, ConjunctKind, ExprKind, FieldId, Node, Operator, Program, Slot, Term,
};

/// What is known when a query is asked, besides the slots that its condition does not bind.
#[derive(Default)]
pub struct Assumptions<'a> {
    /// Slots that hold a value of their variable's type.
    pub given: &'a [Slot],
    /// Slots that hold a value from elsewhere, which is only compared until its own conjunct has passed it.
    pub guessed: &'a [Slot],
    /// In a trigger's pattern: the slot of its event or object.
    pub subject: Option<Slot>,
    /// The matches are an action's bindings, so each element of an `in` counts once.
    pub distinct: bool,
    /// The query tests a binding that it once found.
    pub rechecks: bool,
    /// For a seed: the matched objects with their named fields, and which of them is the seed.
    pub seed: Option<(&'a [Matched], usize)>,
}

/// Whether evaluating this can be an error.
pub fn can_fail(node: Node) -> bool {
    node.any(|node| match node {
        Node::Expr(expr) => match &expr.kind {
            ExprKind::Binary(operator, ..) => matches!(
                operator,
                Operator::Add | Operator::Subtract | Operator::Multiply | Operator::Divide | Operator::Remainder
            ),
            ExprKind::Builtin(builtin, _) => {
                !matches!(builtin, Builtin::Widen | Builtin::Min | Builtin::Max | Builtin::Len)
            }
            ExprKind::Aggregate(aggregate) => matches!(aggregate.fold, ir::Fold::Sum | ir::Fold::Mean),
            ExprKind::Index(..)
            | ExprKind::Call(..)
            | ExprKind::Narrowed(..)
            | ExprKind::Record(..)
            | ExprKind::Alternatives(_)
            | ExprKind::Add(_) => true,
            _ => false,
        },
        _ => false,
    })
}

fn has_effects(program: &Program, node: Node) -> bool {
    node.any(|node| match node {
        Node::Expr(ir::Expr { kind: ExprKind::Call(function, _), .. }) => !program[*function].pure,
        Node::Expr(expr) => {
            matches!(
                expr.kind,
                ExprKind::Add(_) | ExprKind::Builtin(Builtin::Random | Builtin::Pick | Builtin::Export, _)
            )
        }
        _ => false,
    })
}

/// A conjunct that is not planned yet.
struct Pending<'a> {
    conjunct: &'a Conjunct,
    /// The slots that its expression reads.
    reads: Vec<Slot>,
    /// It must wait for all conjuncts before it, which may guard it.
    guarded: bool,
    /// Its place in an order.
    level: usize,
}

struct Planner<'a> {
    assumptions: &'a Assumptions<'a>,
    pending: Vec<Pending<'a>>,
    /// Slots with no value yet.
    free: Vec<Slot>,
    /// Slots whose own conjunct has not run yet.
    unchecked: Vec<Slot>,
}

impl Compiler<'_> {
    pub fn query(&mut self, condition: &ir::Condition) -> Query {
        self.plan(&condition.conjuncts, &condition.binds, &Assumptions::default())
    }

    pub fn plan<'a, 'c: 'a>(
        &mut self,
        conjuncts: impl IntoIterator<Item = &'c Conjunct>,
        binds: &[Slot],
        assumptions: &'a Assumptions<'a>,
    ) -> Query {
        let (mut marks, mut pending, mut effects) = (Vec::new(), Vec::new(), false);
        for conjunct in conjuncts {
            let (mut reads, node) = (Vec::new(), Node::Conjunct(conjunct));
            node.children(&mut |expr| reads = expr.slots());
            let guarded = can_fail(node);
            effects |= guarded && has_effects(self.program, node);
            pending.push(Pending { conjunct, reads, guarded, level: marks.len() });
            match conjunct.kind {
                ConjunctKind::Match { object, .. } if Some(object) != assumptions.subject => {
                    marks.push(Mark::Object(object))
                }
                ConjunctKind::Each { position, .. } => marks.push(Mark::Position(position)),
                _ => {}
            }
        }
        let is_given = |slot: &Slot| assumptions.given.contains(slot) || assumptions.subject == Some(*slot);
        let unchecked: Vec<Slot> = binds.iter().copied().filter(|slot| !is_given(slot)).collect();
        let free = unchecked.iter().copied().filter(|slot| !assumptions.guessed.contains(slot)).collect();
        let mut planner = Planner { assumptions, pending, free, unchecked };
        let mut query = Query {
            operations: Vec::with_capacity(planner.pending.len()),
            marks,
            binds: binds.to_vec(),
            ordered: true,
            single: true,
            excusable: assumptions.distinct || assumptions.subject.is_some(),
        };
        while !planner.pending.is_empty() {
            let next = if effects { 0 } else { planner.choose(self.program) };
            let branches = planner.branches(self.program, planner.pending[next].conjunct);
            query.ordered &= !branches || next == 0;
            query.single &= !branches;
            let level = branches.then_some(Level { mark: planner.pending[next].level as u32, is_last: false });
            let conjunct = planner.take(next);
            query.operations.push(self.operation(conjunct, level, &mut planner));
        }
        let last = query.operations.iter_mut().rev().find_map(|operation| match operation {
            Operation::Scan { level, .. } => level.as_mut(),
            Operation::Each(each) => each.level.as_mut(),
            _ => None,
        });
        last.into_iter().for_each(|level| level.is_last = true);
        query
    }

    fn operation(&mut self, conjunct: &Conjunct, level: Option<Level>, planner: &mut Planner) -> Operation {
        match &conjunct.kind {
            ConjunctKind::Test(test) => self.test(test),
            ConjunctKind::Narrow { slot, class } => Operation::Narrow { slot: *slot, class: *class },
            ConjunctKind::Let { slot, value, keeps_none } => Operation::Let {
                slot: *slot,
                value: self.expression(value),
                known: planner.fill(*slot),
                keeps_none: *keeps_none,
            },
            ConjunctKind::Each { slot, position, list } => {
                let elements = match &list.kind {
                    ExprKind::Builtin(Builtin::Range, ends) => {
                        Elements::Range(self.expression(&ends[0]), self.expression(&ends[1]), list.span)
                    }
                    _ => Elements::List(self.expression(list)),
                };
                let (known, distinct) = (planner.fill(*slot), planner.assumptions.distinct);
                Operation::Each(Box::new(Each { slot: *slot, position: *position, elements, known, distinct, level }))
            }
            ConjunctKind::Match { class, object, fields } => self.pattern(*class, *object, fields, level, planner),
        }
    }

    fn pattern(
        &mut self,
        class: ClassId,
        object: Slot,
        fields: &[(FieldId, Term)],
        level: Option<Level>,
        planner: &mut Planner,
    ) -> Operation {
        let program = self.program;
        let mut rest: Vec<(Place, &Term)> =
            fields.iter().map(|(field, term)| (Place::of(program, *field), term)).collect();
        let mut probe = None;
        if planner.free.contains(&object) {
            // With the whole key known, the index that keeps keys unique serves, and no other is built.
            let owner = program[class].key_owner.filter(|_| planner.has_key(program, class, fields));
            let is_key = |place: &Place| program[class].keys().any(|key| key.field == place.field);
            let mut probed: Vec<(Place, &Term)> = Vec::new();
            rest.retain(|(place, term)| {
                let probes = planner.knows(term)
                    && (owner.is_none() || is_key(place))
                    && probed.iter().all(|(other, _)| other != place);
                probed.extend(probes.then_some((*place, *term)));
                !probes
            });
            probed.sort_by_key(|(place, _)| *place);
            let (places, key): (Vec<Place>, Vec<Operand>) =
                probed.iter().map(|(place, term)| (*place, self.term(term))).unzip();
            let over = owner.unwrap_or(class);
            probe = Some((
                if key.is_empty() { Probe::Extent(class) } else { Probe::Index(self.index(over, places), key.into()) },
                over,
            ));
        }
        planner.fill(object);
        let (mut binds, mut tests) = (Vec::new(), Vec::new());
        for (place, term) in rest {
            match term {
                Term::Slot(slot) if !planner.fill(*slot) => binds.push((place, *slot)),
                _ => tests.push((place, self.term(term))),
            }
        }
        let age = planner.assumptions.seed.and_then(|(matched, seed)| {
            let position = matched.iter().position(|(slot, _)| *slot == object).filter(|position| *position != seed)?;
            // One object can stand in several patterns; then the first of them is the seed.
            Some(Box::new(Age { named: matched[position].1.clone(), strictly: position < seed }))
        });
        let must_be_live = planner.assumptions.subject != Some(object);
        // A binding's objects were of their classes when it was found.
        let settled =
            !must_be_live || planner.assumptions.rechecks || probe.as_ref().is_some_and(|(_, over)| *over == class);
        let pattern = Pattern {
            object,
            class: (!settled).then_some(class),
            must_be_live,
            binds: binds.into(),
            tests: tests.into(),
            age,
        };
        match probe {
            Some((probe, _)) => Operation::Scan { probe, pattern, level },
            None => Operation::Given(pattern),
        }
    }

    fn test(&mut self, test: &ir::Expr) -> Operation {
        let (inner, wanted) = if let ExprKind::Not(inner) = &test.kind { (&**inner, false) } else { (test, true) };
        if let ExprKind::Exists(condition) = &inner.kind
            && let [Conjunct { kind: ConjunctKind::Match { .. }, .. }] = condition.conjuncts[..]
            && let (_, Some(probe)) = self.query(condition).split_last_probe()
        {
            return Operation::LookUp { probe, wanted };
        }
        Operation::Test(self.expression(test))
    }

    fn term(&mut self, term: &Term) -> Operand {
        match term {
            Term::Slot(slot) => Operand::Slot(*slot),
            Term::Constant(constant) => self.constant(constant),
        }
    }
}

impl<'a> Planner<'a> {
    /// Notes that the slot has a value from now on, and says whether it had one before.
    fn fill(&mut self, slot: Slot) -> bool {
        let count = self.free.len();
        self.free.retain(|free| *free != slot);
        self.free.len() == count
    }

    fn take(&mut self, index: usize) -> &'a Conjunct {
        let conjunct = self.pending.remove(index).conjunct;
        let earlier = &self.pending[..index];
        let mentioned_earlier =
            |slot: &Slot| earlier.iter().any(|other| other.conjunct.own_slots().any(|own| own == *slot));
        self.unchecked.retain(|slot| conjunct.own_slots().all(|own| own != *slot) || mentioned_earlier(slot));
        conjunct
    }

    fn knows(&self, term: &Term) -> bool {
        !matches!(term, Term::Slot(slot) if self.free.contains(slot))
    }

    fn has_key(&self, program: &Program, class: ClassId, fields: &[(FieldId, Term)]) -> bool {
        let is_known = |key: &ir::Member| fields.iter().any(|(field, term)| *field == key.field && self.knows(term));
        program[class].key_owner.is_some() && program[class].keys().all(is_known)
    }

    /// Whether the conjunct can hold in more than one way, given what is known.
    fn branches(&self, program: &Program, conjunct: &Conjunct) -> bool {
        match &conjunct.kind {
            ConjunctKind::Match { class, object, fields } => {
                self.free.contains(object) && !self.has_key(program, *class, fields)
            }
            ConjunctKind::Each { slot, .. } => self.free.contains(slot) || !self.assumptions.distinct,
            _ => false,
        }
    }

    fn is_ready(&self, index: usize) -> bool {
        let Pending { conjunct, reads, guarded, .. } = &self.pending[index];
        // A field may be read only after the conjuncts that settle its object's class.
        let narrows = |other: &Pending| match other.conjunct.kind {
            ConjunctKind::Match { object: slot, .. } | ConjunctKind::Narrow { slot, .. } => reads.contains(&slot),
            _ => false,
        };
        match &conjunct.kind {
            _ if index == 0 => true,
            ConjunctKind::Match { .. } => true,
            ConjunctKind::Narrow { slot, .. }
            | ConjunctKind::Let { value: ir::Expr { kind: ExprKind::Variable(slot), .. }, .. } => {
                !self.free.contains(slot)
            }
            _ => {
                !guarded
                    && !reads.iter().any(|slot| self.unchecked.contains(slot))
                    && !self.pending[..index].iter().any(narrows)
            }
        }
    }

    fn choose(&self, program: &Program) -> usize {
        let narrows_only =
            |&index: &usize| !self.branches(program, self.pending[index].conjunct) && self.is_ready(index);
        (0..self.pending.len()).find(narrows_only).or_else(|| self.way_to_first()).unwrap_or(0)
    }

    fn is_joined(&self, pending: &Pending) -> bool {
        let joins = |(_, term): &(FieldId, Term)| matches!(term, Term::Slot(_)) && self.knows(term);
        matches!(&pending.conjunct.kind, ConjunctKind::Match { fields, .. } if fields.iter().any(joins))
    }

    /// If the first pattern would be scanned whole: a later one that can be probed now, and leads back to it.
    fn way_to_first(&self) -> Option<usize> {
        let first = &self.pending[0];
        if !matches!(first.conjunct.kind, ConjunctKind::Match { .. }) || self.is_joined(first) {
            return None;
        }
        let free_slots = |pending: &Pending<'a>| pending.conjunct.own_slots().filter(|slot| self.free.contains(slot));
        let mut linked: Vec<Slot> = free_slots(first).collect();
        let mut unlinked: Vec<usize> = (1..self.pending.len()).collect();
        loop {
            let shares = |&index: &usize| free_slots(&self.pending[index]).any(|slot| linked.contains(&slot));
            let next = unlinked.remove(unlinked.iter().position(shares)?);
            if self.is_joined(&self.pending[next]) {
                return Some(next);
            }
            linked.extend(
                free_slots(&self.pending[next])
                    .chain(self.pending[next].reads.iter().copied().filter(|slot| self.free.contains(slot))),
            );
        }
    }
}
