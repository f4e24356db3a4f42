//! The namespaces: declaring names and finding them again.

use super::Checker;
use super::namespace::Reach;
use crate::diagnostic::Diagnostic;
use crate::ir::*;
use crate::syntax::ast::{self, ConceptKind, Declaration, DeclarationKind, Name};

pub const BASIC_TYPES: [(&str, Type); 5] =
    [("int", Type::Int), ("number", Type::Number), ("bool", Type::Bool), ("text", Type::Text), ("time", Type::Time)];

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Item {
    Class(ClassId),
    Object(ObjectId),
    Function(FunctionId),
    Unreadable,
}

/// The declarations behind the program's tables.
#[derive(Default)]
pub struct Declared<'a> {
    /// By class; `None` for the built-in ones.
    pub classes: Vec<Option<&'a Declaration>>,
    pub actions: Vec<&'a ast::Action>,
    pub objects: Vec<(ObjectId, &'a Name, &'a [ast::Argument])>,
    pub functions: Vec<(&'a ast::Function, bool)>,
    pub modifiers: Vec<(ModifierId, &'a ast::Modifier)>,
}

impl Checker {
    pub(super) fn declare<'a>(&mut self, row: &'a [Declaration]) -> Declared<'a> {
        let mut declared = Declared::default();
        let event = ClassKind::Event { output: false };
        for (name, kind) in
            [("decision", ClassKind::Decision), ("started", event), ("input-ended", event), ("plan-failed", event)]
        {
            let class = self.new_class(name, None, kind);
            self.items.insert(name, None, false, Reach::Home, Item::Class(class)).ok();
            declared.classes.push(None);
        }
        let files = self.sources.files().zip(0..).filter(|(file, _)| file.is_standard());
        self.items.standard = files.map(|(_, id)| crate::FileId(id)).collect();
        self.modifiers.standard.clone_from(&self.items.standard);
        self.find_homes(row);
        for declaration in row {
            self.declare_one(declaration, &mut declared);
        }
        self.found_society(&declared);
        declared
    }

    fn declare_one<'a>(&mut self, declaration: &'a Declaration, declared: &mut Declared<'a>) {
        let private = declaration.private;
        let (name, kind) = match &declaration.kind {
            DeclarationKind::Concept(concept) => match concept.kind {
                ConceptKind::Concept | ConceptKind::Agent => (&concept.name, ClassKind::Concept),
                ConceptKind::Event { output } => (&concept.name, ClassKind::Event { output }),
                ConceptKind::Record => (&concept.name, ClassKind::Record),
            },
            DeclarationKind::Action(action) => {
                declared.actions.push(action);
                (&action.name, ClassKind::Action(self.new_action(action)))
            }
            DeclarationKind::Objects { names, concept, fields } => {
                for name in names {
                    let id = ObjectId(self.program.objects.len() as u32);
                    let (span, class) = (name.span, ClassId::DECISION);
                    let object = NamedObject { name: name.text.clone(), span, class, fields: empty(), shared: false };
                    self.program.objects.push(object);
                    self.add_name(name, private, Item::Object(id));
                    declared.objects.push((id, concept, fields));
                }
                return;
            }
            DeclarationKind::Function(function) => {
                let id = FunctionId(self.program.functions.len() as u32);
                let Name { text: name, span } = function.name.clone();
                let (parameters, result) = (Vec::new(), Type::Nothing);
                let native = matches!(function.body, ast::FunctionBody::Native(_));
                self.program.functions.push(Function {
                    name,
                    span,
                    parameters,
                    result,
                    body: empty(),
                    pure: true,
                    native,
                });
                declared.functions.push((function, declaration.broken));
                return self.add_name(&function.name, private, Item::Function(id));
            }
            DeclarationKind::Modifier(modifier) => {
                return declared.modifiers.push((self.declare_modifier(&modifier.name, private), modifier));
            }
            DeclarationKind::Unreadable(name) => {
                self.items.insert(&name.text, Some(name.span), private, Reach::Anywhere, Item::Unreadable).ok();
                return;
            }
            _ if private => {
                self.error(declaration.span, "`private` hides a name, and this declares none");
                return;
            }
            _ => return,
        };
        let class = self.new_class(&name.text, Some(name.span), kind);
        declared.classes.push(Some(declaration));
        self.program[class].is_agent = declaration.is_agent();
        if declaration.broken {
            self.incomplete.insert(class);
        }
        self.add_name(name, private, Item::Class(class));
    }

    /// A modifier may have several definitions, so its name may be declared again.
    fn declare_modifier(&mut self, name: &Name, private: bool) -> ModifierId {
        let id = ModifierId(self.program.modifiers.len() as u32);
        if let Err(earlier) = self.modifiers.insert(&name.text, Some(name.span), private, Reach::Requests, id) {
            return earlier.item;
        }
        self.program.modifiers.push(Modifier { name: name.text.clone(), parameters: vec![], definitions: vec![] });
        id
    }

    fn add_name(&mut self, name: &Name, private: bool, item: Item) {
        if matches!(name.text.as_str(), "if" | "not" | "and" | "or" | "true" | "false" | "none") {
            self.error(name.span, format!("`{}` is a reserved word, so it cannot be a name", name.text));
        }
        let reach = match item {
            Item::Class(class) if matches!(self.program[class].kind, ClassKind::Event { .. } | ClassKind::Record) => {
                Reach::Anywhere
            }
            Item::Class(_) => Reach::Requests,
            _ => Reach::Home,
        };
        match self.items.insert(&name.text, Some(name.span), private, reach, item) {
            Err(earlier) if earlier.item != Item::Unreadable => {
                let message = format!("`{}` is already the name of {}", name.text, self.noun(earlier.item));
                let error = self.error(name.span, message);
                match earlier.span {
                    Some(span) => error.note(span, "first declared here"),
                    None => error.help("that one is built in"),
                };
            }
            _ => {}
        }
    }

    pub(super) fn noun(&self, item: Item) -> &'static str {
        match item {
            Item::Class(class) => match self.program[class].kind {
                ClassKind::Concept if self.program[class].is_agent => "an agent class",
                ClassKind::Concept | ClassKind::Decision => "a concept",
                ClassKind::Event { .. } => "an event",
                ClassKind::Record => "a record",
                ClassKind::Action(action)
                    if self.program[action].kind == ActionKind::Plan && !self.program[action].external =>
                {
                    "a plan"
                }
                ClassKind::Action(_) => "an action",
            },
            Item::Object(_) => "an object",
            Item::Function(_) => "a function",
            Item::Unreadable => "a declaration",
        }
    }

    /// Reports that nothing of this name is declared, with the nearest name of those that `fits` or of `others`.
    pub(super) fn unknown(&mut self, name: &Name, noun: &str, fits: impl Fn(Item) -> bool, others: &[&str]) {
        let mut error = Diagnostic::error(name.span, format!("there is no {noun} `{}`", name.text));
        if self.items.explain_hidden(name, &mut error) {
            // The notes say why it cannot be seen.
        } else if self.diagnostics.len() < 200 {
            // Each search reads all names, so a flood of errors gets no suggestions.
            let names = self.items.visible_from(name.span).filter(|(_, item)| fits(*item)).map(|(name, _)| name);
            error.suggest(&name.text, names.chain(others.iter().copied()));
        }
        self.diagnostics.push(error);
    }

    /// The class of this name, if it is of a kind that `fits`. `noun` says what is wanted.
    pub(super) fn class_named(&mut self, name: &Name, noun: &str, fits: impl Fn(ClassKind) -> bool) -> Option<ClassId> {
        match self.mentioned_item(name) {
            None if self.is_cursor(name) => self.offer_classes(name, noun, fits),
            Some(Item::Class(class)) if fits(self.program[class].kind) => return Some(class),
            Some(Item::Unreadable) => {}
            Some(item) => {
                let article = if noun.starts_with(['a', 'e']) { "an" } else { "a" };
                let message = format!("`{}` is {}, not {article} {noun}", name.text, self.noun(item));
                let help = match (item, noun) {
                    (Item::Class(class), "concept") if self.program[class].is_event() => {
                        "an event has its own hierarchy, is made with `emit`, and is met with a plain `on`"
                    }
                    (Item::Class(class), "event") if self.program[class].kind == ClassKind::Concept => {
                        "an object is made with `add`, met with `on added`, `on changed` or `on removed`, and awaited with `wait until`"
                    }
                    _ => "",
                };
                self.error(name.span, message).help = (!help.is_empty()).then(|| help.into());
            }
            None => {
                let kinds: Vec<bool> = self.program.classes.iter().map(|class| fits(class.kind)).collect();
                let basic = if noun == "type" { &BASIC_TYPES.map(|(name, _)| name)[..] } else { &[] };
                self.unknown(name, noun, |item| matches!(item, Item::Class(class) if kinds[class.index()]), basic);
            }
        }
        None
    }

    pub(super) fn resolve_type(&mut self, ty: &ast::Type) -> Type {
        let name = match &ty.kind {
            ast::TypeKind::List(element) => return Type::list(self.resolve_type(element)),
            ast::TypeKind::Optional(inner) => return self.resolve_type(inner).optional(),
            ast::TypeKind::Named(name) => name,
        };
        if let Some((_, basic)) = BASIC_TYPES.iter().find(|(basic, _)| name.text == *basic) {
            return basic.clone();
        }
        let ours = match name.text.to_lowercase().as_str() {
            "string" | "str" => "text",
            "float" | "double" | "real" => "number",
            "integer" | "long" => "int",
            "boolean" => "bool",
            "duration" => "time",
            _ => "",
        };
        if !ours.is_empty() && self.items.get(name).is_none() {
            self.error(name.span, format!("there is no type `{}`", name.text)).rewrite(ours);
            return Type::Error;
        }
        self.class_named(name, "type", |_| true).map_or(Type::Error, |class| self.program.type_of(class))
    }
}

fn empty<T>() -> Framed<Vec<T>> {
    Framed { code: Vec::new(), slots: 0 }
}
