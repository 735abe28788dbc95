#![deny(warnings)]

use graph_runtime::prelude::*;

#[state]
struct Doc {
    ok: bool,
}

async fn draft(_: &Doc, _: &Context) -> NodeResult<DocUpdate> {
    Ok(Doc::update().ok(true))
}

async fn count(_: &Doc, _: &Context, _: u8) -> NodeResult<DocUpdate> {
    Ok(Doc::update())
}

macro_rules! retried {
    ($vis:vis $name:ident, $state:ident: $ty:ty, $node:ident = $function:path, $limit:expr,
     $time:expr, $done:expr, $stage:ident, $items:expr) => {
        graph! {
            $vis enum $name($state: $ty) {
                #[max_visits($limit)] #[timeout($time)]
                $node = $function,
                $stage,
                wait = _,
            }

            START -> $node -> if $done { wait } else { $node };
            wait -> for item in $items { $stage } -> END;
        }
    };
}

retried!(Flow, doc: Doc, write = draft, 1 + 2, 10s, doc.ok, count, 0..3);

fn main() {
    assert_eq!(Flow::Write.next(&Doc { ok: false }), Some(Flow::Write));
    assert_eq!(Flow::Write.next(&Doc { ok: true }), Some(Flow::Wait));
}
