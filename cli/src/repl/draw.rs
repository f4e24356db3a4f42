//! The `draw` command: a grid world as text.

use super::Repl;
use crate::Stop;
use crate::console::{FAINT, plain};
use crate::scene::{Cell, GridClasses, Terrain, Thing};
use anstyle::{AnsiColor, Style};
use opportune_engine::trace::clipped;
use std::collections::HashMap;
use std::fmt::Write;
use std::ops::Range;

/// In squares. Each takes two columns, or one on a map that would not fit so.
const WIDEST: usize = 180;
const HIGHEST: usize = 100;
const THINGS_LISTED: usize = 30;
const NAMES: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";

impl Repl<'_> {
    /// `name` is that of a world, or of an inhabitant to put in the middle. With none, the first world is drawn.
    pub(super) fn draw(&mut self, name: &str) -> Result<(), Stop> {
        let knowledge = self.knowledge().clone();
        let classes = GridClasses::of(&knowledge).ok_or_else(|| {
            Stop::Problem("`draw` shows a grid world, and the program does not `use std/grid`".into())
        })?;
        let agent = &mut self.timeline.session.agent;
        let is_world = |class| knowledge.program[classes.world].descendants.contains(&class);
        for card in agent.agents().into_iter().filter(|card| is_world(card.class)) {
            let scene = agent.ask(Some(card.id), |world| {
                let map = world.states(classes.world).find_map(|state| Terrain::of(&state))?;
                let things = world.states(classes.thing).filter_map(|state| classes.thing(&knowledge, &state));
                Some((map, things.collect::<Vec<_>>()))
            });
            let Some((map, things)) = scene.flatten() else { continue };
            let named = things.iter().find(|thing| thing.body.as_ref().is_some_and(|body| body.who == name));
            if name.is_empty() || name == &*card.name || named.is_some() {
                return self.say(&picture(&map, &things, named.map_or(Cell { x: 0, y: 0 }, |thing| thing.at)));
            }
        }
        Err(Stop::Problem(match name {
            "" => "there is no grid world now".into(),
            _ => format!("`{}` is no grid world, and has no body in one now", plain(name)),
        }))
    }
}

fn window(size: usize, most: usize, middle: i64) -> Range<i64> {
    let first = (middle - most as i64 / 2).clamp(0, size.saturating_sub(most) as i64);
    first..first + size.min(most) as i64
}

fn style(colour: &str) -> Style {
    let colour = match colour {
        "red" => AnsiColor::Red,
        "green" => AnsiColor::Green,
        "yellow" | "orange" | "gold" => AnsiColor::Yellow,
        "blue" => AnsiColor::Blue,
        "magenta" | "purple" => AnsiColor::Magenta,
        "cyan" | "teal" => AnsiColor::Cyan,
        _ => return Style::new().bold(),
    };
    colour.on_default().bold()
}

/// Control characters would break the rows, or steer the terminal.
fn visible(character: char) -> char {
    if character.is_control() { '?' } else { character }
}

fn picture(map: &Terrain, things: &[Thing], middle: Cell) -> String {
    let (width, height) = (map.rows.first().map_or(0, |row| row.chars().count()), map.rows.len());
    let (xs, ys) = (window(width, WIDEST, middle.x), window(height, HIGHEST, middle.y));
    let columns = if width <= WIDEST / 3 { 2 } else { 1 };
    let mut shown: Vec<&Thing> = things.iter().filter(|it| xs.contains(&it.at.x) && ys.contains(&it.at.y)).collect();
    // Of those on one square, the first is drawn.
    shown.sort_by_key(|thing| (thing.body.is_none(), thing.solid));
    let signs = shown.iter().enumerate().map(|(index, thing)| match &thing.body {
        Some(body) => [NAMES.chars().nth(index).unwrap_or('*'), ['↑', '→', '↓', '←'][body.quarters()]],
        None if thing.solid => ['■', ' '],
        None => ['□', ' '],
    });
    let (mut squares, mut legend, mut text) = (HashMap::new(), Vec::new(), String::new());
    for (thing, sign) in shown.iter().zip(signs) {
        let style = style(&thing.colour);
        let styled = |columns| format!("{style}{}{style:#}", String::from_iter(&sign[..columns]));
        squares.entry(thing.at).or_insert_with(|| styled(columns));
        if legend.len() < THINGS_LISTED {
            legend.push(format!("{} {}\n", styled(2), description(thing)));
        }
    }
    for y in ys.clone() {
        for (x, mark) in xs.clone().zip(map.rows[y as usize].chars().skip(xs.start as usize)) {
            let _ = match squares.get(&Cell { x, y }) {
                Some(sign) => write!(text, "{sign}"),
                None if "@OTW#".contains(mark) && map.walls.contains(mark) => write!(text, "{}", "█".repeat(columns)),
                None if mark == '.' && !map.walls.contains(mark) => write!(text, "{FAINT}{:columns$}{FAINT:#}", '·'),
                None => write!(text, "{:columns$}", visible(mark)),
            };
        }
        text.push('\n');
    }
    text.extend(legend);
    if shown.len() > THINGS_LISTED {
        text += &format!("and {} more\n", shown.len() - THINGS_LISTED);
    }
    if width > WIDEST || height > HIGHEST {
        let part = format!("x {} to {} and y {} to {}", xs.start, xs.end - 1, ys.start, ys.end - 1);
        text += &format!("this is {part} of {width} by {height} squares; `draw AGENT` shows the part around one\n");
    }
    text
}

fn description(Thing { at, kind, label, colour, holder, body, .. }: &Thing) -> String {
    let name = match body {
        Some(body) => body.who.clone(),
        None => [colour, kind, label]
            .map(String::as_str)
            .into_iter()
            .filter(|word| !word.is_empty())
            .collect::<Vec<_>>()
            .join(" "),
    };
    let held = holder.as_ref().map(|holder| format!(", held by {holder}")).unwrap_or_default();
    format!("{} at {}, {}{held}", clipped(&name, 60).chars().map(visible).collect::<String>(), at.x, at.y)
}
