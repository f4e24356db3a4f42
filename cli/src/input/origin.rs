//! What `--facts` and `--input` name.

use std::path::{Path, PathBuf};

#[derive(Debug, Clone)]
pub struct Origin {
    /// The concept of the records that name none.
    pub concept: Option<String>,
    pub path: PathBuf,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Format {
    Lines,
    Table,
    Map,
}

impl Origin {
    pub fn parse(written: &str) -> Result<Self, String> {
        let (concept, path) = match written
            .split_once('=')
            .filter(|(concept, _)| !concept.contains(['/', '\\', '.', ':']) && !Path::new(written).exists())
        {
            Some((concept, path)) => (Some(concept.to_string()), path),
            None => (None, written),
        };
        let origin = Self { concept, path: path.into() };
        match origin.concept {
            _ if origin.subject().is_some() => Ok(origin),
            None if origin.has_extension(&["csv", "tsv"]) => {
                Err(format!("say what the rows of a table are, as in `reading={path}`"))
            }
            None if origin.has_extension(&["map"]) => Err(format!("say what a map is, as in `grid={path}`")),
            _ => Ok(origin),
        }
    }

    pub fn is_stdin(&self) -> bool {
        self.path == Path::new("-")
    }

    pub fn subject(&self) -> Option<&str> {
        crate::network::subject_of(&self.path)
    }

    pub fn name(&self) -> String {
        if self.is_stdin() { "standard input".into() } else { self.path.display().to_string() }
    }

    pub fn format(&self) -> Format {
        match self.concept {
            _ if self.subject().is_some() => Format::Lines,
            Some(_) if self.has_extension(&["map"]) => Format::Map,
            Some(_) if !self.has_extension(&["jsonl", "ndjson", "json"]) => Format::Table,
            _ => Format::Lines,
        }
    }

    fn has_extension(&self, extensions: &[&str]) -> bool {
        self.path.extension().is_some_and(|own| extensions.iter().any(|extension| own.eq_ignore_ascii_case(extension)))
    }
}
