//! Source files on disk.

use opportune_lang::{File, Loader};
use std::collections::HashMap;
use std::io::Read;
use std::path::{Path, PathBuf};

const LARGEST_SOURCE: u64 = 64 << 20;

/// Bytes as UTF-8, with no byte-order mark.
pub fn decoded<R: Read>(bytes: R) -> impl Read {
    encoding_rs_io::DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes)
}

pub fn unreadable(name: &str, error: &std::io::Error) -> String {
    let cause = match error.kind() {
        std::io::ErrorKind::NotFound => "there is no such file".into(),
        std::io::ErrorKind::IsADirectory => "it is a folder".into(),
        _ => error.to_string(),
    };
    format!("cannot read `{name}`: {cause}")
}

pub fn source_bytes(name: &str, opened: std::io::Result<impl Read>) -> Result<Vec<u8>, String> {
    let mut bytes = Vec::new();
    let read = opened.and_then(|source| source.take(LARGEST_SOURCE + 1).read_to_end(&mut bytes));
    if read.map_err(|error| unreadable(name, &error))? as u64 > LARGEST_SOURCE {
        return Err(format!(
            "`{name}` is larger than {} MiB, the most that a source file may be",
            LARGEST_SOURCE >> 20
        ));
    }
    Ok(bytes)
}

pub fn source_text(name: &str, bytes: &[u8]) -> Result<String, String> {
    let mut text = Vec::with_capacity(bytes.len());
    decoded(bytes).read_to_end(&mut text).map_err(|error| unreadable(name, &error))?;
    String::from_utf8(text).map_err(|error| {
        let line = error.as_bytes()[..error.utf8_error().valid_up_to()].split(|byte| *byte == b'\n').count();
        format!("{name}:{line}: this line is not UTF-8; save the file in that encoding")
    })
}

pub fn read_source(path: &Path) -> Result<String, String> {
    let name = path.display().to_string();
    source_text(&name, &source_bytes(&name, std::fs::File::open(path))?)
}

/// The files read so far, by their real paths.
#[derive(Default)]
pub struct Disk(HashMap<PathBuf, File>);

impl Disk {
    /// With `file` in place of what is at `path`.
    pub fn holding(path: &Path, file: File) -> Self {
        Self(HashMap::from([(path.canonicalize().unwrap_or_else(|_| path.into()), file)]))
    }

    pub fn read(&mut self, path: &Path) -> Result<File, String> {
        let name = path.display().to_string();
        let real = path.canonicalize().unwrap_or_else(|_| path.into());
        if let Some(known) = self.0.get(&real) {
            return Ok(known.clone());
        }
        let text = read_source(path)?;
        Ok(self.0.entry(real).or_insert(File { name, text: text.into() }).clone())
    }
}

impl Loader for Disk {
    fn file(&mut self, from: &str, path: &str) -> Result<File, String> {
        self.read(&Path::new(from).with_file_name(path))
    }

    fn standard(&self) -> &[(&str, &str)] {
        opportune_stdlib::MODULES
    }
}
