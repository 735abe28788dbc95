//! Compares the proofs with a brute-force walk, on random graphs.
//!
//! A [`Sketch`] reaches the macro as source text and the walk as data, so the two share no code.

mod sketch;
mod walk;

use fastrand::Rng;
use sketch::Sketch;

use crate::errors::Errors;

const GRAPHS: u64 = 10_000;

fn is_accepted(sketch: &Sketch) -> bool {
    let mut errors = Errors::default();
    let graph = super::parse::graph(sketch.source().parse().unwrap(), &mut errors).unwrap();
    assert!(errors.is_empty(), "not parsed:\n{}", sketch.source());
    super::prove(&graph, &mut errors).is_some()
}

#[test]
fn the_proofs_agree_with_a_walk_over_every_choice() {
    let features =
        ["per =", "else =", "unbounded", "requires", "approved_by", "-> [", "for item", "fallback"];
    let (mut accepted_with, mut refused_rightly) = (features.map(|_| 0), 0);
    for seed in 0..GRAPHS {
        let sketch = Sketch::random(&mut Rng::with_seed(seed));
        let (source, flaw) = (sketch.source(), walk::flaw(&sketch));
        if is_accepted(&sketch) {
            assert_eq!(flaw, None, "seed {seed} is accepted:\n{source}");
            for (feature, count) in features.iter().zip(&mut accepted_with) {
                *count += usize::from(source.contains(feature));
            }
        } else if sketch.is_proved_exactly() {
            assert_ne!(flaw, None, "seed {seed} is refused:\n{source}");
            refused_rightly += 1;
        }
    }
    // Neither direction holds for want of examples.
    assert!(accepted_with.iter().all(|&count| count >= 50), "{features:?}: {accepted_with:?}");
    assert!(refused_rightly >= 1000, "{refused_rightly}");
}
