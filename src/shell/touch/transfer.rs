//! `cp`, `mv` and `ln`.

use std::path::Path;

use super::{Action, Incoming, Survey};
use crate::shell::paths::Place;
use crate::shell::table::Does;
use crate::shell::{Args, Paths, Word};

impl Survey<'_> {
    pub(super) fn transfer(&mut self, does: Does, args: &Args, cwd: &Path) {
        let mut sources: Vec<Word> = args.operands.iter().flat_map(|word| word.expanded(cwd)).collect();
        let into = args.value("-t --target-directory");
        let Some(target) = into.cloned().or_else(|| sources.pop()) else { return };
        let destination = target.path_from(cwd);
        let is_folder = !args.has("-T --no-target-directory")
            && (into.is_some() || sources.len() > 1 || target.text().ends_with('/') || destination.is_dir());
        let keeps_existing =
            args.has("-n --no-clobber -i --interactive") || (does == Does::Links && !args.has("-f --force"));
        for source in sources {
            let name = source.text().trim_end_matches('/').rsplit('/').next().unwrap_or_default();
            let from = source.path_from(cwd);
            let to = if is_folder { destination.join(name) } else { destination.clone() };
            if keeps_existing && to.is_file() {
                continue;
            }
            self.arrive(&from, &to, does, keeps_existing);
            if does == Does::Moves {
                self.leave(&source, &to, cwd);
            } else {
                self.read.insert(from);
            }
            self.drafts.insert(to, Word::unknown());
        }
    }

    fn leave(&mut self, source: &Word, to: &Path, cwd: &Path) {
        let root = self.surroundings.root;
        let action = match (Place::of(&source.path_from(cwd), root, false), Place::of(to, root, false)) {
            (Place::Inside(from), Place::Inside(to)) => Action::Move { from, to },
            (_, Place::Outside) => Action::Remove,
            _ => Action::Edit,
        };
        self.each(&action, std::slice::from_ref(source), cwd, true);
    }

    /// A folder copied onto another changes only the files that it brings.
    fn arrive(&mut self, from: &Path, to: &Path, does: Does, keeps_existing: bool) {
        let Some(path) = self.folder(to, does == Does::Copies) else { return };
        let incoming = self.drafts.get(from).map_or_else(|| Incoming::Copy(from.to_owned()), Incoming::of);
        if does == Does::Copies && to.is_dir() {
            self.open_ended |= !from.is_dir();
            for entry in std::fs::read_dir(from).into_iter().flatten().flatten() {
                let is_link = entry.file_type().is_ok_and(|kind| kind.is_symlink());
                let does = if is_link { Does::Links } else { does };
                self.arrive(&entry.path(), &to.join(entry.file_name()), does, keeps_existing);
            }
        } else if to.symlink_metadata().is_err() {
            self.push(Action::Replace(incoming), Paths::Tree(path));
        } else if self.drafts.contains_key(from) && self.read.contains(to) {
            // `jq … file > tmp && mv tmp file` is an edit.
            self.push(Action::Edit, Paths::File(path));
        } else if !keeps_existing {
            self.push(Action::Replace(incoming), Paths::File(path));
        }
    }
}
