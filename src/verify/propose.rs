//! Suggests `verify` settings from a project's manifests.

use std::fs;
use std::path::Path;

use serde_json::Value;

#[derive(Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct Proposal {
    pub checks: Vec<String>,
    pub copy: Vec<String>,
}

impl Proposal {
    /// The `verify:` block of `.saiguard.yaml`; `None` if there is nothing to suggest.
    pub fn to_yaml(&self) -> Option<String> {
        // A JSON string is a YAML string.
        let list = |key: &str, items: &[String]| {
            let items: Vec<String> =
                items.iter().map(|item| Value::from(item.as_str()).to_string()).collect();
            if items.is_empty() { String::new() } else { format!("  {key}: [{}]\n", items.join(", ")) }
        };
        (!self.checks.is_empty())
            .then(|| format!("verify:\n{}{}", list("checks", &self.checks), list("copy", &self.copy)))
    }

    fn node(&mut self, root: &Path, manifest: &Value) {
        let lockfiles = [
            ("pnpm-lock.yaml", "pnpm"),
            ("yarn.lock", "yarn"),
            ("bun.lock", "bun run"),
            ("bun.lockb", "bun run"),
        ];
        let manager =
            lockfiles.iter().find(|(file, _)| root.join(file).exists()).map_or("npm", |(_, manager)| manager);
        let script = |name: &str| {
            manifest["scripts"][name].as_str().filter(|script| !script.contains("no test specified"))
        };
        let members = manifest["workspaces"].as_array().or(manifest["workspaces"]["packages"].as_array());
        let mut members: Vec<String> =
            members.into_iter().flatten().filter_map(Value::as_str).map(str::to_owned).collect();
        let pnpm: Option<Value> =
            read(root, "pnpm-workspace.yaml").and_then(|text| serde_yaml::from_str(&text).ok());
        members.extend(
            pnpm.iter()
                .filter_map(|file| file["packages"].as_array())
                .flatten()
                .filter_map(Value::as_str)
                .map(str::to_owned),
        );
        let check = match manager {
            _ if script("test").is_some() => format!("{manager} test"),
            "npm" if !members.is_empty() => "npm test --workspaces".to_owned(),
            "pnpm" if !members.is_empty() => "pnpm --recursive test".to_owned(),
            _ if script("build").is_some() => format!("{} run build", manager.trim_end_matches(" run")),
            _ => return,
        };
        self.checks.push(check);
        self.copy.push("node_modules".into());
        let members =
            members.iter().filter(|member| !member.starts_with(['!', '/']) && !member.contains(".."));
        self.copy.extend(
            members.map(|member| format!("{}/node_modules", member.trim_end_matches('/').replace("**", "*"))),
        );
    }

    fn python(&mut self, root: &Path, manifest: &str) {
        let environment =
            [".venv", "venv"].into_iter().find(|folder| root.join(folder).join("pyvenv.cfg").exists());
        let python = match environment {
            Some(folder) if cfg!(windows) => format!("{folder}/Scripts/python"),
            Some(folder) => format!("{folder}/bin/python"),
            None if root.join("uv.lock").exists() => "uv run python".to_owned(),
            None => "python3".to_owned(),
        };
        let uses_pytest = manifest.contains("pytest")
            || ["pytest.ini", "conftest.py", "tests/conftest.py"].iter().any(|file| root.join(file).exists())
            || environment.is_some_and(|folder| root.join(folder).join("bin/pytest").exists());
        let runner = match (uses_pytest, root.join("tests").is_dir()) {
            (false, true) if has_test_cases(&root.join("tests")) => "unittest discover -s tests",
            _ => "pytest",
        };
        self.checks.push(format!("{python} -m {runner}"));
        self.copy.extend(environment.map(str::to_owned));
    }
}

/// Without any, `unittest` would pass with nothing tested.
fn has_test_cases(folder: &Path) -> bool {
    let mut files = fs::read_dir(folder).into_iter().flatten().flatten();
    files.any(|file| fs::read_to_string(file.path()).is_ok_and(|text| text.contains("TestCase")))
}

fn read(root: &Path, name: &str) -> Option<String> {
    Some(encoding_rs::UTF_8.decode(&fs::read(root.join(name)).ok()?).0.into_owned())
}

pub fn propose(root: &Path) -> Proposal {
    let mut proposal = Proposal::default();
    if let Some(manifest) = read(root, "Cargo.toml") {
        proposal.checks.push(
            if manifest.contains("[workspace") { "cargo test --workspace" } else { "cargo test" }.into(),
        );
    }
    if let Some(manifest) = read(root, "package.json").and_then(|text| serde_json::from_str(&text).ok()) {
        proposal.node(root, &manifest);
    }
    if let Some(manifest) = read(root, "pyproject.toml") {
        proposal.python(root, &manifest);
    }
    if root.join("go.mod").exists() {
        proposal.checks.push("go test ./...".into());
    }
    proposal
}
