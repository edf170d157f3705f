//! Attachments: files that a person stages for one connector, and names in the arguments of its calls.

use std::{sync::Arc, time::Duration};

use beeuni_actions::{File, Files};
use beeuni_api::{
    AttachmentId, Problem, Timestamp,
    attachments::{
        AttachedFile, Attachment, MAX_ATTACHMENT_BYTES, Reference, UploadAttachment, decode_base64, too_large,
    },
    disturbs_a_line, excerpt,
};
use beeuni_core::{Call, Caller, Job, JobKind, Result, Routes};
use beeuni_db::{Blob, Query, Sql, params, sql};
use beeuni_manifest::Provider;
use bytes::Bytes;
use mime_guess::Mime;
use serde_json::{Map, Value};

use crate::{Connectors, digest::hex_digest, synced::Synced};

const LIFE: Duration = Duration::from_secs(24 * 3600);
/// What one person can have at a time, over all projects.
const MAX_KEPT_BYTES: u64 = 250 << 20;
const MAX_KEPT_FILES: u64 = 200;
const MAX_NAME_BYTES: usize = 255;
const EXPIRE: JobKind = JobKind("attachment.expire");

pub(crate) fn mount(routes: &mut Routes, connectors: &Arc<Connectors>) {
    routes.of(connectors).add(upload_attachment);
    connectors.core.jobs.work(EXPIRE, 1, connectors, expire);
}

async fn upload_attachment(service: Arc<Connectors>, call: Call<UploadAttachment>) -> Result<Attachment> {
    // The same file again is the same attachment, so that a caller who retries does not use up the room.
    const RENEW: Sql = sql!(
        "UPDATE attachments SET expires_at = $6
         WHERE user_id = $1 AND connector_id = $2 AND filename = $3 AND content_type = $4 AND sha256 = $5
         RETURNING attachment_id"
    );
    const INSERT: Sql = sql!(
        "INSERT INTO attachments (user_id, connector_id, filename, content_type, sha256, expires_at, attachment_id,
                                  bytes, content)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)"
    );
    let Call { proof, input, writer, .. } = call;
    let (core, user_id) = (&service.core, proof.caller().user_id);
    let project = service.projects.state(proof.project_id).await?;
    let synced = service.visible(proof.caller(), &project, &input.connector).await?;
    admit_provider(&synced)?;
    let filename = file_name(&input.filename)?;
    let content_type = media_type(input.content_type.as_deref(), filename)?;
    let (content, sha256) = service.heavy(move || read_content(input.content_base64)).await??;

    let (now, bytes) = (core.clock.now(), content.len() as u64);
    let expires_at = now + LIFE;
    let tx = writer.begin().await?;
    tx.lock(user_id.as_str()).await?;
    let renewed = tx.optional(RENEW, params![user_id, synced.id, filename, content_type, sha256, expires_at]).await?;
    let attachment_id = renewed.unwrap_or_else(AttachmentId::generate);
    if renewed.is_none() {
        require_room(&*tx, proof.caller(), bytes, now).await?;
        let row = params![
            user_id,
            synced.id,
            filename,
            content_type,
            sha256,
            expires_at,
            attachment_id,
            bytes,
            Blob(&content)
        ];
        tx.execute(INSERT, row).await?;
    }
    core.jobs.schedule(&tx, EXPIRE, attachment_id.as_str(), expires_at).await?;
    tx.commit(format!("{} {attachment_id}", synced.slug())).await?;

    let file = AttachedFile { attachment_id, filename: filename.into(), content_type, bytes, sha256 };
    Ok(Attachment { reference: Reference { attachment_id }, file, expires_at })
}

fn admit_provider(synced: &Synced) -> Result<(), Problem> {
    if synced.connector.declaration.provider != Provider::Composio {
        return Ok(());
    }
    Err(Problem::invalid_input(format!(
        "{} has the provider `composio`, which takes no attachments. Pass the file as the action's schema says, such \
         as by a URL.",
        synced.slug()
    )))
}

/// Without its folders, which say nothing to a service and may mislead one.
fn file_name(path: &str) -> Result<&str, Problem> {
    let name = path.rsplit(['/', '\\']).next().unwrap_or_default().trim();
    if matches!(name, "" | "." | "..") || name.len() > MAX_NAME_BYTES || name.contains(disturbs_a_line) {
        return Err(Problem::invalid_input(format!(
            "{} cannot name a file. Use one line of up to {MAX_NAME_BYTES} bytes, such as report.pdf.",
            excerpt(path)
        )));
    }
    Ok(name)
}

fn media_type(given: Option<&str>, filename: &str) -> Result<String, Problem> {
    let Some(given) = given.map(str::trim).filter(|given| !given.is_empty()) else {
        return Ok(mime_guess::from_path(filename).first_or_octet_stream().to_string());
    };
    let parsed = given.parse::<Mime>().ok().filter(|_| given.len() <= MAX_NAME_BYTES);
    parsed.map(|parsed| parsed.to_string()).ok_or_else(|| {
        Problem::invalid_input(format!("{} is not a media type. Write one as application/pdf.", excerpt(given)))
    })
}

/// The file, and its hash. A `data:` URL is taken too, since browsers and models write base64 so.
fn read_content(mut base64: String) -> Result<(Vec<u8>, String), Problem> {
    if let Some(comma) = base64.strip_prefix("data:").and(base64.find(";base64,")) {
        base64.drain(..comma + ";base64,".len());
    }
    let content = decode_base64(base64).map_err(|error| {
        Problem::invalid_input(format!("`content_base64` is not base64 ({error}). Encode the file's bytes, whole."))
    })?;
    if content.len() > MAX_ATTACHMENT_BYTES {
        return Err(too_large());
    }
    let sha256 = hex_digest(&content);
    Ok((content, sha256))
}

async fn require_room(db: &impl Query, caller: &Caller, bytes: u64, now: Timestamp) -> Result<()> {
    const KEPT: Sql = sql!(
        "SELECT count(*), CAST(coalesce(sum(bytes), 0) AS BIGINT), coalesce(min(expires_at), $2)
         FROM attachments WHERE user_id = $1 AND expires_at > $2"
    );
    let (files, kept, first_to_go): (u64, u64, Timestamp) = db.one(KEPT, params![caller.user_id, now]).await?;
    if files < MAX_KEPT_FILES && kept + bytes <= MAX_KEPT_BYTES {
        return Ok(());
    }
    let detail = format!(
        "One person can have {MAX_KEPT_FILES} attachments and {} MiB at a time, and you have {files} and {} MiB. The \
         oldest expires at {:.0}: upload this one then.",
        MAX_KEPT_BYTES >> 20,
        kept >> 20,
        first_to_go.to_jiff()
    );
    Err(Problem::conflict(detail).with_code("cap_reached").into())
}

async fn expire(service: Arc<Connectors>, job: Job) -> Result<()> {
    // One that was renewed meanwhile has been scheduled again.
    const DELETE: Sql = sql!("DELETE FROM attachments WHERE attachment_id = $1 AND expires_at <= $2");
    let tx = service.core.db.begin().await?;
    tx.execute(DELETE, params![job.key, service.core.clock.now()]).await?;
    Ok(tx.commit().await?)
}

/// The files of a call, with `content` for the bytes of each.
pub(crate) fn files_with(attached: &[AttachedFile], content: impl IntoIterator<Item = Bytes>) -> Files {
    let files = attached.iter().zip(content).map(|(file, bytes)| {
        let (name, content_type) = (file.filename.clone(), file.content_type.clone());
        (file.attachment_id.to_string(), File { name, content_type, bytes })
    });
    Files(files.collect())
}

impl Connectors {
    /// The attachments that a call names, without their content, which only a call that runs has to read.
    pub(crate) async fn attached(
        &self,
        caller: &Caller,
        synced: &Synced,
        args: &Map<String, Value>,
    ) -> Result<Vec<AttachedFile>> {
        const OWN: Sql = sql!(
            "SELECT attachment_id, filename, content_type, bytes, sha256 FROM attachments
             WHERE attachment_id = $1 AND user_id = $2 AND connector_id = $3 AND expires_at > $4"
        );
        let mut attached = Vec::new();
        for id in Files::ids_in(args) {
            admit_provider(synced)?;
            let id: AttachmentId = id.parse()?;
            let own = params![id, caller.user_id, synced.id, self.core.clock.now()];
            attached.push(self.core.db.by_key().optional(OWN, own).await?.ok_or_else(|| {
                Problem::not_found(format!(
                    "Nothing was sent: you have no attachment {id} for {}. One lasts 24 hours, and serves only its \
                     uploader and its connector. Upload the file again.",
                    synced.slug()
                ))
            })?);
        }
        Ok(attached)
    }

    pub(crate) async fn files(&self, attached: &[AttachedFile]) -> Result<Files> {
        let mut contents = Vec::new();
        for file in attached {
            contents.push(self.content_of(file).await?);
        }
        Ok(files_with(attached, contents))
    }

    pub(crate) async fn content_of(&self, AttachedFile { attachment_id, .. }: &AttachedFile) -> Result<Bytes> {
        const CONTENT: Sql = sql!("SELECT content FROM attachments WHERE attachment_id = $1");
        Ok(self.core.db.optional(CONTENT, params![attachment_id]).await?.ok_or_else(|| attachment_id.not_found())?)
    }
}
