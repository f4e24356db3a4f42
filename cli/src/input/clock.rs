//! The times of one file's records: seconds on the run's clock, or moments counted from 1970.

use super::Flaw;
use super::conventions::{Conventions, Order, Unit};
use super::date::{self, Day, Written};
use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::{Offset, TimeZone};
use opportune_engine::Datum;
use opportune_lang::ir::{Micros, SECOND};
use opportune_lang::syntax::literal::rounded;
use std::ops::Range;

/// From 2001 to 2286. No two units overlap there.
const UNIX_SECONDS: Range<f64> = 1e9..1e10;
/// Three years. A smaller number is on the run's clock.
const LARGE: f64 = 1e8;
/// Each with how many make a second.
const UNIX_UNITS: [(Unit, f64); 4] = [(Unit::Unix, 1.0), (Unit::UnixMs, 1e3), (Unit::UnixUs, 1e6), (Unit::UnixNs, 1e9)];
/// From 1982 to 2064.
const SPREADSHEET_DAYS: Range<f64> = 30_000.0..60_000.0;
const SPREADSHEET_1970: f64 = 25_569.0;
const DAY: f64 = 86_400.0;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Scale {
    Seconds,
    /// Dates with no zone, counted as if they were in UTC.
    Local,
    Zoned(Offset),
}

impl Scale {
    pub fn is_like(self, other: Self) -> bool {
        std::mem::discriminant(&self) == std::mem::discriminant(&other)
    }

    pub fn describe(self) -> &'static str {
        match self {
            Scale::Seconds => "a number of seconds",
            Scale::Local => "a date with no time zone",
            Scale::Zoned(_) => "a date with a time zone",
        }
    }

    /// What would make the two alike.
    pub fn advice(self, other: Self) -> &'static str {
        if self == Scale::Seconds || other == Scale::Seconds { "" } else { "; give the missing zone with --time-zone" }
    }
}

#[derive(Default)]
pub struct Clock {
    /// That of the first record.
    pub scale: Option<Scale>,
    /// The unit that the first number has shown.
    unit: Option<Unit>,
    /// All numbers so far could be a spreadsheet's days.
    may_be_days: bool,
    /// The last date with a year of two digits.
    last_short: Option<[i16; 3]>,
    last: Option<Micros>,
    pub warning: Option<String>,
}

type Timed = Result<(Scale, Micros), Flaw>;

impl Clock {
    #[inline]
    pub fn read(&mut self, datum: &Datum, conventions: &Conventions) -> Result<Micros, Flaw> {
        match datum.seconds() {
            Some(time) if self.unit == Some(Unit::S) && self.scale == Some(Scale::Seconds) && !self.may_be_days => {
                Ok(time)
            }
            _ => self.read_any(datum, conventions),
        }
    }

    fn read_any(&mut self, datum: &Datum, conventions: &Conventions) -> Result<Micros, Flaw> {
        let (scale, moment) = match datum {
            Datum::Time(time) => (Scale::Seconds, *time),
            Datum::Int(int) => self.number(*int as f64, Some(*int), conventions)?,
            Datum::Number(number) => self.number(*number, None, conventions)?,
            Datum::Text(text) => match text.trim().parse::<f64>() {
                Ok(number) if number.is_finite() => self.number(number, text.trim().parse().ok(), conventions)?,
                _ => self.date(text.trim(), conventions)?,
            },
            _ => {
                return Err(
                    format!("this must be a number of seconds or a date, but it is {}", datum.describe()).into()
                );
            }
        };
        let first = *self.scale.get_or_insert(scale);
        if !first.is_like(scale) {
            let (this, advice) = (scale.describe(), scale.advice(first));
            return Err(format!("this is {this}, but the first record has {}{advice}", first.describe()).into());
        }
        self.last = Some(moment);
        Ok(moment)
    }

    /// `int` has the digits that `number` may have lost.
    fn number(&mut self, number: f64, int: Option<i64>, conventions: &Conventions) -> Timed {
        let given = conventions.given.time_unit;
        let unit = match given.or(self.unit) {
            Some(unit) => unit,
            None if self.scale.is_some() && number < LARGE => Unit::S,
            None => self.guess_unit(number, conventions.given.time_field.as_deref().unwrap_or_default())?,
        };
        if self.may_be_days {
            let is_round = |number: f64| (number - number.round()).abs() < 1e-3;
            self.may_be_days = SPREADSHEET_DAYS.contains(&number) && is_round(number * DAY);
            // Nobody measures seconds in 86,400ths.
            if self.may_be_days && !is_round(number * 1e3) {
                return Err(Flaw::ambiguous(like_days(number)));
            }
        }
        let too_far = || Flaw::from(format!("{number} is too far from now"));
        let micros = |per_second: f64| match int {
            Some(int) => Micros::try_from(i128::from(int) * i128::from(SECOND) / per_second as i128).ok(),
            None => rounded(number * (SECOND as f64 / per_second)),
        };
        let timed = match (unit, UNIX_UNITS.iter().find(|(own, _)| *own == unit)) {
            (_, Some((_, per_second))) if given.is_none() && !(LARGE..1e11).contains(&(number / per_second)) => {
                return Err(format!("{number} is not in the unit of the first record's Unix time").into());
            }
            (_, Some((_, per_second))) => {
                let moment = micros(*per_second).filter(|moment| Timestamp::from_microsecond(*moment).is_ok());
                (Scale::Zoned(Offset::UTC), moment.ok_or_else(too_far)?)
            }
            (Unit::Spreadsheet, _) => {
                // A spreadsheet keeps nothing finer than a millisecond.
                let millis = rounded((number - SPREADSHEET_1970) * DAY * 1e3).ok_or_else(too_far)?;
                let local = Offset::UTC.to_datetime(Timestamp::from_millisecond(millis).map_err(|_| too_far())?);
                self.place(
                    Written { day: Day::Known(local.date()), time: local.time(), offset: None },
                    "",
                    conventions,
                )?
            }
            (Unit::Yyyymmdd, _) => {
                let written = digits(number).ok_or_else(|| format!("{number} is not a date like 20240131"))?;
                self.place(written, "", conventions)?
            }
            _ => (Scale::Seconds, micros(if unit == Unit::Ms { 1e3 } else { 1.0 }).ok_or_else(too_far)?),
        };
        self.unit = Some(unit).filter(|_| self.scale.is_none_or(|scale| scale.is_like(timed.0)));
        Ok(timed)
    }

    fn guess_unit(&mut self, number: f64, field: &str) -> Result<Unit, Flaw> {
        let field = field.replace("Ms", " ms").to_lowercase();
        let is_named = |names: &[&str]| field.split(|c: char| !c.is_alphabetic()).any(|word| names.contains(&word));
        let unix = UNIX_UNITS.iter().find(|(_, per_second)| UNIX_SECONDS.contains(&(number / per_second)));
        let doubt = match (unix, digits(number)) {
            (Some((unit, _)), _) => return Ok(*unit),
            (_, Some(_)) if number > 1e13 => return Ok(Unit::Yyyymmdd),
            (_, Some(_)) => format!("{number} could be a date or seconds; say which with --time-unit yyyymmdd or s"),
            _ if number >= LARGE => format!(
                "{number} could be seconds or milliseconds, since 1970 or on the run's clock; \
                 say which with --time-unit unix, unix-ms, s or ms"
            ),
            _ if is_named(&["ms", "msec", "millis", "milliseconds"]) => {
                format!("{number} would be seconds, but the name says milliseconds; say which with --time-unit ms or s")
            }
            _ if !SPREADSHEET_DAYS.contains(&number) => return Ok(Unit::S),
            _ if is_named(&["date", "datetime", "day"]) => like_days(number),
            _ => {
                self.may_be_days = true;
                self.warning = Some(format!(
                    "{number} is read as seconds; if it is a spreadsheet's day number, give --time-unit spreadsheet"
                ));
                return Ok(Unit::S);
            }
        };
        Err(Flaw::ambiguous(doubt))
    }

    fn date(&mut self, text: &str, conventions: &Conventions) -> Timed {
        self.place(date::parse(text).ok_or_else(|| no_date(text))?, text, conventions)
    }

    fn place(&mut self, Written { day, time, offset }: Written, text: &str, conventions: &Conventions) -> Timed {
        let local = match day {
            Day::Known(date) => date,
            Day::Numbers { parts, dotted } => self.in_some_order(parts, dotted, text, conventions)?,
        }
        .to_datetime(time);
        let placed = match (offset, &conventions.given.time_zone) {
            (Some(offset), _) => offset.to_timestamp(local).map(|moment| (Scale::Zoned(offset), moment)),
            (None, Some(zone)) => {
                self.in_zone(zone, local).map(|moment| (Scale::Zoned(zone.to_offset(moment)), moment))
            }
            (None, None) => Offset::UTC.to_timestamp(local).map(|moment| (Scale::Local, moment)),
        };
        placed
            .map(|(scale, moment)| (scale, moment.as_microsecond()))
            .map_err(|_| format!("{local} is too far from now").into())
    }

    /// Of the hour that comes twice when summer time ends, takes the pass that does not turn the clock back.
    fn in_zone(&self, zone: &TimeZone, local: jiff::civil::DateTime) -> Result<Timestamp, jiff::Error> {
        let first = zone.to_ambiguous_timestamp(local).compatible()?;
        let is_past = self.last.is_some_and(|last| first.as_microsecond() < last);
        if is_past { zone.to_ambiguous_timestamp(local).later() } else { Ok(first) }
    }

    fn in_some_order(
        &mut self,
        parts: [i16; 3],
        dotted: bool,
        text: &str,
        conventions: &Conventions,
    ) -> Result<Date, Flaw> {
        let read = |order| date::in_order(parts, order);
        if let Some(order) = conventions.given.date_order {
            return read(order).ok_or_else(|| format!("`{text}` is not a date in the order of --date-order").into());
        }
        if parts[2] < 100
            && let Some(last) = self.last_short.replace(parts)
            && (last[0] == parts[0] && last[2] != parts[2])
            && [last, parts].iter().all(|parts| date::in_order(*parts, Order::Ymd).is_some())
        {
            let doubt =
                format!("`{text}` could start or end with its year; say which with --date-order ymd, dmy or mdy");
            return Err(Flaw::ambiguous(doubt));
        }
        let shown = &conventions.shown.order;
        match (read(Order::Dmy), read(Order::Mdy)) {
            (Some(date), Some(other)) if date == other || (dotted && shown.get().is_none()) => Ok(date),
            (Some(_), Some(_)) => conventions.order().and_then(read).ok_or_else(|| {
                Flaw::ambiguous(format!(
                    "`{text}` does not say whether the day or the month comes first; \
                     say which with --date-order dmy or mdy"
                ))
            }),
            (day_first @ Some(date), None) | (day_first @ None, Some(date)) => {
                let order = if day_first.is_some() { Order::Dmy } else { Order::Mdy };
                if shown.get().or(dotted.then_some(Order::Dmy)).is_some_and(|shown| shown != order) {
                    let problem = "has the day and the month in another order than the rest of the file";
                    return Err(format!("`{text}` {problem}; --date-order sets it").into());
                }
                shown.set(Some(order));
                Ok(date)
            }
            (None, None) => Err(no_date(text)),
        }
    }
}

fn no_date(text: &str) -> Flaw {
    let text = opportune_engine::trace::clipped(text, 60);
    format!("`{text}` is neither a number of seconds nor a date; write dates like 2024-01-31 09:30:00+01:00").into()
}

fn like_days(number: f64) -> String {
    format!("{number} could be a spreadsheet's day number or seconds; say which with --time-unit spreadsheet or s")
}

/// `20240131`, `202401310930` or `20240131093000`.
fn digits(number: f64) -> Option<Written> {
    let digits = number.to_string();
    let is_likely =
        matches!(digits.len(), 8 | 12 | 14) && number.fract() == 0.0 && ("19".."21").contains(&&digits[..2]);
    is_likely.then(|| date::parse(&format!("{}T{:0<4}", &digits[..8], &digits[8..])))?
}
