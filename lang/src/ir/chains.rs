//! Chains of trigger and cause links: which actions can lead to which.
//!
//! A [`Link`] names a class. Here each is split by what happens to the class, so that an action which adds a `fault`
//! is not taken to enable one that needs `not fault()`, nor one that sets a field to enable the readers of another.

use super::*;
use foldhash::HashMap;
use std::collections::VecDeque;

/// What one action causes and another waits for. Its class is exact.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum Change {
    Arrival(ClassId),
    Removal(ClassId),
    Field(FieldId),
    Request(ActionId),
}

/// How an action leads to a target, by the shortest way.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Chain {
    pub links: u32,
    /// The action that it triggers or enables on that way.
    pub next: ActionId,
}

/// The terminal actions, by what they cause.
#[derive(Debug, Clone)]
pub struct Causes(HashMap<Change, Vec<ActionId>>);

impl Causes {
    /// Among the actions of an agent of this class, or of the main agent.
    pub fn new(program: &Program, agent: Option<ClassId>) -> Self {
        let mut causes: HashMap<Change, Vec<ActionId>> = HashMap::default();
        for action in program
            .action_ids()
            .filter(|id| program[*id].sources.iter().any(|source| program.runs_in(*id, source, agent)))
        {
            program.caused_by(action).into_iter().for_each(|change| causes.entry(change).or_default().push(action));
        }
        Self(causes)
    }

    /// Each other action that can lead to one of the targets.
    pub fn chains_to(&self, program: &Program, targets: &[ActionId]) -> HashMap<ActionId, Chain> {
        let mut chains: HashMap<_, _> = targets.iter().map(|&next| (next, Chain { links: 0, next })).collect();
        let (mut open, mut followed) = (VecDeque::from(targets.to_vec()), foldhash::HashSet::default());
        while let Some(next) = open.pop_front() {
            let links = chains[&next].links + 1;
            let awaited = program.awaited_by(next).into_iter().filter(|change| followed.insert(*change));
            for &action in awaited.filter_map(|change| self.0.get(&change)).flatten() {
                chains.entry(action).or_insert_with(|| {
                    open.push_back(action);
                    Chain { links, next }
                });
            }
        }
        chains.retain(|_, chain| chain.links > 0);
        chains
    }
}

impl Program {
    fn below(&self, class: ClassId, change: fn(ClassId) -> Change) -> impl Iterator<Item = Change> {
        self[class].descendants.iter().copied().map(change)
    }

    /// Leaves out the keys, which never change.
    fn changes_of(&self, class: ClassId, fields: impl Iterator<Item = FieldId>) -> impl Iterator<Item = Change> {
        let is_key = move |field| self[class].member_of(field).is_some_and(|member| member.role == Role::Key);
        fields.filter(move |field| !is_key(*field)).map(Change::Field)
    }

    fn caused_by(&self, action: ActionId) -> Vec<Change> {
        let own = &self[action];
        // A running plan is an object of its own class.
        let mut changes = Vec::from_iter((own.kind == ActionKind::Plan).then_some(Change::Arrival(own.class)));
        self.walk_through_calls(own.sources.iter().map(Node::Source).collect(), &mut |node| match node {
            Node::Expr(Expr { kind: ExprKind::Add(add), .. }) => {
                changes.push(Change::Arrival(add.class));
                changes.extend((add.lasting.is_some() || add.until.is_some()).then_some(Change::Removal(add.class)));
                if self[add.class].key_owner.is_some() {
                    changes.extend(self.changes_of(add.class, add.fields.iter().map(|(field, _)| *field)));
                }
            }
            // What is sent or delegated happens in another agent.
            Node::Statement(Statement { kind: StatementKind::Emit { to: Some(_), .. }, .. })
            | Node::Step(Step { kind: StepKind::Delegate(_), .. }) => {}
            Node::Statement(Statement { kind: StatementKind::SetField { field, .. }, .. }) => {
                changes.push(Change::Field(*field));
            }
            Node::Statement(Statement { kind: StatementKind::Remove(..) | StatementKind::Stop(_), .. }) => {
                if let Some((Link::Causes(class), _)) = self.doing(node) {
                    changes.extend(self.below(class, Change::Removal));
                }
            }
            _ => match self.doing(node) {
                Some((Link::Causes(event), _)) => changes.push(Change::Arrival(event)),
                Some((Link::Requests(asked), _)) => changes.extend(self.terminals_under(asked).map(Change::Request)),
                _ => {}
            },
        });
        changes
    }

    fn awaited_by(&self, action: ActionId) -> Vec<Change> {
        let mut changes = Vec::new();
        for source in &self[action].sources {
            match &source.trigger {
                Trigger::Pattern { happening, class, pattern, .. } => match happening {
                    Happening::Event | Happening::Added => changes.extend(self.below(*class, Change::Arrival)),
                    Happening::Removed => changes.extend(self.below(*class, Change::Removal)),
                    Happening::Changed => changes.extend(self.watched_by(*class, pattern)),
                },
                Trigger::Request => changes.push(Change::Request(action)),
                Trigger::State | Trigger::Every(_) | Trigger::Delegation => {}
            }
            for condition in [&source.when].into_iter().chain(&source.needs) {
                self.helping(Node::Condition(condition), true, &mut changes);
            }
        }
        changes
    }

    /// The fields of an `on changed`: those that it names, or else all.
    fn watched_by(&self, class: ClassId, pattern: &Condition) -> Vec<Change> {
        let named = pattern.conjuncts.iter().flat_map(|conjunct| match &conjunct.kind {
            ConjunctKind::Match { fields, .. } => &fields[..],
            _ => &[],
        });
        let named: Vec<Change> = self.changes_of(class, named.map(|(field, _)| *field)).collect();
        let all = self[class].descendants.iter().flat_map(|&class| &self[class].members).map(|member| member.field);
        if named.is_empty() { self.changes_of(class, all).collect() } else { named }
    }

    /// Notes the changes that could make part of a condition come out as `wanted`.
    fn helping(&self, node: Node, wanted: bool, changes: &mut Vec<Change>) {
        let mut note = |node: Node, ways: &[fn(ClassId) -> Change]| match node {
            Node::Conjunct(Conjunct { kind: ConjunctKind::Match { class, fields, .. }, .. }) => {
                changes.extend(ways.iter().flat_map(|way| self.below(*class, *way)));
                changes.extend(self.changes_of(*class, fields.iter().map(|(field, _)| *field)));
            }
            Node::Expr(Expr { kind: ExprKind::Field(_, field), .. }) => changes.push(Change::Field(*field)),
            _ => {}
        };
        match node {
            Node::Conjunct(Conjunct { kind: ConjunctKind::Match { .. }, .. }) => {
                note(node, &[if wanted { Change::Arrival } else { Change::Removal }]);
            }
            Node::Condition(_)
            | Node::Conjunct(Conjunct { kind: ConjunctKind::Test(_), .. })
            | Node::Expr(Expr { kind: ExprKind::Exists(_) | ExprKind::Or(_) | ExprKind::Not(_), .. }) => {
                let wanted = wanted != matches!(node, Node::Expr(Expr { kind: ExprKind::Not(_), .. }));
                node.children(&mut |child| crate::with_stack(|| self.helping(child, wanted, changes)));
            }
            // Under an aggregate or in a function, more or fewer matches may be what helps.
            _ => self.walk_through_calls(vec![node], &mut |node| note(node, &[Change::Arrival, Change::Removal])),
        }
    }
}
