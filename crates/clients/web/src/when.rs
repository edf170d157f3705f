//! Times, as people say them.

use beeuni_api::Timestamp;

const UNITS: [(&str, u64); 5] =
    [("year", 365 * 86_400), ("month", 31 * 86_400), ("day", 86_400), ("hour", 3600), ("minute", 60)];

pub fn exact(time: &Timestamp) -> String {
    time.to_jiff().strftime("%Y-%m-%d %H:%M UTC").to_string()
}

pub fn is_past(time: &Timestamp) -> bool {
    *time <= Timestamp::now()
}

pub fn relative(time: &Timestamp) -> String {
    let now = Timestamp::now();
    let seconds = now.since(*time).max(time.since(now)).as_secs();
    let Some((unit, length)) = UNITS.into_iter().find(|(_, length)| seconds >= *length) else {
        return "just now".into();
    };
    let count = (seconds + length / 2) / length;
    let span = format!("{count} {unit}{}", if count == 1 { "" } else { "s" });
    if *time < now { format!("{span} ago") } else { format!("in {span}") }
}
