//! What in a changed program is the same as before, going by names and by text.

use crate::knowledge::{Body, Knowledge, Source, StepId};
use foldhash::HashMap;
use opportune_lang::ir::{self, ClassId, ClassKind, Node, Program};

pub struct Mapping {
    pub classes: Vec<Option<ClassId>>,
    /// A field or a function has another type now, so no stored variable can be trusted.
    pub retyped: bool,
    /// By old lane: the new one, if it finds the same bindings.
    lanes: Vec<Option<u32>>,
    /// By old lane: how far its steps have moved in the table, if it is a plan with the same steps.
    plans: Vec<Option<i64>>,
}

fn checked<'k>(k: &'k Knowledge, source: &Source) -> &'k ir::KnowledgeSource {
    &k.program[source.action].sources[source.index]
}

/// All that decides what a binding of this source is.
fn binding_print(k: &Knowledge, source: &Source) -> String {
    let (action, own) = (&k.program[source.action], checked(k, source));
    let trigger = match &own.trigger {
        ir::Trigger::Pattern { happening, span, .. } => format!("{happening:?} {}", k.files.words(*span)),
        other => format!("{:?}", std::mem::discriminant(other)),
    };
    let parameters: Vec<String> =
        action.parameters.iter().map(|parameter| k.program.type_name(&parameter.ty)).collect();
    let when: Vec<String> = own.when.conjuncts.iter().map(|conjunct| k.files.words(conjunct.span)).collect();
    format!(
        "{} {:?} {parameters:?} {trigger} {when:?} {:?} {}",
        action.name, action.kind, own.variables, own.binding_slots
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
fn retypes(old: &Program, new: &Program, classes: &[Option<ClassId>]) -> bool {
    let differs = |a: &ir::Type, b: &ir::Type| old.type_name(a) != new.type_name(b);
    let mut pairs = old.classes.iter().zip(classes).filter_map(|(class, now)| Some((class, &new[(*now)?])));
    let results: HashMap<&str, &ir::Type> =
        new.functions.iter().map(|function| (function.name.as_str(), &function.result)).collect();
    pairs.any(|(before, now)| {
        let is_stored = !matches!(before.kind, ClassKind::Action(_));
        is_stored
            && before
                .members
                .iter()
                .any(|member| now.member(&member.name).is_some_and(|now| differs(&member.ty, &now.ty)))
    }) || old
        .functions
        .iter()
        .any(|function| results.get(function.name.as_str()).is_some_and(|now| differs(&function.result, now)))
}

impl Mapping {
    pub fn new(old: &Knowledge, new: &Knowledge) -> Self {
        // Private names may repeat, so the file is part of a class's name.
        let full_name = |k: &Knowledge, class: &ir::Class| {
            (
                class.name.clone(),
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
                .or(by_name.get(&(class.name.clone(), std::mem::discriminant(&class.kind))))
                .copied()
        };
        let classes: Vec<Option<ClassId>> = old.program.classes.iter().map(find).collect();
        let mut prints: HashMap<String, Vec<u32>> = HashMap::default();
        let retyped = retypes(&old.program, &new.program, &classes);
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
        Self { plans: old.sources.iter().zip(&lanes).map(shift).collect(), classes, retyped, lanes }
    }

    pub fn lane(&self, old: u32) -> Option<u32> {
        self.lanes[old as usize]
    }

    /// A step of the plan of this old lane, if that plan is unchanged.
    pub fn step(&self, lane: u32, step: StepId) -> Option<StepId> {
        self.plans[lane as usize].map(|shift| StepId((i64::from(step.0) + shift) as u32))
    }
}
