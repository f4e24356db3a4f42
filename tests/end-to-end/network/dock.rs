//! The loading dock in three processes.

use super::{JETSTREAM, Process, Server};
use crate::harness::{command, root};

#[test]
#[ignore = "needs nats-server"]
fn every_box_is_delivered_once_though_the_server_is_killed() {
    let mut server = Server::new(JETSTREAM);
    let processes = ["main,yard", "office,f1,f2", "f3,f4"].map(|agents| {
        let line = format!("run examples/loading-dock/networked.dsl --nats {} --host {agents}", server.url());
        Process::of(&mut command(&root(), &line))
    });
    let boxes = |printed: &str| -> Vec<u64> {
        let events = printed.lines().filter_map(|line| serde_json::from_str::<serde_json::Value>(line).ok());
        events.filter(|event| event["concept"] == "delivered").filter_map(|event| event["box"].as_u64()).collect()
    };
    processes[0].reaches("delivered");
    server.kill();
    processes.iter().for_each(|process| process.reaches("lost the server"));
    std::thread::sleep(std::time::Duration::from_secs(1));
    assert!(boxes(&processes[0].said()).len() < 8, "the run was over too soon");
    server.start();

    let ended = processes.map(Process::end);
    ended.iter().for_each(|ran| assert_eq!(ran.says("is back").status, 0, "{ran:#?}"));
    let mut delivered = boxes(&ended[0].stdout);
    delivered.sort_unstable();
    assert_eq!(delivered, [1, 2, 3, 4, 5, 6, 7, 8], "{ended:#?}");
}
