//! What ties the clock of a dated run to dates.

use crate::agent::Agent;
use crate::executor::Machine;
use jiff::Timestamp;
use jiff::tz::{Offset, TimeZone};
use opportune_lang::ir::{Micros, Seconds};
use std::sync::Arc;

#[derive(Debug, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Calendar {
    /// The moment of 0s, counted from 1970.
    pub zero: Micros,
    /// With none, dates are written with no offset.
    #[serde(with = "jiff::fmt::serde::tz::optional")]
    pub zone: Option<TimeZone>,
    /// The names of the `time` fields that output events give as dates. Others may be durations.
    pub fields: Vec<String>,
}

impl Calendar {
    /// As in RFC 3339, with a space for the `T`. A time past the year 9999 stays in seconds.
    pub fn date(&self, time: Micros) -> String {
        let Some(moment) = self.zero.checked_add(time).and_then(|moment| Timestamp::from_microsecond(moment).ok())
        else {
            return format!("{}s", Seconds(time));
        };
        let offset = self.zone.as_ref().map(|zone| zone.to_offset(moment));
        let local = offset.unwrap_or(Offset::UTC).to_datetime(moment);
        let suffix = match offset.map(|offset| offset.seconds() / 60) {
            None => String::new(),
            Some(0) => "Z".into(),
            Some(east) => format!("{}{:02}:{:02}", if east < 0 { '-' } else { '+' }, east.abs() / 60, east.abs() % 60),
        };
        format!("{} {}{suffix}", local.date(), local.time())
    }
}

impl Agent {
    /// Makes the run a dated one. What the program has worked out with `date` so far stays as it is.
    pub fn set_calendar(&mut self, calendar: Calendar) {
        self.m.calendar = Some(Arc::new(calendar));
    }

    pub fn calendar(&self) -> Option<&Arc<Calendar>> {
        self.m.calendar.as_ref()
    }
}

impl Machine {
    /// The value of `date(time)`.
    pub(crate) fn date(&self, time: Micros) -> String {
        self.calendar.as_ref().map_or_else(|| format!("{}s", Seconds(time)), |calendar| calendar.date(time))
    }
}
