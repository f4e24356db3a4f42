//! Routes from a change to the older bindings that it can make hold: through negations, aggregates, references
//! and functions. A route that cannot be tied to any variable leads to the whole condition.

use super::{Channel, Compiler, Listener, Listeners, Matched, Part, Reaction};
use crate::blackboard::Place;
use crate::matcher::{Assumptions, Query};
use crate::value::Value;
use foldhash::HashMap;
use opportune_lang::ir::{
    self, ClassId, Conjunct, ConjunctKind, Constant, ExprKind, FieldId, FunctionId, Node, Operator, Program, Role,
    Slot, Term,
};

pub struct Route {
    /// What the changed object must be or have.
    pub constants: Vec<(Part, Value)>,
    /// The parts of the changed object that tell a variable's value.
    pub links: Vec<(Part, Slot)>,
    /// The bindings with those values; with no links, there is no better way than to find all.
    pub query: Option<Query>,
}

/// What is known of a value, in terms of the binding.
#[derive(Debug, Clone, PartialEq)]
enum Path {
    Unknown,
    Constant(Constant),
    Variable(Slot),
    /// A field of a matched object.
    Through(Slot, FieldId),
    /// The object of this read.
    Read(usize),
}

/// Which way an expression must go for the whole condition to come true.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Polarity {
    Up,
    Down,
    Either,
}

impl Polarity {
    fn flipped(self) -> Self {
        match self {
            Self::Up => Self::Down,
            Self::Down => Self::Up,
            Self::Either => Self::Either,
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
struct Read {
    class: ClassId,
    /// It is a pattern, so that objects coming and going matter too.
    is_pattern: bool,
    fields: Vec<FieldId>,
    links: Vec<(Part, Path)>,
    polarity: Polarity,
}

type Paths = HashMap<Slot, Path>;

/// Past this many calls, and in a recursion, a function's arguments count as unknown.
const MOST_INLINED: usize = 200;

struct Reader<'a> {
    program: &'a Program,
    matched: &'a [Matched],
    reads: Vec<Read>,
    open_calls: Vec<FunctionId>,
    inlined: usize,
    read_blind: foldhash::HashSet<FunctionId>,
}

impl Compiler<'_> {
    /// `slots` grows by what the routes need.
    pub(super) fn routes(
        &mut self,
        lane: u32,
        conjuncts: &[&Conjunct],
        binds: &[Slot],
        matched: &[Matched],
        slots: &mut u32,
        listeners: &mut Listeners,
    ) -> Vec<Route> {
        let program = self.program;
        let mut reader = Reader {
            program,
            matched,
            reads: Vec::new(),
            open_calls: Vec::new(),
            inlined: 0,
            read_blind: Default::default(),
        };
        let mut paths: Paths = binds.iter().map(|slot| (*slot, Path::Variable(*slot))).collect();
        for (index, conjunct) in conjuncts.iter().enumerate() {
            match &conjunct.kind {
                ConjunctKind::Match { .. } => {}
                ConjunctKind::Let { slot, value, .. } => {
                    let is_first = conjuncts[..index].iter().all(|earlier| earlier.own_slots().all(|own| own != *slot));
                    let is_matched = matched.iter().any(|(object, _)| object == slot);
                    match reader.expr(value, Polarity::Either, &mut paths) {
                        path @ (Path::Through(..) | Path::Variable(_)) if is_first && !is_matched => {
                            _ = paths.insert(*slot, path)
                        }
                        _ => {}
                    }
                }
                _ => reader.conjunct(conjunct, Polarity::Up, &mut paths),
            }
        }
        let mut routes = Vec::new();
        for (index, read) in
            reader.reads.iter().enumerate().filter(|(index, read)| !reader.reads[..*index].contains(read))
        {
            let route = self.route(&reader.reads[index], conjuncts, binds, slots);
            let watched = read.fields.iter().map(|field| program[*field].offset).collect();
            let listener = Listener { lane, reaction: Reaction::Revive(routes.len() as u32), watched };
            let (enters, leaves) = (read.polarity != Polarity::Down, read.polarity != Polarity::Up && read.is_pattern);
            for (channel, heard) in [
                (Channel::Arrival, enters && read.is_pattern),
                (Channel::Change, enters && !read.fields.is_empty()),
                (Channel::BeforeChange, leaves && !read.fields.is_empty()),
                (Channel::BeforeRemoval, leaves),
            ] {
                if heard {
                    listeners.add(read.class, channel, &route.constants, listener.clone());
                }
            }
            routes.push(route);
        }
        routes
    }

    fn route(&mut self, read: &Read, conjuncts: &[&Conjunct], binds: &[Slot], slots: &mut u32) -> Route {
        let mut conjuncts: Vec<Conjunct> = conjuncts.iter().map(|&conjunct| conjunct.clone()).collect();
        let (mut constants, mut links, mut binds) = (Vec::new(), Vec::new(), binds.to_vec());
        for (part, path) in &read.links {
            match path {
                Path::Constant(constant) => constants.extend(self.constant_value(constant).map(|value| (*part, value))),
                Path::Variable(slot) => links.push((*part, *slot)),
                Path::Through(slot, field) => {
                    let pattern = conjuncts.iter_mut().find_map(|conjunct| match &mut conjunct.kind {
                        ConjunctKind::Match { class, object, fields } if object == slot => {
                            self.program[*class].member_of(*field).map(|_| fields)
                        }
                        _ => None,
                    });
                    if let Some(fields) = pattern {
                        fields.push((*field, Term::Slot(*slots)));
                        links.push((*part, *binds.push_mut(*slots)));
                        *slots += 1;
                    }
                }
                Path::Unknown | Path::Read(_) => {}
            }
        }
        let guessed: Vec<Slot> = links.iter().map(|(_, slot)| *slot).collect();
        let assumptions = Assumptions { guessed: &guessed, distinct: true, ..Assumptions::default() };
        let query = (!links.is_empty()).then(|| self.plan(&conjuncts, &binds, &assumptions));
        Route { constants, links, query }
    }
}

impl Reader<'_> {
    fn condition(&mut self, condition: &ir::Condition, polarity: Polarity, paths: &mut Paths) {
        // An equation with an outer value holds wherever in the condition it is written.
        for conjunct in &condition.conjuncts {
            if let ConjunctKind::Let { slot, value, .. } = &conjunct.kind
                && condition.binds.contains(slot)
                && let path @ (Path::Constant(_) | Path::Variable(_) | Path::Through(..)) = self.path(value, paths)
            {
                paths.insert(*slot, path);
            }
        }
        condition.conjuncts.iter().for_each(|conjunct| self.conjunct(conjunct, polarity, paths));
    }

    fn conjunct(&mut self, conjunct: &Conjunct, polarity: Polarity, paths: &mut Paths) {
        match &conjunct.kind {
            ConjunctKind::Match { class, object, fields } => {
                let path_of = |slot: &Slot| paths.get(slot).cloned().unwrap_or(Path::Unknown);
                let mut links = vec![(Part::Itself, path_of(object))];
                links.extend(fields.iter().map(|(field, term)| {
                    let path = match term {
                        Term::Slot(slot) => path_of(slot),
                        Term::Constant(constant) => Path::Constant(constant.clone()),
                    };
                    (Part::Field(self.program[*field].offset), path)
                }));
                links.retain(|(_, path)| !matches!(path, Path::Unknown | Path::Read(_)));
                let fields = fields.iter().map(|(field, _)| *field).filter(|field| self.can_change(*field)).collect();
                paths.entry(*object).or_insert(Path::Read(self.reads.len()));
                self.reads.push(Read { class: *class, is_pattern: true, fields, links, polarity });
            }
            ConjunctKind::Test(test) => _ = self.expr(test, polarity, paths),
            _ => self.below(Node::Conjunct(conjunct), paths),
        }
    }

    /// Reads what is below a node whose direction tells nothing.
    fn below(&mut self, node: Node, paths: &mut Paths) {
        opportune_lang::with_stack(|| {
            node.children(&mut |child| match child {
                Node::Expr(expr) => _ = self.expr(expr, Polarity::Either, paths),
                Node::Condition(condition) => self.condition(condition, Polarity::Either, paths),
                other => self.below(other, paths),
            });
        });
    }

    fn path(&self, expr: &ir::Expr, paths: &Paths) -> Path {
        match &expr.kind {
            ExprKind::Constant(constant) => Path::Constant(constant.clone()),
            ExprKind::Variable(slot) => paths.get(slot).cloned().unwrap_or(Path::Unknown),
            ExprKind::Builtin(ir::Builtin::Widen, value) => self.path(&value[0], paths),
            ExprKind::Field(object, field) => match self.path(object, paths) {
                Path::Variable(slot) if self.matched.iter().any(|(matched, _)| *matched == slot) => {
                    Path::Through(slot, *field)
                }
                _ => Path::Unknown,
            },
            _ => Path::Unknown,
        }
    }

    fn expr(&mut self, expr: &ir::Expr, polarity: Polarity, paths: &mut Paths) -> Path {
        opportune_lang::with_stack(|| match &expr.kind {
            ExprKind::Not(operand) => _ = self.expr(operand, polarity.flipped(), paths),
            ExprKind::Or(operands) => operands.iter().for_each(|operand| _ = self.expr(operand, polarity, paths)),
            ExprKind::Exists(condition) => self.condition(condition, polarity, paths),
            ExprKind::Aggregate(count) if count.fold == ir::Fold::Count => {
                self.condition(&count.condition, polarity, paths)
            }
            ExprKind::Binary(Operator::Greater | Operator::GreaterOrEqual, high, low)
            | ExprKind::Binary(Operator::Less | Operator::LessOrEqual, low, high) => {
                self.expr(high, polarity, paths);
                self.expr(low, polarity.flipped(), paths);
            }
            ExprKind::Field(object, field) => {
                let object = self.expr(object, Polarity::Either, paths);
                self.field(object, *field);
            }
            ExprKind::Call(function, arguments) => {
                let arguments = arguments.iter().map(|argument| self.expr(argument, Polarity::Either, paths)).collect();
                self.call(*function, arguments, polarity);
            }
            _ => self.below(Node::Expr(expr), paths),
        });
        self.path(expr, paths)
    }

    fn can_change(&self, field: FieldId) -> bool {
        self.program[self.program[field].classes[0]].member_of(field).is_some_and(|member| member.role == Role::Plain)
    }

    fn field(&mut self, object: Path, field: FieldId) {
        let program = self.program;
        let is_named = |slot: Slot| {
            self.matched.iter().any(|(matched, named)| *matched == slot && named.contains(&Place::of(program, field)))
        };
        match object {
            _ if !self.can_change(field) => {}
            // Its change makes a seed.
            Path::Variable(slot) if is_named(slot) => {}
            Path::Read(read) if program[self.reads[read].class].member_of(field).is_some() => {
                self.reads[read].fields.push(field)
            }
            _ => {
                let inherits = |class: ClassId| {
                    program[class]
                        .lineage
                        .iter()
                        .any(|&other| other != class && program[other].member_of(field).is_some())
                };
                for &class in program[field].classes.iter().filter(|&&class| !inherits(class)) {
                    let links = vec![(Part::Itself, object.clone())];
                    self.reads.push(Read {
                        class,
                        is_pattern: false,
                        fields: vec![field],
                        links,
                        polarity: Polarity::Either,
                    });
                }
            }
        }
    }

    fn call(&mut self, id: FunctionId, mut arguments: Vec<Path>, mut polarity: Polarity) {
        self.inlined += 1;
        if self.inlined > MOST_INLINED || self.open_calls.contains(&id) {
            if !self.read_blind.insert(id) {
                return;
            }
            (arguments, polarity) = (Vec::new(), Polarity::Either);
        }
        let mut paths: Paths = (0..).zip(arguments).collect();
        self.open_calls.push(id);
        match &self.program[id].body.code[..] {
            [ir::Statement { kind: ir::StatementKind::Return(Some(result)), .. }] => {
                _ = self.expr(result, polarity, &mut paths)
            }
            body => self.below(Node::Statements(body), &mut paths),
        }
        self.open_calls.pop();
    }
}
