//! Hints to the processor's cache. They change no result, whatever the address.

const LINE: usize = 64;

#[inline(always)]
pub fn prefetch(address: usize) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: SSE is part of x86-64, and a prefetch neither reads nor faults.
    unsafe {
        std::arch::x86_64::_mm_prefetch(std::ptr::without_provenance(address), std::arch::x86_64::_MM_HINT_T0);
    }
    let _ = address;
}

#[inline(always)]
fn lines(start: usize, size: usize) -> impl Iterator<Item = usize> {
    (start / LINE..(start + size).div_ceil(LINE)).map(|line| line * LINE)
}

#[inline(always)]
fn lines_of<T: ?Sized>(value: &T) -> impl Iterator<Item = usize> {
    lines(std::ptr::from_ref(value).addr(), size_of_val(value))
}

#[inline(always)]
pub fn prefetch_all<T: ?Sized>(value: &T) {
    lines_of(value).for_each(prefetch);
}

/// Where a `T` is, or will be.
#[inline(always)]
pub fn prefetch_place<T>(address: usize) {
    lines(address, size_of::<T>()).for_each(prefetch);
}

/// A vector's first item, also if it is empty for now.
#[inline(always)]
pub fn prefetch_start<T>(items: &[T]) {
    prefetch_place::<T>(items.as_ptr().addr());
}

/// The first cache lines of a knowledge source's compiled code. Among thousands of actions the one that is triggered is
/// seldom in the cache, and asking for all its lines at once is much quicker than missing them one by one.
#[derive(Clone, Default)]
pub struct Footprint(Vec<usize>);

impl Footprint {
    const MOST_LINES: usize = 48;

    /// `value` must be on the heap, where it stays.
    pub fn add<T: ?Sized>(&mut self, value: &T) {
        for line in lines_of(value).filter(|_| size_of_val(value) > 0) {
            if self.0.len() < Self::MOST_LINES && !self.0.contains(&line) {
                self.0.push(line);
            }
        }
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }

    #[inline]
    pub fn prefetch(&self) {
        self.0.iter().copied().for_each(prefetch);
    }
}
