//! Shortest paths among what stands still.

use super::terrain::{Cell, Terrain};
use foldhash::{HashMap, HashSet};
use pathfinding::prelude::{astar, dijkstra_reach};

/// Those that can be stood on. A walker can always stay where it is.
fn open_goals(terrain: &Terrain, from: Cell, goals: &[Cell]) -> Result<HashSet<Cell>, String> {
    goals.iter().chain([&from]).try_for_each(|cell| terrain.require(*cell))?;
    Ok(goals.iter().copied().filter(|goal| *goal == from || terrain.is_open(*goal)).collect())
}

pub fn to_nearest(terrain: &Terrain, from: Cell, goals: &[Cell]) -> Result<Option<Vec<Cell>>, String> {
    let goals = open_goals(terrain, from, goals)?;
    let bounds = |axis: fn(&Cell) -> i64| goals.iter().map(axis).min().zip(goals.iter().map(axis).max());
    let Some(((west, east), (north, south))) = bounds(|cell| cell.x).zip(bounds(|cell| cell.y)) else {
        return Ok(None);
    };
    // The distance to the box around the goals costs the same however many they are.
    let estimate = |cell: &Cell| cell.distance(Cell { x: cell.x.clamp(west, east), y: cell.y.clamp(north, south) });
    let steps = |cell: &Cell| terrain.neighbours(*cell).map(|next| (next, 1));
    Ok(astar(&from, steps, estimate, |cell| goals.contains(cell)).map(|(path, _)| path))
}

pub fn distances(terrain: &Terrain, from: Cell, goals: &[Cell]) -> Result<Vec<Option<i64>>, String> {
    let open = open_goals(terrain, from, goals)?;
    let found: HashMap<Cell, i64> = dijkstra_reach(&from, |cell| terrain.neighbours(*cell).map(|next| (next, 1)))
        .filter(|reached| open.contains(&reached.node))
        .take(open.len())
        .map(|reached| (reached.node, reached.total_cost))
        .collect();
    Ok(goals.iter().map(|goal| found.get(goal).copied()).collect())
}
