//! What a model needs to see after an edit that did not apply.

use std::{collections::HashMap, ops::Range};

use super::View;
use crate::text::numbered;

const CONTEXT_LINES: usize = 2;
const MAX_LINES_SHOWN: usize = 40;
const MAX_PLACES_SHOWN: usize = 5;

pub(super) fn ambiguous(view: &View<'_>, old: &str, starts: &[usize]) -> String {
    let lines: Vec<_> = view.lines().collect();
    let height = old.lines().count();
    let places = starts.iter().take(MAX_PLACES_SHOWN).map(|start| {
        let first = view.text[..*start].matches('\n').count();
        format!("At line {}:\n{}", lines[first].0, show(&lines, first..first + height))
    });
    format!(
        "old_string occurs {} times. Add neighbouring lines until it is unique, or set replace_all.\n{}",
        starts.len(),
        places.collect::<String>()
    )
}

pub(super) fn missing(view: &View<'_>, old: &str, new: &str) -> String {
    let lines: Vec<_> = view.lines().collect();
    let wanted: Vec<&str> = old.lines().collect();
    let Some(first) = closest(&lines, &wanted) else {
        return "old_string is not in the file, and nothing in it is close. Check the path, and read the file.".into();
    };
    let place = first..lines.len().min(first + wanted.len());
    let squeezed = |text: &str| text.split_whitespace().collect::<String>();
    let found: String = lines[place.clone()].iter().map(|(_, line)| *line).collect();
    let has_number = |line: &&str| line.split_once('\t').is_some_and(|(start, _)| start.trim().parse::<u32>().is_ok());

    let cause = if wanted.iter().all(has_number) {
        " Leave out the line numbers, and the tab after each."
    } else if squeezed(&found).contains(&squeezed(old)) {
        " It differs only in spaces, tabs or line breaks."
    } else if !new.trim().is_empty() && view.text.contains(new) {
        " new_string is, so the edit may have been made already."
    } else {
        ""
    };
    let differing = lines[place.clone()].iter().zip(&wanted).enumerate().find(|(at, ((_, line), wanted))| {
        // Only at its two ends can old_string hold a part of a line.
        if *at == 0 || at + 1 == place.len() { !line.contains(*wanted) } else { line != *wanted }
    });
    let difference = differing.map(|(_, ((number, line), wanted))| {
        format!("Line {number} is {:?} where old_string has {:?}.\n", shorten(line), shorten(wanted))
    });
    format!(
        "old_string is not in the file.{cause}\n{}The closest text, to copy from:\n{}",
        difference.unwrap_or_default(),
        show(&lines, place)
    )
}

fn shorten(line: &str) -> &str {
    &line[..line.floor_char_boundary(200)]
}

/// The line at which `wanted` fits best. Each word that the two share votes for one start, a rare word more heavily.
fn closest(lines: &[(usize, &str)], wanted: &[&str]) -> Option<usize> {
    let mut depths = HashMap::new();
    for (depth, line) in wanted.iter().enumerate().rev() {
        depths.extend(words(line).map(|word| (word, depth)));
    }
    let mut sightings = HashMap::<&str, Vec<usize>>::new();
    for (at, (_, line)) in lines.iter().enumerate() {
        for word in words(line).filter(|word| depths.contains_key(word)) {
            sightings.entry(word).or_default().push(at);
        }
    }
    let mut votes = vec![0; lines.len()];
    for (word, mut seen_at) in sightings {
        seen_at.dedup();
        let weight = 1 + word.len().min(20) * 1000 / seen_at.len();
        seen_at.iter().for_each(|at| votes[at.saturating_sub(depths[word])] += weight);
    }
    (0..lines.len()).rev().max_by_key(|at| votes[*at]).filter(|at| votes[*at] > 0)
}

/// A whole line counts as a word too, which places lines of punctuation.
fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split(|c: char| !c.is_alphanumeric()).chain([line.trim()]).filter(|word| !word.is_empty())
}

fn show(lines: &[(usize, &str)], place: Range<usize>) -> String {
    let around = &lines[place.start.saturating_sub(CONTEXT_LINES)..lines.len().min(place.end + CONTEXT_LINES)];
    around.iter().take(MAX_LINES_SHOWN).map(|(number, line)| numbered(*number, line)).collect()
}
