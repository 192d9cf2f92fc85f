//! Which changes `saiguard commit` takes, and when leaving some out would make a broken commit.

use super::commit::{is_in_use, with_ways_out};
use super::details;
use crate::identity::Identity;
use crate::ledger::Standing;
use crate::model::{Actor, Failure, Mark, Owner, RepoPath, State, Timestamp};
use crate::tracker::FileSummary;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Reach {
    #[default]
    Own,
    /// Also the lines that the caller shares.
    Shared,
    /// All but the changes of other agents that are at work.
    All,
}

pub struct Selection<'a> {
    pub me: &'a Identity,
    pub reach: Reach,
    /// The paths that the caller gave; none means the whole tree.
    pub paths: &'a [RepoPath],
    pub agents: &'a [Standing],
    /// A folder whose common files all go in, because the commit is the first to hold any of it.
    pub founded: Option<&'a RepoPath>,
}

impl Selection<'_> {
    /// Everyone's changes to a common file go together, if the caller touched it or names it.
    fn takes_whole(&self, file: &FileSummary) -> bool {
        let named = || self.paths.iter().any(|path| !path.is_root() && file.path.is_within(path));
        let touched = || file.changes.iter().any(|change| change.owner().involves(&self.me.actor));
        let founded = self.founded.is_some_and(|folder| file.path.is_within(folder));
        file.common && (self.reach == Reach::All || founded || named() || touched())
    }

    fn takes_work_of(&self, owner: &Owner) -> bool {
        match self.reach {
            Reach::Own => self.me.owns(owner),
            Reach::Shared => {
                self.me.owns(owner) || (owner.state() == State::Shared && owner.has_author(&self.me.actor))
            }
            Reach::All => !is_in_use(owner, self.me, self.agents),
        }
    }

    pub fn takes<'s>(&'s self, file: &FileSummary) -> impl Fn(&Owner) -> bool + use<'s> {
        let (whole, common) = (self.takes_whole(file), file.common);
        move |owner| whole || (!common && self.takes_work_of(owner))
    }

    /// For `FileWeave::project`.
    pub fn marks<'s>(&'s self, file: &FileSummary) -> impl Fn(&Mark) -> bool + use<'s> {
        let takes = self.takes(file);
        move |mark| takes(mark.owner())
    }

    /// A silently partial commit is a broken one, so the caller's unsettled and dependent changes stop it.
    pub fn refusal(&self, files: &[FileSummary], now: Timestamp) -> Option<Failure> {
        let (mut unsettled, mut dependent) = (Vec::new(), Vec::new());
        for file in files {
            let takes = self.takes(file);
            let is_unsettled =
                |owner: &Owner| self.reach != Reach::All && !takes(owner) && owner.involves(&self.me.actor);
            unsettled.extend(file.only(|change| is_unsettled(change.owner())));
            dependent
                .extend(file.only(|change| takes(change.owner()) && !change.depends_on.iter().all(&takes)));
        }
        let elsewhere = "or commit your other files by naming them: `saiguard commit -m <message> <path>...`";
        let me = &self.me.actor;
        if !unsettled.is_empty() {
            let failure =
                Failure::refused(format!("some of your changes are not yours alone (you are {me})"));
            let failure = failure.details(details::lines(&unsettled, self.agents, now));
            return Some(with_ways_out(failure, self.me, &unsettled).hint(elsewhere));
        }
        let first = dependent.first()?;
        let takes = self.takes(first);
        let awaited = first.changes[0].depends_on.iter().find(|owner| !takes(owner))?;
        let rows = details::table(&dependent, |change| {
            let others = change.depends_on.iter().filter(|owner| !self.takes_work_of(owner));
            format!("depends on {}", others.map(Owner::to_string).collect::<Vec<_>>().join(", "))
        });
        let failure = Failure::refused(format!(
            "your changes depend on uncommitted work that is not yours (you are {me})"
        ));
        Some(failure.details(rows).hint(self.way_past(awaited, &first.path)).hint(elsewhere))
    }

    fn way_past(&self, awaited: &Owner, path: &RepoPath) -> String {
        let word = crate::model::shell_word(path.as_bytes());
        let agent = awaited.sole_author().and_then(Actor::agent);
        match agent.and_then(|name| self.agents.iter().find(|agent| agent.record.name == *name)) {
            Some(agent) if agent.holds => {
                format!(
                    "commit after {awaited} has, or hand your lines over with `saiguard give {awaited} {word}`"
                )
            }
            Some(_) => format!(
                "{awaited} has stopped, so you may take that work over: `saiguard claim --from {awaited} {word}`"
            ),
            None => {
                format!("ask the user to commit the other changes in {path} first, or to give them to you")
            }
        }
    }
}
