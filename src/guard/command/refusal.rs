//! The command guard's refusals. A model does whatever a hint says, so every hint is safe to follow.

use anyhow::Result;

use super::threat::Harm;
use crate::git::Repo;
use crate::guard::commit::{COMMIT_OWN, with_ways_out};
use crate::guard::details;
use crate::identity::Identity;
use crate::ledger::Standing;
use crate::model::{AgentName, Failure, ObjectId, Owner, State, Timestamp, shell_word};
use crate::shell::Paths;
use crate::tracker::FileSummary;

const SYNC: &str = "to bring in new commits, use `git pull --no-rebase --no-autostash` or `git merge --no-autostash`, which leave uncommitted work in place";

pub(super) struct Refusals<'a> {
    pub command: &'a str,
    pub me: &'a Identity,
    pub agents: &'a [Standing],
    pub repo: &'a Repo,
    pub now: Timestamp,
}

impl Refusals<'_> {
    fn refuse(&self, what_it_would_do: &str, files: &[FileSummary]) -> Failure {
        let quote = if self.command.starts_with("a ") { "" } else { "`" };
        let message =
            format!("{quote}{}{quote} {what_it_would_do} (you are {})", self.command, self.me.actor);
        Failure::refused(message).details(details::lines(files, self.agents, self.now))
    }

    pub fn files(&self, harm: Harm, paths: &Paths, files: &[FileSummary]) -> Result<Failure> {
        let verb = match harm {
            Harm::Discard => "discard",
            Harm::Delete => "delete",
            Harm::Overwrite => "overwrite",
            Harm::Hide => "hide",
            Harm::Stage => "stage",
            Harm::Commit => "commit",
        };
        let (may, reason) = match paths {
            Paths::Spec(pathspec) if pathspec.open_ended => {
                ("may", ", since its paths are known only at run time")
            }
            _ => ("would", ""),
        };
        let refusal = self.refuse(&format!("{may} {verb} work that is not yours{reason}"), files);
        let operation = self.repo.operation()?;
        let refusal = match (harm, operation) {
            (Harm::Stage | Harm::Commit, None) => with_ways_out(refusal.hint(COMMIT_OWN), self.me, files),
            (Harm::Stage | Harm::Commit, Some(operation)) => refusal.hint(format!(
                "stage only the files that you resolved, by name; unstage others with `git restore --staged <path>`; then run `{}`",
                operation.finisher()
            )),
            (Harm::Discard, Some(operation)) => refusal.hint(format!(
                "{operation} is under way: finish it with `{}`, or ask the user how to go on",
                operation.finisher()
            )),
            (Harm::Discard | Harm::Delete, _) => refusal
                .hint("undo only your own changes with `saiguard discard [<path>...]`")
                .hint("or name only files that hold nobody else's work"),
            (Harm::Overwrite, _) => refusal.hint("read the file again and edit it in place, keeping those lines"),
            (Harm::Hide, _) => refusal
                .hint("to test your changes without the others, run `saiguard verify`")
                .hint("for a clean copy of HEAD, run `git worktree add --detach <folder outside this tree>`")
                .hint(SYNC),
        };
        Ok(self.with_takeover(refusal, harm, files))
    }

    /// Adds how to take over changes that nobody is holding.
    fn with_takeover(&self, mut refusal: Failure, harm: Harm, files: &[FileSummary]) -> Failure {
        let first = |is_it: &dyn Fn(&Owner) -> bool| {
            let file = files.iter().find(|file| file.changes.iter().any(|change| is_it(change.owner())));
            file.map(|file| shell_word(file.path.as_bytes()))
        };
        let left_by = |agent: &Standing| first(&|owner| owner.is_only(&(&agent.record.name).into()));
        let mut gone = self.agents.iter().filter(|agent| !agent.holds);
        if let Some((name, path)) = gone.find_map(|agent| Some((&agent.record.name, left_by(agent)?))) {
            refusal = refusal.hint(format!(
                "{name} has left; if its work is now your task, take it over with `saiguard claim --from {name} {path}`"
            ));
        }
        if let Some(path) = first(&|owner| owner.state() == State::Unattributed) {
            refusal = refusal.hint(format!(
                "unattributed changes are probably the user's: only if the user asked for this, first run `saiguard claim --reason <why> {path}`"
            ));
        }
        let is_presumed = |owner: &Owner| owner.state() == State::Presumed && owner.involves(&self.me.actor);
        match first(&is_presumed).filter(|_| !matches!(harm, Harm::Stage | Harm::Commit)) {
            Some(path) => refusal.hint(format!(
                "if you wrote a presumed change, first say so with `saiguard claim {path} --presumed`"
            )),
            None => refusal,
        }
    }

    pub fn moved_out_of_sight(&self, files: &[FileSummary]) -> Failure {
        self.refuse("would move work that is not yours to a path that git ignores", files)
            .hint("copy the file instead")
    }

    pub fn autostash(&self, worker: &AgentName, files: &[FileSummary]) -> Failure {
        self.refuse(&format!("would stash work that is not yours while {worker} is working"), files)
            .hint(SYNC)
    }

    pub fn change_branch(&self, agent: &Standing, files: &[FileSummary]) -> Failure {
        let (name, state) = (&agent.record.name, agent.state.word());
        self.refuse(&format!("would change the branch under {name}, who is {state} in this tree"), files)
            .hint("stay on this branch, and commit your own lines with `saiguard commit -m <message>`")
            .hint("for another branch, work in a second tree: `git worktree add <folder outside this tree> [-b] <branch>`")
    }

    pub fn uninstall(&self, agent: &Standing, files: &[FileSummary]) -> Failure {
        let (name, state) = (&agent.record.name, agent.state.word());
        self.refuse(
            &format!("would remove the hooks that protect {name}, who is {state} in this tree"),
            files,
        )
        .hint("leave that to the user, who can run it in a terminal of their own")
    }

    pub fn rewind(&self, commit: ObjectId, maker: &AgentName) -> Failure {
        self.refuse(&format!("would take {maker}'s commit {} off this branch", commit.short()), &[])
            .hint("to undo a commit of your own, add one with `git revert <commit>`")
            .hint(SYNC)
    }

    pub fn drop_stash(&self, files: &[FileSummary]) -> Failure {
        self.refuse("would drop stashed work that is not yours", files)
            .hint("leave that entry; `git stash show -p <entry>` shows what each holds, and you may drop your own by name")
    }

    pub fn use_name(&self, agent: &Standing) -> Failure {
        let (name, state) = (&agent.record.name, agent.state.word());
        self.refuse(&format!("would act as {name}, another agent that is {state} in this tree"), &[])
            .hint("run it under your own name, without `--as` or SAIGUARD_AGENT")
    }

    pub fn unreadable(&self, files: &[FileSummary]) -> Failure {
        self.refuse(
            "this long or this deeply nested cannot be checked, and others have work in this tree",
            files,
        )
        .hint("split it into shorter commands")
    }
}
