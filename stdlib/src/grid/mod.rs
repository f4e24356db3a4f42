//! The native functions of `std/grid-maps`.

mod paths;
mod terrain;
mod timed;

use opportune_engine::Natives;
use terrain::{Cell, Terrain};

pub fn bind(natives: &mut Natives) {
    natives
        .bind("map-flaw", |arguments| Ok(arguments.read::<(terrain::Written,)>()?.0.flaw()))
        .bind("character-at", |arguments| {
            let (row, x): (&str, usize) = arguments.read()?;
            Ok(row.chars().nth(x))
        })
        .bind("row-with", |arguments| {
            let (row, x, mark): (&str, usize, &str) = arguments.read()?;
            let mark: char = mark.parse().map_err(|_| format!("a mark is one character, but this is {mark:?}"))?;
            Ok(row.chars().enumerate().map(|(at, old)| if at == x { mark } else { old }).collect::<String>())
        })
        .bind("has-character", |arguments| {
            let (text, character): (&str, &str) = arguments.read()?;
            Ok(text.contains(character))
        })
        .bind("blank-row", |arguments| match arguments.read::<(i64, i64)>()? {
            (width @ 1.., height @ 1..) if width.saturating_mul(height) <= terrain::MOST_SQUARES => {
                Ok(".".repeat(width as usize))
            }
            (width, height) => {
                Err(format!("a map has 1 to {} squares, not {width} by {height}", terrain::MOST_SQUARES))
            }
        })
        .bind("grid-error", |arguments| Err::<(), _>(arguments.read::<(String,)>()?.0))
        .bind("marked", |arguments| {
            let (map, marks): (terrain::Written, &str) = arguments.read()?;
            Ok(map.marked(marks))
        })
        .bind("path-to-nearest", |arguments| {
            let (map, from, goals, blocked): (_, Cell, Vec<Cell>, Vec<Cell>) = arguments.read()?;
            paths::to_nearest(&Terrain::new(map, blocked)?, from, &goals)
        })
        .bind("walking-distances", |arguments| {
            let (map, from, goals, blocked): (_, Cell, Vec<Cell>, Vec<Cell>) = arguments.read()?;
            paths::distances(&Terrain::new(map, blocked)?, from, &goals)
        })
        .bind("timed-path", |arguments| {
            let (map, from, to, start, traffic): (_, Cell, Cell, i64, timed::Traffic) = arguments.read()?;
            timed::path(&Terrain::new(map, Vec::new())?, from, to, start, &traffic)
        });
}
