//! Dates as people and programs spell them. The date crates that take them all guess the order of day and month.

use super::conventions::Order;
use jiff::civil::{Date, Time};
use jiff::fmt::temporal::{DateTimeParser, Pieces};
use jiff::tz::{Offset, TimeZone};

const MONTHS: &str = "january february march april may june july august september october november december";
const WEEKDAYS: &str = "monday tuesday wednesday thursday friday saturday sunday";
const FILLERS: [&str; 7] = ["t", "at", "of", "st", "nd", "rd", "th"];
/// The names of RFC 2822, and others that mean one thing only, by their hours east of Greenwich.
const ZONES: [(i32, &str); 10] = [
    (-8, "pst"),
    (-7, "pdt mst"),
    (-6, "mdt cst"),
    (-5, "cdt est"),
    (-4, "edt"),
    (0, "z ut utc gmt wet"),
    (1, "cet west"),
    (2, "cest eet"),
    (3, "eest"),
    (9, "jst"),
];

pub struct Written {
    pub day: Day,
    pub time: Time,
    pub offset: Option<Offset>,
}

pub enum Day {
    Known(Date),
    /// Three numbers, of which the first is no year of four digits.
    Numbers {
        parts: [i16; 3],
        dotted: bool,
    },
}

pub fn in_order([a, b, c]: [i16; 3], order: Order) -> Option<Date> {
    let (year, month, day) = match order {
        Order::Dmy => (c, b, a),
        Order::Mdy => (c, a, b),
        Order::Ymd => (a, b, c),
    };
    // As POSIX reads a year of two digits.
    let year = match year {
        0..69 => year + 2000,
        69..100 => year + 1900,
        100..1000 => return None,
        _ => year,
    };
    Date::new(year, month.try_into().ok()?, day.try_into().ok()?).ok()
}

/// The value of `--time-zone`.
pub fn zone(written: &str) -> Result<TimeZone, String> {
    DateTimeParser::new()
        .parse_time_zone(written)
        .map_err(|_| "write UTC, an offset like +01:00, or Europe/Oslo".into())
}

pub fn parse(text: &str) -> Option<Written> {
    if let Ok(iso) = Pieces::parse(text)
        && (iso.offset().is_some() || iso.time_zone_annotation().is_none())
    {
        let time = iso.time().unwrap_or_default();
        return Some(Written { day: Day::Known(iso.date()), time, offset: iso.to_numeric_offset() });
    }
    // Mail and JavaScript put the zone's name in brackets, after its offset.
    let (text, has_remark) = text.split_once('(').map_or((text, false), |(date, _)| (date, true));
    let text = text.to_lowercase().replace("a.m.", "am").replace("p.m.", "pm");
    let mut scanner = Scanner(&text);
    let (mut numbers, mut month, mut time, mut offset, mut dotted) = (Vec::new(), None, None, None, false);
    while !scanner.skip_spaces().0.is_empty() {
        let is_name =
            |names: &str, word: &str| names.split(' ').position(|name| word.len() > 2 && name.starts_with(word));
        if let Some(found) = time.is_none().then(|| scanner.attempt(Scanner::time)).flatten() {
            time = Some(found);
        } else if let Some(found) =
            (time.is_some() && (offset.is_none())).then(|| scanner.attempt(Scanner::offset)).flatten()
        {
            offset = Some(found);
        } else if let Some(digits) = scanner.run(|c| c.is_ascii_digit()) {
            numbers.push((digits.parse::<i16>().ok()?, digits.len()));
            dotted |= numbers.len() == 1 && scanner.0.starts_with('.');
        } else if let Some(word) = scanner.run(char::is_alphabetic) {
            match is_name(MONTHS, word) {
                Some(index) if month.is_none() => month = Some(index as i16 + 1),
                // Go writes the zone's name after its offset.
                _ if is_name(WEEKDAYS, word).is_some() || FILLERS.contains(&word) || offset.is_some() => {}
                _ => return None,
            }
        } else {
            scanner.eat(&['/', '-', '.', ',', ':', '_'])?;
        }
    }
    let day = match (month, &numbers[..]) {
        (Some(month), &[(year, 4), (day, _)] | &[(day, 1 | 2), (year, 2 | 4)]) => {
            Day::Known(in_order([year, month, day], Order::Ymd)?)
        }
        (None, &[(year, 4), (month, _), (day, _)]) => Day::Known(in_order([year, month, day], Order::Ymd)?),
        (None, &[(a, 1 | 2), (b, 1 | 2), (c, 2 | 4)]) => Day::Numbers { parts: [a, b, c], dotted },
        _ => return None,
    };
    (offset.is_some() || !has_remark).then(|| Written { day, time: time.unwrap_or_default(), offset })
}

/// What is left of a text in lower case.
#[derive(Clone, Copy)]
struct Scanner<'a>(&'a str);

impl<'a> Scanner<'a> {
    /// Moves on only if `read` finds something.
    fn attempt<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let mut ahead = *self;
        read(&mut ahead).inspect(|_| *self = ahead)
    }

    fn skip_spaces(&mut self) -> &mut Self {
        self.0 = self.0.trim_start();
        self
    }

    fn run(&mut self, belongs: impl Fn(char) -> bool) -> Option<&'a str> {
        let run;
        (run, self.0) = self.0.split_at(self.0.find(|c| !belongs(c)).unwrap_or(self.0.len()));
        (!run.is_empty()).then_some(run)
    }

    fn eat(&mut self, marks: &[char]) -> Option<char> {
        self.0.chars().next().filter(|mark| marks.contains(mark)).inspect(|mark| self.0 = &self.0[mark.len_utf8()..])
    }

    fn digits_after(&mut self, marks: &[char]) -> Option<&'a str> {
        self.attempt(|scanner| scanner.eat(marks).and_then(|_| scanner.run(|c| c.is_ascii_digit())))
    }

    /// `9:30`, `09:30:15.25` or `9 pm`.
    fn time(&mut self) -> Option<Time> {
        let hour: i8 = self.run(|c| c.is_ascii_digit()).filter(|digits| digits.len() <= 2)?.parse().ok()?;
        let minute = self.digits_after(&[':']);
        let second = minute.and_then(|_| self.digits_after(&[':']));
        let fraction = second.and_then(|_| self.digits_after(&['.', ','])).unwrap_or("0");
        let half = self.attempt(|scanner| {
            scanner.skip_spaces().run(char::is_alphabetic).filter(|word| matches!(*word, "am" | "pm"))
        });
        let hour = match half {
            Some(half) if (1..=12).contains(&hour) => hour % 12 + if half == "pm" { 12 } else { 0 },
            None if minute.is_some() => hour,
            _ => return None,
        };
        let part = |digits: Option<&str>| digits.map_or(Some(0), |digits| digits.parse().ok());
        Time::new(hour, part(minute)?, part(second)?, format!("{fraction:0<9.9}").parse().ok()?).ok()
    }

    /// `cet`, `-0700`, `+05:30` or `gmt+1`.
    fn offset(&mut self) -> Option<Offset> {
        let named = match self.run(char::is_alphabetic) {
            Some(word) => Some(ZONES.iter().find(|(_, names)| names.split(' ').any(|name| name == word))?.0),
            None => None,
        };
        let Some(sign) = self.eat(&['+', '-', '−']) else { return Offset::from_seconds(named? * 3_600).ok() };
        let digits = self.run(|c| c.is_ascii_digit()).filter(|_| named.unwrap_or(0) == 0)?;
        let (hours, minutes) = match digits.len() {
            1 | 2 => (digits, self.digits_after(&[':']).unwrap_or("0")),
            4 => digits.split_at(2),
            _ => return None,
        };
        let minutes = hours.parse::<i32>().ok()? * 60 + minutes.parse::<i32>().ok().filter(|minutes| *minutes < 60)?;
        Offset::from_seconds(if sign == '+' { 60 } else { -60 } * minutes).ok()
    }
}
