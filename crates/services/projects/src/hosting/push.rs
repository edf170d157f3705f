//! Takes a push: judges each ref, holds the objects aside, and then moves the refs that passed.
//!
//! The server speaks this half of the protocol itself, in place of `git receive-pack` with hooks, so that the default
//! branch moves in the database first.

use std::sync::Arc;

use beeuni_api::{GitReply, Problem, audit::Outcome, can, projects::GitPush};
use beeuni_core::{Allowed, Call, Error, Result, audit::Writer};
use gix::objs::Kind;
use tokio::io::{AsyncRead, AsyncReadExt};

use super::{
    reply,
    rules::Route,
    wire::{self, Commands, Update},
};
use crate::{Projects, main_branch::Move, repository::Incoming};

const MAX_DRAINED_BYTES: u64 = 8 << 30;

struct Push<'a> {
    service: &'a Projects,
    proof: &'a Allowed<can::PushBranches>,
    writer: &'a Writer,
    /// Each update, and how it will be made or why it will not.
    plans: Vec<(&'a Update, Result<Route, Problem>)>,
    warnings: Vec<String>,
}

pub(super) async fn push(service: Arc<Projects>, call: Call<GitPush>) -> Result<GitReply> {
    let Call { proof, writer, request, .. } = call;
    let mut body = wire::body(request);
    let commands = Commands::read(&mut body).await?;
    let names = commands.updates.iter().map(|update| update.name.trim_start_matches("refs/heads/"));
    let target = service.masker(proof.project_id).await?.mask(&names.take(100).collect::<Vec<_>>().join(", "));
    writer.name_target(&target);

    let mut push = Push { service: &service, proof: &proof, writer: &writer, plans: Vec::new(), warnings: Vec::new() };
    let main = service.row(proof.project_id).await?.default_branch;
    for update in &commands.updates {
        push.plans.push((update, service.route(&proof, &main, update).await.map_err(|error| refusal(&writer, error))));
    }
    push.carry_out(&mut body, &target).await;
    // Git reads no answer until it has sent everything.
    let _ = tokio::io::copy(&mut body.take(MAX_DRAINED_BYTES), &mut tokio::io::sink()).await;

    let refusals: Vec<_> = push.plans.into_iter().map(|(_, plan)| plan.err()).collect();
    if let Some(first) = refusals.iter().flatten().next() {
        writer.clone().conclude(Outcome::of(first.status()));
    }
    reply("git-receive-pack-result", commands.report(&refusals, &push.warnings).into())
}

fn refusal(writer: &Writer, error: Error) -> Problem {
    error.into_problem(writer.request_id())
}

impl Push<'_> {
    async fn carry_out(&mut self, pack: impl AsyncRead + Unpin, target: &str) {
        if self.plans.iter().all(|(_, plan)| plan.is_err()) {
            return;
        }
        let objects = match self.receive(pack).await {
            Ok(objects) => objects,
            Err(error) => return self.refuse_all(error, |_| true),
        };
        // These first, so that the push's one audit record names them all.
        if let Err(error) = self.move_plain_refs(&objects, target).await {
            self.refuse_all(error, |route| matches!(route, Route::PlainRef));
        }
        self.follow_branches(|update| !update.deletes()).await;
        self.move_main(&objects).await;
        // Only now, so that a branch that is deleted by the push that merges it counts as merged.
        self.follow_branches(Update::deletes).await;
        self.service.tidy_later(self.proof.project_id).await;
    }

    async fn follow_branches(&self, is_meant: fn(&Update) -> bool) {
        for (update, plan) in &self.plans {
            if let (Some(branch), Ok(Route::PlainRef)) = (update.name.strip_prefix("refs/heads/"), plan)
                && is_meant(update)
            {
                self.service.follow_branch(self.proof.project_id, branch, self.proof.caller(), self.writer).await;
            }
        }
    }

    fn refuse_all(&mut self, error: Error, is_meant: impl Fn(&Route) -> bool) {
        let problem = refusal(self.writer, error);
        for (_, plan) in self.plans.iter_mut().filter(|(_, plan)| plan.as_ref().is_ok_and(&is_meant)) {
            *plan = Err(problem.clone());
        }
    }

    async fn receive(&mut self, pack: impl AsyncRead + Unpin) -> Result<Incoming> {
        let repository = self.service.repositories.of(self.proof.project_id);
        let objects = Incoming::new(self.service.repositories.draft()?, repository.clone())?;
        if self.plans.iter().all(|(update, _)| update.deletes()) {
            return Ok(objects);
        }
        let mut pack = wire::Limited::new(pack, self.service.limits.max_push_mib);
        let received = objects.receive(&mut pack.body).await;
        pack.check("Push fewer commits at once, or leave out large files.")?;
        received?;
        if repository.packed_bytes() + objects.packed_bytes() > self.service.limits.repository_bytes() {
            return Err(self.service.repository_is_full().into());
        }

        let kinds = objects.kinds(self.plans.iter().map(|(update, _)| update.new.clone()).collect()).await?;
        for ((update, plan), kind) in self.plans.iter_mut().zip(kinds) {
            let fits = kind.is_some_and(|kind| kind == Kind::Commit || update.name.starts_with("refs/tags/"));
            if plan.is_ok() && !fits && !update.deletes() {
                *plan = Err(Problem::invalid_input(format!("{} is no commit here. Push a commit.", update.new)));
            }
        }
        Ok(objects)
    }

    async fn move_main(&mut self, objects: &Incoming) {
        for (Update { old, new, .. }, plan) in &mut self.plans {
            let Ok(Route::Main(proof)) = plan else { continue };
            match self.service.move_main(proof, self.writer, Move { from: old, to: new, objects }).await {
                Ok(warnings) => self.warnings = warnings,
                Err(error) => *plan = Err(refusal(self.writer, error)),
            }
        }
    }

    async fn move_plain_refs(&mut self, objects: &Incoming, target: &str) -> Result<()> {
        let plain: Vec<_> = self.plans.iter_mut().filter(|(_, plan)| matches!(plan, Ok(Route::PlainRef))).collect();
        if plain.is_empty() {
            return Ok(());
        }
        let (project_id, caller) = (self.proof.project_id, self.proof.caller());
        // The upload may have outlasted the caller's access.
        self.service.core.check::<can::PushBranches>(caller, project_id.as_str()).await?;
        self.writer.record_before_effect(target).await?;
        objects.admit().await?;

        let repository = self.service.repositories.of(project_id);
        let updates: Vec<_> =
            plain.iter().map(|(update, _)| *update).map(|one| [&*one.name, &*one.old, &*one.new]).collect();
        if repository.update_refs(&updates).await?.is_ok() {
            return Ok(());
        }
        // One at a time, so that only those at fault are refused.
        for ((_, plan), update) in plain.into_iter().zip(updates) {
            if let Err(complaint) = repository.update_refs(&[update]).await? {
                let complaint = complaint.replace(&*repository.path().to_string_lossy(), "");
                *plan = Err(Problem::conflict(format!("It was not moved ({complaint}). Fetch, and try again.")));
            }
        }
        Ok(())
    }
}
