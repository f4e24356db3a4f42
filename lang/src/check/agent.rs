//! Agents: their bodies as scopes, `self`, messages and delegation.

use super::Checker;
use super::names::{Declared, Item};
use super::namespace::Homes;
use crate::ir::*;
use crate::load::AGENTS;
use crate::source::Span;
use crate::syntax::ast::{self, Argument, Declaration, DeclarationKind, Name};
use std::borrow::Cow;

/// From behind an agent's name to its end.
fn body_of(declaration: &Declaration) -> Option<(Span, &ast::Concept)> {
    let DeclarationKind::Concept(agent) = &declaration.kind else { return None };
    let start = agent.parents.last().unwrap_or(&agent.name).span.end;
    declaration.is_agent().then_some((Span { start, ..declaration.span }, agent))
}

impl Checker {
    /// Runs before any name is declared, since a name's scope depends on the agents' lineages.
    pub(super) fn find_homes(&mut self, row: &[Declaration]) {
        let mut agents: Vec<_> = row.iter().filter_map(body_of).collect();
        agents.sort_by_key(|(body, _)| *body);
        let named = |name: &Name| {
            let all = || (0..agents.len()).filter(|index| agents[*index].1.name.text == name.text);
            all().find(|index| agents[*index].0.file == name.span.file).or_else(|| all().next())
        };
        let parents: Vec<Vec<usize>> =
            agents.iter().map(|(_, agent)| agent.parents.iter().filter_map(named).collect()).collect();
        let lineage = |index: usize| {
            let (mut lineage, mut next) = (indexmap::IndexSet::<usize>::from_iter([index]), 0);
            while let Some(&heir) = lineage.get_index(next) {
                lineage.extend(&parents[heir]);
                next += 1;
            }
            lineage.into_iter().collect()
        };
        let bodies = agents.iter().enumerate().map(|(index, (body, _))| (*body, lineage(index))).collect();
        let built_in = agents.iter().map(|(body, _)| body.file).find(|file| self.sources.file(*file).name == AGENTS.0);
        let homes = Homes { bodies, built_in, ..Homes::default() };
        (self.modifiers.homes, self.items.homes) = (homes.clone(), homes);
    }

    pub(super) fn found_society(&mut self, declared: &Declared) {
        let Some(file) = self.items.homes.built_in else { return };
        let item = |text: &str| self.items.get(&Name { text: text.into(), span: Span::at(file, 0) });
        if let [
            Some(Item::Class(agent)),
            Some(Item::Object(main)),
            Some(Item::Class(undelivered)),
            Some(Item::Class(delegated)),
        ] = ["agent", "main", "undelivered", "delegated"].map(item)
            && let ClassKind::Action(delegated) = self.program[delegated].kind
        {
            let body = |class: ClassId| Some((body_of(declared.classes[class.index()]?)?.0, class));
            let mut bodies: Vec<_> = self.program.class_ids().filter_map(body).collect();
            bodies.sort();
            self.program.society = Some(Society { agent, main, undelivered, delegated, bodies });
        }
    }

    /// The class of all agents, for one that has no other agent as a parent.
    pub(super) fn implicit_parent(&self, class: ClassId) -> Option<ClassId> {
        let (own, root) = (&self.program[class], self.program.society.as_ref()?.agent);
        (own.is_agent && class != root && !own.parents.iter().any(|parent| self.program[*parent].is_agent))
            .then_some(root)
    }

    fn body(&self, class: Option<ClassId>) -> Option<usize> {
        self.program.society.as_ref()?.bodies.iter().position(|(_, own)| Some(*own) == class)
    }

    pub(super) fn view(&mut self, class: Option<ClassId>) {
        let body = self.body(class);
        (self.items.homes.viewed, self.modifiers.homes.viewed) = (body, body);
    }

    /// Checks something that may use the names of the agent that it is addressed to.
    pub(super) fn addressing<T>(&mut self, class: Option<ClassId>, check: impl FnOnce(&mut Self) -> T) -> T {
        let body = self.body(class);
        (self.items.homes.addressed, self.modifiers.homes.addressed) = (body, body);
        let checked = check(self);
        (self.items.homes.addressed, self.modifiers.homes.addressed) = (None, None);
        checked
    }

    /// The type of `self` at this place.
    pub(super) fn own_type(&self, span: Span) -> Type {
        let Some(society) = &self.program.society else { return Type::Error };
        Type::Object(self.items.homes.of_code(span).map_or(society.agent, |body| society.bodies[body].1))
    }

    fn agent_class(&mut self, ty: &Type, span: Span, user: &str) -> Option<ClassId> {
        let class = ty.class().filter(|class| self.program[*class].is_agent);
        if class.is_none() && *ty != Type::Error {
            let message = format!("{user} takes an agent, but this is {}", self.program.described(ty));
            let may_be = ty.class().is_some_and(|class| self.program.may_be_agent(class));
            self.error(span, message).help = may_be.then(|| "test it first, with `is`".into());
        }
        class
    }

    pub(super) fn agent_value(&mut self, written: &ast::Expr, user: &str) -> Option<(Expr, ClassId)> {
        self.offer_agents(written, false);
        let (agent, ty) = self.definite(written);
        Some((agent, self.agent_class(&ty, written.span, user)?))
    }

    /// What follows `to`, with the class that they are all of.
    pub(super) fn recipients(&mut self, written: &ast::Expr) -> Option<(Recipients, ClassId)> {
        self.offer_agents(written, true);
        if let ast::ExprKind::Name(name) = &written.kind
            && let Some(Item::Class(class)) = self.mentioned_item(name)
        {
            return Some((Recipients::Class(class), self.agent_class(&Type::Object(class), name.span, "`to`")?));
        }
        let (agents, ty) = self.definite(written);
        let element = if let Type::List(element) = &ty { element } else { &ty };
        Some((Recipients::Agents(agents), self.agent_class(element, written.span, "`to`")?))
    }

    /// An event's fields, with `sender: self` if it declares an agent as its sender and none is given.
    pub(super) fn signed<'a>(
        &self,
        class: Option<ClassId>,
        event: &Name,
        fields: &'a [Argument],
    ) -> Cow<'a, [Argument]> {
        let sender =
            class.and_then(|class| self.program[class].member(SENDER)).filter(|member| member.default.is_none());
        let is_given = fields.iter().flat_map(|field| &field.label).any(|label| label.text == SENDER);
        if is_given
            || self.program.society.is_none()
            || !sender.is_some_and(|member| self.program.assignable(&self.own_type(event.span), &member.ty))
        {
            return fields.into();
        }
        let name = |text: &str| Name { text: text.into(), span: Span { end: event.span.start, ..event.span } };
        let value = ast::Expr { kind: ast::ExprKind::Name(name("self")), span: event.span };
        fields.iter().cloned().chain([Argument { label: Some(name(SENDER)), value }]).collect()
    }

    /// A `do ... by`. The other agent runs a plan of one `do`, whose values come with the request.
    pub(super) fn delegation(
        &mut self,
        sentence: Sentence,
        (by, server): (Expr, ClassId),
        result: Option<Slot>,
        reconsider: Option<Expr>,
    ) -> StepKind {
        let (span, mut asked, mut margin) = (sentence.span, sentence.clone(), reconsider.clone());
        let mut given = 1;
        for value in asked.values_mut().chain(&mut margin) {
            (value.kind, given) = (ExprKind::Variable(given), given + 1);
        }
        let step = |kind| Step { kind, guards: None, span };
        let answer = result.map(|_| Expr { kind: ExprKind::Variable(given), span });
        let steps = vec![
            step(StepKind::Do { sentence: asked, result: result.map(|_| given), reconsider: margin }),
            step(StepKind::Statement(Statement { kind: StatementKind::Return(answer), span })),
        ];
        let body = Body::Plan(Box::new(Plan { root: step(StepKind::Sequence(steps)), finally: Vec::new() }));
        self.services
            .push(KnowledgeSource { slots: given + 1, ..KnowledgeSource::new(Trigger::Delegation, body, given) });
        StepKind::Delegate(Box::new(Delegation {
            sentence,
            by,
            server,
            result,
            reconsider,
            service: self.services.len() - 1,
        }))
    }

    /// The command `agent`. Variables that may hold another agent's objects stay behind.
    pub(super) fn switch_view(&mut self, written: &ast::Expr) -> Option<CommandKind> {
        let Some((agent, class)) = self.agent_value(written, "`agent`") else {
            self.scope.broken = true;
            return None;
        };
        self.view(Some(class));
        self.leave_objects_behind();
        Some(CommandKind::Agent { agent, carried: self.scope.variables.iter().map(|variable| variable.slot).collect() })
    }

    pub(super) fn leave_objects_behind(&mut self) {
        let (program, scope) = (&self.program, &mut self.scope);
        let is_local = |class: Option<ClassId>| class.is_none_or(|class| !program[class].is_agent);
        let left =
            scope.variables.extract_if(.., |variable| program.concept_in(&variable.declared, is_local).is_some());
        scope
            .gone
            .extend(left.map(|variable| (variable, "up to the next `agent`, since an object stays with its agent")));
    }
}
