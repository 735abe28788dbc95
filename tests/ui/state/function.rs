use graph_runtime::prelude::*;

#[state]
fn notes() {}

fn main() {
    notes();
}
