//! A map, read where it lies in the agent's heap. A search touches only the squares that it visits.

use foldhash::HashSet;
use serde::{Deserialize, Serialize};

pub const MOST_SQUARES: i64 = 1 << 24;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Cell {
    pub x: i64,
    pub y: i64,
}

impl Cell {
    pub fn distance(self, other: Self) -> i64 {
        (self.x - other.x).abs() + (self.y - other.y).abs()
    }
}

impl std::fmt::Display for Cell {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "cell(x: {}, y: {})", self.x, self.y)
    }
}

/// A `terrain` record.
#[derive(Deserialize)]
pub struct Written<'a> {
    #[serde(borrow)]
    pub rows: Vec<&'a str>,
    pub walls: &'a str,
}

impl Written<'_> {
    fn width(&self) -> usize {
        self.rows.first().map_or(0, |row| row.chars().count())
    }

    pub fn flaw(&self) -> Option<String> {
        let (width, height) = (self.width(), self.rows.len());
        if width == 0 {
            return Some("the map has no squares".into());
        } else if width * height > MOST_SQUARES as usize {
            return Some(format!("a map has at most {MOST_SQUARES} squares, but this is {width} by {height}"));
        }
        let (y, length) = self.rows.iter().map(|row| row.chars().count()).enumerate().find(|row| row.1 != width)?;
        Some(format!("row {y} of the map is {length} wide, but row 0 is {width} wide"))
    }

    pub fn marked(&self, marks: &str) -> Vec<Cell> {
        let squares = (0..).zip(&self.rows).flat_map(|(y, row)| (0..).zip(row.chars()).map(move |(x, it)| (x, y, it)));
        squares.filter(|(.., mark)| marks.contains(*mark)).map(|(x, y, _)| Cell { x, y }).collect()
    }
}

pub struct Terrain<'a> {
    map: Written<'a>,
    width: usize,
    blocked: HashSet<Cell>,
}

impl<'a> Terrain<'a> {
    pub fn new(map: Written<'a>, blocked: Vec<Cell>) -> Result<Self, String> {
        let width = map.width();
        // Rows of as many bytes as the map is wide need no counting.
        if (width == 0 || map.rows.iter().any(|row| row.len() != width))
            && let Some(flaw) = map.flaw()
        {
            return Err(flaw);
        }
        Ok(Self { map, width, blocked: blocked.into_iter().collect() })
    }

    fn mark(&self, cell: Cell) -> Option<char> {
        let (row, x) = (self.map.rows.get(usize::try_from(cell.y).ok()?)?, usize::try_from(cell.x).ok()?);
        if row.len() == self.width { row.as_bytes().get(x).map(|byte| char::from(*byte)) } else { row.chars().nth(x) }
    }

    pub fn require(&self, cell: Cell) -> Result<(), String> {
        let off = || format!("{cell} is off the map, which is {} wide and {} high", self.width, self.map.rows.len());
        self.mark(cell).map(drop).ok_or_else(off)
    }

    pub fn is_open(&self, cell: Cell) -> bool {
        self.mark(cell).is_some_and(|mark| self.map.walls.chars().all(|wall| wall != mark))
            && !self.blocked.contains(&cell)
    }

    /// The open squares to the north, east, south and west of one that is on the map.
    pub fn neighbours(&self, Cell { x, y }: Cell) -> impl Iterator<Item = Cell> + use<'_, 'a> {
        [(x, y - 1), (x + 1, y), (x, y + 1), (x - 1, y)]
            .map(|(x, y)| Cell { x, y })
            .into_iter()
            .filter(|cell| self.is_open(*cell))
    }
}
