//! Checked expressions, conditions, statements, steps and commands.

use super::*;
use std::ops::Range;

/// A variable's place in its frame. No two variables of a frame share one.
pub type Slot = u32;

#[derive(Debug, Clone, PartialEq)]
pub enum Constant {
    Literal(Literal),
    Text(CompactString),
    Object(ObjectId),
}

#[derive(Debug, Clone)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

#[derive(Debug, Clone)]
pub enum ExprKind {
    Constant(Constant),
    Variable(Slot),
    Now,
    Waited,
    /// The parts, printed one after the other.
    Text(Vec<Expr>),
    List(Vec<Expr>),
    Record(ClassId, Vec<(FieldId, Expr)>),
    Field(Box<Expr>, FieldId),
    RecordField(Box<Expr>, FieldId),
    Index(Box<Expr>, Box<Expr>),
    Not(Box<Expr>),
    Binary(Operator, Box<Expr>, Box<Expr>),
    Or(Vec<Expr>),
    Is(Box<Expr>, ClassId),
    /// A settable variable, narrowed by `is`; a later `set` may have undone that.
    Narrowed(Box<Expr>, ClassId),
    If(Box<Condition>, Box<Expr>, Box<Expr>),
    Exists(Box<Condition>),
    Aggregate(Box<Aggregate>),
    Call(FunctionId, Vec<Expr>),
    Builtin(Builtin, Vec<Expr>),
    Add(Box<Add>),
    /// The names of the actions that a `do` could choose from.
    Alternatives(Box<Sentence>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Builtin {
    Negate,
    /// From `int` to `number`.
    Widen,
    Abs,
    Min,
    Max,
    Sqrt,
    Log,
    Exp,
    Div,
    Len,
    Floor,
    Ceil,
    Round,
    Range,
    Random,
    Pick,
    Date,
    Export,
    Rationale,
    /// `self`.
    Own,
    /// At a prompt: the object of this class that prints with this number.
    Numbered(ClassId),
}

#[derive(Debug, Clone)]
pub struct Aggregate {
    pub fold: Fold,
    pub condition: Condition,
    /// Absent for `count`.
    pub value: Option<Expr>,
    /// Present for `best`.
    pub score: Option<Expr>,
    /// The type of `value`.
    pub ty: Type,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fold {
    Count,
    Sum,
    List,
    Min,
    Max,
    Mean,
    Best,
}

#[derive(Debug, Clone)]
pub struct Add {
    pub class: ClassId,
    pub fields: Vec<(FieldId, Expr)>,
    pub lasting: Option<Expr>,
    pub until: Option<Condition>,
}

/// Conjuncts are relations: each binds those of its slots that are still free, and compares the others.
#[derive(Debug, Clone, Default)]
pub struct Condition {
    pub conjuncts: Vec<Conjunct>,
    /// The slots that it binds. Any other that it mentions is given.
    pub binds: Vec<Slot>,
}

#[derive(Debug, Clone)]
pub struct Conjunct {
    pub kind: ConjunctKind,
    pub span: Span,
}

#[derive(Debug, Clone)]
pub enum ConjunctKind {
    Match {
        class: ClassId,
        object: Slot,
        fields: Vec<(FieldId, Term)>,
    },
    Let {
        slot: Slot,
        value: Expr,
        keeps_none: bool,
    },
    /// `position` takes the element's index, which orders the matches.
    Each {
        slot: Slot,
        position: Slot,
        list: Expr,
    },
    /// The value is of this class, or with no class is not `none`.
    Narrow {
        slot: Slot,
        class: Option<ClassId>,
    },
    Test(Expr),
}

#[derive(Debug, Clone, PartialEq)]
pub enum Term {
    Slot(Slot),
    Constant(Constant),
}

#[derive(Debug, Clone)]
pub struct Statement {
    pub kind: StatementKind,
    pub span: Span,
}

#[derive(Debug, Clone)]
pub enum StatementKind {
    Evaluate(Expr),
    Let(Slot, Expr),
    SetVariable(Slot, Expr),
    SetField { object: Expr, field: FieldId, operator: Option<Operator>, value: Expr },
    Remove(Expr, ClassId),
    Emit { class: ClassId, fields: Vec<(FieldId, Expr)>, to: Option<Box<Recipients>>, after: Option<Expr> },
    If { arms: Vec<(Condition, Vec<Statement>)>, otherwise: Vec<Statement> },
    For(Condition, Vec<Statement>),
    While(Condition, Vec<Statement>),
    Start(Sentence),
    Stop(Expr),
    Print(Expr),
    Fail(Expr),
    Halt,
    Return(Option<Expr>),
}

#[derive(Debug, Clone)]
pub enum Recipients {
    /// Each agent of the class but the sender.
    Class(ClassId),
    /// An agent, or a list of them.
    Agents(Expr),
}

/// A `do ... by`.
#[derive(Debug, Clone)]
pub struct Delegation {
    pub sentence: Sentence,
    pub by: Expr,
    /// The class that `by` is known to be of.
    pub server: ClassId,
    pub result: Option<Slot>,
    pub reconsider: Option<Expr>,
    /// Among the sources of [`Society::delegated`]: the one that asks for it in the other agent. Its variables are the client, the sentence's values and the margin.
    pub service: usize,
}

#[derive(Debug, Clone)]
pub struct Step {
    pub kind: StepKind,
    pub guards: Option<Box<Guards>>,
    pub span: Span,
}

#[derive(Debug, Clone, Default)]
pub struct Guards {
    pub until: Option<Condition>,
    pub lasting: Option<Expr>,
    pub fail_when: Vec<Condition>,
    pub needs: Vec<Condition>,
    pub within: Option<Expr>,
    pub weight: Option<Expr>,
}

#[derive(Debug, Clone)]
pub enum StepKind {
    Statement(Statement),
    Focus {
        sentence: Sentence,
        only: bool,
        times: Option<Expr>,
        until_done: bool,
    },
    /// `focus enablers`.
    Enablers,
    Do {
        sentence: Sentence,
        result: Option<Slot>,
        reconsider: Option<Expr>,
    },
    Delegate(Box<Delegation>),
    /// All that an external action does.
    Call,
    Wait(Expr),
    WaitUntil(Condition),
    /// `in_while` says that the innermost loop around it is a `while`.
    WaitFor {
        class: ClassId,
        event: Slot,
        pattern: Condition,
        in_while: bool,
    },
    Sequence(Vec<Step>),
    Parallel(Policy, Vec<Step>),
    /// Each branch has its own copy of `slots`.
    ParallelFor {
        policy: Policy,
        condition: Condition,
        body: Box<Step>,
        slots: Range<Slot>,
    },
    Try {
        body: Box<Step>,
        reason: Option<Slot>,
        fallback: Box<Step>,
    },
    If {
        arms: Vec<(Condition, Step)>,
        otherwise: Option<Box<Step>>,
    },
    For(Condition, Box<Step>),
    While(Condition, Box<Step>),
}

#[derive(Debug, Clone)]
pub struct Sentence {
    pub action: ActionId,
    pub modifiers: Vec<ModifierUse>,
    /// Those of the parameters that are not skipped.
    pub phrases: Vec<Phrase>,
    pub span: Span,
}

#[derive(Debug, Clone)]
pub struct Phrase {
    /// Among the parameters of the sentence's action.
    pub parameter: usize,
    pub modifiers: Vec<ModifierUse>,
    pub head: Head,
}

#[derive(Debug, Clone)]
pub enum Head {
    Class(ClassId),
    Value(Expr),
    /// Only the modifiers count.
    Anything,
}

#[derive(Debug, Clone)]
pub struct ModifierUse {
    pub modifier: ModifierId,
    pub arguments: Vec<Expr>,
}

#[derive(Debug, Clone)]
pub struct Command {
    pub kind: CommandKind,
    pub span: Span,
}

#[derive(Debug, Clone)]
pub enum CommandKind {
    Statement(Statement),
    Step(Option<Expr>),
    Run(Option<Expr>),
    RunTo(Expr),
    Choose(Expr),
    Expect(Condition),
    ExpectAction {
        expectation: Expectation,
        sentence: Sentence,
        rated: Option<Expr>,
    },
    ExpectPrinted(Vec<Expr>),
    Stub(Stub),
    /// The variables in `carried` go along to that agent.
    Agent {
        agent: Expr,
        carried: Vec<Slot>,
    },
}

/// What a call of an external action does in a test. The action's parameters are its first slots.
#[derive(Debug, Clone)]
pub struct Stub {
    pub action: ActionId,
    pub body: Vec<Statement>,
    pub after: Option<Expr>,
    pub slots: u32,
}

impl Condition {
    /// From its first conjunct to its last.
    pub fn span(&self) -> Option<Span> {
        let spans = || self.conjuncts.iter().map(|conjunct| conjunct.span);
        Some(spans().min()?.to(spans().max_by_key(|span| span.end)?))
    }

    /// Whether it is just this literal.
    pub fn is_literally(&self, truth: bool) -> bool {
        let literal = Constant::Literal(Literal::Bool(truth));
        matches!(&self.conjuncts[..], [Conjunct { kind: ConjunctKind::Test(test), .. }]
            if matches!(&test.kind, ExprKind::Constant(constant) if *constant == literal))
    }
}

impl Conjunct {
    /// The slots that it binds or compares, as opposed to those that its expression reads.
    pub fn own_slots(&self) -> impl Iterator<Item = Slot> {
        let (slots, terms): (_, &[_]) = match &self.kind {
            ConjunctKind::Match { object, fields, .. } => ([Some(*object), None], fields),
            ConjunctKind::Each { slot, position, .. } => ([Some(*slot), Some(*position)], &[]),
            ConjunctKind::Let { slot, .. } | ConjunctKind::Narrow { slot, .. } => ([Some(*slot), None], &[]),
            ConjunctKind::Test(_) => ([None, None], &[]),
        };
        let of_terms =
            terms.iter().filter_map(|(_, term)| if let Term::Slot(slot) = term { Some(*slot) } else { None });
        slots.into_iter().flatten().chain(of_terms)
    }
}
