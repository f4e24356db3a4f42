//! What agents have in common, and what can pass between them.

use super::Checker;
use crate::diagnostic::Diagnostic;
use crate::ir::*;
use crate::source::Span;
use foldhash::HashSet;

/// Each is on every agent's blackboard, so their cost grows with the square of their number.
const MOST_DECLARED_AGENTS: usize = 1_000;

impl Checker {
    pub(super) fn check_society(&mut self) {
        let Some(delegated) = self.program.society.as_ref().map(|society| society.delegated) else { return };
        self.program[delegated].sources = std::mem::take(&mut self.services);
        if self.diagnostics.iter().any(Diagnostic::is_error) {
            return;
        }
        mark_shared(&mut self.program);
        let (program, errors) = (&self.program, &mut self.diagnostics);
        check_declared_agents(program, errors);
        check_crossings(program, errors);
        check_reach(program, errors);
    }
}

fn named_in(node: Node) -> Option<(ObjectId, Span)> {
    match node {
        Node::Expr(Expr { kind: ExprKind::Constant(Constant::Object(id)), span }) => Some((*id, *span)),
        _ => None,
    }
}

/// The declared objects that a node itself names, also as a pattern's values.
fn names(node: Node) -> Vec<(ObjectId, Span)> {
    let Node::Conjunct(Conjunct { kind: ConjunctKind::Match { fields, .. }, span }) = node else {
        return Vec::from_iter(named_in(node));
    };
    fields
        .iter()
        .filter_map(|(_, term)| if let Term::Constant(Constant::Object(id)) = term { Some((*id, *span)) } else { None })
        .collect()
}

/// A top-level object is shared if it is an agent, or if no code can change or remove it, nor what it refers to.
fn mark_shared(program: &mut Program) {
    let mut changing: HashSet<ClassId> = HashSet::default();
    program.walk(&mut |node| match node {
        Node::Statement(Statement { kind: StatementKind::SetField { field, .. }, .. }) => {
            changing.extend(&program[*field].classes)
        }
        Node::Statement(Statement { kind: StatementKind::Remove(_, class), .. }) => {
            changing.extend(&program[*class].descendants)
        }
        Node::Expr(Expr { kind: ExprKind::Add(add), .. }) => {
            let class = &program[add.class];
            let updates = add.fields.len() > class.keys().count() || add.lasting.is_some() || add.until.is_some();
            changing.extend((class.key_owner.is_some() && updates).then_some(add.class));
        }
        _ => {}
    });
    for id in (0..program.objects.len() as u32).map(ObjectId) {
        let NamedObject { span, class, .. } = program[id];
        program[id].shared = program.home(span).is_none() && (program[class].is_agent || !changing.contains(&class));
    }
    loop {
        let is_tainted = |id: &ObjectId| {
            program[*id].shared
                && !program[program[*id].class].is_agent
                && unshared_in(program, &program[*id]).is_some()
        };
        let tainted: Vec<ObjectId> = (0..program.objects.len() as u32).map(ObjectId).filter(is_tainted).collect();
        if tainted.is_empty() {
            return;
        }
        tainted.into_iter().for_each(|id| program[id].shared = false);
    }
}

/// An object that is not shared, among those that the declaration names.
fn unshared_in(program: &Program, object: &NamedObject) -> Option<(ObjectId, Span)> {
    let defaults = program[object.class].members.iter().filter_map(|member| Some(&member.default.as_ref()?.code));
    let mut found = None;
    for value in object.fields.code.iter().map(|(_, value)| value).chain(defaults) {
        Node::Expr(value).walk(&mut |node| found = found.or(named_in(node).filter(|(id, _)| !program[*id].shared)));
    }
    found
}

fn check_declared_agents(program: &Program, errors: &mut Vec<Diagnostic>) {
    for (count, agent) in program.objects.iter().filter(|object| program[object.class].is_agent).enumerate() {
        if program.home(agent.span).is_some() {
            errors
                .push_mut(Diagnostic::error(agent.span, "an agent cannot be declared inside another"))
                .help("declare it at the top level, or make it with `add`");
        } else if count == MOST_DECLARED_AGENTS + 1 {
            errors
                .push_mut(Diagnostic::error(
                    agent.span,
                    format!("more than {MOST_DECLARED_AGENTS} agents are declared"),
                ))
                .help("make them with `add`, in a loop");
        } else if let Some((id, span)) = unshared_in(program, agent) {
            errors.push(unshared(program, id, span));
        }
    }
}

fn unshared(program: &Program, id: ObjectId, span: Span) -> Diagnostic {
    let object = &program[id];
    let mut error =
        Diagnostic::error(span, format!("`{}` belongs to the main agent, so no other can use it", object.name));
    error.note(
        object.span,
        format!(
            "the program changes or removes objects of `{}`, or what this one refers to",
            program[object.class].name
        ),
    );
    error.help("declare it inside the agent, or send its values in a message");
    error
}

/// Refuses the types of which no value could pass to another agent.
fn check_crossings(program: &Program, errors: &mut Vec<Diagnostic>) {
    let shared: HashSet<ClassId> = program
        .objects
        .iter()
        .filter(|object| object.shared)
        .flat_map(|object| program[object.class].lineage.iter().copied())
        .collect();
    let mut check = |ty: &Type, what: &str, span: Span| {
        let is_local = |class: Option<ClassId>| {
            class.is_some_and(|class| !program.may_be_agent(class) && !shared.contains(&class))
        };
        if let Some(local) = program.concept_in(ty, is_local) {
            errors
                .push_mut(Diagnostic::error(span, format!("{what} holds {}, which cannot pass to another agent", program.described(&local))))
                .help("values, records, agents and the top-level objects that never change can; send a key or a record in its place");
        }
    };
    for agent in program.classes.iter().filter(|class| class.is_agent) {
        agent
            .members
            .iter()
            .for_each(|member| check(&member.ty, &format!("`{}`", member.name), member.span.unwrap_or_default()));
    }
    program.walk(&mut |node| match node {
        Node::Statement(Statement { kind: StatementKind::Emit { class, to: Some(_), .. }, span }) => {
            program[*class].members.iter().for_each(|member| check(&member.ty, &format!("`{}`", member.name), *span));
        }
        Node::Step(Step { kind: StepKind::Delegate(delegation), span, .. }) => {
            let action = &program[delegation.sentence.action];
            for phrase in delegation.sentence.phrases.iter().filter(|phrase| matches!(phrase.head, Head::Value(_))) {
                let parameter = &action.parameters[phrase.parameter];
                check(&parameter.ty, &format!("`{}`", parameter.name), *span);
            }
            delegation.result.iter().for_each(|_| check(&action.result, "the result", *span));
        }
        _ => {}
    });
}

/// Keeps the code that agents run away from objects that are not on their blackboards.
fn check_reach(program: &Program, errors: &mut Vec<Diagnostic>) {
    let at_home = |span: Span| program.home(span).is_some();
    let sources = program
        .actions
        .iter()
        .filter(|action| at_home(action.span))
        .flat_map(|action| &action.sources)
        .map(Node::Source);
    let starts =
        program.starts.iter().filter(|start| at_home(start.code.span)).map(|start| Node::Statement(&start.code));
    let fields = program.objects.iter().filter(|object| at_home(object.span)).flat_map(|object| &object.fields.code);
    reach(program, sources.chain(starts).chain(fields.map(|(_, value)| Node::Expr(value))).collect(), |node| {
        let is_mains = |(id, _): &(ObjectId, Span)| !program[*id].shared && !at_home(program[*id].span);
        errors.extend(names(node).into_iter().filter(is_mains).map(|(id, span)| unshared(program, id, span)));
    });
    // Any agent can make an event, a record or an agent, and then works out its defaults.
    let travelling =
        program.classes.iter().filter(|class| class.is_agent || class.is_event() || class.kind == ClassKind::Record);
    let members = travelling.flat_map(|class| &class.members).filter(|member| !member.is_implicit());
    reach(program, members.filter_map(|member| Some(Node::Expr(&member.default.as_ref()?.code))).collect(), |node| {
        let own = if let Node::Expr(Expr { kind: ExprKind::Builtin(Builtin::Own, _), span }) = node {
            Some(*span).filter(|span| at_home(*span))
        } else {
            None
        };
        for span in
            names(node).into_iter().filter(|(id, _)| at_home(program[*id].span)).map(|(_, span)| span).chain(own)
        {
            errors.push(Diagnostic::error(
                span,
                "other agents work out this default too, so it cannot use what belongs to one",
            ));
        }
    });
}

/// Visits the nodes, and all that they can call, weigh with or ask for in the same agent.
fn reach<'a>(program: &'a Program, mut open: Vec<Node<'a>>, mut visit: impl FnMut(Node<'a>)) {
    let (mut functions, mut modifiers, mut actions) = (HashSet::default(), HashSet::default(), HashSet::default());
    let mut delegated = HashSet::default();
    while let Some(root) = open.pop() {
        root.walk(&mut |node| {
            visit(node);
            match node {
                Node::Expr(Expr { kind: ExprKind::Call(function, _), .. }) if functions.insert(*function) => {
                    open.push(Node::Statements(&program[*function].body.code))
                }
                Node::Step(Step { kind: StepKind::Delegate(delegation), .. }) => {
                    _ = delegated.insert(delegation.sentence.span)
                }
                Node::Sentence(sentence) if !delegated.contains(&sentence.span) => {
                    let used =
                        sentence.modifiers.iter().chain(sentence.phrases.iter().flat_map(|phrase| &phrase.modifiers));
                    let definitions = used
                        .filter(|used| modifiers.insert(used.modifier))
                        .flat_map(|used| &program[used.modifier].definitions);
                    open.extend(definitions.map(|definition| Node::Expr(&definition.value.code)));
                }
                Node::Step(Step { kind: StepKind::Do { sentence, .. }, .. })
                | Node::Statement(Statement { kind: StatementKind::Start(sentence), .. }) => {
                    let terminals = program
                        .terminals_under(sentence.action)
                        .filter(|id| actions.insert(*id))
                        .map(|id| &program[id]);
                    open.extend(
                        terminals.filter_map(|action| Some(Node::Source(&action.sources[action.request_source()?]))),
                    );
                }
                _ => {}
            }
        });
    }
}
