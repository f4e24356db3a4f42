//! What the pictures know of `std/grid`: a world's map, and the fields of its things.

use opportune_engine::Knowledge;
use opportune_engine::trace::State;
use opportune_lang::ir::ClassId;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy)]
pub struct GridClasses {
    pub world: ClassId,
    pub thing: ClassId,
    pub body: ClassId,
}

impl GridClasses {
    /// `None` if the program does not use `std/grid`.
    pub fn of(Knowledge { program, files, .. }: &Knowledge) -> Option<Self> {
        let named = |name: &str| {
            program.class_ids().find(|class| {
                program[*class].name == name
                    && program[*class].span.is_some_and(|span| files.file(span.file).name == "std/grid")
            })
        };
        Some(Self { world: named("grid-world")?, thing: named("thing")?, body: named("body")? })
    }

    /// `None` if it is removed. An heir's own `who` or `facing` does not make its thing a body.
    pub fn thing(&self, knowledge: &Knowledge, state: &State) -> Option<Thing> {
        let is_body = knowledge.program[state.class].lineage.contains(&self.body);
        Some(Thing { body: is_body.then(|| fields(state)).flatten(), ..fields(state)? })
    }
}

#[derive(Default, Deserialize, Serialize)]
pub struct Terrain {
    pub rows: Vec<String>,
    pub walls: String,
}

impl Terrain {
    pub fn of(world: &State) -> Option<Self> {
        #[derive(Deserialize)]
        struct World {
            map: Terrain,
        }
        fields::<World>(world).map(|world| world.map)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Deserialize)]
pub struct Cell {
    pub x: i64,
    pub y: i64,
}

#[derive(Deserialize)]
pub struct Thing {
    pub at: Cell,
    pub kind: String,
    pub label: String,
    pub colour: String,
    pub solid: bool,
    /// The agent's name.
    pub holder: Option<String>,
    #[serde(skip)]
    pub body: Option<Body>,
}

#[derive(Deserialize)]
pub struct Body {
    pub who: String,
    facing: serde_json::Value,
}

impl Body {
    /// Quarter turns from north, clockwise.
    pub fn quarters(&self) -> usize {
        ["north", "east", "south", "west"].iter().position(|name| self.facing == *name).unwrap_or(0)
    }
}

fn fields<T: DeserializeOwned>(state: &State) -> Option<T> {
    serde_json::from_str(state.json.as_ref()?).ok()
}
