//! Looks up and edits trees without an index, so the cost follows the paths and not the repository.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use anyhow::{Context, Result, bail};
use bstr::ByteSlice;

use super::{ObjectKind, Repo};
use crate::model::{Entry, Failure, FileMode, ObjectId, RepoPath, printable};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Node {
    Folder(ObjectId),
    File(Entry),
}

type Listing = BTreeMap<Vec<u8>, Node>;
pub(super) type TreeCache = HashMap<ObjectId, Rc<Listing>>;

const FOLDER_MODE: &str = "40000";

impl Repo {
    fn listing(&self, tree: ObjectId) -> Result<Rc<Listing>> {
        if let Some(listing) = self.trees.borrow().get(&tree) {
            return Ok(listing.clone());
        }
        let bytes = self.read_object(ObjectKind::Tree, tree)?;
        let listing =
            Rc::new(parse(&bytes, tree.as_bytes().len()).with_context(|| format!("bad tree {tree}"))?);
        self.trees.borrow_mut().insert(tree, listing.clone());
        Ok(listing)
    }

    /// What `tree` holds at `path`; `None` for nothing, and for a folder.
    pub fn entry(&self, tree: ObjectId, path: &RepoPath) -> Result<Option<Entry>> {
        let mut node = Some(Node::Folder(tree));
        for name in path.as_bytes().split_str("/") {
            let Some(Node::Folder(folder)) = node else { return Ok(None) };
            node = self.listing(folder)?.get(name).copied();
        }
        Ok(if let Some(Node::File(entry)) = node { Some(entry) } else { None })
    }

    /// Stores `base` with each path set or, for `None`, removed. A file and a folder of one name are refused.
    pub fn tree_with(&self, base: ObjectId, edits: &BTreeMap<RepoPath, Option<Entry>>) -> Result<ObjectId> {
        let edits: Vec<_> = edits.iter().map(|(path, entry)| (path.as_bytes(), *entry)).collect();
        match self.edit_folder(Some(base), &edits)? {
            Some(tree) => Ok(tree),
            None => self.write_object(ObjectKind::Tree, b""),
        }
    }

    /// `None` if the folder ends up empty.
    fn edit_folder(
        &self,
        base: Option<ObjectId>,
        edits: &[(&[u8], Option<Entry>)],
    ) -> Result<Option<ObjectId>> {
        let mut listing = base.map_or_else(|| Ok(Rc::default()), |tree| self.listing(tree))?.as_ref().clone();
        let mut below: BTreeMap<&[u8], Vec<_>> = BTreeMap::new();
        let mut files = Vec::new();
        for &(path, entry) in edits {
            if let Some((folder, rest)) = path.split_once_str("/") {
                below.entry(folder).or_default().push((rest, entry));
                continue;
            }
            if matches!(listing.get(path), Some(Node::File(_))) {
                listing.remove(path);
            }
            files.extend(entry.map(|entry| (path, Node::File(entry))));
        }
        let mut folders = Vec::new();
        for (name, edits) in below {
            let old = if let Some(Node::Folder(id)) = listing.get(name) { Some(*id) } else { None };
            if old.is_some() {
                listing.remove(name);
            }
            folders.extend(self.edit_folder(old, &edits)?.map(|id| (name, Node::Folder(id))));
        }
        for (name, node) in files.into_iter().chain(folders) {
            if listing.insert(name.to_vec(), node).is_some() {
                bail!(
                    Failure::refused(format!("'{}' would be both a file and a folder", printable(name)))
                        .hint("the removal of the old one must be committed first, or along with this")
                );
            }
        }
        (!listing.is_empty()).then(|| self.write_object(ObjectKind::Tree, &serialise(&listing))).transpose()
    }
}

fn parse(mut bytes: &[u8], id_len: usize) -> Option<Listing> {
    let mut entries = Vec::new();
    while !bytes.is_empty() {
        let space = bytes.find_byte(b' ')?;
        let nul = bytes.find_byte(0)?;
        let id = ObjectId::from_bytes(bytes.get(nul + 1..nul + 1 + id_len)?)?;
        let node = FileMode::from_octal(&bytes[..space])
            .map_or(Node::Folder(id), |mode| Node::File(Entry { mode, id }));
        entries.push((bytes.get(space + 1..nul)?.to_vec(), node));
        bytes = &bytes[nul + 1 + id_len..];
    }
    Some(entries.into_iter().collect())
}

fn serialise(listing: &Listing) -> Vec<u8> {
    let mut entries: Vec<_> = listing.iter().collect();
    // Git sorts a folder as if its name ended in a slash.
    entries.sort_by_cached_key(|(name, node)| {
        [name.as_slice(), if matches!(node, Node::Folder(_)) { b"/" } else { b"" }].concat()
    });
    let mut bytes = Vec::new();
    for (name, node) in entries {
        let (mode, id) = match node {
            Node::Folder(id) => (FOLDER_MODE, id),
            Node::File(entry) => (entry.mode.octal(), &entry.id),
        };
        bytes.extend([mode.as_bytes(), b" ", name, b"\0", id.as_bytes()].concat());
    }
    bytes
}
