//! The links between actions and the classes that trigger them or that they cause.

use super::*;
use std::collections::BTreeSet;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Link {
    /// An event or a change of this class triggers the action.
    TriggeredBy(ClassId),
    /// Its `when` or `needs` looks at objects of this class.
    Reads(ClassId),
    /// It emits, adds, changes or removes something of this class.
    Causes(ClassId),
    /// It asks for this action, with `do` or `start`.
    Requests(ActionId),
    Favours(ActionId),
}

impl Program {
    /// The links of a terminal action, through the functions that it calls too, each with its first place.
    pub fn links(&self, action: ActionId) -> Vec<(Link, Span)> {
        let mut links = Vec::new();
        for source in &self[action].sources {
            if let Trigger::Pattern { class, span, .. } = source.trigger {
                links.push((Link::TriggeredBy(class), span));
            }
            let conditions = [&source.when].into_iter().chain(&source.needs).map(Node::Condition);
            self.walk_through_calls(conditions.collect(), &mut |node| links.extend(self.reading(node)));
            self.walk_through_calls(vec![Node::Source(source)], &mut |node| links.extend(self.doing(node)));
        }
        links.sort();
        links.dedup_by_key(|(link, _)| *link);
        links
    }

    /// What a terminal action does, each with whether that goes to another agent, by `to` or by `by`.
    pub fn deeds(&self, action: ActionId) -> BTreeSet<(Link, bool)> {
        let mut deeds = BTreeSet::new();
        self.walk_through_calls(self[action].sources.iter().map(Node::Source).collect(), &mut |node| {
            let crosses = matches!(
                node,
                Node::Statement(Statement { kind: StatementKind::Emit { to: Some(_), .. }, .. })
                    | Node::Step(Step { kind: StepKind::Delegate(_), .. })
            );
            deeds.extend(self.doing(node).map(|(link, _)| (link, crosses)));
        });
        deeds
    }

    pub(super) fn walk_through_calls<'a>(&'a self, mut open: Vec<Node<'a>>, visit: &mut impl FnMut(Node<'a>)) {
        let mut called = BTreeSet::new();
        while let Some(root) = open.pop() {
            root.walk(&mut |node| match node {
                Node::Expr(Expr { kind: ExprKind::Call(function, _), .. }) if called.insert(*function) => {
                    open.push(Node::Statements(&self[*function].body.code));
                }
                _ => visit(node),
            });
        }
    }

    /// The most general class that has the field.
    fn owner(&self, field: FieldId) -> Option<ClassId> {
        self[field].classes.iter().copied().min_by_key(|class| self[*class].lineage.len())
    }

    fn reading(&self, node: Node) -> Option<(Link, Span)> {
        match node {
            Node::Conjunct(Conjunct { kind: ConjunctKind::Match { class, .. }, span }) => {
                Some((Link::Reads(*class), *span))
            }
            Node::Expr(Expr { kind: ExprKind::Field(_, field), span }) => {
                self.owner(*field).filter(|class| !self[*class].is_event()).map(|class| (Link::Reads(class), *span))
            }
            _ => None,
        }
    }

    pub(super) fn doing(&self, node: Node) -> Option<(Link, Span)> {
        match node {
            Node::Expr(Expr { kind: ExprKind::Add(add), span }) => Some((Link::Causes(add.class), *span)),
            Node::Statement(Statement { kind, span }) => match kind {
                StatementKind::Emit { class, .. } | StatementKind::Remove(_, class) => {
                    Some((Link::Causes(*class), *span))
                }
                StatementKind::SetField { field, .. } => Some((Link::Causes(self.owner(*field)?), *span)),
                StatementKind::Stop(_) => Some((Link::Causes(ClassId::DECISION), *span)),
                StatementKind::Start(sentence) => Some((Link::Requests(sentence.action), sentence.span)),
                _ => None,
            },
            Node::Step(Step { kind, span, .. }) => match kind {
                StepKind::Do { sentence, .. } => Some((Link::Requests(sentence.action), sentence.span)),
                StepKind::Delegate(asked) => Some((Link::Requests(asked.sentence.action), asked.sentence.span)),
                StepKind::Focus { sentence, .. } => Some((Link::Favours(sentence.action), sentence.span)),
                StepKind::WaitFor { class, .. } => Some((Link::TriggeredBy(*class), *span)),
                _ => None,
            },
            _ => None,
        }
    }
}
