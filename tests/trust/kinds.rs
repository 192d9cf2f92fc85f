//! The same day's work in every kind of repository.

use crate::common::{TestRepo, numbers};

/// Two agents in one file: a refusal, two commits, a discard, a rescue and a reset.
fn a_days_work(repo: &TestRepo) {
    repo.saiguard(&["install"]).ok();
    let (alice, bob) = (repo.agent("alice"), repo.agent("bob"));
    alice.run("sed -i 's/^2\\b/two/' d/c; printf 'x\\0' > d/blob");
    bob.run("sed -i 's/^3\\b/three/' d/c");
    let expected = ["owned alice +2 -2", "owned bob +3 -3"];
    assert_eq!(repo.changes("d/c"), expected);
    assert!(repo.refuses(|| bob.git(&["commit", "-am", "sweep"])).contains("alice"));
    let both = repo.read("d/c");
    alice.saiguard(&["discard"]).ok();
    assert_eq!(repo.read("d/c"), both.replace("two", "2"));
    repo.saiguard(&["rescue", "--agent", "alice", "--restore"]).ok();
    assert_eq!(repo.read("d/c"), both);

    bob.commit().ok();
    assert_eq!(repo.git(&["cat-file", "--filters", "HEAD:d/c"]).stdout, both.replace("two", "2"));
    alice.run("git add d; git commit -qm hers");
    assert_eq!(repo.git(&["status", "--porcelain"]).stdout, "");
    repo.git(&["reset", "-q", "HEAD~2"]).ok();
    assert_eq!(repo.changes("d/c"), expected);
    repo.git(&["fsck", "--no-dangling"]).ok();
}

const FILL: &str = "mkdir -p d far; seq 20 > d/c; seq 5 > far/away; git add -A; git commit -qm one; echo 6 >> far/away; git commit -qam two";

/// `script` runs beside an empty folder `repo`, and must leave a working tree at `root`.
fn made_by(script: &str, root: &str) -> TestRepo {
    let mut repo = TestRepo::plain_folder();
    repo.sh(&script.replace("FILL", FILL)).ok();
    repo.root = repo.top.join(root);
    repo
}

fn git_has(version: (u32, u32)) -> bool {
    let text = TestRepo::plain_folder().git(&["version"]).stdout;
    let mut numbers = text.split([' ', '.']).filter_map(|word| word.trim().parse().ok());
    numbers.next().zip(numbers.next()).unwrap() >= version
}

macro_rules! kinds {
    ($($name:ident: $root:literal, $script:literal;)*) => {$(
        #[test]
        fn $name() {
            a_days_work(&made_by($script, $root));
        }
    )*};
}

kinds! {
    sha256: "repo", "git init -q --object-format=sha256; FILL";
    split_index: "repo", "git init -q; git config core.splitIndex true; FILL";
    index_version_4_with_an_untracked_cache: "repo", "git init -q; git config feature.manyFiles true; FILL; git status";
    sparse_checkout: "repo", "git init -q; FILL; git sparse-checkout set d";
    sparse_index: "repo", "git init -q; FILL; git sparse-checkout set --sparse-index d";
    partial_clone: "clone", "git init -q; FILL; git config uploadpack.allowFilter true; git clone -q --filter=tree:0 --sparse file://$PWD ../clone; git -C ../clone sparse-checkout set d";
    shallow_clone: "clone", "git init -q; FILL; git clone -q --depth 1 file://$PWD ../clone";
    linked_worktree: "linked", "git init -q; FILL; git worktree add -q ../linked";
    worktree_of_a_bare_repository: "linked", "git init -q; FILL; git clone -q --bare . ../bare; git -C ../bare worktree add -q ../linked main";
    separate_git_directory: "repo", "git init -q --separate-git-dir ../elsewhere; FILL";
    inside_a_submodule: "outer/inner", "git init -q; FILL; git init -q ../outer; cd ../outer; git submodule -q add ../repo inner";
    nested_in_another_repository: "repo/inner", "git init -q; git init -q inner; cd inner; FILL";
    autocrlf: "repo", "git init -q; git config core.autocrlf true; FILL; rm d/c; git checkout d/c";
    eol_attribute: "repo", "git init -q; echo '* text=auto eol=crlf' > .gitattributes; FILL; rm d/c; git checkout d/c";
    clean_and_smudge_filter: "repo", "git init -q; git config filter.tag.clean 'sed s/^/#/'; git config filter.tag.smudge 'sed s/^#//'; echo 'c filter=tag' > .gitattributes; FILL";
    modes_that_mean_nothing: "repo", "git init -q; git config core.fileMode false; FILL; chmod +x d/c";
    shared_with_a_group: "repo", "git init -q --shared=group; FILL";
    a_path_with_spaces_and_quotes: "it's a $repo", "git init -q \"../it's a \\$repo\"; cd ../it*; FILL";
    detached_head: "repo", "git init -q; FILL; git switch -q --detach";
}

#[test]
fn reftable() {
    if git_has((2, 45)) {
        a_days_work(&made_by("git init -q --ref-format=reftable; FILL", "repo"));
    }
}

#[test]
fn a_nested_repository_and_a_linked_worktree_keep_their_own_work() {
    let repo = TestRepo::new();
    repo.sh("git init -q inner; git worktree add -q ../linked").ok();
    repo.agent("alice").run("echo hers > inner/file; echo hers >> a; echo elsewhere >> ../linked/a");
    repo.saiguard(&["-C", "../linked", "status"]).says("unattributed");
    repo.agent("alice").commit().ok();
    assert_eq!(repo.git(&["status", "--porcelain"]).stdout, "?? inner/\n");
    assert_eq!(repo.committed("a"), numbers(&[]) + "hers\n");
}

#[test]
#[ignore = "needs git-lfs"]
fn tools_git_lfs_files_are_owned_whole() {
    let repo = made_by(
        "git init -q; git lfs install --local; git lfs track '*blob' '*.big'; seq 9 > data.big; FILL",
        "repo",
    );
    a_days_work(&repo);
    repo.agent("carol").run("seq 5000000 > data.big");
    assert_eq!(repo.changes("data.big"), ["owned carol binary"]);
    repo.agent("carol").commit().ok();
    assert!(repo.committed("data.big").starts_with("version https://git-lfs"));
    repo.git(&["lfs", "fsck"]).ok();
}

#[test]
#[ignore = "needs ssh-keygen"]
fn tools_signed_commits_verify() {
    let repo = made_by(
        "git init -q; ssh-keygen -q -t ed25519 -N '' -f ../key; echo \"dev@example.com $(cat ../key.pub)\" > ../signers
         git config gpg.format ssh; git config user.signingKey $PWD/../key; git config commit.gpgSign true
         git config gpg.ssh.allowedSignersFile $PWD/../signers; FILL",
        "repo",
    );
    a_days_work(&repo);
    repo.agent("bob").commit().ok();
    repo.git(&["verify-commit", "HEAD"]).ok();
}
