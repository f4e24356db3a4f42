//! The syntax tree: what was written, before any name is resolved.

use super::literal::Literal;
use crate::source::Span;
use compact_str::CompactString;

/// A name, or a variable with its `@`.
#[derive(Debug, Clone)]
pub struct Name {
    pub text: CompactString,
    pub span: Span,
}

#[derive(Debug, Clone)]
pub struct Declaration {
    pub kind: DeclarationKind,
    pub private: bool,
    /// A syntax error cost it some part, so what seems to be missing from it may not be.
    pub broken: bool,
    pub span: Span,
}

impl Declaration {
    pub fn is_agent(&self) -> bool {
        matches!(&self.kind, DeclarationKind::Concept(concept) if concept.kind == ConceptKind::Agent)
    }
}

#[derive(Debug, Clone)]
pub enum DeclarationKind {
    Use(Module),
    Concept(Concept),
    Objects {
        names: Vec<Name>,
        concept: Name,
        fields: Vec<Argument>,
    },
    Action(Action),
    Function(Function),
    Modifier(Modifier),
    Correspond(Vec<Name>),
    Start(Sentence),
    Setting {
        name: Name,
        value: Name,
    },
    Test {
        name: String,
        body: Block,
    },
    /// Nothing but its name could be read.
    Unreadable(Name),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Module {
    File(String),
    Standard(String),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ConceptKind {
    Concept,
    Event { output: bool },
    Record,
    Agent,
}

#[derive(Debug, Clone)]
pub struct Concept {
    pub kind: ConceptKind,
    pub name: Name,
    pub parents: Vec<Name>,
    pub fields: Vec<Field>,
    /// An agent's declarations.
    pub body: Vec<Declaration>,
}

#[derive(Debug, Clone)]
pub struct Field {
    pub name: Name,
    pub key: bool,
    pub ty: Type,
    pub default: Option<Expr>,
}

#[derive(Debug, Clone)]
pub struct Type {
    pub kind: TypeKind,
    pub span: Span,
}

#[derive(Debug, Clone)]
pub enum TypeKind {
    Named(Name),
    List(Box<Type>),
    Optional(Box<Type>),
}

#[derive(Debug, Clone)]
pub struct Parameter {
    pub name: Name,
    pub ty: Type,
}

#[derive(Debug, Clone)]
pub struct Function {
    pub name: Name,
    pub parameters: Vec<Parameter>,
    pub result: Option<Type>,
    pub body: FunctionBody,
}

#[derive(Debug, Clone)]
pub enum FunctionBody {
    Expr(Expr),
    Block(Block),
    /// The host supplies it.
    Native(Span),
}

#[derive(Debug, Clone)]
pub struct Modifier {
    pub name: Name,
    pub parameters: Vec<Parameter>,
    pub subject: Parameter,
    pub value: Expr,
}

#[derive(Debug, Clone)]
pub struct Action {
    pub is_plan: bool,
    pub name: Name,
    pub template: Vec<TemplatePart>,
    pub result: Option<Type>,
    pub parents: Vec<Name>,
    pub clauses: Vec<Clause>,
}

#[derive(Debug, Clone)]
pub enum TemplatePart {
    Word(Name),
    Parameter(Name, Option<Type>),
}

#[derive(Debug, Clone)]
pub struct Clause {
    pub kind: ClauseKind,
    /// Its first word, which is a property's name.
    pub keyword: Name,
    pub span: Span,
}

#[derive(Debug, Clone)]
pub enum ClauseKind {
    Property(Expr),
    On(Trigger),
    When(Expr),
    After(Expr),
    Expires(Expr),
    Priority(Expr),
    Takes(Expr),
    Because(Expr),
    Once,
    Immediate,
    External,
    Guard(GuardKind, Expr),
    Effect(Block),
    Steps(Block),
    Finally(Block),
}

#[derive(Debug, Clone)]
pub enum Trigger {
    Pattern(Happening, Pattern),
    Every(Expr),
    Request,
}

/// What a commit can do, and so what can trigger an action.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Happening {
    Event,
    Added,
    Changed,
    Removed,
}

#[derive(Debug, Clone)]
pub struct Pattern {
    pub variable: Option<Name>,
    pub class: Name,
    pub fields: Vec<Argument>,
    pub span: Span,
}

#[derive(Debug, Clone)]
pub struct Argument {
    pub label: Option<Name>,
    pub value: Expr,
}

/// What may follow a step. `weight`, `times` and `reconsider` stand among the guards, in any order.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum GuardKind {
    Until,
    Lasting,
    FailWhen,
    Needs,
    Within,
    Weight,
    Times,
    Reconsider,
}

impl GuardKind {
    pub fn keyword(self) -> &'static str {
        match self {
            Self::Until => "until",
            Self::Lasting => "lasting",
            Self::FailWhen => "fail when",
            Self::Needs => "needs",
            Self::Within => "within",
            Self::Weight => "weight",
            Self::Times => "times",
            Self::Reconsider => "reconsider",
        }
    }
}

#[derive(Debug, Clone)]
pub struct Guard {
    pub kind: GuardKind,
    pub value: Expr,
    pub span: Span,
}

#[derive(Debug, Clone)]
pub struct Block {
    pub statements: Vec<Statement>,
    pub span: Span,
}

/// A statement, a step or a test's command; the checker knows which may stand where.
#[derive(Debug, Clone)]
pub struct Statement {
    pub kind: StatementKind,
    pub guards: Vec<Guard>,
    pub span: Span,
}

#[derive(Debug, Clone)]
pub enum StatementKind {
    Expr(Expr),
    Let(Name, Expr),
    Set { target: Expr, operator: Option<Operator>, value: Expr },
    Remove(Expr),
    Emit { event: Name, fields: Vec<Argument>, to: Option<Expr>, after: Option<Expr> },
    If { arms: Vec<(Expr, Block)>, otherwise: Option<Block> },
    For(Expr, Block),
    While(Expr, Block),
    Start(Sentence),
    Stop(Expr),
    Print(Expr),
    Fail(Expr),
    Halt,
    Return(Option<Expr>),
    Step(Step),
    Command(Command),
}

#[derive(Debug, Clone)]
pub enum Step {
    Focus { only: bool, sentence: Sentence },
    Do { sentence: Sentence, by: Option<Expr>, result: Option<Name> },
    Wait(Expr),
    WaitUntil(Expr),
    WaitFor(Pattern),
    Sequence(Block),
    Parallel { policy: Policy, each: Option<Expr>, body: Block },
    Try { body: Block, reason: Option<Name>, fallback: Block },
}

/// How steps that run side by side end.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Policy {
    All,
    Any,
    Race,
}

#[derive(Debug, Clone)]
pub enum Command {
    Step(Option<Expr>),
    Run(Option<Expr>),
    RunTo(Expr),
    /// Runs the action of this rank on the agenda.
    Choose(Expr),
    Expect(Expr),
    ExpectAction {
        expectation: Expectation,
        sentence: Sentence,
        rated: Option<Expr>,
    },
    ExpectPrinted(Vec<Expr>),
    /// The commands after it concern this agent.
    Agent(Expr),
    /// Stands in for an external action.
    Stub {
        action: Name,
        body: FunctionBody,
        after: Option<Expr>,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Expectation {
    Possible,
    Impossible,
    Next,
}

/// A flat row, which the checker cuts into phrases. A word is an [`ExprKind::Name`].
#[derive(Debug, Clone)]
pub struct Sentence {
    pub row: Vec<Expr>,
    pub span: Span,
}

#[derive(Debug, Clone)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

#[derive(Debug, Clone)]
pub enum ExprKind {
    Literal(Literal),
    Text(Vec<TextPart>),
    Variable(Name),
    Name(Name),
    List(Vec<Expr>),
    /// A function call, a record, or a pattern with no variable.
    Call(Name, Vec<Argument>),
    Aggregate(Box<Aggregate>),
    Pattern(Box<Pattern>),
    Let(Name, Box<Expr>),
    Add(Box<Add>),
    Field(Box<Expr>, Name),
    Index(Box<Expr>, Box<Expr>),
    Negate(Box<Expr>),
    Not(Box<Expr>),
    Binary(Operator, Box<Expr>, Box<Expr>),
    Is(Box<Expr>, Name),
    And(Vec<Expr>),
    Or(Vec<Expr>),
    If(Box<Expr>, Box<Expr>, Box<Expr>),
    Parenthesised(Box<Expr>),
}

#[derive(Debug, Clone)]
pub enum TextPart {
    Characters(String),
    Hole(Expr),
}

/// `name(value for condition by score)`, or with no name `[value for condition]`.
#[derive(Debug, Clone)]
pub struct Aggregate {
    pub name: Option<Name>,
    pub value: Expr,
    pub condition: Expr,
    pub score: Option<Expr>,
}

#[derive(Debug, Clone)]
pub struct Add {
    pub concept: Name,
    pub fields: Vec<Argument>,
    pub lasting: Option<Expr>,
    pub until: Option<Expr>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Operator {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    In,
    OrElse,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

impl Operator {
    pub fn symbol(self) -> &'static str {
        match self {
            Self::Equal => "==",
            Self::NotEqual => "!=",
            Self::Less => "<",
            Self::LessOrEqual => "<=",
            Self::Greater => ">",
            Self::GreaterOrEqual => ">=",
            Self::In => "in",
            Self::OrElse => "??",
            Self::Add => "+",
            Self::Subtract => "-",
            Self::Multiply => "*",
            Self::Divide => "/",
            Self::Remainder => "%",
        }
    }
}
