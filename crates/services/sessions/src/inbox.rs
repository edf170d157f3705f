//! The review inbox: change requests, approvals and agents' questions, as one list.

use std::{sync::Arc, time::Duration};

use beeuni_api::{
    ApprovalId, Problem, ProjectId, SessionId, Timestamp, can,
    changes::change_url,
    page_size,
    review::{ListReview, ReviewItem, ReviewKind, ReviewPage, ReviewStatus},
};
use beeuni_core::{Call, Result, Routes};
use beeuni_db::{Json, Listing, Page, Sql, params, sql};
use serde::Deserialize;

use crate::{Sessions, row::Question};

const SETTLED_FOR: Duration = Duration::from_secs(30 * 24 * 3600);

pub(crate) fn mount(routes: &mut Routes, sessions: &Arc<Sessions>) {
    routes.of(sessions).add(list_review);
}

/// Selects the [`Row`]s of the user `$1` at the time `$2`, given a condition for each kind. `$3` lists the projects
/// that the credential is narrowed to, if it is. A position is a time, whose digits are as many for centuries, and an id.
macro_rules! select_rows {
    (changes: $changes:literal, approvals: $approvals:literal, questions: $questions:literal) => {
        sql!(concat!(
            "SELECT *, (SELECT email FROM users WHERE users.user_id = item.user_id) AS requested_by FROM (
                 SELECT 'change_request' AS kind, CAST(c.created_at AS TEXT) || '-' || c.project_id || c.number
                        AS position,
                        c.project_id || '/' || c.number AS id,
                        CASE WHEN c.changes_requested THEN 'changes_requested' WHEN c.status = 'open' THEN 'pending'
                             ELSE c.status END AS status,
                        c.title, c.branch AS gist, c.number, c.session_id, CAST(NULL AS TEXT) AS question,
                        c.project_id, p.name AS project_name, c.author_id AS user_id, c.via, c.created_at
                 FROM projects AS p JOIN change_requests AS c ON c.project_id = p.project_id
                 WHERE p.project_id IN (SELECT project_id FROM project_roles WHERE user_id = $1 AND deleted_at IS NULL)
                   AND (c.author_id = $1 OR EXISTS (SELECT 1 FROM project_permissions WHERE user_id = $1 AND project_id = p.project_id
                           AND permission = 'main.move')) AND ",
            $changes,
            " UNION ALL
                 SELECT 'approval', CAST(a.created_at AS TEXT) || '-' || a.approval_id, a.approval_id,
                        CASE WHEN a.status IN ('pending', 'approved') AND a.expires_at <= $2 THEN 'expired'
                             ELSE a.status END,
                        a.tool, a.gist, NULL, a.session_id, NULL, a.project_id, p.name, a.user_id, a.via, a.created_at
                 FROM projects AS p JOIN approvals AS a ON a.project_id = p.project_id
                 WHERE p.project_id IN (SELECT project_id FROM project_roles WHERE user_id = $1 AND deleted_at IS NULL)
                   AND (a.user_id = $1 OR EXISTS (SELECT 1 FROM project_permissions WHERE user_id = $1 AND project_id = p.project_id
                           AND permission = 'approvals.manage')) AND ",
            $approvals,
            " UNION ALL
                 SELECT 'question', CAST(s.updated_at AS TEXT) || '-' || s.session_id, s.session_id, 'pending', '',
                        coalesce(s.title, ''), NULL, s.session_id, s.question, s.project_id, p.name, s.owner_id,
                        'an agent session', s.updated_at
                 FROM sessions AS s CROSS JOIN projects AS p
                 WHERE s.session_id IN (
                         SELECT session_id FROM sessions WHERE owner_id = $1 AND question IS NOT NULL
                         UNION ALL
                         SELECT session_id FROM session_writers AS writer JOIN sessions AS kin USING (root_id)
                         WHERE writer.user_id = $1 AND question IS NOT NULL AND EXISTS (
                             SELECT 1 FROM session_audience
                             WHERE session_id = kin.session_id AND user_id = $1 AND level = 'write'))
                   AND s.deleted_at IS NULL
                   AND p.project_id = s.project_id AND p.deleted_at IS NULL
                   AND EXISTS (SELECT 1 FROM project_permissions WHERE user_id = $1 AND project_id = p.project_id
                           AND permission = 'session.drive') AND ",
            $questions,
            ") AS item WHERE coalesce($3, project_id) LIKE '%' || project_id || '%'"
        ))
    };
}

#[derive(Deserialize)]
struct Row {
    kind: ReviewKind,
    id: String,
    status: ReviewStatus,
    title: String,
    gist: String,
    number: Option<u32>,
    session_id: Option<SessionId>,
    question: Option<Question>,
    project_id: ProjectId,
    project_name: String,
    requested_by: String,
    via: Option<String>,
    created_at: Timestamp,
}

impl Row {
    fn into_item(self, public_url: &str) -> Result<ReviewItem> {
        let Self { kind, id, status, gist, number, session_id, project_id, project_name, requested_by, via, .. } = self;
        let url = match kind {
            ReviewKind::ChangeRequest => change_url(public_url, project_id, number.unwrap_or_default()),
            ReviewKind::Approval => id.parse::<ApprovalId>()?.url(public_url),
            ReviewKind::Question => format!("{public_url}/projects/{project_id}/sessions/{id}"),
        };
        let Question { text: title, choices: options } =
            self.question.unwrap_or(Question { text: self.title, choices: Vec::new() });
        Ok(ReviewItem {
            id,
            kind,
            status,
            title,
            gist,
            number,
            session_id,
            options,
            project_id,
            project_name,
            requested_by,
            via,
            created_at: self.created_at,
            url,
        })
    }
}

async fn list_review(sessions: Arc<Sessions>, Call { proof, input, .. }: Call<ListReview>) -> Result<ReviewPage> {
    const WAITING: Sql = select_rows!(
        changes: "c.status = 'open'",
        approvals: "a.status = 'pending' AND a.expires_at > $2",
        questions: "TRUE"
    );
    const SETTLED: Sql = select_rows!(
        changes: "c.settled_at > $4",
        approvals: "(a.status <> 'pending' OR a.expires_at <= $2)",
        questions: "FALSE"
    );
    let (core, caller) = (&sessions.core, proof.caller());
    if let Some(project_id) = input.project_id {
        core.check::<can::ReadProject>(caller, project_id.as_str()).await?;
    }
    if input.cursor.as_ref().is_some_and(|cursor| !cursor.starts_with(|first: char| first.is_ascii_digit())) {
        return Err(Problem::invalid_input("This is no cursor. Give the `next_cursor` of the page before.").into());
    }
    let (now, reached) = (core.clock.now(), caller.narrowing().project_ids.map(Json));
    let listing = match input.settled {
        Some(true) => Listing::new(SETTLED, params![caller.user_id, now, reached, now - SETTLED_FOR]),
        _ => Listing::new(WAITING, params![caller.user_id, now, reached]),
    };
    let listing = listing.filter("project_id =", input.project_id).filter("session_id =", caller.session_id);
    let account = "(SELECT account_id FROM projects WHERE projects.project_id = item.project_id)";
    let listing = listing.filter(&format!("{account} ="), caller.only_account_id);
    let listing = caller.sso_required().fold(listing, |all, (id, _)| all.filter(&format!("{account} <>"), Some(id)));
    let Page { items, next } =
        listing.newest(&core.db, "position", input.cursor, page_size(input.limit, 50, 200)).await?;
    let items = items.into_iter().map(|row: Row| row.into_item(&core.public_url));
    Ok(ReviewPage { items: items.collect::<Result<_>>()?, next_cursor: next })
}
