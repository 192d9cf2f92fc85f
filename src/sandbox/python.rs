//! Finds editable installs of the main tree in Python environments that are not copied.
//!
//! Such an environment would import the main tree's code and pass any patch. `PYTHONPATH` outranks it.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use bstr::ByteSlice;

const PRINT_SITE_FOLDERS: &str =
    "import site; print(*site.getsitepackages(), site.getusersitepackages(), sep='\\n')";

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

/// Whether `root`, or a folder directly in it, is a Python project.
pub(super) fn is_project(root: &Path) -> bool {
    let is_one = |folder: &Path| ["pyproject.toml", "setup.py"].iter().any(|name| folder.join(name).exists());
    is_one(root) || entries(root).take(200).any(|folder| is_one(&folder))
}

/// Whether this is one of the files that installers write to point at a project's source.
pub(super) fn locates_source(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().as_encoded_bytes();
    name.ends_with(b".pth")
        || name.ends_with(b".egg-link")
        || (name.contains_str("_editable") && name.ends_with(b".py"))
}

/// The folders of `root` that the Python on `path`, or one that `commands` name, would import from.
pub(super) fn editable_sources(
    root: &Path,
    scratch: &Path,
    path: Option<&OsString>,
    commands: &[String],
) -> BTreeSet<PathBuf> {
    let words = commands.iter().flat_map(|command| shlex::split(command).unwrap_or_default());
    let named =
        words.filter(|word| word.contains("/bin/")).map(|word| Path::new(&word).with_file_name("python"));
    let named: BTreeSet<PathBuf> = named.filter(|python| python.is_absolute() && python.exists()).collect();
    let mut sources = BTreeSet::new();
    for python in named.into_iter().chain([if cfg!(windows) { "python" } else { "python3" }.into()]) {
        let mut command = Command::new(python);
        command.args(["-c", PRINT_SITE_FOLDERS]).envs(path.iter().map(|path| ("PATH", path)));
        let Ok(output) = command.current_dir(scratch).stdin(Stdio::null()).output() else { continue };
        let files = output.stdout.lines().flat_map(|folder| entries(&folder.to_path_lossy()));
        for file in files.filter(|file| locates_source(file)) {
            let text = fs::read(&file).unwrap_or_default();
            let paths =
                text.split(|byte| b"\r\n'\"".contains(byte)).map(|piece| piece.to_path_lossy().into_owned());
            // A finder module names each package; a `.pth` file names the folder that holds them.
            let is_finder = file.extension().is_some_and(|extension| extension == "py");
            let folders = paths
                .filter_map(|path| if is_finder { path.parent().map(Path::to_owned) } else { Some(path) });
            sources.extend(folders.filter(|folder| folder.starts_with(root)));
        }
    }
    sources
}
