//! The numerical parts of `std/meta` and `std/taems`, after MetaMod.

mod account;
mod bayes;
pub mod decision;
pub mod mdp;
pub(crate) mod natives;
pub mod performance;
pub mod policy;
pub mod taems;

fn mean(values: impl Iterator<Item = f64>) -> Option<f64> {
    let (count, sum) = values.fold((0.0, 0.0), |(count, sum), value| (count + 1.0, sum + value));
    (count > 0.0).then(|| sum / count)
}
