//! What Tab offers at the prompt.

use super::editor::is_in_word;
use super::help;
use opportune_engine::{Agent, Card, Knowledge};
use opportune_lang::ir::{Action, Class, ClassId, ClassKind, Modifier, NamedObject, TemplatePart, Type};
use opportune_lang::syntax::{COMMAND_KEYWORDS, DECLARATION_KEYWORDS, STATEMENT_KEYWORDS};
use opportune_lang::{Prompt, Symbol};
use std::sync::Arc;

/// What the prompt can complete.
pub struct Words {
    knowledge: Arc<Knowledge>,
    variables: Vec<String>,
    /// What the viewed agent can name.
    visible: Vec<Symbol>,
    agents: Vec<Arc<Card>>,
}

impl Words {
    pub fn new(main: &Agent, prompt: &Prompt) -> Self {
        Self {
            knowledge: main.knowledge().clone(),
            variables: prompt.variables().names().chain(main.id().map(|_| "self")).map(String::from).collect(),
            visible: prompt.names().map(|(_, symbol)| symbol).collect(),
            agents: main.agents(),
        }
    }

    fn classes(&self) -> impl Iterator<Item = (ClassId, &Class)> {
        self.visible.iter().filter_map(|own| {
            if let Symbol::Class(id) = own { Some((*id, &self.knowledge.program[*id])) } else { None }
        })
    }

    fn actions(&self) -> impl Iterator<Item = &Action> {
        self.classes().filter_map(|(_, class)| {
            if let ClassKind::Action(id) = class.kind { Some(&self.knowledge.program[id]) } else { None }
        })
    }

    fn objects(&self) -> impl Iterator<Item = &NamedObject> + Clone {
        self.visible
            .iter()
            .filter_map(|own| if let Symbol::Object(id) = own { Some(&self.knowledge.program[*id]) } else { None })
    }

    fn modifiers(&self) -> impl Iterator<Item = &Modifier> {
        self.visible
            .iter()
            .filter_map(|own| if let Symbol::Modifier(id) = own { Some(&self.knowledge.program[*id]) } else { None })
    }

    /// What can follow the text `before` the word at the cursor.
    pub fn candidates(&self, before: &str) -> Vec<String> {
        let program = &self.knowledge.program;
        let classes = |wanted: &dyn Fn(ClassKind) -> bool| -> Vec<String> {
            self.classes().filter(|(_, class)| wanted(class.kind)).map(|(_, class)| class.name.to_string()).collect()
        };
        let own = |words: &[&str]| words.iter().map(|word| word.to_string()).collect::<Vec<_>>();
        let objects = self.objects().map(|object| object.name.to_string());
        let functions = self
            .visible
            .iter()
            .filter_map(|own| if let Symbol::Function(id) = own { Some(program[*id].name.to_string()) } else { None });
        let values = || {
            [
                objects.clone().chain(functions.clone()).collect(),
                self.variables.clone(),
                classes(&|kind| kind == ClassKind::Concept),
            ]
            .concat()
        };
        let statement = before.rsplit([';', '{', '\n']).next().unwrap_or_default();
        let words: Vec<&str> = statement.split_whitespace().collect();
        if let Some(fields) = self.fields(statement) {
            return fields;
        }
        match words[..] {
            [] => [
                help::commands()
                    .chain(COMMAND_KEYWORDS)
                    .chain(STATEMENT_KEYWORDS)
                    .chain(DECLARATION_KEYWORDS)
                    .map(String::from)
                    .collect(),
                values(),
            ]
            .concat(),
            ["help"] => help::commands().map(String::from).collect(),
            ["agent"] => self.agents.iter().map(|card| card.name.to_string()).collect(),
            ["agents"] => {
                self.classes().filter(|(_, class)| class.is_agent).map(|(_, class)| class.name.to_string()).collect()
            }
            ["stub"] => self.actions().filter(|action| action.external).map(|action| action.name.to_string()).collect(),
            ["save"] => own(&["test"]),
            ["run"] => own(&["for", "to"]),
            ["why"] => [own(&["not"]), values()].concat(),
            ["expect"] => [own(&["possible", "impossible", "next", "printed"]), values()].concat(),
            ["break"] => [own(&["when", "end"]), self.sentence(&[])].concat(),
            ["board" | "add"] => classes(&|kind| kind == ClassKind::Concept),
            ["emit"] => classes(&|kind| matches!(kind, ClassKind::Event { .. })),
            ["show"] => {
                [values(), classes(&|_| true), self.modifiers().map(|modifier| modifier.name.to_string()).collect()]
                    .concat()
            }
            ["break", "when", ..] => values(),
            ["why", "not", ref row @ ..]
            | ["break", "end", ref row @ ..]
            | ["expect", "possible" | "impossible" | "next", ref row @ ..]
            | ["start" | "break" | "do" | "focus", ref row @ ..] => self.sentence(row),
            _ => values(),
        }
    }

    /// The fields, after `name.` or where `concept(` wants a field's name.
    fn fields(&self, before: &str) -> Option<Vec<String>> {
        let program = &self.knowledge.program;
        let last_word = |text: &'_ str| {
            text[text.len()
                - text.chars().rev().take_while(|c| is_in_word(*c) || *c == '.').map(char::len_utf8).sum::<usize>()..]
                .to_string()
        };
        let (class, suffix) = if let Some(path) = before.strip_suffix('.').map(last_word) {
            let mut names = path.split('.');
            let first = names.next()?;
            let object = self.objects().find(|object| object.name == first).map(|object| object.class);
            let class =
                object.and_then(|class| names.try_fold(class, |class, name| program[class].member(name)?.ty.class()));
            let Some(class) = class else {
                return Some(
                    program
                        .classes
                        .iter()
                        .flat_map(|class| &class.members)
                        .map(|member| member.name.to_string())
                        .collect(),
                );
            };
            (class, "")
        } else {
            let (head, arguments) = before.rsplit_once('(').filter(|_| before.trim_end().ends_with(['(', ',']))?;
            let name = last_word(head);
            (self.classes().find(|(_, class)| class.name == name).filter(|_| !arguments.contains(')'))?.0, ":")
        };
        Some(program[class].members.iter().map(|member| format!("{}{suffix}", member.name)).collect())
    }

    /// What can come next in a sentence that begins with `row`.
    fn sentence(&self, row: &[&str]) -> Vec<String> {
        let program = &self.knowledge.program;
        let modifiers = |ty: &Type| -> Vec<String> {
            let applies =
                |modifier: &&Modifier| modifier.definitions.iter().any(|own| program.types_overlap(&own.subject, ty));
            self.modifiers().filter(applies).map(|modifier| modifier.name.to_string()).collect()
        };
        let named = |word: &&str| self.actions().find(|action| action.name == *word);
        let Some((at, action)): Option<(usize, &Action)> =
            row.iter().enumerate().find_map(|(at, word)| Some((at, named(word)?)))
        else {
            let any = Type::Object(ClassId::DECISION);
            return self.actions().map(|action| action.name.to_string()).chain(modifiers(&any)).collect();
        };
        let is_modifier =
            |word: &&&str| self.modifiers().any(|modifier| Some(modifier.name.as_str()) == word.split('(').next());
        match action.template.get(row[at + 1..].iter().filter(|word| !is_modifier(word)).count()) {
            Some(TemplatePart::Word(word)) => vec![word.to_string()],
            Some(TemplatePart::Parameter(index)) => {
                let ty = &action.parameters[*index].ty;
                let classes = self
                    .classes()
                    .filter(|(class, _)| program.types_overlap(&Type::Object(*class), ty))
                    .map(|(_, class)| &class.name);
                let objects = self
                    .objects()
                    .filter(|object| program.assignable(&Type::Object(object.class), ty))
                    .map(|object| &object.name);
                classes
                    .chain(objects)
                    .map(|name| name.to_string())
                    .chain(modifiers(ty))
                    .chain(["anything".into()])
                    .collect()
            }
            None => Vec::new(),
        }
    }
}
