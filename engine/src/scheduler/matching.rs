//! The match of a possible action against a sentence: a mean of phrases, each a mean of terms.

use crate::error::Fallible;
use crate::executor::{Machine, Operand};
use crate::knowledge::{Compiler, Knowledge};
use crate::value::{Kind, Value};
use opportune_lang::ir::{self, ActionId, ClassId, ModifierId, Program, Slot, Type};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

/// A sentence: compiled, with `T` for [`Operand`], or as a [`Goal`], with its values known.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Description<T> {
    pub action: ActionId,
    pub modifiers: Vec<Modifier<T>>,
    pub phrases: Vec<Phrase<T>>,
    pub span: opportune_lang::Span,
}

pub type Sentence = Description<Operand>;
pub type Goal = Description<Value>;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Phrase<T> {
    parameter: usize,
    modifiers: Vec<Modifier<T>>,
    class: Option<ClassId>,
    pub value: Option<T>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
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

impl Match {
    #[inline]
    fn of(holds: bool) -> Self {
        Self { degree: if holds { 100.0 } else { 0.0 }, fits: holds }
    }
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
        self.part(Match::of(holds));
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

impl<T> Description<T> {
    /// The goal whose values `value` gives, left to right.
    fn fill<E>(&self, mut value: impl FnMut(&T) -> Result<Value, E>) -> Result<Goal, E> {
        let fill = |modifiers: &[Modifier<T>], value: &mut dyn FnMut(&T) -> Result<Value, E>| -> Result<Vec<_>, E> {
            modifiers
                .iter()
                .map(|used| {
                    Ok(Modifier {
                        id: used.id,
                        arguments: used.arguments.iter().map(&mut *value).collect::<Result<_, E>>()?,
                    })
                })
                .collect()
        };
        let mut goal = Goal {
            action: self.action,
            modifiers: fill(&self.modifiers, &mut value)?,
            phrases: Vec::new(),
            span: self.span,
        };
        for Phrase { parameter, modifiers, class, value: head } in &self.phrases {
            let (modifiers, head) = (fill(modifiers, &mut value)?, head.as_ref().map(&mut value).transpose()?);
            goal.phrases.push(Phrase { parameter: *parameter, modifiers, class: *class, value: head });
        }
        Ok(goal)
    }

    pub fn with_values(&self, values: Vec<Value>) -> Goal {
        let mut values = values.into_iter();
        let Ok(goal) = self.fill(|_| Ok::<_, std::convert::Infallible>(values.next().unwrap_or(Value::NONE)));
        goal
    }
}

impl Sentence {
    pub fn goal(&self, m: &mut Machine) -> Fallible<Goal> {
        self.fill(|operand| operand.get(m))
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

/// A goal as it bears on one action. All that the action's types settle is worked out already.
#[derive(Debug, Clone)]
pub struct Comparison {
    action: ActionId,
    phrases: SmallVec<[Compared; 2]>,
}

#[derive(Debug, Clone)]
enum Compared {
    Known(Match),
    /// A parameter, or with `None` the action itself, against these terms.
    Open(Option<Slot>, Vec<Term>),
}

#[derive(Debug, Clone)]
enum Term {
    Known(bool),
    Class(ClassId),
    Value(Value),
    /// With the definition that applies, unless that depends on the value's class.
    Modifier(Modifier<Value>, Option<usize>),
}

impl Term {
    fn of_modifier(program: &Program, modifier: &Modifier<Value>, ty: &Type) -> Self {
        let definitions = &program[modifier.id].definitions;
        let depends =
            |own: &ir::Definition| !program.assignable(ty, &own.subject) && program.types_overlap(ty, &own.subject);
        let is_open = matches!(ty, Type::Object(_) | Type::Optional(_)) && definitions.iter().any(depends);
        match definition(program, modifier.id, ty) {
            _ if is_open => Term::Modifier(modifier.clone(), None),
            Some(index) => Term::Modifier(modifier.clone(), Some(index)),
            None => Term::Known(false),
        }
    }

    fn of_class(program: &Program, class: ClassId, ty: &Type) -> Self {
        let always = program.assignable(ty, &Type::Object(class));
        if always || !program.types_overlap(ty, &Type::Object(class)) {
            Term::Known(always)
        } else {
            Term::Class(class)
        }
    }
}

impl Compared {
    fn new(subject: Option<Slot>, terms: Vec<Term>) -> Self {
        let mut mean = Mean::default();
        for term in &terms {
            let Term::Known(holds) = term else { return Compared::Open(subject, terms) };
            mean.head(*holds);
        }
        Compared::Known(mean.finish())
    }
}

impl Comparison {
    /// The match, if it is the same for every binding of the action.
    pub fn known(&self) -> Option<Match> {
        let mut whole = Mean::default();
        for phrase in &self.phrases {
            let Compared::Known(known) = phrase else { return None };
            whole.part(*known);
        }
        Some(whole.finish())
    }

    /// Whether the action's types leave room for a binding that fits.
    pub fn could_fit(&self) -> bool {
        self.phrases.iter().all(|phrase| match phrase {
            Compared::Known(known) => known.fits,
            Compared::Open(_, terms) => !terms.iter().any(|term| matches!(term, Term::Known(false))),
        })
    }

    /// The match of the binding in the current frame.
    #[inline]
    pub fn rate(&self, m: &mut Machine, k: &Knowledge) -> Fallible<Match> {
        let mut whole = Mean::default();
        for phrase in &self.phrases {
            let (parameter, terms) = match phrase {
                Compared::Open(parameter, terms) => (*parameter, terms),
                Compared::Known(known) => {
                    whole.part(*known);
                    continue;
                }
            };
            let subject = match parameter {
                Some(slot) => m.slot(slot),
                None => self.possible_action(m, k)?,
            };
            let mut own = Mean::default();
            for term in terms {
                match term {
                    Term::Known(holds) => own.head(*holds),
                    Term::Class(class) => own.head(m.is_instance(subject, *class)),
                    Term::Value(value) => own.head(subject == *value),
                    Term::Modifier(modifier, index) => {
                        let index = index.or_else(|| self.definition_for(m, modifier.id, parameter, subject));
                        own.term(index.map_or(Ok(0.0), |index| modifier.degree(m, k, index, subject))?);
                    }
                }
            }
            whole.part(own.finish());
        }
        Ok(whole.finish())
    }

    /// A modifier reads the possible action as an object, which is never on the blackboard.
    #[inline(never)]
    fn possible_action(&self, m: &mut Machine, k: &Knowledge) -> Fallible<Value> {
        let subject = m.new_decision(k, self.action, Value::NONE, Value::number(1.0))?;
        m.litter(subject);
        Ok(subject.into())
    }

    #[inline(never)]
    fn definition_for(
        &self,
        m: &Machine,
        modifier: ModifierId,
        parameter: Option<Slot>,
        subject: Value,
    ) -> Option<usize> {
        let program = &m.knowledge.program;
        if let Some(object) = subject.object() {
            return definition(program, modifier, &Type::Object(m.board.store.class(object)));
        }
        let declared = &program[self.action].parameters[parameter? as usize].ty;
        definition(program, modifier, if subject.is_none() { declared } else { declared.unwrapped() })
    }
}

impl Modifier<Value> {
    #[inline]
    fn degree(&self, m: &mut Machine, k: &Knowledge, definition: usize, subject: Value) -> Fallible<f64> {
        let formula = &k.modifiers[self.id.index()][definition];
        let value = m.in_frame(&self.arguments, formula.slots, |m| {
            m.set_slot(self.arguments.len() as u32, subject);
            formula.value.get(m)
        })?;
        Ok(if value.kind == Kind::Bool { 100.0 * value.as_number() } else { value.as_number().clamp(0.0, 100.0) })
    }
}

impl Goal {
    pub fn compare(&self, program: &Program, action: ActionId) -> Comparison {
        let modifiers = |modifiers: &[Modifier<Value>], ty: &Type| -> Vec<Term> {
            modifiers.iter().map(|modifier| Term::of_modifier(program, modifier, ty)).collect()
        };
        let is_under = program.is_a(program[action].class, program[self.action].class);
        let mut phrases = SmallVec::new();
        phrases.push(if self.modifiers.is_empty() {
            Compared::Known(Match::of(is_under))
        } else {
            Compared::new(
                None,
                [modifiers(&self.modifiers, &Type::Object(program[action].class)), vec![Term::Known(is_under)]]
                    .concat(),
            )
        });
        for phrase in &self.phrases {
            let Some(index) = program.corresponding(&program[self.action].parameters[phrase.parameter], action) else {
                phrases.push(Compared::Known(Match::of(false)));
                continue;
            };
            let ty = &program[action].parameters[index].ty;
            let mut terms = modifiers(&phrase.modifiers, ty);
            terms
                .extend(phrase.class.map(|class| Term::of_class(program, class, ty)).or(phrase.value.map(Term::Value)));
            phrases.push(Compared::new(Some(index as Slot), terms));
        }
        Comparison { action, phrases }
    }

    /// The match of `action` with the parameters at the start of the current frame.
    pub fn rate(&self, m: &mut Machine, k: &Knowledge, action: ActionId) -> Fallible<Match> {
        self.compare(&k.program, action).rate(m, k)
    }

    /// Each phrase's parameter, with the class or the value that heads it.
    pub fn heads(&self) -> impl Iterator<Item = (usize, Option<ClassId>, Option<Value>)> {
        self.phrases.iter().map(|phrase| (phrase.parameter, phrase.class, phrase.value))
    }

    /// Left to right.
    pub fn values(&self) -> impl Iterator<Item = Value> {
        fn arguments(modifiers: &[Modifier<Value>]) -> impl Iterator<Item = Value> {
            modifiers.iter().flat_map(|modifier| modifier.arguments.iter().copied())
        }
        arguments(&self.modifiers)
            .chain(self.phrases.iter().flat_map(|phrase| arguments(&phrase.modifiers).chain(phrase.value)))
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
