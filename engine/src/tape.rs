//! A feed that can be wound back, because it keeps the records that it has read.

use crate::datum::Datum;
use crate::explain::Moment;
use crate::input::{Feed, Record, Upcoming};
use opportune_lang::ir::ClassId;

struct Kept {
    arrival: Upcoming,
    class: ClassId,
    fields: Box<[(u32, Datum)]>,
}

pub struct Tape {
    source: Box<dyn Feed>,
    /// The records that were taken before this tape began.
    skipped: u64,
    records: Vec<Kept>,
    next: usize,
    /// When each record was taken.
    pub(crate) takings: Vec<Moment>,
}

impl Tape {
    /// `source` has already given `skipped` records. It should wait for a record, and be pending only if it fails.
    pub fn new(source: Box<dyn Feed>, skipped: u64) -> Self {
        Self { source, skipped, records: Vec::new(), next: 0, takings: Vec::new() }
    }

    /// Goes to just after so many records.
    pub(crate) fn seek(&mut self, taken: u64) {
        self.next = (taken - self.skipped) as usize;
    }

    pub(crate) fn forget_takings_after(&mut self, taken: u64) {
        self.takings.truncate((taken - self.skipped) as usize);
    }

    /// The records taken up to now, each with its moment.
    pub fn taken(&self) -> impl Iterator<Item = (Moment, Record<'_>)> {
        self.takings
            .iter()
            .copied()
            .zip(self.records.iter().take(self.next).map(|kept| Record { class: kept.class, fields: &kept.fields }))
    }
}

impl Feed for Tape {
    fn is_timed(&self) -> bool {
        self.source.is_timed()
    }

    fn peek(&mut self) -> Upcoming {
        self.records.get(self.next).map_or_else(|| self.source.peek(), |kept| kept.arrival)
    }

    fn take(&mut self, moment: Moment) -> Record<'_> {
        if self.next == self.records.len() {
            let arrival = self.source.peek();
            let Record { class, fields } = self.source.take(moment);
            self.records.push(Kept { arrival, class, fields: fields.into() });
        }
        self.takings.extend((self.takings.len() == self.next).then_some(moment));
        self.next += 1;
        let kept = &self.records[self.next - 1];
        Record { class: kept.class, fields: &kept.fields }
    }
}
