//! What must hold of the journal for every program: a run in pieces, and its replay, are the unbroken run.

use crate::engine::{self, Folder};
use crate::{generate, seeds};
use rand::{RngExt, SeedableRng};

#[test]
fn a_run_that_is_resumed_and_replayed_is_the_same_run() {
    let mut resumed = 0;
    for seed in seeds(80) {
        let (mut program, mut random) = (generate::program(seed), rand_chacha::ChaCha8Rng::seed_from_u64(seed));
        let (folder, last) = (Folder::new(&program).unwrap(), program.max_cycles);
        let run = |arguments: &str| (folder.launch(arguments, "").unwrap(), folder.read("stdout"));
        let unbroken = run(&format!("{} --journal whole", engine::arguments(&program, false)));
        let plain = run(&engine::arguments(&program, false));
        assert!(plain.1.starts_with(&unbroken.1), "seed {seed}: the journal changed the run");
        assert_eq!(run("replay whole"), unbroken, "seed {seed}: {}", folder.read("stderr"));

        // A journal this small takes a snapshot at each commit that has moves.
        let size = if seed % 4 == 0 { 1.0 } else { 0.000_001 };
        let mut pieces = (0, String::new());
        program.max_cycles = 0;
        while program.max_cycles < last {
            program.max_cycles = last.min(program.max_cycles + random.random_range(1..=last.div_ceil(3)));
            let (status, stdout) =
                run(&format!("{} --journal pieces --journal-size {size}", engine::arguments(&program, false)));
            resumed += u32::from(folder.read("stderr").contains("resuming"));
            pieces = (status, pieces.1 + &stdout);
        }
        assert_eq!(pieces, unbroken, "seed {seed}: {}", folder.read("stderr"));
    }
    assert!(resumed >= seeds(80).count() as u32);
}
