//! `blame`: the author of every line of a working file, committed or not.

use std::collections::hash_map::{Entry, HashMap};

use anyhow::{Result, bail};

use super::with_records;
use crate::git::Blame;
use crate::model::{Failure, FileMode, counted};
use crate::ops::{Workspace, inspect};
use crate::report::blame::{Blamed, Origin};
use crate::tracker::Target;
use crate::weave::{Body, FileWeave, Lines};

pub fn blame(workspace: &Workspace, Target { path, lines }: &Target) -> Result<Blamed> {
    let repo = &workspace.repo;
    let head = repo.head()?;
    // Git's part is the slow one, so it starts before we know that it is needed.
    let early = head.map(|head| repo.start_blame(head, path));
    let (file, common) = inspect::file(workspace, path)?;
    let length = file.weave().lines().iter().filter(|line| line.is_visible()).count();
    if matches!(lines, Lines::Ranges(ranges) if ranges.iter().any(|(first, _)| *first > length)) {
        bail!(Failure::cannot_run(format!("'{path}' has only {}", counted(length, "line"))));
    }
    let has_base_lines =
        !file.is_whole() && file.mode().is_some_and(FileMode::is_file) && file.base().is_some();
    let blame = match head.zip(early).filter(|_| has_base_lines) {
        None => Blame::default(),
        Some((head, _)) if repo.entry(repo.tree_of(Some(head))?, file.base_path())? != file.base() => {
            during_merge(workspace, &file)?
        }
        Some((head, early)) => {
            let running =
                if file.base_path() == path { early } else { repo.start_blame(head, file.base_path()) };
            running.finish()?
        }
    };

    let mut origins = vec![None; blame.runs.last().map_or(0, |run| run.first_now + run.count - 1)];
    with_records(workspace, |records| {
        let mut known = HashMap::new();
        for run in &blame.runs {
            let stretches = match known.entry((run.commit, &run.path)) {
                Entry::Occupied(entry) => entry.into_mut(),
                Entry::Vacant(entry) => {
                    let authorship = records.authorship(run.commit)?;
                    entry.insert(authorship.map(|known| known.stretches(&run.path)).unwrap_or_default())
                }
            };
            for (origin, line) in origins[run.first_now - 1..][..run.count].iter_mut().zip(run.first_then..) {
                let stretch = stretches.get(stretches.partition_point(|((_, last), _)| *last < line));
                let author =
                    stretch.filter(|((first, _), _)| *first <= line).map(|(_, author)| author.clone());
                *origin = Some(Origin { commit: run.commit, author });
            }
        }
        Ok(())
    })?;
    Ok(Blamed { file, common, origins, commits: blame.commits })
}

/// The lines that nobody here wrote are then those of the merge's own result, which is in no commit.
fn during_merge(workspace: &Workspace, file: &FileWeave) -> Result<Blame> {
    match file.base_content().map(|content| content.body) {
        Some(Body::Text(text)) => workspace.repo.blame_content(file.base_path(), text),
        _ => Ok(Blame::default()),
    }
}
