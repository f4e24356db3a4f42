//! Naive Bayes over categories, with Laplace smoothing, and the cutting of numbers into categories.

use serde::{Deserialize, Serialize};

/// A feature with no more distinct values than this has a category for each.
const MOST_CATEGORIES: usize = 5;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct NaiveBayes {
    /// For each feature, the values at which one category ends and the next begins.
    cuts: Vec<Vec<f64>>,
    /// For each feature, its distinct values, if it has had so few that each is a category.
    few: Vec<Option<Vec<f64>>>,
    classes: Vec<Class>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Class {
    label: usize,
    examples: u32,
    /// How many of them fell in each category, feature after feature.
    counts: Vec<u32>,
}

/// Cuts halfway between neighbours, so that the categories are about equally full.
fn cuts(mut values: Vec<f64>) -> Vec<f64> {
    values.sort_by(f64::total_cmp);
    let mut steps: Vec<usize> = (1..values.len()).filter(|&at| values[at - 1] < values[at]).collect();
    if steps.len() >= MOST_CATEGORIES {
        let nearest = |part| steps.iter().min_by_key(|at| at.abs_diff(part * values.len() / MOST_CATEGORIES));
        steps = (1..MOST_CATEGORIES).filter_map(nearest).copied().collect();
        steps.dedup();
    }
    steps.into_iter().map(|at| values[at - 1].midpoint(values[at])).collect()
}

fn few(mut values: Vec<f64>) -> Option<Vec<f64>> {
    values.sort_by(f64::total_cmp);
    values.dedup();
    (values.len() <= MOST_CATEGORIES).then_some(values)
}

/// For each feature, where its value is counted and how many categories it has.
fn cells<'a>(cuts: &'a [Vec<f64>], values: &'a [f64]) -> impl Iterator<Item = (usize, usize)> + 'a {
    cuts.iter().zip(values).scan(0, |first, (cuts, value)| {
        let cell = *first + cuts.partition_point(|cut| cut < value);
        *first += cuts.len() + 1;
        Some((cell, cuts.len() + 1))
    })
}

impl NaiveBayes {
    /// Each example has a value for each of the `features`, and a label.
    pub fn fit(features: usize, examples: &[(&[f64], usize)]) -> Self {
        let column = |feature: usize| examples.iter().map(|(values, _)| values[feature]).collect();
        let cuts: Vec<_> = (0..features).map(|feature| cuts(column(feature))).collect();
        let size = cuts.iter().map(|cuts| cuts.len() + 1).sum();
        let mut classes: Vec<Class> = Vec::new();
        for &(values, label) in examples {
            let at = classes.binary_search_by_key(&label, |class| class.label).unwrap_or_else(|at| {
                classes.insert(at, Class { label, examples: 0, counts: vec![0; size] });
                at
            });
            classes[at].examples += 1;
            cells(&cuts, values).for_each(|(cell, _)| classes[at].counts[cell] += 1);
        }
        Self { cuts, few: (0..features).map(|feature| few(column(feature))).collect(), classes }
    }

    /// The probability of each label that it has seen, in the order of the labels.
    pub fn posterior(&self, values: &[f64]) -> Vec<(usize, f64)> {
        let mut odds: Vec<_> = self.classes.iter().map(|class| (class.label, f64::from(class.examples))).collect();
        let normalise = |odds: &mut [(usize, f64)]| {
            let total: f64 = odds.iter().map(|(_, odds)| odds).sum();
            odds.iter_mut().for_each(|(_, odds)| *odds /= total);
        };
        normalise(&mut odds);
        for (cell, categories) in cells(&self.cuts, values) {
            for ((_, odds), class) in odds.iter_mut().zip(&self.classes) {
                *odds *= (class.count(cell) + 1.0) / (f64::from(class.examples) + categories as f64);
            }
            // Otherwise many features would underflow.
            normalise(&mut odds);
        }
        odds
    }

    /// How many examples share the rarest of these values' categories. A value that would be a new category has none.
    pub fn support(&self, values: &[f64]) -> f64 {
        if self.few.iter().zip(values).any(|(few, value)| few.as_ref().is_some_and(|few| !few.contains(value))) {
            return 0.0;
        }
        let sharing = |(cell, _)| self.classes.iter().map(|class| class.count(cell)).sum();
        let all = self.classes.iter().map(|class| f64::from(class.examples)).sum();
        cells(&self.cuts, values).map(sharing).fold(all, f64::min)
    }
}

impl Class {
    fn count(&self, cell: usize) -> f64 {
        self.counts.get(cell).copied().map_or(0.0, f64::from)
    }
}
