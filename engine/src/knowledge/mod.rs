//! A program compiled for running. It never changes, so any number of agents can share one.

mod listeners;
mod routes;
mod source;
mod steps;

pub use listeners::{Channel, Listener, Listeners, Part, Reaction};
pub use routes::Route;
pub use source::{Body, Matched, Source, Trigger};
pub use steps::{Delegation, Guards, Step, StepId, StepKind, WaitFor};

use crate::blackboard::{HEADER, IndexShape, Place};
use crate::dependency::{Reads, Volatility};
use crate::executor::{Formula, Function, Operand, Statement};
use crate::heap::Heap;
use crate::native::Natives;
use crate::prefetch::Footprint;
use crate::society::{AgentId, Card, Repertoire, declared_cards};
use crate::value::{Object, Value};
use foldhash::HashMap;
use opportune_lang::ir::{self, ClassId, Constant, ExprKind, Node, Program, StatementKind};
use opportune_lang::{Sources, Span};
use std::sync::{Arc, Mutex, PoisonError};

pub struct Knowledge {
    pub program: Program,
    /// The program's text.
    pub files: Sources,
    pub(crate) classes: Vec<Class>,
    pub(crate) functions: Vec<Function>,
    /// The first native function that the host has not supplied.
    pub(crate) unbound_native: Option<usize>,
    /// By modifier, then by definition.
    pub(crate) modifiers: Vec<Vec<Formula>>,
    /// The knowledge sources. Each has the agenda's lane of its own number.
    pub(crate) sources: Vec<Source>,
    /// By lane; none if the program is small enough to stay in the cache.
    pub(crate) footprints: Vec<Footprint>,
    pub(crate) steps: Vec<Step>,
    pub(crate) starts: Vec<(Statement, u32)>,
    pub(crate) listeners: Listeners,
    /// The heap that every agent starts with.
    pub(crate) constants: Heap,
    pub(crate) reads: Reads,
    pub(crate) uses_rationale: bool,
    pub(crate) layout: Layout,
    pub(crate) repertoires: HashMap<Option<ClassId>, Arc<Repertoire>>,
    /// Of the declared agents.
    pub(crate) cards: HashMap<AgentId, Arc<Card>>,
    pub(crate) catalogue: std::sync::OnceLock<crate::society::Catalogue>,
    objects_by_name: HashMap<String, Vec<Object>>,
}

const CACHED_ACTIONS: usize = 200;

pub(crate) struct Class {
    /// By offset.
    pub defaults: Vec<Option<(Formula, Span)>>,
    pub key: Option<Arc<IndexShape>>,
    /// An event that some `wait for` can take, so it is kept for a while.
    pub awaited: bool,
}

/// What compiled code refers to by number.
pub(crate) struct Layout {
    /// The declared objects come first in every agent's store, so their places are constants.
    pub objects: Vec<Object>,
    /// By action: the number of its first knowledge source.
    pub first_source: Vec<u32>,
    /// A test's commands are compiled as they run, and may need further indexes.
    shapes: Mutex<Shapes>,
}

type Shapes = HashMap<(ClassId, Vec<Place>), Arc<IndexShape>>;

pub(crate) struct Compiler<'a> {
    pub program: &'a Program,
    pub layout: &'a Layout,
    pub files: &'a Sources,
    reads: &'a Reads,
    constants: Constants<'a>,
    /// Of what it has compiled since this was last cleared.
    pub footprint: Footprint,
}

enum Constants<'a> {
    Open(&'a mut Heap),
    /// Agents are already running with these.
    Closed(&'a Heap),
}

impl Compiler<'_> {
    pub fn constant(&mut self, constant: &Constant) -> Operand {
        Operand::Constant(match (constant, &mut self.constants) {
            (Constant::Literal(literal), _) => (*literal).into(),
            (Constant::Object(id), _) => self.layout.objects[id.index()].into(),
            (Constant::Text(text), Constants::Open(heap)) => heap.new_text(text),
            (Constant::Text(text), Constants::Closed(heap)) => match heap.find_text(text) {
                Some(value) => value,
                None => {
                    let text = text.clone();
                    return Operand::code(move |m| Ok(m.heap.new_text(&text)));
                }
            },
        })
    }

    fn constant_value(&mut self, constant: &Constant) -> Option<Value> {
        if let Operand::Constant(value) = self.constant(constant) { Some(value) } else { None }
    }

    /// `places` are in order of offset.
    pub fn index(&mut self, class: ClassId, places: Vec<Place>) -> Arc<IndexShape> {
        let mut shapes = self.layout.shapes.lock().unwrap_or_else(PoisonError::into_inner);
        let id = shapes.len();
        let new = |(class, places): &(ClassId, Vec<Place>)| {
            Arc::new(IndexShape { id, class: *class, places: places.clone() })
        };
        shapes.entry((class, places)).or_insert_with_key(new).clone()
    }

    fn class(&mut self, class: &ir::Class) -> Class {
        let mut defaults: Vec<Option<(Formula, Span)>> = Vec::new();
        for (member, default) in class.members.iter().filter_map(|member| Some((member, member.default.as_ref()?))) {
            defaults.resize_with(class.size as usize, || None);
            defaults[self.program[member.field].offset as usize] = Some((self.formula(default), default.code.span));
        }
        let key = class.key_owner.map(|owner| {
            let mut places: Vec<Place> = class.keys().map(|key| Place::of(self.program, key.field)).collect();
            places.sort();
            self.index(owner, places)
        });
        Class { defaults, key, awaited: false }
    }
}

impl Knowledge {
    pub fn new(program: Program, files: Sources, natives: &Natives) -> Arc<Self> {
        let (layout, (reads, uses_rationale)) = (Layout::new(&program), survey(&program));
        let (mut constants, mut listeners, mut steps) = (Heap::default(), Listeners::new(&program), Vec::new());
        let mut compiler = Compiler {
            footprint: Footprint::default(),
            program: &program,
            layout: &layout,
            files: &files,
            reads: &reads,
            constants: Constants::Open(&mut constants),
        };
        let mut classes: Vec<Class> = program.classes.iter().map(|class| compiler.class(class)).collect();
        let functions = program.functions.iter().map(|function| compiler.function(function, natives)).collect();
        let unbound_native = program.functions.iter().position(|own| own.native && natives.get(&own.name).is_none());
        let definitions =
            |modifier: &ir::Modifier| modifier.definitions.iter().map(|d| compiler.formula(&d.value)).collect();
        let modifiers = program.modifiers.iter().map(definitions).collect();
        let (mut sources, mut footprints) = (Vec::with_capacity(program.actions.len()), Vec::new());
        for action in program.action_ids() {
            for index in 0..program[action].sources.len() {
                sources.push(compiler.source(action, index, &mut listeners, &mut steps));
                footprints.extend((program.actions.len() > CACHED_ACTIONS).then(|| compiler.footprint.clone()));
            }
        }
        let starts = program.starts.iter().map(|start| (compiler.statement(&start.code), start.slots)).collect();
        constants.pin();
        listeners.inherit(&program);
        for step in &steps {
            if let StepKind::WaitFor(wait) = &step.kind {
                program[wait.class].descendants.iter().for_each(|class| classes[class.index()].awaited = true);
            }
        }

        let mut objects_by_name: HashMap<String, Vec<Object>> = HashMap::default();
        for (named, object) in program.objects.iter().zip(&layout.objects) {
            objects_by_name.entry(named.name.to_string()).or_default().push(*object);
        }
        Arc::new(Self {
            repertoires: Repertoire::all(&program),
            cards: declared_cards(&program),
            catalogue: Default::default(),
            program,
            files,
            classes,
            functions,
            unbound_native,
            modifiers,
            sources,
            footprints,
            steps,
            starts,
            listeners,
            constants,
            reads,
            uses_rationale,
            layout,
            objects_by_name,
        })
    }

    pub(crate) fn require_natives(&self) -> crate::error::Fallible<()> {
        let Some(function) = self.unbound_native.map(|index| &self.program.functions[index]) else { return Ok(()) };
        crate::error::fault(
            function.span,
            format!("`{}` is native, but the host supplies no function of that name", function.name),
        )
    }

    /// A compiler for code that comes after the program, such as a test's.
    pub(crate) fn compiler(&self) -> Compiler<'_> {
        Compiler {
            footprint: Footprint::default(),
            program: &self.program,
            layout: &self.layout,
            files: &self.files,
            reads: &self.reads,
            constants: Constants::Closed(&self.constants),
        }
    }

    pub(crate) fn named(&self, object: Object) -> Option<&ir::NamedObject> {
        self.layout.objects.binary_search(&object).ok().map(|index| &self.program.objects[index])
    }

    /// Private objects of different files can share a name.
    pub(crate) fn objects_named(&self, name: &str) -> &[Object] {
        self.objects_by_name.get(name).map_or(&[], Vec::as_slice)
    }

    /// The lanes of the terminal actions of an action's class.
    pub(crate) fn lanes_under(&self, action: ir::ActionId) -> impl Iterator<Item = u32> {
        self.program.terminals_under(action).flat_map(|terminal| {
            let first = self.layout.first_source[terminal.index()];
            first..first + self.program[terminal].sources.len() as u32
        })
    }
}

impl Layout {
    fn new(program: &Program) -> Self {
        fn starts(sizes: impl Iterator<Item = u32>) -> impl Iterator<Item = u32> {
            sizes.scan(0, |next, size| Some(std::mem::replace(next, *next + size)))
        }
        Self {
            objects: starts(program.objects.iter().map(|object| HEADER + program[object.class].size))
                .map(Object)
                .collect(),
            first_source: starts(program.actions.iter().map(|action| action.sources.len() as u32)).collect(),
            shapes: Mutex::default(),
        }
    }
}

/// What the program itself changes, and whether it reads `rationale`.
fn survey(program: &Program) -> (Reads, bool) {
    let mut fields = vec![Volatility::Unread; program.fields.len()];
    let mut changing = vec![false; program.classes.len()];
    changing[ClassId::DECISION.index()] = true;
    let mut uses_rationale = false;
    let mut visit = |node: Node| match node {
        Node::Statement(ir::Statement { kind: StatementKind::SetField { field, .. }, .. }) => {
            fields[field.index()] = Volatility::Volatile
        }
        Node::Statement(ir::Statement { kind: StatementKind::Remove(_, class), .. })
        | Node::Step(ir::Step { kind: ir::StepKind::WaitFor { class, .. }, .. }) => changing[class.index()] = true,
        Node::Expr(ir::Expr { kind: ExprKind::Add(add), .. }) => changing[add.class.index()] = true,
        Node::Expr(ir::Expr { kind: ExprKind::Builtin(ir::Builtin::Rationale, _), .. }) => uses_rationale = true,
        _ => {}
    };
    program.walk(&mut visit);
    let mut classes = vec![Volatility::Unread; program.classes.len()];
    for class in program.classes.iter().filter(|class| class.lineage.iter().any(|ancestor| changing[ancestor.index()]))
    {
        class.lineage.iter().for_each(|ancestor| classes[ancestor.index()] = Volatility::Volatile);
    }
    (Reads { tracking: false, topics: Vec::new(), fields, classes }, uses_rationale)
}
