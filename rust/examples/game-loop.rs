//! Drives an agent from a game loop, at 60 frames a second: `cargo run --example game-loop`.

use opportune::{Call, Program};
use serde::{Deserialize, Serialize};
use std::time::Duration;

const FRAMES_A_SECOND: u32 = 60;
/// In metres a frame.
const SPEED: f64 = 4.0 / FRAMES_A_SECOND as f64;
/// At which second, and where.
const NOISES: [(u32, f64); 2] = [(3, 2.0), (8, 40.0)];

#[derive(Serialize, Deserialize)]
struct Spot {
    x: f64,
}

#[derive(Deserialize)]
struct Shout {
    words: String,
}

fn play(seconds: u32) -> opportune::Result<Vec<String>> {
    let program = Program::from_text(include_str!("guard.dsl"))?;
    let mut guard = program.agent().deferred("walk").start()?;
    let (mut x, mut walk, mut subtitles) = (0.0, None::<Call<Spot>>, Vec::new());

    for frame in 0..seconds * FRAMES_A_SECOND {
        // The world moves, and tells the agent.
        for (_, x) in NOISES.into_iter().filter(|(second, _)| second * FRAMES_A_SECOND == frame) {
            guard.emit("noise", &Spot { x })?;
        }
        if let Some(Call { id, arguments: goal }) = &walk {
            x += (goal.x - x).clamp(-SPEED, SPEED);
            if (goal.x - x).abs() < 1e-6 {
                guard.answer(*id, &())?;
                walk = None;
            }
        }

        // The agent thinks.
        guard.advance(Duration::from_secs(1) / FRAMES_A_SECOND)?;

        // The game takes its orders.
        let cancelled = guard.take_cancelled("walk")?;
        walk = guard.take_calls("walk")?.pop().or(walk.filter(|call| !cancelled.contains(&call.id)));
        for Shout { words } in guard.take("shout")? {
            subtitles.push(format!("{:4.1}s, at {x:4.1}m: {words}", guard.now().as_secs_f64()));
        }
    }
    Ok(subtitles)
}

fn main() -> opportune::Result<()> {
    play(16).map(|subtitles| println!("{}", subtitles.join("\n")))
}

#[test]
fn the_guard_reaches_the_near_noise_and_gives_up_on_the_far_one() {
    let expected = [
        " 0.0s, at  0.0m: All quiet at the gate.",
        " 3.0s, at  8.0m: Who goes there?",
        " 4.5s, at  2.0m: Only a cat.",
        " 5.0s, at  0.0m: All quiet at the gate.",
        " 8.0s, at  8.1m: Who goes there?",
        "11.0s, at 20.0m: Too far. Back to my round.",
    ];
    assert_eq!(play(12).unwrap(), expected);
}
