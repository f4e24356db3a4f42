//! What the wire needs to know of a program. It is worked out only for a society that is spread.

use crate::knowledge::Knowledge;
use foldhash::HashMap;
use opportune_lang::ir::{
    ClassId, Delegation, Expr, ExprKind, Head, ModifierUse, Node, ObjectId, Program, Step, StepKind, Type,
};

pub struct Catalogue {
    /// The declared agents.
    pub homes: Vec<ObjectId>,
    pub(super) classes: Names,
    pub(super) objects: Names,
    /// By class: whether an agent of it may be added.
    pub(crate) is_added: Vec<bool>,
    /// By the place of its `do ... by` among the sources of `delegated`.
    pub(super) contracts: HashMap<usize, Contract>,
    pub(super) first_lane: u32,
}

/// Names that tell things apart: of two with one name, the later has its index behind it.
pub(super) struct Names {
    by_index: Vec<String>,
    indexes: HashMap<String, u32>,
}

/// The types of a `do ... by`.
pub(super) struct Contract {
    pub server: ClassId,
    pub values: Vec<Type>,
    pub result: Option<Type>,
}

impl Names {
    fn new<'a>(names: impl Iterator<Item = &'a str>) -> Self {
        let (mut by_index, mut indexes) = (Vec::new(), HashMap::<String, u32>::default());
        for (index, name) in (0..).zip(names) {
            let name = if indexes.contains_key(name) { format!("{name}:{index}") } else { name.into() };
            indexes.insert(name.clone(), index);
            by_index.push(name);
        }
        Self { by_index, indexes }
    }

    pub fn of(&self, index: usize) -> String {
        self.by_index[index].clone()
    }

    pub fn find(&self, name: &str) -> Option<u32> {
        self.indexes.get(name).copied()
    }
}

impl Contract {
    fn new(program: &Program, delegation: &Delegation) -> Self {
        let (action, mut values) = (&program[delegation.sentence.action], Vec::new());
        let arguments = |modifiers: &[ModifierUse]| -> Vec<Type> {
            let parameters = modifiers.iter().flat_map(|used| &program[used.modifier].parameters);
            parameters.map(|parameter| parameter.ty.clone()).collect()
        };
        values.extend(arguments(&delegation.sentence.modifiers));
        for phrase in &delegation.sentence.phrases {
            values.extend(arguments(&phrase.modifiers));
            if let Head::Value(_) = phrase.head {
                // An object need only be of a class that overlaps the parameter's. The match tests the rest.
                values.push(match &action.parameters[phrase.parameter].ty {
                    Type::Object(_) => Type::AnyObject,
                    ty if ty.unwrapped().class().is_some() => Type::AnyObject.optional(),
                    ty => ty.clone(),
                });
            }
        }
        values.extend(delegation.reconsider.as_ref().map(|_| Type::Number));
        Self { server: delegation.server, values, result: delegation.result.map(|_| action.result.clone()) }
    }
}

impl Catalogue {
    fn new(k: &Knowledge) -> Self {
        let program = &k.program;
        let (mut is_added, mut contracts) = (vec![false; program.classes.len()], HashMap::default());
        let mut visit = |node: Node| match node {
            Node::Expr(Expr { kind: ExprKind::Add(add), .. }) if program[add.class].is_agent => {
                program[add.class].lineage.iter().for_each(|class| is_added[class.index()] = true)
            }
            Node::Step(Step { kind: StepKind::Delegate(delegation), .. }) => {
                contracts.insert(delegation.service, Contract::new(program, delegation));
            }
            _ => {}
        };
        program.walk(&mut visit);
        program.starts.iter().for_each(|start| Node::Statement(&start.code).walk(&mut visit));
        let mut homes: Vec<ObjectId> = k.cards.keys().map(|id| id.ancestor()).collect();
        homes.sort();
        Self {
            homes,
            classes: Names::new(program.classes.iter().map(|class| class.name.as_str())),
            objects: Names::new(program.objects.iter().map(|object| object.name.as_str())),
            is_added,
            contracts,
            first_lane: program.society.as_ref().map_or(0, |society| k.layout.first_source[society.delegated.index()]),
        }
    }

    /// What other processes call a declared object.
    pub fn name(&self, object: ObjectId) -> String {
        self.objects.of(object.index())
    }
}

impl Knowledge {
    pub fn catalogue(&self) -> &Catalogue {
        self.catalogue.get_or_init(|| Catalogue::new(self))
    }
}
