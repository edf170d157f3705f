//! Files for connector calls.

use base64::{Engine, prelude::BASE64_STANDARD};
use beeuni_api::{
    attachments::{Attachment, MAX_ATTACHMENT_BYTES, UploadAttachment},
    review::DownloadApprovalFile,
};

use super::*;
use crate::connectors::ALLOW_ALL;

const CONTENT: &[u8] = b"%PDF\x00\xff\xfe\r\n--end";

const FILES: &str = "
openapi: 3.0.3
info: { title: Files, version: '1' }
paths:
  /raw:
    put:
      operationId: raw
      requestBody: { content: { application/octet-stream: { schema: { type: string, format: binary } } } }
  /form:
    post:
      operationId: form
      requestBody:
        content:
          multipart/form-data: { schema: { type: object, properties: { file: { type: string, format: binary } } } }
";

impl Desk {
    fn uploading(&self, filename: &str, content: &[u8]) -> UploadAttachment {
        UploadAttachment {
            project_id: self.project.project_id,
            connector: "tracker".into(),
            filename: filename.into(),
            content_base64: BASE64_STANDARD.encode(content),
            content_type: None,
        }
    }

    async fn upload(&self, filename: &str, content: &[u8]) -> TestResult<Attachment> {
        Ok(self.ada.call(self.uploading(filename, content)).await?)
    }
}

fn with_file(attachment: &Attachment) -> Value {
    json!({ "body": { "title": "Report", "file": attachment.reference } })
}

#[tokio::test]
async fn a_reference_becomes_base64_a_raw_body_or_a_multipart_file_after_its_approval() -> TestResult {
    let desk = Desk::open("").await?;
    let attachment = desk.upload("out/report.pdf", CONTENT).await?;
    let send = async |tool: &str, args: Value| {
        let approval_id = desk.call(tool, args.clone()).await?["approval_id"].as_str().unwrap().parse()?;
        let shown = desk.ada.call(answer(approval_id, Verdict::Approve)).await?.call;
        assert!(shown.request.contains("[attachment: report.pdf]") && shown.attachments == [attachment.file.clone()]);
        desk.call(tool, args).await?;
        TestResult::Ok(desk.service.last())
    };

    let inlined = json!({ "title": "Report", "file": BASE64_STANDARD.encode(CONTENT) });
    assert_eq!(send(CREATE, with_file(&attachment)).await?.text(), inlined.to_string());
    desk.push(&[("specs/tracker.yaml", FILES)]).await?;
    assert_eq!(send("tracker.raw", json!({ "body": attachment.reference })).await?.body, CONTENT);
    let form = send("tracker.form", json!({ "body": { "file": attachment.reference } })).await?;
    assert!(form.text().contains("filename=\"report.pdf\"") && form.text().contains("application/pdf"));
    assert!(form.body.windows(CONTENT.len()).any(|part| part == CONTENT));
    desk.finish().await
}

#[tokio::test]
async fn an_approval_covers_a_files_name_and_content_which_its_approver_can_download() -> TestResult {
    let desk = Desk::open("").await?;
    let first = desk.upload("report.pdf", CONTENT).await?;
    desk.server.advance(DAY - 60 * MINUTE)?;
    let approval_id = desk.hold(&desk.ada, &with_file(&first)).await?;
    let download = |file: &Attachment| DownloadApprovalFile { approval_id, attachment_id: file.file.attachment_id };
    assert_eq!(desk.ada.call(download(&first)).await?.0.bytes(100).await?, CONTENT);
    for other in [desk.upload("report.pdf", b"other").await?, desk.upload("report.exe", CONTENT).await?] {
        assert_ne!(desk.hold(&desk.ada, &with_file(&other)).await?, approval_id);
        assert_eq!(status(desk.ada.call(download(&other)).await), 404);
    }

    desk.server.advance(60 * MINUTE)?;
    desk.ada.call(answer(approval_id, Verdict::Approve)).await?;
    assert!(desk.failed_call(CREATE, with_file(&first)).await?.contains("Upload the file again"));
    eventually("the file go", async || Ok(desk.ada.call(download(&first)).await.is_err())).await?;
    let again = desk.upload("report.pdf", CONTENT).await?;
    assert_ne!(again.reference, first.reference);
    assert_eq!((desk.create(&desk.ada, &with_file(&again)).await?.status, desk.sent()), (CallStatus::Ok, 1));
    desk.finish().await
}

#[tokio::test]
async fn it_serves_only_its_uploader_and_its_connector() -> TestResult {
    let others = "  twin: { provider: openapi, spec: specs/tracker.yaml, base_url: 'http://127.0.0.1:1' }";
    let desk = Desk::open(&format!("{others}\n{ALLOW_ALL}")).await?;
    let args = with_file(&desk.upload("report.pdf", CONTENT).await?);
    assert_eq!(status(desk.join("omar", ProjectRole::Manager).await?.call(desk.creating(&args)).await), 404);
    assert!(desk.failed_call("twin.create_issue", args).await?.contains("no attachment"));
    let made_up = json!({ "body": { "title": "Report", "file": { "$beeuni_attachment": "../key" } } });
    assert!(desk.failed_call(CREATE, made_up).await?.contains("not a valid attachment id"));
    assert_eq!(desk.sent(), 0);
    desk.finish().await
}

#[tokio::test]
async fn base64_is_taken_as_programs_write_it_and_bad_input_is_named() -> TestResult {
    let desk = Desk::open("").await?;
    let written = |base64: &str| UploadAttachment { content_base64: base64.into(), ..desk.uploading("a.bin", b"") };
    let clean = desk.ada.call(written("+/+/YQ==")).await?;
    for base64 in ["+/+/\r\nYQ==\r\n", "-_-_YQ", "data:application/octet-stream;base64,+/+/YQ=="] {
        assert_eq!(desk.ada.call(written(base64)).await?.file, clean.file);
    }
    assert_eq!(desk.upload(r"C:\Users\ada\Résumé.TXT", b"").await?.file.filename, "Résumé.TXT");

    for (upload, cause) in [
        (written("not base64!"), "is not base64"),
        (desk.uploading("a\r\nb.txt", b""), "cannot name a file"),
        (desk.uploading("fdp.\u{202e}exe", b""), "cannot name a file"),
        (desk.uploading("folder/..", b""), "cannot name a file"),
        (UploadAttachment { content_type: Some("text/plain\r\nx: y".into()), ..written("") }, "not a media type"),
        (UploadAttachment { connector: "trakcer".into(), ..written("") }, "tracker"),
    ] {
        let refusal = desk.ada.call(upload).await.unwrap_err();
        assert!(refusal.status < 500 && refusal.detail.contains(cause), "{refusal}");
    }
    desk.finish().await
}

#[tokio::test]
async fn a_file_has_up_to_25_mib_and_a_person_up_to_200_files() -> TestResult {
    let desk = Desk::open("").await?;
    let session_id = desk.ada.open_sandbox(&desk.project).await?.session_id;
    let command = format!("truncate -s {MAX_ATTACHMENT_BYTES} largest; truncate -s {} over", MAX_ATTACHMENT_BYTES + 1);
    desk.ada.run(session_id, &command).await?;
    let from_sandbox =
        |path| json!({ "connector": "tracker", "filename": path, "session_id": session_id, "path": path });
    assert!(desk.tool_error("upload_connector_attachment", from_sandbox("over")).await?.contains("25 MiB"));
    let largest = desk.ada.run(session_id, "beeuni connectors upload tracker largest --json").await?;
    assert_eq!(serde_json::from_str::<Attachment>(&largest.stdout)?.file.bytes, MAX_ATTACHMENT_BYTES as u64);

    for number in 1..200 {
        desk.upload(&number.to_string(), b"").await?;
    }
    assert_eq!(desk.ada.call(desk.uploading("more", b"")).await.unwrap_err().code, "cap_reached");
    desk.upload("1", b"").await?;
    desk.server.advance(DAY)?;
    desk.upload("more", b"").await?;
    desk.finish().await
}
