//! The `fmt` command.

use crate::options::FormatOptions;
use crate::{Stop, console, project};
use opportune_lang::{File, Sources};
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

const STANDARD_INPUT: &str = "-";

pub fn format(options: &FormatOptions) -> Result<ExitCode, Stop> {
    let mut status = ExitCode::SUCCESS;
    for path in &options.files {
        match format_one(path, options.check) {
            Ok(()) | Err(Stop::ClosedPipe) => continue,
            Err(Stop::Problem(problem)) => console::error(&problem),
            Err(Stop::Reported) => {}
        }
        status = ExitCode::FAILURE;
    }
    Ok(status)
}

fn format_one(path: &Path, check: bool) -> Result<(), Stop> {
    let is_piped = path == Path::new(STANDARD_INPUT);
    let name = if is_piped { "standard input".into() } else { path.display().to_string() };
    let bytes = if is_piped {
        project::source_bytes(&name, Ok(io::stdin()))
    } else {
        project::source_bytes(&name, std::fs::File::open(path))
    };
    let bytes = bytes.map_err(Stop::Problem)?;
    let text = project::source_text(&name, &bytes).map_err(Stop::Problem)?;
    // Decoding puts a stand-in for what it cannot read, which must not be written back.
    if encoded_like(&bytes, &text) != bytes {
        return Err(Stop::Problem(format!("`{name}` is not well-formed Unicode; save it as UTF-8")));
    }
    let formatted = opportune_lang::format(&text).map_err(|diagnostics| {
        let mut sources = Sources::default();
        sources.add(File { name: name.clone(), text: text.as_str().into() });
        project::report(&name, &diagnostics, &sources);
        Stop::Reported
    })?;
    if check && formatted != text {
        let same = text.split_inclusive('\n').zip(formatted.split_inclusive('\n')).take_while(|(old, new)| old == new);
        Err(Stop::Problem(format!("{name}:{}: this is not formatted; `opportune fmt` mends it", same.count() + 1)))
    } else if is_piped && !check {
        print(&encoded_like(&bytes, &formatted))
    } else if formatted != text {
        replace(path, &encoded_like(&bytes, &formatted))
            .map_err(|error| Stop::Problem(format!("cannot write `{name}`, so it is unchanged: {error}")))
    } else {
        Ok(())
    }
}

/// The text in the encoding of `original`, with its byte-order mark.
fn encoded_like(original: &[u8], text: &str) -> Vec<u8> {
    let units = std::iter::once(0xFEFF).chain(text.encode_utf16());
    match original {
        [0xFF, 0xFE, ..] => units.flat_map(u16::to_le_bytes).collect(),
        [0xFE, 0xFF, ..] => units.flat_map(u16::to_be_bytes).collect(),
        [0xEF, 0xBB, 0xBF, ..] => [&original[..3], text.as_bytes()].concat(),
        _ => text.into(),
    }
}

fn print(bytes: &[u8]) -> Result<(), Stop> {
    let mut output = io::stdout().lock();
    output.write_all(bytes).and_then(|()| output.flush()).map_err(|error| match error.kind() {
        io::ErrorKind::BrokenPipe => Stop::ClosedPipe,
        _ => Stop::Problem(format!("cannot write to standard output: {error}")),
    })
}

/// Renames a complete copy over the file, so that no crash or full disk leaves half of it.
fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    // A symbolic link stays a link.
    let path = path.canonicalize()?;
    let metadata = path.metadata()?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a plain file"));
    }
    if metadata.permissions().readonly() {
        return Err(io::Error::other("it is read-only"));
    }
    // A rename asks only for the right to change the folder, so ask for the right to change the file too.
    std::fs::OpenOptions::new().write(true).open(&path)?;
    let mut copy = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
    copy.as_file_mut().write_all(bytes)?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        // Only root may give a file away, so for others the group is the most that can be kept.
        let _ = fchown(copy.as_file(), Some(metadata.uid()), Some(metadata.gid()))
            .or_else(|_| fchown(copy.as_file(), None, Some(metadata.gid())));
    }
    copy.as_file().set_permissions(metadata.permissions())?;
    copy.as_file().sync_all()?;
    copy.persist(&path)?;
    Ok(())
}
