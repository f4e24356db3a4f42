//! A journal's folder: numbered segments, and a small file that is the lock and says how far the run has got.

use super::segment::{self, Segment};
use crate::{Stop, project};
use serde::{Deserialize, Serialize};
use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

const EXTENSION: &str = "segment";
const PROGRESS: &str = "progress";
const UNFINISHED: &str = "unfinished";

/// It is never synced, so after a power loss it may be behind. It is never ahead.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Progress {
    /// A segment's number, and how many of its bytes are on the disk for good.
    pub synced: (u64, u64),
    /// The lines that have gone to standard output, or to another pipe.
    pub delivered: u64,
}

pub struct Folder {
    pub path: PathBuf,
    /// The numbers of the segments, oldest first.
    pub numbers: Vec<u64>,
    pub progress: Option<Progress>,
}

/// A folder that this process alone may write to.
pub struct Writer {
    pub folder: Folder,
    lock: File,
    /// The last segment, and how much of it counts.
    last: Option<(File, u64)>,
}

impl Folder {
    pub fn read(path: &Path) -> Result<Self, Stop> {
        let entries = fs::read_dir(path)
            .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>());
        let entries =
            entries.map_err(|error| Stop::Problem(project::unreadable(&path.display().to_string(), &error)))?;
        let segments = entries.iter().filter(|entry| entry.extension().is_some_and(|own| own == EXTENSION));
        let mut numbers: Vec<u64> = segments.filter_map(|entry| entry.file_stem()?.to_str()?.parse().ok()).collect();
        numbers.sort_unstable();
        let progress = fs::read(path.join(PROGRESS))
            .ok()
            .and_then(|bytes| segment::unframe(&bytes).ok().map(|(progress, _)| progress));
        Ok(Self { path: path.into(), numbers, progress })
    }

    fn file(&self, number: u64) -> PathBuf {
        self.path.join(format!("{number:08}.{EXTENSION}"))
    }

    pub fn refusal(&self, cause: &str) -> Stop {
        Stop::Problem(format!("the journal `{}` {cause}; it is left as it is", self.path.display()))
    }

    pub fn segment(&self, number: u64) -> Result<Segment, Stop> {
        let file = self.file(number);
        let bytes =
            fs::read(&file).map_err(|error| Stop::Problem(project::unreadable(&file.display().to_string(), &error)))?;
        let synced = match self.progress.filter(|_| self.numbers.last() == Some(&number)) {
            Some(Progress { synced: (known, length), .. }) => {
                if known == number {
                    length
                } else {
                    0
                }
            }
            None => u64::MAX,
        };
        segment::parse(&bytes, synced)
            .map_err(|cause| self.refusal(&format!("cannot be used: `{}` {cause}", file.display())))
    }
}

impl Writer {
    pub fn lock(path: &Path) -> Result<Self, Stop> {
        let problem =
            |error: io::Error| Stop::Problem(format!("cannot keep a journal in `{}`: {error}", path.display()));
        fs::create_dir_all(path).map_err(problem)?;
        if !path.join(PROGRESS).exists()
            && Folder::read(path)?.numbers.is_empty()
            && fs::read_dir(path).map_err(problem)?.next().is_some()
        {
            return Err(Stop::Problem(format!(
                "`{}` holds other files; give the journal a folder of its own",
                path.display()
            )));
        }
        let lock =
            File::options().create(true).truncate(false).write(true).open(path.join(PROGRESS)).map_err(problem)?;
        let locked = lock.try_lock();
        let folder = Folder::read(path)?;
        match (locked, folder.progress.map(|progress| progress.synced.0)) {
            (Err(TryLockError::WouldBlock), _) => Err(folder.refusal("is in use by another process")),
            (Err(TryLockError::Error(error)), _) => Err(problem(error)),
            (_, Some(last)) if folder.numbers.last() < Some(&last) => {
                Err(folder.refusal(&format!("lacks `{}`", folder.file(last).display())))
            }
            _ => Ok(Self { folder, lock, last: None }),
        }
    }

    fn unwritable(&self, error: &io::Error) -> Stop {
        let folder = self.folder.path.display();
        Stop::Problem(format!(
            "cannot write to the journal `{folder}`: {error}; what it holds is whole, and the same command goes on from there"
        ))
    }

    /// Goes on with the last segment, after so many bytes.
    pub fn reopen(&mut self, length: u64) -> Result<(), Stop> {
        let file = File::options().write(true).open(self.folder.file(self.folder.numbers.last().copied().unwrap_or(0)));
        // What the last process wrote may not be on the disk yet, and this one is about to act on it.
        let file = file.and_then(|file| file.set_len(length).and_then(|()| file.sync_data()).map(|()| file));
        self.last = Some((file.map_err(|error| self.unwritable(&error))?, length));
        Ok(())
    }

    /// Returns once the bytes are on the disk.
    pub fn append(&mut self, bytes: &[u8]) -> Result<(), Stop> {
        let Some((file, length)) = &mut self.last else { return Ok(()) };
        match file.write_all_at(bytes, *length).and_then(|()| file.sync_data()) {
            Ok(()) => *length += bytes.len() as u64,
            Err(error) => {
                // If this fails too, the tail is dropped as torn.
                let _ = file.set_len(*length);
                return Err(self.unwritable(&error));
            }
        }
        Ok(())
    }

    /// Begins a segment, in one step. Then removes the oldest ones while all are larger than `most` bytes.
    pub fn begin(&mut self, opening: &[u8], most: u64) -> Result<(), Stop> {
        let (folder, number) = (&self.folder, self.folder.numbers.last().map_or(1, |last| last + 1));
        let unfinished = folder.path.join(UNFINISHED);
        let write = || {
            let mut file = File::create(&unfinished)?;
            file.write_all(opening).and_then(|()| file.sync_all())?;
            fs::rename(&unfinished, folder.file(number))?;
            [folder.path.clone(), folder.path.join("..")]
                .iter()
                .try_for_each(|folder| File::open(folder)?.sync_all())
                .map(|()| file)
        };
        let file =
            write().inspect_err(|_| _ = fs::remove_file(&unfinished)).map_err(|error| self.unwritable(&error))?;
        let mut total = opening.len() as u64;
        let is_kept = |number: &&u64| {
            total += fs::metadata(folder.file(**number)).map_or(0, |known| known.len());
            total <= most
        };
        let dropped = folder.numbers.len() - folder.numbers.iter().rev().take_while(is_kept).count();
        folder.numbers[..dropped]
            .iter()
            .try_for_each(|old| fs::remove_file(folder.file(*old)))
            .map_err(|error| self.unwritable(&error))?;
        self.folder.numbers.drain(..dropped);
        self.folder.numbers.push(number);
        self.last = Some((file, opening.len() as u64));
        Ok(())
    }

    pub fn note_progress(&mut self, delivered: u64) -> Result<(), Stop> {
        let Some((number, (_, length))) = self.folder.numbers.last().zip(self.last.as_ref()) else { return Ok(()) };
        let progress = Progress { synced: (*number, *length), delivered };
        if self.folder.progress.replace(progress) == Some(progress) {
            return Ok(());
        }
        self.lock.write_all_at(&segment::frame(&progress), 0).map_err(|error| self.unwritable(&error))
    }
}
