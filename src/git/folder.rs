//! Lists the files below one folder of a tree.

use anyhow::Result;
use bstr::ByteSlice;

use super::Repo;
use super::command::records;
use crate::model::{Entry, ObjectId, RepoPath};

impl Repo {
    pub fn files_below(&self, tree: ObjectId, folder: &RepoPath) -> Result<Vec<(RepoPath, Entry)>> {
        let listing = self.git(["ls-tree", "-r", "-z", &tree.to_string()]).paths([folder]).output()?;
        let file = |record: &[u8]| {
            let (about, path) = record.split_once_str("\t")?;
            let mut words = about.split_str(" ");
            Some((RepoPath::new(path), Entry::parse(words.next()?, words.nth(1)?)?))
        };
        Ok(records(&listing).filter_map(file).collect())
    }
}
