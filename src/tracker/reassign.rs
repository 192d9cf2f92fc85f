//! Changes who owns uncommitted work, logs it, and tells the other side.

use std::collections::BTreeMap;

use anyhow::Result;

use super::Tracker;
use crate::ledger::{Handover, Seen};
use crate::model::{Actor, Evidence, Mark, Owner, RepoPath, counted};
use crate::weave::Lines;

/// A file, some of its lines, or all in a folder.
#[derive(Clone, Debug)]
pub struct Target {
    pub path: RepoPath,
    pub lines: Lines,
}

impl Target {
    pub fn everything() -> Self {
        Self { path: RepoPath::default(), lines: Lines::All }
    }
}

impl Tracker<'_> {
    /// Gives each change in `targets` the owner that `new_owner` picks for it, if any. Does not save.
    pub fn reassign(
        &mut self,
        targets: &[Target],
        by: &Actor,
        how: Evidence,
        reason: Option<&str>,
        new_owner: &dyn Fn(&Owner) -> Option<Owner>,
    ) -> Result<Vec<Handover>> {
        let mut moves: BTreeMap<(Owner, Owner), Vec<RepoPath>> = BTreeMap::new();
        for target in targets {
            for file in self.files(std::slice::from_ref(&target.path))? {
                let mut file = file?;
                let (path, before) = (file.path().clone(), file.clone());
                file.reassign(&target.lines, &mut |mark: &Mark| {
                    let owner = new_owner(mark.owner()).filter(|owner| owner != mark.owner())?;
                    let paths = moves.entry((mark.owner().clone(), owner.clone())).or_default();
                    if paths.last() != Some(&path) {
                        paths.push(path.clone());
                    }
                    let mut mark = mark.with_owner(owner);
                    mark.credit.evidence = how;
                    Some(mark)
                });
                if file != before {
                    self.ledger.put_file(&file, Seen::default())?;
                }
            }
        }
        let handover = |((from, to), paths)| {
            let handover = Handover {
                at: self.now,
                by: by.clone(),
                how,
                from,
                to,
                paths,
                reason: reason.map(str::to_owned),
            };
            self.ledger.log_handover(&handover)?;
            self.ledger.enrol(&handover.to, self.now)?;
            self.tell_of(&handover)?;
            Ok(handover)
        };
        moves.into_iter().map(handover).collect()
    }

    fn tell_of(&self, Handover { by, from, to, paths, .. }: &Handover) -> Result<()> {
        let place = match &paths[..] {
            [path] => path.to_string(),
            _ => counted(paths.len(), "file"),
        };
        for agent in from.agents().union(&to.agents()).filter(|agent| by.agent() != Some(agent)) {
            let text = if to.has_author(&(*agent).into()) && !from.has_author(&(*agent).into()) {
                format!("{by} gave you changes in {place}; see `saiguard status`")
            } else {
                format!("changes in {place} that were {from} are now {to}, as {by} decided")
            };
            self.ledger.tell(agent, &text, None)?;
        }
        Ok(())
    }
}
