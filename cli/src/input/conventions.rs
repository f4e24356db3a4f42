//! What a cell alone may leave open, and an option or the rest of its file settles.

use clap::{Args, ValueEnum};
use jiff::tz::TimeZone;
use std::cell::Cell;
use std::rc::Rc;

/// How to read records.
#[derive(Args, Clone, Default)]
pub struct Spelling {
    /// The field that times the records of --input: seconds, a Unix time or a date
    #[arg(long, value_name = "NAME", requires = "input", help_heading = "Records")]
    pub time_field: Option<String>,
    /// What a number in the time field is, if its size does not tell
    #[arg(long, value_name = "UNIT", requires = "time_field", help_heading = "Records")]
    pub time_unit: Option<Unit>,
    /// The zone of dates that name none: UTC, +01:00 or Europe/Oslo; dates are printed in it too
    #[arg(long, value_name = "ZONE", help_heading = "Records")]
    #[arg(value_parser = super::date::zone, allow_hyphen_values = true)]
    pub time_zone: Option<TimeZone>,
    /// The order of day, month and year in a date like 01/02/03, if the file does not show it
    #[arg(long, value_name = "ORDER", requires = "time_field", help_heading = "Records")]
    pub date_order: Option<Order>,
    /// What stands before the decimals in a table, if the file does not show it
    #[arg(long, value_name = "MARK", help_heading = "Records")]
    pub decimal_mark: Option<Mark>,
}

#[derive(Debug, Clone, Copy, PartialEq, ValueEnum)]
pub enum Unit {
    /// Seconds on the run's clock
    S,
    /// Milliseconds on the run's clock
    Ms,
    /// Seconds since 1970
    Unix,
    UnixMs,
    UnixUs,
    UnixNs,
    /// Days since 1899-12-30
    Spreadsheet,
    /// A date as digits, with or without its time of day
    Yyyymmdd,
}

#[derive(Debug, Clone, Copy, PartialEq, ValueEnum)]
pub enum Order {
    Dmy,
    Mdy,
    Ymd,
}

#[derive(Debug, Clone, Copy, PartialEq, ValueEnum)]
pub enum Mark {
    #[value(alias = ".")]
    Point,
    #[value(alias = ",")]
    Comma,
}

/// What the records of a file have shown so far.
#[derive(Default)]
pub struct Evidence {
    pub order: Cell<Option<Order>>,
    pub point: Cell<bool>,
    pub comma: Cell<bool>,
}

pub type IsSettled = fn(&Evidence) -> bool;
/// Reads the file from its start until the evidence is enough.
pub type Survey = Box<dyn Fn(IsSettled) -> Option<Rc<Evidence>>>;

pub struct Conventions {
    pub given: Spelling,
    pub shown: Rc<Evidence>,
    /// A pipe has none, since it can be read only once.
    survey: Option<Survey>,
    /// A survey that found nothing would find nothing again.
    sought_order: Cell<bool>,
    sought_mark: Cell<bool>,
}

impl Conventions {
    pub fn new(given: Spelling, survey: Option<Survey>) -> Self {
        Self { given, shown: Default::default(), survey, sought_order: false.into(), sought_mark: false.into() }
    }

    fn look_ahead(&self, sought: &Cell<bool>, is_settled: IsSettled) -> Option<Rc<Evidence>> {
        self.survey.as_ref().filter(|_| !is_settled(&self.shown) && !sought.replace(true))?(is_settled)
    }

    /// For a date that does not show it.
    pub fn order(&self) -> Option<Order> {
        if let Some(ahead) = self.look_ahead(&self.sought_order, |shown| shown.order.get().is_some()) {
            self.shown.order.set(ahead.order.get());
        }
        self.shown.order.get()
    }

    /// Whether the file has decimal points, and whether it has decimal commas.
    pub fn marks(&self, looks_ahead: bool) -> (bool, bool) {
        if looks_ahead
            && let Some(ahead) = self.look_ahead(&self.sought_mark, |shown| shown.point.get() || shown.comma.get())
        {
            self.shown.point.set(ahead.point.get());
            self.shown.comma.set(ahead.comma.get());
        }
        (self.shown.point.get(), self.shown.comma.get())
    }
}
