//! The times of records: seconds on the run's clock, or dates counted from the first record's.

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::Offset;
use opportune_engine::Datum;
use opportune_lang::ir::Micros;

/// Spellings that can be read in only one way. ISO 8601 is tried first.
const DAYS: [&str; 8] =
    ["%Y/%m/%d", "%Y.%m.%d", "%Y-%m-%d", "%d.%m.%Y", "%d %b %Y", "%d-%b-%Y", "%b %d, %Y", "%B %d, %Y"];
const DAY_FIRST: [&str; 2] = ["%d/%m/%Y", "%d-%m-%Y"];
const MONTH_FIRST: [&str; 2] = ["%m/%d/%Y", "%m-%d-%Y"];
const HOURS: [&str; 5] = [" %H:%M:%S%.f", " %H:%M", " %I:%M:%S %p", " %I:%M %p", ""];

#[derive(Debug, Clone, Copy, PartialEq)]
enum Kind {
    Seconds,
    Local,
    Zoned,
}

#[derive(Default)]
pub struct Clock {
    /// What the first record's time was, and its moment if it was a date.
    first: Option<(Kind, Micros)>,
    /// Whether the day comes before the month, once a date like `31/01/2024` has shown it.
    day_first: Option<bool>,
}

impl Clock {
    pub fn read(&mut self, datum: &Datum) -> Result<Micros, String> {
        let (kind, moment) = match (datum.seconds(), datum) {
            (Some(seconds), _) => (Kind::Seconds, seconds),
            (_, Datum::Text(text)) => {
                match text.trim().parse().ok().and_then(|seconds| Datum::Number(seconds).seconds()) {
                    Some(seconds) => (Kind::Seconds, seconds),
                    None => self.date(text.trim())?,
                }
            }
            _ => return Err(format!("this must be a number of seconds or a date, but it is {}", datum.describe())),
        };
        match *self.first.get_or_insert((kind, moment)) {
            (Kind::Seconds, _) if kind == Kind::Seconds => Ok(moment),
            (first, origin) if first == kind => Ok(moment - origin),
            (first, _) => Err(format!("this is {}, but the first record has {}", kind.describe(), first.describe())),
        }
    }

    fn date(&mut self, text: &str) -> Result<(Kind, Micros), String> {
        if let Ok(moment) = text.parse::<Timestamp>() {
            return Ok((Kind::Zoned, moment.as_microsecond()));
        }
        let local = match text.parse::<DateTime>().ok().or_else(|| spelled(&DAYS, text)) {
            Some(local) => local,
            None => self.in_either_order(text)?,
        };
        let moment = Offset::UTC.to_timestamp(local).map_err(|_| format!("`{text}` is too far from now"))?;
        Ok((Kind::Local, moment.as_microsecond()))
    }

    fn in_either_order(&mut self, text: &str) -> Result<DateTime, String> {
        let problem = match (spelled(&DAY_FIRST, text), spelled(&MONTH_FIRST, text), self.day_first) {
            (Some(date), _, Some(true)) | (_, Some(date), Some(false)) => return Ok(date),
            (Some(date), Some(other), _) if date == other => return Ok(date),
            (Some(_), Some(_), _) => "does not say whether the day or the month comes first",
            (None, None, _) => "is neither a number of seconds nor a date",
            (.., Some(_)) => "has the day and the month in another order than an earlier record",
            (day_first @ Some(date), None, None) | (day_first @ None, Some(date), None) => {
                self.day_first = Some(day_first.is_some());
                return Ok(date);
            }
        };
        Err(format!("`{text}` {problem}; write dates like 2024-01-31 09:30:00"))
    }
}

impl Kind {
    fn describe(self) -> &'static str {
        match self {
            Kind::Seconds => "a number of seconds",
            Kind::Local => "a date with no time zone",
            Kind::Zoned => "a date with a time zone",
        }
    }
}

fn spelled(days: &[&str], text: &str) -> Option<DateTime> {
    let mut formats = days.iter().flat_map(|day| HOURS.iter().map(move |hour| format!("{day}{hour}")));
    // `%Y` takes a short year too, which would turn `01/02/24` into the year 1.
    formats.find_map(|format| DateTime::strptime(format, text).ok().filter(|date| date.year() >= 1_000))
}
