//! Where patches come from: an OUTBOX entry, a file, or standard input.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, bail};
use encoding_rs::{Encoding, UTF_8};

use crate::git::{ObjectKind, Repo};
use crate::model::{Failure, ObjectId, PatchOrigin, printable};
use crate::patch::{self, Rejection};
use crate::saipen::Workspace;
use crate::saipen::outbox::{self, Entry, Location, Outbox, PatchField, Status};
use crate::sandbox::sha256_hex;

pub struct Candidate {
    /// The entry's id, or the file's name as it was typed.
    pub id: String,
    pub entry: Option<FromEntry>,
    /// The diff, or why there is none.
    pub(super) text: Result<Vec<u8>, Rejection>,
    /// The commit that it is said to be cut from, unchecked.
    pub(super) base: Option<String>,
}

pub struct FromEntry {
    pub entry: Entry,
    /// `None` if the entry was read from a file that is no sub's OUTBOX.
    pub location: Option<Location>,
}

/// Reads no more than the limit allows, so that an endless input is refused at once.
fn read_limited(source: impl Read) -> std::io::Result<Result<Vec<u8>, Rejection>> {
    let mut bytes = Vec::new();
    source.take(patch::LARGEST as u64 + 1).read_to_end(&mut bytes)?;
    Ok(if bytes.len() > patch::LARGEST { Err(patch::too_large()) } else { Ok(bytes) })
}

/// `git diff > file` in Windows PowerShell writes UTF-16.
fn decoded(bytes: Vec<u8>) -> Vec<u8> {
    match Encoding::for_bom(&bytes) {
        Some((encoding, _)) if encoding != UTF_8 => encoding.decode(&bytes).0.into_owned().into_bytes(),
        _ => bytes,
    }
}

fn outboxes(repo: &Repo) -> Vec<Location> {
    Workspace::of(repo).map_or_else(Vec::new, |workspace| outbox::find(workspace.root()))
}

/// Every entry of every sub, and the OUTBOX files that could not be read.
pub(super) fn entries(repo: &Repo) -> (Vec<(Location, Entry)>, Vec<anyhow::Error>) {
    let (mut entries, mut faults) = (Vec::new(), Vec::new());
    for location in outboxes(repo) {
        match Outbox::read(&location.path) {
            Ok(outbox) => entries.extend(outbox.entries.into_iter().map(|entry| (location.clone(), entry))),
            Err(fault) => faults.push(fault),
        }
    }
    (entries, faults)
}

impl Candidate {
    pub fn from_text(id: impl Into<String>, diff: Vec<u8>, base: Option<ObjectId>) -> Self {
        Self { id: id.into(), entry: None, text: Ok(diff), base: base.map(|base| base.to_string()) }
    }

    pub fn from_entry(location: &Location, entry: &Entry) -> Self {
        Self::of_entry(entry.clone(), &location.folder, Some(location.clone()))
    }

    fn of_entry(entry: Entry, folder: &Path, location: Option<Location>) -> Self {
        let text = match entry.patch() {
            None => Err(Rejection::Invalid("the entry carries no patch".into())),
            Some(PatchField::Inline(text)) => Ok(text),
            Some(PatchField::Files { paths, sha256 }) => named_file(folder, &paths, sha256.as_deref()),
        };
        Self { id: entry.id.clone(), text, base: entry.base(), entry: Some(FromEntry { entry, location }) }
    }

    /// Every `ready` entry that carries a patch, and the OUTBOX files that could not be read.
    pub fn all_ready(repo: &Repo) -> (Vec<Self>, Vec<anyhow::Error>) {
        let (entries, faults) = entries(repo);
        let ready =
            entries.iter().filter(|(_, entry)| entry.status() == Status::Ready && entry.patch().is_some());
        (ready.map(|(location, entry)| Self::from_entry(location, entry)).collect(), faults)
    }

    /// What the user typed: `PY-001`, `saipython/PY-001`, `-`, or a file, which may itself hold entries.
    pub fn named(repo: &Repo, typed: &Path) -> Result<Vec<Self>> {
        let shown = printable(typed.as_os_str().as_encoded_bytes());
        if typed == Path::new("-") {
            let text = read_limited(std::io::stdin().lock()).context("cannot read standard input")?;
            return Ok(Self::from_content(repo, "stdin".into(), text, None));
        }
        if let Some(candidate) = Self::by_id(repo, &shown)? {
            return Ok(vec![candidate]);
        }
        if !typed.exists() {
            bail!(
                Failure::cannot_run(format!("'{shown}' is neither an OUTBOX entry nor a file"))
                    .hint("see the entries with `saiguard patch list`")
            );
        }
        let text =
            File::open(typed).and_then(read_limited).with_context(|| format!("cannot read '{shown}'"))?;
        Ok(Self::from_content(repo, shown, text, dunce::canonicalize(typed).ok().as_deref()))
    }

    /// Like `named`, but of a file of several entries only those that wait to be applied.
    pub fn named_to_apply(repo: &Repo, typed: &Path) -> Result<Vec<Self>> {
        let mut all = Self::named(repo, typed)?;
        if all.len() > 1 {
            all.retain(|candidate| matches!(candidate.status(), Some(Status::Ready | Status::Other(_))));
        }
        if all.is_empty() {
            let shown = printable(typed.as_os_str().as_encoded_bytes());
            bail!(Failure::refused(format!("no entry in '{shown}' that carries a patch is ready")));
        }
        Ok(all)
    }

    fn from_content(
        repo: &Repo,
        id: String,
        text: Result<Vec<u8>, Rejection>,
        file: Option<&Path>,
    ) -> Vec<Self> {
        let text = text.map(decoded);
        let may_hold_entries = |text: &&Vec<u8>| memchr::memmem::find(text, b"##").is_some();
        let mut entries = text
            .iter()
            .filter(may_hold_entries)
            .flat_map(|text| Outbox::parse(text.clone()).entries)
            .collect::<Vec<_>>();
        entries.retain(|entry| entry.patch().is_some());
        if entries.is_empty() {
            return vec![Self { id, entry: None, text, base: None }];
        }
        let location = outboxes(repo)
            .into_iter()
            .find(|location| dunce::canonicalize(&location.path).ok().as_deref() == file);
        let beside = file.and_then(Path::parent).unwrap_or(Path::new("."));
        let folder = beside.parent().filter(|_| beside.ends_with("kitchen")).unwrap_or(beside);
        entries.into_iter().map(|entry| Self::of_entry(entry, folder, location.clone())).collect()
    }

    fn by_id(repo: &Repo, typed: &str) -> Result<Option<Self>> {
        let (sub, id) = typed.split_once('/').map_or((None, typed), |(sub, id)| (Some(sub), id));
        let (mut found, _) = entries(repo);
        found.retain(|(location, entry)| {
            entry.has_id(id) && sub.is_none_or(|sub| sub.eq_ignore_ascii_case(&location.sub))
        });
        // A sub may reuse the id of an entry that has been dealt with.
        let in_one_sub = found.windows(2).all(|pair| pair[0].0 == pair[1].0);
        if in_one_sub && found.iter().any(|(_, entry)| entry.status() == Status::Ready) {
            found.retain(|(_, entry)| entry.status() == Status::Ready);
        }
        if found.len() > 1 {
            let place = |(location, entry): &(Location, Entry)| {
                printable(format!("{}/{}, line {} of its OUTBOX", location.sub, entry.id, entry.line))
            };
            bail!(
                Failure::cannot_run(format!("'{typed}' names {} entries", found.len()))
                    .details(found.iter().map(place))
                    .hint(if in_one_sub {
                        "ask the sub to give each entry an id of its own"
                    } else {
                        "name one as <sub>/<id>"
                    })
            );
        }
        Ok(found.first().map(|(location, entry)| Self::from_entry(location, entry)))
    }

    pub(super) fn status(&self) -> Option<Status> {
        Some(self.entry.as_ref()?.entry.status())
    }

    /// Its entry holds the diff in a fence, which `text` has lost.
    pub(super) fn is_fenced(&self) -> bool {
        let field = self.entry.as_ref().and_then(|from| from.entry.field("patch"));
        field.is_some_and(|field| {
            let start = if field.head.trim_ascii().is_empty() { &field.body } else { &field.head };
            patch::is_fence(start.trim_ascii_start())
        })
    }

    pub fn sub(&self) -> Option<&str> {
        Some(&self.entry.as_ref()?.location.as_ref()?.sub)
    }

    pub fn origin(&self, base_head: Option<ObjectId>) -> PatchOrigin {
        PatchOrigin { sub: self.sub().map(str::to_owned), entry: self.id.clone(), base_head }
    }

    /// The commit that the entry names, else `fallback`; `None` if neither says more than "HEAD".
    pub(super) fn base(&self, repo: &Repo, fallback: Option<&str>) -> Result<Option<ObjectId>> {
        let Some(name) = self.base.as_deref().filter(|name| *name != "HEAD").or(fallback) else {
            return Ok(None);
        };
        let commit = match repo.find_object(ObjectKind::Commit, name)? {
            None if !name.contains('\0') => repo.resolve(&format!("{name}^{{commit}}"))?,
            commit => commit,
        };
        let unknown =
            || Rejection::Invalid(format!("its base '{}' is no commit of this repository", printable(name)));
        Ok(Some(commit.ok_or_else(unknown)?))
    }
}

/// The file that an entry names, which must lie inside its sub's folder.
fn named_file(folder: &Path, paths: &[String], sha256: Option<&str>) -> Result<Vec<u8>, Rejection> {
    let [name] = paths else {
        return Err(Rejection::Invalid(format!(
            "the entry names several patch files: {}",
            printable(paths.join(", "))
        )));
    };
    let invalid = |fault: &str| Rejection::Invalid(format!("its patch file '{}' {fault}", printable(name)));
    let folder = dunce::canonicalize(folder).map_err(|error| invalid(&format!("cannot be read: {error}")))?;
    // Entries also give the path from the kitchen, or from the project's root.
    let from_project =
        folder.file_name().and_then(|sub| Some(name.split_once(&format!("subs/{}/", sub.to_str()?))?.1));
    let spellings =
        [folder.join(name), folder.join("kitchen").join(name), folder.join(from_project.unwrap_or(name))];
    let is_outside = || name.starts_with('/') || name.split('/').any(|part| part == "..");
    let file = spellings.iter().find_map(|path| dunce::canonicalize(path).ok());
    let file = match file {
        Some(file) if file.starts_with(&folder) && file.is_file() => file,
        None if !is_outside() => return Err(invalid("does not exist")),
        _ => return Err(invalid("is not a file inside the sub's folder")),
    };
    let bytes = File::open(file)
        .and_then(read_limited)
        .map_err(|error| invalid(&format!("cannot be read: {error}")))??;
    if sha256.is_some_and(|digest| !sha256_hex(&bytes).starts_with(digest)) {
        return Err(invalid("does not have the sha256 that the entry gives"));
    }
    Ok(decoded(bytes))
}
