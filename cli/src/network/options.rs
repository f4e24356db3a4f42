//! The options of a run over NATS.

use crate::options::{RunOptions, refuse};
use clap::Args;
use opportune_engine::Knowledge;
use opportune_lang::diagnostic::nearest;
use opportune_lang::ir::ObjectId;
use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

#[derive(Args)]
#[command(next_help_heading = "Across machines")]
pub struct NetworkOptions {
    /// Run in real time, and reach other agents and nats:SUBJECT through this server; the default is $NATS_URL
    // It is parsed later, since clap would quote a bad one with its password.
    #[arg(long, value_name = "URL", num_args = 0..=1, default_missing_value = "")]
    pub nats: Option<String>,
    /// The declared agents, or classes of them, that live in this process; the default is all
    #[arg(long, value_name = "AGENT,...", value_delimiter = ',', requires = "nats")]
    host: Vec<String>,
    /// Tells this society from others on the server; the default is `default`
    #[arg(long, value_name = "NAME", requires = "nats", value_parser = society)]
    pub(super) society: Option<String>,
    /// A credentials file; the default is $NATS_CREDS
    #[arg(long, value_name = "FILE", requires = "nats")]
    pub(super) nats_creds: Option<PathBuf>,
    /// Require TLS, and trust these certificates; the default is $NATS_CA
    #[arg(long, value_name = "FILE", requires = "nats")]
    pub(super) nats_ca: Option<PathBuf>,
    /// Require TLS, and show this certificate; the default is $NATS_CERT
    #[arg(long, value_name = "FILE", requires = "nats")]
    pub(super) nats_cert: Option<PathBuf>,
    /// The certificate's private key; the default is $NATS_KEY
    #[arg(long, value_name = "FILE", requires = "nats")]
    pub(super) nats_key: Option<PathBuf>,
}

fn society(name: &str) -> Result<String, &'static str> {
    let is_plain = (1..=64).contains(&name.len()) && name.bytes().all(|c| c.is_ascii_alphanumeric() || c == b'-');
    is_plain.then(|| name.into()).ok_or("write up to 64 letters, digits and dashes")
}

/// A server's URL anywhere but after `--nats` is a mistake, and the message that quotes it must not show its password.
pub fn without_stray_credentials(arguments: impl Iterator<Item = OsString>) -> impl Iterator<Item = OsString> {
    arguments.scan(false, |follows_nats, argument| {
        let is_in_place = std::mem::replace(follows_nats, argument == "--nats");
        let url = argument.to_str().filter(|_| !is_in_place).and_then(|text| text.split_once("://"));
        let parts = url
            .filter(|(scheme, _)| ["nats", "tls"].contains(scheme))
            .and_then(|(scheme, rest)| Some((scheme, rest.rsplit_once('@')?.1)));
        let hidden = parts.map(|(scheme, host)| format!("{scheme}://***@{host}").into());
        Some(hidden.unwrap_or(argument))
    })
}

/// The subject that stands in place of a file.
pub fn subject_of(path: &Path) -> Option<&str> {
    path.as_os_str().as_encoded_bytes().starts_with(b"nats:").then(|| path.to_str()?.get(5..))?
}

/// No message here quotes a subject, which may be a URL with a password, given by mistake.
pub fn refuse_misfits(options: &RunOptions) {
    let read = options.inputs.input.iter().filter_map(|origin| subject_of(&origin.path));
    let written = options.output.as_deref().and_then(subject_of);
    for (subject, is_read) in read.map(|subject| (subject, true)).chain(written.map(|subject| (subject, false))) {
        let is_token = |token: &str| match token {
            "*" | ">" => is_read,
            _ => {
                !token.is_empty() && !token.contains(|c: char| c.is_whitespace() || c.is_control() || "*>".contains(c))
            }
        };
        if subject.starts_with("//")
            || subject.contains(">.")
            || subject.len() > 1_000
            || !subject.split('.').all(is_token)
        {
            refuse("write a subject as in nats:plant.readings; only --input takes `*` and `>`, and only --nats a URL");
        } else if options.network.nats.is_none() {
            refuse("a subject needs --nats, with the URL of its server");
        }
    }
    if options.journal.is_some() && (written.is_some() || !options.network.host.is_empty()) {
        refuse(
            "--journal cannot keep what is sent to other processes, so it does not go with --host or --output nats:",
        );
    }
    if options.inputs.facts.iter().any(|origin| subject_of(&origin.path).is_some()) {
        refuse("a subject never ends, so --facts cannot read one; use --input");
    }
}

/// The declared agents that live in this process.
pub fn homes(options: &RunOptions, knowledge: &Knowledge) -> Result<BTreeSet<ObjectId>, String> {
    let (program, catalogue) = (&knowledge.program, knowledge.catalogue());
    let all = || catalogue.homes.iter().copied();
    let classes =
        |home: ObjectId| program[program[home].class].lineage.iter().map(|class| program[*class].name.as_str());
    let mut homes: BTreeSet<ObjectId> = all().filter(|_| options.network.host.is_empty()).collect();
    for name in &options.network.host {
        let named: Vec<ObjectId> = match all().find(|home| catalogue.name(*home) == *name) {
            Some(home) => vec![home],
            None => all().filter(|home| classes(*home).any(|class| class == name)).collect(),
        };
        if named.is_empty() {
            let near = nearest(name, all().flat_map(|home| classes(home).chain([program[home].name.as_str()])));
            let hint = near.map(|near| format!("; did you mean `{near}`?")).unwrap_or_default();
            return Err(format!("--host: the program declares no agent of the name or class `{name}`{hint}"));
        }
        homes.extend(named);
    }
    if program.society.as_ref().is_some_and(|society| !homes.contains(&society.main))
        && options.inputs.origins().next().is_some()
    {
        refuse("only `main` takes --facts and --input, so give them to the process that hosts it");
    }
    Ok(homes)
}
