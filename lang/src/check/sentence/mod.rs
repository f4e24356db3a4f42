//! Sentences: cutting a flat row into the phrases of a template, and what `do` and `start` can ask for.

mod editing;

use super::Checker;
use super::names::Item;
use crate::diagnostic::Diagnostic;
use crate::ir::*;
use crate::source::Span;
use crate::syntax::ast::{self, Name};

/// A `do` or a `start`, which is checked once all actions are.
pub struct Request {
    pub sentence: Sentence,
    pub plans_only: bool,
}

/// One word, literal or expression of the row, with all that it could be.
struct Piece<'a> {
    written: &'a ast::Expr,
    name: Option<&'a Name>,
    modifier: Option<ModifierId>,
    head: Option<(Head, Type)>,
}

/// A way to cut the row: where the action stands, and for each parameter where its phrase starts and its head stands.
#[derive(Clone)]
struct Cut {
    action: ActionId,
    position: usize,
    phrases: Vec<(usize, usize)>,
}

/// The search for cuts. It keeps the failure that got furthest, as the likeliest cause.
#[derive(Default)]
struct Search {
    cuts: Vec<Cut>,
    failure: Option<(usize, Diagnostic)>,
    dead_ends: foldhash::HashSet<(ActionId, usize, usize)>,
    /// For completion, where the row runs out: the action, the part of its template, and where that part's words start.
    open_ends: Option<Vec<(ActionId, usize, usize)>>,
}

impl Search {
    fn fail(&mut self, position: usize, error: Diagnostic) {
        if self.failure.as_ref().is_none_or(|(furthest, _)| position > *furthest) {
            self.failure = Some((position, error));
        }
    }
}

impl Checker {
    pub(super) fn sentence(&mut self, sentence: &ast::Sentence) -> Option<Sentence> {
        if let Some(cursor) = sentence.row.iter().position(|written| self.is_bare_cursor(written)) {
            self.offer_next_words(&sentence.row[..cursor], sentence.span.file);
            return None;
        }
        let row: Vec<Piece> = sentence.row.iter().map(|written| self.piece(written)).collect();
        if let Some(pair) = row.windows(2).find(|pair| self.is_apart(&pair[0], &pair[1])) {
            let (name, arguments) = (pair[0].written.span, pair[1].written.span);
            let joined = [self.sources.text(name), self.sources.text(arguments)].concat();
            self.error(name.to(arguments), "a modifier's arguments follow it with no space").rewrite(joined);
            return None;
        }
        let mut search = Search::default();
        self.cut_action(&row, &mut search);
        if let [first, second, ..] = &search.cuts[..] {
            let (first, second) = (self.bracketed(&row, first), self.bracketed(&row, second));
            self.error(sentence.span, format!("this reads both as `{first}` and as `{second}`"))
                .help("rename the modifier, or put a word between the parameters of the template");
        } else if let Some(cut) = search.cuts.pop() {
            let sentence = self.phrases(&row, &cut, sentence.span);
            self.mention_sentence(&row, &cut, &sentence);
            return Some(sentence);
        } else if !row.iter().filter_map(|piece| piece.name).any(|name| self.items.get(name) == Some(Item::Unreadable))
        {
            self.diagnostics.extend(search.failure.map(|(_, error)| error));
        }
        for piece in &row {
            self.mention_piece(piece, piece.head.is_none());
            if let ast::ExprKind::Call(_, arguments) = &piece.written.kind {
                self.salvage(arguments);
            }
        }
        None
    }

    fn piece<'a>(&mut self, written: &'a ast::Expr) -> Piece<'a> {
        let (name, called) = match &written.kind {
            ast::ExprKind::Name(name) => (Some(name), false),
            ast::ExprKind::Call(name, _) => (Some(name), true),
            _ => (None, false),
        };
        let modifier = name.and_then(|name| self.modifiers.get(name));
        let item = name.and_then(|name| self.items.get(name));
        let is_record = matches!(item, Some(Item::Class(class)) if self.program[class].kind == ClassKind::Record);
        let head = match item {
            _ if name.is_some_and(|name| name.text == "anything") => Some((Head::Anything, Type::Error)),
            Some(Item::Class(class)) if !called && !is_record => Some((Head::Class(class), Type::Object(class))),
            _ if name.is_none() || (called && is_record) || (!called && matches!(item, Some(Item::Object(_)))) => {
                let mentions = self.mention_count();
                let (value, ty) = self.value(written);
                // Only the cut tells whether a word is this object, a modifier or part of the template.
                if name.is_some() && !called {
                    self.keep_mentions(mentions);
                }
                Some((Head::Value(value), ty))
            }
            _ => None,
        };
        Piece { written, name, modifier, head }
    }

    /// Whether these are a modifier that needs arguments, and a bracket that stands apart from it.
    fn is_apart(&self, word: &Piece, next: &Piece) -> bool {
        let needs_arguments = word.modifier.is_some_and(|modifier| !self.program[modifier].parameters.is_empty());
        let is_only_modifier = word.head.is_none() && matches!(word.written.kind, ast::ExprKind::Name(_));
        let is_template_word = || {
            self.program
                .actions
                .iter()
                .flat_map(|action| &action.template)
                .any(|part| matches!(part, TemplatePart::Word(own) if own == self.sources.text(word.written.span)))
        };
        needs_arguments
            && is_only_modifier
            && matches!(next.written.kind, ast::ExprKind::Parenthesised(_))
            && !is_template_word()
    }

    fn modifies(&self, modifier: ModifierId, ty: &Type) -> bool {
        self.program[modifier].definitions.iter().any(|definition| self.program.types_overlap(&definition.subject, ty))
    }

    fn cut_action(&self, row: &[Piece], search: &mut Search) {
        for (position, piece) in row.iter().enumerate() {
            if let Some((Head::Class(class), ty)) = &piece.head
                && let ClassKind::Action(action) = self.program[*class].kind
            {
                match row[..position].iter().find(|piece| !piece.modifier.is_some_and(|m| self.modifies(m, ty))) {
                    Some(misfit) => search.fail(position + 1, self.misfit(misfit, ty, &self.program[action].name)),
                    None => self.cut_from(row, position + 1, 0, &mut Cut { action, position, phrases: vec![] }, search),
                }
            }
            if piece.modifier.is_none() || position + 1 == row.len() {
                return search.fail(position, self.no_action(piece));
            }
        }
    }

    /// Matches the row from `at` against the template from `part`.
    fn cut_from(&self, row: &[Piece], at: usize, part: usize, cut: &mut Cut, search: &mut Search) {
        let action = &self.program[cut.action];
        let found = search.cuts.len();
        if found > 1 || search.dead_ends.contains(&(cut.action, at, part)) {
            return;
        }
        let problem = |span, message: String| {
            let mut error = Diagnostic::error(span, message);
            error.help(format!("the template is `{}`", action.sentence(|i| action.parameters[i].name.to_string())));
            error
        };
        if let Some(ends) = &mut search.open_ends {
            let is_phrase =
                |wanted: &Type| row[at..].iter().all(|piece| piece.modifier.is_some_and(|m| self.modifies(m, wanted)));
            let is_open = match action.template.get(part) {
                Some(TemplatePart::Parameter(index)) => is_phrase(&action.parameters[*index].ty),
                _ => at == row.len(),
            };
            ends.extend(is_open.then_some((cut.action, part, at)));
        }
        match (row.get(at), action.template.get(part)) {
            (None, Some(TemplatePart::Parameter(index)))
                if part > 0 && matches!(action.template[part - 1], TemplatePart::Word(_)) =>
            {
                let message = format!("something for `{}` must follow this word", action.parameters[*index].name);
                search.fail(at, problem(row[at - 1].written.span, message));
            }
            (None, _) => search.cuts.push(cut.clone()),
            (Some(piece), None) => {
                let span = piece.written.span;
                search.fail(at, problem(span, format!("the sentence is complete before `{}`", self.quote(span))));
            }
            (Some(piece), Some(TemplatePart::Word(word))) if self.sources.text(piece.written.span) == word => {
                crate::with_stack(|| self.cut_from(row, at + 1, part + 1, cut, search));
            }
            (Some(piece), Some(TemplatePart::Word(word))) => {
                let (span, written) = (piece.written.span, self.quote(piece.written.span));
                let mut error = problem(span, format!("expected the word `{word}`, but found `{written}`"));
                error.suggest(&written, [word.as_str()]);
                search.fail(at, error);
            }
            (Some(_), Some(TemplatePart::Parameter(index))) => {
                let parameter = &action.parameters[*index];
                for (head, piece) in row.iter().enumerate().skip(at) {
                    let heads = piece.head.as_ref().is_some_and(|(_, ty)| self.may_head(ty, &parameter.ty));
                    if heads {
                        cut.phrases.push((at, head));
                        crate::with_stack(|| self.cut_from(row, head + 1, part + 1, cut, search));
                        cut.phrases.pop();
                    }
                    if !piece.modifier.is_some_and(|modifier| self.modifies(modifier, &parameter.ty)) {
                        search.fail(head, self.misfit(piece, &parameter.ty, &parameter.name));
                        break;
                    } else if head + 1 == row.len() {
                        let message = "a modifier needs a class or a value after it".into();
                        search.fail(head + 1, problem(piece.written.span, message));
                    }
                }
            }
        }
        if search.cuts.len() == found {
            search.dead_ends.insert((cut.action, at, part));
        }
    }

    fn may_head(&self, head: &Type, parameter: &Type) -> bool {
        self.program.assignable(head, parameter)
            || (head.class().is_some() && self.program.types_overlap(head, parameter))
    }

    fn no_action(&self, piece: &Piece) -> Diagnostic {
        let (span, written) = (piece.written.span, self.quote(piece.written.span));
        let Some(name) = piece.name else {
            return Diagnostic::error(span, format!("a sentence starts with an action, not with `{written}`"));
        };
        let mut error = Diagnostic::error(name.span, format!("there is no action or modifier `{}`", name.text));
        match self.items.get(name) {
            Some(Item::Class(class)) if matches!(self.program[class].kind, ClassKind::Action(_)) => {
                error.message = format!("`{}` takes its parameters as a sentence, with no brackets", name.text);
            }
            Some(item) => error.message = format!("`{}` is {}, not an action", name.text, self.noun(item)),
            None if piece.modifier.is_some() => error.message = "a modifier needs an action after it".into(),
            None if self.items.explain_hidden(name, &mut error) => {}
            None => self.suggest_word(&mut error, name, &Type::Object(ClassId::DECISION)),
        }
        error
    }

    /// Why a piece is neither a head nor a modifier for `target`, of type `wanted`.
    fn misfit(&self, piece: &Piece, wanted: &Type, target: &str) -> Diagnostic {
        let (span, written) = (piece.written.span, self.quote(piece.written.span));
        let should = self.program.described(wanted);
        let mut error = Diagnostic::error(span, format!("there is no class, object or modifier `{written}`"));
        match (&piece.head, piece.name) {
            _ if piece.modifier.is_some() => error.message = format!("`{written}` is not defined for {should}"),
            (Some((_, ty)), _) if !ty.is_open() && self.may_head(ty.unwrapped(), wanted) => {
                error.message = format!("`{written}` may be `none`");
                error.help(super::expression::UNWRAP);
            }
            (Some((_, ty)), _) => {
                error.message = format!("`{target}` must be {should}, but this is {}", self.program.described(ty));
            }
            (None, Some(name)) if self.items.get(name).is_some() || name.text == "now" || written.ends_with(')') => {
                error.help(format!("an expression stands in brackets: `({written})`"));
            }
            (None, Some(name)) => self.suggest_word(&mut error, name, wanted),
            (None, None) => {}
        }
        error
    }

    fn suggest_word(&self, error: &mut Diagnostic, name: &Name, wanted: &Type) {
        let fits = |item| match item {
            Item::Class(class) => self.may_head(&Type::Object(class), wanted),
            Item::Object(object) => self.may_head(&Type::Object(self.program[object].class), wanted),
            _ => false,
        };
        let heads = self.items.visible_from(name.span).filter(|(_, item)| fits(*item)).map(|(name, _)| name);
        let modifiers = self.modifiers.visible_from(name.span).map(|(name, _)| name);
        let variables = self.scope.variables.iter().map(|variable| variable.name.as_str());
        error.suggest(&name.text, heads.chain(modifiers).chain(variables));
    }

    fn bracketed(&self, row: &[Piece], cut: &Cut) -> String {
        let phrase =
            |first: usize, head: usize| format!("({})", self.quote(row[first].written.span.to(row[head].written.span)));
        let action = if cut.position == 0 { self.quote(row[0].written.span) } else { phrase(0, cut.position) };
        [action]
            .into_iter()
            .chain(cut.phrases.iter().map(|&(first, head)| phrase(first, head)))
            .collect::<Vec<_>>()
            .join(" ")
    }

    fn phrases(&mut self, row: &[Piece], cut: &Cut, span: Span) -> Sentence {
        let modifiers = self.modifier_uses(&row[..cut.position]);
        let mut phrases = Vec::new();
        for (parameter, &(first, at)) in cut.phrases.iter().enumerate() {
            let modifiers = self.modifier_uses(&row[first..at]);
            let head = match row[at].head.clone() {
                Some((Head::Anything, _)) if modifiers.is_empty() => continue,
                Some((Head::Value(value), ty @ Type::Int)) => {
                    let wanted = self.program[cut.action].parameters[parameter].ty.clone();
                    Head::Value(self.coerce((value, ty), &wanted, String::new))
                }
                head => head.map_or(Head::Anything, |(head, _)| head),
            };
            phrases.push(Phrase { parameter, modifiers, head });
        }
        Sentence { action: cut.action, modifiers, phrases, span }
    }

    fn modifier_uses(&mut self, pieces: &[Piece]) -> Vec<ModifierUse> {
        let each = |piece: &Piece| {
            let (modifier, name) = piece.modifier.zip(piece.name)?;
            let written =
                if let ast::ExprKind::Call(_, arguments) = &piece.written.kind { &arguments[..] } else { &[] };
            let parameters = self.program[modifier].parameters.clone();
            Some(ModifierUse { modifier, arguments: self.arguments(name, &parameters, written) })
        };
        pieces.iter().filter_map(each).collect()
    }

    pub(super) fn request(&mut self, sentence: &ast::Sentence, plans_only: bool) -> Option<Sentence> {
        let is_edited = sentence.row.iter().any(|written| self.is_bare_cursor(written));
        let sentence = self.sentence(sentence);
        if is_edited {
            self.offer_only_requestable(plans_only);
        }
        let sentence = sentence?;
        self.requests.push(Request { sentence: sentence.clone(), plans_only });
        Some(sentence)
    }

    pub(super) fn start(&mut self, sentence: &ast::Sentence) -> Option<StatementKind> {
        let sentence = self.request(sentence, true);
        self.offer_after_sentence(&[]);
        sentence.map(StatementKind::Start)
    }

    pub(super) fn check_requests(&mut self) {
        let errors: Vec<Diagnostic> = self.requests.iter().filter_map(|request| self.unanswerable(request)).collect();
        self.diagnostics.extend(errors);
    }

    fn unanswerable(&self, Request { sentence, plans_only }: &Request) -> Option<Diagnostic> {
        let program = &self.program;
        let asked = &program[sentence.action];
        if program[asked.class].descendants.iter().any(|class| self.incomplete.contains(class)) {
            return None;
        }
        let mut error = Diagnostic::error(sentence.span, "");
        let mut answers = 0;
        for id in program.terminals_under(sentence.action) {
            let terminal = &program[id];
            if terminal.sources.iter().any(|source| matches!(source.trigger, Trigger::State)) {
                error.message =
                    format!("`{}` has `when` alone, so it runs by itself and cannot be asked for", terminal.name);
                error.note(terminal.span, "declared here").help(format!("add `on request` to `{}`", asked.name));
                return Some(error);
            }
            let Some(source) = terminal.request_source().filter(|_| !plans_only || terminal.kind == ActionKind::Plan)
            else {
                continue;
            };
            answers += 1;
            for ((parameter, phrase), slot) in
                terminal.parameters.iter().zip(program.phrases_for(sentence, id)).zip(0..)
            {
                let given = phrase.is_some_and(|phrase| !matches!(sentence.phrases[phrase].head, Head::Anything));
                let found = matches!(parameter.ty, Type::Object(_) | Type::Error)
                    || terminal.sources[source].when.binds.contains(&slot);
                if !given && !found {
                    error.message = format!("nothing gives `{}` a value for `{}`", terminal.name, parameter.name);
                    error
                        .note(parameter.span, "declared here")
                        .help("give one in the sentence, or bind it in a `when`");
                    return Some(error);
                }
            }
        }
        // A class that an agent asks for is a hook, which only some of its heirs may fill.
        if asked.kind == ActionKind::Class && program.home(sentence.span).is_some() {
            return None;
        }
        let noun = if *plans_only { "plan" } else { "action" };
        let help = match asked.kind {
            ActionKind::Effect if *plans_only => {
                error.message = format!("`start` adopts a plan, but `{}` is an action", asked.name);
                "ask for it with `do`, in the steps of a plan".into()
            }
            ActionKind::Class => {
                error.message = format!("no {noun} under `{}` is `on request`", asked.name);
                format!("add `on request` to `{}`, or to a {noun} under it", asked.name)
                    .replace("a action", "an action")
            }
            _ => {
                error.message = format!("`{}` is not `on request`", asked.name);
                format!("add the clause `on request` to `{}`", asked.name)
            }
        };
        error.help(help).note(asked.span, "declared here");
        (answers == 0).then_some(error)
    }
}
