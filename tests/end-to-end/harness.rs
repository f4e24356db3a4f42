//! Running the binary, in the repository or in a scratch folder.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

pub const BINARY: &str = env!("CARGO_BIN_EXE_opportune");

#[derive(Debug, PartialEq)]
pub struct Ran {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

pub fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap().into()
}

/// The entries of a folder of the repository whose names end in `suffix`, in order.
pub fn entries(folder: &str, suffix: &str) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(root().join(folder)).unwrap().map(|entry| entry.unwrap().path());
    let mut paths: Vec<PathBuf> = paths.filter(|path| path.to_str().unwrap().ends_with(suffix)).collect();
    assert!(!paths.is_empty(), "{folder} has no {suffix} entries");
    paths.sort();
    paths
}

pub fn name(path: &Path) -> &str {
    path.file_name().unwrap().to_str().unwrap()
}

pub fn command(folder: &Path, arguments: &str) -> Command {
    let mut command = Command::new(BINARY);
    command.args(shlex::split(arguments).unwrap()).current_dir(folder).stdin(Stdio::null());
    command.env_remove("CLICOLOR_FORCE").env_remove("NO_COLOR");
    command
}

pub fn finish(command: &mut Command) -> Ran {
    let output = command.output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Ran { status: output.status.code().unwrap_or(-1), stdout: text(output.stdout), stderr: text(output.stderr) }
}

pub fn opportune(folder: &Path, arguments: &str) -> Ran {
    finish(&mut command(folder, arguments))
}

pub struct Scratch(tempfile::TempDir);

impl Scratch {
    /// A folder with this `main.dsl`.
    pub fn new(program: impl AsRef<[u8]>) -> Self {
        Self(tempfile::tempdir().unwrap()).with("main.dsl", program)
    }

    pub fn with(self, name: &str, content: impl AsRef<[u8]>) -> Self {
        std::fs::write(self.path().join(name), content).unwrap();
        self
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path().join(name)).unwrap()
    }

    pub fn run(&self, arguments: &str) -> Ran {
        opportune(self.path(), arguments)
    }

    /// Pipes the commands into a REPL, and gives each after a `> ` with its answer below, errors included.
    pub fn transcript(&self, arguments: &str, commands: &[&str]) -> String {
        let typed: String = commands.iter().map(|command| format!("\"~~~\"\n{command}\n")).collect();
        std::fs::write(self.path().join("typed"), typed).unwrap();
        let ran = self.shell(&format!("opportune repl {arguments} < typed 2>&1"));
        assert_eq!(ran.status, 0, "{}", ran.stdout);
        let answers: Vec<&str> = ran.stdout.split("\"~~~\"\n").skip(1).collect();
        assert_eq!(answers.len(), commands.len(), "{}", ran.stdout);
        commands.iter().zip(answers).map(|(command, answer)| format!("> {command}\n{answer}")).collect()
    }

    /// Runs a line of shell, in which `opportune` is the binary.
    pub fn shell(&self, line: &str) -> Ran {
        let folder = Path::new(BINARY).parent().unwrap().display();
        let path = format!("{folder}:{}", std::env::var("PATH").unwrap());
        finish(Command::new("bash").args(["-c", line]).env("PATH", path).current_dir(self.path()).stdin(Stdio::null()))
    }
}

impl Ran {
    #[track_caller]
    pub fn prints(&self, stdout: &str) -> &Self {
        assert_eq!((self.status, self.stdout.as_str()), (0, stdout), "{}", self.stderr);
        self
    }

    #[track_caller]
    pub fn says(&self, part: &str) -> &Self {
        assert!(self.stderr.contains(part), "no {part:?} in:\n{}", self.stderr);
        self
    }

    #[track_caller]
    pub fn refuses(&self, part: &str) -> &Self {
        assert_eq!(self.status, 1, "{self:#?}");
        self.says(part)
    }
}
