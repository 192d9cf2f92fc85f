//! The uncommitted changes within a script's reach, and where git holds each of them.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use anyhow::Result;
use bstr::ByteSlice;
use foldhash::HashMap;

use super::Circumstances;
use super::threat::{Act, Harm, Scope, Threat};
use crate::identity::Identity;
use crate::model::{ChangeId, Entry, Mark, ObjectId, Owner, RepoPath};
use crate::shell::{Incoming, Paths, Pattern, Tracking};
use crate::tracker::Tracker;
use crate::weave::{Body, FileWeave};

/// One dirty path. The script's earlier steps may have moved or staged it.
pub(super) struct Stake {
    pub path: RepoPath,
    pub working: Rc<FileWeave>,
    /// What the index has of it, as changes to the base.
    pub staged: Option<Rc<FileWeave>>,
    pub in_index: bool,
    has_conflict: bool,
    in_untracked_folder: bool,
}

/// The owners of the changes that a step reaches in one version of a file.
pub(super) struct Reached<'a> {
    pub file: &'a FileWeave,
    pub owners: BTreeSet<&'a Owner>,
}

impl<'a> Reached<'a> {
    pub fn all(file: &'a FileWeave) -> Self {
        Self {
            file,
            owners: file.marks().filter(|mark| !mark.is_scaffolding()).map(|mark| mark.owner()).collect(),
        }
    }
}

/// Observes no more than `threats` can reach, and reads the index only if the verdict may depend on it.
pub(super) fn gather(
    tracker: &mut Tracker,
    me: &Identity,
    threats: &[Threat],
    Circumstances { hooks_off, scanned }: &mut Circumstances,
) -> Result<Vec<Stake>> {
    let repo = tracker.repo;
    let commits = threats.iter().any(|threat| matches!(threat.act, Act::Commit { .. }));
    let base = tracker.base_tree();
    let list_staged = || repo.staged(&repo.shared_index(), base);
    let mut staged = commits.then(list_staged).transpose()?;
    let bounds = observe(tracker, threats, scanned)?;
    let mut stakes = BTreeMap::new();
    for file in (!bounds.is_empty()).then(|| tracker.files(&bounds)).transpose()?.into_iter().flatten() {
        let file = file?;
        // A rename also leaves a deletion at the old name.
        let vacated = file.origin().map(|_| file.as_deleted_by_mover());
        stakes.extend(vacated.into_iter().chain([file]).map(|file| (file.path().clone(), Stake::new(file))));
    }

    let has_foreign =
        stakes.values().any(|stake| stake.working.marks().any(|mark| !mark.owner().is_only(&me.actor)));
    let needs_index = has_foreign && threats.iter().any(|threat| threat.act.depends_on_index());
    if needs_index && staged.is_none() {
        staged =
            Some(list_staged()?.into_iter().filter(|change| stakes.contains_key(&change.path)).collect());
    }
    if let Some(changes) = staged {
        tracker.observe(&changes.iter().map(|change| change.path.clone()).collect::<Vec<_>>())?;
        tracker.attribute_staged(
            &changes,
            &|owner| me.owns(owner),
            &Owner::unattributed(),
            |_, file, staged| {
                let stake = stakes.entry(staged.path().clone()).or_insert_with(|| Stake::new(file.clone()));
                stake.staged = Some(Rc::new(staged.clone()));
            },
        )?;
    }
    let mut stakes: Vec<Stake> = stakes.into_values().collect();
    if !stakes.is_empty() && (needs_index || (commits && *hooks_off)) {
        // A new file's neighbours tell whether its folder is tracked.
        let looked_at = |stake: &Stake| {
            stake
                .path
                .parent()
                .filter(|folder| stake.working.base().is_none() && !folder.is_root())
                .unwrap_or_else(|| stake.path.clone())
        };
        let index = repo.index_entries(&stakes.iter().map(looked_at).collect::<Vec<_>>())?;
        for stake in &mut stakes {
            stake.find_in(&index);
        }
    }
    Ok(stakes)
}

/// Returns the files and folders that were observed.
fn observe(tracker: &mut Tracker, threats: &[Threat], scanned: &mut bool) -> Result<Vec<RepoPath>> {
    let repo = tracker.repo;
    let exists = |path: &RepoPath| repo.absolute(path).symlink_metadata().is_ok();
    let mut bounds = BTreeSet::new();
    for threat in threats {
        match &threat.act {
            Act::Files { harm: Harm::Delete | Harm::Overwrite, paths, .. } => {
                bounds.extend(paths.bounds().into_iter().filter(exists));
            }
            Act::Files { paths, .. } | Act::Commit { paths: Some(paths), .. } => {
                bounds.extend(paths.bounds());
            }
            Act::Move { from, .. } => bounds.extend([from.clone()].into_iter().filter(exists)),
            Act::Claim { paths, from: None, .. } => bounds.extend(paths.iter().cloned()),
            _ => {}
        }
    }
    let too_many = bounds.len() > 200;
    let bounds = Vec::from_iter(bounds);
    if too_many || bounds.iter().any(RepoPath::is_root) {
        scan_once(tracker, scanned)?;
        return Ok(vec![RepoPath::default()]);
    } else if *scanned {
        return Ok(bounds);
    } else if bounds.iter().all(|path| repo.absolute(path).is_file()) {
        tracker.observe(&bounds)?;
    } else {
        tracker.scan(&bounds)?;
    }
    Ok(bounds)
}

pub(super) fn scan_once(tracker: &mut Tracker, scanned: &mut bool) -> Result<()> {
    if std::mem::replace(scanned, true) { Ok(()) } else { tracker.scan(&[]) }
}

impl Stake {
    fn new(file: FileWeave) -> Self {
        Self {
            path: file.path().clone(),
            in_index: file.base().is_some() && file.origin().is_none(),
            working: Rc::new(file),
            staged: None,
            has_conflict: false,
            in_untracked_folder: false,
        }
    }

    fn find_in(&mut self, index: &BTreeMap<RepoPath, Option<Entry>>) {
        self.in_index = index.contains_key(&self.path);
        self.has_conflict = index.get(&self.path).is_some_and(Option::is_none);
        self.in_untracked_folder = self.path.parent().is_some_and(|folder| {
            let first_below = RepoPath::new([folder.as_bytes(), b"/"].concat());
            !folder.is_root()
                && index.range(first_below..).next().is_none_or(|(path, _)| !path.is_within(&folder))
        });
    }

    pub fn is_in_base(&self) -> bool {
        self.working.base().is_some() && self.working.origin().is_none()
    }

    fn is(&self, tracking: Tracking) -> bool {
        tracking == Tracking::Any || self.in_index == (tracking == Tracking::Tracked)
    }

    /// What a step with this scope reaches here. `in_revision` is whether the scope's revision has the path.
    pub fn reached(&self, scope: &Scope, in_revision: bool) -> Option<Reached<'_>> {
        let exists = self.working.mode().is_some();
        let whole = match scope {
            Scope::All => true,
            Scope::Existing(tracking) => exists && self.is(*tracking),
            Scope::Missing => !exists && self.in_index,
            Scope::Tracked(_) => self.in_index || self.is_in_base() || in_revision,
            Scope::HeldBy(_) => in_revision,
            Scope::Merging if self.has_conflict => true,
            Scope::Merging | Scope::Staged => return self.staged.as_deref().map(Reached::all),
            Scope::Unstaged(tracking) => return self.is(*tracking).then(|| self.unstaged()),
            Scope::Dropped(incoming) => return exists.then(|| self.dropped_for(incoming)),
            // A binary patch shows no lines, and is taken back only from the very content that it gives.
            Scope::ShownBy(_) if self.working.is_whole() => true,
            Scope::ShownBy(diff) => return Some(self.shown_by(diff.text())),
            Scope::Cleaned { folders, except, only } => {
                let name = self.path.as_bytes().to_str_lossy();
                let spared = except.iter().any(|pattern| {
                    pattern.matches(&name) || name.split('/').any(|part| pattern.matches(part))
                });
                let matches = |pattern: &Pattern| name.split('/').any(|part| pattern.matches(part));
                let chosen = only.as_ref().is_none_or(|patterns| patterns.iter().any(matches));
                exists && !self.in_index && (*folders || !self.in_untracked_folder) && chosen && !spared
            }
        };
        whole.then(|| Reached::all(&self.working))
    }

    fn unstaged(&self) -> Reached<'_> {
        let mut staged: HashMap<(ChangeId, &Owner), usize> = HashMap::default();
        for mark in self.staged.iter().flat_map(|file| file.marks()) {
            *staged.entry((mark.id, mark.owner())).or_default() += 1;
        }
        let mut owners = BTreeSet::new();
        for mark in self.working.marks().filter(|mark| !mark.is_scaffolding()) {
            match staged.get_mut(&(mark.id, mark.owner())).filter(|left| **left > 0) {
                Some(left) => *left -= 1,
                None => drop(owners.insert(mark.owner())),
            }
        }
        Reached { file: &self.working, owners }
    }

    /// The changes that the file would lack if `diff` were taken back.
    fn shown_by(&self, diff: &str) -> Reached<'_> {
        let file = &*self.working;
        let signed =
            |sign: char| diff.lines().filter_map(move |line| line.strip_prefix(sign).map(str::as_bytes));
        let mut added: HashMap<&[u8], usize> = HashMap::default();
        for line in signed('+') {
            *added.entry(line.trim_ascii()).or_default() += 1;
        }
        let working = file.weave().working();
        let mut undone: Vec<&[u8]> = signed('-').collect();
        for line in working.lines() {
            match added.get_mut(line.trim_ascii()).filter(|left| **left > 0) {
                Some(left) => *left -= 1,
                None => undone.push(line),
            }
        }
        Reached { file, owners: missing_from(file, &undone.join(&b'\n')).map(Mark::owner).collect() }
    }

    fn dropped_for(&self, incoming: &Incoming) -> Reached<'_> {
        let content = match incoming {
            Incoming::Text(text) => Some(text.text().as_bytes().to_vec()),
            Incoming::Copy(source) => (source.metadata().ok())
                .filter(|found| found.is_file() && found.len() <= Body::MOST_BYTES)
                .and_then(|_| std::fs::read(source).ok()),
            Incoming::Unknown => None,
        };
        let file = &*self.working;
        let marks: Vec<&Mark> = match content {
            Some(content) => missing_from(file, &content).collect(),
            None => file.weave().marks().map(AsRef::as_ref).collect(),
        };
        let owners = marks.into_iter().filter(|mark| !mark.is_scaffolding()).map(Mark::owner).collect();
        Reached { file, owners }
    }
}

/// The marks of the changed lines in `file` that `content` does not share, wherever in it they would be.
pub fn missing_from<'f>(file: &'f FileWeave, content: &[u8]) -> impl Iterator<Item = &'f Mark> + use<'f> {
    let mut surplus: HashMap<&[u8], isize> = HashMap::default();
    for line in content.lines() {
        *surplus.entry(line.trim_ascii()).or_default() += 1;
    }
    let lines = file.weave().lines();
    for line in lines.iter().filter(|line| line.is_visible()) {
        *surplus.entry(line.text.trim_ascii()).or_default() -= 1;
    }
    // Braces and blanks come and go with any edit, so they count only in a change that has nothing else.
    let telling: BTreeSet<ChangeId> = lines
        .iter()
        .filter(|line| line.text.is_significant())
        .filter_map(|line| Some(line.mark()?.id))
        .collect();
    let missing = lines.iter().filter_map(|line| {
        let mark = line.mark().filter(|mark| line.text.is_significant() || !telling.contains(&mark.id))?;
        let surplus = surplus.get(line.text.trim_ascii()).copied().unwrap_or(0);
        (if line.is_visible() { surplus < 0 } else { surplus > 0 }).then_some(&**mark)
    });
    missing.collect::<Vec<_>>().into_iter()
}

/// The tree of the revision that `scope` names, if it names one that exists.
pub(super) fn revision_tree(tracker: &Tracker, scope: &Scope) -> Result<Option<ObjectId>> {
    match scope {
        Scope::Tracked(Some(revision)) | Scope::HeldBy(revision) => {
            // One that the script has yet to fetch will be much like HEAD.
            Ok(tracker.repo.resolve(&format!("{revision}^{{tree}}"))?.or(Some(tracker.base_tree())))
        }
        _ => Ok(None),
    }
}

pub(super) fn within<'s>(stakes: &'s mut [Stake], paths: &'s Paths) -> impl Iterator<Item = &'s mut Stake> {
    stakes.iter_mut().filter(|stake| paths.contains(&stake.path))
}
