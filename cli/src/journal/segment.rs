//! One file of a journal: a header with a snapshot, and then batches of moves, each in a frame with checksums.

use crate::input::Positions;
use opportune_engine::Mark;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

const MAGIC: &[u8] = b"opportune journal\n";
const VERSION: u8 = 1;
/// A frame starts with the length of its body, a checksum of the body, and one of those two.
const LEAD: usize = 16;

#[derive(Serialize, Deserialize)]
pub struct Header {
    pub run: Identity,
    /// The moves of the segment before lead to this snapshot. They do not if the program has changed.
    pub continues: bool,
    pub tally: Tally,
    /// The length of the `--output` file.
    pub output_length: u64,
    pub state: Batch,
    #[serde(with = "serde_bytes")]
    pub snapshot: Vec<u8>,
}

/// What stays the same all through a run.
#[derive(Clone, Serialize, Deserialize)]
pub struct Identity {
    /// When it began, in microseconds since 1970.
    pub began: i64,
    /// The options that the state depends on, each as it is written, or empty if it was not given.
    pub options: Vec<(String, String)>,
}

/// How much the run has put out.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Tally {
    /// Prints and events.
    pub lines: u64,
    pub events: u64,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Batch {
    #[serde(with = "serde_bytes")]
    pub moves: Vec<u8>,
    pub end: Mark,
    pub input: Positions,
    pub status: Status,
    /// The run has ended, and all its output is on the disk.
    pub is_closed: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub enum Status {
    #[default]
    Going,
    /// An error came next.
    Failed,
    Ended,
}

pub struct Segment {
    pub header: Header,
    /// All its batches as one.
    pub log: Batch,
    /// Where the header ends, and where the last whole batch does.
    pub extent: (u64, u64),
}

pub fn frame(value: &impl Serialize) -> Vec<u8> {
    let mut frame = vec![0; LEAD];
    rmp_serde::encode::write_named(&mut frame, value).expect("a frame can be written to memory");
    let (lead, body) = frame.split_at_mut(LEAD);
    lead[..8].copy_from_slice(&(body.len() as u64).to_le_bytes());
    lead[8..12].copy_from_slice(&crc32fast::hash(body).to_le_bytes());
    let sum = crc32fast::hash(&lead[..12]);
    lead[12..].copy_from_slice(&sum.to_le_bytes());
    frame
}

pub fn opening(header: &Header) -> Vec<u8> {
    [MAGIC, &[VERSION], &frame(header)].concat()
}

pub enum Flaw {
    CutShort,
    Damaged,
}

/// The value in the first frame, and what follows it.
pub fn unframe<T: DeserializeOwned>(bytes: &[u8]) -> Result<(T, &[u8]), Flaw> {
    let (lead, rest) = bytes.split_at_checked(LEAD).ok_or(Flaw::CutShort)?;
    let is_sum = |at: usize, of: &[u8]| lead[at..at + 4] == crc32fast::hash(of).to_le_bytes();
    let length = lead.first_chunk().filter(|_| is_sum(12, &lead[..12])).ok_or(Flaw::Damaged)?;
    let (body, rest) = usize::try_from(u64::from_le_bytes(*length))
        .ok()
        .and_then(|length| rest.split_at_checked(length))
        .ok_or(Flaw::CutShort)?;
    let value = is_sum(8, body).then(|| rmp_serde::from_slice(body).ok()).flatten();
    value.map(|value| (value, rest)).ok_or(Flaw::Damaged)
}

/// A crash can leave anything after the first `synced` bytes, and that is dropped. So is a last frame that is cut short.
pub fn parse(bytes: &[u8], synced: u64) -> Result<Segment, String> {
    let rest = match bytes.strip_prefix(MAGIC).and_then(<[u8]>::split_first) {
        Some((&VERSION, rest)) => rest,
        Some((version, _)) => {
            return Err(format!("is in format {version}, and this release of Opportune reads format {VERSION}"));
        }
        None => return Err("is damaged at its start".into()),
    };
    let (header, mut rest) = unframe::<Header>(rest).map_err(|_| "is damaged in its snapshot")?;
    let offset = |rest: &[u8]| (bytes.len() - rest.len()) as u64;
    let (start, mut log) = (offset(rest), header.state.clone());
    loop {
        match unframe::<Batch>(rest) {
            Ok((batch, after)) => {
                log.moves.extend(&batch.moves);
                (log, rest) = (Batch { moves: log.moves, ..batch }, after);
            }
            Err(Flaw::Damaged) if offset(rest) < synced => {
                return Err(format!("is damaged after byte {}", offset(rest)));
            }
            Err(_) => return Ok(Segment { header, log, extent: (start, offset(rest)) }),
        }
    }
}
