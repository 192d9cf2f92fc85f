//! Works out the record of a commit that was made from others: by a rebase, a squash or a cherry-pick.
//!
//! Each source's changes are moved onto the new commit's parent, one after another, and the new commit is read
//! against the result as staged content is. A line that no source explains is nobody's.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::rc::Rc;

use anyhow::Result;

use super::{Author, Authorship, Records};
use crate::git::ObjectKind;
use crate::ledger::CommitRecord;
use crate::model::{ChangeId, Credit, Entry, Evidence, Mark, ObjectId, Owner, RepoPath};
use crate::tracker::Tracker;
use crate::weave::{Body, Content, FileOutline, FileWeave, Ghosts, Lines};

/// A commit, with what is known of it.
struct Known {
    parent: Option<ObjectId>,
    before: ObjectId,
    after: ObjectId,
    record: Option<CommitRecord>,
    authorship: Option<Authorship>,
}

impl Known {
    fn of(tracker: &Tracker, records: &Records, commit: ObjectId) -> Result<Self> {
        let details = tracker.repo.commit(commit)?;
        let parent = details.parents.first().copied();
        let (record, authorship) = (records.record(commit)?, records.authorship(commit)?);
        Ok(Self { parent, before: tracker.repo.tree_of(parent)?, after: details.tree, record, authorship })
    }

    fn outlines(&self) -> &[FileOutline] {
        self.record.as_ref().map_or(&[], |record| &record.files)
    }

    fn outline(&self, path: &RepoPath) -> Option<&FileOutline> {
        self.outlines().iter().find(|outline| outline.path == *path)
    }

    fn paths(&self) -> BTreeSet<&RepoPath> {
        self.authorship.iter().flat_map(|authorship| &authorship.parts).map(|part| &part.path).collect()
    }
}

struct Carrier<'a> {
    tracker: &'a Tracker<'a>,
    ids: ChangeId,
}

/// Records who wrote what in `target`, given its `sources`, oldest first. What is known of it already stays.
pub fn carry(tracker: &Tracker, records: &Records, sources: &[ObjectId], target: ObjectId) -> Result<()> {
    let know = |commit: ObjectId| Known::of(tracker, records, commit);
    let sources: Vec<Known> = sources.iter().copied().map(know).collect::<Result<_>>()?;
    let mut committers = sources.iter().map(|source| source.record.as_ref()?.committer.as_ref());
    let committer = committers.next().flatten().filter(|first| committers.all(|other| other == Some(first)));
    let made = know(target)?;
    if committer.is_none() && sources.iter().chain([&made]).all(|commit| commit.paths().is_empty()) {
        return Ok(());
    }

    let files = files_of(tracker, &sources, &made, target)?;
    let committer = made.record.and_then(|record| record.committer).or_else(|| committer.cloned());
    records.put(target, &CommitRecord { base_head: made.parent, committer, at: tracker.now, files })
}

/// Who will have written what in a commit of `tree` on `parent`, which holds `sources` and then the `staged` changes.
pub fn foresee(
    tracker: &Tracker,
    records: &Records,
    sources: &[ObjectId],
    staged: Vec<FileOutline>,
    parent: Option<ObjectId>,
    tree: ObjectId,
) -> Result<Authorship> {
    let record = |files| CommitRecord { base_head: parent, committer: None, at: tracker.now, files };
    let staged = record(staged);
    let authorship = Some(Authorship::of_record(&staged));
    let mut steps: Vec<Known> =
        sources.iter().map(|commit| Known::of(tracker, records, *commit)).collect::<Result<_>>()?;
    steps.push(Known {
        parent,
        before: tracker.base_tree(),
        after: tree,
        record: Some(staged),
        authorship: authorship.clone(),
    });
    let made = Known { parent, before: tracker.repo.tree_of(parent)?, after: tree, record: None, authorship };
    Ok(Authorship::of_record(&record(files_of(tracker, &steps, &made, tree)?)))
}

fn files_of(tracker: &Tracker, sources: &[Known], made: &Known, seed: ObjectId) -> Result<Vec<FileOutline>> {
    // The sources may come from several ledgers, so their changes are numbered afresh, far from any ledger's own.
    let seed = seed.as_bytes()[..4].iter().fold(1, |seed, byte| seed << 8 | u64::from(*byte));
    let mut carrier = Carrier { tracker, ids: ChangeId(seed << 28) };
    let mut names: BTreeMap<RepoPath, BTreeSet<RepoPath>> =
        made.paths().into_iter().map(|path| (path.clone(), [path.clone()].into())).collect();
    for source in sources {
        for path in source.paths() {
            let now = carrier.follow_rename(path, source.after, made.after)?;
            let origin = source.outline(path).and_then(|outline| outline.origin.clone());
            names.entry(now.clone()).or_default().extend([now, path.clone()].into_iter().chain(origin));
        }
    }
    let mut files = Vec::new();
    for (path, names) in &names {
        files.extend(carrier.file(path, names, sources, made)?);
    }
    Ok(files)
}

impl Carrier<'_> {
    fn entry(&self, tree: ObjectId, path: &RepoPath) -> Result<Option<Entry>> {
        self.tracker.repo.entry(tree, path)
    }

    fn content(&self, tree: ObjectId, path: &RepoPath) -> Result<Option<Content>> {
        Ok(self.tracker.stored(self.entry(tree, path)?)?.map(|(_, content)| content))
    }

    fn unknown(&mut self) -> Mark {
        let credit = Credit::new(Owner::unattributed(), Evidence::Unreported, None, self.tracker.now);
        Mark::new(self.ids.take_next(), credit)
    }

    /// What tree `to` calls the file that tree `from` has at `path`. Git is asked only if that name is gone.
    fn follow_rename(&self, path: &RepoPath, from: ObjectId, to: ObjectId) -> Result<RepoPath> {
        if self.entry(to, path)?.is_some() || self.entry(from, path)?.is_none() {
            return Ok(path.clone());
        }
        Ok(self.tracker.repo.new_name(from, to, path)?.unwrap_or_else(|| path.clone()))
    }

    /// The record of the file that `made` has at `path`, and that its sources know by `names`.
    fn file(
        &mut self,
        path: &RepoPath,
        names: &BTreeSet<RepoPath>,
        sources: &[Known],
        made: &Known,
    ) -> Result<Option<FileOutline>> {
        let mut steps = Vec::new();
        for source in sources {
            for name in names {
                let is_origin = source.outlines().iter().any(|outline| outline.origin.as_ref() == Some(name));
                if !is_origin && self.entry(source.before, name)? != self.entry(source.after, name)? {
                    steps.push((source, name));
                }
            }
        }
        // Most replayed commits change a file exactly as before.
        if let [(source, name)] = steps[..]
            && name == path
            && made.outline(path).is_none()
            && let Some(outline) = source.outline(path)
            && outline.base == self.entry(made.before, outline.origin.as_ref().unwrap_or(path))?
            && self.entry(source.after, path)? == self.entry(made.after, path)?
        {
            return Ok(Some(outline.clone()));
        }
        // Under an old name, the file's removal is the other half of its rename.
        let mut changes = Vec::new();
        for (source, name) in steps {
            if name == path || self.entry(source.after, name)?.is_some() {
                changes.push(self.changes_of(source, name)?);
            }
        }
        let carried = self.replayed(path, &changes, made)?;
        let file = match (self.recorded(made, path)?, carried) {
            (Some(file), None) => file,
            (Some(mut file), Some(carried)) => {
                let record = CommitRecord {
                    base_head: None,
                    committer: None,
                    at: self.tracker.now,
                    files: vec![carried.outline()],
                };
                fill(&mut file, &Authorship::of_record(&record));
                file
            }
            (None, Some(mut carried)) => {
                made.authorship.iter().for_each(|known| fill(&mut carried, known));
                carried
            }
            (None, None) => self.changes_of(made, path)?,
        };
        let is_known = file.marks().any(|mark| !is_unknown(mark));
        Ok(is_known.then(|| file.outline()))
    }

    /// `None` unless `commit` has a record of `path` that starts from its parent. One that was made while
    /// resolving a conflict starts from git's attempt at the merge instead.
    fn recorded(&mut self, commit: &Known, path: &RepoPath) -> Result<Option<FileWeave>> {
        let Some(outline) = commit.outline(path) else { return Ok(None) };
        let base_path = outline.origin.as_ref().unwrap_or(path);
        if outline.base != self.entry(commit.before, base_path)? {
            return Ok(None);
        }
        let (base, content) = (self.content(commit.before, base_path)?, self.content(commit.after, path)?);
        let mut file = outline.clone().between(base, content);
        let mut numbers = BTreeMap::new();
        let mut renumbered = |id: &ChangeId| *numbers.entry(*id).or_insert_with(|| self.ids.take_next());
        if let Some(file) = &mut file {
            file.reassign(&Lines::All, &mut |mark| {
                let (id, needs) = (renumbered(&mark.id), mark.needs.iter().map(&mut renumbered).collect());
                Some(Mark { needs, ..Mark::new(id, mark.credit.clone()) })
            });
        }
        Ok(file)
    }

    /// What `commit` did to the file that it has at `path`, with the authors that are known.
    fn changes_of(&mut self, commit: &Known, path: &RepoPath) -> Result<FileWeave> {
        if let Some(file) = self.recorded(commit, path)? {
            return Ok(file);
        }
        let origin = self.follow_rename(path, commit.after, commit.before)?;
        let clean = FileWeave::new(origin.clone(), self.tracker.stored(self.entry(commit.before, &origin)?)?);
        let unknown = self.unknown();
        let mut file = clean.changed_to(self.content(commit.after, path)?, &unknown.credit, &mut self.ids);
        file.rename(path.clone(), unknown);
        commit.authorship.iter().for_each(|known| fill(&mut file, known));
        Ok(file)
    }

    /// What `made` did to `path`, as far as `changes` explain it.
    fn replayed(
        &mut self,
        path: &RepoPath,
        changes: &[FileWeave],
        made: &Known,
    ) -> Result<Option<FileWeave>> {
        let Some(first) = changes.first() else { return Ok(None) };
        let base_path = match first.base() {
            _ if self.entry(made.before, path)?.is_some() => path.clone(),
            None => path.clone(),
            Some(_) if self.entry(made.before, first.base_path())?.is_some() => first.base_path().clone(),
            Some(_) => self.follow_rename(path, made.after, made.before)?,
        };
        let base = self.tracker.stored(self.entry(made.before, &base_path)?)?;
        let content = self.content(made.after, path)?;
        let mut so_far = FileWeave::new(base_path.clone(), base.clone());
        let mut nearest = (usize::MAX, so_far.clone());
        for change in changes {
            let ghosts = Ghosts::new(self.unknown(), &|_| false);
            let onto = so_far.working().map(|content| self.with_entry(content)).transpose()?;
            let moved = change.rebase(so_far.path(), onto, &ghosts).followed;
            let Some(longer) = so_far.then(&moved) else { continue };
            so_far = longer;
            // Git lists a commit that was skipped as if it had gone into the one before.
            let distance = so_far.distance_to(content.as_ref());
            if distance <= nearest.0 {
                nearest = (distance, so_far.clone());
            }
        }
        let file = nearest.1.attribute(path, content.as_ref(), &Ghosts::new(self.unknown(), &|_| false));
        let fits = file.working() == content && file.base_content() == base.map(|(_, content)| content);
        Ok(fits.then_some(file))
    }

    fn with_entry(&self, content: Content) -> Result<(Entry, Content)> {
        let id = match &content.body {
            Body::Text(text) => self.tracker.repo.hash_object(ObjectKind::Blob, text)?,
            Body::Opaque(id) => *id,
        };
        Ok((Entry { mode: content.mode, id }, content))
    }
}

fn is_unknown(mark: &Mark) -> bool {
    mark.credit.evidence == Evidence::Unreported && mark.owner().agents().is_empty()
}

/// Gives the added lines of `file` that are nobody's to the authors that `known` has for those very lines.
fn fill(file: &mut FileWeave, known: &Authorship) {
    let path = file.path().clone();
    for part in known.parts.iter().filter(|part| part.path == path && !part.added.is_empty()) {
        let Author { owner, base_head, ticket, patch } = Rc::as_ref(&part.author).clone();
        if owner.agents().is_empty() && patch.is_none() {
            continue;
        }
        // A removal next to the lines is not theirs, unless they replace it.
        let lines = file.weave().lines().iter().filter_map(|line| line.added());
        let adding: HashSet<ChangeId> =
            lines.chain(file.facts().map(|(_, mark)| mark)).map(|mark| mark.id).collect();
        file.reassign(&Lines::Ranges(part.added.clone()), &mut |mark| {
            let evidence = if patch.is_some() { Evidence::Patch } else { Evidence::Saiguard };
            let credit = Credit::new(owner.clone(), evidence, base_head, mark.credit.at);
            let credit = Credit { ticket: ticket.clone(), patch: patch.clone(), ..credit };
            (is_unknown(mark) && adding.contains(&mark.id)).then(|| Mark { credit, ..mark.clone() })
        });
    }
}
