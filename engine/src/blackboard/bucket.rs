//! A set of objects in order of creation, kept in sorted chunks so that a change in the middle stays cheap.

use crate::value::Object;

const CHUNK: usize = 128;

#[derive(Debug, Clone, Copy)]
#[repr(C, packed(4))]
pub struct Member {
    pub serial: u64,
    pub object: Object,
}

/// No chunk is empty.
#[derive(Debug, Clone, Default)]
pub struct Bucket {
    chunks: Vec<Chunk>,
    len: usize,
}

#[derive(Debug, Clone)]
struct Chunk {
    /// The serial of the last member, so that a search for the chunk need not look into any.
    last: u64,
    members: Vec<Member>,
}

impl Chunk {
    fn new(members: Vec<Member>) -> Self {
        Self { last: members[members.len() - 1].serial, members }
    }
}

/// A gap between two members.
#[derive(Debug, Clone, Copy)]
pub struct Position {
    chunk: usize,
    index: usize,
}

impl Bucket {
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn first(&self) -> Option<Object> {
        self.chunks.first().map(|chunk| chunk.members[0].object)
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = Member> {
        self.chunks.iter().flat_map(|chunk| &chunk.members).copied()
    }

    pub fn with_serial(&self, serial: u64) -> Option<Object> {
        self.next(&mut self.seek(serial)).filter(|member| member.serial == serial).map(|member| member.object)
    }

    /// The gap before the first member whose serial is at least `serial`.
    #[inline]
    pub fn seek(&self, serial: u64) -> Position {
        if serial == 0 {
            return Position { chunk: 0, index: 0 };
        }
        let chunk = self.chunks.partition_point(|chunk| chunk.last < serial);
        let index =
            self.chunks.get(chunk).map_or(0, |chunk| chunk.members.partition_point(|member| member.serial < serial));
        Position { chunk, index }
    }

    #[inline]
    pub fn next(&self, at: &mut Position) -> Option<Member> {
        let chunk = &self.chunks.get(at.chunk)?.members;
        let member = chunk[at.index];
        at.index += 1;
        if at.index == chunk.len() {
            *at = Position { chunk: at.chunk + 1, index: 0 };
        }
        Some(member)
    }

    #[inline]
    pub fn previous(&self, at: &mut Position) -> Option<Member> {
        if at.index == 0 {
            at.chunk = at.chunk.checked_sub(1)?;
            at.index = self.chunks[at.chunk].members.len();
        }
        at.index -= 1;
        Some(self.chunks[at.chunk].members[at.index])
    }

    #[inline]
    pub fn insert(&mut self, member: Member) {
        self.len += 1;
        match self.chunks.last_mut() {
            Some(chunk) if chunk.last > member.serial => self.insert_within(member),
            Some(chunk) if chunk.members.len() < CHUNK => {
                chunk.last = member.serial;
                chunk.members.push(member);
            }
            full => {
                let mut members = Vec::with_capacity(if full.is_some() { CHUNK } else { 1 });
                members.push(member);
                self.chunks.push(Chunk::new(members));
            }
        }
    }

    fn insert_within(&mut self, member: Member) {
        let Position { chunk, index } = self.seek(member.serial);
        let Chunk { last, members } = &mut self.chunks[chunk];
        members.insert(index, member);
        if members.len() > CHUNK {
            let upper = Chunk::new(members.split_off(CHUNK / 2));
            *last = members[CHUNK / 2 - 1].serial;
            self.chunks.insert(chunk + 1, upper);
        }
    }

    /// Removes the member with this serial, which must be there.
    pub fn remove(&mut self, serial: u64) {
        let Position { chunk, index } = self.seek(serial);
        let Chunk { last, members } = &mut self.chunks[chunk];
        self.len -= 1;
        members.remove(index);
        match members.last() {
            Some(member) => *last = member.serial,
            None => _ = self.chunks.remove(chunk),
        }
    }
}
