//! An account's audit log, with its filters and exports.

use askama::Template;
use beeuni_api::{
    Timestamp,
    audit::{AuditEvent, AuditFilter, AuditPage, ExportAudit, ExportFormat, ListAudit, Outcome},
};
use http::header;

use crate::{
    Result,
    frame::Frame,
    respond::{header_value, render, typed},
    visit::Visit,
};

const FILTERS: [&str; 6] = ["action", "actor", "project_id", "outcome", "since", "until"];

#[derive(Template)]
#[template(path = "audit.html")]
struct AuditLogPage {
    visit: Visit,
    frame: Frame,
    page: AuditPage,
}

impl AuditLogPage {
    fn is_filtered(&self) -> bool {
        FILTERS.iter().any(|name| self.visit.query.filled(name).is_some())
    }

    /// The query of this account and these filters, with one field set.
    fn query_with(&self, name: &str, value: impl ToString) -> String {
        let kept = FILTERS.into_iter().filter(|own| *own != name);
        form_urlencoded::Serializer::new(String::new())
            .append_pair("account_id", self.frame.account_id.as_str())
            .extend_pairs(kept.filter_map(|own| Some((own, self.visit.query.filled(own)?))))
            .append_pair(name, &value.to_string())
            .finish()
    }

    fn project_name(&self, event: &AuditEvent) -> Option<String> {
        let id = event.project_id?;
        let known = self.frame.projects.iter().find(|project| project.project_id == id);
        Some(known.map_or(id.to_string(), |project| project.name.clone()))
    }

    /// What the line of an event says it was about: a project by its name.
    fn subject(&self, event: &AuditEvent) -> String {
        let target = event.target.clone().filter(|target| event.project_id.is_none_or(|id| id.as_str() != target));
        target.or_else(|| self.project_name(event)).unwrap_or_default()
    }

    fn second(time: &Timestamp) -> String {
        time.to_jiff().strftime("%Y-%m-%d %H:%M:%S").to_string()
    }
}

fn filter(visit: &Visit) -> Result<AuditFilter> {
    let query = &visit.query;
    // A browser's field for a time has no zone.
    let time = |name| query.filled(name).map(|text| text.parse().or_else(|_| format!("{text}Z").parse())).transpose();
    let filter = AuditFilter {
        action: query.filled("action").map(Into::into),
        project_id: query.parse_filled("project_id")?,
        outcome: query.parse_filled("outcome")?,
        since: time("since")?,
        until: time("until")?,
        ..AuditFilter::default()
    };
    Ok(filter.by(query.filled("actor")))
}

pub async fn show(visit: Visit) -> Result {
    let frame = Frame::load(&visit).await?;
    let list = ListAudit::of(frame.account_id, filter(&visit)?);
    let page = visit.call(ListAudit { cursor: visit.query.number("cursor")?, ..list }).await?;
    render(&AuditLogPage { visit, frame, page })
}

pub async fn export(visit: Visit) -> Result {
    let format = visit.query.parse_filled("format")?.unwrap_or(ExportFormat::Csv);
    let export = ExportAudit::of(visit.account_id().await?, filter(&visit)?);
    let file = visit.call(ExportAudit { format: Some(format), ..export }).await?;
    let mut response = typed("application/octet-stream", file.0);
    let today = Timestamp::now().to_jiff().strftime("%Y-%m-%d").to_string();
    let disposition = header_value(&format!("attachment; filename=\"audit-{today}.{format}\""))?;
    response.headers_mut().insert(header::CONTENT_DISPOSITION, disposition);
    Ok(response)
}
