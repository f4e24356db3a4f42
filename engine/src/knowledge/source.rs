//! A compiled knowledge source: one terminal action under one trigger.

use super::{Channel, Compiler, Listener, Listeners, Part, Reaction, Route, Step, StepId};
use crate::blackboard::Place;
use crate::dependency::Volatility;
use crate::error::Fallible;
use crate::executor::{Machine, Operand, Statement};
use crate::matcher::{Assumptions, Query, can_fail};
use crate::value::Value;
use opportune_lang::Span;
use opportune_lang::ir::{
    self, ActionId, ClassId, Conjunct, ConjunctKind, Constant, ExprKind, FieldId, Happening, Node, Role, Slot, Term,
};

pub struct Source {
    pub lane: u32,
    pub action: ActionId,
    /// Among the sources of its action.
    pub index: usize,
    pub trigger: Trigger,
    /// Finds all bindings, but for the gate.
    pub find: Query,
    /// Tests one binding, and refreshes the variables that follow the blackboard.
    pub recheck: Query,
    /// The slots that tell bindings apart.
    pub identity: Vec<Slot>,
    pub binding_slots: u32,
    pub slots: u32,
    pub needs: Box<[Operand]>,
    pub priority: Box<[(Operand, Span)]>,
    /// The priority differs from one binding to the next.
    pub priority_varies: bool,
    pub after: Option<Operand>,
    pub expires: Option<Operand>,
    pub takes: Option<Operand>,
    pub because: Option<Operand>,
    /// It matters when a binding became possible, so bindings are found at each commit.
    pub timed: bool,
    /// Its `when` has an `in` that chooses elements.
    pub has_elements: bool,
    /// Its `when` probably reads only what never changes, which is worth finding out when it is triggered.
    pub reads_constants: bool,
    pub immediate: bool,
    pub once: bool,
    pub body: Body,
}

pub enum Trigger {
    State(Box<Standing>),
    /// `withdraws` if the binding goes with the object in `subject`.
    Pattern {
        subject: Slot,
        pattern: Query,
        withdraws: bool,
    },
    Every(Operand, Span),
    Request,
}

/// The slot of a matched object, with the fields that the `when` names on it.
pub type Matched = (Slot, Vec<Place>);

/// What an action with `when` alone needs to find its bindings lazily.
#[derive(Default)]
pub struct Standing {
    /// The tests that have no variable. While they fail, the lane is not looked at.
    pub gate: Option<Query>,

    pub matched: Vec<Matched>,
    pub matched_classes: Vec<ClassId>,
    /// For each matched object: the bindings in which it is the newest.
    pub seeds: Vec<Query>,
    /// Named fields of what may or may not be a matched object.
    pub aliases: Vec<(Operand, Place)>,
    pub routes: Vec<Route>,
    /// If the patterns alone bind its variables: the tests that can change while the matched objects do not.
    pub residue: Option<Query>,
}

pub enum Body {
    Effect(Statement),
    Plan { root: StepId, weight: Option<Operand>, finally: Option<Statement> },
}

impl Source {
    #[inline]
    pub fn standing(&self) -> Option<&Standing> {
        if let Trigger::State(standing) = &self.trigger { Some(standing) } else { None }
    }

    /// Whether the binding in the current frame holds.
    #[inline]
    pub fn holds(&self, m: &mut Machine) -> Fallible<bool> {
        if let Trigger::Pattern { subject, withdraws: true, .. } = self.trigger
            && !m.is_present(m.slot(subject).as_object())
        {
            return Ok(false);
        }
        self.recheck.holds(m)
    }

    /// The stamp of the binding in the current frame, which was `known` when it last held; or `None` if it does not.
    #[inline]
    pub fn stamp_if_holds(&self, m: &mut Machine, known: u64) -> Fallible<Option<u64>> {
        let Some(standing) = self.standing() else { return Ok(self.holds(m)?.then_some(known)) };
        if let Some(residue) = &standing.residue {
            if !standing.matched.iter().all(|(slot, _)| m.is_present(m.slot(*slot).as_object())) {
                return Ok(None);
            }
            // Every field in a pattern is named, so with the same stamp the patterns match as they did.
            if standing.stamp(m)? == known {
                return Ok(residue.holds(m)?.then_some(known));
            }
        }
        if self.holds(m)? { standing.stamp(m).map(Some) } else { Ok(None) }
    }

    /// Whether a spent binding can be forgotten, by a quick test that may miss it. If a named field has changed, the
    /// frame is stale, but then the binding is renewed whatever the test finds.
    #[inline]
    pub fn has_lapsed(&self, m: &mut Machine, frame: &[Value]) -> bool {
        let Some(Standing { matched, residue: Some(residue), gate: None, .. }) = self.standing() else { return false };
        matched.iter().any(|(slot, _)| !m.board.is_live(frame[*slot as usize].as_object()))
            || (!self.once && m.in_frame(frame, self.slots, |m| matches!(residue.holds(m), Ok(false))))
    }

    pub fn needs_are_met(&self, m: &mut Machine) -> Fallible<bool> {
        for need in &self.needs {
            if !need.get(m)?.is_true() {
                return Ok(false);
            }
        }
        Ok(true)
    }

    pub fn identity_of<'a>(&'a self, frame: &'a [Value]) -> impl Iterator<Item = Value> {
        self.identity.iter().map(|slot| frame[*slot as usize])
    }
}

impl Standing {
    /// The stamp of the binding in the current frame.
    #[inline]
    pub fn stamp(&self, m: &mut Machine) -> Fallible<u64> {
        let mut stamp = 0;
        for (slot, places) in &self.matched {
            let object = m.slot(*slot).as_object();
            stamp = stamp.max(m.board.store.stamp(object, places));
        }
        if m.reads.tracking || !self.aliases.is_empty() { self.with_aliases(m, stamp) } else { Ok(stamp) }
    }

    /// Notes what the stamp depends on, too.
    #[inline(never)]
    fn with_aliases(&self, m: &mut Machine, mut stamp: u64) -> Fallible<u64> {
        for (slot, places) in &self.matched {
            places.iter().for_each(|place| m.note_field(m.slot(*slot).as_object(), *place));
        }
        for (subject, place) in &self.aliases {
            let subject = subject.get(m)?;
            let counts = self.matched.is_empty() || self.matched.iter().any(|(slot, _)| m.slot(*slot) == subject);
            if let Some(object) = subject.object().filter(|_| counts)
                && m.knowledge.program[m.board.store.class(object)].member_of(place.field).is_some()
            {
                stamp = stamp.max(m.board.store.stamp(object, &[*place]));
                m.note_field(object, *place);
            }
        }
        Ok(stamp)
    }
}

impl Compiler<'_> {
    pub(super) fn source(
        &mut self,
        id: ActionId,
        index: usize,
        listeners: &mut Listeners,
        steps: &mut Vec<Step>,
    ) -> Source {
        let (action, lane) = (&self.program[id], self.layout.first_source[id.index()] + index as u32);
        let source = &action.sources[index];
        let when = &source.when;
        let reads = |test: &dyn Fn(&ExprKind) -> bool| {
            source
                .priority
                .iter()
                .any(|term| Node::Expr(term).any(|node| matches!(node, Node::Expr(expr) if test(&expr.kind))))
        };
        let waits = reads(&|kind| matches!(kind, ExprKind::Waited));
        let timed = waits || source.after.is_some() || source.expires.is_some();
        let priority_varies = waits
            || source.priority.iter().flat_map(|term| Node::Expr(term).slots()).any(|slot| slot < source.binding_slots);
        let mut identity: Vec<Slot> = (0..action.parameters.len() as u32).collect();
        identity.extend(when.conjuncts.iter().filter_map(|conjunct| match conjunct.kind {
            ConjunctKind::Match { object: slot, .. } | ConjunctKind::Each { slot, .. } => Some(slot),
            _ => None,
        }));
        let gated = matches!(source.trigger, ir::Trigger::State) && !timed;
        let (gate, rest) = if gated { split_gate(when) } else { (Vec::new(), when.conjuncts.iter().collect()) };
        let distinct = Assumptions { distinct: true, ..Assumptions::default() };
        let recheck =
            self.plan(&when.conjuncts, &when.binds, &Assumptions { given: &identity, rechecks: true, ..distinct });
        self.footprint.clear();
        let mut slots = source.slots;
        let trigger = match &source.trigger {
            ir::Trigger::State => {
                let mut standing = self.standing(lane, when, &rest, listeners);
                standing.gate = (!gate.is_empty()).then(|| self.plan(gate, &[], &distinct));
                standing.routes = self.routes(lane, &rest, &when.binds, &standing.matched, &mut slots, listeners);
                standing.residue = self.residue(when, &standing);
                Trigger::State(Box::new(standing))
            }
            ir::Trigger::Pattern { happening, class, subject, pattern, .. } => {
                self.listen_for_trigger(lane, *happening, *class, pattern, listeners);
                let assumptions = Assumptions { subject: Some(*subject), ..Assumptions::default() };
                let pattern = self.plan(&pattern.conjuncts, &pattern.binds, &assumptions);
                pattern.add_to(&mut self.footprint);
                Trigger::Pattern {
                    subject: *subject,
                    pattern,
                    withdraws: matches!(happening, Happening::Added | Happening::Changed),
                }
            }
            ir::Trigger::Every(period) => Trigger::Every(self.expression(period), period.span),
            ir::Trigger::Request | ir::Trigger::Delegation => Trigger::Request,
        };
        let withdraws = matches!(trigger, Trigger::Pattern { withdraws: true, .. });
        let find = self.plan(rest, &when.binds, &distinct);
        find.add_to(&mut self.footprint);
        recheck.add_order_to(&mut self.footprint);
        Source {
            lane,
            action: id,
            index,
            trigger,
            find,
            recheck,
            identity,
            binding_slots: source.binding_slots,
            slots,
            needs: source.needs.iter().map(|need| self.exists(need)).collect(),
            priority: source.priority.iter().map(|term| (self.expression(term), term.span)).collect(),
            priority_varies,
            after: self.duration(source.after.as_ref()),
            expires: self.duration(source.expires.as_ref()),
            takes: self.duration(source.takes.as_ref()),
            because: self.optional(&source.because),
            timed,
            has_elements: when.conjuncts.iter().any(|conjunct| matches!(conjunct.kind, ConjunctKind::Each { .. })),
            reads_constants: !timed && !withdraws && !Node::Condition(when).any(|node| self.is_volatile(node)),
            immediate: action.immediate,
            once: action.once,
            body: match &source.body {
                ir::Body::Effect(statements) => Body::Effect(self.block(statements)),
                ir::Body::Plan(plan) => self.plan_body(plan, source.binding_slots, steps),
            },
        }
    }

    fn is_volatile(&self, node: Node) -> bool {
        let is_volatile = |field: &FieldId| self.reads.fields[field.index()] == Volatility::Volatile;
        match node {
            Node::Conjunct(Conjunct { kind: ConjunctKind::Match { class, fields, .. }, .. }) => {
                self.reads.classes[class.index()] == Volatility::Volatile
                    || fields.iter().any(|(field, _)| is_volatile(field))
            }
            Node::Expr(ir::Expr { kind: ExprKind::Field(_, field), .. }) => is_volatile(field),
            _ => false,
        }
    }

    fn constants_of(&mut self, fields: &[(FieldId, Term)]) -> Vec<(Part, Value)> {
        let constant = |(field, term): &(FieldId, Term)| match term {
            Term::Constant(constant) => {
                Some((Part::Field(self.program[*field].offset), self.constant_value(constant)?))
            }
            Term::Slot(_) => None,
        };
        fields.iter().filter_map(constant).collect()
    }

    fn listen_for_trigger(
        &mut self,
        lane: u32,
        happening: Happening,
        class: ClassId,
        pattern: &ir::Condition,
        listeners: &mut Listeners,
    ) {
        let program = self.program;
        for conjunct in &pattern.conjuncts {
            let ConjunctKind::Match { fields, .. } = &conjunct.kind else { continue };
            let changeable =
                |field: &FieldId| program[class].member_of(*field).is_some_and(|member| member.role != Role::Key);
            let watched =
                fields.iter().map(|(field, _)| *field).filter(changeable).map(|field| program[field].offset).collect();
            let channel = match happening {
                Happening::Event | Happening::Added => Channel::Arrival,
                Happening::Changed => Channel::Change,
                Happening::Removed => Channel::Removal,
            };
            listeners.add(
                class,
                channel,
                &self.constants_of(fields),
                Listener { lane, reaction: Reaction::Trigger, watched },
            );
        }
    }

    fn standing(
        &mut self,
        lane: u32,
        when: &ir::Condition,
        ungated: &[&Conjunct],
        listeners: &mut Listeners,
    ) -> Standing {
        let (mut standing, mut constants) = (Standing::default(), Vec::new());
        for conjunct in &when.conjuncts {
            if let ConjunctKind::Match { class, object, fields } = &conjunct.kind
                && standing.matched.iter().all(|(slot, _)| slot != object)
            {
                standing.matched.push((*object, Vec::new()));
                standing.matched_classes.push(*class);
                constants.push(self.constants_of(fields));
            }
        }
        self.name_fields(when, &mut standing);
        for (position, (slot, named)) in standing.matched.iter().enumerate() {
            let assumptions = Assumptions {
                guessed: &[*slot],
                distinct: true,
                seed: Some((&standing.matched, position)),
                ..Assumptions::default()
            };
            standing.seeds.push(self.plan(ungated.iter().copied(), &when.binds, &assumptions));
            let watched = named.iter().map(|place| place.offset).collect();
            let listener = Listener { lane, reaction: Reaction::Seed(position as u32), watched };
            let class = standing.matched_classes[position];
            if !named.is_empty() {
                listeners.add(class, Channel::Change, &constants[position], listener.clone());
            }
            listeners.add(class, Channel::Arrival, &constants[position], listener);
        }
        standing
    }

    fn residue(&mut self, when: &ir::Condition, standing: &Standing) -> Option<Query> {
        let binds = |conjunct: &Conjunct| matches!(conjunct.kind, ConjunctKind::Let { .. } | ConjunctKind::Each { .. });
        let tests = when.conjuncts.iter().filter(|conjunct| matches!(conjunct.kind, ConjunctKind::Test(_)));
        let is_simple = standing.aliases.is_empty() && !when.conjuncts.iter().any(binds);
        is_simple.then(|| self.plan(tests, &[], &Assumptions { distinct: true, ..Assumptions::default() }))
    }

    /// Finds the fields that the `when` names, and what it names them on.
    fn name_fields(&mut self, when: &ir::Condition, standing: &mut Standing) {
        let program = self.program;
        let mut named: Vec<(Term, FieldId)> = Vec::new();
        Node::Condition(when).walk(&mut |node| match node {
            Node::Conjunct(Conjunct { kind: ConjunctKind::Match { object, fields, .. }, .. }) => {
                named.extend(fields.iter().map(|(field, _)| (Term::Slot(*object), *field)));
            }
            Node::Expr(ir::Expr { kind: ExprKind::Field(object, field), .. }) => match &object.kind {
                ExprKind::Variable(slot) => named.push((Term::Slot(*slot), *field)),
                ExprKind::Constant(constant) => named.push((Term::Constant(constant.clone()), *field)),
                _ => {}
            },
            _ => {}
        });
        for (subject, field) in named {
            let (place, classes) = (Place::of(program, field), &standing.matched_classes);
            let alias = match &subject {
                Term::Slot(slot) => match standing.matched.iter().position(|(matched, _)| matched == slot) {
                    // A field of a narrower class is not in every object that the pattern matches.
                    Some(position) if program[classes[position]].member_of(field).is_some() => {
                        let places = &mut standing.matched[position].1;
                        places.extend((!places.contains(&place)).then_some(place));
                        None
                    }
                    _ => {
                        let could_match = program[field]
                            .classes
                            .iter()
                            .any(|&has| classes.iter().any(|&class| program.is_a(has, class)));
                        (could_match && when.binds.contains(slot)).then_some(Operand::Slot(*slot))
                    }
                },
                Term::Constant(constant @ Constant::Object(id)) => {
                    let could_match = classes.iter().any(|&class| program.is_a(program[*id].class, class));
                    (could_match || classes.is_empty()).then(|| self.constant(constant))
                }
                Term::Constant(_) => None,
            };
            standing.aliases.extend(alias.map(|subject| (subject, place)));
        }
    }
}

/// Parts a `when` into the tests with no variable, and the rest. A test that can fail stays behind its guards.
fn split_gate(when: &ir::Condition) -> (Vec<&Conjunct>, Vec<&Conjunct>) {
    let has_pattern = when.conjuncts.iter().any(|conjunct| matches!(conjunct.kind, ConjunctKind::Match { .. }));
    let mut leading = true;
    when.conjuncts.iter().partition(|conjunct| {
        let node = Node::Conjunct(conjunct);
        let is_free = matches!(conjunct.kind, ConjunctKind::Test(_))
            && !node.slots().iter().any(|slot| when.binds.contains(slot));
        let gates = has_pattern && is_free && (leading || !can_fail(node));
        leading &= gates;
        gates
    })
}
