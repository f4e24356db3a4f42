//! The programs that the oracle can write and read.
//!
//! Nothing here comes from the real parser, so that a misreading there cannot cancel out.
//! Every number is an `f64` and every duration a number of seconds: generated values are small
//! enough for both to be exact.

pub type Name = &'static str;

/// A variable. Apart from parameters, no two in a program share a number.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Var {
    Param(Name),
    Local(u32),
}

/// A program together with everything that its command line gives it.
#[derive(Clone, Default)]
pub struct Program {
    pub ties_newest: bool,
    pub integrate_max: bool,
    pub objects: Vec<(Name, Instance)>,
    pub functions: Vec<Function>,
    pub modifiers: Vec<Modifier>,
    pub actions: Vec<Action>,
    pub starts: Vec<Sentence>,
    pub facts: Vec<Record>,
    pub input: Vec<Record>,
    pub until: Option<f64>,
    pub max_cycles: usize,
}

impl Program {
    /// The action and its ancestors, each once, in the order in which their clauses count.
    pub fn lineage(&self, name: Name) -> Vec<&Action> {
        let mut lineage: Vec<&Action> = Vec::new();
        if let Some(action) = self.actions.iter().find(|action| action.name == name) {
            for ancestor in action.parents.iter().flat_map(|parent| self.lineage(parent)) {
                if lineage.iter().all(|known| known.name != ancestor.name) {
                    lineage.push(ancestor);
                }
            }
            lineage.push(action);
        }
        lineage
    }

    pub fn is_under(&self, action: Name, class: Name) -> bool {
        self.lineage(action).iter().any(|a| a.name == class)
    }
}

/// An object or event as it is written: `item(id: 1)`.
#[derive(Clone)]
pub struct Instance {
    pub class: Name,
    pub fields: Vec<(Name, Expr)>,
}

#[derive(Clone)]
pub struct Record {
    pub at: Option<f64>,
    pub instance: Instance,
}

#[derive(Clone)]
pub struct Function {
    pub name: Name,
    pub param: (Var, Name),
    pub result: Name,
    pub body: Expr,
}

#[derive(Clone)]
pub struct Modifier {
    pub name: Name,
    /// An `int`.
    pub argument: Option<Var>,
    pub subject: Var,
    pub class: Name,
    pub body: Expr,
}

#[derive(Clone)]
pub enum Expr {
    None,
    Bool(bool),
    Num(f64),
    Text(Name),
    Var(Var),
    Named(Name),
    Now,
    Waited,
    Field(Box<Expr>, Name),
    Binary(Box<Expr>, Op, Box<Expr>),
    If(Box<Expr>, Box<Expr>, Box<Expr>),
    Call(Name, Box<Expr>),
    List(Vec<Expr>),
    Range(Box<Expr>),
    Is(Box<Expr>, Name),
    Pattern(Pattern),
    Let(Var, Box<Expr>),
    In(Box<Expr>, Box<Expr>),
    And(Vec<Expr>),
    Or(Box<Expr>, Box<Expr>),
    Not(Box<Expr>),
    Exists(Box<Expr>),
    Count(Box<Expr>),
    /// `fold(value for condition)`.
    Aggregate(Fold, Box<Expr>, Box<Expr>),
    /// `best(value for condition by score)`.
    Best(Box<Expr>, Box<Expr>, Box<Expr>),
}

impl Expr {
    pub fn field(self, name: Name) -> Expr {
        Expr::Field(self.into(), name)
    }

    pub fn op(self, op: Op, right: Expr) -> Expr {
        Expr::Binary(self.into(), op, right.into())
    }

    pub fn children(&self) -> Vec<&Expr> {
        use Expr::*;
        match self {
            None | Bool(_) | Num(_) | Text(_) | Var(_) | Named(_) | Now | Waited => vec![],
            Field(a, _) | Call(_, a) | Range(a) | Is(a, _) | Let(_, a) => vec![a],
            Not(a) | Exists(a) | Count(a) => vec![a],
            Binary(a, _, b) | In(a, b) | Or(a, b) | Aggregate(_, a, b) => vec![a, b],
            If(a, b, c) | Best(a, b, c) => vec![a, b, c],
            List(all) | And(all) => all.iter().collect(),
            Pattern(pattern) => pattern.fields.iter().map(|(_, value)| value).collect(),
        }
    }

    /// Visits this expression and everything inside it.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Expr)) {
        visit(self);
        for child in self.children() {
            child.walk(visit);
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Op {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
    OrElse,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Fold {
    Sum,
    Min,
    Max,
    Mean,
    List,
}

#[derive(Clone)]
pub struct Pattern {
    pub subject: Option<Var>,
    pub class: Name,
    pub fields: Vec<(Name, Expr)>,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Param {
    /// The template's word before the parameter. Parameters with one word correspond.
    pub word: Name,
    pub name: Name,
    pub class: Name,
}

#[derive(Clone, Default)]
pub struct Action {
    pub name: Name,
    pub params: Vec<Param>,
    pub parents: Vec<Name>,
    /// The one property, for action modifiers to read.
    pub effort: f64,
    pub on: Vec<Trigger>,
    /// Joined by `and`.
    pub when: Vec<Expr>,
    pub needs: Option<Expr>,
    pub after: Option<Expr>,
    pub expires: Option<Expr>,
    pub takes: Option<Expr>,
    pub priority: Option<Expr>,
    pub once: bool,
    pub immediate: bool,
    pub body: Body,
}

#[derive(Clone)]
pub enum Trigger {
    On(Occasion, Pattern),
    Every(f64),
    Request,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Occasion {
    Event,
    Added,
    Changed,
    Removed,
}

#[derive(Clone, Default)]
pub enum Body {
    #[default]
    Class,
    Effect(Vec<Stmt>),
    Plan(Box<Plan>),
}

#[derive(Clone, Default)]
pub struct Plan {
    pub steps: Vec<Step>,
    /// Without `needs`, which is the action's.
    pub guards: Guards,
    pub finally: Vec<Stmt>,
}

#[derive(Clone)]
pub enum Stmt {
    Print(Name, Vec<Expr>),
    Add { instance: Instance, lasting: Option<Expr>, until: Option<Expr> },
    Set(Expr, Name, Expr),
    Remove(Expr),
    Emit(Instance, Option<Expr>),
    If(Expr, Vec<Stmt>, Vec<Stmt>),
    For(Expr, Vec<Stmt>),
    Start(Sentence),
    Stop(Expr),
    Fail(Name),
    Halt,
}

#[derive(Clone)]
pub struct Sentence {
    pub action: Phrase,
    /// `None` is `anything`.
    pub params: Vec<(Param, Option<Phrase>)>,
}

#[derive(Clone)]
pub struct Phrase {
    pub modifiers: Vec<(Name, Option<Expr>)>,
    pub head: Head,
}

#[derive(Clone)]
pub enum Head {
    Class(Name),
    Value(Expr),
}

#[derive(Clone)]
pub struct Step {
    pub kind: StepKind,
    pub guards: Guards,
}

#[derive(Clone)]
pub enum StepKind {
    /// Never `if` or `for`, which are steps of their own in a plan.
    Statement(Stmt),
    Return,
    Focus {
        sentence: Sentence,
        only: bool,
        times: Option<usize>,
        until_done: bool,
    },
    Do(Sentence, Option<f64>),
    Wait(Expr),
    WaitUntil(Expr),
    WaitFor(Pattern),
    Block(Vec<Step>),
    Parallel(Join, Vec<Step>),
    ParallelFor(Join, Expr, Vec<Step>),
    Try(Vec<Step>, Var, Vec<Step>),
    If(Expr, Vec<Step>, Vec<Step>),
    While(Expr, Vec<Step>),
    For(Expr, Vec<Step>),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Join {
    All,
    Any,
    Race,
}

/// What may follow a step.
#[derive(Clone, Default)]
pub struct Guards {
    pub weight: Option<Expr>,
    pub until: Option<Expr>,
    pub lasting: Option<Expr>,
    pub fail_when: Option<Expr>,
    pub needs: Option<Expr>,
    pub within: Option<Expr>,
}
