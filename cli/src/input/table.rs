//! CSV: a header that names fields, then one record a row.

use super::schema::{self, Schema};
use super::{Outbox, Problem};
use opportune_engine::Datum;
use opportune_lang::diagnostic::{counted, listed};
use opportune_lang::ir::{Class, ClassId, Literal, Member, Program, Role, Type};
use opportune_lang::syntax::literal;
use std::cell::RefCell;
use std::io::BufRead;

/// How many lines of titles may stand above the header.
const MOST_TITLES: usize = 20;
const NOT_UTF8: &str = "this line is not UTF-8; save the file in that encoding";

struct Header {
    line: u64,
    separator: u8,
    crlf: bool,
    names: Vec<String>,
    /// For each column, its member.
    members: Vec<Option<u32>>,
}

impl Header {
    fn new(text: &str, line: u64, separator: u8, class: &Class) -> Self {
        let mut reader = csv::ReaderBuilder::new().delimiter(separator).has_headers(false).from_reader(text.as_bytes());
        let names: Vec<String> =
            reader.records().next().and_then(Result::ok).iter().flatten().map(String::from).collect();
        let members = names.iter().map(|name| schema::member(class, name.trim())).collect();
        Self { line, separator, crlf: text.ends_with("\r\n"), names, members }
    }

    fn known(&self) -> usize {
        self.members.iter().flatten().count()
    }

    /// The fields that every row needs and no column gives. A row with a key may only update an object.
    fn missing<'a>(&self, class: &'a Class) -> Vec<&'a str> {
        let is_needed =
            |member: &Member| member.is_required() && (class.key_owner.is_none() || member.role == Role::Key);
        let absent = (0..)
            .zip(&class.members)
            .filter(|(index, member)| is_needed(member) && !self.members.contains(&Some(*index)));
        absent.map(|(_, member)| member.name.as_str()).collect()
    }
}

/// The first line that names the fields, with whichever separator makes the most of it.
fn find_header(text: &mut impl BufRead, class: &Class, schema: &Schema) -> Result<Option<Header>, Problem> {
    let (mut nearest, mut titles) = (None::<Header>, 0);
    for line in 1.. {
        let mut bytes = Vec::new();
        if text.read_until(b'\n', &mut bytes).map_err(|error| (line, error.to_string()))? == 0 || titles > MOST_TITLES {
            break;
        }
        let written = str::from_utf8(&bytes).map_err(|_| (line, NOT_UTF8.into()))?;
        if written.trim().is_empty() {
            continue;
        }
        if written.trim_end().contains('\r') {
            return Err((line, "the lines of this file end in a bare carriage return; save it with LF or CRLF".into()));
        }
        let times = |header: &Header| header.names.iter().filter(|name| schema.is_time_field(name)).count();
        let headers = [b'|', b'\t', b';', b','].map(|separator| Header::new(written, line, separator, class));
        let Some(header) =
            headers.into_iter().max_by_key(|header| (header.known() + times(header), header.names.len()))
        else {
            break;
        };
        if header.missing(class).is_empty() && (header.known() + times(&header) > 0 || class.members.is_empty()) {
            return Ok(Some(header));
        }
        titles += 1;
        nearest = nearest.filter(|nearest| nearest.known() >= header.known()).or(Some(header));
    }
    let Some(header) = nearest else { return Ok(None) };
    let (missing, found) = (header.missing(class), listed(header.names.iter().take(20), "and"));
    let wanted = if missing.is_empty() { format!("any field of `{}`", class.name) } else { listed(missing, "or") };
    Err((header.line, format!("the header has no column for {wanted}; it has {found}")))
}

pub fn read(mut text: impl BufRead, id: ClassId, schema: &mut Schema, outbox: &RefCell<Outbox>) -> Result<(), Problem> {
    let knowledge = schema.knowledge.clone();
    let class = &knowledge.program[id];
    let Some(header) = find_header(&mut text, class, schema)? else { return Ok(()) };
    for (column, name) in header.names.iter().enumerate() {
        match header.members[column] {
            Some(_) if header.members[..column].contains(&header.members[column]) => {
                return Err((header.line, format!("the column `{name}` is there twice")));
            }
            None if !name.trim().is_empty() => {
                schema.warn_of_unknown(id, name.trim(), header.line, &mut outbox.borrow_mut())
            }
            _ => {}
        }
    }
    let time_column = header.names.iter().position(|name| schema.is_time_field(name));
    let mut cells = Cells {
        program: &knowledge.program,
        padded: header.names.iter().any(|name| name.starts_with(' ')),
        separator: header.separator,
        decimal_mark: None,
    };
    // A last row with its quote still open would swallow this line, and so give itself away.
    let mut rows = csv::ReaderBuilder::new()
        .delimiter(header.separator)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.chain(&b"\n\0\n"[..]));
    let mut row = csv::StringRecord::new();
    loop {
        let start = header.line + rows.position().line();
        let has_row = rows.read_record(&mut row).map_err(|error| match error.kind() {
            csv::ErrorKind::Utf8 { .. } => (start, NOT_UTF8.into()),
            _ => (start, error.to_string()),
        })?;
        // The reader's own position is that of the blank lines before a row, and it stops between a CR and its LF.
        let inner_lines = row.as_slice().matches('\n').count() as u64;
        let line =
            (header.line + rows.position().line() - u64::from(!header.crlf)).saturating_sub(inner_lines).max(start);
        if row.as_slice().ends_with("\n\0\n") {
            return Err((line, "a quote in this row is never closed".into()));
        }
        if !has_row || row.as_slice() == "\0" {
            return Ok(());
        }
        let outbox = &mut *outbox.borrow_mut();
        outbox.unfinished = 0;
        if row.iter().all(|cell| cell.trim().is_empty()) {
            continue;
        }
        let named = header.names.iter().rposition(|name| !name.trim().is_empty()).map_or(0, |last| last + 1);
        if row.len() < named || row.iter().skip(header.names.len()).any(|cell| !cell.trim().is_empty()) {
            return Err((
                line,
                format!("this row has {}, but the header has {}", counted(row.len(), "cell"), header.names.len()),
            ));
        }
        let first = outbox.batch.fields.len();
        for (column, (cell, index)) in row.iter().zip(&header.members).enumerate() {
            let Some((index, member)) = index.map(|index| (index, &class.members[index as usize])) else { continue };
            let is_date = Some(column) == time_column && *member.ty.unwrapped() == Type::Time;
            let datum = if is_date { Ok(Some(Datum::Null)) } else { cells.field(cell, member) };
            outbox.batch.fields.extend(
                datum.map_err(|problem| (line, format!("`{}`: {problem}", member.name)))?.map(|datum| (index, datum)),
            );
        }
        let time = time_column.map(|column| row[column].trim()).filter(|cell| !cell.is_empty());
        let time = time.map(|cell| cells.datum(cell, &Type::Time).unwrap_or_else(|_| Datum::Text(cell.into())));
        let time =
            schema.time(id, time.as_ref(), &mut outbox.batch.fields[first..]).map_err(|problem| (line, problem))?;
        outbox.close(id, time, line);
    }
}

/// Reads cells by the types of their fields.
struct Cells<'a> {
    program: &'a Program,
    /// The header has a space after its separators, so the cells do too.
    padded: bool,
    separator: u8,
    /// The one that the file has used so far.
    decimal_mark: Option<char>,
}

impl Cells<'_> {
    /// `None` leaves the field to its default.
    fn field(&mut self, cell: &str, member: &Member) -> Result<Option<Datum>, String> {
        let cell = if self.padded || *member.ty.unwrapped() != Type::Text { cell.trim() } else { cell };
        match &member.ty {
            ty if !cell.is_empty() || *ty == Type::Text => self.datum(cell, ty.unwrapped()).map(Some),
            Type::Optional(_) => Ok(Some(Datum::Null)),
            _ => Ok(None),
        }
    }

    fn datum(&mut self, cell: &str, ty: &Type) -> Result<Datum, String> {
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
        datum.ok_or_else(|| format!("this must be {}, but it is `{cell}`", self.program.described(ty)))
    }

    fn number(&mut self, cell: &str, ty: &Type) -> Result<Option<Datum>, String> {
        if let Ok(int) = cell.parse() {
            return Ok(Some(Datum::Int(int)));
        }
        let Some(number) = cell.replacen(',', ".", 1).parse::<f64>().ok().filter(|number| number.is_finite()) else {
            return Ok(None);
        };
        if let Some((at, mark)) = cell.char_indices().find(|(_, c)| matches!(c, ',' | '.')) {
            let whole = cell[..at].trim_start_matches(['-', '+']);
            let may_group = cell.len() - at == 4 && (1..=3).contains(&whole.len()) && !whole.starts_with('0');
            // Spreadsheets that write decimal commas part their cells with semicolons.
            let usual = self.decimal_mark.unwrap_or(if self.separator == b';' { ',' } else { '.' });
            if may_group && (mark != usual || *ty == Type::Int) {
                return Err(format!(
                    "in `{cell}`, `{mark}` could part thousands or decimals; write numbers with no grouping, and one decimal mark"
                ));
            }
            self.decimal_mark = Some(mark);
        }
        Ok(Some(Datum::Number(number)))
    }
}
