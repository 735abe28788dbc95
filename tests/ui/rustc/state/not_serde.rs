use graph_runtime::prelude::*;

#[derive(Clone, Debug)]
struct Client;

#[state]
struct Notes {
    #[reducer(append)]
    clients: Vec<Client>,
}

fn main() {}
