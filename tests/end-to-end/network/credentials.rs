//! Credentials and TLS reach the server, and nothing else.

use super::{JETSTREAM, Process, Server};
use crate::harness::{Ran, Scratch, command};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD as BASE64, Engine};
use nkeys::KeyPair;
use serde_json::json;

const PROGRAM: &str = "agent worker { action greet { on started; effect { print \"in\" } } }\nobject w: worker\n";

/// Runs with all that can be written turned on, and checks that none of it has the secret.
fn run(scratch: &Scratch, options: &str, variables: &[(&str, &str)], secret: &str) -> Ran {
    let line = format!("run main.dsl --trace --trace-json trace --report report.html --journal kept {options}");
    let _ = std::fs::remove_dir_all(scratch.path().join("kept"));
    let ran = Process::of(command(scratch.path(), &line).envs(variables.iter().copied())).end();
    let journal = std::fs::read_dir(scratch.path().join("kept")).into_iter().flatten();
    let journal: Vec<u8> = journal.flat_map(|file| std::fs::read(file.unwrap().path()).unwrap()).collect();
    assert!((ran.status != 0 || !journal.is_empty()) && !String::from_utf8_lossy(&journal).contains(secret));
    let files =
        ["trace", "report.html"].map(|name| std::fs::read_to_string(scratch.path().join(name)).unwrap_or_default());
    assert!(ran.status != 0 || files.iter().all(|file| !file.is_empty()));
    for text in files.iter().chain([&ran.stdout, &ran.stderr]) {
        assert!(!text.contains(secret), "{text}");
    }
    ran
}

#[test]
#[ignore = "needs nats-server"]
fn a_password_or_a_token_comes_from_the_url_or_the_environment() {
    let scratch = Scratch::new(PROGRAM);
    let run = |options: String, variables: &[(&str, &str)]| run(&scratch, &options, variables, "hunter");
    let mut server = Server::new(&format!("{JETSTREAM}authorization {{ user: ann, password: \"1/hunter@2\" }}"));
    let at = |secret: &str, server: &Server| format!("nats://{secret}@127.0.0.1:{}", server.port);
    run(format!("--nats {}", at("ann:1/hunter@2", &server)), &[]).prints("in\n");
    run("--nats".into(), &[("NATS_URL", &at("ann:1%2Fhunter%402", &server))]).prints("in\n");
    run(format!("--nats {}", server.url()), &[("NATS_USER", "ann"), ("NATS_PASSWORD", "1/hunter@2")]).prints("in\n");
    run(format!("--nats {}", at("ann:hunter3", &server)), &[]).refuses("wants other credentials");
    run(format!("--nats {}", server.url()), &[]).refuses("wants other credentials");

    server = Server::new(&format!("{JETSTREAM}authorization {{ token: hunter2 }}"));
    run(format!("--nats {}", at("hunter2", &server)), &[]).prints("in\n");
    run(format!("--nats {}", server.url()), &[("NATS_TOKEN", "hunter2")]).prints("in\n");
    run("--nats nats://hunter2@127.0.0.1:0".into(), &[]).refuses("cannot connect to the server at 127.0.0.1:0");
}

fn jwt(issuer: &KeyPair, subject: &KeyPair, mut nats: serde_json::Value) -> String {
    nats["version"] = 2.into();
    let claims = json!({"iat": 1, "iss": issuer.public_key(), "sub": subject.public_key(), "nats": nats});
    let signed =
        [r#"{"typ":"JWT","alg":"ed25519-nkey"}"#, &claims.to_string()].map(|part| BASE64.encode(part)).join(".");
    format!("{signed}.{}", BASE64.encode(issuer.sign(signed.as_bytes()).unwrap()))
}

#[test]
#[ignore = "needs nats-server"]
fn a_credentials_file_logs_in() {
    let (operator, system, account) = (KeyPair::new_operator(), KeyPair::new_account(), KeyPair::new_account());
    let limits =
        json!({"subs": -1, "data": -1, "payload": -1, "conn": -1, "disk_storage": -1, "streams": -1, "consumer": -1});
    let server = Server::new(&format!(
        "{JETSTREAM}operator: {}\nsystem_account: {}\nresolver: MEMORY\nresolver_preload {{\n{}: {}\n{}: {}\n}}",
        jwt(&operator, &operator, json!({"type": "operator"})),
        system.public_key(),
        system.public_key(),
        jwt(&operator, &system, json!({"type": "account"})),
        account.public_key(),
        jwt(&operator, &account, json!({"type": "account", "limits": limits})),
    ));
    let user = KeyPair::new_user();
    let seed = user.seed().unwrap();
    let file = |issuer: &KeyPair| {
        let token = jwt(issuer, &user, json!({"type": "user", "subs": -1, "data": -1, "payload": -1}));
        let part = |name, text| format!("-----BEGIN {name}-----\n{text}\n------END {name}------\n\n");
        part("NATS USER JWT", &token) + &part("USER NKEY SEED", &seed)
    };
    let scratch = Scratch::new(PROGRAM)
        .with("good", file(&account))
        .with("other", file(&KeyPair::new_account()))
        .with("torn", &seed);
    let run = |options: &str, variables: &[(&str, &str)]| {
        run(&scratch, &format!("--nats {} {options}", server.url()), variables, &seed)
    };
    run("--nats-creds good", &[]).prints("in\n");
    run("", &[("NATS_CREDS", "good")]).prints("in\n");
    run("--nats-creds other", &[]).refuses("wants other credentials");
    run("--nats-creds torn", &[]).refuses("must hold a user's JWT and seed");
}

#[test]
#[ignore = "needs nats-server and openssl"]
fn tls_checks_both_sides() {
    let scratch = Scratch::new(PROGRAM);
    let made = scratch.shell(
        "set -e; new='openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes'
         for name in ca stranger; do $new -subj /CN=$name -keyout $name.key -out $name.pem; done
         for name in server client; do
           $new -subj /CN=$name -keyout $name.key -out $name.pem -CA ca.pem -CAkey ca.key \
             -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE
         done",
    );
    made.prints("");
    let folder = scratch.path().display();
    let server = Server::new(&format!(
        "{JETSTREAM}tls {{ cert_file: '{folder}/server.pem', key_file: '{folder}/server.key', ca_file: '{folder}/ca.pem', verify: true, timeout: 30 }}"
    ));
    let key = scratch.read("client.key").lines().nth(1).unwrap().to_string();
    let run = |url: &str, options: &str, variables: &[(&str, &str)]| {
        run(&scratch, &format!("--nats {url} {options}"), variables, &key)
    };
    let (url, identity) = (server.url().replace("nats:", "tls:"), "--nats-cert client.pem --nats-key client.key");
    run(&url, &format!("--nats-ca ca.pem {identity}"), &[]).prints("in\n");
    run(&url, "", &[("NATS_CA", "ca.pem"), ("NATS_CERT", "client.pem"), ("NATS_KEY", "client.key")]).prints("in\n");
    run(&url, &format!("--nats-ca stranger.pem {identity}"), &[]).refuses("certificate");
    run(&url, "--nats-ca ca.pem", &[]).refuses("cannot connect");
    // Whoever asks for TLS never gets a connection without it.
    let plain = Server::new(JETSTREAM);
    run(&plain.url(), "--nats-ca ca.pem", &[]).refuses("cannot connect");
    run(&plain.url().replace("nats:", "tls:"), "", &[]).refuses("cannot connect");
}
