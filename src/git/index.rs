//! Reads and changes chosen entries of an index, and leaves the rest as others staged it.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use bstr::ByteSlice;

use super::Repo;
use super::command::records;
use crate::model::{Entry, Failure, ObjectId, RepoPath, printable};

const PATIENCE: Duration = Duration::from_secs(10);

impl Repo {
    /// Waits a bounded time for whoever holds the shared index. Their lock is never removed.
    pub fn wait_for_index(&self) -> Result<()> {
        let lock = self.git_dir().join("index.lock");
        let deadline = Instant::now() + PATIENCE;
        while lock.exists() {
            if Instant::now() > deadline {
                let message =
                    format!("another git process has held '{}' for {} s", lock.display(), PATIENCE.as_secs());
                bail!(Failure::cannot_run(message).hint(
                    "try again when it has finished; if no git is running, ask the user to remove that file"
                ));
            }
            std::thread::sleep(Duration::from_millis(2));
        }
        Ok(())
    }

    /// Makes `private` an index of `tree`. It starts as a copy of the shared one, whose stat data saves re-reading files.
    pub fn make_private_index(&self, private: &Path, tree: ObjectId) -> Result<()> {
        if let Ok(mut shared) = File::open(self.shared_index()) {
            let mut copy = File::create(private).context("cannot copy the index")?;
            std::io::copy(&mut shared, &mut copy)?;
            // Git distrusts stat data that is as new as the index, so the time must be kept too.
            copy.set_modified(shared.metadata()?.modified()?)?;
        }
        self.git(["read-tree", "--reset", "-i", &tree.to_string()]).index(private).output().map(drop)
    }

    /// How many paths the shared index holds, read from its header.
    pub fn tracked_count(&self) -> u32 {
        let mut header = [0; 12];
        let _ = File::open(self.shared_index()).and_then(|mut index| index.read_exact(&mut header));
        u32::from_be_bytes([header[8], header[9], header[10], header[11]])
    }

    pub fn write_tree(&self, index: &Path) -> Result<ObjectId> {
        self.git(["write-tree"]).index(index).object_id()
    }

    /// The shared index's entries at `paths`.
    pub fn staged_entries(&self, paths: &[&RepoPath]) -> Result<BTreeMap<RepoPath, Option<Entry>>> {
        let mut entries: BTreeMap<RepoPath, Option<Entry>> =
            paths.iter().map(|path| ((*path).clone(), None)).collect();
        // A long list is slower to match than the whole index is to print.
        let named = if paths.len() > 200 { &[] } else { paths };
        for record in records(&self.git(["ls-files", "--stage", "-z"]).paths(named.iter().copied()).output()?)
        {
            if let Some((details, path)) = record.split_once_str("\t")
                && let Some(slot) = entries.get_mut(&RepoPath::new(path))
                && let [mode, id, _] = details.split_str(" ").collect::<Vec<_>>()[..]
            {
                *slot = Entry::parse(mode, id);
            }
        }
        Ok(entries)
    }

    /// Where trees `seen` and `wanted` differ, sets the shared index to `wanted`, in one step. Returns
    /// false, and changes nothing, if it holds neither there.
    pub fn swap_staged(&self, seen: ObjectId, wanted: ObjectId) -> Result<bool> {
        loop {
            self.wait_for_index()?;
            let command = self.git(["read-tree", "-m", "-i", &seen.to_string(), &wanted.to_string()]);
            // On its own, so that a signal for us cannot leave its lock behind.
            let output = command.env("LC_ALL", "C").in_own_group().attempt()?;
            let said = |text: &str| output.stderr.contains_str(text);
            if output.status.success() || said("would be overwritten") || said("overlaps with") {
                return Ok(output.status.success());
            }
            if !(said("index.lock") && said("File exists")) {
                bail!(
                    Failure::cannot_run("git cannot update the index")
                        .details(output.stderr.lines().map(printable))
                );
            }
        }
    }

    pub fn put_staged(&self, index: &Path, path: &RepoPath, entry: Option<Entry>) -> Result<()> {
        let command = match entry {
            Some(Entry { mode, id }) => (self.git(["update-index", "-z", "--index-info"]))
                .input([format!("{} {id}\t", mode.octal()).as_bytes(), path.as_bytes(), b"\0"].concat()),
            None => self.git(["update-index", "--force-remove"]).paths([path]),
        };
        if index == self.shared_index() {
            self.wait_for_index()?;
        }
        command.index(index).output().map(drop)
    }
}
