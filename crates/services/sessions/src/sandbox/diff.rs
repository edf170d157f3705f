//! What a session has changed. Git runs in the sandbox, and its answer is read like any stranger's.

use std::{io, sync::Arc, time::Duration};

use beeuni_api::{
    Body, Download, JobId, SessionId,
    diff::{Diff, DiffSession, DownloadSessionPatch, Selection},
};
use beeuni_core::{Call, Result, Routes};
use beeuni_projects::DiffRequest;
use beeuni_sandbox::{Command, Report};
use beeuni_sandboxes::problem;
use bytes::Bytes;
use futures_util::{StreamExt, stream};
use tokio::{io::AsyncReadExt, time::timeout};
use tokio_util::io::ReaderStream;

use super::{START_WAIT, Sandboxes};

const TIMEOUT: Duration = Duration::from_secs(600);
const COMMIT_DIGITS: usize = 40;

/// Prints the commit at which the checkout left the default branch, and then the patch. New files are entered in a
/// copy of the index, which keeps its time since git tells by that which files may have changed.
const DIFF: &str = r#"set -e
index=$(mktemp)
trap 'rm -f "$index"' EXIT
own_index=$(git rev-parse --git-path index)
base=$(git merge-base "$MAIN" HEAD) || base=$MAIN
cp -p "$own_index" "$index" 2>/dev/null || rm "$index"
export GIT_INDEX_FILE=$index GIT_LITERAL_PATHSPECS=1
git -c core.splitIndex=false add --all --intent-to-add --ignore-errors 2>/dev/null || true
printf %s "$base"
git -c diff.suppressBlankEmpty=false diff-index $FLAGS "$base" -- ${PATH_0:+"$PATH_0"} ${PATH_1:+"$PATH_1"}
# Once a job has exited, the guest does not wait for a slow reader. Standard input ends when all has been passed on.
exec >&-
read -r || true
"#;

pub(super) fn mount(routes: &mut Routes, sandboxes: &Arc<Sandboxes>) {
    routes.of(sandboxes).add(diff_session).add(download_patch);
}

impl Sandboxes {
    /// The commit that the patch starts from, and the patch, which ends in an error if git fails.
    async fn patch(self: &Arc<Self>, session_id: SessionId, request: &DiffRequest) -> Result<(String, Body)> {
        let sandbox = self.reach(session_id).await?;
        let main = self.outfitter.outfit(session_id).await?.project.main_commit;
        let paths = request.paths.iter().enumerate().map(|(index, path)| (format!("PATH_{index}"), path.clone()));
        let variables = [("MAIN".into(), main), ("FLAGS".into(), request.flags.join(" "))];
        let job_id = JobId::generate().to_string();
        let command = Command {
            job_id: job_id.clone(),
            script: DIFF.into(),
            cwd: String::new(),
            timeout: TIMEOUT,
            environment: variables.into_iter().chain(paths).collect(),
            is_recorded: false,
        };
        let mut output = sandbox.guest.attach(command).await.map_err(problem)?;
        // A task, so that the guest forgets the job even if nobody reads to the end.
        let report = tokio::spawn(async move { sandbox.guest.follow(job_id, TIMEOUT).await });
        let ending = async {
            match report.await?.map_err(io::Error::other)? {
                Report { exit_code: Some(0), .. } => Ok(Bytes::new()),
                Report { stderr, notes, .. } => {
                    let said = [String::from_utf8_lossy(&stderr.tail).trim().to_owned(), notes.join(" ")].join(" ");
                    Err(io::Error::other(format!("{:.300}", said.trim())))
                }
            }
        };

        let mut base = [0; COMMIT_DIGITS];
        let is_read = matches!(timeout(START_WAIT, output.read_exact(&mut base)).await, Ok(Ok(_)));
        if !(is_read && base.iter().all(u8::is_ascii_hexdigit)) {
            drop(output);
            let said = timeout(Duration::from_secs(1), ending).await.ok().and_then(io::Result::err);
            return Err(DiffRequest::failure(said.unwrap_or_else(|| io::Error::other("it named no commit"))).into());
        }
        let patch = Body::from_stream(ReaderStream::with_capacity(output, 64 << 10).chain(stream::once(ending)));
        Ok((String::from_utf8_lossy(&base).into(), patch))
    }
}

async fn diff_session(sandboxes: Arc<Sandboxes>, Call { proof, input, .. }: Call<DiffSession>) -> Result<Diff> {
    let DiffSession { path, old_path, context, ignore_whitespace, offset, .. } = input;
    let request = DiffRequest::of_page(Selection { path, old_path, context, ignore_whitespace, offset })?;
    let (base, patch) = sandboxes.patch(proof.session_id, &request).await?;
    Ok(Diff { base: Some(base), ..request.read(patch).await? })
}

async fn download_patch(sandboxes: Arc<Sandboxes>, call: Call<DownloadSessionPatch>) -> Result<Download> {
    Ok(Download(sandboxes.patch(call.proof.session_id, &DiffRequest::of_patch(call.input.path)?).await?.1))
}
