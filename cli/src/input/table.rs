//! CSV: a header that names fields, then one record a row.

use super::cells::Cells;
use super::reader::{NOT_UTF8, Outbox};
use super::schema::{self, Schema};
use super::{Flaw, Problem};
use opportune_engine::Datum;
use opportune_lang::diagnostic::{counted, listed};
use opportune_lang::ir::{Class, ClassId, Member, Role, Type};
use std::cell::RefCell;
use std::io::BufRead;

/// How many lines of titles may stand above the header.
const MOST_TITLES: usize = 20;

struct Header {
    class: ClassId,
    line: u64,
    separator: u8,
    crlf: bool,
    names: Vec<String>,
    /// For each column, its member.
    members: Vec<Option<u32>>,
    time_column: Option<usize>,
}

impl Header {
    fn new(text: &str, line: u64, separator: u8, class: ClassId, schema: &Schema) -> Self {
        let mut reader = csv::ReaderBuilder::new().delimiter(separator).has_headers(false).from_reader(text.as_bytes());
        let names: Vec<String> =
            reader.records().next().and_then(Result::ok).iter().flatten().map(String::from).collect();
        let members = names.iter().map(|name| schema::member(&schema.knowledge.program[class], name.trim())).collect();
        let time_column = names.iter().position(|name| schema.is_time_field(name));
        Self { class, line, separator, crlf: text.ends_with("\r\n"), names, members, time_column }
    }

    fn known(&self) -> usize {
        self.members.iter().flatten().count() + usize::from(self.time_column.is_some())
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
fn find_header(text: &mut impl BufRead, id: ClassId, schema: &Schema) -> Result<Option<Header>, Problem> {
    let (class, mut separators) = (&schema.knowledge.program[id], b"|\t;,".to_vec());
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
        // Excel's way to name the separator.
        if let Some(&[separator]) =
            written.trim_end_matches(['\r', '\n']).trim_matches('"').strip_prefix("sep=").map(str::as_bytes)
        {
            separators = vec![separator];
            continue;
        }
        let headers = separators.iter().map(|separator| Header::new(written, line, *separator, id, schema));
        let Some(header) = headers.max_by_key(|header| (header.known(), header.names.len())) else { break };
        if header.missing(class).is_empty() && (header.known() > 0 || class.members.is_empty()) {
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
    let Some(header) = find_header(&mut text, id, schema)? else { return Ok(()) };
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
    if let (Some(name), None) = (&schema.conventions.given.time_field, header.time_column) {
        let found = listed(header.names.iter().take(20), "and");
        return Err((header.line, format!("the header has no `{name}`, which --time-field asks for; it has {found}")));
    }
    let cells = Cells {
        program: &knowledge.program,
        padded: header.names.iter().any(|name| name.starts_with(' ')),
        separator: header.separator,
        conventions: schema.conventions.clone(),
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
        let has_row = match rows.read_record(&mut row) {
            Err(error) if matches!(error.kind(), csv::ErrorKind::Utf8 { .. }) => {
                let outbox = &mut *outbox.borrow_mut();
                outbox.unfinished = 0;
                outbox.reject(
                    start.max(header.line + rows.position().line() - u64::from(!header.crlf)),
                    NOT_UTF8.into(),
                )?;
                continue;
            }
            read => read.map_err(|error| (start, error.to_string()))?,
        };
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
        if !row.iter().all(|cell| cell.trim().is_empty()) {
            header.decode(&row, line, &cells, schema, outbox).or_else(|flaw| outbox.reject(line, flaw))?;
        }
    }
}

impl Header {
    /// Puts the row's record into the batch.
    fn decode(
        &self,
        row: &csv::StringRecord,
        line: u64,
        cells: &Cells,
        schema: &mut Schema,
        outbox: &mut Outbox,
    ) -> Result<(), Flaw> {
        let named = self.names.iter().rposition(|name| !name.trim().is_empty()).map_or(0, |last| last + 1);
        if row.len() < named || row.iter().skip(self.names.len()).any(|cell| !cell.trim().is_empty()) {
            return Err(format!(
                "this row has {}, but the header has {}",
                counted(row.len(), "cell"),
                self.names.len()
            )
            .into());
        }
        for (column, (cell, index)) in row.iter().zip(&self.members).enumerate() {
            let Some(index) = *index else { continue };
            let member = &cells.program[self.class].members[index as usize];
            let is_date = Some(column) == self.time_column && *member.ty.unwrapped() == Type::Time;
            let datum = if is_date { Ok(Some(Datum::Null)) } else { cells.field(cell, member) };
            outbox.batch.fields.extend(datum.map_err(|flaw| flaw.in_field(&member.name))?.map(|datum| (index, datum)));
        }
        let time = self.time_column.map(|column| (column, row[column].trim())).filter(|(_, cell)| !cell.is_empty());
        let time = time.map(|(column, cell)| match cell.contains([':', '/']) {
            true => Ok(Datum::Text(cell.into())),
            false => match cells.datum(cell, &Type::Time) {
                Err(flaw) if !flaw.is_ambiguity => Ok(Datum::Text(cell.into())),
                datum => datum.map_err(|flaw| flaw.in_field(self.names[column].trim())),
            },
        });
        schema.close(self.class, time.transpose()?.as_ref(), line, outbox)
    }
}
