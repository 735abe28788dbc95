//! The file that `check.py` opens and edits.

use graph_runtime::prelude::*;

#[state]
pub struct Post {
    pub text: String,
    pub approved: bool,
    pub topics: Vec<String>,
}

async fn gather(_: &Post, _: &Context, topic: String) -> NodeResult<PostUpdate> {
    Ok(Post::update().text(topic))
}

async fn draft(_: &Post, _: &Context) -> NodeResult<PostUpdate> {
    Ok(Post::update().text("Hello"))
}

async fn upload(_: &Post, _: &Context) -> NodeResult<PostUpdate> {
    Ok(Post::update())
}

graph! {
    pub enum Blog(state: Post) {
        gather,
        #[retry(2)]
        draft,
        #[pause]
        review = _,
        #[requires(draft)]
        #[approved_by(review)]
        publish = upload,
    }

    START -> for topic in &state.topics { gather } -> draft -> review;
    review -> if state.approved { publish } else { draft };
    publish -> END;
}

pub async fn waits_for_review() -> Result<bool, Error> {
    let runner = Runner::<Blog>::new((), MemoryStore::new());
    let snapshot = runner.thread("one").invoke(Post::update()).await?;
    println!("{} {}", Blog::mermaid(), Blog::Draft.name());
    Ok(snapshot.next == Some(Blog::Review) && !snapshot.state.approved)
}
