//! Actions and plans: inherited clauses, and one knowledge source for each trigger.

use super::Checker;
use super::condition::Conjunction;
use super::names::Declared;
use super::purity::Place;
use super::scope::Variable;
use crate::diagnostic::Diagnostic;
use crate::ir::*;
use crate::syntax::ast::{self, ClauseKind, GuardKind};

/// A clause with the action that states it.
type Stated<'a> = (ActionId, &'a ast::Clause);

/// Whether inherited clauses of this kind join the action's own, where others are replaced by them.
fn accumulates(clause: &ast::Clause) -> bool {
    matches!(
        clause.kind,
        ClauseKind::When(_) | ClauseKind::Priority(_) | ClauseKind::Guard(GuardKind::Needs | GuardKind::FailWhen, _)
    )
}

fn is_for_plans(clause: &ast::Clause) -> bool {
    match clause.kind {
        ClauseKind::Guard(kind, _) => kind != GuardKind::Needs,
        ClauseKind::Steps(_) | ClauseKind::Finally(_) => true,
        _ => false,
    }
}

fn is_for_effects(clause: &ast::Clause) -> bool {
    matches!(clause.kind, ClauseKind::Effect(_) | ClauseKind::Takes(_))
}

/// The `on` clauses, or `None` alone if there is none.
fn triggers<'a>(clauses: &[Stated<'a>]) -> Vec<Option<Stated<'a>>> {
    let triggers: Vec<_> =
        clauses.iter().copied().filter(|(_, clause)| matches!(clause.kind, ClauseKind::On(_))).map(Some).collect();
    if triggers.is_empty() { vec![None] } else { triggers }
}

impl Checker {
    /// Enters an action in the table. Its class must be the next to be made.
    pub(super) fn new_action(&mut self, action: &ast::Action) -> ActionId {
        let has_effect = action.clauses.iter().any(|clause| matches!(clause.kind, ClauseKind::Effect(_)));
        let external = action.clauses.iter().any(|clause| matches!(clause.kind, ClauseKind::External));
        self.program.actions.push(Action {
            name: action.name.text.clone(),
            span: action.name.span,
            class: ClassId(self.program.classes.len() as u32),
            kind: match (action.is_plan || external, has_effect) {
                (true, _) => ActionKind::Plan,
                (false, true) => ActionKind::Effect,
                (false, false) => ActionKind::Class,
            },
            template: Vec::new(),
            parameters: Vec::new(),
            result: Type::Nothing,
            immediate: false,
            once: false,
            external,
            sources: Vec::new(),
        });
        ActionId(self.program.actions.len() as u32 - 1)
    }

    pub(super) fn check_action(&mut self, id: ActionId, declared: &Declared) {
        let written = declared.actions[id.index()];
        let broken = self.incomplete.contains(&self.program[id].class);
        self.check_own_clauses(id, written, broken);
        let kind = self.program[id].kind;
        let (mut clauses, disagreements) = self.inherited_clauses(id, &declared.actions);
        self.diagnostics.extend(disagreements);
        clauses.retain(|(_, clause)| match kind {
            ActionKind::Plan => !is_for_effects(clause),
            ActionKind::Effect => !is_for_plans(clause),
            ActionKind::Class => true,
        });
        let find = |keyword: &str| clauses.iter().copied().find(|(_, clause)| clause.keyword.text == keyword);
        if let Some((immediate, takes)) = find("immediate").zip(find("takes")) {
            let own = [takes, immediate].into_iter().find(|(owner, _)| *owner == id);
            self.error(
                own.map_or(written.name.span, |(_, clause)| clause.span),
                "an `immediate` action cannot have `takes`",
            );
        }
        if let Some((owner, once)) = find("once")
            && owner == id
            && kind != ActionKind::Class
            && !broken
            && (find("on").is_some() || find("when").is_none())
        {
            self.error(once.span, "`once` goes with `when` alone")
                .help("a triggered action runs once for each trigger anyway");
        }
        (self.program[id].immediate, self.program[id].once) = (find("immediate").is_some(), find("once").is_some());
        // A class's clauses are checked in each terminal under it, where their variables are known.
        if kind == ActionKind::Class && self.program.terminals_under(id).next().is_some() {
            return;
        }
        for trigger in triggers(&clauses) {
            let lenient = broken || kind == ActionKind::Class;
            let source = self.framed(Place::Statement, lenient, |checker| checker.source(id, trigger, &clauses));
            let repeats =
                matches!(source.code.trigger, Trigger::Request) && self.program[id].request_source().is_some();
            if kind != ActionKind::Class && !repeats {
                // Most actions have one source, which is large.
                self.program[id].sources.reserve_exact(1);
                self.program[id].sources.push(KnowledgeSource { slots: source.slots, ..source.code });
            }
        }
    }

    /// Reads an action's clauses for an editor's sake, and leaves the program as it is.
    pub(super) fn rehearse_action(&mut self, id: ActionId, declared: &Declared) {
        let (clauses, _) = self.inherited_clauses(id, &declared.actions);
        for trigger in triggers(&clauses) {
            self.framed(Place::Statement, true, |checker| checker.source(id, trigger, &clauses));
        }
    }

    fn check_own_clauses(&mut self, id: ActionId, written: &ast::Action, broken: bool) {
        let Action { kind, external, .. } = self.program[id];
        for (index, clause) in written.clauses.iter().enumerate() {
            let (word, span) = (&clause.keyword.text, clause.keyword.span);
            if external && (is_for_effects(clause) || matches!(clause.kind, ClauseKind::Steps(_))) {
                self.error(span, format!("an external action has no `{word}`"))
                    .help("the host does the work, while the agent goes on");
            } else if kind == ActionKind::Plan && is_for_effects(clause) {
                self.error(span, format!("a plan has no `{word}`")).help("its `steps` do the work and take the time");
            } else if is_for_plans(clause)
                && kind != ActionKind::Plan
                && (kind == ActionKind::Effect || word == "steps")
            {
                let word = if word == "fail" { "fail when" } else { word };
                self.error(span, format!("only a plan has `{word}`"))
                    .help(format!("declare `plan {}` with `steps` in place of an effect", written.name.text));
                self.incomplete.insert(self.program[id].class);
            } else if !accumulates(clause)
                && !matches!(clause.kind, ClauseKind::On(_) | ClauseKind::Property(_))
                && let Some(first) = written.clauses[..index].iter().find(|first| first.keyword.text == word)
            {
                self.error(span, format!("`{word}` is given twice")).note(first.keyword.span, "first given here");
            }
        }
        if kind == ActionKind::Plan
            && !external
            && !broken
            && written.clauses.iter().all(|clause| clause.keyword.text != "steps")
        {
            self.error(written.name.span, format!("the plan `{}` has no `steps`", written.name.text))
                .help("a class of plans is declared as an `action` with no effect");
        }
    }

    /// The action's clauses with the inherited ones, ancestors first, and an error for each that its parents disagree on.
    pub(super) fn inherited_clauses<'a>(
        &self,
        id: ActionId,
        actions: &[&'a ast::Action],
    ) -> (Vec<Stated<'a>>, Vec<Diagnostic>) {
        let mut errors = Vec::new();
        let lineage: Vec<ActionId> = self.ancestor_actions(id).collect();
        let own = |action: ActionId| actions[action.index()].clauses.iter().map(move |clause| (action, clause));
        let mut clauses: Vec<Stated> = lineage.iter().flat_map(|&action| own(action)).collect();
        clauses.retain(|(_, clause)| !matches!(clause.kind, ClauseKind::Property(_)));
        let mut keywords: Vec<&str> = Vec::new();
        for (owner, clause) in &clauses {
            if *owner != id && !accumulates(clause) && !keywords.contains(&clause.keyword.text.as_str()) {
                keywords.push(&clause.keyword.text);
            }
        }
        for keyword in keywords {
            let stated =
                |action: ActionId| own(action).map(|(_, clause)| clause).filter(move |c| c.keyword.text == keyword);
            // For each ancestor, the action whose clause it ends up with.
            let mut owners: foldhash::HashMap<ClassId, ActionId> = Default::default();
            for &action in &lineage {
                let class = self.program[action].class;
                let parents = self.program[class].parents.iter();
                let inherited: Vec<ActionId> = parents.filter_map(|parent| owners.get(parent).copied()).collect();
                let owner = stated(action).next().map(|_| action).or(inherited.first().copied());
                owners.extend(owner.map(|owner| (class, owner)));
                let Some(first) = owner.filter(|&owner| action == id && owner != id) else { continue };
                let differs = |&&other: &&ActionId| {
                    stated(first).count() != stated(other).count()
                        || stated(first).zip(stated(other)).any(|(a, b)| !self.same_words(a.span, b.span))
                };
                if let Some(&other) = inherited.iter().find(differs) {
                    let (a, b) = (&self.program[first].name, &self.program[other].name);
                    errors
                        .push_mut(Diagnostic::error(
                            self.program[id].span,
                            format!("`{a}` and `{b}` disagree on `{keyword}`"),
                        ))
                        .help("restate it here");
                }
            }
            let owner = owners.get(&self.program[id].class);
            clauses.retain(|(action, clause)| clause.keyword.text != keyword || Some(action) == owner);
        }
        (clauses, errors)
    }

    /// Lets the clauses of `owner` use its own names for the action's parameters.
    fn speak_as(&mut self, owner: ActionId, id: ActionId) {
        let renamed = self.program[owner].parameters.iter().filter_map(|inherited| {
            let own = &self.program[id].parameters[self.program.corresponding(inherited, id)?];
            (own.name != inherited.name).then(|| (inherited.name.clone(), own.name.clone()))
        });
        self.scope.aliases = renamed.collect();
    }

    fn source(&mut self, id: ActionId, on: Option<Stated>, clauses: &[Stated]) -> KnowledgeSource {
        for ActionParameter { name, span, ty, .. } in self.program[id].parameters.clone() {
            let slot = self.new_slot();
            self.scope.unbound.push(Variable { name, slot, declared: ty.clone(), ty, settable: false, span });
        }
        let has_when = clauses.iter().any(|(_, clause)| matches!(clause.kind, ClauseKind::When(_)));
        let trigger = match on {
            Some((owner, ast::Clause { kind: ClauseKind::On(trigger), .. })) => {
                self.speak_as(owner, id);
                self.trigger(trigger)
            }
            _ if has_when && !self.scope.broken => Trigger::State,
            _ => Trigger::Request,
        };
        self.scope.requested = matches!(trigger, Trigger::Request).then(Vec::new);
        let mut when = Conjunction::of_action();
        for (owner, clause) in clauses {
            if let ClauseKind::When(condition) = &clause.kind {
                self.speak_as(*owner, id);
                self.within(Place::Standing("a `when`"), |checker| checker.conjoin(condition, &mut when));
            }
        }
        let when = self.finish(when);
        self.close_parameters(on.map(|(_, clause)| clause));
        let mut variables: Vec<_> = self.scope.variables.iter().map(|v| (v.name.clone(), v.slot)).collect();
        variables.sort_by_key(|(_, slot)| *slot);
        variables.dedup();
        let mut source = KnowledgeSource {
            when,
            variables,
            ..KnowledgeSource::new(trigger, Body::Effect(Vec::new()), self.scope.slots)
        };
        self.complete(id, &mut source, clauses);
        source
    }

    fn trigger(&mut self, trigger: &ast::Trigger) -> Trigger {
        let (happening, written) = match trigger {
            ast::Trigger::Request => return Trigger::Request,
            ast::Trigger::Pattern(happening, pattern) => (*happening, pattern),
            ast::Trigger::Every(period) => {
                let period =
                    self.within(Place::Pure("a period"), |c| c.expect(period, &Type::Time, || "`every`".into()));
                if matches!(period.kind, ExprKind::Constant(Constant::Literal(Literal::Time(time))) if time <= 0) {
                    self.error(period.span, "the period of `on every` must be longer than 0s");
                }
                return Trigger::Every(period);
            }
        };
        let class = match happening {
            Happening::Event => {
                self.class_named(&written.class, "event", |kind| matches!(kind, ClassKind::Event { .. }))
            }
            _ => self.class_named(&written.class, "concept", |kind| {
                !matches!(kind, ClassKind::Event { .. } | ClassKind::Record)
            }),
        };
        let mut pattern = Conjunction::of_action();
        let subject = self.within(Place::Pure("a pattern"), |checker| {
            checker.pattern(class, written.variable.as_ref(), &written.fields, written.span, &mut pattern)
        });
        let (class, pattern) = (class.unwrap_or(ClassId::STARTED), self.finish(pattern));
        Trigger::Pattern { happening, class, subject, pattern, span: written.span }
    }

    /// Brings into scope the parameters that `on` and `when` left unbound; only a request can give those.
    fn close_parameters(&mut self, on: Option<&ast::Clause>) {
        let unbound = std::mem::take(&mut self.scope.unbound);
        for parameter in
            unbound.iter().filter(|_| self.scope.requested.is_none() && !self.scope.broken).collect::<Vec<_>>()
        {
            let error = self.error(parameter.span, format!("neither `on` nor `when` binds `{}`", parameter.name));
            error.help("bind it in a pattern, or add `on request` if plans are to give it");
            error.notes.extend(on.map(|clause| (clause.span, "with this trigger".to_string())));
        }
        let given = self.scope.requested.take().unwrap_or_default();
        self.scope.variables.splice(..0, unbound.into_iter().chain(given));
    }

    /// Checks the clauses that see the whole binding.
    fn complete(&mut self, id: ActionId, source: &mut KnowledgeSource, clauses: &[Stated]) {
        let action = &self.program[id];
        let (name, result, is_plan) = (action.name.clone(), action.result.clone(), action.kind == ActionKind::Plan);
        let mut root = Step { kind: StepKind::Sequence(Vec::new()), guards: None, span: action.span };
        let (mut guards, mut finally) = (None, Vec::new());
        for (owner, clause) in clauses {
            self.speak_as(*owner, id);
            let mut pure = |value, ty: Type, what| {
                self.within(Place::Pure(what), |checker| checker.expect(value, &ty, || what.into()))
            };
            match &clause.kind {
                ClauseKind::After(time) => source.after = Some(pure(time, Type::Time, "`after`")),
                ClauseKind::Expires(time) => source.expires = Some(pure(time, Type::Time, "`expires`")),
                ClauseKind::Takes(time) => source.takes = Some(pure(time, Type::Time, "`takes`")),
                ClauseKind::Because(text) => source.because = Some(pure(text, Type::Text, "`because`")),
                ClauseKind::Priority(value) => {
                    self.scope.in_priority = true;
                    let check = |checker: &mut Self| checker.expect(value, &Type::Number, || "a priority".into());
                    source.priority.push(self.within(Place::Pure("a `priority`"), check));
                    self.scope.in_priority = false;
                }
                ClauseKind::Guard(GuardKind::Needs, condition) => {
                    source.needs.push(self.standing(condition, "a `needs`"))
                }
                ClauseKind::Guard(kind, value) => self.guard(guards.get_or_insert_default(), *kind, value, clause.span),
                ClauseKind::Effect(block) => {
                    self.scope.result = Some((name.clone(), result.clone()));
                    source.body = Body::Effect(self.block(block));
                }
                ClauseKind::Steps(block) => {
                    self.scope.result = Some((name.clone(), result.clone()));
                    root = self.sequence(block);
                }
                ClauseKind::External => root = Step { kind: StepKind::Call, guards: None, span: clause.span },
                ClauseKind::Finally(block) => {
                    self.scope.result = Some(("finally".into(), Type::Nothing));
                    finally = self.block(block);
                }
                _ => {}
            }
        }
        if is_plan {
            // A call counts among the calls, so a `needs` that limits them must not suspend it.
            if !source.needs.is_empty() && !self.program[id].external {
                guards.get_or_insert_default().needs = source.needs.clone();
            }
            source.body = Body::Plan(Box::new(Plan { root: Step { guards: guards.map(Box::new), ..root }, finally }));
        }
    }
}
