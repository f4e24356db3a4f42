//! A `nats-server` of a test's or a benchmark's own, on a free port of the loopback interface.

use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

pub struct Server {
    folder: tempfile::TempDir,
    process: Option<Child>,
    pub port: u16,
}

/// Waits for something that must come, even on a loaded machine.
#[track_caller]
pub fn eventually<T>(what: impl Fn() -> String, mut look: impl FnMut() -> Option<T>) -> T {
    let began = Instant::now();
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(began.elapsed() < Duration::from_secs(120), "waited in vain for {}", what());
        std::thread::sleep(Duration::from_millis(10));
    }
}

impl Server {
    /// `settings` are lines of its configuration file.
    pub fn new(settings: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("settings"), settings).unwrap();
        let mut server = Self { folder, process: None, port: 0 };
        server.start();
        server
    }

    pub fn url(&self) -> String {
        format!("nats://127.0.0.1:{}", self.port)
    }

    /// The first time, the server picks its port. Later, it has the same port and store.
    pub fn start(&mut self) {
        let (folder, log) = (self.folder.path(), self.folder.path().join("log"));
        let port = if self.port == 0 { "-1".into() } else { self.port.to_string() };
        // Debian's is not on the path of ordinary users.
        let path = format!("{}:/usr/sbin", std::env::var("PATH").unwrap_or_default());
        let mut command = Command::new("nats-server");
        command.args(["--config", "settings", "--addr", "127.0.0.1", "--port", &port, "--store_dir", "store"]);
        command.env("PATH", path).current_dir(folder).stdin(Stdio::null()).stderr(std::fs::File::create(&log).unwrap());
        self.process = Some(command.spawn().expect("nats-server is installed"));
        let log = || std::fs::read_to_string(&log).unwrap();
        self.port = eventually(log, || {
            let log = Some(log()).filter(|log| log.contains("Server is ready"))?;
            log.split_once("client connections on 127.0.0.1:")?.1.lines().next()?.parse().ok()
        });
    }

    /// With SIGKILL.
    pub fn kill(&mut self) {
        if let Some(mut process) = self.process.take() {
            let _ = process.kill();
            let _ = process.wait();
        }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.kill();
    }
}
