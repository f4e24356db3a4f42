//! Each feature on small programs. `$0` marks the cursor, and a line `#- NAME` starts another file.

mod agents;
mod completion;
mod fixture;
mod navigation;
mod reading;
mod robustness;
