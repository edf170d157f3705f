use std::path::PathBuf;

use base64::{Engine, prelude::BASE64_STANDARD};
use beeuni_api::attachments::{MAX_ATTACHMENT_BYTES, UploadAttachment, too_large};

use super::prelude::*;

commands! {
    /// Stage a file of up to 25 MiB for a connector, and print the reference to put in a call's arguments
    Upload: "connectors upload" => upload,
    args: {
        /// The connector's slug
        connector: String,
        /// The file
        file: PathBuf,
        /// The name that the service sees [default: the file's own]
        #[arg(long, alias = "name")]
        filename: Option<String>,
        /// Its media type [default: what the name's ending suggests]
        #[arg(long, value_name = "TYPE")]
        content_type: Option<String>,
    },
    needs: [needs::LOCAL_ATTACHMENT],
    examples: ["connectors upload tracker report.pdf"],
}

async fn upload(cli: &Cli, Upload { connector, file, filename, content_type }: Upload) -> Result {
    let content = cli.machine()?.read_start(&file, MAX_ATTACHMENT_BYTES + 1)?;
    if content.len() > MAX_ATTACHMENT_BYTES {
        return Err(too_large().into());
    }
    let filename = filename.unwrap_or_else(|| file.to_string_lossy().into());
    let (project_id, content_base64) = (cli.project().await?, BASE64_STANDARD.encode(content));
    cli.show(UploadAttachment { project_id, connector, filename, content_base64, content_type }, |attachment| {
        text(serde_json::json!(attachment.reference))
    })
    .await
}
