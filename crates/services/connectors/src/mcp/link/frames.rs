//! Lines and server-sent events, within a limit on the size of each.
//!
//! The usual parser of events has no such limit, and its time grows with the square of a line's length.

use std::{io, time::Duration};

use beeuni_net::Incoming;
use futures_util::TryStreamExt;
use http_body_util::BodyExt;
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt};
use tokio_util::io::StreamReader;

use crate::{
    exchange::MAX_REPLY_BYTES,
    room::{FREE_BYTES, Room},
};

pub(super) const TOO_LARGE: io::ErrorKind = io::ErrorKind::FileTooLarge;

/// With its line break. `held` is how much of the same message came before it.
pub(super) async fn next_line(
    reader: &mut (impl AsyncBufRead + Unpin),
    held: usize,
    room: &mut Room,
) -> io::Result<Option<Vec<u8>>> {
    let mut line = Vec::new();
    while !line.ends_with(b"\n") && reader.take(FREE_BYTES as u64).read_until(b'\n', &mut line).await? > 0 {
        if held + line.len() > MAX_REPLY_BYTES {
            let cause = format!("a message is over the limit of {} MiB", MAX_REPLY_BYTES >> 20);
            return Err(io::Error::new(TOO_LARGE, cause));
        }
        room.grow_to(held + line.len()).await;
    }
    Ok((!line.is_empty()).then_some(line))
}

#[derive(Debug, Default, PartialEq)]
pub(super) struct Event {
    pub(super) name: Vec<u8>,
    pub(super) data: Vec<u8>,
    pub(super) id: Option<Vec<u8>>,
    pub(super) retry: Option<Duration>,
}

pub(super) struct Events(Box<dyn AsyncBufRead + Send + Unpin>);

impl Events {
    pub(super) fn of(body: Incoming) -> Self {
        Self(Box::new(StreamReader::new(body.into_data_stream().map_err(io::Error::other))))
    }

    pub(super) async fn next(&mut self) -> io::Result<Option<Event>> {
        let (mut event, mut room) = (Event::default(), Room::default());
        while let Some(line) = next_line(&mut self.0, event.data.len(), &mut room).await? {
            let mut parts = line.trim_ascii_end().splitn(2, |byte| *byte == b':');
            match (parts.next().unwrap_or_default(), parts.next().map(<[u8]>::trim_ascii_start)) {
                (b"", None) => return Ok(Some(event)),
                (b"event", Some(name)) => event.name = name.into(),
                (b"data", Some(data)) => {
                    event.data.extend_from_slice(data);
                    event.data.push(b'\n');
                }
                (b"id", Some(id)) => event.id = Some(id.into()),
                (b"retry", Some(wait)) => {
                    event.retry = String::from_utf8_lossy(wait).parse().ok().map(Duration::from_millis)
                }
                _ => {}
            }
        }
        // Some servers leave out the last blank line. JSON that was cut short does not parse.
        Ok((!event.data.is_empty()).then_some(event))
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};
    use tokio::io::BufReader;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn events_arrive_whole_however_they_are_written_and_cut(
            sent in prop::collection::vec(prop::collection::vec("[!-~é]{1,20}", 1..4), 0..5),
            (end, space, chunk_bytes) in ("\r?\n", " ?", 1..40_usize),
        ) {
            let written = |lines: &Vec<String>| lines.iter().map(|line| format!("data:{space}{line}{end}")).collect::<String>();
            let text: String = sent.iter().map(|lines| format!(": ping{end}id: 7{end}{}{end}", written(lines))).collect();
            let mut events = Events(Box::new(BufReader::with_capacity(chunk_bytes, io::Cursor::new(text))));
            let mut next = || futures_util::FutureExt::now_or_never(events.next()).unwrap().unwrap();
            for lines in sent {
                let data = (lines.join("\n") + "\n").into_bytes();
                prop_assert_eq!(next(), Some(Event { data, id: Some(b"7".into()), ..Event::default() }));
            }
            prop_assert_eq!(next(), None);
        }
    }
}
