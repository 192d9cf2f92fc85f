//! Checks test the sandbox's code, not the main tree's: a patch that breaks a project fails in each ecosystem.

use std::process::Command;

use crate::common::{BINARY, Run, TestRepo, fixture};

fn project(name: &str) -> TestRepo {
    let repo = TestRepo::empty();
    repo.command("cp").arg("-R").arg(fixture("patches").join(name).join(".")).arg(".").run().ok();
    // In the fixture these names would mean something to our own tools.
    repo.sh("mv gitignore .gitignore; find . -name '*.in' | while read name; do mv $name ${name%.in}; done")
        .ok();
    repo.commit_all("base");
    repo
}

/// Version managers find their toolchains through these, and through HOME, which is a private one here.
fn with_toolchains(mut command: Command) -> Command {
    for (name, usual) in [("RUSTUP_HOME", ".rustup"), ("PYENV_ROOT", ".pyenv")] {
        command.env(
            name,
            std::env::var_os(name).unwrap_or_else(|| std::env::home_dir().unwrap().join(usual).into()),
        );
    }
    command.envs(std::env::var_os("RUSTUP_TOOLCHAIN").map(|name| ("RUSTUP_TOOLCHAIN", name)));
    command.envs([
        ("npm_config_offline", "true"),
        ("npm_config_update_notifier", "false"),
        ("CARGO_NET_OFFLINE", "true"),
    ]);
    command
}

fn use_proposed_settings(repo: &TestRepo) {
    repo.write(".saiguard.yaml", saiguard::verify::propose(&repo.root).to_yaml().unwrap());
}

/// Patches of one size follow each other within a second, which is what fools caches.
#[track_caller]
fn tells_good_from_bad(repo: &TestRepo, path: &str, variables: &[(&str, &str)]) {
    let line = repo.read(path).lines().find(|line| line.contains("40 + 2")).unwrap().to_owned();
    for (sum, verdict) in [("41 + 1", "pass"), ("41 + 2", "fail"), ("39 + 3", "pass"), ("39 + 4", "fail")] {
        let diff = format!("--- a/{path}\n+++ b/{path}\n@@\n-{line}\n+{}\n", line.replace("40 + 2", sum));
        let mut command = with_toolchains(repo.command(BINARY));
        let result = command
            .envs(variables.iter().copied())
            .args(["patch", "verify", "-", "--json"])
            .run_with_input(diff)
            .json();
        assert_eq!(result["results"][0]["verdict"], verdict, "{sum}: {result:#}");
    }
}

#[test]
fn a_cargo_workspace_even_with_a_shared_build_folder() {
    let repo = project("cargo-workspace");
    use_proposed_settings(&repo);
    let shared = repo.top.join("tmp/target").display().to_string();
    tells_good_from_bad(&repo, "answer/src/lib.rs", &[("CARGO_TARGET_DIR", &shared)]);
    assert!(!repo.exists("../tmp/target"));
}

#[test]
#[ignore = "needs npm"]
fn tools_an_npm_workspace() {
    let repo = project("npm-workspace");
    with_toolchains(repo.command("npm")).args(["install", "--no-audit", "--no-fund"]).run().ok();
    assert!(repo.root.join("node_modules/answer").is_symlink());
    use_proposed_settings(&repo);
    tells_good_from_bad(&repo, "packages/answer/index.js", &[]);
}

/// In the user's own environment, where pip knows which index to get setuptools from.
fn install_editable(repo: &TestRepo, environment: &str) {
    let install =
        format!("python3 -m venv {environment}; {environment}/bin/pip install -q --no-cache-dir -e .");
    Command::new("sh").args(["-ec", &install]).current_dir(&repo.root).run().ok();
}

#[test]
#[ignore = "needs python3, and a package index for pip"]
fn tools_a_python_editable_install_in_the_tree() {
    let repo = project("python-editable");
    install_editable(&repo, ".venv");
    use_proposed_settings(&repo);
    tells_good_from_bad(&repo, "src/answer/__init__.py", &[]);
    // A launcher names its interpreter by an absolute path, and so does an activated environment.
    repo.write(".saiguard.yaml", "verify:\n  checks: [check-answer]\n  copy: [.venv]\n");
    let path = format!("{}/.venv/bin:{}", repo.root.display(), std::env::var("PATH").unwrap());
    tells_good_from_bad(&repo, "src/answer/__init__.py", &[("PATH", &path)]);
}

#[test]
#[ignore = "needs python3, and a package index for pip"]
fn tools_a_python_editable_install_outside_the_tree() {
    let repo = project("python-editable");
    // With its package in a folder of another name, setuptools writes a finder module in place of a path.
    for layout in
        ["", "\n[tool.setuptools]\npackages = [\"answer\"]\npackage-dir = {answer = \"src/answer\"}\n"]
    {
        repo.write("pyproject.toml", repo.committed("pyproject.toml") + layout);
        install_editable(&repo, "../env");
        repo.write(".saiguard.yaml", "verify:\n  checks: [check-answer]\n");
        let path = format!("{}/env/bin:{}", repo.top.display(), std::env::var("PATH").unwrap());
        tells_good_from_bad(&repo, "src/answer/__init__.py", &[("PATH", &path)]);
    }
}
