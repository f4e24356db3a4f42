//! The checked program: every name resolved, every type known, and inheritance applied.

mod chains;
mod code;
mod links;
mod society;
mod types;
mod walk;

pub use crate::syntax::ast::{Expectation, Happening, Operator, Policy};
pub use crate::syntax::literal::{Literal, Micros, SECOND, Seconds};
pub use chains::{Causes, Chain};
pub use code::*;
pub use links::Link;
pub use society::{SENDER, Society};
pub use types::Type;
pub use walk::Node;

use crate::source::Span;
use compact_str::CompactString;

macro_rules! ids {
    ($($id:ident in $table:ident of $item:ty;)*) => {$(
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
        pub struct $id(pub u32);

        impl $id {
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl std::ops::Index<$id> for Program {
            type Output = $item;
            fn index(&self, id: $id) -> &$item {
                &self.$table[id.index()]
            }
        }

        impl std::ops::IndexMut<$id> for Program {
            fn index_mut(&mut self, id: $id) -> &mut $item {
                &mut self.$table[id.index()]
            }
        }
    )*};
}

ids! {
    ClassId in classes of Class;
    FieldId in fields of Field;
    ObjectId in objects of NamedObject;
    FunctionId in functions of Function;
    ModifierId in modifiers of Modifier;
    ActionId in actions of Action;
}

impl ClassId {
    pub const DECISION: Self = Self(0);
    pub const STARTED: Self = Self(1);
    pub const INPUT_ENDED: Self = Self(2);
    pub const PLAN_FAILED: Self = Self(3);
}

#[derive(Debug, Clone, Default)]
pub struct Program {
    pub classes: Vec<Class>,
    pub fields: Vec<Field>,
    pub objects: Vec<NamedObject>,
    pub functions: Vec<Function>,
    pub modifiers: Vec<Modifier>,
    /// In the order declared, which breaks ties.
    pub actions: Vec<Action>,
    pub starts: Vec<Framed<Statement>>,
    pub tests: Vec<Test>,
    pub ties_newest: bool,
    pub integrate_max: bool,
    /// Present if the program declares an agent.
    pub society: Option<Society>,
}

/// Code with the number of variables that it needs.
#[derive(Debug, Clone)]
pub struct Framed<T> {
    pub code: T,
    pub slots: u32,
}

/// A concept, event, record or action: a named set of fields in a hierarchy.
#[derive(Debug, Clone)]
pub struct Class {
    pub name: CompactString,
    /// `None` if it is built in.
    pub span: Option<Span>,
    pub kind: ClassKind,
    pub parents: Vec<ClassId>,
    /// Each ancestor once, before its subclasses; the class itself comes last.
    pub lineage: Vec<ClassId>,
    /// The class itself and all below it.
    pub descendants: Vec<ClassId>,
    /// Inherited ones first. A later member hides an earlier one of its name.
    pub members: Vec<Member>,
    /// The ancestor that declares the key fields.
    pub key_owner: Option<ClassId>,
    /// A concept with a body. Its first cell holds no field, but tells its objects apart across blackboards.
    pub is_agent: bool,
    /// How many cells an object of this class takes.
    pub size: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ClassKind {
    Concept,
    Event { output: bool },
    Record,
    Decision,
    Action(ActionId),
}

/// A field as one class sees it.
#[derive(Debug, Clone)]
pub struct Member {
    pub name: CompactString,
    pub field: FieldId,
    pub ty: Type,
    pub role: Role,
    /// The class that last stated it.
    pub origin: ClassId,
    pub span: Option<Span>,
    pub default: Option<std::sync::Arc<Framed<Expr>>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Plain,
    Key,
    Parameter,
    Property,
}

/// One field, shared by the classes that inherit it.
#[derive(Debug, Clone)]
pub struct Field {
    /// The same in every class that has the field.
    pub offset: u32,
    pub classes: Vec<ClassId>,
}

#[derive(Debug, Clone)]
pub struct NamedObject {
    pub name: CompactString,
    pub span: Span,
    pub class: ClassId,
    pub fields: Framed<Vec<(FieldId, Expr)>>,
    /// The program never changes it, so it is on every agent's blackboard.
    pub shared: bool,
}

#[derive(Debug, Clone)]
pub struct Parameter {
    pub name: CompactString,
    pub ty: Type,
}

/// Its parameters are its first slots.
#[derive(Debug, Clone)]
pub struct Function {
    pub name: CompactString,
    pub span: Span,
    pub parameters: Vec<Parameter>,
    pub result: Type,
    pub body: Framed<Vec<Statement>>,
    /// It has no effect and draws no random number, directly or through a call.
    pub pure: bool,
    /// The host supplies it, so its body is empty.
    pub native: bool,
}

#[derive(Debug, Clone)]
pub struct Modifier {
    pub name: CompactString,
    pub parameters: Vec<Parameter>,
    pub definitions: Vec<Definition>,
}

/// The modifier's parameters are the first slots, and the subject follows.
#[derive(Debug, Clone)]
pub struct Definition {
    pub span: Span,
    pub subject: Type,
    pub value: Framed<Expr>,
}

#[derive(Debug, Clone)]
pub struct Action {
    pub name: CompactString,
    pub span: Span,
    pub class: ClassId,
    pub kind: ActionKind,
    pub template: Vec<TemplatePart>,
    pub parameters: Vec<ActionParameter>,
    pub result: Type,
    pub immediate: bool,
    pub once: bool,
    /// The host carries it out. It runs as a plan, whose one step is the call.
    pub external: bool,
    /// One for each `on` clause, or one for `when` alone; none for a class.
    pub sources: Vec<KnowledgeSource>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ActionKind {
    Class,
    Effect,
    Plan,
}

#[derive(Debug, Clone)]
pub enum TemplatePart {
    Word(CompactString),
    Parameter(usize),
}

#[derive(Debug, Clone)]
pub struct ActionParameter {
    /// With its `@`.
    pub name: CompactString,
    pub span: Span,
    pub ty: Type,
    pub field: FieldId,
    /// Parameters correspond if they are of one group.
    pub group: u32,
}

/// A terminal action as one trigger sees it, inherited clauses included. Its parameters are its first slots.
#[derive(Debug, Clone)]
pub struct KnowledgeSource {
    pub trigger: Trigger,
    pub when: Condition,
    pub needs: Vec<Condition>,
    pub priority: Vec<Expr>,
    pub after: Option<Expr>,
    pub expires: Option<Expr>,
    pub takes: Option<Expr>,
    pub because: Option<Expr>,
    pub body: Body,
    /// The variables that the trigger and the `when` bind.
    pub variables: Vec<(CompactString, Slot)>,
    /// The slots that the trigger and the `when` use; they come first.
    pub binding_slots: u32,
    pub slots: u32,
}

impl KnowledgeSource {
    /// One with no clause but its trigger.
    pub fn new(trigger: Trigger, body: Body, binding_slots: u32) -> Self {
        Self {
            trigger,
            when: Condition::default(),
            needs: Vec::new(),
            priority: Vec::new(),
            after: None,
            expires: None,
            takes: None,
            because: None,
            body,
            variables: Vec::new(),
            binding_slots,
            slots: 0,
        }
    }
}

#[derive(Debug, Clone)]
pub enum Trigger {
    /// With `when` alone.
    State,
    /// `pattern` takes apart the event or object, which is given in `subject`.
    Pattern {
        happening: Happening,
        class: ClassId,
        subject: Slot,
        pattern: Condition,
        span: Span,
    },
    Every(Expr),
    Request,
    /// One `do ... by` of another agent.
    Delegation,
}

#[derive(Debug, Clone)]
pub enum Body {
    Effect(Vec<Statement>),
    Plan(Box<Plan>),
}

#[derive(Debug, Clone)]
pub struct Plan {
    /// The plan's steps as one sequence, with its clauses as guards.
    pub root: Step,
    pub finally: Vec<Statement>,
}

#[derive(Debug, Clone)]
pub struct Test {
    pub name: String,
    pub span: Span,
    pub body: Framed<Vec<Command>>,
}

impl Class {
    pub fn member(&self, name: &str) -> Option<&Member> {
        self.members.iter().rev().find(|member| member.name == name)
    }

    pub fn member_of(&self, field: FieldId) -> Option<&Member> {
        self.members.iter().rev().find(|member| member.field == field)
    }

    pub fn keys(&self) -> impl Iterator<Item = &Member> {
        self.members.iter().filter(|member| member.role == Role::Key)
    }

    pub fn is_event(&self) -> bool {
        matches!(self.kind, ClassKind::Event { .. })
    }
}

impl Member {
    /// The `sender` that an event has without declaring it.
    pub fn is_implicit(&self) -> bool {
        self.span.is_none() && self.name == SENDER
    }

    /// Whether a new object must be given a value for it.
    pub fn is_required(&self) -> bool {
        self.default.is_none() && !matches!(self.ty, Type::Optional(_))
    }
}

impl Action {
    pub fn request_source(&self) -> Option<usize> {
        self.sources.iter().position(|source| matches!(source.trigger, Trigger::Request))
    }

    /// The template, with `fill` giving the text for each parameter.
    pub fn sentence(&self, mut fill: impl FnMut(usize) -> String) -> String {
        let mut sentence = self.name.to_string();
        for part in &self.template {
            sentence.push(' ');
            match part {
                TemplatePart::Word(word) => sentence += word,
                TemplatePart::Parameter(index) => sentence += &fill(*index),
            }
        }
        sentence
    }
}

impl Program {
    #[inline]
    pub fn is_a(&self, class: ClassId, ancestor: ClassId) -> bool {
        class == ancestor || self[class].lineage.contains(&ancestor)
    }

    /// Whether one object can be of both classes.
    pub fn overlap(&self, a: ClassId, b: ClassId) -> bool {
        self.is_a(a, b) || self.is_a(b, a) || self[a].descendants.iter().any(|&class| self.is_a(class, b))
    }

    pub fn class_named(&self, name: &str) -> Option<ClassId> {
        self.class_ids().find(|class| self[*class].name == name)
    }

    pub fn externals(&self) -> impl Iterator<Item = &Action> {
        self.actions.iter().filter(|action| action.external)
    }

    pub fn action_ids(&self) -> impl Iterator<Item = ActionId> + use<> {
        (0..self.actions.len() as u32).map(ActionId)
    }

    pub fn class_ids(&self) -> impl Iterator<Item = ClassId> + use<> {
        (0..self.classes.len() as u32).map(ClassId)
    }

    /// The terminal actions of an action's class.
    pub fn terminals_under(&self, action: ActionId) -> impl Iterator<Item = ActionId> {
        self[self[action].class].descendants.iter().filter_map(|&class| match self[class].kind {
            ClassKind::Action(id) if self[id].kind != ActionKind::Class => Some(id),
            _ => None,
        })
    }

    /// The parameter of `other` that corresponds to `parameter`: the inherited one, the one of that name, or
    /// else the first of its group.
    pub fn corresponding(&self, parameter: &ActionParameter, other: ActionId) -> Option<usize> {
        let position = |test: &dyn Fn(&ActionParameter) -> bool| self[other].parameters.iter().position(test);
        position(&|own| own.field == parameter.field)
            .or_else(|| position(&|own| own.name == parameter.name))
            .or_else(|| position(&|own| own.group == parameter.group))
    }

    /// For each parameter of `terminal`, the phrase of `sentence` that speaks of it.
    pub fn phrases_for(&self, sentence: &Sentence, terminal: ActionId) -> Vec<Option<usize>> {
        let mut phrases = vec![None; self[terminal].parameters.len()];
        for (index, phrase) in sentence.phrases.iter().enumerate() {
            if let Some(own) = self.corresponding(&self[sentence.action].parameters[phrase.parameter], terminal) {
                phrases[own].get_or_insert(index);
            }
        }
        phrases
    }
}

impl Operator {
    pub fn compares(self) -> bool {
        use Operator::*;
        matches!(self, Equal | NotEqual | Less | LessOrEqual | Greater | GreaterOrEqual | In)
    }
}

impl Happening {
    /// What stands between `on` and the pattern.
    pub fn keyword(self) -> &'static str {
        match self {
            Self::Event => "",
            Self::Added => "added ",
            Self::Changed => "changed ",
            Self::Removed => "removed ",
        }
    }
}
