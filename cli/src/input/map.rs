//! A grid in the format of the Moving AI benchmarks, as one record.

use super::Problem;
use super::reader::{NOT_UTF8, Outbox};
use super::schema::{self, Schema};
use opportune_engine::Datum;
use opportune_engine::trace::clipped;
use opportune_lang::diagnostic::counted;
use opportune_lang::ir::ClassId;
use std::cell::RefCell;
use std::io::BufRead;

const HEADER: &str = "a map starts with the lines `type octile`, `height N`, `width N` and `map`";

pub fn read(text: impl BufRead, id: ClassId, schema: &mut Schema, outbox: &RefCell<Outbox>) -> Result<(), Problem> {
    let mut lines = (1..).zip(text.lines()).map(|(line, written)| match written {
        Ok(written) => Ok((line, written.trim().to_string())),
        Err(error) if error.kind() == std::io::ErrorKind::InvalidData => Err((line, NOT_UTF8.to_string())),
        Err(error) => Err((line, error.to_string())),
    });
    let mut lines = lines.by_ref().filter(|line| !matches!(line, Ok((_, written)) if written.is_empty()));
    let (mut kind, mut height, mut width, mut last) = (None, None, None, 1);
    let (kind, height, width) = loop {
        let written;
        (last, written) = lines.next().ok_or_else(|| (last, format!("the file ends too soon; {HEADER}")))??;
        let (name, value) = written.split_once(char::is_whitespace).unwrap_or((&written, ""));
        let (name, value) = (name.to_lowercase(), value.trim());
        let size = || {
            let size = value.parse::<usize>().ok().filter(|size| *size > 0);
            size.ok_or_else(|| {
                (last, format!("`{name}` must be a whole number above 0, but it is `{}`", clipped(value, 40)))
            })
        };
        match (name.as_str(), &kind, height, width) {
            ("type", None, ..) => kind = Some(Datum::Text(value.into())),
            ("height", _, None, _) => height = Some(size()?),
            ("width", _, _, None) => width = Some(size()?),
            ("map", Some(kind), Some(height), Some(width)) if value.is_empty() => break (kind.clone(), height, width),
            _ => return Err((last, format!("`{}` is out of place; {HEADER}", clipped(&written, 40)))),
        }
    };
    let mut rows = Vec::new();
    for line in lines {
        let row;
        (last, row) = line?;
        let cells = row.chars().count();
        if rows.len() == height {
            return Err((last, format!("the map has more rows than its height of {height}")));
        } else if cells != width {
            return Err((last, format!("this row has {}, but the map's width is {width}", counted(cells, "cell"))));
        }
        rows.push(Datum::Text(row.into()));
    }
    if rows.len() < height {
        return Err((last, format!("the map ends after {}, but its height is {height}", counted(rows.len(), "row"))));
    }
    let (width, height) = (Datum::Int(width as i64), Datum::Int(height as i64));
    let fields = [("type", kind), ("width", width), ("height", height), ("rows", Datum::List(rows.into()))];
    let (class, outbox) = (&schema.knowledge.program[id], &mut *outbox.borrow_mut());
    outbox
        .batch
        .fields
        .extend(fields.into_iter().filter_map(|(name, datum)| Some((schema::member(class, name)?, datum))));
    schema.close(id, None, 1, outbox).map_err(|flaw| (1, flaw.message))
}
