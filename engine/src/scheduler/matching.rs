//! The match of a possible action against a sentence: a mean of phrases, each a mean of terms.

use crate::error::Fallible;
use crate::executor::{Machine, Operand};
use crate::knowledge::{Compiler, Knowledge};
use crate::value::{Kind, Value};
use opportune_lang::ir::{self, ActionId, ClassId, ModifierId, Program, Type};

/// A sentence: compiled, with `T` for [`Operand`], or as a [`Goal`], with its values known.
#[derive(Debug, Clone)]
pub struct Description<T> {
    pub action: ActionId,
    pub modifiers: Vec<Modifier<T>>,
    pub phrases: Vec<Phrase<T>>,
    pub span: opportune_lang::Span,
}

pub type Sentence = Description<Operand>;
pub type Goal = Description<Value>;

#[derive(Debug, Clone)]
pub struct Phrase<T> {
    parameter: usize,
    modifiers: Vec<Modifier<T>>,
    class: Option<ClassId>,
    pub value: Option<T>,
}

#[derive(Debug, Clone)]
pub struct Modifier<T> {
    id: ModifierId,
    arguments: Vec<T>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Match {
    /// From 0 to 100.
    pub degree: f64,
    /// Every term gives more than 0.
    pub fits: bool,
}

/// A mean in the making.
#[derive(Default)]
struct Mean {
    sum: f64,
    count: u32,
    misses: bool,
}

impl Mean {
    #[inline]
    fn term(&mut self, degree: f64) {
        self.part(Match { degree, fits: degree > 0.0 });
    }

    #[inline]
    fn head(&mut self, holds: bool) {
        self.term(if holds { 100.0 } else { 0.0 });
    }

    #[inline]
    fn part(&mut self, part: Match) {
        self.sum += part.degree;
        self.count += 1;
        self.misses |= !part.fits;
    }

    #[inline]
    fn finish(self) -> Match {
        // Division is slow, and most means are of one or two.
        let degree = match self.count {
            1 => self.sum,
            2 => self.sum * 0.5,
            count => self.sum / f64::from(count),
        };
        Match { degree, fits: !self.misses }
    }
}

impl Compiler<'_> {
    pub fn sentence(&mut self, sentence: &ir::Sentence) -> Sentence {
        let modifiers = self.modifiers(&sentence.modifiers);
        let phrase = |phrase: &ir::Phrase| Phrase {
            parameter: phrase.parameter,
            modifiers: self.modifiers(&phrase.modifiers),
            class: if let ir::Head::Class(class) = phrase.head { Some(class) } else { None },
            value: if let ir::Head::Value(value) = &phrase.head { Some(self.expression(value)) } else { None },
        };
        Sentence {
            action: sentence.action,
            modifiers,
            phrases: sentence.phrases.iter().map(phrase).collect(),
            span: sentence.span,
        }
    }

    fn modifiers(&mut self, uses: &[ir::ModifierUse]) -> Vec<Modifier<Operand>> {
        uses.iter().map(|used| Modifier { id: used.modifier, arguments: self.expressions(&used.arguments) }).collect()
    }
}

impl Sentence {
    /// Evaluates the sentence's expressions, left to right.
    pub fn goal(&self, m: &mut Machine) -> Fallible<Goal> {
        let evaluate = |modifiers: &[Modifier<Operand>], m: &mut Machine| -> Fallible<Vec<Modifier<Value>>> {
            modifiers
                .iter()
                .map(|used| Ok(Modifier { id: used.id, arguments: m.evaluate_all(&used.arguments)?.into_vec() }))
                .collect()
        };
        let mut goal = Goal {
            action: self.action,
            modifiers: evaluate(&self.modifiers, m)?,
            phrases: Vec::new(),
            span: self.span,
        };
        for Phrase { parameter, modifiers, class, value } in &self.phrases {
            let (modifiers, value) = (evaluate(modifiers, m)?, value.as_ref().map(|value| value.get(m)).transpose()?);
            goal.phrases.push(Phrase { parameter: *parameter, modifiers, class: *class, value });
        }
        Ok(goal)
    }
}

/// The most specific definition for a subject, and the first declared among equals.
fn definition(program: &Program, modifier: ModifierId, subject: &Type) -> Option<usize> {
    let definitions = &program[modifier].definitions;
    let applying = || definitions.iter().enumerate().filter(|(_, own)| program.assignable(subject, &own.subject));
    let is_outdone =
        |own: &Type| applying().any(|(_, other)| other.subject != *own && program.assignable(&other.subject, own));
    applying().find(|(_, own)| definitions.len() == 1 || !is_outdone(&own.subject)).map(|(index, _)| index)
}

impl Modifier<Value> {
    #[inline]
    fn degree(&self, m: &mut Machine, k: &Knowledge, subject: Value, declared: &Type) -> Fallible<f64> {
        let index = match (subject.object(), &k.program[self.id].definitions[..]) {
            (Some(object), [ir::Definition { subject: Type::Object(class), .. }]) => {
                m.is_a(object, *class).then_some(0)
            }
            (Some(object), _) => definition(&k.program, self.id, &Type::Object(m.board.store.class(object))),
            (None, _) => {
                definition(&k.program, self.id, if subject.is_none() { declared } else { declared.unwrapped() })
            }
        };
        let Some(formula) = index.map(|index| &k.modifiers[self.id.index()][index]) else { return Ok(0.0) };
        let value = m.in_frame(&self.arguments, formula.slots, |m| {
            m.set_slot(self.arguments.len() as u32, subject);
            formula.value.get(m)
        })?;
        Ok(if value.kind == Kind::Bool { 100.0 * value.as_number() } else { value.as_number().clamp(0.0, 100.0) })
    }
}

impl Goal {
    /// The match of `action` with the parameters at the start of the current frame.
    pub fn rate(&self, m: &mut Machine, k: &Knowledge, action: ActionId) -> Fallible<Match> {
        let (program, mut whole, mut own) = (&k.program, Mean::default(), Mean::default());
        if !self.modifiers.is_empty() {
            // A modifier reads the possible action as an object, which is never on the blackboard.
            let subject = m.new_decision(k, action, Value::NONE, Value::number(1.0))?;
            m.litter(subject);
            for modifier in &self.modifiers {
                own.term(modifier.degree(m, k, subject.into(), &Type::Nothing)?);
            }
        }
        own.head(action == self.action || program.is_a(program[action].class, program[self.action].class));
        whole.part(own.finish());
        for phrase in &self.phrases {
            let Some(index) = self.parameter_of(phrase, program, action) else {
                whole.term(0.0);
                continue;
            };
            let (value, mut own) = (m.slot(index as u32), Mean::default());
            for modifier in &phrase.modifiers {
                own.term(modifier.degree(m, k, value, &program[action].parameters[index].ty)?);
            }
            match (phrase.class, phrase.value) {
                (Some(class), _) => own.head(m.is_instance(value, class)),
                (_, Some(head)) => own.head(value == head),
                _ => {}
            }
            whole.part(own.finish());
        }
        Ok(whole.finish())
    }

    #[inline]
    fn parameter_of(&self, phrase: &Phrase<Value>, program: &Program, action: ActionId) -> Option<usize> {
        if action == self.action {
            Some(phrase.parameter)
        } else {
            program.corresponding(&program[self.action].parameters[phrase.parameter], action)
        }
    }

    /// The match, if it is the same for every binding of the action.
    pub fn rate_uniformly(&self, program: &Program, action: ActionId) -> Option<Match> {
        let (class, mut whole, mut own) = (program[action].class, Mean::default(), Mean::default());
        for modifier in &self.modifiers {
            definition(program, modifier.id, &Type::Object(class)).is_none().then(|| own.term(0.0))?;
        }
        own.head(program.is_a(class, program[self.action].class));
        whole.part(own.finish());
        for phrase in &self.phrases {
            let Some(index) = self.parameter_of(phrase, program, action) else {
                whole.term(0.0);
                continue;
            };
            let taken = &program[action].parameters[index].ty;
            let head = Type::Object(phrase.class.filter(|_| phrase.modifiers.is_empty())?);
            let always = program.assignable(taken, &head);
            (always || !program.types_overlap(taken, &head)).then(|| whole.head(always))?;
        }
        Some(whole.finish())
    }

    pub fn values(&self) -> impl Iterator<Item = Value> {
        let modifiers = self.modifiers.iter().chain(self.phrases.iter().flat_map(|phrase| &phrase.modifiers));
        modifiers
            .flat_map(|modifier| modifier.arguments.iter().copied())
            .chain(self.phrases.iter().filter_map(|phrase| phrase.value))
    }

    /// The sentence, with its values filled in.
    pub fn show(&self, m: &Machine) -> String {
        let program = &m.knowledge.program;
        let modified = |modifiers: &[Modifier<Value>], head: &str| {
            let each = modifiers.iter().map(|used| {
                let arguments = used.arguments.iter().map(|value| m.show(*value)).collect::<Vec<_>>().join(", ");
                let name = &program[used.id].name;
                if arguments.is_empty() { format!("{name} ") } else { format!("{name}({arguments}) ") }
            });
            each.collect::<String>() + head
        };
        let action = &program[self.action];
        let mut text = modified(&self.modifiers, &action.name);
        let mut shown = text.len();
        for part in &action.template {
            let phrase = match part {
                ir::TemplatePart::Word(word) => {
                    text.extend([" ", word]);
                    if action.parameters.len() == self.phrases.len() {
                        shown = text.len();
                    }
                    continue;
                }
                ir::TemplatePart::Parameter(index) => self.phrases.iter().find(|phrase| phrase.parameter == *index),
            };
            let head = phrase.and_then(|phrase| {
                phrase.value.map(|value| m.show(value)).or(phrase.class.map(|class| program[class].name.to_string()))
            });
            text.extend([
                " ",
                &modified(phrase.map_or(&[], |phrase| &phrase.modifiers), head.as_deref().unwrap_or("anything")),
            ]);
            if phrase.is_some() {
                shown = text.len();
            }
        }
        text.truncate(shown);
        text
    }
}
