//! Taking samples, and printing them against their targets.

use std::time::Instant;

use anyhow::Result;

pub fn median(mut samples: Vec<f64>) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[samples.len() / 2]
}

/// In milliseconds.
pub async fn time<T>(work: impl Future<Output = Result<T>>) -> Result<f64> {
    let start = Instant::now();
    work.await?;
    Ok(start.elapsed().as_secs_f64() * 1e3)
}

/// The median of each column, from rounds that sample every column in turn so that all meet the same machine.
pub async fn medians<const N: usize>(
    rounds: usize,
    mut round: impl AsyncFnMut() -> Result<[f64; N]>,
) -> Result<[f64; N]> {
    let mut samples = Vec::new();
    for _ in 0..rounds {
        samples.push(round().await?);
    }
    Ok(std::array::from_fn(|column| median(samples.iter().map(|row| row[column]).collect())))
}

pub enum Target {
    /// The peer's cost over ours is at least this.
    TimesAsMany(f64),
    /// Our rate over the peer's is at least this.
    AtLeastTimes(f64),
    /// Our cost over the peer's is at most this.
    AtMostTimes(f64),
}

pub struct Table {
    pub has_miss: bool,
}

fn figure(value: f64, unit: &str) -> String {
    let decimals = match value {
        ..1.0 => 2,
        ..100.0 => 1,
        _ => 0,
    };
    format!("{value:.decimals$} {unit}")
}

impl Table {
    pub fn start() -> Self {
        println!("| Work | Beeuni | Beside | Ratio | Target | |\n| --- | --- | --- | --- | --- | --- |");
        Self { has_miss: false }
    }

    pub fn beside(&mut self, work: &str, unit: &str, ours: f64, (peer, theirs): (&str, f64), target: Target) {
        let (ratio, target, is_met) = match target {
            Target::TimesAsMany(least) => (theirs / ours, format!("at least {least}"), theirs / ours >= least),
            Target::AtLeastTimes(least) => (ours / theirs, format!("at least {least}"), ours / theirs >= least),
            Target::AtMostTimes(most) => (ours / theirs, format!("at most {most}"), ours / theirs <= most),
        };
        let beside = format!("{peer}, {}", figure(theirs, unit));
        self.row(&[work, &figure(ours, unit), &beside, &format!("{ratio:.2}"), &target], is_met);
    }

    pub fn alone(&mut self, work: &str, unit: &str, ours: f64, most: f64) {
        self.row(&[work, &figure(ours, unit), "", "", &format!("at most {most} {unit}")], ours <= most);
    }

    fn row(&mut self, cells: &[&str], is_met: bool) {
        self.has_miss |= !is_met;
        println!("| {} | {} |", cells.join(" | "), if is_met { "met" } else { "**missed**" });
    }
}
