//! Threads move between sled and PostgreSQL.

use graph_runtime::prelude::*;

use crate::server::{connect, empty_schema};

#[state]
struct Letter {
    #[reducer(append)]
    lines: Vec<String>,
}

async fn write(_: &Letter, cx: &Context) -> NodeResult<LetterUpdate> {
    // Each run of the effect would give another line.
    let drawn: u64 = cx.step("draw", async { Ok(fastrand::u64(..)) }).await?;
    let echo: u64 = cx.ask("echo", drawn).await?;
    cx.memory().put("letters", cx.thread_id(), &echo).await?;
    Ok(Letter::update().lines(vec![format!("\0 {}", drawn == echo)]))
}

graph! {
    enum Post(state: Letter) { write, #[pause] review = _ }
    START -> write -> review -> END;
}

async fn answer(thread: Thread<Post>) {
    let question = thread.snapshot().await.unwrap().questions.into_iter().next().unwrap();
    let paused = thread.answer(&question.id, &question.prompt).await.unwrap();
    assert_eq!((paused.next, &paused.state.lines[0][..]), (Some(Post::Review), "\0 true"));
}

async fn copy(from: &Runner<Post>, to: &Runner<Post>) {
    let (mut first, mut second) = (Vec::new(), Vec::new());
    let count = from.export(&mut first).await.unwrap();
    assert_eq!(to.import(&*first).await.unwrap().threads, count.threads);
    to.export(&mut second).await.unwrap();
    assert_eq!(String::from_utf8(first), String::from_utf8(second));
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "run by .ci/postgres"]
async fn paused_threads_go_on_after_each_move() {
    let folder = tempfile::tempdir().unwrap();
    let sled = |name| Runner::<Post>::new((), SledStore::open(folder.path().join(name)).unwrap());
    let (first, last) = (sled("first"), sled("last"));
    let postgres = Runner::<Post>::new((), connect(&empty_schema().await).await);
    let [a, b, c] = ["a", "b/é", "c\0"];
    for id in [a, b, c] {
        first.thread(id).invoke(Letter::update()).await.unwrap();
    }
    answer(first.thread(a)).await;

    copy(&first, &postgres).await;
    assert_eq!(postgres.threads_with(Status::Paused).await.unwrap().len(), 3);
    assert_eq!(postgres.thread(a).resume().await.unwrap().status, Status::Done);
    answer(postgres.thread(b)).await;

    copy(&postgres, &last).await;
    assert_eq!(last.thread(b).resume().await.unwrap().status, Status::Done);
    answer(last.thread(c)).await;
    assert_eq!(last.memory().list::<u64>("letters").await.unwrap().len(), 3);
}
