//! How specific a sentence is: which terminal actions on the declared objects fit it (the paper's section 3.2.1).
//!
//! An editor asks this of a program that nobody chose to run. So no action is triggered, and nothing is evaluated
//! unless a bound on its cost, worked out beforehand, is small.

use crate::error::{Error, Fallible, Limits};
use crate::executor::Machine;
use crate::value::Value;
use crate::{Agent, Knowledge, Options};
use foldhash::{HashMap, HashSet};
use opportune_lang::Sources;
use opportune_lang::ir::*;

const LIMITS: Limits = Limits { agents: 0, rounds: 1_000, depth: 100, agenda: 0, length: 1_000 };
/// In nodes of code.
const BUDGET: u64 = 5_000_000;
const TOO_COSTLY: &str = "counting could take too long";

#[derive(Debug, Default)]
pub struct Specificity {
    pub count: usize,
    /// The first few that fit.
    pub examples: Vec<String>,
    /// Some term is known only in a run and was left out, so fewer may fit then.
    pub is_upper_bound: bool,
}

/// `program` must have no errors. The error says why there is no answer.
pub fn specificity(
    program: &Program,
    files: &Sources,
    sentence: &Sentence,
    examples: usize,
) -> Result<Specificity, String> {
    let mut found = Specificity::default();
    let mut costs = Costs { program, known: HashMap::default(), fields: HashSet::default() };
    let mut total = program.objects.iter().fold(0_u64, |total, object| {
        let fields = object.fields.code.iter().map(|(_, value)| Node::Expr(value));
        total.saturating_add(costs.of_all(fields)).saturating_add(costs.of_callee(Callee::Defaults(object.class)))
    });
    let mut questions = Vec::new();
    for terminal in program.terminals_under(sentence.action) {
        let (sentence, cost) = answerable(sentence, terminal, &mut costs, &mut found.is_upper_bound);
        total = total.saturating_add(cost);
        questions.push((terminal, sentence));
    }
    if total > BUDGET {
        return Err(TOO_COSTLY.into());
    }
    let explain = |error| match error {
        Error::Run(error) => error.message,
        Error::Input(rejection) => rejection.message,
    };
    let mut natives = crate::Natives::default();
    for function in program.functions.iter().filter(|function| function.native) {
        natives.bind(&function.name, |_| Err::<(), _>("only a run can call a native function".into()));
    }
    let knowledge = Knowledge::new(inert(program), files.clone(), &natives);
    let mut agent = Agent::new(knowledge, Options { limits: LIMITS, ..Options::default() }).map_err(explain)?;
    for (terminal, sentence) in questions {
        agent.attempt(|agent, k| count(&mut agent.m, k, terminal, &sentence, examples, &mut found)).map_err(explain)?;
    }
    Ok(found)
}

/// The program with nothing that could be triggered or have an effect.
fn inert(program: &Program) -> Program {
    let mut inert = Program { starts: Vec::new(), tests: Vec::new(), ..program.clone() };
    inert.actions.iter_mut().for_each(|action| action.sources.clear());
    inert.functions.iter_mut().filter(|function| !function.pure).for_each(|function| function.body.code.clear());
    inert
}

/// The declared objects that a parameter could be, if it takes objects.
fn candidates(program: &Program, parameter: &ActionParameter) -> Option<Vec<usize>> {
    let class = parameter.ty.unwrapped().class()?;
    Some((0..program.objects.len()).filter(|&object| program.is_a(program.objects[object].class, class)).collect())
}

/// The sentence less the terms that only a run can decide for `terminal`, and the cost of matching every binding.
fn answerable(sentence: &Sentence, terminal: ActionId, costs: &mut Costs, widened: &mut bool) -> (Sentence, u64) {
    let program = costs.program;
    let is_constant = |value: &Expr| matches!(value.kind, ExprKind::Constant(_));
    let mut sentence = sentence.clone();
    for phrase in &mut sentence.phrases {
        if matches!(&phrase.head, Head::Value(value) if !is_constant(value)) {
            (phrase.head, *widened) = (Head::Anything, true);
        }
    }
    let (mut bindings, mut unknown) = (1_u64, Vec::new());
    for (parameter, phrase) in program[terminal].parameters.iter().zip(program.phrases_for(&sentence, terminal)) {
        match (candidates(program, parameter), phrase.map(|phrase| &mut sentence.phrases[phrase])) {
            (Some(objects), _) => bindings = bindings.saturating_mul(objects.len() as u64),
            (None, Some(Phrase { head: Head::Value(_), .. })) => {}
            (None, phrase) => {
                unknown.push(parameter.field);
                *widened |= phrase.is_some_and(|phrase| !std::mem::take(&mut phrase.modifiers).is_empty());
            }
        }
    }
    let mut cost = 10_u64;
    let mut keep = |modifiers: &mut Vec<ModifierUse>, unknown: &[FieldId]| {
        modifiers.retain(|used| {
            let own = costs.of_callee(Callee::Modifier(used.modifier));
            let kept =
                used.arguments.iter().all(is_constant) && !unknown.iter().any(|field| costs.fields.contains(field));
            cost = cost.saturating_add(if kept { own } else { 0 });
            *widened |= !kept;
            kept
        });
    };
    keep(&mut sentence.modifiers, &unknown);
    sentence.phrases.iter_mut().for_each(|phrase| keep(&mut phrase.modifiers, &[]));
    sentence.phrases.retain(|phrase| !matches!(phrase.head, Head::Anything) || !phrase.modifiers.is_empty());
    (sentence, bindings.saturating_mul(cost))
}

fn count(
    m: &mut Machine,
    k: &Knowledge,
    terminal: ActionId,
    sentence: &Sentence,
    examples: usize,
    found: &mut Specificity,
) -> Fallible<()> {
    let (program, action) = (&k.program, &k.program[terminal]);
    let goal = k.compiler().sentence(sentence).goal(m)?;
    let comparison = goal.compare(program, terminal);
    // A parameter that takes no object has the sentence's value, or stays open as `none`.
    let choices =
        action.parameters.iter().zip(program.phrases_for(sentence, terminal)).map(
            |(parameter, phrase)| match candidates(program, parameter) {
                Some(objects) => objects.into_iter().map(|object| k.layout.objects[object].into()).collect(),
                None => vec![phrase.and_then(|phrase| goal.phrases[phrase].value).unwrap_or(Value::NONE)],
            },
        );
    let choices: Vec<Vec<Value>> = choices.collect();
    let mut frame = vec![Value::NONE; choices.len()];
    for mut number in 0..choices.iter().fold(1_usize, |product, own| product.saturating_mul(own.len())) {
        for (value, own) in frame.iter_mut().zip(&choices).rev() {
            (*value, number) = (own[number % own.len()], number / own.len());
        }
        if m.in_frame(&frame, 0, |m| comparison.rate(m, k))?.fits {
            found.count += 1;
            if found.examples.len() < examples {
                let show = |at: usize| {
                    if frame[at].is_none() { action.parameters[at].name.to_string() } else { m.show(frame[at]) }
                };
                found.examples.push(action.sentence(show));
            }
        }
    }
    Ok(())
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Callee {
    Function(FunctionId),
    Modifier(ModifierId),
    Defaults(ClassId),
}

/// Upper bounds on the nodes that evaluating some code visits. Recursion has none.
struct Costs<'a> {
    program: &'a Program,
    known: HashMap<Callee, u64>,
    /// The fields that any code seen so far reads.
    fields: HashSet<FieldId>,
}

impl<'a> Costs<'a> {
    fn of_callee(&mut self, callee: Callee) -> u64 {
        if let Some(&known) = self.known.get(&callee) {
            return known;
        }
        self.known.insert(callee, u64::MAX);
        let program = self.program;
        let cost = match callee {
            Callee::Function(id) => self.of(Node::Statements(&program[id].body.code)),
            Callee::Modifier(id) => self.of_all(program[id].definitions.iter().map(|own| Node::Expr(&own.value.code))),
            Callee::Defaults(class) => self.of_all(
                program[class].members.iter().flat_map(|member| &member.default).map(|own| Node::Expr(&own.code)),
            ),
        };
        self.known.insert(callee, cost);
        cost
    }

    fn of_all(&mut self, nodes: impl Iterator<Item = Node<'a>>) -> u64 {
        nodes.fold(0, |sum, node| sum.saturating_add(self.of(node)))
    }

    fn of(&mut self, node: Node<'a>) -> u64 {
        let (mut rounds, mut each) = (1_u64, 1_u64);
        opportune_lang::with_stack(|| {
            match node {
                Node::Expr(Expr { kind: ExprKind::Call(id, _), .. }) => each = self.of_callee(Callee::Function(*id)),
                Node::Expr(Expr { kind: ExprKind::Record(class, _), .. }) => {
                    each = self.of_callee(Callee::Defaults(*class))
                }
                Node::Expr(Expr { kind: ExprKind::Field(_, field), .. }) => _ = self.fields.insert(*field),
                Node::Conjunct(Conjunct { kind: ConjunctKind::Match { fields, .. }, .. }) => {
                    self.fields.extend(fields.iter().map(|(field, _)| field));
                }
                Node::Statement(Statement { kind: StatementKind::While(..), .. }) => rounds = LIMITS.rounds,
                _ => {}
            }
            node.children(&mut |child| {
                each = each.saturating_add(self.of(child));
                if let Node::Condition(condition) = child {
                    rounds =
                        condition.conjuncts.iter().fold(rounds, |rounds, own| rounds.saturating_mul(self.breadth(own)));
                }
            });
        });
        rounds.saturating_mul(each.max(1))
    }

    /// In how many ways a conjunct can hold.
    fn breadth(&self, conjunct: &Conjunct) -> u64 {
        match conjunct.kind {
            ConjunctKind::Match { class, .. } => {
                self.program.objects.iter().filter(|object| self.program.is_a(object.class, class)).count().max(1)
                    as u64
            }
            ConjunctKind::Each { .. } => LIMITS.length as u64,
            _ => 1,
        }
    }
}
