//! What git sends and expects: request bodies, packets, a push's commands and its report.

use std::{
    io::{self, Write},
    time::Duration,
};

use beeuni_api::{Problem, Request};
use bytes::{Buf, Bytes};
use flate2::write::GzDecoder;
use futures_util::{StreamExt, stream};
use http::header;
use tokio::io::{AsyncRead, AsyncReadExt, Take};
use tokio_util::io::StreamReader;

use crate::repository::unreadable;

pub(super) const FLUSH: &[u8] = b"0000";
const SILENCE_LIMIT: Duration = Duration::from_secs(120);
const MAX_UPDATES: usize = 10_000;
const MAX_COMMAND_BYTES: usize = 2000;
const MAX_REPORT_LINE_CHARS: usize = 2000;

/// A request's body as it arrives, unzipped.
pub(super) fn body(request: Request) -> impl AsyncRead + Unpin + Send {
    let is_zipped =
        request.headers().get(header::CONTENT_ENCODING).is_some_and(|name| name == "gzip" || name == "x-gzip");
    let start = (request.into_body().into_stream(), Bytes::new(), is_zipped.then(|| GzDecoder::new(Vec::new())));
    let chunks = stream::try_unfold(start, |(mut chunks, mut rest, mut zip)| async move {
        while rest.is_empty() {
            let Some(chunk) = tokio::time::timeout(SILENCE_LIMIT, chunks.next()).await? else { return Ok(None) };
            rest = chunk?;
        }
        let Some(decoder) = &mut zip else { return Ok(Some((rest, (chunks, Bytes::new(), zip)))) };
        // A little at a time, since a few bytes can stand for a thousand times as many.
        match decoder.write(&rest[..rest.len().min(1024)])? {
            0 => return Ok(None),
            taken => rest.advance(taken),
        }
        decoder.flush()?;
        io::Result::Ok(Some((Bytes::from(std::mem::take(decoder.get_mut())), (chunks, rest, zip))))
    });
    StreamReader::new(chunks.fuse().boxed())
}

/// Reads no more than it takes to see that a body is over a limit.
pub(super) struct Limited<R> {
    pub(super) body: Take<R>,
    max_mib: u32,
}

impl<R: AsyncRead + Unpin> Limited<R> {
    pub(super) fn new(body: R, max_mib: u32) -> Self {
        Self { body: body.take((u64::from(max_mib) << 20) + 1), max_mib }
    }

    pub(super) fn check(&self, next_step: &str) -> Result<(), Problem> {
        match self.body.limit() {
            0 => Err(Problem::too_large(format!("This sends over the limit of {} MiB. {next_step}", self.max_mib))),
            _ => Ok(()),
        }
    }
}

pub(super) fn packet(content: impl AsRef<[u8]>) -> Vec<u8> {
    [format!("{:04x}", content.as_ref().len() + 4).as_bytes(), content.as_ref()].concat()
}

/// One ref that a push wants to move. An id of zeros stands for none.
#[derive(Debug, PartialEq)]
pub(super) struct Update {
    pub(super) old: String,
    pub(super) new: String,
    pub(super) name: String,
}

impl Update {
    fn parse(line: &str) -> Option<Self> {
        let (old, rest) = line.split_once(' ')?;
        let (new, name) = rest.split_once(' ')?;
        let id = |hex: &str| gix::ObjectId::from_hex(hex.as_bytes()).ok().map(|id| id.to_string());
        gix::validate::reference::name(name.into()).ok()?;
        Some(Self { old: id(old)?, new: id(new)?, name: name.into() })
    }

    pub(super) fn deletes(&self) -> bool {
        self.new.bytes().all(|digit| digit == b'0')
    }
}

#[derive(Debug, Default)]
pub(super) struct Commands {
    pub(super) updates: Vec<Update>,
    wants_report: bool,
    has_side_band: bool,
}

impl Commands {
    /// Reads up to where the pack starts.
    pub(super) async fn read(body: &mut (impl AsyncRead + Unpin)) -> Result<Self, Problem> {
        let garbled =
            || Problem::invalid_input("This is not a push of well-named refs. Use `git push`, with short UTF-8 names.");
        let mut commands = Self::default();
        for _ in 0..=MAX_UPDATES {
            let mut length = [0; 4];
            body.read_exact(&mut length).await.map_err(unreadable)?;
            let mut line = match str::from_utf8(&length).ok().and_then(|hex| usize::from_str_radix(hex, 16).ok()) {
                Some(0) => return Ok(commands),
                Some(length @ 4..=MAX_COMMAND_BYTES) => vec![0; length - 4],
                _ => return Err(garbled()),
            };
            body.read_exact(&mut line).await.map_err(unreadable)?;
            let line = str::from_utf8(&line).map_err(|_| garbled())?.trim_end_matches('\n');
            let (line, abilities) = line.split_once('\0').unwrap_or((line, ""));
            commands.wants_report |= abilities.contains("report-status");
            commands.has_side_band |= abilities.contains("side-band-64k");
            // Where a shallow clone's history ends does not matter: what it sends must be complete here.
            if !line.starts_with("shallow ") {
                commands.updates.push(Update::parse(line).ok_or_else(garbled)?);
            }
        }
        Err(Problem::too_large(format!("A push moves at most {MAX_UPDATES} refs. Push fewer at once.")))
    }

    /// Git shows each refusal beside its ref, and each warning after `remote:`.
    pub(super) fn report(&self, refusals: &[Option<Problem>], warnings: &[String]) -> Vec<u8> {
        let line = |text: String| {
            let text: String = text.replace(char::is_control, " ").chars().take(MAX_REPORT_LINE_CHARS).collect();
            text + "\n"
        };
        let mut report = Vec::new();
        if self.wants_report {
            report = packet("unpack ok\n");
            for (Update { name, .. }, refusal) in self.updates.iter().zip(refusals) {
                let verdict = refusal.as_ref().map_or_else(|| format!("ok {name}"), |why| format!("ng {name} {why}"));
                report.extend(packet(line(verdict)));
            }
            report.extend(FLUSH);
        }
        if !self.has_side_band {
            return report;
        }
        let warnings =
            warnings.iter().flat_map(|warning| packet(format!("\x02{}", line(format!("warning: {warning}")))));
        let report = report.chunks(60_000).flat_map(|part| packet([&[1], part].concat()));
        warnings.chain(report).chain(FLUSH.iter().copied()).collect()
    }
}

#[cfg(test)]
mod tests {
    use flate2::{Compression, write::GzEncoder};
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    /// Sends the bytes zipped, in pieces, and reads them as a push.
    #[tokio::main(flavor = "current_thread")]
    async fn receive(bytes: &[u8], piece_bytes: usize) -> Result<(Vec<Update>, Vec<u8>), Problem> {
        let mut zip = GzEncoder::new(Vec::new(), Compression::fast());
        zip.write_all(bytes).unwrap();
        let pieces: Vec<_> = zip.finish().unwrap().chunks(piece_bytes).map(Bytes::copy_from_slice).map(Ok).collect();
        let request = http::Request::builder().header(header::CONTENT_ENCODING, "gzip");
        let mut body = body(request.body(beeuni_api::Body::from_stream(stream::iter(pieces))).unwrap());
        let (commands, mut pack) = (Commands::read(&mut body).await?, Vec::new());
        body.read_to_end(&mut pack).await.map_err(unreadable)?;
        Ok((commands.updates, pack))
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_push_reads_the_same_in_any_pieces_and_fails_if_its_commands_are_cut(
            (old, new, name) in ("[0-9a-f]{40}", "[0-9a-f]{40}", "refs/heads/[a-zé]{1,20}"),
            pack in ".{0,40}", times in 0..3000_usize, piece_bytes in 1..2000_usize, cut in 0..100_usize,
        ) {
            let pack = pack.repeat(times).into_bytes();
            let push = [&packet(format!("{old} {new} {name}\0 report-status")), FLUSH, &pack].concat();
            prop_assert_eq!(receive(&push, piece_bytes), Ok((vec![Update { old, new, name }], pack)));
            prop_assert_eq!(receive(&push[..cut], piece_bytes).unwrap_err().status, 400);
        }
    }
}
