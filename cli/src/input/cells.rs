//! Reads the cells of a table by the types of their fields.

use super::Flaw;
use super::conventions::{Conventions, Mark};
use opportune_engine::Datum;
use opportune_engine::trace::clipped;
use opportune_lang::ir::{Literal, Member, Program, Type};
use opportune_lang::syntax::literal;
use std::rc::Rc;

/// Besides the point and the comma, these part thousands.
const GAPS: [char; 5] = [' ', '\u{a0}', '\u{202f}', '\'', '’'];

pub struct Cells<'a> {
    pub program: &'a Program,
    /// The header has a space after its separators, so the cells do too.
    pub padded: bool,
    pub separator: u8,
    pub conventions: Rc<Conventions>,
}

impl Cells<'_> {
    /// `None` leaves the field to its default.
    pub fn field(&self, cell: &str, member: &Member) -> Result<Option<Datum>, Flaw> {
        let cell = if self.padded || *member.ty.unwrapped() != Type::Text { cell.trim() } else { cell };
        match &member.ty {
            ty if !cell.is_empty() || *ty == Type::Text => self.datum(cell, ty.unwrapped()).map(Some),
            Type::Optional(_) => Ok(Some(Datum::Null)),
            _ => Ok(None),
        }
    }

    pub fn datum(&self, cell: &str, ty: &Type) -> Result<Datum, Flaw> {
        let datum = match ty {
            Type::Int | Type::Number => self.number(cell, ty)?,
            Type::Time => match literal::number(cell) {
                Ok(Literal::Time(time)) => Some(Datum::Time(time)),
                _ => self.number(cell, ty)?,
            },
            Type::Bool => match cell.to_lowercase().as_str() {
                "true" | "yes" | "1" => Some(Datum::Bool(true)),
                "false" | "no" | "0" => Some(Datum::Bool(false)),
                _ => None,
            },
            Type::List(_) | Type::Record(_) => serde_json::from_str(cell).ok(),
            // A name starts with a letter; anything else is a key, of whatever type the class's key has.
            Type::Object(class) => {
                let key = self.program[*class].descendants.iter().find_map(|class| self.program[*class].keys().next());
                let ty = key
                    .map(|key| key.ty.unwrapped())
                    .map_or(&Type::Text, |ty| if ty.class().is_some() { &Type::Number } else { ty });
                self.datum(cell, ty).ok().or(Some(Datum::Text(cell.into())))
            }
            _ => Some(Datum::Text(cell.into())),
        };
        datum.ok_or_else(|| {
            format!("this must be {}, but it is `{}`", self.program.described(ty), clipped(cell, 60)).into()
        })
    }

    fn number(&self, cell: &str, ty: &Type) -> Result<Option<Datum>, Flaw> {
        if let Ok(int) = cell.parse() {
            return Ok(Some(Datum::Int(int)));
        }
        let (with_point, with_comma) = (number(cell, '.', ','), number(cell, ',', '.'));
        let shown = &self.conventions.shown;
        let mark = match (self.conventions.given.decimal_mark, &with_point, &with_comma) {
            (Some(mark), ..) => mark,
            (_, Some(_), None) => {
                shown.point.set(true);
                Mark::Point
            }
            (_, None, Some(_)) => {
                shown.comma.set(true);
                Mark::Comma
            }
            _ if with_point == with_comma => Mark::Point,
            _ => self.settle(cell, ty)?,
        };
        Ok(if mark == Mark::Point { with_point } else { with_comma })
    }

    /// The decimal mark for a number like `1,234`.
    fn settle(&self, cell: &str, ty: &Type) -> Result<Mark, Flaw> {
        // Spreadsheets that write decimal commas part their cells with semicolons.
        let (usual, sign) = if self.separator == b';' { (Mark::Comma, ',') } else { (Mark::Point, '.') };
        let is_usual = cell.contains(sign) && *ty != Type::Int;
        match self.conventions.marks(!(is_usual && self.separator == b',')) {
            // Another column's habit is too little to make a number a thousand times as large as it looks.
            (true, false) if !is_usual || usual == Mark::Point => Ok(Mark::Point),
            (false, true) if !is_usual || usual == Mark::Comma => Ok(Mark::Comma),
            (false, false) if is_usual => Ok(usual),
            _ => Err(Flaw::ambiguous(format!(
                "in `{cell}`, `{}` could part thousands or decimals; say which with --decimal-mark point or comma",
                if cell.contains(',') { ',' } else { '.' }
            ))),
        }
    }
}

/// The number, if `decimal` stands before its decimals, and `group` or a gap between any thousands.
fn number(cell: &str, decimal: char, group: char) -> Option<Datum> {
    let finite = |text: &str| text.parse::<f64>().ok().filter(|number| number.is_finite()).map(Datum::Number);
    if decimal == '.'
        && let Some(plain) = finite(cell)
    {
        return Some(plain);
    }
    let (whole, fraction) = cell.split_once(decimal).map_or((cell, None), |(whole, rest)| (whole, Some(rest)));
    let mut groups = whole.trim_start_matches(['-', '+', '−']).split(|c| c == group || GAPS.contains(&c));
    let head = groups.next()?;
    let may_group = (1..=3).contains(&head.len()) && !head.starts_with('0');
    if !groups.all(|digits| may_group && digits.len() == 3 && digits.bytes().all(|digit| digit.is_ascii_digit())) {
        return None;
    }
    let whole = whole.replace(|c| c == group || GAPS.contains(&c), "").replace('−', "-");
    match fraction {
        Some(fraction) => finite(&format!("{whole}.{fraction}")),
        None => whole.parse().ok().map(Datum::Int).or_else(|| finite(&whole)),
    }
}
