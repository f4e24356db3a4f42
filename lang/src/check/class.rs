//! The hierarchies of concepts, events and actions: parents, lineages and the layout of fields.

use super::Checker;
use super::names::Declared;
use crate::ir::*;
use crate::source::Span;
use crate::syntax::ast::{Declaration, DeclarationKind, Name};
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::unionfind::UnionFind;
use petgraph::visit::{DfsPostOrder, Walker};
use std::collections::BTreeSet;

/// A lineage is stored whole for each class, so its length is bounded.
const MOST_ANCESTORS: usize = 1_000;

impl Checker {
    pub(super) fn new_class(&mut self, name: &str, span: Option<Span>, kind: ClassKind) -> ClassId {
        let id = ClassId(self.program.classes.len() as u32);
        self.program.classes.push(Class {
            name: name.into(),
            span,
            kind,
            parents: Vec::new(),
            lineage: vec![id],
            descendants: Vec::new(),
            members: Vec::new(),
            key_owner: None,
            is_agent: false,
            size: 0,
        });
        id
    }

    pub(super) fn build_classes(&mut self, declared: &Declared, row: &[Declaration]) {
        let order = self.link_parents(declared);
        for &class in &order {
            self.trace_lineage(class);
        }
        for class in self.program.class_ids() {
            for index in 0..self.program[class].lineage.len() {
                let ancestor = self.program[class].lineage[index];
                self.program[ancestor].descendants.push(class);
            }
        }
        let mut fields = UnionFind::new_empty();
        self.add_builtin_members(&mut fields);
        let mut groups = super::fields::Groups::new(row);
        for &class in &order {
            match (declared.classes[class.index()].map(|declaration| &declaration.kind), self.program[class].kind) {
                (Some(DeclarationKind::Concept(concept)), _) => self.add_fields(class, concept, &mut fields),
                (Some(DeclarationKind::Action(action)), ClassKind::Action(id)) => {
                    self.add_parameters(id, action, &mut groups, &mut fields);
                }
                _ => {}
            }
        }
        self.lay_out(&fields);
    }

    /// Resolves each class's parents, drops those that close a cycle, and returns the classes, parents first.
    fn link_parents(&mut self, declared: &Declared) -> Vec<ClassId> {
        let mut graph = DiGraph::<(), Span>::new();
        let nodes: Vec<NodeIndex> = self.program.class_ids().map(|_| graph.add_node(())).collect();
        for class in self.program.class_ids() {
            let names = match declared.classes[class.index()].map(|declaration| &declaration.kind) {
                Some(DeclarationKind::Concept(concept)) => &concept.parents,
                Some(DeclarationKind::Action(action)) => &action.parents,
                _ => continue,
            };
            for name in names {
                match self.parent_named(class, name) {
                    Some(parent) => {
                        graph.update_edge(nodes[class.index()], nodes[parent.index()], name.span);
                        self.program[class].parents.push(parent);
                    }
                    None => _ = self.incomplete.insert(class),
                }
            }
            if let Some(root) = self.implicit_parent(class) {
                graph.update_edge(nodes[class.index()], nodes[root.index()], Span::default());
                self.program[class].parents.push(root);
            }
        }
        let root = graph.add_node(());
        for &node in &nodes {
            graph.add_edge(root, node, Span::default());
        }
        let order = DfsPostOrder::new(&graph, root).iter(&graph).filter(|&node| node != root);
        let order: Vec<ClassId> = order.map(|node| ClassId(node.index() as u32)).collect();
        let mut placed = vec![false; nodes.len()];
        for &class in &order {
            for parent in std::mem::take(&mut self.program[class].parents) {
                if placed[parent.index()] {
                    self.program[class].parents.push(parent);
                } else if let Some(edge) = graph.find_edge(nodes[class.index()], nodes[parent.index()]) {
                    let (own, through) = (&self.program[class].name, &self.program[parent].name);
                    self.error(graph[edge], format!("`{own}` is its own ancestor, through `{through}`"));
                    self.incomplete.insert(class);
                }
            }
            placed[class.index()] = true;
        }
        order
    }

    fn parent_named(&mut self, class: ClassId, name: &Name) -> Option<ClassId> {
        let parent = match self.program[class].kind {
            ClassKind::Record => {
                self.error(name.span, "a record has no parents").help("for a hierarchy, declare concepts");
                return None;
            }
            ClassKind::Event { .. } => self.class_named(name, "event", |kind| matches!(kind, ClassKind::Event { .. })),
            ClassKind::Action(_) => self.class_named(name, "action", |kind| matches!(kind, ClassKind::Action(_))),
            _ if self.items.get(name) == Some(super::names::Item::Class(ClassId::DECISION)) => {
                self.error(name.span, "only plans and focuses are decisions, so no concept can be one");
                return None;
            }
            _ => self.class_named(name, "concept", |kind| kind == ClassKind::Concept),
        }?;
        if self.program[parent].is_agent && !self.program[class].is_agent {
            self.error(name.span, format!("`{}` is an agent, so its subclasses are agents too", name.text))
                .help("declare this one with `agent`");
            return None;
        }
        if let ClassKind::Action(action) = self.program[parent].kind
            && self.program[action].kind != ActionKind::Class
        {
            let body = match self.program[action].kind {
                _ if self.program[action].external => "is external",
                ActionKind::Plan => "is a plan",
                _ => "has an effect",
            };
            self.error(name.span, format!("`{}` {body}, so it cannot have subclasses", name.text))
                .help("declare an `action` with no effect as the parent of both");
            return None;
        }
        Some(parent)
    }

    fn trace_lineage(&mut self, class: ClassId) {
        let own = &self.program[class];
        let mut lineage = Vec::from_iter(matches!(own.kind, ClassKind::Action(_)).then_some(ClassId::DECISION));
        let mut seen: BTreeSet<ClassId> = lineage.iter().copied().collect();
        for &parent in &own.parents {
            lineage.extend(self.program[parent].lineage.iter().filter(|&&ancestor| seen.insert(ancestor)));
        }
        if lineage.len() > MOST_ANCESTORS {
            let message = format!("`{}` has more than {MOST_ANCESTORS} ancestors", own.name);
            self.error(own.span.unwrap_or_default(), message);
            self.program[class].parents.clear();
            self.incomplete.insert(class);
            return;
        }
        if lineage.iter().any(|ancestor| self.incomplete.contains(ancestor)) {
            self.incomplete.insert(class);
        }
        if lineage.iter().any(|&ancestor| self.program[ancestor].kind == ClassKind::Event { output: true }) {
            self.program[class].kind = ClassKind::Event { output: true };
        }
        lineage.push(class);
        self.program[class].lineage = lineage;
    }

    /// Numbers the fields, and gives each the lowest offset that is free in all of its classes.
    fn lay_out(&mut self, unified: &UnionFind<u32>) {
        let mut numbers: Vec<Option<FieldId>> = vec![None; unified.len()];
        let Program { classes, fields, actions, .. } = &mut self.program;
        let mut number = |field: FieldId, fields: &mut Vec<Field>| {
            *numbers[unified.find(field.0) as usize].get_or_insert_with(|| {
                fields.push(Field { offset: 0, classes: Vec::new() });
                FieldId(fields.len() as u32 - 1)
            })
        };
        for (class, id) in classes.iter_mut().zip(0..) {
            for member in &mut class.members {
                member.field = number(member.field, fields);
                let sharers = &mut fields[member.field.index()].classes;
                if sharers.last() != Some(&ClassId(id)) {
                    sharers.push(ClassId(id));
                }
            }
        }
        for parameter in actions.iter_mut().flat_map(|action| &mut action.parameters) {
            parameter.field = number(parameter.field, fields);
        }
        classes.iter_mut().for_each(|class| class.size = class.is_agent.into());
        let mut taken: Vec<Vec<bool>> = classes.iter().map(|class| vec![true; class.size as usize]).collect();
        for field in fields {
            let free = |offset: &usize| field.classes.iter().all(|c| taken[c.index()].get(*offset) != Some(&true));
            let offset = (0..).find(free).unwrap_or_default();
            field.offset = offset as u32;
            for class in &field.classes {
                let cells = &mut taken[class.index()];
                cells.resize(cells.len().max(offset + 1), false);
                cells[offset] = true;
                classes[class.index()].size = cells.len() as u32;
            }
        }
    }
}
