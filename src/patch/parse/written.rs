//! The paths that `git apply` or `patch` would write, also for a diff that we would refuse to apply.

use bstr::ByteSlice;

use super::spelling::{git_names, last_part, name, unquoted};

/// The paths in a diff's headers, less `strip` leading folders, or for `None` less all of them.
pub fn written_by_patch(patch: &str, strip: Option<usize>) -> Vec<String> {
    const UNPREFIXED: [&str; 3] = ["rename from ", "rename to ", "copy to "];
    let stripped = |name: Vec<u8>| match strip {
        Some(count) => name.splitn_str(count.saturating_add(1), "/").nth(count).map(<[u8]>::to_vec),
        None => Some(last_part(&name).to_vec()),
    };
    let lines: Vec<&[u8]> = patch.as_bytes().lines().collect();
    let mut paths = Vec::new();
    let mut last_git_names = None;
    for (at, line) in lines.iter().enumerate() {
        let after = |offset: usize, start: &str| lines.get(at + offset)?.strip_prefix(start.as_bytes());
        if let Some(names) = after(0, "diff --git ") {
            last_git_names = Some(names);
        } else if *line == b"GIT binary patch" {
            paths.extend(last_git_names.take().and_then(git_names).and_then(|(_, new)| stripped(new)));
        } else if let (Some(old), Some(new), Some(_)) = (after(0, "--- "), after(1, "+++ "), after(2, "@@")) {
            paths.extend(name(new).0.or_else(|| name(old).0).and_then(stripped));
        } else {
            paths.extend(UNPREFIXED.iter().find_map(|start| after(0, start)).map(unquoted));
        }
    }
    paths.iter().map(|path| path.to_str_lossy().into_owned()).collect()
}
