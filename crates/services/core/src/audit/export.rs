//! The log as a file, written a page at a time.

use std::{io, sync::Arc};

use beeuni_api::{
    Body, Download,
    audit::{AuditEvent, ExportAudit, ExportFormat},
};
use bytes::Bytes;
use futures_util::{StreamExt, TryStreamExt, stream};
use serde_json::Value;

use super::{
    follow::{RECORDS_AT_ONCE, Reader},
    selection::Selection,
};
use crate::{Call, Core, Error, Result};

const COLUMNS: &str = "event_id,time,request_id,actor_id,actor,credential_kind,credential_id,app_name,session_id,\
                       mcp_tool,action,project_id,target,outcome";

pub(super) async fn export_audit(core: Arc<Core>, call: Call<ExportAudit>) -> Result<Download> {
    let Call { proof, input, writer, .. } = call;
    let format = input.format.unwrap_or(ExportFormat::Csv);
    core.audit.flush().await?;
    let selection = Selection::new(&core.db, proof.account_id, input.filter()).await?;

    // It ends at the first page that is not full, so only a log that is written faster than it is read has no end.
    let state = Some((Reader::after(0, &core.db, selection), core, proof));
    let pages = stream::try_unfold(state, move |state| async move {
        let Some((mut reader, core, proof)) = state else { return Ok::<_, Error>(None) };
        let events = reader.next(RECORDS_AT_ONCE).await?;
        core.recheck(&proof).await?;
        let page = match format {
            ExportFormat::Csv => as_csv(&events)?,
            ExportFormat::JsonLines => as_json_lines(&events)?,
        };
        Ok(Some((Bytes::from(page), (events.len() == RECORDS_AT_ONCE).then_some((reader, core, proof)))))
    });
    let request_id = writer.request_id();
    let pages = pages.map_err(move |error| io::Error::other(error.into_problem(request_id)));
    let header = (format == ExportFormat::Csv).then(|| Ok(Bytes::from(format!("{COLUMNS}\r\n"))));
    Ok(Download(Body::from_stream(stream::iter(header).chain(pages))))
}

fn as_json_lines(events: &[AuditEvent]) -> Result<Vec<u8>> {
    let mut lines = Vec::new();
    for event in events {
        serde_json::to_writer(&mut lines, event)?;
        lines.push(b'\n');
    }
    Ok(lines)
}

fn as_csv(events: &[AuditEvent]) -> Result<Vec<u8>> {
    let mut table = csv::WriterBuilder::new().terminator(csv::Terminator::CRLF).from_writer(Vec::new());
    for event in events {
        let fields = serde_json::to_value(event)?;
        let cells = COLUMNS.split(',').map(|column| match &fields[column] {
            Value::Null => String::new(),
            Value::String(text) => without_formulas(text),
            number => number.to_string(),
        });
        table.write_record(cells).map_err(Error::internal)?;
    }
    table.into_inner().map_err(Error::internal)
}

/// Puts an apostrophe before whatever would start a formula. That is also after a separator, since a spreadsheet may
/// split on `;` or tabs and so take no notice of the quotes.
fn without_formulas(text: &str) -> String {
    let (mut inert, mut may_start_a_cell) = (String::with_capacity(text.len()), true);
    for character in text.chars() {
        if may_start_a_cell && "=+-@＝＋－＠".contains(character) {
            inert.push('\'');
        }
        inert.push(character);
        let is_skipped = character.is_whitespace() || character == '"';
        may_start_a_cell = matches!(character, ';' | ',' | '\t' | '\r' | '\n') || (may_start_a_cell && is_skipped);
    }
    inert
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 2000, ..Default::default() })]

        #[test]
        fn no_way_of_splitting_a_text_finds_a_formula_and_only_apostrophes_are_added(text in "[-=+@;,\t\r\n \"a]{0,12}") {
            let inert = without_formulas(&text);
            for cell in inert.split([';', ',', '\t', '\r', '\n']) {
                prop_assert!(!cell.trim_start_matches([' ', '"']).starts_with(['=', '+', '-', '@']), "{:?}", inert);
            }
            prop_assert_eq!(inert.replace('\'', ""), text);
        }
    }
}
