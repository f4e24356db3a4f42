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
    chunks: Vec<Vec<Member>>,
    len: usize,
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
        self.chunks.first().map(|chunk| chunk[0].object)
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = Member> {
        self.chunks.iter().flatten().copied()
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
        let chunk = self.chunks.partition_point(|chunk| chunk[chunk.len() - 1].serial < serial);
        let index =
            self.chunks.get(chunk).map_or(0, |members| members.partition_point(|member| member.serial < serial));
        Position { chunk, index }
    }

    #[inline]
    pub fn next(&self, at: &mut Position) -> Option<Member> {
        let chunk = self.chunks.get(at.chunk)?;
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
            at.index = self.chunks[at.chunk].len();
        }
        at.index -= 1;
        Some(self.chunks[at.chunk][at.index])
    }

    #[inline]
    pub fn insert(&mut self, member: Member) {
        self.len += 1;
        match self.chunks.last_mut() {
            Some(last) if last[last.len() - 1].serial > member.serial => self.insert_within(member),
            Some(last) if last.len() < CHUNK => last.push(member),
            Some(_) => self.chunks.push_mut(Vec::with_capacity(CHUNK)).push(member),
            None => self.chunks.push(vec![member]),
        }
    }

    fn insert_within(&mut self, member: Member) {
        let Position { chunk, index } = self.seek(member.serial);
        self.chunks[chunk].insert(index, member);
        if self.chunks[chunk].len() > CHUNK {
            let upper = self.chunks[chunk].split_off(CHUNK / 2);
            self.chunks.insert(chunk + 1, upper);
        }
    }

    /// Removes the member with this serial, which must be there.
    pub fn remove(&mut self, serial: u64) {
        let Position { chunk, index } = self.seek(serial);
        self.len -= 1;
        self.chunks[chunk].remove(index);
        if self.chunks[chunk].is_empty() {
            self.chunks.remove(chunk);
        }
    }
}
