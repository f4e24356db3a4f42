//! Warnings of what can never happen.

use super::Checker;
use crate::diagnostic::Diagnostic;
use crate::ir::*;
use crate::source::Sources;

impl Checker {
    pub(super) fn lint(&mut self) {
        let program = &self.program;
        let mut warnings = Vec::new();
        let mut requested = vec![false; program.actions.len()];
        for request in &self.requests {
            let answers = |id: &ActionId| !request.plans_only || program[*id].kind == ActionKind::Plan;
            program
                .terminals_under(request.sentence.action)
                .filter(answers)
                .for_each(|id| requested[id.index()] = true);
        }
        for (action, requested) in program.actions.iter().zip(requested) {
            // A file that others use may offer more than one program needs.
            if action.span.file == Sources::MAIN {
                warnings.extend(untriggered(program, action, requested));
            }
        }
        program.walk(&mut |node| warnings.extend(unreachable(program, node)));
        self.diagnostics.extend(warnings);
    }
}

fn untriggered(program: &Program, action: &Action, requested: bool) -> Option<Diagnostic> {
    let reason = |source: &KnowledgeSource| match &source.trigger {
        Trigger::Request if !requested => Some(match action.kind {
            ActionKind::Plan => "give it an `on` or a `when`, or ask for it with `start` or `do`".to_string(),
            _ => "give it an `on` or a `when`, or ask for it with `do` in a plan".to_string(),
        }),
        Trigger::Pattern { happening: Happening::Changed, class, .. } => {
            let mut members = program[*class].descendants.iter().flat_map(|&class| &program[class].members);
            let name = &program[*class].name;
            members.all(|member| member.role == Role::Key).then(|| format!("`{name}` has no field that can change"))
        }
        _ => None,
    };
    let reasons: Vec<String> = action.sources.iter().map(reason).collect::<Option<_>>()?;
    let mut warning = Diagnostic::warning(action.span, format!("nothing triggers or requests `{}`", action.name));
    warning.help(reasons.into_iter().next()?);
    Some(warning)
}

fn unreachable(program: &Program, node: Node) -> Option<Diagnostic> {
    let (span, cause, message, note) = match node {
        Node::Step(Step { kind: StepKind::Sequence(steps), .. }) => {
            let pair = steps.windows(2).find(|pair| !can_succeed(&pair[0]))?;
            let note = match pair[0].kind {
                StepKind::Statement(_) => "nothing runs after this",
                StepKind::Focus { .. } => "a focus ends only by `until`, `lasting` or `times`",
                _ => "this never ends with success",
            };
            (pair[1].span, pair[0].span, "this step is never reached", note)
        }
        Node::Statements(statements) => {
            let pair = statements.windows(2).find(|pair| always_leaves(&pair[..1]))?;
            (pair[1].span, pair[0].span, "this statement is never reached", "nothing runs after this")
        }
        Node::Step(Step { kind: StepKind::Focus { sentence, .. }, .. }) if !is_left_to_heirs(program, sentence) => {
            let mut warning = Diagnostic::warning(sentence.span, "nothing can fit this focus");
            warning.help(unfitting(program, sentence)?);
            return Some(warning);
        }
        _ => return None,
    };
    let mut warning = Diagnostic::warning(span, message);
    warning.note(cause, note);
    Some(warning)
}

/// An agent may favour a class that the program leaves empty: one of a library's, or a hook that no heir fills yet.
fn is_left_to_heirs(program: &Program, sentence: &Sentence) -> bool {
    let is_hook = program.terminals_under(sentence.action).next().is_none();
    program.home(sentence.span).is_some() && (sentence.span.file != Sources::MAIN || is_hook)
}

/// Whether the statements never reach their end.
pub fn always_leaves(statements: &[Statement]) -> bool {
    statements.iter().any(|statement| match &statement.kind {
        StatementKind::Return(_) | StatementKind::Fail(_) => true,
        StatementKind::If { arms, otherwise } => {
            always_leaves(otherwise) && arms.iter().all(|(_, arm)| always_leaves(arm))
        }
        StatementKind::While(condition, _) => condition.is_literally(true),
        _ => false,
    })
}

fn can_succeed(step: &Step) -> bool {
    if step.guards.as_ref().is_some_and(|guards| guards.until.is_some() || guards.lasting.is_some()) {
        return true;
    }
    match &step.kind {
        StepKind::Statement(statement) => {
            !matches!(statement.kind, StatementKind::Return(_) | StatementKind::Fail(_) | StatementKind::Halt)
        }
        StepKind::Focus { times, until_done, .. } => times.is_some() || *until_done,
        StepKind::Enablers => false,
        StepKind::WaitUntil(condition) => !condition.is_literally(false),
        StepKind::While(condition, _) => !condition.is_literally(true),
        StepKind::Sequence(steps) | StepKind::Parallel(Policy::All, steps) => steps.iter().all(can_succeed),
        StepKind::Parallel(_, steps) => steps.iter().any(can_succeed),
        StepKind::Try { body, fallback, .. } => can_succeed(body) || can_succeed(fallback),
        StepKind::If { arms, otherwise } => {
            otherwise.as_deref().is_none_or(can_succeed) || arms.iter().any(|(_, arm)| can_succeed(arm))
        }
        _ => true,
    }
}

/// Why no terminal action can fit the sentence, if none can.
fn unfitting(program: &Program, sentence: &Sentence) -> Option<String> {
    let undefined = |uses: &[ModifierUse], ty: &Type| {
        let applies = |modifier: &Modifier| modifier.definitions.iter().any(|d| program.types_overlap(&d.subject, ty));
        let modifier = uses.iter().map(|used| &program[used.modifier]).find(|modifier| !applies(modifier))?;
        Some(format!("`{}` is not defined for {}", modifier.name, program.described(ty)))
    };
    let misfit = |terminal: ActionId| {
        undefined(&sentence.modifiers, &Type::Object(program[terminal].class)).or_else(|| {
            sentence.phrases.iter().find_map(|phrase| {
                let own = program.corresponding(&program[sentence.action].parameters[phrase.parameter], terminal)?;
                let taken = &program[terminal].parameters[own].ty;
                let head = match &phrase.head {
                    Head::Class(class) => Type::Object(*class),
                    Head::Value(Expr { kind: ExprKind::Constant(Constant::Object(id)), .. }) => {
                        Type::Object(program[*id].class)
                    }
                    _ => taken.clone(),
                };
                let message = || format!("`{}` takes {} there", program[terminal].name, program.described(taken));
                (!program.types_overlap(&head, taken)).then(message).or_else(|| undefined(&phrase.modifiers, &head))
            })
        })
    };
    let reasons: Vec<String> = program.terminals_under(sentence.action).map(misfit).collect::<Option<_>>()?;
    let none = || format!("no action under `{}` has an effect or steps", program[sentence.action].name);
    Some(reasons.into_iter().next().unwrap_or_else(none))
}
