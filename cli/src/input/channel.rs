//! The way from a reader to the agent. It is bounded in bytes, since a live feed's batches may hold one record each.

use super::reader::Batch;
use std::sync::mpsc::{Receiver, Sender, TryRecvError, channel};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::thread::Thread;

/// What a batch weighs besides the bytes that it was read from.
const OVERHEAD: isize = 256;

/// How many more bytes the reader may send.
type Credit = Arc<(Mutex<isize>, Condvar)>;

pub struct Outlet {
    batches: Sender<Batch>,
    credit: Credit,
    agent: Thread,
}

pub struct Inlet {
    batches: Receiver<Batch>,
    credit: Credit,
}

/// This thread is unparked for each batch.
pub fn bounded(bytes: isize) -> (Outlet, Inlet) {
    let ((sender, receiver), credit) = (channel(), Arc::new((Mutex::new(bytes), Condvar::new())));
    (
        Outlet { batches: sender, credit: credit.clone(), agent: std::thread::current() },
        Inlet { batches: receiver, credit },
    )
}

fn weight(batch: &Batch) -> isize {
    batch.bytes as isize + OVERHEAD
}

impl Outlet {
    /// Waits if the agent is far behind. Says whether it is still there.
    pub fn send(&self, batch: Batch) -> bool {
        let (weight, (credit, granted)) = (weight(&batch), &*self.credit);
        let is_sent = self.batches.send(batch).is_ok();
        self.agent.unpark();
        let mut credit = credit.lock().unwrap_or_else(PoisonError::into_inner);
        *credit -= weight;
        drop(granted.wait_while(credit, |credit| *credit <= 0));
        is_sent
    }
}

impl Inlet {
    pub fn try_receive(&self) -> Result<Batch, TryRecvError> {
        self.batches.try_recv().inspect(|batch| self.grant(weight(batch)))
    }

    /// Lets the reader send so many more bytes.
    pub fn grant(&self, weight: isize) {
        let mut credit = self.credit.0.lock().unwrap_or_else(PoisonError::into_inner);
        if *credit <= 0 {
            self.credit.1.notify_one();
        }
        *credit = credit.saturating_add(weight);
    }
}

impl Drop for Inlet {
    fn drop(&mut self) {
        self.grant(isize::MAX);
    }
}
