//! Which agent each part of a program belongs to.

use super::*;

/// The field of an event that is filled in with the agent that emits it.
pub const SENDER: &str = "sender";

#[derive(Debug, Clone)]
pub struct Society {
    /// The ancestor of all agents, and the class of `main`.
    pub agent: ClassId,
    pub main: ObjectId,
    pub undelivered: ClassId,
    /// It has one source for each `do ... by`.
    pub delegated: ActionId,
    /// The agents' declarations, in the order of their places.
    pub bodies: Vec<(Span, ClassId)>,
}

impl Program {
    /// The agent in whose body this is written.
    pub fn home(&self, span: Span) -> Option<ClassId> {
        let bodies = &self.society.as_ref()?.bodies;
        let (body, class) = bodies[..bodies.partition_point(|(body, _)| *body <= span)].last()?;
        body.contains(span).then_some(*class)
    }

    /// Whether what is declared here is part of an agent of this class, or with `None` of the main agent.
    pub fn belongs_to(&self, span: Span, agent: Option<ClassId>) -> bool {
        match (self.home(span), agent) {
            (Some(home), Some(agent)) => self.is_a(agent, home),
            (home, agent) => home == agent,
        }
    }

    /// Whether such an agent has the knowledge source. What the top level offers on request, any agent may ask for.
    pub fn runs_in(&self, action: ActionId, source: &KnowledgeSource, agent: Option<ClassId>) -> bool {
        let (span, is_passive) = (self[action].span, matches!(source.trigger, Trigger::Request | Trigger::Delegation));
        self.belongs_to(span, agent) || (is_passive && self.home(span).is_none())
    }

    /// Whether an object of this class can be an agent.
    pub fn may_be_agent(&self, class: ClassId) -> bool {
        self.society.as_ref().is_some_and(|society| self.overlap(class, society.agent))
    }

    /// The first concept in the type, or in its records, for which `test` holds.
    pub fn concept_in(&self, ty: &Type, test: impl Fn(Option<ClassId>) -> bool) -> Option<Type> {
        let (mut open, mut seen) = (vec![ty], Vec::new());
        while let Some(ty) = open.pop() {
            match ty {
                Type::List(inner) | Type::Optional(inner) => open.push(inner),
                Type::Record(class) if !seen.contains(class) => {
                    seen.push(*class);
                    open.extend(self[*class].members.iter().map(|member| &member.ty));
                }
                Type::Object(_) | Type::AnyObject if test(ty.class()) => return Some(ty.clone()),
                _ => {}
            }
        }
        None
    }
}

impl Sentence {
    /// Its expressions, left to right.
    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut Expr> {
        fn arguments(modifiers: &mut [ModifierUse]) -> impl Iterator<Item = &mut Expr> {
            modifiers.iter_mut().flat_map(|used| &mut used.arguments)
        }
        let phrases = self.phrases.iter_mut().flat_map(|Phrase { modifiers, head, .. }| {
            arguments(modifiers).chain(if let Head::Value(value) = head { Some(value) } else { None })
        });
        arguments(&mut self.modifiers).chain(phrases)
    }
}
