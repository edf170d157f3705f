//! Brings a branch in line with its twin upstream. Either side only ever moves forward.

use std::sync::Arc;

use beeuni_api::{
    Problem, ProjectId, can, excerpt,
    history::short,
    sessions::BRANCH_FOLDER,
    upstream::{PushUpstreamBranch, SyncOutcome, SyncUpstream, Synced},
};
use beeuni_core::{Call, Error, Result};

use super::{Upstream, not_linked, pull_request, remote::Remote};
use crate::{
    Projects,
    main_branch::Move,
    repository::{Distance, Incoming, Repository},
};

/// A branch here and its twin upstream, whose commits have been fetched.
struct Pair {
    repository: Repository,
    objects: Incoming,
    theirs: Option<String>,
    /// Of ours from theirs.
    distance: Distance,
}

impl Projects {
    /// `theirs` is the name and the tip of the twin, if there is one.
    async fn pair(
        &self,
        id: ProjectId,
        remote: &Remote<'_>,
        ours: &str,
        theirs: Option<(&String, &String)>,
    ) -> Result<Pair> {
        // Git tells the upstream what the refs have, so as to be sent only the rest.
        self.follow_row(id).await?;
        let repository = self.repositories.of(id);
        let objects = Incoming::new(self.repositories.draft()?, repository.clone())?;
        let Some((name, tip)) = theirs else {
            let distance = Distance { ahead: repository.count(ours).await?, behind: 0 };
            return Ok(Pair { repository, objects, theirs: None, distance });
        };
        let tip = match repository.kinds(vec![tip.clone()]).await?[..] {
            [Some(gix::objs::Kind::Commit)] => tip.clone(),
            _ => remote.fetch(&objects, name, repository.packed_bytes()).await?,
        };
        let distance = objects.distances(&tip, &[ours]).await?.pop().unwrap_or_default();
        Ok(Pair { repository, objects, theirs: Some(tip), distance })
    }

    /// Keeps the upstream's commits on a branch, for a person to merge. Its name is new for each tip, so that it
    /// replaces no work that they did on the last.
    async fn set_aside(&self, project_id: ProjectId, pair: &Pair) -> Result<String> {
        let tip = pair.theirs.as_deref().unwrap_or_default();
        let branch = format!("upstream-{}", short(tip));
        pair.objects.admit().await?;
        // Git refuses if the branch is there from an earlier try.
        let _ = pair.repository.update_refs(&[[&format!("refs/heads/{branch}"), &"0".repeat(tip.len()), tip]]).await?;
        self.tidy_later(project_id).await;
        Ok(branch)
    }
}

fn diverged(synced: &Synced, Distance { ahead, behind }: Distance, way_out: &str) -> Error {
    let Synced { branch, upstream_branch, upstream_url, .. } = synced;
    let detail = format!(
        "{branch} and {upstream_branch} at {upstream_url} have diverged: each has commits that the other lacks \
         ({ahead} here, {behind} there), so neither was changed. {way_out}"
    );
    Problem::conflict(detail).with_code("diverged").into()
}

fn nothing_yet(upstream: &Upstream, branch: &str, upstream_branch: &str, commit: &str) -> Synced {
    Synced {
        outcome: SyncOutcome::UpToDate,
        upstream_url: upstream.url.to_string(),
        branch: branch.into(),
        upstream_branch: upstream_branch.into(),
        commit: commit.into(),
        commits: 0,
        pull_request_url: None,
        warnings: Vec::new(),
    }
}

pub(super) async fn sync_main(
    service: Arc<Projects>,
    Call { proof, writer, .. }: Call<SyncUpstream>,
) -> Result<Synced> {
    let project_id = proof.project_id;
    let upstream = Upstream::of(&service.core, project_id).await?.ok_or_else(not_linked)?;
    let (remote, row) = (Remote::new(&service, &upstream)?, service.row(project_id).await?);
    let (main, ours) = (&row.default_branch, &row.main_commit);
    writer.record_before_effect(format!("{main} with {}", upstream.url)).await?;

    let tips = remote.tips(&service.repositories.of(project_id), &[main]).await?;
    // The same name comes first: that another branch became the default there does not make it this one's twin.
    let twin = tips.default_branch.as_ref().filter(|_| !tips.commits.contains_key(main)).unwrap_or(main);
    let mut synced = nothing_yet(&upstream, main, twin, ours);
    let other_default = tips.default_branch.as_ref().filter(|default| *default != twin);
    synced
        .warnings
        .extend(other_default.map(|other| format!("The default branch there is {other}, which is not synced.")));

    let pair = service.pair(project_id, &remote, ours, tips.commits.get_key_value(twin)).await?;
    // The fetch may have outlasted the caller's access.
    service.core.recheck(&proof).await?;
    let way_out = async || {
        let aside = service.set_aside(project_id, &pair).await?;
        Result::<_>::Ok(format!(
            "The upstream's commits are now on the branch {aside}. Open a change request with \
             `beeuni cr open --branch {aside} --title Sync`, have it merged, and sync again."
        ))
    };
    match (pair.distance, &pair.theirs) {
        (Distance { ahead: 0, behind: 0 }, _) => {}
        (Distance { ahead: 0, behind }, Some(theirs)) => {
            match service.move_main(&proof, &writer, Move { from: ours, to: theirs, objects: &pair.objects }).await {
                Ok(warnings) => synced.warnings.extend(warnings),
                Err(Error::Problem(problem)) if problem.code != "main_moved" => {
                    let detail = format!("Nothing was pulled. {problem} {}", way_out().await?);
                    return Err(Problem { detail, ..problem }.into());
                }
                Err(error) => return Err(error),
            }
            service.tidy_later(project_id).await;
            (synced.outcome, synced.commits, synced.commit) = (SyncOutcome::Pulled, behind, theirs.clone());
        }
        (Distance { ahead, behind: 0 }, _) => {
            let way_out = format!(
                "If that branch is protected, `beeuni projects sync --branch {main}` pushes the commits for a pull request."
            );
            remote.push(&pair.objects, ours, twin, &way_out).await?;
            (synced.outcome, synced.commits) = (SyncOutcome::Pushed, ahead);
        }
        (distance, theirs) => {
            let way_out = match pair.objects.are_related(ours, theirs.as_deref().unwrap_or_default()).await? {
                true => way_out().await?,
                false => format!(
                    "They share no history: check the URL. To join them, run `git merge --allow-unrelated-histories \
                     origin/{}` in a clone, push, and sync again.",
                    service.set_aside(project_id, &pair).await?
                ),
            };
            return Err(diverged(&synced, distance, &way_out));
        }
    }
    Ok(synced)
}

pub(super) async fn push_branch(service: Arc<Projects>, call: Call<PushUpstreamBranch>) -> Result<Synced> {
    let Call { proof, input: PushUpstreamBranch { branch, .. }, writer, .. } = call;
    let (project_id, branch) = (proof.project_id, branch.trim().trim_start_matches("refs/heads/"));
    let upstream = Upstream::of(&service.core, project_id).await?.ok_or_else(not_linked)?;
    // Or a member could move any branch there, such as one that deploys, with a manager's token.
    if !branch.starts_with(&format!("{BRANCH_FOLDER}/")) {
        service.core.check::<can::MoveMain>(proof.caller(), project_id.as_str()).await?;
    }
    let (repository, row) = (service.repositories.of(project_id), service.row(project_id).await?);
    let (twin, ours) = match branch == row.default_branch {
        true => (format!("beeuni/{branch}"), Some(row.main_commit)),
        false => (branch.into(), repository.branch_tip(branch).await?),
    };
    let ours = ours.ok_or_else(|| {
        Problem::not_found(format!("There is no branch {}. `beeuni files branches` lists them.", excerpt(branch)))
    })?;
    writer.record_before_effect(format!("{branch} to {}", upstream.url)).await?;

    let remote = Remote::new(&service, &upstream)?;
    let tips = remote.tips(&repository, &[&twin, &row.default_branch]).await?;
    let base = tips.commits.get_key_value(&row.default_branch);
    let base = base.or_else(|| tips.commits.get_key_value(tips.default_branch.as_ref()?));
    if tips.default_branch.as_ref() == Some(&twin) {
        let detail = format!("{twin} is the default branch there. Push its commits under another name.");
        return Err(Problem::conflict(detail).into());
    }
    let theirs = tips.commits.get_key_value(&twin);
    // With no commit of theirs at hand, git would send the whole history.
    let pair = service.pair(project_id, &remote, &ours, theirs.or(base)).await?;
    service.core.recheck(&proof).await?;

    let (mut synced, mut said) = (nothing_yet(&upstream, branch, &twin, &ours), String::new());
    match pair.distance {
        Distance { ahead, behind } if theirs.is_none() || (ahead > 0 && behind == 0) => {
            said = remote.push(&pair.objects, &ours, &twin, "Check that repository's rules, and try again.").await?;
            (synced.outcome, synced.commits) = (SyncOutcome::Pushed, ahead);
        }
        Distance { behind: 0, .. } => {}
        distance => {
            let aside = service.set_aside(project_id, &pair).await?;
            let way_out = format!("The upstream's commits are now on the branch {aside}. Merge that into {branch}");
            if distance.ahead > 0 {
                return Err(diverged(
                    &synced,
                    distance,
                    &format!("{way_out}, or delete {twin} there, and sync again."),
                ));
            }
            synced.warnings.push(format!("{twin} has moved on there. {way_out} before you push it again."));
        }
    }
    synced.pull_request_url = pull_request::link(&upstream.url, base.map(|(name, _)| &**name), &twin, &said);
    Ok(synced)
}
