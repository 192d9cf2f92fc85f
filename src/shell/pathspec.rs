//! Git's way of naming paths: prefixes, wildcards and `:(magic)`.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::Word;
use super::paths::{Dialect, Pattern, Place, below, split_at_wildcard};
use crate::model::RepoPath;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Pathspec {
    included: Vec<Item>,
    excluded: Vec<Item>,
    /// Some of it is known only at run time, and stands here for any path.
    pub open_ended: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Item {
    under: RepoPath,
    pattern: Option<Pattern>,
}

impl Pathspec {
    /// No words mean the whole tree.
    pub fn new(words: &[Word], cwd: &Path, root: &Path) -> Self {
        let mut pathspec = Self::default();
        let mut includes = false;
        for word in words.iter().flat_map(|word| word.expanded(cwd)) {
            let (magic, text) = split_magic(word.text());
            let has = |name: &str| magic.contains(&name);
            let item = Item::new(text, &has, if has("top") { root } else { cwd }, root);
            includes |= !has("exclude");
            match item {
                Ok(item) if has("exclude") => pathspec.excluded.push(item),
                Ok(item) => pathspec.included.push(item),
                Err(Place::Unknown) if !has("exclude") => {
                    pathspec.open_ended = true;
                    pathspec.included.push(Item::default());
                }
                Err(_) => {}
            }
        }
        if !includes {
            pathspec.included.push(Item::default());
        }
        pathspec
    }

    pub fn contains(&self, path: &RepoPath) -> bool {
        let within = |items: &[Item]| items.iter().any(|item| item.contains(path));
        within(&self.included) && !within(&self.excluded)
    }

    pub fn bounds(&self) -> Vec<RepoPath> {
        self.included.iter().map(|item| item.under.clone()).collect()
    }
}

impl Item {
    fn new(text: &str, has: &dyn Fn(&str) -> bool, cwd: &Path, root: &Path) -> Result<Self, Place> {
        let word = Word::literal(text);
        if word.known().is_none() {
            return Err(Place::Unknown);
        }
        let wild = split_at_wildcard(text, &['*', '?', '[', '\\']).filter(|_| !has("literal"));
        let (folder, rest) = match wild {
            _ if has("icase") => text.split_at(text.len() - text.trim_start_matches(['.', '/']).len()),
            Some(parts) => parts,
            None => (text, ""),
        };
        let dialect = if has("glob") { Dialect::Shell } else { Dialect::Loose };
        let pattern = (!rest.is_empty()).then(|| Pattern::new(rest, dialect).in_any_case(has("icase")));
        match Place::of(&Word::literal(folder).path_from(cwd), root, false) {
            Place::Inside(under) => Ok(Self { under, pattern }),
            place => Err(place),
        }
    }

    fn contains(&self, path: &RepoPath) -> bool {
        let Some(pattern) = &self.pattern else { return path.is_within(&self.under) };
        below(path, &self.under).is_some_and(|rest| {
            pattern.matches(&rest) || rest.match_indices('/').any(|(at, _)| pattern.spells(&rest[..at]))
        })
    }
}

fn split_magic(text: &str) -> (Vec<&str>, &str) {
    if let Some((magic, rest)) = text.strip_prefix(":(").and_then(|long| long.split_once(')')) {
        return (magic.split(',').collect(), rest);
    }
    let Some(short) = text.strip_prefix(':') else { return (Vec::new(), text) };
    let rest = short.trim_start_matches(['/', '!', '^']);
    let signs = short[..short.len() - rest.len()].chars();
    (
        signs.map(|sign| if sign == '/' { "top" } else { "exclude" }).collect(),
        rest.strip_prefix(':').unwrap_or(rest),
    )
}
