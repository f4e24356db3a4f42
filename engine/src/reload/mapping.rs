//! What in a changed program is the same as before, going by names and by text.

use crate::knowledge::{Body, Knowledge, Source, StepId};
use crate::society::AgentId;
use foldhash::HashMap;
use opportune_lang::Span;
use opportune_lang::ir::{self, ClassId, ClassKind, Node, ObjectId, Program};

pub struct Mapping {
    pub classes: Vec<Option<ClassId>>,
    /// By old declared object: the new one, and the reverse.
    pub objects: Vec<Option<ObjectId>>,
    pub earlier: Vec<Option<ObjectId>>,
    /// A field or a function has another type now, so no stored variable can be trusted.
    pub retyped: bool,
    /// By old lane: the new one, if it finds the same bindings.
    lanes: Vec<Option<u32>>,
    /// By old lane: how far its steps have moved in the table, if it is a plan with the same steps.
    plans: Vec<Option<i64>>,
}

/// The agent in whose body this is written, since agents may declare the same names; or else nothing.
pub fn home(k: &Knowledge, span: Span) -> &str {
    k.program.home(span).map_or("", |class| &k.program[class].name)
}

/// Private objects of different files can share a name, and then pair off in order.
fn pair_objects(from: &Knowledge, to: &Knowledge) -> Vec<Option<ObjectId>> {
    let mut namesakes: HashMap<(&str, &str), Vec<ObjectId>> = HashMap::default();
    for (index, named) in to.program.objects.iter().enumerate().rev() {
        namesakes.entry((&named.name, home(to, named.span))).or_default().push(ObjectId(index as u32));
    }
    from.program.objects.iter().map(|named| namesakes.get_mut(&(&named.name, home(from, named.span)))?.pop()).collect()
}

fn checked<'k>(k: &'k Knowledge, source: &Source) -> &'k ir::KnowledgeSource {
    &k.program[source.action].sources[source.index]
}

/// All that decides what a binding of this source is.
fn binding_print(k: &Knowledge, source: &Source) -> String {
    let (action, own) = (&k.program[source.action], checked(k, source));
    let trigger = match &own.trigger {
        ir::Trigger::Pattern { happening, span, .. } => format!("{happening:?} {}", k.files.words(*span)),
        ir::Trigger::Delegation if let ir::Body::Plan(plan) = &own.body => {
            format!("{} asks {}", home(k, plan.root.span), k.files.words(plan.root.span))
        }
        other => format!("{:?}", std::mem::discriminant(other)),
    };
    let parameters: Vec<String> =
        action.parameters.iter().map(|parameter| k.program.type_name(&parameter.ty)).collect();
    let when: Vec<String> = own.when.conjuncts.iter().map(|conjunct| k.files.words(conjunct.span)).collect();
    format!(
        "{} {} {:?} {parameters:?} {trigger} {when:?} {:?} {}",
        home(k, action.span),
        action.name,
        action.kind,
        own.variables,
        own.binding_slots
    )
}

fn steps_print(k: &Knowledge, source: &Source) -> Option<(StepId, String)> {
    let (Body::Plan { root, .. }, ir::Body::Plan(plan)) = (&source.body, &checked(k, source).body) else { return None };
    let guards = k.steps[root.0 as usize]
        .guards
        .iter()
        .flat_map(|guards| &guards.written)
        .map(|(keyword, span)| format!("{keyword} {}", k.files.words(*span)));
    // The same words can ask for something else, if a template or a result has changed.
    let mut asked = Vec::new();
    Node::Step(&plan.root).walk(&mut |node| {
        if let Node::Sentence(sentence) = node {
            let action = &k.program[sentence.action];
            asked.push((
                action.sentence(|index| k.program.type_name(&action.parameters[index].ty)),
                k.program.type_name(&action.result),
            ));
        }
    });
    Some((
        *root,
        format!(
            "{} {:?} {asked:?} {:?}",
            k.files.words(plan.root.span),
            guards.collect::<Vec<_>>(),
            Node::Step(&plan.root).slots()
        ),
    ))
}

/// Whether a field or a function has another type now, and so perhaps the variables that come from it.
fn retypes(before: &Knowledge, now: &Knowledge, classes: &[Option<ClassId>]) -> bool {
    let (old, new): (&Program, &Program) = (&before.program, &now.program);
    let differs = |a: &ir::Type, b: &ir::Type| old.type_name(a) != new.type_name(b);
    let mut pairs = old.classes.iter().zip(classes).filter_map(|(class, now)| Some((class, &new[(*now)?])));
    let results: HashMap<(&str, &str), &ir::Type> = new
        .functions
        .iter()
        .map(|function| ((function.name.as_str(), home(now, function.span)), &function.result))
        .collect();
    pairs.any(|(before, now)| {
        let is_stored = !matches!(before.kind, ClassKind::Action(_));
        is_stored
            && before
                .members
                .iter()
                .any(|member| now.member(&member.name).is_some_and(|now| differs(&member.ty, &now.ty)))
    }) || old.functions.iter().any(|function| {
        results
            .get(&(function.name.as_str(), home(before, function.span)))
            .is_some_and(|now| differs(&function.result, now))
    })
}

impl Mapping {
    pub fn new(old: &Knowledge, new: &Knowledge) -> Self {
        // Private names may repeat, so the file is part of a class's name.
        let name = |k: &Knowledge, class: &ir::Class| {
            format!("{} {}", class.span.map_or("", |span| home(k, span)), class.name)
        };
        let full_name = |k: &Knowledge, class: &ir::Class| {
            (
                name(k, class),
                class.span.map(|span| k.files.file(span.file).name.clone()),
                std::mem::discriminant(&class.kind),
            )
        };
        let by_file: HashMap<_, ClassId> =
            new.program.class_ids().map(|id| (full_name(new, &new.program[id]), id)).collect();
        let by_name: HashMap<_, ClassId> =
            by_file.iter().map(|((name, _, kind), id)| ((name.clone(), *kind), *id)).collect();
        let find = |class: &ir::Class| {
            by_file
                .get(&full_name(old, class))
                .or(by_name.get(&(name(old, class), std::mem::discriminant(&class.kind))))
                .copied()
        };
        let classes: Vec<Option<ClassId>> = old.program.classes.iter().map(find).collect();
        let mut prints: HashMap<String, Vec<u32>> = HashMap::default();
        let retyped = retypes(old, new, &classes);
        if !retyped {
            new.sources
                .iter()
                .rev()
                .for_each(|source| prints.entry(binding_print(new, source)).or_default().push(source.lane));
        }
        let lanes: Vec<Option<u32>> =
            old.sources.iter().map(|source| prints.get_mut(&binding_print(old, source))?.pop()).collect();
        let shift = |(source, lane): (&Source, &Option<u32>)| {
            let ((before, old_print), (now, new_print)) =
                (steps_print(old, source)?, steps_print(new, &new.sources[(*lane)? as usize])?);
            (old_print == new_print).then(|| i64::from(now.0) - i64::from(before.0))
        };
        let (objects, earlier) = (pair_objects(old, new), pair_objects(new, old));
        Self { plans: old.sources.iter().zip(&lanes).map(shift).collect(), classes, objects, earlier, retyped, lanes }
    }

    pub fn agent(&self, old: AgentId) -> AgentId {
        let ancestor = self.objects[old.ancestor().index()].expect("a reload that drops a declared agent is refused");
        AgentId(AgentId::declared(ancestor).0 + (old.0 - AgentId::declared(old.ancestor()).0))
    }

    pub fn lane(&self, old: u32) -> Option<u32> {
        self.lanes[old as usize]
    }

    /// A step of the plan of this old lane, if that plan is unchanged.
    pub fn step(&self, lane: u32, step: StepId) -> Option<StepId> {
        self.plans[lane as usize].map(|shift| StepId((i64::from(step.0) + shift) as u32))
    }
}
