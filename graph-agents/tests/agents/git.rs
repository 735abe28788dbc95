//! Worktrees, on real repositories.

use std::{
    fs,
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use graph_agents::{command::Command, git::Worktree};
use graph_runtime::prelude::*;
use tempfile::TempDir;

async fn sh(folder: &Path, script: &str) -> String {
    Command::shell(script).folder(folder).run().await.unwrap().stdout.trim_end().to_owned()
}

/// A repository whose user is in the middle of something.
async fn busy_repository() -> (TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let script = "git init -qb main 'my répo' && cd 'my répo'
        git config user.name Tester && git config user.email tester@localhost && git config commit.gpgsign false
        echo one > a.txt && echo cache > .gitignore && git add . && git commit -qm First
        echo staged > a.txt && git add a.txt && echo unstaged > a.txt && echo new > untracked.txt";
    sh(folder.path(), script).await;
    let repository = folder.path().join("my répo");
    (folder, repository)
}

const EVERYTHING: &str =
    "git rev-parse HEAD; git status --short --branch; git diff; git diff --cached; cat *.txt";

async fn create(repository: &Path) -> Worktree {
    Worktree::create(&Context::test(()), repository, "job").await.unwrap()
}

#[tokio::test]
async fn the_users_checkout_is_never_touched_and_each_effect_can_run_twice() {
    let (_folder, repository) = busy_repository().await;
    let before = sh(&repository, EVERYTHING).await;
    let worktree = create(&repository).await;
    assert_eq!(sh(&worktree.path, "cat *.txt").await, "one");
    assert_eq!(worktree.base_branch.as_deref(), Some("main"));

    sh(&worktree.path, "mv a.txt 'é b.txt'").await;
    assert_eq!(worktree.changed_files(&worktree.base).await.unwrap(), ["a.txt", "é b.txt"]);
    assert!(worktree.diff(&worktree.base).await.unwrap().contains("rename to é b.txt"));
    let commit = worktree.commit("# --amend $(ls)\0!").await.unwrap();
    assert_eq!(worktree.commit("Again").await.unwrap(), commit);
    assert_eq!(sh(&worktree.path, "git log --format=%s").await, "# --amend $(ls) !\nFirst");

    sh(&worktree.path, "mkdir stray; touch stray/file cache").await;
    for _ in 0..2 {
        worktree.reset(&worktree.base).await.unwrap();
        assert_eq!(sh(&worktree.path, "ls").await, "a.txt\ncache");
    }
    for _ in 0..2 {
        worktree.discard().await.unwrap();
        assert_eq!(sh(&repository, "git branch; git worktree list | grep -c .").await, "* main\n1");
    }
    assert_eq!(sh(&repository, EVERYTHING).await, before);
}

#[tokio::test]
async fn discarding_keeps_a_branch_with_commits() {
    let (_folder, repository) = busy_repository().await;
    let worktree = create(&repository).await;
    fs::write(worktree.path.join("a.txt"), "two").unwrap();
    worktree.commit("Second").await.unwrap();
    worktree.discard().await.unwrap();
    assert!(!worktree.path.exists());
    assert_eq!(sh(&repository, &format!("git show {}:a.txt", worktree.branch)).await, "two");
}

#[tokio::test]
async fn a_check_sees_the_edits_and_leaves_no_trace() {
    let (_folder, repository) = busy_repository().await;
    let worktree = create(&repository).await;
    sh(&worktree.path, "echo edited > a.txt; echo added > b.txt").await;
    let messy =
        Command::shell("cat *.txt; echo spoiled > a.txt; rm b.txt; touch log cache; exit 1");
    let output = worktree.check(&Context::test(()), "test", messy).await.unwrap();
    assert_eq!((&*output.stdout, output.success()), ("edited\nadded\n", false));
    assert_eq!(sh(&worktree.path, "ls; cat *.txt").await, "a.txt\nb.txt\ncache\nedited\nadded");
}

#[tokio::test]
async fn a_key_that_a_check_prints_is_masked() {
    let (_folder, repository) = busy_repository().await;
    let chatty =
        Command::shell("echo $MY_TOKEN; echo $MY_TOKEN >&2").env("MY_TOKEN", "dummy-value");
    let worktree = create(&repository).await;
    let output = worktree.check(&Context::test(()), "test", chatty).await.unwrap();
    assert_eq!(output.report(), "exited with code 0\n[key]\n[key]");
}

#[tokio::test]
async fn an_edited_hook_is_not_run() {
    let (_folder, repository) = busy_repository().await;
    let worktree = create(&repository).await;
    let hooks = r"git config core.hooksPath hooks; mkdir hooks
        for hook in pre-commit post-commit post-index-change reference-transaction; do
            printf '#!/bin/sh\ntouch cache' > hooks/$hook; chmod +x hooks/$hook
        done";
    sh(&worktree.path, hooks).await;
    worktree.commit("Add hooks").await.unwrap();
    assert_eq!(sh(&worktree.path, "ls").await, "a.txt\nhooks");
}

#[state]
struct Setup {
    repository: PathBuf,
    worktree: Worktree,
}

async fn setup(state: &Setup, cx: &Context) -> NodeResult<SetupUpdate> {
    Ok(Setup::update().worktree(Worktree::create(cx, &state.repository, "job").await?))
}

graph! {
    enum SetupGraph(state: Setup) { setup }
    START -> setup -> END;
}

#[tokio::test]
async fn a_creation_that_broke_off_is_finished_under_the_same_name() {
    let (_folder, repository) = busy_repository().await;
    let hook =
        r"printf '#!/bin/sh\nrm a.txt; git worktree lock .; exit 1' > .git/hooks/post-checkout";
    sh(&repository, &format!("mkdir -p .git/hooks; {hook}; chmod +x .git/hooks/post-checkout"))
        .await;
    let thread = Runner::<SetupGraph>::new((), MemoryStore::new()).thread("../é -x.lock");
    thread.invoke(Setup::update().repository(repository.clone())).await.unwrap_err();

    sh(&repository, "rm .git/hooks/post-checkout").await;
    let worktree = thread.recover().await.unwrap().state.worktree.clone();
    assert!(worktree.branch.starts_with("job/x-lock-"), "{}", worktree.branch);
    assert_eq!(sh(&worktree.path, "cat a.txt; git worktree list | grep -c .").await, "one\n2");
}

#[tokio::test]
async fn a_lock_left_by_a_crash_is_removed() {
    let (_folder, repository) = busy_repository().await;
    let worktree = create(&repository).await;
    let lock =
        fs::File::create(sh(&worktree.path, "git rev-parse --git-path index.lock").await).unwrap();
    lock.set_modified(SystemTime::now() - Duration::from_secs(60)).unwrap();
    fs::write(worktree.path.join("a.txt"), "two").unwrap();
    assert_ne!(worktree.commit("Second").await.unwrap(), worktree.base);
}

#[tokio::test]
async fn a_folder_that_is_no_longer_the_worktree_is_left_alone() {
    let (folder, repository) = busy_repository().await;
    let worktree = create(&repository).await;
    sh(&worktree.path, "git checkout -qb another").await;
    assert!(worktree.commit("No").await.unwrap_err().to_string().contains("no longer a worktree"));

    sh(folder.path(), "git init -q; touch precious").await;
    fs::remove_file(worktree.path.join(".git")).unwrap();
    assert!(worktree.commit("No").await.unwrap_err().to_string().contains("no longer a worktree"));
    assert_eq!(sh(folder.path(), "git ls-files").await, "");
    Worktree::default().reset("HEAD").await.unwrap_err();
    Worktree::default().discard().await.unwrap_err();
}

#[tokio::test]
async fn a_push_publishes_the_given_commit_and_nothing_later() {
    let (folder, repository) = busy_repository().await;
    sh(&repository, "git init -q --bare ../remote; git remote add origin ../remote").await;
    let worktree = create(&repository).await;
    fs::write(worktree.path.join("a.txt"), "approved").unwrap();
    let approved = worktree.commit("Approved").await.unwrap();
    assert_eq!(worktree.unpushed("origin").await.unwrap().lines().count(), 2);
    fs::write(worktree.path.join("a.txt"), "later").unwrap();
    worktree.commit("Later").await.unwrap();

    for _ in 0..2 {
        worktree.push("origin", &approved).await.unwrap();
    }
    worktree.push("origin", "").await.unwrap_err();
    worktree.push("origin", &worktree.base).await.unwrap_err();
    let published = sh(&folder.path().join("remote"), "git show-ref").await;
    assert_eq!(published, format!("{approved} refs/heads/{}", worktree.branch));

    sh(&repository, "git remote add web https://user:password@example.invalid/a.git").await;
    assert_eq!(worktree.remote_url("web").await.unwrap(), "https://example.invalid/a.git");
}

#[tokio::test]
async fn a_folder_without_a_repository_or_a_commit_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let refusal = async || {
        Worktree::create(&Context::test(()), folder.path(), "job").await.unwrap_err().to_string()
    };
    assert!(refusal().await.contains("as a git repository"));
    sh(folder.path(), "git init -q").await;
    assert!(refusal().await.ends_with("has no commit yet"));
}
